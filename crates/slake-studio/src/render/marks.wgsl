// Lines, dots and balls, each a quad that faces the camera and is trimmed to a capsule.

struct Mark {
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) color: vec3f,
    // In points, or if it is negative, in m.
    @location(3) width: f32,
    @location(4) is_foremost: u32,
}

struct Capsule {
    @builtin(position) pixel: vec4f,
    // Along the line from its start, and across it, in pixels.
    @location(0) @interpolate(linear) at: vec2f,
    // Its length and radius in pixels, and whether it is a ball.
    @location(1) @interpolate(flat) size: vec3f,
    @location(2) @interpolate(flat) color: vec3f,
}

@vertex
fn stretch(mark: Mark, @builtin(vertex_index) corner: u32) -> Capsule {
    let a = view.to_clip * vec4f(mark.start, 1.0);
    let b = view.to_clip * vec4f(mark.end, 1.0);
    if a.z > a.w || b.z > b.w {
        return Capsule();
    }
    let span = (b.xy / b.w - a.xy / a.w) * view.size / 2.0;
    let along = normalize(span + vec2f(1e-4, 0.0));
    let is_ball = mark.width < 0.0;
    let radius = 0.5 * mark.width * select(view.pixels_per_point, -view.focal / a.w, is_ball);
    let is_end = corner >= 2u;
    let offset = (vec2f(vec2u(corner >> 1u, corner & 1u)) * 2.0 - 1.0) * (radius + 1.0);
    let clip = select(a, b, is_end);
    let place = clip.xy / clip.w + (along * offset.x + vec2f(-along.y, along.x) * offset.y) * 2.0 / view.size;
    // A little nearer, so that what lies on a surface is in front of it, and a dot in front of its lines.
    let lift = select(1.004, 1.008, all(mark.start == mark.end));
    let depth = max(clip.z / clip.w * select(lift, 1.0, is_ball), f32(mark.is_foremost));
    let at = offset + vec2f(f32(is_end) * length(span), 0.0);
    return Capsule(vec4f(place, depth, 1.0), at, vec3f(length(span), radius, f32(is_ball)), mark.color);
}

fn trimmed(it: Capsule) -> vec4f {
    let off = vec2f(it.at.x - clamp(it.at.x, 0.0, it.size.x), it.at.y);
    let depth = it.size.y + 0.5 - length(off);
    var color = it.color;
    if it.size.z == 1.0 {
        let across = off / it.size.y;
        let normal = vec3f(across, sqrt(saturate(1.0 - dot(across, across))));
        color *= 0.3 + 0.7 * saturate(dot(normal, vec3f(-0.4, 0.5, 0.77)));
    } else if it.size.y > 2.2 * view.pixels_per_point {
        // A dark rim shows a dot against any colour.
        color *= saturate(depth / view.pixels_per_point - 0.9);
    }
    return vec4f(to_srgb(color), saturate(depth));
}

@fragment
fn in_sight(it: Capsule) -> @location(0) vec4f {
    let color = trimmed(it);
    if color.a <= 0.0 {
        discard;
    }
    return color;
}

@fragment
fn hidden(it: Capsule) -> @location(0) vec4f {
    return trimmed(it) * vec4f(1.0, 1.0, 1.0, 0.2 * (1.0 - it.size.z));
}
