//! A world as bytes, and back: a mark, the format's version, the [encoded](crate::state) state, and a checksum of that.

mod v1;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::build::Roster;
use super::{Options, World};
use crate::bodies::clay::ToolsState;
use crate::collision::{ProxyState, SurfaceId};
use crate::constraints::{Hand, Seam, SeamState};
use crate::dynamics::{Birth, ContactCache, Diagnostic, Stillness};
use crate::liquid::{LiquidState, Liquids};
use crate::report::{BodyId, FirstTear, Ledger};
use crate::scene::Scene;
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
    seams: Vec<SeamState>,
    tools: ToolsState,
    diagnostics: Vec<Diagnostic>,
    liquid: Option<LiquidState>,
    is_wet: bool,
    removed: Ledger,
}

/// Fields are as in [`BodySlot`](crate::dynamics::BodySlot).
#[derive(Serialize, Deserialize)]
struct SlotState {
    id: BodyId,
    birth: Birth,
    #[serde(with = "serde_bytes")]
    body: Vec<u8>,
    hands: Vec<Hand>,
    seam: Option<SeamState>,
    proxy: ProxyState,
    cache: ContactCache,
    stillness: Stillness,
    first_tear: Option<FirstTear>,
}

fn restore_seams<'a>(
    seams: impl ExactSizeIterator<Item = &'a mut Seam>,
    states: Vec<SeamState>,
) -> Result<(), RestoreError> {
    require(seams.len() == states.len())?;
    seams.zip(states).try_for_each(|(seam, state)| {
        require(state.stitches.len() == seam.state.stitches.len())?;
        require(state.stitches.iter().all(|it| (it.preload + it.first_length + it.load).is_finite()))?;
        seam.state = state;
        Ok(())
    })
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
            seam: slot.seam.as_ref().map(|seam| seam.state.clone()),
            proxy: slot.proxy.as_ref().map(|proxy| proxy.state()).unwrap_or_default(),
            cache: slot.cache.clone(),
            stillness: slot.stillness.clone(),
            first_tear: slot.first_tear,
        });
        let state = encode(&WorldState {
            frame: self.frame,
            next_hand: self.next_hand,
            next_id: self.next_id,
            origin: self.origin,
            wind: (self.wind.carried, self.wind.run),
            bodies: bodies.collect(),
            seams: self.seams.iter().map(|seam| seam.state.clone()).collect(),
            tools: self.tools.state(),
            diagnostics: self.diagnostics.clone(),
            liquid: self.liquid.as_ref().map(Liquids::state),
            is_wet: self.is_wet,
            removed: self.removed,
        });
        [&MARK[..], &VERSION.to_le_bytes(), &state, &xxh3_64(&state).to_le_bytes()].concat()
    }

    /// The world that was [saved](Self::save), given its scene as it then stood. Its next frames are, to the bit,
    /// those that the saved world would have had. If only its own commands changed the scene, the first will do.
    ///
    /// # Errors
    /// If the bytes are damaged, or do not fit the scene.
    pub fn restore(mut scene: Scene, saved: &[u8], options: Options) -> Result<Self, RestoreError> {
        let (version, saved) =
            saved.strip_prefix(MARK).and_then(<[u8]>::split_first_chunk).ok_or(RestoreError::Mismatch)?;
        let commands = scene.command.len();
        let mut build = |frame, roster: Option<Roster>| {
            scene.validate()?;
            scene.rehearse_commands()?;
            scene.skip_commands(frame)?;
            require(frame < u32::MAX && roster.as_ref().is_none_or(|it| it.bodies.len() == scene.bodies().count()))?;
            Ok(Self::build(std::mem::take(&mut scene), options, roster)?)
        };
        let (mut world, state) = match u32::from_le_bytes(*version) {
            0 => return Err(RestoreError::Mismatch),
            1 => v1::migrate(saved, |frame| build(frame, None))?,
            VERSION => {
                let whole = saved.split_last_chunk().filter(|(state, sum)| xxh3_64(state).to_le_bytes() == **sum);
                let state: WorldState = decode(whole.ok_or(RestoreError::Mismatch)?.0)?;
                let bodies = state.bodies.iter().map(|slot| (slot.id, slot.birth.clone())).collect();
                (build(state.frame, Some(Roster { origin: state.origin, bodies }))?, state)
            }
            newer => return Err(RestoreError::Newer(newer)),
        };
        world.commands_run = commands - world.scene.command.len();
        world.set_state(state).map(|()| world)
    }

    /// For a world that has just been built.
    fn set_state(&mut self, state: WorldState) -> Result<(), RestoreError> {
        let WorldState { wind, bodies, seams, tools, diagnostics, liquid, .. } = state;
        require(wind.0.extend(wind.1).is_finite())?;
        (self.frame, self.next_hand, self.next_id) = (state.frame, state.next_hand, state.next_id);
        (self.is_wet, self.removed, (self.wind.carried, self.wind.run)) = (state.is_wet, state.removed, wind);
        require(liquid.is_some() || self.liquid.is_none())?;
        self.liquid = liquid.as_ref().map(|_| Liquids::new(&self.scene)).transpose()?;
        for (slot, SlotState { body, hands, seam, proxy, cache, stillness, first_tear, .. }) in
            self.bodies.iter_mut().zip(bodies)
        {
            slot.body.restore(&body, &mut self.pool)?;
            let mesh = slot.body.mesh();
            let splits = (0..).zip(mesh.parents).skip(mesh.start.len());
            splits.for_each(|(vertex, &parent)| slot.attachments.follow_tear(parent, vertex));
            let is_sound = |&(point, arm): &(u32, DVec3)| slot.body.locate(point).is_some() && arm.is_finite();
            require(hands.iter().flat_map(|hand| &hand.points).all(is_sound))?;
            require(hands.iter().flat_map(|hand| hand.path).all(DVec3::is_finite))?;
            restore_seams(slot.seam.iter_mut(), seam.into_iter().collect())?;
            (slot.attachments.hands, slot.cache, slot.stillness, slot.first_tear) =
                (hands, cache, stillness, first_tear);
            if !proxy.histories.is_empty() {
                slot.proxy(self.origin, &mut self.pool).restore(proxy).ok_or(RestoreError::Mismatch)?;
            }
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
