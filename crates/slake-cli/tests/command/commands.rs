//! `check`, `inspect`, `new` and `schema`.

use serde_json::{Value, json};
use slake_bake::{EXAMPLES, manual};

use crate::{Desk, assert_has};

/// Two squares that share an edge but no vertices.
const SPLIT: &str = "mtllib lost.mtl\nv 0 0 0\nv 50 0 0\nv 50 0 50\nv 0 0 50\nv 50 0 0\nv 100 0 0\nv 100 0 50\n\
    v 50 0 50\ng hem\nf 1 2 3 4\nf 5 6 7 8\n";

#[test]
fn check_describes_a_scene_and_writes_nothing() {
    let desk = Desk::new();
    let printed = desk.expect(0, "check scene.toml --set cloth.density=0.0002");
    assert_has(&printed.out, &["flag: 72 triangles, 0.0002 kg", "6 frames", "scene.toml is valid"]);
    assert_has(&desk.expect(2, "check scene").err, &["did you mean `scene.toml`?"]);
    assert_eq!(desk.list(""), ["scene.toml"]);
}

#[test]
fn a_warning_has_its_line_and_goes_to_standard_error() {
    let desk = Desk::new();
    desk.write("split.obj", SPLIT);
    desk.write("scene.toml", "world.duration = 0\n[[cloth]]\nname = 'c'\nshape.mesh = 'split.obj'\n");
    for words in ["check scene.toml", "run scene.toml --no-preview"] {
        let printed = desk.expect(0, words);
        assert_has(&printed.err, &["warning: split.obj: ", "lost.mtl", "warning: scene.toml:4: ", "wrong unit"]);
        assert!(!printed.out.contains("warning"));
    }
    let report = desk.report("scene.bake");
    assert_has(&report["warnings"].to_string(), &["lost.mtl", "wrong unit"]);
    assert_has(&report["repairs"]["c"].to_string(), &["welded 2"]);
}

#[test]
fn inspect_tells_people_and_programs_the_same() {
    let desk = Desk::new();
    desk.write("Split.OBJ", SPLIT);
    let words = ["8; 6 after repair", "4, from 2 polygons\n", "100 x 0 x 50", "unit = \"cm\"", "\"hem\"", "welded 2"];
    assert_has(&desk.expect(0, "inspect Split.OBJ").out, &words);
    let seen: Value = serde_json::from_str(&desk.expect(0, "inspect Split.OBJ --json").out).unwrap();
    assert_eq!([&seen["triangles"], &seen["area"], &seen["extent"]], [&json!(4), &json!(5e3), &json!([1e2, 0.0, 5e1])]);
    assert_eq!(seen["repairs"].as_array().unwrap().len(), 1);
}

#[test]
fn inspect_refuses_a_bad_mesh_by_its_line() {
    let desk = Desk::new();
    desk.write("bad.obj", "v 0 0 0\nv nan 0 0\n");
    assert_has(&desk.expect(2, "inspect bad.obj").err, &["bad.obj, line 2"]);
    assert_has(&desk.expect(2, "inspect bda.obj").err, &["did you mean `bad.obj`?"]);
}

#[test]
fn new_writes_an_example_once() {
    let (desk, example) = (Desk::new(), EXAMPLES[0]);
    let file = format!("{}.toml", example.name);
    assert_has(&desk.expect(0, "new").out, &[example.name, example.summary()]);
    assert_has(&desk.expect(2, "new nonesuch").err, &[example.name]);
    desk.expect(0, &format!("new {}", file.to_uppercase()));
    assert_eq!(desk.read(&file), example.text.as_bytes());
    desk.write(&file, "edited");
    desk.expect(2, &format!("new {}", example.name));
    assert_eq!(desk.read(&file), b"edited");
}

#[test]
fn schema_prints_only_the_schema_or_the_reference() {
    let desk = Desk::new();
    assert_eq!(serde_json::from_str::<Value>(&desk.expect(0, "schema").out).unwrap(), manual::json_schema());
    assert_eq!(desk.expect(0, "schema --markdown").out, manual::reference());
}

#[test]
fn inspect_lists_clips_and_bones() {
    let desk = Desk::new();
    std::fs::write(desk.path("figure.glb"), include_bytes!("../../../../examples/assets/figure.glb")).unwrap();
    assert_has(&desk.expect(0, "inspect figure.glb").out, &["\"walk\" (4 s)", "\"chest\"", "closed", "none needed"]);
    let seen: Value = serde_json::from_str(&desk.expect(0, "inspect figure.glb --json").out).unwrap();
    assert_eq!([&seen["clips"], &seen["bones"][0]], [&json!([{ "name": "walk", "length": 4.0 }]), &json!("hips")]);
}

#[test]
fn a_bake_notices_a_change_in_any_file_of_a_sequence() {
    let desk = Desk::new();
    let write = |frame, y| desk.write(&format!("a.{frame}.obj"), &format!("v 0 {y} 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n"));
    (1001..1004).for_each(|frame| write(frame, 0));
    assert_has(&desk.expect(0, "inspect a.####.obj").out, &["a sequence of 3 files"]);
    desk.write("scene.toml", "world.duration = 0\n[[cloth]]\nname = 'c'\nshape.mesh = 'a.####.obj'\n");
    desk.expect(0, "run scene.toml --no-preview");
    write(1003, 1);
    assert_has(&desk.expect(2, "run scene.toml --no-preview --resume").err, &["a.1003.obj has changed"]);
}

#[test]
fn new_writes_assets_but_never_over_another_file() {
    for example in EXAMPLES {
        let (desk, words) = (Desk::new(), format!("new {}", example.name));
        let remove_scene = || std::fs::remove_file(desk.path(&format!("{}.toml", example.name))).unwrap();
        for _ in 0..2 {
            desk.expect(0, &words);
            example.assets().for_each(|asset| assert_eq!(desk.read(asset.path), asset.bytes));
            remove_scene();
        }
        if let Some(asset) = example.assets().next() {
            desk.write(asset.path, "mine");
            assert_has(&desk.expect(2, &words).err, &[asset.path]);
            assert_eq!(desk.read(asset.path), b"mine");
        }
    }
}

#[test]
fn sweep_says_where_to_get_it() {
    for words in ["sweep --help", "sweep scene.toml --vary world.seed 1 2"] {
        assert_has(&Desk::new().expect(2, words).err, &["Python package"]);
    }
}
