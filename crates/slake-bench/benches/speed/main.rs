//! slake's benchmarks: `cargo bench -p slake-bench [NAME]` runs those whose name starts with `NAME`.
//!
//! Milliseconds belong to one machine on one day, so each target is a ratio taken within one run. A missed target is
//! marked in the table. Only a wrong result, such as bytes that differ between threads, fails the run.
//!
//! The peers are optional: Jolt Physics needs the driver that `jolt/build.sh` makes, Rapier `--features rapier`, and
//! Blender a Python that has `bpy`.

mod boxes;
mod clay;
mod contact;
mod dress;
mod error;
mod examples;
mod floors;
mod hang;
mod jelly;
mod memory;
mod peers;
mod programs;
mod read;
mod scaling;
mod scenes;
mod table;
mod tear;
mod timing;

use std::process::ExitCode;

use error::Result;

type Benchmark = (&'static str, fn() -> Result);

const BENCHMARKS: [Benchmark; 21] = [
    ("floors", floors::kernels),
    ("hang", hang::stiff),
    ("hang-untethered", hang::untethered),
    ("hang-tenfold", hang::tenfold),
    ("jelly", jelly::usual),
    ("jelly-tenfold", jelly::tenfold),
    ("cube", clay::cube),
    ("stroke", clay::stroke),
    ("simd", scaling::simd),
    ("threads", scaling::threads),
    ("tear", tear::spike),
    ("tenfold", scaling::tenfold),
    ("contact", contact::drape),
    ("contact-tenfold", contact::tenfold),
    ("dress", dress::race),
    ("boxes", boxes::thousand),
    ("wet", contact::wet),
    ("programs", programs::costs),
    ("memory", memory::peaks),
    ("read", read::tenfold),
    ("examples", examples::frame_times),
];

fn main() -> Result<ExitCode> {
    if let Some(outcome) = memory::serve_parent().or_else(read::serve_parent) {
        return outcome.map(|()| ExitCode::SUCCESS);
    }
    // Cargo adds options of its own, such as `--bench`.
    let filters: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |(name, _): &Benchmark| filters.is_empty() || filters.iter().any(|filter| name.starts_with(filter));
    if !BENCHMARKS.iter().any(is_chosen) {
        eprintln!("no benchmark has such a name; there are {}", BENCHMARKS.map(|(name, _)| name).join(", "));
        return Ok(ExitCode::FAILURE);
    }

    table::head();
    let mut status = ExitCode::SUCCESS;
    for (name, run) in BENCHMARKS.into_iter().filter(is_chosen) {
        println!("{name}");
        if let Err(error) = run() {
            table::remark("FAILED", &error.to_string());
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
