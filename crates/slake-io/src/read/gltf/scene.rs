//! Walks glTF's tree of nodes, and adds each mesh wherever a node shows it.

use std::collections::HashSet;
use std::sync::Arc;

use glam::DMat4;
use slake_geometry::animation::Animation;

use super::data::Data;
use super::materials::Palette;
use super::primitive::{Assembly, count};
use super::rig::{self, Part};
use super::schema::{Document, Node, item};
use crate::read::builder::{Builder, check_size};
use crate::read::links::Links;

/// The deepest that nodes may nest.
const MAX_DEPTH: usize = 256;

/// A step of the walk, in depth-first order.
enum Step<'a> {
    Enter,
    /// A mesh, where it is, and the node that shows it.
    Show(usize, DMat4, Option<usize>),
    /// All that was shown since the matching `Enter` belongs to the group of this name.
    Leave(Option<&'a str>),
}

pub(super) fn flatten(document: &Document, data: &Data, links: &mut Links) -> Result<Builder, String> {
    let Walker { steps, tree, .. } = walk(document)?;
    // Nodes may show one mesh many times over, so a small file can be a huge scene. Count before reading any of it.
    let (mut vertices, mut triangles) = (0, 0);
    for step in &steps {
        if let Step::Show(mesh, ..) = step {
            let more = count(document, item(&document.meshes, *mesh, "mesh")?)?;
            (vertices, triangles) = (vertices + more.0, triangles + more.1);
            check_size(vertices, triangles)?;
        }
    }

    let (mut assembly, mut palette, mut first_triangles) = (Assembly::default(), Palette::default(), Vec::new());
    let mut parts = Vec::new();
    for step in steps {
        let next_triangle = assembly.builder.triangle_count();
        match step {
            Step::Enter => first_triangles.push(next_triangle),
            Step::Show(index, to_world, node) => {
                let mesh = &document.meshes[index];
                let runs = assembly
                    .add_mesh(document, data, mesh, to_world, &mut palette, links)
                    .map_err(|cause| format!("mesh {index}: {cause}"))?;
                if let Some(node) = node {
                    parts.extend(runs.into_iter().map(|(primitive, vertices)| Part {
                        node,
                        mesh: index,
                        primitive,
                        vertices,
                    }));
                }
                assembly.builder.group_since(next_triangle, mesh.name.as_deref().unwrap_or_default())?;
            }
            Step::Leave(name) => {
                assembly.builder.group_since(first_triangles.pop().unwrap_or_default(), name.unwrap_or_default())?;
            }
        }
    }
    let mut builder = assembly.finish();
    builder.mesh.animation = rig::read(document, data, &tree, &parts)?.map(|rig| Arc::new(Animation::Rig(rig)));
    palette.dress(&mut builder.mesh, document, data, links)?;
    Ok(builder)
}

fn walk(document: &Document) -> Result<Walker<'_>, String> {
    let mut walker = Walker { document, visited: HashSet::new(), steps: Vec::new(), tree: Vec::new() };
    // A file with no nodes is a library of meshes, and a user who names it means those.
    if document.nodes.is_empty() {
        walker.steps.extend((0..document.meshes.len()).map(|mesh| Step::Show(mesh, DMat4::IDENTITY, None)));
        return Ok(walker);
    }
    let listed = match &document.scenes[..] {
        [] => (0..document.nodes.len()).collect(),
        scenes => item(scenes, document.scene.unwrap_or(0), "scene")?.nodes.clone(),
    };
    // Some exporters list children as roots too. Leaving those until last places them through their parents.
    let children: HashSet<_> = document.nodes.iter().flat_map(|node| &node.children).collect();
    let (nested, roots): (Vec<_>, Vec<_>) = listed.into_iter().partition(|node| children.contains(node));
    for node in roots.into_iter().chain(nested) {
        if !walker.visited.contains(&node) {
            walker.visit(node, None, DMat4::IDENTITY, 1)?;
        }
    }
    Ok(walker)
}

struct Walker<'a> {
    document: &'a Document,
    visited: HashSet<usize>,
    steps: Vec<Step<'a>>,
    /// Each node that was visited, and its parent.
    tree: Vec<(usize, Option<usize>)>,
}

impl Walker<'_> {
    fn visit(
        &mut self,
        index: usize,
        parent: Option<usize>,
        parent_to_world: DMat4,
        depth: usize,
    ) -> Result<(), String> {
        let node = item(&self.document.nodes, index, "node")?;
        if !self.visited.insert(index) {
            return Err(format!("node {index} has two parents, or is its own ancestor"));
        }
        if depth > MAX_DEPTH {
            return Err(format!("its nodes nest deeper than the limit of {MAX_DEPTH}"));
        }
        let to_world = parent_to_world * to_parent(node);
        self.tree.push((index, parent));
        self.steps.push(Step::Enter);
        self.steps.extend(node.mesh.map(|mesh| Step::Show(mesh, to_world, Some(index))));
        node.children.iter().try_for_each(|&child| self.visit(child, Some(index), to_world, depth + 1))?;
        self.steps.push(Step::Leave(node.name.as_deref()));
        Ok(())
    }
}

fn to_parent(node: &Node) -> DMat4 {
    if let Some(matrix) = &node.matrix {
        return DMat4::from_cols_array(matrix);
    }
    let (scale, rotation, translation) = node.scale_rotation_translation();
    DMat4::from_scale_rotation_translation(scale, rotation, translation)
}
