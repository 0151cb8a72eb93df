use glam::DQuat;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// A unit square at this height, with every other triangle wound the other way.
fn sheet(cells: u32, height: f64) -> Mesh {
    let side = cells + 1;
    let position =
        |i: u32| (DVec3::new(f64::from(i % side), 0.0, f64::from(i / side)) / f64::from(cells)).with_y(height);
    let firsts = (0..cells * cells).map(|cell| cell + cell / cells);
    let triangles = firsts.flat_map(|a| [[a, a + 1, a + side + 1], [a, a + side, a + side + 1]]);
    Mesh::new((0..side * side).map(position).collect(), triangles.collect())
}

fn bind(cells: u32, render: &Mesh) -> (Surface, Binding) {
    let Mesh { positions, triangles, .. } = sheet(cells, 0.0);
    (Surface::new("cloth", positions.clone(), triangles.clone()), Binding::new(&positions, &triangles, render))
}

/// Tears off the triangles whose centres pass the test, and moves them away.
fn tear_off(simulated: &mut Surface, leaves: impl Fn(DVec3) -> bool, by: DVec3) {
    let count = simulated.positions.len() as u32;
    for triangle in &mut simulated.triangles {
        if leaves(triangle.iter().map(|&vertex| simulated.positions[vertex as usize]).sum::<DVec3>() / 3.0) {
            *triangle = triangle.map(|vertex| vertex + count);
        }
    }
    simulated.positions.extend(simulated.positions.clone().iter().map(|&position| position + by));
    simulated.velocities.extend_from_within(..);
    simulated.revision += 1;
}

#[test]
fn an_offset_render_rounds_a_fold_without_a_gap() {
    let (mut simulated, binding) = bind(2, &sheet(40, 0.1));
    simulated.positions.iter_mut().filter(|p| p.x > 0.75).for_each(|p| *p = DVec3::new(0.5, -0.5, p.z));
    let row = &binding.carry(&simulated).positions[20 * 41..21 * 41];
    assert!(row.windows(2).all(|pair| pair[0].distance(pair[1]) < 1.3 / 40.0));
    assert!((binding.farthest() - 0.1).abs() < 1e-6);
}

#[test]
fn amounts_keep_their_sum_and_other_attributes_their_value() {
    let (mut simulated, mut binding) = bind(3, &sheet(10, 0.0));
    let values: Vec<f32> = simulated.positions.iter().map(|position| position.x as f32).collect();
    simulated.attributes = ["mass", "x"].map(|name| Attribute { name: name.into(), values: values.clone() }).to_vec();
    let ridden = binding.carry(&simulated);
    assert!((ridden.attribute("mass").unwrap().iter().sum::<f32>() - 8.0).abs() < 1e-4);
    assert!(ridden.attribute("x").unwrap().iter().zip(&ridden.positions).all(|(x, p)| (x - p.x as f32).abs() < 1e-6));
    assert!([vec![0], vec![9999, 0], vec![0, 9999]].into_iter().all(|state| binding.restore(state).is_err()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn rest_and_rigid_motion_are_exact(spin in [-2.0..2.0, -2.0..2.0, -2.0..2.0], lift in -0.2..0.2, n in 1..6u32) {
        let mut render = sheet(7, lift);
        render.positions.iter_mut().for_each(|position| *position = *position * 1.2 - 0.1);
        let (mut simulated, binding) = bind(n, &render);
        prop_assert_eq!(&binding.carry(&simulated).positions, &render.positions);
        let spin = DVec3::from(spin);
        let turned = |position: DVec3| DQuat::from_scaled_axis(spin) * position;
        simulated.velocities = simulated.positions.iter().map(|&p| spin.cross(turned(p)).as_vec3()).collect();
        simulated.positions.iter_mut().for_each(|position| *position = turned(*position) + 15e3);
        let ridden = binding.carry(&simulated);
        for (vertex, &home) in render.positions.iter().enumerate() {
            prop_assert!(ridden.positions[vertex].distance(turned(home) + 15e3) < 1e-9);
            prop_assert!(ridden.velocities[vertex].as_dvec3().distance(spin.cross(turned(home))) < 1e-5);
        }
    }

    #[test]
    fn tears_carry_over_and_resume(cells in 2..9u32, fine in 3..20u32, cut in [0.2..0.8, 0.2..0.8]) {
        let render = sheet(fine, 0.01);
        let (mut simulated, mut binding) = bind(cells, &render);
        let mut resumed = binding.clone();
        tear_off(&mut simulated, |center| center.x > cut[0], DVec3::Y);
        binding.follow_tears(&simulated.triangles);
        let before = binding.carry(&simulated);
        resumed.restore(binding.state()).unwrap();
        prop_assert_eq!(&resumed.carry(&simulated), &before);
        tear_off(&mut simulated, |center| center.z > cut[1], DVec3::Y * 2.0);
        [&mut binding, &mut resumed].into_iter().for_each(|it| it.follow_tears(&simulated.triangles));
        let after = binding.carry(&simulated);
        prop_assert_eq!(&resumed.carry(&simulated), &after);
        prop_assert!(after.parents.starts_with(&before.parents));
        let mut copies = (0..).zip(&after.parents).skip(render.positions.len());
        prop_assert!(copies.all(|(vertex, &parent)| parent < vertex));
        for (torn, whole) in after.triangles.iter().zip(&render.triangles) {
            prop_assert_eq!(&torn.map(|vertex| after.source[vertex as usize] as u32), whole);
            let heights = DVec3::from(torn.map(|vertex| after.positions[vertex as usize].y));
            prop_assert!(heights.max_element() - heights.min_element() < 1e-9, "a triangle spans the gap");
        }
    }
}
