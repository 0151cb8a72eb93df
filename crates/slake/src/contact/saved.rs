//! Contact's part of a checkpoint: what it has learnt, by surface and vertex.

use super::exam::Touch;
use super::pair::Pair;
use super::partner::Partners;
use super::seam::StitchState;
use super::{Clock, Contact, Trouble, ill};
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::ThreadPool;

impl Contact {
    pub fn save(&self, out: &mut Writer) {
        out.put(self.span);
        out.list(self.touches.iter().copied());
        out.list(self.stitches.iter().map(|stitch| stitch.state));
        out.list(self.troubles.iter().copied());
        out.put(u32::from(self.tangled));
        for hull in &self.hulls {
            let pressed = (0_u32..).zip(&hull.points).filter(|(_, point)| point.pressed > 0.0);
            out.list(pressed.map(|(vertex, point)| [vertex, point.pressed.to_bits()]).collect::<Vec<_>>().into_iter());
        }
    }

    /// For contact that has just been built, once the partners are restored.
    pub fn restore(
        &mut self,
        partners: &Partners,
        clock: Clock,
        pool: &mut ThreadPool,
        saved: &mut Reader,
    ) -> Result<(), RestoreError> {
        for hull in &mut self.hulls {
            hull.follow_remeshing(partners[hull.owner.kind]);
            hull.follow_tears(partners[hull.owner.kind]);
        }
        (self.span, self.touches) = (saved.take()?, saved.list()?);
        let exists = |(hull, vertex): (usize, usize)| self.hulls.get(hull).is_some_and(|it| vertex < it.points.len());
        let is_whole = |pair: &Pair| matches!(pair.split, 1 | 2) && pair.points().into_iter().all(exists);
        let is_sound = |touch: &Touch| {
            let numbers = touch.weights.into_iter().chain([touch.gap, touch.thickness]).sum::<f32>();
            is_whole(&touch.pair) && (touch.normal + touch.slip + numbers).is_finite()
        };
        require((0.0..=clock.rounds[1]).contains(&self.span) && self.touches.iter().all(is_sound))?;

        let states = saved.list::<StitchState>()?;
        require(states.len() == self.stitches.len() && states.iter().all(|it| (it.slack + it.load).is_finite()))?;
        self.stitches.iter_mut().zip(states).for_each(|(stitch, state)| stitch.state = state);
        self.troubles = saved.list()?;
        let surfaces: usize = partners.iter().map(|partner| partner.count()).sum();
        let is_known = |it: &Trouble| it.kind <= ill::PINCHED && it.surfaces.iter().all(|&it| (it as usize) < surfaces);
        require(self.troubles.iter().all(is_known))?;
        self.tangled = saved.take::<u32>()? != 0;
        for hull in &mut self.hulls {
            for [vertex, bits] in saved.list::<[u32; 2]>()? {
                let point = hull.points.get_mut(vertex as usize).filter(|_| f32::from_bits(bits).is_finite());
                point.ok_or(RestoreError::Mismatch)?.pressed = f32::from_bits(bits);
            }
        }
        self.begin_frame(partners, clock, pool);
        Ok(())
    }
}
