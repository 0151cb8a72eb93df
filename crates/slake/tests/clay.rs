//! Drying clay through the public API: against closed forms, invariants and seeded random scenes.

mod common;

use std::collections::BTreeMap;
use std::f64::consts::PI;

use slake::scene::{Base, Clay, ClayPreset, ClayWeak, Curve, Paint, Region, Scene, Seal, Section, Shape, Wet};
use slake::{DVec3, DryingStatus, Image, Mesh, Surface, World};
use slake_geometry::solid::Random;

use common::{build, options};

const MM: f64 = 1e-3;

fn block(size_in_mm: [f64; 3]) -> Shape {
    Shape::cuboid(DVec3::from(size_in_mm) * MM)
}

/// Flour clay in 2 mm cells, which dries in dry air for so many `hours` and `frames`.
fn scene(shape: Shape, hours: f64, frames: u32, edit: impl FnOnce(&mut Clay)) -> Scene {
    let (mut scene, mut clay) = (Scene::default(), Clay::new("k", shape));
    (clay.material, clay.cell) = (ClayPreset::Flour, Some(2.0 * MM));
    edit(&mut clay);
    (scene.world.fps, scene.world.duration) = (f64::from(frames), 1.0);
    (scene.world.time_lapse, scene.world.gravity, scene.air.humidity) = (hours * 3600.0, DVec3::ZERO.into(), 0.0);
    scene.clay.push(clay);
    scene
}

fn dried(scene: Scene) -> World {
    let mut world = build(scene);
    (0..world.scene().frames()).for_each(|_| drop(world.step().unwrap()));
    world
}

fn look(world: &World) -> Surface {
    world.surfaces().remove(0)
}

fn status(world: &World) -> DryingStatus {
    world.statuses()[0].drying.unwrap()
}

fn corners(surface: &Surface) -> impl Iterator<Item = [DVec3; 3]> {
    surface.triangles.iter().map(|corners| corners.map(|vertex| surface.positions[vertex as usize]))
}

fn volume(surface: &Surface) -> f64 {
    corners(surface).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

/// The middles of the walls' triangles.
fn walls(surface: &Surface) -> Vec<DVec3> {
    corners(surface).zip(&surface.crack).filter(|it| *it.1).map(|([a, b, c], _)| (a + b + c) / 3.0).collect()
}

fn is_closed(surface: &Surface) -> bool {
    let mut balance = BTreeMap::<_, i32>::new();
    for [from, to] in surface.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
        *balance.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
    }
    balance.values().all(|&count| count == 0)
}

#[track_caller]
fn assert_near(measured: f64, exact: f64, tolerance: f64) {
    assert!((measured - exact).abs() < tolerance, "measured {measured}, exact {exact}");
}

fn never_cracks(clay: &mut Clay) {
    clay.failure_strain = Some(f64::INFINITY.into());
}

/// Makes moisture all but even throughout.
fn dries_evenly(clay: &mut Clay) {
    (clay.diffusivity, clay.evaporation) = (Some(1e-4.into()), Some(1e-6));
}

fn mud_layer(size_in_mm: [f64; 3]) -> Scene {
    scene(block(size_in_mm), 24.0, 6, |clay| {
        (clay.material, clay.base) = (ClayPreset::Mud, Base::Bonded);
        (clay.diffusivity, clay.evaporation) = (Some(5e-8.into()), Some(3e-7));
    })
}

#[test]
fn a_ball_dries_as_the_series_for_a_biot_number_of_one_says() {
    let (radius, diffusivity, fourier) = (12.0 * MM, 1e-8, 0.3);
    let world = dried(scene(Shape::sphere(radius), fourier * radius * radius / diffusivity / 3600.0, 20, |clay| {
        (clay.diffusivity, clay.evaporation) = (Some(diffusivity.into()), Some(diffusivity / radius));
        never_cracks(clay);
    }));
    let roots = (0..20).map(|index| (f64::from(index) + 0.5) * PI);
    assert_near(
        status(&world).moisture,
        roots.map(|root| 6.0 / root.powi(4) * (-root * root * fourier).exp()).sum(),
        0.01,
    );
}

#[test]
fn humidity_and_a_seal_each_scale_the_rate_of_drying() {
    let mut scene = scene(block([10.0; 3]), 2.0, 40, |clay| {
        dries_evenly(clay);
        clay.seal = vec![Seal::new(Region::between([0.0, -1.0, -1.0], [1.0; 3]))];
    });
    scene.air.humidity = 0.6;
    let open_area_over_volume = 3.0 / (10.0 * MM);
    assert_near(status(&dried(scene)).moisture, (-1e-6 * 0.4 * open_area_over_volume * 7200.0_f64).exp(), 0.012);
}

