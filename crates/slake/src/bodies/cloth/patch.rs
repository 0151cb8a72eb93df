//! A patch: some of a cloth's vertices, and all that one thread needs to move them. See [`layout`](super::layout).

use bytemuck::Zeroable;
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::kernels::Corners;
use super::kernels::bending::Plate;
use super::kernels::membrane::{Membrane, StressState};
use crate::collision::ContactMaterial;
use crate::compute::{LANES, Row, Slot};
use crate::particles::{Particle, Particles};

/// A place in one of a cloth's patches: of a vertex among its particles, or of a triangle among its seats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PatchIndex {
    pub patch: u32,
    pub index: u16,
}

/// The furthest that a particle may get from an anchor. See [`tether`](super::tether).
#[derive(Clone, Copy, Debug)]
pub(super) struct Tether {
    pub particle: u16,
    pub anchor: u32,
    /// In m.
    pub length: f32,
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
    /// Each particle's vertex.
    pub vertices: Vec<u32>,
    /// Each particle's area over its mass, in m²/kg.
    pub exposure: Vec<Row>,
    pub contact_materials: Vec<ContactMaterial>,
    pub tethers: Vec<Tether>,
    /// For each built-in shape, the particles that could touch it in this batch.
    pub nearby: Vec<Vec<u16>>,

    /// The slot of the first ghost. Those below it are kept for the particles, however many a tear makes.
    pub first_ghost: usize,
    pub ghosts: Vec<PatchIndex>,
    ghost_slots: FxHashMap<u32, Slot>,

    /// The triangle in each seat. Seats count through the lanes of a block's first half, then its second half.
    pub seated: Vec<Option<u32>>,
    /// Blocks before this one are the rim's.
    pub first_core: usize,
    /// How many lanes are taken or passed over.
    lanes: usize,
    pub corners: Vec<Corners>,
    pub membranes: Vec<[Membrane; 2]>,
    pub stress_states: Vec<[StressState; 2]>,
    pub plates: Vec<[Plate; 2]>,
    /// The first seats of the halves in which the last batch found a triangle past its tear threshold.
    pub overloaded: Vec<usize>,
}

/// A seat's block, half and lane.
pub(super) fn locate(seat: usize) -> (usize, usize, usize) {
    (seat / (2 * LANES), seat / LANES % 2, seat % LANES)
}

/// What a triangle remembers of its past, for damping: its relaxed strain, then its lagging angles.
pub(crate) type ViscousState = [f32; 6];

impl Patch {
    pub fn new(number: u32, most_particles: usize, rim_pairs: usize) -> Self {
        let (first_ghost, first_core) = (most_particles.next_multiple_of(LANES), rim_pairs.div_ceil(LANES));
        Self { number, first_ghost, first_core, ..Self::default() }
    }

    /// Takes a vertex as its own.
    pub fn adopt(&mut self, vertex: u32, particle: Particle, pace: DVec3) -> PatchIndex {
        self.reported_velocities.push(pace);
        self.particles.push(particle);
        self.vertices.push(vertex);
        self.contact_materials.push(ContactMaterial::default());
        self.exposure.resize(self.particles.len().div_ceil(LANES), Row::default());
        PatchIndex { patch: self.number, index: self.vertices.len() as u16 - 1 }
    }

    /// Where the kernels find a vertex that lives at `home`. If that is elsewhere, it becomes a ghost here.
    pub fn slot(&mut self, vertex: u32, home: PatchIndex) -> Slot {
        if home.patch == self.number {
            return Slot::new(home.index.into());
        }
        *self.ghost_slots.entry(vertex).or_insert_with(|| {
            self.ghosts.push(home);
            Slot::new(self.first_ghost + self.ghosts.len() - 1)
        })
    }

    /// Gives a triangle one half of a lane, counted through all blocks.
    pub fn seat(&mut self, triangle: u32, lane: usize, half: usize) -> PatchIndex {
        self.lanes = self.lanes.max(lane + 1);
        let blocks = self.lanes.div_ceil(LANES);
        self.seated.resize(blocks * 2 * LANES, None);
        self.corners.resize(blocks, Corners::default());
        self.membranes.resize(blocks, Zeroable::zeroed());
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
        self.set_viscous_state(new.index.into(), self.viscous_state(seat));
        let (stress, (new_block, _, new_lane)) = (self.stress_states[block][half].stress, locate(new.index.into()));
        self.stress_states[new_block][half]
            .stress
            .iter_mut()
            .zip(stress)
            .for_each(|(new, old)| new.0[new_lane] = old.0[lane]);
        self.set_viscous_state(seat, ViscousState::default());
        let (membrane, plate) = (&mut self.membranes[block][half], &mut self.plates[block][half]);
        membrane
            .stiffness
            .iter_mut()
            .chain(&mut membrane.relaxed)
            .chain(&mut plate.stiffness)
            .for_each(|row| row.0[lane] = 0.0);
        new
    }

    pub fn viscous_state(&self, seat: usize) -> ViscousState {
        let (block, half, lane) = locate(seat);
        let rows = [&self.stress_states[block][half].relaxed_strain, &self.plates[block][half].lagging];
        std::array::from_fn(|index| rows[index / 3][index % 3].0[lane])
    }

    pub fn set_viscous_state(&mut self, seat: usize, viscous_state: ViscousState) {
        let (block, half, lane) = locate(seat);
        let rows =
            self.stress_states[block][half].relaxed_strain.iter_mut().chain(&mut self.plates[block][half].lagging);
        rows.zip(viscous_state).for_each(|(row, value)| row.0[lane] = value);
    }

    /// The stress (xx, yy, xy) that the last batch found in a core triangle's frame, times its area. In N m.
    pub fn stress(&self, seat: usize) -> [f64; 3] {
        let (block, half, lane) = locate(seat);
        self.stress_states[block][half].stress.each_ref().map(|row| row.0[lane].into())
    }
}
