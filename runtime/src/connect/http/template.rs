//! Text in which `{column}` stands for a row's value.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::connect::cells::{self, Cells};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Template {
    /// The text before the first column.
    pub start: String,
    /// Each column, and the text after it.
    rest: Vec<(String, String)>,
}

impl Template {
    /// Braces around anything but one of `columns` are text.
    pub fn new(text: &str, columns: &[&str]) -> Self {
        let mut pieces = text.split('{');
        let mut template =
            Self { start: pieces.next().unwrap_or_default().into(), rest: Vec::new() };
        for piece in pieces {
            match piece.split_once('}').filter(|(name, _)| columns.contains(name)) {
                Some((column, after)) => template.rest.push((column.into(), after.into())),
                None => {
                    let last = template.rest.last_mut().map(|(_, after)| after);
                    last.unwrap_or(&mut template.start).extend(["{", piece]);
                }
            }
        }
        template
    }

    pub fn is_constant(&self) -> bool {
        self.rest.is_empty()
    }

    /// The text with what `value` gives for each column.
    pub fn fill(&self, value: impl Fn(&str) -> Result<String, String>) -> Result<String, String> {
        let add =
            |text: String, (column, after): &(String, String)| Ok(text + &value(column)? + after);
        self.rest.iter().try_fold(self.start.clone(), add)
    }
}

/// A column's value, which must not be null.
pub fn text<'a>(cells: &Cells<'a>, column: &str) -> Result<Cow<'a, str>, String> {
    cells
        .get(column)
        .and_then(|value| cells::text(value))
        .ok_or_else(|| format!("`{column}` is null"))
}

/// A column's value as one segment of a path, or one value of a query.
pub fn url_part(cells: &Cells<'_>, column: &str) -> Result<String, String> {
    match &*text(cells, column)? {
        step @ ("" | "." | "..") => Err(format!("`{column}` is '{step}', which changes the path")),
        value => Ok(utf8_percent_encode(value, RESERVED).to_string()),
    }
}
