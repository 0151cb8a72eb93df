//! Pictures of worlds, as the preview draws them.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use pyo3::prelude::*;
use slake::{DVec3, Ground, Surface};
use slake_render::{Camera, Stage};

use crate::errors::{bad_input, failed_run};
use crate::scene::Scene;
use crate::world::World;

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

    fn stage(&self) -> Stage<'_> {
        Stage { bodies: &self.bodies, props: &self.props, grounds: &self.grounds }
    }
}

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

    /// A PNG. What is `None` comes from the scene's `preview`.
    fn draw(
        &self,
        py: Python,
        world: &World,
        size: Option<[u32; 2]>,
        camera: Option<[f64; 3]>,
        target: Option<[f64; 3]>,
    ) -> PyResult<Vec<u8>> {
        world.with(py, |running| {
            let (surfaces, view) = (WorldSurfaces::of(&running.world)?, &running.world.scene().preview);
            let (position, target) = (camera.map(DVec3::from).or(view.camera), target.map(DVec3::from).or(view.target));
            let camera = Camera { position, target, fov: view.fov };
            // The global pool would hang in a forked child.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(running.options.threads.get()).build();
            let draw = || self.0.draw(&surfaces.stage(), &camera, size.unwrap_or(view.size));
            let (image, mut png) = (pool.map_err(failed_run)?.install(draw), Vec::new());
            PngEncoder::new(&mut png)
                .write_image(image.pixels().as_flattened(), image.width(), image.height(), ExtendedColorType::Rgba8)
                .map_err(failed_run)?;
            Ok(png)
        })
    }
}
