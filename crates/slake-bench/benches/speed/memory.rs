//! The peak memory of a bake to USD, without a preview.
//!
//! A process's peak only ever rises, so each bake runs in a fresh copy of this program, which prints its own.

use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::{env, fs};

use slake_bake::{Bake, Ending, Existing, Plan};

use crate::error::Result;
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::on_threads;

/// The first argument of a child. The sheet's side and the number of frames follow it.
const CHILD: &str = "--bake-and-print-peak";
/// Where Linux tells a process about itself.
const STATUS: &str = "/proc/self/status";
const SUBSTEPS: u32 = 20;

pub fn peaks() -> Result {
    if !fs::exists(STATUS)? {
        table::remark("skipped", &format!("this system has no {STATUS}"));
        return Ok(());
    }
    let side = 709;
    let (triangles, peak) = (2 * (side - 1) * (side - 1), peak_of_child(side, 3)?);
    let detail = format!("{:.0} bytes for each of {triangles} triangles", peak / f64::from(triangles));
    table::row("a million triangles", peak / 1e6, " MB", Target::AtMost(1000.0), &detail);

    let frames = 40;
    let (short, long) = (peak_of_child(101, frames)?, peak_of_child(101, 10 * frames)?);
    let detail = format!("{:.1} MB for {frames} frames, {:.1} MB for {}", short / 1e6, long / 1e6, 10 * frames);
    table::row("ten times the frames", long / short, "x", Target::AtMost(1.2), &detail);
    Ok(())
}

/// In bytes.
fn peak_of_child(side: u32, frames: u32) -> Result<f64> {
    let arguments = [CHILD, &side.to_string(), &frames.to_string()];
    let child = Command::new(env::current_exe()?).args(arguments).stderr(Stdio::inherit()).output()?;
    if !child.status.success() {
        return Err(format!("the bake ended with {}", child.status).into());
    }
    Ok(String::from_utf8(child.stdout)?.trim().parse()?)
}

/// Does a child's work, if this process is one.
pub fn serve_parent() -> Option<Result> {
    match &env::args().collect::<Vec<_>>()[..] {
        [_, first, side, frames] if first == CHILD => Some(bake_and_print_peak(side, frames)),
        _ => None,
    }
}

fn bake_and_print_peak(side: &str, frames: &str) -> Result {
    let file = scenes::resized_hang(side.parse()?, SUBSTEPS, frames.parse()?)?;
    let folder = tempfile::tempdir()?;
    let plan = Plan {
        folder: folder.path().into(),
        formats: None,
        preview: false,
        existing: Existing::Keep,
        options: on_threads(2),
    };
    let stop = AtomicBool::new(false);
    if let Ending::Failed(error) = Bake::new(&file, &plan, &stop)?.run(&stop, &|_| ())?.ending {
        return Err(error.into());
    }
    let status = fs::read_to_string(STATUS)?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    println!("{}", 1024 * peak.ok_or("the system reports no peak")?.trim().parse::<u64>()?);
    Ok(())
}
