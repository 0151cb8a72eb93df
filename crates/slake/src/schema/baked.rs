//! The saved worlds of an earlier bake, which a scene can start from.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Files, Form, Rule, SceneError, Setting, Value};

type Fetch = dyn Fn(u32, NonZeroUsize) -> Result<Arc<[u8]>, String> + Send + Sync;

/// Gives the [saved](crate::World::save) world of any frame of a bake, when a world is built that starts there.
#[derive(Clone)]
pub struct BakedFrames {
    digest: String,
    fetch: Arc<Fetch>,
}

impl BakedFrames {
    /// `fetch` is given a frame, and how many threads it may use to get there. Two with the same `digest` are equal.
    pub fn new(
        digest: String,
        fetch: impl Fn(u32, NonZeroUsize) -> Result<Arc<[u8]>, String> + Send + Sync + 'static,
    ) -> Self {
        Self { digest, fetch: Arc::new(fetch) }
    }

    pub(crate) fn saved(&self, frame: u32, threads: NonZeroUsize) -> Result<Arc<[u8]>, SceneError> {
        (self.fetch)(frame, threads).map_err(SceneError::new)
    }
}

impl Default for BakedFrames {
    fn default() -> Self {
        Self::new(String::new(), |_, _| Err("no bake is given".to_owned()))
    }
}

impl PartialEq for BakedFrames {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl fmt::Debug for BakedFrames {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("BakedFrames").field(&self.digest).finish()
    }
}

impl Setting for BakedFrames {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let path = String::read(value, rule, files)?;
        files.bake(&path).map_err(SceneError::new)
    }

    fn form(_: &Rule) -> Form {
        Form::Text("folder")
    }
}
