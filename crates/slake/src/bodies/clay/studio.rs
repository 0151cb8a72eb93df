//! Tools and clay together: a frame of sculpting, and the commands that steer it.

use slake_geometry::Surface;

use super::drying::Crew;
use super::lump::Lump;
use super::status::{ClayLattice, MassField, ToolStatus};
use super::tool::{Flight, Hand};
use super::workpiece::Workpiece;
use super::{Clays, about};
use crate::compute::ThreadPool;
use crate::scene::{Base, Pose, Scene, Tool};
use crate::schema::{SceneError, Within};

/// The most steps in a frame. A tool that needs more skips some clay, which loses none.
const MAX_STEPS: f64 = 1024.0;

/// In m.
fn finest_cell(lumps: &[Lump]) -> f64 {
    lumps.iter().filter_map(Lump::workpiece).map(Workpiece::cell_width).fold(f64::INFINITY, f64::min)
}

/// The scene's tools, for these `lumps`.
pub(super) fn hands(
    scene: &Scene,
    lumps: &[Lump],
    pool: &mut ThreadPool,
    warnings: &mut Vec<SceneError>,
) -> Result<Vec<Hand>, SceneError> {
    let (finest, mut hands) = (finest_cell(lumps), Vec::new());
    for (index, tool) in scene.tool.iter().enumerate() {
        let (about, mut doubts) = (|error: SceneError| error.within(index).within("tool"), Vec::new());
        hands.push(Hand::new(tool, finest, pool, &mut doubts).map_err(about)?);
        let idle = SceneError::new("this has no effect, because there is no clay").with_help("add a `[[clay]]`");
        warnings.extend(doubts.into_iter().chain(lumps.is_empty().then_some(idle)).map(about));
    }
    for (index, clay) in scene.clay.iter().enumerate() {
        let loose = SceneError::new("nothing holds this clay, so one tool will push it away and hardly dent it");
        let is_loose = scene.tool.len() == 1 && clay.pin.is_empty() && clay.base == Base::Free;
        warnings
            .extend(is_loose.then(|| about(index)(loose.with_help("add a `[[clay.pin]]`, or `base = \"bonded\"`"))));
    }
    Ok(hands)
}

impl Clays {
    /// Moves the tools between two times, in s, in steps that are short enough for them to miss no clay.
    pub(super) fn sculpt(&mut self, scene: &Scene, [start, end]: [f64; 2], crew: &mut Crew) {
        let is_in_use = self.hands.iter().zip(&scene.tool).any(|(hand, tool)| hand.is_in_use(tool, start));
        self.lumps.iter_mut().for_each(|lump| lump.begin_frame(is_in_use));
        let (mut left, shortest) = (end - start, (end - start) / MAX_STEPS);
        while left > 0.0 && !self.hands.is_empty() {
            let pieces = || self.lumps.iter().filter_map(Lump::workpiece);
            let stride = |hand| pieces().map(|piece| piece.stride(hand)).fold(f64::INFINITY, f64::min);
            let drag = |tool| pieces().map(|piece| piece.resistance * piece.area(tool)).sum();
            let (strides, mut dt): (Vec<f64>, _) = (self.hands.iter().map(stride).collect(), left);
            let (flights, travels) = loop {
                let (flights, travels): (Vec<Flight>, Vec<f64>) = (self.hands.iter().enumerate())
                    .map(|(index, hand)| {
                        let flight = hand.fly(&scene.tool[index], end - (left - dt), dt, drag(index));
                        (flight, hand.travel(&flight, dt))
                    })
                    .unzip();
                let haste = travels.iter().zip(&strides).map(|(travel, stride)| travel / stride).fold(0.0, f64::max);
                if haste <= 1.0 || dt <= shortest {
                    break (flights, travels);
                }
                dt = (dt / haste.ceil()).max(shortest);
            };
            self.hands.iter_mut().zip(flights).for_each(|(hand, flight)| hand.flight = flight);
            self.lumps.iter_mut().for_each(|lump| lump.press(&self.hands, &travels, crew));
            left -= dt;
        }
        self.lumps.iter_mut().for_each(|lump| lump.show(crew.pool));
    }

    /// Follows a change from the `old` tools to the `new`, at `time` in s. After an error, nothing has changed.
    pub fn retool(&mut self, old: &[Tool], new: &[Tool], time: f64, pool: &mut ThreadPool) -> Result<(), SceneError> {
        let (finest, mut reshaped) = (finest_cell(&self.lumps), Vec::new());
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            if (&old.shape, old.scale) != (&new.shape, new.scale) {
                reshaped.push((index, Hand::new(new, finest, pool, &mut Vec::new()).within(index).within("tool")?));
            }
        }
        for (index, mut hand) in reshaped {
            (hand.flight, hand.command) = (self.hands[index].flight, self.hands[index].command);
            self.hands[index] = hand;
        }
        for ((hand, old), new) in self.hands.iter_mut().zip(old).zip(new) {
            if (old.position, old.rotation) != (new.position, new.rotation) {
                hand.lift(new, time);
            }
        }
        Ok(())
    }

    /// Gives a tool a target in place of its `motion`, or with `None` gives it back to that.
    pub fn command(&mut self, tool: usize, target: Option<Pose>) {
        self.hands[tool].command = target;
    }

    pub fn tools(&self, scene: &Scene) -> Vec<ToolStatus> {
        let area = |tool| self.lumps.iter().filter_map(Lump::workpiece).map(|piece| piece.area(tool)).sum();
        self.hands
            .iter()
            .zip(&scene.tool)
            .enumerate()
            .map(|(index, (hand, tool))| hand.status(tool, area(index)))
            .collect()
    }

    pub fn props(&self, scene: &Scene) -> impl Iterator<Item = Surface> {
        self.hands.iter().zip(&scene.tool).map(|(hand, tool)| hand.surface(tool))
    }

    fn workpiece(&self, index: usize) -> Result<&Workpiece, SceneError> {
        let plain = || SceneError::new("this clay is not being sculpted").with_help("add a `[[tool]]` to the scene");
        self.lumps[index].workpiece().ok_or_else(plain).map_err(about(index))
    }

    pub fn retrace(&mut self, index: usize, backwards: bool, pool: &mut ThreadPool) -> Result<bool, SceneError> {
        self.workpiece(index)?;
        Ok(self.lumps[index].retrace(backwards, pool))
    }

    pub fn mass_field(&self, scene: &Scene, index: usize) -> Result<MassField, SceneError> {
        Ok(self.workpiece(index)?.mass_field(scene.clay[index].paste().density))
    }

    pub fn lattice(&self, index: usize) -> Result<ClayLattice, SceneError> {
        Ok(self.workpiece(index)?.lattice())
    }
}
