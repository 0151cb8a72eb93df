use std::fs;
use std::path::Path;

use slake::World;
use slake::scene::Stroke;
use slake_bake::EXAMPLES;

use super::presets::{PRESETS, Spot};
use super::*;

const TETRAHEDRON: &str = "v 0 0 0\nv 80 0 0\nv 0 80 0\nv 0 0 80\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
const SPOT: Spot = Spot { bounds: [DVec3::ZERO; 2], size: 1.0 };
/// A placement that has nothing in common with the default.
const ELSEWHERE: &str = "position = [3, 1, -2]\nrotation = [20, 50, 70]\nscale = 2";

fn draft(text: &str) -> Draft {
    Draft::new(Document::unsaved("scene.toml".into(), text.into())).unwrap()
}

fn made(draft: &Draft, edit: Edit) -> Draft {
    draft.changed(&edit.changes).unwrap()
}

fn world(draft: &Draft) -> World {
    World::before_preroll(draft.document.parse().unwrap().scene, Default::default()).unwrap()
}

/// Those of a `world`'s first body, which is this `object`.
fn own(world: &World, object: &str) -> Vec<DVec3> {
    let inward = Placement::of(world.scene(), object).unwrap().inward();
    world.surfaces()[0].positions.iter().map(|&it| inward.transform_point3(it)).collect()
}

/// The same, of what its first pin holds.
fn pinned(world: &World, object: &str) -> Vec<DVec3> {
    let inward = Placement::of(world.scene(), object).unwrap().inward();
    world.pins()[0].points.iter().map(|&it| inward.transform_point3(it)).collect()
}

fn are_alike(a: &[DVec3], b: &[DVec3]) -> bool {
    !a.is_empty() && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.distance(*b) < 1e-5)
}

#[test]
fn a_draft_of_every_example_has_its_objects_and_what_is_keyed() {
    for example in EXAMPLES {
        let draft = Draft::new(Document::example(example)).unwrap();
        let titles = Vec::from_iter(draft.objects().map(|object| draft.title(&object)));
        assert!(draft.scene.body_names().all(|name| titles.iter().any(|it| it == name)), "{}", example.name);
        assert_eq!(
            draft.channels().iter().any(|it| it.key.ends_with("motion")),
            example.text.contains("motion = "),
            "{}",
            example.name
        );
    }
}

#[test]
fn every_preset_builds_and_so_does_its_copy() {
    for preset in PRESETS {
        let empty = Draft::new(Document::empty("scene.toml".into())).unwrap();
        let edit = preset.add(&empty, SPOT);
        let (object, added) = (edit.selects.clone().unwrap(), made(&empty, edit));
        let twice = made(&added, outline::duplicate(&added, &object, 2.0, &[]).unwrap());
        assert_eq!(twice.objects().count(), 3);
        // Sewing and carving take seconds, so those are only read.
        if ["Character", "Clay"].contains(&preset.group) {
            twice.document.parse().unwrap();
        } else {
            // Air and liquid have nothing to act on here, and are warned of.
            let warnings = world(&twice).warnings().to_vec();
            assert!(warnings.is_empty() || preset.group == "Air and liquid", "{}: {warnings:?}", preset.title);
        }
    }
}

#[test]
fn a_mesh_becomes_any_stuff_and_its_scene_finds_it_from_another_folder() {
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mesh = here.path().join(if cfg!(unix) { "my \"first\" #1.obj" } else { "my first.obj" });
    fs::write(&mesh, TETRAHEDRON).unwrap();
    let mut import = Import::measure(&mesh, None).unwrap();
    for (&kind, size) in import.kinds().iter().zip([0.8, 0.8, 0.08, 0.08, 0.8]) {
        import.choose(kind);
        let (mut document, path) = (import.scene().unwrap(), there.path().join("scene.toml"));
        for path in [&here.path().join("first.toml"), &path] {
            document = document.saved_as(path, document.parse().unwrap().inputs()).unwrap();
        }
        let world = World::new(Document::open(&path).unwrap().parse().unwrap().scene).unwrap();
        let (low, high) = slake_geometry::bounds([world.surfaces(), world.props()].concat().remove(0).positions);
        assert!(
            ((high - low).max_element() / size - 1.0).abs() < 0.1 && low.y > -0.02 * size,
            "{kind:?}: {low} {high}"
        );
    }
}

