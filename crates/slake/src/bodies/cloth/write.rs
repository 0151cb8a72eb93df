//! Writes a model's numbers into a patch's blocks.

use glam::{DMat3, DVec3};
use slake_geometry::adjacency::{next, previous};

use super::kernels::bending::{hinge_angle, moment_index};
use super::kernels::locate;
use super::kernels::membrane::{cushion, relaxed_stress, sudden_stress, yarns_and_film};
use super::layout::Layout;
use super::model::Model;
use super::patch::{EasedSeat, Patch, set_lane};
use super::rest::{MaterialFrame, RestTriangle};
use crate::compute::{One, Slot, wrap_angle};

/// A plate's forces stop growing once it is crushed to this share of its squared height.
const CRUSHED: f64 = 0.5;
/// In rad. Cloth that is folded so far is bent more sharply than a coarse mesh shows, and creases if it can at all.
const SURE_CREASE: f64 = 2.2;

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

/// At side `k` of the first, in rad. It is by the kernel's own function, so that its small error cancels and a curved
/// rest shape holds.
fn angle_between(own: &RestTriangle, other: &RestTriangle, k: usize) -> f32 {
    let [own, other, along] =
        [own.normal(), other.normal(), own.sides[k].normalize_or_zero()].map(|it| it.as_vec3().into());
    hinge_angle(own, other, along)
}

