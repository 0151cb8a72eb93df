use glam::DVec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Group, shapes};

fn flat_mesh(points: &[[f64; 2]], triangles: &[[u32; 3]]) -> Mesh {
    Mesh::new(points.iter().map(|&[x, z]| DVec3::new(x, 0.0, z)).collect(), triangles.to_vec())
}

#[test]
fn six_loose_faces_and_a_stray_vertex_become_one_closed_box() {
    let mut cube = shapes::cuboid(DVec3::ONE);
    cube.positions.push(DVec3::splat(1e9));
    let repaired = repair(&cube, true);
    assert_eq!(repaired.border_edges, 0);
    assert_eq!(repaired.mesh.positions.len(), 6 * 32 * 32 + 2);
    assert!(repaired.repairs.contains(&Repair::Unused(1)));
    assert_eq!(repaired.stand_in.last(), Some(&None));
    assert_eq!(repaired.mesh.uvs, cube.uvs, "seams stay on the corners");
    assert!(repair(&cube, false).repairs.contains(&Repair::Loose(6)));
}

#[test]
fn a_stitched_t_junction_stays_shut() {
    let points = [[0.0, 0.0], [3.0, 0.0], [1.0, 0.0], [2.0, 0.0], [1.5, 1.0], [1.5, -1.0]];
    let mesh = flat_mesh(&points, &[[0, 4, 1], [0, 1, 2], [2, 1, 3], [0, 2, 5], [2, 3, 5], [3, 1, 5]]);
    let repaired = repair(&mesh, true);
    assert_eq!(repaired.repairs, [Repair::Degenerate(2)]);
    assert_eq!(repaired.border_edges, 4);
    assert!((repaired.mesh.area() - 3.0).abs() < 1e-12);
}

#[test]
fn a_hard_edge_of_colour_favours_neither_side() {
    let mut mesh =
        flat_mesh(&[[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [-1.0, 0.0]], &[[0, 1, 2], [3, 4, 5]]);
    mesh.colors = [[glam::Vec3::X; 3], [glam::Vec3::Z; 3]].concat();
    let repaired = repair(&mesh, true);
    assert_eq!(repaired.repairs, [Repair::Welded(2), Repair::Blended(2)]);
    assert_eq!(repaired.mesh.colors[1..3], [glam::Vec3::new(0.5, 0.0, 0.5), glam::Vec3::X]);
}

#[test]
fn the_minority_is_turned_over_and_groups_follow() {
    let mut mesh = shapes::sheet([1.0, 1.0], [3, 3]);
    mesh.uvs.clear();
    mesh.triangles[0].swap(0, 1);
    mesh.triangles.insert(1, mesh.triangles[0]);
    mesh.groups.push(Group { name: "last".into(), triangles: vec![18] });
    let repaired = repair(&mesh, true);
    assert_eq!(repaired.repairs, [Repair::Duplicate(1), Repair::Flipped(1)]);
    assert_eq!(repaired.mesh.groups[0].triangles, [17]);
    assert!((0..18).map(|t| repaired.mesh.corners(t)).all(|[a, b, c]| (b - a).cross(c - a).y > 0.0));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_soup_becomes_valid_triangles_with_area(
        points in prop::collection::vec([0..3_i32, 0..3, 0..2], 12),
        triangles in prop::collection::vec([0..12_u32, 0..12, 0..12], 1..30),
    ) {
        let positions = points.iter().map(|&point| DVec3::from(point.map(f64::from))).collect();
        let input = Mesh::new(positions, triangles);
        let Repaired { mesh, source, stand_in, .. } = repair(&input, true);
        prop_assert!(mesh.triangles.is_empty() || mesh.validate().is_ok());
        for [a, b, c] in (0..mesh.triangles.len()).map(|t| mesh.corners(t)) {
            prop_assert!((b - a).cross(c - a).length() > 0.1);
        }
        for (old, new) in stand_in.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)? as usize))) {
            prop_assert_eq!(mesh.positions[new], input.positions[old]);
            prop_assert!(source[new] as usize <= old);
        }
    }
}
