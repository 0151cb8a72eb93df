//! Garments that are sewn from a pattern.

use slake::pattern::{Course, Edge, Panel, Pattern, PatternSeam};
use slake::scene::{Cloth, Collider, Scene, Shape};
use slake::{DVec3, World};

use crate::support::*;

/// Two rectangles of this `height`, which reach up to `top`, before and behind a level rod of 5 cm
/// radius. They are sewn along their tops, and at their bottoms if they make a `tube`.
fn over_a_rod(top: f64, height: f64, tube: bool) -> Scene {
    let corners = [[-0.08, top - height], [0.08, top - height], [0.08, top], [-0.08, top]];
    let panel = |(name, turn): (&str, f64)| Panel {
        name: name.to_owned(),
        outline: corners.map(|start| Edge { start: start.into(), course: Course::Straight }).into(),
        pose: glam::DAffine3::from_rotation_y(turn) * glam::DAffine3::from_translation(DVec3::Z * 0.12),
    };
    let seam = |edge| PatternSeam { edges: [[0, edge], [1, edge]], is_twisted: false };
    let panels = [("front", 0.0), ("back", std::f64::consts::PI)].map(panel).into();
    let pattern = Pattern { panels, seams: [2, 0].into_iter().take(1 + usize::from(tube)).map(seam).collect() };
    let mut scene = scene(Cloth::new("c", Shape::Pattern(pattern.into())), [0.0, -G, 0.0], 5.0);
    let mut rod = Collider::new(Shape::capsule(0.05, 0.6));
    (rod.rotation.z, scene.world.preroll, scene.cloth[0].edge_length) = (90.0, 0.8, Some(0.02));
    scene.collider.push(rod);
    scene
}

#[test]
fn a_seam_that_starts_below_the_top_of_a_body_is_sewn_over_it_into_one_mesh() {
    for (top, tube) in [(0.08, false), (0.02, false), (0.03, true)] {
        let mut world = build(over_a_rod(top, 0.25, tube));
        let (worn, status) = (look(&world), world.statuses().remove(0));
        assert_close(worn.positions.iter().map(|it| it.y).fold(-1.0, f64::max), 0.05, 0.1);
        assert!(status.pieces == 1 && crossings(&world.surfaces()) == 0 && lowest(&worn) < -0.15, "{top}");
        assert_close(status.mass, 0.15 * 2.0 * 0.16 * 0.25, 1e-5);
        assert_eq!(Vec::from_iter(worn.groups.iter().map(|it| &it.name)), ["front", "back"]);

        let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
        _ = (world.step().unwrap(), restored.step().unwrap());
        assert_eq!(look(&world).positions, look(&restored).positions);
    }
}

#[test]
fn a_garment_that_cannot_close_names_its_edges() {
    let mut scene = over_a_rod(0.02, 0.04, true);
    scene.collider[0].shape = Shape::capsule(0.1, 0.6);
    let error = World::new(scene).err().unwrap().to_string();
    assert!(error.contains("of panel \"front\" stays") && error.contains("shape.pattern"), "{error}");
}

#[test]
fn a_bag_that_is_sewn_all_round_is_closed_and_its_pressure_leaves_it_in_place() {
    let mut scene = over_a_rod(0.1, 0.2, true);
    let Shape::Pattern(pattern) = &mut scene.cloth[0].shape else { unreachable!() };
    let sides = [[1, 3], [3, 1]].map(|[a, b]| PatternSeam { edges: [[0, a], [1, b]], is_twisted: false });
    std::sync::Arc::make_mut(pattern).seams.extend(sides);
    (scene.collider, scene.world.gravity, scene.cloth[0].pressure) = (Vec::new(), DVec3::ZERO.into(), 100.0.into());
    let world = build(scene);
    let status = world.statuses().remove(0);
    assert!(status.repairs.is_empty() && status.triangles == 2 * status.vertices - 4, "{status:?}");
    assert!(centre(&look(&world)).length() < 0.01, "{}", centre(&look(&world)));
}
