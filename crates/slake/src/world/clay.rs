//! What a world does for clay alone.
