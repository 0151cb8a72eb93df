//! One body of clay, and how it passes between being sculpted and drying.
//!
//! A body waits while tools are at work, and then until it can have lost enough moisture to show. Only then are its
//! crack cells made, so clay that stays wet costs nothing. Drying clay that has to yield is taken up, and waits again.

use std::sync::OnceLock;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::Mesh;
use slake_geometry::solid::volume;

use super::appearance::ClayAppearance;
use super::collision::ClayCollisionMesh;
use super::drying::{Drying, DryingSettings};
use super::executor::Executor;
use super::outline::Skin;
use super::partition::{ClayEnvironment, Pieces};
use super::sculpt::Sculpture;
use super::tool::Indenter;
use super::water::{BoundaryConditions, MassBalance, Memory};
use crate::collision::SurfaceId;
use crate::compute::ThreadPool;
use crate::dynamics::RigidPoints;
use crate::report::DryingStatus;
use crate::scene::Clay;
use crate::schema::SceneError;

/// Drying starts once an outer cell can have lost this much moisture, and then makes up for the wait.
const NOTICEABLE: f64 = 1e-3;
/// Sculpted clay whose surface holds less than this share of it gets a warning.
const SHOWN: f64 = 0.75;

/// The state of a body that neither of its solvers holds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ClayRecord {
    /// The direction of gravity at the start, or zero. The scene forgets that once gravity is changed.
    pub down: DVec3,
    pub balance: MassBalance,
    /// How long it has waited to start drying, in s on its own clock. It is `None` once it has started.
    pub waited: Option<f64>,
    /// Once it has been taken up after drying.
    #[serde(default)]
    pub memory: Option<Memory>,
    #[serde(default)]
    pub earlier: Earlier,
}

/// How long a body had dried before it last began to wait, and when it had first cracked, in s on its own clock.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Earlier {
    pub time: f64,
    pub first_crack: Option<f64>,
}

pub(crate) struct ClayBody {
    pub(super) name: String,
    pub(super) record: ClayRecord,
    /// Closed, in m, in world space.
    pub(super) mesh: Mesh,
    pub(super) collision: ClayCollisionMesh,
    /// If the clay is held in voxels, this keeps `mesh` up to date.
    pub(super) sculpture: Option<Sculpture>,
    /// It is made on first use, which may be a section of clay that is still waiting.
    pub(super) drying: OnceLock<Result<Drying, SceneError>>,
    pub(super) settings: DryingSettings,
    pub(super) appearance: ClayAppearance,
    pub(super) repairs: Vec<String>,
    /// Whether any tool may still be sent somewhere, which keeps the body waiting.
    pub(super) is_tool_in_use: bool,
    /// Whether it starts with uneven moisture, which spreads even where nothing evaporates.
    pub(super) is_uneven: bool,
    /// Its mean moisture at the start, until crack cells measure that.
    pub(super) moisture: f64,
    /// The least and the most that any of it starts with.
    pub(super) moisture_range: [f64; 2],
    /// Its dry mass in kg, and its volume at the start in m³.
    pub(super) mass: f64,
    pub(super) volume: f64,
    /// Whether anything in its scene can reshape it. Flat or dyed clay has voxels even if nothing can.
    pub(super) is_reshaped: bool,
    /// Whether it has two dimensions.
    pub(super) is_flat: bool,
    /// As in [`ClayBirth`](crate::dynamics::ClayBirth).
    pub(super) board: Option<[DVec3; 2]>,
    pub(super) environment: ClayEnvironment,
    pub(super) pieces: Pieces,
    /// For this frame: what it gives way to besides tools.
    pub(super) obstacles: Vec<Indenter>,
    /// Those obstacles that press it or stand on it, as they stood when the frame began.
    pub(super) presses_before: Vec<Indenter>,
    /// The [limbs](super::limbs) that are near it, as they stand when the frame ends, each with its collider.
    pub(super) limbs: Vec<(SurfaceId, Indenter)>,
    /// The centre and the radius of a ball round it in m, and its skin.
    pub(super) ball: (DVec3, f64),
    pub(super) skin: OnceLock<Skin>,
    /// In frames/s.
    pub fps: f64,
    /// Its coefficient of friction in this frame.
    pub(super) friction: f64,
    /// The world's, for sampling its surface on.
    pub(super) threads: ThreadPool,
}

impl ClayBody {
    /// Takes over the keys of its table that can change during a run.
    pub fn set_material(&mut self, clay: &Clay) {
        let material = clay.resolved_material();
        if material != self.settings.material {
            self.drying.get_mut().into_iter().flatten().for_each(|drying| drying.set_material(&material));
            self.settings.material = material;
        }
    }

    /// Undoes the last stroke if `is_undo`, or else redoes the last that was undone. Returns whether there was one.
    pub fn step_history(&mut self, is_undo: bool, pool: &mut ThreadPool) -> Result<bool, SceneError> {
        let has_changed = self.sculpture.as_mut().ok_or_else(not_sculpted)?.step_history(is_undo, pool);
        if has_changed {
            self.wet_again();
            self.pieces = Pieces::default();
            self.update_mesh(pool);
        }
        Ok(has_changed)
    }

