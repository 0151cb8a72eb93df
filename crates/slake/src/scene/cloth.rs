//! The `[[cloth]]` table, and the weak places, folds and cuts in it.

use glam::DVec3;

use super::{
    ANY_MOMENT, Absorbency, Color, FRICTION, FabricPreset, LIVE, Liquid, MOMENT_IN_TIME, MeasuredFabric, MeshShape,
    PLACE, Painted, Pin, Region, SCALE, SHARE, SIZE, Shape, Sheet, Soak, Stretch, TURN, Texture, VELOCITY, turn,
};
use crate::schema::units::{ANGLE, AREAL_DENSITY, CURVATURE, DIFFUSIVITY, LENGTH, MOMENT, NUMBER, PRESSURE, TENSION};
use crate::schema::{choice, table};

table! {
    /// A piece of cloth. Without `rest`, its shape at the start is its shape at rest.
    pub struct Cloth as "cloth" requires(name, shape) {
        /// Unique; names the outputs.
        name: String = String::new();
        /// Any shape but a plane.
        shape: Shape = Shape::Sheet(Sheet::default());
        /// Applied first.
        scale: f64 = 1.0, SCALE;
        /// Applied second: about the fixed X, then Y, then Z axis.
        rotation: DVec3 = DVec3::ZERO, TURN;
        /// Applied last.
        position: DVec3 = DVec3::ZERO, PLACE;
        /// At the start.
        velocity: DVec3 = DVec3::ZERO, VELOCITY;
        /// Its shape at rest, for a garment that starts draped.
        rest: Option<Rest> = None;
        /// Multiplies its lengths at rest, and leaves its mass: one number, or `[warp, weft]`. Below 1 it shrinks, as
        /// elastic does.
        rest_scale: Painted<Stretch> = Stretch::from(1.0).into(), Rule::new(NUMBER, 0.1, 10.0);
        /// Of the air inside, over that outside. It acts towards the outside of a closed shape, and else towards the front.
        /// The first tear or cut lets it out for good.
        pressure: Painted<f64> = 0.0.into(), Rule::new(PRESSURE, -1e5, 1e5);
        /// When the air in a closed shape is shut in; `inf` for never. From then on, its pressure follows its volume and
        /// no longer `pressure`, so it gets firm when it is pressed.
        seal: f64 = f64::INFINITY, ANY_MOMENT.or_infinite();
        /// Where two cloths cross, the higher is drawn to the side that is further from the nearest collider.
        layer: u32 = 0, Rule::new(NUMBER, 0.0, 1e6);
        /// Sews the borders that start this near each other, after `scale`: each vertex to the nearest point of every
        /// other border. 0 sews nothing.
        stitch: Option<f64> = None, Rule::new(LENGTH, 0.0, 1.0);
        /// Splits triangles until no edge is longer than this, after `scale`, so that a coarse mesh can fold. A
        /// pattern is meshed at this length, or else at 15 mm.
        edge_length: Option<f64> = None, SIZE;
        /// A denser mesh that rides on the simulated one, tears with it, and is written in its place. It is scaled,
        /// turned and moved as `shape` is.
        render_mesh: Option<MeshShape> = None;
        /// Writes the mesh file's own vertices, order and polygons in place of the repaired triangles, so that the
        /// bake drops back on to the original object. From its first tear on, it has more vertices, and triangles.
        keep_topology: bool = false;
        /// Writes it with its `thickness`: a front, a back, and a rim along its borders and tears.
        solidify: bool = false;
        /// Gives it the attributes `strain` and `contact_pressure`, which show where a garment is tight.
        fit_map: bool = false, LIVE;
        /// The preset from which the keys from `density` to `wet_strength` come when they are left out.
        material: FabricPreset = FabricPreset::Cotton, LIVE;
        /// A laboratory's measurements, as a U3M physics file. They take the preset's place for `density`, `stretch`,
        /// `shear`, `hysteresis`, `bending` and `thickness`.
        fabric: Option<MeasuredFabric> = None;
        /// Mass per area.
        density: Option<Painted<f64>> = None, Rule::new(AREAL_DENSITY, 1e-4, 1e3);
        /// Tension over strain, as a constant in place of the fabric's curves: one number, or `[warp, weft]`. The warp
        /// follows U, or a pattern's Y; without UVs, the mesh's X axis.
        stretch: Option<Painted<Stretch>> = None, Rule::new(TENSION, 1e-2, 1e8);
        /// Shear force per length, over the angle in radians, as a constant in place of the fabric's curve. `stretch /
        /// 2` is isotropic at `poisson = 0`; a weave
        /// has far less.
        shear: Option<Painted<f64>> = None, Rule::new(TENSION, 0.0, 1e8);
        /// How much it narrows for a given lengthening. Where warp and weft differ, the geometric mean of both ways.
        /// Above 0, it resists compression as a film does.
        poisson: Option<Painted<f64>> = None, Rule::new(NUMBER, 0.0, 0.9);
        /// The share of the work of a hard pull that friction between its fibres takes. It acts on the fabric's curves,
        /// and not on a constant `stretch` or `shear`.
        hysteresis: Option<Painted<f64>> = None, Rule::new(NUMBER, 0.0, 0.9);
        /// Moment per length, over curvature: one number, or `[warp, weft]` for the yarns that are bent.
        bending: Option<Painted<Stretch>> = None, Rule::new(MOMENT, 0.0, 1e3);
        /// One over the radius of the sharpest bend that springs back whole. A sharper one leaves a crease; `inf` for
        /// never.
        yield_curvature: Option<Painted<f64>> = None, Rule::new(CURVATURE, 0.0, 1e6).or_infinite();
        /// Internal friction: a sudden strain meets this share of extra stiffness, which fades in 10 ms. It calms
        /// ringing and flutter, and never slows a fall or a spin.
        damping: Option<Painted<f64>> = None, Rule::new(NUMBER, 0.0, 10.0);
        /// The tension at which a rip starts; `inf` for never.
        strength: Option<Painted<f64>> = None, Rule::new(TENSION, 1e-3, 1e12).or_infinite();
        /// What `strength` is multiplied by at the end of a rip or a cut. The less, the further a rip runs.
        rip_strength: Option<Painted<f64>> = None, Rule::new(NUMBER, 0.01, 10.0);
        /// Tension counts towards tearing as its mean within this distance, so that the mesh has no say in it. The
        /// less, the sooner it tears at a pin or a notch.
        critical_distance: Option<Painted<f64>> = None, Rule::new(LENGTH, 1e-5, 10.0);
        /// The length of the loose threads along a rip. `jersey` curls by as much. 0 leaves a clean edge.
        fray: Option<f64> = None, Rule::new(LENGTH, 0.0, 1.0).live();
        /// Layers rest this far apart, and half of it off a collider.
        thickness: Option<Painted<f64>> = None, Rule::new(LENGTH, 1e-5, 1.0);
        /// Coulomb coefficient. A contact uses the geometric mean of its two sides.
        friction: Option<Painted<f64>> = None, FRICTION;
        /// Mass of liquid per dry mass, when it is saturated.
        capacity: Option<f64> = None, Rule::new(NUMBER, 1e-3, 100.0).live();
        /// The share of that which neither wicks on nor drains. Less makes a stain wider and paler.
        retention: Option<f64> = None, Rule::new(NUMBER, 0.01, 1.0).live();
        /// How fast water spreads in it: a front moves by about the root of this times the time.
        wicking: Option<f64> = None, Rule::new(DIFFUSIVITY, 0.0, 1.0).live();
        /// What `strength` is multiplied by where it is wet, which is from its `retention` on. Paper has about 0.1.
        wet_strength: Option<f64> = None, Rule::new(NUMBER, 1e-3, 10.0).live();
        /// How full it is at the start.
        saturation: f64 = 0.0, SHARE;
        /// What it is full of at the start.
        liquid: Liquid = Liquid::default();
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
        /// Parts that are kept saturated.
        soak: Vec<Soak> = Vec::new();
        /// Places that tear first.
        weak: Vec<Weak> = Vec::new();
        /// Lines along which it is pressed to an angle.
        fold: Vec<Fold> = Vec::new();
        /// Cuts, each at its own time.
        cut: Vec<Cut> = Vec::new();
    }
}

