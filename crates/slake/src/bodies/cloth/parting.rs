//! How cloth parts: where it is overloaded, along the scene's cuts, and along those that a command makes.

use std::ops::Range;

use glam::{DVec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};
use slake_geometry::Slide;
use slake_geometry::adjacency::{ends, next, previous};
use slake_geometry::paths::nearest_on_segment;

use super::ClothBody;
use super::fray::RippedEdge;
use super::model::{CornerSlide, Model};
use crate::input::trace;
use crate::particles::{Particle, Points};
use crate::report::Tear;
use crate::schema::SceneError;

/// A slide of less than this share of an edge would not show.
const LEAST_SLIDE: f64 = 0.01;
/// No slide turns a triangle in space by more than the angle of this cosine.
const LEAST_COSINE: f64 = 0.9;

/// What is about to part.
#[derive(Default)]
pub(super) struct Plan {
    /// Sides.
    pub rips: Vec<u32>,
    cuts: Vec<u32>,
    /// The vertices on those, which must stay where they are.
    pub reached: FxHashSet<u32>,
    /// The vertices from which rips start or go on, with the mean tension round them in N/m.
    pub tensions: Vec<(u32, f64)>,
    /// The vertices of the triangles that slides have changed.
    pub reshaped: Vec<u32>,
}

/// One of the scene's cuts.
pub(super) struct ScriptedCut {
    pub sides: Vec<u32>,
    /// See [`slides_on_to`].
    pub slides: FxHashMap<usize, CornerSlide>,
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

/// For each root of a chain of `sides`, the slide that best takes it on to the `path` that they stand for. The vertices
/// are at these `positions`.
pub(super) fn slides_on_to(
    model: &Model,
    positions: &[DVec3],
    sides: &[u32],
    path: &[DVec3],
) -> FxHashMap<usize, CornerSlide> {
    let topology = &model.topology;
    let chain: FxHashSet<u32> = sides.iter().flat_map(|&side| ends(&topology.triangles, side)).collect();
    let slide = |&vertex: &u32| {
        let here = positions[vertex as usize];
        let spoke = |corner: u32| positions[topology.vertex(corner) as usize] - here;
        let offsets = path.windows(2).map(|it| (nearest_on_segment(here, [it[0], it[1]]) - here, it[1] - it[0]));
        let (offset, along) = offsets.min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()))?;
        let normal: DVec3 = topology.fan(vertex).map(|it| spoke(next(it)).cross(spoke(previous(it)))).sum();
        let sideways = normal.cross(along).try_normalize()?;
        let ways = topology.fan(vertex).flat_map(|from| [(from, next(from)), (from, previous(from))]);
        let slides = ways.filter(|&(_, to)| !chain.contains(&topology.vertex(to)));
        let slides =
            slides.map(|(from, to)| CornerSlide { from, to, share: offset.dot(sideways) / spoke(to).dot(sideways) });
        let cost = |slide: &CornerSlide| {
            slide.share * spoke(slide.to).length() * if model.can_slide(*slide) { 1.0 } else { 1e3 }
        };
        let best = slides.filter(|it| 0.0 < it.share && it.share < 1.0).min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        Some((topology.root(best.from), best))
    };
    chain.iter().filter_map(slide).collect()
}

impl ClothBody {
    /// Whether a slide turns no triangle far, as it would in a tight fold.
    fn keeps_shape(&self, CornerSlide { from, to, share }: CornerSlide) -> bool {
        let (topology, place) =
            (&self.model.topology, |corner| self.position(self.model.topology.vertex(corner) as usize));
        topology.fan(topology.vertex(from)).all(|corner| {
            let normal = |at: DVec3| (place(next(corner)) - at).cross(place(previous(corner)) - at).normalize_or_zero();
            normal(place(from)).dot(normal(place(from).lerp(place(to), share))) > LEAST_COSINE
        })
    }

    /// As much of a `slide` as can be made.
    pub(super) fn fitted(&self, slide: CornerSlide) -> CornerSlide {
        let is_free = !self.plan.reached.contains(&self.model.topology.vertex(slide.from));
        let mut parts =
            [1.0, 0.85, 0.7, 0.5, 0.25].into_iter().map(|part| CornerSlide { share: slide.share * part, ..slide });
        let found = parts
            .find(|&part| is_free && part.share > LEAST_SLIDE && self.model.can_slide(part) && self.keeps_shape(part));
        found.unwrap_or(CornerSlide { share: 0.0, ..slide })
    }

    /// Moves a vertex through the cloth, as a [`fitted`](Self::fitted) slide says.
    pub(super) fn slide(&mut self, slide @ CornerSlide { from, to, share }: CornerSlide) {
        if share == 0.0 {
            return;
        }
        self.slide_at_rest(slide);
        let [vertex, towards] = [from, to].map(|corner| self.model.topology.vertex(corner));
        self.plan.reshaped.extend(self.model.topology.neighbours(vertex));
        let [(own, home), (other, its)] =
            [vertex, towards].map(|it| (self.particle(it as usize), self.layout.homes[it as usize]));
        let (by, index) = ((other.exact_position() - own.exact_position()) * share, usize::from(home.index));
        let reported = self.patches[its.patch as usize].reported_velocities[usize::from(its.index)];
        let patch = &mut self.patches[home.patch as usize];
        patch
            .particles
            .set(index, Particle::at(own.exact_position() + by, own.velocity.lerp(other.velocity, share as f32)));
        patch.reported_velocities[index] = patch.reported_velocities[index].lerp(reported, share);
        bytemuck::cast_slice_mut::<_, Vec4>(&mut self.ahead[0][home.patch as usize])[index] += by.as_vec3().extend(0.0);
    }

