//! A snapshot's triangles, gathered in scene space, and what lies at a point on them.
//!
//! Scene space has the world's axes, but its origin is the point that the camera is focused on and its unit is the
//! radius of what the camera sees there. Lights, shadows and tolerances are then the same for a scene of any size.

use glam::{DMat3, DVec3, Vec2, Vec3, Vec3A};
use slake_geometry::{Ground, Stains, corner_normals};

use crate::{
    camera::View,
    snapshot::{Model, Snapshot},
};

/// How much wider the scene is than the picture's diagonal, so that things just outside cast shadows into it.
const MARGIN: f64 = 1.15;
/// A corner's normal is trusted up to this sine of its tilt, when the point is lifted onto the curved surface.
const MAX_LIFT: f64 = 0.25;

pub struct RenderScene<'a> {
    pub positions: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Those that the camera is above.
    pub grounds: Vec<Ground>,
    pub eye: DVec3,
    /// Turns `(x, y, 1)`, in pixels from the top left pixel's centre, into the step along that ray for a unit of depth.
    pub rays: DMat3,
    /// The width of a pixel at a depth of 1.
    pub pixel: f64,
    parts: Vec<Part<'a>>,
    /// Each of those grounds' index in the snapshot.
    ground_indices: Vec<usize>,
}

struct Part<'a> {
    model: &'a Model<'a>,
    is_body: bool,
    first_triangle: usize,
    normals: Vec<Vec3>,
    stains: Option<Stains>,
}

/// The place on a surface that a ray meets.
#[derive(Clone, Copy)]
pub struct SurfacePoint {
    pub point: Vec3A,
    /// From `point` to the curved surface that the normals describe.
    pub lift: Vec3A,
    /// Of unit length, on the viewer's side.
    pub normal: Vec3A,
    /// Linear RGB.
    pub color: Vec3A,
    pub shading: ShadingModel,
    /// From 0 where it is dry to 1 where it is as smooth as a liquid.
    pub gloss: f32,
    /// The share of what is behind it that it hides.
    pub opacity: f32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShadingModel {
    Fabric,
    Prop,
    Ground,
}

impl<'a> RenderScene<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, view: &View, size: [u32; 2]) -> Self {
        let [width, height] = size.map(f64::from);
        let pixel = 2.0 * view.half_height / height;
        let radius = MARGIN * view.distance * pixel * width.hypot(height) / 2.0;
        let focus = view.eye - view.axes.z_axis * view.distance;
        let place = |point: DVec3| (point - focus) / radius;
        let (across, down) = (view.axes.x_axis * pixel, -view.axes.y_axis * pixel);
        let top_left = -view.axes.z_axis - across * (width - 1.0) / 2.0 - down * (height - 1.0) / 2.0;

