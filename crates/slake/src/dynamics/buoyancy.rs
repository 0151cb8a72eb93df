//! What standing liquid does to the bodies in it: it bears them, and slows them.
//!
//! A solid feels the hydrostatic pressure on each wet triangle, which adds up to Archimedes' force and its torque, and lets
//! a dry boat float. A sheet or a rod is borne by its volume. Drag is quadratic, with a linear part for the waves that a slow
//! body makes. These forces act once in each batch.
//!
//! A pond finds its level once a frame. A level that lagged so far behind would keep a snug float bobbing for ever, so within
//! the frame it rises by what each solid has newly displaced.

use glam::{DVec3, Vec3A};

use super::body::{Body, for_each_vertex};
use crate::collision::VertexState;

/// In m/s: the linear part of the drag on a face is this, times its speed and the liquid's density.
const WAVE_DRAG: f64 = 0.1;
/// The share of the liquid that it displaces which a solid takes along. This is a ball's.
const ADDED_MASS: f64 = 0.5;
/// Of the fibres of cloth, in kg/m³.
const FIBRE_DENSITY: f64 = 1500.0;
/// The share of its area that a sheet or a rod shows to the flow, over all directions.
const EXPOSURE: f64 = 0.3;
/// In m: a thin body goes from dry to under over this depth.
const WADING: f64 = 0.004;
/// At least this share of a pond's surface is taken to be open, however snugly a body fits.
const LEAST_OPEN: f64 = 0.03;

/// A body of liquid, and what is in it of one body.
pub(crate) struct Immersion {
    /// A point of its surface in m, and the way up.
    pub surface: [DVec3; 2],
    /// In kg/m³.
    pub density: f64,
    /// In m/s.
    pub velocity: DVec3,
    /// The body's, in kg, if it is a solid that floats as a whole. It is infinite otherwise.
    pub mass: f64,
    /// Of a solid: the triangles that are wet wherever they are under the surface, wound towards the liquid.
    pub triangles: Vec<[u32; 3]>,
    /// Of a sheet or a rod: the vertices that are.
    pub vertices: Vec<u32>,
    /// Of the surface together with this body's waterplane, in m².
    pub area: f64,
    /// What the `triangles` displace as the frame begins, in m³.
    pub displaced: f64,
    /// How far the level can rise before it overflows, in m.
    pub freeboard: f64,
}

/// A solid's triangles, as much as is needed to find what they displace at any level.
pub(crate) struct Hull(Vec<([f64; 3], f64)>);

impl Hull {
    /// Of some `triangles` in m, under a `surface` that is a point and the way up.
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>, [point, up]: [DVec3; 2]) -> Self {
        let column = |corners @ [a, b, c]: [DVec3; 3]| {
            let mut depths = corners.map(|corner| (point - corner).dot(up));
            depths.sort_by(f64::total_cmp);
            (depths, (c - a).cross(b - a).dot(up) / 2.0)
        };
        Self(triangles.map(column).collect())
    }

    /// In m³, once that surface has risen by some `rise` in m: the columns from there down to its underside, less those
    /// down to its top.
    pub fn displaced(&self, rise: f64) -> f64 {
        let column = |&(depths, area): &([f64; 3], f64)| {
            let [least, middle, most] = depths.map(|depth| depth + rise);
            let mean = if most <= 0.0 {
                0.0
            } else if middle <= 0.0 {
                most.powi(3) / ((most - middle) * (most - least))
            } else if least < 0.0 {
                least + middle + most - least.powi(3) / ((most - least) * (middle - least))
            } else {
                least + middle + most
            };
            area * mean / 3.0
        };
        self.0.iter().map(column).sum()
    }
}

/// Where a rising function crosses zero between two `ends`, or the nearer of those.
pub(crate) fn bisect(mut ends: [f64; 2], function: impl Fn(f64) -> f64) -> f64 {
    const HALVINGS: usize = 16;
    for _ in 0..HALVINGS {
        let middle = ends[0].midpoint(ends[1]);
        ends[usize::from(function(middle) > 0.0)] = middle;
    }
    ends[0].midpoint(ends[1])
}

/// The corners of the part of a triangle whose `depths` are above zero, as shares of its own corners.
pub(crate) fn submerged(depths: DVec3) -> Vec<DVec3> {
    let mut corners = Vec::new();
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        corners.extend((depths[from] > 0.0).then_some(DVec3::AXES[from]));
        if (depths[from] > 0.0) != (depths[to] > 0.0) {
            corners.push(DVec3::AXES[from].lerp(DVec3::AXES[to], depths[from] / (depths[from] - depths[to])));
        }
    }
    corners
}

/// What acts on one vertex.
#[derive(Clone, Copy, Default)]
struct Load {
    /// In N.
    lift: DVec3,
    drag: DVec3,
    /// That drag over its speed, in kg/s.
    damping: f64,
}

impl Immersion {
    /// Of a `place`, in m. It is negative above the surface.
    pub fn depth(&self, place: DVec3) -> f64 {
        (self.surface[0] - place).dot(self.surface[1])
    }

