//! Builds a soft body from its table in the scene.

use glam::{DVec3, IVec3};
use slake_geometry::solid::winding::wound_outward;
use slake_geometry::{Mesh, bounds};

use super::body::Body;
use super::element::StepConstants;
use super::fit::{Grid, Lattice, Spline, corner, simplify};
use super::hull::CollisionSkin;
use super::layout::arrange;
use super::material::{MaterialField, RestFrequency};
use super::partner::Gains;
use super::patch::Patch;
use super::skin::Skin;
use super::touches::ShapeContacts;
use crate::compute::ThreadPool;
use crate::input::{Appearance, InputMesh};
use crate::obstacle::Colliders;
use crate::particles::Particle;
use crate::pins::{Anchor, PinnedPoint};
use crate::scene::{Kind, Pin, Pose, Region, Shape, Soft, turn};
use crate::schema::{SceneError, Within};

/// The longest edge of the skin and of the hull: in cells, which spares a face's diagonal, and in the body's size.
const LONGEST_EDGE: [f64; 2] = [1.5, 0.125];
/// How far the hull may stray from the skin on average: in cells, and in the body's size.
const TOLERANCE: [f64; 2] = [0.04, 0.004];
/// The skin bulges beyond the hull by up to this many times the tolerance.
const BULGE: f64 = 3.0;
/// A mesh that fills less than this share of its cells has no inside.
const HOLLOW: f64 = 1e-4;
/// A pinned vertex holds both sides of its cell, unless it is within this share of the cell from one.
const NEAR_A_SIDE: f32 = 0.25;

/// How much more a scene may have.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub triangles: usize,
    pub cells: usize,
}

fn wind_outward(mesh: &mut Mesh) {
    let outward = wound_outward(&mesh.positions, &mesh.triangles);
    for (uvs, _) in mesh.uvs.iter_mut().zip(mesh.triangles.iter().zip(&outward)).filter(|(_, (old, new))| old != new) {
        uvs.swap(1, 2);
    }
    mesh.triangles = outward;
}

fn no_inside(mesh: &Mesh) -> SceneError {
    let (low, high) = mesh.bounds();
    let size = (high - low).max(DVec3::splat((high - low).max_element() / 20.0));
    let slab = size.to_array().map(|side| format!("{side:.1e}").parse().unwrap_or(side));
    let help = format!("make it `[[cloth]]`, or give it a thickness, as in `shape.box.size = {slab:?}`");
    SceneError::new("this shape has no inside").with_help(help).within("shape")
}

/// A body's skin in its lattice, while it is built.
struct Fitted<'a> {
    input: &'a InputMesh,
    lattice: &'a Lattice,
    spline: &'a Spline,
    carriers: &'a [u32],
    /// Where each control point starts, in world space.
    placed: &'a [DVec3],
    masses: &'a [f64],
}

impl Fitted<'_> {
    /// How firmly a pin holds each control point, and the pin's centre. A box or ball holds those inside it as well
    /// as those beside its vertices.
    fn weights(&self, pin: &Pin) -> Result<(Vec<f64>, DVec3), SceneError> {
        /// In m. Turning a lattice leaves a point this far off a border that it was on.
        const ROUNDING: f64 = 1e-9;
        let is_inside = |point: &DVec3| match &pin.region {
            Some(Region::Box(it)) => (point + ROUNDING).cmpge(it.min).all() && (point - ROUNDING).cmple(it.max).all(),
            Some(Region::Sphere(it)) => point.distance(it.center) <= it.radius + ROUNDING,
            region => region.is_none(),
        };
        let inner = |point| if pin.paint.is_none() && is_inside(point) { pin.weight } else { 0.0 };
        let mut weights: Vec<f64> = self.placed.iter().map(inner).collect();
        let region = match pin.region.as_ref().map(|region| self.input.select(region)).transpose() {
            Err(_) if weights.iter().any(|&weight| weight > 0.0) => Some(vec![false; self.carriers.len()]),
            region => region.within("region")?,
        };
        let paint = pin.paint.as_ref().map(|paint| self.input.paint_vertices(paint)).transpose().within("paint")?;
        let mut held = Vec::new();
        for (vertex, position) in self.input.placed().enumerate() {
            let weight = pin.weight * paint.as_ref().map_or(1.0, |paint| paint[vertex].into());
            if weight > 0.0 && region.as_ref().is_none_or(|region| region[vertex]) {
                held.push(position);
                let (cell, place) =
                    (&self.lattice.cells[self.carriers[vertex] as usize], self.spline.vertices[vertex].place);
                let is_beside = |at: IVec3| (at.as_vec3() - place).abs().max_element() < 1.0 - NEAR_A_SIDE;
                for control in (0..8).filter(|&index| is_beside(corner(index))).map(|index| cell.corners[index]) {
                    weights[control as usize] = weights[control as usize].max(weight);
                }
            }
        }
        if held.is_empty() {
            held.extend(self.placed.iter().zip(&weights).filter(|it| *it.1 > 0.0).map(|it| *it.0));
        }
        if held.is_empty() {
            return Err(SceneError::new("this pin holds nothing: its weight is 0 on every vertex"));
        }
        let (low, high) = bounds(held);
        Ok((weights, low.midpoint(high)))
    }

    /// The holds on control points, with the rigid ones last. What moves them is added to `carriers`.
    fn holds(
        &self,
        pins: &[Pin],
        props: &Colliders,
        carriers: &mut Vec<Anchor>,
    ) -> Result<Vec<(u32, PinnedPoint)>, SceneError> {
        let mut holds = Vec::new();
        for (index, pin) in pins.iter().enumerate() {
            let (weights, centre) = self.weights(pin).within(index)?;
            let held = (0..weights.len()).filter(|&control| weights[control] > 0.0);
            let burden =
                self.masses.iter().sum::<f64>() / held.clone().map(|control| self.masses[control]).sum::<f64>();
            let points: Vec<DVec3> = held.clone().map(|control| self.placed[control]).collect();
            let mounts = pin.follow.as_ref().map(|follow| props.mounts(follow, &points)).transpose();
            let mounts =
                mounts.within("follow").within(index)?.map_or(vec![None], |all| all.into_iter().map(Some).collect());
            let first = carriers.len();
            carriers.extend(mounts.into_iter().map(|mount| Anchor { pin: index, centre, mount }));
            holds.extend(held.zip((first..carriers.len()).cycle()).map(|(control, pin)| {
                (
                    control as u32,
                    PinnedPoint { pin, arm: self.placed[control] - centre, weight: weights[control], burden },
                )
            }));
        }
        holds.sort_by_key(|(_, hold)| hold.is_rigid());
        Ok(holds)
    }
}

