//! A patch: some of a cloth's vertices, and all that one thread needs to move them. See [`layout`](super::layout).

use bytemuck::Zeroable;
use glam::{DVec3, Vec4};

use super::kernels::bending::Plate;
use super::kernels::membrane::{Membrane, StressState};
use super::kernels::weave::Weave;
use super::kernels::{Corners, locate};
use super::mass_scaling::Smoother;
use super::rest::MaterialFrame;
use crate::collision::ContactMaterial;
use crate::compute::{LANES, Row, Slot};
use crate::particles::{Ghosts, Particle, Particles, PatchIndex, Points};
use crate::scene::Fabric;

/// The furthest that a particle may get from an anchor. See [`tether`](super::tether).
#[derive(Clone, Copy, Debug)]
pub(super) struct Tether {
    pub particle: u16,
    pub anchor: u32,
    /// In m.
    pub length: f32,
}

/// A triangle near which cloth may tear.
#[derive(Clone, Copy, Debug)]
pub(super) struct Suspect {
    pub triangle: u32,
    /// Its tension over its tear threshold, and the mean over the strength that its [note](super::suspects) predicts
    /// from that.
    pub own: f32,
    pub predicted: f32,
    pub is_at_tip: bool,
}

/// All that a seat's numbers need of the model while it is eased into its rest shape.
#[derive(Clone, Copy)]
pub(super) struct EasedSeat {
    pub fabric: Fabric,
    pub frame: MaterialFrame,
    /// At rest, in m².
    pub area: f64,
    /// Its spokes at the start, and at rest when this frame began. In m.
    pub start: [DVec3; 2],
    pub before: [DVec3; 2],
    /// At each side, the angle at rest and what the start adds to that, in rad.
    pub angles: [[f32; 2]; 3],
}

/// Changes to the velocity of each particle of a patch since they were last reported, in m/s. Lists are empty unless
/// loads are measured.
#[derive(Default)]
pub(super) struct Felt {
    /// By each built-in shape.
    pub shapes: Vec<Vec<Vec4>>,
    /// By its tether, or by its pin where mass is scaled.
    pub pins: Vec<Vec4>,
}

/// Threads work on neighbouring patches at once, so none shares a cache line with another.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Patch {
    /// Its index among its cloth's patches.
    pub number: u32,

    pub particles: Particles,
    /// Each particle's velocity as it is reported, in m/s. It is summed up towards the end of a frame.
    pub reported_velocities: Vec<DVec3>,
    /// The slow mean of each particle's force of bending, in N. It acts in every substep, and the batch's impulse has
    /// only the rest. So cloth at rest is not shaken, which would make it creep.
    pub steady_forces: Vec<Points>,
    /// Each particle's vertex.
    pub vertices: Vec<u32>,
    /// Each particle's area over its mass, in m²/kg.
    pub exposure: Vec<Row>,
    pub contact_materials: Vec<ContactMaterial>,
    pub tethers: Vec<Tether>,
    pub smoother: Smoother,
    /// For each built-in shape, the particles that could touch it in this batch.
    pub nearby: Vec<Vec<u16>>,
    /// What colliders have given each particle in this frame, in N s. Empty without a fit map.
    pub impulses: Vec<f32>,
    pub felt: Felt,

    /// They leave room for its own particles, however many a tear makes.
    pub ghosts: Ghosts,

    /// The triangle in each seat. Seats count through the lanes of a block's first half, then its second half.
    pub seated: Vec<Option<u32>>,
    /// For each seat, while the cloth is eased into its rest shape.
    pub eased_seats: Vec<Option<EasedSeat>>,
    /// Blocks before this one are the rim's.
    pub first_core: usize,
    /// How many lanes are taken or passed over.
    lanes: usize,
    pub corners: Vec<Corners>,
    pub membranes: Vec<[Membrane; 2]>,
    pub weaves: Vec<[Weave; 2]>,
    pub stress_states: Vec<[StressState; 2]>,
    pub plates: Vec<[Plate; 2]>,
    /// The first seats of the halves in which the last batch found a triangle past its tear threshold.
    pub overloaded: Vec<usize>,
    pub suspects: Vec<Suspect>,
    /// The sum that it found of area times the fourth power of tension, in N⁴/m².
    pub load: f64,
}

pub(super) fn set_lane<const N: usize>(rows: &mut [Row; N], lane: usize, values: [f64; N]) {
    rows.iter_mut().zip(values).for_each(|(row, value)| row.0[lane] = value as f32);
}

/// What a triangle remembers of its past: its relaxed strain, its lagging angles, what has slipped, and its creases.
pub(crate) type History = [[f32; 3]; 4];

impl Patch {
    pub fn new(number: u32, most_particles: usize, rim_pairs: usize) -> Self {
        Self { number, ghosts: Ghosts::after(most_particles), first_core: rim_pairs.div_ceil(LANES), ..Self::default() }
    }

