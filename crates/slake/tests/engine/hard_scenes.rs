//! Seeded scenes at default settings in which something cannot have what it wants: bad starts, pinches, open and
//! overlapping colliders, seams, jumps and mass ratios. `SLAKE_SCENES=1000` runs more of them, and `SLAKE_SCENES=7..8`
//! one.

use slake::scene::{Border, Cloth, Collider, FabricPreset, Follow, Motion, Pin, Region, Scene, Seam, Shape, Soft};
use slake::{DVec3, Mesh, Surface, World};
use slake_geometry::animation::Interpolation;
use slake_geometry::shapes;

use crate::random_scenes::seeds;
use crate::support::*;
use crate::teleports::figure;

/// A scene, and what is expected of it.
struct Trial {
    scene: Scene,
    /// In s. By then, there has been room for a while.
    duration: f64,
    /// The most kinetic energy that anything in it could give each kilogram, in J/kg.
    energy: f64,
    /// The most that is left at the end, in J/kg.
    left: f64,
}

struct Dice(Box<dyn FnMut() -> f64>);

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.0)() + 1.0) / 2.0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.between(0.0, options.len() as f64) as usize].clone()
    }

    fn vector(&mut self, most: f64) -> DVec3 {
        DVec3::from([(); 3].map(|()| self.between(-most, most)))
    }

    /// A sheet of a preset fabric and an irregular mesh.
    fn sheet(&mut self, name: &str, size: [f64; 2]) -> Cloth {
        let edge = self.between(0.018, 0.03);
        let mesh = rough_sheet(size, size.map(|side| (side / edge).ceil() as u32), 0.2, self.between(0.0, 1e6) as u64);
        let mut sheet = Cloth::new(name, Shape::mesh(mesh));
        sheet.material =
            self.pick(&[FabricPreset::Cotton, FabricPreset::Cotton, FabricPreset::Silk, FabricPreset::Wool]);
        sheet
    }

    /// A ball, a rod or a block that holds a ball of this `radius`: built in, a mesh, or a mesh that lacks a face.
    fn solid(&mut self, radius: f64) -> Collider {
        let (shape, mut mesh): (_, Mesh) = match self.pick(&[0, 0, 1, 2]) {
            0 => (Shape::sphere(radius), shapes::capsule(radius, 0.0)),
            1 => (Shape::capsule(radius, radius), shapes::capsule(radius, radius)),
            _ => (Shape::cuboid([2.0 * radius; 3]), shapes::cuboid(DVec3::splat(2.0 * radius))),
        };
        if mesh.triangles.len() > 100 && self.pick(&[false, true]) {
            mesh.uvs.clear();
            mesh.triangles.remove(self.between(0.0, mesh.triangles.len() as f64) as usize);
        }
        let mut solid = Collider::new(self.pick(&[shape, Shape::mesh(mesh)]));
        solid.rotation = DVec3::new(90.0, self.between(0.0, 90.0), 0.0);
        solid
    }

    fn scene(&mut self, gravity: f64, drag: f64) -> Scene {
        let mut scene = Scene::default();
        (scene.world.gravity, scene.world.drag) = ((DVec3::NEG_Y * gravity).into(), drag.into());
        scene.world.fps = self.pick(&[24.0, 30.0, 60.0]);
        scene
    }
}

/// Sheets that start through each other, with no gravity to press them together.
fn crossed(dice: &mut Dice) -> Trial {
    let mut scene = dice.scene(0.0, 0.0);
    for name in ["a", "b"] {
        let size = [dice.between(0.08, 0.16), dice.between(0.08, 0.16)];
        let mut sheet = dice.sheet(name, size);
        (sheet.position, sheet.rotation) = (dice.vector(0.02), dice.vector(90.0));
        scene.cloth.push(sheet);
    }
    Trial { scene, duration: 3.0, energy: 0.05, left: 0.05 }
}

/// A sheet that starts in one solid, or in two that overlap.
fn inside(dice: &mut Dice) -> Trial {
    let (mut scene, radius) = (dice.scene(G, 2.0), dice.between(0.04, 0.09));
    scene.cloth.push(dice.sheet("a", [0.26; 2]));
    scene.cloth[0].position = dice.vector(0.01) + DVec3::Y * radius * dice.between(0.1, 0.95);
    scene.collider = Vec::from_iter((0..dice.pick(&[1, 2])).map(|_| dice.solid(radius)));
    scene.collider.iter_mut().skip(1).for_each(|other| other.position.x = radius * dice.between(0.3, 1.5));
    Trial { scene, duration: 1.5, energy: (G / 2.0).powi(2) / 2.0, left: f64::INFINITY }
}

