// What every pass knows of the camera and the lights. Lengths are in m, from the frame's origin.

struct View {
    to_clip: mat4x4f,
    to_light: mat4x4f,
    eye: vec3f,
    // From the eye to `aim`.
    distance: f32,
    aim: vec3f,
    // The side of a texel of the shadow map.
    texel: f32,
    // Towards the key light.
    key: vec3f,
    is_cartoon: u32,
    // Towards the fill light.
    fill: vec3f,
    has_wireframe: u32,
    // Of the picture, in pixels.
    size: vec2f,
    pixels_per_point: f32,
    // The size in pixels of a metre that is a metre away.
    focal: f32,
    ramp: array<vec4f, 5>,
}

@group(0) @binding(0) var<uniform> view: View;

fn backdrop(pixel: vec2f) -> vec3f {
    let at = (2.0 * pixel / view.size - 1.0) * vec2f(0.8, 0.6) + vec2f(0.0, 0.1);
    let glow = pow(1.0 + dot(at, at), -2.0);
    if view.is_cartoon == 1u {
        return mix(vec3f(0.5, 0.56, 0.62), vec3f(0.8, 0.8, 0.76), glow);
    }
    return mix(vec3f(0.028, 0.036, 0.054), vec3f(0.1, 0.122, 0.16), glow);
}

fn to_srgb(light: vec3f) -> vec3f {
    let clipped = saturate(light);
    return select(1.055 * pow(clipped, vec3f(1.0 / 2.4)) - 0.055, 12.92 * clipped, clipped < vec3f(0.0031308));
}

// One triangle that covers the picture.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn draw_backdrop(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(to_srgb(backdrop(pixel.xy)), 1.0);
}
