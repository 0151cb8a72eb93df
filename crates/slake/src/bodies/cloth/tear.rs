//! Where cloth tears, and along which edges.
//!
//! What is judged is *tension*, never strain, because softened cloth stretches far under no great load. The kernels
//! flag any triangle that is past its tear threshold. For each of its vertices, the fan of triangles is laid flat and
//! its stress averaged, as in O'Brien and Hodgins 1999, *Graphical modeling and animation of brittle fracture*. A
//! vertex past its strength parts along the edges that bear the most tension across them. The worst goes first, and
//! spares its neighbourhood until the cloth has had a batch to relax: so a rip runs, and does not fray into confetti.
//! A rip that fell behind its load would branch, so its tip goes on at once for as long as it is still overloaded.

use std::f64::consts::TAU;

use glam::DVec2;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::{ends, previous};

use super::ClothBody;
use super::patch::locate;
use super::rest::MaterialFrame;
use crate::compute::LANES;

/// Vertices within this many edges of a tear are spared in the same batch.
const SPARED_RINGS: usize = 3;
/// The most edges that a rip runs in one batch: about as far as sound goes.
pub(super) const LONGEST_RUN: usize = 6;
/// One rip at a time is enough to relieve cloth. A second starts only where the strength is passed by this factor.
const SECOND_RIP: f64 = 2.0;
/// An edge parts only if the tension across it is at least this share of the strength. Else it would relieve nothing.
const WORTH_PARTING: f64 = 0.5;

/// A plane stress, in N/m, as Mohr's circle: turning the cloth by an angle turns `deviator` by twice that.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stress {
    mean: f64,
    deviator: DVec2,
}

impl Stress {
    pub fn new([xx, yy, xy]: [f64; 3]) -> Self {
        Self { mean: (xx + yy) / 2.0, deviator: DVec2::new((xx - yy) / 2.0, xy) }
    }

    /// The greatest tension in any direction.
    pub fn largest(self) -> f64 {
        self.mean + self.deviator.length()
    }

    /// The tension across a line at this angle.
    fn across(self, angle: f64) -> f64 {
        self.mean - self.deviator.dot(DVec2::from_angle(2.0 * angle))
    }
}

/// An edge at a vertex, at its angle in the flattened fan.
#[derive(Clone, Copy)]
struct Spoke {
    side: u32,
    /// In rad.
    angle: f64,
}

/// The triangles round a vertex, laid flat.
struct Fan {
    /// The edges that have a triangle on each side.
    spokes: Vec<Spoke>,
    /// The angle from border to border, in rad; `None` inside the cloth.
    opening: Option<f64>,
    /// The mean over its area.
    stress: Stress,
}

impl ClothBody {
    /// The stress times area of the triangle of `corner`, with the side that leaves the corner as its x axis.
    fn stress_at(&self, corner: u32) -> Stress {
        let (patch, seat) = self.layout.core_seat(&self.model.topology, corner);
        let pairing = self.layout.pairings[corner as usize / 3];
        let rest_triangle = self.model.rest_triangle(pairing.shared);
        let frame = MaterialFrame::new(&rest_triangle, pairing.half);
        let side = rest_triangle.sides[((corner + 3 - pairing.shared) % 3) as usize].normalize();
        let back = DVec2::new(side.dot(frame.x), -side.dot(frame.y));
        let Stress { mean, deviator } = Stress::new(self.patches[patch].stress(seat));
        // A second half's frame is a mirror image.
        let handedness = DVec2::new(1.0, if pairing.half == 0 { 1.0 } else { -1.0 });
        Stress { mean, deviator: back.rotate(back).rotate(deviator) * handedness }
    }

    /// `None` where the triangles do not form one fan, as at an edge with three faces.
    fn fan(&self, vertex: u32) -> Option<Fan> {
        let topology = &self.model.topology;
        let border = topology.fan(vertex).find(|&corner| topology.twin(corner).is_none());
        let first = border.or(topology.fan(vertex).next())?;
        let corners =
            std::iter::successors(Some(first), |&corner| topology.twin(previous(corner)).filter(|&c| c != first));
        let (mut spokes, mut total) = (Vec::new(), 0.0);
        for side in corners {
            spokes.push(Spoke { side, angle: total });
            let [leaving, _, arriving] = self.model.rest_triangle(side).sides;
            total += leaving.angle_between(-arriving);
        }
        if spokes.len() < topology.fan(vertex).count() {
            return None;
        }
        let (mut stress, area) = (Stress::default(), 3.0 * self.model.vertex_data[vertex as usize].area);
        for spoke in &mut spokes {
            // A fan on a curved surface does not close when it is laid flat, so it is stretched until it does.
            spoke.angle *= if border.is_none() { TAU / total } else { 1.0 };
            let own = self.stress_at(spoke.side);
            stress.mean += own.mean / area;
            stress.deviator += DVec2::from_angle(2.0 * spoke.angle).rotate(own.deviator) / area;
        }
        spokes.retain(|spoke| Some(spoke.side) != border);
        Some(Fan { spokes, opening: border.map(|_| total), stress })
    }

