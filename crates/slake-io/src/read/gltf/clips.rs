//! Reads glTF's animations. A *sampler* is a curve, and a *channel* says which property of which node follows it.

use std::collections::HashSet;

use slake_geometry::animation::{Clip, Curve, Interpolation, Property, Track};

use super::rig::Rigger;
use super::schema::{Animation, Channel, item};
use crate::read::error::quote;

impl Rigger<'_> {
    pub(super) fn add_clips(&mut self) -> Result<(), String> {
        let mut taken = HashSet::new();
        for (index, animation) in self.document.animations.iter().enumerate() {
            let mut tracks = Vec::new();
            for (number, channel) in animation.channels.iter().enumerate() {
                let track = self.track(animation, channel);
                tracks.extend(track.map_err(|cause| format!("animation {index}, channel {number}: {cause}"))?);
            }
            tracks.sort_by_key(|track| track.node);
            // glTF's names are optional and may repeat, but a scene must be able to ask for any clip.
            let mut name = animation.name.clone().filter(|it| !it.is_empty()).unwrap_or(format!("clip{index}"));
            while !taken.insert(name.clone()) {
                name = format!("{name}.{index}");
            }
            self.rig.clips.push(Clip { name, tracks });
        }
        Ok(())
    }

    /// `None` if the channel moves nothing in the scene, as when an extension aims it at a colour.
    fn track(&mut self, animation: &Animation, channel: &Channel) -> Result<Option<Track>, String> {
        let property = match channel.target.path.as_str() {
            "translation" => Property::Translation,
            "rotation" => Property::Rotation,
            "scale" => Property::Scale,
            "weights" => Property::Weights,
            _ if channel.target.node.is_none() => return Ok(None),
            other => return Err(format!("{} is not a property of a node", quote(other))),
        };
        let Some(target) = channel.target.node else { return Ok(None) };
        item(&self.document.nodes, target, "node")?;
        let Some(&index) = self.indices.get(&target) else { return Ok(None) };
        let node = &mut self.rig.nodes[index];
        let width = property.width(node);
        if width == 0 {
            return Ok(None);
        }
        // glTF forbids a matrix on an animated node, but its meaning is plain.
        if let Some(matrix) = node.matrix.take() {
            (node.scale, node.rotation, node.translation) = matrix.to_scale_rotation_translation();
        }

        let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
        let interpolation = match sampler.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            Some(other) => return Err(format!("{} is not an interpolation", quote(other))),
        };
        self.spend::<f64>(self.count(sampler.input)?)?;
        let values = match property {
            Property::Translation | Property::Scale => self.numbers::<3>(sampler.output),
            Property::Rotation => self.numbers::<4>(sampler.output),
            Property::Weights => self.numbers::<1>(sampler.output),
        }?;
        let times = self.data.read(sampler.input, |[time]| time)?;
        Ok(Some(Track { node: index, property, curve: Curve { interpolation, times, width, values } }))
    }

    fn numbers<const N: usize>(&mut self, accessor: usize) -> Result<Vec<f32>, String> {
        self.spend::<[f32; N]>(self.count(accessor)?)?;
        Ok(self.data.read(accessor, |item: [f64; N]| item.map(|number| number as f32))?.into_flattened())
    }
}
