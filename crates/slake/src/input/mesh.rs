//! From a scene's shape to the mesh that is simulated: pick the object, convert its units, repair and refine it.

use std::borrow::Cow;

use glam::{DMat3, DVec3};
use slake_geometry::adjacency::edge_rings;
use slake_geometry::paths::{self, Astray};
use slake_geometry::solid::{Crack, close};
use slake_geometry::{Convention, MAX_TRIANGLES, Mesh, Repair, animation, refine, refined_triangles, repair, shapes};

use super::memory::check_triangles;
use crate::scene::{Animation, LengthUnit, MeshShape, Pose, Shape, UpAxis, likely_unit, too_many_triangles};
use crate::schema::{SceneError, Within, short};

/// A body's mesh, ready to simulate.
pub(crate) struct InputMesh {
    /// In m, in the body's own coordinates.
    pub mesh: Mesh,
    /// Where the body starts.
    pub pose: Pose,
    /// What `mesh` has been scaled by. Strokes and `region.spheres` are given before that.
    pub scale: f64,
    /// For each vertex, the lowest vertex of the file that it stands for; -1 for one that refinement added.
    pub source: Vec<i32>,
    /// For each vertex of the file, the vertex that stands for it.
    pub stand_in: Vec<Option<u32>>,
    /// The last vertices take after these pairs. Those that refinement added are their midpoints.
    pub(super) blends: Vec<[u32; 2]>,
    pub repairs: Vec<Repair>,
}

/// How the vertices of an [`InputMesh`] come from those of its file.
pub(crate) struct Descent {
    source: Vec<i32>,
    blends: Vec<[u32; 2]>,
}

impl Descent {
    /// For each vertex, the value of the one of the file that it stands for. One that refinement added has a mean.
    pub fn spread(&self, in_file: &[DVec3]) -> Vec<DVec3> {
        let mut values: Vec<_> =
            self.source.iter().map_while(|&it| in_file.get(usize::try_from(it).ok()?).copied()).collect();
        self.blends.iter().for_each(|&[a, b]| values.push(values[a as usize].midpoint(values[b as usize])));
        values
    }
}

impl MeshShape {
    /// The chosen object, and, if that is not the whole file, each of its vertices' index in the file.
    pub(super) fn object(&self) -> Result<(Cow<'_, Mesh>, Option<Vec<u32>>), SceneError> {
        self.file.validate().map_err(|fault| SceneError::new(format!("this mesh cannot be used: {fault}")))?;
        let Some(name) = &self.object else { return Ok((Cow::Borrowed(&self.file), None)) };
        let Some(group) = self.file.groups.iter().find(|group| &group.name == name && !group.triangles.is_empty())
        else {
            let names: Vec<&str> = self.file.groups.iter().map(|group| group.name.as_str()).collect();
            return Err(SceneError::unknown("object", name, &names).within("object"));
        };
        let (mesh, in_file) = self.file.extract(group);
        Ok((Cow::Owned(mesh), Some(in_file)))
    }

    /// From the mesh's coordinates to metres with Y up. The keys replace what the file states, and do not add to it.
    pub(super) fn conversion(&self) -> DMat3 {
        let stated = self.file.convention;
        let unit = self.unit.map_or(1.0, |unit| unit.0 / stated.unit);
        Convention { unit, is_z_up: self.up == UpAxis::Z && !stated.is_z_up }.conversion()
    }

    /// The chosen object as it is in the file, in m, and its vertices' indices there if it is not the whole file.
    fn in_metres(&self, scale: f64) -> Result<FileMesh, SceneError> {
        let (mesh, in_file) = self.object()?;
        let mut mesh = mesh.into_owned();
        // It is in the file's units, and is an `AnimatedMesh`'s to play.
        mesh.animation = None;
        Ok((converted(mesh, self.conversion() * scale)?, in_file))
    }

    /// The same with no animation, and all the file's vertices at these `places`, in m with Y up.
    pub(crate) fn posed(&self, places: &[DVec3]) -> Result<Self, SceneError> {
        if places.len() != self.file.positions.len() {
            return Err(SceneError::new("it was posed from another file"));
        }
        let mut mesh = Mesh::clone(&self.file);
        (mesh.positions, mesh.animation, mesh.convention) = (places.to_vec(), None, Convention::default());
        let unit = self.unit.map(|_| LengthUnit(1.0));
        Ok(Self { file: mesh.into(), unit, up: UpAxis::Y, animation: None, ..self.clone() })
    }

    /// Like `in_metres`, for a body or its render mesh. One that its file animates has been [posed](Self::posed) first.
    pub(crate) fn unrepaired(&self, scale: f64) -> Result<FileMesh, SceneError> {
        // A rig's first pose is not the mesh as modelled, so even `false` would ask for something.
        let is_rigged = matches!(self.file.animation.as_deref(), Some(animation::Animation::Rig(_)));
        if self.animation.as_ref().is_some_and(|animation| is_rigged || *animation != Animation::Still) {
            let error = SceneError::new(
                "only the shape of cloth, a soft body or a collider can be posed by its file's animation",
            );
            return Err(error.with_help("remove the key").within("animation"));
        }
        self.in_metres(scale)
    }
}

