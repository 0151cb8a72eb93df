//! Worlds that take over from one of another scene: from its frame, or as the start of a new shot.

use slake::scene::{
    Attach, Border, Clay, Collider, Cut, Liquid, Motion, Pin, Pour, Puddle, Region, Scene, Seam, Shape, Soft, Start,
    Tool,
};
use slake::{DVec3, World};

use crate::support::*;

/// A wet flag with a cut, whose pole is carried off, over a floor with a puddle and a block of jelly.
fn flag() -> Scene {
    let (mut flag, mut pole) = (square("c", 0.2, 8, [0.0, 0.3, 0.0]), pin_between(-1.0, -0.099));
    pole.motion = Motion::default().then(0.2, [0.2, 0.0, 0.0], [0.0, 40.0, 0.0]);
    (flag.pin, flag.cut) =
        (vec![pole], vec![Cut::new(vec![DVec3::new(0.0, 0.3, 0.0), DVec3::new(0.0, 0.3, 0.1)], 0.05)]);
    let (mut scene, mut block) = (scene(flag, [0.0, -G, 0.0], 3.0), Soft::new("s", Shape::cuboid([0.04; 3])));
    (block.cell, block.position) = (Some(0.02), DVec3::new(1.0, 0.05, 0.0));
    scene.pour.push(Pour::new(Liquid::default(), [0.0, 0.305, 0.0], 1e-6));
    (scene.pour[0].end, scene.puddle) = (Some(0.03), vec![Puddle::default()]);
    (scene.soft, scene.collider) = (vec![block], vec![Collider::new(Shape::Plane)]);
    scene
}

fn after(scene: Scene, seconds: f64) -> World {
    let mut world = build(scene);
    run(&mut world, seconds);
    world
}

fn starting_from(world: &World, mut scene: Scene) -> Scene {
    scene.world.start = Some(Start::saved(world.save()));
    scene
}

fn apart(a: &World, b: &World, body: &str) -> f64 {
    farthest_move(&[a, b].map(|world| world.surface(body).unwrap()))
}

#[test]
fn a_new_shot_has_the_tears_the_wetness_and_the_motion_of_its_start_and_its_pins_stay_put() {
    let (mut old, mut scene) = (after(flag(), 0.3), flag());
    (scene.cloth[0].pin[0].motion, scene.cloth[0].cut, scene.pour) = Default::default();
    scene.cloth.insert(0, square("new", 0.1, 2, [3.0, 0.001, 0.0]));
    let mut new = build(starting_from(&old, scene));
    assert!(
        new.time() == 0.0 && new.surface("c") == old.surface("c") && new.warnings().is_empty(),
        "{:?}",
        new.warnings()
    );
    let [before, now] = [old.ledger(), new.ledger()];
    assert!(before.held > 1e-4 && (now.held, now.free, now.evaporated) == (before.held, before.free, 0.0));
    _ = (run(&mut old, 0.1), run_balanced(&mut new, 0.1));
    assert!(apart(&old, &new, "c").max(apart(&old, &new, "s")) < 1e-4, "{}", apart(&old, &new, "c"));

    let mut restored = World::restore(new.scene().clone(), &new.save(), options(1, true)).unwrap();
    _ = (run(&mut new, 0.05), run(&mut restored, 0.05));
    assert_eq!(new.surfaces(), restored.surfaces());
}

#[test]
fn a_branch_that_changes_nothing_near_goes_on_to_the_bit() {
    let (mut old, mut scene) = (after(flag(), 0.1), flag());
    scene.collider[0].color = Some(slake::scene::Color([1.0; 3]));
    let mut new = World::branch(scene, &old.save(), options(1, true)).unwrap();
    _ = (run(&mut old, 0.2), run(&mut new, 0.2));
    assert!(new.frame() == old.frame() && new.surfaces() == old.surfaces());
}

#[test]
fn a_changed_or_a_new_pin_takes_hold_where_the_cloth_is() {
    let (old, mut scene) = (after(flag(), 0.1), flag());
    scene.cloth[0].pin[0].motion = Motion::default().then(1.0, [0.0, 1.0, 0.0], [0.0; 3]);
    scene.cloth[0].pin.push(Pin::new(Region::Vertices(vec![80])));
    let mut new = World::branch(scene, &old.save(), options(1, true)).unwrap();
    new.step().unwrap();
    let moved = |vertex: usize| look(&new).positions[vertex] - look(&old).positions[vertex];
    assert!(moved(0).abs_diff_eq(DVec3::Y / new.scene().world.fps, 1e-6) && moved(80).length() < 1e-6, "{}", moved(0));
}

