//! Clay as rigid pieces, which fall, are pushed, and stick together.
//!
//! Sculpting and drying work in the clay's own coordinates, which are the world's until it moves. Each connected piece then
//! has a pose that takes it from there to the world, and its island moves that as it does a rigid body. All pieces that are
//! pinned or bonded count as one, which stays where it is. So does the largest, if the clay stands on an unseen board.
//!
//! Pieces are found anew whenever the clay changes, and each takes over the pose and the motion of the one that it was in.

use glam::{DQuat, DVec3};
use itertools::Itertools;
use rapier3d_f64::parry::query::contact;
use rapier3d_f64::prelude::SharedShape;
use slake_geometry::solid::Sets;
use slake_geometry::{Mesh, bounds, refine};

use super::body::ClayBody;
use super::outline::{Outline, balls, nearest_among};
use super::partition::{Partition, Piece, Pieces};
use super::sculpt::tool_view::padding;
use super::tool::Indenter;
use super::yielding::is_at_rest;
use crate::colliders::{rapier_pose, to_rapier};
use crate::dynamics::{Inertia, RigidMass, RigidState, Support, Weld};
use crate::report::BodyId;
use crate::scene::{Motion, PLASTIC_LIMIT, Pose};

/// In cells: a tool that moves is in a piece's hull from so far off, and one at rest from so deep.
const HULL_MARGIN: f64 = 0.05;
/// Two pushes oppose each other if the cosine between them is less.
const OPPOSED: f64 = -0.5;

/// The shell that each vertex of a `mesh` is on, and how many there are.
fn shells(mesh: &Mesh) -> (Vec<u32>, usize) {
    let mut sets = Sets::new(mesh.positions.len());
    mesh.triangles.iter().for_each(|&[a, b, c]| _ = (sets.join(a, b), sets.join(a, c)));
    sets.into_labels()
}

/// How many solids a closed `mesh` bounds. The wall of a cavity faces inward, and so has a volume below zero.
pub(super) fn count_solids(mesh: &Mesh) -> usize {
    let (labels, count) = shells(mesh);
    let mut volumes = vec![0.0; count];
    for (triangle, corners) in mesh.triangles.iter().enumerate() {
        let [a, b, c] = mesh.corners(triangle).map(|corner| corner - mesh.positions[0]);
        volumes[labels[corners[0] as usize] as usize] += a.dot(b.cross(c));
    }
    volumes.into_iter().filter(|&volume| volume > 0.0).count()
}

/// The same as [`shells`], but those whose boxes overlap count as one.
fn clusters(mesh: &Mesh) -> (Vec<u32>, usize) {
    let (labels, count) = shells(mesh);
    let (mut boxes, mut sets) = (vec![bounds([]); count], Sets::new(count));
    for (&place, &shell) in mesh.positions.iter().zip(&labels) {
        let (low, high) = &mut boxes[shell as usize];
        (*low, *high) = (low.min(place), high.max(place));
    }
    for [(a, one), (b, other)] in (0..).zip(&boxes).array_combinations() {
        _ = one.0.cmple(other.1).all() && one.1.cmpge(other.0).all() && sets.join(a, b);
    }
    let (merged, count) = sets.into_labels();
    (labels.into_iter().map(|shell| merged[shell as usize]).collect(), count)
}

impl ClayBody {
    /// The width of the finest cells that it has, in m.
    pub(super) fn grain(&self) -> f64 {
        self.voxel().unwrap_or(self.settings.cell)
    }

