//! One lump of clay in a world. Tools may reshape its mesh. Drying costs nothing until it has gone far enough to tell.

use std::sync::OnceLock;

use glam::{DVec3, Vec3};
use slake_geometry::adjacency::count_pieces;
use slake_geometry::solid::volume;
use slake_geometry::{MAX_TRIANGLES, Mesh, Repair, Surface, TriangleTree};

use super::drying::{Crew, Drying, Recipe};
use super::hull::Hull;
use super::look::{Face, Look, Origin, Point, section_material};
use super::marks::Marks;
use super::solid;
use super::tool::Hand;
use super::water::{Books, Weather};
use super::workpiece::Workpiece;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::ThreadPool;
use crate::input::InputMesh;
use crate::report::{BodyStatus, DryingStatus, Ledger};
use crate::scene::{Base, Clay, Pose, Scene, Section, too_many_triangles, turn};
use crate::schema::{SceneError, Within};

/// Drying starts once an outer cell can have lost this much moisture, and then makes up for the wait.
const NOTICEABLE: f64 = 1e-3;
/// Sculpted clay whose surface holds less than this share of it gets a warning.
const SHOWN: f64 = 0.75;

pub(super) struct Lump {
    /// Closed, in m, in world space.
    mesh: Mesh,
    pub hull: Hull,
    /// What keeps `mesh` up to date, if the clay is sculpted.
    workpiece: Option<Workpiece>,
    /// Whether any tool may still be sent somewhere, which keeps it from starting to dry.
    is_tool_in_use: bool,
    /// Whether it starts with uneven moisture, which spreads even where nothing evaporates.
    is_uneven: bool,
    recipe: Recipe,
    look: Look,
    repairs: Vec<String>,
    /// At the start, outside any wet regions.
    moisture: f64,
    /// In kg.
    mass: f64,
    books: Books,
    /// Frames a second.
    fps: f64,
    /// How long it has waited to start drying, in s of its own time; `None` once it has started.
    waited: Option<f64>,
    drying: OnceLock<Result<Drying, SceneError>>,
}

impl Lump {
    /// The scene's clay at `index`. `room` is how many triangles it may have.
    pub fn new(
        scene: &Scene,
        index: usize,
        room: usize,
        pool: &mut ThreadPool,
        doubts: &mut Vec<SceneError>,
    ) -> Result<Self, SceneError> {
        let clay = &scene.clay[index];
        let pose = Pose::from_rotation_translation(turn(clay.rotation), clay.position);
        let input = InputMesh::new(&clay.shape, clay.scale, pose, room).within("shape")?;
        doubts.extend(input.unit_warning(&clay.shape, clay.scale).map(|doubt| doubt.within("shape")));
        let (mut mesh, holes) = solid::closed(&input).within("shape")?;
        let is_shaped =
            !scene.tool.is_empty() || clay.dimensions == 2 || clay.picture.is_some() || !clay.dye.is_empty();
        let mut workpiece =
            is_shaped.then(|| Workpiece::new(clay, (&input, &mesh), scene.tool.len(), pool)).transpose()?;
        let cell = if let Some(workpiece) = &mut workpiece {
            mesh = Mesh::default();
            workpiece.show(&mut mesh, pool);
            doubts.extend(workpiece.doubt_cell(&mesh).within("cell")?.map(|doubt| doubt.within("cell")));
            if mesh.triangles.len() > room {
                let count = mesh.triangles.len() + MAX_TRIANGLES - room;
                return Err(too_many_triangles(count as u64).with_help("use wider cells").within("cell"));
            }
            solid::cell_width(&mesh, clay.crack_cell).within("crack_cell")?
        } else {
            let cell = solid::cell_width(&mesh, clay.cell).within("cell")?;
            doubts.extend(solid::doubt_thickness(&mesh, cell).map(|doubt| doubt.within("cell")));
            cell
        };
        let mut repairs: Vec<String> = input.repairs.iter().map(Repair::to_string).collect();
        repairs.extend((holes > 0).then(|| format!("capped {holes} hole{}", if holes == 1 { "" } else { "s" })));

        let paste = clay.paste();
        doubts.extend(crate::warnings::about_clay(scene, clay, is_shaped));
        let mass = paste.density * workpiece.as_ref().map_or_else(|| volume(&mesh), Workpiece::volume);
        let mut lump = Self {
            look: if is_shaped {
                Look::sculpted(clay, paste.color, &mesh)
            } else {
                Look::new(clay, paste.color, &mesh)
            }?,
            mass,
            books: Books { capacity: mass * paste.capacity, supplied: 0.0, evaporated: 0.0, lost: 0.0 },
            recipe: Recipe {
                paste,
                cell,
                is_bonded: clay.base == Base::Bonded,
                down: scene.world.gravity.at(0.0).normalize_or_zero(),
                marks: Marks::new(clay, &input)?,
                seed: u64::from(scene.world.seed) << 32 | index as u64,
            },
            mesh,
            hull: Hull::default(),
            workpiece,
            is_tool_in_use: false,
            is_uneven: !clay.wet.is_empty(),
            repairs,
            moisture: clay.moisture,
            fps: scene.world.fps,
            waited: (clay.wet.is_empty() || !scene.tool.is_empty()).then_some(0.0),
            drying: OnceLock::new(),
        };
        // What the bake will need is built now, so that its faults are told before the first frame.
        if scene.tool.is_empty() && scene.world.duration * scene.world.time_lapse >= lump.patience(scene.air.humidity) {
            lump.drying_mut(doubts)?;
        }
        lump.books.supplied = lump.ledger().held;
        Ok(lump)
    }

