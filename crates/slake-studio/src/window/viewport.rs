//! The picture of the world, and the pointer in it.

use std::sync::Arc;
use std::time::Instant;

use eframe::egui::{
    self, Color32, Event, Modifiers, PointerButton, Pos2, Rect, Response, Sense, Stroke, TextureId, Ui,
};
use eframe::egui_wgpu::RenderState;

use super::handles::{self, Screen, YELLOW};
use super::{dialog, legend};
use crate::frame::{Frame, Model, Role};
use crate::gesture::{Gesture, GestureContext, Outcome, Tool};
use crate::render::{DrawOptions, Renderer};
use crate::session::Session;
use crate::simulation::Request;
use crate::view_options::{Switch, ViewOptions};

/// How many points of a touchpad's scrolling count as a notch of a wheel.
const NOTCH: f32 = 50.0;
const ZOOM_PER_NOTCH: f64 = 1.12;

pub struct Viewport {
    state: RenderState,
    renderer: Renderer,
    texture: Option<TextureId>,
    pub screen: Screen,
    /// What the last new picture took of this thread, in s.
    draw_time: f64,
    held: Option<Held>,
    /// As of the last event that was taken.
    pointer: Pos2,
    modifiers: Modifiers,
}

/// What a button that is down is doing.
enum Held {
    Orbit(PointerButton),
    Pan(PointerButton),
    Gesture(Tool, Box<dyn Gesture>),
}

impl Viewport {
    pub fn new(state: RenderState) -> Self {
        let renderer = Renderer::new(state.device.clone(), state.queue.clone());
        Self {
            state,
            renderer,
            texture: None,
            screen: Screen(Rect::ZERO),
            draw_time: 0.0,
            held: None,
            pointer: Pos2::ZERO,
            modifiers: Modifiers::NONE,
        }
    }

    /// The last picture's time in s, and the bytes that it uploaded.
    pub fn cost(&self) -> (f64, usize) {
        (self.draw_time, self.renderer.uploaded)
    }

    pub fn omissions(&self) -> &[String] {
        &self.renderer.omissions
    }

    pub fn is_in_gesture(&self) -> bool {
        matches!(self.held, Some(Held::Gesture(..)))
    }

    pub fn is_editing(&self) -> bool {
        matches!(self.held, Some(Held::Gesture(tool, _)) if tool.edits())
    }

    /// Drops a gesture whose world has gone.
    pub fn let_go(&mut self) {
        self.held.take_if(|held| matches!(held, Held::Gesture(..)));
    }

    /// Frames the bodies, or just the selected object. At the start of the scene, the colliders count too.
    pub fn frame(&self, session: &mut Session, is_of_selection: bool) {
        let is_framed = |model: &Model| match model.role {
            Role::Ground => false,
            _ if is_of_selection => model.key == session.toolbox.selected,
            role => role.is_body() || role == Role::Handle || session.shows_start,
        };
        let frame = session.shown();
        if let Some(bounds) = frame.bounds(is_framed).or_else(|| frame.bounds(|it| it.role != Role::Ground)) {
            session.camera.frame(bounds, self.screen.0.aspect_ratio().into());
        }
    }

    /// Frames the scene, unless all of the selected object can be seen, and is large enough to work on.
    pub fn bring_into_view(&self, session: &mut Session) {
        /// As a share of half the picture's height.
        const SMALLEST: f64 = 0.15;
        session.lay_out();
        let Some(corners) = session.layout.corners(&session.draft, &session.toolbox.selected, 0.0) else { return };
        let (camera, edge) = (session.camera, self.screen.place(self.screen.0.right_top()));
        let is_seen =
            corners.iter().all(|&it| camera.project(it).is_some_and(|(place, _)| place.abs().cmple(edge).all()));
        if !is_seen || corners[0].distance(corners[7]) < SMALLEST * camera.reach() {
            self.frame(session, false);
        }
    }

