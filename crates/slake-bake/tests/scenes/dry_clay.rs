//! Dry clay among other things: it is hard, and breaks.

use slake::World;

use crate::read;
use crate::worlds::*;

fn brick(keys: &str) -> String {
    format!("[[clay]]\nname = 'clay'\nshape.box.size = [0.04, 0.02, 0.03]\ncell = 0.003\nmoisture = 0\n{keys}\n")
}

fn crack_area(world: &World) -> f64 {
    world.statuses().iter().find_map(|it| it.drying.as_ref()).unwrap().crack_area
}

#[test]
fn a_fall_makes_no_more_cracks_than_its_energy_pays_for_and_the_pieces_come_to_rest() {
    for (height, toughness) in [(0.01, 30.0), (1.0, 100.0), (1.0, 30.0)] {
        let keys = format!("position = [0, {}, 0]\nrotation = [10, 0, 15]\ntoughness = {toughness}", 0.02 + height);
        let world = after(&format!("{FLOOR}{}", brick(&keys)), 1.6);
        let paid = world.statuses()[0].mass * G * height / toughness;
        let (count, (low, high)) = (pieces(&world, "clay"), bounds(&world, "clay"));
        assert!(if height < 0.1 { count == 1 } else { count > 1 && crack_area(&world) > 0.15 * paid }, "{count}");
        assert!(crack_area(&world) <= paid, "{} of {paid}", crack_area(&world));
        assert!(low.y > -0.001 && high.y < 0.04 && top_speed(&world, "clay") < 0.05, "{low}, {high}");
        assert_close(volume(&world, "clay"), 0.04 * 0.02 * 0.03, 0.02);
    }
}

#[test]
fn shattering_is_the_same_on_any_threads_and_after_a_restore() {
    let text = format!("{FLOOR}{}", brick("position = [0, 0.2, 0]\nrotation = [10, 0, 15]\ntoughness = 5"));
    assert!(pieces(&assert_repeats(&text, 16), "clay") > 1);
}

#[test]
fn it_rests_on_cloth_on_a_soft_body_on_a_rigid_one_and_on_other_clay() {
    let slab = "name = 'under'\nshape.box.size = [0.08, 0.04, 0.08]\nposition = [0, 0.02, 0]";
    let sheet = "[[cloth]]\nname = 'under'\nshape.sheet = { size = [0.1, 0.1], cells = [10, 10] }\nposition = [0, 0.04, 0]\n\
        pin = [{ region.box = { min = [-1, -1, -1], max = [-0.049, 1, 1] } }, { region.box = { min = [0.049, -1, -1], max = [1, 1, 1] } }]";
    let solids = ["[[soft]]\ncell = 0.02", "[[rigid]]", "[[clay]]\nmoisture = 0"].map(|kind| format!("{kind}\n{slab}"));
    for under in solids.iter().map(String::as_str).chain([sheet]) {
        let world = after(&format!("{FLOOR}{}{under}", brick("position = [0, 0.06, 0]")), 0.6);
        let foot = bounds(&world, "clay").0.y;
        assert!((0.028..0.0425).contains(&foot), "{foot} on {under}");
    }
}

