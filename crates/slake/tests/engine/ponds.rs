//! Liquid in the hollows of colliders.

use std::f64::consts::{PI, TAU};

use slake::scene::{Bucket, Collider, Fill, Liquid, LiquidPreset, Motion, Pin, Pour, Scene, Shape};
use slake::{DVec3, Mesh, World};

use crate::support::*;

const SIDES: u32 = 24;

/// A sheet of no thickness, from a `profile` of radii and heights that is turned about Y.
fn turned(profile: &[[f64; 2]]) -> Collider {
    let angles = || (0..SIDES).map(|side| TAU * f64::from(side) / f64::from(SIDES));
    // The polygon has the circle's area.
    let widened = (TAU / f64::from(SIDES) / (TAU / f64::from(SIDES)).sin()).sqrt();
    let ring =
        |&[r, y]: &[f64; 2]| angles().map(move |it| DVec3::new(widened * r * it.cos(), y, widened * r * it.sin()));
    let quad = |own: u32| {
        let next = own - own % SIDES + (own + 1) % SIDES;
        [[own, next, next + SIDES], [own, next + SIDES, own + SIDES]]
    };
    let triangles = (0..SIDES * (profile.len() as u32 - 1)).flat_map(quad).collect();
    Collider::new(Shape::mesh(Mesh::new(profile.iter().flat_map(ring).collect(), triangles)))
}

fn tumbler(radius: f64, height: f64) -> Collider {
    turned(&[[0.0; 2], [radius, 0.0], [radius, height]])
}

/// A thin stream of so many m³ into some `colliders` for half a second, above a cloth that catches all that gets past.
fn pouring(colliders: Vec<Collider>, at: [f64; 3], volume: f64) -> Scene {
    let mut towel = cloth(Shape::sheet([8.0; 2], [4; 2]), 100.0);
    (towel.position.y, towel.pin) = (-0.3, vec![Pin::default()]);
    let mut scene = scene(towel, [0.0, -G, 0.0], 0.0);
    (scene.collider, scene.world.fps, scene.world.substeps, scene.air.humidity) = (colliders, 24.0, Some(1), 1.0);
    let mut pour = Pour::new(LiquidPreset::Water, at, volume);
    (pour.end, pour.radius) = (Some(0.5), Some(0.002));
    scene.pour.push(pour);
    scene
}

fn after(scene: Scene, seconds: f64) -> World {
    let mut world = build(scene);
    run_balanced(&mut world, seconds);
    world
}

/// The share of all liquid that is still in the colliders.
fn kept(world: &World) -> f64 {
    world.ledger().free / world.ledger().supplied
}

/// The lowest and highest points of the liquid's surface, without the lift that it is drawn with, and its area.
fn levels_and_area(world: &World) -> ([f64; 2], f64) {
    let surface = world.free_liquid().remove(1);
    let corners = surface.triangles.iter().map(|it| it.map(|vertex| surface.positions[vertex as usize]));
    // What slopes is a streak.
    let corners = corners.filter(|[a, b, c]| (b - a).cross(c - a).normalize_or_zero().y.abs() > 0.999);
    let (low, high) = slake_geometry::bounds(corners.clone().flatten());
    ([low.y - 3e-4, high.y - 3e-4], corners.map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).sum())
}

#[track_caller]
fn assert_stands(world: &World, level: f64, area: f64) {
    let ([low, high], drawn) = levels_and_area(world);
    assert!(kept(world) > 1.0 - 1e-9 && high - low < 1e-9, "{:?} from {low} to {high}", world.ledger());
    assert_close(high, level, 0.025);
    assert_close(drawn, area, 0.06);
}

#[test]
fn a_cone_of_any_angle_keeps_all_and_fills_to_its_level() {
    for (rim, aside, volume) in [(0.1, 0.0, 2e-5), (0.02, 0.0, 1e-5), (0.5, 0.03, 1e-4), (0.1, 0.02, 1e-3)] {
        let world = after(pouring(vec![turned(&[[0.0; 2], [rim, 0.2]])], [aside, 0.19, 0.0], volume), 1.5);
        let level = (3.0 * volume / (PI * (rim / 0.2).powi(2))).cbrt();
        assert_stands(&world, level, 3.0 * volume / level);
    }
}

