//! A message about a scene file that shows the line that it is about.

use std::fmt;
use std::ops::Range;
use std::path::Path;

/// Characters of a long line that are shown on each side of the fault.
const CONTEXT: usize = 90;
/// In characters.
const MAX_MESSAGE: usize = 800;

/// An error or a warning, where it is, and its likely fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    /// Such as `flag.toml:8`.
    place: Option<String>,
    /// The line, and a line of carets under the fault.
    excerpt: Option<String>,
    help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self { message: printable(message.as_ref()), place: None, excerpt: None, help: None }
    }

    pub(crate) fn with_help(self, help: &str) -> Self {
        self.with_any_help(Some(help))
    }

    pub(super) fn with_any_help(self, help: Option<&str>) -> Self {
        Self { help: help.map(printable), ..self }
    }

    pub(super) fn at_override(self, word: &str) -> Self {
        Self { place: Some(format!("--set {}", printable(word))), ..self }
    }

    pub(super) fn at(self, path: &Path, text: &str, span: Range<usize>) -> Self {
        if span.end == 0 {
            return Self { place: Some(path.display().to_string()), ..self };
        }
        let (number, before, after) = line_at(text, span.start);
        let skipped = before.chars().count().saturating_sub(CONTEXT);
        let before: String = before.chars().skip(skipped).map(plain).collect();
        let width = after.char_indices().take_while(|&(at, _)| at < span.len()).count().clamp(1, CONTEXT);
        let after: String = after.chars().take(CONTEXT).map(plain).collect();
        let (gutter, indent) = (" ".repeat(number.to_string().len()), " ".repeat(before.chars().count()));
        let excerpt = format!("  {number} | {before}{after}\n  {gutter} | {indent}{}", "^".repeat(width));
        Self { place: Some(format!("{}:{number}", path.display())), excerpt: Some(excerpt), ..self }
    }

    /// The same on one line, without the excerpt.
    #[must_use]
    pub fn brief(&self) -> String {
        self.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default() + &self.without_place()
    }

    /// The same on one line, and the same wherever the file or the line moves.
    pub(crate) fn without_place(&self) -> String {
        format!("{}{}", self.message, self.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())
    }
}

/// Control characters would reach the terminal as commands.
fn plain(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}

/// Text that may quote the scene, made fit to print. If it is long, its middle goes: the cause is often at the end.
fn printable(text: &str) -> String {
    let count = text.chars().count();
    let mut characters = text.chars().map(plain);
    let start: String = characters.by_ref().take(MAX_MESSAGE / 2).collect();
    let skipped = count.saturating_sub(MAX_MESSAGE);
    start + if skipped > 0 { " ... " } else { "" } + &characters.skip(skipped).collect::<String>()
}

/// The number of the line that holds byte `at`, and that line's text before and after it.
pub(super) fn line_at(text: &str, at: usize) -> (usize, &str, &str) {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    (
        before.bytes().filter(|&byte| byte == b'\n').count() + 1,
        before.rsplit('\n').next().unwrap_or(""),
        after.split('\n').next().unwrap_or(""),
    )
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        self.place.iter().try_for_each(|place| write!(f, "\n  at {place}"))?;
        self.excerpt.iter().try_for_each(|excerpt| write!(f, "\n{excerpt}"))?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Diagnostic {}
