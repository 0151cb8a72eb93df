//! The scene reference and the JSON Schema. Both are written from the engine's declarations, so neither can drift.

mod json_schema;
mod reference;

pub use json_schema::json_schema;
pub use reference::reference;
