//! Finds a clay's sealed, wet and weak places at any point in space, so that they outlast a change of its mesh.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use slake_geometry::{Image, Nearest, TriangleTree, bounds};

use crate::input::InputMesh;
use crate::scene::{Clay, Paint, Region};
use crate::schema::{SceneError, Within};

/// A share from 0 to 1 at each point.
enum Mask {
    Box(DVec3, DVec3),
    Ball(DVec3, f64),
    /// At each triangle's corners.
    Corners(Vec<Vec3>),
    /// An image, and each triangle's UVs. It is read between vertices too, so it can be finer than the mesh.
    Image(Arc<Image>, Vec<[Vec2; 3]>),
    /// 1 where the other is a half or more.
    Rounded(Box<Mask>),
}

impl Mask {
    fn of_vertices(input: &InputMesh, value: impl Fn(usize) -> f32) -> Self {
        Self::Corners(input.mesh.triangles.iter().map(|it| it.map(|vertex| value(vertex as usize)).into()).collect())
    }

    fn of_paint(input: &InputMesh, paint: &Paint) -> Result<Self, SceneError> {
        let values = input.paint_vertices(paint)?;
        Ok(match paint {
            Paint::Image(image) => Self::Image(Arc::clone(image), input.mesh.uvs.clone()),
            Paint::Group(_) => Self::Corners(input.paint_triangles(paint)?.into_iter().map(Vec3::splat).collect()),
            _ => Self::of_vertices(input, |vertex| values[vertex]),
        })
    }

    fn of_region(input: &InputMesh, region: &Region) -> Result<Self, SceneError> {
        let (low, high) = bounds(input.placed());
        let (mask, touches) = match region {
            Region::Box(it) => {
                (Self::Box(it.min, it.max), it.min.max(low - SLACK).cmple(it.max.min(high + SLACK)).all())
            }
            Region::Sphere(it) => {
                (Self::Ball(it.center, it.radius), it.center.distance(it.center.clamp(low, high)) <= it.radius)
            }
            Region::Group(name) => (Self::of_paint(input, &Paint::Group(name.clone()))?, true),
            Region::Paint(paint) => (Self::Rounded(Box::new(Self::of_paint(input, paint).within("paint")?)), true),
            Region::Vertices(_) => {
                let listed = input.select(region)?;
                (Self::Rounded(Box::new(Self::of_vertices(input, |vertex| listed[vertex].into()))), true)
            }
        };
        let help = format!("at the start, the clay spans {low:.4} to {high:.4}");
        touches.then_some(mask).ok_or_else(|| SceneError::new("this region misses the clay").with_help(help))
    }

    fn at(&self, point: DVec3, skin: &mut impl FnMut() -> Option<Nearest>) -> f32 {
        match self {
            Self::Box(min, max) => (point.cmpge(min - SLACK).all() && point.cmple(max + SLACK).all()).into(),
            Self::Ball(center, radius) => (point.distance(*center) <= *radius).into(),
            Self::Corners(values) => skin().map_or(0.0, |on| values[on.triangle as usize].dot(on.weights.as_vec3())),
            Self::Image(image, uvs) => skin().map_or(0.0, |on| {
                let ([a, b, c], weights) = (uvs[on.triangle as usize], on.weights.as_vec3());
                let pixel = image.sample(a * weights.x + b * weights.y + c * weights.z);
                pixel.truncate().element_sum() / 3.0 * pixel.w
            }),
            Self::Rounded(other) => other.at(point, skin).round(),
        }
    }
}

/// In m. A box that ends on a face of the clay holds that face, despite rounding.
const SLACK: f64 = 1e-9;

/// One entry of `seal`, `wet`, `weak`, `pin` or `dye`.
pub(super) struct Mark {
    /// Its region and its paint, which multiply.
    masks: Vec<Mask>,
    /// What it gives where they are 1.
    value: f32,
}

