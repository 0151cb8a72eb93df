//! The elastic forces of one cell: a hexahedral finite element with one point of integration.
//!
//! Sums and differences of a cell's corners give seven vectors. Three are the columns of the deformation gradient F
//! at its centre. Their energy per volume is compressible neo-Hookean, with J = det F:
//!
//! ```text
//! μ/2 (|F|² − 3) − μ ln J + λ/2 (J − 1)²
//! ```
//!
//! That is one condition on volume for each cell, where five tetrahedra would impose five, so nothing locks as λ
//! grows. Below a small J the logarithm gives way to a parabola, as in Smith, de Goes and Kim 2018, *Stable
//! neo-Hookean flesh simulation*. The force stays finite, and pushes a flat or inverted cell back out.
//!
//! The other four vectors are the *hourglass* modes, which the centre cannot see (Flanagan and Belytschko 1981, *A
//! uniform strain hexahedron and quadrilateral with orthogonal hourglass control*). They are how a cell bends, so each
//! gets the stiffness of a bent beam, with no spurious shear. The centre cannot see either that a sharp bend crushes its
//! inner side, so a thin limb could fold right through itself. Such a bend therefore hardens.
//!
//! In a cell that the body fills only in part, F is taken at the centroid of that matter, and the beam is as thick as the
//! matter is. So a wall bends truly, however thin it is and wherever it lies in its cells.
//!
//! A cell that has taken a set has the elastic strain F C⁻¹ Fᵀ in place of F Fᵀ, where C is its plastic strain.

use glam::Vec3;

use crate::compute::{Lanes, Real, Row, V3};

/// The share of its volume below which a cell's resistance stops growing faster than linearly.
const CRUSHED: f32 = 0.02;
/// Where substeps are too long, volume gives way first, until λ is this many times μ: a Poisson ratio of 0.45.
pub(super) const FIRM_ENOUGH: f32 = 10.0;
/// Pressure times this times |F| bounds the stiffness that comes from turning a cell's faces: 2 / √3.
const TURNING: f32 = 1.155;
/// A bend is sharp once it strains the cell's outer fibres by this much, at a radius of two and a half cells. Beyond that, it is
/// up to `HARDENING` times stiffer.
const SHARP: f32 = 0.2;
const HARDENING: f32 = 50.0;
/// A mode that strains them by this much is no bend any more, and its hardening fades.
const FADING_STRAIN: f32 = 2.0;
/// It is added to the squared length of a column of F, so that a crushed one still has a direction.
const REGULARIZATION: f32 = 0.1;

/// A block of cells. Each modulus is multiplied by the volume of matter in its cell, and so is in J.
#[derive(Clone, Copy, Default)]
pub(super) struct Elements {
    /// μ.
    pub shear: Row,
    /// λ.
    pub lame: Row,
    /// Young's modulus times the squared thickness in cells that bends in each mode: xy, xz, yz and xyz.
    pub bending: [Row; 4],
    /// The extra shear modulus that a sudden strain meets.
    pub sudden: Row,
    /// In kg, less what an offset adds to its frequency.
    pub mass: Row,
    /// The strain FᵀF − I that each has relaxed to: xx, yy, zz, xy, xz, yz.
    pub relaxed: [Row; 6],
    /// From the middle to the centroid, in half cells.
    pub offset: [Row; 3],
    /// C⁻¹ − I, in the order of `relaxed`.
    pub set: [Row; 6],
    /// Whether any `offset` is other than zero, and whether any `set` is.
    pub is_partial: bool,
    pub has_set: bool,
}

/// What all the cells of a body share during a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepConstants {
    /// One over the sides of a cell, in 1/m.
    pub per_spacing: Vec3,
    /// The squared angular frequency that the substep can carry, in 1/s².
    pub ceiling: f32,
    /// What all moduli are multiplied by, to stay below that.
    pub softened: f32,
    /// The most that λ may be, over μ.
    pub firmest: f32,
    /// The share of the way that `relaxed` moves in a substep.
    pub relaxing: f32,
}

/// Sums and differences of the four corners of a face across X, or the energy's derivatives by those.
#[derive(Clone, Copy)]
pub(super) struct Face<R> {
    sum: V3<R>,
    y: V3<R>,
    z: V3<R>,
    twist: V3<R>,
}

