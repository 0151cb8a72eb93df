//! Pictures of worlds, as the preview draws them.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use slake::scene::Shape;
use slake::{DVec3, Ground, Surface};
use slake_render::{Camera, Stage};

use crate::errors::{bad_input, failed_run};
use crate::scene::Scene;
use crate::surface::bytes;
use crate::world::{Running, World};

/// All that there is to see in a world.
struct WorldSurfaces {
    bodies: Vec<Surface>,
    props: Vec<Surface>,
    grounds: Vec<Ground>,
}

impl WorldSurfaces {
    fn of(world: &slake::World) -> PyResult<Self> {
        let (scene, mut bodies) = (world.scene(), world.surfaces());
        if let Some(section) = &scene.preview.section {
            for body in bodies.iter_mut().filter(|body| scene.clay.iter().any(|clay| clay.name == body.name)) {
                *body = world.section(&body.name, section).map_err(bad_input)?;
            }
        }
        Ok(Self {
            bodies,
            props: [world.props(), world.free_liquid(), world.frayed_edges()].concat(),
            grounds: world.grounds(),
        })
    }

    /// Of all that it has, in order. A collider of the `scene` that has none goes by its key.
    fn names(&self, scene: &slake::Scene) -> Vec<String> {
        let colliders = |is_plane: bool| {
            let all = scene.collider.iter().enumerate();
            let shown = all.filter(move |(_, it)| it.collide && (it.shape == Shape::Plane) == is_plane);
            shown.map(|(index, it)| it.name.clone().unwrap_or_else(|| format!("collider[{index}]")))
        };
        let name = |surface: &Surface| surface.name.clone();
        let others = self.props.iter().skip(colliders(false).count()).map(name);
        self.bodies.iter().map(name).chain(colliders(false)).chain(others).chain(colliders(true)).collect()
    }

    fn stage(&self) -> Stage<'_> {
        Stage { bodies: &self.bodies, props: &self.props, grounds: &self.grounds }
    }
}

/// What a camera is asked for. What is `None` comes from the scene's `preview`.
#[derive(FromPyObject)]
struct Shot(Option<[u32; 2]>, Option<[f64; 3]>, Option<[f64; 3]>, Option<f64>);

impl Shot {
    /// Calls `draw` with all that a world shows, the camera and the size.
    fn take<T: Send>(
        self,
        running: &Running,
        draw: impl FnOnce(&WorldSurfaces, &Camera, [u32; 2]) -> T + Send,
    ) -> PyResult<T> {
        let (surfaces, view) = (WorldSurfaces::of(&running.world)?, &running.world.scene().preview);
        let Self(size, position, target, fov) = self;
        let (position, target) = (position.map(DVec3::from).or(view.camera), target.map(DVec3::from).or(view.target));
        if position.is_some() && position == target {
            return Err(bad_input("`camera` is at its `target`, and so has no direction"));
        }
        let (camera, size) = (Camera { position, target, fov: fov.unwrap_or(view.fov) }, size.unwrap_or(view.size));
        // The global pool would hang in a forked child.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(running.options.threads.get()).build();
        Ok(pool.map_err(failed_run)?.install(|| draw(&surfaces, &camera, size)))
    }
}

/// A picture's size, its colours, depths and mask, the names that the mask counts, the camera's columns, and its field
/// of view.
type Capture<'py> = ([u32; 2], [Bound<'py, PyBytes>; 3], Vec<String>, [[f64; 3]; 4], f64);

/// Pictures that share one camera.
#[pyclass(module = "slake._native")]
pub struct Series(slake_render::Series);

#[pymethods]
impl Series {
    #[staticmethod]
    fn of_world(py: Python, world: &World) -> PyResult<Self> {
        world.with(py, |running| Ok(Self(slake_render::Series::new(&WorldSurfaces::of(&running.world)?.stage()))))
    }

    /// Spares the pre-roll.
    #[staticmethod]
    fn of_start(py: Python, scene: &Scene) -> PyResult<Self> {
        py.detach(|| {
            Ok(Self(slake_render::Series::new(&WorldSurfaces::of(&scene.0.check().map_err(bad_input)?)?.stage())))
        })
    }

    fn include(&mut self, py: Python, world: &World) -> PyResult<()> {
        world.with(py, |running| WorldSurfaces::of(&running.world).map(|surfaces| self.0.include(&surfaces.stage())))
    }

    /// A PNG.
    fn draw(&self, py: Python, world: &World, shot: Shot) -> PyResult<Vec<u8>> {
        world.with(py, |running| {
            let image = shot.take(running, |surfaces, camera, size| self.0.draw(&surfaces.stage(), camera, size))?;
            let mut png = Vec::new();
            PngEncoder::new(&mut png)
                .write_image(image.pixels().as_flattened(), image.width(), image.height(), ExtendedColorType::Rgba8)
                .map_err(failed_run)?;
            Ok(png)
        })
    }

    /// Arrays of a world, in a series of its own.
    #[staticmethod]
    fn capture<'py>(py: Python<'py>, world: &World, shot: Shot) -> PyResult<Capture<'py>> {
        let ((image, seen, pose), names, fov) = world.with(py, |running| {
            let scene = running.world.scene();
            shot.take(running, |surfaces, camera, size| {
                let stage = surfaces.stage();
                (slake_render::Series::new(&stage).capture(&stage, camera, size), surfaces.names(scene), camera.fov)
            })
        })?;
        let colors = Vec::from_iter(image.pixels().iter().map(|&[red, green, blue, _]| [red, green, blue]));
        let (depths, mask): (Vec<_>, Vec<_>) =
            seen.iter().map(|it| it.map_or((f32::INFINITY, -1), |it| (it.depth, it.index as i32))).unzip();
        let arrays = [bytes(py, &colors), bytes(py, &depths), bytes(py, &mask)];
        Ok(([image.width(), image.height()], arrays, names, pose.to_cols_array_2d(), fov))
    }
}
