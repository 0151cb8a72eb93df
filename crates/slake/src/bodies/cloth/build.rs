//! Builds a cloth from its table in the scene.

use glam::{DVec2, DVec3, Vec2};
use rustc_hash::{FxHashMap, FxHashSet};
use slake_geometry::adjacency::{ends, next};
use slake_geometry::{Mesh, Repair, bounds, on_texture_seams, straighten};

use super::layout::Layout;
use super::load::Load;
use super::material::FabricField;
use super::model::{Model, RowSums};
use super::parting::{ScriptedCut, slides_on_to};
use super::pressure::Pressure;
use super::rest::{EASING_TIME, warps};
use super::rest_scale::RestScale;
use super::topology::Topology;
use super::{ClothBody, PatternPieces, garment};
use crate::compute::Order;
use crate::constraints::stitch;
use crate::dynamics::{BuildContext, Widening};
use crate::input::{Appearance, InputMesh, trace};
use crate::particles::Particle;
use crate::scene::{BodyTable, Cloth, Kind, MeshShape, Pin, Pose, Rest, Shape, Weak, turn};
use crate::schema::{SceneError, Within};

/// A render mesh further than this share of the cloth's size from it was not made for it.
const FAR_RENDER_MESH: f64 = 0.1;

fn add_pins(pins: &[Pin], input: &InputMesh, placed: &[DVec3], context: &mut BuildContext) -> Result<(), SceneError> {
    let mut areas = vec![0.0; placed.len()];
    for (triangle, corners) in input.mesh.triangles.iter().enumerate() {
        let [a, b, c] = input.mesh.corners(triangle);
        corners.iter().for_each(|&vertex| areas[vertex as usize] += (b - a).cross(c - a).length() / 6.0);
    }
    for (index, pin) in pins.iter().enumerate() {
        if context.add_later_pin(pin).within(index)? {
            continue;
        }
        let region =
            pin.region.as_ref().map(|region| input.select(region)).transpose().within("region").within(index)?;
        let paint =
            pin.paint.as_ref().map(|paint| input.paint_vertices(paint)).transpose().within("paint").within(index)?;
        let weight = |vertex: usize| pin.weight * paint.as_ref().map_or(1.0, |paint| paint[vertex].into());
        let held = (0..placed.len())
            .filter(|&vertex| region.as_ref().is_none_or(|region| region[vertex]) && weight(vertex) > 0.0);
        let burden = areas.iter().sum::<f64>() / held.clone().map(|vertex| areas[vertex]).sum::<f64>();
        let points: Vec<_> = held.map(|vertex| (vertex as u32, placed[vertex], weight(vertex))).collect();
        let places: Vec<DVec3> = points.iter().map(|point| point.1).collect();
        // Only a rigid pin can strain an edge, and one that holds all of the cloth leaves nothing for that to pull on.
        let rigid =
            |vertex: u32| points.binary_search_by_key(&vertex, |it| it.0).ok().filter(|&it| points[it].2 >= 1.0);
        let sides = input.mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let sides = sides.filter(|_| pin.follow.is_some() && points.len() < placed.len());
        let edges: Vec<_> = sides.filter_map(|[a, b]| Some([rigid(a)?, rigid(b)?])).collect();
        context.add_pin((pin, &places), &points, &edges, burden).within(index)?;
        if let Some(paint) = pin.slack.paint() {
            context
                .attachments
                .paint_slack(&input.paint_vertices(paint).within("paint").within("slack").within(index)?);
        }
    }
    Ok(())
}

