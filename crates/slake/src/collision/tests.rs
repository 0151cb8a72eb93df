//! The queries of a collision world, against looking at every pair.

use std::collections::BTreeSet;

use slake_geometry::solid::Random;
use slake_geometry::{Mesh, shapes};

use super::*;
use crate::compute::{SimdWidth, ThreadPool};

const SHEET: SurfaceKind = SurfaceKind::Dynamic { self_collision: true };

/// Of a `mesh` that has just moved by `moves`, in m.
fn proxy(id: u32, kind: SurfaceKind, mesh: &Mesh, moves: &[DVec3]) -> Proxy {
    let (mut slot, pool) = (None, &mut ThreadPool::new(1));
    let described = CollisionMesh::new(kind, &mesh.triangles, &mesh.positions);
    let proxy = Proxy::of(&mut slot, SurfaceId::Collider(id), &described, DVec3::ZERO, &mut ThreadPool::default());
    let material = ContactMaterial { radius: 1e-3, ..Default::default() };
    proxy.set_properties(|_| VertexProperties { material, inverse_mass: 1.0, recoil: 0.0, safe_acceleration: 1e4 });
    let place = |vertex: usize| mesh.positions[vertex] + moves.get(vertex).unwrap_or(&DVec3::ZERO);
    let read = |first, states: &mut [VertexState]| (first..).zip(states).for_each(|(it, to)| to.position = place(it));
    proxy.load(read, |vertex, _, _| mesh.positions[vertex], 0.0, pool);
    (0..mesh.positions.len()).for_each(|vertex| proxy.mark(vertex));
    proxy.refit(pool);
    slot.unwrap()
}

/// A sheet of 0.2 m round `middle`, whose vertices stray by up to `bumps` upward, in m.
fn bumpy(middle: DVec3, bumps: f64, random: &mut Random) -> Mesh {
    let mut mesh = shapes::sheet([0.2; 2], [9; 2]);
    mesh.positions.iter_mut().for_each(|it| *it += middle + random.offset() * DVec3::new(0.008, bumps, 0.008));
    mesh
}

#[test]
fn every_intersection_is_found_once() {
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let meshes = [DVec3::ZERO, random.offset() * 0.03].map(|middle| bumpy(middle, 0.05, &mut random));
        let mut expected = BTreeSet::new();
        for (own, other) in [(&meshes[0], &meshes[1]), (&meshes[1], &meshes[0])] {
            for [a, b] in own.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
                let edge = [a.min(b), a.max(b)].map(|it| own.positions[it as usize]);
                let pierced =
                    (0..other.triangles.len()).filter(|&it| features::piercing(edge, other.corners(it)).is_some());
                expected.extend(pierced.map(|triangle| (edge.map(|it| it.x.to_bits()), triangle)));
            }
        }
        let [a, b] = [0, 1].map(|id| proxy(id, SHEET, &meshes[id as usize], &[]));
        let found = CollisionWorld { surfaces: &[&a, &b], shapes: &[] }.intersections(&mut ThreadPool::new(2));
        assert!(found.len() == expected.len() && !found.is_empty(), "{} of {}", found.len(), expected.len());
    }
}

#[test]
fn every_vertex_that_passed_through_a_triangle_has_collided() {
    for (seed, simd) in (0..20).zip([true, false].into_iter().cycle()) {
        let mut random = Random::new(seed);
        let [below, above] = [DVec3::ZERO, DVec3::Y * 0.03].map(|middle| bumpy(middle, 0.01, &mut random));
        let moves: Vec<_> = above.positions.iter().map(|_| DVec3::NEG_Y * 0.06 * random.share()).collect();
        let (a, b) = (proxy(0, SHEET, &below, &[]), proxy(1, SHEET, &above, &moves));
        let world = CollisionWorld { surfaces: &[&a, &b], shapes: &[] };
        let found = world.detect(0.0, false, SimdWidth::new(simd), &mut ThreadPool::new(2)).collisions;
        let mut passed = 0;
        for (vertex, Vertex { previous, position, .. }) in (0..).zip(&b.vertices) {
            let pierces = |&it: &usize| features::piercing([*previous, *position], below.corners(it)).is_some();
            for [p, q, r] in (0..below.triangles.len()).filter(pierces).map(|it| below.triangles[it]) {
                let pair = Pair { surfaces: [1, 0], vertices: [vertex, p, q, r], split: 1 };
                assert_eq!(found.iter().filter(|it| it.pair == pair).count(), 1, "seed {seed}: {pair:?}");
                passed += 1;
            }
        }
        assert!(passed > 20);
    }
}