    /// Gives it back the moisture that it had when it was last sculpted.
    fn wet_again(&mut self) {
        let gain = self.capacity() * (self.waiting_moisture() - self.mean_moisture());
        self.record.balance.supplied += gain.max(0.0);
        self.record.balance.lost -= gain.min(0.0);
        (self.record.waited, self.drying) = (Some(0.0), OnceLock::new());
    }

    /// Brings the mesh up to date with the voxels, and the pieces with that.
    pub(super) fn update_mesh(&mut self, pool: &mut ThreadPool) {
        if self.sculpture.as_mut().is_some_and(|sculpture| sculpture.update_mesh(&mut self.mesh, pool)) {
            self.drying = OnceLock::new();
        }
        self.find_pieces(&[]);
    }

    /// Tells it what there is for it to meet.
    pub fn set_environment(&mut self, environment: ClayEnvironment) {
        self.environment = environment;
        self.find_pieces(&[]);
    }

    /// Counts the changes that tools have made to its shape.
    pub(super) fn shape_revision(&self) -> u64 {
        self.sculpture.as_ref().map_or(0, |sculpture| sculpture.record.revision)
    }

    /// That which a collision mesh of its present shape has. Its pieces need one that has their cracks.
    fn collision_revision(&self) -> u64 {
        let cracks = self.started().filter(|_| self.pieces.parts.len() > 1).map_or(0, |it| it.state.breaks.len() + 1);
        self.shape_revision() + 1 + ((cracks as u64) << 32)
    }

    /// Whether it has a collision mesh of its present shape.
    pub(super) fn has_collision_mesh(&self) -> bool {
        self.collision.revision == self.collision_revision()
    }

    /// Makes a collision mesh of its present shape, unless it has one. Returns whether it did.
    pub fn update_collision_mesh(&mut self) -> bool {
        let (is_stale, revision, cell) = (!self.has_collision_mesh(), self.collision_revision(), self.settings.cell);
        if is_stale {
            self.collision = match self.started().filter(|_| self.pieces.parts.len() > 1) {
                Some(drying) => {
                    let mesh =
                        Mesh::new(drying.rest_positions(), drying.triangles().iter().map(|it| it.corners).collect());
                    ClayCollisionMesh::new(mesh, drying.vertex_cells().collect(), cell, revision)
                }
                None => ClayCollisionMesh::refined(&self.mesh, cell, revision),
            };
            self.couple();
            if let Some(positions) = self.started().and_then(Drying::collision_positions) {
                self.collision.place(positions);
            }
        }
        is_stale
    }

    /// Hands each vertex of its collision mesh to its piece.
    pub fn seat_vertices(&mut self) {
        let (Pieces { parts, partition, points, .. }, mesh) = (&mut self.pieces, &mut self.collision);
        let mut places = vec![Vec::new(); parts.len()];
        mesh.seats.clear();
        for vertex in (0..mesh.rest.len()).take_while(|_| !parts.is_empty()) {
            let bit = mesh.cells.get(vertex).copied().unwrap_or(mesh.sources[vertex] as usize);
            let part = if parts.len() > 1 { partition.labels[bit] as usize } else { 0 };
            mesh.seats.push((part, places[part].len()));
            places[part].push(mesh.ends[vertex]);
        }
        *points = parts.iter().zip(places).map(|(part, places)| RigidPoints::new(part, places)).collect();
    }

    /// Ties the crack cells to the collision mesh, if drying has started.
    pub(super) fn couple(&mut self) {
        if let (None, Some(Ok(drying))) = (self.record.waited, self.drying.get_mut()) {
            drying.couple(&self.collision);
        }
    }

    /// Dries between two times of the world, in s, which its own clock outruns by the factor `time_lapse`. Returns
    /// whether its state is still finite. It gives a warning again in each frame for as long as the cause lasts.
    #[must_use]
    pub fn dry(
        &mut self,
        [start, end]: [f64; 2],
        time_lapse: f64,
        boundary: &mut BoundaryConditions,
        executor: &mut Executor,
        warnings: &mut Vec<SceneError>,
    ) -> bool {
        let (seconds, capacity) = ((end - start) * time_lapse, self.capacity());
        let disturbed = self.sculpture.as_ref().filter(|sculpture| sculpture.is_disturbed);
        if disturbed.is_some_and(|sculpture| volume(&self.mesh) < SHOWN * sculpture.volume()) {
            let thin = SceneError::new("much of the clay is now too thin for these cells to show");
            warnings.push(thin.with_help("use finer cells, or leave tools a gap of three cells").within("cell"));
        }
        if self.record.waited.is_some() && (self.is_tool_in_use || disturbed.is_some()) {
            self.wait_anew();
        } else if let Some(backlog) = self.start_if_due(seconds, boundary, warnings) {
            let Some(Ok(drying)) = self.drying.get_mut() else { return false };
            let Some(evaporated) = drying.advance(backlog + seconds, boundary, capacity, executor) else {
                return false;
            };
            self.record.balance.evaporated += evaporated;
        }
        self.find_pieces(&[]);
        self.collision.move_to(self.started().and_then(Drying::collision_positions), end);
        true
    }

