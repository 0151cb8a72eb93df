//! A part of a lattice, and what one thread does with it in a substep.
//!
//! Each patch kicks its own points with its own cells' forces, and leaves the forces on its [`Ghosts`] for their owners
//! to import.

use std::cell::RefCell;

use bytemuck::Zeroable;
use glam::Vec4;

use super::element::{self, Elements, Face, StepConstants};
use crate::compute::{Kernel, LANES, Lanes, Real, Row, SimdWidth, Slot, Table, V3};
use crate::dynamics::Substep;
use crate::particles::{Ghosts, Particles, Points};

/// A cell with less than this share of its volume is inverted, and not merely flat.
const INVERTED: f32 = -0.2;

/// The corners of a face in each lane, in the order of `y + 2 z`.
type FaceSlots = [[Slot; LANES]; 4];

/// A force that another patch has on one of this one's points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Import {
    /// That patch, among its body's.
    pub from: u32,
    /// The point, among that patch's ghosts.
    pub ghost: u16,
    /// The point, among this patch's own.
    pub index: u16,
}

#[derive(Default)]
pub(super) struct Patch {
    /// Index among its body's patches.
    pub number: u32,
    pub particles: Particles,
    pub ghosts: Ghosts,
    pub imports: Vec<Import>,
    /// How many blocks of cells each bundle has. It has one more block of faces.
    pub bundles: Vec<usize>,
    pub faces: Vec<FaceSlots>,
    pub elements: Vec<Elements>,
    /// The lattice's cell in each lane of `elements`.
    pub seats: Vec<[Option<u32>; LANES]>,
    /// The highest squared angular frequency, in 1/s², when it was last measured.
    pub frequency: f32,
    /// How many of its cells were then well inverted.
    pub inverted: f32,
    /// The impulse on each point that a pin has kept it from feeling, in N s. Empty unless loads are measured.
    pub borne: Vec<Vec4>,
}

#[derive(Zeroable)]
struct Tables {
    points: Table,
    forces: Table,
}

/// A thread's working memory.
struct Scratch {
    tables: Box<Tables>,
    /// The forces on the corners of one bundle's faces.
    staged: Vec<[[Row; 3]; 4]>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch { tables: bytemuck::zeroed_box(), staged: Vec::new() });
}

impl Patch {
    /// Finds its `frequency`, and what is `inverted`.
    pub fn measure_frequency(&mut self, width: SimdWidth, constants: &StepConstants, ahead: &[Vec<Points>]) {
        SCRATCH.with_borrow_mut(|Scratch { tables, .. }| {
            self.ghosts.fetch(self.number, ahead, &mut tables.points);
            width.run(MeasureFrequency { patch: self, constants, points: &tables.points });
        });
    }

    /// Changes its own points' velocities, and writes the forces on its ghosts to `exports`.
    pub fn kick(&mut self, step: &Substep, constants: &StepConstants, ahead: &[Vec<Points>], exports: &mut Vec<Vec4>) {
        SCRATCH.with_borrow_mut(|scratch| {
            let ghosts = self.ghosts.first..self.ghosts.first + self.ghosts.homes.len();
            self.ghosts.fetch(self.number, ahead, &mut scratch.tables.points);
            scratch.tables.forces.points_mut()[..ghosts.end].fill(Vec4::ZERO);
            step.simd.run(Kick { patch: self, step, constants, scratch });
            let forces = scratch.tables.forces.points().iter().zip(self.particles.inverse_masses());
            let pinned = self.borne.iter_mut().zip(forces).filter(|(_, (_, inverse_mass))| **inverse_mass == 0.0);
            pinned.for_each(|(borne, (force, _))| *borne += force * step.dt as f32);
            exports.clear();
            exports.extend_from_slice(&scratch.tables.forces.points()[ghosts]);
        });
    }

