//! The pools that stand in the depressions of a solid.
//!
//! A film would need thousands of steps to level out where it is deep, so pools are found outright, as in Barnes,
//! Callaghan and Wickert 2021, *Computing water flow through complex landscapes, part 3: Fill-Spill-Merge*. Vertices
//! are visited from the lowest up. A *depression* starts at each pit, takes in what lies above it, and joins the others
//! that it meets, until it meets the outside. Wherever all the liquid in it would reach the height of the visit, it is
//! one pool. Where it would not, it keeps the pools that it had, and those that are too full spill towards the rest.
//!
//! A vertex stands for a column of liquid on its *footprint*, its area as seen from above. That is negative under an
//! overhang, so a jar with a narrow neck holds its true volume. The liquid stays in the vertices' amounts: a pool is no
//! state of its own.

use slake_geometry::solid::Sets;

use super::Environment;
use super::amount::Amount;
use super::surface::WetSurface;

/// In m: what is shallower is left to the film.
pub(super) const MIN_DEPTH: f64 = 1.5e-3;
/// A wall keeps the liquid of a footprint of this share of its area, so that it has some to absorb.
const MIN_FOOTPRINT: f64 = 0.05;
/// Steps of bisection in the search for a level.
const BISECTIONS: usize = 24;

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
    /// At its deepest, in m.
    pub depth: f64,
    /// The vertex beyond its rim to which it overflows, and how much does, in m³.
    spill: Option<(usize, f64)>,
}

/// Some vertices that follow each other in a linked list. Lists are only ever joined end to end, so a chain stays as it
/// is while its depression grows.
#[derive(Clone, Copy)]
struct Chain {
    first: usize,
    last: usize,
    /// Of their liquid, in m³.
    volume: f64,
    /// The sum of their footprints in m², and of those times their heights in m³.
    area: f64,
    moment: f64,
}

impl Chain {
    /// How much more it has than it takes to reach a `height` above all its vertices, in m³.
    fn surplus(&self, height: f64) -> f64 {
        self.volume - (self.area * height - self.moment)
    }

    /// `nexts` has the vertex that follows each.
    fn join(&mut self, other: Self, nexts: &mut [usize]) {
        nexts[std::mem::replace(&mut self.last, other.last)] = other.first;
        (self.volume, self.area, self.moment) =
            (self.volume + other.volume, self.area + other.area, self.moment + other.moment);
    }

    fn vertices(self, nexts: &[usize]) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.first), move |&vertex| (vertex != self.last).then(|| nexts[vertex]))
    }
}

/// Vertices that are under one level.
struct Flood {
    chain: Chain,
    /// The most that this can be, in m.
    rim: f64,
    /// The vertex to which it would overflow.
    outlet: Option<usize>,
}

struct Depression {
    chain: Chain,
    /// Whether it was full at the last visit. If not, its liquid is in its `floods`, or is on its way there.
    is_full: bool,
    floods: Vec<Flood>,
}

impl Terrain {
    /// That under a solid's `surface`.
    pub fn new(surface: &WetSurface, env: &Environment) -> Self {
        let up = env.head_gradient.normalize_or_zero();
        let place = |vertex: u32| env.position(surface.body, vertex as usize) - env.position(surface.body, 0);
        let heights: Vec<f64> = (0..surface.pores.len() as u32).map(|vertex| place(vertex).dot(up)).collect();
        let mut footprints = vec![0.0; heights.len()];
        for corners in env.body(surface.body).mesh().triangles {
            let [a, b, c] = corners.map(place);
            corners.iter().for_each(|&vertex| footprints[vertex as usize] += (b - a).cross(c - a).dot(up) / 6.0);
        }
        Self { heights, footprints }
    }

