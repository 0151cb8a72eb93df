//! The coarse mesh that carries the grid into the world.
//!
//! Each lump in each block is an element, and two elements share nodes only where clay crosses the face between them
//! (Nesme, Kry, Jeřábková and Faure 2009, *Preserving topology and elasticity for embedded deformable models*). So
//! limbs that pass through one block stay apart, and a cut frees its two sides.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec3, Vec3A};
use slake_geometry::solid::Sets;

use super::form::{Crossing, Form, Lump};
use super::grid::Grid;
use super::span::{Key, Layout, Span, corner};
use super::window::AIR_LAYERS;
use crate::compute::ThreadPool;

/// All that an element remembers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Warp {
    /// In cells, from each corner's place in the grid to its place in the world.
    pub shifts: [Vec3A; 8],
    /// How much of that is from this frame.
    pub moves: [Vec3A; 8],
    /// How stiffly it flowed in the last solve, from which the next starts.
    pub viscosity: f32,
}

impl Warp {
    pub const NONE: Self = Self { shifts: [Vec3A::ZERO; 8], moves: [Vec3A::ZERO; 8], viscosity: 1.0 };
}

#[derive(Clone, Copy)]
pub(super) struct Element {
    pub key: Key,
    /// Its block's lowest corner, and one over the block's side along each axis that there is.
    low: Vec3A,
    per_cell: Vec3A,
    pub lump: Lump,
    pub warp: Warp,
    pub nodes: [u32; 8],
}

impl Element {
    fn new(layout: Layout, key: Key, lump: Lump, warp: Warp) -> Self {
        let per_cell = layout.along(1).as_vec3a() / layout.side as f32;
        Self { key, low: layout.block(key).low.as_vec3a(), per_cell, lump, warp, nodes: [0; 8] }
    }

    /// From 0 to 1 across its block.
    #[inline]
    pub fn local(&self, point: Vec3A) -> Vec3A {
        (point - self.low) * self.per_cell
    }

    /// Blends values at the corners. It also serves a little beyond the block.
    #[inline]
    pub fn blend(&self, values: &[Vec3A; 8], point: Vec3A) -> Vec3A {
        let share = self.local(point);
        let mix = |from: Vec3A, to: Vec3A, share: f32| from + (to - from) * share;
        let edge = |first: usize| mix(values[first], values[first + 1], share.x);
        mix(mix(edge(0), edge(2), share.y), mix(edge(4), edge(6), share.y), share.z)
    }

    /// Where a point of the grid is in the world.
    #[inline]
    pub fn place(&self, point: Vec3A) -> Vec3A {
        point + self.blend(&self.warp.shifts, point)
    }
}

pub(super) struct Lattice {
    pub layout: Layout,
    /// Of each block that has solid cells, with the index of its first element.
    pub forms: BTreeMap<Key, (Form, usize)>,
    pub elements: Vec<Element>,
    /// Each node's place in the grid, in blocks, and whether it is pinned.
    pub nodes: Vec<(IVec3, bool)>,
}

impl Lattice {
    /// One that leaves every cell where it is.
    pub fn new(grid: &Grid, pool: &mut ThreadPool) -> Self {
        let mut lattice = Self { layout: grid.layout, forms: BTreeMap::new(), elements: Vec::new(), nodes: Vec::new() };
        lattice.follow(grid, &grid.blocks.keys().copied().collect(), pool);
        lattice
    }

    /// The point of a block's corner, in the grid.
    pub fn corner(&self, key: Key, number: usize) -> Vec3A {
        (self.layout.block(key).low + corner(number) * self.layout.side).as_vec3a()
    }

    /// The points of the skin that an element carries.
    pub fn crossings(&self, element: usize) -> impl Iterator<Item = &Crossing> {
        let (form, first) = &self.forms[&self.elements[element].key];
        form.crossings.iter().filter(move |crossing| first + usize::from(crossing.lump) == element)
    }

    /// Looks again at the `stale` blocks. Their new elements lie as the old ones did.
    pub fn follow(&mut self, grid: &Grid, stale: &BTreeSet<Key>, pool: &mut ThreadPool) {
        let present = stale.iter().filter(|&key| grid.blocks.contains_key(key));
        let mut fresh: Vec<_> = present.map(|&key| (key, Form::default(), Vec::new())).collect();
        pool.for_each(&mut fresh, |(key, form, elements)| {
            *form = Form::new(grid, *key);
            *elements = (0..form.lumps.len()).map(|lump| self.inherit(*key, form, lump)).collect();
        });
        self.forms.retain(|key, _| !stale.contains(key));
        let mut elements: Vec<_> =
            self.elements.iter().filter(|it| !stale.contains(&it.key)).map(|&it| (it, true)).collect();
        for (key, form, own) in fresh.into_iter().filter(|it| !it.1.lumps.is_empty()) {
            self.forms.insert(key, (form, 0));
            elements.extend(own);
        }
        elements.sort_by_key(|(element, _)| element.key);
        let mut count = 0;
        for (form, first) in self.forms.values_mut() {
            (*first, count) = (count, count + form.lumps.len());
        }
        let is_old: Vec<bool>;
        (self.elements, is_old) = elements.into_iter().unzip();
        self.connect(&is_old);
    }

