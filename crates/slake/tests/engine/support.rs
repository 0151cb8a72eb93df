//! Scenes and measurements that the tests share.

use slake::scene::{Cloth, Motion, Pin, Region, Scene, Shape, Stretch};
use slake::{DVec3, Event, Mesh, Surface, World};

pub use crate::common::{build, options};

pub const G: f64 = 9.81;
pub const DENSITY: f64 = 0.15;

/// Isotropic cloth named "c" that neither tears nor meets itself.
pub fn cloth(shape: Shape, stretch: f64) -> Cloth {
    let mut cloth = Cloth::new("c", shape);
    cloth.stretch = Some(Stretch::from(stretch).into());
    cloth.shear = Some((stretch / 2.0).into());
    cloth.bending = Some(1e-6.into());
    cloth.strength = Some(f64::INFINITY.into());
    cloth.self_collision = false;
    cloth
}

/// One cloth in a vacuum.
pub fn scene(cloth: Cloth, gravity: [f64; 3], drag: f64) -> Scene {
    let mut scene = Scene::default();
    scene.world.gravity = DVec3::from(gravity).into();
    scene.world.drag = drag.into();
    scene.air.density = 0.0.into();
    scene.cloth.push(cloth);
    scene
}

pub fn run(world: &mut World, seconds: f64) -> Vec<Event> {
    (0..(seconds * world.scene().world.fps).round() as u32).flat_map(|_| world.step().unwrap()).collect()
}

/// Runs a world, and checks that its ledger balances at every frame.
#[track_caller]
pub fn run_balanced(world: &mut World, seconds: f64) {
    for _ in 0..(seconds * world.scene().world.fps).round() as u32 {
        world.step().unwrap();
        let ledger = world.ledger();
        let found = ledger.held + ledger.free + ledger.evaporated + ledger.lost;
        assert!((found - ledger.supplied).abs() <= 1e-9 * ledger.supplied, "{ledger:?}");
        assert!(world.surfaces().iter().filter_map(|it| it.attribute("liquid")).flatten().all(|&mass| mass >= 0.0));
    }
}

pub fn look(world: &World) -> Surface {
    world.surfaces().remove(0)
}

/// The first cloth at the start, and after so many seconds.
pub fn before_and_after(scene: Scene, seconds: f64) -> [Surface; 2] {
    let mut world = build(scene);
    let start = look(&world);
    run(&mut world, seconds);
    [start, look(&world)]
}

/// Holds what lies between two values of z.
pub fn pin_between(low: f64, high: f64) -> Pin {
    Pin::new(Region::between([-1e9, -1e9, low], [1e9, 1e9, high]))
}

/// Pins both ends of a sheet of `length` along Z, and pulls one away by `travel` in `seconds`.
pub fn pull_apart(cloth: &mut Cloth, length: f64, travel: f64, seconds: f64) {
    let mut far = pin_between(length / 2.0 - 1e-6, 1e9);
    far.motion = Motion::default().then(seconds, [0.0, 0.0, travel], [0.0; 3]);
    cloth.pin = vec![pin_between(-1e9, 1e-6 - length / 2.0), far];
}

/// Seeded numbers from -1 to 1.
pub fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
    }
}

/// Like `Shape::sheet`, with its inner vertices shifted by up to `jitter` cells, and diagonals at random.
pub fn rough_sheet(size: [f64; 2], [nx, nz]: [u32; 2], jitter: f64, seed: u64) -> Mesh {
    let mut random = noise(seed);
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for (i, j) in (0..=nz).flat_map(|j| (0..=nx).map(move |i| (i, j))) {
        let shift = if (1..nx).contains(&i) && (1..nz).contains(&j) { jitter } else { 0.0 };
        let mut along = |index, count, size| ((f64::from(index) + shift * random()) / f64::from(count) - 0.5) * size;
        positions.push(DVec3::new(along(i, nx, size[0]), 0.0, along(j, nz, size[1])));
        if i < nx && j < nz {
            let mut ring = [0, nx + 1, nx + 2, 1].map(|offset| j * (nx + 1) + i + offset);
            ring.rotate_left(usize::from(random() > 0.0));
            triangles.extend([[ring[0], ring[1], ring[2]], [ring[0], ring[2], ring[3]]]);
        }
    }
    let mut mesh = Mesh::new(positions, triangles);
    let uv =
        |vertex: u32| mesh.positions[vertex as usize].as_vec3() / slake::Vec3::new(size[0] as f32, 1.0, size[1] as f32);
    mesh.uvs =
        mesh.triangles.iter().map(|corners| corners.map(|v| slake::Vec2::new(uv(v).x, -uv(v).z) + 0.5)).collect();
    mesh
}

/// The mean of `values` over the vertices that started where `chosen` says.
pub fn mean_where(start: &Surface, values: &[DVec3], chosen: impl Fn(DVec3) -> bool) -> DVec3 {
    let picked: Vec<DVec3> =
        start.positions.iter().zip(values).filter(|&(&at, _)| chosen(at)).map(|(_, &it)| it).collect();
    picked.iter().sum::<DVec3>() / picked.len() as f64
}

/// The sum over the vertices of mass times `each(position, velocity)`.
pub fn total(surface: &Surface, each: impl Fn(DVec3, DVec3) -> DVec3) -> DVec3 {
    let state = surface.positions.iter().zip(&surface.velocities).zip(surface.attribute("mass").unwrap());
    state.map(|((&x, v), &mass)| each(x, v.as_dvec3()) * f64::from(mass)).sum()
}

