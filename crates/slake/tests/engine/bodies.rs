//! Bodies come and go between steps, and those that cannot touch do not affect each other.

use slake::scene::{Clay, LiquidPreset, Shape, Soft};
use slake::{DVec3, World};

use crate::contact::on_the_floor;
use crate::support::*;

fn jelly() -> Soft {
    let mut soft = Soft::new("jelly", Shape::cuboid([0.04; 3]));
    (soft.position.y, soft.cell) = (0.04, Some(0.02));
    soft
}

#[test]
fn a_body_that_is_far_off_changes_no_bit_of_another() {
    let mut sheet = square("c", 0.2, 6, [0.0, 0.1, 0.0]);
    sheet.rotation.x = 50.0;
    let mut label = square("label", 0.01, 6, [5.0, 0.1, 0.0]);
    label.rotation.x = 50.0;
    let (mut alone, mut both) =
        (build(on_the_floor(vec![sheet.clone()], 0.0)), build(on_the_floor(vec![sheet, label], 0.0)));
    run(&mut alone, 0.3);
    run(&mut both, 0.3);
    assert!(both.substeps() > 5 * alone.substeps());
    assert!(look(&both).positions == look(&alone).positions);
}

#[test]
fn a_body_that_crosses_a_wide_gap_within_a_frame_still_meets_the_other() {
    for speed in [3.0, 30.0, 100.0] {
        let mut thrown = square("d", 0.1, 3, [0.0, speed / 40.0, 0.0]);
        (thrown.velocity.y, thrown.rotation.x) = (-speed, 10.0);
        let mut both = scene(square("c", 0.2, 6, [0.0; 3]), [0.0; 3], 0.0);
        both.cloth.push(thrown);
        let mut world = build(both);
        run_uncrossed(&mut world, 0.1);
        let momentum = |index: usize| total(&world.surfaces()[index], |_, velocity| velocity).y;
        assert!(momentum(0) < momentum(1), "{speed} m/s");
        assert_close(momentum(0) + momentum(1), -speed * 0.01 * DENSITY, 1e-3);
    }
}

#[test]
fn what_is_added_lands_on_what_is_there_and_falls_when_that_is_removed() {
    let mut shelf = square("shelf", 0.2, 4, [0.0, 0.01, 0.0]);
    shelf.pin.push(Default::default());
    let mut world = build(on_the_floor(vec![shelf], 4.0));
    run(&mut world, 0.1);
    world.add(jelly()).unwrap();
    run(&mut world, 0.5);
    assert!((lowest(&world.surface("jelly").unwrap()) - 0.011).abs() < 1.5e-3);

    world.remove("shelf").unwrap();
    run(&mut world, 0.5);
    assert!(lowest(&look(&world)).abs() < 1e-3);
    assert!(world.scene().body_names().eq(["jelly"]) && world.remove("shelf").is_err());
    world.add(square("shelf", 0.1, 2, [1.0; 3])).unwrap();
}

#[test]
fn a_body_that_cannot_be_added_leaves_the_world_as_it_was() {
    let mut world = build(on_the_floor(vec![square("c", 0.1, 2, [0.0, 0.1, 0.0])], 0.0));
    let saved = world.save();
    let mut unpinnable = square("d", 0.1, 2, [0.0; 3]);
    unpinnable.pin.push(pin_between(5.0, 6.0));
    for body in [square("c", 0.1, 2, [0.0; 3]), square("d", -1.0, 2, [0.0; 3]), unpinnable] {
        assert!(world.add(body).is_err());
        assert!(world.save() == saved && world.scene().cloth.len() == 1);
    }
}

#[test]
fn the_ledger_balances_and_checkpoints_hold_while_bodies_of_every_kind_come_and_go() {
    let wet = |name: &str, height: f64| {
        let mut rag = square(name, 0.06, 3, [0.0, height, 0.0]);
        (rag.saturation, rag.liquid) = (0.8, LiquidPreset::Wine.into());
        rag
    };
    let mut clay = Clay::new("clay", Shape::cuboid([0.04, 0.01, 0.04]));
    (clay.position, clay.cell) = (DVec3::Y * 0.005, Some(0.005));
    let remove = |name: &'static str| move |world: &mut World| world.remove(name).unwrap();
    let edits: [&dyn Fn(&mut World); 7] = [
        &|world| world.add(clay.clone()).unwrap(),
        &|world| world.add(wet("first", 0.015)).unwrap(),
        &|world| world.add(jelly()).unwrap(),
        &|world| world.add(wet("second", 0.08)).unwrap(),
        &remove("first"),
        &remove("clay"),
        &remove("dry"),
    ];
    let mut world = build(on_the_floor(vec![square("dry", 0.1, 2, [1.0, 0.01, 0.0])], 0.0));
    for (index, edit) in edits.into_iter().enumerate() {
        edit(&mut world);
        let mut resumed = World::restore(world.scene().clone(), &world.save(), options(2, false)).unwrap();
        run_balanced(&mut world, 0.1);
        run(&mut resumed, 0.1);
        assert!(resumed.save() == world.save(), "after edit {index}");
    }
    assert!(world.ledger().lost > 0.0 && world.surfaces().len() == 2);
}
