//! Changes to a TOML tree that leave the rest of it as its author wrote it.

use glam::DVec3;
use slake::schema::Value;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, KeyMut, Table};

use super::comments;

pub fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Flag(flag) => (*flag).into(),
        // As an integer, -0 would lose its sign, and a take its last bit.
        Value::Number(number) if (*number as i32 as f64).to_bits() == number.to_bits() => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => {
            let mut array = items.iter().map(to_toml).collect();
            break_lines(&mut array);
            array.into()
        }
        Value::Table(entries) => entries.iter().map(|(key, value)| (key.as_str(), to_toml(value))).collect(),
        _ => InlineTable::new().into(),
    }
}

/// Gives each of several tables a line.
fn break_lines(array: &mut Array) {
    if array.len() > 1 && array.iter().all(toml_edit::Value::is_inline_table) {
        let has_line =
            |it: &toml_edit::Value| it.decor().prefix().and_then(|it| it.as_str()).is_some_and(|it| it.contains('\n'));
        array.iter_mut().filter(|it| !has_line(it)).for_each(|it| it.decor_mut().set_prefix("\n    "));
        array.set_trailing_comma(true);
        if array.trailing().as_str().is_none_or(|it| !it.contains('\n')) {
            array.set_trailing("\n");
        }
    }
}

/// Rounds a number that a person did not type, so that it is legible in the text.
pub fn four_figures(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}

/// A place or a turn, to a millionth, so that a take is short and legible.
pub fn rounded(vector: DVec3) -> Value {
    ((vector * 1e6).round() / 1e6 + 0.0).into()
}

pub fn from_toml(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::Boolean(flag) => Value::Flag(*flag.value()),
        toml_edit::Value::Integer(number) => Value::Number(*number.value() as f64),
        toml_edit::Value::Float(number) => Value::Number(*number.value()),
        toml_edit::Value::String(text) => Value::Text(text.value().clone()),
        toml_edit::Value::Datetime(date) => Value::Text(date.value().to_string()),
        toml_edit::Value::Array(items) => Value::List(items.iter().map(from_toml).collect()),
        toml_edit::Value::InlineTable(table) => Value::table(table.iter().map(|(key, value)| (key, from_toml(value)))),
    }
}

/// The comment on the key's line stays, as do those in a list.
pub fn set(tree: &mut DocumentMut, key: &str, value: &Value) -> Result<(), String> {
    let lost = || format!("`{key}` has no place in the scene's text");
    let (mut item, parts) = (tree.as_item_mut(), key.split('.').collect::<Vec<_>>());
    for (depth, part) in parts.iter().enumerate() {
        item = match part.parse::<usize>() {
            Ok(index) if !item.is_table_like() => item.get_mut(index).ok_or_else(lost)?,
            Ok(_) => item,
            Err(_) => {
                // A bare path is short for a table with that `file`, and a bare word for an empty table.
                if let Some(text) = item.as_str() {
                    let is_path = matches!(parts[depth - 1], "mesh" | "render_mesh" | "pattern");
                    *item = Item::Value(InlineTable::from_iter(is_path.then_some(("file", text))).into());
                }
                let mut table = Table::new();
                table.set_dotted(depth > 0);
                let missing = match (depth + 1 == parts.len(), item.is_value()) {
                    (true, _) => Item::Value(false.into()),
                    (false, true) => Item::Value(InlineTable::new().into()),
                    (false, false) => Item::Table(table),
                };
                item.as_table_like_mut().ok_or_else(lost)?.entry(part).or_insert(missing)
            }
        };
    }
    if let (Some(old), Value::List(items)) = (item.as_array_of_tables_mut(), value)
        && !items.is_empty()
        && items.iter().all(|it| matches!(it, Value::Table(_)))
    {
        *old = comments::carry_to_tables(old, items.iter().map(to_table), from_toml);
        return Ok(());
    }
    let mut new = to_toml(value);
    item.as_value().into_iter().for_each(|old| *new.decor_mut() = old.decor().clone());
    item.as_array().zip(new.as_array_mut()).into_iter().for_each(|(old, new)| comments::carry(old, new, from_toml));
    let had_header = item.is_table() || item.is_array_of_tables();
    *item = Item::Value(new);
    // A key from a header has no space after it.
    if let Some((owner, name)) = key.rsplit_once('.').filter(|_| had_header) {
        let own = find(tree, owner).and_then(|it| it.as_table_like_mut()?.key_mut(name));
        own.into_iter().for_each(|mut key| key.fmt());
    }
    Ok(())
}

