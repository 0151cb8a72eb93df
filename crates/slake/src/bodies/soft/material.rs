//! What each cell is made of, what substep that needs, and how to soften it for a longer one.

use glam::DVec3;
use itertools::Itertools;
use slake_geometry::TriangleTree;
use slake_geometry::solid::Sets;

use super::element::{Elements, FIRM_ENOUGH, StepConstants};
use super::fit::{BULK, Cell, Lattice, Matter};
use crate::dynamics::RELAXATION_TIME;
use crate::dynamics::Schedule;
use crate::input::InputMesh;
use crate::scene::{Blend, Soft};
use crate::schema::{SceneError, Within};

/// The least share of a cell that counts as filled, so that a fin with no thickness has stiffness and mass.
const LEAST_FILL: f64 = 0.06;
/// The least squared thickness that matter counts as having, in cells².
const LEAST_SPREAD: f64 = 0.01;
/// A piece of fewer cells is a crumb, which has nothing to bend.
const CRUMB: usize = 60;
/// The most by which an offset may raise a cell's squared frequency. A sliver in a corner is softened to keep to that.
const MOST_OFFSET_GAIN: f64 = 4.0 / 3.0;
/// A substep can carry this many times the stiffness at the frame's start, since deformation adds to that.
const HEADROOM: f64 = 1.25;
/// The most by which deformation may multiply the stiffness that substeps are chosen for.
const MOST_STIFFENING: f64 = 64.0;

/// The material of one cell. The keys of [`Soft`] explain each number.
#[derive(Clone, Copy, Debug)]
pub(super) struct CellMaterial {
    /// In kg/m³.
    pub density: f64,
    /// In Pa.
    young: f64,
    poisson: f64,
    damping: f64,
    pub friction: f64,
}

impl CellMaterial {
    /// μ, in Pa.
    pub fn shear(&self) -> f64 {
        self.young / (2.0 + 2.0 * self.poisson)
    }

    /// λ, in Pa.
    pub fn lame(&self) -> f64 {
        self.shear() * self.poisson / (0.5 - self.poisson)
    }
}

/// The material of every cell.
pub(super) struct MaterialField {
    /// For each of the material's keys, its values where the paint is 0 and 1.
    pub extremes: [[f64; 2]; 5],
    /// For each of those keys, the paint on each cell; empty if it has none.
    paints: [Vec<f32>; 5],
    /// The matter in each cell, in m³.
    pub volumes: Vec<f64>,
    /// Its squared thickness along each axis, in cells².
    spreads: Vec<DVec3>,
}

/// The squared thickness that bends in each cell, in cells². A sliver on a thick part counts as a full cell: it adds little
/// stiffness, and its outer corners would else flap.
fn spreads(lattice: &Lattice) -> Vec<DVec3> {
    let (cells, faces, mut pieces) = (&lattice.cells, lattice.faces(), Sets::new(lattice.cells.len()));
    let is_bulk = lattice.backed(cells.iter().map(|cell| cell.matter.fill > BULK).collect());
    faces.iter().for_each(|&([lower, upper], _)| _ = pieces.join(lower as u32, upper as u32));
    let (labels, count) = pieces.into_labels();
    let sizes = labels.iter().counts();
    let spread = |(index, cell): (usize, &Cell)| match cell.matter {
        Matter { fill, .. } if is_bulk[index] && fill <= BULK || count > 1 && sizes[&labels[index]] < CRUMB => {
            DVec3::ONE
        }
        Matter { spread, .. } => spread.max(DVec3::splat(LEAST_SPREAD)),
    };
    cells.iter().enumerate().map(spread).collect()
}

impl MaterialField {
    /// The cells share this `volume`, in m³. Each takes the paint of the nearest skin.
    pub fn new(soft: &Soft, input: &InputMesh, lattice: &Lattice, volume: f64) -> Result<Self, SceneError> {
        let (mut paints, mut nearest) = (<[Vec<f32>; 5]>::default(), None);
        for ((on_cells, given), key) in paints.iter_mut().zip(soft.given()).zip(Soft::MATERIAL_KEYS) {
            let Some(paint) = given.and_then(|it| it.paint()) else { continue };
            let on_triangles = input.paint_triangles(paint).within("paint").within(key)?;
            let nearest: &Vec<u32> = nearest.get_or_insert_with(|| {
                let tree = TriangleTree::new(&input.mesh.positions, &input.mesh.triangles);
                let centres = lattice.cells.iter().map(|cell| lattice.grid.point(cell.at) + lattice.grid.spacing / 2.0);
                centres.map(|centre| tree.nearest(centre).map_or(0, |it| it.triangle)).collect()
            });
            *on_cells = nearest.iter().map(|&triangle| on_triangles[triangle as usize]).collect();
        }
        // What the nearly empty cells gain is taken from all, so that the total stays true.
        let fills = lattice.cells.iter().map(|cell| cell.matter.fill.max(LEAST_FILL));
        let full = volume / fills.clone().sum::<f64>();
        Ok(Self {
            extremes: soft.extremes_at(0.0),
            paints,
            volumes: fills.map(|fill| fill * full).collect(),
            spreads: spreads(lattice),
        })
    }

