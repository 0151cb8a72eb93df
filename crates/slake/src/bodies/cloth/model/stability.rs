//! How stiff each triangle may be, for a given step.
//!
//! No mode of the mesh is higher than the largest *demand* on any vertex: the summed magnitudes of its row of the
//! stiffness matrix, over its mass (Gershgorin's theorem). Any positive weights on the vertices keep that true, and
//! a few power iterations find weights that make it nearly sharp. The bound is local, so a tear renews only a few.
//!
//! Where a demand is more than the step can carry, the triangles round that vertex are softened until it is not.
//! Slivers give way first, so that one of them neither sets the step nor makes a soft spot of its neighbours.
//!
//! [Mass scaling](crate::bodies::cloth::mass_scaling) raises what the step can carry of stretch, and it helps bending
//! too. A hinge turns by no more than the slopes of its two triangles, and those are what scaling makes heavy.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::adjacency::{next, previous};

use super::Model;
use crate::bodies::cloth::mass_scaling::MassScaling;
use crate::bodies::cloth::rest::RestTriangle;
use crate::compute::{ScratchVec, ThreadPool};
use crate::dynamics::FrequencyBound;
use crate::scene::{Fabric, Stretch};

/// A triangle whose cotangent weights add up to more than this counts as a sliver. Half a square has 2.
const SLIVER: f64 = 6.0;
/// The share of its stable stiffness that a triangle keeps when it is sewn shut. Any stiffer, it would open its stitch.
const SHUT: f64 = 0.01;
const POWER_ITERATIONS: usize = 3;
const TRIANGLES_A_JOB: usize = 512;
/// The step carries the stated stiffness on at least this share of the area.
const TYPICAL: f64 = 0.99;
/// It carries all the rest too, if that raises the squared frequency by no more than this factor.
const WORTH_WAITING: f64 = 2.0;

/// A triangle's slope counts at three hinges, each of which two plates share.
const HINGES: f64 = 6.0;

/// What a step must carry for a cloth to have its stated stiffness.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Demand {
    /// With its true masses.
    pub frequency: FrequencyBound,
    /// The most energy that any motion puts into bending, over what it would put into stretch within the plane.
    pub bending_share: f64,
}

impl Demand {
    /// With some `scaling`, if it must keep this `share` of its stiffness at any quality.
    pub fn scaled(self, scaling: MassScaling, share: f64) -> FrequencyBound {
        let stretch = self.frequency.stretch / scaling.gain();
        let bending = if scaling.passes > 0 { self.bending_share * stretch } else { f64::INFINITY };
        FrequencyBound { stretch, bending: bending.min(self.frequency.bending), least: stretch * share.min(1.0) }
    }

    /// What a cloth with some `scaling` may have, if its step carries this `frequency`.
    pub fn ceiling(self, scaling: MassScaling, frequency: FrequencyBound) -> Ceiling {
        let most = if scaling.passes > 0 { self.frequency.stretch } else { f64::INFINITY };
        Ceiling { stretch: (frequency.stretch * scaling.gain()).min(most), bending: frequency.bending, scaling }
    }
}

/// The highest squared frequencies that a step can carry, in 1/s².
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ceiling {
    /// Before the masses are scaled.
    pub stretch: f64,
    pub bending: f64,
    pub scaling: MassScaling,
}

/// A bound on one vertex's squared angular frequency.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VertexFrequency {
    /// With the stated stiffness, in 1/s².
    stated: f64,
    /// With a stiffness of `quality` on every triangle.
    levelled: f64,
}

impl VertexFrequency {
    fn add(&mut self, load: f64, stiffness: f64, quality: f64) {
        self.stated += load * stiffness;
        self.levelled += load * quality;
    }

    /// The least ceiling under which this vertex does not soften a triangle.
    fn need(self, stiffness: f64, quality: f64) -> f64 {
        self.stated.min(self.levelled * stiffness / quality)
    }

    /// The most stiffness that it allows a triangle under `ceiling`.
    fn cap(self, ceiling: f64, quality: f64) -> f64 {
        if self.stated <= ceiling { f64::INFINITY } else { ceiling * quality / self.levelled }
    }
}

/// The summed magnitudes of one side's row of its plate's matrix.
#[derive(Clone, Copy, Default)]
struct BendingRow {
    /// Times the leverage of all corners on that hinge, in 1/m.
    levered: f32,
    /// Over the area of its own triangle, and over that of the other, in 1/m².
    slopes: [f32; 2],
}

