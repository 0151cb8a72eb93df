//! A fabric's numbers, fitted to a laboratory's strip tests.
//!
//! A strip that is pulled along its yarns gives their curve as it is. One that is cut on the bias does not deform evenly.
//! Its clamps hold a triangle at each end rigid, a diamond in the middle shears freely, and the cloth between those shears
//! half as far (Cao et al. 2008, *Characterization of mechanical behavior of woven fabrics*). Virtual work over these zones
//! gives the pull that a curve of shear would take, and that is what is fitted. Bending comes from the load under which a
//! clamped strip buckles, `4π² B / L²`.

use std::f64::consts::{PI, SQRT_2};

use slake_geometry::{StripTest, StripTests};

use super::{Fabric, LoadCurve, Stretch};
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value};

/// Curves are compared at so many tensions, from the test's greatest down to the share [`LIGHTEST`] of it.
const LEVELS: usize = 16;
const LIGHTEST: f64 = 0.02;
/// A test ends long before the yarns are straight. Beyond it, the knee goes on to this stiffness, in N/m.
const STRAIGHT_YARNS: f64 = 4e4;
const JAMMED_YARNS: f64 = 1e4;
/// Contact between layers that are thinner than this is dear, and looks no different. In m.
const LEAST_THICKNESS: f64 = 5e-4;

/// A fabric that a laboratory has measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeasuredFabric {
    /// In kg/m².
    density: f64,
    /// In m.
    thickness: f64,
    stretch: [LoadCurve; 2],
    shear: LoadCurve,
    hysteresis: f64,
    /// In N m.
    bending: Stretch,
}

/// The strain at which a `pass` first has this `tension`, in N/m.
fn strain_at<'a>(pass: impl Iterator<Item = &'a [f64; 2]> + Clone, tension: f64) -> Option<f64> {
    let (low, high) = pass.clone().zip(pass.skip(1)).find(|(low, high)| low[1] < tension && tension <= high[1])?;
    Some(low[0] + (high[0] - low[0]) * (tension - low[1]) / (high[1] - low[1]))
}

/// Tensions in N/m and the strains at which a test first reached them, unless no fabric would give those.
fn samples(test: &StripTest) -> Option<Vec<[f64; 2]>> {
    let pulls = test.cycles.iter().flat_map(|[out, _]| out);
    let greatest = pulls.clone().map(|sample| sample[1]).fold(0.0, f64::max);
    let levels = (0..LEVELS).map(|level| greatest * LIGHTEST.powf(level as f64 / (LEVELS - 1) as f64));
    let found = levels.filter_map(|tension| Some([strain_at(pulls.clone(), tension)?, tension]));
    Some(found.filter(|sample| sample[0] > 0.0).collect::<Vec<_>>()).filter(|found| {
        found.len() >= LEVELS / 2 && (1e-3..3.0).contains(&found[0][0]) && (1.0..1e4).contains(&greatest)
    })
}

