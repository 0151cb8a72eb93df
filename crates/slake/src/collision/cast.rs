//! What a small, fast thing meets on a straight way, while the surfaces move from their previous places.

use glam::{DVec3, Vec3A};

use super::CollisionWorld;
use super::features::Corners;
use super::mesh::SurfaceKind;
use super::moving_shape::TangentPlane;
use super::proxy::Proxy;
use super::tree::Aabb;

/// A point that passes within this share of a sheet's radius meets it, or of a rod's. All else counts as `THINNEST`.
const NEAR: f32 = 0.25;
const NEAR_ROD: f32 = 0.7;
/// In m.
const THINNEST: f32 = 2e-6;
/// In m: a point that is this near to a built-in shape is on it.
const ON_SHAPE: f32 = 1e-5;
const MOST_ADVANCES: usize = 16;

/// A point of a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceHit {
    pub surface: usize,
    pub vertices: [u32; 3],
    pub weights: [f64; 3],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum CastTarget {
    Triangle(SurfaceHit),
    Shape { collider: usize },
}

/// Where a point is stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CastHit {
    /// Of its way.
    pub share: f64,
    /// Where that place has moved to by the end of the way, in m.
    pub place: DVec3,
    /// Towards the side from which it came.
    pub normal: DVec3,
    /// Of what it met, in m/s.
    pub velocity: Vec3A,
    pub target: CastTarget,
}

impl CollisionWorld<'_> {
    /// What a point first meets as it goes `from` one place `to` another, between two `shares` of the surfaces' moves.
    /// Of the surfaces, it sees those that are `chosen`.
    pub fn cast(self, [from, to]: [DVec3; 2], shares: [f64; 2], chosen: impl Fn(usize) -> bool) -> Option<CastHit> {
        let mut best = self.cast_at_shapes([from, to]);
        for (surface, proxy) in self.surfaces.iter().enumerate() {
            let Proxy { tree, mesh, origin, .. } = proxy;
            let way = Aabb::of((from - origin).as_vec3a()).with((to - origin).as_vec3a());
            let near_share = if proxy.is_sheet() { NEAR } else { f32::from(proxy.is_round()) * NEAR_ROD };
            // The boxes leave out the radius. A hit must not depend on how far they happen to have swept.
            let slack = way.low.abs() * (4.0 * f32::EPSILON) + (near_share * proxy.radii[1]).max(1e-3);
            let (way, is_seen) = (way.plus(Aabb { low: -slack, high: slack }), proxy.kind != SurfaceKind::Core);
            tree.bvh.descend(|node, _| {
                let is_near = is_seen && tree.bounds[node].swept().overlaps(way) && chosen(surface);
                for &triangle in tree.leaves.get(node).filter(|_| is_near).map_or(&[][..], |leaf| &leaf.triangles) {
                    let vertices = mesh.triangles[triangle as usize];
                    let corners = vertices.map(|vertex| &proxy.vertices[vertex as usize]);
                    let [a, b, c] = corners.map(|it| it.previous.lerp(it.position, shares[0]) - from);
                    let [da, db, dc] = corners.map(|it| (it.position - it.previous) * (shares[1] - shares[0]));
                    let start = Corners { at: [DVec3::ZERO, a, b, c], split: 1 };
                    let near = (near_share * corners[0].radius()).max(THINNEST);
                    let met = start.first_within(start.closest(), &[to - from, da, db, dc], near.into());
                    if let Some((share, closest)) = met.filter(|met| best.is_none_or(|best| met.0 < best.share)) {
                        let weights = [1, 2, 3].map(|corner| -closest.weights[corner]);
                        let carried = (da * weights[0] + db * weights[1] + dc * weights[2]) * (1.0 - share);
                        best = Some(CastHit {
                            share,
                            place: from.lerp(to, share) + carried,
                            normal: closest.normal.normalize_or((from - to).normalize_or(DVec3::Y)),
                            velocity: corners.iter().zip(weights).map(|(it, weight)| it.velocity * weight as f32).sum(),
                            target: CastTarget::Triangle(SurfaceHit { surface, vertices, weights }),
                        });
                    }
                }
                is_near
            });
        }
        best
    }

    /// A shape lies behind its tangent plane, so the way is free up to that.
    fn cast_at_shapes(self, [from, to]: [DVec3; 2]) -> Option<CastHit> {
        let (mut share, closing) = (0.0, |plane: &TangentPlane| (from - to).dot(plane.normal.as_dvec3()));
        for _ in 0..MOST_ADVANCES {
            let (place, mut free) = (from.lerp(to, share), f64::INFINITY);
            for plane in self.tangent_planes(place, place.distance(to) as f32 + ON_SHAPE) {
                if plane.distance < if closing(&plane) > 0.0 { ON_SHAPE } else { 0.0 } {
                    let (normal, TangentPlane { velocity, collider, .. }) = (plane.normal.as_dvec3(), plane);
                    let place = place - normal * f64::from(plane.distance);
                    return Some(CastHit { share, place, normal, velocity, target: CastTarget::Shape { collider } });
                } else if closing(&plane) > 0.0 {
                    free = free.min(f64::from(plane.distance) / closing(&plane));
                }
            }
            share = Some(share + free).filter(|&share| share <= 1.0)?;
        }
        None
    }
}
