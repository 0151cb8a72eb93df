//! The picture of the world, and the pointer in it.

use std::time::Instant;

use eframe::egui::{self, Color32, Event, PointerButton, Pos2, Rect, Response, Sense, Stroke, TextureId, Ui};
use eframe::egui_wgpu::RenderState;
use glam::DVec2;

use super::session::Session;
use super::{dialog, legend};
use crate::frame::Role;
use crate::gesture::{Gesture, GestureContext, Tool};
use crate::render::{DrawOptions, Renderer};
use crate::view_options::{Switch, ViewOptions};

/// How many points of a touchpad's scrolling count as a notch of a wheel.
const NOTCH: f32 = 50.0;
const ZOOM_PER_NOTCH: f64 = 1.12;

pub struct Viewport {
    state: RenderState,
    renderer: Renderer,
    texture: Option<TextureId>,
    /// Where it is in the window, in points.
    pub rect: Rect,
    /// What the last new picture took of this thread, in s.
    draw_time: f64,
    held: Option<Held>,
    pointer: Pos2,
}

/// What a button that is down is doing.
enum Held {
    Orbit(PointerButton),
    Pan(PointerButton),
    Gesture(Box<dyn Gesture>),
}

impl Viewport {
    pub fn new(state: RenderState) -> Self {
        let renderer = Renderer::new(state.device.clone(), state.queue.clone());
        Self { state, renderer, texture: None, rect: Rect::ZERO, draw_time: 0.0, held: None, pointer: Pos2::ZERO }
    }

    /// The last picture's time in s, and the bytes that it uploaded.
    pub fn cost(&self) -> (f64, usize) {
        (self.draw_time, self.renderer.uploaded)
    }

    pub fn omissions(&self) -> &[String] {
        &self.renderer.omissions
    }

    /// Drops a gesture whose world has gone.
    pub fn let_go(&mut self) {
        self.held.take_if(|held| matches!(held, Held::Gesture(_)));
    }

