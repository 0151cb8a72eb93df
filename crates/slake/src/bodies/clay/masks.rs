//! Evaluates a clay's regions and paint at any point in space, so that they outlast a change of its mesh.
//!
//! A box, balls and strokes are tested directly. Other paint, groups and vertices lie on the original mesh, and a point
//! takes the value of the nearest point on that mesh.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::{Image, Nearest, TriangleTree, bounds};

use super::appearance::blend;
use super::origins::Origins;
use crate::input::InputMesh;
use crate::scene::{Paint, Pose, Region, SphereRegion, Stroke};
use crate::schema::{SceneError, Within};

/// Boxes are grown by this much, in m, so that one which ends on a face of the clay holds that face despite rounding.
const TOLERANCE: f64 = 1e-9;

/// One region or one paint, as a weight from 0 to 1 at each point. Lengths are in m, in world space.
enum Factor {
    Box(DVec3, DVec3),
    Ball(DVec3, f64),
    /// Each of these comes with what takes world space to its coordinates.
    Balls(Pose, Vec<SphereRegion>),
    Strokes(Pose, Vec<Stroke>),
    /// The weights at each triangle's corners.
    Corners(Vec<Vec3>),
    /// An image, and each triangle's UVs. It is read between vertices too, so it can be finer than the mesh.
    Image(Arc<Image>, Vec<[Vec2; 3]>),
    /// 1 where the other factor is a half or more, and 0 elsewhere.
    Rounded(Box<Factor>),
}

impl Factor {
    fn of_vertices(input: &InputMesh, value: impl Fn(usize) -> f32) -> Self {
        Self::Corners(input.mesh.triangles.iter().map(|it| it.map(|vertex| value(vertex as usize)).into()).collect())
    }

    fn of_paint(input: &InputMesh, paint: &Paint) -> Result<Self, SceneError> {
        let values = input.paint_vertices(paint)?;
        Ok(match paint {
            Paint::Image(image) => Self::Image(Arc::clone(image), input.mesh.uvs.clone()),
            Paint::Strokes(strokes) => Self::Strokes(input.inward(), strokes.clone()),
            Paint::Group(_) => Self::Corners(input.paint_triangles(paint)?.into_iter().map(Vec3::splat).collect()),
            _ => Self::of_vertices(input, |vertex| values[vertex]),
        })
    }

    fn of_region(input: &InputMesh, region: &Region) -> Result<Self, SceneError> {
        let (low, high) = bounds(input.placed());
        let help = format!("at the start, the clay spans {low:.4} to {high:.4}");
        match region {
            Region::Box(it) if it.min.max(low - TOLERANCE).cmple(it.max.min(high + TOLERANCE)).all() => {
                Ok(Self::Box(it.min - TOLERANCE, it.max + TOLERANCE))
            }
            Region::Sphere(it) if it.center.distance(it.center.clamp(low, high)) <= it.radius => {
                Ok(Self::Ball(it.center, it.radius))
            }
            Region::Box(_) | Region::Sphere(_) => Err(SceneError::new("this region misses the clay").with_help(help)),
            Region::Spheres(balls) => input.select(region).map(|_| Self::Balls(input.inward(), balls.clone())),
            Region::Group(name) => Self::of_paint(input, &Paint::Group(name.clone())),
            Region::Paint(paint) => Ok(Self::Rounded(Box::new(Self::of_paint(input, paint).within("paint")?))),
            Region::Vertices(_) => {
                let listed = input.select(region)?;
                Ok(Self::Rounded(Box::new(Self::of_vertices(input, |vertex| listed[vertex].into()))))
            }
        }
    }

    fn at(&self, point: DVec3, nearest: &mut impl FnMut() -> Option<Nearest>) -> f32 {
        match self {
            Self::Box(min, max) => (point.cmpge(*min).all() && point.cmple(*max).all()).into(),
            Self::Ball(center, radius) => (point.distance(*center) <= *radius).into(),
            Self::Balls(inward, balls) => balls.iter().any(|it| it.encloses(inward.transform_point3(point))).into(),
            Self::Strokes(inward, strokes) => Stroke::paint(strokes, inward.transform_point3(point)) as f32,
            Self::Corners(values) => nearest().map_or(0.0, |on| values[on.triangle as usize].dot(on.weights.as_vec3())),
            Self::Image(image, uvs) => nearest().map_or(0.0, |on| {
                let pixel = image.sample(blend(uvs[on.triangle as usize], on.weights.as_vec3()));
                pixel.truncate().element_sum() / 3.0 * pixel.w
            }),
            Self::Rounded(other) => other.at(point, nearest).round(),
        }
    }
}

