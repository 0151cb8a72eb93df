//! Where each vertex and triangle of a cloth is kept among its patches.
//!
//! A patch *owns* some vertices, and holds a copy of every triangle that their forces depend on: the *core* that
//! touches them, and a *rim* two triangles deep that bending looks into. Other patches' vertices appear in it as
//! *ghosts*, which it reads and never writes. So patches share no sums, and need to meet only once a substep.
//!
//! A tear only ever removes neighbours, and a new vertex stays with its parent's patch. So no triangle enters or
//! leaves a patch, and a tear is a few edits in place.

use glam::DVec3;
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::{Buckets, next, previous};

use super::model::Model;
use super::partition::{self, Pairing};
use super::patch::Patch;
use super::topology::Topology;
use crate::compute::{LANES, Table, ThreadPool, V3};
use crate::particles::{Particle, PatchIndex};
use crate::schema::SceneError;

pub(super) struct Layout {
    /// Where each vertex is owned.
    pub homes: Vec<PatchIndex>,
    pub pairings: Vec<Pairing>,
    /// The seats of all copies of all triangles.
    seats: Vec<PatchIndex>,
    /// For each triangle, its entries in `seats`.
    copies: Buckets,
}

/// The triangles that a region needs, a pair's first half standing for both: its rim, and its core.
fn rim_and_core(topology: &Topology, pairings: &[Pairing], region: &[u32]) -> [Vec<u32>; 2] {
    let mut seen = FxHashSet::default();
    let mut rings: Vec<Vec<u32>> = Vec::new();
    let mut reached: Vec<u32> =
        region.iter().flat_map(|&vertex| topology.fan(vertex)).map(|corner| corner / 3).collect();
    for _ in 0..3 {
        reached.retain(|&triangle| seen.insert(triangle));
        let sides = reached.iter().flat_map(|&triangle| 3 * triangle..3 * triangle + 3);
        let beyond = sides.filter_map(|side| topology.twin(side)).map(|twin| twin / 3).collect();
        rings.push(std::mem::replace(&mut reached, beyond));
    }
    let first_half =
        |&triangle: &u32| partner(topology, pairings, triangle).map_or(triangle, |other| other.min(triangle));
    seen.clear();
    let mut pairs =
        |rings: &[Vec<u32>]| rings.iter().flatten().map(first_half).filter(|&first| seen.insert(first)).collect();
    let core = pairs(&rings[..1]);
    [pairs(&rings[1..]), core]
}

/// The other half of a triangle's pair, unless it never had one or their edge has been severed.
fn partner(topology: &Topology, pairings: &[Pairing], triangle: u32) -> Option<u32> {
    let own = pairings[triangle as usize];
    let twin = topology.twin(own.shared)?;
    let other = pairings[twin as usize / 3];
    (other.shared == twin && other.half != own.half).then_some(twin / 3)
}

impl Layout {
    /// Cuts an untorn cloth into patches, with every vertex and triangle in its place but nothing written there yet.
    pub fn new(
        model: &Model,
        start: impl Fn(u32) -> Particle,
        pool: &mut ThreadPool,
    ) -> Result<(Self, Vec<Patch>), SceneError> {
        let (topology, pairings) = (&model.topology, partition::pair_up(model));
        let pair = |first: u32| [Some(first), partner(topology, &pairings, first)].into_iter().flatten();
        // However it tears, a vertex becomes no more vertices than it has corners, and a pair no more than two.
        let most_vertices = |vertex: u32| topology.fan(vertex).count();
        let fits = |[rim, core]: &[Vec<u32>; 2]| {
            let triangles = rim.iter().chain(core).flat_map(|&first| pair(first));
            let vertices: FxHashSet<u32> = triangles.flat_map(|it| topology.triangles[it as usize]).collect();
            let seats = 4 * (rim.len() + core.len() + 2 * LANES);
            vertices.into_iter().map(most_vertices).sum::<usize>() + LANES <= Table::CAPACITY && 3 * seats < 1 << 16
        };
        let vertices = 0..model.start.len() as u32;
        let plan = |depth| {
            let regions = partition::regions(&model.start, vertices.clone().collect(), depth);
            let fitted = |index: usize| Some(rim_and_core(topology, &pairings, &regions[index])).filter(fits);
            let fitted = pool.map(regions.len(), 1, fitted).into_iter().zip(regions);
            fitted.map(|(pairs, region)| Some((pairs?, region))).collect::<Option<Vec<_>>>()
        };
        let Some(plans) = (partition::usual_depth(model.start.len())..).take(4).find_map(plan) else {
            let most = vertices.map(most_vertices).max().unwrap_or(0);
            let error = SceneError::new(format!("{most} triangles meet at one vertex, which is too many to simulate"));
            return Err(error.with_help("remesh its fans and large polygons to under a thousand at a vertex"));
        };

        let mut homes = vec![PatchIndex::default(); model.start.len()];
        let (mut patches, mut seats, mut seated) = (Vec::new(), Vec::new(), Vec::new());
        for (number, ([rim, core], region)) in (0..).zip(plans) {
            let mut patch = Patch::new(number, region.iter().copied().map(most_vertices).sum(), rim.len());
            for vertex in region {
                homes[vertex as usize] = patch.adopt(vertex, start(vertex), start(vertex).velocity.as_dvec3());
            }
            let lanes = (0..).zip(rim).chain((patch.first_core * LANES..).zip(core));
            for (lane, triangle) in lanes.flat_map(|(lane, first)| pair(first).map(move |triangle| (lane, triangle))) {
                seats.push(patch.seat(triangle, lane, pairings[triangle as usize].half));
                seated.push(triangle);
            }
            patches.push(patch);
        }
        let copies = Buckets::new(topology.triangles.len(), seated.iter().copied());
        let layout = Self { homes, pairings, seats, copies };
        (0..topology.triangles.len() as u32).for_each(|triangle| layout.connect(topology, triangle, &mut patches));
        Ok((layout, patches))
    }

