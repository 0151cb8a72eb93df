//! A world as bytes, and back: a mark, the format's version, the [encoded](crate::state) state, and a checksum of that.

mod takeover;
mod v1;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::build::Roster;
use super::{Options, World};
use crate::bodies::clay::ToolsState;
use crate::colliders::{PlacedCollider, PostureState, Stance};
use crate::collision::{ProxyState, SurfaceId};
use crate::constraints::{Hand, Seam};
use crate::dynamics::{Birth, BodySlot, ClockOffset, ContactCache, Diagnostic, Loads, Signature, Stillness};
use crate::liquid::{LiquidState, Liquids};
use crate::report::{BodyId, FirstTear, Ledger};
use crate::scene::{Kind, Scene};
use crate::state::{RestoreError, decode, encode, require};

const MARK: &[u8; 8] = b"SLAKEWLD";
const VERSION: u32 = 2;

/// Fields are as in [`World`].
#[derive(Serialize, Deserialize)]
struct WorldState {
    frame: u32,
    next_hand: u32,
    next_id: u32,
    origin: DVec3,
    /// How far the wind has carried its gusts, and the length of that way, in m.
    wind: (DVec3, f64),
    bodies: Vec<SlotState>,
    seams: Vec<Seam>,
    tools: ToolsState,
    diagnostics: Vec<Diagnostic>,
    liquid: Option<LiquidState>,
    is_wet: bool,
    removed: Ledger,
    record: SceneRecord,
    #[serde(default)]
    drift: ClockOffset,
    /// Those of the colliders that a program poses, each with its index.
    #[serde(default)]
    postures: Vec<(usize, PostureState)>,
}

/// What another scene needs to know of a world's own, to take over from it.
#[derive(Default, Serialize, Deserialize)]
struct SceneRecord {
    fps: f64,
    bodies: Vec<BodyRecord>,
    /// The scene's, and the drivers of its animated bodies.
    colliders: Vec<Stance>,
    drivers: Vec<Stance>,
    /// Where its puddles were spilt, in m.
    puddles: Vec<DVec3>,
}

#[derive(Serialize, Deserialize)]
struct BodyRecord {
    name: String,
    kind: Kind,
    signature: Signature,
    /// Each point that a pin holds, and where, in m.
    targets: Vec<(u32, DVec3)>,
    /// Whether it has had a `fill`.
    #[serde(default)]
    is_filled: bool,
}

/// Fields are as in [`BodySlot`](crate::dynamics::BodySlot).
#[derive(Serialize, Deserialize)]
struct SlotState {
    id: BodyId,
    birth: Birth,
    #[serde(with = "serde_bytes")]
    body: Vec<u8>,
    hands: Vec<Hand>,
    seam: Option<Seam>,
    proxy: ProxyState,
    cache: ContactCache,
    stillness: Stillness,
    first_tear: Option<FirstTear>,
    #[serde(default)]
    loads: (Loads, Option<Loads>),
    #[serde(default)]
    is_known_soft: bool,
}

fn restore_seams<'a>(seams: impl ExactSizeIterator<Item = &'a mut Seam>, saved: Vec<Seam>) -> Result<(), RestoreError> {
    require(seams.len() == saved.len())?;
    seams.zip(saved).try_for_each(|(seam, saved)| seam.restore(saved))
}

/// The format's version, and what follows it.
fn split(saved: &[u8]) -> Result<(u32, &[u8]), RestoreError> {
    let (version, rest) = saved.strip_prefix(MARK).and_then(<[u8]>::split_first_chunk).ok_or(RestoreError::Mismatch)?;
    match u32::from_le_bytes(*version) {
        0 => Err(RestoreError::Mismatch),
        version @ ..=VERSION => Ok((version, rest)),
        newer => Err(RestoreError::Newer(newer)),
    }
}

