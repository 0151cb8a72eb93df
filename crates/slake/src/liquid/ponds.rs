//! Ponds: liquid that stands in a hollow of colliders or rigid bodies, as one well-stirred amount with a level.
//!
//! A pond begins where drops come to rest, where walls close a puddle in, or with a bucket's `fill`. It is anchored to what
//! lies under its lowest point, and goes wherever that goes. Its [`Basin`] is surveyed anew when it has grown or shrunk a
//! good deal, and in every frame in which something near it moves. So a cup that is tipped pours from its lip.
//!
//! A stone or a spoon may come down on that lowest point. So a pond also carries some *markers* halfway down in it, and a
//! new basin must hold most of those. If it does not, the survey starts again from them.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::amount::Amount;
use super::basin::{Basin, CLEARANCE, Filling, NoBasin};
use super::drops::Drop;
use super::environment::Vessel;
use super::spill::Spill;
use super::surface::WetSurface;
use super::{DROP, Environment};
use crate::colliders::frame_on_triangle;
use crate::collision::CastTarget;
use crate::scene::{Collider, Pose, Shape};
use crate::state::{RestoreError, require};

/// The time, in s, in which cloth under the surface fills, and in which its liquid is exchanged.
const FILLING_TIME: f64 = 0.1;
const RINSING_TIME: f64 = 0.4;
/// A basin is surveyed with room for this many times the pond's volume. It is surveyed again when the pond outgrows that
/// room, or has shrunk by this factor.
const HEADROOM: f64 = 1.5;
/// Cells are halved while the liquid wets fewer columns.
const FEWEST_COLUMNS: usize = 120;
/// The first cell that is tried, the finest and the widest, over the side of a cube of the liquid.
const CELLS: [f64; 3] = [0.2, 0.004, 4.0];
const MARKERS: usize = 12;
/// A vessel's hollow is looked for in so many columns along each side of the box round it.
const PROBES: i32 = 7;

/// A point that a vessel carries along.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Anchor {
    vessel: Vessel,
    /// Of a mesh: a triangle's vertices, and their shares in a point of it.
    triangle: Option<([u32; 3], DVec3)>,
    /// In m, in the coordinates of that point, or else of the vessel.
    offset: DVec3,
}

impl Anchor {
    fn frame(&self, env: &Environment) -> Pose {
        match (self.triangle.zip(env.surface_of(self.vessel)), self.vessel) {
            (Some(((vertices, shares), surface)), _) => {
                frame_on_triangle(vertices.map(|vertex| env.position(surface, vertex as usize)), shares)
            }
            (None, Vessel::Collider(index)) => env.colliders[index].pose(env.time),
            (None, Vessel::Body(index)) => env.body(index).rigid().map_or(Pose::IDENTITY, |it| it.state.pose()),
        }
    }

    fn place(&self, env: &Environment) -> DVec3 {
        self.frame(env).transform_point3(self.offset)
    }

    fn under(basin: &Basin, env: &Environment) -> Self {
        let triangle = match basin.bottom.target {
            CastTarget::Triangle(on) => Some((on.vertices, on.weights.into())),
            CastTarget::Shape { .. } => None,
        };
        let vessel = env.vessel(&basin.bottom).expect("a basin is surveyed among vessels");
        let anchor = Self { vessel, triangle, offset: DVec3::ZERO };
        Self { offset: anchor.frame(env).inverse().transform_point3(basin.frame.translation), ..anchor }
    }
}

/// What a basin was surveyed with, in m and m³.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Survey {
    seed: DVec3,
    up: DVec3,
    cell: f64,
    capacity: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PondState {
    pub(super) amount: Amount,
    anchor: Anchor,
    /// In m, in the anchor's coordinates.
    markers: Vec<DVec3>,
    /// `None` until it has been surveyed.
    survey: Option<Survey>,
    /// Its latest.
    #[serde(default)]
    spill: Option<Spill>,
    /// What soft bodies and clay take up of it, in m³. Its basin goes round all other solids.
    #[serde(default)]
    pub(super) displaced: f64,
}