    /// The greatest tension round a vertex, in N/m.
    pub(super) fn tension(&self, vertex: u32) -> f64 {
        let one_by_one = || {
            let sum: f64 = self.model.topology.fan(vertex).map(|corner| self.stress_at(corner).largest()).sum();
            sum / (3.0 * self.model.vertex_data[vertex as usize].area)
        };
        self.fan(vertex).map_or_else(one_by_one, |fan| fan.stress.largest())
    }

    /// If a vertex is past its strength: by what factor, and the sides along which it parts.
    fn failure(&self, vertex: u32) -> Option<(f64, Vec<u32>)> {
        let (data, topology) = (&self.model.vertex_data[vertex as usize], &self.model.topology);
        let strength = data.strength * self.model.wet_strength(vertex);
        let Some(fan) = self.fan(vertex) else {
            let load = self.tension(vertex) / strength;
            let sides = topology.fan(vertex).flat_map(|corner| [corner, previous(corner)]);
            let joined = sides.filter(|&side| topology.mates(side).next().is_some());
            let seam = joined.min_by_key(|&side| topology.twin(side).is_some())?;
            return (load > 1.0).then(|| (load, vec![seam]));
        };
        let load_on = |spoke: &Spoke| fan.stress.across(spoke.angle) / (strength * self.model.weakness(spoke.side));
        let load = fan.spokes.iter().map(load_on).fold(fan.stress.largest() / strength, f64::max);
        // Rips keep straight: an edge close to the border, or to the first of two cuts, would only peel off a strip.
        let best = |from: f64, whole: f64| {
            let evenness = |spoke: &Spoke| {
                let turned = (spoke.angle - from).rem_euclid(TAU.max(whole));
                2.0 * turned.min(whole - turned) / whole
            };
            fan.spokes.iter().max_by(|a, b| (load_on(a) * evenness(a)).total_cmp(&(load_on(b) * evenness(b))))
        };
        let (first, second) = match fan.opening {
            Some(opening) => (best(0.0, opening)?, None),
            None => {
                let first = fan.spokes.iter().max_by(|a, b| load_on(a).total_cmp(&load_on(b)))?;
                (first, best(first.angle, TAU))
            }
        };
        let sides = [first].into_iter().chain(second).map(|spoke| spoke.side);
        (load > 1.0 && load_on(first) > WORTH_PARTING).then(|| (load, sides.collect()))
    }

    /// The vertices of the triangles that are past their tear threshold, in order.
    fn overloaded_vertices(&self) -> impl Iterator<Item = u32> {
        let mut vertices = Vec::new();
        for patch in &self.patches {
            for seat in patch.overloaded.iter().flat_map(|&first| first..first + LANES) {
                let ((block, half, lane), tension) = (locate(seat), Stress::new(patch.stress(seat)).largest());
                let threshold = patch.stress_states[block][half].tear_threshold.0[lane].into();
                let triangle = patch.seated[seat].filter(|_| tension > threshold);
                let corners = triangle.into_iter().flat_map(|it| self.model.topology.triangles[it as usize]);
                vertices.extend(corners.filter(|&vertex| self.layout.homes[vertex as usize].patch == patch.number));
            }
        }
        vertices.into_iter().sorted_unstable().dedup()
    }

    /// The sides along which the rips go on that have just run along `severed`.
    pub(super) fn onward_sides(&self, severed: &[u32]) -> Vec<u32> {
        let topology = &self.model.topology;
        let tips = severed.iter().flat_map(|&side| ends(&topology.triangles, side)).filter(|&end| topology.is_tip(end));
        tips.filter_map(|tip| self.failure(tip)).flat_map(|(_, sides)| sides).collect()
    }

    /// The sides that part now.
    pub(super) fn failing_sides(&self) -> Vec<u32> {
        let mut failing = self.overloaded_vertices().filter_map(|v| Some((v, self.failure(v)?))).collect_vec();
        failing.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        let (mut spared, mut parting) = (FxHashSet::default(), Vec::new());
        let topology = &self.model.topology;
        let running = failing.iter().any(|&(vertex, _)| topology.is_tip(vertex));
        for (vertex, (load, sides)) in failing {
            let may_start = load > SECOND_RIP || (!running && parting.is_empty());
            if spared.contains(&vertex) || !(topology.is_tip(vertex) || may_start) {
                continue;
            }
            parting.extend(sides);
            let mut near = FxHashSet::from_iter([vertex]);
            let mut ring = vec![vertex];
            for _ in 0..SPARED_RINGS {
                ring = ring.iter().flat_map(|&v| topology.neighbours(v)).filter(|&v| near.insert(v)).collect();
            }
            spared.extend(near);
        }
        parting
    }
}
