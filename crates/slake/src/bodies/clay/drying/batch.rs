//! The memory layout of the springs. Each cell keeps its own copy of its springs, eight to a batch, so that the
//! solvers' inner loops work on whole vectors and no two threads write to one sum. Lengths are in cells.

use glam::{Vec3A, Vec4};

use super::spatial::SpatialVector;
use crate::compute::{LANES, Lanes, Row, V3};

/// A spring's rotational stiffness over its translational one, in cells². It is the mean square distance of a facet's
/// points from an axis in its plane.
pub(super) const ROTATIONAL_STIFFNESS: f32 = 0.07;

/// Up to eight of one cell's springs. Spare lanes have no stiffness.
#[derive(Clone, Copy, Default)]
pub(super) struct SpringBatch {
    /// From the cell's seed to each facet, in cells.
    pub arm: [Row; 3],
    /// From the other cell's seed to each facet, in cells.
    pub far_arm: [Row; 3],
    pub stiffness: Row,
    pub others: [u32; LANES],
}

/// The rest of a batch's data. It is read far less often, so it is kept out of the cache lines that the solver streams.
#[derive(Clone, Copy, Default)]
pub(super) struct SpringDetails {
    /// Of unit length, out of the cell.
    pub normal: [Row; 3],
    /// Further stiffness along the normal, where a crack is pressed shut.
    pub contact: Row,
    /// Area over length, in cells.
    pub shape_factor: Row,
    /// The separation beyond which the force stops growing, in cells, over the failure strain. It is 0 if broken.
    pub slip_limit: Row,
    /// Load over separation at a failure strain of 1, in 1/cells. It is 0 for a bond that cannot break, and in the
    /// second of its two cells, so that an overload is found once.
    pub load_factor: Row,
}

/// One lane of a vector.
#[inline]
pub(super) fn lane_of([x, y, z]: &[Row; 3], lane: usize) -> Vec3A {
    Vec3A::new(x.0[lane], y.0[lane], z.0[lane])
}

/// One [`SpatialVector`] in each lane.
#[derive(Clone, Copy)]
pub(super) struct SpatialLanes<L: Lanes> {
    pub linear: V3<L::Real>,
    pub angular: V3<L::Real>,
}

impl<L: Lanes> SpatialLanes<L> {
    #[inline(always)]
    pub fn splat(lanes: L, vector: SpatialVector) -> Self {
        Self { linear: V3::splat(lanes, vector.linear.into()), angular: V3::splat(lanes, vector.angular.into()) }
    }

    #[inline(always)]
    pub fn gather(lanes: L, vectors: &[SpatialVector], others: &[u32; LANES], lane: usize) -> Self {
        let mut array = SpatialArray::default();
        for (index, &other) in others.iter().enumerate() {
            let SpatialVector { linear, angular } = vectors[other as usize];
            (array.linear[index], array.angular[index]) = (bytemuck::cast(linear), bytemuck::cast(angular));
        }
        Self { linear: lanes.load_points(&array.linear, lane), angular: lanes.load_points(&array.angular, lane) }
    }

    #[inline(always)]
    pub fn store(self, lanes: L, array: &mut SpatialArray, lane: usize) {
        lanes.store_points(self.linear, &mut array.linear, lane);
        lanes.store_points(self.angular, &mut array.angular, lane);
    }

    #[inline(always)]
    pub fn at(self, arm: V3<L::Real>) -> V3<L::Real> {
        self.linear + self.angular.cross(arm)
    }

    /// Adds a `wrench` that acts at `arm`.
    #[inline(always)]
    pub fn add_wrench(self, wrench: Self, arm: V3<L::Real>) -> Self {
        let torque = wrench.angular + arm.cross(wrench.linear);
        Self { linear: self.linear + wrench.linear, angular: self.angular + torque }
    }
}

/// Eight [`SpatialVector`]s, one after another.
#[derive(Default)]
pub(super) struct SpatialArray {
    linear: [Vec4; LANES],
    angular: [Vec4; LANES],
}

/// Adds up eight vectors, in an order that is the same for every width of lanes.
#[inline(always)]
pub(super) fn total([a, b, c, d, e, f, g, h]: [Vec4; LANES]) -> Vec3A {
    Vec3A::from_vec4(((a + e) + (b + f)) + ((c + g) + (d + h)))
}

impl SpatialArray {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> SpatialVector {
        SpatialVector { linear: Vec3A::from_vec4(self.linear[lane]), angular: Vec3A::from_vec4(self.angular[lane]) }
    }

    #[inline(always)]
    pub fn total(&self) -> SpatialVector {
        SpatialVector { linear: total(self.linear), angular: total(self.angular) }
    }
}

impl SpringBatch {
    /// The wrenches at the facets, when their far sides have moved by `separation` and turned by `turn`. `pressed` is
    /// given if any of them is pressed shut.
    #[inline(always)]
    pub fn wrenches<L: Lanes>(
        &self,
        (lanes, lane): (L, usize),
        pressed: Option<&SpringDetails>,
        separation: V3<L::Real>,
        turn: V3<L::Real>,
    ) -> SpatialLanes<L> {
        let stiffness = lanes.load(&self.stiffness, lane);
        let mut linear = separation * stiffness;
        if let Some(details) = pressed {
            let normal = V3::load(lanes, &details.normal, lane);
            linear = linear + normal * (lanes.load(&details.contact, lane) * separation.dot(normal));
        }
        SpatialLanes { linear, angular: turn * (stiffness * ROTATIONAL_STIFFNESS) }
    }
}
