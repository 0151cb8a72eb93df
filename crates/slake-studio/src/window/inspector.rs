//! The keys of the selected object: those that matter most in groups, then what else it sets, and the rest on request.
//!
//! Rows, units, ranges and help all come from the scene's schema.

use eframe::egui::collapsing_header::CollapsingState;
use eframe::egui::{CollapsingHeader, Color32, ComboBox, Label, RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use slake::scene::Shape;
use slake::schema::{Form, Key, Value};
use slake_geometry::animation::Animation;

use super::field::{self, Entry};
use super::timeline::{KEY_COLOR, diamond};
use super::{Studio, groups};
use crate::document::Change;
use crate::draft::{Edit, alternatives, items, keys, keys_of, nested, numbers, table_of};
use crate::session::Session;

/// In points.
const LABEL_WIDTH: f32 = 96.0;
/// The most items of a list that get rows.
const MOST_ITEMS: usize = 40;

/// Widgets for keys, and the edit that comes of them.
pub struct Rows<'a> {
    session: &'a Session,
    pub edit: Option<Edit>,
}

impl Studio {
    pub(super) fn show_inspector(&mut self, ui: &mut Ui) {
        let Some(session) = &self.session else { return };
        let (object, mut rows) = (&session.toolbox.selected, Rows::new(session));
        let (keys, groups) = (keys_of(object), groups::of(table_of(object)));
        let others = keys.iter().filter(|key| !groups.iter().any(|(_, names)| names.contains(&key.name)));
        let is_set =
            |key: &&Key| groups.is_empty() || session.draft.written(&format!("{object}.{}", key.name)).is_some();
        let (set, rest): (Vec<&Key>, Vec<&Key>) = others.partition(is_set);
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            let mut group = |title: &str, is_open, keys: &mut dyn Iterator<Item = &Key>| {
                let header = CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open);
                header.show_unindented(ui, |ui| rows.table(ui, object, keys));
            };
            for (title, names) in groups {
                group(title, true, &mut names.iter().filter_map(|name| keys.iter().find(|key| key.name == *name)));
            }
            if !set.is_empty() {
                group(if groups.is_empty() { table_of(object) } else { "Also set" }, true, &mut set.into_iter());
            }
            if !rest.is_empty() {
                let header =
                    CollapsingHeader::new(RichText::new(format!("{} more", rest.len())).strong()).id_salt("more");
                header.show_unindented(ui, |ui| {
                    ui.add(TextEdit::singleline(&mut self.search).hint_text("Search names and help"));
                    let words = self.search.trim().to_lowercase();
                    let is_found = |key: &&Key| {
                        key.name.replace('_', " ").contains(&words) || key.help.to_lowercase().contains(&words)
                    };
                    rows.table(ui, object, rest.into_iter().filter(is_found));
                });
            }
        });
        rows.edit.into_iter().for_each(|edit| self.edit(Ok(edit)));
    }
}

