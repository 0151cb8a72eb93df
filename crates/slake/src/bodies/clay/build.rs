//! Builds a body from its table in a scene, and warns of keys that will not do what their author meant.

use std::sync::OnceLock;

use slake_geometry::solid::{sample_overlapping, volume};
use slake_geometry::{Mesh, Repair};

use super::appearance::ClayAppearance;
use super::body::{ClayBody, ClayRecord, Earlier};
use super::collision::ClayCollisionMesh;
use super::drying::DryingSettings;
use super::masks::MaskedProperty;
use super::partition::ClayEnvironment;
use super::sculpt::{MassField, Sculpture, finest_voxel};
use super::shape;
use super::water::MassBalance;
use crate::dynamics::{BuildContext, ClayBirth};
use crate::input::{InputMesh, check_triangles};
use crate::scene::{Base, Clay, Pose, Scene, turn};
use crate::schema::{SceneError, Within};

impl ClayBody {
    /// Builds `clay` among the settings, air and tools of a `scene`.
    pub fn new(clay: &Clay, scene: &Scene, context: &mut BuildContext) -> Result<Self, SceneError> {
        let (max_triangles, pool, warnings) = (context.triangles, &mut *context.pool, &mut context.warnings);
        let pose = Pose::from_rotation_translation(turn(clay.rotation), clay.position);
        let input = InputMesh::new(&clay.shape, clay.scale, pose, max_triangles).within("shape")?;
        warnings.extend(input.unit_warning(&clay.shape, clay.scale).map(|warning| warning.within("shape")));
        (context.on_mesh)(&input);
        let (mut mesh, holes) = shape::closed_mesh(&input).within("shape")?;
        let mut repairs: Vec<String> = input.repairs.iter().map(Repair::to_string).collect();
        repairs.extend((holes > 0).then(|| format!("capped {holes} hole{}", if holes == 1 { "" } else { "s" })));

        let (material, tools) = (clay.resolved_material(), scene.tool.len());
        let (ClayBirth { is_sculpted, board, is_sediment, is_let_go }, sampling) =
            (context.birth.clay.unwrap_or_default(), (tools, context.birth.is_from_v1));
        let (table, loose) = (clay, is_let_go.then(|| Clay { base: Base::Free, pin: Vec::new(), ..clay.clone() }));
        let clay = loose.as_ref().unwrap_or(table);
        let has_voxels = is_sculpted || clay.dimensions == 2 || clay.picture.is_some() || !clay.dye.is_empty();
        let mut sculpture = has_voxels.then(|| Sculpture::new(clay, &input, &mesh, sampling, pool)).transpose()?;
        let (cell, warning, appearance) = if let Some(sculpture) = &mut sculpture {
            let finest = finest_voxel(clay, &mesh);
            mesh = Mesh::default();
            sculpture.update_mesh(&mut mesh, pool);
            let sampled = (sculpture.volume(), sculpture.is_thickened);
            let warning = shape::resolution_warning(&mesh, sampled, sculpture.space.width(), finest).within("cell")?;
            let fits = check_triangles(mesh.triangles.len() as u64, max_triangles);
            fits.map_err(|error| error.with_help("use wider cells").within("cell"))?;
            let cell = shape::crack_cell_width(&mesh, clay.crack_cell).within("crack_cell")?;
            (cell, warning, ClayAppearance::sculpted(clay, &mesh)?)
        } else {
            let cell = shape::crack_cell_width(&mesh, clay.cell).within("cell")?;
            (cell, shape::thickness_warning(&mesh, cell), ClayAppearance::new(clay, material.color, &mesh)?)
        };
        warnings.extend(warning.map(|warning| warning.within("cell")));
        warn_of_keys(table, scene, has_voxels, warnings);

        let seal = clay.seal.iter().map(|it| (&it.region, &it.paint, 0.0));
        let wet = clay.wet.iter().map(|it| (&it.region, &it.paint, it.moisture));
        let weak = clay.weak.iter().map(|it| (&it.region, &it.paint, it.factor));
        let pins = Vec::from_iter(clay.pin.iter().map(|pin| Some(pin.region.clone())));
        let moistures = clay.wet.iter().map(|wet| wet.moisture);
        // The first release counted overlaps twice, and its ledgers have that mass.
        let samples = (!has_voxels && !context.birth.is_from_v1).then(|| sample_overlapping(&mesh)).flatten();
        let enclosed = || samples.map_or_else(|| volume(&mesh), |all| all.iter().map(|it| it.1).sum());
        let volume = sculpture.as_ref().map_or_else(enclosed, Sculpture::volume);
        // The first release dried its layers flat.
        let is_sediment = is_sediment && !context.birth.is_from_v1;
        let curl = if table.base == Base::Bonded { clay.curl.unwrap_or(f64::from(is_sediment)) } else { 0.0 };
        let mut body = Self {
            name: clay.name.clone(),
            record: ClayRecord {
                down: scene.world.gravity.at(0.0).normalize_or_zero(),
                balance: MassBalance::default(),
                waited: (clay.wet.is_empty() || tools > 0).then_some(0.0),
                memory: None,
                earlier: Earlier::default(),
            },
            mass: material.density * volume,
            volume,
            moisture_range: moistures.fold([clay.moisture; 2], |[least, most], it| [least.min(it), most.max(it)]),
            is_reshaped: is_sculpted,
            is_flat: clay.dimensions == 2,
            board,
            environment: ClayEnvironment::of(scene, false),
            pieces: Default::default(),
            obstacles: Vec::new(),
            presses_before: Vec::new(),
            limbs: Vec::new(),
            ball: Default::default(),
            skin: OnceLock::new(),
            mesh,
            collision: ClayCollisionMesh::default(),
            sculpture,
            drying: OnceLock::new(),
            settings: DryingSettings {
                material,
                cell,
                is_bonded: clay.base == Base::Bonded,
                curl,
                openness: MaskedProperty::new("seal", None, &input, seal)?,
                moisture: MaskedProperty::new("wet", Some(clay.moisture as f32), &input, wet)?,
                strength: MaskedProperty::new("weak", None, &input, weak)?,
                freedom: MaskedProperty::new("pin", None, &input, pins.iter().map(|region| (region, &None, 0.0)))?,
                seed: u64::from(scene.world.seed) << 32 | u64::from(context.birth.seed),
            },
            appearance,
            repairs,
            is_tool_in_use: false,
            is_uneven: !clay.wet.is_empty(),
            moisture: clay.moisture,
            fps: scene.world.fps,
            friction: clay.friction.at(context.birth.time),
            threads: pool.share(),
        };
        // The ledgers of the first release count wet regions only once drying has started.
        if let Some(sculpture) = body.sculpture.as_ref().filter(|_| body.is_uneven && !context.birth.is_from_v1) {
            let MassField { centers, masses, .. } = sculpture.mass_field(volume.recip());
            body.moisture =
                body.moisture_at(centers.into_iter()).iter().zip(masses).map(|(it, share)| it * share).sum();
        }
        // What the bake will need is built now, so that its faults are told before the first frame.
        if tools == 0 && scene.world.duration * scene.world.time_lapse >= body.longest_wait(scene.air.humidity) {
            body.drying_mut(warnings)?;
        }
        body.record.balance.supplied = body.capacity() * body.mean_moisture();
        body.find_pieces(&[]);
        context.triangles = max_triangles.saturating_sub(body.mesh.triangles.len());
        Ok(body)
    }
}