/// What each triangle asks of its vertices for a stiffness of 1. It depends on geometry alone.
#[derive(Default)]
pub(crate) struct RowSums {
    /// At each corner, its weighted row of the stretch matrix.
    stretch: Vec<[f32; 3]>,
    /// At each side.
    bending: Vec<[BendingRow; 3]>,
    /// 1 for an ordinary triangle, and less for a sliver, in proportion to its height.
    quality: Vec<f32>,
    /// Of each root.
    weights: Vec<f64>,
}

impl Fabric {
    /// Its greatest stiffness against any sudden strain, in N/m.
    pub fn peak_stretch(&self) -> f64 {
        let [warp, weft] = self.stretch.map(|curve| curve.steepest(self.hysteresis));
        let film = self.shear.toe * self.film_share();
        let along = (warp.max(weft) / (1.0 - self.poisson)).max(2.0 * film);
        // Yarns that have turned far resist stretching and turning in one direction. Where one of them is crushed,
        // turning alone is up to twice as stiff as at rest.
        let turning = 2.0 * (self.shear.steepest(self.hysteresis) - film);
        (along + turning).max(2.0 * turning) * (1.0 + self.damping)
    }

    /// Its stiffness against a sudden bend, in N m.
    fn peak_bending(&self) -> f64 {
        self.bending.warp.max(self.bending.weft) * (1.0 + self.damping)
    }

    /// With no curve that is steeper than a lasting `stiffness` against any strain, in N/m.
    fn capped(mut self, stiffness: f64) -> Self {
        self.stretch = self.stretch.map(|it| it.no_steeper_than(stiffness * (1.0 - self.poisson), self.hysteresis));
        self.shear = self.shear.no_steeper_than(stiffness / 2.0, self.hysteresis);
        self
    }

    /// With a peak of at most this `stiffness`, in N/m. What is soft enough already stays as it is.
    fn softened(self, stiffness: f64) -> Self {
        let (mut fabric, mut cap) = (self, stiffness / (1.0 + self.damping));
        // Stretch and shear add up, so capping each alone can leave too much.
        while fabric.peak_stretch() > stiffness * (1.0 + 1e-9) {
            (fabric, cap) = (self.capped(cap), 0.9 * cap);
        }
        fabric
    }
}

fn sides(triangle: usize) -> [u32; 3] {
    [0, 1, 2].map(|k| 3 * triangle as u32 + k)
}

fn quality(rest_triangle: &RestTriangle) -> f32 {
    (SLIVER / stretch_rows(rest_triangle, [1.0; 3]).into_iter().fold(0.0, f64::max)).min(1.0) as f32
}

fn stretch_rows(rest_triangle: &RestTriangle, weights: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|i| (0..3).map(|j| rest_triangle.coupling(i, j).abs() * weights[j]).sum::<f64>() / weights[i])
}

impl RowSums {
    /// For a model that has not torn. Bending is left to [`Model::renew_all_bending_rows`].
    pub fn new(model: &Model, pool: &mut ThreadPool) -> Self {
        let triangles = &model.topology.triangles;
        let mut rows_for = |weights: &[f64]| {
            pool.map(triangles.len(), TRIANGLES_A_JOB, |triangle| {
                let at_rest = model.rest_triangle(3 * triangle as u32);
                let rows = stretch_rows(&at_rest, triangles[triangle].map(|vertex| weights[vertex as usize]));
                (rows, quality(&at_rest), at_rest.area)
            })
        };
        let mut weights = vec![1.0; model.topology.roots.len()];
        for _ in 0..POWER_ITERATIONS {
            let mut sums = vec![(0.0, 0.0); weights.len()];
            for ((rows, quality, its_area), corners) in rows_for(&weights).into_iter().zip(triangles) {
                for (&vertex, row) in corners.iter().zip(rows) {
                    let (load, area) = &mut sums[vertex as usize];
                    (*load, *area) = (*load + row * f64::from(quality), *area + its_area);
                }
            }
            // Half a step, or the weights of a chequerboard would swap back and forth.
            weights.iter_mut().zip(sums).for_each(|(weight, (load, area))| *weight *= f64::sqrt(load / area));
        }
        let (stretch, quality) = rows_for(&weights).into_iter().map(|it| (it.0.map(|load| load as f32), it.1)).unzip();
        Self { stretch, bending: Vec::new(), quality, weights }
    }
}

impl Model {
    /// Call after a triangle's rest shape has changed.
    pub fn renew_stretch_rows(&mut self, triangle: u32) {
        let (at_rest, rows) = (self.rest_triangle(3 * triangle), &mut self.row_sums);
        let weights = [0, 1, 2].map(|k| rows.weights[self.topology.root(3 * triangle + k)]);
        rows.stretch[triangle as usize] = stretch_rows(&at_rest, weights).map(|load| load as f32);
        rows.quality[triangle as usize] = quality(&at_rest);
    }

