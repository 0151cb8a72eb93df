//! A collider's `offset`: its surface as contact sees it, moved along its normals.
//!
//! The normals of an animated mesh are found where a frame starts and where it ends, and are blended between. So they
//! are continuous from frame to frame.

use glam::DVec3;

use crate::scene::{Blend, Painted};

#[derive(Default)]
pub(super) struct Offset {
    /// On each vertex. Empty if it has none.
    pub paint: Vec<f32>,
    /// Two times in s, each with the normals then.
    normals: [(f64, Vec<DVec3>); 2],
}

impl Offset {
    pub fn new(paint: Vec<f32>) -> Self {
        Self { paint, ..Self::default() }
    }

    /// Makes ready for a frame between two `times` in s. `normals_at` one of those is asked only if the mesh `deforms`,
    /// or for the first time.
    pub fn cover(&mut self, times: [f64; 2], deforms: bool, normals_at: impl Fn(f64) -> Vec<DVec3>) {
        if deforms || self.normals[0].1.is_empty() {
            self.normals = times.map(|time| (time, normals_at(time)));
        }
    }

    /// What takes each vertex to its place at `time` in s, in m in the collider's coordinates, for this `distance`.
    pub fn at(&self, distance: &Painted<f64>, time: f64) -> impl Fn(usize) -> DVec3 {
        let ([(start, from), (end, to)], [bare, painted]) = (&self.normals, distance.at(time));
        let share = if end > start { ((time - start) / (end - start)).clamp(0.0, 1.0) } else { 0.0 };
        move |vertex| {
            let distance = self.paint.get(vertex).map_or(bare, |&paint| bare.blend(painted, paint.into()));
            from[vertex].lerp(to[vertex], share) * distance
        }
    }
}
