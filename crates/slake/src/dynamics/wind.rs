//! Wind, its gusts, and the force of air on a thin surface.
//!
//! Gusts are a sum of sine waves in seeded directions, each of which shears the air and so never compresses it
//! (Kraichnan 1970, *Diffusion by a random velocity field*). Their amplitudes grow as the cube root of wavelength,
//! as in real turbulence. The mean wind carries the pattern along, so ripples run down a flag.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3};
use slake_geometry::solid::Random;

use super::fields::Draught;
use crate::compute::{Lanes, One, Real, Row, V3, sine_of_turns};
use crate::particles::{Particles, Points};
use crate::scene::{Air, Scene};

const WAVES: usize = 12;
/// The longest wave over the shortest.
const WAVELENGTH_RANGE: f64 = 12.0;
/// Drag coefficient of air that slides along a fabric, both faces together. It is what pulls a flag taut.
const SKIN_FRICTION: f32 = 0.03;

/// In m/s: below this speed, the drag on a face is in proportion to speed, and no longer to its square. Slow cloth mostly
/// sways, and a plate that sways a little has many times the drag coefficient of one that travels (Graham 1980, *The forces
/// on sharp-edged cylinders in oscillatory flow at low Keulegan-Carpenter numbers*). Without it, no flap would come to rest.
const SLOWEST: f32 = 0.7;

#[derive(Clone, Copy, Debug)]
struct Wave {
    /// Its direction over its wavelength, in 1/m.
    turns_per_metre: DVec3,
    /// Its velocity at a crest, per unit of gust speed. At right angles to its direction.
    crest: DVec3,
    /// In turns.
    phase: f64,
}

/// The moving air.
#[derive(Clone, Debug)]
pub(crate) struct Wind {
    waves: [Wave; WAVES],
    /// How far the mean wind has carried the gusts, in m.
    pub carried: DVec3,
    /// The length of that way, in m. Eddies turn over as it grows, so none stands still for good.
    pub run: f64,
}

impl Wind {
    pub fn new(air: &Air, seed: u32) -> Self {
        let mut stream = Random::from_state(seed.into());
        let mut random = || stream.share();
        let shortening = |index: usize| WAVELENGTH_RANGE.powf(index as f64 / (WAVES - 1) as f64);
        let energy: f64 = (0..WAVES).map(|index| shortening(index).powf(-2.0 / 3.0)).sum();
        let waves = std::array::from_fn(|index| {
            let (height, around) = (2.0 * random() - 1.0, glam::DVec2::from_angle(TAU * random()));
            let direction = (around * (1.0 - height * height).sqrt()).extend(height);
            let across = direction.any_orthonormal_vector().rotate_axis(direction, TAU * random());
            // A sine's mean square is a half, and each axis has a third of the energy.
            let amplitude = (6.0 / energy).sqrt() / shortening(index).cbrt();
            let turns_per_metre = direction * shortening(index) / air.gust_size;
            Wave { turns_per_metre, crest: across * amplitude, phase: random() }
        });
        Self { waves, carried: DVec3::ZERO, run: 0.0 }
    }

    /// Carries the gusts on for `span` seconds about `time`.
    pub fn advance(&mut self, air: &Air, time: f64, span: f64) {
        let way = air.wind.at(time) * span;
        self.carried += way;
        self.run += way.length();
    }

    /// The air at `time`, for positions measured from `origin`; `None` in a vacuum.
    pub fn around(&self, scene @ Scene { air, .. }: &Scene, time: f64, origin: DVec3) -> Option<LocalWind> {
        let (density, mean, gusts) = (air.density.at(time), air.wind.at(time), air.gusts.at(time));
        let gust_speed = gusts * mean.length();
        let waves = self.waves.map(|wave| {
            let turned_over = 0.25 * wave.turns_per_metre.length() * self.run;
            let phase = wave.turns_per_metre.dot(origin - self.carried) + wave.phase + turned_over;
            (wave.turns_per_metre.as_vec3(), phase.fract() as f32, (wave.crest * gust_speed).as_vec3())
        });
        (density > 0.0).then(|| LocalWind {
            density: density as f32,
            drag: air.drag_coefficient.at(time) as f32,
            lift: air.lift_coefficient.at(time) as f32,
            mean: mean.as_vec3(),
            waves: (gust_speed > 0.0).then_some(waves),
            draughts: Draught::all(scene, time, origin),
        })
    }
}

/// The air round one body at one moment.
#[derive(Clone, Debug)]
pub(crate) struct LocalWind {
    /// In kg/m³.
    pub density: f32,
    drag: f32,
    lift: f32,
    /// In m/s.
    mean: Vec3,
    /// Each wave's turns per metre, its phase at the origin in turns, and its crest velocity in m/s.
    waves: Option<[(Vec3, f32, Vec3); WAVES]>,
    draughts: Vec<Draught>,
}

