//! Clay. Each `[[clay]]` table becomes a [`Lump`]: a closed mesh, which tools reshape through [`sculpt`], and
//! which [`drying`] then shrinks and cracks.

mod blank;
mod drying;
mod dye;
mod look;
mod lump;
mod marks;
mod sculpt;
mod solid;
mod status;
mod studio;
mod tool;
mod workpiece;

use slake_geometry::{MAX_TRIANGLES, Surface};

use crate::body::Bodies;
use crate::checkpoint::{Reader, RestoreError, Writer};
use crate::compute::{Team, Width};
use crate::report::BodyStatus;
use crate::scene::{Scene, Section};
use crate::schema::{Rule, SceneError, Setting, Within};
use drying::Crew;
use lump::Lump;
pub use status::{ClayLattice, MassField, ToolStatus};
use tool::Hand;

/// All of a world's clay, and its tools.
pub(crate) struct Clays {
    lumps: Vec<Lump>,
    hands: Vec<Hand>,
}

fn about(index: usize) -> impl Fn(SceneError) -> SceneError {
    move |error| error.within(index).within("clay")
}

fn check_section(section: &Section) -> Result<(), SceneError> {
    section.check(&Rule::NONE)?;
    let pointless = || SceneError::new("this has no direction").with_help("try [0, 0, 1]").within("normal");
    section.normal.try_normalize().map(drop).ok_or_else(pointless)
}

impl Clays {
    pub fn new(scene: &Scene, team: &mut Team, warnings: &mut Vec<SceneError>) -> Result<Self, SceneError> {
        if let Some(section) = &scene.preview.section {
            check_section(section).within("section").within("preview")?;
            let idle = SceneError::new("this has no effect, because only clay is cut open").with_help("leave it out");
            warnings.extend(scene.clay.is_empty().then(|| idle.within("section").within("preview")));
        }
        let (mut lumps, mut room) = (Vec::new(), MAX_TRIANGLES);
        for index in 0..scene.clay.len() {
            let mut doubts = Vec::new();
            let lump = Lump::new(scene, index, room, team, &mut doubts).map_err(about(index))?;
            warnings.extend(doubts.into_iter().map(about(index)));
            room = room.saturating_sub(lump.triangles());
            lumps.push(lump);
        }
        Ok(Self { hands: studio::hands(scene, &lumps, team, warnings)?, lumps })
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
        self.sculpt(scene, [start, end], &mut Crew { team, width });
        for (index, lump) in self.lumps.iter_mut().enumerate() {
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
        self.lumps[index].section(name, section).map_err(about(index))
    }

    pub fn save(&self, out: &mut Writer) {
        self.hands.iter().for_each(|hand| hand.save(out));
        self.lumps.iter().for_each(|lump| lump.save(out));
    }

    pub fn restore(&mut self, _: &Scene, team: &mut Team, saved: &mut Reader) -> Result<(), RestoreError> {
        self.hands.iter_mut().try_for_each(|hand| hand.restore(saved))?;
        self.lumps.iter_mut().try_for_each(|lump| lump.restore(saved, team))
    }
}

impl Bodies for Clays {
    fn surface(&self, index: usize, name: &str) -> Surface {
        self.lumps[index].surface(name)
    }

    fn status(&self, index: usize, name: &str) -> BodyStatus {
        self.lumps[index].status(name)
    }
}
