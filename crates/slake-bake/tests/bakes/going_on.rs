//! Bakes that are lengthened, gone back in, or started from.

use slake_bake::Ending;
use slake_bake::Existing::{Keep, Resume, ResumeFrom};

use super::*;

fn baked(overrides: &[&str]) -> Project {
    let mut project = Project::new();
    project.overrides = overrides.iter().map(|&it| it.to_owned()).collect();
    project.bake(Keep);
    project
}

fn frame(project: &Project, number: u32) -> Option<Vec<u8>> {
    fs::read(project.path(format!("out/ply/flag.{number:04}.ply"))).ok()
}

#[test]
fn a_lengthened_bake_has_the_bytes_of_one_that_was_long_from_the_start() {
    let mut project = baked(&["world.duration=0"]);
    for overrides in [vec!["world.duration=0.1".to_owned()], Vec::new()] {
        project.overrides = overrides;
        assert_eq!(project.bake(Resume).ending, Ending::Complete);
    }
    assert_same(&project.results(), &baked(&[]).results());
}

#[test]
fn a_shorter_duration_or_a_changed_cache_is_refused() {
    let mut project = baked(&[]);
    project.overrides = vec!["world.duration=0.125".into()];
    project.assert_refused(Resume, "add `--from-frame 3`");
    project.overrides = vec!["world.duration=1".into()];
    project.write("out/bake.usdc", "saved by another program");
    project.assert_refused(Resume, "bake.usdc is gone, or has been changed");
}

#[test]
fn going_back_keeps_the_frames_before_and_can_be_undone_by_going_back_again() {
    let (whole, mut project) = (baked(&[]), baked(&[]));
    project.write("scene.toml", SCENE.replace("[3, 0, 1]", "[0, 9, 0]").replace("0.25", "0.21"));
    project.assert_refused(Resume, "--from-frame");
    assert_eq!(project.bake(ResumeFrom(3)).last_frame, 5);
    assert!((0..=LAST_FRAME).all(|number| (frame(&project, number) == frame(&whole, number)) == (number <= 3)));
    assert!(frame(&project, 6).is_none() && project.report()["frames"].as_array().unwrap().len() == 6);

    // Frame 4 is replayed by the second scene, which is no longer on the disk.
    let fourth = frame(&project, 4);
    project.write("scene.toml", SCENE);
    project.bake(ResumeFrom(4));
    assert_eq!(frame(&project, 4), fourth);
    project.plan.formats = None;
    project.bake(ResumeFrom(2));
    assert_same(&project.results(), &whole.results());
}

#[test]
fn a_scene_that_cannot_take_over_is_refused_before_any_frame_is_lost() {
    let mut project = baked(&[]);
    for (change, words) in [
        ("cloth.flag.shape.sheet.cells=[6, 8]", "`flag` does not fit"),
        ("cloth.flag.name=banner", "the scene now has banner"),
        ("cloth.flag.color=#123456", "colour"),
        ("world.fps=48", "this was 24"),
        ("world.duration=0.05", "now ends at frame 1"),
    ] {
        project.overrides = vec![change.into()];
        project.assert_refused(ResumeFrom(3), words);
    }
    project.overrides.clear();
    project.assert_refused(ResumeFrom(7), "now ends at frame 6");
    project.overrides = vec!["world.duration=1".into()];
    project.assert_refused(ResumeFrom(7), "it ends at frame 6");
    let spool = project.path("out/.slake/pc2.spool");
    fs::rename(&spool, project.path("aside")).unwrap();
    project.assert_refused(ResumeFrom(3), "pc2.spool is missing");
    fs::rename(project.path("aside"), spool).unwrap();
    project.overrides.clear();
    project.write("patch.obj", format!("# Saved again.\n{PATCH}"));
    project.assert_refused(ResumeFrom(3), "patch.obj has changed");
    assert_eq!(project.bake(ResumeFrom(0)).ending, Ending::Complete);
}

#[test]
fn a_scene_starts_from_any_frame_of_another_bake_and_never_replaces_that() {
    let mut project = baked(&[]);
    let (first, source) =
        (project.plan.folder.clone(), |number| format!("world.start={{ bake = 'out', frame = {number} }}"));
    project.write("scene.toml", SCENE.replace("[3, 0, 1]", "[0, 9, 0]"));
    for number in [0, 4, LAST_FRAME] {
        (project.plan.folder, project.overrides) = (project.path(format!("from{number}")), vec![source(number)]);
        project.bake(Keep);
        assert_eq!(fs::read(project.plan.folder.join("ply/flag.0000.ply")).ok(), frame(&project, number));
    }
    project.plan.folder = first;
    project.assert_refused(Existing::Replace, "which this would replace");
    project.overrides = vec![source(7)];
    project.assert_refused(Keep, "ends at frame 6");
}

#[test]
fn a_lengthened_preview_shows_all_of_the_bake() {
    let (mut project, whole) = (Project::with_preview(), Project::with_preview());
    project.overrides.push("world.duration=0.1".into());
    project.bake(Keep);
    project.overrides.clear();
    _ = (project.bake(Resume), whole.bake(Keep));
    assert_same(&project.results(), &whole.results());
}

#[test]
fn going_back_rewrites_no_kept_frame_and_drops_the_frayed_edges_of_a_later_rip() {
    let weak = ["cloth.flag.strength=3", "cloth.flag.cut=[]"];
    let (whole, mut project) = (baked(&weak[1..]), baked(&weak));
    assert!(project.path("out/ply/flag+fray.0006.ply").exists());
    project.overrides.remove(0);
    project.bake(ResumeFrom(0));
    assert_same(&project.results(), &whole.results());
    project.write("out/obj/flag.0002.obj", "sculpted by hand");
    project.bake(ResumeFrom(3));
    assert_eq!(fs::read(project.path("out/obj/flag.0002.obj")).unwrap(), b"sculpted by hand");
}

#[test]
fn a_bake_that_starts_from_a_frame_outlives_going_back_to_that() {
    let mut project = baked(&[]);
    let (source, child) = (project.plan.folder.clone(), project.path("child"));
    let start = "world.start={ bake = 'out', frame = 3 }";
    for (folder, change, existing) in
        [(&child, start, Keep), (&source, "air.gusts=0", ResumeFrom(3)), (&child, start, Resume)]
    {
        (project.plan.folder, project.overrides) = (folder.clone(), vec![change.into()]);
        project.bake(existing);
    }
    assert_eq!(project.bake(Resume).ending, Ending::AlreadyComplete);
}
