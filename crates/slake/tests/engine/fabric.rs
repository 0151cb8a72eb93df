//! What sets fabric apart from a film: its curves, its losses, its slack and its creases.

use std::f64::consts::PI;

use slake::scene::{Cloth, Collider, FabricPreset, Fold, MeasuredFabric, Motion, Pin, Region, Shape, Soft, Stretch};
use slake::{DVec3, StripTest, StripTests, Surface, World};

use crate::support::*;

/// A preset that neither tears nor meets itself.
fn preset(material: FabricPreset, size: [f64; 2], cells: [u32; 2]) -> Cloth {
    let mut cloth = Cloth::new("c", Shape::sheet(size, cells));
    (cloth.material, cloth.strength, cloth.self_collision) = (material, Some(f64::INFINITY.into()), false);
    cloth
}

fn mean_tension(surface: &Surface) -> f64 {
    surface.attribute("tension").unwrap().iter().map(|&it| f64::from(it)).sum::<f64>() / surface.positions.len() as f64
}

/// Of cotton's weft, in N/m, by the manual's table.
fn weft_tension(strain: f64) -> f64 {
    let within = strain.min(0.2);
    400.0 * strain + (48_000.0 - 400.0) / 0.2 * within * (strain - within / 2.0)
}

#[test]
fn a_strip_follows_its_curve_however_hard_it_is_pulled_and_at_any_frame_rate() {
    for (strain, fps) in [(0.003, 60.0), (0.03, 2.0), (0.03, 120.0), (0.15, 2.0), (0.6, 30.0)] {
        let mut strip = preset(FabricPreset::Cotton, [0.1, 0.3], [3, 9]);
        pull_apart(&mut strip, 0.3, 0.3 * strain, 0.4);
        let mut pulled = scene(strip, [0.0; 3], 20.0);
        pulled.world.fps = fps;
        assert_close(mean_tension(&before_and_after(pulled, 0.5)[1]), weft_tension(strain), 0.05);
    }
}

#[test]
fn the_step_is_short_only_while_the_cloth_is_pulled_hard() {
    let mut strip = preset(FabricPreset::Cotton, [0.1, 0.3], [3, 9]);
    pull_apart(&mut strip, 0.3, 0.05, 0.2);
    strip.pin[1].motion = strip.pin[1].motion.clone().then(0.4, [0.0; 3], [0.0; 3]);
    let mut world = build(scene(strip, [0.0; 3], 20.0));
    let substeps = [0.0, 0.2, 3.0].map(|seconds| (run(&mut world, seconds), world.substeps()).1);
    assert!(substeps[1] > 3 * substeps[0] && substeps[2] == substeps[0], "{substeps:?}");
}

#[test]
fn a_cycle_loses_the_stated_share_of_its_work_at_any_speed() {
    for (hysteresis, seconds) in [(0.2, 1.0), (0.6, 1.0), (0.6, 3.0)] {
        let mut strip = preset(FabricPreset::Cotton, [0.1, 0.3], [2, 6]);
        (strip.hysteresis, strip.damping) = (Some(hysteresis.into()), Some(0.0.into()));
        pull_apart(&mut strip, 0.3, 0.04, seconds);
        strip.pin[1].motion = strip.pin[1].motion.clone().then(2.0 * seconds, [0.0; 3], [0.0; 3]);
        let mut world = build(scene(strip, [0.0; 3], 20.0));
        let mut pass =
            || (0..(60.0 * seconds) as u32).map(|_| (world.step().unwrap(), mean_tension(&look(&world))).1).sum();
        let (out, back): (f64, f64) = (pass(), pass());
        assert!((1.0 - back / out - hysteresis).abs() < 0.05, "{back} of {out}");
    }
}

#[test]
fn a_kilogram_that_is_laid_on_a_sheet_hardly_bounces() {
    let mut sheet = preset(FabricPreset::Cotton, [0.8; 2], [16; 2]);
    sheet.pin = vec![pin_between(-1.0, -0.399), pin_between(0.399, 1.0)];
    let (mut hammock, mut weight) = (scene(sheet, [0.0, -G, 0.0], 0.0), Soft::new("weight", Shape::sphere(0.062)));
    weight.position.y = 0.064;
    hammock.soft.push(weight);
    let mut world = build(hammock);
    let heights: Vec<f64> = (0..40).map(|_| (world.step().unwrap(), lowest(&world.surfaces()[1])).1).collect();
    let turn = heights.windows(2).position(|pair| pair[1] > pair[0]).unwrap();
    let rebound = 1.0 - heights[turn..].iter().copied().fold(f64::MIN, f64::max) / heights[turn];
    assert!(rebound < 0.55, "it comes back by {rebound} of {} m", -heights[turn]);
}