/// The curve whose `strain` in a test is nearest to the `samples`, by a search on ever finer grids. Its knee ends at
/// the stiffness `full` in N/m, unless it is stiffer from the start.
fn fit(samples: &[[f64; 2]], full: f64, strain: impl Fn(LoadCurve, f64) -> f64) -> LoadCurve {
    /// Steps to each side of the best point so far, and how often the grid is halved round that.
    const REACH: i32 = 3;
    const ROUNDS: i32 = 10;
    let [longest, greatest] = samples[0];
    // The toe is at least a 150th of the secant, so that slack cloth keeps its shape.
    let curve = |[toe, start, rise]: [f64; 3]| {
        let toe = greatest / longest * (2.5 * toe.clamp(-1.0, 1.2) - 2.5).exp();
        let (rise, full) = (greatest / longest.powi(2) * (6.0 * rise).exp(), full.max(2.0 * toe));
        LoadCurve { toe, full, start: longest * (start + 1.0).max(0.0), span: (full - toe) / rise }
    };
    let misfit = |point: [f64; 3]| -> f64 {
        let curve = curve(point);
        samples.iter().map(|&[measured, tension]| (strain(curve, tension) - measured).powi(2) / measured).sum()
    };
    let best = (0..ROUNDS).fold([0.0; 3], |best: [f64; 3], round| {
        let (steps, step) = (-REACH..=REACH, 0.5_f64.powi(round) / f64::from(REACH));
        let grid = itertools::iproduct!(steps.clone(), steps.clone(), steps);
        let points = grid.map(|(i, j, k)| [(0, i), (1, j), (2, k)].map(|(axis, by)| best[axis] + f64::from(by) * step));
        points.map(|point| (misfit(point), point)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(best, |it| it.1)
    });
    curve(best)
}

/// The strain of a bias `test` at a `tension` in N/m.
fn bias_strain(test: &StripTest, (yarns, shear): ([LoadCurve; 2], LoadCurve), tension: f64) -> f64 {
    let (length, width) = (test.length, test.width);
    // The diamond's diagonal. In a long strip, the free borders cut its corners off.
    let free = length - width;
    let middle = (free * free - (free - width).max(0.0).powi(2)) / 2.0;
    let beside = width * width - (width - free).max(0.0).powi(2);
    let pull = |angle: f64| {
        let torque = |angle: f64| shear.tension(angle.sin()) * angle.cos();
        let lengthening = free * (PI / 4.0 - angle / 2.0).sin() / SQRT_2;
        (middle * torque(angle) + beside * torque(angle / 2.0) / 2.0) / (lengthening * width)
    };
    let bisect = |[low, high]: [f64; 2], _| {
        let angle = low.midpoint(high);
        if pull(angle) < tension { [angle, high] } else { [low, angle] }
    };
    let [angle, _] = (0..20).fold([0.0, PI / 2.0], bisect);
    // The pull crowds into the yarns that run from the clamps' corners, which are about half of all.
    let stretched = yarns.map(|yarn| yarn.strain(2.0 * tension)).iter().sum::<f64>() / 2.0;
    free / length * (SQRT_2 * (PI / 4.0 - angle / 2.0).cos() - 1.0) * (1.0 + stretched) + stretched
}

/// The work of a test's last pull, and what its way back returns, in J/m².
fn work(test: &StripTest) -> [f64; 2] {
    let area = |(a, b): (&[f64; 2], &[f64; 2])| (b[0] - a[0]) * a[1].midpoint(b[1]);
    let cycle = || test.cycles.last().into_iter().flatten().flatten();
    let (mut done, mut returned) = (0.0, 0.0);
    cycle().zip(cycle().skip(1)).map(area).for_each(|it| if it > 0.0 { done += it } else { returned -= it });
    [done, returned]
}

/// In N m. Weight helps a strip to buckle one way and hinders the other, as friction does on the way in and out, so both
/// cancel in the mean.
fn bending(tests: &[StripTest; 2]) -> f64 {
    let of_pass = |test: &StripTest, pass: &Vec<[f64; 2]>| {
        // The elastica's load grows by about half of its shortening.
        let load =
            pass.iter().map(|&[strain, tension]| -tension / (1.0 - strain / 2.0)).sum::<f64>() / pass.len() as f64;
        load * (test.length / (2.0 * PI)).powi(2)
    };
    let passes = tests.iter().flat_map(|test| test.cycles.last().into_iter().flatten().map(move |pass| (test, pass)));
    passes.map(|(test, pass)| of_pass(test, pass)).sum::<f64>() / 4.0
}

impl MeasuredFabric {
    /// Fits a fabric to its `tests`.
    ///
    /// # Errors
    /// Names a test that no fabric could have given.
    pub fn new(tests: &StripTests) -> Result<Self, SceneError> {
        const WAYS: [&str; 3] = ["along the warp", "along the weft", "on the bias"];
        let refuse =
            |test: &str, way: usize, why: &str| SceneError::new(format!("its {test} test {} {why}", WAYS[way]));
        let pulled = |way| {
            samples(&tests.stretch[way])
                .ok_or_else(|| refuse("stretch", way, "must reach 1 to 10,000 N/m, at a strain of 0.1 to 300%"))
        };
        let stretch = [pulled(0)?, pulled(1)?].map(|samples| fit(&samples, STRAIGHT_YARNS, LoadCurve::strain));
        let bias = &tests.stretch[2];
        if bias.length <= bias.width {
            return Err(refuse("stretch", 2, "needs a strip that is longer than it is wide"));
        }
        let shear = fit(&pulled(2)?, JAMMED_YARNS, |shear, tension| bias_strain(bias, (stretch, shear), tension));
        let bent = |way: usize| {
            let found = Some(bending(&tests.buckling[way])).filter(|it| (1e-12..1e3).contains(it));
            found.ok_or_else(|| refuse("bending", way, "shows no push on the clamps"))
        };
        if !(1e-4..=1e3).contains(&tests.density) || !(0.0..=1.0).contains(&tests.thickness) {
            return Err(SceneError::new("its mass or its thickness is not that of a fabric"));
        }
        let lost = tests.stretch.iter().map(work).map(|[done, returned]| 1.0 - returned / done).sum::<f64>() / 3.0;
        if !lost.is_finite() {
            return Err(SceneError::new("the last cycle of one of its stretch tests does no work"));
        }
        Ok(Self {
            density: tests.density,
            thickness: tests.thickness.max(LEAST_THICKNESS),
            stretch,
            shear,
            hysteresis: lost.clamp(0.0, 0.9),
            bending: Stretch { warp: bent(0)?, weft: bent(1)? },
        })
    }

    /// With all that was not measured from a `preset`.
    pub(crate) fn over(self, preset: Fabric) -> Fabric {
        let Self { density, thickness, stretch, shear, hysteresis, bending } = self;
        Fabric { density, stretch, shear, hysteresis, bending, thickness, ..preset }
    }
}

impl Setting for MeasuredFabric {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let path = String::read(value, rule, files)?;
        let tests = files.fabric(&path).map_err(SceneError::new)?;
        Self::new(&tests).map_err(|error| SceneError::new(format!("{path}: {}", error.cause)))
    }

    fn form(_: &Rule) -> Form {
        Form::Text("path")
    }
}
