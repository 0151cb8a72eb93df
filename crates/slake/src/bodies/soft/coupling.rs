//! How constraints reach the lattice through points that are sums of control points.
//!
//! The solver takes the points of the collision skin for free particles, which they are not. So each claims only its
//! share of the mass of its control points, and pushes on all of them at once cannot overshoot (Tonge, Benevolenski and
//! Voroshilov 2012, *Mass splitting for jitter-free parallel rigid body simulation*). The lattice then yields less than
//! the solver asked for. What is missing is kept as the point's *offset*, so that the skin is exactly where the solver put
//! it. An offset tries to spring back in the next substep, and so goes on pressing until the lattice has followed. Under a
//! heavy load the offset would show as sinking, so the solver then makes several passes in each substep.

use glam::{DVec3, Vec3, Vec3A};
use itertools::Itertools;
use slake_geometry::TriangleTree;

use super::SoftBody;
use super::collision_skin::{Control, inverse_mass};
use super::fit::Blend;
use crate::constraints::Coupling;
use crate::particles::Particle;
use crate::scene::GrabAction;
use crate::schema::{SceneError, Within};

/// The velocities that some of a body's control points are about to gain, in m/s.
#[derive(Default)]
pub(super) struct Gains {
    by_control: Vec<Vec3A>,
    /// Those that may be other than zero.
    listed: Vec<u32>,
    /// The sums that the solver has in this substep, each with its velocity before.
    sums: Vec<(usize, Vec3A)>,
}

impl Gains {
    fn add(&mut self, control: u32, gain: Vec3A) {
        if self.by_control[control as usize] == Vec3A::ZERO {
            self.listed.push(control);
        }
        self.by_control[control as usize] += gain;
    }
}

impl SoftBody {
    /// The sum of some control points, each with its weight.
    pub(super) fn blended(&self, blend: impl Iterator<Item = (u32, f32)>) -> Particle {
        let (mut position, mut velocity) = (DVec3::ZERO, Vec3::ZERO);
        for (particle, weight) in blend.map(|(control, weight)| (self.particle(control), weight)) {
            position += particle.exact_position() * f64::from(weight);
            velocity += particle.velocity * weight;
        }
        Particle::at(position, velocity)
    }

    /// Writes the sums that the solver wants, as they would move in a drift of `dt` seconds.
    pub(super) fn write_sums(&mut self, coupling: Coupling, dt: f32) {
        while self.sums.len() < self.collision.points.len() + self.handles.len() {
            self.sums.push(Particle::default());
        }
        let mut sums = std::mem::take(&mut self.gains.sums);
        sums.clear();
        sums.extend(coupling.particles(self.patches.len()).map(|index| (index, Vec3A::ZERO)));
        sums.sort_unstable_by_key(|sum| sum.0);
        sums.dedup();
        for &mut (index, ref mut before) in &mut sums {
            let particle = if let Some(offset) = self.collision.offsets.get(index) {
                let Control { position, velocity } = self.carried(index);
                let velocity = Vec3::from(velocity) + offset.filling(dt) - offset.pressed / dt;
                Particle { position: position.into(), velocity, carry: offset.pressed + offset.dent }
            } else {
                self.blended(self.handles[index - self.collision.points.len()].iter().copied())
            };
            *before = particle.velocity.into();
            self.sums.set(index, particle);
        }
        self.gains.sums = sums;
    }

    /// Passes on to the lattice what the solver has done to it and to the sums, in a substep of `dt` seconds.
    pub(super) fn apply_changes(&mut self, coupling: Coupling, dt: f32) {
        self.patches.iter_mut().for_each(|patch| coupling.apply(patch.number as usize, patch.particles.phase().1));
        coupling.apply(self.patches.len(), self.sums.phase().1);
        let mut changes = std::mem::take(&mut self.gains.sums);
        changes.iter_mut().for_each(|(index, it)| *it = Vec3A::from(self.sums.get(*index).velocity) - *it);
        changes.retain(|(_, change)| *change != Vec3A::ZERO);
        changes.iter().for_each(|&(index, change)| self.push(index, change));
        for &(index, change) in changes.iter().filter(|(index, _)| *index < self.collision.points.len()) {
            let terms = self.collision.terms(index).iter();
            let followed: Vec3A = terms.map(|it| self.gains.by_control[it.control as usize] * it.weight).sum();
            self.collision.offsets[index].pressing = ((change - followed) * dt).into();
            self.collision.is_offset = true;
        }
        self.gains.sums = changes;
        self.apply_gains();
    }

