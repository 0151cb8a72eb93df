//! The scene's objects, and what it takes to copy, rename or delete one that others name.

use slake::schema::Value;

use super::{Draft, Edit, Placement, commands, items, table_of, to_decimals};
use crate::document::Change;

/// The lists of objects, in the outliner's order.
pub const LISTS: [&str; 15] = [
    "cloth", "soft", "clay", "rigid", "rod", "collider", "tool", "seam", "attach", "joint", "fan", "vortex", "pull",
    "pour", "puddle",
];
/// The tables that every scene has once.
pub const SETTINGS: [&str; 3] = ["world", "air", "preview"];

/// Where a table names a body or a collider, and cannot do without it.
const MENTIONS: [(&str, &[&str]); 4] = [
    ("seam", &["from.cloth", "to.cloth"]),
    ("attach", &["body", "to"]),
    ("joint", &["body", "to"]),
    ("command", &["grab.body", "unpin.body", "cut.body", "undo.body", "redo.body", "move.name"]),
];

impl Draft {
    /// The key of each.
    pub fn objects(&self) -> impl Iterator<Item = String> {
        LISTS.into_iter().flat_map(|list| self.listed(list))
    }

    pub fn name_of(&self, object: &str) -> Option<&str> {
        self.text(&format!("{object}.name"))
    }

    /// The key of the object of this `name`.
    pub fn named(&self, name: &str) -> Option<String> {
        self.objects().find(|object| self.name_of(object) == Some(name))
    }

    /// What the user knows it by.
    pub fn title(&self, object: &str) -> String {
        let mentions = MENTIONS.iter().filter(|it| it.0 == table_of(object)).flat_map(|it| it.1);
        let joined = Vec::from_iter(mentions.filter_map(|key| self.text(&format!("{object}.{key}")))).join(" to ");
        match self.name_of(object) {
            Some(name) => name.into(),
            None if !joined.is_empty() => joined,
            None => object.replace('.', " "),
        }
    }

    /// A name that is like the `wish`, that a body may have, and that nothing has yet.
    pub fn free_name(&self, wish: &str) -> String {
        let stem: String = wish.chars().filter(|&it| it.is_alphanumeric() || "_- ".contains(it)).take(40).collect();
        let unnumbered = stem.rsplit_once('_').filter(|it| it.1.parse::<u32>().is_ok()).map_or(&*stem, |it| it.0);
        let stem = if unnumbered.trim().is_empty() { "body" } else { unnumbered.trim() };
        let taken = Vec::from_iter(self.objects().filter_map(|it| Some(self.name_of(&it)?.to_lowercase())));
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        names.find(|name| !taken.contains(&name.to_lowercase())).expect("there is no end of numbers")
    }

    /// The keys that name an `object`. Each comes after the key of what goes if the object does.
    fn mentions(&self, object: &str) -> Vec<(String, String)> {
        let mut found = Vec::new();
        for (list, keys) in MENTIONS {
            found.extend(
                self.listed(list).flat_map(|it| keys.iter().map(move |key| (it.clone(), format!("{it}.{key}")))),
            );
        }
        for other in self.objects().filter(|other| other != object) {
            found.extend(self.listed(&format!("{other}.ignore")).map(|key| (key.clone(), key)));
            let follows = self.listed(&format!("{other}.pin")).map(|pin| format!("{pin}.follow"));
            found.extend(follows.map(|follow| (follow.clone(), follow + ".collider")));
        }
        let name = self.name_of(object);
        found.retain(|(_, key)| name.is_some() && self.text(key) == name);
        found
    }
}

/// Also takes out all that needs the `object`, so it has more than one removal if there is any such thing.
pub fn delete(draft: &Draft, object: &str) -> Edit {
    let dependents = draft.mentions(object).into_iter().map(|(dependent, _)| dependent);
    let (named, mut keys): (Vec<_>, Vec<_>) = dependents.partition(|it| table_of(it) == "command");
    keys.dedup();
    keys.extend(commands::needing(draft, object, &named.into_iter().collect()));
    // From the end of each list, so that the indices stay true.
    let removals = keys.into_iter().rev().chain([object.to_owned()]).map(Change::Remove);
    let changes = commands::renumbered(draft, object).into_iter().chain(removals);
    Edit { selects: Some("world".into()), ..Edit::new(format!("Delete {}", draft.title(object)), changes) }
}

pub fn rename(draft: &Draft, object: &str, name: &str) -> Edit {
    let keys = draft.mentions(object).into_iter().map(|(_, key)| key).chain([format!("{object}.name")]);
    let changes = keys.map(|key| Change::Set(key, name.into())).chain(commands::renamed(draft, object, name));
    Edit::new(format!("Rename {}", draft.title(object)), changes)
}

/// A copy, which stands so many m aside along X. The `own` points are its vertices, in its own coordinates.
pub fn duplicate(draft: &Draft, object: &str, aside: f64, own: &[glam::DVec3]) -> Result<Edit, String> {
    let (list, table) = (table_of(object), draft.written(object).filter(|_| object.contains('.')));
    let table = table.filter(|it| matches!(items(it), [Value::Table(_)])).ok_or("Select an object to duplicate")?;
    let (copy, mut changes) = (draft.next_in(list), vec![Change::Push(list.into(), table.clone())]);
    if let Some(name) = draft.name_of(object) {
        changes.push(Change::Set(format!("{copy}.name"), Value::Text(draft.free_name(name))));
    }
    if let Some(from) = Placement::of(&draft.scene, object) {
        let to = Placement { position: from.position + glam::DVec3::X * aside, ..from };
        changes.extend(super::regions::carried(&draft.changed(&changes)?, &copy, [from, to], own));
        changes.push(Change::Set(format!("{copy}.position"), to_decimals(to.position, 10)));
    }
    Ok(Edit { selects: Some(copy), ..Edit::new(format!("Duplicate {}", draft.title(object)), changes) })
}