#[test]
fn paint_seals_by_its_brightness() {
    let mut seal = Seal::default();
    seal.paint = Some(Paint::Image(Image::new(1, 1, vec![[191, 191, 191, 255]]).unwrap().into()));
    let world = dried(scene(block([10.0; 3]), 2.0, 40, |clay| {
        dries_evenly(clay);
        clay.seal = vec![seal];
    }));
    assert_near(status(&world).moisture, (-1e-6 * 0.25 * 600.0 * 7200.0_f64).exp(), 0.012);
}

#[test]
fn moisture_does_not_cross_a_crack() {
    // The open end dries, and cracks off along a band, where the weaknesses multiply. The sealed end then stays wet.
    let world = |factor: f64| {
        let mut scene = mud_layer([60.0, 4.0, 12.0]);
        scene.world.time_lapse *= 10.0;
        scene.clay[0].seal = vec![Seal::new(Region::between([-1.0; 3], [10.0 * MM, 1.0, 1.0]))];
        let band = ClayWeak::new(Region::between([-2.0 * MM, -1.0, -1.0], [2.0 * MM, 1.0, 1.0]), factor);
        scene.clay[0].weak = vec![ClayWeak::new(Region::between([-1.0; 3], [1.0; 3]), 100.0), band.clone(), band];
        dried(scene)
    };
    let (whole, parted) = (world(1.0), world(0.01));
    assert!(whole.statuses()[0].pieces == 1 && parted.statuses()[0].pieces > 1);
    assert!(status(&whole).moisture < 0.02 && status(&parted).moisture > 0.25, "{:?}", status(&parted));
}

#[test]
fn a_wet_half_evens_out_in_saturated_air_and_loses_nothing() {
    let mut scene = scene(block([12.0; 3]), 10.0, 4, |clay| {
        (clay.moisture, clay.diffusivity) = (0.4, Some(1e-7.into()));
        clay.wet = vec![Wet::new(Region::between([0.0, -1.0, -1.0], [1.0; 3]), 0.8)];
        never_cracks(clay);
    });
    scene.air.humidity = 1.0;
    let (start, end) = (status(&build(scene.clone())).moisture, dried(scene));
    assert_near(start, 0.6, 0.02);
    assert_near(status(&end).moisture, start, 1e-7);
    look(&end).attribute("moisture").unwrap().iter().for_each(|&it| assert_near(it.into(), start, 1e-3));
}

#[test]
fn even_drying_scales_the_artists_own_mesh_by_its_table() {
    let mut scene = scene(Shape::sphere(8.0 * MM), 10.0, 4, |clay| {
        dries_evenly(clay);
        (clay.moisture, clay.shrinkage) = (0.5, Some(Curve::Table(vec![[1.0, 0.0], [0.5, 0.05], [0.2, 0.1]])));
    });
    let (start, end) = (look(&build(scene.clone())), look(&dried(scene.clone())));
    assert_eq!((&start.triangles, &start.uvs), (&end.triangles, &end.uvs));
    for (before, after) in start.positions.iter().zip(&end.positions) {
        assert!(after.distance(before * 0.9 / 0.95) < 0.005 * MM, "{before} went to {after}");
    }
    assert!(end.colors[0].cmpgt(start.colors[0]).all());

    scene.world.gravity = DVec3::NEG_Y.into();
    let lowest = look(&dried(scene)).positions.iter().map(|it| it.y).fold(0.0, f64::min);
    assert_near(lowest, -8.0 * MM, 1e-8);
}

#[test]
fn a_wide_bonded_layer_cracks_when_its_shrinkage_nears_its_failure_strain() {
    let (thickness, strain, shrinkage) = (4.0 * MM, 0.02, 0.08);
    let world = dried(scene(block([70.0, 4.0, 70.0]), 0.5, 40, |clay| {
        dries_evenly(clay);
        (clay.base, clay.failure_strain, clay.shrinkage) = (Base::Bonded, Some(strain.into()), Some(shrinkage.into()));
    }));
    let rate = 1e-6 * (1.0 / thickness + 4.0 / (70.0 * MM));
    let shrunk = shrinkage * (1.0 - (-rate * status(&world).first_crack.unwrap()).exp());
    // The weakest bond has 0.83 of the mean strength.
    assert_near(shrunk / strain, 0.9, 0.15);
}

