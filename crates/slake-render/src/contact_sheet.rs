//! The contact sheet: a few frames side by side in one PNG, each with its number and time.

use std::io::{self, Write};

use glam::{Vec2, Vec3};
use image::{ExtendedColorType, ImageEncoder, codecs::png};
use slake_geometry::Image;

use crate::font::Label;

const TILES: u32 = 8;
/// The longer side of a tile, in pixels.
const TILE_SIDE: u32 = 480;
/// In pixels: between tiles, under each for its caption, and the least that a caption needs across.
const GAP: usize = 8;
const CAPTION_HEIGHT: usize = 26;
const CAPTION_WIDTH: usize = 240;
/// The height of a digit, in pixels.
const TEXT_HEIGHT: f32 = 12.0;
/// In sRGB.
const PAPER: [u8; 3] = [20, 22, 27];
const INK: [u8; 3] = [222, 226, 232];

/// Evenly spaced frames from 0 to `last`, some perhaps the same.
pub fn frames(last: u32) -> impl Iterator<Item = u32> {
    (0..TILES).map(move |tile| (f64::from(last) * f64::from(tile) / f64::from(TILES - 1)).round() as u32)
}

/// The size of a tile with the shape of this picture.
pub fn tile_size(picture: [u32; 2]) -> [u32; 2] {
    picture.map(|side| (side * TILE_SIDE).div_ceil(picture[0].max(picture[1])))
}

/// Writes at least one tile, all of one size, with the numbers of their frames.
pub fn write(out: &mut dyn Write, tiles: &[Image], frames: &[u32], fps: f64) -> io::Result<()> {
    let (tile_width, tile_height) = (tiles[0].width() as usize, tiles[0].height() as usize);
    let columns = if tiles.len() > 3 { tiles.len().div_ceil(2) } else { tiles.len() };
    let (cell_width, cell_height) = (tile_width.max(CAPTION_WIDTH), tile_height + CAPTION_HEIGHT);
    let (width, height) =
        (GAP + columns * (cell_width + GAP), GAP + tiles.len().div_ceil(columns) * (cell_height + GAP));
    let mut pixels = vec![PAPER; width * height];
    let decimals = fps.log10().ceil().clamp(2.0, 6.0) as usize;
    for (index, (tile, &frame)) in tiles.iter().zip(frames).enumerate() {
        let (left, top) = (GAP + index % columns * (cell_width + GAP), GAP + index / columns * (cell_height + GAP));
        for (at, &[r, g, b, _]) in tile.pixels().iter().enumerate() {
            pixels[(top + at / tile_width) * width + left + at % tile_width] = [r, g, b];
        }
        let label = Label::new(&format!("frame {frame}   {:.decimals$} s", f64::from(frame) / fps), TEXT_HEIGHT);
        let baseline = (CAPTION_HEIGHT as f32 + TEXT_HEIGHT) / 2.0 + 1.0;
        for (x, y) in (0..CAPTION_HEIGHT).flat_map(|y| (0..CAPTION_WIDTH).map(move |x| (x, y))) {
            let coverage = label.coverage(Vec2::new(x as f32 - 2.0, baseline - y as f32));
            let color = Vec3::from(PAPER.map(f32::from)).lerp(Vec3::from(INK.map(f32::from)), coverage);
            pixels[(top + tile_height + y) * width + left + x] = color.to_array().map(|level| level.round() as u8);
        }
    }
    // Encoded in memory, so that a failure to write reaches the caller as itself.
    let mut bytes = Vec::new();
    png::PngEncoder::new_with_quality(&mut bytes, png::CompressionType::Default, png::FilterType::Adaptive)
        .write_image(pixels.as_flattened(), width as u32, height as u32, ExtendedColorType::Rgb8)
        .map_err(io::Error::other)?;
    out.write_all(&bytes)?;
    out.flush()
}
