//! A dense render mesh that follows a coarser simulated one.
//!
//! Each render vertex is anchored at the simulated mesh's nearest point, and keeps its offset from there. A simulated
//! triangle turns offsets by the linear map that takes its edges and normal from rest to now. Those maps are averaged
//! onto the vertices and blended across the triangles, so offsets swing smoothly over edges, whichever way faces are
//! wound.
//!
//! Each render triangle also has a host: the simulated triangle nearest its centre. When a tear comes between a
//! corner's host and its vertex's anchor, the corner moves to a copy of the vertex that is anchored on its own side.
//! When a simulated vertex slides, what was tied to its triangles is tied to them anew, and so stays where it is.

use std::sync::{Arc, OnceLock};

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::adjacency::Buckets;
use crate::{Attribute, Mesh, Nearest, Slide, Surface, TriangleTree, nearest::nearest_on_triangle};

/// Attributes that are shared out among vertices, not interpolated.
const AMOUNTS: [&str; 2] = ["mass", "liquid"];
/// A simulated triangle with less than this sine between two edges has no normal to speak of, and carries nothing.
const MIN_SINE: f64 = 1e-9;

/// The share of the way into one of its triangles from which a vertex looks for its anchor.
const NUDGE: f64 = 1e-6;
/// The fewest vertices or triangles that are worth a thread.
const A_JOB: usize = 1024;

/// How a render mesh is tied to its simulated mesh, and how it has torn so far.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The simulated mesh, before it moved or tore.
    rest: Mesh,
    /// The triangles round each of its vertices.
    fans: Vec<Vec<u32>>,
    render: Mesh,
    /// The simulated triangle of each render triangle, and of each of the render mesh's own vertices.
    hosts: Vec<u32>,
    first_anchors: Vec<u32>,
    farthest: f64,
    /// The render mesh's vertices and triangles as they are now.
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    /// Every `[corner, vertex]` that was passed to `edit`.
    edits: Vec<[u32; 2]>,
    /// Where each of the render mesh's own vertices looked for its anchor.
    probes: Vec<DVec3>,
    /// Those that it has yet to follow.
    slides: Vec<Slide>,
    /// Of the render mesh, once it is needed.
    tree: OnceLock<Arc<TriangleTree>>,
}

#[derive(Clone, Copy, Debug)]
struct Vertex {
    source: u32,
    parent: u32,
    /// The simulated triangle, and the point on it.
    anchor: u32,
    weights: DVec3,
}

impl Binding {
    /// Ties `render` to a simulated mesh that lies at `rest`, in the same space.
    ///
    /// # Panics
    /// If the simulated mesh has no triangles, or a position is not finite.
    #[must_use]
    pub fn new(rest: &[DVec3], triangles: &[[u32; 3]], render: &Mesh) -> Self {
        let rest = Mesh::new(rest.to_vec(), triangles.to_vec());
        let mut sound: Vec<usize> = (0..triangles.len()).filter(|&t| is_sound(rest.corners(t))).collect();
        if sound.is_empty() {
            sound.extend(0..triangles.len());
        }
        let tree = TriangleTree::new(&rest.positions, &sound.iter().map(|&t| triangles[t]).collect::<Vec<_>>());
        let nearest = |point: DVec3| {
            let nearest = tree.nearest(point).expect("a simulated mesh has triangles, and positions are finite");
            (sound[nearest.triangle as usize] as u32, nearest.distance)
        };
        // Where the simulated mesh's lips touch, both are nearest. A vertex belongs with the one that its own faces lie
        // on.
        let mut probes = render.positions.clone();
        for (triangle, corners) in (0..).zip(&render.triangles) {
            let inside = center(render, triangle);
            corners.iter().for_each(|&v| probes[v as usize] = render.positions[v as usize].lerp(inside, NUDGE));
        }
        let (first_anchors, distances): (_, Vec<f64>) = probes.par_iter().copied().map(nearest).unzip();
        let farthest = render.triangles.iter().flatten().map(|&vertex| distances[vertex as usize]).fold(0.0, f64::max);
        let hosts = (0..render.triangles.len()).into_par_iter().map(|t| nearest(center(render, t as u32)).0).collect();
        let mut fans = vec![Vec::new(); rest.positions.len()];
        (0..).zip(triangles.as_flattened()).for_each(|(corner, &vertex)| fans[vertex as usize].push(corner / 3));
        let (render, vertices, triangles, edits) = (render.clone(), Vec::new(), Vec::new(), Vec::new());
        let (slides, tree) = Default::default();
        let mut binding = Self {
            rest,
            fans,
            render,
            hosts,
            first_anchors,
            farthest,
            vertices,
            triangles,
            edits,
            probes,
            slides,
            tree,
        };
        binding.undo_tears();
        binding
    }

