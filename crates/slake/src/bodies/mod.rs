//! The kinds of body. None knows of another.

pub(crate) mod clay;
pub(crate) mod cloth;
pub(crate) mod soft;
