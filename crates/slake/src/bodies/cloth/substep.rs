//! One substep of one patch: all the work that runs in vector lanes and in parallel.

use std::cell::RefCell;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use glam::{DVec3, Vec3A, Vec4};

use super::ClothBody;
use super::kernels::bending::{self, Moments, Spokes};
use super::kernels::{LOOK_AHEAD, membrane, weave};
use super::mass_scaling::Pass;
use super::model::Model;
use super::patch::Patch;
use super::pressure::Pressure;
use super::tether::Tethers;
use crate::collision::SurfaceId;
use crate::compute::{Kernel, LANES, Lanes, Row, ScratchVec, SimdWidth, Table, ThreadPool};
use crate::constraints::Coupling;
use crate::dynamics::{LocalWind, Pulls, RELAXATION_TIME, Substep};
use crate::particles::Points;

/// The share of the way to its force of bending that a particle's steady force goes in a batch. So slowly, it has no
/// part in any vibration.
const STEADYING: f32 = 1.0 / 32.0;

/// What acts on one cloth in one substep.
pub(super) struct SubstepInputs<'a> {
    /// In a batch's middle substep, unless there is no air.
    pub wind: Option<LocalWind>,
    /// In that too, unless there are none.
    pub pulls: Option<Pulls>,
    pub tethers: &'a Tethers,
    pub pressure: &'a Pressure,
    /// Each vertex's ancestor at the start.
    pub roots: &'a [u32],
    /// Whether it is more than a plain film.
    pub is_woven: bool,
}

impl<'a> SubstepInputs<'a> {
    /// For a cloth whose positions are measured from `origin`, in m.
    pub fn new(
        step: &Substep,
        model: &'a Model,
        (tethers, pressure): (&'a Tethers, &'a Pressure),
        origin: DVec3,
    ) -> Self {
        let wind = step.is_middle.then(|| step.wind.around(step.scene, step.time, origin)).flatten();
        let pulls = step.is_middle.then(|| Pulls::new(step.scene, step.time, origin)).flatten();
        let is_woven = model.fabric.extremes.iter().any(weave::is_needed);
        Self { wind, pulls, tethers, pressure, roots: &model.topology.roots, is_woven }
    }
}

impl ClothBody {
    /// The rest of a substep in which its mass is scaled, once the solver has acted.
    pub(super) fn scaled_kick_and_drift(&mut self, step: &Substep, coupling: Coupling, pool: &mut ThreadPool) {
        let Self {
            model,
            patches,
            ahead: [_, next_ahead],
            iterates: [last, next],
            order,
            origin,
            tethers,
            pressure,
            ..
        } = self;
        let around = SubstepInputs::new(step, model, (tethers, pressure), *origin);
        let (factor, passes) = model.ceiling.scaling.iteration(model.ceiling.stretch);
        let mut turn = || {
            *order = order.reversed();
            *order
        };
        pool.zip_in_order(turn(), patches, last, |Patch { number, particles, smoother, felt, .. }, first| {
            coupling.apply(*number as usize, particles.phase().1);
            first.resize(particles.position.len(), Points::default());
            smoother.measure_pins(step.dt as f32, &mut felt.pins);
            smoother.begin(particles, step.dt as f32, factor, first);
        });
        let (&final_pass, passes) = passes.split_last().expect("scaling makes a pass");
        for &pass in passes {
            pool.zip_in_order(turn(), patches, next, |patch, next| patch.smooth((step.simd, pass), last, next));
            std::mem::swap(last, next);
        }
        pool.zip_in_order(
            turn(),
            patches,
            &mut ScratchVec::from_iter(next.iter_mut().zip(next_ahead)),
            |patch, (next, next_ahead)| {
                patch.smooth((step.simd, final_pass), last, next);
                patch.scaled_kick(step, &around, next);
                patch.drift(step, *origin, next_ahead);
            },
        );
    }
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
    /// Finds its forces, and hands them to `then` with its vertices' normals. `ahead` holds the points at which they
    /// are taken, for each patch of this cloth. The points that are `needed_soon` are fetched meanwhile.
    fn with_forces(
        &mut self,
        (step, around): (&Substep, &SubstepInputs),
        (ahead, needed_soon): (&[Vec<Points>], [&[Points]; 2]),
        then: impl FnOnce(&mut Self, &[Vec4], &[Points]),
    ) {
        SCRATCH.with_borrow_mut(|scratch| {
            let own = ..self.steady_forces.len() * LANES;
            self.ghosts.fetch(self.number, ahead, &mut scratch.tables.points);
            let forces = &mut scratch.tables.forces.points_mut()[own];
            if step.is_middle {
                forces.fill(Vec4::ZERO);
                step.simd.run(SlowForces { patch: self, step, around, scratch });
            } else {
                forces.copy_from_slice(cast_slice(&self.steady_forces));
            }
            step.simd.run(FastForces { patch: self, step, around, needed_soon, tables: &mut scratch.tables });
            then(self, scratch.tables.forces.points(), cast_slice(&scratch.tables.vertex_normals.points()[own]));
        });
    }

