//! Previews drawn on the CPU for slake.
