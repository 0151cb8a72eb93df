//! Liquid: in cloth, on solids, in the air, on the floor and in buckets.
//!
//! It has its own, slower clock: it moves once a frame, after the bodies have. Wicking and evaporation run `time_lapse`
//! times faster than that, while whatever falls or runs keeps real time.
//!
//! | Module | Job |
//! |---|---|
//! | `amount` | An amount of liquid. |
//! | `wettable` | What cloth and solids tell it. |
//! | `sheet`, `links`, `flow` | What one of those holds, and how that moves along it. |
//! | `drops`, `flight` | What falls, and where it lands. |
//! | `puddles`, `bucket`, `pools` | What lies on a floor, in a bucket, and in the hollows of a solid. |
//! | `exchange` | What passes where things touch. |
//! | `cover` | What lies on a solid, and what that drinks. |
//! | `look`, `saved` | Free liquid as surfaces; the checkpoint. |

mod amount;
mod bucket;
mod cover;
mod drops;
mod exchange;
mod flight;
mod flow;
mod laplacian;
mod look;
mod pools;
mod puddles;
mod saved;
mod sheet;
mod wettable;

use std::f64::consts::PI;

use amount::Amount;
use bucket::BucketLiquid;
use drops::{Drop, Impact};
pub(crate) use flight::Kick;
use flow::Layer;
use glam::DVec3;
use pools::Terrain;
use puddles::Puddles;
use sheet::WetSurface;
use slake_geometry::{Attribute, Stains, Surface, TriangleTree};
pub(crate) use wettable::{Fabrics, Solids, Wettable};

use crate::compute::ThreadPool;
use crate::contact::{Collidable, CollisionMesh, Contact, Screens};
use crate::report::Ledger;
use crate::scene::{Pose, Scene, Shape, turn};
use crate::schema::{SceneError, Within};

/// The mass of a drop that falls from a wet edge, in kg.
const DROP: f64 = 4.5e-5;
/// What evaporates from wet cloth, both faces together, in still, dry air. In kg/(m² s).
const EVAPORATION: f64 = 5e-5;
/// The wind that doubles it, in m/s.
const DRYING_WIND: f64 = 2.0;
/// One place drips no more than this many drops in a frame. More liquid makes them larger.
const MOST_DRIPS: f64 = 6.0;
/// Cloth that is this near a floor or a solid, in m beyond its skin, touches the liquid there.
const MENISCUS: f64 = 0.003;
/// The names of the two surfaces of free liquid.
pub(crate) const SURFACE_NAMES: [&str; 2] = ["drops", "puddles"];

/// What liquid does to a vertex of cloth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wetting {
    /// In kg/m².
    pub weight: f32,
    /// The pressure with which it clings to what it touches, in Pa.
    pub adhesion: f32,
    /// The share of its strength that it has lost. Below zero, it has gained.
    pub weakening: f32,
}

/// The world as liquid sees it, at the end of a frame.
pub(crate) struct Surroundings<'a> {
    scene: &'a Scene,
    fabrics: Wettable<'a>,
    props: &'a dyn Collidable,
    screens: &'a Screens,
    contact: &'a Contact,
    /// The first collider's number among the surfaces.
    first_collider: usize,
    /// In s.
    time: f64,
    /// In m/s².
    gravity: DVec3,
    /// Against gravity, and of unit length on Earth.
    lift: DVec3,
    /// In m/s.
    wind: DVec3,
    /// In kg/m³.
    air_density: f64,
    /// In 1/s.
    drag: f64,
    time_lapse: f64,
    /// Whether two built-in colliders could press cloth between them.
    can_press: bool,
    has_plane_below: bool,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        (scene, time): (&'a Scene, f64),
        (fabrics, props): (Wettable<'a>, &'a dyn Collidable),
        (screens, contact): (&'a Screens, &'a Contact),
        first_collider: usize,
    ) -> Self {
        let gravity = scene.world.gravity.at(time);
        let mut planes = scene.collider.iter().filter(|collider| collider.shape == Shape::Plane);
        Self {
            scene,
            fabrics,
            props,
            screens,
            contact,
            first_collider,
            time,
            gravity,
            lift: gravity / -9.81,
            wind: scene.air.wind.at(time),
            air_density: scene.air.density.at(time),
            drag: scene.world.drag.at(time),
            time_lapse: scene.world.time_lapse,
            can_press: scene.collider.iter().filter(|collider| !collider.shape.is_meshed()).count() > 1,
            has_plane_below: planes.any(|plane| (turn(plane.rotation) * DVec3::Y).dot(gravity) < 0.0),
        }
    }

    /// Points whose box holds all that a drop could land on, planes aside.
    fn bounding_points(&self) -> Vec<DVec3> {
        let corners = |[low, high]: [DVec3; 2]| {
            (0..8).map(move |it| DVec3::select(glam::BVec3::new(it & 1 > 0, it & 2 > 0, it & 4 > 0), high, low))
        };
        let solids = self.scene.collider.iter().map(|collider| {
            let middle = collider.motion.pose(Pose::from_translation(collider.position), self.time).translation;
            [-1.0, 1.0].map(|sign| middle + sign * collider.scale * collider.shape.built_in_radius())
        });
        let boxes = self.screens.extents().map(|(_, extent)| extent).chain(solids);
        boxes.flat_map(corners).chain(self.scene.pour.iter().map(|pour| pour.position)).collect()
    }
}

