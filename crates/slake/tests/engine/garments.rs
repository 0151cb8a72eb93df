//! Garments: a rest shape apart from the start, stitched borders, and bad starts on a figure.

use slake::scene::{Cloth, Collider, Cut, LiquidPreset, MeshShape, Motion, Pin, Region, Rest, Scene, Shape, Soak};
use slake::{DVec3, Mesh, Surface, Vec2, World};
use slake_geometry::shapes;

use crate::support::*;

/// Of rectangles at rest, which lie where `place` puts their points. Their UVs are their pattern, in m.
fn panels(rectangles: &[([f64; 2], [u32; 2])], place: impl Fn(usize, DVec3) -> DVec3) -> Mesh {
    let mut all = Mesh::default();
    for (index, &(size, cells)) in rectangles.iter().enumerate() {
        let (flat, first) = (shapes::sheet(size, cells), all.positions.len() as u32);
        let uv =
            |vertex: u32| Vec2::new(flat.positions[vertex as usize].x as f32, flat.positions[vertex as usize].z as f32);
        all.uvs.extend(flat.triangles.iter().map(|corners| corners.map(uv)));
        all.triangles.extend(flat.triangles.iter().map(|corners| corners.map(|it| it + first)));
        all.positions.extend(flat.positions.iter().map(|&point| place(index, point)));
    }
    all
}

fn garment(mesh: Mesh) -> Cloth {
    Cloth::new("c", Shape::mesh(mesh))
}

fn weightless(cloth: Cloth) -> Scene {
    scene(cloth, [0.0; 3], 6.0)
}

fn file(mesh: Mesh) -> MeshShape {
    let mut shape = MeshShape::default();
    shape.file = mesh.into();
    shape
}

#[test]
fn cloth_that_starts_strained_goes_gently_to_its_rest_shape_without_tearing() {
    let strip = |scale: DVec3| panels(&[([0.1, 0.2], [4, 8])], move |_, point| point * scale);
    for scale in [DVec3::new(0.85, 1.0, 1.2), DVec3::new(1.25, 1.0, 0.9)] {
        for rest in [Rest::Uv(1.0), Rest::Mesh(file(strip(DVec3::ONE)))] {
            let mut cloth = garment(strip(scale));
            cloth.rest = Some(rest);
            let mut world = build(weightless(cloth));
            for _ in 0..60 {
                assert_eq!(world.step().unwrap(), []);
                assert!(top_speed(&look(&world)) < 0.2);
            }
            let end = look(&world).positions;
            assert_close(end[0].distance(end[4]), 0.1, 1e-3);
            assert_close(end[0].distance(end[40]), 0.2, 1e-3);
            assert_close(world.statuses()[0].mass, 0.02 * DENSITY, 1e-6);
        }
    }
}

#[test]
fn a_fold_opens_if_the_pattern_is_flat_and_stays_if_there_is_none() {
    let folded = panels(&[([0.02, 0.04], [2, 4])], |_, it| DVec3::new(it.x, it.z.max(0.0), it.z.min(0.0)));
    for (rest, span) in [(Some(Rest::Uv(1.0)), 0.04), (None, 0.02 * 2_f64.sqrt())] {
        let mut cloth = garment(folded.clone());
        (cloth.rest, cloth.bending) = (rest, Some(1e-5.into()));
        let [_, end] = before_and_after(weightless(cloth), 1.5);
        assert_close(end.positions[1].distance(end.positions[13]), span, 0.01);
    }
}

#[test]
fn a_rest_shape_that_does_not_fit_says_why() {
    let flat = panels(&[([0.1, 0.2], [4, 8])], |_, point| point);
    let (mut bare, mut crushed) = (flat.clone(), flat.clone());
    (bare.uvs, crushed.uvs[3]) = (Vec::new(), [Vec2::ZERO; 3]);
    for (mesh, rest, words) in [
        (bare, Rest::Uv(1.0), "no UVs"),
        (crushed, Rest::Uv(1.0), "no area at rest"),
        (flat.clone(), Rest::Uv(100.0), "`rest.uv = 1` fits"),
        (flat, Rest::Mesh(file(shapes::sheet([1.0; 2], [1; 2]))), "it has 4 vertices, and the shape has 45"),
    ] {
        let mut cloth = garment(mesh);
        cloth.rest = Some(rest);
        let message = World::new(weightless(cloth)).err().unwrap().to_string();
        assert!(message.starts_with("cloth[0].rest") && message.contains(words), "{message}");
    }
}