#[test]
fn a_character_a_pattern_a_drawing_and_lines_are_each_known_for_what_they_are() {
    let (folder, assets) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/assets"));
    let imported =
        |draft: &Draft, path: &Path| made(draft, Import::measure(path, Some(draft)).unwrap().add(draft, SPOT).unwrap());
    let empty = Draft::new(Document::empty("scene.toml".into())).unwrap();
    let dressed = imported(&imported(&empty, &assets.join("figure.glb")), &assets.join("shirt.json"));
    let scene = dressed.document.parse().unwrap().scene;
    assert!(dressed.written("collider.1.shape.mesh.animation.lead_in").is_some());
    assert!(matches!(scene.cloth[0].shape, slake::scene::Shape::Pattern(_)) && scene.world.preroll == 1.5);

    let squares = "<rect id='front' width='60' height='60'/><rect id='back' x='70' width='60' height='60'/>";
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='200mm' height='200mm' viewBox='0 0 200 200'>{squares}</svg>"
    );
    fs::write(folder.path().join("top.svg"), svg).unwrap();
    fs::write(folder.path().join("wire.obj"), "v 0 0 0\nv 1 0 0\nv 1 1 0\nl 1 2 3\n").unwrap();
    let world = world(&imported(&imported(&empty, &folder.path().join("top.svg")), &folder.path().join("wire.obj")));
    assert_eq!(Vec::from_iter(world.scene().body_names()), ["front", "back", "wire"]);
    fs::write(folder.path().join("notes.json"), "{}").unwrap();
    assert!(Import::measure(&folder.path().join("notes.json"), None).is_err_and(|it| it.contains("notes.json")));
}

#[test]
fn what_names_an_object_is_renamed_and_deleted_with_it() {
    let start = draft(
        "collider = [{ name = 'bar', shape.box = {}, position = [0, 3, 0] }]
        attach = [{ body = 'a', to = 'b' }]
        [[cloth]]
        name = 'a'
        shape.sheet.cells = [2, 2]
        ignore = ['b', 'bar']
        pin = [{ follow.collider = 'bar' }]
        [[cloth]] # The second.
        name = 'b'
        shape.sheet.cells = [2, 2]
        position = [0, 0.01, 0]",
    );
    let renamed = made(&start, outline::rename(&start, "cloth.1", "it's b"));
    assert_eq!((renamed.text("attach.0.to"), renamed.text("cloth.0.ignore.0")), (Some("it's b"), Some("it's b")));
    let rest = made(&start, outline::delete(&start, "cloth.1"));
    let rest = made(&rest, outline::delete(&rest, "collider.0"));
    assert_eq!(Vec::from_iter(rest.objects()), ["cloth.0"]);
    let world = world(&rest);
    assert!(world.scene().cloth[0].ignore.is_empty() && world.scene().cloth[0].pin[0].follow.is_none());
}

#[test]
fn a_takes_commands_stay_on_their_objects_when_one_is_deleted_or_renamed() {
    let objects = "
        cloth = [{ name = 'a', shape.sheet.cells = [2, 2] }, { name = 'b', shape.sheet.cells = [2, 2] }]
        collider = [{ shape.box = {} }, { shape.sphere = {} }]";
    let take = |actions: &[&str]| {
        let commands = String::from_iter(actions.iter().map(|it| format!("\n[[command]]\ntime = 0\n{it}")));
        draft(&format!("{objects}{commands}"))
    };
    let set = |key: &str| format!("set = {{ key = '{key}', value = 0.2 }}");
    let grab = |body: &str| format!("grab = {{ body = '{body}', point = [0, 0, 0] }}");
    let (drag, carry) = ("drag = { hand = 0, to = [0, 1, 0] }", "move.name = 'collider[1]'");
    let [first, second, named] = ["cloth.0.friction", "cloth[1].friction", "cloth.a.friction"].map(set);
    let start = take(&[&first, &grab("a"), drag, "release = {}", &second, &grab("b"), drag, &named, carry]);

    let rest = made(&start, outline::delete(&start, "cloth.0"));
    let rest = made(&rest, outline::delete(&rest, "collider.0"));
    let wanted = take(&[&first, &grab("b"), drag, "move.name = 'collider[0]'"]);
    assert_eq!(rest.written("command"), wanted.written("command"));
    world(&rest);
    let renamed = made(&start, outline::rename(&start, "cloth.0", "c"));
    assert_eq!(renamed.text("command.7.set.key"), Some("cloth.c.friction"));
}

