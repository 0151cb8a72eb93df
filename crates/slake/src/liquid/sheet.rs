//! The liquid in one cloth, or on one solid: what each vertex holds and can hold, and what leaves it.

use std::collections::BTreeMap;

use glam::DVec3;
use slake_geometry::Attribute;

use super::flow::Flow;
use super::links::Links;
use super::load::Load;
use super::{DROP, Env, Wetting};
use crate::compute::Team;
use crate::scene::Weave;

pub(super) const VERTICES_A_JOB: usize = 512;
/// What fibres take up themselves, as the mass of so much water over their own.
const FIBRES: f64 = 0.67;
/// The liquid inside the fibres, over their mass. No pressure takes that, up to `MOST_BOUND` of a fabric's capacity.
const BOUND: f64 = 0.4;
const MOST_BOUND: f64 = 0.3;
/// Between two colliders, cloth counts as keeping at least this share of its thickness.
const FLATTEST: f64 = 0.2;
/// The time, in s, in which cloth gives way to pressure, and swells again.
const YIELDING_TIME: f64 = 0.1;
/// Drops gather this far apart, in m: the wavelength of a hanging film's instability.
const DRIP_SPACING: f64 = 0.024;
/// A film deeper than this, in kg/m², runs through even level cloth.
const DEEPEST_FILM: f64 = 5.0;
/// A film drips from all skin that faces down by more than this cosine.
const CEILING: f64 = 0.9;
/// The pressure with which wet cloth clings, in Pa.
const CLING: f64 = 20.0;
/// The optical depth from which a place counts as stained.
const FAINT: f64 = 0.01;

/// What a vertex remembers besides its load.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Memory {
    /// In Pa.
    pub pressure: f32,
    /// The greatest share of its area that colour has reached.
    pub stained: f32,
}

/// A vertex in this frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    /// In m².
    pub area: f64,
    /// What its pores hold when they are not pressed, and what they hold now, in kg.
    pub capacity: f64,
    pub room: f64,
    /// In m, against gravity, and scaled by its strength.
    pub height: f32,
    /// The most that `height` can differ along one of its links, in m.
    pub steepest: f32,
    /// Its longest link at rest, in m.
    reach: f32,
    /// The sum of its links' weights.
    pub conductance: f32,
    /// Whether it is under a [pool](super::pools), which takes what runs there and lets nothing run away.
    pub is_sunk: bool,
}

pub(super) struct Sheet {
    /// Among the surfaces.
    pub index: usize,
    /// Of the mesh that it lies on. A solid's can be replaced, so it remembers where those vertices were, in m.
    pub revision: u64,
    pub places: Vec<DVec3>,
    pub weave: Weave,
    /// As in [`Wettable::creep`](super::Wettable::creep).
    pub creep: f64,
    pub loads: Vec<Load>,
    pub memories: Vec<Memory>,
    pub sites: Vec<Site>,
    pub links: Links,
    /// Conductance over area that few vertices exceed, in 1/m².
    pub typical_rate: f64,
    /// The strength by which heights are scaled.
    pub gravity: f64,
    /// The vertices that are kept saturated, each with a kilogram of its liquid.
    pub soaks: Vec<(u32, Load)>,
    /// What those have drawn since it was last booked, in kg.
    pub drawn: f64,
    pub flow: Flow,
}

/// The share of its capacity that a fabric keeps under a `pressure`, in Pa.
///
/// The volume of a mass of fibres falls with the cube root of pressure (van Wyk 1946, *Note on the compressibility of
/// wool*). All that it loses is pores, so those close faster.
fn room_under(pressure: f64, weave: &Weave) -> f64 {
    if pressure <= weave.firmness {
        return 1.0;
    }
    let pores = (weave.capacity + FIBRES) * (weave.firmness / pressure).cbrt() - FIBRES;
    (pores / weave.capacity).max((BOUND / weave.capacity).min(MOST_BOUND))
}

