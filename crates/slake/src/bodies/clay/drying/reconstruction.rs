//! Reconstructs smooth fields of displacement and moisture from the cells' values.
//!
//! Rigid cells would leave steps in the surface. So each cell gets a linear fit, from the strain of its springs and the
//! gradient of its moisture. A point then takes a blend of the fits of those cells near it that no crack parts it from.

use glam::{DVec3, Mat3A, Vec3A, Vec4};

use super::Drying;
use super::diffusion::surface_ratio;
use super::specimen::Specimen;
use super::springs::{ground_slip_limit, secant_factor, separation};
use super::state::{CellState, DryingState};
use crate::bodies::clay::appearance::OutputVertex;
use crate::bodies::clay::outline::{Outline, Patch};
use crate::compute::ThreadPool;

/// A crack takes this many frames to open.
const OPENING_FRAMES: f32 = 3.0;
/// A neighbour counts until its squared distance exceeds that of the point's own seed by this much, in cells².
const BLEND: f32 = 1.2;
const VERTICES_PER_JOB: usize = 1024;

/// The displacement, in cells, and the moisture within one cell, as linear functions of the offset from its seed.
struct LinearFit {
    displacement: Vec3A,
    gradient: Mat3A,
    moisture: f32,
    /// The gradient of the moisture, in 1/cells.
    slope: Vec3A,
}

/// The fields at one frame.
struct Reconstruction<'a> {
    specimen: &'a Specimen,
    frame: u32,
    cells: Vec<LinearFit>,
    /// A displacement, in cells, that keeps the body's lowest point at the height where it started.
    settling: Vec3A,
}

impl<'a> Reconstruction<'a> {
    fn new(specimen: &'a Specimen, state: &CellState, frame: u32) -> Self {
        let Specimen { network, cracks, material, space, .. } = specimen;
        let materials = material.cells(&state.moisture);
        let fit = |cell: usize| {
            let (twist, moisture, exposure) = (state.twists[cell], state.moisture[cell], network.exposures[cell]);
            let diffusivity = material.curves.diffusivity.at(moisture) / space.width().powi(2);
            let drop = moisture * (1.0 - surface_ratio(state.evaporation_at(cell), diffusivity, exposure.depth));
            // Both are means over the cell, from sums over its facets (the divergence theorem).
            let (mut strain, mut slope) = (Mat3A::ZERO, -exposure.vector_area * drop as f32);
            for neighbor in network.neighbors_of(cell).iter().filter(|neighbor| cracks.age(neighbor.bond, frame) == 0) {
                let bond = &network.bonds[neighbor.bond as usize];
                let mut separation = separation(network, &materials, &state.twists, bond);
                let (arm, shape_factor) = (bond.center - network.centers[cell], bond.area / bond.length);
                if let Some(other) = state.moisture.get(neighbor.other as usize) {
                    slope += arm * (shape_factor * (other - moisture) as f32);
                } else {
                    let (square, peeled) =
                        (separation.length_squared(), separation.dot(bond.normal) * materials[cell].peeling);
                    separation *= secant_factor(ground_slip_limit(bond), materials[cell].fragility, square, peeled);
                }
                let weighted = separation * if bond.cells[0] as usize == cell { shape_factor } else { -shape_factor };
                strain += Mat3A::from_cols(weighted * arm.x, weighted * arm.y, weighted * arm.z);
            }
            let [x, y, z] = Vec3A::AXES.map(|axis| materials[cell].displacement(twist, axis) - twist.linear);
            // A sliver's sums are mostly noise.
            let volume = network.volumes[cell].max(0.5);
            let gradient = Mat3A::from_cols(x, y, z) + strain / volume;
            LinearFit { displacement: twist.linear, gradient, moisture: moisture as f32, slope: slope / volume }
        };
        let cells = (0..network.cell_count()).map(fit).collect();
        let mut fields = Self { specimen, frame, cells, settling: Vec3A::ZERO };
        if specimen.down != DVec3::ZERO {
            let rests = || specimen.mesh.positions.iter().copied();
            let moved = (0..).zip(rests()).map(|(slot, it)| it + sample_slot([&fields], slot)[0].truncate().as_dvec3());
            let deeper = |most: f64, point: DVec3| most.max(point.dot(specimen.down));
            let fall = rests().fold(f64::MIN, deeper) - moved.fold(f64::MIN, deeper);
            fields.settling = (specimen.down * fall).as_vec3a();
        }
        fields
    }

