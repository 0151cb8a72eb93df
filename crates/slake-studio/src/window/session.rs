//! An open scene: its text, its run, and how the user is looking at it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DVec3;
use slake::Scene;
use slake::scene::{Action, Section};
use slake::schema::Value;

use crate::camera::Camera;
use crate::capture::CaptureOptions;
use crate::document::{Document, PlacedPins};
use crate::frame::{Frame, Role};
use crate::gesture::{Tool, Toolbox};
use crate::simulation::{Request, Simulation, Start};
use crate::view_options::{Switch, ViewOptions};

pub struct Session {
    /// With the edits that have been made since the run began.
    pub document: Document,
    /// What `document` says.
    pub written: Value,
    pub inputs: Vec<PathBuf>,
    pub simulation: Simulation,
    pub first: Arc<Frame>,
    pub run: Run,
    pub camera: Camera,
    pub toolbox: Toolbox,
    pub plane: Plane,
    /// The frame that is looked at, if that is not the latest.
    pub scrubbed: Option<u32>,
    pub is_recording: bool,
    /// Counts work that only a take would keep.
    pub live_edits: usize,
    /// That count, in the last take that was saved. The thread that saves it writes this.
    pub kept_live_edits: Arc<AtomicUsize>,
    /// Those of this run that `document` has.
    pins: PlacedPins,
    /// What gravity was before it was switched off, in m/s².
    gravity: DVec3,
    capture_options: CaptureOptions,
}

/// The simulation's report, as it was when this picture was begun.
#[derive(Default)]
pub struct Run {
    pub scene: Arc<Scene>,
    /// The frame that is looked at.
    pub shown: Arc<Frame>,
    pub latest: Arc<Frame>,
    /// The number of the oldest frame that is remembered.
    pub oldest: u32,
    pub history_bytes: usize,
    pub is_playing: bool,
    /// In s.
    pub step_time: f64,
    pub substeps: u32,
    pub warnings: Vec<String>,
    pub failure: Option<String>,
}

/// Where clay is cut open.
#[derive(Clone, Copy)]
pub struct Plane {
    pub axis: usize,
    /// How far through the clay it is, from 0 to 1.
    pub share: f64,
    /// The corners of a box round the clay at the start, in m.
    bounds: [DVec3; 2],
}

impl Plane {
    /// The clay's longest side, in m.
    pub fn extent(&self) -> f64 {
        (self.bounds[1] - self.bounds[0]).max_element()
    }
}

impl Session {
    pub fn new(document: Document, simulation: Simulation, Start { camera, inputs }: Start) -> Self {
        let first = simulation.report().history.at(0).cloned().unwrap_or_default();
        let bounds = first.bounds(|model| model.role == Role::Clay).unwrap_or_default();
        let mut session = Self {
            written: document.written(),
            document,
            inputs,
            simulation,
            run: Run::default(),
            camera,
            toolbox: Toolbox::new(&first),
            plane: Plane { axis: 2, share: 0.5, bounds },
            scrubbed: None,
            is_recording: false,
            live_edits: 0,
            kept_live_edits: Arc::default(),
            pins: PlacedPins::default(),
            gravity: Scene::default().world.gravity.at(0.0),
            capture_options: CaptureOptions::default(),
            first,
        };
        session.catch_up();
        session
    }

    /// Keeps the view and the tools of an earlier run of the same scene.
    pub fn follow_on(&mut self, earlier: Self) {
        let Toolbox { held, tool, .. } = self.toolbox;
        (self.camera, self.toolbox) = (earlier.camera, earlier.toolbox);
        self.toolbox.pins.clear();
        (self.plane.axis, self.plane.share) = (earlier.plane.axis, earlier.plane.share);
        if self.run.scene.tool.len() != earlier.run.scene.tool.len() {
            (self.toolbox.held, self.toolbox.tool) = (held, tool);
        }
        if !self.toolbox.tool.suits(&self.run.latest) {
            self.toolbox.tool = Tool::Hand;
        }
    }

    /// Reads the report, and returns why a request has failed, if one has.
    pub fn catch_up(&mut self) -> Option<String> {
        let mut report = self.simulation.report();
        let at = |number| report.history.at(number).cloned().unwrap_or_default();
        self.run = Run {
            scene: report.scene.clone(),
            shown: at(self.scrubbed.unwrap_or(u32::MAX)),
            latest: at(u32::MAX),
            oldest: at(0).number,
            history_bytes: report.history.bytes(),
            is_playing: report.is_playing,
            step_time: report.step_time,
            substeps: report.substeps,
            warnings: report.warnings.clone(),
            failure: report.failure.clone(),
        };
        let refusal = report.refusal.take();
        drop(report);
        refusal.or(self.write_pins().err())
    }

