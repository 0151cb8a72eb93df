//! A soft body's contact with the built-in colliders.
//!
//! Neighbouring points of the collision skin share control points, so their contacts are solved one after another, each seeing
//! what the others did. One such pass in a substep is enough because it starts from the last substep's impulses (Catto
//! 2005, *Iterative dynamics with temporal coherence*). A body at rest then neither sinks nor creeps.

use glam::{DVec3, Vec3, Vec3A};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::SoftBody;
use super::collision_skin::{Control, Term, gather};
use crate::collision::{ContactMaterial, LocalShape, MovingShape};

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
        Self { is_involved, leeway, ..Self::default() }
    }
}

impl SoftBody {
    /// Lists the points that could touch a collider during a batch of substeps of `dt` seconds.
    pub(super) fn find_shape_contacts(&mut self, shapes: &[MovingShape], dt: f32) {
        let ShapeContacts { list, earlier, controls, involved, is_involved, local_shapes, leeway } =
            &mut self.shape_contacts;
        std::mem::swap(list, earlier);
        list.clear();
        involved.drain(..).for_each(|(control, _)| is_involved[control as usize] = false);
        if shapes.is_empty() {
            return;
        }
        controls.splice(.., self.homes.iter().map(|&home| Control::fetch(&self.patches, home)));
        local_shapes.splice(.., shapes.iter().map(|shape| shape.seen_from(self.origin)));
        for (index, point) in (0..).zip(&self.collision.points).filter(|(_, point)| point.inverse_mass > 0.0) {
            let (nearest, wide) =
                (controls[point.nearest as usize], ContactMaterial { radius: *leeway, ..point.material });
            if !local_shapes.iter().any(|shape| shape.reaches(nearest.position, nearest.velocity, wide)) {
                continue;
            }
            let Control { position, velocity } = gather(self.collision.terms(index as usize), |it| controls[it]);
            for shape in local_shapes.iter().positions(|shape| shape.reaches(position, velocity, point.material)) {
                let collider = shapes[shape].collider;
                let found = earlier.binary_search_by_key(&(collider, index), |it| (it.collider, it.point));
                let force = found.map_or(Vec3::ZERO, |found| earlier[found].force);
                list.push(ShapeContact { collider, point: index, shape, force });
            }
        }
        list.sort_unstable_by_key(|contact| (contact.collider, contact.point));

        controls.fill(Control::default());
        for contact in list {
            let terms = self.collision.terms(contact.point as usize);
            scatter(terms, Vec3A::from(contact.force) * dt, controls);
            terms.iter().for_each(|term| is_involved[term.control as usize] = true);
        }
        involved.extend(is_involved.iter().positions(|&it| it).map(|index| (index as u32, controls[index].velocity)));
    }

    /// Changes the control points' velocities so that no point of the collision skin enters a collider in this substep.
    pub(super) fn solve_shape_contacts(&mut self, shapes: &[MovingShape], dt: f32) {
        let ShapeContacts { list, controls, involved, local_shapes, .. } = &mut self.shape_contacts;
        if list.is_empty() {
            return;
        }
        for &(index, pushed) in &*involved {
            controls[index as usize] = Control::fetch(&self.patches, self.homes[index as usize]);
            controls[index as usize].velocity += pushed;
        }
        local_shapes.splice(.., shapes.iter().map(|shape| shape.seen_from(self.origin)));
        for contact in list {
            let (point, shape) = (&self.collision.points[contact.point as usize], &local_shapes[contact.shape]);
            let (terms, old) = (self.collision.terms(contact.point as usize), Vec3A::from(contact.force));
            let Control { position, velocity } = gather(terms, |it| controls[it]);
            let free = velocity - old * (point.inverse_mass * dt);
            let force = shape.velocity_change(position, free, point.material) * (point.inverse_mass * dt).recip();
            if force != old {
                scatter(terms, (force - old) * dt, controls);
                contact.force = force.into();
            }
        }
        for (index, pushed) in involved {
            let (home, solved) = (self.homes[*index as usize], controls[*index as usize].velocity);
            let velocity = &mut self.patches[home.patch as usize].particles.phase().1[usize::from(home.index)];
            *pushed = solved - Vec3A::from_vec4(*velocity);
            *velocity = solved.extend(0.0);
        }
    }
}

fn scatter(terms: &[Term], impulse: Vec3A, controls: &mut [Control]) {
    terms.iter().for_each(|term| controls[term.control as usize].velocity += impulse * term.per_mass);
}
