//! Undo and redo. A stroke is kept as a diff: the blocks that it changed, and the deformations of those that it moved.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::grid::Block;
use super::lattice::Deformation;
use super::layout::BlockKey;

/// Older strokes are forgotten once all of them take more bytes than this.
const MAX_BYTES: usize = 128 << 20;

/// All that decides the clay's shape. Blocks are shared, so a copy is cheap.
#[derive(Clone, Default)]
pub(super) struct Snapshot {
    pub blocks: BTreeMap<BlockKey, Arc<Block>>,
    /// One for each element of each block.
    pub deformations: BTreeMap<BlockKey, Vec<Deformation>>,
}

impl Snapshot {
    /// Drops what the solver keeps from step to step, which changes everywhere and is no part of the shape.
    pub fn at_rest(mut self) -> Self {
        for deformation in self.deformations.values_mut().flatten() {
            *deformation = Deformation { total: deformation.total, ..Deformation::NONE };
        }
        self
    }
}

/// What to put at some keys. `None` takes away what is there.
pub(crate) type Changes<T> = Vec<(BlockKey, Option<T>)>;

fn changes<T: Clone>(from: &BTreeMap<BlockKey, T>, to: &BTreeMap<BlockKey, T>, same: fn(&T, &T) -> bool) -> Changes<T> {
    let put = to.iter().filter(|(key, new)| !from.get(*key).is_some_and(|old| same(old, new)));
    let gone = from.keys().filter(|key| !to.contains_key(*key));
    put.map(|(&key, new)| (key, Some(new.clone()))).chain(gone.map(|&key| (key, None))).collect()
}

fn swap<T>(changes: &mut Changes<T>, values: &mut BTreeMap<BlockKey, T>) {
    for (key, value) in changes {
        *value = match value.take() {
            Some(value) => values.insert(*key, value),
            None => values.remove(key),
        };
    }
}

/// The changes that turn one snapshot into another.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Diff {
    pub blocks: Changes<Arc<Block>>,
    pub deformations: Changes<Vec<Deformation>>,
}

impl Diff {
    pub(super) fn between(from: &Snapshot, to: &Snapshot) -> Self {
        let blocks = changes(&from.blocks, &to.blocks, |a, b| Arc::ptr_eq(a, b) || a == b);
        Self { blocks, deformations: changes(&from.deformations, &to.deformations, Vec::eq) }
    }

    /// Applies it to a `snapshot`, and thereby turns it into its own inverse.
    pub(super) fn apply(&mut self, mut snapshot: Snapshot) -> Snapshot {
        swap(&mut self.blocks, &mut snapshot.blocks);
        swap(&mut self.deformations, &mut snapshot.deformations);
        snapshot
    }

    fn bytes(&self) -> usize {
        let blocks = self.blocks.iter().flat_map(|it| &it.1);
        let bytes = blocks.map(|it| size_of_val(&it.fill[..]) + size_of_val(&it.origins[..]));
        bytes.chain(self.deformations.iter().flat_map(|it| &it.1).map(|it| size_of_val(&it[..]))).sum()
    }
}

/// Finished strokes, with the latest last.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub undo: Vec<Diff>,
    pub redo: Vec<Diff>,
}

impl History {
    /// Adds the diff that undoes a new stroke.
    pub(super) fn push(&mut self, undo: Diff) {
        self.redo.clear();
        self.undo.push(undo);
        while self.undo.len() > 1 && self.undo.iter().map(Diff::bytes).sum::<usize>() > MAX_BYTES {
            self.undo.remove(0);
        }
    }
}
