//! The settings of each tool, and the forces that act on the run.

use eframe::egui::{ComboBox, Slider, SliderClamping, Ui};
use glam::DVec3;

use super::inspector::Rows;
use crate::draft::{Edit, paint, presets, to_decimals, vector};
use crate::gesture::{Line, Tip, Tool, Toolbox, chosen_pin};
use crate::session::Session;

const LIQUIDS: [&str; 4] = ["water", "wine", "blood", "mud"];
/// Of the brush's radius, in points.
pub const BRUSH_SIZES: std::ops::RangeInclusive<f64> = 4.0..=200.0;

pub fn of_tool(ui: &mut Ui, session: &mut Session) -> Option<Edit> {
    let toolbox = &mut session.toolbox;
    match toolbox.tool {
        Tool::Hand => {
            choices(ui, &mut toolbox.is_along_floor, [(false, "In the view"), (true, "Along the floor")]);
            ui.weak("Hold Ctrl for the other.");
        }
        Tool::Pour => {
            choices(ui, &mut toolbox.liquid, LIQUIDS.map(|liquid| (liquid, liquid)));
            ui.add(Slider::new(&mut toolbox.flow, 0.1..=500.0).logarithmic(true).suffix(" ml/s").text("flow"));
        }
        Tool::Sculpt if session.draft.scene.tool.is_empty() => {
            let button = ui.button("Add a tool to the scene").on_hover_text("The scene starts again");
            return button.clicked().then(|| Edit::new("Add a tool", [presets::tool(session.plane.bounds)]));
        }
        Tool::Sculpt => sculpting(ui, session),
        Tool::Select => pinning(ui, session),
        Tool::Paint => return painting(ui, session),
        Tool::Line => {
            choices(ui, &mut toolbox.line, [(Line::Cut, "Cut"), (Line::Tear, "Tear line"), (Line::Fold, "Fold")]);
            ui.weak(match toolbox.line {
                Line::Cut => "It is cut at the playhead's frame.",
                Line::Tear => "It tears here first, as at a perforation.",
                Line::Fold => "It is pressed, as a pleat is.",
            });
        }
        Tool::Pin | Tool::Cut | Tool::Transform | Tool::Seam => {}
    }
    None
}

/// A row of buttons, set close enough to fit the panel.
fn choices<T: PartialEq, const N: usize>(ui: &mut Ui, chosen: &mut T, options: [(T, &str); N]) {
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 5.0);
        options.map(|(option, title)| ui.selectable_value(chosen, option, title))
    });
}

fn sculpting(ui: &mut Ui, session: &mut Session) {
    let (toolbox, tools) = (&mut session.toolbox, &session.run.scene.tool);
    if tools.len() > 1 {
        let name = |index: usize| tools[index].name.clone().unwrap_or_else(|| format!("tool {index}"));
        ComboBox::from_label("in hand").show_index(ui, &mut toolbox.held, tools.len(), name);
    }
    let titles = Tip::ALL.map(|tip| format!("{tip:?}"));
    choices(ui, &mut toolbox.tip, Tip::ALL.map(|tip| (tip, &*titles[tip as usize])));
    let (mut width, clay) = (2e3 * toolbox.radius, 1e3 * session.plane.extent());
    let slider = Slider::new(&mut width, 0.02 * clay..=clay).clamping(SliderClamping::Edits).logarithmic(true);
    if ui.add(slider.max_decimals(1).suffix(" mm").text("size")).changed() {
        toolbox.radius = width / 2e3;
    }
    if session.run.scene.clay.iter().any(|clay| clay.dimensions == 3) {
        ui.add(Slider::new(&mut toolbox.depth, Tip::DEPTHS).logarithmic(true).text("depth"))
            .on_hover_text("In half sizes");
    }
}

fn brush(ui: &mut Ui, toolbox: &mut Toolbox) {
    let slider = Slider::new(&mut toolbox.brush, BRUSH_SIZES).logarithmic(true).max_decimals(0).text("radius");
    ui.add(slider).on_hover_text("In points of the screen. Keys [ and ]");
}

fn carrier(ui: &mut Ui, Session { toolbox, draft, .. }: &mut Session) {
    let shown = toolbox.follow.as_deref().filter(|name| draft.named(name).is_some()).unwrap_or("nothing").to_owned();
    ComboBox::from_label("carries new pins").width(90.0).selected_text(shown).show_ui(ui, |ui| {
        ui.selectable_value(&mut toolbox.follow, None, "nothing");
        for name in draft.scene.collider.iter().filter_map(|collider| collider.name.as_ref()) {
            ui.selectable_value(&mut toolbox.follow, Some(name.clone()), name);
        }
    });
}