    /// Call after any of a triangle's hinges has changed.
    pub fn renew_bending_rows(&mut self, triangle: u32) {
        self.row_sums.bending[triangle as usize] = self.bending_rows(triangle);
    }

    pub fn renew_all_bending_rows(&mut self, pool: &mut ThreadPool) {
        let rows = |triangle: usize| self.bending_rows(triangle as u32);
        self.row_sums.bending = pool.map(self.topology.triangles.len(), TRIANGLES_A_JOB, rows);
    }

    fn bending_rows(&self, triangle: u32) -> [BendingRow; 3] {
        let plate = self.plate(3 * triangle, 1.0.into());
        [0, 1, 2].map(|k| {
            let (side, row) = (3 * triangle + k, plate.col(k as usize).abs().element_sum());
            let Some(twin) = self.topology.twin(side) else { return BendingRow::default() };
            let both = [side, twin].map(|side| self.rest_triangle(side));
            let [own, other] = both.each_ref().map(|it| (0..3).map(|corner| it.leverage(corner, 0)).sum::<f64>());
            BendingRow { levered: (row * (own + other)) as f32, slopes: both.map(|it| (row / it.area) as f32) }
        })
    }

    /// A hinge's load grows as the inverse square of the lower of its two triangles' heights.
    fn hinge_quality(&self, side: u32) -> f64 {
        let of = |side: u32| self.row_sums.quality[side as usize / 3];
        f64::from(self.topology.twin(side).map_or(of(side), |twin| of(side).min(of(twin)))).powi(2)
    }

    /// The demands of stretch and of bending on a vertex of `mass`, in kg.
    pub fn frequencies(&self, vertex: u32, mass: f64) -> [VertexFrequency; 2] {
        let [mut stretch, mut bending] = [VertexFrequency::default(); 2];
        for corner in self.topology.fan(vertex) {
            let (triangle, rest_triangle) = (corner as usize / 3, self.rest_triangle(corner));
            let load = f64::from(self.row_sums.stretch.as_flattened()[corner as usize]) / mass;
            stretch.add(load, self.fabric.at(triangle).peak_stretch(), self.row_sums.quality[triangle].into());
            for (k, side) in [corner, next(corner), previous(corner)].into_iter().enumerate() {
                let leverage = rest_triangle.leverage(0, k) / mass;
                for side in self.topology.twin(side).into_iter().flat_map(|twin| [side as usize, twin as usize]) {
                    let load = f64::from(self.row_sums.bending.as_flattened()[side].levered) * leverage;
                    bending.add(load, self.fabric.at(side / 3).peak_bending(), self.hinge_quality(side as u32));
                }
            }
        }
        [stretch, bending]
    }

    /// The demands on the vertices that a triangle's stretch acts on, and on those that its bending does.
    fn frequencies_around(
        &self,
        triangle: usize,
    ) -> (impl Iterator<Item = VertexFrequency>, impl Iterator<Item = VertexFrequency> + Clone) {
        let corners = self.topology.triangles[triangle].into_iter();
        let beyond = self.twins_of(triangle).map(|twin| self.topology.vertex(previous(twin)));
        let demand = |mode: usize| move |vertex: u32| self.vertex_data[vertex as usize].frequencies[mode];
        (corners.clone().map(demand(0)), corners.chain(beyond).map(demand(1)))
    }

    /// The `value` of each triangle, given its area in m², unless it is pinned at every corner. Then its stiffness makes
    /// no difference.
    fn of_free_triangles<T: Send>(
        &self,
        pool: &mut ThreadPool,
        value: impl Fn(usize, f64) -> T + Sync,
    ) -> ScratchVec<Option<T>> {
        let area = |triangle: usize| self.rest_triangle(3 * triangle as u32).area;
        let if_free = |triangle: usize| (!self.is_clamped(triangle as u32)).then(|| value(triangle, area(triangle)));
        pool.map_scratch(self.topology.triangles.len(), TRIANGLES_A_JOB, if_free)
    }

    /// A side's part in [`Demand::bending_share`] for a bending stiffness of 1, if each triangle has this `stiffness`
    /// in N/m.
    fn bending_share(&self, side: u32, stiffness: impl Fn(usize) -> f64) -> f64 {
        let [own, other] = self.row_sums.bending.as_flattened()[side as usize].slopes.map(f64::from);
        let both = |twin: u32| own / stiffness(side as usize / 3) + other / stiffness(twin as usize / 3);
        HINGES * self.topology.twin(side).map_or(0.0, both)
    }

