//! A mesh that is moved by a tree of nodes, as in glTF 2.0.
//!
//! A pose takes three steps. A clip's curves give each node its place in its parent, and these multiply down the
//! tree. *Morph targets* add weighted offsets to the vertices. Then *linear blend skinning* moves each vertex as each
//! of its joints would, and takes the weighted mean. A rigid part is a skin with a single joint.

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::{Curve, Moment, is_bounded};
use crate::gather::gather;

/// Nodes, the vertices that hang on them, and the clips that move them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    /// How vertices follow the nodes.
    pub skin: Skin,
    /// In the file's order, with unique names.
    pub clips: Vec<Clip>,
}

/// A frame of reference, such as a bone. Its values hold unless a clip has a track for them.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// As in the file.
    pub name: Option<String>,
    /// An earlier node.
    pub parent: Option<usize>,
    /// Its place in its parent. It replaces the next three.
    pub matrix: Option<DAffine3>,
    /// Applied last.
    pub translation: DVec3,
    /// Of unit length.
    pub rotation: DQuat,
    /// Applied first.
    pub scale: DVec3,
    /// The morph targets of the mesh that it shows.
    pub morphs: Vec<Morph>,
}

/// A change of shape that can be mixed in.
#[derive(Clone, Debug, PartialEq)]
pub struct Morph {
    /// How much of it there is.
    pub weight: f64,
    /// The vertices that it moves, and how far at a weight of 1.
    pub offsets: Vec<(u32, Vec3)>,
}

/// Vertices, each tied to a few joints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skin {
    /// As modelled, before any node has moved them.
    pub positions: Vec<DVec3>,
    /// How many of `influences` each vertex has.
    pub counts: Vec<u32>,
    /// Vertex after vertex. Each vertex's weights sum to 1.
    pub influences: Vec<Influence>,
    /// What `influences` refers to.
    pub joints: Vec<Joint>,
}

/// One joint's hold on one vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Influence {
    /// Index into the skin's joints.
    pub joint: u32,
    /// From 0 to 1.
    pub weight: f64,
}

/// A node, as a skin sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// Index into the rig's nodes.
    pub node: usize,
    /// From the skin's coordinates to the node's.
    pub inverse_bind: DAffine3,
}

/// A named motion, such as a walk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// As in the file, or made up if it has none.
    pub name: String,
    /// In the order of their nodes.
    pub tracks: Vec<Track>,
}

/// How one property of one node changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// Index into the rig's nodes.
    pub node: usize,
    /// What it replaces.
    pub property: Property,
    /// By what.
    pub curve: Curve,
}

/// What a track can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Three numbers.
    Translation,
    /// A quaternion, with its real part last.
    Rotation,
    /// Three numbers.
    Scale,
    /// A number for each of the node's morphs.
    Weights,
    /// The twelve numbers of the node's `matrix`, by columns. Only a matrix can shear.
    Matrix,
}

impl Property {
    /// How many numbers it has in a node.
    #[must_use]
    pub fn width(self, node: &Node) -> usize {
        match self {
            Self::Translation | Self::Scale => 3,
            Self::Rotation => 4,
            Self::Matrix => 12,
            Self::Weights => node.morphs.len(),
        }
    }
}

impl Clip {
    /// From time 0 to its last key, in s.
    #[must_use]
    pub fn length(&self) -> f64 {
        self.tracks.iter().filter_map(|track| track.curve.times.last().copied()).fold(0.0, f64::max)
    }

    /// Whether it is more than a single pose.
    #[must_use]
    pub fn moves(&self) -> bool {
        self.length() > 0.0 && self.tracks.iter().any(|track| track.curve.varies())
    }

    fn curve(&self, node: usize, property: Property) -> Option<&Curve> {
        let from_node = &self.tracks[self.tracks.partition_point(|track| track.node < node)..];
        let mut tracks = from_node.iter().take_while(|track| track.node == node);
        tracks.find(|track| track.property == property).map(|track| &track.curve)
    }
}

