//! An open scene: its draft, its run, and how the user is looking at them.
//!
//! The draft takes every edit at once. The run follows as it goes on if it can. Otherwise the draft is *ahead*, until
//! the window has had a new world built, or has rolled back what would not build.

mod clock;
mod editing;
mod handling;
mod undo;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use glam::DVec3;
use slake::Scene;
use slake::scene::Section;
pub use undo::Direction;
use undo::{RunState, UndoStack};

use crate::camera::Camera;
use crate::capture::CaptureOptions;
use crate::document::Document;
use crate::draft::Draft;
use crate::draft::presets::Spot;
use crate::frame::{Frame, Role};
use crate::gesture::{Tool, Toolbox, chosen_pin};
use crate::layout::{Focus, Layout};
use crate::simulation::{Simulation, Start};
use crate::view_options::{Switch, ViewOptions};

pub struct Session {
    pub draft: Draft,
    /// The text that the run is true to.
    built: Document,
    pub undo: UndoStack,
    /// Every file that the scene has named.
    pub inputs: Vec<PathBuf>,

    pub simulation: Simulation,
    pub start: Start,
    pub run: Run,
    state: RunState,
    pub is_recording: bool,
    /// The number of the latest handling, and of that in the last take that was saved. The thread that saves it writes
    /// that.
    handlings: usize,
    pub kept_handling: Arc<AtomicUsize>,
    /// What gravity was before it was switched off, in m/s².
    gravity: DVec3,

    /// Whether the view has the layout, and not the run.
    pub shows_start: bool,
    pub layout: Layout,
    /// Whether the simulation has been told to leave its pre-roll for later, and the processor to the editing.
    holds_preroll: bool,
    /// What the layout was made for, unless the draft has changed since.
    focus: Option<Focus>,
    /// The frame that is looked at, unless that is the latest. It may not have run yet.
    playhead: Option<u32>,
    /// When it began to play frames that have run already, and from which.
    playback: Option<(Instant, u32)>,
    pub camera: Camera,
    pub toolbox: Toolbox,
    /// As this world's would have begun.
    first_toolbox: Toolbox,
    pub plane: Plane,
    capture_options: CaptureOptions,
}

/// The simulation's report, as it was when this picture was begun.
#[derive(Default)]
pub struct Run {
    pub scene: Arc<Scene>,
    /// The share of the pre-roll that has run, while that is under way.
    pub preroll: Option<f64>,
    /// The frame that is nearest to the playhead.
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
    pub bounds: [DVec3; 2],
}

impl Plane {
    /// The clay's longest side, in m.
    pub fn extent(&self) -> f64 {
        (self.bounds[1] - self.bounds[0]).max_element()
    }
}

impl Session {
    /// The `simulation` has been built from the `draft`.
    pub fn new(draft: Draft, simulation: Simulation, start: Start) -> Self {
        let bounds = start.frame.bounds(|model| model.role == Role::Clay).unwrap_or_default();
        let toolbox = Toolbox::new(&start.frame, &draft);
        let mut session = Self {
            built: draft.document.clone(),
            undo: UndoStack::default(),
            inputs: start.inputs.clone(),
            simulation,
            run: Run::default(),
            state: RunState::default(),
            is_recording: false,
            handlings: 0,
            kept_handling: Arc::default(),
            gravity: Scene::default().world.gravity.at(0.0),
            shows_start: toolbox.tool.edits(),
            layout: Layout::default(),
            holds_preroll: false,
            focus: None,
            playhead: None,
            playback: None,
            camera: start.camera,
            first_toolbox: toolbox.clone(),
            toolbox,
            plane: Plane { axis: 2, share: 0.5, bounds },
            capture_options: CaptureOptions::default(),
            draft,
            start,
        };
        session.catch_up();
        session
    }

    /// Keeps the draft, the undo steps, the view and the tools of an `earlier` run of the same scene.
    pub fn follow_on(&mut self, earlier: Self) {
        (self.draft, self.undo, self.camera, self.toolbox) =
            (earlier.draft, earlier.undo, earlier.camera, earlier.toolbox);
        self.undo.forget_run(&self.draft.document);
        self.inputs.extend(earlier.inputs.into_iter().filter(|input| !self.start.inputs.contains(input)));
        self.toolbox.follow_on(&earlier.first_toolbox, &self.first_toolbox);
        (self.plane.axis, self.plane.share) = (earlier.plane.axis, earlier.plane.share);
        (self.shows_start, self.playhead) = (earlier.shows_start, earlier.playhead.filter(|_| earlier.shows_start));
        if !self.toolbox.tool.suits(&self.start.frame) {
            self.toolbox.tool = if self.toolbox.tool.edits() { Tool::Transform } else { Tool::Hand };
        }
    }

    /// Reads the report, and returns why a request has failed, if one has.
    pub fn catch_up(&mut self) -> Option<String> {
        self.advance_playback();
        if std::mem::replace(&mut self.holds_preroll, self.shows_start) != self.shows_start {
            self.simulation.hold_preroll(self.shows_start);
        }
        let mut report = self.simulation.report();
        let at = |number| report.history.at(number).unwrap_or(&self.start.frame).clone();
        self.run = Run {
            scene: report.scene.clone(),
            preroll: report.preroll,
            shown: at(self.playhead.unwrap_or(u32::MAX)),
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

    pub fn choose(&mut self, tool: Tool) {
        (self.toolbox.tool, self.toolbox.border) = (tool, None);
        if tool.edits() {
            self.show_start();
        } else if std::mem::take(&mut self.shows_start) {
            self.playhead = None;
        }
    }

    pub fn show_start(&mut self) {
        if !self.shows_start {
            self.play(false);
            (self.shows_start, self.playhead) = (true, Some(0));
        }
    }

    pub fn select(&mut self, object: String) {
        if self.toolbox.selected != object {
            (self.toolbox.selected, self.toolbox.pin) = (object, None);
        }
    }

    /// Brings the layout up to date, if it is shown or has never been made for this draft.
    pub fn lay_out(&mut self) {
        let (Toolbox { tool, selected, layer, .. }, is_shown) = (&self.toolbox, self.shows_start);
        let focus = is_shown.then(|| Focus {
            time: self.time(),
            grid: 10_f64.powf((0.8 * self.camera.reach()).log10().floor()),
            paint: (*tool == Tool::Paint).then(|| (selected.clone(), layer.clone())),
            pin: (*tool == Tool::Select).then(|| chosen_pin(&self.toolbox, &self.draft, selected)),
            shows_borders: *tool == Tool::Seam,
        });
        let focus = focus.unwrap_or_default();
        if self.focus.as_ref() != Some(&focus) {
            let layout = Layout::new(&self.start.frame, &self.start.scene, &self.draft, &focus);
            let last = std::mem::replace(&mut self.layout, layout);
            // While an object comes or goes, the last picture is nearer to the draft than the bare start is.
            if !self.layout.is_current && !last.frame.models.is_empty() {
                self.layout.frame = last.frame;
            }
            self.focus = Some(focus);
        }
    }

    /// What the view has.
    pub fn shown(&self) -> &Arc<Frame> {
        if self.shows_start { &self.layout.frame } else { &self.run.shown }
    }

    /// Where there is room for a new object.
    pub fn spot(&self) -> Spot {
        let bounds = self.layout.frame.bounds(|model| model.role.is_body() || model.role == Role::Collider);
        Spot { bounds: bounds.unwrap_or_default(), size: self.camera.reach() }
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
}

#[cfg(test)]
mod tests;
