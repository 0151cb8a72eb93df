//! The units of scene keys, and the symbols by which people write them.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::sync::LazyLock;

use super::short;

/// Powers of length, mass, time and angle.
pub(super) type Dimension = [i32; 4];

/// The unit in which a key's bare numbers are given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unit {
    pub(super) symbol: &'static str,
    pub(super) dimension: Dimension,
}

impl Unit {
    /// A number of this unit, as a person would write it.
    pub(super) fn after(self, number: f64) -> String {
        format!("{} {}", short(number), self.symbol).trim_end().to_owned()
    }

    pub(super) fn name(self) -> &'static str {
        if self.symbol.is_empty() { "a plain number" } else { self.symbol }
    }
}

const fn unit(symbol: &'static str, dimension: Dimension) -> Unit {
    Unit { symbol, dimension }
}

pub(crate) const NUMBER: Unit = unit("", [0, 0, 0, 0]);
pub(crate) const LENGTH: Unit = unit("m", [1, 0, 0, 0]);
pub(crate) const TIME: Unit = unit("s", [0, 0, 1, 0]);
pub(crate) const ANGLE: Unit = unit("deg", [0, 0, 0, 1]);
pub(crate) const CURVATURE: Unit = unit("/m", [-1, 0, 0, 0]);
pub(crate) const RATE: Unit = unit("/s", [0, 0, -1, 0]);
pub(crate) const ANGULAR_SPEED: Unit = unit("deg/s", [0, 0, -1, 1]);
pub(crate) const SPEED: Unit = unit("m/s", [1, 0, -1, 0]);
pub(crate) const ACCELERATION: Unit = unit("m/s2", [1, 0, -2, 0]);
pub(crate) const DENSITY: Unit = unit("kg/m3", [-3, 1, 0, 0]);
pub(crate) const AREAL_DENSITY: Unit = unit("kg/m2", [-2, 1, 0, 0]);
pub(crate) const TENSION: Unit = unit("N/m", [0, 1, -2, 0]);
pub(crate) const MOMENT: Unit = unit("N m", [2, 1, -2, 0]);
pub(crate) const DIFFUSIVITY: Unit = unit("m2/s", [2, 0, -1, 0]);
pub(crate) const MASS: Unit = unit("kg", [0, 1, 0, 0]);
pub(crate) const FORCE: Unit = unit("N", [1, 1, -2, 0]);
pub(crate) const PRESSURE: Unit = unit("Pa", [-1, 1, -2, 0]);
pub(crate) const IMPEDANCE: Unit = unit("Pa s/m", [-2, 1, -1, 0]);
pub(crate) const VISCOSITY: Unit = unit("Pa s", [-1, 1, -1, 0]);
pub(crate) const VOLUME: Unit = unit("m3", [3, 0, 0, 0]);

/// What one of a symbol is: a factor, times a power of ten, times the unit of a dimension.
pub(super) type Meaning = (f64, i32, Dimension);

/// Spellings, and their meaning. Those of three letters or more take a plural `s` as well.
#[rustfmt::skip]
const SYMBOLS: &[(&[&str], f64, i32, Unit)] = &[
    (&["%", "percent"], 1.0, -2, NUMBER),
    (&["m", "metre", "meter"], 1.0, 0, LENGTH),
    (&["in", "inch", "inches"], 254.0, -4, LENGTH),
    (&["ft", "foot", "feet"], 3048.0, -4, LENGTH),
    (&["yd", "yard"], 9144.0, -4, LENGTH),
    (&["g", "gram"], 1.0, -3, MASS),
    (&["oz", "ounce"], 28.349_523_125, -3, MASS),
    (&["lb", "lbs"], 0.453_592_37, 0, MASS),
    (&["s", "sec", "second"], 1.0, 0, TIME),
    (&["min", "minute"], 60.0, 0, TIME),
    (&["h", "hr", "hrs", "hour"], 3600.0, 0, TIME),
    (&["day"], 86_400.0, 0, TIME),
    (&["deg", "°", "º", "degree"], 1.0, 0, ANGLE),
    (&["rad", "radian"], 180.0 / PI, 0, ANGLE),
    (&["turn"], 360.0, 0, ANGLE),
    (&["rpm"], 6.0, 0, ANGULAR_SPEED),
    (&["Hz", "fps"], 1.0, 0, RATE),
    (&["mph"], 44_704.0, -5, SPEED),
    (&["kph", "kmh"], 1.0 / 3.6, 0, SPEED),
    (&["kt", "knot"], 1852.0 / 3600.0, 0, SPEED),
    (&["gsm"], 1.0, -3, AREAL_DENSITY),
    (&["N", "newton"], 1.0, 0, FORCE),
    (&["gf"], 980_665.0, -8, FORCE),
    (&["lbf"], 4.448_221_615_260_5, 0, FORCE),
    (&["Nm"], 1.0, 0, MOMENT),
    (&["Pa"], 1.0, 0, PRESSURE),
    (&["cP"], 1.0, -3, VISCOSITY),
    (&["l", "L", "litre", "liter"], 1.0, -3, VOLUME),
];
const METRIC: &[&str] = &["m", "g", "s", "N", "gf", "Nm", "Pa", "l", "L"];
const METRIC_NAMES: &[&str] = &["metre", "meter", "gram", "second", "newton", "litre", "liter"];
/// Prefixes, their powers of ten, and the symbols that take them. `Mm` is always a slip for `mm`, so few take `M`.
#[rustfmt::skip]
const PREFIXES: &[(&str, i32, &[&str])] = &[
    ("G", 9, &["Pa"]), ("M", 6, &["Pa", "N"]), ("k", 3, METRIC), ("d", -1, METRIC), ("c", -2, METRIC),
    ("m", -3, METRIC), ("u", -6, METRIC), ("µ", -6, METRIC), ("μ", -6, METRIC), ("n", -9, &["m"]),
    ("kilo", 3, METRIC_NAMES), ("centi", -2, METRIC_NAMES), ("milli", -3, METRIC_NAMES),
];

/// What `symbol` means as it is written, or else in other capitals, provided that this leaves one meaning.
pub(super) fn look_up(symbol: &str) -> Option<Meaning> {
    let candidates = SPELLINGS.get(&symbol.to_ascii_lowercase())?;
    let (_, first) = candidates[0];
    match candidates.iter().find(|(spelling, _)| spelling == symbol) {
        Some(&(_, exact)) => Some(exact),
        None => candidates.iter().all(|&(_, other)| other == first).then_some(first),
    }
}

/// Every way to write a unit, with its prefixes and plurals, by its letters in lower case.
static SPELLINGS: LazyLock<BTreeMap<String, Vec<(String, Meaning)>>> = LazyLock::new(|| {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for &(symbols, factor, tens, unit) in SYMBOLS {
        for symbol in symbols {
            let prefixes = PREFIXES.iter().filter(|(_, _, takers)| takers.contains(symbol));
            let endings = if symbol.len() > 2 { &["", "s"][..] } else { &[""] };
            for (prefix, more_tens) in prefixes.map(|&(prefix, tens, _)| (prefix, tens)).chain([("", 0)]) {
                for spelling in endings.iter().map(|ending| format!("{prefix}{symbol}{ending}")) {
                    let meaning = (factor, tens + more_tens, unit.dimension);
                    all.entry(spelling.to_ascii_lowercase()).or_default().push((spelling, meaning));
                }
            }
        }
    }
    all
});