thread_local! {
    /// Memory for the poses of nodes and of joints, so that skinning does not allocate.
    static POSES: std::cell::Cell<[Vec<DAffine3>; 2]> = const { std::cell::Cell::new([Vec::new(), Vec::new()]) };
}

impl Rig {
    /// The vertices at a moment of a clip, seen through `conversion`.
    pub fn place(&self, clip: &Clip, moment: Moment, conversion: DAffine3, positions: &mut Vec<DVec3>) {
        self.place_moved((clip, moment), conversion, |_| None, positions);
    }

    /// The same, once each node has gone on by the `motion` that is given for it, if any. Its children do not follow.
    pub fn place_moved(
        &self,
        (clip, moment): (&Clip, Moment),
        conversion: DAffine3,
        motion: impl Fn(usize) -> Option<DAffine3>,
        positions: &mut Vec<DVec3>,
    ) {
        positions.clone_from(&self.skin.positions);
        let [mut poses, mut joints] = POSES.take();
        poses.clear();
        for (index, node) in self.nodes.iter().enumerate() {
            poses.push(node.parent.map_or(conversion, |parent| poses[parent]) * self.in_parent(index, clip, moment));
            let weights = clip.curve(index, Property::Weights);
            for (target, morph) in node.morphs.iter().enumerate() {
                let weight = weights.map_or(morph.weight, |curve| curve.number(target, moment));
                let weight = weight + (morph.weight - weight) * moment.rest;
                if weight != 0.0 {
                    morph.offsets.iter().for_each(|&(v, offset)| positions[v as usize] += weight * offset.as_dvec3());
                }
            }
        }
        let pose = |node: usize| motion(node).map_or(poses[node], |motion| motion * poses[node]);
        joints.clear();
        joints.extend(self.skin.joints.iter().map(|it| pose(it.node) * it.inverse_bind));
        for (position, influences) in positions.iter_mut().zip(self.skin.influences_by_vertex()) {
            let moved = |it: &Influence| it.weight * joints[it.joint as usize].transform_point3(*position);
            *position = influences.iter().map(moved).sum();
        }
        POSES.set([poses, joints]);
    }

    /// From one node's coordinates to the file's. Only its ancestors are evaluated.
    #[must_use]
    pub fn node_pose(&self, node: usize, clip: &Clip, moment: Moment) -> DAffine3 {
        let chain = std::iter::successors(Some(node), |&child| self.nodes[child].parent);
        chain.fold(DAffine3::IDENTITY, |below, index| self.in_parent(index, clip, moment) * below)
    }

