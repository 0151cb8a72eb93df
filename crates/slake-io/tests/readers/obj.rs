use std::path::Path;

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::srgb_to_linear;

use crate::{assert_refused, groups, mesh, png, read, signed_areas, utf16};

pub const COAT: &str = include_str!("../samples/obj/coat.obj");
pub const LIBRARY: &str = include_str!("../samples/mtl/coat.mtl");
const POINTS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

/// One face in the XY plane.
pub fn polygon(corners: impl IntoIterator<Item = (f64, f64)>) -> String {
    let vertices: Vec<_> = corners.into_iter().map(|(x, y)| format!("v {x} {y} 0\n")).collect();
    let indices: String = (1..=vertices.len()).map(|index| format!(" {index}")).collect();
    format!("{}f{indices}\n", vertices.concat())
}

#[test]
fn vertices_faces_and_groups_keep_the_files_order() {
    let coat = mesh("coat.OBJ", COAT);
    assert_eq!(coat.positions[6..], [DVec3::splat(9.0), DVec3::new(-1.5, 0.0, 0.0)]);
    assert_eq!(coat.triangles[4], [5, 4, 7]);
    assert_eq!(coat.area(), 3.0 + 1.5);
    assert_eq!(coat.colors[..2], [Vec3::new(1.0, srgb_to_linear(0.5), 0.0), Vec3::ONE]);
    assert_eq!(
        groups(&coat),
        [("The coat", &[0, 1, 2, 3, 4][..]), ("front", &[0, 1, 2, 3]), ("outside", &[0, 1, 2, 3, 4])]
    );
    for (&vertex, &uv) in coat.triangles[..4].as_flattened().iter().zip(coat.uvs.as_flattened()) {
        assert_eq!(uv, if vertex == 1 { Vec2::ONE } else { Vec2::new(0.25, 0.5) });
    }
    let polygons = coat.polygons.unwrap();
    assert_eq!((polygons.sizes, polygons.corners), (vec![6, 3], vec![0, 1, 2, 3, 4, 5, 5, 4, 7]));
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_mesh() {
    let text = COAT.replace("The coat", "Vêtement").replace('\r', "");
    let marked = format!("\u{feff}{text}");
    let spellings = [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.chars().map(|c| c as u8).collect(),
        utf16(&text, u16::to_le_bytes),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into_bytes(),
    ];
    for bytes in spellings {
        assert_eq!(mesh("a.obj", bytes), mesh("a.obj", &text));
    }
}

#[test]
fn a_texture_is_found_beside_its_library_despite_a_foreign_path() {
    let files =
        [("a/coat.obj", COAT.as_bytes()), ("a/coat materials.mtl", LIBRARY.as_bytes()), ("a/my weave.png", &png())];
    let file = read(&files).unwrap();
    assert_eq!(file.warnings, [""; 0]);
    assert_eq!(file.files, files.map(|(name, _)| Path::new(name)));
    assert_eq!(file.mesh.material_indices, [0, 0, 0, 0, 1]);
    let [wool, lining] = &file.mesh.materials[..] else { panic!("expected two materials") };
    assert_eq!((wool.color, wool.texture.as_ref().unwrap().width()), (Vec3::ONE, 3));
    assert_eq!((lining.name.as_str(), lining.color), ("Lining #2", Vec3::new(0.25, 0.5, 0.75)));

    assert!(read(&files[..2]).unwrap().warnings[0].contains("my weave.png"));
    assert!(read(&files[..1]).unwrap().warnings[0].contains("coat materials.mtl"));
}

#[test]
fn faults_in_the_shape_name_their_line() {
    assert_refused("a.obj", "", "no faces");
    assert_refused("a.obj", format!("{POINTS}f 1 2 9\nf 1 2 3"), "line 4: a face uses vertex 9");
    assert_refused("a.obj", format!("{POINTS}f 0 1 2"), "line 4: `0` names no vertex");
    assert_refused("a.obj", format!("{POINTS}f -4 1 2"), "line 4: `-4` names no vertex");
    assert_refused("a.obj", "\r\n\r\nv nan 0 0", "line 3: `nan` is not a finite number");
    assert_refused("a.obj", "v 1 2", "line 1: expected 3 numbers");
}

#[test]
fn faults_in_the_dressing_only_warn() {
    let file = read(&[("a.obj", format!("{POINTS}vt nan 0\nf 1/1 2/7 3/1\nf 1 2\n").as_bytes())]).unwrap();
    assert_eq!((file.mesh.triangles.len(), file.warnings.len()), (1, 3));
}

#[test]
fn a_ring_that_touches_itself_keeps_its_hole_and_winding() {
    let outside = [(0.0, 0.0), (2.0, 0.0), (4.0, 0.0), (4.0, 4.0), (0.0, 4.0), (0.0, 0.0)];
    let inside = [(1.0, 1.0), (1.0, 3.0), (3.0, 3.0), (3.0, 1.0), (1.0, 1.0)];
    let ring = outside.into_iter().chain(inside);
    for (text, sign) in [(polygon(ring.clone()), 1.0), (polygon(ring.rev()), -1.0)] {
        let areas = signed_areas(&mesh("a.obj", text));
        assert!(areas.iter().all(|area| area * sign >= 0.0));
        assert_eq!((areas.len(), areas.iter().sum()), (9, 12.0 * sign));
    }
}

#[test]
fn only_concave_faces_are_limited_in_size() {
    let star = |corners: u32, notch: f64| {
        polygon((0..corners).map(|corner| {
            let (sin, cos) = (f64::from(corner) / f64::from(corners) * std::f64::consts::TAU).sin_cos();
            let radius = 1.0 - notch * f64::from(corner % 2);
            (radius * cos, radius * sin)
        }))
    };
    assert_eq!(mesh("a.obj", star(50_000, 0.0)).triangles.len(), 49_998);
    assert_refused("a.obj", star(50_000, 0.5), "face 1: it is concave");
    assert_refused("a.obj", star(10_000, 0.5).repeat(3), "face 3: the file is over the limit");
}

#[test]
fn a_group_ends_with_its_object_and_a_stray_byte_spoils_no_name() {
    let text = "\nv 0 0 0\nv 1 0 0\nv 0 1 0\no A\ng 袖\nf 1 2 3\no B\nf 3 2 1\n";
    let read = mesh("coat.obj", [b"# \xa9", text.as_bytes()].concat());
    assert!(groups(&read).contains(&("袖", &[0][..])));
}
