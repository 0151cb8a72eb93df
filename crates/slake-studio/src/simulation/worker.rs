//! The simulation's own thread: it builds a world, and then executes requests, steps and reports in turn.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use slake::scene::Action;
use slake::schema::Value;
use slake::{Options, World};
use slake_bake::SceneFile;

use super::checkpoints::{Checkpoints, Moment};
use super::requests::Queue;
use super::{Message, REPEAT_FRAMES, Request, Shared, Start, knife};
use crate::capture::Capture;
use crate::document::{Document, Entry, Take};

/// The weight of the last step in the running mean of their times.
const SMOOTHING: f64 = 0.1;

struct Worker<'a> {
    file: SceneFile,
    options: Options,
    world: World,
    is_prerolling: bool,
    is_held: bool,
    capture: Capture,
    take: Take,
    queue: Queue,
    repeated: Option<Value>,
    /// The frame after which that is next done.
    next_repeat: u32,
    checkpoints: Checkpoints,
    bookmarks: BTreeMap<u32, Moment>,
    replay: Option<Replay>,
    report: &'a Shared,
    /// When the next step is due, while it plays.
    due: Option<Instant>,
    /// The frame that it is to reach as fast as it can.
    goal: u32,
    /// How many steps have been timed, and how many of the world's warnings reported.
    steps: u32,
    warnings: usize,
    /// Whether the world or the capture options have changed since the last report.
    is_stale: bool,
    /// Whether the scene has.
    is_edited: bool,
}

/// What is left of the way to another moment. Requests wait meanwhile.
struct Replay {
    entries: VecDeque<Entry>,
    last_frame: u32,
    /// The history has the frames before this.
    first_new_frame: u32,
}

/// Returns once the window has hung up.
pub fn run(document: &Document, options: Options, inbox: &Receiver<Message>, report: &Shared, wake: &dyn Fn()) {
    let built = document.parse().and_then(|file| match World::before_preroll(file.scene.clone(), options) {
        Ok(world) => Ok((file, world)),
        Err(error) => Err(file.locate(&error).to_string()),
    });
    let (file, world) = match built {
        Ok(built) => built,
        Err(error) => {
            report.lock().start = Some(Err(error));
            return wake();
        }
    };
    let (start, capture) = Start::of(&file, &world);
    let mut worker = Worker {
        take: Take::new(document.clone(), &file.scene),
        is_prerolling: true,
        is_held: false,
        queue: Queue::default(),
        repeated: None,
        next_repeat: 0,
        checkpoints: Checkpoints::default(),
        bookmarks: BTreeMap::new(),
        replay: None,
        due: None,
        goal: 0,
        steps: 0,
        warnings: 0,
        is_stale: true,
        is_edited: true,
        file,
        options,
        world,
        capture,
        report,
    };
    worker.end_preroll_if_over();
    worker.publish();
    report.lock().start = Some(Ok(start));
    wake();
    while worker.listen(inbox) {
        if worker.has_preroll_to_run() {
            worker.step_preroll();
        } else if !worker.is_prerolling {
            worker.execute();
            worker.step();
        }
        worker.publish();
        wake();
    }
    // An export or a bake that was ordered just before the scene was left must still be done.
    (worker.due, worker.goal, worker.replay) = (None, 0, None);
    if !worker.is_prerolling {
        worker.execute();
    }
}

