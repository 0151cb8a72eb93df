//! The camera that a scene asks for, and the view that comes of it.

use glam::{DMat3, DVec3};

/// A pinhole camera with +y up. Whatever is `None` is chosen to frame the region.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it stands, in m.
    pub position: Option<DVec3>,
    /// The point in the middle of the picture, in m.
    pub target: Option<DVec3>,
    /// The angle from the picture's top to its bottom, in degrees. Between 0 and 180.
    pub fov: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { position: None, target: None, fov: 30.0 }
    }
}

/// A camera with nothing left to choose.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// In m.
    pub eye: DVec3,
    /// Columns: the picture's right, its up, and the direction back towards the viewer.
    pub axes: DMat3,
    /// Half the picture's height, at a distance of 1.
    pub half_height: f64,
    /// How far ahead the region is, in m. Lights and shadows are set up round that point.
    pub distance: f64,
}

impl View {
    pub fn shifted(&self, by: DVec3) -> Self {
        Self { eye: self.eye + by, ..*self }
    }
}

/// The axes of a level camera that looks along `-back`, which has unit length.
pub fn level_axes(back: DVec3) -> DMat3 {
    let right = DVec3::Y.cross(back).normalize_or(DVec3::X);
    DMat3::from_cols(right, back.cross(right), back)
}

/// The unit vector at `azimuth` round from +z towards +x, and `elevation` above the horizon, both in radians.
pub fn direction(azimuth: f64, elevation: f64) -> DVec3 {
    DVec3::new(azimuth.sin() * elevation.cos(), elevation.sin(), azimuth.cos() * elevation.cos())
}
