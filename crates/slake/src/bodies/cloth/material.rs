//! A cloth's fabric, triangle by triangle: the preset, the keys beside it, and their paint.

use crate::input::InputMesh;
use crate::scene::{Blend, Cloth, Fabric, LoadCurve, Painted, Stretch};
use crate::schema::{SceneError, Within};

/// Expands a macro for each of a fabric's numbers.
macro_rules! for_each_number {
    ($apply:ident) => {
        $apply!(
            density,
            stretch,
            shear,
            poisson,
            hysteresis,
            bending,
            yield_curvature,
            damping,
            strength,
            rip_strength,
            critical_distance,
            thickness,
            friction
        )
    };
}

impl From<f64> for LoadCurve {
    fn from(stiffness: f64) -> Self {
        Self::linear(stiffness)
    }
}

impl From<Stretch> for [LoadCurve; 2] {
    fn from(Stretch { warp, weft }: Stretch) -> Self {
        [warp.into(), weft.into()]
    }
}

pub(super) struct FabricField {
    /// The fabric where every paint is 0, and where every paint is 1.
    pub stated: [Fabric; 2],
    /// The same, as far up its curves as it is [loaded](super::load).
    pub extremes: [Fabric; 2],
    /// For each number, its paint on each triangle; empty if it has none. No lists at all if none has.
    paints: Vec<Vec<f32>>,
}

impl FabricField {
    /// The fabric at the start, for a `load` in N/m.
    pub fn new(cloth: &Cloth, input: &InputMesh, load: f64) -> Result<Self, SceneError> {
        macro_rules! paints {
            ($($key:ident),*) => {vec![$(
                match cloth.$key.as_ref().and_then(Painted::paint) {
                    Some(paint) => input.paint_triangles(paint).within("paint").within(stringify!($key))?,
                    None => Vec::new(),
                }
            ),*]};
        }
        let (stated, mut paints) = (Self::stated_at(cloth, 0.0), for_each_number!(paints));
        if paints.iter().all(Vec::is_empty) {
            paints.clear();
        }
        Ok(Self { stated, extremes: stated.map(|fabric| fabric.up_to(load)), paints })
    }

    pub fn stated_at(cloth: &Cloth, time: f64) -> [Fabric; 2] {
        let preset = cloth.material.fabric();
        let base = cloth.fabric.map_or(preset, |measured| measured.over(preset));
        macro_rules! fabric {
            ($($key:ident),*) => {
                [0, 1].map(|end| Fabric { $($key: cloth.$key.as_ref().map_or(base.$key, |key| key.at(time)[end].into())),* })
            };
        }
        for_each_number!(fabric)
    }

    #[inline]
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
        if !self.paints.is_empty() {
            for_each_number!(blend);
        }
        fabric
    }
}
