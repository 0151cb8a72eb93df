//! Drying and cracking, on two time scales (Aoki, Dong, Kaneko and Kuriyama, Pacific Graphics 2002).
//!
//! Moisture takes hours to move, and stress no time at all, so the mechanics is quasi-static. Each long step of
//! [`diffusion`] is followed by a solve for the [`equilibrium`] of the [`springs`], by [`fracture`] of what that
//! overloads, and by equilibrium again, until nothing more breaks. All of them work on one [`network`] of Voronoi
//! cells. The output takes its triangles from [`cracked_mesh`] and its vertices from [`reconstruction`].
//!
//! Lengths are in cells unless a comment says otherwise, and times are in s on the clay's own clock.
//!
//! The surface loses `evaporation * (1 - humidity)` times its moisture, and a step changes a cell's moisture by about
//! 0.025. A crack passes no moisture, and its walls dry near its mouth. A bonded base slips at a fifth of the clay's
//! strength. In the output, a triangle is divided only when a crack reaches it or if it is over three cells long, and
//! walls open over three frames.
//!
//! Turns are taken to be small, so a flake that curls far grows a little. There is no creep. A section's plane is fixed
//! in the clay, and shrinks with it.

mod aggregates;
mod assembly;
mod batch;
mod coupling;
mod cracked_mesh;
mod cracks;
mod diffusion;
mod equilibrium;
mod fracture;
mod material;
mod network;
mod phong;
mod pieces;
mod reconstruction;
mod relaxation;
mod section;
mod settings;
mod shatter;
pub(crate) mod spatial;
mod specimen;
mod springs;
pub(crate) mod state;

use glam::{DVec3, Vec3};
use slake_geometry::Mesh;

use super::appearance::OutputTriangle;
use super::collision::ClayCollisionMesh;
use super::executor::Executor;
use super::origins::Origins;
use super::water::{BoundaryConditions, Memory};
use crate::report::DryingStatus;
use crate::scene::ClayMaterial;
use crate::schema::SceneError;
use crate::state::{RestoreError, require};
use assembly::assemble;
use coupling::{Coupling, Reservoir};
use diffusion::Diffusion;
use equilibrium::EquilibriumSolver;
use network::Exposure;
pub(super) use settings::DryingSettings;
use spatial::Twist;
use specimen::Specimen;
use springs::{Springs, gap};
use state::{Break, DryingState};

/// The most iterations of fracture in one step. What is still overloaded after them breaks in the next step.
const MAX_FRACTURE_ITERATIONS: usize = 200;
/// After a step's first iteration, a lighter load than this waits for the next step, which saves many solves.
const DEFERRED_LOAD: f32 = 1.2;
/// Crack walls that have passed further than this into each other, in cells, call for another solve.
const MAX_OVERLAP: f32 = 0.01;
/// The most such solves in one step. Walls that really are pressed together overlap by their elastic strain.
const MAX_CONTACT_SOLVES: usize = 3;
/// The water that it takes to submerge the surface, in kg/m².
const SUBMERGING: f64 = 0.1;

/// With less moisture than this in every cell, nothing more happens.
const BONE_DRY: f64 = 1e-6;

/// A closed mesh that dries.
pub(super) struct Drying {
    pub state: DryingState,
    /// Warnings from its construction that have not been passed on.
    pub warnings: Vec<SceneError>,
    specimen: Specimen,
    /// It is there once the body has a collision mesh.
    coupling: Option<Coupling>,
    diffusion: Diffusion,
    springs: Springs,
    solver: EquilibriumSolver,
}

impl Drying {
    /// The `shape` is a mesh in m that is closed and wound outward, and where its clay came from. `down` is the
    /// direction of gravity, or zero. Clay that has dried before starts with the moisture in its `memory`.
    pub fn new(
        shape: (&Mesh, Option<&Origins>),
        settings: &DryingSettings,
        down: DVec3,
        memory: Option<&Memory>,
    ) -> Result<Self, SceneError> {
        let mut warnings = Vec::new();
        let (specimen, moisture) = Specimen::new(shape, settings, (down, memory), &mut warnings)?;
        Ok(Self {
            state: DryingState::new(moisture),
            warnings,
            coupling: None,
            diffusion: Diffusion::new(&specimen.network),
            springs: Springs::new(&specimen.network, &specimen.cracks),
            solver: EquilibriumSolver::new(specimen.network.cell_count()),
            specimen,
        })
    }

