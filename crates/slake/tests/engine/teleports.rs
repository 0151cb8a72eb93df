//! What a character wears goes along when its animation jumps, and nothing else does.

use std::sync::Arc;

use slake::scene::{self, Collider, Follow, Pin, Region, Scene, Shape, Soft};
use slake::{DVec3, World};
use slake_geometry::animation::*;
use slake_geometry::shapes;

use crate::support::*;

/// A block named "f" on the bone "hips", whose clip has keys of a time, a place along Z and a turn about Y in degrees.
pub fn figure(interpolation: Interpolation, keys: &[(f64, f32, f32)], repeat: bool) -> Collider {
    let mut mesh = shapes::cuboid(DVec3::splat(0.1));
    let (name, translation, scale) = (Some("hips".into()), DVec3::ZERO, DVec3::ONE);
    let node =
        Node { name, parent: None, matrix: None, translation, rotation: Default::default(), scale, morphs: vec![] };
    let skin = Skin {
        positions: mesh.positions.clone(),
        counts: vec![1; mesh.positions.len()],
        influences: vec![Influence { joint: 0, weight: 1.0 }; mesh.positions.len()],
        joints: vec![Joint { node: 0, inverse_bind: Default::default() }],
    };
    let track = |property, values: Vec<f32>| {
        let (times, width) = (keys.iter().map(|key| key.0).collect(), values.len() / keys.len());
        Track { node: 0, property, curve: Curve { interpolation, times, width, values } }
    };
    let half_turns = keys.iter().map(|key| key.2.to_radians() / 2.0);
    let tracks = vec![
        track(Property::Translation, keys.iter().flat_map(|key| [0.0, 0.0, key.1]).collect()),
        track(Property::Rotation, half_turns.flat_map(|half| [0.0, half.sin(), 0.0, half.cos()]).collect()),
    ];
    let clips = vec![Clip { name: "go".into(), tracks }];
    mesh.animation = Some(Arc::new(Animation::Rig(Rig { nodes: vec![node], skin, clips })));
    let mut collider = Collider::new(Shape::mesh(mesh));
    if let (Shape::Mesh(file), true) = (&mut collider.shape, repeat) {
        let mut playback = scene::Playback::default();
        playback.repeat = true;
        file.animation = Some(scene::Animation::Play(playback));
    }
    (collider.name, collider.friction) = (Some("f".into()), 2.0.into());
    collider
}

/// A flag and a jelly that are pinned to the figure, and a cover that only lies on it.
fn dressed(figure: Collider, fps: f64) -> Scene {
    let pin = |region, follow| {
        let mut pin = Pin::new(region);
        pin.follow = Some(follow);
        pin
    };
    let mut scene = scene(square("flag", 0.1, 4, [0.2, 0.0, 0.0]), [0.0, -G, 0.0], 0.0);
    scene.cloth[0].pin.push(pin(Region::Vertices(vec![0, 20]), Follow::bone("f", "hips")));
    scene.cloth.push(square("cover", 0.09, 3, [0.0, 0.051, 0.0]));
    let mut jelly = Soft::new("jelly", Shape::cuboid([0.04; 3]));
    (jelly.cell, jelly.position.x) = (Some(0.02), -0.2);
    jelly.pin.push(pin(Region::between([-1.0, 0.01, -1.0], [1.0; 3]), Follow::surface("f")));
    (scene.soft, scene.collider, scene.world.fps) = (vec![jelly], vec![figure], fps);
    scene
}

/// How far the bodies of one world are from those of another, once those are `moved`, at most.
fn misfit(world: &World, other: &World, moved: impl Fn(DVec3) -> DVec3) -> f64 {
    let pairs = world.surfaces().into_iter().zip(other.surfaces());
    let places = pairs.flat_map(|(own, other)| own.positions.into_iter().zip(other.positions));
    places.map(|(own, other)| own.distance(moved(other))).fold(0.0, f64::max)
}

