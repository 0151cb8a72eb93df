//! The `[[clay]]` table, and the sealed, wet, weak, pinned and dyed places in it.

use std::sync::Arc;

use glam::DVec3;
use slake_geometry::Image;

use super::{
    Color, Curve, FRICTION, Keyed, LIVE, PLACE, Paint, Region, SCALE, SHARE, SIZE, Shape, Sphere, TURN, Texture,
};
use crate::schema::units::{DENSITY, DIFFUSIVITY, IMPEDANCE, NUMBER, PRESSURE, SPEED, TENSION};
use crate::schema::{table, words};

table! {
    /// A lump of clay, which tools [sculpt](clay.md#sculpting), and which [dries](clay.md#drying), shrinks and cracks.
    pub struct Clay as "clay" requires(name, shape) {
        /// Unique; names the outputs.
        name: String = String::new();
        /// Any shape with an inside. Holes in a mesh are capped.
        shape: Shape = Shape::Sphere(Sphere::default());
        /// Applied first.
        scale: f64 = 1.0, SCALE;
        /// Applied second: about the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Applied last.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// Width of the cells that are sculpted, or else of those between which cracks run. If left out, that which
        /// gives about 120,000 to sculpt, 256 across flat clay, one for each pixel of its `picture`, or 8,000 to dry.
        cell: Option<f64> = None, SIZE;
        /// Sculpted clay only: width of the cells between which cracks run. If left out, that which gives about 8,000.
        crack_cell: Option<f64> = None, SIZE;
        /// 2 makes it flat: the shape's middle section across Z, as deep as the shape. It moves in X and Y alone.
        dimensions: u32 = 3, Rule::new(NUMBER, 2.0, 3.0);
        /// A PNG or JPEG, stretched over the shape's X and Y, which keeps only the clay under what is opaque, and
        /// colours it. If all of it is opaque, it keeps the clay under what is dark.
        picture: Option<Arc<Image>> = None;
        /// The drag on a tool, over its speed and the area that it touches. 1e5 if left out.
        resistance: Option<f64> = None, Rule::new(IMPEDANCE, 0.0, 1e9).live();
        /// Coulomb coefficient, for colliders and other bodies. A contact uses the geometric mean of its two sides.
        friction: Keyed<f64> = 0.7.into(), FRICTION;
        /// Whether it is stuck to the ground: `bonded` holds its lowest face, and seals it.
        base: Base = Base::Free;
        /// At the start: 1 is wet and 0 is dry.
        moisture: f64 = 1.0, SHARE;
        /// The [preset](clay.md#materials) that supplies the physical keys that are left out.
        material: ClayPreset = ClayPreset::Earthenware;
        /// Dry mass over the volume at the start. Its water weighs too.
        density: Option<f64> = None, Rule::new(DENSITY, 1.0, 3e4);
        /// Mass of water per dry mass, when it is wholly wet.
        capacity: Option<f64> = None, Rule::new(NUMBER, 1e-3, 100.0);
        /// How fast moisture spreads inside.
        diffusivity: Option<Curve> = None, Rule::new(DIFFUSIVITY, 1e-15, 1e-2).live();
        /// The flux from the surface is this, times the moisture there, times `1 - humidity`.
        evaporation: Option<f64> = None, Rule::new(SPEED, 0.0, 1.0).live();
        /// The share of its wet length that it has lost. One number is that when dry, reached linearly.
        shrinkage: Option<Curve> = None, Rule::new(NUMBER, 0.0, 0.3).live();
        /// Bonded clay only: how much more it shrinks at its highest point than at its base, as a share of `shrinkage`. Its flakes then peel
        /// and curl. If left out, 1 for `mud` that is at least four times as wide as it is high, and else 0.
        curl: Option<f64> = None, Rule::new(NUMBER, 0.0, 2.0);
        /// Young's modulus. One number makes wet and dry clay equally stiff.
        stiffness: Option<Curve> = None, Rule::new(PRESSURE, 1.0, 1e12).live();
        /// The elastic strain at which a crack starts; `inf` for never. One number holds at every moisture.
        failure_strain: Option<Curve> = None, Rule::new(NUMBER, 1e-4, 10.0).or_infinite().live();
        /// The stress at which it flows. One number is that when wet, and rises a hundredfold as moisture falls to 0.3.
        /// Below that, it is brittle.
        yield_stress: Option<Curve> = None, Rule::new(PRESSURE, 1.0, 1e12).live();
        /// The energy of a blow that it takes to make a square metre of crack, in J.
        toughness: Option<f64> = None, Rule::new(TENSION, 1e-3, 1e9).or_infinite().live();
        /// When dry, in place of the mesh's own materials. With `texture`, it tints that.
        color: Option<Color> = None, LIVE;
        /// In place of the mesh's own materials. It needs UVs.
        texture: Option<Texture> = None;
        /// Multiplies the colour of clay that is wholly wet, and fades as it dries.
        wet_tint: Color = Color([0.62, 0.56, 0.52]), LIVE;
        /// Of the cracks' walls when dry. If left out, a darker shade of `color`.
        crack_color: Option<Color> = None, LIVE;
        /// Parts of the surface that do not evaporate.
        seal: Vec<Seal> = Vec::new();
        /// Parts that start with another moisture.
        wet: Vec<Wet> = Vec::new();
        /// Parts that crack first.
        weak: Vec<ClayWeak> = Vec::new();
        /// Parts that hold still.
        pin: Vec<ClayPin> = Vec::new();
        /// Parts of another colour, which travels with them when they are sculpted.
        dye: Vec<Dye> = Vec::new();
    }
}

