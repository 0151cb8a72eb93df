//! One frame of one body as binary STL. The format names no unit, and printers' software takes it for millimetres.

use std::io::{self, Write};

use slake_geometry::Surface;

use super::CREATOR;

pub(super) fn write(out: &mut impl Write, surface: &Surface) -> io::Result<()> {
    write!(out, "{:80}", format!("{CREATOR}, in mm"))?;
    out.write_all(&(surface.triangles.len() as u32).to_le_bytes())?;
    for triangle in &surface.triangles {
        let [a, b, c] = triangle.map(|vertex| surface.positions[vertex as usize] * 1e3);
        let vectors = [(b - a).cross(c - a).normalize_or_zero(), a, b, c];
        out.write_all(vectors.map(|it| it.as_vec3().to_array().map(f32::to_le_bytes)).as_flattened().as_flattened())?;
        out.write_all(&[0; 2])?;
    }
    Ok(())
}
