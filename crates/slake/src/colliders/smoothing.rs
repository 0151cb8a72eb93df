//! Keeps a pin that sticks to a surface from tearing the cloth that it holds.
//!
//! Two neighbours in a waistband can be nearest to different parts of a figure: two of its shells, or a hip and a hand. If
//! each went with its own, the edge between them would be torn. So the animation is tried out beforehand. Where a patch
//! would be strained, its points follow a weighted mean of the motions round them, as in linear blend skinning, over the
//! least radius that relieves it. A rigid motion is the same for all, and stays exact.

use glam::DVec3;
use slake_geometry::bounds;
use slake_geometry::solid::Sets;

use crate::scene::Pose;

/// An edge may be stretched by this much more than its patch is as a whole. Fabrics tear at about three times that.
const MOST_STRAIN: f64 = 0.05;
/// The radii that are tried start at twice a patch's mean edge, grow by this factor, and end at `WIDEST` times its size.
const GROWTH: f64 = 1.5;
const WIDEST: f64 = 4.0;
/// The mounts that are blended lie about so many to a radius, or to the patch's size if that is less.
const DENSITY: [f64; 2] = [3.0, 8.0];

/// Some mounts, by their indices, with weights that sum to 1.
pub(crate) type Blend = Vec<(usize, f64)>;

/// The weighted mean of the mounts' `motions`.
pub(crate) fn blended(blend: &Blend, motions: impl Fn(usize) -> Pose) -> Pose {
    blend.iter().fold(Pose::ZERO, |sum, &(mount, weight)| {
        let Pose { matrix3, translation } = motions(mount);
        Pose::from_mat3_translation(sum.matrix3 + matrix3 * weight, sum.translation + translation * weight)
    })
}

/// Points that `edges` join, by their indices.
struct Patch<'a> {
    places: &'a [DVec3],
    members: Vec<usize>,
    edges: Vec<[usize; 2]>,
}

impl Patch<'_> {
    /// Whether any of some `moments`, each with every mount's motion, strains it when its points follow these `blends`.
    fn is_strained(&self, blends: &[Blend], moments: &[Vec<Pose>]) -> bool {
        let mut moved = self.places.to_vec();
        moments.iter().any(|motions| {
            for &point in &self.members {
                moved[point] = blended(&blends[point], |mount| motions[mount]).transform_point3(self.places[point]);
            }
            let stretch = |&[a, b]: &[usize; 2]| moved[a].distance(moved[b]) / self.places[a].distance(self.places[b]);
            let mut stretches = Vec::from_iter(self.edges.iter().map(stretch));
            let (_, &mut median, above) = stretches.select_nth_unstable_by(self.edges.len() / 2, f64::total_cmp);
            // A lone edge is its own median.
            let usual = if above.is_empty() { 1.0 } else { median.max(1.0) };
            above.iter().chain([&median]).any(|&stretch| stretch > usual + MOST_STRAIN)
        })
    }

    /// Gives each of its points the mean of the mounts within a `radius`, of some that are `spacing` apart. In m.
    fn spread(&self, blends: &mut [Blend], [radius, spacing]: [f64; 2]) {
        let mut cells = rustc_hash::FxHashSet::default();
        let is_first = |point: &usize| cells.insert((self.places[*point] / spacing).floor().as_i64vec3());
        let chosen = Vec::from_iter(self.members.iter().copied().filter(is_first));
        for &point in &self.members {
            let nearness =
                |mount: usize| 1.0 - self.places[mount].distance_squared(self.places[point]) / radius.powi(2);
            let near = chosen.iter().filter(|&&mount| nearness(mount) > 0.0).map(|&it| (it, nearness(it).powi(2)));
            let total: f64 = near.clone().map(|it| it.1).sum();
            blends[point] = near.map(|(mount, weight)| (mount, weight / total)).collect();
        }
    }
}

/// What each of some points follows. Each is at one of these `places`, in m, and has a mount of the same index. `moments`
/// gives every mount's motion at some moments of the animation.
pub(super) fn smooth(places: &[DVec3], edges: &[[usize; 2]], moments: impl FnOnce() -> Vec<Vec<Pose>>) -> Vec<Blend> {
    let (mut blends, mut sets) = (Vec::from_iter((0..places.len()).map(|it| vec![(it, 1.0)])), Sets::new(places.len()));
    edges.iter().for_each(|&[a, b]| _ = sets.join(a as u32, b as u32));
    let (labels, count) = sets.into_labels();
    let mut patches = Vec::from_iter((0..count).map(|_| Patch { places, members: Vec::new(), edges: Vec::new() }));
    labels.iter().enumerate().for_each(|(point, &label)| patches[label as usize].members.push(point));
    edges.iter().for_each(|&edge| patches[labels[edge[0]] as usize].edges.push(edge));
    let moments = std::cell::LazyCell::new(moments);
    for patch in patches.iter().filter(|patch| !patch.edges.is_empty()) {
        let (low, high) = bounds(patch.members.iter().map(|&point| places[point]));
        let edge =
            patch.edges.iter().map(|&[a, b]| places[a].distance(places[b])).sum::<f64>() / patch.edges.len() as f64;
        let (mut radius, size) = (2.0 * edge, low.distance(high));
        while radius < WIDEST * size && patch.is_strained(&blends, &moments) {
            patch.spread(&mut blends, [radius, (radius / DENSITY[0]).min(size / DENSITY[1])]);
            radius *= GROWTH;
        }
    }
    blends
}
