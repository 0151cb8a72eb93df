//! Tools on clay that dries before, between or after their strokes.

use slake::scene::{ClayWeak, Seal, Wet};

use super::*;

#[test]
fn sculpted_clay_stays_wet_under_the_tool_and_then_cracks_in_its_new_shape() {
    let mut clay = block([24.0, 16.0, 24.0]);
    (clay.material, clay.crack_cell) = (ClayPreset::Flour, Some(2.0 * MM));
    let mut scene = scene(clay, [ball(6.0, &[[0.0, 23.0, 0.0], [0.0, 16.0, 0.0], [0.0, 30.0, 0.0]])]);
    (scene.world.time_lapse, scene.air.humidity) = (1e5, 0.0);
    let mut world = build(scene);
    run(&mut world, 20);
    assert_eq!(world.statuses()[0].drying.unwrap().time, 0.0);
    run(&mut world, 16);
    let drying = world.statuses()[0].drying.unwrap();
    assert!(drying.moisture < 0.8 && drying.crack_area > 0.0, "{drying:?}");
    assert!(top(&world, |it| it.x.hypot(it.z) < 1.0) < 12.0);
    assert!(look(&World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap()) == look(&world));
    assert!(world.undo("k").unwrap() && world.statuses()[0].drying.unwrap().moisture == 1.0);
}

#[test]
fn a_tool_dents_damp_clay_and_leaves_it_as_damp_and_the_body_beside_it_alone() {
    let mut clay = block([16.0, 10.0, 16.0]);
    (clay.material, clay.crack_cell) = (ClayPreset::Flour, Some(2.0 * MM));
    let mut finger = ball(4.0, &[[0.0, 40.0, 0.0]]);
    finger.name = Some("finger".into());
    let mut scene = scene(clay.clone(), [finger]);
    (clay.name, clay.position.x) = ("other".into(), 40.0 * MM);
    scene.clay.push(clay);
    (scene.world.time_lapse, scene.air.humidity) = (1e5, 0.0);
    let (mut left_alone, mut world) = (build(scene.clone()), build(scene));
    let mut after = |frames, target: Option<[f64; 3]>| {
        let dried_for = world.statuses()[0].drying.unwrap().time;
        match target {
            Some(target) => world.move_tool("finger", mm(target), DVec3::ZERO).unwrap(),
            None => world.release_tool("finger").unwrap(),
        }
        run(&mut world, frames);
        run(&mut left_alone, frames);
        assert!(world.surface("other") == left_alone.surface("other"));
        let Ledger { supplied, held, evaporated, lost, .. } = world.ledger();
        assert!((held + evaporated + lost - supplied).abs() < 1e-9 * supplied);
        assert!(world.statuses()[0].drying.unwrap().time >= dried_for.max(1e3));
        (world.statuses()[0].drying.unwrap().moisture, top(&world, |it| it.x.hypot(it.z) < 1.0))
    };
    let (dried, _) = after(4, None);
    let (approached, _) = after(4, Some([0.0, 16.0, 0.0]));
    assert!(dried < 0.9 && approached < dried, "{dried} {approached}");
    let (touched, dent) = after(8, Some([0.0, 11.0, 0.0]));
    assert!(touched <= approached && touched > 0.5 * approached && dent < 8.0, "{touched} {dent}");
    assert!(after(20, None).0 < touched);
}

#[test]
fn a_tool_that_lags_behind_one_command_still_dents_the_clay_that_it_reaches() {
    let mut finger = ball(4.0, &[[0.0, 40.0, 0.0]]);
    (finger.name, finger.stiffness) = (Some("finger".into()), finger.stiffness / 10.0);
    let mut scene = scene(block([16.0, 10.0, 16.0]), [finger]);
    let mut down = MoveAction::default();
    (down.name, down.translate) = ("finger".into(), Some(mm([0.0, -29.0, 0.0])));
    (scene.world.time_lapse, scene.command) = (1e4, vec![Command::new(0.2, Action::Move(down))]);
    let mut world = build(scene);
    let mut moisture_after = |frames| {
        run(&mut world, frames);
        world.statuses()[0].drying.unwrap().moisture
    };
    let [before, after] = [5, 12].map(&mut moisture_after);
    assert!(before < 1.0 && after <= before, "{before} {after}");
    // With the tool at rest in it, it dries again, and goes on doing so.
    let later = [100, 1, 1, 1, 1].map(moisture_after);
    assert!(later[0] < 0.9 && later.is_sorted_by(|a, b| a > b), "{later:?}");
    assert!(top(&world, |it| it.x.hypot(it.z) < 1.0) < 8.0);
}

