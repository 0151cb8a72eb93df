//! The dropped cube of jelly on one thread, against Jolt at equal error of volume.

use slake::scene::Shape;
use slake::{Mesh, Scene, World};
use slake_geometry::solid::volume;

use crate::error::Result;
use crate::peers::{self, Block, Missing, Swing};
use crate::scenes;
use crate::table::{self, Target};
use crate::timing::{mean, on_threads, simulate, simulate_while};

/// Along a side.
const CELLS: u32 = 15;
const MORE_CELLS: u32 = 32;
/// In kg/m³, Pa, and the coefficient of friction.
const MATERIAL: [f64; 3] = [1000.0, 1e5, 0.5];

pub fn usual() -> Result {
    compare(cube(CELLS)?, CELLS, Target::AtLeast(3.0))
}

/// With ten times the cells and the same substeps, through its first bounce.
pub fn tenfold() -> Result {
    let (mut scene, mut block) = cube(MORE_CELLS)?;
    (scene.world.substeps, scene.world.duration) =
        (Some(simulate(&cube(CELLS)?.0, on_threads(1))?.outcome.substeps), 0.75);
    block.frames = scene.frames();
    compare((scene, block), MORE_CELLS, Target::None)
}

/// The scene, with so many `cells` a side.
pub fn cube(cells: u32) -> Result<(Scene, Block)> {
    let mut scene = scenes::parse("jelly.toml", include_str!("../../scenes/jelly.toml"))?.scene;
    let (soft, [density, young, friction]) = (&mut scene.soft[0], MATERIAL);
    let Shape::Cuboid(cuboid) = &soft.shape else { return Err("the jelly must be a box".into()) };
    let spacing = cuboid.size.x / f64::from(cells);
    let (positions, tetrahedra) = peers::lattice(cells, soft.position - cuboid.size / 2.0, spacing);
    (soft.density, soft.young, soft.friction) = (Some(density.into()), Some(young.into()), Some(friction.into()));
    soft.cell = Some(spacing);
    let (frames, fps) = (scene.frames(), scene.world.fps);
    Ok((scene, Block { positions, tetrahedra, spacing, density, young, friction, frames, fps }))
}

fn compare((scene, block): (Scene, Block), cells: u32, target: Target) -> Result {
    let held = |world: &World| {
        let skin = world.surfaces().remove(0);
        volume(&Mesh::new(skin.positions, skin.triangles))
    };
    let (rest, mut errors) = (held(&World::new(scene.clone())?), Vec::new());
    let mut ours = simulate_while(&scene, on_threads(1), |world| {
        errors.push((held(world) / rest - 1.0).abs());
        true
    })?;
    let candidate = peers::jolt_with_tetrahedra().map(|jolt| (jolt.match_strain(&block, mean(&errors)), jolt));
    ours.keep_best(&simulate(&scene, on_threads(1))?);
    let (ms, substeps) = (ours.mean_ms(), ours.outcome.substeps);
    let each = 1e6 * ms / f64::from(cells.pow(3) * substeps);
    let detail = format!("{ms:.1} ms a frame, {substeps} substeps, {each:.1} ns a cell-substep");
    table::row("mean error of volume", 1e6 * mean(&errors), " ppm", Target::None, &detail);
    match candidate {
        Ok((theirs, jolt)) => {
            let mut theirs = theirs?;
            let Swing { strain, substeps } = theirs.outcome;
            theirs.keep_best(&jolt.run(&block, substeps)?);
            let detail = format!("{:.1} ms a frame at {:.0} ppm, {substeps} substeps", theirs.mean_ms(), 1e6 * strain);
            table::row("over Jolt", theirs.mean_ms() / ms, "x", target, &detail);
        }
        Err(Missing { name, remedy }) => table::remark(&format!("over {name}"), remedy),
    }
    Ok(())
}
