//! Reads and writes what the user asks for: scenes, takes, meshes and bakes.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use slake_bake::Plan;
use slake_io::Format;

use super::dialog::Dialog;
use super::prompt::{Prompt, Purpose};
use super::transition::Transition;
use super::{Studio, bake};
use crate::baking::Baking;
use crate::document::{Document, Import};
use crate::export;
use crate::job::Job;

/// What a job on files has brought about.
pub enum FileOutcome {
    Notice(String),
    /// A take is saved, and this was waiting for that.
    KeptTake(String, Option<Transition>),
    Measured(Import),
}

impl Studio {
    pub(super) fn notify(&mut self, notice: Result<String, String>) {
        self.notice = Some((notice, std::time::Instant::now()));
    }

    pub(super) fn file_job(&mut self, work: impl FnOnce() -> Result<FileOutcome, String> + Send + 'static) {
        self.file_jobs.push(Job::start(work));
    }

    /// A scene, or else a mesh.
    pub(super) fn open_file(&mut self, path: PathBuf) {
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) {
            return self.file_job(move || Import::measure(&path).map(FileOutcome::Measured));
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
        let document = self.session.as_ref().map(|it| &it.document);
        self.dialog = Some(Dialog::Prompt(Prompt::new(purpose, document, then)));
    }

    pub(super) fn prompt_for_bake(&mut self) {
        self.dialog = self.session.as_ref().map(|session| Dialog::Bake(bake::Form::new(session)));
    }

    /// Asks where, unless its own file is as the studio last saw it.
    pub(super) fn save(&mut self, then: Option<Transition>) {
        match self.session.as_ref().filter(|it| it.document.is_on_disk && !it.document.is_outdated()) {
            Some(session) => self.save_as(&session.document.path.clone(), then),
            None => self.prompt(Purpose::Scene, then),
        }
    }

    pub(super) fn save_as(&mut self, path: &Path, then: Option<Transition>) {
        if self.restarting().is_some() {
            return self.waiting_save = Some((path.into(), then));
        }
        let Some(session) = &mut self.session else { return };
        let document = match session.document.saved_as(path, &session.inputs) {
            Ok(document) => document,
            Err(error) => return self.error = Some(error),
        };
        let inputs = document.parse().map(|file| file.inputs().to_vec()).unwrap_or_default();
        (session.written, session.document) = (document.written(), document.clone());
        session.inputs.clone_from(&inputs);
        self.watch_over(&document, inputs);
        self.error = None;
        self.notify(Ok(format!("Saved {}", path.display())));
        // What was to be reloaded has just been replaced, or left behind.
        then.filter(|it| !matches!(it, Transition::Reload(_)))
            .into_iter()
            .for_each(|transition| self.transition(transition));
    }

    pub(super) fn save_take(&mut self, path: PathBuf, then: Option<Transition>) {
        let Some(session) = &mut self.session else { return };
        session.live_edits += usize::from(std::mem::take(&mut session.is_recording));
        let (live_edits, kept) = (session.live_edits, session.kept_live_edits.clone());
        let take = session.simulation.ask(|world, take| Ok((take.document(world.frame())?, world.frame())));
        self.file_job(move || {
            let (document, frames) = take()?;
            document.saved_as(&path, document.parse()?.inputs())?;
            kept.fetch_max(live_edits, Ordering::Relaxed);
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
