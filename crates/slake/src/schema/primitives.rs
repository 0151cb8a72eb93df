//! Numbers, text and lists as scene values.

use std::sync::Arc;

use glam::DVec3;
use itertools::Itertools;
use slake_geometry::{Image, Mesh};

use super::{Files, Form, Rule, SceneError, Setting, Value, Within, quantity, read_at, split_key};

impl Setting for f64 {
    fn read(value: &Value, rule: &Rule, _: &mut dyn Files) -> Result<Self, SceneError> {
        match value {
            Value::Number(number) => Ok(*number),
            Value::Text(text) => quantity::parse(text, rule.unit),
            _ => Err(SceneError::expected("a number", value)),
        }
    }

    fn form(rule: &Rule) -> Form {
        Form::Number(*rule)
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        if (rule.min..=rule.max).contains(self) || (rule.or_infinite && *self == Self::INFINITY) {
            return Ok(());
        }
        Err(SceneError::new(format!("{} is out of range", rule.unit.after(*self)))
            .with_help(format!("use {}", rule.range())))
    }

    fn shown(&self) -> Option<Value> {
        Some(Value::Number(*self))
    }
}

impl Setting for u32 {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let number = f64::read(value, rule, files)?;
        number.check(rule)?;
        if number.fract() == 0.0 { Ok(number as Self) } else { Err(SceneError::expected("a whole number", value)) }
    }

    fn form(rule: &Rule) -> Form {
        Form::Whole(*rule)
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        f64::from(*self).check(rule)
    }

    fn shown(&self) -> Option<Value> {
        f64::from(*self).shown()
    }
}

impl Setting for bool {
    fn read(value: &Value, _: &Rule, _: &mut dyn Files) -> Result<Self, SceneError> {
        let Value::Flag(flag) = value else { return Err(SceneError::expected("true or false, unquoted", value)) };
        Ok(*flag)
    }

    fn form(_: &Rule) -> Form {
        Form::Flag
    }

    fn shown(&self) -> Option<Value> {
        Some(Value::Flag(*self))
    }
}

impl Setting for String {
    fn read(value: &Value, _: &Rule, _: &mut dyn Files) -> Result<Self, SceneError> {
        let Value::Text(text) = value else { return Err(SceneError::expected("text in quotes", value)) };
        Ok(text.clone())
    }

    fn form(_: &Rule) -> Form {
        Form::Text("text")
    }

    fn peek(&self, key: &str, _: f64) -> Option<Value> {
        key.is_empty().then(|| self.as_str().into())
    }
}

impl Setting for Value {
    fn read(value: &Value, _: &Rule, _: &mut dyn Files) -> Result<Self, SceneError> {
        Ok(value.clone())
    }

    fn form(_: &Rule) -> Form {
        Form::Any
    }

    fn peek(&self, key: &str, _: f64) -> Option<Value> {
        key.is_empty().then(|| self.clone())
    }
}

impl Setting for Arc<Mesh> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        String::read(value, rule, files).and_then(|path| files.mesh(&path).map_err(SceneError::new))
    }

    fn check_change(&self, new: &Self) -> Result<(), SceneError> {
        if Self::ptr_eq(self, new) || self == new { Ok(()) } else { Err(SceneError::fixed()) }
    }

    fn form(_: &Rule) -> Form {
        Form::Text("path")
    }
}

impl Setting for Arc<Image> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        String::read(value, rule, files).and_then(|path| files.image(&path).map_err(SceneError::new))
    }

    fn form(_: &Rule) -> Form {
        Form::Text("path")
    }
}

impl<T: Setting> Setting for Option<T> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        T::read(value, rule, files).map(Some)
    }

    fn form(rule: &Rule) -> Form {
        T::form(rule)
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.iter().try_for_each(|inner| inner.check(rule))
    }

    fn is_steady(&self, times: [f64; 2]) -> bool {
        self.iter().all(|inner| inner.is_steady(times))
    }

    fn check_change(&self, new: &Self) -> Result<(), SceneError> {
        match (self, new) {
            (Some(old), Some(new)) => old.check_change(new),
            (Some(only), None) | (None, Some(only)) if !only.can_come_and_go() => Err(SceneError::fixed()),
            _ => Ok(()),
        }
    }

    fn peek(&self, key: &str, time: f64) -> Option<Value> {
        self.as_ref()?.peek(key, time)
    }

    fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
        match self {
            Some(inner) => inner.put(key, value, rule),
            None => read_at(key, value, rule).map(|whole| *self = whole),
        }
    }
}

