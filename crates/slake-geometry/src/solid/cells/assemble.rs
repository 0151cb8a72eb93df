//! From the cells' edges to their facets, and from those to the cells.

use glam::DVec3;

use super::outline::{Outline, Side};
use super::{Along, Cells, Corner, Facet, Places};
use crate::Mesh;
use crate::adjacency::Buckets;
use crate::solid::Sets;
use crate::solid::polygon::{area_and_centroid, loops};

/// A part with less than this share of the mean volume is a crumb, and joins a neighbour.
const CRUMB: f64 = 0.25;
/// Where a mesh crosses itself, areas and volumes can be negative. They count as this much.
const SPECK: f64 = 1e-9;

/// `buried` tells the triangles that lie inside the solid.
pub(super) fn assemble(mesh: &Mesh, outline: Outline, seeds: &[DVec3], buried: Vec<bool>) -> Option<Cells> {
    let Outline { places, scraps, scrap_corners, mut sides, edge_count, .. } = outline;
    let (mut facets, mut corners) = (Vec::new(), Vec::with_capacity(sides.len()));
    sides.sort_by_key(|side| side.seeds);
    for sides in sides.chunk_by_mut(|a, b| a.seeds == b.seeds) {
        let pair = sides[0].seeds;
        let normal = (seeds[pair[1] as usize] - seeds[pair[0] as usize]).normalize();
        for ring in rings(sides, &places, normal)? {
            let first = corners.len() as u32;
            for &Side { ends: [place, _], along, .. } in &ring {
                corners.push(Corner { slots: [places.slot(place, pair[0])?, places.slot(place, pair[1])?], along });
            }
            let (area, center) = measure(&ring, &places, normal);
            facets.push(Facet { cells: pair, area, center, normal, corners: first..corners.len() as u32 });
        }
    }
    drop(sides);
    let mut edges = vec![[u32::MAX; 3]; edge_count as usize];
    for (index, facet) in (0..).zip(&facets) {
        for corner in facet.corners.clone() {
            if let Along::Edge(edge) = corners[corner as usize].along {
                let [a, b, _] = edges[edge as usize];
                edges[edge as usize] = [index, a, b];
            }
        }
    }
    let scraps_of = Buckets::new(mesh.triangles.len(), scraps.iter().map(|scrap| scrap.triangle));
    let (centers, volumes) = Default::default();
    let mut cells =
        Cells { centers, volumes, places, facets, corners, edges, scraps, scrap_corners, scraps_of, buried };
    cells.gather(mesh, seeds);
    cells.facets.iter_mut().for_each(|facet| facet.area = facet.area.max(SPECK));
    Some(cells)
}

fn measure(ring: &[Side], places: &Places, normal: DVec3) -> (f64, DVec3) {
    area_and_centroid(ring.iter().map(|side| places.positions[side.ends[0] as usize]), normal)
}

/// The outline of each facet between two cells. A hole is tied to the outline nearest to it by a bridge.
fn rings(sides: &mut [Side], places: &Places, normal: DVec3) -> Option<Vec<Vec<Side>>> {
    let all = loops(sides, |side| side.ends)?;
    let (mut rings, holes): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| measure(it, places, normal).0 >= 0.0);
    for mut hole in holes {
        let start = |side: &Side| places.positions[side.ends[0] as usize];
        let spans = rings.iter().enumerate().flat_map(|(ring, sides)| {
            let gap = |side| start(side).distance_squared(start(&hole[0]));
            sides.iter().enumerate().map(move |(corner, side)| (gap(side), ring, corner))
        });
        let Some((_, ring, corner)) = spans.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            rings.push(hole);
            continue;
        };
        let (outer, inner) = (rings[ring][corner].ends[0], hole[0].ends[0]);
        let [out, back] = [[outer, inner], [inner, outer]].map(|ends| Side { ends, along: Along::Bridge, ..hole[0] });
        hole.insert(0, out);
        hole.push(back);
        rings[ring].splice(corner..corner, hole);
    }
    Some(rings)
}