    pub fn triangles(&self) -> usize {
        self.mesh.triangles.len()
    }

    pub fn workpiece(&self) -> Option<&Workpiece> {
        self.workpiece.as_ref()
    }

    /// Begins a frame of sculpting.
    pub fn begin_frame(&mut self, is_tool_in_use: bool) {
        self.is_tool_in_use = is_tool_in_use;
        self.workpiece.iter_mut().for_each(Workpiece::begin_frame);
    }

    /// Gives way to tools that have just moved by their `travels`, in m. Once it has begun to dry, it does so only if
    /// one runs into it, which makes it wet again.
    pub fn press(&mut self, hands: &[Hand], travels: &[f64], crew: &mut Crew) {
        if let Some(workpiece) = self.workpiece.as_mut().filter(|_| self.waited.is_none()) {
            if workpiece.let_pass(hands, travels) {
                return;
            }
            self.wet_again();
        }
        self.workpiece.iter_mut().for_each(|workpiece| workpiece.press(hands, travels, crew));
    }

    fn wet_again(&mut self) {
        self.books.reset(self.moisture - self.mean_moisture());
        (self.waited, self.drying) = (Some(0.0), OnceLock::new());
    }

    /// Takes over the keys that can change during a run.
    pub fn tune(&mut self, clay: &Clay) {
        self.workpiece.iter_mut().for_each(|it| it.resistance = clay.resistance.unwrap_or(Clay::RESISTANCE));
        let paste = clay.paste();
        if paste != self.recipe.paste {
            self.drying.get_mut().into_iter().flatten().for_each(|drying| drying.tune(&paste));
            self.recipe.paste = paste;
        }
    }

    /// Gives it a hull that fits its mesh. Returns whether that is a new one.
    pub fn fit_hull(&mut self) -> bool {
        let revision = 1 + self.workpiece().map_or(0, |workpiece| workpiece.revision);
        let is_stale = self.hull.revision != revision;
        if is_stale {
            self.hull = Hull::new(&self.mesh, self.recipe.cell, revision);
            if let Some(Ok(drying)) = self.drying.get_mut().filter(|_| self.waited.is_none()) {
                drying.seat(&self.hull);
                drying.hull_places().into_iter().for_each(|places| self.hull.stand_at(places));
            }
        }
        is_stale
    }

    /// Brings the mesh up to date with the workpiece.
    pub fn show(&mut self, pool: &mut ThreadPool) {
        if self.workpiece.as_mut().is_some_and(|workpiece| workpiece.show(&mut self.mesh, pool)) {
            self.drying = OnceLock::new();
        }
    }

