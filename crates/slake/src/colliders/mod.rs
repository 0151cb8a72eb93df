//! Colliders: surfaces whose motion is prescribed, by a `motion`, by the animation in their file, or by a program.

mod deformation;
mod mesh;
mod mount;
mod offset;
mod pose_cache;
mod posture;
mod rigid_shape;
mod smoothing;
mod stance;

use std::sync::OnceLock;

use deformation::Deformation;
use glam::{DVec3, Vec3, Vec3A};
pub(crate) use mesh::ColliderMesh;
pub(crate) use mount::{Earlier, Mount, Mounting, frame_on_triangle};
use offset::Offset;
use pose_cache::PoseCache;
pub(crate) use posture::{Keyframe, Posture, PostureState};
use rapier3d_f64::geometry::SharedShape;
pub(crate) use rigid_shape::{from_rapier, rapier_pose, rapier_shape, to_rapier};
use slake_geometry::{Ground, Mesh, Surface};
pub(crate) use smoothing::{Blend, blended};
pub(crate) use stance::Stance;

use crate::collision::{CollisionMesh, ContactMaterial, MovingShape, RoundedBox, VertexProperties, VertexState};
use crate::input::{AnimatedMesh, InputMesh, shape_mesh};
use crate::scene::{Animation, Blend as _, Collider, Painted, Pose, Settings, Shape, turn};
use crate::schema::{SceneError, Setting, Within};

/// A collider in a world.
pub(crate) struct PlacedCollider {
    table: Collider,
    /// `None` for a mesh.
    solid: Option<RoundedBox>,
    /// What it looks like, in its own coordinates; `None` for a plane.
    look: Option<Mesh>,
    mesh: ColliderMesh,
    /// For a mesh that its file or a program poses.
    poses: Option<Deformation>,
    start: Pose,
    /// The paint of its friction on each vertex. Empty if it has none.
    friction_paint: Vec<f32>,
    /// Once its table has had one.
    offset: Option<Offset>,
    /// What rigid bodies meet, once one has come near.
    rigid_shape: OnceLock<Option<SharedShape>>,
}

/// Keeps the file of a `shape` from playing its animation.
fn hold_still(shape: &mut Shape) -> Result<(), SceneError> {
    let Shape::Mesh(file) = shape else {
        return Err(SceneError::new("only a `shape.mesh` can be posed").with_help("`move` any other shape"));
    };
    if let Some(Animation::Play(_)) = file.animation.replace(Animation::Still) {
        return Err(
            SceneError::new("a mesh that is posed plays no `animation`").with_help("remove one of the two keys")
        );
    }
    Ok(())
}

