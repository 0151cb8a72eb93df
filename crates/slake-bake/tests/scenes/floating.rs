//! What standing and falling liquid does to bodies, and what it looks like.

use std::f64::consts::PI;

use crate::worlds::*;

/// Water stands about 0.1 m deep in it.
const BUCKET: &str =
    "[[collider]]\nshape.bucket = { radius = 0.15, height = 0.2 }\nfill = { liquid = 'water', volume = 0.007 }\n";

fn level(world: &slake::World) -> f64 {
    world.free_liquid()[1].positions.iter().map(|it| it.y).fold(f64::MIN, f64::max)
}

#[test]
fn a_raft_floats_as_deep_as_its_density_says() {
    for (kind, density) in [("rigid", 300.0), ("rigid", 700.0), ("soft", 500.0)] {
        let mut world = world(BUCKET);
        let cells = if kind == "soft" { "cell = 0.02" } else { "" };
        let raft = format!("name = 'raft'\nshape.box.size = [0.1, 0.04, 0.1]\ndensity = {density}\n{cells}");
        world = after(&format!("{BUCKET}[[{kind}]]\n{raft}\nposition = [0, {}, 0]", level(&world) + 0.021), 2.5);
        assert_close(level(&world) - bounds(&world, "raft").0.y, 0.04 * density / 998.0, 0.08);
        assert_balanced(&world);
    }
}

#[test]
fn a_stone_a_cloth_a_rod_and_clay_sink_slower_than_they_fall() {
    let top = level(&world(BUCKET));
    for body in [
        "[[rigid]]\nshape.sphere.radius = 0.01\ndensity = 1500",
        "[[clay]]\nshape.sphere.radius = 0.01\nmoisture = 0",
        "[[cloth]]\nshape.sheet = { size = [0.05, 0.05], cells = [5, 5] }",
        "[[rod]]\nshape.curve = [[-0.03, 0, 0], [0.03, 0, 0]]\nradius = 0.002\ndensity = 1300",
    ] {
        let world =
            after(&format!("world.fps = 50\n{BUCKET}{body}\nname = 'it'\nposition = [0, {}, 0]", top - 0.015), 0.12);
        let sunk = top - 0.015 - middle(&world, "it").y;
        assert!(sunk > 0.0 && sunk < 0.4 * G * 0.12 * 0.12 / 2.0, "{body} has sunk {sunk} m");
    }
}

#[test]
fn a_pour_is_one_see_through_stream_that_has_its_volume() {
    let world = after("[[pour]]\nposition = [0, 1, 0]\nvolume = 1e-4\nend = 1", 0.125);
    let stream = world.free_liquid().remove(0);
    assert_eq!(slake_geometry::adjacency::count_pieces(stream.positions.len(), &stream.triangles), 1);
    assert!(stream.attribute("opacity").unwrap().iter().all(|it| (0.05..0.6).contains(it)));
    let mesh = slake::Mesh::new(stream.positions, stream.triangles);
    assert_close(slake_geometry::solid::volume(&mesh), world.ledger().free / 998.0, 0.25);
}

#[test]
fn a_drop_splashes_only_if_it_is_fast() {
    let [low, high] = [0.02, 1.5].map(|height| {
        let mut world =
            world(&format!("world.fps = 50\n{FLOOR}[[pour]]\nposition = [0, {height}, 0]\nvolume = 5e-8\nend = 0.01"));
        let mut rises = false;
        for _ in 0..35 {
            world.step().unwrap();
            rises |= world.free_liquid()[0].velocities.iter().any(|it| it.y > 0.1);
        }
        assert_balanced(&world);
        rises
    });
    assert!(high && !low);
}

#[test]
fn drops_leave_a_streak_on_a_slope() {
    let slope = "[[collider]]\nshape.box.size = [0.3, 0.01, 0.1]\nrotation = [0, 0, 30]\n";
    let world = after(&format!("{slope}[[pour]]\nposition = [0.08, 0.07, 0]\nvolume = 5e-7\nend = 0.2"), 1.5);
    let (low, high) = slake_geometry::bounds(world.free_liquid().remove(1).positions);
    assert!(high.x - low.x > 0.15 && high.z - low.z < 0.04, "{low}, {high}");
    assert_close((high.y - low.y) / (high.x - low.x), (PI / 6.0).tan(), 0.05);
    assert_balanced(&world);
}

