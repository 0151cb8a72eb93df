//! Rigid bodies and joints: against closed forms, and together with all else.

use std::f64::consts::PI;

use slake::scene::Shape;
use slake::{DVec3, Mesh, World};
use slake_geometry::solid::Random;

use crate::worlds::*;
use crate::{assert_refused, read};

fn cube(name: &str, keys: &str) -> String {
    format!("[[rigid]]\nname = '{name}'\nshape.box.size = [0.1, 0.1, 0.1]\n{keys}\n")
}

fn ball(name: &str, keys: &str) -> String {
    format!("[[rigid]]\nname = '{name}'\nshape.sphere.radius = 0.05\n{keys}\n")
}

fn crockery(name: &str, keys: &str) -> String {
    format!("[[rigid]]\nname = '{name}'\nshape.mesh = {{ file = 'assets/{name}.obj', unit = 'mm' }}\n{keys}\n")
}

#[test]
fn a_box_holds_or_slides_by_coulombs_law_and_a_ball_rolls() {
    let (along, down) = (G * 0.35_f64.sin(), G * 0.35_f64.cos());
    for friction in [0.5_f64, 0.2] {
        let keys = |z: u32| format!("position = [0, 0.05, {z}]\nfriction = {}", 2.0 * friction * friction);
        let bodies = cube("box", &keys(0)) + &ball("ball", &keys(1));
        let world = after(&format!("world.gravity = [{along}, -{down}, 0]\n{FLOOR}{bodies}"), 1.0);
        let slid = (along - friction * down).max(0.0) / 2.0;
        assert!((middle(&world, "box").x - slid).abs() < 1e-4 + 0.01 * slid, "{}", middle(&world, "box"));
        assert_close(middle(&world, "ball").x, 5.0 / 14.0 * along, 0.01);
    }
}

#[test]
fn seeded_collisions_keep_momentum() {
    let mut random = Random::new(4);
    for _ in 0..8 {
        let (mass, turn, aim) = (30_f64.powf(random.offset().x), random.offset() * 90.0, random.offset() * 0.04);
        let thrown = format!("mass = {mass}\nbounce = 0.5\nposition = {}\nvelocity = [2, 0, 0]", aim - DVec3::X * 0.3);
        let bodies = ball("ball", &thrown) + &cube("box", &format!("mass = 1\nrotation = {turn}"));
        let mut world = after(&format!("world.gravity = [0, 0, 0]\nair.density = 0\n{bodies}"), 0.5);
        let places = |world: &_| ["ball", "box"].map(|name| look(world, name).pose.unwrap().position);
        let before = places(&world);
        run_to(&mut world, 1.5);
        let [ball, cube] = [0, 1].map(|it| places(&world)[it] - before[it]);
        assert!(cube.x > 0.01 && (ball + cube / mass).distance(DVec3::X * 2.0) < 1e-3, "{ball} {cube} {mass}");
    }
}

#[test]
fn only_bodies_that_start_deep_in_each_other_get_a_warning() {
    let warnings = |keys: &str| {
        let bodies = cube("low", "position = [0, 0.05, 0]") + &cube("high", keys);
        Vec::from_iter(world(&format!("{FLOOR}{bodies}")).warnings().iter().map(ToString::to_string))
    };
    let deep = warnings("position = [0, 0.12, 0]");
    assert!(deep.len() == 1 && deep[0].contains("`low` overlaps `high` at the start"), "{deep:?}");
    assert_eq!(warnings("position = [0, 0.15, 0]"), [""; 0]);
    assert_eq!(warnings("position = [0, 0.12, 0]\nignore = ['low']"), [""; 0]);
}

#[test]
fn a_box_bears_one_a_thousand_times_as_heavy() {
    let bodies = cube("light", "mass = 0.1\nposition = [0, 0.05, 0]")
        + &cube("heavy", "mass = 100\nposition = [0.01, 0.151, 0]");
    let world = after(&format!("{FLOOR}{bodies}"), 0.5);
    assert!((middle(&world, "heavy").y - 0.15).abs() < 1e-3 && top_speed(&world, "heavy") < 2e-3);
}

/// Ten boxes that are dropped on each other, each a little askew, at this `x`.
fn pile(random: &mut Random, x: f64) -> String {
    let boxes = (1..=10).map(|level| {
        let place = DVec3::new(x, 0.16 * f64::from(level), 0.0) + 0.005 * random.offset();
        cube(&format!("{x} {level}"), &format!("position = {place}\nrotation = [0, {}, 0]", 22.0 * random.offset().y))
    });
    boxes.collect()
}