    /// Lets it act on a `body` for a `span` from `time`, both in s, under this `gravity` in m/s².
    pub(super) fn act(&self, body: &mut dyn Body, [time, span]: [f64; 2], gravity: f64) {
        let mut states = Vec::new();
        for_each_vertex(
            body.mesh().vertex_count(),
            |first, states| body.read(time, first, states),
            |it| states.push(*it),
        );
        let mut loads = vec![Load::default(); states.len()];
        let rise = self.rise(&states);
        self.triangles.iter().for_each(|&corners| self.press(corners, (&states, rise), gravity, &mut loads));
        for &vertex in &self.vertices {
            loads[vertex as usize] = self.bear(body, vertex, states[vertex as usize], gravity);
        }
        // A solid that rises has to push liquid aside, which adds to its inertia but not to its weight.
        let displaced = loads.iter().map(|load| load.lift.dot(self.surface[1])).sum::<f64>() / gravity;
        let mass = self.mass;
        if displaced > mass {
            let own = mass / (mass + ADDED_MASS * displaced);
            let lifted = own + (1.0 - own) * mass / displaced;
            for Load { lift, drag, damping } in &mut loads {
                (*lift, *drag, *damping) = (*lift * lifted, *drag * own, *damping * own);
            }
        }
        let all: f64 = loads.iter().map(|load| load.damping).sum();
        for (vertex, load) in (0..).zip(loads).filter(|it| it.1.damping > 0.0) {
            let properties = body.properties(vertex);
            let [alone, rigidly] = [properties.inverse_mass, properties.recoil].map(f64::from);
            // Drag is implicit, so that it never turns a body round.
            let force = load.lift + load.drag / (1.0 + span * (load.damping * alone + all * rigidly));
            if alone + rigidly > 0.0 {
                body.displace(vertex, DVec3::ZERO, Vec3A::from((force * span * (alone + rigidly)).as_vec3()));
            }
        }
    }

    /// How far the level has risen in this frame, in m, now that the body's vertices have these `states`.
    fn rise(&self, states: &[VertexState]) -> f64 {
        let hull =
            Hull::new(self.triangles.iter().map(|it| it.map(|vertex| states[vertex as usize].position)), self.surface);
        let most = (hull.displaced(0.0) - self.displaced) / (LEAST_OPEN * self.area).max(f64::MIN_POSITIVE);
        let excess = |rise: f64| rise * self.area - (hull.displaced(rise) - self.displaced);
        bisect([most.min(0.0), most.clamp(0.0, self.freeboard)], excess)
    }

    /// Adds the `loads` of one triangle to its `corners`, under a level that has had this `rise` in m.
    fn press(&self, corners: [u32; 3], (states, rise): (&[VertexState], f64), gravity: f64, loads: &mut [Load]) {
        let [a, b, c] = corners.map(|vertex| states[vertex as usize].position);
        let (depths, area) = (DVec3::from([a, b, c].map(|it| self.depth(it) + rise)), (b - a).cross(c - a) / 2.0);
        // Each corner's share of the integrals of 1 and of depth over the wet part, as shares of the whole triangle.
        let (wet, mut shares, mut heads) = (submerged(depths), DVec3::ZERO, DVec3::ZERO);
        for part in wet.windows(2).skip(1).map(|side| [wet[0], side[0], side[1]]) {
            let (size, sum) = (part[0].dot(part[1].cross(part[2])).abs(), part[0] + part[1] + part[2]);
            shares += sum * size / 3.0;
            heads += (sum * sum.dot(depths) + part.iter().map(|it| it * it.dot(depths)).sum::<DVec3>()) * size / 12.0;
        }
        let normal = area.normalize_or_zero();
        for (corner, vertex) in corners.into_iter().enumerate() {
            let approach = (states[vertex as usize].velocity.as_dvec3() - self.velocity).dot(normal);
            let damping = self.density * (approach.max(0.0) / 2.0 + WAVE_DRAG) * area.length() * shares[corner];
            let Load { lift, drag, damping: sum } = &mut loads[vertex as usize];
            (*lift, *drag) =
                (*lift - area * self.density * gravity * heads[corner], *drag - normal * approach * damping);
            *sum += damping;
        }
    }

    /// The load on one `vertex` of a sheet or a rod.
    fn bear(&self, body: &dyn Body, vertex: u32, state: VertexState, gravity: f64) -> Load {
        let (share, [area, dry]) =
            ((self.depth(state.position) / WADING + 0.5).clamp(0.0, 1.0), body.area_and_mass(vertex));
        let displaced = if body.mesh().is_curve() {
            self.density * area * f64::from(body.radius(vertex)) / 2.0
        } else {
            let mass = Some(f64::from(body.properties(vertex).inverse_mass).recip()).filter(|it| it.is_finite());
            mass.map_or(0.0, |mass| mass - dry * (1.0 - self.density / FIBRE_DENSITY))
        };
        let flow = self.velocity - state.velocity.as_dvec3();
        let damping = share * self.density * (flow.length() / 2.0 + WAVE_DRAG) * EXPOSURE * area;
        Load { lift: self.surface[1] * share * displaced * gravity, drag: flow * damping, damping }
    }
}
