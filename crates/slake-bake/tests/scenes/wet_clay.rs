//! Wet clay among other things: it has weight, and yields.

use std::f64::consts::PI;

use slake::{DVec3, World};
use slake_geometry::shapes::plain_cuboid;

use crate::worlds::*;

/// 6 cm wide and 3 cm high, on the plane y = 0.
fn slab(keys: &str) -> String {
    format!(
        "[[clay]]\nname = 'clay'\nshape.box.size = [0.06, 0.03, 0.06]\nposition = [0, 0.015, 0]\ncell = 0.002\n{keys}\n"
    )
}

/// How far the top of a slab lies below its start, near its middle, in m.
fn dent(world: &World) -> f64 {
    let top = look(world, "clay").positions.into_iter().filter(|it| it.x.hypot(it.z) < 0.002 && it.y > 0.005);
    0.03 - top.map(|it| it.y).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_dropped_ball_sinks_in_until_three_yield_stresses_have_taken_its_energy() {
    let (mass, radius, height) = (0.2, 0.015, 0.06);
    for stress in [2e4, 6e4] {
        let ball = format!("[[rigid]]\nname = 'ball'\nshape.sphere.radius = {radius}\nmass = {mass}\n");
        let clay = slab(&format!("base = 'bonded'\nyield_stress = {stress}"));
        let world = after(&format!("{clay}{ball}position = [0, {}, 0]", 0.03 + radius + height), 0.4);
        let cap = |depth: f64| PI * depth * depth * (radius - depth / 3.0);
        let mut depths = (0..1500).map(|it| 1e-5 * f64::from(it));
        let exact = depths.find(|&depth| 3.0 * stress * cap(depth) > mass * G * (height + depth)).unwrap();
        assert_close(dent(&world), exact, 0.2);
        assert!((bounds(&world, "ball").0.y - 0.03 + exact).abs() < 0.002, "{:?}", bounds(&world, "ball"));
        assert_close(volume(&world, "clay"), 0.06 * 0.06 * 0.03, 0.015);
    }
}

#[test]
fn drier_clay_is_dented_less() {
    let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.015\nmass = 0.2\nposition = [0, 0.1, 0]";
    let [wet, damp] =
        [1.0, 0.8].map(|it| dent(&after(&(slab(&format!("base = 'bonded'\nmoisture = {it}")) + ball), 0.3)));
    assert!(damp > 0.001 && damp < 0.7 * wet, "{wet}, {damp}");
}

#[test]
fn a_dropped_lump_flattens_on_the_floor_and_one_with_nothing_below_it_stays() {
    let lump = "[[clay]]\nname = 'clay'\nshape.sphere.radius = 0.02\nposition = [0, 0.5, 0]\ncell = 0.002";
    let mut world = world(&format!("{FLOOR}{lump}"));
    run_to(&mut world, 0.25);
    assert_close(0.5 - middle(&world, "clay").y, G * world.time().powi(2) / 2.0, 0.01);
    run_to(&mut world, 0.7);
    let (low, high) = bounds(&world, "clay");
    assert!(low.y.abs() < 7e-4 && high.y < 0.037 && top_speed(&world, "clay") < 0.01, "{low}, {high}");
    assert_close(volume(&world, "clay"), 4.0 / 3.0 * PI * 0.02_f64.powi(3), 0.03);
    assert_close(middle(&after(lump, 0.5), "clay").y, 0.5, 1e-6);
}

#[test]
fn a_ledge_slumps_only_if_its_weight_is_beyond_its_plastic_moment() {
    let (length, thickness, weight) = (0.06, 0.008, 1500.0 * 1.28 * G);
    let critical = 2.0 * weight * length * length / thickness;
    let [weak, strong] = [0.4, 1.5].map(|share| {
        let shape = format!("shape.box.size = [{}, {thickness}, 0.016]\ncell = 0.001", length + 0.01);
        let pin = "pin = [{ region.box = { min = [-1, -1, -1], max = [-0.025, 1, 1] } }]";
        let text = format!(
            "{FLOOR}[[clay]]\nname = 'clay'\n{shape}\nposition = [0, 0.1, 0]\n{pin}\nyield_stress = {}",
            share * critical
        );
        0.1 - bounds(&after(&text, 0.3), "clay").0.y - thickness / 2.0
    });
    assert!(weak > 0.01 && strong < 5e-4, "{weak}, {strong}");
}

#[test]
fn wet_lumps_stick_and_dry_ones_fall_apart() {
    let [wet, dry] = [1, 0].map(|moisture| {
        let cube = format!("shape.box.size = [0.02, 0.02, 0.02]\ncell = 0.002\nmoisture = {moisture}");
        let held = format!("[[clay]]\nname = 'held'\n{cube}\nposition = [0, 0.07, 0]\nbase = 'bonded'\n");
        let loose = format!("[[clay]]\nname = 'loose'\n{cube}\nposition = [0.02, 0.07, 0]");
        middle(&after(&format!("{FLOOR}{held}{loose}"), 0.4), "loose").y
    });
    assert!(wet > 0.068 && dry < 0.02, "{wet}, {dry}");
}

#[test]
fn a_taut_cord_prints_a_groove_into_it() {
    let end = |side: f64| {
        format!(
            "{{ region.sphere = {{ center = [{}, 0.034, 0], radius = 0.004 }}, motion = [{{ time = 0.3, translate = [0, -0.02, 0] }}] }}",
            0.05 * side
        )
    };
    let cord =
        "[[rod]]\nname = 'cord'\nshape.curve = [[-0.05, 0.034, 0], [0.05, 0.034, 0]]\nradius = 0.003\nyoung = 1e7\n";
    let world = after(&format!("{}{cord}pin = [{}, {}]", slab("base = 'bonded'"), end(-1.0), end(1.0)), 0.4);
    let edge = look(&world, "clay").positions.into_iter().filter(|it| it.x > 0.027 && it.z.abs() < 0.001);
    let top = edge.map(|it| it.y).fold(0.0, f64::max);
    assert!(top < 0.028, "{top}");
}

#[test]
fn a_fin_that_is_thinner_than_its_cells_is_kept() {
    let tool = "[[tool]]\nshape.sphere.radius = 0.005\nposition = [0, 0.1, 0]";
    let text = format!(
        "[[clay]]\nname = 'clay'\nshape.box.size = [0.06, 0.0005, 0.03]\ncell = 0.002\nbase = 'bonded'\n{tool}"
    );
    let world = world(&text);
    assert!(bounds(&world, "clay").1.x > 0.028 && world.warnings().iter().any(|it| it.cause.contains("thickened")));
}

#[test]
fn two_fingers_drag_a_bar_aside_only_if_they_have_friction() {
    let [slippery, rough] = [0, 1].map(|friction| {
        let finger = |side: f64| {
            let moves = format!(
                "{{ time = 0.2, translate = [0, 0, {0}] }}, {{ time = 0.7, translate = [0, 0.015, {0}] }}",
                -0.004 * side
            );
            let shape = "shape.box.size = [0.02, 0.08, 0.01]\nstiffness = 1e5";
            format!(
                "[[tool]]\n{shape}\nposition = [0.025, 0, {}]\nfriction = {friction}\nmotion = [{moves}]\n",
                0.013 * side
            )
        };
        let bar = "[[clay]]\nname = 'clay'\nshape.box.size = [0.07, 0.01, 0.012]\ncell = 0.0015\n";
        let pin = "pin = [{ region.box = { min = [-1, -1, -1], max = [-0.027, 1, 1] } }]\n";
        let world = after(&format!("world.gravity = [0, 0, 0]\n{bar}{pin}{}{}", finger(1.0), finger(-1.0)), 0.8);
        middle(&world, "clay").y
    });
    assert!(slippery.abs() < 0.001 && rough > 0.004, "{slippery}, {rough}");
}

#[test]
fn a_dent_is_the_same_on_any_threads_and_after_a_restore() {
    let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.015\nmass = 0.3\nposition = [0.004, 0.07, 0]";
    assert!(dent(&assert_repeats(&format!("{FLOOR}{}{ball}", slab("")), 6)) > 0.001);
}

#[test]
fn a_tool_that_rests_in_loose_clay_leaves_only_its_own_dent() {
    let finger = "[[tool]]\nshape.sphere.radius = 0.01\nposition = [0.003, 0.042, 0]\nmotion = [{ time = 0.3, translate = [0, -0.012, 0] }]";
    let (low, high) = bounds(&after(&format!("world.fps = 24\n{FLOOR}{}{finger}", slab("")), 1.5), "clay");
    assert!(low.y.abs() < 1e-3 && high.x - low.x < 0.065 && high.y < 0.036, "{low}, {high}");
}

#[test]
fn a_hard_blow_drives_nothing_through_the_floor() {
    let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.015\ndensity = 7800\nposition = [0, 0.05, 0]\nvelocity = [0, -5, 0]";
    let mut world = world(&format!("world.fps = 24\n{FLOOR}{}{ball}", slab("material = 'mud'")));
    for _ in 0..6 {
        world.step().unwrap();
        assert!(bounds(&world, "ball").0.y > -1e-3, "{:?}", bounds(&world, "ball"));
    }
}

#[test]
fn a_wet_ball_sticks_where_it_lands_on_wet_clay() {
    let ball = "[[clay]]\nname = 'ball'\nshape.sphere.radius = 0.012\ncell = 0.002\nposition = [0.01, 0.2, 0]";
    let mut world = after(&format!("{FLOOR}{}{ball}", slab("base = 'bonded'")), 0.3);
    world.change(|scene| scene.world.gravity = (slake::DVec3::X * G).into()).unwrap();
    run_to(&mut world, 0.6);
    assert!((middle(&world, "ball").x - 0.01).abs() < 0.004, "{}", middle(&world, "ball"));
}

#[test]
fn a_taut_strap_leaves_its_print_in_mud() {
    let down = "motion = [{ time = 0.2, translate = [0, -0.015, 0] }]";
    let ends = ["[-1, -1, -1], max = [-0.049, 1, 1]", "[0.049, -1, -1], max = [1, 1, 1]"];
    let pins = ends.map(|end| format!("{{ region.box = {{ min = {end} }}, {down} }}")).join(", ");
    let strap =
        "[[cloth]]\nname = 'strap'\nshape.sheet = { size = [0.1, 0.016], cells = [16, 3] }\nposition = [0, 0.0315, 0]";
    let world = after(&format!("{}{strap}\npin = [{pins}]", slab("base = 'bonded'\nmaterial = 'mud'")), 0.25);
    let edge = look(&world, "clay").positions.into_iter().filter(|it| it.x > 0.026 && it.z.abs() < 0.003);
    assert!(edge.map(|it| it.y).fold(0.0, f64::max) < 0.028);
}

#[test]
fn a_lump_that_is_dented_beside_the_floor_does_not_sink_into_that() {
    let lump = "[[clay]]\nname = 'clay'\nshape.box.size = [0.09, 0.066, 0.1]\ncell = 0.012\nposition = [0, 0.53, 0]\n\
        rotation = [284, 230, 268]\n";
    for x in [0.0, 0.03, 0.05] {
        let stone = format!(
            "[[rigid]]\nname = 'stone'\nshape.sphere.radius = 0.012\nposition = [{x}, 0.012, 0]\nrelease = inf"
        );
        let mut world = after(&format!("world.fps = 30\n{FLOOR}{lump}{stone}"), 0.3);
        for _ in 0..4 {
            world.step().unwrap();
            assert!(bounds(&world, "clay").0.y > -0.002, "{x}: {}", bounds(&world, "clay").0.y);
        }
    }
}

#[test]
fn a_tool_that_is_written_has_the_place_and_the_speed_that_its_spring_gives_it() {
    let lump = "[[clay]]\nname = 'clay'\nshape.box.size = [0.02, 0.02, 0.02]\ncell = 0.004\n";
    let tool = "[[tool]]\nname = 'thumb'\nwrite = true\nshape.sphere.radius = 0.01\nposition = [0, 1, 0]\n\
        motion = [{ time = 1, translate = [1, 0, 0] }]";
    let mut world = after(&format!("world.fps = 50\n{lump}{tool}"), 0.4);
    let before = world.written_props().remove(0);
    world.step().unwrap();
    let now = world.written_props().remove(0);
    assert_eq!(now.name, "thumb");
    assert_close(now.velocities[0].x.into(), 50.0 * (now.positions[0] - before.positions[0]).x, 0.02);
}

#[test]
fn a_tool_that_reaches_into_the_hull_of_loose_clay_leaves_alone_what_it_does_not_touch() {
    let tool = "[[tool]]\nshape.sphere.radius = 0.008\nposition = [0.005, 0.08, 0]\nmotion = [{ time = 0.3, translate = [0, -0.04, 0] }]";
    for fps in [24, 60] {
        let mut scene = crate::read(format!("world.fps = {fps}\n{FLOOR}{}{tool}", slab("")), &[]).unwrap();
        // A seat with a back.
        scene.clay[0].shape =
            boxes(&[[[0.06, 0.02, 0.04], [0.0, -0.005, 0.0]], [[0.018, 0.06, 0.036], [-0.02, 0.025, 0.0]]]);
        let mut world = World::new(scene).unwrap();
        let before = bounds(&world, "clay");
        run_to(&mut world, 0.7);
        let after = bounds(&world, "clay");
        assert!(world.tools()[0].position.y < 0.042, "it has arrived");
        assert!(before.0.distance(after.0) < 1e-3 && before.1.distance(after.1) < 1e-3, "{before:?} to {after:?}");
    }
}

#[test]
fn a_hammer_stays_on_its_hinge_and_gains_no_speed_from_the_dents_that_it_makes() {
    let hammer = "[[rigid]]\nname = 'hammer'\nshape.box.size = [0.08, 0.05, 0.05]\nposition = [0, 0.14, 0]\nmass = 2";
    let mud = "[[clay]]\nname = 'clay'\nshape.box.size = [0.08, 0.07, 0.08]\nposition = [0.01, 0.035, 0]\ncell = 0.01";
    let joint = "[[joint]]\nbody = 'hammer'\nposition = [0.15, 0.22, 0]\nkind.hinge.axis = [0, 0, 1]";
    let mut world =
        world(&format!("{FLOOR}world.fps = 30\n{hammer}\nvelocity = [0, -1, 0]\n{mud}\nmaterial = 'mud'\n{joint}"));
    while world.time() < 0.5 {
        world.step().unwrap();
        assert_close(middle(&world, "hammer").distance(DVec3::new(0.15, 0.22, 0.0)), 0.17, 0.003);
        assert!(top_speed(&world, "hammer").max(top_speed(&world, "clay")) < 1.6);
    }
    assert!(bounds(&world, "hammer").0.y < 0.06);
}

#[test]
fn a_ball_dents_it_alike_although_a_jelly_tears_in_the_same_frame() {
    let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.015\nmass = 0.2\nposition = [0, 0.1, 0]\n";
    let pins = "[{ region.box = { min = [-9, -9, -9], max = [0.98, 9, 9] } },\
        { region.box = { min = [1.02, -9, -9], max = [9, 9, 9] }, motion = [{ time = 0.2, translate = [0.1, 0, 0] }] }]";
    let jelly = "[[soft]]\nname = 'jelly'\nshape.box.size = [0.08, 0.02, 0.02]\nposition = [1, 0, 0]\ncell = 0.01";
    let scene = format!("world.fps = 5\n{}{ball}", slab("base = 'bonded'"));
    let both = after(&format!("{scene}{jelly}\nstrength = 2000\npin = {pins}"), 0.2);
    assert_eq!(pieces(&both, "jelly"), 2);
    assert_close(dent(&both), dent(&after(&scene, 0.2)), 0.05);
}

#[test]
fn a_cavity_is_no_piece() {
    let mut scene = world(&slab("")).scene().clone();
    let (mut mesh, inner) = (plain_cuboid(DVec3::splat(0.06)), plain_cuboid(DVec3::splat(0.03)));
    let first = mesh.positions.len() as u32;
    mesh.triangles.extend(inner.triangles.iter().map(|&[a, b, c]| [a, c, b].map(|it| it + first)));
    let mesh = slake::Mesh::new([mesh.positions, inner.positions].concat(), mesh.triangles);
    (scene.clay[0].shape, scene.clay[0].yield_stress) = (slake::scene::Shape::mesh(mesh), Some(1e5.into()));
    let world = World::new(scene).unwrap();
    assert_close(volume(&world, "clay"), 0.06_f64.powi(3) * 7.0 / 8.0, 0.03);
    assert_eq!(pieces(&world, "clay"), 1);
}

#[test]
fn a_figure_walks_over_loose_clay_and_leaves_it_lying_with_its_footprints() {
    ["mud", "earthenware"].into_iter().for_each(assert_takes_footprints);
}

fn assert_takes_footprints(material: &str) {
    let figure =
        "[[collider]]\nshape.mesh = 'assets/figure.glb'\n[[collider]]\nshape = 'plane'\nposition = [0, -0.03, 0]";
    let mud = "[[clay]]\nname = 'mud'\nshape.box.size = [0.4, 0.06, 0.45]\nposition = [0, 0, 0.775]\ncell = 0.012";
    let world = after(&format!("world.fps = 24\n{figure}\n{mud}\nmaterial = '{material}'"), 2.0);
    let (low, high) = bounds(&world, "mud");
    assert!(low.abs_diff_eq(DVec3::new(-0.2, -0.03, 0.55), 0.03), "{material}: {low}");
    assert!(high.abs_diff_eq(DVec3::new(0.2, 0.03, 1.0), 0.04), "{material}: {high}");
    let is_in_print = |it: &DVec3| it.x.abs() < 0.17 && (0.6..0.95).contains(&it.z) && (-0.02..0.015).contains(&it.y);
    assert!(look(&world, "mud").positions.into_iter().filter(is_in_print).count() > 20);
}

#[test]
fn clay_that_is_held_in_the_air_falls_once_it_is_unpinned() {
    let pin = "pin = [{ region.box = { min = [-1, 0.1, -1], max = [1, 1, 1] } }]";
    for (hold, moisture) in [("base = 'bonded'", 1.0), (pin, 1.0), ("base = 'bonded'", 0.2), (pin, 0.2)] {
        let clay = "[[clay]]\nname = 'clay'\nshape.box.size = [0.02, 0.02, 0.02]\nposition = [0, 0.1, 0]\ncell = 0.002";
        let unpin = "[[command]]\ntime = 0.1\nunpin.body = 'clay'\n";
        let text = format!("{FLOOR}{clay}\n{hold}\nmoisture = {moisture}\ntoughness = inf\n{unpin}");
        let mut world = after(&text, 0.1);
        assert_close(bounds(&world, "clay").0.y, 0.09, 0.005);
        run_to(&mut world, 0.2);
        assert_close(0.09 - bounds(&world, "clay").0.y, G * 0.1 * 0.1 / 2.0, 0.05);
        assert!(world.unpin("clay", 1).unwrap_err().cause.contains("all its pins at once"));
        assert!(bounds(&assert_repeats(&text, 9), "clay").0.y < 0.08);
    }
}

#[test]
fn unpinning_warns_of_the_unseen_board_and_refuses_loose_clay() {
    let mut held = world(&slab("base = 'bonded'"));
    held.unpin("clay", 0).unwrap();
    assert!(held.warnings()[0].cause.contains("stays on an unseen board"));
    assert!(world(&slab("")).unpin("clay", 0).unwrap_err().cause.contains("neither bonded nor pinned"));
}
