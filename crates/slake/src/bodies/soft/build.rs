//! Builds a soft body from its table in the scene.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use itertools::Itertools;
use slake_geometry::Mesh;
use slake_geometry::solid::winding::wound_outward;

use super::collision_skin::CollisionSkin;
use super::element::StepConstants;
use super::fit::{Grid, Lattice, Spline, corner, simplify};
use super::jiggle::{Held, Jiggle};
use super::layout::arrange;
use super::material::{MaterialField, RestFrequency};
use super::{Pores, Skin, SoftBody};
use crate::dynamics::BuildContext;
use crate::input::{Appearance, InputMesh, kept_topology};
use crate::particles::Particle;
use crate::scene::{Kind, Pin, Pose, Shape, Soft, turn};
use crate::schema::{SceneError, Within};

/// The longest edge of the skin and of the collision skin: in cells, which spares a face's diagonal, and in the body's size.
const LONGEST_EDGE: [f64; 2] = [1.5, 0.125];
/// How far the collision skin may stray from the skin on average: in cells, and in the body's size.
const TOLERANCE: [f64; 2] = [0.04, 0.004];
/// The skin bulges beyond the collision skin by up to this many times the tolerance.
const BULGE: f64 = 3.0;
/// A mesh that fills less than this share of its cells has no inside.
const HOLLOW: f64 = 1e-4;
/// A pinned vertex holds both sides of its cell, unless it is within this share of the cell from one.
const NEAR_A_SIDE: f32 = 0.25;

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

/// Refuses keys that rule each other out, for a body that `is_animated` by its file, or `is_cut`.
fn check_keys(soft: &Soft, is_animated: bool, is_cut: bool) -> Result<(), SceneError> {
    if (soft.keep_topology || is_animated) && (is_cut || soft.strength.is_finite()) {
        let what = if is_animated { "follows its file's animation" } else { "has `keep_topology`" };
        return Err(SceneError::new(format!("a body that {what} cannot tear or be cut")).within("strength"));
    }
    let given = [("saturation", soft.saturation > 0.0), ("wicking", soft.wicking != Soft::default().wicking)];
    match given.into_iter().find(|it| it.1 && soft.open_share() == 0.0) {
        Some((key, _)) => Err(SceneError::new("this body has no pores").with_help("give it a `porosity`").within(key)),
        None => Ok(()),
    }
}

/// How firmly a pin holds each control point, and the vertices that it holds, with their weights. A box or ball holds the
/// control points inside it as well as those beside its vertices. The control points start where they are `placed`, in world space.
fn pin_weights(
    pin: &Pin,
    input: &InputMesh,
    (lattice, spline, placed): (&Lattice, &Spline, &[DVec3]),
) -> Result<(Vec<f64>, BTreeMap<usize, f64>), SceneError> {
    let is_inside =
        |point| pin.paint.is_none() && pin.region.as_ref().is_none_or(|region| input.encloses(region, point));
    let mut weights: Vec<f64> = placed.iter().map(|&point| if is_inside(point) { pin.weight } else { 0.0 }).collect();
    let region = match pin.region.as_ref().map(|region| input.select(region)).transpose() {
        Err(_) if weights.iter().any(|&weight| weight > 0.0) => Some(vec![false; spline.vertices.len()]),
        region => region.within("region")?,
    };
    let paint = pin.paint.as_ref().map(|paint| input.paint_vertices(paint)).transpose().within("paint")?;
    let mut held = BTreeMap::new();
    for vertex in 0..spline.vertices.len() {
        let weight = pin.weight * paint.as_ref().map_or(1.0, |paint| paint[vertex].into());
        if weight > 0.0 && region.as_ref().is_none_or(|region| region[vertex]) {
            held.insert(vertex, weight);
            let (cell, place) = (&lattice.cells[spline.carriers[vertex] as usize], spline.vertices[vertex].place);
            let is_beside = |&index: &usize| (corner(index).as_vec3() - place).abs().max_element() < 1.0 - NEAR_A_SIDE;
            for control in (0..8).filter(is_beside).map(|index| cell.corners[index] as usize) {
                weights[control] = weights[control].max(weight);
            }
        }
    }
    Ok((weights, held))
}

