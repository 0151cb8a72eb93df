//! The examples, to choose from.

use eframe::egui::{self, ColorImage, Image, ScrollArea, Sense, TextureHandle, Ui, UiBuilder, vec2};
use slake_bake::{EXAMPLES, Example};

/// Each example's name, and its picture as a JPEG.
const PICTURES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/pictures.rs"));
/// The least width of a card, in points.
const CARD: f32 = 230.0;

#[derive(Default)]
pub struct Gallery {
    /// In the order of the examples.
    pictures: Vec<Option<TextureHandle>>,
}

impl Gallery {
    /// Returns the example that was clicked.
    pub fn show(&mut self, ui: &mut Ui) -> Option<&'static Example> {
        if self.pictures.is_empty() {
            self.pictures = EXAMPLES.iter().map(|example| picture(ui.ctx(), example.name)).collect();
        }
        let mut chosen = None;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let count = ((ui.available_width() / CARD) as usize).max(1);
            for (examples, pictures) in EXAMPLES.chunks(count).zip(self.pictures.chunks(count)) {
                ui.columns(count, |columns| {
                    for ((ui, example), picture) in columns.iter_mut().zip(examples).zip(pictures) {
                        chosen = chosen.or(card(ui, example, picture.as_ref()).then_some(example));
                    }
                });
                ui.add_space(12.0);
            }
        });
        chosen
    }
}

/// Returns whether it was clicked.
fn card(ui: &mut Ui, example: &Example, picture: Option<&TextureHandle>) -> bool {
    let card = ui.scope_builder(UiBuilder::new().sense(Sense::click()).layout(Default::default()), |ui| {
        ui.style_mut().interaction.selectable_labels = false;
        let size = vec2(1.0, 0.625) * ui.available_width();
        picture.map(|picture| ui.add(Image::new((picture.id(), size)).corner_radius(4)));
        ui.strong(example.name);
        ui.label(example.summary());
    });
    if card.response.hovered() {
        ui.painter().rect_stroke(
            card.response.rect.expand(3.0),
            5,
            ui.visuals().selection.stroke,
            egui::StrokeKind::Middle,
        );
    }
    card.response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
}

fn picture(context: &egui::Context, name: &str) -> Option<TextureHandle> {
    let image = image::load_from_memory(PICTURES.iter().find(|it| it.0 == name)?.1).ok()?.into_rgb8();
    let image = ColorImage::from_rgb([image.width(), image.height()].map(|side| side as usize), &image);
    Some(context.load_texture(name, image, Default::default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_has_a_picture() {
        let context = egui::Context::default();
        for example in EXAMPLES {
            assert!(picture(&context, example.name).is_some(), "tools/make_gallery.py draws {}", example.name);
        }
    }
}
