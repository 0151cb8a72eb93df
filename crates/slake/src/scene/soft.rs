//! The `[[soft]]` table, and the presets of what a soft body is made of.

use glam::DVec3;

use super::{
    Absorbency, Color, Cuboid, FRICTION, Keyed, LIVE, Liquid, PLACE, Painted, Pin, SCALE, SHARE, SIZE, Shape, TURN,
    Texture, VELOCITY,
};
use crate::schema::units::{DENSITY, DIFFUSIVITY, NUMBER, PRESSURE, RATE};
use crate::schema::{table, words};

table! {
    /// An elastic solid in a lattice. Its shape at the start is its shape at rest.
    pub struct Soft as "soft" requires(name, shape) {
        /// Unique; names the outputs.
        name: String = String::new();
        /// Any shape with an inside. A mesh may have holes and overlaps.
        shape: Shape = Shape::Cuboid(Cuboid::default());
        /// Applied first.
        scale: f64 = 1.0, SCALE;
        /// Applied second: about the fixed X, then Y, then Z axis. The lattice turns with the shape.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Applied last.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// At the start.
        velocity: DVec3 = DVec3::ZERO, VELOCITY;
        /// The lattice's spacing, after `scale`. It is rounded so that whole cells span the shape. If left out, the
        /// box round the shape has about 2,000 cells.
        cell: Option<f64> = None, SIZE;
        /// In place of `cell`: how many control points span the shape along its own X, Y and Z.
        cage: Option<[u32; 3]> = None, Rule::new(NUMBER, 2.0, 1e4);
        /// Writes the mesh file's own vertices, order and polygons, so that the bake drops back on to the original
        /// object. Otherwise the skin is repaired, and its long edges are split so that they can bend.
        keep_topology: bool = false;
        /// The [preset](soft.md#materials) for `density`, `young`, `poisson`, `damping`, `friction` and `porosity`.
        material: SoftPreset = SoftPreset::Jelly, LIVE;
        /// Mass per volume.
        density: Option<Painted<f64>> = None, Rule::new(DENSITY, 0.1, 1e5);
        /// Young's modulus: stress over strain, in a rod that is free to narrow.
        young: Option<Painted<f64>> = None, Rule::new(PRESSURE, 1.0, 1e12);
        /// How much it narrows for a given lengthening. Near 0.5 it keeps its volume, and takes more substeps.
        poisson: Option<Painted<f64>> = None, Rule::new(NUMBER, 0.0, 0.4999);
        /// Internal friction: a sudden strain meets this share of extra stiffness, which fades in 10 ms. It calms
        /// wobble, and never slows a fall or a spin.
        damping: Option<Painted<f64>> = None, Rule::new(NUMBER, 0.0, 10.0);
        /// Coulomb coefficient. A contact uses the geometric mean of its two sides.
        friction: Option<Painted<f64>> = None, FRICTION;
        /// The tensile stress at which it [tears](soft.md#tearing-and-cutting) through.
        strength: f64 = f64::INFINITY, Rule::new(PRESSURE, 1.0, 1e12).or_infinite().live();
        /// The von Mises stress beyond which it flows, and so keeps a dent or a bend.
        yield_stress: f64 = f64::INFINITY, Rule::new(PRESSURE, 1.0, 1e12).or_infinite().live();
        /// The share of its volume that liquid can fill. At 0, liquid only wets its skin.
        porosity: Option<f64> = None, Rule::new(NUMBER, 0.0, 0.99);
        /// How fast water spreads in its pores: a front moves by about the root of this times the time.
        wicking: f64 = 5e-4, Rule::new(DIFFUSIVITY, 0.0, 1.0);
        /// How full its pores are at the start.
        saturation: f64 = 0.0, SHARE;
        /// What they are full of at the start.
        liquid: Liquid = Liquid::default();
        /// Springs that pull each control point to where it would be if the body were rigid. On those alone, it
        /// would wobble so many times a second.
        goal: Keyed<f64> = 0.0.into(), Rule::new(RATE, 0.0, 1e3);
        /// Whether it collides with itself.
        self_collision: bool = true;
        /// The names of the bodies and colliders that it passes through.
        ignore: Vec<String> = Vec::new();
        /// In place of the mesh's own materials. With `texture`, it tints that.
        color: Option<Color> = None, LIVE;
        /// In place of the mesh's own materials. It needs UVs.
        texture: Option<Texture> = None, LIVE;
        /// Parts that are held, or moved along a path.
        pin: Vec<Pin> = Vec::new();
    }
}

words! {
    /// A soft solid's numbers under one name. They are plausible for the kind, not measured from a sample.
    pub enum SoftPreset as "material" {
        /// Set gelatin, which wobbles for long.
        "jelly" => Jelly,
        /// Soft silicone: firm, bouncy and grippy.
        "rubber" => Rubber,
        /// Relaxed muscle and fat, which soon settle.
        "flesh" => Flesh,
        /// Upholstery foam: light, and it loses volume when pressed.
        "foam" => Foam,
        /// A kitchen sponge, which soaks up liquid.
        "sponge" => Sponge,
    }
}

impl SoftPreset {
    /// Its values for [`Soft::MATERIAL_KEYS`].
    fn numbers(self) -> [f64; 5] {
        match self {
            Self::Jelly => [1000.0, 2e4, 0.49, 0.2, 0.5],
            Self::Rubber => [1100.0, 1e6, 0.49, 0.1, 1.0],
            Self::Flesh => [1050.0, 5e4, 0.49, 1.5, 0.6],
            Self::Foam => [40.0, 3e4, 0.1, 0.8, 0.8],
            Self::Sponge => [60.0, 1.5e4, 0.05, 0.8, 0.8],
        }
    }
}

impl Soft {
    /// The keys that a preset stands for.
    pub(crate) const MATERIAL_KEYS: [&str; 5] = ["density", "young", "poisson", "damping", "friction"];

    /// Jelly of this shape, at the origin.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self { name: name.into(), shape, ..Self::default() }
    }

    /// The share of its volume that is open to liquid.
    pub(crate) fn open_share(&self) -> f64 {
        self.porosity.unwrap_or(if self.material == SoftPreset::Sponge { 0.9 } else { 0.0 })
    }

    /// How its pores hold liquid, if it has any and a dry `density` in kg/m³.
    pub(crate) fn absorbency(&self, density: f64) -> Option<Absorbency> {
        let (capacity, wicking) = (self.open_share() * 1000.0 / density, self.wicking);
        let firmness = f64::INFINITY;
        (capacity > 0.0).then_some(Absorbency {
            capacity,
            retention: 0.2,
            wicking,
            fringe: 0.05,
            firmness,
            wet_strength: 1.0,
        })
    }

    /// What is given for each of the material's keys.
    pub(crate) fn given(&self) -> [Option<&Painted<f64>>; 5] {
        [&self.density, &self.young, &self.poisson, &self.damping, &self.friction].map(Option::as_ref)
    }

    /// For each of the material's keys, the values at `time` where its paint is 0 and where it is 1.
    pub(crate) fn extremes_at(&self, time: f64) -> [[f64; 2]; 5] {
        let (given, preset) = (self.given(), self.material.numbers());
        std::array::from_fn(|key| given[key].map_or([preset[key]; 2], |it| it.at(time)))
    }
}