#[test]
fn a_cast_stops_at_the_first_triangle_on_its_way() {
    let (mut random, kind) = (Random::new(1), SurfaceKind::Kinematic { solid: 0, may_be_vessel: false });
    let mesh = bumpy(DVec3::ZERO, 0.08, &mut random);
    let surface = proxy(0, kind, &mesh, &[]);
    for _ in 0..300 {
        let way = [(); 2].map(|()| random.offset() * 0.25);
        let shares = (0..mesh.triangles.len()).filter_map(|it| features::piercing(way, mesh.corners(it)));
        let first = shares.map(|it| it.1).fold(2.0, f64::min);
        let hit = CollisionWorld { surfaces: &[&surface], shapes: &[] }.cast(way, [0.0, 1.0], |_| true);
        assert!((hit.map_or(2.0, |hit| hit.share) - first).abs() < 1e-3, "{hit:?}, and not at {first}");
    }
}

#[test]
fn what_is_inside_a_ball_with_a_hole_is_found_and_led_outward() {
    let mut ball = shapes::capsule(0.08, 0.0);
    ball.triangles.truncate(ball.triangles.len() - 5);
    let solid = proxy(0, SurfaceKind::Kinematic { solid: ball.triangles.len(), may_be_vessel: false }, &ball, &[]);
    let sheet = proxy(1, SHEET, &bumpy(DVec3::Y * 0.02, 0.01, &mut Random::new(2)), &[]);
    let world = CollisionWorld { surfaces: &[&sheet, &solid], shapes: &[] };
    let (inside, escapes) = world.find_inside(|_| true, &mut ThreadPool::new(1));
    for (vertex, it) in (0..).zip(&sheet.vertices).filter(|(_, it)| (it.position.length() - 0.08).abs() > 1e-3) {
        assert_eq!(inside.contains(&([0, 1], vertex)), it.position.length() < 0.08, "{}", it.position);
    }
    assert!(inside.len() > 20 && escapes.len() == inside.len());
    let outward = |it: &Contact| world.vertices(&it.pair)[0].position.normalize().dot(it.normal.as_dvec3());
    assert!(escapes.iter().all(|escape| outward(escape) > 0.9));
}

#[test]
fn the_mid_phase_lists_each_pair_whose_boxes_meet_once() {
    for seed in 0..10 {
        let mesh = bumpy(DVec3::ZERO, 0.05, &mut Random::new(seed));
        let (sheet, sweep) = (proxy(0, SHEET, &mesh, &[]), Aabb::of(glam::Vec3A::ZERO).grown(0.01));
        let sorted = |side: &[u32]| Vec::from_iter(BTreeSet::from_iter(side.iter().copied()));
        let (mut mid_phase, mut found) = (mid_phase::MidPhase::default(), Vec::new());
        for (a, b) in (0..sheet.tree.leaves.len() as u32).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let leaves = broad_phase::NodePair { surfaces: [0; 2], nodes: [a, b] };
            mid_phase.pairs(&[&sheet], leaves, sweep, |pair, _| found.push(BTreeSet::from(pair.sides().map(sorted))));
        }
        let sides =
            mesh.triangles.iter().flat_map(|&[a, b, c]| [vec![a], vec![a, b], vec![b, c], vec![c, a], vec![a, b, c]]);
        let features = BTreeSet::from_iter(sides.map(|it| sorted(&it)).chain((0..100).map(|vertex| vec![vertex])));
        let aabb = |side: &[u32]| side.iter().fold(Aabb::EMPTY, |all, &it| all.with(sheet.points[it as usize].at));
        let meet = |(a, b): &(&Vec<u32>, &Vec<u32>)| {
            a < b
                && a.len() + b.len() == 4
                && !a.iter().any(|it| b.contains(it))
                && aabb(a).plus(sweep).overlaps(aabb(b))
        };
        let pairs = features.iter().flat_map(|a| features.iter().map(move |b| (a, b))).filter(meet);
        let expected = BTreeSet::from_iter(pairs.map(|(a, b)| BTreeSet::from([a.clone(), b.clone()])));
        assert!(found.len() == expected.len() && found.len() > 500, "{} of {}", found.len(), expected.len());
        assert_eq!(BTreeSet::from_iter(found), expected);
    }
}
