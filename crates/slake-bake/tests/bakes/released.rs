//! Files that released versions wrote must go on working.
//!
//! `tests/released/N` has a scene and a stopped bake of it, in version N of the formats. Never renew those files: when a
//! format changes, raise its version, keep reading the old one, and add a folder.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use slake::{DVec3, Surface};
use slake_bake::{Bake, Ending, Existing, Plan, Progress, SceneFile};

use crate::{Project, files_in};

const STOPPED_AT: u32 = 8;

fn bounds(surface: &Surface) -> [DVec3; 2] {
    [DVec3::min, DVec3::max].map(|pick| surface.positions.iter().copied().reduce(pick).unwrap())
}

#[test]
fn a_stopped_bake_of_version_1_goes_on_as_an_unbroken_one_would() {
    let project = Project::new();
    let files = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/1"));
    files.iter().for_each(|(name, bytes)| project.write(name, bytes));
    let (file, frames) = (SceneFile::read(&project.path("scene.toml"), &[]).unwrap(), Mutex::new(Vec::new()));
    let note = |progress: Progress| {
        if let Progress::Frame(frame, _) = progress {
            frames.lock().unwrap().push(frame);
        }
    };
    let plan = Plan { existing: Existing::Resume, formats: None, ..project.plan.clone() };
    let stop = AtomicBool::new(false);
    let (outcome, resumed) = Bake::new(&file, &plan, &stop).unwrap().run_keeping_world(&stop, &note).unwrap();
    // A bake that found no checkpoint would start again, and end just as well.
    assert_eq!((frames.into_inner().unwrap()[0], outcome.ending), (STOPPED_AT, Ending::Complete));
    assert_eq!(project.report()["frames"].as_array().unwrap().len(), file.scene.frames() as usize + 1);
    assert!(!project.report()["warnings"].to_string().contains("left out"), "a command missed");

    // The physics may be refined, so the two need only be near each other.
    let mut unbroken = file.build(plan.options).unwrap();
    (0..file.scene.frames()).for_each(|_| drop(unbroken.step().unwrap()));
    for (ours, theirs) in resumed.surfaces().iter().zip(&unbroken.surfaces()) {
        assert!(bounds(ours).iter().zip(bounds(theirs)).all(|(a, b)| a.distance(b) < 2e-3), "{}", ours.name);
    }
    let (ours, theirs) = (resumed.ledger(), unbroken.ledger());
    assert!((ours.held + ours.free + ours.evaporated + ours.lost - ours.supplied).abs() < 1e-9 * ours.supplied);
    assert!((ours.held / theirs.held - 1.0).abs() < 0.02 && (ours.free / theirs.free - 1.0).abs() < 0.02);
}