    /// Takes over a saved `state` by breaking its bonds again, frame by frame. This must not have dried yet.
    pub fn restore(&mut self, state: DryingState) -> Result<(), RestoreError> {
        state.validate(self.specimen.network.cell_count())?;
        let (facets, mut seen) = (self.specimen.cells.facets.len(), rustc_hash::FxHashSet::default());
        let is_sound = |it: &Break| (it.bond as usize) < facets && (1..=state.frames).contains(&it.frame);
        require(state.breaks.iter().all(|event| is_sound(event) && seen.insert(event.bond)))?;
        for breaks in state.breaks.chunk_by(|a, b| a.frame == b.frame) {
            if state.blows.contains(&breaks[0].frame) {
                self.specimen.smooth(breaks);
            }
            self.sever(breaks);
        }
        self.state = state;
        Ok(())
    }

    /// Makes the `breaks` of one frame.
    fn sever(&mut self, breaks: &[Break]) {
        let Specimen { cells, network, cracks, cracked_mesh, .. } = &mut self.specimen;
        for &event in breaks {
            cracks.add(cells, event);
            self.diffusion.sever(network, event.bond);
            self.springs.sever(cells, network, cracks, event.bond);
        }
        cracked_mesh.cut(cells, breaks.iter().map(|event| event.bond));
    }

    /// Takes over a material whose shrinkage is as before.
    pub fn set_material(&mut self, material: &ClayMaterial) {
        self.specimen.material.set_curves(material);
    }

    /// Ties the cells to the body's collision `mesh`, unless that is empty.
    pub fn couple(&mut self, mesh: &ClayCollisionMesh) {
        self.coupling = (!mesh.rest.is_empty()).then(|| Coupling::new(mesh, &self.specimen));
    }

    /// Dries for one frame of this many `seconds`, and takes what it absorbs from the `boundary`. `capacity` is the
    /// water that it holds when wet, in kg. Returns what evaporated, in kg, or `None` if the state is no longer finite.
    pub fn advance(
        &mut self,
        seconds: f64,
        boundary: &mut BoundaryConditions,
        capacity: f64,
        executor: &mut Executor,
    ) -> Option<f64> {
        let Specimen { network, material, space, .. } = &self.specimen;
        let (unit, width) = (capacity / self.specimen.volume(), space.width());
        let covered = self.coupling.as_ref().filter(|_| boundary.cover.iter().any(|&share| share > 0.0));
        let wetted = self.coupling.as_ref().filter(|_| boundary.is_wet());
        let reservoirs =
            wetted.map(|it| it.reservoirs(&boundary.water, unit, network.cell_count())).unwrap_or_default();
        self.state.now.uncovered =
            covered.map(|it| it.uncovered(&boundary.cover, &network.outlets)).unwrap_or_default();
        self.state.now.evaporation = material.curves.evaporation * (1.0 - boundary.humidity) / width;
        self.diffusion.reservoirs.clone_from(&reservoirs);

        self.integrate(seconds, executor);

        if let Some(coupling) = self.coupling.as_ref().filter(|_| !reservoirs.is_empty()) {
            coupling.drain(&mut boundary.water, [&reservoirs, &self.diffusion.reservoirs]);
        }
        let depth = SUBMERGING * width.powi(2) / unit;
        let submerged = |(water, exposure): (&Reservoir, &Exposure)| {
            ((water.supply / depth).min(water.area) as f32 / exposure.area.max(1e-9)).min(1.0)
        };
        let left = self.diffusion.reservoirs.iter().zip(&self.specimen.network.exposures);
        self.state.now.submerged = left.map(submerged).collect();
        let is_finite = self.state.now.twists.iter().all(Twist::is_finite) && self.moisture().is_finite();
        is_finite.then(|| unit * std::mem::take(&mut self.diffusion.evaporated))
    }

