//! Liquid that passes from cloth to cloth, and between cloth and the floor, where they touch. The film on a
//! solid counts as cloth that does not wick.

use std::collections::BTreeSet;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::puddles::{AREA, CELL, LEVEL, key_of};
use super::surface::WetSurface;
use super::{Liquids, MENISCUS, Surroundings};

/// The way that liquid wicks from one layer into the next, in m.
const LAYER_GAP: f64 = 0.002;
/// The time, in s, in which cloth takes up a puddle of water under it, and a film passes between layers.
const UPTAKE_TIME: f64 = 0.06;
/// The film that saturated cloth leaves on a floor, in kg/m².
const TRAIL: f64 = 0.05;
/// A triangle meets the floor's cells at no more than this many places along a side.
const MOST_SAMPLES: f64 = 64.0;
/// And at no more than this many moments of a frame.
const MOST_STOPS: f64 = 16.0;

impl Liquids {
    /// Evens out the saturation of the vertices that touch, for a frame.
    pub(super) fn pass_between_cloths(&mut self, around: &Surroundings) {
        let numbers: &FxHashMap<_, _> = &around.bodies.iter().map(|slot| slot.id).zip(0..).collect();
        let touching = around.bodies.iter().enumerate().flat_map(|(own, slot)| {
            slot.output.touching.iter().map(move |(vertex, other, its)| [(own, *vertex), (numbers[other], *its)])
        });
        for mut ends in touching.filter(|ends| ends.iter().all(|end| around.absorbency(end.0).is_some())) {
            let level =
                |(cloth, vertex): (usize, usize)| self.surfaces[cloth].as_ref().map_or(0.0, |it| it.mobile(vertex));
            if level(ends[0]) < level(ends[1]) {
                ends.swap(0, 1);
            }
            let ([from, to], [higher, lower]) = (ends, ends.map(level));
            if higher <= lower {
                continue;
            }
            let taker = self.surface(to.0, around);
            let (its_room, wicking) = (taker.pores[to.1].room, taker.absorbency.wicking);
            let giver = self.surface(from.0, around);
            let (amount, room) = (&mut giver.amounts[from.1], giver.pores[from.1].room);
            let is_film = amount.mass > room;
            let pores =
                wicking.min(giver.absorbency.wicking) * amount.mobility()[0] * around.time_lapse / LAYER_GAP.powi(2);
            let rate = if is_film { pores.max(UPTAKE_TIME.recip()) } else { pores };
            let mut moved =
                amount.take((higher - lower) * room * its_room / (room + its_room) * -(-rate * around.dt).exp_m1());
            if !is_film {
                amount.silt += std::mem::take(&mut moved.silt);
            }
            self.surface(to.0, around).amounts[to.1] += moved;
        }
    }

    /// Lets the cloth that lies on a floor take up puddles, and leave a trail, for a frame.
    pub(super) fn wipe_floors(&mut self, around: &Surroundings) {
        let levels: BTreeSet<i32> = self.puddles.levels.iter().chain(&self.planes).copied().collect();
        for (cloth, [low, high]) in around.wettable() {
            let reach = MENISCUS + f64::from(around.body(cloth).properties(0).material.radius);
            let heights = levels.iter().map(|&level| f64::from(level) * LEVEL);
            for floor in heights.filter(|floor| (low.y - reach..high.y + LEVEL).contains(floor)) {
                if self.surfaces[cloth].is_some() || !self.puddles.cells.is_empty() {
                    self.wipe(cloth, [floor, reach], around);
                }
            }
        }
    }

    /// For a floor at one height, which cloth touches up to `reach` above it. Both are in m.
    fn wipe(&mut self, cloth: usize, [floor, reach]: [f64; 2], around: &Surroundings) {
        for &corners in around.body(cloth).mesh().triangles {
            let places @ [a, b, c] = corners.map(|vertex| around.position(cloth, vertex as usize));
            if places.iter().all(|it| it.y > floor + reach) || places.iter().all(|it| it.y < floor - reach) {
                continue;
            }
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let rows = (1.5 * longest / CELL).ceil().clamp(1.0, MOST_SAMPLES) as u32;
            let count = f64::from(rows * (rows + 1) / 2);
            // What comes near a puddle draws on the cells round it too, so even an edge covers a whole one.
            let cover = ((b - a).cross(c - a).length() / (2.0 * count * AREA)).clamp(0.5, 1.0);
            // It has wiped all of its way since the last frame.
            let ways = corners.map(|vertex| around.vertex(cloth, vertex as usize)).map(|it| it.position - it.previous);
            let stops = ((ways[0] + ways[1] + ways[2]).length() / (3.0 * CELL)).ceil().clamp(1.0, MOST_STOPS);
            for (i, j) in (0..rows).flat_map(|i| (0..rows - i).map(move |j| (i, j))) {
                let weights =
                    DVec3::from([i, j, rows - 1 - i - j].map(|it| f64::from(it) + 0.1)) / (f64::from(rows) - 0.7);
                let place = a * weights.x + b * weights.y + c * weights.z;
                let way = ways[0] * weights.x + ways[1] * weights.y + ways[2] * weights.z;
                let places = (0..stops as u32).map(|stop| place - way * (f64::from(stop) / stops));
                for place in places.filter(|place| (place.y - floor).abs() < reach) {
                    self.wipe_cell((cloth, corners, weights), place.with_y(floor), cover * around.dt / stops, around);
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
        around: &Surroundings,
    ) {
        let shares = || corners.map(|vertex| vertex as usize).into_iter().zip(weights.to_array());
        let mobile_in = |surface: &WetSurface| shares().map(|(it, share)| surface.mobile(it) * share).sum::<f64>();
        let mobile = self.surfaces[cloth].as_ref().map_or(0.0, mobile_in);
        let lying = self.puddles.find(key_of(place)).map_or(0.0, |cell| self.puddles.cells[cell].amount.mass);
        let surplus = lying - TRAIL * AREA * mobile.min(1.0);
        if surplus == 0.0 {
            return;
        }
        self.surface(cloth, around);
        let (Some(sheet), Some(cell)) = (&mut self.surfaces[cloth], self.puddles.amount_at(place, around)) else {
            return;
        };
        let pace = if surplus > 0.0 { cell.mobility()[0].sqrt().min(1.0) } else { 1.0 };
        let flux = surplus * -(-seconds * pace / UPTAKE_TIME).exp_m1();
        for (vertex, share) in shares() {
            let (room, free) = (sheet.pores[vertex].room, sheet.mobile(vertex));
            let amount = &mut sheet.amounts[vertex];
            if flux > 0.0 {
                *amount += cell.take((flux * share).min(room - amount.mass));
            } else {
                *cell += amount.take((-flux * share).min(free * room));
            }
        }
    }
}
