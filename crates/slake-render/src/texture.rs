//! Filtered texture look-ups, in linear light.
//!
//! A pixel may cover many texels, so the image is kept at every halved size too, and a look-up blends the two sizes
//! nearest to the pixel's footprint (Williams, "Pyramidal Parametrics", 1983). A surface seen at a slant has a long
//! footprint, which several smaller look-ups along its length cover without blurring it crosswise.

use std::sync::{Arc, LazyLock, OnceLock};

use glam::{Vec2, Vec3};
use slake_geometry::{Image, linear_to_srgb, srgb_to_linear};

/// The most look-ups along a footprint.
const MAX_TAPS: f32 = 4.0;
/// Enough that even near black, where sRGB is steepest, no byte is skipped.
const ENCODING_STEPS: usize = 8192;

static DECODED: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|i| srgb_to_linear(i as f32 / 255.0)));
static ENCODED: LazyLock<[u8; ENCODING_STEPS + 1]> =
    LazyLock::new(|| std::array::from_fn(|i| (linear_to_srgb(i as f32 / ENCODING_STEPS as f32) * 255.0).round() as u8));

/// The opaque sRGB pixel nearest to a linear colour.
pub fn encode(color: Vec3) -> [u8; 4] {
    let table = &*ENCODED;
    let byte = |light: f32| table[((light * ENCODING_STEPS as f32 + 0.5) as u32 as usize).min(ENCODING_STEPS)];
    [byte(color.x), byte(color.y), byte(color.z), u8::MAX]
}

pub struct Texture {
    image: Arc<Image>,
    /// Ever smaller copies down to one texel, made when first needed.
    halves: OnceLock<Vec<Image>>,
}

impl Texture {
    pub fn new(image: Arc<Image>) -> Self {
        Self { image, halves: OnceLock::new() }
    }

    pub fn image(&self) -> &Arc<Image> {
        &self.image
    }

    /// The mean colour round `uv`, where `steps` lead to the next pixel across and the next one down.
    pub fn sample(&self, uv: Vec2, steps: [Vec2; 2]) -> Vec3 {
        let halves = self.halves.get_or_init(|| std::iter::successors(halve(&self.image), halve).collect());
        let level = |index: usize| index.checked_sub(1).map_or(&*self.image, |half| &halves[half]);
        let [across, down] = steps.map(|step| (step * size(&self.image)).length());
        let (axis, long, short) = if across > down { (steps[0], across, down) } else { (steps[1], down, across) };
        let taps = (long / short.max(1.0) + 0.5).clamp(1.0, MAX_TAPS) as u32;
        let detail = (long / taps as f32).max(1.0).log2().min(halves.len() as f32);
        let (fine, blend) = (detail as usize, detail - detail as usize as f32);
        let tap = |index: u32| {
            let uv = uv + axis * ((index as f32 + 0.5) / taps as f32 - 0.5);
            let color = bilinear(level(fine), uv);
            if blend > 0.0 { color.lerp(bilinear(level(fine + 1), uv), blend) } else { color }
        };
        (0..taps).map(tap).sum::<Vec3>() / taps as f32
    }
}

fn size(image: &Image) -> Vec2 {
    Vec2::new(image.width() as f32, image.height() as f32)
}

/// Like [`Image::sample`], but texels are decoded before they are blended.
fn bilinear(image: &Image, uv: Vec2) -> Vec3 {
    let repeat = |t: f32| if (0.0..=1.0).contains(&t) { t } else { t - t.floor() };
    let at = (Vec2::new(repeat(uv.x), 1.0 - repeat(uv.y)) * size(image) - 0.5).max(Vec2::ZERO);
    let (corner, table) = (at.as_uvec2(), &*DECODED);
    let blend = at - corner.as_vec2();
    let texel = |right: u32, down: u32| {
        let (x, y) = ((corner.x + right).min(image.width() - 1), (corner.y + down).min(image.height() - 1));
        let [r, g, b, _] = image.pixels()[y as usize * image.width() as usize + x as usize];
        Vec3::new(table[usize::from(r)], table[usize::from(g)], table[usize::from(b)])
    };
    let row = |down| texel(0, down).lerp(texel(1, down), blend.x);
    row(0).lerp(row(1), blend.y)
}

/// The image at half the size, rounded up; `None` if it is a single texel.
fn halve(image: &Image) -> Option<Image> {
    if image.pixels().len() == 1 {
        return None;
    }
    let (width, height) = (image.width().div_ceil(2), image.height().div_ceil(2));
    let texel = |x: u32, y: u32| {
        encode(bilinear(image, Vec2::new((x as f32 + 0.5) / width as f32, 1.0 - (y as f32 + 0.5) / height as f32)))
    };
    Image::new(width, height, (0..height).flat_map(|y| (0..width).map(move |x| texel(x, y))).collect())
}
