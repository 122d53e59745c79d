//! Rows as CSV or TSV that is safe to open in a spreadsheet.

use std::collections::HashMap;

use super::{CHANGE_KEY, OUTPUT_KEY, change_name, is_spread, named_values};
use crate::Context;
use crate::decode::is_number;
use crate::pipeline::{Change, Column};
use crate::value::{Datum, Json, Text};

/// One CSV file.
pub(super) struct Sheet {
    columns: &'static [Column],
    separator: u8,
    is_shared: bool,
    is_changing: bool,
    /// The position of each name in the header, once that is written.
    positions: Option<HashMap<Vec<u8>, usize>>,
    width: usize,
    scratch: Vec<u8>,
}

impl Sheet {
    pub fn new(
        columns: &'static [Column],
        separator: u8,
        is_shared: bool,
        is_changing: bool,
    ) -> Self {
        Self {
            columns,
            separator,
            is_shared,
            is_changing,
            positions: None,
            width: 0,
            scratch: Vec::new(),
        }
    }

    /// Appends a row. Returns the name of a member that the header has no column for, if any.
    pub fn write(
        &mut self,
        output: &str,
        change: Change,
        row: &[Datum<'_>],
        cx: &Context,
        out: &mut Vec<u8>,
    ) -> Option<String> {
        let marks = [output, change_name(change)];
        if !self.columns.iter().any(is_spread) {
            self.close(out);
            self.write_line(marks, row, out);
            return None;
        }
        let values = named_values(self.columns, row, cx);
        self.write_header(values.iter().map(|named| named.name), out);
        let (mut cells, mut left_out) = (vec![Datum::Null; self.width], None);
        for named in values {
            match self.positions.as_ref().and_then(|positions| positions.get(named.name.as_bytes()))
            {
                Some(position) => cells[*position] = named.value,
                None if matches!(named.value, Datum::Null) => {}
                None => left_out = left_out.or(Some(named.name)),
            }
        }
        self.write_line(marks, &cells, out);
        left_out.map(|name| name.as_str().to_owned())
    }

    /// Appends the header of the named columns, if no row has brought one.
    pub fn close(&mut self, out: &mut Vec<u8>) {
        let named = self.columns.iter().filter(|column| !is_spread(column));
        self.write_header(named.map(|column| Text::new(column.name)), out);
    }

    /// Appends the header, the first time that it is called.
    pub fn write_header<'a>(&mut self, names: impl Iterator<Item = Text<'a>>, out: &mut Vec<u8>) {
        if self.positions.is_some() {
            return;
        }
        let names: Vec<_> = names.collect();
        self.positions = Some(names.iter().map(|name| name.as_bytes().to_vec()).zip(0..).collect());
        self.width = names.len();
        let cells: Vec<_> = names.into_iter().map(Datum::Text).collect();
        self.write_line([OUTPUT_KEY, CHANGE_KEY], &cells, out);
    }

    fn write_line(&mut self, marks: [&str; 2], cells: &[Datum<'_>], out: &mut Vec<u8>) {
        let start = out.len();
        for (mark, _) in
            marks.into_iter().zip([self.is_shared, self.is_changing]).filter(|(_, wanted)| *wanted)
        {
            write_text(mark.as_bytes(), out);
            out.push(self.separator);
        }
        for cell in cells {
            self.write_cell(*cell, out);
            out.push(self.separator);
        }
        if out.len() > start {
            out.pop();
            // Readers skip an empty line.
            out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
        }
    }

    fn write_cell(&mut self, value: Datum<'_>, out: &mut Vec<u8>) {
        match value {
            Datum::Null => {}
            Datum::Text(text) | Datum::Json(Json::Text(text)) => write_text(text.as_bytes(), out),
            _ => {
                self.scratch.clear();
                value.write_json(&mut self.scratch);
                match &self.scratch[..] {
                    [b'"', inside @ .., b'"'] => out.extend_from_slice(inside),
                    nested @ [b'[' | b'{', ..] => write_text(nested, out),
                    plain => out.extend_from_slice(plain),
                }
            }
        }
    }
}

/// Appends text, behind an apostrophe if a spreadsheet would take it for a formula.
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    let is_formula = matches!(text, [b'\t' | b'\r', ..])
        || matches!(text.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..]) && !is_number(text);
    // A spreadsheet splits on its own locale's separator, whichever the file has.
    let needs_quotes = matches!(text, [] | [b' ', ..] | [.., b' '])
        || text.iter().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r'));
    out.extend(needs_quotes.then_some(b'"'));
    out.extend(is_formula.then_some(b'\''));
    for piece in text.split_inclusive(|byte| *byte == b'"') {
        out.extend_from_slice(piece);
        out.extend(piece.ends_with(b"\"").then_some(b'"'));
    }
    out.extend(needs_quotes.then_some(b'"'));
}
