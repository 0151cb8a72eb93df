//! A scene: plain data in SI units, which says what a [`World`](crate::World) starts with.
//!
//! Each struct here is a table of the scene file, and each field a key of the same name. Start from `new` or
//! `default` and assign the fields that you need. `docs/reference.md` gives each one's unit, range and default.

mod bodies;
mod clay;
mod clay_material;
mod cloth;
mod collider;
mod command;
mod curve;
mod edit;
mod fabric;
mod force;
mod joint;
mod keyed;
mod keys;
mod length_unit;
mod liquid;
mod load_curve;
mod look;
mod measured;
mod membership;
mod mop;
mod motion;
mod paint;
mod pattern;
mod pin;
mod region;
mod rigid;
mod rod;
mod seam;
mod shape;
mod soft;
mod start;
mod tool;

pub use bodies::NewBody;
pub(crate) use bodies::{BodyTable, Kind};
pub use clay::{Base, Clay, ClayPin, ClayPreset, ClayWeak, Dye, Seal, Wet};
pub(crate) use clay_material::{ClayMaterial, PLASTIC_LIMIT};
pub use cloth::{Cloth, Cut, Fold, Rest, Weak};
pub use collider::Collider;
pub use command::{
    Action, Command, CutAction, DragAction, GrabAction, HistoryAction, MoveAction, PourAction, ReleaseAction,
    SetAction, UnpinAction,
};
pub use curve::Curve;
#[doc(hidden)]
pub use edit::Edit;
pub(crate) use fabric::{Absorbency, Fabric};
pub use fabric::{FabricPreset, Stretch};
pub use force::{Fan, Pull, Vortex};
use glam::DVec3;
pub(crate) use joint::Freedom;
pub use joint::{Hinge, Joint, JointKind, Slider};
pub use keyed::{Blend, Keyed};
pub use length_unit::{LengthUnit, likely_unit};
pub use liquid::{Fill, Liquid, LiquidPreset, LiquidRecipe, Pour, Puddle, Soak};
pub(crate) use load_curve::LoadCurve;
pub use look::{Checks, Color, Direction, Preview, Section, Stripes, Texture};
pub use measured::MeasuredFabric;
pub use membership::Addition;
pub use mop::{Bucket, Handle, Mop, RodMop};
pub use motion::{Motion, MotionKey};
pub(crate) use motion::{Pose, turn, turn_between};
pub use paint::{Channel, Paint, Painted, Property, Stroke};
pub use pattern::{PanelEdge, PatternPanel, PatternShape, PatternStitch};
pub use pin::{Follow, Pin};
pub use region::{BoxRegion, Region, SphereRegion};
pub use rigid::Rigid;
pub use rod::{Rod, RodShape};
pub use seam::{Attach, Border, Seam};
pub use shape::{Animation, Capsule, Cuboid, MeshShape, Playback, Shape, Sheet, Sphere, UpAxis};
pub use soft::{Soft, SoftPreset};
pub use start::Start;
pub use tool::Tool;

use crate::schema::units::{ACCELERATION, ANGLE, DENSITY, LENGTH, NUMBER, RATE, SPEED, TIME};
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, Within, table, words};
use slake_geometry::MAX_TRIANGLES;

/// The most frames that a scene may ask for.
pub const MAX_FRAMES: u32 = 1_000_000;

/// The names of the two surfaces of free liquid.
pub(crate) const LIQUID_NAMES: [&str; 2] = ["drops", "puddles"];

/// For a key without numbers that can change while the world runs.
const LIVE: Rule = Rule::NONE.live();
pub(crate) const PLACE: Rule = Rule::new(LENGTH, -1e6, 1e6);
const SIZE: Rule = Rule::new(LENGTH, 1e-5, 1e4);
const TURN: Rule = Rule::new(ANGLE, -1e7, 1e7);
const SCALE: Rule = Rule::new(NUMBER, 1e-6, 1e6);
const MOMENT_IN_TIME: Rule = Rule::new(TIME, 0.0, 1e6);
/// Below zero is within the pre-roll.
const ANY_MOMENT: Rule = Rule::new(TIME, -1e6, 1e6);
pub(crate) const VELOCITY: Rule = Rule::new(SPEED, -1e3, 1e3);
const SHARE: Rule = Rule::new(NUMBER, 0.0, 1.0);
const FRICTION: Rule = Rule::new(NUMBER, 0.0, 10.0);