#[test]
fn keys_are_set_in_order_moved_and_deleted() {
    let start = draft("world.fps = 10\nair.density = [{ time = '500 ms', value = 2 }]");
    let mut keyed = made(&start, keys::set(&start, "air.density", 0.1, 1.0.into()));
    keyed = made(&keyed, keys::set(&keyed, "air.density", 0.5, 3.0.into()));
    assert_eq!((&keyed.channels()[0].times[..], keyed.scene.air.density.at(0.3)), (&[0.1, 0.5][..], 2.0));
    assert!(keys::retime(&keyed, "air.density", 0, 0.5).is_none());
    keyed = made(&keyed, keys::retime(&keyed, "air.density", 0, 0.9).unwrap());
    assert_eq!([0.0, 1.0].map(|time| keyed.scene.air.density.at(time)), [3.0, 1.0]);
    for _ in 0..2 {
        keyed = made(&keyed, keys::delete(&keyed, "air.density", 0));
    }
    assert_eq!(keyed.written("air.density"), Some(&1.0.into()));
}

#[test]
fn a_selection_holds_just_its_vertices_wherever_the_body_goes_and_the_same_part_of_a_finer_mesh() {
    let sheet = |more: &str| draft(&format!("[[cloth]]\nname = 'c'\nshape.sheet.cells = [10, 10]\n{more}"));
    let points = own(&world(&sheet("")), "cloth.0");
    let is_chosen = |point: &DVec3| point.x + 0.3 * point.z > 0.2;
    let region = regions::of_selection(&points, &Vec::from_iter(points.iter().map(is_chosen)));
    let held = |more| {
        let pin = Change::Push("cloth.0.pin".into(), nested("region", region.clone()));
        pinned(&world(&sheet(more).changed(&[pin]).unwrap()), "cloth.0")
    };
    let chosen = Vec::from_iter(points.iter().copied().filter(is_chosen));
    assert!(are_alike(&held(""), &chosen) && are_alike(&held(ELSEWHERE), &chosen));
    let finer = held("edge_length = 0.04");
    assert!(finer.len() > 5 * chosen.len() && finer.iter().all(|it| it.x + 0.3 * it.z > 0.1), "{}", finer.len());
}

#[test]
fn balls_hold_the_same_part_of_a_jelly_and_of_a_rod_wherever_those_go() {
    let shapes = [("soft", "shape.box = {}\ncage = [4, 4, 4]"), ("rod", "shape.curve = [[0, 0, 0], [1, 0, 0]]")];
    for (list, shape) in shapes {
        let pin = "pin = [{ region.spheres = [{ center = [0.5, 0, 0], radius = 0.2501 }] }]";
        let held = |more| {
            pinned(&world(&draft(&format!("[[{list}]]\nname = 'b'\n{shape}\n{pin}\n{more}"))), &format!("{list}.0"))
        };
        assert!(are_alike(&held(""), &held(ELSEWHERE)), "{list}");
    }
}

#[test]
fn balls_hold_the_clay_that_is_in_them() {
    let mut world = world(&draft(
        "tool = [{ shape.sphere.radius = 0.01, position = [0, 1, 0] }]
        [[clay]]
        name = 'c'
        shape.box = {}
        scale = 0.1
        rotation = [0, 180, 0]
        cell = 0.005
        pin = [{ region.spheres = [{ center = [0.5, 0, 0], radius = 0.3 }] }]",
    ));
    world.step().unwrap();
    let lattice = world.clay_lattice("c").unwrap();
    let held = Vec::from_iter(lattice.nodes.iter().zip(&lattice.pinned).filter(|it| *it.1).map(|it| it.0.x));
    // The lattice has cells of 4 cm, so the one that the ball reaches into ends at 0.
    assert!(!held.is_empty() && held.len() < lattice.nodes.len() && held.iter().all(|&x| x <= 0.0), "{held:?}");
}

