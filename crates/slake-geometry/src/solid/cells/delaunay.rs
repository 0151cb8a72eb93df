//! The Delaunay tetrahedra of the seeds, which are the corners of their Voronoi cells.
//!
//! Each new seed removes the tetrahedra whose spheres hold it, and joins the walls of that cavity (Bowyer, "Computing
//! Dirichlet Tessellations", and Watson, both 1981). The tests are exact, so the cavity is always sound.

use glam::DVec3;
use robust::{Coord3D, insphere, orient3d};

use crate::adjacency::Buckets;

pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Tetrahedron {
    pub seeds: [u32; 4],
    /// The tetrahedron opposite each seed, or `NONE`.
    pub across: [u32; 4],
}

pub(super) struct Delaunay {
    /// The last four are ghosts, so far away that their cells miss the solid.
    pub seeds: Vec<DVec3>,
    pub tetrahedra: Vec<Tetrahedron>,
    /// The seeds whose cells touch each seed's.
    pub neighbours: Vec<Vec<u32>>,
}

impl Delaunay {
    /// The seeds and the solid lie within `reach` of the origin.
    pub fn new(mut seeds: Vec<DVec3>, reach: f64) -> Self {
        let count = seeds.len() as u32;
        let ghosts = [[1.0, 1.1, 1.2], [1.2, -1.0, -1.1], [-1.1, 1.2, -1.0], [-1.0, -1.2, 1.1]];
        seeds.extend(ghosts.map(|way| DVec3::from(way) * 4.0 * reach));
        let all = Tetrahedron { seeds: [0, 1, 2, 3].map(|ghost| count + ghost), across: [NONE; 4] };
        let mut growth = Growth { seeds: &seeds, tetrahedra: vec![all], ..Growth::default() };
        // Coarse to fine keeps the cavities small, and the seeds' own order keeps the walks short.
        let mut order: Vec<u32> = (0..count).collect();
        order.sort_by_key(|seed| std::cmp::Reverse(seed.trailing_zeros() / 3));
        order.into_iter().for_each(|seed| growth.insert(seed));
        let tetrahedra = growth.into_living();

        let around = Buckets::new(seeds.len(), tetrahedra.iter().flat_map(|it| it.seeds));
        let neighbours = (0..seeds.len() as u32).map(|seed| {
            let all = around.get(seed).iter().flat_map(|corner| tetrahedra[*corner as usize / 4].seeds);
            let mut others: Vec<u32> = all.filter(|&other| other != seed).collect();
            others.sort_unstable();
            others.dedup();
            others.shrink_to_fit();
            others
        });
        Self { neighbours: neighbours.collect(), seeds, tetrahedra }
    }

    pub fn is_ghost(&self, seed: u32) -> bool {
        seed as usize + 4 >= self.seeds.len()
    }

    /// The seed nearest to `point`, by a walk from `seed`.
    pub fn nearest(&self, point: DVec3, mut seed: u32) -> u32 {
        let distance = |seed: u32| self.seeds[seed as usize].distance_squared(point);
        while let Some(&nearer) = self.neighbours[seed as usize].iter().find(|&&it| distance(it) < distance(seed)) {
            seed = nearer;
        }
        seed
    }

    /// The point that is equally far from a tetrahedron's four seeds.
    pub fn circumcenter(&self, tetrahedron: u32) -> DVec3 {
        let [origin, rest @ ..] = self.tetrahedra[tetrahedron as usize].seeds.map(|seed| self.seeds[seed as usize]);
        let [a, b, c] = rest.map(|seed| seed - origin);
        let sum = b.cross(c) * a.length_squared() + c.cross(a) * b.length_squared() + a.cross(b) * c.length_squared();
        origin + sum / (2.0 * a.dot(b.cross(c)))
    }
}

