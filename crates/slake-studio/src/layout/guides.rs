//! The lines and dots that show a draft's pins, seams and lines, and its objects that have no surface.

use glam::DVec3;
use slake::schema::Value;

use super::{Focus, Layout};
use crate::draft::{Draft, Placement, points, regions, table_of, vector};
use crate::frame::{Frame, Guide, Model, Role};

/// In sRGB.
const PIN: u32 = 0x7fe9ff;
pub const CHOSEN: u32 = 0xffd23f;
const BORDER: u32 = 0xe8e8e8;
const SEAMS: [u32; 5] = [0x22c96a, 0x2f9df5, 0xc86bfa, 0x19d3d3, 0xff8fc7];
const LINES: [(&str, u32); 3] = [("cut", 0x101010), ("weak", 0xff9d1f), ("fold", 0x2f9df5)];
const MARKER: u32 = 0x19d3d3;
/// Of the floor's lines, and of its X and Z axis.
const GRID: [u32; 3] = [0x9b9a98, 0xc4686e, 0x6488c4];
/// How many of those lines there are on each side of an axis.
const GRID_LINES: i32 = 10;
/// How many of a seam's threads are drawn.
const THREADS: usize = 7;

/// Where a `pin` of a `body` holds it in the world that was built, in m.
fn built_points<'a>(layout: &'a Layout, body: &Model, pin: &str) -> &'a [DVec3] {
    let is_it = |it: &&slake::PinStatus| it.body == body.name && pin == format!("{}.pin.{}", body.key, it.pin);
    layout.start.pins.iter().find(is_it).map_or(&[], |it| &it.points)
}

/// Whether a `pin` holds each of the `own` points of its `body`.
pub fn held(layout: &Layout, draft: &Draft, body: &Model, pin: &str, own: &[DVec3]) -> Vec<bool> {
    let placement = Placement::of(&draft.scene, &body.key);
    placement.and_then(|it| regions::selection(draft, &format!("{pin}.region"), own, it)).unwrap_or_else(|| {
        let (mut held, inward) =
            (vec![false; own.len()], Placement::of(&layout.built, &body.key).map(|it| it.inward()));
        let nearest = |&point: &DVec3| regions::nearest(own, inward?.transform_point3(point));
        built_points(layout, body, pin).iter().filter_map(nearest).for_each(|vertex| held[vertex] = true);
        held
    })
}

/// The `frame` has its models in their places already.
pub fn all(layout: &Layout, frame: &Frame, draft: &Draft, focus: &Focus) -> Vec<Guide> {
    let mut guides = grid(frame, draft, focus.grid);
    for body in frame.models.iter().filter(|model| model.role.is_body()) {
        pins(layout, (frame, body), draft, focus, &mut guides);
        lines(body, draft, &mut guides);
    }
    for border in layout.borders.iter().filter(|_| focus.shows_borders) {
        guides.extend((0..border.places.len()).map(|edge| Guide::line(border.edge(edge), BORDER, 1.5)));
    }
    for (seam, color) in draft.listed("seam").zip(SEAMS.into_iter().cycle()) {
        let sides = ["from", "to"].map(|side| sewn_edges(layout, draft, &format!("{seam}.{side}")).unwrap_or_default());
        guides.extend(sides.iter().flatten().map(|&edge| Guide::line(edge, color, 4.0)));
        guides.extend(threads(&sides).map(|ends| Guide::line(ends, color, 1.0)));
    }
    for object in draft.objects().filter(|it| frame.model(it).is_none()) {
        let Some(Placement { position, turn, .. }) = Placement::at(&draft.scene, &object, focus.time) else { continue };
        let direction = draft.value(&format!("{object}.direction"), 0.0).and_then(|it| vector(&it)?.try_normalize());
        guides.extend(direction.map(|it| Guide::line([position, position + turn * it * 0.3], MARKER, 3.0)));
        guides.push(Guide::dot(position, MARKER, 12.0));
    }
    guides
}

