//! The pools that stand in the hollows of a solid.
//!
//! A film would need thousands of steps to level out where it is deep, so pools are found outright, as in Barnes,
//! Callaghan and Wickert 2021, *Computing water flow through complex landscapes, part 3: Fill-Spill-Merge*. Vertices are
//! visited from the lowest up. A *hollow* starts at each pit, and takes in its neighbours for as long as the film in it
//! would reach them. Full hollows merge where they meet. One that meets a way down spills what it cannot hold.
//!
//! A vertex stands for a column of liquid on its *footprint*, its area as seen from above. That is negative under an
//! overhang, so a jar with a narrow neck holds its true volume. The liquid stays in the vertices' loads: a pool is no
//! state of its own.

use glam::DVec3;

use super::Wettable;
use super::load::Load;
use super::sheet::Sheet;
use crate::contact::Screens;

/// In m: a hollow counts as full when it lacks less than this, so that rough skin does not divide a pool.
const RIPPLE: f64 = 1e-3;
/// In m: what is shallower is left to the film.
const SHALLOWEST: f64 = 1.5e-3;
/// A wall keeps the liquid of a footprint of this share of its area, so that it has some to drink.
const LEAST_FOOTPRINT: f64 = 0.05;
/// Halvings of the range in which a level is sought.
const HALVINGS: usize = 24;

/// A solid's vertices as gravity sees them.
pub(super) struct Terrain {
    /// In m.
    pub heights: Vec<f64>,
    /// In m².
    footprints: Vec<f64>,
}

pub(super) struct Pool {
    /// Those that are under its surface.
    pub vertices: Vec<usize>,
    /// The height of that, in m.
    pub level: f64,
    /// The vertex beyond its rim to which it overflows, and how much does, in m³.
    spill: Option<(usize, f64)>,
}

/// Vertices that the film on them could cover.
#[derive(Default)]
struct Hollow {
    vertices: Vec<usize>,
    /// Of their film, in m³.
    volume: f64,
    /// The sum of their footprints in m², and of those times their heights in m³.
    area: f64,
    moment: f64,
}

impl Hollow {
    /// How much more it has than it takes to reach a `height` above all its vertices, in m³.
    fn surplus(&self, height: f64) -> f64 {
        self.volume - (self.area * height - self.moment)
    }
}

impl Terrain {
    /// That under a solid's `sheet`. `up` is of unit length, or zero.
    pub fn new(sheet: &Sheet, fabrics: Wettable, screens: &Screens, up: DVec3) -> Self {
        let place = |vertex: u32| screens.position(sheet.index, vertex as usize) - screens.position(sheet.index, 0);
        let heights: Vec<f64> = (0..sheet.sites.len() as u32).map(|vertex| place(vertex).dot(up)).collect();
        let mut footprints = vec![0.0; heights.len()];
        for corners in fabrics.outline(sheet.index).triangles {
            let [a, b, c] = corners.map(place);
            corners.iter().for_each(|&vertex| footprints[vertex as usize] += (b - a).cross(c - a).dot(up) / 6.0);
        }
        Self { heights, footprints }
    }

