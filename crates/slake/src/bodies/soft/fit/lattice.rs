//! Cuts a lattice out of a grid, so that it covers a body and nothing else.
//!
//! A cell is kept if the skin touches it, or its centre is inside. One that holds two separate lumps becomes two
//! cells in the same place, and cells share control points only where matter runs from one into the other. So two
//! fingers stay apart, however coarse the grid (Nesme, Kry, Jeřábková and Faure 2009, *Preserving topology and
//! elasticity for embedded deformable models*).

use glam::{DVec3, IVec3};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use slake_geometry::Mesh;
use slake_geometry::adjacency::Buckets;
use slake_geometry::solid::Sets;
use slake_geometry::solid::winding::Winding;

use super::grid::{Grid, places};
use super::lumps::{Lumps, Shell};
use super::moments::Matter;
use crate::compute::ThreadPool;

/// A triangle must reach this far into a cell, in cells, to touch it. A face that lies on the grid adds no empty layer.
const GRAZE: f64 = 1e-3;
/// About how many lines along one axis probe a body's skin, so that few cells are each measured more finely.
const LINES: f64 = 6_000.0;
/// A loose part with less than this share of the body's volume, such as an eye, sticks to what it lies beside.
const SMALL_PIECE: f64 = 0.02;
/// A cell that is fuller than this is no thin part.
pub(crate) const BULK: f64 = 0.75;
/// A sliver leans on the neighbour towards which its centroid lies by so many cells.
const LEANING: f64 = 0.08;

/// Where corner `index` of a cell is, from its lowest.
pub(crate) fn corner(index: usize) -> IVec3 {
    IVec3::new(index as i32 & 1, index as i32 >> 1 & 1, index as i32 >> 2)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    /// Its lowest corner in the grid.
    pub at: IVec3,
    /// The control point at each [`corner`].
    pub corners: [u32; 8],
    pub matter: Matter,
}

impl Cell {
    /// Each control point's weight at an `offset` from its middle, in cells.
    pub fn weights(&self, offset: DVec3) -> impl Iterator<Item = (usize, f64)> + use<> {
        let weight = move |index| (0.5 + (corner(index) * 2 - 1).as_dvec3() * offset).element_product();
        self.corners.into_iter().enumerate().map(move |(index, control)| (control as usize, weight(index)))
    }

    /// Each control point's share of its mass. That leans halfway towards the centroid, which gives the lowest frequency.
    pub fn mass_shares(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        self.weights(self.matter.offset / 2.0)
    }

    /// Its highest squared frequency, over that of a full cell.
    pub fn frequency_gain(&self) -> f64 {
        let DVec3 { x, y, z } = self.matter.offset.abs();
        (1.0 + x * y + x * z + y * z) / (1.0 - self.matter.offset * self.matter.offset).element_product()
    }
}

pub(crate) struct Lattice {
    pub grid: Grid,
    pub cells: Vec<Cell>,
    /// Each control point's place in the grid.
    pub points: Vec<IVec3>,
    /// How many separate pieces it is in.
    pub pieces: usize,
    /// The piece that each control point is in.
    pub piece_of: Vec<u32>,
}

/// The cells of a lattice while they are being joined.
struct Connectivity {
    cells: Vec<Cell>,
    /// Of corners, eight to a cell.
    corners: Sets,
    /// Of cells.
    pieces: Sets,
}

impl Lattice {
    /// The lattice for a mesh that is wound outward, and the cell that carries each of its vertices. No edge may be
    /// longer than a few cells. Vertices beyond the first `uncut` ones lie on cuts.
    pub fn fit(grid: Grid, mesh: &Mesh, uncut: usize, pool: &mut ThreadPool) -> (Self, Vec<u32>) {
        let positions: Vec<DVec3> = mesh.positions.iter().map(|&point| grid.in_cells(point)).collect();
        let winding = Winding::new(&positions, &mesh.triangles);
        let mut shell = Shell { positions: &positions, triangles: &mesh.triangles, winding: &winding, lines: 0 };
        let skin = touched_cells(&grid, &shell);
        shell.lines = ((LINES / skin.len() as f64).sqrt() as usize).clamp(3, 16);
        let lumps = pool.map(skin.len(), 1, |index| Lumps::new(&shell, skin[index].0, &skin[index].1));

        let (mut cells, mut contents, mut touches) = (Vec::new(), FxHashMap::default(), Vec::new());
        for ((at, triangles), lumps) in skin.iter().zip(&lumps) {
            let first = cells.len() as u32;
            contents.insert(*at, (first, Some(lumps)));
            cells.extend(lumps.matters.iter().map(|&matter| Cell { at: *at, corners: [0; 8], matter }));
            for (&triangle, lump) in triangles.iter().zip(&lumps.of_triangles) {
                touches.extend(mesh.triangles[triangle as usize].map(|vertex| (vertex, first + lump)));
            }
        }
        let is_full = |at: &IVec3| !contents.contains_key(at) && winding.contains(at.as_dvec3() + 0.5);
        let layer = |z: i32| places(IVec3::Z * z, (grid.counts - 1).with_z(z)).filter(is_full).collect_vec();
        for at in pool.map(grid.counts.z as usize, 1, |z| layer(z as i32)).concat() {
            contents.insert(at, (cells.len() as u32, None));
            cells.push(Cell { at, corners: [0; 8], matter: Matter::FULL });
        }

        let mut joined = Connectivity { corners: Sets::new(8 * cells.len()), pieces: Sets::new(cells.len()), cells };
        joined.join_through_faces(&contents, shell.lines);
        let touches = touches.into_iter().sorted_unstable().dedup().collect_vec();
        let mut carriers = vec![0; positions.len()];
        for near in touches.chunk_by(|a, b| a.0 == b.0) {
            let vertex = near[0].0 as usize;
            carriers[vertex] = joined.join_around(positions[vertex], near.iter().map(|touch| touch.1));
        }
        joined.attach_small_pieces(&carriers[uncut..]);
        (joined.finish(grid), carriers)
    }

