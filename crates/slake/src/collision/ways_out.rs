//! The side to which a sheet leaves a solid that it starts in.
//!
//! What has been pressed into a solid came in by the nearest wall, and leaves by it. What starts there has no such
//! past. If each vertex took its own nearest wall, a sheet through a box would leave by all four sides, and stay
//! through it. So those that face their wall squarely choose a *way out*, and hand it on to their neighbours inside.
//! Where none does, as on a post, the sheet is drawn off the nearer end. A vertex keeps its way until it is out.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use glam::{DVec3, Vec3, Vec3A};
use itertools::Itertools;

use super::Address;
use super::CollisionWorld;
use super::mesh::SurfaceId;
use super::narrow_phase::{Contact, Response};
use super::pinches::FACING;
use super::proxy::Proxy;
use super::solids::TURNS_BACK;

/// The least cosine between the normals of a sheet and of a wall that it faces squarely.
const SQUARELY: f32 = 0.7;
/// The least cosine between a way out and a wall that lies ahead on it.
const AHEAD: f32 = 0.5;
/// In m: how deep a sheet counts as where no wall that it faces tells that.
const DEEP: f32 = 0.04;
/// In m: the least that it counts as, so that its way has a direction.
const SHALLOW: f32 = 1e-4;

/// For each vertex, the normal of the nearest wall of each solid that it is in, and its depth in m.
type Walls = BTreeMap<Address, Vec<(Vec3A, f32)>>;

impl Proxy {
    /// The direction in which a `vertex` is led out, and its gap in m, if the nearest wall has this `normal` and `gap`.
    pub fn exit(&self, vertex: usize, normal: Vec3A, gap: f32) -> (Vec3A, f32) {
        let way = self.vertices[vertex].history.faults.way_out.map(Vec3A::from);
        let way = way.filter(|&way| normal.dot(way.normalize()) < AHEAD && !self.turns_to(vertex, way, normal));
        way.map_or((normal, gap), |way| (way.normalize(), gap.min(-way.length())))
    }

    /// Its normal at a `vertex`, on this `side`. A way that leant with the wall would draw the sheet against the
    /// solid's far side.
    fn normal_towards(&self, vertex: usize, side: DVec3) -> Vec3 {
        let normal: DVec3 = self.mesh.fan(vertex as u32).map(|corner| self.normal(corner / 3)).sum();
        (normal * normal.dot(side).signum()).normalize_or(DVec3::Y).as_vec3()
    }

    /// Whether a `vertex` that is on some `way` may turn to a wall with this `normal`.
    fn turns_to(&self, vertex: usize, way: Vec3A, normal: Vec3A) -> bool {
        normal.dot(way.normalize()) > TURNS_BACK as f32 && self.facing(vertex, normal) > SQUARELY
    }
}

