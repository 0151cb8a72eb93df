//! The lattice round awkward meshes, and the skin that it carries.

use std::f64::consts::PI;

use slake::scene::Pin;
use slake::{Vec2, Vec3};

use super::*;

fn at_rest(shape: Shape, cell: f64) -> World {
    build(alone(solid(shape, cell, 1e4, 0.3), 0.0, 0.0))
}

fn refusal(soft: Soft) -> slake::SceneError {
    World::new(alone(soft, 0.0, 0.0)).err().unwrap()
}

#[test]
fn mass_follows_the_true_volume_of_holed_overlapping_inverted_and_thin_meshes() {
    let cube = [[0.0; 3], [0.1; 3]];
    let (mut holed, mut inverted) = (boxes(&[cube]), boxes(&[cube]));
    holed.triangles.pop();
    inverted.triangles.iter_mut().for_each(|corners| corners.swap(0, 1));
    let overlapping = boxes(&[cube, [[0.05; 3], [0.16; 3]]]);
    let mut thin = boxes(&[[[0.0; 3], [0.3, 0.002, 0.3]]]);
    thin.positions.iter_mut().for_each(|point| *point = point.rotate_x(0.4).rotate_z(0.3));
    for (mesh, litres) in [(holed, 1.0), (inverted, 1.0), (overlapping, 1.0 + 1.331 - 0.125), (thin, 0.18)] {
        let world = at_rest(Shape::mesh(mesh), 0.03);
        assert_close(world.statuses()[0].mass, litres, 0.02);
        assert!(world.statuses()[0].pieces == 1 && volume(&look(&world)) > 0.0);
    }
}

#[test]
fn the_lattice_covers_only_the_body() {
    let world = at_rest(Shape::sphere(0.1), 0.02);
    let cage = world.cage("s").unwrap();
    let (points, cells) = (cage.points(), cage.cells());
    for corners in &cells {
        assert!(DVec3::ZERO.clamp(points[corners[0] as usize], points[corners[7] as usize]).length() < 0.1);
    }
    assert!(cells.len() as f64 > 4.0 / 3.0 * PI * 125.0);
}

#[test]
fn limbs_in_the_same_cells_do_not_stick() {
    let palm = [[0.0, 0.0, 0.0], [0.04, 0.06, 0.03]];
    let fingers = [[[0.03, 0.0, 0.0], [0.3, 0.029, 0.03]], [[0.03, 0.031, 0.0], [0.3, 0.06, 0.03]]];
    let mut hand = solid(Shape::mesh(boxes(&[palm, fingers[0], fingers[1]])), 0.02, 1e6, 0.3);
    hand.pin.push(Pin::new(slab(1, 0.06, 1.0)));
    let [start, end] = before_and_after(alone(hand, G, 20.0), 0.4);
    let moves: Vec<DVec3> = end.positions.iter().zip(&start.positions).map(|(a, b)| a - b).collect();
    let tip = |y: f64| mean_where(&start, &moves, |at| at.x > 0.299 && (at.y - y).abs() < 1e-6).y;
    assert!(tip(0.029) < -0.03 && tip(0.031) > -1e-4, "{} and {}", tip(0.029), tip(0.031));
}

#[test]
fn a_small_loose_part_sticks_and_a_large_one_does_not() {
    let pieces = |side| {
        let mesh = boxes(&[[[0.0; 3], [0.1; 3]], [[0.104, 0.0, 0.0], [0.104 + side, side, side]]]);
        at_rest(Shape::mesh(mesh), 0.03).statuses()[0].pieces
    };
    assert_eq!([pieces(0.005), pieces(0.08)], [1, 2]);
}

#[test]
fn the_skin_and_its_normals_follow_an_affine_motion_exactly_even_in_a_cage_of_four() {
    let stretch = DVec3::new(1.5, 0.7, 1.0);
    let map = |point: DVec3| (point * stretch).rotate_z(0.5) + 0.02;
    for (cell, cage) in [(Some(0.03), None), (None, Some([4; 3]))] {
        let mut rod = solid(Shape::capsule(0.05, 0.1), 1.0, 10.0, 0.3);
        (rod.cell, rod.cage) = (cell, cage);
        let mut world = build(alone(rod, 0.0, 0.0));
        let (start, normals) = (look(&world), world.cage("s").unwrap().normals());
        force_into(&mut world, map);
        let end = look(&world);
        assert!(start.positions.iter().zip(&end.positions).all(|(&from, to)| map(from).distance(*to) < 1e-6));
        for ((from, to), at) in normals.iter().zip(world.cage("s").unwrap().normals()).zip(&start.positions) {
            assert!(from.as_dvec3().dot((at - DVec3::Y * at.y.clamp(-0.05, 0.05)).normalize()) > 0.99);
            assert!((from.as_dvec3() / stretch).rotate_z(0.5).normalize().distance(to.as_dvec3()) < 1e-4);
        }
        assert!(end.uvs == start.uvs && end.uvs.iter().flatten().any(|&uv| uv != Vec2::ZERO));
    }
}

