//! Rapier's narrow phase, with two changes.
//!
//! Contacts can be [warm started](super::warm_start). And two clusters of balls, such as the cores of clay's shards, meet
//! only where they are about nearest. Anything fast makes Rapier look many balls ahead, and each ball of one cluster would
//! then have a speculative contact with hundreds of the other's.

use rapier3d_f64::math::{Pose, Vector};
use rapier3d_f64::parry::query::details::NormalConstraints;
use rapier3d_f64::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection,
    Unsupported,
};
use rapier3d_f64::prelude::{ContactData, ContactManifold, ContactManifoldData, Shape};

use super::warm_start::WarmStart;

#[derive(Default)]
pub(super) struct Dispatcher {
    pub warm_start: Option<WarmStart>,
}

/// That of the largest, in m, if a `shape` is made of balls alone.
fn ball_radius(shape: &dyn Shape) -> Option<f64> {
    shape.as_compound()?.shapes().iter().try_fold(0.0, |most, it| Some(it.1.as_ball()?.radius.max(most)))
}

/// Hands these methods on to Rapier's own dispatcher.
macro_rules! delegate {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $kind),*) -> Result<$result, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for Dispatcher {
    delegate! {
        intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f64) -> Option<Contact>;
        closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f64) -> ClosestPoints;
        cast_shapes(pose: &Pose, velocity: Vector, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions)
            -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            way_a: &NonlinearRigidMotion, a: &dyn Shape, way_b: &NonlinearRigidMotion, b: &dyn Shape,
            from: f64, to: f64, stops: bool
        ) -> Option<ShapeCastHit>;
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        reach: f64,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let reach = match ball_radius(a).zip(ball_radius(b)) {
            Some((radius, _)) if radius < reach => reach.min(self.distance(pose, a, b)?.distance + radius),
            _ => reach,
        };
        DefaultQueryDispatcher.contact_manifolds(pose, a, b, reach, manifolds, workspace)?;
        if let Some(warm_start) = &self.warm_start {
            manifolds.iter_mut().for_each(|manifold| warm_start.fill([a, b], manifold));
        }
        Ok(())
    }

    delegate! {
        contact_manifold_convex_convex(
            pose: &Pose, a: &dyn Shape, b: &dyn Shape,
            normals_a: Option<&dyn NormalConstraints>, normals_b: Option<&dyn NormalConstraints>,
            reach: f64, manifold: &mut ContactManifold
        ) -> ();
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;
    use rapier3d_f64::prelude::SharedShape;

    use super::*;

    #[test]
    fn two_walls_of_balls_foresee_their_meeting_with_a_few_contacts_for_each_ball() {
        let ball = |(y, z): (i32, i32)| (Pose::translation(0.0, y.into(), z.into()), SharedShape::ball(0.5));
        let wall = SharedShape::compound(iproduct!(0..20, 0..20).map(ball).collect());
        for gap in [0.0, 3.0] {
            let (pose, mut manifolds) = (Pose::translation(1.0 + gap, 0.0, 0.0), Vec::new());
            Dispatcher::default().contact_manifolds(&pose, &*wall, &*wall, 20.0, &mut manifolds, &mut None).unwrap();
            let points = Vec::from_iter(manifolds.iter().flat_map(|it| &it.points));
            assert_eq!(points.iter().filter(|it| (it.dist - gap).abs() < 1e-9).count(), 400);
            assert!(points.len() < 20 * 400, "{}", points.len());
        }
    }
}
