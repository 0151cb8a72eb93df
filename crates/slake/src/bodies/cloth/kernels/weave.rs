//! What makes a weave more than a film: yarns that go slack, stiffen, jam and rub.
//!
//! Cloth that is pushed buckles, often on a scale that the mesh cannot show. So a yarn bears no more compression than the
//! Euler load of one triangle's length, and beyond that it is *slack*. Longer folds buckle sooner, and the mesh still shows
//! those. Without slack, triangles could fold only along their edges, and a heap would stand like a tent. It is a tension
//! field (Skouras et al. 2014, *Designing inflatable structures*), and is limited so that nothing can crush a triangle.
//!
//! Warp, weft and shear each add the knee of their [curve](LoadCurve). Shear is measured as `γ = 2 u·v / (|u| + |v|)` of
//! the two yarns. That is the sine of the angle by which they have turned, and it grows no faster than they stretch.
//!
//! Friction between fibres is a slider in series with the knee. It takes the share `hysteresis` of a growing strain,
//! sticks when the pull turns back, and returns only once the knee is slack. So a cycle loses that share of its work at
//! any speed, as real cloth does (Miguel et al. 2013, *Modeling and estimation of internal friction in cloth*).

use std::f64::consts::PI;

use bytemuck::Zeroable;

use crate::compute::{Lanes, Real, Row, V3};
use crate::scene::{Fabric, LoadCurve};

/// The compression that a yarn takes up by buckling.
const SLACK: f64 = 0.3;

/// Tension that starts late, grows with the square of the strain, and goes on straight.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Knee {
    /// The strain at which it starts, with what has slipped, and the strain for which it curves.
    onset: Row,
    span: Row,
    /// Its tension times area over the squared strain, in N m.
    rise: Row,
}

/// What one half of each pair needs in every substep, beside its membrane.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Weave {
    /// Of the warp, the weft and shear.
    knees: [Knee; 3],
    /// What shear's toe adds to the film's stiffness, times area, in N m.
    shear: Row,
    /// The compression at which warp and weft buckle, and how much more they then take up, below zero.
    buckling: [Row; 2],
    slack: Row,
    /// What they had taken up in the last batch. Friction holds that until half of their load has gone.
    stuck: [Row; 2],
}

/// What it needs once a batch.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Slip {
    /// For each knee, the strain that its slider has taken, and where it starts without that. Below zero, a yarn's is
    /// its slack.
    pub strains: [Row; 3],
    starts: [Row; 3],
    hysteresis: Row,
}

/// Whether a fabric has anything that a plain film lacks.
pub(crate) fn is_needed(fabric: &Fabric) -> bool {
    let ([warp, weft], shear) = (fabric.stretch, fabric.shear);
    let has_slack = fabric.poisson == 0.0 && warp.toe.max(weft.toe) > 2.0 * shear.toe;
    has_slack || fabric.film_share() < 1.0 || [warp, weft, shear].iter().any(|curve| curve.span > 0.0)
}

impl Knee {
    #[inline(always)]
    fn tension<L: Lanes>(&self, lanes: L, lane: usize, strain: L::Real) -> L::Real {
        let past = (strain - lanes.load(&self.onset, lane)).at_least(lanes.splat(0.0));
        let within = past.at_most(lanes.load(&self.span, lane));
        lanes.load(&self.rise, lane) * within * (past + past - within)
    }
}

impl Weave {
    /// Gives a `lane` its `fabric`, with every stiffness multiplied by `scale`. That and its `area` are in m².
    pub fn set(&mut self, slip: &mut Slip, lane: usize, fabric: &Fabric, [area, scale]: [f64; 2]) {
        let (elastic, curves) = (1.0 - fabric.hysteresis, [fabric.stretch[0], fabric.stretch[1], fabric.shear]);
        for (index, (knee, curve @ LoadCurve { start, span, .. })) in self.knees.iter_mut().zip(curves).enumerate() {
            slip.starts[index].0[lane] = start as f32;
            knee.onset.0[lane] = start as f32 + slip.strains[index].0[lane].max(0.0);
            knee.span.0[lane] = (span * elastic) as f32;
            knee.rise.0[lane] = (scale * curve.rise() / (2.0 * elastic * elastic)) as f32;
        }
        slip.hysteresis.0[lane] = fabric.hysteresis as f32;
        self.shear.0[lane] = (scale * fabric.shear.toe * (1.0 - fabric.film_share())) as f32;
        for (yarn, bending) in [fabric.bending.warp, fabric.bending.weft].into_iter().enumerate() {
            // Its length squared is about twice its area.
            let euler_load = PI * PI * bending / (2.0 * area);
            self.stuck[yarn].0[lane] = slip.strains[yarn].0[lane].min(0.0);
            self.buckling[yarn].0[lane] = (euler_load / fabric.stretch[yarn].toe) as f32;
        }
        // A yarn that narrows by its Poisson ratio is not being pushed.
        self.slack.0[lane] = if fabric.poisson == 0.0 && is_needed(fabric) { -SLACK as f32 } else { 0.0 };
    }

