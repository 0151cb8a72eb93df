//! Refuses what would not fit in memory, before any of it is allocated. An allocation that fails ends the process.

use std::sync::LazyLock;

use slake_geometry::MAX_TRIANGLES;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::scene::too_many_triangles;
use crate::schema::SceneError;

/// What a triangle of a body takes, in bytes: once it is built, and with its contacts and its place in a bake.
const TRIANGLE: [f64; 2] = [400.0, 1000.0];

/// All that the machine has, or the container, in bytes.
static TOTAL: LazyLock<f64> = LazyLock::new(|| {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    system.map_or(f64::INFINITY, |system| {
        (system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory) + system.total_swap()) as f64
    })
});

/// Whether the process can have so many `bytes` more. The allocator knows of its limits, and asking touches no page.
pub(crate) fn fits_in_memory(bytes: f64) -> bool {
    bytes <= *TOTAL && std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes as usize).is_ok()
}

/// Refuses so many `things` if they do not fit, at so many `bytes` in all.
pub(crate) fn check_memory(things: &str, bytes: f64) -> Result<(), SceneError> {
    let cause = || format!("{things} need about {:.1} GB of memory, and this process cannot have as much", bytes / 1e9);
    if fits_in_memory(bytes) { Ok(()) } else { Err(SceneError::new(cause())) }
}

/// Refuses a mesh of so many triangles, in a scene that has `room` for so many more.
pub(crate) fn check_triangles(count: u64, room: usize) -> Result<(), SceneError> {
    let others = (MAX_TRIANGLES - room) as u64;
    if count > room as u64 {
        return Err(too_many_triangles(count.saturating_add(others)));
    }
    let bytes = count as f64 * TRIANGLE[1] + others as f64 * (TRIANGLE[1] - TRIANGLE[0]);
    check_memory(&format!("{} triangles", count + others), bytes)
}
