//! Point masses, and the symplectic Euler step that moves them: a *kick* by the forces, then a *drift*.
//!
//! Positions are single precision, relative to an origin near their body. A substep can be so short that slow motion
//! adds less than one rounding step to a position, so the drift is a compensated sum (Kahan 1965, *Further remarks
//! on reducing truncation errors*). Velocity is state of its own, never a difference of positions.

mod ghosts;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
pub(crate) use ghosts::{Ghosts, PatchIndex};
use glam::{DMat3, DVec3, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::compute::{Kernel, LANES, Lanes, Row, SimdWidth};

/// Forces are taken this many substeps ahead along the velocity. That damps the mesh's own highest modes, which no
/// real material has, and leaves rigid motion alone.
pub(crate) const LEAD: f32 = 0.1;

/// A block of points, aligned for vector loads. The fourth float of each is zero.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Points(pub [Vec4; LANES]);

/// What a particle carries from one frame to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Particle {
    /// In m, from the body's origin.
    pub position: Vec3,
    /// In m/s.
    pub velocity: Vec3,
    /// In m: motion that is too small to show in `position` yet.
    pub carry: Vec3,
}

/// Particles in blocks. The last block is padded with particles that nothing reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Particles {
    len: usize,
    pub position: Vec<Points>,
    pub velocity: Vec<Points>,
    carry: Vec<Points>,
    /// In 1/kg.
    inverse_mass: Vec<Row>,
}

