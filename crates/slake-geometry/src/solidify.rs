//! Gives a sheet its thickness: a front, a back, and a rim that joins them along its borders.
//!
//! Vertex `v` becomes `2 v` in front and `2 v + 1` behind, so a tear still only appends vertices.

use glam::DVec3;

use crate::adjacency::{edge_rings, ends, next};
use crate::{Slide, Surface};

fn twice<T: Copy>(values: &mut Vec<T>) {
    *values = values.iter().flat_map(|&value| [value; 2]).collect();
}

impl Surface {
    /// Moves each vertex to both sides by half of its `thickness`, in m. The attributes that are `amounts` are shared
    /// between the two, and so keep their sums.
    pub fn solidify(&mut self, thickness: &[f32], amounts: &[&str]) {
        let mut normals = vec![DVec3::ZERO; self.positions.len()];
        for corners in &self.triangles {
            let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
            corners.iter().for_each(|&vertex| normals[vertex as usize] += (b - a).cross(c - a));
        }
        self.double_faces();
        let lifts = normals.iter().zip(thickness).map(|(normal, &it)| normal.normalize_or_zero() * f64::from(it / 2.0));
        self.positions =
            self.positions.iter().zip(lifts).flat_map(|(place, lift)| [place + lift, place - lift]).collect();
        twice(&mut self.velocities);
        twice(&mut self.colors);
        twice(&mut self.source);
        twice(&mut self.parent_offsets);
        for attribute in &mut self.attributes {
            twice(&mut attribute.values);
            if amounts.contains(&attribute.name.as_str()) {
                attribute.values.iter_mut().for_each(|value| *value /= 2.0);
            }
        }
        self.parents = self.parents.iter().flat_map(|parent| [2 * parent, 2 * parent + 1]).collect();
        let both = |it: &Slide| [0, 1].map(|side| Slide::new(2 * it.vertex + side, 2 * it.towards + side, it.share));
        self.slides = self.slides.iter().flat_map(both).collect();
    }

    /// The faces of the front come first, then those of the back in the same order, and then a quad for each side of the
    /// border.
    fn double_faces(&mut self) {
        let (count, sheet) = (self.triangles.len(), std::mem::take(&mut self.triangles));
        self.triangles.extend(sheet.iter().map(|corners| corners.map(|vertex| 2 * vertex)));
        self.triangles.extend(sheet.iter().map(|&[a, b, c]| [a, c, b].map(|vertex| 2 * vertex + 1)));
        self.uvs.extend(Vec::from_iter(self.uvs.iter().map(|&[a, b, c]| [a, c, b])));
        self.material_indices.extend_from_within(..);
        for group in &mut self.groups {
            group.triangles.extend(Vec::from_iter(group.triangles.iter().map(|triangle| triangle + count as u32)));
        }
        if let Some(polygons) = &mut self.polygons {
            polygons.corners.iter_mut().for_each(|vertex| *vertex *= 2);
            let mut end = 0;
            for size in polygons.sizes.clone() {
                let face = end..end + size as usize;
                end = face.end;
                polygons.corners.extend(Vec::from_iter(polygons.corners[face.clone()].iter().rev().map(|it| it + 1)));
                polygons.uvs.extend(Vec::from_iter(polygons.uvs.get(face).into_iter().flatten().rev().copied()));
                polygons.sizes.push(size);
            }
        }
        for (side, _) in (0..).zip(edge_rings(self.positions.len(), &sheet)).filter(|(side, mate)| side == mate) {
            let [from, to] = ends(&sheet, side);
            let quad @ [a, b, c, d] = [2 * to, 2 * from, 2 * from + 1, 2 * to + 1];
            let uv = |corner: u32| self.uvs.as_flattened().get(corner as usize).copied();
            let uvs = uv(side).zip(uv(next(side))).map(|(from, to)| [to, from, from, to]);
            self.triangles.extend([[a, b, c], [a, c, d]]);
            self.uvs.extend(uvs.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]));
            let material = self.material_indices.get(side as usize / 3).copied();
            self.material_indices.extend(material.into_iter().flat_map(|material| [material; 2]));
            if let Some(polygons) = &mut self.polygons {
                polygons.sizes.push(4);
                polygons.corners.extend(quad);
                polygons.uvs.extend(uvs.into_iter().flatten());
            }
        }
    }
}
