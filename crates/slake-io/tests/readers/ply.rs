use glam::{DVec3, Vec2, Vec3};
use slake_geometry::srgb_to_linear;

use crate::{assert_refused, mesh, png, read, signed_areas, utf16};

pub const PAINTED: &str = include_str!("../samples/ply/painted.ply");

/// One triangle with vertex UVs. The first byte of data is that of a line feed.
pub fn binary(big_endian: bool, line_ending: &str) -> Vec<u8> {
    let order = if big_endian { "big" } else { "little" };
    let header = format!(
        "ply\nformat binary_{order}_endian 1.0\nelement vertex 3\nproperty uchar s\nproperty char t\n\
         property double x\nproperty float y\nproperty short z\n\
         element face 1\nproperty list uchar uint vertex_index\nend_header\n"
    );
    let ordered = |little: &[u8]| if big_endian { little.iter().rev().copied().collect() } else { little.to_vec() };
    let mut bytes = header.replace('\n', line_ending).into_bytes();
    for (x, y) in [(0.0_f64, 0.0_f32), (0.1, 0.0), (0.0, 2.0)] {
        bytes.extend([b'\n', 0xFF]);
        bytes.extend([&x.to_le_bytes()[..], &y.to_le_bytes(), &(-3_i16).to_le_bytes()].map(ordered).concat());
    }
    bytes.push(3);
    bytes.extend([0_u32, 1, 2].map(|index| ordered(&index.to_le_bytes())).concat());
    bytes
}

#[test]
fn paint_and_texture_survive_any_order_of_elements() {
    let painted = read(&[("a.ply", PAINTED.as_bytes()), ("my weave.png", &png())]).unwrap().mesh;
    assert_eq!(signed_areas(&painted), [0.5, 0.5]);
    assert_eq!(painted.uvs[1], [Vec2::ZERO, Vec2::ONE, Vec2::new(0.0, 0.5)]);
    assert!(painted.colors[0].abs_diff_eq(Vec3::new(1.0, srgb_to_linear(128.0 / 255.0), 0.0), 1e-6));
    let attributes: Vec<_> = painted.attributes.iter().map(|each| (each.name.as_str(), &each.values[..])).collect();
    assert_eq!(attributes, [("alpha", &[1.0, 0.2, 0.0, 0.0][..]), ("pin", &[1.0, 0.5, 0.0, -2.0])]);
    assert!(painted.materials[0].texture.is_some());
    assert_eq!(mesh("a.ply", utf16(PAINTED, u16::to_le_bytes)), mesh("a.ply", PAINTED));
}

#[test]
fn both_byte_orders_read_after_any_line_ending() {
    for (big_endian, ending) in [(false, "\n"), (true, "\n"), (false, "\r"), (true, "\r\n")] {
        let triangle = mesh("a.ply", binary(big_endian, ending));
        assert_eq!(triangle.corners(0), [(0.0, 0.0), (0.1, 0.0), (0.0, 2.0)].map(|(x, y)| DVec3::new(x, y, -3.0)));
        assert_eq!(triangle.uvs, [[Vec2::new(10.0, -1.0); 3]]);
    }
}

#[test]
fn strips_wind_one_way() {
    let text = PAINTED.replace("element face", "element tristrips").replace("4 0 1 2 3 8", "8 0 1 3 2 -1 0 1 2 8");
    assert_eq!(signed_areas(&mesh("a.ply", text)), [0.5; 3]);
}

#[test]
fn faults_name_their_line_or_byte() {
    assert_refused("a.ply", PAINTED.replace("4 0 1 2 3", "4 0 1 2 4"), "line 20: a face uses vertex 4");
    assert_refused("a.ply", PAINTED.replace("1 1 0 0 0 0", "1 inf 0 0 0 0"), "line 24: a position");
    assert_refused("a.ply", PAINTED.replace("double", "quad"), "line 18: `quad`");
    assert_refused("a.ply", PAINTED.replace("vertex 4", "vertex 4000000000"), "over the limit");
    assert_refused("a.ply", PAINTED.replace("face 1", "face 0"), "point cloud");
    let bytes = binary(false, "\n");
    assert_refused("a.ply", &bytes[..bytes.len() - 1], &format!("byte {}: it ends", bytes.len() - 13));
}

#[test]
fn faces_take_the_listed_materials_and_a_stray_index_the_first() {
    let text = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        element face 3\nproperty list uchar int vertex_indices\nproperty int material_index\n\
        element material 2\nproperty uchar diffuse_red\nproperty uchar diffuse_green\nproperty uchar diffuse_blue\n\
        end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 1\n3 0 1 2 0\n3 0 1 2 7\n255 0 0\n0 0 255\n";
    let mesh = mesh("a.ply", text);
    assert_eq!(mesh.material_indices, [1, 0, 0]);
    assert_eq!(mesh.materials.iter().map(|it| it.color).collect::<Vec<_>>(), [Vec3::X, Vec3::Z]);
}

#[test]
fn uvs_that_cannot_be_read_get_a_warning() {
    for text in [PAINTED.replace("8 0 0 1 0 1 1 0 0.5", "6 0 0 1 0 1 1"), PAINTED.replace("texcoord", "texcord")] {
        let warnings = read(&[("a.ply", text.as_bytes()), ("my weave.png", &png())]).unwrap().warnings;
        assert!(warnings.iter().any(|it| it.contains("`texcoord`")), "{warnings:?}");
    }
}
