//! What makes clay give way, and what it does when it is too dry for that.
//!
//! Above its plastic limit, clay flows under tools, under its own weight, and under whatever presses it with more than three
//! times its yield stress (Tabor 1951, *The hardness of metals*). A blow sinks in until that pressure has taken its energy.
//! Below the limit, clay stops a tool, and a blow breaks it if that is fast enough for its stress wave to reach the failure
//! strain (Hopkinson 1872, *On the rupture of iron wire by a blow*).
//!
//! Only voxels can be reshaped. So clay that has moved or dried is first *taken up*: its voxels are brought to the shape and
//! the place that it has now, and it remembers its moisture until it dries on.

use std::sync::OnceLock;

use glam::DVec3;
use slake_geometry::Mesh;
use slake_geometry::solid::{Random, volume};

use super::body::ClayBody;
use super::executor::Executor;
use super::outline::{Skin, nearest_among};
use super::sculpt::Sculpture;
use super::sculpt::tool_view::padding;
use super::sdf::Sdf;
use super::tool::{Indenter, ToolState};
use super::water::Memory;
use crate::compute::ThreadPool;
use crate::dynamics::{Blow, RigidMass};
use crate::scene::{PLASTIC_LIMIT, Pose};

/// The pressure at which something sinks in, over the yield stress.
const HARDNESS: f64 = 3.0;
/// A shallower dent is not made, in cells.
const LEAST_DENT: f64 = 0.5;
/// A blow sinks in by at most this share of the clay under it, and leaves at least so many cells of it. A thin layer is far harder
/// to squeeze out than a thick one.
const DEEPEST: f64 = 0.6;
const THINNEST: f64 = 2.5;
/// Clay whose surface shows less than this share of it is at the limit of its cells, and slumps no further.
const RESOLVED: f64 = 0.95;
/// A tool has run into clay that has set once it is so many cells deep in that.
const OVERRUN: f64 = 0.4;
/// The share of a blow's energy that scatters the pieces. The rest makes the cracks.
const SCATTERED: f64 = 0.08;
/// In m/s: a piece that is slower may slump, and is held by friction.
const AT_REST: f64 = 0.02;

pub(super) fn is_at_rest(part: &RigidMass) -> bool {
    part.state.velocity.length() + part.state.spin.length() * part.size < AT_REST
}

impl ClayBody {
    /// The pressure at which something sinks into it where it has this `moisture`, in Pa.
    pub(super) fn hardness(&self, moisture: f64) -> f64 {
        HARDNESS * self.settings.material.yield_stress.at(moisture)
    }

    /// The width of its voxels in m, if it can be reshaped.
    pub(super) fn voxel(&self) -> Option<f64> {
        self.sculpture.as_ref().filter(|_| self.is_reshaped).map(|sculpture| sculpture.space.width())
    }

    /// Whether tools can work on it as it is.
    pub(super) fn is_workable(&self) -> bool {
        let wettest = self.record.memory.iter().flat_map(|it| &it.moisture).copied().reduce(f64::max);
        self.is_reshaped && self.record.waited.is_some() && wettest.unwrap_or(self.moisture_range[1]) >= PLASTIC_LIMIT
    }

    /// Whether any of it is above its plastic limit.
    pub(super) fn is_wet(&self) -> bool {
        self.moisture_range[1].max(self.mean_moisture()) >= PLASTIC_LIMIT
    }

    /// At some `places` in its own coordinates, in m.
    pub(super) fn moisture_at(&self, places: impl Iterator<Item = DVec3>) -> Vec<f64> {
        match (self.started(), &self.record.memory) {
            (Some(drying), _) => {
                places.map(nearest_among(&drying.centres())).map(|cell| drying.state.now.moisture[cell]).collect()
            }
            (None, Some(memory)) => memory.at(places),
            (None, None) => {
                let origins = self.sculpture.as_ref().filter(|_| self.is_uneven).and_then(Sculpture::origins);
                let moisture = self.settings.moisture.sample(places, origins.as_ref(), &mut Vec::new());
                moisture.into_iter().map(f64::from).collect()
            }
        }
    }

