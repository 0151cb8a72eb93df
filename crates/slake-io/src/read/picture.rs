//! PNG and JPEG pictures, told apart by their content.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use slake_geometry::Image;

/// The most pixels that the textures of one mesh may have together: 2 GiB of them.
pub(super) const MAX_PIXELS: u64 = 2 * (Image::MAX_SIDE as u64).pow(2);

/// Decodes a picture and takes its pixels from `pixels_left`. Its size is checked first, from the header alone.
pub(super) fn decode(bytes: &[u8], pixels_left: &mut u64) -> Result<Image, String> {
    let format = image::guess_format(bytes)
        .ok()
        .filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Jpeg))
        .ok_or("it is not a PNG or JPEG image")?;
    let damaged = |error| format!("the image is damaged: {error}");
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > Image::MAX_SIDE {
        return Err(format!("it is {width} x {height} pixels, over the limit of {} a side", Image::MAX_SIDE));
    }
    *pixels_left = pixels_left
        .checked_sub(u64::from(width) * u64::from(height))
        .ok_or_else(|| format!("the mesh's textures are over the limit of {MAX_PIXELS} pixels in all"))?;
    let channels = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8().into_raw();
    let pixels = bytemuck::try_cast_vec(channels).unwrap_or_else(|(_, channels)| channels.as_chunks().0.to_vec());
    Image::new(width, height, pixels).ok_or_else(|| "the image has no pixels".to_owned())
}