fn warn_of_keys(clay: &Clay, scene: &Scene, has_voxels: bool, warnings: &mut Vec<SceneError>) {
    let never_cracks = clay.resolved_material().failure_strain.is_infinite();
    let (has_tools, is_alone) =
        (!scene.tool.is_empty(), scene.moving_bodies() + scene.collider.len() == 0 && scene.clay.len() == 1);
    let same_moisture = !clay.wet.is_empty() && clay.wet.iter().all(|wet| wet.moisture == clay.moisture);
    let idle = [
        (never_cracks && !clay.weak.is_empty(), "weak", "`failure_strain` is `inf`", "give a failure strain"),
        (same_moisture, "wet", "all of the clay starts at this moisture", "lower the clay's own `moisture`"),
        (!has_tools && clay.resistance.is_some(), "resistance", "there is no tool", "add a `[[tool]]`"),
        (
            is_alone && clay.friction != Clay::default().friction,
            "friction",
            "there is nothing for it to touch",
            "leave it out",
        ),
        (never_cracks && clay.curl > Some(0.0), "curl", "`failure_strain` is `inf`", "give a failure strain"),
        (clay.base == Base::Free && clay.curl.is_some(), "curl", "the clay is loose", "add `base = \"bonded\"`"),
        (!has_voxels && clay.crack_cell.is_some(), "crack_cell", "the clay is not sculpted", "use `cell`"),
    ];
    for (_, key, cause, help) in idle.into_iter().filter(|it| it.0) {
        warnings.push(SceneError::new(format!("this has no effect, because {cause}")).with_help(help).within(key));
    }
    if scene.tool.len() == 1 && !clay.is_held() && scene.world.gravity.at(0.0) == glam::DVec3::ZERO {
        let loose = SceneError::new("nothing holds this clay, so one tool will push it away and hardly dent it");
        warnings.push(loose.with_help("add a `[[clay.pin]]`, or `base = \"bonded\"`"));
    }
}
