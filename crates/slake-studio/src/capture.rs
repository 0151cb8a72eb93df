//! Reads a world into a [`Frame`].

use std::sync::Arc;

use glam::{DVec3, Vec3};
use slake::scene::{Motion, Section, Shape};
use slake::{Ground, Material, Surface, World};
use slake_geometry::Stains;

use crate::frame::{Cage, Faces, Frame, Model, Role, Skin};

/// What is read only while someone looks at it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaptureOptions {
    pub section: Option<Section>,
    pub mass_field: bool,
    pub clay_lattice: bool,
    /// A soft body, and one of its control points.
    pub influence: Option<(String, u32)>,
}

/// Makes the frames of one run.
pub struct Capture {
    pub capture_options: CaptureOptions,
    /// In m.
    origin: DVec3,
    /// How far a ground is drawn, in m.
    horizon: f64,
    last: Arc<Frame>,
    /// The memory that the coming frame has taken so far.
    bytes: usize,
}

impl Capture {
    /// For a scene that is seen from `eye`, looking at `target`.
    pub fn new([eye, target]: [DVec3; 2]) -> Self {
        let horizon = 40.0 * eye.distance(target);
        Self { capture_options: CaptureOptions::default(), origin: target, horizon, last: Arc::default(), bytes: 0 }
    }

    /// Unless it `may_look_different`, the skin of a soft body that is whole and dry is not read again.
    pub fn frame(&mut self, world: &World, may_look_different: bool) -> Arc<Frame> {
        let (scene, last, blank) = (world.scene(), self.last.clone(), Model::default());
        let mut models: Vec<Model> = Vec::new();
        let before = |models: &[Model]| last.models.get(models.len()).unwrap_or(&blank);
        self.bytes = 0;
        for name in scene.body_names() {
            let model = self.body(world, name, before(&models), may_look_different);
            models.push(model);
        }
        for (surface, (role, key, name, motion)) in world.props().into_iter().zip(prop_labels(world)) {
            let travel = motion.at(world.time());
            models.push(Model { name, key, role, travel, ..self.model(surface, before(&models)) });
        }
        let planes = scene.collider.iter().enumerate().filter(|(_, it)| it.shape == Shape::Plane);
        for (ground, (index, _)) in world.grounds().into_iter().zip(planes) {
            let model = self.model(self.disc(ground), before(&models));
            models.push(Model { role: Role::Ground, key: format!("collider.{index}"), ..model });
        }
        let liquid = world.free_liquid().into_iter().map(|it| (Role::Liquid, it));
        let frays = world.frayed_edges().into_iter().map(|it| (Role::Fray, it));
        for (role, surface) in liquid.chain(frays) {
            models.push(Model { role, ..self.model(surface, before(&models)) });
        }
        let targets = scene.tool.iter().map(|tool| tool.position + tool.motion.at(world.time()).translate);
        let pins = world.pins();
        self.bytes += size_of_val(&models[..]) + pins.iter().map(|pin| size_of_val(&pin.points[..])).sum::<usize>();
        self.last = Arc::new(Frame {
            number: world.frame(),
            time: world.time(),
            origin: self.origin,
            models,
            statuses: world.statuses(),
            ledger: world.ledger(),
            pins,
            hands: world.grabs().map(|(grab, place)| (grab.hand(), place)).collect(),
            held: world.grabs().map(|(grab, _)| world.held_by(grab)).collect(),
            free_hand: world.free_hand(),
            tools: world.tools().into_iter().zip(targets).collect(),
            guides: Vec::new(),
            bytes: self.bytes + size_of::<Frame>(),
        });
        self.last.clone()
    }

