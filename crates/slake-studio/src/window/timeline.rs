//! The ruler of frames, with the playhead, what has run, and a row for each thing that has keys.

use eframe::egui::{
    Align2, Color32, FontId, Id, Painter, Pos2, Rangef, Rect, ScrollArea, Sense, Shape, Stroke, Ui, pos2, vec2,
};

use crate::draft::Edit;
use crate::draft::keys::{self, Channel};
use crate::session::Session;

/// In points.
const NAME_WIDTH: f32 = 130.0;
const MARGIN: f32 = 16.0;
const RULER_HEIGHT: f32 = 24.0;
const ROW_HEIGHT: f32 = 16.0;
const ROWS: f32 = 3.0;
/// Between two numbers on the ruler, at least.
const TICK_SPACING: f32 = 46.0;

pub const KEY_COLOR: Color32 = Color32::from_rgb(255, 190, 50);
const PLAYHEAD_COLOR: Color32 = Color32::from_rgb(80, 150, 255);
const RUN_COLOR: Color32 = Color32::from_rgb(70, 140, 90);

/// From frames to points.
#[derive(Clone, Copy)]
struct Scale {
    span: Rangef,
    frames: f32,
}

impl Scale {
    fn x(self, frame: f64) -> f32 {
        self.span.min + self.span.span() * (frame as f32 / self.frames).clamp(0.0, 1.0)
    }

    fn frame(self, x: f32) -> u32 {
        (self.frames * ((x - self.span.min) / self.span.span()).clamp(0.0, 1.0)).round() as u32
    }
}

pub fn diamond(painter: &Painter, centre: Pos2, fill: Color32, outline: Color32) {
    let corners = [vec2(0.0, -5.0), vec2(5.0, 0.0), vec2(0.0, 5.0), vec2(-5.0, 0.0)].map(|corner| centre + corner);
    painter.add(Shape::convex_polygon(corners.into(), fill, Stroke::new(1.0, outline)));
}

/// Returns what was done to a key.
pub fn show(ui: &mut Ui, session: &mut Session) -> Option<Edit> {
    let (scene, mut channels) = (session.draft.scene.clone(), session.draft.channels());
    channels.sort_by_key(|channel| channel.object != session.toolbox.selected);
    let last_key =
        channels.iter().flat_map(|it| &it.times).fold(0.0, |last, &time| f64::max(last, time * scene.world.fps));
    let latest = if session.shows_start { 0 } else { session.run.latest.number };
    let frames = scene.frames().max(latest).max(session.frame()).max(last_key as u32).max(1) as f32;

    let ruler = ui.allocate_response(vec2(ui.available_width(), RULER_HEIGHT), Sense::click_and_drag());
    let scale = Scale { span: Rangef::new(ruler.rect.left() + NAME_WIDTH, ruler.rect.right() - MARGIN), frames };
    let whole = ruler.rect.with_max_y(ruler.rect.bottom() + ROWS * ROW_HEIGHT + ui.spacing().item_spacing.y);
    let wanted = ruler.interact_pointer_pos().filter(|_| ruler.is_pointer_button_down_on());
    if let Some(frame) = wanted.map(|it| scale.frame(it.x)).filter(|&it| it != session.frame() || session.is_playing())
    {
        session.scrub(frame);
    }
    show_ruler(ui, whole, scale, session);

    let (mut edit, height) = (None, ROWS * ROW_HEIGHT);
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(height).max_height(height).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        if channels.is_empty() {
            let hint = "No keys yet. Click the diamond beside a parameter, or move a collider at a later frame.";
            let place = pos2(scale.span.center(), ui.max_rect().top() + 1.5 * ROW_HEIGHT);
            ui.painter().text(
                place,
                Align2::CENTER_CENTER,
                hint,
                FontId::proportional(12.0),
                ui.visuals().weak_text_color(),
            );
        }
        channels.iter().for_each(|channel| edit = show_channel(ui, scale, session, channel).or(edit.take()));
    });

    let (painter, x) = (ui.painter(), scale.x(session.frame().into()));
    painter.vline(x, whole.y_range(), Stroke::new(1.5, PLAYHEAD_COLOR));
    let number = painter.layout_no_wrap(session.frame().to_string(), FontId::proportional(11.0), Color32::WHITE);
    let tag = Rect::from_center_size(pos2(x, whole.top() + 8.0), number.size() + vec2(10.0, 2.0));
    painter.rect_filled(tag, 3, PLAYHEAD_COLOR);
    painter.galley(tag.center() - number.size() / 2.0, number, Color32::WHITE);
    edit
}

