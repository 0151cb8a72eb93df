//! A cloth's part of a checkpoint. Its topology is saved as the edges that were severed, and restored by a replay.

use glam::DVec3;

use super::body::Body;
use super::material::FabricField;
use super::patch::{Patch, ViscousState};
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::ThreadPool;
use crate::particles::Particle;
use crate::scene::Cloth;
use crate::schedule::FrequencyBound;

impl Body {
    /// `next_time` is the time at which the next frame will read the scene.
    pub fn save(&self, cloth: &Cloth, next_time: f64, patches: &[Patch], out: &mut Writer) {
        let topology = &self.model.topology;
        out.list(topology.severed.iter().copied());
        out.put(self.drive.origin);
        out.list((0..topology.roots.len()).map(|vertex| self.particle(patches, vertex)));
        out.list((0..topology.roots.len()).map(|vertex| self.pace(patches, vertex)));
        out.list((0..topology.triangles.len() as u32).map(|triangle| {
            let (patch, seat) = self.layout.core_seat(topology, 3 * triangle);
            patches[patch].viscous_state(seat)
        }));
        // The tuning dates from when the fabric last changed, and tears since then would give another.
        let lasts =
            !self.pins_change(next_time) && FabricField::extremes_at(cloth, next_time) == self.model.fabric.extremes;
        let [frequency, ceiling] = [self.frequency, self.model.ceiling].map(|it| [it.stretch, it.bending]);
        out.list(lasts.then_some([frequency, ceiling, self.softening]).into_iter());
        out.list(self.appearance.binding().map(|binding| binding.state()).unwrap_or_default().into_iter());
    }

    /// For a body that has just been built.
    pub fn restore(
        &mut self,
        (cloth, next_time): (&Cloth, f64),
        patches: &mut [Patch],
        pool: &mut ThreadPool,
        saved: &mut Reader,
    ) -> Result<(), RestoreError> {
        let triangles = self.model.topology.triangles.len();
        for side in saved.list::<u32>()? {
            require((side as usize) < 3 * triangles)?;
            self.layout.sever(&mut self.model.topology, side, patches);
        }
        self.update(cloth, next_time, pool);

        self.drive.origin = saved.take::<DVec3>()?;
        let (particles, reported_velocities, viscous_states) =
            (saved.list::<Particle>()?, saved.list::<DVec3>()?, saved.list::<ViscousState>()?);
        require(particles.len() == self.layout.homes.len() && viscous_states.len() == triangles)?;
        require(
            reported_velocities.len() == particles.len() && reported_velocities.iter().all(|pace| pace.is_finite()),
        )?;
        let mut numbers = bytemuck::cast_slice::<_, f32>(&particles).iter().chain(viscous_states.as_flattened());
        require(self.drive.origin.is_finite() && numbers.all(|number| number.is_finite()))?;
        for ((home, particle), pace) in self.layout.homes.iter().zip(particles).zip(reported_velocities) {
            patches[home.patch as usize].reported_velocities[usize::from(home.index)] = pace;
            patches[home.patch as usize].particles.set(home.index.into(), particle);
        }
        for (triangle, viscous_state) in (0..).zip(viscous_states) {
            self.layout
                .seats(triangle)
                .for_each(|seat| patches[seat.patch as usize].set_viscous_state(seat.index.into(), viscous_state));
        }
        if let Some(&[frequency, ceiling, softening]) = saved.list::<[[f64; 2]; 3]>()?.first() {
            let [frequency, ceiling] =
                [frequency, ceiling].map(|[stretch, bending]| FrequencyBound { stretch, bending });
            self.tune(ceiling, patches, pool);
            (self.frequency, self.softening) = (frequency, softening);
        }
        let render_tears = saved.list()?;
        match self.appearance.binding_mut() {
            Some(binding) => binding.restore(render_tears).map_err(|_| RestoreError::Mismatch),
            None => require(render_tears.is_empty()),
        }
    }
}