    fn body(&mut self, world: &World, name: &str, before: &Model, may_look_different: bool) -> Model {
        let (scene, surface) = (world.scene(), || world.surface(name).unwrap_or_default());
        let (role, key, model) = if let Some(index) = scene.cloth.iter().position(|it| it.name == name) {
            (Role::Cloth, format!("cloth.{index}"), self.model(surface(), before))
        } else if let Some(index) = scene.clay.iter().position(|it| it.name == name) {
            (Role::Clay, format!("clay.{index}"), self.clay(world, name, before))
        } else if let Some(index) = scene.rigid.iter().position(|it| it.name == name) {
            (Role::Rigid, format!("rigid.{index}"), self.model(surface(), before))
        } else if let Some(index) = scene.rod.iter().position(|it| it.name == name) {
            (Role::Rod, format!("rod.{index}"), self.model(surface(), before))
        } else {
            let index = scene.soft.iter().position(|it| it.name == name).unwrap_or_default();
            let cage = world.cage(name).expect("every other body is soft");
            let is_same = |skin: &Skin| skin.embeddings.len() == cage.embeddings().len();
            let before = &Model { skin: before.skin.clone().filter(|it| is_same(it)), ..before.clone() };
            let model = match before.skin {
                Some(_) if !may_look_different && world.ledger().supplied == 0.0 => before.clone(),
                _ if scene.soft[index].keep_topology || cage.is_animated() => self.model(surface(), before),
                _ => self.skinned(surface(), cage, before),
            };
            (Role::Soft, format!("soft.{index}"), self.caged(model, (name, cage), before))
        };
        Model { name: name.into(), key, role, ..model }
    }

    fn clay(&mut self, world: &World, name: &str, before: &Model) -> Model {
        let cut = self.capture_options.section.as_ref().and_then(|section| world.section(name, section).ok());
        let mass_field = self.capture_options.mass_field.then(|| world.mass_field(name).ok()).flatten();
        let lattice = self.capture_options.clay_lattice.then(|| world.clay_lattice(name).ok()).flatten();
        self.bytes += mass_field.as_ref().map_or(0, |it| size_of_val(&it.centers[..]) + size_of_val(&it.masses[..]));
        self.bytes += lattice.as_ref().map_or(0, |it| size_of_val(&it.nodes[..]) + size_of_val(&it.edges[..]));
        Model { mass_field, lattice, ..self.model(cut.or_else(|| world.surface(name)).unwrap_or_default(), before) }
    }

    /// A soft body whose vertices the GPU finds.
    fn skinned(&mut self, surface: Surface, cage: slake::Cage, before: &Model) -> Model {
        let model = self.model(surface, before);
        let skin = before.skin.clone().unwrap_or_else(|| {
            let (faces, spline) = (&model.faces, self.offsets(&cage.spline_points()));
            let (embeddings, stencils) = (cage.embeddings().into(), cage.stencils().into());
            let skin = Skin { embeddings, stencils, normals: Arc::default() };
            // A normal is a covector: the transposed Jacobian takes it back into the lattice.
            let back: Vec<_> = skin.embeddings.iter().map(|it| skin.jacobian(&spline, it).transpose()).collect();
            let normals =
                slake_geometry::corner_normals(&model.points, &faces.triangles, &faces.material_indices, true);
            let corners = faces.triangles.as_flattened().iter().zip(normals);
            let normals = corners.map(|(&vertex, normal)| (back[vertex as usize] * normal).normalize_or_zero());
            Arc::new(Skin { normals: normals.collect(), ..skin })
        });
        Model { skin: Some(skin), ..model }
    }

    fn caged(&mut self, mut model: Model, (name, cage): (&str, slake::Cage), before: &Model) -> Model {
        if model.skin.is_some() {
            model.points = self.share(&self.offsets(&cage.spline_points()), &before.points);
        }
        let wished = self.capture_options.influence.as_ref().filter(|(body, _)| body == name && model.skin.is_some());
        let mut shares = wished.and_then(|&(_, control)| cage.influence(control)).unwrap_or_default();
        let greatest = shares.iter().copied().fold(1e-6, f32::max);
        shares.iter_mut().for_each(|share| *share /= greatest);
        let same = before.cage.as_ref().filter(|it| it.points.len() == cage.points().len());
        let springs = same.map_or_else(|| springs(&cage.cells()), |cage| cage.springs.clone());
        let cage = Cage { points: cage.points(), ideal_points: cage.ideal_points(), frame: cage.frame(), springs };
        self.bytes += 2 * size_of_val(&cage.points[..]);
        Model { cage: Some(cage), influence: self.share(&shares, &before.influence), ..model }
    }

