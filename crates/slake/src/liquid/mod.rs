//! Liquid: in cloth, on solids, in the air, on the floor and in hollows.
//!
//! It has its own, slower clock: it moves once a frame, after the bodies have. Wicking and evaporation run `time_lapse`
//! times faster than that, while whatever falls or runs keeps real time.
//!
//! | Module | Job |
//! |---|---|
//! | `amount` | An amount of liquid. |
//! | `environment` | What it knows of the world. |
//! | `surface`, `laplacian`, `flow` | What one body holds, and how that moves along it. |
//! | `drops`, `flight`, `heaps` | What falls, where it lands, and how it runs off. |
//! | `puddles`, `pools` | What lies on a floor, and in the depressions of clay. |
//! | `ponds`, `basin`, `spill` | What stands in a hollow of colliders or rigid bodies, its shape, and how it runs out. |
//! | `streaks` | The tracks of drops on a slope. |
//! | `immersion` | What of each body a pond bears. |
//! | `exchange` | What passes where things touch. |
//! | `cover` | What lies on a solid, and what that absorbs. |
//! | `meshing`, `streams`, `gushes`, `state` | Free liquid as surfaces; the checkpoint. |
//!
//! A pour releases drops of 45 mg, or larger ones where that would be over 2,000 a second. Wet cloth clings with 20 Pa.
//! Under pressure, the volume that it can hold falls with the cube root of the pressure, but its fibres keep 0.4 of
//! their own mass, or 0.3 of `capacity` if that is less. All these figures are plausible, and not measured.

mod amount;
mod basin;
mod cover;
mod drops;
mod environment;
mod exchange;
mod flight;
mod flow;
mod gushes;
mod heaps;
mod immersion;
mod laplacian;
mod meshing;
mod ponds;
mod pools;
mod puddles;
mod spill;
mod state;
mod streaks;
mod streams;
mod surface;

use std::f64::consts::PI;

pub(crate) use amount::Amount;
use drops::Drop;
pub(crate) use environment::Environment;
pub(crate) use flight::Kick;
use flow::{Flow, Layer};
use glam::DVec3;
use ponds::Pond;
pub(crate) use ponds::PondState;
use pools::Terrain;
use puddles::Puddles;
use slake_geometry::{Attribute, Stains, Surface, TriangleTree};
pub(crate) use state::{LiquidState, SurfaceState};
use streaks::Streaks;
use surface::WetSurface;

use crate::collision::CollisionMesh;
use crate::compute::ThreadPool;
use crate::dynamics::Wetting;
use crate::report::Ledger;
use crate::scene::{LIQUID_NAMES, Scene, Shape, turn};
use crate::schema::{SceneError, Within};

/// The mass of a drop that falls from a wet edge, in kg.
const DROP: f64 = 4.5e-5;
/// What evaporates from wet cloth, both faces together, in still, dry air. In kg/(m² s).
const EVAPORATION: f64 = 5e-5;
/// The wind that doubles it, in m/s.
const DRYING_WIND: f64 = 2.0;
/// Cloth that is this near a floor or a solid, in m beyond its skin, touches the liquid there.
const MENISCUS: f64 = 0.003;
/// So many drops in a frame look for a hollow.
const SEARCHES: usize = 2;

/// Free liquid that a scene starts with.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// At this place, in m.
    Puddle(DVec3),
    /// In the surface of this number, among the bodies and then the colliders.
    Fill(usize),
}

/// All the liquid in a world.
#[derive(Default)]
pub(crate) struct Liquids {
    /// For each body, once it has been wet.
    surfaces: Vec<Option<WetSurface>>,
    flow: Flow,
    drops: Vec<Drop>,
    puddles: Puddles,
    ponds: Vec<Pond>,
    streaks: Streaks,
    /// In kg, since the start.
    supplied: f64,
    evaporated: f64,
    lost: f64,
}

impl Liquids {
    pub fn new(scene: &Scene) -> Self {
        let surfaces = scene.bodies().map(|_| None).collect();
        let mut liquids = Self { surfaces, ..Self::default() };
        for collider in &scene.collider {
            let is_level = (turn(collider.rotation) * DVec3::Y).y > 0.9999;
            if collider.shape == Shape::Plane && collider.motion.keys.is_empty() && is_level {
                liquids.puddles.levels.insert(puddles::key_of(collider.position).y);
            }
        }
        liquids
    }

