//! A scene's values by their dotted keys.

use super::{Clay, ClayPreset, FabricPreset, Scene, Soft, SoftPreset};
use crate::schema::{NoFiles, Rule, SceneError, Setting, Value};

/// No key of a scene lies deeper than this.
const MAX_DEPTH: usize = 64;

/// `key` with its indices written as parts: `cloth.0` for `cloth[0]`.
fn dotted(key: &str) -> Result<String, SceneError> {
    let dotted = key.trim().replace('[', ".").replace(']', "");
    if dotted.split('.').any(str::is_empty) || dotted.split('.').count() > MAX_DEPTH {
        return Err(SceneError::new(format!("`{key}` is not a key")).with_help("write it like `cloth.flag.strength`"));
    }
    Ok(dotted)
}

impl Scene {
    /// Sets a dotted `key`, such as `cloth.flag.strength`. In a list, a part is an index or a `name`, and may be left
    /// out if there is only one item. Building a world is what validates the range.
    ///
    /// # Errors
    /// If there is no such key, or the value is of the wrong kind or unit, or names a file.
    pub fn set(&mut self, key: &str, value: &Value) -> Result<(), SceneError> {
        self.put(&dotted(key)?, value, &Rule::NONE)
    }

    /// What a dotted `key` is at `time` in s, in SI units. A key that is left to a preset has the preset's value.
    /// It is `None` for a file, for a key that is left out and has no default, and for one that does not exist.
    #[must_use]
    pub fn get(&self, key: &str, time: f64) -> Option<Value> {
        let key = dotted(key).ok()?;
        self.peek(&key, time).or_else(|| {
            let (body, name) = key.rsplit_once('.')?;
            let material = self.peek(&format!("{body}.material"), time)?;
            preset_value(body.split('.').next()?, &material, name)
        })
    }
}

/// What a preset, of a body in this `table`, gives for the key of this `name`.
fn preset_value(table: &str, material: &Value, name: &str) -> Option<Value> {
    match table {
        "cloth" => {
            let values = FabricPreset::read(material, &Rule::NONE, &mut NoFiles).ok()?.values();
            values.into_iter().find(|(key, _)| *key == name).map(|(_, value)| value)
        }
        "soft" => {
            let soft =
                Soft { material: SoftPreset::read(material, &Rule::NONE, &mut NoFiles).ok()?, ..Soft::default() };
            let index = Soft::MATERIAL_KEYS.iter().position(|&key| key == name)?;
            Some(Value::Number(soft.extremes_at(0.0)[index][0]))
        }
        _ => {
            let clay =
                Clay { material: ClayPreset::read(material, &Rule::NONE, &mut NoFiles).ok()?, ..Clay::default() };
            let resolved = clay.resolved_material();
            match name {
                "density" => Some(Value::Number(resolved.density)),
                "capacity" => Some(Value::Number(resolved.capacity)),
                "evaporation" => Some(Value::Number(resolved.evaporation)),
                "shrinkage" => Some(Value::Number(resolved.shrinkage.at(0.0))),
                "diffusivity" => resolved.diffusivity.peek("", 0.0),
                "stiffness" => resolved.stiffness.peek("", 0.0),
                "failure_strain" => resolved.failure_strain.peek("", 0.0),
                "color" => resolved.color.peek("", 0.0),
                _ => None,
            }
        }
    }
}
