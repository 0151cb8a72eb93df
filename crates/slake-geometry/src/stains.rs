//! Round, crisp stains from amounts on the vertices of a coarse mesh.
//!
//! Blending a triangle's three corners shows the mesh: a stain is a polygon with a blurred edge. Here each vertex is a
//! smooth, round kernel, and the kernels are averaged (Shepard 1968, *A two-dimensional interpolation function for
//! irregularly-spaced data*). The edge is drawn where half of the area is covered, and the colour inside is the mean
//! over the covered part alone, so it does not fade towards that edge.

use glam::{Vec2, Vec3};

use crate::adjacency::Buckets;
use crate::{Image, Surface, linear_to_srgb, srgb_to_linear};

/// A kernel reaches this many times its vertex's mean edge.
const REACH: f32 = 1.75;
/// A cover of no more than this is none.
const TRACE: f32 = 1e-3;
/// A triangle looks no further once it has this many.
const MOST_KERNELS: usize = 64;
/// The edge's width, as a share of the cover there.
const SOFTNESS: f32 = 0.1;
/// What wet cloth leaves of the light that dry cloth gives back: barely damp, and saturated.
const DARKENING: [f32; 2] = [0.74, 0.52];
/// How much deeper a dry stain's colour is at its very edge, where the last liquid gathered it within one triangle.
const RIM: f32 = 0.9;

/// The optical depth that a stain tends to. Fibres scatter light back before it gets any deeper.
const DEEPEST: f32 = 4.5;

/// The values of [`Stains::ATTRIBUTES`] at a vertex, and then its `saturation`.
pub type StainValues = [f32; 6];

/// What liquid has done to one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StainSample {
    /// What the stain leaves of each channel of the cloth's colour, in linear RGB.
    pub stain: Vec3,
    /// 0 where it is dry, a half where it is barely damp, and 1 where it is saturated.
    pub wetness: f32,
}

impl StainSample {
    const CLEAN: Self = Self { stain: Vec3::ONE, wetness: 0.0 };

    /// What the cloth's colour is multiplied by, for the stain and the wetness together.
    #[must_use]
    pub fn tint(&self) -> Vec3 {
        let [damp, soaked] = [2.0 * self.wetness, 2.0 * self.wetness - 1.0].map(|share| share.clamp(0.0, 1.0));
        self.stain * (1.0 + (DARKENING[0] - 1.0) * damp + (DARKENING[1] - DARKENING[0]) * soaked)
    }
}

#[derive(Clone, Copy)]
struct Kernel {
    place: Vec3,
    reach: f32,
    area: f32,
    values: StainValues,
    /// The greatest cover in the wet patch, and in the stain, that it is part of.
    peaks: Vec2,
}

impl Kernel {
    /// The shares of its area that are wet, and stained.
    fn covers(&self) -> Vec2 {
        Vec2::new(self.values[0], self.values[1])
    }
}

/// The mean values of some `kernels` at a place, and the peaks of the stains that cover it.
fn blend(kernels: &[Kernel], near: &[u32], place: Vec3) -> (StainValues, Vec2) {
    let (mut sums, mut total, mut peaks) = ([0.0; 6], f32::MIN_POSITIVE, Vec2::ZERO);
    for kernel in near.iter().map(|&vertex| &kernels[vertex as usize]) {
        let closeness = (1.0 - kernel.place.distance_squared(place) / (kernel.reach * kernel.reach)).max(0.0);
        let weight = kernel.area * closeness.powi(3);
        sums.iter_mut().zip(kernel.values).for_each(|(sum, value)| *sum += weight * value);
        (total, peaks) = (total + weight, peaks + kernel.peaks * kernel.covers() * weight);
    }
    (sums.map(|sum| sum / total), peaks / (Vec2::new(sums[0], sums[1]) + f32::MIN_POSITIVE))
}

/// A surface's stains and wet places, ready to be looked up.
pub struct Stains {
    kernels: Vec<Kernel>,
    /// For each triangle, its corners and then the other kernels that reach it; none if all of those are clean.
    near: Vec<Vec<u32>>,
}

impl Stains {
    /// The share of a vertex's area that is wet, and that has been stained; and the stain's mean optical depth.
    pub const ATTRIBUTES: [&str; 5] = ["wetness", "stain", "stain_red", "stain_green", "stain_blue"];

    /// Each vertex's values; none if the surface cannot get wet.
    #[must_use]
    pub fn values(surface: &Surface) -> Vec<StainValues> {
        let names = Self::ATTRIBUTES.into_iter().chain(["saturation"]);
        let Some(fields) = names.map(|name| surface.attribute(name)).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        (0..surface.positions.len()).map(|vertex| std::array::from_fn(|field| fields[field][vertex])).collect()
    }

