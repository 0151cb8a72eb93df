//! Collision detection's own copy of one surface: where it was when last found free of collisions, and where it is now.

use glam::{DVec3, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::mesh::{CollisionMesh, Connectivity, SurfaceId, SurfaceKind, VertexProperties, VertexState};
use super::normal_cones::NormalCones;
use super::tree::{SweptPoint, Tree};
use crate::compute::ThreadPool;

const VERTICES_A_JOB: usize = 512;
/// As a share of its longest edge. A skin that is pressed springs on to the next feature faster than a collision step
/// could foresee. If that had no contact, each miss would feed a buzz.
const SKIN_GIVE: f32 = 0.07;

/// What keeps a vertex from being kept apart from everything, as others are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Faults {
    /// One of its edges or triangles intersects a dynamic surface.
    pub crosses_dynamic: bool,
    /// The same, of a kinematic one.
    pub crosses_kinematic: bool,
    pub is_inside: bool,
    /// The direction in which it leaves a solid that it started in, or in which its neighbour does. Its length is how
    /// deep that part of its sheet started, in m.
    pub way_out: Option<Vec3>,
    /// Kinematic surfaces leave it no room.
    pub is_pinched: bool,
    /// The collider that passes through it, while it is flypapered to another.
    pub lets_through: Option<SurfaceId>,
}

impl Faults {
    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// Whether it is inside one collider and sticks to another, as if the first still pressed it there.
    pub fn is_flypapered(self) -> bool {
        self.is_inside && self.lets_through.is_some()
    }

    /// Whether it has no friction, because it is drawn along a wall by a neighbour that is led out.
    pub fn slides(self) -> bool {
        self.way_out.is_some() && !self.is_inside
    }

    /// Whether the built-in shapes may not push it with any force.
    pub fn is_stuck(self) -> bool {
        self.is_inside || self.is_pinched || self.way_out.is_some()
    }

    /// Whether kinematic surfaces may pass through it.
    pub fn yields(self) -> bool {
        self.crosses_kinematic || self.is_inside || self.is_pinched
    }
}

/// What one step of contact passes on to the next, at one vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ContactHistory {
    /// How far its load held it inside another's thickness, in m.
    pub compression: f32,
    /// How hard kinematic surfaces pushed it, in m/s².
    pub load: f32,
    /// How hard the hardest of all its contacts did, in m/s².
    pub hardest: f32,
    pub faults: Faults,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Vertex {
    /// In m, in world space.
    pub position: DVec3,
    /// Where it was when the collision step began, in m.
    pub previous: DVec3,
    /// In m/s.
    pub velocity: Vec3A,
    pub properties: VertexProperties,
    pub history: ContactHistory,
    /// Whether a search for marked vertices looks at it.
    pub is_marked: bool,
}

impl Vertex {
    /// In m.
    #[inline]
    pub fn radius(&self) -> f32 {
        self.properties.material.radius
    }

    #[inline]
    pub fn is_free(&self) -> bool {
        self.properties.inverse_mass > 0.0
    }

    /// How much it yields to an impulse, by itself or with its rigid body, in 1/kg.
    #[inline]
    pub fn mobility(&self) -> f32 {
        self.properties.inverse_mass + self.properties.recoil
    }
}

/// All of a proxy that outlives a frame and is not its surface's.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ProxyState {
    pub histories: Vec<(u32, ContactHistory)>,
    pub inside: Vec<(u32, SurfaceId)>,
}

pub(crate) struct Proxy {
    pub id: SurfaceId,
    pub kind: SurfaceKind,
    pub mesh: Connectivity,
    pub vertices: Vec<Vertex>,
    /// Each vertex that is inside a solid, and that solid. Sorted.
    pub inside: Vec<(u32, SurfaceId)>,
    /// The surfaces that it passes through.
    pub ignored: Vec<SurfaceId>,
    pub(super) tree: Tree,
    /// If it collides with itself, and is no curve.
    pub(super) cones: Option<NormalCones>,
    /// Its vertices in single precision, for boxes.
    pub(super) points: Vec<SweptPoint>,
    /// What those are measured from, in m. All proxies of a world have the same.
    pub(super) origin: DVec3,
    /// How far ahead they look, in s.
    horizon: f32,
    /// The least and the greatest radius of its vertices, in m.
    pub(super) radii: [f32; 2],
    /// Whether it is a rigid body that is free, or has a loose piece.
    pub(super) recoils: bool,
    /// As in its mesh.
    pub(super) layer: u32,
    revision: u64,
    /// Whether it has been loaded since it was last refitted.
    is_stale: bool,
}

