//! A widget for a value of any form.

use std::cell::Cell;

use eframe::egui::{ComboBox, DragValue, TextEdit, Ui};
use slake::schema::{Form, Key, Rule, Value, short};

use crate::document::{four_figures, from_toml, to_toml};
use crate::draft::{alternatives, nested, numbers};

/// What has been entered in one.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Set(Value),
    /// Takes the key out of the scene.
    Unset,
}

impl Entry {
    /// Text that is no TOML, such as `5 cm` or a path, is taken as it is.
    fn typed(text: &str) -> Self {
        match (text.trim(), text.trim().parse::<f64>()) {
            ("", _) => Self::Unset,
            // TOML has no `.5`.
            (_, Ok(number)) => Self::Set(number.into()),
            (text, _) => Self::Set(text.parse().map_or_else(|_| text.into(), |parsed| from_toml(&parsed))),
        }
    }
}

fn rule(form: &Form) -> Option<&Rule> {
    match form {
        Form::Number(rule) | Form::Whole(rule) => Some(rule),
        Form::Tuple(item, _) => rule(item),
        _ => None,
    }
}

pub fn help(key: &Key) -> String {
    let range = alternatives(&key.form).into_iter().find_map(rule).map(|rule| format!("\nRange: {}", rule.range()));
    // A link's target means nothing here.
    let mut parts = key.help.split("](");
    let first = parts.next().unwrap_or_default().to_owned();
    let text = parts.fold(first, |mut text, part| {
        text.rfind('[').map(|bracket| text.remove(bracket));
        text + part.split_once(')').map_or(part, |(_, rest)| rest)
    });
    text + &range.unwrap_or_default() + if key.live { "" } else { "\nChanging it starts the scene again." }
}

/// What has no widget of its own is typed as it would be in the scene.
pub fn show(ui: &mut Ui, key: &Key, value: Option<Value>) -> Option<Entry> {
    let forms = alternatives(&key.form);
    let is_color = forms.iter().any(|form| matches!(form, Form::Text(what) if what.contains("#rrggbb")));
    let amounts = value.as_ref().and_then(numbers).filter(|it| it.iter().all(|number| number.is_finite()));
    for form in &forms {
        match (form, &value, amounts.as_deref()) {
            (_, _, Some(&[red, green, blue])) if is_color => return color(ui, [red, green, blue]),
            (_, None, _) if is_color => return (color(ui, [0.5; 3]), ui.weak("not set")).0,
            (Form::Flag, Some(Value::Flag(flag)), _) => {
                return ui.checkbox(&mut flag.clone(), "").changed().then(|| Entry::Set(Value::Flag(!flag)));
            }
            (Form::Word(words), Some(Value::Text(word)), _) if words.len() > 1 => return choice(ui, words, word),
            (Form::Number(_) | Form::Whole(_), Some(Value::Number(_)), Some(&[amount])) => {
                return number(ui, form, amount, true);
            }
            (Form::Tuple(item, count), Some(Value::List(_)), Some(amounts)) if amounts.len() == *count => {
                return tuple(ui, item, amounts);
            }
            _ => {}
        }
    }
    let first = first_value(key, &forms);
    let typed = text(ui, value, forms.into_iter().find_map(rule).map_or("", Rule::unit));
    first
        .filter(|_| ui.small_button("Set").on_hover_text("Gives it a value to drag").clicked())
        .map(Entry::Set)
        .or(typed)
}

/// One to start from, for a key that is left out, infinite or a curve.
fn first_value(key: &Key, forms: &[&Form]) -> Option<Value> {
    let typical = |rule: &Rule| {
        let amount: f64 = match (key.name, rule.unit()) {
            ("stitch", _) => 5e-4,
            ("offset" | "time" | "release" | "seal", _) => 0.0,
            ("edge_length" | "cell" | "crack_cell", _) => 0.02,
            (_, "N/m" | "kg/m3" | "kg/m³") => 1e3,
            (_, "Pa") => 1e5,
            _ => 1.0,
        };
        Value::Number(amount.clamp(rule.min, rule.max))
    };
    forms.iter().find_map(|form| match form {
        Form::Number(rule) | Form::Whole(rule) => Some(typical(rule)),
        Form::Tuple(item, count) => Some(Value::List(vec![typical(rule(item)?); *count])),
        Form::Table(_, keys) if keys.iter().all(|key| !key.required) => Some(Value::table([])),
        Form::Choice(_, keys) => keys.iter().find_map(|key| Some(nested(key.name, typical(rule(&key.form)?)))),
        _ => None,
    })
}

