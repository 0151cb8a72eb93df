//! Materials as `UsdPreviewSurface` networks, the one kind of shading that every USD reader knows.
//!
//! The surface's colour is a constant, or a picture scaled by that constant, or a colour on the mesh's vertices. The
//! standard nodes cannot multiply two varying colours, so stains are multiplied in beforehand: into a picture for each
//! frame if the bake has maps, and otherwise into the vertices' colours. Liquid is smooth, and as see-through as its
//! `opacity` attribute says.

use super::body::{Body, ROUGHNESS};
use super::spec::{Spec, Value};
use crate::cache::format::map_path;
use crate::cache::materials::{self, CachedMaterial};

/// Liquid is not matt, and bends light as water does.
const LIQUID_ROUGHNESS: f32 = 0.05;
const LIQUID_IOR: f32 = 1.33;
/// The primvar of a body that can get wet.
pub(super) const STAINED_COLOR: &str = "stained_color";

/// The Material prim that will lie at `path`. `maps` is the number of frames, if the bake has maps of them.
pub(super) fn material(
    name: &str,
    path: &str,
    body: &Body,
    cached: &CachedMaterial,
    maps: Option<u32>,
) -> Spec<'static> {
    let mut children = vec![Spec::connected("token", "outputs:surface", format!("{path}/surface.outputs:surface"))];
    let from =
        |input: Spec<'static>, output: &str| input.with("connectionPaths", Value::Target(format!("{path}/{output}")));
    let number = |name, value| Spec::constant("float", name, Value::Float(value));
    let mut color = Spec::constant("color3f", "inputs:diffuseColor", Value::Float3(cached.color));
    let mut roughness = number("inputs:roughness", ROUGHNESS);
    let can_get_wet = body.shading.as_ref().is_some_and(|shading| !shading.roughness.is_always_empty());
    let maps = maps
        .filter(|_| can_get_wet)
        .map(|frames| (0..frames).map(|it| format!("./{}", map_path(&body.name, "color", it))));
    let (file, tiles) = (Spec::attribute("asset", "inputs:file"), maps.as_ref().and(body.shading.as_ref()));
    let file = match (maps, cached.texture) {
        _ if body.uvs.is_always_empty() => None,
        (Some(maps), _) => {
            // Blender reads only the default.
            let last = Value::Asset(maps.clone().next_back().unwrap_or_default());
            Some(file.with("default", last).with("timeSamples", Value::Assets(maps.collect())))
        }
        (_, Some(it)) => {
            Some(file.with("default", Value::Asset(format!("./{}", materials::texture_path(&body.name, it)))))
        }
        _ => None,
    };
    if let Some(file) = file {
        let fit = tiles.and_then(|shading| shading.tiles).map(|tiles| fit(path, tiles));
        let uvs = format!("{path}/{}", if fit.is_some() { "fit" } else { "st" });
        children.extend([primvar_reader("float2", "st"), texture(&uvs, file, cached.color)].into_iter().chain(fit));
        color = from(color, "texture.outputs:rgb");
    } else if can_get_wet || !body.painted_colors.is_always_empty() {
        let primvar = if can_get_wet { STAINED_COLOR } else { "displayColor" };
        children.push(primvar_reader("float3", primvar));
        color = from(color, &format!("{primvar}.outputs:result"));
    }
    let mut properties = vec![color];
    if can_get_wet {
        children.push(primvar_reader("float", "roughness"));
        roughness = from(roughness, "roughness.outputs:result");
    } else if body.attributes.contains_key("opacity") {
        children.push(primvar_reader("float", "opacity"));
        let opacity = from(Spec::attribute("float", "inputs:opacity"), "opacity.outputs:result");
        roughness = number("inputs:roughness", LIQUID_ROUGHNESS);
        properties.extend([number("inputs:ior", LIQUID_IOR), opacity]);
    }
    properties.extend([roughness, Spec::attribute("token", "outputs:surface")]);
    children.push(shader("UsdPreviewSurface", "surface", properties));
    Spec::prim("Material", name, children)
}

/// The node of the material at `path` that takes some tiles of UV to the unit square.
fn fit(path: &str, tiles: [[f32; 2]; 2]) -> Spec<'static> {
    let [corner, size] = tiles.map(glam::Vec2::from);
    let properties = vec![
        Spec::connected("float2", "inputs:in", format!("{path}/st.outputs:result")),
        Spec::constant("float2", "inputs:scale", Value::Float2(size.recip().into())),
        Spec::constant("float2", "inputs:translation", Value::Float2((-corner / size).into())),
        Spec::attribute("float2", "outputs:result"),
    ];
    shader("UsdTransform2d", "fit", properties)
}

/// The node that shows a `file`, times a colour, at the result of the node at the path `uvs`.
fn texture(uvs: &str, file: Spec<'static>, [red, green, blue]: [f32; 3]) -> Spec<'static> {
    let properties = vec![
        file,
        Spec::constant("float4", "inputs:scale", Value::Float4([red, green, blue, 1.0])),
        Spec::constant("token", "inputs:sourceColorSpace", Value::token("sRGB")),
        Spec::constant("token", "inputs:wrapS", Value::token("repeat")),
        Spec::constant("token", "inputs:wrapT", Value::token("repeat")),
        Spec::connected("float2", "inputs:st", format!("{uvs}.outputs:result")),
        Spec::attribute("float3", "outputs:rgb"),
    ];
    shader("UsdUVTexture", "texture", properties)
}

/// A node, named after the primvar that it reads.
fn primvar_reader(type_name: &str, primvar: &str) -> Spec<'static> {
    let input = Spec::constant("string", "inputs:varname", Value::String(primvar.to_owned()));
    shader(&format!("UsdPrimvarReader_{type_name}"), primvar, vec![input, Spec::attribute(type_name, "outputs:result")])
}

fn shader(id: &str, name: &str, mut properties: Vec<Spec<'static>>) -> Spec<'static> {
    properties.push(Spec::uniform_token("info:id", id));
    Spec::prim("Shader", name, properties)
}
