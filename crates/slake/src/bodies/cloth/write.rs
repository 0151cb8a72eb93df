//! Writes a model's numbers into a patch's blocks.

use glam::{DMat3, DVec3};
use slake_geometry::adjacency::{next, previous};

use super::kernels::bending::{hinge_angle, moment_index};
use super::kernels::membrane::{cushion, relaxed_stress, yarns_and_film};
use super::layout::Layout;
use super::model::Model;
use super::patch::{Patch, locate, set_lane};
use super::rest::{MaterialFrame, RestTriangle};
use crate::compute::{One, Slot, wrap_angle};

/// A plate's forces stop growing once it is crushed to this share of its squared height.
const CRUSHED: f64 = 0.5;

fn symmetric_entries(matrix: DMat3) -> [f64; 6] {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
    [x.x, y.y, z.z, x.y, x.z, y.z]
}

/// The tension times area from which a triangle could tear, in N m.
fn tear_threshold(model: &Model, layout: &Layout, triangle: usize) -> f32 {
    let at_vertex = |vertex: u32| model.vertex_data[vertex as usize].tear_threshold * model.wet_strength(vertex);
    let least = DVec3::from(model.topology.triangles[triangle].map(at_vertex)).min_element();
    (least * model.rest_triangle(layout.pairings[triangle].shared).area) as f32
}

/// At side `k` of the first, in rad. It is by the kernel's own function, so that its small error cancels and a curved rest
/// shape holds.
fn angle_between(own: &RestTriangle, other: &RestTriangle, k: usize) -> f32 {
    let [own, other, along] =
        [own.normal(), other.normal(), own.sides[k].normalize_or_zero()].map(|it| it.as_vec3().into());
    hinge_angle(own, other, along)
}

impl Patch {
    pub fn write_all(&mut self, model: &Model, layout: &Layout) {
        (0..self.vertices.len()).for_each(|index| self.write_particle(model, index));
        (0..self.seated.len()).for_each(|seat| self.write_triangle(model, layout, seat));
    }

    #[inline]
    pub fn write_particle(&mut self, model: &Model, index: usize) {
        let vertex = self.vertices[index] as usize;
        let mass;
        (mass, self.contact_materials[index]) = model.wet_mass_and_material(vertex);
        self.particles.set_mass(index, mass);
        bytemuck::cast_slice_mut(&mut self.exposure)[index] = (model.vertex_data[vertex].area / mass) as f32;
    }

    /// Call after liquid has changed the strength.
    pub fn write_thresholds(&mut self, model: &Model, layout: &Layout) {
        for (seat, triangle) in self.seated.iter().enumerate().filter_map(|(seat, it)| Some((seat, (*it)? as usize))) {
            let (block, half, lane) = locate(seat);
            self.stress_states[block][half].tear_threshold.0[lane] = tear_threshold(model, layout, triangle);
        }
    }

    /// Call after the start's share in the rest shape has changed.
    pub fn ease(&mut self, model: &Model, layout: &Layout) {
        for (seat, (block, half, lane)) in (0..self.seated.len()).map(|seat| (seat, locate(seat))) {
            if self.seated[seat].is_some() {
                let before = self.membranes[block][half].rest_shape(lane);
                self.write_triangle(model, layout, seat);
                let (membrane, state) = (&mut self.membranes[block][half], &mut self.stress_states[block][half]);
                cushion(membrane, state, lane, [membrane.rest_shape(lane), before]);
            }
        }
    }

    pub fn write_triangle(&mut self, model: &Model, layout: &Layout, seat: usize) {
        let Some(triangle) = self.seated[seat].map(|triangle| triangle as usize) else { return };
        let (block, half, lane) = locate(seat);
        let shared = layout.pairings[triangle].shared;
        let (rest_triangle, fabric) = (model.rest_triangle(shared), model.stable_fabric(triangle));
        let (sudden, creep) = (1.0 + fabric.damping, (fabric.damping / (1.0 + fabric.damping)) as f32);

        let (membrane, frame) = (&mut self.membranes[block][half], MaterialFrame::new(&rest_triangle, half));
        let start = |side| RestTriangle::new(side, |corner| model.start[model.topology.root(corner)]);
        let eased = (model.start_share > 0.0).then(|| frame.eased(start(shared).spokes(half), model.start_share));
        let (inverse_shape, share) = eased.unwrap_or((frame.inverse_shape, 1.0));
        set_lane(&mut membrane.inverse_shape, lane, inverse_shape);
        set_lane(&mut membrane.grain, lane, frame.grain(model.warps[triangle]));
        let stiffness = yarns_and_film(&fabric).map(|lasting| lasting * sudden * rest_triangle.area * share);
        set_lane(&mut membrane.stiffness, lane, stiffness);

        let state = &mut self.stress_states[block][half];
        state.tear_threshold.0[lane] = tear_threshold(model, layout, triangle);
        state.creep.0[lane] = creep;
        relaxed_stress(One, membrane, state, lane);

        let plate = &mut self.plates[block][half];
        set_lane(&mut plate.stiffness, lane, symmetric_entries(model.plate(shared) * (sudden * fabric.bending)));
        plate.creep.0[lane] = creep;
        let size: f64 = rest_triangle.sides.iter().map(|side| side.length_squared()).sum();
        plate.least_height_squared.0[lane] = (CRUSHED * (2.0 * rest_triangle.area).powi(2) / size) as f32;
        for (k, side) in [shared, next(shared), previous(shared)].into_iter().enumerate() {
            let twin = model.topology.twin(side);
            let across = twin.and_then(|twin| {
                let from_shared = (twin + 3 - layout.pairings[twin as usize / 3].shared) % 3;
                Some((layout.seat_in(self.number, twin / 3)?, from_shared as usize))
            });
            let (its_seat, its_side) = across.unwrap_or((seat, k));
            plate.neighbours[k][lane] = Slot::new(its_seat);
            plate.twins[k][lane] = moment_index(its_seat, its_side);
            let mut angle = angle_between(&rest_triangle, &model.rest_triangle(twin.unwrap_or(side)), k);
            if model.start_share > 0.0 {
                let at_start = angle_between(&start(shared), &start(twin.unwrap_or(side)), k);
                angle += wrap_angle(at_start - angle) * model.start_share as f32;
            }
            plate.rest_angles[k].0[lane] = angle;
        }
    }
}
