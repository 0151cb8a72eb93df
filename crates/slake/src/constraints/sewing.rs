//! Turns a seam's two borders into stitches: from each vertex of one to the same share of the other's length.

use std::collections::BTreeMap;

use glam::DVec3;
use slake_geometry::adjacency::{edge_rings, ends, next};

use super::seams::{Seam, Stitch};
use crate::input::InputMesh;
use crate::report::BodyId;
use crate::scene::{self, Region};
use crate::schema::SceneError;

/// Two borders are compared at this many places, and a loop is tried at this many turns.
const SAMPLES: u32 = 256;

/// Stitches within this many edges of the coarser border share their load.
const SHARED_EDGES: f64 = 1.5;

/// A border that is more than this many times as long as the other is gathered.
const GATHERED: f64 = 1.01;

/// A stretch of border. A loop ends with its first vertex again.
#[derive(Clone, Debug)]
pub(crate) struct BorderChain {
    cloth: BodyId,
    vertices: Vec<u32>,
    /// The triangle's corners at the ends of each edge.
    corners: Vec<[u32; 2]>,
    /// Where they start, in m in world space.
    places: Vec<DVec3>,
    /// The length up to each, in m.
    reached: Vec<f64>,
}

impl BorderChain {
    /// Errors are relative to the `region` key.
    pub fn new(cloth: BodyId, input: &InputMesh, region: &Region) -> Result<Self, SceneError> {
        let (selected, triangles) = (input.select(region)?, &input.mesh.triangles);
        let (mut neighbours, mut corners) = (BTreeMap::<u32, Vec<u32>>::new(), BTreeMap::new());
        let border = (0..).zip(edge_rings(selected.len(), triangles)).filter(|(side, mate)| side == mate);
        for (side, [a, b]) in border.map(|(side, _)| (side, ends(triangles, side))) {
            if !(selected[a as usize] && selected[b as usize]) {
                continue;
            }
            corners.extend([(vec![a, b], [side, next(side)]), (vec![b, a], [next(side), side])]);
            neighbours.entry(a).or_default().push(b);
            neighbours.entry(b).or_default().push(a);
        }
        let Some((&first, _)) = neighbours.iter().min_by_key(|(_, others)| others.len()) else {
            return Err(SceneError::new("no edge of the cloth's border lies in this region"));
        };
        let mut vertices = vec![first];
        while let Some(onward) = neighbours.get_mut(&vertices[vertices.len() - 1]).and_then(Vec::pop) {
            neighbours.entry(onward).or_default().retain(|&other| other != vertices[vertices.len() - 1]);
            vertices.push(onward);
        }
        if neighbours.values().any(|others| !others.is_empty()) {
            let error = SceneError::new("the border in this region is in several stretches");
            return Err(error.with_help("narrow it to one, and give the others seams of their own"));
        }
        let place = |&vertex: &u32| input.pose.transform_point3(input.mesh.positions[vertex as usize]);
        let places: Vec<DVec3> = vertices.iter().map(place).collect();
        let mut reached = vec![0.0];
        places.windows(2).for_each(|edge| reached.push(reached[reached.len() - 1] + edge[0].distance(edge[1])));
        Ok(Self { cloth, corners: vertices.windows(2).map(|edge| corners[edge]).collect(), vertices, places, reached })
    }

    fn length(&self) -> f64 {
        self.reached[self.reached.len() - 1]
    }

    fn is_loop(&self) -> bool {
        self.vertices.first() == self.vertices.last()
    }

    /// The edge at this `share` of its length, and how far along that edge.
    fn locate(&self, share: f64) -> (usize, f64) {
        let way = self.length() * if self.is_loop() { share.rem_euclid(1.0) } else { share.clamp(0.0, 1.0) };
        let edge = self.reached.partition_point(|&reached| reached <= way).clamp(1, self.reached.len() - 1) - 1;
        (edge, (way - self.reached[edge]) / (self.reached[edge + 1] - self.reached[edge]))
    }

    fn place(&self, share: f64) -> DVec3 {
        let (edge, along) = self.locate(share);
        self.places[edge].lerp(self.places[edge + 1], along)
    }

    /// How high its pleat stands at this `edge`, in m, if it has to fit on to a shorter border.
    fn pleat(&self, edge: usize, shorter: &Self) -> f64 {
        let fit = GATHERED * shorter.length() / self.length();
        (self.reached[edge + 1] - self.reached[edge]) * (1.0 - fit * fit).max(0.0).sqrt()
    }