    /// Lets its forces change the velocities of its true masses. The `points` are as for [`Self::with_forces`].
    pub fn kick(&mut self, step: &Substep, around: &SubstepInputs, points: (&[Vec<Points>], [&[Points]; 2])) {
        self.with_forces((step, around), points, |patch, forces, normals| {
            step.simd.run(Kick { patch, step, around, forces, normals });
        });
    }

    /// Where its mass is scaled, this comes in place of that. The kick waits for the solver.
    pub fn hold_forces(&mut self, step: &Substep, around: &SubstepInputs, points: (&[Vec<Points>], [&[Points]; 2])) {
        self.with_forces((step, around), points, |Self { smoother, particles, .. }, forces, normals| {
            smoother.take_forces(particles, forces, step);
            if around.wind.is_some() {
                normals.clone_into(&mut smoother.normals);
            }
        });
    }

    /// Makes one `pass` over the `last` iterates of all patches.
    pub fn smooth(&mut self, (simd, pass): (SimdWidth, Pass), last: &[Vec<Points>], next: &mut Vec<Points>) {
        SCRATCH.with_borrow_mut(|Scratch { tables, .. }| {
            next.resize(self.particles.position.len(), Points::default());
            self.smoother.fetch(self.number, last, &mut tables.points);
            simd.run(Smooth { patch: self, pass, last: &tables.points, next });
        });
    }

    /// Lets the `smoothed` accelerations change its velocities.
    pub fn scaled_kick(&mut self, step: &Substep, around: &SubstepInputs, smoothed: &[Points]) {
        SCRATCH.with_borrow_mut(|Scratch { tables, .. }| {
            let (forces, normals) = (tables.forces.points_mut(), std::mem::take(&mut self.smoother.normals));
            self.smoother.finish(&self.particles, (smoothed, step.gravity), forces);
            step.simd.run(Kick { patch: self, step, around, forces, normals: &normals });
            self.smoother.normals = normals;
            if !step.shapes.is_empty() {
                self.smoother.watch(&self.particles);
            }
        });
    }

    /// Lists the particles near each built-in shape, if it is time to.
    pub fn find_nearby(&mut self, step: &Substep, origin: DVec3, coupling: Coupling) {
        if let Some(shapes) = step.shapes_ahead {
            let exempt = coupling.exempt(self.number as usize);
            self.nearby.resize(shapes.len(), Vec::new());
            for (shape, nearby) in shapes.iter().zip(&mut self.nearby) {
                shape.find_nearby(origin, &mut self.particles, &self.contact_materials, nearby);
                let is_met = !step.ignored.contains(&SurfaceId::Collider(shape.collider as u32));
                nearby.retain(|&index| is_met && exempt.binary_search(&index.into()).is_err());
            }
        }
    }

    /// The built-in shapes have the last word on the velocities, which then move the particles.
    pub fn drift(&mut self, step: &Substep, origin: DVec3, next_ahead: &mut Vec<Points>) {
        self.meet_shapes(step, origin);
        self.smoother.measure_reactions(&self.particles, step.dt as f32);
        next_ahead.resize(self.particles.position.len(), Points::default());
        self.particles.drift(step.simd, step.dt as f32, next_ahead);
    }
}

/// Bending, pressure, pulls, damping and the measure of tension, for a whole batch at once.
struct SlowForces<'a> {
    patch: &'a mut Patch,
    step: &'a Substep<'a>,
    around: &'a SubstepInputs<'a>,
    scratch: &'a mut Scratch,
}