fn show_ruler(ui: &Ui, whole: Rect, scale: Scale, session: &Session) {
    let (painter, visuals) = (ui.painter(), ui.visuals());
    // The scene's own frames are darker than those after its end.
    let track = Rect::from_x_y_ranges(scale.span, whole.y_range());
    painter.rect_filled(track.expand2(vec2(8.0, 0.0)), 3, Color32::from_gray(38));
    painter.rect_filled(track.with_max_x(scale.x(session.draft.scene.frames().into())), 0, visuals.extreme_bg_color);
    let steps = (0..).flat_map(|power| [1, 2, 5].map(|it| it * 10_u64.pow(power)));
    let is_roomy = |&step: &u64| scale.span.span().max(1.0) * step as f32 / scale.frames >= TICK_SPACING;
    let step = steps.take(30).find(is_roomy).unwrap_or(u32::MAX.into());
    for frame in (0..=scale.frames as u32).step_by(step as usize) {
        let x = scale.x(frame.into());
        painter.vline(x, Rangef::new(whole.top() + 16.0, whole.bottom()), Stroke::new(1.0, Color32::from_gray(48)));
        painter.text(
            pos2(x, whole.top() + 8.0),
            Align2::CENTER_CENTER,
            frame,
            FontId::proportional(11.0),
            visuals.weak_text_color(),
        );
    }
    let [oldest, latest] = [session.run.oldest, session.run.latest.number].map(|it| scale.x(it.into()));
    painter.hline(oldest..=latest, whole.top() + RULER_HEIGHT - 4.0, Stroke::new(4.0, RUN_COLOR));
    let time = format!("frame {}, {:.2} s", session.frame(), session.time());
    painter.text(
        whole.left_top() + vec2(0.0, 10.0),
        Align2::LEFT_CENTER,
        time,
        FontId::proportional(12.5),
        visuals.text_color(),
    );
}

fn show_channel(ui: &mut Ui, scale: Scale, session: &mut Session, channel: &Channel) -> Option<Edit> {
    let (_, row) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    let (fps, is_selected) = (session.draft.scene.world.fps, channel.object == session.toolbox.selected);
    let own = channel.key[channel.object.len()..].replace(".shape.mop.handle", "").replace(['.', '_'], " ");
    let color = if is_selected { ui.visuals().strong_text_color() } else { ui.visuals().weak_text_color() };
    let (name, font) = (session.draft.title(&channel.object) + &own, FontId::proportional(11.5));
    let names = ui.painter_at(row.with_max_x(scale.span.min - 10.0));
    names.text(row.left_center(), Align2::LEFT_CENTER, name, font, color);

    let mut edit = None;
    for (index, time) in channel.times.iter().enumerate() {
        let mut centre = pos2(scale.x(time * fps), row.center().y);
        let id = Id::unique(("key", &channel.key, index));
        let key = ui.interact(Rect::from_center_size(centre, vec2(12.0, ROW_HEIGHT)), id, Sense::click_and_drag());
        let dragged_to = key.interact_pointer_pos().filter(|_| key.dragged() || key.drag_stopped());
        if let Some(frame) = dragged_to.map(|pointer| f64::from(scale.frame(pointer.x))) {
            centre.x = scale.x(frame);
            edit = key.drag_stopped().then(|| keys::retime(&session.draft, &channel.key, index, frame / fps)).flatten();
        } else if key.clicked() {
            session.select(channel.object.clone());
            session.scrub((time * fps).round() as u32);
        }
        key.context_menu(|ui| {
            if ui.button("Delete this key").clicked() {
                edit = Some(keys::delete(&session.draft, &channel.key, index));
            }
        });
        let fill = if is_selected || key.hovered() { KEY_COLOR } else { Color32::from_gray(190) };
        diamond(ui.painter(), centre, fill, Color32::BLACK);
    }
    edit
}