#[test]
fn a_shader_gets_the_same_skin_from_the_weights_and_finds_no_crease() {
    let mut world = at_rest(Shape::sphere(0.1), 0.045);
    force_into(&mut world, |point| point + (point * 777.0 + point.element_sum() * 333.0).map(f64::sin) * 0.01);
    let cage = world.cage("s").unwrap();
    let points = cage.spline_points();
    let sum = |stencil: u32, [x, y, z]: [[f32; 4]; 3]| -> DVec3 {
        let terms = cage.stencils()[stencil as usize].iter().enumerate();
        terms.map(|(at, &point)| points[point as usize] * f64::from(x[at % 4] * y[at / 4 % 4] * z[at / 16])).sum()
    };
    let surface = look(&world);
    for (vertex, position) in cage.embeddings().iter().zip(&surface.positions) {
        assert!(sum(vertex.stencil, vertex.weights()).distance(*position) < 1e-6);
    }
    // Where an edge crosses into the next cell along X, both cells agree on the value and the slope at their border.
    let mut borders = 0;
    for [mut a, mut b] in surface.triangles.iter().map(|it| [it[0], it[1]].map(|v| cage.embeddings()[v as usize])) {
        if (a.place - b.place - Vec3::X).abs().max_element() < 0.5 {
            (a.place.x, b.place) = (1.0, a.place.with_x(0.0));
            let slope = |it: slake::Embedding| sum(it.stencil, [it.slopes()[0], it.weights()[1], it.weights()[2]]);
            assert!(sum(a.stencil, a.weights()).distance(sum(b.stencil, b.weights())) < 1e-6);
            assert!(slope(a).distance(slope(b)) < 1e-6);
            borders += 1;
        }
    }
    assert!(borders > 20);
}

#[test]
fn a_control_point_moves_the_skin_by_its_influence() {
    let mut world = at_rest(Shape::sphere(0.1), 0.07);
    let cage = world.cage("s").unwrap();
    let (start, influence, moved) = (look(&world), cage.influence(5).unwrap(), cage.points()[5]);
    assert!(cage.influence(cage.points().len() as u32).is_none() && influence.iter().any(|&share| share > 0.05));
    force_into(&mut world, |point| if point == moved { point + DVec3::Y * 0.01 } else { point });
    for ((from, to), share) in start.positions.iter().zip(look(&world).positions).zip(influence) {
        assert!((to.y - from.y - 0.01 * f64::from(share)).abs() < 1e-6);
    }
}

#[test]
fn a_kept_topology_has_the_file_s_own_vertices() {
    let mut block = solid(Shape::mesh(boxes(&[[[0.0; 3], [0.1; 3]]])), 0.02, 1e4, 0.3);
    assert!(look(&build(alone(block.clone(), G, 0.0))).positions.len() > 100);
    block.keep_topology = true;
    let [start, end] = before_and_after(alone(block, G, 0.0), 0.1);
    assert!(end.positions.len() == 8 && start.positions[7].distance(DVec3::splat(0.1)) < 1e-6);
    assert_close(0.1 - end.positions[7].y, G * 0.005, 0.01);
}

#[test]
fn too_fine_a_cell_or_no_inside_is_refused_with_what_to_try() {
    let error = refusal(solid(Shape::cuboid([1.0; 3]), 1e-4, 1e4, 0.3));
    assert_eq!((error.key().as_str(), error.help.as_deref()), ("soft[0].cell", Some("try `cell = 0.01` or more")));
    let error = refusal(solid(Shape::sheet([1.0; 2], [4; 2]), 0.1, 1e4, 0.3));
    assert!(error.key() == "soft[0].shape" && error.help.unwrap().contains("[1.0, 0.05, 1.0]"));
    let mut both = solid(Shape::sphere(1.0), 0.1, 1e4, 0.3);
    both.cage = Some([4; 3]);
    assert_eq!(refusal(both).key(), "soft[0].cage");
}
