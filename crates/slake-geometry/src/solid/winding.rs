//! Which points are inside a mesh that may have holes, overlaps or the wrong winding.
//!
//! The *generalised winding number* of a point is the solid angle that the triangles subtend there, over 4π: 1 inside a
//! closed shell, 0 outside, 2 where two overlap, and a smooth blend across a hole (Jacobson, Kavan and Sorkine-Hornung,
//! "Robust Inside-Outside Segmentation using Generalized Winding Numbers", 2013). From afar, a patch of triangles
//! looks like a dipole, so a tree of patches gives the sum in logarithmic time (Barill, Dickson, Schmidt, Levin and
//! Jacobson, "Fast Winding Numbers for Soups and Clouds", 2018).

use std::f64::consts::PI;

use glam::{DMat3, DVec3};

use crate::adjacency::{Buckets, edge_rings, ring_mates};
use crate::bounds;
use crate::bvh::{Bvh, Node};

/// The most triangles in a patch that is not halved.
const LEAF_SIZE: usize = 6;
/// A patch is a dipole from this many of its radii away. The winding number is then good to 0.03.
const FAR: f64 = 3.0;
/// So many triangles of a shell vote on whether it lies inside the others.
const VOTERS: usize = 16;

/// Some triangles, as they look from afar.
#[derive(Clone, Copy, Debug, Default)]
pub struct Multipole {
    center: DVec3,
    /// Of the ball about `center` that holds them.
    radius: f64,
    /// The sum of area times normal.
    dipole: DVec3,
    /// The sum of area times normal times the transposed offset from `center`.
    spread: DMat3,
}

/// The winding number of a fixed set of triangles.
#[derive(Clone, Debug)]
pub struct Winding {
    /// Ordered so that every patch holds a contiguous run.
    triangles: Vec<[DVec3; 3]>,
    bvh: Bvh,
    /// Of each node.
    multipoles: Vec<Multipole>,
}

impl Winding {
    /// Takes a copy of the mesh, [wound outward](wound_outward). Neighbouring triangles must wind alike, as they do
    /// after [`repair`](crate::repair).
    #[must_use]
    pub fn new(positions: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        Self::as_wound(positions, &wound_outward(positions, triangles))
    }

    fn as_wound(positions: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        let mut triangles: Vec<_> = triangles.iter().map(|it| it.map(|vertex| positions[vertex as usize])).collect();
        let bvh = Bvh::new(&mut triangles, LEAF_SIZE, |triangles| {
            let (low, high) = bounds(triangles.as_flattened().iter().copied());
            let (axis, middle) = ((high - low).max_position(), triangles.len() / 2);
            let along = |[a, b, c]: &[DVec3; 3]| a[axis] + b[axis] + c[axis];
            triangles.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
            middle
        });
        let multipoles = bvh.nodes().iter().map(|node| Multipole::of(triangles[node.items.clone()].iter().copied()));
        Self { multipoles: multipoles.collect(), triangles, bvh }
    }

    /// How many times the mesh wraps round `point`: about 1 inside and 0 outside.
    #[must_use]
    pub fn at(&self, point: DVec3) -> f64 {
        winding_number(&self.bvh, &self.multipoles, |_, leaf| self.triangles[leaf.items.clone()].iter().copied(), point)
    }

    /// Whether `point` is in the solid.
    #[must_use]
    pub fn contains(&self, point: DVec3) -> bool {
        self.at(point) > 0.5
    }
}

/// The winding number at `point` of the triangles in a `bvh`, given each node's multipole and each leaf's `triangles`.
pub fn winding_number<I: Iterator<Item = [DVec3; 3]>>(
    bvh: &Bvh,
    multipoles: &[Multipole],
    triangles: impl Fn(usize, &Node) -> I,
    point: DVec3,
) -> f64 {
    let mut sum = 0.0;
    bvh.descend(|index, node| {
        let Multipole { center, radius, dipole, spread } = &multipoles[index];
        let offset = *center - point;
        let squared = offset.length_squared();
        let is_far = squared > (FAR * radius).powi(2);
        if is_far {
            let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
            sum += (dipole.dot(offset) + trace - 3.0 * offset.dot(*spread * offset) / squared)
                / (squared * squared.sqrt());
        } else if node.children.is_none() {
            sum += triangles(index, node).map(|corners| solid_angle(corners.map(|corner| corner - point))).sum::<f64>();
        }
        !is_far
    });
    sum / (4.0 * PI)
}