/// The sides along each cut, each weak entry that is a line, and each fold. The mesh is drawn on to those lines.
fn lines(cloth: &Cloth, input: &mut InputMesh, stitches: &[[u32; 3]]) -> Result<[Vec<Vec<u32>>; 3], SceneError> {
    let placed: Vec<DVec3> = input.placed().collect();
    let cuts: Vec<_> = cloth.cut.iter().map(|cut| Some(&cut.path)).collect();
    let weak: Vec<_> = cloth.weak.iter().map(|weak| weak.path.as_ref()).collect();
    let folds: Vec<_> = cloth.fold.iter().map(|fold| Some(&fold.path)).collect();
    let trace_all = |paths: &[Option<&Vec<DVec3>>]| -> Result<Vec<Vec<u32>>, SceneError> {
        let sides = |path: &Vec<DVec3>| trace(&placed, &input.mesh.triangles, stitches, path);
        paths
            .iter()
            .enumerate()
            .map(|(index, path)| path.map_or(Ok(Vec::new()), sides).within("path").within(index))
            .collect()
    };
    let chains = [trace_all(&cuts).within("cut")?, trace_all(&weak).within("weak")?, trace_all(&folds).within("fold")?];
    // The rest mesh would not follow.
    if matches!(cloth.rest, Some(Rest::Mesh(_))) {
        return Ok(chains);
    }
    let inward = input.pose.inverse();
    let own = |path: &Vec<DVec3>| path.iter().map(|&point| inward.transform_point3(point)).collect();
    let lines = chains.iter().flatten().zip(cuts.iter().chain(&weak).chain(&folds));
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
        if weak.local {
            let error = SceneError::new("this is only for a `path`").with_help("`region.spheres` moves with the cloth");
            return Err(error.within("local").within(index));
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

/// Presses the `lines` of the cloth's folds.
fn press(cloth: &Cloth, lines: Vec<Vec<u32>>, model: &mut Model, warnings: &mut Vec<SceneError>) {
    for (index, (fold, sides)) in cloth.fold.iter().zip(lines).enumerate() {
        if 2 * sides.iter().filter(|side| model.folds.contains_key(side)).count() > sides.len() {
            let warning = SceneError::new("this falls on the edges of an earlier fold, and takes its place");
            warnings.push(warning.with_help("use a finer mesh, or `edge_length`").within(index).within("fold"));
        }
        let hinges = sides.into_iter().flat_map(|side| model.topology.twin(side).into_iter().chain([side]));
        model.folds.extend(hinges.map(|side| (side, fold.angle.to_radians() as f32)));
    }
}

/// Whether each vertex must stay where it is in the cloth, when a rip comes by.
fn fixed_vertices(model: &Model, input: &InputMesh, sewn: &[bool]) -> Vec<bool> {
    let mut is_fixed = on_texture_seams(&input.mesh);
    let lines = model.weak_sides.keys().chain(model.folds.keys()).flat_map(|&side| ends(&input.mesh.triangles, side));
    let sewn = (0..).zip(sewn).filter(|it| *it.1);
    lines.chain(sewn.map(|it| it.0)).for_each(|vertex| is_fixed[vertex as usize] = true);
    is_fixed
}

/// The vertices of slivers that nothing holds in place, and that lie on none of the `cuts`. If the cloth `is_seamed`, its
/// border has stitches that were spaced by its vertices.
fn loose_vertices(model: &Model, cuts: &[Vec<u32>], is_seamed: bool) -> Vec<u32> {
    let on_cuts: FxHashSet<u32> =
        cuts.iter().flatten().flat_map(|&side| ends(&model.topology.triangles, side)).collect();
    let mut vertices = model.sliver_vertices();
    vertices
        .retain(|it| !(model.slides.is_fixed[*it as usize] || model.slides.held.contains(it) || on_cuts.contains(it)));
    vertices.retain(|&vertex| !(is_seamed && model.is_on_border(vertex)));
    vertices
}

fn appearance(cloth: &Cloth, input: InputMesh, warnings: &mut Vec<SceneError>) -> Result<Appearance, SceneError> {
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
        warnings.push(warning.with_help("give both the same place, `unit` and `up`").within("render_mesh"));
    }
    Ok(appearance)
}

/// Multiplies the strength across the seams of a sewn pattern by a `factor`. They are where its UVs jump.
fn weaken_seams(factor: f64, mesh: &Mesh, model: &mut Model) {
    let uv = |corner: u32| mesh.uvs.as_flattened()[corner as usize];
    for side in (0..3 * mesh.triangles.len() as u32).filter(|_| factor < 1.0) {
        if model.topology.twin(side).is_some_and(|twin| [uv(side), uv(next(side))] != [uv(next(twin)), uv(twin)]) {
            model.weak_sides.entry(side).and_modify(|known| *known = known.min(factor)).or_insert(factor);
        }
    }
}

impl ClothBody {
    /// Its numbers are written into its patches when it is first prepared.
    pub fn new(cloth: &Cloth, context: &mut BuildContext) -> Result<Self, SceneError> {
        let (cloth, scale) = (&cloth.with_placed_lines(), cloth.scale);
        let seam_strength = if let Shape::Pattern(pattern) = &cloth.shape { pattern.seam_strength } else { 1.0 };
        let pieces = PatternPieces::of(cloth, context.triangles)?;
        let sewn = pieces.map(|pieces| pieces.garment(cloth, &context.birth.places)).transpose()?;
        let (cloth, grain) = sewn.as_ref().map_or((cloth, Vec2::X), |garment| (garment, Vec2::Y));
        let pose = Pose::from_rotation_translation(turn(cloth.rotation), cloth.position);
        let read = |shape: &Shape| InputMesh::new(shape, cloth.scale, pose, context.triangles).within("shape");
        let mut input = read(&cloth.shape)?;
        if let (true, Shape::Mesh(file)) = (garment::is_welded_wrongly(cloth, &input)?, &cloth.shape) {
            input = read(&Shape::Mesh(MeshShape { weld: false, ..file.clone() }))?;
        }
        // A sewn garment has been scaled already.
        input.scale = scale;
        context.warnings.extend(input.unit_warning(&cloth.shape, cloth.scale).map(|warning| warning.within("shape")));
        context.warnings.extend(garment::advice(cloth, &input));
        if let Some(edge_length) = cloth.edge_length {
            input.refine(edge_length, context.triangles).within("edge_length")?;
        }
        context.triangles -= input.mesh.triangles.len();
        let matches = garment::stitched_borders(cloth, &input.mesh, &mut context.warnings).within("stitch")?;
        let stitches: Vec<_> = matches.iter().map(|it| [it.corner, it.edge[0], it.edge[1]]).collect();
        let [cuts, weak_lines, fold_lines] = lines(cloth, &mut input, &stitches)?;
        let placed: Vec<DVec3> = input.placed().collect();
        (context.on_mesh)(&input);
        let soaked = cloth.soak.iter().enumerate().map(|(index, soak)| {
            let selected = input.select(&soak.region).within("region").within(index).within("soak")?;
            Ok((0..).zip(selected).filter(|&(_, selected)| selected).map(|(vertex, _)| vertex).collect())
        });
        let soaked = soaked.collect::<Result<_, SceneError>>()?;
        add_pins(&BodyTable::Cloth(cloth).pins(), &input, &placed, context).within("pin")?;
        let mut rest = garment::rest_shape(cloth, &input, &mut context.warnings).within("rest")?;
        let (mut sewn, mut shut) = (Vec::new(), Vec::new());
        if !matches.is_empty() {
            let seam;
            (seam, sewn) = stitch(context.id, &input.mesh, &matches);
            context.seam = Some(seam);
            shut = garment::ease_seams(&input.mesh, (&matches, &sewn), &mut rest);
        }
        let rest_scale = RestScale::new(cloth, &input, context.start)?;
        let starts_strained = cloth.rest.is_some() || rest_scale.ends[0] != [DVec2::ONE; 2];
        let easing = if starts_strained { EASING_TIME } else { 0.0 };
        let mut model = Model {
            topology: Topology::new(&input.mesh.positions, input.mesh.triangles.clone()),
            start: input.mesh.positions.clone(),
            warps: warps(&input.mesh, &rest, grain),
            rest,
            start_share: f64::from(starts_strained),
            rest_scale,
            fabric: FabricField::new(cloth, &input, Load::default().tension)?,
            slides: Default::default(),
            folds: FxHashMap::default(),
            shut,
            weak_roots: FxHashMap::default(),
            weak_sides: FxHashMap::default(),
            rigid: FxHashMap::default(),
            released: Vec::new(),
            ceiling: Default::default(),
            row_sums: RowSums::default(),
            vertex_data: Vec::new(),
            wetting: Vec::new(),
        };
        weaken(&cloth.weak, weak_lines, &input, &mut model).within("weak")?;
        weaken_seams(seam_strength, &input.mesh, &mut model);
        press(cloth, fold_lines, &mut model, &mut context.warnings);
        model.slides.is_fixed = fixed_vertices(&model, &input, &sewn);
        model.slides.held = context.first_held_points().collect();
        let widening = context.birth.widening.get_or_insert_with(|| Widening {
            vertices: loose_vertices(&model, &cuts, context.is_seamed),
            reach: model.fabric.stated[0].thickness.min(model.fabric.stated[1].thickness),
        });
        input.repairs.extend(Some(model.widen_slivers(widening)).filter(|&it| it > 0).map(Repair::WidenedSlivers));
        model.row_sums = RowSums::new(&model, context.pool);
        let placed: Vec<DVec3> = model.start.iter().map(|&place| pose.transform_point3(place)).collect();
        let (low, high) = bounds(placed.iter().copied());
        let origin = low.midpoint(high);
        let start = |vertex: u32| Particle::at(placed[vertex as usize] - origin, cloth.velocity.as_vec3());
        let (layout, patches) = Layout::new(&model, start, context.pool).within("shape")?;
        let cuts = cuts.into_iter().zip(&cloth.cut).map(|(sides, cut)| {
            let slides = slides_on_to(&model, &placed, &sides, &cut.path);
            ScriptedCut { sides, slides, time: cut.time, duration: cut.duration, done: 0 }
        });
        Ok(Self {
            name: cloth.name.clone(),
            cuts: cuts.collect(),
            area: (0..model.topology.triangles.len() as u32).map(|it| model.rest_triangle(3 * it).area).sum(),
            model,
            layout,
            ahead: [(); 2].map(|()| vec![Vec::new(); patches.len()]),
            iterates: [(); 2].map(|()| vec![Vec::new(); patches.len()]),
            patches,
            order: Order::Forward,
            origin,
            tethers: Default::default(),
            load: Load::default(),
            notes: Default::default(),
            plan: Default::default(),
            ripped: Vec::new(),
            pressure: Pressure::new(cloth, &input, &sewn)?,
            sewn,
            stitches,
            easing,
            self_collision: cloth.self_collision,
            layer: cloth.layer,
            air_frequency: 0.0,
            is_solidified: cloth.solidify,
            fit_map: None,
            absorbency: cloth.absorbency(),
            soaked,
            repairs: std::mem::take(&mut input.repairs),
            appearance: context.pool.install(|| appearance(cloth, input, &mut context.warnings))?,
            size: low.distance(high),
            is_stale: true,
            has_fresh_tears: false,
            demand: Default::default(),
            scaling: Default::default(),
            least_stiffness: 0.0,
            softening: [1.0; 2],
        })
    }
}
