//! Carries the comments inside a list over to the list that replaces it.

use toml_edit::{Array, ArrayOfTables, RawString, Table, Value};

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Parts what is between two items into the end of the first one's line, and the lines before the second.
fn split(gap: &str) -> (&str, &str) {
    gap.find('\n').map_or(("", "\n    "), |end| gap.split_at(end))
}

/// For each `new` item, the index of its equal among the `old`, or else of one whose place it has taken.
fn origins<Meaning: PartialEq>(
    old: impl Iterator<Item = Meaning>,
    new: impl Iterator<Item = Meaning>,
) -> Vec<Option<usize>> {
    let mut left = Vec::from_iter(old.enumerate());
    let equals = Vec::from_iter(new.map(|item| left.iter().position(|it| it.1 == item).map(|at| left.remove(at).0)));
    let mut left = left.into_iter().map(|(index, _)| index);
    equals.into_iter().map(|equal| equal.or_else(|| left.next())).collect()
}

/// The `new` tables of a list that is written with headers. Each takes the comments of its header and of its keys from
/// the `old` one that it stands for.
pub fn carry_to_tables<Meaning: PartialEq>(
    old: &ArrayOfTables,
    new: impl Iterator<Item = Table>,
    read: fn(&Value) -> Meaning,
) -> ArrayOfTables {
    let (new, meaning) = (Vec::from_iter(new), |table: &Table| read(&table.clone().into_inline_table().into()));
    let (origins, position) =
        (origins(old.iter().map(meaning), new.iter().map(meaning)), old.get(0).and_then(Table::position));
    let dressed = new.into_iter().zip(origins).map(|(mut table, origin)| {
        if let Some(old) = origin.and_then(|index| old.get(index)) {
            *table.decor_mut() = old.decor().clone();
            for (mut key, item) in table.iter_mut() {
                let Some((old_key, old_item)) = old.get_key_value(key.get()) else { continue };
                *key.leaf_decor_mut() = old_key.leaf_decor().clone();
                item.as_value_mut()
                    .zip(old_item.as_value())
                    .into_iter()
                    .for_each(|(new, old)| *new.decor_mut() = old.decor().clone());
            }
        }
        table.set_position(position);
        table
    });
    dressed.collect()
}

/// An item's comments are those above it and at the end of its line. They go to the one that stands for it in the `new`
/// list.
pub fn carry<Meaning: PartialEq>(old: &Array, new: &mut Array, read: fn(&Value) -> Meaning) {
    // With no comma after the last item, the end of its line is its own suffix.
    let end = format!("{}{}", text(old.iter().last().and_then(|it| it.decor().suffix())), text(Some(old.trailing())));
    let gaps = Vec::from_iter(old.iter().map(|it| text(it.decor().prefix())).chain([&*end]));
    if !gaps.iter().any(|gap| gap.contains('#')) {
        return;
    }
    let (origins, mut line_end) = (origins(old.iter().map(read), new.iter().map(read)), split(gaps[0]).0);
    for (item, origin) in new.iter_mut().zip(origins) {
        item.decor_mut().set_prefix(format!("{line_end}{}", origin.map_or("\n    ", |index| split(gaps[index]).1)));
        line_end = origin.map_or("", |index| split(gaps[index + 1]).0);
    }
    new.set_trailing_comma(true);
    new.set_trailing(format!("{line_end}{}", split(&end).1));
}
