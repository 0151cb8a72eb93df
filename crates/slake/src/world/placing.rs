//! How a program puts bodies where it wants them, and sets them going.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::World;
use crate::bodies::clay::ClayBody;
use crate::scene::{Kind, PLACE, VELOCITY};
use crate::schema::{Rule, SceneError, Setting, Within};

/// In m: a point that a rigid pin holds may be put this far from where it is.
const PLAY: f64 = 1e-4;

/// Refuses some `values` unless there is this `count` of them, each within a `rule`.
pub(super) fn check_each(values: &[DVec3], count: usize, rule: &Rule) -> Result<(), SceneError> {
    if values.len() != count {
        return Err(SceneError::new(format!("expected {count} rows, found {}", values.len())));
    }
    values.iter().enumerate().try_for_each(|(index, value)| value.check(rule).within(index))
}

fn held_clay(name: &str) -> SceneError {
    SceneError::new(format!("`{name}` is held in its place"))
        .with_help("clay is loose if it has no pin and no bonded `base`, and starts above a collider")
}

impl World {
    /// Where the points that are simulated lie, in m: the vertices of cloth or of a rigid body, the control points of a
    /// soft body, the centre line of a rod, or the centre of mass of each loose piece of clay.
    ///
    /// # Errors
    /// If there is no such `body`.
    pub fn points(&self, body: &str) -> Result<Vec<DVec3>, SceneError> {
        Ok(self.bodies[self.find(&Kind::ALL, body)?].body.nodes())
    }

    /// Those of the same points, in m/s.
    ///
    /// # Errors
    /// As for [`points`](Self::points).
    pub fn velocities(&self, body: &str) -> Result<Vec<DVec3>, SceneError> {
        Ok(self.bodies[self.find(&Kind::ALL, body)?].body.node_velocities())
    }

    /// Puts each of a body's [points](Self::points) in a place, in m, at once. They keep their velocities, and meet
    /// nothing on the way. A rigid body takes the pose that comes nearest.
    ///
    /// # Errors
    /// As for `points`. Also if their number differs, one is out of range, a rigid pin holds one somewhere else, it
    /// has a joint, or it is clay with no loose piece.
    pub fn set_positions(&mut self, body: &str, positions: &[DVec3]) -> Result<(), SceneError> {
        let number = self.find_loose(body)?;
        let now = self.bodies[number].body.nodes();
        check_each(positions, now.len(), &PLACE).within("positions")?;
        self.check_pins(number, |node| now[node].distance(positions[node]))?;
        if self.assembly(number)?.len() > 1 {
            return Err(SceneError::new(format!("`{body}` has a joint"))
                .with_help("`teleport` it, with all that it is joined to"));
        }
        self.bodies[number].body.place_nodes(positions);
        self.bodies[number].all_loads().for_each(|loads| *loads = Default::default());
        self.bodies[number].cache.slips.clear();
        self.bodies[number].cache.manifolds = None;
        self.bodies[number].cache.is_unchecked = true;
        self.follow_placing();
        Ok(())
    }

    /// Gives each of a body's [points](Self::points) a velocity, in m/s. A single one stands for all. A rigid body
    /// takes the velocity and the spin that come nearest.
    ///
    /// # Errors
    /// As for `points`. Also if their number differs, one is out of range, or the body is rigid and not yet released,
    /// or is clay with no loose piece.
    pub fn set_velocities(&mut self, body: &str, velocities: &[DVec3]) -> Result<(), SceneError> {
        let number = self.find_free(body)?;
        let count = self.bodies[number].body.nodes().len();
        let velocities = if let &[all] = velocities { &vec![all; count] } else { velocities };
        check_each(velocities, count, &VELOCITY).within("velocities")?;
        self.bodies[number].body.launch_nodes(velocities);
        self.bodies[number].get_mut().into_iter().for_each(ClayBody::seat_vertices);
        self.wake();
        Ok(())
    }

