//! The 255 colours of a GIF.
//!
//! One palette serves the whole animation, so nothing flickers. It is found by splitting: the colours of a few
//! pictures start as one cluster, and the cluster with the greatest error is cut at the mean of its widest channel
//! until there are enough. This is a variant of Heckbert's median cut ("Color Image Quantization for Frame Buffer
//! Display", 1982). A colour weighs less than its count of pixels, or the backdrop would starve the cloth.

use glam::{DVec3, IVec3};
use slake_geometry::Image;

/// The index that stands for no colour, and leaves a pixel as it was.
pub const UNCHANGED: u8 = 0;
const COLORS: usize = 255;
/// A colour weighs its count of pixels to this power.
const POPULARITY: f64 = 0.8;

pub struct Palette {
    /// In sRGB. Index 1 is the first.
    colors: Vec<IVec3>,
    /// The index nearest to each 24-bit colour, or `UNCHANGED` until that is first asked for.
    known: Vec<u8>,
}

/// Colours with their weights, and how they are spread.
struct Cluster {
    members: Vec<(DVec3, f64)>,
    mean: DVec3,
    /// The weighted sum of squared distances from the mean, in each channel.
    errors: DVec3,
}

impl Cluster {
    fn new(members: Vec<(DVec3, f64)>) -> Self {
        let weight: f64 = members.iter().map(|&(_, weight)| weight).sum();
        let mean = members.iter().map(|&(color, weight)| color * weight).sum::<DVec3>() / weight;
        let errors = members.iter().map(|&(color, weight)| (color - mean) * (color - mean) * weight).sum();
        Self { errors: if members.len() > 1 { errors } else { DVec3::ZERO }, members, mean }
    }
}

impl Palette {
    /// Fits the colours of at least one picture.
    pub fn fit(pictures: &[Image]) -> Self {
        let mut pixels: Vec<[u8; 4]> = pictures.iter().flat_map(Image::pixels).copied().collect();
        pixels.sort_unstable_by_key(|&pixel| u32::from_le_bytes(pixel));
        let weigh = |same: &[[u8; 4]]| (rgb(same[0]).as_dvec3(), (same.len() as f64).powf(POPULARITY));
        let mut clusters = vec![Cluster::new(pixels.chunk_by(|a, b| a == b).map(weigh).collect())];
        while clusters.len() < COLORS {
            clusters.sort_by(|a, b| a.errors.element_sum().total_cmp(&b.errors.element_sum()));
            let Some(worst) = clusters.pop_if(|worst| worst.errors != DVec3::ZERO) else { break };
            let channel = worst.errors.max_position();
            let (low, high) = worst.members.iter().partition(|(color, _)| color[channel] < worst.mean[channel]);
            clusters.extend([Cluster::new(low), Cluster::new(high)]);
        }
        let colors = clusters.iter().map(|cluster| cluster.mean.round().as_ivec3()).collect();
        Self { colors, known: vec![UNCHANGED; 1 << 24] }
    }

    /// Red, green and blue for every index.
    pub fn table(&self) -> Vec<u8> {
        [IVec3::ZERO].iter().chain(&self.colors).flat_map(|color| color.to_array().map(|byte| byte as u8)).collect()
    }

    /// The index of the nearest colour.
    pub fn index(&mut self, color: IVec3) -> u8 {
        let color = color.clamp(IVec3::ZERO, IVec3::splat(255));
        let known = &mut self.known[(color.x << 16 | color.y << 8 | color.z) as usize];
        if *known == UNCHANGED {
            let distances = self.colors.iter().map(|&other| color.distance_squared(other));
            *known = distances.zip(1..=u8::MAX).min().map_or(1, |(_, index)| index);
        }
        *known
    }
}

pub fn rgb([r, g, b, _]: [u8; 4]) -> IVec3 {
    IVec3::new(r.into(), g.into(), b.into())
}
