//! The scene that a bake's USD file describes.
//!
//! ```text
//! /bake                        Xform, the default prim
//!     /NAME                    a Mesh for each body
//!         /NAME_MATERIAL       a GeomSubset for each of its materials, if it has several
//!     /NAME_curves             a BasisCurves for each rod, as a guide
//!     /materials
//!         /NAME_MATERIAL       Material
//! ```

use super::body::Body;
use super::motion::Motion;
use super::shading;
use super::spec::{Item, Spec, Value};
use crate::cache::recording::Track;
use crate::cache::{CREATOR, CacheOptions, names};

const ROOT: &str = "bake";
/// Rises when prims or attributes change in a way that a pipeline would notice.
const LAYOUT_VERSION: u32 = 1;

pub(super) fn layer(bodies: &[Body], frames: u32, options: CacheOptions) -> Spec<'_> {
    let CacheOptions { fps, subframes, has_maps, maps_textures_only } = options;
    // Bodies come first, so that they keep their names.
    let rods = Vec::from_iter(bodies.iter().filter(|body| !body.curves[0].is_always_empty()));
    let curve_names = Vec::from_iter(rods.iter().map(|rod| format!("{}_curves", rod.name)));
    let wanted = bodies.iter().map(|body| body.name.as_str()).chain(["materials"]);
    let prim_names = names::unique(wanted.chain(curve_names.iter().map(String::as_str)), names::identifier);
    let scope = &prim_names[bodies.len()];
    let wanted: Vec<_> = bodies
        .iter()
        .flat_map(|body| body.cached_materials.iter().map(|cached| format!("{}_{}", body.name, cached.name)))
        .collect();
    let mut material_names = names::unique(wanted.iter().map(String::as_str), names::ascii_identifier).into_iter();

    let (mut prims, mut materials) = (Vec::new(), Vec::new());
    for (body, prim_name) in bodies.iter().zip(&prim_names) {
        let is_mapped = !maps_textures_only || body.cached_materials.iter().any(|it| it.texture.is_some());
        let (maps, mut bindings) = ((has_maps && is_mapped).then_some(frames), Vec::new());
        for (cached, name) in body.cached_materials.iter().zip(&mut material_names) {
            let path = format!("/{ROOT}/{scope}/{name}");
            materials.push(shading::material(&name, &path, body, cached, maps));
            bindings.push((name, path));
        }
        prims.push(mesh(prim_name, Motion { body, frames, subframes, fps }, bindings));
    }
    prims.extend(rods.iter().zip(&prim_names[bodies.len() + 1..]).map(|(rod, name)| curves(name, rod)));
    prims.push(Spec::prim("Scope", scope, materials));

    let about =
        vec![("creator", Value::String(CREATOR.to_owned())), ("slakeLayoutVersion", Value::Int(LAYOUT_VERSION))];
    Spec::layer(Spec::prim("Xform", ROOT, prims))
        .with("customLayerData", Value::Dictionary(about))
        .with("upAxis", Value::token("Y"))
        .with("metersPerUnit", Value::Double(1.0))
        .with("startTimeCode", Value::Double(0.0))
        .with("endTimeCode", Value::Double(f64::from(frames - 1)))
        .with("timeCodesPerSecond", Value::Double(fps))
        .with("framesPerSecond", Value::Double(fps))
}

/// What says where a body's vertices are.
fn points(motion @ Motion { body, .. }: Motion<'_>) -> Vec<Spec<'_>> {
    if !body.poses.is_rigid() {
        // Renderers blur by velocities only if those are sampled at the same times as the points.
        return vec![
            Spec::attribute("point3f[]", "points").with("timeSamples", Value::Points(motion)),
            Spec::attribute("vector3f[]", "velocities").with("timeSamples", Value::Velocities(motion)),
            Spec::attribute("float3[]", "extent").with("timeSamples", Value::Extent(motion)),
        ];
    }
    let [translate, orient] = ["xformOp:translate", "xformOp:orient"];
    vec![
        Spec::array("point3f[]", "points", Item::Float3, &body.points),
        Spec::array("float3[]", "extent", Item::Float3, &body.extent),
        Spec::attribute("float3", translate).with("timeSamples", Value::Singles(Item::Float3, &body.poses.positions)),
        Spec::attribute("quatd", orient)
            .with("timeSamples", Value::Singles(Item::DoubleQuaternion, &body.poses.quaternions)),
        Spec::constant("token[]", "xformOpOrder", Value::TokenArray(vec![translate, orient]))
            .with("variability", Value::Uniform),
    ]
}

/// A rod's centre lines. They are a guide, or they would be rendered within its tube.
fn curves<'a>(name: &str, rod: &'a Body) -> Spec<'a> {
    let [sizes, points, width] = &rod.curves;
    let properties = vec![
        Spec::uniform_token("type", "linear"),
        Spec::uniform_token("purpose", "guide"),
        Spec::array("int[]", "curveVertexCounts", Item::Int, sizes),
        Spec::animated("point3f[]", "points", Item::Float3, points),
        Spec::animated("float3[]", "extent", Item::Float3, &rod.extent),
        Spec::array("float[]", "widths", Item::Float, width).with("interpolation", Value::token("constant")),
    ];
    Spec::prim("BasisCurves", name, properties)
}

