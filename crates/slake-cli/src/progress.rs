//! Shows a bake's progress and the time that is left: as a bar in a terminal, and as occasional lines in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use slake_bake::Progress;

use crate::console::note;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// The one stage whose length is not known.
const FINISHING: &str = "writing";

struct Stage {
    name: &'static str,
    bar: ProgressBar,
    logged: Instant,
}

#[derive(Default)]
pub struct Display(Mutex<Option<Stage>>);

impl Display {
    pub fn show(&self, progress: Progress) {
        let Ok(mut current) = self.0.lock() else { return };
        let (name, done, all) = match (progress, &*current) {
            (Progress::Warning(text), Some(stage)) => return stage.bar.suspend(|| note(format!("warning: {text}"))),
            (Progress::Warning(text), None) => return note(format!("warning: {text}")),
            (Progress::Frame(done, all), _) => ("baking", done.into(), all.into()),
            (Progress::Finishing, _) => (FINISHING, 0, 0),
            (Progress::Picture(done, all), _) => ("drawing", done as u64, all as u64),
        };
        current.take_if(|stage| stage.name != name);
        let stage = current.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(match name {
                FINISHING => "{prefix} the caches",
                _ => "{prefix:8}[{bar:36}] {pos}/{len}, {eta} left",
            });
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
            let bar = ProgressBar::new(all).with_style(style).with_prefix(name).with_position(done);
            bar.reset_eta();
            bar.tick();
            Stage { name, bar: bar.with_finish(ProgressFinish::AndClear), logged: Instant::now() }
        });
        stage.bar.set_position(done);
        if stage.bar.is_hidden() && stage.logged.elapsed() > LOG_INTERVAL {
            stage.logged = Instant::now();
            note(format!("{name} {done}/{all}, {} left", HumanDuration(stage.bar.eta())));
        }
    }
}
