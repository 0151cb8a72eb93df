//! Liquid in cloth, in the air and on the floor.

use std::f64::consts::PI;

use slake::scene::{
    Bucket, Cloth, Collider, Cut, Fill, Liquid, LiquidPreset, LiquidRecipe, Mop, Motion, Pin, Pour, Puddle, Region,
    Scene, Shape, Soak,
};
use slake::{DVec3, Surface, World};

use crate::contact::on_the_floor;
use crate::support::*;

/// What cotton holds, in kg/m².
const CAPACITY: f64 = 1.5 * DENSITY;

fn held_still(mut sheet: Cloth, time_lapse: f64) -> Scene {
    (sheet.self_collision, sheet.pin) = (false, vec![Pin::default()]);
    let mut scene = scene(sheet, [0.0, -G, 0.0], 0.0);
    (scene.world.time_lapse, scene.world.fps, scene.world.substeps) = (time_lapse, 20.0, Some(1));
    scene.air.humidity = 1.0;
    scene
}

fn sum(surface: &Surface, attribute: &str, weight: impl Fn(DVec3) -> f64) -> f64 {
    let values = surface.attribute(attribute).unwrap().iter().zip(&surface.positions);
    values.map(|(&value, &place)| f64::from(value) * weight(place)).sum()
}

#[test]
fn uptake_is_that_of_diffusion_when_nothing_is_retained() {
    for viscosity in [1e-3, 5e-3] {
        let mut strip = cloth(Shape::sheet([0.01, 0.3], [2, 150]), 100.0);
        let mut liquid = LiquidRecipe::default();
        (liquid.viscosity, strip.retention) = (viscosity, Some(0.01));
        strip.soak.push(Soak::new(Region::between([-1.0; 3], [1.0, 1.0, -0.1499]), liquid));
        let mut world = build(held_still(strip, 100.0));
        run_balanced(&mut world, 1.0);
        let exact = 0.01 * CAPACITY * 2.0 * (1e-5 * 1e-3 / viscosity * 100.0 / PI).sqrt();
        assert_close(world.ledger().held, exact, 0.02);
    }
}

fn spill(liquid: LiquidPreset, humidity: f64, time_lapse: f64) -> Surface {
    let mut table = held_still(cloth(Shape::mesh(rough_sheet([0.2; 2], [30; 2], 0.24, 5)), 100.0), time_lapse);
    table.pour.push(Pour::new(liquid, [0.001, 0.02, 0.002], 4e-7));
    table.air.humidity = humidity;
    let mut world = build(table);
    run_balanced(&mut world, 3.0);
    look(&world)
}

#[test]
fn a_stain_stops_as_a_disc_at_the_retention_and_blood_stays_tighter() {
    let area = |liquid| {
        let end = spill(liquid, 1.0, 3e3);
        let moment = |weight: &dyn Fn(DVec3) -> f64| sum(&end, "liquid", weight) / sum(&end, "liquid", |_| 1.0);
        assert_close(moment(&|it| (it.x - 0.001).powi(2)), moment(&|it| (it.z - 0.002).powi(2)), 0.05);
        2.0 * PI * moment(&|it| it.length_squared())
    };
    assert_close(area(LiquidPreset::Wine), 990.0 * 4e-7 / (0.3 * CAPACITY), 0.05);
    assert_close(area(LiquidPreset::Blood), 1060.0 * 4e-7 / (0.65 * CAPACITY), 0.08);
}

#[test]
fn colour_outlasts_the_liquid_and_mud_leaves_it_where_it_lands() {
    let spread = |end: &Surface, name| sum(end, name, |it| it.length_squared()) / sum(end, name, |_| 1.0);
    let (wet, dry) = (spill(LiquidPreset::Wine, 1.0, 3e3), spill(LiquidPreset::Wine, 0.0, 1e4));
    assert_eq!(sum(&dry, "liquid", |_| 1.0), 0.0);
    assert_close(sum(&dry, "stain_green", |_| 1.0), sum(&wet, "stain_green", |_| 1.0), 0.1);
    let mud = spill(LiquidPreset::Mud, 1.0, 3e3);
    assert!(spread(&mud, "stain_green") < 0.6 * spread(&mud, "liquid"));
}