impl<R: Real> Face<R> {
    /// From corners in the order of `y + 2 z`.
    #[inline(always)]
    pub fn new([a, b, c, d]: [V3<R>; 4]) -> Self {
        let (low, high, rise_low, rise_high) = (a + b, c + d, b - a, d - c);
        Self { sum: low + high, y: rise_low + rise_high, z: high - low, twist: rise_high - rise_low }
    }

    /// The forces on the corners, if these are the energy's derivatives.
    #[inline(always)]
    pub fn forces(self) -> [V3<R>; 4] {
        let (low, high) = (self.z - self.sum, (self.sum + self.z).reversed());
        let (rise_low, rise_high) = (self.y - self.twist, self.y + self.twist);
        [low + rise_low, low - rise_low, high + rise_high, high - rise_high]
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, y: self.y + other.y, z: self.z + other.z, twist: self.twist + other.twist }
    }
}

/// Of the cell between two faces: xy, xz, yz and xyz.
#[inline(always)]
fn hourglass_modes<R: Real>([behind, ahead]: [Face<R>; 2]) -> [V3<R>; 4] {
    [ahead.y - behind.y, ahead.z - behind.z, ahead.twist + behind.twist, ahead.twist - behind.twist]
}

impl Elements {
    /// The stiffness that a sudden strain meets, and a bound on what a set adds, as a modulus like `sudden`.
    #[inline(always)]
    fn extra<L: Lanes>(&self, lanes: L, lane: usize, [shear, sudden]: [L::Real; 2]) -> L::Real {
        if !self.has_set {
            return sudden;
        }
        let mut squares = lanes.splat(0.0);
        for row in &self.set {
            squares = squares + lanes.load(row, lane) * lanes.load(row, lane);
        }
        sudden + shear * squares.root() * 0.35
    }
}

/// The deformation at a cell's centroid.
struct Shape<R> {
    /// The columns of F.
    columns: [V3<R>; 3],
    /// Their squared lengths.
    squares: V3<R>,
    /// The derivatives of J by them.
    cofactors: [V3<R>; 3],
    /// J.
    volume: R,
}

impl<R: Real> Shape<R> {
    #[inline(always)]
    fn new(
        (lanes, lane): (impl Lanes<Real = R>, usize),
        faces @ [behind, ahead]: [Face<R>; 2],
        cells: &Elements,
        constants: &StepConstants,
    ) -> Self {
        let (mut x, mut y, mut z) = (ahead.sum - behind.sum, ahead.y + behind.y, ahead.z + behind.z);
        if cells.is_partial {
            let ([xy, xz, yz, xyz], offset) = (hourglass_modes(faces), V3::load(lanes, &cells.offset, lane));
            x = x + (xy + xyz * offset.z) * offset.y + xz * offset.z;
            y = y + (xy + xyz * offset.z) * offset.x + yz * offset.z;
            z = z + (xz + xyz * offset.y) * offset.x + yz * offset.y;
        }
        let scale = V3::splat(lanes, constants.per_spacing / 4.0);
        let (x, y, z) = (x * scale.x, y * scale.y, z * scale.z);
        let cofactors = [y.cross(z), z.cross(x), x.cross(y)];
        Self {
            columns: [x, y, z],
            squares: V3::new(x.dot(x), y.dot(y), z.dot(z)),
            cofactors,
            volume: x.dot(cofactors[0]),
        }
    }

    /// |F|².
    #[inline(always)]
    fn size(&self) -> R {
        self.squares.x + self.squares.y + self.squares.z
    }

    /// 1 / J, until the cell is crushed.
    #[inline(always)]
    fn crowding(&self) -> R {
        self.volume.constant(1.0) / self.volume.at_least(self.volume.constant(CRUSHED))
    }

    /// A quarter of the cell's mass times its highest squared frequency is at most `fixed + slope * per_slope`, where
    /// `slope` is its stiffness against a change of J. Returns those two.
    #[inline(always)]
    fn load(&self, shear: R, sudden: R, constants: &StepConstants) -> (R, R) {
        let (squared, [x, y, z]) = (constants.per_spacing * constants.per_spacing, self.cofactors);
        let turning = self.size().root() * (TURNING * squared.max_element());
        let squeezing = x.dot(x) * squared.x + y.dot(y) * squared.y + z.dot(z) * squared.z;
        let fixed = (shear + sudden * 4.0) * squared.max_element() + shear * turning;
        (fixed, squeezing + turning * (self.volume - 1.0).magnitude())
    }
}