impl Sheet {
    /// Dry, and with no vertices until it first [follows](Self::follow) its cloth.
    pub fn new(index: usize, env: &Env, soaks: Vec<(u32, Load)>) -> Self {
        let (weave, revision) = (env.fabrics.weave(index, env.scene), env.fabrics.revision(index));
        let places = env.fabrics.solid(index).map(|_| env.fabrics.outline(index).rest.to_vec()).unwrap_or_default();
        let (loads, memories, sites, links, flow) = Default::default();
        Self {
            index,
            revision,
            places,
            weave,
            creep: env.fabrics.creep(index),
            loads,
            memories,
            sites,
            links,
            typical_rate: 0.0,
            gravity: 0.0,
            soaks,
            drawn: 0.0,
            flow,
        }
    }

    /// The share of its room below which liquid of this `clogging` stays where it is.
    #[inline]
    pub fn residual(&self, clogging: f64) -> f64 {
        self.weave.retention + (1.0 - self.weave.retention) * clogging
    }

    /// The share of a vertex's area that is wet. Liquid cannot spread thinner than its residue.
    #[inline]
    fn wetness(&self, site: &Site, load: &Load) -> f64 {
        (load.mass / (self.residual(load.nature()[2]) * site.room)).min(1.0)
    }

    /// The same, of a vertex as it is now.
    pub fn wetness_at(&self, vertex: usize) -> f64 {
        self.wetness(&self.sites[vertex], &self.loads[vertex])
    }

    /// The share of its room that a vertex has free to move.
    pub fn mobile(&self, vertex: usize) -> f64 {
        let load = &self.loads[vertex];
        (load.mass / self.sites[vertex].room - self.residual(load.nature()[2])).max(0.0)
    }

    /// Takes over its cloth's mesh, if that has changed. Vertices that have split share their load by area.
    pub fn follow(&mut self, env: &Env) {
        let outline = env.fabrics.outline(self.index);
        let count = outline.parents.len().max(outline.rest.len());
        if count == self.sites.len() {
            return;
        }
        let (first_split, mut roots) = (outline.rest.len(), Vec::from_iter(0..outline.rest.len() as u32));
        outline.parents.iter().skip(first_split).for_each(|&parent| roots.push(roots[parent as usize]));
        let rest = |vertex: u32| outline.rest[roots[vertex as usize] as usize];
        self.links = Links::new(count, outline.triangles, rest);
        let site = |vertex: u32| {
            let ([area, mass], links) = (env.fabrics.dry(self.index, vertex), self.links.of(vertex as usize));
            let reach = links.iter().map(|link| rest(link.to).distance(rest(vertex))).fold(0.0, f64::max) as f32;
            let (capacity, conductance) = (mass * self.weave.capacity, links.iter().map(|link| link.weight).sum());
            Site { area, capacity, room: capacity, reach, conductance, ..Site::default() }
        };
        self.sites = (0..count as u32).map(site).collect();
        let mut rates: Vec<f64> = self.sites.iter().map(|site| f64::from(site.conductance) / site.area).collect();
        let (_, median, above) = rates.select_nth_unstable_by(count / 2, f64::total_cmp);
        self.typical_rate = above.iter().copied().fold(*median, f64::max).min(2.0 * *median);

        let known = self.loads.len();
        self.loads.resize(count, Load::default());
        self.memories.resize(count, Memory::default());
        let mut areas: Vec<f64> = self.sites.iter().map(|site| site.area).collect();
        let new = (known.max(first_split)..count).map(|vertex| (vertex, outline.parents[vertex] as usize));
        new.clone().rev().for_each(|(vertex, parent)| areas[parent] += areas[vertex]);
        for (vertex, parent) in new {
            self.loads[vertex] = self.loads[parent] * (areas[vertex] / areas[parent]).min(1.0);
            (self.loads[parent], areas[parent]) =
                (self.loads[parent] + self.loads[vertex] * -1.0, areas[parent] - areas[vertex]);
            self.memories[vertex] = self.memories[parent];
        }
        let soaked: BTreeMap<u32, Load> =
            self.soaks.iter().copied().filter(|it| (it.0 as usize) < outline.rest.len()).collect();
        self.soaks = (0..).zip(&roots).filter_map(|(vertex, root)| Some((vertex, *soaked.get(root)?))).collect();
    }

