//! A sculpture in a checkpoint. Forms, nodes and the skin follow from what is here.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{IVec3, Vec3, Vec3A};

use super::Sculpture;
use super::flow::Memory;
use super::grid::{Block, Grid};
use super::history::{Changes, Edit, History, State};
use super::lattice::{Lattice, Warp};
use super::skin::Skin;
use super::span::{Key, Span};
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::ThreadPool;

/// In cells. No clay gets this far, and indices still have room beyond it.
const FAR: i32 = 1 << 24;

/// A warp's shifts and moves, and its viscosity.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct SavedWarp([Vec3; 8], [Vec3; 8], f32);

fn save_edit(edit: &Edit, out: &mut Writer) {
    out.list(edit.blocks.iter().map(|it| it.0));
    for (_, block) in &edit.blocks {
        let (fill, homes) = block.as_ref().map_or((&[][..], &[][..]), |block| (&block.fill, &block.homes));
        out.list(fill.iter().copied());
        out.list(homes.iter().copied());
    }
    out.list(edit.warps.iter().map(|it| it.0));
    for (_, warps) in &edit.warps {
        let plain = |it: &Warp| SavedWarp(it.shifts.map(Vec3::from), it.moves.map(Vec3::from), it.viscosity);
        out.list(warps.as_deref().unwrap_or_default().iter().map(plain));
    }
}

fn is_near(place: IVec3, limit: i32) -> bool {
    place.to_array().iter().all(|it| (-limit..limit).contains(it))
}

fn read_changes<T>(
    grid: &Grid,
    saved: &mut Reader,
    read: impl Fn(&mut Reader) -> Result<Option<T>, RestoreError>,
) -> Result<Changes<T>, RestoreError> {
    let keys: Vec<Key> = saved.list()?;
    require(
        keys.iter().all(|&key| is_near(key.into(), FAR / grid.layout.side) && (grid.layout.axes == 3 || key[2] == 0)),
    )?;
    keys.into_iter().map(|key| Ok((key, read(saved)?))).collect()
}

fn read_edit(grid: &Grid, saved: &mut Reader) -> Result<Edit, RestoreError> {
    let count = grid.layout.block([0; 3]).count();
    let blocks = read_changes(grid, saved, |saved| {
        let block = Block { fill: saved.list()?, homes: saved.list()? };
        if block.fill.is_empty() {
            return Ok(None);
        }
        require(block.fill.len() == count && block.homes.len() == if grid.has_homes { count } else { 0 })?;
        require(block.fill.iter().all(|it| (0.0..1.001).contains(it)) && block.homes.iter().all(|it| it.is_finite()))?;
        Ok(Some(Arc::new(block)))
    })?;
    let warps = read_changes(grid, saved, |saved| {
        let warps: Vec<SavedWarp> = saved.list()?;
        require(bytemuck::cast_slice::<_, f32>(&warps).iter().all(|it| it.abs() < FAR as f32))?;
        let warp =
            |it: &SavedWarp| Warp { shifts: it.0.map(Vec3A::from), moves: it.1.map(Vec3A::from), viscosity: it.2 };
        Ok((!warps.is_empty()).then(|| warps.iter().map(warp).collect()))
    })?;
    Ok(Edit { blocks, warps })
}

fn nothing() -> State {
    State { blocks: BTreeMap::new(), warps: BTreeMap::new() }
}

impl Sculpture {
    pub fn save(&self, out: &mut Writer) {
        let now = self.state();
        save_edit(&Edit::between(&nothing(), &State { warps: self.lattice.warps(), ..now.clone() }), out);
        let open: Vec<Edit> = self.history.before.iter().map(|before| Edit::between(&now, before)).collect();
        for edits in [&open, &self.history.undo, &self.history.redo] {
            out.put(edits.len() as u64);
            edits.iter().for_each(|edit| save_edit(edit, out));
        }
        out.put(u8::from(self.is_settled));
        out.list(self.memories.iter().map(|memory| memory.span));
        for memory in &self.memories {
            out.put(memory.surplus);
            out.list(memory.pressures.iter().copied());
        }
    }

    pub fn restore(&mut self, saved: &mut Reader, pool: &mut ThreadPool) -> Result<(), RestoreError> {
        let mut now = nothing();
        read_edit(&self.grid, saved)?.swap(&mut now);
        let mut edits =
            || (0..saved.take::<u64>()?).map(|_| read_edit(&self.grid, saved)).collect::<Result<Vec<_>, _>>();
        let (mut open, undo, redo) = (edits()?, edits()?, edits()?);
        let before = open.pop().map(|mut edit| {
            let mut before = now.clone().at_rest();
            edit.swap(&mut before);
            before
        });
        self.history = History { before, undo, redo };
        self.is_settled = saved.take::<u8>()? != 0;
        let memories = saved.list::<Span>()?.into_iter().map(|span| {
            let memory = Memory { span, surplus: saved.take()?, pressures: saved.list()? };
            require(is_near(span.low, FAR) && is_near(span.high, FAR) && memory.surplus > 0.0)?;
            require(span.size().as_dvec3().element_product() == memory.pressures.len() as f64)?;
            require(memory.pressures.iter().all(|it| it.is_finite())).map(|()| memory)
        });
        self.memories = memories.collect::<Result<_, _>>()?;
        self.grid.blocks = now.blocks;
        (self.lattice, self.skin) = (Lattice::new(&self.grid, pool), Skin::new(&self.grid));
        require(self.lattice.set_warps(&now.warps))
    }
}
