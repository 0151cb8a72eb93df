use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use slake_bake::manual::{json_schema, reference};

#[test]
fn the_reference_page_is_up_to_date() {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference.md")).unwrap();
    assert!(
        page.replace("\r\n", "\n") == reference(),
        "docs/reference.md is out of date; run: cargo run -q -p slake-cli -- schema --markdown > docs/reference.md"
    );
}

#[test]
fn every_link_within_the_reference_has_its_heading() {
    let page = reference().to_lowercase();
    let anchors: Vec<&str> = page.split("](#").skip(1).filter_map(|rest| rest.split(')').next()).collect();
    assert!(anchors.contains(&"motion-key"));
    for anchor in anchors {
        assert_eq!(page.matches(&format!("\n## {}\n", anchor.replace('-', " "))).count(), 1, "{anchor}");
    }
}

#[test]
fn every_table_in_the_schema_is_defined_closed_and_described() {
    let schema = json_schema();
    let text = schema.to_string();
    for pointer in text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()) {
        let table = schema.pointer(pointer).unwrap_or_else(|| panic!("{pointer} is not defined"));
        assert_eq!(table["additionalProperties"], false);
        for (name, key) in table["properties"].as_object().unwrap() {
            assert!(key["description"].as_str().unwrap().ends_with('.'), "{pointer}: {name}");
        }
    }
    let fps: &Value = &schema["definitions"]["world"]["properties"]["fps"];
    assert_eq!(fps["default"], 60);
    assert_eq!(fps["allOf"][0]["anyOf"][0], json!({ "type": "number", "minimum": 1.0, "maximum": 1e5 }));
}
