//! The scale of a map, in a corner of the view.

use eframe::egui::{Align2, Color32, FontId, Painter, Rect, Rgba, vec2};
use slake::schema::short;

use crate::overlay::Selection;
use crate::view_options::{Ramp, Switch};

/// In points.
const WIDTH: u16 = 220;

pub fn show(painter: &Painter, map: Switch, selection: &Selection) {
    let [least, most] = map.scale().unwrap_or_default();
    let ticks = |factor: f64| {
        [least, (least * most).sqrt(), most].map(|it| short((f64::from(it) * factor * 1e3).round() / 1e3))
    };
    let (title, ticks) = match map {
        Switch::Tension => ("tension, N/m", ticks(1.0)),
        Switch::Strain => ("strain, %, of cloth with fit_map", ticks(100.0)),
        Switch::Pressure => ("pressure, Pa, of cloth with fit_map", ticks(1.0)),
        Switch::Moisture => ("moisture", ["dry", "half", "wet"].map(String::from)),
        Switch::Paint => ("paint", ["0", "0.5", "1"].map(String::from)),
        Switch::MassField => ("clay in a cell", ["empty", "half", "full"].map(String::from)),
        _ if selection.controls.is_empty() => ("influence: click a control point", Default::default()),
        _ => ("influence", ["none", "half", "greatest"].map(String::from)),
    };
    let corner = painter.clip_rect().left_bottom() + vec2(22.0, -44.0);
    let bar = Rect::from_min_size(corner, vec2(WIDTH.into(), 10.0));
    painter.rect_filled(bar.expand2(vec2(10.0, 23.0)), 4, Color32::from_black_alpha(170));
    for step in 0..WIDTH {
        let color = Ramp::of(map).at(f32::from(step) / f32::from(WIDTH));
        painter.rect_filled(bar.with_min_x(bar.min.x + f32::from(step)), 0, Rgba::from_rgb(color.x, color.y, color.z));
    }
    let write = |place, align, text: &str| painter.text(place, align, text, FontId::proportional(12.0), Color32::WHITE);
    write(bar.left_top() - vec2(0.0, 3.0), Align2::LEFT_BOTTOM, title);
    for (align, tick) in [Align2::LEFT_TOP, Align2::CENTER_TOP, Align2::RIGHT_TOP].into_iter().zip(ticks) {
        write(align.pos_in_rect(&bar) + vec2(0.0, 13.0), align, &tick);
    }
}
