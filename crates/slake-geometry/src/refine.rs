//! Splitting triangles until no edge is longer than a given length.
//!
//! A triangle is cut from the middle of its longest edge to the opposite corner, and so are its halves, for as long as
//! that edge is too long. This never makes an angle less than half the smallest there was (Rivara, "Algorithms for
//! Refining Triangular Grids Suitable for Adaptive and Multigrid Techniques", 1984). Whether an edge is halved depends
//! on its length alone, so all the triangles round it agree without consulting each other, however many they are.
//!
//! Bisection would slice a long, thin triangle lengthwise into ever more slivers. So one that is already narrow
//! enough has only its edges halved, and is then crossed with rungs, like a ladder.

use std::collections::HashMap;

use glam::{DVec3, Vec2};

use crate::{Attribute, Group, MAX_TRIANGLES, Mesh};

/// A triangle becomes a ladder if it is longer than this and no wider than that, in edge lengths.
const LADDER_LENGTH: f64 = 2.0;
const LADDER_WIDTH: f64 = 0.75;
/// About how many triangles a square of one edge length becomes. It is never fewer than 2.3.
const TRIANGLES_PER_SQUARE: f64 = 6.0;
/// An estimate this many times over the limit needs no exact count to confirm it.
const HOPELESS: f64 = 4.0;
/// The shortest edge length, as a share of the largest coordinate. Below it, rounding could stall the halving.
const RESOLUTION: f64 = 1e-13;
/// The least factor between one suggested edge length and the next that is tried.
const SUGGESTION_STEP: f64 = 1.1;

/// A finer mesh of the same shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Refined {
    /// The original vertices keep their indices. Each triangle's pieces are consecutive, and in the original order.
    pub mesh: Mesh,
    /// With n original vertices, vertex `n + i` is the midpoint of `blends[i]`, which are both lower.
    pub blends: Vec<[u32; 2]>,
}

/// The result would have more than [`MAX_TRIANGLES`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TooFine {
    /// About how many it would have.
    pub triangles: u64,
    /// An edge length that fits.
    pub suggestion: f64,
}

/// Splits a valid, welded mesh until no edge is longer than `edge_length`, which is in the mesh's unit.
///
/// # Errors
/// If the result would be too large, as it is for a length that is not positive. Nothing large is allocated first.
pub fn refine(mesh: &Mesh, edge_length: f64) -> Result<Refined, TooFine> {
    let (low, high) = mesh.bounds();
    let shortest = RESOLUTION * low.abs().max(high.abs()).max_element();
    let fitting_count = |length: f64| {
        let hopeful = length >= shortest && estimate(mesh, length) < HOPELESS * MAX_TRIANGLES as f64;
        hopeful.then(|| count(mesh, length)).filter(|&count| count <= MAX_TRIANGLES)
    };
    match if mesh.triangles.is_empty() { Some(0) } else { fitting_count(edge_length) } {
        Some(count) if count == mesh.triangles.len() => Ok(Refined { mesh: mesh.clone(), blends: Vec::new() }),
        Some(count) => Ok(split_all(mesh, edge_length, count)),
        None => {
            let mut suggestion = edge_length.max(shortest);
            loop {
                suggestion *= (estimate(mesh, suggestion) / MAX_TRIANGLES as f64).sqrt().max(SUGGESTION_STEP);
                if suggestion >= low.distance(high) || fitting_count(suggestion).is_some() {
                    let triangles = (estimate(mesh, edge_length.max(0.0)) as u64).max(MAX_TRIANGLES as u64 + 1);
                    return Err(TooFine { triangles, suggestion });
                }
            }
        }
    }
}

/// Roughly the number of triangles in the result: so many for the area, or for the length of those that have none.
fn estimate(mesh: &Mesh, length: f64) -> f64 {
    let pieces = |[a, b, c]: [DVec3; 3]| {
        let squares = (b - a).cross(c - a).length() / 2.0 / length / length;
        (TRIANGLES_PER_SQUARE * squares).max((a.distance(b) + b.distance(c) + c.distance(a)) / length - 2.0).max(1.0)
    };
    (0..mesh.triangles.len()).map(|triangle| pieces(mesh.corners(triangle))).sum()
}

/// The exact number of triangles in the result, from a dry run.
fn count(mesh: &Mesh, length: f64) -> usize {
    let mut count = 0;
    let mut splitter = Splitter { length, midpoint: |_, _| 0, emit: |_| count += 1 };
    (0..mesh.triangles.len()).for_each(|triangle| splitter.split(corners(mesh, triangle)));
    count
}

