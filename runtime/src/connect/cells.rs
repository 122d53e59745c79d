//! The columns of a letter, for sinks that take it apart.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::Letter;

/// Each column's JSON, by name.
pub type Cells<'a> = BTreeMap<String, &'a RawValue>;

/// The columns of a letter, without its marks.
pub fn of(letter: &Letter) -> Result<Cells<'_>, String> {
    let mut cells: Cells =
        serde_json::from_slice(&letter.json).map_err(|error| error.to_string())?;
    cells.retain(|name, _| !matches!(name.as_str(), "$id" | "$op"));
    Ok(cells)
}

/// A string's content, or any other value's JSON. Null is `None`.
pub fn text(value: &RawValue) -> Option<Cow<'_, str>> {
    let json = value.get();
    (json != "null").then(|| serde_json::from_str(json).map_or(Cow::Borrowed(json), Cow::Owned))
}
