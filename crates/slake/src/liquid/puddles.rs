//! Liquid on level, still colliders, in square cells that exist only where it has been.
//!
//! Surface tension holds a puddle at one depth. A cell with more shares the excess among its eight neighbours, which
//! settles into a disc (Levine and Peres 2009, *Strong spherical asymptotics for rotor-router aggregation and the
//! divisible sandpile*). What passes over an edge falls, and what walls close in becomes a [pond](super::ponds).

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::amount::Amount;
use super::drops::{Drop, site_name, site_of};
use super::{DROP, Environment};
use crate::collision::CastTarget;
use crate::scene::Puddle;
use crate::schema::SceneError;

/// A cell's side, in m.
pub(super) const CELL: f64 = 0.008;
pub(super) const AREA: f64 = CELL * CELL;
/// What a cell holds before it overflows, in kg: 1.5 kg/m².
pub(super) const FULL: f64 = 1.5 * AREA;
/// Floors that are closer than this, in m, are one.
pub(super) const LEVEL: f64 = 1e-4;
/// Cells in a world, at most: 64 m². Beyond that, puddles deepen and no longer spread.
const MAX_CELLS: usize = 1_000_000;
/// How often in a second an overfull cell of water shares its excess.
const TOPPLING_RATE: f64 = 600.0;
/// An excess below this share of `FULL` stays.
const SETTLED: f64 = 0.02;
/// In m/s: how fast liquid passes into cloth that hangs over its edge.
const SEEPING: f64 = 0.2;
/// In m: what is lower is no wall.
const WALL: DVec3 = DVec3::new(0.0, 15.0 * LEVEL, 0.0);
const NEIGHBORS: [[i32; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]];

#[derive(Clone, Copy, Debug, Pod, Zeroable, serde::Serialize, serde::Deserialize)]
#[repr(C)]
pub(crate) struct Cell {
    pub amount: Amount,
    /// Counted in cells along X and Z, and in `LEVEL`s along Y.
    pub key: IVec3,
    /// The collider that it lies on, or `PAST_EDGE`.
    pub collider: u32,
}

/// Stands for the collider of a cell that is past an edge.
pub(super) const PAST_EDGE: u32 = u32::MAX;
/// The same, for one that a wall stands on.
pub(super) const BLOCKED: u32 = u32::MAX - 1;

fn is_overfull(cell: &Cell) -> bool {
    cell.amount.mass > FULL * (1.0 + SETTLED) && cell.collider < BLOCKED
}

pub(super) fn key_of(place: DVec3) -> IVec3 {
    // Room is left for the neighbours' keys.
    (place / DVec3::new(CELL, LEVEL, CELL)).round().clamp(DVec3::splat(-2e9), DVec3::splat(2e9)).as_ivec3()
}

pub(super) fn place_of(key: IVec3) -> DVec3 {
    key.as_dvec3() * DVec3::new(CELL, LEVEL, CELL)
}

#[derive(Default)]
pub(super) struct Puddles {
    /// In the order in which they were made.
    pub cells: Vec<Cell>,
    indices: FxHashMap<IVec3, u32>,
    /// The heights of the level, still planes and of all floors that have a cell, in `LEVEL`s.
    pub levels: BTreeSet<i32>,
}

impl Environment<'_> {
    /// Whether a puddle can lie on a collider where it has this `normal`.
    pub(super) fn bears_puddles(&self, collider: usize, normal: DVec3) -> bool {
        normal.y > 0.9999 && self.head_gradient.normalize_or_zero().y > 0.9999 && !self.colliders[collider].moves()
    }

    /// What a cell would lie on; `None` while something that moves is in the way.
    fn support(&self, key: IVec3) -> Option<u32> {
        let (place, margin) = (place_of(key), DVec3::Y * 5.0 * LEVEL);
        match self.cast_at_colliders([place + WALL, place - margin]) {
            Some((collider, _)) if self.colliders[collider].moves() => None,
            Some((collider, hit)) if hit.place.y < place.y + margin.y && self.bears_puddles(collider, hit.normal) => {
                Some(collider as u32)
            }
            Some((_, hit)) if hit.place.y > place.y => Some(BLOCKED),
            _ => Some(PAST_EDGE),
        }
    }

    /// Whether no wall stands between two places on a floor.
    pub(super) fn is_open(&self, places: [DVec3; 2]) -> bool {
        self.cast_at_colliders(places.map(|place| place + WALL)).is_none()
    }
}

impl Puddles {
    pub fn insert(&mut self, cell: Cell) -> usize {
        self.indices.insert(cell.key, self.cells.len() as u32);
        self.levels.insert(cell.key.y);
        self.cells.push(cell);
        self.cells.len() - 1
    }

