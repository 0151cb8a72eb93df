//! A soft body's contact with the built-in colliders.
//!
//! Neighbouring points of the hull share control points, so their contacts are solved one after another, each seeing
//! what the others did. One such pass in a substep is enough because it starts from the last substep's impulses (Catto
//! 2005, *Iterative dynamics with temporal coherence*). A body at rest then neither sinks nor creeps.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec3A};

use super::hull::{CollisionSkin, Control, Term, gather};
use super::layout::ParticleIndex;
use super::patch::Patch;
use crate::obstacle::{ContactMaterial, LocalShape, MovingShape};

/// A point near a collider.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShapeContact {
    /// Index among the obstacles' sweeps.
    pub obstacle: u32,
    pub point: u32,
    /// On the point in the last substep, in N.
    pub force: Vec3,
}

#[derive(Default)]
pub(super) struct ShapeContacts {
    /// In order of obstacle, then point.
    pub list: Vec<ShapeContact>,
    earlier: Vec<ShapeContact>,
    /// A copy of the control points, to work on.
    controls: Vec<Control>,
    /// The control points under the touches, each with the velocity that those gave it in the last substep.
    involved: Vec<(u32, Vec3A)>,
    is_involved: Vec<bool>,
    probes: Vec<Option<LocalShape>>,
    /// How far a point may be from its nearest control point, in m.
    leeway: f32,
}

impl ShapeContacts {
    /// For a body of so many `controls`, whose cells have sides of `spacing`, in m.
    pub fn new(controls: usize, spacing: DVec3) -> Self {
        /// In diagonals of a cell: enough for one that is stretched threefold.
        const LEEWAY: f64 = 1.5;
        let (is_involved, leeway) = (vec![false; controls], (LEEWAY * spacing.length()) as f32);
        Self { controls: vec![Control::default(); controls], is_involved, leeway, ..Self::default() }
    }

    /// Lists the points that could touch a collider during a batch of substeps of `dt` seconds.
    pub fn find(
        &mut self,
        hull: &CollisionSkin,
        sweeps: &[MovingShape],
        origin: DVec3,
        (homes, patches): (&[ParticleIndex], &[Patch]),
        dt: f32,
    ) {
        std::mem::swap(&mut self.list, &mut self.earlier);
        self.list.clear();
        self.involved.drain(..).for_each(|(control, _)| self.is_involved[control as usize] = false);
        if sweeps.is_empty() {
            return;
        }
        self.controls.iter_mut().zip(homes).for_each(|(control, &home)| *control = Control::fetch(patches, home));
        self.probes.splice(.., sweeps.iter().map(|sweep| sweep.probe(origin)));
        for (index, point) in (0..).zip(&hull.points).filter(|(_, point)| point.inverse_mass > 0.0) {
            let (Control { position, velocity }, wide) =
                (self.controls[point.nearest as usize], ContactMaterial { radius: self.leeway, ..point.skin });
            if !self.probes.iter().flatten().any(|probe| probe.reaches(position, velocity, wide)) {
                continue;
            }
            let Control { position, velocity } = gather(&hull.terms[point.terms.clone()], |it| self.controls[it]);
            let probes = (0..).zip(&self.probes);
            for (obstacle, _) in probes.filter(|it| it.1.is_some_and(|it| it.reaches(position, velocity, point.skin))) {
                let earlier = self.earlier.binary_search_by_key(&(obstacle, index), |it| (it.obstacle, it.point));
                let force = earlier.map_or(Vec3::ZERO, |found| self.earlier[found].force);
                self.list.push(ShapeContact { obstacle, point: index, force });
            }
        }
        self.list.sort_unstable_by_key(|touch| (touch.obstacle, touch.point));

        self.controls.fill(Control::default());
        for touch in &self.list {
            let terms = &hull.terms[hull.points[touch.point as usize].terms.clone()];
            scatter(terms, Vec3A::from(touch.force) * dt, &mut self.controls);
            terms.iter().for_each(|term| self.is_involved[term.control as usize] = true);
        }
        let controls = (0..).zip(&self.controls).filter(|&(index, _)| self.is_involved[index as usize]);
        self.involved.extend(controls.map(|(index, control)| (index, control.velocity)));
    }

    /// Changes the control points' velocities so that no point of the hull enters a collider in this substep.
    pub fn repel(
        &mut self,
        hull: &CollisionSkin,
        sweeps: &[MovingShape],
        origin: DVec3,
        (homes, patches): (&[ParticleIndex], &mut [Patch]),
        dt: f32,
    ) {
        if self.list.is_empty() {
            return;
        }
        for &(index, pushed) in &self.involved {
            let free = Control::fetch(patches, homes[index as usize]);
            self.controls[index as usize] = Control { velocity: free.velocity + pushed, ..free };
        }
        self.probes.splice(.., sweeps.iter().map(|sweep| sweep.probe(origin)));
        for touch in &mut self.list {
            let (point, Some(probe)) = (&hull.points[touch.point as usize], &self.probes[touch.obstacle as usize])
            else {
                continue;
            };
            let terms = &hull.terms[point.terms.clone()];
            let (Control { position, velocity }, old) =
                (gather(terms, |it| self.controls[it]), Vec3A::from(touch.force));
            let free = velocity - old * (point.inverse_mass * dt);
            let force = probe.rebound(position, free, point.skin) * (point.inverse_mass * dt).recip();
            if force != old {
                scatter(terms, (force - old) * dt, &mut self.controls);
                touch.force = force.into();
            }
        }
        for (index, pushed) in &mut self.involved {
            let ParticleIndex { patch, index: own } = homes[*index as usize];
            let velocity = &mut patches[patch as usize].particles.phase().1[usize::from(own)];
            *pushed = self.controls[*index as usize].velocity - Vec3A::from_vec4(*velocity);
            *velocity = self.controls[*index as usize].velocity.extend(0.0);
        }
    }
}

fn scatter(terms: &[Term], impulse: Vec3A, controls: &mut [Control]) {
    terms.iter().for_each(|term| controls[term.control as usize].velocity += impulse * term.give);
}