#[test]
fn drying_clay_yields_to_a_tool_that_creeps_into_it_and_never_gets_wetter() {
    for (step, is_dented) in [(-0.003, true), (0.003, false), (0.2, false)] {
        let mut finger = ball(4.0, &[[0.0, 13.0, 0.0], [0.0, 9.5, 0.0]]);
        finger.name = Some("finger".into());
        let mut scene = scene(block([12.0, 8.0, 12.0]), [finger]);
        scene.world.time_lapse = 1e4;
        let mut world = build(scene);
        run(&mut world, 60);
        let look =
            |world: &World| (world.statuses()[0].drying.unwrap().moisture, top(world, |it| it.x.hypot(it.z) < 1.0));
        let (moisture, floor) = look(&world);
        assert!(moisture < 0.95);
        world.change(|scene| scene.world.time_lapse = 1.0).unwrap();
        for frame in 1..=400 {
            world.move_tool("finger", mm([0.0, 9.5 + step * f64::from(frame), 0.0]), DVec3::ZERO).unwrap();
            run(&mut world, 1);
        }
        assert!(look(&world).0 <= moisture && (look(&world).1 < floor - 0.5) == is_dented, "{step} mm a frame");
    }
}

#[test]
fn seals_and_wet_and_weak_regions_go_along_with_clay_that_is_pushed_away() {
    let pushed = |mark: fn(&mut Clay, Region)| {
        let mut clay = block([12.0; 3]);
        (clay.pin, clay.crack_cell) = (Vec::new(), Some(2.0 * MM));
        mark(&mut clay, Region::between(mm([-9.0, -3.0, -9.0]), mm([9.0, 15.0, 9.0])));
        let plate = tool(Shape::cuboid(mm([6.0, 30.0, 30.0])), &[[-10.0, 6.0, 0.0], [20.0, 6.0, 0.0]]);
        let mut scene = weightless(scene(clay, [plate]));
        (scene.world.time_lapse, scene.air.humidity) = (1e3, 0.0);
        let mut world = build(scene);
        run(&mut world, 60);
        assert!(look(&world).positions.iter().all(|it| it.x > 15.0 * MM));
        assert!(world.warnings().iter().all(|it| !it.cause.contains("misses")), "{:?}", world.warnings());
        assert!(look(&World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap()) == look(&world));
        world.statuses()[0].drying.unwrap().moisture
    };
    let plain = pushed(|clay, all| clay.weak.push(ClayWeak::new(all, 0.9)));
    assert!(plain < 0.98, "{plain}");
    assert_near(pushed(|clay, all| clay.seal.push(Seal::new(all))), 1.0, 1e-6);
    assert_near(pushed(|clay, all| clay.wet.push(Wet::new(all, 0.5))), plain / 2.0, 0.01);
}

#[test]
fn a_wet_region_shows_and_weighs_while_a_tool_is_still_at_work() {
    let mut clay = block([12.0; 3]);
    (clay.moisture, clay.wet) =
        (0.5, vec![Wet::new(Region::between(mm([0.0, -1.0, -9.0]), mm([9.0, 15.0, 9.0])), 1.0)]);
    let mut world = build(scene(clay, [ball(3.0, &[[0.0, 40.0, 0.0], [0.0, 30.0, 0.0]])]));
    let (start, supplied) = (look(&world), world.ledger().supplied);
    let moisture = start.positions.iter().zip(start.attribute("moisture").unwrap());
    assert!(moisture.filter(|it| it.0.x.abs() > MM).all(|(place, &it)| it == if place.x > 0.0 { 1.0 } else { 0.5 }));
    assert_near(world.statuses()[0].drying.unwrap().moisture, 0.75, 0.01);
    run(&mut world, 40);
    assert!(world.statuses()[0].drying.unwrap().cells > 0);
    assert_near(world.ledger().supplied / supplied, 1.0, 0.01);
}

#[test]
fn the_clock_of_waiting_clay_stops_for_a_tool_and_does_not_go_back() {
    let mut finger = ball(4.0, &[[0.0, 40.0, 0.0]]);
    finger.name = Some("finger".into());
    let mut world = build(scene(block([8.0; 3]), [finger]));
    run(&mut world, 10);
    let waited = world.statuses()[0].drying.unwrap().time;
    world.move_tool("finger", mm([0.0, 10.0, 0.0]), DVec3::ZERO).unwrap();
    run(&mut world, 3);
    assert!(waited > 0.4 && world.statuses()[0].drying.unwrap().time == waited, "{waited}");
}
