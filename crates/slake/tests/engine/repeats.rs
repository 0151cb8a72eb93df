//! The same scene gives the same bits: on any threads and kernels, and across a checkpoint.

use slake::scene::{Collider, Cut, Keyed, MeshShape, Motion, Scene, Shape};
use slake::{DVec3, RestoreError, World};

use crate::support::*;
use crate::tearing::{notch, pulled};

/// Uses all of cloth that has state: gusts, a rip across patches, a pin that lets go, keyed fabric, contact and a render mesh.
fn eventful() -> Scene {
    let mut scene = pulled(40, 1, |sheet| {
        notch(sheet);
        sheet.density = Some(Keyed::starting(0.0, 3.0).then(0.1, 4.0).into());
        (sheet.bending, sheet.pin[0].release) = (Some(1e-3.into()), 0.37);
        let mut fine = MeshShape::default();
        fine.file = rough_sheet([0.5, 0.5], [50, 50], 0.2, 9).into();
        sheet.render_mesh = Some(fine);
    });
    let mut ball = Collider::new(Shape::sphere(0.1));
    ball.position.y = -0.11;
    scene.collider.push(ball);
    (scene.world.gravity, scene.air.density) = ((DVec3::Y * -G).into(), 1.2.into());
    (scene.air.wind, scene.air.gusts) = ((DVec3::X * 9.0).into(), 0.4.into());
    scene
}

#[test]
fn threads_and_kernels_change_nothing() {
    let results = [(1, true), (2, true), (5, true), (1, false)].map(|(threads, simd)| {
        let mut world = World::with_options(eventful(), options(threads, simd)).unwrap();
        assert!(run(&mut world, 0.4).len() > 30);
        world.save()
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_restored_world_goes_on_to_the_same_bits() {
    for substeps in [None, Some(4)] {
        let mut scene = eventful();
        scene.world.substeps = substeps;
        let (mut whole, mut broken) = (build(scene.clone()), build(scene));
        for frame in 0..30 {
            broken = World::restore(broken.scene().clone(), &broken.save(), options(1, true)).unwrap();
            if frame == 17 {
                for world in [&mut whole, &mut broken] {
                    world.change(|scene| scene.cloth[0].shear = Some(90.0.into())).unwrap();
                }
            }
            assert_eq!(broken.step(), whole.step());
            assert!(broken.surfaces() == whole.surfaces(), "frame {frame}");
            assert_eq!(broken.statuses(), whole.statuses());
        }
    }
}

/// Uses all of contact's state: a heap on a moving mesh, a seam that rips, a cut, and a start inside a solid.
fn crowded() -> Scene {
    let mut scene = crate::sewing::two_panels(0.3);
    scene.cloth.push(square("c", 0.25, 24, [0.0, 0.01, 0.05]));
    scene.cloth[2].cut.push(Cut::new(vec![DVec3::new(0.0, 0.01, -0.1), DVec3::new(0.02, 0.01, 0.1)], 0.1));
    let mut ball = Collider::new(Shape::mesh(slake_geometry::shapes::capsule(0.05, 0.0)));
    (ball.position.y, ball.motion) = (-0.045, Motion::default().then(0.3, [0.0, 0.1, 0.05], [0.0, 90.0, 0.0]));
    scene.collider.push(ball);
    (scene.world.gravity, scene.world.drag, scene.world.preroll) = ((DVec3::Y * -G).into(), 1.0.into(), 0.05);
    scene
}

#[test]
fn contact_repeats_on_any_threads_and_across_checkpoints() {
    let mut whole = build(crowded());
    let mut broken = World::with_options(crowded(), options(3, false)).unwrap();
    for frame in 0..20 {
        let options = options(1 + frame % 3, frame % 4 > 0);
        broken = World::restore(broken.scene().clone(), &broken.save(), options).unwrap();
        assert_eq!(broken.step(), whole.step());
        assert!(broken.save() == whole.save(), "frame {frame}");
        assert_eq!(broken.warnings().len(), whole.warnings().len());
    }
}

#[test]
fn damaged_or_foreign_state_is_refused() {
    let scene = pulled(4, 1, notch);
    let mut world = build(scene.clone());
    run(&mut world, 0.1);
    let (saved, restore) =
        (world.save(), |scene: &Scene, bytes: &[u8]| World::restore(scene.clone(), bytes, options(1, true)).err());
    assert!(
        (0..saved.len()).step_by(7).all(|length| restore(&scene, &saved[..length]) == Some(RestoreError::Mismatch))
    );
    assert_eq!(restore(&pulled(5, 1, notch), &saved), Some(RestoreError::Mismatch));
    assert_eq!(restore(&scene, &[&saved[..8], &[9, 0, 0, 0]].concat()), Some(RestoreError::Newer(9)));
}

#[test]
fn a_state_that_overflows_names_its_body_and_frame() {
    let scene = scene(cloth(Shape::sheet([1.0; 2], [1; 2]), 100.0), [0.0; 3], 0.0);
    let mut saved = build(scene.clone()).save();
    // No valid scene gets there, so the first corner is put out of all range by hand.
    let corner = rmp_serde::to_vec(&[-0.5_f32, 0.0, -0.5]).unwrap();
    let (at, end) = (saved.windows(corner.len()).position(|bytes| bytes == corner).unwrap(), saved.len() - 8);
    saved[at..at + corner.len()].copy_from_slice(&rmp_serde::to_vec(&[1e30_f32, 0.0, -0.5]).unwrap());
    let checksum = xxhash_rust::xxh3::xxh3_64(&saved[12..end]);
    saved[end..].copy_from_slice(&checksum.to_le_bytes());
    let error = World::restore(scene, &saved, options(1, true)).unwrap().step().unwrap_err();
    assert_eq!((error.body.as_str(), error.frame), ("c", 1));
}
