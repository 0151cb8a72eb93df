//! One substep of one patch: all the work that runs in vector lanes and in parallel.

use std::cell::RefCell;

use bytemuck::{Zeroable, cast_slice};
use glam::{DVec3, Vec3, Vec4};

use super::grip::Grip;
use super::kernels::bending::{self, Moments, Spokes};
use super::kernels::{LOOK_AHEAD, membrane};
use super::patch::Patch;
use super::tether::TetherAnchors;
use crate::compute::{Kernel, LANES, Lanes, SimdWidth, Table};
use crate::obstacle::MovingShape;
use crate::particles::Points;
use crate::pins::{self, PoseInterval};
use crate::wind::LocalWind;

/// The time, in s, in which the extra stiffness of `damping` fades. It damps most near 16 Hz, where cloth flutters.
const RELAXATION_TIME: f64 = 0.01;

/// What acts on all bodies in one substep.
pub(crate) struct Substep<'a> {
    /// When it starts and ends, in s.
    pub times: [f64; 2],
    /// The same, as shares of its frame.
    pub shares: [f64; 2],
    /// Its length, in s.
    pub dt: f64,
    /// In m/s².
    pub gravity: Vec3,
    /// The share of velocity that drag takes.
    pub loss: f32,
    pub obstacles: &'a [MovingShape],
    /// How many substeps its batch has.
    pub batch: u32,
    /// In a batch's first substep, the obstacles' moves over the whole batch.
    pub opening: Option<&'a [MovingShape]>,
    /// Whether it is the middle of its batch, and so gets the slow forces.
    pub middle: bool,
    pub part: Part,
}

/// How much of a substep is taken. Contact acts between its two halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    /// Forces and pins change the velocities.
    Kick,
    /// The built-in colliders and rigid pins have the last word on the velocities, which then move the particles.
    Drift,
}

/// What acts on one cloth in one substep.
#[derive(Default)]
pub(super) struct Drive {
    /// Where its positions are measured from, in m.
    pub origin: DVec3,
    pub poses: Vec<Option<PoseInterval>>,
    pub grips: Vec<Grip>,
    pub local_wind: Option<LocalWind>,
    pub anchors: TetherAnchors,
}

#[derive(Zeroable)]
struct Tables {
    points: Table,
    forces: Table,
    normals: Table,
    vertex_normals: Table,
    moments: Moments,
    stages: membrane::Stages,
}

/// A thread's working memory. Every patch that it takes goes through the same few cache lines.
struct Scratch {
    tables: Box<Tables>,
    spokes: Vec<Spokes>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch { tables: bytemuck::zeroed_box(), spokes: Vec::new() });
}

impl Patch {
    /// `ahead` holds the points at which forces are taken, for each patch of this cloth. Of those, `following`
    /// are the ones that this thread is likely to need next. This patch's next ones go to `next_ahead`.
    pub fn advance(
        &mut self,
        width: SimdWidth,
        step: &Substep,
        drive: &Drive,
        (ahead, following): (&[Vec<Points>], &[Points]),
        next_ahead: &mut Vec<Points>,
    ) {
        next_ahead.resize(self.particles.position.len(), Points::default());
        if step.part != Part::Drift {
            self.kick(width, step, drive, ahead, [next_ahead, following]);
        }
        if step.part != Part::Kick {
            for (sweep, nearby) in step.obstacles.iter().zip(&self.nearby) {
                sweep.repel(width, drive.origin, &mut self.particles, &self.contact_materials, nearby);
            }
            let rigid = self.holds.iter().filter(|(_, hold)| hold.is_rigid());
            pins::steer(&mut self.particles, rigid, &drive.poses, drive.origin, step.dt);
            width.run(Drift { patch: self, dt: step.dt as f32, next_ahead });
        }
    }

    fn kick(
        &mut self,
        width: SimdWidth,
        step: &Substep,
        drive: &Drive,
        ahead: &[Vec<Points>],
        needed_soon: [&[Points]; 2],
    ) {
        SCRATCH.with_borrow_mut(|scratch| {
            self.fetch(ahead, &mut scratch.tables);
            if let Some(sweeps) = step.opening {
                self.nearby.resize(sweeps.len(), Vec::new());
                for (sweep, nearby) in sweeps.iter().zip(&mut self.nearby) {
                    sweep.find_nearby(drive.origin, &mut self.particles, &self.contact_materials, nearby);
                }
            }
            if step.middle {
                width.run(SlowForces { patch: self, step, air: drive.local_wind.is_some(), scratch });
            }
            width.run(Kick { patch: self, step, drive, needed_soon, tables: &mut scratch.tables });
        });
        drive.grips.iter().for_each(|grip| grip.steer(self, drive.origin, step.shares, step.dt));
        // Contact must see how rigid pins move.
        let holds = self.holds.iter().filter(|(_, hold)| step.part == Part::Kick || !hold.is_rigid());
        pins::steer(&mut self.particles, holds, &drive.poses, drive.origin, step.dt);
    }

