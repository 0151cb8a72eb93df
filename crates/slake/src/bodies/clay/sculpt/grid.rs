//! A sparse voxel grid that says how full of clay each cell is. It lies in the clay's own frame, the material space,
//! and stores only the blocks that hold some clay.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::layout::{BlockKey, CellBox, Layout};

/// A block's surface depends on the fill this many cells beyond it.
pub(super) const HALO: i32 = 2;

/// One block's cells.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Block {
    /// Each cell's volume fraction, from 0 to 1.
    pub fill: Vec<f32>,
    /// The offset, in cells, from each cell to where its clay lay at the start. It is empty if the clay is the same
    /// all through.
    ///
    /// Colours and masks are looked up there. Carrying the position and not the colour keeps streaks sharp: the mean of two
    /// positions is a position, but the mean of two colours is mud.
    pub origins: Vec<Vec3>,
}

pub(super) struct Grid {
    pub layout: Layout,
    /// Whether its blocks have `origins`.
    pub has_origins: bool,
    /// Blocks are shared with the history until they change.
    pub blocks: BTreeMap<BlockKey, Arc<Block>>,
    /// The cells that pins hold. They never move, so their frame is the world's.
    pub pinned: Arc<BTreeMap<BlockKey, Vec<bool>>>,
}

impl Grid {
    pub fn block_mut(&mut self, key: BlockKey) -> &mut Block {
        let count = self.layout.block(key).count();
        let origins = if self.has_origins { count } else { 0 };
        let empty = || Arc::new(Block { fill: vec![0.0; count], origins: vec![Vec3::ZERO; origins] });
        Arc::make_mut(self.blocks.entry(key).or_insert_with(empty))
    }

    pub fn drop_empty_blocks(&mut self) {
        self.blocks.retain(|_, block| block.fill.iter().any(|&fill| fill > 0.0));
    }

    pub fn fill(&self, region: CellBox) -> Vec<f32> {
        self.layout.gather(region, |key| Some(&self.blocks.get(&key)?.fill[..]))
    }

    pub fn origins(&self, region: CellBox) -> Vec<Vec3> {
        if !self.has_origins {
            return Vec::new();
        }
        self.layout.gather(region, |key| Some(&self.blocks.get(&key)?.origins[..]))
    }

    pub fn pinned(&self, region: CellBox) -> Vec<bool> {
        self.layout.gather(region, |key| Some(&self.pinned.get(&key)?[..]))
    }

    /// In cells³.
    pub fn volume(&self) -> f64 {
        self.blocks.values().flat_map(|block| &block.fill).map(|&fill| f64::from(fill)).sum()
    }

    /// Writes a box of cells back, and adds the blocks whose surface that can alter to `stale`. Blocks that it leaves
    /// as they were stay shared.
    pub fn store(&mut self, region: CellBox, fill: &[f32], origins: &[Vec3], stale: &mut BTreeSet<BlockKey>) {
        let layout = self.layout;
        for key in layout.keys(region) {
            let (block, old) = (layout.block(key), self.blocks.get(&key));
            let mut changed: Option<CellBox> = None;
            for (new, own) in region.shared_rows(block) {
                let differs = |&step: &usize| {
                    fill[new.start + step] != old.map_or(0.0, |old| old.fill[own.start + step])
                        || self.has_origins
                            && old.is_some_and(|old| old.origins[own.start + step] != origins[new.start + step])
                };
                let Some(first) = (0..own.len()).find(differs) else { continue };
                let last = (0..own.len()).rfind(differs).unwrap_or(first);
                let row = CellBox::of(block.cell(own.start + first)).union(CellBox::of(block.cell(own.start + last)));
                changed = Some(changed.map_or(row, |changed| changed.union(row)));
            }
            let Some(changed) = changed else { continue };
            stale.extend(self.influenced_by(changed));
            let cells = self.block_mut(key);
            for (new, own) in region.shared_rows(block) {
                if !origins.is_empty() {
                    cells.origins[own.clone()].copy_from_slice(&origins[new.clone()]);
                }
                cells.fill[own].copy_from_slice(&fill[new]);
            }
            if cells.fill.iter().all(|&fill| fill == 0.0) {
                self.blocks.remove(&key);
            }
        }
    }

    /// The blocks whose surface depends on these cells.
    pub fn influenced_by(&self, cells: CellBox) -> impl Iterator<Item = BlockKey> + use<> {
        self.layout.keys(cells.grown(self.layout.along(HALO)))
    }
}
