//! The fit map: how far a garment is stretched, and how hard it presses on what wears it.

use glam::{DVec3, Vec3A, Vec4};
use slake_geometry::Attribute;

use super::ClothBody;
use super::patch::Patch;
use crate::dynamics::Substep;

/// The greater principal strain of a triangle with these two `sides`, which are those at `rest` when it is not strained.
fn strain(sides: [DVec3; 2], rest: [DVec3; 2]) -> f64 {
    let metric = |[a, b]: [DVec3; 2]| [a.dot(a), a.dot(b), b.dot(b)];
    let ([a, b, c], [d, e, f]) = (metric(sides), metric(rest));
    let [half_trace, determinant] = [(a * f + c * d) / 2.0 - b * e, a * c - b * b].map(|it| it / (d * f - e * e));
    (half_trace + (half_trace * half_trace - determinant).max(0.0).sqrt()).sqrt() - 1.0
}

impl Patch {
    /// Lets the built-in shapes repel its particles, and adds the impulses to those that it has felt, if it keeps any.
    pub(super) fn meet_shapes(&mut self, step: &Substep, origin: DVec3) {
        for ((shape, nearby), changes) in step.shapes.iter().zip(&self.nearby).zip(&mut self.felt.shapes) {
            let felt = nearby.iter().map(|&index| usize::from(index)).take_while(|_| !self.impulses.is_empty());
            let before: Vec<(usize, Vec4)> = felt.map(|index| (index, self.particles.states()[2][index])).collect();
            shape.repel((step.simd, origin), &mut self.particles, &self.contact_materials, nearby, changes);
            let Some(shape) = (!before.is_empty()).then(|| shape.seen_from(origin)) else { continue };
            let [positions, _, velocities] = self.particles.states();
            self.impulses.resize(self.particles.len(), 0.0);
            for (index, before) in before {
                let (_, normal) = shape.distance(Vec3A::from_vec4(positions[index]));
                let change = Vec3A::from_vec4(velocities[index] - before).dot(normal);
                self.impulses[index] += change / self.particles.inverse_masses()[index];
            }
        }
    }
}

impl ClothBody {
    /// The impulse that colliders have given each vertex in the last frame, in N s.
    pub(super) fn impulses(&self) -> Vec<f32> {
        let of = |home: &crate::particles::PatchIndex| {
            self.patches[home.patch as usize].impulses.get(usize::from(home.index))
        };
        self.layout.homes.iter().map(|home| of(home).copied().unwrap_or_default()).collect()
    }

    pub(super) fn add_impulse(&mut self, vertex: usize, impulse: f32) {
        let home = self.layout.homes[vertex];
        let Patch { impulses, particles, .. } = &mut self.patches[home.patch as usize];
        impulses.resize(particles.len(), 0.0);
        impulses[usize::from(home.index)] += impulse;
    }

    /// For a world of so many frames a second.
    pub(super) fn fit_map(&self, fps: f64) -> [Attribute; 2] {
        let (topology, positions, impulses) = (&self.model.topology, self.positions(), self.impulses());
        let mut sums = vec![[0.0; 2]; positions.len()];
        for (first, corners) in (0..).step_by(3).zip(&topology.triangles) {
            let ([a, b, c], rest) = (corners.map(|it| positions[it as usize]), self.model.rest_triangle(first));
            let weighted = strain([b - a, c - b], [rest.sides[0], rest.sides[1]]) * rest.area;
            for &vertex in corners {
                let [sum, area] = &mut sums[vertex as usize];
                (*sum, *area) = (*sum + weighted, *area + rest.area);
            }
        }
        // Contact is at points, so its force is spread over the neighbours.
        let pressure = |vertex: u32| {
            let near =
                topology.neighbours(vertex).map(|it| (impulses[it as usize], self.model.vertex_data[it as usize].area));
            let (impulse, area) = near.fold((0.0, 0.0), |sums, it| (sums.0 + f64::from(it.0), sums.1 + it.1));
            (impulse * fps / area).max(0.0) as f32
        };
        [
            Attribute::new("strain", sums.into_iter().map(|[sum, area]| (sum / area) as f32).collect()),
            Attribute::new("contact_pressure", (0..positions.len() as u32).map(pressure).collect()),
        ]
    }
}
