//! Makes an object of a file: a mesh, a sewing pattern or a drawing of panels.

use std::path::{Path, PathBuf};

use glam::{DVec2, DVec3};
use slake::Mesh;
use slake::pattern::{Drawing, PatternFile};
use slake::scene::Shape;
use slake::schema::Value;
use slake_geometry::animation::Animation;

use super::presets::{self, SETTLING_TIME, Spot};
use super::{Draft, Edit, nested};
use crate::document::{Change, Document, four_figures, rounded};

/// Cloth with fewer triangles than this would be too stiff to fold, and is refined.
const FEWEST_TRIANGLES: usize = 600;
/// About how many triangles it then gets.
const REFINED_TRIANGLES: f64 = 3000.0;
/// How long a character takes from its pose at rest into its clip, in s.
const LEAD_IN: f64 = 0.7;
/// In m: what 1 in a drawing is taken for if that does not say, and the gap between its panels.
const DRAWING_UNIT: f64 = 1e-3;
const PANEL_GAP: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Collider,
    Cloth,
    Jelly,
    Clay,
    Rigid,
    Rod,
}

impl BodyKind {
    /// Its list in a scene.
    fn table(self) -> &'static str {
        match self {
            Self::Collider => "collider",
            Self::Cloth => "cloth",
            Self::Jelly => "soft",
            Self::Clay => "clay",
            Self::Rigid => "rigid",
            Self::Rod => "rod",
        }
    }

    /// The lengths at which it behaves as people expect, and a typical one, in m.
    fn sizes(self) -> [f64; 3] {
        match self {
            Self::Collider | Self::Cloth | Self::Rod => [0.1, 6.0, 1.0],
            Self::Jelly | Self::Clay => [0.02, 0.25, 0.1],
            Self::Rigid => [0.02, 2.0, 0.2],
        }
    }
}

/// What a file has been found to hold.
#[derive(Clone, Debug)]
pub enum Source {
    Mesh {
        triangles: usize,
        /// In the square of the file's unit. It is 0 for lines.
        area: f64,
        /// The name of each, and its length in s.
        clips: Vec<(String, f64)>,
    },
    /// With so many panels.
    Pattern(usize),
    Drawing(Drawing),
}

/// A file that has been measured, and what is to be made of it.
#[derive(Clone, Debug)]
pub struct Import {
    pub path: PathBuf,
    pub source: Source,
    /// In the file's units.
    bounds: [DVec3; 2],
    pub kind: BodyKind,
    /// Its longest side in the scene, in m.
    pub size: f64,
    pub is_z_up: bool,
    /// Whether it stays where the file has it, as a garment must that was modelled on its character.
    pub is_in_place: bool,
    /// The index of the clip that a collider plays, and whether it goes into that from its pose at rest.
    pub clip: usize,
    pub leads_in: bool,
    /// Whether the scene has something to wear a garment.
    has_wearer: bool,
}

/// Whether few of its edges are on a border, as those of a character or a prop are.
fn is_closed(mesh: &Mesh) -> bool {
    let welded = slake_geometry::repair(mesh, true).mesh;
    let rings = slake_geometry::adjacency::edge_rings(welded.positions.len(), &welded.triangles);
    (0..).zip(&rings).filter(|(side, mate)| side == *mate).count() * 1000 <= rings.len()
}

impl Import {
    /// The endings of the files that it reads.
    pub const EXTENSIONS: [&str; 14] =
        ["obj", "stl", "ply", "gltf", "glb", "fbx", "usd", "usda", "usdc", "usdz", "abc", "json", "svg", "dxf"];