/// On the first ground, round its `position`.
fn grid(frame: &Frame, draft: &Draft, spacing: f64) -> Vec<Guide> {
    let ground = frame.models.iter().find(|model| model.role == Role::Ground && spacing > 0.0);
    let Some(Placement { position, turn, .. }) = ground.and_then(|it| Placement::of(&draft.scene, &it.key)) else {
        return Vec::new();
    };
    let mut guides = Vec::new();
    for (axis, [along, across]) in [(1, [DVec3::X, DVec3::Z]), (2, [DVec3::Z, DVec3::X])] {
        // A line is not drawn at all if it goes behind the camera, so these are short.
        for (line, cell) in
            (-GRID_LINES..=GRID_LINES).flat_map(|line| (-GRID_LINES..GRID_LINES).map(move |it| (line, it)))
        {
            let end = |cell: i32| position + turn * (along * f64::from(cell) + across * f64::from(line)) * spacing;
            guides.push(Guide::line(
                [end(cell), end(cell + 1)],
                GRID[if line == 0 { axis } else { 0 }],
                if line == 0 { 1.2 } else { 0.1 },
            ));
        }
    }
    guides
}

fn pins(layout: &Layout, (frame, body): (&Frame, &Model), draft: &Draft, focus: &Focus, guides: &mut Vec<Guide>) {
    let (pins, Some(placement)) = (draft.listed(&format!("{}.pin", body.key)), Placement::of(&draft.scene, &body.key))
    else {
        return;
    };
    let (own, places) = if pins.len() > 0 { (layout.own(&body.key), frame.places(body)) } else { return };
    for pin in pins {
        let color = if focus.pin.as_ref() == Some(&pin) { CHOSEN } else { PIN };
        if let Some(held) = regions::selection(draft, &format!("{pin}.region"), &own, placement) {
            guides.extend(places.iter().zip(held).filter(|it| it.1).map(|(&place, _)| Guide::dot(place, color, 6.0)));
        } else {
            let shift = layout.shift(draft, &body.key, focus.time).unwrap_or_default();
            guides.extend(
                built_points(layout, body, &pin).iter().map(|&it| Guide::dot(shift.transform_point3(it), color, 6.0)),
            );
        }
    }
}

fn lines(body: &Model, draft: &Draft, guides: &mut Vec<Guide>) {
    let Some(placement) = Placement::of(&draft.scene, &body.key).filter(|_| body.role == Role::Cloth) else { return };
    for (list, color) in LINES {
        for line in draft.listed(&format!("{}.{list}", body.key)) {
            let value = |name| draft.scene.get(&format!("{line}.{name}"), 0.0);
            let outward =
                if value("local") == Some(Value::Flag(true)) { placement.outward() } else { Default::default() };
            let path = Vec::from_iter(value("path").iter().flat_map(points).map(|it| outward.transform_point3(it)));
            guides.extend(path.windows(2).map(|ends| Guide::line([ends[0], ends[1]], color, 3.0)));
        }
    }
}

/// Those of the `side` of a seam at this key, in order, in m.
fn sewn_edges(layout: &Layout, draft: &Draft, side: &str) -> Option<Vec<[DVec3; 2]>> {
    let cloth = draft.named(draft.text(&format!("{side}.cloth"))?).filter(|it| table_of(it) == "cloth")?;
    let placement = Placement::of(&draft.scene, &cloth)?;
    let selected = regions::selection(draft, &format!("{side}.region"), &layout.own(&cloth), placement)?;
    let mut edges = Vec::new();
    for border in layout.borders.iter().filter(|border| border.cloth == cloth) {
        let count = border.vertices.len();
        let is_sewn = |edge: &usize| [*edge, edge + 1].iter().all(|it| selected[border.vertices[it % count] as usize]);
        let first = (0..count).find(|edge| !is_sewn(edge)).unwrap_or(0);
        edges.extend((first..first + count).filter(is_sewn).map(|edge| border.edge(edge)));
    }
    Some(edges)
}

/// As the engine sews them, the ends of one side go to the nearer ends of the other.
fn threads([from, to]: &[Vec<[DVec3; 2]>; 2]) -> impl Iterator<Item = [DVec3; 2]> {
    let at = |edges: &[[DVec3; 2]], share: f64| {
        let way = share * edges.len() as f64;
        let index = (way as usize).min(edges.len().checked_sub(1)?);
        Some(edges[index][0].lerp(edges[index][1], way - index as f64))
    };
    let laid = |is_reversed: bool| {
        let shares = (0..THREADS).map(|thread| thread as f64 / (THREADS - 1) as f64);
        Vec::from_iter(shares.filter_map(|it| Some([at(from, it)?, at(to, if is_reversed { 1.0 - it } else { it })?])))
    };
    let length = |threads: &Vec<[DVec3; 2]>| threads.iter().map(|[a, b]| a.distance_squared(*b)).sum::<f64>();
    [false, true].map(laid).into_iter().min_by(|a, b| length(a).total_cmp(&length(b))).into_iter().flatten()
}