#[test]
fn what_is_worn_swings_on_as_if_there_had_been_no_jump() {
    let step = |at| figure(Interpolation::Step, &[(0.0, 0.0, 0.0), (at, 5.0, 90.0)], false);
    let leap = [(0.0, 0.0, 0.0), (0.1, 0.0, 0.0), (0.1 + 1.0 / 24.0, 5.0, 90.0)];
    for (jumping, fps) in [(step(0.1), 30.0), (step(0.121), 30.0), (figure(Interpolation::Linear, &leap, false), 90.0)]
    {
        let mut still = build(dressed(figure(Interpolation::Step, &[(0.0, 0.0, 0.0)], false), fps));
        let mut world = build(dressed(jumping, fps));
        _ = (run(&mut still, 0.2), run(&mut world, 0.2));
        let misfit = misfit(&world, &still, |DVec3 { x, y, z }| DVec3::new(z, y, 5.0 - x));
        assert!(misfit < 2e-4 && world.warnings().is_empty(), "{misfit} at {fps}: {:?}", world.warnings());
    }
}

#[test]
fn a_walk_that_loops_keeps_its_pace_and_its_bytes_across_any_checkpoint() {
    let walk = |seconds: f64, repeat| {
        let mut scene =
            dressed(figure(Interpolation::Linear, &[(0.0, 0.0, 0.0), (seconds, seconds as f32, 0.0)], repeat), 30.0);
        scene.cloth.iter_mut().for_each(|cloth| cloth.velocity.z = 1.0);
        (scene.soft[0].velocity.z, scene.world.drag) = (1.0, 1.0.into());
        build(scene)
    };
    let (mut straight, mut looped, mut restored) = (walk(9.0, false), walk(0.31, true), walk(0.31, true));
    for _ in 0..12 {
        restored = World::restore(restored.scene().clone(), &restored.save(), options(1, true)).unwrap();
        [&mut straight, &mut looped, &mut restored].into_iter().for_each(|world| _ = world.step().unwrap());
    }
    let misfit = misfit(&looped, &straight, |place| place - DVec3::Z * 0.31);
    assert!(misfit < 1e-3 && looped.warnings().is_empty() && looped.surfaces() == restored.surfaces(), "{misfit}");
}

#[test]
fn a_rug_under_its_feet_a_curtain_that_touches_it_and_a_rag_on_a_shelf_beside_it_stay() {
    let mut scene = dressed(figure(Interpolation::Step, &[(0.0, 0.0, 0.0), (0.1, 5.0, 0.0)], false), 30.0);
    let mut curtain = square("curtain", 0.08, 3, [0.0, 0.0, -0.055]);
    (curtain.rotation.x, curtain.pin) = (90.0, vec![Pin::new(Region::Vertices(vec![0, 3]))]);
    (scene.cloth, scene.soft) = (vec![square("rug", 0.3, 6, [0.0, -0.052, 0.0]), curtain], Vec::new());
    scene.cloth.extend([square("rag", 0.02, 2, [0.072, 0.022, 0.0]), square("shelf", 0.03, 2, [0.072, 0.02, 0.0])]);
    scene.cloth[3].pin.push(Pin::default());
    scene.collider.push(Collider::new(Shape::Plane));
    scene.collider[1].position.y = -0.053;
    let mut world = build(scene);
    run(&mut world, 0.2);
    assert!(world.surfaces().iter().all(|surface| centre(surface).length() < 0.08));
}

#[test]
fn a_fast_throw_and_a_walk_in_steps_are_motions() {
    let stepping = Vec::from_iter((0..9).map(|key| (f64::from(key) / 24.0, key as f32 * 0.15, 0.0)));
    for (interpolation, keys) in
        [(Interpolation::Linear, vec![(0.0, 0.0, 0.0), (0.1, 2.0, 0.0)]), (Interpolation::Step, stepping)]
    {
        let mut scene = dressed(figure(interpolation, &keys, false), 24.0);
        (scene.cloth, scene.soft) = (vec![square("cover", 0.09, 3, [0.0, 0.051, 0.0])], Vec::new());
        scene.collider[0].friction = 0.0.into();
        assert!(centre(&before_and_after(scene, 0.2)[1]).z < 0.02);
    }
}
