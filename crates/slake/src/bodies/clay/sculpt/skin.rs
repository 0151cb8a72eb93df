//! The clay's surface. Each block has its own vertices and triangles, which are made again only when it changes.
//!
//! Flat clay is meshed as two equal layers of cells, whose vertices are then set on the slab's two faces.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec3, IVec3, Vec3, Vec3A};
use slake_geometry::Mesh;

use super::cubes::CASES;
use super::grid::Grid;
use super::lattice::{Element, Lattice};
use super::span::{Key, Layout, Span, WAYS, center, corner};
use crate::compute::ThreadPool;

/// The colour of the clay that started at a point of the grid.
pub(in crate::bodies::clay) type Palette<'a> = &'a (dyn Fn(Vec3A) -> Vec3 + Sync);

/// A link to a vertex has its index in these low bits. Above them is the corner towards which its block lies.
const INDEX_BITS: u32 = 29;

#[derive(Clone, Copy)]
struct Vertex {
    /// In the grid. Flat clay lies between z = 0 and z = 1.
    point: Vec3,
    color: Vec3,
    /// The lump that carries it, and the corner towards which that lump's block lies.
    lump: u16,
    block: u8,
}

/// The vertices whose solid cell is in one block.
#[derive(Default)]
struct Vertices {
    /// Each stands for a cell and a way out of it. They ascend.
    slots: Vec<u32>,
    list: Vec<Vertex>,
}

/// The triangles of the cubes whose lowest corner is in one block.
#[derive(Default)]
struct Patch {
    /// Vertices in the middle of long loops. They are counted after the block's own.
    hubs: Vec<Vertex>,
    links: Vec<[u32; 3]>,
}

/// A block's cells, with the second layer of flat clay.
fn layers(layout: Layout, key: Key) -> Span {
    Span { high: layout.block(key).high + 1 - layout.along(1), ..layout.block(key) }
}

/// A block and the seven that lie towards its corners.
fn onward(key: Key) -> [Key; 8] {
    std::array::from_fn(|number| (IVec3::from(key) + corner(number)).into())
}

impl Vertices {
    fn new(grid: &Grid, lattice: &Lattice, key: Key, palette: Palette) -> Self {
        let mut vertices = Self::default();
        let Some((form, _)) = lattice.forms.get(&key) else { return vertices };
        let (block, layers, homes) = (grid.layout.block(key), layers(grid.layout, key), &grid.blocks[&key].homes);
        let mut add = |cell: IVec3, way: usize, point: Vec3A| {
            let index = block.index(cell);
            let color = homes.get(index).map_or(Vec3::ONE, |&home| palette(point + Vec3A::from(home)));
            vertices.slots.push((layers.index(cell) * WAYS.len() + way) as u32);
            vertices.list.push(Vertex { point: point.into(), color, lump: form.labels[index] - 1, block: 0 });
        };
        if grid.layout.axes == 3 {
            form.crossings.iter().for_each(|it| add(it.cell, it.way.into(), it.point));
            return vertices;
        }
        let mut crossings = form.crossings.iter().peekable();
        for (cell, _) in block.cells().zip(&form.labels).filter(|it| *it.1 > 0) {
            while let Some(it) = crossings.next_if(|it| it.cell == cell) {
                add(cell, it.way.into(), it.point);
            }
            add(cell, 4, center(cell));
        }
        // The front is a copy of the back, but for the way that leads out of its face.
        let Self { slots, list } = &mut vertices;
        for index in 0..list.len() {
            slots.push(slots[index] + (block.count() * WAYS.len()) as u32 + u32::from(slots[index] % 6 == 4));
            list.push(Vertex { point: list[index].point.with_z(1.0), ..list[index] });
            list[index].point.z = 0.0;
        }
        vertices
    }
}

