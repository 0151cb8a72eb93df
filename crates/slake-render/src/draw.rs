//! Drawing one picture.
//!
//! The picture is cut into bands, which share nothing and are drawn in parallel. A band first finds the nearest surface
//! at eight samples in each pixel, then shades each pixel once for every distinct surface among them. So edges are
//! smooth, and shading costs the same whether a mesh has two triangles or millions (Burns and Hunt, "The Visibility
//! Buffer: A Cache-Friendly Approach to Deferred Shading", 2013). Liquid is scanned after that, and its nearest
//! surface is laid over the shaded pixel.

use glam::{DMat3, DVec3, Vec2, Vec3A};
use rayon::prelude::*;
use slake_geometry::Image;

use crate::{
    ambient_occlusion::{PROBE_SPACING, Probe},
    camera::View,
    raster::{Scan, rows_of},
    scene::{RenderScene, SurfacePoint},
    shade::{Lighting, backdrop},
    snapshot::Snapshot,
    texture::encode,
};

/// The longest side that a picture may have, in pixels.
pub const MAX_SIDE: u32 = 4096;
/// Each pixel is crossed by this many lines of samples, and has one sample on each.
const SAMPLES: usize = 8;
/// Each line's sample, in pixels to the right of the centre. No two share a column.
const SHIFTS: [f64; SAMPLES] = [0.0625, -0.3125, 0.4375, -0.0625, 0.1875, -0.4375, 0.3125, -0.1875];
/// The lines, from the sample nearest the centre outwards.
const CENTRAL_FIRST: [usize; SAMPLES] = [3, 4, 6, 0, 1, 5, 7, 2];
/// Rows of pixels in a band. A band's last row of probes is the next band's first.
const BAND: usize = 6 * PROBE_SPACING;
/// The depth of the near plane, as a share of the distance to the region.
pub const NEAR: f64 = 1e-3;
/// Grounds lie this share of their depth farther off, and props half of it, so that what lies flat on them wins.
pub const SETBACK: f64 = 2e-6;
/// Samples lie on one stretch of surface if their depths differ by less than this many pixels' widths.
const SAME_DEPTH: f32 = 4.0;
/// What a sample shows is a triangle's index, or this, or this less one more than a ground's index.
const BACKDROP: u32 = u32::MAX;
/// An ordered dither's matrix: neighbours are as unlike as can be.
pub const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

pub fn draw(snapshot: &Snapshot, view: &View, size: [u32; 2]) -> Image {
    draw_scene(&RenderScene::new(snapshot, view, size), view, size)
}

pub fn draw_scene(scene: &RenderScene, view: &View, size: [u32; 2]) -> Image {
    let [width, height] = size.map(|side| side as usize);
    let (lighting, projection) = rayon::join(|| Lighting::new(scene, view, size), || Projection::new(scene, height));
    let mut pixels = vec![[0; 4]; width * height];
    pixels.par_chunks_mut(width * BAND).enumerate().for_each(|(index, pixels)| {
        let (liquid, opaque): (Vec<u32>, Vec<u32>) =
            projection.bands[index].iter().partition(|&&triangle| scene.is_see_through(triangle as usize));
        let band = Band::of_grounds(scene, &projection, index, width).scanned(&projection, &opaque);
        let liquid = (!liquid.is_empty()).then(|| {
            let blank = Band { shown: vec![BACKDROP; band.shown.len()], nearness: band.nearness.clone(), ..band };
            blank.scanned(&projection, &liquid)
        });
        let probes = band.probes(&lighting);
        for (row, pixels) in pixels.chunks_mut(width).enumerate() {
            for (x, pixel) in pixels.iter_mut().enumerate() {
                let at = Vec2::new((x as f32 + 0.5) / width as f32, ((band.top + row) as f32 + 0.5) / height as f32);
                let color = band.shade(&lighting, &probes, x, row, backdrop(at * 2.0 - 1.0));
                *pixel = encode(liquid.as_ref().map_or(color, |it| it.shade_liquid(&lighting, x, row, color)).into());
            }
        }
    });
    Image::new(size[0], size[1], pixels).expect("a picture has at least one pixel")
}

