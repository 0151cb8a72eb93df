//! The questions that hold up the rest of the window.

use eframe::egui::{self, Id, Modal, Ui};

use super::prompt::{Prompt, Purpose};
use super::transition::Transition;
use super::widgets::buttons;
use super::{Studio, bake};
use crate::draft::{Edit, Import};

pub enum Dialog {
    Unsaved(Transition),
    /// The run has gone on from this frame, and dropped the handling after it.
    WentOn(u32),
    Prompt(Prompt),
    Import(Import),
    Delete(Edit, Vec<String>),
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
                Dialog::WentOn(frame) => self.ask_about_going_on(ui, *frame),
                Dialog::Prompt(prompt) => self.ask_for_path(ui, prompt),
                Dialog::Import(import) => self.ask_about_import(ui, import),
                Dialog::Delete(edit, others) => self.ask_about_deletion(ui, edit, others),
                Dialog::Bake(form) => self.ask_about_bake(ui, form),
            }
        });
        // It is centred by the size that it last had, which may be another dialog's.
        let size = modal.response.rect.size();
        if context.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id()), size)) != size {
            context.request_discard("a dialog has a new size");
        }
        let is_dismissed = context.input(|input| input.key_pressed(egui::Key::Escape));
        if modal.inner.is_none() && !is_dismissed {
            self.dialog.get_or_insert(dialog);
        }
    }

    fn ask_about_losses(&mut self, ui: &mut Ui, transition: &Transition) -> Option<usize> {
        let [scene, take, bake] = self.losses(transition);
        ui.heading(match transition {
            Transition::Reload(_) => "The scene has changed on disk",
            Transition::Restart | Transition::Record => "This starts the scene again",
            _ => "There is unsaved work",
        });
        let losses = [
            (scene, "Your changes to the scene have not been saved."),
            (take, "What you have done to this run by hand is in no take yet."),
            (bake, "A bake is under way. `slake run --resume` can finish it."),
        ];
        losses.iter().filter(|(is_lost, _)| *is_lost).for_each(|(_, loss)| drop(ui.label(*loss)));
        let answers = [
            (scene, "Save scene"),
            (take, "Save take…"),
            (true, "Discard"),
            (take && !scene && !bake, "Always discard"),
        ];
        let (answer, transition) = (buttons(ui, &answers)?, transition.clone());
        match answer {
            0 => self.save(Some(transition)),
            1 => self.prompt(Purpose::Take, Some(transition)),
            2 | 3 => {
                self.asks_about_handling &= answer == 2;
                self.transition_regardless(transition);
            }
            _ => {}
        }
        Some(answer)
    }

    fn ask_about_going_on(&mut self, ui: &mut Ui, frame: u32) -> Option<usize> {
        ui.heading(format!("Go on from frame {frame}?"));
        ui.label("This drops what you did by hand after that frame. To keep that, cancel and save a take.");
        let answer = buttons(ui, &[(true, "Discard"), (true, "Always discard")]);
        let answer = answer.or(ui.input(|input| input.key_pressed(egui::Key::Escape)).then_some(2))?;
        self.asks_about_handling &= answer != 1;
        let session = self.session.as_mut()?;
        if answer < 2 {
            session.give_up_dropped()
        } else {
            session.bring_back_dropped()
        }
        Some(answer)
    }

    /// The `others` are what names the object.
    fn ask_about_deletion(&mut self, ui: &mut Ui, edit: &Edit, others: &[String]) -> Option<usize> {
        /// How many of them are listed.
        const MOST: usize = 8;
        ui.heading(format!("{}?", edit.label));
        let more = if others.len() > MOST { format!(", and {} more", others.len() - MOST) } else { String::new() };
        ui.label(format!("What needs it goes too: {}{more}.", others[..others.len().min(MOST)].join(", ")));
        buttons(ui, &[(true, "Delete")]).inspect(|&answer| {
            if answer == 0 {
                self.edit(Ok(edit.clone()));
            }
        })
    }
}