/// `bindings` has the name and the path of each of the body's materials.
fn mesh<'a>(name: &str, motion @ Motion { body, .. }: Motion<'a>, bindings: Vec<(String, String)>) -> Spec<'a> {
    let mut children = points(motion);
    children.extend([
        Spec::array("int[]", "faceVertexCounts", Item::Int, &body.face_sizes),
        Spec::array("int[]", "faceVertexIndices", Item::Int, &body.corners),
        // The default would smooth the mesh away from the simulated points.
        Spec::uniform_token("subdivisionScheme", "none"),
        Spec::constant("bool", "doubleSided", Value::Bool(true)).with("variability", Value::Uniform),
    ]);
    children.extend(primvars(body));
    let first_material = bindings[0].1.clone();
    if !body.subsets.is_empty() {
        children.push(Spec::uniform_token("subsetFamily:materialBind:familyType", "nonOverlapping"));
    }
    for (faces, (name, material)) in body.subsets.iter().zip(bindings) {
        let properties = vec![
            Spec::uniform_token("elementType", "face"),
            Spec::uniform_token("familyName", "materialBind"),
            Spec::array("int[]", "indices", Item::Int, faces),
        ];
        children.push(bound_prim("GeomSubset", &name, properties, material));
    }
    if let Some(shading) = &body.shading {
        let varies = Value::token(if shading.is_smooth { "vertex" } else { "faceVarying" });
        children
            .push(Spec::array("normal3f[]", "normals", Item::Float3, &shading.normals).with("interpolation", varies));
    }
    let mut mesh = bound_prim("Mesh", name, children, first_material);
    if motion.is_remeshed() {
        hold_with(&mut mesh, motion);
    }
    if name == body.name { mesh } else { mesh.with("displayName", Value::String(body.name.clone())) }
}

/// Has all that is animated under a `spec` change when the points of a `motion` do.
fn hold_with<'a>(spec: &mut Spec<'a>, motion: Motion<'a>) {
    for (_, value) in &mut spec.fields {
        if let Value::Samples(item, track) = *value {
            *value = Value::Held(item, track, motion);
        }
    }
    spec.children.iter_mut().for_each(|child| hold_with(child, motion));
}

fn primvars(body: &Body) -> Vec<Spec<'_>> {
    let (colors, colors_vary) = match (body.painted_colors.is_always_empty(), body.subsets.is_empty()) {
        (true, true) => (&body.plain_colors, "constant"),
        (true, false) => (&body.plain_colors, "uniform"),
        (false, true) => (&body.painted_colors, "vertex"),
        (false, false) => (&body.painted_colors, "faceVarying"),
    };
    let mut primvars = vec![
        primvar("color3f[]", "displayColor", Item::Float3, colors, colors_vary),
        // Blender forgets the subsets when topology changes, but takes this in their place if it is an integer.
        primvar("int[]", "material_index", Item::Int, &body.face_materials, "uniform"),
    ];
    if !body.uvs.is_always_empty() {
        primvars.push(primvar("texCoord2f[]", "st", Item::Float2, &body.uvs, "faceVarying"));
    }
    if let Some(shading) = body.shading.as_ref().filter(|shading| !shading.roughness.is_always_empty()) {
        let varies = if body.subsets.is_empty() { "vertex" } else { "faceVarying" };
        primvars.push(primvar("color3f[]", shading::STAINED_COLOR, Item::Float3, &shading.stained_colors, varies));
        primvars.push(primvar("float[]", "roughness", Item::Float, &shading.roughness, "vertex"));
    }
    let built_in = ["displayColor", "material_index", "st", shading::STAINED_COLOR, "roughness"];
    let groups: Vec<String> = body.groups.iter().map(|(name, _)| format!("group_{name}")).collect();
    let wanted = built_in.into_iter().chain(body.attributes.keys().chain(&groups).map(String::as_str));
    let names = names::unique(wanted, names::ascii_identifier);
    for (name, track) in names[built_in.len()..].iter().zip(body.attributes.values()) {
        primvars.push(primvar("float[]", name, Item::Float, track, "vertex"));
    }
    // Not as subsets: those inherit the mesh's material, and an importer may then give it to their faces.
    for (name, (_, track)) in names[names.len() - groups.len()..].iter().zip(&body.groups) {
        primvars.push(primvar("int[]", name, Item::Int, track, "uniform"));
    }
    primvars
}

fn primvar<'a>(type_name: &str, name: &str, item: Item, track: &'a Track, interpolation: &str) -> Spec<'a> {
    Spec::array(type_name, &format!("primvars:{name}"), item, track).with("interpolation", Value::token(interpolation))
}

fn bound_prim<'a>(type_name: &str, name: &str, mut children: Vec<Spec<'a>>, material: String) -> Spec<'a> {
    children.push(Spec::relationship("material:binding", material));
    Spec::prim(type_name, name, children).with("apiSchemas", Value::Prepended("MaterialBindingAPI"))
}
