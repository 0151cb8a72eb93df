//! How bodies, colliders and pins come into the scene of a running world, and leave it.

use super::{Action, Collider, Joint, Kind, MoveAction, NewBody, Pin, Scene, SetAction};
use crate::schema::SceneError;

/// What [`World::add`](crate::World::add) takes. The table of any body, or of a collider, turns into one.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "it is only passed to one call")]
pub enum Addition {
    /// A body of any kind.
    Body(NewBody),
    /// A collider.
    Collider(Collider),
}

impl<T: Into<NewBody>> From<T> for Addition {
    fn from(body: T) -> Self {
        Self::Body(body.into())
    }
}

impl From<Collider> for Addition {
    fn from(collider: Collider) -> Self {
        Self::Collider(collider)
    }
}

/// The index of the entry of a `table` that has this `name` among its `names`, or that this is the key of.
fn index_of<'a>(
    table: &str,
    mut names: impl ExactSizeIterator<Item = &'a Option<String>>,
    name: &str,
) -> Option<usize> {
    let key = name.strip_prefix(table).and_then(|it| it.strip_prefix('[')?.strip_suffix(']')?.parse().ok());
    key.filter(|&index| index < names.len()).or_else(|| names.position(|own| own.as_deref() == Some(name)))
}

impl Scene {
    /// The index of the collider that has this `name`, or a key such as `collider[0]`.
    pub(crate) fn collider_named(&self, name: &str) -> Option<usize> {
        index_of("collider", self.collider.iter().map(|it| &it.name), name)
    }

    pub(super) fn tool_named(&self, name: &str) -> Option<usize> {
        index_of("tool", self.tool.iter().map(|it| &it.name), name)
    }

    /// The body or collider of this `name`, by its number among the bodies and then the colliders.
    pub(crate) fn find_surface(&self, name: &str) -> Result<usize, SceneError> {
        let body = self.body_names().position(|known| known == name);
        body.or_else(|| Some(self.bodies().count() + self.collider_named(name)?)).ok_or_else(|| {
            let known = self.body_names().chain(self.collider.iter().filter_map(|it| it.name.as_deref()));
            SceneError::unknown("body or collider", name, &Vec::from_iter(known))
        })
    }

    /// The name of that, or the key of a collider that has none.
    pub(crate) fn surface_name(&self, number: usize) -> String {
        self.name_at(number).unwrap_or_else(|| format!("collider[{}]", self.place_of(number).1))
    }

    /// Lists an `addition` after the others of its kind, and returns its number among the bodies and then the
    /// colliders. After an error, the scene is as it was.
    pub(crate) fn add(&mut self, addition: Addition) -> Result<usize, SceneError> {
        fn push<T>(list: &mut Vec<T>, table: T) -> usize {
            list.push(table);
            list.len() - 1
        }
        let number = match addition {
            Addition::Body(NewBody::Cloth(it)) => push(&mut self.cloth, it),
            Addition::Body(NewBody::Clay(it)) => push(&mut self.clay, it) + self.number_of(Kind::Clay, 0),
            Addition::Body(NewBody::Soft(it)) => push(&mut self.soft, it) + self.number_of(Kind::Soft, 0),
            Addition::Body(NewBody::Rigid(it)) => push(&mut self.rigid, it) + self.number_of(Kind::Rigid, 0),
            Addition::Body(NewBody::Rod(it)) => push(&mut self.rod, it) + self.number_of(Kind::Rod, 0),
            Addition::Collider(it) => push(&mut self.collider, it) + self.bodies().count(),
        };
        self.validate().inspect_err(|_| self.unlist(number))?;
        let (table, index) = self.place_of(number);
        if index == 1 {
            self.name_only_entry(table, self.name_at(number - 1));
        }
        Ok(number)
    }

    /// The table of the body or collider of that `number`, and its index there.
    fn place_of(&self, number: usize) -> (&'static str, usize) {
        number
            .checked_sub(self.bodies().count())
            .map_or_else(|| (self.body(number).0.table(), self.body(number).1), |it| ("collider", it))
    }

    fn name_at(&self, number: usize) -> Option<String> {
        match self.place_of(number) {
            ("collider", index) => self.collider[index].name.clone(),
            _ => Some(self.body(number).2.to_owned()),
        }
    }

    /// A key need not mention the only entry of a `table`, whatever its `name`. Lets those of the commands say which
    /// they mean.
    fn name_only_entry(&mut self, table: &str, name: Option<String>) {
        for command in &mut self.command {
            let Action::Set(SetAction { key, .. }) = &mut command.action else { continue };
            let Some(rest) = key.strip_prefix(table).and_then(|rest| rest.strip_prefix('.')) else { continue };
            let is_named =
                name.as_ref().is_some_and(|name| rest.strip_prefix(name).is_some_and(|it| it.starts_with('.')));
            if !is_named && !rest.starts_with("0.") {
                *key = format!("{table}[0].{rest}");
            }
        }
    }