impl PlacedCollider {
    pub fn new(collider: &Collider, world: &Settings, warn: &mut dyn FnMut(SceneError)) -> Result<Self, SceneError> {
        let centred = |size: DVec3, radius: f64| {
            let high = (size * collider.scale / 2.0).as_vec3a();
            Some(RoundedBox { low: -high, high, radius: (radius * collider.scale) as f32 })
        };
        let mut drawn = collider.shape.clone();
        if collider.posed {
            hold_still(&mut drawn).within("posed")?;
        }
        let solid = match &mut drawn {
            Shape::Plane => {
                Some(RoundedBox { low: Vec3A::NEG_INFINITY, high: Vec3A::INFINITY.with_y(0.0), radius: 0.0 })
            }
            Shape::Sphere(ball) => centred(DVec3::ZERO, ball.radius),
            Shape::Capsule(rod) => centred(DVec3::Y * rod.length, rod.radius),
            Shape::Cuboid(cuboid) => centred(cuboid.size, 0.0),
            Shape::Sheet(sheet) => {
                // It never bends, so one cell shows it as well as any number.
                sheet.cells = [1, 1];
                centred(DVec3::new(sheet.size[0], 0.0, sheet.size[1]), 0.0)
            }
            Shape::Mesh(_) | Shape::Pattern(_) | Shape::Mop(_) | Shape::Bucket(_) => None,
        };
        let start = Pose::from_rotation_translation(turn(collider.rotation), collider.position);
        let mut look = shape_mesh(&drawn, collider.scale).within("shape")?;
        let animated =
            AnimatedMesh::new(&drawn, collider.scale, world.fps, &mut |warning| warn(warning.within("shape")))
                .within("shape")?;
        if animated.as_ref().is_some_and(|it| it.lead_in() > world.preroll) {
            let error = SceneError::new("this is longer than the pre-roll").with_help("lengthen `world.preroll`");
            return Err(error.within("lead_in").within("animation").within("mesh").within("shape"));
        } else if look.is_none() && !collider.collide {
            return Err(SceneError::new("a plane always collides").within("collide"));
        }
        let mesh = match (solid, &mut look) {
            (Some(_), _) if collider.hollow => {
                return Err(SceneError::new("only a mesh can be hollow").within("hollow"));
            }
            (Some(solid), _) => ColliderMesh::core(solid),
            (None, mesh) => {
                let mesh = mesh.get_or_insert_default();
                animated.iter().for_each(|animated| animated.place(-animated.lead_in(), &mut mesh.positions));
                ColliderMesh::of_mesh(mesh, animated.as_ref(), collider.is_hollow())
            }
        };
        if solid.is_none() && mesh.triangles.is_empty() {
            return Err(SceneError::new("none of this mesh's triangles has any area").within("shape"));
        }
        let poses = match &look {
            Some(look) if collider.posed => Some(Deformation::Posed(Posture::new(look.positions.clone(), animated))),
            _ => animated.map(|animated| Deformation::Played(PoseCache::new(animated, world))),
        };
        let paint = |value: &Painted<f64>| match (value.paint(), look.as_ref().filter(|_| solid.is_none())) {
            (None, _) => Ok(Vec::new()),
            (Some(_), None) => Err(SceneError::new("only a mesh can be painted").within("paint")),
            (Some(paint), Some(look)) => {
                let mut input = InputMesh::unchanged(look.clone());
                input.scale = collider.scale;
                let in_file = input.paint_vertices(paint).within("paint")?;
                Ok(mesh.source.iter().map(|&vertex| in_file[vertex as usize]).collect())
            }
        };
        let friction_paint = paint(&collider.friction).within("friction")?;
        let offset = collider.offset.as_ref().map(paint).transpose().within("offset")?.map(Offset::new);
        let (table, rigid_shape) = (collider.clone(), OnceLock::new());
        let mut placed = Self { table, solid, look, mesh, poses, start, friction_paint, offset, rigid_shape };
        placed.prepare(None, [-world.preroll; 2], 0.0);
        Ok(placed)
    }

    /// Takes over what commands have done to its `table`, if the scene has one, and makes ready for a frame between two
    /// `times`, and for so long `beyond` it. All are in s.
    pub fn prepare(&mut self, table: Option<&Collider>, times: [f64; 2], beyond: f64) {
        table.into_iter().for_each(|table| self.table.clone_from(table));
        if let Some(Deformation::Played(cache)) = &mut self.poses {
            cache.cover(times, beyond);
        }
        let Self { table, mesh, poses, offset, .. } = self;
        if table.offset.is_some() {
            let normals_at = |time| match poses.as_ref().map(|poses| poses.blend(time)) {
                Some(pose) => mesh.normals(|vertex| pose.at(mesh.source[vertex as usize])),
                None => mesh.normals(|vertex| mesh.start[vertex as usize]),
            };
            offset.get_or_insert_default().cover(times, poses.as_ref().is_some_and(Deformation::moves), normals_at);
        }
    }

    /// Sets out for the pose that a program has given it, in a step between two `times` in s. Its `table` is the
    /// scene's.
    pub fn begin_step(&mut self, table: &Collider, times: [f64; 2]) {
        if let Some(Deformation::Posed(posture)) = &mut self.poses {
            posture.begin_step(times, table.motion.pose(self.start, times[1]));
        }
    }

    /// If a program poses it.
    pub fn posture(&self) -> Option<&Posture> {
        if let Some(Deformation::Posed(posture)) = &self.poses { Some(posture) } else { None }
    }

