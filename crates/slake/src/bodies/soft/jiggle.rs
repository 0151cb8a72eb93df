//! Jiggle: what the simulation adds to a skin that its file animates.
//!
//! A lattice is too coarse to carry an animation's every finger and fold. So the skin is the animated one, and the lattice
//! only adds how far it has strayed from that. Each control point's animated place rides on the nearest triangle. The
//! stray is faded out towards what is held, which thus keeps its animation exactly.

use glam::{DVec3, Vec3A};
use slake_geometry::TriangleTree;

use super::SoftBody;
use super::fit::Spline;
use crate::colliders::frame_on_triangle;
use crate::input::{AnimatedMesh, Descent, InputMesh};
use crate::scene::Pose;

/// A held vertex that the free control points carry by more than this share is too small a spot to keep still.
const LOOSEST: f32 = 0.9;

/// What one pin holds exactly on its animation.
pub(super) struct Held {
    pub pin: usize,
    pub controls: Vec<usize>,
    pub vertices: Vec<usize>,
}

pub(super) struct Jiggle {
    animation: AnimatedMesh,
    /// From that to world space.
    placement: Pose,
    descent: Descent,
    /// For each control point: a triangle, the shares of its corners in a point, and the way from there in m.
    mounts: Vec<([u32; 3], DVec3, DVec3)>,
    held: Vec<Held>,
}

impl Jiggle {
    /// For an `input` that the `animation` has posed, at this `scale`. Its `controls` start at these places, in m.
    pub fn new(
        (animation, scale): (AnimatedMesh, f64),
        input: &InputMesh,
        controls: &[DVec3],
        held: Vec<Held>,
    ) -> Self {
        let (skin, triangles) = (Vec::from_iter(input.placed()), &input.mesh.triangles);
        let tree = TriangleTree::new(&skin, triangles);
        let mount = |&control: &DVec3| {
            let (triangle, shares) = tree.nearest(control).map_or((0, DVec3::X), |it| (it.triangle, it.weights));
            let corners = triangles[triangle as usize];
            let frame = frame_on_triangle(corners.map(|vertex| skin[vertex as usize]), shares);
            (corners, shares, frame.inverse().transform_point3(control))
        };
        let placement = input.pose * Pose::from_scale(DVec3::splat(scale));
        Self { animation, placement, descent: input.descent(), mounts: controls.iter().map(mount).collect(), held }
    }

    /// How much of its stray each vertex shows, when each pin is `released` or not.
    fn freedom(&self, spline: &Spline, released: &[bool]) -> Vec<f32> {
        let held = self.held.iter().filter(|it| !released[it.pin]);
        let mut is_free = vec![Vec3A::ONE; self.mounts.len()];
        held.clone().flat_map(|it| &it.controls).for_each(|&control| is_free[control] = Vec3A::ZERO);
        let shares = Vec::from_iter(spline.interpolate(is_free.into_iter()).map(|share| share.x));
        let least = held.flat_map(|it| &it.vertices).map(|&vertex| shares[vertex]).fold(0.0, f32::max).min(LOOSEST);
        shares.into_iter().map(|share| ((share - least) / (1.0 - least)).clamp(0.0, 1.0)).collect()
    }
}

impl SoftBody {
    /// The skin's vertices at `time` in s, in m in world space. `simulated` is where the lattice alone has them.
    pub(super) fn jiggled(&self, jiggle: &Jiggle, time: f64, simulated: Vec<DVec3>) -> Vec<DVec3> {
        let (mut in_file, spline) = (Vec::new(), &self.skin.spline);
        jiggle.animation.place(time, &mut in_file);
        in_file.iter_mut().for_each(|place| *place = jiggle.placement.transform_point3(*place));
        let animated = jiggle.descent.spread(&in_file);
        let mut controls = Vec::from_iter(jiggle.mounts.iter().map(|&(corners, shares, way)| {
            let frame = frame_on_triangle(corners.map(|vertex| animated[vertex as usize]), shares);
            (frame.transform_point3(way) - self.origin).as_vec3a()
        }));
        for &control in jiggle.held.iter().filter(|it| !self.released[it.pin]).flat_map(|it| &it.controls) {
            controls[control] = self.particle(control as u32).position.into();
        }
        let strays = simulated.into_iter().zip(spline.interpolate(controls.into_iter()));
        let strays = strays.map(|(simulated, carried)| simulated - self.origin - carried.as_dvec3());
        let shown = strays.zip(jiggle.freedom(spline, &self.released)).map(|(stray, share)| stray * f64::from(share));
        animated.into_iter().zip(shown).map(|(animated, stray)| animated + stray).collect()
    }
}
