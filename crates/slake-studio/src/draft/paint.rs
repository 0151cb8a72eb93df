//! What can be painted on an object, and how strokes are written into it.

use slake::scene::Stroke;
use slake::schema::{Form, Key, Value};

use super::{Draft, Edit, alternatives, items, keys_in, keys_of, nested, number, numbers, points, table_of};
use crate::document::{Change, four_figures, rounded};

/// A painted key such as `bending`, or a table that has a `paint`, such as a pin or a dye.
pub struct Layer {
    /// Below its object's key, such as `bending` or `dye.0`.
    pub name: String,
    pub key: String,
    pub title: String,
    /// Its declaration, if it is a painted key.
    pub painted: Option<&'static Key>,
}

/// The one that is most often wanted comes first, after any that have been painted.
pub fn layers(draft: &Draft, object: &str) -> Vec<Layer> {
    let (table, mut layers) = (table_of(object), Vec::new());
    let is_mesh = draft.written(&format!("{object}.shape.mesh")).is_some();
    let mut add = |name: String, title: String, painted| {
        layers.push(Layer { key: format!("{object}.{name}"), name, title, painted });
    };
    for key in keys_of(object).iter().filter(|_| table != "rod" && (table != "collider" || is_mesh)) {
        if matches!(key.form, Form::Painted(..)) {
            add(key.name.into(), key.name.replace('_', " "), Some(key));
        }
        let (inner, list) = (keys_in(&key.form), format!("{object}.{}", key.name));
        if inner.iter().any(|it| it.name == "paint") {
            for (index, item) in draft.listed(&list).enumerate() {
                if draft.written(&format!("{item}.paint")).is_some() {
                    add(format!("{}.{index}", key.name), format!("{} {index}", key.name), None);
                }
                if let Some(slack) = inner.iter().find(|it| it.name == "slack" && table == "cloth") {
                    add(format!("pin.{index}.slack"), format!("pin {index}: slack"), Some(slack));
                }
            }
            add(format!("{}.{}", key.name, draft.listed(&list).len()), format!("a new {}", key.name), None);
        }
    }
    let is_usual = |layer: &Layer| ["bending", "young", "dye"].contains(&table_of(&layer.name));
    layers.sort_by_key(|layer| (!layer.is_painted(draft), !is_usual(layer)));
    layers
}

/// The layer of this `name`, or else the first.
pub fn layer(draft: &Draft, object: &str, name: &str) -> Option<Layer> {
    layers(draft, object).into_iter().min_by_key(|layer| layer.name != name)
}

fn read(table: &Value) -> Option<Stroke> {
    let mut stroke = Stroke::default();
    (stroke.path, stroke.radius) = (points(table.get("path")?), number(table.get("radius")?)?);
    (stroke.value, stroke.hardness) = (number(table.get("value")?)?, number(table.get("hardness")?)?);
    Some(stroke)
}

fn written(stroke: &Stroke) -> Value {
    let path = ("path", Value::List(stroke.path.iter().map(|&point| rounded(point)).collect()));
    let amounts = [("radius", stroke.radius), ("value", stroke.value), ("hardness", stroke.hardness)];
    Value::table(amounts.map(|(name, amount)| (name, four_figures(amount).into())).into_iter().chain([path]))
}

/// A value for where the paint is 1, which is far enough `from` the other to show.
fn contrast(key: &Key, from: f64) -> f64 {
    let rule =
        alternatives(&key.form).into_iter().find_map(|it| if let Form::Number(it) = it { Some(*it) } else { None });
    let to = match key.name {
        "rest_scale" => 0.7 * from,
        "pressure" => from + 100.0,
        "slack" => from + 0.05,
        "offset" => from + 0.01,
        "friction" | "poisson" | "hysteresis" | "damping" => from + 0.5,
        "thickness" | "density" => 3.0 * from,
        "strength" | "yield_curvature" | "rip_strength" | "critical_distance" => 0.1 * from.min(1e4),
        _ => 10.0 * from,
    };
    four_figures(rule.map_or(to, |rule| if to > rule.max { 0.5 * from } else { to.max(rule.min) }))
}

/// Paint takes constants. A preset's curve, such as "600 at 0% to 60000 at 15%", gives the geometric mean of its
/// values.
fn constant(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(constant).collect()),
        Value::Text(curve) => {
            let ends = Vec::from_iter(curve.split(" to ").filter_map(|end| end.split(' ').next()?.parse::<f64>().ok()));
            four_figures(ends.iter().product::<f64>().powf((ends.len() as f64).recip())).into()
        }
        _ => value.clone(),
    }
}

impl Layer {
    pub fn is_painted(&self, draft: &Draft) -> bool {
        draft.written(&format!("{}.paint", self.key)).is_some()
    }

    /// Refuses one that has paint of another kind, which strokes would replace.
    pub fn strokes(&self, draft: &Draft) -> Result<Vec<Stroke>, String> {
        match draft.scene.get(&format!("{}.paint.strokes", self.key), 0.0) {
            Some(strokes) => Ok(items(&strokes).iter().filter_map(read).collect()),
            None if self.is_painted(draft) => {
                Err(format!("The paint of {} comes from a file. Clear it, to paint it here", self.title))
            }
            None => Ok(Vec::new()),
        }
    }

    /// Adds some `strokes`. A new pin gets the keys of `new_pin` too.
    pub fn add(&self, draft: &Draft, strokes: &[Stroke], new_pin: Option<(&str, Value)>) -> Edit {
        let (label, strokes) = (format!("Paint {}", self.title), strokes.iter().map(written));
        if self.is_painted(draft) {
            return Edit::new(label, strokes.map(|it| Change::Push(format!("{}.paint.strokes", self.key), it)));
        }
        let paint = ("paint", nested("strokes", Value::List(strokes.collect())));
        let change = if let Some(key) = self.painted {
            let now = draft.value(&self.key, 0.0).map_or(0.0.into(), |it| constant(&it));
            let to = numbers(&now).unwrap_or_default().into_iter().map(|from| contrast(key, from).into());
            let to = match &Vec::from_iter(to)[..] {
                [only] => Value::clone(only),
                several => Value::List(several.into()),
            };
            let from = draft.written(&self.key).cloned().unwrap_or(now);
            Change::Set(self.key.clone(), Value::table([("from", from), ("to", to), paint]))
        } else {
            let more = match table_of(&self.name) {
                "pin" => new_pin,
                "dye" => Some(("color", "#3f7fc4".into())),
                "wet" => Some(("moisture", 0.3.into())),
                _ => None,
            };
            let list = self.key.rsplit_once('.').map_or("", |(list, _)| list);
            Change::Push(list.into(), Value::table(more.into_iter().chain([paint])))
        };
        Edit::new(label, [change])
    }

    /// A key goes back to its value where the paint was 0, and a table goes altogether.
    pub fn clear(&self, draft: &Draft) -> Edit {
        let change = match draft.written(&format!("{}.from", self.key)) {
            Some(from) => Change::Set(self.key.clone(), from.clone()),
            None => Change::Remove(self.key.clone()),
        };
        Edit::new(format!("Clear the paint of {}", self.title), [change])
    }
}
