//! A running world, which any Python thread may use, one at a time.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList};
use slake::{DAffine3, DVec3, Event, Ledger, Options, SceneError, StepByError, StepError};
use slake_bake::SceneFile;

use crate::edit;
use crate::errors::{bad_input, failed_run};
use crate::scene::Scene;
use crate::surface::{Buffers, Surface, bytes};
use crate::value::to_python;

pub struct Running {
    pub world: slake::World,
    pub options: Options,
    /// After this, its numbers are not finite, and nothing may be read.
    failure: Option<StepError>,
}

#[pyclass(frozen, module = "slake._native")]
pub struct World {
    file: Arc<SceneFile>,
    running: Mutex<Running>,
}

pub fn options(threads: Option<NonZeroUsize>) -> Options {
    let mut options = Options::default();
    options.threads = threads.unwrap_or(options.threads);
    options
}

/// A force, a torque and their centre.
type Wrench = [[f64; 3]; 3];
/// The two names of a contact, and its position, normal and force.
type Contact = (String, String, [[f64; 3]; 3]);
/// The name, distance, position, normal and triangle of a ray's hit.
type RayHit = (String, f64, [f64; 3], [f64; 3], Option<u32>);
/// The name and parent of a bone, and the columns of its pose.
type Bone = (String, Option<usize>, [[f64; 3]; 4]);

fn wrench(wrench: slake::Wrench) -> Wrench {
    [wrench.force, wrench.torque, wrench.center].map(Into::into)
}

/// From rows of three doubles.
fn vectors(bytes: &[u8]) -> Vec<DVec3> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// From four such rows for each, which are its columns.
fn poses(bytes: &[u8]) -> Vec<DAffine3> {
    vectors(bytes).as_chunks().0.iter().map(|&[x, y, z, place]| DAffine3::from_cols(x, y, z, place)).collect()
}

impl World {
    fn of(scene: &Scene, world: slake::World, options: Options) -> Self {
        Self { file: Arc::clone(&scene.0), running: Mutex::new(Running { world, options, failure: None }) }
    }

    /// Waits for the world and works on it, both without the GIL.
    pub fn with<T: Send>(&self, py: Python, work: impl FnOnce(&mut Running) -> PyResult<T> + Send) -> PyResult<T> {
        py.detach(|| {
            let mut running = self.running.lock().map_err(|_| failed_run("an earlier fault has broken this world"))?;
            match &running.failure {
                Some(failure) => Err(failed_run(format!("{failure}\n  help: restore an earlier state"))),
                None => work(&mut running),
            }
        })
    }

    fn read<T: Send>(&self, py: Python, read: impl FnOnce(&slake::World) -> T + Send) -> PyResult<T> {
        self.with(py, |running| Ok(read(&running.world)))
    }

    /// For work that the engine may refuse.
    fn attempt<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut slake::World) -> Result<T, SceneError> + Send,
    ) -> PyResult<T> {
        self.with(py, |running| work(&mut running.world).map_err(bad_input))
    }
}

#[pymethods]
impl World {
    #[new]
    fn new(py: Python, scene: &Scene, threads: Option<NonZeroUsize>) -> PyResult<Self> {
        let options = options(threads);
        let (file, locate) = (&scene.0, |error| bad_input(scene.0.locate(&error)));
        let mut world = py.detach(|| slake::World::before_preroll(file.scene.clone(), options)).map_err(locate)?;
        while py.detach(|| world.step_preroll()).map_err(locate)? {
            py.check_signals()?;
        }
        Ok(Self::of(scene, world, options))
    }

    /// `edits` is the log that [`edit`](Self::edit) and [`step`](Self::step) kept.
    #[staticmethod]
    fn restore(
        py: Python,
        scene: &Scene,
        edits: Vec<(f64, f64, Bound<PyDict>)>,
        saved: &[u8],
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let (options, mut edited) = (options(threads), scene.0.scene.clone());
        for (frame, next, entry) in edits {
            edited.replay(edit::read(&entry)?, [frame, next]).map_err(bad_input)?;
        }
        let world = py.detach(|| slake::World::restore(edited, saved, options));
        Ok(Self::of(scene, world.map_err(bad_input)?, options))
    }

    fn save(&self, py: Python) -> PyResult<Vec<u8>> {
        self.read(py, slake::World::save)
    }

    /// Takes a frame, or `dt` seconds. Adds the fields of each tear to `tears`, and to the `log` what that needs, and
    /// returns how many warnings there now are. Ctrl-C takes effect as soon as this returns, so Python could not be
    /// trusted to keep a result.
    fn step(&self, py: Python, dt: Option<f64>, tears: &Bound<PyList>, log: &Bound<PyList>) -> PyResult<usize> {
        let ([start, next], end, commands, events, warnings) =
            self.with(py, |Running { world, failure, .. }| {
                let before = world.moment();
                let events = match dt.map(|dt| world.step_by(dt)).unwrap_or_else(|| Ok(world.step()?)) {
                    Err(StepByError::Step(error)) => Err(failed_run(failure.insert(error))),
                    outcome => outcome.map_err(bad_input),
                };
                Ok((before, world.moment()[0], world.commands_done().to_vec(), events?, world.warnings().len()))
            })?;
        let is_edited = log.iter().next_back().map(|last| last.get_item(0)?.eq(start)).transpose()? == Some(true);
        if dt.is_some() && end > start && is_edited {
            log.append((start, next, [("step_to", end)].into_py_dict(py)?))?;
        }
        // Those at whole frames follow from the scene.
        for ([frame, next], count) in commands.into_iter().filter(|it| dt.is_some() || it.0[0].fract() != 0.0) {
            log.append((frame, next, [("commands", count)].into_py_dict(py)?))?;
        }
        for event in events {
            if let Event::Tear(tear) = event {
                let position: (f64, f64, f64) = tear.position.into();
                tears.append((tear.body, tear.time, position, tear.parent, tear.vertex, tear.cut, tear.tension))?;
            }
        }
        Ok(warnings)
    }