impl Body {
    /// The soft body at `index` in the scene, and its patches.
    pub fn new(
        (index, soft): (usize, &Soft),
        (room, props): (Allowance, &Colliders),
        pool: &mut ThreadPool,
        warn: &mut dyn FnMut(SceneError),
    ) -> Result<(Self, Vec<Patch>), SceneError> {
        let pose = Pose::from_rotation_translation(turn(soft.rotation), soft.position);
        if soft.shape == Shape::Plane {
            return Err(SceneError::new("only a collider can be a plane").with_help("use `shape.box`").within("shape"));
        }
        let mut input = InputMesh::new(&soft.shape, soft.scale, pose, room.triangles).within("shape")?;
        input.unit_warning(&soft.shape, soft.scale).into_iter().for_each(|warning| warn(warning.within("shape")));
        wind_outward(&mut input.mesh);
        let grid = Grid::new(soft, &input.mesh, room.cells)?;
        let (low, high) = input.mesh.bounds();
        let in_metres =
            |[cells, sizes]: [f64; 2]| (cells * grid.spacing.element_product().cbrt()).min(sizes * low.distance(high));
        input.refine(in_metres(LONGEST_EDGE), room.triangles).within("shape")?;

        let (lattice, carriers) = Lattice::fit(grid, &input.mesh, pool);
        if lattice.cells.iter().all(|cell| cell.fill < HOLLOW) {
            return Err(no_inside(&input.mesh));
        }
        let spline = Spline::new(&lattice, &input.mesh, &carriers);
        let (coarse, strayed) = simplify(&input.mesh, in_metres(TOLERANCE), in_metres(LONGEST_EDGE));
        let hull =
            CollisionSkin::new(coarse, &input.mesh, &spline, &carriers, strayed.max(in_metres(TOLERANCE) / 2.0) as f32);
        let field = MaterialField::new(soft, &input, &lattice)?;

        let placed: Vec<DVec3> = lattice.points.iter().map(|&at| pose.transform_point3(grid.point(at))).collect();
        let masses = field.masses(&lattice);
        let fitted = Fitted {
            input: &input,
            lattice: &lattice,
            spline: &spline,
            carriers: &carriers,
            placed: &placed,
            masses: &masses,
        };
        let mut pin_carriers = Vec::new();
        let holds = fitted.holds(&soft.pin, props, &mut pin_carriers).within("pin")?;
        let origin = pose.transform_point3(low.midpoint(high));
        let (homes, mut patches) =
            arrange(&lattice, index, |control| Particle::at(placed[control] - origin, soft.velocity.as_vec3()));
        for &(control, hold) in &holds {
            let home = homes[control as usize];
            patches[home.patch as usize].holds.push((home.index, hold));
        }

        let mut body = Self {
            lattice,
            field,
            skin: skin(soft, input, spline, (BULGE * in_metres(TOLERANCE)) as f32)?,
            hull,
            touches: ShapeContacts::new(homes.len(), grid.spacing),
            gains: Gains::new(homes.len()),
            meets_itself: soft.self_collision,
            homes,
            patches: 0..patches.len(),
            holds,
            carriers: pin_carriers,
            origin,
            turn: turn(soft.rotation),
            righting: 0,
            respite: 0,
            released: vec![false; soft.pin.len()],
            masses,
            inverse_masses: Vec::new(),
            rest_centre: DVec3::ZERO,
            rest_frequency: RestFrequency::default(),
            constants: StepConstants { per_spacing: grid.spacing.recip().as_vec3(), ..StepConstants::default() },
            softening: [1.0; 3],
            goal: 0.0,
            folds: true,
            poses: Vec::new(),
        };
        body.weigh(&mut patches);
        Ok((body, patches))
    }
}

fn skin(soft: &Soft, mut input: InputMesh, spline: Spline, slack: f32) -> Result<Skin, SceneError> {
    let render_mesh = match &soft.shape {
        _ if !soft.keep_topology => None,
        Shape::Mesh(file) => Some(file.unrepaired(soft.scale)?),
        _ => return Err(SceneError::new("only a mesh file has a topology to keep").within("keep_topology")),
    };
    let (triangles, repairs) = (input.mesh.triangles.clone(), std::mem::take(&mut input.repairs));
    let (appearance, _) = Appearance::new(input, render_mesh, (Kind::Soft, soft.color, soft.texture.as_ref()))?;
    Ok(Skin { spline, triangles, appearance, repairs, slack })
}
