//! Drying and cracking, on two time scales (Aoki, Dong, Kaneko and Kuriyama, Pacific Graphics 2002).
//!
//! Moisture takes hours to move, and stress no time at all. So a long step of [`moisture`] is followed by equilibrium
//! ([`springs`], [`balance`]), by breaking ([`fracture`]), and by equilibrium again, until nothing more breaks. All of
//! them work on one [`network`] of Voronoi cells. [`cut`], [`field`] and [`section`] turn that into a surface, and
//! [`pores`] lets cover and water in.
//!
//! Lengths here are in cells, from the middle of the lump; times are in s.

mod balance;
mod blocks;
mod bulge;
mod clusters;
mod condition;
mod cracks;
mod cut;
mod fan;
mod field;
mod fracture;
mod moisture;
mod network;
mod pores;
mod relax;
mod saved;
mod screw;
mod section;
mod springs;
mod survey;

use glam::{DVec3, Vec3};
use slake_geometry::Mesh;
use slake_geometry::solid::Random;
use slake_geometry::solid::cells::Cells;

use super::hull::Hull;
use super::look::{Face, Point};
use super::marks::{Layer, Marks};
use super::water::Weather;
use crate::compute::ThreadPool;
use crate::report::DryingStatus;
use crate::scene::{ClayMaterial, Section};
use crate::schema::SceneError;
use balance::Balance;
pub(super) use blocks::Crew;
use condition::{Condition, Response};
use cracks::{Break, Cracks};
use cut::Cut;
use field::Motion;
use fracture::Round;
use moisture::Diffusion;
use network::{Exposure, Network};
use pores::{Pores, Well};
use screw::Screw;
use springs::Springs;
use survey::survey;

/// Rounds of breaking in one step. What is still overloaded after them breaks in the next.
const MAX_ROUNDS: usize = 200;
/// After a step's first round, a lighter load than this waits for the next step, which saves many solves.
const SLACK: f32 = 1.2;
/// In cells. Walls that have passed further than this into each other call for another solve.
const OVERLAP: f32 = 0.01;
/// A step has so many such solves at most: walls that really are pressed together overlap by their elastic strain.
const MAX_CONTACT_SOLVES: usize = 3;
/// The water that it takes to cover skin, in kg/m².
const AWASH: f64 = 0.1;
const VERTICES_A_JOB: usize = 1024;
/// Fewer take less time than it does to start a thread for them.
const VERTICES_A_THREAD: usize = 4 * VERTICES_A_JOB;

/// All that drying needs besides a mesh.
pub(super) struct Recipe {
    pub paste: ClayMaterial,
    /// A cell's width, in m.
    pub cell: f64,
    pub is_bonded: bool,
    /// The direction of gravity, or zero.
    pub down: DVec3,
    pub marks: Marks,
    pub seed: u64,
}

/// Where cells lie in the world.
#[derive(Clone, Copy)]
struct Placement {
    /// In m.
    origin: DVec3,
    /// A cell's width, in m.
    cell: f64,
}

impl Placement {
    fn to_world(self, point: DVec3) -> DVec3 {
        self.origin + point * self.cell
    }

    fn to_cells(self, point: DVec3) -> DVec3 {
        (point - self.origin) / self.cell
    }
}

/// The cells at one moment.
#[derive(Clone)]
struct State {
    moisture: Vec<f64>,
    /// Each cell's shift and turn, and last those of the ground, which are zero.
    motions: Vec<Screw>,
    /// The flux from open skin over its moisture, in cells a second.
    evaporation: f64,
    /// The share of that which each cell keeps under its cover; empty if nothing is covered.
    airing: Vec<f32>,
    /// The share of each cell's skin that is under water; empty if none is.
    awash: Vec<f32>,
}

impl State {
    #[inline]
    fn evaporation_at(&self, cell: usize) -> f64 {
        self.airing.get(cell).map_or(self.evaporation, |&share| self.evaporation * f64::from(share))
    }
}

