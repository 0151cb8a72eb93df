//! The shape of a hollow among the colliders, as liquid would fill it from its lowest point.
//!
//! A hollow may be one open sheet, a solid with a dent, or several shapes that overlap, so it is found by casts alone. It is
//! cut into upright *columns* on a square grid, each from a floor to a ceiling. They are found in the order in which a
//! rising level would reach them, by the priority flood of Barnes, Lehman and Mulla 2014, *Priority-flood: an optimal
//! depression-filling and watershed-labeling algorithm*. A column spreads to its neighbour only along a line that meets
//! nothing, so no wall is too thin to hold. Beside a wall, its area reaches up to that.
//!
//! The result is a table of *stages*: the volume under each level. Where the flood crosses a rim and runs downhill, the
//! volume leaps. Liquid that cannot fill that leap overflows there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DQuat, DVec3, IVec2};
use rustc_hash::FxHashMap;

use super::Environment;
use super::pools::MIN_DEPTH;
use crate::collision::CastHit;
use crate::scene::Pose;

/// In m: casts keep this far from floors and ceilings.
pub(super) const CLEARANCE: f64 = 5e-5;
/// A flood is given up after so many columns.
const MOST_COLUMNS: usize = 800;
/// Walls are followed upwards in steps. So many make the mean depth of a basin that has `USUAL_COLUMNS`.
const STEPS: f64 = 8.0;
const USUAL_COLUMNS: f64 = 300.0;
/// Steps of bisection in the search for the height at which a wall ends.
const BISECTIONS: usize = 5;
/// A pit of fewer columns is the grid's doing, and no hollow of its own.
const SPURIOUS: usize = 6;
/// The way down to the lowest point takes at most so many steps, and none falls by more than so many cells.
const DESCENT: (usize, f64) = (100, 4.0);
/// In cells: how far floors and ceilings are looked for.
const FAR: f64 = 1e3;
/// A hollow beyond a rim joins this one once the liquid would fill this share of it.
const NEARLY_FULL: f64 = 0.9;
const SIDES: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

/// Heights are in m above the seed.
struct Column {
    key: IVec2,
    floor: f64,
    ceiling: f64,
    /// How far its area reaches towards each side, in cells.
    reaches: [f64; 4],
    /// The index of the column that was found before it at the same key.
    other: Option<usize>,
}

/// The liquid up to one level, once all that it can reach there is full.
#[derive(Clone, Copy, Default)]
struct Stage {
    /// In m above the seed, in m³ and in m².
    level: f64,
    volume: f64,
    area: f64,
    /// How many columns it has.
    columns: usize,
    /// Where liquid first ran downhill on the way to it, in m in world space.
    outlet: Option<DVec3>,
}

/// How some volume lies in a basin.
#[derive(Clone, Copy)]
pub(super) struct Filling {
    /// In m above the seed, and in m².
    pub level: f64,
    pub area: f64,
    /// How many columns it wets.
    pub columns: usize,
    /// Where it overflows, in m, and how much does, in m³.
    pub overflow: Option<(DVec3, f64)>,
}

/// Why a place has no basin.
pub(super) enum NoBasin {
    /// The cells are too fine to reach its walls, if it has any.
    TooWide,
    /// Liquid runs away from it, and by this place, in m.
    Drains(DVec3),
}

pub(super) struct Basin {
    /// Its origin is the *seed*, just above the lowest point, and its Y is up.
    pub frame: Pose,
    /// What lies under the seed.
    pub bottom: CastHit,
    /// The side of a column, in m.
    pub cell: f64,
    columns: Vec<Column>,
    /// The last column that was found at each key.
    last_at: FxHashMap<IVec2, usize>,
    stages: Vec<Stage>,
    /// The corners of a box round all columns, in m in world space.
    pub bounds: [DVec3; 2],
}

/// What the flood does when it gets to some height.
#[derive(Clone, Copy)]
enum Event {
    /// It tries a column's side. If a wall is known to stand there, this is how far off, in cells.
    Side(usize, usize, Option<f64>),
    Ceiling(usize),
}

