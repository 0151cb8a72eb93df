//! A cloth that is sewn from a pattern. Its panels become one mesh, whose UVs and rest shape are the pattern.

use std::borrow::Cow;

use glam::DVec3;
use slake_geometry::Mesh;
use slake_geometry::pattern::{CutPanels, Pattern};
use slake_geometry::solid::Sets;

use crate::scene::{Cloth, LengthUnit, MeshShape, Pose, Rest, Shape, turn};
use crate::schema::{SceneError, Within};

/// In m: what a pattern is meshed at, unless its cloth says.
const EDGE_LENGTH: f64 = 0.015;

/// A cloth's pattern, meshed.
pub(crate) struct PatternPieces<'a> {
    pub pattern: Cow<'a, Pattern>,
    /// In m, in the cloth's own coordinates.
    pub cut: CutPanels,
    /// In m.
    pub edge_length: f64,
}

impl<'a> PatternPieces<'a> {
    /// `None` if the `cloth` has another shape. `room` is how many triangles the scene may still have.
    pub fn of(cloth: &'a Cloth, room: usize) -> Result<Option<Self>, SceneError> {
        let Shape::Pattern(pattern) = &cloth.shape else { return Ok(None) };
        let given = [
            ("rest", cloth.rest.is_some()),
            ("keep_topology", cloth.keep_topology),
            ("render_mesh", cloth.render_mesh.is_some()),
        ];
        if let Some((key, _)) = given.into_iter().find(|it| it.1) {
            return Err(SceneError::new("a pattern brings its own mesh and rest shape")
                .with_help("leave it out")
                .within(key));
        }
        let pattern = pattern.pattern().within("pattern").within("shape")?;
        let edge_length = cloth.edge_length.unwrap_or(EDGE_LENGTH);
        let cut =
            pattern.cut(cloth.scale, edge_length, room).map_err(SceneError::new).within("pattern").within("shape")?;
        Ok(Some(Self { pattern, cut, edge_length }))
    }

    /// For each vertex of its panels, the vertex of the garment that it becomes; and how many those are.
    pub fn joined_vertices(&self) -> (Vec<u32>, usize) {
        let mut sets = Sets::new(self.cut.mesh.positions.len());
        self.cut.seams.iter().flatten().for_each(|&[a, b]| _ = sets.join(a, b));
        sets.into_labels()
    }

    /// The table of the `cloth` as a mesh whose seams are joined. Its vertices were `sewn` to these places, in m in
    /// world space.
    pub fn garment(self, cloth: &Cloth, sewn: &[DVec3]) -> Result<Cloth, SceneError> {
        let ((labels, count), mut mesh) = (self.joined_vertices(), self.cut.mesh);
        if sewn.len() != count {
            return Err(
                SceneError::new("it was sewn from another pattern, or at another `edge_length`").within("shape")
            );
        }
        let inward = Pose::from_rotation_translation(turn(cloth.rotation), cloth.position).inverse();
        mesh.positions = sewn.iter().map(|&place| inward.transform_point3(place)).collect();
        mesh.triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = labels[*vertex as usize]);
        let file = std::sync::Arc::<Mesh>::new(mesh);
        let shape = Shape::Mesh(MeshShape { file, weld: false, unit: Some(LengthUnit(1.0)), ..MeshShape::default() });
        Ok(Cloth { shape, scale: 1.0, edge_length: None, rest: Some(Rest::Uv(1.0)), ..cloth.clone() })
    }
}
