//! Stiffness means what it says.

use slake::scene::{Cloth, Keyed, Quality, Scene, Shape, Stretch};
use slake::{DVec3, Mesh, Vec2};

use crate::support::*;

/// A strip of 1 m along Z that hangs from one end.
fn hanging(mut strip: Cloth) -> Scene {
    strip.pin.push(pin_between(-1.0, -0.4999));
    scene(strip, [0.0, 0.0, G], 40.0)
}

/// The stiffness that a hanging strip's lengthening, w g L² / 2K, shows.
fn stiffness(scene: Scene) -> f64 {
    let [start, end] = before_and_after(scene, 0.6);
    DENSITY * G / (2.0 * (mean_where(&start, &end.positions, |at| at.z > 0.4999).z - 0.5))
}

#[test]
fn a_strip_has_its_stated_stiffness_on_any_mesh_and_at_any_substep() {
    for cells in [8, 32] {
        for jitter in [0.0, 0.25] {
            let strip = cloth(Shape::mesh(rough_sheet([0.25, 1.0], [cells / 4, cells], jitter, 1)), 700.0);
            assert_close(stiffness(hanging(strip)), 700.0, 0.01);
        }
    }
    let mut finely_stepped = hanging(cloth(Shape::sheet([0.25, 1.0], [2, 8]), 700.0));
    finely_stepped.world.substeps = Some(3000);
    assert_close(stiffness(finely_stepped), 700.0, 0.01);
}

#[test]
fn the_warp_follows_the_uvs() {
    let mut mesh = rough_sheet([0.25, 1.0], [4, 16], 0.2, 2);
    for along_strip in [400.0, 1600.0] {
        let mut strip = cloth(Shape::mesh(mesh.clone()), 1.0);
        strip.stretch = Some(Stretch { warp: 1600.0, weft: 400.0 }.into());
        strip.shear = Some(50.0.into());
        assert_close(stiffness(hanging(strip)), along_strip, 0.02);
        mesh.uvs.as_flattened_mut().iter_mut().for_each(|uv| *uv = uv.perp());
    }
}

#[test]
fn cloth_on_the_bias_gives_by_its_shear() {
    let mut mesh = rough_sheet([0.05, 1.0], [3, 60], 0.0, 3);
    let turned = |vertex: u32| {
        Vec2::ONE.rotate(Vec2::new(mesh.positions[vertex as usize].x as f32, mesh.positions[vertex as usize].z as f32))
    };
    mesh.uvs = mesh.triangles.iter().map(|corners| corners.map(turned)).collect();
    let mut strip = cloth(Shape::mesh(mesh), 2000.0);
    strip.shear = Some(200.0.into());
    assert_close(stiffness(hanging(strip)), 1.0 / (1.0 / (2.0 * 2000.0) + 1.0 / (4.0 * 200.0)), 0.03);
}

#[test]
fn a_pulled_strip_narrows_by_its_poisson_ratio() {
    let mut strip = cloth(Shape::sheet([0.1, 1.0], [4, 40]), 500.0);
    strip.poisson = Some(0.3.into());
    pull_apart(&mut strip, 1.0, 0.01, 0.1);
    let [start, end] = before_and_after(scene(strip, [0.0; 3], 40.0), 0.6);
    let edge = |x: f64| mean_where(&start, &end.positions, |at| at.z.abs() < 0.1 && (at.x - x).abs() < 1e-6).x;
    assert_close(1.0 - (edge(0.05) - edge(-0.05)) / 0.1, 0.3 * 0.01, 0.03);
}

#[test]
fn a_cantilever_follows_the_heavy_elastica() {
    for (load, drop_over_reach) in [(3.0, 0.3646), (20.0, 1.864)] {
        let mut strip = cloth(Shape::sheet([0.02, 0.11], [4, 22]), 100.0);
        strip.bending = Some((DENSITY * G * 0.1_f64.powi(3) / load).into());
        strip.pin.push(pin_between(-1.0, -0.0449));
        let [start, end] = before_and_after(scene(strip, [0.0, -G, 0.0], 25.0), 1.5);
        let tip = mean_where(&start, &end.positions, |at| at.z > 0.0549);
        assert_close(-tip.y / (tip.z + 0.045), drop_over_reach, 0.02);
    }
}

