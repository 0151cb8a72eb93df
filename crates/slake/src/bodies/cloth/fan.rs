//! The cloth round a vertex, laid flat, and the stress in it.

use std::f64::consts::TAU;

use glam::DVec2;
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::{next, previous};

use super::ClothBody;
use super::rest::{MaterialFrame, RestTriangle};

/// The radius of the mean in a neck, over the neck's width.
const NECK: f64 = 1.5;

/// A plane stress, in N/m, as Mohr's circle: turning the cloth by an angle turns `deviator` by twice that.
#[derive(Clone, Copy, Debug, Default, derive_more::AddAssign, derive_more::Mul)]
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
    pub fn across(self, angle: f64) -> f64 {
        self.mean - self.deviator.dot(DVec2::from_angle(2.0 * angle))
    }

    /// With its x axis turned to this `direction`, of unit length.
    fn turned(self, direction: DVec2) -> Self {
        Self { deviator: direction.rotate(direction).rotate(self.deviator), ..self }
    }
}

/// One triangle of a fan.
#[derive(Clone, Copy)]
pub(super) struct Sector {
    /// At the fan's vertex. It is also the side at which the sector starts.
    pub corner: u32,
    /// Where it starts and ends, in rad.
    pub angles: [f64; 2],
}

/// The triangles round a vertex, anticlockwise, and from a border on if it has one.
pub(super) struct Fan {
    pub sectors: Vec<Sector>,
    /// The angle from border to border, in rad; `None` inside the cloth.
    pub opening: Option<f64>,
}

/// The stress round a vertex.
pub(super) struct Surroundings {
    /// The mean of each triangle's greatest tension within the critical distance, in N/m.
    pub tension: f64,
    /// The mean stress nearby, in the frame of the fan.
    pub stress: Stress,
    /// The triangles that were looked at, each with its distance over the radius of the mean.
    pub triangles: Vec<(u32, f64)>,
}

/// A triangle near a vertex, in the plane of that vertex's fan.
struct FlatTriangle {
    triangle: u32,
    is_on_border: bool,
    /// In m from the vertex.
    middle: DVec2,
    /// In m².
    area: f64,
    /// Its stress and its greatest tension, times its area.
    stress: Stress,
    tension: f64,
}

impl FlatTriangle {
    /// In a mean. It fades towards the `radius`, so that no one triangle makes a jump.
    fn weight(&self, radius: f64) -> f64 {
        (1.0 - self.middle.length_squared() / (radius * radius)).max(0.0).powi(2)
    }
}

impl ClothBody {
    /// The stress times area of the triangle of `corner`, with the side that leaves the corner as its x axis.
    fn stress_at(&self, corner: u32) -> Stress {
        let (patch, seat) = self.layout.core_seat(&self.model.topology, corner);
        let pairing = self.layout.pairings[corner as usize / 3];
        let rest_triangle = self.model.rest_triangle(pairing.shared);
        let frame = MaterialFrame::new(&rest_triangle, pairing.half);
        let side = rest_triangle.sides[((corner + 3 - pairing.shared) % 3) as usize].normalize();
        let turned =
            Stress::new(self.patches[patch].stress(seat)).turned(DVec2::new(side.dot(frame.x), -side.dot(frame.y)));
        // A second half's frame is a mirror image.
        Stress { deviator: turned.deviator * DVec2::new(1.0, if pairing.half == 0 { 1.0 } else { -1.0 }), ..turned }
    }

    /// The mean of the greatest tension in the triangles at a vertex, in N/m.
    pub(super) fn tension(&self, vertex: u32) -> f64 {
        let sum = self.model.topology.fan(vertex).map(|corner| {
            let (patch, seat) = self.layout.core_seat(&self.model.topology, corner);
            Stress::new(self.patches[patch].stress(seat)).largest()
        });
        sum.sum::<f64>() / (3.0 * self.model.vertex_data[vertex as usize].covered)
    }

