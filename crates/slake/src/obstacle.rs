//! Colliders, and particles' contact with the built-in shapes. Meshes are left to [`contact`](crate::contact).
//!
//! Every built-in shape is a box with rounded edges: a sphere's box is a point, a capsule's a line, and a plane's
//! endless. Contact acts on velocities, before they move anything: a particle may close its gap within the substep,
//! and no more. A convex shape lies wholly behind the tangent plane at its nearest point, so nothing tunnels at any
//! speed. Friction takes at most μ times that normal impulse from the slip, and so stops it *exactly* below the
//! Coulomb limit: nothing creeps.

mod playback;
mod props;
mod shell;

use glam::{Affine3A, DVec3, Mat3A, Vec3A, Vec4};
use playback::Playback;
pub(crate) use props::{Mount, Props};
use shell::Shell;
use slake_geometry::{Ground, Mesh, Surface};

use crate::body::{Puppet, shape_mesh};
use crate::particles::Particles;
use crate::scene::{Collider, Pose, Settings, Shape, turn};
use crate::schema::{SceneError, Within};

/// A particle that is inside a collider makes up its depth at this rate, in 1/s.
const ESCAPE_RATE: f32 = 100.0;
/// It is led out at no more than this speed, in m/s, and so is never flung.
const ESCAPE_SPEED: f32 = 0.25;
/// Speed that a particle may gain within a batch without being missed by the search for contacts, in m/s.
const SPEED_MARGIN: f32 = 1.0;

/// A wet particle clings to what is within this many times its radius.
const CLINGING_REACH: f32 = 1.5;

/// A box between two corners, grown by a radius. In m, in the collider's own coordinates.
#[derive(Clone, Copy, Debug)]
struct RoundedBox {
    low: Vec3A,
    high: Vec3A,
    radius: f32,
}

impl RoundedBox {
    /// The signed distance from the surface, and the direction in which it grows.
    #[inline(always)]
    fn distance(&self, point: Vec3A) -> (f32, Vec3A) {
        let outside = point - point.clamp(self.low, self.high);
        let length = outside.length();
        if length > 0.0 {
            return (length - self.radius, outside / length);
        }
        let (to_high, to_low) = (self.high - point, point - self.low);
        let depth = to_high.min(to_low);
        // Y first: from the very centre of a ball, the way out is up.
        let axis = [1, 0, 2].into_iter().find(|&axis| depth[axis] <= depth.min_element()).unwrap_or(1);
        (-depth[axis] - self.radius, Vec3A::AXES[axis] * if to_high[axis] <= to_low[axis] { 1.0 } else { -1.0 })
    }
}

/// A collider in a world.
pub(crate) struct Obstacle {
    /// `None` for a mesh.
    solid: Option<RoundedBox>,
    /// What it looks like, in its own coordinates; `None` for a plane.
    look: Option<Mesh>,
    shell: Shell,
    /// For a mesh that its file poses.
    playback: Option<Playback>,
    start: Pose,
}

impl Obstacle {
    pub fn new(collider: &Collider, world: &Settings, warn: &mut dyn FnMut(SceneError)) -> Result<Self, SceneError> {
        let centred = |size: DVec3, radius: f64| {
            let high = (size * collider.scale / 2.0).as_vec3a();
            Some(RoundedBox { low: -high, high, radius: (radius * collider.scale) as f32 })
        };
        let mut drawn = collider.shape.clone();
        let solid = match &mut drawn {
            Shape::Plane => {
                Some(RoundedBox { low: Vec3A::NEG_INFINITY, high: Vec3A::INFINITY.with_y(0.0), radius: 0.0 })
            }
            Shape::Sphere(ball) => centred(DVec3::ZERO, ball.radius),
            Shape::Capsule(rod) => centred(DVec3::Y * rod.length, rod.radius),
            Shape::Cuboid(cuboid) => centred(cuboid.size, 0.0),
            Shape::Sheet(sheet) => {
                // It never bends, so one cell shows it as well as any number.
                sheet.cells = [1, 1];
                centred(DVec3::new(sheet.size[0], 0.0, sheet.size[1]), 0.0)
            }
            Shape::Mesh(_) | Shape::Mop(_) | Shape::Bucket(_) => None,
        };
        let start = Pose::from_rotation_translation(turn(collider.rotation), collider.position);
        let mut look = shape_mesh(&drawn, collider.scale).within("shape")?;
        let puppet =
            Puppet::new(&drawn, collider.scale, world.fps, &mut |doubt| warn(doubt.within("shape"))).within("shape")?;
        let shell = match (solid, &mut look) {
            (Some(_), _) if collider.hollow => {
                return Err(SceneError::new("only a mesh can be hollow").within("hollow"));
            }
            (Some(solid), _) => Shell::core(solid),
            (None, mesh) => {
                let mesh = mesh.get_or_insert_default();
                puppet.iter().for_each(|puppet| puppet.place(0.0, &mut mesh.positions));
                Shell::of_mesh(mesh, puppet.as_ref(), world.duration, collider.hollow)
            }
        };
        if solid.is_none() && shell.triangles.is_empty() {
            return Err(SceneError::new("none of this mesh's triangles has any area").within("shape"));
        }
        Ok(Self { solid, look, shell, playback: puppet.map(|puppet| Playback::new(puppet, world)), start })
    }

