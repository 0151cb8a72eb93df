//! A cloth's state. Its mesh is kept as the vertices that slid and the edges that were severed, and restored by a
//! replay.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::{DVec3, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::ClothBody;
use super::fray::RippedEdge;
use super::load::Load;
use super::model::{Ceiling, CornerSlide, Demand};
use super::patch::{History, Patch};
use super::pressure::PressureState;
use super::rest_scale::Scales;
use super::suspects::Notes;
use crate::particles::{Particle, PatchIndex};
use crate::scene::Fabric;
use crate::state::{RestoreError, require};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ClothState {
    /// Sides, in the order in which they were severed.
    pub severed: Vec<u32>,
    /// In m.
    pub origin: DVec3,
    pub particles: Vec<Particle>,
    /// As they are reported, in m/s.
    pub velocities: Vec<DVec3>,
    /// Of each particle, in N. Those that are missing are zero.
    pub steady: Vec<Vec3>,
    /// The mean of what built-in shapes have done to each particle, in m/s². The same holds.
    pub reactions: Vec<Vec3>,
    /// Of each triangle.
    pub histories: Vec<History>,
    /// Of each triangle, as it is reported, in N m. Those that are missing are zero.
    pub stresses: Vec<[f32; 3]>,
    /// In s.
    pub easing: f64,
    pub start_share: f64,
    /// Without it, that is the one that it is built with.
    pub rest_scale: Option<Scales>,
    pub pressure: PressureState,
    /// What colliders gave each vertex in the last frame, in N s. Empty without a fit map.
    pub impulses: Vec<f32>,
    pub render_tears: Vec<u32>,
    /// Without it, that is found anew.
    pub tuning: Option<Tuning>,
    pub slides: Vec<CornerSlide>,
    pub ripped: Vec<RippedEdge>,
    pub load: Load,
    pub notes: Notes,
}

/// What was found when the fabric or the pins last changed. Tears since then would give other figures.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tuning {
    /// As stated, and as far as it was loaded.
    fabric: [[Fabric; 2]; 2],
    released: Vec<bool>,
    scales: [Scales; 2],
    demand: Demand,
    ceiling: Ceiling,
    softening: [f64; 2],
}

impl ClothBody {
    pub(super) fn state(&self) -> ClothState {
        let Self { ref model, ref layout, demand, softening, .. } = *self;
        let of_triangle = |triangle: u32| {
            let (patch, seat) = layout.core_seat(&model.topology, 3 * triangle);
            (self.patches[patch].history(seat), self.patches[patch].stress(seat).map(|it| it as f32))
        };
        let (histories, stresses) = (0..model.topology.triangles.len() as u32).map(of_triangle).unzip();
        let steady = |home: &PatchIndex| {
            cast_slice::<_, Vec4>(&self.patches[home.patch as usize].steady_forces)[usize::from(home.index)].truncate()
        };
        let reaction = |home: &PatchIndex| {
            let reactions = &self.patches[home.patch as usize].smoother.reactions;
            reactions.get(usize::from(home.index)).map_or(Vec3::ZERO, |it| it.truncate())
        };
        let scales = model.rest_scale.ends;
        let (fabric, released, ceiling) =
            ([model.fabric.stated, model.fabric.extremes], model.released.clone(), model.ceiling);
        ClothState {
            severed: model.topology.severed.clone(),
            origin: self.origin,
            particles: (0..layout.homes.len()).map(|vertex| self.particle(vertex)).collect(),
            velocities: self.velocities().collect(),
            steady: layout.homes.iter().map(steady).collect(),
            reactions: layout.homes.iter().map(reaction).collect(),
            histories,
            stresses,
            slides: model.slides.made.clone(),
            ripped: self.ripped.clone(),
            load: self.load,
            notes: self.notes.clone(),
            easing: self.easing,
            start_share: self.model.start_share,
            rest_scale: Some(model.rest_scale.reached),
            pressure: self.pressure.state,
            impulses: self.fit_map.map(|_| self.impulses()).unwrap_or_default(),
            render_tears: self.appearance.binding().map(|binding| binding.state()).unwrap_or_default(),
            tuning: (!self.is_stale).then_some(Tuning { fabric, released, scales, demand, ceiling, softening }),
        }
    }

