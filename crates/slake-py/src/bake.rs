//! A bake, on a thread of its own, so that the caller's thread is free to hear Ctrl-C and to run the callback.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use slake_bake::{Bake, BakeError, Ending, Existing, Plan, Progress};
use slake_io::Format;

use crate::errors::{bad_input, failed_run};
use crate::scene::Scene;
use crate::world::options;

/// How long Ctrl-C may go unheard.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A stage's name, and how much of it is done, of how much.
type Stage = (&'static str, usize, usize);
/// The bake waits until the sender is dropped, so that a callback can stop it at an exact frame.
type Report = (Stage, mpsc::Sender<()>);

fn formats_named(words: &[String]) -> PyResult<Vec<Format>> {
    let formats = words.iter().map(|word| slake_cli::format_named(word)).collect::<Result<Vec<_>, _>>();
    match formats.map_err(bad_input)? {
        all if all.contains(&None) && all.iter().any(Option::is_some) => {
            Err(bad_input("the formats cannot have `none` beside a format"))
        }
        all => Ok(all.into_iter().flatten().collect()),
    }
}

/// The proper name of each format that `words` ask for.
#[pyfunction]
pub fn format_names(words: Vec<String>) -> PyResult<Vec<&'static str>> {
    Ok(formats_named(&words)?.into_iter().map(Format::name).collect())
}

/// The rest of [`Plan`], as Python gives it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct BakeRequest {
    formats: Option<Vec<String>>,
    preview: bool,
    threads: Option<NonZeroUsize>,
    resume: bool,
    from_frame: Option<u32>,
    force: bool,
    keep_state: bool,
}

/// Returns the last frame's saved state, if that is wished for. An exception from `progress`, or Ctrl-C, stops the
/// bake after its frame. A second Ctrl-C returns without waiting for that.
#[pyfunction]
pub fn bake(
    py: Python,
    scene: &Scene,
    folder: PathBuf,
    request: BakeRequest,
    progress: Option<Bound<PyAny>>,
) -> PyResult<Option<Vec<u8>>> {
    let existing = match (request.resume, request.force) {
        (true, true) => return Err(bad_input("`resume` cannot be used with `force`")),
        (true, false) => request.from_frame.map_or(Existing::Resume, Existing::ResumeFrom),
        _ if request.from_frame.is_some() => return Err(bad_input("`from_frame` needs `resume`")),
        (false, true) => Existing::Replace,
        (false, false) => Existing::Keep,
    };
    let formats = request.formats.as_deref().map(formats_named).transpose()?;
    let plan = Plan { folder, formats, preview: request.preview, existing, options: options(request.threads) };
    let (file, stop, is_watched) = (Arc::clone(&scene.0), Arc::new(AtomicBool::new(false)), progress.is_some());
    let ((reporter, reports), stopped) = (mpsc::channel::<Report>(), Arc::clone(&stop));
    let worker = thread::Builder::new().spawn(move || {
        let tell = |progress: Progress| {
            let (resume, resumed) = mpsc::channel();
            if let Some(stage) = stage_of(progress).filter(|_| is_watched)
                && reporter.send((stage, resume)).is_ok()
            {
                let _ = resumed.recv();
            }
        };
        let (outcome, world) = Bake::new(&file, &plan, &stopped)?.run_keeping_world(&stopped, &tell)?;
        let state = (request.keep_state && outcome.ending == Ending::Complete).then(|| world.save());
        Ok((outcome.ending, state))
    })?;
    watch(py, reports, &stop, progress.as_ref())?;
    match py.detach(|| worker.join()).map_err(|_| failed_run("the bake broke off; please report this as a bug"))? {
        Ok((Ending::Failed(cause), _)) => {
            Err(failed_run(format!("{cause}\n  help: the frames before it are readable")))
        }
        Ok((_, state)) => Ok(state),
        Err(error @ BakeError::Refused(_)) => Err(bad_input(error)),
        Err(error) => Err(failed_run(error)),
    }
}

/// Warnings are left to the report.
fn stage_of(progress: Progress) -> Option<Stage> {
    match progress {
        Progress::Warning(_) => None,
        Progress::Frame(done, all) => Some(("baking", done as usize, all as usize)),
        Progress::Finishing => Some(("writing", 0, 1)),
        Progress::Picture(done, all) => Some(("drawing", done, all)),
    }
}

/// Passes `reports` on until the bake has ended, and returns the exception that stopped it.
fn watch(
    py: Python,
    reports: mpsc::Receiver<Report>,
    stop: &AtomicBool,
    progress: Option<&Bound<PyAny>>,
) -> PyResult<()> {
    let (reports, mut reason) = (Mutex::new(reports), None);
    loop {
        let report = match py.detach(|| reports.lock().map(|reports| reports.recv_timeout(POLL_INTERVAL)).ok()) {
            Some(Ok(report)) => Some(report),
            Some(Err(mpsc::RecvTimeoutError::Timeout)) => None,
            _ => return reason.map_or(Ok(()), Err),
        };
        if reason.is_some() {
            py.check_signals()?;
            continue;
        }
        let tell = || progress.zip(report.as_ref()).map(|(progress, (stage, _))| progress.call1(*stage)).transpose();
        reason = py.check_signals().and_then(|()| tell()).err();
        stop.store(reason.is_some(), Ordering::Relaxed);
    }
}
