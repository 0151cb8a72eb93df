//! Colours, textures and the camera. None of them changes the physics.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use slake_geometry::{Image, srgb_to_linear};

use super::{PLACE, SHARE};
use crate::schema::units::{ANGLE, NUMBER};
use crate::schema::{Files, Form, Rule, SceneError, Setting, Value, choice, table, words};

/// Red, green and blue from 0 to 1, in sRGB: as a colour picker shows them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f64; 3]);

impl Color {
    pub(crate) fn linear(self) -> Vec3 {
        self.0.map(|channel| srgb_to_linear(channel as f32)).into()
    }

    fn pixel(self) -> [u8; 4] {
        let [red, green, blue] = self.0.map(|channel| (channel * 255.0).round() as u8);
        [red, green, blue, u8::MAX]
    }
}

impl Setting for Color {
    fn read(value: &Value, _: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let Value::Text(text) = value else { return <[f64; 3]>::read(value, &SHARE, files).map(Self) };
        let digits: Option<Vec<u32>> = text.trim().trim_start_matches('#').chars().map(|c| c.to_digit(16)).collect();
        match digits.as_deref() {
            Some(&[r, g, b]) => Ok([r * 17, g * 17, b * 17]),
            Some(&[r, rr, g, gg, b, bb]) => Ok([r * 16 + rr, g * 16 + gg, b * 16 + bb]),
            _ => Err(SceneError::expected("a colour like \"#c0392b\" or [0.75, 0.22, 0.17]", value)),
        }
        .map(|bytes| Self(bytes.map(|byte| f64::from(byte) / 255.0)))
    }

    fn form(_: &Rule) -> Form {
        Form::Either(vec![Form::Text("`\"#rrggbb\"`"), <[f64; 3]>::form(&SHARE)])
    }

    fn check(&self, _: &Rule) -> Result<(), SceneError> {
        self.0.check(&SHARE)
    }

    fn shown(&self) -> Option<Value> {
        self.0.shown()
    }
}

choice! {
    /// A picture over the UVs.
    pub enum Texture as "texture" shorthand(Image) {
        /// A PNG or JPEG, relative to the scene file.
        "image" => Image(Arc<Image>);
        /// Bands of equal width.
        "stripes" => Stripes(Stripes);
        /// Two sets of bands that cross and blend, like gingham.
        "checks" => Checks(Checks);
    }
}

const REPEAT: Rule = Rule::new(NUMBER, 1.0, 64.0);

table! {
    /// Bands of equal width.
    pub struct Stripes as "stripes" requires(colors) {
        /// From the top, or from the left.
        colors: Vec<Color> = Vec::new();
        /// How often the colours repeat.
        repeat: u32 = 1, REPEAT;
        /// The way that each band runs.
        along: Direction = Direction::U;
    }
}

table! {
    /// Two sets of bands that cross and blend.
    pub struct Checks as "checks" requires(colors) {
        /// The same for both sets.
        colors: Vec<Color> = Vec::new();
        /// How often the colours repeat along U, and along V.
        repeat: [u32; 2] = [8; 2], REPEAT;
    }
}

words! {
    /// An axis of the UVs.
    pub enum Direction as "direction" {
        /// Left to right.
        "u" => U,
        /// Bottom to top.
        "v" => V,
    }
}

impl Texture {
    /// Patterns are drawn into an image, so that caches and renderers know only one kind of texture.
    pub(crate) fn image(&self) -> Result<Arc<Image>, SceneError> {
        const SIDE: u32 = 1024;
        let (colors, [across, down]) = match self {
            Self::Image(image) => return Ok(Arc::clone(image)),
            Self::Stripes(Stripes { colors, repeat, along: Direction::U }) => (colors, [None, Some(*repeat)]),
            Self::Stripes(Stripes { colors, repeat, along: Direction::V }) => (colors, [Some(*repeat), None]),
            Self::Checks(Checks { colors, repeat }) => (colors, repeat.map(Some)),
        };
        let band =
            |repeat: u32, pixel: u32| colors.get((pixel * repeat % SIDE) as usize * colors.len() / SIDE as usize);
        let pixels = (0..SIDE * SIDE).map(|pixel| {
            let warp = across.and_then(|repeat| band(repeat, pixel % SIDE));
            let weft = down.and_then(|repeat| band(repeat, pixel / SIDE));
            let (a, b) = (warp.or(weft)?, weft.or(warp)?);
            Some(Color(DVec3::from(a.0).midpoint(b.0.into()).into()).pixel())
        });
        let image = pixels.collect::<Option<_>>().and_then(|pixels| Image::new(SIDE, SIDE, pixels));
        image.map(Arc::new).ok_or_else(|| SceneError::new("a pattern needs at least one of `colors`"))
    }
}

table! {
    /// The scene's `[preview]` table.
    pub struct Preview as "preview" {
        /// Where the camera stands. If left out, where it sees the start and the bulk of the action.
        camera: Option<DVec3> = None, PLACE;
        /// What it looks at. If left out, the middle of the action.
        target: Option<DVec3> = None, PLACE;
        /// Its vertical field of view.
        fov: f64 = 30.0, Rule::new(ANGLE, 1.0, 150.0);
        /// Width and height of the animation, in pixels.
        size: [u32; 2] = [640, 400], Rule::new(NUMBER, 16.0, 4096.0);
        /// Shows clay cut open, with its moisture and inner cracks. Caches stay whole.
        section: Option<Section> = None;
    }
}

table! {
    /// A plane that cuts clay open to show its inside. It is fixed in the clay, and shrinks with it.
    pub struct Section as "section" requires(point, normal) {
        /// On the plane, in world space at the start.
        point: DVec3 = DVec3::ZERO, PLACE;
        /// Towards the side that is taken away. Of any length but 0.
        normal: DVec3 = DVec3::Z, Rule::new(NUMBER, -1e6, 1e6);
    }
}

impl Section {
    /// Through `point`, in m, taking away the side that `normal` points to.
    pub fn new(point: impl Into<DVec3>, normal: impl Into<DVec3>) -> Self {
        Self { point: point.into(), normal: normal.into() }
    }

    /// Refuses numbers that are out of range, and a normal of length 0.
    pub(crate) fn validate(&self) -> Result<(), SceneError> {
        self.check(&Rule::NONE)?;
        let error = || SceneError::new("this has no direction").with_help("try [0, 0, 1]").within("normal");
        self.normal.try_normalize().map(drop).ok_or_else(error)
    }
}