    fn skin(&self) -> &Skin {
        self.skin.get_or_init(|| {
            let is_all_wet =
                self.record.waited.is_some() && self.record.memory.is_none() && self.moisture_range[0] >= PLASTIC_LIMIT;
            let mut skin = Skin::default();
            if !is_all_wet {
                let moisture = self.moisture_at(self.piece_list().iter().flat_map(|piece| piece.outline.places()));
                for ((_, place), moisture) in self.outline_points().zip(moisture) {
                    if moisture < PLASTIC_LIMIT { &mut skin.hard } else { &mut skin.soft }.push(place);
                }
            }
            skin
        })
    }

    /// Whether a `tool` has just run deeper into some `points`, in m.
    fn is_overrun(&self, tool: &Indenter, points: impl Fn(&Skin) -> &[DVec3]) -> bool {
        let (before, least) = (Indenter::new(tool.sdf.clone(), tool.pose_before()), -OVERRUN * self.grain());
        let is_deeper = |&point: &DVec3| {
            tool.distance(point) < least && tool.distance(point) < before.distance(point) - 0.1 * tool.travel
        };
        tool.travel > 1e-3 * self.grain() && points(self.skin()).iter().any(is_deeper)
    }

    /// Whether it is too dry where a `tool` has just run into it.
    pub(super) fn stops(&self, tool: &Indenter) -> bool {
        self.is_overrun(tool, |skin| &skin.hard)
    }

    /// How far a `tool` may move in one step and miss none of it, in m.
    pub(super) fn max_step(&self, tool: &Indenter) -> f64 {
        let (centre, radius) = self.ball;
        let is_here = self.is_workable() && !self.has_moved();
        self.sculpture
            .as_ref()
            .map_or(f64::INFINITY, |it| it.max_step(tool, is_here).max(tool.distance(centre) - radius))
    }

    fn has_moved(&self) -> bool {
        self.pieces.parts.iter().any(|part| part.state.pose() != Pose::IDENTITY)
    }

    /// Call as a frame begins, with whether any tool may still be sent somewhere.
    pub(super) fn begin_sculpting(&mut self, is_tool_in_use: bool) {
        (self.is_tool_in_use, self.skin, self.pieces.has_changed) = (is_tool_in_use, OnceLock::new(), false);
        self.sculpture.iter_mut().for_each(|sculpture| sculpture.begin_frame());
        self.ball = self.bounding_ball();
    }

    /// Gives way to the `tools` and its obstacles, after a step of those.
    pub(super) fn press(&mut self, tools: &[&Indenter], executor: &mut Executor) {
        let mut moving = tools.iter().copied().chain(&self.obstacles).filter(|tool| tool.travel > 0.0);
        let (centre, radius) = self.ball;
        let is_due = if self.is_workable() {
            !self.has_moved() || moving.any(|tool| tool.distance(centre) < radius && tool.travel > 1e-3 * self.grain())
        } else {
            self.is_reshaped && moving.any(|tool| self.is_overrun(tool, |skin| &skin.soft))
        };
        if is_due {
            self.take_up(executor.pool);
            self.sculpture.iter_mut().for_each(|sculpture| sculpture.press(tools, &self.obstacles, executor));
        } else {
            self.sculpture
                .iter_mut()
                .flat_map(|it| &mut it.record.traces)
                .for_each(|trace| *trace = Default::default());
        }
    }