#[test]
fn a_tool_stops_at_dried_clay_and_dents_it_once_it_is_wet_again() {
    let text = "world = { fps = 10, time_lapse = 4e5 }\nair.humidity = 0\n\
        [[clay]]\nname = 'clay'\nshape.box.size = [0.03, 0.012, 0.03]\ncell = 0.0015\ncrack_cell = 0.003\nfailure_strain = inf\n\
        diffusivity = 1e-7\nevaporation = 5e-7\nbase = 'bonded'\n\
        [[tool]]\nname = 'finger'\nshape.sphere.radius = 0.006\nposition = [0, 0.03, 0]\n\
        [[pour]]\nposition = [0, 0.015, 0]\nvolume = 2e-5\nstart = 2.5\nend = 4";
    let mut world = after(text, 1.0);
    let moisture = |world: &World| world.statuses()[0].drying.as_ref().unwrap().moisture;
    let poke = |world: &mut World| {
        for height in [0.007, 0.03] {
            world.move_tool("finger", slake::DVec3::Y * height, slake::DVec3::ZERO).unwrap();
            run_to(world, world.time() + 0.5);
        }
        world.release_tool("finger").unwrap();
        let top = look(world, "clay").positions.into_iter().filter(|it| it.x.hypot(it.z) < 0.002 && it.y > -0.003);
        top.map(|it| it.y).fold(1.0, f64::min)
    };
    let (shrunk, supplied) = (volume(&world, "clay"), world.ledger().supplied);
    assert!(poke(&mut world) > 0.004 && moisture(&world) < 0.05 && world.ledger().supplied == supplied);
    assert_close(volume(&world, "clay"), shrunk, 0.01);
    world.change(|scene| (scene.air.humidity, scene.world.time_lapse) = (1.0, 2e3)).unwrap();
    run_to(&mut world, 4.0);
    let wetted = moisture(&world);
    assert!(poke(&mut world) < 0.003 && wetted > 0.3, "{wetted}");
    assert_balanced(&world);
}

#[test]
fn a_fast_ball_breaks_it_and_a_slow_one_does_not() {
    let [slow, fast] = [0.3, 5.0].map(|speed| {
        let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.01\ndensity = 7800\nposition = [0, 0.032, 0]";
        let text = format!("{FLOOR}{}{ball}\nvelocity = [0, -{speed}, 0]", brick("position = [0, 0.01, 0]"));
        pieces(&after(&text, 0.05), "clay")
    });
    assert!(slow == 1 && fast > 1, "{slow}, {fast}");
}

#[test]
fn it_does_not_bounce_off_cloth_that_lies_on_the_floor() {
    let rug = "[[cloth]]\nname = 'rug'\nmaterial = 'denim'\nshape.sheet = { size = [0.11, 0.11], cells = [20, 20] }\n\
        position = [0, 0.0015, 0]\n";
    let roll = "[[clay]]\nname = 'clay'\nshape.capsule = { radius = 0.026, length = 0.047 }\ncell = 0.012\nmoisture = 0\n\
        material = 'flour'\ntoughness = inf\nposition = [0, 0.7, 0]\nrotation = [70, 20, 0]";
    let mut world = after(&format!("world.fps = 30\n{FLOOR}{rug}{roll}"), 0.4);
    for _ in 0..4 {
        world.step().unwrap();
        assert!(middle(&world, "clay").y < 0.12, "{}", middle(&world, "clay"));
    }
}

#[test]
fn the_faces_of_a_break_are_smoother_than_its_cells() {
    let world = after(&format!("{FLOOR}{}", brick("position = [0, 1, 0]\nrotation = [10, 0, 15]")), 0.5);
    let slake::Surface { positions, triangles, crack, .. } = look(&world, "clay");
    let walls = triangles.iter().zip(crack).filter(|it| it.1).map(|it| it.0.map(|vertex| positions[vertex as usize]));
    let drawn: f64 = walls.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    // The facets of random cells have about half as much area again as the plane that they follow.
    assert!((0.55..0.85).contains(&(drawn / (2.0 * crack_area(&world)))), "{drawn} for {}", crack_area(&world));
}

#[test]
fn shells_that_overlap_weigh_as_their_union() {
    let mut scene = read(brick("material = 'mud'"), &[]).unwrap();
    scene.clay[0].shape = boxes(&[[[0.04; 3], [0.0; 3]], [[0.04; 3], [0.02, 0.01, 0.01]]]);
    let union = 2.0 * 0.04_f64.powi(3) - 0.02 * 0.03 * 0.03;
    assert_close(World::new(scene).unwrap().statuses()[0].mass, 1200.0 * union, 0.02);
}
