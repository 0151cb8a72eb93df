// Outlines, where depth or normal jumps (Saito and Takahashi, "Comprehensible Rendering of 3-D Shapes", 1990). Unlike
// a swollen hull, this also finds the borders and tears of cloth.

@group(1) @binding(0) var normal_depths: texture_2d<f32>;

fn normal_depth_at(pixel: vec2f) -> vec4f {
    return textureLoad(normal_depths, vec2i(clamp(pixel, vec2f(), view.size - 1.0)), 0);
}

@fragment
fn outline(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let middle = normal_depth_at(pixel.xy);
    var cover = 0.0;
    // The share of directions that cross an edge falls off smoothly, which softens the line's sides.
    for (var turn = 0; turn < 8; turn++) {
        let angle = f32(turn) * 0.3927;
        let reach = vec2f(cos(angle), sin(angle)) * view.pixels_per_point * select(1.1, 1.9, turn % 2 == 0);
        let a = normal_depth_at(pixel.xy + round(reach));
        let b = normal_depth_at(pixel.xy - round(reach));
        // One over depth is linear across a plane, however steep.
        let jump = abs(a.w + b.w - 2.0 * middle.w) / (max(middle.w, max(a.w, b.w)) + 1e-9);
        let crease = distance(a.xyz, b.xyz);
        cover += max(smoothstep(0.006, 0.014, jump), smoothstep(0.8, 1.1, crease));
    }
    return vec4f(0.08, 0.07, 0.11, saturate(cover / 4.5));
}
