//! Reads what lets a glTF scene move: its nodes, and the skins and morph targets that tie vertices to them.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DAffine3, DMat4, DVec3};
use slake_geometry::animation::{Influence, Joint, MAX_BYTES, Morph, Node, Rig};

use super::data::Data;
use super::schema::{Document, Primitive, item};

/// A run of the mesh's vertices, and where in the document it came from.
pub(super) struct Part<'a> {
    pub node: usize,
    pub mesh: usize,
    pub primitive: &'a Primitive,
    pub vertices: Range<u32>,
}

/// A rig in the making.
pub(super) struct Rigger<'a> {
    pub document: &'a Document,
    pub data: &'a Data<'a>,
    pub rig: Rig,
    /// For each of the document's nodes, its index in the rig.
    pub indices: HashMap<usize, usize>,
    /// For each of the document's skins, its joints in the rig.
    skins: HashMap<usize, Range<u32>>,
    bytes_left: usize,
}

/// `tree` lists nodes and their parents, parents first. `None` if nothing in the file can leave its place.
pub(super) fn read(
    document: &Document,
    data: &Data,
    tree: &[(usize, Option<usize>)],
    parts: &[Part],
) -> Result<Option<Rig>, String> {
    let deforms = |part: &Part| document.nodes[part.node].skin.is_some() || !part.primitive.targets.is_empty();
    if parts.is_empty() || (document.animations.is_empty() && !parts.iter().any(deforms)) {
        return Ok(None);
    }
    let (rig, indices, skins) = Default::default();
    let mut rigger = Rigger { document, data, rig, indices, skins, bytes_left: MAX_BYTES };
    tree.iter().for_each(|&(node, parent)| rigger.add_node(node, parent));
    for part in parts {
        let added = rigger.add_vertices(part).and_then(|()| rigger.add_morphs(part));
        added.map_err(|cause| format!("mesh {}: {cause}", part.mesh))?;
    }
    rigger.add_clips()?;
    Ok(Some(rigger.rig))
}