    /// Brings its voxels to the shape and the place that it has now.
    fn take_up(&mut self, pool: &mut ThreadPool) {
        let poses = Vec::from_iter((0..self.pieces.partition.count).map(|piece| self.pose(piece)));
        let labels = &self.pieces.partition.labels;
        if let Some(drying) = self.started() {
            let posed = |cell: usize, place: DVec3| poses[labels[cell] as usize].transform_point3(place);
            let vertices =
                drying.vertex_cells().zip(drying.vertices(self.fps, pool)).map(|(cell, it)| posed(cell, it.position));
            let mesh = Mesh::new(vertices.collect(), drying.triangles().iter().map(|it| it.corners).collect());
            let (rest, now, moisture) = (drying.rest_centres(), drying.centres(), drying.state.now.moisture.clone());
            let places = now.iter().enumerate().map(|(cell, &place)| posed(cell, place)).collect();
            let (memory, nearest) =
                (Memory { mean: drying.moisture().clamp(0.0, 1.0), places, moisture }, nearest_among(&rest));
            if let Some(sculpture) = &mut self.sculpture {
                let motion =
                    |cell: usize| poses[labels[cell] as usize] * Pose::from_translation(now[cell] - rest[cell]);
                sculpture.carry(|centroid, _| motion(nearest(centroid)));
                sculpture.recast(&mesh, pool);
            }
            self.wait_anew();
            self.record.memory = Some(memory);
        } else if self.has_moved() {
            let merged = &self.pieces.partition.merged;
            self.sculpture.iter_mut().for_each(|it| it.carry(|_, piece| poses[merged[piece as usize] as usize]));
            if let Some(mut memory) = self.record.memory.take() {
                let nearest = nearest_among(&Vec::from_iter(self.pieces.parts.iter().map(|part| part.inertia.centre)));
                memory.places.iter_mut().for_each(|place| *place = poses[nearest(*place)].transform_point3(*place));
                self.record.memory = Some(memory);
            }
        } else {
            return;
        }
        self.reset_poses();
        self.update_mesh(pool);
    }

    /// Lets it sag under some `gravity` in m/s² for so many `seconds`, if it is too weak and nothing else is working on it.
    pub(super) fn slump(&mut self, gravity: DVec3, seconds: f64, executor: &mut Executor) {
        let is_still = self.pieces.parts.iter().all(is_at_rest);
        let Some(sculpture) = self.sculpture.as_ref().filter(|it| !it.is_disturbed && is_still && self.is_workable())
        else {
            return;
        };
        let strength = self.settings.material.yield_stress.at(self.mean_moisture());
        let (weight, size) = (gravity * self.wet_mass() / (self.volume * strength), 2.0 * self.ball.1);
        // Not even the thinnest ledge of its whole length would give way.
        if weight.length() * size * size < sculpture.space.width() || volume(&self.mesh) < RESOLVED * sculpture.volume()
        {
            return;
        }
        // A piece that has only settled by a hair need not be taken up.
        let settles = |part: &RigidMass| {
            part.centre().distance(part.inertia.centre) + part.state.rotation.to_scaled_axis().length() * part.size
                < 0.1 * self.grain()
        };
        if !self.pieces.parts.iter().all(settles) {
            self.take_up(executor.pool);
        }
        self.sculpture.iter_mut().for_each(|sculpture| _ = sculpture.slump(weight, &self.obstacles, seconds, executor));
    }

    /// Dents or breaks under a `blow`. `indenter` gives the shape of what has struck, for cells of some width in m. Returns
    /// the way by which that has sunk in, in m, unless its own piece has moved instead.
    pub(super) fn take_blow(
        &mut self,
        blow: &Blow,
        executor: &mut Executor,
        indenter: impl FnOnce(f64, &mut ThreadPool) -> Indenter,
    ) -> DVec3 {
        let (cell, material, wettest) =
            (self.grain(), &self.settings.material, self.moisture_range[1].max(self.mean_moisture()));
        let least = self.hardness(wettest) * cell * cell;
        let may_dent =
            self.is_reshaped && wettest >= PLASTIC_LIMIT && blow.energy + blow.force * cell > 2.0 * least * cell;
        if !may_dent && blow.energy < material.toughness * self.settings.cell.powi(2) {
            return DVec3::ZERO;
        }
        let piece = self.piece_at(blow.place - blow.normal * cell / 2.0);
        let own = self.pose(piece).inverse().transform_point3(blow.place);
        let moisture =
            if may_dent || self.is_uneven { self.moisture_at([own].into_iter())[0] } else { self.mean_moisture() };
        if moisture >= PLASTIC_LIMIT && may_dent {
            let indenter = indenter(cell, executor.pool);
            self.dent((blow, piece), indenter, self.hardness(moisture), executor)
        } else {
            self.shatter((blow, piece), own, moisture);
            DVec3::ZERO
        }
    }

