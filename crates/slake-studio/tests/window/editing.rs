//! The outliner and the editing tools.

use std::fs;

use slake::scene::Shape;
use slake::{DVec3, Scene, World};

use crate::desktop::Desktop;
use crate::opened;

/// A metre is 900 pixels, so `left` spans 280 to 550 across the screen and 211 to 481 down, and `right` 640 to 910.
const TWO_SHEETS: &str = "# Side by side.
world = { gravity = [0, 0, 0], fps = 20, quality = 'fast' }
preview = { camera = [0, 0, 1], target = [0, 0, 0] }

[[cloth]]
name = 'left'
shape.sheet = { size = [0.3, 0.3], cells = [10, 10] }
rotation = [90, 0, 0]
position = [-0.2, 0, 0]

[[cloth]]
name = 'right'
shape.sheet = { size = [0.3, 0.3], cells = [10, 10] }
rotation = [90, 0, 0]
position = [0.2, 0, 0]
";

/// Where a dialog of a few lines has its buttons.
const SHORT_DIALOG: [[i32; 2]; 2] = [[400, 400], [880, 530]];

/// The vertices of the first body that its first pin holds.
fn pinned(scene: &Scene) -> Vec<usize> {
    let world = World::new(scene.clone()).unwrap();
    let (held, places) = (world.pins().into_iter().next().map(|it| it.points), world.surfaces().remove(0).positions);
    let is_held = |&vertex: &usize| held.iter().flatten().any(|it| it.distance(places[vertex]) < 1e-5);
    (0..places.len()).filter(is_held).collect()
}

#[test]
fn marks_are_drawn_saved_carried_by_the_gizmo_undone_and_redone() {
    let desktop = opened(TWO_SHEETS, "");
    let saved = |what, is_wanted: &dyn Fn(&Scene) -> bool| desktop.saved(what, "scene.toml", is_wanted);
    // A box takes the two top rows. The brush adds the lower left corner, and with Ctrl frees the upper right one.
    desktop.key("7");
    desktop.stroke(&[[260, 190], [570, 250]]);
    desktop.click([62, 238]);
    desktop.key("bracketleft bracketleft");
    desktop.click([284, 477]);
    desktop.xdotool("keydown ctrl mousemove 546 215 click 1 keyup ctrl");
    let held = Vec::from_iter((0..10).chain(11..22).chain([110]));
    saved("its pins", &|scene| pinned(scene) == held);

    desktop.key("9");
    desktop.click([550, 346]);
    desktop.click([640, 346]);
    desktop.key("0");
    desktop.stroke(&[[829, 190], [829, 500]]);
    desktop.click([68, 223]);
    desktop.stroke(&[[260, 427], [570, 427]]);
    // The fourth layer in the list is `density`.
    desktop.key("8 bracketright bracketright bracketright bracketright");
    desktop.click([100, 238]);
    desktop.click([100, 334]);
    desktop.stroke(&[[340, 346], [400, 346]]);
    let marked = saved("paint", &|scene| scene.get("cloth.0.density.paint.strokes", 0.0).is_some());
    desktop.await_color("paint", [240, 229, 157], [[350, 330], [390, 360]]);
    desktop.photograph("marks");

    // The gizmo's upward arrow, its near ring, and its square.
    desktop.key("6");
    desktop.stroke(&[[415, 256], [415, 211]]);
    saved("been moved", &|scene| scene.cloth[0].position.distance(DVec3::new(-0.2, 0.05, 0.0)) < 1e-3);
    desktop.xdotool("keydown ctrl");
    desktop.stroke(&[[368, 348], [392, 363]]);
    desktop.stroke(&[[481, 235], [468, 248]]);
    desktop.xdotool("keyup ctrl");
    let moved = saved("been scaled", &|scene| scene.cloth[0].scale == 0.8);
    assert!(moved.cloth[0].rotation != marked.cloth[0].rotation && moved.cloth[1] == marked.cloth[1]);
    desktop.photograph("gizmo");

    for scene in [&marked, &moved] {
        let mut world = World::new(scene.clone()).unwrap();
        let masses = world.surfaces()[0].attribute("mass").unwrap().to_vec();
        assert!(pinned(scene) == held && masses[58] > 2.5 * masses[63], "{masses:?}");
        assert_eq!(scene.cloth[0].weak.len(), 1);
        (0..14).for_each(|_| drop(world.step().unwrap()));
        let [left, right] = [0, 1].map(|body| world.surfaces().remove(body).positions);
        assert!(left[65].distance(right[55]) < 0.03, "the seam has closed, but for its gathers");
        assert_eq!(world.statuses()[1].pieces, 2, "the cut has been made");
    }

    let last = fs::read_to_string(desktop.path("scene.toml")).unwrap();
    assert!(last.starts_with("# Side by side."));
    for (keys, text) in [("ctrl+z ", TWO_SHEETS), ("ctrl+shift+z ", &last)] {
        desktop.key(&keys.repeat(10));
        saved(keys, &|_| fs::read_to_string(desktop.path("scene.toml")).unwrap() == text);
    }

    // Deleting a cloth would take its seam, so that is asked about.
    desktop.key("Delete");
    desktop.click(desktop.await_button("a question", SHORT_DIALOG));
    assert!(saved("one cloth", &|scene| scene.cloth.len() == 1).seam.is_empty());

    // `velocity` is the first of the keys that are shown only on request.
    desktop.click([1000, 91]);
    desktop.click([1010, 635]);
    desktop.stroke(&[[1105, 683], [1120, 683], [1140, 683]]);
    saved("a velocity", &|scene| scene.cloth[0].velocity.x > 0.0);
}

