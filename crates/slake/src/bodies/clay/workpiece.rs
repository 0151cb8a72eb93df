//! Clay that is being sculpted, in the world's units.

use glam::{Affine3A, DVec3, Vec3, Vec3A};
use slake_geometry::Mesh;
use slake_geometry::solid::volume;

use super::blank::{self, Placement};
use super::drying::Crew;
use super::dye::{Dyes, Picture};
use super::sculpt::{AT_REST, Probe, Sculpture};
use super::solid::two_digits;
use super::status::{ClayLattice, MassField};
use super::tool::Hand;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::compute::ThreadPool;
use crate::input::InputMesh;
use crate::scene::{Clay, Pose};
use crate::schema::{SceneError, Within, short};

/// In cells. A tool that is in clay moves at most this far in a step, and less if it is thin.
const MAX_STRIDE: f32 = 3.0;
/// A warning is given if the skin holds less than this share of the clay.
const RESOLVED: f64 = 0.9;
/// In cells. Where a tool was this far back tells what it is moving towards.
const GLANCE_BACK: f64 = 0.1;

/// What this clay knows of one tool.
#[derive(Clone, Default)]
struct Grip {
    /// Where it has been, half a girth apart, with the latest first.
    trail: Vec<Pose>,
    /// How far it has moved since then, in cells.
    travel: f32,
    /// The skin that it touches, in m².
    area: f64,
}

impl Grip {
    /// What the clay feels of a further `travel`, in cells. Steps that are too short to feel add up until they are not.
    fn felt(&self, travel: f32) -> f32 {
        let is_due = ((self.travel + travel) / AT_REST).floor() > (self.travel / AT_REST).floor();
        if is_due { travel.max(AT_REST) } else { travel }
    }
}

pub(super) struct Workpiece {
    placement: Placement,
    sculpture: Sculpture,
    dyes: Option<Dyes>,
    grips: Vec<Grip>,
    /// The drag on a tool over its speed and the area that it touches, in Pa s/m.
    pub resistance: f64,
    /// Counts the changes of its shape.
    pub revision: u64,
    /// The revision that was last shown.
    sewn: Option<u64>,
    /// Whether a tool has moved in this frame, or the clay has.
    pub is_disturbed: bool,
}

impl Workpiece {
    /// `mesh` is the clay's shape: closed, and in world space.
    pub fn new(
        clay: &Clay,
        (input, mesh): (&InputMesh, &Mesh),
        tools: usize,
        pool: &mut ThreadPool,
    ) -> Result<Self, SceneError> {
        if clay.dimensions == 2 && clay.picture.is_some() && (input.pose.matrix3 * DVec3::Z).z.abs() < 0.9999 {
            return Err(SceneError::new("flat clay lies in X and Y")
                .with_help("turn it about Z alone")
                .within("rotation"));
        }
        let picture = clay.picture.as_ref().map(|image| Picture::new(image, input));
        let placement = Placement::new(clay, mesh, picture.as_ref()).within("cell")?;
        let dyes = Dyes::new(clay, input, mesh, picture.as_ref())?;
        Ok(Self {
            sculpture: blank::sculpture(clay, (input, mesh), (placement, picture.as_ref(), dyes.is_some()), pool)?,
            placement,
            dyes,
            grips: vec![Grip::default(); tools],
            resistance: clay.resistance.unwrap_or(Clay::RESISTANCE),
            revision: 0,
            sewn: None,
            is_disturbed: false,
        })
    }

    /// In m.
    pub fn cell_width(&self) -> f64 {
        self.placement.cell.x
    }

    pub fn has_tools(&self) -> bool {
        !self.grips.is_empty()
    }

    /// In m³.
    pub fn volume(&self) -> f64 {
        self.sculpture.volume() * self.placement.cell.element_product()
    }

    /// Refuses, or doubts, cells that are too coarse for the clay's `skin` to show it.
    pub fn doubt_cell(&self, skin: &Mesh) -> Result<Option<SceneError>, SceneError> {
        let finer = |share: f64| format!("use {} m or less", short(two_digits(self.cell_width() * share, f64::floor)));
        if skin.triangles.is_empty() {
            return Err(SceneError::new("the clay is thinner than a cell everywhere").with_help(finer(0.25)));
        }
        let shown = volume(skin) / self.volume();
        let cause = format!("{:.0}% of the clay is in parts too thin for these cells to show", 100.0 * (1.0 - shown));
        Ok((shown < RESOLVED).then(|| SceneError::new(cause).with_help(finer(0.5))))
    }

    /// From cells to the coordinates of a tool at `pose`. Flat clay meets tools in its middle plane.
    fn view(placement: Placement, pose: Pose) -> Affine3A {
        let width = placement.cell.x;
        let origin = placement.origin + DVec3::Z * (placement.cell.z - width) / 2.0;
        (pose.inverse() * Pose::from_translation(origin) * Pose::from_scale(DVec3::splat(width))).as_affine3a()
    }

