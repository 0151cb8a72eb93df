//! Makes a scene round a mesh.

use std::path::{Path, PathBuf};

use glam::DVec3;
use slake::Scene;
use slake::schema::Value;

use super::{Document, four_figures, rounded};

/// Cloth with a number of triangles outside these is meshed anew: it would be too stiff to fold, or too slow to play with.
const CLOTH_TRIANGLES: std::ops::Range<usize> = 600..12_000;
/// About how many triangles it then gets.
const REMESHED_TRIANGLES: f64 = 3000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Cloth,
    Jelly,
    Clay,
}

impl BodyKind {
    /// Its list in a scene.
    fn table(self) -> &'static str {
        match self {
            Self::Cloth => "cloth",
            Self::Jelly => "soft",
            Self::Clay => "clay",
        }
    }

    /// The lengths at which it behaves as people expect, and a typical one, in m.
    fn sizes(self) -> [f64; 3] {
        match self {
            Self::Cloth => [0.1, 6.0, 1.0],
            Self::Jelly | Self::Clay => [0.02, 0.25, 0.1],
        }
    }
}

/// A mesh file that has been measured, and what is to be made of it.
#[derive(Clone, Debug)]
pub struct Import {
    pub path: PathBuf,
    pub triangles: usize,
    /// In the file's units.
    bounds: [DVec3; 2],
    /// In the square of those.
    area: f64,
    pub kind: BodyKind,
    /// Its longest side in the scene, in m.
    pub size: f64,
    pub is_z_up: bool,
}

impl Import {
    pub fn measure(path: &Path) -> Result<Self, String> {
        let mesh = slake_io::read_mesh(path).map_err(|error| error.to_string())?;
        let corners = mesh.triangles.iter().map(|corners| corners.map(|vertex| mesh.positions[vertex as usize]));
        let area = corners.clone().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
        if area <= 0.0 {
            return Err(format!("{} has no triangle with any area", path.display()));
        }
        let mut import = Self {
            path: std::path::absolute(path).map_err(|error| error.to_string())?,
            triangles: mesh.triangles.len(),
            bounds: slake_geometry::bounds(corners.flatten()).into(),
            area,
            kind: BodyKind::Cloth,
            size: 0.0,
            is_z_up: false,
        };
        import.choose(BodyKind::Cloth);
        Ok(import)
    }

    /// Its longest side, in the file's units.
    pub fn extent(&self) -> f64 {
        (self.bounds[1] - self.bounds[0]).max_element()
    }

    /// Also proposes a size: the file's own in m, cm or mm if one of those suits the kind of body.
    pub fn choose(&mut self, kind: BodyKind) {
        let [least, most, typical] = kind.sizes();
        let sizes = [1.0, 0.01, 0.001].map(|unit| self.extent() * unit);
        (self.kind, self.size) = (kind, sizes.into_iter().find(|it| (least..=most).contains(it)).unwrap_or(typical));
    }

    /// A scene of its own, with a floor, and a ball for cloth to fall on.
    pub fn scene(&self) -> Result<Document, String> {
        let mut text =
            "[world]\nduration = 5\nfps = 30\nquality = \"fast\"\n\n[[collider]]\nshape = \"plane\"\n".to_owned();
        let radius = four_figures(0.25 * self.size);
        if self.kind == BodyKind::Cloth {
            text += &format!("\n[[collider]]\nshape.sphere.radius = {radius:?}\nposition = [0, {radius:?}, 0]\n");
        }
        let height = match self.kind {
            BodyKind::Cloth => 2.3 * radius,
            BodyKind::Jelly => radius,
            BodyKind::Clay => 0.0,
        };
        let empty = Document { path: self.path.with_extension("toml"), text, ..Document::default() };
        self.added_to(&empty, &Scene::default(), DVec3::Y * height)
    }

    /// `document`, which holds `scene`, with the body standing on `foot`, in m. Clay brings a tool if there is none.
    pub fn added_to(&self, document: &Document, scene: &Scene, foot: DVec3) -> Result<Document, String> {
        let file = self.path.to_str().ok_or_else(|| format!("{} is not named in Unicode", self.path.display()))?;
        let scale = four_figures(self.size / self.extent());
        let [a, b] = self.bounds.map(|it| scale * if self.is_z_up { DVec3::new(it.x, it.z, -it.y) } else { it });
        let position = foot - a.midpoint(b).with_y(a.y.min(b.y));
        let mesh = [("file", file.into())].into_iter().chain(self.is_z_up.then(|| ("up", "z".into())));
        let mut body = vec![
            ("name", Value::Text(self.free_name(scene))),
            ("shape", Value::table([("mesh", Value::table(mesh))])),
            ("scale", scale.into()),
            ("position", rounded(position)),
        ];
        match self.kind {
            BodyKind::Cloth if !CLOTH_TRIANGLES.contains(&self.triangles) => {
                body.push(("edge_length", four_figures(scale * (2.3 * self.area / REMESHED_TRIANGLES).sqrt()).into()));
            }
            BodyKind::Clay => body.push(("base", "bonded".into())),
            _ => {}
        }
        let document = document.with_table(self.kind.table(), &Value::table(body))?;
        if self.kind == BodyKind::Clay && scene.tool.is_empty() {
            return document.with_tool([a.min(b) + position, a.max(b) + position]);
        }
        Ok(document)
    }

    /// The file's name, as far as a body may have it.
    fn free_name(&self, scene: &Scene) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem: String = stem.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let name = |number| format!("{}_{number}", if stem.is_empty() { "body" } else { &stem });
        (1..).map(name).find(|name| scene.body_names().all(|it| !it.eq_ignore_ascii_case(name))).unwrap_or_default()
    }
}

impl Document {
    /// With a tool above the clay in this box, which makes that clay sculptable.
    pub fn with_tool(&self, [low, high]: [DVec3; 2]) -> Result<Self, String> {
        let radius = four_figures(0.08 * (high - low).max_element());
        let shape = Value::table([("sphere", Value::table([("radius", radius.into())]))]);
        let position = rounded(low.midpoint(high).with_y(high.y + 3.0 * radius));
        self.with_table("tool", &Value::table([("shape", shape), ("position", position)]))
    }
}
