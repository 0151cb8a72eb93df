//! Which keys of each table matter most, in the groups in which the inspector shows them.

pub type Group = (&'static str, &'static [&'static str]);

const OBJECT: Group = ("Object", &["name", "shape", "position", "rotation", "scale"]);

/// Those of a `table` such as `cloth`. It has none if it is short, or is not known here, and then shows all its keys.
pub fn of(table: &str) -> &'static [Group] {
    match table {
        "world" => &[("Time", &["duration", "fps", "preroll"]), ("Physics", &["quality", "gravity"])],
        "air" => &[("Wind", &["wind", "gusts"]), ("Air", &["density", "humidity"])],
        "preview" => &[("Camera", &["camera", "target", "fov"])],
        "cloth" => &[
            OBJECT,
            ("Fabric", &["material", "density", "bending", "friction", "strength"]),
            ("Mesh and look", &["edge_length", "color"]),
        ],
        "soft" => &[
            OBJECT,
            ("Material", &["material", "young", "damping", "strength"]),
            ("Mesh and look", &["cell", "color"]),
        ],
        "clay" => &[OBJECT, ("Material", &["material", "moisture", "base"]), ("Mesh and look", &["cell", "color"])],
        "rigid" => &[OBJECT, ("Material", &["density", "friction", "bounce", "color"])],
        "rod" => &[OBJECT, ("Material", &["radius", "young", "fibres", "strength", "color"])],
        "collider" => &[OBJECT, ("Surface", &["friction", "color"])],
        "tool" => &[OBJECT, ("Feel", &["stiffness", "friction"])],
        "seam" => &[("Sewing", &["time", "duration", "strength"])],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use crate::draft::keys_of;
    use crate::draft::outline::{LISTS, SETTINGS};

    #[test]
    fn every_group_names_keys_of_its_table_and_no_long_table_lacks_groups() {
        for table in LISTS.into_iter().chain(SETTINGS) {
            let (keys, first) = (keys_of(table), Vec::from_iter(super::of(table).iter().flat_map(|group| group.1)));
            assert!(first.iter().all(|name| keys.iter().any(|key| key.name == **name)), "{table}");
            assert!((1..=12).contains(&if first.is_empty() { keys.len() } else { first.len() }), "{table}");
        }
    }
}
