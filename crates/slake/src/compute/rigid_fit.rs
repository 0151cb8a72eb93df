//! The rigid motion that takes some points nearest to others, by least squares.
//!
//! The best rotation is the leading eigenvector of a 4 x 4 matrix, read as a quaternion (Horn 1987, *Closed-form
//! solution of absolute orientation using unit quaternions*). Unlike a polar decomposition, that is a true rotation for
//! flat and inverted shapes too. Where several fit equally well, the one nearest to the last is taken.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4};

/// Squarings of the matrix. They tell apart fits that differ by more than the rounding of single-precision positions.
const SQUARINGS: usize = 22;

/// The rigid motion `from` some points `to` as many others.
pub(crate) fn best_motion(from: &[DVec3], to: &[DVec3]) -> DAffine3 {
    let [start, end] = [from, to].map(|points| points.iter().sum::<DVec3>() / points.len() as f64);
    let product = |(arm, to): (DVec3, DVec3)| DMat3::from_cols(to * arm.x, to * arm.y, to * arm.z);
    let covariance = from.iter().zip(to).map(|(from, to)| (from - start, to - end)).map(product).sum();
    let rotation = best_rotation(covariance, DQuat::IDENTITY);
    DAffine3::from_rotation_translation(rotation, end - rotation * start)
}

/// The rotation R that maximises the trace of Rᵀ `covariance`. `last` is that of the last fit.
pub(crate) fn best_rotation(covariance: DMat3, last: DQuat) -> DQuat {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = covariance;
    let size = (x.length_squared() + y.length_squared() + z.length_squared()).sqrt();
    if size < f64::MIN_POSITIVE {
        return last;
    }
    let horn = DMat4::from_cols(
        DVec4::new(x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y),
        DVec4::new(x.y + y.x, y.y - x.x - z.z, y.z + z.y, z.x - x.z),
        DVec4::new(x.z + z.x, y.z + z.y, z.z - x.x - y.y, x.y - y.x),
        DVec4::new(y.z - z.y, z.x - x.z, x.y - y.x, x.x + y.y + z.z),
    );
    // Shifted so that no eigenvalue is negative, a high power of it projects on to the leading eigenvectors.
    let mut power = horn / size + DMat4::IDENTITY * 2.0;
    for _ in 0..SQUARINGS {
        power *= power;
        power /= power.diagonal().element_sum();
    }
    let nearest = power * DVec4::from(last);
    // After exactly half a turn, nothing is left of the last.
    let leading = if nearest.length() > 1e-6 { nearest } else { power.col(power.diagonal().max_position()) };
    DQuat::from_vec4(leading.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turn_is_found_under_a_flat_or_inverted_stretch() {
        for turn in [DQuat::from_scaled_axis(DVec3::new(0.3, -2.0, 1.1)), DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0)] {
            for stretch in [[1.0, 1.0, 1.0], [100.0, 0.1, 0.1], [2.0, 1.0, 0.0], [2.0, -0.5, 1.0]] {
                let found =
                    best_rotation(DMat3::from_quat(turn) * DMat3::from_diagonal(stretch.into()), DQuat::IDENTITY);
                assert!(found.dot(turn).abs() > 1.0 - 1e-12, "{stretch:?}");
            }
        }
    }

    #[test]
    fn a_line_or_a_point_keeps_the_last_turn() {
        let last = DQuat::from_rotation_x(1.0);
        for stretch in [DVec3::X, DVec3::ZERO] {
            assert!(best_rotation(DMat3::from_diagonal(stretch), last).abs_diff_eq(last, 1e-9));
        }
    }
}
