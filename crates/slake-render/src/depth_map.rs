//! The set as a distant light sees it (Williams, "Casting Curved Shadows on Curved Surfaces", 1978).
//!
//! The map holds the height, towards the light, of the first surface that the light meets. Whatever lies lower is in
//! shadow. It spans the set's unit ball and stays put from frame to frame, so still shadows do not shimmer.

use glam::{DMat3, DVec2, DVec3, Mat3A, Vec3A, Vec3Swizzles};

use crate::{
    camera::level_axes,
    raster::{Scan, between},
    set::Set,
};

/// Anything higher than this, in set units, casts no shadow: a room round the scene must not put out the lights.
const CEILING: f32 = 2.0;
/// The height where the light meets nothing, in texels.
pub const EMPTY: f32 = -1e9;

/// Positions on the map are in texels: x and y across it, and z towards the light.
pub struct DepthMap {
    pub side: usize,
    pub heights: Vec<f32>,
    /// Turns a direction in the set to the map's axes.
    pub turn: Mat3A,
}

impl DepthMap {
    pub fn new(set: &Set, towards_light: DVec3, side: usize) -> Self {
        let (turn, half): (DMat3, f64) = (level_axes(towards_light).transpose(), side as f64 / 2.0);
        let placed: Vec<DVec3> = set.positions.iter().map(|&p| (turn * p + DVec3::new(1.0, 1.0, 0.0)) * half).collect();
        let mut heights = vec![EMPTY; side * side];
        for triangle in &set.triangles {
            let corners = triangle.map(|vertex| placed[vertex as usize]);
            let [a, b, c]: [DVec2; 3] = corners.map(DVec3::xy);
            let (low, high) = (a.min(b).min(c), a.max(b).max(c));
            let rows = between(low.y, high.y, side);
            if rows.is_empty() || between(low.x, high.x, side).is_empty() {
                continue;
            }
            let Some(scan) = Scan::new(corners.map(|p| p.with_z(1.0)), corners.map(|p| p.z)) else { continue };
            for y in rows {
                for (x, height) in scan.row(y, 0.0, side) {
                    let top = &mut heights[y * side + x];
                    *top = if height > *top && height < CEILING * half as f32 { height } else { *top };
                }
            }
        }
        Self { side, heights, turn: turn.as_mat3().into() }
    }

    /// Where a point of the set lies on the map.
    pub fn place(&self, point: Vec3A) -> Vec3A {
        (self.turn * point + Vec3A::new(1.0, 1.0, 0.0)) * (self.side as f32 / 2.0)
    }

    /// 1 over most of the map, falling to 0 at its rim, so that a shadow that runs off the map has no hard end.
    pub fn strength(&self, at: Vec3A) -> f32 {
        /// The share of the map's side over which shadows fade.
        const RIM: f32 = 0.08;
        let inset = at.xy().min(self.side as f32 - 2.0 - at.xy()).min_element();
        (inset / (RIM * self.side as f32)).clamp(0.0, 1.0)
    }

    /// The height of the texel nearest to `(x, y)`.
    pub fn height(&self, x: f32, y: f32) -> f32 {
        let nearest = |t: f32| ((t + 0.5) as u32 as usize).min(self.side - 1);
        self.heights[nearest(y) * self.side + nearest(x)]
    }
}
