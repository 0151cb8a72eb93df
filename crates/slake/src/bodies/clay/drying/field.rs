//! Smooth displacement and moisture at any corner of a cell.
//!
//! Rigid cells would leave steps in the skin. So each is given the strain of its springs and the slope of its
//! moisture, and a point takes a blend of the cells near it that no crack parts it from.

use glam::{DVec3, Mat3A, Vec3A, Vec4};

use super::moisture::skin_share;
use super::springs;
use super::{Drying, State};
use crate::bodies::clay::look::Point;

/// A crack takes this many frames to open.
const OPENING_FRAMES: f32 = 3.0;
/// A neighbour counts until its squared distance exceeds that of the point's own seed by this much, in cells².
const BLEND: f32 = 1.2;

/// Displacement and moisture in one cell, as linear functions of the way from its seed.
struct Linear {
    shift: Vec3A,
    gradient: Mat3A,
    moisture: f32,
    slope: Vec3A,
}

/// The clay at one frame.
struct Field<'a> {
    drying: &'a Drying,
    frame: u32,
    cells: Vec<Linear>,
    /// Keeps its lowest point at the height where it started.
    settling: Vec3A,
}

impl<'a> Field<'a> {
    fn new(drying: &'a Drying, state: &State, frame: u32) -> Self {
        let Drying { network, cracks, paste, placement, .. } = drying;
        let conditions = drying.conditions(state);
        let linear = |cell: usize| {
            let (motion, moisture, exposure) = (state.motions[cell], state.moisture[cell], network.exposures[cell]);
            let diffusivity = paste.diffusivity.at(moisture) / placement.cell.powi(2);
            let drop = moisture * (1.0 - skin_share(state.evaporation_at(cell), diffusivity, exposure.depth));
            // Both are means over the cell, from sums over its facets (the divergence theorem).
            let (mut strain, mut slope) = (Mat3A::ZERO, -exposure.facing * drop as f32);
            for link in network.links[network.range(cell)].iter().filter(|link| cracks.age(link.bond, frame) == 0) {
                let bond = &network.bonds[link.bond as usize];
                let mut parting = springs::parting(network, &conditions, &state.motions, bond);
                let arm = bond.center - network.centers[cell];
                let shape = bond.area / bond.length;
                match state.moisture.get(link.other as usize) {
                    Some(other) => slope += arm * (shape * (other - moisture) as f32),
                    None => {
                        parting *= springs::holding(
                            springs::ground_grip(bond),
                            conditions[cell].frailty,
                            parting.length_squared(),
                        )
                    }
                }
                let pull = parting * if bond.cells[0] as usize == cell { shape } else { -shape };
                strain += Mat3A::from_cols(pull * arm.x, pull * arm.y, pull * arm.z);
            }
            let [x, y, z] = Vec3A::AXES.map(|axis| conditions[cell].carry(motion, axis) - motion.linear);
            // A sliver's sums are mostly noise.
            let volume = network.volumes[cell].max(0.5);
            let gradient = Mat3A::from_cols(x, y, z) + strain / volume;
            Linear { shift: motion.linear, gradient, moisture: moisture as f32, slope: slope / volume }
        };
        let cells = (0..network.cell_count()).map(linear).collect();
        let mut field = Self { drying, frame, cells, settling: Vec3A::ZERO };
        if drying.down != DVec3::ZERO {
            let lowest = |shift: &dyn Fn(u32) -> DVec3| {
                let depths =
                    (0..).zip(&drying.mesh.positions).map(|(slot, &rest)| (rest + shift(slot)).dot(drying.down));
                depths.fold(f64::MIN, f64::max)
            };
            let fall = lowest(&|_| DVec3::ZERO) - lowest(&|slot| in_cell([&field], slot)[0].truncate().as_dvec3());
            field.settling = (drying.down * fall).as_vec3a();
        }
        field
    }

    /// Displacement and moisture at an `arm` from a cell's seed.
    #[inline]
    fn value(&self, cell: usize, arm: Vec3A) -> Vec4 {
        let Linear { shift, gradient, moisture, slope } = self.cells[cell];
        (shift + gradient * arm + self.settling).extend(moisture + slope.dot(arm))
    }
}

