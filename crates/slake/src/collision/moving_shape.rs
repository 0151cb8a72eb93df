//! A built-in shape's move over a span of time, and the particles that it meets on the way.

use glam::{DVec3, Vec3A, Vec4};

use super::mesh::SurfaceId;
use super::shape::{ContactMaterial, LocalShape, RoundedBox};
use crate::compute::{Kernel, LANES, Lanes, SimdWidth};
use crate::particles::Particles;
use crate::scene::Pose;

/// A built-in shape's move over a span of time.
#[derive(Clone, Debug)]
pub(crate) struct MovingShape {
    /// Its collider's index in the scene.
    pub collider: usize,
    /// The speed, in m/s, that contact could give a particle meanwhile.
    pub speed_margin: f32,
    pub solid: RoundedBox,
    pub from: Pose,
    pub to: Pose,
    /// In s.
    pub span: f64,
    /// The square root of its friction coefficient.
    pub friction: f32,
}

/// The plane that touches a shape where that is nearest to some point. All of the shape lies behind it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TangentPlane {
    /// As in [`MovingShape`].
    pub collider: usize,
    /// Whether the shape is a plane itself.
    pub is_ground: bool,
    /// From corner to corner of the shape, in m.
    pub size: f32,
    /// Out of the shape.
    pub normal: Vec3A,
    /// From it to the point, in m.
    pub distance: f32,
    /// Of its material, in m/s.
    pub velocity: Vec3A,
    /// The square root of its friction coefficient.
    pub friction: f32,
}

impl TangentPlane {
    /// That of its collider.
    pub fn id(&self) -> SurfaceId {
        SurfaceId::Collider(self.collider as u32)
    }
}

impl MovingShape {
    /// At the start of its move. `None` if it does not come within `reach` of the `point`, in m.
    #[inline]
    pub fn tangent_plane(&self, point: DVec3, reach: f32) -> Option<TangentPlane> {
        let own = self.from.matrix3.transpose() * (point - self.from.translation);
        let ((distance, normal), step) = (self.solid.distance(own.as_vec3a()), self.to.transform_point3(own) - point);
        (distance < reach + step.length() as f32).then(|| TangentPlane {
            collider: self.collider,
            is_ground: !self.solid.low.is_finite(),
            size: (self.solid.high - self.solid.low + 2.0 * self.solid.radius).length(),
            normal: (self.from.matrix3 * normal.as_dvec3()).as_vec3a(),
            distance,
            velocity: (step / self.span).as_vec3a(),
            friction: self.friction,
        })
    }

    /// The same move, for positions measured from `origin`.
    pub fn seen_from(&self, origin: DVec3) -> LocalShape {
        let rotation = self.from.matrix3.transpose();
        let inward = Pose::from_mat3_translation(rotation, rotation * (origin - self.from.translation));
        let per_second = Pose::from_mat3_translation(
            (self.to.matrix3 - self.from.matrix3) / self.span,
            (self.to.translation - self.from.translation) / self.span,
        );
        LocalShape {
            solid: self.solid,
            inward: inward.as_affine3a(),
            outward: inward.as_affine3a().matrix3.transpose(),
            flow: (per_second * inward).as_affine3a(),
            span: self.span as f32,
            per_span: self.span.recip() as f32,
            speed_margin: self.speed_margin,
            friction: self.friction,
        }
    }

    /// Lists the particles that could touch it during this move.
    pub fn find_nearby(
        &self,
        origin: DVec3,
        particles: &mut Particles,
        materials: &[ContactMaterial],
        nearby: &mut Vec<u16>,
    ) {
        nearby.clear();
        let (shape, (positions, velocities)) = (self.seen_from(origin), particles.phase());
        for (index, ((&position, &velocity), &material)) in (0..).zip(positions.iter().zip(&*velocities).zip(materials))
        {
            if shape.reaches(Vec3A::from_vec4(position), Vec3A::from_vec4(velocity), material) {
                nearby.push(index);
            }
        }
    }

    /// Changes the velocities of the `nearby` particles so that none enters it during this move. Adds each change to
    /// what that has `felt`, in m/s, if that is kept.
    pub fn repel(
        &self,
        (width, origin): (SimdWidth, DVec3),
        particles: &mut Particles,
        materials: &[ContactMaterial],
        nearby: &[u16],
        felt: &mut [Vec4],
    ) {
        if !nearby.is_empty() {
            width.run(Repel { shape: self.seen_from(origin), particles, materials, nearby, felt });
        }
    }
}

struct Repel<'a> {
    shape: LocalShape,
    particles: &'a mut Particles,
    materials: &'a [ContactMaterial],
    nearby: &'a [u16],
    felt: &'a mut [Vec4],
}

impl Kernel for Repel<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (Self { shape, particles, materials, nearby, felt }, mut changes) = (self, [Vec4::ZERO; LANES]);
        let ((positions, velocities), [mut places, mut speeds, mut packed]) = (particles.phase(), [changes; 3]);
        for block in nearby.chunks(LANES) {
            for (lane, index) in block.iter().map(|&index| usize::from(index)).enumerate() {
                (places[lane], speeds[lane], packed[lane]) =
                    (positions[index], velocities[index], materials[index].packed());
            }
            for lane in lanes.starts() {
                let (position, velocity) = (lanes.load_points(&places, lane), lanes.load_points(&speeds, lane));
                let change = shape.velocity_changes(lanes, [position, velocity, lanes.load_points(&packed, lane)]);
                lanes.store_points(change, &mut changes, lane);
            }
            block.iter().zip(changes).for_each(|(&index, change)| velocities[usize::from(index)] += change);
            if !felt.is_empty() {
                block.iter().zip(changes).for_each(|(&index, change)| felt[usize::from(index)] += change);
            }
        }
    }
}
