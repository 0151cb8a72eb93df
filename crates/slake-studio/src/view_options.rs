//! What the view shows, and in which colours.

use clap::ValueEnum;
use glam::Vec3;

use crate::frame::Role;

/// Something that the view can show. Its doc comment is its tooltip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    /// Flat tones and ink outlines
    Cartoon,
    /// The triangles of the bodies
    Wireframe,
    /// Leaves out the bodies' meshes
    NoMesh,
    /// Where cloth, soft bodies and rods are held
    Pins,
    /// How hard cloth is pulled
    Tension,
    /// How far cloth with `fit_map` is stretched
    Strain,
    /// How hard cloth with `fit_map` presses on colliders
    Pressure,
    /// How wet clay and cloth are
    Moisture,
    /// The edges of a soft body's lattice
    Springs,
    /// A soft body's control points, which can then be dragged
    ControlPoints,
    /// How far the skin follows the selected control point
    Influence,
    /// A soft body's axes, and where its control points would be if it were rigid
    Axes,
    /// The cells that hold sculpted clay, coloured by how full they are
    MassField,
    /// The coarse mesh by which sculpted clay bends
    GlobalMesh,
    /// Cuts clay open along a plane
    Section,
    /// The layer that the Paint tool works on
    #[value(skip)]
    Paint,
}

impl Switch {
    /// Those that colour the skin. One is on at a time.
    pub const MAPS: [Self; 6] =
        [Self::Tension, Self::Strain, Self::Pressure, Self::Moisture, Self::Influence, Self::Paint];

    /// The bodies of which a scene needs one, for this to show anything.
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Cartoon | Self::Wireframe | Self::NoMesh | Self::Paint => {
                &[Role::Cloth, Role::Soft, Role::Clay, Role::Rigid, Role::Rod]
            }
            Self::Pins => &[Role::Cloth, Role::Soft, Role::Rod],
            Self::Tension | Self::Strain | Self::Pressure => &[Role::Cloth],
            Self::Moisture => &[Role::Cloth, Role::Clay],
            Self::Springs | Self::ControlPoints | Self::Influence | Self::Axes => &[Role::Soft],
            Self::MassField | Self::GlobalMesh | Self::Section => &[Role::Clay],
        }
    }

    /// The ends of its scale in SI units, if it is a map whose scale is logarithmic.
    pub fn scale(self) -> Option<[f32; 2]> {
        match self {
            Self::Tension => Some([0.1, 1000.0]),
            Self::Strain => Some([0.002, 0.2]),
            Self::Pressure => Some([1.0, 10_000.0]),
            _ => None,
        }
    }
}

/// The switches that are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewOptions(u16);

impl ViewOptions {
    pub fn has(self, switch: Switch) -> bool {
        self.0 >> switch as u16 & 1 == 1
    }

    pub fn with(mut self, switch: Switch, is_on: bool) -> Self {
        if is_on && Switch::MAPS.contains(&switch) {
            self = Switch::MAPS.into_iter().fold(self, |view_options, map| view_options.with(map, false));
        }
        let view_options = Self(self.0 & !(1 << switch as u16) | u16::from(is_on) << switch as u16);
        if is_on && switch == Switch::Influence { view_options.with(Switch::ControlPoints, true) } else { view_options }
    }

    pub fn map(self) -> Option<Switch> {
        Switch::MAPS.into_iter().find(|&map| self.has(map))
    }
}

/// Five colours in linear RGB, from the least value to the greatest. Their lightness runs one way, so they can be read
/// without colour vision.
#[derive(Clone, Copy)]
pub struct Ramp(pub [Vec3; 5]);

impl Ramp {
    pub fn of(map: Switch) -> Self {
        let colors = match map {
            Switch::Moisture => [0xefe2c0, 0xb5cf9c, 0x58aaa6, 0x2f73ac, 0x223a80],
            _ => [0x2c3470, 0x7a3a96, 0xd1506c, 0xf79a3e, 0xfdf2a6],
        };
        Self(colors.map(linear))
    }

    /// `share` is from 0 to 1.
    pub fn at(&self, share: f32) -> Vec3 {
        let place = share.clamp(0.0, 0.9999) * 4.0;
        self.0[place as usize].lerp(self.0[place as usize + 1], place.fract())
    }
}

/// Linear RGB, of `0xrrggbb` in sRGB.
pub fn linear(hex: u32) -> Vec3 {
    Vec3::from([16, 8, 0].map(|shift| slake_geometry::srgb_to_linear(f32::from((hex >> shift) as u8) / 255.0)))
}
