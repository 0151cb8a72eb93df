//! The one trait through which the world knows a body.

use std::any::Any;

use glam::{DVec3, Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use slake_geometry::Surface;

use super::loads::Reaction;
use super::pinning::Pinning;
use super::rigid::{Cargo, RigidMass, Support, Weld};
use super::schedule::{FrequencyBound, Schedule};
use super::wind::Wind;
use crate::colliders::{Earlier, Keyframe, PlacedCollider};
use crate::collision::{CollisionMesh, MovingShape, SurfaceId, VertexProperties, VertexState};
use crate::compute::{SimdWidth, ThreadPool};
use crate::constraints::{Attachments, Coupling, Hold, Seam};
use crate::input::{AnimatedMesh, InputMesh};
use crate::particles::Particles;
use crate::report::{BodyId, BodyStatus, Tear};
use crate::scene::{Absorbency, BodyTable, GrabAction, Pin, Pose, Scene, Settings};
use crate::schema::SceneError;
use crate::state::RestoreError;

/// What building a body needs besides its table, so that it can be built alike again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Birth {
    /// When it entered the world, in s.
    pub time: f64,
    /// Whether that was while the world ran.
    pub is_added: bool,
    /// What sets its random numbers apart from those of its like.
    pub seed: u32,
    /// Where the colliders were then, if a pin follows one. A command makes the scene forget that.
    pub collider_poses: Vec<Pose>,
    /// Where the vertices of its pattern were sewn to, or those of its file were posed, in m. Else it is empty.
    pub places: Vec<DVec3>,
    /// For each pin, unless it holds the body where its table starts it.
    pub holds: Vec<Option<Hold>>,
    /// What its first scene decided, if it is clay.
    pub clay: Option<ClayBirth>,
    /// Whether it was saved in format 1. Its state then fits only the cells that were the default, and clay keeps the mass,
    /// the flat drying and the want of voxels that it had.
    pub is_from_v1: bool,
    /// Where a soft body has parted, in order.
    pub cuts: Vec<Cut>,
    /// How a program had posed the colliders that its pins follow, by their names.
    #[serde(default)]
    pub postures: Vec<(String, Keyframe)>,
    /// That of cloth. A saved state fits no other, whatever pins or thickness the cloth has been given since.
    #[serde(default)]
    pub widening: Option<Widening>,
}

/// The vertices of a cloth that may move in order to widen its slivers, and how far, in m.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Widening {
    pub vertices: Vec<u32>,
    pub reach: f64,
}

impl Birth {
    /// For a body that took its first step at `start`, in s.
    pub fn pinning<'a>(&'a self, colliders: &'a [PlacedCollider], start: f64) -> Pinning<'a> {
        let at_birth = Earlier { time: start, poses: &self.collider_poses, postures: &self.postures };
        Pinning { colliders, holds: &self.holds, at_birth }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct ClayBirth {
    /// Whether it is held in voxels, because something can reshape it.
    pub is_sculpted: bool,
    /// If nothing was below it, the unseen board that it stands on: a point of that in m, and the way up.
    pub board: Option<[DVec3; 2]>,
    /// Whether it is a layer that has settled from water, and so curls unless its table says otherwise.
    #[serde(default)]
    pub is_sediment: bool,
    /// Whether it has been unpinned, and so has neither a bonded base nor pins.
    #[serde(default)]
    pub is_let_go: bool,
}

/// A surface along which a solid parts, in its own coordinates at rest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Cut {
    /// In m.
    pub point: DVec3,
    /// Of unit length.
    pub normal: DVec3,
    /// Half the length of the blade that made it, in m. It is `None` for a tear.
    pub blade: Option<f64>,
}

/// What a body is built with.
pub(crate) struct BuildContext<'a> {
    pub id: BodyId,
    pub colliders: &'a [PlacedCollider],
    pub birth: &'a mut Birth,
    /// When it takes its first step, in s.
    pub start: f64,
    /// That of its file, at a `scale` of 1, if its pins follow that.
    pub animation: Option<AnimatedMesh>,
    /// Whether a `[[seam]]` names it.
    pub is_seamed: bool,
    /// How many triangles, and cells of lattices, the scene may still have. The body takes its own from these.
    pub triangles: usize,
    pub cells: usize,
    /// Is shown the mesh that is simulated.
    pub on_mesh: &'a mut dyn FnMut(&InputMesh),
    /// The body fills in these: what holds it, its seam with itself, and warnings that are relative to its table.
    pub attachments: Attachments,
    pub seam: Option<Seam>,
    pub warnings: Vec<SceneError>,
    pub pool: &'a mut ThreadPool,
}