    fn find_partition(&self) -> Partition {
        let (mut labels, mut is_held) = match (self.started(), &self.sculpture) {
            (Some(drying), _) => drying.loose_pieces(),
            (None, Some(sculpture)) => sculpture.pieces(),
            (None, None) => {
                let (labels, count) = clusters(&self.mesh);
                (labels, vec![self.settings.is_bonded || !self.settings.freedom.is_plain(); count])
            }
        };
        let mut sizes = vec![0; is_held.len()];
        labels.iter().for_each(|&piece| sizes[piece as usize] += 1);
        if let Some(largest) = sizes.iter().position_max().filter(|_| self.board.is_some() && !is_held.contains(&true))
        {
            is_held[largest] = true;
        }
        let is_anchored = is_held.iter().zip(&sizes).any(|(&is_held, &size)| is_held && size > 0);
        let mut count = u32::from(is_anchored);
        let merged = Vec::from_iter(is_held.iter().zip(sizes).map(|(&is_held, size)| {
            count += u32::from(!is_held && size > 0);
            if is_held || size == 0 { 0 } else { count - 1 }
        }));
        labels.iter_mut().for_each(|piece| *piece = merged[*piece as usize]);
        Partition { labels, count: count as usize, is_anchored, merged }
    }

    /// Its pieces as they were last found.
    pub(super) fn piece_list(&self) -> &[Piece] {
        self.pieces.list.get_or_init(|| {
            let (Partition { labels, count, .. }, cell) = (&self.pieces.partition, self.grain());
            let outlines = match (self.started(), &self.sculpture) {
                (Some(drying), _) => drying.outlines(labels, *count),
                (None, Some(_)) => Outline::of_mesh(&self.mesh, labels, *count),
                (None, None) => {
                    let (bare, mut labels) =
                        (Mesh::new(self.mesh.positions.clone(), self.mesh.triangles.clone()), labels.clone());
                    let fine = refine(&bare, 2.0 * cell).ok();
                    fine.iter().flat_map(|it| &it.blends).for_each(|ends| labels.push(labels[ends[0] as usize]));
                    Outline::of_mesh(fine.as_ref().map_or(&bare, |it| &it.mesh), &labels, *count)
                }
            };
            let piece = |mut outline: Outline| {
                if outline.patches.is_empty() {
                    outline.patches.push(super::outline::Patch { place: self.mesh.positions[0], area: DVec3::ZERO });
                }
                let inertia = outline.inertia(cell);
                Piece { spacing: outline.thin_out(inertia.centre, cell), outline, inertia }
            };
            outlines.into_iter().map(piece).collect()
        })
    }

    /// From the clay's own coordinates to the world, for a `piece`.
    pub(super) fn pose(&self, piece: usize) -> Pose {
        self.pieces.parts.get(piece).map_or(Pose::IDENTITY, |part| part.state.pose())
    }

    /// The same, for the heaviest.
    pub(super) fn main_pose(&self) -> Pose {
        self.pose(
            self.pieces.parts.iter().position_max_by(|a, b| a.inertia.mass.total_cmp(&b.inertia.mass)).unwrap_or(0),
        )
    }

    /// Each point of each piece's outline in world space, in m, with the index of that piece.
    pub(super) fn outline_points(&self) -> impl Iterator<Item = (usize, DVec3)> {
        self.piece_list().iter().enumerate().flat_map(|(index, piece)| {
            let pose = self.pose(index);
            piece.outline.places().map(move |place| (index, pose.transform_point3(place)))
        })
    }

    /// The piece whose outline is nearest to a `place` in world space, in m.
    pub(super) fn piece_at(&self, place: DVec3) -> usize {
        self.outline_points()
            .min_by(|a, b| a.1.distance_squared(place).total_cmp(&b.1.distance_squared(place)))
            .map_or(0, |it| it.0)
    }

    /// The centre and the radius of a ball round all of it, in m in world space.
    pub(super) fn bounding_ball(&self) -> (DVec3, f64) {
        let corners =
            self.pieces.parts.iter().flat_map(|part| [-0.5, 0.5].map(|side| part.centre() + side * part.size));
        let (low, high) = if self.pieces.parts.is_empty() { self.mesh.bounds() } else { bounds(corners) };
        (low.midpoint(high), low.distance(high) / 2.0)
    }

