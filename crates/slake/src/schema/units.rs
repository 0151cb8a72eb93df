//! Numbers with units, such as `"150 g/m2"`.
//!
//! Powers of ten are applied to the number's text, not by multiplying, so `"250 ms"` is the very same float as `0.25`.

use std::f64::consts::PI;

use super::SceneError;

/// Powers of length, mass, time and angle.
type Dimension = [i32; 4];

/// The unit in which a key's bare numbers are given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unit {
    pub symbol: &'static str,
    dimension: Dimension,
}

const fn unit(symbol: &'static str, dimension: Dimension) -> Unit {
    Unit { symbol, dimension }
}

pub(crate) const NUMBER: Unit = unit("", [0, 0, 0, 0]);
pub(crate) const LENGTH: Unit = unit("m", [1, 0, 0, 0]);
pub(crate) const TIME: Unit = unit("s", [0, 0, 1, 0]);
pub(crate) const ANGLE: Unit = unit("deg", [0, 0, 0, 1]);
pub(crate) const RATE: Unit = unit("1/s", [0, 0, -1, 0]);
pub(crate) const SPEED: Unit = unit("m/s", [1, 0, -1, 0]);
pub(crate) const ACCELERATION: Unit = unit("m/s2", [1, 0, -2, 0]);
pub(crate) const DENSITY: Unit = unit("kg/m3", [-3, 1, 0, 0]);
pub(crate) const AREAL_DENSITY: Unit = unit("kg/m2", [-2, 1, 0, 0]);
pub(crate) const TENSION: Unit = unit("N/m", [0, 1, -2, 0]);
pub(crate) const MOMENT: Unit = unit("N m", [2, 1, -2, 0]);
const MASS: Unit = unit("kg", [0, 1, 0, 0]);
const FORCE: Unit = unit("N", [1, 1, -2, 0]);
const PRESSURE: Unit = unit("Pa", [-1, 1, -2, 0]);
const VOLUME: Unit = unit("m3", [3, 0, 0, 0]);

/// Spellings, and what one of them is: a factor, times a power of ten, times a unit.
#[rustfmt::skip]
const SYMBOLS: &[(&[&str], f64, i32, Unit)] = &[
    (&["1"], 1.0, 0, NUMBER),
    (&["%"], 1.0, -2, NUMBER),
    (&["m", "metre", "metres", "meter", "meters"], 1.0, 0, LENGTH),
    (&["in", "inch", "inches"], 254.0, -4, LENGTH),
    (&["ft", "foot", "feet"], 3048.0, -4, LENGTH),
    (&["yd"], 9144.0, -4, LENGTH),
    (&["g", "gram", "grams"], 1.0, -3, MASS),
    (&["oz"], 28.349_523_125, -3, MASS),
    (&["lb"], 0.453_592_37, 0, MASS),
    (&["s", "sec", "second", "seconds"], 1.0, 0, TIME),
    (&["min", "minute", "minutes"], 60.0, 0, TIME),
    (&["h", "hr", "hour", "hours"], 3600.0, 0, TIME),
    (&["day", "days"], 86_400.0, 0, TIME),
    (&["deg", "°", "degree", "degrees"], 1.0, 0, ANGLE),
    (&["rad"], 180.0 / PI, 0, ANGLE),
    (&["turn", "turns"], 360.0, 0, ANGLE),
    (&["Hz", "fps"], 1.0, 0, RATE),
    (&["mph"], 44_704.0, -5, SPEED),
    (&["knot", "knots"], 1852.0 / 3600.0, 0, SPEED),
    (&["gsm"], 1.0, -3, AREAL_DENSITY),
    (&["N"], 1.0, 0, FORCE),
    (&["gf"], 980_665.0, -8, FORCE),
    (&["lbf"], 4.448_221_615_260_5, 0, FORCE),
    (&["Nm"], 1.0, 0, MOMENT),
    (&["Pa"], 1.0, 0, PRESSURE),
    (&["l", "L"], 1.0, -3, VOLUME),
];
const PREFIXES: &[(char, i32)] =
    &[('G', 9), ('M', 6), ('k', 3), ('d', -1), ('c', -2), ('m', -3), ('u', -6), ('µ', -6), ('μ', -6)];
const TAKE_PREFIXES: &[&str] = &["m", "g", "s", "N", "gf", "Nm", "Pa", "l", "L"];

