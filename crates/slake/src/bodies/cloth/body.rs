//! One cloth in a world: what keeps its model and its patches in step.

use std::ops::Range;

use glam::DVec3;
use slake_geometry::adjacency::count_pieces;
use slake_geometry::{Attribute, Repair, Surface};

use super::layout::Layout;
use super::material::FabricField;
use super::model::Model;
use super::patch::Patch;
use super::substep::Drive;
use super::tear::Stress;
use crate::compute::ThreadPool;
use crate::input::Appearance;
use crate::particles::Particle;
use crate::pins::Anchor;
use crate::report::BodyStatus;
use crate::scene::{Cloth, Cut, Pin};
use crate::schedule::FrequencyBound;

/// One of the scene's cuts.
pub(super) struct ScriptedCut {
    pub sides: Vec<u32>,
    /// How many of them have been severed. It need not be saved, because severing an edge again does nothing.
    pub done: usize,
}

impl ScriptedCut {
    /// Those of its sides that it reaches by `time`, and had not before.
    fn due(&self, cut: &Cut, time: f64) -> Range<usize> {
        let share = if time >= cut.time + cut.duration { 1.0 } else { (time - cut.time) / cut.duration };
        self.done..((share * self.sides.len() as f64) as usize).clamp(self.done, self.sides.len())
    }
}

pub(super) struct Body {
    pub model: Model,
    pub layout: Layout,
    pub appearance: Appearance,
    pub repairs: Vec<Repair>,
    pub cuts: Vec<ScriptedCut>,
    pub pins: Vec<Pin>,
    pub carriers: Vec<Anchor>,
    /// The vertices that each soak selected at the start.
    pub soaked: Vec<Vec<u32>>,
    pub meets_itself: bool,
    /// The diagonal of the box round it at the start, in m.
    pub size: f64,
    pub drive: Drive,
    /// Its patches among the world's.
    pub patches: Range<usize>,
    /// Whether the model has changed since it was last written into the patches.
    pub untuned: bool,
    /// What its stated stiffness needs.
    pub frequency: FrequencyBound,
    /// How many times softer than stated it is, in stretch and in bending.
    pub softening: [f64; 2],
}

impl Body {
    /// Whether a pin lets go between the last update and `time`.
    pub fn pins_change(&self, time: f64) -> bool {
        !self.released(time).eq(self.model.released.iter().copied())
    }

    fn released(&self, time: f64) -> impl Iterator<Item = bool> {
        self.carriers.iter().map(move |carrier| time >= self.pins[carrier.pin].release)
    }

    /// Brings the fabric and the pins to `time`.
    pub fn update(&mut self, cloth: &Cloth, time: f64, pool: &mut ThreadPool) {
        let clamps_changed = self.model.vertex_data.is_empty() || self.pins_change(time);
        let released = self.released(time).collect();
        let model = &mut self.model;
        if clamps_changed {
            model.released = released;
            (0..model.topology.triangles.len() as u32).for_each(|triangle| model.renew_flex(triangle));
        }
        let fabric = FabricField::extremes_at(cloth, time);
        if clamps_changed || fabric != model.fabric.extremes {
            model.fabric.extremes = fabric;
            model.renew_vertex_data(pool);
            (self.frequency, self.untuned) = (model.frequency(), true);
        }
    }

    /// Writes the whole model into the patches, softened to `ceiling`.
    pub fn tune(&mut self, ceiling: FrequencyBound, patches: &mut [Patch], pool: &mut ThreadPool) {
        (self.model.ceiling, self.untuned) = (ceiling, false);
        self.softening = self.model.softening();
        pool.for_each(patches, |patch| patch.write_all(&self.model, &self.layout));
    }

    /// Severs the edges of `sides`, and renews all that depends on them. This is the one way in which cloth parts.
    pub fn sever(&mut self, sides: &[u32], patches: &mut [Patch]) {
        let Self { model, layout, .. } = self;
        let torn: Vec<u32> = sides.iter().flat_map(|&side| layout.sever(&mut model.topology, side, patches)).collect();
        let (vertices, triangles) = model.renew_round(&torn);
        #[cfg(debug_assertions)]
        assert_eq!(model.topology.validate(vertices.iter().copied()), Ok(()));
        for home in vertices.into_iter().map(|vertex| layout.homes[vertex as usize]) {
            patches[home.patch as usize].write_particle(model, home.index.into());
        }
        for seat in triangles.into_iter().flat_map(|triangle| layout.seats(triangle)) {
            patches[seat.patch as usize].write_triangle(model, layout, seat.index.into());
        }
    }

