//! Signals and full disks. A run that must be caught in the act has nearly a million frames, so that it cannot end first.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Workdir, assert_has, finish};

const ENDLESS: &str = "run scene.toml --out out --format usd,ply --no-preview --threads 1 --set world.duration=40000";
const ALL_FORMATS: &str = "run scene.toml --format usd,ply,obj,pc2,mdd,gltf --threads 1 --no-preview";
/// Only a run that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A run that ends with its test, at the latest.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Running {
    fn start(mut command: Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Waits until `is_time`, or else for the end, which it returns.
    fn wait(&mut self, is_time: impl Fn() -> bool) -> Option<ExitStatus> {
        let began = Instant::now();
        while !is_time() {
            if let Some(status) = self.0.try_wait().unwrap() {
                return Some(status);
            }
            assert!(began.elapsed() < PATIENCE, "the run hangs");
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    #[track_caller]
    fn reach(&mut self, workdir: &Workdir, frame: usize) {
        assert_eq!(self.wait(|| workdir.path(&format!("out/ply/flag.{frame:04}.ply")).exists()), None);
    }

    fn signal(&self, name: &str) {
        finish(0, Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())]));
    }
}

/// `slake` with these `words`, in a shell that has run `setup`.
fn after(setup: &str, workdir: &Workdir, words: &str) -> Command {
    let (slake, mut shell) = (workdir.command(words), Command::new("sh"));
    shell.args(["-c", &format!("{setup}; exec \"$0\" \"$@\"")]).arg(slake.get_program()).args(slake.get_args());
    shell.current_dir(workdir.path(""));
    shell
}

#[track_caller]
fn assert_same_bake(workdir: &Workdir, folder: &str, unbroken: &str) {
    assert_eq!(workdir.list(folder), workdir.list(unbroken));
    for name in workdir.list(unbroken).iter().filter(|name| ![".slake", "report.json"].contains(&name.as_str())) {
        let [found, expected] = [folder, unbroken].map(|folder| format!("{folder}/{name}"));
        if workdir.path(&expected).is_dir() {
            assert_same_bake(workdir, &found, &expected);
        } else {
            assert!(workdir.read(&found) == workdir.read(&expected), "{found} differs");
        }
    }
}

#[test]
fn ctrl_c_and_sigterm_leave_the_bake_of_a_shorter_scene() {
    let (workdir, mut frames) = (Workdir::new(), 0);
    for signal in ["INT", "TERM"] {
        let mut run = Running::start(workdir.command(&format!("{ENDLESS} --resume")));
        run.reach(&workdir, frames + 2);
        run.signal(signal);
        assert_eq!(run.wait(|| false).unwrap().code(), Some(1));
        let report = workdir.report("out");
        assert_eq!(report["status"], "interrupted");
        frames = report["frames"].as_array().unwrap().len();
    }
    let duration = (frames - 1) as f64 / 24.0;
    workdir.expect(0, &format!("{} --set world.duration={duration}", ENDLESS.replace("--out out", "--out whole")));
    assert_same_bake(&workdir, "out", "whole");
}

#[test]
fn a_hang_up_does_not_stop_a_run_under_nohup() {
    let workdir = Workdir::new();
    let mut run = Running::start(after("trap '' HUP", &workdir, ENDLESS));
    run.reach(&workdir, 2);
    run.signal("HUP");
    run.reach(&workdir, workdir.list("out/ply").len() + 10);
}

#[test]
fn the_lock_keeps_a_second_run_out_and_goes_with_a_kill() {
    let workdir = Workdir::new();
    let mut run = Running::start(workdir.command(ENDLESS));
    run.reach(&workdir, 0);
    let replace = "run scene.toml --out out --no-preview --force";
    assert_has(&workdir.expect(2, replace).err, &["another run"]);
    drop(run);
    workdir.expect(0, replace);
    assert_eq!(workdir.list("out"), [".slake", "bake.usdc", "report.json"]);
}

#[test]
fn after_a_kill_or_a_full_disk_it_resumes_to_the_same_bytes() {
    let workdir = Workdir::new();
    workdir.expect(0, &format!("{ALL_FORMATS} --out whole"));
    // Wherever the kill lands, the result must be the same.
    for (index, sign) in [".slake/lock", "ply/flag.0003.ply", "bake.usdc"].into_iter().enumerate() {
        let (out, words) = (format!("killed{index}"), format!("{ALL_FORMATS} --out killed{index}"));
        Running::start(workdir.command(&words)).wait(|| workdir.path(&out).join(sign).exists());
        workdir.expect(0, &format!("{words} --resume"));
        assert_same_bake(&workdir, &out, "whole");
    }
    let full = finish(1, &mut after("ulimit -f 12", &workdir, &format!("{ALL_FORMATS} --out full")));
    assert_has(&full.err, &["full/", "--resume"]);
    workdir.expect(0, &format!("{ALL_FORMATS} --out full --resume"));
    assert_same_bake(&workdir, "full", "whole");
}
