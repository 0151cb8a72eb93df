//! Joints and their motors.
//!
//! A motor asks for a velocity, with no more than its force. One that has a target asks for the target's own velocity,
//! and for what closes the gap to that. So it does not lag, turns any number of times, and stalls with just its force.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};
use rapier3d_f64::prelude::{GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, RigidBodyBuilder};

use super::RigidSolver;
use crate::colliders::rapier_pose;
use crate::dynamics::island::Island;
use crate::scene::{Freedom, Pose};

/// In 1/s: the rate at which a motor closes the gap to its target.
const CATCHING_UP: f64 = 50.0;
/// In 1/s: a motor is a damper, and this is so strong that its force is all that limits it.
const DAMPER: f64 = 1e9;

pub(super) struct Motor<'a> {
    joint: ImpulseJointHandle,
    freedom: Freedom<'a>,
}

/// That of a joint's own coordinates which a `freedom` leaves.
fn free_axis(freedom: &Freedom) -> JointAxis {
    if freedom.turns { JointAxis::AngX } else { JointAxis::LinX }
}

impl RigidSolver<'_> {
    /// Adds those of an `island`'s bodies.
    pub(super) fn add_joints(&mut self, island: &Island) {
        let frame = self.frame;
        for (table, &[body, to]) in frame.scene.joint.iter().zip(frame.joints) {
            let find = |id| {
                let &(index, handle) = self.bodies.iter().find(|it| Some(island.bodies[it.0].0.id) == id)?;
                Some((handle, island.bodies[index].0.body.rigid()?.start))
            };
            let (Some(body), to) = (find(body), find(to)) else { continue };
            let to = to.unwrap_or_else(|| (self.world.insert_body(RigidBodyBuilder::fixed()), Pose::IDENTITY));
            let (freedom, mut locked) = (table.freedom(), JointAxesMask::LOCKED_SPHERICAL_AXES);
            let mut place = Pose::from_translation(table.position);
            if let Some(freedom) = &freedom {
                locked = JointAxesMask::LOCKED_FIXED_AXES - free_axis(freedom).into();
                place *= Pose::from_quat(DQuat::from_rotation_arc(DVec3::X, freedom.axis.normalize()));
            }
            let mut joint = GenericJoint::new(locked);
            joint.set_local_frame1(rapier_pose(to.1.inverse() * place)).set_contacts_enabled(false);
            joint.set_local_frame2(rapier_pose(body.1.inverse() * place));
            if let Some(freedom @ Freedom { limits: Some(limits), .. }) = &freedom {
                joint.set_limits(free_axis(freedom), limits.map(|limit| limit * freedom.unit()));
            }
            let joint = self.world.insert_impulse_joint(to.0, body.0, joint);
            self.motors.extend(freedom.filter(Freedom::has_motor).map(|freedom| Motor { joint, freedom }));
        }
    }

    /// Tells the motors what to do between two `times`, in s. If those are the same, they hold still.
    pub(super) fn drive_motors(&mut self, [from, to]: [f64; 2]) {
        for Motor { joint, freedom } in &self.motors {
            let joint = self.world.impulse_joints.get_mut(*joint, false).expect("no joint is removed");
            let first = self.world.bodies[joint.body1()].position() * joint.data.local_frame1;
            let relative = first.inverse() * (self.world.bodies[joint.body2()].position() * joint.data.local_frame2);
            let towards = |[now, next]: [f64; 2]| {
                let angle = 2.0 * relative.rotation.x.atan2(relative.rotation.w);
                let gap =
                    if freedom.turns { (now - angle + PI).rem_euclid(TAU) - PI } else { now - relative.translation.x };
                (next - now) / (to - from) + gap * CATCHING_UP.min(0.5 / (to - from))
            };
            let targets = freedom.target.map(|target| [from, to].map(|time| target.at(time) * freedom.unit()));
            let speed = freedom.speed.map(|speed| speed.at(from.midpoint(to)) * freedom.unit());
            let (axis, speed) = (free_axis(freedom), targets.map(towards).or(speed).filter(|_| from < to));
            joint.data.set_motor_velocity(axis, speed.unwrap_or_default(), DAMPER);
            joint.data.set_motor_max_force(axis, freedom.effort.map_or(f64::MAX, |effort| effort.at(from)));
        }
    }
}
