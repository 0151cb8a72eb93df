//! A sewing pattern in the JSON of GarmentCode (Korosteleva and Sorkine-Hornung 2023, *GarmentCode: programming
//! parametric sewing patterns*).

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use glam::{DAffine3, DQuat, DVec2, DVec3, EulerRot};
use serde::Deserialize;
use slake_geometry::pattern::{Course, Edge, Panel, Pattern, PatternSeam};

use super::decode_text;
use super::error::{Location, ParseError, quote};

#[derive(Deserialize)]
struct File {
    pattern: Parts,
    properties: Properties,
}

#[derive(Deserialize)]
struct Properties {
    units_in_meter: f64,
    curvature_coords: Option<String>,
}

#[derive(Deserialize)]
struct Parts {
    panels: BTreeMap<String, FilePanel>,
    #[serde(default)]
    stitches: Vec<Vec<StitchItem>>,
}

#[derive(Deserialize)]
struct FilePanel {
    vertices: Vec<DVec2>,
    edges: Vec<FileEdge>,
    /// In degrees, about the fixed X, then Y, then Z axis.
    #[serde(default)]
    rotation: DVec3,
    #[serde(default)]
    translation: DVec3,
}

#[derive(Deserialize)]
struct FileEdge {
    endpoints: [usize; 2],
    curvature: Option<Curvature>,
}

/// A control point is given along the edge and to its left, as shares of its length.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a curvature: quadratic or cubic with its control points, or circle with three numbers")]
enum Curvature {
    Named(NamedCurve),
    /// Early files have only the control point of a quadratic curve.
    Bare(DVec2),
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "params", rename_all = "lowercase")]
enum NamedCurve {
    Quadratic([DVec2; 1]),
    Cubic([DVec2; 2]),
    /// As an arc of SVG: its radius, whether it is the larger, and whether it turns anticlockwise.
    Circle([f64; 3]),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a `panel` with the number of its `edge`")]
enum StitchItem {
    Side { panel: String, edge: usize },
    Flag(String),
}

impl FilePanel {
    /// `unit` is in m.
    fn edge(&self, index: usize, unit: f64) -> Result<Edge, String> {
        let FileEdge { endpoints, curvature } = &self.edges[index];
        let [Some(start), Some(end)] = endpoints.map(|it| self.vertices.get(it).map(|vertex| vertex * unit)) else {
            return Err(format!("it has the endpoints {endpoints:?}, among {} vertices", self.vertices.len()));
        };
        if endpoints[1] != self.edges[(index + 1) % self.edges.len()].endpoints[0] {
            return Err("it does not end where the next begins".to_owned());
        }
        let control = |relative: DVec2| start + (end - start).rotate(relative);
        let course = match *curvature {
            None => Course::Straight,
            Some(Curvature::Bare(it) | Curvature::Named(NamedCurve::Quadratic([it]))) => Course::Quadratic(control(it)),
            Some(Curvature::Named(NamedCurve::Cubic([a, b]))) => Course::Cubic(control(a), control(b)),
            Some(Curvature::Named(NamedCurve::Circle([radius, is_large, is_anticlockwise]))) => {
                if radius <= 0.0 {
                    return Err("its circle has no radius".to_owned());
                }
                let smaller = 2.0 * (start.distance(end) / (2.0 * radius * unit)).min(1.0).asin();
                let angle = if is_large == 0.0 { smaller } else { TAU - smaller };
                Course::Arc(if is_anticlockwise == 0.0 { -angle } else { angle })
            }
        };
        Ok(Edge { number: index, start, course })
    }

