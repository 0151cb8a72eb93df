//! Liquid that passes from cloth to cloth, and between cloth and the floor, where they touch. The film on a
//! solid counts as cloth that does not wick.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::puddles::{AREA, CELL, LEVEL, key_of};
use super::surface::WetSurface;
use super::{Environment, Liquids, MENISCUS};

/// The way that liquid wicks from one layer into the next, in m.
const LAYER_GAP: f64 = 0.002;
/// The time, in s, in which cloth takes up a puddle of water under it, and a film passes between layers.
const UPTAKE_TIME: f64 = 0.06;
/// The film that saturated cloth leaves on a floor, in kg/m².
const TRAIL: f64 = 0.05;
/// A triangle meets the floor's cells at no more than this many places along a side.
const MAX_SAMPLES: f64 = 64.0;
/// And at no more than this many moments of a frame.
const MAX_SUBSTEPS: f64 = 16.0;

impl Liquids {
    /// Evens out the saturation of the vertices that touch, for a frame.
    pub(super) fn pass_between_cloths(&mut self, env: &Environment) {
        let indices: &FxHashMap<_, _> = &env.bodies.iter().map(|slot| slot.id).zip(0..).collect();
        let touching = env.bodies.iter().enumerate().flat_map(|(own, slot)| {
            slot.output.touching.iter().map(move |(vertex, other, its)| [(own, *vertex), (indices[other], *its)])
        });
        for mut ends in touching.filter(|ends| ends.iter().all(|end| env.absorbency(end.0).is_some())) {
            let level = |end: (usize, usize)| self.surfaces[end.0].as_ref().map_or(0.0, |it| it.mobile(end.1));
            if level(ends[0]) < level(ends[1]) {
                ends.swap(0, 1);
            }
            let ([from, to], [higher, lower]) = (ends, ends.map(level));
            if higher <= lower {
                continue;
            }
            let taker = self.surface(to.0, env);
            let (its_room, wicking) = (taker.pores[to.1].room, taker.absorbency.wicking);
            let giver = self.surface(from.0, env);
            let (amount, room) = (&mut giver.amounts[from.1], giver.pores[from.1].room);
            let is_film = amount.mass > room;
            let pores =
                wicking.min(giver.absorbency.wicking) * amount.mobility()[0] * env.time_lapse / LAYER_GAP.powi(2);
            let rate = if is_film { pores.max(UPTAKE_TIME.recip()) } else { pores };
            let mut moved =
                amount.take((higher - lower) * room * its_room / (room + its_room) * -(-rate * env.dt).exp_m1());
            if !is_film {
                amount.silt += std::mem::take(&mut moved.silt);
            }
            self.surface(to.0, env).amounts[to.1] += moved;
        }
    }

    /// Lets the cloth that lies on a floor take up puddles, and leave a trail, for a frame.
    pub(super) fn wipe_floors(&mut self, env: &Environment) {
        let levels = self.puddles.levels.clone();
        for (cloth, [low, high]) in env.wettable() {
            let reach = MENISCUS + f64::from(env.body(cloth).radius(0));
            let heights = levels.iter().map(|&level| f64::from(level) * LEVEL);
            for floor in heights.filter(|floor| (low.y - reach..high.y + LEVEL).contains(floor)) {
                if self.surfaces[cloth].is_some() || !self.puddles.cells.is_empty() {
                    self.wipe(cloth, [floor, reach], env);
                }
            }
        }
    }

    /// For a floor at one height, which cloth touches up to `reach` above it. Both are in m.
    fn wipe(&mut self, cloth: usize, [floor, reach]: [f64; 2], env: &Environment) {
        for &corners in env.body(cloth).mesh().triangles {
            let places @ [a, b, c] = corners.map(|vertex| env.position(cloth, vertex as usize));
            if places.iter().all(|it| it.y > floor + reach) || places.iter().all(|it| it.y < floor - reach) {
                continue;
            }
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let rows = (1.5 * longest / CELL).ceil().clamp(1.0, MAX_SAMPLES) as u32;
            let count = f64::from(rows * (rows + 1) / 2);
            // What comes near a puddle draws on the cells round it too, so even an edge covers a whole one.
            let cover = ((b - a).cross(c - a).length() / (2.0 * count * AREA)).clamp(0.5, 1.0);
            // It has wiped all of its way since the last frame.
            let moves = corners.map(|vertex| env.vertex(cloth, vertex as usize)).map(|it| it.position - it.previous);
            let substeps = ((moves[0] + moves[1] + moves[2]).length() / (3.0 * CELL)).ceil().clamp(1.0, MAX_SUBSTEPS);
            for (i, j) in (0..rows).flat_map(|i| (0..rows - i).map(move |j| (i, j))) {
                let weights =
                    DVec3::from([i, j, rows - 1 - i - j].map(|it| f64::from(it) + 0.1)) / (f64::from(rows) - 0.7);
                let place = a * weights.x + b * weights.y + c * weights.z;
                let moved = moves[0] * weights.x + moves[1] * weights.y + moves[2] * weights.z;
                let places = (0..substeps as u32).map(|substep| place - moved * (f64::from(substep) / substeps));
                for place in places.filter(|place| (floor - LEVEL..floor + reach).contains(&place.y)) {
                    self.wipe_cell((cloth, corners, weights), place.with_y(floor), cover * env.dt / substeps, env);
                }
            }
        }
    }

    /// Lets a point of a cloth's triangle touch the cell at `place` for so many `seconds`.
    fn wipe_cell(
        &mut self,
        (cloth, corners, weights): (usize, [u32; 3], DVec3),
        place: DVec3,
        seconds: f64,
        env: &Environment,
    ) {
        let shares = || corners.map(|vertex| vertex as usize).into_iter().zip(weights.to_array());
        let mobile_in = |surface: &WetSurface| shares().map(|(it, share)| surface.mobile(it) * share).sum::<f64>();
        let mobile = self.surfaces[cloth].as_ref().map_or(0.0, mobile_in);
        let lying = self.puddles.find(key_of(place)).map_or(0.0, |cell| self.puddles.cells[cell].amount.mass);
        let surplus = lying - TRAIL * AREA * mobile.min(1.0);
        if surplus == 0.0 {
            return;
        }
        self.surface(cloth, env);
        let (Some(surface), Some(cell)) = (&mut self.surfaces[cloth], self.puddles.amount_at(place, env)) else {
            return;
        };
        let pace = if surplus > 0.0 { cell.mobility()[0].sqrt().min(1.0) } else { 1.0 };
        let flux = surplus * -(-seconds * pace / UPTAKE_TIME).exp_m1();
        for (vertex, share) in shares() {
            let (room, free) = (surface.pores[vertex].room, surface.mobile(vertex));
            let amount = &mut surface.amounts[vertex];
            if flux > 0.0 {
                *amount += cell.take((flux * share).min(room - amount.mass));
            } else {
                *cell += amount.take((-flux * share).min(free * room));
            }
        }
    }
}
