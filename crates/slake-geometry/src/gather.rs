//! Takes items out of a list by their indices.

/// The items at `indices`; nothing if the list is an absent optional one.
pub(crate) fn gather<T: Copy>(items: &[T], indices: &[u32]) -> Vec<T> {
    if items.is_empty() { Vec::new() } else { indices.iter().map(|&index| items[index as usize]).collect() }
}