pub fn centre(surface: &Surface) -> DVec3 {
    total(surface, |position, _| position) / total(surface, |_, _| DVec3::ONE)
}

pub fn top_speed(surface: &Surface) -> f32 {
    surface.velocities.iter().map(|velocity| velocity.length()).fold(0.0, f32::max)
}

pub fn farthest_move([start, end]: &[Surface; 2]) -> f64 {
    start.positions.iter().zip(&end.positions).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
}

#[track_caller]
pub fn assert_close(measured: f64, exact: f64, tolerance: f64) {
    assert!((measured / exact - 1.0).abs() < tolerance, "measured {measured}, exact {exact}");
}

/// How many edges of `surfaces` pierce a triangle of theirs with which they share no vertex.
pub fn crossings(surfaces: &[Surface]) -> usize {
    let mut triangles = Vec::new();
    for (index, surface) in surfaces.iter().enumerate() {
        let place = |vertex: u32| surface.positions[vertex as usize];
        triangles.extend(surface.triangles.iter().map(|it| (it.map(place), it.map(|vertex| (index, vertex)))));
    }
    let extent = |[a, b, c]: &[DVec3; 3]| (a.min(*b).min(*c), a.max(*b).max(*c));
    triangles.sort_by(|a, b| extent(&a.0).0.x.total_cmp(&extent(&b.0).0.x));
    let boxes: Vec<_> = triangles.iter().map(|it| extent(&it.0)).collect();
    let pierces = |p: DVec3, q: DVec3, [a, b, c]: [DVec3; 3]| {
        let normal = (b - a).cross(c - a).normalize();
        let (above, below) = ((p - a).dot(normal), (q - a).dot(normal));
        let turns = [(a, b), (b, c), (c, a)].map(|(u, v)| (u - p).cross(v - p).dot(q - p));
        let within = turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0);
        above * below < 0.0 && above.abs().min(below.abs()) > 1e-8 && within
    };
    let mut count = 0;
    for (first, (low, high)) in boxes.iter().enumerate() {
        let later = (first + 1..boxes.len()).take_while(|&second| boxes[second].0.x <= high.x);
        let near = later.filter(|&second| boxes[second].0.cmple(*high).all() && low.cmple(boxes[second].1).all());
        for [own, other] in near.flat_map(|second| [[first, second], [second, first]]) {
            let ((places, names), (face, corners)) = (&triangles[own], &triangles[other]);
            let apart = |&(a, b): &(usize, usize)| !corners.contains(&names[a]) && !corners.contains(&names[b]);
            count += [(0, 1), (1, 2), (2, 0)]
                .into_iter()
                .filter(apart)
                .filter(|&(a, b)| pierces(places[a], places[b], *face))
                .count();
        }
    }
    count
}

/// Runs a world, and fails at the first frame in which bodies cross themselves, each other or a mesh collider.
#[track_caller]
pub fn run_uncrossed(world: &mut World, seconds: f64) {
    let props = |world: &World| -> Vec<Surface> {
        let shapes = world.scene().collider.iter().map(|it| &it.shape).filter(|it| !matches!(it, Shape::Plane));
        world.props().into_iter().zip(shapes).filter(|(_, it)| matches!(it, Shape::Mesh(_))).map(|it| it.0).collect()
    };
    for _ in 0..(seconds * world.scene().world.fps).round() as u32 {
        world.step().unwrap();
        let count = crossings(&[world.surfaces(), props(world)].concat());
        assert_eq!(count, 0, "crossings in frame {}: {:?}", world.frame(), world.warnings());
    }
}

/// A square of cloth that meets itself, lying level with its middle at `position`.
pub fn square(name: &str, side: f64, cells: u32, position: [f64; 3]) -> Cloth {
    let mut sheet = cloth(Shape::sheet([side; 2], [cells; 2]), 200.0);
    (sheet.name, sheet.position, sheet.self_collision) = (name.into(), position.into(), true);
    sheet.thickness = Some(0.002.into());
    sheet
}

pub fn lowest(surface: &Surface) -> f64 {
    surface.positions.iter().map(|position| position.y).fold(f64::INFINITY, f64::min)
}

/// Whether a world has warned in these words.
pub fn warned(world: &World, words: &str) -> bool {
    world.warnings().iter().any(|warning| warning.to_string().contains(words))
}

/// Where each vertex of a torn sheet lay in the cloth at the `start`.
pub fn material_places(start: &Surface, end: &Surface) -> Vec<DVec3> {
    let mut places = start.positions.clone();
    for slide in &end.slides {
        let goal = places[end.source[slide.towards as usize] as usize];
        places[slide.vertex as usize] = places[slide.vertex as usize].lerp(goal, slide.share);
    }
    end.source.iter().map(|&source| places[source as usize]).collect()
}

/// For a `rough_sheet` of half a metre, whose texture must stay where it was in the cloth.
#[track_caller]
pub fn assert_uvs_follow(start: &Surface, end: &Surface) {
    let places = material_places(start, end);
    for (&vertex, uv) in end.triangles.iter().flatten().zip(end.uvs.as_flattened()) {
        let place = places[vertex as usize].as_vec3();
        assert!(uv.distance(slake::Vec2::new(place.x, -place.z) * 2.0 + 0.5) < 1e-5, "{uv} at {place}");
    }
}
