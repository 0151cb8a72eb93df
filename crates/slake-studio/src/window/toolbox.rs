//! The panel on the left: tools, and what the view shows.

use clap::ValueEnum;
use eframe::egui::{Button, Checkbox, ScrollArea, Slider, Ui, vec2};

use super::widgets::section;
use super::{Studio, readout, settings};
use crate::gesture::Tool;
use crate::session::Session;
use crate::view_options::{Switch, ViewOptions};

impl Studio {
    pub(super) fn show_toolbox(&mut self, ui: &mut Ui) {
        let Some(session) = &mut self.session else { return };
        let shown = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().slider_width = 80.0;
            for (title, edits) in [("Edit the scene", true), ("Handle the run", false)] {
                section(ui, title);
                ui.horizontal_wrapped(|ui| tools(ui, session, edits));
            }
            section(ui, session.toolbox.tool.title());
            ui.weak(session.toolbox.tool.help());
            let mut edit = settings::of_tool(ui, session);
            if !session.toolbox.tool.edits() {
                section(ui, "Forces");
                edit = settings::forces(ui, session, &mut self.bearing).or(edit);
            }
            section(ui, "Show");
            switches(ui, session, &mut self.view_options);
            section(ui, "State");
            readout::show_state(ui, &session.run, self.viewport.omissions());
            edit
        });
        shown.inner.into_iter().for_each(|edit| self.edit(Ok(edit)));
    }
}

/// Those that edit, or else those that handle.
fn tools(ui: &mut Ui, session: &mut Session, edits: bool) {
    (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 4.0);
    for (key, tool) in (1..).zip(Tool::ALL).filter(|(_, tool)| tool.edits() == edits) {
        let button = Button::new(tool.title()).selected(session.toolbox.tool == tool).min_size(vec2(38.0, 24.0));
        if ui.add_enabled(tool.suits(&session.start.frame), button).on_hover_text(format!("Key {}", key % 10)).clicked()
        {
            session.choose(tool);
        }
    }
}

fn switches(ui: &mut Ui, session: &mut Session, view_options: &mut ViewOptions) {
    for &switch in Switch::value_variants() {
        let is_of_use = switch.roles().iter().any(|&role| session.start.frame.has(role));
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
