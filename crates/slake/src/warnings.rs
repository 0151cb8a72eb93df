//! Warnings: what is valid in a scene, but probably not what its author meant.

use crate::contact::{Trouble, ill};
use crate::scene::{Air, Clay, Cloth, Painted, Quality, Scene, Settings, Shape};
use crate::schema::SceneError;

/// Cloth that is more than this many times softer than stated gets a warning.
pub(crate) const NOTABLY_SOFTER: f64 = 1.05;
/// In kg/m². Chain mail has a third of this, so more is a number of grams.
const HEAVIEST_CLOTH: f64 = 30.0;

/// In m³.
const BATHFUL: f64 = 0.2;

fn warning(holds: bool, cause: &str, help: &str, key: &str) -> Option<SceneError> {
    holds.then(|| SceneError::new(cause).with_help(help).within(key))
}

/// Those that need nothing to be built.
pub(crate) fn about_scene(scene: &Scene) -> Vec<SceneError> {
    let Scene { world, air, .. } = scene;
    let dry = |changed: bool, key| {
        warning(
            changed && scene.clay.is_empty() && !scene.has_liquid(),
            "this has no effect, because nothing is wet",
            "leave it out",
            key,
        )
    };
    let too_short = world.duration > 0.0 && scene.frames() == 0;
    let of_world = [
        dry(world.time_lapse != Settings::default().time_lapse, "time_lapse"),
        warning(too_short, "this is under half a frame, so only the start is baked", "raise it, or `fps`", "duration"),
    ];
    let mut warnings: Vec<_> = of_world.into_iter().flatten().map(|warning| warning.within("world")).collect();
    warnings.extend(dry(air.humidity != Air::default().humidity, "humidity").map(|warning| warning.within("air")));
    let is_wasted = scene.cloth.is_empty() && !scene.has_liquid() && air.wind != Air::default().wind;
    let wind =
        warning(is_wasted, "this has no effect, because wind acts only on cloth and liquid", "leave it out", "wind");
    warnings.extend(wind.map(|warning| warning.within("air")));
    for (index, pour) in scene.pour.iter().enumerate() {
        let late =
            warning(pour.start > world.duration, "this pour starts after the scene has ended", "lower it", "start");
        let flood = warning(
            pour.volume > BATHFUL,
            "a bare number is in m3, and this is more than a bath holds",
            "write it like \"2 ml\"",
            "volume",
        );
        warnings.extend(late.into_iter().chain(flood).map(|warning| warning.within(index).within("pour")));
    }
    if let Some(index) = scene.command.iter().position(|it| it.frame(world.fps) >= f64::from(scene.frames())) {
        let late = warning(true, "this comes too late to show in a bake", "raise `world.duration`", "time");
        warnings.extend(late.map(|warning| warning.within(index).within("command")));
    }
    for (index, cloth) in scene.cloth.iter().enumerate() {
        let Cloth { capacity, retention, wicking, wet_strength, .. } = cloth;
        let absorbency =
            [(capacity, "capacity"), (retention, "retention"), (wicking, "wicking"), (wet_strength, "wet_strength")];
        let idle = absorbency.into_iter().filter_map(|(value, key)| {
            let never_wet = value.is_some() && !scene.has_liquid();
            warning(never_wet, "this has no effect, because nothing wets the cloth", "leave it out", key)
        });
        warnings.extend(about_cloth(cloth).chain(idle).map(|warning| warning.within(index).within("cloth")));
    }
    warnings
}

fn about_cloth(cloth: &Cloth) -> impl Iterator<Item = SceneError> {
    let always =
        |number: &Option<Painted<f64>>, test: fn(f64) -> bool| number.as_ref().is_some_and(|it| it.values().all(test));
    let unbreakable = |is_given: bool, key| {
        let is_idle = is_given && always(&cloth.strength, f64::is_infinite);
        warning(is_idle, "this has no effect, because `strength` is `inf`", "give a strength", key)
    };
    let heavy = always(&cloth.density, |density| density > HEAVIEST_CLOTH);
    [
        warning(
            cloth.saturation == 0.0 && cloth.liquid != Default::default(),
            "this has no effect, because the cloth starts dry",
            "give a `saturation`",
            "liquid",
        ),
        unbreakable(!cloth.weak.is_empty(), "weak"),
        unbreakable(cloth.wet_strength.is_some(), "wet_strength"),
        warning(
            heavy,
            "a bare number is in kg/m2, and this is far heavier than any cloth",
            "for grams, write it like \"150 g/m2\"",
            "density",
        ),
    ]
    .into_iter()
    .flatten()
}

