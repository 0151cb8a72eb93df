//! Soft bodies beyond elasticity: they tear, are cut, take a set, are blown and soak.

use slake::{DVec3, World};
use slake_geometry::solid::Random;

use crate::worlds::*;
use crate::{assert_refused, read};

/// A bar of 8 cm between grips, one of which has some `motion`.
fn bar(keys: &str, motion: &str) -> String {
    let grips = format!(
        "{{ region.box = {{ min = [-1, -1, -1], max = [-0.0399, 1, 1] }} }}, \
        {{ region.box = {{ min = [0.0399, -1, -1], max = [1, 1, 1] }}, {motion} }}"
    );
    let bar = "[[soft]]\nname = 'bar'\nshape.box.size = [0.1, 0.03, 0.03]\ncell = 0.01\nyoung = 2e4\npoisson = 0\ndamping = 1";
    format!("world = {{ gravity = [0, 0, 0], fps = 50 }}\n{bar}\n{keys}\npin = [{grips}]\n")
}

const PULL: &str = "motion = [{ time = 1, translate = [0.04, 0, 0] }]";

#[test]
fn a_bar_tears_when_its_stress_reaches_its_strength() {
    // With no Poisson effect, the stress is half the modulus times the stretch less its inverse.
    for strain in [0.1, 0.3] {
        let strength = 1e4 * (1.0 + strain - 1.0 / (1.0 + strain));
        let world = after(&bar(&format!("strength = {strength}"), PULL), 1.0);
        let time = world.statuses()[0].first_tear.as_ref().unwrap().time;
        assert!((0.0..0.025).contains(&(0.5 * time - strain + 0.01)), "{time}");
        assert_eq!(pieces(&world, "bar"), 2);
        assert_close(volume(&world, "bar"), 9e-5, 0.02);
    }
}

#[test]
fn tearing_is_the_same_on_any_threads_and_after_a_restore() {
    assert_eq!(pieces(&assert_repeats(&bar("strength = 1500", PULL), 14), "bar"), 2);
}

#[test]
fn seeded_cuts_leave_closed_pieces_that_lie_still() {
    let mut random = Random::new(2);
    for _ in 0..3 {
        let cut = |time: f64| {
            let path = [(); 3].map(|()| DVec3::Y * 0.03 + random.offset() * 0.02);
            format!(
                "[[command]]\ntime = {time}\ncut = {{ body = 'jelly', path = [{}, {}, {}] }}\n",
                path[0], path[1], path[2]
            )
        };
        let cuts = [0.04, 0.08, 0.12].map(cut).concat();
        let jelly = "[[soft]]\nname = 'jelly'\nshape.mesh = 'assets/mould.obj'\ncell = 0.016\ndamping = 1.5\n";
        let mut world = world(&format!("{FLOOR}{jelly}{cuts}"));
        let whole = volume(&world, "jelly");
        run_to(&mut world, 0.5);
        let (low, high) = bounds(&world, "jelly");
        assert!(pieces(&world, "jelly") > 3 && low.y > -1e-3 && low.distance(high) < 0.5, "{low}, {high}");
        assert_close(volume(&world, "jelly"), whole, 0.06);
    }
}

#[test]
fn the_torn_jelly_parts_in_a_few_large_pieces() {
    let mut world = example("torn-jelly", &["soft.cell=0.011"]);
    run_to(&mut world, 1.0);
    assert!((2..=4).contains(&pieces(&world, "jelly")) && top_speed(&world, "jelly") < 1.0);
}

#[test]
fn a_jelly_that_is_pulled_by_two_wide_clamps_tears_once() {
    // In the last two, the stress near by slants into a clamp.
    for (cell, edge, turn) in
        [(0.01, 0.025, 0), (0.01, 0.03, 20), (0.01, 0.035, 45), (0.008, 0.03, 30), (0.008, 0.03, 60)]
    {
        let clamp = |low: f64, high: f64, way: f64| {
            format!(
                "[[soft.pin]]\nregion.box = {{ min = [{low}, -1, -1], max = [{high}, 1, 1] }}\n\
                motion = [{{ time = 0.5, translate = [{way}, 0.01, 0] }}]\n"
            )
        };
        let jelly = format!("[[soft]]\nname = 'jelly'\nshape.mesh = 'assets/mould.obj'\ncell = {cell}\nstrength = 2e4");
        let clamps = clamp(-1.0, -edge, -0.05) + &clamp(edge, 1.0, 0.05);
        assert_eq!(pieces(&after(&format!("{jelly}\nrotation = [0, {turn}, 0]\n{clamps}"), 0.5), "jelly"), 2, "{edge}");
    }
}

