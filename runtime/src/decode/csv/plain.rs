//! The fast way through the rows that nearly all files consist of.
//!
//! A plain row is one line of exactly the header's cells, with nothing to trim, unquote or rewrite.
//! At any other row this reader stops, and the careful one decides.

use super::cells::DecimalMark;
use super::columns::Source;
use super::split::{Marks, Positions, next_line};
use super::table::Table;
use crate::decode::token::is_number_at;
use crate::decode::{Kind, MAX_EVENT_BYTES, Record, Slot};

/// Reads plain rows of UTF-8.
pub(super) struct PlainRows {
    separator: u8,
    may_rewrite: bool,
    /// For each field, its index in `bounds`.
    columns: Vec<usize>,
    /// Where each cell of the current row starts and ends. An extra one stays empty, for missing fields.
    bounds: Vec<(usize, usize)>,
}

impl PlainRows {
    /// A reader for the table, if its rows can be plain.
    pub fn new(table: &Table) -> Option<Self> {
        let header = &table.header;
        let columns = table.sources.iter().map(|source| match source {
            Source::Cell(index) => Some(*index).filter(|index| *index < header.width),
            Source::Missing => Some(header.width),
            Source::WholeRow => None,
        });
        (!header.labelled && header.width <= header.names.len()).then_some(Self {
            separator: header.separator,
            may_rewrite: header.decimal_mark != DecimalMark::Point,
            columns: columns.collect::<Option<_>>()?,
            bounds: vec![(0, 0); header.width + 1],
        })
    }

    /// Reads rows from `at` on, and returns the start of the first that is not plain.
    #[inline(never)]
    pub fn read(
        &mut self,
        (input, marks, table): (&[u8], &Marks, &Table),
        mut at: usize,
        records: &mut Vec<Record>,
        slots: &mut Vec<Slot>,
        lines: &mut u32,
    ) -> usize {
        while let Some(end) = self.split(input, at, &mut marks.from(at)) {
            let first = slots.len();
            if end - at > MAX_EVENT_BYTES || table.is_header(&input[at..end]) {
                break;
            }
            if !self.fill(input, at, slots) {
                slots.truncate(first);
                break;
            }
            let (start, len) = (at as u32, (end - at) as u32);
            records.push(Record { start, len, slots: first as u32, line: *lines });
            *lines += 1;
            at = next_line(input, end);
        }
        at
    }

    /// Finds the cells of the row at `start`, and returns the offset of its line end.
    #[inline(always)]
    fn split(&mut self, input: &[u8], start: usize, marks: &mut Positions) -> Option<usize> {
        let [cells @ .., last, missing] = &mut self.bounds[..] else { return None };
        *missing = (start, start);
        let mut from = start;
        for cell in cells {
            let (end, mark) = next_cell(input, from, marks, cell)?;
            if mark != self.separator {
                return None;
            }
            from = end + 1;
        }
        let (end, mark) = next_cell(input, from, marks, last)?;
        // A row that starts with a value is not blank.
        let (first, first_end) = self.bounds[0];
        (matches!(mark, b'\n' | b'\r') && first < first_end && input[first] > b' ').then_some(end)
    }

    /// Appends the row's slots, and says whether they all stand for themselves.
    #[inline(always)]
    fn fill(&self, input: &[u8], row: usize, slots: &mut Vec<Slot>) -> bool {
        for column in &self.columns {
            let (start, end) = self.bounds[*column];
            let text = &input[start..end];
            let kind = match text {
                [] => Kind::Null,
                [.., ..=b' '] => return false,
                [b':'..=u8::MAX, ..] => Kind::Text,
                [..=b' ', ..] => return false,
                _ if self.may_rewrite && text.iter().any(|byte| b",.".contains(byte)) => {
                    return false;
                }
                _ if is_number_at(input, start, end) => Kind::Number,
                _ => Kind::Text,
            };
            slots.push(Slot { start: (start - row) as u32, len: text.len() as u32, kind });
        }
        true
    }
}

/// Notes the bounds of the cell at `from`, and returns the mark after it with its offset.
#[inline(always)]
fn next_cell(
    input: &[u8],
    from: usize,
    marks: &mut Positions,
    bounds: &mut (usize, usize),
) -> Option<(usize, u8)> {
    let end = marks.next()?;
    if input[end] != b'"' {
        *bounds = (from, end);
        return Some((end, input[end]));
    }
    let (close, after) = (marks.next()?, marks.next()?);
    *bounds = (from + 1, close);
    (end == from && input[close] == b'"' && after == close + 1).then(|| (after, input[after]))
}
