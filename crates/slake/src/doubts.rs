//! Warnings: what is valid in a scene, but probably not what its author meant.

use crate::scene::{Air, Cloth, Painted, Quality, Scene, Settings, Shape};
use crate::schema::SceneError;

/// Cloth that is more than this many times softer than stated gets a warning.
pub(crate) const NOTABLY_SOFTER: f64 = 1.05;
/// In kg/m². Chain mail has a third of this, so more is a number of grams.
const HEAVIEST_CLOTH: f64 = 30.0;

fn doubt(holds: bool, cause: &str, help: &str, key: &str) -> Option<SceneError> {
    holds.then(|| SceneError::new(cause).with_help(help).within(key))
}

/// Those that need nothing to be built.
pub(crate) fn about_scene(scene: &Scene) -> Vec<SceneError> {
    let Scene { world, air, .. } = scene;
    let dry = |changed: bool, key| {
        doubt(changed && scene.clay.is_empty(), "this has no effect, because nothing is wet", "leave it out", key)
    };
    let too_short = world.duration > 0.0 && scene.frames() == 0;
    let of_world = [
        dry(world.time_lapse != Settings::default().time_lapse, "time_lapse"),
        doubt(too_short, "this is under half a frame, so only the start is baked", "raise it, or `fps`", "duration"),
    ];
    let mut doubts: Vec<_> = of_world.into_iter().flatten().map(|doubt| doubt.within("world")).collect();
    doubts.extend(dry(air.humidity != Air::default().humidity, "humidity").map(|doubt| doubt.within("air")));
    for (index, cloth) in scene.cloth.iter().enumerate() {
        doubts.extend(about_cloth(cloth).map(|doubt| doubt.within(index).within("cloth")));
    }
    for (index, collider) in scene.collider.iter().enumerate() {
        let (cause, help) = ("meshes do not collide yet, so cloth passes through this one", "use boxes and capsules");
        let mesh = doubt(matches!(collider.shape, Shape::Mesh(_)), cause, help, "shape");
        doubts.extend(mesh.map(|doubt| doubt.within(index).within("collider")));
    }
    doubts
}

fn about_cloth(cloth: &Cloth) -> impl Iterator<Item = SceneError> {
    let always =
        |number: &Option<Painted<f64>>, test: fn(f64) -> bool| number.as_ref().is_some_and(|it| it.values().all(test));
    let unbreakable = !cloth.weak.is_empty() && always(&cloth.strength, f64::is_infinite);
    let heavy = always(&cloth.density, |density| density > HEAVIEST_CLOTH);
    [
        doubt(
            cloth.self_collision,
            "cloth does not collide with cloth yet, and will pass through itself",
            "set `self_collision = false`",
            "self_collision",
        ),
        doubt(unbreakable, "this has no effect, because `strength` is `inf`", "give a strength", "weak"),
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

/// That so many of a cloth's `vertices` start inside the collider at `index`.
pub(crate) fn starts_inside(cloth: &Cloth, vertices: usize, index: usize) -> SceneError {
    let doubt =
        SceneError::new(format!("`{}` starts inside this collider, with {vertices} of its vertices", cloth.name));
    doubt.with_help("move one of them: the cloth is led out slowly, and may tear").within(index).within("collider")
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