/// Of a triangle, from the origin (Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983).
fn solid_angle([a, b, c]: [DVec3; 3]) -> f64 {
    let [to_a, to_b, to_c] = [a, b, c].map(DVec3::length);
    2.0 * a.dot(b.cross(c)).atan2(to_a * to_b * to_c + a.dot(b) * to_c + b.dot(c) * to_a + c.dot(a) * to_b)
}

impl Multipole {
    /// Of some triangles.
    pub fn of(triangles: impl Iterator<Item = [DVec3; 3]> + Clone) -> Self {
        let (low, high) = bounds(triangles.clone().flatten());
        let center = if low.is_finite() { low.midpoint(high) } else { DVec3::ZERO };
        let (mut squared, mut dipole, mut spread) = (0.0_f64, DVec3::ZERO, DMat3::ZERO);
        for corners in triangles {
            let [a, b, c] = corners.map(|corner| corner - center);
            let (area, middle) = ((b - a).cross(c - a) / 2.0, (a + b + c) / 3.0);
            squared = squared.max(a.length_squared()).max(b.length_squared()).max(c.length_squared());
            dipole += area;
            spread += DMat3::from_cols(area * middle.x, area * middle.y, area * middle.z);
        }
        Self { center, radius: squared.sqrt(), dipole, spread }
    }

    /// Of the triangles of both.
    #[must_use]
    pub fn merge(&self, other: &Self) -> Self {
        if self.radius == 0.0 || other.radius == 0.0 {
            return if self.radius == 0.0 { *other } else { *self };
        }
        let center = self.center.lerp(other.center, other.radius / (self.radius + other.radius));
        let [(first, near), (second, far)] = [self, other].map(|Self { center: own, radius, dipole, spread }| {
            let shift = *own - center;
            (*spread + DMat3::from_cols(dipole * shift.x, dipole * shift.y, dipole * shift.z), radius + shift.length())
        });
        Self { center, radius: near.max(far), dipole: self.dipole + other.dipole, spread: first + second }
    }
}

/// The triangles, with those that face into the solid turned over by swapping their last two corners.
///
/// If the largest closed shell (or, without one, the whole mesh) is inside out, all is turned. A closed shell that
/// then still faces inward is a cavity if it lies within the rest, and is otherwise turned too.
#[must_use]
pub fn wound_outward(positions: &[DVec3], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let turned = |[a, b, c]: [u32; 3]| [a, c, b];
    let corners = |triangle: u32| triangles[triangle as usize].map(|vertex| positions[vertex as usize]);
    let volume = |members: &[u32]| {
        let (low, high) = bounds(members.iter().flat_map(|&triangle| corners(triangle)));
        let cones = members.iter().map(|&triangle| corners(triangle).map(|corner| corner - low.midpoint(high)));
        cones.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>()
    };
    let (shells, count) = closed_shells(positions.len(), triangles);
    let volumes: Vec<f64> = (0..=count).map(|shell| volume(shells.get(shell))).collect();
    let sign = volumes.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(1.0).signum();
    let mut outward: Vec<_> = triangles.iter().map(|&it| if sign < 0.0 { turned(it) } else { it }).collect();

    let faces_inward = |shell: &u32| *shell < count && volumes[*shell as usize] * sign < 0.0;
    if (0..count).any(|shell| faces_inward(&shell)) {
        let others = (0..=count).filter(|shell| !faces_inward(shell)).flat_map(|shell| shells.get(shell));
        let rest = Winding::as_wound(positions, &others.map(|&it| outward[it as usize]).collect::<Vec<_>>());
        for members in (0..count).filter(faces_inward).map(|shell| shells.get(shell)) {
            let mut voters = members.iter().step_by(members.len().div_ceil(VOTERS));
            if !voters.all(|&triangle| rest.contains(corners(triangle).iter().sum::<DVec3>() / 3.0)) {
                members.iter().for_each(|&triangle| outward[triangle as usize] = turned(outward[triangle as usize]));
            }
        }
    }
    outward
}