    /// Reads its vertices' heights, and the room that the pressure of the last `seconds` leaves them.
    pub fn gauge(&mut self, env: &Env, seconds: f64, team: &mut Team) {
        self.gravity = env.lift.length();
        let (index, weave, links) = (self.index, self.weave, &self.links);
        let (origin, yielding) = (env.screens.position(index, 0), -(-seconds / YIELDING_TIME).exp_m1());
        let (impulses, loads) = (env.contact.impulses(index), &self.loads);
        let states = self.sites.chunks_mut(VERTICES_A_JOB).zip(self.memories.chunks_mut(VERTICES_A_JOB));
        let mut jobs: Vec<_> = (0..).step_by(VERTICES_A_JOB).zip(states).collect();
        team.for_each(&mut jobs, |(first, (sites, memories))| {
            let mut walls = Vec::new();
            for (vertex, (site, memory)) in (*first..).zip(sites.iter_mut().zip(memories.iter_mut())) {
                let place = env.screens.position(index, vertex);
                site.height = (place - origin).dot(env.lift) as f32;
                site.is_sunk = false;
                site.steepest = site.reach * env.lift.length() as f32;
                // Contact is at points, so the force is spread over the neighbours, and both faces share it.
                let (mut impulse, mut area) = (0.0, 0.0);
                if !impulses.is_empty() {
                    for other in links.of(vertex).iter().map(|link| link.to).chain([vertex as u32]) {
                        impulse += f64::from(impulses.get(other as usize).copied().unwrap_or_default());
                        area += 2.0 * env.fabrics.dry(index, other)[0];
                    }
                }
                let mut pressure = if impulse > 0.0 && seconds > 0.0 { impulse / (area * seconds) } else { 0.0 };
                if env.has_vice && loads[vertex].mass > 0.0 {
                    // Two built-in colliders press without a force: by the thickness that they leave.
                    let radius = env.fabrics.heft(index, vertex as u32).skin.radius;
                    env.props.walls(place, 2.0 * radius, &mut walls);
                    let facing = walls.iter().flat_map(|a| {
                        walls.iter().filter(|b| a.normal.dot(b.normal) < -0.5).map(|b| a.distance + b.distance)
                    });
                    let share = f64::from(facing.fold(f32::INFINITY, f32::min) / (2.0 * radius));
                    pressure =
                        pressure.max(if share < 1.0 { weave.firmness / share.max(FLATTEST).powi(3) } else { 0.0 });
                    walls.clear();
                }
                memory.pressure += ((pressure - f64::from(memory.pressure)) * yielding) as f32;
                site.capacity = env.fabrics.dry(index, vertex as u32)[1] * weave.capacity;
                site.room = site.capacity * room_under(memory.pressure.into(), &weave);
            }
        });
    }

    /// Fills the vertices that are kept saturated, and returns their loads.
    pub fn top_up(&mut self) -> Vec<(usize, Load)> {
        let fill = |&(vertex, kilogram): &(u32, Load)| {
            let (vertex, load) = (vertex as usize, &mut self.loads[vertex as usize]);
            let lack = (self.sites[vertex].room - load.mass).max(0.0);
            (*load, self.drawn) = (*load + kilogram * lack, self.drawn + lack);
            (vertex, *load)
        };
        self.soaks.iter().map(fill).collect()
    }

    /// Lets wet cloth lose `depth` kg/m², and notes how far colour has come. Returns what evaporated,
    /// in kg, and the vertices that are overfull.
    pub fn dry(&mut self, depth: f64, team: &mut Team) -> (f64, Vec<usize>) {
        let (mut loads, mut memories) = (std::mem::take(&mut self.loads), std::mem::take(&mut self.memories));
        let states = loads.chunks_mut(VERTICES_A_JOB).zip(memories.chunks_mut(VERTICES_A_JOB));
        let mut jobs: Vec<_> = (0..).step_by(VERTICES_A_JOB).zip(states).map(|job| (job, 0.0, Vec::new())).collect();
        team.for_each(&mut jobs, |((first, (loads, memories)), gone, overfull)| {
            for (vertex, (load, memory)) in (*first..).zip(loads.iter_mut().zip(memories.iter_mut())) {
                let site = &self.sites[vertex];
                if load.mass > 0.0 {
                    let wetness = self.wetness(site, load);
                    if load.colour().max_element() > FAINT * wetness * site.area {
                        memory.stained = memory.stained.max(wetness as f32);
                    }
                    // The last trace would otherwise take for ever.
                    *gone += load.evaporate(depth * site.area * wetness.max(0.02));
                    overfull.extend((load.mass > site.room).then_some(vertex));
                }
            }
        });
        let gone = jobs.iter().map(|job| job.1).sum();
        let overfull = jobs.into_iter().flat_map(|job| job.2).collect();
        (self.loads, self.memories) = (loads, memories);
        (gone, overfull)
    }