fn look_up(symbol: &str) -> Option<(f64, i32, Dimension)> {
    let plain = |symbol: &str| SYMBOLS.iter().find(|row| row.0.contains(&symbol));
    let prefixed = PREFIXES.iter().find_map(|&(prefix, tens)| {
        Some((plain(symbol.strip_prefix(prefix).filter(|rest| TAKE_PREFIXES.contains(rest))?)?, tens))
    });
    let (&(_, factor, tens, unit), more_tens) = plain(symbol).map(|row| (row, 0)).or(prefixed)?;
    Some((factor, tens + more_tens, unit.dimension))
}

/// Reads a number and its unit, which must measure what `wanted` does, and gives the number in `wanted`.
pub(crate) fn parse(text: &str, wanted: Unit) -> Result<f64, SceneError> {
    let example = format!("\"1.5 {}", wanted.symbol).trim_end().to_owned() + "\"";
    let fault = |cause: String| SceneError::new(cause).with_help(format!("write it like {example}"));
    let text = text.trim().replace('−', "-");
    if text.contains(',') {
        return Err(fault(format!("the comma in {text:?} could mark decimals or thousands")));
    }
    // The longest start that is a number. No number that a person writes is longer than this.
    let number_ends = (1..=text.len().min(40)).rev().filter(|&end| text.is_char_boundary(end));
    let Some((number, end)) = number_ends.filter_map(|end| Some((text[..end].parse::<f64>().ok()?, end))).next() else {
        return Err(fault(format!("{text:?} does not start with a number")));
    };
    let symbols = text[end..].trim().replace('²', "2").replace('³', "3");
    if symbols.is_empty() {
        return Ok(number);
    }

    let (mut factor, mut tens, mut dimension) = (1.0, 0, [0; 4]);
    for (part, product) in symbols.split('/').enumerate() {
        let terms = product.split(|c: char| c.is_whitespace() || "*·.()".contains(c)).filter(|term| !term.is_empty());
        for term in terms {
            let symbol = if term == "1" { term } else { term.trim_end_matches(|c| "0123456789^-".contains(c)) };
            let power = match term[symbol.len()..].trim_start_matches('^') {
                "" => Some(1),
                digits => digits.parse::<i8>().ok().map(i32::from),
            };
            let Some((power, (its_factor, its_tens, its_dimension))) = power.zip(look_up(symbol)) else {
                return Err(fault(format!("unknown unit `{term}` in {text:?}")));
            };
            let power = if part == 0 { power } else { -power };
            factor *= its_factor.powi(power);
            tens = (tens + its_tens * power).clamp(-1000, 1000);
            dimension.iter_mut().zip(its_dimension).for_each(|(sum, its)| *sum = (its * power).saturating_add(*sum));
        }
    }
    if dimension != wanted.dimension {
        let target = if wanted.symbol.is_empty() { "a plain number" } else { wanted.symbol };
        return Err(fault(format!("`{symbols}` cannot be converted to {target}")));
    }
    let scientific = format!("{:e}", number * factor);
    let shifted = scientific
        .split_once('e')
        .and_then(|(digits, exponent)| format!("{digits}e{}", exponent.parse::<i32>().ok()? + tens).parse().ok());
    Ok(shifted.unwrap_or(number * factor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_units_give_the_very_same_float() {
        for (text, unit, number) in [
            ("250 ms", TIME, 0.25),
            ("18 h", TIME, 64_800.0),
            ("7.1cm", LENGTH, 0.071),
            ("2 in", LENGTH, 0.0508),
            ("150 g/m2", AREAL_DENSITY, 0.15),
            ("150 g/m²", AREAL_DENSITY, 0.15),
            ("150 gsm", AREAL_DENSITY, 0.15),
            ("−9.81 m s^-2", ACCELERATION, -9.81),
            ("1.3e1 µN·m", MOMENT, 1.3e-5),
            ("0.5 ml", VOLUME, 5e-7),
            ("3 kN/m", TENSION, 3000.0),
            ("2 turns", ANGLE, 720.0),
            ("2 /s", RATE, 2.0),
            ("2 1/s", RATE, 2.0),
            ("35 %", NUMBER, 0.35),
            ("inf", TENSION, f64::INFINITY),
        ] {
            assert_eq!(parse(text, unit), Ok(number), "{text}");
        }
        assert!((parse("36 km/h", SPEED).unwrap() - 10.0).abs() < 1e-12);
    }

    #[test]
    fn what_is_wrong_or_ambiguous_names_its_cause() {
        for (text, cause) in [("3 s", "cannot be converted"), ("1,5 m", "comma"), ("2 mtr", "`mtr`"), ("m", "number")] {
            assert!(parse(text, LENGTH).unwrap_err().cause.contains(cause), "{text}");
        }
        assert!(parse("1 000 m", LENGTH).is_err());
    }
}
