//! A studio on a display of its own, with a pointer and a keyboard. It needs `Xvfb` and `xdotool`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use slake::World;
use slake_bake::{SceneFile, Source};

/// The middle of the view, in a window of the usual size.
const MIDDLE: [i32; 2] = [590, 388];
/// It only keeps a test that fails from hanging.
const PATIENCE: Duration = Duration::from_secs(120);

/// It is ended when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub struct Desktop {
    pub studio: Option<Process>,
    _server: Process,
    display: String,
    window: String,
    folder: tempfile::TempDir,
}

/// Tries until there is an answer.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = attempt() {
            return answer;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Desktop {
    /// With `scene.toml` in its folder.
    pub fn new(scene: &str) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("scene.toml"), scene).unwrap();
        Self { studio: None, _server: server, display: format!(":{number}"), window: String::new(), folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slake-studio"));
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env("WINIT_X11_SCALE_FACTOR", "1");
        command.env("XDG_RUNTIME_DIR", self.folder.path());
        command.current_dir(self.folder.path()).args(arguments.split_whitespace());
        command
    }

    pub fn launch(mut self, arguments: &str) -> Self {
        self.studio = Some(Process(self.command(arguments).spawn().unwrap()));
        let found = || Some(self.xdotool("search --onlyvisible --name studio")).filter(|it| !it.is_empty());
        self.window = eventually("there is a window", found);
        self.xdotool(&format!("windowfocus --sync {}", self.window));
        self
    }

    pub fn xdotool(&self, words: &str) -> String {
        let output = Command::new("xdotool").env("DISPLAY", &self.display).args(words.split_whitespace()).output();
        String::from_utf8(output.expect("xdotool").stdout).unwrap().trim().into()
    }

    pub fn await_title(&self, start: &str) {
        let name = format!("getwindowname {}", self.window);
        eventually(&format!("the title is {start:?}"), || self.xdotool(&name).starts_with(start).then_some(()));
    }

    /// To so many pixels right of and below the middle of the view.
    pub fn point(&self, [x, y]: [i32; 2]) {
        self.xdotool(&format!("mousemove --window {} {} {}", self.window, MIDDLE[0] + x, MIDDLE[1] + y));
    }

    /// From the middle of the view. The button stays down.
    pub fn drag(&self, to: [i32; 2]) {
        self.point([0, 0]);
        self.xdotool("mousedown 1");
        for step in 1..=10 {
            self.point(to.map(|it| it * step / 10));
            std::thread::sleep(Duration::from_millis(40));
        }
    }

    /// Opens a dialog with these `keys`, accepts it as it is, and waits for the `file` that it writes.
    pub fn accept(&self, keys: &str, file: &str) -> PathBuf {
        let path = self.path(file);
        self.xdotool(&format!("key {keys}"));
        eventually(&format!("{file} is written"), || {
            self.xdotool("sleep 0.3 key Return sleep 0.3");
            path.exists().then_some(())
        });
        path
    }

    /// Saves and replays takes until one ends in a world that `is_wanted`. In between, the pointer trembles `at` its
    /// place, which lets the world run on.
    pub fn take_until(&self, at: [i32; 2], is_wanted: impl Fn(&World) -> bool) -> World {
        eventually("a take shows the drag", || {
            [[at[0] + 1, at[1]], at].into_iter().for_each(|place| self.point(place));
            let path = self.accept("ctrl+t", "scene-take.toml");
            let (text, memory_files) = (&fs::read_to_string(&path).unwrap(), &Default::default());
            let source = Source { path: &path, text, overrides: &[], memory_files, is_generated: false };
            let mut world = World::new(SceneFile::from_source(source).unwrap().scene).unwrap();
            while world.time() < world.scene().world.duration - 1e-6 {
                world.step().unwrap();
            }
            fs::remove_file(path).unwrap();
            is_wanted(&world).then_some(world)
        })
    }
}
