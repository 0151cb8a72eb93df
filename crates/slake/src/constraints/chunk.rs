//! Some constraints that one thread meets in turn, on its own copy of their particles.
//!
//! Attachments come first, so that the others see how held particles move. Constraints on one particle come last, so
//! that colliders have the last word. Within each class, the order is that of a hash of their particles. So two
//! constraints keep their order while others come and go, which a pile needs in order to lie still. And neighbours are
//! far apart in it, so that most share no particle with the next few, and go through the vector lanes together.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::ops::Range;

use glam::{DVec3, Vec3A, Vec4};
use rustc_hash::FxBuildHasher;

use super::block::{Block, Sweep, get, set};
use super::constraint::{Constraint, Drive, ParticleId, Relinearized};
use crate::collision::each;
use crate::compute::{Kernel, LANES, Lanes, ScratchVec, SimdWidth, Slot, Table};
use crate::particles::Particles;

const MOST_SWEEPS: usize = 6;
/// Stands for the constraint of an empty lane.
const EMPTY: u32 = u32::MAX;

thread_local! {
    static MOVES: RefCell<Box<Table>> = RefCell::new(bytemuck::zeroed_box());
}

/// A constraint at the end of a collision step.
pub(crate) struct Solved {
    /// Its index.
    pub constraint: usize,
    /// As they are now, if it rolls.
    pub weights: [f32; 4],
    pub normal: Vec3A,
    /// How much its gap has grown by rolling, in m.
    pub rolled: f32,
    /// As in [`Block`].
    pub anchor: Vec3A,
    /// The sum of its corrections, in m.
    pub corrected: f32,
    /// That which its sum seems to have, in kg.
    pub mass: f32,
}

/// What one copy of a constraint has done in a collision step.
pub(crate) struct Exerted {
    /// Its index.
    pub constraint: usize,
    pub weights: [f32; 4],
    pub normal: DVec3,
    /// On a point of weight 1, in N s. An attachment knows no mass, and has its change of velocity, in m/s.
    pub impulse: DVec3,
}

/// Threads work on neighbouring chunks at once, so none shares a cache line with another.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Chunk {
    /// Indices of its constraints, until it is packed.
    pub members: ScratchVec<u32>,
    /// In order. Each has the slot after its index here.
    pub particles: ScratchVec<ParticleId>,
    /// Each group that has some of those, and which.
    pub runs: ScratchVec<(u32, Range<usize>)>,
    /// One over the number of chunks that have each.
    shares: ScratchVec<f32>,
    /// Each one's position and carry when the collision step began.
    origins: ScratchVec<[Vec4; 2]>,
    /// What this chunk adds to each one's velocity in this substep, in m/s.
    pub changes: ScratchVec<Vec4>,
    blocks: ScratchVec<Block>,
    /// Where the blocks of attachments end, and those of constraints on several particles.
    ends: [usize; 2],
    /// For each lane, its constraint's index, and the mass that its sum seems to have, in kg.
    lanes: ScratchVec<(u32, f32)>,
    /// The lanes of the attachments whose targets are to be asked for.
    driven: ScratchVec<usize>,
    /// Each with its lane, its particles' inverse masses here, and its thickness.
    relinearized: ScratchVec<(Relinearized, usize, [f32; 4], f32)>,
    /// While any contact rolls: the velocity of what is in each slot, in m/s.
    velocities: ScratchVec<Vec3A>,
}

impl Chunk {
    /// Lists the particles of its members.
    pub fn list_particles(&mut self, constraints: &[Constraint]) {
        let particles = self.members.iter().flat_map(|&member| constraints[member as usize].particles);
        self.particles.refill(particles.filter(|&particle| particle != ParticleId::NONE));
        self.particles.sort_unstable_by_key(|it| u64::from(it.group) << 32 | u64::from(it.index));
        self.particles.dedup();
        self.runs.clear();
        for run in self.particles.chunk_by(|a, b| a.group == b.group) {
            let first = self.runs.last().map_or(0, |last| last.1.end);
            self.runs.push((run[0].group, first..first + run.len()));
        }
    }

