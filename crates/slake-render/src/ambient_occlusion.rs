//! How much of the sky a point sees: its ambient occlusion.
//!
//! The sky is a few dozen distant lights, each with a coarse depth map. This is what darkens the depths of a fold and
//! the floor under a hem. It changes slowly along a surface, so it is measured at a lattice of probes and blended
//! between those that lie on the same surface, after Ward, Rubinstein and Clear, "A Ray Tracing Solution for Diffuse
//! Interreflection", 1988.

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use crate::{
    camera::direction,
    depth_map::DepthMap,
    scene::{RenderScene, SurfacePoint},
};

/// In radians. Turning by it again and again spreads points evenly round a circle.
pub const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
const LIGHTS: usize = 24;
/// The side of each light's map, in texels.
const SIDE: usize = 144;
/// The sine of the lowest light's elevation.
const LOWEST: f64 = 0.05;
/// How far a point is moved off its surface, in texels.
const NORMAL_OFFSET: f32 = 0.8;
/// The height over which a caster's shadow comes in, in texels. A sudden one would show the texels.
const ONSET: f32 = 1.0;
/// The weight of light from below, which nothing blocks, against 1 for a light straight along the normal.
const BOUNCE: f32 = 0.5;
/// Pixels from one probe to the next.
pub const PROBE_SPACING: usize = 3;
/// A probe speaks for a point if the cosine between their normals is over this...
const MIN_AGREEMENT: f32 = 0.8;
/// ...and it is within this many pixels of the point's tangent plane.
const MAX_STEP: f32 = 1.5;
/// With less than this share of the four probes' weight behind it, a point is measured by itself.
const MIN_SUPPORT: f32 = 0.2;

pub struct AmbientOcclusion {
    maps: Vec<(Vec3A, DepthMap)>,
}

/// The sky as measured at one pixel.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    point: Vec3A,
    /// Zero if the pixel shows no surface.
    normal: Vec3A,
    openness: f32,
}

impl AmbientOcclusion {
    pub fn new(scene: &RenderScene) -> Self {
        let light = |index: usize| {
            let height = LOWEST + (1.0 - LOWEST) * (index as f64 + 0.5) / LIGHTS as f64;
            let towards = direction(index as f64 * GOLDEN_ANGLE, height.asin());
            (towards.as_vec3a(), DepthMap::new(scene, towards, SIDE))
        };
        Self { maps: (0..LIGHTS).into_par_iter().map(light).collect() }
    }

    pub fn probe(&self, hit: &SurfacePoint) -> Probe {
        let lift = hit.lift.dot(hit.normal).max(0.0);
        let point = hit.point + hit.normal * (lift + NORMAL_OFFSET * 2.0 / SIDE as f32);
        let (mut total, mut blocked) = (BOUNCE, 0.0);
        for (towards, map) in &self.maps {
            let weight = hit.normal.dot(*towards);
            if weight > 0.0 {
                total += weight;
                blocked += weight * shadow(map, map.place(point));
            }
        }
        Probe { point: hit.point, normal: hit.normal, openness: 1.0 - blocked / total }
    }

    /// The share of the sky's light that reaches a point, given the weighted probes round it and the width of a pixel.
    pub fn openness(&self, hit: &SurfacePoint, probes: [(&Probe, f32); 4], pixel: f32) -> f32 {
        let (mut sum, mut support) = (0.0, 0.0);
        for (probe, weight) in probes {
            let step = (probe.point - hit.point).dot(hit.normal).abs();
            if probe.normal.dot(hit.normal) > MIN_AGREEMENT && step < MAX_STEP * pixel {
                (sum, support) = (sum + weight * probe.openness, support + weight);
            }
        }
        if support > MIN_SUPPORT { sum / support } else { self.probe(hit).openness }
    }
}

/// From 0 in the open to 1 in shadow, blended between the four texels round a position on the map.
fn shadow(map: &DepthMap, at: Vec3A) -> f32 {
    let strength = map.strength(at);
    if strength.is_nan() || strength == 0.0 {
        return 0.0;
    }
    let (x, y) = (at.x as u32, at.y as u32);
    let (right, up) = (at.x - x as f32, at.y - y as f32);
    let texels = &map.heights[y as usize * SIDE + x as usize..];
    let heights = Vec4::new(texels[0], texels[1], texels[SIDE], texels[SIDE + 1]);
    let weights = Vec4::new(1.0 - right, right, 1.0 - right, right) * Vec4::new(1.0 - up, 1.0 - up, up, up);
    strength * ((heights - at.z) / ONSET).clamp(Vec4::ZERO, Vec4::ONE).dot(weights)
}
