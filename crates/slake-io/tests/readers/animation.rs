//! glTF's clips, skins and morph targets, against closed forms.

use std::f64::consts::FRAC_PI_2;

use base64::Engine;
use glam::{DAffine3, DVec3};
use serde_json::{Value, json};
use slake_geometry::Mesh;
use slake_geometry::animation::{Animation, Moment, Rig};

use crate::{assert_refused, mesh, signed_areas};

const HALF_ROOT: f32 = std::f32::consts::FRAC_1_SQRT_2;

/// Two triangles of one mesh, with corners at 0, 2X and Y. The first is skinned: its second vertex follows an elbow at
/// X, and its third half does. The other rides on the elbow. Each accessor's numbers pass through `edit_numbers`.
fn arm_with(edit_numbers: impl Fn(usize, &mut Vec<f32>), edit: impl FnOnce(&mut Value)) -> String {
    let binds = [0.0, -1.0].map(|x| glam::Mat4::from_translation(glam::Vec3::X * x).to_cols_array()).concat();
    let arrays: [(&str, usize, &[f32]); 11] = [
        ("VEC3", 3, &[0., 0., 0., 2., 0., 0., 0., 1., 0.]),
        ("VEC4", 3, &[0., 0., 0., 0., 1., 0., 0., 0., 0., 0., 0., 0.]),
        ("VEC4", 3, &[1., 0., 0., 0., 1., 0., 0., 0., 0.4, 0., 0., 0.]),
        ("VEC4", 3, &[0., 0., 0., 0., 0., 0., 0., 0., 1., 0., 0., 0.]),
        ("VEC4", 3, &[0., 0., 0., 0., 0., 0., 0., 0., 0.4, 0., 0., 0.]),
        ("MAT4", 2, &binds),
        ("SCALAR", 2, &[0., 2.]),
        // A quarter turn about Z, written with the sign that suggests the long way round.
        ("VEC4", 2, &[0., 0., 0., 1., 0., 0., -HALF_ROOT, -HALF_ROOT]),
        // z = t^3 + t, with slopes that must go unused at either end.
        ("VEC3", 6, &[9., 9., 9., 0., 0., 0., 0., 0., 1., 0., 0., 13., 0., 0., 10., 9., 9., 9.]),
        ("SCALAR", 2, &[0., 1.]),
        ("VEC3", 3, &[0., 0., 0., 1., 0., 0., 0., 0., 0.]),
    ];
    let (mut bytes, mut accessors) = (Vec::new(), Vec::new());
    for (index, (shape, count, numbers)) in arrays.into_iter().enumerate() {
        let (mut numbers, are_joints) = (numbers.to_vec(), [1, 3].contains(&index));
        edit_numbers(index, &mut numbers);
        let kind = if are_joints { 5121 } else { 5126 };
        accessors.push(
            json!({ "bufferView": 0, "byteOffset": bytes.len(), "componentType": kind, "count": count, "type": shape }),
        );
        bytes.extend(numbers.iter().flat_map(|&it| if are_joints { vec![it as u8] } else { it.to_le_bytes().into() }));
    }
    let clip = |name, node, path, output, interpolation| {
        json!({
            "name": name, "channels": [{ "sampler": 0, "target": { "node": node, "path": path } }],
            "samplers": [{ "input": 6, "output": output, "interpolation": interpolation }],
        })
    };
    let attributes = json!({ "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2, "JOINTS_1": 3, "WEIGHTS_1": 4 });
    let uri = format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(&bytes));
    let mut document = json!({
        "nodes": [
            { "name": "skin", "mesh": 0, "skin": 0, "translation": [0, 50, 0] }, { "name": "watch", "mesh": 0 },
            { "name": "elbow", "translation": [1, 0, 0], "children": [1] }, { "name": "shoulder", "children": [2] },
        ],
        "meshes": [{ "primitives": [{ "attributes": attributes, "targets": [{ "POSITION": 10 }] }] }],
        "skins": [{ "joints": [3, 2], "inverseBindMatrices": 5 }],
        "animations": [
            clip("bend", 2, "rotation", 7, "LINEAR"), clip("", 3, "translation", 8, "CUBICSPLINE"),
            clip("bend", 1, "weights", 9, "STEP"),
        ],
        "accessors": accessors, "bufferViews": [{ "byteLength": bytes.len() }], "buffers": [{ "uri": uri }],
    });
    edit(&mut document);
    document.to_string()
}

pub fn arm() -> String {
    arm_with(|_, _| {}, |_| {})
}

pub fn rig(mesh: &Mesh) -> Option<&Rig> {
    if let Some(Animation::Rig(rig)) = mesh.animation.as_deref() { Some(rig) } else { None }
}

pub fn posed(rig: &Rig, clip: usize, time: f64) -> Vec<DVec3> {
    let mut positions = Vec::new();
    rig.place(
        &rig.clips[clip],
        Moment { time, ramp: 0.5, closing: 0.0, rest: 0.0 },
        DAffine3::IDENTITY,
        &mut positions,
    );
    positions
}

#[track_caller]
fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(found.distance(expected.into()) < 1e-6, "{found} is not {expected:?}");
}

#[test]
fn a_skin_follows_its_joints_and_a_rigid_part_its_node() {
    let arm = mesh("a.gltf", arm());
    for time in [-1.0, 0.0, 0.5, 2.0, 7.0_f64] {
        let (sin, cos) = (FRAC_PI_2 * time.clamp(0.0, 2.0) / 2.0).sin_cos();
        let positions = posed(rig(&arm).unwrap(), 0, time);
        assert_near(positions[0], [0.0; 3]);
        assert_near(positions[1], [1.0 + cos, sin, 0.0]);
        assert_near(positions[2], [(1.0 - cos - sin) / 2.0, (1.0 + cos - sin) / 2.0, 0.0]);
        assert_near(positions[4], [1.0 + 2.0 * cos, 2.0 * sin, 0.0]);
    }
}

