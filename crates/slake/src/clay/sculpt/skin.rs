//! The clay's surface. Each block has a patch of it, which is made again only when the block changes.
//!
//! Flat clay is meshed as two equal layers of cells, whose vertices are then set on the slab's two faces.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec3, Vec3, Vec3A};

use super::cubes::CASES;
use super::grid::Grid;
use super::lattice::Lattice;
use super::span::{Key, Layout, Span, WAYS, center, corner};
use crate::compute::Team;

/// The colour of the clay that started at a point of the grid.
pub(in crate::clay) type Palette<'a> = &'a (dyn Fn(Vec3A) -> Vec3 + Sync);

/// The skin as it lies in the world, in cells. Flat clay is one cell thick.
#[derive(Default)]
pub(in crate::clay) struct Shell {
    pub points: Vec<Vec3A>,
    /// How far the lattice has carried each in this frame.
    pub moves: Vec<Vec3A>,
    /// Empty if the clay has one colour.
    pub colors: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

/// A corner of a polygon.
#[derive(Clone, Copy)]
enum Link {
    /// A vertex of the same patch.
    Own(u32),
    /// A slot of the block that lies towards this corner.
    Next(u8, u32),
}

#[derive(Default)]
struct Patch {
    /// The vertices whose solid cell is in this block. A slot stands for that cell and the way out of it.
    slots: Vec<u32>,
    points: Vec<(Vec3A, u16)>,
    colors: Vec<Vec3>,
    /// The polygons of the cubes whose lowest corner is in this block.
    sizes: Vec<u8>,
    links: Vec<Link>,
}

/// A block's cells, with the second layer of flat clay.
fn layers(layout: Layout, key: Key) -> Span {
    Span { high: layout.block(key).high + 1 - layout.along(1), ..layout.block(key) }
}

impl Patch {
    fn new(grid: &Grid, lattice: &Lattice, key: Key, palette: Palette) -> Self {
        let mut patch = Self::default();
        patch.add_vertices(grid, lattice, key, palette);
        patch.add_polygons(lattice, key);
        patch
    }

    fn add_vertices(&mut self, grid: &Grid, lattice: &Lattice, key: Key, palette: Palette) {
        let Some((form, _)) = lattice.forms.get(&key) else { return };
        let (block, layers, homes) = (grid.layout.block(key), layers(grid.layout, key), &grid.blocks[&key].homes);
        let mut add = |cell: IVec3, layer: i32, way: usize, point: Vec3A| {
            let index = block.index(cell);
            self.slots.push((layers.index(cell + IVec3::Z * layer) * WAYS.len() + way) as u32);
            self.points.push((point, form.labels[index] - 1));
            self.colors.extend(homes.get(index).map(|&home| palette(point + Vec3A::from(home))));
        };
        if grid.layout.axes == 3 {
            return form.crossings.iter().for_each(|it| add(it.cell, 0, it.way.into(), it.point));
        }
        for layer in [0, 1] {
            let mut crossings = form.crossings.iter().peekable();
            for (cell, _) in block.cells().zip(&form.labels).filter(|it| *it.1 > 0) {
                while let Some(it) = crossings.next_if(|it| it.cell == cell) {
                    add(cell, layer, it.way.into(), it.point.with_z(layer as f32));
                }
                add(cell, layer, 4 + layer as usize, center(cell).with_z(layer as f32));
            }
        }
    }

