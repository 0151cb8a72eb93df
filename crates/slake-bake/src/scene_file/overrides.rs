//! `key=value` words that change a scene without changing its file.

use slake::schema::{Step, Value};

use super::{Diagnostic, document};

/// No key of a scene lies deeper than this.
const MAX_DEPTH: usize = 16;

#[derive(Debug)]
pub(super) struct Override {
    /// As it was typed.
    pub word: String,
    /// The key that it set.
    pub path: Vec<Step>,
}

impl Override {
    /// The key is dotted. In a list, a part is an index or a `name`, and may be left out if there is only one item.
    /// The value is TOML; what is not is taken as text.
    pub fn apply(word: &str, scene: &mut Value) -> Result<Self, Diagnostic> {
        let fault = |cause: String, help: &str| Diagnostic::new(cause).with_help(help).at_override(word);
        let example = "write it like world.fps=24 or cloth.flag.material=silk";
        let (key, text) = word.split_once('=').ok_or_else(|| fault("this has no `=`".into(), example))?;
        let key = key.trim().replace('[', ".").replace(']', "");
        if key.split('.').any(str::is_empty) || key.split('.').count() > MAX_DEPTH {
            return Err(fault(format!("`{key}` is not a key"), example));
        }

        let (mut value, mut path, mut rest) = (scene, Vec::new(), key.as_str());
        while !rest.is_empty() {
            let (part, after) = rest.split_once('.').unwrap_or((rest, ""));
            value = match value {
                Value::Table(entries) => {
                    let known = entries.iter().position(|(key, _)| key == part);
                    let index = known.unwrap_or(entries.len());
                    entries.extend(known.is_none().then(|| (part.to_owned(), Value::Table(Vec::new()))));
                    path.push(Step::Key(part.to_owned()));
                    rest = after;
                    &mut entries[index].1
                }
                Value::List(items) => {
                    let help = format!("give its `name`, or an index below {}", items.len());
                    let index;
                    (index, rest) =
                        pick(items, rest).ok_or_else(|| fault(format!("`{part}` is not in this list"), &help))?;
                    path.push(Step::Index(index));
                    &mut items[index]
                }
                _ => {
                    return Err(fault(
                        format!("there is no table to hold `{part}`"),
                        "set the key above it, as a whole",
                    ));
                }
            };
        }
        *value = document::parse_value(text.trim()).unwrap_or_else(|| Value::Text(text.trim().to_owned()));
        Ok(Self { word: word.to_owned(), path })
    }
}

/// The item that the start of `key` names, and the rest of `key`.
fn pick<'a>(items: &[Value], key: &'a str) -> Option<(usize, &'a str)> {
    let named = items.iter().enumerate().filter_map(|(index, item)| {
        let Some(Value::Text(name)) = item.get("name") else { return None };
        let rest = key.strip_prefix(name.as_str())?;
        Some((index, if rest.is_empty() { rest } else { rest.strip_prefix('.')? }))
    });
    let (part, rest) = key.split_once('.').unwrap_or((key, ""));
    named.min_by_key(|(_, rest)| rest.len()).or(match (part.parse::<usize>(), items) {
        (Ok(index), _) => (index < items.len()).then_some((index, rest)),
        (_, [Value::Table(_)]) => Some((0, key)),
        _ => None,
    })
}
