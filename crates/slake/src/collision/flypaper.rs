//! What a pinched sheet does once two colliders overlap, and it cannot be outside both.
//!
//! If both went on pushing, the wedge between them would squeeze it out at many times their speed. So it sticks to the larger,
//! and the smaller passes through it, until that has left again. This is the *flypapering* of Baraff, Witkin and Kass 2003,
//! *Untangling cloth*. The vertices round it let the same collider through, or they would close behind it like a collar.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::mesh::{SurfaceId, SurfaceKind};
use super::narrow_phase::Contact;
use super::pinches::{FACING, room_for};
use super::{Address, CollisionWorld};

/// So many rings of vertices round those that are inside let the collider through too.
const RINGS: usize = 2;

impl CollisionWorld<'_> {
    /// From corner to corner of a mesh collider, in m. `None` for any other surface.
    fn size_of_mesh(self, id: SurfaceId) -> Option<f32> {
        let mesh = self.surfaces.iter().find(|it| it.id == id && matches!(it.kind, SurfaceKind::Kinematic { .. }))?;
        mesh.bounds().map(|[low, high]| low.distance(high) as f32)
    }

    /// The vertices of sheets whose way out of a mesh, by one of these `escapes`, runs into a built-in shape.
    pub fn find_cornered(self, escapes: &[Contact]) -> impl Iterator<Item = Address> {
        let is_cornered = move |Contact { pair, normal, .. }: &&Contact| {
            let vertex = self.vertices(pair)[0];
            let mut planes =
                self.planes_for(self.surfaces[pair.surfaces[0] as usize], vertex.position, room_for(vertex));
            self.surface_of(pair, 0).is_sheet() && planes.any(|plane| plane.normal.dot((*normal).into()) < FACING)
        };
        escapes.iter().filter(is_cornered).map(|escape| escape.pair.addresses()[0])
    }

    /// The vertices that are flypapered, each with the collider that it lets through. They are found among those that are
    /// `inside` something, and are `pinched` or have just been. `contacts` say which meshes they touch.
    pub fn find_flypapered(
        self,
        inside: &[(Address, SurfaceId)],
        pinched: &[Address],
        contacts: &[Contact],
    ) -> BTreeMap<Address, SurfaceId> {
        let (vertex, pinched) = (|at: Address| &self.surfaces[at.0].vertices[at.1], FxHashSet::from_iter(pinched));
        let mut meshes = BTreeMap::<Address, Vec<SurfaceId>>::new();
        for (address, id) in
            inside.iter().filter(|it| vertex(it.0).history.faults.is_pinched || pinched.contains(&it.0))
        {
            meshes.entry(*address).or_default().push(*id);
        }
        for Contact { pair, .. } in if meshes.is_empty() { &[] } else { contacts } {
            let Some(side) = self.kinematic_side(pair) else { continue };
            for address in pair.addresses() {
                meshes.entry(address).and_modify(|ids| ids.push(self.surface_of(pair, side).id));
            }
        }
        let mut flypapered = BTreeMap::new();
        for (address, mut ids) in meshes {
            ids.sort_unstable();
            ids.dedup();
            let shapes = self.planes_for(self.surfaces[address.0], vertex(address).position, room_for(vertex(address)));
            let meshes = ids.into_iter().filter_map(|id| Some((id, self.size_of_mesh(id)?)));
            let near = Vec::from_iter(shapes.map(|plane| (plane.id(), plane.size)).chain(meshes));
            let earlier = near.iter().find(|it| Some(it.0) == vertex(address).history.faults.lets_through);
            let smallest = near.iter().min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
            flypapered.extend(earlier.or(smallest).filter(|_| near.len() > 1).map(|it| (address, it.0)));
        }
        for _ in 0..RINGS {
            for ((surface, vertex), id) in flypapered.clone() {
                let mesh = &self.surfaces[surface].mesh;
                for neighbour in mesh.fan(vertex as u32).flat_map(|corner| mesh.triangles[corner as usize / 3]) {
                    flypapered.entry((surface, neighbour as usize)).or_insert(id);
                }
            }
        }
        flypapered
    }

    /// Whether a contact is with a collider that one of its vertices lets through.
    pub fn is_let_through(self, Contact { pair, .. }: &Contact) -> bool {
        let collider = self.kinematic_side(pair).map(|side| self.surface_of(pair, side).id);
        collider.is_some() && self.vertices(pair).iter().any(|vertex| vertex.history.faults.lets_through == collider)
    }
}
