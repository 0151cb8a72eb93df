//! Asks what to make of a mesh or a pattern.

use eframe::egui::{ComboBox, DragValue, Ui};

use super::Studio;
use super::transition::Transition;
use super::widgets::buttons;
use crate::draft::{BodyKind, Import, Source};

/// In m.
const UNITS: [(&str, f64); 4] = [("m", 1.0), ("cm", 0.01), ("mm", 0.001), ("in", 0.0254)];

impl Studio {
    pub(super) fn ask_about_import(&mut self, ui: &mut Ui, import: &mut Import) -> Option<usize> {
        ui.heading(import.path.file_name().unwrap_or_default().to_string_lossy());
        match import.source.clone() {
            Source::Mesh { triangles, area, clips } => {
                let parts = if area > 0.0 { "triangles" } else { "lines" };
                ui.label(format!("{triangles} {parts}, {:.4} long in the file's units", import.extent()));
                ask_about_mesh(ui, import, &clips);
            }
            Source::Pattern(panels) => {
                ui.label(format!(
                    "A pattern of {panels} panels. It is sewn round the colliders, so add its wearer first."
                ));
            }
            Source::Drawing(drawing) => {
                let count = drawing.outlines.len();
                ui.label(format!("{count} outlines. Each becomes a cloth, to place with the gizmo and sew with Seam."));
            }
        }
        let answer = buttons(ui, &[(self.session.is_some(), "Add to this scene"), (true, "New scene")])?;
        match (answer, &self.session) {
            (0, Some(session)) => self.add(import.add(&session.draft, session.spot())),
            (1, _) => match import.scene() {
                Ok(document) => self.transition(Transition::Open(document)),
                Err(error) => self.error = Some(error),
            },
            _ => {}
        }
        Some(answer)
    }
}

fn ask_about_mesh(ui: &mut Ui, import: &mut Import, clips: &[(String, f64)]) {
    ui.horizontal(|ui| {
        for &kind in import.kinds() {
            let title = if kind == BodyKind::Collider { "Character or collider".into() } else { format!("{kind:?}") };
            if ui.selectable_label(import.kind == kind, title).clicked() {
                import.choose(kind);
            }
        }
    });
    ui.horizontal(|ui| {
        let (speed, extent) = (0.01 * import.size, import.extent());
        ui.label("Longest side");
        ui.add(DragValue::new(&mut import.size).range(1e-3..=1e3).speed(speed).max_decimals(3).suffix(" m"));
        ui.label("The file is in");
        UNITS.map(|(unit, length)| ui.selectable_value(&mut import.size, extent * length, unit))
    });
    ui.horizontal(|ui| {
        ui.checkbox(&mut import.is_z_up, "Z is up in the file");
        ui.checkbox(&mut import.is_in_place, "Leave it where the file has it");
    });
    if import.kind == BodyKind::Collider && !clips.is_empty() {
        ui.horizontal(|ui| {
            let title = |index: usize| format!("{}, {:.1} s", clips[index].0, clips[index].1);
            ComboBox::from_id_salt("clip").show_index(ui, &mut import.clip, clips.len(), title);
            ui.checkbox(&mut import.leads_in, "Dress it in its pose at rest")
                .on_hover_text("It then goes into the clip during the pre-roll");
        });
    }
}
