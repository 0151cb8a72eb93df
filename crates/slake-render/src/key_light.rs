//! The main light and its soft shadows.
//!
//! A broad light casts a shadow that is sharp where the caster touches and ever softer with distance. So each point
//! first searches the depth map for what shades it, and then averages the shadow test over a disc as wide as that
//! distance calls for (Fernando, "Percentage-Closer Soft Shadows", 2005). Two things keep a surface from shading
//! itself: the point is moved off it along the normal, and each test allows for the surface's slope.

use std::f32::consts::{SQRT_2, TAU};

use glam::{DVec3, Vec3A, Vec3Swizzles, Vec4};

use crate::{
    ambient_occlusion::GOLDEN_ANGLE,
    depth_map::{DepthMap, EMPTY},
    scene::{RenderScene, SurfacePoint},
};

/// The tangent of the light's angular radius.
const LIGHT_RADIUS: f32 = 0.085;
/// The same for the cone in which casters are sought. It is wider, or sparse taps would miss one at its rim.
const SEARCH_CONE: f32 = 4.0 * LIGHT_RADIUS;
/// The widest blur, as a share of the map's side. It must fit in the map's dead border.
const MAX_BLUR: f32 = 0.022;
/// The narrowest blur, in texels, which hides their steps.
const MIN_BLUR: f32 = 1.5;
/// How far a point is moved off its surface, in texels.
const NORMAL_OFFSET: f32 = 1.6;
/// The steepest slope of a surface that the test follows.
const MAX_SLOPE: f32 = 6.0;
/// The further slope that a test forgives, for a surface that curves up round the point.
const CURVE_ALLOWANCE: f32 = 0.6;
/// Taps on the map come in fours.
const SEARCH_FOURS: usize = 7;
const BLUR_FOURS: usize = 10;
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
    /// For each turn: in texels, and on the unit disc.
    search_taps: [[Taps; SEARCH_FOURS]; TURNS],
    blur_taps: [[Taps; BLUR_FOURS]; TURNS],
}

/// Four offsets on the map.
#[derive(Clone, Copy)]
struct Taps {
    x: Vec4,
    y: Vec4,
    radius: Vec4,
}

impl KeyLight {
    pub fn new(scene: &RenderScene, direction: DVec3, side: usize) -> Self {
        let map = DepthMap::new(scene, direction, side);
        let reach = (MAX_BLUR * side as f32).ceil() as usize;
        // A search crowds towards the middle and always tries the texels next door, where a miss would show the most.
        let mut search_taps = spirals(|share| share * reach as f32);
        for taps in &mut search_taps {
            let (x, y) = (Vec4::new(-1.0, 1.0, -1.0, 1.0), Vec4::new(-1.0, -1.0, 1.0, 1.0));
            taps[0] = Taps { x, y, radius: Vec4::splat(SQRT_2) };
        }
        let blur_taps = spirals(f32::sqrt);
        Self { direction: direction.as_vec3a(), peaks: peaks(&map, reach), map, reach, search_taps, blur_taps }
    }

    /// The share of the light that shines on whichever side of the point faces it. `grain` varies from pixel to pixel.
    pub fn exposure(&self, hit: &SurfacePoint, grain: usize) -> f32 {
        let normal = self.map.turn * hit.normal;
        let normal = normal * normal.z.signum();
        // Lifting matters where light grazes a coarse, round mesh: its facets would show in the shadow's edge.
        let lift = (self.map.turn * hit.lift).dot(normal).max(0.0) * self.map.side as f32 / 2.0;
        let at = self.map.place(hit.point) + normal * (NORMAL_OFFSET + lift);
        let strength = self.map.strength(at);
        let square = |t: f32| (t as u32 / self.reach as u32) as usize;
        if strength.is_nan() || strength == 0.0 {
            return 1.0;
        }
        if self.peaks[square(at.y) * self.map.side.div_ceil(self.reach) + square(at.x)] <= at.z {
            return 1.0;
        }
        let slope = (-normal.xy() / normal.z.max(f32::EPSILON)).clamp_length_max(MAX_SLOPE);
        // How far the map rises above the surface, at these offsets.
        let clearances = |taps: &Taps, scale: f32| {
            let rise = (taps.x * slope.x + taps.y * slope.y).max(Vec4::ZERO) + CURVE_ALLOWANCE * taps.radius;
            self.map.heights_at(at.x + taps.x * scale, at.y + taps.y * scale) - at.z - rise * scale
        };
        let ones = |mask| Vec4::select(mask, Vec4::ONE, Vec4::ZERO);

        let (mut sum, mut casters) = (Vec4::ZERO, Vec4::ZERO);
        for taps in &self.search_taps[grain % TURNS] {
            // Only what stands roughly between the point and the light can shade it.
            let clearances = clearances(taps, 1.0);
            let shades = ones(clearances.cmpgt(((taps.radius - MIN_BLUR) / SEARCH_CONE).max(Vec4::ZERO)));
            (sum, casters) = (sum + shades * clearances, casters + shades);
        }
        if casters == Vec4::ZERO {
            return 1.0;
        }
        let blur = (sum.element_sum() / casters.element_sum() * LIGHT_RADIUS).min(self.reach as f32).max(MIN_BLUR);
        let shaded = self.blur_taps[grain % TURNS].iter().map(|taps| ones(clearances(taps, blur).cmpgt(Vec4::ZERO)));
        1.0 - strength * shaded.sum::<Vec4>().element_sum() / (4 * BLUR_FOURS) as f32
    }
}

/// Points that turn by the golden angle, like a sunflower's seeds. `radius` maps a share of them to their radius.
fn spirals<const FOURS: usize>(radius: impl Fn(f32) -> f32) -> [[Taps; FOURS]; TURNS] {
    std::array::from_fn(|turn| {
        let phase = (turn as f32 + 0.5) / TURNS as f32;
        std::array::from_fn(|four| {
            let numbers = Vec4::new(0.0, 1.0, 2.0, 3.0) + 4.0 * four as f32;
            let angles = numbers * GOLDEN_ANGLE as f32 + phase * TAU;
            let radius = ((numbers + phase) / (4 * FOURS) as f32).map(&radius);
            Taps { x: angles.map(f32::cos) * radius, y: angles.map(f32::sin) * radius, radius }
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
