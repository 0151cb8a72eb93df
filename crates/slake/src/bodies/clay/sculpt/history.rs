//! Undo and redo. A stroke keeps the blocks that it changed, and the warps of the elements that it moved.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::grid::Block;
use super::lattice::Warp;
use super::span::Key;

/// Older strokes are forgotten once all of them take more bytes than this.
const MAX_BYTES: usize = 128 << 20;

/// All that decides the clay's shape. Blocks are shared, so a copy is cheap.
#[derive(Clone)]
pub(super) struct State {
    pub blocks: BTreeMap<Key, Arc<Block>>,
    pub warps: BTreeMap<Key, Vec<Warp>>,
}

impl State {
    /// Without what the solver keeps from step to step, which changes everywhere and is no part of the shape.
    pub fn at_rest(mut self) -> Self {
        self.warps.values_mut().flatten().for_each(|warp| *warp = Warp { shifts: warp.shifts, ..Warp::NONE });
        self
    }
}

/// What to put at some keys; `None` takes away what is there.
pub(super) type Changes<T> = Vec<(Key, Option<T>)>;

fn changes<T: Clone>(from: &BTreeMap<Key, T>, to: &BTreeMap<Key, T>, same: impl Fn(&T, &T) -> bool) -> Changes<T> {
    let put = to.iter().filter(|(key, new)| !from.get(*key).is_some_and(|old| same(old, new)));
    let gone = from.keys().filter(|key| !to.contains_key(*key));
    put.map(|(&key, new)| (key, Some(new.clone()))).chain(gone.map(|&key| (key, None))).collect()
}

fn swap<T>(changes: &mut Changes<T>, values: &mut BTreeMap<Key, T>) {
    for (key, value) in changes {
        *value = match value.take() {
            Some(value) => values.insert(*key, value),
            None => values.remove(key),
        };
    }
}

/// The way from one state to another.
pub(super) struct Edit {
    pub blocks: Changes<Arc<Block>>,
    pub warps: Changes<Vec<Warp>>,
}

impl Edit {
    pub fn between(from: &State, to: &State) -> Self {
        let blocks = changes(&from.blocks, &to.blocks, |a, b| Arc::ptr_eq(a, b) || a == b);
        Self { blocks, warps: changes(&from.warps, &to.warps, Vec::eq) }
    }

    /// Applies it, and turns it into the way back.
    pub fn swap(&mut self, state: &mut State) {
        swap(&mut self.blocks, &mut state.blocks);
        swap(&mut self.warps, &mut state.warps);
    }

    fn bytes(&self) -> usize {
        let blocks =
            self.blocks.iter().flat_map(|it| &it.1).map(|it| size_of_val(&it.fill[..]) + size_of_val(&it.homes[..]));
        blocks.chain(self.warps.iter().flat_map(|it| &it.1).map(|it| size_of_val(&it[..]))).sum()
    }
}

#[derive(Default)]
pub(super) struct History {
    /// The state before the stroke that is under way.
    pub before: Option<State>,
    /// The latest is last.
    pub undo: Vec<Edit>,
    pub redo: Vec<Edit>,
}

impl History {
    /// Ends the stroke that is under way, if there is one.
    pub fn end_stroke(&mut self, now: impl FnOnce() -> State) {
        let Some(before) = self.before.take() else { return };
        self.redo.clear();
        self.undo.push(Edit::between(&now(), &before));
        while self.undo.len() > 1 && self.undo.iter().map(Edit::bytes).sum::<usize>() > MAX_BYTES {
            self.undo.remove(0);
        }
    }
}
