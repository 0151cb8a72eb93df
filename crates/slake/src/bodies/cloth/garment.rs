//! A garment that starts draped: its rest shape, which is not where it starts, and advice on the keys that it needs.

use glam::{DVec2, DVec3};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use slake_geometry::Mesh;
use slake_geometry::adjacency::{edge_rings, ends};
use slake_geometry::panels::{BorderMatch, border_edge_length, border_matches, pattern_scale, stitch_reach, uv_scale};
use slake_geometry::solid::Sets;

use crate::input::InputMesh;
use crate::scene::{Cloth, MeshShape, Rest, Shape};
use crate::schema::{SceneError, Within, short};

/// A triangle whose height is less than this share of its longest edge has no shape to go back to.
const FLATTEST: f64 = 1e-5;
/// A rest shape that is more than this many times larger or smaller than the start is a slip of the unit.
const MISFIT: f64 = 1.5;

/// The vertices of a `rest` mesh, in m and in the order of the shape's own file.
fn rest_points(rest: &MeshShape, cloth: &Cloth) -> Result<Vec<DVec3>, SceneError> {
    let Shape::Mesh(shape) = &cloth.shape else {
        return Err(SceneError::new("only a mesh file can have another as its rest shape"));
    };
    let ((mesh, _), (own, in_file)) = (rest.unrepaired(cloth.scale)?, shape.unrepaired(cloth.scale)?);
    if mesh.positions.len() != own.positions.len() {
        let cause = format!("it has {} vertices, and the shape has {}", mesh.positions.len(), own.positions.len());
        return Err(SceneError::new(cause).with_help("export both with the same vertices, in the same order"));
    }
    let mut points = vec![DVec3::ZERO; shape.file.positions.len()];
    (0..)
        .zip(mesh.positions)
        .for_each(|(vertex, it)| points[in_file.as_ref().map_or(vertex, |all| all[vertex] as usize)] = it);
    Ok(points)
}

/// Whether welding has joined vertices that lie apart in the cloth's rest mesh.
pub(super) fn is_welded_wrongly(cloth: &Cloth, input: &InputMesh) -> Result<bool, SceneError> {
    let Some(Rest::Mesh(rest)) = &cloth.rest else { return Ok(false) };
    let points = rest_points(rest, cloth).within("mesh").within("rest")?;
    let ((low, high), kept) = (input.mesh.bounds(), input.descent().spread(&points));
    let is_apart = |(point, it): (&DVec3, &Option<u32>)| {
        it.is_some_and(|it| kept[it as usize].distance(*point) > 1e-4 * low.distance(high))
    };
    Ok(points.iter().zip(&input.stand_in).any(is_apart))
}

