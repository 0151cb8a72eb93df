//! Reads the saved worlds of format version 1, whose layout depends on their scene.
//!
//! What contact had cached is passed over. Each body is looked at afresh instead.

mod clay;
mod reader;

use glam::{DVec3, DVec4};
use reader::Reader;

use super::{SlotState, WorldState};
use crate::bodies::cloth::ClothState;
use crate::bodies::soft::SoftState;
use crate::collision::SurfaceId;
use crate::constraints::{Hand, Seam, StitchState};
use crate::dynamics::{Diagnostic, DiagnosticKind};
use crate::liquid::{Amount, LiquidState, PondState, SurfaceState};
use crate::report::Grab;
use crate::scene::{Collider, Scene, Shape};
use crate::state::{RestoreError, encode, require};
use crate::world::World;
use crate::world::build::Roster;

/// A body's state, and the hands on it.
type Held = (Vec<u8>, Vec<Hand>);

/// How the bodies of a `scene` were built then.
pub(super) fn roster(scene: &Scene) -> Roster {
    let mut roster = Roster::new(scene);
    for (_, birth) in &mut roster.bodies {
        (birth.is_from_v1, birth.widening) = (true, Some(Default::default()));
    }
    roster
}

/// The world that `build` makes for the saved frame, and the state to give it.
pub(super) fn migrate(
    saved: &[u8],
    build: impl FnOnce(u32) -> Result<World, RestoreError>,
) -> Result<(World, WorldState), RestoreError> {
    let mut saved = Reader(saved);
    let ([frame, next_hand], wind) = (saved.take()?, saved.take::<DVec4>()?);
    let world = build(frame)?;
    let mut held = cloth(&mut saved, world.scene.cloth.len())?;
    let (tools, clay) = clay::read(&mut saved, world.scene.tool.len(), &Vec::from_iter(world.clays()))?;
    held.extend(clay.into_iter().map(|state| (encode(&state), Vec::new())));
    held.extend(soft(&mut saved, world.scene.soft.len())?);
    let (seams, diagnostics) = contact(&mut saved, &world)?;
    let liquid = world.liquid.as_ref().map(|_| liquid(&mut saved, &world)).transpose()?;
    require(saved.0.is_empty())?;
    let bodies = world.bodies.iter().zip(held).map(|(slot, (body, hands))| {
        let (seam, proxy, cache, stillness, first_tear) = Default::default();
        let (id, birth, loads) = (slot.id, slot.birth.clone(), Default::default());
        SlotState { id, birth, body, hands, seam, proxy, cache, stillness, first_tear, loads, is_known_soft: false }
    });
    let state = WorldState {
        frame,
        next_hand,
        next_id: world.next_id,
        origin: world.origin,
        wind: (wind.truncate(), wind.w),
        bodies: bodies.collect(),
        seams,
        tools,
        diagnostics,
        liquid,
        is_wet: world.is_wet,
        removed: world.removed,
        record: Default::default(),
        drift: Default::default(),
        postures: Vec::new(),
    };
    Ok((world, state))
}

fn cloth(saved: &mut Reader, count: usize) -> Result<Vec<Held>, RestoreError> {
    require(saved.take::<u64>()? == count as u64)?;
    let mut all = Vec::new();
    for _ in 0..count {
        let (severed, origin) = (saved.list()?, saved.take()?);
        let (particles, velocities, viscous) = (saved.list()?, saved.list()?, saved.list::<[[f32; 3]; 2]>()?);
        let (_tuning, render_tears) = (saved.list::<[f64; 6]>()?, saved.list()?);
        let histories = viscous.iter().map(|&[relaxed, lagging]| [relaxed, lagging, [0.0; 3], [0.0; 3]]).collect();
        let state =
            ClothState { severed, origin, particles, velocities, histories, render_tears, ..Default::default() };
        all.push((encode(&state), Vec::new()));
    }
    for (_, hands) in &mut all {
        for grab in saved.list()? {
            let (path, vertices, arms) = (saved.take()?, saved.list::<u32>()?, saved.list::<DVec3>()?);
            hands.push(Hand { grab: Grab(grab), path, points: vertices.into_iter().zip(arms).collect() });
        }
    }
    Ok(all)
}