#[test]
fn regions_and_lines_in_world_space_are_carried_along_with_their_body() {
    let start = draft(
        "[[cloth]]
        name = 'c'
        shape.sheet.cells = [10, 10]
        pin = [{ region.box = { min = [-inf, -1, 0.4], max = [1, 1, '50 cm'] } }]
        cut = [{ path = [[-0.6, 0, 0], [0.6, 0, 0]] }]",
    );
    let (before, from) = (world(&start), Placement::of(&start.scene, "cloth.0").unwrap());
    for angles in [DVec3::ZERO, DVec3::new(10.0, 40.0, 0.0)] {
        let to = Placement { position: DVec3::new(1.3, 2.0, 0.7), turn: Placement::turn(angles), scale: 0.5 };
        let mut changes = regions::carried(&start, "cloth.0", [from, to], &own(&before, "cloth.0"));
        let keys = [("position", to.position.into()), ("rotation", angles.into()), ("scale", 0.5.into())];
        changes.extend(keys.map(|(name, value)| Change::Set(format!("cloth.0.{name}"), value)));
        let mut after = world(&start.changed(&changes).unwrap());
        assert!(are_alike(&pinned(&after, "cloth.0"), &pinned(&before, "cloth.0")), "{angles}");
        after.step().unwrap();
        assert_eq!(after.statuses()[0].pieces, 2);
    }
}

/// Over the side of a shape of 1 m that is towards +X.
fn stroke() -> Stroke {
    let mut stroke = Stroke::default();
    (stroke.path, stroke.radius, stroke.hardness) =
        (vec![DVec3::new(0.5, 0.0, -0.5), DVec3::new(0.5, 0.0, 0.5)], 0.55, 0.9);
    stroke
}

#[test]
fn every_layer_takes_strokes_and_is_cleared_again() {
    let bodies = [
        ("cloth", "shape.sheet.cells = [4, 4]\npin = [{ region.vertices = [0] }]", 16),
        ("soft", "shape.box = {}\ncage = [3, 3, 3]", 6),
        ("clay", "shape.box = {}\ncell = 0.2", 4),
    ];
    for (list, shape, count) in bodies {
        let (start, object) = (draft(&format!("[[{list}]]\nname = 'b'\n{shape}")), format!("{list}.0"));
        let layers = paint::layers(&start, &object);
        assert!(layers.len() >= count, "{list} has {}", layers.len());
        for layer in layers {
            let once = made(&start, layer.add(&start, &[stroke()], None));
            let twice = made(&once, layer.add(&once, &[stroke()], None));
            assert_eq!(layer.strokes(&twice), Ok(vec![stroke(); 2]), "{}", layer.key);
            let ends = ["from", "to"].map(|end| twice.value(&format!("{}.{end}", layer.key), 0.0));
            assert!(layer.painted.is_none() || ends[0] != ends[1], "{}", layer.key);
            world(&twice).step().unwrap();
            assert!(!layer.is_painted(&made(&twice, layer.clear(&twice))));
        }
    }
}

#[test]
fn paint_moves_with_its_body_and_never_replaces_a_files() {
    let layer = |draft: &Draft, object, name| paint::layer(draft, object, name).unwrap();
    let sheet = draft(&format!("[[cloth]]\nname = 'c'\nshape.sheet.cells = [10, 10]\ndensity = 0.1\n{ELSEWHERE}"));
    let painted = world(&made(&sheet, layer(&sheet, "cloth.0", "density").add(&sheet, &[stroke()], None)));
    let masses = painted.surfaces()[0].attribute("mass").unwrap().to_vec();
    assert!((masses[5 * 11 + 8] / masses[5 * 11 + 2] - 3.0).abs() < 1e-3, "{masses:?}");

    let clay = draft("[[clay]]\nname = 'c'\nshape.box = {}\ncell = 0.1\nscale = 0.5\nrotation = [0, 180, 0]");
    let painted =
        world(&made(&clay, layer(&clay, "clay.0", "wet.0").add(&clay, &[stroke()], None))).surfaces().remove(0);
    let moisture = |place| painted.attribute("moisture").unwrap()[regions::nearest(&painted.positions, place).unwrap()];
    assert!(moisture(DVec3::X * -0.25) < 0.4 && moisture(DVec3::X * 0.25) > 0.9);

    let from_file =
        draft("[[cloth]]\nname = 'c'\nshape.sheet = {}\nbending = { paint.image = 'a.png', from = 0, to = 1 }");
    assert!(layer(&from_file, "cloth.0", "bending").strokes(&from_file).is_err());
}

