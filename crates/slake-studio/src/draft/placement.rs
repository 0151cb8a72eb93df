//! Where an object of the scene stands, and the motion that takes it on from there.

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use slake::Scene;
use slake::scene::Motion;

use super::{number, table_of, vector};

/// An object's `position`, `rotation` and `scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// In m.
    pub position: DVec3,
    pub turn: DQuat,
    pub scale: f64,
}

impl Placement {
    /// That of the `object` at a dotted key, at the start, if it has a `position`.
    pub fn of(scene: &Scene, object: &str) -> Option<Self> {
        let value = |name| scene.get(&format!("{object}.{name}"), 0.0);
        Some(Self {
            position: vector(&value("position")?)?,
            turn: Self::turn(value("rotation").and_then(|it| vector(&it)).unwrap_or_default()),
            scale: value("scale").and_then(|it| number(&it)).filter(|&it| it > 0.0).unwrap_or(1.0),
        })
    }

    /// The same, where its motion has taken it at `time` in s.
    pub fn at(scene: &Scene, object: &str, time: f64) -> Option<Self> {
        let start = Self::of(scene, object)?;
        let travel = motion(scene, object).filter(|_| time > 0.0).map(|it| it.at(time)).unwrap_or_default();
        Some(Self {
            position: start.position + travel.translate,
            turn: Self::turn(travel.rotate) * start.turn,
            ..start
        })
    }

    /// From the object's own coordinates to the world's.
    pub fn outward(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), self.turn, self.position)
    }

    pub fn inward(&self) -> DAffine3 {
        self.outward().inverse()
    }

    /// About the fixed X, then Y, then Z axis.
    pub fn turn(degrees: DVec3) -> DQuat {
        let radians = degrees.map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, radians.z, radians.y, radians.x)
    }

    /// Of all the angles that give a `turn`, those that are nearest to some others. Both are in degrees.
    pub fn angles(turn: DQuat, near: DVec3) -> DVec3 {
        let (z, y, x) = turn.to_euler(EulerRot::ZYX);
        let first = DVec3::new(x, y, z).map(f64::to_degrees);
        let second = DVec3::new(first.x + 180.0, 180.0 - first.y, first.z + 180.0);
        let [first, second] = [first, second].map(|it| it + ((near - it) / 360.0).round() * 360.0);
        if first.distance(near) <= second.distance(near) { first } else { second }
    }
}

/// The motion that carries the whole `object`, if it can have one.
pub fn motion<'a>(scene: &'a Scene, object: &str) -> Option<&'a Motion> {
    let (table, index) = object.split_once('.')?;
    let index: usize = index.parse().ok()?;
    Some(match table {
        "collider" => &scene.collider.get(index)?.motion,
        "rigid" => &scene.rigid.get(index)?.motion,
        "tool" => &scene.tool.get(index)?.motion,
        "fan" => &scene.fan.get(index)?.motion,
        "vortex" => &scene.vortex.get(index)?.motion,
        "pull" => &scene.pull.get(index)?.motion,
        _ => &scene.handles().find(|mop| (mop.0, mop.1) == (table, index))?.3.motion,
    })
}

/// The dotted key of that.
pub fn motion_key(scene: &Scene, object: &str) -> Option<String> {
    let is_mop = matches!(table_of(object), "cloth" | "rod");
    motion(scene, object).map(|_| format!("{object}.{}motion", if is_mop { "shape.mop.handle." } else { "" }))
}