/// The displacement and moisture in each of some `fields` at a slot, as its cell sees them.
fn in_cell<const N: usize>(fields: [&Field; N], slot: u32) -> [Vec4; N] {
    let places = &fields[0].drying.cells.places;
    at(fields, places.cell(slot) as usize, places.position(slot).as_vec3a())
}

/// The same, at a `point` of the cell `own`. The fields are of one clay, so they share the search for neighbours.
fn at<const N: usize>(fields: [&Field; N], own: usize, point: Vec3A) -> [Vec4; N] {
    const BATCH: usize = 16;
    let Drying { network, cracks, .. } = fields[0].drying;
    let own_arm = point - network.centers[own];
    let (reach, mut sums) = (own_arm.length_squared() + BLEND, fields.map(|field| (field.value(own, own_arm), 1.0)));
    for links in network.links[network.range(own)].chunks(BATCH) {
        // Which links are near cannot be predicted, so they are listed without a branch.
        let (mut near, mut count) = ([(&links[0], 0.0); BATCH], 0);
        for link in links {
            near[count] =
                (link, (reach - point.distance_squared(network.centers[link.other as usize])) * BLEND.recip());
            count += usize::from((near[count].1 > 0.0) & (link.other != network.ground()));
        }
        for &(link, nearness) in &near[..count] {
            let (other, nearness) = (link.other as usize, nearness.min(1.0));
            for (field, (sum, weights)) in fields.iter().zip(&mut sums) {
                let whole = (1.0 - cracks.age(link.bond, field.frame) as f32 / OPENING_FRAMES).max(0.0);
                let weight = nearness * nearness * whole;
                (*sum, *weights) =
                    (*sum + field.value(other, point - network.centers[other]) * weight, *weights + weight);
            }
        }
    }
    sums.map(|(sum, weights)| sum / weights)
}

/// Where some points are now, in m. Each of their `seats` is a cell, and a place in it.
pub(super) fn carry(drying: &Drying, seats: &[(usize, Vec3A)]) -> Vec<DVec3> {
    let field = Field::new(drying, &drying.now, drying.frames);
    let moved = |&(cell, place): &(usize, Vec3A)| place.as_dvec3() + at([&field], cell, place)[0].truncate().as_dvec3();
    seats.iter().map(|seat| drying.placement.to_world(moved(seat))).collect()
}

/// The clay at this frame and the one before.
pub(super) struct Motion<'a> {
    now: Field<'a>,
    before: Field<'a>,
    /// Frames a second.
    fps: f64,
}

impl<'a> Motion<'a> {
    pub fn new(drying: &'a Drying, fps: f64) -> Self {
        let before = Field::new(drying, &drying.before, drying.frames.saturating_sub(1));
        Self { now: Field::new(drying, &drying.now, drying.frames), before, fps }
    }

    /// The same, as it is on the outside: skin under water is wet long before its cell is.
    pub fn of_the_skin(mut self) -> Self {
        for (cell, &share) in self.now.cells.iter_mut().zip(&self.now.drying.now.awash) {
            (cell.moisture, cell.slope) = (cell.moisture + (1.0 - cell.moisture) * share, cell.slope * (1.0 - share));
        }
        self
    }

    /// The vertex whose lowest slot is `leader`.
    pub fn point(&self, leader: u32) -> Point {
        let Drying { cells, cut, placement, .. } = self.now.drying;
        let slots = cells.places.slots(cells.places.of(leader)).filter(|&slot| cut.leader(cells, slot) == leader);
        let (now, before, count) = slots.fold((Vec4::ZERO, Vec4::ZERO, 0.0), |(now, before, count), slot| {
            let values = in_cell([&self.now, &self.before], slot);
            (now + values[0], before + values[1], count + 1.0)
        });
        let (now, before) = (now / count, before / count);
        Point {
            position: placement.to_world(self.now.drying.rest_position(leader) + now.truncate().as_dvec3()),
            velocity: (now - before).truncate() * (placement.cell * self.fps) as f32,
            moisture: now.w.clamp(0.0, 1.0),
        }
    }
}