#[test]
fn a_bar_keeps_what_it_was_stretched_by_beyond_its_yield_stress() {
    let pull = "motion = [{ time = 0.4, translate = [0.016, 0, 0] }], release = 0.5";
    let [elastic, plastic] =
        ["", "yield_stress = 1000"].map(|keys| bounds(&after(&bar(keys, pull), 1.5), "bar").1.x - 0.05);
    assert!(elastic.abs() < 5e-4, "{elastic}");
    assert_close(plastic, 0.096 / 1.055 - 0.08, 0.15);
}

#[test]
fn wind_pushes_a_ball_by_the_square_of_its_speed() {
    let [slow, fast] = [2, 4].map(|wind| {
        let ball =
            "[[soft]]\nname = 'ball'\nshape.sphere.radius = 0.05\nmaterial = 'foam'\ndensity = 400\ncell = 0.025";
        let text = format!("world.gravity = [0, 0, 0]\nair = {{ wind = [{wind}, 0, 0] }}\n{ball}");
        middle(&after(&text, 0.5), "ball").x
    });
    // A ball's drag coefficient is about a half.
    let drag = 0.5 * 0.5 * 1.2 * 4.0 * 0.75 / (400.0 * 0.05);
    assert_close(slow, drag * 0.5 * 0.5 / 2.0, 0.4);
    assert_close(fast / slow, 4.0, 0.1);
}

#[test]
fn a_thin_fin_sags_as_a_beam_does_in_cells_that_are_thicker() {
    let pin = "pin = [{ region.box = { min = [-1, -1, -1], max = [-0.04, 1, 1] } }]";
    let fin = "shape.box.size = [0.12, 0.008, 0.02]\ncage = [13, 2, 2]\nyoung = 5e6\npoisson = 0";
    let world = after(&format!("world.drag = 30\n[[soft]]\nname = 'fin'\n{fin}\n{pin}"), 0.7);
    assert_close(-bounds(&world, "fin").0.y - 0.004, 1.5 * 1000.0 * G * 1e-4 / (5e6 * 0.008 * 0.008), 0.1);
}

#[test]
fn a_dropped_skin_stays_above_the_floor() {
    let cube =
        "[[soft]]\nname = 'cube'\nshape.box.size = [0.3, 0.3, 0.3]\nposition = [0, 0.4, 0]\nrotation = [20, 0, 30]";
    let mut world = world(&format!("{FLOOR}{cube}\ncell = 0.075"));
    for _ in 0..16 {
        world.step().unwrap();
        assert!(bounds(&world, "cube").0.y > -1e-4);
    }
}

#[test]
fn a_sponge_drinks_stains_and_is_squeezed_out_and_a_jelly_only_gets_wet() {
    let mut world = example("sponge", &["soft.cell=0.014", "world.fps=12"]);
    run_to(&mut world, 2.0);
    let soaked = world.ledger();
    assert!(soaked.held > 0.9 * soaked.supplied, "{soaked:?}");
    assert!(look(&world, "sponge").attribute("stain").unwrap().iter().any(|&it| it > 0.9));
    run_to(&mut world, 3.4);
    // It is squashed to a quarter of its 280 ml, and a tenth of those is solid.
    assert_close(world.ledger().held, 0.15 * 0.28, 0.2);
    assert_balanced(&world);

    let mut world =
        example("sponge", &["soft.cell=0.02", "world.fps=12", "soft.material=jelly", "collider.0.motion=[]"]);
    run_to(&mut world, 6.0);
    assert!((1e-5..0.2 * soaked.held).contains(&world.ledger().held), "{:?}", world.ledger());
}

#[test]
fn keys_that_could_do_nothing_are_refused() {
    let jelly = "[[soft]]\nname = 'j'\nshape.mesh = 'pièces 布/tri.obj'\n";
    assert_refused(read(format!("{jelly}keep_topology = true\nstrength = 1e3"), &[]), &["cannot tear"]);
    assert_refused(read(format!("{jelly}saturation = 0.5"), &[]), &["no pores", "porosity"]);
}

#[test]
fn a_blade_that_is_far_off_in_its_plane_misses() {
    let cut = "[[command]]\ntime = 0\ncut = { body = 'bar', path = [[0, 0, 5], [0, 0.01, 5], [0, 0, 5.01]] }";
    let world = after(&(bar("", PULL) + cut), 0.02);
    assert!(pieces(&world, "bar") == 1 && world.warnings()[0].cause.contains("misses"));
}

