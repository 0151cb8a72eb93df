//! A scene's bodies as one list: its cloth, its clay, its soft bodies, its rigid bodies and then its rods.

use glam::DVec3;

use super::mop::Head;
use super::{Clay, Cloth, Handle, Liquid, Pin, Pose, Rigid, Rod, RodShape, Scene, Shape, Soft, turn};
use crate::schema::{SceneError, Setting};

/// What a body is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Kind {
    Cloth,
    Clay,
    Soft,
    Rigid,
    Rod,
}

impl Kind {
    /// In the order of their bodies.
    pub const ALL: [Self; 5] = [Self::Cloth, Self::Clay, Self::Soft, Self::Rigid, Self::Rod];
    /// Those that forces move, and those that pins hold.
    pub const MOVING: [Self; 4] = [Self::Cloth, Self::Soft, Self::Rigid, Self::Rod];
    pub const PINNED: [Self; 3] = [Self::Cloth, Self::Soft, Self::Rod];

    /// The key of the scene's list of such bodies.
    pub fn table(self) -> &'static str {
        match self {
            Self::Cloth => "cloth",
            Self::Clay => "clay",
            Self::Soft => "soft",
            Self::Rigid => "rigid",
            Self::Rod => "rod",
        }
    }
}

/// What describes one body.
#[derive(Clone, Copy)]
pub(crate) enum BodyTable<'a> {
    Cloth(&'a Cloth),
    Clay(&'a Clay),
    Soft(&'a Soft),
    Rigid(&'a Rigid),
    Rod(&'a Rod),
}

impl<'a> BodyTable<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Cloth(cloth) => &cloth.name,
            Self::Clay(clay) => &clay.name,
            Self::Soft(soft) => &soft.name,
            Self::Rigid(rigid) => &rigid.name,
            Self::Rod(rod) => &rod.name,
        }
    }

    /// The names of the bodies and colliders that it passes through.
    pub fn ignored(self) -> &'a [String] {
        match self {
            Self::Cloth(cloth) => &cloth.ignore,
            Self::Clay(_) => &[],
            Self::Soft(soft) => &soft.ignore,
            Self::Rigid(rigid) => &rigid.ignore,
            Self::Rod(rod) => &rod.ignore,
        }
    }

    /// Those that it lists, unless it is clay.
    pub fn own_pins(self) -> &'a [Pin] {
        match self {
            Self::Cloth(cloth) => &cloth.pin,
            Self::Clay(_) | Self::Rigid(_) => &[],
            Self::Soft(soft) => &soft.pin,
            Self::Rod(rod) => &rod.pin,
        }
    }

    /// All that constraints hold it by: its own, and then a mop's handle.
    pub fn pins(self) -> Vec<Pin> {
        let mut pins = Vec::new();
        self.write_pins(&mut pins);
        pins
    }

    /// Replaces some `pins` by those.
    pub fn write_pins(self, pins: &mut Vec<Pin>) {
        self.own_pins().clone_into(pins);
        pins.extend(self.mop().map(|(head, _)| head.grip()));
    }

    /// If it is a mop, its head, and what scales that and puts it in its place.
    pub fn mop(self) -> Option<(Head<'a>, Pose)> {
        let (head, scale, rotation, position) = match self {
            Self::Cloth(it @ Cloth { shape: Shape::Mop(mop), .. }) => (mop.head(), it.scale, it.rotation, it.position),
            Self::Rod(it @ Rod { shape: RodShape::Mop(mop), .. }) => {
                (mop.head(it.radius / it.scale), it.scale, it.rotation, it.position)
            }
            _ => return None,
        };
        Some((head, Pose::from_scale_rotation_translation(DVec3::splat(scale), turn(rotation), position)))
    }

    /// What it is full of at the start, and how full, unless it starts dry and nothing soaks it.
    pub fn first_liquid(self) -> Option<(&'a Liquid, f64)> {
        match self {
            Self::Cloth(it) if it.saturation > 0.0 || !it.soak.is_empty() => Some((&it.liquid, it.saturation)),
            Self::Soft(it) if it.saturation > 0.0 => Some((&it.liquid, it.saturation)),
            Self::Rod(it) if it.saturation > 0.0 => Some((&it.liquid, it.saturation)),
            _ => None,
        }
    }

    /// Whether none of its keys changes between two `times`, in s.
    pub fn is_steady(self, times: [f64; 2]) -> bool {
        match self {
            Self::Cloth(cloth) => cloth.is_steady(times),
            Self::Clay(clay) => clay.is_steady(times),
            Self::Soft(soft) => soft.is_steady(times),
            Self::Rigid(rigid) => rigid.is_steady(times),
            Self::Rod(rod) => rod.is_steady(times),
        }
    }

    /// Whether it differs from a `new` one in what a body reads only as it is built, though its state fits both.
    pub fn needs_rebuilding(self, new: Self) -> bool {
        let colors = |clay: &Clay| (clay.color, clay.wet_tint, clay.crack_color);
        match (self, new) {
            (Self::Cloth(a), Self::Cloth(b)) => {
                a.absorbency() != b.absorbency() || a.color != b.color || a.texture != b.texture
            }
            (Self::Clay(a), Self::Clay(b)) => {
                colors(a) != colors(b) || a.shrinkage != b.shrinkage || a.stiffness != b.stiffness
            }
            (Self::Soft(a), Self::Soft(b)) => a.color != b.color || a.texture != b.texture,
            (Self::Rigid(a), Self::Rigid(b)) => a.color != b.color || a.texture != b.texture,
            (Self::Rod(a), Self::Rod(b)) => a.color != b.color || a.texture != b.texture,
            _ => true,
        }
    }
}