#[test]
fn a_skin_is_placed_by_its_joints_alone() {
    let with = |node: usize, key: &str, value: Value| {
        mesh("a.gltf", arm_with(|_, _| {}, |document| document["nodes"][node][key] = value))
    };
    let modelled = [DVec3::ZERO, DVec3::X * 2.0, DVec3::Y];
    for own_scale in [[1.0; 3], [0.01; 3], [-1.0, 1.0, 1.0]] {
        let arm = with(0, "scale", json!(own_scale));
        assert_eq!((&arm.positions[..3], signed_areas(&arm)[0]), (&modelled[..], 1.0));
    }
    let bent = with(2, "rotation", json!([0, 0, 1, 1]));
    assert_near(bent.positions[1], [1.0, 1.0, 0.0]);
    assert_near(bent.positions[2], [0.0, 0.0, 0.0]);
    let mirrored = with(3, "scale", json!([-1, 1, 1]));
    assert_eq!((mirrored.positions[1], signed_areas(&mirrored)[0]), (DVec3::X * -2.0, 1.0));
}

#[test]
fn a_skin_in_its_bind_pose_keeps_its_exact_positions() {
    let rounded = |document: &mut Value| {
        document["nodes"][0]["translation"] = json!([0, 0, 0]);
        document["nodes"][2]["translation"] = json!([1.000_000_1, 0, 0]);
    };
    assert_eq!(mesh("a.gltf", arm_with(|_, _| {}, rounded)).positions[..3], [DVec3::ZERO, DVec3::X * 2.0, DVec3::Y]);
}

#[test]
fn a_spline_reproduces_a_cubic_and_every_clip_has_a_name() {
    let arm = mesh("a.gltf", arm());
    let rig = rig(&arm).unwrap();
    for time in [0.0, 0.3, 1.7, 2.0] {
        assert_near(posed(rig, 1, time)[0], [0.0, 0.0, time * time * time + time]);
    }
    let clips: Vec<_> = rig.clips.iter().map(|clip| (clip.name.as_str(), clip.length())).collect();
    assert_eq!(clips, [("bend", 2.0), ("clip1", 2.0), ("bend.2", 2.0)]);
}

#[test]
fn a_stepped_morph_ramps_up_to_its_key_even_in_an_extracted_part() {
    let arm = mesh("a.gltf", arm());
    let (watch, _) = arm.extract(arm.groups.iter().find(|group| group.name == "watch").unwrap());
    watch.validate().unwrap();
    for (time, x) in [(1.5, 3.0), (1.75, 3.5), (2.0, 4.0)] {
        assert_near(posed(rig(&arm).unwrap(), 2, time)[1], [2.0, 0.0, 0.0]);
        assert_near(posed(rig(&watch).unwrap(), 2, time)[1], [x, 0.0, 0.0]);
    }
}

#[test]
fn a_morph_with_a_fixed_weight_is_applied_before_the_skin() {
    let arm = mesh("a.gltf", arm_with(|_, _| {}, |document| document["meshes"][0]["weights"] = json!([0.5])));
    assert_near(posed(rig(&arm).unwrap(), 0, 2.0)[1], [1.0, 1.5, 0.0]);
}

#[test]
fn a_channel_that_moves_no_node_is_left_out() {
    let pointer = json!({ "sampler": 0, "target": { "path": "pointer" } });
    let tinted = arm_with(|_, _| {}, |it| it["animations"][0]["channels"].as_array_mut().unwrap().push(pointer));
    assert_eq!(mesh("a.gltf", tinted), mesh("a.gltf", arm()));
}

#[test]
fn a_damaged_animation_is_refused_with_its_cause() {
    let numbers = [
        (1, 7.0, "uses joint 7"),
        (2, -1.0, "weight of -1"),
        (2, f32::NAN, "weight of NaN"),
        (5, f32::INFINITY, "inverse bind"),
        (6, 3.0, "no later than"),
        (7, f32::NAN, "clip \"bend\", Rotation of node \"elbow\""),
        (10, f32::NAN, "morph target"),
    ];
    for (accessor, number, cause) in numbers {
        let damage = |index, numbers: &mut Vec<f32>| numbers[0] = if index == accessor { number } else { numbers[0] };
        assert_refused("a.gltf", arm_with(damage, |_| {}), cause);
    }
    let entries = [
        ("/accessors/6/count", json!(1_u64 << 40), "limit of 2 GiB"),
        ("/accessors/6/count", json!(0), "0 keys"),
        ("/accessors/8/count", json!(5), "18 are needed"),
        ("/accessors/5/count", json!(1), "too few"),
        ("/accessors/2/count", json!(2), "each vertex"),
        ("/skins/0/joints/0", json!(9), "node 9"),
        ("/animations/0/samplers/0/interpolation", json!("BEZIER"), "animation 0: sampler 0 is not LINEAR"),
    ];
    for (pointer, value, cause) in entries {
        assert_refused(
            "a.gltf",
            arm_with(|_, _| {}, |document| *document.pointer_mut(pointer).unwrap() = value),
            cause,
        );
    }
    let giants = |document: &mut Value| (2..4).for_each(|node| document["nodes"][node]["scale"] = json!([1e20, 1, 1]));
    assert_refused("a.gltf", arm_with(|_, _| {}, giants), "huge");
}
