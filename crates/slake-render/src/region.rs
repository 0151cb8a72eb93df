//! The region of interest of a bake: the part of space that its preview should show.
//!
//! Each frame is reduced to a few points, spread evenly over the area of its surfaces. The start always counts as part
//! of the region. Later, a connected piece counts as long as its centre is within some reach of the start, and that
//! reach is a bargain: a wider view shows more of the area for more of the time, but shows it smaller. A sheet that
//! drops to the floor is worth the wider view; a scrap on the wind is not.

use glam::DVec3;
use slake_geometry::{Ground, bounds};

use crate::snapshot::{Model, Snapshot};

/// How many points a frame's bodies share, and how many each prop gets.
const SAMPLES: usize = 1024;
/// The fewest points on a body, however small.
const MIN_SAMPLES: usize = 32;
/// A view `k` times as wide must show `k` to this power times as much. Just under 1/2, at which free fall pays.
const WIDTH_COST: f64 = 0.4;
/// The farthest reach, in sizes of the start. From farther off, a body would be a speck.
const MAX_REACH: f64 = 10.0;
/// Within this reach, in sizes of the start, a whole body always counts.
const WHOLE_REACH: f64 = 3.0;
/// A piece with this share of its body's area is as good as the whole body.
const WHOLE_SHARE: f64 = 0.9;
/// A body with less than this share of all the area, such as a ball that is shot at a sail, counts only as a piece
/// does.
const PROJECTILE: f64 = 0.05;

/// A point that stands for a patch of surface.
#[derive(Clone, Copy)]
pub struct Sample {
    /// In m.
    pub point: DVec3,
    /// Of unit length, to either side.
    pub normal: DVec3,
    /// In m².
    pub area: f64,
    /// The centre of the connected piece that it lies on, in m.
    piece_center: DVec3,
    on_whole_body: bool,
}

/// The little that framing needs to know of one frame.
pub struct FrameSamples {
    samples: Vec<Sample>,
    /// The box round the bodies, in m. Unlike the samples, it misses no sliver.
    bounds: (DVec3, DVec3),
    center: DVec3,
    props: Vec<Vec<DVec3>>,
    grounds: Vec<Ground>,
}

/// What the camera should show.
pub struct RegionOfInterest {
    pub samples: Vec<Sample>,
    /// Points on each prop, at the start and at the end, in m.
    pub props: Vec<Vec<DVec3>>,
    pub grounds: Vec<Ground>,
    /// Whether everything ends up too far away for a still camera. If so, the rest describes only the start.
    pub escapes: bool,
}

impl FrameSamples {
    pub fn of(snapshot: &Snapshot) -> Self {
        let area = |model: &Model| facets(model).map(|facet| facet.area).sum::<f64>();
        let areas: Vec<f64> = snapshot.bodies.iter().map(area).collect();
        let total: f64 = areas.iter().sum();
        let (mut samples, mut center) = (Vec::new(), DVec3::ZERO);
        for (body, &area) in snapshot.bodies.iter().zip(&areas).filter(|&(_, &area)| area > 0.0) {
            let (piece_of, pieces) = pieces(body);
            center += pieces.iter().map(|&(_, moment)| moment).sum::<DVec3>() / total;
            let count = ((SAMPLES as f64 * area / total) as usize).max(MIN_SAMPLES);
            samples.extend(spread(body, area, count).enumerate().map(|(index, facet)| {
                let (piece_area, moment) = pieces[piece_of[facet.vertex] as usize];
                Sample {
                    point: facet.corners[index % 3],
                    normal: facet.cross().normalize_or_zero(),
                    area: area / count as f64,
                    piece_center: moment / piece_area,
                    on_whole_body: piece_area >= WHOLE_SHARE * area && area >= PROJECTILE * total,
                }
            }));
        }
        let points_on = |prop| spread(prop, area(prop), SAMPLES).enumerate().map(|(i, facet)| facet.point(i)).collect();
        Self {
            samples,
            bounds: bounds(snapshot.bodies.iter().flat_map(facets).flat_map(|facet| facet.corners)),
            center,
            props: snapshot.props.iter().map(points_on).collect(),
            grounds: snapshot.grounds.clone(),
        }
    }

    /// The centre of the bodies' area, in m.
    pub fn center(&self) -> DVec3 {
        self.center
    }
}

