//! Garments that are sewn from a pattern.

use std::sync::Arc;

use slake::pattern::{Course, Drawing, Edge, Panel, Pattern, PatternFile, PatternSeam};
use slake::scene::{Cloth, Collider, PanelEdge, PatternPanel, PatternShape, PatternStitch, Scene, Shape};
use slake::{DAffine3, DVec3, World};

use crate::support::*;

/// Two rectangles of this `height`, which reach up to `top`, before and behind a level rod of 5 cm
/// radius. They are sewn along their tops, and at their bottoms if they make a `tube`.
fn over_a_rod(top: f64, height: f64, tube: bool) -> Scene {
    let corners = [[-0.08, top - height], [0.08, top - height], [0.08, top], [-0.08, top]];
    let panel = |(name, turn): (&str, f64)| Panel {
        name: name.to_owned(),
        outline: (0..4)
            .map(|number| Edge { number, start: corners[number].into(), course: Course::Straight })
            .collect(),
        pose: DAffine3::from_rotation_y(turn) * DAffine3::from_translation(DVec3::Z * 0.12),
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
fn a_stub_in_an_outline_costs_no_substeps() {
    let (clean, mut stubbed) = (over_a_rod(0.08, 0.25, false), over_a_rod(0.08, 0.25, false));
    let Shape::Pattern(pattern) = &mut stubbed.cloth[0].shape else { unreachable!() };
    let PatternFile::Garment(pattern) = Arc::make_mut(&mut pattern.file) else { unreachable!() };
    pattern.panels[0].outline.push(Edge { number: 4, start: [-0.08, -0.1697].into(), course: Course::Straight });
    let [clean, stubbed] = [clean, stubbed].map(build);
    assert_close(stubbed.statuses()[0].mass, clean.statuses()[0].mass, 1e-3);
    assert_close(stubbed.substeps().into(), clean.substeps().into(), 0.2);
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
    let PatternFile::Garment(pattern) = Arc::make_mut(&mut pattern.file) else { unreachable!() };
    pattern.seams.extend(sides);
    (scene.collider, scene.world.gravity, scene.cloth[0].pressure) = (Vec::new(), DVec3::ZERO.into(), 100.0.into());
    let world = build(scene);
    let status = world.statuses().remove(0);
    assert!(status.repairs.is_empty() && status.triangles == 2 * status.vertices - 4, "{status:?}");
    assert!(centre(&look(&world)).length() < 0.01, "{}", centre(&look(&world)));
}

/// A strip that is 0.2 m wide. A narrow panel and its mirror image are each sewn to half of the top of a wide one.
fn drawn_strip() -> PatternShape {
    let mut drawing = Drawing { unit: Some(0.01), ..Drawing::default() };
    let rectangle = |width: f64| [[0.0, 0.0], [0.0, 10.0], [width, 10.0], [width, 0.0]].map(Into::into).to_vec();
    _ = (drawing.add("wide", rectangle(20.0)), drawing.add("narrow", rectangle(10.0)));
    let mut shape = PatternShape::default();
    shape.file = Arc::new(PatternFile::Drawing(drawing));
    for (name, outline, x, y) in
        [("body", "wide", 0.0, -0.06), ("right", "narrow", 0.055, 0.06), ("left", "narrow", -0.055, 0.06)]
    {
        let mut panel = PatternPanel::default();
        (panel.name, panel.outline, panel.position, panel.mirror) =
            (name.into(), Some(outline.into()), DVec3::new(x, y, 0.0), x < 0.0);
        shape.panel.push(panel);
    }
    let edge = |(panel, number, span): (&str, u32, [f64; 2])| {
        let mut edge = PanelEdge::default();
        (edge.panel, edge.edge, edge.span) = (panel.into(), number, span);
        edge
    };
    let whole = [0.0, 1.0];
    for (from, to) in [
        (("body", 2, [0.0, 0.5]), ("right", 0, whole)),
        (("body", 2, [0.5, 1.0]), ("left", 0, whole)),
        (("right", 3, whole), ("left", 3, whole)),
    ] {
        let mut stitch = PatternStitch::default();
        (stitch.from, stitch.to) = (edge(from), edge(to));
        shape.stitch.push(stitch);
    }
    shape
}

#[test]
fn panels_of_a_drawing_are_sewn_flat_and_part_at_their_weak_seams() {
    let mut shape = drawn_strip();
    shape.seam_strength = 0.05;
    let mut strip = Cloth::new("c", Shape::Pattern(shape));
    strip.rotation.x = 90.0;
    let sewn = look(&build(scene(strip.clone(), [0.0; 3], 5.0)));
    let (low, high) = slake_geometry::bounds(sewn.positions.iter().copied());
    assert!((high - low).abs_diff_eq(DVec3::new(0.2, 0.0, 0.2), 0.012), "{}", high - low);

    strip.pin = [(low.z - 1.0, low.z + 0.008, 0.0), (high.z - 0.008, high.z + 1.0, 0.06)]
        .map(|(from, to, travel)| {
            let mut pin = slake::scene::Pin::new(slake::scene::Region::between([-1.0, -1.0, from], [1.0, 1.0, to]));
            pin.motion = pin.motion.then(0.3, [0.0, 0.0, travel], [0.0; 3]);
            pin
        })
        .into();
    let mut world = build(scene(strip, [0.0; 3], 5.0));
    run(&mut world, 0.3);
    let (torn, status) = (look(&world), world.statuses().remove(0));
    let panels = |vertex| {
        torn.groups
            .iter()
            .filter(|it| it.triangles.iter().any(|&it| torn.triangles[it as usize].contains(&vertex)))
            .count()
    };
    let shared = (0..status.vertices as u32).filter(|&vertex| panels(vertex) > 1).count();
    assert!(status.pieces >= 2 && shared < 10, "{} pieces share {shared} vertices", status.pieces);
}

#[test]
fn a_bad_stitch_of_a_drawing_names_its_panel_and_edge() {
    type Change = fn(&mut PatternShape);
    let changes: [(Change, &str); 4] = [
        (|it| it.stitch[0].to.edge = 4, "stitch[0].to.edge: panel \"right\" has no edge 4"),
        (|it| it.stitch[1].from.span[0] = 0.4, "stitch[1].from: edge 2 of panel \"body\" is sewn a second time"),
        (|it| it.panel[1].outline = None, "panel[1]: unknown outline `right`"),
        (|it| it.panel.clear(), "the drawing has: wide, narrow"),
    ];
    for (change, words) in changes {
        let mut shape = drawn_strip();
        change(&mut shape);
        let error = World::new(scene(Cloth::new("c", Shape::Pattern(shape)), [0.0; 3], 0.0)).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_garment_that_is_sewn_beside_its_body_is_warned_of() {
    for (away, falls) in [(0.0, false), (1.0, true)] {
        let mut scene = over_a_rod(0.08, 0.2, false);
        scene.collider[0].shape = Shape::mesh(slake_geometry::shapes::capsule(0.05, 0.6));
        scene.cloth[0].position.z = away;
        assert_eq!(warned(&build(scene), "has fallen"), falls);
    }
}

/// A shirt whose shoulders are 1.4 m up, and whose sleeves slope down by 50 degrees.
fn shirt() -> Pattern {
    let panel = |name: String, corners: &[[f64; 2]], pose| {
        let edge =
            |(number, &start): (usize, &[f64; 2])| Edge { number, start: start.into(), course: Course::Straight };
        Panel { name, outline: corners.iter().enumerate().map(edge).collect(), pose }
    };
    let torso = [[-0.2, 1.0], [0.2, 1.0], [0.2, 1.2], [0.2, 1.4], [0.08, 1.4], [-0.08, 1.4], [-0.2, 1.4], [-0.2, 1.2]];
    let mut panels = Vec::new();
    for turn in [0.0, std::f64::consts::PI].map(DAffine3::from_rotation_y) {
        panels.push(panel(
            format!("torso {}", panels.len()),
            &torso,
            turn * DAffine3::from_translation(DVec3::Z * 0.16),
        ));
        for (side, [from, to]) in [(1.0, [0.0, 0.2]), (-1.0, [-0.2, 0.0])] {
            let pose = DAffine3::from_translation(DVec3::new(0.24 * side, 1.3, 0.13))
                * DAffine3::from_rotation_z(-0.87 * side);
            let sleeve = [[from, -0.1], [to, -0.1], [to, 0.1], [from, 0.1]];
            panels.push(panel(format!("sleeve {}", panels.len()), &sleeve, turn * pose));
        }
    }
    let sides = [1, 3, 5, 7].map(|edge| [[0, edge], [3, 8 - edge]]);
    let sleeves = [0, 2].map(|edge| [[[1, edge], [5, edge]], [[2, edge], [4, edge]]]);
    let armholes = [0, 3].map(|torso| [[[torso, 2], [torso + 1, 3]], [[torso, 6], [torso + 2, 1]]]);
    let seams = [&sides[..], sleeves.as_flattened(), armholes.as_flattened()].concat();
    Pattern { panels, seams: seams.into_iter().map(|edges| PatternSeam { edges, is_twisted: false }).collect() }
}

#[test]
fn a_shirt_finds_the_shoulders_and_the_level_arms_of_a_shorter_body_and_a_taller() {
    for top in [1.15, 1.62] {
        let mut scene = scene(Cloth::new("c", Shape::Pattern(shirt().into())), [0.0, -G, 0.0], 5.0);
        (scene.world.preroll, scene.cloth[0].edge_length) = (0.4, Some(0.03));
        // Its shoulders, and its arms.
        for (radius, length, below) in [(0.07, 0.2, 0.07), (0.035, 1.2, 0.09)] {
            let mut part = Collider::new(Shape::capsule(radius, length));
            (part.rotation.z, part.position.y) = (90.0, top - below);
            scene.collider.push(part);
        }
        let worn = look(&build(scene));
        for side in [-1.0, 1.0] {
            let cuff = worn.positions.iter().copied().filter(|it| it.x * side > 0.28);
            let (low, high) = slake_geometry::bounds(cuff);
            let is_round_the_arm = high.y > top - 0.055 && low.y < top - 0.125 && low.z < -0.035 && high.z > 0.035;
            assert!(is_round_the_arm, "{top}: {low} {high}");
        }
    }
}

#[test]
fn a_sleeve_in_one_piece_is_rolled_round_the_arm_behind_it() {
    for ([wrist, shoulder], place) in [([0.34, 0.34], [0.0, 0.0, 0.06]), ([0.33, 0.45], [0.0, 0.02, 0.15])] {
        let corners = [[-0.15, -wrist / 2.0], [0.15, -shoulder / 2.0], [0.15, shoulder / 2.0], [-0.15, wrist / 2.0]];
        let edge = |number: usize| Edge { number, start: corners[number].into(), course: Course::Straight };
        let (name, pose) = ("sleeve".to_owned(), DAffine3::from_translation(place.into()));
        let panels = vec![Panel { name, outline: (0..4).map(edge).collect(), pose }];
        let seams = vec![PatternSeam { edges: [[0, 0], [0, 2]], is_twisted: false }];
        let mut scene = over_a_rod(0.0, 0.0, true);
        scene.cloth[0].shape = Shape::Pattern(Pattern { panels, seams }.into());
        let world = build(scene);
        let worn = look(&world);
        assert_close(worn.positions.iter().map(|it| it.y).fold(-1.0, f64::max), 0.05, 0.1);
        assert!(lowest(&worn) < -0.05 && crossings(&world.surfaces()) == 0 && world.warnings().is_empty());
        let outward = |&corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| worn.positions[vertex as usize]);
            (b - a).cross(c - a).dot(a.with_x(0.0)) > 0.0
        };
        assert!(worn.triangles.iter().all(outward), "it is inside out, or folded over the arm");
    }
}

#[test]
fn a_sleeve_in_one_piece_is_turned_to_a_level_arm() {
    let mut pattern = shirt();
    let torso = |seam: &PatternSeam| seam.edges.iter().all(|edge| edge[0] % 3 == 0);
    pattern.seams.retain(torso);
    pattern.seams.iter_mut().flat_map(|seam| &mut seam.edges).for_each(|edge| edge[0] /= 3);
    pattern.panels.retain(|panel| panel.name.starts_with("torso"));
    // It lies over where an arm would hang, and edges 2 and 3 are its cap.
    let corners = [[-0.15, -0.1], [0.15, -0.1], [0.19, 0.1], [0.0, 0.19], [-0.19, 0.1]];
    let edge = |number: usize| Edge { number, start: corners[number].into(), course: Course::Straight };
    let pose = DAffine3::from_translation(DVec3::new(0.39, 1.3, 0.0))
        * DAffine3::from_rotation_z(0.7)
        * DAffine3::from_rotation_y(std::f64::consts::FRAC_PI_2);
    pattern.panels.push(Panel { name: "sleeve".to_owned(), outline: (0..5).map(edge).collect(), pose });
    let seams = [[[2, 1], [2, 4]], [[2, 3], [0, 2]], [[2, 2], [1, 6]]];
    pattern.seams.extend(seams.map(|edges| PatternSeam { edges, is_twisted: false }));
    let mut scene = scene(Cloth::new("c", Shape::Pattern(pattern.into())), [0.0, -G, 0.0], 5.0);
    (scene.world.preroll, scene.cloth[0].edge_length) = (0.4, Some(0.03));
    for (radius, length, height) in [(0.07, 0.2, 1.32), (0.035, 1.2, 1.3)] {
        let mut part = Collider::new(Shape::capsule(radius, length));
        (part.rotation.z, part.position.y) = (90.0, height);
        scene.collider.push(part);
    }
    let (low, high) = slake_geometry::bounds(look(&build(scene)).positions.into_iter().filter(|it| it.x > 0.33));
    assert!(high.y > 1.335 && low.y < 1.265 && low.z < -0.035 && high.z > 0.035, "{low} {high}");
}

#[test]
fn a_tube_that_is_too_tight_starts_clear_of_the_limb() {
    for (height, edge_length) in [(0.15, 0.02), (0.142, 0.03)] {
        let mut scene = over_a_rod(height / 2.0, height, true);
        scene.collider[0].shape = Shape::mesh(slake_geometry::shapes::capsule(0.05, 0.6));
        (scene.world.preroll, scene.cloth[0].edge_length) = (0.0, Some(edge_length));
        let world = build(scene);
        assert!(!warned(&world, "starts through") && !warned(&world, "starts inside"), "{:?}", world.warnings());
    }
}

#[test]
fn a_skirt_that_is_cut_as_a_ring_is_rolled_round_the_post_behind_it() {
    for turn in [0.25, 0.5, 0.7] {
        // Its waist is 36 cm long, and lies at the origin.
        let (inner, angle) = (0.36 / (turn * std::f64::consts::TAU), turn * std::f64::consts::TAU);
        let arc = |radius: f64| {
            let angles = (0..=12).map(move |step| angle * (f64::from(step) / 12.0 - 0.5));
            angles.map(move |angle| [radius * angle.sin(), inner - radius * angle.cos()])
        };
        let edge = |(number, start): (usize, [f64; 2])| Edge { number, start: start.into(), course: Course::Straight };
        let outline = arc(inner + 0.1).chain(arc(inner).rev()).enumerate().map(edge).collect();
        let panels =
            vec![Panel { name: "skirt".to_owned(), outline, pose: DAffine3::from_translation(DVec3::Z * 0.08) }];
        let seams = vec![PatternSeam { edges: [[0, 12], [0, 25]], is_twisted: false }];
        let mut scene = over_a_rod(0.0, 0.0, true);
        (scene.cloth[0].shape, scene.world.preroll) = (Shape::Pattern(Pattern { panels, seams }.into()), 0.0);
        scene.collider[0].rotation.z = 0.0;
        let worn = look(&build(scene));
        let (low, high) = slake_geometry::bounds(worn.positions.iter().copied());
        assert!(low.x.max(low.z) < -0.05 && high.x.min(high.z) > 0.05, "{turn}: {low} {high}");
        assert!(worn.positions.iter().all(|it| it.with_y(0.0).length() > 0.049), "{turn}");
    }
}