#[test]
fn hanging_cloth_drains_to_an_exponential_fringe_and_the_rest_makes_a_puddle() {
    let mut towel = cloth(Shape::sheet([0.02, 0.4], [1, 40]), 100.0);
    (towel.rotation.x, towel.position.y, towel.saturation) = (90.0, 0.3, 1.0);
    let mut hung = held_still(towel, 2e4);
    hung.collider.push(Collider::new(Shape::Plane));
    let mut world = build(hung);
    run_balanced(&mut world, 2.0);
    let end = look(&world);
    for (place, &saturation) in end.positions.iter().zip(end.attribute("saturation").unwrap()) {
        assert_close(saturation.into(), 0.3 + 0.7 * (-(place.y - 0.1) / 0.1).exp(), 0.02);
    }
    assert!(world.ledger().free > 0.4 * world.ledger().supplied && !world.free_liquid()[1].triangles.is_empty());
}

#[test]
fn wet_cloth_evaporates_by_the_humidity_and_any_time_lapse_is_stable() {
    let mut sheet = square("c", 0.1, 4, [0.0; 3]);
    sheet.saturation = 0.9;
    let mut airing = held_still(sheet, 1e3);
    airing.air.humidity = 0.6;
    let mut world = build(airing.clone());
    run_balanced(&mut world, 1.0);
    assert_close(world.ledger().evaporated, 5e-5 * 0.4 * 1e3 * 0.01, 1e-6);

    (airing.world.time_lapse, airing.air.humidity, airing.cloth[0].rotation.x) = (1e9, 1.0, 60.0);
    let mut world = build(airing);
    run_balanced(&mut world, 0.2);
    assert!(warned(&world, "cannot wick this fast"));
}

#[test]
fn a_drop_gives_its_momentum_to_the_cloth_that_catches_it() {
    let mut floating = scene(square("c", 0.2, 1, [0.0; 3]), [0.0; 3], 0.0);
    let mut pour = Pour::new(LiquidPreset::Water, [0.03, 0.5, 0.01], 4e-8);
    (pour.velocity.y, pour.end) = (-40.0, Some(0.0));
    floating.pour.push(pour);
    let mut world = build(floating);
    run_balanced(&mut world, 0.1);
    let end = look(&world);
    let wet: f32 = end.attribute("liquid").unwrap().iter().zip(&end.velocities).map(|(mass, it)| mass * it.y).sum();
    assert_close(total(&end, |_, velocity| velocity).y + f64::from(wet), -40.0 * 998.0 * 4e-8, 0.02);
}

#[test]
fn a_flood_that_misses_everything_is_merged_and_then_lost() {
    let mut empty = Scene::default();
    empty.pour = (0..4).map(|it| Pour::new(LiquidPreset::Water, [f64::from(it), 20.0, 0.0], 1e-3)).collect();
    empty.pour.push(Pour::new(LiquidPreset::Water, DVec3::ZERO, 0.0));
    (empty.world.fps, empty.air.humidity) = (10.0, 1.0);
    let mut world = build(empty);
    run_balanced(&mut world, 1.0);
    assert!(world.free_liquid()[0].triangles.len() <= 24 * 4096);
    run_balanced(&mut world, 4.0);
    assert_close(world.ledger().lost, 4.0 * 0.998, 1e-9);
}

#[test]
fn a_puddle_spreads_to_its_depth_and_runs_over_the_edge_of_a_table() {
    for (side, overflows) in [(0.5, false), (0.1, true)] {
        let mut table = Scene::default();
        table.collider.push(Collider::new(Shape::cuboid([side, 0.1, side])));
        table.pour.push(Pour::new(LiquidPreset::Wine, [0.0, 0.2, 0.0], 5e-5));
        (table.world.fps, table.air.humidity) = (10.0, 1.0);
        let mut world = build(table);
        run_balanced(&mut world, 5.0);
        if overflows {
            assert_close(world.ledger().free, 1.5 * side * side, 0.2);
        } else {
            let radius = world.free_liquid()[1].positions.iter().map(|it| it.with_y(0.0).length()).fold(0.0, f64::max);
            assert_close(radius, (0.0495 / 1.5 / PI).sqrt(), 0.12);
        }
    }
}

