//! The panel on the right: gravity, the wind, and every key of one table of the scene.
//!
//! It knows no key by name but those two. Its rows, units, ranges and help all come from the scene's schema.

use std::time::{Duration, Instant};

use eframe::egui::{CollapsingHeader, ComboBox, RichText, ScrollArea, Slider, SliderClamping, Ui, vec2};
use glam::DVec3;
use slake::Scene;
use slake::schema::{Form, Key, Value};

use super::Studio;
use super::field::{self, Edit};
use super::session::Session;
use super::toolbox::section;
use super::transition::Transition;

/// How long an edited value is shown in place of the scene's, which takes a step to follow.
const DRAFT_TIME: Duration = Duration::from_millis(1500);
/// In points.
const LABEL_WIDTH: f32 = 92.0;
/// The most items of a list that get rows.
const MOST_ITEMS: usize = 40;

pub struct Inspector {
    schema: Form,
    draft: Option<(String, Value, Instant)>,
    /// An edit that starts the scene again, and so waits for its drag to end.
    waiting: Option<(String, Edit)>,
    /// Where the wind blows to, kept through a calm: round from +X towards +Z, and upwards, in degrees.
    bearing: [f64; 2],
}

impl Default for Inspector {
    fn default() -> Self {
        Self { schema: Scene::schema(), draft: None, waiting: None, bearing: [0.0; 2] }
    }
}

struct Rows<'a> {
    session: &'a Session,
    draft: Option<&'a (String, Value, Instant)>,
    edit: Option<(String, Edit)>,
}

impl Studio {
    pub(super) fn show_inspector(&mut self, ui: &mut Ui) {
        let is_restarting = self.restarting().is_some();
        // Another scene is about to take this one's place.
        if self.opening.is_some() && !is_restarting {
            ui.disable();
        }
        let Some(session) = &mut self.session else { return };
        let Inspector { schema, draft, waiting, bearing } = &mut self.inspector;
        draft.take_if(|(.., since)| {
            since.elapsed() > DRAFT_TIME && self.opening.is_none() && !ui.egui_is_using_pointer()
        });
        section(ui, "Forces");
        if ui.checkbox(&mut session.has_gravity(), "gravity").changed() {
            session.toggle_gravity();
        }
        let mut rows = Rows { session, draft: draft.as_ref(), edit: None };
        rows.wind(ui, bearing);
        section(ui, "Parameters");
        let (tables, mut inspected) = (tables(schema, session), session.toolbox.inspected.clone());
        let chosen = tables.iter().find(|table| table.0 == inspected).unwrap_or(&tables[0]);
        ComboBox::from_id_salt("table").width(ui.available_width()).selected_text(&chosen.1).show_ui(ui, |ui| {
            tables.iter().for_each(|(key, title, _)| drop(ui.selectable_value(&mut inspected, key.clone(), title)));
        });
        ui.weak("A key in italics starts the scene again.");
        ScrollArea::both().auto_shrink(false).show(ui, |ui| rows.table(ui, &chosen.0, chosen.2));
        let edit = rows.edit;
        session.toolbox.inspected = inspected;
        match edit {
            Some((key, Edit::Set(value))) => {
                *draft = field::numbers(&value).map(|_| (key.clone(), value.clone(), Instant::now()));
                *waiting = (is_restarting || !session.set_live(&key, &value)).then_some((key, Edit::Set(value)));
            }
            Some(unset) => (*draft, *waiting) = (None, Some(unset)),
            None => {}
        }
        if let Some((key, edit)) = waiting.take_if(|_| !ui.input(|input| input.pointer.any_down())) {
            self.restart(Transition::Restart, |_, document| match edit {
                Edit::Set(value) => document.with(&key, &value),
                Edit::Unset => document.without(&key),
            });
        }
    }
}

/// The key, the title and the keys of each table at the top of the scene.
fn tables<'a>(schema: &'a Form, session: &Session) -> Vec<(String, String, &'a [Key])> {
    let (Form::Table(_, top), mut tables) = (schema, Vec::new()) else { unreachable!("a scene is a table") };
    for Key { name, form, .. } in top.iter().filter(|key| key.name != "command") {
        match (form, session.written.get(name)) {
            (Form::Table(_, keys), _) => tables.push((name.to_string(), name.to_string(), &keys[..])),
            (Form::List(item), Some(written)) => {
                let Form::Table(_, keys) = &**item else { continue };
                for (index, table) in items(written).iter().enumerate() {
                    let own =
                        if let Some(Value::Text(own)) = table.get("name") { own.clone() } else { index.to_string() };
                    tables.push((format!("{name}.{index}"), format!("{name}: {own}"), keys));
                }
            }
            _ => {}
        }
    }
    tables
}

