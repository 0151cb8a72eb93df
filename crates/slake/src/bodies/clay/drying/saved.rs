//! Drying in a checkpoint. The cells come from the scene again, and the cut from the history of the cracks.

use glam::Vec3;

use super::cracks::Break;
use super::screw::Screw;
use super::{Drying, State};
use crate::checkpoint::{Reader, RestoreError, Writer, require};

fn save_screws(screws: &[Screw], out: &mut Writer) {
    out.list(screws.iter().map(|screw| [screw.linear, screw.angular].map(Vec3::from)));
}

fn restore_screws(screws: &mut Vec<Screw>, saved: &mut Reader) -> Result<(), RestoreError> {
    let screw = |[linear, angular]: [Vec3; 2]| Screw { linear: linear.into(), angular: angular.into() };
    let before = std::mem::replace(screws, saved.list()?.into_iter().map(screw).collect());
    require(screws.len() == before.len() && screws.iter().all(Screw::is_finite))
}

fn take_amount(saved: &mut Reader) -> Result<f64, RestoreError> {
    saved.take().and_then(|amount: f64| require(amount.is_finite() && amount >= 0.0).map(|()| amount))
}

impl State {
    fn save(&self, out: &mut Writer) {
        out.put(self.evaporation);
        out.list(self.moisture.iter().copied());
        out.list(self.airing.iter().copied());
        out.list(self.awash.iter().copied());
        save_screws(&self.motions, out);
    }

    fn restore(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        self.evaporation = take_amount(saved)?;
        let before = std::mem::replace(&mut self.moisture, saved.list()?);
        require(self.moisture.len() == before.len() && self.moisture.iter().all(|it| (0.0..=1.0).contains(it)))?;
        for shares in [&mut self.airing, &mut self.awash] {
            *shares = saved.list()?;
            require([0, before.len()].contains(&shares.len()) && shares.iter().all(|it| (0.0..=1.0).contains(it)))?;
        }
        restore_screws(&mut self.motions, saved)
    }
}

impl Drying {
    pub fn save(&self, out: &mut Writer) {
        out.put(self.frames);
        out.put([self.time, self.diffusion.next_step]);
        out.list(self.first_crack.into_iter());
        self.now.save(out);
        self.before.save(out);
        save_screws(&self.balance.trend, out);
        out.list(self.cracks.history.iter().copied());
    }

    /// Call on one that has not dried yet.
    pub fn restore(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        self.frames = saved.take()?;
        require(self.frames <= crate::scene::MAX_FRAMES << 10)?;
        (self.time, self.diffusion.next_step) = (take_amount(saved)?, take_amount(saved)?);
        self.first_crack = saved.list()?.pop();
        self.now.restore(saved)?;
        self.before.restore(saved)?;
        restore_screws(&mut self.balance.trend, saved)?;
        for breaks in saved.list::<Break>()?.chunk_by(|a, b| a.frame == b.frame) {
            for &event in breaks {
                let is_whole = (event.bond as usize) < self.cells.facets.len() && !self.cracks.is_broken(event.bond);
                require(is_whole && (1..=self.frames).contains(&event.frame))?;
                self.cracks.add(event);
                self.diffusion.sever(&self.network, event.bond);
                self.springs.sever(&self.network, &self.cracks, event.bond);
            }
            self.cut.follow(&self.cells, breaks.iter().map(|event| event.bond));
        }
        Ok(())
    }
}
