//! From a scene's clay to the cells that sculpting starts with.

use glam::{DVec3, Vec3A};
use slake_geometry::solid::volume;
use slake_geometry::{Mesh, TriangleTree};

use super::dye::Picture;
use super::marks::Mark;
use super::sculpt::{Blank, Layout, Sculpture};
use super::solid::two_digits;
use crate::compute::ThreadPool;
use crate::input::InputMesh;
use crate::scene::{Base, Clay};
use crate::schema::{SceneError, Within, short};

/// The most cells that the clay may fill, and that the box round it may have. A tool can reach all of the latter.
const MAX_CELLS: [f64; 2] = [8e6, 3.2e7];
/// The most cells from end to end.
const MAX_SPAN: f64 = 2048.0;
/// About so many cells fill solid clay by default.
const DEFAULT_CELLS: f64 = 120_000.0;
/// So many cells span flat clay by default.
const DEFAULT_SPAN: f64 = 256.0;
/// Blocks are made large enough to be about this few, which bounds the cost of bending.
const MAX_ELEMENTS: f64 = 450.0;

/// A cell that is fuller than this is surely under the skin, where a pin can take hold.
const SOLID: f32 = 0.6;

/// Where cells lie in the world.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub layout: Layout,
    /// In m.
    pub origin: DVec3,
    /// A cell's size, in m. Flat clay's is as deep as the clay.
    pub cell: DVec3,
}

impl Placement {
    /// `mesh` is closed, and in world space. An error is about the key `cell`.
    pub fn new(clay: &Clay, mesh: &Mesh, picture: Option<&Picture>) -> Result<Self, SceneError> {
        let ((low, high), axes) = (mesh.bounds(), clay.dimensions as usize);
        let (size, is_flat) = (high - low, axes == 2);
        let depth = if is_flat { size.z } else { 1.0 };
        let (longest, bulk) = (size.with_z(if is_flat { 0.0 } else { size.z }).max_element(), volume(mesh) / depth);
        let root = |measure: f64| measure.powf(1.0 / axes as f64);
        let finest =
            root((bulk / MAX_CELLS[0]).max(size.element_product() / depth / MAX_CELLS[1])).max(longest / MAX_SPAN);
        let usual = match picture {
            _ if !is_flat => two_digits(root(bulk / DEFAULT_CELLS), f64::ceil),
            Some(picture) => picture.pixel_width().min(longest / 64.0),
            None => longest / DEFAULT_SPAN,
        };
        let width = clay.cell.unwrap_or(usual.max(finest));
        if width < finest {
            let cause = format!(
                "this is too fine to sculpt: the limits are {} cells of clay, {} in the box round it, and \
                 {MAX_SPAN} from end to end",
                MAX_CELLS[0], MAX_CELLS[1]
            );
            return Err(
                SceneError::new(cause).with_help(format!("use {} m or more", short(two_digits(finest, f64::ceil))))
            );
        }
        // Blocks that the skin passes through are half empty.
        let skin = if is_flat { (mesh.area() - 2.0 * bulk).max(0.0) / depth } else { mesh.area() };
        let elements = |side: f64| (bulk / side + skin / 2.0) / side.powi(axes as i32 - 1);
        let side = (8..Layout::MAX_SIDE)
            .step_by(2)
            .find(|&side| elements(f64::from(side) * width) < MAX_ELEMENTS)
            .unwrap_or(Layout::MAX_SIDE);
        let (origin, cell) = (low.midpoint(high), DVec3::splat(width));
        let (origin, cell) = if is_flat { (origin.with_z(low.z), cell.with_z(size.z)) } else { (origin, cell) };
        Ok(Self { layout: Layout { axes, side }, origin, cell })
    }

    pub fn to_world(self, point: Vec3A) -> DVec3 {
        self.origin + point.as_dvec3() * self.cell
    }
}

/// The inside of `mesh`, with the clay's pins.
pub(super) fn sculpture(
    clay: &Clay,
    (input, mesh): (&InputMesh, &Mesh),
    (placement, picture, is_colored): (Placement, Option<&Picture>, bool),
    pool: &mut ThreadPool,
) -> Result<Sculpture, SceneError> {
    let pins =
        clay.pin.iter().enumerate().map(|(index, pin)| Mark::new(input, Some(&pin.region), None, 1.0).within(index));
    let pins = pins.collect::<Result<Vec<_>, _>>().within("pin")?;
    let skin = TriangleTree::new(&mesh.positions, &mesh.triangles[..input.mesh.triangles.len()]);
    let ((low, high), width) = (mesh.bounds(), placement.cell.x);
    let steps =
        |axis: usize| (0..((high - low)[axis] / width) as u32).map(move |it| low[axis] + (f64::from(it) + 0.5) * width);
    // A picture may have a clear margin under its figure.
    let inked =
        |it: &Picture| steps(1).find(|&y| steps(0).any(|x| it.share(DVec3::new(x, y, low.midpoint(high).z)) > SOLID));
    let lowest = || picture.and_then(inked).map_or(low.y, |y| y - width / 2.0);
    let floor = if clay.base == Base::Bonded { lowest() + 2.0 * width } else { f64::NEG_INFINITY };
    let mut met = vec![false; pins.len()];
    let mut is_held = |point: Vec3A, fill: f32| {
        let point = placement.to_world(point);
        let holds = pins.iter().map(|pin| pin.share(point, &mut || skin.nearest(point)) > 0.5);
        holds.zip(&mut met).fold(point.y < floor, |is_held, (holds, met)| {
            *met |= holds && fill > SOLID;
            is_held || holds
        })
    };
    let stencil = picture.map(|picture| move |point: Vec3A| picture.share(placement.to_world(point)));
    let blank = Blank {
        layout: placement.layout,
        is_colored,
        stencil: stencil.as_ref().map(|it| it as _),
        is_held: &mut is_held,
    };
    let triangles =
        (0..mesh.triangles.len()).map(|it| mesh.corners(it).map(|it| (it - placement.origin) / placement.cell));
    let sculpture = Sculpture::new(triangles, blank, pool);
    if picture.is_some() && sculpture.volume() == 0.0 {
        let error =
            SceneError::new("this leaves no clay").with_help("draw the clay dark on white, or on a clear ground");
        return Err(error.within("picture"));
    }
    match met.iter().position(|met| !met) {
        None => Ok(sculpture),
        Some(index) => {
            let error = SceneError::new("this holds nothing: it misses the clay, or falls between its cells");
            Err(error.with_help("move it, or make it a cell thick").within("region").within(index).within("pin"))
        }
    }
}
