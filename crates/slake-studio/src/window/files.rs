//! Opens, reloads and saves, and never drops work without asking.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use slake_bake::Plan;
use slake_io::Format;

use super::dialog::Dialog;
use super::prompt::{Prompt, Purpose};
use super::session::Session;
use super::{Studio, bake};
use crate::baking::Baking;
use crate::document::{Document, Import, Watch};
use crate::export;
use crate::job::Job;
use crate::simulation::Simulation;

/// Something that ends the present run.
#[derive(Clone)]
pub enum Departure {
    Quit,
    Gallery,
    Open(Document),
    /// The same scene, as its file now has it.
    Reload(Document),
    /// The same scene from its start, perhaps with an edit.
    Restart(Document),
    /// The same, and playing for a take.
    Record(Document),
}

/// A world that is being built. The last good one stays until it is ready.
pub struct Opening {
    pub document: Document,
    simulation: Simulation,
    why: Departure,
}

/// What a job on files has brought about.
pub enum Done {
    Said(String),
    /// A take is saved, and this was waiting for that.
    KeptTake(String, Option<Departure>),
    Measured(Import),
}

impl Studio {
    pub(super) fn say(&mut self, notice: Result<String, String>) {
        self.notice = Some((notice, std::time::Instant::now()));
    }

    pub(super) fn chore(&mut self, work: impl FnOnce() -> Result<Done, String> + Send + 'static) {
        self.chores.push(Job::start(work));
    }

