//! Contact's own copy of one surface: where it was when last proved free of crossings, and where it is now.

use glam::{DVec3, Vec3A};
use slake_geometry::adjacency::{Buckets, ends, next, previous};

use super::partner::{Collidable, CollisionMesh, Motion, Owner, Role, VertexProperties};
use super::slopes::Slopes;
use super::tree::Tree;
use crate::compute::ThreadPool;

const POINTS_A_JOB: usize = 512;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    /// In m, in world space.
    pub now: DVec3,
    /// Where it was when the round began, in m.
    pub safe: DVec3,
    /// In m/s.
    pub velocity: Vec3A,
    pub properties: VertexProperties,
    /// How far its load held it inside another's thickness when the last round ended, in m.
    pub pressed: f32,
    /// Whether it is at a crossing, or inside a solid.
    pub tangled: bool,
}

/// A point in single precision, for boxes. In m.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    /// From the origin that all hulls share.
    pub at: Vec3A,
    /// To where it was when the round began.
    pub back: Vec3A,
    /// To where it will be after the next, if it keeps its velocity.
    pub ahead: Vec3A,
}

/// How points become spots.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    /// In m.
    pub origin: DVec3,
    /// How far it looks ahead, in s.
    pub horizon: f32,
}

impl View {
    #[inline]
    pub fn spot(&self, point: &Point) -> Spot {
        let (at, back) = ((point.now - self.origin).as_vec3a(), (point.safe - point.now).as_vec3a());
        Spot { at, back, ahead: point.velocity * self.horizon }
    }
}

/// How a hull's triangles hang together.
pub(super) struct Net {
    pub triangles: Vec<[u32; 3]>,
    /// Each vertex's ancestor at the start.
    pub roots: Vec<u32>,
    /// Each root's place at rest, in m.
    pub rest: Vec<DVec3>,
    /// As in [`Collidable::cells`].
    pub cells: Vec<[u32; 8]>,
    root_fans: Buckets,
}

impl Net {
    pub fn vertex(&self, corner: u32) -> u32 {
        self.triangles.as_flattened()[corner as usize]
    }

    pub fn rest_of(&self, vertex: u32) -> DVec3 {
        self.rest[self.roots[vertex as usize] as usize]
    }

    /// Whether it is the skin of a lattice.
    pub fn is_solid(&self) -> bool {
        !self.cells.is_empty()
    }

    /// Whether the lattice that it rides on ties two of its features too closely for them to meet.
    #[inline]
    pub fn are_tied(&self, [first, second]: [&[u32]; 2]) -> bool {
        let corners = |vertex: &u32| &self.cells[*vertex as usize];
        let share = |a: &[u32; 8], b: &[u32; 8]| a.iter().fold(false, |any, corner| any | b.contains(corner));
        self.is_solid() && first.iter().any(|a| second.iter().any(|b| share(corners(a), corners(b))))
    }

    /// The corners at a vertex, ascending.
    pub fn fan(&self, vertex: u32) -> impl Iterator<Item = u32> + Clone {
        self.former_fan(vertex).filter(move |&corner| self.vertex(corner) == vertex)
    }

    /// The corners at a vertex before any tear, ascending.
    pub fn former_fan(&self, vertex: u32) -> impl Iterator<Item = u32> + Clone {
        self.root_fans.get(self.roots[vertex as usize]).iter().copied()
    }

    /// Whether this corner's triangle answers for its vertex. Exactly one does.
    pub fn owns_vertex(&self, corner: u32) -> bool {
        self.fan(self.vertex(corner)).next() == Some(corner)
    }

    /// Whether this side's triangle answers for its edge. Exactly one does.
    pub fn owns_edge(&self, side: u32) -> bool {
        let [from, to] = ends(&self.triangles, side);
        let same = |corner: u32| [(corner, next(corner)), (previous(corner), previous(corner))];
        from != to && self.fan(from).flat_map(same).all(|(other, end)| other >= side || self.vertex(end) != to)
    }
}

pub(super) struct Hull {
    pub owner: Owner,
    pub role: Role,
    pub moves: bool,
    pub net: Net,
    pub tree: Tree,
    /// If it can meet itself.
    pub slopes: Option<Slopes>,
    pub points: Vec<Point>,
    pub spots: Vec<Spot>,
    /// As in [`Contact::impulses`](super::Contact::impulses).
    pub impulses: Vec<f32>,
    /// The least and the greatest radius of its points, in m.
    pub radii: [f32; 2],
    /// At rest, in m.
    pub longest_edge: f64,
    /// As in [`Collidable::revision`].
    revision: u64,
    /// Every vertex, for reading them all.
    all: Vec<u32>,
    loaded: bool,
    /// Whether it has been loaded since it was last refitted.
    unfit: bool,
}

