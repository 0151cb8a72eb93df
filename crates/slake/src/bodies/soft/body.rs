//! One soft body in a world: what keeps its material, its pins and its patches in step.

use std::f64::consts::TAU;
use std::ops::Range;

use glam::{DQuat, DVec3, Vec3};

use super::element::StepConstants;
use super::fit::{Blend, Lattice};
use super::frame::{RigidFit, Sample};
use super::hull::CollisionSkin;
use super::layout::ParticleIndex;
use super::material::{MaterialField, RestFrequency};
use super::partner::Gains;
use super::patch::Patch;
use super::skin::Skin;
use super::touches::ShapeContacts;
use crate::particles::Particle;
use crate::pins::{Anchor, PinnedPoint, PoseInterval};
use crate::scene::Soft;

/// Methods take the body's own patches, and not the world's.
pub(super) struct Body {
    pub lattice: Lattice,
    pub field: MaterialField,
    pub skin: Skin,
    pub hull: CollisionSkin,
    pub touches: ShapeContacts,
    pub gains: Gains,
    pub meets_itself: bool,
    /// Of each control point.
    pub homes: Vec<ParticleIndex>,
    /// Its patches among the world's.
    pub patches: Range<usize>,
    /// The pins' holds on control points, with the rigid ones last.
    pub holds: Vec<(u32, PinnedPoint)>,
    /// What moves each pin, or each part of one.
    pub carriers: Vec<Anchor>,

    /// Where its positions are measured from, in m.
    pub origin: DVec3,
    /// The rotation of its frame when the last step ended.
    pub turn: DQuat,
    /// For how many more frames it glides back from being inside out.
    pub righting: u32,
    /// For how many more frames it may pass through itself.
    pub respite: u32,

    /// Whether each pin had let go when it was last weighed.
    pub released: Vec<bool>,
    /// Of each control point, in kg.
    pub masses: Vec<f64>,
    /// In 1/kg; 0 where a rigid pin holds.
    pub inverse_masses: Vec<f32>,
    /// The centre of mass at rest, in the body's own coordinates, in m.
    pub rest_centre: DVec3,
    pub rest_frequency: RestFrequency,

    pub constants: StepConstants,
    /// How many times softer than stated it is, in shear, in volume and in its goal springs.
    pub softening: [f64; 3],
    /// The squared angular frequency of its goal springs, in 1/s².
    pub goal: f64,
    /// Whether it has to meet itself in this frame.
    pub folds: bool,
    /// Each carrier's move in this substep.
    pub poses: Vec<Option<PoseInterval>>,
}

impl Body {
    /// Brings the material, the goal springs and the pins to `time`.
    pub fn update(&mut self, soft: &Soft, time: f64, patches: &mut [Patch]) {
        self.goal = (TAU * soft.goal.at(time)).powi(2);
        let (extremes, released) = (soft.extremes_at(time), soft.pin.iter().map(|pin| time >= pin.release));
        if extremes != self.field.extremes || !released.clone().eq(self.released.iter().copied()) {
            (self.field.extremes, self.released) = (extremes, released.collect());
            self.weigh(patches);
        }
    }

    /// Renews all that follows from the material and the pins.
    pub fn weigh(&mut self, patches: &mut [Patch]) {
        let Self { lattice, field, .. } = self;
        self.masses = field.masses(lattice);
        self.rest_frequency = RestFrequency::new(field, lattice.grid.spacing);
        let moments = lattice.points.iter().zip(&self.masses).map(|(&at, &mass)| lattice.grid.point(at) * mass);
        self.rest_centre = moments.sum::<DVec3>() / self.masses.iter().sum::<f64>();
        self.inverse_masses = self.masses.iter().map(|mass| mass.recip() as f32).collect();
        for (control, _) in
            self.holds.iter().filter(|(_, hold)| hold.is_rigid() && !self.released[self.carriers[hold.pin].pin])
        {
            self.inverse_masses[*control as usize] = 0.0;
        }
        self.hull.weigh(&self.inverse_masses, |cell| field.at(cell).friction);
        for (home, &mass) in self.homes.iter().zip(&self.masses) {
            patches[home.patch as usize].particles.set_mass(home.index.into(), mass);
        }
        for (block, seats) in patches.iter_mut().flat_map(|patch| patch.elements.iter_mut().zip(&patch.seats)) {
            let cells = seats.iter().enumerate().filter_map(|(lane, cell)| Some((lane, (*cell)?)));
            cells.for_each(|(lane, cell)| field.write(cell as usize, block, lane));
        }
    }

    /// The indices of its control points.
    pub fn controls(&self) -> Range<u32> {
        0..self.homes.len() as u32
    }

    pub fn particle(&self, patches: &[Patch], control: u32) -> Particle {
        let home = self.homes[control as usize];
        patches[home.patch as usize].particles.get(home.index.into())
    }

    /// Adds to a control point's velocity, in m/s.
    pub fn speed_up(&self, patches: &mut [Patch], control: u32, change: Vec3) {
        let home = self.homes[control as usize];
        patches[home.patch as usize].particles.phase().1[usize::from(home.index)] += change.extend(0.0);
    }

    /// Where a sum of control points is, in world space.
    pub fn blended(&self, patches: &[Patch], blend: &Blend) -> DVec3 {
        let terms =
            blend.iter().map(|&(control, weight)| self.particle(patches, control).exact_position() * f64::from(weight));
        self.origin + terms.sum::<DVec3>()
    }

    /// From the centre of mass to a control point at rest, in the body's own axes.
    pub fn arm(&self, control: u32) -> DVec3 {
        self.lattice.grid.point(self.lattice.points[control as usize]) - self.rest_centre
    }

    /// Measured from its origin.
    pub fn frame(&self, patches: &[Patch]) -> RigidFit {
        let sample = |control| Sample {
            mass: self.masses[control as usize],
            arm: self.arm(control),
            position: self.particle(patches, control).exact_position(),
        };
        RigidFit::fit(self.controls().map(sample), self.turn)
    }

    /// Lets the goal springs pull for `span` seconds.
    pub fn pull_to_goal(&self, patches: &mut [Patch], span: f64) {
        let frame = self.frame(patches);
        for control in self.controls() {
            let miss = frame.ideal(self.arm(control)) - self.particle(patches, control).exact_position();
            self.speed_up(patches, control, (miss * self.goal * span).as_vec3());
        }
    }

    /// Ends a frame, and keeps the origin near the body, where single precision is finest. Returns false if the body
    /// has stopped being finite.
    pub fn follow(&mut self, patches: &mut [Patch]) -> bool {
        self.finish_righting(patches);
        let RigidFit { centre, turn } = self.frame(patches);
        self.turn = turn;
        if centre.length() > (self.lattice.grid.spacing * self.lattice.grid.counts.as_dvec3()).length() / 2.0 {
            self.origin += centre;
            patches.iter_mut().for_each(|patch| patch.particles.shift_origin(centre));
        }
        centre.is_finite() && turn.is_finite()
    }
}
