//! The coarse skin by which a soft body meets other things.
//!
//! Each point of it is a weighted sum of control points, and an impulse on it reaches them through the same
//! weights. So contact keeps momentum and spin, and acts where the skin is, however far the lattice sticks out.
//!
//! It strays from the skin by about 4% of a cell, and by up to a quarter in a hard blow. Each side of a contact keeps
//! 2% to 4% of a cell from it, except that its points rest on built-in shapes with no gap.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec3A};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use slake_geometry::Mesh;

use super::fit::Spline;
use super::patch::Patch;
use crate::collision::ContactMaterial;
use crate::particles::PatchIndex;

/// A dent fills out at this rate, in 1/s, and at no more than `FILLING_SPEED`, in m/s. So it flings nothing.
const FILLING_RATE: f32 = 100.0;
const FILLING_SPEED: f32 = 0.25;
/// In m: a dent that is smaller is gone.
const NO_DENT: f32 = 1e-9;

/// One control point's part in a point of it.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub control: u32,
    pub weight: f32,
    /// The weight over the control point's mass, in 1/kg; 0 while it is pinned.
    pub per_mass: f32,
}

pub(super) struct Point {
    /// The cell that carries it.
    pub cell: u32,
    terms: Range<usize>,
    /// In 1/kg, when all points are pushed at once and share the control points' mass; 0 while it is pinned.
    pub split_inverse_mass: f32,
    pub material: ContactMaterial,
}

/// How far contact holds a point off the place that the lattice gives it, in m. See `coupling`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Offset {
    /// Springs back in the next substep.
    pub pressed: Vec3,
    /// The next substep's `pressed`, once contact has acted in this one.
    pub pressing: Vec3,
    /// Fills out slowly.
    pub dent: Vec3,
}

impl Offset {
    /// The velocity at which the dent fills out over `dt` seconds.
    pub fn filling(&self, dt: f32) -> Vec3 {
        (self.dent * -FILLING_RATE.min(dt.recip())).clamp_length_max(FILLING_SPEED)
    }
}

/// How a control point moves, or a sum of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Control {
    /// In m, from the body's origin.
    pub position: Vec3A,
    /// In m/s.
    pub velocity: Vec3A,
}

pub(super) struct CollisionSkin {
    pub points: Vec<Point>,
    terms: Vec<Term>,
    pub triangles: Vec<[u32; 3]>,
    /// Of each point, in the body's own coordinates, in m.
    pub rest: Vec<DVec3>,
    /// How far it keeps from other surfaces, in m, since the skin bulges beyond it.
    pub radius: f32,
    /// Of each point.
    pub offsets: Vec<Offset>,
    /// Whether any may be other than zero.
    pub is_offset: bool,
}

/// The inverse mass of a sum of control points, in 1/kg. It is 0 if pins hold most of the sum, since moving that
/// would fling the few that are free.
pub(super) fn inverse_mass(terms: impl Iterator<Item = (u32, f32)> + Clone, inverse_masses: &[f32]) -> f32 {
    let free = terms.clone().filter(|term| inverse_masses[term.0 as usize] > 0.0);
    let is_free = 2.0 * free.clone().map(|term| term.1.abs()).sum::<f32>() >= terms.map(|term| term.1.abs()).sum();
    if is_free { free.map(|(control, weight)| weight * weight * inverse_masses[control as usize]).sum() } else { 0.0 }
}

impl CollisionSkin {
    /// `triangles` are on some of the `skin`'s vertices.
    pub fn new(mut triangles: Vec<[u32; 3]>, skin: &Mesh, spline: &Spline, radius: f32) -> Self {
        let vertices = triangles.iter().flatten().copied().sorted_unstable().dedup().collect_vec();
        triangles.iter_mut().flatten().for_each(|it| *it = vertices.partition_point(|other| other < it) as u32);
        let mut terms = Vec::new();
        let points = vertices.iter().map(|&vertex| {
            let (first, blend) = (terms.len(), spline.blend([(&spline.vertices[vertex as usize], 1.0)]));
            terms.extend(blend.into_iter().map(|(control, weight)| Term { control, weight, per_mass: 0.0 }));
            let (cell, material) = (spline.carriers[vertex as usize], ContactMaterial::default());
            Point { cell, terms: first..terms.len(), split_inverse_mass: 0.0, material }
        });
        Self {
            points: points.collect(),
            terms,
            triangles,
            rest: vertices.iter().map(|&vertex| skin.positions[vertex as usize]).collect(),
            radius,
            offsets: vec![Offset::default(); vertices.len()],
            is_offset: false,
        }
    }

    #[inline]
    pub fn terms(&self, point: usize) -> &[Term] {
        &self.terms[self.points[point].terms.clone()]
    }

    /// Takes the control points' `inverse_masses`, and the `friction` coefficient of each cell.
    pub fn set_masses(&mut self, inverse_masses: &[f32], friction: impl Fn(usize) -> f64) {
        let mut shares = vec![0.0; inverse_masses.len()];
        for term in &mut self.terms {
            term.per_mass = term.weight * inverse_masses[term.control as usize];
            shares[term.control as usize] += term.weight.abs();
        }
        for point in &mut self.points {
            let terms = &self.terms[point.terms.clone()];
            let alone = inverse_mass(terms.iter().map(|term| (term.control, term.weight)), inverse_masses);
            let split = terms.iter().map(|term| term.per_mass.abs() * shares[term.control as usize]);
            point.split_inverse_mass = if alone > 0.0 { split.sum() } else { 0.0 };
            point.material.friction = friction(point.cell as usize).sqrt() as f32;
        }
    }

    /// Lets the offsets drift for a substep of `dt` seconds.
    pub fn recover(&mut self, dt: f32) {
        if !std::mem::take(&mut self.is_offset) {
            return;
        }
        for offset in &mut self.offsets {
            let dent = if offset.dent.length() > NO_DENT { offset.dent + offset.filling(dt) * dt } else { Vec3::ZERO };
            *offset = Offset { pressed: offset.pressing, pressing: Vec3::ZERO, dent };
            self.is_offset |= offset.pressed != Vec3::ZERO || dent != Vec3::ZERO;
        }
    }
}

impl Control {
    #[inline]
    pub fn fetch(patches: &[Patch], home: PatchIndex) -> Self {
        let (particles, index) = (&patches[home.patch as usize].particles, usize::from(home.index));
        let at = |points| Vec3A::from_vec4(bytemuck::cast_slice(points)[index]);
        Self { position: at(&particles.position), velocity: at(&particles.velocity) }
    }
}

/// The sum of these `terms`.
#[inline]
pub(super) fn gather(terms: &[Term], control: impl Fn(usize) -> Control) -> Control {
    terms.iter().fold(Control::default(), |sum, term| {
        let Control { position, velocity } = control(term.control as usize);
        Control { position: sum.position + position * term.weight, velocity: sum.velocity + velocity * term.weight }
    })
}
