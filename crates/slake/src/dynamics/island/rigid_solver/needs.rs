//! What rigid bodies need before a frame: enough substeps, and room for the cloth between them.

use crate::dynamics::body::Body;
use crate::dynamics::rigid::RigidMass;
use crate::dynamics::schedule::FrequencyBound;

/// What rigid bodies keep between them, over the radius of the thickest sheet, and the most that it is, in m.
const CLEARANCE: [f64; 2] = [1.3, 1.3e-3];
/// In 1/s²: what the substep must carry, for each time that the heaviest body of an island outweighs the lightest. That
/// ratio counts up to `HIGHEST_RATIO`.
const STACKING: f64 = 4e5;
const HIGHEST_RATIO: f64 = 1e3;
/// From so many vertices, a body's mean mass is judged.
const SAMPLES: u32 = 64;
/// How far a body may move in a batch, as a share of its size, and the most batches a second that are taken for that.
pub(super) const LONGEST_MOVE: f64 = 0.25;
const MOST_SEARCHES: f64 = 5e4;
/// Rapier knows of contacts from twice this share of the smallest body's size.
const FORESEEN: f64 = 0.01;
/// The share of the time in which drag or air brings a body to its terminal speed that a batch may last.
const SETTLING: f64 = 0.05;

/// The gap that rigid bodies keep to each other and to colliders, in a world with these `bodies`, in m.
///
/// A light sheet cannot bear any load without giving way. This is more than half its thickness, so that what lies
/// under it takes over before it is crossed, and less than all of it, so that it is pressed and gripped first.
pub(crate) fn rigid_clearance<'a>(bodies: impl Iterator<Item = &'a dyn Body>) -> f64 {
    let thin = bodies.filter(|body| body.mesh().is_thin());
    (CLEARANCE[0] * f64::from(thin.map(|body| body.radius(0)).fold(0.0, f32::max))).min(CLEARANCE[1])
}

/// The squared frequency at which a `body` is to look for contacts, in 1/s², so that it is never half through one.
fn search_frequency(body: &RigidMass) -> f64 {
    ((body.state.velocity.length() / body.size + body.state.spin.length()) / LONGEST_MOVE).powi(2)
}

/// How long a batch of some `bodies` may be, in s, if nothing acts on them but each other, `gravity` in m/s², `drag` in 1/s
/// and still air of this `density` in kg/m³. That is until any could have met something that was not foreseen.
pub(crate) fn longest_calm_batch<'a>(
    bodies: impl Iterator<Item = &'a RigidMass> + Clone,
    [gravity, drag, density]: [f64; 3],
) -> f64 {
    let most = |of: &dyn Fn(&RigidMass) -> f64| bodies.clone().map(of).fold(0.0, f64::max);
    let way = FORESEEN / most(&|it| it.size.recip());
    let speed = most(&|it| it.state.velocity.length() + it.state.spin.length() * it.size / 2.0);
    let air = most(&|it| it.size * (gravity * density / it.inertia.mass).sqrt());
    (2.0 * way / (speed + (speed * speed + 2.0 * gravity * way).sqrt())).min(SETTLING / drag.max(air))
}

/// The squared frequency, in 1/s², at which a thin `body` bears a `mass` in kg under some `gravity` in m/s². Its contacts
/// chatter once that weight could drive a vertex through its thickness within a substep.
fn load_frequency(body: &dyn Body, mass: f64, gravity: f64) -> f64 {
    let vertices = body.mesh().vertex_count() as u32;
    let samples = (0..vertices).step_by(vertices.div_ceil(SAMPLES).max(1) as usize).map(|it| body.properties(it));
    let free = Vec::from_iter(samples.filter(|it| it.inverse_mass > 0.0).map(|it| f64::from(it.inverse_mass.recip())));
    let ratio = mass * free.len() as f64 / free.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    ratio.min(HIGHEST_RATIO * f64::from(vertices)) * gravity / f64::from(body.radius(0))
}

/// What the rigid ones among `all` the bodies of an island ask of its schedule, under some `gravity` in m/s². A contact is a
/// spring whose stiffness goes with the lighter mass over the squared substep, and it may have to bear the heavier.
pub(crate) fn rigid_frequency<'a>(all: impl Iterator<Item = &'a dyn Body> + Clone, gravity: f64) -> FrequencyBound {
    let bodies = all.clone().flat_map(|body| body.parts());
    // A crumb may give a little under the piece that it came from.
    let free_mass =
        |body: &dyn Body| body.parts().iter().filter(|it| it.release < f64::INFINITY).map(|it| it.inertia.mass).sum();
    let masses = all.clone().map(free_mass).filter(|&mass: &f64| mass > 0.0);
    let [least, most] = masses.fold([f64::INFINITY, 0.0], |[least, most], it| [least.min(it), f64::max(most, it)]);
    let borne = all.filter(|body| most > 0.0 && body.mesh().is_thin()).map(|body| load_frequency(body, most, gravity));
    let stretch = borne.fold(STACKING * (most / least).min(HIGHEST_RATIO), f64::max);
    FrequencyBound {
        stretch,
        bending: bodies.map(search_frequency).fold(0.0, f64::max).min(MOST_SEARCHES.powi(2)),
        least: 0.0,
    }
}