impl<'a> Rows<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, edit: None }
    }

    fn table<'k>(&mut self, ui: &mut Ui, path: &str, keys: impl IntoIterator<Item = &'k Key>) {
        for key in keys {
            let path = format!("{path}.{}", key.name);
            ui.push_id(&path, |ui| self.key(ui, &path, key));
        }
    }

    fn remove(&mut self, path: &str) {
        self.edit = Some(Edit::new(format!("Remove {path}"), [Change::Remove(path.into())]));
    }

    /// A table that the scene has gets rows of its own. Anything else gets one row.
    fn key(&mut self, ui: &mut Ui, path: &str, key: &Key) {
        let (written, title) = (self.session.draft.written(path), key.name.replace('_', " "));
        if let (Form::Painted(..), Some(Value::Table(_))) = (&key.form, written) {
            return self.fold(ui, (path, key), &format!("{title}, painted"), |rows, ui| rows.painted(ui, path, key));
        }
        for form in alternatives(&key.form) {
            match (form, written) {
                (Form::Table(_, keys), Some(Value::Table(_) | Value::Text(_))) if keys[0].name == "file" => {
                    return self.fold(ui, (path, key), &title, |rows, ui| rows.table(ui, path, keys));
                }
                (Form::Table(_, keys), Some(Value::Table(_))) => {
                    return self.fold(ui, (path, key), &title, |rows, ui| rows.table(ui, path, keys));
                }
                (Form::Choice(_, keys), Some(table @ Value::Table(_))) => {
                    let Some(chosen) = keys.iter().find(|key| table.get(key.name).is_some()) else { continue };
                    let inner = format!("{path}.{}", chosen.name);
                    let nested = alternatives(&chosen.form)
                        .into_iter()
                        .find_map(|it| if let Form::Table(_, keys) = it { Some(keys) } else { None });
                    return self.fold(ui, (path, key), &format!("{title}: {}", chosen.name), |rows, ui| match nested {
                        Some(keys) => rows.table(ui, &inner, keys),
                        None => rows.key(ui, &inner, chosen),
                    });
                }
                (Form::List(item), Some(list)) if matches!(items(list).first(), Some(Value::Table(_))) => {
                    let (Form::Table(_, keys), count) = (&**item, items(list).len()) else { continue };
                    if count > MOST_ITEMS || ["spheres", "strokes"].contains(&key.name) {
                        return drop(ui.weak(format!("{count} {title}")));
                    }
                    for index in 0..count {
                        let (path, title) = (format!("{path}.{index}"), format!("{title} {index}"));
                        self.fold(ui, (&path, key), &title, |rows, ui| rows.table(ui, &path, keys));
                    }
                    return;
                }
                _ => {}
            }
        }
        self.row(ui, (path, key), &title);
    }

    /// Rows under a header, which has a button that takes them out of the scene.
    fn fold(&mut self, ui: &mut Ui, (path, key): (&str, &Key), title: &str, rows: impl FnOnce(&mut Self, &mut Ui)) {
        let mut is_clicked = false;
        let state = CollapsingState::load_with_default_open(ui.ctx(), ui.scope_id().with(path), false);
        let mut header = state.show_header(ui, |ui| {
            is_clicked = ui
                .add(Label::new(title).selectable(false).sense(Sense::click()))
                .on_hover_text(field::help(key))
                .clicked();
            if !key.required && ui.small_button("×").on_hover_text("Remove").clicked() {
                self.remove(path);
            }
        });
        if is_clicked {
            header.toggle();
        }
        header.body(|ui| rows(self, ui));
    }

    /// The two values of a painted key.
    pub fn painted(&mut self, ui: &mut Ui, path: &str, key: &Key) {
        for (end, title) in [("from", "at 0"), ("to", "at 1")] {
            ui.push_id(end, |ui| self.row(ui, (&format!("{path}.{end}"), key), title));
        }
    }

    fn row(&mut self, ui: &mut Ui, (path, key): (&str, &Key), title: &str) {
        let (draft, time) = (&self.session.draft, self.session.time());
        let value = draft.value(path, time);
        let is_keyable =
            |value: &&Value| matches!(key.form, Form::Keyed(_) | Form::Painted(..)) && numbers(value).is_some();
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            self.key_button(ui, path, value.as_ref().filter(is_keyable));
            ui.allocate_ui(vec2(LABEL_WIDTH, 18.0), |ui| {
                ui.set_min_width(LABEL_WIDTH);
                let name = if key.live { RichText::new(title).strong() } else { RichText::new(title).italics() };
                let name = ui.add(Label::new(name).selectable(false).truncate().sense(Sense::click()));
                name.on_hover_text(field::help(key)).context_menu(|ui| {
                    let is_set = draft.written(path).is_some() && !key.required;
                    if ui.add_enabled(is_set, eframe::egui::Button::new("Reset to its default")).clicked() {
                        self.remove(path);
                    }
                });
            });
            let entry = match self.options(path, key) {
                options if options.is_empty() => field::show(ui, key, value),
                options => choose(ui, options, value),
            };
            match entry {
                Some(Entry::Set(value)) => self.edit = Some(self.session.setting(path, value)),
                Some(Entry::Unset) => self.remove(path),
                None => {}
            }
        });
    }

    /// It sets a key of this `value` at the playhead, or deletes the one that is there.
    fn key_button(&mut self, ui: &mut Ui, path: &str, value: Option<&Value>) {
        let (draft, time) = (&self.session.draft, self.session.time());
        let button =
            ui.allocate_response(vec2(14.0, 18.0), if value.is_some() { Sense::click() } else { Sense::hover() });
        let Some(value) = value else { return };
        let here = draft.key_at(path, time);
        let outline = if draft.has_keys(path) || button.hovered() { KEY_COLOR } else { Color32::from_gray(110) };
        diamond(ui.painter(), button.rect.center(), here.map_or(Color32::TRANSPARENT, |_| KEY_COLOR), outline);
        if button.on_hover_text(here.map_or("Set a key at this frame", |_| "Delete this frame's key")).clicked() {
            let set = || keys::set(draft, path, time, value.clone());
            self.edit = Some(here.map_or_else(set, |index| keys::delete(draft, path, index)));
        }
    }

    /// For a key that names something, each name that it could have and the value for that.
    fn options(&self, path: &str, key: &Key) -> Vec<(String, Value)> {
        let Session { draft, start, .. } = self.session;
        let names = |list| Vec::from_iter(draft.listed(list).filter_map(|it| draft.name_of(&it).map(String::from)));
        let plain = |names: Vec<String>| names.into_iter().map(|name| (name.clone(), Value::Text(name))).collect();
        match key.name {
            "collider" => plain(names("collider")),
            "follow" => {
                names("collider").into_iter().map(|it| (it.clone(), nested("collider", Value::Text(it)))).collect()
            }
            "animation" => vec![("play".into(), Value::table([])), ("hold its first pose".into(), Value::Flag(false))],
            "clip" => {
                let index = path.strip_prefix("collider.").and_then(|it| table_of(it).parse::<usize>().ok());
                let shape = index.and_then(|index| start.scene.collider.get(index)).map(|it| &it.shape);
                match shape
                    .and_then(|it| if let Shape::Mesh(mesh) = it { mesh.file.animation.as_deref() } else { None })
                {
                    Some(Animation::Rig(rig)) => plain(rig.clips.iter().map(|clip| clip.name.clone()).collect()),
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }
}

fn choose(ui: &mut Ui, options: Vec<(String, Value)>, value: Option<Value>) -> Option<Entry> {
    let shown = match (options.iter().find(|(_, own)| Some(own) == value.as_ref()), &value) {
        (Some((title, _)), _) | (_, Some(Value::Text(title))) => title.clone(),
        (_, Some(_)) => "set".into(),
        (_, None) => "not set".into(),
    };
    let list = |ui: &mut Ui| {
        options.into_iter().filter(|(title, _)| ui.selectable_label(*title == shown, title).clicked()).last()
    };
    ComboBox::from_id_salt("option").selected_text(&shown).show_ui(ui, list).inner?.map(|(_, value)| Entry::Set(value))
}
