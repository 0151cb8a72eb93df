//! The kernels against their energies, on one pair of triangles in seeded shapes.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Corners;
use super::bending::{self, Moments, Plate, moment_index};
use super::membrane::{self, Membrane};
use super::weave::Weave;
use crate::compute::{One, Row, Slot, Table};
use crate::scene::{Fabric, FabricPreset, LoadCurve};

/// Two right triangles at rest, as A, B, C and D, with AB along x.
const REST: [DVec3; 4] = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::NEG_Y];

fn first_lane(value: f64) -> Row {
    Row(std::array::from_fn(|lane| if lane == 0 { value as f32 } else { 0.0 }))
}

/// The forces that `kernel` adds to the corners of a pair at `points`.
fn forces(points: [DVec3; 4], kernel: impl FnOnce(&[Corners], &Table, &mut Table)) -> [DVec3; 4] {
    let (mut at, mut forces) = (bytemuck::zeroed_box::<Table>(), bytemuck::zeroed_box::<Table>());
    let mut corners = Corners::default();
    for corner in 0..4 {
        at.points_mut()[corner] = points[corner].as_vec3().extend(0.0);
        corners[corner][0] = Slot::new(corner);
    }
    kernel(&[corners], &at, &mut forces);
    std::array::from_fn(|corner| forces.points()[corner].truncate().as_dvec3())
}

fn assert_gradient(points: [DVec3; 4], forces: [DVec3; 4], energy: impl Fn([DVec3; 4]) -> f64, tolerance: f64) {
    for (corner, axis) in (0..4).flat_map(|corner| (0..3).map(move |axis| (corner, axis))) {
        let nudged = |by: f64| {
            let mut points = points;
            points[corner][axis] += by;
            energy(points)
        };
        let exact = (nudged(-1e-6) - nudged(1e-6)) / 2e-6;
        assert!((forces[corner][axis] - exact).abs() < tolerance, "{} against {exact}", forces[corner][axis]);
    }
}