/// The table of a body of any kind.
#[derive(Clone, Debug, derive_more::From)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "it is only passed to one call")]
pub enum NewBody {
    /// A piece of cloth.
    Cloth(Cloth),
    /// A lump of clay.
    Clay(Clay),
    /// A soft body.
    Soft(Soft),
    /// A rigid body.
    Rigid(Rigid),
    /// A rod.
    Rod(Rod),
}

impl NewBody {
    pub(crate) fn table(&self) -> BodyTable<'_> {
        match self {
            Self::Cloth(cloth) => BodyTable::Cloth(cloth),
            Self::Clay(clay) => BodyTable::Clay(clay),
            Self::Soft(soft) => BodyTable::Soft(soft),
            Self::Rigid(rigid) => BodyTable::Rigid(rigid),
            Self::Rod(rod) => BodyTable::Rod(rod),
        }
    }
}

impl Scene {
    /// The handle of each mop, with the name of its table, its index in that, and its own name.
    pub fn handles(&self) -> impl Iterator<Item = (&'static str, usize, &str, &Handle)> {
        self.bodies().enumerate().filter_map(|(number, (kind, index, name))| {
            Some((kind.table(), index, name, self.body_table(number).mop()?.0.handle))
        })
    }

    /// The names of its bodies, in the order of [`World::surfaces`](crate::World::surfaces).
    pub fn body_names(&self) -> impl Iterator<Item = &str> {
        self.bodies().map(|(_, _, name)| name)
    }

    /// How many bodies it has of a `kind`.
    fn count(&self, kind: Kind) -> usize {
        [self.cloth.len(), self.clay.len(), self.soft.len(), self.rigid.len(), self.rod.len()][kind as usize]
    }

    /// How many it has that forces move.
    pub(crate) fn moving_bodies(&self) -> usize {
        Kind::MOVING.map(|kind| self.count(kind)).iter().sum()
    }

    fn table_of(&self, kind: Kind, index: usize) -> BodyTable<'_> {
        match kind {
            Kind::Cloth => BodyTable::Cloth(&self.cloth[index]),
            Kind::Clay => BodyTable::Clay(&self.clay[index]),
            Kind::Soft => BodyTable::Soft(&self.soft[index]),
            Kind::Rigid => BodyTable::Rigid(&self.rigid[index]),
            Kind::Rod => BodyTable::Rod(&self.rod[index]),
        }
    }

    /// Each body's kind, its index among those of that kind, and its name.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = (Kind, usize, &str)> {
        (0..Kind::ALL.map(|kind| self.count(kind)).iter().sum()).map(|number| self.body(number))
    }

    /// The same, of the body of this `number` among all.
    pub(crate) fn body(&self, number: usize) -> (Kind, usize, &str) {
        let kind = Kind::ALL.into_iter().rfind(|&kind| self.number_of(kind, 0) <= number).unwrap_or(Kind::Cloth);
        let index = number - self.number_of(kind, 0);
        (kind, index, self.table_of(kind, index).name())
    }

    pub(crate) fn body_table(&self, number: usize) -> BodyTable<'_> {
        let (kind, index, _) = self.body(number);
        self.table_of(kind, index)
    }

    /// The number among all bodies of that at `index` among those of its `kind`.
    pub(crate) fn number_of(&self, kind: Kind, index: usize) -> usize {
        index + Kind::ALL[..kind as usize].iter().map(|&earlier| self.count(earlier)).sum::<usize>()
    }

    /// The pins of the body at `index` among those of a `kind`.
    pub(super) fn pins_mut(&mut self, (kind, index): (Kind, usize)) -> Option<&mut Vec<Pin>> {
        match kind {
            Kind::Cloth => Some(&mut self.cloth[index].pin),
            Kind::Soft => Some(&mut self.soft[index].pin),
            Kind::Rod => Some(&mut self.rod[index].pin),
            Kind::Clay | Kind::Rigid => None,
        }
    }

    /// The kind of the body of this `name`, which is one of `kinds`, and its index among those.
    pub(crate) fn find(&self, kinds: &[Kind], name: &str) -> Result<(Kind, usize), SceneError> {
        let bodies = || self.bodies().filter(|body| kinds.contains(&body.0));
        bodies().find(|body| body.2 == name).map(|(kind, index, _)| (kind, index)).ok_or_else(|| {
            let tables: Vec<_> = kinds.iter().map(|kind| kind.table()).collect();
            if let Some((kind, ..)) = self.bodies().find(|body| body.2 == name) {
                let cause = format!("`{name}` is `[[{}]]`, and this is only for {}", kind.table(), tables.join(", "));
                return SceneError::new(cause);
            }
            let what = match kinds {
                _ if kinds == Kind::MOVING => "moving body".into(),
                [_] | [_, _] => tables.join(" or "),
                _ => "body".into(),
            };
            SceneError::unknown(&what, name, &bodies().map(|body| body.2).collect::<Vec<_>>())
        })
    }
}
