//! Scenes and measurements that the tests share.

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::Surface;

pub const RED: Vec3 = Vec3::new(0.8, 0.0, 0.0);

/// A red parallelogram that reaches `right` and `up` from its centre, with UVs over the unit square.
pub fn quad(center: DVec3, right: DVec3, up: DVec3) -> Surface {
    let uvs = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let corners = uvs.map(|uv| center + right * f64::from(2.0 * uv.x - 1.0) + up * f64::from(2.0 * uv.y - 1.0));
    let mut quad = Surface::new("quad", corners.to_vec(), vec![[0, 1, 2], [0, 2, 3]]);
    quad.uvs = quad.triangles.iter().map(|triangle| triangle.map(|vertex| uvs[vertex as usize])).collect();
    quad.materials[0].color = RED;
    quad
}

pub fn is_red([r, g, ..]: [u8; 4]) -> bool {
    u32::from(r) > 2 * u32::from(g)
}