    /// The element of a new `form`'s lump, and whether the block had some of that lump before.
    fn inherit(&self, key: Key, form: &Form, lump: usize) -> (Element, bool) {
        let element = |warp| Element::new(self.layout, key, form.lumps[lump], warp);
        if let Some((old, first)) = self.forms.get(&key) {
            let shared =
                form.labels.iter().zip(&old.labels).find(|&(&new, &old)| usize::from(new) == lump + 1 && old > 0);
            if let Some((_, &label)) = shared {
                return (element(self.elements[first + usize::from(label) - 1].warp), true);
            }
        }
        let Some(parent) = self.nearest(form.lumps[lump].seed) else { return (element(Warp::NONE), false) };
        let mut warp = parent.warp;
        for number in 0..self.layout.corners() {
            warp.shifts[number] = parent.blend(&parent.warp.shifts, self.corner(key, number));
            warp.moves[number] = parent.blend(&parent.warp.moves, self.corner(key, number));
        }
        (element(warp), false)
    }

    /// The element of the solid cell that is nearest to `cell`, if clay could have come from there.
    fn nearest(&self, cell: IVec3) -> Option<&Element> {
        let around = Span::of(cell).grown(self.layout.along(AIR_LAYERS + 1));
        let solid = self.layout.keys(around).filter_map(|key| Some((self.layout.block(key), self.forms.get(&key)?)));
        let owners = solid.flat_map(|(block, (form, first))| {
            let owner =
                move |other| Some((other, first + usize::from(form.labels[block.index(other)].checked_sub(1)?)));
            around.overlap(block).cells().filter_map(owner)
        });
        owners.min_by_key(|(other, _)| other.distance_squared(cell)).map(|(_, element)| &self.elements[element])
    }

    /// The pairs of elements whose clay meets across a face, each with that face's axis. The lower comes first.
    pub fn joints(&self) -> Vec<(usize, usize, usize)> {
        let (mut joints, block) = (Vec::new(), self.layout.block([0; 3]));
        for (&key, (form, first)) in &self.forms {
            for (axis, &step) in IVec3::AXES[..self.layout.axes].iter().enumerate() {
                let Some((next, next_first)) = self.forms.get(&Key::from(IVec3::from(key) + step)) else { continue };
                let (across, known) = (step * (self.layout.side - 1), joints.len());
                for cell in (Span { high: block.high - across, ..block }).cells() {
                    let labels = [form.labels[block.index(cell + across)], next.labels[block.index(cell)]];
                    let [Some(lower), Some(upper)] = labels.map(|it| usize::from(it).checked_sub(1)) else { continue };
                    let joint = (first + lower, next_first + upper, axis);
                    if !joints[known..].contains(&joint) {
                        joints.push(joint);
                    }
                    if form.lumps.len() == 1 && next.lumps.len() == 1 {
                        break;
                    }
                }
            }
        }
        joints
    }

    /// Finds the nodes. Where elements disagree about one, an old element is believed before a new one.
    fn connect(&mut self, is_old: &[bool]) {
        let corners = self.layout.corners();
        let mut sets = Sets::new(self.elements.len() * corners);
        for (lower, upper, axis) in self.joints() {
            for number in (0..corners).filter(|number| number >> axis & 1 == 0) {
                sets.join((lower * corners + number + (1 << axis)) as u32, (upper * corners + number) as u32);
            }
        }
        let (labels, count) = sets.into_labels();
        let mut sources = vec![(0, Vec3A::ZERO, Vec3A::ZERO); count];
        self.nodes = vec![(IVec3::ZERO, false); count];
        for ((element, nodes), &is_old) in self.elements.iter().zip(labels.chunks(corners)).zip(is_old) {
            let (trust, warp) =
                if element.lump.is_pinned { (3, &Warp::NONE) } else { (1 + u8::from(is_old), &element.warp) };
            for (number, node) in nodes.iter().map(|&node| node as usize).enumerate() {
                if trust > sources[node].0 {
                    sources[node] = (trust, warp.shifts[number], warp.moves[number]);
                    self.nodes[node] = (IVec3::from(element.key) + corner(number), element.lump.is_pinned);
                }
            }
        }
        for (element, nodes) in self.elements.iter_mut().zip(labels.chunks(corners)) {
            for (number, &node) in nodes.iter().enumerate() {
                element.nodes[number] = node;
                (_, element.warp.shifts[number], element.warp.moves[number]) = sources[node as usize];
            }
        }
    }

    pub fn warps(&self) -> BTreeMap<Key, Vec<Warp>> {
        let blocks = self.elements.chunk_by(|a, b| a.key == b.key);
        blocks.map(|elements| (elements[0].key, elements.iter().map(|it| it.warp).collect())).collect()
    }

    /// Returns whether there was one warp for each element.
    pub fn set_warps(&mut self, warps: &BTreeMap<Key, Vec<Warp>>) -> bool {
        let listed = warps.iter().flat_map(|(key, warps)| warps.iter().map(move |warp| (key, warp)));
        self.elements.iter_mut().zip(listed.clone()).for_each(|(element, (_, &warp))| element.warp = warp);
        listed.map(|(key, _)| key).eq(self.elements.iter().map(|element| &element.key))
    }

    /// The middle of an element's cells in `span`, in the world, and a radius that holds them.
    pub fn ball(element: &Element, span: Span) -> (Vec3A, f32) {
        let middle = (span.low + span.high).as_vec3a() / 2.0;
        (element.place(middle), super::regrid::MAX_STRETCH * span.size().as_vec3a().length() / 2.0)
    }
}