/// The greatest bend at a `side` that springs back, in rad. Its two triangles have this `area` together, in m².
fn yield_angle(model: &Model, side: u32, area: f64) -> f64 {
    let of = |side: u32| model.fabric.at(side as usize / 3).yield_curvature;
    let curvature = model.topology.twin(side).map_or(f64::INFINITY, |twin| of(side).min(of(twin)));
    let width = area / model.rest_position(side).distance(model.rest_position(next(side)));
    // A fold starts open, which must not count as a crease.
    if curvature.is_finite() && !model.folds.contains_key(&side) {
        (curvature * width).min(SURE_CREASE)
    } else {
        f64::INFINITY
    }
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
        self.smoother.forget_rows();
        bytemuck::cast_slice_mut(&mut self.exposure)[index] = (model.vertex_data[vertex].area / mass) as f32;
    }

    /// Call after liquid has changed the strength.
    pub fn write_thresholds(&mut self, model: &Model, layout: &Layout) {
        for (seat, triangle) in self.seated.iter().enumerate().filter_map(|(seat, it)| Some((seat, (*it)? as usize))) {
            let (block, half, lane) = locate(seat);
            self.stress_states[block][half].tear_threshold.0[lane] = tear_threshold(model, layout, triangle);
        }
    }

    /// Call after another stage of easing has begun. The vertices are at these `positions`.
    pub fn ease(&mut self, model: &Model, layout: &Layout, positions: &[DVec3]) {
        let mut seats = std::mem::take(&mut self.eased_seats);
        for (seat, eased) in seats.iter().enumerate() {
            let (Some(triangle), Some(eased)) = (self.seated[seat], eased) else { continue };
            let (block, half, lane) = locate(seat);
            let shape = layout.spokes(&model.topology, triangle, |vertex| positions[vertex as usize]);
            let before = sudden_stress(self.membrane(block, half), lane, shape);
            self.write_rest_shape(seat, eased, model);
            let after = sudden_stress(self.membrane(block, half), lane, shape);
            cushion(self.membrane(block, half), lane, after - before);
        }
        if model.is_easing() {
            std::mem::swap(&mut self.eased_seats, &mut seats);
        }
    }

    /// Writes a seat's shape at rest, as far as it has been eased, and the stiffness that goes with that.
    fn write_rest_shape(
        &mut self,
        seat: usize,
        EasedSeat { fabric, frame, area, start, before, angles }: &EasedSeat,
        model: &Model,
    ) {
        let share = model.start_share;
        let (block, half, lane) = locate(seat);
        for (row, [at_rest, more]) in self.plates[block][half].rest_angles.iter_mut().zip(angles) {
            row.0[lane] = at_rest + more * share as f32;
        }
        let (mut inverse_shape, mut kept) = (frame.inverse_shape, 1.0);
        for (spokes, share) in [(*before, model.rest_scale.left), (*start, share)].into_iter().filter(|it| it.1 > 0.0) {
            let eased = MaterialFrame { inverse_shape, ..*frame }.eased(spokes, share);
            (inverse_shape, kept) = (eased.0, kept * eased.1);
        }
        let ((membrane, weave, state), scale) = (self.membrane(block, half), (1.0 + fabric.damping) * area * kept);
        set_lane(&mut membrane.inverse_shape, lane, inverse_shape);
        set_lane(&mut membrane.stiffness, lane, yarns_and_film(fabric).map(|lasting| lasting * scale));
        weave.set(&mut state.slip, lane, fabric, [*area, scale]);
        relaxed_stress(One, (membrane, weave, state), lane);
    }

    pub fn write_triangle(&mut self, model: &Model, layout: &Layout, seat: usize) {
        let Some(triangle) = self.seated[seat].map(|triangle| triangle as usize) else { return };
        let (block, half, lane) = locate(seat);
        let shared = layout.pairings[triangle].shared;
        let (rest_triangle, (fabric, hinges)) = (model.rest_triangle(shared), model.stable_fabric(triangle));
        let (sudden, creep) = (1.0 + fabric.damping, (fabric.damping / (1.0 + fabric.damping)) as f32);
        let start = |side| RestTriangle::new(side, |corner| model.start_position(corner));
        let (frame, area) = (MaterialFrame::new(&rest_triangle, half), rest_triangle.area);
        let mut eased =
            EasedSeat { fabric, frame, area, start: [DVec3::ZERO; 2], before: [DVec3::ZERO; 2], angles: [[0.0; 2]; 3] };

        let (membrane, _, state) = self.membrane(block, half);
        set_lane(&mut membrane.grain, lane, frame.grain(model.warps[triangle]));
        state.per_area.0[lane] = if model.is_clamped(triangle as u32) { 0.0 } else { area.recip() as f32 };
        state.tear_threshold.0[lane] = tear_threshold(model, layout, triangle);
        state.creep.0[lane] = creep;
        if model.ceiling.scaling.passes > 0 {
            let stiffness = model.stable_stretch(triangle);
            self.smoother.set_sides(seat, [0, 1, 2].map(|k| -stiffness * rest_triangle.coupling(k, (k + 1) % 3)));
        }

        let plate = &mut self.plates[block][half];
        let kept = DMat3::from_diagonal([0, 1, 2].map(|k| hinges[(shared as usize + k) % 3].sqrt()).into());
        set_lane(
            &mut plate.stiffness,
            lane,
            symmetric_entries(kept * model.plate(shared, fabric.bending) * kept * sudden),
        );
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
            let other = model.rest_triangle(twin.unwrap_or(side));
            plate.yield_angles[k].0[lane] = yield_angle(model, side, rest_triangle.area + other.area) as f32;
            let fold = twin.and_then(|_| model.folds.get(&side).copied());
            let angle = fold.unwrap_or_else(|| angle_between(&rest_triangle, &other, k));
            eased.angles[k][0] = angle;
            if model.start_share > 0.0 {
                let at_start = angle_between(&start(shared), &start(twin.unwrap_or(side)), k);
                eased.angles[k][1] = wrap_angle(at_start - angle);
            }
        }
        if model.is_easing() {
            (eased.start, eased.before) = (start(shared).spokes(half), model.scaled_triangle(0, shared).spokes(half));
            self.eased_seats.resize(self.seated.len(), None);
            self.eased_seats[seat] = Some(eased);
        }
        self.write_rest_shape(seat, &eased, model);
    }
}