impl PondState {
    /// All that is under its surface, in m³.
    pub(super) fn volume(&self) -> f64 {
        self.amount.volume + self.displaced
    }

    /// With what its vessel is `now`, in its place or not. `None` if that is gone.
    pub(super) fn renumbered(&self, now: impl Fn(Vessel) -> Option<(Vessel, bool)>) -> Option<Self> {
        let (vessel, is_in_place) = now(self.anchor.vessel)?;
        let (anchor, survey) = (Anchor { vessel, ..self.anchor }, self.survey.filter(|_| is_in_place));
        Some(Self { anchor, survey, ..self.clone() })
    }

    /// All of it as one drop, if it is known where it lies.
    pub(super) fn as_drop(&self) -> Option<Drop> {
        Some(Drop::new(self.amount, self.survey?.seed, DVec3::ZERO))
    }

    /// An `amount` in the `bucket` at this index among the colliders.
    pub fn in_bucket(collider: usize, bucket: &Collider, amount: Amount) -> Self {
        let radius = if let Shape::Bucket(shape) = &bucket.shape { shape.radius * bucket.scale } else { 0.0 };
        let depth = amount.volume / (PI * radius * radius);
        let marker = |index: usize| {
            let (sine, cosine) = (TAU * index as f64 / MARKERS as f64).sin_cos();
            DVec3::new(0.85 * radius * cosine, depth / 2.0, 0.85 * radius * sine)
        };
        let anchor = Anchor { vessel: Vessel::Collider(collider), triangle: None, offset: DVec3::Y * CLEARANCE };
        Self { amount, anchor, markers: (0..MARKERS).map(marker).collect(), survey: None, spill: None, displaced: 0.0 }
    }
}

pub(super) struct Pond {
    pub state: PondState,
    /// `None` while it has found none.
    basin: Option<Basin>,
    /// Whether anything near it could move when that was surveyed.
    is_stirred: bool,
}

/// The basin of a `volume` in m³ that runs down from `start`, in cells that suit it, of which `cell` is tried first. If there
/// is none, it returns where the liquid runs away.
fn find_basin(env: &Environment, start: DVec3, up: DVec3, cell: Option<f64>, volume: f64) -> Result<Basin, DVec3> {
    let [first, finest, widest] = CELLS.map(|share| share * volume.cbrt());
    let (mut cell, mut coarser) = (cell.unwrap_or(first).clamp(finest, widest), None::<Basin>);
    let mut may_refine = true;
    loop {
        let start = coarser.as_ref().map_or(start, |basin| basin.frame.translation);
        match Basin::survey(env, start, up, cell, HEADROOM * volume) {
            Ok(basin) if may_refine && cell > 2.0 * finest && basin.fill(volume).columns < FEWEST_COLUMNS => {
                (cell, coarser) = (cell / 2.0, Some(basin));
            }
            Ok(basin) => return Ok(basin),
            Err(NoBasin::TooWide) if coarser.is_none() && cell < widest => (cell, may_refine) = (2.0 * cell, false),
            Err(NoBasin::TooWide) => return coarser.ok_or(start),
            Err(NoBasin::Drains(place)) => return coarser.ok_or(place),
        }
    }
}

impl Pond {
    /// It finds its basin when it first [follows](Self::follow) its vessel.
    pub fn new(state: PondState) -> Self {
        Self { state, basin: None, is_stirred: true }
    }

    /// Of a `state` that was saved at this moment.
    pub fn restore(state: PondState, env: &Environment) -> Result<Self, RestoreError> {
        let PondState { amount, anchor: Anchor { vessel, triangle, offset }, ref markers, survey, .. } = state;
        let surface = env.surface_of(vessel);
        require(amount.is_valid() && surface.is_some() && markers.iter().chain([&offset]).all(|it| it.is_finite()))?;
        require((0.0..f64::INFINITY).contains(&state.displaced))?;
        let vertices = surface.map_or(0, |it| env.collision.surfaces[it].vertices.len() as u32);
        require(triangle.is_none_or(|it| it.0.iter().all(|&vertex| vertex < vertices) && it.1.is_finite()))?;
        require(
            survey.is_none_or(|it| it.seed.is_finite() && it.up.is_normalized() && it.cell.min(it.capacity) > 0.0),
        )?;
        let basin = survey.and_then(|it| Basin::survey(env, it.seed, it.up, it.cell, it.capacity).ok());
        let is_stirred = basin.as_ref().is_none_or(|basin| env.moves_near(basin.bounds));
        Ok(Self { state, basin, is_stirred })
    }

