//! The real window, under Xvfb, driven by real pointer and key events.
//!
//! The studio has no door for tests. What an edit did is read from the scene that it saves, and what a drag did from
//! the take, which is replayed here. Widgets are clicked where a window of the usual size has them. Pictures of the
//! screen, and one of each failure, are left in `target/tmp`.
#![cfg(target_os = "linux")]

mod desktop;
mod editing;
mod timeline;

use std::fs;

use desktop::{Desktop, eventually};
use slake::{DVec3, World};

const SHEET: &str = "
# Held all along its top.
preview = { camera = [0, 0, 1], target = [0, 0, 0] }
[[cloth]]
name = 'sheet'
shape.sheet = { size = [0.3, 0.3], cells = [10, 10] }
rotation = [90, 0, 0]
strength = 200
pin = [{ region.box = { min = [-1, 0.14, -1], max = [1, 1, 1] } }]
";

fn opened(scene: &str, flags: &str) -> Desktop {
    let desktop = Desktop::new(scene).launch(&format!("scene.toml {flags}"));
    desktop.await_title("scene");
    desktop
}

#[test]
fn a_drag_tears_cloth() {
    let desktop = opened(SHEET, "");
    let whole = desktop.take_until([0, 0], |world| world.frame() > 5);
    assert_eq!((whole.statuses()[0].pieces, whole.statuses()[0].vertices), (1, 121));
    desktop.drag([100, 300]);
    let torn = desktop.take_until([100, 300], |world| world.statuses()[0].pieces > 1);
    assert_eq!(torn.grabs().count(), 1);
}

#[test]
fn a_drag_moves_a_control_point() {
    let scene = "
        world.gravity = [0, 0, 0]
        preview = { camera = [0.05, 0.05, 0.45], target = [0.05, 0.05, 0.05] }
        [[soft]]
        name = 'cube'
        shape.box.size = [0.1, 0.1, 0.1]
        cage = [3, 3, 3]
        pin = [{ region.box = { min = [-1, -1, -1], max = [1, -0.04, 1] } }]";
    let desktop = opened(scene, "--show control-points");
    let rest = desktop.take_until([0, 0], |_| true).cage("cube").unwrap().points();
    let corner = (0..rest.len()).max_by(|&a, &b| rest[a].element_sum().total_cmp(&rest[b].element_sum())).unwrap();
    desktop.drag([60, 0]);
    let shift = |world: &World| world.cage("cube").unwrap().points()[corner] - rest[corner];
    let world = desktop.take_until([60, 0], |world| shift(world).x > 0.02);
    let (hand, shift) = (world.grabs().next().unwrap().1, shift(&world));
    assert!(shift.with_x(0.0).length() < 1e-3 && hand.distance(rest[corner] + shift) < 1e-3, "{shift}");
}

#[test]
fn a_drag_dents_clay_and_closing_asks_first() {
    let scene = "
        preview = { camera = [0, 0, 0.3], target = [0, 0, 0] }
        clay = [{ name = 'block', shape.box.size = [0.1, 0.06, 0.04], cell = 0.003, base = 'bonded' }]
        tool = [{ shape.sphere.radius = 0.01, position = [0, 0.1, 0] }]";
    let mut desktop = opened(scene, "");
    let front = |world: &World| {
        let near =
            world.surfaces().remove(0).positions.into_iter().filter(|it| it.z > 0.0 && it.truncate().length() < 0.015);
        near.fold(DVec3::MAX, DVec3::min).z
    };
    assert!(front(&desktop.take_until([0, 0], |_| true)) > 0.019);
    desktop.drag([20, 0]);
    desktop.take_until([20, 0], |world| front(world) < 0.017);
    desktop.await_title("scene");
    desktop.xdotool("mouseup 1");
    desktop.await_title("scene*");
    desktop.accept("ctrl+q", "scene-take.toml");
    let studio = &mut desktop.studio.as_mut().unwrap().0;
    assert!(eventually("it quits", || studio.try_wait().unwrap()).success());
}

