//! One cloth as a mesh: its topology, its rest shape and fabric, and what follows from those for each vertex.
//!
//! This is the truth from which the patches' blocks are written. Everything derived here is a pure function of the
//! topology and the fabric, so renewing a tear's neighbourhood gives the very numbers that renewing all would.

use glam::{DMat3, DVec3, Vec3};
use rustc_hash::FxHashMap;
use slake_geometry::adjacency::{next, previous};

use super::material::FabricField;
use super::rest::Facet;
use super::stability::{Demand, Loads};
use super::topology::Topology;
use crate::compute::Team;
use crate::liquid::Wetting;
use crate::obstacle::Skin;
use crate::pins::Hold;
use crate::schedule::Pitch;

/// A rip's tip has this share of the strength. It stands for the stress that a mesh is too coarse to show there,
/// and makes one rip run on where many would otherwise start.
const TIP_STRENGTH: f64 = 0.7;

/// What a vertex takes from the triangles round it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    /// In m².
    pub area: f64,
    /// In kg.
    pub mass: f64,
    /// When dry, in N/m.
    pub strength: f64,
    /// The least tension that can tear it when dry, along its weakest edge. In N/m.
    pub alarm: f64,
    pub skin: Skin,
    /// Of stretch, and of bending.
    pub demands: [Demand; 2],
}

pub(super) struct Model {
    pub topology: Topology,
    /// Each root's place at rest, in m, in the body's own coordinates.
    pub rest: Vec<DVec3>,
    /// The direction of each triangle's warp, in the same coordinates.
    pub warps: Vec<Vec3>,
    pub fabric: FabricField,
    /// What the strength is multiplied by at each root that is in a weak region.
    pub weak_roots: FxHashMap<usize, f64>,
    /// What it is multiplied by across each side that is on a weak line.
    pub weak_sides: FxHashMap<u32, f64>,
    /// The holds on each root that is pinned, with the rigid ones last.
    pub holds: FxHashMap<usize, Vec<Hold>>,
    /// Whether each carrier has let go.
    pub released: Vec<bool>,
    /// The highest pitch that the step can carry.
    pub ceiling: Pitch,
    pub loads: Loads,
    pub sites: Vec<Site>,
    /// For each vertex that there was when liquid last moved; none if it has never been wet.
    pub wetting: Vec<Wetting>,
}

impl Model {
    /// The triangle of `corner` at rest, with that corner first.
    pub fn facet(&self, corner: u32) -> Facet {
        Facet::new(corner, |corner| self.rest[self.topology.root(corner)])
    }

    pub fn twins_of(&self, triangle: usize) -> impl Iterator<Item = u32> {
        (0..3).filter_map(move |k| self.topology.twin(3 * triangle as u32 + k))
    }

    /// The rigid hold that rules a root, if any has not let go.
    pub fn rigid_hold(&self, root: usize) -> Option<&Hold> {
        self.holds.get(&root)?.iter().rfind(|hold| hold.is_rigid() && !self.released[hold.pin])
    }

    /// That of a vertex, or of its ancestor if it has split off since liquid last moved.
    #[inline]
    fn wetting_of(&self, mut vertex: usize) -> Option<&Wetting> {
        while vertex >= self.wetting.len().max(self.rest.len()) {
            vertex = self.topology.parents[vertex] as usize;
        }
        self.wetting.get(vertex)
    }

    /// What its liquid multiplies a vertex's strength by.
    #[inline]
    pub fn wet_strength(&self, vertex: u32) -> f64 {
        self.wetting_of(vertex as usize).map_or(1.0, |wetting| 1.0 - f64::from(wetting.weakening))
    }

    /// A vertex's mass, in kg, and its skin, with its liquid.
    #[inline]
    pub fn laden(&self, vertex: usize) -> (f64, Skin) {
        let site = &self.sites[vertex];
        let Some(wetting) = self.wetting_of(vertex) else { return (site.mass, site.skin) };
        let mass = site.mass + site.area * f64::from(wetting.weight);
        (mass, Skin { cling: wetting.cling * (site.area / mass) as f32, ..site.skin })
    }

