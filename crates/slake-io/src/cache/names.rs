//! Names made safe for formats in which some characters are syntax.

use std::collections::{HashMap, HashSet};

/// A name for OBJ and MTL: one word, with nothing that could start a comment or continue a line.
pub(super) fn word(name: &str) -> String {
    spell(name, |_| true, |c| c.is_alphanumeric() || "-.:".contains(c))
}

/// A name that every version of USD and every PLY reader accepts.
pub(super) fn ascii_identifier(name: &str) -> String {
    spell(name, |c| !c.is_ascii_digit(), |c| c.is_ascii_alphanumeric())
}

/// A name in any script, which USD accepts from version 24.03.
pub(super) fn identifier(name: &str) -> String {
    spell(name, |c| c == '_' || unicode_ident::is_xid_start(c), unicode_ident::is_xid_continue)
}

/// Replaces what is not allowed with underscores, and puts one before a first character that may not lead.
fn spell(name: &str, may_lead: fn(char) -> bool, allowed: fn(char) -> bool) -> String {
    let spelt: String = name.chars().map(|c| if allowed(c) { c } else { '_' }).collect();
    if spelt.starts_with(may_lead) { spelt } else { format!("_{spelt}") }
}

/// Respells `names` and numbers those that then clash. Names that need no respelling have the first claim.
pub(super) fn unique<'a>(names: impl Iterator<Item = &'a str>, respell: fn(&str) -> String) -> Vec<String> {
    let mut taken = HashSet::new();
    let claim = |name: &str| {
        let spelt = respell(name);
        (spelt == name && taken.insert(spelt.clone()), spelt)
    };
    let claims: Vec<_> = names.map(claim).collect();
    let mut last_numbers = HashMap::new();
    let settle = |(claimed, spelt): (bool, String)| {
        let mut candidate = spelt.clone();
        while !claimed && !taken.insert(candidate.clone()) {
            let number = last_numbers.entry(spelt.clone()).or_insert(1);
            *number += 1;
            candidate = format!("{spelt}_{number}");
        }
        candidate
    };
    claims.into_iter().map(settle).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_names_are_kept_and_the_others_give_way() {
        let names = ["a b", "a_b", "a-b", "a_b_2", "2nd", "布", "", "x²"];
        let expected = ["a_b_3", "a_b", "a_b_4", "a_b_2", "_2nd", "布", "_", "x_"];
        assert_eq!(unique(names.into_iter(), identifier), expected);
    }

    #[test]
    fn equal_names_are_told_apart() {
        assert_eq!(unique(["red", "red", "r\nd #1\\"].into_iter(), word), ["red", "red_2", "r_d__1_"]);
    }
}