    /// From each vertex to the share of `other` that `mate` gives for its own, with both shares. This is that `side`
    /// of the seam.
    fn stitches(&self, other: &Self, mate: impl Fn(f64) -> f64, side: usize) -> Vec<([f64; 2], Stitch)> {
        let last = self.vertices.len() - 1;
        let stitch = |index: usize| {
            let closing = if index == 0 && self.is_loop() { self.length() - self.reached[last - 1] } else { 0.0 };
            let width = (self.reached[(index + 1).min(last)] - self.reached[index.saturating_sub(1)] + closing) / 2.0;
            let share = self.reached[index] / self.length();
            let (edge, along) = other.locate(mate(share));
            // Held at every vertex, the longer border could not buckle, and would burst the shorter one.
            let stands_out = 0 < index && index < last && (index % 2 == 1 || index + 1 == last);
            let own = if stands_out { self.pleat(index - 1, other).max(self.pleat(index, other)) } else { 0.0 };
            let slack = own.max(other.pleat(edge, self)) as f32;
            // Threads run both ways, so that neither border gapes between the other's vertices, and share the load.
            let corner = self.corners[index.min(last - 1)][usize::from(index == last)];
            let thread = Stitch::to_edge(corner, other.corners[edge], along as f32, (width / 2.0) as f32);
            let stitch = Stitch { side, slack, ..thread };
            let (vertex, edge) = (self.vertices[index], &other.vertices[edge..=edge + 1]);
            // The two sides of a dart share their last vertex.
            (self.cloth != other.cloth || !edge.contains(&vertex)).then_some(([share, mate(share)], stitch))
        };
        (0..last + usize::from(!self.is_loop())).filter_map(stitch).collect()
    }
}

/// The stitches of a `seam` in a world whose first moment is `earliest`, in s.
pub(crate) fn sew(seam: &scene::Seam, [from, to]: [&BorderChain; 2], earliest: f64) -> Result<Seam, SceneError> {
    let start = seam.time.unwrap_or(earliest);
    if start < earliest {
        return Err(SceneError::new("this is before the start").with_help("lengthen `world.preroll`").within("time"));
    }
    // Of the ways to lay one border along the other, that with the shortest threads does not twist.
    let shares = || (0..SAMPLES).map(|sample| f64::from(sample) / f64::from(SAMPLES));
    let turns: Vec<f64> = if from.is_loop() || to.is_loop() { shares().collect() } else { vec![0.0] };
    let ways = turns.iter().flat_map(|&turn| [(turn, 1.0), (turn + 1.0, -1.0)]);
    // Only a loop can be entered anywhere, so the turn is along that one.
    let [first, second] = if to.is_loop() { [from, to] } else { [to, from] };
    let threads = |(turn, sign): (f64, f64)| -> f64 {
        shares().map(|share| first.place(share).distance_squared(second.place(turn + sign * share))).sum()
    };
    let best = ways.map(|way| (threads(way), way)).min_by(|a, b| a.0.total_cmp(&b.0));
    let (turn, sign) = best.map_or((0.0, 1.0), |(_, way)| way);
    let back =
        |share: f64| if second.is_loop() { (sign * (share - turn)).rem_euclid(1.0) } else { sign * (share - turn) };
    let there = first.stitches(second, |share| turn + sign * share, 0).into_iter().map(|(at, it)| (at[0], it));
    let mut stitches: Vec<_> =
        there.chain(second.stitches(first, back, 1).into_iter().map(|(at, it)| (at[1], it))).collect();
    if stitches.is_empty() {
        return Err(SceneError::new("`from` and `to` are the same border").within("to"));
    }
    stitches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let window = SHARED_EDGES / (from.vertices.len().min(to.vertices.len()) - 1) as f64;
    let below = |share: f64| stitches.partition_point(|it| it.0 < share);
    let with_mates = |(index, &(share, mut stitch)): (usize, &(f64, Stitch))| {
        stitch.mates = [index - below(share - window), below(share + window) - 1 - index];
        stitch
    };
    let stitches = stitches.iter().enumerate().map(with_mates).collect();
    Ok(Seam::new([first.cloth, second.cloth], Some([start, start + seam.duration]), stitches, seam.strength as f32))
}