    /// The greatest distance from the simulated mesh of any render vertex that a triangle uses, at rest.
    #[must_use]
    pub fn farthest(&self) -> f64 {
        self.farthest
    }

    /// The render mesh on `simulated`, which has the bound triangles in their order, though perhaps torn apart. Call
    /// [`follow_tears`](Self::follow_tears) first, if it has torn. The render mesh keeps its polygons until it tears.
    #[must_use]
    pub fn carry(&self, simulated: &Surface) -> Surface {
        let offset_maps = self.offset_maps(simulated);
        let motion = |vertex: &Vertex| {
            let (home, rest) =
                (self.render.positions[vertex.source as usize], self.rest.corners(vertex.anchor as usize));
            let offset: DVec3 = (0..3).map(|i| (home - rest[i]) * vertex.weights[i]).sum();
            // Summing changes, not positions, reproduces the render mesh to the last bit at rest.
            let (mut shift, mut velocity) = (DVec3::ZERO, DVec3::ZERO);
            for (i, corner) in simulated.triangles[vertex.anchor as usize].map(|v| v as usize).into_iter().enumerate() {
                shift += (simulated.positions[corner] - rest[i] + offset_maps[corner][0] * offset) * vertex.weights[i];
                velocity +=
                    (simulated.velocities[corner].as_dvec3() + offset_maps[corner][1] * offset) * vertex.weights[i];
            }
            (home + shift, velocity.as_vec3())
        };
        let (positions, velocities) = self.vertices.par_iter().with_min_len(A_JOB).map(motion).unzip();
        let plain = Surface::new(&simulated.name, positions, self.triangles.clone());
        Surface {
            velocities,
            uvs: self.render.uvs.clone(),
            groups: self.render.groups.clone(),
            polygons: self.render.polygons.clone().filter(|_| self.triangles == self.render.triangles),
            colors: self.vertices.iter().filter_map(|v| self.render.colors.get(v.source as usize).copied()).collect(),
            materials: if self.render.materials.is_empty() { plain.materials } else { self.render.materials.clone() },
            material_indices: self.render.material_indices.clone(),
            source: self.vertices.iter().map(|vertex| vertex.source as i32).collect(),
            parents: self.vertices.iter().map(|vertex| vertex.parent).collect(),
            attributes: simulated
                .attributes
                .par_iter()
                .map(|attribute| self.transfer(attribute, &simulated.triangles))
                .collect(),
            revision: simulated.revision,
            is_smooth: simulated.is_smooth,
            ..plain
        }
    }

    /// How the render mesh has torn, for a checkpoint.
    #[must_use]
    pub fn state(&self) -> Vec<u32> {
        self.edits.concat()
    }

    /// Returns to a [`state`](Self::state) of this binding, or of one that was made from the same meshes.
    ///
    /// # Errors
    /// If `state` cannot be one. The binding is then as it was.
    pub fn restore(&mut self, state: Vec<u32>) -> Result<(), String> {
        let (edits, odd) = state.as_chunks();
        let mut vertices = self.render.positions.len();
        let in_range = edits.iter().all(|&[corner, vertex]: &[u32; 2]| {
            vertices += usize::from(vertex as usize == vertices);
            (corner as usize) < 3 * self.triangles.len() && (vertex as usize) < vertices
        });
        if !in_range || !odd.is_empty() {
            return Err("the saved tears do not fit the render mesh".to_owned());
        }
        self.follow_slides(edits.to_vec());
        Ok(())
    }

    /// The render mesh, as it was bound.
    #[must_use]
    pub fn render_mesh(&self) -> &Mesh {
        &self.render
    }

    /// The point of that which lay nearest to a `place` on the simulated mesh at rest, in m.
    #[must_use]
    pub fn shown_at(&self, place: DVec3) -> Option<Nearest> {
        self.tree
            .get_or_init(|| Arc::new(TriangleTree::new(&self.render.positions, &self.render.triangles)))
            .nearest(place)
    }

    /// The corners of a simulated `triangle` at rest, in m.
    #[must_use]
    pub fn rest_corners(&self, triangle: usize) -> [DVec3; 3] {
        self.rest.corners(triangle)
    }

    /// Notes a `slide` between two of the simulated mesh's first vertices. It is followed with the next tears.
    pub fn note_slide(&mut self, slide: Slide) {
        self.slides.push(slide);
    }

