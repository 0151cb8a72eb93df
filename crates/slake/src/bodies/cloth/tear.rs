//! Where cloth tears, and which way its rips run.
//!
//! What is judged is *tension*, never strain, because softened cloth stretches far under no great load. At a notch or a
//! pin, tension grows without limit as the mesh is refined, but its mean within a fixed distance does not. So that mean is
//! set against the strength (Taylor 2007, *The theory of critical distances*), which is less at the tip of a rip.
//!
//! A rip takes the way that has the most tension across it for the yarns that it must break. In a weave that is mostly
//! along a yarn. Vertices [slide](super::model::Slides) on to that way, so the mesh has no say in it. A rip that fell
//! behind its load would branch, so it runs further at once the more it is overloaded.

use std::f64::consts::{PI, TAU};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::{next, previous};

use super::ClothBody;
use super::fan::{Fan, Sector, Stress, Surroundings};
use super::model::CornerSlide;
use super::patch::Suspect;

/// The most edges that a rip runs in one batch: about as far as sound goes.
const LONGEST_RUN: usize = 6;
/// One rip at a time is enough to relieve cloth. A second starts only where the strength is passed by this factor.
const SECOND_RIP: f64 = 2.0;
/// A way is taken only if the tension across it is at least this share of the greatest. Else it would relieve nothing.
const WORTH_PARTING: f64 = 0.4;
/// The most places in a batch that are looked at in vain, apart from the tips of rips. The others wait their turn.
const MOST_LOOKS: usize = 2;
/// A rip does not free a scrap of fewer triangles, which would fly off flat like a shard, but leaves it as a flap. That
/// comes off only where the strength is passed by `TEARING_OFF`, as when something has hold of it.
const SCRAP: usize = 12;
const TEARING_OFF: f64 = 3.0;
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
        // It keeps to a weak region, and away from one that is reinforced.
        let factor = |corner: u32| self.model.weak_roots.get(&self.model.topology.root(corner)).copied().unwrap_or(1.0);
        let region = |corner: u32| factor(next(corner)).midpoint(factor(previous(corner))) / factor(corner);
        let free = free.map(|angle| (Way { angle, weakness: 1.0 }, yarns(angle) * region(fan.sector(angle).corner)));
        let edges = fan.sectors.iter().skip(fan.opening.is_some().into());
        let weak = edges.map(|it| Way { angle: it.angles[0], weakness: self.model.weakness(it.corner) });
        let ways = free.chain(weak.filter(|way| way.weakness < 1.0).map(|way| (way, way.weakness)));
        let ways = ways.filter(|(way, _)| stress.across(way.angle) > WORTH_PARTING * way.weakness * stress.largest());
        let best = ways.map(|(way, cost)| (way, stress.across(way.angle) / cost)).max_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|_| fan.sectors.len() > 1).map(|(way, _)| way)
    }

    /// Whether ripping a `side`, besides those that are planned, would free a scrap.
    fn frees_scrap(&self, side: u32) -> bool {
        let topology = &self.model.topology;
        let is_ripped = |it: u32| it == side || self.plan.rips.contains(&it);
        let is_scrap = |start: u32| {
            let (mut piece, mut done) = (vec![start / 3], 0);
            while let Some(&triangle) = piece.get(done).filter(|_| piece.len() < SCRAP) {
                let whole = (3 * triangle..3 * triangle + 3).filter(|&it| !is_ripped(it));
                for mate in whole.flat_map(|it| topology.mates(it)).filter(|&it| !is_ripped(it)) {
                    piece.extend((!piece.contains(&(mate / 3))).then_some(mate / 3));
                }
                done += 1;
            }
            piece.len() < SCRAP
        };
        is_scrap(side) || topology.mates(side).any(is_scrap)
    }

    /// Makes an edge that leaves a `fan` at an `angle`, as nearly as the mesh allows, for a rip whose `load` is so many
    /// times the strength. Returns its side that starts there.
    fn edge_at(&mut self, fan: &Fan, angle: f64, load: f64) -> Option<u32> {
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
        if load < TEARING_OFF && self.frees_scrap(side) {
            return None;
        }
        self.slide(slide);
        Some(side)
    }

    /// Plans a rip that leaves a `fan` at an `angle`, and goes straight on for a `length` in m, or for one edge.
    fn run(&mut self, fan: &Fan, angle: f64, mut length: f64, load: f64) {
        let mut side = self.edge_at(fan, angle, load);
        for step in 1..=LONGEST_RUN {
            let Some(taken) = side else { return };
            let tip = self.model.topology.vertex(next(taken));
            self.plan.rips.push(taken);
            length -= self.model.rest_triangle(taken).sides[0].length();
            // A rip ends where it meets a border or another.
            let goes_on = self.plan.reached.insert(tip) && length > 0.0 && step < LONGEST_RUN;
            let Some(fan) = self.fan(tip).filter(|fan| goes_on && fan.opening.is_none()) else { return };
            let back = fan.sectors.iter().find(|it| it.corner == next(taken)).map_or(0.0, |it| it.angles[1]);
            // A weak line may turn it and a stronger region stop it, which is judged in the next batch.
            let is_plain = fan.sectors.iter().all(|it| self.model.weakness(it.corner) == 1.0)
                && !self.model.weak_roots.contains_key(&self.model.topology.root(next(taken)));
            side = is_plain.then(|| self.edge_at(&fan, (back + PI) % TAU, load)).flatten();
        }
    }

    /// Plans a rip from a vertex, if a mean `tension` in N/m passes its strength by more than the factor `overload` on
    /// some way. Returns the factor by which it does.
    fn rip_from(&mut self, vertex: u32, (fan, stress): (&Fan, Stress), tension: f64, overload: f64) -> Option<f64> {
        let Way { angle, weakness } = self.way(fan, stress)?;
        let load = tension / self.strength(vertex) * (stress.across(angle) / (stress.largest() * weakness)).max(1.0);
        if load <= overload || !self.plan.reached.insert(vertex) {
            return Some(load);
        }
        let length = (load - 1.0) * f64::from(self.model.vertex_data[vertex as usize].radius);
        let planned = self.plan.rips.len();
        self.run(fan, angle, length, load);
        // Within the cloth it runs both ways. The first may have moved the fan's rim.
        if let Some(fan) = self.fan(vertex).filter(|fan| fan.opening.is_none()) {
            let turn = |it: &&Sector| ((it.angles[0] - angle).rem_euclid(TAU) - PI).abs();
            let weak = fan.sectors.iter().filter(|it| weakness < 1.0 && self.model.weakness(it.corner) < 1.0);
            let along = weak.filter(|it| turn(it) < PI / 2.0).min_by(|a, b| turn(a).total_cmp(&turn(b)));
            self.run(&fan, along.map_or((angle + PI) % TAU, |it| it.angles[0]), length, load);
        }
        self.plan.tensions.extend((self.plan.rips.len() > planned).then_some((vertex, tension)));
        Some(load)
    }

    /// Where several fans meet, they part.
    fn unjoin(&mut self, vertex: u32) {
        let topology = &self.model.topology;
        let sides = topology.fan(vertex).flat_map(|corner| [corner, previous(corner)]);
        let joined = sides.filter(|&side| topology.mates(side).next().is_some());
        self.plan.rips.extend(joined.min_by_key(|&side| topology.twin(side).is_some()));
    }

    /// Plans a rip near a vertex if that passes its strength by more than the factor `overload`. Returns the factor by
    /// which it does, and the triangles round it with their distances over the radius of the mean.
    fn judge(&mut self, vertex: u32, overload: f64) -> (f64, Vec<(u32, f64)>) {
        let (fan, planned) = (self.fan(vertex), self.plan.rips.len());
        let loose = self.model.topology.fan(vertex).map(|corner| Sector { corner, angles: [0.0; 2] }).collect_vec();
        let Surroundings { tension, stress, triangles } =
            self.surroundings(vertex, fan.as_ref().map_or(&loose, |it| &it.sectors));
        let load = fan.as_ref().and_then(|fan| self.rip_from(vertex, (fan, stress), tension, overload));
        let load = load.unwrap_or(tension / self.strength(vertex));
        if load > overload && fan.is_none() {
            self.unjoin(vertex);
        } else if load > overload && !self.model.vertex_data[vertex as usize].is_tip {
            // A corner that is pulled along its diagonal cannot split, and comes off beside its vertex.
            for other in self.model.topology.neighbours(vertex).unique().collect_vec() {
                if let Some(fan) = self.fan(other).filter(|_| self.plan.rips.len() == planned) {
                    self.rip_from(other, (&fan, self.surroundings(other, &fan.sectors).stress), tension, overload);
                }
            }
        }
        (load, triangles)
    }

    /// Plans the rips that the last batch calls for, at `time` in s.
    pub(super) fn plan_rips(&mut self, time: f64) {
        let mut suspects = self.patches.iter().flat_map(|patch| &patch.suspects).copied().collect_vec();
        suspects.sort_by(|a, b| {
            b.is_at_tip.cmp(&a.is_at_tip).then(b.predicted.total_cmp(&a.predicted)).then(a.triangle.cmp(&b.triangle))
        });
        let (mut spoken_for, mut tips, mut looks) = (FxHashSet::default(), FxHashSet::default(), 0);
        for Suspect { triangle, own, predicted, is_at_tip } in suspects {
            let overload = if is_at_tip || self.plan.rips.is_empty() { 1.0 } else { SECOND_RIP };
            let rank = |vertex: &u32| {
                let data = &self.model.vertex_data[*vertex as usize];
                (data.is_tip, self.tension(*vertex) / (data.tear_threshold * self.model.wet_strength(*vertex)))
            };
            let corners = self.model.topology.triangles[triangle as usize].map(|vertex| (rank(&vertex), vertex));
            let Some((_, vertex)) =
                corners.into_iter().max_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            else {
                continue;
            };
            let is_due =
                if is_at_tip { tips.insert(vertex) } else { looks < MOST_LOOKS && !spoken_for.contains(&triangle) };
            if !is_due || f64::from(predicted) <= overload {
                continue;
            }
            let planned = self.plan.rips.len();
            let (load, triangles) = self.judge(vertex, overload);
            let rips = self.plan.rips.len() > planned;
            looks += usize::from(!rips && !is_at_tip);
            for (triangle, _) in triangles.into_iter().filter(|it| it.1 < if rips { 1.0 } else { 0.5 }) {
                spoken_for.insert(triangle);
                // What cannot part must not keep the others from their turn.
                self.notes.set(triangle, load.clamp(0.05, 0.98) as f32 / own, time);
            }
        }
    }
}
