//! The slake command.
