//! Selections of a body's vertices, and how they are written so that they move with it.
//!
//! A selection is written as balls in the body's own coordinates. Each reaches most of the way to the nearest vertex
//! that is not selected. So they hold just the selection on this mesh, and about the same part of a finer one.

use glam::DVec3;
use slake::schema::Value;

use super::{Draft, Placement, items, nested, number, points, to_decimals, vector};
use crate::document::{Change, four_figures, rounded};

/// The share of that way.
const REACH: f64 = 0.75;
/// The least radius that a scene takes.
const SMALLEST: f64 = 1e-5;
/// The lists of a body whose tables have a `region` or a `path`.
const MARKED: [&str; 8] = ["pin", "soak", "weak", "cut", "fold", "seal", "wet", "dye"];

#[derive(Clone, Copy)]
pub struct Ball {
    pub center: DVec3,
    pub radius: f64,
}

impl Ball {
    fn read(table: &Value) -> Option<Self> {
        Some(Self { center: vector(table.get("center")?)?, radius: number(table.get("radius")?)? })
    }

    fn written(self) -> Value {
        Value::table([("center", rounded(self.center)), ("radius", four_figures(self.radius.max(SMALLEST)).into())])
    }

    fn holds(self, point: DVec3) -> bool {
        point.distance_squared(self.center) <= self.radius.powi(2)
    }

    /// The ball round a `center` that keeps clear of some `others`, up to a radius of `most`.
    pub fn clear_of(center: DVec3, others: &[DVec3], most: f64) -> Self {
        let nearest = others.iter().map(|it| it.distance_squared(center)).fold(most.powi(2), f64::min);
        Self { center, radius: REACH * nearest.sqrt() }
    }
}

pub fn of_balls(balls: &[Ball]) -> Value {
    nested("spheres", Value::List(balls.iter().map(|it| it.written()).collect()))
}

/// The region of those of a body's `own` points that are `selected`.
pub fn of_selection(own: &[DVec3], selected: &[bool]) -> Value {
    let those = |wanted: bool| own.iter().zip(selected).filter(move |it| *it.1 == wanted).map(|it| *it.0);
    let ((low, high), others) = (slake_geometry::bounds(own.iter().copied()), Vec::from_iter(those(false)));
    let mut balls: Vec<Ball> = Vec::new();
    for point in those(true) {
        // One that is only just in a ball could be rounded out of it.
        if !balls.iter().rev().any(|ball| Ball { radius: 0.95 * ball.radius, ..*ball }.holds(point)) {
            balls.push(Ball::clear_of(point, &others, 2.0 * low.distance(high)));
        }
    }
    of_balls(&balls)
}

/// Whether the region at `key` has each of the `own` points of a body with this `placement`, if that can be told
/// without the mesh's file.
pub fn selection(draft: &Draft, key: &str, own: &[DVec3], placement: Placement) -> Option<Vec<bool>> {
    /// In m: more than single precision loses.
    const MARGIN: f64 = 1e-6;
    let (region, outward) = (draft.scene.get(key, 0.0)?, placement.outward());
    let placed = own.iter().map(|&point| outward.transform_point3(point));
    if let Some(balls) = region.get("spheres") {
        let mut selected = vec![false; own.len()];
        for ball in items(balls).iter().filter_map(Ball::read) {
            own.iter().zip(&mut selected).for_each(|(&point, is_in)| *is_in |= ball.holds(point));
            selected[nearest(own, ball.center)?] = true;
        }
        Some(selected)
    } else if let Some(ball) = region.get("sphere").and_then(Ball::read) {
        Some(placed.map(|point| ball.holds(point)).collect())
    } else {
        let [min, max] = corners(&region)?;
        Some(placed.map(|point| point.cmpge(min - MARGIN).all() && point.cmple(max + MARGIN).all()).collect())
    }
}

/// The index of that of some `points` which is nearest to a `place`.
pub fn nearest(points: &[DVec3], place: DVec3) -> Option<usize> {
    let gaps = points.iter().map(|point| point.distance_squared(place)).enumerate();
    gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

fn corners(region: &Value) -> Option<[DVec3; 2]> {
    Some([vector(region.get("box")?.get("min")?)?, vector(region.get("box")?.get("max")?)?])
}

/// A grid of points in the box round a body's `own`. A region in clay selects its inside too.
fn inside(own: &[DVec3]) -> Vec<DVec3> {
    const CELLS: f64 = 16.0;
    let (low, high) = slake_geometry::bounds(own.iter().copied());
    let counts = ((high - low) / (high - low).max_element() * CELLS).ceil().max(DVec3::ONE);
    let [xs, ys, zs] = counts.to_array().map(|count| (0..=count as u32).map(move |it| f64::from(it) / count));
    itertools::iproduct!(xs, ys, zs).map(|shares| low + (high - low) * DVec3::from(shares)).collect()
}

/// The `own` points of a line, as the keys of a cut, a weak line or a fold.
pub fn line(own: impl IntoIterator<Item = DVec3>) -> [(&'static str, Value); 2] {
    [("path", Value::List(own.into_iter().map(rounded).collect())), ("local", Value::Flag(true))]
}

/// Keeps a `body`'s regions and lines on it as it goes from one placement to another. Only those in world space need
/// that.
pub fn carried(draft: &Draft, body: &str, [from, to]: [Placement; 2], own: &[DVec3]) -> Vec<Change> {
    let mut tables = Vec::from_iter(MARKED.iter().flat_map(|list| draft.listed(&format!("{body}.{list}"))));
    let is_of_body = |key: String| draft.text(&key).is_some_and(|name| Some(name) == draft.name_of(body));
    let borders = draft.listed("seam").flat_map(|seam| ["from", "to"].map(|side| format!("{seam}.{side}")));
    tables.extend(borders.filter(|border| is_of_body(format!("{border}.cloth"))));
    tables.extend(draft.listed("attach").filter(|attach| is_of_body(format!("{attach}.body"))));

    let (factor, mut changes) = (to.scale / from.scale, Vec::new());
    for table in tables {
        let value = |name| draft.scene.get(&format!("{table}.{name}"), 0.0);
        if let Some(path) = value("path").filter(|_| value("local") == Some(Value::Flag(false))) {
            let keys = line(points(&path).into_iter().map(|point| from.inward().transform_point3(point)));
            changes.extend(keys.map(|(name, value)| Change::Set(format!("{table}.{name}"), value)));
        }
        let (Some(region), key) = (value("region"), format!("{table}.region")) else { continue };
        let new = match (region.get("sphere").and_then(Ball::read), corners(&region)) {
            (Some(Ball { center, radius }), _) => {
                Some(of_balls(&[Ball { center: from.inward().transform_point3(center), radius: radius / from.scale }]))
            }
            (_, Some(ends)) if from.turn.abs_diff_eq(to.turn, 1e-9) => {
                // Its side may lie just on a row of vertices, so it is hardly rounded.
                let [min, max] = ends.map(|end| to_decimals((end - from.position) * factor + to.position, 10));
                Some(nested("box", Value::table([("min", min), ("max", max)])))
            }
            // A box cannot be turned.
            (_, Some(_)) => {
                let own = &[own, &if body.starts_with("clay") { inside(own) } else { Vec::new() }].concat();
                selection(draft, &key, own, from).filter(|it| it.contains(&true)).map(|it| of_selection(own, &it))
            }
            _ => None,
        };
        changes.extend(new.map(|region| Change::Set(key, region)));
    }
    changes
}
