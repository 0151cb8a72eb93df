//! A cloth's part of a checkpoint. Its topology is saved as the edges that were severed, and restored by a replay.

use glam::DVec3;

use super::body::Body;
use super::material::FabricField;
use super::patch::{Memory, Patch};
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::Team;
use crate::particles::Particle;
use crate::scene::Cloth;
use crate::schedule::Pitch;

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
            patches[patch].memory(seat)
        }));
        // The tuning dates from when the fabric last changed, and tears since then would give another.
        let lasts =
            !self.pins_change(next_time) && FabricField::extremes_at(cloth, next_time) == self.model.fabric.extremes;
        let [pitch, ceiling] = [self.pitch, self.model.ceiling].map(|it| [it.stretch, it.bending]);
        out.list(lasts.then_some([pitch, ceiling, self.softening]).into_iter());
        out.list(self.appearance.binding().map(|binding| binding.state()).unwrap_or_default().into_iter());
    }

    /// For a body that has just been built.
    pub fn restore(
        &mut self,
        (cloth, next_time): (&Cloth, f64),
        patches: &mut [Patch],
        team: &mut Team,
        saved: &mut Reader,
    ) -> Result<(), RestoreError> {
        let triangles = self.model.topology.triangles.len();
        for side in saved.list::<u32>()? {
            require((side as usize) < 3 * triangles)?;
            self.layout.sever(&mut self.model.topology, side, patches);
        }
        self.update(cloth, next_time, team);

        self.drive.origin = saved.take::<DVec3>()?;
        let (particles, paces, memories) = (saved.list::<Particle>()?, saved.list::<DVec3>()?, saved.list::<Memory>()?);
        require(particles.len() == self.layout.homes.len() && memories.len() == triangles)?;
        require(paces.len() == particles.len() && paces.iter().all(|pace| pace.is_finite()))?;
        let mut numbers = bytemuck::cast_slice::<_, f32>(&particles).iter().chain(memories.as_flattened());
        require(self.drive.origin.is_finite() && numbers.all(|number| number.is_finite()))?;
        for ((home, particle), pace) in self.layout.homes.iter().zip(particles).zip(paces) {
            patches[home.patch as usize].paces[usize::from(home.index)] = pace;
            patches[home.patch as usize].particles.set(home.index.into(), particle);
        }
        for (triangle, memory) in (0..).zip(memories) {
            self.layout
                .seats(triangle)
                .for_each(|seat| patches[seat.patch as usize].set_memory(seat.index.into(), memory));
        }
        if let Some(&[pitch, ceiling, softening]) = saved.list::<[[f64; 2]; 3]>()?.first() {
            let [pitch, ceiling] = [pitch, ceiling].map(|[stretch, bending]| Pitch { stretch, bending });
            self.tune(ceiling, patches, team);
            (self.pitch, self.softening) = (pitch, softening);
        }
        let rider_tears = saved.list()?;
        match self.appearance.binding_mut() {
            Some(binding) => binding.restore(rider_tears).map_err(|_| RestoreError::Mismatch),
            None => require(rider_tears.is_empty()),
        }
    }
}