fn split_all(mesh: &Mesh, length: f64, count: usize) -> Refined {
    let (mut blends, mut midpoints) = (Vec::new(), HashMap::new());
    let mut midpoint = |a: u32, b: u32| {
        *midpoints.entry([a.min(b), a.max(b)]).or_insert_with_key(|&ends| {
            blends.push(ends);
            (mesh.positions.len() + blends.len() - 1) as u32
        })
    };
    let (mut triangles, mut uvs) = (Vec::with_capacity(count), Vec::new());
    // The pieces of triangle t are those from `starts[t]` to `starts[t + 1]`.
    let mut starts = vec![0];
    for triangle in 0..mesh.triangles.len() {
        let emit = |piece: [Corner; 3]| {
            triangles.push(piece.map(|corner| corner.vertex));
            uvs.extend((!mesh.uvs.is_empty()).then(|| piece.map(|corner| corner.uv)));
        };
        Splitter { length, midpoint: &mut midpoint, emit }.split(corners(mesh, triangle));
        starts.push(triangles.len() as u32);
    }
    let pieces = |triangle: usize| starts[triangle]..starts[triangle + 1];
    let group = |group: &Group| Group {
        name: group.name.clone(),
        triangles: group.triangles.iter().flat_map(|&triangle| pieces(triangle as usize)).collect(),
    };
    let attribute = |attribute: &Attribute| Attribute {
        name: attribute.name.clone(),
        values: blended(&attribute.values, &blends, f32::midpoint),
    };
    let material_indices =
        mesh.material_indices.iter().enumerate().flat_map(|(t, &index)| pieces(t).map(move |_| index));
    let mesh = Mesh {
        uvs,
        colors: blended(&mesh.colors, &blends, glam::Vec3::midpoint),
        attributes: mesh.attributes.iter().map(attribute).collect(),
        groups: mesh.groups.iter().map(group).collect(),
        materials: mesh.materials.clone(),
        material_indices: material_indices.collect(),
        ..Mesh::new(blended(&mesh.positions, &blends, DVec3::midpoint), triangles)
    };
    Refined { mesh, blends }
}

/// Extends a list of values on the vertices to the new ones, unless it is empty.
fn blended<T: Copy>(values: &[T], blends: &[[u32; 2]], midpoint: impl Fn(T, T) -> T) -> Vec<T> {
    let mut values = values.to_vec();
    if !values.is_empty() {
        blends.iter().for_each(|&[a, b]| values.push(midpoint(values[a as usize], values[b as usize])));
    }
    values
}

#[derive(Clone, Copy)]
struct Corner {
    vertex: u32,
    position: DVec3,
    uv: Vec2,
}

fn corners(mesh: &Mesh, triangle: usize) -> [Corner; 3] {
    let (positions, uvs) = (mesh.corners(triangle), mesh.uvs.get(triangle).copied().unwrap_or_default());
    [0, 1, 2].map(|i| Corner { vertex: mesh.triangles[triangle][i], position: positions[i], uv: uvs[i] })
}

/// Splits triangles. `midpoint` names the vertex between two others, and `emit` takes each finished piece.
struct Splitter<M, E> {
    length: f64,
    midpoint: M,
    emit: E,
}

impl<M: FnMut(u32, u32) -> u32, E: FnMut([Corner; 3])> Splitter<M, E> {
    fn split(&mut self, corners: [Corner; 3]) {
        let lengths = DVec3::from([0, 1, 2].map(|i| corners[i].position.distance(corners[(i + 1) % 3].position)));
        let (longest, first) = (lengths.max_element(), lengths.max_position());
        if longest <= self.length {
            return (self.emit)(corners);
        }
        let [a, b, apex] = [0, 1, 2].map(|i| corners[(first + i) % 3]);
        let width = (b.position - a.position).cross(apex.position - a.position).length() / longest;
        if longest > LADDER_LENGTH * self.length && width <= LADDER_WIDTH * self.length {
            return self.ladder(a, b, apex);
        }
        let middle = self.middle(a, b);
        self.split([a, middle, apex]);
        self.split([middle, b, apex]);
    }

    /// Joins the points along the longest edge, from `a` to `b`, to those along the way round by the apex.
    fn ladder(&mut self, a: Corner, b: Corner, apex: Corner) {
        let (mut base, mut roof) = (Vec::new(), Vec::new());
        self.divide(a, b, &mut base);
        self.divide(a, apex, &mut roof);
        roof.push(apex);
        self.divide(apex, b, &mut roof);
        let along =
            |step: &[Corner]| (step[0].position.midpoint(step[1].position) - a.position).dot(b.position - a.position);
        let (mut base, mut roof) = (&base[..], &roof[..]);
        self.split([a, base[0], roof[0]]);
        while base.len() > 1 || roof.len() > 1 {
            if roof.len() == 1 || (base.len() > 1 && along(base) < along(roof)) {
                self.split([base[0], base[1], roof[0]]);
                base = &base[1..];
            } else {
                self.split([base[0], roof[1], roof[0]]);
                roof = &roof[1..];
            }
        }
        self.split([base[0], b, roof[0]]);
    }

