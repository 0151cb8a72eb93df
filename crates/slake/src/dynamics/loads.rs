//! The impulses that a body has received in a step, from which its mean forces come.
//!
//! They are summed where they are given: in the solver, in a body's own kernels and in Rapier. A contact is kept by just one
//! of its sides, so the other bears exactly the opposite. A body that sleeps keeps those of its last step awake. Nothing in
//! the simulation reads them.

use glam::DVec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::collision::SurfaceId;

/// An impulse in N s, and its moment about the origin of the world's proxies, in N m s.
#[derive(
    Clone, Copy, Debug, Default, Serialize, Deserialize, derive_more::Add, derive_more::AddAssign, derive_more::Mul,
)]
pub(crate) struct Impulse {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Impulse {
    /// One that acts at the end of an `arm`, in m.
    pub fn at(arm: DVec3, linear: DVec3) -> Self {
        Self { linear, angular: arm.cross(linear) }
    }

    pub fn couple(angular: DVec3) -> Self {
        Self { linear: DVec3::ZERO, angular }
    }
}

/// What a body has felt in its own kernels. Impulses are in N s, and moments in N m s.
pub(crate) enum Reaction {
    /// From the built-in shape of this index among its island's, on a vertex.
    Shape { shape: usize, vertex: u32, impulse: DVec3 },
    /// From the pin that holds a `point`, on another that it is `on`, or on the same.
    Pin { point: u32, on: u32, impulse: DVec3, couple: DVec3 },
}

/// All that one other surface has done at one feature of a body.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ContactLoad {
    pub other: SurfaceId,
    pub impulse: Impulse,
    /// The sums of the arms in m, and of the normals towards the body, each weighted by the size of its impulse.
    pub arms: DVec3,
    pub normals: DVec3,
    pub weight: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Loads {
    /// Over which they were summed.
    pub seconds: f64,
    pub contacts: Vec<ContactLoad>,
    /// From each pin.
    pub pins: Vec<Impulse>,
    /// From hands, stitches and joints.
    pub ties: Impulse,
    /// From pins, by the point that they hold, until the frame ends.
    #[serde(skip)]
    pub held: FxHashMap<u32, Impulse>,
    /// The index of the contact with each surface at each feature.
    #[serde(skip)]
    indices: FxHashMap<(SurfaceId, u64), usize>,
    /// Whether they are of an earlier step.
    #[serde(skip)]
    are_old: bool,
}

impl Loads {
    pub fn begin_step(&mut self) {
        self.are_old = true;
    }

    /// For one of so many `seconds` in which the body is awake.
    pub fn begin_frame(&mut self, seconds: f64) {
        if std::mem::take(&mut self.are_old) {
            (self.seconds, self.ties) = Default::default();
            _ = (self.contacts.drain(..), self.pins.drain(..), self.indices.drain());
        }
        self.seconds += seconds;
    }

    /// Adds an `impulse` that an `other` surface has given one `feature` at the end of an `arm` in m, where it has this `normal`.
    pub fn add_contact(&mut self, (other, feature): (SurfaceId, u64), [arm, normal]: [DVec3; 2], impulse: Impulse) {
        let index = *self.indices.entry((other, feature)).or_insert(self.contacts.len());
        if index == self.contacts.len() {
            let (impulse, arms, normals, weight) = Default::default();
            self.contacts.push(ContactLoad { other, impulse, arms, normals, weight });
        }
        let (contact, weight) = (&mut self.contacts[index], impulse.linear.length());
        contact.impulse += impulse;
        (contact.arms, contact.normals) = (contact.arms + arm * weight, contact.normals + normal * weight);
        contact.weight += weight;
    }

    pub fn add_pin(&mut self, pin: usize, impulse: Impulse) {
        self.pins.resize(self.pins.len().max(pin + 1), Impulse::default());
        self.pins[pin] += impulse;
    }

    /// The mean force and torque that an `impulse` stands for.
    pub fn mean(&self, impulse: Impulse) -> Impulse {
        impulse * if self.seconds > 0.0 { self.seconds.recip() } else { 0.0 }
    }
}
