use std::f64::consts::PI;

use super::*;
use crate::solid::Random;

fn panel(name: &str, edges: &[([f64; 2], Course)]) -> Panel {
    let outline = edges
        .iter()
        .cloned()
        .enumerate()
        .map(|(number, (start, course))| Edge { number, start: start.into(), course })
        .collect();
    Panel { name: name.to_owned(), outline, pose: DAffine3::IDENTITY }
}

fn polygon(name: &str, corners: &[[f64; 2]]) -> Panel {
    panel(name, &Vec::from_iter(corners.iter().map(|&corner| (corner, Course::Straight))))
}

fn alone(panel: Panel) -> Pattern {
    Pattern { panels: vec![panel], seams: Vec::new() }
}

#[test]
fn curved_panels_have_their_exact_areas() {
    let base = ([0.0, 0.0], Course::Straight);
    for (course, area) in [
        (Course::Arc(PI), PI / 8.0),
        (Course::Arc(1.5 * PI), 0.375 * PI + 0.25),
        (Course::Quadratic(DVec2::new(0.5, 1.0)), 1.0 / 3.0),
        (Course::Cubic(DVec2::ONE, DVec2::Y), 0.6),
    ] {
        let cut = alone(panel("p", &[base.clone(), ([1.0, 0.0], course.clone())])).cut(2.0, 0.04, 1 << 20).unwrap();
        assert!((cut.mesh.area() / (4.0 * area) - 1.0).abs() < 2e-3, "{course:?}");
    }
}

#[test]
fn any_star_is_filled_evenly_and_faces_as_its_outline_runs() {
    for (seed, turn) in (0..40).zip([1.0, -1.0].into_iter().cycle()) {
        let mut random = Random::new(seed);
        let corner = |k: u8| DVec2::from_angle(turn * f64::from(k) * PI / 4.5) * (0.1 + 0.3 * random.share());
        let corners = Vec::from_iter((0..9).map(corner).map(<[f64; 2]>::from));
        let mesh = alone(polygon("p", &corners)).cut(1.0, 0.02, 1 << 20).unwrap().mesh;
        let exact: f64 = (0..9).map(|k| DVec2::from(corners[k]).perp_dot(corners[(k + 1) % 9].into()) / 2.0).sum();
        assert!((mesh.area() - exact.abs()).abs() < 1e-12, "seed {seed}");
        for (triangle, [p, q, r]) in mesh.uvs.iter().enumerate() {
            let [a, b, c] = mesh.corners(triangle);
            assert!((b - a).cross(c - a).z * turn > 0.0 && (q - p).perp_dot(r - p) > 0.0);
            assert!((f64::from(p.distance(*q)) - a.distance(b)).abs() < 1e-6 && a.distance(b) < 0.04);
        }
        assert!((mesh.area() / mesh.triangles.len() as f64 / (0.433 * 0.02 * 0.02) - 1.0).abs() < 0.1, "seed {seed}");
    }
}

#[test]
fn a_fault_names_its_panel_and_edge() {
    let square = || alone(polygon("front", &[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]));
    let sewn = |edges: &[[usize; 2]]| Pattern {
        seams: edges.iter().map(|&[a, b]| PatternSeam { edges: [[0, a], [0, b]], is_twisted: false }).collect(),
        ..square()
    };
    for (pattern, words) in [
        (sewn(&[[1, 4]]), "edge 4 of panel \"front\", which has only 4"),
        (sewn(&[[1, 3], [0, 3]]), "edge 3 of panel \"front\" is sewn a second time"),
        (alone(polygon("bow", &[[0.0, 0.0], [1.1, 0.0], [0.0, 1.0], [0.7, 1.0]])), "edge 3 of panel \"bow\" meets"),
        (alone(polygon("dot", &[[0.0, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])), "edge 1 of panel \"dot\" must be"),
    ] {
        let error = pattern.cut(1.0, 0.1, 1000).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    assert!(square().cut(1.0, 1e-5, 1000).unwrap_err().contains("with room for 1000"));
}
