//! Keys, going on from an earlier frame, and what the studio offers.

use slake::scene::{Action, Quality, Shape};
use slake::{DVec3, World};

use crate::{SHEET, opened};

const KEY: [u8; 3] = [255, 190, 50];
/// The part of the view in which offers are made.
const OFFERS: [[i32; 2]; 2] = [[500, 590], [960, 668]];

/// The pixel of the ruler for a `frame` of 20.
fn ruler(frame: i32) -> [i32; 2] {
    [368 + 568 * frame / 20, 708]
}

#[test]
fn keys_are_set_and_moved_and_the_run_goes_on_from_a_scrubbed_frame() {
    let ball = "[[collider]]\nshape.sphere.radius = 0.04\nposition = [0.25, 0, 0]";
    let desktop = opened(&format!("world = {{ duration = 1, fps = 20, quality = 'fast' }}\n{SHEET}{ball}"), "");
    let key_at = |frame| desktop.await_color("a key", KEY, [[ruler(frame)[0] - 8, 724], [ruler(frame)[0] + 8, 776]]);
    desktop.key("6");
    desktop.click([820, 346]);
    desktop.click(ruler(10));
    desktop.stroke(&[[820, 256], [820, 166]]);
    let key = key_at(10);
    desktop.stroke(&[key, [key[0] + 20, key[1]], [ruler(15)[0], key[1]]]);
    key_at(15);
    // The diamond beside `friction`, and then its number at a later frame.
    desktop.click([976, 395]);
    desktop.click(ruler(18));
    desktop.stroke(&[[1105, 395], [1120, 395], [1140, 395]]);
    key_at(18);
    let friction = |scene: &slake::Scene, time| scene.get("collider.0.friction", time);
    let scene = desktop.saved("two keys of friction", "scene.toml", |it| friction(it, 0.9) != friction(it, 0.5));
    let (ball, motion) = (&scene.collider[0], &scene.collider[0].motion.keys);
    assert!(
        motion.len() == 1 && motion[0].time == 0.75 && motion[0].translate.distance(DVec3::Y * 0.1) < 1e-3,
        "{motion:?}"
    );
    assert_eq!((ball.position.y, friction(&scene, 0.5)), (0.0, Some(0.5.into())));

    desktop.key("1");
    desktop.click(ruler(20));
    desktop.await_color("that all frames have run", [70, 140, 90], [[920, 714], [936, 724]]);
    desktop.photograph("timeline");
    desktop.click(ruler(5));
    desktop.xdotool("keydown ctrl");
    desktop.stroke(&[[595, 420], [620, 410]]);
    desktop.xdotool("keyup ctrl");
    desktop.await_title("scene*");
    // This would start the scene again. It is taken back when the question is turned down.
    desktop.key("Delete");
    desktop.await_button("a question about the drag", [[400, 400], [880, 530]]);
    desktop.key("Escape");
    // So is "Go on from here" at a frame before the drag.
    desktop.key("Home");
    desktop.click([544, 685]);
    desktop.key("Escape");
    let take = slake_bake::SceneFile::read(&desktop.accept("ctrl+t", "scene-take.toml"), &[]).unwrap().scene;
    let (Action::Grab(grab), Action::Drag(drag)) = (&take.command[0].action, &take.command[1].action) else {
        panic!("{:?}", take.command)
    };
    let way = drag.to - grab.point.unwrap();
    assert!(take.command[0].time == 0.25 && way.y.abs() < 1e-5 && way.z < -0.02, "along the floor: {way}");
    std::fs::remove_file(desktop.path("scene-take.toml")).unwrap();
    desktop.key("ctrl+z");
    let take = slake_bake::SceneFile::read(&desktop.accept("ctrl+t", "scene-take.toml"), &[]).unwrap().scene;
    assert_eq!((take.command.len(), take.frames()), (0, 20));
    desktop.await_title("scene");
}

#[test]
fn a_mop_is_dragged_along_the_floor_from_a_level_camera_and_clay_waits_to_be_dried() {
    let scene = "
        world = { fps = 15, quality = 'fast', time_lapse = 5000 }
        preview = { camera = [0, 0.1, 2], target = [0, 0.1, 0] }
        cloth = [{ name = 'mop', shape.mop = { count = 4, layers = 1, cells = 3 } }]
        [[clay]]
        name = 'tile'
        shape.box.size = [0.1, 0.05, 0.1]
        cell = 0.025
        position = [-0.6, 0, 0]
        base = 'bonded'";
    let desktop = opened(scene, "");
    let travel = |world: &World| {
        let Shape::Mop(mop) = &world.scene().cloth[0].shape else { panic!("it is a mop") };
        mop.handle.motion.at(world.time()).translate
    };
    desktop.await_button("Dry", OFFERS);
    desktop.drag([40, -40]);
    let wet = desktop.take_until([40, -40], |world| travel(world).z < -0.2 && world.frame() > 10);
    assert!(travel(&wet).y == 0.0 && travel(&wet).x > 0.05 && wet.ledger().evaporated == 0.0, "{}", travel(&wet));
    desktop.xdotool("mouseup 1");
    desktop.click(desktop.await_button("Dry", OFFERS));
    desktop.take_until([0, 0], |world| world.ledger().evaporated > 0.0);
}

#[test]
fn a_scene_that_is_far_slower_than_real_time_is_offered_fast() {
    // No machine takes 500 substeps in 20 microseconds.
    let desktop = opened(&format!("world = {{ fps = 100000, duration = 1, substeps = 500 }}\n{SHEET}"), "");
    let button = desktop.await_button("the offer", OFFERS);
    desktop.photograph("heavy");
    desktop.click(button);
    desktop.saved("that quality", "scene.toml", |scene| scene.world.quality == Quality::Fast);
}