/// Where one entry of `seal`, `wet`, `weak`, `pin` or `dye` applies: the product of its region and its paint.
pub(super) struct Mask(Vec<Factor>);

impl Mask {
    pub fn new(input: &InputMesh, region: Option<&Region>, paint: Option<&Paint>) -> Result<Self, SceneError> {
        if region.is_none() && paint.is_none() {
            return Err(SceneError::new("this does not say where").with_help("give `region`, `paint` or both"));
        }
        let region = region.map(|region| Factor::of_region(input, region)).transpose().within("region")?;
        let paint = paint.map(|paint| Factor::of_paint(input, paint)).transpose().within("paint")?;
        Ok(Self(region.into_iter().chain(paint).collect()))
    }

    /// The weight, from 0 to 1, at a point in m. `nearest` searches the original mesh, and is called only if needed.
    pub fn weight(&self, point: DVec3, nearest: &mut impl FnMut() -> Option<Nearest>) -> f32 {
        self.0.iter().map(|factor| factor.at(point, nearest)).product::<f32>().clamp(0.0, 1.0)
    }
}

/// A property of drying clay that masks can vary from point to point.
pub(super) struct MaskedProperty {
    /// The scene's key for it.
    key: &'static str,
    /// Each mask, and the value that it gives where its weight is 1.
    masks: Vec<(Mask, f32)>,
    /// With a value here, masks replace it and each other. With `None`, they multiply, starting from 1.
    base: Option<f32>,
    /// The original mesh, if there are any masks.
    tree: Option<TriangleTree>,
}

impl MaskedProperty {
    pub fn new<'a>(
        key: &'static str,
        base: Option<f32>,
        input: &InputMesh,
        entries: impl Iterator<Item = (&'a Option<Region>, &'a Option<Paint>, f64)>,
    ) -> Result<Self, SceneError> {
        let mut masks = Vec::new();
        for (index, (region, paint, value)) in entries.enumerate() {
            masks.push((Mask::new(input, region.as_ref(), paint.as_ref()).within(index).within(key)?, value as f32));
        }
        let tree = || TriangleTree::new(&input.placed().collect::<Vec<_>>(), &input.mesh.triangles);
        Ok(Self { key, base, tree: (!masks.is_empty()).then(tree), masks })
    }

    /// Whether it has no masks.
    pub fn is_plain(&self) -> bool {
        self.masks.is_empty()
    }

    /// The value at each of `points`, in m, or at their `origins` if the clay has moved. A mask that holds none of them
    /// gets a warning.
    pub fn sample(
        &self,
        points: impl Iterator<Item = DVec3>,
        origins: Option<&Origins>,
        warnings: &mut Vec<SceneError>,
    ) -> Vec<f32> {
        let mut is_used = vec![false; self.masks.len()];
        let values = points.map(|point| {
            let (point, mut found) = (origins.filter(|_| !self.is_plain()).map_or(point, |it| it.of(point)), None);
            let mut nearest = || *found.get_or_insert_with(|| self.tree.as_ref()?.nearest(point));
            self.masks.iter().zip(&mut is_used).fold(self.base.unwrap_or(1.0), |value, ((mask, own), is_used)| {
                let weight = mask.weight(point, &mut nearest);
                *is_used |= weight > 0.0;
                let masked = if self.base.is_some() { *own } else { value * own };
                value * (1.0 - weight) + masked * weight
            })
        });
        let values = values.collect();
        for index in (0..self.masks.len()).filter(|&index| !is_used[index]) {
            let warning = SceneError::new("this has no effect: it misses the clay, or falls between its cells");
            warnings.push(warning.with_help("move or widen it, or lower `cell`").within(index).within(self.key));
        }
        values
    }
}