    /// Takes the steps of diffusion that fill one frame of this many `seconds`, and lets the cells follow each.
    fn integrate(&mut self, seconds: f64, executor: &mut Executor) {
        self.state.before.clone_from(&self.state.now);
        self.state.frames += 1;
        let (end, old_breaks) = (self.state.time + seconds, self.state.breaks.len());
        if self.springs.materials.is_empty() {
            self.springs.materials = self.specimen.material.cells(&self.state.now.moisture);
        }
        let is_inert = self.diffusion.reservoirs.is_empty() && self.state.now.moisture.iter().all(|&it| it < BONE_DRY);
        let mut left = if is_inert { 0.0 } else { seconds };
        self.state.time = end - left;
        while left > 0.0 {
            let Specimen { network, material, space, .. } = &self.specimen;
            let DryingState { now, breaks, next_step, time, .. } = &mut self.state;
            let gaps = breaks.iter().map(|it| (it.bond, gap(network, &self.springs.materials, &now.twists, it.bond)));
            self.diffusion.prepare(network, &material.curves, space.width(), now, gaps);
            left -= self.diffusion.step(network, &mut now.moisture, left, next_step, executor.pool);
            *time = end - left;
            self.equilibrate(executor);
        }
        let broken = self.state.breaks[old_breaks..].iter().map(|it| it.bond);
        self.specimen.cracked_mesh.cut(&self.specimen.cells, broken);
    }

    /// Brings the cells to rest at their present moisture, and breaks what that overloads.
    fn equilibrate(&mut self, executor: &mut Executor) {
        let Self { specimen, state, springs, solver, diffusion, .. } = self;
        let (materials, old_breaks) = (specimen.material.cells(&state.now.moisture), state.breaks.len());
        specimen.network.shrink_evenly(&springs.materials, &materials, &mut state.now.twists);
        springs.materials = materials;
        assemble(&specimen.network, springs, &state.now.twists, executor);
        solver.coarsen(specimen, springs, state, executor.pool);
        solver.solve_along_trend(springs, state, executor);
        let mut contact_solves = 0;
        for iteration in 0..MAX_FRACTURE_ITERATIONS {
            let network = &specimen.network;
            let overloads = assemble(network, springs, &state.now.twists, executor);
            let overlaps = |it: &Break| gap(network, &springs.materials, &state.now.twists, it.bond) < -MAX_OVERLAP;
            if overloads.iter().any(|it| iteration == 0 || it.load() > DEFERRED_LOAD) {
                fracture::break_bonds(specimen, springs, state, overloads, executor.width);
                solver.coarsen(specimen, springs, state, executor.pool);
                solver.solve(springs, &mut state.now.twists, 0.0, executor);
            } else if contact_solves < MAX_CONTACT_SOLVES
                && state.breaks.iter().any(overlaps)
                && solver.solve(springs, &mut state.now.twists, 0.0, executor)
            {
                contact_solves += 1;
            } else {
                break;
            }
        }
        specimen.network.remove_rigid_motion(&mut state.now.twists);
        state.breaks[old_breaks..].iter().for_each(|it| diffusion.sever(&specimen.network, it.bond));
        state.first_crack = state.first_crack.or((!state.breaks.is_empty()).then_some(state.time));
    }

    pub fn vertex_count(&self) -> usize {
        self.specimen.cracked_mesh.slots.len()
    }

    /// The triangles of the surface, and then those of the crack walls.
    pub fn triangles(&self) -> Vec<OutputTriangle> {
        self.specimen.cracked_mesh.triangles(&self.specimen.mesh, &self.specimen.cells)
    }

    /// For each vertex, one of the mesh's own vertices near it, and its offset from that at rest, in m.
    pub fn parents(&self) -> impl Iterator<Item = (u32, Vec3)> {
        let Specimen { mesh, cells, cracked_mesh, space, .. } = &self.specimen;
        cracked_mesh.parents(cells).zip(&cracked_mesh.slots).map(|(parent, &slot)| {
            let offset = self.specimen.rest_position(slot) - mesh.positions[parent as usize];
            (parent, (offset * space.width()).as_vec3())
        })
    }

    pub fn pieces(&self) -> usize {
        self.specimen.network.pieces(|bond| !self.specimen.cracks.is_broken(bond)).1
    }

    /// The mean moisture over the volume.
    pub fn moisture(&self) -> f64 {
        let cells = self.state.now.moisture.iter().zip(&self.specimen.network.volumes);
        cells.map(|(moisture, &volume)| moisture * f64::from(volume)).sum::<f64>() / self.specimen.volume()
    }

    pub fn status(&self) -> DryingStatus {
        let Specimen { network, space, .. } = &self.specimen;
        let area = self.state.breaks.iter().fold(0.0, |sum, it| sum + f64::from(network.bonds[it.bond as usize].area));
        DryingStatus {
            time: self.state.time,
            moisture: self.moisture(),
            crack_area: area * space.width().powi(2),
            first_crack: self.state.first_crack,
            cells: network.cell_count(),
        }
    }
}
