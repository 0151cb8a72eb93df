//! Clay. Each `[[clay]]` table becomes a [`Lump`]: a closed mesh, which [`drying`] shrinks and cracks.

mod drying;
mod look;
mod lump;
mod marks;
mod solid;

use slake_geometry::{MAX_TRIANGLES, Surface};

use crate::body::Bodies;
use crate::checkpoint::{Reader, RestoreError, Writer};
use crate::compute::{Team, Width};
use crate::report::BodyStatus;
use crate::scene::{Scene, Section};
use crate::schema::{Rule, SceneError, Setting, Within};
use drying::Crew;
use lump::Lump;

/// All of a world's clay.
pub(crate) struct Clays(Vec<Lump>);

fn about(index: usize) -> impl Fn(SceneError) -> SceneError {
    move |error| error.within(index).within("clay")
}

fn check_section(section: &Section) -> Result<(), SceneError> {
    section.check(&Rule::NONE)?;
    let pointless = || SceneError::new("this has no direction").with_help("try [0, 0, 1]").within("normal");
    section.normal.try_normalize().map(drop).ok_or_else(pointless)
}

impl Clays {
    pub fn new(scene: &Scene, _: &mut Team, warnings: &mut Vec<SceneError>) -> Result<Self, SceneError> {
        if let Some(section) = &scene.preview.section {
            check_section(section).within("section").within("preview")?;
            let idle = SceneError::new("this has no effect, because only clay is cut open").with_help("leave it out");
            warnings.extend(scene.clay.is_empty().then(|| idle.within("section").within("preview")));
        }
        let (mut lumps, mut room) = (Vec::new(), MAX_TRIANGLES);
        for index in 0..scene.clay.len() {
            let mut doubts = Vec::new();
            let lump = Lump::new(scene, index, room, &mut doubts).map_err(about(index))?;
            warnings.extend(doubts.into_iter().map(about(index)));
            room = room.saturating_sub(lump.triangles());
            lumps.push(lump);
        }
        Ok(Self(lumps))
    }

    /// Takes the frame between two `times` of the world, in s. An error is the index of the lump that failed.
    pub fn step(
        &mut self,
        scene: &Scene,
        [start, end]: [f64; 2],
        team: &mut Team,
        width: Width,
        warnings: &mut Vec<SceneError>,
    ) -> Result<(), usize> {
        for (index, lump) in self.0.iter_mut().enumerate() {
            let mut doubts = Vec::new();
            let outcome = lump.step(
                (end - start) * scene.world.time_lapse,
                scene.air.humidity,
                &mut Crew { team, width },
                &mut doubts,
            );
            warnings.extend(doubts.into_iter().map(about(index)));
            outcome.ok_or(index)?;
        }
        Ok(())
    }

    pub fn section(&self, index: usize, name: &str, section: &Section) -> Result<Surface, SceneError> {
        check_section(section)?;
        self.0[index].section(name, section).map_err(about(index))
    }

    pub fn save(&self, out: &mut Writer) {
        self.0.iter().for_each(|lump| lump.save(out));
    }

    pub fn restore(&mut self, _: &Scene, _: &mut Team, saved: &mut Reader) -> Result<(), RestoreError> {
        self.0.iter_mut().try_for_each(|lump| lump.restore(saved))
    }
}

impl Bodies for Clays {
    fn surface(&self, index: usize, name: &str) -> Surface {
        self.0[index].surface(name)
    }

    fn status(&self, index: usize, name: &str) -> BodyStatus {
        self.0[index].status(name)
    }
}
