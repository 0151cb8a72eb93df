//! A bake that runs beside the window.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use slake_bake::{Bake, BakeError, Ending, Plan, Progress};

use crate::document::Document;
use crate::job::Job;

pub struct Baking {
    stop: Arc<AtomicBool>,
    /// What it is at, and the share of that which is done.
    progress: Arc<Mutex<(String, f32)>>,
    pub job: Job<String>,
}

impl Baking {
    /// `document` is called on the bake's thread, so it may wait.
    pub fn start(document: impl FnOnce() -> Result<Document, String> + Send + 'static, plan: Plan) -> Self {
        let (stop, progress) = (Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(("Starting".into(), 0.0))));
        let (asked_to_stop, shared) = (stop.clone(), progress.clone());
        let tell = move |progress: Progress| {
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = match progress {
                Progress::Frame(done, all) => (format!("Frame {done} of {all}"), done as f32 / all.max(1) as f32),
                Progress::Picture(done, all) => ("Drawing the preview".into(), done as f32 / all.max(1) as f32),
                Progress::Finishing => ("Writing the caches".into(), 1.0),
                Progress::Warning(_) => return,
            }
        };
        let job = Job::start(move || {
            let file = document()?.parse_for_bake()?;
            let outcome = Bake::new(&file, &plan, &asked_to_stop).and_then(|bake| bake.run(&asked_to_stop, &tell));
            if let Err(BakeError::StoppedInPreroll) = outcome {
                return Ok("Cancelled before frame 0".into());
            }
            let (outcome, folder) = (outcome.map_err(|error| error.to_string())?, plan.folder.display());
            match outcome.ending {
                Ending::Complete | Ending::AlreadyComplete => {
                    Ok(format!("Baked frames 0 to {} into {folder}", outcome.last_frame))
                }
                Ending::Interrupted => Ok(format!("Cancelled; {folder} has frames 0 to {}", outcome.last_frame)),
                Ending::Failed(error) => Err(format!("{error}; {folder} has the frames before it")),
            }
        });
        Self { stop, progress, job }
    }

    pub fn progress(&self) -> (String, f32) {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn cancel(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}