impl Proxy {
    /// Of the `mesh` as it was before any tear.
    pub fn new(id: SurfaceId, mesh: &CollisionMesh, origin: DVec3, pool: &mut ThreadPool) -> Self {
        let (connectivity, count) = (Connectivity::untorn(mesh), mesh.start.len());
        Self {
            id,
            kind: mesh.kind,
            vertices: vec![Vertex::default(); count],
            inside: Vec::new(),
            ignored: Vec::new(),
            tree: Tree::new(&connectivity, mesh.is_dynamic(), pool),
            mesh: connectivity,
            cones: None,
            points: vec![SweptPoint::default(); count],
            origin,
            horizon: 0.0,
            radii: [0.0; 2],
            recoils: false,
            layer: mesh.layer,
            revision: mesh.revision,
            is_stale: true,
        }
    }

    /// Makes sure that a `slot` has a proxy for the `mesh` as it is now, and returns that.
    pub fn of<'a>(
        slot: &'a mut Option<Self>,
        id: SurfaceId,
        mesh: &CollisionMesh,
        origin: DVec3,
        pool: &mut ThreadPool,
    ) -> &'a mut Self {
        slot.take_if(|proxy| proxy.revision != mesh.revision);
        let proxy = slot.get_or_insert_with(|| Self::new(id, mesh, origin, pool));
        proxy.kind = mesh.kind;
        if proxy.collides_with_itself() && !mesh.is_curve() && proxy.cones.is_none() {
            proxy.cones = Some(NormalCones::new(&proxy.mesh, &proxy.tree, pool));
        }
        proxy.follow_tears(mesh);
        proxy
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.kind, SurfaceKind::Dynamic { .. })
    }

    pub fn is_sheet(&self) -> bool {
        self.is_dynamic() && !self.mesh.is_skin() && !self.mesh.is_curve()
    }

    /// The cosine between a `direction` and the surface's normal at a `vertex`, without its sign.
    pub fn facing(&self, vertex: usize, direction: Vec3A) -> f32 {
        let normals = self.mesh.fan(vertex as u32).map(|corner| self.normal(corner / 3).as_vec3a());
        let (along, all) =
            normals.fold((0.0, 0.0), |sums, it| (sums.0 + it.dot(direction).abs(), sums.1 + it.length()));
        along / all.max(f32::MIN_POSITIVE)
    }

    pub fn collides_with_itself(&self) -> bool {
        self.kind == SurfaceKind::Dynamic { self_collision: true }
    }

    /// How much nearer than their velocities say its features may come to others in a collision step, in m.
    #[inline]
    pub fn give(&self) -> f32 {
        if self.mesh.is_skin() { SKIN_GIVE * self.mesh.longest_edge as f32 } else { 0.0 }
    }

    /// Whether it is a rod, or the core of a ball or a capsule.
    pub fn is_round(&self) -> bool {
        self.mesh.is_curve() && self.radii[1] > 0.0
    }

    /// In m, if it is a built-in shape's core. Its first and last vertices are opposite each other.
    pub(super) fn core_centre(&self) -> DVec3 {
        self.vertices[0].position.midpoint(self.vertices[self.vertices.len() - 1].position)
    }

    /// Takes over the vertices that tears have made. Returns all that have split, old and new.
    pub fn follow_tears(&mut self, mesh: &CollisionMesh) -> Vec<u32> {
        let mut split = Vec::new();
        for (vertex, &parent) in (0..).zip(mesh.parents).skip(self.vertices.len()) {
            self.vertices.push(self.vertices[parent as usize]);
            self.points.push(self.points[parent as usize]);
            self.mesh.roots.push(self.mesh.roots[parent as usize]);
            split.extend([parent, vertex]);
        }
        split.sort_unstable();
        split.dedup();
        let changed: Vec<u32> = split.iter().flat_map(|&it| self.mesh.untorn_fan(it)).map(|it| it / 3).collect();
        changed.iter().for_each(|&it| self.mesh.triangles[it as usize] = mesh.triangles[it as usize]);
        for triangle in changed {
            self.tree.tear(&self.mesh, triangle);
            self.cones.iter_mut().for_each(|cones| cones.tear(&self.tree, triangle));
        }
        split
    }

    /// Takes each vertex's mass, thickness and friction.
    pub fn set_properties(&mut self, properties: impl Fn(u32) -> VertexProperties) {
        (self.radii, self.recoils) = ([f32::INFINITY, 0.0], false);
        for (index, vertex) in (0..).zip(&mut self.vertices) {
            vertex.properties = properties(index);
            self.recoils |= vertex.properties.recoil > 0.0;
            self.radii = [self.radii[0].min(vertex.radius()), self.radii[1].max(vertex.radius())];
        }
    }

    /// Takes the vertices as `read` gives them, from a first one on, to look `horizon` seconds ahead. `previous` gives
    /// where one has come from, given its index, where it was last, and where it is.
    pub fn load(
        &mut self,
        read: impl Fn(usize, &mut [VertexState]) + Sync,
        previous: impl Fn(usize, DVec3, DVec3) -> DVec3 + Sync,
        horizon: f64,
        pool: &mut ThreadPool,
    ) {
        (self.horizon, self.is_stale) = (horizon as f32, true);
        let chunks = self.vertices.chunks_mut(VERTICES_A_JOB).zip(self.points.chunks_mut(VERTICES_A_JOB));
        let origin = self.origin;
        pool.for_each_of((0..).step_by(VERTICES_A_JOB).zip(chunks), |(first, (vertices, points))| {
            let states = &mut [VertexState::default(); VERTICES_A_JOB][..vertices.len()];
            read(*first, states);
            for (((index, vertex), point), state) in (*first..).zip(&mut **vertices).zip(&mut **points).zip(states) {
                vertex.previous = previous(index, vertex.position, state.position);
                (vertex.position, vertex.velocity) = (state.position, state.velocity);
                *point = swept(vertex, origin, horizon as f32);
            }
        });
    }

    /// Marks a vertex, which may have been moved.
    pub fn mark(&mut self, vertex: usize) {
        self.vertices[vertex].is_marked = true;
        self.points[vertex] = swept(&self.vertices[vertex], self.origin, self.horizon);
        self.mesh.fan(vertex as u32).for_each(|corner| self.tree.mark(corner / 3));
    }

    pub fn clear_marks(&mut self) {
        self.tree.clear_marks(|vertex| self.vertices[vertex as usize].is_marked = false);
    }

    /// Brings the bounds up to date: all after a load, and else those of marked vertices.
    pub fn refit(&mut self, pool: &mut ThreadPool) {
        let all = std::mem::take(&mut self.is_stale);
        if all || self.tree.marks.last() == Some(&true) {
            self.tree.refit(&self.points, all, pool);
            if let (true, Some(cones)) = (self.collides_with_itself(), &mut self.cones) {
                cones.refit((&self.mesh, &self.points), &self.tree, all, pool);
            }
        }
    }

    /// The corners of the box round it, in m; `None` if it has no triangles.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        let at = self.tree.bounds.last()?.at;
        Some([at.low, at.high].map(|corner| self.origin + corner.as_dvec3()))
    }

    /// Calls `search` for each leaf that could hold what is nearest to a `point`. It returns the least distance so far,
    /// in m.
    pub(super) fn search_nearest(&self, point: DVec3, mut search: impl FnMut(usize) -> f64) {
        let local = (point - self.origin).as_vec3a();
        let to_box = |node: usize| {
            let at = self.tree.bounds[node].at;
            local.distance(local.clamp(at.low, at.high)).into()
        };
        self.tree.bvh.nearest(to_box, |leaf, _| search(leaf));
    }

    /// Twice the area of a triangle as it lies now, along its normal.
    pub(super) fn normal(&self, triangle: u32) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    pub(super) fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.mesh.triangles[triangle as usize].map(|vertex| self.vertices[vertex as usize].position)
    }

    /// Lets `renumber` change each other surface that it remembers. That returns false for one that is gone.
    pub fn renumber_surfaces(&mut self, renumber: impl Fn(&mut SurfaceId) -> bool) {
        self.inside.retain_mut(|(_, solid)| renumber(solid));
        self.vertices.iter_mut().for_each(|vertex| _ = vertex.history.faults.lets_through.take_if(|id| !renumber(id)));
    }

    pub fn state(&self) -> ProxyState {
        let histories = (0..).zip(self.vertices.iter().map(|vertex| vertex.history));
        let histories = histories.filter(|(_, history)| *history != ContactHistory::default()).collect();
        ProxyState { histories, inside: self.inside.clone() }
    }

    /// Returns `None` if the state is not of this mesh.
    pub fn restore(&mut self, state: ProxyState) -> Option<()> {
        for (vertex, history) in state.histories {
            self.vertices.get_mut(vertex as usize)?.history = history;
        }
        self.inside = state.inside;
        self.inside.iter().all(|it| (it.0 as usize) < self.vertices.len()).then_some(())
    }
}

#[inline]
fn swept(vertex: &Vertex, origin: DVec3, horizon: f32) -> SweptPoint {
    let (at, back) = ((vertex.position - origin).as_vec3a(), (vertex.previous - vertex.position).as_vec3a());
    SweptPoint { at, back, ahead: vertex.velocity * horizon }
}