choice! {
    /// Where a cloth's rest shape comes from.
    pub enum Rest as "rest" {
        /// The UVs are the flat pattern, at this length to the unit. `scale` does not change it.
        "uv" => Uv(f64), Rule::new(LENGTH, 1e-6, 1e4);
        /// A mesh with the same vertices, in the same order. It is scaled as `shape` is.
        "mesh" => Mesh(MeshShape);
    }
}

table! {
    /// A weaker area or line. Give either `region` or `path`.
    pub struct Weak as "weak" {
        /// An area that is weaker in every direction.
        region: Option<Region> = None;
        /// A line that parts when pulled across, like a perforation: two or more points, in world space at the start.
        path: Option<Vec<DVec3>> = None, PLACE;
        /// Whether `path` is in the cloth's own coordinates instead, before `scale`, `rotation` and `position`.
        local: bool = false;
        /// What `strength` is multiplied by there. Above 1, a region reinforces. Regions that overlap
        /// multiply; of lines, the weakest counts.
        factor: f64 = 0.3, Rule::new(NUMBER, 1e-6, 1e6);
    }
}

table! {
    /// A line that is pressed, as a pleat or a collar is.
    pub struct Fold as "fold" requires(path, angle) {
        /// Two or more points, in world space at the start.
        path: Vec<DVec3> = Vec::new(), PLACE;
        /// Whether `path` is in the cloth's own coordinates instead, before `scale`, `rotation` and `position`.
        local: bool = false;
        /// How far from flat it is at rest. Above 0 it is a ridge on the front, where the corners run anticlockwise,
        /// and below 0 a valley.
        angle: f64 = 0.0, Rule::new(ANGLE, -175.0, 175.0);
    }
}

