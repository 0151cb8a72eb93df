//! A cloth's fabric, triangle by triangle: the preset, the keys beside it, and their paint.

use crate::input::InputMesh;
use crate::scene::{Blend, Cloth, Fabric, Painted};
use crate::schema::{SceneError, Within};

/// Expands a macro for each of a fabric's numbers.
macro_rules! for_each_number {
    ($apply:ident) => {
        $apply!(density, stretch, shear, poisson, bending, damping, strength, thickness, friction)
    };
}

pub(super) struct FabricField {
    /// The fabric where every paint is 0, and where every paint is 1.
    pub extremes: [Fabric; 2],
    /// For each number, its paint on each triangle; empty if it has none.
    paints: [Vec<f32>; 9],
}

impl FabricField {
    /// The fabric at `time`.
    pub fn new(cloth: &Cloth, input: &InputMesh, time: f64) -> Result<Self, SceneError> {
        macro_rules! paints {
            ($($key:ident),*) => {[$(
                match cloth.$key.as_ref().and_then(Painted::paint) {
                    Some(paint) => input.paint_triangles(paint).within("paint").within(stringify!($key))?,
                    None => Vec::new(),
                }
            ),*]};
        }
        Ok(Self { extremes: Self::extremes_at(cloth, time), paints: for_each_number!(paints) })
    }

    pub fn extremes_at(cloth: &Cloth, time: f64) -> [Fabric; 2] {
        let preset = cloth.material.fabric();
        macro_rules! fabric {
            ($($key:ident),*) => {
                [0, 1].map(|end| Fabric { $($key: cloth.$key.as_ref().map_or(preset.$key, |key| key.at(time)[end])),* })
            };
        }
        for_each_number!(fabric)
    }

    pub fn at(&self, triangle: usize) -> Fabric {
        let [mut fabric, painted] = self.extremes;
        let mut shares = self.paints.iter().map(|paint| paint.get(triangle));
        macro_rules! blend {
            ($($key:ident),*) => {$(
                if let Some(Some(&share)) = shares.next() {
                    fabric.$key = fabric.$key.blend(painted.$key, share.into());
                }
            )*};
        }
        for_each_number!(blend);
        fabric
    }
}