/// A bound on the squared angular frequency, in 1/s², of the cell between two faces, as it is deformed now; and its
/// J, or 1 if the lane has no cell.
#[inline(always)]
pub(super) fn measure_frequency<L: Lanes>(
    lanes: L,
    lane: usize,
    faces: [Face<L::Real>; 2],
    cells: &Elements,
    constants: &StepConstants,
) -> (L::Real, L::Real) {
    let (shape, shear) = (Shape::new((lanes, lane), faces, cells, constants), lanes.load(&cells.shear, lane));
    let extra = cells.extra(lanes, lane, [shear, lanes.load(&cells.sudden, lane)]);
    let (fixed, per_slope) = shape.load(shear, extra, constants);
    let slope = lanes.load(&cells.lame, lane) + shear * shape.crowding() * shape.crowding();
    let mass = lanes.load(&cells.mass, lane);
    let volume = lanes.splat(0.0).if_below(mass, shape.volume, lanes.splat(1.0));
    ((fixed + slope * per_slope) * 4.0 / (mass + f32::MIN_POSITIVE), volume)
}

/// What a sharp bend adds to the energy's derivatives by a `mode` of this `stiffness`, and by the two `columns` of F in whose
/// plane it bends. The rest of the mode is twist, which must not harden: the cell would escape it by wringing itself thin.
/// The cell's longer side is one over `per_side`, and its substep can bear some load.
#[inline(always)]
fn harden<R: Real>(
    mode: V3<R>,
    [u, v]: [V3<R>; 2],
    [stiffness, bearable]: [R; 2],
    per_side: f32,
) -> Option<[V3<R>; 3]> {
    let (zero, sharp) = (stiffness.constant(0.0), stiffness.constant(4.0 * SHARP / per_side));
    // This bounds `square`, so that no lane depends on the others.
    if !(mode.dot(mode) * (2.0 * (1.0 + REGULARIZATION))).any_above(sharp * sharp) {
        return None;
    }
    // The mode's part along each column, whose length is kept from vanishing.
    let (over_u, over_v) =
        (zero.constant(1.0) / (u.dot(u) + REGULARIZATION), zero.constant(1.0) / (v.dot(v) + REGULARIZATION));
    let (on_u, on_v) = (mode.dot(u) * over_u, mode.dot(v) * over_v);
    let square = (mode.dot(u) * on_u + mode.dot(v) * on_v) * (1.0 + REGULARIZATION);
    // A mode's load is sixteen times its stiffness, and it may have half of what is `bearable`.
    let extra = (bearable * (1.0 / 32.0) - stiffness).at_most(stiffness * HARDENING).at_least(zero);
    // The load on the columns grows with the squared mode, and could run away.
    let extra = extra / (mode.dot(mode) * (per_side / (4.0 * FADING_STRAIN)).powi(2)).at_least(zero.constant(1.0));
    let extra = extra
        * (sharp * sharp).if_below(square, zero.constant(1.0) - sharp / square.root(), zero)
        * (1.0 + REGULARIZATION);
    Some([(u * on_u + v * on_v) * extra, (mode - u * on_u) * (on_u * extra), (mode - v * on_v) * (on_v * extra)])
}