    /// Lets an `indenter` sink into a `piece` with the `blow`'s energy, against a `hardness` in Pa.
    fn dent(
        &mut self,
        (blow, piece): (&Blow, usize),
        mut indenter: Indenter,
        hardness: f64,
        executor: &mut Executor,
    ) -> DVec3 {
        let (cell, pose, inward, start) = (self.grain(), self.pose(piece), -blow.normal, indenter.state.position);
        let (outline, spacing) = (&self.piece_list()[piece].outline, self.piece_list()[piece].spacing);
        let gaps = Vec::from_iter(outline.places().map(|place| indenter.distance(pose.transform_point3(place))));
        let touch = gaps.iter().copied().fold(cell, f64::min).max(0.0);
        let near = outline.patches.iter().zip(gaps).filter(|it| it.1 < touch + LEAST_DENT * cell);
        let area = near
            .map(|(patch, _)| (pose.matrix3 * patch.area).dot(blow.normal).max(0.0))
            .sum::<f64>()
            .max(spacing * spacing);
        if (hardness * area - blow.force) * LEAST_DENT * cell >= blow.energy {
            return DVec3::ZERO;
        }
        let arms = outline.places().map(|place| pose.transform_point3(place) - blow.place);
        let under = arms.filter(|arm| arm.reject_from_normalized(inward).length() < 2.0 * spacing);
        let thickness = under.map(|arm| arm.dot(inward)).fold(0.0, f64::max);
        let deepest = (thickness - THINNEST * cell).min(thickness * DEEPEST);
        let is_held = self.pieces.parts.get(piece).is_none_or(|part| !part.state.is_free);
        self.take_up(executor.pool);
        // What strikes is no obstacle to itself.
        let is_other =
            |it: &&Indenter| it.distance(blow.place).abs() > cell || it.normal(blow.place, cell).dot(inward) < 0.9;
        let obstacles = Vec::from_iter(self.obstacles.iter().filter(is_other).cloned());
        let Some(sculpture) = &mut self.sculpture else { return DVec3::ZERO };
        let (mut energy, mut depth) = (blow.energy, 0.0);
        while energy >= 0.0 && depth + cell < deepest {
            let mut sink = |way: f64| {
                indenter.state =
                    ToolState { position: start + inward * (touch + depth + way), velocity: inward, ..indenter.state };
                indenter.travel = way;
                indenter.clone()
            };
            let area = sculpture.area_in(&sink(cell / 2.0), inward);
            // A push may come from a jam, which the first step clears. Only weight follows further.
            let resistance = hardness * area - if depth == 0.0 { blow.force } else { blow.weight };
            let way = if resistance * cell > energy { energy / resistance } else { cell };
            let is_due = way > 0.05 * cell && (area > 0.0 || depth == 0.0);
            if !(is_due && sculpture.indent(&sink(way), &obstacles, is_held, executor)) {
                break;
            }
            (energy, depth) = (energy - resistance * way, depth + way);
        }
        self.update_mesh(executor.pool);
        let piece = self.piece_at(blow.place + inward * (depth + cell));
        // It sticks where it has landed, and does not roll on.
        let free = self.pieces.parts.get_mut(piece).filter(|part| part.state.is_free && depth > 0.0);
        if let Some((part, velocity)) = free.zip(blow.support_velocity) {
            (part.state.velocity, part.state.spin) = (velocity, DVec3::ZERO);
        }
        let own = Vec::from_iter(self.outline_points().filter(|it| it.0 == piece).map(|it| it.1));
        let way = self.clear_way(&own, -inward * depth);
        match self.pieces.parts.get_mut(piece).filter(|part| part.state.is_free && (blow.size.is_none() || blow.landed))
        {
            Some(part) => part.state.position += way,
            None => return inward * depth,
        }
        DVec3::ZERO
    }