    pub fn pools(&self, sheet: &Sheet) -> Vec<Pool> {
        let mut order = Vec::from_iter(0..self.heights.len());
        order.sort_by(|&a, &b| self.heights[a].total_cmp(&self.heights[b]));
        // A hollow that has ended has no vertices.
        let (mut hollows, mut owners) = (Vec::<Hollow>::new(), vec![None; order.len()]);
        let (mut is_visited, mut pools) = (vec![false; order.len()], Vec::new());
        for vertex in order {
            let (height, footprint) = (self.heights[vertex], self.footprints[vertex]);
            is_visited[vertex] = true;
            let below = sheet.links.of(vertex).iter().map(|link| link.to as usize).filter(|&it| is_visited[it]);
            let is_full = |hollow: &Hollow| !hollow.vertices.is_empty() && hollow.surplus(height - RIPPLE) >= 0.0;
            let ways_down =
                below.clone().filter(|&it| !owners[it].is_some_and(|owner: usize| is_full(&hollows[owner])));
            let outlet = ways_down.min_by(|&a, &b| self.heights[a].total_cmp(&self.heights[b]));
            let mut met: Vec<usize> = below.filter_map(|it| owners[it]).collect();
            if let Some(outlet) = outlet {
                let ended = met.into_iter().map(|hollow| std::mem::take(&mut hollows[hollow]));
                pools.extend(ended.filter_map(|hollow| self.settle(hollow, height, outlet)));
                continue;
            }
            if met.is_empty() && footprint > 0.0 {
                met.push(hollows.len());
                hollows.push(Hollow::default());
            }
            let Some(&largest) = met.iter().max_by_key(|&&it| hollows[it].vertices.len()) else { continue };
            met.retain(|&hollow| hollow != largest);
            let mut joining: Vec<_> =
                met.into_iter().flat_map(|it| std::mem::take(&mut hollows[it]).vertices).collect();
            joining.push(vertex);
            let hollow = &mut hollows[largest];
            for vertex in joining {
                owners[vertex] = Some(largest);
                hollow.vertices.push(vertex);
                hollow.volume += sheet.loads[vertex].volume;
                hollow.area += self.footprints[vertex];
                hollow.moment += self.footprints[vertex] * self.heights[vertex];
            }
        }
        pools
    }

    /// The pool in a `hollow` that has ended at a `rim` of this height, in m, beyond which lies an `outlet`.
    fn settle(&self, mut hollow: Hollow, rim: f64, outlet: usize) -> Option<Pool> {
        let bottom = hollow.vertices.iter().map(|&vertex| self.heights[vertex]).fold(f64::INFINITY, f64::min);
        if rim - bottom < SHALLOWEST {
            return None;
        }
        let column = |vertex: usize, level: f64| self.footprints[vertex] * (level - self.heights[vertex]).max(0.0);
        let halve = |[low, high]: [f64; 2], _| {
            let level = low.midpoint(high);
            let fits = hollow.vertices.iter().map(|&vertex| column(vertex, level)).sum::<f64>() < hollow.volume;
            if fits { [level, high] } else { [low, level] }
        };
        let ([level, _], surplus) = ((0..HALVINGS).fold([bottom, rim], halve), hollow.surplus(rim));
        hollow.vertices.retain(|&vertex| self.heights[vertex] < level);
        let spill = (surplus > 0.0).then_some((outlet, surplus));
        (level - bottom >= SHALLOWEST).then_some(Pool { vertices: hollow.vertices, level, spill })
    }
}

impl Sheet {
    /// Whether any vertex has more than clings to it.
    pub fn has_film(&self) -> bool {
        self.loads.iter().zip(&self.sites).any(|(load, site)| load.mass > site.capacity)
    }

    /// Mixes and levels each of the pools on its `terrain`, and lets those that are too full overflow.
    pub fn level_pools(&mut self, terrain: &Terrain) {
        for Pool { vertices, level, spill } in terrain.pools(self) {
            let mut all = Load::default();
            for &vertex in &vertices {
                let surplus = self.loads[vertex].mass - self.sites[vertex].capacity;
                all += self.loads[vertex].take(surplus);
                self.sites[vertex].is_sunk = true;
            }
            if let Some((outlet, volume)) = spill {
                self.loads[outlet] += all.take(all.mass * volume / all.volume.max(volume));
            }
            let column = |vertex: usize| {
                terrain.footprints[vertex].max(LEAST_FOOTPRINT * self.sites[vertex].area)
                    * (level - terrain.heights[vertex])
            };
            let columns: f64 = vertices.iter().map(|&vertex| column(vertex)).sum();
            vertices.iter().for_each(|&vertex| self.loads[vertex] += all * (column(vertex) / columns));
        }
    }
}