    fn model(&mut self, surface: Surface, before: &Model) -> Model {
        let field = |name| surface.attribute(name).unwrap_or_default();
        let moisture = surface.attribute("moisture").unwrap_or(field("saturation"));
        Model {
            points: self.share(&self.offsets(&surface.positions), &before.points),
            colors: self.share(&surface.colors, &before.colors),
            marks: self.share(&Stains::values(&surface), &before.marks),
            tension: self.share(field("tension"), &before.tension),
            strain: self.share(field("strain"), &before.strain),
            contact_pressure: self.share(field("contact_pressure"), &before.contact_pressure),
            moisture: self.share(moisture, &before.moisture),
            gloss: self.share(field("gloss"), &before.gloss),
            opacity: self.share(field("opacity"), &before.opacity),
            materials: self.share_materials(surface.materials, &before.materials),
            faces: self.share_faces(
                Faces { triangles: surface.triangles, uvs: surface.uvs, material_indices: surface.material_indices },
                &before.faces,
            ),
            ..Model::default()
        }
    }

    fn offsets(&self, points: &[DVec3]) -> Vec<Vec3> {
        points.iter().map(|&point| (point - self.origin).as_vec3()).collect()
    }

    fn share<T: Clone + PartialEq>(&mut self, new: &[T], old: &Arc<[T]>) -> Arc<[T]> {
        if *new == **old {
            return old.clone();
        }
        self.bytes += size_of_val(new);
        new.into()
    }

    fn share_faces(&mut self, new: Faces, old: &Arc<Faces>) -> Arc<Faces> {
        if new == **old {
            return old.clone();
        }
        let Faces { triangles, uvs, material_indices } = &new;
        self.bytes += size_of_val(&triangles[..]) + size_of_val(&uvs[..]) + size_of_val(&material_indices[..]);
        Arc::new(new)
    }

    fn share_materials(&mut self, new: Vec<Material>, old: &Arc<[Material]>) -> Arc<[Material]> {
        for (index, texture) in new.iter().enumerate().filter_map(|(index, it)| Some((index, it.texture.as_ref()?))) {
            if !old.get(index).and_then(|it| it.texture.as_ref()).is_some_and(|it| Arc::ptr_eq(it, texture)) {
                self.bytes += size_of_val(texture.pixels());
            }
        }
        new.into()
    }

    /// As much of an endless plane as can be seen.
    fn disc(&self, Ground { point, normal, color, .. }: Ground) -> Surface {
        let (foot, (u, v)) = (self.origin - (self.origin - point).project_onto(normal), normal.any_orthonormal_pair());
        let rim = [u, v, -u, -v].map(|side| foot + side * self.horizon);
        let mut surface = Surface::new("", [&rim[..], &[foot]].concat(), (0..4).map(|n| [4, n, (n + 1) % 4]).collect());
        if u.cross(v).dot(normal) < 0.0 {
            surface.triangles.iter_mut().for_each(|corners| corners.reverse());
        }
        surface.materials[0].color = color;
        surface
    }
}

/// The role, key, name and motion of each of [`World::props`].
fn prop_labels(world: &World) -> impl Iterator<Item = (Role, String, String, &Motion)> {
    let scene = world.scene();
    let listed =
        |role, table: &str, index, motion| (role, format!("{table}.{index}"), format!("{table}[{index}]"), motion);
    let colliders = scene.collider.iter().enumerate().filter(|(_, it)| it.collide && it.shape != Shape::Plane);
    let handles = scene.handles().map(|(table, index, name, handle)| {
        (Role::Handle, format!("{table}.{index}"), name.to_owned(), &handle.motion)
    });
    colliders
        .map(move |(index, it)| listed(Role::Collider, "collider", index, &it.motion))
        .chain(handles)
        .chain(scene.tool.iter().enumerate().map(move |(index, it)| listed(Role::Tool, "tool", index, &it.motion)))
}

/// The edges of a lattice's cells, once each.
fn springs(cells: &[[u32; 8]]) -> Arc<[[u32; 2]]> {
    let sides = (0..8).flat_map(|corner| [1, 2, 4].map(|axis| [corner, corner | axis])).filter(|[a, b]| a != b);
    let mut edges: Vec<_> = cells.iter().flat_map(|cell| sides.clone().map(|side| side.map(|it| cell[it]))).collect();
    edges.sort_unstable();
    edges.dedup();
    edges.into()
}