    /// In m³.
    pub fn volume(&self) -> f64 {
        self.cells.iter().map(|cell| cell.matter.fill).sum::<f64>() * self.grid.spacing.element_product()
    }

    /// The centroid of a cell's matter at rest, in m.
    pub fn centroid(&self, cell: usize) -> DVec3 {
        let Cell { at, matter, .. } = self.cells[cell];
        self.grid.point(at) + (0.5 + matter.offset) * self.grid.spacing
    }

    /// The pairs of cells that share a face, each with that face's axis. The lower comes first.
    pub fn faces(&self) -> Vec<([usize; 2], usize)> {
        let face = |cell: &Cell, axis: usize, side: i32| {
            let mut corners = (0..8).filter(|&index| corner(index)[axis] == side).map(|index| cell.corners[index]);
            [(); 4].map(|()| corners.next().unwrap_or_default())
        };
        let sides = || self.cells.iter().enumerate().cartesian_product(0..3);
        let above: FxHashMap<_, _> = sides().map(|((index, cell), axis)| (face(cell, axis, 0), index)).collect();
        sides().filter_map(|((index, cell), axis)| Some(([index, *above.get(&face(cell, axis, 1))?], axis))).collect()
    }

    /// Whether each cell `is_core`, or is a sliver that leans on such a one.
    pub fn backed(&self, mut is_core: Vec<bool>) -> Vec<bool> {
        let faces = self.faces();
        // From a face's slivers, that spreads to those of an edge, and then of a corner.
        for _ in 0..3 {
            let before = is_core.clone();
            for &([lower, upper], axis) in &faces {
                is_core[lower] |= before[upper] && self.cells[lower].matter.offset[axis] > LEANING;
                is_core[upper] |= before[lower] && self.cells[upper].matter.offset[axis] < -LEANING;
            }
        }
        is_core
    }

    /// Spreads the matter of the slivers on a thick part over their cells. Where it lies hardly matters there, and their
    /// outer corners would flap in a blow.
    fn centre_thick_parts(&mut self) {
        let (faces, mut full_sides) = (self.faces(), vec![0; self.cells.len()]);
        let joints =
            faces.iter().map(|it| it.0).filter(|pair| pair.iter().all(|&it| self.cells[it].matter.fill > BULK));
        joints.clone().flatten().for_each(|cell| full_sides[cell] += 1);
        let mut is_core = vec![false; self.cells.len()];
        for _ in 0..2 {
            let before = is_core.clone();
            let deep = joints.clone().filter(|pair| pair.iter().any(|&it| full_sides[it] == 6 || before[it]));
            deep.flatten().for_each(|cell| is_core[cell] = true);
        }
        let is_thick = self.backed(is_core);
        for (cell, _) in self.cells.iter_mut().zip(is_thick).filter(|it| it.1) {
            cell.matter = Matter { fill: cell.matter.fill, ..Matter::FULL };
        }
    }

    /// The cells at each control point, as 8 times the cell plus the corner.
    pub fn stars(&self) -> Buckets {
        Buckets::new(self.points.len(), self.cells.iter().flat_map(|cell| cell.corners))
    }
}

impl Connectivity {
    /// Makes two cells share whichever corners are in the same place.
    fn join(&mut self, a: u32, b: u32) {
        let apart = self.cells[a as usize].at - self.cells[b as usize].at;
        if apart.abs().max_element() > 1 {
            return;
        }
        self.pieces.join(a, b);
        for index in 0..8 {
            let in_b = corner(index) + apart;
            if in_b.min_element() >= 0 && in_b.max_element() <= 1 {
                self.corners.join(8 * a + index as u32, 8 * b + in_b.dot(IVec3::new(1, 2, 4)) as u32);
            }
        }
    }

