//! `slake inspect`.

use std::path::Path;

use serde_json::json;
use slake::scene::likely_unit;
use slake_geometry::repair;

use crate::{Failure, counted, note, print};

pub fn inspect(path: &Path, as_json: bool) -> Result<(), Failure> {
    let file = slake_io::read_mesh_with_notes(path).map_err(Failure::bad_input)?;
    let (mesh, repaired) = (&file.mesh, repair(&file.mesh, true));
    let (low, high) = mesh.bounds();
    let repairs: Vec<String> = repaired.repairs.iter().map(ToString::to_string).collect();
    let groups: Vec<&str> = mesh.groups.iter().map(|group| group.name.as_str()).collect();
    let materials: Vec<&str> = mesh.materials.iter().map(|material| material.name.as_str()).collect();
    let properties: Vec<&str> = mesh.attributes.iter().map(|attribute| attribute.name.as_str()).collect();
    let textures = mesh.materials.iter().filter(|material| material.texture.is_some()).count();
    file.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    if as_json {
        return print(json!({
            "version": 1, "format": file.format, "vertices": mesh.positions.len(), "triangles": mesh.triangles.len(),
            "area": mesh.area(), "extent": (high - low).to_array(), "min": low.to_array(), "max": high.to_array(),
            "border_edges": repaired.border_edges, "uvs": !mesh.uvs.is_empty(), "colors": !mesh.colors.is_empty(),
            "groups": groups, "materials": materials, "textures": textures, "properties": properties,
            "repairs": repairs, "warnings": file.warnings,
        }));
    }

    let figure =
        |number: f64| format!("{number:.3e}").parse().map_or(String::new(), |it: f64| slake::schema::short(it + 0.0));
    let figures = |point: slake::DVec3, between: &str| point.to_array().map(figure).join(between);
    let list = |names: &[&str]| {
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
        }
    };
    let yes = |present: bool| if present { "yes" } else { "no" }.to_owned();
    let unit =
        likely_unit((high - low).max_element()).map(|unit| format!(" (for cloth, that suggests unit = \"{unit}\")"));
    let polygons = mesh.polygons.as_ref().map(|it| format!(", from {}", counted(it.sizes.len(), "polygon")));
    let border = match repaired.border_edges {
        0 => "closed".to_owned(),
        edges => format!("open, with {}", counted(edges, "border edge")),
    };
    let sides = (0..repaired.mesh.triangles.len()).map(|triangle| repaired.mesh.corners(triangle));
    let longest = sides.flat_map(|[a, b, c]| [a.distance(b), b.distance(c), c.distance(a)]).fold(0.0, f64::max);
    let rows = [
        ("format", file.format.to_owned()),
        ("vertices", format!("{}; {} after repair", mesh.positions.len(), repaired.mesh.positions.len())),
        (
            "triangles",
            format!(
                "{}{}; {} after repair",
                mesh.triangles.len(),
                polygons.unwrap_or_default(),
                repaired.mesh.triangles.len()
            ),
        ),
        ("size", figures(high - low, " x ") + &unit.unwrap_or_default()),
        ("spans", format!("[{}] to [{}]", figures(low, ", "), figures(high, ", "))),
        ("area", figure(mesh.area())),
        ("longest edge", figure(longest)),
        ("surface", border),
        ("UVs", yes(!mesh.uvs.is_empty())),
        ("colours", yes(!mesh.colors.is_empty())),
        ("groups", list(&groups)),
        ("materials", format!("{}; {}", list(&materials), counted(textures, "texture"))),
        ("properties", list(&properties)),
        ("repairs", if repairs.is_empty() { "none needed".to_owned() } else { repairs.join(&format!("\n{:16}", "")) }),
    ];
    print(format!("{}\n{}", path.display(), rows.map(|(name, value)| format!("  {name:14}{value}")).join("\n")))
}