    /// Where a `cell` by itself takes a `point` in cells, in m.
    fn place(&self, cell: usize, point: DVec3) -> DVec3 {
        let moved = self.value(cell, point.as_vec3a() - self.specimen.network.centers[cell]);
        self.specimen.space.to_world(point + moved.truncate().as_dvec3())
    }

    /// Displacement and moisture at an `arm` from a cell's seed.
    #[inline]
    fn value(&self, cell: usize, arm: Vec3A) -> Vec4 {
        let LinearFit { displacement, gradient, moisture, slope } = self.cells[cell];
        (displacement + gradient * arm + self.settling).extend(moisture + slope.dot(arm))
    }
}

/// The displacement and moisture at a slot, as its cell sees them, in each of several `frames`.
fn sample_slot<const N: usize>(frames: [&Reconstruction; N], slot: u32) -> [Vec4; N] {
    let places = &frames[0].specimen.cells.places;
    sample(frames, places.cell(slot) as usize, places.position(slot).as_vec3a())
}

/// The same at a `point` of the cell `own`. The frames are of one body, so they share the search for neighbours.
fn sample<const N: usize>(frames: [&Reconstruction; N], own: usize, point: Vec3A) -> [Vec4; N] {
    const BATCH: usize = 16;
    let Specimen { network, cracks, .. } = frames[0].specimen;
    let own_arm = point - network.centers[own];
    let (reach, mut sums) = (own_arm.length_squared() + BLEND, frames.map(|it| (it.value(own, own_arm), 1.0)));
    for neighbors in network.neighbors_of(own).chunks(BATCH) {
        // Which neighbours are near cannot be predicted, so they are listed without a branch.
        let (mut near, mut count) = ([(&neighbors[0], 0.0); BATCH], 0);
        for neighbor in neighbors {
            let square = point.distance_squared(network.centers[neighbor.other as usize]);
            near[count] = (neighbor, (reach - square) * BLEND.recip());
            count += usize::from((near[count].1 > 0.0) & (neighbor.other != network.ground()));
        }
        for &(neighbor, nearness) in &near[..count] {
            let (other, nearness) = (neighbor.other as usize, nearness.min(1.0));
            for (fields, (sum, weights)) in frames.iter().zip(&mut sums) {
                let whole = (1.0 - cracks.age(neighbor.bond, fields.frame) as f32 / OPENING_FRAMES).max(0.0);
                let weight = nearness * nearness * whole;
                *sum += fields.value(other, point - network.centers[other]) * weight;
                *weights += weight;
            }
        }
    }
    sums.map(|(sum, weights)| sum / weights)
}

impl Drying {
    /// The vertices of the surface and the crack walls. `fps` scales velocities.
    pub fn vertices(&self, fps: f64, pool: &mut ThreadPool) -> Vec<OutputVertex> {
        let mut sampler = VertexSampler::new(&self.specimen, &self.state, fps);
        // Submerged surface is shown as wet, which it is long before its cell is.
        for (cell, &share) in sampler.now.cells.iter_mut().zip(&self.state.now.submerged) {
            (cell.moisture, cell.slope) = (cell.moisture + (1.0 - cell.moisture) * share, cell.slope * (1.0 - share));
        }
        let slots = &self.specimen.cracked_mesh.slots;
        pool.map(slots.len(), VERTICES_PER_JOB, |index| sampler.vertex(slots[index]))
    }

    /// Where each cell's seed is now, in m.
    pub fn centres(&self) -> Vec<DVec3> {
        let now = Reconstruction::new(&self.specimen, &self.state.now, self.state.frames);
        (0..now.cells.len()).map(|cell| now.place(cell, self.specimen.cells.centers[cell])).collect()
    }