table! {
    /// Everything that a world starts with.
    pub struct Scene as "scene" {
        /// Time, gravity and quality.
        world: Settings = Settings::default();
        /// The air and its wind.
        air: Air = Air::default();
        /// Jets of air.
        fan: Vec<Fan> = Vec::new();
        /// Whirls of air.
        vortex: Vec<Vortex> = Vec::new();
        /// Points that attract or repel.
        pull: Vec<Pull> = Vec::new();
        /// Pieces of cloth.
        cloth: Vec<Cloth> = Vec::new();
        /// Borders of cloth that are sewn together.
        seam: Vec<Seam> = Vec::new();
        /// Bodies that are tied to each other.
        attach: Vec<Attach> = Vec::new();
        /// Lumps of clay.
        clay: Vec<Clay> = Vec::new();
        /// What sculpts the clay.
        tool: Vec<Tool> = Vec::new();
        /// Soft bodies.
        soft: Vec<Soft> = Vec::new();
        /// Rigid bodies.
        rigid: Vec<Rigid> = Vec::new();
        /// Hinges, sliders and ball joints between those.
        joint: Vec<Joint> = Vec::new();
        /// Ropes, wires and nets.
        rod: Vec<Rod> = Vec::new();
        /// Sources of drops.
        pour: Vec<Pour> = Vec::new();
        /// Spills that are there at the start.
        puddle: Vec<Puddle> = Vec::new();
        /// Obstacles.
        collider: Vec<Collider> = Vec::new();
        /// What is done while it runs, in order of time: a [recorded take](scenes.md#commands), or one that you write.
        /// A world takes each out of its scene once it is done.
        command: Vec<Command> = Vec::new();
        /// The camera and size of the preview.
        preview: Preview = Preview::default();
    }
}

table! {
    /// The scene's `[world]` table.
    pub struct Settings as "world" {
        /// Length of a bake: `round(duration * fps)` frames follow frame 0, the start state.
        duration: f64 = 2.0, MOMENT_IN_TIME;
        /// How long the world runs before frame 0, so that cloth can settle and seams close. Clips, liquid and clay wait
        /// meanwhile. Keyed values, motions and commands may have times in it, which are below 0.
        preroll: f64 = 0.0, MOMENT_IN_TIME;
        /// Takes the bodies' state from a frame of another bake. Time starts at 0 again.
        start: Option<Start> = None;
        /// Frames a second. One step is one frame.
        fps: f64 = 60.0, Rule::new(RATE, 1.0, 1e5);
        /// Into how many steps a USD bake divides each frame, so that motion blur can curve. It does not change the shot.
        subframes: u32 = 1, Rule::new(NUMBER, 1.0, 16.0);
        /// Acceleration of free fall.
        gravity: Keyed<DVec3> = DVec3::new(0.0, -9.81, 0.0).into(), Rule::new(ACCELERATION, -1e4, 1e4);
        /// All velocities decay as `exp(-drag * t)`, free fall included.
        drag: Keyed<f64> = 0.0.into(), Rule::new(RATE, 0.0, 1e4);
        /// `accurate` gives the stated stiffness, whatever it costs. `fast` aims at real time, and
        /// reports how much softer that made things.
        quality: Quality = Quality::Accurate, LIVE;
        /// Substeps a frame, in place of what `quality` would choose. Too few make things soft, never wild.
        substeps: Option<u32> = None, Rule::new(NUMBER, 1.0, 1e6);
        /// How many times faster liquid wicks and evaporates, and clay dries, than things move.
        time_lapse: f64 = 1.0, Rule::new(NUMBER, 1e-3, 1e9).live();
        /// Another seed gives other gusts, rain and cracks in clay.
        seed: u32 = 0, Rule::new(NUMBER, 0.0, u32::MAX as f64);
        /// Folders into which a mesh file's links (material libraries, textures, buffers) may lead, besides the mesh's own
        /// and the scene file's. They are relative to the scene file.
        link_folders: Vec<String> = Vec::new();
    }
}

