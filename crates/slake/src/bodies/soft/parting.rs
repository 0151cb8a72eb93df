//! How a body parts.
//!
//! A soft solid is brittle: a tear that has started runs through in a millisecond or two. So its skin is cut right through
//! the section, and capped. The lattice is then fitted anew on the same grid, which doubles the cells along the cut, since
//! each now holds two lumps (Molino, Bao and Fedkiw 2004, *A virtual node algorithm for changing mesh topology during
//! simulation*). Each new cell takes over the motion of the old one in its place.
//!
//! A tear starts at the end of a frame, and leaves no crumbs, though a thin limb can be pulled off. The next
//! waits until a wave has crossed the body, so a jelly that is dropped breaks up as it bounces. A cut leaves a gap of
//! 6% of a cell, but no less mass.

use std::collections::VecDeque;

use glam::DVec3;
use itertools::Itertools;
use slake_geometry::solid::Crack;

use super::SoftBody;
use super::stress::{Overload, ROUGHNESS};
use crate::dynamics::Cut;
use crate::particles::Particle;
use crate::schema::SceneError;

/// What a cut leaves between its sides, in cells. The fit would take less for a seam.
const GAP: f64 = 0.06;
/// A tear leaves no piece of fewer cells than this, unless that is a twentieth of the body.
const CRUMB: f64 = 6.0;
/// A limb may come off if it has this volume, and this length between the middles of its end cells. Both are in cells.
const LIMB: [f64; 2] = [0.25, 1.5];
/// So long after a tear, in s, its two rough sides may still cross.
const PARTING_TIME: f64 = 0.03;
/// Corners are tucked in so many times over, since each that moves strains the cells beside it.
const TUCKS: u32 = 3;
/// That is done in cells whose deformation gradient has changed by more than this.
const SPURIOUS_STRAIN: f64 = 1.0;

impl Cut {
    /// Through a body whose cells have these `sides`, in m.
    pub(super) fn crack(&self, sides: DVec3) -> Crack {
        let (Self { point, normal, blade }, cell) = (*self, (sides * self.normal).length());
        let roughness = if blade.is_some() { 0.0 } else { ROUGHNESS * sides.element_product().cbrt() };
        Crack { point, normal, reach: blade.unwrap_or(0.0), roughness, gap: GAP * cell }
    }
}

impl SoftBody {
    /// Where it may tear now that a frame has ended, the worst first.
    pub fn take_overloads(&mut self) -> Vec<Overload> {
        if self.overloads.is_empty() {
            return Vec::new();
        }
        // The news of a tear has to cross the body before its stress says anything again.
        let size = (self.lattice.grid.spacing * self.lattice.grid.counts.as_dvec3()).max_element();
        let slowest = (0..self.lattice.cells.len()).map(|cell| self.field.at(cell)).map(|it| it.shear() / it.density);
        self.unloading = (size / slowest.fold(f64::INFINITY, f64::min).sqrt() * self.fps).ceil() as u32;
        std::mem::take(&mut self.overloads)
    }

    /// The cut of a blade with this `path`, in m in world space. With two points, it goes `down`.
    pub fn cut_along(&self, path: &[DVec3], down: DVec3) -> Result<Cut, SceneError> {
        let normal = match *path {
            [a, b] => (b - a).cross(down),
            [a, b, c, ..] => (b - a).cross(c - a),
            _ => DVec3::ZERO,
        };
        let (Some(normal), true) = (normal.try_normalize(), path.iter().all(|point| point.is_finite())) else {
            let help = "give two points that are not above each other, or three that are not in a line";
            return Err(SceneError::new("these points span no plane").with_help(help));
        };
        let middle = path.iter().sum::<DVec3>() / path.len() as f64;
        let middle = middle - (middle - path[0]).project_onto_normalized(normal);
        let centroid = |cell: usize| self.origin + self.at_centroid(cell).exact_position();
        let blade = path.iter().map(|point| point.distance(middle)).fold(0.0, f64::max);
        let side = 2.0 * self.lattice.grid.spacing.length();
        let in_plane = (0..self.lattice.cells.len()).filter(|&it| (centroid(it) - middle).dot(normal).abs() < side);
        let cell = in_plane.min_by(|&a, &b| centroid(a).distance(middle).total_cmp(&centroid(b).distance(middle)));
        let is_reached = |&cell: &usize| {
            let way = centroid(cell) - middle;
            (if path.len() == 2 { way.reject_from(down) } else { way }).length() < blade + side
        };
        let cell = cell.filter(is_reached).ok_or_else(|| SceneError::new("this misses the body"))?;
        let (deformation, way) = (self.deformation(cell), (middle - centroid(cell)).project_onto_normalized(normal));
        let point = self.lattice.centroid(cell) + deformation.inverse_or_zero() * way;
        Ok(Cut { point, normal: (deformation.transpose() * normal).normalize_or(normal), blade: Some(blade) })
    }

