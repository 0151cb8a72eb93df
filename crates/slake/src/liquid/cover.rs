//! What lies on a solid: the bodies that keep the air from its skin, and the liquid that it could absorb.
//!
//! Each vertex casts a ray along its normal. A body that it hits covers it, the better the nearer and the wetter that
//! is. It can absorb its film, and also what is free to move in cloth that touches it. A solid's pores are taken to be
//! far finer than a fabric's, so liquid never passes the other way.

use std::collections::BTreeMap;

use super::{Environment, Liquids, MENISCUS};
use crate::collision::{CastTarget, CollisionWorld, SurfaceHit};
use crate::compute::ThreadPool;

/// In m: from this far off, a body no longer keeps the air from a solid.
const SHELTER: f64 = 0.02;
/// The share of evaporation that dry cloth stops. Wet cloth stops all of it, and so does a soft body.
const DRY_COVER: f64 = 0.5;
const VERTICES_PER_JOB: usize = 256;

/// The liquid that one vertex of a wet surface has for one vertex of a solid.
struct Source {
    vertex: usize,
    /// The wet surface's body and vertex.
    from: (usize, usize),
    /// In kg.
    mass: f64,
}

/// All that one solid could absorb in a frame.
#[derive(Default)]
pub(crate) struct Supply {
    /// How much there is at each vertex, in kg.
    pub masses: Vec<f64>,
    /// A vertex's own film comes before the cloth on it.
    sources: Vec<Source>,
}

impl Environment<'_> {
    /// The body that lies along the normal of each vertex of a solid `surface`, and the gap to it in m.
    fn cast_normals(&self, surface: usize, pool: &mut ThreadPool) -> Vec<Option<(SurfaceHit, f64)>> {
        let radius = |surface: usize, vertex: u32| f64::from(self.body(surface).radius(vertex));
        let cloths = (0..self.bodies.len()).filter(|&it| self.is_porous(it));
        let reach = SHELTER + cloths.map(|it| radius(it, 0)).fold(0.0, f64::max);
        let surfaces = CollisionWorld { shapes: &[], ..self.collision };
        pool.map(self.body(surface).mesh().start.len(), VERTICES_PER_JOB, |vertex| {
            let (place, outward) = (self.position(surface, vertex), self.body(surface).outward(vertex as u32)?);
            let hit =
                surfaces.cast([place, place + outward * reach], [1.0; 2], |it| surfaces.surfaces[it].is_dynamic())?;
            let CastTarget::Triangle(on) = hit.target else { return None };
            let its_radius = if self.is_porous(on.surface) { radius(on.surface, on.vertices[0]) } else { 0.0 };
            Some((on, (hit.share * reach - radius(surface, vertex as u32) - its_radius).max(0.0)))
        })
    }
}

impl Liquids {
    /// For a `solid`: the share of evaporation that is stopped at each vertex, and what it could absorb.
    pub fn cover(&self, solid: usize, env: &Environment, pool: &mut ThreadPool) -> (Vec<f32>, Supply) {
        let hits = env.cast_normals(solid, pool);
        let film = self.surfaces[solid].iter().flat_map(|surface| surface.amounts.iter().enumerate());
        let mut sources: Vec<Source> =
            film.map(|(vertex, amount)| Source { vertex, from: (solid, vertex), mass: amount.mass }).collect();
        let (mut cover, mut touches, mut touched) = (vec![0.0; hits.len()], Vec::new(), BTreeMap::new());
        for (vertex, (on, gap)) in hits.iter().enumerate().filter_map(|(vertex, it)| Some((vertex, (*it)?))) {
            let corners = || on.vertices.map(|it| it as usize).into_iter().zip(on.weights.map(|it| it.max(0.0)));
            let surface = self.surfaces[on.surface].as_ref();
            let wetness = surface.map_or(0.0, |wet| corners().map(|(it, weight)| weight * wet.wetness_at(it)).sum());
            let tightness = if env.is_porous(on.surface) { DRY_COVER + (1.0 - DRY_COVER) * wetness } else { 1.0 };
            let nearness = 1.0 - (gap - MENISCUS).max(0.0) / (SHELTER - MENISCUS);
            cover[vertex] = (tightness * nearness).clamp(0.0, 1.0) as f32;
            for (corner, weight) in corners().filter(|_| surface.is_some() && gap < MENISCUS) {
                let area = weight * env.body(solid).area_and_mass(vertex as u32)[0];
                *touched.entry((on.surface, corner)).or_insert(0.0) += area;
                touches.push((vertex, (on.surface, corner), area));
            }
        }
        for (vertex, from @ (cloth, corner), area) in touches {
            let Some(surface) = &self.surfaces[cloth] else { continue };
            let (pore, free) = (&surface.pores[corner], surface.mobile(corner));
            sources.push(Source { vertex, from, mass: free * pore.room * area / pore.area.max(touched[&from]) });
        }
        sources.retain(|source| source.mass > 0.0);
        let mut masses = vec![0.0; hits.len()];
        sources.iter().for_each(|source| masses[source.vertex] += source.mass);
        (cover, Supply { masses, sources })
    }

    /// Takes from its sources what a solid has absorbed of a `supply`, given what is `left` at each vertex, in kg.
    /// Colour stays behind.
    pub fn drain(&mut self, supply: &Supply, left: &[f64]) {
        let mut absorbed: Vec<f64> = supply.masses.iter().zip(left).map(|(mass, left)| mass - left).collect();
        for &Source { vertex, from: (body, corner), mass } in &supply.sources {
            if let Some(surface) = self.surfaces[body].as_mut().filter(|_| absorbed[vertex] > 0.0) {
                absorbed[vertex] -= surface.amounts[corner].evaporate(absorbed[vertex].min(mass));
            }
        }
    }
}
