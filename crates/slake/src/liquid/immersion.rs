//! What ponds do to bodies: they weigh on their vessels, bear what is in them, and rise round that. This finds the parts that a pond can
//! reach in the coming frame, and [`Immersion`] has what it does to those.

use glam::DVec3;

use super::basin::CLEARANCE;
use super::environment::Vessel;
use super::ponds::Pond;
use super::{Environment, Liquids};
use crate::collision::SurfaceKind;
use crate::dynamics::{Cargo, Immersion, Wettability, submerged};

/// In m: liquid is looked for this far off a solid's face, and a face that is this near to another solid lies against that.
const PROBE: [f64; 2] = [4.0 * CLEARANCE, 2e-3];

impl Pond {
    /// Finds how much of it the bodies take up that its basin leaves out: soft ones and clay, unless they soak it up.
    pub(super) fn displace(&mut self, env: &Environment) {
        let is_solid = |&index: &usize| {
            let body = env.body(index);
            body.rigid().is_none() && !body.mesh().is_thin() && !matches!(body.wettability(), Wettability::Porous(_))
        };
        let volumes = (0..env.bodies.len()).filter(is_solid).filter_map(|index| self.submerged_volume(index, env));
        self.state.displaced = volumes.fold(0.0, |sum, volume| sum + volume.max(0.0));
    }

    /// Of the body at this `index`, in m³: the columns from the surface down to its underside, less those down to its top.
    fn submerged_volume(&self, index: usize, env: &Environment) -> Option<f64> {
        let ((basin, filling), mesh, proxy) = (self.shape()?, env.body(index).mesh(), env.collision.surfaces[index]);
        proxy.bounds().filter(|[low, high]| low.cmple(basin.bounds[1]).all() && high.cmpge(basin.bounds[0]).all())?;
        let up = basin.frame.y_axis;
        let depth = |place: DVec3| filling.level - (place - basin.frame.translation).dot(up);
        let solid = if let SurfaceKind::Kinematic { solid, .. } = mesh.kind { solid } else { mesh.triangles.len() };
        let column = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| proxy.vertices[vertex as usize].position);
            let wet = submerged([a, b, c].map(depth).into()).into_iter().map(|it| a * it.x + b * it.y + c * it.z);
            let wet = Vec::from_iter(wet);
            let (&first, rest) = wet.split_first()?;
            let middle = wet.iter().sum::<DVec3>() / wet.len() as f64;
            let prisms = rest.windows(2).map(|side| {
                (side[1] - first).cross(side[0] - first).dot(up) * (depth(first) + depth(side[0]) + depth(side[1]))
                    / 6.0
            });
            basin.holds(filling, middle + up * (depth(middle) - CLEARANCE), 0.0, env).then(|| prisms.sum::<f64>())
        };
        Some(mesh.triangles[..solid].iter().filter_map(column).sum())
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
        let mut immersion = Immersion { surface, density, velocity, mass: f64::INFINITY, triangles, vertices: wet };
        let is_over = |place: DVec3| {
            let height = (PROBE[0] - immersion.depth(place)).max(0.0);
            height < reach && basin.holds(filling, place - up * height, 0.0, env)
        };
        if mesh.is_thin() {
            immersion.vertices = (0..).zip(vertices).filter(|it| is_over(it.1.position)).map(|it| it.0).collect();
            return Some(immersion).filter(|it| !it.vertices.is_empty());
        }
        let solid = if let SurfaceKind::Kinematic { solid, .. } = mesh.kind { solid } else { mesh.triangles.len() };
        let backs = mesh.triangles[solid..].iter().map(|&[a, b, c]| [a, c, b]);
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
        is_in.then_some(Immersion { mass, triangles, ..immersion })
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