fn soft(saved: &mut Reader, count: usize) -> Result<Vec<Held>, RestoreError> {
    let mut all: Vec<(_, Vec<Hand>)> = Vec::new();
    for _ in 0..count {
        let (origin, rotation, [righting, respite, _folds]) = (saved.take()?, saved.take()?, saved.take::<[u32; 3]>()?);
        let (particles, relaxed) = (saved.list()?, saved.list()?);
        let (_contacts, offsets) = (saved.list::<[u32; 5]>()?, saved.list()?);
        let (handles, set, unloading, hands) = Default::default();
        let state =
            SoftState { origin, rotation, righting, respite, particles, relaxed, offsets, handles, set, unloading };
        all.push((state, hands));
    }
    for _ in 0..if count > 0 { saved.take::<u64>()? } else { 0 } {
        let ([grab, body, points], path) = (saved.take::<[u64; 3]>()?, saved.take()?);
        let (state, hands) = all.get_mut(body as usize).ok_or(RestoreError::Mismatch)?;
        let mut hand = Hand { grab: Grab(grab as u32), path, points: Vec::new() };
        for _ in 0..points {
            let point = state.offsets.len() + state.particles.len() + state.handles.len();
            hand.points.push((point as u32, saved.take()?));
            state.handles.push(saved.list::<[u32; 2]>()?.iter().map(|it| (it[0], f32::from_bits(it[1]))).collect());
        }
        hands.push(hand);
    }
    Ok(all.into_iter().map(|(state, hands)| (encode(&state), hands)).collect())
}

/// Its surfaces were the bodies and then the colliders.
fn contact(saved: &mut Reader, world: &World) -> Result<(Vec<Seam>, Vec<Diagnostic>), RestoreError> {
    let (step, _contacts, stitches) = (saved.take::<f64>()?, saved.list::<[u32; 19]>()?, saved.list::<[u32; 3]>()?);
    require(stitches.len() == world.seams.iter().map(|seam| seam.state.stitches.len()).sum())?;
    let stitches = stitches.into_iter().map(|[length, load, ripped]| StitchState {
        first_length: f32::from_bits(length),
        load: f32::from_bits(load),
        has_ripped: ripped != 0,
        ..StitchState::default()
    });
    let mut seams = world.seams.clone();
    seams.iter_mut().flat_map(|seam| &mut seam.state.stitches).zip(stitches).for_each(|(own, saved)| *own = saved);
    let mut diagnostics = Vec::new();
    for _ in 0..saved.take::<u64>()? {
        let ([kind, count, first, second], place, time) = (saved.take::<[u32; 4]>()?, saved.take()?, saved.take()?);
        let kinds = [DiagnosticKind::StartsCrossed, DiagnosticKind::StartsInside, DiagnosticKind::Pinched];
        let id = |number: u32| match world.bodies.get(number as usize) {
            Some(slot) => SurfaceId::Body(slot.id),
            None => SurfaceId::Collider(number - world.bodies.len() as u32),
        };
        let kind = *kinds.get(kind as usize).ok_or(RestoreError::Mismatch)?;
        diagnostics.push(Diagnostic { kind, count, surfaces: [first, second].map(id), place, time });
    }
    let _is_tangled: u32 = saved.take()?;
    // Where nothing could ever meet, no step was set, and the surfaces have no lists of compressed vertices.
    let surfaces = if step > 0.0 { world.bodies.len() + world.colliders.len() } else { 0 };
    (0..surfaces).try_for_each(|_| saved.list::<[u32; 2]>().map(drop))?;
    Ok((seams, diagnostics))
}

fn liquid(saved: &mut Reader, world: &World) -> Result<LiquidState, RestoreError> {
    let (balance, mut surfaces) = (saved.take()?, Vec::new());
    for _ in 0..world.scene.cloth.len() + world.scene.clay.len() {
        surfaces.push(SurfaceState { amounts: saved.list()?, histories: saved.list()?, pores: saved.list()? });
    }
    surfaces.resize_with(world.bodies.len(), SurfaceState::default);
    let (drops, cells, amounts) = (saved.list::<[f64; 19]>()?, saved.list()?, saved.list::<Amount>()?);
    // A drop had no stream, which is its last two numbers now.
    let drops = drops
        .iter()
        .map(|old| bytemuck::cast::<[f64; 21], _>(std::array::from_fn(|at| old.get(at).copied().unwrap_or(0.0))));
    let drops = drops.collect();
    // Each bucket that was never tilted had an amount.
    let holds = |(_, collider): &(usize, &Collider)| {
        let mut turns = collider.motion.keys.iter().map(|key| key.rotate).chain([collider.rotation]);
        matches!(collider.shape, Shape::Bucket(_)) && turns.all(|turn| turn.x == 0.0 && turn.z == 0.0)
    };
    let buckets = Vec::from_iter(world.scene.collider.iter().enumerate().filter(holds));
    require(buckets.len() == amounts.len())?;
    let filled = buckets.into_iter().zip(amounts).filter(|(_, amount)| amount.mass != 0.0);
    let ponds = filled.map(|((index, bucket), amount)| PondState::in_bucket(index, bucket, amount)).collect();
    Ok(LiquidState { balance, surfaces, drops, cells, ponds, marks: Vec::new() })
}
