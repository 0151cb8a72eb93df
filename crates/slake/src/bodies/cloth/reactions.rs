//! What built-in shapes and pins do to cloth within its own kernels, where the solver cannot see it.

use glam::{DVec3, Vec4};

use super::ClothBody;
use super::patch::Patch;
use crate::dynamics::{Reaction, Substep};

impl Patch {
    /// Makes room for what it will feel in a `step`, if it `has_pins`.
    pub(super) fn prepare_to_feel(&mut self, step: &Substep, has_pins: bool) {
        let count = if step.measures { self.particles.len() } else { 0 };
        self.felt.shapes.resize(step.shapes.len(), Vec::new());
        let near = self.felt.shapes.iter_mut().zip(&self.nearby).filter(|(_, nearby)| !nearby.is_empty());
        near.for_each(|(felt, _)| felt.resize(count, Vec4::ZERO));
        if has_pins {
            self.felt.pins.resize(count, Vec4::ZERO);
        }
    }
}

impl ClothBody {
    pub(super) fn report_felt(&mut self, report: &mut dyn FnMut(Reaction)) {
        for Patch { felt, particles, vertices, tethers, .. } in &mut self.patches {
            let impulse =
                |index: usize, change: Vec4| (change.truncate() / particles.inverse_masses()[index]).as_dvec3();
            for (shape, changes) in felt.shapes.iter_mut().enumerate() {
                for (index, change) in changes.drain(..).enumerate().filter(|it| it.1 != Vec4::ZERO) {
                    report(Reaction::Shape { shape, vertex: vertices[index], impulse: impulse(index, change) });
                }
            }
            let mut report_pin = |point: u32, index: usize, change: Vec4| {
                if change != Vec4::ZERO {
                    report(Reaction::Pin {
                        point,
                        on: vertices[index],
                        impulse: impulse(index, change),
                        couple: DVec3::ZERO,
                    });
                }
            };
            for (tether, index) in tethers.iter().map(|tether| (tether, usize::from(tether.particle))) {
                report_pin(
                    self.tethers.anchor(tether),
                    index,
                    felt.pins.get_mut(index).map(std::mem::take).unwrap_or_default(),
                );
            }
            felt.pins.drain(..).enumerate().for_each(|(index, change)| report_pin(vertices[index], index, change));
        }
    }
}