/// The derivatives of the energy of the cell between two faces, by each face. Lets the cell relax for a substep.
#[inline(always)]
pub(super) fn gradient<L: Lanes>(
    lanes: L,
    lane: usize,
    faces: [Face<L::Real>; 2],
    cells: &mut Elements,
    constants: &StepConstants,
) -> [Face<L::Real>; 2] {
    let (shape, one) = (Shape::new((lanes, lane), faces, cells, constants), lanes.splat(1.0));
    let mut shear = lanes.load(&cells.shear, lane) * constants.softened;
    let mut sudden = lanes.load(&cells.sudden, lane) * constants.softened;
    let lame = (lanes.load(&cells.lame, lane) * constants.softened).at_most(shear * constants.firmest);
    // The pressure μ / J + λ (1 − J) is μ + bulk (1 − J), and falls with J at the rate `slope`.
    let crowding = shape.crowding();
    let (mut bulk, slope) = (lame + shear * crowding, lame + shear * crowding * crowding);

    // A blow can stiffen a cell beyond its substep. It is then softened until the next frame takes shorter ones:
    // first the logarithm gives way sooner, then λ shrinks, and at last all moduli do.
    let (fixed, per_slope) = shape.load(shear, cells.extra(lanes, lane, [shear, sudden]), constants);
    let (load, bearable) = (fixed + slope * per_slope, lanes.load(&cells.mass, lane) * (constants.ceiling / 4.0));
    if load.any_above(bearable) {
        let slope = ((bearable - fixed) / (per_slope + f32::MIN_POSITIVE)).at_least(shear * FIRM_ENOUGH).at_most(slope);
        let eased = (lame + shear * ((slope - lame).at_least(lanes.splat(0.0)) / shear).root()).at_most(slope);
        let share = bearable.if_below(load, (bearable / (fixed + slope * per_slope)).at_most(one), one);
        bulk = bearable.if_below(load, eased * share, bulk);
        (shear, sudden) = (shear * share, sudden * share);
    }
    let pressure = shear + bulk * (one - shape.volume);

    // Damping is a spring towards the relaxed strain. It is slackened as the cell grows, to keep within its load.
    let ([x, y, z], squares) = (shape.columns, shape.squares);
    let spring = sudden * 3.0 / shape.size().at_least(lanes.splat(3.0));
    let mut stress = [squares.x - 1.0, squares.y - 1.0, squares.z - 1.0, x.dot(y), x.dot(z), y.dot(z)];
    for (strain, row) in stress.iter_mut().zip(&mut cells.relaxed) {
        let relaxed = lanes.load(row, lane);
        let fresh = *strain - relaxed;
        lanes.store(relaxed + fresh * constants.relaxing, row, lane);
        *strain = fresh * spring;
    }
    if cells.has_set {
        for (stress, row) in stress.iter_mut().zip(&cells.set) {
            *stress = *stress + lanes.load(row, lane) * shear;
        }
    }
    let ([xx, yy, zz, xy, xz, yz], scale) = (stress, V3::splat(lanes, constants.per_spacing / 4.0));
    let mut by_x = (x * (xx + shear) + y * xy + z * xz - shape.cofactors[0] * pressure) * scale.x;
    let mut by_y = (x * xy + y * (yy + shear) + z * yz - shape.cofactors[1] * pressure) * scale.y;
    let mut by_z = (x * xz + y * yz + z * (zz + shear) - shape.cofactors[2] * pressure) * scale.z;

    // A mode that moves the corners by ±q strains fibres by up to 2 q over the cell's longer side, and stores a third
    // of what that strain would if it were uniform. The mode of all three axes stores a ninth.
    let ([xy, xz, yz, xyz], [first, second, third, fourth]) = (hourglass_modes(faces), &cells.bending);
    let beam = constants.per_spacing * constants.per_spacing * (constants.softened / 48.0);
    let sides = constants.per_spacing;
    let of_xy = lanes.load(first, lane) * beam.x.min(beam.y);
    let of_xz = lanes.load(second, lane) * beam.x.min(beam.z);
    let of_yz = lanes.load(third, lane) * beam.y.min(beam.z);
    let (mut by_xy, mut by_xz, mut by_yz) = (xy * of_xy, xz * of_xz, yz * of_yz);
    if let Some([mode, u, v]) = harden(xy, [x, y], [of_xy, bearable], sides.x.min(sides.y)) {
        (by_xy, by_x, by_y) = (by_xy + mode, by_x + u * scale.x, by_y + v * scale.y);
    }
    if let Some([mode, u, v]) = harden(xz, [x, z], [of_xz, bearable], sides.x.min(sides.z)) {
        (by_xz, by_x, by_z) = (by_xz + mode, by_x + u * scale.x, by_z + v * scale.z);
    }
    if let Some([mode, u, v]) = harden(yz, [y, z], [of_yz, bearable], sides.y.min(sides.z)) {
        (by_yz, by_y, by_z) = (by_yz + mode, by_y + u * scale.y, by_z + v * scale.z);
    }
    let mut by_xyz = xyz * (lanes.load(fourth, lane) * (beam.min_element() / 3.0));
    if cells.is_partial {
        let offset = V3::load(lanes, &cells.offset, lane);
        let across = by_x * offset.y + by_y * offset.x;
        by_xy = by_xy + across;
        by_xz = by_xz + by_x * offset.z + by_z * offset.x;
        by_yz = by_yz + by_y * offset.z + by_z * offset.y;
        by_xyz = by_xyz + across * offset.z + by_z * (offset.x * offset.y);
    }
    [
        Face { sum: by_x.reversed(), y: by_y - by_xy, z: by_z - by_xz, twist: by_yz - by_xyz },
        Face { sum: by_x, y: by_y + by_xy, z: by_z + by_xz, twist: by_yz + by_xyz },
    ]
}
