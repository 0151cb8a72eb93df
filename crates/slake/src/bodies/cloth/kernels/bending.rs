//! Bending: each triangle is a plate whose curvature comes from the angles at its three sides.
//!
//! Hinges that act alone make a cantilever sag a fifth too far, because a mesh's edges do not line up with the way
//! it curves. Here a triangle turns its three angles into one curvature tensor (Grinspun, Gingold, Reisman and Zorin
//! 2006, *Computing discrete shape operators on general meshes*), and so into three coupled moments. It takes three
//! passes: normals; then angles and moments; then forces, from the two moments on each edge.
//!
//! With the moments `M` about the unit sides `ê`, the force on a corner is along the normal `N`, whose length is
//! twice the area: `N (opposite side · Σ M ê) / N²`.
//!
//! A hinge that is bent past its yield angle takes the excess into its angle at rest, and so keeps a crease (Narain, Pfaff
//! and O'Brien 2013, *Folding and crumpling adaptive sheets*).

use bytemuck::Zeroable;

use super::{Corners, LOOK_AHEAD, add_to_corners, spokes};
use crate::compute::{LANES, Lanes, Real, Row, Slot, Table, V3, atan2, wrap_angle};

/// One half of each pair. Its sides are in the order of its winding, from the shared edge on.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Plate {
    /// Where the normal of the triangle across each side is; its own, at a border.
    pub neighbours: [[Slot; LANES]; 3],
    /// Where that triangle's moment on the same edge is; see [`moment_index`].
    pub twins: [[u16; LANES]; 3],
    /// In rad.
    pub rest_angles: [Row; 3],
    /// What yielding has added to those, and the greatest angles from there that spring back, in rad.
    pub creases: [Row; 3],
    pub yield_angles: [Row; 3],
    /// Where the angles from rest were a moment ago, in rad. Damping resists the difference.
    pub lagging: [Row; 3],
    /// Sudden moments per angle, in N m. Entries 00, 11, 22, 01, 02, 12.
    pub stiffness: [Row; 6],
    /// The share of that stiffness which fades under a lasting bend.
    pub creep: Row,
    /// The least `N²` over the summed squares of its sides, in m². A crushed triangle's forces stop growing there.
    pub least_height_squared: Row,
}

impl Plate {
    /// With no stiffness, and nothing that divides by zero.
    pub fn vacant() -> Self {
        Self { least_height_squared: Row([1.0; LANES]), ..Self::zeroed() }
    }
}

/// The vectors from A to B, C and D of each pair in a block, in m.
pub(crate) type Spokes = [[Row; 3]; 3];

/// Each side's moment over its length, in N, with room for any `u16`.
pub(crate) type Moments = [Row; (1 << 16) / LANES];

/// Where the moment on a side of the triangle in `seat` is. Seats count through the lanes of each half in turn.
pub(crate) fn moment_index(seat: usize, side: usize) -> u16 {
    ((seat / LANES * 3 + side) * LANES + seat % LANES) as u16
}

/// In proportion to the sine and cosine of the angle from a triangle's normal to its neighbour's, about their side.
#[inline(always)]
fn hinge<R: Real>(own: V3<R>, neighbour: V3<R>, side: V3<R>, length: R) -> [R; 2] {
    [own.cross(neighbour).dot(side), own.dot(neighbour) * length]
}

/// That angle as the kernel finds it, for a `side` of unit length.
pub(crate) fn hinge_angle(own: V3<f32>, neighbour: V3<f32>, side: V3<f32>) -> f32 {
    let [sine, cosine] = hinge(own, neighbour, side, 1.0);
    atan2(sine, cosine)
}

/// A symmetric matrix, given by its entries 00, 11, 22, 01, 02 and 12, times a vector.
#[inline(always)]
fn symmetric_product<L: Lanes>(lanes: L, matrix: &[Row; 6], lane: usize, vector: V3<L::Real>) -> V3<L::Real> {
    let (m01, m02, m12) = (lanes.load(&matrix[3], lane), lanes.load(&matrix[4], lane), lanes.load(&matrix[5], lane));
    V3::new(
        vector.dot(V3::new(lanes.load(&matrix[0], lane), m01, m02)),
        vector.dot(V3::new(m01, lanes.load(&matrix[1], lane), m12)),
        vector.dot(V3::new(m02, m12, lanes.load(&matrix[2], lane))),
    )
}

/// The sides of one half, in the order of its winding.
#[inline(always)]
fn sides<L: Lanes>(lanes: L, spokes: &Spokes, half: usize, lane: usize) -> [V3<L::Real>; 3] {
    let (edge, spoke) = (V3::load(lanes, &spokes[0], lane), V3::load(lanes, &spokes[1 + half], lane));
    if half == 0 { [edge, spoke - edge, spoke.reversed()] } else { [edge.reversed(), spoke, edge - spoke] }
}

/// First pass: keeps each block's spokes, and writes each seat's normal. Adds those to the corners' too, if asked.
#[inline(always)]
pub(crate) fn find_normals<L: Lanes>(
    lanes: L,
    corners: &[Corners],
    points: &Table,
    all_spokes: &mut [Spokes],
    normals: &mut Table,
    mut corner_normals: Option<&mut Table>,
) {
    let normals = normals.points_mut().as_chunks_mut::<LANES>().0.as_chunks_mut::<2>().0;
    for ((corners, kept), [first_normals, second_normals]) in corners.iter().zip(all_spokes).zip(normals) {
        for lane in lanes.starts() {
            let [edge, to_c, to_d] = spokes(lanes, points, corners, lane);
            edge.store(lanes, &mut kept[0], lane);
            to_c.store(lanes, &mut kept[1], lane);
            to_d.store(lanes, &mut kept[2], lane);
            let (first, second) = (edge.cross(to_c), to_d.cross(edge));
            lanes.store_points(first, first_normals, lane);
            lanes.store_points(second, second_normals, lane);
        }
        if let Some(sums) = &mut corner_normals {
            add_to_corners(
                lanes,
                sums,
                corners,
                #[inline(always)]
                |lane| {
                    let (first, second) =
                        (lanes.load_points(first_normals, lane), lanes.load_points(second_normals, lane));
                    [first + second, first + second, first, second]
                },
            );
        }
    }
}

