//! What liquid looks like, and the surfaces of streaks, puddles, pools and ponds.

use std::collections::BTreeMap;

use glam::{DVec3, IVec2, IVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use slake_geometry::solid::polygon::{fill, loops};
use slake_geometry::{Attribute, Surface};

use super::Environment;
use super::amount::Amount;
use super::ponds::Pond;
use super::pools::{MIN_DEPTH, Terrain};
use super::puddles::{AREA, BLOCKED, Cell, FULL, Puddles, place_of};
use super::streaks::{REACH, Streaks, WIDTH};
use super::surface::WetSurface;

/// The colour of a clear drop, in linear RGB.
const CLEAR: Vec3 = Vec3::new(0.62, 0.72, 0.8);
/// The liquid through which the light from a drop or a pond has passed, in kg/m².
const PATH: f64 = 0.35;
/// A puddle is drawn this far above its floor, in m.
const LIFT: f64 = 3e-4;
/// What clear water hides of what is behind it: as a film, which darkens a floor, and where it is `DEEP`, in m.
const VEIL: [f32; 2] = [0.28, 0.5];
const DEEP: f64 = 0.05;
/// Deep water is drawn bluer than it is, so that it shows in a grey bucket.
const DEEP_TINT: Vec3 = Vec3::new(0.45, 0.85, 1.1);
/// What is behind a liquid is taken to be this bright, where that has to tint it.
const BEHIND: f32 = 0.6;
/// The least that is drawn on a floor: a film in kg/m², and an optical depth.
const FAINTEST: [f64; 2] = [0.004, 0.03];
fn tint(depth: DVec3) -> Vec3 {
    (-depth).exp().as_vec3()
}

/// The colour of liquid in bulk. It never gets black, because it scatters some light back.
fn bulk(amount: &Amount) -> Vec3 {
    CLEAR * tint(amount.color() * (PATH / (amount.mass + f64::MIN_POSITIVE))).max(Vec3::splat(0.004))
}

/// What a vertex of liquid looks like. It is laid over what is behind it.
#[derive(Clone, Copy)]
pub(super) struct Look {
    /// In linear RGB.
    color: Vec3,
    opacity: f32,
    gloss: f32,
}

impl Look {
    /// That of an `amount` on each square metre, which hides a share `veil` even if it is clear, and `scatters` some light back.
    fn new(amount: &Amount, veil: f32, scatters: f32) -> Self {
        let gloss = (amount.mass / (0.02 * FULL / AREA)).min(1.0) as f32;
        // A thin film is drawn paler than Beer's law has it, and a deep one less black, as light scatters in the liquid.
        let passes = tint(amount.color() / (1.0 + amount.color().max_element() / 6.0)) * (1.0 - veil * gloss);
        let opacity = (1.0 - passes.min_element()).max(1e-3);
        let through = (passes - passes.min_element()) * BEHIND / opacity;
        Self { color: (through + bulk(amount) * scatters * gloss).min(Vec3::ONE), opacity, gloss }
    }

    fn film(amount: &Amount) -> Self {
        Self::new(amount, VEIL[0], 0.1)
    }

    /// That of an `amount` that stands so `deep`, in m.
    fn standing(amount: &Amount, deep: f64) -> Self {
        let share = (deep / DEEP).min(1.0) as f32;
        let look = Self::new(
            &(*amount * (deep.max(MIN_DEPTH) / amount.volume.max(1e-30))),
            VEIL[0] + (VEIL[1] - VEIL[0]) * share,
            0.1 + 0.4 * share.sqrt(),
        );
        let clearness = (bulk(amount) / CLEAR).min_element();
        Self { color: look.color * Vec3::ONE.lerp(DEEP_TINT, share * clearness), ..look }
    }

    /// That of a drop or a stream of an `amount`, which gathers light from all round.
    pub fn falling(amount: &Amount) -> Self {
        Self::new(&(*amount * (2.0 * PATH / (amount.mass + f64::MIN_POSITIVE))), VEIL[0], 0.7)
    }
}

pub(super) struct Builder {
    /// It is white, and its attributes are `gloss` and `opacity`.
    pub surface: Surface,
}

impl Builder {
    pub fn new(name: &str) -> Self {
        let mut surface = Surface::new(name, Vec::new(), Vec::new());
        (surface.materials[0].color, surface.is_smooth) = (Vec3::ONE, true);
        surface.attributes = ["gloss", "opacity"].map(|name| Attribute::new(name, Vec::new())).into();
        Self { surface }
    }

    pub fn vertex(&mut self, position: DVec3, velocity: Vec3, Look { color, opacity, gloss }: Look) -> u32 {
        self.surface.positions.push(position);
        self.surface.velocities.push(velocity);
        self.surface.colors.push(color);
        self.surface.attributes.iter_mut().zip([gloss, opacity]).for_each(|(it, value)| it.values.push(value));
        self.surface.positions.len() as u32 - 1
    }

    /// Each mark is a strip with pointed ends, which overlap those of the next.
    pub fn streaks(&mut self, streaks: &Streaks) {
        for (mark, layer) in streaks.0.values().zip((0..8).cycle()) {
            let (look, across) = (
                Look::film(&(mark.amount * mark.area().recip())),
                mark.normal.cross(mark.along).normalize_or_zero() * WIDTH,
            );
            // No two lie in one plane, which a renderer could not sort.
            let middle = mark.place + mark.normal * LIFT * (1.0 + f64::from(layer) / 16.0);
            let outline = [[-REACH, 0.0], [-0.4, -0.45], [0.4, -0.45], [REACH, 0.0], [0.4, 0.45], [-0.4, 0.45]];
            let corners = outline.map(|[x, y]| self.vertex(middle + mark.along * x + across * y, Vec3::ZERO, look));
            self.surface.triangles.extend(corners[1..].windows(2).map(|side| [corners[0], side[0], side[1]]));
        }
    }
}

/// A cell's middle, as a corner of the squares that are drawn.
#[derive(Clone, Copy)]
struct Sample {
    /// Above a half inside the puddle.
    cover: f64,
    look: Look,
}

/// Blurs what lies round a cell, and divides by the blurred cover, so that colour does not fade towards the outline.
fn sample(puddles: &Puddles, key: IVec3) -> Sample {
    let (mut sum, mut weights, mut most) = (Amount::default(), [0.0; 9], 0.0_f64);
    let mut marks = [0.0; 9];
    for (index, (x, z)) in (-1..=1).flat_map(|z| (-1..=1).map(move |x| (x, z))).enumerate() {
        weights[index] = f64::from((2 - i32::abs(x)) * (2 - i32::abs(z))) / 16.0;
        let cell = puddles.find(key + IVec3::new(x, 0, z)).map(|it| &puddles.cells[it]);
        let Some(&Cell { amount, .. }) = cell.filter(|it| it.collider < BLOCKED) else { continue };
        marks[index] = (amount.mass / FAINTEST[0]).max(amount.color().max_element() / FAINTEST[1]) / AREA;
        (sum, most) = (sum + amount * weights[index], most.max(marks[index]));
    }
    // A faint trail beside a deep puddle is as much inside as the puddle.
    let enough = (0.02 * most).max(2.0);
    let cover: f64 = marks.iter().zip(weights).map(|(mark, weight)| (mark / enough).min(1.0) * weight).sum();
    Sample { cover, look: Look::film(&(sum * (cover.max(0.3) * AREA).recip())) }
}

impl Builder {
    /// The outline follows the cells by marching squares.
    pub fn puddles(&mut self, puddles: &Puddles) {
        const CORNERS: [IVec3; 4] = [IVec3::ZERO, IVec3::Z, IVec3::new(1, 0, 1), IVec3::X];
        let (mut samples, mut drawn, mut vertices) = (FxHashMap::default(), FxHashSet::default(), FxHashMap::default());
        let marked = puddles.cells.iter().filter(|cell| cell.collider < BLOCKED && cell.amount != Amount::default());
        let squares = marked.flat_map(|cell| CORNERS.map(|corner| cell.key - corner));
        for square in squares.filter(|&square| drawn.insert(square)) {
            let keys = CORNERS.map(|corner| square + corner);
            let corners = keys.map(|key| (key, *samples.entry(key).or_insert_with(|| sample(puddles, key))));
            let mut vertex = |(inner, own): (IVec3, Sample), (outer, other): (IVec3, Sample)| {
                let share = if inner == outer { 0.0 } else { (own.cover - 0.5) / (own.cover - other.cover) };
                let place = place_of(inner).lerp(place_of(outer), share) + DVec3::Y * LIFT;
                *vertices.entry([inner, outer]).or_insert_with(|| self.vertex(place, Vec3::ZERO, own.look))
            };
            let mut outline = Vec::new();
            for (own, next) in (0..4).map(|index| (corners[index], corners[(index + 1) % 4])) {
                match (own.1.cover > 0.5, next.1.cover > 0.5) {
                    (true, true) => outline.push(vertex(own, own)),
                    (true, false) => outline.extend([vertex(own, own), vertex(own, next)]),
                    (false, true) => outline.push(vertex(next, own)),
                    (false, false) => {}
                }
            }
            self.surface.triangles.extend(outline.windows(2).skip(1).map(|edge| [outline[0], edge[0], edge[1]]));
        }
    }

    /// A pond's surface joins the middles of its columns, and runs out from those to the shore.
    pub fn pond(&mut self, pond: &Pond, env: &Environment) {
        const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::Y, IVec2::ONE, IVec2::X];
        let Some((basin, filling)) = pond.shape() else { return };
        let amount = &pond.state.amount;
        let look = Look::standing(amount, amount.volume / filling.area.max(f64::MIN_POSITIVE));
        let mut vertex = |place| self.vertex(place + basin.frame.y_axis * LIFT, basin.bottom.velocity.into(), look);
        let place = |key: IVec2| basin.place(key, filling.level.max(0.0));
        let wet: BTreeMap<[i32; 2], u32> = basin.surface(filling).map(|key| (key.into(), vertex(place(key)))).collect();
        let (mut drawn, mut shores, mut triangles) = (FxHashSet::default(), FxHashMap::default(), Vec::new());
        let squares = wet.keys().flat_map(|&key| CORNERS.map(|corner| IVec2::from(key) - corner));
        for keys in squares.filter(|&square| drawn.insert(square)).map(|square| CORNERS.map(|it| square + it)) {
            let (mut outline, mut walls) = (Vec::new(), Vec::new());
            for ends in (0..4).map(|index| [keys[index], keys[(index + 1) % 4]]) {
                let [own, next] = ends.map(|key| wet.get(&key.to_array()).copied());
                outline.extend(own);
                if own.is_some() != next.is_some() {
                    let way = if own.is_some() { ends } else { [ends[1], ends[0]] };
                    let (number, wall) = *shores.entry(way).or_insert_with(|| {
                        let hit = env.cast_at_vessels(way.map(place)).map(|hit| (hit.place, hit.normal));
                        (vertex(hit.map_or(place(way[0]).midpoint(place(way[1])), |hit| hit.0)), hit)
                    });
                    outline.push(number);
                    walls.extend(wall.map(|wall| (wall, outline.len(), own.is_some())));
                }
            }
            // Where two walls meet in a square, the shore goes into their corner.
            if let [((a, first), one, leaves), ((b, second), other, _)] = walls[..] {
                let along = first.cross(basin.frame.y_axis).normalize_or_zero();
                let corner = a + along * ((b - a).dot(second) / along.dot(second));
                if corner.distance(place(keys[0]).midpoint(place(keys[2]))) < 0.75 * basin.cell {
                    let at = if leaves { one } else { other };
                    outline.insert(at, vertex(corner));
                    outline.rotate_left(at);
                }
            }
            triangles.extend(outline.windows(2).skip(1).map(|edge| [outline[0], edge[0], edge[1]]));
        }
        self.surface.triangles.append(&mut triangles);
    }

    /// Each pool on a solid's `surface` is the polygon in which its level meets the skin.
    pub fn pools(&mut self, surface: &WetSurface, env: &Environment) {
        let (terrain, up) = (Terrain::new(surface, env), env.head_gradient.normalize_or_zero());
        let (pools, mut owners) = (terrain.pools(surface), vec![None; terrain.heights.len()]);
        if pools.is_empty() {
            return;
        }
        for (index, pool) in pools.iter().enumerate() {
            pool.vertices.iter().for_each(|&vertex| owners[vertex] = Some(index));
        }
        // Each edge that leaves a pool is a corner of its shore, and each triangle there is a side.
        let (mut indices, mut shores) = (FxHashMap::default(), vec![Vec::new(); pools.len()]);
        for corners in env.body(surface.body).mesh().triangles.iter().map(|it| it.map(|vertex| vertex as usize)) {
            let edges = [0, 1, 2].map(|side| [corners[side], corners[(side + 1) % 3]]);
            for leaving @ [under, _] in edges.into_iter().filter(|&[a, b]| owners[a] != owners[b]) {
                let mut returning =
                    edges.into_iter().filter(|&[a, b]| owners[a] != owners[b] && owners[b] == owners[under]);
                let (Some(pool), Some([a, b])) = (owners[under], returning.next()) else { continue };
                let ends = [leaving, [b, a]].map(|edge| {
                    let next = indices.len() as u32;
                    *indices.entry(edge).or_insert(next)
                });
                shores[pool].push((ends, leaving));
            }
        }
        for (pool, mut shore) in pools.iter().zip(shores) {
            let amount = pool.vertices.iter().fold(Amount::default(), |sum, &vertex| sum + surface.amounts[vertex]);
            let look = Look::standing(&amount, pool.depth);
            let corner = |&(_, edge): &([u32; 2], [usize; 2])| {
                let ([from, to], [low, high]) =
                    (edge.map(|it| env.position(surface.body, it)), edge.map(|it| terrain.heights[it]));
                let depth = pool.level - low;
                from + (to - from).reject_from_normalized(up) * (depth / (high - low).max(depth)) + up * depth
            };
            // The skin is closed, and so is every shore.
            let rings = loops(&mut shore, |side| side.0).into_iter().flatten();
            let outlines: Vec<Vec<DVec3>> = rings.map(|ring| ring.iter().map(corner).collect()).collect();
            let vertices: Vec<u32> = outlines.iter().flatten().map(|&it| self.vertex(it, Vec3::ZERO, look)).collect();
            self.surface.triangles.extend(fill(&outlines, up).into_iter().map(|it| it.map(|at| vertices[at])));
        }
    }
}