/// Keys that other keys leave nothing to do. It `is_shaped` if it is held in cells that tools could sculpt.
pub(crate) fn about_clay(scene: &Scene, clay: &Clay, is_shaped: bool) -> impl Iterator<Item = SceneError> {
    let never_cracks = clay.paste().failure_strain.is_infinite();
    let (has_tools, is_alone) = (!scene.tool.is_empty(), scene.cloth.is_empty() && scene.soft.is_empty());
    let same_moisture = !clay.wet.is_empty() && clay.wet.iter().all(|wet| wet.moisture == clay.moisture);
    let idle = [
        (never_cracks && !clay.weak.is_empty(), "weak", "`failure_strain` is `inf`", "give a failure strain"),
        (same_moisture, "wet", "all of the clay starts at this moisture", "lower the clay's own `moisture`"),
        (!has_tools && !clay.pin.is_empty(), "pin", "there is no tool", "add a `[[tool]]`"),
        (!has_tools && clay.resistance.is_some(), "resistance", "there is no tool", "add a `[[tool]]`"),
        (is_alone && clay.friction != Clay::default().friction, "friction", "nothing can lie on it", "leave it out"),
        (!is_shaped && clay.crack_cell.is_some(), "crack_cell", "the clay is not sculpted", "use `cell`"),
    ];
    idle.into_iter().filter(|it| it.0).map(|(_, key, cause, help)| {
        SceneError::new(format!("this has no effect, because {cause}")).with_help(help).within(key)
    })
}

/// Of some `trouble` between two surfaces, given by their table and index.
pub(crate) fn trouble(scene: &Scene, trouble: &Trouble, keys: [(&'static str, usize); 2]) -> SceneError {
    let name = |(table, index): (&str, usize)| match scene.bodies().find(|it| it.0.table() == table && it.1 == index) {
        Some((.., name)) => format!("`{name}`"),
        None => "this collider".to_owned(),
    };
    let (own, other) = (name(keys[0]), if keys[0] == keys[1] { "itself".to_owned() } else { name(keys[1]) });
    let (Trouble { count, time, .. }, [x, y, z]) = (trouble, trouble.place.to_array());
    let place = format!("[{x:.3}, {y:.3}, {z:.3}]");
    let is_mesh = keys[1].0 == "collider" && matches!(scene.collider[keys[1].1].shape, Shape::Mesh(_));
    let (cause, help) = match trouble.kind {
        ill::CROSSED => (
            format!("{own} starts through {other}, with {count} crossings, one at {place}"),
            "move them apart: they may stay hooked there",
        ),
        ill::BURIED => (
            format!("{own} starts inside {other}, with {count} of its vertices, one at {place}"),
            match is_mesh {
                true => {
                    "move one of them, or make it a container with `hollow = true`: what is inside is led out slowly"
                }
                false => "move one of them: what is inside is led out slowly, and may tear",
            },
        ),
        _ => (
            format!("{own} is pinched, and forced through {other} at {place} after {time:.2} s"),
            "leave it room for its thickness between colliders, and keep pins from dragging it through them",
        ),
    };
    SceneError::new(cause).with_help(help).within(keys[1].1).within(keys[1].0)
}

/// That the cloth at `index` is so many times softer than stated, in stretch and in bending.
pub(crate) fn softer_cloth(scene: &Scene, index: usize, [stretch, bending]: [f64; 2], substeps: u32) -> SceneError {
    let name = &scene.cloth[index].name;
    let cause = format!(
        "at {substeps} substeps a frame, `{name}` is {stretch:.1}x softer than stated in stretch and {bending:.1}x in \
         bending (the report has each frame's figures)"
    );
    let too_fine = "too many of its triangles are tiny or thin for this fabric: remesh it, or check the units";
    let help = how_to_stiffen(scene, "use `quality = \"accurate\"` for its true stiffness", too_fine);
    SceneError::new(cause).with_help(help).within(index).within("cloth")
}

/// The same of a soft body: in shear, in volume and in its `goal`.
pub(crate) fn softer_solid(scene: &Scene, index: usize, [shear, volume, goal]: [f64; 3], substeps: u32) -> SceneError {
    let name = &scene.soft[index].name;
    let goal = if goal > NOTABLY_SOFTER { format!(", and its `goal` is {goal:.1}x softer") } else { String::new() };
    let cause = format!(
        "at {substeps} substeps a frame, `{name}` is {shear:.1}x softer than stated in shear and {volume:.1}x in \
         volume{goal}"
    );
    let too_fine = "its cells are tiny for so stiff a material: enlarge `cell`, or check the units";
    let help =
        how_to_stiffen(scene, "use a larger `cell`, or `quality = \"accurate\"`, for its true stiffness", too_fine);
    SceneError::new(cause).with_help(help).within(index).within("soft")
}

/// That wicking needs `haste` times the steps that a frame has.
pub(crate) fn slower_wicking(scene: &Scene, haste: f64) -> SceneError {
    let help =
        format!("keep it under about {:.0}, or raise `fps`, or coarsen the cloth", scene.world.time_lapse / haste);
    let warning =
        SceneError::new("liquid cannot wick this fast on so fine a mesh, so it spreads more slowly than it dries");
    warning.with_help(help).within("time_lapse").within("world")
}

fn how_to_stiffen(scene: &Scene, if_fast: &'static str, if_accurate: &'static str) -> &'static str {
    match (scene.world.substeps, scene.world.quality) {
        (Some(_), _) => "leave `substeps` out, with `quality = \"accurate\"`, for its true stiffness",
        (None, Quality::Fast) => if_fast,
        (None, Quality::Accurate) => if_accurate,
    }
}