    /// Whether any piece of it can move.
    pub fn has_loose_pieces(&self) -> bool {
        self.pieces.parts.len() > usize::from(self.pieces.partition.is_anchored)
    }

    /// Whether a part of it is pinned or bonded, or stands on the unseen board.
    pub fn is_anchored(&self) -> bool {
        self.pieces.partition.is_anchored
    }

    /// The indices of the pieces that are not.
    pub(super) fn loose_pieces(&self) -> std::ops::Range<usize> {
        usize::from(self.is_anchored())..self.pieces.partition.count
    }

    /// Their parts, which are made now if nothing has needed them yet, and are taken out of any tool's grip.
    pub(super) fn loose_parts(&mut self) -> &mut [RigidMass] {
        if self.pieces.parts.is_empty() {
            self.find_pieces(&vec![RigidState::default(); self.pieces.partition.count]);
        }
        self.free_pieces();
        let loose = self.loose_pieces();
        &mut self.pieces.parts[loose]
    }

    /// Finds its pieces anew, if it has changed. They have parts if any is loose, or if they must have the `saved` states.
    pub(super) fn find_pieces(&mut self, saved: &[RigidState]) {
        let [breaks, moved] = self.started().map_or([u64::MAX; 2], |drying| drying.stamp());
        let stamp = Some(([self.shape_revision(), breaks, moved], self.environment));
        if std::mem::replace(&mut self.pieces.stamp, stamp) == stamp && saved.is_empty() {
            return;
        }
        let partition = self.find_partition();
        let old = (
            std::mem::replace(&mut self.pieces.partition, partition),
            self.pieces.list.take(),
            std::mem::take(&mut self.pieces.parts),
        );
        let (Partition { count, is_anchored, .. }, environment) = (&self.pieces.partition, self.environment);
        let is_loose = environment.moves_it && *count > usize::from(*is_anchored);
        if *count > 0 && (is_loose || environment.has_debris || !old.2.is_empty() || !saved.is_empty()) {
            let states =
                if saved.len() == *count { saved.to_vec() } else { self.inherit(&old.0, old.1.as_deref(), &old.2) };
            self.pieces.parts = self.make_parts(states);
        }
        self.pieces.has_changed = true;
        self.free_pieces();
    }

    /// The state of each piece, from those of the `old` pieces and their `parts`.
    fn inherit(&self, was: &Partition, old: Option<&[Piece]>, parts: &[RigidMass]) -> Vec<RigidState> {
        let Some(old) = old.filter(|_| !parts.is_empty()) else {
            return vec![RigidState::default(); self.pieces.partition.count];
        };
        // A core lies clear of the walls that pieces share.
        let samples = |piece: &Piece| match &piece.outline {
            Outline { core, .. } if !core.is_empty() => Vec::from_iter(core.iter().map(|it| it.0)),
            outline => outline.places().collect(),
        };
        let is_same = was.count == 1 || was.labels == self.pieces.partition.labels;
        let all = old
            .iter()
            .enumerate()
            .filter(|_| !is_same)
            .flat_map(|(index, it)| samples(it).into_iter().map(move |it| (it, index)));
        let (places, owners): (Vec<_>, Vec<_>) = all.unzip();
        let nearest = nearest_among(&places);
        let heir = |(index, piece): (usize, &Piece)| {
            let own = samples(piece);
            let votes = own.iter().step_by(own.len().div_ceil(9)).filter(|_| !is_same).map(|&it| owners[nearest(it)]);
            let elected = votes.sorted_unstable().dedup_with_count().max().map(|it| it.1);
            let part = &parts[elected.unwrap_or(index.min(was.count - 1))];
            let arm = part.state.rotation * (piece.inertia.centre - part.inertia.centre);
            RigidState { velocity: part.state.velocity + part.state.spin.cross(arm), ..part.state }
        };
        self.piece_list().iter().enumerate().map(heir).collect()
    }

