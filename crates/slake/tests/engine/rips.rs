//! The mesh has no say in when cloth rips or where, and a rip frays.

use slake::scene::{Cloth, Collider, Cut, FabricPreset, MeshShape, Motion, Pin, Region, Scene, Shape, Soft};
use slake::{DVec3, Surface, Vec2, World};

use crate::support::*;
use crate::tearing::{notch, pulled};

/// In s.
fn first_tear(scene: Scene) -> Option<f64> {
    let mut world = build(scene);
    (0..60).find_map(|_| (world.step().unwrap(), world.statuses()[0].first_tear).1).map(|tear| tear.time)
}

/// The places in the cloth of the vertices that have split.
fn lips(start: &Surface, end: &Surface) -> Vec<DVec3> {
    material_places(start, end).split_off(start.positions.len())
}

#[test]
fn a_notch_starts_to_run_at_the_same_pull_on_any_mesh_and_sooner_with_less_rip_strength() {
    let start = |cells, rip_strength: f64| {
        let edit = |sheet: &mut Cloth| {
            sheet.cut.push(Cut::new(vec![DVec3::X * -0.3, DVec3::X / -6.0], 0.0));
            sheet.rip_strength = Some(rip_strength.into());
            pull_apart(sheet, 0.5, 0.05, 1.0);
        };
        first_tear(pulled(cells, 1, edit)).unwrap()
    };
    [18, 72].into_iter().for_each(|cells| assert_close(start(cells, 0.8), start(36, 0.8), 0.08));
    assert_close(start(36, 0.4), start(36, 0.8) / 2.0, 0.08);
}

#[test]
fn a_pin_of_one_vertex_tears_out_under_the_same_weight_on_any_mesh() {
    let start = |cells: u32, vertex: u32| {
        let mut sheet = cloth(Shape::mesh(rough_sheet([0.4; 2], [cells; 2], 0.2, 2)), 1000.0);
        (sheet.strength, sheet.pin) = (Some(30.0.into()), vec![Pin::new(Region::Vertices(vec![vertex]))]);
        let way = if vertex == 0 { DVec3::new(1.0, 0.0, 1.0).normalize() } else { DVec3::Z };
        let mut hung = scene(sheet, [0.0; 3], 30.0);
        hung.world.gravity = slake::scene::Keyed::starting(0.0, DVec3::ZERO).then(1.0, way * 100.0);
        first_tear(hung).unwrap()
    };
    for cells in [12, 48] {
        assert_close(start(cells, cells / 2), start(24, 12), 0.15);
        assert_close(start(cells, 0), start(24, 0), 0.15);
    }
}

#[test]
fn a_falling_weight_is_borne_or_breaks_through_alike_on_any_mesh() {
    for (cells, strength) in [16, 40].into_iter().flat_map(|cells| [(cells, WEAK), (cells, STRONG)]) {
        let mut sheet = Cloth::new("c", Shape::mesh(rough_sheet([0.5; 2], [cells; 2], 0.2, 5)));
        (sheet.strength, sheet.self_collision) = (Some(strength.into()), false);
        sheet.pin = vec![pin_between(-1.0, -0.2499), pin_between(0.2499, 1.0)];
        let (mut net, mut weight) = (scene(sheet, [0.0, -G, 0.0], 0.0), Soft::new("weight", Shape::sphere(0.05)));
        (weight.position.y, weight.velocity.y) = (0.055, -2.0);
        net.soft.push(weight);
        let mut world = build(net);
        run(&mut world, 0.1);
        assert_eq!(world.statuses()[0].first_tear.is_some(), strength == WEAK, "{cells} cells");
    }
    const WEAK: f64 = 700.0;
    const STRONG: f64 = 1200.0;
}

#[test]
fn a_rip_in_a_film_runs_straight_across_a_mesh_that_lies_askew() {
    for degrees in [12.0_f64, 27.0, 63.0] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let mut mesh = slake_geometry::shapes::sheet([0.8; 2], [40; 2]);
        mesh.positions
            .iter_mut()
            .for_each(|it| *it = DVec3::new(it.x * cos - it.z * sin, 0.0, it.x * sin + it.z * cos));
        let mut sheet = cloth(Shape::mesh(mesh), 300.0);
        (sheet.strength, sheet.cut) = (Some(30.0.into()), vec![Cut::new(vec![DVec3::X * -0.08, DVec3::X * 0.08], 0.0)]);
        pull_apart(&mut sheet, 0.5, 0.04, 0.6);
        let [start, end] = before_and_after(scene(sheet, [0.0; 3], 3.0), 0.6);
        let mut lips: Vec<_> = lips(&start, &end).into_iter().filter(|it| it.x.abs() < 0.3).collect();
        lips.sort_by(|a, b| a.x.total_cmp(&b.x));
        // A staircase of these edges would be up to a third longer than its span.
        let (span, length) =
            (lips[lips.len() - 1].x - lips[0].x, lips.windows(2).map(|it| it[0].distance(it[1])).sum::<f64>());
        assert!(span > 0.5 && length < 1.02 * span, "{degrees}: {length} m over {span}");
    }
}

