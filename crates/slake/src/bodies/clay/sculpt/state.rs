//! Everything about sculpting that outlives a frame. The lattice's nodes and the surface follow from this.

use glam::{IVec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::flow::WarmStart;
use super::grid::{Block, Grid};
use super::history::{Diff, History};
use super::lattice::Deformation;
use super::tool_view::ToolTrace;
use crate::scene::Pose;
use crate::state::{RestoreError, require};

/// No clay gets this many cells from its origin, and indices still have room beyond it.
const FAR: i32 = 1 << 24;

/// The state that neither the grid nor the lattice holds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SculptRecord {
    /// Counts the changes of shape.
    pub revision: u64,
    /// One for each tool.
    pub traces: Vec<ToolTrace>,
    pub history: History,
    /// Whether tools at rest would leave the clay as it is.
    pub is_settled: bool,
    pub warm_starts: Vec<WarmStart>,
    /// The revision that was last found to bear its own weight, and that weight in yield stresses per cell.
    #[serde(default)]
    pub stands: Option<(u64, Vec3A)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SculptState {
    /// The diff that makes the present shape out of nothing.
    pub shape: Diff,
    /// The diff that undoes the stroke which is under way.
    pub stroke: Option<Diff>,
    pub record: SculptRecord,
}

impl SculptState {
    /// Checks it against a `grid` of the same clay.
    pub(super) fn validate(&self, grid: &Grid) -> Result<(), RestoreError> {
        let SculptRecord { revision, traces, history, warm_starts, .. } = &self.record;
        require(*revision < u64::MAX / 2)?;
        for ToolTrace { trail, travel, area } in traces {
            require(trail.iter().all(Pose::is_finite) && (0.0..f32::INFINITY).contains(travel))?;
            require((0.0..1e12).contains(area))?;
        }
        for WarmStart { region, pressures, surplus } in warm_starts {
            require(is_within(region.low, FAR) && is_within(region.high, FAR))?;
            require(region.size().as_dvec3().element_product() == pressures.len() as f64)?;
            require(*surplus > 0.0 && surplus.is_finite() && pressures.iter().all(|it| it.is_finite()))?;
        }
        let mut diffs = history.undo.iter().chain(&history.redo).chain(&self.stroke).chain([&self.shape]);
        diffs.try_for_each(|diff| validate_diff(diff, grid))
    }
}

fn is_within(point: IVec3, limit: i32) -> bool {
    point.to_array().iter().all(|it| (-limit..limit).contains(it))
}

fn validate_diff(Diff { blocks, deformations }: &Diff, grid: &Grid) -> Result<(), RestoreError> {
    for key in blocks.iter().map(|it| it.0).chain(deformations.iter().map(|it| it.0)) {
        require(is_within(key.into(), FAR / grid.layout.side) && (grid.layout.axes == 3 || key[2] == 0))?;
    }
    let count = grid.layout.block([0; 3]).count();
    for Block { fill, origins } in blocks.iter().filter_map(|it| it.1.as_deref()) {
        require(fill.len() == count && origins.len() == if grid.has_origins { count } else { 0 })?;
        require(fill.iter().all(|it| (0.0..1.001).contains(it)) && origins.iter().all(|it| it.is_finite()))?;
    }
    for Deformation { total, recent, viscosity } in deformations.iter().flat_map(|it| &it.1).flatten() {
        let mut numbers = total.iter().chain(recent).flat_map(Vec3A::to_array).chain([*viscosity]);
        require(numbers.all(|it| it.abs() < FAR as f32))?;
    }
    Ok(())
}