    /// Ties it anew round each slide that was noted, and then makes these `edits` from the start.
    fn follow_slides(&mut self, edits: Vec<[u32; 2]>) {
        let (slides, mut is_moved) = (std::mem::take(&mut self.slides), vec![false; self.rest.triangles.len()]);
        slides.iter().flat_map(|it| &self.fans[it.vertex as usize]).for_each(|&it| is_moved[it as usize] = true);
        let render = &self.render;
        let anchors = self.first_anchors.iter_mut().zip(&self.probes).map(|(anchor, &probe)| (anchor, probe));
        let hosts = (0..).zip(&mut self.hosts).map(|(triangle, host)| (host, center(render, triangle)));
        let mut ties: Vec<_> = anchors.chain(hosts).filter(|(tie, _)| is_moved[**tie as usize]).collect();
        for Slide { vertex, towards, share } in slides {
            let (places, fan) = (&mut self.rest.positions, &self.fans[vertex as usize]);
            places[vertex as usize] = places[vertex as usize].lerp(places[towards as usize], share);
            for (tie, point) in ties.iter_mut().filter(|(tie, _)| fan.contains(tie)) {
                let distance = |&triangle: &u32| nearest_on_triangle(self.rest.corners(triangle as usize), *point).1;
                **tie = fan.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(**tie);
            }
        }
        self.undo_tears();
        edits.into_iter().for_each(|[corner, vertex]| self.edit(corner, vertex));
    }

    /// Undoes every tear.
    fn undo_tears(&mut self) {
        self.vertices = (0..).zip(&self.first_anchors).map(|(own, &anchor)| self.vertex(own, own, anchor)).collect();
        (self.triangles, self.edits) = (self.render.triangles.clone(), Vec::new());
    }

    fn vertex(&self, source: u32, parent: u32, anchor: u32) -> Vertex {
        let (weights, _) =
            nearest_on_triangle(self.rest.corners(anchor as usize), self.render.positions[source as usize]);
        Vertex { source, parent, anchor, weights }
    }

    /// Gives a corner this vertex. If that is a new one, or the corner's own, it is anchored on the corner's host.
    fn edit(&mut self, corner: u32, vertex: u32) {
        let old = std::mem::replace(&mut self.triangles.as_flattened_mut()[corner as usize], vertex);
        let (Vertex { source, parent, .. }, host) = (self.vertices[old as usize], self.hosts[corner as usize / 3]);
        if vertex == old {
            self.vertices[old as usize] = self.vertex(source, parent, host);
        } else if vertex as usize == self.vertices.len() {
            self.vertices.push(self.vertex(source, old, host));
        }
        self.edits.push([corner, vertex]);
    }

    /// Tears the render mesh where its simulated mesh, whose triangles are now `torn`, has come apart.
    pub fn follow_tears(&mut self, torn: &[[u32; 3]]) {
        if !self.slides.is_empty() {
            self.follow_slides(self.edits.clone());
        }
        let holds = |this: &Self, corner: u32, vertex: u32| {
            this.joined(torn, this.hosts[corner as usize / 3], this.vertices[vertex as usize].anchor)
        };
        let (mut loose, mut held) = (Vec::new(), vec![false; self.vertices.len()]);
        for (corner, &vertex) in (0..).zip(self.triangles.as_flattened()) {
            if holds(self, corner, vertex) { held[vertex as usize] = true } else { loose.push((vertex, corner)) }
        }
        loose.sort_unstable();
        for corners in loose.chunk_by(|a, b| a.0 == b.0) {
            let ((vertex, first), first_copy) = (corners[0], self.vertices.len() as u32);
            // A vertex that all its corners would leave goes with the first of them.
            if !held[vertex as usize] {
                self.edit(first, vertex);
            }
            for &(_, corner) in corners {
                let next_copy = self.vertices.len() as u32;
                let copy = [vertex].into_iter().chain(first_copy..next_copy).find(|&copy| holds(self, corner, copy));
                if copy != Some(vertex) {
                    self.edit(corner, copy.unwrap_or(next_copy));
                }
            }
        }
    }

    /// Whether a straight walk between two simulated triangles crosses no tear. A gap that was always there is no tear.
    fn joined(&self, torn: &[[u32; 3]], mut from: u32, to: u32) -> bool {
        let rest = |triangle: u32| self.rest.triangles[triangle as usize];
        let remaining = |triangle: u32| center(&self.rest, triangle).distance_squared(center(&self.rest, to));
        while from != to {
            let step = if rest(from).iter().any(|vertex| rest(to).contains(vertex)) {
                Some(to)
            } else {
                let neighbours = rest(from).into_iter().flat_map(|vertex| self.fans[vertex as usize].iter().copied());
                neighbours
                    .min_by(|&a, &b| remaining(a).total_cmp(&remaining(b)))
                    .filter(|&t| remaining(t) < remaining(from))
            };
            let Some(next) = step else { break };
            let parted = |(was, is): (u32, u32)| rest(next).contains(&was) && !torn[next as usize].contains(&is);
            if rest(from).into_iter().zip(torn[from as usize]).any(parted) {
                return false;
            }
            from = next;
        }
        true
    }