    fn make_parts(&self, states: Vec<RigidState>) -> Vec<RigidMass> {
        let (pieces, cell) = (self.piece_list(), self.grain());
        let density = self.wet_mass() / pieces.iter().map(|piece| piece.inertia.mass).sum::<f64>();
        self.threads.share().map(pieces.len(), 1, |index| {
            let Piece { outline, spacing, inertia: Inertia { mass, centre, tensor } } = &pieces[index];
            let core = (pieces.len() > 1 && !outline.core.is_empty()).then(|| balls(&outline.core));
            let (low, high) = bounds(outline.places());
            RigidMass {
                shape: outline.shape(self.environment.has_shapes || pieces.len() > 1 && core.is_none(), *spacing, cell),
                core,
                air_shape: None,
                is_flat: self.is_flat,
                inertia: Inertia { mass: mass * density, centre: *centre, tensor: *tensor * density },
                size: low.distance(high).max(cell),
                friction: self.friction,
                bounce: 0.0,
                start: Pose::IDENTITY,
                motion: Motion::default(),
                release: f64::INFINITY,
                launch: [DVec3::ZERO; 2],
                state: states[index],
                dashpot: Default::default(),
                motors: Vec::new(),
            }
        })
    }

    /// Lets go of all pieces but the one that is anchored, and leaves them only the board to stand on.
    fn free_pieces(&mut self) {
        let Pieces { parts, partition, supports, .. } = &mut self.pieces;
        for (index, part) in parts.iter_mut().enumerate() {
            set_free(part, index > 0 || !partition.is_anchored);
        }
        let board = |[point, up]: [DVec3; 2]| Support {
            shape: SharedShape::halfspace(to_rapier(up)),
            pose: Pose::from_translation(point),
        };
        *supports = Vec::from_iter(self.board.filter(|_| !parts.is_empty()).map(board));
    }

    /// Whether an `indenter` touches each piece.
    fn touched_by(&self, indenter: &Indenter) -> Vec<bool> {
        let (mut is_touched, cell) = (vec![false; self.pieces.partition.count], self.grain());
        let margin = cell * (0.25 + f64::from(padding(indenter, cell)));
        self.outline_points().for_each(|(piece, place)| is_touched[piece] |= indenter.distance(place) < margin);
        is_touched
    }

    /// Whether a `collider` that moves cannot just push it away, because it is held or some `others` are in the way.
    pub(super) fn is_squeezed(&self, collider: &Indenter, others: &[Indenter]) -> bool {
        if !self.has_loose_pieces() {
            return true;
        }
        let cell = self.grain();
        let pushes = |indenter: &Indenter, margin: f64| {
            let mut pushes = vec![DVec3::ZERO; self.pieces.partition.count];
            let near = self.outline_points().filter(|it| indenter.distance(it.1) < margin);
            near.for_each(|(piece, place)| pushes[piece] += indenter.normal(place, cell));
            pushes.into_iter().map(DVec3::normalize_or_zero).collect_vec()
        };
        let own = pushes(collider, 0.0);
        let opposes = |other| own.iter().zip(pushes(other, cell / 2.0)).any(|(own, its)| own.dot(its) < OPPOSED);
        self.pieces.partition.is_anchored && own[0] != DVec3::ZERO || others.iter().any(opposes)
    }

