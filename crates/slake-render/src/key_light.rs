//! The main light and its soft shadows.
//!
//! A broad lamp casts a shadow that is sharp where the caster touches and ever softer with distance. So each point
//! first searches the depth map for what shades it, and then averages the shadow test over a disc as wide as that
//! distance calls for (Fernando, "Percentage-Closer Soft Shadows", 2005). Two things keep a surface from shading
//! itself: the point is moved off it along the normal, and each test allows for the surface's slope.

use std::f32::consts::TAU;

use glam::{DVec3, Vec2, Vec3A, Vec3Swizzles};

use crate::{
    depth_map::{DepthMap, EMPTY},
    set::{Set, Spot},
};

/// The tangent of the lamp's angular radius.
const LAMP_RADIUS: f32 = 0.085;
/// The widest blur, as a share of the map's side.
const MAX_BLUR: f32 = 0.022;
/// The narrowest blur, in texels, which hides their steps.
const MIN_BLUR: f32 = 1.5;
/// How far a point is moved off its surface, in texels.
const NORMAL_OFFSET: f32 = 1.6;
/// The steepest slope of a surface that the test follows.
const MAX_SLOPE: f32 = 6.0;
/// The further slope that a test forgives, for a surface that curves up round the point.
const CURVE_ALLOWANCE: f32 = 0.6;
const SEARCH_TAPS: usize = 24;
const BLUR_TAPS: usize = 48;
/// Neighbouring pixels turn the disc differently, which trades bands for a fine grain.
const TURNS: usize = 16;

pub struct KeyLight {
    /// Of unit length.
    pub direction: Vec3A,
    map: DepthMap,
    /// The widest blur, in texels.
    reach: usize,
    /// For each square of `reach` texels a side, the greatest height in it and its neighbours.
    peaks: Vec<f32>,
    /// For each turn, points on the unit disc as `(x, y, radius)`.
    search_taps: [[Vec3A; SEARCH_TAPS]; TURNS],
    blur_taps: [[Vec3A; BLUR_TAPS]; TURNS],
}

impl KeyLight {
    pub fn new(set: &Set, direction: DVec3, side: usize) -> Self {
        let map = DepthMap::new(set, direction, side);
        let reach = (MAX_BLUR * side as f32).ceil() as usize;
        // Searches crowd towards the middle, where a thin caster close by would otherwise be missed.
        let (search_taps, blur_taps) = (spirals(|share| share), spirals(f32::sqrt));
        Self { direction: direction.as_vec3a(), peaks: peaks(&map, reach), map, reach, search_taps, blur_taps }
    }

    /// The share of the lamp that shines on whichever side of the spot faces it. `grain` varies from pixel to pixel.
    pub fn exposure(&self, spot: &Spot, grain: usize) -> f32 {
        let normal = self.map.turn * spot.normal;
        let normal = normal * normal.z.signum();
        // Lifting matters where light grazes a coarse, round mesh: its facets would show in the shadow's edge.
        let lift = (self.map.turn * spot.lift).dot(normal).max(0.0) * self.map.side as f32 / 2.0;
        let at = self.map.place(spot.point) + normal * (NORMAL_OFFSET + lift);
        let strength = self.map.strength(at);
        let square = |t: f32| (t as u32 / self.reach as u32) as usize;
        if strength.is_nan() || strength == 0.0 {
            return 1.0;
        }
        if self.peaks[square(at.y) * self.map.side.div_ceil(self.reach) + square(at.x)] <= at.z {
            return 1.0;
        }
        let slope = (-normal.xy() / normal.z.max(f32::EPSILON)).clamp_length_max(MAX_SLOPE);
        // How far the map rises above the surface, at this offset.
        let clearance = |tap: Vec3A| {
            self.map.height(at.x + tap.x, at.y + tap.y) - at.z - slope.dot(tap.xy()).max(0.0) - CURVE_ALLOWANCE * tap.z
        };

        let (mut sum, mut casters) = (0.0, 0.0);
        for tap in self.search_taps[grain % TURNS].map(|tap| tap * self.reach as f32) {
            // Only what stands in the cone from the point to the lamp can shade it.
            let clearance = clearance(tap);
            let shades = clearance > 0.0 && clearance * LAMP_RADIUS + MIN_BLUR > tap.z;
            (sum, casters) = if shades { (sum + clearance, casters + 1.0) } else { (sum, casters) };
        }
        if casters == 0.0 {
            return 1.0;
        }
        let blur = (sum / casters * LAMP_RADIUS).min(self.reach as f32).max(MIN_BLUR);
        let shaded = self.blur_taps[grain % TURNS].iter().filter(|&&tap| clearance(tap * blur) > 0.0).count();
        1.0 - strength * shaded as f32 / BLUR_TAPS as f32
    }
}

/// Points that turn by the golden angle, like a sunflower's seeds. `radius` maps a share of them to their radius.
fn spirals<const TAPS: usize>(radius: fn(f32) -> f32) -> [[Vec3A; TAPS]; TURNS] {
    std::array::from_fn(|turn| {
        let phase = (turn as f32 + 0.5) / TURNS as f32;
        std::array::from_fn(|tap| {
            let angle = tap as f32 * crate::sky::GOLDEN_ANGLE as f32 + phase * TAU;
            Vec3A::from(Vec2::from_angle(angle).extend(1.0)) * radius((tap as f32 + phase) / TAPS as f32)
        })
    })
}

fn peaks(map: &DepthMap, reach: usize) -> Vec<f32> {
    let count = map.side.div_ceil(reach);
    let around = |index: usize| index.saturating_sub(1)..(index + 2).min(count);
    let mut peaks = vec![EMPTY; count * count];
    for (y, rows) in map.heights.chunks(map.side * reach).enumerate() {
        let mut columns = vec![EMPTY; map.side];
        for row in rows.chunks(map.side) {
            columns.iter_mut().zip(row).for_each(|(top, &height)| *top = top.max(height));
        }
        for (x, square) in columns.chunks(reach).enumerate() {
            let top = square.iter().copied().fold(EMPTY, f32::max);
            for index in around(y).flat_map(|y| around(x).map(move |x| y * count + x)) {
                peaks[index] = peaks[index].max(top);
            }
        }
    }
    peaks
}
