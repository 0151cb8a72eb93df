//! Meshes as people have them, paint, and what is refused.

use std::sync::Arc;

use slake::scene::{Channel, Cloth, LengthUnit, MeshShape, Paint, Painted, Pin, Property, Region, Shape, UpAxis, Weak};
use slake::{Attribute, DVec3, Group, Image, Mesh, Polygons, Vec3, World};

use crate::support::*;

fn file(mesh: Mesh, edit: impl FnOnce(&mut MeshShape)) -> Shape {
    let mut shape = MeshShape::default();
    shape.file = mesh.into();
    edit(&mut shape);
    Shape::Mesh(shape)
}

/// A metre square whose half at x > 0 is marked in every way.
fn marked() -> Mesh {
    let mut mesh = rough_sheet([1.0, 1.0], [8, 8], 0.0, 1);
    let ramp: Vec<f32> = mesh.positions.iter().map(|position| position.x as f32 + 0.5).collect();
    mesh.colors = ramp.iter().map(|&share| Vec3::Y * slake_geometry::srgb_to_linear(share)).collect();
    mesh.attributes.push(Attribute::new("weight", ramp));
    let right = (0..128).filter(|&triangle| mesh.corners(triangle as usize).iter().all(|corner| corner.x >= 0.0));
    mesh.groups.push(Group::new("right", right.collect()));
    mesh
}

fn refusal(cloth: Cloth) -> String {
    World::new(scene(cloth, [0.0; 3], 0.0)).err().unwrap().to_string()
}

#[test]
fn every_kind_of_paint_sets_a_number_a_region_and_a_pin() {
    let mut property = Property::default();
    property.name = "weight".into();
    let image = Image::new(256, 1, (0..=255).map(|level| [level, level, level, 255]).collect()).unwrap();
    for paint in [
        Paint::Color(Channel::Green),
        Paint::Group("right".into()),
        Paint::Property(property),
        Paint::Image(Arc::new(image)),
    ] {
        let mut sheet = cloth(Shape::mesh(marked()), 50.0);
        sheet.density = Some(Painted::new(paint.clone(), 0.1, 0.3));
        let surface = look(&build(scene(sheet.clone(), [0.0; 3], 0.0)));
        assert_close(total(&surface, |_, _| DVec3::ONE).x, 0.2, 0.005);
        assert!(centre(&surface).x > 0.07, "{paint:?}");

        let mut painted_pin = Pin::default();
        painted_pin.paint = Some(paint.clone());
        for pin in [Pin::new(Region::Paint(paint)), painted_pin] {
            sheet.pin = vec![pin];
            let [_, end] = before_and_after(scene(sheet.clone(), [0.0, -G, 0.0], 5.0), 0.5);
            assert!(end.positions[8].y > -1e-4 && end.positions[0].y < -0.03);
        }
    }
}

#[test]
fn an_object_is_picked_and_converted_and_keeps_the_files_numbers() {
    let shape =
        file(marked(), |it| (it.object, it.unit, it.up) = (Some("right".into()), Some(LengthUnit(0.1)), UpAxis::Z));
    let mut half = cloth(shape, 50.0);
    let surface = look(&build(scene(half.clone(), [0.0; 3], 0.0)));
    assert_eq!((surface.positions.len(), surface.source[4], surface.groups[0].triangles.len()), (45, 8, 64));
    assert!(surface.positions[4].abs_diff_eq(DVec3::new(0.05, -0.05, 0.0), 1e-9));
    half.pin.push(Pin::new(Region::Vertices(vec![8, 0])));
    assert!(refusal(half).starts_with("cloth[0].pin[0].region.vertices[1]: vertex 0 is on no face"));
}

#[test]
fn a_size_that_looks_like_centimetres_gets_a_warning() {
    let world = build(scene(cloth(Shape::mesh(rough_sheet([80.0, 120.0], [2, 2], 0.0, 1)), 50.0), [0.0; 3], 0.0));
    assert!(world.warnings()[0].to_string().contains("unit = \"cm\""));
}

