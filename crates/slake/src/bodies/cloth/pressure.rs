//! The air inside a cloth: a pressure that is given, or an amount that is sealed in.
//!
//! Sealed air follows Boyle's law. It is a spring on the volume, and a stiff one, since a hundredth less room raises the
//! pressure by a thousand pascals. It acts once in a batch, as bending does, so it asks for batches that are short enough
//! to carry it. Where it does not get those, it is softer.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use slake_geometry::Mesh;
use slake_geometry::adjacency::{edge_rings, ends};

use super::ClothBody;
use crate::compute::ScratchVec;
use crate::input::InputMesh;
use crate::scene::{Cloth, Painted};
use crate::schema::{SceneError, Within};

/// In Pa.
const ATMOSPHERE: f64 = 101_325.0;
/// The time, in s, in which a tear lets all pressure out. With any left, each scrap would fly like a rocket.
const DEFLATING: f64 = 0.01;
/// In m: a bag that is flatter counts as holding a layer of air this thick.
const THINNEST: f64 = 1e-3;
/// Sealed air asks for batches that could carry this many times its stiffness, which grows as it is pressed.
const HEADROOM: f64 = 1.5;

/// What outlives a frame.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct PressureState {
    /// For how long air has escaped through a tear, in s.
    pub escaped: f64,
    /// The volume in m³ and the pressure in Pa at which it was sealed.
    pub sealed: Option<[f64; 2]>,
}

pub(super) struct Pressure {
    /// In Pa.
    pub given: Painted<f64>,
    /// On each vertex that the cloth started with. Empty if it has none.
    pub paint: Vec<f32>,
    /// When it is sealed, in s.
    seal: f64,
    /// 1 if it acts towards the front, and else -1.
    outward: f64,
    /// In Pa/m³: the stiffest air that the batches can carry.
    stiffest: f64,
    /// Towards the front in this batch, where the paint is 0 and where it is 1. In Pa.
    pub now: [f32; 2],
    pub state: PressureState,
}

/// Inside a closed surface, in m³. It is below zero if that faces inward.
fn volume(positions: &[DVec3], triangles: &[[u32; 3]]) -> f64 {
    let cones = triangles.iter().map(|corners| corners.map(|vertex| positions[vertex as usize] - positions[0]));
    cones.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0
}

/// The borders that are `sewn` count as closed.
fn is_closed(mesh: &Mesh, sewn: &[bool]) -> bool {
    let sides = (0..).zip(edge_rings(mesh.positions.len(), &mesh.triangles));
    let mut border = sides.filter(|(side, mate)| side == mate).flat_map(|(side, _)| ends(&mesh.triangles, side));
    border.all(|vertex| sewn.get(vertex as usize) == Some(&true))
}

impl Pressure {
    pub fn new(cloth: &Cloth, input: &InputMesh, sewn: &[bool]) -> Result<Self, SceneError> {
        let (mesh, is_closed) = (&input.mesh, is_closed(&input.mesh, sewn));
        let paint = cloth.pressure.paint().map(|paint| input.paint_vertices(paint)).transpose();
        let paint = paint.within("paint").within("pressure")?.unwrap_or_default();
        if cloth.seal.is_finite() && !is_closed {
            let error = SceneError::new("only a closed shape can be sealed, and this has an open border");
            return Err(error.with_help("close its mesh, or join its panels with `stitch`").within("seal"));
        } else if cloth.seal.is_finite() && !paint.is_empty() {
            return Err(
                SceneError::new("air that is sealed in has one pressure, which cannot be painted").within("seal")
            );
        }
        let outward = if is_closed && volume(&mesh.positions, &mesh.triangles) < 0.0 { -1.0 } else { 1.0 };
        let (stiffest, now, state) = Default::default();
        Ok(Self { given: cloth.pressure.clone(), paint, seal: cloth.seal, outward, stiffest, now, state })
    }

    fn is_sealed(&self, time: f64) -> bool {
        self.state.escaped < DEFLATING && time >= self.seal
    }
}

impl ClothBody {
    /// In m³.
    fn volume(&self) -> f64 {
        let positions = ScratchVec::from_iter((0..self.layout.homes.len()).map(|vertex| self.position(vertex)));
        (self.pressure.outward * volume(&positions, &self.model.topology.triangles)).max(THINNEST * self.area / 2.0)
    }

    /// How fast its volume is accelerated by a pressure, at most, in m³/(s² Pa).
    fn volume_mobility(&self) -> f64 {
        let [first, second] = self.model.fabric.stated;
        self.area / first.density.min(second.density)
    }

    /// The squared angular frequency, in 1/s², that its air needs in a frame that ends at `time` in s.
    pub(super) fn air_frequency(&self, time: f64) -> f64 {
        if !self.pressure.is_sealed(time) {
            return 0.0;
        }
        let [volume, pressure] = self.pressure.state.sealed.unwrap_or_else(|| [self.volume(), 0.0]);
        HEADROOM * (ATMOSPHERE + pressure) / volume * self.volume_mobility()
    }

    /// Bounds the air's stiffness to a squared angular frequency of `ceiling`, in 1/s².
    pub(super) fn soften_air(&mut self, ceiling: f64) {
        self.pressure.stiffest = ceiling / self.volume_mobility();
    }

    /// Finds the pressure of the batch round `time`, in s.
    pub(super) fn renew_pressure(&mut self, time: f64) {
        let mut pressures = self.pressure.given.at(time);
        if self.pressure.is_sealed(time) {
            let volume = self.volume();
            let [first_volume, first] = *self.pressure.state.sealed.get_or_insert([volume, pressures[0]]);
            pressures =
                [first + ((ATMOSPHERE + first) / volume).min(self.pressure.stiffest) * (first_volume - volume); 2];
        } else {
            self.pressure.state.sealed = None;
        }
        let left = (1.0 - self.pressure.state.escaped / DEFLATING).max(0.0);
        self.pressure.now = pressures.map(|pressure| (self.pressure.outward * pressure * left) as f32);
    }
}
