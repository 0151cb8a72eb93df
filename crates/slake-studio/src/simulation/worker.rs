//! The simulation's own thread: it builds a world, and then executes requests, steps and reports in turn.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use slake::scene::Action;
use slake::schema::Value;
use slake::{Options, World};
use slake_bake::SceneFile;
use slake_render::{Series, Stage};

use super::requests::Queue;
use super::{Message, REPEAT_FRAMES, Request, Shared, Start, knife};
use crate::camera::Camera;
use crate::capture::Capture;
use crate::document::{Document, Take};

/// The proportions of the view in a window of the usual size.
const VIEW: [u32; 2] = [740, 720];
/// A ground is framed if it is within so many sizes of the bodies.
const FARTHEST_FALL: f64 = 2.0;
/// The weight of the last step in the running mean of their times.
const SMOOTHING: f64 = 0.1;

struct Worker<'a> {
    file: SceneFile,
    world: World,
    capture: Capture,
    take: Take,
    queue: Queue,
    repeated: Option<Value>,
    /// The frame after which that is next done.
    next_repeat: u32,
    report: &'a Shared,
    /// When the next step is due, while it plays.
    due: Option<Instant>,
    /// How many steps are to be taken at once.
    steps: u32,
    /// Whether the world or the capture options have changed since the last report.
    is_stale: bool,
    /// Whether the scene has.
    is_edited: bool,
}

/// Returns once the window has hung up.
pub fn run(document: &Document, options: Options, inbox: &Receiver<Message>, report: &Shared, wake: &dyn Fn()) {
    let mut early = Vec::new();
    let is_wanted = || loop {
        match inbox.try_recv() {
            Ok(message) => early.push(message),
            Err(error) => return error == TryRecvError::Empty,
        }
    };
    let (file, world) = match build(document, options, is_wanted) {
        Ok(built) => built,
        Err(error) => {
            report.lock().start = Some(Err(error));
            return wake();
        }
    };
    let camera = first_camera(&world);
    let start = Start { camera, inputs: file.inputs().into() };
    let mut worker = Worker {
        capture: Capture::new([camera.eye(), camera.target]),
        take: Take::new(document.clone(), &file.scene),
        queue: Queue::default(),
        repeated: None,
        next_repeat: 0,
        due: None,
        steps: 0,
        is_stale: true,
        is_edited: true,
        file,
        world,
        report,
    };
    early.into_iter().for_each(|message| worker.handle_message(message));
    worker.publish();
    report.lock().start = Some(Ok(start));
    wake();
    while worker.listen(inbox) {
        worker.execute();
        worker.step();
        worker.publish();
        wake();
    }
    // An export or a bake that was ordered just before the scene was left must still be done.
    (worker.due, worker.steps) = (None, 0);
    worker.execute();
}

fn build(
    document: &Document,
    options: Options,
    mut is_wanted: impl FnMut() -> bool,
) -> Result<(SceneFile, World), String> {
    let file = document.parse()?;
    let locate = |error| file.locate(&error).to_string();
    let mut world = World::before_preroll(file.scene.clone(), options).map_err(locate)?;
    while is_wanted() && world.step_preroll().map_err(locate)? {}
    Ok((file, world))
}

/// That of the scene's preview. If that is automatic, it also takes in the ground that the bodies will fall to.
fn first_camera(world: &World) -> Camera {
    let (preview, props) =
        (&world.scene().preview, [world.props(), world.free_liquid(), world.frayed_edges()].concat());
    let (mut bodies, grounds) = (world.surfaces(), world.grounds());
    let (low, high) = slake_geometry::bounds(bodies.iter().flat_map(|it| it.positions.iter().copied()));
    let falls = grounds.iter().map(|ground| (ground.point - low).project_onto(ground.normal));
    if let Some(fall) = falls.into_iter().find(|fall| fall.length() < FARTHEST_FALL * low.distance(high)) {
        let mut fallen = bodies.clone();
        fallen.iter_mut().flat_map(|body| &mut body.positions).for_each(|position| *position += fall);
        bodies.extend(fallen);
    }
    let series = Series::new(&Stage { bodies: &bodies, props: &props, grounds: &grounds });
    let asked = slake_render::Camera { position: preview.camera, target: preview.target, fov: preview.fov };
    let mut camera = Camera::new(series.viewpoint(&asked, VIEW), preview.fov);
    // A chosen camera frames a wider picture, and an automatic one leaves no room to move.
    camera.zoom(0.75);
    camera
}