fn converted(mut mesh: Mesh, conversion: DMat3) -> Result<Mesh, SceneError> {
    /// In m. Single precision can square and cross the edges of a mesh between these sizes.
    const SIZES: std::ops::RangeInclusive<f64> = 1e-5..=1e5;
    mesh.positions.iter_mut().for_each(|position| *position = conversion * *position);
    let (low, high) = mesh.bounds();
    let (size, reach) = ((high - low).max_element(), low.abs().max(high.abs()).max_element());
    if SIZES.contains(&size) && reach < 1e8 {
        return Ok(mesh);
    }
    let error = SceneError::new(format!("it is {size:.3e} m across, and reaches {reach:.3e} m from its origin"));
    Err(error.with_help("check `scale` and the mesh's `unit`: a shape must measure 1e-5 to 1e5 m, within 1e8 m"))
}

/// A shape's triangles as they come, in m; `None` for a plane.
pub(crate) fn shape_mesh(shape: &Shape, scale: f64) -> Result<Option<Mesh>, SceneError> {
    check_triangles(shape.stated_triangles(), MAX_TRIANGLES).map_err(|error| error.with_help("use a coarser mesh"))?;
    let mesh = match shape {
        Shape::Plane => return Ok(None),
        Shape::Mesh(file) => return Ok(Some(file.in_metres(scale).within("mesh")?.0)),
        Shape::Pattern(_) => return Err(SceneError::new("only cloth can be sewn from a pattern").within("pattern")),
        Shape::Cuboid(cuboid) => shapes::cuboid(cuboid.size),
        Shape::Sphere(ball) => shapes::capsule(ball.radius, 0.0),
        Shape::Capsule(rod) => shapes::capsule(rod.radius, rod.length),
        Shape::Mop(mop) => mop.mesh(),
        Shape::Bucket(bucket) => bucket.mesh(),
        Shape::Sheet(sheet) => shapes::sheet(sheet.size, sheet.cells),
    };
    converted(mesh, DMat3::IDENTITY * scale).map(Some)
}

/// A mesh in m, and its vertices' indices in its file if it is not the whole file.
pub(crate) type FileMesh = (Mesh, Option<Vec<u32>>);

/// What is written for a solid of this `shape`, if it is to `keep_topology`.
pub(crate) fn kept_topology(keep_topology: bool, shape: &Shape, scale: f64) -> Result<Option<FileMesh>, SceneError> {
    match shape {
        _ if !keep_topology => Ok(None),
        Shape::Mesh(file) => file.unrepaired(scale).map(Some),
        _ => Err(SceneError::new("only a mesh file has a topology to keep").within("keep_topology")),
    }
}

impl InputMesh {
    /// `room` is how many triangles the scene may still have. Errors are relative to the `shape` key.
    pub fn new(shape: &Shape, scale: f64, pose: Pose, room: usize) -> Result<Self, SceneError> {
        let (mesh, in_file, file_vertices, weld) = if let Shape::Mesh(file) = shape {
            let (mesh, in_file) = file.unrepaired(scale).within("mesh")?;
            (mesh, in_file, file.file.positions.len(), file.weld)
        } else {
            let plane = SceneError::new("only a collider can be a plane")
                .with_help("use `shape.sheet` for cloth, and else `shape.box`");
            let mesh = shape_mesh(shape, scale)?.ok_or(plane)?;
            let vertices = mesh.positions.len();
            (mesh, None, vertices, true)
        };
        check_triangles(mesh.triangles.len() as u64, room).map_err(|error| error.with_help("use a coarser mesh"))?;
        let repaired = repair(&mesh, weld);
        if repaired.mesh.triangles.is_empty() {
            return Err(SceneError::new("none of its faces has an area"));
        }
        let file_index = |vertex: u32| in_file.as_ref().map_or(vertex, |indices| indices[vertex as usize]);
        let mut stand_in = vec![None; file_vertices];
        (0..).zip(repaired.stand_in).for_each(|(vertex, new)| stand_in[file_index(vertex) as usize] = new);
        let source = repaired.source.iter().map(|&vertex| file_index(vertex) as i32).collect();
        let repairs = if matches!(shape, Shape::Mesh(_)) { repaired.repairs } else { Vec::new() };
        Ok(Self { mesh: repaired.mesh, pose, scale, source, stand_in, blends: Vec::new(), repairs })
    }

