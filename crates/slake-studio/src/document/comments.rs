//! Carries the comments inside a list over to the list that replaces it.

use toml_edit::{Array, RawString, Value};

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Parts what is between two items into the end of the first one's line, and the lines before the second.
fn split(gap: &str) -> (&str, &str) {
    gap.find('\n').map_or(("", "\n    "), |end| gap.split_at(end))
}

/// An item's comments are those above it and at the end of its line. They go to its equal in the `new` list, or else
/// to an item that has taken its place.
pub fn carry<Meaning: PartialEq>(old: &Array, new: &mut Array, read: fn(&Value) -> Meaning) {
    // With no comma after the last item, the end of its line is its own suffix.
    let end = format!("{}{}", text(old.iter().last().and_then(|it| it.decor().suffix())), text(Some(old.trailing())));
    let gaps = Vec::from_iter(old.iter().map(|it| text(it.decor().prefix())).chain([&*end]));
    if !gaps.iter().any(|gap| gap.contains('#')) {
        return;
    }
    let mut left = Vec::from_iter(old.iter().map(read).enumerate());
    let equal = |item| left.iter().position(|it| it.1 == read(item)).map(|at| left.remove(at).0);
    let equals = Vec::from_iter(new.iter().map(equal));
    let (mut left, mut line_end) = (left.into_iter().map(|(index, _)| index), split(gaps[0]).0);
    for (item, equal) in new.iter_mut().zip(equals) {
        let origin = equal.or_else(|| left.next());
        item.decor_mut().set_prefix(format!("{line_end}{}", origin.map_or("\n    ", |index| split(gaps[index]).1)));
        line_end = origin.map_or("", |index| split(gaps[index + 1]).0);
    }
    new.set_trailing_comma(true);
    new.set_trailing(format!("{line_end}{}", split(&end).1));
}