words! {
    /// Whether stiffness or speed gives way.
    pub enum Quality as "quality" {
        /// Takes as many substeps as the stated stiffness needs.
        "accurate" => Accurate,
        /// Takes as many substeps as fit in real time, and softens what they cannot carry.
        "fast" => Fast,
    }
}

table! {
    /// The scene's `[air]` table.
    pub struct Air as "air" {
        /// 0 is a vacuum, with no aerodynamic force; 1000 is water, without its buoyancy.
        density: Keyed<f64> = 1.2.into(), Rule::new(DENSITY, 0.0, 2e4);
        /// The air's mean velocity.
        wind: Keyed<DVec3> = DVec3::ZERO.into(), VELOCITY;
        /// Turbulence: the typical swing of the wind along any axis, as a share of its speed. Open country has 0.15,
        /// and a town 0.3.
        gusts: Keyed<f64> = 0.0.into(), Rule::new(NUMBER, 0.0, 2.0);
        /// Width of the largest eddies. The smallest are a twelfth of it.
        gust_size: f64 = 4.0, Rule::new(LENGTH, 1e-3, 1e4);
        /// Scales the force on cloth and rods along the wind. A flat plate that faces it has 1.2.
        drag_coefficient: Keyed<f64> = 1.2.into(), Rule::new(NUMBER, 0.0, 10.0);
        /// Scales the force on cloth across the wind. Equal to `drag_coefficient`, the two add up to a pure pressure.
        lift_coefficient: Keyed<f64> = 1.2.into(), Rule::new(NUMBER, 0.0, 10.0);
        /// 0 is dry air; at 1 nothing evaporates.
        humidity: f64 = 0.5, SHARE.live();
    }
}

impl Scene {
    /// Reads a scene as it was written, in any file format. [`World::new`](crate::World::new) validates it.
    ///
    /// # Errors
    /// An unknown or missing key, a value of the wrong kind or unit, or a file that cannot be read.
    pub fn from_value(value: &Value, files: &mut dyn Files) -> Result<Self, SceneError> {
        Self::read(value, &Rule::NONE, files)
    }

    /// Every key, with its default, unit, range and manual entry.
    #[must_use]
    #[doc(hidden)]
    pub fn schema() -> Form {
        Self::form(&Rule::NONE)
    }

    /// How many frames follow frame 0 in a bake.
    #[must_use]
    pub fn frames(&self) -> u32 {
        (self.world.duration * self.world.fps).round() as u32
    }

    /// Whether anything in it is ever wet, clay aside.
    pub(crate) fn has_liquid(&self) -> bool {
        !(self.pour.is_empty() && self.puddle.is_empty())
            || self.cloth.iter().any(|cloth| cloth.saturation > 0.0 || !cloth.soak.is_empty())
            || self.soft.iter().any(|soft| soft.saturation > 0.0)
            || self.rod.iter().any(|rod| rod.saturation > 0.0)
            || self.fills().next().is_some()
            || self.command.iter().any(|command| matches!(command.action, Action::Pour(_)))
    }

    /// What its vessels start with, each with its number among the bodies and then the colliders.
    pub(crate) fn fills(&self) -> impl Iterator<Item = (usize, &Fill)> {
        let bodies = (0..self.bodies().count()).map(|number| match self.body_table(number) {
            BodyTable::Rigid(rigid) => &rigid.fill,
            _ => &None,
        });
        let all = bodies.chain(self.collider.iter().map(|collider| &collider.fill));
        all.enumerate().filter_map(|(number, fill)| Some((number, fill.as_ref()?)))
    }

