//! Cloth with slivers is as stiff as a clean one and about as cheap, and keeps its shape.

use slake::scene::{Cloth, Collider, Cut, Rest, Scene, Shape};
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
    for (gap, rest) in [(0.05, None), (0.01, None), (0.02, Some(Rest::Uv(1.0)))] {
        let (lowest, substeps) = sag(Some(gap), rest);
        assert_close(lowest, clean.0, 0.02);
        assert!(substeps < 3.0 * clean.1, "{substeps} substeps against {}", clean.1);
    }
}

#[test]
fn no_vertex_moves_further_than_the_cloth_is_thick_or_leaves_its_surface() {
    for thickness in [1e-3, 4e-4] {
        let mesh = looped(Some(0.02), 12.0);
        let world = build(cantilever(mesh.clone(), |plate| plate.thickness = Some(thickness.into())));
        let (places, status) = (look(&world).positions, world.statuses().remove(0));
        let farthest = places.iter().zip(&mesh.positions).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        assert!((0.5..1.001).contains(&(farthest / thickness)) && status.repairs[0].contains("widen slivers"));
        let tree = slake_geometry::TriangleTree::new(&mesh.positions, &mesh.triangles);
        assert!(places.iter().all(|&place| tree.nearest(place).unwrap().distance < 1e-7));
        assert_close(status.mass, DENSITY * mesh.area(), 1e-3);
    }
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

#[test]
fn a_coarse_sheet_with_support_loops_stays_outside_the_box_that_it_lies_on() {
    let mut mesh = rough_sheet([1.0; 2], [12; 2], 0.0, 1);
    let line = [-0.2, -0.16, -0.12, -0.119, -0.08, -0.04, 0.0, 0.04, 0.08, 0.081, 0.12, 0.16, 0.2];
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        *position = DVec3::new(line[vertex % 13], 0.11, line[vertex / 13]);
    }
    let mut scene = scene(cloth(Shape::mesh(mesh), 100.0), [0.0, -G, 0.0], 3.0);
    scene.collider.push(Collider::new(Shape::cuboid([0.22, 0.2, 0.22])));
    let mut world = build(scene);
    run(&mut world, 0.8);
    let (end, half) = (look(&world), DVec3::new(0.11, 0.1, 0.11));
    let edges = end.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let along =
        |[a, b]: [u32; 2], step: u32| end.positions[a as usize].lerp(end.positions[b as usize], f64::from(step) / 64.0);
    let depths = edges.flat_map(|edge| (0..=64).map(move |step| (half - along(edge, step).abs()).min_element()));
    assert!(lowest(&end) < 0.05 && depths.fold(-1.0, f64::max) < 0.0);
}
