//! Vertices that are inside a solid, and their way out.
//!
//! A contact only keeps features on the sides where it finds them. A solid has a right side, so what has got into it
//! can be led out, whatever its history. The generalised winding number says what is inside, even of a mesh that has
//! holes or passes through itself. It is dear, so it is asked only where there is a reason, and from there on for as
//! long as the answer is yes.

use glam::DVec3;
use rustc_hash::FxHashSet;
use slake_geometry::solid::winding::{Multipole, winding_number};
use slake_geometry::{Nearest, nearest_on_triangle};

use super::CollisionWorld;
use super::features::Pair;
use super::mesh::{SurfaceId, SurfaceKind};
use super::narrow_phase::{Contact, Response};
use super::proxy::Proxy;
use super::tree::Aabb;
use crate::compute::ThreadPool;

const VERTICES_A_JOB: usize = 16;
/// How many surfaces that are buried in the solid the way out may pass.
const MOST_BURIED: usize = 3;
/// A way out that turns back by more than this cosine leads from one wall of a pinch to the other.
pub(super) const TURNS_BACK: f64 = -0.3;
/// In m: how far beyond a surface the way out is taken up again.
const BEYOND: f64 = 1e-4;

impl Proxy {
    pub fn is_solid(&self) -> bool {
        self.bounds_solid(0)
    }

    pub(super) fn bounds_solid(&self, triangle: u32) -> bool {
        matches!(self.kind, SurfaceKind::Kinematic { solid, .. } if (triangle as usize) < solid)
    }

    fn solid_triangles(&self, leaf: usize) -> impl Iterator<Item = u32> + Clone {
        self.tree.leaves[leaf].triangles.iter().copied().filter(|&triangle| self.bounds_solid(triangle))
    }

    fn could_contain(&self, point: DVec3) -> bool {
        self.tree.bounds.last().is_some_and(|root| root.at.overlaps(Aabb::of((point - self.origin).as_vec3a())))
    }

    /// The nearest point of the triangles that a `point` is behind.
    fn nearest_exit(&self, point: DVec3) -> Option<Nearest> {
        let mut best = None::<Nearest>;
        self.search_nearest(point, |leaf| {
            for triangle in self.solid_triangles(leaf) {
                let corners = self.corners(triangle);
                if self.normal(triangle).dot(point - corners[0]) <= 0.0 {
                    let (weights, distance) = nearest_on_triangle(corners, point);
                    best = best.filter(|it| it.distance <= distance).or(Some(Nearest { triangle, weights, distance }));
                }
            }
            best.map_or(f64::INFINITY, |best| best.distance)
        });
        best
    }
}

/// A solid surface as it lies now.
struct Solid<'a> {
    /// Among the world's surfaces.
    index: u32,
    proxy: &'a Proxy,
    multipoles: Vec<Multipole>,
}

impl<'a> Solid<'a> {
    fn new(index: u32, proxy: &'a Proxy, pool: &mut ThreadPool) -> Self {
        let of_leaf = |leaf| Multipole::of(proxy.solid_triangles(leaf).map(|triangle| proxy.corners(triangle)));
        let mut multipoles = pool.map(proxy.tree.leaves.len(), 128, of_leaf);
        proxy.tree.bvh.refit(&mut multipoles, Multipole::merge);
        Self { index, proxy, multipoles }
    }

    fn contains(&self, point: DVec3) -> bool {
        let triangles = |leaf, _: &_| self.proxy.solid_triangles(leaf).map(|triangle| self.proxy.corners(triangle));
        self.proxy.could_contain(point)
            && winding_number(&self.proxy.tree.bvh, &self.multipoles, triangles, point) > 0.5
    }

    /// Those of the `suspects` that are inside, and all that are joined to them there.
    fn flood(&self, body: &Proxy, mut suspects: Vec<u32>, pool: &mut ThreadPool) -> Vec<u32> {
        let (mut seen, mut inside) = (FxHashSet::default(), Vec::new());
        while !suspects.is_empty() {
            suspects.retain(|&vertex| seen.insert(vertex));
            let place = |index: usize| body.vertices[suspects[index] as usize].position;
            let (verdicts, known) =
                (pool.map(suspects.len(), VERTICES_A_JOB, |it| self.contains(place(it))), inside.len());
            inside.extend(suspects.drain(..).zip(verdicts).filter(|it| it.1).map(|it| it.0));
            let corners = inside[known..].iter().flat_map(|&vertex| body.mesh.fan(vertex));
            suspects.extend(corners.flat_map(|corner| body.mesh.triangles[corner as usize / 3]));
        }
        inside
    }