    pub fn has_slack(&self, lane: usize) -> bool {
        self.slack.0[lane] < 0.0
    }

    /// Leaves a `lane` with no stiffness.
    pub fn clear(&mut self, lane: usize) {
        self.knees.iter_mut().for_each(|knee| knee.rise.0[lane] = 0.0);
        self.shear.0[lane] = 0.0;
    }

    /// How much of its `strain` a `yarn` takes up by buckling.
    #[inline(always)]
    fn slack<L: Lanes>(&self, lanes: L, lane: usize, yarn: usize, strain: L::Real) -> L::Real {
        let buckling = lanes.load(&self.buckling[yarn], lane);
        let held = lanes.load(&self.stuck[yarn], lane).at_least(strain + buckling * 0.5).at_most(strain + buckling);
        held.at_least(lanes.load(&self.slack, lane)).at_most(lanes.splat(0.0))
    }

    /// The energy's derivatives by the lengths of warp and weft and by their `dot` product, in N m. The yarns have these
    /// `toes` in N m and these `strains`, and `per_sum` is one over the sum of their lengths.
    #[inline(always)]
    pub fn stress<L: Lanes>(
        &self,
        lanes: L,
        lane: usize,
        toes: [L::Real; 2],
        [warp, weft]: [L::Real; 2],
        [dot, per_sum]: [L::Real; 2],
    ) -> V3<L::Real> {
        let turn = (dot + dot) * per_sum;
        let jam = self.knees[2].tension(lanes, lane, turn.magnitude()).with_sign_of(turn);
        let shear = (lanes.load(&self.shear, lane) * turn + jam) * per_sum;
        let eased = shear * turn;
        let (warp_slack, weft_slack) = (self.slack(lanes, lane, 0, warp), self.slack(lanes, lane, 1, weft));
        V3::new(
            toes[0] * (warp - warp_slack) + self.knees[0].tension(lanes, lane, warp) - eased,
            toes[1] * (weft - weft_slack) + self.knees[1].tension(lanes, lane, weft) - eased,
            shear + shear,
        )
    }

    /// What the knees of warp and weft add to their stiffness at most while they `slip`, in N m.
    #[inline(always)]
    pub fn stiffening<L: Lanes>(&self, lanes: L, slip: &Slip, lane: usize) -> [L::Real; 2] {
        let ([warp, weft, _], share) = (&self.knees, lanes.splat(2.0) - lanes.load(&slip.hysteresis, lane) * 2.0);
        [
            lanes.load(&warp.rise, lane) * lanes.load(&warp.span, lane) * share,
            lanes.load(&weft.rise, lane) * lanes.load(&weft.span, lane) * share,
        ]
    }
}

/// Moves the sliders, for `yarns` that have these two lengths and this dot product.
#[inline(always)]
pub(crate) fn slip<L: Lanes>(lanes: L, weave: &mut Weave, slip: &mut Slip, lane: usize, yarns: V3<L::Real>) {
    let strains = [yarns.x - 1.0, yarns.y - 1.0, (yarns.z + yarns.z).magnitude() / (yarns.x + yarns.y)];
    let hysteresis = lanes.load(&slip.hysteresis, lane);
    for (index, strain) in strains.into_iter().enumerate() {
        let start = lanes.load(&slip.starts[index], lane);
        let past = (strain - start).at_least(lanes.splat(0.0));
        let slipped = lanes.load(&slip.strains[index], lane).at_least(past * hysteresis).at_most(past);
        lanes.store(slipped, &mut slip.strains[index], lane);
        lanes.store(start + slipped, &mut weave.knees[index].onset, lane);
        if index < 2 {
            let slack = weave.slack(lanes, lane, index, strain);
            lanes.store(slack, &mut weave.stuck[index], lane);
            lanes.store(slipped + slack, &mut slip.strains[index], lane);
        }
    }
}