impl BuildContext<'_> {
    /// Adds its next `pin`, as [`Pinning::fix`] does.
    pub fn add_pin(
        &mut self,
        pin: (&Pin, &[DVec3]),
        points: &[(u32, DVec3, f64)],
        edges: &[[usize; 2]],
        burden: f64,
    ) -> Result<(), SceneError> {
        let (index, pinning) = (self.attachments.pins.len(), self.birth.pinning(self.colliders, self.start));
        pinning.fix((&mut self.attachments, index), pin, (points, burden), edges)
    }

    /// Those of the pins that it has had from the start.
    pub fn first_held_points(&self) -> impl Iterator<Item = u32> {
        let came_later =
            |pin: usize| self.birth.holds.get(pin).and_then(Option::as_ref).is_some_and(|it| it.burden.is_some());
        self.attachments.pinned.iter().filter(move |it| !came_later(self.attachments.pin_of(it))).map(|it| it.point)
    }

    /// Adds its next `pin` if that came while the world ran, and so selects nothing anew. Returns whether it did.
    pub fn add_later_pin(&mut self, pin: &Pin) -> Result<bool, SceneError> {
        let (index, pinning) = (self.attachments.pins.len(), self.birth.pinning(self.colliders, self.start));
        pinning.fix_later((&mut self.attachments, index), pin)
    }
}

/// What a body asks of the coming frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepNeeds {
    pub frequency: FrequencyBound,
    /// Of a substep, in triangles of cloth.
    pub cost: usize,
    /// Whether it wants to know how colliders [press](Body::press) it.
    pub feels_pressure: bool,
    /// Whether it wants to know how rigid parts have struck it, or its own have struck.
    pub feels_blows: bool,
}

/// What acts on the bodies of an island in one substep.
#[derive(Clone, Copy)]
pub(crate) struct Substep<'a> {
    /// When it starts, and its length, in s.
    pub time: f64,
    pub dt: f64,
    /// How many substeps its batch has, and whether it is their middle one, and so gets the slow forces.
    pub batch: u32,
    pub is_middle: bool,
    /// In m/s².
    pub gravity: Vec3,
    /// The share of velocity that drag takes.
    pub loss: f32,
    /// The built-in shapes' moves over this substep.
    pub shapes: &'a [MovingShape],
    /// Their moves over the rest of the batch, whenever the particles near them are to be listed anew.
    pub shapes_ahead: Option<&'a [MovingShape]>,
    /// What the body that is kicked passes through.
    pub ignored: &'a [SurfaceId],
    pub colliders: &'a [PlacedCollider],
    pub scene: &'a Scene,
    pub wind: &'a Wind,
    pub simd: SimdWidth,
    /// Whether the body is to keep its [reactions](Body::report_reactions).
    pub measures: bool,
}

impl Substep<'_> {
    /// Its gravity and its loss, in double precision.
    pub fn field(&self) -> (DVec3, f64) {
        (self.gravity.as_dvec3(), self.loss.into())
    }
}

/// What a body does with liquid.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wettability {
    /// Liquid runs off it.
    None,
    /// It soaks liquid up.
    Porous(Absorbency),
    /// It is a solid that carries a film.
    Film,
}

/// What liquid does to a vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wetting {
    /// In kg/m².
    pub weight: f32,
    /// The pressure with which it clings to what it touches, in Pa.
    pub adhesion: f32,
    /// The share of its strength that it has lost. Below zero, it has gained.
    pub weakening: f32,
}

/// Anything that a scene lists with a name and a material.
///
/// Others know it by its *points*. The first are the vertices of its collision mesh, and any more are for pins and
/// grabs to hold. Each point of a dynamic body is a particle, in one of the groups that the body steps on separate
/// threads.
#[expect(unused_variables, reason = "the defaults name their parameters for the reader")]
pub(crate) trait Body: Any + Send + Sync {
    // What it looks like.

    /// At `time` in s. The `shapes` that it meets stand as they do then, and `describe` adds attributes to its simulated
    /// mesh.
    fn surface(&self, time: f64, shapes: &[MovingShape], describe: &dyn Fn(&mut Surface)) -> Surface;

    /// Replaces some `positions`, in m, and `triangles` by those of that surface. Returns false if only all of it gives
    /// them.
    fn write_mesh(&self, shapes: &[MovingShape], positions: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) -> bool {
        false
    }

    fn status(&self) -> BodyStatus;