    /// A scene, or else a mesh.
    pub(super) fn open_file(&mut self, path: PathBuf) {
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) {
            return self.chore(move || Import::measure(&path).map(Done::Measured));
        }
        match Document::open(&path) {
            Ok(document) => self.depart(Departure::Open(document)),
            Err(error) => self.error = Some(error),
        }
    }

    /// Starts the open scene again, in the way of `how`.
    pub(super) fn restart(
        &mut self,
        how: fn(Document) -> Departure,
        edit: impl FnOnce(&Session) -> Result<Document, String>,
    ) {
        match self.session.as_ref().map(edit) {
            Some(Ok(document)) => self.depart(how(document)),
            Some(Err(error)) => self.say(Err(error)),
            None => {}
        }
    }

    pub(super) fn reset(&mut self, how: fn(Document) -> Departure) {
        self.restart(how, |session| Ok(session.document.clone()));
    }

    /// Whether it would lose edits to the scene, a take, and a bake under way.
    pub(super) fn losses(&self, departure: &Departure) -> [bool; 3] {
        let keeps_text = matches!(departure, Departure::Restart(_) | Departure::Record(_));
        [
            !keeps_text && self.session.as_ref().is_some_and(|it| it.document.is_edited()),
            self.session.as_ref().is_some_and(Session::has_unsaved_take),
            matches!(departure, Departure::Quit) && self.baking.is_some(),
        ]
    }

    pub(super) fn depart(&mut self, departure: Departure) {
        if self.losses(&departure).contains(&true) {
            self.dialog = Some(Dialog::Unsaved(departure));
        } else {
            self.depart_regardless(departure);
        }
    }

    pub(super) fn depart_regardless(&mut self, why: Departure) {
        match &why {
            Departure::Quit => {
                self.baking.iter().for_each(Baking::cancel);
                self.is_quitting = true;
            }
            Departure::Gallery => (self.session, self.opening, self.watch, self.error) = (None, None, None, None),
            Departure::Open(it) | Departure::Reload(it) | Departure::Restart(it) | Departure::Record(it) => {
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
        let is_from_file = matches!(why, Departure::Open(_) | Departure::Reload(_));
        if is_from_file {
            let inputs = start.as_ref().ok().map(|it| &it.inputs).or(self.session.as_ref().map(|it| &it.inputs));
            let inputs = inputs.cloned().unwrap_or_default();
            // A scene that is wrong is watched too, so that mending it opens it.
            if start.is_ok() || self.session.as_ref().is_none_or(|it| !it.document.is_on_disk) {
                self.watch_over(&document, inputs);
            }
        }
        let mut session = match start {
            Ok(start) => Session::new(document, simulation, start),
            Err(error) => return self.error = Some(error),
        };
        let mut plays = self.photo.is_none();
        if let Some(earlier) = self.session.take().filter(|it| it.document.path == session.document.path) {
            (plays, session.is_outdated) = (earlier.run.is_playing, earlier.is_outdated && !is_from_file);
            session.follow_on(earlier);
        }
        session.is_recording = matches!(why, Departure::Record(_));
        session.play(plays || session.is_recording);
        self.viewport.let_go();
        (self.session, self.error) = (Some(session), None);
    }

    fn watch_over(&mut self, document: &Document, inputs: Vec<PathBuf>) {
        let files = [document.path.clone()].into_iter().chain(inputs).collect();
        self.watch = document.is_on_disk.then(|| (document.path.clone(), Watch::new(files)));
    }

    pub(super) fn poll_watch(&mut self) {
        let Some((path, watch)) = self.watch.as_mut().filter(|_| self.dialog.is_none()) else { return };
        if !watch.has_changed() {
            return;
        }
        self.session.iter_mut().filter(|it| it.document.path == *path).for_each(|it| it.is_outdated = true);
        match Document::open(path) {
            Ok(document) => self.depart(Departure::Reload(document)),
            Err(error) => self.error = Some(error),
        }
    }

    pub(super) fn poll_chores(&mut self) {
        let outcomes: Vec<_> = self.chores.iter_mut().filter_map(Job::poll).collect();
        self.chores.retain(Job::is_running);
        for outcome in outcomes {
            match outcome {
                Ok(Done::Said(notice)) => self.say(Ok(notice)),
                Ok(Done::KeptTake(notice, then)) => {
                    self.say(Ok(notice));
                    then.into_iter().for_each(|departure| self.depart(departure));
                }
                Ok(Done::Measured(import)) => self.dialog = Some(Dialog::Import(import)),
                Err(error) => self.error = Some(error),
            }
        }
        let outcome = self.baking.as_mut().map(|baking| (baking.job.poll(), baking.job.is_running()));
        if let Some((outcome, false)) = outcome {
            self.baking = None;
            match outcome.unwrap_or_else(|| Err("the bake has stopped on a fault of slake's own".into())) {
                Ok(notice) => self.say(Ok(notice)),
                Err(error) => self.error = Some(error),
            }
        }
    }

    /// Asks for a path.
    pub(super) fn prompt(&mut self, purpose: Purpose, then: Option<Departure>) {
        if matches!(purpose, Purpose::Take | Purpose::Meshes(_) | Purpose::Picture) {
            self.session.iter_mut().for_each(|session| session.play(false));
        }
        let document = self.session.as_ref().map(|it| &it.document);
        self.dialog = Some(Dialog::Prompt(Prompt::new(purpose, document, then)));
    }

    pub(super) fn prompt_for_bake(&mut self) {
        self.dialog = self.session.as_ref().map(|session| Dialog::Bake(bake::Form::new(session)));
    }

    /// Asks where, unless its own file is as the studio last saw it.
    pub(super) fn save(&mut self, then: Option<Departure>) {
        match self.session.as_ref().filter(|it| it.document.is_on_disk && !it.is_outdated) {
            Some(session) => self.save_as(&session.document.path.clone(), then),
            None => self.prompt(Purpose::Scene, then),
        }
    }

    pub(super) fn save_as(&mut self, path: &Path, then: Option<Departure>) {
        let Some(session) = &mut self.session else { return };
        let document = match session.document.saved_as(path, &session.inputs) {
            Ok(document) => document,
            Err(error) => return self.error = Some(error),
        };
        let inputs = document.parse().map(|file| file.inputs().to_vec()).unwrap_or_default();
        (session.written, session.document) = (document.written(), document.clone());
        (session.inputs, session.is_outdated) = (inputs.clone(), false);
        self.watch_over(&document, inputs);
        self.error = None;
        self.say(Ok(format!("Saved {}", path.display())));
        // What was to be reloaded has just been replaced, or left behind.
        then.filter(|it| !matches!(it, Departure::Reload(_))).into_iter().for_each(|departure| self.depart(departure));
    }

    pub(super) fn save_take(&mut self, path: PathBuf, then: Option<Departure>) {
        let Some(session) = &mut self.session else { return };
        session.handiwork += usize::from(std::mem::take(&mut session.is_recording));
        let (handiwork, kept) = (session.handiwork, session.kept_handiwork.clone());
        let take = session.simulation.ask(|world, take| Ok((take.document(world.frame())?, world.frame())));
        self.chore(move || {
            let (document, frames) = take()?;
            document.saved_as(&path, document.parse()?.inputs())?;
            kept.fetch_max(handiwork, Ordering::Relaxed);
            Ok(Done::KeptTake(
                format!("Saved a take of {frames} frames; `slake run {}` replays it", path.display()),
                then,
            ))
        });
    }

    pub(super) fn export(&mut self, folder: PathBuf, format: Format) {
        let Some(session) = &self.session else { return };
        let frame = session.run.shown.clone();
        let exported = session.simulation.ask(move |world, _| export::meshes(world, &frame, &folder, format));
        self.chore(move || exported().map(Done::Said));
    }

    pub(super) fn bake(&mut self, plan: Plan, is_of_take: bool) {
        let Some(session) = &mut self.session else { return };
        session.play(false);
        let scene = session.document.clone();
        let document = session
            .simulation
            .ask(move |world, take| if is_of_take { take.document(world.frame()) } else { Ok(scene) });
        self.baking = Some(Baking::start(document, plan));
    }
}