    /// `None` if there are no `values`, or all are zero.
    #[must_use]
    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]], values: &[StainValues]) -> Option<Self> {
        if !values.iter().any(|values| values[0].max(values[1]) > TRACE) {
            return None;
        }
        let fans = Buckets::fans(positions.len(), triangles);
        let round = |vertex: u32| fans.get(vertex).iter().map(|&corner| triangles[corner as usize / 3]);
        let kernel = |vertex: u32| {
            let corners = round(vertex).map(|corners| corners.map(|it| positions[it as usize]));
            let area = corners.clone().map(|[a, b, c]| (b - a).cross(c - a).length() / 6.0).sum();
            let edges: f32 = corners.map(|[a, b, c]| a.distance(b) + b.distance(c) + c.distance(a)).sum();
            let reach = REACH * edges / (3 * round(vertex).count().max(1)) as f32 + 1e-10;
            Kernel {
                place: positions[vertex as usize],
                reach,
                area,
                values: values[vertex as usize],
                peaks: Vec2::ZERO,
            }
        };
        let mut kernels: Vec<Kernel> = (0..positions.len() as u32).map(kernel).collect();

        let mut last_seen = vec![usize::MAX; kernels.len()];
        let near = |(triangle, corners): (usize, &[u32; 3])| {
            let places = corners.map(|corner| positions[corner as usize]);
            let middle = places.iter().sum::<Vec3>() / 3.0;
            let size = places.iter().map(|place| place.distance(middle)).fold(0.0, f32::max);
            let (mut near, mut visited) = (corners.to_vec(), 0);
            corners.iter().for_each(|&corner| last_seen[corner as usize] = triangle);
            while let Some(&vertex) = near.get(visited).filter(|_| near.len() < MOST_KERNELS) {
                let is_new = |other: &u32| std::mem::replace(&mut last_seen[*other as usize], triangle) != triangle;
                let reaches =
                    |it: &u32| kernels[*it as usize].place.distance(middle) < size + 0.9 * kernels[*it as usize].reach;
                near.extend(round(vertex).flatten().filter(is_new).filter(reaches));
                visited += 1;
            }
            let is_marked = near.iter().any(|&vertex| kernels[vertex as usize].covers().max_element() > TRACE);
            if is_marked { near } else { Vec::new() }
        };
        let near: Vec<Vec<u32>> = triangles.iter().enumerate().map(near).collect();

        for field in 0..2 {
            let mut is_done: Vec<bool> = values.iter().map(|values| values[field] <= TRACE).collect();
            for first in 0..kernels.len() as u32 {
                let (mut component, mut visited, mut peak) = (vec![first], 0, 0.0_f32);
                if std::mem::replace(&mut is_done[first as usize], true) {
                    continue;
                }
                while let Some(&vertex) = component.get(visited) {
                    if let Some(&corner) = fans.get(vertex).first() {
                        peak =
                            peak.max(blend(&kernels, &near[corner as usize / 3], positions[vertex as usize]).0[field]);
                    }
                    component.extend(
                        round(vertex).flatten().filter(|&it| !std::mem::replace(&mut is_done[it as usize], true)),
                    );
                    visited += 1;
                }
                component.into_iter().for_each(|vertex| kernels[vertex as usize].peaks[field] = peak);
            }
        }
        Some(Self { kernels, near })
    }

    /// At the point of a triangle that has these `weights` of its corners.
    #[must_use]
    pub fn at(&self, triangle: usize, weights: Vec3) -> StainSample {
        let near = &self.near[triangle];
        let place =
            near.iter().zip(weights.to_array()).map(|(&it, share)| self.kernels[it as usize].place * share).sum();
        let ([wet, stained, red, green, blue, saturation], peaks) = blend(&self.kernels, near, place);
        // A spot smaller than a triangle never covers half of any. It is drawn at the size that the mesh can show.
        let edges = (0.45 * peaks).max(Vec2::splat(TRACE));
        let inside = |cover: f32, edge: f32| {
            let share = ((cover / edge - 1.0) / SOFTNESS + 0.5).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        };
        let dryness = 1.0 - (wet / stained.max(1e-6)).min(1.0);
        let rim = 1.0 + RIM * dryness * (1.0 - (stained / edges.y - 1.0)).clamp(0.0, 1.0).powi(2);
        let depth = Vec3::new(red, green, blue) / stained.max(0.3 * peaks.y).max(TRACE)
            * (3.0 * peaks.y).min(1.0)
            * inside(stained, edges.y)
            * rim;
        let depth = depth / (1.0 + (depth.max_element() / DEEPEST).powi(4)).sqrt().sqrt();
        // Drying cloth fades before its wet part shrinks.
        let dampness = inside(wet, edges.x) * peaks.x.sqrt();
        StainSample { stain: (-depth).exp(), wetness: dampness * 0.5 * (1.0 + saturation * saturation) }
    }

    /// Those of a surface, unless it is clean and dry.
    fn of(surface: &Surface) -> Option<Self> {
        let origin = *surface.positions.first()?;
        let positions: Vec<Vec3> = surface.positions.iter().map(|&position| (position - origin).as_vec3()).collect();
        Self::new(&positions, &surface.triangles, &Self::values(surface))
    }

    /// What liquid has done round each of a surface's vertices, on average. Its value at the vertex itself would give a
    /// stain a jagged edge.
    #[must_use]
    pub fn at_vertices(surface: &Surface) -> Vec<StainSample> {
        let mut sums = vec![(Vec3::ZERO, 0.0, 0.0); surface.positions.len()];
        if let Some(stains) = Self::of(surface) {
            for (corner, &vertex) in surface.triangles.as_flattened().iter().enumerate() {
                let sample = match &stains.near[corner / 3][..] {
                    [] => StainSample::CLEAN,
                    _ => stains.at(corner / 3, 0.25 + 0.25 * Vec3::AXES[corner % 3]),
                };
                let (stain, wetness, count) = &mut sums[vertex as usize];
                (*stain, *wetness, *count) = (*stain + sample.stain, *wetness + sample.wetness, *count + 1.0);
            }
        }
        let mean =
            |(stain, wetness, count): (Vec3, f32, f32)| StainSample { stain: stain / count, wetness: wetness / count };
        sums.into_iter().map(|sum| if sum.2 > 0.0 { mean(sum) } else { StainSample::CLEAN }).collect()
    }

    /// Whether a surface can get wet.
    #[must_use]
    pub fn can_mark(surface: &Surface) -> bool {
        Self::ATTRIBUTES.into_iter().chain(["saturation"]).all(|name| surface.attribute(name).is_some())
    }

    /// The lowest corner and the size of the whole tiles of UV that a surface's [maps](Self::maps) span.
    #[must_use]
    pub fn tiles(surface: &Surface) -> [Vec2; 2] {
        /// UVs may stray so far over the border of a tile.
        const STRAY: f32 = 0.01;
        let uvs = || surface.uvs.iter().flatten().copied();
        let low = (uvs().reduce(Vec2::min).unwrap_or_default() + STRAY).floor();
        [low, ((uvs().reduce(Vec2::max).unwrap_or_default() - STRAY).ceil() - low).max(Vec2::ONE)]
    }

    /// Three pictures over the [tiles](Self::tiles) of a surface's UVs, `side` pixels wide: its stain in sRGB, its
    /// wetness as grey, and in sRGB all of its colour but its material's. `None` if it has no UVs, or cannot get wet.
    #[must_use]
    pub fn maps(surface: &Surface, side: u32) -> Option<[Image; 3]> {
        /// Pixels this far outside a triangle take its colour, so that filtering does not draw in the background.
        const BLEED: f32 = 2.0;
        if !Self::can_mark(surface) || surface.uvs.is_empty() {
            return None;
        }
        let mut texels = vec![(BLEED, StainSample::CLEAN, Vec3::ONE); side as usize * side as usize];
        let is_painted = !surface.colors.is_empty() || surface.materials.iter().any(|it| it.texture.is_some());
        let (stains, [corner, tiles]) = (Self::of(surface), Self::tiles(surface));
        for (triangle, uvs) in surface.uvs.iter().enumerate() {
            let stains = stains.as_ref().filter(|stains| !stains.near[triangle].is_empty());
            if stains.is_none() && !is_painted {
                continue;
            }
            let [a, b, c] = uvs.map(|uv| (uv - corner) / tiles).map(|it| it.with_y(1.0 - it.y) * side as f32 - 0.5);
            let [low, high] = [a.min(b).min(c) - BLEED, a.max(b).max(c) + BLEED + 1.0]
                .map(|it| it.as_uvec2().min(glam::UVec2::splat(side)));
            for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
                let (at, texel) = (Vec2::new(x as f32, y as f32), &mut texels[(y * side + x) as usize]);
                let exact = Vec3::new((c - b).perp_dot(at - b), (a - c).perp_dot(at - c), (b - a).perp_dot(at - a));
                let weights = (exact / exact.element_sum()).max(Vec3::ZERO);
                let weights = weights / weights.element_sum();
                let outside = at.distance(a * weights.x + b * weights.y + c * weights.z);
                if outside < texel.0 && texel.0 > 0.01 {
                    let sample = stains.map_or(StainSample::CLEAN, |stains| stains.at(triangle, weights));
                    *texel = (outside, sample, if is_painted { paint(surface, triangle, weights) } else { Vec3::ONE });
                }
            }
        }
        let byte = |share: f32| (share * 255.0).round() as u8;
        let opaque = |[red, green, blue]: [u8; 3]| [red, green, blue, u8::MAX];
        let encoded = |light: f32| if light < 1.0 { byte(linear_to_srgb(light)) } else { u8::MAX };
        let stain = texels.iter().map(|(_, sample, _)| opaque(sample.stain.to_array().map(encoded))).collect();
        let wetness = texels.iter().map(|(_, sample, _)| opaque([byte(sample.wetness); 3])).collect();
        let color = texels.iter().map(|(_, sample, paint)| opaque((sample.tint() * paint).to_array().map(encoded)));
        Some([
            Image::new(side, side, stain)?,
            Image::new(side, side, wetness)?,
            Image::new(side, side, color.collect())?,
        ])
    }
}

