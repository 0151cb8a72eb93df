//! Pins that come and go while a world runs.

use glam::DVec3;

use super::World;
use crate::colliders::Keyframe;
use crate::constraints::Hold;
use crate::scene::{Follow, Pin, Pose, Region};
use crate::schema::{SceneError, Within};

impl World {
    /// Pins cloth, a rod or a soft body where it lies now, and returns the pin's index among that body's.
    ///
    /// A box or a ball selects the [points](Self::points) that are in it now. `vertices` count among those of the
    /// body's [surface](Self::surface), and each selects the point nearest to it. Points on a rip are left free. The
    /// pin's `motion` and `release` keep the world's time.
    ///
    /// ```
    /// use slake::scene::{Cloth, Pin, Region, Shape};
    ///
    /// let mut world = slake::World::new(slake::Scene::default())?;
    /// world.add(Cloth::new("rag", Shape::sheet([0.2, 0.2], [8, 8])))?;
    /// let corner = world.add_pin("rag", Pin::new(Region::Vertices(vec![0])))?;
    /// world.step()?;
    /// world.remove_pin("rag", corner)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such body, or the pin is painted, holds nothing or has a key out of range. The world is then as
    /// it was.
    pub fn add_pin(&mut self, body: &str, pin: Pin) -> Result<u32, SceneError> {
        let [number, index] = self.scene.add_pin(body, pin.clone())?;
        let driver = self.driver_of(body).map(|_| Follow::own_animation(body));
        let fixed = self.fix_pin([number, index], &Pin { follow: pin.follow.clone().or(driver), ..pin });
        if fixed.is_err() {
            self.scene.remove_pin(body, index as u32)?;
        }
        fixed?;
        self.follow_pins(number).map(|()| index as u32)
    }

    fn fix_pin(&mut self, [number, index]: [usize; 2], pin: &Pin) -> Result<(), SceneError> {
        if pin.paint.is_some() || pin.slack.paint().is_some() {
            return Err(SceneError::new("a pin that is added cannot be painted").with_help("give it a `region`"));
        } else if pin.weight == 0.0 {
            return Err(SceneError::new("this pin holds nothing").within("weight"));
        }
        let (body, nodes) = (&self.bodies[number].body, self.select(number, pin.region.as_ref()).within("region")?);
        let mass = |node| body.node_mass(node);
        let burden =
            (0..body.nodes().len() as u32).map(mass).sum::<f64>() / nodes.iter().map(|it| mass(it.0)).sum::<f64>();
        let places = nodes.iter().map(|&(node, place)| (body.first_node() + node, place)).collect();
        let hold = Hold { burden: Some(burden), ..self.hold(pin, places) };
        let slot = &mut self.bodies[number];
        let mut birth = slot.birth.clone();
        birth.holds.resize(birth.holds.len().max(index), None);
        birth.holds.insert(index, Some(hold));
        birth.pinning(&self.colliders, self.scene.earliest()).fix_later((&mut slot.attachments, index), pin)?;
        slot.birth = birth;
        slot.all_loads().for_each(|loads| loads.pins.truncate(index));
        Ok(())
    }

    /// The nodes of the body of this `number` that a `region` has now, with their places in m.
    fn select(&self, number: usize, region: Option<&Region>) -> Result<Vec<(u32, DVec3)>, SceneError> {
        let body = &self.bodies[number].body;
        let (nodes, mesh) = (body.nodes(), body.mesh());
        let mut is_chosen = match region {
            None => vec![true; nodes.len()],
            Some(Region::Box(it)) => nodes.iter().map(|at| at.cmpge(it.min).all() && at.cmple(it.max).all()).collect(),
            Some(Region::Sphere(it)) => nodes.iter().map(|at| at.distance(it.center) <= it.radius).collect(),
            Some(Region::Vertices(vertices)) => {
                let (shown, mut is_chosen) = (self.surface_now(number).positions, vec![false; nodes.len()]);
                for (entry, &vertex) in vertices.iter().enumerate() {
                    let error =
                        || SceneError::new(format!("there is no vertex {vertex}: the body has {}", shown.len()));
                    let place = shown.get(vertex as usize).ok_or_else(error).within(entry).within("vertices")?;
                    let distances = nodes.iter().map(|node| node.distance_squared(*place)).enumerate();
                    distances.min_by(|a, b| a.1.total_cmp(&b.1)).into_iter().for_each(|it| is_chosen[it.0] = true);
                }
                is_chosen
            }
            Some(Region::Spheres(_) | Region::Group(_) | Region::Paint(_)) => {
                return Err(SceneError::new("a pin that is added takes a `box`, a `sphere` or `vertices`"));
            }
        };
        // A pin on a vertex holds all that have split from it in one place, which would close the rip.
        for (vertex, &parent) in mesh.parents.iter().enumerate().skip(mesh.start.len()) {
            (is_chosen[vertex], is_chosen[parent as usize]) = (false, false);
        }
        let chosen = Vec::from_iter((0..).zip(nodes).filter(|&(node, _)| is_chosen[node as usize]));
        let help = "it selects among the body's points as they lie now, and leaves those on a rip free";
        if chosen.is_empty() { Err(SceneError::new("this selects nothing").with_help(help)) } else { Ok(chosen) }
    }

    /// Takes out one of a body's pins, whether it was added or the scene began with it. The later ones move down by
    /// one.
    ///
    /// # Errors
    /// If there is no such body or pin.
    pub fn remove_pin(&mut self, body: &str, pin: u32) -> Result<(), SceneError> {
        let (number, pin) = (self.scene.remove_pin(body, pin)?, pin as usize);
        let slot = &mut self.bodies[number];
        slot.attachments.remove_pin(pin);
        if pin < slot.birth.holds.len() {
            slot.birth.holds.remove(pin);
        }
        slot.all_loads().filter(|loads| pin < loads.pins.len()).for_each(|loads| _ = loads.pins.remove(pin));
        self.follow_pins(number)
    }

    /// Lets the body of this `number` learn of its pins as they are now.
    fn follow_pins(&mut self, number: usize) -> Result<(), SceneError> {
        // An animated skin knows from the start which pins hold it.
        if self.driver_of(self.scene.body(number).2).is_some() {
            self.bodies[number].body = self.rebuild(number)?;
        }
        self.wake();
        self.prepare_bodies();
        self.hold_liquid();
        Ok(())
    }

    /// How a `pin` takes hold of some points in their `places` now.
    pub(super) fn hold(&self, pin: &Pin, places: Vec<(u32, DVec3)>) -> Hold {
        let postures = self.postures(std::slice::from_ref(pin));
        Hold { postures, ..Hold::new(pin, places, self.time(), self.collider_poses()) }
    }

    /// Where the scene's colliders are now.
    pub(super) fn collider_poses(&self) -> Vec<Pose> {
        self.colliders[..self.scene.collider.len()].iter().map(|collider| collider.pose(self.time())).collect()
    }

    /// How a program has posed the colliders that some `pins` follow, by their names.
    pub(super) fn postures(&self, pins: &[Pin]) -> Vec<(String, Keyframe)> {
        let is_followed = |name: &&str| pins.iter().flat_map(|pin| &pin.follow).any(|it| it.collider == *name);
        let posed = self.colliders.iter().filter_map(|it| Some((it.name().filter(is_followed)?, it.posture()?)));
        posed.map(|(name, posture)| (name.to_owned(), posture.now().clone())).collect()
    }
}