#[test]
fn paint_on_a_pattern_and_on_a_collider_is_where_it_was_put() {
    let folder = tempfile::tempdir().unwrap();
    let painted = |text: &str, object, name| {
        let start = Draft::new(Document::unsaved(folder.path().join("scene.toml"), text.into())).unwrap();
        world(&made(&start, paint::layer(&start, object, name).unwrap().add(&start, &[stroke()], None)))
    };
    let square = "<svg xmlns='http://www.w3.org/2000/svg' width='1000mm' height='1000mm' viewBox='0 0 1 1'>
        <rect id='a' width='1' height='1'/></svg>";
    fs::write(folder.path().join("square.svg"), square).unwrap();
    let panel = "[[cloth]]\nname = 'c'\nshape.pattern = { file = 'square.svg', panel = [{ name = 'a' }] }\nscale = 0.1";
    let surface = painted(panel, "cloth.0", "density").surfaces().remove(0);
    let masses = surface.positions.iter().zip(surface.attribute("mass").unwrap());
    let side = |sign: f64| masses.clone().filter(|it| sign * it.0.x > 0.01).map(|it| it.1).sum::<f32>();
    assert!(side(1.0) > 1.5 * side(-1.0), "{} {}", side(1.0), side(-1.0));

    fs::write(folder.path().join("plate.obj"), "v -.5 0 -.5\nv -.5 0 .5\nv .5 0 .5\nv .5 0 -.5\nf 1 2 3 4\n").unwrap();
    let rag = "[[cloth]]\nname = 'c'\nshape.sheet = { size = [1.6, 0.1], cells = [8, 1] }\nposition = [0, 0.015, 0]";
    let mut world =
        painted(&format!("{rag}\n[[collider]]\nshape.mesh = 'plate.obj'\nscale = 2"), "collider.0", "offset");
    (0..20).for_each(|_| drop(world.step().unwrap()));
    let heights = Vec::from_iter(world.surfaces()[0].positions.iter().map(|it| it.y));
    assert!(heights[8] - heights[0] > 0.003, "{heights:?}");
}

#[test]
fn the_comments_of_keys_stay_with_them_as_keys_are_set_moved_and_deleted() {
    let list = |lines: &[&str]| format!("[air]\ndensity = [ # Thin.\n    {}\n]\n", lines.join("\n    "));
    let (calm, gale) = ("{ time = 0, value = 1 }, # Calm.", "# Then:\n    { time = 2, value = 3 }, # A gale.");
    let text = list(&[calm, &gale.replace("},", "}")]);
    let start = draft(&text);
    let edits = [
        (keys::set(&start, "air.density", 1.0, 2.0.into()), list(&[calm, "{ time = 1, value = 2 },", gale])),
        (keys::retime(&start, "air.density", 0, 4.0).unwrap(), list(&[gale, &calm.replace('0', "4")])),
        (keys::delete(&start, "air.density", 0), list(&[gale])),
    ];
    for (edit, wanted) in edits {
        assert!(made(&start, edit).document.says_the_same(&draft(&wanted).document), "{wanted}");
    }
}

#[test]
fn a_box_in_clay_keeps_the_inside_when_the_clay_is_turned() {
    let start = draft(
        "[[clay]]
        name = 'c'
        shape.box.size = [0.1, 0.1, 0.1]
        wet = [{ region.box = { min = [-0.03, -0.03, -0.03], max = [1, 0.03, 0.03] } }]",
    );
    let from = Placement::of(&start.scene, "clay.0").unwrap();
    let to = Placement { turn: Placement::turn(DVec3::Y * 40.0), ..from };
    let changes = regions::carried(&start, "clay.0", [from, to], &own(&world(&start), "clay.0"));
    let probes = [DVec3::ZERO, DVec3::new(0.04, 0.02, -0.02), DVec3::X * -0.04, DVec3::Y * 0.04];
    let turned = start.changed(&changes).unwrap();
    let Some(slake::scene::Region::Spheres(balls)) = &turned.scene.clay[0].wet[0].region else { panic!("no balls") };
    let is_held = |probe: DVec3| balls.iter().any(|ball| ball.center.distance(probe) < ball.radius);
    assert_eq!(probes.map(is_held), [true, true, false, false]);
}
