//! The closed shapes of an SVG file, as a pattern's panels.

use std::collections::HashMap;

use glam::DVec2;
use slake_geometry::pattern::{Course, Drawing};
use usvg::roxmltree::{Document, ParsingOptions};
use usvg::tiny_skia_path::{PathSegment, Point};
use usvg::{Group, ImageHrefResolver, Node, Options, Path, Resolvers, Tree};

use super::decode_text;
use super::error::{Location, ParseError};
use super::outlines::Outlines;

/// In m: CSS has 96 pixels to the inch, and a page whose size has a unit is converted to those.
const PIXEL: f64 = 0.0254 / 96.0;
/// The namespace of the labels that Inkscape shows in place of an `id`.
const INKSCAPE: &str = "http://www.inkscape.org/namespaces/inkscape";
/// The arrowhead of a grain line is no panel.
const NO_MARKERS: &str =
    "* { marker-start: none !important; marker-mid: none !important; marker-end: none !important }";

fn add_path(path: &Path, name: &str, outlines: &mut Outlines) -> Result<(), String> {
    let placed = |mut point: Point| {
        path.abs_transform().map_point(&mut point);
        DVec2::new(point.x.into(), -f64::from(point.y))
    };
    let (mut points, mut strokes) = (Vec::new(), Vec::new());
    for segment in path.data().segments() {
        let (course, end) = match segment {
            PathSegment::LineTo(end) => (Course::Straight, end),
            PathSegment::QuadTo(control, end) => (Course::Quadratic(placed(control)), end),
            PathSegment::CubicTo(first, second, end) => (Course::Cubic(placed(first), placed(second)), end),
            PathSegment::MoveTo(start) => {
                strokes.push((std::mem::replace(&mut points, vec![placed(start)]), false));
                continue;
            }
            PathSegment::Close => {
                strokes.push((std::mem::take(&mut points), true));
                continue;
            }
        };
        outlines.extend(&mut points, &course, placed(end))?;
    }
    strokes.push((points, false));
    // The widest gets the name, and not a hole in it.
    let width = |points: &[DVec2]| points.iter().map(|point| point.distance(points[0])).fold(0.0, f64::max);
    strokes.sort_by(|a, b| width(&b.0).total_cmp(&width(&a.0)));
    strokes.into_iter().try_for_each(|(points, is_closed)| outlines.add(name, points, is_closed))
}

/// A shape without an `id` has the `name` of the nearest group that has one. Some of those have `labels` in their place.
fn add_group(group: &Group, name: &str, labels: &HashMap<&str, &str>, outlines: &mut Outlines) -> Result<(), String> {
    group.children().iter().try_for_each(|node| {
        let name = if node.id().is_empty() { name } else { labels.get(node.id()).copied().unwrap_or(node.id()) };
        match node {
            Node::Group(group) => add_group(group, name, labels, outlines),
            Node::Path(path) => add_path(path, name, outlines),
            _ => Ok(()),
        }
    })
}

pub(super) fn read(bytes: &[u8]) -> Result<Drawing, ParseError> {
    // A pattern has no use for pictures, and must not open the files that they name.
    let image_href =
        ImageHrefResolver { resolve_data: Box::new(|_, _, _, _| None), resolve_string: Box::new(|_, _, _| None) };
    let text = decode_text(bytes);
    let xml = Document::parse_with_options(&text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() });
    let xml = xml.map_err(|error| Location::Line(error.pos().row as usize).fault(error.to_string()))?;
    let labels = xml.descendants().filter_map(|it| Some((it.attribute("id")?, it.attribute((INKSCAPE, "label"))?)));
    let options = Options { style_sheet: Some(NO_MARKERS.to_owned()), ..Options::default() };
    let tree = Tree::from_xmltree(&xml, &options, &Resolvers { image_href }).map_err(|error| error.to_string())?;
    let mut outlines = Outlines::default();
    add_group(tree.root(), "shape", &labels.collect(), &mut outlines)?;
    Ok(outlines.finish(Some(PIXEL))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_have_their_true_size_their_names_and_an_edge_between_each_two_corners() {
        let svg = r#"<svg xmlns="http://www.w3.org/2000/svg" width="80cm" height="40cm" viewBox="0 0 800 400">
            <marker id="head"><path d="M 0 0 L 3 1 L 0 2 z"/></marker><path d="M 0 0 L 9 9" style="stroke:red;marker-end:url(#head)"/>
            <rect xmlns:i="http://www.inkscape.org/namespaces/inkscape" id="rect7" i:label="back" x="10" y="10" width="200" height="300"/>
            <g id="cuff" transform="scale(2)"><path d="M 200 100 h 100 A 50 50 0 0 0 200 100 z"/><path d="M 0 0 L 5 9"/></g>
            <image href="/dev/zero" width="1" height="1"/></svg>"#;
        let Drawing { outlines, unit: Some(unit) } = read(svg.as_bytes()).unwrap() else { panic!() };
        let length = |edge: &Vec<DVec2>| edge.windows(2).map(|it| it[0].distance(it[1]) * unit).sum::<f64>();
        let expected = [("back", &[0.2, 0.3, 0.2, 0.3][..]), ("cuff", &[0.2, 0.1 * std::f64::consts::PI])];
        assert_eq!(outlines.len(), expected.len());
        for (outline, (name, lengths)) in outlines.iter().zip(expected) {
            assert_eq!((&outline.name[..], outline.edges.len()), (name, lengths.len()));
            assert!(outline.edges.iter().zip(lengths).all(|(edge, exact)| (length(edge) - exact).abs() < 2e-4));
        }
        let error = read(b"<svg>\n<g>\n</svg>").unwrap_err().in_file("p.svg".as_ref()).to_string();
        assert!(error.starts_with("p.svg, line 3"), "{error}");
    }
}
