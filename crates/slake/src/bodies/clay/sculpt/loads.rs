//! What reshapes clay besides tools: its weight, a blow, and what has happened to it since it was last sculpted.

use glam::{DVec3, Vec3A};
use slake_geometry::Mesh;

use super::voxelize::voxelize;
use super::{Sculpture, bend, regrid};
use crate::bodies::clay::executor::Executor;
use crate::bodies::clay::tool::Indenter;
use crate::compute::ThreadPool;
use crate::scene::Pose;

/// How fast clay slumps that is twice as heavy as it can bear, and the fastest that it does, in m/s.
const SLUMP_SPEED: [f64; 2] = [0.15, 0.4];
/// The least that it then moves in a frame, in cells, so that it comes to rest.
const LEAST_SLUMP: f64 = 0.2;
/// Whether it stands is not asked again until its weight has changed by this share.
const SAME_WEIGHT: f32 = 0.02;

impl Sculpture {
    /// Lets it yield to its weight for so many `seconds`, on its pins and some `obstacles`. `weight` is that of a cubic
    /// metre over its yield stress, in 1/m. Returns whether it did.
    pub fn slump(&mut self, weight: DVec3, obstacles: &[Indenter], seconds: f64, executor: &mut Executor) -> bool {
        let (width, revision) = (self.space.width(), self.record.revision);
        let weight = (weight * width).as_vec3a() * self.grid.layout.along(1).as_vec3a();
        let is_known =
            |(known, borne): (u64, Vec3A)| known == revision && weight.distance(borne) <= SAME_WEIGHT * borne.length();
        if weight == Vec3A::ZERO || self.record.stands.is_some_and(is_known) {
            return false;
        }
        let views = Vec::from_iter(obstacles.iter().map(|it| self.view(it)));
        let mut points = bend::penetrations(&self.lattice, &views, 0.0);
        points.iter_mut().for_each(|point| point.depth = 0.0);
        let start = self.snapshot().at_rest();
        let pace =
            |excess: f64| ((SLUMP_SPEED[0] * (excess - 1.0)).min(SLUMP_SPEED[1]) * seconds / width).max(LEAST_SLUMP);
        if !bend::slump(&mut self.lattice, &points, (weight, pace), &mut self.strains, executor) {
            self.record.stands = Some((revision, weight));
            return false;
        }
        self.stroke_start.get_or_insert(start);
        let points = bend::penetrations(&self.lattice, &views, 1.0);
        self.is_disturbed = self.give_way(views, &points, true, executor);
        true
    }

    /// Whether it would give way in itself, and not only where it stands on one of the `floors`. That may reshape it.
    pub fn would_slump(&mut self, weight: DVec3, floors: &[Indenter], executor: &mut Executor) -> bool {
        let views = Vec::from_iter(floors.iter().map(|it| self.view(it)));
        let mut points = bend::penetrations(&self.lattice, &views, 0.0);
        points.iter_mut().for_each(|point| (point.depth, point.area) = (0.0, 1e3 * point.area));
        let weight = (weight * self.space.width()).as_vec3a() * self.grid.layout.along(1).as_vec3a();
        bend::slump(&mut self.lattice, &points, (weight, |_| LEAST_SLUMP), &mut self.strains, executor)
    }

    /// The area of the clay that is in an `indenter`, in m², as seen along a unit `direction`.
    pub fn area_in(&self, indenter: &Indenter, direction: DVec3) -> f64 {
        let mut view = self.view(indenter);
        (view.grip, view.is_passive) = (0.0, false);
        let points = bend::penetrations(&self.lattice, &[view], 0.0);
        let areas = points.iter().map(|point| point.area * point.direction.as_dvec3().dot(direction).max(0.0));
        areas.sum::<f64>() * self.space.size.y * self.space.size.z
    }

    /// Gives way to an `indenter` that has just moved, among some `obstacles`. Only clay that `is_held` bends. Returns
    /// whether it could.
    pub fn indent(
        &mut self,
        indenter: &Indenter,
        obstacles: &[Indenter],
        is_held: bool,
        executor: &mut Executor,
    ) -> bool {
        self.begin_stroke();
        let views = Vec::from_iter([indenter].into_iter().chain(obstacles).map(|it| self.view(it)));
        let travel = (indenter.travel / self.space.width()) as f32;
        let points = if is_held { bend::penetrations(&self.lattice, &views, travel) } else { Vec::new() };
        let has_bent = bend::bend(&mut self.lattice, &points, travel, &mut self.strains, executor);
        let has_changed = self.give_way(views, &points, has_bent, executor);
        self.record.is_settled = true;
        has_changed
    }

    /// The piece that each vertex of its mesh is on, and whether each piece is pinned.
    pub fn pieces(&self) -> (Vec<u32>, Vec<bool>) {
        let (pieces, is_pinned) = self.lattice.pieces();
        (self.mesher.elements(&self.lattice).map(|element| pieces[element]).collect(), is_pinned)
    }

    /// Moves each element by what `motion` gives for its centroid in m and its piece. That blurs nothing.
    pub fn carry(&mut self, motion: impl Fn(DVec3, u32) -> Pose) {
        self.begin_stroke();
        let (space, layout, (pieces, _)) = (self.space, self.grid.layout, self.lattice.pieces());
        for (index, piece) in pieces.into_iter().enumerate() {
            let element = self.lattice.elements[index];
            let motion = motion(space.to_world(element.deform(element.component.centroid).as_dvec3()), piece);
            for number in (0..layout.corners()).filter(|_| !element.component.is_pinned && motion != Pose::IDENTITY) {
                let corner = self.lattice.corner(element.key, number);
                let place =
                    motion.transform_point3(space.to_world((corner + element.deformation.total[number]).as_dvec3()));
                let shift = (space.to_cells(place).as_vec3a() - corner) * layout.along(1).as_vec3a();
                self.lattice.elements[index].deformation.total[number] = shift;
            }
        }
        self.record.revision += 1;
    }

    /// Takes the shape of a closed `mesh`, in m. It keeps its colours where it has been [carried](Self::carry).
    pub fn recast(&mut self, mesh: &Mesh, pool: &mut ThreadPool) {
        self.begin_stroke();
        if self.grid.has_origins {
            self.grid = regrid::regrid(&self.grid, &self.lattice, pool);
        }
        Vec::from_iter(self.grid.blocks.keys().copied())
            .into_iter()
            .for_each(|key| self.grid.block_mut(key).fill.fill(0.0));
        voxelize(
            &mut self.grid,
            (0..mesh.triangles.len()).map(|it| mesh.corners(it).map(|it| self.space.to_cells(it))),
        );
        self.grid.drop_empty_blocks();
        self.start_afresh(pool);
        self.record.revision += 1;
    }
}