    /// The outline and the core of each of so many pieces, given the `labels` of the cells. A core is a ball in each
    /// cell on the outline, which no neighbour's overlaps.
    pub fn outlines(&self, labels: &[u32], count: usize) -> Vec<Outline> {
        let now = Reconstruction::new(&self.specimen, &self.state.now, self.state.frames);
        let (Specimen { cells, network, space, .. }, mut outlines) = (&self.specimen, vec![Outline::default(); count]);
        let (mut is_outer, mut corners) = (vec![false; labels.len()], Vec::new());
        let mut middles = vec![glam::DVec4::ZERO; count];
        labels.iter().zip(&cells.centers).for_each(|(&piece, centre)| middles[piece as usize] += centre.extend(1.0));
        let mut add = |cell: u32, slots: &mut dyn Iterator<Item = u32>| {
            corners.clear();
            corners.extend(slots.map(|slot| self.specimen.rest_position(slot)));
            let sides = corners.windows(2).map(|side| (side[0] - corners[0]).cross(side[1] - corners[0]));
            let (area, piece) = (sides.sum::<DVec3>() * space.width().powi(2) / 2.0, labels[cell as usize] as usize);
            // One corner stands for the polygon: the one that is likeliest to be on the piece's hull.
            let remoteness = |corner: &&DVec3| corner.distance_squared(middles[piece].truncate() / middles[piece].w);
            let outermost = corners.iter().max_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
            outlines[piece].patches.extend(outermost.map(|&it| Patch { place: now.place(cell as usize, it), area }));
            is_outer[cell as usize] = true;
        };
        for scrap in cells.scraps.iter().filter(|scrap| !cells.buried[scrap.triangle as usize]) {
            add(cells.scrap_cell(scrap), &mut cells.scrap_outline(scrap).iter().map(|corner| corner.slot));
        }
        for facet in cells.facets.iter().filter(|it| labels[it.cells[0] as usize] != labels[it.cells[1] as usize]) {
            add(facet.cells[0], &mut cells.outline(facet).iter().map(|corner| corner.slots[0]));
            add(facet.cells[1], &mut cells.outline(facet).iter().rev().map(|corner| corner.slots[1]));
        }
        for cell in (0..labels.len()).filter(|&cell| is_outer[cell] && count > 1) {
            let centre = now.place(cell, cells.centers[cell]);
            let others = network.neighbors_of(cell).iter().map(|it| it.other as usize).filter(|&it| it < labels.len());
            let nearest =
                others.map(|it| now.place(it, cells.centers[it]).distance(centre)).fold(space.width(), f64::min);
            outlines[labels[cell] as usize].core.push((centre, 0.49 * nearest));
        }
        outlines
    }

    /// Where the vertices of the body's collision mesh are now, in m, if it has one.
    pub fn collision_positions(&self) -> Option<Vec<DVec3>> {
        let embedding = &self.coupling.as_ref()?.embedding;
        let now = Reconstruction::new(&self.specimen, &self.state.now, self.state.frames);
        let moved = |cell, rest: Vec3A| rest.as_dvec3() + sample([&now], cell, rest)[0].truncate().as_dvec3();
        Some(embedding.iter().map(|&(cell, rest)| self.specimen.space.to_world(moved(cell, rest))).collect())
    }
}

/// Gives the vertices of the output, from the fields at this frame and the one before.
pub(super) struct VertexSampler<'a> {
    now: Reconstruction<'a>,
    before: Reconstruction<'a>,
    /// In frames/s.
    fps: f64,
}

impl<'a> VertexSampler<'a> {
    pub fn new(specimen: &'a Specimen, state: &DryingState, fps: f64) -> Self {
        let before = Reconstruction::new(specimen, &state.before, state.frames.saturating_sub(1));
        Self { now: Reconstruction::new(specimen, &state.now, state.frames), before, fps }
    }

    /// The vertex whose lowest slot is `leader`.
    pub fn vertex(&self, leader: u32) -> OutputVertex {
        let Specimen { cells, cracked_mesh, space, .. } = self.now.specimen;
        let slots =
            cells.places.slots(cells.places.of(leader)).filter(|&slot| cracked_mesh.leader(cells, slot) == leader);
        let (now, before, count) = slots.fold((Vec4::ZERO, Vec4::ZERO, 0.0), |(now, before, count), slot| {
            let values = sample_slot([&self.now, &self.before], slot);
            (now + values[0], before + values[1], count + 1.0)
        });
        let (now, before) = (now / count, before / count);
        OutputVertex {
            position: space.to_world(self.now.specimen.rest_position(leader) + now.truncate().as_dvec3()),
            velocity: (now - before).truncate() * (space.width() * self.fps) as f32,
            moisture: now.w.clamp(0.0, 1.0),
        }
    }
}