    /// A body's liquid, which is made when it is first needed.
    fn surface(&mut self, body: usize, env: &Environment) -> &mut WetSurface {
        self.surfaces[body].get_or_insert_with(|| WetSurface::new(body, env))
    }

    /// Brings in what the body at `index` starts with.
    pub fn start_body(&mut self, index: usize, env: &Environment, pool: &mut ThreadPool) {
        if let Some((liquid, saturation)) = env.scene.body_table(index).first_liquid() {
            let (surface, kilogram) = (self.surface(index, env), Amount::of(liquid));
            surface.amounts.splice(.., surface.pores.iter().map(|pore| kilogram * (pore.room * saturation)));
            surface.top_up();
            surface.drawn = 0.0;
            surface.dry(0.0, pool);
            self.supplied += surface.amounts.iter().map(|amount| amount.mass).sum::<f64>();
        }
    }

    /// Brings in what the scene starts with, from each source that `is_new`, and into each body that has never been wet.
    pub fn start(
        &mut self,
        env: &Environment,
        is_new: impl Fn(Source) -> bool,
        pool: &mut ThreadPool,
    ) -> Result<(), SceneError> {
        for index in 0..self.surfaces.len() {
            if self.surfaces[index].is_none() {
                self.start_body(index, env, pool);
            }
        }
        for (index, puddle) in env.scene.puddle.iter().enumerate().filter(|it| is_new(Source::Puddle(it.1.position))) {
            self.puddles.place(puddle, env).within(index).within("puddle")?;
        }
        for (surface, fill) in env.scene.fills().filter(|it| it.1.volume > 0.0 && is_new(Source::Fill(it.0))) {
            let (amount, index) = (Amount::of_volume(&fill.liquid, fill.volume), surface.checked_sub(env.bodies.len()));
            let pond = match index.map(|index| (index, &env.scene.collider[index])) {
                Some((index, collider)) if matches!(collider.shape, Shape::Bucket(_)) => {
                    Ok(Pond::new(PondState::in_bucket(index, collider, amount)))
                }
                _ => Pond::filling(surface, amount, env),
            };
            self.ponds.push(pond.map_err(|room| env.scene.overfilled(surface, room))?);
        }
        self.ponds
            .iter_mut()
            .filter(|pond| pond.shape().is_none())
            .for_each(|pond| self.drops.append(&mut pond.follow(env)));
        let Ledger { held, free, evaporated, lost, .. } = self.ledger();
        self.supplied = held + free + evaporated + lost;
        Ok(())
    }

    /// Lets what lies on a collider fall, now that it moves.
    pub fn spill_off(&mut self, collider: usize) {
        let cells = self.puddles.cells.iter_mut().filter(|cell| cell.collider as usize == collider);
        cells.for_each(|cell| cell.collider = puddles::PAST_EDGE);
        self.drops.extend(
            self.streaks.0.extract_if(.., |_, mark| mark.collider == collider).filter_map(|it| it.1.into_drop()),
        );
    }

    /// Takes over the cloths' tears, and the solids' new meshes.
    pub fn follow(&mut self, env: &Environment) {
        for body in 0..self.surfaces.len() {
            if let Some(old) = self.surfaces[body].take_if(|it| it.revision != env.body(body).mesh().revision) {
                self.remap(&old, env);
            }
        }
        self.surfaces.iter_mut().flatten().for_each(|surface| surface.follow(env));
    }

    /// Lets the ponds go to where their vessels have been put, with no time passing.
    pub fn carry_ponds(&mut self, env: &Environment) {
        self.ponds.iter_mut().for_each(|pond| pond.carry(env));
    }

    /// Moves each amount of an `old` surface to the nearest vertex of its body's new mesh.
    fn remap(&mut self, old: &WetSurface, env: &Environment) {
        let CollisionMesh { triangles, start, .. } = env.body(old.body).mesh();
        let mut tree = None;
        for (&amount, &place) in old.amounts.iter().zip(&old.places).filter(|(amount, _)| amount.mass > 0.0) {
            match tree.get_or_insert_with(|| TriangleTree::new(start, triangles)).nearest(place) {
                Some(on) => {
                    let vertex = triangles[on.triangle as usize][on.weights.max_position()];
                    self.surface(old.body, env).amounts[vertex as usize] += amount;
                }
                None => self.lost += amount.mass,
            }
        }
    }

