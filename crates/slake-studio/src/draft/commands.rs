//! Keeps a take's commands on the objects that they were meant for, as those are deleted and renamed.

use std::collections::BTreeSet;

use slake::schema::Value;

use super::{Draft, number, table_of};
use crate::document::Change;

/// A command's way to an object through its list, such as `tool[1]` or `cloth.flag.strength`.
struct Address {
    /// Where it is written.
    key: String,
    parts: Vec<String>,
}

impl Address {
    /// That of a `command`, if it leads into the list of this `object`.
    fn of(draft: &Draft, command: &str, object: &str) -> Option<Self> {
        ["set.key", "move.name"].into_iter().find_map(|key| {
            let key = format!("{command}.{key}");
            let parts = Vec::from_iter(draft.text(&key)?.trim().replace(']', "").split(['.', '[']).map(String::from));
            (parts.len() > 1 && parts[0] == table_of(object)).then_some(Self { key, parts })
        })
    }

    fn has_name_of(&self, draft: &Draft, object: &str) -> bool {
        draft.name_of(object) == Some(&self.parts[1])
    }

    /// The only item of a list need not be picked.
    fn leads_to(&self, draft: &Draft, object: &str) -> bool {
        self.parts[..2].join(".") == object
            || self.has_name_of(draft, object)
            || draft.listed(&self.parts[0]).len() == 1
    }

    /// With another index or name.
    fn with(mut self, item: String) -> Change {
        let is_move = self.key.ends_with("move.name");
        self.parts[1] = item;
        let text = if is_move { format!("{}[{}]", self.parts[0], self.parts[1]) } else { self.parts.join(".") };
        Change::Set(self.key, Value::Text(text))
    }
}

fn addresses<'a>(draft: &'a Draft, object: &'a str) -> impl Iterator<Item = Address> {
    draft.listed("command").filter_map(move |command| Address::of(draft, &command, object))
}

/// In order, those that go with an `object`: the `named` ones, those with its address, and all that a hand does while
/// it holds it.
pub fn needing(draft: &Draft, object: &str, named: &BTreeSet<String>) -> Vec<String> {
    let mut holding = BTreeSet::new();
    let needs = |command: &String| {
        let hand = |action| {
            let action = draft.written(&format!("{command}.{action}"))?;
            Some(action.get("hand").and_then(number).unwrap_or(0.0) as u32)
        };
        let is_named = named.contains(command);
        if let Some(hand) = hand("grab") {
            _ = if is_named { holding.insert(hand) } else { holding.remove(&hand) };
        }
        is_named
            || hand("drag").or(hand("release")).is_some_and(|hand| holding.contains(&hand))
            || Address::of(draft, command, object).is_some_and(|it| it.leads_to(draft, object))
    };
    draft.listed("command").filter(needs).collect()
}

/// The objects after one that is deleted move up in its list.
pub fn renumbered(draft: &Draft, deleted: &str) -> Vec<Change> {
    let Some(gone) = deleted.split_once('.').and_then(|it| it.1.parse::<usize>().ok()) else { return Vec::new() };
    let renumber = |address: Address| {
        let index = address.parts[1].parse::<usize>().ok().filter(|&it| it > gone)?;
        Some(address.with((index - 1).to_string()))
    };
    addresses(draft, deleted).filter_map(renumber).collect()
}

pub fn renamed(draft: &Draft, object: &str, name: &str) -> Vec<Change> {
    addresses(draft, object).filter(|it| it.has_name_of(draft, object)).map(|it| it.with(name.into())).collect()
}