    /// Whether a tear with this `normal` has left a crumb that the `old` body did not have.
    pub fn has_new_crumb(&self, old: &Self, normal: DVec3) -> bool {
        let [now, before] = [self, old].map(|body| body.crumbs(normal, old));
        now > before
    }

    /// How many of its pieces are too small for their cells to carry. A limb does not count, as it would else be drawn out
    /// without end. That is a piece which is long along a `normal`, and has none of the `old` body's tears.
    fn crumbs(&self, normal: DVec3, old: &Self) -> usize {
        let (lattice, labels) = (&self.lattice, &self.lattice.piece_of);
        let piece = |cell: usize| labels[lattice.cells[cell].corners[0] as usize] as usize;
        let (mut pieces, side) =
            (vec![(0.0, f64::MAX, f64::MIN); lattice.pieces], (lattice.grid.spacing * normal).length());
        for (index, cell) in lattice.cells.iter().enumerate() {
            let (height, (volume, low, high)) = (lattice.centroid(index).dot(normal) / side, &mut pieces[piece(index)]);
            (*volume, *low, *high) = (*volume + cell.matter.fill, low.min(height), high.max(height));
        }
        let mut is_shard = vec![false; lattice.pieces];
        for ((vertex, &parent), &cell) in
            (0..).zip(&self.skin.parents).zip(&self.skin.spline.carriers).take(old.skin.spline.carriers.len())
        {
            is_shard[piece(cell as usize)] |= parent != vertex;
        }
        let least = CRUMB.min(0.05 * pieces.iter().map(|it| it.0).sum::<f64>());
        let is_crumb = |&((volume, low, high), is_shard): &(_, bool)| {
            volume < least && (is_shard || volume < LIMB[0] || high - low < LIMB[1])
        };
        pieces.into_iter().zip(is_shard).filter(is_crumb).count()
    }

    /// For each of its cells, the one that had its matter in the `old` body. Both sides of an earlier cut have cells in
    /// the same place, and may still be one piece, as in a ring. The vertices that both bodies have tell those apart,
    /// and that is handed on from cell to cell across their faces.
    fn old_cells(&self, old: &Self) -> Vec<usize> {
        let (cells, old_cells) = (&self.lattice.cells, &old.lattice.cells);
        let [pieces, old_pieces] = [self, old].map(|Self { lattice, .. }| {
            Vec::from_iter(lattice.cells.iter().map(|cell| lattice.piece_of[cell.corners[0] as usize] as usize))
        });
        let (mut origins, mut known) = (vec![None; self.lattice.pieces], vec![None; cells.len()]);
        for (&cell, &was) in self.skin.spline.carriers.iter().zip(&old.skin.spline.carriers) {
            let [cell, was] = [cell as usize, was as usize];
            origins[pieces[cell]] = Some(old_pieces[was]);
            known[cell] = known[cell].or((cells[cell].at == old_cells[was].at).then_some(was));
        }
        let [beside, old_beside] = [self, old]
            .map(|body| body.lattice.faces().into_iter().flat_map(|([a, b], _)| [(a, b), (b, a)]).into_group_map());
        let mut queue = VecDeque::from_iter(known.iter().enumerate().filter_map(|(cell, was)| Some((cell, (*was)?))));
        while let Some((cell, was)) = queue.pop_front() {
            for &next in beside.get(&cell).into_iter().flatten() {
                let source = old_beside.get(&was).into_iter().flatten().find(|&&it| old_cells[it].at == cells[next].at);
                if let (None, Some(&source)) = (known[next], source) {
                    known[next] = Some(source);
                    queue.push_back((next, source));
                }
            }
        }
        let nearest = |cell: usize| {
            let distance = |&it: &usize| old.lattice.centroid(it).distance_squared(self.lattice.centroid(cell));
            let own = (0..old_cells.len()).filter(|&it| origins[pieces[cell]].is_none_or(|was| was == old_pieces[it]));
            own.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
        };
        known.into_iter().enumerate().map(|(cell, was)| was.unwrap_or_else(|| nearest(cell))).collect()
    }

    /// For each control point, one of the `old` body's, and the cell of that. It is in the same place unless it is new.
    fn old_controls(&self, old: &Self) -> Vec<(u32, usize)> {
        let mut sources = vec![(f64::NEG_INFINITY, (0, 0)); self.homes.len()];
        for (cell, source) in self.lattice.cells.iter().zip(self.old_cells(old)) {
            let was = &old.lattice.cells[source];
            // The fullest cell is surest of its source.
            let trust = cell.matter.fill - f64::from((was.at - cell.at).length_squared());
            for (&control, &its) in cell.corners.iter().zip(&was.corners) {
                if trust > sources[control as usize].0 {
                    sources[control as usize] = (trust, (its, source));
                }
            }
        }
        sources.into_iter().map(|it| it.1).collect()
    }