#[test]
fn plates_grow_with_the_layer_and_stay_where_they_were() {
    let spacings = [3.0, 6.0].map(|thickness| {
        let mut scene = mud_layer([70.0, thickness, 70.0]);
        scene.clay[0].curl = Some(0.0);
        let world = dried(scene);
        assert!(world.statuses()[0].pieces > 4);
        let bound = DVec3::new(35.2, thickness / 2.0 + 0.5, 35.2) * MM;
        assert!(look(&world).positions.iter().all(|it| it.abs().cmple(bound).all()));
        thickness / status(&world).crack_area
    });
    assert!((1.3..3.2).contains(&(spacings[1] / spacings[0])), "{spacings:?}");
}

#[test]
fn plates_are_as_large_on_finer_cells() {
    let [coarse, fine] = [1.5, 0.5].map(|cell| {
        let plates = |seed| {
            let mut scene = mud_layer([40.0, 3.0, 40.0]);
            (scene.clay[0].cell, scene.world.seed) = (Some(cell * MM), seed);
            dried(scene).statuses()[0].pieces as f64
        };
        (plates(0) + plates(1)).sqrt().recip()
    });
    assert_near(fine / coarse, 1.0, 0.15);
}

#[test]
fn a_flake_of_mud_curls_as_a_free_plate_does_unless_told_not_to() {
    let (width, thickness, shrinkage) = (14.0 * MM, 3.0 * MM, 0.08);
    let lift = |curl: Option<f64>| {
        let mut scene = mud_layer([width / MM, thickness / MM, width / MM]);
        (scene.clay[0].curl, scene.clay[0].cell, scene.world.fps) = (curl, Some(0.75 * MM), 24.0);
        let places = look(&dried(scene)).positions;
        places.iter().map(|it| it.y).fold(f64::MIN, f64::max) + thickness / 2.0 - thickness * (1.0 - shrinkage)
    };
    // Its curvature is the difference in shrinkage over the thickness, and a corner is √2 half widths from its middle.
    let corner = shrinkage / thickness * width * width / 4.0;
    let [usual, flat] = [None, Some(0.0)].map(lift);
    assert!((0.75..1.1).contains(&(usual / corner)) && flat < 0.25 * corner, "{usual} and {flat}, for {corner}");
}

#[test]
fn a_curled_flake_keeps_its_shape_when_it_is_unpinned() {
    let mut scene = mud_layer([14.0, 3.0, 14.0]);
    (scene.clay[0].cell, scene.world.fps) = (Some(MM), 24.0);
    let mut world = dried(scene);
    let height = |world: &World| {
        let (low, high) = slake_geometry::bounds(look(world).positions);
        high.y - low.y
    };
    let (curled, name) = (height(&world), world.scene().clay[0].name.clone());
    world.unpin(&name, 0).unwrap();
    (0..3).for_each(|_| drop(world.step().unwrap()));
    assert!(curled > 3.5 * MM && height(&world) > 0.95 * curled, "{curled}, and then {}", height(&world));
}

#[test]
fn a_weak_band_takes_the_first_crack_and_it_opens_over_frames() {
    let mut scene = mud_layer([50.0, 4.0, 30.0]);
    scene.world.fps = 200.0;
    scene.clay[0].weak = vec![ClayWeak::new(Region::between([4.0 * MM, -1.0, -1.0], [8.0 * MM, 1.0, 1.0]), 0.2)];
    let mut world = build(scene);
    while status(&world).crack_area < 60.0 * MM * MM {
        world.step().unwrap();
    }
    let first = look(&world);
    assert!(walls(&first).iter().all(|wall| (3.0 * MM..9.0 * MM).contains(&wall.x)));
    let newest = first.positions.len() - 1;
    let ancestor = first.positions[first.parents[newest] as usize];
    assert!(first.positions[newest].distance(ancestor + first.parent_offsets[newest].as_dvec3()) < 0.5 * MM);

    // Walls face each other, so the volume that they enclose is minus that of the gap.
    let gap = |surface: &Surface| {
        let walls = corners(surface).zip(&surface.crack).filter(|it| *it.1);
        -walls.map(|([a, b, c], _)| (a + b + c).x / 3.0 * (b - a).cross(c - a).x / 2.0).sum::<f64>()
    };
    // In saturated air nothing changes but the opening.
    let mut still = world.scene().clone();
    (still.air.humidity, still.world.time_lapse) = (1.0, 1e-3);
    let mut world = World::restore(still, &world.save(), options(1, true)).unwrap();
    let [second, third] = [(); 2].map(|()| world.step().map(|_| look(&world)).unwrap());
    assert!(0.0 < gap(&first) && gap(&first) < 0.9 * gap(&third) && gap(&second) > gap(&first));
    let moved = (third.positions[newest] - second.positions[newest]) * 200.0;
    assert!(moved.distance(third.velocities[newest].as_dvec3()) < 1e-3 * moved.length());
}