    /// Gives the sum at `index` the impulse that would change its velocity so, in m/s. Call `apply_gains` after the last.
    pub(super) fn push(&mut self, index: usize, change: Vec3A) {
        self.gains.by_control.resize(self.homes.len(), Vec3A::ZERO);
        if let Some(point) = self.collision.points.get(index) {
            for term in self.collision.terms(index).iter().filter(|_| point.split_inverse_mass > 0.0) {
                self.gains.add(term.control, change * (term.per_mass / point.split_inverse_mass));
                if term.per_mass == 0.0 {
                    let home = self.homes[term.control as usize];
                    let borne = self.patches[home.patch as usize].borne.get_mut(usize::from(home.index));
                    borne
                        .into_iter()
                        .for_each(|it| *it += (change * (term.weight / point.split_inverse_mass)).extend(0.0));
                }
            }
        } else {
            let blend = &self.handles[index - self.collision.points.len()];
            let inverse_mass = inverse_mass(blend.iter().copied(), &self.inverse_masses);
            for &(control, weight) in blend.iter().filter(|_| inverse_mass > 0.0) {
                self.gains.add(control, change * (weight * self.inverse_masses[control as usize] / inverse_mass));
            }
        }
    }

    /// The mass that a `handle` seems to have, in kg.
    pub(super) fn handle_mass(&self, handle: usize) -> f64 {
        let inverse_mass = inverse_mass(self.handles[handle].iter().copied(), &self.inverse_masses);
        if inverse_mass > 0.0 { inverse_mass.recip().into() } else { 0.0 }
    }

    pub(super) fn apply_gains(&mut self) {
        while let Some(control) = self.gains.listed.pop() {
            let gain = std::mem::take(&mut self.gains.by_control[control as usize]);
            self.add_velocity(control, gain.into());
        }
    }

    /// The sums that an `order` takes hold of: some control points, or the nearest point of the skin.
    pub(super) fn blends_of(&self, order: &GrabAction) -> Result<Vec<Blend>, SceneError> {
        let Some(controls) = &order.controls else {
            let (spline, triangles) = (&self.skin.spline, &self.skin.triangles);
            let nearest = order
                .point
                .and_then(|it| TriangleTree::new(&Vec::from_iter(self.skin_positions(&[])), triangles).nearest(it));
            let nearest = nearest.ok_or_else(|| SceneError::missing("point"))?;
            let corners = triangles[nearest.triangle as usize].map(|vertex| &spline.vertices[vertex as usize]);
            return Ok(vec![spline.blend(corners.into_iter().zip(nearest.weights.as_vec3().to_array()))]);
        };
        if let Some(place) = controls.iter().position(|control| !self.controls().contains(control)) {
            let error = SceneError::new(format!("there is no control point {}", controls[place]));
            let help = format!("they count from 0 to {}", self.homes.len() - 1);
            return Err(error.with_help(help).within(place)).within("controls");
        }
        if controls.is_empty() {
            return Err(SceneError::new("give at least one control point").within("controls"));
        }
        Ok(controls.iter().sorted().dedup().map(|&control| vec![(control, 1.0)]).collect())
    }

    /// Makes a handle of each of the `blends`, in place of those that are not `held`. Returns their points and places.
    pub(super) fn add_handles(&mut self, blends: Vec<Blend>, held: impl Iterator<Item = u32>) -> Vec<(u32, DVec3)> {
        let (first, held) = (self.collision.points.len() + self.homes.len(), rustc_hash::FxHashSet::from_iter(held));
        let free = (0..).filter(|handle| !held.contains(&((first + handle) as u32)));
        let add = |(blend, handle): (Blend, usize)| {
            let place = self.origin + self.blended(blend.iter().copied()).exact_position();
            self.handles.resize(self.handles.len().max(handle + 1), Vec::new());
            self.handles[handle] = blend;
            ((first + handle) as u32, place)
        };
        blends.into_iter().zip(free).map(add).collect()
    }
}