    /// An empty one in the hollow into which a `volume` in m³ would run from `place`, if there is one close by.
    pub fn at(place: DVec3, volume: f64, env: &Environment) -> Option<Self> {
        let up = env.head_gradient.try_normalize()?;
        let basin = find_basin(env, place, up, None, volume).ok().filter(|it| !it.is_crevice(volume))?;
        let spills_most = basin.fill(volume).overflow.is_some_and(|(_, lost)| lost > 0.99 * volume);
        (!spills_most).then(|| Self::in_basin(basin, Amount::default(), (up, volume), env))
    }

    /// An `amount` in a hollow of the vessel that has this `surface`. If none holds it, it returns about how much one
    /// does, in m³.
    pub fn filling(surface: usize, amount: Amount, env: &Environment) -> Result<Self, f64> {
        /// A survey's cells suit the volume that it is for, so one for far too much sees little.
        const TRIALS: usize = 6;
        let [low, high] = env.collision.surfaces[surface].bounds().ok_or(0.0)?;
        let hollow = |volume: f64| Self::hollow(surface, [low, high], volume, env);
        if let Ok(basin) = hollow(amount.volume) {
            return Ok(Self::in_basin(basin, amount, (env.head_gradient.normalize_or(DVec3::Y), amount.volume), env));
        }
        let (mut volume, mut room) = (amount.volume.min((high - low).element_product()), 0.0);
        for _ in 0..TRIALS {
            match hollow(volume) {
                Ok(_) => return Err(volume),
                Err(0.0) => volume /= 4.0,
                Err(most) => (volume, room) = (0.98 * most, most),
            }
        }
        Err(room)
    }

    /// The basin nearest to the middle of that vessel, which lies between two corners, that holds a `volume` in m³.
    /// Failing that, the most that one holds.
    fn hollow(surface: usize, [low, high]: [DVec3; 2], volume: f64, env: &Environment) -> Result<Basin, f64> {
        let (up, reach) = (env.head_gradient.normalize_or(DVec3::Y), low.distance(high) / 2.0);
        let ((x, y), steps) = (up.any_orthonormal_pair(), -PROBES / 2..=PROBES / 2);
        let columns = steps.clone().cartesian_product(steps).sorted_by_key(|(a, b)| a * a + b * b);
        let mut most = 0.0_f64;
        for (a, b) in columns {
            let way = (x * f64::from(a) + y * f64::from(b)) * (2.0 * reach / f64::from(PROBES));
            let ends = [reach, -reach].map(|height| low.midpoint(high) + way + up * height);
            let hit = env.collision.cast(ends, [1.0; 2], |it| it == surface);
            let basin = hit.and_then(|it| find_basin(env, it.place + up * CLEARANCE, up, None, volume).ok());
            let is_own = |basin: &Basin| env.vessel(&basin.bottom).and_then(|it| env.surface_of(it)) == Some(surface);
            let Some(basin) = basin.filter(is_own) else { continue };
            match basin.fill(volume).overflow {
                Some((_, lost)) => most = most.max(volume - lost),
                None => return Ok(basin),
            }
        }
        Err(most)
    }

    fn in_basin(basin: Basin, amount: Amount, (up, volume): (DVec3, f64), env: &Environment) -> Self {
        let survey = Some(Survey { seed: basin.frame.translation, up, cell: basin.cell, capacity: HEADROOM * volume });
        let (anchor, wet) = (Anchor::under(&basin, env), basin.halfway_down(basin.fill(volume)));
        let (inward, stride) = (anchor.frame(env).inverse(), wet.len().div_ceil(MARKERS).max(1));
        let markers = wet.iter().skip(stride / 2).step_by(stride).map(|&it| inward.transform_point3(it)).collect();
        let state = PondState { amount, anchor, markers, survey, spill: None, displaced: 0.0 };
        Self { state, is_stirred: env.moves_near(basin.bounds), basin: Some(basin) }
    }