    /// The part of a slide that a restored cloth replays: its rest shape, and what is painted on that.
    pub(super) fn slide_at_rest(&mut self, slide: CornerSlide) {
        let topology = &self.model.topology;
        let roots = [slide.from, slide.to].map(|corner| topology.root(corner) as u32);
        let fan = topology.fan(topology.vertex(slide.from));
        self.appearance.slide([slide.from, slide.to], fan, Slide::new(roots[0], roots[1], slide.share));
        self.model.slide(slide);
    }

    /// All that were made, between the vertices as they are now.
    pub(super) fn slides(&self) -> impl Iterator<Item = Slide> {
        let (topology, made) = (&self.model.topology, self.model.slides.made.iter());
        made.map(|it| Slide::new(topology.root(it.from) as u32, topology.vertex(it.to), it.share))
    }

    /// Plans to cut a `side`, after the `slides` of its ends.
    fn plan_cut(&mut self, side: u32, slides: [Option<CornerSlide>; 2]) {
        if self.model.topology.mates(side).next().is_some() {
            slides.into_iter().flatten().for_each(|slide| self.slide(self.fitted(slide)));
            self.plan.reached.extend(ends(&self.model.topology.triangles, side));
            self.plan.cuts.push(side);
        }
    }

    /// Plans the rips of the last batch, and the scene's cuts that are due by `time`. Returns whether there are any.
    pub(super) fn plan_parting(&mut self, time: f64) -> bool {
        self.plan_rips(time);
        for index in 0..self.cuts.len() {
            let due = self.cuts[index].due(time);
            self.cuts[index].done = due.end;
            for step in due {
                let (cut, side) = (&self.cuts[index], self.cuts[index].sides[step]);
                self.plan_cut(
                    side,
                    [side, next(side)].map(|end| cut.slides.get(&self.model.topology.root(end)).copied()),
                );
            }
        }
        self.plan.reached.clear();
        !(self.plan.rips.is_empty() && self.plan.cuts.is_empty())
    }

    /// Carries out its plan, at `time` in s.
    pub(super) fn part(&mut self, time: f64) -> Vec<Tear> {
        let Plan { mut rips, cuts, reshaped, tensions, .. } = std::mem::take(&mut self.plan);
        let topology = &self.model.topology;
        let mut seen = FxHashSet::default();
        rips.retain(|&side| seen.insert(topology.mates(side).fold(side, u32::min)));
        self.ripped.extend(rips.iter().filter_map(|&side| Some(RippedEdge::new([side, topology.twin(side)?]))));
        let mut tears = self.sever(&rips, reshaped, time, false);
        for tear in &mut tears {
            tear.tension =
                tensions.iter().find(|it| it.0 == tear.parent).or(tensions.first()).map_or(tear.tension, |it| it.1);
        }
        tears.extend(self.sever(&cuts, Vec::new(), time, true));
        tears
    }

    /// Cuts it at `time`, along a `path` in world space.
    pub fn cut(&mut self, path: &[DVec3], time: f64) -> Result<Vec<Tear>, SceneError> {
        let positions = self.positions();
        let sides = trace(&positions, &self.model.topology.triangles, &self.stitches, path)?;
        let slides = slides_on_to(&self.model, &positions, &sides, path);
        for side in sides {
            self.plan_cut(side, [side, next(side)].map(|end| slides.get(&self.model.topology.root(end)).copied()));
        }
        let tears = self.part(time);
        self.tear_render_mesh();
        Ok(tears)
    }

    /// Severs the edges of `sides`, and renews all that depends on them or on the vertices that have `changed`. This is
    /// the one way in which cloth parts.
    fn sever(&mut self, sides: &[u32], mut changed: Vec<u32>, time: f64, cut: bool) -> Vec<Tear> {
        let ends = sides.iter().flat_map(|&side| ends(&self.model.topology.triangles, side));
        let mut tensions: FxHashMap<u32, f64> = ends.map(|vertex| (vertex, self.tension(vertex).max(0.0))).collect();
        let (first_new, Self { model, layout, patches, notes, .. }) = (self.layout.homes.len(), &mut *self);
        changed.extend(sides.iter().flat_map(|&side| layout.sever(&mut model.topology, side, patches)));
        let (vertices, triangles) = model.renew_around(&changed);
        #[cfg(debug_assertions)]
        assert_eq!(model.topology.validate(vertices.iter().copied()), Ok(()));
        for home in vertices.into_iter().map(|vertex| layout.homes[vertex as usize]) {
            patches[home.patch as usize].write_particle(model, home.index.into());
        }
        triangles.iter().for_each(|&triangle| notes.forget(triangle));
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