    /// Undoes a stroke, or redoes one. Returns whether there was one.
    pub fn retrace(&mut self, backwards: bool, pool: &mut ThreadPool) -> bool {
        let was_there = self.workpiece.as_mut().is_some_and(|workpiece| workpiece.retrace(backwards, pool));
        if was_there {
            self.wet_again();
            self.show(pool);
        }
        was_there
    }

    /// How long it can wait before its drying would show, in s.
    fn patience(&self, humidity: f64) -> f64 {
        let flux = self.recipe.paste.evaporation * (1.0 - humidity);
        if self.is_uneven { 0.0 } else { NOTICEABLE * self.recipe.cell / flux }
    }

    fn drying(&self) -> Result<&Drying, SceneError> {
        self.drying.get_or_init(|| Drying::new(&self.mesh, &self.recipe)).as_ref().map_err(SceneError::clone)
    }

    fn drying_mut(&mut self, doubts: &mut Vec<SceneError>) -> Result<&mut Drying, SceneError> {
        self.drying()?;
        let drying = self.drying.get_mut().and_then(|it| it.as_mut().ok()).expect("it has just been built");
        doubts.append(&mut drying.doubts);
        Ok(drying)
    }

    fn started(&self) -> Option<&Drying> {
        self.drying.get().filter(|_| self.waited.is_none())?.as_ref().ok()
    }

    fn mean_moisture(&self) -> f64 {
        self.started().map_or(self.moisture, Drying::moisture)
    }

    pub fn ledger(&self) -> Ledger {
        self.books.ledger(self.mean_moisture())
    }

    /// Dries for one frame of so many `seconds`. Returns `None` if its state has stopped being finite.
    pub fn step(
        &mut self,
        (seconds, humidity): (f64, f64),
        weather: &mut Weather,
        crew: &mut Crew,
        doubts: &mut Vec<SceneError>,
    ) -> Option<()> {
        if self.workpiece().is_some_and(|it| it.is_disturbed && volume(&self.mesh) < SHOWN * it.volume()) {
            let thin = SceneError::new("much of the clay is now too thin for these cells to show");
            doubts.push(thin.with_help("use finer cells, or leave tools a gap of three cells").within("cell"));
        }
        if self.waited.is_some() && self.workpiece().is_some_and(|it| self.is_tool_in_use || it.is_disturbed) {
            self.waited = Some(0.0);
        } else if let Some(owed) = self.start_if_due((seconds, humidity), weather, doubts) {
            let drying = self.drying.get_mut()?.as_mut().ok()?;
            self.books.evaporated +=
                drying.advance((owed + seconds, humidity), (&self.hull, weather), self.books.capacity, crew)?;
        }
        self.hull.move_to(self.started().and_then(Drying::hull_places));
        Some(())
    }

    /// Returns how much of its wait drying must make up for, in s, or `None` if it waits through these `seconds` too.
    fn start_if_due(
        &mut self,
        (seconds, humidity): (f64, f64),
        weather: &Weather,
        doubts: &mut Vec<SceneError>,
    ) -> Option<f64> {
        let Some(waited) = self.waited else { return Some(0.0) };
        self.waited = Some(waited + seconds);
        let (patience, is_watered) = (self.patience(humidity), self.moisture < 1.0 && weather.is_wet());
        if waited + seconds < patience && !is_watered || self.mesh.triangles.is_empty() {
            return None;
        }
        // A longer wait was in damper air than this, and none of it was under this water.
        let owed = if is_watered || waited > patience { 0.0 } else { waited };
        let stays = |error: SceneError| SceneError { cause: format!("it does not dry: {}", error.cause), ..error };
        self.drying_mut(doubts).map_err(|error| doubts.push(stays(error))).ok()?.time = waited - owed;
        self.waited = None;
        // Only its cells tell how much the wet regions of sculpted clay started with.
        self.books.supplied += self.books.capacity * (self.mean_moisture() - self.moisture);
        Some(owed)
    }