#[test]
fn tall_piles_come_to_rest_and_do_not_creep() {
    let mut random = Random::new(2);
    for fps in [24, 60] {
        let piles = String::from_iter((0..4).map(|x| pile(&mut random, x.into())));
        let mut world = after(&format!("world.fps = {fps}\n{FLOOR}{piles}"), 6.0);
        let tops = |world: &_| [0, 1, 2, 3].map(|x| middle(world, &format!("{x} 10")));
        let before = tops(&world);
        run_to(&mut world, 10.0);
        for (before, after) in before.into_iter().zip(tops(&world)) {
            assert!(before.distance(after) < 1e-5 && (after.y - 0.95).abs() < 2e-4, "{before} to {after} at {fps}");
        }
    }
    assert_repeats(&format!("world.fps = 10\n{FLOOR}{}{}", pile(&mut random, 0.0), pile(&mut random, 1.0)), 10);
}

const FAR_SHEET: &str = "[[cloth]]\nname = 'sheet'\nshape.sheet.cells = [4, 4]\nposition = [0, 1, 3]\npin = [{}]\n";

#[test]
fn boxes_that_are_stacked_face_to_face_stay_put_although_there_is_cloth() {
    let places = [[-0.05, 0.05], [0.05, 0.05], [0.0, 0.15], [0.0, 0.25]];
    let boxes =
        places.iter().zip(0..).map(|([x, y], index)| cube(&format!("{index}"), &format!("position = [{x}, {y}, 0]")));
    let text = format!("{FLOOR}{}", String::from_iter(boxes));
    let mut later = after(&text, 0.1);
    later.add(read(FAR_SHEET, &[]).unwrap().cloth.remove(0)).unwrap();
    for mut world in [assert_repeats(&format!("{text}{FAR_SHEET}"), 2), later] {
        while world.time() < 0.5 {
            world.step().unwrap();
            for ([x, y], index) in places.into_iter().zip(0..) {
                let place = middle(&world, &format!("{index}"));
                assert!(place.distance(DVec3::new(x, y, 0.0)) < 5e-5, "{place}");
            }
        }
    }
}

#[test]
fn a_box_leaves_room_for_cloth_that_starts_under_it_and_once_it_has_been_lifted() {
    let rug = "[[cloth]]\nname = 'rug'\nshape.sheet = { size = [0.2, 0.2], cells = [8, 8] }\nthickness = 0.002\n";
    for (cloth, keys) in [(rug, ""), (FAR_SHEET, "velocity = [0, 1, 0]")] {
        let cloth = cloth.replace("pin = [{}]", "pin = [{}]\nthickness = 0.002");
        let world = after(&format!("{FLOOR}{cloth}{}", cube("box", &format!("position = [0, 0.05, 0]\n{keys}"))), 0.5);
        assert!(bounds(&world, "box").0.y > 1e-3, "{:?}", bounds(&world, "box"));
    }
}