/// Two quads that share no vertex, and a stray vertex.
fn two_quads() -> Mesh {
    let quad = |x: f64| [[x, 0.0, 0.0], [x, 0.0, 1.0], [x + 0.5, 0.0, 1.0], [x + 0.5, 0.0, 0.0]].map(DVec3::from);
    let mut mesh =
        Mesh::new([&quad(0.0)[..], &quad(0.5), &[DVec3::Y]].concat(), vec![[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]);
    mesh.polygons = Some(Polygons::new(vec![4, 4], (0..8).collect(), Vec::new()));
    mesh
}

#[test]
fn a_refined_mesh_folds_and_is_pinned_along_its_listed_edge() {
    let mut sheet = cloth(Shape::mesh(two_quads()), 200.0);
    sheet.edge_length = Some(0.15);
    sheet.pin.push(Pin::new(Region::Vertices(vec![0, 4, 7])));
    let [start, end] = before_and_after(scene(sheet, [0.0, -G, 0.0], 3.0), 1.0);
    assert!(start.positions.len() > 80 && start.source.contains(&-1));
    assert!(start.positions.iter().zip(&end.positions).all(|(start, end)| (start.z == 0.0) == (end.y.abs() < 1e-6)));
}

#[test]
fn kept_topology_has_the_files_own_vertices_and_quads() {
    let mut sheet = cloth(Shape::mesh(two_quads()), 200.0);
    (sheet.keep_topology, sheet.edge_length) = (true, Some(0.3));
    sheet.pin.push(Pin::new(Region::Vertices(vec![0])));
    let [start, end] = before_and_after(scene(sheet, [0.0, -G, 0.0], 3.0), 0.5);
    assert_eq!((&start.positions, &end.polygons), (&two_quads().positions, &two_quads().polygons));
    assert!(end.positions[2].y < -0.2 && end.positions[2].distance(end.positions[5]) < 1e-6);
}

#[test]
fn slivers_neither_set_the_step_nor_soften_the_cloth() {
    let strip = |squeeze: f64| {
        let mut mesh = rough_sheet([0.25, 1.0], [8, 32], 0.0, 1);
        mesh.positions[148].z += squeeze / 32.0;
        let mut strip = cloth(Shape::mesh(mesh), 500.0);
        strip.pin.push(pin_between(-1.0, -0.4999));
        let mut world = build(scene(strip, [0.0, 0.0, G], 40.0));
        run(&mut world, 0.5);
        (f64::from(world.substeps()), look(&world).positions[292].z - 0.5)
    };
    let (plain, pinched) = (strip(0.0), strip(0.999));
    assert!(pinched.0 < 2.5 * plain.0, "{pinched:?} against {plain:?}");
    assert_close(pinched.1, plain.1, 0.03);
}

#[test]
fn mistakes_name_their_key() {
    type Edit = fn(&mut Cloth);
    let edits: [(Edit, &str); 9] = [
        (|it| it.density = Some(f64::NAN.into()), "cloth[0].density: NaN"),
        (|it| it.name = "../up".into(), "cloth[0].name:"),
        (|it| it.shape = Shape::Plane, "cloth[0].shape: only a collider"),
        (|it| it.shape = Shape::sheet([1.0; 2], [900_000; 2]), "cloth[0].shape: this takes"),
        (
            |it| it.shape = Shape::mesh(Mesh::new(vec![DVec3::X], vec![[0, 1, 2]])),
            "cloth[0].shape.mesh: this mesh cannot",
        ),
        (
            |it| it.weak.push(Weak::line(vec![DVec3::new(-1.0, 0.0, 0.7), DVec3::new(1.0, 0.0, 0.7)], 0.5)),
            "cloth[0].weak[0].path: this path crosses no",
        ),
        (|it| it.edge_length = Some(1e-5), "cloth[0].edge_length:"),
        (|it| it.pin.push(Pin::new(Region::Group("left".into()))), "cloth[0].pin[0].region"),
        (|it| it.weak.push(Weak::line(vec![DVec3::Y, DVec3::ONE], 0.5)), "cloth[0].weak[0].path[0]:"),
    ];
    for (edit, start) in edits {
        let mut sheet = cloth(Shape::mesh(marked()), 50.0);
        edit(&mut sheet);
        let message = refusal(sheet);
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_slit_that_is_not_welded_opens_in_the_kept_topology() {
    let mut sheet = cloth(file(two_quads(), |it| it.weld = false), 200.0);
    sheet.keep_topology = true;
    sheet.pin.push(Pin::new(Region::Vertices(vec![4, 5, 6, 7])));
    let [_, end] = before_and_after(scene(sheet, [0.0, -G, 0.0], 0.0), 0.2);
    assert!(end.positions[..4].iter().all(|it| it.y < -0.1) && end.positions[4..8].iter().all(|it| it.y.abs() < 1e-6));
}

#[test]
fn setting_one_key_of_a_liquid_or_an_animation_keeps_the_others() {
    use slake::scene::{Animation, Collider, Liquid, LiquidPreset, Pour, Scene};

    let mut scene = Scene::default();
    scene.pour.push(Pour::new(LiquidPreset::Blood, DVec3::Y, 1e-6));
    scene.collider.push(Collider::new(file(Mesh::default(), |_| ())));
    scene.set("pour.liquid.viscosity", &0.5.into()).unwrap();
    scene.set("collider.shape.mesh.animation.clip", &"walk".into()).unwrap();
    scene.set("collider.shape.mesh.animation.speed", &2.0.into()).unwrap();
    let (Liquid::Recipe(liquid), Shape::Mesh(shape)) = (&scene.pour[0].liquid, &scene.collider[0].shape) else {
        panic!()
    };
    let Some(Animation::Play(playback)) = &shape.animation else { panic!() };
    assert_eq!((liquid.density, playback.clip.as_deref(), playback.speed), (1060.0, Some("walk"), 2.0));
}