    /// All that outlives a frame, [encoded](crate::state::encode).
    fn save(&self) -> Vec<u8>;

    /// For a body that has just been built.
    fn restore(&mut self, state: &[u8], pool: &mut ThreadPool) -> Result<(), RestoreError>;

    // What collision detection sees.

    fn mesh(&self) -> CollisionMesh<'_>;

    fn properties(&self, vertex: u32) -> VertexProperties;

    /// The radius among those, in m, which is all that a cast or a bounding box needs.
    fn radius(&self, vertex: u32) -> f32 {
        self.properties(vertex).material.radius
    }

    /// Its vertices from the `first` on, at a `time` in s between two substeps.
    fn read(&self, time: f64, first: usize, states: &mut [VertexState]);

    /// Moves a vertex at once `by` so many m, and adds to its `velocity`, in m/s.
    fn displace(&mut self, vertex: u32, by: DVec3, velocity: Vec3A);

    /// Moves all of it by a rigid `motion` between two frames. Its velocities turn along.
    fn teleport(&mut self, motion: Pose);

    // What a program reads and sets: the *nodes* that carry its mass.

    /// The point that is the first of them.
    fn first_node(&self) -> u32 {
        0
    }

    /// Where each is, in m.
    fn nodes(&self) -> Vec<DVec3> {
        let mut places = Vec::new();
        let read = |first, states: &mut _| self.read(0.0, first, states);
        for_each_vertex(self.mesh().vertex_count(), read, |state| places.push(state.position));
        places
    }

    /// How fast each moves, in m/s.
    fn node_velocities(&self) -> Vec<DVec3> {
        let mut velocities = Vec::new();
        let read = |first, states: &mut _| self.read(0.0, first, states);
        for_each_vertex(self.mesh().vertex_count(), read, |state| velocities.push(state.velocity.as_dvec3()));
        velocities
    }

    /// Puts each in its place, in m.
    fn place_nodes(&mut self, places: &[DVec3]);

    /// Gives each its velocity, in m/s.
    fn launch_nodes(&mut self, velocities: &[DVec3]);

    /// That of a node, with its liquid, in kg.
    fn node_mass(&self, node: u32) -> f64 {
        0.0
    }

    // What constraints act on.

    fn groups(&self) -> usize;

    /// Whether forces and contacts move it.
    fn is_pushed(&self) -> bool {
        self.groups() > 0
    }

    /// If it is a rigid body, its one part.
    fn rigid(&self) -> Option<&RigidMass> {
        None
    }

    /// What of it is rigid, and is moved by its island. Each part has a group, which only passes impulses on.
    fn parts(&self) -> &[RigidMass] {
        self.rigid().map_or(&[], std::slice::from_ref)
    }

    fn parts_mut(&mut self) -> &mut [RigidMass] {
        &mut []
    }

    /// What holds its parts in this frame, besides colliders and joints.
    fn supports(&self) -> (&[Support], &[Weld]) {
        (&[], &[])
    }

    /// A point's group, and its index in that.
    fn locate(&self, point: u32) -> Option<(usize, usize)>;

    /// A group, and the origin from which its positions are measured, in m.
    fn particles(&self, group: usize) -> Option<(&Particles, DVec3)>;

    /// Where one of its points is, in m.
    fn place_of(&self, point: u32) -> Option<DVec3> {
        let (group, index) = self.locate(point)?;
        let (particles, origin) = self.particles(group)?;
        Some(origin + particles.get(index).exact_position())
    }

    /// Where the hand of a grab starts, and the points that it holds with their places, in m.
    fn grab(&mut self, order: &GrabAction, held: &Attachments) -> Result<(DVec3, Vec<(u32, DVec3)>), SceneError> {
        Err(SceneError::new("this body cannot be grabbed"))
    }

    /// The centre and radius of a ball that selects some held `points` as the `table` places them at the start, in m.
    fn start_region(&self, points: &[u32], table: BodyTable) -> Option<(DVec3, f64)> {
        None
    }

    // A frame, in order.

    /// Reads its `table` and the world's at `time` in s. Like `tune`, it may be called again before the frame begins.
    fn prepare(
        &mut self,
        table: (BodyTable, &Settings),
        held: &Attachments,
        time: f64,
        with: (SimdWidth, &mut ThreadPool),
    ) -> StepNeeds;

    /// Softens what the `schedule` cannot carry.
    fn tune(&mut self, schedule: Schedule, pool: &mut ThreadPool) {}

