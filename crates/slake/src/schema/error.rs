//! A fault in a scene, and the key that it is about.

use std::fmt::{self, Write};

use derive_more::From;

use super::Value;

/// One step from a table or list to a value in it.
#[derive(Clone, Debug, PartialEq, Eq, From)]
pub enum Step {
    /// A table's key.
    #[from(&str)]
    Key(String),
    /// A place in a list, from 0.
    #[from]
    Index(usize),
}

/// Why a scene was refused, or a warning about one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneError {
    /// The way from the scene's root to the key at fault. A reader of files turns it into a line.
    pub path: Vec<Step>,
    /// What is wrong.
    pub cause: String,
    /// The likely fix.
    pub help: Option<String>,
}

impl SceneError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { path: Vec::new(), cause: cause.into(), help: None }
    }

    pub(crate) fn expected(what: &str, found: &Value) -> Self {
        let found = match found {
            Value::Flag(flag) => flag.to_string(),
            Value::Number(number) => super::short(*number),
            Value::Text(text) => format!("the text {text:?}"),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".to_owned(),
        };
        Self::new(format!("expected {what}, found {found}"))
    }

    /// `word` is not one of the `known` names for this `kind` of thing.
    pub(crate) fn unknown(kind: &str, word: &str, known: &[&str]) -> Self {
        /// More names than this are not worth reading in a message.
        const LISTED: usize = 40;
        let help = match closest(word, known) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.is_empty() => "there are none".to_owned(),
            None if known.len() > LISTED => format!("use one of: {}, ...", known[..LISTED].join(", ")),
            None => format!("use one of: {}", known.join(", ")),
        };
        Self::new(format!("unknown {kind} `{word}`")).with_help(help)
    }

    pub(crate) fn missing(key: &str) -> Self {
        Self::new(format!("the key `{key}` is missing"))
    }

    pub(crate) fn fixed() -> Self {
        Self::new("cannot change while the world runs").with_help("build a new world from the changed scene")
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The same fault, seen from one table or list further out.
    pub(crate) fn within(mut self, step: impl Into<Step>) -> Self {
        self.path.insert(0, step.into());
        self
    }

    /// The key at fault, such as `cloth[0].density`.
    #[must_use]
    pub fn key(&self) -> String {
        self.path.iter().fold(String::new(), |mut key, step| {
            let _ = match step {
                Step::Key(name) => write!(key, "{}{name}", if key.is_empty() { "" } else { "." }),
                Step::Index(index) => write!(key, "[{index}]"),
            };
            key
        })
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.key())?;
        }
        write!(f, "{}", self.cause)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl std::error::Error for SceneError {}

/// Adds a step to the path of a result's error.
pub(crate) trait Within {
    fn within(self, step: impl Into<Step>) -> Self;
}

impl<T> Within for Result<T, SceneError> {
    fn within(self, step: impl Into<Step>) -> Self {
        self.map_err(|error| error.within(step))
    }
}

/// The known name that `word` is most likely a slip for.
fn closest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let distances = known.iter().map(|&name| (strsim::damerau_levenshtein(&word, &name.to_lowercase()), name));
    distances.min_by_key(|&(edits, _)| edits).filter(|&(edits, _)| edits <= 1 + word.len() / 4).map(|(_, name)| name)
}
