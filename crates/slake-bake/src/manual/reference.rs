//! The scene reference, in Markdown.

use std::fmt::Write;

use slake::Scene;
use slake::scene::FabricPreset;
use slake::schema::{Form, Key, Rule, Value, short};

const INTRODUCTION: &str = "\
# Scene reference

Every key of a scene file. `slake schema --markdown` prints this page from the declarations that the program itself
reads scenes by. [scenes.md](scenes.md) explains units, *keyed* and *painted* values, and how the keys work together.
";

/// The page `docs/reference.md`.
#[must_use]
pub fn reference() -> String {
    let (mut page, mut tables) = (INTRODUCTION.to_owned(), Vec::new());
    collect_tables(&Scene::schema(), &mut tables);
    let mut written = 0;
    while let Some(table) = tables.get(written).cloned() {
        written += 1;
        let (Form::Table(title, keys) | Form::Choice(title, keys)) = &table else { continue };
        let rule = if matches!(table, Form::Choice(..)) { "Exactly one of these keys.\n\n" } else { "" };
        let _ = writeln!(page, "\n## {title}\n\n{rule}| Key | Value | Default | Meaning |\n|---|---|---|---|");
        for key in keys {
            let default = if key.required {
                "required".into()
            } else {
                key.default.as_ref().map(|it| format!("`{}`", literal(it))).unwrap_or_default()
            };
            let _ = writeln!(page, "| `{}` | {} | {default} | {} |", key.name, kind(&key.form), entry(key));
            collect_tables(&key.form, &mut tables);
        }
    }
    page + &presets()
}

fn presets() -> String {
    let names = FabricPreset::ALL[0].values().map(|(name, _)| format!("`{name}`"));
    let mut table = format!(
        "\n## Materials\n\nPlausible for their kind, and not measured from samples.\n\n| | {} |\n",
        names.join(" | ")
    );
    let _ = writeln!(table, "|{}", "---|".repeat(names.len() + 1));
    for preset in FabricPreset::ALL {
        let _ = writeln!(
            table,
            "| `{}` | {} |",
            preset.word(),
            preset.values().map(|(_, value)| literal(&value)).join(" | ")
        );
    }
    table
}

/// Adds the tables that `form` leads to directly, unless they are there.
fn collect_tables(form: &Form, tables: &mut Vec<Form>) {
    match form {
        Form::Table(..) | Form::Choice(..) if !tables.contains(form) => tables.push(form.clone()),
        Form::Tuple(inner, _) | Form::List(inner) | Form::Keyed(inner) => collect_tables(inner, tables),
        Form::Painted(_, paint) => collect_tables(paint, tables),
        Form::Either(forms) => forms.iter().for_each(|form| collect_tables(form, tables)),
        _ => {}
    }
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
        Form::Flag => "`true` or `false`".into(),
        Form::Text(what) => (*what).into(),
        Form::Word(words) => words.iter().map(|word| format!("`\"{word}\"`")).collect::<Vec<_>>().join(", "),
        Form::Number(_) => "number".into(),
        Form::Whole(_) => "whole number".into(),
        Form::Tuple(item, count) => format!("{count} {}s", kind(item)),
        Form::List(item) => format!("list, each {}", kind(item)),
        Form::Table(title, _) | Form::Choice(title, _) => format!("[{title}](#{})", title.replace(' ', "-")),
        Form::Either(forms) => forms.iter().map(kind).collect::<Vec<_>>().join(" or "),
        Form::Keyed(value) => format!("{}; keyed", kind(value)),
        Form::Painted(value, _) => format!("{}, painted", kind(value)),
        _ => String::new(),
    }
}

fn rule(form: &Form) -> Option<&Rule> {
    match form {
        Form::Number(rule) | Form::Whole(rule) => Some(rule),
        Form::Tuple(inner, _) | Form::List(inner) | Form::Keyed(inner) | Form::Painted(inner, _) => rule(inner),
        Form::Either(forms) => forms.iter().find_map(rule),
        _ => None,
    }
}

/// A key's meaning, unit and range.
pub(super) fn entry(key: &Key) -> String {
    match rule(&key.form) {
        Some(rule) if rule.unit().is_empty() => format!("{} Range: {}.", key.help, rule.range()),
        Some(rule) => format!("{} In {}: {}.", key.help, rule.unit(), rule.range()),
        None => key.help.to_owned(),
    }
}
