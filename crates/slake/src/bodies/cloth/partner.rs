//! Cloth as contact's partner: its simulated mesh is its surface.

use bytemuck::cast_slice_mut;
use glam::{DVec3, Vec3A, Vec4};

use super::Cloths;
use crate::contact::{Collidable, CollisionMesh, Motion, Role, VertexProperties};
use crate::particles::Particle;

impl Collidable for Cloths {
    fn count(&self) -> usize {
        self.bodies.len()
    }

    fn outline(&self, index: usize) -> CollisionMesh<'_> {
        let (body, topology) = (&self.bodies[index], &self.bodies[index].model.topology);
        let role = Role::Body { meets_itself: body.meets_itself };
        CollisionMesh {
            role,
            triangles: &topology.triangles,
            rest: &body.model.rest,
            parents: &topology.parents,
            moves: true,
        }
    }

    fn properties(&self, index: usize, vertex: u32) -> VertexProperties {
        let model = &self.bodies[index].model;
        let ((mass, skin), root) =
            (model.wet_mass_and_material(vertex as usize), model.topology.roots[vertex as usize] as usize);
        VertexProperties {
            skin,
            inverse_mass: if model.rigid_hold(root).is_some() { 0.0 } else { mass.recip() as f32 },
        }
    }

    fn read(&self, index: usize, vertices: &[u32], motions: &mut [Motion]) {
        let body = &self.bodies[index];
        let patches = &self.patches[body.patches.clone()];
        for (&vertex, motion) in vertices.iter().zip(motions) {
            let particle = body.particle(patches, vertex as usize);
            *motion =
                Motion { position: body.drive.origin + particle.exact_position(), velocity: particle.velocity.into() };
        }
    }

    fn kick(&mut self, index: usize, vertices: &[u32], changes: &[Vec3A]) {
        let body = &self.bodies[index];
        let patches = &mut self.patches[body.patches.clone()];
        for (&vertex, change) in vertices.iter().zip(changes).filter(|(_, change)| **change != Vec3A::ZERO) {
            let home = body.layout.homes[vertex as usize];
            patches[home.patch as usize].particles.phase().1[usize::from(home.index)] += change.extend(0.0);
        }
    }

    fn shift(&mut self, index: usize, vertex: u32, by: DVec3) {
        let body = &self.bodies[index];
        let home = body.layout.homes[vertex as usize];
        let (patch, index) = (body.patches.start + home.patch as usize, usize::from(home.index));
        let old = self.patches[patch].particles.get(index);
        self.patches[patch].particles.set(index, Particle::at(old.exact_position() + by, old.velocity));
        cast_slice_mut::<_, Vec4>(&mut self.ahead[0][patch])[index] += by.as_vec3().extend(0.0);
    }
}