    /// Lets the commands that name entries of a `table` by their indices follow those, when one is `removed`. Drops its
    /// own.
    fn renumber_commands(&mut self, table: &str, removed: usize) {
        self.command.retain_mut(|command| {
            let (Action::Set(SetAction { key, .. }) | Action::Move(MoveAction { name: key, .. })) = &mut command.action
            else {
                return true;
            };
            let Some(rest) = key.strip_prefix(table).and_then(|rest| rest.strip_prefix(['.', '['])) else {
                return true;
            };
            let (digits, rest) = rest.split_at(rest.find(['.', ']']).unwrap_or(rest.len()));
            let Ok(index) = digits.parse::<usize>() else { return true };
            if index > removed {
                *key = format!("{table}[{}]{}", index - 1, rest.trim_start_matches(']'));
            }
            index != removed
        });
    }

    /// Takes out the body or collider of that `number`, and nothing else.
    pub(crate) fn unlist(&mut self, number: usize) {
        if let Some(index) = number.checked_sub(self.bodies().count()) {
            return drop(self.collider.remove(index));
        }
        match self.body(number) {
            (Kind::Cloth, index, _) => drop(self.cloth.remove(index)),
            (Kind::Clay, index, _) => drop(self.clay.remove(index)),
            (Kind::Soft, index, _) => drop(self.soft.remove(index)),
            (Kind::Rigid, index, _) => drop(self.rigid.remove(index)),
            (Kind::Rod, index, _) => drop(self.rod.remove(index)),
        }
    }

    /// Takes out the body or collider of this `name`, and all that speaks of it.
    pub(crate) fn remove(&mut self, name: &str) -> Result<(), SceneError> {
        let number = self.find_surface(name)?;
        let own = self.name_at(number).unwrap_or_default();
        for (number, body) in self.body_names().enumerate() {
            let follows = |pin: &Pin| pin.follow.as_ref().is_some_and(|follow| follow.collider == own);
            if let Some(pin) = self.body_table(number).pins().iter().position(follows) {
                return Err(SceneError::new(format!("pin {pin} of `{body}` follows `{own}`"))
                    .with_help("remove that pin, or its body, first"));
            }
        }
        let (table, index) = self.place_of(number);
        self.renumber_commands(table, index);
        let is_joined = |joint: &Joint| joint.body == own || joint.to.as_ref() == Some(&own);
        while let Some(index) = self.joint.iter().position(is_joined) {
            self.joint.remove(index);
            self.renumber_commands("joint", index);
        }
        self.unlist(number);
        self.seam.retain(|seam| seam.from.cloth != own && seam.to.cloth != own);
        self.attach.retain(|attach| attach.body != own && attach.to != own);
        let ignored =
            self.cloth.iter_mut().map(|it| &mut it.ignore).chain(self.soft.iter_mut().map(|it| &mut it.ignore));
        let ignored = ignored.chain(self.rigid.iter_mut().map(|it| &mut it.ignore));
        ignored.chain(self.rod.iter_mut().map(|it| &mut it.ignore)).for_each(|names| names.retain(|it| *it != own));
        self.drop_stale_commands();
        Ok(())
    }

    /// Lists a `pin` after the others of the `body` of this name. Returns that one's number, and the pin's index.
    pub(crate) fn add_pin(&mut self, body: &str, pin: Pin) -> Result<[usize; 2], SceneError> {
        let found @ (kind, index) = self.find(&Kind::PINNED, body)?;
        let pins = self.pins_mut(found).expect("it is of a kind that has pins");
        let place = pins.len();
        pins.push(pin);
        let checked = self.validate().inspect_err(|_| _ = self.pins_mut(found).map(Vec::pop));
        checked.map(|()| [self.number_of(kind, index), place])
    }

    /// Takes out one `pin` of the `body` of this name, and returns that one's number.
    pub(crate) fn remove_pin(&mut self, body: &str, pin: u32) -> Result<usize, SceneError> {
        let found @ (kind, index) = self.find(&Kind::PINNED, body)?;
        self.pin_mut(found, pin)?;
        self.pins_mut(found).map(|pins| pins.remove(pin as usize));
        self.command.retain_mut(|command| {
            let named = match &mut command.action {
                Action::Unpin(it) if it.body == body => Some(&mut it.pin),
                Action::Move(it) if it.name == body => it.pin.as_mut(),
                _ => None,
            };
            named.is_none_or(|named| std::mem::replace(named, *named - u32::from(*named > pin)) != pin)
        });
        self.drop_stale_commands();
        Ok(self.number_of(kind, index))
    }

    /// Takes out the commands that name what is no longer there.
    fn drop_stale_commands(&mut self) {
        let mut commands = std::mem::take(&mut self.command);
        if !commands.is_empty() {
            let mut rehearsal = self.clone();
            commands.retain(|command| rehearsal.edit(&command.action, command.frame(self.world.fps)).is_ok());
        }
        self.command = commands;
    }
}