/// Second pass: each triangle's moments. Its lagging angles close the share `relaxing` of their lag.
#[inline(always)]
pub(crate) fn find_moments<L: Lanes>(
    lanes: L,
    plates: &mut [[Plate; 2]],
    all_spokes: &[Spokes],
    normals: &Table,
    moments: &mut Moments,
    relaxing: f32,
) {
    let moments = moments.as_chunks_mut::<3>().0.as_chunks_mut::<2>().0;
    for (block, (spokes, moments)) in all_spokes.iter().zip(moments).enumerate().take(plates.len()) {
        lanes.prefetch(plates.get(block + LOOK_AHEAD));
        let plates = &mut plates[block];
        // In short loops, for the reason given at the membrane's `RUN`.
        let mut hinges = [[[Row::default(); 3]; 3]; 2];
        for half in 0..2 {
            let [sines, cosines, lengths] = &mut hinges[half];
            for lane in lanes.starts() {
                let sides = sides(lanes, spokes, half, lane);
                let own = sides[0].cross(sides[1]);
                for k in 0..3 {
                    let length = (sides[k].dot(sides[k]) + f32::MIN_POSITIVE).root();
                    let [sine, cosine] =
                        hinge(own, lanes.gather(normals, &plates[half].neighbours[k], lane), sides[k], length);
                    lanes.store(sine, &mut sines[k], lane);
                    lanes.store(cosine, &mut cosines[k], lane);
                    lanes.store(length, &mut lengths[k], lane);
                }
            }
        }
        for [sines, cosines, _] in &mut hinges {
            for lane in lanes.starts() {
                for k in 0..3 {
                    lanes.store(atan2(lanes.load(&sines[k], lane), lanes.load(&cosines[k], lane)), &mut sines[k], lane);
                }
            }
        }
        for ((plate, [angles, _, lengths]), moments) in plates.iter_mut().zip(&hinges).zip(moments) {
            for lane in lanes.starts() {
                let creep = lanes.load(&plate.creep, lane);
                let mut bends = [creep; 3];
                for k in 0..3 {
                    let (crease, most) =
                        (lanes.load(&plate.creases[k], lane), lanes.load(&plate.yield_angles[k], lane));
                    let whole =
                        wrap_angle(lanes.load(&angles[k], lane) - lanes.load(&plate.rest_angles[k], lane) - crease);
                    let bend = whole.at_least(-most).at_most(most);
                    lanes.store(wrap_angle(crease + (whole - bend)), &mut plate.creases[k], lane);
                    let lag = wrap_angle(bend - lanes.load(&plate.lagging[k], lane));
                    lanes.store(bend - lag * (1.0 - relaxing), &mut plate.lagging[k], lane);
                    bends[k] = bend + (lag - bend) * creep;
                }
                let moment = symmetric_product(lanes, &plate.stiffness, lane, V3::new(bends[0], bends[1], bends[2]));
                moment.divided_by(V3::load(lanes, lengths, lane)).store(lanes, moments, lane);
            }
        }
    }
}

/// The forces on one half's corners, in the order of its winding.
#[inline(always)]
fn half_forces<L: Lanes>(
    lanes: L,
    (plate, own): (&Plate, &[Row; 3]),
    sides: [V3<L::Real>; 3],
    moments: &[f32; 1 << 16],
    lane: usize,
) -> [V3<L::Real>; 3] {
    let zero = lanes.splat(0.0);
    let (mut torque, mut size) = (V3::new(zero, zero, zero), zero);
    for k in 0..3 {
        let moment = lanes.load(&own[k], lane) + lanes.look_up(moments, &plate.twins[k], lane);
        torque = torque + sides[k] * moment;
        size = size + sides[k].dot(sides[k]);
    }
    let normal = sides[0].cross(sides[1]);
    let floor = size * lanes.load(&plate.least_height_squared, lane) + 1e-30;
    let scale = lanes.splat(1.0) / normal.dot(normal).at_least(floor);
    let (first, second) = (sides[1].dot(torque) * scale, sides[2].dot(torque) * scale);
    [normal * first, normal * second, normal * -(first + second)]
}

/// Third pass: adds the forces of bending, in N, of the blocks from `first` on.
#[inline(always)]
pub(crate) fn add_forces<L: Lanes>(
    lanes: L,
    (corners, plates, all_spokes): (&[Corners], &[[Plate; 2]], &[Spokes]),
    first: usize,
    moments: &Moments,
    forces: &mut Table,
) {
    let own = moments.as_chunks::<3>().0.as_chunks::<2>().0;
    let moments: &[f32; 1 << 16] = bytemuck::cast_ref(moments);
    for (((corners, plates), spokes), own) in corners.iter().zip(plates).zip(all_spokes).zip(own).skip(first) {
        add_to_corners(
            lanes,
            forces,
            corners,
            #[inline(always)]
            |lane| {
                let [a, b, c] = half_forces(lanes, (&plates[0], &own[0]), sides(lanes, spokes, 0, lane), moments, lane);
                let [b2, a2, d] =
                    half_forces(lanes, (&plates[1], &own[1]), sides(lanes, spokes, 1, lane), moments, lane);
                [a + a2, b + b2, c, d]
            },
        );
    }
}
