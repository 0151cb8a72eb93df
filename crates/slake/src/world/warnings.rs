//! Warnings: what is valid in a scene, but probably not what its author meant.

use crate::collision::SurfaceId;
use crate::constraints::SeamFault;
use crate::dynamics::{BodySlot, Diagnostic, DiagnosticKind};
use crate::report::FirstTear;
use crate::scene::{Air, Cloth, Kind, Painted, Scene, Settings, Shape};
use crate::schema::SceneError;
use crate::schema::short;

/// In kg/m². Chain mail has a third of this, so more is a number of grams.
const HEAVIEST_CLOTH: f64 = 30.0;

/// In m³.
const BATHFUL: f64 = 0.2;

fn warning(holds: bool, cause: &str, help: &str, key: &str) -> Option<SceneError> {
    holds.then(|| SceneError::new(cause).with_help(help).within(key))
}

/// Those that need nothing to be built.
pub(super) fn about_scene(scene: &Scene) -> Vec<SceneError> {
    let (Scene { world, air, .. }, may_be_wet) = (scene, scene.has_liquid() || scene.world.start.is_some());
    let dry = |changed: bool, key| {
        warning(
            changed && scene.clay.is_empty() && !may_be_wet,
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
    let is_uncut = scene.preview.section.is_some() && scene.clay.is_empty();
    let section = warning(is_uncut, "this has no effect, because only clay is cut open", "leave it out", "section");
    warnings.extend(section.map(|warning| warning.within("preview")));
    let is_blind = scene.preview.camera.is_some() && scene.preview.camera == scene.preview.target;
    let camera = warning(is_blind, "this is at its `target`, and so has no direction", "move one of them", "camera");
    warnings.extend(camera.map(|warning| warning.within("preview")));
    let feels_air = scene.moving_bodies() > 0 || may_be_wet;
    let is_wasted = !feels_air && air.wind != Air::default().wind;
    let wind = warning(is_wasted, "there is nothing here that air moves", "leave it out", "wind");
    warnings.extend(wind.map(|warning| warning.within("air")));
    let has_air = air.density != 0.0.into() && feels_air;
    let idle_forces = [
        ("fan", !scene.fan.is_empty() && !has_air, "this has no effect without air, and something that air moves"),
        (
            "vortex",
            !scene.vortex.is_empty() && !has_air,
            "this has no effect without air, and something that air moves",
        ),
        ("pull", !scene.pull.is_empty() && scene.moving_bodies() == 0, "there is no body that this could move"),
    ];
    warnings.extend(
        idle_forces.into_iter().filter_map(|(key, is_idle, cause)| warning(is_idle, cause, "leave it out", key)),
    );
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
            let never_wet = value.is_some() && !may_be_wet;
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

/// `error` is about the body of this `number`, and is relative to its table.
pub(super) fn about_body(scene: &Scene, number: usize, error: SceneError) -> SceneError {
    let (kind, index, _) = scene.body(number);
    error.within(index).within(kind.table())
}

pub(super) fn about_diagnostic(scene: &Scene, bodies: &[BodySlot], diagnostic: &Diagnostic) -> SceneError {
    let Diagnostic { kind, count, surfaces, place, time } = *diagnostic;
    let number = |id| bodies.iter().position(|slot| SurfaceId::Body(slot.id) == id);
    let name = |id| number(id).map_or("this collider".to_owned(), |number| format!("`{}`", scene.body(number).2));
    let (own, other) =
        (name(surfaces[0]), if surfaces[0] == surfaces[1] { "itself".to_owned() } else { name(surfaces[1]) });
    let place = format!("{place:.3}");
    let collider = if let SurfaceId::Collider(index) = surfaces[1] { Some(index as usize) } else { None };
    let is_still_mesh =
        |index: usize| matches!(&scene.collider[index].shape, Shape::Mesh(it) if it.file.animation.is_none());
    let (cause, help) = match kind {
        DiagnosticKind::StartsCrossed => (
            format!("{own} starts through {other}, with {count} crossings, one at {place}"),
            "they are drawn apart slowly: move them apart, or leave time for that in `world.preroll`",
        ),
        DiagnosticKind::StartsInside => (
            format!("{own} starts inside {other}, with {count} of its vertices, one at {place}"),
            if collider.is_some_and(is_still_mesh) {
                "what is not pinned is led out: move it, leave time for that in `world.preroll`, or make this a container with `hollow = true`"
            } else {
                "what is not pinned is led out: move it, or leave time for that in `world.preroll`"
            },
        ),
        DiagnosticKind::StartsOverlapping => (
            format!("{own} overlaps {other} at the start, at {place}"),
            "they are pushed apart: move them, or let one `ignore` the other",
        ),
        DiagnosticKind::StartsEnclosed => (
            format!("{own} starts wholly inside {other}, at {place}"),
            if collider.is_some() {
                "it stays trapped there: move it, or make this a container with `hollow = true`"
            } else {
                "it stays trapped there: move it, or let one `ignore` the other"
            },
        ),
        DiagnosticKind::Pinched => (
            format!("{own} is pinched, and forced through {other} at {place} {}", when(time)),
            "it comes free when there is room again: if it shows, leave room for its thickness there",
        ),
    };
    let warning = SceneError::new(cause).with_help(help);
    match collider {
        Some(index) => warning.within(index).within("collider"),
        None => about_body(scene, number(surfaces[1]).unwrap_or_default(), warning),
    }
}

/// A `time` in s, in words.
fn when(time: f64) -> String {
    if time < 0.0 { format!("{:.3} s before frame 0", -time) } else { format!("after {time:.3} s") }
}

fn when_and_where(FirstTear { time, position, tension }: FirstTear, unit: &str) -> String {
    let tension = short(format!("{tension:.2e}").parse().unwrap_or(tension));
    format!("{}, at {position:.3}, under a tension of {tension} {unit}", when(time))
}

/// Relative to the table of the body of this `kind` and `name`.
pub(super) fn about_tear((kind, _, name): (Kind, usize, &str), tear: FirstTear) -> SceneError {
    let (verb, unit) = match kind {
        Kind::Rod => ("breaks", "N"),
        Kind::Soft => ("tears", "Pa"),
        _ => ("tears", "N/m"),
    };
    let help = if tear.time < 0.0 {
        "if it is not meant to, raise its `strength`; `release = 0` keeps a rigid body waiting through the pre-roll"
    } else {
        "if it is not meant to, raise its `strength`, or see what pulls it there"
    };
    SceneError::new(format!("`{name}` first {verb} {}", when_and_where(tear, unit))).with_help(help)
}

pub(super) fn about_seam(fault: SeamFault) -> SceneError {
    match fault {
        SeamFault::Ripped(tear) => SceneError::new(format!("this seam first rips {}", when_and_where(tear, "N/m")))
            .with_help("if it is not meant to, raise its `strength`"),
        SeamFault::TooTight(place) => {
            SceneError::new(format!("this seam is still open at {place:.3}, because closing it would strain the cloth"))
                .with_help(
                    "it closes as soon as it can: make the panels roomier, or move the pin or collider in its way",
                )
        }
        SeamFault::HeldOpen(place) => {
            SceneError::new(format!("pins hold both sides of this seam apart at {place:.3}, so it stays open there"))
                .with_help("leave one side out of its pin's `region`, or give that pin a `release`")
        }
    }
}

/// That wicking needs `haste` times the steps that a frame has.
pub(super) fn slower_wicking(scene: &Scene, haste: f64) -> SceneError {
    let help =
        format!("keep it under about {:.0}, or raise `fps`, or coarsen the cloth", scene.world.time_lapse / haste);
    let warning =
        SceneError::new("liquid cannot wick this fast on so fine a mesh, so it spreads more slowly than it dries");
    warning.with_help(help).within("time_lapse").within("world")
}

pub(super) fn about_attachment(fault: SeamFault) -> SceneError {
    let SeamFault::Ripped(FirstTear { time, position, .. }) = fault else { return about_seam(fault) };
    SceneError::new(format!("it first rips {}, at {position:.3}", when(time)))
        .with_help("if it is not meant to, raise its `strength`")
}