#[test]
fn a_closed_seam_stays_closed_and_a_new_patch_is_tied_where_the_cloth_has_got_to() {
    let mut scene = scene(square("c", 0.1, 4, [0.0, 0.0, -0.08]), [0.0; 3], 10.0);
    scene.cloth.push(square("d", 0.1, 4, [0.0, 0.0, 0.08]));
    let border = |name, z: f64| Border::new(name, Region::between([-1.0, -1.0, z - 0.001], [1.0, 1.0, z + 0.001]));
    scene.seam.push(Seam::new(border("c", -0.03), border("d", 0.03)));
    let old = after(scene.clone(), 0.8);
    scene.cloth.push(square("patch", 0.02, 2, [0.0, centre(&old.surfaces()[1]).y + 0.0025, 0.02]));
    scene.attach.push(Attach::new("patch", "d"));
    let mut new = build(starting_from(&old, scene));
    let start = new.surfaces();
    run(&mut new, 0.2);
    for (start, end) in start.into_iter().zip(new.surfaces()) {
        let moved = farthest_move(&[start, end]);
        assert!(moved < 1e-3, "{moved} m");
    }
}

#[test]
fn clay_that_was_sculpted_keeps_its_dent_in_a_shot_without_tools() {
    let (mut scene, mut lump) = (Scene::default(), Clay::new("lump", Shape::cuboid([0.04; 3])));
    let mut thumb = Tool::new(Shape::sphere(0.01));
    (thumb.position.y, thumb.motion) = (0.035, Motion::default().then(0.1, [0.0, -0.015, 0.0], [0.0; 3]));
    lump.cell = Some(0.004);
    (scene.clay, scene.tool) = (vec![lump], vec![thumb]);
    let (fresh, old) = (build(scene.clone()), after(scene.clone(), 0.3));
    scene.tool.clear();
    let mut new = build(starting_from(&old, scene));
    new.step().unwrap();
    assert!(look(&new).positions == look(&old).positions && look(&old).positions != look(&fresh).positions);
}

#[test]
fn a_mismatch_names_the_body_and_the_cause() {
    type Change = fn(&mut Scene);
    let changes: [(Change, &str); 6] = [
        (|it| (it.cloth[0].shape, it.cloth[0].cut) = (Shape::sheet([0.16, 0.25], [8, 8]), Vec::new()), "it measures"),
        (
            |it| it.cloth[0].shape = Shape::sheet([0.2; 2], [8, 4]),
            "cloth[0]: `c` does not fit its state in the bake: its mesh has 81",
        ),
        (|it| (it.cloth[0].scale, it.cloth[0].cut) = (1.1, Vec::new()), "its area is 0.0400 m2 there, and 0.0484 here"),
        (|it| it.soft[0].cell = Some(0.01), "`s` does not fit its state in the bake: it has another `cell`"),
        (|it| (it.cloth[0].name, it.soft[0].name) = ("s".into(), "c".into()), "it is `[[soft]]` there"),
        (|it| (it.cloth[0].name, it.soft[0].name) = ("x".into(), "y".into()), "it has: c, s"),
    ];
    let old = build(flag());
    for (change, words) in changes {
        let mut scene = starting_from(&old, flag());
        change(&mut scene);
        let error = World::new(scene).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_bucket_that_is_moved_takes_its_water_along_and_is_not_filled_again() {
    let (mut scene, mut bucket) = (flag(), Collider::new(Shape::Bucket(Default::default())));
    (bucket.position.x, bucket.fill) = (-2.0, Some(Default::default()));
    bucket.fill.as_mut().unwrap().volume = 2e-3;
    scene.collider.push(bucket);
    let old = after(scene.clone(), 0.1);
    (scene.collider[1].position.x, scene.puddle[0].position.x) = (-3.0, 0.001);
    let mut new = World::branch(scene, &old.save(), options(1, true)).unwrap();
    run_balanced(&mut new, 0.1);
    assert_close(new.ledger().supplied, old.ledger().supplied, 1e-9);
    let [drops, standing] = &new.free_liquid()[..] else { panic!() };
    assert!(drops.positions.iter().chain(&standing.positions).all(|it| (it.x + 2.0).abs() > 0.5));
    assert!(standing.positions.iter().any(|it| it.x < -2.9 && it.y > 0.01));
}

#[test]
fn a_seal_that_is_put_off_opens_again() {
    let mut ball = cloth(Shape::sphere(0.1), 1000.0);
    (ball.seal, ball.pressure) = (0.0, 0.0.into());
    let mut scene = scene(ball, [0.0; 3], 50.0);
    let old = after(scene.clone(), 0.02);
    (scene.cloth[0].seal, scene.cloth[0].pressure) = (1.0, 400.0.into());
    let mut new = World::branch(scene, &old.save(), options(1, true)).unwrap();
    run(&mut new, 0.15);
    assert_close(apart(&old, &new, "c"), 0.1 * 400.0 * 0.1 / 2.0 / 1000.0, 0.3);
}
