//! The menu bar, and the keys.

use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers, Ui};
use slake_io::Format;

use super::Studio;
use super::prompt::Purpose;
use super::settings::BRUSH_SIZES;
use super::transition::Transition;
use crate::document::Change;
use crate::draft::{Edit, to_decimals};
use crate::gesture::Tool;
use crate::session::{Direction, Session};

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

impl Item {
    const fn when(self, is_possible: fn(&Studio) -> bool) -> Self {
        Self { is_possible, ..self }
    }
}

const PLAIN: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(Modifiers::SHIFT);
/// What a bracket multiplies or divides the brush's radius by.
const BRUSH_STEP: f64 = 1.25;

const FILE: &[Item] = &[
    item("New scene", CTRL, Key::N, Studio::new_scene).when(|_| true),
    item("Examples", CTRL, Key::G, |it| it.transition(Transition::Gallery)),
    item("Open…", CTRL, Key::O, |it| it.prompt(Purpose::Open, None)).when(|_| true),
    item("Import…", CTRL, Key::I, |it| it.prompt(Purpose::Import, None)).when(|_| true),
    item("Save scene", CTRL, Key::S, |it| it.save(None)),
    item("Save scene as…", CTRL_SHIFT, Key::S, |it| it.prompt(Purpose::Scene, None)),
    item("Save take…", CTRL, Key::T, |it| it.prompt(Purpose::Take, None)),
    item("Bake…", CTRL, Key::B, Studio::prompt_for_bake).when(|it| it.session.is_some() && it.baking.is_none()),
    item("Export meshes…", CTRL, Key::E, |it| it.prompt(Purpose::Meshes(Format::Obj), None)),
    item("Screenshot…", CTRL, Key::P, |it| it.prompt(Purpose::Picture, None)),
    item("Quit", CTRL, Key::Q, |it| it.transition(Transition::Quit)).when(|_| true),
];

const EDIT: &[Item] = &[
    item("Undo", CTRL, Key::Z, |it| it.retrace(Direction::Undo)).when(|it| it.next_step(Direction::Undo).is_some()),
    item("Redo", CTRL_SHIFT, Key::Z, |it| it.retrace(Direction::Redo))
        .when(|it| it.next_step(Direction::Redo).is_some()),
    item("Duplicate", Modifiers::SHIFT, Key::D, Studio::duplicate).when(Studio::has_selection),
    item("Delete", PLAIN, Key::Delete, Studio::delete).when(Studio::has_selection),
    item("Key motion", PLAIN, Key::I, Studio::key_motion),
    item("Smaller brush", PLAIN, Key::OpenBracket, |it| it.resize_brush(BRUSH_STEP.recip())),
    item("Larger brush", PLAIN, Key::CloseBracket, |it| it.resize_brush(BRUSH_STEP)),
];

const RUN: &[Item] = &[
    item("Play or pause", PLAIN, Key::Space, |it| it.with_session(|it| it.play(!it.is_playing()))),
    item("Step", PLAIN, Key::ArrowRight, |it| it.with_session(|it| it.step(1))),
    item("Step back", PLAIN, Key::ArrowLeft, |it| it.with_session(|it| it.step(-1))),
    item("To frame 0", PLAIN, Key::Home, |it| it.with_session(|it| it.scrub(0))),
    item("Go on from here", Modifiers::SHIFT, Key::Space, |it| it.with_session(Session::go_on))
        .when(|it| it.session.as_ref().is_some_and(Session::is_in_the_past)),
    item("Reset", PLAIN, Key::R, |it| it.transition(Transition::Restart)),
    item("Gravity on or off", PLAIN, Key::G, |it| it.with_session(Session::toggle_gravity)),
    item("Dry the clay, or keep it wet", PLAIN, Key::D, |it| it.with_session(Session::toggle_drying))
        .when(|it| it.session.as_ref().is_some_and(Session::can_dry)),
];

