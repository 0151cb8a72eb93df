//! An MTL library, behind a sound OBJ file.

#![no_main]

const MESH: &[u8] = b"mtllib mesh.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl wool\nf 1 2 3\nusemtl Lining #2\nf 3 2 1\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| slake_fuzz::read(&[("mesh.obj", MESH), ("mesh.mtl", bytes)]));
