//! The cloth round a vertex, laid flat, and the stress in it.

use std::f64::consts::TAU;

use glam::DVec2;
use rustc_hash::FxHashSet;
use slake_geometry::adjacency::{next, previous};

use super::ClothBody;
use super::rest::MaterialFrame;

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
    /// The corners of the triangles that were looked at, each with its distance over the radius of the mean.
    pub corners: Vec<(u32, f64)>,
}

/// Of a triangle in a mean, at a `distance` from the middle that is given as a share of the radius.
fn weight(distance: f64) -> f64 {
    (1.0 - distance * distance).max(0.0).powi(2)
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
        sum.sum::<f64>() / (3.0 * self.model.vertex_data[vertex as usize].area)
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

    /// Unfolds the triangles round a `fan`, each across an edge of one that lies flat already.
    ///
    /// Where the mesh is too coarse for a mean within the critical distance, two wider ones are taken. They show by what
    /// power of the distance the tension falls: 1/2 from a rip's tip, 1 from a pin, and 0 in a plain strip.
    pub(super) fn surroundings(&self, vertex: u32, fan: &Fan) -> Surroundings {
        let (topology, data) = (&self.model.topology, &self.model.vertex_data[vertex as usize]);
        let reach = if data.coarseness > 1.0 { 2.0 } else { 1.0 };
        let mut seen: FxHashSet<u32> = fan.sectors.iter().map(|it| it.corner / 3).collect();
        // Each triangle is given by a side: where that starts, and its direction.
        let mut unfolded: Vec<_> =
            fan.sectors.iter().map(|it| (it.corner, DVec2::ZERO, DVec2::from_angle(it.angles[0]))).collect();
        let (mut means, mut stress, mut near_area, mut corners) =
            ([DVec2::ZERO; 2], Stress::default(), 0.0, Vec::new());
        let mut index = 0;
        while let Some(&(side, a, along)) = unfolded.get(index) {
            index += 1;
            let (at_rest, own) = (self.model.rest_triangle(side), self.stress_at(side));
            let ([first, _, last], length) = (at_rest.sides, at_rest.sides[0].length());
            let (b, c) =
                (a + along * length, a + along.rotate(DVec2::new(-last.dot(first), 2.0 * at_rest.area)) / length);
            let distance = (a + b + c).length() / (3.0 * data.radius);
            for (mean, radius) in means.iter_mut().zip([1.0, 2.0]) {
                *mean += DVec2::new(own.largest(), at_rest.area) * weight(distance / radius);
            }
            let nearness = weight(distance) / (distance + 0.1);
            stress += own.turned(along) * nearness;
            near_area += at_rest.area * nearness;
            for (side, from, to) in [(side, a, b), (next(side), b, c), (previous(side), c, a)] {
                corners.push((side, from.length() / data.radius));
                let twin = topology.twin(side).filter(|twin| distance < reach && seen.insert(twin / 3));
                unfolded.extend(twin.map(|twin| (twin, to, (from - to).normalize())));
            }
        }
        let [near, wide] = means.map(|mean| mean.x / mean.y.max(f64::MIN_POSITIVE));
        let power =
            if data.coarseness > 1.0 && near > wide && wide > 0.0 { (near / wide).log2().min(1.0) } else { 0.0 };
        let stress = stress * near_area.max(f64::MIN_POSITIVE).recip();
        Surroundings { tension: near * data.coarseness.powf(power), stress, corners }
    }
}
