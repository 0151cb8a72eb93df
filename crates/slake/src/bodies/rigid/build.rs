//! Builds a rigid body from its table in the scene.

use glam::DVec3;
use rapier3d_f64::prelude::SharedShape;
use slake_geometry::adjacency::count_pieces;
use slake_geometry::solid::close;
use slake_geometry::{Mesh, repair, shapes};

use super::{RigidBody, inertia};
use crate::colliders::{ColliderMesh, rapier_shape};
use crate::collision::SurfaceKind;
use crate::dynamics::{AirShape, BuildContext, Inertia, RigidMass, RigidPoints, RigidState, convex};
use crate::input::{Appearance, InputMesh, kept_topology};
use crate::scene::{Kind, Pose, Rigid, Shape, turn};
use crate::schema::{SceneError, Within};

/// In kg/m³.
const WATER: f64 = 1000.0;
/// A mesh that fills this share of its convex hull is taken for that.
const CONVEX: f64 = 0.98;
/// One whose hull has less than this share of its cubed size is flat.
const FLAT: f64 = 1e-6;

fn flat() -> SceneError {
    SceneError::new("this shape is flat").with_help("give it a thickness, as `shape.box` has").within("shape")
}

/// The convex parts of a `mesh`, and its inertia at 1 kg/m³. That is `None` if it has no inside.
fn convex_parts(mesh: &ColliderMesh, size: f64) -> Result<(SharedShape, Option<Inertia>), SceneError> {
    let hull = convex::hull(&mesh.start).ok_or_else(flat)?;
    let room = hull.mass_properties(1.0).mass();
    if room.is_nan() || room < FLAT * size.powi(3) {
        return Err(flat());
    }
    let SurfaceKind::Kinematic { solid, .. } = mesh.kind else { unreachable!("it is a mesh") };
    let solid = (solid > 0).then(|| {
        let mut closed = repair(&Mesh::new(mesh.start.clone(), mesh.triangles[..solid].to_vec()), false).mesh;
        close(&mut closed);
        inertia::of_solid(&closed)
    });
    let solid = solid.filter(|it| it.mass > FLAT * room);
    let is_convex = solid.is_some_and(|it| it.mass > CONVEX * room);
    let parts = if is_convex { None } else { convex::decompose(&mesh.start, &mesh.triangles) };
    Ok((parts.unwrap_or(hull), solid))
}

/// A `table`'s own, given that of its shape as a `solid` at 1 kg/m³.
fn weigh(table: &Rigid, solid: Option<Inertia>, skin: &Mesh) -> Result<Inertia, SceneError> {
    let (unit, mass) = match (solid, table.mass, table.density) {
        (_, Some(_), Some(_)) => return Err(SceneError::new("give either `mass` or `density`").within("mass")),
        (Some(solid), mass, density) => (solid, mass.unwrap_or(solid.mass * density.unwrap_or(WATER))),
        (None, Some(mass), _) => (inertia::of_shell(skin), mass),
        (None, None, _) => {
            let error = SceneError::new("this shape has no inside, and so no volume");
            return Err(error.with_help("give its `mass`, in place of any `density`").within("shape"));
        }
    };
    Ok(Inertia { mass, centre: unit.centre, tensor: unit.tensor * (mass / unit.mass) })
}

impl RigidBody {
    pub fn new(table: &Rigid, context: &mut BuildContext) -> Result<Self, SceneError> {
        let start = Pose::from_rotation_translation(turn(table.rotation), table.position);
        let drawn = match &table.shape {
            Shape::Plane | Shape::Sheet(_) => return Err(flat()),
            Shape::Mop(_) => return Err(SceneError::new("only cloth and rods can be a mop").within("shape")),
            Shape::Cuboid(cuboid) => Shape::mesh(shapes::plain_cuboid(cuboid.size)),
            other => other.clone(),
        };
        let mut input = InputMesh::new(&drawn, table.scale, start, context.triangles).within("shape")?;
        context.warnings.extend(input.unit_warning(&table.shape, table.scale).map(|warning| warning.within("shape")));
        context.triangles -= input.mesh.triangles.len();
        (context.on_mesh)(&input);

        let skin = Mesh::new(input.mesh.positions.clone(), input.mesh.triangles.clone());
        let collision = ColliderMesh::of_mesh(&skin, None, matches!(table.shape, Shape::Bucket(_)));
        let (low, high) = skin.bounds();
        let (shape, solid) = match rapier_shape(&table.shape, table.scale) {
            Some(shape) => (shape.clone(), Some(inertia::from_properties(shape.mass_properties(1.0)))),
            None => convex_parts(&collision, low.distance(high))?,
        };
        let inertia = weigh(table, solid, &skin)?;
        if table.released() == f64::INFINITY {
            let given =
                [("velocity", table.velocity), ("spin", table.spin)].into_iter().filter(|it| it.1 != DVec3::ZERO);
            let idle = SceneError::new("this has no effect until it is released").with_help("give it a `motion`");
            context.warnings.extend(given.map(|(key, _)| idle.clone().within(key)));
        }

        let (_, rotation, position) = table.motion.pose(start, context.start).to_scale_rotation_translation();
        let mut mass = RigidMass {
            shape,
            core: None,
            air_shape: AirShape::new(&collision.start),
            is_flat: false,
            inertia,
            size: low.distance(high),
            friction: table.friction,
            bounce: table.bounce,
            start,
            motion: table.motion.clone(),
            release: table.released(),
            launch: [table.velocity, table.spin.map(f64::to_radians)],
            state: RigidState { position, rotation: rotation.normalize(), ..RigidState::default() },
            dashpot: Default::default(),
            motors: Vec::new(),
        };
        if mass.release <= context.start {
            mass.follow_path([context.start; 2]);
        }
        let render_mesh = kept_topology(table.keep_topology, &table.shape, table.scale)?;
        let repairs = std::mem::take(&mut input.repairs);
        let look = (Kind::Rigid, table.color, table.texture.as_ref());
        Ok(Self {
            empty: inertia,
            cargo: Default::default(),
            name: table.name.clone(),
            points: RigidPoints::new(&mass, collision.start.clone()),
            mass,
            collision,
            recoils: false,
            appearance: Appearance::new(input, render_mesh, look)?.0,
            pieces: count_pieces(skin.positions.len(), &skin.triangles),
            skin,
            repairs: if matches!(table.shape, Shape::Mesh(_)) { repairs } else { Vec::new() },
        })
    }
}
