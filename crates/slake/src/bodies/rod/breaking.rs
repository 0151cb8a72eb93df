//! Where a rod parts: at the vertex whose outermost fibre bears the most, once that is over its strength.
//!
//! A strand under tension bears the same all along, and would shatter if all its vertices were asked at once. So after a
//! break, no other follows until sound has had time to go along the strand and back.

use super::RodBody;
use super::elasticity::Bend;
use crate::report::Tear;

impl RodBody {
    /// That of an edge, in N.
    pub(super) fn tension(&self, edge: u32) -> f64 {
        self.stiffness.stretch * self.area() * self.edges[edge as usize].state.strain
    }

    /// In Pa. Fibres that slide are bent each by itself.
    fn stress(&self, bend: &Bend) -> f64 {
        let curvature = (bend.turn(&self.edges).xyz() * 2.0 - bend.rest).truncate().length() / bend.length(&self.edges);
        let tension = self.tension(bend.edges[0]).midpoint(self.tension(bend.edges[1])).max(0.0);
        tension / self.area() + self.stiffness.bending * self.table.fibres.sqrt() * self.table.radius * curvature
    }

    /// Returns whether it is to break.
    pub(super) fn plan_break(&mut self) -> bool {
        let can_break = self.table.strength.is_finite() && self.respite == 0.0;
        let bends = (0..).zip(&self.bends).take_while(|_| can_break).filter(|(_, bend)| !bend.is_broken);
        let worst = bends.map(|(index, bend)| (index, self.stress(bend))).max_by(|a, b| a.1.total_cmp(&b.1));
        self.breaking = worst.filter(|it| it.1 > self.table.strength).map(|it| it.0);
        self.breaking.is_some()
    }

    /// Gives the second edge of the bend at `index` a vertex of its own. Returns the old one, and the new.
    pub(super) fn sever(&mut self, index: u32) -> [u32; 2] {
        let (bend, vertex) = (&mut self.bends[index as usize], self.parents.len() as u32);
        let parent = std::mem::replace(&mut self.ends[bend.edges[1] as usize][0], vertex);
        bend.is_broken = true;
        self.breaks.push(index);
        self.parents.push(parent);
        self.is_held.push(self.is_held[parent as usize]);
        self.wetting.extend(self.wetting.get(parent as usize).copied());
        self.particles.push(self.particles.get(parent as usize));
        [parent, vertex]
    }

    /// Breaks as it has planned to, at `time` in s.
    pub(super) fn break_off(&mut self, time: f64) -> Option<Tear> {
        let bend = self.breaking.take()?;
        let ([parent, vertex], tension) = (self.sever(bend), self.tension(self.bends[bend as usize].edges[0]));
        self.renew_masses();
        self.respite = 2.0 * self.strand_length * (self.table.density / self.stiffness.stretch).sqrt();
        Some(Tear {
            body: self.table.name.clone(),
            time,
            position: self.position(vertex),
            parent,
            vertex,
            cut: false,
            tension,
        })
    }
}
