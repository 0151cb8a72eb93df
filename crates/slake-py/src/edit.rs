//! The entries of a world's log. Python keeps that, so that a saved world can be given the scene that it had.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use slake::scene::{Action, Addition, Edit, Pin};
use slake::{SceneError, World};

use crate::errors::bad_input;
use crate::scene::Scene;
use crate::value::from_python;

/// The one body or collider of a `scene`.
fn only_table(scene: &slake::Scene) -> Option<Addition> {
    fn first(tables: &[impl Clone + Into<Addition>]) -> Option<Addition> {
        tables.first().cloned().map(Into::into)
    }
    let slake::Scene { cloth, clay, soft, rigid, rod, collider, .. } = scene;
    first(cloth).or(first(clay)).or(first(soft)).or(first(rigid)).or(first(rod)).or(first(collider))
}

/// Reads a dict of one key, which is an action's unless it is another edit's.
pub fn read(entry: &Bound<PyDict>) -> PyResult<Edit> {
    let (verb, value) = entry.iter().next().ok_or_else(|| bad_input("an edit is empty"))?;
    Ok(match &*verb.extract::<String>()? {
        "add" => {
            let table = only_table(&value.cast::<Scene>()?.get().0.scene);
            Edit::Add(Box::new(table.ok_or_else(|| bad_input("there is nothing to add"))?))
        }
        "remove" => Edit::Remove(value.extract()?),
        "add_pin" => {
            let pin = Pin::from_value(&from_python(&value.get_item(1)?)?);
            Edit::AddPin(value.get_item(0)?.extract()?, pin.map_err(bad_input)?)
        }
        "remove_pin" => Edit::RemovePin(value.get_item(0)?.extract()?, value.get_item(1)?.extract()?),
        "commands" => Edit::Commands(value.extract()?),
        "step_to" => Edit::StepTo(value.extract()?),
        _ => Edit::Apply(Action::from_value(&from_python(entry)?).map_err(bad_input)?),
    })
}

/// Returns the index of a pin that it adds.
pub fn make(world: &mut World, edit: Edit) -> Result<Option<u32>, SceneError> {
    match edit {
        Edit::Apply(action) => world.apply(&action)?,
        Edit::Add(addition) => world.add(*addition)?,
        Edit::Remove(name) => world.remove(&name)?,
        Edit::AddPin(body, pin) => return world.add_pin(&body, pin).map(Some),
        Edit::RemovePin(body, pin) => world.remove_pin(&body, pin)?,
        Edit::Commands(_) | Edit::StepTo(_) => unreachable!("a step is logged as it is taken"),
    }
    Ok(None)
}
