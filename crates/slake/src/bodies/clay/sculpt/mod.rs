//! Wet clay under tools, in two layers (after Dewaele and Cani 2004, *Interactive global and local deformations for
//! virtual clay*).
//!
//! A fine [`grid`] says how full each cell is. It lies in the clay's own frame, and a coarse [`lattice`] carries it
//! into the world. A tool first [`bend`]s the lattice, which moves no clay between cells and so blurs nothing. What is
//! still inside the tool then [`flow`]s to cells close by. [`Sculpture::press`] is one such step.
//!
//! Flat and solid clay share all of this: a [`Layout`] says how many axes there are. Lengths are in cells.

mod band;
mod bend;
mod cubes;
mod flow;
mod form;
mod grid;
mod history;
mod lattice;
mod pressure;
mod probe;
mod regrid;
mod saved;
mod skin;
mod span;
mod strain;
mod voxelize;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DVec3, Vec3A};
use slake_geometry::Mesh;

use super::drying::Crew;
use crate::compute::ThreadPool;
use flow::{Flow, Memory};
use grid::Grid;
use history::{History, State};
use lattice::Lattice;
pub(super) use probe::Probe;
use skin::{Palette, Skin};
pub(super) use span::Layout;
use span::center;
use strain::Strain;

/// In cells. Tools that move less than this in a step are at rest.
pub(super) const AT_REST: f32 = 0.005;
/// While more than this share of the clay in the tools finds no room, it looks further.
const STUCK: f64 = 0.15;
/// What the tools' reach is multiplied by in each try.
const WIDENINGS: [f32; 4] = [1.0, 1.0, 2.0, 4.0];

pub(super) struct Sculpture {
    grid: Grid,
    lattice: Lattice,
    skin: Skin,
    memories: Vec<Memory>,
    strains: Vec<Strain>,
    history: History,
    /// Whether tools at rest would leave it as it is.
    is_settled: bool,
}

/// What a step did.
pub(super) struct Pressed {
    pub has_changed: bool,
    /// The skin that each tool touched, in cells; `None` if all were at rest.
    pub areas: Option<Vec<f64>>,
}

/// What clay starts as, besides its shape. Both functions take a cell's centre.
pub(super) struct Blank<'a> {
    pub layout: Layout,
    pub is_colored: bool,
    /// The share of the shape that is kept.
    pub stencil: Option<&'a dyn Fn(Vec3A) -> f32>,
    /// It also takes the cell's fill.
    pub is_held: &'a mut dyn FnMut(Vec3A, f32) -> bool,
}

