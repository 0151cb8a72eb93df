//! Reads and writes what the user asks for: scenes, takes, meshes and bakes.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use slake::scene::Quality;
use slake_bake::Plan;
use slake_io::Format;

use super::dialog::Dialog;
use super::prompt::{Prompt, Purpose};
use super::transition::Transition;
use super::{Studio, bake};
use crate::baking::Baking;
use crate::document::Document;
use crate::draft::Import;
use crate::export;
use crate::job::Job;

/// What a job on files has brought about.
pub enum FileOutcome {
    Notice(String),
    /// A take is saved, and this was waiting for that.
    KeptTake(String, Option<Transition>),
    Measured(Import),
    /// The files that a scene names from where it has been saved.
    Inputs(Vec<PathBuf>),
}

impl Studio {
    pub(super) fn notify(&mut self, notice: Result<String, String>) {
        self.notice = Some((notice, std::time::Instant::now()));
    }

    pub(super) fn file_job(&mut self, work: impl FnOnce() -> Result<FileOutcome, String> + Send + 'static) {
        self.file_jobs.push(Job::start(work));
    }

    pub(super) fn new_scene(&mut self) {
        let names = (1..).map(|number| if number == 1 { "untitled".into() } else { format!("untitled-{number}") });
        let is_free =
            |name: &String| [".toml", "-bake"].iter().all(|ending| !Path::new(&format!("{name}{ending}")).exists());
        let name = names.into_iter().find(is_free).unwrap_or_default();
        self.transition(Transition::Open(Document::empty(format!("{name}.toml").into())));
    }

    /// A scene, or else something to import.
    pub(super) fn open_file(&mut self, path: PathBuf) {
        self.folder = path.parent().unwrap_or(&path).into();
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) {
            let draft = self.session.as_ref().map(|it| it.draft.clone());
            return self.file_job(move || Import::measure(&path, draft.as_ref()).map(FileOutcome::Measured));
        }
        match Document::open(&path) {
            Ok(document) => self.transition(Transition::Open(document)),
            Err(error) => self.error = Some(error),
        }
    }

    pub(super) fn poll_file_jobs(&mut self) {
        if let Some((path, then)) = self.waiting_save.take() {
            self.save_as(&path, then);
        }
        let outcomes: Vec<_> = self.file_jobs.iter_mut().filter_map(Job::poll).collect();
        self.file_jobs.retain(Job::is_running);
        for outcome in outcomes {
            match outcome {
                Ok(FileOutcome::Notice(notice)) => self.notify(Ok(notice)),
                Ok(FileOutcome::KeptTake(notice, then)) => {
                    self.notify(Ok(notice));
                    then.into_iter().for_each(|transition| self.transition(transition));
                }
                Ok(FileOutcome::Measured(import)) => self.dialog = Some(Dialog::Import(import)),
                Ok(FileOutcome::Inputs(inputs)) => {
                    self.watch.iter_mut().for_each(|(_, watch)| watch.add(&inputs));
                    self.session.iter_mut().for_each(|session| session.inputs.extend(inputs.iter().cloned()));
                }
                Err(error) => self.error = Some(error),
            }
        }
        if let Some(outcome) = self.baking.as_mut().and_then(|baking| baking.job.poll()) {
            self.baking = None;
            match outcome {
                Ok(notice) => self.notify(Ok(notice)),
                Err(error) => self.error = Some(error),
            }
        }
    }

    /// Asks for a path.
    pub(super) fn prompt(&mut self, purpose: Purpose, then: Option<Transition>) {
        if matches!(purpose, Purpose::Take | Purpose::Meshes(_) | Purpose::Picture) {
            self.session.iter_mut().for_each(|session| session.play(false));
        }
        let document = self.session.as_ref().map(|it| &it.draft.document);
        self.dialog = Some(Dialog::Prompt(Prompt::new(purpose, document, &self.folder, then)));
    }

    pub(super) fn prompt_for_bake(&mut self) {
        self.dialog = self.session.as_ref().map(|session| Dialog::Bake(bake::Form::new(session)));
    }

    /// Asks where, unless its own file is as the studio last saw it.
    pub(super) fn save(&mut self, then: Option<Transition>) {
        match self.session.as_ref().map(|it| &it.draft.document).filter(|it| it.is_on_disk && !it.is_outdated()) {
            Some(document) => self.save_as(&document.path.clone(), then),
            None => self.prompt(Purpose::Scene, then),
        }
    }

    pub(super) fn save_as(&mut self, path: &Path, then: Option<Transition>) {
        if self.is_restarting() {
            return self.waiting_save = Some((path.into(), then));
        }
        let Some(session) = &mut self.session else { return };
        let has_moved = session.draft.document.path != path || !session.draft.document.is_on_disk;
        if let Err(error) = session.save_as(path) {
            return self.error = Some(error);
        }
        let (document, inputs) = (session.draft.document.clone(), session.start.inputs.clone());
        self.watch_over(&document, inputs);
        if has_moved {
            self.file_job(move || Ok(FileOutcome::Inputs(document.parse()?.inputs().into())));
        }
        self.error = None;
        self.notify(Ok(format!("Saved {}", path.display())));
        // What was to be reloaded has just been replaced, or left behind.
        then.filter(|it| !matches!(it, Transition::Reload(_)))
            .into_iter()
            .for_each(|transition| self.transition(transition));
    }

    pub(super) fn save_take(&mut self, path: PathBuf, then: Option<Transition>) {
        let Some(session) = &mut self.session else { return };
        let (handling, kept) = (session.close_take(), session.kept_handling.clone());
        let take = session.simulation.ask(|world, take| Ok((take.document(world.frame())?, world.frame())));
        self.file_job(move || {
            let (document, frames) = take()?;
            document.saved_as(&path, document.parse()?.inputs())?;
            kept.store(handling, Ordering::Relaxed);
            Ok(FileOutcome::KeptTake(
                format!("Saved a take of {frames} frames; `slake run {}` replays it", path.display()),
                then,
            ))
        });
    }

    pub(super) fn export(&mut self, folder: PathBuf, format: Format) {
        let Some(session) = &self.session else { return };
        let frame = session.run.shown.clone();
        let exported = session.simulation.ask(move |world, _| export::meshes(world, &frame, &folder, format));
        self.file_job(move || exported().map(FileOutcome::Notice));
    }

    /// Bakes the scene at a `quality`, or with none, the take.
    pub(super) fn bake(&mut self, plan: Plan, quality: Option<Quality>) {
        let Some(session) = &mut self.session else { return };
        session.play(false);
        let scene = session.draft.document.clone();
        self.baking = Some(match quality {
            None => Baking::start(session.simulation.ask(|world, take| take.document(world.frame())), plan),
            Some(quality) if quality == session.draft.scene.world.quality => Baking::start(|| Ok(scene), plan),
            Some(quality) => Baking::start(move || scene.with("world.quality", &quality.word().into()), plan),
        });
    }
}
