//! Wet clay under tools, in two layers (after Dewaele and Cani 2004, *Interactive global and local deformations for
//! virtual clay*).
//!
//! A fine [`grid`] of voxels says how full each cell is. It lies in the clay's own frame, and a coarse [`lattice`]
//! carries it into the world. A tool first [`bend`]s the lattice, which moves no clay between cells and so blurs
//! nothing. What is still inside the tool then [`flow`]s to cells close by. [`Sculpture::press`] is one such step.
//!
//! Flat and solid clay share all of this code. [`Sculpture`] speaks the world's units, and all below it is in cells.
//!
//! Blocks are sized to give a few hundred elements, whatever the cell. The lattice bends as far as a pressure of two
//! yield stresses under the tools can drive it, and slumps by the same mechanism if its weight does more work than that
//! takes. The clay is [`regrid`]ded when an element has stretched by 35%, or when it meets itself. Each cell carries
//! the position where its clay started, and its colour is looked up there, which keeps streaks sharp.
//!
//! # What the method gets wrong
//!
//! - A blunt tool leaves two cells of clay on a floor or a board, and sinks into that by up to twelve. A blade or a
//!   plate under six cells thick goes right through.
//! - Clay that finds no room within four times a tool's reach stays inside the tool. The reach is 1.25 times the tool's
//!   half-thickness, from 12 to 24 cells, or to 64 in flat clay.
//! - A pin holds the shape of every block that it reaches into, so bending starts up to a block away: 8 cells or more.
//! - Regridding rounds the parts that have moved a little more, and a frame that has one takes several times as long.
//! - Pieces that join trap up to half a cell of air in their seam, which the surface counts as clay. That seam can show
//!   colours that lay between them at the start.
//! - The volume of each colour is kept only roughly, and a dye's border is softened over a cell and a half.
//! - A small tool that ploughs deep can raise a thin shaving, which curls over it.
//! - The force on a tool comes from the area of one step before, so it can differ by 15% from the reported area times
//!   `resistance` and speed.
//! - A mesh tool is sampled at up to 250,000 points.
//!
//! # What it keeps
//!
//! After 40 strokes through a block in 2 mm cells, the volume inside the surface is 0.992 of the start. The rim round a
//! dent of 3 cm is 4.5 to 4.6 mm high in eight directions. An arm of 130 mm whose tip is pushed 66 mm aside reaches 128
//! mm.

mod bend;
mod build;
mod components;
mod dye;
pub(crate) mod flow;
pub(crate) mod grid;
pub(crate) mod history;
pub(crate) mod lattice;
pub(crate) mod layout;
mod loads;
mod marching_cubes;
mod mesher;
mod pressure;
mod regrid;
mod skyline;
mod smear;
pub(crate) mod state;
mod strain;
mod thin;
pub(crate) mod tool_view;
mod views;
mod voxelize;
mod window;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3A};
use slake_geometry::Mesh;

use super::cell_space::CellSpace;
use super::executor::Executor;
use super::tool::Indenter;
use crate::compute::ThreadPool;
use crate::input::InputMesh;
use crate::scene::Clay;
use crate::schema::{SceneError, Within};
use crate::state::{RestoreError, require};
use bend::Penetration;
pub(super) use build::finest_voxel;
use dye::{Dyes, Picture, Source};
use flow::Flow;
use grid::Grid;
use history::{Diff, History, Snapshot};
use lattice::Lattice;
use mesher::Mesher;
use state::{SculptRecord, SculptState};
use strain::StrainOperator;
use tool_view::{AT_REST, ToolTrace, ToolView};
pub use views::{ClayLattice, MassField};

/// While more than this share of the clay in the tools finds no room, it looks further.
const MAX_STUCK: f64 = 0.15;
/// What the tools' reach is multiplied by in each try.
const WIDENINGS: [f32; 4] = [1.0, 1.0, 2.0, 4.0];
/// So many cells that are too thin to show are more than the tips that every shape has.
const NOTABLY_THIN: usize = 200;

