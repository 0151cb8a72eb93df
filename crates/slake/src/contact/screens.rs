//! The surfaces as small, fast things meet them: once a frame, on a straight way.

use glam::{DVec3, Vec3A};

use super::hull::{Hull, View};
use super::pair::Corners;
use super::partner::{CollisionMesh, Owner, Partners, Role};
use super::tree::Extent;
use crate::compute::ThreadPool;

/// A point that passes within this share of a body's skin radius meets it. A collider counts as `THINNEST`.
const NEAR: f32 = 0.25;
/// In m.
const THINNEST: f32 = 2e-6;

/// Where a point met a surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Landing {
    /// Of its way.
    pub share: f64,
    /// Counted through all partners.
    pub surface: usize,
    /// Of the triangle, and their shares in the place.
    pub vertices: [u32; 3],
    pub weights: [f64; 3],
    /// Towards the side from which it came.
    pub normal: DVec3,
    /// In m: how far that place has moved on since, by the end of the way.
    pub carried: DVec3,
    /// In m/s.
    pub velocity: Vec3A,
}

/// Every surface at the start and at the end of a frame.
#[derive(Default)]
pub(crate) struct Screens {
    hulls: Vec<Hull>,
    /// In m.
    origin: DVec3,
}

impl Screens {
    /// For surfaces near an `origin` in m. They are built as they were before any tear, which `load` then follows.
    pub fn new(partners: &Partners, origin: DVec3) -> Self {
        let hull = |owner: Owner| {
            let outline = partners[owner.kind].outline(owner.index);
            let root = |mut vertex: u32| {
                while vertex as usize >= outline.rest.len() {
                    vertex = outline.parents[vertex as usize];
                }
                vertex
            };
            let untorn: Vec<_>;
            let outline = match outline.role {
                Role::Body { .. } => {
                    untorn = outline.triangles.iter().map(|corners| corners.map(root)).collect();
                    CollisionMesh { role: Role::Body { meets_itself: false }, triangles: &untorn, ..outline }
                }
                // A built-in collider has its walls.
                Role::Core => CollisionMesh { triangles: &[], rest: &[], ..outline },
                Role::Shell { .. } => outline,
            };
            Hull::new(owner, &outline, partners[owner.kind].revision(owner.index))
        };
        Self { hulls: Owner::all(partners).map(hull).collect(), origin }
    }

    /// Reads the surfaces as they are now. With `afresh`, they count as having been there all frame.
    pub fn load(&mut self, partners: &Partners, afresh: bool, pool: &mut ThreadPool) {
        for hull in &mut self.hulls {
            let partner = &*partners[hull.owner.kind];
            let afresh = hull.follow_remeshing(partner) || afresh;
            hull.follow_tears(partner);
            hull.load(partner, View { origin: self.origin, horizon: 0.0 }, afresh, pool);
            hull.refit(pool);
        }
    }

    pub fn position(&self, surface: usize, vertex: usize) -> DVec3 {
        self.hulls[surface].points[vertex].now
    }

    /// How far a vertex has moved in this frame, in m.
    pub fn way(&self, surface: usize, vertex: usize) -> DVec3 {
        let point = &self.hulls[surface].points[vertex];
        point.now - point.safe
    }

    pub fn velocity(&self, surface: usize, vertex: usize) -> Vec3A {
        self.hulls[surface].points[vertex].velocity
    }

    /// The corners of the box round each surface that has any triangles, in m.
    pub fn extents(&self) -> impl Iterator<Item = (usize, [DVec3; 2])> {
        let extent = |hull: &Hull| Some(hull.tree.bounds[hull.tree.root()? as usize].at);
        let placed = |Extent { low, high }| [low, high].map(|corner| self.origin + corner.as_dvec3());
        self.hulls.iter().enumerate().filter_map(move |(index, hull)| Some((index, placed(extent(hull)?))))
    }

    /// Where a point first meets one of the surfaces that are `chosen`, as it goes `from` one place `to` another between
    /// two `shares` of the frame. `radius` gives the skin radius at a surface's vertex, in m.
    pub fn cast(
        &self,
        [from, to]: [DVec3; 2],
        shares: [f64; 2],
        chosen: impl Fn(usize) -> bool,
        radius: impl Fn(usize, u32) -> f32,
    ) -> Option<Landing> {
        let way = Extent::of((from - self.origin).as_vec3a()).with((to - self.origin).as_vec3a());
        let slack = way.low.abs() * (4.0 * f32::EPSILON) + 1e-3;
        let way = way.plus(Extent { low: -slack, high: slack });
        let (mut best, mut stack) = (None::<Landing>, Vec::new());
        for (surface, Hull { tree, net, points, .. }) in self.hulls.iter().enumerate().filter(|it| chosen(it.0)) {
            let reached = |node: &u32| tree.bounds[*node as usize].swept().meets(way);
            stack.extend(tree.root().filter(reached));
            while let Some(node) = stack.pop() {
                if let Some(children) = tree.nodes[node as usize].children {
                    stack.extend(children.into_iter().filter(reached));
                    continue;
                }
                for vertices in tree.leaves[node as usize].triangles.iter().map(|&it| net.triangles[it as usize]) {
                    let corners = vertices.map(|vertex| &points[vertex as usize]);
                    let [a, b, c] = corners.map(|it| it.safe.lerp(it.now, shares[0]) - from);
                    let [da, db, dc] = corners.map(|it| (it.now - it.safe) * (shares[1] - shares[0]));
                    let (start, moves) = (Corners { at: [DVec3::ZERO, a, b, c], split: 1 }, [to - from, da, db, dc]);
                    let near = f64::from((NEAR * radius(surface, vertices[0])).max(THINNEST));
                    let met = start.first_within(start.closest(), &moves, near);
                    if let Some((share, closest)) = met.filter(|met| best.is_none_or(|best| met.0 < best.share)) {
                        let weights = [1, 2, 3].map(|corner| -closest.weights[corner]);
                        let carried = (da * weights[0] + db * weights[1] + dc * weights[2]) * (1.0 - share);
                        let velocity =
                            corners.iter().zip(weights).map(|(it, weight)| it.velocity * weight as f32).sum();
                        let normal = closest.normal.normalize_or((from - to).normalize_or(DVec3::Y));
                        best = Some(Landing { share, surface, vertices, weights, normal, carried, velocity });
                    }
                }
            }
        }
        best
    }
}
