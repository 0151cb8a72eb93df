//! A frame of a world's clay, among all that lies on it.
//!
//! A frame begins with clay, and tools shape it first. Then each vertex of its collision mesh looks out along its
//! normal for a cover, and liquid says what it could drink there. Clay dries, and liquid gives up what was drunk. The
//! mesh moves to its new place while the other bodies take their substeps, and their blows dent or break the clay last.
//!
//! Contact treats that mesh as a rigid body's, and liquid as a cloth that does not wick. Clay that has nothing to meet
//! has none. While clay is sculpted, the mesh is built anew in each frame, and can pass through cloth until that is led
//! out.

use std::ops::Range;

use glam::DVec3;

use super::{World, warnings};
use crate::bodies::clay::{BoundaryConditions, ClayBody, ClayEnvironment, Executor};
use crate::collision::SurfaceId;
use crate::dynamics::{BodySlot, ClayBirth};
use crate::report::StepError;
use crate::scene::{BodyTable, Pose};
use crate::schema::SceneError;

impl World {
    pub(super) fn clays(&self) -> impl Iterator<Item = &ClayBody> {
        self.bodies.iter().filter_map(BodySlot::get)
    }

    /// Those among the bodies.
    fn clay_numbers(&self) -> Range<usize> {
        self.scene.cloth.len()..self.scene.cloth.len() + self.scene.clay.len()
    }

    /// Sculpts and dries the clay through the coming frame. It goes first, so that other things can meet it on its way.
    pub(super) fn step_clay(&mut self) -> Result<(), StepError> {
        if self.scene.clay.is_empty() && self.scene.tool.is_empty() {
            return Ok(());
        }
        self.place_colliders();
        let (times, rate) = (self.span().times(), self.span().rate());
        let mut clays: Vec<&mut ClayBody> = self.bodies.iter_mut().filter_map(BodySlot::get_mut).collect();
        clays.iter_mut().for_each(|clay| clay.fps = rate);
        let executor = &mut Executor { pool: &mut self.pool, width: self.simd };
        self.tools.sculpt((&self.scene, &self.colliders), &mut clays, times, executor);
        self.follow_sculpting();

        for number in self.clay_numbers() {
            let (cover, supply) = self.with_liquid(|it, env, pool| it.cover(number, env, pool)).unwrap_or_default();
            let (humidity, water) = (self.scene.air.humidity, supply.masses.clone());
            let (mut boundary, mut found) = (BoundaryConditions { humidity, cover, water }, Vec::new());
            let (clay, time_lapse) = (self.bodies[number].get_mut::<ClayBody>(), self.scene.world.time_lapse);
            let executor = &mut Executor { pool: &mut self.pool, width: self.simd };
            if !clay.is_some_and(|it| it.dry(times, time_lapse, &mut boundary, executor, &mut found)) {
                return Err(StepError { body: self.scene.body(number).2.to_owned(), frame: self.frame + 1 });
            }
            for warning in found.into_iter().map(|warning| warnings::about_body(&self.scene, number, warning)) {
                if !self.warnings.contains(&warning) {
                    self.warnings.push(warning);
                }
            }
            self.liquid.iter_mut().for_each(|liquid| liquid.drain(&supply, &boundary.water));
        }
        self.hold_clay();
        self.follow_sculpting();
        self.weigh_liquid();
        Ok(())
    }

    /// Builds the clay of this `number` anew, without its base and its pins.
    pub(super) fn let_clay_go(&mut self, number: usize) -> Result<(), SceneError> {
        let held = self.bodies[number].birth.clay;
        self.bodies[number].birth.clay = held.map(|it| ClayBirth { is_let_go: true, ..it });
        self.bodies[number].body = self.rebuild(number).inspect_err(|_| self.bodies[number].birth.clay = held)?;
        self.prepare_bodies();
        self.hold_liquid();
        if held.is_some_and(|it| it.board.is_some() && !it.is_let_go) {
            let warning = SceneError::new("it is unpinned, but stays on an unseen board, since nothing is below it");
            let warning = warning.with_help("to let it fall, add a `[[collider]]` for it to land on");
            self.warnings.push(warnings::about_body(&self.scene, number, warning));
        }
        Ok(())
    }

    /// Finds what holds the clay's pieces through the coming frame: tools, and each other.
    fn hold_clay(&mut self) {
        let numbers = self.clay_numbers();
        let loose = self.clays().filter(|clay| clay.has_loose_pieces()).count();
        for clay in self.bodies.iter_mut().filter_map(BodySlot::get_mut::<ClayBody>) {
            clay.set_environment(ClayEnvironment::of(&self.scene, loose > usize::from(clay.has_loose_pieces())));
            self.tools.hold(clay);
        }
        for number in numbers {
            let others = self.bodies[number..].iter().filter_map(|slot| Some((slot.get::<ClayBody>()?, slot.id)));
            let own = self.bodies[number].get::<ClayBody>();
            let welds =
                own.iter().flat_map(|own| others.clone().flat_map(|(other, id)| own.welds_with(other, id))).collect();
            self.bodies[number]
                .get_mut()
                .into_iter()
                .zip([welds])
                .for_each(|(clay, welds)| ClayBody::set_welds(clay, welds));
        }
    }