fn moved(shifts: [[f32; 3]; 4]) -> [DVec3; 4] {
    std::array::from_fn(|corner| REST[corner] + Vec3::from(shifts[corner]).as_dvec3())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn stretch_is_the_gradient_of_its_energy(shifts in prop::array::uniform4([-0.2..0.2_f32, -0.2..0.2, -0.2..0.2]), warp in 0.0..3.0_f64) {
        let [k_warp, k_weft, coupling, film] = [5.0, 3.0, 1.0, 0.5];
        let (sin, cos) = warp.sin_cos();
        let mut half = Membrane::zeroed();
        half.inverse_shape = [1.0, 0.0, 1.0].map(first_lane);
        half.grain = [(2.0 * warp).cos() / 2.0, (2.0 * warp).sin() / 2.0].map(first_lane);
        half.stiffness = [k_warp, k_weft, coupling, film].map(first_lane);
        let energy = |[a, b, c, d]: [DVec3; 4]| {
            let each = |u: DVec3, v: DVec3| {
                let (along, across) = ((u * cos + v * sin).length() - 1.0, (v * cos - u * sin).length() - 1.0);
                let trace = u.length_squared() + v.length_squared();
                let from_rotation = trace - 2.0 * (trace + 2.0 * u.cross(v).length()).sqrt() + 2.0;
                (k_warp * along * along + k_weft * across * across + film * from_rotation) / 2.0 + coupling * along * across
            };
            each(b - a, c - a) + each(b - a, d - a)
        };
        let kernel = |corners: &[Corners], at: &Table, out: &mut Table| {
            membrane::add_forces(One, (corners, &[[half; 2]]), None, at, &mut Zeroable::zeroed(), out, |_| ());
        };
        // The tolerance is the crush guard's share of the film.
        assert_gradient(moved(shifts), forces(moved(shifts), kernel), energy, 0.02);
    }

    #[test]
    fn a_weave_is_the_gradient_of_its_energy(shifts in prop::array::uniform4([-0.2..0.2_f32, -0.2..0.2, -0.2..0.2]), warp in 0.0..3.0_f64) {
        let (yarn, shear) = (LoadCurve { toe: 2.0, full: 9.0, start: 0.02, span: 0.1 }, LoadCurve { toe: 0.2, full: 4.0, start: 0.05, span: 0.2 });
        let fabric = Fabric { stretch: [yarn; 2], shear, hysteresis: 0.0, bending: 0.0.into(), ..FabricPreset::Cotton.fabric() };
        let ((sin, cos), mut half, mut weave) = (warp.sin_cos(), Membrane::zeroed(), Weave::zeroed());
        half.inverse_shape = [1.0, 0.0, 1.0].map(first_lane);
        half.grain = [(2.0 * warp).cos() / 2.0, (2.0 * warp).sin() / 2.0].map(first_lane);
        half.stiffness = [yarn.toe, yarn.toe, 0.0, 0.0].map(first_lane);
        weave.set(&mut Zeroable::zeroed(), 0, &fabric, [1.0; 2]);
        let knee = |curve: LoadCurve, strain: f64| {
            let cubed = |from: f64| (strain - from).max(0.0).powi(3);
            curve.rise() * (cubed(curve.start) - cubed(curve.start + curve.span)) / 6.0
        };
        let energy = |[a, b, c, d]: [DVec3; 4]| {
            let each = |u: DVec3, v: DVec3| {
                let (u, v) = (u * cos + v * sin, v * cos - u * sin);
                let pulled = |strain: f64| yarn.toe * (strain - strain.clamp(-0.3, 0.0)).powi(2) / 2.0 + knee(yarn, strain);
                let turn = (2.0 * u.dot(v) / (u.length() + v.length())).abs();
                let turned = shear.toe * (1.0 - fabric.film_share()) * turn * turn / 2.0 + knee(shear, turn);
                pulled(u.length() - 1.0) + pulled(v.length() - 1.0) + turned
            };
            each(b - a, c - a) + each(b - a, d - a)
        };
        let kernel = |corners: &[Corners], at: &Table, out: &mut Table| {
            membrane::add_forces(One, (corners, &[[half; 2]]), Some(&[[weave; 2]]), at, &mut Zeroable::zeroed(), out, |_| ());
        };
        assert_gradient(moved(shifts), forces(moved(shifts), kernel), energy, 1e-3);
    }

    #[test]
    fn a_hinge_is_the_gradient_of_its_energy(shifts in prop::array::uniform4([-0.2..0.2_f32, -0.2..0.2, -0.9..0.9])) {
        let mut plates = [[Plate::vacant(); 2]];
        for (plate, other_seat) in plates[0].iter_mut().zip([8, 0]) {
            plate.stiffness[0] = first_lane(0.5);
            plate.least_height_squared.0[0] = 0.0;
            plate.yield_angles[0].0[0] = f32::INFINITY;
            plate.neighbours[0][0] = Slot::new(other_seat);
            plate.twins = [0, 1, 2].map(|side| [moment_index(other_seat, side); 8]);
        }
        let energy = |[a, b, c, d]: [DVec3; 4]| (b - a).cross(c - a).angle_between((d - a).cross(b - a)).powi(2) / 2.0;
        let kernel = |corners: &[Corners], at: &Table, out: &mut Table| {
            let (mut normals, mut moments) = (bytemuck::zeroed_box::<Table>(), bytemuck::zeroed_box::<Moments>());
            let mut spokes = [Zeroable::zeroed()];
            bending::find_normals(One, corners, at, &mut spokes, &mut normals, None);
            bending::find_moments(One, &mut plates, &spokes, &normals, &mut moments, 0.0);
            bending::add_forces(One, (corners, &plates, &spokes), 0, &moments, out);
        };
        assert_gradient(moved(shifts), forces(moved(shifts), kernel), energy, 1e-3);
    }
}