    /// `draft` is the scene that is open, if one is.
    pub fn measure(path: &Path, draft: Option<&Draft>) -> Result<Self, String> {
        let is_mesh = |collider: &slake::scene::Collider| matches!(collider.shape, Shape::Mesh(_));
        let has_wearer = draft.is_some_and(|it| it.scene.collider.iter().any(is_mesh));
        let is_pattern =
            slake_io::is_drawing(path) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        let (source, bounds, kind) = if is_pattern {
            let source = match slake_io::MemoryFiles::default().read_pattern(path).map_err(|it| it.to_string())? {
                PatternFile::Garment(pattern) => Source::Pattern(pattern.panels.len()),
                PatternFile::Drawing(drawing) => Source::Drawing(drawing),
            };
            (source, [DVec3::ZERO, DVec3::ONE], BodyKind::Cloth)
        } else {
            let mesh = slake_io::read_mesh(path).map_err(|error| error.to_string())?;
            let corners = (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle));
            let area = corners.clone().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
            let clips = match mesh.animation.as_deref() {
                Some(Animation::Rig(rig)) => rig.clips.iter().map(|it| (it.name.clone(), it.length())).collect(),
                _ => Vec::new(),
            };
            let is_animated = !clips.is_empty() || matches!(mesh.animation.as_deref(), Some(Animation::Sequence(_)));
            let kind = match area > 0.0 {
                false => BodyKind::Rod,
                true if is_animated || draft.is_some() && is_closed(&mesh) => BodyKind::Collider,
                true => BodyKind::Cloth,
            };
            let bounds = slake_geometry::bounds(corners.flatten()).into();
            (Source::Mesh { triangles: mesh.triangles.len(), area, clips }, bounds, kind)
        };
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        let (size, is_z_up, is_in_place, clip) = Default::default();
        let mut import =
            Self { path, source, bounds, kind, size, is_z_up, is_in_place, clip, leads_in: true, has_wearer };
        if import.extent() <= 0.0 {
            return Err(format!("{} has no face or line of any size", import.path.display()));
        }
        import.choose(kind);
        Ok(import)
    }

    /// Those that it can become.
    pub fn kinds(&self) -> &'static [BodyKind] {
        match self.source {
            Source::Mesh { area: 0.0, .. } => &[BodyKind::Rod],
            Source::Mesh { .. } => {
                &[BodyKind::Collider, BodyKind::Cloth, BodyKind::Jelly, BodyKind::Clay, BodyKind::Rigid]
            }
            _ => &[BodyKind::Cloth],
        }
    }

    /// Its longest side, in the file's units.
    pub fn extent(&self) -> f64 {
        (self.bounds[1] - self.bounds[0]).max_element()
    }

    /// Also proposes a place, and a size: the file's own in m, cm or mm if one of those suits the kind of body.
    pub fn choose(&mut self, kind: BodyKind) {
        let [least, most, typical] = kind.sizes();
        let sizes = [1.0, 0.01, 0.001].map(|unit| self.extent() * unit);
        (self.kind, self.size) = (kind, sizes.into_iter().find(|it| (least..=most).contains(it)).unwrap_or(typical));
        self.is_in_place = kind == BodyKind::Collider || kind == BodyKind::Cloth && self.has_wearer;
    }

    /// A scene of its own, with a floor, and a ball for a mesh of cloth to fall on.
    pub fn scene(&self) -> Result<Document, String> {
        let mut changes = vec![Change::Set("world.quality".into(), "fast".into())];
        let (radius, mut top) = (four_figures(0.25 * self.size), 0.0);
        if self.kind == BodyKind::Cloth && matches!(self.source, Source::Mesh { .. }) && !self.is_in_place {
            let ball = [("shape", nested("sphere.radius", radius.into())), ("position", (DVec3::Y * radius).into())];
            changes.push(Change::Push("collider".into(), Value::table(ball)));
            top = 2.0 * radius;
        }
        let draft = Draft::new(Document::empty(self.path.with_extension("toml")).changed(&changes)?)?;
        let spot = Spot { bounds: [DVec3::Y * top; 2], size: self.size };
        draft.document.changed(&self.add(&draft, spot)?.changes)
    }

    pub fn add(&self, draft: &Draft, spot: Spot) -> Result<Edit, String> {
        let file = self.path.to_str().ok_or_else(|| format!("{} is not named in Unicode", self.path.display()))?;
        let name = draft.free_name(&self.path.file_stem().unwrap_or_default().to_string_lossy());
        let changes = match &self.source {
            Source::Mesh { triangles, area, clips } => {
                self.mesh(draft, spot, (file, &name), (*triangles, *area), clips)
            }
            Source::Pattern(_) => {
                let cloth = Value::table([("name", name.as_str().into()), ("shape", nested("pattern", file.into()))]);
                presets::preroll(draft, SETTLING_TIME)
                    .into_iter()
                    .chain([Change::Push("cloth".into(), cloth)])
                    .collect()
            }
            Source::Drawing(drawing) => panels(draft, spot, file, drawing)?,
        };
        Ok(Edit { selects: Some(draft.next_in(self.kind.table())), ..Edit::new(format!("Import {name}"), changes) })
    }

    /// Clay brings a tool if there is none.
    fn mesh(
        &self,
        draft: &Draft,
        spot: Spot,
        (file, name): (&str, &str),
        (triangles, area): (usize, f64),
        clips: &[(String, f64)],
    ) -> Vec<Change> {
        let scale = four_figures(self.size / self.extent());
        let [a, b] = self.bounds.map(|it| scale * if self.is_z_up { DVec3::new(it.x, it.z, -it.y) } else { it });
        // What stays where it is put goes beside the rest; other things fall on them.
        let foot = match self.kind {
            BodyKind::Clay | BodyKind::Collider => spot.beside(self.size),
            _ => spot.above(0.1 * self.size),
        };
        let position = if self.is_in_place { DVec3::ZERO } else { foot - a.midpoint(b).with_y(a.y.min(b.y)) };
        let mut mesh =
            Vec::from_iter([("file", file.into())].into_iter().chain(self.is_z_up.then(|| ("up", "z".into()))));
        let (mut more, mut changes) = (Vec::new(), Vec::new());
        match (self.kind, clips.get(self.clip)) {
            (BodyKind::Collider, Some((clip, length))) => {
                let lead_in = self.leads_in.then(|| ("lead_in", LEAD_IN.into()));
                mesh.push(("animation", Value::table([("clip", clip.as_str().into())].into_iter().chain(lead_in))));
                changes.extend(presets::preroll(draft, LEAD_IN + 0.8 * SETTLING_TIME).filter(|_| self.leads_in));
                if !self.has_wearer && draft.scene.body_names().next().is_none() && *length > 0.0 {
                    changes.push(Change::Set("world.duration".into(), four_figures(*length).into()));
                }
            }
            (BodyKind::Cloth, _) => {
                let edge_length = four_figures(scale * (2.3 * area / REFINED_TRIANGLES).sqrt());
                more.extend((triangles < FEWEST_TRIANGLES).then(|| ("edge_length", edge_length.into())));
                changes.extend(presets::preroll(draft, SETTLING_TIME).filter(|_| self.is_in_place && self.has_wearer));
            }
            (BodyKind::Clay, _) => {
                more.push(("base", "bonded".into()));
                let bounds = [a.min(b) + position, a.max(b) + position];
                changes.extend(draft.scene.tool.is_empty().then(|| presets::tool(bounds)));
            }
            _ => {}
        }
        let mut body = vec![("name", name.into()), ("shape", nested("mesh", Value::table(mesh)))];
        body.extend((scale != 1.0).then(|| ("scale", scale.into())));
        body.extend((!self.is_in_place).then(|| ("position", rounded(position))));
        changes.push(Change::Push(self.kind.table().into(), Value::table(body.into_iter().chain(more))));
        changes
    }
}

