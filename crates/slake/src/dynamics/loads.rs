//! The impulses that a body has received in a frame, from which its mean forces come.
//!
//! They are summed where they are given: in the solver, in a body's own kernels and in Rapier. A contact is kept by
//! just one of its sides, so the other bears exactly the opposite. A body that sleeps keeps those of its last frame
//! awake. Nothing in the simulation reads them.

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
    feature: u64,
    pub impulse: Impulse,
    /// The sums of the arms in m, and of the normals towards the body, each weighted by the size of its impulse.
    pub arms: DVec3,
    pub normals: DVec3,
    pub weight: f64,
}

impl ContactLoad {
    fn add(&mut self, impulse: Impulse, [arms, normals]: [DVec3; 2], weight: f64) {
        (self.impulse, self.arms) = (self.impulse + impulse, self.arms + arms);
        (self.normals, self.weight) = (self.normals + normals, self.weight + weight);
    }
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
}

impl Loads {
    /// For one of so many `seconds` in which the body is awake.
    pub fn begin_frame(&mut self, seconds: f64) {
        (self.seconds, self.ties) = (seconds, Impulse::default());
        _ = (self.contacts.drain(..), self.pins.drain(..), self.indices.drain());
    }

    fn contact(&mut self, key @ (other, feature): (SurfaceId, u64)) -> &mut ContactLoad {
        let index = *self.indices.entry(key).or_insert(self.contacts.len());
        if index == self.contacts.len() {
            let (impulse, arms, normals, weight) = Default::default();
            self.contacts.push(ContactLoad { other, feature, impulse, arms, normals, weight });
        }
        &mut self.contacts[index]
    }

    /// Adds an `impulse` that another surface has given one `feature` at the end of an `arm` in m, where it has this
    /// `normal`.
    pub fn add_contact(&mut self, feature: (SurfaceId, u64), [arm, normal]: [DVec3; 2], impulse: Impulse) {
        let weight = impulse.linear.length();
        self.contact(feature).add(impulse, [arm * weight, normal * weight], weight);
    }

    /// Adds so many `seconds` of the mean forces of a `frame`.
    pub fn add_frame(&mut self, frame: &Self, seconds: f64) {
        let scale = frame.rate() * seconds;
        for &ContactLoad { other, feature, impulse, arms, normals, weight } in &frame.contacts {
            self.contact((other, feature)).add(impulse * scale, [arms * scale, normals * scale], weight * scale);
        }
        (0..).zip(&frame.pins).for_each(|(pin, &impulse)| self.add_pin(pin, impulse * scale));
        (self.ties, self.seconds) = (self.ties + frame.ties * scale, self.seconds + seconds);
    }

    pub fn add_pin(&mut self, pin: usize, impulse: Impulse) {
        self.pins.resize(self.pins.len().max(pin + 1), Impulse::default());
        self.pins[pin] += impulse;
    }

    fn rate(&self) -> f64 {
        if self.seconds > 0.0 { self.seconds.recip() } else { 0.0 }
    }

    /// The mean force and torque that an `impulse` stands for.
    pub fn mean(&self, impulse: Impulse) -> Impulse {
        impulse * self.rate()
    }
}
