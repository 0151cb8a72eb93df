//! What a soft body looks like: its full skin, which is moved only when somebody asks for it.

use glam::{DVec3, Vec3, Vec3A};
use slake_geometry::{Repair, Surface};

use super::body::Body;
use super::fit::Spline;
use super::patch::Patch;
use crate::input::Appearance;
use crate::obstacle::MovingShape;

pub(super) struct Skin {
    pub spline: Spline,
    /// Wound outward.
    pub triangles: Vec<[u32; 3]>,
    pub appearance: Appearance,
    pub repairs: Vec<Repair>,
    /// How far it may bulge beyond the hull, in m.
    pub slack: f32,
}

impl Body {
    /// The spline's points, from the body's origin.
    pub fn spline_points(&self, patches: &[Patch]) -> Vec<Vec3A> {
        self.skin.spline.extend(self.controls().map(|control| self.particle(patches, control).position.into()))
    }

    /// The skin's vertices in world space. Those that bulge into an obstacle are laid back on to it.
    pub fn skin_positions(&self, patches: &[Patch], obstacles: &[MovingShape]) -> Vec<DVec3> {
        let (spline, points) = (&self.skin.spline, self.spline_points(patches));
        let probes: Vec<_> = obstacles.iter().filter_map(|sweep| sweep.probe(self.origin)).collect();
        let lay = |position: Vec3A| {
            probes.iter().fold(position, |position, probe| {
                let (distance, normal) = probe.distance(position);
                position + normal * (-distance).clamp(0.0, self.skin.slack)
            })
        };
        spline.vertices.iter().map(|vertex| self.origin + lay(spline.at(vertex, &points)).as_dvec3()).collect()
    }

    /// The unit normal at each vertex: that of the rest shape, carried by the deformation there.
    pub fn skin_normals(&self, patches: &[Patch]) -> Vec<Vec3> {
        let (spline, points) = (&self.skin.spline, self.spline_points(patches));
        // In cells, which is what the spline's gradient takes.
        let rest = spline.extend(self.lattice.points.iter().map(|at| at.as_vec3a()));
        let rest: Vec<Vec3A> = spline.vertices.iter().map(|vertex| spline.at(vertex, &rest)).collect();
        let mut normals = vec![Vec3A::ZERO; rest.len()];
        for corners in &self.skin.triangles {
            let [a, b, c] = corners.map(|vertex| rest[vertex as usize]);
            corners.iter().for_each(|&vertex| normals[vertex as usize] += (b - a).cross(c - a));
        }
        let carried = spline.vertices.iter().zip(normals).map(|(vertex, normal)| {
            let glam::Mat3A { x_axis: x, y_axis: y, z_axis: z } = spline.gradient(vertex, &points);
            let normal = normal.normalize_or_zero();
            (y.cross(z) * normal.x + z.cross(x) * normal.y + x.cross(y) * normal.z).normalize_or_zero().into()
        });
        carried.collect()
    }

    pub fn surface(&self, name: &str, patches: &[Patch], obstacles: &[MovingShape]) -> Surface {
        let Skin { spline, triangles, appearance, .. } = &self.skin;
        let mut surface = Surface::new(name, self.skin_positions(patches, obstacles), triangles.clone());
        let velocities = spline.extend(self.controls().map(|control| self.particle(patches, control).velocity.into()));
        surface.velocities = spline.vertices.iter().map(|vertex| spline.at(vertex, &velocities).into()).collect();
        appearance.dress(surface, &(0..spline.vertices.len() as u32).collect::<Vec<_>>())
    }
}
