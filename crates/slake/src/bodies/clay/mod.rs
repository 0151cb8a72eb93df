//! Clay. Each `[[clay]]` table becomes a [`Lump`]: a closed mesh, which tools reshape through [`sculpt`], and
//! which [`drying`] then shrinks and cracks. Other things meet its [`hull`], and [`water`] keeps its books.

mod blank;
mod drying;
mod dye;
mod hull;
mod look;
mod lump;
mod marks;
mod sculpt;
mod solid;
mod status;
mod studio;
mod tool;
mod water;
mod workpiece;

use slake_geometry::{MAX_TRIANGLES, Surface};

use crate::checkpoint::{Reader, RestoreError, Writer};
use crate::compute::{SimdWidth, ThreadPool};
use crate::input::Bodies;
use crate::report::{BodyStatus, Ledger};
use crate::scene::{Scene, Section};
use crate::schema::{Rule, SceneError, Setting, Within};
use drying::Crew;
pub(crate) use hull::Hulls;
use lump::Lump;
pub use status::{ClayLattice, MassField, ToolStatus};
use tool::Hand;
pub(crate) use water::Weather;

/// All of a world's clay, and its tools.
pub(crate) struct Clays {
    lumps: Vec<Lump>,
    hands: Vec<Hand>,
    /// The end of the frame through which the hulls move, in s.
    dried_until: f64,
    /// How many may make a surface.
    threads: usize,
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
    pub fn new(scene: &Scene, pool: &mut ThreadPool, warnings: &mut Vec<SceneError>) -> Result<Self, SceneError> {
        if let Some(section) = &scene.preview.section {
            check_section(section).within("section").within("preview")?;
            let idle = SceneError::new("this has no effect, because only clay is cut open").with_help("leave it out");
            warnings.extend(scene.clay.is_empty().then(|| idle.within("section").within("preview")));
        }
        let (mut lumps, mut room) = (Vec::new(), MAX_TRIANGLES);
        for index in 0..scene.clay.len() {
            let mut doubts = Vec::new();
            let lump = Lump::new(scene, index, room, pool, &mut doubts).map_err(about(index))?;
            warnings.extend(doubts.into_iter().map(about(index)));
            room = room.saturating_sub(lump.triangles());
            lumps.push(lump);
        }
        let hands = studio::hands(scene, &lumps, pool, warnings)?;
        Ok(Self { hands, lumps, dried_until: 0.0, threads: pool.threads() })
    }

    /// Takes over the keys that can change during a run.
    pub fn tune(&mut self, scene: &Scene) {
        self.lumps.iter_mut().zip(&scene.clay).for_each(|(lump, clay)| lump.tune(clay));
    }

    /// Gives each lump a hull that fits it, so that other things can meet it. Returns whether any is new.
    pub fn fit_hulls(&mut self) -> bool {
        self.lumps.iter_mut().map(Lump::fit_hull).filter(|&is_new| is_new).count() > 0
    }

    /// Lets the tools work between two times of the world, in s.
    pub fn shape(&mut self, scene: &Scene, times: [f64; 2], pool: &mut ThreadPool, width: SimdWidth) {
        self.sculpt(scene, times, &mut Crew { pool, width });
    }

    /// Dries the lump at `index` under its `weather`, between two times of the world, in s. Returns `None` if its
    /// state has stopped being finite.
    pub fn dry(
        &mut self,
        (scene, index): (&Scene, usize),
        [start, end]: [f64; 2],
        weather: &mut Weather,
        (pool, width): (&mut ThreadPool, SimdWidth),
        warnings: &mut Vec<SceneError>,
    ) -> Option<()> {
        self.dried_until = end;
        let (air, mut doubts) = (((end - start) * scene.world.time_lapse, scene.air.humidity), Vec::new());
        let outcome = self.lumps[index].step(air, weather, &mut Crew { pool, width }, &mut doubts);
        for doubt in doubts.into_iter().map(about(index)) {
            if !warnings.contains(&doubt) {
                warnings.push(doubt);
            }
        }
        outcome
    }

    /// Each lump's part of the books.
    pub fn ledgers(&self) -> impl Iterator<Item = Ledger> {
        self.lumps.iter().map(Lump::ledger)
    }

    pub fn section(&self, index: usize, name: &str, section: &Section) -> Result<Surface, SceneError> {
        check_section(section)?;
        self.lumps[index].section(name, section).map_err(about(index))
    }

    pub fn save(&self, out: &mut Writer) {
        self.hands.iter().for_each(|hand| hand.save(out));
        self.lumps.iter().for_each(|lump| lump.save(out));
    }

    pub fn restore(&mut self, pool: &mut ThreadPool, saved: &mut Reader) -> Result<(), RestoreError> {
        self.hands.iter_mut().try_for_each(|hand| hand.restore(saved))?;
        self.lumps.iter_mut().try_for_each(|lump| lump.restore(saved, pool))
    }
}

impl Bodies for Clays {
    fn surface(&self, index: usize, name: &str) -> Surface {
        self.lumps[index].surface(name, self.threads)
    }

    fn status(&self, index: usize, name: &str) -> BodyStatus {
        self.lumps[index].status(name)
    }
}
