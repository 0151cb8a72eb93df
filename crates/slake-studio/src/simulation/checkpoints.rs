//! Saved worlds, from which a run can be taken back to any earlier moment.
//!
//! A run is settled by its actions, to the bit. So a moment is reached by restoring the last checkpoint before it, and
//! doing again what was done from there.

use slake::{Options, Scene, World};

use crate::document::Entry;

/// The least time that steps take between two checkpoints, in s. It is about how long going back takes.
const INTERVAL: f64 = 0.25;
/// Steps get at least so many times as long as saving does.
const THRIFT: f64 = 20.0;
/// In bytes. Beyond it, every other checkpoint goes.
const CAP: usize = 256 << 20;

/// A frame, and all that has been done up to it.
#[derive(Clone)]
pub struct Moment {
    pub frame: u32,
    pub entries: Vec<Entry>,
}

impl Moment {
    /// The frame and the count of actions up to which two runs are the same.
    pub fn parting(&self, other: &Self) -> (u32, usize) {
        let shared = self.entries.iter().zip(&other.entries).take_while(|(a, b)| a.is(b)).count();
        let ends = [self, other].map(|it| it.entries.get(shared).map_or(it.frame, |entry| entry.frame));
        (ends[0].min(ends[1]), shared)
    }

    /// The same run at an earlier `frame`. The edits that came later are made then, so the world stays true to the
    /// scene's text, and so are the releases, so that no hand is left holding on.
    pub fn back_at(&self, frame: u32) -> Self {
        let is_kept = |it: &&Entry| it.frame <= frame || it.is_edit || it.action.get("release").is_some();
        let kept = self.entries.iter().filter(is_kept).map(|it| Entry { frame: it.frame.min(frame), ..it.clone() });
        Self { frame: frame.min(self.frame), entries: kept.collect() }
    }
}

struct Checkpoint {
    frame: u32,
    /// How many actions had been done.
    actions: usize,
    scene: Scene,
    saved: Vec<u8>,
}

#[derive(Default)]
pub struct Checkpoints {
    /// In order. The first is of frame 0.
    kept: Vec<Checkpoint>,
    /// How much longer steps must take before the next, in s.
    due_in: f64,
}

impl Checkpoints {
    /// Saves a `world` in which so many `actions` have been done, if that is due once a step has `spent` so many
    /// seconds.
    pub fn offer(&mut self, world: &World, actions: usize, spent: f64) {
        self.due_in -= spent;
        if self.due_in > 0.0 {
            return;
        }
        let began = std::time::Instant::now();
        self.kept.push(Checkpoint { frame: world.frame(), actions, scene: world.scene().clone(), saved: world.save() });
        self.due_in = INTERVAL.max(THRIFT * began.elapsed().as_secs_f64());
        if self.kept.iter().map(|it| it.saved.len()).sum::<usize>() > CAP {
            self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
        }
    }

    /// The last world that has no more than this `frame` and so many `actions`, and how many it has. Later ones go.
    pub fn restore(&mut self, (frame, actions): (u32, usize), options: Options) -> Result<(World, usize), String> {
        self.kept.retain(|it| it.frame <= frame && it.actions <= actions);
        let last = self.kept.last().ok_or("the run has no frame to go back to")?;
        let world = World::restore(last.scene.clone(), &last.saved, options);
        Ok((world.map_err(|error| format!("cannot go back to frame {frame}: {error}"))?, last.actions))
    }
}