impl Particles {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, particle: Particle) {
        self.len += 1;
        let blocks = self.len.div_ceil(LANES);
        for points in [&mut self.position, &mut self.velocity, &mut self.carry] {
            points.resize(blocks, Points::default());
        }
        self.inverse_mass.resize(blocks, Row::default());
        self.set(self.len - 1, particle);
    }

    pub fn get(&self, index: usize) -> Particle {
        let at = |points: &[Points]| cast_slice::<_, Vec4>(points)[index].truncate();
        Particle { position: at(&self.position), velocity: at(&self.velocity), carry: at(&self.carry) }
    }

    pub fn set(&mut self, index: usize, particle: Particle) {
        cast_slice_mut(&mut self.position)[index] = particle.position.extend(0.0);
        cast_slice_mut(&mut self.velocity)[index] = particle.velocity.extend(0.0);
        cast_slice_mut(&mut self.carry)[index] = particle.carry.extend(0.0);
    }

    /// Sets a particle's mass, in kg.
    pub fn set_mass(&mut self, index: usize, mass: f64) {
        cast_slice_mut(&mut self.inverse_mass)[index] = mass.recip() as f32;
    }

    /// In 1/kg.
    #[inline]
    pub fn inverse_masses(&self) -> &[f32] {
        &cast_slice(&self.inverse_mass)[..self.len]
    }

    /// Adds an `impulse`, in N s, to one particle.
    #[inline]
    pub fn nudge(&mut self, index: usize, impulse: Vec4) {
        cast_slice_mut::<_, Vec4>(&mut self.velocity)[index] +=
            impulse * cast_slice::<_, f32>(&self.inverse_mass)[index];
    }

    /// Each particle's position, carry and velocity.
    #[inline]
    pub fn states(&self) -> [&[Vec4]; 3] {
        [&self.position, &self.carry, &self.velocity].map(|points| &cast_slice(points)[..self.len])
    }

    /// Positions, and velocities to change.
    pub fn phase(&mut self) -> (&[Vec4], &mut [Vec4]) {
        (&cast_slice(&self.position)[..self.len], &mut cast_slice_mut(&mut self.velocity)[..self.len])
    }

    /// The mean position, in m; `None` if any position or velocity has stopped being finite.
    pub fn centre(&self) -> Option<Vec3> {
        let sum = |points: &[Points]| cast_slice::<_, Vec4>(points)[..self.len].iter().sum::<Vec4>();
        let centre = sum(&self.position).truncate() / self.len as f32;
        (centre.is_finite() && sum(&self.velocity).is_finite()).then_some(centre)
    }

    /// Measures positions from an origin that lies `shift` further on. What that rounds away is carried.
    pub fn shift_origin(&mut self, shift: DVec3) {
        for index in 0..self.len {
            let old = self.get(index);
            self.set(index, Particle::at(old.exact_position() - shift, old.velocity));
        }
    }

    /// Turns positions and velocities about the origin.
    pub fn rotate(&mut self, rotation: DMat3) {
        for index in 0..self.len {
            let old = self.get(index);
            self.set(index, Particle::at(rotation * old.exact_position(), rotation.as_mat3() * old.velocity));
        }
    }

    /// Asks for one block of them to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self, lanes: impl Lanes, block: usize) {
        lanes.prefetch(self.position.get(block));
        lanes.prefetch(self.velocity.get(block));
        lanes.prefetch(self.carry.get(block));
        lanes.prefetch(self.inverse_mass.get(block));
    }

    /// Adds `dt` seconds of `forces` (N) and of `gravity` (m/s²) to the velocities, and takes the share `loss` away.
    #[inline(always)]
    pub fn kick<L: Lanes>(&mut self, lanes: L, forces: &[Vec4], gravity: Vec3, loss: f32, dt: f32) {
        let fall = (gravity * dt).extend(0.0);
        let fall: Row = bytemuck::cast([fall, fall]);
        let forces: &[Row] = cast_slice(&forces[..self.velocity.len() * LANES]);
        let inverse_masses: &[[f32; 2]] = cast_slice(&self.inverse_mass);
        for ((velocity, force), &[a, b]) in
            cast_slice_mut(&mut self.velocity).iter_mut().zip(forces).zip(inverse_masses)
        {
            let inverse_mass = Row([a, a, a, a, b, b, b, b]);
            for lane in lanes.starts() {
                let old = lanes.load(velocity, lane);
                let push = lanes.load(force, lane) * (lanes.load(&inverse_mass, lane) * dt) + lanes.load(&fall, lane);
                lanes.store(old + (push - old * loss), velocity, lane);
            }
        }
    }

    /// Moves on for `dt` seconds, and writes to `ahead` where the next forces are to be taken.
    pub fn drift(&mut self, simd: SimdWidth, dt: f32, ahead: &mut [Points]) {
        struct Drift<'a>(&'a mut Particles, f32, &'a mut [Points]);
        impl Kernel for Drift<'_> {
            #[inline(always)]
            fn run<L: Lanes>(self, lanes: L) {
                self.0.drift_in(lanes, self.1, self.2);
            }
        }
        simd.run(Drift(self, dt, ahead));
    }

    #[inline(always)]
    fn drift_in<L: Lanes>(&mut self, lanes: L, dt: f32, ahead: &mut [Points]) {
        let state = cast_slice_mut(&mut self.position).iter_mut().zip(cast_slice_mut(&mut self.carry));
        for (((position, carry), velocity), ahead) in state.zip(cast_slice(&self.velocity)).zip(cast_slice_mut(ahead)) {
            for lane in lanes.starts() {
                let (old, stride) = (lanes.load(position, lane), lanes.load(velocity, lane) * dt);
                let owed = lanes.load(carry, lane) + stride;
                let new = old + owed;
                lanes.store(owed - (new - old), carry, lane);
                lanes.store(new, position, lane);
                lanes.store(new + stride * LEAD, ahead, lane);
            }
        }
    }

    /// Writes to `ahead` where the first forces of substeps of `dt` seconds are to be taken.
    pub fn look_ahead(&self, dt: f32, ahead: &mut Vec<Points>) {
        let blocks = self.position.iter().zip(&self.velocity);
        ahead.clear();
        ahead.extend(blocks.map(|(x, v)| Points(std::array::from_fn(|lane| x.0[lane] + v.0[lane] * dt * LEAD))));
    }
}

impl Particle {
    /// A particle at `position`, in m from the body's origin, to nearly double precision.
    pub fn at(position: DVec3, velocity: Vec3) -> Self {
        let rounded = position.as_vec3();
        Self { position: rounded, velocity, carry: (position - rounded.as_dvec3()).as_vec3() }
    }

    pub fn exact_position(&self) -> DVec3 {
        self.position.as_dvec3() + self.carry.as_dvec3()
    }
}