/// A closed mesh that dries.
pub(super) struct Drying {
    /// Warnings that have not been passed on.
    pub doubts: Vec<SceneError>,
    paste: ClayMaterial,
    response: Response,
    placement: Placement,
    /// The direction in which a free lump rests, or zero.
    down: DVec3,
    /// In cells.
    mesh: Mesh,
    cells: Cells,
    /// How far each of their places lies off the mesh.
    bulges: Vec<Vec3>,
    network: Network,
    /// Each cell's shrinkage at the start, from which its own is measured.
    rest_shrinkage: Vec<f32>,
    /// Once the lump has a hull.
    pores: Option<Pores>,

    now: State,
    /// A frame ago, for velocities.
    before: State,
    frames: u32,
    /// In s.
    pub time: f64,
    /// When it first cracked, in s.
    first_crack: Option<f64>,
    cracks: Cracks,
    cut: Cut,

    diffusion: Diffusion,
    springs: Springs,
    balance: Balance,
}

impl Drying {
    /// `solid` is closed and wound outward, in m.
    pub fn new(solid: &Mesh, recipe: &Recipe) -> Result<Self, SceneError> {
        let (low, high) = solid.bounds();
        let placement = Placement { origin: low.midpoint(high), cell: recipe.cell };
        let positions = solid.positions.iter().map(|&position| placement.to_cells(position)).collect();
        let (mesh, mut random) = (Mesh::new(positions, solid.triangles.clone()), Random::new(recipe.seed));
        let cells = Cells::new(&mesh, &mut random).ok_or_else(|| {
            let error = SceneError::new("this mesh cannot be divided into cells: it has triangles of next to no area");
            error.with_help("remesh it, or try another `cell`").within("shape")
        })?;
        let mut doubts = Vec::new();
        let network = Network::new((&mesh, &cells), recipe, placement, &mut random, &mut doubts)?;
        let centers = cells.centers.iter().map(|&center| placement.to_world(center));
        let moisture: Vec<f64> =
            recipe.marks.sample(Layer::Moisture, centers, &mut doubts).into_iter().map(f64::from).collect();
        let motions = vec![Screw::ZERO; moisture.len() + 1];
        let now = State { motions, evaporation: 0.0, airing: Vec::new(), awash: Vec::new(), moisture };
        let cracks = Cracks::new(&cells, &network);
        let response = Response::new(&recipe.paste);
        Ok(Self {
            doubts,
            paste: recipe.paste.clone(),
            placement,
            down: if recipe.is_bonded { DVec3::ZERO } else { recipe.down },
            rest_shrinkage: now.moisture.iter().map(|&it| response.shrinkage(it)).collect(),
            response,
            pores: None,
            before: now.clone(),
            now,
            frames: 0,
            time: 0.0,
            first_crack: None,
            bulges: bulge::bulges(&mesh, &cells),
            cut: Cut::new(&mesh, &cells, &network),
            diffusion: Diffusion::new(&network),
            springs: Springs::new(&network, &cracks),
            cracks,
            balance: Balance::new(&network),
            mesh,
            cells,
            network,
        })
    }

    /// Takes over a material whose shrinkage is as before.
    pub fn tune(&mut self, paste: &ClayMaterial) {
        (self.paste, self.response) = (paste.clone(), Response::new(paste));
    }

    /// Joins the lump's `hull` to its cells, once there is one.
    pub fn seat(&mut self, hull: &Hull) {
        if self.pores.is_none() && !hull.rest.is_empty() {
            self.pores = Some(Pores::new(self, hull));
        }
    }

