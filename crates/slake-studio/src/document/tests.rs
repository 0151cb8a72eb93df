use std::fs;

use glam::DVec3;
use slake_bake::EXAMPLES;

use super::*;

#[test]
fn an_edit_keeps_comments_and_line_endings() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flag.toml");
    let text =
        "# A flag.\r\n[[cloth]] # the only one\r\nname = 'f'\r\nshape.sheet = {}\r\nstrength = '2 kN/m'  # weak\r\n";
    fs::write(&path, text).unwrap();
    let edited = Document::open(&path).unwrap().with("cloth.0.strength", &300.0.into()).unwrap();
    assert!(edited.is_edited() && !edited.saved_as(&path, &[]).unwrap().is_edited());
    assert_eq!(fs::read_to_string(&path).unwrap(), text.replace("'2 kN/m'", "300"));
}

#[test]
fn every_example_takes_edits_and_opens_from_where_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    for example in EXAMPLES {
        let (wind, path) = (Value::from(DVec3::new(1.5, 0.0, -2.0)), folder.path().join("saved.toml"));
        let edited = Document::example(example).with("air.wind", &wind).unwrap();
        edited.saved_as(&path, edited.parse().unwrap().inputs()).unwrap();
        let opened = Document::open(&path).unwrap();
        assert_eq!(opened.parse().unwrap().scene.get("air.wind", 0.0), Some(wind), "{}", example.name);
        assert!(opened.text.contains(example.summary()), "{}", example.name);
    }
}

#[test]
fn a_watch_tells_of_each_change_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    let mut watch = Watch::new(vec![path.clone()]);
    fs::write(&path, "").unwrap();
    let mut view_options = || {
        std::thread::sleep(Watch::INTERVAL);
        watch.has_changed()
    };
    assert_eq!([view_options(), view_options(), view_options()], [false, true, false]);
}

#[test]
fn a_watch_follows_files_that_are_added_and_can_be_tripped() {
    let folder = tempfile::tempdir().unwrap();
    let (mut watch, mesh) = (Watch::new(vec![folder.path().join("scene.toml")]), folder.path().join("mesh.obj"));
    let count = |watch: &mut Watch| {
        let view_options = |_: &u8| {
            std::thread::sleep(Watch::INTERVAL);
            watch.has_changed()
        };
        (0..2).filter(view_options).count()
    };
    watch.add(std::slice::from_ref(&mesh));
    assert_eq!(count(&mut watch), 0);
    fs::write(mesh, "").unwrap();
    assert_eq!(count(&mut watch), 1);
    watch.trip();
    assert_eq!(count(&mut watch), 1);
}

#[test]
fn a_key_is_taken_away_and_only_new_text_outdates_a_document() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flag.toml");
    let text = "# A flag.\n[[cloth]]\nname = 'f'\nshape.sheet.cells = [2, 2]\nstrength = 5\n";
    fs::write(&path, text).unwrap();
    let without = |it: &Document, key: &str| it.changed(&[Change::Remove(key.into())]);
    let document = without(&Document::open(&path).unwrap(), "cloth.0.strength").unwrap();
    assert_eq!(document.text, text.replace("strength = 5\n", ""));
    assert!(without(&document, "cloth.0.strength").is_err());
    without(&document, "cloth.0.shape.sheet.cells").unwrap().parse().unwrap();
    for (written, is_outdated) in [(text, false), ("", true)] {
        fs::write(&path, written).unwrap();
        assert_eq!(document.is_outdated(), is_outdated);
    }
}

#[test]
fn a_pin_joins_a_list_in_any_form_and_leaves_it_again() {
    let pin = Value::table([("weight", 0.5.into())]);
    let forms =
        ["", "pin = [{ weight = 1 }]", "pin.weight = 1", "[cloth.pin]\nweight = 1", "[[cloth.pin]]\nweight = 1"];
    for pins in forms {
        let text = format!("[[cloth]]\nname = 'c'\nshape.sheet = {{}}\n{pins}\n[[collider]]\nshape = 'plane'\n");
        let weights =
            |it: &Document| Vec::from_iter(it.parse().unwrap().scene.cloth[0].pin.iter().map(|pin| pin.weight));
        let start = Document { path: "scene.toml".into(), text, ..Document::default() };
        let more = start.changed(&[Change::Push("cloth.0.pin".into(), pin.clone())]).unwrap();
        let again = more.changed(&[Change::Remove(format!("cloth.0.pin.{}", weights(&start).len()))]).unwrap();
        assert!(
            weights(&more) == [weights(&start), vec![0.5]].concat() && weights(&again) == weights(&start),
            "{pins}"
        );
    }
}

#[test]
fn tables_with_headers_keep_their_comments_when_their_list_changes() {
    let text = "[[collider]]\nshape = 'plane'\n\n# Up.\n[[collider.motion]] # first\ntime = 1 # s\n\n\
        # Wait.\n[[collider.motion]]\n# Long.\ntime = 3\n\n[world]\nfps = 24\n";
    let start = Document { path: "scene.toml".into(), text: text.into(), ..Document::default() };
    let with = |times: &[f64]| {
        let keys = times.iter().map(|&time| Value::table([("time", time.into())]));
        start.with("collider.0.motion", &Value::List(keys.collect())).unwrap().text
    };
    assert_eq!(with(&[1.0, 4.0]), text.replace("= 3", "= 4"));
    assert_eq!(with(&[1.0, 2.0, 3.0]), text.replace("# Wait.", "[[collider.motion]]\ntime = 2\n\n# Wait."));
}
