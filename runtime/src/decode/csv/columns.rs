//! Matches the fields that the rules read with the names in a header.

use std::collections::HashMap;

use crate::decode::{Field, Sightings};
use crate::value::{Text, write_json_string};

/// How well a column's name matches a field, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    Exact,
    AnyCase,
    /// As `Device ID` does `device_id`.
    AnySpacing,
    /// As `Temp (°C)` does `temp_c`.
    AnyPunctuation,
}

pub(super) fn closeness(field: &Field, name: &str) -> Option<Closeness> {
    let wanted = field.path.join(".");
    let equal_without = |is_dropped: fn(char) -> bool| {
        let [name, wanted] = [name, &wanted].map(|it| it.to_lowercase().replace(is_dropped, ""));
        !wanted.is_empty() && name == wanted
    };
    if name.is_empty() || field.exact && name != wanted {
        None
    } else if name == wanted {
        Some(Closeness::Exact)
    } else if name.to_lowercase() == wanted.to_lowercase() {
        Some(Closeness::AnyCase)
    } else if equal_without(|letter| letter.is_whitespace() || matches!(letter, '_' | '-')) {
        Some(Closeness::AnySpacing)
    } else {
        // A field that has punctuation of its own, such as `V+`, means it.
        let is_plain = wanted.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        (is_plain && equal_without(|letter| !letter.is_alphanumeric()))
            .then_some(Closeness::AnyPunctuation)
    }
}

/// Where in a row a field's value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Cell(usize),
    WholeRow,
    Missing,
}

pub(super) fn source(
    field: &Field,
    names: &[String],
    distinct: &[String],
) -> Result<Source, String> {
    if field.path.is_empty() {
        return Ok(Source::WholeRow);
    }
    let rank = |index: usize| {
        let closeness = closeness(field, &names[index]).or(closeness(field, &distinct[index]));
        Some((closeness?, index))
    };
    let mut ranked: Vec<_> = (0..names.len()).filter_map(rank).collect();
    ranked.sort_unstable();
    match ranked[..] {
        [] => Ok(Source::Missing),
        [(best, first), (next, second), ..] if best == next => Err(format!(
            "`{}` could be column {} (`{}`) or column {} (`{}`); rename one of them",
            field.path.join("."),
            first + 1,
            names[first],
            second + 1,
            names[second],
        )),
        [(_, index), ..] => Ok(Source::Cell(index)),
    }
}

pub(super) fn sightings(sources: &[Source], names: &[String]) -> Sightings {
    let is_unread = |index: &usize| !sources.contains(&Source::Cell(*index));
    Sightings {
        seen: sources.iter().map(|source| *source != Source::Missing).collect(),
        others: (0..names.len()).filter(is_unread).map(|index| names[index].clone()).collect(),
    }
}

/// A name for each column. One that has none, or shares its own, is called by its position.
pub(super) fn distinct_names(names: &[String]) -> Vec<String> {
    let mut uses = HashMap::<_, usize>::new();
    names.iter().for_each(|name| *uses.entry(name.clone()).or_default() += 1);
    let distinct = |(position, name): (usize, &String)| {
        if !name.is_empty() && uses[name] == 1 {
            return name.clone();
        }
        let mut name = if name.is_empty() {
            format!("column{position}")
        } else {
            format!("{name}_{position}")
        };
        while uses.contains_key(&name) {
            name = format!("{name}_{position}");
        }
        name
    };
    (1..).zip(names).map(distinct).collect()
}

/// `"name":`
pub(super) fn json_key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    write_json_string(Text::new(name), &mut key);
    key.push(b':');
    key
}
