//! Cloth with slivers is as stiff as a clean one and about as cheap, and is written as it was modelled.

use slake::scene::{Cloth, Cut, Rest, Scene, Shape};
use slake::{DVec3, Mesh, World};

use crate::support::*;

/// A plate of 4 x 11 cm along Z, with a support loop so near to each of three rows, as a share of a cell. It is rolled about
/// X to a `curvature`, in 1/m.
fn looped(gap: Option<f64>, curvature: f64) -> Mesh {
    let mut rows = Vec::from_iter((-2..=20).map(f64::from));
    rows.extend(gap.into_iter().flat_map(|gap| [4.0, 8.0, 12.0].map(|row| row + gap)));
    rows.sort_by(f64::total_cmp);
    let mut mesh = rough_sheet([0.04, 1.0], [8, rows.len() as u32 - 1], 0.0, 1);
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let (sine, cosine) = (rows[vertex / 9] * 0.005 * curvature).sin_cos();
        (position.y, position.z) = ((1.0 - cosine) / curvature, sine / curvature);
    }
    let flat =
        |vertex: u32| [mesh.positions[vertex as usize].x as f32, rows[vertex as usize / 9] as f32 * 0.005].into();
    mesh.uvs = mesh.triangles.iter().map(|corners| corners.map(flat)).collect();
    mesh
}

fn cantilever(mesh: Mesh, edit: impl FnOnce(&mut Cloth)) -> Scene {
    let mut plate = cloth(Shape::mesh(mesh), 100.0);
    (plate.bending, plate.pin) = (Some(2e-4.into()), vec![pin_between(-1.0, 1e-6)]);
    edit(&mut plate);
    scene(plate, [0.0, -G, 0.0], 30.0)
}

#[test]
fn support_loops_are_no_hinges_and_do_not_set_the_step() {
    let sag = |gap, rest| {
        let mut world = build(cantilever(looped(gap, 1e-3), |plate| plate.rest = rest));
        run(&mut world, 0.7);
        assert!(world.warnings().is_empty(), "{:?}", world.warnings());
        (lowest(&look(&world)), f64::from(world.substeps()))
    };
    let clean = sag(None, None);
    for (gap, rest) in [(0.1, None), (0.01, None), (0.02, Some(Rest::Uv(1.0)))] {
        let (lowest, substeps) = sag(Some(gap), rest);
        assert_close(lowest, clean.0, 0.02);
        assert!(substeps < 2.5 * clean.1, "{substeps} substeps against {}", clean.1);
    }
}

#[test]
fn a_curved_mesh_is_written_as_it_was_modelled_however_it_is_turned() {
    let mesh = looped(Some(0.02), 12.0);
    let turned = |plate: &mut Cloth| (plate.pin, plate.rotation) = (Vec::new(), DVec3::Z * 90.0);
    let mut world = build(cantilever(mesh.clone(), turned));
    let modelled = Vec::from_iter(mesh.positions.iter().map(|it| DVec3::new(-it.y, it.x, it.z)));
    let farthest = |all: &[DVec3]| all.iter().zip(&modelled).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
    assert!(farthest(&look(&world).positions) < 1e-9 && farthest(&world.points("c").unwrap()) > 1e-3);
    assert_close(world.statuses()[0].mass, DENSITY * mesh.area(), 1e-3);

    let motion = slake::DAffine3::from_rotation_x(2.0);
    world.teleport("c", motion).unwrap();
    let back = Vec::from_iter(look(&world).positions.iter().map(|&it| motion.inverse().transform_point3(it)));
    assert!(farthest(&back) < 1e-7);
}

#[test]
fn the_lips_of_a_cut_through_support_loops_part_and_a_saved_world_goes_on_alike() {
    let mut world = build(cantilever(looped(Some(0.02), 1e-3), |_| ()));
    run(&mut world, 0.05);
    let shown = look(&world).positions;
    world.cut("c", &[shown[9 * 11], shown[9 * 12 + 8]]).unwrap();
    let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
    _ = (run(&mut world, 0.3), run(&mut restored, 0.3));
    let end = look(&world);
    assert_eq!((world.statuses()[0].pieces, &end.positions), (2, &look(&restored).positions));
    let is_short = |[a, b]: [u32; 2]| end.positions[a as usize].distance(end.positions[b as usize]) < 0.01;
    assert!(end.triangles.iter().all(|&[a, b, c]| [[a, b], [b, c], [c, a]].into_iter().all(is_short)));
}

#[test]
fn a_scripted_cut_beside_a_support_loop_stays_on_its_line() {
    let cut =
        |plate: &mut Cloth| plate.cut.push(Cut::new([-1.0, 1.0].map(|x| DVec3::new(0.03 * x, 0.0, 0.04)).into(), 0.0));
    let [start, end] = before_and_after(cantilever(looped(Some(0.02), 1e-3), cut), 0.05);
    assert_eq!(end.positions.len(), start.positions.len() + 9);
    let on_line = |&source: &i32| (start.positions[source as usize].z - 0.04).abs() < 2e-4;
    assert!(end.source[start.positions.len()..].iter().all(on_line));
}
