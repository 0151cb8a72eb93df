//! The one kind of constraint: a bound on a weighted sum of up to four points.
//!
//! The sum is the vector from one feature to another, or from a target to a point. Within a collision step the weights
//! are constant, so the constraint is linear in how far the particles have moved since that began. A *contact* keeps
//! the sum on one side of a plane, with Coulomb friction along it. A *tie* keeps it within a ball: it is a stitch, or
//! with no radius a pin or a grab.
//!
//! A constraint that is found violated does not undo that at once, which would fling its particles. It accepts the
//! *overlap*, and takes it back at a bounded speed.

use glam::{Vec3, Vec3A};

use crate::collision::{Corners, Vertex, each};

/// An overlap is taken back at this rate, in 1/s, and at no more than `FASTEST_RECOVERY`, in m/s.
const RECOVERY_RATE: f32 = 20.0;
const FASTEST_RECOVERY: f32 = 0.2;
/// Stands for no limit. Unlike infinity, it can be multiplied by zero.
pub(super) const UNLIMITED: f32 = 1e30;

/// A particle among those of an island. Its bodies keep them in *groups*, each of which one thread steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ParticleId {
    pub group: u32,
    pub index: u32,
}

impl ParticleId {
    /// Stands for a point that is no particle, or has no weight.
    pub const NONE: Self = Self { group: u32::MAX, index: 0 };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraint {
    pub particles: [ParticleId; 4],
    pub weights: [f32; 4],
    /// In 1/kg.
    pub inverse_masses: [f32; 4],
    /// What the points that are no particles add to the sum, in m/s.
    pub velocity: Vec3,
    /// The sum at the start, in m: from the centre of a tie's ball, or from where friction holds a contact.
    pub offset: Vec3,
    /// The way in which a contact pushes. Zero for a tie.
    pub normal: Vec3,
    /// How far a contact may close, or a tie's radius. In m.
    pub gap: f32,
    /// What is added to that at the start, in m, and how fast it is taken back, in m/s.
    pub overlap: f32,
    pub recovery: f32,
    /// Of a contact: the distance that it keeps, in m, which sets its tolerances.
    pub thickness: f32,
    /// Coulomb's coefficient.
    pub friction: f32,
    /// How strongly its first particle is drawn to the plane, in m/s².
    pub adhesion: f32,
    /// The most that it accelerates its sum, in m/s².
    pub max_acceleration: f32,
    /// Whether it is a contact with a soft body.
    pub is_on_skin: bool,
}

impl Constraint {
    /// A tie of no length on one particle, whose target a [`Drive`] gives in each substep.
    pub fn attachment(particle: ParticleId) -> Self {
        Self {
            particles: [particle, ParticleId::NONE, ParticleId::NONE, ParticleId::NONE],
            weights: [1.0, 0.0, 0.0, 0.0],
            inverse_masses: [1.0, 0.0, 0.0, 0.0],
            velocity: Vec3::ZERO,
            offset: Vec3::ZERO,
            normal: Vec3::ZERO,
            gap: 0.0,
            overlap: 0.0,
            recovery: 0.0,
            thickness: 0.0,
            friction: 0.0,
            adhesion: 0.0,
            max_acceleration: UNLIMITED,
            is_on_skin: false,
        }
    }

    /// A tie of no length between some `vertices`. Those that are no `particles` keep their velocities.
    pub(super) fn between(vertices: [&Vertex; 4], particles: [ParticleId; 4], weights: [f32; 4]) -> Self {
        let prescribed = (0..4).filter(|&corner| particles[corner] == ParticleId::NONE);
        let velocity: Vec3A = prescribed.map(|corner| vertices[corner].velocity * weights[corner]).sum();
        let inverse_masses = each(|corner| vertices[corner].mobility());
        Self { particles, weights, inverse_masses, velocity: velocity.into(), ..Self::attachment(ParticleId::NONE) }
    }

    /// Accepts an `overlap` in m, if it is above zero.
    pub(super) fn accepting(self, overlap: f32) -> Self {
        let overlap = overlap.max(0.0);
        Self { overlap, recovery: (RECOVERY_RATE * overlap).min(FASTEST_RECOVERY), ..self }
    }

    /// Its gap after so many `seconds`, in m.
    pub(super) fn room_after(&self, seconds: f32) -> f32 {
        self.gap + (self.overlap - self.recovery * seconds).max(0.0)
    }

    /// Whether its first point is its only particle.
    pub(super) fn is_single(&self) -> bool {
        self.particles[1..] == [ParticleId::NONE; 3]
    }
}

/// What a pin or a grab asks of its particle in one substep. It is a soft constraint, as in Catto 2011, *Soft
/// constraints: reinventing the spring*.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drive {
    /// In m/s.
    pub velocity: Vec3,
    /// The share of the way to that velocity which the particle goes. 1 is rigid.
    pub stiffness: f32,
    /// Whether its target stays where this takes it, so that it need not be asked again.
    pub is_steady: bool,
}

/// A contact whose plane is found anew in each substep. A plane that follows a tilting triangle a collision step late feeds
/// its rocking. That outweighs all damping on a ball or a rod, where it rolls far, and under a heavy load.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relinearized {
    /// Its index among the constraints.
    pub constraint: usize,
    /// Where its points start, from the first.
    pub start: Corners,
    /// Of those that are no particles, in m/s; zero for the others.
    pub velocities: [Vec3A; 4],
}
