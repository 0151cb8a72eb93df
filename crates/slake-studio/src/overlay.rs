//! The lines and dots that show what has no surface: lattices, pins, hands and springs.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use crate::frame::{Cage, Frame, Model};
use crate::view_options::{Ramp, Switch, ViewOptions, linear};

const PIN: u32 = 0xff5a4e;
const HAND: u32 = 0xffd23f;
const LATTICE: u32 = 0x2f9df5;
const CONTROL: u32 = 0xffffff;
const IDEAL: u32 = 0x22c96a;
const AXES: [u32; 3] = [0xff5a4e, 0x6dff6d, 0x5a9bff];

/// A line with round ends, or a dot if those are the same.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Mark {
    /// In m, from the frame's origin.
    ends: [Vec3; 2],
    /// Linear RGB.
    color: Vec3,
    /// In points of the screen. A negative one is in m, and such a mark is a ball that others can hide.
    width: f32,
    /// 1 if nothing hides it.
    is_foremost: u32,
}

/// Control points of one soft body. The last is the one whose influence is shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub body: String,
    pub controls: Vec<u32>,
}

struct Pen {
    origin: DVec3,
    marks: Vec<Mark>,
}

pub fn marks(frame: &Frame, view_options: ViewOptions, selection: &Selection) -> Vec<Mark> {
    let mut pen = Pen { origin: frame.origin, marks: Vec::new() };
    for model in &frame.models {
        pen.clay(model, view_options);
        if let Some(cage) = &model.cage {
            pen.cage(cage, view_options, if selection.body == model.name { &selection.controls } else { &[] });
        }
    }
    if view_options.has(Switch::Pins) {
        frame.pins.iter().flat_map(|pin| &pin.points).for_each(|&point| pen.dot(point, PIN, 5.0));
    }
    frame.guides.iter().for_each(|guide| pen.line(guide.ends, guide.color, guide.width));
    frame.hands.iter().for_each(|&(_, place)| pen.steered([place; 2], 11.0));
    for (tool, target) in
        frame.tools.iter().filter(|(tool, target)| tool.area > 0.0 && !tool.position.abs_diff_eq(*target, 1e-6))
    {
        pen.steered([tool.position, *target], 3.0);
        pen.steered([*target; 2], 9.0);
    }
    pen.marks
}

impl Pen {
    fn mark(&mut self, ends: [DVec3; 2], color: Vec3, width: f32) {
        self.marks.push(Mark { ends: ends.map(|end| (end - self.origin).as_vec3()), color, width, is_foremost: 0 });
    }

    fn line(&mut self, ends: [DVec3; 2], color: u32, width: f32) {
        self.mark(ends, linear(color), width);
    }

    fn dot(&mut self, point: DVec3, color: u32, width: f32) {
        self.line([point; 2], color, width);
    }

    /// What the user steers is often inside a body or a tool, and must not be lost from sight there.
    fn steered(&mut self, ends: [DVec3; 2], width: f32) {
        self.line(ends, HAND, width);
        self.marks.last_mut().into_iter().for_each(|mark| mark.is_foremost = 1);
    }

    fn edges(&mut self, points: &[DVec3], edges: &[[u32; 2]]) {
        edges.iter().for_each(|edge| self.line(edge.map(|end| points[end as usize]), LATTICE, 1.0));
    }

    fn cage(&mut self, cage: &Cage, view_options: ViewOptions, selected: &[u32]) {
        if view_options.has(Switch::Springs) {
            self.edges(&cage.points, &cage.springs);
        }
        if view_options.has(Switch::Axes) {
            for (&point, &ideal) in cage.points.iter().zip(&cage.ideal_points) {
                self.line([point, ideal], IDEAL, 1.0);
                self.dot(ideal, IDEAL, 3.5);
            }
            let centre = cage.frame.position;
            let length = 1.15 * cage.ideal_points.iter().map(|it| it.distance(centre)).fold(0.0, f64::max);
            for (axis, color) in cage.frame.axes.into_iter().zip(AXES) {
                self.line([centre, centre + axis * length], color, 4.0);
            }
        }
        if view_options.has(Switch::ControlPoints) {
            // Large dots would hide a fine lattice.
            let width = if cage.points.len() <= 216 { 8.0 } else { 5.5 };
            cage.points.iter().for_each(|&point| self.dot(point, CONTROL, width));
            selected.iter().filter_map(|&it| cage.points.get(it as usize)).for_each(|&it| self.steered([it; 2], 12.0));
        }
    }

    fn clay(&mut self, model: &Model, view_options: ViewOptions) {
        if let Some(field) = model.mass_field.as_ref().filter(|_| view_options.has(Switch::MassField)) {
            let (ramp, full) = (Ramp::of(Switch::MassField), field.masses.iter().copied().fold(1e-30, f64::max));
            for (&centre, mass) in field.centers.iter().zip(&field.masses) {
                let share = (mass / full) as f32;
                self.mark([centre; 2], ramp.at(share), -1.1 * field.cell as f32 * share.cbrt());
            }
        }
        if let Some(lattice) = model.lattice.as_ref().filter(|_| view_options.has(Switch::GlobalMesh)) {
            self.edges(&lattice.nodes, &lattice.edges);
            for (&node, &is_pinned) in lattice.nodes.iter().zip(&lattice.pinned) {
                self.dot(node, if is_pinned { PIN } else { LATTICE }, 4.0);
            }
        }
    }
}
