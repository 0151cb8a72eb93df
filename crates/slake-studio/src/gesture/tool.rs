//! The tools of the left button, and their settings.

use slake::scene::Shape;
use slake::schema::Value;

use super::{Line, Tip};
use crate::draft::{Draft, nested};
use crate::frame::{Frame, Role};
use crate::layout::Stretch;
use crate::overlay::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Hand,
    Pin,
    Cut,
    Pour,
    Sculpt,
    Transform,
    Select,
    Paint,
    Seam,
    Line,
}

impl Tool {
    /// In the order of their keys, from 1 to 0.
    pub const ALL: [Self; 10] = [
        Self::Hand,
        Self::Pin,
        Self::Cut,
        Self::Pour,
        Self::Sculpt,
        Self::Transform,
        Self::Select,
        Self::Paint,
        Self::Seam,
        Self::Line,
    ];

    /// Whether it edits the start of the scene. The others handle the run.
    pub fn edits(self) -> bool {
        self as usize >= Self::Transform as usize
    }

    pub fn title(self) -> &'static str {
        ["Hand", "Pin", "Cut", "Pour", "Sculpt", "Move", "Select", "Paint", "Seam", "Line"][self as usize]
    }

    pub fn help(self) -> &'static str {
        match self {
            Self::Hand => "Drag a body, a control point, a handle or a collider. The wheel twists a handle.",
            Self::Pin => "Click to pin a body, or on a pin to take it out.",
            Self::Cut => "Draw a stroke across cloth or a soft body.",
            Self::Pour => "Hold the button where the liquid is to land.",
            Self::Sculpt => "Press into the clay, or come at it from the side. The wheel sets the depth.",
            Self::Transform => {
                "Click an object. Drag an arrow to move it, a ring to turn it, or the square to scale it. Ctrl snaps."
            }
            Self::Select => "Drag over the vertices that are to be pinned. Ctrl frees them.",
            Self::Paint => "Paint on the selected object. Ctrl erases.",
            Self::Seam => {
                "Click one border, and then the other. Drag along one for a part of it; Shift takes its whole loop."
            }
            Self::Line => "Draw a line across cloth.",
        }
    }

    pub fn suits(self, frame: &Frame) -> bool {
        let has = |roles: &[Role]| roles.iter().any(|&role| frame.has(role));
        match self {
            Self::Hand | Self::Pour | Self::Transform => true,
            Self::Pin => frame.models.iter().any(|model| model.role.can_be_held()),
            Self::Cut => has(&[Role::Cloth, Role::Soft]),
            Self::Sculpt => has(&[Role::Clay]),
            Self::Select => has(&[Role::Cloth, Role::Soft, Role::Rod, Role::Clay]),
            Self::Paint => has(&[Role::Cloth, Role::Soft, Role::Clay, Role::Collider]),
            Self::Seam | Self::Line => has(&[Role::Cloth]),
        }
    }
}

/// The chosen tool, and what the user has set for each.
#[derive(Clone)]
pub struct Toolbox {
    pub tool: Tool,
    /// The key of the object that the inspector shows and the gizmo is on, such as `cloth.0`.
    pub selected: String,

    /// Whether the hand keeps its height, and does not move in the plane of the view.
    pub is_along_floor: bool,
    pub selection: Selection,
    /// The hands that have been set as pins in this run.
    pub pins: Vec<u32>,
    /// A number for a hand that is above all that have been ordered.
    pub(super) next_hand: u32,
    pub liquid: &'static str,
    /// In ml/s.
    pub flow: f64,
    pub tip: Tip,
    /// Half the tip's width, in m.
    pub radius: f64,
    /// How far the tip sinks into clay, in radii.
    pub depth: f64,
    /// Which of the scene's tools sculpts.
    pub held: usize,

    /// The radius of the brush, in points of the screen.
    pub brush: f64,
    pub selects_by_box: bool,
    /// The index of the pin that a selection adds to. One past the last begins a new pin.
    pub pin: Option<usize>,
    /// The name of the collider that carries new pins.
    pub follow: Option<String>,
    /// The name of the layer that is painted.
    pub layer: String,
    /// As a stroke has them, from 0 to 1.
    pub value: f64,
    pub hardness: f64,
    /// The first border of a seam, until the second is picked.
    pub border: Option<Stretch>,
    pub line: Line,
}

impl Toolbox {
    /// With what suits a `draft` that starts with this `frame`.
    pub fn new(frame: &Frame, draft: &Draft) -> Self {
        let clay = frame.bounds(|model| model.role == Role::Clay).map(|[low, high]| (high - low).max_element());
        let body = frame.models.first().filter(|it| it.role.is_body());
        let mut colliders = draft.scene.collider.iter();
        let wearer = colliders.find(|it| matches!(&it.shape, Shape::Mesh(mesh) if mesh.animation.is_some()));
        Self {
            tool: match body {
                None if draft.scene.pour.is_empty() && draft.scene.puddle.is_empty() => Tool::Transform,
                _ if frame.has(Role::Tool) && clay.is_some() => Tool::Sculpt,
                _ => Tool::Hand,
            },
            selected: body.map_or("world".into(), |it| it.key.clone()),
            is_along_floor: frame.has(Role::Handle),
            selection: Selection::default(),
            pins: Vec::new(),
            next_hand: 0,
            liquid: "water",
            flow: 20.0,
            tip: Tip::Ball,
            radius: 0.08 * clay.unwrap_or(0.1),
            depth: 0.6,
            held: frame.tools.len().saturating_sub(1),
            brush: 30.0,
            selects_by_box: true,
            pin: None,
            follow: wearer.and_then(|it| it.name.clone()),
            layer: String::new(),
            value: 1.0,
            hardness: 0.5,
            border: None,
            line: Line::Cut,
        }
    }

    /// Goes on to another world. A setting whose default has changed from the `old` toolbox to the `new` takes that.
    pub fn follow_on(&mut self, old: &Self, new: &Self) {
        fn renew<T: Clone + PartialEq>(own: &mut T, old: &T, new: &T) {
            if old != new {
                own.clone_from(new);
            }
        }
        renew(&mut self.is_along_floor, &old.is_along_floor, &new.is_along_floor);
        renew(&mut self.radius, &old.radius, &new.radius);
        renew(&mut self.held, &old.held, &new.held);
        renew(&mut self.follow, &old.follow, &new.follow);
        self.pins.clear();
    }

    /// The key that has a new pin of this `body` carried, if one is to be.
    pub fn carrier(&self, draft: &Draft, body: &str) -> Option<(&'static str, Value)> {
        let name = self.follow.as_deref().filter(|name| draft.named(name).is_some() && !body.starts_with("clay"))?;
        Some(("follow", nested("collider", name.into())))
    }
}
