//! Where cloth tears, and which way its rips run.
//!
//! What is judged is *tension*, never strain, because softened cloth stretches far under no great load. At a notch or a
//! pin, tension grows without limit as the mesh is refined, but its mean within a fixed distance does not. So that mean is
//! set against the strength (Taylor 2007, *The theory of critical distances*), which is less at the tip of a rip.
//!
//! The kernels flag any triangle that is past its tear threshold, and the worst of their vertices speaks for all that
//! lie near it. A rip takes the way that has the most tension across it for the yarns that it must break. In a weave that
//! is mostly along a yarn. Vertices [slide](super::model::Slides) on to that way, so the mesh has no say in it. A rip that
//! fell behind its load would branch, so it goes on at once for as long as the cloth ahead is overloaded too.

use std::f64::consts::{PI, TAU};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::{next, previous};

use super::ClothBody;
use super::fan::{Fan, Sector, Stress, Surroundings};
use super::model::CornerSlide;
use super::patch::locate;
use crate::compute::LANES;

/// The most edges that a rip runs in one batch: about as far as sound goes.
const LONGEST_RUN: usize = 6;
/// One rip at a time is enough to relieve cloth. A second starts only where the strength is passed by this factor.
const SECOND_RIP: f64 = 2.0;
/// A way is taken only if the tension across it is at least this share of the greatest. Else it would relieve nothing.
const WORTH_PARTING: f64 = 0.4;
/// The ways that are tried in a whole turn.
const WAYS: u32 = 180;

/// How a rip leaves a vertex.
#[derive(Clone, Copy)]
struct Way {
    /// In its fan, in rad.
    angle: f64,
    /// What the strength is multiplied by. It is below 1 along a weak line.
    weakness: f64,
}

impl Fan {
    /// The sector that holds an `angle`, in rad.
    fn sector(&self, angle: f64) -> Sector {
        self.sectors[self.sectors.partition_point(|it| it.angles[1] <= angle).min(self.sectors.len() - 1)]
    }
}

impl ClothBody {
    /// In N/m, with its liquid.
    fn strength(&self, vertex: u32) -> f64 {
        self.model.vertex_data[vertex as usize].strength * self.model.wet_strength(vertex)
    }

    /// The best way through a `fan` under this `stress`, unless none would relieve it.
    fn way(&self, fan: &Fan, stress: Stress) -> Option<Way> {
        let first = fan.sectors[0].corner;
        let (at_rest, warp) = (self.model.rest_triangle(first), self.model.warps[first as usize / 3].as_dvec3());
        let warp = f64::atan2(at_rest.sides[0].cross(warp).dot(at_rest.normal()), at_rest.sides[0].dot(warp));
        let weave = 1.0 - self.model.fabric.at(first as usize / 3).film_share();
        // An oblique rip breaks both warp and weft.
        let yarns = |angle: f64| 1.0 + weave * ((angle - warp).cos().abs() + (angle - warp).sin().abs() - 1.0);
        let free = (0..WAYS).map(|way| (warp + TAU * f64::from(way) / f64::from(WAYS)).rem_euclid(TAU));
        // A way close to the border would only peel off a strip.
        let free = free.filter(|angle| fan.opening.is_none_or(|opening| (angle / opening - 0.5).abs() < 0.27));
        let free = free.map(|angle| (Way { angle, weakness: 1.0 }, yarns(angle)));
        let edges = fan.sectors.iter().skip(fan.opening.is_some().into());
        let weak = edges.map(|it| Way { angle: it.angles[0], weakness: self.model.weakness(it.corner) });
        let ways = free.chain(weak.filter(|way| way.weakness < 1.0).map(|way| (way, way.weakness)));
        let (way, ease) =
            ways.map(|(way, cost)| (way, stress.across(way.angle) / cost)).max_by(|a, b| a.1.total_cmp(&b.1))?;
        (fan.sectors.len() > 1 && ease > WORTH_PARTING * stress.largest()).then_some(way)
    }

    /// Makes an edge that leaves a `fan` at an `angle`, as nearly as the mesh allows. Returns its side that starts there.
    fn edge_at(&mut self, fan: &Fan, angle: f64) -> Option<u32> {
        let Sector { corner, angles: [from, to] } = fan.sector(angle);
        let [leaving, _, arriving] = self.model.rest_triangle(corner).sides;
        let whole = leaving.angle_between(-arriving);
        let turned = whole * ((angle - from) / (to - from)).clamp(0.0, 1.0);
        // By the law of sines, the way divides the opposite side as it does the triangle's area.
        let areas = [leaving.length() * turned.sin(), arriving.length() * (whole - turned).sin()];
        let (share, topology) = (areas[0] / (areas[0] + areas[1]), &self.model.topology);
        let mut ends = [
            (topology.twin(corner).map(|_| corner), CornerSlide { from: next(corner), to: previous(corner), share }),
            (
                topology.twin(previous(corner)),
                CornerSlide { from: previous(corner), to: next(corner), share: 1.0 - share },
            ),
        ];
        ends.sort_by(|a, b| a.1.share.total_cmp(&b.1.share));
        let reachable = ends.into_iter().filter_map(|(side, slide)| Some((side?, self.fitted(slide), slide.share)));
        // What is left of a slide is how far the rip strays.
        let (side, slide, _) = reachable.min_by(|a, b| (a.2 - a.1.share).total_cmp(&(b.2 - b.1.share)))?;
        self.slide(slide);
        Some(side)
    }

