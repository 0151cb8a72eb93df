//! Ends one run for the next, and never drops work without asking.

use std::path::PathBuf;

use super::Studio;
use super::dialog::Dialog;
use super::session::Session;
use super::transition::Transition;
use crate::baking::Baking;
use crate::document::{Document, Watch};
use crate::simulation::Simulation;

/// A world that is being built. The last good one stays until it is ready.
pub struct Opening {
    pub document: Document,
    simulation: Simulation,
    why: Transition,
}

impl Studio {
    /// The open scene's text, if its world is being built anew.
    pub(super) fn restarting(&self) -> Option<&Document> {
        self.opening.as_ref().filter(|it| it.why.keeps_text()).map(|it| &it.document)
    }

    /// The open scene with all its edits, even one whose world is not yet built.
    pub(super) fn document(&self) -> Option<&Document> {
        self.restarting().or(self.session.as_ref().map(|it| &it.document))
    }

    /// Starts the open scene again, in the way of `how`.
    pub(super) fn restart(
        &mut self,
        how: fn(Document) -> Transition,
        edit: impl FnOnce(&Session, &Document) -> Result<Document, String>,
    ) {
        match self.session.as_ref().zip(self.document()).map(|(session, document)| edit(session, document)) {
            Some(Ok(document)) => self.transition(how(document)),
            Some(Err(error)) => self.notify(Err(error)),
            None => {}
        }
    }

    pub(super) fn reset(&mut self, how: fn(Document) -> Transition) {
        self.restart(how, |_, document| Ok(document.clone()));
    }

    /// Whether it would lose edits to the scene, a take, and a bake under way.
    pub(super) fn losses(&self, transition: &Transition) -> [bool; 3] {
        [
            !transition.keeps_text() && self.document().is_some_and(Document::is_edited),
            self.session.as_ref().is_some_and(Session::has_unsaved_take),
            matches!(transition, Transition::Quit) && self.baking.is_some(),
        ]
    }

    pub(super) fn transition(&mut self, transition: Transition) {
        if !self.losses(&transition).contains(&true) {
            return self.transition_regardless(transition);
        }
        // A scene that is wrong will replace nothing, so there is nothing to ask.
        if let Transition::Open(next) | Transition::Reload(next) | Transition::Restart(next) = &transition
            && let Err(error) = next.parse()
        {
            return self.error = Some(error);
        }
        self.dialog = Some(Dialog::Unsaved(transition));
    }

    pub(super) fn transition_regardless(&mut self, why: Transition) {
        self.waiting_save.take_if(|_| !why.keeps_text());
        match &why {
            Transition::Quit => {
                self.baking.iter().for_each(Baking::cancel);
                self.is_quitting = true;
            }
            Transition::Gallery => (self.session, self.opening, self.watch, self.error) = (None, None, None, None),
            Transition::Open(it) | Transition::Reload(it) | Transition::Restart(it) | Transition::Record(it) => {
                let (document, context) = (it.clone(), self.context.clone());
                let simulation = Simulation::start(document.clone(), self.options, move || context.request_repaint());
                self.opening = Some(Opening { document, simulation, why });
            }
        }
    }

    /// Takes over from the last run once the next is built.
    pub(super) fn poll_opening(&mut self) {
        let Some(start) = self.opening.as_ref().and_then(|it| it.simulation.report().start.clone()) else { return };
        let Some(Opening { document, simulation, why }) = self.opening.take() else { return };
        if !why.keeps_text() {
            let inputs = start.as_ref().ok().map(|it| &it.inputs).or(self.session.as_ref().map(|it| &it.inputs));
            let inputs = inputs.cloned().unwrap_or_default();
            // A scene that is wrong is watched too, so that fixing it opens it.
            if start.is_ok() || self.session.as_ref().is_none_or(|it| !it.document.is_on_disk) {
                self.watch_over(&document, inputs);
            }
        } else if let (Ok(start), Some((_, watch))) = (&start, &mut self.watch) {
            watch.add(&start.inputs);
        }
        let mut session = match start {
            Ok(start) => Session::new(document, simulation, start),
            Err(error) => return self.error = Some(error),
        };
        let mut plays = self.screenshot.is_none();
        let is_same = |it: &Session| !matches!(why, Transition::Open(_)) && it.document.path == session.document.path;
        if let Some(earlier) = self.session.take().filter(is_same) {
            plays = earlier.run.is_playing;
            let has_new_body = session.first.statuses.len() > earlier.first.statuses.len();
            session.follow_on(earlier);
            if has_new_body {
                self.viewport.frame(&mut session);
            }
        }
        session.is_recording = matches!(why, Transition::Record(_));
        session.play(plays || session.is_recording);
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
        let mut open = self.session.iter().map(|it| &it.document);
        if open.any(|it| it.is_on_disk && it.path == *path && !it.is_outdated()) {
            return self.reset(Transition::Restart);
        }
        match Document::open(path) {
            Ok(document) => self.transition(Transition::Reload(document)),
            Err(error) => self.error = Some(error),
        }
    }
}
