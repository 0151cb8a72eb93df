//! Forces that have a place in the scene: the air of fans and vortices, and pulls towards a point.
//!
//! A fan makes a round turbulent jet, whose width grows evenly with distance while its flux of momentum stays the same
//! (Schlichting and Gersten 2000, *Boundary-Layer Theory*). A vortex turns as a solid in its core and slows as one over
//! the distance outside it, with no kink between (Vatistas, Kozel and Mih 1991, *A simpler model for concentrated
//! vortices*, at n = 1). Nothing shelters cloth from either.

use glam::{DVec3, Vec3, Vec3A};

use crate::compute::{Lanes, Real, V3};
use crate::scene::{Motion, Pose, Scene};

/// How much a jet's radius grows in a metre, in m.
const SPREAD: f32 = 0.1;
/// In the jet's profile, this gives half the speed at its radius.
const HALVING: f32 = std::f32::consts::SQRT_2 - 1.0;
/// In m: within this distance a pull weakens, so that what has arrived can rest.
const CORE: f32 = 0.01;

/// Speeds are in m/s, as in the scene's tables.
#[derive(Clone, Copy, Debug)]
enum Profile {
    Jet { speed: f32 },
    Whirl { speed: f32, inflow: f32, updraft: f32 },
}

/// A fan or a vortex at one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draught {
    /// In m from a body's origin.
    centre: Vec3,
    /// Of unit length.
    axis: Vec3,
    /// In m.
    radius: f32,
    profile: Profile,
}

impl Draught {
    /// Those of a `scene` at `time` in s, for positions measured from `origin`.
    pub fn all(scene: &Scene, time: f64, origin: DVec3) -> Vec<Self> {
        let placed = |motion: &Motion, [position, direction]: [DVec3; 2], radius: f64, profile| {
            let pose = motion.pose(Pose::from_translation(position), time);
            let (centre, axis) =
                ((pose.translation - origin).as_vec3(), (pose.matrix3 * direction).normalize().as_vec3());
            Self { centre, axis, radius: radius as f32, profile }
        };
        let fans = scene.fan.iter().map(|fan| {
            placed(
                &fan.motion,
                [fan.position, fan.direction],
                fan.radius,
                Profile::Jet { speed: fan.speed.at(time) as f32 },
            )
        });
        let vortices = scene.vortex.iter().map(|it| {
            let [speed, inflow, updraft] = [&it.speed, &it.inflow, &it.updraft].map(|speed| speed.at(time) as f32);
            placed(&it.motion, [it.position, it.direction], it.radius, Profile::Whirl { speed, inflow, updraft })
        });
        fans.chain(vortices).collect()
    }

    /// Of the air at a `position`, in m/s.
    #[inline(always)]
    pub fn velocity<L: Lanes>(&self, lanes: L, position: V3<L::Real>) -> V3<L::Real> {
        let (axis, one) = (V3::splat(lanes, self.axis), lanes.splat(1.0));
        let arm = (position - V3::splat(lanes, self.centre)) * lanes.splat(self.radius.recip());
        let along = arm.dot(axis);
        let across = arm - axis * along;
        match self.profile {
            Profile::Jet { speed } => {
                let narrowing = one / (along.at_least(lanes.splat(0.0)) * SPREAD + 1.0);
                let flatness = across.dot(across) * narrowing * narrowing * HALVING + 1.0;
                // It draws its air from one radius behind it.
                let begun = (along + 1.0).at_least(lanes.splat(0.0)).at_most(one);
                axis * (narrowing * begun * speed / (flatness * flatness))
            }
            Profile::Whirl { speed, inflow, updraft } => {
                let swirl = axis.cross(across) * lanes.splat(2.0 * speed) - across * lanes.splat(2.0 * inflow);
                (swirl + axis * lanes.splat(updraft)) * (one / (across.dot(across) + 1.0))
            }
        }
    }
}

/// A scene's pulls at one moment: each one's centre in m from a body's origin, its acceleration in m/s², and one over its
/// radius in 1/m.
pub(crate) struct Pulls(Vec<(Vec3A, f32, f32)>);

impl Pulls {
    /// Those of a `scene` at `time` in s, for positions measured from `origin`. `None` if it has none.
    pub fn new(scene: &Scene, time: f64, origin: DVec3) -> Option<Self> {
        let pulls = scene.pull.iter().map(|pull| {
            let centre = pull.position + pull.motion.at(time).translate - origin;
            (centre.as_vec3a(), pull.acceleration.at(time) as f32, pull.radius.recip() as f32)
        });
        (!scene.pull.is_empty()).then(|| Self(pulls.collect()))
    }

    /// At a `position`, in m/s².
    pub fn acceleration(&self, position: Vec3A) -> Vec3A {
        let each = self.0.iter().map(|&(centre, acceleration, per_radius)| {
            let way = centre - position;
            let fading = (1.0 - way.length_squared() * per_radius * per_radius).max(0.0);
            way * (acceleration * fading * fading / (way.length_squared() + CORE * CORE).sqrt())
        });
        each.sum()
    }
}