    fn add_polygons(&mut self, lattice: &Lattice, key: Key) {
        let (layout, own) = (lattice.layout, layers(lattice.layout, key));
        let labelled = Span { high: layout.block(key).high + layout.along(1), ..own };
        let mut labels = layout.gather(labelled, |key| Some(&lattice.forms.get(&key)?.0.labels[..]));
        let mut span = labelled;
        if layout.axes == 2 {
            let air = vec![0; labels.len()];
            labels = [&air[..], &labels, &labels, &air].concat();
            span = Span { low: span.low.with_z(-1), high: span.high.with_z(3) };
        }
        if labels.iter().all(|&label| label > 0) || labels.iter().all(|&label| label == 0) {
            return;
        }
        let mut vertices = vec![0; own.count() * WAYS.len()];
        (0..).zip(&self.slots).for_each(|(vertex, &slot)| vertices[slot as usize] = vertex);
        let (strides, cases) = ([0, 2, 4, 6].map(|number| span.stride(corner(number)) as usize), &*CASES);
        let face = |first: usize| (0..4).map(|it| usize::from(labels[first + strides[it]] > 0) << (2 * it)).sum::<usize>();
        for row in (Span { high: span.high - 1, ..span }).rows() {
            let first = span.index(row);
            let mut behind = face(first);
            for step in 0..layout.side {
                let ahead = face(first + step as usize + 1);
                for edges in &cases[std::mem::replace(&mut behind, ahead) | ahead << 1] {
                    self.sizes.push(edges.len() as u8);
                    self.links.extend(edges.iter().map(|edge| {
                        let cell = row + IVec3::X * step + corner(edge.corner);
                        let beyond = cell.cmpge(own.high).bitmask() as usize;
                        let slot = own.index(cell - corner(beyond) * layout.side) * WAYS.len() + edge.way;
                        if beyond == 0 { Link::Own(vertices[slot]) } else { Link::Next(beyond as u8, slot as u32) }
                    }));
                }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Skin {
    patches: BTreeMap<Key, Patch>,
    /// The blocks whose form has changed since.
    pub stale: BTreeSet<Key>,
}

impl Skin {
    /// One of which every patch is still to be made.
    pub fn new(grid: &Grid) -> Self {
        Self { patches: BTreeMap::new(), stale: grid.blocks.keys().copied().collect() }
    }

    /// Brings the patches up to date, and sews them together in `shell`.
    pub fn sew(&mut self, grid: &Grid, lattice: &Lattice, palette: Palette, team: &mut Team, shell: &mut Shell) {
        let corners = grid.layout.corners();
        let below = |key: Key| (0..corners).map(move |number| Key::from(IVec3::from(key) - corner(number)));
        let keys: BTreeSet<Key> = std::mem::take(&mut self.stale).into_iter().flat_map(below).collect();
        let mut fresh: Vec<(Key, Patch)> = keys.into_iter().map(|key| (key, Patch::default())).collect();
        team.for_each(&mut fresh, |(key, patch)| *patch = Patch::new(grid, lattice, *key, palette));
        self.patches.extend(fresh);
        self.patches.retain(|_, patch| !(patch.points.is_empty() && patch.sizes.is_empty()));

        shell.clear();
        let mut firsts = BTreeMap::new();
        for (key, patch) in &self.patches {
            firsts.insert(*key, (shell.points.len() as u32, &patch.slots));
            let elements = lattice.forms.get(key).map_or(&[][..], |&(_, first)| &lattice.elements[first..]);
            let carried = patch.points.iter().map(|&(point, lump)| (point, &elements[usize::from(lump)]));
            shell.points.extend(carried.clone().map(|(point, element)| element.place(point)));
            shell.moves.extend(carried.map(|(point, element)| element.blend(&element.warp.moves, point)));
            shell.colors.extend(&patch.colors);
        }
        for (key, patch) in &self.patches {
            let near: [_; 8] = std::array::from_fn(|number| firsts.get(&Key::from(IVec3::from(*key) + corner(number))));
            let (mut links, own) = (patch.links.iter(), firsts[key].0);
            for size in patch.sizes.iter().map(|&size| usize::from(size)) {
                let mut ring = [0; 12];
                for (vertex, &link) in ring[..size].iter_mut().zip(&mut links) {
                    *vertex = match link {
                        Link::Own(vertex) => own + vertex,
                        Link::Next(number, slot) => {
                            let (first, slots) = near[usize::from(number)].expect("a solid cell's block has a patch");
                            first + slots.partition_point(|&other| other < slot) as u32
                        }
                    };
                }
                shell.add_polygon(&ring[..size]);
            }
        }
    }
}

impl Shell {
    fn clear(&mut self) {
        self.points.clear();
        self.moves.clear();
        self.colors.clear();
        self.triangles.clear();
    }

    #[inline]
    fn add_polygon(&mut self, ring: &[u32]) {
        let span = |a: u32, b: u32| self.points[a as usize].distance_squared(self.points[b as usize]);
        match *ring {
            [a, b, c, d] if span(b, d) < 0.9 * span(a, c) => self.triangles.extend([[a, b, d], [b, c, d]]),
            [first, ref rest @ ..] if ring.len() < 6 => self.triangles.extend(rest.windows(2).map(|it| [first, it[0], it[1]])),
            // A long loop may cross one face twice. A vertex of its own keeps every edge manifold.
            _ => {
                let (hub, share) = (self.points.len() as u32, (ring.len() as f32).recip());
                for values in [&mut self.points, &mut self.moves] {
                    values.push(ring.iter().map(|&vertex| values[vertex as usize]).sum::<Vec3A>() * share);
                }
                self.colors.extend(self.colors.get(ring[0] as usize).copied());
                self.triangles.extend((0..ring.len()).map(|side| [hub, ring[side], ring[(side + 1) % ring.len()]]));
            }
        }
    }
}