#[test]
fn a_tumbler_of_any_width_and_place_keeps_all_and_fills_to_its_level() {
    let mut random = noise(4);
    for (radius, level) in [(0.004, 0.08), (0.013, 0.05), (0.035, 0.06), (0.06, 0.004), (0.3, 0.02)] {
        let (mut cup, area) = (tumbler(radius, 0.1), PI * radius * radius);
        cup.position = DVec3::new(random(), 0.0, random());
        let at = (cup.position + DVec3::Y * 0.09).into();
        assert_stands(&after(pouring(vec![cup], at, area * level), 1.5), level, area);
    }
}

#[test]
fn boxes_that_overlap_are_a_trough() {
    let board = |size: [f64; 3], position: [f64; 3]| {
        let mut board = Collider::new(Shape::cuboid(size));
        board.position = position.into();
        board
    };
    let mut boards = vec![board([0.3, 0.02, 0.3], [0.0, -0.01, 0.0])];
    for side in [-1.0, 1.0] {
        boards.push(board([0.02, 0.12, 0.3], [0.11 * side, 0.04, 0.0]));
        boards.push(board([0.3, 0.12, 0.02], [0.0, 0.04, 0.06 * side]));
    }
    assert_stands(&after(pouring(boards, [0.03, 0.09, 0.01], 1e-3), 1.5), 0.05, 0.02);
}

#[test]
fn a_bottle_fills_under_its_shoulders_and_the_rest_overflows() {
    let bottle = || vec![turned(&[[0.0; 2], [0.04, 0.0], [0.04, 0.05], [0.015, 0.051], [0.015, 0.1]])];
    let room = PI * (0.04 * 0.04 * 0.0505 + 0.015 * 0.015 * 0.0495);
    let world = after(pouring(bottle(), [0.0, 0.12, 0.0], 0.95 * room), 1.5);
    assert!(kept(&world) > 1.0 - 1e-9 && levels_and_area(&world).0[0] > 0.06);
    let world = after(pouring(bottle(), [0.0, 0.12, 0.0], 2.0 * room), 3.0);
    let on_shoulders = 1.5e-3 * PI * 0.04 * 0.04 / room;
    assert!((0.98..1.02 + on_shoulders).contains(&(2.0 * kept(&world))), "{}", kept(&world));
}

#[test]
fn a_full_hollow_spills_into_the_next_until_they_are_one() {
    let moated = || vec![turned(&[[0.0; 2], [0.03, 0.0], [0.03, 0.03], [0.0301, 0.0], [0.06, 0.0], [0.06, 0.1]])];
    let (inner, all) = (PI * 0.03 * 0.03, PI * 0.06 * 0.06);
    let world = after(pouring(moated(), [0.0, 0.05, 0.0], inner * 0.03 + (all - inner) * 0.01), 2.0);
    let [low, high] = levels_and_area(&world).0;
    assert!((low - 0.01).abs() < 6e-4 && (high - 0.03).abs() < 3e-4 && kept(&world) > 1.0 - 1e-9, "{low} {high}");
    assert_stands(&after(pouring(moated(), [0.0, 0.09, 0.0], all * 0.05), 2.0), 0.05, all);
}

#[test]
fn a_cup_that_is_carried_keeps_its_drink_also_across_a_checkpoint() {
    let (mut cup, area) = (tumbler(0.035, 0.1), PI * 0.035 * 0.035);
    cup.motion = Motion::default().then(0.7, [0.01, 0.0, 0.0], [0.0; 3]).then(1.5, [1.5, 0.0, 0.5], [0.0, 200.0, 0.0]);
    let mut world = after(pouring(vec![cup], [0.0, 0.09, 0.0], area * 0.05), 1.0);
    let mut restored = World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap();
    _ = (run(&mut world, 0.75), run(&mut restored, 0.75));
    assert_stands(&world, 0.05, area);
    assert!(world.save() == restored.save());
}

#[test]
fn a_bucket_that_is_tipped_keeps_what_fits_under_its_lip() {
    let Bucket { radius, height, .. } = Bucket::default();
    for degrees in [15.0_f64, 30.0, 120.0] {
        let mut bucket = Collider::new(Shape::Bucket(Bucket::default()));
        bucket.fill = Some(Fill::new(Liquid::default(), 0.98 * PI * radius * radius * height));
        (bucket.position.y, bucket.motion) = (0.2, Motion::default().then(1.0, [0.0; 3], [0.0, 0.0, degrees]));
        let mut scene = pouring(vec![bucket], [0.0; 3], 0.0);
        scene.pour.clear();
        scene.cloth.clear();
        let share = if degrees < 90.0 { 1.0 - radius * degrees.to_radians().tan() / height } else { 0.0 };
        let kept = 0.98 * kept(&after(scene, 3.0));
        assert!((kept - share).abs() < 0.025, "{kept} for {share} at {degrees}");
    }
}