    /// The error for the vessel of that `number`, whose `fill` is more than its `room` in m³.
    pub(crate) fn overfilled(&self, number: usize, room: f64) -> SceneError {
        let error = if room > 1e-7 {
            SceneError::new(format!("it holds only about {:.3} l as it stands", 1e3 * room)).within("volume")
        } else {
            SceneError::new("it has no hollow that is open from above")
                .with_help("take off any lid, or turn it upright")
        };
        match number.checked_sub(self.bodies().count()) {
            Some(index) => error.within("fill").within(index).within("collider"),
            None => error.within("fill").within(self.body(number).1).within("rigid"),
        }
    }

    /// Whether it has clay, and a body that could lie on that.
    pub(crate) fn can_cover_clay(&self) -> bool {
        !self.clay.is_empty() && self.moving_bodies() > 0
    }

    /// How many frames are simulated before frame 0.
    pub(crate) fn preroll_frames(&self) -> u32 {
        (self.world.preroll * self.world.fps - 1e-6).ceil() as u32
    }

    /// When the pre-roll begins, in s.
    pub(crate) fn earliest(&self) -> f64 {
        0.0 - f64::from(self.preroll_frames()) / self.world.fps
    }

    /// Checks all that can be judged without building anything.
    pub(crate) fn validate(&self) -> Result<(), SceneError> {
        self.check(&Rule::NONE)?;
        for (frames, key) in [(self.frames(), "duration"), (self.preroll_frames(), "preroll")] {
            if frames > MAX_FRAMES {
                let error = SceneError::new(format!("this is over the limit of {MAX_FRAMES} frames"));
                return Err(error.with_help("shorten it, or lower `fps`").within(key).within("world"));
            }
        }
        let mut triangles = 0;
        for (index, cloth) in self.cloth.iter().enumerate() {
            triangles += cloth.shape.stated_triangles();
            if triangles > MAX_TRIANGLES as u64 {
                let error = too_many_triangles(triangles).with_help("use coarser meshes");
                return Err(error.within("shape").within(index).within("cloth"));
            }
        }
        self.preview.section.iter().try_for_each(Section::validate).within("section").within("preview")?;
        if let Some(index) = self.collider.iter().position(|it| it.offset.is_some() && !it.shape.is_meshed()) {
            let error = SceneError::new("only a mesh has an offset").with_help("change this shape's size or place");
            return Err(error.within("offset").within(index).within("collider"));
        }
        self.collider
            .iter()
            .enumerate()
            .try_for_each(|(index, it)| it.check_fill().within(index))
            .within("collider")?;
        if let Some(index) = self.pour.iter().position(|pour| pour.ends() < pour.start) {
            return Err(SceneError::new("this is before `start`").within("end").within(index).within("pour"));
        }
        self.joint.iter().enumerate().try_for_each(|(index, it)| it.validate(self).within(index)).within("joint")?;
        self.check_directions()?;
        self.check_motions()?;
        self.check_names(self.has_liquid())?;
        self.check_ignored()
    }

    /// Refuses a motion that would be under way before anything can follow it.
    fn check_motions(&self) -> Result<(), SceneError> {
        let begins_by = |earliest: f64, help: &str, motion: &Motion| match motion.keys.first() {
            Some(key) if key.time < earliest - 1e-9 => Err(SceneError::new("this is before the start")
                .with_help(help)
                .within("time")
                .within(0)
                .within("motion")),
            _ => Ok(()),
        };
        let check = |motion: &Motion| begins_by(self.earliest(), "lengthen `world.preroll`", motion);
        for (index, tool) in self.tool.iter().enumerate() {
            begins_by(0.0, "clay waits during the pre-roll", &tool.motion).within(index).within("tool")?;
        }
        for (number, (kind, index, _)) in self.bodies().enumerate() {
            let mut pins = self.body_table(number).own_pins().iter().enumerate();
            pins.try_for_each(|(number, pin)| check(&pin.motion).within(number))
                .within("pin")
                .within(index)
                .within(kind.table())?;
        }
        self.rigid.iter().enumerate().try_for_each(|(index, it)| check(&it.motion).within(index)).within("rigid")?;
        self.handles().try_for_each(|(table, index, _, handle)| {
            check(&handle.motion).within("handle").within("mop").within("shape").within(index).within(table)
        })
    }