fn number(ui: &mut Ui, form: &Form, mut amount: f64, has_unit: bool) -> Option<Entry> {
    let (rule, is_whole) = (rule(form)?, matches!(form, Form::Whole(_)));
    // A point of dragging is a hundredth of the value, since one key may span many powers of ten.
    let least = if rule.min > 0.0 { rule.min } else { 1e-3 * (rule.max - rule.min).min(10.0) };
    let least = match rule.unit() {
        "deg" => 50.0,
        _ if is_whole => 10.0,
        _ if amount == 0.0 || rule.min < 0.0 => 10.0 * least,
        _ => 0.0,
    };
    let (speed, most) = (0.01 * amount.abs().max(least), if rule.or_infinite { f64::INFINITY } else { rule.max });
    let (old, shown) = (amount, short(four_figures(amount)));
    let field = DragValue::new(&mut amount).speed(speed).range(rule.min..=most).clamp_existing_to_range(false);
    // What is typed goes to the scene as it is, which knows units, and says what is wrong.
    let typed = Cell::new(None);
    let field = field.update_while_editing(false).custom_formatter(|it, _| short(four_figures(it)));
    let field = field.custom_parser(|text| {
        typed.set((text.trim() != shown).then(|| Entry::typed(text)));
        None
    });
    let field = if has_unit && !rule.unit().is_empty() { field.suffix(format!(" {}", rule.unit())) } else { field };
    let (response, typed) = (ui.add(field), typed.take());
    // egui parses the text again in the picture after Enter.
    let id = response.id.with("typed");
    let is_echo = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, false), typed.is_some()));
    let dragged = Entry::Set(if is_whole { amount.round() } else { four_figures(amount) }.into());
    typed.filter(|_| !is_echo).or((response.changed() && amount != old).then_some(dragged))
}

fn tuple(ui: &mut Ui, item: &Form, amounts: &[f64]) -> Option<Entry> {
    ui.spacing_mut().item_spacing.x = 3.0;
    let edits: Vec<_> = amounts.iter().map(|&amount| number(ui, item, amount, false)).collect();
    ui.weak(rule(item).map_or("", Rule::unit));
    edits.iter().flatten().next()?;
    let values = edits.into_iter().zip(amounts).map(|(edit, &amount)| match edit {
        Some(Entry::Set(value)) => Some(value),
        Some(Entry::Unset) => None,
        None => Some(amount.into()),
    });
    Some(values.collect::<Option<_>>().map_or(Entry::Unset, |values| Entry::Set(Value::List(values))))
}

fn color(ui: &mut Ui, shares: [f64; 3]) -> Option<Entry> {
    let mut bytes = shares.map(|share| (255.0 * share).round() as u8);
    let has_changed = ui.color_edit_button_srgb(&mut bytes).changed();
    let shares = bytes.map(|byte| ((f64::from(byte) / 0.255).round() / 1e3).into());
    has_changed.then(|| Entry::Set(Value::List(shares.into())))
}

fn choice(ui: &mut Ui, words: &[&str], word: &str) -> Option<Entry> {
    let mut chosen = word;
    ComboBox::from_id_salt("word").selected_text(word).show_ui(ui, |ui| {
        words.iter().for_each(|&it| drop(ui.selectable_value(&mut chosen, it, it)));
    });
    (chosen != word).then(|| Entry::Set(chosen.into()))
}

fn text(ui: &mut Ui, value: Option<Value>, unit: &str) -> Option<Entry> {
    // Quotes are needed only round what would otherwise be read as something else.
    let bare = if let Some(Value::Text(text)) = &value { Some(text.clone()) } else { None };
    let bare = bare.filter(|text| Entry::typed(text) == Entry::Set(text.as_str().into()));
    let shown = value
        .filter(|it| *it != Value::List(Vec::new()))
        .map(|it| to_toml(&it).to_string().replace("\n", ""))
        .unwrap_or_default();
    let (shown, id) = (bare.unwrap_or(shown), ui.scope_id().with("text"));
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| shown.clone());
    let field = TextEdit::singleline(&mut text).hint_text("not set").desired_width(110.0);
    let response = ui.add(field);
    ui.weak(unit);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    let (text, is_cancelled) = (text.trim(), ui.input(|input| input.key_pressed(eframe::egui::Key::Escape)));
    (response.lost_focus() && !is_cancelled && text != shown.trim()).then(|| Entry::typed(text))
}

#[cfg(test)]
mod tests {
    use eframe::egui::{Context, Event, Key, RawInput};

    use super::*;

    /// The edit that comes of tabbing into a number, and typing this over it.
    fn typing(text: Option<&str>) -> Option<Entry> {
        let Form::Table(_, top) = slake::Scene::schema() else { panic!("a scene is a table") };
        let Some(Form::Table(_, keys)) = top.iter().find(|it| it.name == "world").map(|it| &it.form) else { panic!() };
        let duration = keys.iter().find(|it| it.name == "duration").unwrap();
        let press =
            |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Default::default() };
        let typed = text.into_iter().flat_map(|text| [press(Key::Backspace), Event::Text(text.into())]).collect();
        let (context, mut edit) = (Context::default(), None);
        for events in [vec![], vec![press(Key::Tab)], vec![], typed, vec![press(Key::Enter)], vec![]] {
            let mut output = context.run_ui(RawInput { events, ..RawInput::default() }, |ui| {
                if let Some(new) = show(ui, duration, Some(1.234567.into())) {
                    assert_eq!(edit.replace(new), None);
                }
            });
            output.textures_delta.clear();
        }
        edit
    }

    #[test]
    fn a_number_takes_what_is_typed_as_it_is_and_is_not_rounded_by_a_visit() {
        assert_eq!(typing(Some("3 min")), Some(Entry::Set("3 min".into())));
        assert_eq!(typing(Some("-.123456")), Some(Entry::Set((-0.123456).into())));
        assert_eq!(typing(Some("")), Some(Entry::Unset));
        assert_eq!(typing(None), None);
    }
}