    pub fn posture_mut(&mut self) -> Option<&mut Posture> {
        if let Some(Deformation::Posed(posture)) = &mut self.poses { Some(posture) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        self.table.name.as_deref()
    }

    /// Whether anything can meet it.
    pub fn collides(&self) -> bool {
        self.table.collide
    }

    /// The rigid motion in world space by which it teleports as a frame between two times begins, if it does.
    pub fn teleport(&self, [start, end]: [f64; 2]) -> Option<Pose> {
        let own = self.poses.as_ref()?.animated()?.teleport(start, end)?;
        Some(self.pose(start) * own * self.pose(start).inverse())
    }

    /// One with an offset may, since that can change at any time.
    pub fn moves(&self) -> bool {
        !self.table.motion.keys.is_empty()
            || self.offset.is_some()
            || self.poses.as_ref().is_some_and(Deformation::moves)
    }

    /// Whether its file or a program poses it.
    pub fn is_animated(&self) -> bool {
        self.poses.is_some()
    }

    /// Whether it stays as it is between two `times` in s.
    pub fn is_steady(&self, times: [f64; 2]) -> bool {
        self.table.is_steady(times) && self.poses.as_ref().is_none_or(|poses| poses.is_still_since(times[0]))
    }

    /// Whether it is a plane, which has no mesh and no end.
    pub fn is_ground(&self) -> bool {
        self.look.is_none()
    }

    pub fn pose(&self, time: f64) -> Pose {
        self.table.motion.pose(self.start, time)
    }

    pub fn mesh(&self) -> CollisionMesh<'_> {
        CollisionMesh::new(
            self.mesh.kind,
            if self.table.collide { &self.mesh.triangles } else { &[] },
            &self.mesh.start,
        )
    }

    /// That of a built-in shape's round edges, in m.
    pub fn radius(&self) -> f32 {
        self.solid.map_or(0.0, |solid| solid.radius)
    }

    /// Those of each vertex at `time`, in s.
    pub fn properties(&self, time: f64) -> impl Fn(u32) -> VertexProperties {
        let [bare, painted] = self.table.friction.at(time);
        move |vertex| {
            let friction = self.friction_paint.get(vertex as usize).map_or(bare, |&it| bare.blend(painted, it.into()));
            let material = ContactMaterial { radius: self.radius(), friction: friction.sqrt() as f32, adhesion: 0.0 };
            VertexProperties { material, ..VertexProperties::default() }
        }
    }

    /// Whether its vertices may have different ones.
    pub fn is_painted(&self) -> bool {
        !self.friction_paint.is_empty()
    }

    /// Its vertices from the `first` on, at one time, with their mean velocity until another. Those are in s.
    pub fn read(&self, times: [f64; 2], first: usize, states: &mut [VertexState]) {
        let (poses, rate) = (times.map(|time| self.pose(time)), (times[1] - times[0]).max(f64::MIN_POSITIVE).recip());
        let blends = times.map(|time| self.poses.as_ref().map(|poses| poses.blend(time)));
        let offsets = self.offset.as_ref().zip(self.table.offset.as_ref());
        let offsets = offsets.map(|(offset, distance)| times.map(|time| offset.at(distance, time)));
        for (vertex, state) in (first..).zip(states) {
            let bare = |end: usize| blends[end].map_or(self.mesh.start[vertex], |it| it.at(self.mesh.source[vertex]));
            let own = |end: usize| offsets.as_ref().map_or_else(|| bare(end), |it| bare(end) + it[end](vertex));
            let (from, to) = (poses[0].transform_point3(own(0)), poses[1].transform_point3(own(1)));
            *state = VertexState { position: from, velocity: ((to - from) * rate).as_vec3a() };
        }
    }

    /// What it looks like at `time`, unless it is a plane.
    pub fn surface(&self, time: f64) -> Option<Surface> {
        self.look.as_ref().map(|mesh| self.placed(mesh, time))
    }

    /// Replaces some `positions`, in m, and `triangles` by those of that.
    pub fn write_mesh(&self, time: f64, positions: &mut Vec<Vec3>, triangles: &mut Vec<[u32; 3]>) {
        let (Some(look), pose) = (&self.look, self.pose(time)) else { return };
        let mut played = Vec::new();
        let own = match &self.poses {
            None => &look.positions,
            Some(Deformation::Posed(posture)) => &posture.now().vertices,
            Some(poses) => {
                poses.place(time, &mut played);
                &played
            }
        };
        positions.clear();
        positions.extend(own.iter().map(|&point| pose.transform_point3(point).as_vec3()));
        triangles.clone_from(&look.triangles);
    }

