//! The examples in which materials act on each other: each keeps its mass balance, and shows what its first line says.

use slake::{DVec3, Surface, World};

use crate::worlds::example;

/// Runs until `time` in s, and checks every frame's liquid and mass.
#[track_caller]
fn run_until(world: &mut World, time: f64) {
    let masses: Vec<f64> = world.statuses().iter().map(|body| body.mass).collect();
    while world.time() < time - 1e-9 {
        world.step().unwrap();
        let balance = world.ledger();
        let found = balance.held + balance.free + balance.evaporated + balance.lost;
        assert!((found - balance.supplied).abs() <= 1e-9 * balance.supplied, "frame {}: {balance:?}", world.frame());
    }
    assert!(world.statuses().iter().zip(masses).all(|(body, mass)| (body.mass / mass - 1.0).abs() < 1e-9));
    let torn = world.statuses().iter().filter(|body| body.first_tear.is_some()).count();
    assert_eq!(world.warnings().len(), torn, "{:?}", world.warnings());
}

/// The mean of an attribute over the vertices that are `chosen`.
fn mean(surface: &Surface, attribute: &str, chosen: impl Fn(DVec3) -> bool) -> f64 {
    let all = surface.positions.iter().zip(surface.attribute(attribute).unwrap());
    let values: Vec<f64> = all.filter(|(place, _)| chosen(**place)).map(|(_, &value)| value.into()).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// The area of the triangles whose middles are `chosen`, in m², as `weight` counts it: from their outward normal, and
/// whether they are a crack's wall.
fn area(clay: &Surface, chosen: impl Fn(DVec3) -> bool, weight: impl Fn(DVec3, bool) -> f64) -> f64 {
    let corners = clay.triangles.iter().map(|it| it.map(|vertex| clay.positions[vertex as usize])).zip(&clay.crack);
    let within = corners.filter(|([a, b, c], _)| chosen((a + b + c) / 3.0));
    within.map(|([a, b, c], &is_wall)| weight((b - a).cross(c - a) / 2.0, is_wall)).sum()
}

fn walls(clay: &Surface, chosen: impl Fn(DVec3) -> bool) -> f64 {
    area(clay, chosen, |normal, is_wall| if is_wall { normal.length() } else { 0.0 })
}

#[test]
fn sculpted_clay_cracks_where_it_is_thick() {
    let mut world = example("sculpt-and-dry", &["world.fps=4", "clay.cell=0.0015"]);
    let (start, mass) = (world.ledger(), world.statuses()[0].mass);
    run_until(&mut world, 2.0);
    assert_eq!(world.ledger(), start);
    assert!((world.mass_field("roll").unwrap().masses.iter().sum::<f64>() / mass - 1.0).abs() < 1e-5);
    run_until(&mut world, 7.0);
    let (clay, is_thin) = (world.surface("roll").unwrap(), |place: DVec3| place.x > 0.018);
    assert!(clay.positions.iter().all(|&place| !is_thin(place) || place.y < 0.008));
    let skin = |chosen: &dyn Fn(DVec3) -> bool| area(&clay, chosen, |normal, _| normal.length());
    let [thin, thick] =
        [&is_thin as &dyn Fn(_) -> _, &|place: DVec3| place.x < 0.0].map(|it| walls(&clay, it) / skin(it));
    assert!(
        thick > 0.3 && thin < 0.1 * thick,
        "walls are {thick} of the thick end's area, and {thin} of the thin end's"
    );
}

#[test]
fn clay_under_a_wet_cloth_stays_damp_and_whole_and_draws_on_it() {
    let mut world = example("wet-cloth-on-clay", &["world.fps=10"]);
    let in_cloth = |world: &World| {
        world.surface("flannel").unwrap().attribute("liquid").unwrap().iter().map(|&it| f64::from(it)).sum::<f64>()
    };
    let start = in_cloth(&world);
    run_until(&mut world, 3.5);
    let (clay, status) = (world.surface("mud").unwrap(), world.statuses().remove(1));
    let (is_covered, is_open) = (|it: DVec3| (-0.055..-0.015).contains(&it.x), |it: DVec3| it.x > 0.03);
    let [damp, dry] = [mean(&clay, "moisture", is_covered), mean(&clay, "moisture", is_open)];
    assert!(damp > 0.9 && dry < 0.45, "{damp}, {dry}");
    assert!(walls(&clay, is_covered) == 0.0 && walls(&clay, is_open) > 1e-3);
    let in_clay = status.drying.unwrap().moisture * status.mass * 0.45;
    assert!(((in_cloth(&world) + in_clay) / world.ledger().held - 1.0).abs() < 0.01);
    // The air alone takes 50 mg a second from a square metre, times `1 - humidity`.
    let aired = 5e-5 * 0.7 * 3.5 * world.scene().world.time_lapse * 0.07 * 0.1;
    assert!(start - in_cloth(&world) > 1.1 * aired, "{start} kg went to {}", in_cloth(&world));
}

#[test]
fn poured_water_wets_dry_clay_until_its_cracks_shut() {
    let mut world = example("water-on-clay", &["world.fps=5"]);
    let from_pour = |place: DVec3| (place.x + 0.015).hypot(place.z);
    // The top's area, over that of the floor under it, falls as cracks open.
    let closure = |clay: &Surface| {
        let top =
            area(clay, |it| from_pour(it) < 0.02, |normal, is_wall| if is_wall { 0.0 } else { normal.y.max(0.0) });
        top / (std::f64::consts::PI * 0.02 * 0.02)
    };
    run_until(&mut world, 2.2);
    let (dry, balance) = (world.surface("mud").unwrap(), world.ledger());
    run_until(&mut world, 6.0);
    let wet = world.surface("mud").unwrap();
    let [before, after] = [&dry, &wet].map(|clay| mean(clay, "moisture", |it| from_pour(it) < 0.015));
    assert!(before < 0.1 && after > 0.75, "{before}, {after}");
    assert!(mean(&wet, "moisture", |it| it.x > 0.045) < 0.1);
    assert!(closure(&dry) < 0.92 && closure(&wet) > 0.96, "{} to {}", closure(&dry), closure(&wet));
    let poured = world.ledger().supplied - balance.supplied;
    assert!((poured / 7.984e-3 - 1.0).abs() < 1e-6 && world.ledger().held - balance.held > 0.85 * poured);
}

#[test]
fn rain_tears_a_sheet_that_bears_its_jelly_if_it_stays_strong() {
    let jelly_after_rain = |overrides: &[&str]| {
        let mut world = example("rain-on-sheet", overrides);
        let vertices = world.statuses()[0].vertices;
        run_until(&mut world, 0.5);
        assert_eq!(world.statuses()[0].vertices, vertices);
        run_until(&mut world, 2.6);
        assert!(world.ledger().held > world.statuses()[0].mass, "the sheet is not twice as heavy");
        let lowest = world.surface("jelly").unwrap().positions.iter().map(|it| it.y).fold(f64::INFINITY, f64::min);
        (lowest, world.statuses()[0].vertices > vertices)
    };
    let (fallen, borne) = (jelly_after_rain(&[]), jelly_after_rain(&["cloth.wet_strength=1"]));
    assert!(fallen.0 < 0.02 && fallen.1 && borne.0 > 0.12 && !borne.1, "{fallen:?}, {borne:?}");
}

#[test]
fn a_wrung_mop_keeps_less_than_its_own_weight_and_the_bucket_has_the_rest() {
    let mut world = example("wrung-mop", &[]);
    run_until(&mut world, 3.2);
    let balance = world.ledger();
    assert!(balance.held < 0.23 * balance.supplied && balance.held < world.statuses()[0].mass, "{balance:?}");
    let puddles = world.free_liquid().remove(1);
    let within = puddles.positions.iter().filter(|it| it.with_y(0.0).length() < 0.111);
    let depth = within.map(|it| it.y - 0.001).fold(0.0, f64::max);
    assert!(998.0 * depth * std::f64::consts::PI * 0.11 * 0.11 > 0.9 * balance.free, "{depth} m deep, {balance:?}");
}
