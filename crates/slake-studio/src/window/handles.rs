//! What is drawn over the picture for the chosen tool: the gizmo, the brush, and the border under the pointer.

use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use glam::{DVec2, DVec3};

use crate::gesture::{Gizmo, Handle, Tool, stretch_under};
use crate::layout::Stretch;
use crate::session::Session;

pub const YELLOW: Color32 = Color32::from_rgb(255, 210, 63);
const ORANGE: Color32 = Color32::from_rgb(255, 150, 40);
const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 55, 75), Color32::from_rgb(110, 200, 20), Color32::from_rgb(45, 130, 255)];

/// The view's place in the window, in points.
#[derive(Clone, Copy)]
pub struct Screen(pub Rect);

impl Screen {
    /// One point, in the camera's places.
    pub fn point(self) -> f64 {
        2.0 / f64::from(self.0.height())
    }

    pub fn place(self, position: Pos2) -> DVec2 {
        let offset = position - self.0.center();
        DVec2::new(offset.x.into(), (-offset.y).into()) * self.point()
    }

    pub fn position(self, place: DVec2) -> Pos2 {
        let offset = (place / self.point()).as_vec2();
        self.0.center() + vec2(offset.x, -offset.y)
    }
}

/// `pointer` is where that is, if it is over the view.
pub fn show(painter: &Painter, screen: Screen, session: &Session, pointer: Option<Pos2>, is_dragging: bool) {
    let Session { toolbox, layout, draft, camera, .. } = session;
    let line = |ends: [DVec3; 2], stroke: Stroke| {
        if let [Some((from, _)), Some((to, _))] = ends.map(|end| camera.project(end)) {
            painter.line_segment([from, to].map(|it| screen.position(it)), stroke);
        }
    };
    let circle = |radius: f64| pointer.map(|it| painter.circle_stroke(it, radius as f32, Stroke::new(1.0, YELLOW)));
    let (hovered, mut caption) =
        (pointer.filter(|_| !is_dragging).map(|it| screen.place(it)), "The start of the scene".to_owned());
    match toolbox.tool {
        Tool::Sculpt if !is_dragging => _ = circle(toolbox.radius / camera.reach() / screen.point()),
        tool if !session.shows_start => {
            return if tool.edits() {
                show_caption(painter, "The run. Click the view to edit the start again")
            };
        }
        Tool::Transform => {
            for corners in layout.corners(draft, &toolbox.selected, session.time()).iter() {
                // Only the ends of the box's edges, which hide less.
                for (corner, axis) in (0..8).flat_map(|corner| [1, 2, 4].map(|axis| (corner, axis))) {
                    line(
                        [corners[corner], corners[corner].lerp(corners[corner ^ axis], 0.15)],
                        Stroke::new(1.5, ORANGE),
                    );
                }
            }
            if let Some(gizmo) = Gizmo::of(layout, draft, &toolbox.selected, session.time()) {
                let lit = hovered.and_then(|place| gizmo.under(camera, screen.point(), place));
                for (handle, places) in gizmo.handles(camera, screen.point()).into_iter().rev() {
                    show_handle(
                        painter,
                        handle,
                        places.into_iter().map(|it| screen.position(it)).collect(),
                        lit == Some(handle),
                    );
                }
                if gizmo.keyed.is_some() {
                    caption = format!("A drag keys {} at frame {}", draft.title(&toolbox.selected), session.frame());
                }
            }
        }
        Tool::Select if toolbox.selects_by_box => {}
        Tool::Select | Tool::Paint => _ = circle(toolbox.brush),
        Tool::Seam => {
            let show =
                |it: Stretch, color| it.edges(&layout.borders).for_each(|edge| line(edge, Stroke::new(4.0, color)));
            let under = hovered.and_then(|place| stretch_under(&layout.borders, camera, screen.point(), place));
            under.into_iter().for_each(|(stretch, _)| show(stretch, Color32::WHITE));
            toolbox.border.into_iter().for_each(|stretch| show(stretch, YELLOW));
            if toolbox.border.is_some() {
                caption = "Now pick the border to sew it to".into();
            }
        }
        _ => {}
    }
    if session.shows_start {
        show_caption(painter, &caption);
    }
}

fn show_caption(painter: &Painter, text: &str) {
    let words = painter.layout_no_wrap(text.into(), FontId::proportional(13.0), Color32::WHITE);
    let rect = Align2::CENTER_TOP.anchor_size(painter.clip_rect().center_top() + vec2(0.0, 12.0), words.size());
    painter.rect_filled(rect.expand2(vec2(8.0, 4.0)), 4, Color32::from_black_alpha(150));
    painter.galley(rect.min, words, Color32::WHITE);
}

fn show_handle(painter: &Painter, handle: Handle, points: Vec<Pos2>, is_lit: bool) {
    let own = if let Handle::Arrow(axis) | Handle::Ring(axis) = handle { AXES[axis] } else { Color32::WHITE };
    let (color, rim) = (if is_lit { YELLOW } else { own }, Stroke::new(1.0, Color32::from_gray(30)));
    match (handle, &points[..]) {
        (Handle::Middle, &[centre]) => _ = painter.circle(centre, 5.5, color, rim),
        (Handle::Square, &[centre]) => {
            painter.rect(
                Rect::from_center_size(centre, Vec2::splat(11.0)),
                1,
                color,
                rim,
                eframe::egui::StrokeKind::Outside,
            );
        }
        (Handle::Arrow(_), &[from, to]) => {
            let along = (to - from).normalized();
            let head =
                [to + along * 6.0, to - along * 9.0 + along.rot90() * 5.5, to - along * 9.0 - along.rot90() * 5.5];
            painter.line_segment([from, to], Stroke::new(3.0, color));
            painter.add(Shape::convex_polygon(head.into(), color, Stroke::NONE));
        }
        _ => _ = painter.line(points, Stroke::new(2.5, color)),
    }
}
