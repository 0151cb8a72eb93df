use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{LazyLock, Mutex};

use slake_bake::Existing::{Keep, Replace, Resume};
use slake_bake::{Bake, BakeError, Ending, Plan, Progress, SceneFile};
use slake_io::Format;

use crate::{Files, LAST_FRAME, PATCH, Project, SCENE, WEAVE, assert_same, files_in};

static UNBROKEN: LazyLock<Files> = LazyLock::new(|| unbroken(&Project::new()));
static UNBROKEN_WITH_PREVIEW: LazyLock<Files> = LazyLock::new(|| unbroken(&Project::with_preview()));

fn unbroken(project: &Project) -> Files {
    assert_eq!(project.bake(Keep).bodies[0].pieces, 2, "the scene must change its topology");
    project.results()
}

fn stopped() -> Project {
    let project = Project::new();
    project.stop_at(Keep, 3);
    project
}

#[track_caller]
fn assert_resumes(project: &Project) {
    assert_eq!(project.bake(Resume).ending, Ending::Complete);
    assert_same(&project.results(), if project.plan.preview { &UNBROKEN_WITH_PREVIEW } else { &UNBROKEN });
}

#[test]
fn a_bake_stopped_at_every_frame_is_readable_each_time_and_ends_as_an_unbroken_one() {
    let project = Project::new();
    for frame in 0..LAST_FRAME {
        let outcome = project.stop_at(Resume, frame);
        assert_eq!((outcome.ending, outcome.last_frame), (Ending::Interrupted, frame));
        assert!(outcome.written.iter().all(|name| project.plan.folder.join(name).exists()));
        assert!(slake_io::read_mesh(&project.path("out/bake.glb")).is_ok());
        assert_eq!(project.report()["status"], "interrupted");
        assert_eq!(project.report()["frames"].as_array().unwrap().len(), frame as usize + 1);
    }
    assert_resumes(&project);
}

#[test]
fn a_bake_killed_at_any_stage_ends_as_an_unbroken_one() {
    // A copy of the folder is what a kill at that moment would leave.
    let (project, copies) = (Project::with_preview(), Mutex::new(Vec::new()));
    let copy = |progress: Progress| {
        if matches!(progress, Progress::Frame(0 | 2 | 5, _) | Progress::Finishing | Progress::Picture(0, _)) {
            copies.lock().unwrap().push(files_in(&project.plan.folder));
        }
        matches!(progress, Progress::Frame(3, _))
    };
    project.bake_until(Keep, copy).unwrap();
    project.bake_until(Resume, |progress| !matches!(progress, Progress::Frame(3, _)) && copy(progress)).unwrap();
    let copies = copies.into_inner().unwrap();
    assert_eq!(copies.len(), 6);
    for files in copies {
        let killed = Project::with_preview();
        files.iter().for_each(|(name, bytes)| killed.write(Path::new("out").join(name), bytes));
        assert_resumes(&killed);
    }
}

#[test]
fn stopping_ends_the_drawing_and_resuming_draws_again() {
    let project = Project::with_preview();
    let outcome = project.bake_until(Keep, |progress| matches!(progress, Progress::Picture(..))).unwrap();
    assert_eq!((outcome.ending, outcome.last_frame), (Ending::Interrupted, LAST_FRAME));
    assert!(!outcome.written.contains(&"preview.gif") && !project.path("out/preview.gif").exists());
    assert_resumes(&project);
}

#[test]
fn a_preview_that_cannot_be_drawn_can_be_done_without() {
    let mut project = Project::with_preview();
    project.stop_at(Keep, 3);
    project.write("out/.slake/preview/000000.frame", "damaged");
    assert!(matches!(project.bake_until(Resume, |_| false), Err(BakeError::Preview(_))));
    project.write("out/preview.gif.partial", "left by a kill");
    project.plan.preview = false;
    assert_resumes(&project);
}

#[test]
fn a_cache_that_cannot_be_built_is_not_reported_as_complete() {
    let project = Project::new();
    fs::create_dir_all(project.path("out/bake.usdc")).unwrap();
    assert!(matches!(project.bake_until(Keep, |_| false), Err(BakeError::Disk(_))));
    assert_eq!(project.report()["status"], "failed");
    fs::remove_dir(project.path("out/bake.usdc")).unwrap();
    assert_resumes(&project);
}