#[test]
fn a_heavy_ball_that_starts_on_the_floor_rolls_on_to_a_rug_without_crossing_it() {
    let rug =
        "[[cloth]]\nname = 'rug'\nshape.sheet = { size = [0.3, 0.3], cells = [16, 16] }\nposition = [0.25, 0.001, 0]\n";
    let ball = ball("ball", "position = [0, 0.05, 0]\nvelocity = [0.6, 0, 0]\nmass = 5");
    let world = after(&format!("world.fps = 24\n{FLOOR}{rug}{ball}"), 0.7);
    assert!(middle(&world, "ball").x > 0.2 && world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn a_heavy_blow_neither_sinks_a_light_box_nor_rebounds() {
    for (mass, height) in [(2, 0.6), (5, 0.3), (100, 0.5)] {
        let bodies = cube("light", "mass = 0.1\nposition = [0, 0.05, 0]")
            + &cube("heavy", &format!("mass = {mass}\nposition = [0.01, {}, 0]", 0.15 + height));
        let (mut world, landing) = (world(&format!("world.fps = 200\n{FLOOR}{bodies}")), (2.0 * height / G).sqrt());
        while world.time() < landing + 0.15 {
            world.step().unwrap();
            let [light, heavy] = ["light", "heavy"].map(|name| bounds(&world, name).0.y);
            assert!(light > -1e-3 && heavy > 0.098, "{light} and {heavy} under {mass} kg");
            assert!(world.time() < landing + 0.01 || heavy < 0.1 + 0.03 * height, "{mass} kg rebounds to {heavy}");
        }
    }
    let bodies = cube("light", "mass = 0.1\nposition = [0, 0.05, 0]")
        + &cube("heavy", "mass = 20\nposition = [0, 0.2, 0]\nvelocity = [0, -3, 0]");
    assert_repeats(&format!("{FLOOR}{bodies}"), 4);
}

#[test]
fn a_ball_bounces_on_a_light_plate_as_on_the_floor() {
    let plate = "[[rigid]]\nname = 'plate'\nshape.box.size = [0.2, 0.002, 0.2]\nposition = [0, 0.001, 0]\n";
    for mass in [0.05, 0.5, 1.0, 4.0] {
        let ball = ball("ball", &format!("position = [0.01, 0.552, 0]\nmass = {mass}\nbounce = 0.7"));
        let world = after(&format!("world.fps = 60\n{FLOOR}{plate}{ball}"), 1.7 * (1.0 / G).sqrt());
        assert_close(middle(&world, "ball").y - 0.052, 0.49 * 0.5, 0.1);
    }
}

#[test]
fn a_light_ball_cannot_launch_a_heavy_one() {
    let marble = |keys: &str| format!("[[rigid]]\nname = 'marble'\nshape.sphere.radius = 0.005\nmass = 0.02\n{keys}\n");
    let rolling = marble("position = [-0.1, 0.005, 0]\nvelocity = [3, 0, 0]");
    for (marble, height) in [(rolling, 0.05), (marble("position = [0, 0.045, 0]"), 0.11)] {
        let heavy = ball("ball", &format!("position = [0, {height}, 0]\nmass = 2\nbounce = 0.9"));
        let mut world = world(&format!("world.fps = 60\n{FLOOR}{marble}{heavy}"));
        while world.time() < 1.0 {
            world.step().unwrap();
            // All of the marble's energy would lift it by 5 mm.
            assert!(middle(&world, "ball").y < height + 0.005, "{} from {height}", middle(&world, "ball"));
        }
    }
}

#[test]
fn drag_and_air_slow_a_large_body_alike_at_any_frame_rate() {
    let slab = "[[rigid]]\nname = 'slab'\nshape.box.size = [1, 0.001, 1]\n";
    for (world, mass) in [("world.drag = 100", 100.0), ("", 0.005)] {
        let fall =
            |fps: u32| middle(&after(&format!("world.fps = {fps}\n{world}\n{slab}mass = {mass}"), 1.0), "slab").y;
        assert_close(fall(12), fall(300), 0.02);
    }
}

#[test]
fn boxes_that_creep_towards_each_other_meet_at_any_frame_rate() {
    for (fps, speed) in [(5, 0.02), (30, 0.005), (240, 0.05)] {
        let bodies = cube("a", &format!("velocity = [{speed}, 0, 0]")) + &cube("b", "position = [0.104, 0, 0]");
        let world = after(&format!("world = {{ fps = {fps}, gravity = [0, 0, 0] }}\nair.density = 0\n{bodies}"), 2.0);
        let [a, b] = ["a", "b"].map(|name| middle(&world, name).x);
        assert!((b - a - 0.1).abs() < 3e-4 && (a + b - 0.104 - 2.0 * speed).abs() < 1e-5, "{a} and {b} at {fps}");
    }
}

#[test]
fn concave_meshes_come_to_rest_on_a_plane_and_on_a_box() {
    let table = "collider = [{ shape.box.size = [3, 0.2, 3], position = [0, -0.1, 0] }]\n";
    for (ground, name) in [(FLOOR, "plate"), (table, "plate"), (FLOOR, "pot"), (table, "cup")] {
        let body = crockery(name, "position = [0, 0.03, 0]\nrotation = [8, 0, 3]");
        let world = after(&format!("world.fps = 10\n{ground}{body}"), 3.0);
        assert!(bounds(&world, name).0.y.abs() < 5e-4 && top_speed(&world, name) < 1e-3, "{name} on {ground}");
    }
}

#[test]
fn a_can_with_many_corners_stands_still() {
    let rim = |step: u32| DVec3::X.rotate_y(f64::from(step) * PI / 32.0) * 0.04;
    let positions = (0..128).map(|it| rim(it / 2) + DVec3::Y * 0.12 * f64::from(it % 2)).collect();
    let wall =
        (0..64).flat_map(|it| [[0, 2, 3], [0, 3, 1]].map(|corners| corners.map(|corner| (2 * it + corner) % 128)));
    let lids = (1..63).flat_map(|it| [[0, 2 * it + 2, 2 * it], [1, 2 * it + 1, 2 * it + 3]]);
    let mut scene =
        world(&format!("{FLOOR}{}", cube("can", "position = [0, 0.02, 0]\nrotation = [5, 0, 3]"))).scene().clone();
    scene.rigid[0].shape = Shape::mesh(Mesh::new(positions, wall.chain(lids).collect()));
    let mut world = World::new(scene).unwrap();
    run_to(&mut world, 2.0);
    assert!(top_speed(&world, "can") < 1e-3 && bounds(&world, "can").0.y.abs() < 1e-4);
}

#[test]
fn a_cup_keeps_a_marble_and_what_is_poured_into_it_until_it_is_tipped() {
    let path = "motion = [{ time = 1.2 }, { time = 1.8, translate = [0.1, 0.1, 0] }, { time = 2.5, translate = [0.1, 0.1, 0], rotate = [0, 0, 150] }]";
    let marble =
        "[[rigid]]\nname = 'marble'\nshape.sphere.radius = 0.008\ndensity = 2500\nposition = [0.01, 0.06, 0]\n";
    let pour = "pour = [{ position = [-0.01, 0.15, 0], volume = '60 ml', end = 0.8 }]\n";
    let mut world = assert_repeats(
        &format!("world.fps = 20\n{pour}{}{marble}", crockery("cup", &format!("{path}\nrelease = inf"))),
        38,
    );
    let (low, high) = slake_geometry::bounds(world.free_liquid().remove(1).positions);
    let (radius, depth) = ((high.x - low.x) / 2.0, high.y - 0.106);
    // The cup narrows towards its bottom.
    assert!((0.6..1.0).contains(&(60e-6 / (PI * radius * radius * depth))), "{low} {high}");
    assert!(world.ledger().lost == 0.0 && (0.11..0.12).contains(&middle(&world, "marble").y));
    run_to(&mut world, 3.6);
    assert!(world.ledger().lost > 0.95 * world.ledger().supplied && middle(&world, "marble").y < 0.0);
}

#[test]
fn it_follows_its_motion_and_keeps_that_speed_when_it_is_released() {
    let keys = "motion = [{ time = 1, translate = [1, 0, 0] }]\nrelease = 0.5";
    let mut world = after(&format!("world.fps = 100\nair.density = 0\n{}", ball("ball", keys)), 0.49);
    let before = middle(&world, "ball");
    run_to(&mut world, 0.5);
    let (place, speed) = (middle(&world, "ball"), (middle(&world, "ball") - before) * 100.0);
    run_to(&mut world, 1.5);
    assert!(place.y.abs() < 1e-6 && middle(&world, "ball").distance(place + speed - DVec3::Y * G / 2.0) < 0.01);
}

#[test]
fn it_falls_through_what_it_ignores() {
    let shelf = cube("shelf", "release = inf") + &ball("a", "position = [0, 0.2, 0]\nignore = ['shelf']");
    let world = after(&(shelf + &ball("b", "position = [0, 0.4, 0]")), 0.5);
    assert!(middle(&world, "a").y < -0.9 && (middle(&world, "b").y - 0.1).abs() < 1e-3);
}

#[test]
fn a_motor_has_no_more_than_its_force() {
    for force in [9.0, 11.0] {
        let joint = format!(
            "[[joint]]\nbody = 'box'\nposition = [0, 0, 0]\nkind.slider = {{ axis = [0, 1, 0], speed = 1, force = {force} }}"
        );
        let world = after(&(cube("box", "mass = 1") + &joint), 0.5);
        assert_close(middle(&world, "box").y, (force - G) / 8.0, 0.01);
    }
}

#[test]
fn a_hinge_stops_at_its_limit() {
    let joint = "[[joint]]\nbody = 'ball'\nposition = [0, 0, 0]\nkind.hinge = { axis = [0, 0, 1], limits = [-30, 30] }";
    let world = after(&(ball("ball", "position = [0.2, 0, 0]") + joint), 1.0);
    assert_close(middle(&world, "ball").y, -0.1, 0.01);
}

#[test]
fn cloth_jelly_a_rod_and_joints_repeat_to_the_bit() {
    let others = "world.fps = 50
        cloth = [{ name = 'net', shape.sheet = { size = [0.5, 0.5], cells = [12, 12] }, material = 'yarn', pin = [{ region.vertices = [0, 12, 156, 168] }] }]
        soft = [{ name = 'jelly', shape.box.size = [0.06, 0.06, 0.06], cell = 0.02, position = [0.12, 0.04, 0] }]
        rod = [{ name = 'cord', shape.curve = [[-0.2, 0.01, 0.03], [0.2, 0.01, 0]], young = 1e6 }]
        joint = [{ body = 'box', to = 'ball', position = [0, 0.13, 0], kind.hinge = { axis = [0, 1, 0], speed = 200, torque = 0.01 } }]
        command = [{ time = 0.2, grab = { body = 'box', point = [0, 0.3, 0] } }]\n";
    let bodies =
        ball("ball", "position = [0, 0.07, 0]\nmass = 0.2") + &cube("box", "position = [0, 0.18, 0]\nmass = 0.1");
    let world = assert_repeats(&format!("{others}{bodies}"), 20);
    assert!(middle(&world, "ball").y > -0.2 && world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn the_gripper_lifts_its_towel_only_with_enough_force() {
    for (force, is_lifted) in [(5.0, true), (0.02, false)] {
        let forces = [1, 2].map(|joint| format!("joint.{joint}.kind.slider.force={force}"));
        let mut world = example("gripper", &[&forces[0], &forces[1], "cloth.shape.sheet.cells=[24, 18]"]);
        run_to(&mut world, 2.7);
        assert_eq!(bounds(&world, "towel").1.y > 0.3, is_lifted, "{force} N");
    }
}

#[test]
fn mistakes_name_their_key() {
    let joint = |keys: &str| cube("a", "") + "[[joint]]\nposition = [0, 0, 0]\n" + keys;
    for (text, words) in [
        (cube("a", "mass = 1\ndensity = 2"), ["rigid[0].mass", "either"]),
        ("[[rigid]]\nname = 'a'\nshape = 'plane'".into(), ["rigid[0].shape", "flat"]),
        ("[[rigid]]\nname = 'a'\nshape.bucket = {}".into(), ["rigid[0].shape", "`mass`"]),
        (joint("body = 'b'"), ["joint[0].body", "`b`"]),
        (joint("body = 'a'\nto = 'a'"), ["joint[0].to", "itself"]),
        (joint("body = 'a'\nkind.hinge = { axis = [1, 0, 0], torque = 1 }"), ["torque", "no motor"]),
        (joint("body = 'a'\nkind.slider.axis = [0, 0, 0]"), ["axis", "nowhere"]),
    ] {
        assert_refused(read(text, &[]), &words);
    }
}

/// The angle in degrees of a 6 cm arm on a hinge with these `keys`, at some `times` in s.
fn arm_angles<const N: usize>(gravity: f64, keys: &str, times: [f64; N]) -> [f64; N] {
    let arm = "rigid = [{ name = 'arm', shape.box.size = [0.06, 0.01, 0.01], position = [0.03, 0, 0] }]";
    let joint =
        format!("joint = [{{ body = 'arm', position = [0, 0, 0], kind.hinge = {{ axis = [0, 0, 1], {keys} }} }}]");
    let text = format!("world = {{ fps = 20, gravity = [0, -{gravity}, 0] }}\n{arm}\n{joint}");
    let mut world = assert_repeats(&text, 2);
    times.map(|time| {
        run_to(&mut world, time);
        middle(&world, "arm").truncate().to_angle().to_degrees()
    })
}

#[test]
fn a_motor_counts_its_turns_and_stops_in_time() {
    // It is weak, and has three quarters of a turn to go.
    let [early, late, later] = arm_angles(0.0, "angle = 270, torque = 1e-4", [0.3, 1.5, 1.6]);
    assert!(early > 20.0 && (late + 90.0).abs() < 0.5 && (later + 90.0).abs() < 0.5, "{early} {late} {later}");
    let [stalled] = arm_angles(
        G,
        "limits = [-90, 45], torque = 0.01, angle = [{ time = 0, value = 0 }, { time = 1, value = 400 }]",
        [2.0],
    );
    assert_close(stalled, 45.0, 0.03);
}

#[test]
fn a_brake_does_not_creep_and_a_slow_motor_keeps_its_speed() {
    for speed in [0.0, 10.0] {
        let [angle] = arm_angles(G, &format!("speed = {speed}"), [3.0]);
        assert!((angle - 3.0 * speed).abs() < 0.3, "{angle} at {speed}");
    }
}

#[test]
fn a_lid_rests_on_the_chest_that_it_is_joined_to() {
    let lid = "[[rigid]]\nname = 'lid'\nshape.box.size = [0.1, 0.01, 0.1]\nposition = [0, 0.056, 0]\n";
    let joint = "[[joint]]\nbody = 'lid'\nto = 'chest'\nposition = [-0.05, 0.056, 0]\nkind.hinge.axis = [0, 0, 1]\ncollide = true";
    assert_close(middle(&after(&(cube("chest", "release = inf") + lid + joint), 0.5), "lid").y, 0.0555, 0.01);
}

#[test]
fn a_fast_bat_never_misses() {
    for (table, speed) in
        ["[[collider]]", "[[rigid]]\nname = 'bat'"].into_iter().flat_map(|it| [15, 20, 30, 80].map(|speed| (it, speed)))
    {
        let path =
            format!("position = [-0.3, 0, 0]\nmotion = [{{ time = 0 }}, {{ time = 1, translate = [{speed}, 0, 0] }}]");
        let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.01";
        let world = after(
            &format!("world.gravity = [0, 0, 0]\n{table}\nshape.box.size = [0.01, 0.3, 0.3]\n{path}\n{ball}"),
            0.1,
        );
        assert!(middle(&world, "ball").x > f64::from(speed) * 0.1 - 0.3, "{table} at {speed} m/s");
    }
}

#[test]
fn a_later_release_catches_it_where_it_is() {
    let mut world = after(&ball("ball", ""), 0.5);
    let caught = middle(&world, "ball");
    world.change(|scene| scene.rigid[0].release = Some(1.0)).unwrap();
    run_to(&mut world, 1.0);
    assert!(middle(&world, "ball").distance(caught) < 1e-9);
    run_to(&mut world, 1.5);
    assert_close(middle(&world, "ball").y, 2.0 * caught.y, 0.01);
}

#[test]
fn a_heavy_ball_lies_still_on_a_coarse_and_soft_sheet() {
    let edges = ["[-1, -1, -1], max = [-0.299, 1, 1]", "[0.299, -1, -1], max = [1, 1, 1]"];
    let pins = edges.map(|edge| format!("{{ region.box = {{ min = {edge} }} }}")).join(", ");
    let fabric = "stretch = 1000\nshear = 500\nstrength = inf\nself_collision = false";
    let sheet = format!("[[cloth]]\nname = 'sheet'\nshape.sheet = {{ size = [0.6, 0.6], cells = [24, 24] }}\n{fabric}");
    let ball = ball("ball", "position = [0.003, 0.052, 0]\nmass = 5");
    let world = after(&format!("world.drag = 8\n{sheet}\npin = [{pins}]\n{ball}"), 2.5);
    assert!(top_speed(&world, "sheet") < 0.02 && middle(&world, "ball").y > -0.2, "{}", top_speed(&world, "sheet"));
}

#[test]
fn a_ball_through_a_coarse_sail_leaves_flaps_and_no_shower_of_scraps() {
    let sail = "[[cloth]]\nname = 'sail'\nmaterial = 'linen'\nshape.sheet = { size = [1, 1], cells = [20, 20] }\n\
        pin = [{ region.box = { min = [-1, -1, -1], max = [1, 1, -0.49] } }, { region.box = { min = [-1, -1, 0.49], max = [1, 1, 1] } }]\n";
    let shot = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.075\ndensity = 7200\nposition = [0.01, 0.1, 0.02]\nvelocity = [0, -40, 0]";
    let world = after(&format!("{sail}{shot}"), 0.1);
    assert!(middle(&world, "ball").y < -3.0 && pieces(&world, "sail") <= 3, "{}", pieces(&world, "sail"));
}

#[test]
fn a_ball_thuds_on_layers_of_cloth_that_lie_on_the_floor() {
    for (material, mass) in [("cotton", 0.1), ("cotton", 2.0), ("denim", 0.1)] {
        let layer = |it: u32| {
            let place =
                format!("rotation = [0, {}, 0]\nposition = [0, {}, 0]", 17 * it, 0.0022 * f64::from(it) - 0.001);
            format!(
                "[[cloth]]\nname = 'c{it}'\nmaterial = '{material}'\n{place}\nshape.sheet = {{ size = [0.15, 0.15], cells = [12, 12] }}\n"
            )
        };
        let ball = ball("ball", &format!("mass = {mass}\nposition = [0.002, 0.08, 0.001]\nvelocity = [0, -2.5, 0]"));
        let world = after(&format!("world.fps = 100\n{FLOOR}{}{ball}", [1, 2, 3, 4].map(layer).concat()), 0.03);
        assert!(top_speed(&world, "ball") < 0.55 * 2.5, "{material}, {mass} kg: {}", top_speed(&world, "ball"));
    }
}

#[test]
fn a_light_ball_falls_at_the_speed_that_its_drag_allows_and_no_faster_than_a_gale() {
    for mass in [2e-3, 2e-4] {
        let world = after(&format!("air.density = 1.2\n{}", ball("ball", &format!("mass = {mass}"))), 2.0);
        let exact = (2.0 * mass * G / (1.2 * 0.5 * PI * 0.05 * 0.05)).sqrt();
        assert_close(top_speed(&world, "ball").into(), exact, 0.04);
    }
    let gale = format!("world.gravity = [0, 0, 0]\nair.wind = [60, 0, 0]\n{}", ball("ball", "mass = 1e-6"));
    assert_close(
        assert_repeats(&gale, 6).velocities("ball").unwrap().iter().map(|it| it.x).fold(0.0, f64::max),
        60.0,
        0.05,
    );
}

#[test]
fn wind_loads_a_box_by_its_face_and_moves_it_only_beyond_friction() {
    let load = 0.5 * 1.2 * 100.0 * 0.01;
    let blown = |mass: f64| {
        let body = cube("box", &format!("mass = {mass}\nposition = [0, 0.05, 0]"));
        let file =
            slake_bake::SceneFile::parse("test.toml".as_ref(), &format!("air.wind = [10, 0, 0]\n{FLOOR}{body}"), &[]);
        let mut options = crate::one_thread();
        options.forces = true;
        let mut world = file.unwrap().build(options).unwrap();
        run_to(&mut world, 1.0);
        world
    };
    let held = blown(1.3 * load / (0.5 * G));
    assert!(middle(&held, "box").x.abs() < 1e-4 && held.warnings().is_empty(), "{}", middle(&held, "box"));
    assert_close(held.force("box").unwrap().force.x, -load, 0.01);
    assert!(middle(&blown(0.7 * load / (0.5 * G)), "box").x > 0.3);
}

#[test]
fn a_body_that_starts_wholly_inside_a_solid_gets_a_warning() {
    let is_told = |container: &str, height: f64| {
        let small = format!("[[rigid]]\nname = 'pip'\nshape.sphere.radius = 0.01\nposition = [0, {height}, 0]");
        world(&format!("{container}\n{small}"))
            .warnings()
            .iter()
            .any(|it| it.cause.contains("`pip` starts wholly inside"))
    };
    let (figure, jelly) =
        ("[[collider]]\nshape.mesh = 'assets/stout.glb'", "[[soft]]\nname = 'jelly'\nshape.box.size = [0.1, 0.1, 0.1]");
    assert!(is_told(figure, 1.15) && is_told(jelly, 0.0));
    let clay = "[[clay]]\nname = 'pip'\nshape.sphere.radius = 0.01\nposition = [0, 1.15, 0]\nmoisture = 0";
    assert!(world(&format!("{figure}\n{clay}")).warnings().iter().any(|it| it.cause.contains("wholly inside")));
    assert!(!is_told(figure, 0.2) && !is_told(&format!("{figure}\nhollow = true"), 1.15));
    assert!(!is_told(jelly, 0.07) && !is_told(&format!("{jelly}\nignore = ['pip']"), 0.0));
}

#[test]
fn a_card_that_is_dropped_edge_on_turns_and_falls_slowly() {
    let card = "[[rigid]]\nname = 'card'\nshape.box.size = [0.09, 0.0003, 0.06]\nmass = 0.0016\nrotation = [5, 0, 80]";
    let fallen = -middle(&after(card, 3.0), "card").y;
    let broadside = 3.0 * (2.0 * 0.0016 * G / (1.2 * 0.09 * 0.06)).sqrt();
    assert!((0.8..2.0).contains(&(fallen / broadside)), "{fallen} m");
}

#[test]
fn a_blow_through_a_cord_or_a_rag_does_not_drive_a_light_box_into_the_floor() {
    let cord = "rod = [{ name = 'cord', shape.curve = [[-0.1, 0.104, 0], [0.1, 0.104, 0]], radius = 0.003 }]\n";
    let rag = "[[cloth]]\nname = 'rag'\nshape.sheet = { size = [0.08, 0.08], cells = [6, 6] }\n\
        position = [0, 0.102, 0]\nthickness = 0.003\n";
    let boxes = cube("box", "mass = 0.5\nposition = [0, 0.05, 0]")
        + &cube("hammer", "mass = 5\nposition = [0, 0.2, 0]\nvelocity = [0, -4, 0]");
    for between in [cord, rag] {
        let mut world = world(&format!("world.fps = 100\n{FLOOR}{between}{boxes}"));
        for _ in 0..6 {
            world.step().unwrap();
            assert!(bounds(&world, "box").0.y > -1e-3, "{} in frame {}", bounds(&world, "box").0, world.frame());
        }
    }
}

#[test]
fn a_box_and_a_ball_cross_the_seams_between_tiles_as_if_there_were_none() {
    for (tile, speed) in [("collider", 0.7), ("collider", 3.0), ("rigid", 3.0)] {
        let mut text = "[[collider]]\nshape = 'plane'\nposition = [0, -0.1, 0]\n".to_owned();
        for index in 0..8 {
            let place = format!("position = [{}, -0.05, 0]", 0.2 * f64::from(index));
            text +=
                &format!("[[{tile}]]\nname = 't{index}'\nshape.box.size = [0.2, 0.1, 1]\nfriction = 0.05\n{place}\n");
        }
        let keys = |z: f64| format!("position = [0, 0.05, {z}]\nvelocity = [{speed}, 0, 0]\nfriction = 0.05");
        let mut world = world(&(text + &cube("box", &keys(-0.2)) + &ball("ball", &keys(0.2))));
        // The ball slides too, until it has lost two sevenths of its speed.
        while world.time() < 0.4 {
            world.step().unwrap();
            let slid = speed * world.time() - 0.05 * G * world.time().powi(2) / 2.0;
            for at in ["box", "ball"].map(|body| middle(&world, body)) {
                assert!((at.x / slid - 1.0).abs() < 0.03 && (at.y - 0.05).abs() < 3e-4, "{tile}, {speed}: {at}");
            }
        }
    }
}

#[test]
fn a_cup_and_a_marble_keep_to_a_tiled_floor() {
    let tile = |index| {
        format!(
            "[[collider]]\nshape.box.size = [0.25, 0.04, 2]\nposition = [{}, -0.02, 0]\nfriction = 0.1\n",
            0.25 * f64::from(index)
        )
    };
    let keys = "velocity = [1.5, 0, 0]\nfriction = 0.1";
    let marble = format!("[[rigid]]\nname = 'marble'\nshape.sphere.radius = 0.008\nposition = [0, 0.008, 0.5]\n{keys}");
    let mut world =
        world(&format!("world.fps = 30\n{}{}{marble}", String::from_iter((0..6).map(tile)), crockery("cup", keys)));
    let starts = ["cup", "marble"].map(|body| (body, middle(&world, body).y));
    while world.time() < 0.7 {
        world.step().unwrap();
        assert!(starts.iter().all(|&(body, start)| middle(&world, body).y < start + 5e-4), "{}", world.time());
    }
}

#[test]
fn a_step_of_a_millimetre_still_stops_a_box_of_any_size() {
    for size in [0.05, 2.0] {
        let step =
            "[[collider]]\nshape = 'plane'\n[[collider]]\nshape.box.size = [0.2, 0.1, 9]\nposition = [0.15, -0.049, 0]";
        let place = format!("position = [-{0}, {0}, 0]\nvelocity = [0.2, 0, 0]\nfriction = 1e-6", size / 2.0);
        let world =
            after(&format!("{step}\n[[rigid]]\nname = 'box'\nshape.box.size = [{size}, {size}, {size}]\n{place}"), 0.8);
        assert!(bounds(&world, "box").1.x < 0.055, "{size}");
    }
}

#[test]
fn a_box_that_rests_against_a_seam_begins_to_slide_over_it() {
    let tile =
        |x: f64| format!("[[collider]]\nshape.box.size = [1, 0.1, 1]\nposition = [{x}, -0.05, 0]\nfriction = 0.1\n");
    let keys = "position = [-0.05, 0.05, 0]\nfriction = 0.1";
    let mut world = after(&format!("{}{}{}", tile(-0.5), tile(0.5), cube("box", keys)), 0.2);
    let start = world.time();
    world.set("world.gravity", DVec3::new(2.0, -G, 0.0)).unwrap();
    run_to(&mut world, start + 0.5);
    assert_close(middle(&world, "box").x + 0.05, (2.0 - 0.1 * G) * 0.5 * 0.5 / 2.0, 0.05);
}

#[test]
fn a_sliding_box_that_lands_on_its_edge_does_not_dip_into_its_tile() {
    let tile =
        "world.fps = 240\n[[collider]]\nshape.box.size = [4, 0.1, 1]\nposition = [0, -0.05, 0]\nfriction = 0.01\n";
    let mut world = world(
        &(tile.to_owned() + &cube("box", "position = [0, 0.066, 0]\nrotation = [0, 0, 20]\nvelocity = [0.5, 0, 0]")),
    );
    while world.time() < 0.4 {
        world.step().unwrap();
        assert!(bounds(&world, "box").0.y > -1e-4, "{}: {:?}", world.time(), bounds(&world, "box"));
    }
}