    /// Call once tears have been made, before the surface is shown.
    pub fn tear_render_mesh(&mut self) {
        if let Some(binding) = self.appearance.binding_mut() {
            binding.follow_tears(&self.model.topology.triangles);
        }
    }

    /// Whether the scene's cuts reach any side by `time` that is still joined.
    pub fn has_due_cuts(&self, cloth: &Cloth, time: f64) -> bool {
        let due = self.cuts.iter().zip(&cloth.cut).flat_map(|(own, cut)| &own.sides[own.due(cut, time)]);
        due.into_iter().any(|&side| self.model.topology.mates(side).next().is_some())
    }

    /// The sides that the scene's cuts reach by `time`, and had not before.
    pub fn due_cuts(&mut self, cloth: &Cloth, time: f64) -> Vec<u32> {
        let mut due = Vec::new();
        for (own, cut) in self.cuts.iter_mut().zip(&cloth.cut) {
            let range = own.due(cut, time);
            own.done = range.end;
            due.extend(&own.sides[range]);
        }
        due
    }

    /// Keeps the origin near the bulk of the cloth, where single precision is finest. Returns false if the cloth
    /// has stopped being finite.
    pub fn follow(&mut self, patches: &mut [Patch]) -> bool {
        let Some(mut centres) = patches.iter().map(|patch| patch.particles.centre()).collect::<Option<Vec<_>>>() else {
            return false;
        };
        // The median, so that scraps which blow far away do not take the origin with them.
        let middle = centres.len() / 2;
        let shift =
            DVec3::from([0, 1, 2].map(|axis| {
                f64::from(centres.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis])
            }));
        if shift.length() > self.size {
            self.drive.origin += shift;
            patches.iter_mut().for_each(|patch| patch.particles.shift_origin(shift));
        }
        true
    }

    pub fn particle(&self, patches: &[Patch], vertex: usize) -> Particle {
        let home = self.layout.homes[vertex];
        patches[home.patch as usize].particles.get(home.index.into())
    }

    /// A vertex's velocity as it is reported, in m/s.
    pub fn pace(&self, patches: &[Patch], vertex: usize) -> DVec3 {
        let home = self.layout.homes[vertex];
        patches[home.patch as usize].reported_velocities[usize::from(home.index)]
    }

    /// In world space.
    pub fn position(&self, patches: &[Patch], vertex: usize) -> DVec3 {
        self.drive.origin + self.particle(patches, vertex).exact_position()
    }

    /// The simulated mesh, with its attributes.
    pub fn bare_surface(&self, name: &str, patches: &[Patch]) -> Surface {
        let Model { topology, vertex_data, .. } = &self.model;
        let vertices = 0..vertex_data.len();
        let positions = vertices.clone().map(|vertex| self.position(patches, vertex)).collect();
        let mut surface = Surface::new(name, positions, topology.triangles.clone());
        surface.velocities = vertices.map(|vertex| self.pace(patches, vertex).as_vec3()).collect();
        surface.parents.clone_from(&topology.parents);
        surface.revision = (vertex_data.len() - self.model.rest.len()) as u64;

        let mut tension = vec![0.0; vertex_data.len()];
        for (first, corners) in (0..).step_by(3).zip(&topology.triangles) {
            let (patch, seat) = self.layout.core_seat(topology, first);
            let share = Stress::new(patches[patch].stress(seat)).largest().max(0.0) / 3.0;
            corners
                .iter()
                .for_each(|&vertex| tension[vertex as usize] += (share / vertex_data[vertex as usize].area) as f32);
        }
        let (mass, dry) = (
            vertex_data.iter().map(|vertex_data_at| vertex_data_at.mass as f32).collect(),
            vec![0.0; vertex_data.len()],
        );
        let attributes = [("mass", mass), ("liquid", dry.clone()), ("saturation", dry), ("tension", tension)];
        surface.attributes = attributes.map(|(name, values)| Attribute::new(name, values)).into();
        surface
    }

    pub fn status(&self, name: &str) -> BodyStatus {
        let Model { topology, vertex_data, .. } = &self.model;
        BodyStatus {
            name: name.to_owned(),
            vertices: vertex_data.len(),
            triangles: topology.triangles.len(),
            mass: vertex_data.iter().map(|vertex_data_at| vertex_data_at.mass).sum(),
            pieces: count_pieces(vertex_data.len(), &topology.triangles),
            stretch_softening: self.softening[0],
            bending_softening: self.softening[1],
            repairs: self.repairs.iter().map(Repair::to_string).collect(),
            drying: None,
        }
    }
}
