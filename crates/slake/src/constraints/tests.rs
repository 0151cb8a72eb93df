//! The solver, on so many ties among free particles that they fill several chunks.

use glam::{DVec3, Vec3, Vec4};
use slake_geometry::solid::Random;

use super::constraint::{Constraint, Drive, ParticleId};
use super::solver::Solver;
use crate::compute::{SimdWidth, ThreadPool};
use crate::particles::{Particle, Particles};

const COUNT: usize = 1500;

fn mass(particle: usize) -> f32 {
    10_f32.powi(particle as i32 % 3 - 4)
}

/// The velocities before and after one substep, in which each particle is tied to its `mate`.
fn solve(mate: impl Fn(usize) -> usize, threads: usize, simd: bool) -> [Vec<Vec3>; 2] {
    let (mut random, mut particles, mut solver) = (Random::new(7), Particles::default(), Solver::new([false]));
    let before = Vec::from_iter((0..COUNT).map(|_| random.offset().as_vec3()));
    for (own, other) in (0..COUNT).map(|own| (own, mate(own))) {
        particles.push(Particle::at(DVec3::ZERO, before[own]));
        particles.set_mass(own, mass(own).into());
        let [a, b] = [own, other].map(|index| ParticleId { group: 0, index: index as u32 });
        solver.constraints.push(Constraint {
            particles: [a, b, ParticleId::NONE, ParticleId::NONE],
            weights: [1.0, -1.0, 0.0, 0.0],
            inverse_masses: [mass(own).recip(), mass(other).recip(), 0.0, 0.0],
            ..Constraint::attachment(a)
        });
    }
    let pool = &mut ThreadPool::new(threads);
    solver.begin(0, Default::default(), pool);
    solver.solve((1e-3, true), |_| (&particles, DVec3::ZERO), |_, _| Drive::default(), (SimdWidth::new(simd), pool));
    let mut after: Vec<Vec4> = before.iter().map(|it| it.extend(0.0)).collect();
    solver.coupling(0).apply(0, &mut after);
    [before, after.into_iter().map(Vec4::truncate).collect()]
}

#[test]
fn two_tied_particles_take_the_velocity_of_their_centre_of_mass() {
    let [before, after] = solve(|own| own ^ 1, 1, true);
    for (a, b) in (0..COUNT).map(|own| (own, own ^ 1)) {
        let common = (before[a] * mass(a) + before[b] * mass(b)) / (mass(a) + mass(b));
        assert!(after[a].distance(common) < 1e-4, "{} and not {common}", after[a]);
    }
}

#[test]
fn ties_across_chunks_keep_momentum_lose_energy_and_give_the_same_bits_on_any_threads() {
    let far_off = |own| (own + 701) % COUNT;
    let [before, after] = solve(far_off, 1, true);
    let sum = |all: &[Vec3], of: fn(DVec3) -> DVec3| -> DVec3 {
        all.iter().enumerate().map(|(index, it)| of(it.as_dvec3()) * f64::from(mass(index))).sum()
    };
    assert!(sum(&after, |v| v).distance(sum(&before, |v| v)) < 1e-6);
    assert!(sum(&after, |v| v * v).cmplt(0.95 * sum(&before, |v| v * v)).all());
    assert!(solve(far_off, 3, true)[1] == after && solve(far_off, 2, false)[1] == after);
}
