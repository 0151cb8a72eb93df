//! The global layer: the lattice yields to the tools as a rigid, plastic body.
//!
//! By the upper bound theorem of plasticity, a body collapses by the mechanism that takes the least work. We find it
//! by reweighted least squares: solve for a viscous flow, soften the elements that strained most, and solve again.
//! The mechanism is then followed only as far as the pressure under the tools does more work than it takes. So a thin
//! arm bends, a thick block stays put and is dented by the [local layer](super::flow), and nothing springs back.
//!
//! Stresses here are in yield stresses.

use glam::{DMat3, IVec3, Vec3A};

use super::band::{Band, Factor, dot};
use super::flow::SLACK;
use super::lattice::Lattice;
use super::probe::Probe;
use super::span::corner;
use super::strain::{FREEDOMS, Motion, Strain};
use crate::bodies::clay::drying::Crew;

/// The pressure at which a tool sinks in. Tabor's figure is 3 for a deep, flat body, and it is 1 for a thin one.
const HARDNESS: f64 = 2.0;
/// How much harder it is to change clay's volume than its shape.
const BULK: f64 = 100.0;
/// Stress grows with this power of the rate of strain. At 0, a limb would fold at one element and not curve.
const RATE_POWER: f64 = 0.3;
/// Per cell of volume. This slight drag leaves a loose piece where it is put.
const INERTIA: f64 = 1e-5;
/// Solves in one step. Viscosities carry over, so the reweighting goes on from step to step.
const ROUNDS: usize = 2;
/// The most that an element strains or turns in one step, for the linear solve to hold.
const MAX_GRADIENT: f64 = 0.3;
/// A node that would move less than this share of the tools' travel stays: that is the solve's creep, and no yielding.
const CREEP: f64 = 0.01;

/// A point of the skin that is inside a tool.
pub(super) struct Touch {
    pub probe: usize,
    /// In cells.
    pub area: f64,
    element: usize,
    depth: f64,
    /// Takes the motion of the element's corners to that of this point, out of the tool.
    row: Motion,
}

/// `travel` is how far the tools have just moved, in cells.
pub(super) fn touches(lattice: &Lattice, probes: &[Probe], travel: f32) -> Vec<Touch> {
    let (layout, mut touches) = (lattice.layout, Vec::new());
    for (index, element) in lattice.elements.iter().enumerate() {
        let (middle, radius) = Lattice::ball(element, element.lump.span);
        for (which, probe) in probes.iter().enumerate().filter(|(_, probe)| probe.distance(middle) < radius + 1.0) {
            for crossing in lattice.crossings(index) {
                let place = element.place(crossing.point);
                let depth = -probe.distance(place);
                if depth <= 0.0 {
                    continue;
                }
                let (normal, local, mut row) =
                    (probe.normal(place, layout), element.local(crossing.point), [0.0; FREEDOMS]);
                for (number, row) in row.chunks_mut(layout.axes).take(layout.corners()).enumerate() {
                    let weight = (0.5 + (corner(number) * 2 - 1).as_vec3a() * (local - 0.5)).element_product();
                    row.iter_mut().zip(normal.to_array()).for_each(|(out, normal)| *out = f64::from(weight * normal));
                }
                // Deeper clay was not put there by this move.
                let depth = f64::from(depth.min(travel + 2.0 * SLACK));
                touches.push(Touch { probe: which, area: crossing.area.into(), element: index, depth, row });
            }
        }
    }
    touches
}

/// The freedoms of an element that no pin holds, each with its place among the unknowns, in the order of those.
type Places = Vec<(usize, usize)>;

/// Each element's places, and the matrix that couples them.
fn number(lattice: &Lattice) -> (Vec<Places>, Band) {
    let (axes, nodes) = (lattice.layout.axes, &lattice.nodes);
    let mut free: Vec<usize> = (0..nodes.len()).filter(|&node| !nodes[node].1).collect();
    let (low, high) = slake_geometry::bounds(free.iter().map(|&node| nodes[node].0.as_dvec3()));
    // Counting along the shortest axis first keeps the band narrow.
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| (high - low)[b].total_cmp(&(high - low)[a]));
    free.sort_by_cached_key(|&node| order.map(|axis| nodes[node].0[axis]));
    let mut ranks = vec![None; nodes.len()];
    free.iter().enumerate().for_each(|(rank, &node)| ranks[node] = Some(rank));
    let mut ends = vec![0; free.len() * axes];
    let places = lattice.elements.iter().map(|element| {
        let mut places = Vec::with_capacity(FREEDOMS);
        for (number, &node) in element.nodes[..lattice.layout.corners()].iter().enumerate() {
            let Some(rank) = ranks[node as usize] else { continue };
            places.extend((0..axes).map(|axis| (number * axes + axis, rank * axes + axis)));
        }
        places.sort_unstable_by_key(|&(_, place)| place);
        let end = places.last().map_or(0, |&(_, place)| place + 1);
        places.iter().for_each(|&(_, place)| ends[place] = ends[place].max(end));
        places
    });
    (places.collect(), Band::new(ends))
}

