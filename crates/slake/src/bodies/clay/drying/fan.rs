//! A cell's springs, eight side by side, and the sums over them that solvers spend their time in.

use glam::{Vec3A, Vec4};

use super::screw::Screw;
use crate::compute::{LANES, Lanes, Row, V3};

/// Stiffness against turning, over that against parting, in cells²: a facet's mean square reach from an axis in it.
pub(super) const TWISTING: f32 = 0.07;

/// Up to eight of one cell's springs. Spare lanes have no stiffness.
#[derive(Clone, Copy, Default)]
pub(super) struct Fan {
    /// From the cell's seed to each facet.
    pub arm: [Row; 3],
    /// From the other cell's seed.
    pub far_arm: [Row; 3],
    pub stiffness: Row,
    pub others: [u32; LANES],
}

/// The rest of what is known about a fan's springs. It is read far less often, so it is kept out of the way.
#[derive(Clone, Copy, Default)]
pub(super) struct Facets {
    /// Out of the cell.
    pub normal: [Row; 3],
    /// Further stiffness along the normal, where a crack is pressed shut.
    pub pressing: Row,
    /// Area over length.
    pub shape: Row,
    /// The parting beyond which the force grows no more, over the failure strain: 0 if broken.
    pub grip: Row,
    /// Load over parting, at a failure strain of 1; 0 for a bond that cannot break, or that the other cell watches.
    pub weakness: Row,
}

/// One lane of a vector.
#[inline]
pub(super) fn lane_of([x, y, z]: &[Row; 3], lane: usize) -> Vec3A {
    Vec3A::new(x.0[lane], y.0[lane], z.0[lane])
}

/// Eight [`Screw`]s, or one.
#[derive(Clone, Copy)]
pub(super) struct Screws<L: Lanes> {
    pub linear: V3<L::Real>,
    pub angular: V3<L::Real>,
}

impl<L: Lanes> Screws<L> {
    #[inline(always)]
    pub fn splat(lanes: L, screw: Screw) -> Self {
        Self { linear: V3::splat(lanes, screw.linear.into()), angular: V3::splat(lanes, screw.angular.into()) }
    }

    #[inline(always)]
    pub fn gather(lanes: L, screws: &[Screw], others: &[u32; LANES], lane: usize) -> Self {
        let mut points = Points::default();
        for (index, &other) in others.iter().enumerate() {
            let Screw { linear, angular } = screws[other as usize];
            (points.linear[index], points.angular[index]) = (bytemuck::cast(linear), bytemuck::cast(angular));
        }
        Self { linear: lanes.load_points(&points.linear, lane), angular: lanes.load_points(&points.angular, lane) }
    }

    #[inline(always)]
    pub fn store(self, lanes: L, points: &mut Points, lane: usize) {
        lanes.store_points(self.linear, &mut points.linear, lane);
        lanes.store_points(self.angular, &mut points.angular, lane);
    }

    #[inline(always)]
    pub fn at(self, arm: V3<L::Real>) -> V3<L::Real> {
        self.linear + self.angular.cross(arm)
    }

    /// Adds the `load` that acts at `arm`.
    #[inline(always)]
    pub fn add_load(self, load: Self, arm: V3<L::Real>) -> Self {
        Self { linear: self.linear + load.linear, angular: self.angular + (load.angular + arm.cross(load.linear)) }
    }
}

/// Eight [`Screw`]s, one after another.
#[derive(Default)]
pub(super) struct Points {
    linear: [Vec4; LANES],
    angular: [Vec4; LANES],
}

/// In an order that is the same for every width of lanes.
#[inline(always)]
pub(super) fn total([a, b, c, d, e, f, g, h]: [Vec4; LANES]) -> Vec3A {
    Vec3A::from_vec4(((a + e) + (b + f)) + ((c + g) + (d + h)))
}

impl Points {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Screw {
        Screw { linear: Vec3A::from_vec4(self.linear[lane]), angular: Vec3A::from_vec4(self.angular[lane]) }
    }

    #[inline(always)]
    pub fn total(&self) -> Screw {
        Screw { linear: total(self.linear), angular: total(self.angular) }
    }
}

impl Fan {
    /// The loads at the facets when their other sides have moved away by `parting` and turned by `turn`. `pressed` is
    /// given if any of them is pressed shut.
    #[inline(always)]
    pub fn pull<L: Lanes>(
        &self,
        (lanes, lane): (L, usize),
        pressed: Option<&Facets>,
        parting: V3<L::Real>,
        turn: V3<L::Real>,
    ) -> Screws<L> {
        let stiffness = lanes.load(&self.stiffness, lane);
        let mut linear = parting * stiffness;
        if let Some(facets) = pressed {
            let normal = V3::load(lanes, &facets.normal, lane);
            linear = linear + normal * (lanes.load(&facets.pressing, lane) * parting.dot(normal));
        }
        Screws { linear, angular: turn * (stiffness * TWISTING) }
    }
}