    /// The same with its UVs, and for a plane a part of that.
    pub fn written_surface(&self, time: f64) -> Surface {
        /// In m.
        const PLANE_SIDE: f64 = 100.0;
        let plane = slake_geometry::shapes::sheet([PLANE_SIDE; 2], [1; 2]);
        let mesh = self.look.as_ref().unwrap_or(&plane);
        let mut surface = self.placed(mesh, time);
        surface.uvs.clone_from(&mesh.uvs);
        surface
    }

    fn placed(&self, mesh: &Mesh, time: f64) -> Surface {
        let (mut positions, pose) = (mesh.positions.clone(), self.pose(time));
        self.poses.iter().for_each(|poses| poses.place(time, &mut positions));
        positions.iter_mut().for_each(|point| *point = pose.transform_point3(*point));
        let mut surface = Surface::new(self.table.name.clone().unwrap_or_default(), positions, mesh.triangles.clone());
        if self.table.color.is_some() || mesh.materials.is_empty() {
            surface.materials[0].color = self.table.shown_color();
        } else {
            (surface.materials, surface.colors) = (mesh.materials.clone(), mesh.colors.clone());
            surface.material_indices =
                if mesh.materials.len() > 1 { mesh.material_indices.clone() } else { Vec::new() };
            surface.uvs.clone_from(&mesh.uvs);
        }
        surface
    }

    /// Its surface as contact sees it at `time`, unless it is a plane.
    pub fn obstacle(&self, time: f64) -> Option<Mesh> {
        if self.offset.is_none() {
            return self.surface(time).map(|surface| Mesh::new(surface.positions, surface.triangles));
        }
        Some(Mesh::new(self.places(time), self.mesh.triangles.clone()))
    }

    /// Where the vertices of its collision mesh are at `time` in s, in m.
    pub fn places(&self, time: f64) -> Vec<DVec3> {
        let mut states = vec![VertexState::default(); self.mesh.start.len()];
        self.read([time; 2], 0, &mut states);
        states.iter().map(|state| state.position).collect()
    }

    /// At `time`, in s.
    pub fn stance(&self, time: f64) -> Stance {
        const SAMPLES: usize = 16;
        let (pose, vertices) = (self.pose(time), self.mesh.start.len());
        let sample = |vertex: usize| {
            let mut states = [VertexState::default()];
            self.read([time; 2], vertex, &mut states);
            states[0].position
        };
        let landmarks = if self.is_ground() {
            let foot = pose.translation.project_onto(pose.matrix3.y_axis);
            vec![foot, foot + pose.matrix3.y_axis]
        } else {
            (0..vertices).step_by(vertices.div_ceil(SAMPLES)).map(sample).collect()
        };
        let (name, is_filled) = (self.table.name.clone(), self.table.fill.is_some());
        Stance { name, is_filled, vertices, radius: self.radius(), collides: self.collides(), landmarks }
    }

    /// What it looks like at `time`, if it is a plane.
    pub fn ground(&self, time: f64) -> Option<Ground> {
        let (pose, color) = (self.pose(time), self.table.shown_color());
        self.is_ground().then_some(Ground::new(pose.translation, pose.matrix3.y_axis, color))
    }
}

/// The moves between two `times` of the built-in shapes among some `chosen` colliders. Where shapes contradict each
/// other the last one wins, so planes come last: nothing is pressed through the floor.
pub(crate) fn moving_shapes(
    colliders: &[PlacedCollider],
    chosen: impl Iterator<Item = usize> + Clone,
    [start, end]: [f64; 2],
) -> impl Iterator<Item = MovingShape> {
    let of_kind = move |ground| chosen.clone().filter(move |&index| colliders[index].is_ground() == ground);
    of_kind(false).chain(of_kind(true)).filter_map(move |collider| {
        let (it, solid) =
            (&colliders[collider], colliders[collider].solid.filter(|_| colliders[collider].table.collide)?);
        let (from, to, friction) = (it.pose(start), it.pose(end), it.properties(start)(0).material.friction);
        Some(MovingShape { collider, speed_margin: 0.0, solid, from, to, span: end - start, friction })
    })
}