/// An arm that presses a sheet into a trunk, perhaps rubs it there, and leaves.
fn pinched(dice: &mut Dice) -> Trial {
    let (mut scene, radius) = (dice.scene(G, 2.0), dice.between(0.03, 0.06));
    scene.cloth.push(dice.sheet("a", [0.22; 2]));
    scene.cloth[0].position = dice.vector(0.01).with_y(0.153);
    let (mut arm, down) = (dice.solid(radius), DVec3::NEG_Y * (0.02 + radius * dice.between(0.0, 1.4)));
    let aside = dice.vector(0.02).with_y(0.0) * dice.pick(&[0.0, 1.0]);
    arm.position = dice.vector(0.02).with_y(0.17 + radius);
    arm.motion = Motion::default().then(0.2, [0.0; 3], [0.0; 3]).then(0.5, down, [0.0; 3]);
    arm.motion = arm.motion.then(0.7, down + aside, [0.0; 3]).then(1.0, aside + DVec3::Y * 0.05, [0.0; 3]);
    scene.collider = vec![dice.solid(0.15), arm];
    Trial { scene, duration: 1.6, energy: 0.5, left: 0.5 }
}

/// Two roomy panels that are sewn round a post from any distance, or a curtain that is gathered on a rail.
fn sewn(dice: &mut Dice) -> Trial {
    let border = |cloth: &str, low: [f64; 2], high: [f64; 2]| {
        Border::new(cloth, Region::between([low[0], low[1], -9.0], [high[0], high[1], 9.0]))
    };
    let is_curtain = dice.pick(&[false, true]);
    let (mut scene, apart) = (dice.scene(if is_curtain { G } else { 0.0 }, 4.0), dice.between(0.1, 0.4));
    let rail = [0.24 * dice.between(0.3, 1.0), 0.02];
    scene.cloth = vec![dice.sheet("a", [0.24, 0.14]), dice.sheet("b", if is_curtain { rail } else { [0.24, 0.14] })];
    scene.cloth.iter_mut().for_each(|panel| panel.rotation.x = 90.0);
    if is_curtain {
        (scene.cloth[1].position, scene.cloth[1].pin) =
            (DVec3::new(0.0, apart / 4.0 + 0.07, 0.01), vec![Pin::default()]);
        let lower = apart / 4.0 + 0.0601;
        scene.seam.push(Seam::new(border("a", [-9.0, 0.0699], [9.0; 2]), border("b", [-9.0; 2], [9.0, lower])));
    } else {
        (scene.cloth[0].position.z, scene.cloth[1].position.z) = (apart / 2.0, -apart / 2.0);
        for (low, high) in [([0.1199, -9.0], [9.0; 2]), ([-9.0; 2], [-0.1199, 9.0])] {
            scene.seam.push(Seam::new(border("a", low, high), border("b", low, high)));
        }
        scene.collider.push(dice.solid(0.03));
    }
    Trial { scene, duration: 3.0, energy: 2.0, left: 2e-4 }
}

/// A figure that jumps and turns at any moment, under a sheet that lies on it or is pinned to it.
fn jumping(dice: &mut Dice) -> Trial {
    let (mut scene, when) = (dice.scene(G, 2.0), dice.between(0.1, 0.4));
    let (far, turn) = (10_f64.powf(dice.between(-0.2, 1.5)) as f32, dice.between(-170.0, 170.0) as f32);
    scene.collider.push(match dice.pick(&[0, 1, 2]) {
        0 => figure(Interpolation::Step, &[(0.0, 0.0, 0.0), (when, far, turn)], false),
        1 => figure(Interpolation::Linear, &[(0.0, 0.0, 0.0), (when, 0.0, 0.0), (when + 0.04, far, turn)], false),
        _ => figure(Interpolation::Linear, &[(0.0, 0.0, 0.0), (when + 0.25, 0.3, 0.0)], true),
    });
    scene.cloth.push(dice.sheet("a", [0.2; 2]));
    scene.cloth[0].position.y = 0.052;
    let mut pin = Pin::new(Region::around([0.0, 0.05, 0.0], 0.04));
    pin.follow = Some(dice.pick(&[Follow::surface("f"), Follow::bone("f", "hips")]));
    scene.cloth[0].pin.extend(dice.pick(&[Some(pin), None]));
    Trial { scene, duration: 0.8, energy: 1.5, left: 1.5 }
}

