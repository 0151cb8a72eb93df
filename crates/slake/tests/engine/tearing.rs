//! Where and when cloth tears, and what a tear leaves.

use slake::scene::{Cloth, Cut, Region, Scene, Shape, Weak};
use slake::{DVec3, Event, Surface, Tear};

use crate::support::*;

fn tears(events: Vec<Event>) -> Vec<Tear> {
    events.into_iter().filter_map(|event| if let Event::Tear(tear) = event { Some(tear) } else { None }).collect()
}

/// An irregular sheet of strength 30 N/m that is pulled to three times its breaking strain in half a second.
pub fn pulled(cells: u32, seed: u64, edit: impl FnOnce(&mut Cloth)) -> Scene {
    let mut sheet = cloth(Shape::mesh(rough_sheet([0.5, 0.5], [cells; 2], 0.22, seed)), 300.0);
    sheet.strength = Some(30.0.into());
    pull_apart(&mut sheet, 0.5, 0.15, 0.5);
    edit(&mut sheet);
    scene(sheet, [0.0; 3], 3.0)
}

pub fn notch(sheet: &mut Cloth) {
    sheet.cut.push(Cut::new(vec![DVec3::X * -0.3, DVec3::X * -0.15], 0.0));
}

/// Where each tear was at the start.
fn rest_places(start: &Surface, end: &Surface, tears: &[Tear]) -> Vec<DVec3> {
    tears.iter().map(|tear| start.positions[end.source[tear.vertex as usize] as usize]).collect()
}

#[test]
fn a_plain_strip_tears_at_its_strength_however_stiff_it_is_made() {
    for substeps in [None, Some(25)] {
        let mut strip = cloth(Shape::sheet([0.1, 0.3], [5, 15]), 500.0);
        strip.strength = Some(20.0.into());
        pull_apart(&mut strip, 0.3, 0.3, 10.0);
        let mut scene = scene(strip, [0.0; 3], 5.0);
        scene.world.substeps = substeps;
        let mut world = build(scene);
        let stiffness = 500.0 / world.statuses()[0].stretch_softening;
        let first = std::iter::repeat_with(|| tears(world.step().unwrap())).take(600).flatten().next().unwrap();
        assert_close(first.time / 10.0 * stiffness, 20.0, 0.08);
    }
}

#[test]
fn a_notch_runs_as_one_rip_and_every_split_is_an_event() {
    for seed in 0..5 {
        let mut world = build(pulled(20, seed, notch));
        let start = look(&world);
        let tears = tears(run(&mut world, 0.6));
        let (end, status) = (look(&world), world.statuses().remove(0));
        assert_eq!(status.pieces, 2, "seed {seed}");
        assert!(tears.len() < 35 && tears[0].cut && !tears[tears.len() - 1].cut, "seed {seed}: {} tears", tears.len());
        assert_close(status.mass, 0.25 * DENSITY, 1e-12);
        assert_eq!(end.revision, tears.len() as u64);
        assert_uvs_follow(&start, &end);
        for (tear, vertex) in tears.iter().zip(start.positions.len()..) {
            assert_eq!((tear.vertex as usize, tear.parent), (vertex, end.parents[vertex]));
            assert_eq!(end.source[vertex], end.source[tear.parent as usize]);
        }
        assert!((0..end.positions.len() as u32).all(|vertex| end.triangles.as_flattened().contains(&vertex)));
    }
}

#[test]
fn a_weak_line_and_a_weak_region_decide_where_it_tears() {
    let line = Weak::line(vec![DVec3::new(-0.3, 0.0, -0.12), DVec3::new(0.3, 0.0, 0.12)], 0.2);
    let band = Weak::area(Region::between([-1.0, -1.0, 0.1], [1.0, 1.0, 0.17]), 0.3);
    let misses: [fn(DVec3) -> f64; 2] = [|at| at.z - 0.4 * at.x, |at| at.z - 0.135];
    for (weak, miss) in [line, band].into_iter().zip(misses) {
        let mut world = build(pulled(24, 7, |sheet| sheet.weak.push(weak)));
        let start = look(&world);
        let tears = tears(run(&mut world, 0.6));
        assert!(world.statuses()[0].pieces >= 2);
        assert!(rest_places(&start, &look(&world), &tears).into_iter().all(|at| miss(at).abs() < 0.06));
    }
}

#[test]
fn a_cut_runs_at_its_time_and_a_live_one_at_once() {
    let mut sheet = cloth(Shape::sheet([1.0, 1.0], [10, 10]), 100.0);
    let mut cut = Cut::new(vec![-DVec3::X, DVec3::X], 0.2);
    cut.duration = 0.2;
    sheet.cut.push(cut);
    let mut world = build(scene(sheet, [0.0, -G, 0.0], 0.0));
    let made = tears(run(&mut world, 0.5));
    assert_eq!((made.len(), world.statuses()[0].pieces), (11, 2));
    assert!(made.iter().all(|tear| (tear.time - (0.3 + 0.2 * tear.position.x)).abs() < 0.03));

    let height = DVec3::Y * centre(&look(&world)).y;
    world.cut("c", &[height + DVec3::Z * 0.1, height + DVec3::Z]).unwrap();
    assert_eq!(tears(world.step().unwrap()).len(), 4);
    assert!(world.cut("d", &[]).is_err() && world.cut("c", &[DVec3::NAN; 2]).is_err());
}

#[test]
fn a_piece_that_is_cut_off_a_starved_cloth_falls_free() {
    let mut sheet = cloth(Shape::sheet([1.0, 1.0], [10, 10]), 1e5);
    sheet.pin.push(pin_between(-1.0, -0.49));
    sheet.cut.push(Cut::new(vec![-DVec3::X, DVec3::X], 0.5));
    let mut starved = scene(sheet, [0.0, 0.0, 100.0], 0.0);
    starved.world.substeps = Some(2);
    let mut world = build(starved);
    run(&mut world, 0.45);
    assert!(look(&world).positions[115].z < 0.53, "tethers hold it");
    run(&mut world, 0.5);
    assert!(look(&world).positions[115].z > 5.0);
}

#[test]
fn a_closed_path_cuts_a_piece_out() {
    for seed in 0..12 {
        let (mut sheet, mut random) = (cloth(Shape::sheet([1.0, 1.0], [16, 16]), 100.0), noise(seed));
        let corners =
            [DVec3::X, DVec3::Z, -DVec3::X, -DVec3::Z].map(|way| way * 0.3 + DVec3::new(random(), 0.0, random()) * 0.1);
        sheet.cut.push(Cut::new([&corners[..], &corners[..1]].concat(), 0.0));
        let mut world = build(scene(sheet, [0.0; 3], 0.0));
        world.step().unwrap();
        assert_eq!(world.statuses()[0].pieces, 2, "seed {seed}");
    }
}

#[test]
fn tethered_cloth_that_is_pulled_longer_stretches_evenly() {
    let mut sheet = cloth(Shape::sheet([0.5, 1.0], [5, 10]), 1e5);
    pull_apart(&mut sheet, 1.0, 1.0, 0.5);
    let mut starved = scene(sheet, [0.0; 3], 10.0);
    starved.world.substeps = Some(10);
    let [_, end] = before_and_after(starved, 1.0);
    (0..10).for_each(|row| assert_close(end.positions[6 * row + 8].z - end.positions[6 * row + 2].z, 0.2, 0.05));
}