    /// Makes ready for all moments between two times, in s.
    pub fn cover(&mut self, times: [f64; 2]) {
        self.playback.iter_mut().for_each(|playback| playback.cover(times));
    }

    /// Those of `points`, in world space, that lie inside it at the start, if it is a built-in shape.
    pub fn inside_at_start(&self, points: impl Iterator<Item = DVec3>) -> Vec<DVec3> {
        /// In m: what a point that is meant to lie on the surface may be off by.
        const ROUNDING: f32 = 1e-4;
        let (Some(solid), inward) = (self.solid, self.start.inverse()) else { return Vec::new() };
        points.filter(|&point| solid.distance(inward.transform_point3(point).as_vec3a()).0 < -ROUNDING).collect()
    }

    fn pose(&self, collider: &Collider, time: f64) -> Pose {
        collider.motion.pose(self.start, time)
    }

    /// Its move from one time to a later one.
    fn sweep(&self, (index, collider): (usize, &Collider), [start, end]: [f64; 2]) -> Sweep {
        let friction = collider.friction.at(start).sqrt() as f32;
        Sweep {
            index,
            jostle: 0.0,
            solid: self.solid,
            from: self.pose(collider, start),
            to: self.pose(collider, end),
            span: end - start,
            friction,
        }
    }

    /// What it looks like at `time`, unless it is a plane.
    pub fn surface(&self, collider: &Collider, time: f64) -> Option<Surface> {
        let (mesh, pose) = (self.look.as_ref()?, self.pose(collider, time));
        let mut positions = mesh.positions.clone();
        self.playback.iter().for_each(|playback| playback.puppet.place(time, &mut positions));
        positions.iter_mut().for_each(|point| *point = pose.transform_point3(*point));
        let mut surface = Surface::new(collider.name.clone().unwrap_or_default(), positions, mesh.triangles.clone());
        surface.materials[0].color = collider.shown_color();
        Some(surface)
    }

    /// What it looks like at `time`, if it is a plane.
    pub fn ground(&self, collider: &Collider, time: f64) -> Option<Ground> {
        let (pose, color) = (self.pose(collider, time), collider.shown_color());
        self.look.is_none().then_some(Ground { point: pose.translation, normal: pose.matrix3.y_axis, color })
    }
}

/// Lists the obstacles' moves between two `times`. Where they pinch a particle the last one wins, so planes come last:
/// nothing is pressed through the floor.
pub(crate) fn sweep_all(obstacles: &[Obstacle], colliders: &[Collider], times: [f64; 2], sweeps: &mut Vec<Sweep>) {
    let of_kind = |planes| {
        obstacles
            .iter()
            .zip(colliders.iter().enumerate())
            .filter(move |(_, (_, it))| matches!(it.shape, Shape::Plane) == planes)
    };
    sweeps.clear();
    sweeps.extend(of_kind(false).chain(of_kind(true)).map(|(obstacle, collider)| obstacle.sweep(collider, times)));
}

/// How a particle meets other things.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Skin {
    /// How far it keeps from a collider, in m.
    pub radius: f32,
    /// The square root of its friction coefficient.
    pub friction: f32,
    /// How strongly it is drawn to what it touches, in m/s².
    pub cling: f32,
}

/// An obstacle's move over a span of time.
#[derive(Clone, Debug)]
pub(crate) struct Sweep {
    /// The collider's, in the scene.
    index: usize,
    /// The speed, in m/s, that contact could give a particle meanwhile.
    pub jostle: f32,
    solid: Option<RoundedBox>,
    from: Pose,
    to: Pose,
    /// In s.
    span: f64,
    /// The square root of its friction coefficient.
    friction: f32,
}