fn name_of(item: &impl Setting) -> Option<String> {
    if let Value::Text(name) = item.peek("name", 0.0)? { Some(name) } else { None }
}

/// The item that the start of a dotted `key` means, and the rest of that. An only item needs no mention.
fn pick<'a>(items: &[impl Setting], key: &'a str) -> Option<(usize, &'a str)> {
    let named = items.iter().enumerate().filter_map(|(index, item)| {
        let rest = key.strip_prefix(&name_of(item)?)?;
        Some((index, if rest.is_empty() { rest } else { rest.strip_prefix('.')? }))
    });
    let (part, rest) = split_key(key);
    let counted = part.parse().ok().map(|index: usize| (index, rest));
    let found = counted.filter(|&(index, _)| index < items.len()).or(named.min_by_key(|(_, rest)| rest.len()));
    found.or((items.len() == 1 && counted.is_none()).then_some((0, key)))
}

impl<T: Setting> Setting for Vec<T> {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let items = match value {
            Value::List(items) => items,
            // `[cloth]` for `[[cloth]]` can mean only one thing.
            Value::Table(_) => std::slice::from_ref(value),
            _ => return Err(SceneError::expected("a list in [brackets]", value)),
        };
        items.iter().enumerate().map(|(index, item)| T::read(item, rule, files).within(index)).collect()
    }

    fn form(rule: &Rule) -> Form {
        Form::List(Box::new(T::form(rule)))
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.iter().enumerate().try_for_each(|(index, item)| item.check(rule).within(index))
    }

    fn is_steady(&self, times: [f64; 2]) -> bool {
        self.iter().all(|inner| inner.is_steady(times))
    }

    fn check_change(&self, new: &Self) -> Result<(), SceneError> {
        if self.len() != new.len() {
            return Err(SceneError::fixed());
        }
        self.iter().zip(new).enumerate().try_for_each(|(index, (old, new))| old.check_change(new).within(index))
    }

    fn peek(&self, key: &str, time: f64) -> Option<Value> {
        if key.is_empty() {
            return self.iter().map(|item| item.peek("", time)).collect::<Option<_>>().map(Value::List);
        }
        pick(self, key).and_then(|(index, rest)| self[index].peek(rest, time))
    }

    fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
        if key.is_empty() {
            return read_at(key, value, rule).map(|whole| *self = whole);
        }
        let Some((index, rest)) = pick(self, key) else {
            let names = self.iter().enumerate().map(|(at, item)| name_of(item).unwrap_or(at.to_string())).collect_vec();
            return Err(SceneError::unknown("item", split_key(key).0, &names.iter().map(String::as_str).collect_vec()));
        };
        self[index].put(rest, value, rule).within(index)
    }
}

impl<T: Setting, const N: usize> Setting for [T; N] {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let wrong = || SceneError::expected(&format!("a list of {N} numbers"), value);
        match value {
            Value::List(items) if items.len() == N => Vec::read(value, rule, files)?.try_into().map_err(|_| wrong()),
            _ => Err(wrong()),
        }
    }

    fn form(rule: &Rule) -> Form {
        Form::Tuple(Box::new(T::form(rule)), N)
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.iter().enumerate().try_for_each(|(index, item)| item.check(rule).within(index))
    }

    fn shown(&self) -> Option<Value> {
        self.iter().map(T::shown).collect::<Option<_>>().map(Value::List)
    }
}

impl Setting for DVec3 {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        <[f64; 3]>::read(value, rule, files).map(Self::from)
    }

    fn form(rule: &Rule) -> Form {
        <[f64; 3]>::form(rule)
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        self.to_array().check(rule)
    }

    fn shown(&self) -> Option<Value> {
        self.to_array().shown()
    }
}
