//! Some rows as a whole document, for an answer over HTTP.

use super::csv::Sheet;
use super::json::RowWriter;
use super::{is_spread, named_values};
use crate::pipeline::{Change, Column, Output, OutputKind};
use crate::value::{Datum, Text};
use crate::{Context, KeyMap};

/// An array with an object on each line.
pub(in crate::shell) fn json_document(
    columns: &'static [Column],
    rows: &[Vec<Datum<'_>>],
    cx: &Context,
) -> Vec<u8> {
    let output = Output { name: "", kind: OutputKind::View, changing: false, columns, sink: None };
    let (writer, mut out) = (RowWriter::new(&output, false), vec![b'[']);
    for (place, row) in rows.iter().enumerate() {
        out.extend_from_slice(if place == 0 { b"\n" } else { b",\n" });
        writer.write(Change::Insert, row, cx, &mut out);
    }
    out.extend_from_slice(if rows.is_empty() { b"]\n" } else { b"\n]\n" });
    out
}

/// CSV with a column for every member that any row has.
pub(in crate::shell) fn csv_document(
    columns: &'static [Column],
    rows: &[Vec<Datum<'_>>],
    cx: &Context,
) -> Vec<u8> {
    let (mut sheet, mut out) = (Sheet::new(columns, b',', false, false), Vec::new());
    if columns.iter().any(is_spread) && !rows.is_empty() {
        let mut names = KeyMap::<()>::default();
        for named in rows.iter().flat_map(|row| named_values(columns, row, cx)) {
            names.entry(named.name.as_bytes());
        }
        let names = (0..names.len()).map(|slot| Text::from_valid(names.key(slot)));
        sheet.write_header(names, &mut out);
    }
    rows.iter().for_each(|row| drop(sheet.write("", Change::Insert, row, cx, &mut out)));
    sheet.close(&mut out);
    out
}
