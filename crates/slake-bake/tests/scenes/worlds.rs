//! Worlds from a scene's text, and what the tests measure in them.

use std::path::{Path, PathBuf};

use slake::{DVec3, Options, Surface, World};
use slake_bake::SceneFile;

use crate::one_thread;

pub const G: f64 = 9.81;
pub const FLOOR: &str = "collider = [{ shape = 'plane' }]\n";

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")
}

/// An example with some `overrides`, on one thread.
pub fn example(name: &str, overrides: &[&str]) -> World {
    let overrides = Vec::from_iter(overrides.iter().map(|&it| it.to_owned()));
    SceneFile::read(&examples().join(format!("{name}.toml")), &overrides).unwrap().build(one_thread()).unwrap()
}

/// That of a `text`, which may name the examples' assets.
#[track_caller]
pub fn world(text: &str) -> World {
    SceneFile::parse(&examples().join("test.toml"), text, &[]).unwrap().build(one_thread()).unwrap()
}

pub fn run_to(world: &mut World, time: f64) {
    while world.time() < time - 1e-9 {
        world.step().unwrap();
    }
}

/// That of a `text` at a `time` in s.
#[track_caller]
pub fn after(text: &str, time: f64) -> World {
    let mut world = world(text);
    run_to(&mut world, time);
    world
}

pub fn look(world: &World, body: &str) -> Surface {
    world.surfaces().into_iter().find(|it| it.name == body).unwrap()
}

/// The corners of the box round a `body`.
pub fn bounds(world: &World, body: &str) -> (DVec3, DVec3) {
    slake_geometry::bounds(look(world, body).positions)
}

pub fn middle(world: &World, body: &str) -> DVec3 {
    let (low, high) = bounds(world, body);
    low.midpoint(high)
}

/// In m³. The `body`'s surface must be closed.
#[track_caller]
pub fn volume(world: &World, body: &str) -> f64 {
    let Surface { positions, triangles, .. } = look(world, body);
    let mut mesh = slake::Mesh::new(positions, triangles);
    assert_eq!(slake_geometry::solid::close(&mut mesh), 0, "`{body}` has holes");
    slake_geometry::solid::volume(&mesh)
}

pub fn pieces(world: &World, body: &str) -> usize {
    world.statuses().iter().find(|it| it.name == body).unwrap().pieces
}

#[track_caller]
pub fn assert_balanced(world: &World) {
    let books = world.ledger();
    assert_close(books.held + books.free + books.evaporated + books.lost, books.supplied, 1e-9);
}

pub fn top_speed(world: &World, body: &str) -> f32 {
    look(world, body).velocities.iter().map(|it| it.length()).fold(0.0, f32::max)
}

#[track_caller]
pub fn assert_close(measured: f64, exact: f64, tolerance: f64) {
    assert!((measured / exact - 1.0).abs() < tolerance, "measured {measured}, exact {exact}");
}

/// Requires the same bits for so many `frames` of a `text`'s world, on three threads with scalar kernels and restored
/// before every frame. Returns the world at the end.
pub fn assert_repeats(text: &str, frames: u32) -> World {
    let (mut whole, mut broken, mut options) = (world(text), world(text), Options::default());
    (options.threads, options.simd) = (3.try_into().unwrap(), false);
    for frame in 0..frames {
        broken = World::restore(broken.scene().clone(), &broken.save(), options).unwrap();
        assert_eq!(broken.step(), whole.step());
        assert!(broken.save() == whole.save() && broken.surfaces() == whole.surfaces(), "frame {frame}");
    }
    whole
}

/// One mesh of boxes that may overlap, each with its size and its middle.
pub fn boxes(all: &[[[f64; 3]; 2]]) -> slake::scene::Shape {
    let mut mesh = slake::Mesh::default();
    for [size, middle] in all.iter().map(|it| it.map(DVec3::from)) {
        let (part, first) = (slake_geometry::shapes::plain_cuboid(size), mesh.positions.len() as u32);
        mesh.triangles.extend(part.triangles.iter().map(|it| it.map(|vertex| vertex + first)));
        mesh.positions.extend(part.positions.iter().map(|it| it + middle));
    }
    slake::scene::Shape::mesh(mesh)
}