/// The scene as the camera sees it, with x in pixels and y in lines.
struct Projection {
    /// Turns `(x, y, 1)` into a ray.
    rays: DMat3,
    /// `(x, y, 1)` times the depth, for each vertex.
    vertices: Vec<DVec3>,
    near: f64,
    /// The triangles that may show in each band.
    bands: Vec<Vec<u32>>,
}

impl Projection {
    fn new(scene: &RenderScene, height: usize) -> Self {
        let line = scene.rays.y_axis / SAMPLES as f64;
        let rays = DMat3::from_cols(scene.rays.x_axis, line, scene.rays.z_axis - line * (SAMPLES - 1) as f64 / 2.0);
        let project = rays.inverse();
        let vertices = scene.positions.iter().map(|&position| project * (position - scene.eye)).collect();
        let mut projection = Self { rays, vertices, near: NEAR * scene.eye.length(), bands: Vec::new() };
        let mut bands = vec![Vec::new(); height.div_ceil(BAND)];
        for (index, triangle) in scene.triangles.iter().enumerate() {
            let lines = rows_of(projection.corners(triangle), projection.near, (bands.len() * BAND + 1) * SAMPLES);
            if !lines.is_empty() {
                let first = lines.start.saturating_sub(SAMPLES) / (BAND * SAMPLES);
                let end = lines.end.div_ceil(BAND * SAMPLES).min(bands.len());
                bands[first..end].iter_mut().for_each(|band| band.push(index as u32));
            }
        }
        projection.bands = bands;
        projection
    }

    fn corners(&self, triangle: &[u32; 3]) -> [DVec3; 3] {
        triangle.map(|vertex| self.vertices[vertex as usize])
    }
}

/// What each sample of a band shows, line after line.
struct Band<'a> {
    scene: &'a RenderScene<'a>,
    /// The picture's row at which it starts.
    top: usize,
    width: usize,
    shown: Vec<u32>,
    /// One over the depth, which is linear across the picture and keeps its precision at any distance.
    nearness: Vec<f32>,
}

impl<'a> Band<'a> {
    fn of_grounds(scene: &'a RenderScene<'a>, projection: &Projection, index: usize, width: usize) -> Self {
        let lines = index * BAND * SAMPLES..((index + 1) * BAND + 1) * SAMPLES;
        let (mut shown, mut nearness) = (vec![BACKDROP; lines.len() * width], vec![0.0; lines.len() * width]);
        for (number, ground) in (1..).zip(&scene.grounds) {
            let height = (ground.point - scene.eye).dot(ground.normal) * (1.0 + SETBACK);
            let plane = projection.rays.transpose() * ground.normal / height;
            for (line, (shown, nearness)) in lines.clone().zip(shown.chunks_mut(width).zip(nearness.chunks_mut(width)))
            {
                let start = plane.dot(DVec3::new(SHIFTS[line % SAMPLES], line as f64, 1.0));
                for ((shown, nearness), x) in shown.iter_mut().zip(nearness).zip(0..width as i32) {
                    let value = (start + plane.x * f64::from(x)) as f32;
                    (*shown, *nearness) =
                        if value > *nearness { (BACKDROP - number, value) } else { (*shown, *nearness) };
                }
            }
        }
        Self { scene, top: index * BAND, width, shown, nearness }
    }

    /// With those `triangles` that are nearer than what it shows.
    fn scanned(self, projection: &Projection, triangles: &[u32]) -> Self {
        let Self { scene, top, width, mut shown, mut nearness } = self;
        let (lines, nearest) = (top * SAMPLES..(top + BAND + 1) * SAMPLES, projection.near.recip() as f32);
        for &triangle in triangles {
            let corners = projection.corners(&scene.triangles[triangle as usize]);
            let setback = if scene.is_body(triangle as usize) { 0.0 } else { SETBACK / 2.0 };
            let Some(scan) = Scan::new(corners, [1.0 - setback; 3]) else { continue };
            let crossed = rows_of(corners, projection.near, lines.end);
            for line in crossed.start.max(lines.start)..crossed.end {
                for (x, value) in scan.row(line, SHIFTS[line % SAMPLES], width) {
                    let sample = (line - lines.start) * width + x;
                    if value > nearness[sample] && value < nearest {
                        (shown[sample], nearness[sample]) = (triangle, value);
                    }
                }
            }
        }
        Self { scene, top, width, shown, nearness }
    }

