//! The closed shapes of a DXF file, as a pattern's panels.
//!
//! Pattern programs write each piece as a block, with its lines on numbered layers (ASTM D6673, after AAMA). A plain CAD
//! drawing has no blocks, and its shapes are named after their layers.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use dxf::entities::{Arc, Circle, Ellipse, Entity, EntityType, LwPolyline, Polyline};
use dxf::enums::Units;
use glam::DVec2;
use slake_geometry::pattern::{Course, Drawing};

use super::error::ParseError;
use super::nurbs::Nurbs;
use super::outlines::{Outlines, meet};

/// The layers of a piece's sewing line, and of the line along which it is cut. The first has no seam allowance.
const PIECE_LAYERS: [&str; 2] = ["14", "1"];

/// The straight pieces into which an ellipse is cut.
const ELLIPSE_PIECES: u32 = 360;

/// Its points, and whether it is closed.
type Stroke = (Vec<DVec2>, bool);

/// Whether it was mirrored, which a program does by turning its coordinates over.
fn is_seen_from_behind(entity: &EntityType) -> bool {
    match entity {
        EntityType::Arc(Arc { normal, .. })
        | EntityType::Circle(Circle { normal, .. })
        | EntityType::Polyline(Polyline { normal, .. })
        | EntityType::LwPolyline(LwPolyline { extrusion_direction: normal, .. }) => normal.z < 0.0,
        _ => false,
    }
}

/// The stroke through some `points`.
fn polyline(mut points: impl Iterator<Item = DVec2>, outlines: &mut Outlines) -> Result<Option<Stroke>, String> {
    let mut stroke = Vec::from_iter(points.next());
    points.try_for_each(|point| outlines.extend(&mut stroke, &Course::Straight, point))?;
    Ok((stroke.len() > 1).then_some((stroke, false)))
}

fn ellipse_points(ellipse: &Ellipse) -> impl Iterator<Item = DVec2> {
    let (centre, major) =
        (DVec2::new(ellipse.center.x, ellipse.center.y), DVec2::new(ellipse.major_axis.x, ellipse.major_axis.y));
    let (minor, start) = (major.perp() * ellipse.minor_axis_ratio * ellipse.normal.z.signum(), ellipse.start_parameter);
    let angle = ellipse.end_parameter - start + if ellipse.end_parameter > start { 0.0 } else { TAU };
    let angles = (0..=ELLIPSE_PIECES).map(move |piece| start + angle * f64::from(piece) / f64::from(ELLIPSE_PIECES));
    angles.map(move |angle| centre + major * angle.cos() + minor * angle.sin())
}

/// `None` if the `entity` is no line or curve.
fn stroke(entity: &Entity, outlines: &mut Outlines) -> Result<Option<Stroke>, String> {
    let flat = |point: &dxf::Point| DVec2::new(point.x, point.y);
    // Each vertex, with the angle by which the line from it turns, in rad.
    let (vertices, is_closed): (Vec<(DVec2, f64)>, bool) = match &entity.specific {
        EntityType::Line(line) => (vec![(flat(&line.p1), 0.0), (flat(&line.p2), 0.0)], false),
        EntityType::Arc(arc) => {
            let at = |degrees: f64| flat(&arc.center) + DVec2::from_angle(degrees.to_radians()) * arc.radius;
            let angle = (arc.end_angle - arc.start_angle).rem_euclid(360.0).to_radians();
            (vec![(at(arc.start_angle), angle), (at(arc.end_angle), 0.0)], false)
        }
        EntityType::Circle(circle) => {
            let at = |side: f64| (flat(&circle.center) + DVec2::X * (side * circle.radius), PI);
            (vec![at(1.0), at(-1.0)], true)
        }
        EntityType::LwPolyline(line) => {
            (line.vertices.iter().map(|it| (DVec2::new(it.x, it.y), 4.0 * it.bulge.atan())).collect(), line.is_closed())
        }
        EntityType::Polyline(line) => {
            (line.vertices().map(|it| (flat(&it.location), 4.0 * it.bulge.atan())).collect(), line.is_closed())
        }
        EntityType::Ellipse(ellipse) => return polyline(ellipse_points(ellipse), outlines),
        // One that has only fit points leaves its shape to the program that reads it.
        EntityType::Spline(spline) if !spline.control_points.is_empty() => {
            let (degree, controls) = (spline.degree_of_curve as usize, spline.control_points.iter().map(flat));
            let curve = Nurbs::new(degree, &spline.knot_values, &Vec::from_iter(controls), &spline.weight_values)?;
            return polyline(curve.points(), outlines);
        }
        _ => return Ok(None),
    };
    let mut points = Vec::from_iter(vertices.first().map(|it| it.0));
    let ends = vertices.iter().skip(1).chain(vertices.first().filter(|_| is_closed));
    for (&(_, angle), &(end, _)) in vertices.iter().zip(ends) {
        outlines.extend(&mut points, &if angle == 0.0 { Course::Straight } else { Course::Arc(angle) }, end)?;
    }
    if is_seen_from_behind(&entity.specific) {
        points.iter_mut().for_each(|point| point.x = -point.x);
    }
    Ok((points.len() > 1).then_some((points, is_closed)))
}

