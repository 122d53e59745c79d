//! Turns the rows under a header into slots.

use super::cells::{self, DecimalMark, Place};
use super::columns::{self, Source};
use super::header::Header;
use super::split::{Cell, Quoting};
use crate::decode::{Field, Kind, Sightings, Slot};
use crate::value::{Text, write_json_string};

/// A header, and where it puts each field.
#[derive(Clone)]
pub(super) struct Table {
    pub header: Header,
    /// The number of cells up to the last that has a name.
    span: usize,
    pub sources: Vec<Source>,
    json_keys: Vec<Vec<u8>>,
    /// For each field. One that is declared as text keeps its commas and points.
    decimal_marks: Vec<DecimalMark>,
}

/// A row, and the input that it lies in.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub input: &'a [u8],
    /// Whether all the input is known to be UTF-8.
    pub is_utf8: bool,
    pub start: usize,
    pub cells: &'a [Cell],
}

impl Table {
    pub fn new(header: Header, fields: &[Field], text_fields: &[usize]) -> Result<Self, String> {
        let names = &header.names;
        let distinct = columns::distinct_names(names);
        Ok(Self {
            span: names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1),
            sources: fields
                .iter()
                .map(|field| columns::source(field, names, &distinct))
                .collect::<Result<_, _>>()?,
            json_keys: distinct.iter().map(|name| columns::json_key(name)).collect(),
            decimal_marks: (0..fields.len())
                .map(|field| {
                    if text_fields.contains(&field) {
                        DecimalMark::Point
                    } else {
                        header.decimal_mark
                    }
                })
                .collect(),
            header,
        })
    }

    pub fn sightings(&self) -> Sightings {
        columns::sightings(&self.sources, &self.header.names)
    }

    /// Whether the line is the header again, as in files joined end to end.
    #[inline]
    pub fn is_header(&self, line: &[u8]) -> bool {
        let header = &self.header.line;
        line.first() == header.first() && line == header && self.span > 1
    }

    /// Whether each cell is surely under its own name.
    #[inline(always)]
    pub fn fits(&self, cells: &[Cell], input: &[u8]) -> bool {
        let Header { names, width, labelled, .. } = &self.header;
        let has_width = if cells.len() == *width {
            cells.iter().skip(names.len()).all(|cell| cell.is_empty(input))
        } else {
            // The row lacks only the trailing separators that the others have.
            cells.len() == self.span && cells.last().is_some_and(|cell| !cell.is_empty(input))
        };
        has_width && (!labelled || cells[0].quoting != Quoting::Bare)
    }

    /// Says why a row of `count` cells does not fit.
    #[cold]
    pub fn misfit(&self, count: usize) -> String {
        let Header { names, width, separator, .. } = &self.header;
        let hint = match separator {
            _ if count < self.span => "",
            b',' => "; a comma in a value needs quotes, and each column needs a name",
            _ => "; a separator in a value needs quotes, and each column needs a name",
        };
        if count > self.most_cells() {
            format!("the row has far more cells than the header's {}{hint}", names.len())
        } else if count == names.len() {
            format!("the row's {count} cells are not laid out like the {width} of the first rows")
        } else {
            let noun = if count == 1 { "cell" } else { "cells" };
            format!("the row has {count} {noun} and the header has {}{hint}", names.len())
        }
    }

    /// How many cells of a row are worth finding.
    #[inline]
    pub fn most_cells(&self) -> usize {
        self.header.width.max(self.header.names.len()) + 16
    }

    /// Appends the slots of a row that fits. `rewritten` will be placed right after the input.
    #[inline(always)]
    pub fn fill(
        &self,
        row: Cells,
        slots: &mut Vec<Slot>,
        rewritten: &mut Vec<u8>,
    ) -> Result<(), String> {
        for (source, &mark) in self.sources.iter().zip(&self.decimal_marks) {
            let before = rewritten.len();
            let (kind, place) = match *source {
                Source::Cell(index) => Self::read(row, index, mark, rewritten)?,
                Source::Missing => (Kind::Null, Place::Input(row.start, 0)),
                Source::WholeRow => {
                    self.write_object(row, rewritten)?;
                    (Kind::Object, Place::Rewritten)
                }
            };
            let (start, len) = match place {
                Place::Input(start, len) => (start, len),
                Place::Rewritten => (row.input.len() + before, rewritten.len() - before),
            };
            slots.push(Slot { start: (start - row.start) as u32, len: len as u32, kind });
        }
        Ok(())
    }

    #[inline(always)]
    fn read(
        row: Cells,
        index: usize,
        mark: DecimalMark,
        rewritten: &mut Vec<u8>,
    ) -> Result<(Kind, Place), String> {
        cells::read(row.cells[index], row.input, mark, row.is_utf8, rewritten)
            .map_err(|fault| format!("cell {} {fault}", index + 1))
    }

    fn write_object(&self, row: Cells, out: &mut Vec<u8>) -> Result<(), String> {
        let mut rewritten = Vec::new();
        let mut lead = b'{';
        let columns = self.json_keys.iter().enumerate().take(row.cells.len());
        for (index, key) in columns.skip(usize::from(self.header.labelled)) {
            rewritten.clear();
            let (kind, place) = Self::read(row, index, self.header.decimal_mark, &mut rewritten)?;
            if kind == Kind::Null && index >= self.span {
                continue;
            }
            let value = match place {
                Place::Input(start, len) => &row.input[start..][..len],
                Place::Rewritten => &rewritten,
            };
            out.push(std::mem::replace(&mut lead, b','));
            out.extend_from_slice(key);
            match kind {
                Kind::Null => out.extend_from_slice(b"null"),
                Kind::Number => out.extend_from_slice(value),
                _ => write_json_string(Text::from_valid(value), out),
            }
        }
        if lead == b'{' {
            out.push(lead);
        }
        out.push(b'}');
        Ok(())
    }
}