    pub fn find(&self, key: IVec3) -> Option<usize> {
        self.indices.get(&key).map(|&number| number as usize)
    }

    /// The cell with this key, which is made if there is none, if it can be.
    fn find_or_insert(&mut self, key: IVec3, env: &Environment) -> Option<usize> {
        self.find(key).or_else(|| {
            let collider = env.support(key).filter(|_| self.cells.len() < MAX_CELLS)?;
            Some(self.insert(Cell { amount: Amount::default(), key, collider }))
        })
    }

    /// The cell of this `key`, if liquid can lie there and get to it from `place`.
    fn reach(&mut self, key: IVec3, place: DVec3, env: &Environment) -> Option<usize> {
        let number = env.is_open([place, place_of(key)]).then(|| self.find_or_insert(key, env))??;
        (self.cells[number].collider < BLOCKED).then_some(number)
    }

    /// The amount of the cell at `place`, if liquid can lie there.
    pub fn amount_at(&mut self, place: DVec3, env: &Environment) -> Option<&mut Amount> {
        self.reach(key_of(place), place, env).map(|number| &mut self.cells[number].amount)
    }

    /// The same, or else that of a neighbour, as at the foot of a wall.
    pub fn amount_near(&mut self, place: DVec3, env: &Environment) -> Option<&mut Amount> {
        let mut keys = [[0; 2]].into_iter().chain(NEIGHBORS).map(|[x, z]| key_of(place) + IVec3::new(x, 0, z));
        keys.find_map(|key| self.reach(key, place, env)).map(|number| &mut self.cells[number].amount)
    }

    /// Empties the cells whose places are `chosen`, and returns what they had.
    pub fn take(&mut self, chosen: impl Fn(DVec3) -> bool) -> Amount {
        let cells = self.cells.iter_mut().filter(|it| it.amount.mass > 0.0 && chosen(place_of(it.key) + WALL / 3.0));
        cells.fold(Amount::default(), |sum, cell| sum + std::mem::take(&mut cell.amount))
    }

    /// A place in each puddle that is overfull and has nowhere left to spread, in m, with its volume in m³.
    pub fn closed_in(&self, env: &Environment) -> Vec<(DVec3, f64)> {
        let (mut seen, mut found) = (FxHashMap::default(), Vec::new());
        for first in (0..self.cells.len()).filter(|&it| is_overfull(&self.cells[it])) {
            if *seen.entry(first).or_insert(first) != first {
                continue;
            }
            let (mut waiting, mut volume, mut is_closed) = (vec![first], 0.0, true);
            while let Some(Cell { amount, key, .. }) = waiting.pop().filter(|_| is_closed).map(|it| self.cells[it]) {
                volume += amount.volume;
                for other in NEIGHBORS.map(|[x, z]| key + IVec3::new(x, 0, z)) {
                    let number = self.find(other);
                    let is_passed = |it: usize| self.cells[it].collider == BLOCKED || seen.get(&it) == Some(&first);
                    if number.is_some_and(is_passed) || !env.is_open([key, other].map(place_of)) {
                        continue;
                    }
                    let is_full =
                        |it: &usize| self.cells[*it].collider < BLOCKED && self.cells[*it].amount.mass > 0.9 * FULL;
                    // One that an earlier search has seen belongs to a puddle that is open.
                    let new = number.filter(is_full).filter(|&it| seen.insert(it, first).is_none());
                    is_closed &= new.is_some();
                    waiting.extend(new);
                }
            }
            found.extend(is_closed.then(|| (place_of(self.cells[first].key) + WALL / 3.0, volume)));
        }
        found
    }

    /// Lays a round `puddle` on the floor under it. What finds no floor is heaped in the middle, which must have one.
    pub fn place(&mut self, puddle: &Puddle, env: &Environment) -> Result<(), SceneError> {
        let (above, mut amount) = (puddle.position + DVec3::Y * 1e-3, Amount::of_volume(&puddle.liquid, puddle.volume));
        let room = (MAX_CELLS - self.cells.len()) as f64 * 0.98 * FULL;
        if amount.mass > room {
            let cause = format!("puddles may cover 64 m2, which leaves room for {room:.0} kg");
            return Err(SceneError::new(cause).within("volume"));
        }
        let below = env.cast_at_colliders([above, above - DVec3::Y * 1e3]).map(|(_, hit)| hit.place);
        let Some(middle) = below.filter(|&place| self.amount_at(place, env).is_some()) else {
            let cause = "no level, still collider lies under this, with gravity along -Y";
            return Err(SceneError::new(cause).within("position"));
        };
        let radius = (amount.mass / FULL / PI).sqrt();
        let span = radius.ceil() as i32 + 1;
        for (x, z) in (-span..=span).flat_map(|z| (-span..=span).map(move |x| (x, z))) {
            let place = place_of(key_of(middle) + IVec3::new(x, 0, z));
            let share = (radius + 0.5 - (place - middle).with_y(0.0).length() / CELL).clamp(0.0, 1.0);
            let is_reached = share > 0.0 && env.is_open([middle, place]);
            if is_reached && let Some(cell) = self.amount_at(place, env) {
                *cell += amount.take(FULL * share);
            }
        }
        if let Some(cell) = self.amount_at(middle, env) {
            *cell += amount;
        }
        Ok(())
    }