impl Rigger<'_> {
    /// Call it before allocating. Many items may share one accessor, so a small file can ask for any amount.
    pub fn spend<T>(&mut self, count: usize) -> Result<(), String> {
        let left = self.bytes_left.checked_sub(count.saturating_mul(size_of::<T>()));
        self.bytes_left = left.ok_or_else(|| format!("the animation is over the limit of {} GiB", MAX_BYTES >> 30))?;
        Ok(())
    }

    pub fn count(&self, accessor: usize) -> Result<usize, String> {
        item(&self.document.accessors, accessor, "accessor").map(|accessor| accessor.count)
    }

    fn add_node(&mut self, index: usize, parent: Option<usize>) {
        let node = &self.document.nodes[index];
        let (scale, rotation, translation) = node.scale_rotation_translation();
        let matrix = node.matrix.map(|matrix| DAffine3::from_mat4(DMat4::from_cols_array(&matrix)));
        let (name, parent) = (node.name.clone().filter(|it| !it.is_empty()), parent.map(|it| self.indices[&it]));
        self.indices.insert(index, self.rig.nodes.len());
        self.rig.nodes.push(Node { name, parent, matrix, translation, rotation, scale, morphs: Vec::new() });
    }

    /// Reads an accessor that has an item for each vertex of a part, and pays for keeping a `Kept` of each.
    fn per_vertex<const N: usize, Kept>(&mut self, part: &Part, accessor: usize) -> Result<Vec<[f64; N]>, String> {
        if self.count(accessor)? != part.vertices.len() {
            return Err(format!("accessor {accessor} does not have an item for each vertex"));
        }
        self.spend::<Kept>(part.vertices.len())?;
        self.data.read(accessor, |item| item)
    }

    fn add_vertices(&mut self, part: &Part) -> Result<(), String> {
        let attributes = &part.primitive.attributes;
        let positions = self.per_vertex::<3, (DVec3, Influence)>(part, attributes["POSITION"])?;
        self.rig.skin.positions.extend(positions.into_iter().map(DVec3::from));

        let (mut joints, mut sets) = (0..0, Vec::new());
        if let Some(skin) = self.document.nodes[part.node].skin {
            joints = self.joints_of(skin).map_err(|cause| format!("skin {skin}: {cause}"))?;
            while let Some(&indices) = attributes.get(&format!("JOINTS_{}", sets.len())) {
                let name = format!("WEIGHTS_{}", sets.len());
                let weights = *attributes.get(&name).ok_or(format!("it has joints but no {name}"))?;
                let mut read = |accessor| self.per_vertex::<4, [Influence; 4]>(part, accessor);
                sets.push((read(indices)?, read(weights)?));
            }
        }
        // Only a vertex that no joint holds follows the node that shows it.
        let skin = &mut self.rig.skin;
        let rigid = Influence { joint: skin.joints.len() as u32, weight: 1.0 };
        skin.joints.push(Joint { node: self.indices[&part.node], inverse_bind: DAffine3::IDENTITY });
        for vertex in 0..part.vertices.len() {
            let pairs = sets.iter().flat_map(|(indices, weights)| indices[vertex].into_iter().zip(weights[vertex]));
            let (first, sum) = (skin.influences.len(), pairs.clone().map(|(_, weight)| weight).sum::<f64>());
            for (index, weight) in pairs.filter(|&(_, weight)| weight != 0.0) {
                if !(0.0..joints.len() as f64).contains(&index) {
                    return Err(format!("vertex {vertex} uses joint {index}, but its skin has {}", joints.len()));
                } else if weight < 0.0 || !weight.is_finite() {
                    return Err(format!("vertex {vertex} has a weight of {weight}"));
                }
                skin.influences.push(Influence { joint: joints.start + index as u32, weight: weight / sum });
            }
            if skin.influences.len() == first {
                skin.influences.push(rigid);
            }
            skin.counts.push((skin.influences.len() - first) as u32);
        }
        Ok(())
    }

    fn joints_of(&mut self, index: usize) -> Result<Range<u32>, String> {
        if let Some(joints) = self.skins.get(&index) {
            return Ok(joints.clone());
        }
        let skin = item(&self.document.skins, index, "skin")?;
        let matrices = skin.inverse_bind_matrices.map_or(Ok(0), |accessor| self.count(accessor))?;
        self.spend::<Joint>(matrices.max(skin.joints.len()))?;
        let inverse_binds = match skin.inverse_bind_matrices {
            Some(_) if matrices < skin.joints.len() => return Err("it has too few inverse bind matrices".to_owned()),
            Some(accessor) => self.data.read(accessor, |it| DAffine3::from_mat4(DMat4::from_cols_array(&it)))?,
            None => vec![DAffine3::IDENTITY; skin.joints.len()],
        };
        let first = self.rig.skin.joints.len() as u32;
        for (node, inverse_bind) in skin.joints.iter().zip(inverse_binds) {
            let node = *self.indices.get(node).ok_or_else(|| format!("its joint, node {node}, is not in the scene"))?;
            self.rig.skin.joints.push(Joint { node, inverse_bind });
        }
        let joints = first..self.rig.skin.joints.len() as u32;
        self.skins.insert(index, joints.clone());
        Ok(joints)
    }

    fn add_morphs(&mut self, part: &Part) -> Result<(), String> {
        let (document, node) = (self.document, self.indices[&part.node]);
        let weights = document.nodes[part.node].weights.as_ref().unwrap_or(&document.meshes[part.mesh].weights);
        self.spend::<Morph>(part.primitive.targets.len())?;
        for (index, target) in part.primitive.targets.iter().enumerate() {
            let offsets = target.position.map(|accessor| self.per_vertex::<3, [f32; 4]>(part, accessor)).transpose()?;
            let offsets = offsets.into_iter().flatten().map(|offset| DVec3::from(offset).as_vec3());
            let morphs = &mut self.rig.nodes[node].morphs;
            if morphs.len() == index {
                morphs.push(Morph { weight: weights.get(index).copied().unwrap_or_default(), offsets: Vec::new() });
            }
            morphs[index].offsets.extend(part.vertices.clone().zip(offsets).filter(|it| it.1 != glam::Vec3::ZERO));
        }
        Ok(())
    }
}
