//! What a surface looks like: colours, images and materials.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

/// Decodes one sRGB channel, from 0 to 1, to linear light.
#[must_use]
pub fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Encodes one channel of linear light, from 0 to 1, as sRGB.
#[must_use]
pub fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// A picture that repeats over UV space, with (0, 0) at its bottom left corner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl Image {
    /// The longest side that an image may have, in pixels.
    pub const MAX_SIDE: u32 = 16_384;

    /// Wraps RGBA pixels, top row first. Returns `None` unless there are `width * height` of them, and at least one.
    #[must_use]
    pub fn new(width: u32, height: u32, pixels: Vec<[u8; 4]>) -> Option<Self> {
        let fits = !pixels.is_empty() && pixels.len() as u64 == u64::from(width) * u64::from(height);
        fits.then_some(Self { width, height, pixels })
    }

    /// In pixels.
    #[must_use]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// In pixels.
    #[must_use]
    pub fn height(&self) -> u32 {
        self.height
    }

    /// RGBA as stored (sRGB, for a colour texture), top row first.
    #[must_use]
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    /// The stored values at `uv`, from 0 to 1, blended between the four nearest pixels.
    ///
    /// The unit square includes its borders: `u = 1` reads the right column, not the next repeat's left one.
    #[must_use]
    #[doc(hidden)]
    pub fn sample(&self, uv: Vec2) -> Vec4 {
        let repeat = |t: f32| if (0.0..=1.0).contains(&t) { t } else { t - t.floor() };
        let size = Vec2::new(self.width as f32, self.height as f32);
        let at = (Vec2::new(repeat(uv.x), 1.0 - repeat(uv.y)) * size - 0.5).max(Vec2::ZERO);
        let pixel = |right: u32, down: u32| {
            let (x, y) = ((at.x as u32 + right).min(self.width - 1), (at.y as u32 + down).min(self.height - 1));
            Vec4::from(self.pixels[y as usize * self.width as usize + x as usize].map(f32::from)) / 255.0
        };
        let row = |down| pixel(0, down).lerp(pixel(1, down), at.x.fract());
        row(0).lerp(row(1), at.y.fract())
    }
}

/// How part of a surface is coloured. The colour, the texture and any vertex colours multiply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// As in the mesh file; any text, and not always unique.
    pub name: String,
    /// Linear RGB, from 0 to 1.
    pub color: Vec3,
    /// An sRGB picture, looked up through the UVs.
    pub texture: Option<Arc<Image>>,
}

impl Material {
    /// A material of one colour, in linear RGB.
    #[must_use]
    pub fn new(name: impl Into<String>, color: Vec3) -> Self {
        Self { name: name.into(), color, texture: None }
    }
}
