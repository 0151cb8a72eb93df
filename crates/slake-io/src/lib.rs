//! Mesh readers and cache writers for slake.