/// The strokes of some `entities` on each layer. One that has an end where the last has its own goes on from that.
fn layers<'a>(
    entities: impl Iterator<Item = &'a Entity>,
    outlines: &mut Outlines,
) -> Result<BTreeMap<&'a str, Vec<Stroke>>, String> {
    let mut layers = BTreeMap::<_, Vec<Stroke>>::new();
    for entity in entities {
        let Some((mut points, is_closed)) = stroke(entity, outlines)? else { continue };
        let strokes = layers.entry(entity.common.layer.as_str()).or_default();
        if let (Some((open, is_shut @ false)), false) = (strokes.last_mut(), is_closed) {
            let touches =
                |end: DVec2| [points[0], points[points.len() - 1]].into_iter().any(|it| meet([end, it], &points));
            if touches(open[0]) && !touches(open[open.len() - 1]) {
                open.reverse();
            }
            let end = open[open.len() - 1];
            if meet([end, points[points.len() - 1]], &points) {
                points.reverse();
            }
            if meet([end, points[0]], &points) {
                *is_shut = meet([open[0], points[points.len() - 1]], &points);
                open.extend(&points[1..]);
                continue;
            }
        }
        strokes.push((points, is_closed));
    }
    Ok(layers)
}

/// What follows `label` and a colon in a text among some `entities`, in any case.
fn labelled<'a>(mut entities: impl Iterator<Item = &'a Entity>, label: &str) -> Option<&'a str> {
    entities.find_map(|entity| {
        let EntityType::Text(text) = &entity.specific else { return None };
        text.value.split_once(':').filter(|(own, _)| own.trim().eq_ignore_ascii_case(label)).map(|it| it.1.trim())
    })
}

