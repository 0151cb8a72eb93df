//! Walks glTF's tree of nodes, and adds each mesh wherever a node shows it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use gltf::json::{self, Index};
use slake_geometry::animation::{Animation, Node};

use super::clips;
use super::data::Data;
use super::document::{Document, item};
use super::primitive::{Assembly, count};
use super::rig::{Part, RigBuilder};
use crate::read::builder::{Builder, check_size};
use crate::read::links::Links;

/// The deepest that nodes may nest.
const MAX_DEPTH: usize = 256;

/// A step of the walk, in depth-first order.
enum Step<'a> {
    Enter,
    /// A mesh, where it is, and the node that shows it.
    Show(Index<json::Mesh>, DMat4, Option<Index<json::Node>>),
    /// All that was shown since the matching `Enter` belongs to the group of this name.
    Leave(&'a str),
}

pub(super) fn flatten(document: &Document, data: &Data, links: &mut Links) -> Result<Builder, String> {
    let (root, Walk { steps, nodes, indices }) = (&document.root, Walk::of(document)?);
    // Nodes may show one mesh many times over, so a small file can be a huge scene. Count before reading any of it.
    let (mut vertices, mut triangles) = (0, 0);
    for step in &steps {
        let Step::Show(mesh, ..) = step else { continue };
        let more = count(item(&root.meshes, *mesh)?, data)?;
        (vertices, triangles) = (vertices + more.0, triangles + more.1);
        check_size(vertices, triangles)?;
    }

    let (mut assembly, mut first_triangles, mut parts) = (Assembly::default(), Vec::new(), Vec::new());
    for step in steps {
        let next_triangle = assembly.builder.triangle_count();
        match step {
            Step::Enter => first_triangles.push(next_triangle),
            Step::Show(mesh, to_world, node) => {
                let shown = &root.meshes[mesh.value()];
                let runs =
                    assembly.add_mesh(shown, to_world, data, links).map_err(|it| format!("mesh {mesh}: {it}"))?;
                let part = |(primitive, vertices)| node.map(|node| Part { node, mesh, primitive, vertices });
                parts.extend(runs.into_iter().filter_map(part));
                assembly.builder.group_since(next_triangle, shown.name.as_deref().unwrap_or_default())?;
            }
            Step::Leave(name) => assembly.builder.group_since(first_triangles.pop().unwrap_or_default(), name)?,
        }
    }
    let has_morphs = |part: &Part| part.primitive.targets.as_ref().is_some_and(|it| !it.is_empty());
    if parts
        .iter()
        .any(|it| !root.animations.is_empty() || root.nodes[it.node.value()].skin.is_some() || has_morphs(it))
    {
        let mut rig = RigBuilder::new(data, nodes, indices);
        rig.for_each(&parts, RigBuilder::add_vertices)?;
        rig.place_skins(&parts, &mut assembly);
        rig.for_each(&parts, |rig, part| rig.add_morphs(part, &document.doubles))?;
        clips::add(&mut rig)?;
        assembly.builder.mesh.animation = Some(Arc::new(Animation::Rig(rig.rig)));
    }
    assembly.finish(data, links)
}

#[derive(Default)]
struct Walk<'a> {
    steps: Vec<Step<'a>>,
    /// Those that were visited, parents first.
    nodes: Vec<Node>,
    /// For each of the file's nodes, its index in `nodes`.
    indices: HashMap<Index<json::Node>, usize>,
}

impl<'a> Walk<'a> {
    fn of(document: &'a Document) -> Result<Self, String> {
        let (root, mut walk) = (&document.root, Self::default());
        // A file with no nodes is a library of meshes, and a user who names it means those.
        if root.nodes.is_empty() {
            walk.steps
                .extend((0..root.meshes.len() as u32).map(|it| Step::Show(Index::new(it), DMat4::IDENTITY, None)));
            return Ok(walk);
        }
        let mut listed = match &root.scenes[..] {
            [] => (0..root.nodes.len() as u32).map(Index::new).collect(),
            scenes => item(scenes, root.scene.unwrap_or(Index::new(0)))?.nodes.clone(),
        };
        // Some exporters list children as roots too. Leaving those until last places them through their parents.
        let children: HashSet<_> = root.nodes.iter().flat_map(|node| node.children.iter().flatten()).collect();
        listed.sort_by_key(|node| children.contains(node));
        for node in listed {
            if !walk.indices.contains_key(&node) {
                walk.visit(document, node, (None, DMat4::IDENTITY), 1)?;
            }
        }
        Ok(walk)
    }

    fn visit(
        &mut self,
        document: &'a Document,
        index: Index<json::Node>,
        (parent, parent_to_world): (Option<usize>, DMat4),
        depth: usize,
    ) -> Result<(), String> {
        let (node, own) = (item(&document.root.nodes, index)?, self.nodes.len());
        if self.indices.insert(index, own).is_some() {
            return Err(format!("node {index} has two parents, or is its own ancestor"));
        } else if depth > MAX_DEPTH {
            return Err(format!("its nodes nest deeper than the limit of {MAX_DEPTH}"));
        }
        let pose = &document.doubles.nodes[index.value()];
        let rotation =
            pose.rotation.and_then(|it| DVec4::from(it).try_normalize()).map_or(DQuat::IDENTITY, DQuat::from_vec4);
        let (scale, translation) =
            (pose.scale.map_or(DVec3::ONE, DVec3::from), pose.translation.unwrap_or_default().into());
        let matrix = pose.matrix.as_ref().map(DMat4::from_cols_array);
        let to_world =
            parent_to_world * matrix.unwrap_or(DMat4::from_scale_rotation_translation(scale, rotation, translation));
        let (name, matrix) = (node.name.clone().filter(|it| !it.is_empty()), matrix.map(DAffine3::from_mat4));
        self.nodes.push(Node { name, parent, matrix, translation, rotation, scale, morphs: Vec::new() });
        self.steps.push(Step::Enter);
        self.steps.extend(node.mesh.map(|mesh| Step::Show(mesh, to_world, Some(index))));
        for &child in node.children.iter().flatten() {
            self.visit(document, child, (Some(own), to_world), depth + 1)?;
        }
        self.steps.push(Step::Leave(node.name.as_deref().unwrap_or_default()));
        Ok(())
    }
}
