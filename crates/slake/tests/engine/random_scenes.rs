//! Seeded scenes with untidy meshes, extreme materials and too few substeps. `SLAKE_SCENES=1000` runs more of them, and
//! `SLAKE_SCENES=500..501` one.

use slake::scene::{
    Base, Bucket, Clay, ClayPreset, Cloth, Collider, Command, FabricPreset, Fill, LiquidPreset, Motion, Pin, Pour,
    Quality, Region, Scene, Shape, Soft, Stretch, Tool,
};
use slake::{DVec3, Mesh, Surface, World};
use slake_geometry::TriangleTree;
use slake_geometry::solid::winding::Winding;

use crate::commands::{action, set};
use crate::support::*;

/// The seeds that `SLAKE_SCENES` asks for, or else the `usual` ones.
pub fn seeds(usual: impl Iterator<Item = u64>) -> Vec<u64> {
    let Ok(asked) = std::env::var("SLAKE_SCENES") else { return usual.collect() };
    let (first, end) = asked.split_once("..").unwrap_or(("0", &asked));
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

/// The scene, and the fastest that anything in it is driven, in m/s.
fn random_scene(seed: u64) -> (Scene, f64) {
    let mut random = noise(seed);
    let mut spread = |middle: f64, decades: f64| middle * 10_f64.powf(decades * random());
    let size = spread(0.3, 1.7);
    let mut mesh = rough_sheet([size, spread(size, 0.5)], [9, 7], spread(0.35, 0.3), seed);
    let mut random = noise(!seed);
    let bumps = size * 0.2 * random().max(0.0);
    mesh.positions.iter_mut().for_each(|position| position.y = bumps * random());
    mesh.positions[33] = mesh.positions[34].lerp(mesh.positions[33], 1e-3);
    mesh.triangles.extend([[21, 22, 45], [3, 3, 4], [0, 10, 11]]);
    mesh.uvs.extend([[slake::Vec2::ZERO; 3]; 3]);

    let mut sheet = Cloth::new("c", Shape::mesh(mesh));
    let stretch = spread(1e3, 2.5);
    sheet.density = Some(spread(0.2, 1.5).into());
    sheet.stretch = Some(Stretch { warp: stretch, weft: spread(stretch, 1.0) }.into());
    sheet.shear = Some(spread(stretch / 30.0, 2.0).into());
    sheet.poisson = Some((0.9 * random().max(0.0)).into());
    sheet.bending = Some(spread(1e-5, 4.0).into());
    sheet.damping = Some(if random() > 0.0 { 0.0 } else { spread(0.5, 1.3) }.into());
    sheet.strength = Some(if random() > 0.0 { f64::INFINITY } else { spread(3.0, 2.0) }.into());
    sheet.thickness = Some((size * 0.005).into());
    (sheet.rotation, sheet.position) = (DVec3::new(random(), random(), random()) * 180.0, DVec3::X * 1e4 * random());
    sheet.pin.push(Pin::new(Region::Vertices(vec![0, 9])));

    let mut ball = Collider::new(Shape::sphere(size / 3.0));
    ball.position = sheet.position - DVec3::Y * size;
    let mut scene = scene(sheet, [0.0, -G, 0.0], 0.0);
    let wind = spread(5.0, 1.2);
    (scene.air.wind, scene.air.gusts) = ((DVec3::X * wind).into(), 0.2.into());
    scene.air.density = if random() > 0.0 { 1.2 } else { 0.0 }.into();
    scene.world.substeps = Some(spread(20.0, 1.3) as u32 + 1);
    scene.collider.push(ball);
    (scene, wind + G)
}

#[test]
fn none_gains_energy_or_loses_mass() {
    for seed in seeds(0..30) {
        let (scene, driven) = random_scene(seed);
        let mut world = build(scene);
        let mass = world.statuses()[0].mass;
        for _ in 0..4 {
            run(&mut world, 0.25);
            let typical_speed = (total(&look(&world), |_, velocity| velocity * velocity).element_sum() / mass).sqrt();
            assert!(typical_speed < 3.0 * driven, "seed {seed}: {typical_speed} m/s, driven at {driven} m/s");
        }
        assert_close(world.statuses()[0].mass, mass, 1e-9);
    }
}

#[test]
fn no_preset_that_a_gale_tears_to_shreds_gains_energy() {
    for seed in seeds(0..11) {
        let mut random = noise(seed);
        let mut flag = Cloth::new("c", Shape::mesh(rough_sheet([0.6, 0.4], [12, 8], 0.25, seed)));
        (flag.material, flag.self_collision) =
            (FabricPreset::ALL[seed as usize % FabricPreset::ALL.len()], seed % 3 == 0);
        (flag.strength, flag.rotation.x) = (Some((300.0 * 5_f64.powf(random())).into()), 80.0);
        flag.pin.push(Pin::new(Region::Vertices(vec![0, 52, 104])));
        let (mut scene, wind) = (scene(flag, [0.0, -G, 0.0], 0.0), 40.0 + 20.0 * random());
        (scene.air.density, scene.air.wind, scene.air.gusts) = (1.2.into(), (DVec3::X * wind).into(), 0.3.into());
        scene.world.quality = if seed % 2 == 0 { Quality::Accurate } else { Quality::Fast };
        let mut world = build(scene);
        for _ in 0..6 {
            run(&mut world, 0.1);
            let energy = total(&look(&world), |_, velocity| velocity * velocity).element_sum();
            assert!(energy < world.statuses()[0].mass * (2.0 * wind).powi(2), "seed {seed}");
        }
    }
}

#[test]
fn none_that_starts_apart_ever_crosses() {
    // In the later ones a border winds round on itself, or a tight fold tears.
    for seed in seeds((0..12).chain([50, 369, 427, 434, 921, 932])) {
        let mut random = noise(seed);
        let mut scene = crate::contact::on_the_floor(vec![square("c", 1.0, 1, [0.0; 3])], 0.0);
        let sheet = |index: u32| {
            let mut sheet = square(&format!("c{index}"), 1.0, 1, [0.0, 0.25 + 0.3 * f64::from(index), 0.0]);
            sheet.shape = Shape::mesh(rough_sheet([0.2; 2], [9, 9], 0.24, seed + u64::from(index)));
            sheet.rotation = DVec3::new(random(), random(), random()) * 180.0;
            sheet.velocity.y = -f64::from(index) * 10_f64.powf(0.5 + random());
            sheet.thickness = Some(10_f64.powf(random() - 3.0).into());
            sheet.density = Some(10_f64.powf(random() - 0.7).into());
            sheet.friction = Some(random().max(0.0).into());
            sheet.strength = Some(if random() > 0.3 { 30.0 } else { f64::INFINITY }.into());
            sheet
        };
        scene.cloth = (0..3).map(sheet).collect();
        let corners = [DVec3::X, DVec3::Z, -DVec3::X, -DVec3::Z, DVec3::Y].map(|it| it * (0.05 + 0.04 * random()));
        let rock = slake::Mesh::new(corners.into(), vec![[0, 4, 1], [1, 4, 2], [2, 4, 3], [3, 4, 0]]);
        scene.collider.push(Collider::new(Shape::mesh(rock)));
        scene.world.substeps = (random() > 0.0).then(|| 10_f64.powf(1.2 + 0.8 * random()) as u32);
        println!("seed {seed}");
        run_uncrossed(&mut build(scene), 0.6);
    }
}

/// A lumpy solid of about this `size` in m, which may be inside out, and may have a hole and a stray vertex.
fn untidy_solid(size: f64, random: &mut impl FnMut() -> f64) -> Shape {
    let mut mesh = crate::soft::boxes(&[[[-size / 2.0; 3], [size / 2.0; 3]]]);
    match (2.0 * (random() + 1.0)) as u32 {
        0 => return Shape::mesh(mesh),
        1 => mesh.triangles.iter_mut().for_each(|corners| corners.reverse()),
        2 => mesh.triangles.truncate(11),
        _ => mesh.triangles.push([0, 0, 1]),
    }
    let rough = |position: &DVec3| position + DVec3::new(random(), random(), random()) * 0.15 * size;
    Shape::mesh(Mesh::new(mesh.positions.iter().map(rough).chain([DVec3::splat(3.0 * size)]).collect(), mesh.triangles))
}

/// Clay that a tool may sculpt, with cloth, a soft body and a pour above it. They may start through each other.
fn scene_of_everything(seed: u64) -> Scene {
    let (mut random, mut exponent) = (noise(!seed), noise(seed));
    let mut spread = |middle: f64, decades: f64| middle * 10_f64.powf(decades * exponent());
    let (size, origin) = (spread(0.2, 2.0), DVec3::new(random(), random(), random()) * spread(100.0, 2.0));
    let mut scene = Scene::default();
    (scene.world.fps, scene.world.time_lapse) = (spread(30.0, 0.7), spread(1e3, 4.0));
    (scene.world.substeps, scene.world.seed) = (Some(spread(10.0, 1.0) as u32 + 1), seed as u32);
    (scene.air.humidity, scene.air.wind) = ((0.5 + random()).clamp(0.0, 1.0), (DVec3::X * spread(0.5, 1.5)).into());
    scene.world.gravity = (DVec3::NEG_Y * G * size.min(1.0) * spread(3.0, 0.5)).into();
    let liquids = [LiquidPreset::Water, LiquidPreset::Wine, LiquidPreset::Blood, LiquidPreset::Mud];

    let mut clay = Clay::new("k", untidy_solid(size, &mut random));
    clay.material = [ClayPreset::Flour, ClayPreset::Earthenware, ClayPreset::Mud][seed as usize % 3];
    (clay.position, clay.cell, clay.moisture) =
        (origin, Some(size / spread(4.5, 0.15)), (0.5 + random()).clamp(0.0, 1.0));
    (clay.diffusivity, clay.evaporation) = (Some(spread(1e-8, 4.0).into()), Some(spread(1e-6, 3.0)));
    (clay.capacity, clay.failure_strain) = (Some(spread(0.3, 2.0)), Some(spread(0.02, 1.5).into()));
    (clay.shrinkage, clay.friction) = (Some((0.15 + 0.15 * random()).into()), (1.0 + random()).into());
    if random() > 0.3 {
        let mut tool = Tool::new(Shape::sphere(size * spread(0.25, 0.3)));
        tool.position = origin + DVec3::new(0.4 * random(), 0.9, 0.4 * random()) * size;
        tool.motion = Motion::default().then(3.0 / scene.world.fps, DVec3::NEG_Y * size * spread(0.7, 0.3), [0.0; 3]);
        (tool.stiffness, clay.resistance) = (1e7, Some(spread(10.0, 2.0)));
        (clay.crack_cell, clay.cell) = (clay.cell, Some(size / 9.0));
        scene.tool.push(tool);
    } else if random() > 0.4 {
        (clay.shape, clay.base) = (Shape::cuboid(DVec3::new(1.0, 0.7 + 0.3 * random(), 1.0) * size), Base::Bonded);
    } else {
        clay.rotation = DVec3::new(random(), random(), random()) * 180.0;
    }
    scene.clay.push(clay);

    let mut mesh = rough_sheet([spread(size, 0.3), size], [6, 5], 0.24, seed);
    mesh.positions[16] = mesh.positions[17].lerp(mesh.positions[16], 1e-3);
    mesh.triangles.extend([[8, 9, 24], [3, 3, 4]]);
    mesh.uvs.extend([[slake::Vec2::ZERO; 3]; 2]);
    let mut sheet = Cloth::new("c", Shape::mesh(mesh));
    (sheet.position, sheet.rotation) = (origin + DVec3::Y * size * spread(0.7, 0.2), DVec3::splat(20.0 * random()));
    (sheet.density, sheet.stretch) = (Some(spread(0.2, 1.5).into()), Some(Stretch::from(spread(1e3, 2.5)).into()));
    (sheet.thickness, sheet.strength) =
        (Some((size * spread(0.02, 0.5)).min(1.0).into()), Some(spread(30.0, 2.5).into()));
    (sheet.capacity, sheet.retention) = (Some(spread(1.0, 2.0)), Some(spread(0.1, 1.0)));
    (sheet.wicking, sheet.wet_strength) = (Some(spread(1e-6, 3.0)), Some(spread(0.1, 1.5)));
    (sheet.saturation, sheet.liquid) = ((0.5 + random()).clamp(0.0, 1.0), liquids[seed as usize / 3 % 4].into());
    scene.cloth.push(sheet);

    if random() > -0.3 {
        let mut soft = Soft::new("s", untidy_solid(size / 2.0, &mut random));
        (soft.position, soft.cell) = (origin + DVec3::Y * size * spread(1.1, 0.2), Some(size / 4.0));
        (soft.young, soft.density) = (Some(spread(1e5, 3.0).into()), Some(spread(300.0, 1.5).into()));
        (soft.poisson, soft.velocity) =
            (Some((0.25 + 0.249 * random()).into()), DVec3::NEG_Y * size * spread(2.0, 1.0));
        scene.soft.push(soft);
    }
    if random() > -0.6 {
        let volume = (size.powi(3) * spread(1e-3, 2.0)).min(0.02);
        let mut pour = Pour::new(liquids[seed as usize % 4], origin + DVec3::new(0.3, 1.0, 0.1) * size, volume);
        (pour.end, pour.velocity.y) = (Some(4.0 / scene.world.fps), (-size * scene.world.fps / 2.0).max(-1e3));
        scene.pour.push(pour);
    }
    let mut floor = Collider::new(Shape::Plane);
    if random() > 0.3 {
        let mut bucket = Bucket::default();
        (bucket.radius, bucket.height) = (1.5 * size, size);
        floor.shape = Shape::Bucket(bucket);
        floor.fill = Some(Fill::new(LiquidPreset::Water, (size.powi(3) * spread(1.0, 0.8)).min(1e3)));
    }
    floor.position = origin - DVec3::Y * size * 0.6;
    scene.collider.push(floor);
    if random() > 0.0 {
        meddle(&mut scene, size, &mut random);
    }
    scene
}

/// Adds commands that change materials and pour. It may also take all else that is wet or lies on the clay away, and
/// put a plate against the tool. `size` is the clay's, in m.
fn meddle(scene: &mut Scene, size: f64, random: &mut impl FnMut() -> f64) {
    let (frame, middle) = (scene.world.fps.recip(), scene.clay[0].position);
    if let Some(tool) = scene.tool.first_mut().filter(|_| random() > 0.0) {
        tool.shape = Shape::cuboid(DVec3::new(3.0, 0.5, 3.0) * size);
        tool.motion = Motion::default().then(3.0 * frame, DVec3::NEG_Y * 1.3 * size, [0.0; 3]);
        let mut anvil = tool.clone();
        (anvil.position, anvil.motion) = (middle - DVec3::Y * 0.9 * size, Motion::default());
        scene.tool.push(anvil);
    }
    if random() > 0.0 {
        (scene.pour, scene.soft, scene.collider, scene.cloth[0].saturation) = Default::default();
        if random() > 0.0 { scene.cloth.clear() } else { scene.clay.clear() }
    }
    let above = middle + DVec3::Y * 0.8 * size;
    let mut actions = vec![
        set("air.humidity", (0.5 + random()).clamp(0.0, 1.0)),
        set("world.time_lapse", 10_f64.powf(3.0 + 3.0 * random())),
        action("pour", [("position", above.into()), ("volume", (1e-3 * size.powi(3)).min(0.02).into())]),
    ];
    if !scene.cloth.is_empty() {
        actions.extend([set("cloth.capacity", 1.1 + random()), set("cloth.friction", 1.1 + random())]);
    }
    if !scene.clay.is_empty() {
        actions
            .extend([set("clay.shrinkage", 0.1 + 0.1 * random()), set("clay.evaporation", 1e-6 * random().max(0.0))]);
    }
    scene.command.extend(actions.into_iter().map(|it| Command::new((4.0 * (1.0 + random())).floor() * frame, it)));
    scene.command.sort_by(|a, b| a.time.total_cmp(&b.time));
}

#[test]
fn none_with_every_material_fails_loses_mass_or_liquid_or_changes_at_a_checkpoint() {
    // In the last, thick cloth lies crumpled on drying clay.
    for seed in seeds((0..10).chain([993])) {
        println!("seed {seed}");
        let mut world = build(scene_of_everything(seed));
        let (masses, frame) = (world.statuses().into_iter().map(|it| it.mass), world.scene().world.fps.recip());
        run_balanced(&mut world, (3 + seed % 5) as f64 * frame);
        let mut resumed = World::restore(world.scene().clone(), &world.save(), options(2, false)).unwrap();
        for _ in 0..3 {
            run_balanced(&mut world, frame);
            run(&mut resumed, frame);
            for (own, other) in world.surfaces().into_iter().zip(resumed.surfaces()) {
                assert!(own.positions == other.positions, "`{}` is elsewhere in frame {}", own.name, world.frame());
            }
            assert_eq!(world.ledger(), resumed.ledger(), "frame {}", world.frame());
        }
        assert!(resumed.save() == world.save() && !warned(&world, "left out"), "{:?}", world.warnings());
        world.statuses().iter().zip(masses).for_each(|(status, mass)| assert_close(status.mass, mass, 1e-9));
        for surface in [world.surfaces(), world.free_liquid()].concat() {
            let values = surface.attributes.iter().flat_map(|attribute| &attribute.values);
            assert!(surface.positions.iter().all(|it| it.is_finite()) && { values }.all(|it| it.is_finite()));
            assert!(surface.velocities.iter().all(|it| it.is_finite()), "{}", surface.name);
        }
    }
}

/// How far the vertices of `cloth` are inside a `solid`, at most, in m.
fn depth(cloth: &Surface, solid: &Surface) -> f64 {
    let (inside, tree) =
        (Winding::new(&solid.positions, &solid.triangles), TriangleTree::new(&solid.positions, &solid.triangles));
    let sunk = cloth.positions.iter().filter(|&&point| inside.at(point) > 0.5);
    sunk.filter_map(|&point| tree.nearest(point)).map(|nearest| nearest.distance).fold(0.0, f64::max)
}

#[test]
fn none_with_every_material_loses_clay_or_crosses_without_a_warning() {
    let (mut sculpted, mut counted) = (0, 0);
    for seed in seeds(0..24) {
        let mut scene = scene_of_everything(seed);
        // Clay that does not shrink, and has room to go, keeps its volume whatever is done to it.
        scene.command.clear();
        scene.clay.iter_mut().for_each(|clay| clay.shrinkage = Some(0.0.into()));
        scene.tool.truncate(1);
        // Without the stray triangles, which lie within the sheet, it starts free of crossings.
        if let Some(Shape::Mesh(shape)) = scene.cloth.first_mut().map(|cloth| &mut cloth.shape) {
            shape.file = Mesh::new(shape.file.positions.clone(), shape.file.triangles[..60].to_vec()).into();
        }
        let mut world = build(scene.clone());
        for _ in 0..8 {
            world.step().unwrap();
            let is_warned = warned(&world, "starts ") || warned(&world, "pinched");
            let Some(cloth) = world.surface("c").filter(|_| !is_warned) else { continue };
            if let (Some(skin), [soft]) = (world.surface("s"), &world.scene().soft[..]) {
                // A blow makes a skin bulge beyond its collision mesh.
                assert!(depth(&cloth, &skin) < 0.25 * soft.cell.unwrap(), "seed {seed}");
            }
            let clay = Vec::from_iter(world.surface("k"));
            assert_eq!(crossings(&[vec![cloth], clay.clone()].concat()), crossings(&clay), "seed {seed}");
            counted += 1;
        }
        // A floor would leave it no room.
        (scene.world.gravity, scene.collider) = (DVec3::ZERO.into(), Vec::new());
        let (mut world, volume) = (build(scene), |it: &World| it.surface("k").map(|clay| crate::soft::volume(&clay)));
        let start = volume(&world);
        (0..8).for_each(|_| drop(world.step().unwrap()));
        if let (Some(start), Some(end)) = (start, volume(&world)) {
            assert_close(end, start, 0.008);
            sculpted += world.scene().tool.len();
        }
    }
    assert!(sculpted > 4 && counted > 30, "{sculpted} and {counted}");
}