pub(super) struct Sculpture {
    pub space: CellSpace,
    pub record: SculptRecord,
    /// Whether a tool has moved in this frame, or the clay has.
    pub is_disturbed: bool,
    /// Whether notable parts of it were too thin for its cells, and have been thickened.
    pub is_thickened: bool,
    grid: Grid,
    lattice: Lattice,
    /// The shape before the stroke that is under way.
    stroke_start: Option<Snapshot>,
    dyes: Option<Dyes>,
    mesher: Mesher,
    /// The revision that was last written to a mesh.
    meshed_revision: Option<u64>,
    /// One for each element. They only save work from one step to the next.
    strains: Vec<StrainOperator>,
}

impl Sculpture {
    /// `mesh` is the clay's shape, closed and in world space. The scene has this many `tools`. Clay that
    /// `is_from_v1` needs the grid that the first release saved, which lost thin parts and had origins only for colours.
    pub fn new(
        clay: &Clay,
        input: &InputMesh,
        mesh: &Mesh,
        (tools, is_from_v1): (usize, bool),
        pool: &mut ThreadPool,
    ) -> Result<Self, SceneError> {
        if clay.dimensions == 2 && clay.picture.is_some() && (input.pose.matrix3 * DVec3::Z).z.abs() < 0.9999 {
            let error = SceneError::new("flat clay lies in X and Y").with_help("turn it about Z alone");
            return Err(error.within("rotation"));
        }
        let source = Source { clay, input, mesh, picture: clay.picture.as_ref().map(|it| Picture::new(it, input)) };
        let voxelized = |share: f64| {
            let (space, layout) = build::choose_cells(&source, share).within("cell")?;
            let dyes = Dyes::new(&source, space)?;
            let has_masks = !(clay.seal.is_empty() && clay.wet.is_empty() && clay.weak.is_empty());
            let has_origins = dyes.is_some() || has_masks && !is_from_v1;
            let mut grid = Grid { layout, has_origins, blocks: BTreeMap::new(), pinned: Arc::default() };
            build::fill(&mut grid, space, &source)?;
            // What is small every way is refused instead.
            let is_long = (mesh.bounds().1 - mesh.bounds().0).max_element() > 2.0 * space.width();
            let thin = if !is_from_v1 && is_long { thin::thin_cells(&grid) } else { Vec::new() };
            Ok::<_, SceneError>((space, dyes, grid, thin))
        };
        let (mut space, mut dyes, mut grid, mut thin) = voxelized(1.0)?;
        if thin.len() > NOTABLY_THIN && clay.cell.is_none() && clay.picture.is_none() {
            (space, dyes, grid, thin) = voxelized(0.5)?;
        }
        let volume = grid.volume();
        thin::thicken(&mut grid, &thin);
        build::pin(&mut grid, space, &source)?;
        Ok(Self {
            space,
            record: SculptRecord { traces: vec![ToolTrace::default(); tools], ..SculptRecord::default() },
            is_disturbed: false,
            is_thickened: thin.len() > NOTABLY_THIN || grid.volume() > 1.02 * volume,
            lattice: Lattice::new(&grid, pool),
            stroke_start: None,
            dyes,
            mesher: Mesher::new(&grid),
            meshed_revision: None,
            strains: Vec::new(),
            grid,
        })
    }

    pub fn state(&self) -> SculptState {
        let now = self.snapshot();
        let shape = Diff::between(&Snapshot::default(), &now);
        let stroke = self.stroke_start.as_ref().map(|start| Diff::between(&now.at_rest(), start));
        SculptState { shape, stroke, record: self.record.clone() }
    }

    pub fn restore(&mut self, mut state: SculptState, pool: &mut ThreadPool) -> Result<(), RestoreError> {
        state.validate(&self.grid)?;
        state.record.traces.resize(self.record.traces.len(), ToolTrace::default());
        let now = state.shape.apply(Snapshot::default());
        self.stroke_start = state.stroke.map(|mut stroke| stroke.apply(now.clone().at_rest()));
        (self.record, self.grid.blocks, self.meshed_revision) = (state.record, now.blocks, None);
        (self.lattice, self.mesher) = (Lattice::new(&self.grid, pool), Mesher::new(&self.grid));
        require(self.lattice.set_deformations(&now.deformations))
    }

