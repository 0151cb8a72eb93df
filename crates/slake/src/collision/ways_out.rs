//! The side to which a sheet leaves a solid that it starts in.
//!
//! What has been pressed into a solid came in by the nearest wall, and leaves by it. What starts there has no such past.
//! If each vertex took its own nearest wall, a sheet through a box would leave by all four sides, and stay through it.
//! So those that face their wall squarely choose a *way out*, and hand it on to their neighbours inside. A vertex keeps
//! its way until it is out.

use std::collections::{BTreeMap, VecDeque};

use glam::{Vec3, Vec3A};
use itertools::Itertools;

use super::CollisionWorld;
use super::narrow_phase::{Contact, Response};
use super::pinches::FACING;
use super::proxy::Proxy;
use super::solids::TURNS_BACK;

/// The least cosine between the normals of a sheet and of a wall that it faces squarely.
const SQUARELY: f32 = 0.7;
/// The least cosine between a way out and a wall that lies ahead on it.
const AHEAD: f32 = 0.5;
/// In m: how deep a vertex counts as while the nearest wall is not its own.
const DEEP: f32 = 0.02;

/// A surface, and one of its vertices.
type Address = (usize, usize);

impl Proxy {
    /// The direction in which a `vertex` is led out, and its gap in m, if the nearest wall has this `normal` and `gap`.
    pub fn exit(&self, vertex: usize, normal: Vec3A, gap: f32) -> (Vec3A, f32) {
        let way = self.vertices[vertex].history.faults.way_out.map(Vec3A::from);
        let way = way.filter(|&way| normal.dot(way) < AHEAD && !self.turns_to(vertex, way, normal));
        way.map_or((normal, gap), |way| (way, gap.min(-DEEP)))
    }

    /// Whether a `vertex` that is on some `way` may turn to a wall with this `normal`.
    fn turns_to(&self, vertex: usize, way: Vec3A, normal: Vec3A) -> bool {
        normal.dot(way) > TURNS_BACK as f32 && self.facing(vertex, normal) > SQUARELY
    }
}

impl CollisionWorld<'_> {
    /// The ways out of those vertices of sheets that have one. `escapes` lead out of meshes, and the others that are `inside`
    /// are in built-in shapes. New ways are chosen only `at_start`.
    pub fn ways_out(
        self,
        (inside, escapes): (impl Iterator<Item = Address>, &[Contact]),
        at_start: bool,
    ) -> BTreeMap<Address, Vec3> {
        let vertex = |at: Address| &self.surfaces[at.0].vertices[at.1];
        let facing = |at: Address, normal| self.surfaces[at.0].facing(at.1, normal);
        // Each vertex's nearest wall of each solid, with its depth in m.
        let mut walls = BTreeMap::<Address, Vec<(Vec3A, f32)>>::new();
        for at in inside.filter(|at| self.surfaces[at.0].is_sheet()) {
            let planes = self.tangent_planes(vertex(at).position, 0.0).filter(|it| !it.is_ground && it.distance < 0.0);
            walls.insert(at, planes.map(|plane| (plane.normal, -plane.distance)).collect());
        }
        for &Contact { pair, normal, gap, response, .. } in escapes {
            let buried = (response == Response::Holding).then_some((Vec3A::from(-normal), 0.0));
            walls
                .entry(pair.addresses()[0])
                .and_modify(|it| it.extend([(normal.into(), -gap)].into_iter().chain(buried)));
        }
        // Between walls that it faces, a sheet has nowhere to go.
        walls.retain(|&at, walls| {
            let faced = walls.iter().map(|wall| wall.0).filter(|&normal| facing(at, normal) > SQUARELY);
            !faced.array_combinations().any(|[first, second]| first.dot(second) < FACING)
        });

        let known = walls.keys().filter_map(|&at| Some((at, vertex(at).history.faults.way_out?)));
        let (mut ways, mut seeds) = (BTreeMap::from_iter(known), Vec::new());
        for (&at, walls) in walls.iter().filter(|_| at_start) {
            seeds.extend(walls.iter().filter(|wall| facing(at, wall.0) > SQUARELY).map(|&wall| (at, wall)));
        }
        seeds.sort_by(|(_, a), (_, b)| a.1.total_cmp(&b.1));
        let mut front = VecDeque::from_iter(ways.keys().copied());
        loop {
            while let Some(at) = front.pop_front() {
                let (sheet, way) = (self.surfaces[at.0], Vec3A::from(ways[&at]));
                for next in sheet.mesh.fan(at.1 as u32).flat_map(|corner| sheet.mesh.triangles[corner as usize / 3]) {
                    let next = (at.0, next as usize);
                    let Some(walls) = walls.get(&next).filter(|_| !ways.contains_key(&next)) else { continue };
                    let turn = walls.iter().find(|wall| at_start && sheet.turns_to(next.1, way, wall.0));
                    ways.insert(next, turn.map_or(way, |wall| wall.0).into());
                    front.push_back(next);
                }
            }
            // The deepest goes first, since it has the furthest to go.
            let Some((at, (normal, _))) = seeds.pop() else { return ways };
            ways.entry(at).or_insert_with(|| (front.push_back(at), normal.into()).1);
        }
    }

    /// Turns an `escape` from a mesh on to its vertex's way out, if that has one.
    pub fn follow_way_out(self, escape: Contact) -> Contact {
        let (body, vertex) = (self.surface_of(&escape.pair, 0), escape.pair.vertices[0] as usize);
        let (normal, gap) = body.exit(vertex, escape.normal.into(), escape.gap);
        let response = body.vertices[vertex].history.faults.way_out.map_or(escape.response, |_| Response::Limited);
        Contact { normal: normal.into(), gap, response, ..escape }
    }
}