/// A band that is pinned at its top, and three flaps of other meshes that hang from its lower border, a hair off it.
fn flounces(stitch: Option<f64>) -> World {
    let sizes = [7, 9, 5, 11].map(|cells| ([0.1, 0.06], [cells, 4]));
    let mut cloth = garment(panels(&sizes, |panel, DVec3 { x, z, .. }| match panel {
        0 => DVec3::new(x, 0.03 - z, 0.0),
        _ => DVec3::new(x, -0.0001 - (z + 0.03), (panel as f64 - 2.0) * (0.0001 + 0.3 * (z + 0.03))),
    }));
    cloth.pin.push(Pin::new(Region::between([-1.0, 0.059, -1.0], [1.0; 3])));
    cloth.pin[0].motion = Motion::default().then(0.2, [0.05, 0.0, 0.1], [0.0, 40.0, 0.0]).then(0.4, [0.0; 3], [0.0; 3]);
    cloth.stitch = stitch;
    build(scene(cloth, [0.0, -G, 0.0], 1.0))
}

#[test]
fn stitches_hold_several_layers_to_an_edge_with_no_gap() {
    let mut world = flounces(Some(3e-4));
    assert_eq!(world.statuses()[0].pieces, 1);
    let start = look(&world).positions;
    let seam = Vec::from_iter((40..start.len()).filter(|&vertex| start[vertex].y > -1e-3));
    assert_eq!(seam.len(), 10 + 6 + 12);
    for _ in 0..40 {
        assert_eq!(world.step().unwrap(), []);
        let at = look(&world).positions;
        for point in seam.iter().map(|&vertex| at[vertex]) {
            let share = |a: DVec3, b: DVec3| ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
            let gaps = at[32..40].windows(2).map(|it| it[0].lerp(it[1], share(it[0], it[1])).distance(point));
            let gap = gaps.fold(1.0, f64::min);
            assert!(gap < 5e-4, "{gap} m in frame {}", world.frame());
        }
    }
}

#[test]
fn borders_that_lie_together_get_advice_that_joins_them() {
    let unsewn = flounces(None);
    assert_eq!(unsewn.statuses()[0].pieces, 4);
    let advice = unsewn.warnings()[0].to_string();
    let reach = advice.split("add `stitch = ").nth(1).unwrap().split('`').next().unwrap();
    let sewn = flounces(Some(reach.parse().unwrap()));
    assert_eq!((sewn.statuses()[0].pieces, sewn.warnings()), (1, &[][..]));
    assert!(!warned(&flounces(Some(0.0)), "stitch"));
}

/// Two upright panels of 0.1 m, side by side, whose rows do not match. Their gap grows downward to `gape`, in m.
fn side_by_side(rows: [u32; 2], gape: f64) -> Cloth {
    let place = |panel, DVec3 { x, z, .. }| DVec3::new(x + panel as f64 * (0.1001 + gape * (z + 0.05) / 0.1), -z, 0.0);
    let mut cloth = garment(panels(&rows.map(|rows| ([0.1; 2], [8, rows])), place));
    cloth.pin.push(Pin::new(Region::between([-1.0, 0.049, -1.0], [1.0; 3])));
    cloth.stitch = Some(3e-4);
    cloth
}

#[test]
fn a_cut_runs_across_a_stitched_seam_and_frees_what_is_below() {
    for (rows, height, is_scripted) in [([8, 11], 0.004, true), ([13, 7], -0.011, true), ([9, 10], 0.017, false)] {
        let (mut cloth, path) = (side_by_side(rows, 0.0), [-0.06, 0.16].map(|x| DVec3::new(x, height, 0.0)));
        cloth.cut.extend(is_scripted.then(|| Cut::new(path.into(), 0.0)));
        let mut world = build(scene(cloth, [0.0, -G, 0.0], 0.0));
        if !is_scripted {
            world.cut("c", &path).unwrap();
        }
        run(&mut world, 0.4);
        assert_eq!(world.statuses()[0].pieces, 2, "{rows:?}");
        assert!(look(&world).positions.iter().all(|it| it.y > -0.03 || it.y < -0.6), "{rows:?}");
    }
}

#[test]
fn liquid_wicks_across_a_stitched_seam() {
    let mut cloth = side_by_side([8, 11], 0.0);
    cloth.soak.push(Soak::new(Region::around([0.035, 0.0, 0.0], 0.012), LiquidPreset::Water));
    let mut scene = weightless(cloth);
    (scene.world.time_lapse, scene.air.humidity) = (300.0, 1.0);
    let mut world = build(scene);
    run_balanced(&mut world, 1.0);
    let (end, first_of_second) = (look(&world), 9 * 9);
    let wettest = |vertices: std::ops::Range<usize>, x: f64| {
        let column = vertices.filter(|&vertex| (end.positions[vertex].x - x).abs() < 1e-3);
        column.map(|vertex| end.attribute("saturation").unwrap()[vertex]).fold(0.0, f32::max)
    };
    let [before, beyond] = [wettest(0..first_of_second, 0.05), wettest(first_of_second..end.positions.len(), 0.05)];
    assert!(before > 0.05 && beyond > 0.7 * before, "{before} and {beyond}");
}

