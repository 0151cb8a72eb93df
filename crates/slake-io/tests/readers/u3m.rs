//! A laboratory's measurements of a fabric.

use std::path::Path;

use serde_json::{Value, json};
use slake_geometry::StripTests;
use slake_io::MemoryFiles;

fn file() -> Value {
    let test = json!({ "width": 5, "length": 8.0, "samplesTree": [[8.0, 0.0], [8.0, 0.0], [8, 0, 8.4, 100, 8.8, 500], [8.8, 500, 8.4, 50, 8, 0]] });
    let way = json!({ "S2": test, "D1": test, "U1": test });
    json!({ "schema": "1.1", "raw_data": { "M": 120, "T": { "samplesTree": [[0.03, -500]] }, "L": way, "W": way, "B": way } })
}

fn read(bytes: Vec<u8>) -> Result<StripTests, String> {
    MemoryFiles([("twill.json".into(), bytes)].into())
        .read_fabric(Path::new("twill.json"))
        .map_err(|error| error.to_string())
}

#[test]
fn whole_cycles_are_read_in_si_units_from_any_usual_text() {
    let text = serde_json::to_string_pretty(&file()).unwrap();
    let tests = read(text.clone().into()).unwrap();
    assert!((tests.density - 0.12).abs() + (tests.thickness - 3e-4).abs() < 1e-12);
    let [strain, tension] = tests.stretch[1].cycles[0][0][2];
    assert!((strain - 0.1).abs() + (tension - 98.0665).abs() < 1e-9);
    assert_eq!(read(format!("\u{feff}{}", text.replace('\n', "\r\n")).into()), Ok(tests));
}

#[test]
fn what_is_missing_or_damaged_is_named() {
    for (pointer, value, expected) in [
        ("/raw_data/B", Value::Null, "`raw_data.B.S2`, the stretch test on the bias"),
        ("/raw_data/W/U1", Value::Null, "`raw_data.W.U1`, the upward bending test along the weft"),
        ("/raw_data/T", Value::Null, "the thickness test"),
        ("/raw_data/M", json!(-1), "the mass per area"),
        ("/raw_data/L/S2/width", json!(0), "`raw_data.L.S2.width`"),
        ("/raw_data/L/S2/samplesTree", json!([[1, 2, 3]]), "lists of distances and forces"),
        ("/raw_data/L/S2/samplesTree", json!([]), "whole cycle"),
        ("/raw_data", Value::Null, "no `raw_data`"),
    ] {
        let mut damaged = file();
        *damaged.pointer_mut(pointer).unwrap() = value;
        let error = read(damaged.to_string().into()).unwrap_err();
        assert!(error.starts_with("twill.json: ") && error.contains(expected), "{error}");
    }
    assert!(read(b"{\n\"a\": }".into()).unwrap_err().starts_with("twill.json, line 2"));
    assert!(read(br#"{"material": {}}"#.into()).unwrap_err().contains("physics file"));
}
