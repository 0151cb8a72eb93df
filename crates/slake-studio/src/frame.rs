//! One moment of a world, reduced to what is drawn and picked.
//!
//! Each list is behind an [`Arc`], and is the previous frame's own if it has not changed. So the scrub buffer holds it
//! once, and the renderer sees by its address that it need not be uploaded again.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DVec3, Mat3, Vec2, Vec3};
use slake::scene::MotionKey;
use slake::{
    BodyFrame, BodyStatus, ClayLattice, Embedding, GrabStatus, Ledger, MassField, Material, PinStatus, ToolStatus,
};
use slake_geometry::StainValues;

#[derive(Clone, Default)]
pub struct Frame {
    pub number: u32,
    /// In s.
    pub time: f64,
    /// In m. Points in single precision are offsets from here, so a scene far away loses no detail.
    pub origin: DVec3,
    /// The bodies first, in the scene's order.
    pub models: Vec<Model>,
    pub statuses: Vec<BodyStatus>,
    pub ledger: Ledger,
    pub pins: Vec<PinStatus>,
    /// The number of each hand that holds something, and where it is, in m.
    pub hands: Vec<(u32, DVec3)>,
    /// What each of those holds.
    pub held: Vec<Option<GrabStatus>>,
    pub free_hand: u32,
    /// Each tool, and the target that its spring pulls it to, in m.
    pub tools: Vec<(ToolStatus, DVec3)>,
    /// What the editing tools draw in it.
    pub guides: Vec<Guide>,
    /// The memory that it does not share with the frame before.
    pub bytes: usize,
}

/// A line, or a dot if its ends are the same.
#[derive(Clone, Copy)]
pub struct Guide {
    /// In m.
    pub ends: [DVec3; 2],
    /// `0xrrggbb` in sRGB.
    pub color: u32,
    /// In points of the screen.
    pub width: f32,
}

impl Guide {
    pub fn line(ends: [DVec3; 2], color: u32, width: f32) -> Self {
        Self { ends, color, width }
    }

    pub fn dot(place: DVec3, color: u32, width: f32) -> Self {
        Self::line([place; 2], color, width)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Cloth,
    Soft,
    Clay,
    Rigid,
    Rod,
    Tool,
    #[default]
    Collider,
    Handle,
    Liquid,
    Fray,
    Ground,
}

impl Role {
    pub fn is_body(self) -> bool {
        self == Self::Clay || self.can_be_held()
    }

    pub fn can_be_held(self) -> bool {
        matches!(self, Self::Cloth | Self::Soft | Self::Rigid | Self::Rod)
    }
}

/// A surface. Optional lists are empty when absent.
#[derive(Clone, Default)]
pub struct Model {
    /// As actions name it.
    pub name: String,
    /// Its table in the scene, such as `cloth.0`.
    pub key: String,
    pub role: Role,
    pub faces: Arc<Faces>,
    pub materials: Arc<[Material]>,
    /// In m, from the frame's origin: its vertices, or with a `skin`, the points of that spline.
    pub points: Arc<[Vec3]>,
    pub skin: Option<Arc<Skin>>,
    /// Linear RGB.
    pub colors: Arc<[Vec3]>,
    pub marks: Arc<[StainValues]>,
    /// In N/m.
    pub tension: Arc<[f32]>,
    /// Of a cloth that has a fit map. The second is in Pa.
    pub strain: Arc<[f32]>,
    pub contact_pressure: Arc<[f32]>,
    /// From 0 to 1: clay's moisture, or cloth's saturation.
    pub moisture: Arc<[f32]>,
    /// From 0 to 1: that of the selected control point, over its greatest.
    pub influence: Arc<[f32]>,
    /// From 0 to 1: that of the layer that is being painted.
    pub paint: Arc<[f32]>,
    /// From 0 to 1.
    pub gloss: Arc<[f32]>,
    /// Of liquid, from 0 to 1.
    pub opacity: Arc<[f32]>,
    /// How far its `motion` has taken it.
    pub travel: MotionKey,
    pub cage: Option<Cage>,
    pub mass_field: Option<MassField>,
    pub lattice: Option<ClayLattice>,
}

#[derive(Default, PartialEq)]
pub struct Faces {
    pub triangles: Vec<[u32; 3]>,
    pub uvs: Vec<[Vec2; 3]>,
    pub material_indices: Vec<u32>,
}

/// A soft body's lattice.
#[derive(Clone)]
pub struct Cage {
    /// The control points, in m.
    pub points: Vec<DVec3>,
    /// Where they would be in a rigid body, in m.
    pub ideal_points: Vec<DVec3>,
    pub frame: BodyFrame,
    pub springs: Arc<[[u32; 2]]>,
}

/// How a soft body's vertices follow its spline. It changes only when the body tears or is cut.
pub struct Skin {
    pub embeddings: Arc<[Embedding]>,
    pub stencils: Arc<[[u32; 64]]>,
    /// Of each triangle's corners, in the lattice's own coordinates.
    pub normals: Arc<[Vec3]>,
}

impl Skin {
    /// The points round a vertex, summed with these weights along each axis.
    fn sum(&self, spline: &[Vec3], vertex: &Embedding, [x, y, z]: [[f32; 4]; 3]) -> Vec3 {
        let stencil = self.stencils[vertex.stencil as usize].iter().enumerate();
        stencil.map(|(n, &point)| spline[point as usize] * (x[n % 4] * y[n / 4 % 4] * z[n / 16])).sum()
    }

    /// The derivative of a vertex's position by its place in the lattice.
    pub fn jacobian(&self, spline: &[Vec3], vertex: &Embedding) -> Mat3 {
        let ([x, y, z], [dx, dy, dz]) = (vertex.weights(), vertex.slopes());
        let [x, y, z] = [[dx, y, z], [x, dy, z], [x, y, dz]].map(|weights| self.sum(spline, vertex, weights));
        Mat3::from_cols(x, y, z)
    }
}

impl Model {
    /// Its vertices, in m from the frame's origin.
    pub fn positions(&self) -> Cow<'_, [Vec3]> {
        match &self.skin {
            Some(skin) => skin.embeddings.iter().map(|it| skin.sum(&self.points, it, it.weights())).collect(),
            None => Cow::from(&self.points[..]),
        }
    }
}

impl Frame {
    /// The corners of a box round the bulk of the `chosen` models, in m. Scraps that have flown off do not count.
    pub fn bounds(&self, chosen: impl Fn(&Model) -> bool) -> Option<[DVec3; 2]> {
        let bulk = |model: &Model| {
            let mut points = model.positions().into_owned();
            let middle = Vec3::from([0, 1, 2].map(|axis| median(points.iter().map(|it| it[axis]))));
            let reach = 4.0 * median(points.iter().map(|it| it.distance(middle)));
            points.retain(|it| it.distance(middle) <= reach);
            points
        };
        let points: Vec<Vec3> = self.models.iter().filter(|it| chosen(it)).flat_map(bulk).collect();
        let (low, high) = slake_geometry::bounds(points.iter().map(|it| self.origin + it.as_dvec3()));
        (!points.is_empty()).then_some([low, high])
    }

    /// That of the object at a dotted `key`. A mop's is its strands.
    pub fn model(&self, key: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.key == key)
    }

    /// The vertices of one of its models, in m.
    pub fn places(&self, model: &Model) -> Vec<DVec3> {
        model.positions().iter().map(|offset| self.origin + offset.as_dvec3()).collect()
    }

    pub fn has(&self, role: Role) -> bool {
        self.models.iter().any(|model| model.role == role)
    }
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