#[test]
fn the_advised_stitch_closes_a_seam_that_gapes_and_one_longer_than_an_edge_is_refused() {
    let mut cloth = side_by_side([8, 11], 0.003);
    cloth.stitch = None;
    let advice = build(weightless(cloth.clone())).warnings()[0].to_string();
    let reach: f64 = advice.split("add `stitch = ").nth(1).unwrap().split('`').next().unwrap().parse().unwrap();
    assert!((0.0031..0.006).contains(&reach), "{advice}");
    cloth.stitch = Some(0.5);
    assert!(World::new(weightless(cloth)).err().unwrap().to_string().starts_with("cloth[0].stitch"));
}

#[test]
fn a_pattern_whose_panels_have_other_scales_gets_a_warning() {
    let mut mesh = panels(&[([0.1; 2], [4, 4]); 2], |panel, point| point + DVec3::X * 0.2 * panel as f64);
    mesh.uvs[..32].as_flattened_mut().iter_mut().for_each(|uv| *uv *= 0.7);
    let mut cloth = garment(mesh);
    cloth.rest = Some(Rest::Uv(1.0));
    assert!(warned(&build(weightless(cloth)), "50% of the faces"));
}

/// Two balls of radius 0.1 m that pass through each other, and each lack some faces.
fn figure() -> Collider {
    let mut mesh = shapes::capsule(0.1, 0.0);
    mesh.triangles.drain(..6);
    let count = mesh.positions.len() as u32;
    mesh.triangles.extend(mesh.triangles.clone().into_iter().map(|corners| corners.map(|it| it + count)));
    mesh.positions.extend(mesh.positions.clone().into_iter().map(|point| point + DVec3::X * 0.06));
    Collider::new(Shape::mesh(Mesh::new(mesh.positions, mesh.triangles)))
}

#[test]
fn cloth_that_starts_a_centimetre_inside_an_untidy_figure_comes_clear_gently() {
    let least_distance =
        |it: &Surface| it.positions.iter().map(|it| it.length().min(it.distance(DVec3::X * 0.06))).fold(1.0, f64::min);
    for (turn, cells) in [(0.0, 10), (25.0, 13), (70.0, 16)] {
        let mut patch = Cloth::new("c", Shape::sheet([0.2; 2], [cells; 2]));
        (patch.position, patch.rotation) = (DVec3::new(0.03, 0.0, 0.09), DVec3::new(90.0, 0.0, turn));
        let mut scene = weightless(patch);
        scene.collider.push(figure());
        let mut world = build(scene);
        assert!(warned(&world, "starts inside"));
        for _ in 0..40 {
            assert_eq!(world.step().unwrap(), []);
            // It has no more energy than if all of it moved as fast as it is led out.
            let energy = total(&look(&world), |_, velocity| velocity * velocity).element_sum();
            assert!(energy < world.statuses()[0].mass * 0.2 * 0.2 && top_speed(&look(&world)) < 1.0);
        }
        assert!(least_distance(&look(&world)) > 0.099, "{}", least_distance(&look(&world)));
    }
}

#[test]
fn sheets_that_start_through_each_other_come_apart() {
    for (tilt, cells) in [(8.0, 9), (15.0, 12), (25.0, 7)] {
        let mut second = Cloth::new("d", Shape::sheet([0.1; 2], [cells; 2]));
        second.rotation = DVec3::new(tilt, 20.0, 0.0);
        second.position.y = 0.05 * tilt.to_radians().sin() - 0.005;
        let mut both = weightless(Cloth::new("c", Shape::sheet([0.2; 2], [14; 2])));
        both.cloth.push(second);
        let mut world = build(both);
        assert!(crossings(&world.surfaces()) > 0);
        assert_eq!(run(&mut world, 1.0), []);
        run_uncrossed(&mut world, 0.1);
    }
}

#[test]
fn cloth_that_an_arm_presses_into_a_body_is_whole_and_free_when_it_opens() {
    for (depth, cells) in [(0.005, 12), (0.02, 15)] {
        let mut scene = weightless(Cloth::new("c", Shape::sheet([0.16; 2], [cells; 2])));
        let [mut body, mut arm] = [0.1, 0.04].map(|it| Collider::new(Shape::mesh(shapes::capsule(it, 0.0))));
        (body.position.y, arm.position.y) = (-0.102, 0.05);
        arm.motion = Motion::default().then(0.2, [0.0, -0.012 - depth, 0.0], [0.0; 3]).then(0.5, [0.0; 3], [0.0; 3]);
        scene.collider = vec![body, arm];
        let mut world = build(scene);
        assert_eq!(run(&mut world, 0.7), []);
        assert!(warned(&world, "pinched"));
        run_uncrossed(&mut world, 0.1);
        let is_outside = |it: &DVec3| it.distance(DVec3::Y * -0.102) > 0.099 && it.distance(DVec3::Y * 0.05) > 0.039;
        assert!(look(&world).positions.iter().all(is_outside));
    }
}
