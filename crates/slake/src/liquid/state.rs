//! Liquid's state.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::amount::Amount;
use super::drops::Drop;
use super::environment::Vessel;
use super::ponds::{Pond, PondState};
use super::puddles::{BLOCKED, Cell, PAST_EDGE, place_of};
use super::streaks::Mark;
use super::surface::VertexHistory;
use super::{Environment, Liquids};
use crate::state::{RestoreError, require};

/// Fields are as in [`Liquids`].
#[derive(Serialize, Deserialize)]
pub(crate) struct LiquidState {
    /// What has been supplied, has evaporated and has been lost, in kg.
    pub balance: [f64; 3],
    /// Of each body. One that has never been wet has no vertices.
    pub surfaces: Vec<SurfaceState>,
    pub drops: Vec<Drop>,
    pub cells: Vec<Cell>,
    pub ponds: Vec<PondState>,
    #[serde(default)]
    pub marks: Vec<Mark>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SurfaceState {
    pub amounts: Vec<Amount>,
    pub histories: Vec<VertexHistory>,
    /// Each pore's capacity and room, in kg.
    pub pores: Vec<[f64; 2]>,
}

impl LiquidState {
    /// For a scene whose `bodies` had these indices, if any. Each of the old `colliders` has an index there, and
    /// is in its place or not; or it is gone. One that has moved takes its ponds along, and all other liquid falls off it.
    /// The scene has a `count` of colliders.
    pub fn rearrange(&mut self, bodies: &[Option<usize>], colliders: &[Option<(usize, bool)>], count: usize) {
        let take = |old: &Option<usize>| old.and_then(|old| self.surfaces.get_mut(old)).map(std::mem::take);
        let kept = Vec::from_iter(bodies.iter().map(take).map(Option::unwrap_or_default));
        let left = std::mem::replace(&mut self.surfaces, kept);
        self.balance[2] += left.iter().flat_map(|it| &it.amounts).map(|it| it.mass).sum::<f64>();
        let now = |old: usize| colliders.get(old).copied().flatten();
        for cell in self.cells.iter_mut().filter(|cell| cell.collider < BLOCKED) {
            cell.collider = now(cell.collider as usize).filter(|it| it.1).map_or(PAST_EDGE, |it| it.0 as u32);
        }
        // Where there was no floor, or a wall, there may be a floor now.
        if count != colliders.len() || (0..count).any(|old| now(old).is_none_or(|it| !it.1)) {
            let wet = self.cells.extract_if(.., |cell| cell.collider >= BLOCKED).filter(|cell| cell.amount.mass > 0.0);
            self.drops.extend(wet.map(|cell| Drop::new(cell.amount, place_of(cell.key), DVec3::ZERO)));
        }
        for mark in std::mem::take(&mut self.marks) {
            match now(mark.collider).filter(|it| it.1) {
                Some((collider, _)) => self.marks.push(Mark { collider, ..mark }),
                None => self.drops.extend(mark.into_drop()),
            }
        }
        let now = |old: Vessel| match old {
            Vessel::Collider(index) => now(index).map(|(index, is_in_place)| (Vessel::Collider(index), is_in_place)),
            Vessel::Body(index) => bodies.iter().position(|&it| it == Some(index)).map(|it| (Vessel::Body(it), true)),
        };
        for pond in std::mem::take(&mut self.ponds) {
            match (pond.renumbered(now), pond.as_drop()) {
                (Some(pond), _) => self.ponds.push(pond),
                (None, Some(drop)) => self.drops.push(drop),
                (None, None) => self.balance[2] += pond.amount.mass,
            }
        }
    }
}

impl Liquids {
    pub fn state(&self) -> LiquidState {
        let surfaces = self.surfaces.iter().map(|surface| {
            surface.as_ref().map_or_else(SurfaceState::default, |it| SurfaceState {
                amounts: it.amounts.clone(),
                histories: it.histories.clone(),
                pores: it.pores.iter().map(|pore| [pore.capacity, pore.room]).collect(),
            })
        });
        LiquidState {
            balance: [self.supplied, self.evaporated, self.lost],
            surfaces: surfaces.collect(),
            drops: self.drops.clone(),
            cells: self.puddles.cells.clone(),
            ponds: self.ponds.iter().map(|pond| pond.state.clone()).collect(),
            marks: self.streaks.0.values().copied().collect(),
        }
    }

    /// For liquid that has not been [started](Self::start), once the bodies are restored.
    pub fn restore(&mut self, state: LiquidState, env: &Environment) -> Result<(), RestoreError> {
        let LiquidState { balance, surfaces, drops, cells, ponds, marks } = state;
        require(marks.iter().all(|it| it.amount.is_valid() && (it.place + it.along + it.normal).is_finite()))?;
        marks.into_iter().for_each(|mark| self.streaks.insert(mark));
        require(balance.iter().all(|it| it.is_finite()) && surfaces.len() == self.surfaces.len())?;
        for (index, SurfaceState { amounts, histories, pores }) in surfaces.into_iter().enumerate() {
            if amounts.is_empty() {
                continue;
            }
            require(env.absorbency(index).is_some())?;
            let surface = self.surface(index, env);
            require([amounts.len(), histories.len(), pores.len()] == [surface.amounts.len(); 3])?;
            require(pores.as_flattened().iter().all(|&it| it > 0.0 && it.is_finite()))?;
            require(histories.iter().all(|it| (it.pressure + it.stained).is_finite()))?;
            require(amounts.iter().all(Amount::is_valid))?;
            (surface.amounts, surface.histories) = (amounts, histories);
            surface.pores.iter_mut().zip(pores).for_each(|(pore, saved)| [pore.capacity, pore.room] = saved);
        }
        for &Drop { amount, position, velocity, delay, born, .. } in &drops {
            require(amount.is_valid() && amount.mass > 0.0 && (position + velocity + delay + born).is_finite())?;
        }
        for &Cell { amount, key, collider } in &cells {
            require(collider >= BLOCKED || (collider as usize) < env.colliders.len())?;
            require(amount.is_valid() && key.as_i64vec3().abs().max_element() < i64::from(i32::MAX) - 9)?;
        }
        self.ponds = ponds.into_iter().map(|pond| Pond::restore(pond, env)).collect::<Result<_, _>>()?;
        [self.supplied, self.evaporated, self.lost] = balance;
        self.drops = drops;
        cells.into_iter().for_each(|cell| _ = self.puddles.insert(cell));
        self.follow(env);
        Ok(())
    }
}
