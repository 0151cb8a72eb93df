//! The scene reference, in Markdown.
//!
//! It says each thing once. A table that only one key holds is listed under that key, and any other has a section. A
//! key that an earlier table has word for word is only named, and the commonest ranges have names.

use std::fmt::Write;

use slake::Scene;
use slake::scene::FabricPreset;
use slake::schema::{Form, Key, Rule, Value, short};

use crate::forms::{self, Table};

const INTRODUCTION: &str = "\
# Scene reference

`slake schema --markdown` prints this page from the declarations by which slake reads scenes. Each key is followed by
what it takes, and its default if it has one. A range stands for a number, which may also be
[text with a unit](scenes.md#units).

A *live* key can be [changed](scenes.md#commands) while the world runs. A *keyed* one is live, and can also
[vary over time](scenes.md#values-over-time). A *painted* one is keyed, and can also
[vary over the mesh](scenes.md#paint). These words stand for the commonest values:

";

/// Names for what many keys take. A key that takes anything else has that spelt out.
const COMMON_VALUES: [(&str, &str); 12] = [
    ("point", "3 numbers, -1e6 to 1e6 m"),
    ("velocity", "3 numbers, -1000 to 1000 m/s"),
    ("angles", "3 numbers, -1e7 to 1e7 deg"),
    ("length", "1e-5 to 10000 m"),
    ("speed", "-1000 to 1000 m/s"),
    ("time", "-1e6 to 1e6 s"),
    ("seconds", "0 to 1e6 s"),
    ("volume", "0 to 1000 m3"),
    ("index", "integer, 0 to 1e9"),
    ("share", "0 to 1"),
    ("colour", "`\"#rrggbb\"` or 3 numbers, 0 to 1"),
    ("fluid", "`\"water\"`, `\"wine\"`, `\"blood\"`, `\"mud\"` or [liquid](#liquid)"),
];

/// The page `docs/reference.md`.
#[must_use]
pub fn reference() -> String {
    let schema = Scene::schema();
    let tables = forms::tables(&schema);
    let (root, inner) = tables.split_first().expect("a scene is a table");
    let mut page = Page { tables: &tables, described: Vec::new(), text: INTRODUCTION.to_owned() };
    for (name, value) in COMMON_VALUES {
        let _ = writeln!(page.text, "- *{name}*: {value}");
    }
    for key in root.keys {
        let header =
            if matches!(key.form, Form::List(_)) { format!("[[{}]]", key.name) } else { format!("[{}]", key.name) };
        if let Some(table) = page.held_by(key) {
            page.section(table, &format!("`{header}`: {}\n\n", key.help));
        }
    }
    for table in inner {
        if page.has_section(table.title) {
            page.section(table, if table.is_choice { "It has exactly one of these keys.\n\n" } else { "" });
        }
    }
    page.text + &presets()
}

struct Page<'a> {
    tables: &'a [Table<'a>],
    /// The keys so far, each with its table.
    described: Vec<(&'a Key, &'a Table<'a>)>,
    text: String,
}

impl<'a> Page<'a> {
    /// The table that a key holds, alone or in a list.
    fn held_by(&self, key: &Key) -> Option<&'a Table<'a>> {
        let title = title(&key.form)?;
        self.tables.iter().find(|table| table.title == title)
    }

    fn has_section(&self, wanted: &str) -> bool {
        let keys = self.tables.iter().flat_map(|table| table.keys);
        keys.filter(|key| title(&key.form) == Some(wanted)).count() > 1
    }

    fn section(&mut self, table: &'a Table<'a>, opening: &str) {
        let _ = write!(self.text, "\n## {}\n\n{opening}", table.title);
        self.list(table, "");
    }

    fn list(&mut self, table: &'a Table<'a>, indent: &str) {
        let mut repeats = Vec::<(String, Vec<String>)>::new();
        let mut own = Vec::new();
        for key in table.keys {
            let name = format!("`{}`", key.name);
            let same = |(known, owner): &&(&Key, &Table)| *known == key && default(owner, key) == default(table, key);
            let Some((_, owner)) = self.described.iter().find(same) else {
                own.push(key);
                continue;
            };
            let place = owner.places[0].clone();
            match repeats.iter_mut().find(|(known, _)| *known == place) {
                Some((_, names)) => names.push(name),
                None => repeats.push((place, vec![name])),
            }
        }
        for (place, names) in repeats {
            let _ = writeln!(self.text, "{indent}- {}: as in `{place}`.", names.join(", "));
        }
        for key in own {
            self.described.push((key, table));
            let _ = writeln!(self.text, "{indent}- `{}` ({}): {}", key.name, self.facts(table, key), key.help);
            if let Some(inner) = self.held_by(key).filter(|inner| !self.has_section(inner.title)) {
                self.list(inner, &format!("{indent}  "));
            }
        }
    }

    /// What a key takes, its default, and how it can vary.
    fn facts(&self, table: &Table, key: &Key) -> String {
        let variation = match key.form {
            Form::Painted(..) => Some("painted"),
            Form::Keyed(_) => Some("keyed"),
            _ => key.live.then_some("live"),
        };
        // A default of `true` or `false` says what a flag takes.
        let value = (key.form != Form::Flag || key.default.is_none()).then(|| self.value(key));
        let facts = [value, default(table, key), variation.map(str::to_owned)];
        facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    fn value(&self, key: &Key) -> String {
        let kind = self.kind(&key.form);
        let value = match range(key) {
            Some(range) if kind == "number" => range,
            Some(range) => format!("{kind}, {range}"),
            None => kind,
        };
        for (name, common) in COMMON_VALUES {
            match value.strip_suffix(common) {
                Some("") => return format!("*{name}*"),
                Some("list of ") => return format!("list of *{name}*"),
                _ => {}
            }
        }
        value
    }

    fn kind(&self, form: &Form) -> String {
        match form {
            Form::Any => "any".into(),
            Form::Flag => "`true` or `false`".into(),
            Form::Text(what) => (*what).into(),
            Form::Word(words) => words.iter().map(|word| format!("`\"{word}\"`")).collect::<Vec<_>>().join(", "),
            Form::Number(_) => "number".into(),
            Form::Whole(_) => "integer".into(),
            Form::Tuple(item, count) => format!("{count} {}s", self.kind(item)),
            Form::List(item) => match self.kind(item).as_str() {
                kind @ ("table" | "integer") => format!("{kind}s"),
                kind => format!("list of {kind}"),
            },
            Form::Table(title, _) | Form::Choice(title, _) if self.has_section(title) => {
                format!("[{title}](#{})", title.replace(' ', "-"))
            }
            Form::Table(..) => "table".into(),
            Form::Choice(..) => "one key below".into(),
            Form::Either(forms) => forms.iter().map(|form| self.kind(form)).collect::<Vec<_>>().join(" or "),
            Form::Keyed(value) | Form::Painted(value, _) => self.kind(value),
            _ => String::new(),
        }
    }
}

/// The title of the table that a value of this form can be, or be a list of.
fn title(form: &Form) -> Option<&'static str> {
    forms::alternatives(form).into_iter().find_map(|form| match form {
        Form::Table(title, _) | Form::Choice(title, _) => Some(*title),
        Form::Tuple(item, _) | Form::List(item) => title(item),
        _ => None,
    })
}

fn default(table: &Table, key: &Key) -> Option<String> {
    let has_preset = table.title == "cloth" && FabricPreset::ALL[0].values().iter().any(|(name, _)| *name == key.name);
    match &key.default {
        _ if key.required => Some("required".to_owned()),
        Some(Value::List(items)) if items.len() == 3 && items.iter().all(|item| *item == Value::Number(0.0)) => {
            Some("default zero".to_owned())
        }
        Some(value) => Some(format!("default `{}`", literal(value))),
        None => has_preset.then(|| "[preset](#materials)".to_owned()),
    }
}

fn presets() -> String {
    let cells = |preset: &FabricPreset| preset.values().map(|(_, value)| literal(&value).replace('"', ""));
    let rows: Vec<_> = FabricPreset::ALL.iter().map(cells).collect();
    let names = FabricPreset::ALL[0].values().map(|(name, _)| name);
    let (alike, varied): (Vec<_>, Vec<_>) =
        (0..names.len()).partition(|&column| rows.iter().all(|row| row[column] == rows[0][column]));
    let alike: Vec<_> = alike.iter().map(|&column| format!("`{}` is {}", names[column], rows[0][column])).collect();
    let header: Vec<_> = varied.iter().map(|&column| format!("`{}`", names[column])).collect();
    let mut text = format!(
        "\n## Materials\n\nThese are the [presets of cloth](cloth.md#choosing-a-fabric). A curve gives its \
         stiffness at two strains. In all of them, {}.\n\n| Preset | {} |\n|{}\n",
        alike.join(" and "),
        header.join(" | "),
        "---|".repeat(header.len() + 1)
    );
    for (preset, row) in FabricPreset::ALL.iter().zip(&rows) {
        let values: Vec<_> = varied.iter().map(|&column| row[column].as_str()).collect();
        let _ = writeln!(text, "| `{}` | {} |", preset.word(), values.join(" | "));
    }
    text
}

fn literal(value: &Value) -> String {
    match value {
        Value::Flag(flag) => flag.to_string(),
        Value::Number(number) => short(*number),
        Value::Text(text) => format!("{text:?}"),
        Value::List(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        _ => String::new(),
    }
}

fn rule(form: &Form) -> Option<&Rule> {
    forms::alternatives(form).into_iter().find_map(|form| match form {
        Form::Number(rule) | Form::Whole(rule) => Some(rule),
        Form::Tuple(item, _) | Form::List(item) => rule(item),
        _ => None,
    })
}

/// The range and the unit of a key's numbers, if it has any.
pub(super) fn range(key: &Key) -> Option<String> {
    rule(&key.form).map(Rule::range)
}