/// A basin that is being found. The volume under a level is `area` times that level, less `moment`.
struct Flood<'a> {
    env: &'a Environment<'a>,
    basin: Basin,
    /// In m.
    step: f64,
    /// Heights in nm, with indices of `events`.
    queue: BinaryHeap<Reverse<(i64, usize)>>,
    events: Vec<(f64, Event)>,
    /// The stage that is being filled. Its `volume` is not kept.
    stage: Stage,
    /// In m³.
    moment: f64,
}

/// Why a flood ends before it is full.
enum Stop {
    /// It has found a lower place to start from, in m.
    Lower(DVec3),
    Failed(NoBasin),
    /// It has run over a rim into nothing.
    Bottomless,
}

impl Basin {
    /// The hollow into which liquid runs from `start`, in m, up to a `capacity` in m³, in columns of `cell` m.
    pub fn survey(env: &Environment, mut start: DVec3, up: DVec3, cell: f64, capacity: f64) -> Result<Self, NoBasin> {
        for _ in 0..DESCENT.0 {
            let below = env.cast_at_vessels([start, start - up * DESCENT.1 * cell]).filter(|hit| hit.share > 0.0);
            let bottom = below.ok_or(NoBasin::Drains(start))?;
            // A seed that is low enough stays to the bit, so that a restored world finds the same basin.
            if start.distance(bottom.place) > 2.0 * CLEARANCE {
                start = bottom.place + up * CLEARANCE;
                continue;
            }
            let frame = Pose::from_rotation_translation(DQuat::from_rotation_arc(DVec3::Y, up), start);
            let (columns, last_at, stages, queue, events, stage) = Default::default();
            let basin = Self { frame, bottom, cell, columns, last_at, stages, bounds: [start; 2] };
            let step = capacity / (USUAL_COLUMNS * cell * cell) / STEPS;
            let mut flood = Flood { env, basin, step: step.max(4.0 * CLEARANCE), queue, events, stage, moment: 0.0 };
            match flood.run(capacity) {
                Err(Stop::Lower(place)) => start = place,
                Err(Stop::Failed(why)) => return Err(why),
                Ok(()) | Err(Stop::Bottomless) => return Ok(flood.finish()),
            }
        }
        Err(NoBasin::Drains(start))
    }

    /// The middle of the columns of a `key` at some `height`, in m in world space.
    pub fn place(&self, key: IVec2, height: f64) -> DVec3 {
        self.frame.transform_point3(DVec3::new(f64::from(key.x) * self.cell, height, f64::from(key.y) * self.cell))
    }

    fn columns_at(&self, key: IVec2) -> impl Iterator<Item = (usize, &Column)> {
        let indices = std::iter::successors(self.last_at.get(&key).copied(), |&index| self.columns[index].other);
        indices.map(|index| (index, &self.columns[index]))
    }

    /// How a `volume` in m³ lies in it.
    pub fn fill(&self, volume: f64) -> Filling {
        let count = self.stages.iter().take_while(|stage| stage.volume <= volume).count().max(1);
        let Stage { level, area, columns, volume: under, .. } = self.stages[count - 1];
        let (next, rise) = (self.stages.get(count), (volume - under).max(0.0) / area.max(f64::MIN_POSITIVE));
        let Some(next) = next.filter(|next| next.level < level + rise) else {
            return Filling { level: if area > 0.0 { level + rise } else { level }, area, columns, overflow: None };
        };
        let full = under + area * (next.level - level);
        let joins = volume - full > NEARLY_FULL * (next.volume - full);
        let overflow = next.outlet.filter(|_| !joins).map(|outlet| (outlet, volume - full));
        Filling { level: next.level, area, columns: if joins { next.columns } else { columns }, overflow }
    }

    /// The keys of the columns that a `filling`'s surface lies in.
    pub fn surface(&self, Filling { level, columns, .. }: Filling) -> impl Iterator<Item = IVec2> {
        self.columns[..columns].iter().filter(move |it| (it.floor..it.ceiling).contains(&level)).map(|it| it.key)
    }

    /// A place in each column of a `filling`, halfway down, in m in world space.
    pub fn halfway_down(&self, Filling { level, columns, .. }: Filling) -> Vec<DVec3> {
        let wet = self.columns[..columns].iter().filter(|column| column.floor < level);
        wet.map(|it| self.place(it.key, it.floor.midpoint(level.min(it.ceiling)))).collect()
    }

