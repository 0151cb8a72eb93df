//! Sews a pattern on to the body, before its cloth enters the world.
//!
//! The panels are drawn together by threads in a small world of their own, which has the colliders as they stand and no
//! gravity. So nothing falls while it is open, and a panel finds its way round an arm. Where the seams have closed is
//! where the [garment](crate::bodies::cloth) starts, as one mesh.

use glam::DVec3;
use slake_geometry::Mesh;

use super::{Options, World};
use crate::bodies::cloth::PatternPieces;
use crate::compute::SimdWidth;
use crate::constraints::join;
use crate::report::BodyId;
use crate::scene::{Cloth, Collider, MeshShape, Quality, Scene, Shape};
use crate::schema::SceneError;

/// In m/s: how fast the longest thread shortens, in the mean. Much faster, and a panel is caught on an arm.
const SEWING_SPEED: f64 = 0.6;
/// In s: the shortest and the longest that this may take, and for how long the cloth may settle afterwards.
const SEWING_TIME: [f64; 2] = [0.2, 3.0];
const SETTLING_TIME: f64 = 0.3;
/// In 1/s. It keeps the panels from swinging.
const DRAG: f64 = 10.0;
/// A seam is closed once no stitch is longer than this many edges.
const CLOSED: f64 = 1.5;

impl World {
    /// Its colliders, as obstacles that stand where those are at `time`, in s.
    fn obstacles(&self, time: f64) -> Vec<Collider> {
        let colliders = self.colliders.iter().zip(&self.scene.collider).filter(|(_, table)| table.collide);
        let obstacles = colliders.filter_map(|(collider, table)| {
            let surface = collider.surface(time)?;
            let hollow = table.hollow || matches!(table.shape, Shape::Bucket(_) | Shape::Mop(_));
            let shape = Shape::mesh(Mesh::new(surface.positions, surface.triangles));
            Some(Collider { hollow, friction: 0.0.into(), ..Collider::new(shape) })
        });
        obstacles.collect()
    }

    /// Where the vertices of the `pieces` of a `cloth` lie once they are sewn round the colliders at `time` in s. They
    /// are in m in world space. Errors are relative to `shape.pattern`.
    pub(super) fn fit(&self, cloth: &Cloth, pieces: &PatternPieces, time: f64) -> Result<Vec<DVec3>, SceneError> {
        let (mesh, mut scene) = (&pieces.cut.mesh, Scene::default());
        let shape = Shape::Mesh(MeshShape { file: mesh.clone().into(), weld: false, ..MeshShape::default() });
        let mut panels = Cloth { position: cloth.position, rotation: cloth.rotation, ..Cloth::new("panels", shape) };
        (panels.strength, panels.friction) = (Some(f64::INFINITY.into()), Some(0.0.into()));
        (scene.cloth, scene.collider) = (vec![panels], self.obstacles(time));
        (scene.world.gravity, scene.world.drag, scene.air.density) = (DVec3::ZERO.into(), DRAG.into(), 0.0.into());
        (scene.world.quality, scene.world.fps) = (Quality::Fast, 30.0);

        let length = |[a, b]: [u32; 2], places: &[DVec3]| places[a as usize].distance(places[b as usize]);
        let threads = pieces.cut.seams.concat();
        let longest = threads.iter().map(|&thread| length(thread, &mesh.positions)).fold(0.0, f64::max);
        let seconds = (longest / SEWING_SPEED).clamp(SEWING_TIME[0], SEWING_TIME[1]);
        let threads_and_lanes = (self.pool.threads().try_into(), !matches!(self.simd, SimdWidth::Scalar));
        let options = Options { threads: threads_and_lanes.0.expect("the caller is one"), simd: threads_and_lanes.1 };
        let mut room = Self::before_preroll(scene, options).map_err(|error| SceneError::new(error.cause))?;
        if room.bodies[0].body.mesh().triangles != mesh.triangles {
            return Err(SceneError::new("a panel has a part with no width").with_help("widen it, or take it away"));
        }
        room.seams.push(join(BodyId(0), mesh, &threads, [0.0, seconds]));
        while room.time() < seconds + SETTLING_TIME {
            room.step().map_err(|error| SceneError::new(format!("while it was sewn, {error}")))?;
        }

        let places = room.bodies[0].places(room.time());
        let gaps = pieces.cut.seams.iter().map(|seam| seam.iter().map(|&it| length(it, &places)).fold(0.0, f64::max));
        match gaps.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 > CLOSED * pieces.edge_length) {
            Some((seam, gap)) => {
                let [from, to] = pieces.pattern.seams[seam].edges.map(|edge| pieces.pattern.describe(edge));
                let error = SceneError::new(format!("{from} stays {gap:.3} m from {to}"));
                Err(error.with_help("check that it fits the body, and that the panels are placed round that"))
            }
            None => Ok(places),
        }
    }
}