    /// A warning, if that has made it notably softer.
    fn softening(&self, settings: &Settings, substeps: u32) -> Option<SceneError> {
        None
    }

    /// Whether it has nothing of its own to do between two `times` in s, and so may sleep.
    fn is_idle(&self, times: [f64; 2]) -> bool {
        true
    }

    /// Is called in place of all that follows, if it sleeps through the frame.
    fn sleep(&mut self);

    fn begin_frame(&mut self, held: &Attachments, fps: f64) {}

    /// Lets its forces change the velocities. The groups that no constraint acts on may drift at once.
    fn kick(&mut self, step: &Substep, held: &Attachments, coupling: Coupling, pool: &mut ThreadPool);

    /// Takes the solver's changes of velocity, when that is to make another pass in this substep.
    fn absorb(&mut self, step: &Substep, coupling: Coupling);

    /// Takes the solver's changes of velocity, keeps out of the built-in shapes, and moves.
    fn drift(&mut self, step: &Substep, coupling: Coupling, pool: &mut ThreadPool);

    /// Is told of an `impulse`, in N s, that a collider has given a vertex by way of the solver.
    fn press(&mut self, vertex: u32, impulse: f32) {}

    /// The impulse, in N s, with which an attachment has made a `change` to the velocity of a `point`, in m/s.
    fn impulse_for(&self, point: u32, change: DVec3) -> DVec3 {
        change * self.node_mass(point - self.first_node())
    }

    /// Hands over what it has felt beside the solver's doing, since it was last asked.
    fn report_reactions(&mut self, report: &mut dyn FnMut(Reaction)) {}

    /// Is called when so many `substeps` have been taken: none, and after each batch.
    fn between_batches(&mut self, schedule: Schedule, substeps: u32, pool: &mut ThreadPool) {}

    /// Whether its load has made it stiffer than it was when it was last asked for its frequency.
    fn has_stiffened(&self) -> bool {
        false
    }

    /// Takes on that stiffness, and returns what it needs now. It is then tuned again.
    fn stiffen(&mut self, pool: &mut ThreadPool) -> FrequencyBound {
        FrequencyBound::default()
    }

    /// Finds where it parts at `time` in s, and returns whether it does. Its vertices may move, but its mesh stays.
    fn plan_tears(&mut self, time: f64) -> bool {
        false
    }

    /// Parts as it has planned to.
    fn tear(&mut self, time: f64) -> Vec<Tear> {
        Vec::new()
    }

    /// Returns false if it has stopped being finite.
    fn end_frame(&mut self) -> bool;

    // What liquid needs.

    fn wettability(&self) -> Wettability {
        Wettability::None
    }

    /// A vertex's area in m², and its dry mass in kg.
    fn area_and_mass(&self, vertex: u32) -> [f64; 2] {
        [0.0; 2]
    }

    /// Where a corner of its collision mesh lies at rest, in m. Only the corners of one triangle need agree.
    fn rest_position(&self, corner: u32) -> DVec3 {
        let mesh = self.mesh();
        mesh.start[mesh.root(mesh.triangles.as_flattened()[corner as usize]) as usize]
    }

    /// The vertices that each of its soaks selected at the start.
    fn soaked(&self) -> &[Vec<u32>] {
        &[]
    }

    /// The ways through the inside of a porous solid: two vertices, and the weight that an edge between them would have.
    fn channels(&self) -> &[([u32; 2], f32)] {
        &[]
    }

    /// The share of its pores that each vertex of a porous solid has left, as it is squeezed now.
    fn open_pores(&self) -> Option<Vec<f64>> {
        None
    }

    /// The way out of a solid, at a vertex.
    fn outward(&self, vertex: u32) -> Option<DVec3> {
        None
    }

    /// Takes on the `cargo` that stands in its hollows, in world space. Returns whether that has changed.
    fn carry(&mut self, cargo: Cargo) -> bool {
        false
    }

    /// Gives each vertex its `wetting`.
    fn set_wetting(&mut self, wetting: &(dyn Fn(usize) -> Wetting + Sync), pool: &mut ThreadPool) {}
}

/// Calls `visit` for each of so many vertices that `read` gives, from a first one on.
pub(super) fn for_each_vertex(
    count: usize,
    read: impl Fn(usize, &mut [VertexState]),
    mut visit: impl FnMut(&VertexState),
) {
    let mut states = [VertexState::default(); 64];
    for first in (0..count).step_by(states.len()) {
        let states = &mut states[..(count - first).min(64)];
        read(first, states);
        states.iter().for_each(&mut visit);
    }
}