    /// Lets clay dent or break under the blows of the frame that has ended, and take the print of what is pressed into it.
    pub(super) fn strike_clay(&mut self) {
        let mut followers = Vec::new();
        for number in self.clay_numbers() {
            let mut blows = std::mem::take(&mut self.bodies[number].output.blows);
            blows.sort_by(|a, b| b.energy.total_cmp(&a.energy));
            for blow in &blows {
                let striker = self.bodies.iter().position(|slot| Some(SurfaceId::Body(slot.id)) == blow.by);
                let shape = match (blow.by, striker.map(|it| self.scene.body_table(it))) {
                    (_, Some(BodyTable::Rigid(rigid))) => Some((&rigid.shape, rigid.scale)),
                    (Some(SurfaceId::Collider(index)), _) => {
                        let table = self
                            .scene
                            .collider
                            .get(index as usize)
                            .filter(|_| !self.colliders[index as usize].is_animated());
                        table.map(|it| (&it.shape, it.scale))
                    }
                    _ => None,
                };
                let (clay, executor) =
                    (self.bodies[number].get_mut(), &mut Executor { pool: &mut self.pool, width: self.simd });
                let sunk = clay.map_or(DVec3::ZERO, |clay| self.tools.strike(clay, blow, shape, executor));
                // What still presses on the clay follows into its dent. What is tied has to find its own way there, since
                // its joint or its rope would snatch it back.
                let follows = shape.is_some() && blow.force > 0.0 && sunk != DVec3::ZERO;
                if let Some(slot) = striker.filter(|&it| follows && !self.is_tied(it)) {
                    let (clay, places) =
                        (self.bodies[number].get::<ClayBody>(), self.bodies[slot].mesh_now().positions);
                    let way = clay.map_or(sunk, |clay| clay.clear_way(&places, sunk));
                    self.bodies[slot].body.teleport(Pose::from_translation(way));
                }
                followers.extend(striker.filter(|_| sunk != DVec3::ZERO).map(|slot| (slot, blow.place - sunk, sunk)));
            }
            self.print_on_clay(number);
        }
        // So does other clay, once it has taken its own dent, and there it sticks.
        for (slot, place, way) in followers {
            self.bodies[slot].get_mut().into_iter().for_each(|clay: &mut ClayBody| clay.sink_piece(place, way));
        }
        self.follow_sculpting();
    }

    /// Whether a joint, an attachment or a hand holds the body of this `number`.
    fn is_tied(&self, number: usize) -> bool {
        let (name, mut joints) = (self.scene.body(number).2, self.scene.joint.iter());
        joints.any(|it| it.body == name || it.to.as_deref() == Some(name))
            || self.scene.attach.iter().any(|it| it.to == name)
            || !self.bodies[number].attachments.hands.is_empty()
    }

    /// Shows the clay of this `number` how hard the sheets and rods on it have been pressed.
    fn print_on_clay(&mut self, number: usize) {
        let (id, fps) = (self.bodies[number].id, self.span().rate());
        for other in 0..self.bodies.len() {
            let BodySlot { body, output, .. } = &self.bodies[other];
            let (mesh, mut touching) = (body.mesh(), output.touching.iter().filter(|it| it.1 == id).peekable());
            if !mesh.is_thin() || touching.peek().is_none() {
                continue;
            }
            // A rod bears on a part of its round skin.
            let (share, mut pressures) =
                (if mesh.is_curve() { std::f64::consts::FRAC_1_PI } else { 1.0 }, vec![0.0; mesh.vertex_count()]);
            for &(vertex, ..) in touching {
                let impulse = output.impulses.get(vertex).copied().unwrap_or_default();
                pressures[vertex] = f64::from(impulse) * fps / (share * body.area_and_mass(vertex as u32)[0]);
            }
            let (mesh, radius) = (self.bodies[other].mesh_now(), body.radius(0).into());
            let executor = &mut Executor { pool: &mut self.pool, width: self.simd };
            self.bodies[number]
                .get_mut()
                .into_iter()
                .for_each(|clay: &mut ClayBody| clay.print(mesh.clone(), radius, &pressures, executor));
        }
    }

    /// Gives clay a collision mesh of its present shape, if anything could meet that. Returns whether any is new.
    pub(super) fn mesh_clay(&mut self) -> bool {
        let mut is_any_new = false;
        for slot in self.bodies.iter_mut().filter(|_| self.liquid.is_some()) {
            let is_new = slot.get_mut().is_some_and(ClayBody::update_collision_mesh);
            slot.get_mut().into_iter().for_each(ClayBody::seat_vertices);
            slot.cache.is_unchecked |= is_new;
            is_any_new |= is_new;
        }
        is_any_new
    }

    /// Shows all that can meet clay the shape that tools have given it.
    pub(super) fn follow_sculpting(&mut self) {
        if self.mesh_clay() {
            self.hold_liquid();
        }
    }
}