/// Each triangle's corners at rest, in m; none if the cloth is at rest as it starts. Errors are relative to `rest`.
pub(super) fn rest_shape(
    cloth: &Cloth,
    input: &InputMesh,
    warnings: &mut Vec<SceneError>,
) -> Result<Vec<[DVec3; 3]>, SceneError> {
    let (key, corners): (_, Vec<[DVec3; 3]>) = match &cloth.rest {
        None => return Ok(Vec::new()),
        Some(Rest::Uv(_)) if input.mesh.uvs.is_empty() => {
            return Err(SceneError::new("this mesh has no UVs").within("uv"));
        }
        Some(Rest::Uv(scale)) => {
            let flat = |uvs: &[glam::Vec2; 3]| {
                let [a, b, c] = uvs.map(|uv| uv.as_dvec2() * scale);
                // A panel that is mirrored in the pattern is turned over, so that no seam is folded at rest.
                [a, b, c].map(|uv| (uv * DVec2::new(1.0, (b - a).perp_dot(c - a).signum())).extend(0.0))
            };
            ("uv", input.mesh.uvs.iter().map(flat).collect())
        }
        Some(Rest::Mesh(rest)) => {
            let points = input.descent().spread(&rest_points(rest, cloth).within("mesh")?);
            ("mesh", input.mesh.triangles.iter().map(|corners| corners.map(|it| points[it as usize])).collect())
        }
    };
    let area = |&[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length() / 2.0;
    let is_sound = |it @ &[a, b, c]: &[DVec3; 3]| {
        area(it) > FLATTEST * a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
    };
    if let Some(first) = corners.iter().position(|corners| !is_sound(corners)) {
        let count = corners.iter().filter(|corners| !is_sound(corners)).count();
        let [x, y, z] = input.pose.transform_point3(input.mesh.corners(first)[0]).to_array();
        let cause = format!("{count} triangles have no area at rest, one of them at [{x:.3}, {y:.3}, {z:.3}]");
        return Err(SceneError::new(cause).with_help("give every face its true shape there").within(key));
    }
    let ratio = (corners.iter().map(area).sum::<f64>() / input.mesh.area()).sqrt();
    if !(MISFIT.recip()..MISFIT).contains(&ratio) {
        let help = match uv_scale(&input.mesh).filter(|_| key == "uv") {
            Some(scale) => format!("`rest.uv = {}` fits the mesh", short(scale)),
            None => "give it the same `unit` as the shape".to_owned(),
        };
        let misfit =
            SceneError::new(format!("at rest the cloth is {ratio:.3} times as large as it starts")).with_help(help);
        if !(0.1..10.0).contains(&ratio) {
            return Err(misfit.within(key));
        }
        warnings.push(misfit.within(key).within("rest"));
    } else {
        let is_stretched = |&it: &usize| area(&input.mesh.corners(it)) > MISFIT * area(&corners[it]);
        let percent = 100 * (0..corners.len()).filter(is_stretched).count() / corners.len();
        let cause = format!(
            "{percent}% of the faces start with over {MISFIT} times their area at rest, and may tear as they shrink"
        );
        let uneven = SceneError::new(cause).with_help("give all panels the same scale");
        warnings.extend((percent >= 5).then(|| uneven.within(key).within("rest")));
    }
    Ok(corners)
}

/// What a cloth's `stitch` sews. Errors are relative to that key.
pub(super) fn stitched_borders(
    cloth: &Cloth,
    mesh: &Mesh,
    warnings: &mut Vec<SceneError>,
) -> Result<Vec<BorderMatch>, SceneError> {
    let Some(reach) = cloth.stitch.filter(|&reach| reach > 0.0) else { return Ok(Vec::new()) };
    if let Some(edge) = border_edge_length(mesh).filter(|&edge| reach > edge) {
        let cause =
            format!("this is longer than the borders' edges of {edge:.4} m, so it would sew each border to itself");
        return Err(SceneError::new(cause)
            .with_help("write it like \"0.5 mm\", or use a `[[seam]]` for borders that lie apart"));
    }
    let matches = border_matches(mesh, reach);
    let idle = SceneError::new("this has no effect, because no two borders lie so near each other");
    warnings.extend(matches.is_empty().then(|| idle.with_help("raise it, or leave it out").within("stitch")));
    Ok(matches)
}

/// Gives the borders that are sewn together one length at `rest`, as a tailor eases the longer on to the shorter. The
/// mesh cannot gather between two stitches, and would otherwise be strained there for good.
///
/// Returns the triangles that have an edge sewn shut, as at the tip of a pleat.
pub(super) fn ease_seams(mesh: &Mesh, (matches, sewn): (&[BorderMatch], &[bool]), rest: &mut [[DVec3; 3]]) -> Vec<u32> {
    /// No triangle is made flatter than to this cosine at its corner opposite the seam.
    const FLATTEST_CORNER: f64 = 0.9;
    /// A stitch that is within this share of an edge from its end crushes what lies between as much as one at the end.
    const AT_AN_END: f64 = 0.1;
    let (vertex, mut places) = (|corner: u32| mesh.triangles.as_flattened()[corner as usize], Sets::new(sewn.len()));
    for BorderMatch { corner, edge, share, .. } in matches.iter().filter(|it| it.share == 0.0 || it.share == 1.0) {
        places.join(vertex(*corner), vertex(edge[*share as usize]));
    }
    let borders =
        (0..3 * rest.len() as u32).zip(edge_rings(sewn.len(), &mesh.triangles)).filter(|(side, mate)| side == mate);
    let sides = borders.map(|(side, _)| (side as usize, ends(&mesh.triangles, side)));
    let sides: Vec<_> = sides.filter(|(_, ends)| ends.iter().all(|&end| sewn[end as usize])).collect();
    // The borders lie together at the start, so that says how long each edge is beside the others.
    let drawn = |[a, b]: [u32; 2]| mesh.positions[a as usize].distance(mesh.positions[b as usize]);
    let (mut of_edges, mut of_places) = (FxHashMap::<_, (DVec2, usize)>::default(), vec![DVec2::ZERO; sewn.len()]);
    let mut key =
        |ends: [u32; 2]| std::cmp::min(ends.map(|it| places.lowest(it)), [1, 0].map(|it| places.lowest(ends[it])));
    for &(side, ends) in &sides {
        let lengths = DVec2::new(rest[side / 3][side % 3].distance(rest[side / 3][(side + 1) % 3]), drawn(ends));
        let (sum, count) = of_edges.entry(key(ends)).or_default();
        (*sum, *count) = (*sum + lengths, *count + 1);
        key(ends).iter().for_each(|&end| of_places[end as usize] += lengths);
    }
    // An edge that has no mate with the same ends is judged with those that its ends lie on.
    let own = of_places.clone();
    for BorderMatch { corner, edge, share, .. } in matches.iter().filter(|it| 0.0 < it.share && it.share < 1.0) {
        let [place, a, b] = [*corner, edge[0], edge[1]].map(|corner| key([vertex(corner); 2])[0] as usize);
        of_places[place] += own[a].lerp(own[b], *share);
    }
    for (side, ends) in sides {
        let (sum, count) = of_edges[&key(ends)];
        let sum = if count > 1 { sum } else { key(ends).iter().map(|&end| of_places[end as usize]).sum() };
        let (corners, length) = (&mut rest[side / 3], drawn(ends) * sum.x / sum.y);
        let apex = corners[(side + 2) % 3];
        let (first, second) = (corners[side % 3] - apex, corners[(side + 1) % 3] - apex);
        let (now, normal) = (first.angle_between(second), first.cross(second).normalize());
        let cosine = (first.length_squared() + second.length_squared() - length * length)
            / (2.0 * first.length() * second.length());
        let most = FLATTEST_CORNER.max(now.cos().abs());
        let turn = (cosine.clamp(-most, most).acos() - now) / 2.0;
        (corners[side % 3], corners[(side + 1) % 3]) =
            (apex + first.rotate_axis(normal, -turn), apex + second.rotate_axis(normal, turn));
    }
    for BorderMatch { corner, edge, share, .. } in matches.iter().filter(|it| it.share.min(1.0 - it.share) < AT_AN_END)
    {
        places.join(vertex(*corner), vertex(edge[share.round() as usize]));
    }
    let mut is_shut = |side: u32| ends(&mesh.triangles, side).map(|end| places.lowest(end)).iter().all_equal();
    (0..rest.len() as u32).filter(|triangle| (0..3).any(|side| is_shut(3 * triangle + side))).collect()
}

/// Warnings for a mesh file that looks like a garment, and lacks a key that it needs.
pub(super) fn advice(cloth: &Cloth, input: &InputMesh) -> Vec<SceneError> {
    let Shape::Mesh(file) = &cloth.shape else { return Vec::new() };
    let rest = cloth.rest.is_none().then(|| pattern_scale(&input.mesh)).flatten().map(|scale| {
        SceneError::new(
            "its UVs look like the flat pattern of a draped garment, whose folds are now taken for its rest shape",
        )
        .with_help(format!("add `rest.uv = {}`", short(scale)))
    });
    let stitch = (cloth.stitch.is_none() && file.weld).then(|| stitch_reach(&input.mesh)).flatten().map(|reach| {
        SceneError::new("some of its borders lie together but are not joined, so it will fall apart there")
            .with_help(format!("add `stitch = {}` to sew them, or `stitch = 0` to leave them open", short(reach)))
    });
    rest.into_iter().chain(stitch).map(|warning| warning.within("shape")).collect()
}