#[test]
fn a_light_ball_rises_no_faster_than_its_added_mass_lets_it() {
    let ball = "[[rigid]]\nname = 'ball'\nshape.sphere.radius = 0.02\nmass = 2e-4\nposition = [0, 0.025, 0]";
    let mut world = assert_repeats(&format!("world.fps = 20\n{BUCKET}{ball}"), 5);
    // It gains twice the acceleration of gravity, over less than the depth.
    for _ in 0..10 {
        assert!(middle(&world, "ball").y < 0.1 + 2.0 * 0.1);
        world.step().unwrap();
    }
}

/// The pot of the examples as a table of some `kind`, with this `volume` of wine in it.
fn pot_of_wine(kind: &str, volume: &str) -> String {
    let shape = "shape.mesh = { file = 'assets/pot.obj', unit = 'mm' }";
    format!("[[{kind}]]\nname = 'pot'\n{shape}\nfill = {{ liquid = 'wine', volume = '{volume}' }}\n")
}

#[test]
fn a_mesh_starts_full_and_keeps_its_liquid_through_a_pre_roll_that_moves_it() {
    for kind in ["collider", "rigid"] {
        let motion = "motion = [{ time = -0.2 }, { time = -0.05, translate = [1, 0, 0] }]";
        let mut world = world(
            &format!("world.preroll = 0.2\n{}{motion}", pot_of_wine(kind, "60 ml"))
                .replace("name", if kind == "rigid" { "release = inf\nname" } else { "name" }),
        );
        for _ in 0..2 {
            let (low, high) = slake_geometry::bounds(world.free_liquid().remove(1).positions);
            assert!(low.x > 0.96 && high.x < 1.04 && (0.01..0.068).contains(&high.y), "{kind}: {low} {high}");
            assert_close(world.ledger().free, 0.06, 0.02);
            world.step().unwrap();
        }
    }
}

#[test]
fn a_fill_that_does_not_fit_is_refused_and_leaves_a_world_as_it_was() {
    let mut world = world(&pot_of_wine("rigid", "60 ml"));
    for (volume, turn, words) in
        [(1e-2, 0.0, "rigid[1].fill.volume: it holds only about 0."), (6e-5, 180.0, "no hollow")]
    {
        let mut pot = world.scene().rigid[0].clone();
        (pot.name, pot.position.x, pot.rotation.x) = ("other".into(), 1.0, turn);
        pot.fill.as_mut().unwrap().volume = volume;
        let error = world.add(pot).unwrap_err().to_string();
        assert!(error.contains(words) && world.surfaces().len() == 1, "{error}");
        world.step().unwrap();
        assert_close(world.ledger().supplied, 0.06, 0.02);
        assert_balanced(&world);
    }
}

#[test]
fn a_tipped_pot_pours_one_stream_clear_of_its_lip() {
    let tipping = "motion = [{ time = 0.3, rotate = [0, 0, -45] }, { time = 1.3, rotate = [0, 0, -110] }]";
    let world = after(&format!("{}{tipping}", pot_of_wine("collider", "100 ml")), 0.8);
    let (stream, pot) = (world.free_liquid().remove(0), world.props().remove(0));
    let [(low, high), (_, lip)] = [stream.positions.clone(), pot.positions].map(slake_geometry::bounds);
    assert!(low.y < -0.2 && high.x > lip.x + 0.02, "{low} {high} {lip}");
}

#[test]
fn rain_falls_at_random() {
    let rain = "world.gravity = [0, 0, 0]\n[[pour]]\nposition = [0, 0, 0]\nradius = 1\nvolume = '0.1 l'\nend = 1";
    let drops = after(rain, 1.0).free_liquid().remove(0);
    let vertices =
        drops.positions.len() / slake_geometry::adjacency::count_pieces(drops.positions.len(), &drops.triangles);
    let mut counts = [0.0_f64; 196];
    for drop in drops.positions.iter().step_by(vertices).filter(|it| it.abs().max_element() < 0.7) {
        counts[(10.0 * drop.x + 7.0) as usize + 14 * (10.0 * drop.z + 7.0) as usize] += 1.0;
    }
    // Counts that follow Poisson's law have their mean for a variance.
    let mean = counts.iter().sum::<f64>() / 196.0;
    assert_close(counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 195.0, mean, 0.3);
}