    /// Whether a collider that goes between two `places` digs into a piece that lies on an obstacle, and does not push
    /// that along. It does if it starts out standing on the piece, or if that is still and yields before its friction
    /// under some `gravity`, in m/s², is overcome.
    pub(super) fn is_dug_into(&self, places @ [from, to]: [&Indenter; 2], gravity: f64) -> bool {
        let (hardness, cell) = (self.hardness(self.mean_moisture()), self.grain());
        let grounds = Vec::from_iter(self.obstacles.iter().map(|it| (it, self.touched_by(it))));
        self.pieces.parts.iter().zip(self.piece_list()).enumerate().any(|(index, (part, piece))| {
            let patches =
                piece.outline.patches.iter().map(|it| (part.state.pose().transform_point3(it.place), it.area));
            let near = |collider: &Indenter| {
                patches.clone().map(|it| it.0).filter(|&it| collider.distance(it) < cell).collect_vec()
            };
            let is_trodden = |ground: &Indenter| {
                near(from).into_iter().any(|place| from.normal(place, cell).dot(ground.normal(place, cell)) < OPPOSED)
            };
            let area = || patches.clone().filter(|it| to.distance(it.0) < 0.0).map(|it| it.1.length()).sum::<f64>();
            let yields = || is_at_rest(part) && hardness * area() < self.friction * part.inertia.mass * gravity;
            let mut grounds = grounds.iter().filter(|it| it.1[index]);
            places.iter().any(|it| !near(it).is_empty()) && grounds.any(|it| is_trodden(it.0) || yields())
        })
    }

    /// Readies its pieces for the rest of the frame. What the `tools` or a collider are working on stays in their grip, and
    /// the others can land on the tools' `shapes`.
    pub(super) fn hold_pieces(&mut self, tools: &[&Indenter], shapes: impl Iterator<Item = Option<Support>>) {
        self.find_pieces(&[]);
        self.free_pieces();
        if !self.has_loose_pieces() {
            return;
        }
        let mut grips = vec![0; self.pieces.parts.len()];
        let presses = self.obstacles.iter().filter(|it| it.travel > 0.0).chain(&self.presses_before);
        for tool in tools.iter().copied().chain(presses).filter(|_| self.is_workable()) {
            let is_moving = tool.travel > 0.01 * self.grain();
            grips
                .iter_mut()
                .zip(self.touched_by(tool))
                .for_each(|(grip, it)| *grip += u8::from(it) * (1 + u8::from(is_moving)));
        }
        // A tool at rest still holds what it pins against an obstacle.
        for obstacle in self.obstacles.iter().filter(|it| it.travel == 0.0 && grips.contains(&1)).collect_vec() {
            grips.iter_mut().zip(self.touched_by(obstacle)).for_each(|(grip, it)| *grip += u8::from(it && *grip == 1));
        }
        self.pieces.parts.iter_mut().zip(grips).filter(|it| it.1 > 1).for_each(|(part, _)| set_free(part, false));
        let firm =
            tools.iter().zip(shapes).filter_map(|(tool, shape)| shape.filter(|it| !self.is_reached_into(tool, it)));
        let firm = firm.collect_vec();
        self.pieces.supports.extend(firm);
    }

    /// Whether a `tool` of this `shape` is entering a hollow that a free piece's hulls span. If it met those, it would jam the
    /// piece against its floor without having touched it.
    fn is_reached_into(&self, tool: &Indenter, Support { shape, pose }: &Support) -> bool {
        let least = self.grain() * if tool.travel > 0.0 { HULL_MARGIN } else { -HULL_MARGIN };
        let is_in_hull = |part: &RigidMass| {
            let poses = [part.state.pose(), *pose].map(rapier_pose);
            let found = contact(&poses[0], &*part.shape, &poses[1], &**shape, least.max(0.0));
            part.state.is_free && found.ok().flatten().is_some_and(|it| it.dist < least)
        };
        let mut inside = self.pieces.parts.iter().positions(is_in_hull).peekable();
        inside.peek().is_some() && {
            let is_touched = self.touched_by(tool);
            inside.any(|piece| !is_touched[piece])
        }
    }