    /// Refuses a name in an `ignore` that no other body or collider has.
    fn check_ignored(&self) -> Result<(), SceneError> {
        for (number, (kind, index, own)) in self.bodies().enumerate() {
            for (entry, name) in self.body_table(number).ignored().iter().enumerate() {
                let colliders = self.collider.iter().filter_map(|it| it.name.as_deref());
                let known = Vec::from_iter(self.body_names().filter(|it| *it != own).chain(colliders));
                if !known.contains(&name.as_str()) {
                    let error = SceneError::unknown("other body or collider", name, &known);
                    return Err(error.within(entry).within("ignore").within(index).within(kind.table()));
                }
            }
        }
        Ok(())
    }

    /// The mops whose handles are written to a bake, by their numbers, and the names of those handles.
    pub(crate) fn written_handles(&self) -> impl Iterator<Item = (usize, String)> {
        let is_written =
            |(number, _): &(usize, &str)| self.body_table(*number).mop().is_some_and(|it| it.0.handle.write);
        self.body_names().enumerate().filter(is_written).map(|(number, name)| (number, Handle::name(name)))
    }

    /// Where there is liquid, that keeps some names for itself.
    pub(crate) fn check_names(&self, has_liquid: bool) -> Result<(), SceneError> {
        let bodies = self.bodies().map(|(kind, index, name)| (kind.table(), index, Some(name)));
        let colliders = self.collider.iter().enumerate().map(|(index, it)| ("collider", index, it.name.as_deref()));
        let tools = self.tool.iter().enumerate().map(|(index, it)| ("tool", index, it.name.as_deref()));
        let collider = self.collider.iter().position(|it| it.write && it.name.is_none()).map(|it| ("collider", it));
        let tool = self.tool.iter().position(|it| it.write && it.name.is_none()).map(|it| ("tool", it));
        if let Some((table, index)) = collider.or(tool) {
            let error = SceneError::new(format!("a {table} that is written needs a `name`, for its files"));
            return Err(error.within("write").within(index).within(table));
        }
        let mut taken: std::collections::BTreeSet<_> = self.written_handles().map(|it| it.1.to_lowercase()).collect();
        for (table, index, name) in bodies.chain(colliders).chain(tools) {
            let Some(name) = name else { continue };
            let is_reserved = has_liquid && LIQUID_NAMES.contains(&&*name.to_lowercase());
            let fault = name_fault(name)
                .or(is_reserved.then_some("is kept for the liquid's own mesh"))
                .or((!taken.insert(name.to_lowercase())).then_some("is already taken"));
            if let Some(fault) = fault {
                let help = "names become file names, so each is unique, ignoring case, and has up to 60 letters, \
                            digits, spaces, `_`, `-` or `.`";
                let error = SceneError::new(format!("the name {name:?} {fault}")).with_help(help);
                return Err(error.within("name").within(index).within(table));
            }
        }
        Ok(())
    }
}

pub(crate) fn too_many_triangles(count: u64) -> SceneError {
    SceneError::new(format!("this takes the scene to {count} triangles, over the limit of {MAX_TRIANGLES}"))
}

fn name_fault(name: &str) -> Option<&'static str> {
    // Many scripts need combining marks, which are not alphanumeric; beyond ASCII, only the invisible is refused.
    let allowed =
        |c: char| c.is_alphanumeric() || "_-. ".contains(c) || !(c.is_ascii() || c.is_control() || c.is_whitespace());
    if name.is_empty() {
        Some("is empty")
    } else if name.chars().count() > 60 || name.len() > 200 {
        Some("is too long")
    } else if !name.chars().all(allowed) {
        Some("has a character that file names cannot hold")
    } else if name.starts_with(['.', ' ']) || name.ends_with(' ') {
        Some("starts with a dot, or has a space at one end")
    } else {
        None
    }
}
