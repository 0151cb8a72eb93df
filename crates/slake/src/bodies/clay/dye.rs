//! The colour that clay starts with, at any point in it, and the outline that a picture gives it.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles, Vec4};
use slake_geometry::{Image, Mesh, TriangleTree, srgb_to_linear};

use super::look::Look;
use super::marks::Mark;
use crate::input::InputMesh;
use crate::scene::{Clay, Pose};
use crate::schema::{SceneError, Within};

/// In eighths of a width. No two are level along any axis.
const TAPS: [[f64; 3]; 4] = [[-3.0, -1.0, 1.0], [-1.0, 3.0, -3.0], [1.0, -3.0, -1.0], [3.0, 1.0, 3.0]];

/// A picture that is stretched over a shape's own X and Y.
#[derive(Clone)]
pub(super) struct Picture {
    image: Arc<Image>,
    /// Whether its opacity marks the clay. If not, its darkness does.
    is_cut_out: bool,
    to_shape: Pose,
    /// The corners of the shape's bounds, in m.
    low: DVec2,
    high: DVec2,
}

impl Picture {
    pub fn new(image: &Arc<Image>, input: &InputMesh) -> Self {
        let ((low, high), is_cut_out) = (input.mesh.bounds(), image.pixels().iter().any(|pixel| pixel[3] < 128));
        Self { image: Arc::clone(image), is_cut_out, to_shape: input.pose.inverse(), low: low.xy(), high: high.xy() }
    }

    /// In m.
    pub fn pixel_width(&self) -> f64 {
        ((self.high - self.low) / DVec2::new(self.image.width().into(), self.image.height().into())).min_element()
    }

    fn pixel(&self, point: DVec3) -> Vec4 {
        let uv = (self.to_shape.transform_point3(point).xy() - self.low) / (self.high - self.low);
        self.image.sample(uv.as_vec2().clamp(Vec2::ZERO, Vec2::ONE))
    }

    /// The share of clay at a point. Greys are pushed apart, so that only an outline is partly filled.
    pub fn share(&self, point: DVec3) -> f32 {
        let pixel = self.pixel(point);
        let ink = if self.is_cut_out { pixel.w } else { 1.0 - pixel.truncate().element_sum() / 3.0 };
        (1.25 * ink - 0.125).clamp(0.0, 1.0)
    }

    /// In linear RGB. A clear pixel's colour means nothing, so it takes that of an opaque one near it.
    fn color(&self, point: DVec3) -> Vec3 {
        let ways = (0..8).map(|it| DVec2::from_angle(f64::from(it) * std::f64::consts::FRAC_PI_4) * self.pixel_width());
        let round = (0..9).flat_map(|ring| ways.clone().map(move |way| way * f64::from(1 << ring)));
        let mut near = std::iter::once(DVec2::ZERO).chain(round).map(|step| self.pixel(point + step.extend(0.0)));
        near.find(|it| it.w > 0.99).unwrap_or_else(|| self.pixel(point)).truncate().map(srgb_to_linear)
    }
}

/// What lies under the dyes.
enum Ground {
    Plain(Vec3),
    Picture(Picture),
    /// The look of the nearest skin.
    Skin(Box<(Look, Mesh)>),
}

pub(super) struct Dyes {
    ground: Ground,
    /// Each with its colour, in linear RGB.
    marks: Vec<(Mark, Vec3)>,
    skin: TriangleTree,
}

impl Dyes {
    /// `mesh` is the closed one, in world space. Returns `None` if all of the clay has one colour.
    pub fn new(
        clay: &Clay,
        input: &InputMesh,
        mesh: &Mesh,
        picture: Option<&Picture>,
    ) -> Result<Option<Self>, SceneError> {
        let marks = clay.dye.iter().enumerate().map(|(index, dye)| {
            let mark = Mark::new(input, dye.region.as_ref(), dye.paint.as_ref(), 1.0).within(index).within("dye")?;
            Ok((mark, dye.color.linear()))
        });
        let (marks, color) = (marks.collect::<Result<Vec<_>, SceneError>>()?, clay.paste().color);
        let has_own_look = clay.color.is_none() && !(mesh.materials.is_empty() && mesh.colors.is_empty());
        let ground = match picture.filter(|it| it.is_cut_out && clay.color.is_none() && clay.texture.is_none()) {
            Some(picture) => Ground::Picture(picture.clone()),
            None if has_own_look || clay.texture.is_some() => {
                Ground::Skin(Box::new((Look::new(clay, color, mesh)?, mesh.clone())))
            }
            None if marks.is_empty() => return Ok(None),
            None => Ground::Plain(color.linear()),
        };
        Ok(Some(Self {
            ground,
            marks,
            skin: TriangleTree::new(&mesh.positions, &mesh.triangles[..input.mesh.triangles.len()]),
        }))
    }

    /// In linear RGB, at a point in m. The border of a dye is softened over some `width`, so that it shows no steps.
    pub fn color(&self, point: DVec3, width: f64) -> Vec3 {
        let mut found = None;
        let mut skin = || *found.get_or_insert_with(|| self.skin.nearest(point));
        let ground = match &self.ground {
            Ground::Plain(color) => *color,
            Ground::Picture(picture) => picture.color(point),
            Ground::Skin(dressed) => skin().map_or(Vec3::ONE, |on| dressed.0.color_at(&dressed.1, on)),
        };
        self.marks.iter().fold(ground, |under, (mark, color)| {
            let shares = TAPS.iter().map(|&tap| mark.share(point + DVec3::from(tap) * width / 8.0, &mut skin));
            under.lerp(*color, shares.sum::<f32>() / TAPS.len() as f32)
        })
    }
}
