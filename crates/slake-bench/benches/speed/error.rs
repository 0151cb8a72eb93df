//! A benchmark may fail with any error, which is only printed.

pub type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;