#[test]
fn a_rip_in_a_weave_keeps_to_a_yarn() {
    for degrees in [-12.0_f32, 15.0] {
        let mut mesh = rough_sheet([0.5; 2], [24; 2], 0.2, 4);
        mesh.uvs.as_flattened_mut().iter_mut().for_each(|uv| *uv = Vec2::from_angle(degrees.to_radians()).rotate(*uv));
        let mut sheet = Cloth::new("c", Shape::mesh(mesh));
        (sheet.strength, sheet.self_collision) = (Some(200.0.into()), false);
        notch(&mut sheet);
        pull_apart(&mut sheet, 0.5, 0.06, 0.6);
        let [start, end] = before_and_after(scene(sheet, [0.0; 3], 3.0), 0.6);
        let lips = lips(&start, &end);
        let near = |x: f64| *lips.iter().min_by(|a, b| (a.x - x).abs().total_cmp(&(b.x - x).abs())).unwrap();
        let way = near(0.2) - near(-0.15);
        assert!(way.x > 0.3 && (way.z.atan2(way.x).to_degrees() - f64::from(degrees)).abs() < 4.0, "{degrees}: {way}");
    }
}

#[test]
fn a_cut_is_straight_moves_no_render_mesh_and_leaves_the_step_as_it_was() {
    for (seed, is_live) in (0..8).map(|seed| (seed, seed % 2 == 0)) {
        let (mut sheet, way) = (
            cloth(Shape::mesh(rough_sheet([0.5; 2], [14; 2], 0.2, seed)), 2000.0),
            Vec2::from_angle(0.2 + 0.37 * seed as f32),
        );
        let (along, mut fine) = (DVec3::new(way.x.into(), 0.0, way.y.into()), MeshShape::default());
        let path = vec![along * -0.2, along * 0.2];
        sheet.cut.extend((!is_live).then(|| Cut::new(path.clone(), 0.05)));
        fine.file = rough_sheet([0.5; 2], [40; 2], 0.2, 9).into();
        for render_mesh in [None, Some(fine)] {
            sheet.render_mesh = render_mesh;
            let mut world = build(scene(sheet.clone(), [0.0; 3], 0.0));
            let (start, substeps) = (look(&world), world.substeps());
            if is_live {
                world.cut("c", &path).unwrap();
            }
            run(&mut world, 0.1);
            let end = look(&world);
            assert!(end.positions.len() > start.positions.len() + 5 && world.substeps() == substeps);
            let places = material_places(&start, &end);
            assert!(places.iter().zip(&end.positions).all(|(place, now)| place.distance(*now) < 1e-5), "seed {seed}");
            let stray = lips(&start, &end).iter().map(|it| it.cross(along).length()).fold(0.0, f64::max);
            assert!(sheet.render_mesh.is_some() || stray < 0.1 * 0.5 / 14.0, "seed {seed}: {stray} m");
        }
    }
}

#[test]
fn a_weave_frays_along_its_rip_and_the_threads_move_with_it() {
    let torn = |edit: fn(&mut Cloth)| {
        let mut world = build(pulled(16, 3, |sheet| (notch(sheet), edit(sheet)).1));
        world.step().unwrap();
        assert_eq!(world.frayed_edges(), [], "a cut is clean");
        run(&mut world, 0.3);
        world
    };
    assert_eq!(torn(|sheet| sheet.material = FabricPreset::Paper).frayed_edges(), []);
    assert_eq!(torn(|sheet| sheet.fray = Some(0.0)).frayed_edges(), []);
    assert!(torn(|sheet| sheet.material = FabricPreset::Jersey).frayed_edges()[0].triangles.len() > 100);

    let mut scene = torn(|_| ()).scene().clone();
    scene.cloth[0].pin.iter_mut().for_each(|pin| pin.release = 0.3);
    scene.world.gravity = slake::scene::Keyed::starting(0.3, DVec3::ZERO).then(0.31, DVec3::X * 3.0);
    let mut world = build(scene);
    run(&mut world, 2.5);
    let restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
    let (fray, sheet) = (world.frayed_edges().remove(0), look(&world));
    assert!(fray.name == "c+fray" && fray.triangles.len() > 1000 && restored.frayed_edges()[0] == fray);
    let distance = |point: &DVec3| sheet.positions.iter().map(|it| it.distance(*point)).fold(f64::MAX, f64::min);
    assert!(fray.positions.iter().all(|point| distance(point) < 0.1));
    // Both pieces drift at gravity over drag.
    assert_close(
        fray.velocities.iter().map(|it| f64::from(it.x)).sum::<f64>() / fray.positions.len() as f64,
        1.0,
        0.05,
    );
}