    /// That of its vessel where it stands, in m/s.
    pub fn velocity(&self, env: &Environment) -> DVec3 {
        let (anchor, times) = (&self.state.anchor, [env.time, env.time + env.dt]);
        let follow = |[now, next]: [Pose; 2], place| ((next * now.inverse()).transform_point3(place) - place) / env.dt;
        match (anchor.vessel, anchor.triangle.zip(env.surface_of(anchor.vessel))) {
            (Vessel::Body(index), _) => match env.body(index).rigid() {
                Some(held) if !held.state.is_free => {
                    follow([held.state.pose(), held.carried(times)], anchor.place(env))
                }
                free => free
                    .map_or(DVec3::ZERO, |it| it.state.velocity + it.state.spin.cross(anchor.place(env) - it.centre())),
            },
            (_, Some(((vertices, shares), surface))) => {
                let [a, b, c] = vertices.map(|it| env.collision.surfaces[surface].vertices[it as usize].velocity);
                a.as_dvec3() * shares.x + b.as_dvec3() * shares.y + c.as_dvec3() * shares.z
            }
            (Vessel::Collider(index), None) => follow(times.map(|it| env.colliders[index].pose(it)), anchor.place(env)),
        }
    }

    /// What it stands on.
    pub fn vessel(&self) -> Vessel {
        self.state.anchor.vessel
    }

    /// Its basin, and how it lies in that.
    pub fn shape(&self) -> Option<(&Basin, Filling)> {
        self.basin.as_ref().map(|basin| (basin, basin.fill(self.state.volume())))
    }

    /// Whether a `place` is under its surface, or within `margin` in m above that.
    pub fn holds(&self, place: DVec3, margin: f64, env: &Environment) -> bool {
        self.shape().is_some_and(|(basin, filling)| basin.holds(filling, place, margin, env))
    }

    /// Goes along with its vessels through a frame. If they no longer hold it, it returns the drops that it becomes.
    pub fn follow(&mut self, env: &Environment) -> Vec<Drop> {
        let is_near = self.basin.as_ref().is_none_or(|basin| env.moves_near(basin.bounds));
        let has_turned = env.head_gradient.try_normalize().zip(self.state.survey).is_some_and(|(up, it)| up != it.up);
        if self.is_stirred || is_near || has_turned {
            self.survey(self.state.anchor.place(env), env)
        } else {
            Vec::new()
        }
    }

    /// Goes along with its vessels while no time passes for it. Nothing spills, and it stays anchored as it was.
    pub fn carry(&mut self, env: &Environment) {
        let mut moved = Self { state: self.state.clone(), basin: self.basin.take(), is_stirred: self.is_stirred };
        moved.follow(env);
        (self.basin, self.state.survey, self.is_stirred) = (moved.basin, moved.state.survey, moved.is_stirred);
    }

    fn survey(&mut self, start: DVec3, env: &Environment) -> Vec<Drop> {
        let (&PondState { amount, survey, displaced, .. }, volume) = (&self.state, self.state.volume());
        // Without gravity it stays as it lay.
        let up = env.head_gradient.normalize_or(survey.map_or(DVec3::Y, |it| it.up));
        let frame = self.state.anchor.frame(env);
        let markers = Vec::from_iter(self.state.markers.iter().map(|&marker| frame.transform_point3(marker)));
        let holds = |basin: &Basin, marker: DVec3| basin.holds(basin.fill(volume), marker, basin.cell, env);
        let (mut best, mut drain) = (None::<(usize, Basin)>, None);
        for place in [start].into_iter().chain(markers.iter().copied()) {
            let is_known = |(held, basin): &(usize, Basin)| 2 * held >= markers.len() || holds(basin, place);
            let depth = 2.0 * (place - start).dot(up).abs() + volume.cbrt();
            let below = env.cast_at_vessels([place, place - up * depth]);
            if best.as_ref().is_some_and(is_known) || below.is_some_and(|hit| hit.share == 0.0) {
                continue;
            }
            let floor = below.filter(|_| place != start).map_or(place, |hit| hit.place + up * CLEARANCE);
            match find_basin(env, floor, up, survey.map(|it| it.cell), volume) {
                Ok(basin) => {
                    let held = markers.iter().filter(|&&marker| holds(&basin, marker)).count();
                    if basin.is_crevice(volume) {
                        drain = Some(place);
                    } else {
                        best = best.filter(|best| best.0 >= held).or(Some((held, basin)));
                    }
                }
                Err(place) => drain = Some(place),
            }
        }
        let drops = drain.filter(|_| best.is_none()).map(|place| self.pour(place, amount.mass, env));
        match best {
            Some((_, basin)) => {
                let old = std::mem::replace(self, Self::in_basin(basin, amount, (up, volume), env));
                (self.state.spill, self.state.displaced) = (old.state.spill, displaced);
            }
            // If it is wholly buried, it waits until it is not.
            None => (self.basin, self.state.survey) = (None, None),
        }
        drops.unwrap_or_default()
    }