impl Hull {
    /// Of a surface that has not torn yet.
    pub fn new(owner: Owner, outline: &CollisionMesh, revision: u64) -> Self {
        let count = outline.rest.len();
        let all: Vec<u32> = (0..count as u32).collect();
        let root_fans = Buckets::fans(count, outline.triangles);
        let net = Net {
            triangles: outline.triangles.to_vec(),
            roots: all.clone(),
            rest: outline.rest.to_vec(),
            cells: Vec::new(),
            root_fans,
        };
        let length = |[a, b]: [u32; 2]| net.rest_of(a).distance(net.rest_of(b));
        let sides = 0..3 * net.triangles.len() as u32;
        let tree = Tree::new(&net, outline.role);
        Self {
            owner,
            role: outline.role,
            moves: outline.moves,
            slopes: (outline.role == Role::Body { meets_itself: true }).then(|| Slopes::new(&net, &tree)),
            tree,
            points: vec![Point::default(); count],
            spots: vec![Spot::default(); count],
            impulses: Vec::new(),
            radii: [0.0; 2],
            longest_edge: sides.map(|side| length(ends(&net.triangles, side))).fold(0.0, f64::max),
            net,
            revision,
            all,
            loaded: false,
            unfit: false,
        }
    }

    /// Starts anew if its surface has another mesh, and returns whether it did.
    pub fn follow_remeshing(&mut self, partner: &dyn Collidable) -> bool {
        let revision = partner.revision(self.owner.index);
        let is_stale = revision != self.revision;
        if is_stale {
            *self = Self::new(self.owner, &partner.outline(self.owner.index), revision);
        }
        is_stale
    }

    pub fn is_body(&self) -> bool {
        matches!(self.role, Role::Body { .. })
    }

    /// Reads the points' masses, thickness and friction, for a new frame.
    pub fn weigh(&mut self, partner: &dyn Collidable) {
        self.radii = [f32::INFINITY, 0.0];
        self.impulses.clear();
        for (vertex, point) in (0..).zip(&mut self.points) {
            point.properties = partner.properties(self.owner.index, vertex);
            self.radii =
                [self.radii[0].min(point.properties.skin.radius), self.radii[1].max(point.properties.skin.radius)];
        }
    }

    /// Reads where the points are now. With `afresh`, that is also where they count as safe.
    pub fn load(&mut self, partner: &dyn Collidable, view: View, afresh: bool, pool: &mut ThreadPool) {
        // A command may set a collider moving.
        self.moves = self.moves || partner.outline(self.owner.index).moves;
        if self.loaded && !self.moves {
            return;
        }
        let points = self.points.chunks_mut(POINTS_A_JOB).zip(self.spots.chunks_mut(POINTS_A_JOB));
        let mut jobs: Vec<_> = points.zip(self.all.chunks(POINTS_A_JOB)).collect();
        pool.for_each(&mut jobs, |((points, spots), vertices)| {
            let motions = &mut [Motion::default(); POINTS_A_JOB][..vertices.len()];
            partner.read(self.owner.index, vertices, motions);
            for ((point, spot), motion) in points.iter_mut().zip(spots.iter_mut()).zip(motions) {
                point.safe = if afresh { motion.position } else { point.now };
                (point.now, point.velocity) = (motion.position, motion.velocity);
                *spot = view.spot(point);
            }
        });
        self.unfit = true;
        self.loaded = true;
    }

    /// Takes over the vertices that tears have made. Returns all that have split, old and new.
    pub fn follow_tears(&mut self, partner: &dyn Collidable) -> Vec<u32> {
        let CollisionMesh { triangles, parents, .. } = partner.outline(self.owner.index);
        let mut split = Vec::new();
        for (vertex, &parent) in (0..).zip(parents).skip(self.points.len()) {
            self.points.push(self.points[parent as usize]);
            self.spots.push(self.spots[parent as usize]);
            self.net.roots.push(self.net.roots[parent as usize]);
            self.all.push(vertex);
            split.extend([parent, vertex]);
        }
        split.sort_unstable();
        split.dedup();
        let Net { root_fans, roots, triangles: own, .. } = &mut self.net;
        let corners = split.iter().flat_map(|&vertex| root_fans.get(roots[vertex as usize]));
        let changed: Vec<u32> = corners.map(|corner| corner / 3).collect();
        changed.iter().for_each(|&triangle| own[triangle as usize] = triangles[triangle as usize]);
        for triangle in changed {
            self.tree.tear(&self.net, triangle);
            self.slopes.iter_mut().for_each(|slopes| slopes.tear(&self.tree, triangle));
        }
        split
            .iter()
            .for_each(|&vertex| self.points[vertex as usize].properties = partner.properties(self.owner.index, vertex));
        split
    }

    /// Brings the bounds up to date: all after a load, and else those that a repair has made dirty.
    pub fn refit(&mut self, pool: &mut ThreadPool) {
        let all = std::mem::take(&mut self.unfit);
        if all || self.tree.nodes.last().is_some_and(|root| root.dirty) {
            self.tree.refit(&self.spots, all, pool);
            self.slopes.iter_mut().for_each(|slopes| slopes.refit((&self.net, &self.spots), &self.tree, all, pool));
        }
    }

    /// Twice the area of a triangle as it lies now, along its normal.
    pub fn normal(&self, triangle: u32) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    pub fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.net.triangles[triangle as usize].map(|vertex| self.points[vertex as usize].now)
    }
}