#[test]
fn random_bodies_crack_and_stay_watertight() {
    for seed in 0..6 {
        let mut random = Random::new(seed.into());
        let size = DVec3::splat(16.0) + random.offset() * 12.0;
        let shape = if seed % 2 == 0 { block(size.into()) } else { Shape::sphere(0.7 * size.x * MM) };
        let mut scene = scene(shape, 12.0, 5, |clay| {
            (clay.rotation, clay.failure_strain) =
                (random.offset() * 360.0, Some((0.003 + 0.005 * random.share()).into()));
        });
        scene.world.seed = seed;
        let mut world = build(scene);
        let mut before = look(&world);
        let wet_volume = volume(&before);
        for _ in 0..5 {
            world.step().unwrap();
            let now = look(&world);
            assert!(is_closed(&now), "seed {seed}");
            assert!(now.parents.starts_with(&before.parents) && now.positions.iter().all(|it| it.is_finite()));
            assert_eq!(now.revision == before.revision, now.triangles == before.triangles);
            before = now;
        }
        assert!(!walls(&before).is_empty(), "seed {seed}");
        let shrunk = (1.0 - 0.08 * (1.0 - status(&world).moisture)).powi(3);
        assert_near(volume(&before) / wet_volume, shrunk, 0.015);
    }
}

#[test]
fn loose_pieces_stay_in_their_sockets_and_shut_walls_barely_cross() {
    let mut scene = scene(block([16.0; 3]), 60.0, 12, |clay| clay.failure_strain = Some(0.002.into()));
    scene.world.seed = 3;
    let (mut world, mut crossing) = (build(scene), 0.0_f64);
    for _ in 0..12 {
        world.step().unwrap();
        let now = look(&world);
        let rest = |vertex: u32| (now.parents[vertex as usize], now.parent_offsets[vertex as usize]);
        // The two walls of a crack have the same corners at rest.
        let mut first_walls = BTreeMap::new();
        for (triangle, [a, b, c]) in
            now.triangles.iter().zip(corners(&now)).zip(&now.crack).filter(|it| *it.1).map(|it| it.0)
        {
            let mut name = triangle.map(rest).map(|(parent, offset)| (parent, offset.to_array().map(f32::to_bits)));
            name.sort_unstable();
            let (middle, normal) = ((a + b + c) / 3.0, (b - a).cross(c - a));
            if let Some(other) = first_walls.insert(name, middle).filter(|_| normal.length() > 0.2 * MM * MM) {
                assert!(middle.distance(other) < 1.5 * MM, "a piece has drifted by {}", middle - other);
                crossing = crossing.max((middle - other).dot(normal.normalize()));
            }
        }
        assert!(first_walls.len() < 3 * walls(&now).len() / 4 + 1);
    }
    assert!(world.statuses()[0].pieces > 1 && crossing < 0.1 * MM, "{:?} {crossing}", world.statuses());
}

#[test]
fn an_open_mesh_of_few_triangles_is_capped_and_cracks() {
    let positions = [[0.0, 20.0, 0.0], [15.0, 0.0, 0.0], [0.0, 0.0, 15.0], [-15.0, 0.0, 0.0], [0.0, 0.0, -15.0]];
    let sides = vec![[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]];
    let tent = Mesh::new(positions.map(|it| DVec3::from(it) * MM).into(), sides);
    let world = dried(scene(Shape::mesh(tent), 8.0, 4, |clay| clay.failure_strain = Some(0.005.into())));
    assert_eq!(world.statuses()[0].repairs, ["capped 1 hole"]);
    assert_near(world.statuses()[0].mass, 800.0 * 3000.0 * MM.powi(3), 1e-9);
    assert!(is_closed(&look(&world)) && volume(&look(&world)) > 0.0 && !walls(&look(&world)).is_empty());
}