    /// Finds its level for what it holds now, and returns the drops that overflow. If that is into one of the `others`,
    /// whose level is as high, it first takes that one in.
    pub fn settle<'a>(&mut self, others: impl Iterator<Item = &'a mut Self>, env: &Environment) -> Vec<Drop> {
        for other in others.filter(|other| other.state.amount.mass > 0.0) {
            let Some(((_, own), (its_basin, its))) = self.shape().zip(other.shape()) else { continue };
            let meet = own.overflow.zip(its.overflow).is_some_and(|((outlet, _), _)| other.holds(outlet, 0.0, env));
            if meet || self.holds(its_basin.frame.translation, 0.0, env) {
                self.state.amount += std::mem::take(&mut other.state.amount);
            }
        }
        let mut drops = Vec::new();
        // An overflow can leave so little that finer steps find a lower rim.
        for _ in 0..2 {
            let (Some(Survey { seed, capacity, .. }), volume) = (self.state.survey, self.state.volume()) else {
                break;
            };
            if volume > 0.0 && !(capacity / HEADROOM.powi(2)..=capacity).contains(&volume) {
                drops.append(&mut self.survey(seed, env));
            }
            let overflow = self.shape().and_then(|(_, filling)| filling.overflow);
            let mass = |lost: f64| self.state.amount.mass * (lost / self.state.amount.volume).min(1.0);
            let Some((outlet, mass)) = overflow.map(|it| (it.0, mass(it.1))).filter(|it| it.1 >= DROP) else { break };
            drops.append(&mut self.pour(outlet, mass, env));
        }
        drops
    }

    /// Lets a `mass` in kg run out at a `position`, over the frame that has just ended.
    fn pour(&mut self, position: DVec3, mass: f64, env: &Environment) -> Vec<Drop> {
        let (vessel, volume, amount) = (self.vessel(), self.state.amount.volume, self.state.amount.take(mass));
        let spill = self.state.spill.insert(Spill::after(self.state.spill, [amount.volume, volume], env));
        spill.drops(amount, position, (vessel, self.basin.as_ref()), env)
    }

    /// Fills and rinses what is dipped into it for a frame.
    pub fn immerse(&mut self, surface: &mut WetSurface, env: &Environment) {
        let Some(basin) = &self.basin else { return };
        let (own, [filling, rinsing]) =
            (&mut self.state.amount, [FILLING_TIME, RINSING_TIME].map(|time| -(-env.dt / time).exp_m1()));
        let level = basin.fill(own.volume + self.state.displaced);
        for (vertex, (amount, pore)) in surface.amounts.iter_mut().zip(&surface.pores).enumerate() {
            if basin.holds(level, env.position(surface.body, vertex), 0.0, env) {
                let given = amount.take((amount.mass - pore.room).max(0.0) + amount.mass.min(pore.room) * rinsing);
                *own += given;
                let lack = (pore.room - amount.mass - given.mass).max(0.0);
                *amount += own.take((given.mass + lack * filling).min(pore.room - amount.mass));
            }
        }
    }
}