#[test]
fn a_puddle_stops_at_a_thin_wall_and_covers_where_a_collider_has_been() {
    let mut floor = Scene::default();
    let (mut bucket, mut block) =
        (Collider::new(Shape::Bucket(Bucket::default())), Collider::new(Shape::cuboid([0.04; 3])));
    (bucket.position.x, block.position.x) = (0.17, -0.04);
    block.motion = Motion::default().then(0.6, [0.0; 3], [0.0; 3]).then(0.7, [0.0, 1.0, 0.0], [0.0; 3]);
    (floor.collider, floor.world.fps) = (vec![Collider::new(Shape::Plane), bucket, block], 10.0);
    floor.pour.push(Pour::new(LiquidPreset::Wine, [0.0, 0.05, 0.0], 4e-5));
    let mut world = build(floor);
    run_balanced(&mut world, 3.0);
    let comes_near =
        |x: f64, within: f64| world.free_liquid()[1].positions.iter().any(|it| it.distance(DVec3::X * x) < within);
    assert!(!comes_near(0.17, 0.14) && comes_near(-0.04, 0.008));
}

#[test]
fn cloth_takes_a_puddle_up_and_passes_it_to_the_layer_above() {
    let mut stack =
        on_the_floor(vec![square("a", 0.1, 4, [0.0, 0.001, 0.0]), square("b", 0.08, 3, [0.0, 0.003, 0.0])], 0.0);
    stack.puddle.push(Puddle::new(LiquidPreset::Water, DVec3::ZERO, 2e-6));
    (stack.world.time_lapse, stack.air.humidity) = (100.0, 1.0);
    let mut world = build(stack);
    run_balanced(&mut world, 1.5);
    assert!(world.ledger().held > 0.85 * world.ledger().supplied, "{:?}", world.ledger());
    assert!(sum(&world.surfaces()[1], "liquid", |_| 1.0) > 0.2 * world.ledger().held);
}

#[test]
fn a_bucket_soaks_cloth_and_rinses_its_stain() {
    let mut rag = square("c", 0.1, 4, [0.0, 0.05, 0.0]);
    (rag.saturation, rag.liquid) = (0.3, LiquidPreset::Wine.into());
    let mut dipped = held_still(rag, 1.0);
    dipped.collider.push(Collider::new(Shape::Bucket(Bucket::default())));
    dipped.collider[0].fill = Some(Fill::new(Liquid::default(), 5e-3));
    let mut world = build(dipped);
    let before = sum(&look(&world), "stain_green", |_| 1.0);
    run_balanced(&mut world, 2.0);
    assert_close(world.ledger().held, 0.01 * CAPACITY, 1e-3);
    assert!(sum(&look(&world), "stain_green", |_| 1.0) < 0.05 * before);
}

#[test]
fn pressing_lowers_what_cloth_holds() {
    let mut rag = square("c", 0.1, 5, [0.0, 0.001, 0.0]);
    rag.saturation = 1.0;
    let mut press = on_the_floor(vec![rag], 0.0);
    let mut plate = Collider::new(Shape::cuboid([0.3, 0.02, 0.3]));
    (plate.position.y, plate.motion) = (0.02, Motion::default().then(0.1, [0.0, -0.009, 0.0], [0.0; 3]));
    press.collider.push(plate);
    let mut world = build(press);
    run_balanced(&mut world, 2.0);
    assert!(world.ledger().held < 0.7 * world.ledger().supplied, "{:?}", world.ledger());
}

#[test]
fn wet_cloth_tears_at_its_wet_strength_and_damp_cloth_between() {
    // Cotton is wet from a saturation of 0.3 on.
    for (saturation, share) in [(0.6, 0.25), (0.15, 0.625)] {
        let mut strip = cloth(Shape::sheet([0.1, 0.3], [3, 9]), 500.0);
        (strip.strength, strip.wet_strength, strip.saturation) = (Some(40.0.into()), Some(0.25), saturation);
        pull_apart(&mut strip, 0.3, 0.3, 20.0);
        let mut world = build(scene(strip, [0.0; 3], 5.0));
        while world.step().unwrap().is_empty() && world.time() < 2.0 {}
        assert_close(world.time() / 20.0 * 500.0, 40.0 * share, 0.08);
    }
}

