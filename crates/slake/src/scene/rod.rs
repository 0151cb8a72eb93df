//! The `[[rod]]` table.

use glam::DVec3;

use super::{
    Absorbency, Color, FRICTION, FabricPreset, LIVE, Liquid, MeshShape, PLACE, Pin, RodMop, SCALE, SHARE, SIZE, TURN,
    Texture, VELOCITY, turn,
};
use crate::schema::units::{DENSITY, DIFFUSIVITY, NUMBER, PRESSURE};
use crate::schema::{choice, table};

table! {
    /// A rope, a wire or a net: round strands that stretch, bend and twist.
    pub struct Rod as "rod" requires(name, shape) {
        /// Unique; names the outputs.
        name: String = String::new();
        /// Its centre line.
        shape: RodShape = RodShape::Curve(vec![DVec3::ZERO, DVec3::X]);
        /// Applied first. It leaves `radius` alone.
        scale: f64 = 1.0, SCALE;
        /// Applied second: about the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Applied last.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// At the start.
        velocity: DVec3 = DVec3::ZERO, VELOCITY;
        /// Of its round section.
        radius: f64 = 0.002, SIZE;
        /// Its line is cut into even edges of about this length. If left out, that is three times `radius`, or else a
        /// hundredth of a strand if that is more.
        edge_length: Option<f64> = None, SIZE;
        /// Whether it is straight at rest. Otherwise it springs back to the shape that it starts with.
        straight: bool = false;
        /// Mass per volume.
        density: f64 = 1000.0, Rule::new(DENSITY, 0.1, 1e5);
        /// Young's modulus: stress over strain. Rubber cord has 1e7, and rope about 1e9.
        young: f64 = 1e7, Rule::new(PRESSURE, 1.0, 1e12).live();
        /// It sets the stiffness against twist.
        poisson: f64 = 0.3, Rule::new(NUMBER, 0.0, 0.5).live();
        /// How many fibres slide on each other in it. It bends and twists that many times more easily than a solid rod.
        fibres: f64 = 1.0, Rule::new(NUMBER, 1.0, 1e9).live();
        /// Internal friction: a sudden strain meets this share of extra stiffness, which fades in 10 ms.
        damping: f64 = 0.3, Rule::new(NUMBER, 0.0, 10.0).live();
        /// The stress, of stretch and bending together, at which it breaks.
        strength: f64 = f64::INFINITY, Rule::new(PRESSURE, 1.0, 1e12).or_infinite().live();
        /// Coulomb coefficient. A contact uses the geometric mean of its two sides.
        friction: f64 = 0.5, FRICTION.live();
        /// Mass of liquid per dry mass, when it is saturated. A wire has next to none.
        capacity: f64 = 1.0, Rule::new(NUMBER, 1e-3, 100.0);
        /// How fast water spreads in it: a front moves by about the root of this times the time.
        wicking: f64 = 1e-4, Rule::new(DIFFUSIVITY, 0.0, 1.0);
        /// How full it is at the start.
        saturation: f64 = 0.0, SHARE;
        /// What it is full of at the start.
        liquid: Liquid = Liquid::default();
        /// Whether it collides with itself.
        self_collision: bool = true;
        /// The names of the bodies and colliders that it passes through.
        ignore: Vec<String> = Vec::new();
        /// With `texture`, it tints that.
        color: Option<Color> = None, LIVE;
        /// U runs once round it, and V along it at the same scale.
        texture: Option<Texture> = None, LIVE;
        /// Parts that are held, or moved along a path. One point swivels, and two neighbours clamp it.
        pin: Vec<Pin> = Vec::new();
    }
}

choice! {
    /// A rod's centre line.
    pub enum RodShape as "line" {
        /// Two or more points. If the last is the first again, it is a ring.
        "curve" => Curve(Vec<DVec3>), PLACE;
        /// An OBJ file that has lines and no faces. Three or more lines that meet are tied there, and swivel.
        "mesh" => Mesh(MeshShape);
        /// Strands on a handle.
        "mop" => Mop(RodMop);
    }
}

impl Rod {
    /// A rubber cord through some `points`, in m.
    pub fn new(name: impl Into<String>, points: impl IntoIterator<Item = impl Into<DVec3>>) -> Self {
        let shape = RodShape::Curve(points.into_iter().map(Into::into).collect());
        Self { name: name.into(), shape, ..Self::default() }
    }

    /// A place that is near it at the start, in m.
    pub(crate) fn first_point(&self) -> DVec3 {
        let own = if let RodShape::Curve(points) = &self.shape { points.first().copied() } else { None };
        self.position + turn(self.rotation) * own.unwrap_or_default() * self.scale
    }

    pub(crate) fn absorbency(&self) -> Absorbency {
        Absorbency {
            capacity: self.capacity,
            wicking: self.wicking,
            wet_strength: 1.0,
            ..FabricPreset::Yarn.absorbency()
        }
    }
}
