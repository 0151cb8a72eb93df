//! `key=value` words that change a scene without changing its file.
//!
//! A word must mean the same however the file spells the keys above it, or if it leaves them out. So the way down
//! follows the scene's form, and spells out shorthands and defaults as it goes.

use slake::schema::{Form, Key, Step, Value};

use super::{Diagnostic, document};
use crate::forms::alternatives;

/// No key of a scene lies deeper than this.
const MAX_DEPTH: usize = 16;
const EXAMPLE: &str = "write it like world.fps=24 or cloth.flag.material=silk";
const EMPTY: Value = Value::Table(Vec::new());

#[derive(Debug)]
pub(super) struct Override {
    /// As it was typed.
    pub word: String,
    /// The key that it set.
    pub path: Vec<Step>,
}

impl Override {
    /// The key is dotted. In a list, a part is an index or a `name`, and may be left out if there is only one item.
    /// The value is TOML; what is not is taken as text.
    pub fn apply(word: &str, scene: &mut Value, schema: &Form) -> Result<Self, Diagnostic> {
        let path = set(word, scene, schema).map_err(|fault| fault.at_override(word))?;
        Ok(Self { word: word.to_owned(), path })
    }
}

fn set(word: &str, scene: &mut Value, schema: &Form) -> Result<Vec<Step>, Diagnostic> {
    let (key, text) = word.split_once('=').ok_or_else(|| Diagnostic::new("this has no `=`").with_help(EXAMPLE))?;
    let key = key.trim().replace('[', ".").replace([']', '"'], "");
    if key.split('.').any(str::is_empty) || key.split('.').count() > MAX_DEPTH {
        return Err(Diagnostic::new(format!("`{key}` is not a key")).with_help(EXAMPLE));
    }
    // No forms are known below an unknown key, which reading the scene refuses.
    let (mut value, mut forms, mut path, mut rest) = (scene, vec![schema], Vec::new(), key.as_str());
    while !rest.is_empty() {
        let (part, after) = rest.split_once('.').unwrap_or((rest, ""));
        spell_out(value, &forms, part);
        let form;
        (value, form) = match value {
            Value::Table(entries) => {
                let key = find_key(&forms, part);
                let index = entries.iter().position(|(name, _)| name == part).unwrap_or_else(|| {
                    entries.push((part.to_owned(), key.and_then(|key| key.default.clone()).unwrap_or(EMPTY)));
                    entries.len() - 1
                });
                path.push(Step::Key(part.to_owned()));
                rest = after;
                (&mut entries[index].1, key.map(|key| &key.form))
            }
            Value::List(items) => {
                let index;
                (index, rest) = pick(items, &forms, rest)?;
                path.push(Step::Index(index));
                // A list of keys over time has items of its own kind.
                let is_plain = table_item(&forms).is_some() || !matches!(items[index], Value::Table(_));
                (&mut items[index], item(&forms).filter(|_| is_plain))
            }
            _ => {
                let fault = Diagnostic::new(format!("there is no table or list to hold `{part}`"));
                return Err(fault.with_help("set the key above it, as a whole"));
            }
        };
        forms = form.map(alternatives).unwrap_or_default();
    }
    *value = parse(text.trim(), &forms)?;
    Ok(path)
}

fn find_key<'a>(forms: &[&'a Form], name: &str) -> Option<&'a Key> {
    forms.iter().find_map(|form| match form {
        Form::Table(_, keys) | Form::Choice(_, keys) => keys.iter().find(|key| key.name == name),
        _ => None,
    })
}

fn item<'a>(forms: &[&'a Form]) -> Option<&'a Form> {
    forms.iter().find_map(|form| match form {
        Form::List(item) | Form::Tuple(item, _) => Some(&**item),
        _ => None,
    })
}

fn table_item<'a>(forms: &[&'a Form]) -> Option<&'a Form> {
    item(forms).filter(|item| matches!(item, Form::Table(..)))
}

