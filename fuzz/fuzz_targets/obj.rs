//! OBJ, and with it text decoding and triangulation.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| slake_fuzz::read(&[("mesh.obj", bytes)]));
