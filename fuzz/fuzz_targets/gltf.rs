//! glTF and GLB, which one reader tells apart by content.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| slake_fuzz::read(&[("mesh.gltf", bytes)]));
