//! Properties of clay that depend on its moisture.

use super::{Blend, SHARE};
use crate::schema::units::NUMBER;
use crate::schema::{Files, Form, Key, Rule, SceneError, Setting, Value, Within};

/// One number, or a measured table of values against moisture.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
#[non_exhaustive]
pub enum Curve {
    /// Each key says what one number means.
    #[from]
    Number(f64),
    /// Rows of moisture (1 wet, 0 dry) and value, with moisture rising or falling throughout. It is linear between
    /// rows, and holds beyond the first and the last.
    Table(Vec<[f64; 2]>),
}

impl Curve {
    pub(crate) fn at(&self, moisture: f64) -> f64 {
        let rows = match self {
            Self::Number(number) => return *number,
            Self::Table(rows) => rows,
        };
        let way = (rows[rows.len() - 1][0] - rows[0][0]).signum();
        let next = rows.partition_point(|row| row[0] * way <= moisture * way);
        let [start, from] = rows[next.saturating_sub(1)];
        match rows.get(next) {
            Some(&[end, to]) if next > 0 => from.blend(to, (moisture - start) / (end - start)),
            _ => from,
        }
    }

    /// Whether its value is infinite at every moisture.
    pub(crate) fn is_infinite(&self) -> bool {
        match self {
            Self::Number(number) => number.is_infinite(),
            Self::Table(rows) => rows.iter().all(|row| row[1].is_infinite()),
        }
    }
}

fn read_row(row: &Value, rule: &Rule, files: &mut dyn Files) -> Result<[f64; 2], SceneError> {
    let [moisture, value] = row.entries(["moisture", "value"])?;
    Ok([f64::read(moisture, &SHARE, files).within("moisture")?, f64::read(value, rule, files).within("value")?])
}

impl Setting for Curve {
    fn read(value: &Value, rule: &Rule, files: &mut dyn Files) -> Result<Self, SceneError> {
        let Value::List(rows) = value else { return f64::read(value, rule, files).map(Self::Number) };
        let rows = rows.iter().enumerate().map(|(index, row)| read_row(row, rule, files).within(index));
        rows.collect::<Result<_, _>>().map(Self::Table)
    }

    fn form(rule: &Rule) -> Form {
        let key = |name, help, rule| Key::required(name, help, Form::Number(rule));
        let row = vec![
            key("moisture", "1 is wet and 0 is dry. It rises, or falls, from each row to the next.", SHARE),
            key("value", "In the unit and range of the key that the table is given for.", ANY_VALUE),
        ];
        Form::Either(vec![f64::form(rule), Form::List(Box::new(Form::Table("curve row", row)))])
    }

    fn peek(&self, key: &str, _: f64) -> Option<Value> {
        let row =
            |&[moisture, value]: &[f64; 2]| Value::table([("moisture", moisture.into()), ("value", value.into())]);
        key.is_empty().then(|| match self {
            Self::Number(number) => Value::Number(*number),
            Self::Table(rows) => Value::List(rows.iter().map(row).collect()),
        })
    }

    fn check(&self, rule: &Rule) -> Result<(), SceneError> {
        let rows = match self {
            Self::Number(number) => return number.check(rule),
            Self::Table(rows) if rows.len() < 2 => {
                return Err(SceneError::new("a table needs two rows or more").with_help("or give one number"));
            }
            Self::Table(rows) => rows,
        };
        for (index, [moisture, value]) in rows.iter().enumerate() {
            moisture.check(&SHARE).within("moisture").and(value.check(rule).within("value")).within(index)?;
        }
        let way = rows[1][0] - rows[0][0];
        let Some(before) = rows.windows(2).position(|pair| (pair[1][0] - pair[0][0]) * way <= 0.0) else {
            return Ok(());
        };
        let (from, to) = (rows[before][0], rows[before + 1][0]);
        let error = SceneError::new(format!("this is not a function of moisture: {to} follows {from}"));
        let help = "give each moisture once, in rising or falling order";
        Err(error.with_help(help).within("moisture").within(before + 1))
    }
}

/// Rows share one entry in the manual, whichever key they are for.
const ANY_VALUE: Rule = Rule::new(NUMBER, 0.0, 1e12).or_infinite();

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_reads_alike_in_either_order() {
        let mut rows = vec![[0.25, 8.0], [0.5, 4.0], [0.75, 3.0]];
        for _ in 0..2 {
            let curve = Curve::Table(rows.clone());
            assert_eq!([0.0, 0.375, 0.5, 0.625, 1.0].map(|moisture| curve.at(moisture)), [8.0, 6.0, 4.0, 3.5, 3.0]);
            rows.reverse();
        }
    }
}
