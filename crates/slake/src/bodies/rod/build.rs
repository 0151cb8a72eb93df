//! Builds a rod from its table in the scene.

use glam::{DQuat, DVec3};
use slake_geometry::shapes;

use super::elasticity::{Bend, Edge, Stiffness};
use super::strands::Strands;
use super::{RodBody, tube};
use crate::dynamics::BuildContext;
use crate::input::{InputMesh, dye};
use crate::particles::{Particle, Particles};
use crate::scene::{BodyTable, Kind, Pin, Pose, Rod, turn};
use crate::schema::{SceneError, Within};

fn add_pin(pin: &Pin, input: &InputMesh, context: &mut BuildContext) -> Result<(), SceneError> {
    if context.add_later_pin(pin)? {
        return Ok(());
    } else if pin.paint.is_some() || pin.slack.paint().is_some() {
        return Err(SceneError::new("a rod cannot be painted").with_help("give each part a pin of its own"));
    }
    let region = pin.region.as_ref().map(|region| input.select(region)).transpose().within("region")?;
    let is_held =
        |&(vertex, _): &(u32, DVec3)| pin.weight > 0.0 && region.as_ref().is_none_or(|it| it[vertex as usize]);
    let points =
        Vec::from_iter((0..).zip(input.placed()).filter(is_held).map(|(vertex, place)| (vertex, place, pin.weight)));
    let burden = input.mesh.positions.len() as f64 / points.len() as f64;
    context.add_pin((pin, &Vec::from_iter(points.iter().map(|it| it.1))), &points, &[], burden)
}

impl RodBody {
    pub fn new(rod: &Rod, context: &mut BuildContext) -> Result<Self, SceneError> {
        let pose = Pose::from_rotation_translation(turn(rod.rotation), rod.position);
        let Strands { input, bends, length } = Strands::new(rod, pose, context.triangles, tube::TRIANGLES)?;
        context.triangles = context.triangles.saturating_sub(input.mesh.triangles.len() * tube::TRIANGLES);
        (context.on_mesh)(&input);
        for (index, pin) in BodyTable::Rod(rod).pins().iter().enumerate() {
            add_pin(pin, &input, context).within(index).within("pin")?;
        }
        if rod.saturation == 0.0 && rod.liquid != Default::default() {
            let warning = SceneError::new("this has no effect, because the rod starts dry");
            context.warnings.push(warning.with_help("give a `saturation`").within("liquid"));
        }

        let (places, mut edges) = (Vec::from_iter(input.placed()), Vec::<Edge>::new());
        for &[a, b, _] in &input.mesh.triangles {
            let before = edges.last().map_or(DQuat::IDENTITY, |edge| edge.state.frame);
            edges.push(Edge::new(places[b as usize] - places[a as usize], before));
        }
        let bend = |both: [u32; 2]| {
            let bend = Bend { edges: both, is_broken: false, rest: DVec3::ZERO, relaxed: DVec3::ZERO };
            let drawn = bend.turn(&edges).xyz() * 2.0;
            let rest = if rod.straight { DVec3::Z * drawn.z } else { drawn };
            Bend { rest, relaxed: drawn - rest, ..bend }
        };
        let (origin, mut particles) = (places[0], Particles::default());
        places.iter().for_each(|place| particles.push(Particle::at(place - origin, rod.velocity.as_vec3())));
        let mut swatch = shapes::sheet([1.0; 2], [1; 2]);
        dye(&mut swatch, (Kind::Rod, rod.color, rod.texture.as_ref()))?;
        let mut body = Self {
            table: rod.clone(),
            material: swatch.materials.remove(0),
            parents: (0..places.len() as u32).collect(),
            start: input.mesh.positions,
            ends: input.mesh.triangles,
            bends: bends.into_iter().map(bend).collect(),
            edges,
            breaks: Vec::new(),
            breaking: None,
            has_reserve: false,
            respite: 0.0,
            strand_length: length,
            particles,
            origin,
            lengths: Vec::new(),
            is_held: vec![false; places.len()],
            wetting: Vec::new(),
            stiffness: Stiffness::of(rod),
            ahead: Vec::new(),
            forces: Vec::new(),
        };
        body.renew_masses();
        Ok(body)
    }
}