/// One table may be written for a list of them.
fn items(list: &Value) -> &[Value] {
    if let Value::List(items) = list { items } else { std::slice::from_ref(list) }
}

impl Rows<'_> {
    fn written(&self, key: &str) -> Option<&Value> {
        key.split('.').try_fold(&self.session.written, |value, part| match part.parse::<usize>() {
            Ok(index) => items(value).get(index),
            Err(_) => value.get(part),
        })
    }

    fn value(&self, key: &str) -> Option<Value> {
        let run = &self.session.run;
        let draft = self.draft.filter(|draft| draft.0 == key).map(|draft| draft.1.clone());
        draft.or_else(|| run.scene.get(key, run.latest.time)).or_else(|| self.written(key).cloned())
    }

    fn wind(&mut self, ui: &mut Ui, bearing: &mut [f64; 2]) {
        let wind = self
            .value("air.wind")
            .and_then(|it| field::numbers(&it)?.try_into().ok())
            .map_or(DVec3::ZERO, DVec3::from_array);
        let mut speed = wind.length();
        if let Some(towards) = wind.try_normalize().filter(|_| !ui.egui_is_using_pointer()) {
            *bearing = [towards.z.atan2(towards.x), towards.y.asin()].map(f64::to_degrees);
        }
        let [heading, rise] = bearing;
        let sliders = [
            (Slider::new(&mut speed, 0.0..=40.0).suffix(" m/s").text("wind"), "The key `air.wind` takes any speed"),
            (
                Slider::new(heading, -180.0..=180.0).suffix("°").text("heading"),
                "0° blows towards +X, and 90° towards +Z",
            ),
            (Slider::new(rise, -90.0..=90.0).suffix("°").text("rise"), "90° blows straight up"),
        ];
        ui.spacing_mut().slider_width = 130.0;
        let show = |(slider, help): (Slider, &str)| {
            ui.add(slider.clamping(SliderClamping::Edits).max_decimals(1)).on_hover_text(help).changed()
        };
        if sliders.map(show).contains(&true) {
            let [heading, rise] = bearing.map(f64::to_radians);
            let wind = speed * DVec3::new(heading.cos() * rise.cos(), rise.sin(), heading.sin() * rise.cos());
            let value = ((wind * 1e3).round() / 1e3 + 0.0).into();
            self.edit = Some(("air.wind".into(), Edit::Set(value)));
        }
    }

    fn table(&mut self, ui: &mut Ui, path: &str, keys: &[Key]) {
        for key in keys {
            let path = format!("{path}.{}", key.name);
            ui.push_id(&path, |ui| self.key(ui, &path, key));
        }
    }

    /// A table that the scene has gets rows of its own. Anything else gets one row.
    fn key(&mut self, ui: &mut Ui, path: &str, key: &Key) {
        let written = self.written(path).cloned();
        let fold = |ui: &mut Ui, title: String, rows: &mut dyn FnMut(&mut Ui)| {
            CollapsingHeader::new(title).show(ui, rows).header_response.on_hover_text(field::help(key));
        };
        for form in field::alternatives(&key.form) {
            match (form, &written) {
                (Form::Table(_, keys), Some(Value::Table(_))) => {
                    return fold(ui, key.name.into(), &mut |ui| self.table(ui, path, keys));
                }
                (Form::Choice(_, keys), Some(table @ Value::Table(_))) => {
                    let Some(chosen) = keys.iter().find(|key| table.get(key.name).is_some()) else { continue };
                    return fold(ui, key.name.into(), &mut |ui| self.table(ui, path, std::slice::from_ref(chosen)));
                }
                (Form::List(item), Some(Value::List(items))) if (1..=MOST_ITEMS).contains(&items.len()) => {
                    let (Form::Table(_, keys), Value::Table(_)) = (&**item, &items[0]) else { continue };
                    for index in 0..items.len() {
                        fold(ui, format!("{} {index}", key.name), &mut |ui| {
                            self.table(ui, &format!("{path}.{index}"), keys)
                        });
                    }
                    return;
                }
                _ => {}
            }
        }
        ui.horizontal(|ui| {
            let name = RichText::new(key.name.replace('_', " "));
            ui.allocate_ui(vec2(LABEL_WIDTH, 18.0), |ui| {
                ui.set_min_width(LABEL_WIDTH);
                ui.label(if key.live { name.strong() } else { name.italics() }).on_hover_text(field::help(key));
            });
            if let Some(edit) = field::show(ui, &key.form, self.value(path)) {
                self.edit = Some((path.into(), edit));
            }
        });
    }
}
