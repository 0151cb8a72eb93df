//! Text as other programs write it: any usual encoding, any line ending.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::error::quote;

/// Decodes UTF-8, UTF-16 in either byte order, or Windows-1252, which extends Latin-1.
#[must_use]
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    // A byte order mark overrules this. Without one, UTF-16 shows by the zero half of its ASCII characters.
    let unmarked = match bytes {
        [1..=127, 0, _, _, ..] => UTF_16LE,
        [0, 1..=127, _, _, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() || is_mostly_utf8(bytes) => UTF_8,
        _ => WINDOWS_1252,
    };
    unmarked.decode(bytes).0
}

/// One stray byte in a comment must not garble every name.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    2 * invalid < bytes.iter().filter(|byte| !byte.is_ascii()).count()
}

/// The length of the first line, and its length with the LF, CRLF or CR that ends it.
pub(super) fn first_line(bytes: &[u8]) -> (usize, usize) {
    match memchr::memchr2(b'\n', b'\r', bytes) {
        Some(end) if bytes[end..].starts_with(b"\r\n") => (end, end + 2),
        Some(end) => (end, end + 1),
        None => (bytes.len(), bytes.len()),
    }
}

/// Each line's number, from 1, and its text without blanks at either end.
pub(super) fn lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).map_while(move |number| {
        let (length, with_ending) = first_line(text.as_bytes());
        let line = text[..length].trim_ascii();
        text = &text[with_ending..];
        (with_ending > 0).then_some((number, line))
    })
}

/// Splits a trimmed line into its first word and the rest.
pub(super) fn first_word(line: &str) -> (&str, &str) {
    let end = line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len());
    (&line[..end], line[end..].trim_ascii_start())
}

/// The words of a line, up to a `#` comment.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    let comment = memchr::memchr(b'#', line.as_bytes()).unwrap_or(line.len());
    line[..comment].split_ascii_whitespace()
}

/// Parses a number, even with the decimal comma that some exporters take from the system's language.
pub(super) fn number(word: &str) -> Result<f64, String> {
    word.parse().or_else(|_| word.replacen(',', ".", 1).parse()).map_err(|_| format!("{} is not a number", quote(word)))
}

/// Parses up to `N` finite numbers from a line. Returns them, padded with zeros, and how many there were.
pub(super) fn finite_numbers<const N: usize>(line: &str, at_least: usize) -> Result<([f64; N], usize), String> {
    let (mut values, mut count) = ([0.0; N], 0);
    for (value, word) in values.iter_mut().zip(words(line)) {
        *value = number(word)?;
        if !value.is_finite() {
            return Err(format!("{} is not a finite number", quote(word)));
        }
        count += 1;
    }
    if count < at_least {
        return Err(format!("expected {at_least} numbers, but found {count}"));
    }
    Ok((values, count))
}
