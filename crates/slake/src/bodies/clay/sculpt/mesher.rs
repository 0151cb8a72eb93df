//! Makes the clay's surface by marching cubes. Each block has its own vertices and triangles, which are made again only
//! when it changes, and are then joined into one mesh.
//!
//! Flat clay is meshed as two equal layers of cells, whose vertices are then set on the slab's two faces.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec3, IVec3, Vec3, Vec3A};
use slake_geometry::Mesh;

use super::dye::Dyes;
use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::layout::{BlockKey, CellBox, DIRECTIONS, Layout, center, corner};
use super::marching_cubes::CASES;
use crate::bodies::clay::cell_space::CellSpace;
use crate::bodies::clay::executor::parallel_map;
use crate::compute::ThreadPool;

/// The id of a vertex has its index in this many low bits. Above them is the corner towards which its block lies.
const INDEX_BITS: u32 = 29;

#[derive(Clone, Copy)]
struct Vertex {
    /// In cells, in the grid. Flat clay lies between z = 0 and z = 1.
    point: Vec3,
    color: Vec3,
    /// The component that carries it, and the corner towards which that component's block lies.
    component: u16,
    block: u8,
}

/// The vertices whose solid cell is in one block.
#[derive(Default)]
struct BlockVertices {
    /// Each stands for a cell and a direction out of it. They ascend.
    slots: Vec<u32>,
    list: Vec<Vertex>,
}

/// The triangles of the cubes whose lowest corner is in one block.
#[derive(Default)]
struct BlockTriangles {
    /// Vertices in the middle of long loops. They are counted after the block's own.
    centers: Vec<Vertex>,
    /// The ids of their vertices.
    corners: Vec<[u32; 3]>,
}

/// A block's cells, with the second layer of flat clay.
fn layers(layout: Layout, key: BlockKey) -> CellBox {
    CellBox { high: layout.block(key).high + 1 - layout.along(1), ..layout.block(key) }
}

/// A block and the seven that lie towards its corners.
fn with_upper_neighbors(key: BlockKey) -> [BlockKey; 8] {
    std::array::from_fn(|number| (IVec3::from(key) + corner(number)).into())
}

impl BlockVertices {
    fn new(grid: &Grid, lattice: &Lattice, key: BlockKey, dyes: Option<&Dyes>) -> Self {
        let mut vertices = Self::default();
        let Some((found, _)) = lattice.blocks.get(&key) else { return vertices };
        let (block, layers, origins) = (grid.layout.block(key), layers(grid.layout, key), &grid.blocks[&key].origins);
        let mut add = |cell: IVec3, side: usize, point: Vec3A| {
            let index = block.index(cell);
            let color = dyes.map_or(Vec3::ONE, |dyes| dyes.color(point + Vec3A::from(origins[index])));
            vertices.slots.push((layers.index(cell) * DIRECTIONS.len() + side) as u32);
            vertices.list.push(Vertex { point: point.into(), color, component: found.labels[index] - 1, block: 0 });
        };
        if grid.layout.axes == 3 {
            found.crossings.iter().for_each(|it| add(it.cell, it.side.into(), it.point));
            return vertices;
        }
        let mut crossings = found.crossings.iter().peekable();
        for (cell, _) in block.cells().zip(&found.labels).filter(|it| *it.1 > 0) {
            while let Some(it) = crossings.next_if(|it| it.cell == cell) {
                add(cell, it.side.into(), it.point);
            }
            add(cell, 4, center(cell));
        }
        // The front is a copy of the back, but for the direction that leads out of its face.
        let Self { slots, list } = &mut vertices;
        for index in 0..list.len() {
            slots.push(slots[index] + (block.count() * DIRECTIONS.len()) as u32 + u32::from(slots[index] % 6 == 4));
            list.push(Vertex { point: list[index].point.with_z(1.0), ..list[index] });
            list[index].point.z = 0.0;
        }
        vertices
    }
}