/// Clears a pin's `weights` on each piece that it holds only by control points which a cut has doubled. Those stand for
/// matter on the other side.
fn release_grazed_pieces(lattice: &Lattice, weights: &mut [f64]) {
    let (copies, pieces) = (lattice.points.iter().counts(), &lattice.piece_of);
    let firm = (0..weights.len()).filter(|&it| weights[it] > 0.0 && copies[&lattice.points[it]] == 1);
    let held = BTreeSet::from_iter(firm.map(|control| pieces[control]));
    weights.iter_mut().zip(pieces).filter(|it| !held.is_empty() && !held.contains(it.1)).for_each(|it| *it.0 = 0.0);
}

impl SoftBody {
    /// Its masses are set when it is first prepared.
    pub fn new(soft: &Soft, context: &mut BuildContext) -> Result<Self, SceneError> {
        let pose = Pose::from_rotation_translation(turn(soft.rotation), soft.position);
        if soft.shape == Shape::Plane {
            return Err(SceneError::new("only a collider can be a plane").with_help("use `shape.box`").within("shape"));
        }
        let mut input = InputMesh::new(&soft.shape, soft.scale, pose, context.triangles).within("shape")?;
        context.warnings.extend(input.unit_warning(&soft.shape, soft.scale).map(|warning| warning.within("shape")));
        wind_outward(&mut input.mesh);
        let grid = Grid::new(soft, &input.mesh, context.cells, !context.birth.is_from_v1)?;
        let (low, high) = input.mesh.bounds();
        let in_metres =
            |[cells, sizes]: [f64; 2]| (cells * grid.spacing.element_product().cbrt()).min(sizes * low.distance(high));
        input.refine(in_metres(LONGEST_EDGE), context.triangles).within("shape")?;
        (context.on_mesh)(&input);

        let (cuts, uncut) = (&context.birth.cuts, input.mesh.positions.len());
        check_keys(soft, context.animation.is_some(), !cuts.is_empty())?;
        // A cut leaves a gap, but takes no mass away.
        let whole = (!cuts.is_empty()).then(|| Lattice::fit(grid, &input.mesh, uncut, context.pool).0.volume());
        cuts.iter().for_each(|cut| input.open(&cut.crack(grid.spacing), in_metres(LONGEST_EDGE)));
        let parents = if cuts.is_empty() { Vec::new() } else { input.ancestors(uncut) };

        let (lattice, carriers) = Lattice::fit(grid, &input.mesh, uncut, context.pool);
        context.triangles = context.triangles.saturating_sub(input.mesh.triangles.len());
        context.cells = context.cells.saturating_sub(lattice.cells.len());
        if lattice.cells.iter().all(|cell| cell.matter.fill < HOLLOW) {
            return Err(no_inside(&input.mesh));
        }
        let spline = Spline::new(&lattice, &input.mesh, carriers);
        let (coarse, strayed) = simplify(&input.mesh, in_metres(TOLERANCE), in_metres(LONGEST_EDGE));
        let radius = strayed.max(in_metres(TOLERANCE) / 2.0) as f32;
        let collision = CollisionSkin::new(coarse, &input.mesh, &spline, radius);
        let field = MaterialField::new(soft, &input, &lattice, whole.unwrap_or_else(|| lattice.volume()))?;

        let placed: Vec<DVec3> = lattice.points.iter().map(|&at| pose.transform_point3(grid.point(at))).collect();
        let (masses, vertices, mut on_animation) = (field.masses(&lattice), Vec::from_iter(input.placed()), Vec::new());
        for (index, pin) in soft.pin.iter().enumerate() {
            if context.add_later_pin(pin).within(index).within("pin")? {
                continue;
            } else if pin.slack.paint().is_some() {
                return Err(SceneError::new("only on cloth can slack be painted")
                    .within("slack")
                    .within(index)
                    .within("pin"));
            }
            let (mut weights, on_skin) =
                pin_weights(pin, &input, (&lattice, &spline, &placed)).within(index).within("pin")?;
            if !context.birth.cuts.is_empty() {
                release_grazed_pieces(&lattice, &mut weights);
            }
            let held = (0..weights.len()).filter(|&control| weights[control] > 0.0);
            let mut places = Vec::from_iter(on_skin.keys().map(|&vertex| vertices[vertex]));
            places.extend(held.clone().map(|control| placed[control]).filter(|_| on_skin.is_empty()));
            if pin.follows_own_animation(&soft.name) && pin.motion.keys.is_empty() {
                let controls = held.clone().filter(|&control| weights[control] >= 1.0).collect();
                let vertices = on_skin.iter().filter(|it| *it.1 >= 1.0).map(|it| *it.0).collect();
                on_animation.push(Held { pin: index, controls, vertices });
            }
            let burden = masses.iter().sum::<f64>() / held.clone().map(|control| masses[control]).sum::<f64>();
            let points: Vec<_> =
                held.map(|it| ((collision.points.len() + it) as u32, placed[it], weights[it])).collect();
            context.add_pin((pin, &places), &points, &[], burden).within(index).within("pin")?;
        }

        let jiggle = context.animation.take().map(|it| Jiggle::new((it, soft.scale), &input, &placed, on_animation));
        let origin = pose.transform_point3(low.midpoint(high));
        let (homes, patches) =
            arrange(&lattice, |control| Particle::at(placed[control] - origin, soft.velocity.as_vec3()));
        let (dry_mass, slack) = (masses.iter().sum(), (BULGE * in_metres(TOLERANCE)) as f32);
        let skin = context.pool.install(|| skin(soft, input, (spline, jiggle), slack))?;
        Ok(Self {
            pores: Pores::new(soft, &lattice, &collision, dry_mass, &field.volumes),
            name: soft.name.clone(),
            cells: collision.points.iter().map(|point| lattice.cells[point.cell as usize].corners).collect(),
            lattice,
            field,
            skin: Skin { parents, cuts: context.birth.cuts.len(), ..skin },
            collision,
            handles: Vec::new(),
            sums: Default::default(),
            gains: Default::default(),
            self_collision: soft.self_collision,
            homes,
            ahead: vec![Vec::new(); patches.len()],
            exports: vec![Vec::new(); patches.len()],
            patches,
            origin,
            rotation: turn(soft.rotation),
            righting: 0,
            respite: 0,
            released: Vec::new(),
            masses,
            inverse_masses: Vec::new(),
            rest_centre: DVec3::ZERO,
            rest_frequency: RestFrequency::default(),
            constants: StepConstants { per_spacing: grid.spacing.recip().as_vec3(), ..StepConstants::default() },
            softening: [1.0; 3],
            goal: 0.0,
            folds: true,
            dry_mass,
            strength: soft.strength,
            yield_stress: soft.yield_stress,
            overloads: Vec::new(),
            unloading: 0,
            is_reweighed: true,
            air: None,
            fps: 1.0,
        })
    }
}

fn skin(
    soft: &Soft,
    mut input: InputMesh,
    (spline, jiggle): (Spline, Option<Jiggle>),
    slack: f32,
) -> Result<Skin, SceneError> {
    let render_mesh = kept_topology(soft.keep_topology, &soft.shape, soft.scale)?;
    let (triangles, repairs) = (input.mesh.triangles.clone(), std::mem::take(&mut input.repairs));
    let (appearance, _) = Appearance::new(input, render_mesh, (Kind::Soft, soft.color, soft.texture.as_ref()))?;
    Ok(Skin { spline, triangles, appearance, repairs, slack, parents: Vec::new(), cuts: 0, jiggle })
}
