//! Version 1 is little-endian numbers and counted lists of them, as they lay in memory.

use bytemuck::Pod;

use crate::state::RestoreError;

const _: () = assert!(cfg!(target_endian = "little"));

/// The bytes that are still to be read.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    pub fn take<T: Pod>(&mut self) -> Result<T, RestoreError> {
        self.0.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned).ok_or(RestoreError::Mismatch)
    }

    pub fn list<T: Pod>(&mut self) -> Result<Vec<T>, RestoreError> {
        (0..self.take::<u64>()?).map(|_| self.take()).collect()
    }
}