    /// Returns why a gesture came to nothing, if one did. It `is_blocked` while something else has the pointer.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        view_options: ViewOptions,
        is_blocked: bool,
    ) -> Option<String> {
        let response = ui.allocate_response(ui.available_size().max(egui::Vec2::splat(1.0)), Sense::click_and_drag());
        self.screen = Screen(response.rect);
        session.lay_out();
        let refusal = self.listen(&response, session, view_options, is_blocked).err();
        session.lay_out();
        let (tool, gesture) = (session.toolbox.tool, self.gesture());
        let mut view_options = view_options.with(Switch::Pins, view_options.has(Switch::Pins) || tool == Tool::Pin);
        view_options = view_options.with(Switch::Paint, tool == Tool::Paint && session.shows_start);
        let preview = gesture.as_ref().and_then(|it| it.preview(session.shown(), &session.toolbox));
        let trail = gesture.map(|it| it.trail().to_vec()).unwrap_or_default();
        let frame = preview.map_or_else(|| session.shown().clone(), Arc::new);

        let (painter, whole) = (ui.painter_at(response.rect), Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0)));
        painter.image(
            self.draw(session, &frame, view_options, ui.pixels_per_point()),
            response.rect,
            whole,
            Color32::WHITE,
        );
        let scale = view_options.has(Switch::MassField).then_some(Switch::MassField).or(view_options.map());
        scale.into_iter().for_each(|scale| legend::show(&painter, scale, &session.toolbox.selection));
        painter.line(trail.into_iter().map(|place| self.screen.position(place)).collect(), Stroke::new(2.0, YELLOW));
        let pointer = (response.hovered() || self.is_in_gesture()).then_some(self.pointer);
        handles::show(&painter, self.screen, session, pointer, self.is_in_gesture());
        refusal
    }

    fn draw(
        &mut self,
        session: &Session,
        frame: &Arc<Frame>,
        view_options: ViewOptions,
        pixels_per_point: f32,
    ) -> TextureId {
        let (RenderState { device, renderer: painter, .. }, began) = (&self.state, Instant::now());
        let size = [self.screen.0.width(), self.screen.0.height()].map(|side| (side * pixels_per_point).round() as u32);
        let size = size.map(|side| side.clamp(1, device.limits().max_texture_dimension_2d));
        let shot = DrawOptions {
            camera: session.camera,
            view_options,
            selection: session.toolbox.selection.clone(),
            size,
            pixels_per_point,
        };
        let (mut painter, filter) = (painter.write(), wgpu::FilterMode::Nearest);
        if self.renderer.draw(frame, &shot) {
            self.draw_time = began.elapsed().as_secs_f64();
        }
        let picture = self.renderer.picture();
        let texture = *self.texture.get_or_insert_with(|| painter.register_native_texture(device, picture, filter));
        painter.update_egui_texture_from_wgpu_texture(device, picture, filter, texture);
        texture
    }

    /// Takes the events one by one, so that a stroke is the same however seldom the window is drawn.
    fn listen(
        &mut self,
        response: &Response,
        session: &mut Session,
        view_options: ViewOptions,
        is_blocked: bool,
    ) -> Result<(), String> {
        let (events, modifiers) = response.ctx.input(|input| (input.events.clone(), input.modifiers));
        let (rect, point) = (self.screen.0, self.screen.point());
        let is_inside = |position| {
            // egui remembers a dialog's layer for a picture after it has closed, which would swallow a press.
            let layer = response.ctx.layer_id_at(position).filter(|layer| layer.id != dialog::id());
            let is_covered = is_blocked || layer.is_some_and(|layer| layer != response.layer_id);
            // The rim belongs to the handles that resize the panels.
            rect.shrink(5.0).contains(position) && !is_covered && !egui::Popup::is_any_open(&response.ctx)
        };
        let (tool, frame, time) = (session.toolbox.tool, session.shown().clone(), session.time());
        let can_press =
            if tool.edits() { session.shows_start && session.layout.is_current } else { session.can_be_handled() };
        let (selected, is_playing, mut is_early) = (session.toolbox.selected.clone(), session.is_playing(), false);
        let mut context = GestureContext {
            frame: &frame,
            scene: &session.run.scene,
            draft: &session.draft,
            layout: &session.layout,
            time,
            camera: session.camera,
            view_options,
            toolbox: &mut session.toolbox,
            point,
            is_playing,
            is_shifted: self.modifiers.shift,
            is_inverted: self.modifiers.command,
            outcome: Outcome::default(),
        };
        for event in events {
            match event {
                Event::ModifiersChanged(now) => (context.is_shifted, context.is_inverted) = (now.shift, now.command),
                Event::PointerMoved(position) => self.follow(&mut context, position),
                Event::PointerButton { pos, button, pressed: true, modifiers }
                    if self.held.is_none() && is_inside(pos) =>
                {
                    (self.pointer, context.is_shifted, context.is_inverted) = (pos, modifiers.shift, modifiers.command);
                    self.held = match (button, modifiers.alt) {
                        (PointerButton::Primary, false) if !can_press => {
                            is_early = true;
                            None
                        }
                        (PointerButton::Primary, false) => {
                            tool.press(&mut context, self.screen.place(pos)).map(|it| Held::Gesture(tool, it))
                        }
                        (PointerButton::Middle, _) => Some(Held::Pan(button)),
                        _ if modifiers.shift => Some(Held::Pan(button)),
                        _ => Some(Held::Orbit(button)),
                    };
                }
                Event::PointerButton { button, pressed: false, .. } => self.release(&mut context, button),
                Event::MouseWheel { unit, delta, .. } if self.held.is_some() || is_inside(self.pointer) => {
                    let notches = f64::from(delta.y / if unit == egui::MouseWheelUnit::Point { NOTCH } else { 1.0 });
                    if !self.gesture().is_some_and(|gesture| gesture.scroll(&mut context, notches)) {
                        context.camera.zoom(ZOOM_PER_NOTCH.powf(notches));
                    }
                }
                Event::Zoom(factor) if is_inside(self.pointer) => context.camera.zoom(factor.into()),
                _ => {}
            }
        }
        self.gesture().into_iter().for_each(|gesture| gesture.tick(&mut context));
        let GestureContext { camera, outcome: Outcome { requests, is_written, edit }, .. } = context;
        (session.camera, self.modifiers) = (camera, modifiers);
        let picked = std::mem::replace(&mut session.toolbox.selected, selected);
        session.select(picked);
        // With the hand, a click that only selects takes hold and lets go, and starts no clock.
        let is_work = tool != Tool::Hand || requests.iter().any(|request| matches!(request, Request::Play));
        session.handle(tool.title(), requests, is_work && !is_written);
        match is_early {
            true if tool.edits() && !session.shows_start => session.show_start(),
            true => return Err("The scene is still being built".into()),
            false => {}
        }
        edit.map_or(Ok(()), |edit| session.edit(edit?))
    }

    fn gesture(&mut self) -> Option<&mut Box<dyn Gesture>> {
        if let Some(Held::Gesture(_, gesture)) = &mut self.held { Some(gesture) } else { None }
    }

    fn follow(&mut self, context: &mut GestureContext, position: Pos2) {
        let [last, place] = [std::mem::replace(&mut self.pointer, position), position].map(|it| self.screen.place(it));
        match &mut self.held {
            Some(Held::Orbit(_)) => context.camera.orbit(place - last),
            Some(Held::Pan(_)) => context.camera.pan(place - last),
            Some(Held::Gesture(_, gesture)) if place != last => gesture.follow(context, place),
            _ => {}
        }
    }

    fn release(&mut self, context: &mut GestureContext, button: PointerButton) {
        let holds = |held: &mut Held| match held {
            Held::Orbit(own) | Held::Pan(own) => *own == button,
            Held::Gesture(..) => button == PointerButton::Primary,
        };
        if let Some(Held::Gesture(_, gesture)) = self.held.take_if(holds) {
            gesture.finish(context);
        }
    }
}