impl Mark {
    pub fn new(
        input: &InputMesh,
        region: Option<&Region>,
        paint: Option<&Paint>,
        value: f64,
    ) -> Result<Self, SceneError> {
        let region = region.map(|region| Mask::of_region(input, region)).transpose().within("region")?;
        let paint = paint.map(|paint| Mask::of_paint(input, paint)).transpose().within("paint")?;
        let masks: Vec<Mask> = region.into_iter().chain(paint).collect();
        if masks.is_empty() {
            return Err(SceneError::new("this does not say where").with_help("give `region`, `paint` or both"));
        }
        Ok(Self { masks, value: value as f32 })
    }

    /// From 0 to 1, at a point in m. `skin` finds the nearest point of the mesh.
    pub fn share(&self, point: DVec3, skin: &mut impl FnMut() -> Option<Nearest>) -> f32 {
        self.masks.iter().map(|mask| mask.at(point, skin)).product::<f32>().clamp(0.0, 1.0)
    }
}

/// What is marked.
#[derive(Clone, Copy)]
pub(super) enum Layer {
    /// The share of evaporation that is left.
    Openness,
    /// Moisture at the start.
    Moisture,
    /// What the failure strain is multiplied by.
    Strength,
}

impl Layer {
    fn key(self) -> &'static str {
        ["seal", "wet", "weak"][self as usize]
    }
}

pub(super) struct Marks {
    layers: [Vec<Mark>; 3],
    /// Where no mark says otherwise.
    moisture: f32,
    /// The skin that was painted, if there are any marks.
    skin: Option<TriangleTree>,
}

impl Marks {
    pub fn new(clay: &Clay, input: &InputMesh) -> Result<Self, SceneError> {
        let read = |layer: Layer, entries: Vec<(&Option<Region>, &Option<Paint>, f64)>| {
            let marks = entries.into_iter().enumerate().map(|(index, (region, paint, value))| {
                Mark::new(input, region.as_ref(), paint.as_ref(), value).within(index).within(layer.key())
            });
            marks.collect::<Result<Vec<_>, _>>()
        };
        let layers = [
            read(Layer::Openness, clay.seal.iter().map(|it| (&it.region, &it.paint, 0.0)).collect())?,
            read(Layer::Moisture, clay.wet.iter().map(|it| (&it.region, &it.paint, it.moisture)).collect())?,
            read(Layer::Strength, clay.weak.iter().map(|it| (&it.region, &it.paint, it.factor)).collect())?,
        ];
        let skin = || TriangleTree::new(&input.placed().collect::<Vec<_>>(), &input.mesh.triangles);
        Ok(Self { skin: layers.iter().any(|it| !it.is_empty()).then(skin), layers, moisture: clay.moisture as f32 })
    }

    /// A layer's value at each of `points`, in m. A mark that none of them is in gets a warning.
    pub fn sample(&self, layer: Layer, points: impl Iterator<Item = DVec3>, doubts: &mut Vec<SceneError>) -> Vec<f32> {
        let marks = &self.layers[layer as usize];
        let mut met = vec![false; marks.len()];
        let values = points.map(|point| {
            let mut found = None;
            let mut skin = || *found.get_or_insert_with(|| self.skin.as_ref()?.nearest(point));
            let plain = if let Layer::Moisture = layer { self.moisture } else { 1.0 };
            marks.iter().zip(&mut met).fold(plain, |value, (mark, met)| {
                let share = mark.share(point, &mut skin);
                *met |= share > 0.0;
                let marked = if let Layer::Moisture = layer { mark.value } else { value * mark.value };
                value * (1.0 - share) + marked * share
            })
        });
        let values = values.collect();
        for index in (0..marks.len()).filter(|&index| !met[index]) {
            let doubt = SceneError::new("this has no effect: it misses the clay, or falls between its cells");
            doubts.push(doubt.with_help("move or widen it, or lower `cell`").within(index).within(layer.key()));
        }
        values
    }
}