    /// Writes its members into blocks. The first so many `attachments` of the `constraints` are driven, and `splits` says
    /// how many chunks have a particle, and how many particles share its mass.
    pub fn pack(
        &mut self,
        (constraints, attachments): (&[Constraint], usize),
        relinearized: &[Relinearized],
        splits: impl Fn(ParticleId) -> [u32; 2],
    ) {
        self.shares.refill(self.particles.iter().map(|&particle| (splits(particle)[0] as f32).recip()));
        let masses = ScratchVec::from_iter(
            self.particles.iter().zip(&self.shares).map(|(&it, share)| share / splits(it)[1] as f32),
        );
        let slot = |particle: &ParticleId| self.particles.binary_search(particle).map_or(0, |index| index + 1);
        let class = |member: u32| match member as usize {
            index if index < attachments => 0,
            index => 1 + u64::from(constraints[index].is_single()),
        };
        let hash = |member: u32| FxBuildHasher.hash_one(constraints[member as usize].particles) >> 34;
        let mut order =
            ScratchVec::from_iter(self.members.iter().map(|&it| class(it) << 62 | hash(it) << 32 | u64::from(it)));
        order.sort_unstable();

        _ = (self.blocks.drain(..), self.lanes.drain(..), self.relinearized.drain(..), self.origins.drain(..));
        // The first block that may take each slot, and how many lanes each block has filled.
        let (mut earliest, mut filled) = (ScratchVec::filled(0, self.particles.len() + 1), ScratchVec::new());
        self.ends = [0; 2];
        self.driven.clear();
        for same in order.chunk_by(|a, b| a >> 62 == b >> 62) {
            let mut first_open = self.blocks.len();
            for member in same.iter().map(|&key| key as u32) {
                let constraint = &constraints[member as usize];
                let slots = each(|corner| slot(&constraint.particles[corner]));
                let mut number = slots.iter().fold(first_open, |first, &slot| first.max(earliest[slot]));
                while filled.get(number) == Some(&LANES) {
                    first_open += usize::from(number == first_open);
                    number += 1;
                }
                if number == self.blocks.len() {
                    _ = (self.blocks.push(Block::empty()), filled.push(0), self.lanes.extend([(EMPTY, 0.0); LANES]));
                }
                slots.iter().filter(|&&slot| slot > 0).for_each(|&slot| earliest[slot] = number + 1);
                let (block, lane, seat) = (&mut self.blocks[number], filled[number], number * LANES + filled[number]);
                filled[number] += 1;
                self.driven.extend(((member as usize) < attachments).then_some(seat));

                let share = |corner: usize| slots[corner].checked_sub(1).map(|it| masses[it]);
                let inverses = each(|corner| share(corner).map_or(0.0, |it| constraint.inverse_masses[corner] / it));
                if let Ok(found) = relinearized.binary_search_by_key(&(member as usize), |it| it.constraint) {
                    self.relinearized.push((relinearized[found], seat, inverses, constraint.thickness));
                }
                self.lanes[seat] = (member, block.weigh(lane, constraint.weights, inverses));
                block.write(lane, constraint);
                block.slots.iter_mut().zip(slots).for_each(|(row, slot)| row[lane] = Slot::new(slot));
            }
            self.ends.iter_mut().skip((same[0] >> 62) as usize).for_each(|end| *end = self.blocks.len());
        }
    }

    /// Finds its `changes` for a substep. `drive` says what an attachment asks of its particle.
    pub fn solve<'a>(
        &mut self,
        sweep: Sweep,
        group: impl Fn(u32) -> (&'a Particles, DVec3),
        drive: impl Fn(usize, [DVec3; 2]) -> Drive,
        simd: SimdWidth,
    ) {
        MOVES.with_borrow_mut(|moves| {
            self.predict(sweep.dt, |number| group(number).0, moves);
            self.driven.retain(|&seat| {
                if !sweep.is_first {
                    return true;
                }
                let (block, lane) = (&mut self.blocks[seat / LANES], seat % LANES);
                let index = block.slots[0][lane].index() - 1;
                let (particles, origin) = group(self.particles[index].group);
                let particle = particles.get(self.particles[index].index as usize);
                let asked = drive(
                    self.lanes[seat].0 as usize,
                    [origin + particle.exact_position(), particle.velocity.as_dvec3()],
                );
                let correction = (asked.velocity - particle.velocity) * sweep.dt;
                set(&mut block.anchor, lane, self.changes[index].truncate() + correction);
                block.shares[0].0[lane] = asked.stiffness;
                block.mass.0[lane] = asked.stiffness * self.shares[index];
                !asked.is_steady
            });
            self.roll(sweep, |number| group(number).0, moves);
            simd.run(Sweeps { chunk: self, moves, sweep });
            for ((change, &end), share) in self.changes.iter_mut().zip(&moves.points()[1..]).zip(&self.shares) {
                *change = (end - *change) * (share / sweep.dt);
            }
        });
    }