#[test]
fn curved_rest_shapes_hold_wherever_they_are_placed() {
    let Mesh { mut positions, triangles, .. } = rough_sheet([0.2, 0.05], [10, 3], 0.0, 4);
    for (index, position) in positions.iter_mut().enumerate() {
        position.y = if index % 11 % 2 == 0 { 0.0 } else { 0.02 * 75_f64.to_radians().tan() };
    }
    for shape in [Shape::mesh(Mesh::new(positions, triangles)), Shape::sphere(0.2)] {
        let mut shell = cloth(shape, 100.0);
        (shell.bending, shell.rotation, shell.position) =
            (Some(1e-4.into()), DVec3::new(10.0, 50.0, 0.0), DVec3::splat(5e3));
        assert!(farthest_move(&before_and_after(scene(shell, [0.0; 3], 0.0), 1.0)) < 1e-5);
    }
}

#[test]
fn a_starved_strip_is_as_much_softer_as_its_status_says() {
    let mut starved = hanging(cloth(Shape::sheet([0.25, 1.0], [8, 32]), 1000.0));
    starved.world.substeps = Some(35);
    let world = build(starved.clone());
    let softening = world.statuses()[0].stretch_softening;
    assert!(softening > 3.0 && world.warnings()[0].cause.contains("softer"));
    assert_close(stiffness(starved), 1000.0 / softening, 0.05);
}

#[test]
fn fast_softens_only_what_does_not_fit_its_budget() {
    let softening = |cells| {
        let mut fast = scene(cloth(Shape::sheet([1.0; 2], [cells; 2]), 3000.0), [0.0; 3], 0.0);
        fast.world.quality = Quality::Fast;
        build(fast).statuses()[0].stretch_softening
    };
    assert_eq!(softening(20), 1.0);
    assert!(softening(100) > 2.0);
}

#[test]
fn keyed_and_changed_fabric_takes_effect() {
    let mut strip = cloth(Shape::sheet([0.25, 1.0], [2, 8]), 1000.0);
    strip.stretch = Some(Keyed::starting(0.0, Stretch::from(1000.0)).then(0.2, 250.0.into()).into());
    assert_close(stiffness(hanging(strip.clone())), 250.0, 0.01);

    let mut world = build(hanging(strip));
    run(&mut world, 0.3);
    world.change(|scene| scene.cloth[0].density = Some((3.0 * DENSITY).into())).unwrap();
    run(&mut world, 0.6);
    assert_close(look(&world).positions[25].z - 0.5, 3.0 * DENSITY * G / 500.0, 0.02);
    let refusal = world.change(|scene| scene.cloth[0].scale = 2.0).unwrap_err();
    assert_eq!((refusal.key().as_str(), world.scene().cloth[0].scale), ("cloth[0].scale", 1.0));
    assert!(world.change(|scene| scene.air.density = (-1.0).into()).is_err());
}

#[test]
fn slivers_leave_a_cantilever_as_stiff_as_it_was() {
    let sags = [0.0, 0.98].map(|squeeze| {
        let mut mesh = rough_sheet([0.1, 0.1], [16, 16], 0.2, 5);
        for vertex in (0..3).flat_map(|row| [3, 8, 13].map(|column| 17 * (5 + 4 * row) + column)) {
            mesh.positions[vertex] = mesh.positions[vertex].lerp(mesh.positions[vertex + 1], squeeze);
        }
        let mut plate = cloth(Shape::mesh(mesh), 100.0);
        (plate.bending, plate.pin) = (Some(1e-3.into()), vec![pin_between(-1.0, -0.04)]);
        let mut world = build(scene(plate, [0.0, -G, 0.0], 60.0));
        run(&mut world, 0.4);
        assert!(world.warnings().is_empty(), "{:?}", world.warnings());
        lowest(&look(&world))
    });
    assert_close(sags[1], sags[0], 0.05);
}
