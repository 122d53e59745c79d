//! Matches the fields that the rules read with the names in a header.

use std::collections::HashSet;

use crate::decode::{Field, Sightings};
use crate::value::{Text, write_json_string};

/// How well a column's name matches a field, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    Exact,
    AnyCase,
    /// As `Device ID` does `device_id`.
    AnySpacing,
}

pub(super) fn closeness(field: &Field, name: &str) -> Option<Closeness> {
    let wanted = field.path.join(".");
    let squeeze = |name: &str| name.to_lowercase().replace([' ', '\u{a0}', '_', '-'], "");
    if name.is_empty() || field.exact && name != wanted {
        None
    } else if name == wanted {
        Some(Closeness::Exact)
    } else if name.to_lowercase() == wanted.to_lowercase() {
        Some(Closeness::AnyCase)
    } else {
        (!wanted.is_empty() && squeeze(name) == squeeze(&wanted)).then_some(Closeness::AnySpacing)
    }
}

/// Where in a row a field's value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Cell(usize),
    WholeRow,
    Missing,
}

pub(super) fn source(field: &Field, names: &[String]) -> Result<Source, String> {
    if field.path.is_empty() {
        return Ok(Source::WholeRow);
    }
    let rank = |(index, name): (usize, &String)| Some((closeness(field, name)?, index));
    let mut ranked: Vec<_> = names.iter().enumerate().filter_map(rank).collect();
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

/// `"name":` for each column. One with no name of its own is called by its position.
pub(super) fn json_keys(names: &[String]) -> Vec<Vec<u8>> {
    let mut taken = HashSet::new();
    let key = |(index, name): (usize, &String)| {
        let position = index + 1;
        let mut name = if name.is_empty() { format!("column{position}") } else { name.clone() };
        while !taken.insert(name.clone()) {
            name = format!("{name}_{position}");
        }
        let mut key = Vec::new();
        write_json_string(Text::new(&name), &mut key);
        key.push(b':');
        key
    };
    names.iter().enumerate().map(key).collect()
}