    /// Writes how far each particle will have moved after `dt` seconds more, to `moves` and to its `changes`.
    fn predict<'a>(&mut self, dt: f32, group: impl Fn(u32) -> &'a Particles, moves: &mut Table) {
        self.changes.resize(self.particles.len(), Vec4::ZERO);
        for (number, run) in self.runs.iter().cloned() {
            let ([positions, carries, velocities], particles) = (group(number).states(), &self.particles[run.clone()]);
            let indices = particles.iter().map(|particle| particle.index as usize);
            if self.origins.len() < run.end {
                self.origins.extend(indices.clone().map(|index| [positions[index], carries[index]]));
            }
            for ((index, [position, carry]), end) in indices.zip(&self.origins[run.clone()]).zip(&mut self.changes[run])
            {
                *end = (positions[index] - position) + (carries[index] - carry) + velocities[index] * dt;
            }
        }
        moves.points_mut()[0] = Vec4::ZERO;
        moves.points_mut()[1..=self.changes.len()].copy_from_slice(&self.changes);
    }

    fn roll<'a>(&mut self, sweep: Sweep, group: impl Fn(u32) -> &'a Particles, moves: &Table) {
        if self.relinearized.is_empty() {
            return;
        }
        self.velocities.refill([Vec3A::ZERO]);
        for (number, run) in self.runs.iter().cloned() {
            let ([.., velocities], particles) = (group(number).states(), &self.particles[run]);
            self.velocities.extend(particles.iter().map(|it| Vec3A::from_vec4(velocities[it.index as usize])));
        }
        for (Relinearized { start, velocities, .. }, seat, inverse_masses, thickness) in &self.relinearized {
            let (block, lane) = (&mut self.blocks[seat / LANES], seat % LANES);
            let own = each(|corner| Vec3A::from_slice(moves.get(block.slots[corner][lane])));
            let moved = each(|corner| (own[corner] + velocities[corner] * sweep.elapsed).as_dvec3());
            // The plane is that of this moment. One that ran ahead of a loaded triangle would feed its rocking.
            let speed = |corner: usize| self.velocities[block.slots[corner][lane].index()] + velocities[corner];
            let now = each(|corner| moved[corner] - (speed(corner) * sweep.dt).as_dvec3());
            let closest = start.moved(&now, 1.0).closest();
            // What has been forced past the core keeps its side until the collision step ends.
            if closest.normal.as_vec3().dot(get(&block.normal, lane)) > 0.0 {
                let weights = each(|corner| closest.weights[corner] as f32);
                let shift = (0..4).map(|it| moved[it].as_vec3() * (weights[it] - block.weights[it].0[lane]));
                let anchor = shift.fold(get(&block.anchor, lane), |anchor, shift| anchor + shift);
                set(&mut block.anchor, lane, anchor);
                set(&mut block.normal, lane, closest.normal.as_vec3());
                set(&mut block.velocity, lane, (0..4).map(|it| velocities[it] * weights[it]).sum::<Vec3A>());
                block.gap.0[lane] = closest.difference(&start.at).dot(closest.normal) as f32 - thickness;
                block.weigh(lane, weights, *inverse_masses);
            }
        }
    }

    /// Its constraints that have acted on some `particles` in this collision step, each with its mass in kg.
    pub fn engaged(&self, particles: &Range<usize>) -> impl Iterator<Item = (usize, f32)> {
        let seats = self.lanes.iter().enumerate().skip(self.ends[0] * LANES);
        let engaged = seats.filter(|(seat, _)| {
            let (block, lane) = (&self.blocks[seat / LANES], seat % LANES);
            let has_one = |slots: &[Slot; LANES]| particles.contains(&slots[lane].index().wrapping_sub(1));
            block.corrected.0[lane] > 0.0 && block.slots.iter().any(has_one)
        });
        engaged.map(|(_, &(member, mass))| (member as usize, mass))
    }

    /// What its constraints have measured, in substeps of `dt` seconds.
    pub fn exerted(&self, dt: f64) -> impl Iterator<Item = Exerted> {
        self.lanes.iter().enumerate().filter(|(_, lane)| lane.0 != EMPTY).filter_map(move |(seat, &(member, _))| {
            let (block, lane) = (&self.blocks[seat / LANES], seat % LANES);
            let impulse = Some(get(&block.exerted, lane).as_dvec3() / dt).filter(|&it| it != DVec3::ZERO)?;
            let (weights, normal) = (each(|corner| block.weights[corner].0[lane]), get(&block.normal, lane).as_dvec3());
            Some(Exerted { constraint: member as usize, weights, normal, impulse })
        })
    }

    /// Those of its constraints, attachments aside, that have done anything.
    pub fn solved(&self, constraints: &[Constraint]) -> impl Iterator<Item = Solved> {
        self.lanes.iter().enumerate().skip(self.ends[0] * LANES).filter_map(|(seat, &(member, mass))| {
            let (block, lane) = (&self.blocks[seat / LANES], seat % LANES);
            (block.corrected.0[lane] > 0.0).then(|| Solved {
                constraint: member as usize,
                weights: each(|corner| block.weights[corner].0[lane]),
                normal: get(&block.normal, lane).into(),
                rolled: block.gap.0[lane] - constraints[member as usize].gap,
                anchor: get(&block.anchor, lane).into(),
                corrected: block.corrected.0[lane],
                mass,
            })
        })
    }
}

struct Sweeps<'a> {
    chunk: &'a mut Chunk,
    moves: &'a mut Table,
    sweep: Sweep,
}

impl Kernel for Sweeps<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { chunk: Chunk { blocks, ends, .. }, moves, mut sweep } = self;
        for block in &mut blocks[..if sweep.is_first { ends[0] } else { 0 }] {
            block.solve::<L, 1>(lanes, moves, sweep);
        }
        for _ in 0..MOST_SWEEPS {
            let mut is_deep = false;
            for block in &mut blocks[ends[0]..ends[1]] {
                is_deep |= block.solve::<L, 4>(lanes, moves, sweep);
            }
            for block in &mut blocks[ends[1]..] {
                is_deep |= block.solve::<L, 1>(lanes, moves, sweep);
            }
            if !is_deep {
                break;
            }
            sweep.is_first = false;
        }
    }
}