impl LocalWind {
    #[inline(always)]
    fn velocity<L: Lanes>(&self, lanes: L, position: V3<L::Real>) -> V3<L::Real> {
        let mut velocity = V3::splat(lanes, self.mean);
        if let Some(waves) = &self.waves {
            for &(turns_per_metre, phase, crest) in waves {
                let turns = position.dot(V3::splat(lanes, turns_per_metre)) + phase;
                velocity = velocity + V3::splat(lanes, crest) * sine_of_turns(turns);
            }
        }
        for draught in &self.draughts {
            velocity = velocity + draught.velocity(lanes, position);
        }
        velocity
    }

    /// In m/s, at a `position` in m.
    pub fn at(&self, position: Vec3) -> Vec3 {
        let V3 { x, y, z } = self.velocity(One, position.into());
        Vec3::new(x, y, z)
    }

    /// Whether it blows alike everywhere.
    pub fn is_uniform(&self) -> bool {
        self.waves.is_none() && self.draughts.is_empty()
    }

    /// What so many seconds of drag add to the `velocity` of a rod's particle at some `position`, in m/s. The rod runs
    /// `along` a unit vector, and `exposure` is the area that it shows over its mass, in m²/kg.
    pub fn across_rod(&self, [position, velocity, along]: [Vec3; 3], exposure: f32, span: f32) -> Vec3 {
        let flow = self.at(position) - velocity;
        let through = flow.reject_from_normalized(along);
        let rate = 0.5 * self.density * exposure * span;
        let [across, sliding] = [self.drag * through.length().max(SLOWEST), SKIN_FRICTION * flow.length()];
        // As on a surface, it never overtakes the wind.
        through * (across * rate).min(1.0) + (flow - through) * (sliding * rate).min(1.0)
    }

    /// The pressure on a face of a solid over the speed of its `approach` in m/s, in Pa s/m. By Newton's law of impact, the
    /// air presses only the side that it meets. That gives a cube and a ball their drag within about a tenth.
    pub fn impedance(&self, approach: f32) -> f32 {
        0.5 * self.density * approach.max(0.0)
    }

    /// The force on a face of a solid, in N, which has this outward `area` in m² and moves at a `velocity` at some
    /// `position`. Also returns that force over the speed which makes it, in kg/s.
    pub fn on_solid(&self, [position, velocity, area]: [Vec3; 3]) -> (Vec3, f32) {
        let approach = (velocity - self.at(position)).dot(area.normalize_or_zero());
        let impedance = self.impedance(approach);
        (area * (-impedance * approach), impedance * area.length())
    }

    /// Gives a surface's particles `span` seconds of drag and lift. `normals` need not have unit length, and
    /// `exposure` is each particle's rest area over its mass, in m²/kg.
    ///
    /// With the relative wind `u` at an angle of attack α, drag is ½ρu² C sin²α along the wind and lift is
    /// ½ρu² C sin α cos α across it. The impulse is implicit: however strong the wind, cloth never overtakes it.
    #[inline(always)]
    pub fn blow<L: Lanes>(&self, lanes: L, particles: &mut Particles, normals: &[Points], exposure: &[Row], span: f32) {
        let strongest = self.drag.max(self.lift) + SKIN_FRICTION;
        let state = particles.position.iter().zip(&mut particles.velocity);
        for (((position, velocities), normal), exposure) in state.zip(normals).zip(exposure) {
            for lane in lanes.starts() {
                let velocity = lanes.load_points(&velocities.0, lane);
                let flow = self.velocity(lanes, lanes.load_points(&position.0, lane)) - velocity;
                let normal = lanes.load_points(&normal.0, lane);
                let through = normal * (flow.dot(normal) / (normal.dot(normal) + f32::MIN_POSITIVE));
                let speed_squared = flow.dot(flow) + 1e-12;
                let sine_squared = through.dot(through) / speed_squared;
                let push =
                    through * lanes.splat(self.lift) + flow * (sine_squared * (self.drag - self.lift) + SKIN_FRICTION);

                // The trapezoidal rule gives held cloth its exact load; past a full stop it would overshoot.
                let (speed, per_speed) =
                    (speed_squared.root(), lanes.load(exposure, lane) * (0.5 * self.density * span));
                let rate = speed * per_speed;
                let slow = (lanes.splat(SLOWEST) - speed).at_least(lanes.splat(0.0)) * per_speed * self.drag;
                let stiff = rate * strongest + slow;
                let change = (push * rate + through * slow) * (lanes.splat(1.0) / (stiff * 0.5 + 1.0).at_least(stiff));

                // Lift turns the flow and must not speed it up, as a straight step across it would.
                let left = flow - change;
                let excess = (speed_squared / left.dot(left).at_least(speed_squared)).root();
                let change = change + left * (lanes.splat(1.0) - excess);
                lanes.store_points(velocity + change, &mut velocities.0, lane);
            }
        }
    }
}
