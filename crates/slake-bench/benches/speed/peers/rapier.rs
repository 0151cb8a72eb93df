//! Rapier's soft bodies.
//!
//! Rapier gets whatever lowers its strain or its time: rigid edges, one solver pass in each substep, no collider, and
//! no bending at all. It has no tethers as such, so edges that only pull stand in for them.

use rapier3d::prelude::{IntegrationParameters, PhysicsWorld, SoftBodyBuilder, SpringCoefficients, Vector};
use slake::DVec3;

use super::{Missing, Peer, Sheet, Swing};
use crate::error::Result;
use crate::timing::{Timed, clock};

/// The edges' natural frequency, in Hz. Far above the rate of substeps, it makes them as stiff as they can be.
const RIGID: f32 = 1e5;

pub fn rapier() -> Result<Peer, Missing> {
    let engine = |sheet: &Sheet, substeps| Ok(run(sheet, substeps));
    Ok(Peer { name: "Rapier", landmark: Swing { substeps: 36, strain: 0.0045 }, engine: Box::new(engine) })
}

fn run(sheet: &Sheet, substeps: u32) -> Timed<Vec<Vec<DVec3>>> {
    let mut world = PhysicsWorld::new();
    world.integration_parameters = parameters(sheet, substeps);
    let handle = world.insert_soft_body(cloth(sheet));
    let frame = |_| {
        let (ms, ()) = clock(|| world.step());
        let positions = world.soft_bodies[handle].particle_positions();
        (ms, positions.map(|position| DVec3::from_array(position.to_array().map(f64::from))).collect())
    };
    let (frame_ms, outcome) = (0..sheet.frames).map(frame).unzip();
    Timed { frame_ms, outcome }
}

fn parameters(sheet: &Sheet, substeps: u32) -> IntegrationParameters {
    let mut parameters = IntegrationParameters {
        dt: sheet.fps.recip() as f32,
        num_solver_iterations: substeps as usize,
        // Here, this pass takes time and leaves the strain as it is.
        num_internal_stabilization_iterations: 0,
        ..IntegrationParameters::default()
    };
    // Both serve contacts, of which there are none.
    parameters.soft_bodies.max_extra_substeps = 0;
    parameters.soft_bodies.resweep_strain = f32::MAX;
    parameters
}

fn cloth(sheet: &Sheet) -> SoftBodyBuilder {
    let positions = sheet.positions.iter().map(|position| Vector::from_array(position.as_vec3().to_array()));
    let mut cloth = SoftBodyBuilder::new(positions.collect())
        .masses(sheet.masses.clone())
        .pinned_particles(sheet.pins.iter().copied())
        .edges(sheet.edges.clone())
        .add_edges(sheet.tethers())
        .softness(SpringCoefficients::new(RIGID, 1.0))
        .additional_pgs_iterations(0)
        .no_surface_collider()
        .can_sleep(false);
    cloth.tension_only_edges = (sheet.edges.len() as u32..cloth.edges.len() as u32).collect();
    cloth
}
