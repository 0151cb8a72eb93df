//! The objects that can be added without a file.

use glam::DVec3;
use slake::schema::Value;
use slake_bake::EXAMPLES;

use super::{Draft, Edit, to_decimals};
use crate::document::{Change, from_toml};

/// Where there is room for something new.
#[derive(Clone, Copy)]
pub struct Spot {
    /// The corners of a box round what is there already, in m. With nothing, it is a point on the floor.
    pub bounds: [DVec3; 2],
    /// A length that suits the view, in m.
    pub size: f64,
}

impl Spot {
    /// Over the rest, by a `gap` in m.
    pub fn above(self, gap: f64) -> DVec3 {
        self.bounds[0].midpoint(self.bounds[1]).with_y(self.bounds[1].y + gap)
    }

    /// At the foot of the rest, and clear of it, for something of this `width` in m.
    pub fn beside(self, width: f64) -> DVec3 {
        let [low, high] = self.bounds;
        low.midpoint(high).with_y(low.y.min(0.0)).with_x(if low == high { high.x } else { high.x + 0.6 * width })
    }
}

#[derive(Clone, Copy)]
enum Place {
    Above,
    Beside,
    /// Where its table has it, as a garment that fits the figure is.
    Own,
}

pub struct Preset {
    /// Its submenu, and its item there.
    pub group: &'static str,
    pub title: &'static str,
    list: &'static str,
    /// Empty if it can have none.
    name: &'static str,
    /// At a size of 1 m.
    table: &'static str,
    /// The greatest size at which it behaves as people expect, in m; 0 if it is not scaled.
    largest: f64,
    place: Place,
}

