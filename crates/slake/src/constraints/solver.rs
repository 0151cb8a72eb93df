//! Meets an island's constraints on all threads, with the same result on any number of them.
//!
//! The constraints are cut into chunks by where their particles are. Within a chunk they are met one after another
//! (Gauss-Seidel), and chunks are met side by side (Jacobi). A particle that several chunks have is split into so many
//! copies, each with its share of the mass, and moves by their mean. That keeps momentum and cannot overshoot (Tonge,
//! Benevolenski and Voroshilov 2012, *Mass splitting for jitter-free parallel rigid body simulation*). A constraint on
//! one particle alone is met by every copy, and so by their mean.
//!
//! The vertices of a rigid body are split in the same way: those that have constraints share its mass, and its move
//! is the mean of what they are asked for.

use std::ops::Range;

use glam::{DVec3, Vec4};

use super::block::Sweep;
use super::chunk::{Chunk, Exerted, Solved};
use super::constraint::{Constraint, Drive, ParticleId, Relinearized};
use crate::compute::{ScratchVec, SimdWidth, ThreadPool};
use crate::particles::Particles;

/// The least and the most constraints in a chunk. Between those, there are about `CHUNKS`.
const CHUNK_SIZE: [usize; 2] = [512, 4096];
const CHUNKS: usize = 16;
/// Chunks are cut only between runs of so many particles, so that the cuts stay put while contacts come and go.
const RUN: u32 = 64;

/// What the solver knows of one group of particles.
#[derive(Clone, Default)]
struct Group {
    /// The chunks that have some of them, and which of their particles those are.
    runs: ScratchVec<(usize, Range<usize>)>,
    /// How many chunks have each.
    copies: ScratchVec<u32>,
    /// Those that the built-in shapes are to leave alone. Sorted.
    exempt: ScratchVec<u32>,
    is_rigid: bool,
    /// How many share one mass: 1, unless it is rigid.
    sharers: u32,
}

#[derive(Default)]
pub(crate) struct Solver {
    /// For this collision step. Attachments come first.
    pub constraints: ScratchVec<Constraint>,
    /// In the order of their constraints.
    pub relinearized: ScratchVec<Relinearized>,
    groups: ScratchVec<Group>,
    chunks: ScratchVec<Chunk>,
    /// How many of those are in use. The others keep their memory.
    used: usize,
    /// Since the collision step began, in s.
    pub elapsed: f32,
    /// Whether it sums up what each constraint has [exerted](Self::exerted).
    pub measures: bool,
}

fn run_of(particle: &ParticleId) -> u64 {
    u64::from(particle.group) << 32 | u64::from(particle.index / RUN)
}

impl Solver {
    /// For some groups of particles, given whether each is rigid.
    pub fn new(groups: impl IntoIterator<Item = bool>) -> Self {
        let group = |is_rigid| Group { is_rigid, sharers: 1, ..Group::default() };
        Self { groups: groups.into_iter().map(group).collect(), ..Self::default() }
    }

    /// Begins a collision step with its `constraints`, so many of which are `attachments`. The built-in shapes are to
    /// leave the `exempt` particles to those.
    pub fn begin(&mut self, attachments: usize, mut exempt: ScratchVec<ParticleId>, pool: &mut ThreadPool) {
        for particle in self.chunks[..self.used].iter().flat_map(|chunk| &chunk.particles) {
            self.groups[particle.group as usize].copies[particle.index as usize] = 0;
        }
        self.groups.iter_mut().for_each(|group| _ = (group.runs.drain(..), group.exempt.drain(..)));
        exempt.sort_unstable();
        exempt.iter().for_each(|particle| self.groups[particle.group as usize].exempt.push(particle.index));
        (self.used, self.elapsed) = (0, 0.0);

        let (mut singles, mut several) = (ScratchVec::new(), ScratchVec::new());
        for (index, constraint) in (0..).zip(&self.constraints) {
            let first = constraint.particles.into_iter().fold(ParticleId::NONE, ParticleId::min);
            if constraint.is_single() { &mut singles } else { &mut several }.push((first, index));
        }
        singles.sort_unstable();
        several.sort_unstable_by_key(|(first, index)| (run_of(first), *index));
        self.add_chunks(&several, pool);
        let copies =
            |groups: &[Group], it: ParticleId| groups[it.group as usize].copies.get(it.index as usize).copied();
        let alone = singles.chunk_by(|a, b| a.0 == b.0).filter(|it| copies(&self.groups, it[0].0).unwrap_or(0) == 0);
        self.add_chunks(&ScratchVec::from_iter(alone.map(|same| same[0])), pool);

        for Group { copies, sharers, .. } in self.groups.iter_mut().filter(|group| group.is_rigid) {
            *sharers = copies.iter().filter(|&&copies| copies > 0).count() as u32;
        }

        let Self { constraints, relinearized, groups, chunks, used, .. } = self;
        pool.for_each(&mut chunks[..*used], |chunk| {
            chunk.members.retain(|&member| !constraints[member as usize].is_single());
            let mut rest = &singles[..];
            for particle in &chunk.particles {
                rest = &rest[rest.partition_point(|single| single.0 < *particle)..];
                chunk.members.extend(rest.iter().take_while(|single| single.0 == *particle).map(|single| single.1));
            }
            let splits = |it: ParticleId| [copies(groups, it).unwrap_or(1), groups[it.group as usize].sharers];
            chunk.pack((constraints, attachments), relinearized, splits);
        });
    }