impl Patch {
    fn new(lattice: &Lattice, all: &BTreeMap<Key, Vertices>, key: Key) -> Self {
        let (layout, own, mut patch) = (lattice.layout, layers(lattice.layout, key), Self::default());
        let mut span = Span { high: layout.block(key).high + layout.along(1), ..own };
        let mut labels = layout.gather(span, |key| Some(&lattice.forms.get(&key)?.0.labels[..]));
        if layout.axes == 2 {
            let air = vec![0; labels.len()];
            labels = [&air[..], &labels, &labels, &air].concat();
            span = Span { low: span.low.with_z(-1), high: span.high.with_z(3) };
        }
        if labels.iter().all(|&label| label > 0) || labels.iter().all(|&label| label == 0) {
            return patch;
        }
        let (none, mut indices) = (Vertices::default(), vec![0; own.count() * WAYS.len()]);
        let near = onward(key).map(|key| all.get(&key).unwrap_or(&none));
        (0..).zip(&near[0].slots).for_each(|(index, &slot)| indices[slot as usize] = index);
        let link = |cell: IVec3, way: usize| {
            let beyond = cell.cmpge(own.high).bitmask();
            if beyond == 0 {
                return indices[own.index(cell) * WAYS.len() + way];
            }
            let slot = (own.index(cell - corner(beyond as usize) * layout.side) * WAYS.len() + way) as u32;
            beyond << INDEX_BITS | near[beyond as usize].slots.partition_point(|&other| other < slot) as u32
        };
        let (strides, cases) = ([0, 2, 4, 6].map(|number| span.stride(corner(number)) as usize), &*CASES);
        let face =
            |first: usize| (0..4).map(|it| usize::from(labels[first + strides[it]] > 0) << (2 * it)).sum::<usize>();
        for row in (Span { high: span.high - 1, ..span }).rows() {
            let (first, mut ring) = (span.index(row), [0; 12]);
            let mut behind = face(first);
            for step in 0..layout.side {
                let ahead = face(first + step as usize + 1);
                for edges in &cases[std::mem::replace(&mut behind, ahead) | ahead << 1] {
                    let low = row + IVec3::X * step;
                    ring.iter_mut().zip(edges).for_each(|(out, edge)| *out = link(low + corner(edge.corner), edge.way));
                    patch.add_polygon(&ring[..edges.len()], &near);
                }
            }
        }
        patch
    }

