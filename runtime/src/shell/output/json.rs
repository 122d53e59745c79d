//! A row as a JSON object.

use super::{CHANGE_KEY, ID_KEY, Named, OUTPUT_KEY, change_name, is_spread, named_values};
use crate::Context;
use crate::pipeline::{Change, Column, ColumnStyle, Output};
use crate::value::{Datum, Text, write_json_string};

/// Writes the rows of one output.
#[derive(Clone)]
pub(super) struct RowWriter {
    columns: &'static [Column],
    /// `,"name":` for each column, or `None` if the names are known only from the row.
    keys: Option<Vec<Vec<u8>>>,
    /// The members that come before the columns, for each kind of change.
    marks: [Vec<u8>; 3],
    /// Whether an id will be put before its rows' members.
    is_behind_id: bool,
}

impl RowWriter {
    pub fn new(output: &Output, is_shared: bool) -> Self {
        let marks = [Change::Insert, Change::Update, Change::Delete].map(|change| {
            let name = is_shared.then_some((OUTPUT_KEY, output.name));
            let change = output.changing.then_some((CHANGE_KEY, change_name(change)));
            let mut out = Vec::new();
            for (key, value) in name.into_iter().chain(change) {
                write_key(Text::new(key), &mut out);
                write_json_string(Text::new(value), &mut out);
            }
            out
        });
        let key = |column: &Column| {
            let mut out = Vec::new();
            write_key(Text::new(column.name), &mut out);
            (!is_spread(column)).then_some(out)
        };
        Self {
            columns: output.columns,
            keys: output.columns.iter().map(key).collect(),
            marks,
            is_behind_id: false,
        }
    }

    pub fn behind_id(self) -> Self {
        Self { is_behind_id: true, ..self }
    }

    /// Appends a row, with no line end.
    #[inline]
    pub fn write(&self, change: Change, row: &[Datum<'_>], cx: &Context, out: &mut Vec<u8>) {
        let start = out.len();
        let marks = &self.marks[change as usize];
        if !marks.is_empty() {
            out.extend_from_slice(marks);
        }
        if let Some(keys) = &self.keys {
            for ((column, key), value) in self.columns.iter().zip(keys).zip(row) {
                if is_written(column.style, value) {
                    out.extend_from_slice(key);
                    value.write_json(out);
                }
            }
        } else {
            for Named { name, value, style } in named_values(self.columns, row, cx) {
                // An event's own member must not pass for one of the marks.
                let is_mark = name.as_bytes().starts_with(b"$") && self.has_mark(name);
                if is_written(style, &value) && !is_mark {
                    write_key(name, out);
                    value.write_json(out);
                }
            }
        }
        // Each member starts with a comma, and the first one's becomes the brace.
        match out.get_mut(start) {
            Some(first) => *first = b'{',
            None => out.push(b'{'),
        }
        out.push(b'}');
    }

    #[cold]
    fn has_mark(&self, name: Text<'_>) -> bool {
        let mut key = Vec::new();
        write_key(name, &mut key);
        memchr::memmem::find(&self.marks[0], &key).is_some()
            || self.is_behind_id && name == Text::new(ID_KEY)
    }
}

#[inline]
fn is_written(style: ColumnStyle, value: &Datum<'_>) -> bool {
    style != ColumnStyle::Sparse || !matches!(value, Datum::Null)
}

fn write_key(name: Text<'_>, out: &mut Vec<u8>) {
    out.push(b',');
    write_json_string(name, out);
    out.push(b':');
}