    pub fn weakness(&self, side: u32) -> f64 {
        self.weak_sides.get(&side).copied().unwrap_or(1.0)
    }

    /// The moments per angle of the triangle of `side`, for a bending stiffness of 1, from that side on.
    ///
    /// Two triangles share their hinge's angle by area. One that is pinned flat takes none of it, like a clamp.
    pub fn plate(&self, side: u32) -> DMat3 {
        let sides = |side| [side, next(side), previous(side)];
        let giving = |side| {
            let clamped = sides(side).iter().all(|&corner| self.rigid_hold(self.topology.root(corner)).is_some());
            if clamped { 0.0 } else { self.facet(side - side % 3).area }
        };
        let own = giving(side);
        let share = |twin| if own > 0.0 { own / (own + giving(twin)) } else { 0.0 };
        self.facet(side).plate(sides(side).map(|side| self.topology.twin(side).map(share)))
    }

    pub fn site(&self, vertex: u32) -> Site {
        let mut site = Site { strength: f64::INFINITY, ..Site::default() };
        let (mut thickness, mut friction, mut weakest) = (0.0, 0.0, 1.0_f64);
        for corner in self.topology.fan(vertex) {
            let (fabric, area) = (self.fabric.at(corner as usize / 3), self.facet(corner).area / 3.0);
            site.area += area;
            site.mass += area * fabric.density;
            site.strength = site.strength.min(fabric.strength);
            thickness += area * fabric.thickness;
            friction += area * fabric.friction;
            weakest = self.topology.twin(corner).map_or(weakest, |_| weakest.min(self.weakness(corner)));
        }
        site.strength *= self.weak_roots.get(&(self.topology.roots[vertex as usize] as usize)).unwrap_or(&1.0);
        if self.topology.is_tip(vertex) {
            site.strength *= TIP_STRENGTH;
        }
        site.alarm = site.strength * weakest;
        site.skin = Skin {
            radius: (thickness / site.area / 2.0) as f32,
            friction: (friction / site.area).sqrt() as f32,
            cling: 0.0,
        };
        site.demands = self.demands(vertex, site.mass);
        site
    }

    /// Call after the fabric has changed.
    pub fn renew_sites(&mut self, team: &mut Team) {
        const VERTICES_A_JOB: usize = 1024;
        let mut sites = std::mem::take(&mut self.sites);
        sites.resize(self.topology.roots.len(), Site::default());
        let mut jobs: Vec<_> = (0..).step_by(VERTICES_A_JOB).zip(sites.chunks_mut(VERTICES_A_JOB)).collect();
        team.for_each(&mut jobs, |(first, sites)| {
            (*first..).zip(sites.iter_mut()).for_each(|(v, site)| *site = self.site(v))
        });
        self.sites = sites;
    }

    /// Call after edges at the vertices `torn` were severed. Returns the vertices and triangles that it changed.
    pub fn renew_round(&mut self, torn: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let distinct = |mut items: Vec<u32>| {
            items.sort_unstable();
            items.dedup();
            items
        };
        let fans = |topology: &Topology, vertices: &[u32]| {
            distinct(vertices.iter().flat_map(|&vertex| topology.fan(vertex)).map(|corner| corner / 3).collect())
        };
        fans(&self.topology, torn).into_iter().for_each(|triangle| self.renew_flex(triangle));
        let vertices = distinct(torn.iter().flat_map(|&vertex| self.topology.neighbours(vertex)).collect());
        self.sites.resize(self.topology.roots.len(), Site::default());
        vertices.iter().for_each(|&vertex| self.sites[vertex as usize] = self.site(vertex));

        let mut triangles = fans(&self.topology, &vertices);
        let beyond: Vec<u32> = triangles.iter().flat_map(|&t| self.twins_of(t as usize)).map(|twin| twin / 3).collect();
        triangles.extend(beyond);
        (vertices, distinct(triangles))
    }
}
