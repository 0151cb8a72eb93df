//! Soft bodies as contact's partner, which lets them meet meshes, cloth, each other and themselves.
//!
//! Contact takes the hull's points for free particles, which they are not. So each claims only its share of the mass
//! of its control points, and pushes on all of them at once cannot overshoot (Tonge, Benevolenski and Voroshilov 2012,
//! *Mass splitting for jitter-free parallel rigid body simulation*). The lattice then yields less than contact asked
//! for. What is missing is kept as the point's *offset*, so that the hull is exactly where contact put it. An offset
//! tries to spring back in the next substep, and so goes on pressing until the lattice has followed.

use glam::{DVec3, Vec3A};

use super::Softs;
use super::hull::Control;
use crate::contact::{Collidable, CollisionMesh, Motion, Role, VertexProperties};
use crate::obstacle::ContactMaterial;

impl Collidable for Softs {
    fn count(&self) -> usize {
        self.bodies.len()
    }

    fn outline(&self, index: usize) -> CollisionMesh<'_> {
        let (hull, role) = (&self.bodies[index].hull, Role::Body { meets_itself: self.bodies[index].meets_itself });
        CollisionMesh { role, triangles: &hull.triangles, rest: &hull.rest, parents: &[], moves: true }
    }

    fn cells(&self, index: usize) -> Vec<[u32; 8]> {
        let body = &self.bodies[index];
        body.hull.points.iter().map(|point| body.lattice.cells[point.cell as usize].corners).collect()
    }

    fn folds(&self, index: usize) -> bool {
        self.bodies[index].folds
    }

    fn properties(&self, index: usize, vertex: u32) -> VertexProperties {
        let hull = &self.bodies[index].hull;
        let point = &hull.points[vertex as usize];
        VertexProperties {
            skin: ContactMaterial { radius: hull.radius, ..point.skin },
            inverse_mass: point.crowded_inverse_mass,
        }
    }

    fn read(&self, index: usize, vertices: &[u32], motions: &mut [Motion]) {
        let body = &self.bodies[index];
        for (&vertex, motion) in vertices.iter().zip(motions) {
            let (Control { position, velocity }, offset) = (
                body.carried(&self.patches[body.patches.clone()], vertex as usize),
                body.hull.offsets[vertex as usize],
            );
            let returning = self.pending_drift.map(|dt| offset.filling(dt) - offset.pressed / dt);
            *motion = Motion {
                position: body.origin + position.as_dvec3() + (offset.pressed + offset.dent).as_dvec3(),
                velocity: velocity + Vec3A::from(returning.unwrap_or_default()),
            };
        }
    }

    fn kick(&mut self, index: usize, vertices: &[u32], changes: &[Vec3A]) {
        let body = &mut self.bodies[index];
        let (hull, gains) = (&mut body.hull, &mut body.gains);
        for (&vertex, change) in vertices.iter().zip(changes).filter(|(_, change)| **change != Vec3A::ZERO) {
            let point = &hull.points[vertex as usize];
            if point.crowded_inverse_mass > 0.0 {
                let impulse = change / point.crowded_inverse_mass;
                hull.terms[point.terms.clone()].iter().for_each(|term| gains.add(term.control, impulse * term.give));
            }
        }
        if let Some(dt) = self.pending_drift.filter(|_| !gains.is_empty()) {
            for (&vertex, change) in vertices.iter().zip(changes).filter(|(_, change)| **change != Vec3A::ZERO) {
                let terms = hull.terms[hull.points[vertex as usize].terms.clone()].iter();
                let followed: Vec3A = terms.map(|term| gains.of(term.control) * term.weight).sum();
                hull.offsets[vertex as usize].pressing = ((change - followed) * dt).into();
            }
            hull.is_offset = true;
        }
        let patches = &mut self.patches[body.patches.clone()];
        for (control, gain) in gains.drain() {
            let home = body.homes[control as usize];
            patches[home.patch as usize].particles.phase().1[usize::from(home.index)] += gain.extend(0.0);
        }
    }

    fn shift(&mut self, index: usize, vertex: u32, by: DVec3) {
        let hull = &mut self.bodies[index].hull;
        hull.offsets[vertex as usize].dent += by.as_vec3();
        hull.is_offset = true;
    }
}

/// The velocities that some of a body's control points are about to gain, in m/s.
pub(super) struct Gains {
    by_control: Vec<Vec3A>,
    /// Those that may be other than zero.
    listed: Vec<u32>,
}

impl Gains {
    /// For a body of so many `controls`.
    pub fn new(controls: usize) -> Self {
        Self { by_control: vec![Vec3A::ZERO; controls], listed: Vec::new() }
    }

    fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    fn of(&self, control: u32) -> Vec3A {
        self.by_control[control as usize]
    }

    fn add(&mut self, control: u32, gain: Vec3A) {
        if self.of(control) == Vec3A::ZERO {
            self.listed.push(control);
        }
        self.by_control[control as usize] += gain;
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, Vec3A)> {
        self.listed.drain(..).map(|control| (control, std::mem::take(&mut self.by_control[control as usize])))
    }
}
