//! The steps that can be undone and redone.
//!
//! A step is the scene's text as it was, and if the run was touched, a bookmark of that. To undo or to redo it is to
//! swap both with the present.

use crate::document::Document;
use crate::draft::PlacedPins;

/// The oldest steps beyond this many are forgotten.
const MOST_STEPS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

/// What the window knows of a moment of the run.
#[derive(Clone, Default)]
pub struct RunState {
    /// Those that the text has.
    pub pins: PlacedPins,
    /// The number of the last handling that only a take would keep; 0 for none.
    pub handling: usize,
    /// The frames at which there has been such handling.
    pub handled: Vec<u32>,
    /// The frame from which the run has gone on at the cost of unsaved work, until the user agrees to that.
    pub dropped_after: Option<u32>,
    /// The frames before this ran with other keys than the scene now has.
    pub keyed_at: u32,
}

pub struct Step {
    pub label: String,
    pub document: Document,
    /// The simulation's bookmark, and the state at that.
    pub run: Option<(u32, RunState)>,
}

#[derive(Default)]
pub struct UndoStack {
    /// For each direction, with the nearest last.
    steps: [Vec<Step>; 2],
    forgotten: usize,
    /// Whether the last step takes in more of the same, as it does through a drag.
    is_open: bool,
}

impl UndoStack {
    /// Notes the state before a change. Returns the number of the bookmark to set, if this is a new step that has a
    /// `run`.
    pub fn record(&mut self, label: &str, document: &Document, run: Option<&RunState>) -> Option<u32> {
        let [past, future] = &mut self.steps;
        if std::mem::replace(&mut self.is_open, true) && past.last().is_some_and(|last| last.label == label) {
            return None;
        }
        future.clear();
        if past.len() == MOST_STEPS {
            past.remove(0);
            self.forgotten += 1;
        }
        // The number of a step that has gone is used again, which frees its bookmark.
        let bookmark = ((self.forgotten + past.len()) % MOST_STEPS) as u32;
        past.push(Step { label: label.into(), document: document.clone(), run: run.map(|it| (bookmark, it.clone())) });
        run.map(|_| bookmark)
    }

    pub fn close(&mut self) {
        self.is_open = false;
    }

    pub fn next(&self, direction: Direction) -> Option<&Step> {
        self.steps[direction as usize].last()
    }

    /// Takes the next step, and leaves the present in its place on the other side.
    pub fn swap(&mut self, direction: Direction, document: &Document, state: &RunState) -> Option<Step> {
        let step = self.steps[direction as usize].pop()?;
        let run = step.run.as_ref().map(|(bookmark, _)| (*bookmark, state.clone()));
        self.steps[1 - direction as usize].push(Step { label: step.label.clone(), document: document.clone(), run });
        self.close();
        Some(step)
    }

    /// Which way there is a step with the text of a `document`, and how far.
    pub fn find(&self, document: &Document) -> Option<(Direction, usize)> {
        let distance = |direction: Direction| {
            let mut steps = self.steps[direction as usize].iter().rev();
            Some((direction, 1 + steps.position(|step| step.document.says_the_same(document))?))
        };
        [Direction::Undo, Direction::Redo].into_iter().filter_map(distance).min_by_key(|it| it.1)
    }

    /// For a run that has ended, while the scene has the text of this `document`. Steps that changed only the run go.
    pub fn forget_run(&mut self, document: &Document) {
        for steps in &mut self.steps {
            let mut kept: Vec<Step> = Vec::new();
            for step in std::mem::take(steps).into_iter().rev() {
                if !step.document.says_the_same(kept.last().map_or(document, |nearer| &nearer.document)) {
                    kept.push(Step { run: None, ..step });
                }
            }
            steps.extend(kept.into_iter().rev());
        }
    }

    pub fn documents(&mut self) -> impl Iterator<Item = &mut Document> {
        self.steps.iter_mut().flatten().map(|step| &mut step.document)
    }
}
