//! How full of clay each cell is, in the clay's own frame. Only blocks that hold some are kept.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;

use super::span::{Key, Layout, Span};

/// One block's cells.
#[derive(Clone, PartialEq)]
pub(super) struct Block {
    /// From 0 to 1.
    pub fill: Vec<f32>,
    /// In cells, from each cell to where its clay lay at the start. Empty if all of the clay has one colour.
    ///
    /// Colours are looked up there. Carrying the place and not the colour keeps streaks sharp: averaging two places
    /// gives a place, but averaging two colours gives mud.
    pub homes: Vec<Vec3>,
}

pub(super) struct Grid {
    pub layout: Layout,
    pub has_homes: bool,
    /// Shared with the history until they change.
    pub blocks: BTreeMap<Key, Arc<Block>>,
    /// The cells that pins hold. They never move, so their frame is the world's.
    pub held: Arc<BTreeMap<Key, Vec<bool>>>,
}

impl Grid {
    /// One like this, with no clay.
    pub fn emptied(&self) -> Self {
        Self { blocks: BTreeMap::new(), held: Arc::clone(&self.held), ..*self }
    }

    pub fn block_mut(&mut self, key: Key) -> &mut Block {
        let count = self.layout.block(key).count();
        let homes = if self.has_homes { count } else { 0 };
        let empty = || Arc::new(Block { fill: vec![0.0; count], homes: vec![Vec3::ZERO; homes] });
        Arc::make_mut(self.blocks.entry(key).or_insert_with(empty))
    }

    pub fn fill(&self, span: Span) -> Vec<f32> {
        self.layout.gather(span, |key| Some(&self.blocks.get(&key)?.fill[..]))
    }

    pub fn homes(&self, span: Span) -> Vec<Vec3> {
        if !self.has_homes {
            return Vec::new();
        }
        self.layout.gather(span, |key| Some(&self.blocks.get(&key)?.homes[..]))
    }

    pub fn held(&self, span: Span) -> Vec<bool> {
        self.layout.gather(span, |key| Some(&self.held.get(&key)?[..]))
    }

    /// In cells.
    pub fn volume(&self) -> f64 {
        self.blocks.values().flat_map(|block| &block.fill).map(|&fill| f64::from(fill)).sum()
    }

    /// Writes a span back, and notes the blocks whose skin that can alter. Blocks that it leaves alike stay shared.
    pub fn store(&mut self, span: Span, fill: &[f32], homes: &[Vec3], stale: &mut BTreeSet<Key>) {
        let layout = self.layout;
        for key in layout.keys(span) {
            let (block, old) = (layout.block(key), self.blocks.get(&key));
            let mut changed: Option<Span> = None;
            for (new, own) in span.shared_rows(block) {
                let differs = |&step: &usize| {
                    fill[new.start + step] != old.map_or(0.0, |old| old.fill[own.start + step])
                        || self.has_homes
                            && old.is_some_and(|old| old.homes[own.start + step] != homes[new.start + step])
                };
                let Some(first) = (0..own.len()).find(differs) else { continue };
                let last = (0..own.len()).rfind(differs).unwrap_or(first);
                let row = Span::of(block.cell(own.start + first)).union(Span::of(block.cell(own.start + last)));
                changed = Some(changed.map_or(row, |changed| changed.union(row)));
            }
            let Some(changed) = changed else { continue };
            stale.extend(self.influenced_by(changed));
            let cells = self.block_mut(key);
            for (new, own) in span.shared_rows(block) {
                if !homes.is_empty() {
                    cells.homes[own.clone()].copy_from_slice(&homes[new.clone()]);
                }
                cells.fill[own].copy_from_slice(&fill[new]);
            }
            if cells.fill.iter().all(|&fill| fill == 0.0) {
                self.blocks.remove(&key);
            }
        }
    }

    /// The blocks whose skin depends on these cells.
    pub fn influenced_by(&self, cells: Span) -> impl Iterator<Item = Key> + use<> {
        self.layout.keys(cells.grown(self.layout.along(super::form::HALO)))
    }
}
