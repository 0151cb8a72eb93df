//! The panel on the left: tools, and what the view shows.

use clap::ValueEnum;
use eframe::egui::{Button, Checkbox, ComboBox, ScrollArea, Slider, SliderClamping, Ui};

use super::session::Session;
use super::transition::Transition;
use super::{Studio, readout};
use crate::frame::Role;
use crate::gesture::{Tip, Tool};
use crate::view_options::{Switch, ViewOptions};

const LIQUIDS: [&str; 4] = ["water", "wine", "blood", "mud"];

impl Studio {
    pub(super) fn show_toolbox(&mut self, ui: &mut Ui) {
        let Some(session) = &mut self.session else { return };
        let mut wants_tool = false;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().slider_width = 80.0;
            section(ui, "Tool");
            choices(ui, |ui| {
                for (key, tool) in (1..).zip(Tool::ALL) {
                    let button = Button::selectable(session.toolbox.tool == tool, format!("{tool:?}"));
                    if ui.add_enabled(tool.suits(&session.first), button).on_hover_text(format!("Key {key}")).clicked()
                    {
                        session.toolbox.tool = tool;
                    }
                }
            });
            ui.weak(session.toolbox.tool.help());
            match session.toolbox.tool {
                Tool::Pour => pouring(ui, session),
                Tool::Sculpt if session.run.scene.tool.is_empty() => {
                    wants_tool = ui.button("Add a tool to the scene").on_hover_text("The scene starts again").clicked();
                }
                Tool::Sculpt => sculpting(ui, session),
                _ => {}
            }
            section(ui, "Show");
            switches(ui, session, &mut self.view_options);
            section(ui, "State");
            readout::show_state(ui, &session.run, self.viewport.omissions());
        });
        if wants_tool {
            let clay = session.first.bounds(|model| model.role == Role::Clay).unwrap_or_default();
            self.restart(Transition::Restart, |_, document| document.with_tool(clay));
        }
    }
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(8.0);
    ui.strong(title);
    ui.separator();
}

/// A row of buttons, set close enough to fit the panel.
fn choices<T>(ui: &mut Ui, buttons: impl FnOnce(&mut Ui) -> T) {
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 5.0);
        buttons(ui)
    });
}

fn pouring(ui: &mut Ui, Session { toolbox, .. }: &mut Session) {
    choices(ui, |ui| LIQUIDS.map(|liquid| ui.selectable_value(&mut toolbox.liquid, liquid, liquid)));
    ui.add(Slider::new(&mut toolbox.flow, 0.1..=500.0).logarithmic(true).suffix(" ml/s").text("flow"));
}

fn sculpting(ui: &mut Ui, session: &mut Session) {
    let (toolbox, tools) = (&mut session.toolbox, &session.run.scene.tool);
    if tools.len() > 1 {
        let name = |index: usize| tools[index].name.clone().unwrap_or_else(|| format!("tool {index}"));
        ComboBox::from_label("in hand").show_index(ui, &mut toolbox.held, tools.len(), name);
    }
    choices(ui, |ui| Tip::ALL.map(|tip| ui.selectable_value(&mut toolbox.tip, tip, format!("{tip:?}"))));
    let (mut width, clay) = (2e3 * toolbox.radius, 1e3 * session.plane.extent());
    let slider = Slider::new(&mut width, 0.02 * clay..=clay).clamping(SliderClamping::Edits).logarithmic(true);
    if ui.add(slider.max_decimals(1).suffix(" mm").text("size")).changed() {
        toolbox.radius = width / 2e3;
    }
    if session.run.scene.clay.iter().any(|clay| clay.dimensions == 3) {
        ui.add(Slider::new(&mut toolbox.depth, Tip::DEPTHS).logarithmic(true).text("depth"))
            .on_hover_text("In half sizes");
    }
    ui.horizontal(|ui| {
        for (text, action) in [("Undo", "undo"), ("Redo", "redo")] {
            if ui.button(text).clicked() {
                session.retrace(action);
            }
        }
    });
}

fn switches(ui: &mut Ui, session: &mut Session, view_options: &mut ViewOptions) {
    for &switch in Switch::value_variants() {
        let is_of_use = switch.roles().iter().any(|&role| session.first.has(role));
        let (Some(words), mut is_on) = (switch.to_possible_value().filter(|_| is_of_use), view_options.has(switch))
        else {
            *view_options = view_options.with(switch, false);
            continue;
        };
        let help = words.get_help().map(ToString::to_string).unwrap_or_default();
        let lacks_tool = matches!(switch, Switch::MassField | Switch::GlobalMesh) && session.run.scene.tool.is_empty();
        let checkbox = ui.add_enabled(!lacks_tool, Checkbox::new(&mut is_on, words.get_name().replace('-', " ")));
        if checkbox.on_hover_text(help).on_disabled_hover_text("Choose Sculpt, and add a tool first").changed() {
            *view_options = view_options.with(switch, is_on);
        }
    }
    if view_options.has(Switch::Section) {
        ui.horizontal(|ui| {
            (0..)
                .zip(["X", "Y", "Z"])
                .for_each(|(axis, name)| drop(ui.selectable_value(&mut session.plane.axis, axis, name)));
            ui.add(Slider::new(&mut session.plane.share, 0.0..=1.0).show_value(false));
        });
    }
}
