//! The loose threads along a rip in a weave, and the curl along one in a knit.
//!
//! They are finer than any mesh that could be simulated, so they are drawn from the rip's two lips. Each yarn that crossed
//! the rip is drawn out of both lips as they part, and so bridges the gap. Once the gap has been wider than the yarn is
//! long, it has snapped, and its two ends kink and droop. Most are short, and a few hold on for long.
//!
//! The picture is a pure function of the cloth's positions, so its velocities are found by drawing it a moment later.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};
use slake_geometry::adjacency::{next, previous};
use slake_geometry::solid::Random;
use slake_geometry::{Attribute, Material, StainSample, Stains, Surface};

use super::ClothBody;
use crate::scene::{Cloth, FabricPreset};

/// The distance between threads and their radius, over the cloth's thickness.
const SPACING: f64 = 1.2;
const RADIUS: f64 = 0.25;
/// The most threads on one edge, so that a coarse mesh of thin cloth stays light.
const MOST_THREADS: f64 = 16.0;
/// The straight pieces of a thread's end, and of a curl.
const SEGMENTS: usize = 3;
const CURL_SEGMENTS: usize = 8;
/// The share of threads that have come unwoven along the lip, and so are several times as long.
const UNWOVEN: f64 = 0.06;
/// Velocities are taken over this time, in s.
const MOMENT: f64 = 1e-4;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RippedEdge {
    /// The two sides that were joined.
    pub sides: [u32; 2],
    /// The furthest that their middles have been apart at the end of a frame, in m.
    widest: f64,
}

impl RippedEdge {
    pub fn new(sides: [u32; 2]) -> Self {
        Self { sides, widest: 0.0 }
    }
}

/// One side of a ripped edge, as it lies now.
struct Lip {
    /// In m.
    ends: [DVec3; 2],
    /// Of unit length: out of the cloth along the yarns that cross the lip, and out of its front.
    outward: DVec3,
    normal: DVec3,
}

/// A cloth's frayed edges at one moment.
struct Drawing<'a> {
    body: &'a ClothBody,
    /// In s from now.
    time: f64,
    /// The key of that name, in m.
    fray: f64,
    /// Of unit length, or zero without gravity.
    down: DVec3,
    /// At each of the cloth's vertices.
    stains: &'a [StainSample],
    surface: Surface,
}