impl Sweep {
    /// The same move, for positions measured from `origin`; `None` for a mesh.
    pub fn probe(&self, origin: DVec3) -> Option<Probe> {
        let rotation = self.from.matrix3.transpose();
        let inward = Pose::from_mat3_translation(rotation, rotation * (origin - self.from.translation));
        let per_second = Pose::from_mat3_translation(
            (self.to.matrix3 - self.from.matrix3) / self.span,
            (self.to.translation - self.from.translation) / self.span,
        );
        Some(Probe {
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
    pub fn find_nearby(&self, origin: DVec3, particles: &mut Particles, skins: &[Skin], nearby: &mut Vec<u16>) {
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
        skins: &[Skin],
        nearby: &[u16],
    ) -> Option<(usize, DVec3)> {
        nearby.iter().filter(|_| all.len() > 1).map(|&index| usize::from(index)).find_map(|index| {
            let (place, radius) = (origin + particles.get(index).exact_position(), skins[index].radius);
            let presses = |other: &Self| other.index != self.index && other.distance(place) < 2.0 * radius;
            (self.distance(place) < -radius && all.iter().any(presses)).then_some((self.index, place))
        })
    }

    /// Changes the velocities of the `nearby` particles so that none enters the obstacle during this sweep.
    pub fn repel(&self, origin: DVec3, particles: &mut Particles, skins: &[Skin], nearby: &[u16]) {
        let Some(probe) = nearby.first().and_then(|_| self.probe(origin)) else { return };
        let (positions, velocities) = particles.phase();
        for index in nearby.iter().map(|&index| usize::from(index)) {
            let [position, velocity] = [positions[index], velocities[index]].map(Vec3A::from_vec4);
            if let Some(allowed) = probe.rebound(position, velocity, skins[index]) {
                velocities[index] = Vec4::from((allowed, 0.0));
            }
        }
    }
}

/// A [`Sweep`] as one body sees it, from its own origin and in single precision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    solid: RoundedBox,
    /// To the obstacle's own coordinates at the start, and back for directions.
    inward: Affine3A,
    outward: Mat3A,
    /// To the mean velocity of its material. That is along the chord, so what sticks to a turning collider stays in
    /// its place.
    flow: Affine3A,
    span: f32,
    per_span: f32,
    jostle: f32,
    friction: f32,
}

impl Probe {
    /// The signed distance from the obstacle at the start, in m, and the direction in which it grows.
    #[inline(always)]
    pub fn distance(&self, position: Vec3A) -> (f32, Vec3A) {
        let (distance, normal) = self.solid.distance(self.inward.transform_point3a(position));
        (distance, self.outward * normal)
    }

    /// Whether a particle could touch the obstacle during the sweep.
    #[inline(always)]
    pub fn reaches(&self, position: Vec3A, velocity: Vec3A, skin: Skin) -> bool {
        let speed = (velocity - self.flow.transform_point3a(position)).length();
        let reach = self.solid.radius + skin.radius + (2.0 * speed + self.jostle + SPEED_MARGIN) * self.span;
        let point = self.inward.transform_point3a(position);
        point.distance_squared(point.clamp(self.solid.low, self.solid.high)) < reach * reach
    }

    /// The velocity that the obstacle leaves a particle with, if it would otherwise enter.
    #[inline(always)]
    pub fn rebound(&self, position: Vec3A, velocity: Vec3A, skin: Skin) -> Option<Vec3A> {
        let ((distance, normal), carried) = (self.distance(position), self.flow.transform_point3a(position));
        let pull = if distance < CLINGING_REACH * skin.radius { skin.cling * self.span } else { 0.0 };
        let (relative, per_span) = (velocity - carried - normal * pull, self.per_span);
        let (parting, gap) = (relative.dot(normal), distance - skin.radius);
        let least = if gap > 0.0 { -gap * per_span } else { (-gap * ESCAPE_RATE.min(per_span)).min(ESCAPE_SPEED) };
        (parting < least || pull > 0.0).then(|| {
            let least = least.max(parting);
            let grip = self.friction * skin.friction * (least - parting);
            let slip = relative - normal * parting;
            let kept = (1.0 - grip / (slip.length() + f32::MIN_POSITIVE)).max(0.0);
            carried + slip * kept + normal * least
        })
    }
}
