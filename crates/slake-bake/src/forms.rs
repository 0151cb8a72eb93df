//! Questions about the engine's description of a scene's keys.

use std::collections::VecDeque;

use slake::schema::{Form, Key};

/// The plain forms that a value of this form may take, without keys over time or paint.
pub(crate) fn alternatives(form: &Form) -> Vec<&Form> {
    match form {
        Form::Either(forms) => forms.iter().flat_map(alternatives).collect(),
        Form::Keyed(inner) | Form::Painted(inner, _) => alternatives(inner),
        _ => vec![form],
    }
}

/// A kind of table, and every place where one can be written.
pub(crate) struct Table<'a> {
    pub title: &'static str,
    pub keys: &'a [Key],
    /// Whether it has exactly one of its keys.
    pub is_choice: bool,
    /// Dotted keys from the scene's root, the shortest first.
    pub places: Vec<String>,
}

/// Every kind of table in a scene, the outermost first.
pub(crate) fn tables(scene: &Form) -> Vec<Table<'_>> {
    let (mut tables, mut waiting) = (Vec::<Table>::new(), VecDeque::from([(scene, String::new())]));
    while let Some((form, place)) = waiting.pop_front() {
        let below = |key: &str| format!("{place}.{key}").trim_start_matches('.').to_owned();
        match form {
            Form::Table(title, keys) | Form::Choice(title, keys) => {
                waiting.extend(keys.iter().map(|key| (&key.form, below(key.name))));
                let is_choice = matches!(form, Form::Choice(..));
                match tables.iter_mut().find(|table| table.title == *title) {
                    Some(table) => table.places.push(place),
                    None => tables.push(Table { title, keys, is_choice, places: vec![place] }),
                }
            }
            Form::Tuple(inner, _) | Form::List(inner) | Form::Keyed(inner) => waiting.push_front((inner, place)),
            Form::Painted(_, paint) => waiting.push_back((paint, below("paint"))),
            Form::Either(forms) => forms.iter().for_each(|form| waiting.push_front((form, place.clone()))),
            _ => {}
        }
    }
    tables
}
