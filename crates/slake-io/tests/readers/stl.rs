use crate::{assert_refused, groups, mesh, signed_areas, utf16};

pub const SOLIDS: &str = include_str!("../samples/stl/solids.stl");

/// The two triangles of [`SOLIDS`], under a header that looks like text and claims `count` of them.
pub fn binary(count: u32) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid part").into_bytes();
    bytes.extend(count.to_le_bytes());
    for (z, side) in [(0.0, 1.0), (1.0, 2.0)] {
        bytes.extend(
            [[0.0; 3], [0.0, 0.0, z], [side, 0.0, z], [0.0, side, z]]
                .as_flattened()
                .iter()
                .flat_map(|x: &f32| x.to_le_bytes()),
        );
        bytes.extend([0; 2]);
    }
    bytes
}

#[test]
fn solids_become_groups() {
    let solids = mesh("a.STL", SOLIDS);
    assert_eq!(signed_areas(&solids), [0.5, 2.0]);
    assert_eq!(groups(&solids), [("first part", &[0][..]), ("second", &[1])]);
    assert_eq!(mesh("a.stl", utf16(SOLIDS, u16::to_le_bytes)), solids);
}

#[test]
fn binary_is_known_whatever_its_header_or_tail() {
    for bytes in [binary(2), binary(0), [binary(2), b"\r\n".to_vec()].concat()] {
        assert_eq!(mesh("a.stl", bytes).positions, mesh("a.stl", SOLIDS).positions);
    }
}

#[test]
fn false_counts_and_cut_files_are_refused() {
    assert_refused("a.stl", binary(4_000_000_000), "byte 80: it has 4000000000 triangles");
    assert_refused("a.stl", binary(3), "byte 184: it ends after 2 of its 3 triangles");
    assert_refused("a.stl", &SOLIDS[..SOLIDS.find("VERTEX 0 2").unwrap()], "middle of a facet");
    assert_refused("a.stl", SOLIDS.replace("vertex 1 0", "vertex 1 x"), "line 5: `x`");
}