    /// For a cloth that has just been built, and is yet to be prepared.
    pub(super) fn set_state(&mut self, state: ClothState) -> Result<(), RestoreError> {
        let ClothState { severed, origin, particles, velocities, steady, histories, easing, render_tears, .. } = state;
        let ClothState { reactions, tuning, slides, ripped, load, notes, start_share, rest_scale, .. } = state;
        self.pressure.state = state.pressure;
        require(histories.len() == self.model.topology.triangles.len() && load.is_valid())?;
        let sides =
            severed.iter().chain(ripped.iter().flat_map(|it| &it.sides)).chain(slides.iter().map(|it| &it.from));
        require(sides.into_iter().all(|&side| (side as usize) < 3 * histories.len()))?;
        for slide in slides {
            require(slide.from / 3 == slide.to / 3 && (0.0..1.0).contains(&slide.share))?;
            self.slide_at_rest(slide);
        }
        (self.ripped, self.load, self.notes) = (ripped, load, notes);
        let Self { model, layout, patches, .. } = self;
        severed.into_iter().for_each(|side| _ = layout.sever(&mut model.topology, side, patches));
        require(particles.len() == layout.homes.len() && velocities.len() == particles.len())?;
        let numbers = [
            cast_slice(&particles),
            cast_slice(&steady),
            cast_slice(&reactions),
            histories.as_flattened().as_flattened(),
        ];
        require(numbers.into_iter().flatten().all(|it| it.is_finite()))?;
        require(velocities.iter().chain([&origin]).all(|it| it.is_finite()))?;
        for ((home, particle), velocity) in layout.homes.iter().zip(particles).zip(velocities) {
            patches[home.patch as usize].reported_velocities[usize::from(home.index)] = velocity;
            patches[home.patch as usize].particles.set(home.index.into(), particle);
        }
        for (home, force) in layout.homes.iter().zip(steady) {
            cast_slice_mut(&mut patches[home.patch as usize].steady_forces)[usize::from(home.index)] =
                force.extend(0.0);
        }
        for (home, reaction) in layout.homes.iter().zip(reactions) {
            let Patch { smoother, particles, .. } = &mut patches[home.patch as usize];
            smoother.reactions.resize(particles.len(), Vec4::ZERO);
            smoother.reactions[usize::from(home.index)] = reaction.extend(0.0);
        }
        for (triangle, history) in (0..).zip(histories) {
            for seat in layout.seats(triangle) {
                patches[seat.patch as usize].set_history(seat.index.into(), history);
            }
        }
        for (triangle, stress) in (0..model.topology.triangles.len() as u32).zip(state.stresses) {
            let (patch, seat) = layout.core_seat(&model.topology, 3 * triangle);
            patches[patch].set_stress(seat, stress);
        }
        (self.origin, self.easing) = (origin, easing.clamp(0.0, self.easing));
        model.start_share = start_share.max(0.0).min(model.start_share);
        model.rest_scale.reached = rest_scale.unwrap_or(model.rest_scale.reached);
        require(model.rest_scale.reached.iter().all(|it| it.is_finite() && it.min_element() > 0.0))?;
        if let Some(Tuning { fabric, released, scales, demand, ceiling, softening }) = tuning {
            ([model.fabric.stated, model.fabric.extremes], model.released, model.ceiling) = (fabric, released, ceiling);
            require(ceiling.scaling.is_valid() && scales.as_flattened().iter().all(|it| it.min_element() > 0.0))?;
            model.rest_scale.ends = scales;
            (self.demand, self.softening, self.is_stale) = (demand, softening, false);
        }
        (0..layout.homes.len()).zip(state.impulses).for_each(|(vertex, impulse)| self.add_impulse(vertex, impulse));
        match self.appearance.binding_mut() {
            Some(binding) => binding.restore(render_tears).map_err(|_| RestoreError::Mismatch),
            None => require(render_tears.is_empty()),
        }
    }
}