fn add_load(load: &mut [f64], places: &Places, entry: impl Fn(usize) -> f64) {
    places.iter().for_each(|&(freedom, place)| load[place] += entry(freedom));
}

fn own_motion(motion: &[f64], places: &Places) -> Motion {
    let mut own = [0.0; FREEDOMS];
    places.iter().for_each(|&(freedom, place)| own[freedom] = motion[place]);
    own
}

/// How much of a mechanism takes place. `work` is what all of it takes, and `lifts` how far it moves each touch.
///
/// A touch drives it until it is lifted clear. Below the collapse load, the answer is 0.
fn amount(touches: &[Touch], lifts: &[f64], work: f64) -> f64 {
    let power = |touch: &Touch, lift: f64| HARDNESS * touch.area * lift;
    let mut spare = touches.iter().zip(lifts).map(|(touch, &lift)| power(touch, lift)).sum::<f64>() - work;
    let lifted = touches.iter().zip(lifts).filter(|it| *it.1 > 0.0);
    let mut releases: Vec<_> = lifted.map(|(touch, &lift)| (touch.depth / lift, power(touch, lift))).collect();
    releases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let driven = releases.into_iter().take_while(|&(_, power)| {
        let drives = spare > 0.0;
        spare -= power;
        drives
    });
    driven.last().map_or(0.0, |(amount, _)| amount)
}

struct Solver<'a> {
    lattice: &'a mut Lattice,
    touches: &'a [Touch],
    /// Of the tools, in cells.
    travel: f64,
    strains: &'a [Strain],
    places: Vec<Places>,
    matrix: Band,
    /// Each element's viscosity times its volume, as in the matrix.
    weights: Vec<f64>,
    /// The stiffness with which each touch is drawn to the tool's surface.
    springs: Vec<f64>,
}

/// Lets the lattice yield to tools that have moved by `travel`, in cells. Returns whether it did.
/// `strains` only saves work from one call to the next.
pub(super) fn bend(
    lattice: &mut Lattice,
    touches: &[Touch],
    travel: f32,
    strains: &mut Vec<Strain>,
    crew: &mut Crew,
) -> bool {
    if touches.iter().all(|touch| lattice.elements[touch.element].lump.is_pinned) {
        return false;
    }
    let ((places, matrix), layout) = (number(lattice), lattice.layout);
    strains.resize(lattice.elements.len(), Strain::NONE);
    crew.pool.zip(strains, &mut lattice.elements, |strain, element| strain.measure(layout, element));
    let (weights, springs, travel) = (Vec::new(), Vec::new(), travel.into());
    let mut solver = Solver { lattice, touches, travel, strains, places, matrix, weights, springs };
    solver.springs = touches.iter().map(|touch| solver.spring(touch, touch.depth)).collect();
    for round in 1..=ROUNDS {
        let mut motion = solver.mechanism(crew);
        let amount = solver.follow(&motion);
        if amount == 0.0 {
            break;
        } else if round == ROUNDS {
            motion.iter_mut().for_each(|it| *it *= amount);
            return solver.apply(&motion);
        }
    }
    false
}