    /// If the `edit` succeeds, its `entry` is added to the `log` with its moment. Returns the index of a pin that it
    /// adds.
    fn edit(
        &self,
        py: Python,
        edit: &Bound<PyDict>,
        entry: &Bound<PyAny>,
        log: &Bound<PyList>,
    ) -> PyResult<Option<u32>> {
        let read = edit::read(edit)?;
        let (pin, [frame, next]) = self.attempt(py, |world| Ok((edit::make(world, read)?, world.moment())))?;
        log.append((frame, next, entry)).map(|()| pin)
    }

    fn points<'py>(&self, py: Python<'py>, body: &str) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.attempt(py, |world| world.points(body))?))
    }

    fn velocities<'py>(&self, py: Python<'py>, body: &str) -> PyResult<Bound<'py, PyBytes>> {
        Ok(bytes(py, &self.attempt(py, |world| world.velocities(body))?))
    }

    fn set_positions(&self, py: Python, body: &str, positions: &[u8]) -> PyResult<()> {
        self.attempt(py, |world| world.set_positions(body, &vectors(positions)))
    }

    fn set_velocities(&self, py: Python, body: &str, velocities: &[u8]) -> PyResult<()> {
        self.attempt(py, |world| world.set_velocities(body, &vectors(velocities)))
    }

    fn teleport(&self, py: Python, name: &str, motion: &[u8]) -> PyResult<()> {
        self.attempt(py, |world| poses(motion).into_iter().try_for_each(|motion| world.teleport(name, motion)))
    }

    fn pose(&self, py: Python, collider: &str, vertices: &[u8]) -> PyResult<()> {
        self.attempt(py, |world| world.pose(collider, &vectors(vertices)))
    }

    fn bones(&self, py: Python, collider: &str) -> PyResult<Vec<Bone>> {
        let bones = self.attempt(py, |world| world.bones(collider))?;
        Ok(bones.into_iter().map(|it| (it.name, it.parent, it.pose.to_cols_array_2d())).collect())
    }

    fn pose_bones(&self, py: Python, collider: &str, bones: &[u8]) -> PyResult<()> {
        self.attempt(py, |world| world.pose_bones(collider, &poses(bones)))
    }

    fn contacts(&self, py: Python) -> PyResult<Vec<Contact>> {
        let contacts = self.attempt(py, |world| world.contacts())?.into_iter();
        Ok(contacts.map(|it| (it.body, it.other, [it.position, it.normal, it.force].map(Into::into))).collect())
    }

    fn force(&self, py: Python, name: &str) -> PyResult<Wrench> {
        self.attempt(py, |world| world.force(name)).map(wrench)
    }

    fn pin_force(&self, py: Python, body: &str, pin: u32) -> PyResult<Wrench> {
        self.attempt(py, |world| world.pin_force(body, pin)).map(wrench)
    }

    fn cast_ray(
        &self,
        py: Python,
        origin: [f64; 3],
        direction: [f64; 3],
        ignore: Vec<String>,
    ) -> PyResult<Option<RayHit>> {
        let ignore = Vec::from_iter(ignore.iter().map(String::as_str));
        let hit = self.attempt(py, |world| world.cast_ray(origin.into(), direction.into(), &ignore))?;
        Ok(hit.map(|it| (it.name, it.distance, it.position.into(), it.normal.into(), it.triangle)))
    }

    fn buffers(&self, py: Python, name: &str) -> PyResult<Buffers> {
        self.attempt(py, |world| world.buffers(name).cloned()).map(Buffers)
    }

    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.read(py, |world| world.get(key))?.map(|value| to_python(py, &value)).transpose()
    }

    fn frame(&self, py: Python) -> PyResult<u32> {
        self.read(py, slake::World::frame)
    }

    fn time(&self, py: Python) -> PyResult<f64> {
        self.read(py, slake::World::time)
    }

    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.read(py, |world| self.file.warnings(world, 0).iter().map(|warning| warning.brief()).collect())
    }

    /// Even a world that has failed has those.
    fn body_names(&self, py: Python) -> Vec<String> {
        py.detach(|| {
            let running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
            running.world.scene().body_names().map(Into::into).collect()
        })
    }

    fn body(&self, py: Python, name: &str) -> PyResult<Option<Surface>> {
        self.read(py, |world| world.surface(name).map(Surface))
    }

    /// Where a soft body's control points are.
    fn controls<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyBytes>>> {
        Ok(self.read(py, |world| world.cage(name).map(|cage| cage.points()))?.map(|points| bytes(py, &points)))
    }

    /// The named colliders, tools and handles, and the free liquid.
    fn others(&self, py: Python) -> PyResult<Vec<(String, Surface)>> {
        self.read(py, |world| {
            let named = world
                .props()
                .into_iter()
                .chain(world.free_liquid())
                .chain(world.frayed_edges())
                .filter(|it| !it.name.is_empty());
            named.map(|surface| (surface.name.clone(), Surface(surface))).collect()
        })
    }

    /// Each body's mass in kg, and its number of pieces.
    fn statuses(&self, py: Python) -> PyResult<BTreeMap<String, (f64, usize)>> {
        self.read(py, |world| world.statuses().into_iter().map(|body| (body.name, (body.mass, body.pieces))).collect())
    }

    fn ledger(&self, py: Python) -> PyResult<[f64; 5]> {
        let Ledger { supplied, held, free, evaporated, lost, .. } = self.read(py, slake::World::ledger)?;
        Ok([supplied, held, free, evaporated, lost])
    }
}