#[test]
fn two_sections_make_the_whole_and_show_a_wet_core() {
    let world = dried(scene(block([20.0; 3]), 12.0, 6, |_| ()));
    assert!(status(&world).crack_area > 0.0);
    let halves =
        [1.0, -1.0].map(|way| world.section("k", &Section::new([0.0, MM, 0.0], [0.3 * way, way, 0.1 * way])).unwrap());
    assert!(halves.iter().all(is_closed));
    assert_near((volume(&halves[0]) + volume(&halves[1])) / volume(&look(&world)), 1.0, 0.003);
    assert_near(volume(&halves[0]) / volume(&look(&world)), 0.55, 0.01);
    let inside = halves[0].positions.iter().zip(halves[0].attribute("moisture").unwrap());
    let (_, &core) = inside.min_by(|a, b| a.0.length().total_cmp(&b.0.length())).unwrap();
    assert!(core > 0.85 && status(&world).moisture < 0.7, "{core}");
    assert!(world.section("k", &Section::new([0.0; 3], [0.0; 3])).is_err());
}

#[test]
fn threads_lanes_and_checkpoints_change_no_bit_but_a_seed_does() {
    for scene in [scene(block([22.0; 3]), 12.0, 6, |_| ()), mud_layer([50.0, 4.0, 40.0])] {
        let (mut plain, mut resumed) = (build(scene.clone()), build(scene.clone()));
        for frame in 0..6 {
            resumed = World::restore(scene.clone(), &resumed.save(), options(1 + frame % 3, frame % 2 == 0)).unwrap();
            assert!(look(&plain) == look(&resumed), "frame {frame}");
            (plain.step().and(resumed.step())).unwrap();
        }
        assert!(plain.save() == resumed.save() && status(&plain).crack_area > 0.0);
        assert!(World::restore(scene.clone(), &plain.save()[..2000], options(1, true)).is_err());
        let mut other = scene;
        other.world.seed = 1;
        assert_ne!(status(&dried(other)).crack_area, status(&plain).crack_area);
    }
}

#[test]
fn restored_clay_settles_as_before_once_gravity_has_changed() {
    let mut world = dried(scene(block([14.0; 3]), 4.0, 2, |_| ()));
    for gravity in [DVec3::ZERO, DVec3::X] {
        world.change(|scene| scene.world.gravity = gravity.into()).unwrap();
        assert!(look(&World::restore(world.scene().clone(), &world.save(), options(1, true)).unwrap()) == look(&world));
    }
}

#[test]
fn clay_has_no_cells_until_it_dries_and_then_makes_up_the_time() {
    let mut world = build(scene(block([10.0; 3]), 1.0 / 3600.0, 1, dries_evenly));
    world.step().unwrap();
    assert_eq!((status(&world).cells, status(&world).time), (0, 1.0));
    (0..9).for_each(|_| drop(world.step().unwrap()));
    assert_near(status(&world).moisture, (-1e-6 * 600.0 * 10.0_f64).exp(), 1e-4);
}

#[test]
fn mistakes_are_named() {
    let refusal = |shape, edit: fn(&mut Clay)| World::new(scene(shape, 1.0, 1, edit)).err().unwrap().to_string();
    let folded: fn(&mut Clay) = |it| it.stiffness = Some(Curve::Table(vec![[0.0, 3e6], [0.6, 2e6], [0.6, 1e6]]));
    let astray: fn(&mut Clay) = |it| it.seal = vec![Seal::new(Region::around([1.0; 3], 0.1))];
    for (message, words) in [
        (refusal(block([10.0; 3]), folded), "clay[0].stiffness[2].moisture: this is not a function of moisture"),
        (refusal(block([400.0; 3]), |_| ()), "clay[0].cell: this makes about 8.0e6 cells"),
        (refusal(block([1.0; 3]), |_| ()), "clay[0].cell: this is wider than the whole shape"),
        (refusal(Shape::sheet([0.1; 2], [2; 2]), |_| ()), "clay[0].shape: this shape has no inside"),
        (refusal(block([10.0; 3]), astray), "clay[0].seal[0].region: this region misses"),
        (
            refusal(block([10.0; 3]), |it| it.weak = vec![ClayWeak::default()]),
            "clay[0].weak[0]: this does not say where",
        ),
    ] {
        assert!(message.starts_with(words), "{message}");
    }
    let thin = build(scene(block([30.0, 1.0, 30.0]), 1.0, 1, |_| ()));
    assert!(thin.warnings()[0].to_string().contains("`cell = 0.0005`"), "{:?}", thin.warnings());
}