    /// Where wet pieces of it touch those of an `other` body, which has this `id` and may be itself. They stick with the
    /// yield stress over the area that touches.
    pub fn welds_with(&self, other: &Self, id: BodyId) -> Vec<Weld> {
        let (moisture, cell) = (self.mean_moisture().min(other.mean_moisture()), self.grain().max(other.grain()));
        let [own, its] = [self, other].map(|body| body.pieces.parts.iter().enumerate());
        let mut welds = Vec::new();
        for ((part, a), (to, b)) in own.cartesian_product(its).filter(|_| moisture >= PLASTIC_LIMIT) {
            // The walls of a crack have dried, and do not heal.
            let is_left_out = std::ptr::eq(self, other) && (part >= to || a.core.is_some());
            if is_left_out
                || !(a.state.is_free || b.state.is_free)
                || a.centre().distance(b.centre()) > a.size.midpoint(b.size)
            {
                continue;
            }
            let (piece, mate, inward) =
                (&self.piece_list()[part], &other.piece_list()[to], b.state.pose().inverse() * a.state.pose());
            let (nearest, mut area, mut moment) =
                (nearest_among(&mate.outline.places().collect_vec()), 0.0, DVec3::ZERO);
            for patch in &piece.outline.patches {
                let place = inward.transform_point3(patch.place);
                let facing = mate.outline.patches[nearest(place)];
                let way = place - facing.place;
                if way.length() < 1.5 * mate.spacing && way.dot(facing.area.normalize_or_zero()) < cell / 2.0 {
                    (area, moment) = (area + patch.area.length(), moment + patch.place * patch.area.length());
                }
            }
            let force = area
                * self
                    .settings
                    .material
                    .yield_stress
                    .at(moisture)
                    .min(other.settings.material.yield_stress.at(moisture));
            let (place, strength) =
                (a.state.pose().transform_point3(moment / area), [force, force * area.sqrt() / 4.0]);
            welds.extend((area > 0.0).then_some(Weld { part, to: (id, to), place, strength }));
        }
        welds
    }

    /// Moves the piece that is nearest to a `place` some `way`, both in m, if it is free and wet.
    pub fn sink_piece(&mut self, place: DVec3, way: DVec3) {
        let (piece, is_wet) = (self.piece_at(place), self.mean_moisture() >= PLASTIC_LIMIT);
        if let Some(part) = self.pieces.parts.get_mut(piece).filter(|part| part.state.is_free && is_wet) {
            part.state.position += way;
            (part.state.velocity, part.state.spin) = (part.state.velocity.project_onto(way), DVec3::ZERO);
        }
    }

    /// As much of a `way` as some `places` can go before one is in an obstacle, all in m.
    pub fn clear_way(&self, places: &[DVec3], way: DVec3) -> DVec3 {
        let gaps = self
            .obstacles
            .iter()
            .cartesian_product(places)
            .map(|(it, &place)| [place, place + way].map(|at| it.distance(at)));
        let shares = gaps.filter(|[from, to]| to < &from.min(0.0)).map(|[from, to]| from.max(0.0) / (from - to));
        way * shares.fold(1.0, f64::min)
    }

    pub fn set_welds(&mut self, welds: Vec<Weld>) {
        self.pieces.welds = welds;
    }

    /// Call when its own coordinates have been brought to where its pieces are.
    pub(super) fn reset_poses(&mut self) {
        let Pieces { parts, list, .. } = &mut self.pieces;
        for (part, piece) in parts.iter_mut().zip(list.get_mut().into_iter().flatten()) {
            let pose = part.state.pose();
            piece.outline.patches.iter_mut().for_each(|patch| patch.place = pose.transform_point3(patch.place));
            piece.outline.core.iter_mut().for_each(|ball| ball.0 = pose.transform_point3(ball.0));
            part.inertia.centre = part.centre();
            (part.state.position, part.state.rotation) = (DVec3::ZERO, DQuat::IDENTITY);
        }
    }
}

fn set_free(part: &mut RigidMass, is_free: bool) {
    (part.state.is_free, part.release) = (is_free, if is_free { f64::NEG_INFINITY } else { f64::INFINITY });
    if !is_free {
        (part.state.velocity, part.state.spin) = Default::default();
    }
}