    /// Whether it has no way out, and half of a `volume` in m³ fills it to its ceiling, as the gap under a mug that
    /// lies on a floor.
    pub fn is_crevice(&self, volume: f64) -> bool {
        let is_shut = |volume| {
            let Filling { area, overflow, .. } = self.fill(volume);
            overflow.is_none() && area < 0.01 * self.cell.powi(2)
        };
        is_shut(volume / 2.0) && is_shut(volume)
    }

    /// The centre of mass of a `filling`, in m in world space, unless that is empty.
    pub fn centre(&self, Filling { level, columns, .. }: Filling) -> Option<DVec3> {
        let (mut sum, mut volume) = (DVec3::ZERO, 0.0);
        for it in self.columns[..columns].iter().filter(|column| column.floor < level) {
            let (top, [ahead, behind, left, right]) = (level.min(it.ceiling), it.reaches);
            let shift = self.frame.matrix3 * DVec3::new(ahead - behind, 0.0, left - right) * (self.cell / 2.0);
            let own = (ahead + behind) * (left + right) * (top - it.floor);
            (sum, volume) = (sum + (self.place(it.key, it.floor.midpoint(top)) + shift) * own, volume + own);
        }
        (volume > 0.0).then(|| sum / volume)
    }

    /// Whether a `place` is in a `filling`, or within `margin` above it, in m.
    pub fn holds(&self, filling: Filling, place: DVec3, margin: f64, env: &Environment) -> bool {
        if place.distance_squared(place.clamp(self.bounds[0], self.bounds[1])) > margin * margin {
            return false;
        }
        let own = self.frame.matrix3.transpose() * (place - self.frame.translation);
        let corner = (glam::DVec2::new(own.x, own.z) / self.cell).floor().as_ivec2();
        let round_it =
            [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].into_iter().flat_map(|it| self.columns_at(corner + it));
        let sees = |column: &Column| {
            let height = own.y.min(column.ceiling - CLEARANCE).max(column.floor + CLEARANCE);
            env.cast_at_vessels([place, self.place(column.key, height)]).is_none()
        };
        own.y < filling.level + margin && round_it.filter(|it| it.0 < filling.columns).any(|it| sees(it.1))
    }
}