impl Worker<'_> {
    /// Waits until there is work to do, and returns whether the window is still there.
    fn listen(&mut self, inbox: &Receiver<Message>) -> bool {
        let mut has_work = !self.is_prerolling && !self.queue.is_empty();
        loop {
            let patience = match self.due {
                _ if self.has_preroll_to_run() || self.replay.is_some() || self.goal > self.world.frame() => {
                    Duration::ZERO
                }
                Some(due) => due.saturating_duration_since(Instant::now()),
                None if has_work => Duration::ZERO,
                None => Duration::MAX,
            };
            match inbox.recv_timeout(patience) {
                Ok(message) => self.handle_message(message),
                Err(error) => return error == RecvTimeoutError::Timeout,
            }
            has_work = true;
        }
    }

    fn handle_message(&mut self, message: Message) {
        match message {
            Message::Request(Request::Play) => self.handle_message(Message::Play(true)),
            Message::Request(request) => self.queue.push(request),
            Message::Play(is_playing) => {
                (self.due, self.goal) = (is_playing.then(|| self.due.unwrap_or_else(Instant::now)), 0);
            }
            Message::HoldPreroll(is_held) => self.is_held = is_held,
            Message::RunTo(frame) => self.goal = frame,
            Message::Capture(capture_options) => {
                (self.capture.capture_options, self.is_stale) = (capture_options, true)
            }
        }
        if self.report.lock().failure.is_some() {
            (self.due, self.goal) = (None, 0);
        }
    }

    fn has_preroll_to_run(&self) -> bool {
        self.is_prerolling && (!self.is_held || self.steps == 0 || self.is_running())
    }

    fn is_running(&self) -> bool {
        self.due.is_some() || self.goal > self.world.frame()
    }

    fn execute(&mut self) {
        while self.has_caught_up()
            && let Some(request) = self.queue.pop(self.is_running())
        {
            let outcome = match request {
                Request::Act(action) => self.apply(action, false),
                Request::Edit(action) => self.apply(action, true),
                Request::Cut(stroke) => self.cut(&stroke),
                Request::Repeat(action) => {
                    self.repeated = action;
                    self.repeat()
                }
                Request::Bookmark(number) => {
                    self.bookmarks.insert(number, self.moment());
                    Ok(())
                }
                Request::Swap(number) => {
                    self.bookmarks.insert(number, self.moment()).map_or(Ok(()), |it| self.go_to(it))
                }
                Request::GoBack(frame) => self.go_to(self.moment().back_at(frame)),
                Request::Run(task) => {
                    task(&self.world, &self.take);
                    Ok(())
                }
                Request::Wait(_) | Request::Play => Ok(()),
            };
            outcome.unwrap_or_else(|cause| self.report.lock().refusal = Some(cause));
        }
        self.repeat().unwrap_or_else(|cause| self.report.lock().refusal = Some(cause));
    }

    fn moment(&self) -> Moment {
        Moment { frame: self.world.frame(), entries: self.take.entries.clone() }
    }

    fn go_to(&mut self, moment: Moment) -> Result<(), String> {
        let parting @ (frame, actions) = self.moment().parting(&moment);
        let has_failed = self.report.lock().failure.is_some();
        if has_failed || frame < self.world.frame() || actions < self.take.entries.len() {
            let (world, done) = self.checkpoints.restore(parting, self.options)?;
            self.take.entries.truncate(done);
            (self.world, self.warnings) = (world, 0);
        }
        let entries = moment.entries.into_iter().skip(self.take.entries.len()).collect();
        self.replay = Some(Replay { entries, last_frame: moment.frame, first_new_frame: frame });
        (self.repeated, self.next_repeat, self.is_stale, self.is_edited) = (None, 0, true, true);
        let mut report = self.report.lock();
        report.history.forget_after(frame);
        report.failure = None;
        Ok(())
    }

    /// Does what a replay has for this frame, and returns whether there is none left.
    fn has_caught_up(&mut self) -> bool {
        let frame = self.world.frame();
        while let Some(entry) = self.replay.as_mut().and_then(|it| it.entries.pop_front_if(|it| it.frame <= frame)) {
            // Only the release of a hand that never took hold can fail.
            drop(self.enter(entry));
        }
        self.replay.take_if(|replay| replay.last_frame <= frame);
        self.replay.is_none()
    }

    fn repeat(&mut self) -> Result<(), String> {
        let Some(action) = self.repeated.clone().filter(|_| self.world.frame() >= self.next_repeat) else {
            return Ok(());
        };
        self.next_repeat = self.world.frame() + REPEAT_FRAMES;
        self.apply(action, false)
    }

    fn apply(&mut self, action: Value, is_edit: bool) -> Result<(), String> {
        self.enter(Entry { frame: self.world.frame(), action: action.into(), is_edit })
    }

    fn enter(&mut self, entry: Entry) -> Result<(), String> {
        Action::from_value(&entry.action).and_then(|it| self.world.apply(&it)).map_err(|error| error.to_string())?;
        (self.is_stale, self.is_edited) = (true, self.is_edited || entry.action.get("set").is_some());
        self.take.entries.push(entry);
        Ok(())
    }

    /// It fails only if nothing was cut: a long stroke may well graze some scrap.
    fn cut(&mut self, stroke: &[crate::camera::Ray]) -> Result<(), String> {
        let cuts = knife::cuts(&self.capture.frame(&self.world, self.is_edited), stroke);
        let missed = Err("the stroke crossed no cloth".to_owned());
        cuts.into_iter().fold(missed, |so_far, cut| {
            let outcome = self.apply(cut, false);
            so_far.or(outcome)
        })
    }

    fn step_preroll(&mut self) {
        let began = Instant::now();
        let outcome = self.world.step_preroll().map(drop).map_err(|error| self.file.locate(&error).to_string());
        self.is_prerolling = outcome.is_ok();
        self.note_step(began, outcome);
        self.end_preroll_if_over();
    }

    fn end_preroll_if_over(&mut self) {
        if self.is_prerolling && self.world.time() >= 0.0 {
            (self.is_prerolling, self.is_stale, self.is_edited) = (false, true, true);
            self.checkpoints.offer(&self.world, 0, 0.0);
        }
    }

    fn step(&mut self) {
        if !self.is_running() && self.replay.is_none() {
            return;
        }
        let (began, commands) = (Instant::now(), self.world.scene().command.len());
        let outcome = self.world.step().map(drop).map_err(|error| error.to_string());
        let period = Duration::from_secs_f64(1.0 / self.file.scene.world.fps);
        // A slow step may be made up for by the next, but time that is lost beyond that stays lost.
        self.due = self.due.map(|due| if self.replay.is_some() { began } else { (due + period).max(began) });
        self.is_edited |= self.world.scene().command.len() != commands;
        self.note_step(began, outcome);
        if self.is_stale {
            self.checkpoints.offer(&self.world, self.take.entries.len(), began.elapsed().as_secs_f64());
        }
    }

    fn note_step(&mut self, began: Instant, outcome: Result<(), String>) {
        let mut report = self.report.lock();
        self.steps = self.steps.saturating_add(1);
        report.step_time +=
            (began.elapsed().as_secs_f64() - report.step_time) * SMOOTHING.max(1.0 / f64::from(self.steps));
        self.is_stale = outcome.is_ok();
        if let Err(error) = outcome {
            (report.failure, self.due, self.goal, self.replay) = (Some(error), None, 0, None);
        }
    }

    fn publish(&mut self) {
        if self.replay.as_ref().is_some_and(|replay| self.world.frame() < replay.first_new_frame) {
            return;
        }
        let is_shown = self.is_stale && !self.is_prerolling && self.report.lock().failure.is_none();
        let frame = is_shown.then(|| self.capture.frame(&self.world, self.is_edited));
        let scene = self.is_edited.then(|| Arc::new(self.world.scene().clone()));
        let warnings = self.file.warnings(&self.world, self.warnings);
        (self.is_stale, self.is_edited, self.warnings) = (false, false, self.warnings + warnings.len());
        let mut report = self.report.lock();
        frame.into_iter().for_each(|frame| report.history.push(frame));
        scene.into_iter().for_each(|scene| report.scene = scene);
        // A world that is restored gives its warnings again.
        for warning in warnings.iter().map(|warning| warning.brief()) {
            if !report.warnings.contains(&warning) {
                report.warnings.push(warning);
            }
        }
        (report.is_playing, report.substeps) = (self.due.is_some(), self.world.substeps());
        report.preroll = self.is_prerolling.then(|| 1.0 + self.world.time() / self.file.scene.world.preroll);
    }
}
