//! The camera and the lights, as the shaders want them.

use bytemuck::{Pod, Zeroable};
use glam::dcamera::rh::proj::directx;
use glam::dcamera::rh::view::look_to_mat4;
use glam::{DQuat, DVec3, Mat4, Vec2, Vec3, Vec4};

use super::DrawOptions;
use crate::view_options::{Ramp, Switch};

/// In texels.
pub const SHADOW_SIDE: u32 = 2048;
/// Azimuth from the camera's, and elevation, in degrees. Lamps that turn with the camera light every side alike.
const KEY: [f64; 2] = [-62.0, 42.0];
const FILL: [f64; 2] = [20.0, 12.0];
/// How far shadows reach from the camera's target, in half heights of the picture: across the light, and along it.
const SHADOWED: [f64; 2] = [2.6, 40.0];

/// As in `view.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    to_clip: Mat4,
    to_light: Mat4,
    eye: Vec3,
    distance: f32,
    aim: Vec3,
    texel: f32,
    key: Vec3,
    is_cartoon: u32,
    fill: Vec3,
    has_wireframe: u32,
    size: Vec2,
    pixels_per_point: f32,
    focal: f32,
    ramp: [Vec4; 5],
}

impl View {
    /// `origin` is the frame's, in m.
    pub fn new(DrawOptions { camera, view_options, size, pixels_per_point, .. }: &DrawOptions, origin: DVec3) -> Self {
        let [key, fill] = [KEY, FILL].map(|angles| {
            let [azimuth, elevation] = angles.map(f64::to_radians);
            DQuat::from_rotation_y(camera.azimuth + azimuth) * DQuat::from_rotation_x(-elevation) * DVec3::Z
        });
        let ([across, along], [width, height]) = (SHADOWED.map(|it| it * camera.reach()), size.map(f64::from));
        let aim = camera.target - origin;
        let to_light =
            directx::orthographic(-across, across, -across, across, along, -along) * look_to_mat4(aim, -key, DVec3::Y);
        Self {
            to_clip: camera.to_clip(origin, width / height).as_mat4(),
            to_light: to_light.as_mat4(),
            eye: (camera.eye() - origin).as_vec3(),
            distance: camera.distance as f32,
            aim: aim.as_vec3(),
            texel: (2.0 * across) as f32 / SHADOW_SIDE as f32,
            key: key.as_vec3(),
            is_cartoon: view_options.has(Switch::Cartoon).into(),
            fill: fill.as_vec3(),
            has_wireframe: view_options.has(Switch::Wireframe).into(),
            size: Vec2::new(width as f32, height as f32),
            pixels_per_point: *pixels_per_point,
            focal: (0.5 * height * camera.distance / camera.reach()) as f32,
            ramp: Ramp::of(view_options.map().unwrap_or(Switch::Tension)).0.map(|color| color.extend(1.0)),
        }
    }
}
