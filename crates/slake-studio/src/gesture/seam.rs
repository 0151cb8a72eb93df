//! Picks two stretches of border, and sews them together.

use glam::DVec2;
use slake::schema::Value;

use super::{Gesture, GestureContext, SNAP, Toolbox, distance_to_segment};
use crate::camera::Camera;
use crate::document::Change;
use crate::draft::Edit;
use crate::frame::{Frame, Guide};
use crate::layout::{Border, CHOSEN, Stretch};

struct Pick {
    /// What a click takes.
    clicked: Stretch,
    /// The edge that was pressed, and how many edges further the pointer has gone along the border, or back.
    edge: usize,
    travel: isize,
    stretch: Stretch,
    guides: Vec<Guide>,
}

/// The edge of a `border` that is nearest to a `place`: its index, how far it is from that, and how far ahead in m.
fn nearest_edge(border: &Border, camera: &Camera, place: DVec2) -> Option<(usize, f64, f64)> {
    let seen = |edge: usize| {
        let [(from, depth), (to, _)] = [camera.project(border.edge(edge)[0])?, camera.project(border.edge(edge)[1])?];
        Some((edge, distance_to_segment(place.extend(0.0), [from, to].map(|it| it.extend(0.0))), depth))
    };
    (0..border.places.len()).filter_map(seen).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// The stretch from corner to corner at a `place`, and its edge there. Where borders overlap, the front one wins.
/// `point` is one point of the screen, in places.
pub fn stretch_under(borders: &[Border], camera: &Camera, point: f64, place: DVec2) -> Option<(Stretch, usize)> {
    let scored = borders.iter().enumerate().filter_map(|(index, border)| {
        let (edge, miss, depth) = nearest_edge(border, camera, place).filter(|it| it.1 < 2.0 * SNAP * point)?;
        Some((miss / (SNAP * point) + depth / camera.reach(), index, edge))
    });
    let (_, border, edge) = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let (first, edges) = borders[border].side(edge);
    Some((Stretch { border, first, edges }, edge))
}

/// A press beside all borders drops the first of a seam.
pub fn press(context: &mut GestureContext, place: DVec2) -> Option<Box<dyn Gesture>> {
    let borders = &context.layout.borders;
    let Some((mut clicked, edge)) = stretch_under(borders, &context.camera, context.point, place) else {
        context.toolbox.border = None;
        return None;
    };
    if context.is_shifted {
        clicked.edges = borders[clicked.border].places.len();
    }
    let mut pick = Pick { clicked, edge, travel: 0, stretch: clicked, guides: Vec::new() };
    pick.follow(context, place);
    Some(Box::new(pick))
}

impl Gesture for Pick {
    fn follow(&mut self, context: &mut GestureContext, place: DVec2) {
        let borders = &context.layout.borders;
        let border = &borders[self.clicked.border];
        let count = border.places.len() as isize;
        if let Some((edge, ..)) = nearest_edge(border, &context.camera, place) {
            // The short way from where it was.
            let step = (edge as isize - self.edge as isize - self.travel + count / 2).rem_euclid(count) - count / 2;
            self.travel = (self.travel + step).clamp(1 - count, count - 1);
        }
        let first = (self.edge as isize + self.travel.min(0)).rem_euclid(count) as usize;
        let dragged = Stretch { first, edges: self.travel.unsigned_abs() + 1, ..self.clicked };
        self.stretch = if self.travel == 0 { self.clicked } else { dragged };
        self.guides = self.stretch.edges(borders).map(|edge| Guide::line(edge, CHOSEN, 4.0)).collect();
    }

    fn preview(&self, frame: &Frame, _: &Toolbox) -> Option<Frame> {
        Some(Frame { guides: [&frame.guides[..], &self.guides].concat(), ..frame.clone() })
    }

    fn finish(self: Box<Self>, context: &mut GestureContext) {
        let GestureContext { draft, layout, toolbox, .. } = context;
        let is_there = |first: &Stretch| layout.borders.get(first.border).is_some();
        let Some(first) = toolbox.border.take().filter(is_there) else { return toolbox.border = Some(self.stretch) };
        let side = |stretch: Stretch| {
            let cloth = &layout.borders[stretch.border].cloth;
            let region = stretch.region(&layout.borders, &layout.own(cloth));
            Value::table([("cloth", draft.name_of(cloth).unwrap_or_default().into()), ("region", region)])
        };
        if first != self.stretch {
            let seam = Change::Push("seam".into(), Value::table([("from", side(first)), ("to", side(self.stretch))]));
            context.outcome.edit =
                Some(Ok(Edit { selects: Some(draft.next_in("seam")), ..Edit::new("Sew a seam", [seam]) }));
        }
    }
}