impl CollisionWorld<'_> {
    /// The ways out of those vertices of sheets that have one, among those that are `inside` some solid. `escapes` lead
    /// out of the meshes. New ways are chosen only `at_start`.
    pub fn ways_out(
        self,
        inside: &[(Address, SurfaceId)],
        escapes: &[Contact],
        at_start: bool,
    ) -> BTreeMap<Address, Vec3> {
        let walls = self.walls(inside, escapes);
        let known =
            walls.keys().filter_map(|&at| Some((at, self.surfaces[at.0].vertices[at.1].history.faults.way_out?)));
        let mut ways = BTreeMap::from_iter(known);
        self.hand_on(ways.keys().copied().collect(), (&walls, at_start), &mut ways);
        if !at_start {
            return ways;
        }
        let all = walls.iter().flat_map(|(&at, walls)| walls.iter().map(move |&wall| (at, wall)));
        let squarely = all.filter(|(at, wall)| self.surfaces[at.0].facing(at.1, wall.0) > SQUARELY);
        // The deepest goes first, since it has the furthest to go.
        for (at, (normal, depth)) in squarely.sorted_by(|(_, a), (_, b)| b.1.total_cmp(&a.1)) {
            if let Entry::Vacant(way) = ways.entry(at) {
                way.insert(self.surfaces[at.0].normal_towards(at.1, normal.as_dvec3()) * depth.max(SHALLOW));
                self.hand_on([at].into(), (&walls, true), &mut ways);
            }
        }
        let mut seen = BTreeSet::from_iter(ways.keys().copied());
        for &(at, solid) in inside.iter().filter(|it| walls.contains_key(&it.0)) {
            if !seen.contains(&at) {
                let mut part = BTreeMap::from([(at, self.way_along(at, solid))]);
                self.hand_on([at].into(), (&walls, false), &mut part);
                seen.extend(part.keys());
                // A part that has some of the border can slip out edgewise.
                if !part.keys().any(|at| self.surfaces[at.0].mesh.is_on_border(at.1 as u32)) {
                    ways.append(&mut part);
                }
            }
        }
        ways
    }

    fn walls(self, inside: &[(Address, SurfaceId)], escapes: &[Contact]) -> Walls {
        let mut walls = Walls::new();
        for &(at, _) in inside.iter().filter(|it| self.surfaces[it.0.0].is_sheet()) {
            let planes = self.planes_for(self.surfaces[at.0], self.surfaces[at.0].vertices[at.1].position, 0.0);
            let behind = planes.filter(|plane| !plane.is_ground && plane.distance < 0.0);
            walls.insert(at, behind.map(|plane| (plane.normal, -plane.distance)).collect());
        }
        for &Contact { pair, normal, gap, response, .. } in escapes {
            let buried = (response == Response::Holding).then_some((Vec3A::from(-normal), 0.0));
            walls
                .entry(pair.addresses()[0])
                .and_modify(|it| it.extend([(normal.into(), -gap)].into_iter().chain(buried)));
        }
        // Between walls that it faces, a sheet is pinched, and has nowhere to go.
        walls.retain(|at, walls| {
            let faced = walls.iter().map(|wall| wall.0).filter(|&it| self.surfaces[at.0].facing(at.1, it) > SQUARELY);
            !faced.array_combinations().any(|[first, second]| first.dot(second) < FACING)
        });
        walls
    }

    /// Hands the `ways` of a `front` of vertices on to all that have `walls` and are joined to them. If they
    /// `may_turn`, they follow the walls that they face.
    fn hand_on(
        self,
        mut front: VecDeque<Address>,
        (walls, may_turn): (&Walls, bool),
        ways: &mut BTreeMap<Address, Vec3>,
    ) {
        while let Some(at) = front.pop_front() {
            let (sheet, way) = (self.surfaces[at.0], Vec3A::from(ways[&at]));
            for next in sheet.mesh.fan(at.1 as u32).flat_map(|corner| sheet.mesh.triangles[corner as usize / 3]) {
                let next = (at.0, next as usize);
                let Some(walls) = walls.get(&next).filter(|_| !ways.contains_key(&next)) else { continue };
                let turn = walls.iter().find(|wall| may_turn && sheet.turns_to(next.1, way, wall.0));
                ways.insert(
                    next,
                    turn.map_or(way.into(), |wall| sheet.normal_towards(next.1, wall.0.as_dvec3()) * way.length()),
                );
                front.push_back(next);
            }
        }
    }

    /// The sheet's normal `at` a vertex, on the side that is away from the middle of a `solid`.
    fn way_along(self, at: Address, solid: SurfaceId) -> Vec3 {
        let sheet = self.surfaces[at.0];
        let bounds = self.surfaces.iter().find(|it| it.id == solid).and_then(|it| it.bounds());
        let away = bounds.map_or(DVec3::Y, |[low, high]| sheet.vertices[at.1].position - low.midpoint(high));
        sheet.normal_towards(at.1, away) * DEEP
    }

    /// Some `ways`, and the same for the vertices round them. Those have to slide along the wall, where friction would
    /// lock them.
    pub fn with_rims(self, mut ways: BTreeMap<Address, Vec3>) -> BTreeMap<Address, Vec3> {
        for ((surface, vertex), way) in ways.clone() {
            let mesh = &self.surfaces[surface].mesh;
            for neighbour in mesh.fan(vertex as u32).flat_map(|corner| mesh.triangles[corner as usize / 3]) {
                ways.entry((surface, neighbour as usize)).or_insert(way);
            }
        }
        ways
    }

    /// Turns an `escape` from a mesh on to its vertex's way out, if that has one.
    pub fn follow_way_out(self, escape: Contact) -> Contact {
        let (body, vertex) = (self.surface_of(&escape.pair, 0), escape.pair.vertices[0] as usize);
        let (normal, gap) = body.exit(vertex, escape.normal.into(), escape.gap);
        let response = body.vertices[vertex].history.faults.way_out.map_or(escape.response, |_| Response::Limited);
        Contact { normal: normal.into(), gap, response, ..escape }
    }
}