    pub fn pools(&self, surface: &WetSurface) -> Vec<Pool> {
        let mut order = Vec::from_iter(0..self.heights.len());
        order.sort_by(|&a, &b| self.heights[a].total_cmp(&self.heights[b]));
        let (mut is_visited, mut nexts, mut sets) = (vec![false; order.len()], order.clone(), Sets::new(order.len()));
        // Each is kept under the lowest index in its set of vertices, until it meets the outside.
        let mut depressions: Vec<Option<Depression>> = order.iter().map(|_| None).collect();
        let (mut floods, mut below, mut met) = (Vec::new(), Vec::new(), Vec::new());
        for vertex in order {
            let (height, area) = (self.heights[vertex], self.footprints[vertex]);
            let neighbors = surface.links.of(vertex).iter().map(|link| link.to as usize);
            below.splice(.., neighbors.filter(|&it| is_visited[it]).map(|it| (it, sets.lowest(it as u32) as usize)));
            is_visited[vertex] = true;
            let ways_down =
                below.iter().filter(|it| depressions[it.1].as_ref().is_none_or(|it| it.chain.surplus(height) < 0.0));
            let outlet = ways_down.map(|it| it.0).min_by(|&a, &b| self.heights[a].total_cmp(&self.heights[b]));
            let is_outside = below.iter().any(|it| depressions[it.1].is_none()) || below.is_empty() && area <= 0.0;
            met.extend(below.iter().filter_map(|it| depressions[it.1].take()));
            below.iter().filter(|_| !is_outside).for_each(|it| _ = sets.join(it.1 as u32, vertex as u32));

            let is_full = !is_outside && met.iter().map(|it| it.chain.surplus(height)).sum::<f64>() >= 0.0;
            let volume = surface.amounts[vertex].volume;
            let chain = Chain { first: vertex, last: vertex, volume, area, moment: area * height };
            let mut whole = Depression { chain, is_full, floods: Vec::new() };
            for mut part in met.drain(..) {
                whole.chain.join(part.chain, &mut nexts);
                if is_full {
                    continue;
                } else if part.is_full || part.chain.surplus(height) >= 0.0 {
                    part.floods = vec![Flood { chain: part.chain, rim: height, outlet }];
                }
                if part.floods.len() > whole.floods.len() {
                    std::mem::swap(&mut part.floods, &mut whole.floods);
                }
                whole.floods.append(&mut part.floods);
            }
            let root = sets.lowest(vertex as u32) as usize;
            if is_outside { floods.append(&mut whole.floods) } else { depressions[root] = Some(whole) }
        }
        floods.into_iter().filter_map(|flood| self.settle(flood, &nexts)).collect()
    }

    /// Finds a flood's level. Returns `None` if it is too shallow.
    fn settle(&self, Flood { chain, rim, outlet }: Flood, nexts: &[usize]) -> Option<Pool> {
        let mut vertices = Vec::from_iter(chain.vertices(nexts));
        let bottom = vertices.iter().map(|&vertex| self.heights[vertex]).fold(f64::INFINITY, f64::min);
        if rim - bottom < MIN_DEPTH {
            return None;
        }
        let column = |vertex: usize, level: f64| self.footprints[vertex] * (level - self.heights[vertex]).max(0.0);
        let halve = |[low, high]: [f64; 2], _| {
            let level = low.midpoint(high);
            let fits = vertices.iter().map(|&vertex| column(vertex, level)).sum::<f64>() < chain.volume;
            if fits { [level, high] } else { [low, level] }
        };
        let ([level, _], surplus) = ((0..BISECTIONS).fold([bottom, rim], halve), chain.surplus(rim));
        vertices.retain(|&vertex| self.heights[vertex] < level);
        let spill = outlet.filter(|_| surplus > 0.0).map(|outlet| (outlet, surplus));
        (level - bottom >= MIN_DEPTH).then_some(Pool { vertices, level, depth: level - bottom, spill })
    }
}

impl WetSurface {
    /// Whether any vertex has more than clings to it.
    pub fn has_film(&self) -> bool {
        self.amounts.iter().zip(&self.pores).any(|(amount, pore)| amount.mass > pore.capacity)
    }

    /// Mixes and levels each of the pools on its `terrain`, and lets those that are too full overflow.
    pub fn level_pools(&mut self, terrain: &Terrain) {
        for Pool { vertices, level, spill, .. } in terrain.pools(self) {
            let mut all = Amount::default();
            for &vertex in &vertices {
                let surplus = self.amounts[vertex].mass - self.pores[vertex].capacity;
                all += self.amounts[vertex].take(surplus);
                self.pores[vertex].is_submerged = true;
            }
            if let Some((outlet, volume)) = spill {
                self.amounts[outlet] += all.take(all.mass * volume / all.volume.max(volume));
            }
            let column = |vertex: usize| {
                terrain.footprints[vertex].max(MIN_FOOTPRINT * self.pores[vertex].area)
                    * (level - terrain.heights[vertex])
            };
            let columns: f64 = vertices.iter().map(|&vertex| column(vertex)).sum();
            vertices.iter().for_each(|&vertex| self.amounts[vertex] += all * (column(vertex) / columns));
        }
    }
}
