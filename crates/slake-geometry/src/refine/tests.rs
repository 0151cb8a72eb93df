use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{Attribute, Group, Material};

fn smallest_angle(mesh: &Mesh) -> f64 {
    let angle = |u: DVec3, v: DVec3| u.cross(v).length().atan2(u.dot(v));
    let angles = |[a, b, c]: [DVec3; 3]| [angle(b - a, c - a), angle(c - b, a - b), angle(a - c, b - c)];
    (0..mesh.triangles.len()).flat_map(|t| angles(mesh.corners(t))).fold(f64::INFINITY, f64::min)
}

/// A hanging vertex would add to this.
fn border_length(mesh: &Mesh) -> f64 {
    let mut uses = BTreeMap::new();
    for (a, b) in mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        *uses.entry([a.min(b), a.max(b)].map(|vertex| vertex as usize)).or_insert(0) += 1;
    }
    uses.iter().filter(|(_, uses)| **uses == 1).map(|(&[a, b], _)| mesh.positions[a].distance(mesh.positions[b])).sum()
}

#[test]
fn a_needle_costs_triangles_in_proportion_to_its_length() {
    for width in [1e-3, 1e-5] {
        let needle = Mesh::new(vec![DVec3::ZERO, DVec3::X, DVec3::Y * width], vec![[0, 1, 2]]);
        let count = refine(&needle, 0.01).unwrap().mesh.triangles.len();
        assert!((200..400).contains(&count), "{count}");
    }
}

#[test]
fn a_fan_of_slivers_becomes_an_even_mesh() {
    for corners in [16, 64, 500] {
        let rim =
            (0..corners).map(|i| glam::DVec2::from_angle(std::f64::consts::TAU * f64::from(i) / f64::from(corners)));
        let fan = (2..corners).map(|i| [0, i - 1, i]).collect();
        let disc = Mesh::new(rim.map(|point| point.extend(0.0)).collect(), fan);
        let fine = refine(&disc, 0.1).unwrap().mesh;
        assert!((fine.area() - disc.area()).abs() < 1e-9);
        assert!((fine.triangles.len() as f64) < TRIANGLES_PER_SQUARE * disc.area() / 0.01 + f64::from(corners));
        assert!(smallest_angle(&fine) > if corners < 100 { 0.2 } else { 0.02 }, "{}", smallest_angle(&fine));
    }
}

#[test]
fn too_fine_a_length_is_refused() {
    let mesh = Mesh::new(DVec3::AXES.to_vec(), vec![[0, 1, 2]]);
    for length in [1e-6, f64::NAN] {
        let TooFine { triangles } = refine(&mesh, length).unwrap_err();
        assert!(triangles > 1_000_000_000_000);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn three_pages_on_one_spine_keep_their_shape_and_paint(
        points in prop::array::uniform5([-1.0..1.0, -1.0..1.0, -1.0..1.0]),
        squash in prop::sample::select(vec![1.0, 0.1, 0.003]),
        length in 0.05..1.5,
    ) {
        let positions = points.map(|point| DVec3::from(point) * DVec3::new(1.0, squash, squash));
        let mut mesh = Mesh::new(positions.to_vec(), vec![[0, 1, 2], [1, 0, 3], [0, 1, 4]]);
        let uv = |position: DVec3, page: u32| position.xy().as_vec2() + page as f32;
        mesh.uvs = (0..3).map(|page| mesh.corners(page).map(|corner| uv(corner, page as u32))).collect();
        mesh.colors = positions.map(|position| position.as_vec3()).to_vec();
        mesh.attributes = vec![Attribute { name: "x".into(), values: positions.map(|p| p.x as f32).to_vec() }];
        (mesh.materials, mesh.material_indices) = (vec![Material::new("", Vec3::ONE); 3], vec![0, 1, 2]);
        mesh.groups = vec![Group { name: "second".into(), triangles: vec![1] }];

        let Refined { mesh: fine, blends } = refine(&mesh, length).unwrap();
        prop_assert_eq!(fine.validate(), Ok(()));
        prop_assert_eq!(&fine.positions[..5], &positions);
        prop_assert!(blends.iter().zip(5..).all(|(&[a, b], vertex)| a.max(b) < vertex));
        prop_assert!((fine.area() - mesh.area()).abs() < 1e-10);
        prop_assert!((border_length(&fine) - border_length(&mesh)).abs() < 1e-10);
        prop_assert!(smallest_angle(&fine) > 0.3 * smallest_angle(&mesh));
        for (t, &page) in fine.material_indices.iter().enumerate() {
            prop_assert_eq!(fine.groups[0].triangles.binary_search(&(t as u32)).is_ok(), page == 1);
            for (i, corner) in fine.corners(t).into_iter().enumerate() {
                let vertex = fine.triangles[t][i] as usize;
                prop_assert!(corner.distance(fine.corners(t)[(i + 1) % 3]) <= length);
                prop_assert!(fine.uvs[t][i].abs_diff_eq(uv(corner, page), 1e-5));
                prop_assert!(fine.colors[vertex].abs_diff_eq(corner.as_vec3(), 1e-5));
                prop_assert!((fine.attributes[0].values[vertex] - corner.x as f32).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn long_staves_of_a_tube_get_rungs_and_no_slivers() {
    let ring =
        |y: f64| (0..24).map(move |i| glam::DVec2::from_angle(f64::from(i) * 15_f64.to_radians()).extend(y) * 0.1);
    let staves = (0..24).flat_map(|i| [[i, (i + 1) % 24, i + 24], [(i + 1) % 24, (i + 1) % 24 + 24, i + 24]]);
    let fine = refine(&Mesh::new(ring(0.0).chain(ring(10.0)).collect(), staves.collect()), 0.05).unwrap().mesh;
    assert!(
        fine.triangles.len() <= 24 * 64 && smallest_angle(&fine) > 0.5,
        "{} {}",
        fine.triangles.len(),
        smallest_angle(&fine)
    );
}
