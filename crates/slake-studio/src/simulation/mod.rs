//! A world that runs on its own thread, so that a slow scene never holds up the window.
//!
//! The window sends [`Request`]s down a channel, and reads a [`Report`] behind a lock that is never held during a step.

mod checkpoints;
mod history;
mod knife;
mod requests;
mod start;
mod worker;

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

pub use history::History;
pub use requests::{REPEAT_FRAMES, Request};
use slake::{Options, Scene, World};
pub use start::Start;

use crate::capture::CaptureOptions;
use crate::document::{Document, Take};

/// What there is to know about a run.
pub struct Report {
    /// Set once the world is built, or has been refused.
    pub start: Option<Result<Start, String>>,
    /// The share of the pre-roll that has run, while that is under way. The history is empty until then.
    pub preroll: Option<f64>,
    pub history: History,
    /// As it stands at the latest frame.
    pub scene: Arc<Scene>,
    pub warnings: Vec<String>,
    /// Why the last request that failed did, until the window takes it.
    pub refusal: Option<String>,
    /// Why the world cannot go on.
    pub failure: Option<String>,
    pub is_playing: bool,
    /// A running mean of a step's time, in s.
    pub step_time: f64,
    pub substeps: u32,
}

enum Message {
    Request(Request),
    Play(bool),
    /// Steps up to this frame as fast as it can, unless it is played or paused first.
    RunTo(u32),
    /// Whether the pre-roll waits, once a step of it has been timed.
    HoldPreroll(bool),
    Capture(CaptureOptions),
}

/// Dropping it ends the thread after its step.
pub struct Simulation {
    messages: Sender<Message>,
    report: Shared,
    thread: JoinHandle<()>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Report>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Report> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Simulation {
    /// Starts to build a world, which runs its pre-roll and then pauses. `wake` is called whenever the report has
    /// changed.
    pub fn start(document: Document, options: Options, wake: impl Fn() + Send + 'static) -> Self {
        let report = Shared(Arc::new(Mutex::new(Report {
            start: None,
            preroll: None,
            history: History::new(History::CAP),
            scene: Arc::default(),
            warnings: Vec::new(),
            refusal: None,
            failure: None,
            is_playing: false,
            step_time: 0.0,
            substeps: 0,
        })));
        let ((messages, inbox), shared) = (mpsc::channel(), report.clone());
        let thread = std::thread::spawn(move || worker::run(&document, options, &inbox, &shared, &wake));
        Self { messages, report, thread }
    }

    pub fn report(&self) -> MutexGuard<'_, Report> {
        let (has_ended, mut report) = (self.thread.is_finished(), self.report.lock());
        if has_ended {
            let cause = "the simulation has stopped on a fault of slake's own; the terminal has the details";
            report.start.get_or_insert_with(|| Err(cause.into()));
            report.failure.get_or_insert_with(|| cause.into());
        }
        report
    }

    fn send(&self, message: Message) {
        // The report says so if the thread has gone.
        let _ = self.messages.send(message);
    }

    pub fn request(&self, request: Request) {
        self.send(Message::Request(request));
    }

    /// Has `task` done once the requests before it are. What it returns waits for the answer.
    pub fn ask<T: Send + 'static, Task: FnOnce(&World, &Take) -> Result<T, String> + Send + 'static>(
        &self,
        task: Task,
    ) -> impl FnOnce() -> Result<T, String> + Send + use<T, Task> {
        let (reply, answer) = mpsc::channel();
        self.hold_preroll(false);
        self.request(Request::Run(Box::new(move |world, take| drop(reply.send(task(world, take))))));
        move || answer.recv().unwrap_or_else(|_| Err("the simulation has ended".into()))
    }

    pub fn play(&self, is_playing: bool) {
        self.send(Message::Play(is_playing));
    }

    pub fn run_to(&self, frame: u32) {
        self.send(Message::RunTo(frame));
    }

    pub fn hold_preroll(&self, is_held: bool) {
        self.send(Message::HoldPreroll(is_held));
    }

    pub fn set_capture_options(&self, capture_options: CaptureOptions) {
        self.send(Message::Capture(capture_options));
    }
}

#[cfg(test)]
mod tests;