/// All the liquid in a world.
#[derive(Default)]
pub(crate) struct Liquids {
    /// For each cloth and then each solid, once it has been wet.
    sheets: Vec<Option<WetSurface>>,
    drops: Vec<Drop>,
    puddles: Puddles,
    buckets: Vec<BucketLiquid>,
    /// The heights of the level, still planes, in the puddles' unit.
    planes: Vec<i32>,
    /// In kg, since the start.
    supplied: f64,
    evaporated: f64,
    lost: f64,
}

impl Liquids {
    pub fn new(scene: &Scene) -> Result<Self, SceneError> {
        let sheets = (0..scene.cloth.len() + scene.clay.len()).map(|_| None).collect();
        let mut liquids = Self { sheets, ..Self::default() };
        for (index, collider) in scene.collider.iter().enumerate() {
            liquids.buckets.extend(BucketLiquid::new(index, collider).within(index).within("collider")?);
            if collider.shape == Shape::Plane
                && collider.motion.keys.is_empty()
                && (turn(collider.rotation) * DVec3::Y).y > 0.9999
            {
                liquids.planes.push(puddles::key_of(collider.position).y);
            }
        }
        if let Some(index) = scene.pour.iter().position(|pour| pour.ends() < pour.start) {
            return Err(SceneError::new("this is before `start`").within("end").within(index).within("pour"));
        }
        Ok(liquids)
    }

    /// A surface's liquid, which is made when it is first needed.
    fn sheet(&mut self, index: usize, around: &Surroundings) -> &mut WetSurface {
        self.sheets[index].get_or_insert_with(|| {
            let cloth = around.scene.cloth.get(index).into_iter();
            let soaks = cloth.flat_map(|cloth| cloth.soak.iter().zip(around.fabrics.cloths.soaked(index)));
            let soaks =
                soaks.flat_map(|(soak, vertices)| vertices.iter().map(|&vertex| (vertex, Amount::of(&soak.liquid))));
            let mut sheet = WetSurface::new(index, around, soaks.collect());
            sheet.follow(around);
            sheet
        })
    }

    /// Brings in what the scene starts with.
    pub fn start(&mut self, around: &Surroundings, pool: &mut ThreadPool) -> Result<(), SceneError> {
        for (index, cloth) in
            around.scene.cloth.iter().enumerate().filter(|(_, it)| it.saturation > 0.0 || !it.soak.is_empty())
        {
            let (sheet, kilogram) = (self.sheet(index, around), Amount::of(&cloth.liquid));
            sheet.amounts.splice(.., sheet.pores.iter().map(|pore| kilogram * (pore.room * cloth.saturation)));
            sheet.top_up();
            sheet.drawn = 0.0;
            sheet.dry(0.0, pool);
        }
        for (index, puddle) in around.scene.puddle.iter().enumerate() {
            let (above, amount) = (puddle.position + DVec3::Y * 1e-3, Amount::measure(&puddle.liquid, puddle.volume));
            let refusal =
                |cause: String, key: &str| Err(SceneError::new(cause).within(key).within(index).within("puddle"));
            let room = (puddles::MOST_CELLS - self.puddles.cells.len()) as f64 * 0.98 * puddles::FULL;
            if amount.mass > room {
                return refusal(format!("puddles may cover 64 m2, which leaves room for {room:.0} kg"), "volume");
            }
            match around.cast([above, above - DVec3::Y * 1e3], [1.0; 2], true) {
                Some(Impact::Solid { place, .. }) if self.puddles.amount_at(place, around).is_some() => {
                    self.puddles.lay(place, amount, around)
                }
                _ => {
                    return refusal(
                        "no level, still collider lies under this, with gravity along -Y".into(),
                        "position",
                    );
                }
            }
        }
        let Ledger { held, free, .. } = self.ledger();
        self.supplied = held + free;
        Ok(())
    }

