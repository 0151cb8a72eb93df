//! The scene reference, in Markdown.

use std::fmt::Write;

use slake::Scene;
use slake::scene::FabricPreset;
use slake::schema::{Form, Key, Rule, Value, short};

use crate::forms::{self, Table};

const INTRODUCTION: &str = "\
# Scene reference

Every key of a scene file. `slake schema --markdown` prints this page from the declarations that the program itself
reads scenes by. [scenes.md](scenes.md) explains how the keys work together.

- A bare number is in the unit of its range. Any number may instead be text with a unit, such as `\"2 mm\"`.
- A *keyed* value may be a list, `[{ time = 0, value = ... }, ...]`, and is linear between its times.
- A *painted* value may be `{ paint = ..., from = ..., to = ... }`: `from` where the [paint](#paint) is 0, and `to`
  where it is 1.
- A *live* key can be [changed](commands.md) while the world runs. So can every keyed one.
";
/// A table that can be written in more places than this has only the first ones named.
const NAMED_PLACES: usize = 4;

/// The page `docs/reference.md`.
#[must_use]
pub fn reference() -> String {
    let schema = Scene::schema();
    let sections: String = forms::tables(&schema).iter().map(section).collect();
    format!("{INTRODUCTION}{sections}{}", presets())
}

fn section(table: &Table) -> String {
    let places = table.places.iter().take(NAMED_PLACES).map(|place| format!("`{place}`")).collect::<Vec<_>>();
    let place = match table.places.len() {
        _ if table.places[0].is_empty() => "The file itself.".to_owned(),
        ..=NAMED_PLACES => format!("Written at {}.", places.join(", ")),
        _ => format!("Written at {} and elsewhere.", places.join(", ")),
    };
    let choice = if table.is_choice { " It has exactly one of these keys." } else { "" };
    let mut text = format!("\n## {}\n\n{place}{choice}\n\n", table.title);
    text += "| Key | Value | Range | Default | Meaning |\n|---|---|---|---|---|\n";
    for key in table.keys {
        let is_keyed = matches!(key.form, Form::Keyed(_) | Form::Painted(..));
        let value = kind(&key.form) + if key.live && !is_keyed { "; live" } else { "" };
        let cells = [value, range(key).unwrap_or_default(), default(table, key), key.help.to_owned()];
        let _ = writeln!(text, "| `{}` | {} |", key.name, cells.join(" | "));
    }
    text
}

fn default(table: &Table, key: &Key) -> String {
    let has_preset = table.title == "cloth" && FabricPreset::ALL[0].values().iter().any(|(name, _)| *name == key.name);
    match &key.default {
        _ if key.required => "required".to_owned(),
        Some(value) => format!("`{}`", literal(value)),
        None if has_preset => "by [material](#materials)".to_owned(),
        None => String::new(),
    }
}

fn presets() -> String {
    let names = FabricPreset::ALL[0].values().map(|(name, _)| format!("`{name}`"));
    let mut table = format!(
        "\n## Materials\n\n[fabric.md](fabric.md#presets) says where each figure comes from. A curve gives its stiffness at two strains.\n\n| | {} |\n|{}\n",
        names.join(" | "),
        "---|".repeat(names.len() + 1)
    );
    for preset in FabricPreset::ALL {
        let values = preset.values().map(|(_, value)| literal(&value).replace('"', ""));
        let _ = writeln!(table, "| `{}` | {} |", preset.word(), values.join(" | "));
    }
    table
}

fn literal(value: &Value) -> String {
    match value {
        Value::Flag(flag) => flag.to_string(),
        Value::Number(number) => short(*number),
        Value::Text(text) => format!("{text:?}"),
        Value::List(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        _ => String::new(),
    }
}

fn kind(form: &Form) -> String {
    match form {
        Form::Any => "any".into(),
        Form::Flag => "`true` or `false`".into(),
        Form::Text(what) => (*what).into(),
        Form::Word(words) => words.iter().map(|word| format!("`\"{word}\"`")).collect::<Vec<_>>().join(", "),
        Form::Number(_) => "number".into(),
        Form::Whole(_) => "whole number".into(),
        Form::Tuple(item, count) => format!("{count} {}s", kind(item)),
        Form::List(item) => match **item {
            Form::Table(..) => format!("list of {} tables", kind(item)),
            Form::Number(_) | Form::Whole(_) => format!("list of {}s", kind(item)),
            _ => format!("list, each {}", kind(item)),
        },
        Form::Table(title, _) | Form::Choice(title, _) => format!("[{title}](#{})", title.replace(' ', "-")),
        Form::Either(forms) => forms.iter().map(kind).collect::<Vec<_>>().join(" or "),
        Form::Keyed(value) => format!("{}; keyed", kind(value)),
        Form::Painted(value, _) => format!("{}, painted", kind(value)),
        _ => String::new(),
    }
}

fn rule(form: &Form) -> Option<&Rule> {
    forms::alternatives(form).into_iter().find_map(|form| match form {
        Form::Number(rule) | Form::Whole(rule) => Some(rule),
        Form::Tuple(item, _) | Form::List(item) => rule(item),
        _ => None,
    })
}

/// The range and the unit of a key's numbers, if it has any.
pub(super) fn range(key: &Key) -> Option<String> {
    rule(&key.form).map(Rule::range)
}