    /// Moves all liquid through the `frame` that has just ended. Adds what drops do to cloth to `kicks`, and
    /// returns the pace that wicking needs, over the most that it can follow.
    pub fn step(&mut self, env: &Environment, frame: u32, pool: &mut ThreadPool, kicks: &mut Vec<Kick>) -> f64 {
        let start = env.span.time(-1.0);
        let ventilation = (1.0 - env.scene.air.humidity) * (1.0 + env.wind.length() / DRYING_WIND);
        let drying = EVAPORATION * ventilation * env.dt * env.time_lapse;
        self.follow(env);
        // A solid absorbs between frames, so its film dries only once that has had its turn.
        let films = self.surfaces.iter_mut().flatten().filter(|it| !it.is_porous);
        self.evaporated += films.map(|it| it.dry(drying / 2.0, pool).0).sum::<f64>();
        let mut stream = 0;
        for (index, pour) in env.scene.pour.iter().enumerate() {
            // A hand that pours gives a command in each frame, and those make one stream.
            let goes_on =
                index.checked_sub(1).map(|it| &env.scene.pour[it]).is_some_and(|last| last.ends() <= pour.start + 1e-9);
            stream += u64::from(!goes_on);
            for drop in drops::poured(pour, (stream, env.scene.world.seed), [start, env.time]) {
                self.supplied += drop.amount.mass;
                self.drops.push(drop);
            }
        }
        // What runs out of a pond starts at the frame's end, and so flies in the next.
        let spilt = Vec::from_iter(self.ponds.iter_mut().flat_map(|pond| pond.follow(env)));
        drops::merge(&mut self.drops);
        let resting = self.fly(env, kicks);
        heaps::spread(&mut self.drops, &resting, env);
        self.start_ponds(&resting, frame, env);
        self.drops.extend(spilt);
        self.ponds.iter_mut().for_each(|pond| self.streaks.drown(pond, env));
        for (cloth, [low, high]) in env.wettable() {
            let mut boxes = self.ponds.iter().filter_map(Pond::shape).map(|(basin, _)| basin.bounds);
            if boxes.any(|[from, to]| from.cmple(high).all() && to.cmpge(low).all()) {
                self.surface(cloth, env);
            }
        }
        self.surfaces.iter_mut().flatten().for_each(|surface| surface.measure_pressure(env, pool));
        self.pass_between_cloths(env);
        self.wipe_floors(env);

        let mut overrun = 0.0;
        for surface in self.surfaces.iter_mut().flatten() {
            self.ponds.iter_mut().for_each(|pond| pond.immerse(surface, env));
            surface.top_up();
            let stride = surface.wicking_stride(env.time_lapse / env.span.rate());
            if frame.is_multiple_of(stride) {
                let seconds = f64::from(stride) * env.dt * env.time_lapse;
                overrun = surface.flow(Layer::Pores, seconds, &mut self.flow, pool).max(overrun);
            }
            if !surface.is_porous && surface.has_film() {
                surface.level_pools(&Terrain::new(surface, env));
            }
            surface.flow(Layer::Film, env.dt, &mut self.flow, pool);
            let (evaporated, mut overfull) = surface.dry(if surface.is_porous { drying } else { 0.0 }, pool);
            self.evaporated += evaporated;
            self.supplied += std::mem::take(&mut surface.drawn);
            surface.run_down(&mut overfull, env);
            surface.drip(&overfull, env, &mut self.drops);
        }
        self.puddles.spread(env, &mut self.drops);
        self.dry_free_liquid(drying / 2.0);
        self.settle_ponds(env);
        overrun
    }