/// A cloth for each outline, upright in a row, to be placed and sewn one by one.
fn panels(draft: &Draft, spot: Spot, file: &str, drawing: &Drawing) -> Result<Vec<Change>, String> {
    /// A drawing with more is a marker for a cutting table, and no pattern.
    const MOST: usize = 60;
    if drawing.outlines.len() > MOST {
        return Err(format!("{file} has {} outlines; the studio lays out up to {MOST}", drawing.outlines.len()));
    }
    let (unit, mut left, mut draft) = (drawing.unit.unwrap_or(DRAWING_UNIT), spot.beside(PANEL_GAP), draft.clone());
    let mut changes = Vec::new();
    for outline in &drawing.outlines {
        let (low, high) = slake_geometry::bounds(outline.edges.iter().flatten().map(|it| it.extend(0.0)));
        let size: DVec2 = (high - low).truncate() * unit;
        let panel = Value::List(vec![nested("name", outline.name.as_str().into())]);
        let pattern = [("file", file.into()), ("panel", panel)];
        let pattern = Value::table(pattern.into_iter().chain(drawing.unit.is_none().then(|| ("unit", "mm".into()))));
        let cloth = [
            ("name", Value::Text(draft.free_name(&outline.name))),
            ("shape", nested("pattern", pattern)),
            ("position", rounded(left + (size / 2.0 + PANEL_GAP).extend(0.0))),
        ];
        changes.push(Change::Push("cloth".into(), Value::table(cloth)));
        draft = draft.changed(&changes[changes.len() - 1..])?;
        left.x += size.x + PANEL_GAP;
    }
    Ok(changes)
}