#[test]
fn a_cloth_under_a_thin_cup_or_beside_it_stays_dry() {
    let mut scene = pouring(vec![tumbler(0.031, 0.1)], [0.0, 0.05, 0.0], 3e-6);
    (scene.cloth[0].shape, scene.cloth[0].position.y) = (Shape::sheet([0.2; 2], [20; 2]), -0.001);
    assert!(kept(&after(scene, 1.5)) > 1.0 - 1e-9);
}

#[test]
fn a_stone_on_its_lowest_point_or_the_ground_under_it_takes_nothing_from_a_pond() {
    let Bucket { radius, height, .. } = Bucket::default();
    let (area, block) = (PI * radius * radius, slake_geometry::shapes::cuboid(DVec3::splat(0.06)));
    let stones = [Shape::cuboid([0.06; 3]), Shape::mesh(block)];
    for (stone, start) in stones.into_iter().flat_map(|stone| [(stone.clone(), 0.0), (stone, 0.3)]) {
        let [mut bucket, mut stone] = [Shape::Bucket(Bucket::default()), stone].map(Collider::new);
        bucket.fill = Some(Fill::new(Liquid::default(), area * height / 2.0));
        (stone.position.y, stone.motion) = (0.029 + start, Motion::default().then(0.5, DVec3::NEG_Y * start, [0.0; 3]));
        let mut scene = pouring(vec![bucket, stone], [0.0; 3], 0.0);
        scene.pour.clear();
        assert_stands(&after(scene, 1.0), height / 2.0 + 0.06 * 0.06 * 0.059 / area, area);
    }
    let mut bucket = Collider::new(Shape::Bucket(Bucket::default()));
    (bucket.fill, bucket.position.y) = (Some(Fill::new(Liquid::default(), area * 0.1)), 0.02);
    bucket.motion = Motion::default().then(0.3, [0.0, -0.022, 0.0], [0.0; 3]).then(0.8, [0.0, 0.08, 0.0], [0.0; 3]);
    let mut scene = pouring(vec![bucket, Collider::new(Shape::Plane)], [0.0; 3], 0.0);
    scene.pour.clear();
    assert_stands(&after(scene, 1.0), 0.2, area);
}

#[test]
fn nothing_stays_in_the_wall_of_a_thick_mug_that_is_emptied() {
    let mut mug = turned(&[[0.0, 0.008], [0.034, 0.008], [0.034, 0.09], [0.04, 0.09], [0.04, 0.0], [0.0; 2]]);
    mug.motion = Motion::default().then(0.8, [0.0; 3], [0.0; 3]).then(1.5, [0.0; 3], [0.0, 0.0, 130.0]);
    assert_eq!(kept(&after(pouring(vec![mug], [0.0, 0.08, 0.0], 2e-4), 3.5)), 0.0);
}

#[test]
fn a_cup_that_is_knocked_over_gushes_in_a_fan_and_one_that_is_tipped_pours_a_stream() {
    let [knocked, tipped, dregs] = [(0.1, 0.35), (2.0, 1.3), (2.0, 1.9)].map(|(seconds, when)| {
        let mut bucket = Bucket::default();
        (bucket.radius, bucket.height) = (0.04, 0.08);
        let mut cup = Collider::new(Shape::Bucket(bucket));
        cup.fill = Some(Fill::new(Liquid::default(), 3e-4));
        (cup.position.y, cup.motion) = (1.0, Motion::default().then(seconds, [0.0; 3], [0.0, 0.0, 100.0]));
        let mut scene = pouring(vec![cup], [0.0; 3], 0.0);
        scene.pour.clear();
        let drops = after(scene, when).free_liquid().remove(0);
        let (low, high) = slake_geometry::bounds(drops.positions);
        high.z - low.z
    });
    assert!(
        knocked > 0.15 && [tipped, dregs].iter().all(|it| (0.002..0.05).contains(it)),
        "{knocked}, {tipped}, {dregs}"
    );
}
