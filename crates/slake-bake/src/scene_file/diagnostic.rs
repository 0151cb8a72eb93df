//! A message about a scene file that shows the line that it is about.

use std::fmt;
use std::ops::Range;
use std::path::Path;

/// Characters of a long line that are shown on each side of the fault.
const CONTEXT: usize = 90;

/// A fault or a doubt, where it is, and its likely fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    /// Such as `flag.toml:8`.
    place: Option<String>,
    /// The line, and a line of carets under the fault.
    excerpt: Option<String>,
    pub(super) help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, excerpt: None, help: None }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(super) fn at_override(self, word: &str) -> Self {
        Self { place: Some(format!("--set {word}")), ..self }
    }

    pub(super) fn at(self, path: &Path, text: &str, span: Range<usize>) -> Self {
        if span.end == 0 {
            return Self { place: Some(path.display().to_string()), ..self };
        }
        let (number, before, after) = line_at(text, span.start);
        // Control characters would reach the terminal as commands.
        let plain = |c: char| if c.is_control() { ' ' } else { c };
        let skipped = before.chars().count().saturating_sub(CONTEXT);
        let before: String = before.chars().skip(skipped).map(plain).collect();
        let width = after.char_indices().take_while(|&(at, _)| at < span.len()).count().clamp(1, CONTEXT);
        let after: String = after.chars().take(CONTEXT).map(plain).collect();
        let (gutter, indent) = (" ".repeat(number.to_string().len()), " ".repeat(before.chars().count()));
        let excerpt = format!("  {number} | {before}{after}\n  {gutter} | {indent}{}", "^".repeat(width));
        Self { place: Some(format!("{}:{number}", path.display())), excerpt: Some(excerpt), ..self }
    }

    /// A text that is not TOML, with advice on the slips that people make most.
    pub(super) fn of_syntax(path: &Path, text: &str, error: &toml::de::Error) -> Self {
        let span = error.span().unwrap_or(0..0);
        let (_, before, after) = line_at(text, span.start);
        let line = format!("{before}{after}");
        let value = line.split_once('=').map_or("", |(_, value)| value.split('#').next().unwrap_or("").trim());
        let is_number = value.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let help = if line.contains(['“', '”', '‘', '’', '„']) {
            Some("use straight quotes: \"")
        } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}', '−']) {
            Some("this line has a special space or minus, as pasted from a document: type it again")
        } else if value.contains('\\') {
            Some("in double quotes a backslash starts an escape: write paths with /, or in 'single quotes'")
        } else if is_number && value.contains(',') {
            Some("write decimals with a point, and lists in [brackets]")
        } else if value.starts_with('.') {
            Some("a number starts with a digit: 0.5")
        } else if ["True", "False", "TRUE", "FALSE"].contains(&value) {
            Some("write true and false in lower case")
        } else if error.message().contains("duplicate") {
            None
        } else if is_number && value.ends_with(|c: char| c != '.') && value.contains(char::is_alphabetic) {
            Some("put a number and its unit in quotes: \"2 mm\"")
        } else {
            value.starts_with(char::is_alphabetic).then_some("put text in quotes")
        };
        let message = format!("this is not valid TOML: {}", error.message());
        Self { help: help.map(Into::into), ..Self::new(message) }.at(path, text, span)
    }

    /// The same on one line, without the excerpt.
    #[must_use]
    pub fn brief(&self) -> String {
        let place = self.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let help = self.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        format!("{place}{}{help}", self.message)
    }
}

/// The number of the line that holds byte `at`, and that line's text before and after it.
fn line_at(text: &str, at: usize) -> (usize, &str, &str) {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or(""), after.split('\n').next().unwrap_or(""))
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
