//! Reads numbers with units, such as `"150 g/m2"`.
//!
//! Powers of ten are applied to the number's text, not by multiplying, so `"250 ms"` is the very same float as `0.25`.

use super::SceneError;
use super::units::{Meaning, TIME, Unit, look_up};

/// In bytes. No number with its unit that a person writes is longer.
const MAX_LENGTH: usize = 100;

/// Reads a number and its unit, which must measure what `wanted` does, and gives the number in `wanted`.
pub(crate) fn parse(text: &str, wanted: Unit) -> Result<f64, SceneError> {
    let fault = |cause: String| SceneError::new(cause).with_help(format!("write it like \"{}\"", wanted.after(1.5)));
    let text = text.trim().replace('−', "-");
    if text.len() > MAX_LENGTH {
        return Err(fault("this is too long for a number".to_owned()));
    } else if text.contains(',') {
        return Err(fault(format!("the comma in {text:?} could mark decimals or thousands")));
    }
    let longest_number = (1..=text.len()).rev().find_map(|end| Some((text.get(..end)?.parse::<f64>().ok()?, end)));
    let (number, end) = longest_number.ok_or_else(|| fault(format!("{text:?} does not start with a number")))?;
    let symbols = text[end..].trim().replace('⁻', "-").replace('¹', "1").replace('²', "2").replace('³', "3");
    if symbols.is_empty() {
        return Ok(number);
    } else if wanted == TIME && ["f", "frame", "frames"].contains(&&*symbols.to_lowercase()) {
        return Err(SceneError::new("a time cannot be given in frames").with_help("divide by `fps`, and give seconds"));
    }
    let (factor, tens, dimension) =
        meaning(&symbols).map_err(|term| fault(format!("unknown unit `{term}` in {text:?}")))?;
    if dimension != wanted.dimension {
        return Err(fault(format!("`{symbols}` cannot be converted to {}", wanted.name())));
    }
    let scientific = format!("{:e}", number * factor);
    let shifted = scientific
        .split_once('e')
        .and_then(|(digits, exponent)| format!("{digits}e{}", exponent.parse::<i32>().ok()? + tens).parse().ok());
    Ok(shifted.unwrap_or(number * factor))
}

/// Multiplies out symbols like `kg m^-2` or `N/m`, or gives the term that is no unit.
fn meaning(symbols: &str) -> Result<Meaning, &str> {
    let (mut factor, mut tens, mut dimension) = (1.0, 0, [0; 4]);
    for (part, product) in symbols.split('/').enumerate() {
        if part == 0 && symbols.contains('/') && ["", "1"].contains(&product.trim()) {
            continue;
        }
        let terms = product.split(|c: char| c.is_whitespace() || "*·.()".contains(c)).filter(|term| !term.is_empty());
        terms.clone().next().ok_or(symbols)?;
        for term in terms {
            let symbol = term.trim_end_matches(|c| "0123456789^-".contains(c));
            let power = match &term[symbol.len()..] {
                "" => 1,
                digits => i32::from(digits.trim_start_matches('^').parse::<i8>().or(Err(term))?),
            };
            let (its_factor, its_tens, its_dimension) = look_up(symbol).ok_or(term)?;
            let power = if part == 0 { power } else { -power };
            factor *= its_factor.powi(power);
            tens += its_tens * power;
            dimension.iter_mut().zip(its_dimension).for_each(|(sum, its)| *sum += its * power);
        }
    }
    Ok((factor, tens, dimension))
}

#[cfg(test)]
mod tests {
    use super::super::units::*;
    use super::parse;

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
            ("2 MM", LENGTH, 0.002),
            ("2 Mm", LENGTH, 0.002),
            ("5 Centimetres", LENGTH, 0.05),
            ("0.15 Kg/M2", AREAL_DENSITY, 0.15),
            ("150 g m⁻²", AREAL_DENSITY, 0.15),
            ("3 mN/m", TENSION, 0.003),
            ("3 MN/m", TENSION, 3e6),
            ("3 n/m", TENSION, 3.0),
            ("3 secs", TIME, 3.0),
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
        assert!(parse("48 frames", TIME).unwrap_err().help.unwrap().contains("fps"));
        assert!(parse("3 mn/m", TENSION).is_err());
    }

    #[test]
    fn stray_digits_and_strokes_are_never_skipped() {
        for text in ["1 000 m", "1.5.1 m", "2 1 m", "2 m 1", "2 m/", "2 m/1", "1/2 m", "1 1/2 in", "2 m^", "2 /m//"] {
            assert!(parse(text, LENGTH).is_err(), "{text}");
        }
        assert!(parse("2 1", NUMBER).is_err());
    }
}
