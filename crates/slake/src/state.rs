//! How state is saved: each part derives its own, as MessagePack.
//!
//! State is kept by vertex and by triangle, never in the order of a solver's own arrays, so that those can change without
//! making an old checkpoint unreadable. A field that is added at the end of a struct, with `#[serde(default)]`, needs no
//! new version of the format.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Why a saved state could not be restored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes are not a whole saved state, or are one of another scene.
    #[error("the saved state is damaged, or belongs to another scene")]
    Mismatch,
    /// The bytes are of this later format version.
    #[error("the saved state has format version {0}, which needs a newer slake")]
    Newer(u32),
    /// The scene itself was refused.
    #[error(transparent)]
    Scene(#[from] crate::schema::SceneError),
}

pub(crate) fn encode(state: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(state).expect("plain data can be written to memory")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, RestoreError> {
    rmp_serde::from_slice(bytes).map_err(|_| RestoreError::Mismatch)
}

pub(crate) fn require(holds: bool) -> Result<(), RestoreError> {
    if holds { Ok(()) } else { Err(RestoreError::Mismatch) }
}
