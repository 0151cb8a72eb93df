//! The scenes and meshes that the benchmarks share. Their numbers are in the crate's `scenes` folder.

use std::path::Path;

use slake::scene::{Pin, Region, Shape, Stretch};
use slake::{DVec3, Mesh, Scene};
use slake_bake::SceneFile;
use slake_geometry::shapes;
use slake_geometry::solid::Random;

use crate::error::Result;

/// The hanging sheet's stated stiffness, in N/m: it should hardly stretch.
pub const STIFF: f64 = 1e5;
/// The hanging sheet's stiffness in bending, in N m.
pub const BENDING: f64 = 1e-6;
/// How far an irregular sheet's vertices stray along each axis, in cells. From a quarter on, triangles could fold.
const JITTER: f64 = 0.24;
/// The notch's length, as a share of the sheet's width.
const NOTCH_LENGTH: f64 = 0.16;
/// In cells: enough to take out a triangle in every column.
const NOTCH_HALF_WIDTH: f64 = 0.6;

/// Reads a scene that needs no other file.
pub fn parse(name: &str, text: &str) -> Result<SceneFile> {
    Ok(SceneFile::parse(Path::new(name), text, &[])?)
}

/// The hanging sheet: 128 vertices a side, for two seconds, in an isotropic fabric with this `stretch` in N/m.
pub fn hang(stretch: f64) -> Result<SceneFile> {
    let mut file = parse("hang.toml", include_str!("../../scenes/hang.toml"))?;
    let cloth = &mut file.scene.cloth[0];
    cloth.stretch = Some(Stretch::from(stretch).into());
    cloth.shear = Some((stretch / 2.0).into());
    cloth.bending = Some(BENDING.into());
    Ok(file)
}

/// The hanging sheet with `side` vertices a side. Fixed `substeps` keep the work per triangle the same at any size.
pub fn resized_hang(side: u32, substeps: u32, frames: u32) -> Result<SceneFile> {
    let mut file = hang(STIFF)?;
    let Scene { world, cloth, .. } = &mut file.scene;
    world.substeps = Some(substeps);
    world.duration = f64::from(frames) / world.fps;
    cloth[0].shape = Shape::sheet([1.0; 2], [side - 1; 2]);
    cloth[0].pin = vec![Pin::new(Region::Vertices(vec![0, side - 1]))];
    Ok(file)
}

/// A notched, irregular sheet that is pulled in two.
pub fn rip() -> Result<Scene> {
    let mut scene = parse("rip.toml", include_str!("../../scenes/rip.toml"))?.scene;
    let (width, cells) = square_of(&scene)?;
    let Mesh { positions, mut triangles, .. } = irregular_sheet(width, cells);
    triangles.retain(|triangle| {
        let centre = triangle.map(|vertex| positions[vertex as usize]).iter().sum::<DVec3>() / 3.0;
        centre.x > (NOTCH_LENGTH - 0.5) * width || centre.z.abs() > NOTCH_HALF_WIDTH * width / f64::from(cells)
    });
    scene.cloth[0].shape = Shape::mesh(Mesh::new(positions, triangles));
    Ok(scene)
}

/// A square of `width` m with straight borders, whose inner vertices are shaken so that no rip can follow a grid line.
pub fn irregular_sheet(width: f64, cells: u32) -> Mesh {
    let mut positions = shapes::sheet([width; 2], [cells; 2]).positions;
    let cell = width / f64::from(cells);
    let mut random = Random::new(0);
    for position in positions.iter_mut().filter(|position| position.abs().max_element() < (width - cell) / 2.0) {
        *position += random.offset().with_y(0.0) * 2.0 * JITTER * cell;
    }
    let length = |a: u32, b: u32| positions[a as usize].distance(positions[b as usize]);
    let triangles = split_cells(cells, |[a, b, c, d]| length(a, c) < length(b, d));
    Mesh::new(positions, triangles)
}

/// The same scene, with its sheet's diagonals alternating like a chessboard.
pub fn with_alternating_diagonals(mut scene: Scene) -> Result<Scene> {
    let (width, cells) = square_of(&scene)?;
    let triangles = split_cells(cells, |[first, ..]| (first / (cells + 1) + first % (cells + 1)) % 2 == 1);
    scene.cloth[0].shape = Shape::mesh(Mesh::new(shapes::sheet([width; 2], [cells; 2]).positions, triangles));
    Ok(scene)
}

/// The width in m and the cells a side of the scene's square sheet.
fn square_of(scene: &Scene) -> Result<(f64, u32)> {
    let Shape::Sheet(sheet) = &scene.cloth[0].shape else { return Err("the scene must hold a sheet".into()) };
    Ok((sheet.size[0], sheet.cells[0]))
}

/// The triangles of a square grid. Given a cell's corners in turn, `joins_first` says which diagonal it gets.
fn split_cells(cells: u32, joins_first: impl Fn([u32; 4]) -> bool) -> Vec<[u32; 3]> {
    let side = cells + 1;
    let halves = |first: u32| {
        let ring @ [a, b, c, d] = [first, first + side, first + side + 1, first + 1];
        if joins_first(ring) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
    };
    (0..cells).flat_map(|row| row * side..row * side + cells).flat_map(halves).collect()
}