    /// Takes the film from the low places among some `overfull` vertices, wherever it makes a drop. Returns the lowest
    /// vertex of each such place, and its load.
    pub fn drip(&mut self, overfull: &[usize], env: &Env) -> Vec<(usize, Load)> {
        let mut places = BTreeMap::<[i64; 3], Vec<(usize, f64)>>::new();
        for &vertex in overfull.iter().filter(|&&vertex| !self.sites[vertex].is_sunk) {
            let site = &self.sites[vertex];
            let rises = self.links.of(vertex).iter().map(|link| self.sites[link.to as usize].height - site.height);
            let is_lowest = rises.clone().all(|rise| rise > -0.05 * site.steepest);
            let overhang = |outward: DVec3| outward.dot(env.gravity.normalize_or_zero());
            let is_low = match env.fabrics.outward(self.index, vertex as u32).map(overhang) {
                None => is_lowest && (self.links.hem[vertex] || rises.clone().any(|rise| rise > 0.1 * site.steepest)),
                // Nothing runs through a solid.
                Some(..=0.0) => continue,
                Some(overhang) => is_lowest || overhang > CEILING,
            };
            // Pressed cloth has no place for a film.
            let is_pressed = site.room < 0.9 * site.capacity;
            let surplus =
                self.loads[vertex].mass - site.room - if is_low || is_pressed { 0.0 } else { DEEPEST_FILM * site.area };
            if surplus > 0.0 {
                // Off round numbers, where hems like to lie.
                let cell = (env.screens.position(self.index, vertex) / DRIP_SPACING + 0.37).floor().as_i64vec3();
                places.entry(cell.into()).or_default().push((vertex, surplus));
            }
        }
        let ripe = places.into_values().filter(|place| place.iter().map(|it| it.1).sum::<f64>() >= DROP);
        ripe.map(|place| {
            let lowest =
                place.iter().map(|it| it.0).min_by(|&a, &b| self.sites[a].height.total_cmp(&self.sites[b].height));
            let load =
                place.iter().fold(Load::default(), |sum, &(vertex, surplus)| sum + self.loads[vertex].take(surplus));
            (lowest.unwrap_or_default(), load)
        })
        .collect()
    }

    /// What its liquid does to a vertex.
    #[inline]
    pub fn wetting(&self, vertex: usize) -> Wetting {
        let (site, load) = (&self.sites[vertex], &self.loads[vertex]);
        // This is of the fibres, which are soaked from their retention on, whatever clogs or squeezes the pores.
        let soaked = (load.mass / (self.weave.retention * site.capacity)).min(1.0);
        let weakening = ((1.0 - self.weave.wet_strength) * soaked) as f32;
        Wetting { weight: (load.mass / site.area) as f32, cling: (CLING * soaked) as f32, weakening }
    }

    /// The values of `liquid`, `saturation` and [`Stains::ATTRIBUTES`](slake_geometry::Stains::ATTRIBUTES).
    pub fn describe(&self, attributes: &mut [Attribute]) {
        let all = || self.sites.iter().zip(&self.loads);
        let depth = |site: &Site, load: &Load| (load.colour() / site.area).as_vec3();
        for Attribute { name, values, .. } in attributes {
            *values = match name.as_str() {
                "liquid" => all().map(|(_, load)| load.mass as f32).collect(),
                "saturation" => all().map(|(site, load)| (load.mass / site.capacity).min(1.0) as f32).collect(),
                "wetness" => all()
                    .map(|(site, load)| self.wetness(&Site { room: site.capacity, ..*site }, load) as f32)
                    .collect(),
                "stain" => self.memories.iter().map(|memory| memory.stained).collect(),
                "stain_red" => all().map(|(site, load)| depth(site, load).x).collect(),
                "stain_green" => all().map(|(site, load)| depth(site, load).y).collect(),
                "stain_blue" => all().map(|(site, load)| depth(site, load).z).collect(),
                _ => continue,
            };
        }
    }
}
