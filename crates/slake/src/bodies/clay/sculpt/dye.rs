//! Finds the colour that clay starts with at any point inside it, and the outline that a picture gives it.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};
use slake_geometry::{Image, Mesh, TriangleTree, srgb_to_linear};

use crate::bodies::clay::appearance::ClayAppearance;
use crate::bodies::clay::cell_space::CellSpace;
use crate::bodies::clay::masks::Mask;
use crate::input::InputMesh;
use crate::scene::{Clay, Pose};
use crate::schema::{SceneError, Within};

/// The offsets of the samples that soften a dye's border, in eighths of its width. No two are level along any axis.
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

    /// The share of clay at a point in m. Greys are pushed apart, so that only an outline is partly filled.
    pub fn share(&self, point: DVec3) -> f32 {
        let pixel = self.pixel(point);
        let ink = if self.is_cut_out { pixel.w } else { 1.0 - pixel.truncate().element_sum() / 3.0 };
        (1.25 * ink - 0.125).clamp(0.0, 1.0)
    }

    /// In linear RGB. A clear pixel's colour means nothing, so it takes that of an opaque one near it.
    fn color(&self, point: DVec3) -> Vec3 {
        let ways = (0..8).map(|it| DVec2::from_angle(f64::from(it) * std::f64::consts::FRAC_PI_4) * self.pixel_width());
        let rings = (0..9).flat_map(|ring| ways.clone().map(move |way| way * f64::from(1 << ring)));
        let mut near = std::iter::once(DVec2::ZERO).chain(rings).map(|step| self.pixel(point + step.extend(0.0)));
        near.find(|it| it.w > 0.99).unwrap_or_else(|| self.pixel(point)).truncate().map(srgb_to_linear)
    }
}

/// What the scene says of clay that is to be sculpted.
pub(super) struct Source<'a> {
    pub clay: &'a Clay,
    pub input: &'a InputMesh,
    /// The input, closed and in world space.
    pub mesh: &'a Mesh,
    pub picture: Option<Picture>,
}

/// What lies under the dyes.
enum BaseColor {
    Plain(Vec3),
    Picture(Picture),
    /// The colour of the nearest point on the mesh.
    Mesh(Box<(ClayAppearance, Mesh)>),
}

pub(super) struct Dyes {
    space: CellSpace,
    base: BaseColor,
    /// Each dye's mask, and its colour in linear RGB.
    dyes: Vec<(Mask, Vec3)>,
    /// The original mesh.
    tree: TriangleTree,
}

impl Dyes {
    /// Returns `None` if all of the clay has one colour.
    pub fn new(Source { clay, input, mesh, picture }: &Source, space: CellSpace) -> Result<Option<Self>, SceneError> {
        let dyes = clay.dye.iter().enumerate().map(|(index, dye)| {
            let mask = Mask::new(input, dye.region.as_ref(), dye.paint.as_ref()).within(index).within("dye")?;
            Ok((mask, dye.color.linear()))
        });
        let (dyes, color) = (dyes.collect::<Result<Vec<_>, SceneError>>()?, clay.resolved_material().color);
        let has_own_look = clay.color.is_none() && !(mesh.materials.is_empty() && mesh.colors.is_empty());
        let base = match picture.as_ref().filter(|it| it.is_cut_out && clay.color.is_none() && clay.texture.is_none()) {
            Some(picture) => BaseColor::Picture(picture.clone()),
            None if has_own_look || clay.texture.is_some() => {
                BaseColor::Mesh(Box::new((ClayAppearance::new(clay, color, mesh)?, input.mesh.clone())))
            }
            None if dyes.is_empty() => return Ok(None),
            None => BaseColor::Plain(color.linear()),
        };
        // Paint goes by the corners of the input, which closing the mesh may have turned over.
        let tree = TriangleTree::new(&mesh.positions, &input.mesh.triangles);
        Ok(Some(Self { space, base, dyes, tree }))
    }

    /// The colour at a point in cells, in linear RGB. A dye's border is softened, so that it shows no steps.
    pub fn color(&self, point: Vec3A) -> Vec3 {
        let (point, width) = (self.space.to_world(point.as_dvec3()), 1.5 * self.space.width());
        let mut found = None;
        let mut nearest = || *found.get_or_insert_with(|| self.tree.nearest(point));
        let base = match &self.base {
            BaseColor::Plain(color) => *color,
            BaseColor::Picture(picture) => picture.color(point),
            BaseColor::Mesh(source) => nearest().map_or(Vec3::ONE, |on| source.0.color_at(&source.1, on)),
        };
        self.dyes.iter().fold(base, |under, (mask, color)| {
            let weights = TAPS.iter().map(|&tap| mask.weight(point + DVec3::from(tap) * width / 8.0, &mut nearest));
            under.lerp(*color, weights.sum::<f32>() / TAPS.len() as f32)
        })
    }
}