    pub fn demand(&self, pool: &mut ThreadPool) -> Demand {
        let needs = self.of_free_triangles(pool, |triangle, area| {
            let (fabric, (of_stretch, of_bending)) = (self.fabric.at(triangle), self.frequencies_around(triangle));
            let quality = self.row_sums.quality[triangle].into();
            let stretch = of_stretch.map(|it| it.need(fabric.peak_stretch(), quality)).fold(0.0, f64::max);
            let hinges = sides(triangle).map(|side| {
                let (quality, share) =
                    (self.hinge_quality(side), self.bending_share(side, |it| self.fabric.at(it).peak_stretch()));
                let need = of_bending.clone().map(|it| it.need(fabric.peak_bending(), quality)).fold(0.0, f64::max);
                // A sliver's neighbours are few but not small, and must not set the step either.
                [need, share * fabric.peak_bending()].map(|it| (it, area * quality))
            });
            ((stretch, area), hinges)
        });
        let of_hinges = |which: usize| needs.iter().flatten().flat_map(|it| it.1).map(|it| it[which]).collect();
        let typical = pool.map_scratch(3, 1, |index| match index {
            0 | 1 => typical_need(of_hinges(index)),
            _ => typical_need(needs.iter().flatten().map(|it| it.0).collect()),
        });
        let frequency = FrequencyBound { stretch: typical[2], bending: typical[0], least: 0.0 };
        Demand { frequency, bending_share: typical[1] }
    }

    /// The greatest stiffness against any strain that a triangle has under the ceiling, in N/m.
    pub fn stable_stretch(&self, triangle: usize) -> f64 {
        let (stated, quality) = (self.fabric.at(triangle).peak_stretch(), self.row_sums.quality[triangle].into());
        self.frequencies_around(triangle).0.map(|it| it.cap(self.ceiling.stretch, quality)).fold(stated, f64::min)
    }

    /// A triangle's fabric, softened to what the step can carry, and the share of that bending which each of its hinges
    /// keeps. What is soft enough already stays as it is.
    pub fn stable_fabric(&self, triangle: usize) -> (Fabric, [f64; 3]) {
        let (fabric, ceiling) = (self.fabric.at(triangle), self.ceiling);
        let kept = if self.shut.binary_search(&(triangle as u32)).is_ok() { SHUT } else { 1.0 };
        let levelled =
            self.frequencies_around(triangle).1.map(|it| it.cap(ceiling.bending, 1.0)).fold(f64::INFINITY, f64::min);
        let caps = sides(triangle).map(|side| {
            let cap = levelled * self.hinge_quality(side);
            if ceiling.scaling.passes == 0 || cap >= fabric.peak_bending() {
                return cap;
            }
            let allowed = ceiling.bending * ceiling.scaling.gain() / ceiling.stretch;
            cap.max(allowed / self.bending_share(side, |it| self.stable_stretch(it)))
        });
        let cap = caps.into_iter().fold(0.0, f64::max) / (1.0 + fabric.damping);
        let bending = Stretch { warp: fabric.bending.warp.min(cap), weft: fabric.bending.weft.min(cap) };
        let fabric = Fabric { bending, ..fabric.softened(self.stable_stretch(triangle) * kept) };
        (fabric, caps.map(|cap| (cap / fabric.peak_bending()).min(1.0)))
    }

    /// How many times softer than stated the cloth is in stretch and in bending, by its mean stiffness over its area.
    pub fn softening(&self, pool: &mut ThreadPool) -> [f64; 2] {
        let kept = self.of_free_triangles(pool, |triangle, area| {
            let (stated, (real, hinges)) = (self.fabric.at(triangle), self.stable_fabric(triangle));
            let bending = hinges.iter().sum::<f64>() / 3.0 * real.peak_bending() / stated.peak_bending();
            let stretch = real.peak_stretch() / stated.peak_stretch();
            DVec3::new(1.0, stretch, if stated.peak_bending() > 0.0 { bending } else { 1.0 }) * area
        });
        let [area, stretch, bending] = kept.into_iter().flatten().sum::<DVec3>().into();
        if area > 0.0 { [area / stretch, area / bending] } else { [1.0; 2] }
    }
}

/// From each triangle's need and area.
fn typical_need(mut needs: ScratchVec<(f64, f64)>) -> f64 {
    needs.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let mut spare = (1.0 - TYPICAL) * needs.iter().map(|need| need.1).sum::<f64>();
    let typical = needs.iter().find(|need| {
        spare -= need.1;
        spare < 0.0
    });
    needs.first().zip(typical).map_or(0.0, |(most, typical)| most.0.min(WORTH_WAITING * typical.0))
}
