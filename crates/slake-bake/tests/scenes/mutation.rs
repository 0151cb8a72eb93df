//! Damaged scenes and overrides may be refused, but never panic.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use slake_bake::{Diagnostic, SceneFile};

use crate::one_thread;

/// It is small, so that it can be built hundreds of times, and has every form of value.
const SCENE: &str = r##"[world]
duration = "250 ms"
gravity = [ { time = 0 , value = [ 0 , -9.81 , 0 ] } , { time = 1 , value = [ 0 , 0 , 0 ] } ]
[[cloth]]
name = "旗"
shape.sheet = { size = [ 1 , "50 cm" ] , cells = [ 3 , 3 ] }
scale = 1
material = "silk"
stretch = [ 1000 , "2 kN/m" ]
strength = inf
color = "#336699"
keep_topology = false
cut = [ { path = [ [ 0 , 0 , -0.25 ] , [ 0 , 0 , 0.25 ] ] , time = 0.1 } ]
[[cloth.pin]]
region.vertices = [ 0 , 3 ]
motion = [ { time = 1 , rotate = [ 0 , "1 turn" , 0 ] } ]
[[collider]]
shape = "plane"
"##;
const VALUES: &[&str] = &[
    "0",
    "-1",
    "2",
    "0.5",
    "1e-300",
    "1e300",
    "inf",
    "-inf",
    "nan",
    "0xFFFFFFFFFFFFFFFFFF",
    "true",
    "[]",
    "{}",
    "[[]]",
    "[{}]",
    "''",
    "'布'",
    "'1 m^127'",
    "'1e999 km'",
    "'2 µ'",
    "1979-05-27",
    "\"",
    "\\",
    "\n",
    "\0",
    "é",
    "[",
    "=",
];
const KEYS: &[&str] = &[
    "world",
    "cloth",
    "collider",
    "旗",
    "0",
    "1",
    "y",
    "18446744073709551615",
    "gravity",
    "value",
    "shape",
    "mesh",
    "sheet",
    "size",
    "pin",
    "region",
    "stretch",
    "from",
    "name",
    "texture",
    "",
];

fn build(text: &str, overrides: &[String]) -> Result<(), Diagnostic> {
    SceneFile::parse(Path::new("scene.toml"), text, overrides)?.build(one_thread()).map(drop)
}

#[test]
fn the_undamaged_scene_is_valid() {
    assert_eq!(build(SCENE, &[]), Ok(()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_scene_with_a_word_replaced_is_built_or_refused_by_its_name(place: Index, value in select(VALUES)) {
        let mut words: Vec<&str> = SCENE.split_inclusive([' ', '\n']).collect();
        let word = place.get_mut(&mut words);
        let replacement = format!("{value}{}", &word[word.len() - 1..]);
        *word = &replacement;
        if let Err(fault) = build(&words.concat(), &[]) {
            prop_assert!(fault.to_string().contains("scene.toml"), "{fault}");
        }
    }

    #[test]
    fn a_scene_with_characters_changed_never_panics(edits in prop::collection::vec(any::<(Index, char)>(), 1..4)) {
        let mut characters: Vec<char> = SCENE.chars().collect();
        edits.iter().for_each(|(place, character)| *place.get_mut(&mut characters) = *character);
        let _ = SceneFile::parse(Path::new("scene.toml"), &String::from_iter(characters), &[]);
    }

    #[test]
    fn any_override_is_applied_or_refused_with_a_place(
        table in select(&KEYS[..3]),
        parts in prop::collection::vec(select(KEYS), 0..4),
        value in select(VALUES),
    ) {
        if let Err(fault) = build(SCENE, &[format!("{}={value}", [&[table], &parts[..]].concat().join("."))]) {
            prop_assert!(["\n  at ", "nothing to simulate"].iter().any(|it| fault.to_string().contains(it)), "{fault}");
        }
    }

    #[test]
    fn any_unit_is_read_or_refused(unit in "[-0-9.eE]{0,6} ?([kmµMNgs²⁻°%/^*(.1-9-]|in|rad| ){0,12}") {
        let _ = SceneFile::parse(Path::new("scene.toml"), &SCENE.replace("250 ms", &unit), &[]);
    }
}
