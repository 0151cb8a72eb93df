//! A scene's bodies as one list: its cloth, then its clay, then its soft bodies.

use super::{Action, Clay, Cloth, Pin, Scene, Soft};
use crate::schema::{SceneError, Setting};

/// What a body is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Kind {
    Cloth,
    Clay,
    Soft,
}

impl Kind {
    /// The key of the scene's list of such bodies.
    pub fn table(self) -> &'static str {
        match self {
            Self::Cloth => "cloth",
            Self::Clay => "clay",
            Self::Soft => "soft",
        }
    }
}

/// What describes one body.
#[derive(Clone, Copy)]
pub(crate) enum BodyTable<'a> {
    Cloth(&'a Cloth),
    Clay(&'a Clay),
    Soft(&'a Soft),
}

impl<'a> BodyTable<'a> {
    /// The names of the bodies and colliders that it passes through.
    pub fn ignored(self) -> &'a [String] {
        match self {
            Self::Cloth(cloth) => &cloth.ignore,
            Self::Clay(_) => &[],
            Self::Soft(soft) => &soft.ignore,
        }
    }

    /// Those that constraints hold it by.
    pub fn pins(self) -> Vec<Pin> {
        match self {
            Self::Cloth(cloth) => cloth.all_pins(),
            Self::Clay(_) => Vec::new(),
            Self::Soft(soft) => soft.pin.clone(),
        }
    }

    /// Whether none of its keys changes between two `times`, in s.
    pub fn is_steady(self, times: [f64; 2]) -> bool {
        match self {
            Self::Cloth(cloth) => cloth.is_steady(times),
            Self::Clay(clay) => clay.is_steady(times),
            Self::Soft(soft) => soft.is_steady(times),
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
            _ => true,
        }
    }
}

/// A body for [`World::add`](crate::World::add). Each kind of table turns into one.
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
}

impl NewBody {
    pub(crate) fn table(&self) -> BodyTable<'_> {
        match self {
            Self::Cloth(cloth) => BodyTable::Cloth(cloth),
            Self::Clay(clay) => BodyTable::Clay(clay),
            Self::Soft(soft) => BodyTable::Soft(soft),
        }
    }
}

impl Scene {
    /// The names of its bodies, in the order of [`World::surfaces`](crate::World::surfaces).
    pub fn body_names(&self) -> impl Iterator<Item = &str> {
        self.bodies().map(|(_, _, name)| name)
    }

    /// Each body's kind, its index among those of that kind, and its name.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = (Kind, usize, &str)> {
        (0..self.cloth.len() + self.clay.len() + self.soft.len()).map(|number| self.body(number))
    }

    /// The same, of the body of this `number` among all.
    pub(crate) fn body(&self, number: usize) -> (Kind, usize, &str) {
        match self.body_table(number) {
            BodyTable::Cloth(cloth) => (Kind::Cloth, number, &cloth.name),
            BodyTable::Clay(clay) => (Kind::Clay, number - self.number_of(Kind::Clay, 0), &clay.name),
            BodyTable::Soft(soft) => (Kind::Soft, number - self.number_of(Kind::Soft, 0), &soft.name),
        }
    }

    pub(crate) fn body_table(&self, number: usize) -> BodyTable<'_> {
        let clay = || self.clay.get(number - self.cloth.len()).map(BodyTable::Clay);
        let soft = || BodyTable::Soft(&self.soft[number - self.number_of(Kind::Soft, 0)]);
        self.cloth.get(number).map(BodyTable::Cloth).or_else(clay).unwrap_or_else(soft)
    }

    /// The number among all bodies of that at `index` among those of its `kind`.
    pub(crate) fn number_of(&self, kind: Kind, index: usize) -> usize {
        index + [0, self.cloth.len(), self.cloth.len() + self.clay.len()][kind as usize]
    }

    /// The kind of the body of this `name`, which is one of `kinds`, and its index among those.
    pub(crate) fn find(&self, kinds: &[Kind], name: &str) -> Result<(Kind, usize), SceneError> {
        let bodies = || self.bodies().filter(|body| kinds.contains(&body.0));
        bodies().find(|body| body.2 == name).map(|(kind, index, _)| (kind, index)).ok_or_else(|| {
            let tables: Vec<_> = kinds.iter().map(|kind| kind.table()).collect();
            SceneError::unknown(&tables.join(" or "), name, &bodies().map(|body| body.2).collect::<Vec<_>>())
        })
    }

    /// Lists a `body` after the others of its kind, and returns its number among all.
    pub(crate) fn add_body(&mut self, body: NewBody) -> usize {
        fn push<T>(list: &mut Vec<T>, table: T) -> usize {
            list.push(table);
            list.len() - 1
        }
        let (kind, index) = match body {
            NewBody::Cloth(cloth) => (Kind::Cloth, push(&mut self.cloth, cloth)),
            NewBody::Clay(clay) => (Kind::Clay, push(&mut self.clay, clay)),
            NewBody::Soft(soft) => (Kind::Soft, push(&mut self.soft, soft)),
        };
        self.number_of(kind, index)
    }

    /// Takes out the body of this `number`, and nothing else.
    pub(crate) fn remove_body(&mut self, number: usize) {
        match self.body(number) {
            (Kind::Cloth, index, _) => drop(self.cloth.remove(index)),
            (Kind::Clay, index, _) => drop(self.clay.remove(index)),
            (Kind::Soft, index, _) => drop(self.soft.remove(index)),
        }
    }
}

impl Action {
    /// Whether it is done to the body of this `name`.
    pub(crate) fn concerns(&self, name: &str) -> bool {
        match self {
            Self::Grab(it) => it.body == name,
            Self::Unpin(it) => it.body == name,
            Self::Cut(it) => it.body == name,
            Self::Undo(it) | Self::Redo(it) => it.body == name,
            Self::Move(it) => it.name == name,
            Self::Drag(_) | Self::Release(_) | Self::Pour(_) | Self::Set(_) => false,
        }
    }
}
