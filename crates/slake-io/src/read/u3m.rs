//! The physics file of a U3M material, version 1.1: the raw strip tests of a Browzwear FAB.
//!
//! Its schema is `u3m1.1/physics/physics_schema.json` of <https://github.com/vizoogmbh/u3m>. Lengths are in cm, forces in
//! grams and the mass in g/m². A test's passes go out and back by turns, each as a flat list of distances and forces.

use serde_json::Value;
use slake_geometry::{StripTest, StripTests};

use super::decode_text;
use super::error::{Location, ParseError};

/// In m, and in N.
const CENTIMETRE: f64 = 0.01;
const GRAM_FORCE: f64 = 9.806_65e-3;
/// Files of the longest tests have about 1 MB.
const MAX_BYTES: usize = 64 << 20;

const DIRECTIONS: [(&str, &str); 3] = [("L", "along the warp"), ("W", "along the weft"), ("B", "on the bias")];

/// The part of `raw_data` at a dotted `key`, which holds `what`.
fn part<'a>(raw: &'a Value, key: &str, what: &str) -> Result<&'a Value, String> {
    let found = key.split('.').try_fold(raw, |value, name| value.get(name)).filter(|it| !it.is_null());
    found.ok_or_else(|| format!("it lacks `raw_data.{key}`, {what}"))
}

fn positive(raw: &Value, key: &str, what: &str) -> Result<f64, String> {
    let number = part(raw, key, what)?.as_f64().filter(|it| (1e-3..1e6).contains(it));
    number.ok_or_else(|| format!("`raw_data.{key}`, {what}, must be a number from 0.001 to a million"))
}

/// Each pass's samples of distance in m and force in N.
fn passes(raw: &Value, test: &str, what: &str) -> Result<Vec<Vec<[f64; 2]>>, String> {
    part(raw, test, what)?;
    let tree = part(raw, &format!("{test}.samplesTree"), &format!("the samples of {what}"))?;
    let is_sound = |pass: &Vec<f64>| pass.len().is_multiple_of(2) && pass.iter().all(|it| it.abs() < 1e9);
    let lists = serde_json::from_value::<Vec<Vec<f64>>>(tree.clone()).ok().filter(|all| all.iter().all(is_sound));
    let lists = lists.ok_or_else(|| format!("`raw_data.{test}.samplesTree` must be lists of distances and forces"))?;
    let in_si = |&[distance, force]: &[f64; 2]| [distance * CENTIMETRE, force * GRAM_FORCE];
    Ok(lists.iter().map(|pass| pass.as_chunks().0.iter().map(in_si).collect()).collect())
}

fn strip(raw: &Value, (direction, way): (&str, &str), name: &str, kind: &str) -> Result<StripTest, String> {
    let (test, what) = (format!("{direction}.{name}"), format!("the {kind} {way}"));
    let passes = passes(raw, &test, &what)?;
    let size = |key: &str| positive(raw, &format!("{test}.{key}"), &format!("the strip's {key}"));
    let (length, width) = (size("length")? * CENTIMETRE, size("width")? * CENTIMETRE);
    let per_size = |&[distance, force]: &[f64; 2]| [distance / length - 1.0, force / width];
    let whole = passes.as_chunks::<2>().0.iter().filter(|cycle| cycle.iter().all(|pass| pass.len() > 2));
    let cycles: Vec<_> = whole.map(|cycle| cycle.each_ref().map(|pass| pass.iter().map(per_size).collect())).collect();
    if cycles.is_empty() {
        return Err(format!("`raw_data.{test}`, {what}, has no whole cycle"));
    }
    Ok(StripTest { length, width, cycles })
}

fn tests(raw: &Value) -> Result<StripTests, String> {
    let stretch = |direction: usize| strip(raw, DIRECTIONS[direction], "S2", "stretch test");
    let buckling = |direction: usize| -> Result<_, String> {
        let bend = |name, kind| strip(raw, DIRECTIONS[direction], name, kind);
        Ok([bend("D1", "downward bending test")?, bend("U1", "upward bending test")?])
    };
    // The plate presses harder in each pass, so the first is nearest to the fabric as it lies.
    let pressed = passes(raw, "T", "the thickness test")?.into_iter().flatten().next();
    Ok(StripTests {
        density: positive(raw, "M", "the mass per area")? / 1e3,
        thickness: pressed.ok_or("`raw_data.T`, the thickness test, has no samples")?[0],
        stretch: [stretch(0)?, stretch(1)?, stretch(2)?],
        buckling: [buckling(0)?, buckling(1)?],
    })
}

pub(super) fn read(bytes: &[u8]) -> Result<StripTests, ParseError> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("it is over the limit of {} MiB for a fabric", MAX_BYTES >> 20).into());
    }
    let file: Value = serde_json::from_str(&decode_text(bytes))
        .map_err(|error| Location::Line(error.line()).fault(format!("this is not JSON: {error}")))?;
    match file.get("raw_data").filter(|raw| raw.is_object()) {
        Some(raw) => Ok(tests(raw)?),
        None if file.get("material").is_some() => {
            Err("this is a material: name its physics file, the `.json` that comes with it".to_owned().into())
        }
        None => Err("it has no `raw_data`, where a U3M physics file holds its strip tests".to_owned().into()),
    }
}