        let (mut positions, mut triangles, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, model) in snapshot.models().enumerate() {
            let (first_vertex, is_body) = (positions.len() as u32, index < snapshot.bodies.len());
            parts.push(Part {
                model,
                is_body,
                first_triangle: triangles.len(),
                normals: corner_normals(
                    &model.offsets,
                    &model.triangles,
                    &model.material_indices,
                    is_body || !model.gloss.is_empty(),
                ),
                stains: Stains::new(&model.offsets, &model.triangles, &model.stain_values),
            });
            positions.extend((0..model.offsets.len() as u32).map(|vertex| place(model.position(vertex))));
            triangles.extend(model.triangles.iter().map(|triangle| triangle.map(|vertex| vertex + first_vertex)));
        }
        let below = snapshot.grounds.iter().enumerate().filter(|(_, it)| (view.eye - it.point).dot(it.normal) > 0.0);
        let (ground_indices, grounds) =
            below.map(|(index, it)| (index, Ground::new(place(it.point), it.normal, it.color))).unzip();
        let rays = DMat3::from_cols(across, down, top_left);
        Self { positions, triangles, grounds, eye: place(view.eye), rays, pixel, parts, ground_indices }
    }

    /// Whether two triangles have the same material and are smoothly joined or nearly parallel.
    pub fn look_alike(&self, a: usize, b: usize) -> bool {
        /// The cosine of the angle between normals that are lit about the same.
        const ALIKE: f32 = 0.9;
        let ((part, a), (other, b)) = (self.locate(a), self.locate(b));
        std::ptr::eq(part, other)
            && part.model.material_index(a) == part.model.material_index(b)
            && part.normals[3 * a].dot(part.normals[3 * b]).abs() > ALIKE
    }

    /// That of its model in the snapshot.
    pub fn index_of_triangle(&self, triangle: usize) -> usize {
        self.parts.partition_point(|part| part.first_triangle <= triangle) - 1
    }

    /// The same, where grounds come after the models.
    pub fn index_of_ground(&self, ground: usize) -> usize {
        self.parts.len() + self.ground_indices[ground]
    }

    pub fn is_body(&self, triangle: usize) -> bool {
        self.locate(triangle).0.is_body
    }

    pub fn is_see_through(&self, triangle: usize) -> bool {
        !self.locate(triangle).0.model.opacity.is_empty()
    }

    /// The triangles that cast shadows. Liquid casts none.
    pub fn opaque_triangles(&self) -> impl Iterator<Item = &[u32; 3]> {
        let opaque = self.parts.iter().filter(|part| part.model.opacity.is_empty());
        opaque.flat_map(|part| &self.triangles[part.first_triangle..][..part.model.triangles.len()])
    }

    /// Where `ray` meets a ground, unless it passes over the horizon.
    pub fn ground_hit(&self, ground: usize, ray: DVec3) -> Option<SurfacePoint> {
        let Ground { point, normal, color, .. } = self.grounds[ground];
        let depth = (point - self.eye).dot(normal) / ray.dot(normal);
        let (point, normal) = ((self.eye + ray * depth).as_vec3a(), normal.as_vec3a());
        let hit = SurfacePoint {
            point,
            lift: Vec3A::ZERO,
            normal,
            color: color.into(),
            shading: ShadingModel::Ground,
            gloss: 0.0,
            opacity: 1.0,
        };
        (depth > 0.0 && point.is_finite()).then_some(hit)
    }

    /// The point of a triangle that `ray` meets, or one on its rim if the ray passes just outside.
    pub fn triangle_hit(&self, triangle: usize, ray: DVec3) -> SurfacePoint {
        let corners = self.triangles[triangle].map(|vertex| self.positions[vertex as usize]);
        let [a, b, c] = corners.map(|corner| corner - self.eye);
        // A corner's weight is the volume that the ray spans with the opposite edge, which is right in perspective.
        let volumes = DMat3::from_cols(b.cross(c), c.cross(a), a.cross(b)).transpose();
        let weights_along = |ray: DVec3| {
            let volumes = volumes * ray;
            volumes / volumes.element_sum()
        };
        let exact = weights_along(ray);
        let inside = exact.max(DVec3::splat(f64::EPSILON)).min(DVec3::ONE);
        let weights = inside / inside.element_sum();
        let point = corners[0] * weights.x + corners[1] * weights.y + corners[2] * weights.z;

        let (part, triangle) = self.locate(triangle);
        let side = -(b - a).cross(c - a).dot(a).signum();
        let (mut normal, mut lift) = (DVec3::ZERO, DVec3::ZERO);
        for corner in 0..3 {
            let own = part.normals[3 * triangle + corner].as_dvec3() * side;
            let reach = corners[corner] - point;
            normal += own * weights[corner];
            lift += own * weights[corner] * reach.dot(own).min(MAX_LIFT * reach.length());
        }
        let steps = || [self.rays.x_axis, self.rays.y_axis].map(|step| (weights_along(ray + step) - exact).as_vec3());
        let blot = part.stains.as_ref().map(|stains| stains.at(triangle, weights.as_vec3()));
        let blend = |values: &[f32], absent: f32| {
            let corners = part.model.triangles[triangle].map(|it| values.get(it as usize).copied().unwrap_or(absent));
            Vec3::from(corners).dot(weights.as_vec3())
        };
        SurfacePoint {
            gloss: blot.map_or(blend(&part.model.gloss, 0.0), |blot| blot.wetness * blot.wetness),
            opacity: blend(&part.model.opacity, 1.0),
            point: point.as_vec3a(),
            lift: lift.as_vec3a(),
            normal: normal.as_vec3a().normalize_or(Vec3A::Y),
            color: (color(part.model, triangle, weights.as_vec3(), steps) * blot.map_or(Vec3::ONE, |blot| blot.tint()))
                .into(),
            shading: if part.is_body { ShadingModel::Fabric } else { ShadingModel::Prop },
        }
    }

    /// The part that a triangle of the scene belongs to, and its index there.
    fn locate(&self, triangle: usize) -> (&Part<'a>, usize) {
        let part = &self.parts[self.index_of_triangle(triangle)];
        (part, triangle - part.first_triangle)
    }
}

/// Material colour times texture times vertex colour. `steps` gives the change of `weights` over a pixel, across and down.
fn color(model: &Model, triangle: usize, weights: Vec3, steps: impl Fn() -> [Vec3; 2]) -> Vec3 {
    let material = model.materials.get(model.material_index(triangle));
    let mut color = material.map_or(Vec3::ONE, |material| material.color);
    if let (Some(texture), Some(uvs)) =
        (material.and_then(|material| material.texture.as_ref()), model.uvs.get(triangle))
    {
        let blend = |weights: Vec3| -> Vec2 { uvs[0] * weights.x + uvs[1] * weights.y + uvs[2] * weights.z };
        color *= texture.sample(blend(weights), steps().map(blend));
    }
    if !model.colors.is_empty() {
        let [a, b, c] = model.triangles[triangle].map(|vertex| model.colors[vertex as usize]);
        color *= a * weights.x + b * weights.y + c * weights.z;
    }
    color
}