impl Drawing<'_> {
    fn place(&self, corner: u32) -> DVec3 {
        let vertex = self.body.model.topology.vertex(corner) as usize;
        self.body.position(vertex) + self.body.velocity(vertex) * self.time
    }

    fn lip(&self, side: u32) -> Lip {
        let [a, b, c] = [side, next(side), previous(side)].map(|corner| self.place(corner));
        let (at_rest, warp) =
            (self.body.model.rest_triangle(side), self.body.model.warps[side as usize / 3].as_dvec3());
        let ([along, _, back], normal) = (at_rest.sides, at_rest.normal());
        let (out, weft) = (along.cross(normal), normal.cross(warp));
        let yarn = if warp.dot(out).abs() > weft.dot(out).abs() { warp * warp.dot(out) } else { weft * weft.dot(out) };
        // The yarn as a sum of the triangle's sides, which holds however that has deformed.
        let now = (b - a) * back.cross(yarn).dot(normal) + (c - a) * along.cross(yarn).dot(normal);
        Lip { ends: [a, b], outward: now.normalize_or_zero(), normal: (b - a).cross(c - a).normalize_or_zero() }
    }

    /// Adds `rows` of points in one `color`, and joins each to the next.
    fn strip<const N: usize>(&mut self, rows: impl Iterator<Item = [DVec3; N]>, is_closed: bool, color: Vec3) {
        let Surface { positions, triangles, colors, .. } = &mut self.surface;
        let first = positions.len() as u32;
        positions.extend(rows.flatten());
        colors.resize(positions.len(), color);
        let width = N as u32;
        for row in (first..positions.len() as u32 - width).step_by(N) {
            for (a, b) in (0..width - u32::from(!is_closed)).map(|k| (row + k, row + (k + 1) % width)) {
                triangles.extend([[a, b, b + width], [a, b + width, a + width]]);
            }
        }
    }

    fn color(&self, side: u32, share: f64) -> Vec3 {
        let (topology, triangle, share) = (&self.body.model.topology, side / 3, share as f32);
        let weights = Vec3::AXES[side as usize % 3].lerp(Vec3::AXES[next(side) as usize % 3], share);
        let roots = [0, 1, 2].map(|corner| topology.root(3 * triangle + corner) as u32);
        let [from, to] = [side, next(side)].map(|corner| self.stains[topology.vertex(corner) as usize].tint());
        self.body.appearance.color(triangle as usize, roots, weights) * from.lerp(to, share)
    }

    fn threads(&mut self, edge: RippedEdge) {
        let (lips, model) = (edge.sides.map(|side| self.lip(side)), &self.body.model);
        let thickness = model.fabric.at(edge.sides[0] as usize / 3).thickness;
        let count =
            (model.rest_triangle(edge.sides[0]).sides[0].length() / (SPACING * thickness)).clamp(1.0, MOST_THREADS);
        let mut random = Random::new(edge.sides[0].into());
        // Neighbouring yarns break alike, which leaves tufts.
        let tuft = 0.5 + random.share();
        for thread in 0..count as u32 {
            let share = (f64::from(thread) + random.share()) / count.floor();
            let is_unwoven = random.share() < UNWOVEN;
            let length = self.fray
                * if is_unwoven { 2.0 + 4.0 * random.share() } else { tuft * (0.3 + 1.4 * random.share().powi(3)) };
            let roots = [lips[0].ends[0].lerp(lips[0].ends[1], share), lips[1].ends[1].lerp(lips[1].ends[0], share)];
            let loose = (2.0 * (edge.widest / length - 1.0)).clamp(0.0, 1.0);
            let part = 0.2 + 0.6 * random.share();
            for (end, (lip, part)) in lips.iter().zip([part, 1.0 - part]).enumerate() {
                let taut = (roots[1 - end] - roots[end]).clamp_length_max(length) * part / SEGMENTS as f64;
                let (step, mut place, mut heading) = (length * part / SEGMENTS as f64, roots[end], lip.outward);
                let (curl, mut points) = (random.offset() * if is_unwoven { 1.6 } else { 0.6 }, vec![place]);
                for _ in 0..SEGMENTS {
                    // A short end is stiff enough to stand out, and a long one hangs.
                    let droop = self.down * (step / (12.0 * thickness)).min(1.0);
                    heading = (heading + curl + random.offset() * 0.5 + droop).normalize_or_zero();
                    place += taut.lerp(heading * step, loose);
                    points.push(place);
                }
                let along = (lip.ends[1] - lip.ends[0]).normalize_or_zero();
                let rings = points.iter().enumerate().map(|(index, &point)| {
                    let way = (points[(index + 1).min(SEGMENTS)] - points[index.max(1) - 1]).normalize_or(lip.outward);
                    let across = (lip.normal + along * 0.3).cross(way).normalize_or(along);
                    let radius = RADIUS * thickness * if index == SEGMENTS { 1.0 - 0.6 * loose } else { 1.0 };
                    [0.0, TAU / 3.0, -TAU / 3.0]
                        .map(|turn: f64| point + (across * turn.cos() + way.cross(across) * turn.sin()) * radius)
                });
                self.strip(rings, true, self.color(edge.sides[0], share));
            }
        }
    }

    /// A roll along one `side` of a rip. It depends on that side's vertices alone, so neighbours join.
    fn curl(&mut self, side: u32) {
        let topology = &self.body.model.topology;
        let [from, to] = [side, next(side)].map(|corner| {
            let (here, vertex) = (self.place(corner), topology.vertex(corner));
            let spokes = topology.fan(vertex).map(|it| [next(it), previous(it)].map(|end| self.place(end) - here));
            let normal = spokes.clone().map(|[a, b]| a.cross(b)).sum::<DVec3>().normalize_or_zero();
            let outward = spokes.map(|[a, b]| (a - b).cross(normal) * -1.0).sum::<DVec3>().normalize_or_zero();
            // The loops at a tip are still held.
            (here, outward, normal, if topology.is_tip(vertex) { 0.0 } else { self.fray / 4.0 })
        });
        let rows = (0..=CURL_SEGMENTS).map(|row| {
            let share = row as f64 / CURL_SEGMENTS as f64;
            let (sin, cos) = (2.2 * PI * share).sin_cos();
            [to, from].map(|(here, outward, normal, radius)| {
                here + (normal + (outward * sin - normal * cos) * (1.0 - 0.3 * share)) * radius
            })
        });
        self.strip(rows, false, self.color(side, 0.5));
    }
}

impl ClothBody {
    /// Notes how far its rips have opened.
    pub(super) fn open_rips(&mut self) {
        let mut ripped = std::mem::take(&mut self.ripped);
        let place = |corner: u32| self.position(self.model.topology.vertex(corner) as usize);
        for edge in &mut ripped {
            let [one, other] = edge.sides.map(|side| place(side).midpoint(place(next(side))));
            edge.widest = edge.widest.max(one.distance(other));
        }
        self.ripped = ripped;
    }

    /// What is drawn along its rips, if it has any that fray. `gravity` is in m/s², and `describe` adds the
    /// attributes of its liquid to its simulated mesh.
    pub fn frayed_edges(&self, cloth: &Cloth, gravity: DVec3, describe: &dyn Fn(&mut Surface)) -> Option<Surface> {
        let fray =
            Some(cloth.fray.unwrap_or(cloth.material.fray())).filter(|&fray| fray > 0.0 && !self.ripped.is_empty())?;
        let mut bare = Surface::new(&self.name, self.positions(), self.model.topology.triangles.clone());
        bare.attributes.push(Attribute::new("saturation", vec![0.0; bare.positions.len()]));
        describe(&mut bare);
        let stains = &Stains::at_vertices(&bare);
        let [mut now, later] = [0.0, MOMENT].map(|time| {
            let surface = Surface::new(cloth.fray_name(), Vec::new(), Vec::new());
            let mut drawing = Drawing { body: self, time, fray, down: gravity.normalize_or_zero(), stains, surface };
            for &edge in &self.ripped {
                if cloth.material == FabricPreset::Jersey {
                    edge.sides.into_iter().for_each(|side| drawing.curl(side));
                } else {
                    drawing.threads(edge);
                }
            }
            drawing.surface
        });
        now.velocities =
            now.positions.iter().zip(later.positions).map(|(&a, b)| ((b - a) / MOMENT).as_vec3()).collect();
        (now.materials, now.revision) = (vec![Material::new("fray", Vec3::ONE)], self.ripped.len() as u64);
        (now.is_remeshed, now.is_smooth) = (true, true);
        Some(now)
    }
}
