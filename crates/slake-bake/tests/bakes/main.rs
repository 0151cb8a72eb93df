//! Bakes that are stopped, killed, resumed and replaced.
//!
//! A test acts at an exact moment from the bake's own progress callback, so none depends on timing.

mod folder;
mod going_on;
mod liquid;
mod released;
mod resume;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use slake::Options;
use slake_bake::{Bake, BakeError, Existing, Outcome, Plan, Progress, SceneFile};
use slake_io::Format;
use tempfile::TempDir;

/// A textured flag in gusts that is cut in two, beside a mesh with a material library.
const SCENE: &str = r##"
[world]
duration = 0.25
fps = 24
[air]
wind = [3, 0, 1]
gusts = 0.3
[preview]
size = [32, 24]
[[cloth]]
name = "flag"
shape.sheet.cells = [6, 6]
texture = "weave.png"
cut = [{ path = [[0, 0, -0.5], [0, 0, 0.5]], time = 0.05, duration = 0.12 }]
pin = [{ region.vertices = [0, 42] }]
[[cloth]]
name = "patch"
shape.mesh = "patch.obj"
position = [0, 1, 0]
"##;
const LAST_FRAME: u32 = 6;
const PATCH: &str = "mtllib patch.mtl\nmtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 0 1\nusemtl red\nf 1 3 2\n";
/// One grey pixel.
const WEAVE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\
    \0\0\0\x0aIDAT\x78\x9c\x63\x68\0\0\0\x82\0\x81\x77\xcd\x72\xb6\0\0\0\0IEND\xae\x42\x60\x82";

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A folder with the scene and its files, and a plan to bake it into `out` there.
struct Project {
    folder: TempDir,
    plan: Plan,
    overrides: Vec<String>,
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (out, formats) = (
            folder.path().join("out"),
            Some(Format::ALL.into_iter().filter(|&format| format != Format::Maps).collect()),
        );
        let mut options = Options::default();
        options.threads = 1.try_into().unwrap();
        let plan = Plan { folder: out, formats, preview: false, existing: Existing::Keep, options };
        let project = Self { folder, plan, overrides: Vec::new() };
        project.write("scene.toml", SCENE);
        project.write("patch.obj", PATCH);
        project.write("patch.mtl", "newmtl red\nKd 1 0 0\n");
        project.write("weave.png", WEAVE);
        project
    }

    /// Drawing takes most of a small bake's time, so only the tests that are about it have a preview.
    fn with_preview() -> Self {
        let mut project = Self::new();
        project.plan.preview = true;
        project
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Bakes, and asks it to stop as soon as `watch` says so.
    fn bake_until(&self, existing: Existing, watch: impl Fn(Progress) -> bool + Sync) -> Result<Outcome, BakeError> {
        let (file, stop) = (SceneFile::read(&self.path("scene.toml"), &self.overrides)?, AtomicBool::new(false));
        let bake = Bake::new(&file, &Plan { existing, ..self.plan.clone() }, &stop)?;
        bake.run(&stop, &|progress| _ = stop.fetch_or(watch(progress), Ordering::Relaxed))
    }

    fn bake(&self, existing: Existing) -> Outcome {
        self.bake_until(existing, |_| false).unwrap()
    }

    fn stop_at(&self, existing: Existing, frame: u32) -> Outcome {
        self.bake_until(existing, |progress| matches!(progress, Progress::Frame(done, _) if done == frame)).unwrap()
    }

    /// Asserts that a run is refused with these `words`, and changes no file.
    #[track_caller]
    fn assert_refused(&self, existing: Existing, words: &str) {
        let before = files_in(self.folder.path());
        match self.bake_until(existing, |_| false) {
            Err(BakeError::Refused(why)) => assert!(why.to_string().contains(words), "{why}"),
            other => panic!("not refused: {other:?}"),
        }
        assert!(files_in(self.folder.path()) == before, "a refused run changed files");
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("out/report.json")).unwrap()).unwrap()
    }

    /// Every file in `out`, with the timings taken out of the report. What is kept to go on from has timings and paths
    /// too, and is left out.
    fn results(&self) -> Files {
        let (mut files, mut report) = (files_in(&self.plan.folder), self.report());
        report["frames"].as_array_mut().unwrap().iter_mut().for_each(|frame| frame["step_ms"] = Value::Null);
        let kept =
            ["checkpoint", "checkpoints", "scenes", "report", "preview"].map(|name| Path::new(".slake").join(name));
        files.retain(|path, _| !kept.iter().any(|kept| path.starts_with(kept)));
        files.insert("report.json".into(), report.to_string().into());
        files
    }
}

fn files_in(root: &Path) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                // Windows will not read a locked file, and the lock is empty.
                files.insert(path.strip_prefix(root).unwrap().into(), fs::read(&path).unwrap_or_default());
            }
        }
    }
    files
}

#[track_caller]
fn assert_same(found: &Files, expected: &Files) {
    let different = found.keys().chain(expected.keys()).find(|name| found.get(*name) != expected.get(*name));
    assert_eq!(different, None);
}
