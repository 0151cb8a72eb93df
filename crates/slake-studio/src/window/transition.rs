//! The ways in which the present run can end.

use crate::document::Document;

/// Something that ends the present run.
#[derive(Clone)]
pub enum Transition {
    Quit,
    Gallery,
    Open(Document),
    /// The same scene, as its file now has it.
    Reload(Document),
    /// The same scene from its start, with all its edits.
    Restart,
    /// The same, and playing for a take.
    Record,
}

impl Transition {
    /// Whether the scene's text, with its edits, lives on.
    pub fn keeps_text(&self) -> bool {
        matches!(self, Self::Restart | Self::Record)
    }
}