#[test]
fn a_changed_input_is_refused_by_name() {
    let project = stopped();
    for (name, changed, words) in [
        ("scene.toml", SCENE.replace("0.3", "0.31").into_bytes(), "a value in the scene"),
        ("patch.obj", PATCH.replace("v 1", "v 2").into_bytes(), "patch.obj has changed"),
        ("patch.mtl", b"newmtl red\nKd 0 1 0\n".to_vec(), "patch.mtl has changed"),
        ("weave.png", [WEAVE, b"\0"].concat(), "weave.png has changed"),
    ] {
        let original = fs::read(project.path(name)).unwrap();
        project.write(name, changed);
        project.assert_refused(Resume, words);
        project.write(name, original);
    }
    assert_resumes(&project);
}

#[test]
fn other_overrides_or_formats_are_refused_but_formats_may_be_left_out() {
    let mut project = stopped();
    project.overrides.push("world.seed=1".into());
    project.assert_refused(Resume, "`--set`");
    project.overrides.clear();
    project.plan.formats = Some(vec![Format::Usd]);
    project.assert_refused(Resume, "--format usd,ply,obj,stl,pc2,mdd,gltf");
    project.plan.formats = None;
    assert_resumes(&project);
}

#[test]
fn comments_key_order_threads_and_a_move_of_the_folder_change_nothing() {
    let (project, mut moved) = (stopped(), Project::new());
    fs::rename(&project.plan.folder, &moved.plan.folder).unwrap();
    let scene = SCENE.replace("duration = 0.25\nfps = 24", "fps = 24.0 # film\n\nduration = 0.25");
    moved.write("scene.toml", format!("# A note.\n{scene}"));
    moved.plan.options.threads = 2.try_into().unwrap();
    assert_resumes(&moved);
    assert_eq!(
        moved.report()["warnings"].as_array().unwrap().iter().filter(|it| it.to_string().contains("lost.mtl")).count(),
        1
    );
}

#[test]
fn damage_is_refused_and_force_gets_past_it() {
    let project = stopped();
    for (name, words) in [
        (".slake/checkpoint", "its checkpoint is damaged"),
        (".slake/usd.spool", "cut short"),
        (".slake/report", "report is cut short"),
        (".slake/manifest.json", "no record of a bake"),
    ] {
        let name = Path::new("out").join(name);
        let original = fs::read(project.path(&name)).unwrap();
        project.write(&name, &original[..original.len() / 2]);
        project.assert_refused(Resume, words);
        project.write(&name, original);
    }
    let mut checkpoint = fs::read(project.path("out/.slake/checkpoint")).unwrap();
    *checkpoint.iter_mut().nth_back(20).unwrap() ^= 1;
    project.write("out/.slake/checkpoint", checkpoint);
    project.assert_refused(Resume, "its checkpoint is damaged");
    project.bake(Replace);
    assert_same(&project.results(), &UNBROKEN);
}

#[test]
fn frames_that_were_deleted_are_noticed() {
    let project = stopped();
    fs::remove_file(project.path("out/obj/flag.0001.obj")).unwrap();
    project.assert_refused(Resume, "only 23 of the 24 files");
}

#[test]
fn a_complete_bake_is_left_alone_while_it_is_whole() {
    let project = Project::new();
    project.bake(Keep);
    project.write("out/.slake/usd.spool", "left by a kill");
    assert_eq!(project.bake(Resume).ending, Ending::AlreadyComplete);
    assert_same(&project.results(), &UNBROKEN);
    fs::remove_file(project.path("out/bake.usdc")).unwrap();
    project.assert_refused(Resume, "bake.usdc is gone");
}

#[test]
fn only_a_new_start_waits_for_the_preroll_and_a_stop_in_it_changes_nothing() {
    let mut project = Project::new();
    project.overrides.push("world.preroll=0.1".into());
    project.stop_at(Keep, 3);
    let (before, file) = (project.results(), SceneFile::read(&project.path("scene.toml"), &project.overrides).unwrap());
    let open_stopped = |existing| {
        let plan = Plan { existing, ..project.plan.clone() };
        Bake::new(&file, &plan, &AtomicBool::new(true)).map(|bake| bake.world().frame())
    };
    assert!(matches!(open_stopped(Keep), Err(BakeError::Refused(_))));
    assert!(matches!(open_stopped(Replace), Err(BakeError::StoppedInPreroll)));
    assert_same(&project.results(), &before);
    assert_eq!(open_stopped(Resume).unwrap(), 3);
}