/// A closed tube of these radii and heights, or an open one.
fn tube(rings: &[[f64; 2]], is_closed: bool) -> String {
    const SIDES: usize = 12;
    let mut text = String::new();
    for ([radius, height], side) in rings.iter().flat_map(|&ring| (0..SIDES).map(move |side| (ring, side))) {
        let (sin, cos) = (std::f64::consts::TAU * side as f64 / SIDES as f64).sin_cos();
        text += &format!("v {} {height} {}\n", radius * sin, radius * cos);
    }
    for corner in 0..SIDES * (rings.len() - 1) {
        let next = corner - corner % SIDES + (corner + 1) % SIDES;
        text += &format!("f {} {} {} {}\n", corner + 1, next + 1, next + SIDES + 1, corner + SIDES + 1);
    }
    let cap = |corners: Vec<usize>| format!("f {}\n", Vec::from_iter(corners.iter().map(usize::to_string)).join(" "));
    let caps = cap((1..=SIDES).rev().collect()) + &cap((1..=SIDES).map(|it| it + SIDES * (rings.len() - 1)).collect());
    text + if is_closed { &caps } else { "" }
}

#[test]
fn a_character_is_dressed_and_baked_from_an_empty_window_with_the_pointer_alone() {
    let desktop = Desktop::new("");
    fs::create_dir(desktop.path("cast")).unwrap();
    let figure = tube(&[[0.12, 0.0], [0.2, 0.8], [0.12, 1.1], [0.18, 1.4], [0.05, 1.6]], true);
    let skirt =
        tube(&Vec::from_iter((0..=25).map(|row| [0.35 - 0.008 * f64::from(row), 0.35 + 0.03 * f64::from(row)])), false);
    fs::write(desktop.path("cast/figure.obj"), figure).unwrap();
    fs::write(desktop.path("cast/skirt.obj"), skirt).unwrap();
    let desktop = desktop.launch("");
    desktop.click(desktop.await_button("New scene", [[0, 30], [200, 80]]));
    desktop.await_title("untitled");
    desktop.stroke(&[[1105, 251], [1014, 251]]);

    // The list opens where the last file was found.
    for rows in [&[0, 0][..], &[1]] {
        desktop.click([1050, 43]);
        rows.iter().for_each(|row| desktop.click([600, 314 + 20 * row]));
        let import = desktop.await_button("a file to import", [[400, 550], [880, 600]]);
        desktop.photograph("browser");
        desktop.click(import);
        desktop.click(desktop.await_button("what to make of it", SHORT_DIALOG));
        desktop.await_color("the gizmo", [240, 55, 75], [[600, 100], [800, 600]]);
        desktop.await_title("untitled*");
    }
    // Add, Collider, Ball; then Duplicate, and Delete the copy.
    [[988, 43], [1000, 214], [1110, 238], [1128, 43], [1199, 43]].into_iter().for_each(|it| desktop.click(it));
    desktop.await_color("that `world` is selected again", [0, 92, 128], [[970, 58], [1020, 78]]);
    desktop.photograph("dressed");

    desktop.click([739, 685]);
    let bake = desktop.await_button("the bake's settings", SHORT_DIALOG);
    desktop.photograph("bake");
    // Without a preview, which would take most of this test's time.
    desktop.click([bake[0], bake[1] - 56]);
    desktop.click(bake);
    desktop.until("it is baked", || desktop.path("untitled-bake/bake.usdc").exists().then_some(()));

    let scene = slake_bake::SceneFile::read(&desktop.accept("ctrl+s", "untitled.toml"), &[]).unwrap().scene;
    let names = Vec::from_iter(scene.collider.iter().filter_map(|it| it.name.as_deref()));
    assert!(names == ["floor", "figure", "ball"] && matches!(scene.collider[1].shape, Shape::Mesh(_)), "{names:?}");
    assert!(scene.world.duration < 1.0 && scene.world.preroll > 0.0);
    let (low, high) = slake_geometry::bounds(World::new(scene).unwrap().surfaces().remove(0).positions);
    assert!(low.y > 0.1 && (0.85..1.1).contains(&high.y), "the skirt hangs from the hips: {low} to {high}");
}