impl Kernel for SlowForces<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, step, around, scratch: Scratch { tables, spokes } } = self;
        let Pressure { now: pressures @ [bare, painted], ref paint, .. } = *around.pressure;
        let air = around.wind.is_some() || pressures != [0.0; 2];
        let Tables { points, forces, normals, vertex_normals, moments, .. } = &mut **tables;
        let span = f64::from(step.batch) * step.dt;
        let relaxing = -(-span / RELAXATION_TIME).exp_m1() as f32;
        let own = ..patch.particles.position.len() * LANES;
        spokes.resize(spokes.len().max(patch.corners.len()), Zeroable::zeroed());
        vertex_normals.points_mut()[own].fill(Vec4::ZERO);

        bending::find_normals(lanes, &patch.corners, points, spokes, normals, air.then_some(&mut *vertex_normals));
        bending::find_moments(lanes, &mut patch.plates, spokes, normals, moments, relaxing);
        let blocks = (&patch.corners[..], &patch.plates[..], &spokes[..]);
        bending::add_forces(lanes, blocks, patch.first_core, moments, forces);
        if pressures != [0.0; 2] {
            // Each normal is twice the area of the triangles at its vertex, which has a third of those.
            for ((force, normal), &vertex) in
                forces.points_mut().iter_mut().zip(vertex_normals.points()).zip(&patch.vertices)
            {
                let share = paint.get(around.roots[vertex as usize] as usize).copied().unwrap_or_default();
                *force += normal * ((bare + (painted - bare) * share) / 6.0);
            }
        }
        if let Some(pulls) = &around.pulls {
            let particles = points.points().iter().zip(patch.particles.inverse_masses());
            for (force, (&point, inverse_mass)) in forces.points_mut().iter_mut().zip(particles) {
                *force += (pulls.acceleration(Vec3A::from_vec4(point)) / inverse_mass).extend(0.0);
            }
        }
        // The impulse is what the batch's other substeps leave over.
        let (before, after) = ((step.batch / 2) as f32, ((step.batch - 1) / 2) as f32);
        for (force, steady) in forces.points_mut().iter_mut().zip(cast_slice_mut::<_, Vec4>(&mut patch.steady_forces)) {
            let (change, old) = (*force - *steady, *steady);
            *steady += change * STEADYING;
            *force += change * before + (change - (*steady - old)) * after;
        }

        patch.overloaded.clear();
        let mut load = Row::default();
        for (block, spokes) in spokes.iter().enumerate().take(patch.corners.len()).skip(patch.first_core) {
            lanes.prefetch(patch.membranes.get(block + LOOK_AHEAD));
            lanes.prefetch(patch.stress_states.get(block + LOOK_AHEAD));
            lanes.prefetch(patch.weaves.get(block + LOOK_AHEAD));
            for half in 0..2 {
                let sides = [&spokes[0], &spokes[1 + half]];
                if membrane::measure_and_relax(lanes, patch.membrane(block, half), sides, relaxing, &mut load) {
                    patch.overloaded.push((2 * block + half) * LANES);
                }
            }
        }
        patch.load = load.0.into_iter().map(f64::from).sum();
    }
}

/// Stretch and shear.
struct FastForces<'a> {
    patch: &'a mut Patch,
    step: &'a Substep<'a>,
    around: &'a SubstepInputs<'a>,
    /// The points that this patch will write, and those that the next will read.
    needed_soon: [&'a [Points]; 2],
    tables: &'a mut Tables,
}

impl Kernel for FastForces<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, step, around, needed_soon, tables } = self;
        let Tables { points, forces, stages, .. } = tables;
        let core = patch.first_core..;
        membrane::add_forces(
            lanes,
            (&patch.corners[core.clone()], &patch.membranes[core.clone()]),
            around.is_woven.then(|| &patch.weaves[core]),
            points,
            stages,
            forces,
            #[inline(always)]
            |block| {
                patch.particles.prefetch(lanes, block);
                lanes.prefetch(needed_soon[0].get(block));
                lanes.prefetch(needed_soon[1].get(block));
                lanes.prefetch(patch.tethers.as_chunks::<LANES>().0.get(block).filter(|_| step.is_middle));
            },
        );
    }
}

/// One pass of mass scaling.
struct Smooth<'a> {
    patch: &'a Patch,
    pass: Pass,
    last: &'a Table,
    next: &'a mut [Points],
}

impl Kernel for Smooth<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.patch.smoother.smooth(lanes, self.pass, self.last, self.next);
    }
}

/// The change of velocity by all forces.
struct Kick<'a> {
    patch: &'a mut Patch,
    step: &'a Substep<'a>,
    around: &'a SubstepInputs<'a>,
    /// In N.
    forces: &'a [Vec4],
    /// Of the vertices, if there is wind.
    normals: &'a [Points],
}

impl Kernel for Kick<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, step, around, forces, normals } = self;
        let (particles, dt) = (&mut patch.particles, step.dt as f32);
        if !step.is_middle {
            return particles.kick(lanes, forces, step.gravity, step.loss, dt);
        }
        // Wind and tethers can stop a particle dead. That is sure to take energy out only halfway through a kick,
        // where velocity and position belong to the same moment.
        let span = dt * step.batch as f32;
        particles.kick(lanes, forces, step.gravity, 0.0, dt / 2.0);
        if let Some(local_wind) = &around.wind {
            local_wind.blow(lanes, particles, normals, &patch.exposure, span);
        }
        around.tethers.constrain(particles, &patch.tethers, span, &mut patch.felt.pins);
        particles.kick(lanes, forces, step.gravity, step.loss, dt / 2.0);
    }
}
