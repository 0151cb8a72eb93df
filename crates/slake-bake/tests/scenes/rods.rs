//! Rods: against closed forms, in a knot, and as a mop.

use std::f64::consts::PI;
use std::fs;

use slake::DVec3;
use slake_bake::SceneFile;

use crate::worlds::*;
use crate::{assert_refused, one_thread, read};

/// Of the default section, in m².
const AREA: f64 = PI * 4e-6;
const HANGING: &str = "[[rod]]\nname = 'cord'\nshape.curve = [[0, 0, 0], [0, -0.5, 0]]\nedge_length = 0.02\n";

fn centre_line(world: &slake::World, body: &str) -> Vec<DVec3> {
    look(world, body).curves.unwrap().points
}

#[test]
fn a_weight_stretches_it_by_hookes_law() {
    let weight = "rigid = [{ name = 'ball', shape.sphere.radius = 0.03, position = [0, -0.5325, 0], mass = 3 }]
        attach = [{ body = 'cord', to = 'ball', region.vertices = [1] }]\nworld.drag = 8\n";
    let world = after(&format!("{weight}{HANGING}young = 1e8\npin = [{{ region.vertices = [0] }}]"), 1.5);
    assert_close(-middle(&world, "ball").y - 0.5325, 3.0 * G * 0.5 / (1e8 * AREA), 0.02);
}

#[test]
fn it_breaks_at_its_strength_and_repeats_to_the_bit() {
    let pins = "pin = [{ region.vertices = [0] }, { region.vertices = [1], motion = [{ time = 1, translate = [0, -0.02, 0] }] }]";
    let text = format!("world = {{ fps = 50, gravity = [0, 0, 0] }}\n{HANGING}young = 1e8\nstrength = 2e6\n{pins}");
    // It is strained by 2% halfway through.
    assert_eq!(after(&text, 0.48).statuses()[0].pieces, 1);
    assert!(assert_repeats(&text, 27).statuses()[0].pieces > 1);
}

#[test]
fn wind_leans_it_by_the_drag_of_a_cylinder() {
    let world =
        after(&format!("world.drag = 2\nair.wind = [5, 0, 0]\n{HANGING}pin = [{{ region.vertices = [0] }}]"), 5.0);
    let tip = centre_line(&world, "cord").pop().unwrap().normalize();
    assert_close(tip.x / (tip.y * tip.y), 0.5 * 1.2 * 1.2 * 25.0 * 0.004 / (1000.0 * AREA * G), 0.05);
}

#[test]
fn a_knot_that_is_pulled_tight_stays_a_knot() {
    let mut world = example("knot", &[]);
    run_to(&mut world, 2.6);
    let line = centre_line(&world, "rope");
    let apart = line.iter().enumerate().flat_map(|(index, a)| line.iter().skip(index + 4).map(|b| a.distance(*b)));
    assert!((0.007..0.0105).contains(&apart.fold(f64::INFINITY, f64::min)));
    // A tight overhand knot takes up ten diameters of its rope (Pierański, Przybył and Stasiak 2001).
    let length: f64 = line.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    assert!((0.08..0.13).contains(&(length - line[0].distance(line[line.len() - 1]))), "{length}");
}

#[test]
fn lines_of_a_file_are_tied_where_they_meet_however_they_are_listed() {
    let points = "v -0.2 0 0\nv 0 0 0\nv 0.2 0 0\nv 0 0 0.2\n";
    let sags = ["l 1 2 3\nl 2 4", "v 0 0 0\r\nl 1 2\r\nl 3 5\r\nl 5 4\r\nl 2 1"].map(|lines| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("net.obj"), format!("{points}{lines}")).unwrap();
        let text =
            "world.drag = 8\nrod = [{ name = 'net', shape.mesh = 'net.obj', pin = [{ region.vertices = [0, 2] }] }]";
        let mut world =
            SceneFile::parse(&folder.path().join("net.toml"), text, &[]).unwrap().build(one_thread()).unwrap();
        run_to(&mut world, 1.5);
        assert_eq!(world.statuses()[0].pieces, 1);
        bounds(&world, "net").0.y
    });
    assert!(sags.iter().all(|sag| (-0.23..-0.19).contains(sag)), "{sags:?}");
}