#[test]
fn wet_cloth_clings_to_a_wall_from_which_dry_cloth_falls() {
    let fall = |saturation: f64| {
        let mut rag = square("c", 0.1, 4, [0.0, 0.001, 0.0]);
        rag.saturation = saturation;
        let mut wall = on_the_floor(vec![rag], 0.0);
        wall.world.gravity = (DVec3::X * G).into();
        farthest_move(&before_and_after(wall, 0.3))
    };
    assert!(fall(0.0) > 0.4 && fall(0.3) < 1e-3);
}

fn mopping() -> Scene {
    let mut mop = Mop::default();
    (mop.count, mop.layers, mop.cells, mop.length) = (12, 2, 6, 0.12);
    mop.handle.motion =
        Motion::default().then(0.15, [0.0, -0.08, 0.0], [0.0; 3]).then(0.6, [0.2, -0.08, 0.0], [0.0; 3]);
    let mut head = Cloth::new("mop", Shape::Mop(mop));
    (head.position.y, head.material, head.saturation) = (0.125, slake::scene::FabricPreset::Yarn, 0.9);
    let mut rag = square("rag", 0.1, 6, [0.0, 0.001, 0.3]);
    rag.cut.push(Cut::new(vec![DVec3::new(0.0, 0.001, 0.25), DVec3::new(0.0, 0.001, 0.35)], 0.3));
    let mut scene = on_the_floor(vec![head, rag], 0.0);
    scene.puddle.push(Puddle::new(LiquidPreset::Blood, DVec3::ZERO, 3e-6));
    scene.pour.push(Pour::new(LiquidPreset::Mud, [0.0, 0.05, 0.3], 3e-6));
    (scene.world.time_lapse, scene.world.fps) = (50.0, 30.0);
    scene
}

#[test]
fn a_wet_mop_follows_its_handle_and_leaves_a_trail() {
    let mut world = build(mopping());
    assert_eq!((world.statuses()[0].pieces, world.warnings()), (12, &[][..]));
    run_uncrossed(&mut world, 0.3);
    run_balanced(&mut world, 0.4);
    assert!(centre(&look(&world)).x > 0.12);
    assert!(world.free_liquid()[1].positions.iter().any(|it| it.x > 0.1 && it.z.abs() < 0.1));
}

#[test]
fn liquid_repeats_on_any_threads_and_across_checkpoints() {
    let (mut whole, mut broken) = (build(mopping()), build(mopping()));
    for frame in 0..15 {
        broken = World::restore(broken.scene().clone(), &broken.save(), options(1 + frame % 3, true)).unwrap();
        assert_eq!(broken.step(), whole.step());
        assert!(broken.surfaces() == whole.surfaces() && broken.free_liquid() == whole.free_liquid(), "frame {frame}");
        assert!(broken.save() == whole.save(), "frame {frame}");
    }
}

#[test]
fn liquid_that_cannot_be_says_why() {
    let refusal = |edit: &dyn Fn(&mut Scene)| {
        let mut scene = mopping();
        edit(&mut scene);
        World::new(scene).err().unwrap().to_string()
    };
    assert!(refusal(&|it| it.pour[0].volume = -1.0).contains("pour[0].volume"));
    assert!(refusal(&|it| (it.pour[0].start, it.pour[0].end) = (2.0, Some(1.0))).contains("before `start`"));
    assert!(refusal(&|it| it.collider.clear()).contains("no level, still collider"));
    assert!(refusal(&|it| it.puddle[0].volume = 1.0).contains("64 m2"));
    assert!(refusal(&|it| it.collider[0].fill = Some(Fill::default())).contains("only a `shape.bucket`"));
    assert!(refusal(&|it| it.cloth[1].name = "drops".into()).contains("kept for the liquid"));
}
