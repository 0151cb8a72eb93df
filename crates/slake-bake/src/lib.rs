//! Scene files in, finished bakes out.
