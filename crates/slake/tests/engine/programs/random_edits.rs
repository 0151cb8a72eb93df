//! Seeded runs of edits of every kind, in a world with liquid.

use slake::scene::{Clay, Follow, LiquidPreset};
use slake::{DAffine3, DQuat, SceneError};

use super::*;
use crate::random_scenes::seeds;

/// Makes one edit. Many are refused, since they name what is not there or do not suit it.
fn edit(world: &mut World, seed: u64) -> Result<(), SceneError> {
    let mut random = noise(seed);
    let mut pick = |count: usize| ((random() + 1.0) / 2.0 * count as f64) as usize;
    let names = ["c", "wet", "jelly", "block", "rope", "clay", "ball", "plate"];
    let (index, verb) = (pick(names.len()), pick(12));
    let way = DVec3::from([(); 3].map(|()| pick(21) as f64 / 200.0 - 0.05));
    let (name, place) = (names[index], [0.3 * index as f64, 0.12 + way.y, way.z]);
    match (verb, name) {
        (0..3, "c" | "wet") => {
            let mut rag = square(name, 0.08, 3, place);
            rag.saturation = if name == "wet" { 0.9 } else { 0.0 };
            world.add(rag)
        }
        (0..3, "jelly") => world.add(jelly(place)),
        (0..3, "block") => world.add(block(name, 0.3, place)),
        (0..3, "rope") => world.add(rope(place)),
        (0..3, "clay") => {
            let mut clay = Clay::new(name, Shape::cuboid([0.03; 3]));
            (clay.position, clay.cell, clay.moisture) = (DVec3::new(place[0], 0.015, 0.0), Some(0.01), 0.2);
            world.add(clay)
        }
        (0..3, "ball") => world.add(prop(name, Shape::sphere(0.02), [0.0, 0.01, 0.0])),
        (0..3, _) => {
            let mut plate = prop(name, Shape::mesh(rough_sheet([0.8, 0.2], [3, 1], 0.0, 0)), [0.5, 0.01, 0.0]);
            plate.posed = true;
            world.add(plate)
        }
        (3, _) => world.remove(name),
        (4 | 5, _) => {
            let mut pin = Pin::new(Region::Vertices(vec![pick(9) as u32]));
            pin.follow = [None, Some("ball"), Some("plate")][pick(3)].map(Follow::surface);
            world.add_pin(name, pin).map(drop)
        }
        (6, _) => world.remove_pin(name, 0),
        (7, _) => world.unpin(name, 0),
        (8, _) => world.teleport(name, DAffine3::from_rotation_translation(DQuat::from_rotation_y(way.x), way.abs())),
        (9, "plate") => {
            let now = world.buffers(name)?.positions().iter().map(|&it| slake::Vec3::from(it).as_dvec3());
            world.pose(name, &Vec::from_iter(now.map(|it| it + way / 20.0)))
        }
        (9, _) => world.set_velocities(name, &[way * 10.0]),
        (10, _) => world.r#move(name, way / 20.0, DQuat::IDENTITY, (index < 5).then_some(0)),
        _ => world.pour(place.into(), 2e-7, LiquidPreset::Wine),
    }
}

#[test]
fn every_edit_is_made_or_changes_nothing_and_the_world_resumes_to_the_bit() {
    for seed in seeds(0..2) {
        let (mut world, mut random, mut made) = (build(floor(1.0)), noise(seed), 0);
        for turn in 1000 * seed..1000 * seed + 60 {
            let saved = world.save();
            let mut resumed = World::restore(world.scene().clone(), &saved, options(2, false)).unwrap();
            let outcome = edit(&mut world, turn);
            assert!(
                outcome == edit(&mut resumed, turn) && (outcome.is_ok() || world.save() == saved),
                "{turn}: {outcome:?}"
            );
            made += usize::from(outcome.is_ok());
            let dt = 0.016 + 0.014 * random();
            [&mut world, &mut resumed].into_iter().for_each(|world| world.step_by(dt).unwrap().clear());
            assert!(world.save() == resumed.save(), "{turn}");
            let ledger = world.ledger();
            assert!(
                (ledger.held + ledger.free + ledger.evaporated + ledger.lost - ledger.supplied).abs() < 1e-12,
                "{turn}"
            );
            assert!(world.contacts().unwrap().iter().all(|it| (it.force + it.position + it.normal).is_finite()));
        }
        assert!(made > 10, "seed {seed}");
    }
}
