//! Rays against what a world looks like. They have trees of their own, so that casting one changes nothing that is
//! simulated.

use glam::{DVec3, Vec3};
use itertools::Itertools;
use rapier3d_f64::geometry::Ray;
use slake_geometry::bvh::{Bvh, median_split};
use slake_geometry::{bounds, cast_ray};

use super::World;
use crate::colliders::{from_rapier, rapier_pose, to_rapier};
use crate::report::{Buffers, RayHit};
use crate::scene::PLACE;
use crate::schema::{SceneError, Setting, Within};

const LEAF_SIZE: usize = 8;
/// In m: boxes are so much wider than their triangles, so that a ray along a face of one is in it.
const MARGIN: f64 = 1e-6;

/// How far along a ray a surface is met, in m, with its normal there and its triangle.
type Hit = (f64, DVec3, Option<u32>);

/// Boxes round the triangles of one mesh. The tree is built once for its topology, and is then only refitted.
#[derive(Default)]
pub(super) struct RayTree {
    revision: Option<u64>,
    bvh: Bvh,
    /// The triangles, in the order of its leaves.
    order: Vec<u32>,
    /// The lowest and the highest corner of each node, in m. Empty while they are out of date.
    boxes: Vec<(DVec3, DVec3)>,
}

fn corners(mesh: &Buffers, triangle: u32) -> [DVec3; 3] {
    mesh.indices()[triangle as usize].map(|vertex| Vec3::from(mesh.positions()[vertex as usize]).as_dvec3())
}

impl RayTree {
    pub fn outdate(&mut self) {
        self.boxes.clear();
    }

    fn fit(&mut self, mesh: &Buffers) {
        if self.revision.replace(mesh.revision()) != Some(mesh.revision()) {
            let centres = (0..mesh.indices().len() as u32).map(|it| (corners(mesh, it).iter().sum::<DVec3>(), it));
            let mut centres = Vec::from_iter(centres);
            self.bvh = Bvh::new(&mut centres, LEAF_SIZE, median_split);
            self.order = centres.into_iter().map(|it| it.1).collect();
        }
        if self.boxes.is_empty() {
            let leaves = self.bvh.leaves().iter().map(|leaf| &self.order[leaf.items.clone()]);
            self.boxes.extend(leaves.map(|triangles| bounds(triangles.iter().flat_map(|&it| corners(mesh, it)))));
            self.bvh.refit(&mut self.boxes, |a, b| (a.0.min(b.0), a.1.max(b.1)));
        }
    }

    /// The nearest hit within `reach`, in m.
    fn cast(&mut self, mesh: &Buffers, [origin, direction]: [DVec3; 2], mut reach: f64) -> Option<Hit> {
        self.fit(mesh);
        let mut best = None;
        self.bvh.descend(|index, node| {
            let (low, high) = self.boxes[index];
            let [from, to] = [low - MARGIN, high + MARGIN].map(|corner| (corner - origin) / direction);
            let is_crossed = from.min(to).max_element().max(0.0) <= from.max(to).min_element().min(reach);
            for &triangle in self.order[node.items.clone()].iter().take_while(|_| is_crossed && node.children.is_none())
            {
                let places @ [a, b, c] = corners(mesh, triangle);
                if let Some(hit) = cast_ray(origin, direction, places).filter(|hit| (0.0..reach).contains(&hit.along)) {
                    (reach, best) = (hit.along, Some((hit.along, (b - a).cross(c - a), Some(triangle))));
                }
            }
            is_crossed
        });
        best
    }
}

impl World {
    /// The first body or collider that a ray from an `origin`, in m, meets in a `direction`. It meets both sides of a
    /// surface, and passes through liquid and through what is named in `ignore`.
    ///
    /// ```
    /// use slake::DVec3;
    /// use slake::scene::{Collider, Shape};
    ///
    /// let mut world = slake::World::new(slake::Scene::default())?;
    /// world.add(Collider::new(Shape::sphere(0.5)))?;
    /// let hit = world.cast_ray(DVec3::new(0.0, 2.0, 0.0), DVec3::NEG_Y, &[])?;
    /// assert_eq!(hit.map(|hit| hit.distance), Some(1.5));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the origin is out of range, the direction is zero or not finite, or a name is unknown.
    pub fn cast_ray(&self, origin: DVec3, direction: DVec3, ignore: &[&str]) -> Result<Option<RayHit>, SceneError> {
        origin.check(&PLACE).within("origin")?;
        let direction =
            direction.try_normalize().ok_or_else(|| SceneError::new("this has no length, or is not finite"));
        let direction = direction.within("direction")?;
        let ignored: Vec<_> = ignore.iter().map(|name| self.scene.find_surface(name)).try_collect().within("ignore")?;
        let mut best: Option<(usize, Hit)> = None;
        for number in (0..self.shown.len()).filter(|number| !ignored.contains(number)) {
            let hit = self.cast_at(number, [origin, direction], best.map_or(f64::MAX, |(_, hit)| hit.0));
            best = hit.map(|hit| (number, hit)).or(best);
        }
        Ok(best.map(|(number, (distance, normal, triangle))| RayHit {
            name: self.scene.surface_name(number),
            distance,
            position: origin + direction * distance,
            normal: (normal * -normal.dot(direction).signum()).normalize_or(-direction),
            triangle,
        }))
    }

    fn cast_at(&self, number: usize, ray @ [origin, direction]: [DVec3; 2], reach: f64) -> Option<Hit> {
        if let Some(index) = number.checked_sub(self.bodies.len()) {
            let collider = Some(&self.colliders[index]).filter(|it| it.collides())?;
            if !self.scene.collider[index].shape.is_meshed() {
                let ray = Ray::new(to_rapier(origin), to_rapier(direction));
                let pose = rapier_pose(collider.pose(self.time()));
                let hit = collider.rigid_shape()?.cast_ray_and_get_normal(&pose, &ray, reach, false)?;
                return Some((hit.time_of_impact, from_rapier(hit.normal), None));
            }
        }
        self.shown[number].tree.lock().ok()?.cast(self.buffers_of(number), ray, reach)
    }
}
