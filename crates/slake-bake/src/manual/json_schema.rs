//! A JSON Schema (draft 7, which editors' TOML plug-ins read) for scene files.

use serde_json::{Map, Value as Json, json};
use slake::Scene;
use slake::schema::{Form, Key, Rule, Value};

/// The schema of a whole scene.
#[must_use]
pub fn json_schema() -> Json {
    let mut definitions = Map::new();
    let root = describe(&Scene::schema(), &mut definitions);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#", "title": "slake scene",
        "allOf": [root], "definitions": definitions,
    })
}

fn plain(value: &Value) -> Option<Json> {
    match value {
        Value::Flag(flag) => Some((*flag).into()),
        // An editor that fills in a default should write 32 cells, not 32.0.
        Value::Number(number) if *number == f64::from(*number as i32) => Some((*number as i32).into()),
        Value::Number(number) => serde_json::Number::from_f64(*number).map(Json::Number),
        Value::Text(text) => Some(text.as_str().into()),
        Value::List(items) => items.iter().map(plain).collect(),
        _ => None,
    }
}

fn number(kind: &str, rule: &Rule) -> Json {
    let mut number = json!({ "type": kind });
    if rule.min.is_finite() {
        number["minimum"] = rule.min.into();
    }
    if rule.max.is_finite() {
        number["maximum"] = rule.max.into();
    }
    // JSON cannot spell TOML's `inf`, but only it reaches the greatest float.
    let infinite = rule.or_infinite.then(|| json!({ "type": "number", "minimum": f64::MAX }));
    let forms: Vec<Json> = [number, with_unit()].into_iter().chain(infinite).collect();
    json!({ "anyOf": forms })
}

fn with_unit() -> Json {
    json!({ "type": "string", "pattern": "^\\s*[-+−]?(\\.?[0-9]|[Ii]nf)" })
}

fn object(properties: Json, required: &[&str]) -> Json {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn table(title: &str, keys: &[Key], one_key: bool, definitions: &mut Map<String, Json>) -> Json {
    let name = title.replace(' ', "-");
    if !definitions.contains_key(&name) {
        let mut properties = Map::new();
        for key in keys {
            let range = super::reference::range(key).map(|range| format!(" Range: {range}.")).unwrap_or_default();
            let mut property =
                json!({ "description": format!("{}{range}", key.help), "allOf": [describe(&key.form, definitions)] });
            if let Some(default) = key.default.as_ref().and_then(plain) {
                property["default"] = default;
            }
            properties.insert(key.name.into(), property);
        }
        let required: Vec<&str> = keys.iter().filter(|key| key.required).map(|key| key.name).collect();
        let mut table = object(properties.into(), &required);
        if one_key {
            (table["minProperties"], table["maxProperties"]) = (1.into(), 1.into());
        }
        definitions.insert(name.clone(), table);
    }
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn describe(form: &Form, definitions: &mut Map<String, Json>) -> Json {
    let mut inner = |form: &Form| describe(form, definitions);
    match form {
        Form::Flag => json!({ "type": "boolean" }),
        Form::Text(_) => json!({ "type": "string" }),
        Form::Word(words) => {
            let any_case =
                |word: &&str| word.chars().map(|c| format!("[{c}{}]", c.to_ascii_uppercase())).collect::<String>();
            let pattern = format!("^({})$", words.iter().map(any_case).collect::<Vec<_>>().join("|"));
            json!({ "anyOf": [{ "enum": words }, { "type": "string", "pattern": pattern }] })
        }
        Form::Number(rule) => number("number", rule),
        Form::Whole(rule) => number("integer", rule),
        Form::Tuple(item, count) => {
            json!({ "type": "array", "items": inner(item), "minItems": count, "maxItems": count })
        }
        Form::List(item) if matches!(**item, Form::Table(..)) => {
            json!({ "anyOf": [{ "type": "array", "items": inner(item) }, inner(item)] })
        }
        Form::List(item) => json!({ "type": "array", "items": inner(item) }),
        Form::Either(forms) => json!({ "anyOf": forms.iter().map(inner).collect::<Vec<_>>() }),
        Form::Keyed(value) => {
            let time = json!({ "anyOf": [{ "type": "number", "minimum": 0 }, with_unit()] });
            let key = object(json!({ "time": time, "value": inner(value) }), &["time", "value"]);
            json!({ "anyOf": [inner(value), { "type": "array", "items": key, "minItems": 1 }] })
        }
        Form::Painted(value, paint) => {
            let painted = json!({ "paint": inner(paint), "from": inner(value), "to": inner(value) });
            json!({ "anyOf": [inner(value), object(painted, &["paint", "from", "to"])] })
        }
        Form::Table(title, keys) => table(title, keys, false, definitions),
        Form::Choice(title, keys) => table(title, keys, true, definitions),
        _ => json!(true),
    }
}
