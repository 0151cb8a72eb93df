//! Turns a scene's shape into a closed mesh, and chooses the width of the cells between which it cracks.

use slake_geometry::Mesh;
use slake_geometry::solid::winding::Winding;
use slake_geometry::solid::{close, thin_walls, volume};

use crate::input::InputMesh;
use crate::schema::{SceneError, short};

/// The most cells that one body may have. Each takes about 5 kB.
const MAX_CELLS: f64 = 1e6;
/// The most cells from end to end. Beyond this, single precision loses the strain between two of them.
const MAX_SPAN: f64 = 4000.0;
const DEFAULT_CELLS: f64 = 8000.0;
/// Thin walls get a warning above this share of the surface. Every shape has some, at its sharp edges and tips.
const THIN_SHARE: f64 = 0.1;
/// Voxels get a warning if their surface holds less than this share of the clay.
const RESOLVED: f64 = 0.9;

/// The mesh in world space, closed and wound outward, and the number of holes that were capped.
pub(super) fn closed_mesh(input: &InputMesh) -> Result<(Mesh, usize), SceneError> {
    let mut mesh = input.mesh.clone();
    mesh.positions = input.placed().collect();
    let holes = close(&mut mesh);
    let (low, high) = mesh.bounds();
    if volume(&mesh) > 1e-6 * mesh.area() * (high - low).length() {
        return Ok((mesh, holes));
    }
    Err(SceneError::new("this shape has no inside").with_help("it must be a solid: give it a thickness"))
}

/// Rounds a length to two significant digits with `round`, so that a message can suggest it.
pub(super) fn two_digits(length: f64, round: fn(f64) -> f64) -> f64 {
    let unit = 10_f64.powf(length.log10().floor() - 1.0);
    format!("{:.1e}", round(length / unit) * unit).parse().unwrap_or(length)
}

/// The width of a cell, in m: the one that was `asked` for if it is within the limits, or else a default.
pub(super) fn crack_cell_width(mesh: &Mesh, asked: Option<f64>) -> Result<f64, SceneError> {
    let ((low, high), volume, area) = (mesh.bounds(), volume(mesh), mesh.area());
    // A wall has a layer of cells, however thin it is.
    let width_for = |cells: f64| (volume / cells).cbrt().max((area / 2.0 / cells).sqrt());
    let shortest = (high - low).max_element() / MAX_SPAN;
    let finest = width_for(MAX_CELLS).max(shortest);
    let Some(width) = asked else { return Ok(two_digits(width_for(DEFAULT_CELLS).max(shortest), f64::ceil)) };
    if width > (high - low).max_element() {
        let help = format!("use about {} m", short(two_digits(width_for(DEFAULT_CELLS), f64::ceil)));
        return Err(SceneError::new("this is wider than the whole shape").with_help(help));
    }
    let cells = (volume / width.powi(3)).max(area / 2.0 / width.powi(2));
    let cause = match width {
        _ if width >= finest => return Ok(width),
        _ if cells > MAX_CELLS => format!("this makes about {cells:.1e} cells, over the limit of {MAX_CELLS}"),
        _ => format!("this makes the shape more than {MAX_SPAN} cells long, which is the limit"),
    };
    Err(SceneError::new(cause).with_help(format!("use {} m or more", short(two_digits(finest, f64::ceil)))))
}

/// A warning, if walls are thinner than a cell of `width`, in m.
pub(super) fn thickness_warning(mesh: &Mesh, width: f64) -> Option<SceneError> {
    let winding = Winding::new(&mesh.positions, &mesh.triangles);
    // A wall of exactly one cell passes.
    let thin = thin_walls(mesh, &winding, 0.99 * width).filter(|thin| thin.share > THIN_SHARE)?;
    let cause = format!(
        "{:.0}% of the surface is on walls thinner than a cell of {} m, so they dry too evenly and crack too little",
        100.0 * thin.share.min(1.0),
        short(width)
    );
    let advice = short(two_digits(thin.thickness / 2.0, f64::round));
    Some(SceneError::new(cause).with_help(format!("use `cell = {advice}`, for two cells across them")))
}

/// Refuses, or warns of, voxels of this `width`, in m, whose `mesh` shows too little of the `clay`, in m³.
pub(super) fn resolution_warning(mesh: &Mesh, clay: f64, width: f64) -> Result<Option<SceneError>, SceneError> {
    let finer = |share: f64| format!("use {} m or less", short(two_digits(width * share, f64::floor)));
    if mesh.triangles.is_empty() {
        return Err(SceneError::new("the clay is thinner than a cell everywhere").with_help(finer(0.25)));
    }
    let shown = volume(mesh) / clay;
    let cause = format!("{:.0}% of the clay is in parts too thin for these cells to show", 100.0 * (1.0 - shown));
    Ok((shown < RESOLVED).then(|| SceneError::new(cause).with_help(finer(0.5))))
}