/// A soft cube on one that is up to a hundred times as light, or on a sheet, on the floor.
fn stacked(dice: &mut Dice) -> Trial {
    let (mut scene, density) = (dice.scene(G, 4.0), 2000.0 / 10_f64.powf(dice.between(0.0, 2.0)));
    let mut cube = |name, height, density: f64, young: f64| {
        let mut cube = Soft::new(name, Shape::cuboid([0.1; 3]));
        (cube.cell, cube.density, cube.young) =
            (Some(dice.pick(&[0.034, 0.05])), Some(density.into()), Some(young.into()));
        (cube.position, cube.rotation.y) = (dice.vector(0.008).with_y(height), dice.between(0.0, 90.0));
        cube.poisson = Some(dice.between(0.0, 0.4).into());
        cube
    };
    scene.soft = vec![cube("a", 0.05, density, 2e5), cube("b", 0.155, 2000.0, 5e5)];
    if dice.pick(&[false, false, true]) {
        (scene.cloth, scene.soft[1].position.y) = (vec![dice.sheet("c", [0.16; 2])], 0.06);
        scene.cloth[0].position.y = 0.002;
        scene.soft.remove(0);
    }
    scene.collider.push(Collider::new(Shape::Plane));
    Trial { scene, duration: 2.5, energy: 0.5, left: 5e-5 }
}

/// That of the body which has most, in J/kg.
fn kinetic_energy(world: &World) -> f64 {
    let mean = |body: &Surface| {
        body.velocities.iter().map(|it| it.length_squared()).sum::<f32>() / body.velocities.len() as f32
    };
    world.surfaces().iter().map(mean).fold(0.0, f32::max) as f64 / 2.0
}

/// What is wrong with a trial, if anything is.
fn fault(Trial { scene, duration, energy, left }: Trial) -> Option<String> {
    let mut world = build(scene);
    while world.time() < duration {
        if !world.step().unwrap().is_empty() {
            return Some(format!("it tears: {:?}", world.statuses().iter().find_map(|body| body.first_tear)));
        } else if kinetic_energy(&world) > energy {
            return Some(format!("it has {} J/kg after {} s", kinetic_energy(&world), world.time()));
        }
    }
    // A built-in shape is a little larger than its picture, so that can stand for it.
    let apart: usize = world.props().iter().map(|prop| crossings(std::slice::from_ref(prop))).sum();
    let with_each = world.props().into_iter().map(|prop| crossings(&[world.surfaces(), vec![prop]].concat()));
    let crossed = crossings(&world.surfaces()) + with_each.sum::<usize>() - apart;
    let kinetic = kinetic_energy(&world);
    (crossed > 0 || kinetic > left).then(|| format!("it ends with {crossed} crossings and {kinetic} J/kg"))
}

#[test]
fn none_gains_energy_tears_or_stays_crossed() {
    let kinds = [crossed, inside, pinched, sewn, jumping, stacked];
    let trial = |seed: u64| kinds[seed as usize % kinds.len()](&mut Dice(Box::new(noise(seed))));
    let faults = seeds(0..18).into_iter().filter_map(|seed| Some(format!("seed {seed}: {}", fault(trial(seed))?)));
    let faults = Vec::from_iter(faults.inspect(|fault| println!("{fault}")));
    assert!(faults.is_empty(), "{} scenes fail", faults.len());
}

#[test]
fn a_sheet_that_starts_through_a_box_or_two_solids_leaves_to_one_side() {
    for seed in [19, 43, 55, 97, 199, 229] {
        assert_eq!(fault(inside(&mut Dice(Box::new(noise(seed))))), None, "seed {seed}");
    }
}

#[test]
fn a_sheet_that_faces_no_wall_squarely_is_drawn_off_its_solid() {
    for (size, height) in [([0.07, 0.3, 0.07], 0.05), ([0.12; 3], 0.001)] {
        for shape in [Shape::cuboid(size), Shape::mesh(shapes::cuboid(size.into()))] {
            let mut dice = Dice(Box::new(noise(1)));
            let mut scene = dice.scene(0.0, 2.0);
            scene.cloth.push(dice.sheet("a", [0.26; 2]));
            scene.cloth[0].position.y = height;
            scene.collider.push(Collider::new(shape));
            assert_eq!(fault(Trial { scene, duration: 1.5, energy: 0.5, left: 0.5 }), None, "{size:?}");
        }
    }
}