fn pinning(ui: &mut Ui, session: &mut Session) {
    let Session { toolbox, draft, .. } = session;
    choices(ui, &mut toolbox.selects_by_box, [(true, "Box"), (false, "Brush")]);
    if !toolbox.selects_by_box {
        brush(ui, toolbox);
    }
    let count = draft.listed(&format!("{}.pin", toolbox.selected)).len();
    let chosen = chosen_pin(toolbox, draft, &toolbox.selected);
    let mut index = chosen.rsplit('.').next().and_then(|it| it.parse().ok()).unwrap_or(count);
    let title = |index| if index < count { format!("pin {index}") } else { "a new pin".into() };
    if ComboBox::from_label("gets them").width(90.0).show_index(ui, &mut index, count + 1, title).changed() {
        toolbox.pin = Some(index);
    }
    carrier(ui, session);
}

fn painting(ui: &mut Ui, session: &mut Session) -> Option<Edit> {
    let Session { toolbox, draft, .. } = session;
    let Some(layer) = paint::layer(draft, &toolbox.selected, &toolbox.layer) else {
        ui.label("Click cloth, jelly, clay or a mesh collider.");
        return None;
    };
    ComboBox::from_id_salt("layer").width(ui.available_width()).height(400.0).selected_text(&layer.title).show_ui(
        ui,
        |ui| {
            for other in paint::layers(draft, &toolbox.selected) {
                let title = if other.is_painted(draft) { format!("{}, painted", other.title) } else { other.title };
                if ui.selectable_label(other.name == layer.name, title).clicked() {
                    toolbox.layer = other.name;
                }
            }
        },
    );
    brush(ui, toolbox);
    ui.add(Slider::new(&mut toolbox.value, 0.0..=1.0).text("value"));
    ui.add(Slider::new(&mut toolbox.hardness, 0.0..=1.0).text("hardness"));
    if !layer.is_painted(draft) {
        if layer.name.starts_with("pin") && layer.painted.is_none() {
            carrier(ui, session);
        }
        return None;
    }
    let mut rows = Rows::new(session);
    layer.painted.into_iter().for_each(|key| rows.painted(ui, &layer.key, key));
    ui.button("Clear this paint").clicked().then(|| layer.clear(&session.draft)).or(rows.edit)
}

/// `bearing` is where the wind blows to, kept through a calm: round from +X towards +Z, and upwards, in degrees.
pub fn forces(ui: &mut Ui, session: &mut Session, bearing: &mut [f64; 2]) -> Option<Edit> {
    ui.horizontal(|ui| {
        if ui.checkbox(&mut session.has_gravity(), "gravity").on_hover_text("For this run only").changed() {
            session.toggle_gravity();
        }
        if session.can_dry() && ui.checkbox(&mut session.is_kept_wet(), "keep clay wet").changed() {
            session.toggle_drying();
        }
    });
    let wind = session.draft.value("air.wind", session.time()).and_then(|it| vector(&it)).unwrap_or_default();
    let mut speed = wind.length();
    if let Some(towards) = wind.try_normalize().filter(|_| !ui.egui_is_using_pointer()) {
        *bearing = [towards.z.atan2(towards.x), towards.y.asin()].map(f64::to_degrees);
    }
    let [heading, rise] = bearing;
    let sliders = [
        (Slider::new(&mut speed, 0.0..=40.0).suffix(" m/s").text("wind"), "The key `air.wind` takes any speed"),
        (Slider::new(heading, -180.0..=180.0).suffix("°").text("heading"), "0° blows towards +X, and 90° towards +Z"),
        (Slider::new(rise, -90.0..=90.0).suffix("°").text("rise"), "90° blows straight up"),
    ];
    let show = |(slider, help): (Slider, &str)| {
        ui.add(slider.clamping(SliderClamping::Edits).max_decimals(1)).on_hover_text(help).changed()
    };
    sliders.map(show).contains(&true).then(|| {
        let [heading, rise] = bearing.map(f64::to_radians);
        let wind = speed * DVec3::new(heading.cos() * rise.cos(), rise.sin(), heading.sin() * rise.cos());
        session.setting("air.wind", to_decimals(wind, 3))
    })
}