impl BlockTriangles {
    fn new(lattice: &Lattice, all: &BTreeMap<BlockKey, BlockVertices>, key: BlockKey) -> Self {
        let (layout, own, mut part) = (lattice.layout, layers(lattice.layout, key), Self::default());
        let mut region = CellBox { high: layout.block(key).high + layout.along(1), ..own };
        let mut labels = layout.gather(region, |key| Some(&lattice.blocks.get(&key)?.0.labels[..]));
        if layout.axes == 2 {
            let air = vec![0; labels.len()];
            labels = [&air[..], &labels, &labels, &air].concat();
            region = CellBox { low: region.low.with_z(-1), high: region.high.with_z(3) };
        }
        if labels.iter().all(|&label| label > 0) || labels.iter().all(|&label| label == 0) {
            return part;
        }
        let (none, mut indices) = (BlockVertices::default(), vec![0; own.count() * DIRECTIONS.len()]);
        let near = with_upper_neighbors(key).map(|key| all.get(&key).unwrap_or(&none));
        (0..).zip(&near[0].slots).for_each(|(index, &slot)| indices[slot as usize] = index);
        let id = |cell: IVec3, side: usize| {
            let beyond = cell.cmpge(own.high).bitmask();
            if beyond == 0 {
                return indices[own.index(cell) * DIRECTIONS.len() + side];
            }
            let slot = (own.index(cell - corner(beyond as usize) * layout.side) * DIRECTIONS.len() + side) as u32;
            beyond << INDEX_BITS | near[beyond as usize].slots.partition_point(|&other| other < slot) as u32
        };
        let (strides, cases) = ([0, 2, 4, 6].map(|number| region.stride(corner(number)) as usize), &*CASES);
        let face =
            |first: usize| (0..4).map(|it| usize::from(labels[first + strides[it]] > 0) << (2 * it)).sum::<usize>();
        for row in (CellBox { high: region.high - 1, ..region }).rows() {
            let (first, mut ring) = (region.index(row), [0; 12]);
            let mut behind = face(first);
            for step in 0..layout.side {
                let ahead = face(first + step as usize + 1);
                for edges in &cases[std::mem::replace(&mut behind, ahead) | ahead << 1] {
                    let low = row + IVec3::X * step;
                    ring.iter_mut().zip(edges).for_each(|(out, edge)| *out = id(low + corner(edge.corner), edge.side));
                    part.add_polygon(&ring[..edges.len()], &near);
                }
            }
        }
        part
    }