#[test]
fn what_is_poured_on_a_level_rigid_body_runs_off_it() {
    let block = "[[rigid]]\nname = 'block'\nshape.box.size = [0.1, 0.04, 0.1]\nposition = [0, 0.02, 0]";
    let pour = "[[pour]]\nposition = [0, 0.045, 0]\nvolume = '100 ml'\nend = 0.1";
    let world = after(&format!("[[collider]]\nshape = 'plane'\n{block}\n{pour}"), 8.0);
    let drops = world.free_liquid().remove(0).velocities;
    assert!(10 * drops.iter().filter(|it| it.length() > 0.005).count() <= drops.len(), "what is left must lie still");
    let (low, high) = slake_geometry::bounds(world.free_liquid().remove(1).positions);
    // Half of it makes a puddle of 1.5 kg/m² that is this wide, round the block.
    assert!((high - low).x > 0.23 && (high - low).z > 0.23, "{low} to {high}");
    assert_balanced(&world);
}

#[test]
fn a_pot_that_the_pre_roll_tips_over_spills_once_time_starts() {
    let tipping = "position = [0, 0.04, 0]\nmotion = [{ time = -0.2 }, { time = -0.05, rotate = [0, 0, 100] }]\n";
    let floor = "[[collider]]\nshape = 'plane'";
    let world = after(&format!("world.preroll = 0.2\n{}{tipping}{floor}", pot_of_wine("collider", "100 ml")), 0.8);
    let spilt = world.free_liquid().remove(1).positions.iter().filter(|it| it.y < 0.001).count();
    assert!(spilt > 100, "{spilt}");
}

#[test]
fn a_spill_runs_down_a_tablecloth_and_leaves_only_at_its_hem() {
    let cloth =
        "[[cloth]]\nname = 'cloth'\nshape.sheet = { size = [0.5, 0.5], cells = [25, 25] }\nposition = [0, 0.002, 0]";
    let table = "[[collider]]\nshape.box.size = [0.3, 0.02, 0.3]\nposition = [0, -0.01, 0]";
    let pour = "[[pour]]\nposition = [0.11, 0.03, 0]\nvolume = '150 ml'\nend = 0.3";
    let mut world = world(&format!("world = {{ fps = 24, preroll = 0.8, drag = 2 }}\n{cloth}\n{table}\n{pour}"));
    let (mut beside, mut below) = (0, 0);
    while world.time() < 0.8 {
        world.step().unwrap();
        let drops = world.free_liquid().remove(0).positions;
        beside += drops.iter().filter(|it| it.x > 0.14 && (-0.06..-0.02).contains(&it.y)).count();
        below += drops.iter().filter(|it| it.x > 0.14 && it.y < -0.1).count();
    }
    assert!(below > 1000 && beside < below / 50, "{beside} and {below}");
    assert_balanced(&world);
}

#[test]
fn jelly_and_clay_raise_the_level_by_what_they_displace() {
    let start = level(&world(BUCKET));
    // The first floats, and the second sinks.
    for (kind, keys, share) in [("soft", "density = 500\ncell = 0.02", 500.0 / 998.0), ("clay", "cell = 0.01", 1.0)] {
        let body = format!("name = 'b'\nshape.box.size = [0.14, 0.04, 0.14]\nposition = [0, {}, 0]", start + 0.021);
        let text = format!("{BUCKET}[[{kind}]]\n{body}\n{keys}");
        let world = after(&text, 2.5);
        assert_close(level(&world) - start, share * volume(&world, "b") / (PI * 0.15 * 0.15), 0.08);
        assert_balanced(&world);
        assert_repeats(&text, 12);
    }
}

#[test]
fn a_snug_float_comes_to_rest_and_makes_a_full_vessel_overflow() {
    for (kind, cells) in [("rigid", ""), ("soft", "cell = 0.04")] {
        let raft = format!(
            "[[{kind}]]\nname = 'b'\nshape.box.size = [0.2, 0.06, 0.2]\nposition = [0, 0.13, 0]\ndensity = 600\n{cells}"
        );
        let mut world = after(&format!("world.fps = 24\n{BUCKET}{raft}"), 4.0);
        let settled = middle(&world, "b").y;
        while world.time() < 4.5 {
            world.step().unwrap();
            assert!((middle(&world, "b").y - settled).abs() < 1e-3, "{kind}");
        }
        let full = BUCKET.replace("height = 0.2", "height = 0.1");
        let spilt = after(&format!("{full}{raft}"), 3.0).ledger().lost;
        assert!(spilt > 0.9 * 600.0 * 0.2 * 0.06 * 0.2, "{kind}: {spilt}");
    }
}