    /// For each simulated vertex, the maps from an offset at rest to its change since then, and to its velocity.
    fn offset_maps(&self, simulated: &Surface) -> Vec<[DMat3; 2]> {
        let of_triangle = |(index, triangle): (usize, &[u32; 3])| {
            if !is_sound(self.rest.corners(index)) {
                return ([DMat3::ZERO; 2], 0.0);
            }
            let (rest, area) = frame(self.rest.corners(index));
            let (now, area_now) = frame(triangle.map(|vertex| simulated.positions[vertex as usize]));
            let [a, b, c] = triangle.map(|vertex| simulated.velocities[vertex as usize].as_dvec3());
            let swing = ((b - a).cross(now.y_axis) + now.x_axis.cross(c - a)).reject_from_normalized(now.z_axis);
            let rate =
                DMat3::from_cols(b - a, c - a, if area_now > 0.0 { swing / (2.0 * area_now) } else { DVec3::ZERO });
            ([now - rest, rate].map(|map| map * rest.inverse() * area), area)
        };
        let maps: Vec<_> = simulated.triangles.par_iter().with_min_len(A_JOB).enumerate().map(of_triangle).collect();
        let fans = Buckets::fans(simulated.positions.len(), &simulated.triangles);
        let mean = |vertex: usize| {
            let round = fans.get(vertex as u32).iter().map(|&corner| &maps[corner as usize / 3]);
            let weight = round.clone().map(|it| it.1).sum::<f64>().max(f64::MIN_POSITIVE);
            [0, 1].map(|which| round.clone().map(|it| it.0[which]).sum::<DMat3>() / weight)
        };
        (0..simulated.positions.len()).into_par_iter().with_min_len(A_JOB).map(mean).collect()
    }

    fn transfer(&self, Attribute { name, values }: &Attribute, torn: &[[u32; 3]]) -> Attribute {
        let interpolated = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let corners = |vertex: &Vertex| DVec3::from(torn[vertex.anchor as usize].map(|v| value(v as usize)));
            self.vertices.iter().map(|vertex| corners(vertex).dot(vertex.weights)).collect()
        };
        let values = if AMOUNTS.contains(&name.as_str()) {
            // What varies smoothly is the amount per area.
            let simulated_areas = vertex_areas(&self.rest, torn, values.len());
            let densities = interpolated(&|v| f64::from(values[v]) / simulated_areas[v]);
            let areas = vertex_areas(&self.render, &self.triangles, self.vertices.len());
            let shares = densities.iter().zip(&areas).map(|(density, area)| density * area).collect();
            // An amount that lies wholly where no render vertex is anchored is spread evenly.
            let usable = |shares: &Vec<f64>| shares.iter().sum::<f64>().is_normal();
            let shares = [shares, areas].into_iter().find(usable).unwrap_or_else(|| vec![1.0; self.vertices.len()]);
            let scale = values.iter().copied().map(f64::from).sum::<f64>() / shares.iter().sum::<f64>();
            shares.iter().map(|share| share * scale).collect()
        } else {
            interpolated(&|vertex| f64::from(values[vertex]))
        };
        Attribute { name: name.clone(), values: values.into_iter().map(|value: f64| value as f32).collect() }
    }
}

fn center(mesh: &Mesh, triangle: u32) -> DVec3 {
    mesh.corners(triangle as usize).iter().sum::<DVec3>() / 3.0
}

fn is_sound([a, b, c]: [DVec3; 3]) -> bool {
    (b - a).cross(c - a).length() > MIN_SINE * a.distance(b) * a.distance(c)
}

/// A triangle's two edges and unit normal, as columns, and its area.
fn frame([a, b, c]: [DVec3; 3]) -> (DMat3, f64) {
    let cross = (b - a).cross(c - a);
    (DMat3::from_cols(b - a, c - a, cross.normalize_or_zero()), cross.length() / 2.0)
}

/// The area at rest that belongs to each of `count` vertices, once the mesh's triangles have become `torn`.
fn vertex_areas(rest: &Mesh, torn: &[[u32; 3]], count: usize) -> Vec<f64> {
    let mut areas = vec![0.0; count];
    for (index, triangle) in torn.iter().enumerate() {
        let (_, area) = frame(rest.corners(index));
        triangle.iter().for_each(|&vertex| areas[vertex as usize] += area / 3.0);
    }
    areas
}

#[cfg(test)]
mod tests;
