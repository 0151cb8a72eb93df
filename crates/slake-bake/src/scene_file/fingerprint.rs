//! What tells whether a scene is still the one that a bake was started from.

use std::collections::BTreeMap;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use slake::schema::Value;
use xxhash_rust::xxh3::Xxh3;

/// This key only says which files may be read. Those count by their bytes, so a stopped bake can go on once it is added.
pub(super) const LINK_FOLDERS: &str = "link_folders";

/// Changes with any value in a scene or any byte of a file that it reads, but not with comments, layout or key order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    scene: String,
    /// The same without `world.duration`, which no frame depends on. The first release did not record it.
    #[serde(default)]
    timeless: Option<String>,
    /// By names that do not depend on where the scene's folder is.
    files: BTreeMap<String, String>,
}

impl Fingerprint {
    pub(super) fn of(scene: &Value) -> Self {
        let mut timeless = scene.clone();
        if let Value::Table(tables) = &mut timeless {
            tables.retain_mut(|(name, table)| {
                let (Value::Table(keys), "world") = (table, name.as_str()) else { return true };
                keys.retain(|(key, _)| key != "duration" && key != LINK_FOLDERS);
                !keys.is_empty()
            });
        }
        Self { scene: hash_of(scene), timeless: Some(hash_of(&timeless)), files: BTreeMap::new() }
    }

    pub(super) fn add_file(&mut self, name: String, mut file: impl Read) -> io::Result<()> {
        let (mut buffer, mut hash) = (vec![0; 1 << 16], Xxh3::new());
        while let count @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..count]);
        }
        self.files.insert(name, digits(&hash));
        Ok(())
    }

    fn with_files(&self, scene: &str) -> String {
        let files = self.files.iter().map(|(name, digits)| (name.clone(), Value::Text(digits.clone())));
        hash_of(&Value::List(vec![scene.into(), Value::Table(files.collect())]))
    }

    /// All of it in one word.
    pub(super) fn digest(&self) -> String {
        self.with_files(&self.scene)
    }

    /// What a bake calls its scene, however long that runs.
    pub fn scene_name(&self) -> String {
        self.with_files(self.timeless.as_ref().unwrap_or(&self.scene))
    }

    /// The first difference that would change a frame, in words.
    pub fn change_since(&self, old: &Self) -> Option<String> {
        if self.scene != old.scene && self.timeless != old.timeless {
            return Some("a value in the scene or a `--set` has changed".to_owned());
        }
        let changed = self.files.keys().chain(old.files.keys()).find(|it| self.files.get(*it) != old.files.get(*it));
        changed.map(|name| format!("{name} has changed"))
    }
}

fn hash_of(value: &Value) -> String {
    let mut hash = Xxh3::new();
    feed(&mut hash, value);
    digits(&hash)
}

fn digits(hash: &Xxh3) -> String {
    format!("{:032x}", hash.digest128())
}

/// Each value starts with its kind and its length, so that no two give the same bytes.
fn feed(hash: &mut Xxh3, value: &Value) {
    let mut begin = |kind: u8, word: u64| {
        hash.update(&[kind]);
        hash.update(&word.to_le_bytes());
    };
    match value {
        Value::Flag(flag) => begin(b'f', (*flag).into()),
        Value::Number(number) => begin(b'n', number.to_bits()),
        Value::Text(text) => {
            begin(b's', text.len() as u64);
            hash.update(text.as_bytes());
        }
        Value::List(items) => {
            begin(b'l', items.len() as u64);
            items.iter().for_each(|item| feed(hash, item));
        }
        Value::Table(entries) => {
            let entries: BTreeMap<_, _> =
                entries.iter().filter(|it| it.0 != LINK_FOLDERS).map(|it| (&it.0, &it.1)).collect();
            begin(b't', entries.len() as u64);
            for (key, entry) in entries {
                feed(hash, &Value::Text(key.clone()));
                feed(hash, entry);
            }
        }
        other => feed(hash, &Value::Text(format!("{other:?}"))),
    }
}