impl Sculpture {
    /// The inside of a closed mesh.
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>, blank: Blank, pool: &mut ThreadPool) -> Self {
        let (layout, mut held) = (blank.layout, BTreeMap::new());
        let mut grid = Grid { layout, has_homes: blank.is_colored, blocks: BTreeMap::new(), held: Arc::default() };
        voxelize::voxelize(&mut grid, triangles);
        grid.blocks.retain(|&key, block| {
            let (fill, points) = (&mut Arc::make_mut(block).fill, layout.block(key).cells().map(center));
            if let Some(stencil) = blank.stencil {
                fill.iter_mut().zip(points.clone()).for_each(|(fill, point)| *fill *= stencil(point));
            }
            let holds: Vec<bool> =
                fill.iter().zip(points).map(|(&fill, it)| fill > 0.0 && (blank.is_held)(it, fill)).collect();
            held.extend(holds.contains(&true).then_some((key, holds)));
            fill.iter().any(|&fill| fill > 0.0)
        });
        grid.held = Arc::new(held);
        let (lattice, skin) = (Lattice::new(&grid, pool), Skin::new(&grid));
        Self {
            grid,
            lattice,
            skin,
            memories: Vec::new(),
            strains: Vec::new(),
            history: History::default(),
            is_settled: false,
        }
    }

    /// Gives way to tools that have just moved by up to `travel`.
    pub fn press(&mut self, probes: &[Probe], travel: f32, crew: &mut Crew) -> Pressed {
        if travel < AT_REST && self.is_settled {
            return Pressed { has_changed: false, areas: None };
        }
        let before = self.history.before.is_none().then(|| self.state());
        let (touches, mut areas) = (bend::touches(&self.lattice, probes, travel), vec![0.0; probes.len()]);
        touches.iter().for_each(|touch| areas[touch.probe] += touch.area);
        let has_bent = travel >= AT_REST && bend::bend(&mut self.lattice, &touches, travel, &mut self.strains, crew);
        if has_bent && regrid::is_due(&self.lattice) {
            self.grid = regrid::regrid(&self.grid, &self.lattice, crew.pool);
            (self.lattice, self.skin) = (Lattice::new(&self.grid, crew.pool), Skin::new(&self.grid));
            self.memories.clear();
        }
        let moved = self.displace(probes, crew);
        let has_changed = has_bent || moved > 0.0;
        self.is_settled = moved < 1.0;
        if has_changed {
            self.history.before = self.history.before.take().or(before);
        } else if touches.is_empty() {
            self.end_stroke();
        }
        Pressed { has_changed, areas: Some(areas) }
    }

    /// Moves clay out of the tools, and returns how much.
    fn displace(&mut self, probes: &[Probe], crew: &mut Crew) -> f64 {
        let mut moved = 0.0;
        for widening in WIDENINGS {
            let (flow, mut stale) = (Flow { lattice: &self.lattice, probes, widening }, BTreeSet::new());
            let outcome = flow.run(&mut self.grid, &mut self.memories, &mut stale, crew);
            if !stale.is_empty() {
                self.lattice.follow(&self.grid, &stale, crew.pool);
                self.skin.stale.append(&mut stale);
            }
            moved += outcome.moved;
            if outcome.stuck <= (STUCK * (moved + outcome.stuck)).max(1.0) {
                break;
            }
        }
        moved
    }

    /// Forgets the last frame's motion.
    pub fn begin_frame(&mut self) {
        self.lattice.elements.iter_mut().for_each(|it| it.warp.moves = [Vec3A::ZERO; 8]);
    }

    /// Makes `mesh` the skin. Flat clay is one cell thick before `to_world`.
    pub fn sew(
        &mut self,
        palette: Palette,
        to_world: impl Fn(Vec3A) -> DVec3 + Sync,
        pool: &mut ThreadPool,
        mesh: &mut Mesh,
    ) {
        self.skin.renew(&self.grid, &self.lattice, palette, pool);
        self.skin.sew(&self.lattice, to_world, self.grid.has_homes, pool, mesh);
    }

    /// How far bending has carried each vertex of the skin in this frame.
    pub fn moves(&self) -> Vec<Vec3A> {
        self.skin.moves(&self.lattice)
    }

    /// Whether any skin is deeper in a tool than clay is left, and than it was along the tool's trail.
    pub fn is_run_into(&self, probe: &Probe) -> bool {
        let is_overrun = |place| probe.distance(place) < probe.distance_from_trail(place).min(-2.0 * flow::SLACK);
        self.lattice.elements.iter().enumerate().any(|(index, element)| {
            let (middle, radius) = Lattice::ball(element, element.lump.span);
            probe.distance(middle) < radius + 1.0
                && self.lattice.crossings(index).any(|crossing| is_overrun(element.place(crossing.point)))
        })
    }

    /// No clay is nearer to the tool than this.
    pub fn clearance(&self, probe: &Probe) -> f32 {
        let balls = self.lattice.elements.iter().map(|element| Lattice::ball(element, element.lump.span));
        balls.map(|(middle, radius)| probe.distance(middle) - radius).fold(f32::INFINITY, f32::min)
    }

    fn state(&self) -> State {
        State { blocks: self.grid.blocks.clone(), warps: self.lattice.warps() }.at_rest()
    }

    fn end_stroke(&mut self) {
        let mut history = std::mem::take(&mut self.history);
        history.end_stroke(|| self.state());
        self.history = history;
    }

    /// Takes back the last stroke, or else makes again the last that was taken back. Returns whether there was one.
    pub fn retrace(&mut self, backwards: bool, pool: &mut ThreadPool) -> bool {
        self.end_stroke();
        let mut state = self.state();
        let History { undo, redo, .. } = &mut self.history;
        let (from, to) = if backwards { (undo, redo) } else { (redo, undo) };
        let Some(mut edit) = from.pop() else { return false };
        edit.swap(&mut state);
        let changed = edit.blocks.iter().map(|&(key, _)| self.grid.layout.block(key));
        let mut stale: BTreeSet<_> = changed.flat_map(|block| self.grid.influenced_by(block)).collect();
        to.push(edit);
        self.grid.blocks = state.blocks;
        self.lattice.follow(&self.grid, &stale, pool);
        self.lattice.set_warps(&state.warps);
        self.skin.stale.append(&mut stale);
        self.memories.clear();
        self.is_settled = true;
        true
    }

    pub fn volume(&self) -> f64 {
        self.grid.volume()
    }

    /// The centre of each cell that holds clay, in the world, and its fill.
    pub fn masses(&self) -> Vec<(Vec3A, f32)> {
        let (layout, mut masses) = (self.grid.layout, Vec::new());
        for block in self.grid.blocks.keys().map(|&key| layout.block(key)) {
            let window = window::Window::new(&self.grid, &self.lattice, block.grown(layout.along(3)), 3);
            for (cell, index) in block.cells().map(|cell| (center(cell), window.span.index(cell))) {
                let place = window.owner(&self.lattice, index).map_or(cell, |element| element.place(cell));
                masses.extend((window.fill[index] > 0.0).then_some((place, window.fill[index])));
            }
        }
        masses
    }

    /// The lattice's nodes in the world, each with whether it is pinned, and its edges.
    pub fn wireframe(&self) -> (Vec<(Vec3A, bool)>, Vec<[u32; 2]>) {
        let (lattice, mut edges) = (&self.lattice, BTreeSet::new());
        let mut nodes = vec![(Vec3A::ZERO, false); lattice.nodes.len()];
        for element in &lattice.elements {
            for (number, &node) in element.nodes[..lattice.layout.corners()].iter().enumerate() {
                let place = lattice.corner(element.key, number) + element.warp.shifts[number];
                nodes[node as usize] = (place, lattice.nodes[node as usize].1);
                let onward = (0..lattice.layout.axes).filter(|axis| number >> axis & 1 == 0);
                edges.extend(onward.map(|axis| [node, element.nodes[number + (1 << axis)]]));
            }
        }
        (nodes, edges.into_iter().collect())
    }
}