    fn probe(placement: Placement, hand: &Hand) -> Probe<'_> {
        Probe::new(&hand.solid, Self::view(placement, hand.pose()), placement.cell.x, placement.layout)
    }

    fn stride_within(probe: &Probe) -> f32 {
        (0.7 * probe.girth).min(MAX_STRIDE)
    }

    /// How far a tool may move in one step, in m.
    pub fn stride(&self, hand: &Hand) -> f64 {
        let probe = Self::probe(self.placement, hand);
        f64::from(Self::stride_within(&probe).max(self.sculpture.clearance(&probe))) * self.cell_width()
    }

    /// The skin that a tool touches, in m².
    pub fn area(&self, tool: usize) -> f64 {
        self.grips[tool].area
    }

    pub fn begin_frame(&mut self) {
        self.is_disturbed = false;
        self.sculpture.begin_frame();
    }

    /// Lets tools that have just moved by their `travels`, in m, go by without giving way. If one of them has run into
    /// it, it changes nothing and returns `false`.
    pub fn let_pass(&mut self, hands: &[Hand], travels: &[f64]) -> bool {
        let travels: Vec<f32> = travels.iter().map(|travel| (travel / self.cell_width()) as f32).collect();
        let felt = hands.iter().zip(&travels).zip(&self.grips).filter(|&((_, &it), grip)| grip.felt(it) >= AT_REST);
        for ((hand, _), _) in felt {
            let mut probe = Self::probe(self.placement, hand);
            probe.trail.push(Self::view(self.placement, hand.pose_before(GLANCE_BACK * self.cell_width())));
            if self.sculpture.is_run_into(&probe) {
                return false;
            }
        }
        for (grip, travel) in self.grips.iter_mut().zip(travels) {
            if grip.felt(travel) >= AT_REST {
                *grip = Grip::default();
            } else {
                grip.travel += travel;
            }
        }
        true
    }

    /// Gives way to tools that have just moved by their `travels`, in m.
    pub fn press(&mut self, hands: &[Hand], travels: &[f64], crew: &mut Crew) {
        let (placement, mut furthest, mut probes) = (self.placement, 0.0_f32, Vec::new());
        for ((hand, travel), grip) in hands.iter().zip(travels).zip(&mut self.grips) {
            let (mut probe, travel) = (Self::probe(placement, hand), (travel / placement.cell.x) as f32);
            probe.trail.extend(grip.trail.iter().map(|&pose| Self::view(placement, pose)));
            furthest = furthest.max(grip.felt(travel).min(Self::stride_within(&probe)));
            grip.travel += travel;
            if grip.travel > probe.girth / 2.0 {
                grip.trail.insert(0, hand.pose());
                grip.trail.truncate((2.0 * probe.reach / probe.girth) as usize + 1);
                grip.travel = 0.0;
            }
            probes.push(probe);
        }
        let pressed = self.sculpture.press(&probes, furthest, crew);
        self.revision += u64::from(pressed.has_changed);
        self.is_disturbed |= pressed.areas.is_some();
        for (grip, area) in self.grips.iter_mut().zip(pressed.areas.unwrap_or_default()) {
            grip.area = area * placement.cell.y * placement.cell.z;
        }
    }

    /// Undoes a stroke, or redoes one. Returns whether there was one.
    pub fn retrace(&mut self, backwards: bool, pool: &mut ThreadPool) -> bool {
        let was_there = self.sculpture.retrace(backwards, pool);
        if was_there {
            self.revision += 1;
            self.grips.fill(Grip::default());
        }
        was_there
    }

    /// Puts its surface in `skin`, unless that has it already. Returns whether it did.
    pub fn show(&mut self, skin: &mut Mesh, pool: &mut ThreadPool) -> bool {
        if self.sewn.replace(self.revision) == Some(self.revision) {
            return false;
        }
        let (placement, dyes) = (self.placement, self.dyes.as_ref());
        let palette =
            |home: Vec3A| dyes.map_or(Vec3::ONE, |dyes| dyes.color(placement.to_world(home), 1.5 * placement.cell.x));
        self.sculpture.sew(&palette, |point| placement.to_world(point), pool, skin);
        true
    }

    /// That of each vertex, in m/s, at so many frames a second. It is the bending's alone.
    pub fn velocities(&self, fps: f64) -> impl Iterator<Item = Vec3> {
        let scale = (self.cell_width() * fps) as f32;
        self.sculpture.moves().into_iter().map(move |moved| Vec3::from(moved * scale))
    }

    /// `density` is in kg/m³.
    pub fn mass_field(&self, density: f64) -> MassField {
        let full = density * self.placement.cell.element_product();
        let cells = self.sculpture.masses().into_iter();
        let (centers, masses) =
            cells.map(|(center, fill)| (self.placement.to_world(center), full * f64::from(fill))).unzip();
        MassField { cell: self.cell_width(), centers, masses }
    }

    pub fn lattice(&self) -> ClayLattice {
        let (nodes, edges) = self.sculpture.wireframe();
        let (nodes, pinned) =
            nodes.into_iter().map(|(node, is_pinned)| (self.placement.to_world(node), is_pinned)).unzip();
        ClayLattice { nodes, pinned, edges }
    }

    pub fn save(&self, out: &mut Writer) {
        out.put(self.revision);
        for grip in &self.grips {
            out.list(grip.trail.iter().copied());
            out.put(grip.travel);
            out.put(grip.area);
        }
        self.sculpture.save(out);
    }

    pub fn restore(&mut self, saved: &mut Reader, pool: &mut ThreadPool) -> Result<(), RestoreError> {
        (self.revision, self.sewn) = (saved.take()?, None);
        for grip in &mut self.grips {
            *grip = Grip { trail: saved.list()?, travel: saved.take()?, area: saved.take()? };
            require(grip.trail.iter().all(Pose::is_finite) && grip.travel >= 0.0 && (0.0..1e12).contains(&grip.area))?;
        }
        require(self.revision < u64::MAX / 2)?;
        self.sculpture.restore(saved, pool)
    }
}
