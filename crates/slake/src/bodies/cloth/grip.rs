//! A pinch of cloth that the caller holds and drags.

use glam::DVec3;
use rustc_hash::FxHashSet;
use slake_geometry::TriangleTree;

use super::Cloths;
use super::layout::PatchIndex;
use super::patch::Patch;
use crate::checkpoint::{Reader, RestoreError, Writer, require};
use crate::grab::{self, Grab, Path};
use crate::particles::Particle;

/// The radius of a pinch, over the cloth's size. A single vertex would tear out at once.
const PINCH: f64 = 0.03;

/// What a [`Grab`] holds.
pub(super) struct Grip {
    pub grab: Grab,
    pub path: Path,
    held: Vec<Held>,
}

#[derive(Clone, Copy)]
struct Held {
    vertex: u32,
    home: PatchIndex,
    /// From the hand to the vertex, in m.
    arm: DVec3,
}

impl Grip {
    /// Sets the velocities of what it holds in one patch, for a substep of `dt` seconds between `shares` of the frame.
    pub fn steer(&self, patch: &mut Patch, origin: DVec3, shares: [f64; 2], dt: f64) {
        for held in self.held.iter().filter(|held| held.home.patch == patch.number) {
            let old = patch.particles.get(held.home.index.into());
            let velocity = grab::pace(self.path, shares, dt, held.arm, origin + old.exact_position()).as_vec3();
            patch.particles.set(held.home.index.into(), Particle { velocity, ..old });
        }
    }

    /// Holds a new `vertex` as well, if it holds the `parent` that this split from.
    pub fn follow_tear(&mut self, parent: u32, vertex: u32, home: PatchIndex) {
        let inherited = self.held.iter().find(|held| held.vertex == parent).map(|&held| Held { vertex, home, ..held });
        self.held.extend(inherited);
    }
}

impl Cloths {
    /// Pinches a cloth where it is nearest to a finite `point`. Other layers and other pieces are left alone.
    pub fn grab(&mut self, grab: Grab, index: usize, point: DVec3) {
        let (positions, body): (Vec<DVec3>, _) = (self.positions(index).collect(), &mut self.bodies[index]);
        let topology = &body.model.topology;
        let Some(nearest) = TriangleTree::new(&positions, &topology.triangles).nearest(point) else { return };
        let corners = topology.triangles[nearest.triangle as usize];
        let blend =
            |place: &dyn Fn(u32) -> DVec3| (0..3).map(|k| place(corners[k]) * nearest.weights[k]).sum::<DVec3>();
        let rest = |vertex: u32| body.model.rest[topology.roots[vertex as usize] as usize];
        let (hand, middle) = (blend(&|vertex| positions[vertex as usize]), blend(&rest));

        let (mut pinched, mut seen, mut next) = (corners.to_vec(), FxHashSet::from_iter(corners), 0);
        while let Some(&vertex) = pinched.get(next) {
            let near = topology.neighbours(vertex).filter(|&it| rest(it).distance(middle) <= PINCH * body.size);
            pinched.extend(near.filter(|&it| seen.insert(it)));
            next += 1;
        }
        let hold = |vertex: u32| Held {
            vertex,
            home: body.layout.homes[vertex as usize],
            arm: positions[vertex as usize] - hand,
        };
        let held = pinched.into_iter().map(hold).collect();
        body.drive.grips.push(Grip { grab, path: [hand; 2], held });
    }

    /// Each grab that still holds, and its hand's path.
    pub fn grabs(&self) -> impl Iterator<Item = (Grab, Path)> {
        self.bodies.iter().flat_map(|body| &body.drive.grips).map(|grip| (grip.grab, grip.path))
    }

    /// `None` once it has let go.
    pub fn path_mut(&mut self, grab: Grab) -> Option<&mut Path> {
        let mut grips = self.bodies.iter_mut().flat_map(|body| &mut body.drive.grips);
        grips.find(|grip| grip.grab == grab).map(|grip| &mut grip.path)
    }

    pub fn release(&mut self, grab: Grab) {
        self.bodies.iter_mut().for_each(|body| body.drive.grips.retain(|grip| grip.grab != grab));
    }

    pub(super) fn save_grips(&self, out: &mut Writer) {
        for grips in self.bodies.iter().map(|body| &body.drive.grips) {
            out.list(grips.iter().map(|grip| grip.grab.0));
            for grip in grips {
                out.put(grip.path);
                out.list(grip.held.iter().map(|held| held.vertex));
                out.list(grip.held.iter().map(|held| held.arm));
            }
        }
    }

    pub(super) fn restore_grips(&mut self, saved: &mut Reader) -> Result<(), RestoreError> {
        for body in &mut self.bodies {
            for hand in saved.list()? {
                let (path, vertices, arms) = (saved.take::<Path>()?, saved.list::<u32>()?, saved.list::<DVec3>()?);
                require(vertices.len() == arms.len() && arms.iter().chain(&path).all(|it| it.is_finite()))?;
                let hold = |(vertex, arm)| Some(Held { vertex, home: *body.layout.homes.get(vertex as usize)?, arm });
                let held = vertices.into_iter().zip(arms).map(hold).collect::<Option<_>>();
                body.drive.grips.push(Grip { grab: Grab(hand), path, held: held.ok_or(RestoreError::Mismatch)? });
            }
        }
        Ok(())
    }
}