    fn add_polygon(&mut self, ring: &[u32], near: &[&Vertices; 8]) {
        let vertex = |link: u32| &near[(link >> INDEX_BITS) as usize].list[(link % (1 << INDEX_BITS)) as usize];
        let span = |a: u32, b: u32| vertex(a).point.distance_squared(vertex(b).point);
        match *ring {
            [a, b, c, d] if span(b, d) < 0.9 * span(a, c) => self.links.extend([[a, b, d], [b, c, d]]),
            [first, ref rest @ ..] if ring.len() < 6 => {
                self.links.extend(rest.windows(2).map(|it| [first, it[0], it[1]]))
            }
            // A long loop may cross one face twice. A vertex of its own keeps every edge manifold.
            _ => {
                let hub = (near[0].list.len() + self.hubs.len()) as u32;
                let point = ring.iter().map(|&link| vertex(link).point).sum::<Vec3>() / ring.len() as f32;
                self.hubs.push(Vertex { point, block: (ring[0] >> INDEX_BITS) as u8, ..*vertex(ring[0]) });
                self.links.extend((0..ring.len()).map(|side| [hub, ring[side], ring[(side + 1) % ring.len()]]));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Skin {
    /// The two have the same keys.
    vertices: BTreeMap<Key, Vertices>,
    patches: BTreeMap<Key, Patch>,
    /// The blocks whose form has changed since.
    pub stale: BTreeSet<Key>,
}

impl Skin {
    /// One that is all still to be made.
    pub fn new(grid: &Grid) -> Self {
        Self { stale: grid.blocks.keys().copied().collect(), ..Self::default() }
    }

    pub fn renew(&mut self, grid: &Grid, lattice: &Lattice, palette: Palette, pool: &mut ThreadPool) {
        let stale = std::mem::take(&mut self.stale);
        let mut fresh: Vec<_> = stale.iter().map(|&key| (key, Vertices::default())).collect();
        pool.for_each(&mut fresh, |(key, vertices)| *vertices = Vertices::new(grid, lattice, *key, palette));
        self.vertices.extend(fresh);

        let behind =
            |&key: &Key| (0..grid.layout.corners()).map(move |number| Key::from(IVec3::from(key) - corner(number)));
        let keys: BTreeSet<Key> = stale.iter().flat_map(behind).collect();
        let mut fresh: Vec<_> = keys.into_iter().map(|key| (key, Patch::default())).collect();
        pool.for_each(&mut fresh, |(key, patch)| *patch = Patch::new(lattice, &self.vertices, *key));
        for (key, patch) in fresh {
            if self.vertices.entry(key).or_default().list.is_empty() && patch.links.is_empty() {
                self.vertices.remove(&key);
                self.patches.remove(&key);
            } else {
                self.patches.insert(key, patch);
            }
        }
    }

    /// A block's vertices, each with the element that carries it.
    fn carried<'a>(&'a self, lattice: &'a Lattice, key: Key) -> impl Iterator<Item = (&'a Vertex, &'a Element)> {
        let firsts = onward(key).map(|key| lattice.forms.get(&key).map_or(0, |form| form.1));
        let vertices = self.vertices[&key].list.iter().chain(&self.patches[&key].hubs);
        vertices.map(move |it| (it, &lattice.elements[firsts[usize::from(it.block)] + usize::from(it.lump)]))
    }

    /// How far the lattice has carried each vertex in this frame.
    pub fn moves(&self, lattice: &Lattice) -> Vec<Vec3A> {
        let carried = self.patches.keys().flat_map(|&key| self.carried(lattice, key));
        carried.map(|(vertex, element)| element.blend(&element.warp.moves, vertex.point.into())).collect()
    }

    /// Joins the blocks' parts in `mesh`. It gets colours only if it `is_colored`.
    pub fn sew(
        &self,
        lattice: &Lattice,
        to_world: impl Fn(Vec3A) -> DVec3 + Sync,
        is_colored: bool,
        pool: &mut ThreadPool,
        mesh: &mut Mesh,
    ) {
        let (mut ranges, mut count) = (BTreeMap::new(), 0);
        for ((&key, patch), vertices) in self.patches.iter().zip(self.vertices.values()) {
            let end = count + vertices.list.len() + patch.hubs.len();
            ranges.insert(key, std::mem::replace(&mut count, end)..end);
        }
        mesh.positions.resize(count, DVec3::ZERO);
        mesh.colors.resize(if is_colored { count } else { 0 }, Vec3::ONE);
        mesh.triangles.resize(self.patches.values().map(|patch| patch.links.len()).sum(), [0; 3]);
        let (mut positions, mut colors, mut triangles) =
            (&mut mesh.positions[..], &mut mesh.colors[..], &mut mesh.triangles[..]);
        let jobs = self.patches.iter().zip(ranges.values()).map(|((&key, patch), range)| {
            let own = (positions.split_off_mut(..range.len()), colors.split_off_mut(..range.len()));
            (
                key,
                patch,
                own.0.unwrap_or_default(),
                own.1.unwrap_or_default(),
                triangles.split_off_mut(..patch.links.len()).unwrap_or_default(),
            )
        });
        pool.for_each(&mut jobs.collect::<Vec<_>>(), |(key, patch, positions, colors, triangles)| {
            self.carried(lattice, *key).enumerate().for_each(|(index, (vertex, element))| {
                positions[index] = to_world(element.place(vertex.point.into()));
                colors.get_mut(index).into_iter().for_each(|color| *color = vertex.color);
            });
            let firsts = onward(*key).map(|key| ranges.get(&key).map_or(0, |range| range.start as u32));
            for (out, link) in triangles.as_flattened_mut().iter_mut().zip(patch.links.as_flattened()) {
                *out = firsts[(link >> INDEX_BITS) as usize] + link % (1 << INDEX_BITS);
            }
        });
    }
}