#[test]
fn cloth_collapses_when_its_support_goes_and_a_film_does_not() {
    let height = |edit: fn(&mut Cloth)| {
        let mut sheet = Cloth::new("c", Shape::mesh(rough_sheet([0.7; 2], [20; 2], 0.2, 3)));
        sheet.position.y = 0.47;
        edit(&mut sheet);
        let (mut drape, mut ball) = (scene(sheet, [0.0, -G, 0.0], 1.0), Collider::new(Shape::sphere(0.13)));
        ball.position.y = 0.33;
        ball.motion = Motion::default().then(0.9, [0.0; 3], [0.0; 3]).then(1.1, [0.0, -0.6, 0.0], [0.0; 3]);
        drape.collider.extend([ball, Collider::new(Shape::Plane)]);
        before_and_after(drape, 2.2)[1].positions.iter().map(|it| it.y).fold(0.0, f64::max)
    };
    let film = |sheet: &mut Cloth| (sheet.stretch, sheet.shear) = (Some(400.0.into()), Some(200.0.into()));
    let heights = [height(|_| ()), height(film)];
    assert!(heights[0] < 0.6 * heights[1], "{heights:?}");
}

#[test]
fn a_cantilever_bends_by_the_stiffness_of_the_yarns_that_run_along_it() {
    let stiffness = |load: f64| DENSITY * G * 0.1_f64.powi(3) / load;
    for (warp, weft, drop_over_reach) in [(20.0, 3.0, 0.3646), (3.0, 20.0, 1.864)] {
        let mut strip = cloth(Shape::sheet([0.02, 0.11], [4, 22]), 100.0);
        strip.bending = Some(Stretch { warp: stiffness(warp), weft: stiffness(weft) }.into());
        strip.pin.push(pin_between(-1.0, -0.0449));
        let [start, end] = before_and_after(scene(strip, [0.0, -G, 0.0], 25.0), 1.5);
        let tip = mean_where(&start, &end.positions, |at| at.z > 0.0549);
        assert_close(-tip.y / (tip.z + 0.045), drop_over_reach, 0.03);
    }
}

/// Of a strip of three vertices across, between its first and last row of cells, in rad. A ridge is positive.
fn turn_of(strip: &Surface) -> f64 {
    let (at, last) = (|vertex: usize| strip.positions[vertex], strip.positions.len() - 2);
    let (first, end) = (at(4) - at(1), at(last) - at(last - 3));
    f64::atan2(first.cross(end).dot((at(2) - at(0)).normalize()), first.dot(end))
}

#[test]
fn a_fold_opens_to_its_angle() {
    for angle in [-120.0, 35.0, 150.0] {
        let mut strip = cloth(Shape::sheet([0.02, 0.06], [2, 6]), 100.0);
        strip.bending = Some(1e-4.into());
        strip.yield_curvature = Some(80.0.into());
        strip.fold.push(Fold::new(vec![-DVec3::X * 0.02, DVec3::X * 0.02], angle));
        assert_close(turn_of(&before_and_after(scene(strip, [0.0; 3], 60.0), 1.5)[1]).to_degrees(), angle, 0.01);
    }
}

#[test]
fn a_bend_springs_back_by_its_yield_curvature_and_keeps_the_rest() {
    let (length, bend) = (0.06, 0.75 * PI);
    for (yield_curvature, kept) in [(f64::INFINITY, 0.0), (200.0, 0.0), (15.0, bend - 15.0 * length)] {
        let mut strip = cloth(Shape::sheet([0.02, length + 0.01], [2, 14]), 200.0);
        (strip.bending, strip.yield_curvature) = (Some(1e-4.into()), Some(yield_curvature.into()));
        let mut far = pin_between(length / 2.0 - 1e-6, 1.0);
        // Its middle goes where an even arc would take it.
        for share in (1..=10).map(|key| f64::from(key) / 10.0) {
            let ((sin, cos), radius) = ((bend * share).sin_cos(), length / (bend * share));
            let middle = DVec3::new(0.0, radius * (cos - 1.0) - 0.0025 * sin, radius * sin + 0.0025 * cos);
            far.motion =
                far.motion.then(share, middle - DVec3::Z * (length + 0.0025), [(bend * share).to_degrees(), 0.0, 0.0]);
        }
        far.release = 1.2;
        strip.pin = vec![pin_between(-1.0, 1e-6 - length / 2.0), far];
        let mut world = build(scene(strip, [0.0; 3], 150.0));
        run(&mut world, 2.5);
        let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
        run(&mut restored, 0.5);
        assert!(
            (turn_of(&look(&restored)) - kept).abs() < 0.05 + 0.15 * kept,
            "{} and not {kept}",
            turn_of(&look(&restored))
        );
    }
}