#[test]
fn a_restored_world_does_not_warn_again_of_a_body_that_has_become_too_soft() {
    let stiffening = "young = [{ time = 0.02, value = 1e3 }, { time = 0.2, value = 1e8 }]";
    let cube = "[[soft]]\nname = 'cube'\nshape.box.size = [0.1, 0.1, 0.1]\ncell = 0.05";
    let world = after(&format!("world.substeps = 20\n{cube}\n{stiffening}"), 0.1);
    let mut restored = slake::World::restore(world.scene().clone(), &world.save(), crate::one_thread()).unwrap();
    run_to(&mut restored, 0.15);
    let count = |world: &slake::World| world.warnings().iter().filter(|it| it.to_string().contains("softer")).count();
    assert_eq!([count(&world), count(&restored)], [1, 0]);
}

#[test]
fn a_limb_that_is_thinner_than_a_cell_tears_off_at_its_strength() {
    let mut scene = read(bar(&format!("strength = {}", 1e4 * (1.2 - 1.0 / 1.2)), PULL), &[]).unwrap();
    scene.soft[0].shape = boxes(&[[[0.04, 0.06, 0.06], [-0.05, 0.0, 0.0]], [[0.09, 0.005, 0.005], [0.005, 0.0, 0.0]]]);
    let mut world = World::new(scene).unwrap();
    run_to(&mut world, 0.6);
    // The 7 cm of it that are free have stretched by a fifth after 0.35 s.
    assert_close(world.statuses()[0].first_tear.as_ref().unwrap().time, 0.35, 0.25);
    assert_eq!(pieces(&world, "bar"), 2);
}

#[test]
fn a_weak_jelly_that_is_dropped_breaks_up_and_stays_where_it_fell() {
    let mut random = Random::new(3);
    for rotation in [DVec3::new(20.0, 0.0, 30.0), random.offset() * 45.0] {
        let jelly =
            "[[soft]]\nname = 'jelly'\nshape.box.size = [0.08, 0.08, 0.08]\ncell = 0.012\nposition = [0, 0.6, 0]";
        let world = after(&format!("world.fps = 24\n{FLOOR}{jelly}\nstrength = 8e3\nrotation = {rotation}"), 1.2);
        let (low, high) = bounds(&world, "jelly");
        assert!(pieces(&world, "jelly") > 2 && low.distance(high) < 3.0 && high.y < 0.3, "{low} to {high}");
    }
}

#[test]
fn a_chip_of_a_heavy_body_falls_through_the_air_as_it_would_alone() {
    let fall = |parts: &[[[f64; 3]; 2]]| {
        let text = "world.fps = 4\n[[soft]]\nname = 'foam'\nshape.box.size = [1, 1, 1]\nmaterial = 'foam'\nyoung = 100\ncell = 0.05";
        let mut scene = read(text, &[]).unwrap();
        (scene.soft[0].shape, scene.soft[0].density) = (boxes(parts), Some(5.0.into()));
        let mut world = World::new(scene).unwrap();
        run_to(&mut world, 2.0);
        let foam = look(&world, "foam");
        -f64::from(foam.velocities[0].y)
    };
    let chip = [[0.1, 0.01, 0.1], [0.5, 0.0, 0.0]];
    let (alone, beside) = (fall(&[chip]), fall(&[chip, [[0.4; 3], [0.0; 3]]]));
    assert!(alone > 0.3 && alone < G, "{alone}");
    assert_close(beside, alone, 0.5);
}

#[test]
fn a_blow_that_is_worst_at_a_tip_too_small_to_come_off_tears_the_limb_further_in() {
    let mut mesh = slake::Mesh::default();
    for size in [[0.03; 3], [0.16, 0.004, 0.004], [0.004, 0.16, 0.004], [0.004, 0.004, 0.16]] {
        let (part, first) = (slake_geometry::shapes::plain_cuboid(size.into()), mesh.positions.len() as u32);
        mesh.triangles.extend(part.triangles.iter().map(|it| it.map(|vertex| vertex + first)));
        mesh.positions.extend(part.positions.iter().map(|it| it + DVec3::new(it.y, it.z, it.x) * 0.1));
    }
    let jack =
        "[[soft]]\nname = 'jack'\nshape.box.size = [1, 1, 1]\ncell = 0.012\nstrength = 4e3\nposition = [0, 0.1, 0]";
    let mut scene = read(format!("world.fps = 24\n{FLOOR}{jack}\nvelocity = [0, -5, 0]"), &[]).unwrap();
    scene.soft[0].shape = slake::scene::Shape::mesh(mesh);
    let mut world = World::new(scene).unwrap();
    world.step().unwrap();
    assert_eq!(pieces(&world, "jack"), 2);
}
