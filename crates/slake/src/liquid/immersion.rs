//! What ponds do to bodies: they weigh on their vessels, bear what is in them, and rise round that. This finds
//! the parts that a pond can reach in the coming frame, and [`Immersion`] has what it does to those.

use glam::DVec3;

use super::basin::CLEARANCE;
use super::environment::Vessel;
use super::ponds::Pond;
use super::{Environment, Liquids};
use crate::dynamics::{Cargo, Hull, Immersion, bisect, submerged};

/// In m: liquid is looked for this far off a solid's face, and a face that is this near to another solid lies against that.
const PROBE: [f64; 2] = [4.0 * CLEARANCE, 2e-3];

impl Pond {
    /// Finds how much of it the solids take up that its basin leaves out: soft bodies and clay. They take up more as the
    /// level rises round them.
    pub(super) fn displace(&mut self, env: &Environment) {
        let Some((basin, filling)) = self.shape() else { return };
        let (up, mut triangles) = (basin.frame.y_axis, Vec::new());
        let surface = basin.frame.translation + up * filling.level;
        for (index, proxy) in env.collision.surfaces.iter().enumerate().take(env.bodies.len()) {
            let is_near =
                |[low, high]: [DVec3; 2]| low.cmple(basin.bounds[1]).all() && high.cmpge(basin.bounds[0]).all();
            let mesh = env.body(index).mesh();
            if env.body(index).rigid().is_none() && !mesh.is_thin() && proxy.bounds().is_some_and(is_near) {
                let all = mesh.triangles[..mesh.solid()]
                    .iter()
                    .map(|it| it.map(|vertex| proxy.vertices[vertex as usize].position));
                // A body's top and its underside must count together, so each goes by the surface above it.
                triangles.extend(all.filter(|[a, b, c]| {
                    let middle = (a + b + c) / 3.0;
                    basin.holds(filling, middle + up * ((surface - middle).dot(up) - CLEARANCE), 0.0, env)
                }));
            }
        }
        let hull = Hull::new(triangles.into_iter(), [surface, up]);
        let rise = |displaced: f64| basin.fill(self.state.amount.volume + displaced).level - filling.level;
        let most = hull.displaced(basin.bounds[0].distance(basin.bounds[1])).max(0.0);
        let found = bisect([0.0, most], |displaced| displaced - hull.displaced(rise(displaced)));
        self.state.displaced = hull.displaced(rise(found)).max(0.0);
    }

    /// That of the body at this `index`, if it can reach the pond.
    fn immersion(&self, index: usize, env: &Environment) -> Option<Immersion> {
        let ((basin, filling), amount, mesh) = (self.shape()?, &self.state.amount, env.body(index).mesh());
        let (up, vertices) = (basin.frame.y_axis, &env.collision.surfaces[index].vertices);
        let speed = vertices.iter().map(|vertex| vertex.velocity.length()).fold(0.0, f32::max);
        let (reach, [low, high]) =
            ((f64::from(speed) + env.gravity.length() * env.dt) * env.dt, env.collision.surfaces[index].bounds()?);
        let is_near = (low - reach).cmple(basin.bounds[1]).all() && (high + reach).cmpge(basin.bounds[0]).all();
        if !is_near || !env.body(index).is_pushed() || matches!(self.vessel(), Vessel::Body(own) if own == index) {
            return None;
        }
        let (surface, density) = ([basin.frame.translation + up * filling.level, up], amount.mass / amount.volume);
        let (velocity, (triangles, wet)) = (self.velocity(env), Default::default());
        let full = basin.fill(2.0 * self.state.volume());
        let freeboard = if full.overflow.is_some() { (full.level - filling.level).max(0.0) } else { f64::INFINITY };
        let (mass, area, displaced) = (f64::INFINITY, filling.area.max(0.0), 0.0);
        let mut immersion =
            Immersion { surface, density, velocity, mass, triangles, vertices: wet, area, displaced, freeboard };
        let is_over = |place: DVec3| {
            let height = (PROBE[0] - immersion.depth(place)).max(0.0);
            height < reach && basin.holds(filling, place - up * height, 0.0, env)
        };
        if mesh.is_thin() {
            immersion.vertices = (0..).zip(vertices).filter(|it| is_over(it.1.position)).map(|it| it.0).collect();
            return Some(immersion).filter(|it| !it.vertices.is_empty());
        }
        let backs = mesh.triangles[mesh.solid()..].iter().map(|&[a, b, c]| [a, c, b]);
        let (mut triangles, mut is_in) = (Vec::new(), false);
        for corners in mesh.triangles.iter().copied().chain(backs) {
            let [a, b, c] = corners.map(|vertex| vertices[vertex as usize].position);
            let wet = submerged([a, b, c].map(|it| immersion.depth(it)).into());
            let shares =
                if wet.is_empty() { DVec3::splat(1.0 / 3.0) } else { wet.iter().sum::<DVec3>() / wet.len() as f64 };
            let [near, far] = PROBE
                .map(|way| a * shares.x + b * shares.y + c * shares.z + (b - a).cross(c - a).normalize_or_zero() * way);
            // Liquid seeps under what rests on the bottom. Only a face that looks into open air, as in a boat, is dry.
            let is_covered = || env.collision.cast([near, far], [1.0; 2], |it| it != index).is_some();
            let is_wet = is_over(near);
            is_in |= is_wet;
            triangles.extend((is_wet || wet.is_empty() || is_covered()).then_some(corners));
        }
        let mass = match env.body(index).parts() {
            [] => env.body(index).status().mass,
            [part] => part.inertia.mass,
            _ => f64::INFINITY,
        };
        let hull = Hull::new(
            triangles.iter().map(|it: &[u32; 3]| it.map(|vertex| vertices[vertex as usize].position)),
            surface,
        );
        let displaced = hull.displaced(0.0);
        // The basin goes round a rigid body, and so lacks its waterplane.
        let waterplane = env.body(index).rigid().map_or(0.0, |_| (hull.displaced(PROBE[0]) - displaced) / PROBE[0]);
        is_in.then_some(Immersion { mass, triangles, area: area + waterplane.max(0.0), displaced, ..immersion })
    }
}

impl Liquids {
    /// All that stands in the body or collider of this `number`, among the `bodies` and then the colliders. It is in
    /// world space.
    pub fn cargo(&self, number: usize, bodies: usize) -> Option<Cargo> {
        let ponds = self.ponds.iter().filter(|pond| match pond.vessel() {
            Vessel::Body(index) => index == number,
            Vessel::Collider(index) => bodies + index == number,
        });
        let each = ponds.filter_map(|pond| {
            let (basin, filling) = pond.shape()?;
            Some(Cargo { mass: pond.state.amount.mass, centre: basin.centre(filling)? })
        });
        each.reduce(Cargo::plus)
    }

    /// Those of each body.
    pub fn immersions(&self, env: &Environment) -> Vec<Vec<Immersion>> {
        (0..env.bodies.len())
            .map(|body| self.ponds.iter().filter_map(|pond| pond.immersion(body, env)).collect())
            .collect()
    }
}