    /// Completes the kick of `dt` seconds with the `exports` of each patch of this body.
    pub fn import(&mut self, exports: &[Vec<Vec4>], dt: f32) {
        for import in &self.imports {
            let impulse = exports[import.from as usize][usize::from(import.ghost)] * dt;
            self.particles.nudge(import.index.into(), impulse);
            if !self.borne.is_empty() && self.particles.inverse_masses()[usize::from(import.index)] == 0.0 {
                self.borne[usize::from(import.index)] += impulse;
            }
        }
    }
}

#[inline(always)]
fn face<L: Lanes>(lanes: L, lane: usize, points: &Table, [a, b, c, d]: &FaceSlots) -> Face<L::Real> {
    let (a, b) = (lanes.gather(points, a, lane), lanes.gather(points, b, lane));
    Face::new([a, b, lanes.gather(points, c, lane), lanes.gather(points, d, lane)])
}

#[inline(always)]
fn stage<L: Lanes>(lanes: L, lane: usize, gradient: Face<L::Real>, staged: &mut [[Row; 3]; 4]) {
    for (force, rows) in gradient.forces().into_iter().zip(staged) {
        force.store(lanes, rows, lane);
    }
}

struct Kick<'a> {
    patch: &'a mut Patch,
    step: &'a Substep<'a>,
    constants: &'a StepConstants,
    scratch: &'a mut Scratch,
}

impl Kernel for Kick<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, step, constants, scratch: Scratch { tables, staged } } = self;
        let (Tables { points, forces }, constants) = (&mut **tables, *constants);
        let mut first = 0;
        for (bundle, &length) in patch.bundles.iter().enumerate() {
            let (faces, elements) = (&patch.faces[first + bundle..][..=length], &mut patch.elements[first..][..length]);
            first += length;
            staged.resize(staged.len().max(length + 1), Zeroable::zeroed());
            for lane in lanes.starts() {
                let mut behind = face(lanes, lane, points, &faces[0]);
                let mut owed = Face::new([V3::splat(lanes, glam::Vec3::ZERO); 4]);
                for ((slots, cells), staged) in faces[1..].iter().zip(&mut *elements).zip(&mut *staged) {
                    let ahead = face(lanes, lane, points, slots);
                    let [by_behind, by_ahead] = element::gradient(lanes, lane, [behind, ahead], cells, &constants);
                    stage(lanes, lane, owed.plus(by_behind), staged);
                    (behind, owed) = (ahead, by_ahead);
                }
                stage(lanes, lane, owed, &mut staged[length]);
            }
            // Apart from the walk, so that every width adds to a point in the same order.
            for (slots, rows) in faces.as_flattened().iter().zip(staged.as_flattened()) {
                for lane in lanes.starts() {
                    lanes.scatter_add(V3::load(lanes, rows, lane), forces, slots, lane);
                }
            }
        }
        patch.particles.kick(lanes, forces.points(), step.gravity, step.loss, step.dt as f32);
    }
}

struct MeasureFrequency<'a> {
    patch: &'a mut Patch,
    constants: &'a StepConstants,
    points: &'a Table,
}

impl Kernel for MeasureFrequency<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { patch, constants, points } = self;
        let (mut highest, mut count, mut first) = (Row::default(), Row::default(), 0);
        for (bundle, &length) in patch.bundles.iter().enumerate() {
            for block in first..first + length {
                for lane in lanes.starts() {
                    let (behind, ahead) = (&patch.faces[block + bundle], &patch.faces[block + bundle + 1]);
                    let faces = [face(lanes, lane, points, behind), face(lanes, lane, points, ahead)];
                    let (frequency, volume) =
                        element::measure_frequency(lanes, lane, faces, &patch.elements[block], constants);
                    lanes.store(frequency.at_least(lanes.load(&highest, lane)), &mut highest, lane);
                    let old = lanes.load(&count, lane);
                    lanes.store(volume.if_below(lanes.splat(INVERTED), old + 1.0, old), &mut count, lane);
                }
            }
            first += length;
        }
        patch.frequency = highest.0.into_iter().fold(0.0, f32::max);
        patch.inverted = count.0.iter().sum();
    }
}
