//! What lies at the very centre of each pixel, as a depth camera and a mask have it. Nothing is blended.

use glam::DVec3;

use crate::camera::View;
use crate::draw::{NEAR, SETBACK};
use crate::raster::{Scan, rows_of};
use crate::scene::RenderScene;

/// The nearest surface in one pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seen {
    /// Along the camera's axis, in m.
    pub depth: f32,
    /// Its index among a stage's bodies, then its props, then its grounds.
    pub index: u32,
}

/// Row by row, for a `scene` in a `view` of some size.
pub fn find(scene: &RenderScene, view: &View, [width, height]: [usize; 2]) -> Vec<Option<Seen>> {
    let (project, near) = (scene.rays.inverse(), NEAR * scene.eye.length());
    // One over the depth, and the index.
    let mut nearest = vec![(0.0, None); width * height];
    let mut note = |x: usize, y: usize, nearness: f32, index: usize| {
        if nearness > nearest[y * width + x].0 && f64::from(nearness) * near < 1.0 {
            nearest[y * width + x] = (nearness, Some(index as u32));
        }
    };
    for (number, ground) in scene.grounds.iter().enumerate() {
        let plane = scene.rays.transpose() * ground.normal / (ground.point - scene.eye).dot(ground.normal);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let nearness = plane.dot(DVec3::new(x as f64, y as f64, 1.0)) / (1.0 + SETBACK);
            note(x, y, nearness as f32, scene.index_of_ground(number));
        }
    }
    for (triangle, vertices) in scene.triangles.iter().enumerate() {
        let corners = vertices.map(|vertex| project * (scene.positions[vertex as usize] - scene.eye));
        let (Some(scan), index) = (Scan::new(corners, [1.0; 3]), scene.index_of_triangle(triangle)) else { continue };
        for y in rows_of(corners, near, height) {
            scan.row(y, 0.0, width).for_each(|(x, nearness)| note(x, y, nearness, index));
        }
    }
    let unit = (view.distance / scene.eye.length()) as f32;
    nearest.into_iter().map(|(nearness, index)| Some(Seen { depth: unit / nearness, index: index? })).collect()
}
