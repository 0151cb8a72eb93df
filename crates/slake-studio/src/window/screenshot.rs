//! Screenshots: of the view for the user, or of the whole window for `--screenshot`.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};

use super::Studio;
use super::transition::Transition;
use crate::export;

/// How many times the window is drawn first, so that panels have settled and dialogs have faded.
const SETTLING: u32 = 3;

pub struct Screenshot {
    path: PathBuf,
    /// For `--screenshot`, the frame to wait for. The studio then quits.
    frame: Option<u32>,
    has_stepped: bool,
    settling: u32,
    saved: Option<Receiver<Result<String, String>>>,
}

impl Screenshot {
    pub fn of_view(path: PathBuf) -> Self {
        Self { path, frame: None, has_stepped: false, settling: SETTLING, saved: None }
    }

    pub fn of_window(path: PathBuf, frame: u32) -> Self {
        Self { frame: Some(frame), ..Self::of_view(path) }
    }

    /// Whether it is for `--screenshot`.
    pub fn is_of_window(&self) -> bool {
        self.frame.is_some()
    }

    /// Whether the window need not be drawn yet.
    pub fn is_waiting(&self) -> bool {
        self.frame.is_some() && self.settling == SETTLING
    }
}

impl Studio {
    pub(super) fn poll_screenshot(&mut self) {
        let Some(screenshot) = &mut self.screenshot else { return };
        if let Some(frame) = screenshot.frame {
            let failure = self.session.as_ref().and_then(|it| Some((it.run.failure.clone()?, 1)));
            if let Some(failure) = self.error.clone().map(|error| (error, 2)).or(failure) {
                return self.end_screenshot(Err(failure));
            }
            if let Some(session) =
                self.session.as_ref().filter(|_| !std::mem::replace(&mut screenshot.has_stepped, true))
            {
                session.simulation.run_to(frame);
            }
            let is_early =
                self.session.as_ref().is_some_and(|it| it.run.preroll.is_some() || it.run.latest.number < frame);
            if is_early || self.opening.is_some() || !self.file_jobs.is_empty() {
                return;
            }
        }
        self.context.request_repaint();
        if screenshot.settling > 0 {
            screenshot.settling -= 1;
            return;
        }
        let saved = screenshot.saved.get_or_insert_with(|| {
            let ((sender, saved), path) = (mpsc::channel(), screenshot.path.clone());
            let (crop, scale) =
                (screenshot.frame.is_none().then_some(self.viewport.screen.0), self.context.pixels_per_point());
            self.context.request_screenshot(move |whole| {
                let part = crop.map(|rect| whole.region(&rect, Some(scale)));
                drop(sender.send(export::picture(part.as_ref().unwrap_or(&whole), &path)));
            });
            saved
        });
        if let Ok(outcome) = saved.try_recv() {
            self.end_screenshot(outcome.map_err(|error| (error, 1)));
        }
    }

    /// An error comes with an exit status.
    fn end_screenshot(&mut self, outcome: Result<String, (String, u8)>) {
        if self.screenshot.take().is_some_and(|screenshot| screenshot.frame.is_some()) {
            outcome.err().into_iter().for_each(|failure| drop(self.failure.set(failure)));
            self.transition_regardless(Transition::Quit);
        } else {
            self.notify(outcome.map_err(|(error, _)| error));
        }
    }
}