    pub fn surface(&self, name: &str, threads: usize) -> Surface {
        let Some(drying) = self.started() else {
            let still = |&position: &DVec3| Point { position, velocity: Vec3::ZERO, moisture: self.moisture as f32 };
            let whole = |(index, &corners)| Face { corners, origin: Origin::Skin(index, Vec3::AXES) };
            let points: Vec<Point> = self.mesh.positions.iter().map(still).collect();
            let faces: Vec<Face> = (0..).zip(&self.mesh.triangles).map(whole).collect();
            let mut surface = self.look.dress(name, &self.mesh, &points, &faces);
            if let Some(workpiece) = &self.workpiece {
                surface.velocities = workpiece.velocities(self.fps).collect();
            }
            return self.stamp(surface);
        };
        let (points, faces) = drying.boundary(self.fps, threads);
        let mut surface = self.look.dress(name, &self.mesh, &points, &faces);
        (surface.parents, surface.parent_offsets) = drying.ancestry().unzip();
        surface.revision = (points.len() + faces.len() - self.mesh.positions.len() - self.triangles()) as u64;
        self.stamp(surface)
    }

    /// Those of its wet skin nearest to some `places`, in linear RGB.
    pub fn wet_colors(&self, places: impl Iterator<Item = DVec3>) -> Vec<Vec3> {
        let skin = TriangleTree::new(&self.mesh.positions, &self.mesh.triangles);
        let dry = |place| skin.nearest(place).map_or(Vec3::ONE, |on| self.look.color_at(&self.mesh, on));
        places.map(|place| dry(place) * self.look.wet_tint).collect()
    }

    /// Adds to a surface's revision what sculpting has changed.
    fn stamp(&self, mut surface: Surface) -> Surface {
        surface.revision += self.workpiece().map_or(0, |workpiece| workpiece.revision << 32);
        surface.is_remeshed = self.workpiece().is_some_and(Workpiece::has_tools);
        surface
    }

    pub fn section(&self, name: &str, section: &Section) -> Result<Surface, SceneError> {
        let cut = (!self.mesh.triangles.is_empty()).then(|| self.drying()).transpose()?;
        let (points, faces) = cut.map(|drying| drying.section(section, self.fps)).unwrap_or_default();
        let mut surface = self.look.dress(name, &self.mesh, &points, &faces);
        surface.revision = (points.len() + faces.len()) as u64;
        surface.materials.push(section_material());
        Ok(self.stamp(surface))
    }

    pub fn status(&self, name: &str) -> BodyStatus {
        let (vertices, triangles, pieces, drying) = match self.started() {
            Some(drying) => (drying.vertex_count(), drying.face_count(), drying.pieces(), drying.status()),
            None => {
                let (vertices, time) = (self.mesh.positions.len(), self.waited.unwrap_or(0.0));
                let status = DryingStatus { time, moisture: self.moisture, ..DryingStatus::default() };
                (vertices, self.triangles(), count_pieces(vertices, &self.mesh.triangles), status)
            }
        };
        BodyStatus {
            name: name.to_owned(),
            vertices,
            triangles,
            mass: self.mass,
            pieces,
            stretch_softening: 1.0,
            bending_softening: 1.0,
            repairs: self.repairs.clone(),
            drying: Some(drying),
        }
    }

    pub fn save(&self, out: &mut Writer) {
        // It is that of gravity at the start, which the scene forgets once gravity is changed.
        out.put(self.recipe.down);
        self.workpiece.iter().for_each(|workpiece| workpiece.save(out));
        out.put(self.hull.revision);
        self.hull.save(out);
        self.books.save(out);
        out.list(self.waited.into_iter());
        if let Some(drying) = self.started() {
            drying.save(out);
        }
    }

    pub fn restore(&mut self, saved: &mut Reader, pool: &mut ThreadPool) -> Result<(), RestoreError> {
        let down: DVec3 = saved.take()?;
        require(down.length() < 1.001)?;
        if std::mem::replace(&mut self.recipe.down, down) != down {
            self.drying = OnceLock::new();
        }
        if let Some(workpiece) = &mut self.workpiece {
            workpiece.restore(saved, pool)?;
            self.show(pool);
        }
        let revision: u64 = saved.take()?;
        if revision > 0 {
            self.fit_hull();
        }
        require(revision == self.hull.revision)?;
        self.hull.restore(saved)?;
        self.books.restore(saved)?;
        self.waited = saved.list()?.pop();
        match self.waited {
            Some(seconds) => require(seconds >= 0.0 && seconds.is_finite()),
            None => self.drying_mut(&mut Vec::new())?.restore(saved),
        }
    }
}
