//! A world in a program's own loop.

mod editing;
mod forces;
mod posing;
mod random_edits;
mod stepping;
mod viewing;

use slake::scene::{Collider, Pin, Region, Rigid, Rod, Scene, Shape, Soft};
use slake::{DVec3, World};

use crate::support::*;

/// A vacuum with a plane named "floor".
fn floor(drag: f64) -> Scene {
    let mut scene = Scene::default();
    (scene.world.drag, scene.air.density) = (drag.into(), 0.0.into());
    scene.collider.push(prop("floor", Shape::Plane, [0.0; 3]));
    scene
}

fn prop(name: &str, shape: Shape, position: [f64; 3]) -> Collider {
    let mut collider = Collider::new(shape);
    (collider.name, collider.position) = (Some(name.into()), position.into());
    collider
}

/// A cube of 10 cm.
fn block(name: &str, mass: f64, position: [f64; 3]) -> Rigid {
    let mut block = Rigid::new(name, Shape::cuboid([0.1; 3]));
    (block.mass, block.position) = (Some(mass), position.into());
    block
}

/// A cube of 6 cm.
fn jelly(position: [f64; 3]) -> Soft {
    let mut soft = Soft::new("jelly", Shape::cuboid([0.06; 3]));
    (soft.position, soft.cell) = (position.into(), Some(0.02));
    soft
}

/// 20 cm of it, along X from a `start`.
fn rope(start: [f64; 3]) -> Rod {
    let mut rod = Rod::new("rope", [DVec3::from(start), DVec3::from(start) + DVec3::X * 0.2]);
    rod.edge_length = Some(0.02);
    rod
}

/// Holds what lies beyond a `corner`.
fn pin_beyond(corner: [f64; 3]) -> Pin {
    Pin::new(Region::between(corner, [1e9; 3]))
}

/// With all the liquid that the world's bodies hold, in N.
fn weight(world: &World, body: &str) -> f64 {
    G * (world.statuses().iter().find(|status| status.name == body).unwrap().mass + world.ledger().held)
}

/// Lets a world `act`, and checks that one which is restored from it goes the same way to the bit.
#[track_caller]
fn assert_resumes(world: &mut World, act: impl Fn(&mut World)) {
    let mut resumed = World::restore(world.scene().clone(), &world.save(), options(2, false)).unwrap();
    act(world);
    act(&mut resumed);
    assert!(resumed.save() == world.save());
}

#[track_caller]
fn assert_near(measured: DVec3, exact: DVec3, tolerance: f64) {
    assert!(measured.distance(exact) <= tolerance, "measured {measured}, exact {exact}");
}