impl RegionOfInterest {
    /// `frame_samples` are evenly spaced in time, and there is at least one.
    pub fn find(frame_samples: &[FrameSamples]) -> Self {
        let end = &frame_samples[frame_samples.len() - 1];
        let start = frame_samples.iter().find(|frame_samples| !frame_samples.samples.is_empty()).unwrap_or(end);
        let (low, high) = start.bounds;
        let gap = |from: DVec3, to: DVec3| (low - to).max(from - high).max(DVec3::ZERO).length() / low.distance(high);
        let escapes = !end.samples.is_empty() && gap(end.bounds.0, end.bounds.1) > MAX_REACH;
        let (mut samples, mut props) = (start.samples.clone(), start.props.clone());
        if !escapes {
            let all = frame_samples.iter().flat_map(|frame_samples| &frame_samples.samples);
            let stray = |sample: &Sample| gap(sample.piece_center, sample.piece_center);
            let reach = best_reach(all.clone().map(|sample| (stray(sample), sample.area)).collect());
            samples.extend(all.filter(|s| stray(s) <= reach || (s.on_whole_body && stray(s) <= WHOLE_REACH)));
            props.extend_from_slice(&end.props);
        }
        Self { samples, props, grounds: start.grounds.clone(), escapes }
    }
}

/// The reach that strikes the best bargain, given how far each patch has strayed and its area.
fn best_reach(mut patches: Vec<(f64, f64)>) -> f64 {
    patches.retain(|&(stray, _)| stray <= MAX_REACH);
    patches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut shown, mut best_worth, mut best) = (0.0, 0.0, 0.0);
    for alike in patches.chunk_by(|a, b| a.0 == b.0) {
        shown += alike.iter().map(|&(_, area)| area).sum::<f64>();
        let worth = shown / (1.0 + alike[0].0).powf(WIDTH_COST);
        if worth > best_worth {
            (best_worth, best) = (worth, alike[0].0);
        }
    }
    best
}

/// A triangle in world space.
#[derive(Clone, Copy)]
struct Facet {
    corners: [DVec3; 3],
    /// In m².
    area: f64,
    /// One of its vertices.
    vertex: usize,
}

impl Facet {
    fn cross(&self) -> DVec3 {
        (self.corners[1] - self.corners[0]).cross(self.corners[2] - self.corners[0])
    }

    /// Successive indices give points all over the triangle, because the two strides are far from simple fractions.
    fn point(&self, index: usize) -> DVec3 {
        let [a, b, c] = self.corners;
        let [along, across] = [0.754_877_666, 0.569_840_291].map(|stride| (index as f64 * stride).fract());
        a.lerp(b.lerp(c, across), along.sqrt())
    }
}

/// The triangles that have a finite, positive area.
fn facets(model: &Model) -> impl Iterator<Item = Facet> {
    model.triangles.iter().filter_map(|triangle| {
        let facet = Facet { corners: triangle.map(|v| model.position(v)), area: 0.0, vertex: triangle[0] as usize };
        let area = facet.cross().length() / 2.0;
        area.is_normal().then_some(Facet { area, ..facet })
    })
}

/// Picks about `count` triangles, each as often as its share of `area` deserves.
fn spread(model: &Model, area: f64, count: usize) -> impl Iterator<Item = Facet> {
    let mut owed = 0.5;
    facets(model).flat_map(move |facet| {
        owed += facet.area / area * count as f64;
        let picks = owed as usize;
        owed -= picks as f64;
        std::iter::repeat_n(facet, picks)
    })
}

/// The connected piece of each vertex, and each piece's area (m²) and first moment of area (m³).
fn pieces(model: &Model) -> (Vec<u32>, Vec<(f64, DVec3)>) {
    // A union-find forest in which every link leads to a lower vertex.
    let mut links: Vec<u32> = (0..model.offsets.len() as u32).collect();
    for triangle in model.triangles.iter() {
        let roots = triangle.map(|vertex| {
            let mut at = vertex as usize;
            while links[at] as usize != at {
                links[at] = links[links[at] as usize];
                at = links[at] as usize;
            }
            at
        });
        for root in roots {
            links[root] = roots[0].min(roots[1]).min(roots[2]) as u32;
        }
    }
    let mut pieces = Vec::new();
    for vertex in 0..links.len() {
        if links[vertex] as usize == vertex {
            links[vertex] = pieces.len() as u32;
            pieces.push((0.0, DVec3::ZERO));
        } else {
            links[vertex] = links[links[vertex] as usize];
        }
    }
    for facet in facets(model) {
        let (area, moment) = &mut pieces[links[facet.vertex] as usize];
        *area += facet.area;
        *moment += facet.corners.iter().sum::<DVec3>() * (facet.area / 3.0);
    }
    (links, pieces)
}