#[test]
fn a_mop_follows_its_handle_and_clumps_when_it_is_wet() {
    let spread = [0.0, 0.6].map(|saturation| {
        let path = "[{ time = 0.3, rotate = [0, 200, 0] }, { time = 0.6, translate = [0.1, 0, 0] }]";
        let mop = format!("shape.mop = {{ count = 12, layers = 2, length = 0.2, handle.motion = {path} }}");
        let yarn = "radius = 0.003\nedge_length = 0.02\ndensity = 220\nyoung = 3e5\nfibres = 30";
        let world =
            after(&format!("world.drag = 3\n[[rod]]\nname = 'mop'\n{mop}\n{yarn}\nsaturation = {saturation}"), 2.5);
        assert!((middle(&world, "mop").x - 0.1).abs() < 0.01 && world.props()[0].name == "mop handle");
        let line = centre_line(&world, "mop");
        let tips = Vec::from_iter(line.chunks(line.len() / 12).map(|strand| strand[strand.len() - 1]));
        let touching = |a: &&DVec3| tips.iter().filter(|b| a.distance(**b) < 0.0066).count() > 1;
        tips.iter().filter(touching).count()
    });
    assert!(spread[1] >= spread[0] + 4, "{spread:?} tips touch another");
}

#[test]
fn mistakes_name_their_key() {
    let rod = |keys: &str| format!("[[rod]]\nname = 'a'\n{keys}");
    for (text, words) in [
        (rod("shape.curve = [[0, 0, 0], [0, 0, 0]]"), ["rod[0].shape", "apart"]),
        (rod("shape.mesh = 'pièces 布/tri.obj'"), ["rod[0].shape", "faces"]),
        (rod("shape.curve = [[0, 0, 0], [900, 0, 0]]\nedge_length = 1e-4"), ["edge_length", "longer"]),
    ] {
        assert_refused(read(text, &[]), &words);
    }
}

#[test]
fn it_lies_on_cloth_and_on_soft_and_rigid_bodies() {
    let slab = "shape.box.size = [0.1, 0.04, 0.1]\nposition = [0, 0.02, 0]";
    let sheet = "[[cloth]]\nshape.sheet = { size = [0.1, 0.1], cells = [8, 8] }\nposition = [0, 0.04, 0]\npin = [{}]";
    let rope = "[[rod]]\nname = 'rope'\nshape.curve = [[-0.03, 0.05, 0], [0.03, 0.05, 0]]\nradius = 0.002";
    for under in [sheet, &format!("[[soft]]\n{slab}\ncell = 0.02"), &format!("[[rigid]]\n{slab}")] {
        let foot = bounds(&after(&format!("{FLOOR}{under}\nname = 'under'\n{rope}"), 0.4), "rope").0.y;
        assert!((0.038..0.042).contains(&foot), "{foot} on {under}");
    }
}

#[test]
fn it_calms_down_after_a_blow_at_its_speed_of_sound() {
    for seed in 0..4 {
        let mut world = world(&format!(
            "world.gravity = [0, 0, 0]\nair.density = 0\n{HANGING}fibres = 100\nself_collision = false"
        ));
        let mut random = slake_geometry::solid::Random::new(seed);
        let blow = Vec::from_iter(world.points("cord").unwrap().iter().map(|_| random.offset() * 250.0));
        world.set_velocities("cord", &blow).unwrap();
        run_to(&mut world, 0.1);
        let energy = |velocities: &[DVec3]| velocities.iter().map(|it| it.length_squared()).sum::<f64>();
        assert!(energy(&world.velocities("cord").unwrap()) < 0.5 * energy(&blow), "seed {seed}");
    }
}
