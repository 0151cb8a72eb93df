//! Cloth that shrinks or grows: a scale on its rest shape, along the warp and across it.
//!
//! A step is chosen for the shape that the cloth has at rest when the frame ends. Its membranes are eased there from
//! the shape at the frame's start, in the stages that ease a [draped garment](super::rest), since one jump a frame would
//! jerk it.

use glam::{DVec2, DVec3};

use super::rest::RestTriangle;
use crate::input::InputMesh;
use crate::scene::{Cloth, Stretch};
use crate::schema::{SceneError, Within};

/// Along the warp and across it, where the paint is 0 and where it is 1.
pub(super) type Scales = [DVec2; 2];

/// In 1/s: the fastest that its logarithm changes. A sudden change would fling the cloth, or tear it.
const FASTEST: f64 = 3.0;

pub(super) struct RestScale {
    /// When the last frame ended.
    pub reached: Scales,
    /// When this frame starts, and when it ends.
    pub ends: [Scales; 2],
    /// The share that the first still has in the membranes.
    pub left: f64,
    /// Whether it is ever other than 1.
    pub is_given: bool,
    /// On each triangle. Empty if it has none.
    paint: Vec<f32>,
}

impl RestScale {
    /// As it is at `time`, in s.
    pub fn new(cloth: &Cloth, input: &InputMesh, time: f64) -> Result<Self, SceneError> {
        let paint = cloth.rest_scale.paint().map(|paint| input.paint_triangles(paint)).transpose();
        let paint = paint.within("paint").within("rest_scale")?.unwrap_or_default();
        let reached = Self::stated_at(cloth, time);
        Ok(Self { reached, ends: [reached; 2], left: 0.0, is_given: Self::is_in(cloth), paint })
    }

    /// Whether a `cloth` ever has one other than 1.
    pub fn is_in(cloth: &Cloth) -> bool {
        cloth.rest_scale.values().any(|it| it != Stretch::from(1.0))
    }

    pub fn stated_at(cloth: &Cloth, time: f64) -> Scales {
        cloth.rest_scale.at(time).map(|it| DVec2::new(it.warp, it.weft))
    }

    /// The ends of a frame of so many `seconds` in which it heads for these `scales`.
    pub fn towards(&self, scales: Scales, seconds: f64) -> [Scales; 2] {
        let most = (FASTEST * seconds).exp();
        [self.reached, [0, 1].map(|it| scales[it].clamp(self.reached[it] / most, self.reached[it] * most))]
    }

    /// A `triangle` that is as it was `built`, and has this `warp`, at one `end` of the frame.
    #[inline]
    pub fn apply(&self, end: usize, (triangle, warp): (usize, DVec3), built: RestTriangle) -> RestTriangle {
        let [bare, painted] = self.ends[end];
        let scale = self.paint.get(triangle).map_or(bare, |&share| bare.lerp(painted, share.into()));
        if scale == DVec2::ONE {
            return built;
        }
        let sides = built.sides.map(|side| side * scale.y + warp * (side.dot(warp) * (scale.x - scale.y)));
        RestTriangle { sides, area: sides[0].cross(sides[1]).length() / 2.0 }
    }
}