    /// Cuts `members`, each with its first particle, into chunks, and counts the copies of their particles.
    fn add_chunks(&mut self, mut members: &[(ParticleId, u32)], pool: &mut ThreadPool) {
        let size = (members.len() / CHUNKS).next_power_of_two().clamp(CHUNK_SIZE[0], CHUNK_SIZE[1] / 2);
        let mut new = self.used..self.used;
        while let Some(last) = members.get(size).or(members.last()) {
            let count = members.partition_point(|it| run_of(&it.0) <= run_of(&last.0)).min(CHUNK_SIZE[1]);
            if self.chunks.len() == new.end {
                self.chunks.push(Chunk::default());
            }
            self.chunks[new.end].members.refill(members[..count].iter().map(|it| it.1));
            (members, new.end) = (&members[count..], new.end + 1);
        }
        self.used = new.end;
        pool.for_each(&mut self.chunks[new.clone()], |chunk| chunk.list_particles(&self.constraints));
        for (number, chunk) in new.clone().zip(&self.chunks[new]) {
            for (group, run) in &chunk.runs {
                let Group { runs, copies, .. } = &mut self.groups[*group as usize];
                runs.push((number, run.clone()));
                let count = copies.len().max(chunk.particles[run.end - 1].index as usize + 1);
                copies.resize(count, 0);
                chunk.particles[run.clone()].iter().for_each(|particle| copies[particle.index as usize] += 1);
            }
        }
    }

    /// Finds the changes of velocity that meet all constraints after a drift of `dt` seconds. `group` gives one with
    /// its origin, and `drive` what the attachment of an index asks of a particle of some place and velocity. Unless this `is_first` in
    /// its substep, it only adds to the changes that the particles have taken since.
    pub fn solve<'a>(
        &mut self,
        (dt, is_first): (f32, bool),
        group: impl Fn(u32) -> (&'a Particles, DVec3) + Sync,
        drive: impl Fn(usize, [DVec3; 2]) -> Drive + Sync,
        (simd, pool): (SimdWidth, &mut ThreadPool),
    ) {
        self.elapsed += if is_first { dt } else { 0.0 };
        let sweep = Sweep { elapsed: self.elapsed, dt, is_first, measures: self.measures };
        pool.for_each(&mut self.chunks[..self.used], |chunk| chunk.solve(sweep, &group, &drive, simd));
    }

    /// What `judge` makes of each copy of a constraint that has done anything in this collision step.
    pub fn results<T: Send>(
        &self,
        judge: impl Fn(Solved) -> T + Sync,
        pool: &mut ThreadPool,
    ) -> impl Iterator<Item = T> {
        let of_chunk = |index: usize| ScratchVec::from_iter(self.chunks[index].solved(&self.constraints).map(&judge));
        pool.map_scratch(self.used, 1, of_chunk).into_iter().flatten()
    }

    /// The impulse of each copy of a constraint that has had any in this collision step, in substeps of `dt` seconds.
    pub fn exerted(&self, dt: f64) -> impl Iterator<Item = Exerted> {
        self.chunks[..self.used].iter().flat_map(move |chunk| chunk.exerted(dt))
    }

    /// For the body whose groups are counted from `first_group` on.
    pub fn coupling(&self, first_group: usize) -> Coupling<'_> {
        Coupling { constraints: &self.constraints, chunks: &self.chunks, groups: &self.groups[first_group..] }
    }
}

/// What the solver has for one body, by that body's own numbers for its groups.
#[derive(Clone, Copy)]
pub(crate) struct Coupling<'a> {
    constraints: &'a [Constraint],
    chunks: &'a [Chunk],
    groups: &'a [Group],
}

impl Coupling<'_> {
    pub fn is_constrained(&self, group: usize) -> bool {
        !self.groups[group].runs.is_empty()
    }

    /// Among how many particles the mass of a rigid group is split.
    pub fn sharers(&self, group: usize) -> u32 {
        self.groups[group].sharers
    }

    /// The mass that the constraints on a group have set against it in this collision step, in kg. Over the squared
    /// substep, that bounds their stiffness. `None` if one of them is on a skin, which gives way by itself.
    pub fn engaged_mass(&self, group: usize) -> Option<f32> {
        let engaged = self.groups[group].runs.iter().flat_map(|(chunk, run)| self.chunks[*chunk].engaged(run));
        engaged.map(|(constraint, mass)| (!self.constraints[constraint].is_on_skin).then_some(mass)).sum()
    }

    /// The particles that constraints act on, some of them several times.
    pub fn particles(&self, group: usize) -> impl Iterator<Item = usize> {
        let runs = self.groups[group].runs.iter();
        runs.flat_map(|(chunk, run)| &self.chunks[*chunk].particles[run.clone()]).map(|it| it.index as usize)
    }

    /// This substep's changes of velocity in a group, in m/s, each with its particle. Some have several.
    pub fn changes(&self, group: usize) -> impl Iterator<Item = (usize, Vec4)> {
        let changes = self.groups[group].runs.iter().flat_map(|(chunk, run)| &self.chunks[*chunk].changes[run.clone()]);
        self.particles(group).zip(changes.copied())
    }

    /// Adds this substep's changes to the `velocities` of a group, in m/s.
    #[inline]
    pub fn apply(&self, group: usize, velocities: &mut [Vec4]) {
        for (chunk, run) in &self.groups[group].runs {
            let Chunk { particles, changes, .. } = &self.chunks[*chunk];
            for (particle, change) in particles[run.clone()].iter().zip(&changes[run.clone()]) {
                velocities[particle.index as usize] += change;
            }
        }
    }

    /// Those that the built-in shapes are to leave to the solver, in order.
    pub fn exempt(&self, group: usize) -> &[u32] {
        &self.groups[group].exempt
    }
}
