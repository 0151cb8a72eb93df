//! Reads clay and tools from version 1. Struct fields are read in the order in which they are written here.

use std::sync::Arc;

use glam::{IVec3, Vec3, Vec3A};

use super::reader::Reader;
use crate::bodies::clay::drying::spatial::SpatialVector;
use crate::bodies::clay::drying::state::{Break, CellState, DryingState};
use crate::bodies::clay::sculpt::history::{Changes, Diff, History};
use crate::bodies::clay::sculpt::state::{SculptRecord, SculptState};
use crate::bodies::clay::sculpt::{
    flow::WarmStart, grid::Block, lattice::Deformation, layout::CellBox, tool_view::ToolTrace,
};
use crate::bodies::clay::{ClayBody, ClayState, ToolsState, body::ClayRecord, tool::ToolState, water::MassBalance};
use crate::state::RestoreError;

type Result<T> = std::result::Result<T, RestoreError>;

/// Reads the state of this many `tools`, and then that of each of the freshly built `bodies`.
pub(super) fn read(reader: &mut Reader, tools: usize, bodies: &[&ClayBody]) -> Result<(ToolsState, Vec<ClayState>)> {
    let states = (0..tools).map(|_| tool(reader)).collect::<Result<_>>()?;
    Ok((ToolsState(states), bodies.iter().map(|it| body(reader, it.has_voxels(), tools)).collect::<Result<_>>()?))
}

fn tool(reader: &mut Reader) -> Result<ToolState> {
    let (position, rotation, [velocity, angular_velocity, force]) = (reader.take()?, reader.take()?, reader.take()?);
    Ok(ToolState { position, rotation, velocity, angular_velocity, force, target: reader.list()?.pop() })
}

fn body(reader: &mut Reader, has_voxels: bool, tools: usize) -> Result<ClayState> {
    let down = reader.take()?;
    let sculpture = has_voxels.then(|| sculpture(reader, tools)).transpose()?;
    let collision_positions = (reader.take::<u64>()? > 0).then_some(reader.list()?);
    let balance = MassBalance { supplied: reader.take()?, evaporated: reader.take()?, lost: reader.take()? };
    let record = ClayRecord { down, balance, waited: reader.list()?.pop(), memory: None, earlier: Default::default() };
    let drying = record.waited.is_none().then(|| drying(reader)).transpose()?;
    Ok(ClayState { record, sculpture, collision_positions, drying, parts: Vec::new() })
}

fn sculpture(reader: &mut Reader, tools: usize) -> Result<SculptState> {
    let revision = reader.take()?;
    let trace = |_| Ok(ToolTrace { trail: reader.list()?, travel: reader.take()?, area: reader.take()? });
    let traces = (0..tools).map(trace).collect::<Result<_>>()?;
    let (shape, stroke) = (diff(reader)?, counted(reader, diff)?.pop());
    let history = History { undo: counted(reader, diff)?, redo: counted(reader, diff)? };
    let (is_settled, regions) = (reader.take::<u8>()? != 0, reader.list()?.into_iter());
    let warm_start = |[low, high]: [IVec3; 2]| {
        Ok(WarmStart { region: CellBox { low, high }, surplus: reader.take()?, pressures: reader.list()? })
    };
    let warm_starts = regions.map(warm_start).collect::<Result<_>>()?;
    Ok(SculptState {
        shape,
        stroke,
        record: SculptRecord { revision, traces, history, is_settled, warm_starts, stands: None },
    })
}

fn diff(reader: &mut Reader) -> Result<Diff> {
    let block = |reader: &mut Reader| Ok(Arc::new(Block { fill: reader.list()?, origins: reader.list()? }));
    Ok(Diff {
        blocks: changes(reader, block, |block| !block.fill.is_empty())?,
        deformations: changes(reader, |reader| counted(reader, deformation), |all| !all.is_empty())?,
    })
}

fn deformation(reader: &mut Reader) -> Result<Deformation> {
    let [total, recent] = reader.take::<[[Vec3; 8]; 2]>()?.map(|corners| corners.map(Vec3A::from));
    Ok(Deformation { total, recent, viscosity: reader.take()? })
}

/// All keys come first, and then their values. An empty value stands for `None`.
fn changes<T>(reader: &mut Reader, read: fn(&mut Reader) -> Result<T>, is_some: fn(&T) -> bool) -> Result<Changes<T>> {
    reader.list()?.into_iter().map(|key| Ok((key, Some(read(reader)?).filter(is_some)))).collect()
}

fn counted<T>(reader: &mut Reader, read: fn(&mut Reader) -> Result<T>) -> Result<Vec<T>> {
    (0..reader.take::<u64>()?).map(|_| read(reader)).collect()
}

fn drying(reader: &mut Reader) -> Result<DryingState> {
    Ok(DryingState {
        frames: reader.take()?,
        time: reader.take()?,
        next_step: reader.take()?,
        first_crack: reader.list()?.pop(),
        now: cells(reader)?,
        before: cells(reader)?,
        trend: twists(reader)?,
        breaks: counted(reader, |reader| Ok(Break { bond: reader.take()?, frame: reader.take()? }))?,
        blows: Vec::new(),
    })
}

fn cells(reader: &mut Reader) -> Result<CellState> {
    let (evaporation, moisture) = (reader.take()?, reader.list()?);
    let (uncovered, submerged) = (reader.list()?, reader.list()?);
    Ok(CellState { evaporation, moisture, uncovered, submerged, twists: twists(reader)? })
}

fn twists(reader: &mut Reader) -> Result<Vec<SpatialVector>> {
    let twist = |[linear, angular]: [Vec3; 2]| SpatialVector { linear: linear.into(), angular: angular.into() };
    Ok(reader.list()?.into_iter().map(twist).collect())
}
