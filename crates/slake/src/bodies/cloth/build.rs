//! Builds a cloth from its table in the scene.

use glam::DVec3;
use rustc_hash::FxHashMap;
use slake_geometry::{bounds, straighten};

use super::body::{Body, ScriptedCut};
use super::layout::Layout;
use super::material::FabricField;
use super::model::Model;
use super::patch::Patch;
use super::rest::warps;
use super::stability::RowSums;
use super::substep::Drive;
use super::topology::Topology;
use crate::input::{Appearance, InputMesh, trace};
use crate::obstacle::Colliders;
use crate::particles::Particle;
use crate::pins::{Anchor, PinnedPoint};
use crate::scene::{Cloth, Kind, Pin, Pose, Shape, Weak, turn};
use crate::schema::{SceneError, Within};

/// A render mesh further than this share of the cloth's size from it was not made for it.
const FAR_RENDER_MESH: f64 = 0.1;

/// The holds on each pinned vertex, with the rigid ones last.
type Holds = FxHashMap<usize, Vec<PinnedPoint>>;

fn pins(
    pins: &[Pin],
    input: &InputMesh,
    placed: &[DVec3],
    props: &Colliders,
) -> Result<(Holds, Vec<Anchor>), SceneError> {
    let (mut holds, mut carriers) = (Holds::default(), Vec::new());
    let mut areas = vec![0.0; placed.len()];
    for (triangle, corners) in input.mesh.triangles.iter().enumerate() {
        let [a, b, c] = input.mesh.corners(triangle);
        corners.iter().for_each(|&vertex| areas[vertex as usize] += (b - a).cross(c - a).length() / 6.0);
    }
    for (index, pin) in pins.iter().enumerate() {
        let region =
            pin.region.as_ref().map(|region| input.select(region)).transpose().within("region").within(index)?;
        let paint =
            pin.paint.as_ref().map(|paint| input.paint_vertices(paint)).transpose().within("paint").within(index)?;
        let weight = |vertex: usize| pin.weight * paint.as_ref().map_or(1.0, |paint| paint[vertex].into());
        let held = (0..placed.len())
            .filter(|&vertex| region.as_ref().is_none_or(|region| region[vertex]) && weight(vertex) > 0.0);
        if held.clone().next().is_none() {
            return Err(SceneError::new("this pin holds nothing: its weight is 0 on every vertex").within(index));
        }
        let (low, high) = bounds(held.clone().map(|vertex| placed[vertex]));
        let centre = low.midpoint(high);
        let burden = areas.iter().sum::<f64>() / held.clone().map(|vertex| areas[vertex]).sum::<f64>();
        let points: Vec<DVec3> = held.clone().map(|vertex| placed[vertex]).collect();
        let mounts = pin
            .follow
            .as_ref()
            .map(|follow| props.mounts(follow, &points))
            .transpose()
            .within("follow")
            .within(index)?;
        let first = carriers.len();
        let mounts = mounts.map_or(vec![None], |mounts| mounts.into_iter().map(Some).collect());
        carriers.extend(mounts.into_iter().map(|mount| Anchor { pin: index, centre, mount }));
        for (vertex, carrier) in held.zip((first..carriers.len()).cycle()) {
            let on_vertex = holds.entry(vertex).or_default();
            on_vertex.push(PinnedPoint { pin: carrier, arm: placed[vertex] - centre, weight: weight(vertex), burden });
            on_vertex.sort_by_key(PinnedPoint::is_rigid);
        }
    }
    Ok((holds, carriers))
}

/// The sides along each cut, and along each weak entry that is a line. The mesh is drawn on to those lines.
fn lines(cloth: &Cloth, input: &mut InputMesh) -> Result<[Vec<Vec<u32>>; 2], SceneError> {
    let placed: Vec<DVec3> = input.placed().collect();
    let cuts: Vec<_> = cloth.cut.iter().map(|cut| Some(&cut.path)).collect();
    let weak: Vec<_> = cloth.weak.iter().map(|weak| weak.path.as_ref()).collect();
    let trace_all = |paths: &[Option<&Vec<DVec3>>]| -> Result<Vec<Vec<u32>>, SceneError> {
        let sides = |path: &Vec<DVec3>| trace(&placed, &input.mesh.triangles, path);
        paths
            .iter()
            .enumerate()
            .map(|(index, path)| path.map_or(Ok(Vec::new()), sides).within("path").within(index))
            .collect()
    };
    let chains = [trace_all(&cuts).within("cut")?, trace_all(&weak).within("weak")?];
    let inward = input.pose.inverse();
    let own = |path: &Vec<DVec3>| path.iter().map(|&point| inward.transform_point3(point)).collect();
    let lines = chains.iter().flatten().zip(cuts.iter().chain(&weak));
    straighten(
        &mut input.mesh,
        &lines.filter_map(|(chain, path)| Some((&chain[..], own((*path)?)))).collect::<Vec<_>>(),
    );
    Ok(chains)
}