impl WorldState {
    /// From what follows the present version.
    fn read(saved: &[u8]) -> Result<Self, RestoreError> {
        let whole = saved.split_last_chunk().filter(|(state, sum)| xxh3_64(state).to_le_bytes() == **sum);
        decode(whole.ok_or(RestoreError::Mismatch)?.0)
    }
}

impl World {
    /// All state that [`scene`](Self::scene) does not hold, in a versioned format. Warnings, and events that
    /// [`step`](Self::step) has yet to return, are no part of it.
    #[must_use]
    pub fn save(&self) -> Vec<u8> {
        let bodies = self.bodies.iter().map(|slot| SlotState {
            id: slot.id,
            birth: slot.birth.clone(),
            body: slot.body.save(),
            hands: slot.attachments.hands.clone(),
            seam: slot.seam.clone(),
            proxy: slot.proxy.as_ref().map(|proxy| proxy.state()).unwrap_or_default(),
            cache: slot.cache.clone(),
            stillness: slot.stillness.clone(),
            first_tear: slot.first_tear,
            loads: (slot.loads.clone(), slot.step_loads.clone()),
            is_known_soft: slot.is_known_soft,
        });
        let state = encode(&WorldState {
            frame: self.frame,
            next_hand: self.next_hand,
            next_id: self.next_id,
            origin: self.origin,
            wind: (self.wind.carried, self.wind.run),
            bodies: bodies.collect(),
            seams: self.seams.clone(),
            tools: self.tools.state(),
            diagnostics: self.diagnostics.clone(),
            liquid: self.liquid.as_ref().map(Liquids::state),
            is_wet: self.is_wet,
            removed: self.removed,
            record: self.record(),
            drift: self.drift,
            postures: (0..)
                .zip(&self.colliders)
                .filter_map(|(index, it)| Some((index, it.posture()?.state())))
                .collect(),
        });
        [&MARK[..], &VERSION.to_le_bytes(), &state, &xxh3_64(&state).to_le_bytes()].concat()
    }

    /// Those of the scene's colliders, and of the drivers.
    fn stances(&self) -> (Vec<Stance>, Vec<Stance>) {
        let mut stances = Vec::from_iter(self.colliders.iter().map(|collider| collider.stance(self.time())));
        let drivers = stances.split_off(self.scene.collider.len());
        (stances, drivers)
    }

    fn record(&self) -> SceneRecord {
        let body = |(slot, (kind, index, name)): (&BodySlot, (Kind, usize, &str))| {
            let targets = slot.attachments.targets(&self.colliders, self.time()).map(|it| (it.1, it.2)).collect();
            let is_filled = kind == Kind::Rigid && self.scene.rigid[index].fill.is_some();
            BodyRecord { name: name.to_owned(), kind, signature: slot.signature.clone(), targets, is_filled }
        };
        let (colliders, drivers) = self.stances();
        SceneRecord {
            fps: self.scene.world.fps,
            bodies: self.bodies.iter().zip(self.scene.bodies()).map(body).collect(),
            colliders,
            drivers,
            puddles: self.scene.puddle.iter().map(|puddle| puddle.position).collect(),
        }
    }

    /// The world that was [saved](Self::save), given its scene as it then stood. Its next frames are, to the bit,
    /// those that the saved world would have had. If only its own commands changed the scene, the first will do.
    ///
    /// # Errors
    /// If the bytes are damaged, or do not fit the scene.
    pub fn restore(mut scene: Scene, saved: &[u8], options: Options) -> Result<Self, RestoreError> {
        let (version, saved) = split(saved)?;
        let commands = scene.command.len();
        let mut build = |frame, drift: ClockOffset, roster: Option<Roster>| {
            scene.validate()?;
            scene.rehearse_commands()?;
            require((drift.lead + drift.owed + drift.overdue).is_finite())?;
            scene.skip_commands(drift.next_commands(frame))?;
            let roster = roster.unwrap_or_else(|| v1::roster(&scene));
            require(frame < u32::MAX && roster.bodies.len() == scene.bodies().count())?;
            Ok(Self::build(std::mem::take(&mut scene), options, roster)?)
        };
        let (mut world, state) = if version == 1 {
            v1::migrate(saved, |frame| build(frame, ClockOffset::default(), None))?
        } else {
            let state = WorldState::read(saved)?;
            let bodies = state.bodies.iter().map(|slot| (slot.id, slot.birth.clone())).collect();
            (build(state.frame, state.drift, Some(Roster { origin: state.origin, bodies }))?, state)
        };
        world.commands_run = commands - world.scene.command.len();
        world.set_state(state).map(|()| world)
    }