    /// Appends, in order, the points that halving puts between two corners.
    fn divide(&mut self, from: Corner, to: Corner, points: &mut Vec<Corner>) {
        if from.position.distance(to.position) > self.length {
            let middle = self.middle(from, to);
            self.divide(from, middle, points);
            points.push(middle);
            self.divide(middle, to, points);
        }
    }

    fn middle(&mut self, a: Corner, b: Corner) -> Corner {
        let vertex = (self.midpoint)(a.vertex, b.vertex);
        Corner { vertex, position: a.position.midpoint(b.position), uv: a.uv.midpoint(b.uv) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use glam::{Vec3, Vec3Swizzles};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Material;

    fn smallest_angle(mesh: &Mesh) -> f64 {
        let angle = |u: DVec3, v: DVec3| u.cross(v).length().atan2(u.dot(v));
        let angles = |[a, b, c]: [DVec3; 3]| [angle(b - a, c - a), angle(c - b, a - b), angle(a - c, b - c)];
        (0..mesh.triangles.len()).flat_map(|t| angles(mesh.corners(t))).fold(f64::INFINITY, f64::min)
    }

    /// A hanging vertex would add to this.
    fn border_length(mesh: &Mesh) -> f64 {
        let mut uses = BTreeMap::new();
        for (a, b) in mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            *uses.entry([a.min(b), a.max(b)].map(|vertex| vertex as usize)).or_insert(0) += 1;
        }
        uses.iter()
            .filter(|(_, uses)| **uses == 1)
            .map(|(&[a, b], _)| mesh.positions[a].distance(mesh.positions[b]))
            .sum()
    }

    #[test]
    fn a_needle_costs_triangles_in_proportion_to_its_length() {
        for width in [1e-3, 0.0] {
            let needle = Mesh::new(vec![DVec3::ZERO, DVec3::X, DVec3::Y * width], vec![[0, 1, 2]]);
            assert!((200..300).contains(&refine(&needle, 0.01).unwrap().mesh.triangles.len()));
        }
    }

    #[test]
    fn too_fine_a_length_is_refused_with_one_that_fits() {
        let mesh = Mesh::new(DVec3::AXES.to_vec(), vec![[0, 1, 2]]);
        for length in [1e-6, f64::NAN] {
            let TooFine { triangles, suggestion } = refine(&mesh, length).unwrap_err();
            assert!(triangles > 1_000_000_000_000);
            assert!((MAX_TRIANGLES / 4..=MAX_TRIANGLES).contains(&count(&mesh, suggestion)));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn three_pages_on_one_spine_keep_their_shape_and_paint(
            points in prop::array::uniform5([-1.0..1.0, -1.0..1.0, -1.0..1.0]),
            squash in prop::sample::select(vec![1.0, 0.1, 0.003]),
            length in 0.05..1.5,
        ) {
            let positions = points.map(|point| DVec3::from(point) * DVec3::new(1.0, squash, squash));
            let mut mesh = Mesh::new(positions.to_vec(), vec![[0, 1, 2], [1, 0, 3], [0, 1, 4]]);
            let uv = |position: DVec3, page: u32| position.xy().as_vec2() + page as f32;
            mesh.uvs = (0..3).map(|page| mesh.corners(page).map(|corner| uv(corner, page as u32))).collect();
            mesh.colors = positions.map(|position| position.as_vec3()).to_vec();
            mesh.attributes = vec![Attribute { name: "x".into(), values: positions.map(|p| p.x as f32).to_vec() }];
            (mesh.materials, mesh.material_indices) = (vec![Material::new("", Vec3::ONE); 3], vec![0, 1, 2]);
            mesh.groups = vec![Group { name: "second".into(), triangles: vec![1] }];

            let Refined { mesh: fine, blends } = refine(&mesh, length).unwrap();
            prop_assert_eq!(fine.validate(), Ok(()));
            prop_assert_eq!(&fine.positions[..5], &positions);
            prop_assert!(blends.iter().zip(5..).all(|(&[a, b], vertex)| a.max(b) < vertex));
            prop_assert!((fine.area() - mesh.area()).abs() < 1e-10);
            prop_assert!((border_length(&fine) - border_length(&mesh)).abs() < 1e-10);
            prop_assert!(smallest_angle(&fine) > 0.49 * smallest_angle(&mesh));
            for (t, &page) in fine.material_indices.iter().enumerate() {
                prop_assert_eq!(fine.groups[0].triangles.binary_search(&(t as u32)).is_ok(), page == 1);
                for (i, corner) in fine.corners(t).into_iter().enumerate() {
                    let vertex = fine.triangles[t][i] as usize;
                    prop_assert!(corner.distance(fine.corners(t)[(i + 1) % 3]) <= length);
                    prop_assert!(fine.uvs[t][i].abs_diff_eq(uv(corner, page), 1e-5));
                    prop_assert!(fine.colors[vertex].abs_diff_eq(corner.as_vec3(), 1e-5));
                    prop_assert!((fine.attributes[0].values[vertex] - corner.x as f32).abs() < 1e-5);
                }
            }
        }
    }
}