    /// `None` where the triangles do not form one fan, as at an edge with three faces.
    pub(super) fn fan(&self, vertex: u32) -> Option<Fan> {
        let topology = &self.model.topology;
        let border = topology.fan(vertex).find(|&corner| topology.twin(corner).is_none());
        let first = border.or(topology.fan(vertex).next())?;
        let (mut sectors, mut total) = (Vec::new(), 0.0);
        for corner in std::iter::successors(Some(first), |&it| topology.twin(previous(it)).filter(|&it| it != first)) {
            let [leaving, _, arriving] = self.model.rest_triangle(corner).sides;
            let angles = [total, total + leaving.angle_between(-arriving)];
            sectors.push(Sector { corner, angles });
            total = angles[1];
        }
        // A fan on a curved surface does not close when it is laid flat, so it is stretched until it does.
        let scale = if border.is_none() { TAU / total } else { 1.0 };
        sectors.iter_mut().for_each(|sector| sector.angles = sector.angles.map(|angle| angle * scale));
        (sectors.len() == topology.fan(vertex).count()).then_some(Fan { sectors, opening: border.map(|_| total) })
    }

    /// Lays the triangles round some `sectors` flat, each across an edge of one that lies flat already, as far as a
    /// `reach` in m.
    fn unfold(&self, sectors: &[Sector], reach: f64) -> Vec<FlatTriangle> {
        let mut seen = FxHashSet::with_capacity_and_hasher(1024, Default::default());
        seen.extend(sectors.iter().map(|it| it.corner / 3));
        // Each triangle is given by a side: where that starts, and its direction.
        let mut found: Vec<_> =
            sectors.iter().map(|it| (it.corner, DVec2::ZERO, DVec2::from_angle(it.angles[0]))).collect();
        let mut flat = Vec::new();
        while let Some(&(side, a, along)) = found.get(flat.len()) {
            let (RestTriangle { sides: [first, _, last], area }, stress) =
                (self.model.rest_triangle(side), self.stress_at(side));
            let length = first.length();
            let (b, c) = (a + along * length, a + along.rotate(DVec2::new(-last.dot(first), 2.0 * area)) / length);
            let middle = (a + b + c) / 3.0;
            let is_on_border = self.model.twins_of(side as usize / 3).count() < 3;
            flat.push(FlatTriangle {
                triangle: side / 3,
                is_on_border,
                middle,
                area,
                stress: stress.turned(along),
                tension: stress.largest(),
            });
            for (side, from, to) in [(side, a, b), (next(side), b, c), (previous(side), c, a)] {
                let twin = self
                    .model
                    .topology
                    .twin(side)
                    .filter(|twin| middle.length_squared() < reach * reach && seen.insert(twin / 3));
                found.extend(twin.map(|twin| (twin, to, (from - to).normalize())));
            }
        }
        flat
    }

    /// What is found round some `sectors` at a vertex.
    ///
    /// The last neck between a rip and a border has no wider cloth to share its load with, so the mean shrinks with it.
    ///
    /// Where the mesh is too coarse for a mean within the critical distance, two wider ones are taken. They show by what
    /// power of the distance the tension falls: 1/2 from a rip's tip, 1 from a pin, and 0 in a plain strip.
    pub(super) fn surroundings(&self, vertex: u32, sectors: &[Sector]) -> Surroundings {
        let data = &self.model.vertex_data[vertex as usize];
        let (radius, coarseness) = (f64::from(data.radius), f64::from(data.coarseness));
        let flat = self.unfold(sectors, radius * if coarseness > 1.0 { 2.0 } else { 1.0 });
        let mean = |radius: f64| {
            let sums: DVec2 = flat.iter().map(|it| DVec2::new(it.tension, it.area) * it.weight(radius)).sum();
            (sums.x / sums.y.max(f64::MIN_POSITIVE)).max(0.0)
        };
        let mut tension = mean(radius);
        if coarseness > 1.0 && tension > 0.0 {
            tension *= coarseness.powf((tension / mean(2.0 * radius)).log2().clamp(0.0, 1.0));
        }
        if data.is_tip {
            let ahead = DVec2::from_angle(sectors[sectors.len() - 1].angles[1] / 2.0);
            let borders = flat.iter().filter(|it| it.is_on_border && it.middle.dot(ahead) > it.middle.length() / 2.0);
            let neck = borders.map(|it| NECK * it.middle.length()).filter(|&neck| neck < radius).reduce(f64::min);
            tension = neck.map_or(tension, |neck| tension.max(mean(neck)));
        }
        let (mut stress, mut area) = (Stress::default(), f64::MIN_POSITIVE);
        for it in &flat {
            let nearness = it.weight(radius) / (it.middle.length() + 0.1 * radius);
            stress += it.stress * nearness;
            area += it.area * nearness;
        }
        let triangles = flat.iter().map(|it| (it.triangle, it.middle.length() / radius)).collect();
        Surroundings { tension, stress: stress * area.recip(), triangles }
    }
}