    /// Each of its points that is a control point, with that of the `old` body from which it comes.
    pub fn sources(&self, old: &Self) -> Vec<[u32; 2]> {
        let [first, its_first] = [self, old].map(|body| body.collision.points.len() as u32);
        (first..).zip(self.old_controls(old)).map(|(point, (control, _))| [point, its_first + control]).collect()
    }

    /// Takes over the state of the `old` body, which had one cut fewer, and renumbers the points that hands have `held`.
    pub fn inherit<'a>(&mut self, old: &Self, held: impl Iterator<Item = &'a mut u32>) {
        let (mut state, cells, controls) = (old.state(), self.old_cells(old), self.old_controls(old));
        let particle = |(&(control, cell), at): (&(u32, usize), &glam::IVec3)| {
            let way = (at - old.lattice.points[control as usize]).as_dvec3() * self.lattice.grid.spacing;
            let mut particle = state.particles[control as usize];
            particle.position += (old.deformation(cell) * way).as_vec3();
            particle
        };
        state.particles = controls.iter().zip(&self.lattice.points).map(particle).collect();
        for strains in [&mut state.relaxed, &mut state.set].into_iter().filter(|it| !it.is_empty()) {
            *strains = cells.iter().map(|&cell| strains[cell]).collect();
        }
        state.offsets = vec![Default::default(); self.collision.points.len()];
        // A hand keeps to the side that has most of what it held.
        let heirs = controls.iter().map(|it| it.0).zip(0_u32..).into_group_map();
        for blend in &mut state.handles {
            let rest = |control: u32| old.lattice.grid.point(old.lattice.points[control as usize]);
            let place: DVec3 = blend.iter().map(|&(control, weight)| rest(control) * f64::from(weight)).sum();
            let has_it =
                |&cell: &usize| blend.iter().any(|term| old.lattice.cells[cells[cell]].corners.contains(&term.0));
            let distance = |&cell: &usize| self.lattice.centroid(cell).distance_squared(place);
            let nearest = (0..cells.len()).filter(has_it).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            *blend = match (&blend[..], nearest.map(|cell| &self.lattice.cells[cell])) {
                ([(control, _)], _) if heirs.contains_key(control) => vec![(heirs[control][0], 1.0)],
                (_, cell) => {
                    let cell = cell.unwrap_or(&self.lattice.cells[0]);
                    let offset = self.lattice.grid.in_cells(place) - cell.at.as_dvec3() - 0.5;
                    cell.weights(offset).map(|(control, weight)| (control as u32, weight as f32)).collect()
                }
            };
        }
        let [first, its_first] = [&*self, old].map(|body| (body.collision.points.len() + body.homes.len()) as u32);
        held.for_each(|point| *point = *point - its_first + first);
        if state.unloading > 0 {
            state.respite = state.respite.max((PARTING_TIME * old.fps).ceil() as u32 + 1);
        }
        self.take_state(state);
        (0..TUCKS).for_each(|_| cells.iter().enumerate().for_each(|(cell, &was)| self.tuck_in(cell, (old, was))));
    }

    /// How the centroid of a `cell` moves.
    fn at_centroid(&self, cell: usize) -> Particle {
        let cell = &self.lattice.cells[cell];
        self.blended(cell.weights(cell.matter.offset).map(|(control, weight)| (control as u32, weight as f32)))
    }

    /// Brings back the corners of a `cell` that a blow had flung away from the matter which `was` in the `old` body. They
    /// hardly strained that, but a cut has moved the centroid, and from there they would seem a vast strain.
    fn tuck_in(&mut self, cell: usize, (old, was): (&Self, usize)) {
        let deformation = old.deformation(was);
        if self.deformation(cell).abs_diff_eq(deformation, SPURIOUS_STRAIN) {
            return;
        }
        let (centre, side) = (old.at_centroid(was), self.lattice.grid.spacing.max_element());
        let corners = self.lattice.cells[cell].corners.into_iter().zip(old.lattice.cells[was].corners);
        for (control, _) in corners.filter(|it| !old.is_pinned(it.1)) {
            let arm = self.lattice.grid.point(self.lattice.points[control as usize]) - old.lattice.centroid(was);
            let (place, home) = (centre.exact_position() + deformation * arm, self.homes[control as usize]);
            if self.particle(control).exact_position().distance(place) > side {
                self.patches[home.patch as usize]
                    .particles
                    .set(home.index.into(), Particle::at(place, centre.velocity));
            }
        }
    }
}