    /// Keeps the pins that are set in the scene's text, so that they outlast a reset and are saved with it.
    fn write_pins(&mut self) -> Result<(), String> {
        let pins = PlacedPins::of(&self.toolbox.pins, &self.run.latest);
        if pins != self.pins {
            self.document = self.document.with_pins(&self.pins, &pins)?;
            (self.written, self.pins) = (self.document.written(), pins);
        }
        Ok(())
    }

    /// Asks for what this `view_options` needs.
    pub fn request_capture(&mut self, view_options: ViewOptions) {
        let (Plane { axis, share, bounds: [low, high] }, selection) = (self.plane, &self.toolbox.selection);
        let point = low.lerp(high, share);
        let normal = DVec3::AXES[axis] * (self.camera.eye() - point)[axis].signum();
        let control = selection.controls.last().filter(|_| view_options.has(Switch::Influence));
        let capture_options = CaptureOptions {
            section: view_options.has(Switch::Section).then(|| Section::new(point, normal)),
            mass_field: view_options.has(Switch::MassField),
            clay_lattice: view_options.has(Switch::GlobalMesh),
            influence: control.map(|&control| (selection.body.clone(), control)),
        };
        if std::mem::replace(&mut self.capture_options, capture_options.clone()) != capture_options {
            self.simulation.set_capture_options(capture_options);
        }
    }

    /// Acts on the latest frame, and so goes to it.
    pub fn request(&mut self, request: Request) {
        self.scrubbed = None;
        self.simulation.request(request);
    }

    pub fn play(&mut self, is_playing: bool) {
        self.scrubbed = self.scrubbed.filter(|_| !is_playing);
        self.simulation.play(is_playing);
    }

    /// Pauses, and looks at an earlier frame.
    pub fn scrub(&mut self, number: u32) {
        self.simulation.play(false);
        self.scrubbed = (number < self.run.latest.number).then_some(number.max(self.run.oldest));
    }

    /// One frame on: through what has run, and then by simulating.
    pub fn step(&mut self) {
        let is_at_end = self.scrubbed.is_none();
        self.scrub(self.run.shown.number + 1);
        self.simulation.step(is_at_end.into());
    }

    pub fn step_back(&mut self) {
        self.scrub(self.run.shown.number.saturating_sub(1));
    }

    pub fn has_gravity(&self) -> bool {
        self.run.scene.world.gravity.at(self.run.latest.time) != DVec3::ZERO
    }

    /// For this run only: the scene's text keeps its own.
    pub fn toggle_gravity(&mut self) {
        if self.has_gravity() {
            self.gravity = self.run.scene.world.gravity.at(self.run.latest.time);
        }
        self.request(Request::set("world.gravity", if self.has_gravity() { DVec3::ZERO } else { self.gravity }.into()));
    }

    /// `action` is `undo` or `redo`. It is for the clay that is inspected, or else the first.
    pub fn retrace(&mut self, action: &str) {
        let mut clays = self.first.models.iter().filter(|model| model.role == Role::Clay);
        if let Some(clay) = clays.clone().find(|model| model.key == self.toolbox.inspected).or(clays.next()) {
            self.request(Request::act(action, [("body", clay.name.as_str().into())]));
            // It changes a sculpture that may have been saved.
            self.live_edits += usize::from(self.live_edits > 0);
        }
    }

    /// Changes a key in the running world and in the text, if a running world can follow that. Returns whether it did.
    pub fn set_live(&mut self, key: &str, value: &Value) -> bool {
        let request = Request::set(key, value.clone());
        let Request::Act(action) = &request else { return false };
        let (mut scene, frame) = (Scene::clone(&self.run.scene), self.run.latest.number);
        let is_live = Action::from_value(action)
            .and_then(|action| scene.replay(slake::scene::Edit::Apply(action), [frame.into(); 2]))
            .is_ok();
        let Some(document) = self.document.with(key, value).ok().filter(|_| is_live) else { return false };
        (self.written, self.document) = (document.written(), document);
        self.request(request);
        true
    }

    pub fn has_unsaved_take(&self) -> bool {
        self.is_recording || self.live_edits > self.kept_live_edits.load(Ordering::Relaxed)
    }
}