/// In m.
fn unit(file: &dxf::Drawing) -> Option<f64> {
    match (labelled(file.entities(), "Units").map(str::to_uppercase).as_deref(), file.header.default_drawing_units) {
        (Some("ENGLISH"), _) | (None, Units::Inches) => Some(0.0254),
        (Some("METRIC"), _) | (None, Units::Millimeters) => Some(1e-3),
        (None, Units::Centimeters) => Some(1e-2),
        (None, Units::Feet) => Some(0.3048),
        (None, Units::Meters) => Some(1.0),
        _ => None,
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Drawing, ParseError> {
    // Old CAD programs pad their lines, which the library takes for part of a keyword.
    let trimmed = Vec::from_iter(bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end)).join(&b'\n');
    let mut bytes = if bytes.starts_with(b"AutoCAD Binary DXF") { bytes } else { &trimmed };
    let file = dxf::Drawing::load(&mut bytes).map_err(|error| format!("this is no sound DXF: {error}"))?;
    let mut outlines = Outlines::default();
    // A block has the size at which it is first inserted.
    let mut scales = BTreeMap::new();
    for entity in file.entities() {
        if let EntityType::Insert(insert) = &entity.specific {
            scales.entry(&insert.name).or_insert(DVec2::new(insert.x_scale_factor, insert.y_scale_factor));
        }
    }
    for block in file.blocks() {
        let name = labelled(block.entities.iter(), "Piece Name").unwrap_or(&block.name);
        let mut layers = layers(block.entities.iter(), &mut outlines)?;
        let is_closed =
            |(points, is_closed): &Stroke| *is_closed || meet([points[0], points[points.len() - 1]], points);
        if let Some(layer) =
            PIECE_LAYERS.into_iter().find(|it| layers.get(it).is_some_and(|all| all.iter().any(is_closed)))
        {
            layers.retain(|own, _| *own == layer);
        }
        let scale = scales.get(&block.name).copied().unwrap_or(DVec2::ONE);
        for (points, is_closed) in layers.into_values().flatten() {
            outlines.add(name, points.into_iter().map(|point| point * scale).collect(), is_closed)?;
        }
    }
    for (layer, strokes) in layers(file.entities(), &mut outlines)? {
        strokes.into_iter().try_for_each(|(points, is_closed)| outlines.add(layer, points, is_closed))?;
    }
    Ok(outlines.finish(unit(&file))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A piece with a cutting line and a smaller sewing line, and a half disc of a line and an arc.
    fn file() -> String {
        let polyline = |layer: &str, side: u32| {
            let corners = [(0, 0), (side, 0), (side, side), (0, side)].map(|(x, y)| format!("0|VERTEX|10|{x}|20|{y}|"));
            format!("0|POLYLINE|8|{layer}|66|1|70|1|{}0|SEQEND|", corners.concat())
        };
        let block = format!(
            "0|BLOCK|2|B1|{}{}0|TEXT|8|1|1|Piece Name: yoke|0|ENDBLK|",
            polyline("1", 120),
            polyline("14", 100)
        );
        let plain =
            "0|TEXT|1|Units: METRIC|0|LINE|8|cuff|10|-50|20|0|11|50|21|0|0|ARC|8|cuff|10|0|20|0|40|50|50|0|51|180|";
        format!("0|SECTION|2|BLOCKS|{block}0|ENDSEC|0|SECTION|2|ENTITIES|{plain}0|ENDSEC|0|EOF|").replace('|', "\r\n")
    }

    #[test]
    fn a_piece_is_its_sewing_line_and_loose_strokes_are_chained() {
        let Drawing { outlines, unit } = read(file().as_bytes()).unwrap();
        let length = |edge: &Vec<DVec2>| edge.windows(2).map(|it| it[0].distance(it[1])).sum::<f64>().round();
        let found =
            Vec::from_iter(outlines.iter().map(|it| (&it.name[..], Vec::from_iter(it.edges.iter().map(length)))));
        assert_eq!((found, unit), (vec![("yoke", vec![100.0; 4]), ("cuff", vec![100.0, 157.0])], Some(1e-3)));
    }

    #[test]
    fn splines_and_ellipses_are_chained_like_arcs() {
        let weight = 0.5_f64.sqrt();
        let knots = [0, 0, 0, 1, 1, 2, 2, 2].map(|knot| format!("40|{knot}|")).concat();
        let controls = [(50, 0, 1.0), (50, 50, weight), (0, 50, 1.0), (-50, 50, weight), (-50, 0, 1.0)];
        let controls = controls.map(|(x, y, weight)| format!("10|{x}|20|{y}|30|0|41|{weight}|")).concat();
        let ellipse = format!("0|ELLIPSE|8|cuff|10|0|20|0|11|50|21|0|40|1|41|0|42|{PI}|");
        for curve in [format!("0|SPLINE|8|cuff|71|2|{knots}{controls}"), ellipse] {
            let arc = "0|ARC|8|cuff|10|0|20|0|40|50|50|0|51|180|".replace('|', "\r\n");
            let cuff = read(file().replace(&arc, &curve.replace('|', "\r\n")).as_bytes()).unwrap().outlines.remove(1);
            assert!(cuff.edges.len() == 2 && cuff.edges[1].len() > 40, "{curve}");
            assert!(cuff.edges[1].iter().all(|point| (point.length() - 50.0).abs() < 1e-9 && point.y > -1e-9));
        }
    }

    #[test]
    fn a_spline_without_control_points_is_passed_over() {
        let logo = "0|SPLINE|8|logo|71|3|11|0|21|0|11|5|21|5|0|ARC|".replace('|', "\r\n");
        assert_eq!(read(file().replace("0\r\nARC\r\n", &logo).as_bytes()).unwrap(), read(file().as_bytes()).unwrap());
    }

    #[test]
    fn blanks_at_the_ends_of_lines_change_nothing() {
        assert_eq!(read(file().replace("\r", "  \r").as_bytes()).unwrap(), read(file().as_bytes()).unwrap());
    }

    #[test]
    fn a_scaled_block_an_open_sewing_line_and_strokes_drawn_backwards_are_read() {
        let lengths = |from: &str, to: &str| {
            let file = file().replacen(&from.replace('|', "\r\n"), &to.replace('|', "\r\n"), 1);
            let first = |it: &slake_geometry::pattern::Outline| it.edges[0][0].distance(it.edges[0][1]);
            Vec::from_iter(read(file.as_bytes()).unwrap().outlines.iter().map(first))
        };
        assert_eq!(lengths("ENTITIES|", "ENTITIES|0|INSERT|2|B1|41|2|42|2|"), [200.0, 100.0]);
        assert_eq!(lengths("8|14|66|1|70|1", "8|14|66|1|70|0"), [120.0, 100.0]);
        assert_eq!(lengths("51|180|", "51|180|210|0|220|0|230|-1|"), [100.0, 100.0]);
    }

    #[test]
    fn no_line_that_is_lost_or_wrong_causes_a_panic() {
        let file = file();
        let lines = Vec::from_iter(file.lines());
        for (index, word) in
            (0..lines.len()).flat_map(|index| ["", "nan\n", "-1e300\n", "x\n"].map(|word| (index, word)))
        {
            let damaged = format!("{}\n{word}{}", lines[..index].join("\n"), lines[index + 1..].join("\n"));
            let outlines = read(damaged.as_bytes()).map(|it| it.outlines).unwrap_or_default();
            assert!(outlines.iter().flat_map(|it| &it.edges).flatten().all(|point| point.is_finite()));
        }
    }
}
