//! Seeds that fill a solid evenly, about one to a unit of volume, and follow no grid.
//!
//! Vertical rays sample the inside densely. Samples that keep their distance from those taken before become seeds
//! (Cook, "Stochastic Sampling in Computer Graphics", 1986), and each seed then moves to the middle of the samples
//! nearest to it (Lloyd, "Least Squares Quantization in PCM", 1982), which makes its Voronoi cell round.

use glam::{DVec2, DVec3, IVec2, IVec3, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::Mesh;
use crate::solid::Random;

/// Between rays, and between the samples on one: twenty samples to a unit of volume.
const SAMPLE_SPACING: f64 = 0.37;
/// No two seeds start closer than this. With so many samples to choose from, that leaves one to a unit of volume.
const SEED_SPACING: f32 = 0.84;
const LLOYD_ROUNDS: usize = 4;

/// At least one seed, in an order that keeps neighbours close in memory.
pub(super) fn scatter(mesh: &Mesh, random: &mut Random) -> Vec<DVec3> {
    let mut samples = sample_inside(mesh, random);
    if samples.is_empty() {
        return vec![mesh.positions[0]];
    }
    for last in 1..samples.len() {
        samples.swap(last, random.bits() as usize % (last + 1));
    }
    let mut seeds = Grid::default();
    for &sample in &samples {
        if seeds.near(voxel(sample)).all(|(_, seed)| seed.distance_squared(sample) > SEED_SPACING * SEED_SPACING) {
            seeds.add(sample);
        }
    }
    samples.sort_by_cached_key(|&sample| voxel(sample).to_array());
    let mut seeds = (0..LLOYD_ROUNDS).fold(seeds, |seeds, _| seeds.centered_on(&samples)).points;
    let low = mesh.bounds().0;
    seeds.sort_by_cached_key(|seed| z_order(seed.as_dvec3() - low));
    seeds.into_iter().map(Vec3::as_dvec3).collect()
}

/// Interleaves the bits of the coordinates' whole parts (Morton 1966).
fn z_order(point: DVec3) -> u64 {
    let whole = point.as_u64vec3();
    (0..63).map(|bit| (whole[bit % 3] >> (bit / 3) & 1) << bit).sum()
}

fn sample_inside(mesh: &Mesh, random: &mut Random) -> Vec<Vec3> {
    let salt = random.bits();
    let ray_at = |ray: IVec2| {
        let shift = Random::new(salt ^ (u64::from(ray.x as u32) << 32 | u64::from(ray.y as u32))).offset();
        (ray.as_dvec2() + 0.5 + shift.xy()) * SAMPLE_SPACING
    };
    // Each has its ray, its height, and what it adds to the winding number on the way up.
    let mut hits: Vec<([i32; 2], f64, i32)> = Vec::new();
    for corners in (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)) {
        let [a, b, c] = corners.map(Vec3Swizzles::xz);
        let [first, last] = [a.min(b).min(c), a.max(b).max(c)].map(|at| (at / SAMPLE_SPACING).floor().as_ivec2());
        for ray in (first.x..=last.x).flat_map(|x| (first.y..=last.y).map(move |z| IVec2::new(x, z))) {
            let at = ray_at(ray);
            let area = |from: DVec2, to: DVec2| (from - at).perp_dot(to - at);
            let weights = DVec3::new(area(b, c), area(c, a), area(a, b));
            if weights.min_element() > 0.0 || weights.max_element() < 0.0 {
                let height = weights.dot(corners.map(|corner| corner.y).into()) / weights.element_sum();
                hits.push((ray.to_array(), height, weights.x.signum() as i32));
            }
        }
    }
    hits.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut samples = Vec::new();
    for hits in hits.chunk_by(|a, b| a.0 == b.0) {
        let (at, mut winding) = (ray_at(hits[0].0.into()), 0);
        for pair in hits.windows(2) {
            winding += pair[0].2;
            let span = if winding > 0 { pair[1].1 - pair[0].1 } else { 0.0 };
            // Even the thinnest wall gets a sample.
            let count = (span / SAMPLE_SPACING + random.share()).floor().max(span.ceil().min(1.0));
            let heights = (0..count as u32).map(|step| pair[0].1 + span * (f64::from(step) + random.share()) / count);
            samples.extend(heights.map(|height| DVec3::new(at.x, height, at.y).as_vec3()));
        }
    }
    samples
}

fn voxel(point: Vec3) -> IVec3 {
    point.floor().as_ivec3()
}

/// Points, by the unit cube that holds them.
#[derive(Default)]
struct Grid {
    points: Vec<Vec3>,
    voxels: FxHashMap<IVec3, Vec<u32>>,
}

impl Grid {
    fn add(&mut self, point: Vec3) {
        self.voxels.entry(voxel(point)).or_default().push(self.points.len() as u32);
        self.points.push(point);
    }

    /// The points in this voxel and then in those that touch it, with their indices.
    fn near(&self, voxel: IVec3) -> impl Iterator<Item = (usize, Vec3)> {
        let shifts = (0..27).map(|index| (IVec3::new(index, index / 3, index / 9) + 1) % 3 - 1);
        let indices = shifts.filter_map(move |shift| self.voxels.get(&(voxel + shift))).flatten();
        indices.map(|&index| (index as usize, self.points[index as usize]))
    }

    /// Each point moved to the mean of the `samples` nearest to it. Those are sorted by voxel.
    fn centered_on(&self, samples: &[Vec3]) -> Self {
        let (mut sums, mut near) = (vec![(Vec3::ZERO, 0.0); self.points.len()], Vec::new());
        for samples in samples.chunk_by(|&a, &b| voxel(a) == voxel(b)) {
            near.clear();
            near.extend(self.near(voxel(samples[0])));
            for &sample in samples {
                // The bits of a positive float are in its own order.
                let nearest = near.iter().min_by_key(|(_, point)| point.distance_squared(sample).to_bits());
                if let Some(&(index, point)) = nearest {
                    sums[index] = (sums[index].0 + (sample - point), sums[index].1 + 1.0);
                }
            }
        }
        let mut moved = Self::default();
        for (&point, &(sum, count)) in self.points.iter().zip(&sums).filter(|(_, sum)| sum.1 > 0.0) {
            moved.add(point + sum / count);
        }
        moved
    }
}