    /// Looks for hollows under some of the drops that are `resting`, and under the puddles that walls have closed in.
    fn start_ponds(&mut self, resting: &[usize], frame: u32, env: &Environment) {
        // They take turns, so that those which lie in no hollow do not keep the others waiting.
        let turns = (0..SEARCHES.min(resting.len())).map(|turn| (frame as usize * SEARCHES + turn) % resting.len());
        let all = resting.iter().map(|&drop| self.drops[drop].amount.volume).sum();
        let mut places = Vec::from_iter(turns.map(|turn| (self.drops[resting[turn]].position, all)));
        places.extend(self.puddles.closed_in(env));
        for (place, volume) in places {
            if !self.ponds.iter().any(|pond| pond.holds(place, MENISCUS, env))
                && let Some(mut pond) = Pond::at(place, volume, env)
            {
                // It has no level yet, so it takes all that lies under the one that it would have.
                pond.state.amount.volume = volume;
                let is_in = |drop: &mut Drop| drop.position == place || pond.holds(drop.position, MENISCUS, env);
                let drops = self.drops.extract_if(.., is_in).fold(Amount::default(), |sum, drop| sum + drop.amount);
                pond.state.amount = drops + self.puddles.take(|place| pond.holds(place, MENISCUS, env));
                self.ponds.push(pond);
            }
        }
    }

    /// Lets each pond find its level, join those that it meets, and overflow.
    fn settle_ponds(&mut self, env: &Environment) {
        for index in 0..self.ponds.len() {
            let (before, rest) = self.ponds.split_at_mut(index);
            if let Some((pond, after)) = rest.split_first_mut().filter(|it| it.0.state.amount.mass > 0.0) {
                pond.displace(env);
                self.drops.append(&mut pond.settle(before.iter_mut().chain(after), env));
            }
        }
        self.ponds.retain(|pond| pond.state.amount.mass > 0.0);
    }

    /// Lets each square metre of free liquid's surface lose `depth`, in kg.
    fn dry_free_liquid(&mut self, depth: f64) {
        let cells = self.puddles.cells.iter_mut().filter(|cell| cell.amount.mass > 0.0);
        self.evaporated += cells.map(|cell| cell.amount.evaporate(depth * puddles::AREA)).sum::<f64>();
        self.evaporated += self.streaks.dry(depth);
        for pond in &mut self.ponds {
            let area = pond.shape().map_or(0.0, |(_, filling)| filling.area.max(0.0));
            self.evaporated += pond.state.amount.evaporate(depth * area);
        }
        let drops = self.drops.iter_mut().map(|drop| drop.amount.evaporate(depth * 4.0 * PI * drop.radius().powi(2)));
        self.evaporated += drops.sum::<f64>();
        self.drops.retain(|drop| drop.amount.mass > 0.0);
    }

    /// What its liquid does to each vertex of a cloth, if that has ever been wet.
    pub fn wetting(&self, cloth: usize) -> Option<impl Fn(usize) -> Wetting + Sync> {
        self.surfaces[cloth].as_ref().map(|surface| |vertex| surface.wetting(vertex))
    }

    pub fn ledger(&self) -> Ledger {
        let add = |sum: f64, amount: &Amount| sum + amount.mass;
        let held = self.surfaces.iter().flatten().flat_map(|surface| &surface.amounts).fold(0.0, add);
        let (cells, drops) = (self.puddles.cells.iter().map(|it| &it.amount), self.drops.iter().map(|it| &it.amount));
        let marks = self.streaks.0.values().map(|it| &it.amount);
        let free = cells.chain(drops).chain(marks).chain(self.ponds.iter().map(|it| &it.state.amount)).fold(0.0, add);
        Ledger { supplied: self.supplied, held, free, evaporated: self.evaporated, lost: self.lost }
    }

    /// Gives a cloth's simulated mesh the attributes of its liquid.
    pub fn describe(&self, cloth: usize, surface: &mut Surface) {
        let dry = |name: &str| Attribute::new(name, vec![0.0; surface.positions.len()]);
        surface.attributes.extend(Stains::ATTRIBUTES.map(dry));
        self.surfaces[cloth].iter().for_each(|it| it.describe(&mut surface.attributes));
    }

    /// The drops, and the puddles.
    pub fn surfaces(&self, env: &Environment) -> Vec<Surface> {
        let [drops, puddles] = LIQUID_NAMES;
        let mut standing = meshing::Builder::new(puddles);
        standing.puddles(&self.puddles);
        standing.streaks(&self.streaks);
        self.ponds.iter().for_each(|pond| standing.pond(pond, env));
        let solids = self.surfaces.iter().flatten().filter(|it| !it.is_porous);
        solids.filter(|surface| surface.has_film()).for_each(|surface| standing.pools(surface, env));
        vec![streams::surface(drops, &self.drops, env.dt), standing.surface]
    }
}