    /// The seats of a triangle's copies.
    pub fn seats(&self, triangle: u32) -> impl Iterator<Item = PatchIndex> {
        self.copies.get(triangle).iter().map(|&copy| self.seats[copy as usize])
    }

    /// A triangle's seat in one patch, if it has a copy there.
    pub fn seat_in(&self, patch: u32, triangle: u32) -> Option<usize> {
        self.seats(triangle).find(|seat| seat.patch == patch).map(|seat| seat.index.into())
    }

    /// The seat of the triangle of `corner` in the patch that owns that corner, where it is in the core.
    pub fn core_seat(&self, topology: &Topology, corner: u32) -> (usize, usize) {
        let patch = self.homes[topology.vertex(corner) as usize].patch;
        (patch as usize, self.seat_in(patch, corner / 3).expect("a patch holds every triangle at its own vertices"))
    }

    /// The vectors from a triangle's corner A to B and to its third corner, if each vertex has this `place`.
    pub fn spokes(&self, topology: &Topology, triangle: u32, place: impl Fn(u32) -> DVec3) -> [V3<f32>; 2] {
        let Pairing { shared, half } = self.pairings[triangle as usize];
        let [from, to, third] = [shared, next(shared), previous(shared)].map(|it| place(topology.vertex(it)));
        let [a, b] = if half == 0 { [from, to] } else { [to, from] };
        [b, third].map(|end| (end - a).as_vec3().into())
    }

    /// Points every copy of a triangle at its vertices.
    fn connect(&self, topology: &Topology, triangle: u32, patches: &mut [Patch]) {
        let Pairing { shared, half } = self.pairings[triangle as usize];
        let homes = [shared, next(shared), previous(shared)].map(|corner| self.homes[topology.vertex(corner) as usize]);
        let alone = partner(topology, &self.pairings, triangle).is_none();
        for seat in self.seats(triangle) {
            let patch = &mut patches[seat.patch as usize];
            let slots = homes.map(|home| patch.ghosts.slot(seat.patch, home));
            patch.connect(seat.index.into(), half, slots, alone);
        }
    }

    /// Severs the edge of `side` in the topology and in the patches. Returns the vertices at its ends, old and new.
    pub fn sever(&mut self, topology: &mut Topology, side: u32, patches: &mut [Patch]) -> Vec<u32> {
        let first_new = topology.roots.len() as u32;
        let mut ends = vec![topology.vertex(side), topology.vertex(next(side))];
        let is_second_half = |&side: &u32| {
            let pairing = self.pairings[side as usize / 3];
            pairing.shared == side && pairing.half == 1
        };
        let leaving: Vec<u32> = topology.mates(side).chain([side]).filter(is_second_half).collect();
        if !topology.sever(side) {
            return Vec::new();
        }
        for &copy in leaving.iter().flat_map(|side| self.copies.get(side / 3)) {
            let seat = &mut self.seats[copy as usize];
            *seat = patches[seat.patch as usize].move_to_own_lane(seat.index.into());
        }
        for new in first_new..topology.roots.len() as u32 {
            let home = self.homes[topology.parents[new as usize] as usize];
            let (patch, index) = (&mut patches[home.patch as usize], usize::from(home.index));
            self.homes.push(patch.adopt(new, patch.particles.get(index), patch.reported_velocities[index]));
            ends.push(new);
        }
        for corner in ends.iter().flat_map(|&vertex| topology.fan(vertex)) {
            self.connect(topology, corner / 3, patches);
        }
        ends
    }
}
