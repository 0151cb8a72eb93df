//! Just enough of a font for captions: digits, a full stop and the letters of "frame" and "s".
//!
//! A glyph is the path of a round pen, so a pixel's coverage follows from its distance to that path.

use glam::Vec2;

use Stroke::{Arc, Line};

/// Glyphs are drawn on a grid with y upwards from the baseline, on which a digit is this high.
const DIGIT_HEIGHT: f32 = 10.0;
/// In grid units.
const PEN_RADIUS: f32 = 0.6;
const LETTER_GAP: f32 = 2.6;
/// The straight pieces that stand for an arc.
const ARC_PIECES: u8 = 16;

#[derive(Clone, Copy)]
enum Stroke {
    /// From x and y, to x and y.
    Line(f32, f32, f32, f32),
    /// Part of an ellipse: its centre's x and y, its radii in x and y, and from and to which angle, in degrees.
    Arc(f32, f32, f32, f32, f32, f32),
}

/// A character's width and strokes. Unknown characters are spaces.
#[rustfmt::skip]
fn glyph(character: char) -> (f32, &'static [Stroke]) {
    match character {
        '0' => (5.4, &[Arc(2.7, 5., 2.7, 5., 0., 360.)]),
        '1' => (5.4, &[Line(3.3, 0., 3.3, 10.), Line(3.3, 10., 0.8, 8.)]),
        '2' => (5.4, &[Arc(2.7, 7.4, 2.6, 2.6, 165., -40.), Line(4.7, 5.7, 0., 0.), Line(0., 0., 5.4, 0.)]),
        '3' => (5.4, &[Arc(2.5, 7.7, 2.5, 2.3, 155., -90.), Arc(2.5, 2.7, 2.9, 2.7, 90., -150.)]),
        '4' => (5.4, &[Line(4.2, 0., 4.2, 10.), Line(4.2, 10., -0.3, 2.8), Line(-0.3, 2.8, 5.7, 2.8)]),
        '5' => (5.4, &[Line(5., 10., 0.9, 10.), Line(0.9, 10., 0.5, 5.4), Arc(2.4, 3.1, 3., 3.1, 130., -145.)]),
        '6' => (5.4, &[Arc(2.7, 3., 2.7, 3., 0., 360.), Arc(4.2, 3.5, 4.2, 6.5, 88., 180.)]),
        '7' => (5.4, &[Line(0., 10., 5.4, 10.), Line(5.4, 10., 1.6, 0.)]),
        '8' => (5.4, &[Arc(2.7, 7.7, 2.3, 2.3, 0., 360.), Arc(2.7, 2.7, 2.7, 2.7, 0., 360.)]),
        '9' => (5.4, &[Arc(2.7, 7., 2.7, 3., 0., 360.), Arc(1.2, 6.5, 4.2, 6.5, -92., 0.)]),
        '.' => (0.6, &[Arc(0.3, 0.3, 0.3, 0.3, 0., 360.)]),
        'f' => (3.2, &[Line(1.2, 0., 1.2, 8.4), Arc(3.2, 8.4, 2., 2., 180., 75.), Line(-0.3, 6.7, 3.4, 6.7)]),
        'r' => (2.6, &[Line(0., 0., 0., 6.8), Arc(2.8, 4., 2.8, 2.8, 180., 80.)]),
        'a' => (5.4, &[Arc(2.7, 3.4, 2.7, 3.4, 0., 360.), Line(5.4, 0., 5.4, 6.8)]),
        'm' => (8.4, &[
            Line(0., 0., 0., 6.8), Arc(2.1, 4.6, 2.1, 2.2, 180., 0.), Line(4.2, 0., 4.2, 4.6),
            Arc(6.3, 4.6, 2.1, 2.2, 180., 0.), Line(8.4, 0., 8.4, 4.6),
        ]),
        'e' => (5.4, &[Line(0., 3.5, 5.4, 3.5), Arc(2.7, 3.4, 2.7, 3.4, 0., 315.)]),
        's' => (4.4, &[Arc(2.2, 5.1, 2.1, 1.7, 30., 270.), Arc(2.2, 1.7, 2.2, 1.7, 90., -155.)]),
        _ => (2.0, &[]),
    }
}

/// A line of text, in pixels from the start of its baseline, with y upwards.
pub struct Label {
    segments: Vec<[Vec2; 2]>,
    pen_radius: f32,
}

impl Label {
    /// `height` is that of a digit, in pixels.
    pub fn new(text: &str, height: f32) -> Self {
        let (mut segments, mut left, scale) = (Vec::new(), 0.0, height / DIGIT_HEIGHT);
        for (width, strokes) in text.chars().map(glyph) {
            let place = |point: Vec2| (point + Vec2::X * left) * scale;
            for &stroke in strokes {
                match stroke {
                    Line(x, y, to_x, to_y) => segments.push([Vec2::new(x, y), Vec2::new(to_x, to_y)].map(place)),
                    Arc(x, y, radius_x, radius_y, from, to) => {
                        let point = |piece: u8| {
                            let angle = from + (to - from) * f32::from(piece) / f32::from(ARC_PIECES);
                            place(
                                Vec2::new(x, y) + Vec2::new(radius_x, radius_y) * Vec2::from_angle(angle.to_radians()),
                            )
                        };
                        segments.extend((0..ARC_PIECES).map(|piece| [point(piece), point(piece + 1)]));
                    }
                }
            }
            left += width + LETTER_GAP;
        }
        Self { segments, pen_radius: PEN_RADIUS * scale }
    }

    /// How much of the pixel centred here is inked, from 0 to 1.
    pub fn coverage(&self, at: Vec2) -> f32 {
        let squared_distance = |&[from, to]: &[Vec2; 2]| {
            let along = (at - from).dot(to - from) / from.distance_squared(to);
            at.distance_squared(from.lerp(to, along.clamp(0.0, 1.0)))
        };
        let distance = self.segments.iter().map(squared_distance).fold(f32::INFINITY, f32::min).sqrt();
        (self.pen_radius + 0.5 - distance).clamp(0.0, 1.0)
    }
}
