//! Particles that follow a scripted path.

use glam::{DVec3, Vec3};

use crate::obstacle::{Colliders, Mount};
use crate::particles::{Particle, Particles};
use crate::scene::{Pin, Pose};

/// The angular frequency, in 1/s, of the critically damped spring that a pin of weight 0.5 is.
const HALF_WEIGHT_RATE: f64 = 30.0;

/// One particle's tie to a pin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PinnedPoint {
    /// Index among the body's strokes.
    pub pin: usize,
    /// From the pin's centre to the particle at the start, in m.
    pub arm: DVec3,
    /// Above 0, and at most 1, which is rigid.
    pub weight: f64,
    /// The body's area over that which the pin holds. A spring bears so many times its own particle's load, and is
    /// that much stronger, so that it gives alike on any mesh.
    pub burden: f64,
}

impl PinnedPoint {
    pub fn is_rigid(&self) -> bool {
        self.weight >= 1.0
    }
}

/// A pin's poses at the start and end of a span of time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PoseInterval {
    pub from: Pose,
    pub to: Pose,
}

impl PoseInterval {
    /// `None` once the pin has let go.
    pub fn new(pin: &Pin, centre: DVec3, [start, end]: [f64; 2]) -> Option<Self> {
        let pose = |time| pin.motion.pose(Pose::from_translation(centre), time);
        (start.midpoint(end) < pin.release).then(|| Self { from: pose(start), to: pose(end) })
    }
}

/// A pin, or one vertex's part of a pin that sticks to a surface: what makes one stroke.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    /// Index among the body's pins.
    pub pin: usize,
    /// Where the pin's centre starts, in m.
    pub centre: DVec3,
    pub mount: Option<Mount>,
}

impl Anchor {
    /// `None` once the pin has let go.
    pub fn poses_over(&self, pins: &[Pin], props: &Colliders, [start, end]: [f64; 2]) -> Option<PoseInterval> {
        let PoseInterval { from, to } = PoseInterval::new(&pins[self.pin], self.centre, [start, end])?;
        let carried = |pose, time| self.mount.as_ref().map_or(pose, |mount| props.carry(mount, time) * pose);
        Some(PoseInterval { from: carried(from, start), to: carried(to, end) })
    }
}

/// Sets the velocities of held particles for a substep of `dt` seconds. A rigid hold ends it exactly on its path, and
/// overrides the holds before it.
pub(crate) fn steer<'a>(
    particles: &mut Particles,
    holds: impl IntoIterator<Item = &'a (u16, PinnedPoint)>,
    poses: &[Option<PoseInterval>],
    origin: DVec3,
    dt: f64,
) {
    for &(index, hold) in holds {
        let Some(poses_over) = &poses[hold.pin] else { continue };
        let [from, to] = [poses_over.from, poses_over.to].map(|pose| pose.transform_point3(hold.arm));
        let (target, pace) = (from - origin, (to - from) / dt);
        let old = particles.get(index.into());
        let new = if hold.is_rigid() {
            Particle::at(target, pace.as_vec3())
        } else {
            // Backward Euler, so that no weight is too stiff for the substep.
            let phase = HALF_WEIGHT_RATE * hold.weight / (1.0 - hold.weight) * dt;
            let slip =
                old.velocity.as_dvec3() - pace + (target - old.exact_position()) * (hold.burden * phase * phase / dt);
            let velocity: Vec3 = (pace + slip / (1.0 + hold.burden * phase * (2.0 + phase))).as_vec3();
            Particle { velocity, ..old }
        };
        particles.set(index.into(), new);
    }
}
