//! A soft body's contact with the built-in colliders.
//!
//! Neighbouring points of the collision skin share control points, so their contacts are solved one after another, each seeing
//! what the others did. One such pass in a substep is enough because it starts from the last substep's impulses (Catto
//! 2005, *Iterative dynamics with temporal coherence*). A body at rest then neither sinks nor creeps.

use glam::{DVec3, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::collision_skin::{CollisionSkin, Control, Term, gather};
use super::patch::Patch;
use crate::collision::{ContactMaterial, LocalShape, MovingShape};
use crate::particles::PatchIndex;

/// A point near a collider.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct ShapeContact {
    /// Its index in the scene.
    collider: usize,
    point: u32,
    /// Its index among the shapes of this batch.
    #[serde(skip)]
    shape: usize,
    /// On the point in the last substep, in N.
    force: Vec3,
}

#[derive(Default)]
pub(super) struct ShapeContacts {
    /// In order of collider, then point.
    pub list: Vec<ShapeContact>,
    earlier: Vec<ShapeContact>,
    /// A copy of the control points, to work on.
    controls: Vec<Control>,
    /// The control points under the contacts, each with the velocity that those gave it in the last substep.
    involved: Vec<(u32, Vec3A)>,
    is_involved: Vec<bool>,
    local_shapes: Vec<LocalShape>,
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
        skin: &CollisionSkin,
        shapes: &[MovingShape],
        origin: DVec3,
        (homes, patches): (&[PatchIndex], &[Patch]),
        dt: f32,
    ) {
        std::mem::swap(&mut self.list, &mut self.earlier);
        self.list.clear();
        self.involved.drain(..).for_each(|(control, _)| self.is_involved[control as usize] = false);
        if shapes.is_empty() {
            return;
        }
        self.controls.iter_mut().zip(homes).for_each(|(control, &home)| *control = Control::fetch(patches, home));
        self.local_shapes.splice(.., shapes.iter().map(|shape| shape.seen_from(origin)));
        for (index, point) in (0..).zip(&skin.points).filter(|(_, point)| point.inverse_mass > 0.0) {
            let (Control { position, velocity }, wide) =
                (self.controls[point.nearest as usize], ContactMaterial { radius: self.leeway, ..point.material });
            if !self.local_shapes.iter().any(|shape| shape.reaches(position, velocity, wide)) {
                continue;
            }
            let Control { position, velocity } = gather(&skin.terms[point.terms.clone()], |it| self.controls[it]);
            for (shape, _) in
                self.local_shapes.iter().enumerate().filter(|it| it.1.reaches(position, velocity, point.material))
            {
                let collider = shapes[shape].collider;
                let earlier = self.earlier.binary_search_by_key(&(collider, index), |it| (it.collider, it.point));
                let force = earlier.map_or(Vec3::ZERO, |found| self.earlier[found].force);
                self.list.push(ShapeContact { collider, point: index, shape, force });
            }
        }
        self.list.sort_unstable_by_key(|contact| (contact.collider, contact.point));

        self.controls.fill(Control::default());
        for contact in &self.list {
            let terms = &skin.terms[skin.points[contact.point as usize].terms.clone()];
            scatter(terms, Vec3A::from(contact.force) * dt, &mut self.controls);
            terms.iter().for_each(|term| self.is_involved[term.control as usize] = true);
        }
        let controls = (0..).zip(&self.controls).filter(|&(index, _)| self.is_involved[index as usize]);
        self.involved.extend(controls.map(|(index, control)| (index, control.velocity)));
    }

    /// Changes the control points' velocities so that no point of the collision skin enters a collider in this substep.
    pub fn repel(
        &mut self,
        skin: &CollisionSkin,
        shapes: &[MovingShape],
        origin: DVec3,
        (homes, patches): (&[PatchIndex], &mut [Patch]),
        dt: f32,
    ) {
        if self.list.is_empty() {
            return;
        }
        for &(index, pushed) in &self.involved {
            let free = Control::fetch(patches, homes[index as usize]);
            self.controls[index as usize] = Control { velocity: free.velocity + pushed, ..free };
        }
        self.local_shapes.splice(.., shapes.iter().map(|shape| shape.seen_from(origin)));
        for contact in &mut self.list {
            let (point, shape) = (&skin.points[contact.point as usize], &self.local_shapes[contact.shape]);
            let terms = &skin.terms[point.terms.clone()];
            let (Control { position, velocity }, old) =
                (gather(terms, |it| self.controls[it]), Vec3A::from(contact.force));
            let free = velocity - old * (point.inverse_mass * dt);
            let force = shape.velocity_change(position, free, point.material) * (point.inverse_mass * dt).recip();
            if force != old {
                scatter(terms, (force - old) * dt, &mut self.controls);
                contact.force = force.into();
            }
        }
        for (index, pushed) in &mut self.involved {
            let PatchIndex { patch, index: own } = homes[*index as usize];
            let velocity = &mut patches[patch as usize].particles.phase().1[usize::from(own)];
            *pushed = self.controls[*index as usize].velocity - Vec3A::from_vec4(*velocity);
            *velocity = self.controls[*index as usize].velocity.extend(0.0);
        }
    }
}

fn scatter(terms: &[Term], impulse: Vec3A, controls: &mut [Control]) {
    terms.iter().for_each(|term| controls[term.control as usize].velocity += impulse * term.give);
}
