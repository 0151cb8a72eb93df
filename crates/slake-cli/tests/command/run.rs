//! `slake run`, from start to end.

use crate::{SCENE, Workdir, assert_has, finish};

#[test]
fn by_default_it_leaves_usd_a_preview_and_a_report() {
    let workdir = Workdir::new();
    let printed = workdir.expect(0, "run scene.toml");
    assert_has(&printed.out, &["frames 0 to 6", "flag ends in 2 pieces", "bake.usdc", "preview.gif"]);
    assert_eq!(workdir.list("scene.bake"), [".slake", "bake.usdc", "preview.gif", "preview.png", "report.json"]);
    let kept = ["checkpoint", "checkpoints", "lock", "manifest.json", "preview", "report", "scenes"];
    assert_eq!(workdir.list("scene.bake/.slake"), kept);

    let report = workdir.report("scene.bake");
    assert_eq!((report["version"].as_u64(), report["status"].as_str()), (Some(1), Some("complete")));
    let last = report["frames"].as_array().unwrap().last().unwrap();
    assert_eq!((last["frame"].as_u64(), last["time"].as_f64()), (Some(6), Some(0.25)));
    assert_eq!(last["bodies"]["flag"]["pieces"], 2);

    assert_has(&workdir.expect(2, "run scene.toml").err, &["already holds a bake", "--force"]);
    assert_has(&workdir.expect(0, "run scene.toml --resume").out, &["already complete"]);
}

#[test]
fn formats_are_as_people_type_them() {
    let workdir = Workdir::new();
    workdir.expect(0, "run scene.toml --out out --no-preview --format PLY,glb,ply --format usdc");
    assert_eq!(workdir.list("out"), [".slake", "bake.glb", "bake.usdc", "ply", "report.json"]);
    assert_eq!(workdir.list("out/ply").len(), 7);
    workdir.expect(0, "run scene.toml --out out --no-preview --format none --force");
    assert_eq!(workdir.list("out"), [".slake", "report.json"]);
}

#[test]
fn bad_input_exits_2_before_anything_is_written() {
    let workdir = Workdir::new();
    workdir.write("typo.toml", &SCENE.replace("gusts", "gust"));
    for (words, said) in [
        ("run typo.toml", "typo.toml:6"),
        ("run gone.toml", "there is no file gone.toml"),
        ("run scene.toml --set world.fps=0", "--set world.fps=0"),
        ("run scene.toml --format abc", "usd, ply"),
        ("run scene.toml --format none,ply", "`none`"),
        ("run scene.toml --threads 0", "--threads"),
        ("run scene.toml --resume --force", "--force"),
        ("run scene.toml --out typo.toml", "is a file"),
    ] {
        let printed = workdir.expect(2, words);
        assert_has(&printed.err, &[said]);
        assert_eq!(printed.out, "");
    }
    assert_has(&finish(2, workdir.command("run scene.toml").env("SLAKE_SIMD", "scaler")).err, &["`scalar`"]);
    assert_eq!(workdir.list(""), ["scene.toml", "typo.toml"]);
}

#[test]
fn threads_and_kernels_do_not_change_the_bytes() {
    let workdir = Workdir::new();
    workdir.expect(0, "run scene.toml --out a --threads 2");
    finish(0, workdir.command("run scene.toml --out b --threads 1").env("SLAKE_SIMD", "scalar"));
    for name in ["bake.usdc", "preview.gif"] {
        assert!(workdir.read(&format!("a/{name}")) == workdir.read(&format!("b/{name}")), "{name}");
    }
}

#[test]
fn it_bakes_when_nobody_listens() {
    let workdir = Workdir::new();
    let (_, pipe) = std::io::pipe().unwrap();
    finish(0, workdir.command("run scene.toml --no-preview").stdout(pipe.try_clone().unwrap()).stderr(pipe));
    assert_eq!(workdir.report("scene.bake")["status"], "complete");
}

#[test]
fn a_first_tear_is_in_the_report() {
    let workdir = Workdir::new();
    let pins = "pin = [{ region.vertices = [0] }, { region.vertices = [6], motion = [{ time = 0.2, translate = [1, 0, 0] }] }]";
    workdir.write(
        "scene.toml",
        &format!("world.duration = 0.2\n[[cloth]]\nname = 'c'\nshape.sheet.cells = [6, 6]\n{pins}"),
    );
    let output = workdir.command("run scene.toml --out out --no-preview").output().unwrap();
    let (said, tear) = (String::from_utf8_lossy(&output.stderr), &workdir.report("out")["first_tears"]["c"]);
    assert!(said.contains("`c` first tears after") && tear["tension"].as_f64() >= Some(800.0), "{said} {tear}");
    assert!(tear["time"].as_f64() < Some(0.2) && tear["position"][2].as_f64() < Some(-0.3), "{tear}");
}

#[test]
#[cfg(target_os = "linux")]
fn what_does_not_fit_under_a_cap_on_memory_is_refused() {
    let (workdir, sheet) = (Workdir::new(), "shape.sheet.cells = [3000, 3000]");
    let block = "shape.box.size = [0.1, 0.1, 0.1]\ncell = 0.00105";
    let refined = "shape.sheet = {}\nedge_length = 0.0006";
    for (kind, keys) in [("cloth", sheet), ("soft", sheet), ("clay", sheet), ("cloth", refined), ("clay", block)] {
        workdir.write("scene.toml", &format!("[[{kind}]]\nname = 'c'\n{keys}"));
        let mut capped = std::process::Command::new("sh");
        capped.args(["-c", "ulimit -v 2000000 && exec \"$0\" run scene.toml", env!("CARGO_BIN_EXE_slake")]);
        let output = capped.current_dir(workdir.path("")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && said.contains("GB of memory") && said.contains("scene.toml:"),
            "{said}"
        );
    }
}

#[test]
fn many_bodies_that_stay_whole_do_not_bury_the_warnings() {
    let workdir = Workdir::new();
    let ball =
        |index| format!("[[rigid]]\nname = 'ball{index}'\nshape.sphere.radius = 0.1\nposition = [{index}, 0, 0]\n");
    workdir.write("scene.toml", &format!("world.duration = 0.05\n{}", String::from_iter((0..30).map(ball))));
    let printed = workdir.expect(0, "run scene.toml --format none --no-preview");
    assert_has(&printed.err, &["ball11:", "and 18 more"]);
    assert!(!printed.err.contains("ball12") && !printed.out.contains("ball"), "{}{}", printed.err, printed.out);
}
