//! A rod as a tube: a ring of vertices at each bend and at each end of a strand, and a cap on each end.
//!
//! A break adds a ring and two caps after all others, so that vertices and triangles keep their numbers.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec2};
use slake_geometry::{Attribute, Curves, Surface};

use super::RodBody;

/// The vertices in a ring.
const SIDES: u32 = 12;
/// Of an edge.
pub(super) const TRIANGLES: usize = 2 * SIDES as usize;
/// The attributes that are amounts, which the vertices of a ring share.
const AMOUNTS: [&str; 2] = ["mass", "liquid"];

struct Ring {
    vertex: u32,
    /// Those on its two sides. At an end, they are the same.
    edges: [u32; 2],
    /// That which it split from, or itself.
    parent: u32,
}

#[derive(Default)]
struct Layout {
    rings: Vec<Ring>,
    /// The two rings of each edge.
    spans: Vec<[u32; 2]>,
    /// Each ring at an end, and whether its cap faces forward.
    caps: Vec<(u32, bool)>,
}

impl Layout {
    fn add_end(&mut self, vertex: u32, edge: u32, is_forward: bool) -> u32 {
        let ring = self.rings.len() as u32;
        self.rings.push(Ring { vertex, edges: [edge; 2], parent: ring });
        self.caps.push((ring, is_forward));
        ring
    }
}

/// The way from a ring's middle to one of its vertices.
fn round(side: u32) -> DVec2 {
    DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES))
}

impl RodBody {
    fn layout(&self) -> Layout {
        let (mut layout, mut goes_on) = (Layout::default(), vec![false; self.edges.len()]);
        // The frames of a closed strand need not meet, so its tube is cut where it closes.
        self.bends.iter().filter(|it| it.edges[0] < it.edges[1]).for_each(|it| goes_on[it.edges[0] as usize] = true);
        for (edge, &[a, b, _]) in (0..).zip(&self.ends) {
            let last = layout.spans.last().filter(|_| goes_on[edge as usize - 1]).map(|span| span[1]);
            let first = last.unwrap_or_else(|| layout.add_end(a, edge, false));
            let second = layout.rings.len() as u32;
            if goes_on[edge as usize] {
                layout.rings.push(Ring { vertex: b, edges: [edge, edge + 1], parent: second });
            } else {
                layout.add_end(b, edge, true);
            }
            layout.spans.push([first, second]);
        }
        for [before, after] in self.breaks.iter().map(|&it| self.bends[it as usize].edges).filter(|it| it[0] < it[1]) {
            let (old, new) =
                (layout.spans[after as usize][0], layout.add_end(self.ends[after as usize][0], after, false));
            (layout.rings[old as usize].edges, layout.rings[new as usize].parent) = ([before; 2], old);
            layout.spans[after as usize][0] = new;
            layout.caps.push((old, true));
        }
        layout
    }

    /// Its tube, with the attributes of its centre `line`.
    pub(super) fn tube(&self, line: Surface) -> Surface {
        let Layout { rings, spans, caps } = self.layout();
        let mut tube = Surface::new(line.name, Vec::new(), Vec::new());
        tube.is_smooth = true;
        for &Ring { vertex, edges, parent } in &rings {
            let [first, second] = edges.map(|edge| self.edges[edge as usize].state);
            let frame = first.frame.lerp(second.frame, 0.5);
            for side in 0..SIDES {
                let arm = frame * (round(side) * self.table.radius).extend(0.0);
                tube.positions.push(line.positions[vertex as usize] + arm);
                let twisting = (frame * DVec3::Z).cross(arm) * first.spin.midpoint(second.spin);
                tube.velocities.push(line.velocities[vertex as usize] + twisting.as_vec3());
                tube.parents.push(parent * SIDES + side);
            }
        }
        let mut reached = 0.0;
        for (span, edge) in spans.iter().zip(&self.edges) {
            let ways = [reached, reached + edge.length / (TAU * self.table.radius)];
            for side in 0..SIDES {
                for corners in [[(0, side), (0, side + 1), (1, side + 1)], [(0, side), (1, side + 1), (1, side)]] {
                    tube.triangles.push(corners.map(|(end, side)| span[end] * SIDES + side % SIDES));
                    tube.uvs.push(corners.map(|(end, side)| Vec2::new(side as f32 / SIDES as f32, ways[end] as f32)));
                }
            }
            reached = ways[1];
        }
        for (ring, is_forward) in caps {
            for corners in (2..SIDES).map(|side| if is_forward { [0, side - 1, side] } else { [0, side, side - 1] }) {
                tube.triangles.push(corners.map(|side| ring * SIDES + side));
                tube.uvs.push(corners.map(|side| (round(side) / TAU + 0.5).as_vec2()));
            }
        }
        let mut curves = Curves::default();
        for strand in spans.chunk_by(|before, after| before[1] == after[0]) {
            let passed = [strand[0][0]].into_iter().chain(strand.iter().map(|span| span[1]));
            curves.points.extend(passed.map(|ring| line.positions[rings[ring as usize].vertex as usize]));
            curves.sizes.push(strand.len() as u32 + 1);
        }
        curves.radius = self.table.radius;
        tube.curves = Some(curves);
        let mut vertices_at = vec![0.0; line.positions.len()];
        rings.iter().for_each(|ring| vertices_at[ring.vertex as usize] += SIDES as f32);
        let spread = |Attribute { name, values, .. }: Attribute| {
            let is_amount = AMOUNTS.contains(&name.as_str());
            let value = |vertex: usize| values[vertex] / if is_amount { vertices_at[vertex] } else { 1.0 };
            Attribute::new(name, rings.iter().flat_map(|ring| [value(ring.vertex as usize); SIDES as usize]).collect())
        };
        tube.attributes = line.attributes.into_iter().map(spread).collect();
        (tube.materials, tube.revision) = (vec![self.material.clone()], self.breaks.len() as u64);
        tube
    }
}
