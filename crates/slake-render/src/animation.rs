//! Writing the GIF.
//!
//! Each picture after the first holds only the pixels that have changed; the rest are transparent, and compress to
//! almost nothing. Gradients are dithered with a pattern that is fixed to the screen, so still pixels stay still.

use std::{
    io::{self, Write},
    ops::Range,
};

use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};
use glam::{IVec3, UVec2};
use slake_geometry::Image;

use crate::{
    draw::BAYER,
    palette::{Palette, UNCHANGED, rgb},
};

/// From the darkest to the lightest nudge of the dither, in sRGB levels: about the gap between a palette's colours.
const DITHER: i32 = 4;
/// A pixel is not written again until it has drifted by more than this many sRGB levels.
const TOLERANCE: i32 = 2;
/// In hundredths of a second. Browsers replace a shorter delay with a long one.
const MIN_DELAY: u16 = 2;

pub struct Animation<'a> {
    encoder: Encoder<&'a mut dyn Write>,
    palette: Palette,
    /// Each pixel's true colour when it was last looked up, and the index on the screen.
    screen: Vec<([u8; 4], u8)>,
}

impl<'a> Animation<'a> {
    pub fn new(out: &'a mut dyn Write, [width, height]: [u32; 2], palette: Palette) -> io::Result<Self> {
        let mut encoder = Encoder::new(out, width as u16, height as u16, &palette.table()).map_err(to_io)?;
        encoder.set_repeat(Repeat::Infinite).map_err(to_io)?;
        Ok(Self { encoder, palette, screen: vec![([0; 4], UNCHANGED); (width * height) as usize] })
    }

    /// Shows a picture over this span of time, in s.
    pub fn add(&mut self, picture: &Image, span: Range<f64>) -> io::Result<()> {
        let width = picture.width() as usize;
        let mut changes = vec![UNCHANGED; self.screen.len()];
        let (mut low, mut high) = (UVec2::MAX, UVec2::ZERO);
        for (at, (&pixel, (source, shown))) in picture.pixels().iter().zip(&mut self.screen).enumerate() {
            if *shown != UNCHANGED && (pixel == *source || (rgb(pixel) - rgb(*source)).abs().max_element() <= TOLERANCE)
            {
                continue;
            }
            let (x, y) = (at % width, at / width);
            let nudge = (i32::from(BAYER[y % 4][x % 4]) * DITHER + 7) / 15 - DITHER / 2;
            let index = self.palette.index(rgb(pixel) + IVec3::splat(nudge));
            *source = pixel;
            if std::mem::replace(shown, index) != index {
                changes[at] = index;
                let place = UVec2::new(x as u32, y as u32);
                (low, high) = (low.min(place), high.max(place));
            }
        }
        // A picture without changes still needs one pixel, to carry its delay.
        let low = low.min(high);
        let rows = changes.chunks(width).take(high.y as usize + 1).skip(low.y as usize);
        // Rounding the times, not their difference, keeps the error from adding up.
        let delay = ((span.end * 100.0).round() - (span.start * 100.0).round()) as u16;
        let frame = Frame {
            left: low.x as u16,
            top: low.y as u16,
            width: (high.x - low.x + 1) as u16,
            height: (high.y - low.y + 1) as u16,
            buffer: rows.flat_map(|row| &row[low.x as usize..=high.x as usize]).copied().collect(),
            delay: delay.max(MIN_DELAY),
            dispose: DisposalMethod::Keep,
            transparent: Some(UNCHANGED),
            ..Frame::default()
        };
        self.encoder.write_frame(&frame).map_err(to_io)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map_err(to_io)?.flush()
    }
}

fn to_io(error: EncodingError) -> io::Error {
    if let EncodingError::Io(error) = error { error } else { io::Error::other(error) }
}
