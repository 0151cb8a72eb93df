//! Free-form deformation: how the skin follows the control points.
//!
//! A vertex is a tricubic B-spline of the 4 x 4 x 4 points round its cell (Sederberg and Parry 1986, *Free-form
//! deformation of solid geometric models*, with B-splines in place of their Bernstein polynomials). Neighbouring
//! cells share 48 of those points, so the skin has no crease between them, in slope or in curvature.
//!
//! At the skin, some of the 64 lie beyond the lattice. Such a *phantom* is extrapolated from the nearest cells, which
//! reproduces any affine motion exactly. Points are found by walking through the lattice and never by their place
//! alone, so a limb does not feel the one beside it.

use std::iter::repeat;

use glam::{IVec3, Mat3A, Vec3, Vec3A};
use itertools::Itertools;
use slake_geometry::Mesh;
use slake_geometry::solid::Sets;

use super::grid::places;
use super::lattice::{Cell, Lattice, corner};
use crate::compute::ScratchVec;

/// A weighted sum of control points.
pub(crate) type Blend = Vec<(u32, f32)>;

/// Where a vertex sits in its lattice. It is laid out for a vertex buffer.
///
/// The vertex is a sum of the 64 spline points in its stencil. In WGSL, where `points` holds the `spline_points` of the
/// body's [`Cage`](crate::Cage), and `stencils` its `stencils`:
///
/// ```wgsl
/// fn spline(t: f32) -> vec4f {
///     let s = 1.0 - t;
///     return vec4f(s * s * s, (3.0 * t - 6.0) * t * t + 4.0, (3.0 * s - 6.0) * s * s + 4.0, t * t * t) / 6.0;
/// }
///
/// fn deform(place: vec3f, stencil: u32) -> vec3f {
///     let x = spline(place.x);
///     let y = spline(place.y);
///     let z = spline(place.z);
///     var position = vec3f();
///     for (var i = 0u; i < 64u; i++) {
///         position += points[stencils[64u * stencil + i]].xyz * x[i % 4u] * y[i / 4u % 4u] * z[i / 16u];
///     }
///     return position;
/// }
/// ```
///
/// A baked skin differs from this sum only where it bulges into a built-in collider between the collision mesh's
/// points. It is laid back on to the collider there, by up to about 12% of a cell, and all the way on a plane.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Embedding {
    /// Across its cell along the lattice's X, Y and Z, from 0 to 1.
    pub place: Vec3,
    /// Which stencil has the points round that cell.
    pub stencil: u32,
}

impl Embedding {
    /// The weights along X, Y and Z. Point `i + 4 j + 16 k` of the stencil weighs `x[i] * y[j] * z[k]`.
    #[must_use]
    pub fn weights(&self) -> [[f32; 4]; 3] {
        self.place.to_array().map(|t| {
            let side = |t: f32| [t * t * t / 6.0, (3.0 * t - 6.0) * t * t / 6.0 + 2.0 / 3.0];
            let ([last, second], [first, third]) = (side(t), side(1.0 - t));
            [first, second, third, last]
        })
    }

    /// The derivatives of the [weights](Self::weights) by `place`, from which normals follow.
    #[must_use]
    pub fn slopes(&self) -> [[f32; 4]; 3] {
        self.place.to_array().map(|t| {
            let side = |t: f32| [t * t / 2.0, (1.5 * t - 2.0) * t];
            let ([last, second], [first, third]) = (side(t), side(1.0 - t));
            [-first, second, -third, last]
        })
    }
}

/// The points of a spline are the control points, and then the phantoms.
pub(crate) struct Spline {
    controls: usize,
    phantoms: Vec<Blend>,
    /// The points round each cell that carries a vertex.
    pub stencils: Vec<[u32; 64]>,
    pub vertices: Vec<Embedding>,
    /// The cell of each vertex.
    pub carriers: Vec<u32>,
}

impl Spline {
    pub fn new(lattice: &Lattice, mesh: &Mesh, carriers: Vec<u32>) -> Self {
        let carrying = carriers.iter().copied().sorted_unstable().dedup().collect_vec();
        let (controls, stars) = (lattice.points.len(), lattice.stars());
        let corners = carrying.iter().flat_map(|&cell| lattice.cells[cell as usize].corners);
        let near = corners.flat_map(|point| stars.get(point)).map(|it| it / 8).sorted_unstable().dedup().collect_vec();
        let cells: Vec<Cell> = near.iter().map(|&cell| lattice.cells[cell as usize]).collect();
        let (sites, count) = shared_sites(&cells, controls);
        let blends = extrapolate(&cells, &sites, count);

        let (mut phantoms, mut point_of) = (Vec::new(), vec![None; count]);
        let mut point = |site: u32| match &blends[site as usize][..] {
            &[(control, _)] => control,
            blend => *point_of[site as usize].get_or_insert_with(|| {
                phantoms.push(blend.to_vec());
                (controls + phantoms.len() - 1) as u32
            }),
        };
        let stencil = |cell| sites[near.partition_point(|it| it < cell)].map(&mut point);
        let stencils = carrying.iter().map(stencil).collect();
        let vertices = mesh.positions.iter().zip(&carriers).map(|(&position, cell)| Embedding {
            place: (lattice.grid.in_cells(position) - lattice.cells[*cell as usize].at.as_dvec3()).as_vec3(),
            stencil: carrying.partition_point(|it| it < cell) as u32,
        });
        Self { controls, phantoms, stencils, vertices: vertices.collect(), carriers }
    }