    /// Once the body of this `number` is restored, gives it all else of its `state` but its seam.
    fn restore_surroundings(&mut self, number: usize, state: SlotState) -> Result<(), RestoreError> {
        let (slot, SlotState { hands, proxy, cache, stillness, first_tear, loads, is_known_soft, .. }) =
            (&mut self.bodies[number], state);
        let mesh = slot.body.mesh();
        let splits = (0..).zip(mesh.parents).skip(mesh.start.len());
        splits.for_each(|(vertex, &parent)| slot.attachments.follow_tear(parent, vertex));
        let is_sound = |&(point, arm): &(u32, DVec3)| slot.body.locate(point).is_some() && arm.is_finite();
        require(hands.iter().flat_map(|hand| &hand.points).all(is_sound))?;
        require(hands.iter().flat_map(|hand| hand.path).all(DVec3::is_finite))?;
        (slot.attachments.hands, slot.cache, slot.stillness, slot.first_tear) = (hands, cache, stillness, first_tear);
        (slot.loads, slot.step_loads) = loads;
        slot.is_known_soft |= is_known_soft;
        if !proxy.histories.is_empty() {
            slot.proxy(self.origin, &mut self.pool).restore(proxy).ok_or(RestoreError::Mismatch)?;
        }
        Ok(())
    }

    /// For a world that has just been built.
    fn set_state(&mut self, state: WorldState) -> Result<(), RestoreError> {
        let WorldState { wind, bodies, seams, tools, diagnostics, liquid, postures, drift, .. } = state;
        for (index, state) in postures {
            let posture = self.colliders.get_mut(index).and_then(PlacedCollider::posture_mut);
            posture.ok_or(RestoreError::Mismatch)?.restore(state)?;
        }
        self.drift = drift;
        require(wind.0.extend(wind.1).is_finite())?;
        (self.frame, self.next_hand, self.next_id) = (state.frame, state.next_hand, state.next_id);
        (self.is_wet, self.removed, (self.wind.carried, self.wind.run)) = (state.is_wet, state.removed, wind);
        require(liquid.is_some() || self.liquid.is_none())?;
        self.liquid = liquid.as_ref().map(|_| Liquids::new(&self.scene));
        for (number, mut state) in bodies.into_iter().enumerate() {
            let slot = &mut self.bodies[number];
            slot.body.restore(&state.body, &mut self.pool)?;
            restore_seams(slot.seam.iter_mut(), state.seam.take().into_iter().collect())?;
            self.restore_surroundings(number, state)?;
        }
        restore_seams(self.seams.iter_mut(), seams)?;
        self.tools.restore(tools)?;
        let exists = |surface: &SurfaceId| match *surface {
            SurfaceId::Body(id) => self.bodies.iter().any(|slot| slot.id == id),
            SurfaceId::Collider(index) => (index as usize) < self.colliders.len(),
        };
        require(diagnostics.iter().flat_map(|diagnostic| &diagnostic.surfaces).all(exists))?;
        self.prepare_bodies();
        self.note(diagnostics);
        self.warn_of_damage();
        self.hold_liquid();
        liquid.and_then(|state| self.with_liquid(|liquid, env, _| liquid.restore(state, env))).transpose()?;
        self.weigh_liquid();
        Ok(())
    }
}