/// What is at a dotted `key`.
fn find<'a>(tree: &'a mut DocumentMut, key: &str) -> Option<&'a mut Item> {
    key.split('.').filter(|part| !part.is_empty()).try_fold(tree.as_item_mut(), |item, part| {
        match part.parse::<usize>() {
            Ok(_) if item.is_table_like() => Some(item),
            Ok(index) => item.get_mut(index),
            Err(_) => item.as_table_like_mut()?.get_mut(part),
        }
    })
}

/// Adds a `table` to the list at `key`, in whichever form that is written.
pub fn push(tree: &mut DocumentMut, key: &str, table: &Value) -> Option<()> {
    let Some((key, name)) = key.rsplit_once('.') else {
        return tables(tree, key).ok().map(|listed| listed.push(to_table(table)));
    };
    let list = find(tree, key)?.as_table_like_mut()?.entry(name).or_insert(Item::Value(Array::new().into()));
    match list {
        Item::ArrayOfTables(tables) => tables.push(to_table(table)),
        Item::Value(toml_edit::Value::Array(items)) => {
            items.push(to_toml(table));
            break_lines(items);
        }
        Item::Table(only) if !only.is_dotted() => {
            *list = Item::ArrayOfTables([std::mem::take(only), to_table(table)].into_iter().collect());
        }
        _ => *list = Item::Value([std::mem::take(list).into_value().ok()?, to_toml(table)].into_iter().collect()),
    }
    Some(())
}

/// Takes out a key, or an item of a list. Returns `None` if it was not there.
pub fn remove(tree: &mut DocumentMut, key: &str) -> Option<()> {
    let (path, name) = key.rsplit_once('.').unwrap_or(("", key));
    let item = find(tree, path)?;
    match (name.parse::<usize>(), &mut *item) {
        (Ok(index), Item::ArrayOfTables(tables)) => _ = (index < tables.len()).then(|| tables.remove(index))?,
        (Ok(index), Item::Value(toml_edit::Value::Array(items))) if items.len() > 1 => {
            (index < items.len()).then(|| items.remove(index))?;
        }
        (Ok(0), _) => return remove(tree, path),
        _ => {
            let table = item.as_table_like_mut()?;
            table.remove(name)?;
            // A dotted table is written only through its keys.
            if table.is_empty() && table.is_dotted() {
                *item = Item::Value(InlineTable::new().into());
            }
        }
    }
    Some(())
}

/// The list of tables of this `name`, in its `[[name]]` form.
pub fn tables<'a>(tree: &'a mut DocumentMut, name: &str) -> Result<&'a mut ArrayOfTables, String> {
    if tree.get(name).is_none_or(|item| !item.is_array_of_tables()) {
        let listed = match tree.remove(name).map(Item::into_array_of_tables) {
            Some(Ok(listed)) => listed,
            Some(Err(other)) => other.into_table().into_iter().collect(),
            None => ArrayOfTables::new(),
        };
        tree.insert(name, Item::ArrayOfTables(listed));
    }
    tree[name].as_array_of_tables_mut().ok_or_else(|| format!("`{name}` is not a list of tables"))
}

pub fn to_table(value: &Value) -> Table {
    Item::Value(to_toml(value)).into_table().unwrap_or_default()
}

/// Replaces each text for which `rewrite` has another, names aside.
pub fn rewrite_paths(tree: &mut DocumentMut, rewrite: &dyn Fn(&str) -> Option<String>) {
    struct Rewriter<'a>(&'a dyn Fn(&str) -> Option<String>);
    impl VisitMut for Rewriter<'_> {
        fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
            let is_name = matches!(key.get(), "name" | "body" | "object" | "group" | "key");
            match (item.as_str().filter(|_| !is_name).and_then(self.0), item) {
                (Some(path), Item::Value(old)) => {
                    let decor = old.decor().clone();
                    *old = path.into();
                    *old.decor_mut() = decor;
                }
                (_, item) => visit_mut::visit_table_like_kv_mut(self, key, item),
            }
        }
    }
    Rewriter(rewrite).visit_document_mut(tree);
}
