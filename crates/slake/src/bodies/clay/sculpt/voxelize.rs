//! Turns a closed mesh into the share of each cell that lies in it.
//!
//! Rays run along Z through each column of cells. A ray is in the solid wherever it has entered more often than it
//! has left, so shells that overlap count once.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, IVec3, Vec3Swizzles};

use super::grid::Grid;
use super::layout::{BlockKey, CellBox};

/// The number of rays through a cell. No two share an X or a Y, so a face along the grid is placed to a sixteenth of a
/// cell.
const RAYS: usize = 16;

/// Where a ray crosses its cell. The nudge keeps rays off the edges of meshes that were modelled on round numbers.
fn ray_offset(ray: usize) -> DVec2 {
    (DVec2::new(ray as f64, (ray * 7 % RAYS) as f64) + DVec2::new(0.500_141_42, 0.500_173_2)) / RAYS as f64
}

/// Where a ray passes through a triangle.
struct Hit {
    /// Counted through the cells of a block's footprint.
    ray: usize,
    z: f64,
    /// 1 on the way in, and -1 on the way out.
    winding: i32,
}

fn footprint(corners: &[DVec3; 3]) -> CellBox {
    let (low, high) = slake_geometry::bounds(*corners);
    CellBox { low: low.floor().as_ivec3().with_z(0), high: high.floor().as_ivec3().with_z(0) + 1 }
}

fn add_hits(corners: &[DVec3; 3], column: CellBox, hits: &mut Vec<Hit>) {
    for cell in footprint(corners).intersection(column).cells() {
        for ray in 0..RAYS {
            let [a, b, c] = corners.map(|corner| corner.xy() - (cell.xy().as_dvec2() + ray_offset(ray)));
            let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            if areas.min_element() > 0.0 || areas.max_element() < 0.0 {
                let z = areas.dot(corners.map(|corner| corner.z).into()) / areas.element_sum();
                hits.push(Hit { ray: column.index(cell) * RAYS + ray, z, winding: if areas.x < 0.0 { 1 } else { -1 } });
            }
        }
    }
}

/// Fills an empty grid from `triangles`, in cells. Flat clay takes their section through the middle of its layer.
pub(super) fn voxelize(grid: &mut Grid, triangles: impl Iterator<Item = [DVec3; 3]>) {
    let layout = grid.layout;
    let mut columns: BTreeMap<BlockKey, Vec<[DVec3; 3]>> = BTreeMap::new();
    for corners in triangles {
        layout.keys(footprint(&corners)).for_each(|key| columns.entry(key).or_default().push(corners));
    }
    for (key, triangles) in columns {
        let column = CellBox { high: layout.block(key).high.with_z(1), ..layout.block(key) };
        let mut hits = Vec::new();
        triangles.iter().for_each(|corners| add_hits(corners, column, &mut hits));
        hits.sort_by(|a, b| a.ray.cmp(&b.ray).then(a.z.total_cmp(&b.z)));
        for ray in hits.chunk_by(|a, b| a.ray == b.ray) {
            let (cell, mut winding) = (column.cell(ray[0].ray / RAYS), 0);
            for pair in ray.windows(2) {
                winding += pair[0].winding;
                let (from, to) = (pair[0].z, pair[1].z);
                if winding > 0 && from < to && (layout.axes == 3 || (from..to).contains(&0.5)) {
                    add_interval(grid, cell, if layout.axes == 3 { (from, to) } else { (0.0, 1.0) });
                }
            }
        }
    }
}

/// Adds one ray's share, between two depths, to the column of `cell`.
fn add_interval(grid: &mut Grid, cell: IVec3, (from, to): (f64, f64)) {
    let layout = grid.layout;
    let interval = CellBox { low: cell.with_z(from.floor() as i32), high: (cell + 1).with_z(to.ceil() as i32) };
    for key in layout.keys(interval) {
        let (block, fill) = (layout.block(key), &mut grid.block_mut(key).fill);
        let own = interval.intersection(block);
        for z in own.low.z..own.high.z {
            let length = to.min(f64::from(z + 1)) - from.max(f64::from(z));
            let fill = &mut fill[block.index(cell.with_z(z))];
            *fill = (*fill + length as f32 / RAYS as f32).min(1.0);
        }
    }
}