/// `lines` has the sides along each entry that is a line.
fn weaken(weak: &[Weak], lines: Vec<Vec<u32>>, input: &InputMesh, model: &mut Model) -> Result<(), SceneError> {
    for (index, (weak, sides)) in weak.iter().zip(lines).enumerate() {
        if weak.region.is_some() == weak.path.is_some() {
            return Err(SceneError::new("give either `region` or `path`").within(index));
        }
        let region =
            weak.region.as_ref().map(|region| input.select(region)).transpose().within("region").within(index)?;
        for (root, _) in region.into_iter().flatten().enumerate().filter(|&(_, selected)| selected) {
            *model.weak_roots.entry(root).or_insert(1.0) *= weak.factor;
        }
        if weak.path.is_some() && weak.factor > 1.0 {
            let error = SceneError::new("a line can only weaken").with_help("reinforce a `region`");
            return Err(error.within("factor").within(index));
        }
        for side in sides.into_iter().flat_map(|side| model.topology.mates(side).chain([side])) {
            model.weak_sides.entry(side).and_modify(|factor| *factor = factor.min(weak.factor)).or_insert(weak.factor);
        }
    }
    Ok(())
}

fn appearance(cloth: &Cloth, input: InputMesh, warn: &mut dyn FnMut(SceneError)) -> Result<Appearance, SceneError> {
    let render_mesh = match (&cloth.render_mesh, &cloth.shape) {
        (None, _) if !cloth.keep_topology => None,
        (None, Shape::Mesh(file)) => Some(file.unrepaired(cloth.scale)?),
        (Some(file), _) if !cloth.keep_topology => Some(file.unrepaired(cloth.scale).within("render_mesh")?),
        (None, _) => return Err(SceneError::new("only a mesh file has a topology to keep").within("keep_topology")),
        (Some(_), _) => return Err(SceneError::new("a `render_mesh` always keeps its own").within("keep_topology")),
    };
    let (low, high) = input.mesh.bounds();
    let (appearance, farthest) =
        Appearance::new(input, render_mesh, (Kind::Cloth, cloth.color, cloth.texture.as_ref()))?;
    if farthest > FAR_RENDER_MESH * low.distance(high) {
        let warning = SceneError::new(format!(
            "it lies up to {farthest:.3} m from the simulated mesh, and will follow it poorly"
        ));
        warn(warning.with_help("give both the same place, `unit` and `up`").within("render_mesh"));
    }
    Ok(appearance)
}

impl Body {
    /// The cloth at `index` in the scene, and its patches. `room` is how many triangles the scene may still have.
    /// Its numbers are written into the patches when it is first tuned. `inspect` is shown its mesh.
    pub fn new(
        (index, cloth): (usize, &Cloth),
        (room, props): (usize, &Colliders),
        inspect: &mut dyn FnMut(&InputMesh),
        warn: &mut dyn FnMut(SceneError),
    ) -> Result<(Self, Vec<Patch>), SceneError> {
        let pose = Pose::from_rotation_translation(turn(cloth.rotation), cloth.position);
        let mut input = InputMesh::new(&cloth.shape, cloth.scale, pose, room).within("shape")?;
        input.unit_warning(&cloth.shape, cloth.scale).into_iter().for_each(|warning| warn(warning.within("shape")));
        if let Some(edge_length) = cloth.edge_length {
            input.refine(edge_length, room).within("edge_length")?;
        }
        let [cuts, weak_lines] = lines(cloth, &mut input)?;
        let placed: Vec<DVec3> = input.placed().collect();
        inspect(&input);
        let soaked = cloth.soak.iter().enumerate().map(|(index, soak)| {
            let selected = input.select(&soak.region).within("region").within(index).within("soak")?;
            Ok((0..).zip(selected).filter(|&(_, selected)| selected).map(|(vertex, _)| vertex).collect())
        });
        let (soaked, all_pins) = (soaked.collect::<Result<_, SceneError>>()?, cloth.all_pins());
        let (holds, carriers) = pins(&all_pins, &input, &placed, props).within("pin")?;
        let mut model = Model {
            topology: Topology::new(&input.mesh.positions, input.mesh.triangles.clone()),
            rest: input.mesh.positions.clone(),
            warps: warps(&input.mesh),
            fabric: FabricField::new(cloth, &input, 0.0)?,
            weak_roots: FxHashMap::default(),
            weak_sides: FxHashMap::default(),
            holds,
            released: Vec::new(),
            ceiling: Default::default(),
            row_sums: RowSums::default(),
            vertex_data: Vec::new(),
            wetting: Vec::new(),
        };
        weaken(&cloth.weak, weak_lines, &input, &mut model).within("weak")?;
        let cuts = cuts.into_iter().map(|sides| ScriptedCut { sides, done: 0 }).collect();
        let repairs = std::mem::take(&mut input.repairs);
        let appearance = appearance(cloth, input, warn)?;

        model.row_sums = RowSums::new(&model);
        let (low, high) = bounds(placed.iter().copied());
        let origin = low.midpoint(high);
        let start = |vertex: u32| Particle::at(placed[vertex as usize] - origin, cloth.velocity.as_vec3());
        let (layout, patches) = Layout::new(&model, index, start).within("shape")?;
        let body = Self {
            model,
            layout,
            appearance,
            repairs,
            cuts,
            pins: all_pins,
            carriers,
            soaked,
            meets_itself: cloth.self_collision,
            size: low.distance(high),
            drive: Drive { origin, ..Drive::default() },
            patches: 0..patches.len(),
            untuned: true,
            frequency: Default::default(),
            softening: [1.0; 2],
        };
        Ok((body, patches))
    }
}
