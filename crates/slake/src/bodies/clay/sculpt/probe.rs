//! A tool as one lump of clay feels it: a signed distance, in cells.

use glam::{Affine3A, Vec3A};

use super::span::Layout;
use crate::bodies::clay::tool::Solid;

/// In cells. A thinner tool is padded to this half-thickness, which is the least that leaves a gap.
const MIN_GIRTH: f32 = 1.4;
/// In cells. Clay may travel this far from any tool.
const MIN_REACH: f32 = 12.0;

pub(in crate::bodies::clay) struct Probe<'a> {
    solid: &'a Solid,
    cells_per_metre: f32,
    padding: f32,
    /// From cells to the tool's own metres, now.
    pub pose: Affine3A,
    /// The same at some earlier moments.
    pub trail: Vec<Affine3A>,
    /// Half of its thickness.
    pub girth: f32,
    /// How far from it the clay that it displaces may land.
    pub reach: f32,
}

impl<'a> Probe<'a> {
    /// `cell` is in m.
    pub fn new(solid: &'a Solid, pose: Affine3A, cell: f64, layout: Layout) -> Self {
        let cells_per_metre = cell.recip() as f32;
        let own_girth = solid.girth * cells_per_metre;
        let girth = own_girth.max(MIN_GIRTH);
        // Work grows with the reach to the power of the axes, plus one.
        let reach = (1.25 * girth).clamp(MIN_REACH, if layout.axes == 3 { 24.0 } else { 64.0 });
        Self { solid, cells_per_metre, padding: girth - own_girth, pose, trail: Vec::new(), girth, reach }
    }

    #[inline]
    fn distance_at(&self, pose: &Affine3A, point: Vec3A) -> f32 {
        self.solid.distance(pose.transform_point3a(point)) * self.cells_per_metre - self.padding
    }

    /// Below zero inside it.
    #[inline]
    pub(super) fn distance(&self, point: Vec3A) -> f32 {
        self.distance_at(&self.pose, point)
    }

    #[inline]
    pub(super) fn distance_from_trail(&self, point: Vec3A) -> f32 {
        self.trail.iter().map(|pose| self.distance_at(pose, point)).fold(f32::INFINITY, f32::min)
    }

    /// The way out of it, along the axes that there are. Zero where no way is best.
    pub(super) fn normal(&self, point: Vec3A, layout: Layout) -> Vec3A {
        let slope = Vec3A::AXES.map(|axis| self.distance(point + 0.05 * axis) - self.distance(point - 0.05 * axis));
        (Vec3A::from(slope) * layout.along(1).as_vec3a()).normalize_or_zero()
    }
}