    /// Carries a body, or a collider that is `posed`, by a rigid `motion` at once. Velocities turn along. A body takes
    /// its grabs and all that it is joined to, and a collider all that it wears. A pose that this has been given is
    /// dropped.
    ///
    /// # Errors
    /// If there is no such thing, the motion scales or mirrors, or the body is held by a rigid pin, joined to the world
    /// or not yet released. Clay must be wholly loose.
    pub fn teleport(&mut self, name: &str, motion: DAffine3) -> Result<(), SceneError> {
        motion.translation.check(&PLACE).within("motion")?;
        let turn = motion.matrix3;
        if !((turn * turn.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-4) && turn.determinant() > 0.0) {
            return Err(SceneError::new("this must only turn and move").within("motion"));
        }
        let motion = DAffine3::from_rotation_translation(DQuat::from_mat3(&turn).normalize(), motion.translation);
        if self.scene.find_surface(name)? < self.bodies.len() {
            let number = self.find_free(name)?;
            if self.bodies[number].get().is_some_and(ClayBody::is_anchored) {
                return Err(held_clay(name));
            }
            let now = self.bodies[number].body.nodes();
            self.check_pins(number, |node| motion.transform_point3(now[node]).distance(now[node]))?;
            let assembly = self.assembly(number)?;
            assembly.iter().try_for_each(|&it| self.find_free(self.scene.body(it).2).map(drop))?;
            for number in assembly {
                self.bodies[number].teleport(motion);
                self.bodies[number].cache.is_unchecked = true;
            }
        } else {
            let (index, time) = (self.find_posed(name)?, self.time());
            self.carry_what_is_worn(&Vec::from_iter(
                (0..self.colliders.len()).map(|it| (it == index).then_some(motion)),
            ));
            let pose = self.colliders[index].pose(time);
            self.colliders[index].posture_mut().into_iter().for_each(|it| it.teleport(pose.inverse() * motion * pose));
        }
        self.follow_placing();
        Ok(())
    }

    /// The body of this `number` and all that joints tie to it, unless one is joined to the world.
    fn assembly(&self, number: usize) -> Result<Vec<usize>, SceneError> {
        let (mut members, mut next) = (vec![number], 0);
        while let Some(name) = members.get(next).map(|&it| self.scene.body(it).2) {
            for joint in self.scene.joint.iter().filter(|it| it.body == name || it.to.as_deref() == Some(name)) {
                let to =
                    joint.to.as_ref().ok_or_else(|| SceneError::new(format!("`{name}` is joined to the world")))?;
                let other = self.scene.find_surface(if *to == name { &joint.body } else { to })?;
                members.extend((!members.contains(&other)).then_some(other));
            }
            next += 1;
        }
        Ok(members)
    }

    /// The number of the body of this `name`, unless it is clay that has no loose piece.
    fn find_loose(&self, name: &str) -> Result<usize, SceneError> {
        let number = self.find(&Kind::ALL, name)?;
        if self.bodies[number].body.nodes().is_empty() { Err(held_clay(name)) } else { Ok(number) }
    }

    /// The same, unless it still follows its `motion`.
    fn find_free(&self, name: &str) -> Result<usize, SceneError> {
        let number = self.find_loose(name)?;
        if self.bodies[number].body.rigid().is_some_and(|it| !it.state.is_free) {
            return Err(SceneError::new(format!("`{name}` has not been released")).with_help("`move` it until then"));
        }
        Ok(number)
    }

    /// Refuses to take a node of the body of this `number` some `distance`, in m, from where a rigid pin holds it. That
    /// would snatch it back within a substep.
    fn check_pins(&self, number: usize, distance: impl Fn(usize) -> f64) -> Result<(), SceneError> {
        let (held, first) = (&self.bodies[number].attachments, self.bodies[number].body.first_node());
        match held.rigid(self.time()).find(|pinned| distance((pinned.point - first) as usize) > PLAY) {
            Some(pinned) => {
                let cause = format!("pin {} holds point {} where it is", held.pin_of(pinned), pinned.point - first);
                Err(SceneError::new(cause).with_help("leave that point in its place, or remove the pin first"))
            }
            None => Ok(()),
        }
    }

    fn follow_placing(&mut self) {
        self.wake();
        self.check_start();
        self.carry_liquid();
    }
}