    /// Dries for one frame of so many `seconds`, under the `weather` on its `hull`. `capacity` is the water that it
    /// holds when wet, in kg. Returns how much has evaporated, in kg, unless the state has stopped being finite.
    pub fn advance(
        &mut self,
        (seconds, humidity): (f64, f64),
        (hull, weather): (&Hull, &mut Weather),
        capacity: f64,
        crew: &mut Crew,
    ) -> Option<f64> {
        self.seat(hull);
        let (unit, mouths) = (capacity / self.volume(), &self.network.mouths);
        let covered = self.pores.as_ref().filter(|_| weather.cover.iter().any(|&share| share > 0.0));
        self.now.airing = covered.map(|pores| pores.airing(&weather.cover, mouths)).unwrap_or_default();
        let wetted = self.pores.as_ref().filter(|_| weather.is_wet());
        let wells = wetted.map(|pores| pores.wells(&weather.water, unit, mouths.len())).unwrap_or_default();
        self.diffusion.wells.clone_from(&wells);
        self.now.evaporation = self.paste.evaporation * (1.0 - humidity) / self.placement.cell;
        self.dry(seconds, crew);
        if let Some(pores) = self.pores.as_ref().filter(|_| !wells.is_empty()) {
            pores.drain(&mut weather.water, [&wells, &self.diffusion.wells]);
        }
        let full = AWASH * self.placement.cell.powi(2) / unit;
        let share = |(well, skin): (&Well, &Exposure)| (well.supply / full).min(well.area) as f32 / skin.area.max(1e-9);
        self.now.awash =
            self.diffusion.wells.iter().zip(&self.network.exposures).map(|it| share(it).min(1.0)).collect();
        let is_finite = self.now.motions.iter().all(Screw::is_finite) && self.moisture().is_finite();
        is_finite.then(|| unit * std::mem::take(&mut self.diffusion.evaporated))
    }

    /// Lets moisture move for one frame of so many `seconds`, and the cells follow it.
    fn dry(&mut self, seconds: f64, crew: &mut Crew) {
        self.before.clone_from(&self.now);
        self.frames += 1;
        let (end, known) = (self.time + seconds, self.cracks.history.len());
        if self.springs.conditions.is_empty() {
            self.springs.conditions = self.conditions(&self.now);
        }
        let mut left = seconds;
        while left > 0.0 {
            let Self { network, springs, cracks, now, paste, placement, .. } = self;
            let gaps = cracks
                .history
                .iter()
                .map(|it| (it.bond, springs::gap(network, &springs.conditions, &now.motions, it.bond)));
            self.diffusion.prepare(network, (paste, placement.cell), now, gaps);
            left -= self.diffusion.step(network, &mut now.moisture, left, crew.pool);
            self.time = end - left;
            let whole_until = self.cracks.history.len();
            self.settle(crew);
            self.cracks.history[whole_until..].iter().for_each(|it| self.diffusion.sever(&self.network, it.bond));
        }
        self.cut.follow(&self.cells, self.cracks.history[known..].iter().map(|it| it.bond));
    }

    /// Brings the cells to rest at their present moisture, and breaks what that overloads.
    fn settle(&mut self, crew: &mut Crew) {
        let (conditions, frame) = (self.conditions(&self.now), self.frames);
        let Self { network, springs, cracks, balance, now: State { motions, .. }, .. } = self;
        network.shrink_evenly(&springs.conditions, &conditions, motions);
        springs.conditions = conditions;
        survey(network, springs, motions, crew);
        balance.regroup(network, springs, cracks, frame, crew);
        balance.solve_after_drying(springs, motions, crew);
        let mut contact_solves = 0;
        for round in 0..MAX_ROUNDS {
            let overloads = survey(network, springs, motions, crew);
            let overlaps = |it: &Break| springs::gap(network, &springs.conditions, motions, it.bond) < -OVERLAP;
            if overloads.iter().any(|it| round == 0 || it.load() > SLACK) {
                Round { network, springs, cracks, motions, frame, width: crew.width }.spread(overloads);
                balance.regroup(network, springs, cracks, frame, crew);
                balance.solve(springs, motions, crew);
            } else if contact_solves < MAX_CONTACT_SOLVES
                && cracks.history.iter().any(overlaps)
                && balance.solve(springs, motions, crew) > 0
            {
                contact_solves += 1;
            } else {
                break;
            }
        }
        network.hold_in_place(motions);
        self.first_crack = self.first_crack.or((!cracks.history.is_empty()).then_some(self.time));
    }

