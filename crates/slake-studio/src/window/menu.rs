//! The menu bar, and the keys.

use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers, Ui};
use slake_io::Format;

use super::Studio;
use super::prompt::Purpose;
use super::transition::Transition;
use crate::gesture::Tool;

struct Item {
    text: &'static str,
    keys: KeyboardShortcut,
    is_possible: fn(&Studio) -> bool,
    act: fn(&mut Studio),
}

/// An item that needs an open scene.
const fn item(text: &'static str, modifiers: Modifiers, key: Key, act: fn(&mut Studio)) -> Item {
    Item { text, keys: KeyboardShortcut::new(modifiers, key), is_possible: |studio| studio.session.is_some(), act }
}

const fn for_clay(item: Item) -> Item {
    Item { is_possible: |studio| studio.session.as_ref().is_some_and(|it| Tool::Sculpt.suits(&it.first)), ..item }
}

const PLAIN: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(Modifiers::SHIFT);

const FILE: &[Item] = &[
    item("Examples", CTRL, Key::G, |it| it.transition(Transition::Gallery)),
    Item { is_possible: |_| true, ..item("Open…", CTRL, Key::O, |it| it.prompt(Purpose::Open, None)) },
    item("Save scene", CTRL, Key::S, |it| it.save(None)),
    item("Save scene as…", CTRL_SHIFT, Key::S, |it| it.prompt(Purpose::Scene, None)),
    item("Save take…", CTRL, Key::T, |it| it.prompt(Purpose::Take, None)),
    Item {
        is_possible: |it| it.session.is_some() && it.baking.is_none(),
        ..item("Bake…", CTRL, Key::B, Studio::prompt_for_bake)
    },
    item("Export meshes…", CTRL, Key::E, |it| it.prompt(Purpose::Meshes(Format::Obj), None)),
    item("Screenshot…", CTRL, Key::P, |it| it.prompt(Purpose::Picture, None)),
    Item { is_possible: |_| true, ..item("Quit", CTRL, Key::Q, |it| it.transition(Transition::Quit)) },
];

const RUN: &[Item] = &[
    item("Play or pause", PLAIN, Key::Space, |it| it.session.iter_mut().for_each(|it| it.play(!it.run.is_playing))),
    item("Step", PLAIN, Key::ArrowRight, |it| it.session.iter_mut().for_each(|it| it.step())),
    item("Step back", PLAIN, Key::ArrowLeft, |it| it.session.iter_mut().for_each(|it| it.step_back())),
    item("Reset", PLAIN, Key::R, |it| it.reset(Transition::Restart)),
    item("Gravity on or off", PLAIN, Key::G, |it| it.session.iter_mut().for_each(|it| it.toggle_gravity())),
    item("Frame the scene", PLAIN, Key::F, |it| it.session.iter_mut().for_each(|open| it.viewport.frame(open))),
    for_clay(item("Undo a stroke", CTRL, Key::Z, |it| it.session.iter_mut().for_each(|it| it.retrace("undo")))),
    for_clay(item("Redo a stroke", CTRL_SHIFT, Key::Z, |it| it.session.iter_mut().for_each(|it| it.retrace("redo")))),
];

const TOOL_KEYS: [Key; 5] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5];

impl Studio {
    pub(super) fn show_menu(&mut self, ui: &mut Ui) {
        egui::MenuBar::new().ui(ui, |ui| {
            for (title, items) in [("File", FILE), ("Run", RUN)] {
                ui.menu_button(title, |ui| {
                    for item in items {
                        let button = Button::new(item.text).shortcut_text(ui.ctx().format_shortcut(&item.keys));
                        if ui.add_enabled((item.is_possible)(self), button).clicked() {
                            (item.act)(self);
                        }
                    }
                });
            }
            ui.separator();
            self.show_activity(ui);
        });
    }

    pub(super) fn handle_keys(&mut self) {
        if self.dialog.is_some() {
            return;
        }
        let is_typing = self.context.text_edit_focused();
        for event in self.context.input(|input| input.events.clone()) {
            let egui::Event::Key { key, modifiers, pressed: true, .. } = event else { continue };
            let is_meant = |item: &&Item| item.keys.logical_key == key && modifiers.matches_exact(item.keys.modifiers);
            let items = FILE.iter().chain(if is_typing { &[] } else { RUN });
            if let Some(item) = items.filter(is_meant).find(|item| (item.is_possible)(self)) {
                self.context.input_mut(|input| input.consume_key(modifiers, key));
                (item.act)(self);
            }
            let tool = TOOL_KEYS.iter().position(|&it| it == key && !is_typing).map(|index| Tool::ALL[index]);
            if let Some((session, tool)) = self.session.as_mut().zip(tool).filter(|(it, tool)| tool.suits(&it.first)) {
                session.toolbox.tool = tool;
            }
        }
    }
}
