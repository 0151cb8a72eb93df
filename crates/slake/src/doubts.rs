//! Warnings: what is valid in a scene, but probably not what its author meant.

use crate::contact::{Trouble, ill};
use crate::scene::{Air, Cloth, Painted, Quality, Scene, Settings, Shape};
use crate::schema::SceneError;

/// Cloth that is more than this many times softer than stated gets a warning.
pub(crate) const NOTABLY_SOFTER: f64 = 1.05;
/// In kg/m². Chain mail has a third of this, so more is a number of grams.
const HEAVIEST_CLOTH: f64 = 30.0;

/// In m³.
const BATHFUL: f64 = 0.2;

fn doubt(holds: bool, cause: &str, help: &str, key: &str) -> Option<SceneError> {
    holds.then(|| SceneError::new(cause).with_help(help).within(key))
}

/// Those that need nothing to be built.
pub(crate) fn about_scene(scene: &Scene) -> Vec<SceneError> {
    let Scene { world, air, .. } = scene;
    let dry = |changed: bool, key| {
        doubt(
            changed && scene.clay.is_empty() && !scene.has_liquid(),
            "this has no effect, because nothing is wet",
            "leave it out",
            key,
        )
    };
    let too_short = world.duration > 0.0 && scene.frames() == 0;
    let of_world = [
        dry(world.time_lapse != Settings::default().time_lapse, "time_lapse"),
        doubt(too_short, "this is under half a frame, so only the start is baked", "raise it, or `fps`", "duration"),
    ];
    let mut doubts: Vec<_> = of_world.into_iter().flatten().map(|doubt| doubt.within("world")).collect();
    doubts.extend(dry(air.humidity != Air::default().humidity, "humidity").map(|doubt| doubt.within("air")));
    let is_wasted = scene.cloth.is_empty() && !scene.soft.is_empty() && air.wind != Air::default().wind;
    let wind =
        doubt(is_wasted, "this has no effect, because the air does not push soft bodies", "leave it out", "wind");
    doubts.extend(wind.map(|doubt| doubt.within("air")));
    for (index, pour) in scene.pour.iter().enumerate() {
        let late =
            doubt(pour.start > world.duration, "this pour starts after the scene has ended", "lower it", "start");
        let flood = doubt(
            pour.volume > BATHFUL,
            "a bare number is in m3, and this is more than a bath holds",
            "write it like \"2 ml\"",
            "volume",
        );
        doubts.extend(late.into_iter().chain(flood).map(|doubt| doubt.within(index).within("pour")));
    }
    if let Some(index) = scene.command.iter().position(|it| it.frame(world.fps) >= f64::from(scene.frames())) {
        let late = doubt(true, "this comes too late to show in a bake", "raise `world.duration`", "time");
        doubts.extend(late.map(|doubt| doubt.within(index).within("command")));
    }
    for (index, cloth) in scene.cloth.iter().enumerate() {
        let never_wet = cloth.wet_strength.is_some() && !scene.has_liquid();
        let idle =
            doubt(never_wet, "this has no effect, because nothing wets the cloth", "leave it out", "wet_strength");
        doubts.extend(about_cloth(cloth).chain(idle).map(|doubt| doubt.within(index).within("cloth")));
    }
    doubts
}

fn about_cloth(cloth: &Cloth) -> impl Iterator<Item = SceneError> {
    let always =
        |number: &Option<Painted<f64>>, test: fn(f64) -> bool| number.as_ref().is_some_and(|it| it.values().all(test));
    let unbreakable = |is_given: bool, key| {
        let is_idle = is_given && always(&cloth.strength, f64::is_infinite);
        doubt(is_idle, "this has no effect, because `strength` is `inf`", "give a strength", key)
    };
    let heavy = always(&cloth.density, |density| density > HEAVIEST_CLOTH);
    [
        doubt(
            cloth.saturation == 0.0 && cloth.liquid != Default::default(),
            "this has no effect, because the cloth starts dry",
            "give a `saturation`",
            "liquid",
        ),
        unbreakable(!cloth.weak.is_empty(), "weak"),
        unbreakable(cloth.wet_strength.is_some(), "wet_strength"),
        doubt(
            heavy,
            "a bare number is in kg/m2, and this is far heavier than any cloth",
            "for grams, write it like \"150 g/m2\"",
            "density",
        ),
    ]
    .into_iter()
    .flatten()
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
pub(crate) fn softer(scene: &Scene, index: usize, [stretch, bending]: [f64; 2], substeps: u32) -> SceneError {
    let name = &scene.cloth[index].name;
    let cause = format!(
        "at {substeps} substeps a frame, `{name}` is {stretch:.1}x softer than stated in stretch and {bending:.1}x in \
         bending (the report has each frame's figures)"
    );
    let help = match (scene.world.substeps, scene.world.quality) {
        (Some(_), _) => "leave `substeps` out, with `quality = \"accurate\"`, for its true stiffness",
        (None, Quality::Fast) => "use `quality = \"accurate\"` for its true stiffness",
        (None, Quality::Accurate) => {
            "too many of its triangles are tiny or thin for this fabric: remesh it, or check the units"
        }
    };
    SceneError::new(cause).with_help(help).within(index).within("cloth")
}