    /// Plans a rip that leaves a `fan` at an `angle`, and goes straight on while the cloth there is overloaded.
    fn run(&mut self, fan: &Fan, angle: f64) {
        let mut side = self.edge_at(fan, angle);
        for step in 1..=LONGEST_RUN {
            let Some(taken) = side else { return };
            let tip = self.model.topology.vertex(next(taken));
            self.plan.rips.push(taken);
            // A rip ends where it meets a border or another.
            let is_new = self.plan.reached.insert(tip);
            let Some(fan) = self.fan(tip).filter(|fan| is_new && fan.opening.is_none() && step < LONGEST_RUN) else {
                return;
            };
            let back = fan.sectors.iter().find(|it| it.corner == next(taken)).map_or(0.0, |it| it.angles[1]);
            let (ahead, Surroundings { tension, stress, .. }) =
                ((back + PI) % TAU, self.surroundings(tip, &fan.sectors));
            // A weak line may turn it, and that is judged in the next batch.
            let is_plain = fan.sectors.iter().all(|it| self.model.weakness(it.corner) == 1.0);
            let load = tension * stress.across(ahead) / stress.largest();
            side = (is_plain && load > self.strength(tip)).then(|| self.edge_at(&fan, ahead)).flatten();
        }
    }

    /// Plans a rip from a vertex if it has a way under a mean `tension` in N/m, and returns whether it did.
    fn rip_from(&mut self, vertex: u32, (fan, stress): (&Fan, Stress), tension: f64, overload: f64) -> bool {
        let Some(Way { angle, weakness }) = self.way(fan, stress) else { return false };
        let share = (stress.across(angle) / (stress.largest() * weakness)).max(1.0);
        if tension * share <= overload * self.strength(vertex) || !self.plan.reached.insert(vertex) {
            return false;
        }
        self.plan.tensions.push((vertex, tension));
        self.run(fan, angle);
        // Within the cloth it runs both ways. The first may have moved the fan's rim.
        if let Some(fan) = self.fan(vertex).filter(|fan| fan.opening.is_none()) {
            let turn = |it: &&Sector| ((it.angles[0] - angle).rem_euclid(TAU) - PI).abs();
            let weak = fan.sectors.iter().filter(|it| weakness < 1.0 && self.model.weakness(it.corner) < 1.0);
            let along = weak.filter(|it| turn(it) < PI / 2.0).min_by(|a, b| turn(a).total_cmp(&turn(b)));
            self.run(&fan, along.map_or((angle + PI) % TAU, |it| it.angles[0]));
        }
        true
    }

    /// Where several fans meet, they part.
    fn unjoin(&mut self, vertex: u32) {
        let topology = &self.model.topology;
        let sides = topology.fan(vertex).flat_map(|corner| [corner, previous(corner)]);
        let joined = sides.filter(|&side| topology.mates(side).next().is_some());
        self.plan.rips.extend(joined.min_by_key(|&side| topology.twin(side).is_some()));
    }

    /// The vertices of the triangles that are past their tear threshold: tips first, and then the most loaded.
    fn suspects(&self) -> Vec<u32> {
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
        let load = |vertex: u32| {
            let threshold = self.model.vertex_data[vertex as usize].tear_threshold * self.model.wet_strength(vertex);
            (self.model.topology.is_tip(vertex), self.tension(vertex) / threshold, vertex)
        };
        let loads = vertices.into_iter().sorted_unstable().dedup().map(load).filter(|it| it.0 || it.1 > 0.5);
        loads.sorted_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))).map(|it| it.2).collect()
    }

    /// Plans the rips that the last batch calls for.
    pub(super) fn plan_rips(&mut self) {
        let mut spoken_for = FxHashSet::default();
        for vertex in self.suspects() {
            let is_tip = self.model.topology.is_tip(vertex);
            if !is_tip && spoken_for.contains(&vertex) {
                continue;
            }
            let overload = if is_tip || self.plan.rips.is_empty() { 1.0 } else { SECOND_RIP };
            let Some(fan) = self.fan(vertex) else {
                let sectors = self.model.topology.fan(vertex).map(|corner| Sector { corner, angles: [0.0; 2] });
                if self.surroundings(vertex, &sectors.collect_vec()).tension > overload * self.strength(vertex) {
                    self.unjoin(vertex);
                }
                continue;
            };
            let Surroundings { tension, stress, triangles } = self.surroundings(vertex, &fan.sectors);
            let mut rips = self.rip_from(vertex, (&fan, stress), tension, overload);
            // A corner that is pulled along its diagonal cannot split, and comes off beside its vertex.
            if !rips && !is_tip && tension > overload * self.strength(vertex) {
                rips = self.model.topology.neighbours(vertex).unique().collect_vec().into_iter().any(|other| {
                    let Some(fan) = self.fan(other) else { return false };
                    let stress = self.surroundings(other, &fan.sectors).stress;
                    self.rip_from(other, (&fan, stress), tension, overload)
                });
            }
            let near = triangles.into_iter().filter(|&(_, distance)| distance < if rips { 1.0 } else { 0.5 });
            spoken_for.extend(near.flat_map(|(triangle, _)| self.model.topology.triangles[triangle as usize]));
        }
    }
}