    /// Takes a vertex as its own.
    pub fn adopt(&mut self, vertex: u32, particle: Particle, reported_velocity: DVec3) -> PatchIndex {
        self.reported_velocities.push(reported_velocity);
        self.particles.push(particle);
        self.vertices.push(vertex);
        self.steady_forces.resize(self.particles.position.len(), Points::default());
        self.contact_materials.push(ContactMaterial::default());
        self.exposure.resize(self.particles.len().div_ceil(LANES), Row::default());
        PatchIndex { patch: self.number, index: self.vertices.len() as u16 - 1 }
    }

    /// Gives a triangle one half of a lane, counted through all blocks.
    pub fn seat(&mut self, triangle: u32, lane: usize, half: usize) -> PatchIndex {
        self.lanes = self.lanes.max(lane + 1);
        let blocks = self.lanes.div_ceil(LANES);
        self.seated.resize(blocks * 2 * LANES, None);
        self.corners.resize(blocks, Corners::default());
        self.membranes.resize(blocks, Zeroable::zeroed());
        self.weaves.resize(blocks, Zeroable::zeroed());
        self.stress_states.resize(blocks, Zeroable::zeroed());
        self.plates.resize(blocks, [Plate::vacant(); 2]);
        let seat = (lane / LANES * 2 + half) * LANES + lane % LANES;
        self.seated[seat] = Some(triangle);
        PatchIndex { patch: self.number, index: seat as u16 }
    }

    /// Sets a triangle's corners, given in its own winding from the shared side on.
    pub fn connect(&mut self, seat: usize, half: usize, [from, to, third]: [Slot; 3], alone: bool) {
        let (block, _, lane) = locate(seat);
        let corners = &mut self.corners[block];
        (corners[half][lane], corners[1 - half][lane], corners[2 + half][lane]) = (from, to, third);
        if alone {
            corners[3 - half][lane] = corners[0][lane];
        }
    }

    /// Takes a triangle whose pair has come apart to a new lane, with its memory and its stress. It must then be
    /// written anew.
    pub fn move_to_own_lane(&mut self, seat: usize) -> PatchIndex {
        let (block, half, lane) = locate(seat);
        let triangle = self.seated[seat].take().expect("only a seated triangle is moved");
        let new = self.seat(triangle, self.lanes, half);
        self.set_history(new.index.into(), self.history(seat));
        self.set_history(seat, History::default());
        let (stress, (new_block, _, new_lane)) = (self.stress(seat), locate(new.index.into()));
        set_lane(&mut self.stress_states[new_block][half].stress, new_lane, stress);
        set_lane(&mut self.membranes[block][half].stiffness, lane, [0.0; 4]);
        set_lane(&mut self.membranes[block][half].relaxed, lane, [0.0; 3]);
        self.weaves[block][half].clear(lane);
        self.smoother.set_sides(seat, [0.0; 3]);
        set_lane(&mut self.plates[block][half].stiffness, lane, [0.0; 6]);
        new
    }

    /// All that says how one half of a block stretches.
    #[inline(always)]
    pub fn membrane(&mut self, block: usize, half: usize) -> (&mut Membrane, &mut Weave, &mut StressState) {
        (&mut self.membranes[block][half], &mut self.weaves[block][half], &mut self.stress_states[block][half])
    }

    pub fn history(&self, seat: usize) -> History {
        let (block, half, lane) = locate(seat);
        let (state, plate) = (&self.stress_states[block][half], &self.plates[block][half]);
        let all = [&state.relaxed_strain, &plate.lagging, &state.slip.strains, &plate.creases];
        all.map(|rows| rows.each_ref().map(|row| row.0[lane]))
    }

    pub fn set_history(&mut self, seat: usize, history: History) {
        let (block, half, lane) = locate(seat);
        let (state, plate) = (&mut self.stress_states[block][half], &mut self.plates[block][half]);
        let all = [&mut state.relaxed_strain, &mut plate.lagging, &mut state.slip.strains, &mut plate.creases];
        all.into_iter().flatten().zip(history.as_flattened()).for_each(|(row, &value)| row.0[lane] = value);
    }

    pub fn set_stress(&mut self, seat: usize, stress: [f32; 3]) {
        let (block, half, lane) = locate(seat);
        set_lane(&mut self.stress_states[block][half].stress, lane, stress.map(f64::from));
    }

    /// The stress (xx, yy, xy) that the last batch found in a core triangle's frame, times its area. In N m.
    pub fn stress(&self, seat: usize) -> [f64; 3] {
        let (block, half, lane) = locate(seat);
        self.stress_states[block][half].stress.each_ref().map(|row| row.0[lane].into())
    }
}