impl Worker<'_> {
    /// Waits until there is work to do, and returns whether the window is still there.
    fn listen(&mut self, inbox: &Receiver<Message>) -> bool {
        let mut has_heard = false;
        loop {
            let patience = match self.due {
                _ if self.steps > 0 => Duration::ZERO,
                Some(due) => due.saturating_duration_since(Instant::now()),
                None if has_heard => Duration::ZERO,
                None => Duration::MAX,
            };
            match inbox.recv_timeout(patience) {
                Ok(message) => self.handle_message(message),
                Err(error) => return error == RecvTimeoutError::Timeout,
            }
            has_heard = true;
        }
    }

    fn handle_message(&mut self, message: Message) {
        match message {
            Message::Request(Request::Play) => self.handle_message(Message::Play(true)),
            Message::Request(request) => self.queue.push(request),
            Message::Play(is_playing) => self.due = is_playing.then(|| self.due.unwrap_or_else(Instant::now)),
            Message::Step(frames) => self.steps = self.steps.saturating_add(frames),
            Message::Capture(capture_options) => {
                (self.capture.capture_options, self.is_stale) = (capture_options, true)
            }
        }
        if self.report.lock().failure.is_some() {
            (self.due, self.steps) = (None, 0);
        }
    }

    fn is_running(&self) -> bool {
        self.due.is_some() || self.steps > 0
    }

    fn execute(&mut self) {
        while let Some(request) = self.queue.pop(self.is_running()) {
            let outcome = match request {
                Request::Act(action) => self.apply(action),
                Request::Cut(stroke) => self.cut(&stroke),
                Request::Repeat(action) => {
                    self.repeated = action;
                    self.repeat()
                }
                Request::Run(task) => {
                    task(&self.world, &self.take);
                    Ok(())
                }
                Request::Wait(_) | Request::Play => Ok(()),
            };
            outcome.unwrap_or_else(|cause| self.report.lock().refusal = Some(cause));
        }
        self.repeat().unwrap_or_else(|cause| self.report.lock().refusal = Some(cause));
    }

    fn repeat(&mut self) -> Result<(), String> {
        let Some(action) = self.repeated.clone().filter(|_| self.world.frame() >= self.next_repeat) else {
            return Ok(());
        };
        self.next_repeat = self.world.frame() + REPEAT_FRAMES;
        self.apply(action)
    }

    fn apply(&mut self, action: Value) -> Result<(), String> {
        Action::from_value(&action).and_then(|it| self.world.apply(&it)).map_err(|error| error.to_string())?;
        (self.is_stale, self.is_edited) = (true, self.is_edited || action.get("set").is_some());
        self.take.add(self.world.frame(), action);
        Ok(())
    }

    /// It fails only if nothing was cut: a long stroke may well graze some scrap.
    fn cut(&mut self, stroke: &[crate::camera::Ray]) -> Result<(), String> {
        let cuts = knife::cuts(&self.capture.frame(&self.world, self.is_edited), stroke);
        let missed = Err("the stroke crossed no cloth".to_owned());
        cuts.into_iter().fold(missed, |so_far, cut| {
            let outcome = self.apply(cut);
            so_far.or(outcome)
        })
    }

    fn step(&mut self) {
        if !self.is_running() {
            return;
        }
        let (began, commands) = (Instant::now(), self.world.scene().command.len());
        let outcome = self.world.step();
        let (spent, period) = (began.elapsed().as_secs_f64(), Duration::from_secs_f64(1.0 / self.file.scene.world.fps));
        // A slow step may be made up for by the next, but time that is lost beyond that stays lost.
        self.due = self.due.map(|due| (due + period).max(began));
        self.steps = self.steps.saturating_sub(1);
        self.is_edited |= self.world.scene().command.len() != commands;
        let mut report = self.report.lock();
        report.step_time += (spent - report.step_time) * SMOOTHING.max(1.0 / f64::from(self.world.frame().max(1)));
        self.is_stale = outcome.is_ok();
        if let Err(error) = outcome {
            (report.failure, self.due, self.steps) = (Some(error.to_string()), None, 0);
        }
    }

    fn publish(&mut self) {
        let (is_whole, known) = {
            let report = self.report.lock();
            (report.failure.is_none(), report.warnings.len())
        };
        let frame = (self.is_stale && is_whole).then(|| self.capture.frame(&self.world, self.is_edited));
        let scene = self.is_edited.then(|| Arc::new(self.world.scene().clone()));
        let warnings = self.file.warnings(&self.world, known);
        (self.is_stale, self.is_edited) = (false, false);
        let mut report = self.report.lock();
        frame.into_iter().for_each(|frame| report.history.push(frame));
        scene.into_iter().for_each(|scene| report.scene = scene);
        report.warnings.extend(warnings.iter().map(|warning| warning.brief()));
        (report.is_playing, report.substeps) = (self.due.is_some(), self.world.substeps());
    }
}