    /// Lets what lies on a collider fall, now that it moves.
    pub fn spill_off(&mut self, collider: usize) {
        let cells = self.puddles.cells.iter_mut().filter(|cell| cell.collider as usize == collider);
        cells.for_each(|cell| cell.collider = puddles::ABYSS);
    }

    /// Takes over the cloths' tears, the solids' new meshes, and the buckets' places.
    pub fn survey(&mut self, around: &Surroundings) {
        for index in 0..self.sheets.len() {
            if let Some(old) = self.sheets[index].take_if(|sheet| sheet.revision != around.fabrics.revision(index)) {
                self.carry_over(&old, around);
            }
        }
        self.sheets.iter_mut().flatten().for_each(|sheet| sheet.follow(around));
        for bucket in &mut self.buckets {
            let collider = &around.scene.collider[bucket.collider];
            bucket.foot = collider.motion.pose(Pose::from_translation(collider.position), around.time).translation;
        }
    }

    /// Moves each amount of an `old` sheet to the nearest place of its surface's new mesh.
    fn carry_over(&mut self, old: &WetSurface, around: &Surroundings) {
        let CollisionMesh { triangles, rest, .. } = around.fabrics.outline(old.index);
        let mut tree = None;
        for (&amount, &place) in old.amounts.iter().zip(&old.places).filter(|(amount, _)| amount.mass > 0.0) {
            match tree.get_or_insert_with(|| TriangleTree::new(rest, triangles)).nearest(place) {
                Some(on) => {
                    let vertex = triangles[on.triangle as usize][on.weights.max_position()];
                    self.sheet(old.index, around).amounts[vertex as usize] += amount;
                }
                None => self.lost += amount.mass,
            }
        }
    }

    /// Moves all liquid through the `frame` that has just ended. Adds what drops do to cloth to `kicks`, and
    /// returns the pace that wicking needs, over the most that it can follow.
    pub fn step(&mut self, around: &Surroundings, frame: u32, pool: &mut ThreadPool, kicks: &mut Vec<Kick>) -> f64 {
        let start = f64::from(frame - 1) / around.scene.world.fps;
        let seconds = around.time - start;
        let airing = (1.0 - around.scene.air.humidity) * (1.0 + around.wind.length() / DRYING_WIND);
        let drying = EVAPORATION * airing * seconds * around.time_lapse;
        self.survey(around);
        // A solid drinks between frames, so its film dries only once that has had its turn.
        let cloths = around.fabrics.cloths.count();
        self.evaporated +=
            self.sheets[cloths..].iter_mut().flatten().map(|it| it.dry(drying / 2.0, pool).0).sum::<f64>();
        for drop in around.scene.pour.iter().flat_map(|pour| drops::poured(pour, [start, around.time])) {
            self.supplied += drop.amount.mass;
            self.drops.push(drop);
        }
        drops::merge(&mut self.drops);
        self.fly(around, seconds, kicks);
        for (cloth, [low, high]) in
            around.screens.extents().take_while(|(surface, _)| *surface < around.fabrics.count())
        {
            if self.buckets.iter().any(|it| it.amount.mass > 0.0 && it.holds(it.foot.clamp(low, high), 0.0)) {
                self.sheet(cloth, around);
            }
        }
        self.sheets.iter_mut().flatten().for_each(|sheet| sheet.measure_pressure(around, seconds, pool));
        self.pass_between_cloths(around, seconds);
        self.wipe_floors(around, seconds);

        let mut overrun = 0.0;
        for sheet in self.sheets.iter_mut().flatten() {
            self.buckets.iter_mut().for_each(|bucket| bucket.bathe(sheet, around, seconds));
            sheet.top_up();
            let stride = sheet.wicking_stride(around.time_lapse / around.scene.world.fps);
            if frame.is_multiple_of(stride) {
                overrun = sheet.flow(Layer::Pores, f64::from(stride) * seconds * around.time_lapse, pool).max(overrun);
            }
            if sheet.index >= cloths && sheet.has_film() {
                sheet.level_pools(&Terrain::new(
                    sheet,
                    around.fabrics,
                    around.screens,
                    around.lift.normalize_or_zero(),
                ));
            }
            sheet.flow(Layer::Film, seconds, pool);
            let (evaporated, overfull) = sheet.dry(if sheet.index < cloths { drying } else { 0.0 }, pool);
            self.evaporated += evaporated;
            self.supplied += std::mem::take(&mut sheet.drawn);
            for (vertex, amount) in sheet.drip(&overfull, around) {
                let radius = around.fabrics.properties(sheet.index, vertex as u32).skin.radius;
                let away =
                    around.fabrics.outward(sheet.index, vertex as u32).unwrap_or(around.gravity.normalize_or_zero());
                let below = away * f64::from(0.8 * radius);
                let (position, velocity) = (
                    around.screens.position(sheet.index, vertex) + below,
                    around.screens.velocity(sheet.index, vertex),
                );
                let count = (amount.mass / DROP).floor().clamp(1.0, MOST_DRIPS);
                let drop = |it: u32| Drop {
                    amount: amount * count.recip(),
                    position,
                    velocity: velocity.as_dvec3(),
                    delay: seconds * f64::from(it) / count,
                };
                self.drops.extend((0..count as u32).map(drop));
            }
        }
        self.puddles.spread(seconds, around, &mut self.drops);
        self.buckets.iter_mut().for_each(|bucket| bucket.overflow(&mut self.drops));
        self.dry_in_the_open(drying / 2.0);
        overrun
    }

