//! The three kinds of declaration: a table of keys, a choice of one key, and a set of words.

/// Declares a struct whose fields are scene keys: `name: Type = default, rule;`.
///
/// `requires(..)` lists the keys that must be written. With `shorthand(key)`, a value that is no table is that key's.
macro_rules! table {
    (
        $(#[doc = $doc:literal])*
        $visibility:vis struct $name:ident as $title:literal $(requires($($required:ident),*))? $(shorthand($short:ident))? {
            $($(#[doc = $help:literal])* $key:ident: $type:ty = $default:expr $(, $rule:expr)?;)*
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Debug, PartialEq)]
        #[non_exhaustive]
        $visibility struct $name {
            $($(#[doc = $help])* pub $key: $type,)*
        }

        // Bodies copy their tables in each frame, and a derived `clone_from` would allocate.
        impl Clone for $name {
            fn clone(&self) -> Self {
                Self { $($key: Clone::clone(&self.$key),)* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$key.clone_from(&source.$key);)*
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }

        const _: () = {
            use $crate::schema::{Files, Form, Key, Rule, SceneError, Setting, Value, Within};
            const REQUIRED: &[&str] = &[$($(stringify!($required)),*)?];

            impl Setting for $name {
                fn read(value: &Value, _: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
                    let mut table = Self::default();
                    $(if !matches!(value, Value::Table(_)) {
                        return Ok(Self { $short: Setting::read(value, &Rule::NONE, files)?, ..table });
                    })?
                    let Value::Table(entries) = value else { return Err(SceneError::expected("a table", value)) };
                    for (key, entry) in entries {
                        match key.as_str() {
                            $(stringify!($key) => {
                                table.$key = Setting::read(entry, &[$($rule,)? Rule::NONE][0], files).within(&**key)?;
                            })*
                            _ => return Err(SceneError::unknown("key", key, &[$(stringify!($key)),*]).within(&**key)),
                        }
                    }
                    match REQUIRED.iter().find(|key| value.get(key).is_none()) {
                        Some(key) => Err(SceneError::missing(key)),
                        None => Ok(table),
                    }
                }

                fn form(_: &Rule) -> Form {
                    let default = Self::default();
                    let keys = vec![$({
                        let required = REQUIRED.contains(&stringify!($key));
                        let rule = [$($rule,)? Rule::NONE][0];
                        let form = <$type>::form(&rule);
                        Key {
                            name: stringify!($key),
                            help: concat!($($help),*).trim(),
                            live: rule.live || matches!(form, Form::Keyed(_) | Form::Painted(..)),
                            form,
                            default: default.$key.shown().filter(|_| !required),
                            required,
                        }
                    }),*];
                    let form = Form::Table($title, keys);
                    $(let form = Form::Either(vec![$crate::schema::form_of(|$short| Self { $short, ..Self::default() }), form]);)?
                    form
                }

                fn check(&self, _: &Rule) -> Result<(), SceneError> {
                    $(self.$key.check(&[$($rule,)? Rule::NONE][0]).within(stringify!($key))?;)*
                    Ok(())
                }

                fn check_change(&self, new: &Self) -> Result<(), SceneError> {
                    $(if ![$($rule,)? Rule::NONE][0].live {
                        self.$key.check_change(&new.$key).within(stringify!($key))?;
                    })*
                    Ok(())
                }

                fn is_steady(&self, times: [f64; 2]) -> bool {
                    $(self.$key.is_steady(times))&&*
                }

                fn peek(&self, key: &str, time: f64) -> Option<Value> {
                    match $crate::schema::split_key(key) {
                        $((stringify!($key), rest) => self.$key.peek(rest, time),)*
                        ("", _) => {
                            let keys = [$(stringify!($key)),*].into_iter();
                            Some(Value::table(keys.filter_map(|key| Some((key, self.peek(key, time)?)))))
                        }
                        _ => None,
                    }
                }

                fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
                    match $crate::schema::split_key(key) {
                        $((part @ stringify!($key), rest) => {
                            self.$key.put(rest, value, &[$($rule,)? Rule::NONE][0]).within(part)
                        })*
                        _ => $crate::schema::read_at(key, value, rule).map(|whole| *self = whole),
                    }
                }
            }
        };
    };
}

/// Declares an enum that is written as a table of exactly one key: `"key" => Variant(Type), rule;`.
///
/// A variant after `word` is written as that word alone. With `shorthand(Variant)`, any text is that variant's value.
macro_rules! choice {
    (
        $(#[doc = $doc:literal])*
        pub enum $name:ident as $title:literal $(shorthand($short:ident))? {
            $($(#[doc = $help:literal])* $key:literal => $variant:ident($type:ty) $(, $rule:expr)?;)*
        }
        $(word { $(#[doc = $word_help:literal])* $word:literal => $plain:ident })?
    ) => {
        $(#[doc = $doc])*
        #[derive(Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $help])* $variant($type),)*
            $($(#[doc = $word_help])* $plain,)?
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                match self {
                    $(Self::$variant(inner) => Self::$variant(Clone::clone(inner)),)*
                    $(Self::$plain => Self::$plain,)?
                }
            }

            fn clone_from(&mut self, source: &Self) {
                match (self, source) {
                    $((Self::$variant(inner), Self::$variant(its)) => inner.clone_from(its),)*
                    (other, _) => *other = source.clone(),
                }
            }
        }

        const _: () = {
            use $crate::schema::{Files, Form, Key, Rule, SceneError, Setting, Value, Within};

            impl Setting for $name {
                fn read(value: &Value, _: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
                    let known = [$($key),*];
                    match value {
                        $(Value::Text(text) if text.eq_ignore_ascii_case($word) => Ok(Self::$plain),)?
                        $(Value::Text(_) => Setting::read(value, &Rule::NONE, files).map(Self::$short),)?
                        Value::Table(entries) if !entries.is_empty() => {
                            if let Some((key, _)) = entries.iter().find(|(key, _)| !known.contains(&key.as_str())) {
                                return Err(SceneError::unknown("key", key, &known).within(&**key));
                            }
                            match &entries[..] {
                                $([(key, entry)] if key == $key => {
                                    Setting::read(entry, &[$($rule,)? Rule::NONE][0], files).map(Self::$variant).within($key)
                                })*
                                _ => Err(SceneError::new(format!("give only one of: {}", known.join(", ")))),
                            }
                        }
                        _ => {
                            let what = concat!($("\"", $word, "\", or ",)? "a table with one of: ");
                            Err(SceneError::expected(&format!("{what}{}", known.join(", ")), value))
                        }
                    }
                }

                fn form(_: &Rule) -> Form {
                    let form = Form::Choice($title, vec![$(Key {
                        required: false,
                        ..Key::required($key, concat!($($help),*).trim(), <$type>::form(&[$($rule,)? Rule::NONE][0]))
                    }),*]);
                    $(let form = Form::Either(vec![form, Form::Word(vec![$word])]);)?
                    $(let form = Form::Either(vec![$crate::schema::form_of(Self::$short), form]);)?
                    form
                }

                fn check(&self, _: &Rule) -> Result<(), SceneError> {
                    match self {
                        $(Self::$variant(inner) => inner.check(&[$($rule,)? Rule::NONE][0]).within($key),)*
                        $(Self::$plain => Ok(()),)?
                    }
                }

                fn check_change(&self, new: &Self) -> Result<(), SceneError> {
                    match (self, new) {
                        $((Self::$variant(old), Self::$variant(new)) => old.check_change(new).within($key),)*
                        _ if self == new => Ok(()),
                        _ => Err(SceneError::fixed()),
                    }
                }

                fn is_steady(&self, times: [f64; 2]) -> bool {
                    match self {
                        $(Self::$variant(inner) => inner.is_steady(times),)*
                        $(Self::$plain => true,)?
                    }
                }

                fn peek(&self, key: &str, time: f64) -> Option<Value> {
                    match (self, $crate::schema::split_key(key)) {
                        $((Self::$variant(inner), ($key, rest)) => inner.peek(rest, time),)*
                        $((Self::$variant(inner), ("", _)) => Some(Value::table([($key, inner.peek("", time)?)])),)*
                        $((Self::$plain, ("", _)) => Some($word.into()),)?
                        _ => None,
                    }
                }

                fn put(&mut self, key: &str, value: &Value, rule: &Rule) -> Result<(), SceneError> {
                    match (self, $crate::schema::split_key(key)) {
                        $((Self::$variant(inner), ($key, rest)) => {
                            inner.put(rest, value, &[$($rule,)? Rule::NONE][0]).within($key)
                        })*
                        (this, _) => $crate::schema::read_at(key, value, rule).map(|whole| *this = whole),
                    }
                }
            }
        };
    };
}

/// Declares an enum that is written as one word, in any case: `"word" => Variant,`.
macro_rules! words {
    (
        $(#[doc = $doc:literal])*
        pub enum $name:ident as $kind:literal { $($(#[doc = $help:literal])* $word:literal => $variant:ident,)* }
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $help])* $variant,)*
        }

        impl $name {
            /// Every one there is.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// As it is written in a scene.
            #[must_use]
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        const _: () = {
            use $crate::schema::{Files, Form, Rule, SceneError, Setting, Value};

            impl Setting for $name {
                fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
                    let text = String::read(value, rule, files)?;
                    match text.trim().to_lowercase().as_str() {
                        $($word => Ok(Self::$variant),)*
                        _ => Err(SceneError::unknown($kind, &text, &[$($word),*])),
                    }
                }

                fn form(_: &Rule) -> Form {
                    Form::Word(vec![$($word),*])
                }

                fn shown(&self) -> Option<Value> {
                    Some(Value::Text(self.word().to_owned()))
                }
            }
        };
    };
}

pub(crate) use {choice, table, words};