const VIEW: &[Item] = &[
    item("Frame the scene", PLAIN, Key::F, |it| it.session.iter_mut().for_each(|open| it.viewport.frame(open, false))),
    item("Frame the selection", PLAIN, Key::Period, |it| {
        it.session.iter_mut().for_each(|open| it.viewport.frame(open, true))
    })
    .when(Studio::has_selection),
    item("From the front", CTRL, Key::Num1, |it| it.look_from(0.0, 0.0)),
    item("From the side", CTRL, Key::Num3, |it| it.look_from(90.0, 0.0)),
    item("From above", CTRL, Key::Num7, |it| it.look_from(0.0, 88.0)),
    item("From behind", CTRL, Key::Num9, |it| it.look_from(180.0, 0.0)),
    item("Make this the preview's camera", CTRL, Key::Num0, Studio::set_camera),
];

const TOOL_KEYS: [Key; 10] =
    [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9, Key::Num0];

impl Studio {
    fn with_session(&mut self, act: impl FnOnce(&mut Session)) {
        self.session.as_mut().map(act);
    }

    /// Its label.
    fn next_step(&self, direction: Direction) -> Option<&str> {
        let session = self.session.as_ref().filter(|_| !self.is_being_replaced() && !self.viewport.is_in_gesture())?;
        session.undo.next(direction).map(|step| &*step.label)
    }

    fn retrace(&mut self, direction: Direction) {
        let verb = if direction == Direction::Undo { "Undone" } else { "Redone" };
        let outcome = self.session.as_mut().map(|session| session.retrace(direction));
        outcome.into_iter().for_each(|outcome| self.notify(outcome.map(|label| format!("{verb}: {label}"))));
    }

    fn resize_brush(&mut self, factor: f64) {
        self.with_session(|it| {
            it.toolbox.brush = (it.toolbox.brush * factor).clamp(*BRUSH_SIZES.start(), *BRUSH_SIZES.end())
        });
    }

    fn set_camera(&mut self) {
        let Some(camera) = self.session.as_ref().map(|it| it.camera) else { return };
        let set = |(key, place): (&str, _)| Change::Set(key.into(), to_decimals(place, 4));
        self.edit(Ok(Edit::new(
            "Set the camera",
            [("preview.camera", camera.eye()), ("preview.target", camera.target)].map(set),
        )));
    }

    /// In degrees.
    fn look_from(&mut self, azimuth: f64, elevation: f64) {
        self.with_session(|it| {
            (it.camera.azimuth, it.camera.elevation) = (azimuth.to_radians(), elevation.to_radians())
        });
    }

    pub(super) fn show_menu(&mut self, ui: &mut Ui) {
        egui::MenuBar::new().ui(ui, |ui| {
            for (title, items) in [("File", FILE), ("Edit", EDIT), ("Run", RUN), ("View", VIEW)] {
                ui.menu_button(title, |ui| items.iter().for_each(|item| self.show_item(ui, item)));
            }
            ui.separator();
            self.show_activity(ui);
        });
    }

    fn show_item(&mut self, ui: &mut Ui, item: &Item) {
        let direction = [Direction::Undo, Direction::Redo].into_iter().find(|it| EDIT[*it as usize].text == item.text);
        let text =
            direction.and_then(|it| self.next_step(it)).map_or(item.text.into(), |it| format!("{}: {it}", item.text));
        let button = Button::new(text).shortcut_text(ui.ctx().format_shortcut(&item.keys));
        if ui.add_enabled((item.is_possible)(self), button).clicked() {
            (item.act)(self);
        }
    }

    pub(super) fn handle_keys(&mut self) {
        let is_typing = self.context.text_edit_focused();
        for event in self.context.input(|input| input.events.clone()) {
            let egui::Event::Key { key, modifiers, pressed: true, .. } = event else { continue };
            if self.dialog.is_some() || self.viewport.is_editing() {
                return;
            }
            let is_meant = |item: &&Item| item.keys.logical_key == key && modifiers.matches_exact(item.keys.modifiers);
            let others = [EDIT, RUN, VIEW].into_iter().flatten().filter(|_| !is_typing);
            if let Some(item) = FILE.iter().chain(others).filter(is_meant).find(|item| (item.is_possible)(self)) {
                self.context.input_mut(|input| input.consume_key(modifiers, key));
                (item.act)(self);
            }
            let is_free = !is_typing && !modifiers.command && !self.viewport.is_in_gesture();
            if let Some(tool) = TOOL_KEYS.iter().position(|&it| it == key && is_free).map(|index| Tool::ALL[index]) {
                self.session.iter_mut().filter(|it| tool.suits(&it.start.frame)).for_each(|it| it.choose(tool));
            }
        }
    }
}