    /// What moisture makes of each cell, and last of the ground.
    fn conditions(&self, state: &State) -> Vec<Condition> {
        self.response.conditions(&state.moisture, &self.rest_shrinkage)
    }

    /// The skin and the cracks' walls, on up to so many `threads`. Velocities are those at `fps` frames a second.
    pub fn boundary(&self, fps: f64, threads: usize) -> (Vec<Point>, Vec<Face>) {
        let (motion, slots) = (Motion::new(self, fps).of_the_skin(), Vec::from_iter(self.cut.slots()));
        let mut jobs: Vec<_> = slots.chunks(VERTICES_A_JOB).map(|slots| (slots, Vec::new())).collect();
        // Looking at a world does not borrow its team.
        let mut pool = ThreadPool::new(threads.min(slots.len() / VERTICES_A_THREAD));
        pool.for_each(&mut jobs, |(slots, points)| points.extend(slots.iter().map(|&slot| motion.point(slot))));
        drop(pool);
        (jobs.into_iter().flat_map(|(_, points)| points).collect(), self.cut.faces(&self.mesh, &self.cells))
    }

    /// Where the vertices of the lump's hull are now, in m, if it has one.
    pub fn hull_places(&self) -> Option<Vec<DVec3>> {
        self.pores.as_ref().map(|pores| field::carry(self, &pores.seats))
    }

    pub fn section(&self, plane: &Section, fps: f64) -> (Vec<Point>, Vec<Face>) {
        let plane = (self.placement.to_cells(plane.point), plane.normal.normalize());
        section::slice(&self.cells, &self.cut, &Motion::new(self, fps), plane)
    }

    /// For each vertex of the boundary, an earlier one, and the way from there before it appeared, in m.
    pub fn ancestry(&self) -> impl Iterator<Item = (u32, Vec3)> {
        let offset = |parent: u32, slot| self.rest_position(slot) - self.mesh.positions[parent as usize];
        let pairs = self.cut.parents(&self.cells).zip(self.cut.slots());
        pairs.map(move |(parent, slot)| (parent, (offset(parent, slot) * self.placement.cell).as_vec3()))
    }

    fn rest_position(&self, slot: u32) -> DVec3 {
        self.cells.places.position(slot) + self.bulges[self.cells.places.of(slot) as usize].as_dvec3()
    }

    pub fn vertex_count(&self) -> usize {
        self.cut.slots().len()
    }

    pub fn face_count(&self) -> usize {
        self.cut.faces(&self.mesh, &self.cells).len()
    }

    pub fn pieces(&self) -> usize {
        self.network.pieces(|bond| !self.cracks.is_broken(bond)).1
    }

    fn volume(&self) -> f64 {
        self.network.volumes.iter().map(|&volume| f64::from(volume)).sum()
    }

    /// The mean over its volume.
    pub fn moisture(&self) -> f64 {
        let cells = self.now.moisture.iter().zip(&self.network.volumes);
        cells.map(|(moisture, &volume)| moisture * f64::from(volume)).sum::<f64>() / self.volume()
    }

    pub fn status(&self) -> DryingStatus {
        let bonds = &self.network.bonds;
        let area = self.cracks.history.iter().fold(0.0, |sum, it| sum + f64::from(bonds[it.bond as usize].area));
        DryingStatus {
            time: self.time,
            moisture: self.moisture(),
            crack_area: area * self.placement.cell.powi(2),
            first_crack: self.first_crack,
            cells: self.network.cell_count(),
        }
    }
}
