//! What a gush looks like: one body of liquid where its drops crowd, and single drops round that.
//!
//! Each drop spreads its volume over a smooth kernel that is drawn out along its way, and the sum is the share of space
//! that liquid fills. The surface is where that is a quarter (Müller, Charypar and Gross 2003, *Particle-based fluid
//! simulation for interactive applications*). It gets a vertex in each cell of a grid that it crosses, and a quad across
//! each edge (Gibson 1998, *Constrained elastic surface nets*).

use std::f64::consts::PI;

use glam::{DVec3, IVec3};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::drops::Drop;
use super::meshing::{Builder, Look};

/// The kernel's radius, in cells. A cell is as wide as the radius of a drop of the mean volume.
const REACH: f64 = 3.5;
/// The share of space that is filled at the surface. A drop where it is twice that is hidden.
const FILLED: f64 = 0.25;

/// A corner of the grid.
#[derive(Clone, Copy, Default)]
struct Node {
    filled: f64,
    /// The drop that adds most to that, and how much.
    owner: (usize, f64),
}

impl Builder {
    /// The body that some `drops` make. Returns those that it does not hide.
    pub(super) fn gush<'a>(&mut self, drops: &[&'a Drop]) -> Vec<&'a Drop> {
        let Some(origin) = drops.first().map(|drop| drop.position) else { return Vec::new() };
        let cell = (drops.iter().map(|drop| drop.radius().powi(3)).sum::<f64>() / drops.len() as f64).cbrt();
        let (in_cells, mut nodes) =
            (|drop: &Drop| (drop.position - origin) / cell, FxHashMap::<IVec3, Node>::default());
        for (index, drop) in drops.iter().enumerate() {
            let (centre, peak) = (in_cells(drop), drop.amount.volume * 315.0 / (64.0 * PI * (REACH * cell).powi(3)));
            let (along, length) = drop.elongation();
            let reach = REACH * (along * along * (length * length - length.recip()) + length.recip()).map(f64::sqrt);
            let [low, high] = [(centre - reach).ceil(), (centre + reach).floor()].map(|it| it.as_ivec3());
            for at in iproduct!(low.x..=high.x, low.y..=high.y, low.z..=high.z).map(IVec3::from) {
                let way = (at.as_dvec3() - centre) / REACH;
                let square =
                    (way.dot(along) / length).powi(2) + way.reject_from_normalized(along).length_squared() * length;
                let part = peak * (1.0 - square).powi(3);
                if part > 0.0 {
                    let Node { filled, owner } = nodes.entry(at).or_default();
                    (*filled, *owner) = (*filled + part, if part > owner.1 { (index, part) } else { *owner });
                }
            }
        }
        let excess = |at: IVec3| nodes.get(&at).map_or(0.0, |node| node.filled) - FILLED;
        let mut vertices = FxHashMap::default();
        for inside in nodes.keys().copied().filter(|&at| excess(at) > 0.0).sorted_unstable_by_key(IVec3::to_array) {
            let drop = drops[nodes[&inside].owner.0];
            for (axis, sign) in
                iproduct!(0..3, [-1, 1]).filter(|&(axis, sign)| excess(inside + IVec3::AXES[axis] * sign) <= 0.0)
            {
                let [along, u, v] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
                let first = inside + along * sign.min(0);
                let [a, b, c, d] = [first - u - v, first - v, first, first - u].map(|low| {
                    let place = || origin + crossing(low, excess) * cell;
                    *vertices
                        .entry(low)
                        .or_insert_with(|| self.vertex(place(), drop.velocity.as_vec3(), Look::falling(&drop.amount)))
                });
                self.surface.triangles.extend(if sign > 0 { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] });
            }
        }
        drops.iter().copied().filter(|drop| excess(in_cells(drop).round().as_ivec3()) < FILLED).collect()
    }
}

/// The mean of the places where the `excess` passes zero on the edges of the cell with this `low` corner, in cells.
fn crossing(low: IVec3, excess: impl Fn(IVec3) -> f64) -> DVec3 {
    let (mut sum, mut count) = (DVec3::ZERO, 0.0);
    for (axis, u, v) in iproduct!(0..3, 0..2, 0..2) {
        let start = low + IVec3::AXES[(axis + 1) % 3] * u + IVec3::AXES[(axis + 2) % 3] * v;
        let [from, to] = [start, start + IVec3::AXES[axis]].map(&excess);
        if (from > 0.0) != (to > 0.0) {
            (sum, count) = (sum + start.as_dvec3() + DVec3::AXES[axis] * (from / (from - to)), count + 1.0);
        }
    }
    sum / count
}

#[cfg(test)]
mod tests {
    use super::super::amount::Amount;
    use super::*;

    #[test]
    fn packed_drops_make_a_closed_body_of_about_their_volume_and_a_stray_one_stays_a_drop() {
        let amount = Amount::of_volume(&Default::default(), 0.005_f64.powi(3));
        let places = iproduct!(0..12, 0..12, 0..12).chain([(40, 0, 0)]).map(|it| IVec3::from(it).as_dvec3() * 0.005);
        let drops = Vec::from_iter(places.map(|place| Drop::new(amount, place, DVec3::ZERO)));
        let mut mesh = Builder::new("drops");
        let left = mesh.gush(&Vec::from_iter(&drops));
        let is_on_an_edge =
            |drop: &&Drop| (drop.position - 0.0275).abs().cmpgt(DVec3::splat(0.027)).bitmask().count_ones() > 1;
        assert!(left.iter().all(is_on_an_edge) && left.last().unwrap().position.x == 0.2);
        let mesh = slake_geometry::Mesh::new(mesh.surface.positions, mesh.surface.triangles);
        assert_eq!(mesh.triangles.len(), 2 * mesh.positions.len() - 4);
        assert!((1.0..1.3).contains(&(slake_geometry::solid::volume(&mesh) / 0.06_f64.powi(3))));
    }
}