impl Solver<'_> {
    /// The stiffness that gives the clay's hardness at this `depth`. A touch that has been lifted clear barely holds.
    fn spring(&self, touch: &Touch, depth: f64) -> f64 {
        let hold = if depth < -0.1 * self.travel { 0.05 } else { 1.0 };
        hold * HARDNESS * touch.area / depth.abs().max(0.2 * self.travel)
    }

    /// Viscosities are kept for a travel of one block, so that they outlast a change of speed.
    fn rate_unit(&self) -> f64 {
        f64::from(self.lattice.layout.side) / self.travel
    }

    fn block_volume(&self) -> f64 {
        self.lattice.layout.block([0; 3]).count() as f64
    }

    /// The viscous flow that the touches drive.
    fn mechanism(&mut self, crew: &mut Crew) -> Vec<f64> {
        let (unit, least) = (self.rate_unit(), 0.03 * self.block_volume());
        let elements = &self.lattice.elements;
        self.weights =
            elements.iter().map(|it| f64::from(it.warp.viscosity) * unit * least.max(it.lump.volume.into())).collect();
        self.matrix.clear();
        for (index, Strain { shear, swelling, .. }) in self.strains.iter().enumerate() {
            let (weight, inertia) =
                (self.weights[index], INERTIA * f64::from(elements[index].lump.volume) / self.travel);
            self.matrix.add(&self.places[index], |i, j| {
                weight * (shear[i][j] + BULK * swelling[i] * swelling[j]) + if i == j { inertia } else { 0.0 }
            });
        }
        let (mut load, mut springs) = (vec![0.0; self.matrix.size()], self.springs.iter());
        for touches in self.touches.chunk_by(|a, b| a.element == b.element) {
            let (places, mut sum) = (&self.places[touches[0].element], [[0.0; FREEDOMS]; FREEDOMS]);
            for (Touch { row, depth, .. }, spring) in touches.iter().zip(&mut springs) {
                add_load(&mut load, places, |freedom| spring * depth * row[freedom]);
                for (sums, own) in sum.iter_mut().zip(row) {
                    sums.iter_mut().zip(row).for_each(|(sum, other)| *sum += spring * own * other);
                }
            }
            self.matrix.add(places, |i, j| sum[i][j]);
        }
        crew.width.run(Factor(&mut self.matrix));
        self.matrix.solve(&mut load);
        load
    }

    /// Returns how much of a `motion` the touches can drive, and reweights all for the next solve.
    fn follow(&mut self, motion: &[f64]) -> f64 {
        let motions: Vec<Motion> = self.places.iter().map(|places| own_motion(motion, places)).collect();
        let sizes: Vec<f64> = self.strains.iter().zip(&motions).map(|(strain, motion)| strain.size(motion)).collect();
        let (mut work, mut peak, mut steepest) = (0.0, 0.0_f64, 0.0_f64);
        for (index, element) in self.lattice.elements.iter().enumerate() {
            work += sizes[index] * f64::from(element.lump.volume);
            if f64::from(element.lump.volume) > 0.1 * self.block_volume() {
                peak = peak.max(sizes[index]);
            }
            let gradient = self.strains[index].gradient(self.lattice.layout.axes, &motions[index]);
            steepest = gradient.abs().to_cols_array().into_iter().fold(steepest, f64::max);
        }
        let lifts: Vec<f64> = self.touches.iter().map(|touch| dot(&motions[touch.element], &touch.row)).collect();
        // The amount that would lift the touches clear, on average.
        let clearing =
            self.touches.iter().map(|it| it.depth).sum::<f64>() / lifts.iter().map(|it| it.max(1e-12)).sum::<f64>();
        let amount = amount(self.touches, &lifts, work).min(1.5 * clearing).min(MAX_GRADIENT / steepest);

        // A mechanism that does not yield yet is still refined, for it may be about to.
        let trial = amount.max(0.3 * clearing);
        self.springs =
            self.touches.iter().zip(lifts).map(|(it, lift)| self.spring(it, it.depth - trial * lift)).collect();
        let unit = trial * self.rate_unit();
        let top = (peak * unit).clamp(0.01, 100.0);
        for (element, size) in self.lattice.elements.iter_mut().zip(sizes) {
            element.warp.viscosity = ((size * unit / top).clamp(1e-3, 1e3).powf(RATE_POWER - 1.0) / top) as f32;
        }
        amount
    }

    /// Moves the nodes. A turn along straight lines stretches clay, so one more solve takes that back, together with
    /// half of any volume that has been gained. Returns whether the result was finite, and so was used.
    fn apply(&mut self, motion: &[f64]) -> bool {
        let (layout, mut mend) = (self.lattice.layout, vec![0.0; self.matrix.size()]);
        for (index, element) in self.lattice.elements.iter().enumerate().filter(|it| !it.1.lump.is_pinned) {
            let (strain, places) = (&self.strains[index], &self.places[index]);
            let gradient = strain.gradient(layout.axes, &own_motion(motion, places));
            let spin = (gradient - gradient.transpose()) / 2.0;
            let wanted = (spin * spin + DMat3::IDENTITY * ((1.0 - strain.volume_ratio) / layout.axes as f64)) / 2.0;
            let arm =
                |number: usize| (corner(number) * layout.side).as_dvec3() + element.warp.shifts[number].as_dvec3();
            let moves = (0..layout.corners()).map(|number| (wanted * (arm(number) - arm(0))).to_array());
            let moves: Vec<f64> = moves.flat_map(|it| it.into_iter().take(layout.axes)).collect();
            let swollen = BULK * dot(&moves, &strain.swelling);
            add_load(&mut mend, places, |i| {
                self.weights[index] * (dot(&moves, &strain.shear[i]) + swollen * strain.swelling[i])
            });
        }
        self.matrix.solve(&mut mend);
        mend.iter_mut().zip(motion).for_each(|(total, motion)| *total += motion);
        if !mend.iter().all(|it| it.is_finite()) {
            return false;
        }
        let creep = (CREEP * self.travel).powi(2);
        mend.chunks_mut(layout.axes).filter(|node| dot(node, node) < creep).for_each(|node| node.fill(0.0));
        for (element, places) in self.lattice.elements.iter_mut().zip(&self.places) {
            for &(freedom, place) in places {
                let step: Vec3A = IVec3::AXES[freedom % layout.axes].as_vec3a() * mend[place] as f32;
                element.warp.shifts[freedom / layout.axes] += step;
                element.warp.moves[freedom / layout.axes] += step;
            }
        }
        true
    }
}
