//! How cloth parts: where it is overloaded, along the scene's cuts, and along those that a command makes.

use std::ops::Range;

use glam::{DVec3, Vec4};
use rustc_hash::FxHashMap;
use slake_geometry::adjacency::ends;

use super::ClothBody;
use super::tear::LONGEST_RUN;
use crate::input::trace;
use crate::particles::Points;
use crate::report::Tear;
use crate::schema::SceneError;

/// One of the scene's cuts.
pub(super) struct ScriptedCut {
    pub sides: Vec<u32>,
    /// When it starts, and how long it takes, in s.
    pub time: f64,
    pub duration: f64,
    /// How many sides have been severed. It need not be saved, because severing an edge again does nothing.
    pub done: usize,
}

impl ScriptedCut {
    /// Those of its sides that it reaches by `time`, and had not before.
    fn due(&self, time: f64) -> Range<usize> {
        let share = if time >= self.time + self.duration { 1.0 } else { (time - self.time) / self.duration };
        self.done..((share * self.sides.len() as f64) as usize).clamp(self.done, self.sides.len())
    }
}

impl ClothBody {
    /// Whether the scene's cuts reach any side by `time` that is still joined.
    pub(super) fn has_due_cuts(&self, time: f64) -> bool {
        let mut due = self.cuts.iter().flat_map(|cut| &cut.sides[cut.due(time)]);
        due.any(|&side| self.model.topology.mates(side).next().is_some())
    }

    /// Tears what the last batch found overloaded, and makes the scene's cuts that are due by `time`.
    pub(super) fn tear_and_cut(&mut self, time: f64) -> Vec<Tear> {
        let (mut parting, mut tears) = (self.failing_sides(), Vec::new());
        for _ in 0..LONGEST_RUN {
            tears.extend(self.sever(&parting, time, false));
            parting = self.onward_sides(&parting);
        }
        let mut due = Vec::new();
        for cut in &mut self.cuts {
            let range = cut.due(time);
            cut.done = range.end;
            due.extend(&cut.sides[range]);
        }
        tears.extend(self.sever(&due, time, true));
        tears
    }

    /// Cuts it at `time`, along a `path` in world space.
    pub fn cut(&mut self, path: &[DVec3], time: f64) -> Result<Vec<Tear>, SceneError> {
        let tears =
            self.sever(&trace(&self.positions(), &self.model.topology.triangles, &self.stitches, path)?, time, true);
        self.tear_render_mesh();
        Ok(tears)
    }

    /// Severs the edges of `sides`, and renews all that depends on them. This is the one way in which cloth parts.
    fn sever(&mut self, sides: &[u32], time: f64, cut: bool) -> Vec<Tear> {
        let ends = sides.iter().flat_map(|&side| ends(&self.model.topology.triangles, side));
        let mut tensions: FxHashMap<u32, f64> = ends.map(|vertex| (vertex, self.tension(vertex).max(0.0))).collect();
        let (first_new, Self { model, layout, patches, .. }) = (self.layout.homes.len(), &mut *self);
        let torn: Vec<u32> = sides.iter().flat_map(|&side| layout.sever(&mut model.topology, side, patches)).collect();
        let (vertices, triangles) = model.renew_around(&torn);
        #[cfg(debug_assertions)]
        assert_eq!(model.topology.validate(vertices.iter().copied()), Ok(()));
        for home in vertices.into_iter().map(|vertex| layout.homes[vertex as usize]) {
            patches[home.patch as usize].write_particle(model, home.index.into());
        }
        for seat in triangles.into_iter().flat_map(|triangle| layout.seats(triangle)) {
            patches[seat.patch as usize].write_triangle(model, layout, seat.index.into());
        }
        let mut tears = Vec::new();
        for (vertex, &parent) in self.model.topology.parents.iter().enumerate().skip(first_new) {
            let (home, parents_home) = (self.layout.homes[vertex], self.layout.homes[parent as usize]);
            let ahead = &mut self.ahead[0][home.patch as usize];
            ahead.resize(self.patches[home.patch as usize].particles.position.len(), Points::default());
            let points: &mut [Vec4] = bytemuck::cast_slice_mut(ahead);
            points[usize::from(home.index)] = points[usize::from(parents_home.index)];
            let (body, position) = (self.name.clone(), self.position(vertex));
            let tension = tensions.get(&parent).copied().unwrap_or_default();
            tensions.insert(vertex as u32, tension);
            tears.push(Tear { body, time, position, parent, vertex: vertex as u32, cut, tension });
        }
        self.has_fresh_tears |= !sides.is_empty();
        tears
    }

    /// Call once tears have been made, before the surface is shown.
    pub(super) fn tear_render_mesh(&mut self) {
        if let (true, Some(binding)) = (std::mem::take(&mut self.has_fresh_tears), self.appearance.binding_mut()) {
            binding.follow_tears(&self.model.topology.triangles);
        }
    }
}