    /// Splits edges that are longer than `edge_length`, in m.
    pub fn refine(&mut self, edge_length: f64, room: usize) -> Result<(), SceneError> {
        let check = |length: f64| check_triangles(refined_triangles(&self.mesh, length) as u64, room);
        let advise = |error: SceneError| {
            let (low, high) = self.mesh.bounds();
            let lengths = std::iter::successors(Some(1.25 * edge_length), |length| Some(1.25 * length));
            let least = lengths.take_while(|&length| length < low.distance(high)).find(|&it| check(it).is_ok());
            error.with_help(format!("try {:.2e} m or more", least.map_or(low.distance(high), |least| 1.01 * least)))
        };
        check(edge_length).map_err(advise)?;
        let refined = refine(&self.mesh, edge_length).map_err(|it| advise(too_many_triangles(it.triangles)))?;
        check_triangles(refined.mesh.triangles.len() as u64, room).map_err(advise)?;
        self.mesh = refined.mesh;
        self.add_blends(refined.blends);
        Ok(())
    }

    fn add_blends(&mut self, blends: impl IntoIterator<Item = [u32; 2]>) {
        self.blends.extend(blends);
        self.source.resize(self.mesh.positions.len(), -1);
    }

    /// Caps its holes, and then parts it along a `crack`, whose own caps get edges of about `edge_length`, in m.
    pub fn open(&mut self, crack: &Crack, edge_length: f64) {
        let (vertices, triangles) = (self.mesh.positions.len() as u32, self.mesh.triangles.len());
        close(&mut self.mesh);
        let on_rim = |hub: u32| {
            let fan = self.mesh.triangles[triangles..].iter().filter(|corners| corners.contains(&hub));
            [fan.flatten().copied().min().unwrap_or(0); 2]
        };
        let mut blends = Vec::from_iter((vertices..self.mesh.positions.len() as u32).map(on_rim));
        blends.extend(crack.open(&mut self.mesh, edge_length));
        self.add_blends(blends);
    }

    /// For each vertex, itself if it is among so many `first` ones, and else one of those near it.
    pub fn ancestors(&self, first: usize) -> Vec<u32> {
        let mut ancestors = Vec::from_iter(0..first as u32);
        for &[parent, _] in &self.blends[self.blends.len() + first - self.source.len()..] {
            ancestors.push(ancestors[parent as usize]);
        }
        ancestors
    }

    /// A `mesh` as it is, so that paint can be found on it.
    pub fn unchanged(mesh: Mesh) -> Self {
        let (source, stand_in, blends, repairs) = Default::default();
        Self { mesh, pose: Pose::IDENTITY, scale: 1.0, source, stand_in, blends, repairs }
    }

    pub fn descent(&self) -> Descent {
        Descent { source: self.source.clone(), blends: self.blends.clone() }
    }

    /// Where each vertex starts, in world space.
    pub fn placed(&self) -> impl Iterator<Item = DVec3> {
        self.mesh.positions.iter().map(|&position| self.pose.transform_point3(position))
    }

    /// A warning, if a file's size suggests that it is not in metres and the scene does not say what it is in.
    pub fn unit_warning(&self, shape: &Shape, scale: f64) -> Option<SceneError> {
        let Shape::Mesh(MeshShape { unit: None, .. }) = shape else { return None };
        let (low, high) = self.mesh.bounds();
        let size = (high - low).max_element();
        let (likely, _) = likely_unit(size).filter(|_| scale == 1.0)?;
        let rounded = format!("{size:.2e}").parse().unwrap_or(size);
        let warning =
            SceneError::new(format!("the mesh is {} m across, which looks like the wrong unit", short(rounded)));
        let help = format!("state it, as in `shape.mesh = {{ file = \"...\", unit = \"{likely}\" }}`");
        Some(warning.with_help(help))
    }
}

/// The sides that follow a scene's `path`. It can cross the `stitches`, each of which joins three corners.
pub(crate) fn trace(
    positions: &[DVec3],
    triangles: &[[u32; 3]],
    stitches: &[[u32; 3]],
    path: &[DVec3],
) -> Result<Vec<u32>, SceneError> {
    if path.len() < 2 || !path.iter().all(|point| point.is_finite()) {
        return Err(SceneError::new("a path needs two or more points, all finite"));
    }
    let bridges = stitches.iter().map(|corners| corners.map(|it| triangles.as_flattened()[it as usize]));
    let joined: Vec<_> = triangles.iter().copied().chain(bridges).collect();
    let mut sides = paths::trace(positions, &joined, path).map_err(|astray| match astray {
        Astray::Far(index, miss) => SceneError::new(format!("here the path misses the cloth by {miss:.3} m"))
            .with_help("give points in world space, after `scale`, `rotation` and `position`")
            .within(index),
        Astray::Apart(index) => SceneError::new("this point is on another piece of the cloth than the one before")
            .with_help("give each piece a path of its own")
            .within(index),
    })?;
    let rings = edge_rings(positions.len(), triangles);
    sides.retain(|&side| (side as usize) < rings.len());
    if sides.iter().all(|&side| rings[side as usize] == side) {
        let error =
            SceneError::new("this path crosses no cloth: it runs outside the border, or is shorter than an edge");
        return Err(error.with_help("give points in world space, after `scale`, `rotation` and `position`"));
    }
    Ok(sides)
}