impl Flood<'_> {
    fn run(&mut self, capacity: f64) -> Result<(), Stop> {
        self.add_column(IVec2::ZERO, 0.0)?;
        while let Some(Reverse((_, index))) = self.queue.pop() {
            let (height, event) = self.events[index];
            let volume = self.stage.area * self.stage.level - self.moment;
            if height > self.stage.level + CLEARANCE {
                self.close_stage(volume);
                self.stage.level = height;
            }
            // It ends between two stages, or else beyond a rim, where the volume may be endless.
            if volume > capacity && (self.stage.outlet.is_some() || self.stage.level == height) {
                break;
            } else if self.basin.columns.len() > MOST_COLUMNS {
                return self.stage.outlet.map(drop).ok_or(Stop::Failed(NoBasin::TooWide));
            }
            match event {
                Event::Side(column, side, wall) => self.try_side(column, side, height, wall)?,
                Event::Ceiling(column) => {
                    self.add_area(1.0 - self.basin.columns[column].reaches.iter().sum::<f64>(), height);
                }
            }
        }
        if self.queue.is_empty() {
            self.close_stage(self.stage.area * self.stage.level - self.moment);
        }
        Ok(())
    }

    fn close_stage(&mut self, volume: f64) {
        let (columns, before) = (self.basin.columns.len(), self.settled_columns());
        let outlet = self.stage.outlet.take().filter(|_| columns >= before + SPURIOUS);
        self.basin.stages.push(Stage { volume, columns, outlet, ..self.stage });
    }

    fn settled_columns(&self) -> usize {
        self.basin.stages.last().map_or(0, |stage| stage.columns)
    }

    fn finish(mut self) -> Basin {
        let top = self.stage.level;
        if self.basin.stages.is_empty() {
            self.basin.stages.push(Stage::default());
        }
        self.basin.stages.push(Stage { volume: f64::INFINITY, ..self.stage });
        let ends =
            self.basin.columns.iter().flat_map(|it| [it.floor, top].map(|height| self.basin.place(it.key, height)));
        let (low, high) = slake_geometry::bounds(ends);
        Basin { bounds: [low - self.basin.cell, high + self.basin.cell], ..self.basin }
    }

    fn schedule(&mut self, height: f64, event: Event) {
        self.queue.push(Reverse(((height * 1e9) as i64, self.events.len())));
        self.events.push((height, event));
    }

    /// Adds so many `cells` of area from a `height` up.
    fn add_area(&mut self, cells: f64, height: f64) {
        let area = cells * self.basin.cell.powi(2);
        (self.stage.area, self.moment) = (self.stage.area + area, self.moment + area * height);
    }

    /// Adds the column of a `key` that is open at this `height`.
    fn add_column(&mut self, key: IVec2, height: f64) -> Result<(), Stop> {
        let (basin, far) = (&self.basin, FAR * self.basin.cell);
        let end = |way: f64| {
            let hit = self.env.cast_at_vessels([basin.place(key, height), basin.place(key, height + way)]);
            hit.map(|hit| height + hit.share * way)
        };
        let (found, ceiling) = (end(-far), end(far).unwrap_or(far));
        let floor = found.unwrap_or(-far);
        if self.settled_columns() < SPURIOUS && floor < -3.0 * CLEARANCE {
            return Err(Stop::Lower(basin.place(key, height)));
        } else if floor < self.stage.level - MIN_DEPTH.max(self.step / 4.0) {
            // Below the rim, so that what overflows is out of the basin's sight.
            self.stage.outlet.get_or_insert(basin.place(key, height.min(self.stage.level - MIN_DEPTH / 2.0)));
        }
        found.ok_or(Stop::Bottomless)?;
        let index = self.basin.columns.len();
        let other = self.basin.last_at.insert(key, index);
        self.basin.columns.push(Column { key, floor, ceiling, reaches: [0.5; 4], other });
        self.add_area(1.0, floor);
        (0..4).for_each(|side| self.schedule((floor + CLEARANCE).min(height), Event::Side(index, side, None)));
        self.schedule(ceiling, Event::Ceiling(index));
        Ok(())
    }

    /// Spreads through a `side` of a column at this `height`, or else looks a step further up the `wall` there.
    fn try_side(&mut self, column: usize, side: usize, height: f64, wall: Option<f64>) -> Result<(), Stop> {
        let (basin, env, Column { key, ceiling, .. }) = (&self.basin, self.env, &self.basin.columns[column]);
        let (other, top) = (key + SIDES[side], ceiling - CLEARANCE);
        let wall_at =
            |height| env.cast_at_vessels([*key, other].map(|key| basin.place(key, height))).map(|hit| hit.share);
        let known = basin.columns_at(other).map(|it| it.1).find(|it| (it.floor..=it.ceiling).contains(&height));
        let (reach, next, wall) = match (known, wall.filter(|_| known.is_none())) {
            (Some(known), _) => (0.5, known.ceiling + CLEARANCE, None),
            (None, wall) => {
                let Some(near) = wall.or_else(|| wall_at(height)) else {
                    self.add_column(other, height)?;
                    self.schedule(height, Event::Side(column, side, None));
                    return Ok(());
                };
                let higher = (height + self.step).min(top);
                let halve = |[low, high]: [f64; 2], _| {
                    let middle = low.midpoint(high);
                    if wall_at(middle).is_some() { [middle, high] } else { [low, middle] }
                };
                match wall_at(higher) {
                    Some(far) => (near.midpoint(far), higher, Some(far)),
                    None => (near.midpoint(1.0), (0..BISECTIONS).fold([height, higher], halve)[1], None),
                }
            }
        };
        let before = std::mem::replace(&mut self.basin.columns[column].reaches[side], reach);
        self.add_area(reach - before, height);
        if height < next && next < top {
            self.schedule(next, Event::Side(column, side, wall));
        }
        Ok(())
    }
}