    /// Forgets where the tools have been, since they are new ones.
    pub fn forget_tools(&mut self) {
        self.record.warm_starts.clear();
        self.record.traces.fill(ToolTrace::default());
        self.record.is_settled = false;
    }

    /// Forgets the last frame's motion.
    pub fn begin_frame(&mut self) {
        self.is_disturbed = false;
        self.lattice.elements.iter_mut().for_each(|it| it.deformation.recent = [Vec3A::ZERO; 8]);
    }

    fn view<'a>(&self, tool: &'a Indenter) -> ToolView<'a> {
        ToolView::new(tool, &[], self.space, self.grid.layout)
    }

    /// How far a tool may move in one step and miss no clay, in m. Unless the clay `is_here`, it may be anywhere.
    pub fn max_step(&self, tool: &Indenter, is_here: bool) -> f64 {
        let view = self.view(tool);
        let clearance = self.lattice.elements.iter().map(|it| view.clearance(it)).fold(f32::INFINITY, f32::min);
        f64::from(view.max_step().max(if is_here { clearance } else { 0.0 })) * self.space.width()
    }

    /// Gives way to the scene's `tools`, and to some `obstacles`, after a step of those.
    pub fn press(&mut self, tools: &[&Indenter], obstacles: &[Indenter], executor: &mut Executor) {
        let (mut furthest, mut views, mut is_moving) = (0.0_f32, Vec::new(), Vec::new());
        let mut spare = vec![ToolTrace::default(); obstacles.len()];
        for (tool, trace) in tools.iter().copied().chain(obstacles).zip(self.record.traces.iter_mut().chain(&mut spare))
        {
            let view = ToolView::new(tool, &trace.trail, self.space, self.grid.layout);
            let travel = (tool.travel / self.space.width()) as f32;
            furthest = furthest.max(trace.felt(travel).min(view.max_step()));
            is_moving.push(trace.felt(travel) >= AT_REST);
            trace.extend(tool.pose(), travel, &view);
            views.push(view);
        }
        if furthest < AT_REST && self.record.is_settled {
            return;
        }
        self.is_disturbed = true;
        let backings = Vec::from_iter(views.iter().filter(|view| view.is_passive).cloned());
        views.iter_mut().filter(|view| !view.is_passive).for_each(|view| view.backings.clone_from(&backings));
        let start = self.stroke_start.is_none().then(|| self.snapshot().at_rest());
        let mut points = bend::penetrations(&self.lattice, &views, furthest);
        for (index, trace) in self.record.traces.iter_mut().enumerate() {
            let area =
                points.iter().filter(|it| it.tool == index && !it.is_friction).fold(0.0, |sum, it| sum + it.area);
            trace.area = area * self.space.size.y * self.space.size.z;
        }
        // A tool that only lies against the clay, as a board does, makes no stroke and keeps none going.
        if self.record.is_settled && !points.iter().any(|point| is_moving[point.tool]) {
            points.clear();
            views = views.into_iter().zip(is_moving).filter(|it| it.1 || it.0.is_passive).map(|it| it.0).collect();
        }
        let has_bent =
            furthest >= AT_REST && bend::bend(&mut self.lattice, &points, furthest, &mut self.strains, executor);
        if self.give_way(views, &points, has_bent, executor) {
            self.stroke_start = self.stroke_start.take().or(start);
        } else if points.is_empty() {
            self.end_stroke();
        }
    }

    /// Lets clay flow out of some `tools`, which had these `points` in them before it bent, if it `has_bent`. Returns
    /// whether its shape or its colours have changed.
    fn give_way(
        &mut self,
        mut tools: Vec<ToolView>,
        points: &[Penetration],
        has_bent: bool,
        executor: &mut Executor,
    ) -> bool {
        if has_bent && regrid::is_due(&self.lattice) {
            self.grid = regrid::regrid(&self.grid, &self.lattice, executor.pool);
            self.start_afresh(executor.pool);
        }
        let mut stale = BTreeSet::new();
        if self.grid.has_origins && points.iter().any(|it| it.is_friction && it.depth > 0.0) {
            smear::smear(&Flow { lattice: &self.lattice, tools: &tools, widening: 0.25 }, &mut self.grid, &mut stale);
        }
        let is_smeared = !stale.is_empty();
        self.mesher.stale.append(&mut stale);
        // What clay has been pressed into drives it out again.
        points.iter().filter(|it| it.depth > 0.0).for_each(|point| tools[point.tool].is_passive = false);
        let moved = self.displace(&tools, executor);
        self.record.is_settled = moved < 1.0;
        let has_changed = has_bent || is_smeared || moved > 0.0;
        self.record.revision += u64::from(has_changed);
        has_changed
    }

    /// Call when the grid is wholly new.
    fn start_afresh(&mut self, pool: &mut ThreadPool) {
        (self.lattice, self.mesher) = (Lattice::new(&self.grid, pool), Mesher::new(&self.grid));
        self.record.warm_starts.clear();
    }

    /// Moves clay out of the tools, and returns how much, in cells³.
    fn displace(&mut self, tools: &[ToolView], executor: &mut Executor) -> f64 {
        let mut total = 0.0;
        for widening in WIDENINGS {
            let (flow, mut stale) = (Flow { lattice: &self.lattice, tools, widening }, BTreeSet::new());
            let (moved, stuck) = flow.run(&mut self.grid, &mut self.record.warm_starts, &mut stale, executor);
            if !stale.is_empty() {
                self.lattice.update(&self.grid, &stale, executor.pool);
                self.mesher.stale.append(&mut stale);
            }
            total += moved;
            if stuck <= (MAX_STUCK * (total + stuck)).max(1.0) {
                break;
            }
        }
        total
    }

    /// Counts what follows as part of a stroke, so that it is undone with that.
    fn begin_stroke(&mut self) {
        if self.stroke_start.is_none() {
            self.stroke_start = Some(self.snapshot().at_rest());
        }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot { blocks: self.grid.blocks.clone(), deformations: self.lattice.deformations() }
    }

    fn end_stroke(&mut self) {
        if let Some(start) = self.stroke_start.take() {
            self.record.history.push(Diff::between(&self.snapshot().at_rest(), &start));
        }
    }

    /// Undoes the last stroke if `is_undo`, or else redoes the last that was undone. Returns whether there was one.
    pub fn step_history(&mut self, is_undo: bool, pool: &mut ThreadPool) -> bool {
        self.end_stroke();
        let now = self.snapshot().at_rest();
        let History { undo, redo } = &mut self.record.history;
        let (from, to) = if is_undo { (undo, redo) } else { (redo, undo) };
        let Some(mut diff) = from.pop() else { return false };
        let then = diff.apply(now);
        let changed = diff.blocks.iter().map(|&(key, _)| self.grid.layout.block(key));
        let mut stale: BTreeSet<_> = changed.flat_map(|block| self.grid.influenced_by(block)).collect();
        to.push(diff);
        self.grid.blocks = then.blocks;
        self.lattice.update(&self.grid, &stale, pool);
        self.lattice.set_deformations(&then.deformations);
        self.mesher.stale.append(&mut stale);
        self.record.warm_starts.clear();
        self.record.traces.fill(ToolTrace::default());
        self.record.is_settled = true;
        self.record.revision += 1;
        true
    }

    /// Writes its surface to `mesh`, unless that has the present shape already. Returns whether it did.
    pub fn update_mesh(&mut self, mesh: &mut Mesh, pool: &mut ThreadPool) -> bool {
        if self.meshed_revision.replace(self.record.revision) == Some(self.record.revision) {
            return false;
        }
        self.mesher.update(&self.grid, &self.lattice, self.dyes.as_ref(), pool);
        self.mesher.write_mesh(&self.lattice, self.space, pool, mesh);
        true
    }

    /// The velocity of each vertex of the mesh, in m/s, at `fps` frames a second. It has the bending, and not the flow.
    pub fn velocities(&self, fps: f64) -> Vec<Vec3> {
        let scale = (self.space.width() * fps) as f32;
        self.mesher.recent_motion(&self.lattice).map(|moved| Vec3::from(moved * scale)).collect()
    }

    /// In m³.
    pub fn volume(&self) -> f64 {
        self.grid.volume() * self.space.size.element_product()
    }
}