    pub fn at(&self, cell: usize) -> CellMaterial {
        let [density, young, poisson, damping, friction] = std::array::from_fn(|key| {
            let [from, to] = self.extremes[key];
            self.paints[key].get(cell).map_or(from, |&paint| from.blend(to, paint.into()))
        });
        CellMaterial { density, young, poisson, damping, friction }
    }

    /// The mass of each control point, in kg: its share of each of its cells.
    pub fn masses(&self, lattice: &Lattice) -> Vec<f64> {
        let mut masses = vec![0.0; lattice.points.len()];
        for (index, (cell, volume)) in lattice.cells.iter().zip(&self.volumes).enumerate() {
            let mass = self.at(index).density * volume;
            cell.mass_shares().for_each(|(control, share)| masses[control] += mass * share);
        }
        masses
    }

    pub fn write(&self, lattice: &Lattice, cell: usize, block: &mut Elements, lane: usize) {
        let (solid, offset, spread) = (self.at(cell), lattice.cells[cell].matter.offset, self.spreads[cell]);
        let (volume, gain) = (self.volumes[cell], lattice.cells[cell].frequency_gain());
        let Elements { shear, lame, sudden, bending: [xy, xz, yz, xyz], mass, .. } = block;
        let bending = [spread.x.min(spread.y), spread.x.min(spread.z), spread.y.min(spread.z), spread.min_element()];
        let moduli = [solid.shear(), solid.lame(), solid.shear() * solid.damping].into_iter();
        for (row, modulus) in
            [shear, lame, sudden, xy, xz, yz, xyz].into_iter().zip(moduli.chain(bending.map(|it| it * solid.young)))
        {
            row.0[lane] = (modulus * volume * (MOST_OFFSET_GAIN / gain).min(1.0)) as f32;
        }
        mass.0[lane] = (solid.density * volume / gain) as f32;
        (0..3).for_each(|axis| block.offset[axis].0[lane] = 2.0 * offset[axis] as f32);
        block.is_partial |= offset != DVec3::ZERO;
    }
}

/// Parts of a body's highest squared angular frequency at rest, in 1/s². They follow the bound in `element`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RestFrequency {
    /// All that does not come from λ.
    shear: f64,
    /// What comes from λ.
    volume: f64,
    /// What would, if λ were μ.
    per_firmness: f64,
}

impl RestFrequency {
    pub fn new(field: &MaterialField, lattice: &Lattice) -> Self {
        let squared = (lattice.grid.spacing * lattice.grid.spacing).recip();
        let (finest, all) = (squared.max_element(), squared.element_sum());
        lattice.cells.iter().enumerate().fold(Self::default(), |most, (index, cell)| {
            let (solid, gain) = (field.at(index), cell.frequency_gain().min(MOST_OFFSET_GAIN));
            let [shear, lame] = [solid.shear(), solid.lame()].map(|modulus| 4.0 * gain * modulus / solid.density);
            Self {
                shear: most.shear.max(shear * ((3.0 + 4.0 * solid.damping) * finest + all)),
                volume: most.volume.max(lame * all),
                per_firmness: most.per_firmness.max(shear * all),
            }
        })
    }

    /// The frequency bound to choose substeps for, if the deformed body has the `measured` one. It rises in steps, since every
    /// change of the substep makes cloth tune itself anew.
    pub fn wanted(self, measured: f64) -> f64 {
        /// Of the frequency bound: about a tenth more substeps.
        const STEP: f64 = 1.2;
        let rest = self.shear + self.volume;
        let steps = std::iter::successors(Some(1.0), |factor| Some(factor * STEP));
        let below = steps.take_while(|&factor| factor <= (measured / rest).min(MOST_STIFFENING)).last();
        HEADROOM * rest * below.unwrap_or(1.0)
    }

    /// The tuning for a `schedule`, and how many times softer than stated it makes the body in shear and in volume.
    pub fn tune(self, spacing: DVec3, schedule: Schedule) -> (StepConstants, [f64; 2]) {
        let ceiling = schedule.ceiling().stretch;
        let room = ceiling / HEADROOM;
        let firmest = ((room - self.shear) / self.per_firmness).max(FIRM_ENOUGH.into());
        let volume =
            if room >= self.shear + self.volume { self.volume } else { self.volume.min(firmest * self.per_firmness) };
        let softened = (room / (self.shear + volume)).min(1.0);
        let constants = StepConstants {
            per_spacing: spacing.recip().as_vec3(),
            ceiling: ceiling as f32,
            softened: softened as f32,
            firmest: if volume < self.volume { firmest as f32 } else { 1e6 },
            relaxing: -(-schedule.dt / RELAXATION_TIME).exp_m1() as f32,
        };
        let bulk = |volume: f64| volume + self.per_firmness * 2.0 / 3.0;
        (constants, [softened.recip(), bulk(self.volume) / bulk(volume) / softened])
    }
}
