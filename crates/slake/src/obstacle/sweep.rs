//! A collider's move over a span of time, and the particles that it meets on the way.

use glam::{DVec3, Vec3A, Vec4};

use super::probe::{ContactMaterial, LocalShape, RoundedBox};
use crate::compute::{Kernel, LANES, Lanes, SimdWidth};
use crate::particles::Particles;
use crate::scene::Pose;

/// An obstacle's move over a span of time.
#[derive(Clone, Debug)]
pub(crate) struct MovingShape {
    /// The collider's, in the scene.
    pub(super) index: usize,
    /// The speed, in m/s, that contact could give a particle meanwhile.
    pub jostle: f32,
    pub(super) solid: Option<RoundedBox>,
    pub(super) from: Pose,
    pub(super) to: Pose,
    /// In s.
    pub(super) span: f64,
    /// The square root of its friction coefficient.
    pub(super) friction: f32,
}

impl MovingShape {
    /// The same move, for positions measured from `origin`; `None` for a mesh.
    pub fn probe(&self, origin: DVec3) -> Option<LocalShape> {
        let rotation = self.from.matrix3.transpose();
        let inward = Pose::from_mat3_translation(rotation, rotation * (origin - self.from.translation));
        let per_second = Pose::from_mat3_translation(
            (self.to.matrix3 - self.from.matrix3) / self.span,
            (self.to.translation - self.from.translation) / self.span,
        );
        Some(LocalShape {
            solid: self.solid?,
            inward: inward.as_affine3a(),
            outward: inward.as_affine3a().matrix3.transpose(),
            flow: (per_second * inward).as_affine3a(),
            span: self.span as f32,
            per_span: self.span.recip() as f32,
            jostle: self.jostle,
            friction: self.friction,
        })
    }

    /// Lists the particles that could touch the obstacle during this sweep.
    pub fn find_nearby(
        &self,
        origin: DVec3,
        particles: &mut Particles,
        skins: &[ContactMaterial],
        nearby: &mut Vec<u16>,
    ) {
        nearby.clear();
        let Some(probe) = self.probe(origin) else { return };
        let (positions, velocities) = particles.phase();
        for (index, ((&position, &velocity), &skin)) in (0..).zip(positions.iter().zip(&*velocities).zip(skins)) {
            if probe.reaches(Vec3A::from_vec4(position), Vec3A::from_vec4(velocity), skin) {
                nearby.push(index);
            }
        }
    }

    /// From a `point` in world space to the obstacle at the end of this sweep, in m.
    fn distance(&self, point: DVec3) -> f32 {
        let own = self.to.matrix3.transpose() * (point - self.to.translation);
        self.solid.map_or(f32::INFINITY, |solid| solid.distance(own.as_vec3a()).0)
    }

    /// The collider's index and a place, if another of `all` presses one of the `nearby` particles into it.
    pub fn pinch(
        &self,
        all: &[Self],
        origin: DVec3,
        particles: &Particles,
        skins: &[ContactMaterial],
        nearby: &[u16],
    ) -> Option<(usize, DVec3)> {
        nearby.iter().filter(|_| all.len() > 1).map(|&index| usize::from(index)).find_map(|index| {
            let (place, radius) = (origin + particles.get(index).exact_position(), skins[index].radius);
            let presses = |other: &Self| other.index != self.index && other.distance(place) < 2.0 * radius;
            (self.distance(place) < -radius && all.iter().any(presses)).then_some((self.index, place))
        })
    }

    /// Changes the velocities of the `nearby` particles so that none enters the obstacle during this sweep.
    pub fn repel(
        &self,
        width: SimdWidth,
        origin: DVec3,
        particles: &mut Particles,
        skins: &[ContactMaterial],
        nearby: &[u16],
    ) {
        if let Some(probe) = nearby.first().and_then(|_| self.probe(origin)) {
            width.run(Repel { probe, particles, skins, nearby });
        }
    }
}

struct Repel<'a> {
    probe: LocalShape,
    particles: &'a mut Particles,
    skins: &'a [ContactMaterial],
    nearby: &'a [u16],
}

impl Kernel for Repel<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (Self { probe, particles, skins, nearby }, mut changes) = (self, [Vec4::ZERO; LANES]);
        let ((positions, velocities), [mut places, mut paces, mut coats]) = (particles.phase(), [changes; 3]);
        for block in nearby.chunks(LANES) {
            for (lane, index) in block.iter().map(|&index| usize::from(index)).enumerate() {
                (places[lane], paces[lane], coats[lane]) = (positions[index], velocities[index], skins[index].packed());
            }
            for lane in lanes.starts() {
                let (position, velocity) = (lanes.load_points(&places, lane), lanes.load_points(&paces, lane));
                let change = probe.rebounds(lanes, [position, velocity, lanes.load_points(&coats, lane)]);
                lanes.store_points(change, &mut changes, lane);
            }
            block.iter().zip(changes).for_each(|(&index, change)| velocities[usize::from(index)] += change);
        }
    }
}
