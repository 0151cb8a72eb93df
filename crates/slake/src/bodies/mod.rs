//! The kinds of body. None knows of another.

pub(crate) mod clay;
pub(crate) mod cloth;
pub(crate) mod rigid;
pub(crate) mod rod;
pub(crate) mod soft;
