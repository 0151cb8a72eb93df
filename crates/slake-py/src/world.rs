//! A running world, which any Python thread may use, one at a time.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use slake::scene::Action;
use slake::{Event, Ledger, Options, StepError};
use slake_bake::SceneFile;

use crate::errors::{bad_input, failed_run};
use crate::scene::Scene;
use crate::surface::{Surface, bytes};
use crate::value::{from_python, to_python};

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

fn action_of(action: &Bound<PyAny>) -> PyResult<Action> {
    Action::from_value(&from_python(action)?).map_err(bad_input)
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

    /// `edits` is the log that [`apply`](Self::apply) kept.
    #[staticmethod]
    fn restore(
        py: Python,
        scene: &Scene,
        edits: Vec<(u32, Bound<PyAny>)>,
        saved: &[u8],
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let (options, mut edited) = (options(threads), scene.0.scene.clone());
        for (frame, action) in edits {
            edited.replay(&action_of(&action)?, frame).map_err(bad_input)?;
        }
        let world = py.detach(|| slake::World::restore(edited, saved, options));
        Ok(Self::of(scene, world.map_err(bad_input)?, options))
    }

    fn save(&self, py: Python) -> PyResult<Vec<u8>> {
        self.read(py, slake::World::save)
    }

    /// Adds the fields of each tear to `tears`, and returns how many warnings there now are. Ctrl-C takes effect as
    /// soon as this returns, so Python could not be trusted to keep a result.
    fn step(&self, py: Python, tears: &Bound<PyList>) -> PyResult<usize> {
        let (events, warnings) = self.with(py, |running| {
            let events = running.world.step().map_err(|failure| failed_run(running.failure.insert(failure)))?;
            Ok((events, running.world.warnings().len()))
        })?;
        for event in events {
            if let Event::Tear(tear) = event {
                let position: (f64, f64, f64) = tear.position.into();
                tears.append((tear.body, tear.time, position, tear.parent, tear.vertex, tear.cut, tear.tension))?;
            }
        }
        Ok(warnings)
    }

    /// If the action succeeds, it is added to `log` with its frame.
    fn apply(&self, py: Python, action: &Bound<PyAny>, log: &Bound<PyList>) -> PyResult<()> {
        let read = action_of(action)?;
        let frame =
            self.with(py, |Running { world, .. }| world.apply(&read).map(|()| world.frame()).map_err(bad_input))?;
        log.append((frame, action))
    }

    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.read(py, |world| world.scene().get(key, world.time()))?.map(|value| to_python(py, &value)).transpose()
    }

    fn frame(&self, py: Python) -> PyResult<u32> {
        self.read(py, slake::World::frame)
    }

    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.read(py, |world| self.file.warnings(world, 0).iter().map(|warning| warning.brief()).collect())
    }

    fn body_names(&self) -> Vec<&str> {
        self.file.scene.body_names().collect()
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