    /// The contact that leads a vertex of the `body` at `index` out. Where `solids` overlap and leave it nowhere to go,
    /// it rides on the nearest wall until they part (Baraff, Witkin and Kass 2003, *Untangling cloth*).
    fn escape(&self, (index, body): (u32, &Proxy), vertex: u32, solids: &[Self]) -> Option<Contact> {
        let own = Some(&body.vertices[vertex as usize]).filter(|it| it.is_free())?;
        let leave = |solid: &Self, from: DVec3| {
            let exit = solid.proxy.nearest_exit(from)?;
            let [a, b, c] = solid.proxy.corners(exit.triangle);
            let way = a * exit.weights.x + b * exit.weights.y + c * exit.weights.z - from;
            let direction = way.try_normalize().or(solid.proxy.normal(exit.triangle).try_normalize())?;
            Some((exit, direction, from + way + direction * BEYOND))
        };
        let (exit, first, mut reached) = leave(self, own.position)?;
        let mut response = Response::Holding;
        for _ in 0..=MOST_BURIED {
            let Some(next) = solids.iter().find(|solid| solid.contains(reached)) else {
                response = Response::Limited;
                break;
            };
            let Some((.., further)) = leave(next, reached).filter(|it| it.1.dot(first) > TURNS_BACK) else { break };
            reached = further;
        }
        let normal = if response == Response::Holding { first } else { (reached - own.position).normalize_or(first) };
        let ([a, b, c], [u, v, w]) = (self.proxy.mesh.triangles[exit.triangle as usize], exit.weights.as_vec3().into());
        let thickness = own.radius() + self.proxy.vertices[a as usize].radius();
        Some(Contact {
            pair: Pair { surfaces: [index, self.index], vertices: [vertex, a, b, c], split: 1 },
            weights: [1.0, -u, -v, -w],
            normal: normal.as_vec3(),
            gap: -(exit.distance as f32) - thickness,
            thickness,
            response,
        })
    }
}

impl CollisionWorld<'_> {
    /// Finds what is inside the solids, starting from the marked vertices. Returns each such vertex with its surface
    /// and its solid's, and the contacts that lead them out. `crosses` says whether two surfaces intersect.
    pub fn find_inside(
        self,
        crosses: impl Fn([u32; 2]) -> bool,
        pool: &mut ThreadPool,
    ) -> (Vec<([u32; 2], u32)>, Vec<Contact>) {
        let all = || (0..).zip(self.surfaces.iter().copied());
        let marked =
            |body: &Proxy| Vec::from_iter((0..).zip(&body.vertices).filter(|it| it.1.is_marked).map(|it| it.0));
        let bodies: Vec<_> =
            all().filter(|it| it.1.tree.marks.last() == Some(&true)).map(|it| (it, marked(it.1))).collect();
        let is_near = |solid: &Proxy, (body, marked): &((u32, &Proxy), Vec<u32>)| {
            marked.iter().any(|&vertex| solid.could_contain(body.1.vertices[vertex as usize].position))
        };
        let near = all().filter(|(_, proxy)| proxy.is_solid() && bodies.iter().any(|body| is_near(proxy, body)));
        let solids: Vec<Solid> = near.map(|(index, proxy)| Solid::new(index, proxy, pool)).collect();
        let (mut inside, mut contacts) = (Vec::new(), Vec::new());
        let pairs = solids.iter().flat_map(|solid| bodies.iter().map(move |body| (solid, body)));
        for (solid, (body, marked)) in pairs.filter(|(solid, (body, _))| body.1.can_meet(solid.proxy)) {
            let (found, both) = (solid.flood(body.1, marked.clone(), pool), [body.0, solid.index]);
            // What lies in a vessel has come in through its opening, and not through its wall.
            let may_be_vessel = matches!(solid.proxy.kind, SurfaceKind::Kinematic { may_be_vessel: true, .. });
            if !may_be_vessel || crosses(both) && 2 * found.len() < body.1.vertices.len() {
                let escapes = pool.map(found.len(), VERTICES_A_JOB, |it| solid.escape(*body, found[it], &solids));
                contacts.extend(escapes.into_iter().flatten());
                inside.extend(found.into_iter().map(|vertex| (both, vertex)));
            }
        }
        (inside, contacts)
    }

    /// Of the marked vertices of sheets, those that are inside a built-in shape other than a plane, each with that.
    pub fn find_in_shapes(self) -> Vec<((usize, usize), SurfaceId)> {
        let mut inside = Vec::new();
        for (surface, sheet) in self.surfaces.iter().enumerate().filter(|it| it.1.is_sheet() && !self.shapes.is_empty())
        {
            for (index, vertex) in sheet.vertices.iter().enumerate().filter(|it| it.1.is_marked) {
                let planes = self.planes_for(sheet, vertex.position, 0.0);
                let sunk = planes.filter(|plane| !plane.is_ground && plane.distance < -vertex.radius());
                inside.extend(sunk.map(|plane| ((surface, index), plane.id())));
            }
        }
        inside
    }
}