    /// Starts its wait from zero, and keeps what its clock has shown so far.
    pub(super) fn wait_anew(&mut self) {
        let DryingStatus { time, first_crack, .. } = self.drying_status();
        (self.record.earlier, self.record.waited) = (Earlier { time, first_crack }, Some(0.0));
    }

    pub(super) fn drying_status(&self) -> DryingStatus {
        let (time, moisture, earlier) =
            (self.record.waited.unwrap_or(0.0), self.waiting_moisture(), self.record.earlier);
        let now = self.started().map_or(DryingStatus { time, moisture, ..DryingStatus::default() }, Drying::status);
        let first_crack = earlier.first_crack.or(now.first_crack.map(|it| earlier.time + it));
        DryingStatus { time: earlier.time + now.time, first_crack, ..now }
    }

    /// Returns how much of its wait drying must make up for, in s, or `None` if it waits through these `seconds` too.
    fn start_if_due(
        &mut self,
        seconds: f64,
        boundary: &BoundaryConditions,
        warnings: &mut Vec<SceneError>,
    ) -> Option<f64> {
        let Some(waited) = self.record.waited else { return Some(0.0) };
        let (longest, is_watered) =
            (self.longest_wait(boundary.humidity), self.waiting_moisture() < 1.0 && boundary.is_wet());
        if waited + seconds < longest && !is_watered || self.mesh.triangles.is_empty() {
            self.record.waited = Some(waited + seconds);
            return None;
        }
        // A longer wait was in damper air than this, and none of it was under this water.
        let backlog = if is_watered || waited > longest { 0.0 } else { waited };
        self.start_drying(backlog, warnings).map(|()| backlog)
    }

    /// Makes its cells and starts to dry, unless it has, with a `backlog` of its wait to make up for, in s.
    pub(super) fn start_drying(&mut self, backlog: f64, warnings: &mut Vec<SceneError>) -> Option<()> {
        let Some(waited) = self.record.waited else { return Some(()) };
        let explain = |error: SceneError| SceneError { cause: format!("it does not dry: {}", error.cause), ..error };
        self.drying_mut(warnings).map_err(|error| warnings.push(explain(error))).ok()?.state.time = waited - backlog;
        self.record.waited = None;
        self.couple();
        // Crack cells measure wet regions a little differently than voxels do.
        self.record.balance.supplied += self.capacity() * (self.mean_moisture() - self.waiting_moisture());
        self.find_pieces(&[]);
        Some(())
    }

    /// How long it can wait before its drying would show, in s.
    pub(super) fn longest_wait(&self, humidity: f64) -> f64 {
        let flux = self.settings.material.evaporation * (1.0 - humidity);
        if self.is_uneven { 0.0 } else { NOTICEABLE * self.settings.cell / flux }
    }

    /// Its crack cells, which are made now if there are none.
    pub(super) fn drying(&self) -> Result<&Drying, SceneError> {
        let ClayRecord { down, memory, .. } = &self.record;
        let drying = self.drying.get_or_init(|| {
            let origins = self.sculpture.as_ref().filter(|_| self.settings.has_masks()).and_then(Sculpture::origins);
            Drying::new((&self.mesh, origins.as_ref()), &self.settings, *down, memory.as_ref())
        });
        drying.as_ref().map_err(SceneError::clone)
    }

    /// Like [`drying`](Self::drying), and passes on the warnings from making them.
    pub(super) fn drying_mut(&mut self, warnings: &mut Vec<SceneError>) -> Result<&mut Drying, SceneError> {
        self.drying()?;
        let drying = self.drying.get_mut().and_then(|it| it.as_mut().ok()).expect("it has just been built");
        warnings.append(&mut drying.warnings);
        Ok(drying)
    }

    /// Its crack cells, if it has started to dry.
    pub(super) fn started(&self) -> Option<&Drying> {
        self.drying.get().filter(|_| self.record.waited.is_none())?.as_ref().ok()
    }

    pub(super) fn mean_moisture(&self) -> f64 {
        self.started().map_or(self.waiting_moisture(), Drying::moisture)
    }

    /// The mean that it has while it waits.
    pub(super) fn waiting_moisture(&self) -> f64 {
        self.record.memory.as_ref().map_or(self.moisture, |memory| memory.mean)
    }

    /// With its water, in kg.
    pub(super) fn wet_mass(&self) -> f64 {
        self.mass + self.capacity() * self.mean_moisture()
    }

    /// The water that it holds when it is wholly wet, in kg.
    pub(super) fn capacity(&self) -> f64 {
        self.mass * self.settings.material.capacity
    }
}

pub(super) fn not_sculpted() -> SceneError {
    SceneError::new("this clay is not being sculpted").with_help("add a `[[tool]]` to the scene")
}
