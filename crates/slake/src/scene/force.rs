//! The `[[fan]]`, `[[vortex]]` and `[[pull]]` tables: forces that have a place in the scene.

use glam::DVec3;

use super::{Keyed, Motion, PLACE, SIZE, Scene, VELOCITY};
use crate::schema::units::{ACCELERATION, NUMBER};
use crate::schema::{Rule, SceneError, table};

const DIRECTION: Rule = Rule::new(NUMBER, -1e6, 1e6);

table! {
    /// A round jet of air, which is added to the wind. It gets wider by a tenth of the distance, and slower as it does.
    pub struct Fan as "fan" requires(direction) {
        /// The middle of its mouth.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// Where it blows. Any length will do.
        direction: DVec3 = DVec3::X, DIRECTION;
        /// That of its mouth, where the air has half its `speed`.
        radius: f64 = 0.2, SIZE;
        /// Of the air in the middle of its mouth.
        speed: Keyed<f64> = 5.0.into(), VELOCITY;
        /// Its path. It turns about `position`.
        motion: Motion = Motion::default();
    }
}

table! {
    /// Air that whirls round an endless line, and is added to the wind.
    pub struct Vortex as "vortex" {
        /// A point of the line.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// Along the line. Any length will do.
        direction: DVec3 = DVec3::Y, DIRECTION;
        /// Where the air is fastest. Further out, it slows as one over the distance.
        radius: f64 = 0.5, SIZE;
        /// At `radius`. Above 0 it is anticlockwise, seen from where `direction` points.
        speed: Keyed<f64> = 5.0.into(), VELOCITY;
        /// The speed towards the line, at `radius`.
        inflow: Keyed<f64> = 0.0.into(), VELOCITY;
        /// The speed along `direction`, on the line. At `radius` it is half of that.
        updraft: Keyed<f64> = 0.0.into(), VELOCITY;
        /// Its path. It turns about `position`.
        motion: Motion = Motion::default();
    }
}

table! {
    /// Draws bodies towards a point, as gravity would.
    pub struct Pull as "pull" {
        /// That point.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// Below 0, it pushes.
        acceleration: Keyed<f64> = 9.81.into(), Rule::new(ACCELERATION, -1e3, 1e3);
        /// It fades smoothly to nothing at this distance; `inf` for never.
        radius: f64 = f64::INFINITY, SIZE.or_infinite();
        /// Its path.
        motion: Motion = Motion::default();
    }
}

impl Scene {
    /// The most that its fans and vortices add to the speed of the air at `time` in s, in m/s.
    pub(crate) fn strongest_draught(&self, time: f64) -> f64 {
        let whirls = self.vortex.iter().flat_map(|it| [&it.speed, &it.inflow, &it.updraft]);
        self.fan.iter().map(|it| &it.speed).chain(whirls).fold(0.0, |sum, speed| sum + speed.at(time).abs())
    }

    /// The same, of its pulls, in m/s².
    pub(crate) fn strongest_pull(&self, time: f64) -> f64 {
        self.pull.iter().fold(0.0, |sum, pull| sum + pull.acceleration.at(time).abs())
    }

    pub(super) fn check_directions(&self) -> Result<(), SceneError> {
        let fans = self.fan.iter().enumerate().map(|(index, it)| ("fan", index, it.direction));
        let vortices = self.vortex.iter().enumerate().map(|(index, it)| ("vortex", index, it.direction));
        match fans.chain(vortices).find(|it| it.2.try_normalize().is_none()) {
            Some((table, index, _)) => {
                Err(SceneError::new("this points nowhere").within("direction").within(index).within(table))
            }
            None => Ok(()),
        }
    }
}
