//! The list of the scene's objects, and the commands that add, copy and delete them.

use eframe::egui::{Button, Layout, RichText, ScrollArea, Ui, vec2};
use slake::scene::MotionKey;

use super::Studio;
use super::dialog::Dialog;
use super::prompt::Purpose;
use crate::document::Change;
use crate::draft::outline::{self, SETTINGS};
use crate::draft::presets::PRESETS;
use crate::draft::{Edit, Placement, keys, motion, motion_key, table_of};
use crate::gesture::Tool;

/// In points.
const ROW_HEIGHT: f32 = 19.0;

impl Studio {
    pub(super) fn show_outliner(&mut self, ui: &mut Ui) {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            ui.menu_button("Add", |ui| self.show_presets(ui));
            if ui.button("Import…").on_hover_text("A mesh, a character or a sewing pattern").clicked() {
                self.prompt(Purpose::Import, None);
            }
            if ui.add_enabled(self.has_selection(), Button::new("Duplicate")).clicked() {
                self.duplicate();
            }
            if ui.add_enabled(self.has_selection(), Button::new("Delete")).clicked() {
                self.delete();
            }
        });
        let Some(session) = &mut self.session else { return };
        ui.horizontal(|ui| {
            for table in SETTINGS {
                if ui.selectable_label(session.toolbox.selected == table, table).clicked() {
                    session.select(table.into());
                }
            }
        });
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 3, ui.visuals().extreme_bg_color);
        let objects = Vec::from_iter(session.draft.objects());
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, objects.len(), |ui, rows| {
            ui.with_layout(Layout::top_down_justified(Default::default()), |ui| {
                for object in &objects[rows] {
                    let row = Button::selectable(session.toolbox.selected == *object, session.draft.title(object));
                    let row = row.right_text(RichText::new(table_of(object)).weak()).truncate();
                    if ui.add(row.min_size(vec2(0.0, ROW_HEIGHT))).clicked() {
                        session.select(object.clone());
                    }
                }
            });
        });
    }

    fn show_presets(&mut self, ui: &mut Ui) {
        for group in PRESETS.chunk_by(|a, b| a.group == b.group) {
            ui.menu_button(group[0].group, |ui| {
                for preset in group {
                    let session = self.session.as_ref().filter(|_| ui.button(preset.title).clicked());
                    if let Some(edit) = session.map(|it| preset.add(&it.draft, it.spot())) {
                        self.add(Ok(edit));
                    }
                }
            });
        }
    }

    /// Makes an `edit` that brings an object, and puts the gizmo on that.
    pub(super) fn add(&mut self, edit: Result<Edit, String>) {
        self.session.iter_mut().filter(|_| edit.is_ok()).for_each(|session| session.choose(Tool::Transform));
        self.edit(edit);
    }

    /// Whether an object is selected, and not one of the scene's settings.
    pub(super) fn has_selection(&self) -> bool {
        self.session.as_ref().is_some_and(|it| !SETTINGS.contains(&&*it.toolbox.selected))
    }

    pub(super) fn duplicate(&mut self) {
        let Some(session) = &self.session else { return };
        let (object, layout) = (&session.toolbox.selected, &session.layout);
        let (low, high) = slake_geometry::bounds(layout.corners(&session.draft, object, 0.0).unwrap_or_default());
        let aside =
            format!("{:.1e}", (1.15 * (high.x - low.x)).max(0.1 * session.camera.reach())).parse().unwrap_or(0.0);
        self.add(outline::duplicate(&session.draft, object, aside, &layout.own(object)));
    }

    /// It asks first if more goes than the selected object.
    pub(super) fn delete(&mut self) {
        let Some(session) = &self.session else { return };
        let edit = outline::delete(&session.draft, &session.toolbox.selected);
        let others = edit
            .changes
            .iter()
            .rev()
            .skip(1)
            .filter_map(|it| if let Change::Remove(key) = it { Some(key) } else { None });
        match Vec::from_iter(others.map(|key| key.replace('.', " "))) {
            others if others.is_empty() => self.edit(Ok(edit)),
            others => self.dialog = Some(Dialog::Delete(edit, others)),
        }
    }

    /// Keys the selected object's motion where it is at the playhead.
    pub(super) fn key_motion(&mut self) {
        let Some(session) = &self.session else { return };
        let (draft, object) = (&session.draft, &session.toolbox.selected);
        let travel: Option<MotionKey> = motion(&draft.scene, object).map(|it| it.at(session.time()));
        let edit = motion_key(&draft.scene, object).zip(travel).map(|(key, it)| keys::set_motion(draft, &key, &it));
        self.edit(edit.ok_or_else(|| match Placement::of(&draft.scene, object) {
            Some(_) => format!("{} has no motion of its own. Let its pins follow a collider", draft.title(object)),
            None => "Select a collider, a rigid body or a mop first".into(),
        }));
    }
}
