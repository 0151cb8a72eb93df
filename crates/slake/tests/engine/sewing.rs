//! Seams close, hold and rip.

use slake::scene::{Border, Region, Scene, Seam, Shape};
use slake::{DVec3, World};

use crate::support::*;

fn at_z(cloth: &str, z: f64) -> Border {
    Border::new(cloth, Region::between([-9.0, -9.0, z - 1e-6], [9.0, 9.0, z + 1e-6]))
}

/// Two squares of 0.2 m, 5 cm apart along Z, with a seam between them. The first is pinned at its far end.
pub fn two_panels(strength: f64) -> Scene {
    let mut scene = scene(square("a", 0.2, 8, [0.0; 3]), [0.0; 3], 8.0);
    scene.cloth.push(square("b", 0.2, 5, [0.0, 0.0, 0.25]));
    scene.cloth[0].pin.push(pin_between(-9.0, -0.0999));
    let mut seam = Seam::new(at_z("a", 0.1), at_z("b", 0.15));
    (seam.duration, seam.strength) = (0.2, strength);
    scene.seam.push(seam);
    scene
}

fn gap(world: &World) -> f64 {
    let [a, b] = &world.surfaces()[..] else { unreachable!() };
    a.positions[72].distance(b.positions[0]).max(a.positions[80].distance(b.positions[5]))
}

#[test]
fn a_seam_closes_to_the_thickness_and_rips_at_its_strength() {
    for (strength, holds) in [(1.4, true), (0.7, false)] {
        let mut hung = two_panels(strength * 0.2 * DENSITY * 100.0);
        hung.world.preroll = 0.5;
        hung.world.gravity = slake::scene::Keyed::starting(0.0, DVec3::ZERO).then(0.5, DVec3::Z * 100.0);
        let mut world = build(hung);
        assert!(gap(&world) < 0.0025, "{}", gap(&world));
        run_uncrossed(&mut world, 0.8);
        assert_eq!(gap(&world) < 0.003, holds, "{}", gap(&world));
        assert_eq!(warned(&world, "seam[0]: this seam first rips after"), !holds);
    }
}

#[test]
fn a_sheet_is_sewn_into_a_tube_without_a_twist() {
    let mut mesh = slake_geometry::shapes::sheet([0.1, 0.3], [4, 18]);
    mesh.positions.iter_mut().for_each(|it| (it.y, it.z) = (0.08 * (it.z / 0.08).cos(), 0.08 * (it.z / 0.08).sin()));
    let edge = mesh.positions[0].z;
    let mut sheet = square("c", 1.0, 1, [0.0; 3]);
    (sheet.shape, sheet.bending) = (Shape::mesh(mesh), Some(1e-5.into()));
    let mut rolled = scene(sheet, [0.0; 3], 5.0);
    rolled.seam.push(Seam::new(at_z("c", edge), at_z("c", -edge)));
    let mut world = build(rolled);
    run_uncrossed(&mut world, 0.7);
    let end = look(&world).positions;
    assert!((0..5).all(|index| end[index].distance(end[90 + index]) < 0.0025));
}

#[test]
fn a_longer_border_is_gathered_without_straining_the_shorter() {
    for (width, cells) in [(0.23, 8), (0.4, 16), (0.4, 11)] {
        let mut frill = two_panels(f64::INFINITY);
        frill.cloth[1].shape = Shape::mesh(rough_sheet([width, 0.2], [cells, 5], 0.1, 1));
        frill.world.gravity = DVec3::new(0.0, -G, 0.0).into();
        let mut world = build(frill);
        run_uncrossed(&mut world, 0.8);
        let [band, frill] = &world.surfaces()[..] else { unreachable!() };
        let tension = band.attribute("tension").unwrap().iter().fold(0.0_f32, |most, &it| most.max(it));
        // That is a strain of 2.5%.
        assert!(tension < 5.0, "{tension} N/m beside {width} m");
        let ends = [(72, 0), (80, cells as usize)].map(|(a, b)| band.positions[a].distance(frill.positions[b]));
        ends.into_iter().for_each(|gap| assert_close(gap, 1.2 * 0.002, 0.1));
    }
}

#[test]
fn a_seam_that_cannot_be_sewn_says_why() {
    let refusal = |edit: &dyn Fn(&mut Seam)| {
        let mut scene = two_panels(1.0);
        edit(&mut scene.seam[0]);
        World::new(scene).err().unwrap().to_string()
    };
    assert!(refusal(&|seam| seam.to.cloth = "x".into()).contains("seam[0].to.cloth"));
    assert!(refusal(&|seam| seam.from.region = Region::around([0.0; 3], 0.03)).contains("no edge"));
    assert!(
        refusal(&|seam| seam.from.region = Region::between([-9.0, -9.0, -0.06], [9.0, 9.0, 0.06])).contains("several")
    );
    assert!(refusal(&|seam| seam.to = seam.from.clone()).contains("same border"));
    assert!(refusal(&|seam| seam.time = Some(-1.0)).contains("before the start"));
}

#[test]
fn a_seam_between_pins_is_named_unless_they_bring_it_together() {
    for (travel, is_open) in [(0.0, true), (0.049, false)] {
        let mut scene = two_panels(f64::INFINITY);
        scene.cloth.iter_mut().for_each(|cloth| cloth.pin = vec![Default::default()]);
        scene.cloth[0].pin[0].motion = slake::scene::Motion::default().then(0.1, DVec3::Z * travel, DVec3::ZERO);
        let mut world = build(scene);
        run(&mut world, 0.4);
        assert_eq!(warned(&world, "seam[0]: pins hold both sides"), is_open);
    }
}

#[test]
fn a_seam_that_would_tear_its_cloth_waits_until_it_can_close() {
    let mut scene = two_panels(f64::INFINITY);
    scene
        .cloth
        .iter_mut()
        .for_each(|cloth| (cloth.stretch, cloth.shear, cloth.strength) = (None, None, Some(300.0.into())));
    scene.cloth[1].pin.push(pin_between(0.3499, 9.0));
    scene.cloth[1].pin[0].release = 1.0;
    let mut world = build(scene);
    assert!(
        run(&mut world, 0.9).is_empty() && gap(&world) > 0.02 && warned(&world, "seam[0]: this seam is still open")
    );
    assert!(run(&mut world, 1.0).is_empty() && gap(&world) < 0.003, "{}", gap(&world));
}