words! {
    /// A clay's numbers under one name. They are plausible for the kind, not measured from a sample.
    pub enum ClayPreset as "material" {
        /// Modelling dough, which dries slowly and grows a brittle crust.
        "flour" => Flour,
        /// Red potter's clay.
        "earthenware" => Earthenware,
        /// White and fine. It shrinks least, but bears least strain.
        "porcelain" => Porcelain,
        /// Silt from a lake's bed.
        "mud" => Mud,
    }
}

table! {
    /// Clay that is held where it is, against tools and its weight.
    pub struct ClayPin as "clay pin" requires(region) {
        /// Where. A box or a ball holds the clay in it; any other region, the clay nearest to that surface.
        region: Region = Region::Vertices(Vec::new());
    }
}

table! {
    /// Clay of another colour, all the way through. Give `region`, `paint` or both. Where these overlap, the last wins.
    pub struct Dye as "dye" requires(color) {
        /// Where. A box or a ball holds the clay in it; any other region, the clay nearest to that surface.
        region: Option<Region> = None;
        /// Blends from the colour under it, at 0, to its own, at 1.
        paint: Option<Paint> = None;
        /// When dry.
        color: Color = Color([1.0; 3]);
    }
}

words! {
    /// What holds a lump of clay.
    pub enum Base as "base" {
        /// Nothing: it can fall and be pushed, and dries from all sides.
        "free" => Free,
        /// The ground, to which its lowest face is stuck.
        "bonded" => Bonded,
    }
}

table! {
    /// Surface that does not evaporate, as under wax. Give `region`, `paint` or both.
    pub struct Seal as "seal" {
        /// Where it is sealed.
        region: Option<Region> = None;
        /// How well: 1 is tight, and 0 is open.
        paint: Option<Paint> = None;
    }
}

table! {
    /// Clay that starts with another moisture. Give `region`, `paint` or both. Where these overlap, the last wins.
    pub struct Wet as "wet" {
        /// Where. A box or a ball holds the clay in it; any other region, the clay nearest to that surface.
        region: Option<Region> = None;
        /// Blends from the moisture round it, at 0, to its own, at 1.
        paint: Option<Paint> = None;
        /// 1 is wet and 0 is dry.
        moisture: f64 = 1.0, SHARE;
    }
}

table! {
    /// Weaker clay, which steers cracks. Give `region`, `paint` or both. Where these overlap, they multiply.
    pub struct ClayWeak as "flaw" {
        /// Where. A box or a ball holds the clay in it; any other region, the clay nearest to that surface.
        region: Option<Region> = None;
        /// Blends from full strength, at 0, to `factor`, at 1.
        paint: Option<Paint> = None;
        /// What `failure_strain` is multiplied by there. Above 1, it reinforces.
        factor: f64 = 0.3, Rule::new(NUMBER, 1e-2, 1e6);
    }
}

impl Clay {
    /// Wet earthenware of this shape, at the origin.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self { name: name.into(), shape, ..Self::default() }
    }

    /// Whether it is bonded or pinned.
    pub(crate) fn is_held(&self) -> bool {
        self.base == Base::Bonded || !self.pin.is_empty()
    }
}

impl ClayPin {
    /// Holds `region`.
    #[must_use]
    pub fn new(region: Region) -> Self {
        Self { region }
    }
}

impl Dye {
    /// Gives `region` this `color`.
    #[must_use]
    pub fn new(region: Region, color: Color) -> Self {
        Self { region: Some(region), paint: None, color }
    }
}

impl Seal {
    /// Seals the surface in `region`.
    #[must_use]
    pub fn new(region: Region) -> Self {
        Self { region: Some(region), paint: None }
    }
}

impl Wet {
    /// Starts `region` at `moisture`.
    #[must_use]
    pub fn new(region: Region, moisture: f64) -> Self {
        Self { region: Some(region), paint: None, moisture }
    }
}

impl ClayWeak {
    /// Multiplies the failure strain in `region` by `factor`.
    #[must_use]
    pub fn new(region: Region, factor: f64) -> Self {
        Self { region: Some(region), paint: None, factor }
    }
}
