//! From a scene's shape to a closed mesh, and a size of cell that suits it.

use slake_geometry::Mesh;
use slake_geometry::solid::winding::Winding;
use slake_geometry::solid::{close, thin_walls, volume};

use crate::input::InputMesh;
use crate::schema::{SceneError, short};

/// The most cells that one lump may have. Each takes about 5 kB.
const MAX_CELLS: f64 = 1e6;
/// The most cells from end to end, which single precision can still tell the strain of.
const MAX_SPAN: f64 = 4000.0;
const DEFAULT_CELLS: f64 = 8000.0;
/// A smaller share of thin skin is that of sharp edges and tips, which every shape has.
const THIN_SHARE: f64 = 0.1;

/// The body's mesh in world space, closed and wound outward, and how many holes that took.
pub(super) fn closed(input: &InputMesh) -> Result<(Mesh, usize), SceneError> {
    let mut mesh = input.mesh.clone();
    mesh.positions = input.placed().collect();
    let holes = close(&mut mesh);
    let (low, high) = mesh.bounds();
    if volume(&mesh) > 1e-6 * mesh.area() * (high - low).length() {
        return Ok((mesh, holes));
    }
    Err(SceneError::new("this shape has no inside").with_help("it must be a solid: give it a thickness"))
}

/// A length rounded to two digits, by `round`.
pub(super) fn two_digits(length: f64, round: fn(f64) -> f64) -> f64 {
    let unit = 10_f64.powf(length.log10().floor() - 1.0);
    format!("{:.1e}", round(length / unit) * unit).parse().unwrap_or(length)
}

/// The cell's width in m: that which was `asked` for if it is within the limits, or else a default.
pub(super) fn cell_width(mesh: &Mesh, asked: Option<f64>) -> Result<f64, SceneError> {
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
pub(super) fn doubt_thickness(mesh: &Mesh, width: f64) -> Option<SceneError> {
    let winding = Winding::new(&mesh.positions, &mesh.triangles);
    // A wall of exactly one cell passes.
    let thin = thin_walls(mesh, &winding, 0.99 * width).filter(|thin| thin.share > THIN_SHARE)?;
    let cause = format!(
        "{:.0}% of the skin is on walls thinner than a cell of {} m, so they dry too evenly and crack too little",
        100.0 * thin.share.min(1.0),
        short(width)
    );
    let advice = short(two_digits(thin.thickness / 2.0, f64::round));
    Some(SceneError::new(cause).with_help(format!("use `cell = {advice}`, for two cells across them")))
}