const fn preset(
    [group, title, list, name]: [&'static str; 4],
    (place, largest): (Place, f64),
    table: &'static str,
) -> Preset {
    Preset { group, title, list, name, table, largest, place }
}

const BOX: &str = "shape.box.size = [1, 1, 1]";
const BALL: &str = "shape.sphere.radius = 0.5";
const AS_IT_IS: (Place, f64) = (Place::Own, 0.0);

pub const PRESETS: &[Preset] = &[
    preset(
        ["Character", "Dancing figure", "collider", "figure"],
        AS_IT_IS,
        "shape.mesh = { file = 'assets/figure.glb', animation.clip = 'dance' }",
    ),
    preset(
        ["Character", "Shirt, from a pattern", "cloth", "shirt"],
        AS_IT_IS,
        "shape.pattern = 'assets/shirt.json', color = '#d9a441'",
    ),
    preset(
        ["Character", "Dress", "cloth", "dress"],
        AS_IT_IS,
        "shape.mesh = 'assets/dress.obj', rest.uv = '1 m', stitch = '0.5 mm', color = '#1f6f8b'",
    ),
    preset(["Cloth", "Sheet", "cloth", "sheet"], (Place::Above, 2.0), "shape.sheet.cells = [24, 24]"),
    preset(
        ["Cloth", "Upright sheet", "cloth", "panel"],
        (Place::Beside, 2.0),
        "shape.sheet.cells = [24, 24], rotation = [90, 0, 0]",
    ),
    preset(["Cloth", "Mop", "cloth", "mop"], (Place::Above, 0.0), "shape.mop = {}, color = '#f1ead8'"),
    preset(["Jelly", "Box", "soft", "jelly"], (Place::Above, 0.2), BOX),
    preset(["Jelly", "Ball", "soft", "jelly"], (Place::Above, 0.2), BALL),
    preset(["Clay", "Block", "clay", "clay"], (Place::Beside, 0.1), "shape.box.size = [1, 1, 1], base = 'bonded'"),
    preset(["Clay", "Ball", "clay", "clay"], (Place::Beside, 0.1), "shape.sphere.radius = 0.5, base = 'bonded'"),
    preset(["Rigid body", "Box", "rigid", "crate"], (Place::Above, 0.25), BOX),
    preset(["Rigid body", "Ball", "rigid", "ball"], (Place::Above, 0.25), BALL),
    preset(
        ["Rod", "Rope", "rod", "rope"],
        (Place::Above, 2.0),
        "shape.curve = [[-0.5, 0, 0], [0.5, 0, 0]], radius = 0.005, fibres = 30",
    ),
    preset(
        ["Rod", "Mop", "rod", "mop"],
        (Place::Above, 0.0),
        "shape.mop = {}, radius = 0.004, edge_length = 0.02, density = 220, young = 3e5, fibres = 30, capacity = 4",
    ),
    preset(["Collider", "Box", "collider", "box"], (Place::Beside, 0.5), BOX),
    preset(["Collider", "Ball", "collider", "ball"], (Place::Beside, 0.5), BALL),
    preset(["Collider", "Capsule", "collider", "post"], (Place::Beside, 1.0), "shape.capsule.length = 0.8"),
    preset(["Collider", "Bucket", "collider", "bucket"], (Place::Beside, 0.0), "shape.bucket = {}"),
    preset(["Collider", "Floor", "collider", "floor"], AS_IT_IS, "shape = 'plane'"),
    preset(["Air and liquid", "Fan", "fan", ""], (Place::Above, 0.0), "direction = [0, -1, 0]"),
    preset(["Air and liquid", "Vortex", "vortex", ""], (Place::Beside, 0.0), "speed = 5"),
    preset(["Air and liquid", "Pull", "pull", ""], (Place::Above, 0.0), "acceleration = 9.81"),
    preset(["Air and liquid", "Pour", "pour", ""], (Place::Above, 0.0), "volume = '50 ml', end = 2"),
    preset(["Air and liquid", "Puddle", "puddle", ""], (Place::Beside, 0.0), "volume = '100 ml'"),
];

/// How long a garment gets to settle before frame 0, in s.
pub const SETTLING_TIME: f64 = 1.0;

/// Makes the pre-roll at least so many `seconds` long.
pub fn preroll(draft: &Draft, seconds: f64) -> Option<Change> {
    (draft.scene.world.preroll < seconds).then(|| Change::Set("world.preroll".into(), seconds.into()))
}

impl Preset {
    pub fn add(&self, draft: &Draft, spot: Spot) -> Edit {
        let parsed = format!("{{ {} }}", self.table).parse().expect("a preset is TOML");
        let Value::Table(mut entries) = from_toml(&parsed) else { unreachable!("it has braces") };
        let size = format!("{:.0e}", spot.size.min(self.largest)).parse().unwrap_or(self.largest);
        let position = match self.place {
            // What is not scaled may be a mop, which hangs down from its place.
            Place::Above => Some(spot.above(if size > 0.0 { 0.6 * size } else { 0.3 })),
            Place::Beside => Some(spot.beside(if size > 0.0 { size } else { 0.4 }) + DVec3::Y * size / 2.0),
            Place::Own => None,
        };
        let name = (!self.name.is_empty()).then(|| ("name".into(), Value::Text(draft.free_name(self.name))));
        entries.splice(..0, name);
        entries.extend((size > 0.0 && size != 1.0).then(|| ("scale".into(), size.into())));
        entries.extend(position.map(|it| ("position".into(), to_decimals(it, 3))));

        let asset = EXAMPLES.iter().flat_map(|it| it.assets()).find(|asset| self.table.contains(asset.path));
        let mut changes = Vec::from_iter(asset.map(Change::Bring));
        changes.extend(preroll(draft, SETTLING_TIME).filter(|_| asset.is_some() && self.list == "cloth"));
        changes.push(Change::Push(self.list.into(), Value::Table(entries)));
        let label = format!("Add {}", if self.name.is_empty() { self.list } else { self.name });
        Edit { selects: Some(draft.next_in(self.list)), ..Edit::new(label, changes) }
    }
}

/// A tool above the clay in this box, which makes that clay sculptable.
pub fn tool([low, high]: [DVec3; 2]) -> Change {
    let radius = crate::document::four_figures(0.08 * (high - low).max_element());
    let position = to_decimals(low.midpoint(high).with_y(high.y + 3.0 * radius), 6);
    let shape = super::nested("sphere.radius", radius.into());
    Change::Push("tool".into(), Value::table([("shape", shape), ("position", position)]))
}