    /// Joins cells where a line is inside on both sides of their face. `contents` has the first cell in each place,
    /// and the lumps there unless it is full. The order of joins does not matter.
    fn join_through_faces(&mut self, contents: &FxHashMap<IVec3, (u32, Option<&Lumps>)>, lines: usize) {
        for ((at, &behind), axis) in contents.iter().flat_map(|entry| [0, 1, 2].map(|axis| (entry, axis))) {
            let Some(&ahead) = contents.get(&(at + IVec3::AXES[axis])) else { continue };
            let cell = |(first, lumps): (u32, Option<&Lumps>), line: usize, end: usize| {
                lumps.map_or(Some(0), |lumps| lumps.ends[axis][line][end]).map(|lump| first + lump)
            };
            let lines = if behind.1.or(ahead.1).is_some() { lines * lines } else { 1 };
            let mut last = None;
            for pair in (0..lines).filter_map(|line| cell(behind, line, 1).zip(cell(ahead, line, 0))) {
                if last.replace(pair) != Some(pair) {
                    self.join(pair.0, pair.1);
                }
            }
        }
    }

    /// Joins the cells that the triangles round a vertex touch, and returns the nearest to it.
    fn join_around(&mut self, vertex: DVec3, near: impl Iterator<Item = u32> + Clone) -> u32 {
        near.clone().array_combinations().for_each(|[a, b]| self.join(a, b));
        let distance = |&cell: &u32| (self.cells[cell as usize].at.as_dvec3() + 0.5 - vertex).abs().max_element();
        near.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }

    /// What has any of the cells `on_cuts` stays loose.
    fn attach_small_pieces(&mut self, on_cuts: &[u32]) {
        let (piece_of, pieces) = self.pieces.clone().into_labels();
        if pieces < 2 {
            return;
        }
        let mut volumes = vec![0.0; pieces];
        self.cells.iter().zip(&piece_of).for_each(|(cell, &piece)| volumes[piece as usize] += cell.matter.fill);
        let small = SMALL_PIECE * volumes.iter().sum::<f64>();
        on_cuts.iter().for_each(|&cell| volumes[piece_of[cell as usize] as usize] = f64::INFINITY);
        let in_place = self.cells.iter().map(|cell| cell.at).zip(0_usize..).into_group_map();
        for cell in (0..self.cells.len()).filter(|&cell| volumes[piece_of[cell] as usize] < small) {
            let at = self.cells[cell].at;
            let beside = places(at - 1, at + 1).filter_map(|at| in_place.get(&at)).flatten();
            beside.filter(|&&it| piece_of[it] != piece_of[cell]).for_each(|&it| self.join(cell as u32, it as u32));
        }
    }

    fn finish(mut self, grid: Grid) -> Lattice {
        let (point_of, count) = self.corners.into_labels();
        let mut points = vec![IVec3::ZERO; count];
        for (cell, corners) in self.cells.iter_mut().zip(point_of.as_chunks().0) {
            cell.corners = *corners;
            (0..8).for_each(|index| points[cell.corners[index] as usize] = cell.at + corner(index));
        }
        let mut sets = Sets::new(count);
        self.cells.iter().for_each(|cell| cell.corners.iter().for_each(|&it| _ = sets.join(it, cell.corners[0])));
        let (piece_of, pieces) = (sets.into_labels().0, self.pieces.into_labels().1);
        let mut lattice = Lattice { grid, cells: self.cells, points, pieces, piece_of };
        lattice.centre_thick_parts();
        lattice
    }
}

/// The places that the skin touches, each with its triangles.
fn touched_cells(grid: &Grid, shell: &Shell) -> Vec<(IVec3, Vec<u32>)> {
    let mut touches = Vec::new();
    for triangle in 0..shell.triangles.len() as u32 {
        let [a, b, c] = shell.corners(triangle);
        let [a, b, c] = [a, b, c].map(|corner| corner - (b - a).cross(c - a).normalize_or_zero() * 2.0 * GRAZE);
        let near = places(grid.cell_of(a.min(b).min(c)), grid.cell_of(a.max(b).max(c)));
        let touched = near.filter(|at| touches_cell([a, b, c].map(|corner| corner - at.as_dvec3() - 0.5)));
        let before = touches.len();
        touches.extend(touched.map(|at| (at, triangle)));
        if touches.len() == before {
            touches.push((grid.cell_of((a + b + c) / 3.0), triangle));
        }
    }
    touches.sort_unstable_by_key(|&(at, triangle)| (at.z, at.y, at.x, triangle));
    let in_place = touches.chunk_by(|a, b| a.0 == b.0);
    in_place.map(|here| (here[0].0, here.iter().map(|touch| touch.1).collect())).collect()
}

/// Whether a triangle touches the cell that is centred on the origin: it does unless one of 13 axes parts them.
fn touches_cell([a, b, c]: [DVec3; 3]) -> bool {
    let across = [b - a, c - b, a - c].into_iter().flat_map(|side| DVec3::AXES.map(|axis| side.cross(axis)));
    DVec3::AXES.into_iter().chain([(b - a).cross(c - a)]).chain(across).all(|axis| {
        let (shadow, reach) =
            (DVec3::new(a.dot(axis), b.dot(axis), c.dot(axis)), axis.abs().element_sum() * (0.5 - GRAZE));
        shadow.min_element() <= reach && shadow.max_element() >= -reach
    })
}