/// A connected part of the solid within one seed's Voronoi cell.
#[derive(Clone, Copy, Default)]
struct Part {
    seed: u32,
    volume: f64,
    /// Whether some of its skin lies in or against another shell.
    is_buried: bool,
    /// The area of its largest facet, and the part beyond that.
    widest: Option<(f64, u32)>,
}

impl Cells {
    /// Until now, slots and facets have named seeds. This makes the cells, and has them name those.
    fn gather(&mut self, mesh: &Mesh, seeds: &[DVec3]) {
        let (part_of, parts) = self.parts(mesh, seeds);
        let total: f64 = parts.iter().map(|part| part.volume).sum();
        let by_seed = Buckets::new(seeds.len(), parts.iter().map(|part| part.seed));
        let mut merged = Sets::new(parts.len());
        for (index, part) in (0..).zip(&parts) {
            if part.is_buried || part.volume <= 0.0 {
                by_seed.get(part.seed).iter().for_each(|&other| _ = merged.join(index, other));
            }
            if let Some((_, other)) = part.widest.filter(|_| part.volume < CRUMB * total / seeds.len() as f64) {
                merged.join(index, other);
            }
        }
        // A cell takes the seed of its largest part, and the cells keep the order of their seeds.
        let (group_of, count) = merged.into_labels();
        let mut groups = vec![(f64::NEG_INFINITY, 0, 0.0); count];
        for (part, &group) in parts.iter().zip(&group_of) {
            let (largest, seed, volume) = &mut groups[group as usize];
            *volume += part.volume;
            if part.volume > *largest {
                (*largest, *seed) = (part.volume, part.seed);
            }
        }
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&group| groups[group].1);
        let mut cell_of = vec![0; count];
        (0..).zip(&order).for_each(|(cell, &group)| cell_of[group] = cell);
        self.centers = order.iter().map(|&group| seeds[groups[group].1 as usize]).collect();
        self.volumes = order.iter().map(|&group| groups[group].2.max(SPECK)).collect();
        self.places.slot_cells = part_of.iter().map(|&part| cell_of[group_of[part as usize] as usize]).collect();
        for facet in &mut self.facets {
            facet.cells = self.corners[facet.corners.start as usize].slots.map(|slot| self.places.cell(slot));
        }
    }

    /// Each slot's part, and the parts.
    fn parts(&self, mesh: &Mesh, seeds: &[DVec3]) -> (Vec<u32>, Vec<Part>) {
        let mut joined = Sets::new(self.places.slot_count());
        for scrap in &self.scraps {
            self.scrap_outline(scrap).windows(2).for_each(|pair| _ = joined.join(pair[0].slot, pair[1].slot));
        }
        for pair in self.facets.iter().flat_map(|facet| self.outline(facet).windows(2)) {
            (0..2).for_each(|side| _ = joined.join(pair[0].slots[side], pair[1].slots[side]));
        }
        let (part_of, count) = joined.into_labels();
        let mut parts = vec![Part::default(); count];
        (0..).zip(&part_of).for_each(|(slot, &part)| parts[part as usize].seed = self.places.cell(slot));
        // Volumes are sums of cones from the seed.
        for scrap in &self.scraps {
            let part = &mut parts[part_of[self.scrap_outline(scrap)[0].slot as usize] as usize];
            let (area, center, normal) = self.measure_scrap(mesh, scrap);
            part.volume += area * normal.dot(center - seeds[part.seed as usize]) / 3.0;
            part.is_buried |= self.buried[scrap.triangle as usize];
        }
        for facet in &self.facets {
            let [a, b] = self.outline(facet)[0].slots.map(|slot| part_of[slot as usize]);
            for (own, other) in [(a, b), (b, a)] {
                let part = &mut parts[own as usize];
                part.volume += facet.area * facet.normal.dot(facet.center - seeds[part.seed as usize]).abs() / 3.0;
                part.widest = part.widest.filter(|widest| widest.0 > facet.area).or(Some((facet.area, other)));
            }
        }
        (part_of, parts)
    }
}