/// The tetrahedra of the seeds so far. Each has a positive `orient3d`.
#[derive(Default)]
struct Growth<'a> {
    seeds: &'a [DVec3],
    /// A removed one has `NONE` for its first seed.
    tetrahedra: Vec<Tetrahedron>,
    removed: Vec<u32>,
    newest: u32,
}

impl Growth<'_> {
    fn point(&self, seed: u32) -> Coord3D<f64> {
        let DVec3 { x, y, z } = self.seeds[seed as usize];
        Coord3D { x, y, z }
    }

    /// The tetrahedron that holds `seed`, by stepping through any face that it lies beyond.
    fn locate(&self, seed: u32) -> u32 {
        let mut at = self.newest;
        loop {
            let Tetrahedron { seeds, across } = self.tetrahedra[at as usize];
            let is_beyond = |&face: &usize| {
                let [a, b, c, d] = [0, 1, 2, 3].map(|k| self.point(if k == face { seed } else { seeds[k] }));
                orient3d(a, b, c, d) < 0.0
            };
            let Some(face) = (0..4).find(is_beyond) else { return at };
            at = across[face];
        }
    }

    fn insert(&mut self, seed: u32) {
        // Each wall is a tetrahedron of the cavity, and one of its faces.
        let (mut cavity, mut walls, mut visited) = (vec![self.locate(seed)], Vec::with_capacity(64), 0);
        while let Some(&inside) = cavity.get(visited) {
            visited += 1;
            let tetrahedron = self.tetrahedra[inside as usize];
            for (face, other) in tetrahedron.across.into_iter().enumerate() {
                let holds_seed = || {
                    let [a, b, c, d] = self.tetrahedra[other as usize].seeds.map(|seed| self.point(seed));
                    insphere(a, b, c, d, self.point(seed)) > 0.0
                };
                if cavity.contains(&other) {
                } else if other != NONE && holds_seed() {
                    cavity.push(other);
                } else {
                    walls.push((inside, tetrahedron, face));
                }
            }
        }
        let mut unmatched: Vec<([u32; 2], u32, usize)> = Vec::with_capacity(64);
        for (inside, mut new, wall) in walls {
            let index = self.removed.pop().unwrap_or(self.tetrahedra.len() as u32);
            new.seeds[wall] = seed;
            if let Some(outside) = self.tetrahedra.get_mut(new.across[wall] as usize) {
                outside.across = outside.across.map(|other| if other == inside { index } else { other });
            }
            for face in (0..4).filter(|&face| face != wall) {
                let mut ends = (0..4).filter(|&k| k != wall && k != face).map(|k| new.seeds[k]);
                let (a, b) = (ends.next().unwrap_or(NONE), ends.next().unwrap_or(NONE));
                let edge = [a.min(b), a.max(b)];
                if let Some(found) = unmatched.iter().position(|it| it.0 == edge) {
                    let (_, other, its_face) = unmatched.swap_remove(found);
                    (new.across[face], self.tetrahedra[other as usize].across[its_face]) = (other, index);
                } else {
                    unmatched.push((edge, index, face));
                }
            }
            match self.tetrahedra.get_mut(index as usize) {
                Some(place) => *place = new,
                None => self.tetrahedra.push(new),
            }
            self.newest = index;
        }
        cavity.iter().for_each(|&old| self.tetrahedra[old as usize].seeds[0] = NONE);
        self.removed.extend(cavity);
    }

    fn into_living(mut self) -> Vec<Tetrahedron> {
        let mut count = 0;
        let mut number = |it: &Tetrahedron| {
            count += u32::from(it.seeds[0] != NONE);
            count.wrapping_sub(1)
        };
        let numbers: Vec<u32> = self.tetrahedra.iter().map(&mut number).collect();
        self.tetrahedra.retain(|it| it.seeds[0] != NONE);
        for tetrahedron in &mut self.tetrahedra {
            tetrahedron.across = tetrahedron.across.map(|other| numbers.get(other as usize).copied().unwrap_or(NONE));
        }
        self.tetrahedra
    }
}
