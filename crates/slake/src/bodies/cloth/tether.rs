//! A safety net for cloth that had to be made far softer than stated: each vertex is tethered to its nearest pin.
//!
//! These are the long-range attachments of Kim, Chentanez and Müller 2012. They act only on stretch that the stated
//! fabric would not show. Without them, a starved flag in a gale grows to ten times its length. Where pins pull the
//! cloth longer than it is, all tethers are paid out in proportion, so that the stretch is spread evenly.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3, Vec4};
use slake_geometry::adjacency::{ends, next};
use slake_geometry::paths::geodesics;

use super::layout::Layout;
use super::model::Model;
use super::patch::{Patch, Tether};
use crate::constraints::PinnedPoint;
use crate::dynamics::FrequencyBound;
use crate::particles::Particles;

/// Cloth that is more than this many times softer than stated gets tethers.
const STARVED: f64 = 10.0;
/// A tether's length, over the shortest way across the cloth at rest.
const SLACK: f32 = 1.002;
/// The share of an overshoot that is taken back in one batch. All of it would bounce.
const RECOVERY: f32 = 0.3;

/// What a cloth's tethers are tied to.
#[derive(Default)]
pub(super) struct Tethers {
    anchors: Vec<PinnedPoint>,
    /// Anchors of different pins whose vertices meet, and the way between them over the cloth, in m.
    spans: BTreeMap<[usize; 2], f32>,
    /// How many edges had been severed and which pins had let go when they were tied; `None` if there are none.
    tied_at: Option<(usize, Vec<bool>)>,
    /// Where each will be a batch from now, in m.
    places: Vec<Vec3>,
    /// What every tether's length is multiplied by.
    paid_out: f32,
}

/// Whether a cloth whose stated stiffness has this `frequency` gets tethers.
///
/// A tether bears load that the fabric then does not feel. So cloth that would tear before it had stretched to twice
/// its length gets none: it is bounded anyway, and tears when it should. Nor does cloth whose lengths at rest
/// change.
fn is_needed(model: &Model, frequency: FrequencyBound) -> bool {
    let softening = frequency.stretch / model.ceiling.stretch;
    let stated = model.fabric.extremes.iter().flat_map(|it| it.stretch).map(|curve| curve.full).fold(0.0, f64::max);
    softening > STARVED
        && !model.rest_scale.is_given
        && model.vertex_data.iter().all(|data| data.tear_threshold * f64::from(data.coarseness) > stated / softening)
}

impl Tethers {
    /// Gives the patches the tethers that the cloth needs as it now hangs together, unless they have them.
    pub fn renew(&mut self, model: &Model, frequency: FrequencyBound, layout: &Layout, patches: &mut [Patch]) {
        let tied_at = is_needed(model, frequency).then(|| (model.topology.severed.len(), model.released.clone()));
        if tied_at != self.tied_at {
            patches.iter_mut().for_each(|patch| patch.tethers.clear());
            *self = Self { tied_at, ..Self::default() };
            if self.tied_at.is_some() {
                self.tie(model, layout, patches);
            }
        }
    }

    /// The vertex that a `tether` is tied to.
    pub fn anchor(&self, tether: &Tether) -> u32 {
        self.anchors[tether.anchor as usize].point
    }

    pub fn are_tied(&self) -> bool {
        !self.anchors.is_empty()
    }

    fn tie(&mut self, model: &Model, layout: &Layout, patches: &mut [Patch]) {
        let (topology, count) = (&model.topology, model.topology.roots.len());
        let root = |vertex: u32| topology.roots[vertex as usize] as usize;
        let pinned: Vec<u32>;
        (pinned, self.anchors) = (0..count as u32).filter_map(|v| Some((v, *model.rigid.get(&root(v))?))).unzip();
        let ways =
            geodesics((&topology.triangles, count), |corner| model.rest_position(corner), pinned.iter().copied());
        let anchor_at = |vertex| pinned.partition_point(|&it| it < vertex);
        let ties: Vec<_> = ways.iter().map(|way| way.map(|way| (anchor_at(way.start), way.cost as f32))).collect();
        for (tie, home) in ties.iter().zip(&layout.homes) {
            if let Some((anchor, length)) = tie.filter(|&(_, length)| length > 0.0) {
                let tether = Tether { particle: home.index, anchor: anchor as u32, length };
                patches[home.patch as usize].tethers.push(tether);
            }
        }
        let tie = |vertex: u32| ties[vertex as usize];
        for side in 0..3 * topology.triangles.len() as u32 {
            if let [Some((first, to_first)), Some((second, to_second))] = ends(&topology.triangles, side).map(tie)
                && self.anchors[first].anchor != self.anchors[second].anchor
            {
                let way =
                    to_first + to_second + model.rest_position(side).distance(model.rest_position(next(side))) as f32;
                self.spans.entry([first, second]).and_modify(|known| *known = known.min(way)).or_insert(way);
            }
        }
    }

    /// `place` says where an anchor will be a batch from now, in m from the cloth's origin.
    pub fn place(&mut self, place: impl Fn(&PinnedPoint) -> DVec3) {
        self.places.splice(.., self.anchors.iter().map(|anchor| place(anchor).as_vec3()));
        let pulled = self.spans.iter().map(|(&[a, b], way)| self.places[a].distance(self.places[b]) / way);
        self.paid_out = SLACK * pulled.fold(1.0, f32::max);
    }

    /// Slows the particles that would be beyond their tethers after `span` seconds. Adds each change to what it has
    /// `felt`, if that is kept.
    pub fn constrain(&self, particles: &mut Particles, tethers: &[Tether], span: f32, felt: &mut [Vec4]) {
        let (positions, velocities) = particles.phase();
        for tether in tethers {
            let anchor = self.places[tether.anchor as usize];
            let (index, length) = (usize::from(tether.particle), tether.length * self.paid_out);
            let out = positions[index] - anchor.extend(0.0);
            let bound_for = out + velocities[index] * span;
            if bound_for.length_squared() > length * length {
                let allowed = length + (out.length() - length).max(0.0) * (1.0 - RECOVERY);
                let loss = bound_for * ((1.0 - allowed / bound_for.length()).max(0.0) / span);
                velocities[index] -= loss;
                felt.get_mut(index).into_iter().for_each(|felt| *felt -= loss);
            }
        }
    }
}