    fn convert(&self, name: &str, unit: f64) -> Result<Panel, String> {
        let edge =
            |index| self.edge(index, unit).map_err(|why| format!("edge {index} of panel {}: {why}", quote(name)));
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        let pose =
            DAffine3::from_rotation_translation(DQuat::from_euler(EulerRot::ZYX, z, y, x), self.translation * unit);
        Ok(Panel { name: name.to_owned(), outline: (0..self.edges.len()).map(edge).collect::<Result<_, _>>()?, pose })
    }
}

fn seam(items: &[StitchItem], panels: &[Panel]) -> Result<PatternSeam, String> {
    let (mut edges, mut is_twisted) = (Vec::new(), false);
    for item in items {
        match item {
            StitchItem::Flag(flag) if flag == "right_wrong" => is_twisted = true,
            StitchItem::Flag(flag) => return Err(format!("has the unknown flag {}", quote(flag))),
            StitchItem::Side { panel, edge } => {
                let missing = || format!("is on edge {edge} of {}, which is no panel", quote(panel));
                edges.push([panels.iter().position(|it| it.name == *panel).ok_or_else(missing)?, *edge]);
            }
        }
    }
    Ok(PatternSeam { edges: edges.try_into().map_err(|_| "must join two edges")?, is_twisted })
}

pub(super) fn read(bytes: &[u8]) -> Result<Pattern, ParseError> {
    let text = decode_text(bytes);
    let File { pattern, properties } = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text))
        .map_err(|error| {
            Location::Line(error.inner().line()).fault(format!("this is no GarmentCode pattern: {error}"))
        })?;
    if !(1e-3..1e7).contains(&properties.units_in_meter) {
        return Err("`properties.units_in_meter` must be from 0.001 to ten million".to_owned().into());
    } else if properties.curvature_coords.is_some_and(|it| it != "relative") {
        return Err("`properties.curvature_coords` must be \"relative\"".to_owned().into());
    }
    let panels = pattern.panels.iter().map(|(name, panel)| panel.convert(name, properties.units_in_meter.recip()));
    let panels = panels.collect::<Result<Vec<_>, _>>()?;
    let numbered = pattern.stitches.iter().enumerate();
    let seams = numbered.map(|(index, items)| seam(items, &panels).map_err(|why| format!("stitch {index} {why}")));
    Ok(Pattern { seams: seams.collect::<Result<_, _>>()?, panels })
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEDGE: &str = r#"{ "properties": { "units_in_meter": 100 }, "pattern": {
        "panels": { "front": { "translation": [0, 0, 50], "rotation": [90, 0, 90], "vertices": [[0, 0], [20, 0], [0, 20]],
            "edges": [{ "endpoints": [0, 1], "curvature": { "type": "quadratic", "params": [[0.5, -0.25]] } },
                      { "endpoints": [1, 2], "curvature": { "type": "circle", "params": [20, 0, 1] } },
                      { "endpoints": [2, 0] }] } },
        "stitches": [[{ "panel": "front", "edge": 0 }, { "panel": "front", "edge": 2 }]] } }"#;

    #[test]
    fn lengths_curves_and_places_are_converted() {
        let Pattern { panels, seams } = read(WEDGE.as_bytes()).unwrap();
        assert_eq!(seams, [PatternSeam { edges: [[0, 0], [0, 2]], is_twisted: false }]);
        assert_eq!(panels[0].outline[0].course, Course::Quadratic(DVec2::new(0.1, -0.05)));
        assert!(matches!(panels[0].outline[1].course, Course::Arc(angle) if (angle - TAU / 4.0).abs() < 1e-9));
        assert!(
            panels[0].pose.transform_point3(DVec3::new(1.0, 2.0, 0.0)).abs_diff_eq(DVec3::new(0.0, 1.0, 2.5), 1e-9)
        );
    }

    #[test]
    fn a_fault_names_its_panel_and_edge() {
        for (from, to, words) in [
            ("[1, 2]", "[1, 7]", "edge 1 of panel `front`: it has the endpoints [1, 7]"),
            ("[2, 0]", "[2, 1]", "edge 2 of panel `front`: it does not end"),
            ("\"circle\"", "\"oval\"", "pattern.panels.front.edges[1].curvature"),
            ("\"front\", \"edge\": 2", "\"back\", \"edge\": 2", "stitch 0 is on edge 2 of `back`"),
        ] {
            let error = read(WEDGE.replace(from, to).as_bytes()).unwrap_err().in_file("p.json".as_ref()).to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