    /// Breaks a `piece` that a `blow` has struck at a `place` in its own coordinates, in m, where it has this `moisture`.
    fn shatter(&mut self, (blow, piece): (&Blow, usize), place: DVec3, moisture: f64) {
        let (material, pose) = (&self.settings.material, self.pose(piece));
        let sound = (material.stiffness.at(moisture) * self.volume / self.wet_mass()).sqrt();
        let energy = blow.energy * (1.0 - (material.failure_strain.at(moisture) * sound / blow.speed).powi(2));
        let area = energy * (1.0 - SCATTERED) / material.toughness;
        if area.is_nan() || area < self.settings.cell.powi(2) || self.start_drying(0.0, &mut Vec::new()).is_none() {
            return;
        }
        let Some(Ok(drying)) = self.drying.get_mut() else { return };
        let made = drying.shatter(place, area);
        self.find_pieces(&[]);
        // The new pieces fly apart along the surface that struck, with no momentum between them.
        let mut new =
            Vec::from_iter(self.pieces.parts.iter_mut().filter(|it| it.state.is_free && it.state.pose() == pose));
        let away = |part: &RigidMass| {
            let arm = part.centre() - blow.place;
            arm.reject_from_normalized(blow.normal) / (arm.length() + part.size)
        };
        let mass: f64 = new.iter().map(|part| part.inertia.mass).sum();
        let mean = if new.len() > 1 {
            new.iter().map(|part| away(part) * part.inertia.mass).sum::<DVec3>() / mass
        } else {
            DVec3::ZERO
        };
        let unit: f64 = new.iter().map(|part| part.inertia.mass * (away(part) - mean).length_squared() / 2.0).sum();
        let speed = (SCATTERED * energy * (made / area) / unit.max(f64::MIN_POSITIVE)).sqrt().min(blow.speed);
        let mut random = Random::new(made.to_bits());
        for part in &mut new {
            let gain = (away(part) - mean) * speed;
            part.state.velocity += gain;
            part.state.spin += random.offset() * gain.length() / part.size;
        }
    }

    /// Takes the print of a thin body whose `mesh` of some `radius` lies on it, and presses each of its vertices with some
    /// `pressures`, in Pa. All are in m, in world space.
    pub fn print(&mut self, mut mesh: Mesh, radius: f64, pressures: &[f64], executor: &mut Executor) {
        let hardness = self.hardness(self.mean_moisture());
        mesh.triangles.retain(|corners| corners.iter().any(|&vertex| pressures[vertex as usize] > hardness));
        if !self.is_reshaped || self.mean_moisture() < PLASTIC_LIMIT || mesh.triangles.is_empty() {
            return;
        }
        // Each vertex sinks by up to a cell in a frame, the more the harder it presses.
        let (cell, origin) = (self.grain(), mesh.positions[mesh.triangles[0][0] as usize]);
        let patches = self
            .piece_list()
            .iter()
            .enumerate()
            .flat_map(|(piece, it)| it.outline.patches.iter().map(move |it| (piece, it)));
        let normals = Vec::from_iter(patches.map(|(piece, it)| self.pose(piece).matrix3 * it.area.normalize_or_zero()));
        let nearest = nearest_among(&Vec::from_iter(self.outline_points().map(|it| it.1)));
        let thickening =
            cell * f64::from(padding(&Indenter::new(Sdf::rounded(DVec3::ZERO, radius), Pose::IDENTITY), cell));
        for (place, pressure) in mesh.positions.iter_mut().zip(pressures) {
            let depth = cell * (2.0 * (1.0 - hardness / pressure)).clamp(0.0, 1.0);
            *place += normals[nearest(*place)] * (thickening - depth - 0.3 * cell) - origin;
        }
        let indenter =
            Indenter { travel: cell, ..Indenter::new(Sdf::shell(&mesh, radius), Pose::from_translation(origin)) };
        self.take_up(executor.pool);
        self.sculpture
            .iter_mut()
            .for_each(|sculpture| _ = sculpture.indent(&indenter, &self.obstacles, false, executor));
        self.update_mesh(executor.pool);
    }
}
