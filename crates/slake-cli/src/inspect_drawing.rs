//! `slake inspect`, for the outlines of a pattern in SVG or DXF.

use std::path::Path;

use serde_json::json;
use slake::pattern::{Drawing, Outline, PatternFile};
use slake_io::MemoryFiles;

use crate::console::{Failure, figure, print};

/// Each edge's start, end and length, in some `unit`. They are measured from the lower left of the box round the outline.
fn edges(outline: &Outline, unit: f64) -> impl Iterator<Item = ([f64; 2], [f64; 2], f64)> {
    let (low, _) = slake_geometry::bounds(outline.edges.iter().flatten().map(|point| point.extend(0.0)));
    outline.edges.iter().map(move |points| {
        let [start, end] = [0, points.len() - 1].map(|index| ((points[index] - low.truncate()) * unit).to_array());
        (start, end, points.windows(2).map(|line| line[0].distance(line[1]) * unit).sum())
    })
}

pub fn inspect(path: &Path, as_json: bool) -> Result<(), Failure> {
    let PatternFile::Drawing(Drawing { outlines, unit }) =
        MemoryFiles::default().read_pattern(path).map_err(Failure::bad_input)?
    else {
        return Err(Failure::bad_input(format!("{} is no drawing", path.display())));
    };
    let edges = |outline| edges(outline, unit.unwrap_or(1.0));
    if as_json {
        let edge = |(start, end, length)| json!({ "start": start, "end": end, "length": length });
        let outlines =
            outlines.iter().map(|it| json!({ "name": it.name, "edges": Vec::from_iter(edges(it).map(edge)) }));
        return print(json!({ "unit": unit, "outlines": Vec::from_iter(outlines) }).to_string());
    }
    let unit = if unit.is_some() { "m" } else { "its own unit, which the scene must give as `unit`" };
    let mut lines =
        vec![format!("{}\n  lengths are in {unit}, from each outline's lower left, with Y up", path.display())];
    for outline in &outlines {
        let point = |point: [f64; 2]| format!("[{}]", point.map(|it| figure((it * 1e4).round() / 1e4)).join(", "));
        lines.push(format!("  {}", outline.name));
        lines.extend(edges(outline).enumerate().map(|(number, (start, end, length))| {
            format!("    edge {number}: {} long, from {} to {}", figure(length), point(start), point(end))
        }));
    }
    print(lines.join("\n"))
}
