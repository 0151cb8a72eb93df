//! A studio on a display of its own, with a pointer and a keyboard. It needs `Xvfb` and `xdotool`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use slake::{Scene, World};
use slake_bake::{SceneFile, Source};

/// The middle of the view, in a window of the usual size.
pub const MIDDLE: [i32; 2] = [595, 346];
/// In pixels.
const SCREEN: [usize; 2] = [1280, 800];
/// That of the button which a dialog or an offer expects.
const MAIN_BUTTON: [u8; 3] = [40, 110, 190];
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
        let (mut server, folder) = (Command::new("Xvfb"), tempfile::tempdir().unwrap());
        server.arg("-fbdir").arg(folder.path());
        server.args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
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

    /// Waits until the scene of this name is open, with a `*` if it has unsaved work, and nothing is being built.
    pub fn await_title(&self, name: &str) {
        let (asked, title) = (format!("getwindowname {}", self.window), format!("{name} - slake studio"));
        self.until(&format!("the title is {title:?}"), || (self.xdotool(&asked) == title).then_some(()));
    }

    /// What the screen shows now.
    fn screen(&self) -> image::RgbImage {
        let dump = fs::read(self.path("Xvfb_screen0")).unwrap();
        let pixels = dump[dump.len() - 4 * SCREEN[0] * SCREEN[1]..].chunks(4).flat_map(|it| [it[2], it[1], it[0]]);
        image::RgbImage::from_vec(SCREEN[0] as u32, SCREEN[1] as u32, pixels.collect()).unwrap()
    }

    /// Leaves a picture of the screen in `target/tmp`, for a person to look at.
    pub fn photograph(&self, name: &str) {
        self.screen().save(format!("{}/studio-{name}.png", env!("CARGO_TARGET_TMPDIR"))).unwrap();
    }

    /// Like [`eventually`], and photographs a failure.
    pub fn until<T>(&self, what: &str, attempt: impl FnMut() -> Option<T>) -> T {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| eventually(what, attempt))).unwrap_or_else(|panic| {
            self.photograph(&format!("failed-{}", std::thread::current().name().unwrap_or_default().replace(':', "-")));
            std::panic::resume_unwind(panic)
        })
    }

    /// The middle of the pixels of a `color` between two corners of the screen, if there are enough to be something.
    pub fn find(&self, color: [u8; 3], [low, high]: [[i32; 2]; 2]) -> Option<[i32; 2]> {
        let (screen, places) = (self.screen(), (low[1]..high[1]).flat_map(|y| (low[0]..high[0]).map(move |x| [x, y])));
        // Adapters shade a little differently.
        let is_like = |own: [u8; 3]| own.iter().zip(color).all(|(own, wanted)| own.abs_diff(wanted) <= 6);
        let found = Vec::from_iter(places.filter(|&[x, y]| is_like(screen.get_pixel(x as u32, y as u32).0)));
        let mean = |axis: usize| found.iter().map(|it| it[axis]).sum::<i32>() / found.len() as i32;
        (found.len() >= 12).then(|| [mean(0), mean(1)])
    }

    pub fn await_color(&self, what: &str, color: [u8; 3], corners: [[i32; 2]; 2]) -> [i32; 2] {
        self.until(&format!("the screen shows {what}"), || self.find(color, corners))
    }

    /// Waits until the main button of `what` is between two corners of the screen, and returns its middle.
    pub fn await_button(&self, what: &str, corners: [[i32; 2]; 2]) -> [i32; 2] {
        self.await_color(what, MAIN_BUTTON, corners)
    }

    pub fn key(&self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
    }

    /// At a pixel of the screen.
    pub fn click(&self, [x, y]: [i32; 2]) {
        self.xdotool(&format!("mousemove {x} {y} click 1"));
    }

    /// Drags through some pixels of the screen, and lets go.
    pub fn stroke(&self, pixels: &[[i32; 2]]) {
        let moves = Vec::from_iter(pixels.iter().map(|[x, y]| format!("mousemove {x} {y}")));
        self.xdotool(&format!("{} mousedown 1 {} mouseup 1", moves[0], moves[1..].join(" ")));
    }

    /// Saves the scene in its `file`, and waits until that `is_wanted`. The studio saves only what it has built.
    pub fn saved(&self, what: &str, file: &str, is_wanted: impl Fn(&Scene) -> bool) -> Scene {
        self.key("ctrl+s");
        self.until(&format!("the saved scene has {what}"), || {
            Some(SceneFile::read(&self.path(file), &[]).ok()?.scene).filter(&is_wanted)
        })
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
        self.until(&format!("{file} is written"), || {
            self.xdotool("sleep 0.3 key Return sleep 0.3");
            path.exists().then_some(())
        });
        path
    }

    /// Saves and replays takes until one ends in a world that `is_wanted`. In between, the world runs on, and
    /// the pointer trembles `at` its place.
    pub fn take_until(&self, at: [i32; 2], is_wanted: impl Fn(&World) -> bool) -> World {
        self.until("a take shows the drag", || {
            [[at[0] + 1, at[1]], at].into_iter().for_each(|place| self.point(place));
            let path = self.accept("ctrl+t", "scene-take.toml");
            let (text, memory_files) = (&fs::read_to_string(&path).unwrap(), &Default::default());
            let source = Source { path: &path, text, overrides: &[], memory_files, is_generated: false };
            let mut world = World::new(SceneFile::from_source(source).unwrap().scene).unwrap();
            while world.time() < world.scene().world.duration - 1e-6 {
                world.step().unwrap();
            }
            fs::remove_file(path).unwrap();
            // Saving has paused it.
            is_wanted(&world).then_some(world).or_else(|| {
                self.key("space");
                None
            })
        })
    }
}