    /// Fills the tables with this patch's points and its ghosts', and no force.
    fn fetch(&self, ahead: &[Vec<Points>], tables: &mut Tables) {
        let own: &[Vec4] = cast_slice(&ahead[self.number as usize]);
        tables.points.points_mut()[..own.len()].copy_from_slice(own);
        tables.forces.points_mut()[..own.len()].fill(Vec4::ZERO);
        for (point, home) in tables.points.points_mut()[self.first_ghost..].iter_mut().zip(&self.ghosts) {
            let index = usize::from(home.index);
            *point = ahead[home.patch as usize][index / LANES].0[index % LANES];
        }
    }
}

/// Bending, damping and the tension gauge, for a whole batch at once.
struct SlowForces<'a> {
    patch: &'a mut Patch,
    step: &'a Substep<'a>,
    /// Whether the wind will need the vertices' normals.
    air: bool,
    scratch: &'a mut Scratch,
}

impl Kernel for SlowForces<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, step, air, scratch: Scratch { tables, spokes } } = self;
        let Tables { points, forces, normals, vertex_normals, moments, .. } = &mut **tables;
        let span = f64::from(step.batch) * step.dt;
        let relaxing = -(-span / RELAXATION_TIME).exp_m1() as f32;
        let own = ..patch.particles.position.len() * LANES;
        spokes.resize(spokes.len().max(patch.corners.len()), Zeroable::zeroed());
        vertex_normals.points_mut()[own].fill(Vec4::ZERO);

        bending::find_normals(lanes, &patch.corners, points, spokes, normals, air.then_some(vertex_normals));
        bending::find_moments(lanes, &mut patch.plates, spokes, normals, moments, relaxing);
        bending::add_forces(
            lanes,
            (&patch.corners, &patch.plates, spokes),
            patch.first_core,
            moments,
            step.batch as f32,
            forces,
        );

        patch.overloaded.clear();
        for (block, spokes) in spokes.iter().enumerate().take(patch.corners.len()).skip(patch.first_core) {
            lanes.prefetch(patch.membranes.get(block + LOOK_AHEAD));
            lanes.prefetch(patch.stress_states.get(block + LOOK_AHEAD));
            for half in 0..2 {
                let (membrane, gauge) = (&mut patch.membranes[block][half], &mut patch.stress_states[block][half]);
                if membrane::gauge(lanes, membrane, gauge, [&spokes[0], &spokes[1 + half]], relaxing) {
                    patch.overloaded.push((2 * block + half) * LANES);
                }
            }
        }
    }
}

/// Stretch and shear, and the change of velocity by all forces.
struct Kick<'a> {
    patch: &'a mut Patch,
    step: &'a Substep<'a>,
    drive: &'a Drive,
    /// The points that this patch will write, and those that the next will read.
    needed_soon: [&'a [Points]; 2],
    tables: &'a mut Tables,
}

impl Kernel for Kick<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, step, drive, needed_soon, tables: Tables { points, forces, stages, vertex_normals, .. } } =
            self;
        let core = patch.first_core..;
        membrane::add_forces(
            lanes,
            (&patch.corners[core.clone()], &patch.membranes[core]),
            points,
            stages,
            forces,
            #[inline(always)]
            |block| {
                patch.particles.prefetch(lanes, block);
                lanes.prefetch(needed_soon[0].get(block));
                lanes.prefetch(needed_soon[1].get(block));
                lanes.prefetch(patch.tethers.as_chunks::<LANES>().0.get(block).filter(|_| step.middle));
            },
        );
        let (particles, dt) = (&mut patch.particles, step.dt as f32);
        if !step.middle {
            return particles.kick(lanes, forces.points(), step.gravity, step.loss, dt);
        }
        // Wind and tethers can stop a particle dead. That is sure to take energy out only halfway through a kick,
        // where velocity and position belong to the same moment.
        let span = dt * step.batch as f32;
        particles.kick(lanes, forces.points(), step.gravity, 0.0, dt / 2.0);
        if let Some(local_wind) = &drive.local_wind {
            let normals = cast_slice(&vertex_normals.points()[..particles.position.len() * LANES]);
            local_wind.blow(lanes, particles, normals, &patch.exposure, span);
        }
        drive.anchors.constrain(particles, &patch.tethers, span);
        particles.kick(lanes, forces.points(), step.gravity, step.loss, dt / 2.0);
    }
}

struct Drift<'a> {
    patch: &'a mut Patch,
    dt: f32,
    next_ahead: &'a mut [Points],
}

impl Kernel for Drift<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.patch.particles.drift(lanes, self.dt, self.next_ahead);
    }
}
