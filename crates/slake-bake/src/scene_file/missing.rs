//! Says why a file cannot be opened, and which one was probably meant.

use std::io;
use std::path::Path;

/// Bounds the search in a huge folder.
const MAX_NEIGHBOURS: usize = 10_000;

/// Why the file at `path` cannot be opened, with the likely slip in its name or its folder's.
#[must_use]
pub fn unreadable(path: &Path, error: &io::Error) -> String {
    if error.kind() != io::ErrorKind::NotFound {
        return format!("cannot read {}: {error}", path.display());
    }
    let absent = path.ancestors().take_while(|it| it.file_name().is_some() && it.symlink_metadata().is_err()).last();
    let Some(absent) = absent else { return format!("{} is a link to a file that is gone", path.display()) };
    let hint = match (neighbour(absent), absent == path) {
        (Some(meant), true) => format!("; did you mean `{meant}`?"),
        (Some(meant), false) => format!("; did you mean the folder `{meant}`?"),
        (None, true) => String::new(),
        (None, false) => format!(", nor a folder {}", absent.display()),
    };
    format!("there is no file {}{hint}", path.display())
}

/// The name beside `absent` that is most like it, if any is close, or is the same but for its extension.
fn neighbour(absent: &Path) -> Option<String> {
    let name = absent.file_name()?.to_string_lossy().to_lowercase();
    let folder = absent.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let score = |entry: std::fs::DirEntry| {
        let other = entry.file_name().to_string_lossy().into_owned();
        let lower = other.to_lowercase();
        let edits = strsim::damerau_levenshtein(&name, &lower);
        let lacks_extension = Path::new(&lower).file_stem().is_some_and(|stem| *stem == *name);
        (edits <= 1 + name.chars().count() / 4 || (lacks_extension && entry.path().is_file())).then_some((edits, other))
    };
    folder.read_dir().ok()?.flatten().take(MAX_NEIGHBOURS).filter_map(score).min().map(|(_, other)| other)
}