    pub fn frame(&self, session: &mut Session) {
        let frame = &session.run.shown;
        let bounds = frame.bounds(|it| it.role.is_body() || it.role == Role::Handle);
        if let Some(bounds) = bounds.or_else(|| frame.bounds(|it| it.role != Role::Ground)) {
            session.camera.frame(bounds, self.rect.aspect_ratio().into());
        }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, view_options: ViewOptions, has_dialog: bool) {
        let response = ui.allocate_response(ui.available_size().max(egui::Vec2::splat(1.0)), Sense::click_and_drag());
        self.rect = response.rect;
        self.listen(&response, session, view_options, has_dialog);
        let view_options =
            view_options.with(Switch::Pins, view_options.has(Switch::Pins) || session.toolbox.tool == Tool::Pin);
        let (painter, whole) = (ui.painter_at(self.rect), Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0)));
        painter.image(self.draw(session, view_options, ui.pixels_per_point()), self.rect, whole, Color32::WHITE);
        let scale = view_options.has(Switch::MassField).then_some(Switch::MassField).or(view_options.map());
        scale.into_iter().for_each(|scale| legend::show(&painter, scale, &session.toolbox.selection));
        let stroke = Stroke::new(2.0, Color32::from_rgb(255, 210, 63));
        if let Some(Held::Gesture(gesture)) = &self.held {
            painter.line(gesture.trail().iter().map(|&place| self.position(place)).collect(), stroke);
        } else if session.toolbox.tool == Tool::Sculpt && response.hovered() {
            let radius = session.toolbox.radius / session.camera.reach() / self.point();
            painter.circle_stroke(self.pointer, radius as f32, Stroke { width: 1.0, ..stroke });
        }
    }

    fn draw(&mut self, session: &Session, view_options: ViewOptions, pixels_per_point: f32) -> TextureId {
        let (RenderState { device, renderer: painter, .. }, began) = (&self.state, Instant::now());
        let size = [self.rect.width(), self.rect.height()].map(|side| (side * pixels_per_point).round() as u32);
        let size = size.map(|side| side.clamp(1, device.limits().max_texture_dimension_2d));
        let shot = DrawOptions {
            camera: session.camera,
            view_options,
            selection: session.toolbox.selection.clone(),
            size,
            pixels_per_point,
        };
        let (mut painter, filter) = (painter.write(), wgpu::FilterMode::Nearest);
        if self.renderer.draw(&session.run.shown, &shot) {
            self.draw_time = began.elapsed().as_secs_f64();
        }
        let picture = self.renderer.picture();
        let texture = *self.texture.get_or_insert_with(|| painter.register_native_texture(device, picture, filter));
        painter.update_egui_texture_from_wgpu_texture(device, picture, filter, texture);
        texture
    }

    /// One point, in the camera's places.
    fn point(&self) -> f64 {
        2.0 / f64::from(self.rect.height())
    }

    fn place(&self, position: Pos2) -> DVec2 {
        let offset = position - self.rect.center();
        DVec2::new(offset.x.into(), (-offset.y).into()) * self.point()
    }

    fn position(&self, place: DVec2) -> Pos2 {
        let offset = (place / self.point()).as_vec2();
        self.rect.center() + egui::vec2(offset.x, -offset.y)
    }

    /// Takes the events one by one, so that a stroke is the same however seldom the window is drawn.
    fn listen(&mut self, response: &Response, session: &mut Session, view_options: ViewOptions, has_dialog: bool) {
        let (events, modifiers) = response.ctx.input(|input| (input.events.clone(), input.modifiers));
        let (rect, point) = (self.rect, self.point());
        let is_inside = |position| {
            // egui remembers a dialog's layer for a picture after it has closed, which would swallow a press.
            let layer = response.ctx.layer_id_at(position).filter(|layer| layer.id != dialog::id());
            let is_covered = has_dialog || layer.is_some_and(|layer| layer != response.layer_id);
            // The rim belongs to the handles that resize the panels.
            rect.shrink(5.0).contains(position) && !is_covered && !egui::Popup::is_any_open(&response.ctx)
        };
        let mut context = GestureContext {
            frame: &session.run.latest,
            scene: &session.run.scene,
            camera: session.camera,
            view_options,
            toolbox: &mut session.toolbox,
            point,
            is_playing: session.run.is_playing,
            is_shifted: modifiers.shift,
            requests: Vec::new(),
        };
        for event in events {
            match event {
                Event::PointerMoved(position) => self.follow(&mut context, position),
                Event::PointerButton { pos, button, pressed: true, modifiers }
                    if self.held.is_none() && is_inside(pos) =>
                {
                    (self.pointer, context.is_shifted) = (pos, modifiers.shift);
                    self.held = match (button, modifiers.alt) {
                        // The past cannot be handled, so a press there only goes back to the present.
                        (PointerButton::Primary, false) if session.scrubbed.take().is_some() => None,
                        (PointerButton::Primary, false) => {
                            context.toolbox.tool.press(&mut context, self.place(pos)).map(Held::Gesture)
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
        let GestureContext { camera, requests, .. } = context;
        session.camera = camera;
        session.live_edits += if session.toolbox.tool == Tool::Sculpt { requests.len() } else { 0 };
        requests.into_iter().for_each(|request| session.request(request));
    }

    fn gesture(&mut self) -> Option<&mut Box<dyn Gesture>> {
        if let Some(Held::Gesture(gesture)) = &mut self.held { Some(gesture) } else { None }
    }

    fn follow(&mut self, context: &mut GestureContext, position: Pos2) {
        let [last, place] = [std::mem::replace(&mut self.pointer, position), position].map(|it| self.place(it));
        match &mut self.held {
            Some(Held::Orbit(_)) => context.camera.orbit(place - last),
            Some(Held::Pan(_)) => context.camera.pan(place - last),
            Some(Held::Gesture(gesture)) if place != last => gesture.follow(context, place),
            _ => {}
        }
    }

    fn release(&mut self, context: &mut GestureContext, button: PointerButton) {
        let holds = |held: &mut Held| match held {
            Held::Orbit(own) | Held::Pan(own) => *own == button,
            Held::Gesture(_) => button == PointerButton::Primary,
        };
        if let Some(Held::Gesture(gesture)) = self.held.take_if(holds) {
            gesture.finish(context);
        }
    }
}
