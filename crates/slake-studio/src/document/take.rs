//! All that has been done to a world since it was built.

use std::sync::Arc;

use slake::Scene;
use slake::schema::Value;

use super::{Document, edit};

/// The largest scene file that can be read, in bytes.
const MAX_BYTES: usize = 4 << 20;

pub struct Take {
    /// The scene as it was when the run began.
    start: Document,
    /// The frame after which each of that scene's own commands is done.
    listed: Vec<u32>,
    fps: f64,
    /// In order.
    pub entries: Vec<Entry>,
}

/// An action that has been done.
#[derive(Clone)]
pub struct Entry {
    /// That after which it was done.
    pub frame: u32,
    pub action: Arc<Value>,
    /// Whether the scene's text has it too.
    pub is_edit: bool,
}

impl Entry {
    /// Whether it is the very same, and not only a like one.
    pub fn is(&self, other: &Self) -> bool {
        self.frame == other.frame && Arc::ptr_eq(&self.action, &other.action)
    }
}

impl Take {
    /// `scene` is what `start` holds.
    pub fn new(start: Document, scene: &Scene) -> Self {
        let fps = scene.world.fps;
        let listed = scene.command.iter().map(|command| (command.time * fps).round() as u32).collect();
        Self { start, listed, fps, entries: Vec::new() }
    }

    /// A scene that does all of it by itself, and ends at this `frame`.
    pub fn document(&self, frame: u32) -> Result<Document, String> {
        let time = |frame: u32| Value::Number(f64::from(frame) / self.fps);
        let document = self.start.with("world.duration", &time(frame))?.edited(|tree| {
            let commands = edit::tables(tree, "command")?;
            let live = self.entries.iter().map(|entry| (entry.frame, edit::to_table(&entry.action)));
            // A step does the scene's commands after those that came live, and the sort is stable.
            let mut all: Vec<_> = live.chain(self.listed.iter().copied().zip(std::mem::take(commands))).collect();
            all.sort_by_key(|&(frame, _)| frame);
            for (frame, mut command) in all {
                command.insert("time", edit::to_toml(&time(frame)).into());
                command.sort_values_by(|a, _, b, _| (a.get() != "time").cmp(&(b.get() != "time")));
                command.set_position(None);
                commands.push(command);
            }
            Ok(())
        })?;
        if document.text.len() > MAX_BYTES {
            return Err(format!("this take is over the limit of {} MiB for a scene", MAX_BYTES >> 20));
        }
        Ok(document)
    }
}