    /// A value at each of the spline's points, given one at each control point.
    pub fn extend(&self, controls: impl Iterator<Item = Vec3A>) -> ScratchVec<Vec3A> {
        let mut points: ScratchVec<Vec3A> = controls.collect();
        for phantom in &self.phantoms {
            let value = phantom.iter().map(|&(control, weight)| points[control as usize] * weight).sum();
            points.push(value);
        }
        points
    }

    /// The value at each vertex, given one at each control point.
    pub fn interpolate(&self, controls: impl Iterator<Item = Vec3A>) -> impl Iterator<Item = Vec3A> {
        let points = self.extend(controls);
        self.vertices.iter().map(move |vertex| self.sum(vertex, vertex.weights(), &points))
    }

    /// The derivative of that by a vertex's place in its cell, given a value at each of the spline's points.
    pub fn gradient(&self, vertex: &Embedding, points: &[Vec3A]) -> Mat3A {
        let ([x, y, z], [dx, dy, dz]) = (vertex.weights(), vertex.slopes());
        let [a, b, c] = [[dx, y, z], [x, dy, z], [x, y, dz]].map(|weights| self.sum(vertex, weights, points));
        Mat3A::from_cols(a, b, c)
    }

    fn sum(&self, vertex: &Embedding, [x, y, z]: [[f32; 4]; 3], points: &[Vec3A]) -> Vec3A {
        let mix = |w: [f32; 4], [a, b, c, d]: [Vec3A; 4]| (a * w[0] + b * w[1]) + (c * w[2] + d * w[3]);
        let stencil = &self.stencils[vertex.stencil as usize];
        let row = |first: usize| mix(x, std::array::from_fn(|i| points[stencil[first + i] as usize]));
        mix(z, std::array::from_fn(|k| mix(y, std::array::from_fn(|j| row(16 * k + 4 * j)))))
    }

    /// A weighted sum of vertices, as one of control points alone.
    pub fn blend<'a>(&self, vertices: impl IntoIterator<Item = (&'a Embedding, f32)>) -> Blend {
        let mut terms = Vec::new();
        for (vertex, share) in vertices {
            let [x, y, z] = vertex.weights();
            for (index, &point) in self.stencils[vertex.stencil as usize].iter().enumerate() {
                let weight = share * x[index % 4] * y[index / 4 % 4] * z[index / 16];
                match (point as usize).checked_sub(self.controls) {
                    Some(phantom) => terms.extend(self.phantoms[phantom].iter().map(|term| (term.0, term.1 * weight))),
                    None => terms.push((point, weight)),
                }
            }
        }
        collected(terms)
    }
}

/// The same sum, with one term for each control point that counts.
fn collected(mut terms: Blend) -> Blend {
    /// What rounding leaves of terms that cancel.
    const NOTHING: f32 = 1e-7;
    terms.sort_by_key(|term| term.0);
    let sums = terms.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|term| term.1).sum::<f32>()));
    sums.filter(|term| term.1.abs() > NOTHING).collect()
}

/// Numbers the 64 places round each cell, so that cells which share a control point agree on the 27 round that.
/// Also returns how many numbers there are.
fn shared_sites(cells: &[Cell], controls: usize) -> (Vec<[u32; 64]>, usize) {
    let mut sets = Sets::new(64 * cells.len());
    let mut first_seen = vec![None; controls];
    let site = |cell: u32, at: IVec3| 64 * cell + (at + 1).dot(IVec3::new(1, 4, 16)) as u32;
    for (cell, Cell { corners, .. }) in (0..).zip(cells) {
        for (index, &control) in corners.iter().enumerate() {
            let (other, its_index) = *first_seen[control as usize].get_or_insert((cell, index));
            for step in places(IVec3::NEG_ONE, IVec3::ONE) {
                sets.join(site(cell, corner(index) + step), site(other, corner(its_index) + step));
            }
        }
    }
    let (numbers, count) = sets.into_labels();
    (numbers.as_chunks().0.to_vec(), count)
}

/// Each site as the mean of what the nearest cells make of it. For a cell's own corner, that is the control point.
fn extrapolate(cells: &[Cell], sites: &[[u32; 64]], count: usize) -> Vec<Blend> {
    let stencil = places(IVec3::splat(-1), IVec3::splat(2));
    let all = || cells.iter().zip(sites).flat_map(|(cell, sites)| repeat(cell).zip(stencil.clone().zip(sites)));
    let steps_out = |at: IVec3| (at - at.clamp(IVec3::ZERO, IVec3::ONE)).length_squared();
    let mut nearest = vec![i32::MAX; count];
    all().for_each(|(_, (at, &site))| nearest[site as usize] = nearest[site as usize].min(steps_out(at)));
    let mut blends = vec![Blend::new(); count];
    for (cell, (at, &site)) in all().filter(|(_, (at, site))| steps_out(*at) == nearest[**site as usize]) {
        let trilinear = |index| IVec3::select(corner(index).cmpeq(IVec3::ONE), at, 1 - at).element_product() as f32;
        let terms = (0..8).map(|index| (cell.corners[index], trilinear(index)));
        blends[site as usize].extend(terms.filter(|term| term.1 != 0.0));
    }
    for blend in &mut blends {
        let total: f32 = blend.iter().map(|term| term.1).sum();
        *blend = collected(blend.iter().map(|&(control, weight)| (control, weight / total)).collect());
    }
    blends
}
