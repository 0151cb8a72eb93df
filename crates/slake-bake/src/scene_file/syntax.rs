//! Advice on the slips that people make most in TOML.

use std::path::Path;

use super::Diagnostic;
use super::diagnostic::line_at;

pub(super) const BACKSLASH_HELP: &str =
    "in double quotes a backslash starts an escape: write paths with /, or in 'single quotes'";

/// Why the `text` of the file at `path` is not TOML.
pub(super) fn diagnose(path: &Path, text: &str, error: &toml::de::Error) -> Diagnostic {
    let span = error.span().unwrap_or(0..0);
    if path.extension().is_some_and(|it| !it.eq_ignore_ascii_case("toml")) && !looks_like_scene(text) {
        let help = "a scene is a TOML file that names its meshes; `slake new` lists examples to start from";
        return Diagnostic::new(format!("{} is not a scene", path.display())).with_help(help);
    }
    let (_, before, after) = line_at(text, span.start);
    let diagnostic = Diagnostic::new(format!("this is not valid TOML: {}", error.message()));
    diagnostic.with_any_help(advice(&format!("{before}{after}"), error.message())).at(path, text, span)
}

fn looks_like_scene(text: &str) -> bool {
    text.lines().any(|line| line.starts_with('[') && line.trim_end().ends_with(']'))
}

fn advice(line: &str, message: &str) -> Option<&'static str> {
    let line = line.trim_ascii();
    let value = line.split_once('=').map_or("", |(_, value)| value.trim());
    let is_colour = value.strip_prefix('#').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_hexdigit()));
    let value = value.split('#').next().unwrap_or("").trim();
    let is_number = value.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let words = || line.split(|c: char| c.is_whitespace() || "=[]{},-".contains(c));
    let is_bare_fraction = |word: &str| {
        word.strip_prefix('.').or(word.strip_suffix('.')).is_some_and(|digits| digits.parse::<u64>().is_ok())
    };
    Some(if message.contains("duplicate") {
        "give each key and table once; a list of tables has double brackets, as in [[cloth]]"
    } else if line.starts_with("```") {
        "remove the lines of backticks round the scene"
    } else if line.contains(['“', '”', '‘', '’', '„']) {
        "use straight quotes: \""
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}', '\u{3000}', '−', '–']) {
        "this line has a special space or minus, as pasted from a document: type it again"
    } else if value.contains('\\') {
        BACKSLASH_HELP
    } else if line.starts_with("//") || line.starts_with(';') {
        "a comment starts with #"
    } else if !line.contains('=') && line.contains(':') {
        "write key = value"
    } else if is_colour {
        "put a colour in quotes: \"#c0392b\""
    } else if value.starts_with('(') {
        "write a list in [square brackets]"
    } else if is_number && value.contains(',') {
        "write decimals with a point, and lists in [brackets]"
    } else if words().any(is_bare_fraction) {
        "a decimal point needs a digit on each side: 0.5"
    } else if words().any(|word| ["True", "False", "TRUE", "FALSE"].contains(&word)) {
        "write true and false in lower case"
    } else if is_number && value.contains(|c: char| c.is_alphabetic() || "%°".contains(c)) {
        "put a number and its unit in quotes: \"2 mm\""
    } else if value.starts_with(char::is_alphabetic) {
        "put text in quotes"
    } else {
        return None;
    })
}
