//! Ends one run for the next, and never drops work without asking.

use std::path::PathBuf;

use super::Studio;
use super::dialog::Dialog;
use super::screenshot::Screenshot;
use super::transition::Transition;
use crate::baking::Baking;
use crate::document::{Document, Watch};
use crate::draft::{Draft, Edit};
use crate::session::Session;
use crate::simulation::Simulation;

/// A world that is being built. The last good one stays until it is ready.
pub struct Opening {
    pub document: Document,
    simulation: Simulation,
    why: Transition,
}

impl Studio {
    /// Whether the open scene's world is being built anew, or is about to be.
    pub(super) fn is_restarting(&self) -> bool {
        self.opening.as_ref().is_some_and(|it| it.why.keeps_text())
            || self.session.as_ref().is_some_and(Session::is_ahead)
    }

    /// Whether another text is about to take the open one's place, so that an edit would be lost.
    pub(super) fn is_being_replaced(&self) -> bool {
        self.opening.as_ref().is_some_and(|it| !it.why.keeps_text())
    }

    /// Makes an `edit`, or says why there is none.
    pub(super) fn edit(&mut self, edit: Result<Edit, String>) {
        let edit = if self.is_being_replaced() { Err("Wait for the scene to open".into()) } else { edit };
        if let Some(Err(refusal)) = self.session.as_mut().map(|session| session.edit(edit?)) {
            self.notify(Err(refusal));
        }
    }

    /// Asks about handling that going on from an earlier frame has dropped, once the drag that did so has ended.
    pub(super) fn poll_dropped(&mut self) {
        let is_busy = self.dialog.is_some() || self.context.input(|input| input.pointer.any_down());
        match self.session.as_mut().filter(|_| !is_busy && !self.viewport.is_in_gesture()) {
            Some(session) if self.asks_about_handling => self.dialog = session.dropped_after().map(Dialog::WentOn),
            Some(session) => session.give_up_dropped(),
            None => {}
        }
    }

    /// Builds a world for a draft that is ahead of its run, once the drag that changes it has ended.
    pub(super) fn poll_draft(&mut self) {
        let is_dragging = self.context.input(|input| input.pointer.any_down());
        let is_busy = is_dragging || self.opening.is_some() || self.dialog.is_some() || !self.file_jobs.is_empty();
        let Some(session) = self.session.as_mut().filter(|_| !is_busy && !self.is_quitting) else { return };
        let has_asked = std::mem::take(&mut self.has_asked_to_restart);
        if session.is_ahead() && has_asked && session.has_unsaved_take() {
            session.roll_back();
        } else if session.is_ahead() {
            self.transition(Transition::Restart);
            self.has_asked_to_restart = self.dialog.is_some();
        }
    }

    /// Whether it would lose edits to the scene, a take, and a bake under way.
    pub(super) fn losses(&self, transition: &Transition) -> [bool; 3] {
        let session = self.session.as_ref();
        [
            !transition.keeps_text() && session.is_some_and(|it| it.draft.document.is_edited()),
            session.is_some_and(|it| it.is_recording || self.asks_about_handling && it.has_unsaved_take()),
            matches!(transition, Transition::Quit) && self.baking.is_some(),
        ]
    }

    pub(super) fn transition(&mut self, transition: Transition) {
        if !self.losses(&transition).contains(&true) {
            return self.transition_regardless(transition);
        }
        // A scene that is wrong will replace nothing, so there is nothing to ask.
        if let Transition::Open(next) | Transition::Reload(next) = &transition
            && let Err(error) = next.parse()
        {
            return self.error = Some(error);
        }
        self.dialog = Some(Dialog::Unsaved(transition));
    }

    pub(super) fn transition_regardless(&mut self, why: Transition) {
        self.waiting_save.take_if(|_| !why.keeps_text());
        self.has_asked_to_restart = false;
        let document = match (&why, &self.session) {
            (Transition::Quit, _) => {
                self.baking.iter().for_each(Baking::cancel);
                return self.is_quitting = true;
            }
            (Transition::Open(document) | Transition::Reload(document), _) => document.clone(),
            (Transition::Restart | Transition::Record, Some(session)) => session.draft.document.clone(),
            _ => return (self.session, self.opening, self.watch, self.error) = (None, None, None, None),
        };
        let context = self.context.clone();
        let simulation = Simulation::start(document.clone(), self.options, move || context.request_repaint());
        self.opening = Some(Opening { document, simulation, why });
    }