#[test]
fn a_ball_that_bursts_a_sheet_leaves_it_uncrossed() {
    for seed in 0..4 {
        let mut sheet = Cloth::new("c", Shape::mesh(rough_sheet([0.4; 2], [16; 2], 0.2, seed)));
        (sheet.strength, sheet.pin) = (Some(150.0.into()), vec![pin_between(-1.0, -0.1999), pin_between(0.1999, 1.0)]);
        let mut ball = Collider::new(Shape::mesh(slake_geometry::shapes::capsule(0.05, 0.0)));
        (ball.position.y, ball.motion) = (0.06, Motion::default().then(0.3, [0.0, -0.3, 0.0], [0.0; 3]));
        let mut burst = scene(sheet, [0.0, -G, 0.0], 1.0);
        burst.collider.push(ball);
        let mut world = build(burst);
        run_uncrossed(&mut world, 0.5);
        assert!(look(&world).slides.len() > 5);
    }
}

#[test]
fn a_sheet_that_bursts_at_its_full_strength_recoils_no_faster_than_its_energy_allows() {
    let fabrics = [FabricPreset::Cotton, FabricPreset::Linen, FabricPreset::Denim, FabricPreset::Jersey];
    for seed in crate::random_scenes::seeds(0..6) {
        let cells = 8 + 2 * (seed % 3) as u32;
        let mut sheet = Cloth::new("c", Shape::mesh(rough_sheet([0.2; 2], [cells; 2], 0.1 * (seed % 2) as f64, seed)));
        sheet.material = fabrics[seed as usize % 4];
        pull_apart(&mut sheet, 0.2, if seed % 4 == 3 { 0.3 } else { 0.08 }, 0.1);
        let mut world = build(scene(sheet, [0.0, -G, 0.0], 0.0));
        let mut most = 0.0_f64;
        for _ in 0..10 {
            world.step().unwrap();
            most = most.max(total(&look(&world), |_, velocity| velocity * velocity).element_sum() / 2.0);
        }
        // No preset holds more than 2 kJ/m² when it breaks.
        assert!(world.statuses()[0].first_tear.is_some() && most < 2e3 * 0.04, "seed {seed}: {most} J");
    }
}

#[test]
fn a_cut_does_not_jolt_cloth_that_is_still_eased_into_its_rest_shape() {
    let mut sheet = cloth(Shape::mesh(rough_sheet([0.5; 2], [12; 2], 0.2, 1)), 1000.0);
    sheet.rest = Some(slake::scene::Rest::Uv(0.5));
    let mut world = build(scene(sheet, [0.0; 3], 0.0));
    world.cut("c", &[DVec3::new(-0.2, 0.0, -0.1), DVec3::new(0.2, 0.0, 0.07)]).unwrap();
    run(&mut world, 0.1);
    assert!(look(&world).slides.len() > 5 && top_speed(&look(&world)) < 0.01);
}

#[test]
fn threads_have_the_colour_and_the_stain_of_the_cloth_that_they_come_from() {
    let tint = |edit: &dyn Fn(&mut Cloth)| {
        let mut world = build(pulled(16, 3, |sheet| (notch(sheet), edit(sheet)).1));
        run(&mut world, 0.3);
        let colors = world.frayed_edges().remove(0).colors;
        colors.iter().sum::<slake::Vec3>() / colors.len() as f32
    };
    let stained = tint(&|sheet| (sheet.saturation, sheet.liquid) = (0.5, slake::scene::LiquidPreset::Wine.into()));
    assert!(stained.y < 0.5 * tint(&|_| ()).y, "{stained}");

    let mut shown = rough_sheet([2.0; 2], [4; 2], 0.0, 0);
    shown.materials =
        [slake::Vec3::X, slake::Vec3::Z].map(|it| slake_geometry::Material::new(format!("{it}"), it)).into();
    shown.material_indices = vec![1; shown.triangles.len()];
    let mut file = MeshShape::default();
    file.file = shown.into();
    assert_eq!(tint(&|sheet| sheet.render_mesh = Some(file.clone())).round(), slake::Vec3::Z);
}