/// Of a made-up fabric, whose tension in N/m is a cube of its strain, and comes back at 60% of that.
fn made_up_tests() -> StripTests {
    let pulled = |longest: f64| {
        let sample =
            |step: u32, share: f64| [longest * f64::from(step) / 50.0, share * made_up_tension(f64::from(step) / 50.0)];
        let passes = [(0..=50).map(|it| sample(it, 1.0)).collect(), (0..=50).rev().map(|it| sample(it, 0.6)).collect()];
        StripTest { length: 0.08, width: 0.05, cycles: vec![passes] }
    };
    let pushed = |bending: f64| {
        let sample = |strain: f64| [strain, -4.0 * PI * PI * bending / 0.02_f64.powi(2) * (1.0 - strain / 2.0)];
        [(); 2].map(|()| StripTest {
            length: 0.02,
            width: 0.05,
            cycles: vec![[(); 2].map(|()| [-0.1, -0.2, -0.3].map(sample).into())],
        })
    };
    StripTests {
        density: 0.2,
        thickness: 3e-4,
        stretch: [0.05, 0.4, 0.45].map(pulled),
        buckling: [2e-5, 1e-5].map(pushed),
    }
}

/// At this share of a test's longest strain, in N/m.
fn made_up_tension(share: f64) -> f64 {
    15.0 * share + 85.0 * share.powi(3)
}

#[test]
fn a_measured_fabric_repeats_its_strip_test() {
    for share in [0.4, 0.7, 1.0] {
        let mut strip = preset(FabricPreset::Cotton, [0.05, 0.08], [4, 6]);
        strip.fabric = Some(MeasuredFabric::new(&made_up_tests()).unwrap());
        pull_apart(&mut strip, 0.08, 0.08 * 0.4 * share, 0.3);
        let [start, end] = before_and_after(scene(strip, [0.0; 3], 20.0), 0.5);
        assert_close(mean_tension(&end), made_up_tension(share), 0.15);
        assert_close(total(&start, |_, _| DVec3::ONE).x, 0.2 * 0.05 * 0.08, 1e-6);
    }
}

#[test]
fn a_test_that_no_fabric_could_give_is_refused_by_name() {
    let refusal = |edit: fn(&mut StripTests)| {
        let mut tests = made_up_tests();
        edit(&mut tests);
        MeasuredFabric::new(&tests).unwrap_err().cause
    };
    assert!(
        refusal(|it| it.stretch[1].cycles[0][0].iter_mut().for_each(|it| it[1] = 0.0))
            .contains("stretch test along the weft")
    );
    assert!(refusal(|it| it.stretch[0].cycles[0][0].iter_mut().for_each(|it| it[1] *= 1e6)).contains("must reach"));
    assert!(refusal(|it| it.stretch[0].cycles.push(Default::default())).contains("no work"));
    assert!(refusal(|it| it.stretch[2].width = 0.1).contains("on the bias"));
    assert!(refusal(|it| it.buckling[0] = Default::default()).contains("bending test along the warp"));
}

#[test]
fn every_preset_hangs_whole_and_calm_from_one_corner() {
    for &material in FabricPreset::ALL.iter() {
        let mut sheet = Cloth::new("c", Shape::sheet([0.4; 2], [10; 2]));
        (sheet.material, sheet.pin) = (material, vec![Pin::new(Region::Vertices(vec![0]))]);
        let [start, end] = before_and_after(scene(sheet, [0.0, -G, 0.0], 5.0), 9.0);
        assert!(
            end.positions.len() == start.positions.len() && top_speed(&end) < 0.1,
            "{material:?}: {}",
            top_speed(&end)
        );
        assert!(lowest(&end) > -0.4 * 2_f64.sqrt() * 1.25, "{material:?}: {}", lowest(&end));
    }
}