table! {
    /// A cut along a line, whatever the cloth's strength.
    pub struct Cut as "cut" requires(path) {
        /// Two or more points, in world space at the start. The line moves with the cloth.
        path: Vec<DVec3> = Vec::new(), PLACE;
        /// Whether `path` is in the cloth's own coordinates instead, before `scale`, `rotation` and `position`.
        local: bool = false;
        /// When the cut starts.
        time: f64 = 0.0, MOMENT_IN_TIME;
        /// How long it takes from the first point to the last.
        duration: f64 = 0.0, MOMENT_IN_TIME;
    }
}

impl Cloth {
    /// Cotton of this shape, at the origin.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self { name: name.into(), shape, ..Self::default() }
    }

    /// That of the surface that is drawn along its rips. No body can have it.
    #[must_use]
    pub fn fray_name(&self) -> String {
        format!("{}+fray", self.name)
    }

    /// With the paths of its cuts, weak lines and folds all in world space.
    pub(crate) fn with_placed_lines(&self) -> Self {
        let mut cloth = self.clone();
        let cuts = cloth.cut.iter_mut().map(|it| (&mut it.local, &mut it.path));
        let weak = cloth.weak.iter_mut().filter_map(|it| Some((&mut it.local, it.path.as_mut()?)));
        let folds = cloth.fold.iter_mut().map(|it| (&mut it.local, &mut it.path));
        for (local, path) in cuts.chain(weak).chain(folds).filter(|(local, _)| **local) {
            path.iter_mut().for_each(|point| *point = turn(self.rotation) * (*point * self.scale) + self.position);
            *local = false;
        }
        cloth
    }

    pub(crate) fn absorbency(&self) -> Absorbency {
        let preset = self.material.absorbency();
        Absorbency {
            capacity: self.capacity.unwrap_or(preset.capacity),
            retention: self.retention.unwrap_or(preset.retention),
            wicking: self.wicking.unwrap_or(preset.wicking),
            wet_strength: self.wet_strength.unwrap_or(preset.wet_strength),
            ..preset
        }
    }
}

impl Weak {
    /// Multiplies the strength in `region` by `factor`.
    #[must_use]
    pub fn area(region: Region, factor: f64) -> Self {
        Self { region: Some(region), path: None, local: false, factor }
    }

    /// Multiplies the strength across `path` by `factor`.
    #[must_use]
    pub fn line(path: Vec<DVec3>, factor: f64) -> Self {
        Self { region: None, path: Some(path), local: false, factor }
    }
}

impl Fold {
    /// Presses `path` to an `angle` from flat, in degrees.
    #[must_use]
    pub fn new(path: Vec<DVec3>, angle: f64) -> Self {
        Self { path, local: false, angle }
    }
}

impl Cut {
    /// Cuts along all of `path` at once, at `time` in s.
    #[must_use]
    pub fn new(path: Vec<DVec3>, time: f64) -> Self {
        Self { path, local: false, time, duration: 0.0 }
    }
}
