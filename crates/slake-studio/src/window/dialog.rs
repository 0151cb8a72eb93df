//! The questions that hold up the rest of the window.

use eframe::egui::{self, DragValue, Id, Modal, Ui};
use glam::DVec3;

use super::prompt::{Prompt, Purpose};
use super::transition::Transition;
use super::widgets::buttons;
use super::{Studio, bake};
use crate::document::{BodyKind, Import};

pub enum Dialog {
    Unsaved(Transition),
    Prompt(Prompt),
    Import(Import),
    Bake(bake::Form),
}

pub fn id() -> Id {
    Id::unique("dialog")
}

impl Studio {
    pub(super) fn show_dialog(&mut self, context: &egui::Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let modal = Modal::new(id()).show(context, |ui| {
            ui.set_width(440.0);
            ui.spacing_mut().item_spacing.y = 8.0;
            match &mut dialog {
                Dialog::Unsaved(transition) => self.ask_about_losses(ui, transition),
                Dialog::Prompt(prompt) => self.ask_for_path(ui, prompt),
                Dialog::Import(import) => self.ask_about_mesh(ui, import),
                Dialog::Bake(form) => self.ask_about_bake(ui, form),
            }
        });
        let is_dismissed = context.input(|input| input.key_pressed(egui::Key::Escape));
        if modal.inner.is_none() && !is_dismissed {
            self.dialog.get_or_insert(dialog);
        }
    }

    fn ask_about_losses(&mut self, ui: &mut Ui, transition: &Transition) -> Option<usize> {
        let [scene, take, bake] = self.losses(transition);
        ui.heading(match transition {
            Transition::Reload(_) => "The scene has changed on disk",
            Transition::Restart(_) | Transition::Record(_) => "This starts the scene again",
            _ => "There is unsaved work",
        });
        let losses = [
            (scene, "Your changes to the scene have not been saved."),
            (take, "What you have recorded or sculpted is in no take yet."),
            (bake, "A bake is under way. `slake run --resume` can finish it."),
        ];
        losses.iter().filter(|(is_lost, _)| *is_lost).for_each(|(_, loss)| drop(ui.label(*loss)));
        let answers = [(scene, "Save scene"), (take, "Save take…"), (true, "Discard")];
        let (answer, transition) = (buttons(ui, &answers)?, transition.clone());
        match answer {
            0 => self.save(Some(transition)),
            1 => self.prompt(Purpose::Take, Some(transition)),
            2 => self.transition_regardless(transition),
            _ => {}
        }
        Some(answer)
    }

    fn ask_about_mesh(&mut self, ui: &mut Ui, import: &mut Import) -> Option<usize> {
        ui.heading(import.path.file_name().unwrap_or_default().to_string_lossy());
        ui.label(format!("{} triangles, {:.4} long in the file's units", import.triangles, import.extent()));
        ui.horizontal(|ui| {
            for kind in [BodyKind::Cloth, BodyKind::Jelly, BodyKind::Clay] {
                if ui.selectable_label(import.kind == kind, format!("{kind:?}")).clicked() {
                    import.choose(kind);
                }
            }
        });
        ui.horizontal(|ui| {
            let speed = 0.01 * import.size;
            ui.label("Longest side");
            ui.add(DragValue::new(&mut import.size).range(1e-3..=1e3).speed(speed).suffix(" m"));
            ui.checkbox(&mut import.is_z_up, "Z is up in the file");
        });
        let answer = buttons(ui, &[(true, "New scene"), (self.session.is_some(), "Add to this scene")])?;
        match answer {
            0 => match import.scene() {
                Ok(document) => self.transition(Transition::Open(document)),
                Err(error) => self.error = Some(error),
            },
            1 => self.restart(Transition::Restart, |session, document| {
                let [low, high] = session.first.bounds(|model| model.role.is_body()).unwrap_or_default();
                // Clay stays where it is put, so it goes beside the rest; other things fall on them.
                let foot = match import.kind {
                    BodyKind::Clay => DVec3::new(high.x + 0.6 * import.size, low.y, low.z.midpoint(high.z)),
                    _ => low.midpoint(high).with_y(high.y + 0.1 * import.size),
                };
                import.added_to(document, &session.run.scene, foot)
            }),
            _ => {}
        }
        Some(answer)
    }
}