    /// Gives up the world that is being built, and the edits that called for it.
    pub(super) fn cancel_opening(&mut self) {
        if self.opening.take().is_some_and(|it| it.why.keeps_text()) {
            self.session.iter_mut().for_each(Session::roll_back);
        }
    }

    /// Takes over from the last run once the next is built, and no stroke is under way on the last.
    pub(super) fn poll_opening(&mut self) {
        let opening = self.opening.as_ref().filter(|_| !self.viewport.is_editing());
        let Some(start) = opening.and_then(|it| it.simulation.report().start.clone()) else { return };
        let Some(Opening { document, simulation, why }) = self.opening.take() else { return };
        if !why.keeps_text() {
            let inputs = start.as_ref().ok().map(|it| &it.inputs).or(self.session.as_ref().map(|it| &it.start.inputs));
            let inputs = inputs.cloned().unwrap_or_default();
            // A scene that is wrong is watched too, so that fixing it opens it.
            if start.is_ok() || self.session.as_ref().is_none_or(|it| !it.draft.document.is_on_disk) {
                self.watch_over(&document, inputs);
            }
        } else if let (Ok(start), Some((_, watch))) = (&start, &mut self.watch) {
            watch.add(&start.inputs);
        }
        match start.and_then(|start| Ok((Draft::new(document.clone())?, start))) {
            Ok((draft, start)) => self.take_over(Session::new(draft, simulation, start), &why),
            Err(error) => match self.session.as_mut().filter(|it| why.keeps_text() && it.is_ahead()) {
                // A later edit may have put it right.
                Some(session) if !session.draft.document.says_the_same(&document) => {}
                Some(session) => {
                    session.roll_back();
                    (self.error, self.waiting_save) =
                        (Some(format!("{error}\nThat change has been taken back.")), None);
                }
                None => self.error = Some(error),
            },
        }
    }

    fn take_over(&mut self, mut session: Session, why: &Transition) {
        let is_interactive = !self.screenshot.as_ref().is_some_and(Screenshot::is_of_window);
        let mut plays = is_interactive && !session.shows_start;
        let is_same = |it: &Session| match why {
            Transition::Reload(document) => it.draft.document.path == document.path,
            _ => why.keeps_text(),
        };
        if let Some(mut earlier) = self.session.take().filter(is_same) {
            plays = earlier.is_playing() && !earlier.shows_start;
            let has_more = session.start.frame.models.len() > earlier.start.frame.models.len();
            if !why.keeps_text() {
                earlier.reload(session.draft.clone());
            }
            session.follow_on(earlier);
            if has_more {
                self.viewport.bring_into_view(&mut session);
            }
        } else {
            self.offers = Default::default();
        }
        // A screenshot shows the scene as it would be baked.
        if is_interactive {
            session.keep_wet();
        }
        session.is_recording = matches!(why, Transition::Record);
        if plays || session.is_recording {
            session.play(true);
        }
        self.viewport.let_go();
        (self.session, self.error) = (Some(session), None);
    }

    pub(super) fn watch_over(&mut self, document: &Document, inputs: Vec<PathBuf>) {
        let mut watch = Watch::new([document.path.clone()].into_iter().chain(inputs).collect());
        // It may have been written again while its world was built.
        if document.is_outdated() {
            watch.trip();
        }
        self.watch = document.is_on_disk.then(|| (document.path.clone(), watch));
    }

    pub(super) fn poll_watch(&mut self) {
        let Some((path, watch)) = self.watch.as_mut().filter(|_| self.dialog.is_none()) else { return };
        if !watch.has_changed() {
            return;
        }
        // If only a file that it names has changed, the edits to the scene can stay.
        let mut open = self.session.iter().map(|it| &it.draft.document);
        if open.any(|it| it.is_on_disk && it.path == *path && !it.is_outdated()) {
            return self.transition(Transition::Restart);
        }
        match Document::open(path) {
            Ok(document) => self.transition(Transition::Reload(document)),
            Err(error) => self.error = Some(error),
        }
    }
}