    fn add_polygon(&mut self, ring: &[u32], near: &[&BlockVertices; 8]) {
        let vertex = |id: u32| &near[(id >> INDEX_BITS) as usize].list[(id % (1 << INDEX_BITS)) as usize];
        let square = |a: u32, b: u32| vertex(a).point.distance_squared(vertex(b).point);
        match *ring {
            [a, b, c, d] if square(b, d) < 0.9 * square(a, c) => self.corners.extend([[a, b, d], [b, c, d]]),
            [first, ref rest @ ..] if ring.len() < 6 => {
                self.corners.extend(rest.windows(2).map(|it| [first, it[0], it[1]]))
            }
            // A long loop may cross one face twice. A vertex of its own keeps every edge manifold.
            _ => {
                let middle = (near[0].list.len() + self.centers.len()) as u32;
                let point = ring.iter().map(|&id| vertex(id).point).sum::<Vec3>() / ring.len() as f32;
                self.centers.push(Vertex { point, block: (ring[0] >> INDEX_BITS) as u8, ..*vertex(ring[0]) });
                self.corners.extend((0..ring.len()).map(|side| [middle, ring[side], ring[(side + 1) % ring.len()]]));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Mesher {
    is_colored: bool,
    /// The two have the same keys.
    vertices: BTreeMap<BlockKey, BlockVertices>,
    parts: BTreeMap<BlockKey, BlockTriangles>,
    /// The blocks whose surface has changed since the last update.
    pub stale: BTreeSet<BlockKey>,
}

impl Mesher {
    /// A mesher that has all of the `grid` still to do.
    pub fn new(grid: &Grid) -> Self {
        Self { stale: grid.blocks.keys().copied().collect(), ..Self::default() }
    }

    pub fn update(&mut self, grid: &Grid, lattice: &Lattice, dyes: Option<&Dyes>, pool: &mut ThreadPool) {
        let stale = std::mem::take(&mut self.stale);
        self.is_colored = dyes.is_some();
        self.vertices.extend(parallel_map(pool, &stale, |&key| (key, BlockVertices::new(grid, lattice, key, dyes))));
        let lower = |&key: &BlockKey| (0..grid.layout.corners()).map(move |it| (IVec3::from(key) - corner(it)).into());
        let keys: BTreeSet<BlockKey> = stale.iter().flat_map(lower).collect();
        for (key, part) in parallel_map(pool, keys, |key| (key, BlockTriangles::new(lattice, &self.vertices, key))) {
            if self.vertices.entry(key).or_default().list.is_empty() && part.corners.is_empty() {
                self.vertices.remove(&key);
                self.parts.remove(&key);
            } else {
                self.parts.insert(key, part);
            }
        }
    }

    /// A block's vertices, each with the element that carries it.
    fn carried<'a>(&'a self, lattice: &'a Lattice, key: BlockKey) -> impl Iterator<Item = (&'a Vertex, &'a Element)> {
        self.carriers(lattice, key).map(|(vertex, element)| (vertex, &lattice.elements[element]))
    }

    /// The same, with the element's index.
    fn carriers<'a>(&'a self, lattice: &'a Lattice, key: BlockKey) -> impl Iterator<Item = (&'a Vertex, usize)> {
        let firsts = with_upper_neighbors(key).map(|key| lattice.blocks.get(&key).map_or(0, |found| found.1));
        let vertices = self.vertices[&key].list.iter().chain(&self.parts[&key].centers);
        vertices.map(move |it| (it, firsts[usize::from(it.block)] + usize::from(it.component)))
    }

    /// The index of the element that carries each vertex.
    pub fn elements<'a>(&'a self, lattice: &'a Lattice) -> impl Iterator<Item = usize> {
        self.parts.keys().flat_map(|&key| self.carriers(lattice, key)).map(|it| it.1)
    }

    /// How far the lattice has carried each vertex in this frame.
    pub fn recent_motion<'a>(&'a self, lattice: &'a Lattice) -> impl Iterator<Item = Vec3A> {
        let carried = self.parts.keys().flat_map(|&key| self.carried(lattice, key));
        carried.map(|(vertex, element)| element.interpolate(&element.deformation.recent, vertex.point.into()))
    }

    /// Joins the blocks' parts in `mesh`, in world space.
    pub fn write_mesh(&self, lattice: &Lattice, space: CellSpace, pool: &mut ThreadPool, mesh: &mut Mesh) {
        let (mut ranges, mut count) = (BTreeMap::new(), 0);
        for ((&key, part), vertices) in self.parts.iter().zip(self.vertices.values()) {
            let end = count + vertices.list.len() + part.centers.len();
            ranges.insert(key, std::mem::replace(&mut count, end)..end);
        }
        mesh.positions.resize(count, DVec3::ZERO);
        mesh.colors.resize(if self.is_colored { count } else { 0 }, Vec3::ONE);
        mesh.triangles.resize(self.parts.values().map(|part| part.corners.len()).sum(), [0; 3]);
        let (mut positions, mut colors) = (&mut mesh.positions[..], &mut mesh.colors[..]);
        let mut triangles = &mut mesh.triangles[..];
        let jobs = self.parts.iter().zip(ranges.values()).map(|((&key, part), range)| {
            let positions = positions.split_off_mut(..range.len()).unwrap_or_default();
            let colors = colors.split_off_mut(..range.len()).unwrap_or_default();
            (key, part, positions, colors, triangles.split_off_mut(..part.corners.len()).unwrap_or_default())
        });
        parallel_map(pool, jobs, |(key, part, positions, colors, triangles)| {
            self.carried(lattice, key).enumerate().for_each(|(index, (vertex, element))| {
                positions[index] = space.to_world(element.deform(vertex.point.into()).as_dvec3());
                colors.get_mut(index).into_iter().for_each(|color| *color = vertex.color);
            });
            let firsts = with_upper_neighbors(key).map(|key| ranges.get(&key).map_or(0, |range| range.start as u32));
            for (out, id) in triangles.as_flattened_mut().iter_mut().zip(part.corners.as_flattened()) {
                *out = firsts[(id >> INDEX_BITS) as usize] + id % (1 << INDEX_BITS);
            }
        });
    }
}