/// The triangles of each connected shell that has no border, and how many those are. One more bucket has the rest.
fn closed_shells(vertices: usize, triangles: &[[u32; 3]]) -> (Buckets, u32) {
    const OPEN: u32 = u32::MAX;
    let rings = edge_rings(vertices, triangles);
    let (mut shell_of, mut count) = (vec![None; triangles.len()], 0);
    for first in 0..triangles.len() as u32 {
        if shell_of[first as usize].is_some() {
            continue;
        }
        shell_of[first as usize] = Some(count);
        let (mut members, mut visited, mut is_open) = (vec![first], 0, false);
        while let Some(&triangle) = members.get(visited) {
            visited += 1;
            for side in 3 * triangle..3 * triangle + 3 {
                is_open |= rings[side as usize] == side;
                let mates = ring_mates(&rings, side).map(|mate| mate / 3);
                members.extend(mates.filter(|&mate| shell_of[mate as usize].replace(count).is_none()));
            }
        }
        if is_open {
            members.iter().for_each(|&triangle| shell_of[triangle as usize] = Some(OPEN));
        } else {
            count += 1;
        }
    }
    (Buckets::new(count as usize + 1, shell_of.iter().map(|shell| shell.unwrap_or(OPEN).min(count))), count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Mesh, repair, shapes};

    /// Balls of a centre on the X axis and a radius; inside out if that is negative.
    fn balls(balls: &[(f64, f64)]) -> Mesh {
        let (unit, mut all) = (repair(&shapes::capsule(1.0, 0.0), true).mesh, Mesh::default());
        for &(x, radius) in balls {
            let first = all.positions.len() as u32;
            all.triangles.extend(unit.triangles.iter().map(|corners| corners.map(|vertex| vertex + first)));
            all.positions.extend(unit.positions.iter().map(|&position| position * radius + DVec3::X * x));
        }
        all
    }

    fn along_x<const N: usize>(mesh: &Mesh, places: [f64; N]) -> [i32; N] {
        let winding = Winding::new(&mesh.positions, &mesh.triangles);
        places.map(|x| winding.at(DVec3::new(x, 0.01, 0.02)).round() as i32)
    }

    #[test]
    fn the_tree_agrees_with_the_exact_sum_on_a_mesh_with_a_hole() {
        let mut mesh = balls(&[(0.0, 1.0)]);
        mesh.triangles.drain(..200);
        let winding = Winding::new(&mesh.positions, &mesh.triangles);
        for step in 0..2000 {
            let point = (DVec3::new(0.819_172, 0.671_043, 0.549_700) * f64::from(step)).fract() * 3.0 - 1.5;
            let angles = (0..mesh.triangles.len()).map(|t| solid_angle(mesh.corners(t).map(|corner| corner - point)));
            assert!((winding.at(point) - angles.sum::<f64>() / (4.0 * PI)).abs() < 0.03, "{point}");
        }
        assert!(winding.contains(DVec3::ZERO) && !winding.contains(DVec3::X * 1.5));
    }

    #[test]
    fn five_faces_of_a_cube_wrap_five_sixths_round_its_centre() {
        let mut mesh = shapes::cuboid(DVec3::ONE);
        mesh.triangles.truncate(mesh.triangles.len() / 6 * 5);
        assert!((Winding::new(&mesh.positions, &mesh.triangles).at(DVec3::ZERO) - 5.0 / 6.0).abs() < 0.03);
    }

    #[test]
    fn shells_add_up_however_each_is_wound() {
        for signs in [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]] {
            let mesh = balls(&[(0.0, signs[0]), (1.0, 0.8 * signs[1])]);
            assert_eq!(along_x(&mesh, [-1.2, -0.5, 0.5, 1.5, 2.0]), [0, 1, 2, 1, 0], "{signs:?}");
        }
    }

    #[test]
    fn an_inward_shell_within_another_is_a_cavity() {
        for sign in [1.0, -1.0] {
            assert_eq!(along_x(&balls(&[(0.0, sign), (0.0, -0.5 * sign)]), [0.0, 0.7, 1.2]), [0, 1, 0]);
        }
    }

    #[test]
    fn nothing_is_inside_no_triangles() {
        assert_eq!(Winding::new(&[], &[]).at(DVec3::ZERO), 0.0);
    }
}