#[test]
fn a_changed_file_is_reloaded_and_a_bad_one_leaves_the_last_good_scene() {
    let desktop = opened(SHEET, "");
    let is_named = |name| move |world: &World| world.statuses()[0].name == name;
    fs::write(desktop.path("scene.toml"), SHEET.replace("'sheet'", "'second'")).unwrap();
    desktop.take_until([0, 0], is_named("second"));
    fs::write(desktop.path("scene.toml"), "[[cloth]]\nname = ").unwrap();
    eventually("the error is shown", || {
        let path = desktop.accept("ctrl+p", "scene.png");
        let is_red = image::open(&path).unwrap().into_rgb8().get_pixel(300, 11).0 == [70, 24, 24];
        fs::remove_file(path).unwrap();
        is_red.then_some(())
    });
    desktop.take_until([0, 0], is_named("second"));
}

#[test]
fn it_exports_and_bakes() {
    let desktop = opened(&format!("world.duration = 0.1\n{SHEET}"), "");
    let exported = desktop.accept("ctrl+e", "scene-meshes/obj");
    let mesh = eventually("the mesh is there", || {
        exported.read_dir().unwrap().find_map(|file| slake_io::read_mesh(&file.unwrap().path()).ok())
    });
    assert_eq!(mesh.triangles.len(), 200);
    desktop.accept("ctrl+b", "scene-bake/preview.png");
}

#[test]
fn a_screenshot_is_taken_or_its_lack_explained() {
    let desktop = Desktop::new(SHEET);
    let outcome = |command: &mut std::process::Command| {
        let output = command.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let arguments = "scene.toml --frames 3 --screenshot shot.png";
    assert_eq!(outcome(&mut desktop.command(arguments)).0, 0);
    let picture = image::open(desktop.path("shot.png")).unwrap().into_rgb8();
    assert!(picture.dimensions() == (1280, 800) && picture.get_pixel(595, 346) != picture.get_pixel(245, 346));

    let (status, message) = outcome(desktop.command(arguments).env_remove("DISPLAY"));
    assert!(status == 1 && message.contains("no display") && message.contains("slake run"), "{message}");
    let (status, message) = outcome(desktop.command(arguments).env("VK_ICD_FILENAMES", "none.json"));
    assert!(status == 1 && message.contains("no graphics adapter") && message.contains("slake run"), "{message}");
    fs::write(desktop.path("scene.toml"), SHEET.replace("strength", "strenght")).unwrap();
    let (status, message) = outcome(&mut desktop.command(arguments));
    assert!(status == 2 && message.contains("scene.toml:8"), "{message}");
}

#[test]
fn edits_outlive_a_change_to_a_mesh_that_the_scene_names() {
    let square = |side| format!("v 0 0 0\nv {side} 0 0\nv {side} {side} 0\nv 0 {side} 0\nf 1 2 3 4\n");
    let desktop = Desktop::new("world.gravity = [0, 0, 0]\n[[cloth]]\nname = 'c'\nshape.mesh = 'square.obj'\n");
    fs::write(desktop.path("square.obj"), square(0.1)).unwrap();
    let desktop = desktop.launch("scene.toml");
    desktop.await_title("scene");
    desktop.take_until([0, 0], |_| true);
    // The wind's slider.
    desktop.point([-555, 11]);
    desktop.xdotool("sleep 0.3 mousedown 1");
    desktop.await_title("scene*");
    desktop.xdotool("mouseup 1");
    fs::write(desktop.path("square.obj"), square(0.2)).unwrap();
    // A take has the wind as a command until the scene has started again.
    eventually("the scene starts again", || {
        let path = desktop.accept("ctrl+t", "scene-take.toml");
        let take = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        (take.contains("wind") && !take.contains("[[command]]")).then_some(())
    });
    desktop.xdotool("key ctrl+s");
    desktop.await_title("scene");
    assert!(fs::read_to_string(desktop.path("scene.toml")).unwrap().contains("wind"));
}

#[test]
fn a_pin_that_is_set_is_saved_with_the_scene() {
    let desktop = opened(SHEET, "");
    desktop.point([40, 60]);
    desktop.xdotool("key 2 sleep 0.5 click 1");
    desktop.await_title("scene*");
    desktop.xdotool("key ctrl+s");
    desktop.await_title("scene");
    let scene = slake_bake::SceneFile::read(&desktop.path("scene.toml"), &[]).unwrap().scene;
    let pins = World::new(scene).unwrap().pins();
    assert!(pins.len() == 2 && pins[1].points.iter().all(|it| it.x > -0.01 && it.y < 0.01), "{pins:?}");
}
