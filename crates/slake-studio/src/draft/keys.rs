//! Keys over time: those of a keyed value, and those of a motion.

use slake::Scene;
use slake::scene::MotionKey;
use slake::schema::Value;

use super::{Draft, Edit, items, number, outline, to_decimals};
use crate::document::Change;

/// Something that has keys.
pub struct Channel {
    /// That of the object that it belongs to, and its own.
    pub object: String,
    pub key: String,
    /// In s.
    pub times: Vec<f64>,
}

/// That of a key, in s, whatever unit it is written in.
fn time_of(key: &Value) -> Option<f64> {
    let (time, mut scene) = (key.get("time")?, None);
    number(time).or_else(|| {
        let scene: &mut Scene = scene.insert(Scene::default());
        scene.set("world.duration", time).ok().map(|()| scene.world.duration)
    })
}

fn is_motion(key: &str) -> bool {
    key.ends_with(".motion")
}

/// Whether a `value` is a list of a keyed value's keys.
pub fn is_keyed(value: &Value) -> bool {
    matches!(value, Value::List(keys) if keys.first().is_some_and(|it| it.get("time").and(it.get("value")).is_some()))
}

impl Draft {
    /// The keys of the channel at a dotted `key`, each after its time in s.
    fn keys(&self, key: &str) -> Vec<(f64, Value)> {
        let written = self.written(key).filter(|it| is_motion(key) || is_keyed(it));
        written.map_or(&[][..], items).iter().filter_map(|it| Some((time_of(it)?, it.clone()))).collect()
    }

    pub fn has_keys(&self, key: &str) -> bool {
        !self.keys(key).is_empty()
    }

    /// The index of its key at the frame of this `time` in s.
    pub fn key_at(&self, key: &str, time: f64) -> Option<usize> {
        self.keys(key).iter().position(|(own, _)| (own - time).abs() * self.scene.world.fps < 0.5)
    }

    pub fn channels(&self) -> Vec<Channel> {
        let mut channels = Vec::new();
        for object in outline::SETTINGS.map(String::from).into_iter().chain(self.objects()) {
            let mut unseen = Vec::from_iter(self.written(&object).map(|value| (object.clone(), value)));
            while let Some((key, value)) = unseen.pop() {
                match value {
                    _ if is_motion(&key) || is_keyed(value) => {
                        let times = Vec::from_iter(items(value).iter().filter_map(time_of));
                        channels.extend((!times.is_empty()).then(|| Channel { object: object.clone(), key, times }));
                    }
                    Value::Table(entries) => {
                        let inner = entries.iter().rev().filter(|(name, _)| name != "paint" && name != "region");
                        unseen.extend(inner.map(|(name, value)| (format!("{key}.{name}"), value)));
                    }
                    Value::List(items) if matches!(items.first(), Some(Value::Table(_))) => {
                        unseen.extend(items.iter().enumerate().rev().map(|(at, it)| (format!("{key}.{at}"), it)));
                    }
                    _ => {}
                }
            }
        }
        channels
    }
}

/// Sets the channel to some `keys`, and one more with these `entries` at `time` in s, in place of any in that frame.
fn with_key(draft: &Draft, key: &str, mut keys: Vec<(f64, Value)>, time: f64, entries: &[(String, Value)]) -> Change {
    keys.retain(|(own, _)| (own - time).abs() * draft.scene.world.fps >= 0.5);
    let when = ("time".to_owned(), ((time * 1e6).round() / 1e6).into());
    let new = [when].into_iter().chain(entries.iter().filter(|(name, _)| name != "time").cloned());
    keys.insert(keys.partition_point(|(own, _)| *own < time), (time, Value::Table(new.collect())));
    Change::Set(key.into(), Value::List(keys.into_iter().map(|(_, key)| key).collect()))
}

/// Gives the keyed value at `key` this `value` at `time` in s.
pub fn set(draft: &Draft, key: &str, time: f64, value: Value) -> Edit {
    Edit::new(format!("Key {key}"), [with_key(draft, key, draft.keys(key), time, &[("value".into(), value)])])
}

/// Has the motion at `key` go through a `travel`.
pub fn set_motion(draft: &Draft, key: &str, travel: &MotionKey) -> Edit {
    let parts = [("translate", travel.translate, 4), ("rotate", travel.rotate, 2)];
    let given = parts.into_iter().filter(|(_, vector, _)| vector.length() > 1e-9);
    let entries = Vec::from_iter(given.map(|(name, vector, decimals)| (name.into(), to_decimals(vector, decimals))));
    Edit::new(format!("Key {key}"), [with_key(draft, key, draft.keys(key), travel.time, &entries)])
}

/// A value whose last key goes keeps what that had.
pub fn delete(draft: &Draft, key: &str, index: usize) -> Edit {
    let change = match &draft.keys(key)[..] {
        [(_, only)] if !is_motion(key) => only.get("value").map(|value| Change::Set(key.into(), value.clone())),
        keys => {
            let others = keys.iter().enumerate().filter(|(own, _)| *own != index).map(|(_, (_, key))| key.clone());
            Some(Change::Set(key.into(), Value::List(others.collect())))
        }
    };
    Edit::new(format!("Delete a key of {key}"), change)
}

/// Moves a key to another `time` in s, unless there is one there.
pub fn retime(draft: &Draft, key: &str, index: usize, time: f64) -> Option<Edit> {
    let mut keys = draft.keys(key);
    let (_, Value::Table(entries)) = (index < keys.len()).then(|| keys.remove(index))? else { return None };
    let edit = Edit::new(format!("Move a key of {key}"), [with_key(draft, key, keys, time, &entries)]);
    draft.key_at(key, time).is_none().then_some(edit)
}
