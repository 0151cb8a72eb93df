//! `slake run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use clap::Args;
use slake::Options;
use slake_bake::{Bake, BakeError, Ending, Existing, Outcome, Plan};
use slake_io::Format;

use crate::progress::Display;
use crate::{Failure, SceneArguments, counted, note, overview, print};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// Where the bake goes [default: NAME.bake in the current folder, for a scene NAME.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Any of usd, ply, obj, pc2, mdd and gltf, with commas between; or none [default: usd]
    #[arg(long, value_name = "LIST", value_parser = formats)]
    format: Option<Formats>,
    /// How many threads to use; the result is the same [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Leaves out preview.gif and preview.png
    #[arg(long)]
    no_preview: bool,
    /// Goes on with a bake that was stopped
    #[arg(long, conflicts_with = "force")]
    resume: bool,
    /// Replaces a bake that is in the folder; other files there are left alone
    #[arg(long)]
    force: bool,
}

#[derive(Clone)]
struct Formats(Vec<Format>);

fn formats(list: &str) -> Result<Formats, String> {
    if list.trim().eq_ignore_ascii_case("none") {
        return Ok(Formats(Vec::new()));
    }
    list.split(',')
        .map(|name| name.trim().parse().map_err(|error| format!("{error}")))
        .collect::<Result<_, _>>()
        .map(Formats)
}

impl Arguments {
    fn plan(&self) -> Result<Plan, Failure> {
        let simd = std::env::var_os("SLAKE_SIMD").unwrap_or_default();
        if !["", "auto", "scalar"].iter().any(|known| simd.eq_ignore_ascii_case(known)) {
            return Err(Failure::bad_input(format!("SLAKE_SIMD is {simd:?}; it can be `scalar` or `auto`")));
        }
        let mut options = Options::default();
        options.threads = self.threads.and_then(|count| NonZeroUsize::new(count.into())).unwrap_or(options.threads);
        let mut default_folder = self.scene.scene.file_stem().unwrap_or_default().to_owned();
        default_folder.push(".bake");
        Ok(Plan {
            folder: self.out.clone().unwrap_or(default_folder.into()),
            formats: self.format.clone().map(|formats| formats.0),
            preview: !self.no_preview,
            existing: match (self.resume, self.force) {
                (true, _) => Existing::Resume,
                (_, true) => Existing::Replace,
                _ => Existing::Keep,
            },
            options,
        })
    }
}

impl From<BakeError> for Failure {
    fn from(error: BakeError) -> Self {
        match error {
            BakeError::Refused(_) => Self::bad_input(error),
            BakeError::Disk(_) => Self::of_run(error),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    static STOP: AtomicBool = AtomicBool::new(false);
    let began = Instant::now();
    let (plan, file) = (arguments.plan()?, arguments.scene.read()?);
    let bake = Bake::new(&file, &plan)?;
    note(overview(bake.world()));
    if let frame @ 1.. = bake.world().frame() {
        note(format!("resuming after frame {frame}"));
    }
    // Without a handler, Ctrl-C is a kill, which a bake survives too.
    let _ = ctrlc::set_handler(|| {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
        note("\nstopping after this frame; press Ctrl-C again to stop at once");
    });
    let display = Display::default();
    let outcome = bake.run(&STOP, &|progress| display.show(progress));
    drop(display);
    let outcome = outcome?;
    print(summary(&outcome, &plan, began.elapsed().as_secs_f64()))?;
    match outcome.ending {
        Ending::Complete | Ending::AlreadyComplete => Ok(()),
        Ending::Interrupted => Err(Failure::of_run("interrupted\n  help: add `--resume` to the same command to go on")),
        Ending::Failed(error) => Err(Failure::of_run(format!("{error}\n  help: the frames before it are readable"))),
    }
}

fn summary(outcome: &Outcome, plan: &Plan, seconds: f64) -> String {
    let mut lines = Vec::new();
    if outcome.ending == Ending::AlreadyComplete {
        lines.push("This bake was already complete:".to_owned());
    } else {
        lines.push(format!("Baked frames 0 to {} in {seconds:.1} s.", outcome.last_frame));
        lines.extend(
            outcome.bodies.iter().map(|body| format!("  {} ends in {}", body.name, counted(body.pieces, "piece"))),
        );
        lines.push("Wrote:".to_owned());
    }
    for path in outcome.written.iter().map(|name| plan.folder.join(name)) {
        let inside = path.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.metadata().ok());
        let bytes = if path.is_dir() {
            inside.map(|file| file.len()).sum()
        } else {
            path.metadata().map_or(0, |file| file.len())
        };
        lines.push(format!("  {} ({})", path.display(), indicatif::DecimalBytes(bytes)));
    }
    lines.join("\n")
}
