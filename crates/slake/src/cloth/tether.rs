//! A safety net for cloth that had to be made far softer than stated: each vertex is leashed to its nearest pin.
//!
//! These are the long-range attachments of Kim, Chentanez and Müller 2012. They act only on stretch that the stated
//! fabric would not show. Without them, a starved flag in a gale grows to ten times its length.

use glam::Vec3;
use slake_geometry::paths::geodesics;

use super::layout::Layout;
use super::model::Model;
use super::patch::Patch;
use crate::particles::Particles;
use crate::pins::Hold;
use crate::schedule::Pitch;

/// Cloth that is more than this many times softer than stated gets tethers.
const STARVED: f64 = 10.0;
/// A tether's length, over the shortest way across the cloth at rest.
const SLACK: f64 = 1.002;
/// The share of an overshoot that is taken back in one batch. All of it would bounce.
const RECOVERY: f32 = 0.3;

#[derive(Clone, Copy, Debug)]
pub(super) struct Tether {
    particle: u16,
    anchor: u32,
    /// In m.
    length: f32,
}

/// Whether a cloth whose stated stiffness has this `pitch` gets tethers.
///
/// A tether bears load that the fabric then does not feel. So cloth that would tear before it had stretched to twice
/// its length gets none: it is bounded anyway, and tears when it should.
pub(super) fn is_needed(model: &Model, pitch: Pitch) -> bool {
    let softening = pitch.stretch / model.ceiling.stretch;
    let stated =
        model.fabric.extremes.iter().map(|fabric| fabric.stretch.warp.max(fabric.stretch.weft)).fold(0.0, f64::max);
    softening > STARVED && model.sites.iter().all(|site| site.alarm > stated / softening)
}

/// Gives the patches their tethers, for the cloth as it now hangs together. Returns the anchors.
pub(super) fn tie(model: &Model, layout: &Layout, patches: &mut [Patch]) -> Vec<Hold> {
    let topology = &model.topology;
    let root = |vertex: u32| topology.roots[vertex as usize] as usize;
    let count = topology.roots.len();
    let (pinned, anchors): (Vec<u32>, Vec<Hold>) =
        (0..count as u32).filter_map(|v| Some((v, *model.rigid_hold(root(v))?))).unzip();
    let ways = geodesics((&topology.triangles, count), |vertex| model.rest[root(vertex)], pinned.iter().copied());
    for (way, home) in ways.iter().zip(&layout.homes) {
        if let Some(way) = way.filter(|way| way.last_step.is_some()) {
            let anchor = pinned.partition_point(|&vertex| vertex < way.start) as u32;
            patches[home.patch as usize].tethers.push(Tether {
                particle: home.index,
                anchor,
                length: (SLACK * way.cost) as f32,
            });
        }
    }
    anchors
}

/// Slows the particles that would be beyond their tethers after `span` seconds.
pub(super) fn rein_in(particles: &mut Particles, tethers: &[Tether], anchors: &[Option<Vec3>], span: f32) {
    let (positions, velocities) = particles.phase();
    for tether in tethers {
        let Some(anchor) = anchors[tether.anchor as usize] else { continue };
        let index = usize::from(tether.particle);
        let out = positions[index] - anchor.extend(0.0);
        let bound_for = out + velocities[index] * span;
        if bound_for.length_squared() > tether.length * tether.length {
            let allowed = tether.length + (out.length() - tether.length).max(0.0) * (1.0 - RECOVERY);
            velocities[index] -= bound_for * ((1.0 - allowed / bound_for.length()).max(0.0) / span);
        }
    }
}