/// Rewrites `value` in its long form, so that `part` can be set in it.
fn spell_out(value: &mut Value, forms: &[&Form], part: &str) {
    if table_item(forms).is_some() && matches!(value, Value::Table(_)) {
        *value = Value::List(if *value == EMPTY { Vec::new() } else { vec![value.clone()] });
    }
    for form in forms.iter().filter(|_| find_key(forms, part).is_some()) {
        match form {
            // Another of a choice's keys takes the place of the one that is there.
            Form::Choice(..) if value.get(part).is_none() => *value = EMPTY,
            // Text in place of a table is short for its one required key.
            Form::Table(_, keys) if forms.len() > 1 && matches!(value, Value::Text(_)) => {
                let required = keys.iter().filter(|key| key.required);
                *value = Value::Table(required.map(|key| (key.name.to_owned(), value.clone())).collect());
            }
            _ => {}
        }
    }
}

/// The item that the start of `key` names, and the rest of `key`. The index after the last adds an item.
fn pick<'a>(items: &mut Vec<Value>, forms: &[&Form], key: &'a str) -> Result<(usize, &'a str), Diagnostic> {
    let names = items.iter().enumerate().filter_map(|(index, item)| match item.get("name") {
        Some(Value::Text(name)) => Some((index, name.as_str())),
        _ => None,
    });
    let named = names.clone().filter_map(|(index, name)| {
        let rest = key.strip_prefix(name)?;
        Some((index, if rest.is_empty() { rest } else { rest.strip_prefix('.')? }))
    });
    let (part, rest) = key.split_once('.').unwrap_or((key, ""));
    let is_vector = forms.iter().any(|form| matches!(form, Form::Tuple(_, 3)));
    let is_keyed = table_item(forms).is_none() && matches!(items.first(), Some(Value::Table(_)));
    let axis = ["x", "y", "z"].iter().position(|&axis| axis == part).filter(|_| is_vector && !is_keyed);
    let is_items_key = table_item(forms).is_some_and(|item| find_key(&[item], part).is_some());
    // A lone word after a list of one is a key of that item, or a slip for one, which the scene's reader will name.
    let is_implied = items.len() <= 1 && (is_items_key || (rest.is_empty() && table_item(forms).is_some()));
    let found = (named.min_by_key(|(_, rest)| rest.len()).filter(|(_, rest)| !(rest.is_empty() && is_items_key)))
        .or(part.parse().ok().or(axis).map(|index| (index, rest)))
        .or(is_implied.then_some((0, key)));
    let can_grow = is_keyed || forms.iter().any(|form| matches!(form, Form::List(_)));
    let Some((index, rest)) = found.filter(|&(index, _)| index < items.len() + usize::from(can_grow)) else {
        let indices = format!("an index below {}", items.len().max(1));
        let choices: Vec<String> = names.map(|(_, name)| format!("`{name}`")).chain([indices]).collect();
        let cause = if is_items_key { "which item has this" } else { "this list has no" };
        let fault = Diagnostic::new(format!("{cause} `{part}`{}", if is_items_key { "?" } else { "" }));
        return Err(fault.with_help(&format!("pick an item by {}", choices.join(" or "))));
    };
    items.resize(items.len().max(index + 1), EMPTY);
    Ok((index, rest))
}

/// A shell takes quotes away, so the key's forms settle what is text.
fn parse(text: &str, forms: &[&Form]) -> Result<Value, Diagnostic> {
    let takes = |wanted: fn(&Form) -> bool| forms.iter().any(|form| wanted(form));
    let lowered = takes(|form| matches!(form, Form::Flag)).then(|| text.to_lowercase());
    let prefers_text = takes(|form| matches!(form, Form::Text(_))) && !takes(|form| matches!(form, Form::Number(_)));
    match document::parse_value(lowered.as_deref().unwrap_or(text)) {
        Some(Value::Number(_) | Value::Flag(_)) if prefers_text => Ok(Value::Text(text.to_owned())),
        Some(value) => Ok(value),
        None if text.starts_with(['[', '{']) => Err(Diagnostic::new("this value is not valid TOML").with_help(
            "text and units need quotes here, kept from the shell: --set 'cloth.position=[0, \"5 cm\", 0]'",
        )),
        None => Ok(Value::Text(text.to_owned())),
    }
}
