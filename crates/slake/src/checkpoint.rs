//! The bytes in which a world's state is saved: a mark, a version, then little-endian numbers and counted lists.
//!
//! State is saved by vertex and by triangle, never in the order of the solver's own arrays, so that those can change
//! without making an old checkpoint unreadable.

use bytemuck::Pod;

const MARK: &[u8; 8] = b"SLAKEWLD";
const VERSION: u32 = 1;

const _: () = assert!(cfg!(target_endian = "little"), "numbers are saved as they lie in memory");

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
    Scene(#[from] crate::SceneError),
}

pub(crate) struct Writer(Vec<u8>);

impl Writer {
    pub fn new() -> Self {
        Self([&MARK[..], &VERSION.to_le_bytes()].concat())
    }

    pub fn put<T: Pod>(&mut self, value: T) {
        self.0.extend(bytemuck::bytes_of(&value));
    }

    pub fn list<T: Pod>(&mut self, items: impl ExactSizeIterator<Item = T>) {
        self.put(items.len() as u64);
        items.for_each(|item| self.put(item));
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, RestoreError> {
        let mut reader = Self(bytes.strip_prefix(MARK).ok_or(RestoreError::Mismatch)?);
        match reader.take()? {
            VERSION => Ok(reader),
            0 => Err(RestoreError::Mismatch),
            newer => Err(RestoreError::Newer(newer)),
        }
    }

    pub fn take<T: Pod>(&mut self) -> Result<T, RestoreError> {
        self.0.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned).ok_or(RestoreError::Mismatch)
    }

    pub fn list<T: Pod>(&mut self) -> Result<Vec<T>, RestoreError> {
        (0..self.take::<u64>()?).map(|_| self.take()).collect()
    }

    pub fn finish(self) -> Result<(), RestoreError> {
        require(self.0.is_empty())
    }
}

pub(crate) fn require(holds: bool) -> Result<(), RestoreError> {
    if holds { Ok(()) } else { Err(RestoreError::Mismatch) }
}