    /// The names of its nodes, for those that have one.
    pub fn bone_names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|node| node.name.as_deref())
    }

    fn in_parent(&self, index: usize, clip: &Clip, moment: Moment) -> DAffine3 {
        let (node, curve) = (&self.nodes[index], |property| clip.curve(index, property));
        let moved = |rest: DAffine3| {
            let (Some(curve), numbers) = (curve(Property::Matrix), rest.to_cols_array()) else { return rest };
            let number = |index| curve.number(index, moment) * (1.0 - moment.rest) + numbers[index] * moment.rest;
            DAffine3::from_cols_array(&std::array::from_fn(number))
        };
        node.matrix.map(moved).unwrap_or_else(|| {
            let vector = |property, rest| curve(property).map_or(rest, |it| it.vector(moment).lerp(rest, moment.rest));
            let rotation = curve(Property::Rotation).map_or(node.rotation, |curve| curve.rotation(moment));
            DAffine3::from_scale_rotation_translation(
                vector(Property::Scale, node.scale),
                if moment.rest > 0.0 { rotation.slerp(node.rotation, moment.rest) } else { rotation },
                vector(Property::Translation, node.translation),
            )
        })
    }

    pub(super) fn extract(&self, vertices: &[u32]) -> Self {
        let mut nodes = self.nodes.clone();
        for morph in nodes.iter_mut().flat_map(|node| &mut node.morphs) {
            morph.offsets.retain_mut(|(v, _)| vertices.binary_search(v).map(|kept| *v = kept as u32).is_ok());
        }
        let skin = Skin {
            positions: gather(&self.skin.positions, vertices),
            counts: gather(&self.skin.counts, vertices),
            influences: gather(&self.skin.influences_by_vertex().collect::<Vec<_>>(), vertices).concat(),
            joints: self.skin.joints.clone(),
        };
        Self { nodes, skin, clips: self.clips.clone() }
    }

    /// Checks that it moves so many `vertices`, and that every pose of it is finite.
    ///
    /// # Errors
    /// Describes the first fault.
    pub fn validate(&self, vertices: usize) -> Result<(), String> {
        self.skin.validate(vertices, self.nodes.len())?;
        let mut stretches: Vec<f64> = self.nodes.iter().map(Node::stretch).collect();
        for Clip { name, tracks } in &self.clips {
            if !tracks.is_sorted_by_key(|it| it.node) || tracks.iter().any(|it| it.node >= self.nodes.len()) {
                return Err(format!("the tracks of clip {name:?} do not match the nodes"));
            }
            for Track { node, property, curve } in tracks {
                let blame = |cause| format!("clip {name:?}, {property:?} of {}: {cause}", self.nodes[*node].label());
                curve.validate(property.width(&self.nodes[*node])).map_err(blame)?;
                if matches!(property, Property::Scale | Property::Matrix) {
                    stretches[*node] = stretches[*node].max(curve.bound());
                }
            }
        }
        // Scales multiply down the tree, so bounded ones can still overflow together.
        for (index, node) in self.nodes.iter().enumerate() {
            if node.parent.is_some_and(|parent| parent >= index) {
                return Err(format!("{} comes before its parent", node.label()));
            }
            stretches[index] *= node.parent.map_or(1.0, |parent| stretches[parent].max(1.0));
            if !is_bounded(stretches[index]) || !node.is_sound(vertices) {
                return Err(format!("the transform or a morph target of {} is huge, or not finite", node.label()));
            }
        }
        Ok(())
    }
}

impl Node {
    fn label(&self) -> String {
        self.name.as_ref().map_or("an unnamed node".to_owned(), |name| format!("node {name:?}"))
    }

    /// The most that it scales an axis by.
    fn stretch(&self) -> f64 {
        let lengths = |it: DAffine3| DVec3::from([it.x_axis, it.y_axis, it.z_axis].map(DVec3::length));
        self.matrix.map_or(self.scale, lengths).abs().max_element()
    }

    fn is_sound(&self, vertices: usize) -> bool {
        let rest = DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation);
        let fits = |&(vertex, offset): &(u32, Vec3)| (vertex as usize) < vertices && offset.is_finite();
        self.matrix.unwrap_or(rest).to_cols_array().into_iter().all(is_bounded)
            && self.morphs.iter().all(|morph| is_bounded(morph.weight) && morph.offsets.iter().all(fits))
    }
}

impl Skin {
    /// Each vertex's influences, in the order of the vertices.
    pub fn influences_by_vertex(&self) -> impl Iterator<Item = &[Influence]> {
        self.counts.iter().scan(&self.influences[..], |rest, &count| rest.split_off(..count as usize))
    }

    fn validate(&self, vertices: usize, nodes: usize) -> Result<(), String> {
        let is_bound = |it: &Joint| it.node < nodes && it.inverse_bind.to_cols_array().into_iter().all(is_bounded);
        if !self.joints.iter().all(is_bound) {
            return Err("a joint has no node, or its inverse bind matrix is huge or not finite".to_owned());
        }
        let holds = |it: &Influence| (it.joint as usize) < self.joints.len() && (0.0..=1.0).contains(&it.weight);
        let is_whole = [self.positions.len(), self.counts.len(), self.influences_by_vertex().count()] == [vertices; 3]
            && self.positions.iter().all(|position| is_bounded(position.length()))
            && self.influences_by_vertex().all(|influences| !influences.is_empty() && influences.iter().all(holds));
        if is_whole { Ok(()) } else { Err("every vertex needs a finite position and weights on joints".to_owned()) }
    }
}