/// A surface's texture times its vertex colours, in linear RGB, at the point of a triangle that has these `weights`.
fn paint(surface: &Surface, triangle: usize, weights: Vec3) -> Vec3 {
    let material = &surface.materials[surface.material_indices.get(triangle).map_or(0, |&index| index as usize)];
    let uv = surface.uvs[triangle].iter().zip(weights.to_array()).map(|(&uv, weight)| uv * weight).sum();
    let colors = surface.triangles[triangle].map(|it| surface.colors.get(it as usize).copied().unwrap_or(Vec3::ONE));
    let texel = material.texture.as_ref().map_or(Vec3::ONE, |image| image.sample(uv).truncate().map(srgb_to_linear));
    texel * (colors[0] * weights.x + colors[1] * weights.y + colors[2] * weights.z)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Attribute;

    /// The centre of the stained pixels in a map of a sheet of 10 x 10 cells, and their least and greatest radius.
    /// Its UVs span so many `tiles` each way.
    fn outline(tiles: f32, cover: impl Fn(Vec2) -> f32) -> (Vec2, [f32; 2]) {
        let mut mesh = crate::shapes::sheet([1.0; 2], [10; 2]);
        mesh.uvs.as_flattened_mut().iter_mut().for_each(|uv| *uv = (*uv - 1.0) * tiles + 1.0);
        let values: Vec<f32> = mesh.positions.iter().map(|it| cover(Vec2::new(it.x as f32, it.z as f32))).collect();
        let mut surface = Surface { uvs: mesh.uvs, ..Surface::new("c", mesh.positions, mesh.triangles) };
        let names = Stains::ATTRIBUTES.into_iter().chain(["saturation"]);
        surface.attributes = names.map(|name| Attribute { name: name.into(), values: values.clone() }).collect();
        let [stain, ..] = Stains::maps(&surface, 200).unwrap();
        let pixels = |stained: bool| {
            let chosen = (0..).zip(stain.pixels()).filter(move |(_, pixel)| (pixel[0] < 250) == stained);
            chosen.map(|(index, _)| Vec2::new((index % 200) as f32, (index / 200) as f32) / 200.0)
        };
        let centre = pixels(true).sum::<Vec2>() / pixels(true).count() as f32;
        let radii = |stained| pixels(stained).map(|pixel| pixel.distance(centre));
        (centre, [radii(false).fold(1.0, f32::min), radii(true).fold(0.0, f32::max)])
    }

    #[test]
    fn a_stain_is_round_on_a_coarse_mesh_even_if_one_vertex_holds_it() {
        for (radius, strength, tiles) in [(0.01, 1.0, 1.0), (0.01, 0.2, 1.0), (0.27, 1.0, 1.0), (0.27, 1.0, 3.0)] {
            let (centre, [inner, outer]) =
                outline(tiles, |at| strength * ((radius - at.length()) / 0.1 + 0.5).clamp(0.0, 1.0));
            assert!(centre.distance(Vec2::splat(0.5)) < 0.01 && outer < 1.15 * inner, "{radius}: {inner} to {outer}");
            assert!((outer - f32::max(radius, 0.08)).abs() < 0.03, "{radius}: {outer}");
        }
    }
}