    /// Lets each square metre of free liquid's surface lose `depth`, in kg.
    fn dry_in_the_open(&mut self, depth: f64) {
        let cells = self.puddles.cells.iter_mut().filter(|cell| cell.amount.mass > 0.0);
        self.evaporated += cells.map(|cell| cell.amount.evaporate(depth * puddles::AREA)).sum::<f64>();
        self.evaporated += self.buckets.iter_mut().map(|it| it.amount.evaporate(depth * it.area())).sum::<f64>();
        let drops = self.drops.iter_mut().map(|drop| drop.amount.evaporate(depth * 4.0 * PI * drop.radius().powi(2)));
        self.evaporated += drops.sum::<f64>();
        self.drops.retain(|drop| drop.amount.mass > 0.0);
    }

    /// What its liquid does to each vertex of a cloth, if that has ever been wet.
    pub fn wetting(&self, cloth: usize) -> Option<impl Fn(usize) -> Wetting + Sync> {
        self.sheets[cloth].as_ref().map(|sheet| |vertex| sheet.wetting(vertex))
    }

    pub fn ledger(&self) -> Ledger {
        let mass = |amounts: &mut dyn Iterator<Item = &Amount>| amounts.fold(0.0, |sum, amount| sum + amount.mass);
        let cells = self.puddles.cells.iter().map(|cell| &cell.amount);
        Ledger {
            supplied: self.supplied,
            held: mass(&mut self.sheets.iter().flatten().flat_map(|sheet| &sheet.amounts)),
            free: mass(
                &mut cells
                    .chain(self.drops.iter().map(|it| &it.amount))
                    .chain(self.buckets.iter().map(|it| &it.amount)),
            ),
            evaporated: self.evaporated,
            lost: self.lost,
        }
    }

    /// Gives a cloth's simulated mesh the attributes of its liquid.
    pub fn describe(&self, cloth: usize, surface: &mut Surface) {
        let dry = |name: &str| Attribute::new(name, vec![0.0; surface.positions.len()]);
        surface.attributes.extend(Stains::ATTRIBUTES.map(dry));
        self.sheets[cloth].iter().for_each(|sheet| sheet.describe(&mut surface.attributes));
    }

    /// The drops, and the puddles, at a `time` in s.
    pub fn surfaces(&self, (scene, time): (&Scene, f64), fabrics: Wettable, screens: &Screens) -> Vec<Surface> {
        let ([drops, puddles], up) = (SURFACE_NAMES, -scene.world.gravity.at(time).normalize_or_zero());
        let floors: Vec<_> = scene.collider.iter().map(|collider| collider.shown_color()).collect();
        let mut lying = look::Builder::default();
        lying.puddles(&self.puddles, &floors);
        self.buckets.iter().filter(|bucket| bucket.amount.mass > 0.0).for_each(|bucket| lying.bucket(bucket));
        let solids = self.sheets[fabrics.cloths.count()..].iter().flatten();
        solids.filter(|sheet| sheet.has_film()).for_each(|sheet| lying.pools(sheet, fabrics, screens, up));
        vec![look::drops(drops, &self.drops), lying.finish(puddles)]
    }
}
