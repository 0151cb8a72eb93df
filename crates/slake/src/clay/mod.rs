//! Clay.
