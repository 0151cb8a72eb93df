//! `slake run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use clap::Args;
use slake::{BodyStatus, Options};
use slake_bake::{Bake, BakeError, Ending, Existing, Outcome, Plan};
use slake_io::Format;

use crate::console::{Failure, note, overview, print};
use crate::progress::Display;
use crate::scene_arguments::SceneArguments;
use crate::signals;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// Where the bake goes [default: NAME.bake in the current folder, for a scene NAME.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Any of usd, ply, obj, stl, pc2, mdd, gltf and maps, with commas between; or none [default: usd, with maps
    /// if a texture can get wet]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = format_named)]
    format: Vec<FormatOrNone>,
    /// How many threads to use; the result is the same [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Leaves out preview.gif and preview.png
    #[arg(long)]
    no_preview: bool,
    /// Goes on with a bake that was stopped, or whose scene now has a longer duration
    #[arg(long, conflicts_with = "force")]
    resume: bool,
    /// With --resume: keeps the frames up to this one, and replaces the rest by those of the scene as it now is
    #[arg(long, value_name = "FRAME", requires = "resume")]
    from_frame: Option<u32>,
    /// Replaces a bake that is in the folder; other files there are left alone
    #[arg(long)]
    force: bool,
}

/// Behind an alias, clap takes the `Option` for a value like any other.
type FormatOrNone = Option<Format>;

/// One word of `--format`. The extensions of the files stand for their formats.
///
/// # Errors
/// If it names no format.
pub fn format_named(word: &str) -> Result<FormatOrNone, String> {
    match word.trim().to_lowercase().as_str() {
        "none" => Ok(None),
        "usdc" => Ok(Some(Format::Usd)),
        "glb" => Ok(Some(Format::Gltf)),
        name => name.parse().map(Some),
    }
}

impl Arguments {
    fn plan(&self) -> Result<Plan, Failure> {
        let simd = std::env::var_os("SLAKE_SIMD").unwrap_or_default();
        if !["", "auto", "scalar"].iter().any(|known| simd.eq_ignore_ascii_case(known)) {
            return Err(Failure::bad_input(format!("SLAKE_SIMD is {simd:?}; it can be `scalar` or `auto`")));
        }
        if self.format.contains(&None) && self.format.iter().any(Option::is_some) {
            return Err(Failure::bad_input("`--format` cannot have `none` beside a format"));
        }
        let mut options = Options::default();
        options.threads = self.threads.and_then(|count| NonZeroUsize::new(count.into())).unwrap_or(options.threads);
        let mut default_folder = self.scene.scene.file_stem().unwrap_or_default().to_owned();
        default_folder.push(".bake");
        Ok(Plan {
            folder: self.out.clone().unwrap_or(default_folder.into()),
            formats: (!self.format.is_empty()).then(|| self.format.iter().flatten().copied().collect()),
            preview: !self.no_preview,
            existing: match (self.resume, self.force) {
                (true, _) => self.from_frame.map_or(Existing::Resume, Existing::ResumeFrom),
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
            BakeError::StoppedInPreroll | BakeError::Disk(_) | BakeError::Preview(_) => Self::of_run(error),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let began = Instant::now();
    let plan = arguments.plan()?;
    let file = arguments.scene.read(plan.options)?;
    signals::survive_size_limit();
    arguments.from_frame.iter().for_each(|frame| note(format!("going back to frame {frame}")));
    // Until the first new frame there is nothing to save, so a signal may just end the process.
    let bake = Bake::new(&file, &plan, &AtomicBool::new(false))?;
    let stop = signals::stop_flag();
    note(overview(bake.world()));
    if let frame @ 1.. = bake.world().frame() {
        note(format!("resuming after frame {frame}"));
    }
    let (display, before) = (Display::default(), bake.world().statuses());
    let outcome = bake.run(&stop, &|progress| display.show(progress));
    drop(display);
    let outcome = outcome?;
    let printed = print(summary(&outcome, &before, &plan, began.elapsed().as_secs_f64()));
    verdict(outcome.ending).and(printed)
}

fn verdict(ending: Ending) -> Result<(), Failure> {
    match ending {
        Ending::Complete | Ending::AlreadyComplete => Ok(()),
        Ending::Interrupted => {
            Err(Failure::of_run("interrupted\n  help: to go on, repeat the command with `--resume` and no `--force`"))
        }
        Ending::Failed(error) => Err(Failure::of_run(format!("{error}\n  help: the frames before it are readable"))),
    }
}

fn summary(outcome: &Outcome, before: &[BodyStatus], plan: &Plan, seconds: f64) -> String {
    let mut lines = Vec::new();
    if outcome.ending == Ending::AlreadyComplete {
        lines.push("This bake was already complete:".to_owned());
    } else {
        lines.push(format!("Baked frames 0 to {} in {seconds:.1} s.", outcome.last_frame));
        let parted = outcome.bodies.iter().zip(before).filter(|(now, before)| now.pieces > before.pieces);
        lines.extend(parted.map(|(body, _)| format!("  {} ends in {} pieces", body.name, body.pieces)));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simulation_that_breaks_down_exits_1_with_its_reason() {
        let Err(Failure(message, 1)) = verdict(Ending::Failed("`flag` in frame 7".into())) else { panic!() };
        assert!(message.starts_with("`flag` in frame 7"));
    }
}