    /// Lets overfull cells spread for a frame. What passes over an edge is added to `drops`.
    pub fn spread(&mut self, env: &Environment, drops: &mut Vec<Drop>) {
        let mut overfull: Vec<usize> = (0..self.cells.len()).filter(|&it| is_overfull(&self.cells[it])).collect();
        let mut neighborhoods = FxHashMap::<usize, [Option<usize>; 8]>::default();
        for _ in 0..(env.dt * TOPPLING_RATE).ceil() as usize {
            let take = |&number: &usize| {
                let amount = &mut self.cells[number].amount;
                (number, amount.take((amount.mass - FULL) * amount.mobility()[1].sqrt().clamp(0.02, 1.0)))
            };
            let excesses: Vec<_> = overfull.iter().map(take).collect();
            overfull.retain(|&number| is_overfull(&self.cells[number]));
            for (number, excess) in excesses {
                let key = self.cells[number].key;
                let neighbor = |[x, z]: [i32; 2]| {
                    let other = key + IVec3::new(x, 0, z);
                    env.is_open([key, other].map(place_of)).then(|| self.find_or_insert(other, env)).flatten()
                };
                let neighbors = *neighborhoods.entry(number).or_insert_with(|| NEIGHBORS.map(neighbor));
                for (index, other) in neighbors.into_iter().enumerate() {
                    let other = other.filter(|&it| self.cells[it].collider != BLOCKED).unwrap_or(number);
                    let (cell, share) = (&mut self.cells[other], if index < 4 { 0.2 } else { 0.05 });
                    let was_overfull = is_overfull(cell);
                    cell.amount += excess * share;
                    overfull.extend((!was_overfull && is_overfull(cell)).then_some(other));
                }
            }
        }
        self.spill(env, drops);
    }

    /// Gathers what has passed over an edge into sites, and lets it drip from those.
    fn spill(&mut self, env: &Environment, drops: &mut Vec<Drop>) {
        let mut sites = BTreeMap::<_, Vec<usize>>::new();
        for (number, cell) in
            self.cells.iter().enumerate().filter(|it| it.1.collider == PAST_EDGE && it.1.amount.mass > 0.0)
        {
            sites.entry(site_of(place_of(cell.key))).or_default().push(number);
        }
        for (site, numbers) in sites {
            if numbers.iter().map(|&it| self.cells[it].amount.mass).sum::<f64>() < DROP {
                continue;
            }
            let name = site_name(PAST_EDGE.into(), site);
            let key = self.cells[numbers[name as usize % numbers.len()]].key;
            let all =
                numbers.into_iter().fold(Amount::default(), |sum, it| sum + std::mem::take(&mut self.cells[it].amount));
            let [position, velocity] =
                self.cloth_over_edge(key, env).unwrap_or([place_of(key) + WALL / 3.0, DVec3::ZERO]);
            drops.extend(Drop::new(all, position, velocity).dripped(name, env));
        }
    }

    /// If cloth hangs over the edge that the cell of this `key` is past: a place just off that in m, and a velocity into it in
    /// m/s. The cell may lie beyond the cloth, and its liquid would fall past.
    fn cloth_over_edge(&self, key: IVec3, env: &Environment) -> Option<[DVec3; 2]> {
        let steps = NEIGHBORS.into_iter().map(|[x, z]| IVec3::new(x, 0, z));
        let floors = steps.filter(|&step| self.find(key + step).is_some_and(|it| self.cells[it].collider < BLOCKED));
        let (inward, below) = (floors.sum::<IVec3>().as_dvec3().try_normalize()?, place_of(key) - DVec3::Y * CELL);
        let hit = env.collision.cast([-2.0, 2.0].map(|cells| below + inward * cells * CELL), [1.0; 2], |_| true)?;
        let is_cloth = matches!(hit.target, CastTarget::Triangle(on) if env.absorbency(on.surface).is_some());
        is_cloth.then(|| [hit.place - inward * LEVEL, hit.velocity.as_dvec3() + inward * SEEPING])
    }
}