    /// The index of a pixel's sample.
    fn sample(&self, x: usize, row: usize, line: usize) -> usize {
        (row * SAMPLES + line) * self.width + x
    }

    /// The surface that a sample shows, taken at the centre of its pixel.
    fn hit(&self, sample: usize, x: usize, row: usize) -> Option<SurfacePoint> {
        let ray = self.scene.rays * DVec3::new(x as f64, (self.top + row) as f64, 1.0);
        match self.shown[sample] {
            BACKDROP => None,
            triangle if self.is_triangle(triangle) => Some(self.scene.triangle_hit(triangle as usize, ray)),
            ground => self.scene.ground_hit((BACKDROP - 1 - ground) as usize, ray),
        }
    }

    fn is_triangle(&self, shown: u32) -> bool {
        (shown as usize) < self.scene.triangles.len()
    }

    /// The rows of the lattice of probes.
    fn probes(&self, lighting: &Lighting) -> Vec<Vec<Probe>> {
        let probe = |column: usize, row: usize| {
            let x = (column * PROBE_SPACING).min(self.width - 1);
            let hit = self.hit(self.sample(x, row, CENTRAL_FIRST[0]), x, row);
            hit.map(|hit| lighting.sky.probe(&hit)).unwrap_or_default()
        };
        let probe_row = |row| (0..self.width / PROBE_SPACING + 2).map(|column| probe(column, row)).collect();
        (0..=BAND).step_by(PROBE_SPACING).map(probe_row).collect()
    }

    /// Whether one shading can serve for two samples of a pixel.
    fn alike(&self, a: usize, b: usize) -> bool {
        let (one, other) = (self.shown[a], self.shown[b]);
        one == other
            || (self.is_triangle(one.max(other))
                && (self.nearness[a] - self.nearness[b]).abs()
                    < SAME_DEPTH * self.scene.pixel as f32 * self.nearness[a]
                && self.scene.look_alike(one as usize, other as usize))
    }

    /// A pixel's linear RGB.
    fn shade(&self, lighting: &Lighting, probes: &[Vec<Probe>], x: usize, row: usize, backdrop: Vec3A) -> Vec3A {
        let around = || {
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                let past = |at: usize| (at % PROBE_SPACING) as f32 / PROBE_SPACING as f32;
                let weight = |at: usize, far: usize| if far == 1 { past(at) } else { 1.0 - past(at) };
                (&probes[row / PROBE_SPACING + down][x / PROBE_SPACING + right], weight(x, right) * weight(row, down))
            })
        };
        self.mean(x, row, |sample, grain| {
            self.hit(sample, x, row).map_or(backdrop, |hit| {
                let openness = lighting.sky.openness(&hit, around(), self.scene.pixel as f32 / self.nearness[sample]);
                lighting.shade(&hit, openness, backdrop, grain)
            })
        })
    }

    /// The same for a band of liquid, given that of the pixel `behind` it.
    fn shade_liquid(&self, lighting: &Lighting, x: usize, row: usize, behind: Vec3A) -> Vec3A {
        self.mean(x, row, |sample, grain| {
            self.hit(sample, x, row).map_or(behind, |hit| lighting.shade_liquid(&hit, behind, grain))
        })
    }

    /// The mean over a pixel of `color`, which is given a sample and the pixel's dither.
    fn mean(&self, x: usize, row: usize, color: impl Fn(usize, usize) -> Vec3A) -> Vec3A {
        let color = |sample| color(sample, usize::from(BAYER[(self.top + row) % 4][x % 4]));
        let (mut waiting, mut count) = (CENTRAL_FIRST.map(|line| self.sample(x, row, line)), SAMPLES);
        if waiting.iter().all(|&sample| self.shown[sample] == self.shown[waiting[0]]) {
            return color(waiting[0]);
        }
        let mut sum = Vec3A::ZERO;
        while count > 0 {
            let (sample, mut left) = (waiting[0], 0);
            for index in 1..count {
                if !self.alike(sample, waiting[index]) {
                    waiting[left] = waiting[index];
                    left += 1;
                }
            }
            sum += color(sample) * (count - left) as f32;
            count = left;
        }
        sum / SAMPLES as f32
    }
}
