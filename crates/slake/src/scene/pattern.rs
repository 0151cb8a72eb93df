//! The `shape.pattern` table: a sewing pattern, or a drawing of panels and how those are sewn.

use std::borrow::Cow;
use std::sync::Arc;

use glam::DVec3;
use slake_geometry::pattern::{Cutting, Drawing, EdgeSpan, Pattern, PatternFile};

use super::{LengthUnit, PLACE, Pose, SHARE, TURN, turn};
use crate::schema::units::NUMBER;
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, Within, table};

table! {
    /// A [sewing pattern](dressing.md#patterns). GarmentCode's JSON says all. A drawing needs `panel` and `stitch` too.
    pub struct PatternShape as "pattern" requires(file) shorthand(file) {
        /// A JSON, SVG or DXF file.
        file: Arc<PatternFile> = Arc::default();
        /// What the cloth's `strength` is multiplied by across its seams.
        seam_strength: f64 = 1.0, Rule::new(NUMBER, 1e-6, 1.0);
        /// Whether its panels are first moved to the body's shoulders and arms.
        arrange: bool = true;
        /// What 1 in a drawing is, in place of what that says: a unit such as `"cm"`, or a length.
        unit: Option<LengthUnit> = None;
        /// What is cut from a drawing.
        panel: Vec<PatternPanel> = Vec::new();
        /// Which edges of those are sewn together.
        stitch: Vec<PatternStitch> = Vec::new();
    }
}

table! {
    /// One piece of cloth. It starts in the XY plane, and the side that is drawn is its outside, which faces +Z.
    pub struct PatternPanel as "panel" requires(name) {
        /// Unique; names the group of its triangles.
        name: String = String::new();
        /// The outline, as `slake inspect` lists it. If left out, that of its own name.
        outline: Option<String> = None;
        /// Cuts its mirror image, as for the other sleeve. Its edges keep their numbers.
        mirror: bool = false;
        /// From the top of the drawing to its warp, anticlockwise. It is turned so that its warp is upright.
        grain: f64 = 0.0, TURN;
        /// About the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Where the middle of the box round it goes.
        position: DVec3 = DVec3::ZERO, PLACE;
    }
}

table! {
    /// Sews two edges together, so that the outside of one panel goes on as that of the other.
    pub struct PatternStitch as "stitch" requires(from, to) {
        /// One edge.
        from: PanelEdge = PanelEdge::default();
        /// The other. The longer is gathered.
        to: PanelEdge = PanelEdge::default();
    }
}

table! {
    /// An edge of a panel, or a part of one.
    pub struct PanelEdge as "panel edge" requires(panel, edge) {
        /// The panel's name.
        panel: String = String::new();
        /// Its number, as `slake inspect` lists it.
        edge: u32 = 0, Rule::new(NUMBER, 0.0, 1e6);
        /// The shares of its length between which it is sewn.
        span: [f64; 2] = [0.0, 1.0], SHARE;
    }
}

impl Setting for Arc<PatternFile> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let path = String::read(value, rule, files)?;
        files.pattern(&path).map(Self::new).map_err(SceneError::new)
    }

    fn form(_: &Rule) -> Form {
        Form::Text("file")
    }
}

impl From<Pattern> for PatternShape {
    fn from(pattern: Pattern) -> Self {
        Self { file: Arc::new(PatternFile::Garment(pattern)), ..Self::default() }
    }
}

impl PatternShape {
    /// Its panels and seams.
    pub(crate) fn pattern(&self) -> Result<Cow<'_, Pattern>, SceneError> {
        let given =
            [("unit", self.unit.is_some()), ("panel", !self.panel.is_empty()), ("stitch", !self.stitch.is_empty())];
        match (&*self.file, given.into_iter().find(|it| it.1)) {
            (PatternFile::Drawing(drawing), _) => self.cut_from(drawing).map(Cow::Owned),
            (PatternFile::Garment(pattern), None) => Ok(Cow::Borrowed(pattern)),
            (PatternFile::Garment(_), Some((key, _))) => {
                Err(SceneError::new("this is only for a drawing in SVG or DXF").with_help("leave it out").within(key))
            }
        }
    }

    fn cut_from(&self, drawing: &Drawing) -> Result<Pattern, SceneError> {
        let outlines = Vec::from_iter(drawing.outlines.iter().map(|it| it.name.as_str()));
        if self.panel.is_empty() {
            let help = format!("give each its place round the body; the drawing has: {}", outlines.join(", "));
            return Err(SceneError::missing("panel").with_help(help));
        }
        let no_unit = || SceneError::missing("unit").with_help("the drawing does not say what its lengths are in");
        let unit = self.unit.map(|unit| unit.0).or(drawing.unit).ok_or_else(no_unit)?;
        let names = Vec::from_iter(self.panel.iter().map(|it| it.name.as_str()));
        let mut cuttings = Vec::new();
        for (index, PatternPanel { name, outline, mirror, grain, rotation, position }) in self.panel.iter().enumerate()
        {
            if names[..index].contains(&name.as_str()) {
                return Err(SceneError::new(format!("the name {name:?} is already taken"))
                    .within(index)
                    .within("panel"));
            }
            let wanted = outline.as_ref().unwrap_or(name);
            let outline = drawing.outlines.iter().find(|it| it.name == *wanted);
            let outline = outline.ok_or_else(|| SceneError::unknown("outline", wanted, &outlines));
            let (outline, pose) =
                (outline.within(index).within("panel")?, Pose::from_rotation_translation(turn(*rotation), *position));
            cuttings.push(Cutting { name, outline, unit, is_mirrored: *mirror, grain: grain.to_radians(), pose });
        }
        let mut seams: Vec<[EdgeSpan; 2]> = Vec::new();
        for (index, PatternStitch { from, to }) in self.stitch.iter().enumerate() {
            let find =
                |edge: &PanelEdge, own: Option<&EdgeSpan>| edge.find(&cuttings, seams.iter().flatten().chain(own));
            let from = find(from, None).within("from").within(index).within("stitch")?;
            let to = find(to, Some(&from)).within("to").within(index).within("stitch")?;
            seams.push([from, to]);
        }
        Ok(Pattern::of_cuttings(&cuttings, &seams))
    }
}

impl PanelEdge {
    /// Where it is among some `cuttings`, unless it overlaps what is `sewn` already.
    fn find<'a>(
        &self,
        cuttings: &[Cutting],
        mut sewn: impl Iterator<Item = &'a EdgeSpan>,
    ) -> Result<EdgeSpan, SceneError> {
        let (names, name) = (Vec::from_iter(cuttings.iter().map(|it| it.name)), &self.panel);
        let panel = names.iter().position(|it| it == name);
        let panel = panel.ok_or_else(|| SceneError::unknown("panel", name, &names)).within("panel")?;
        let (edge, span @ [start, end], count) = (self.edge as usize, self.span, cuttings[panel].outline.edges.len());
        if edge >= count {
            let error = SceneError::new(format!("panel {name:?} has no edge {edge}"));
            Err(error.with_help(format!("it has {count}, counted from 0; `slake inspect` lists them")).within("edge"))
        } else if start >= end {
            Err(SceneError::new("this must go from a lower share to a higher one").within("span"))
        } else if sewn.any(|it| (it.panel, it.edge) == (panel, edge) && it.span[0] < end && start < it.span[1]) {
            let error = SceneError::new(format!("edge {edge} of panel {name:?} is sewn a second time"));
            Err(error.with_help("give each of its stitches a `span`"))
        } else {
            Ok(EdgeSpan { panel, edge, span })
        }
    }
}
