//! CSV and TSV, as people and spreadsheets save them.
//!
//! The first rows show the [`header`] and the separator. After that each row is [`split`] in
//! place, and only the cells that the rules read are looked at. A row is never read shifted: one
//! that does not fit the header is malformed. [`plain`] rows take a shorter way to the same result.

mod cells;
mod columns;
mod header;
mod plain;
mod remarks;
mod split;
mod table;
#[cfg(test)]
mod tests;

use plain::PlainRows;
use remarks::{Remark, Remarks};
use split::{Cell, Marks, Row, count_lines, line_end, next_line};
use table::{Cells, Table};

use super::{Batch, Field, Format, MAX_EVENT_BYTES, Malformed, More, Record, Sightings};

const TOO_LONG: &str = "a row is longer than 16 MiB";
/// Keeps the offsets of rewritten values well within a slot's 32 bits.
const MAX_REWRITTEN_BYTES: usize = 1 << 30;

/// The CSV [`Format`]. It finds the separator itself, so it reads TSV too.
pub struct CsvFormat {
    fields: Vec<Field>,
    text_fields: &'static [usize],
    sightings: Sightings,
    /// There is one once the header has been found.
    rows: Option<Rows>,
}

impl CsvFormat {
    /// A format that looks for `fields`.
    pub fn new(fields: &[Field]) -> Self {
        let sightings = Sightings { seen: vec![false; fields.len()], ..Sightings::default() };
        Self { fields: fields.to_vec(), text_fields: &[], sightings, rows: None }
    }

    /// The same, knowing that the fields with these indexes are text however they look.
    pub fn with_text(self, text_fields: &'static [usize]) -> Self {
        Self { text_fields, ..self }
    }

    /// Removes and returns the warnings about the batches so far.
    pub(crate) fn take_remarks(&mut self) -> Vec<Remark> {
        self.rows.as_mut().map_or_default(|rows| std::mem::take(&mut rows.remarks.pending))
    }
}

impl Format for CsvFormat {
    fn decode(&mut self, batch: &mut Batch, more: More) -> Result<usize, String> {
        if let Some(rows) = &mut self.rows {
            return rows.decode(batch, 0, more);
        }
        let input = &batch.bytes[..batch.filled];
        let Some(header) = header::find(input, &self.fields, more)? else {
            return Ok(if more == More::Never { input.len() } else { 0 });
        };
        let start = next_line(input, header.units_end.unwrap_or(header.end));
        let mut remarks = Remarks::default();
        if header.units_end.is_some() {
            remarks.units_at(input, header.end);
        }
        batch.lines = count_lines(&input[..start]);
        let table = Table::new(header, &self.fields, self.text_fields)?;
        self.sightings = table.sightings();
        self.rows.insert(Rows::new(table, remarks)).decode(batch, start, more)
    }

    fn sightings(&self) -> &Sightings {
        &self.sightings
    }

    fn is_between_events(&self) -> bool {
        let is_clear =
            |rows: &Rows| !rows.after_return && !rows.in_long_line && rows.remarks.is_clear();
        self.rows.as_ref().is_some_and(is_clear)
    }

    fn fork(&self) -> Option<Box<dyn Format + Send>> {
        let Rows { table, remarks, .. } = self.rows.as_ref()?;
        let rows = Some(Rows::new(table.clone(), remarks.clone()));
        Some(Box::new(Self { rows, ..Self::new(&self.fields) }))
    }
}

/// Reads the rows under a header.
struct Rows {
    table: Table,
    plain: Option<PlainRows>,
    remarks: Remarks,
    marks: Marks,
    cells: Vec<Cell>,
    rewritten: Vec<u8>,
    /// The last batch ended in a carriage return, which a line feed may complete.
    after_return: bool,
    /// The last batch ended in a line that is too long and has been reported.
    in_long_line: bool,
}

impl Rows {
    fn new(table: Table, remarks: Remarks) -> Self {
        let (marks, cells, rewritten) = Default::default();
        let (plain, after_return, in_long_line) = (PlainRows::new(&table), false, false);
        Self { table, plain, remarks, marks, cells, rewritten, after_return, in_long_line }
    }

    fn decode(&mut self, batch: &mut Batch, start: usize, more: More) -> Result<usize, String> {
        let Batch { bytes, filled, records, slots, malformed, lines, .. } = batch;
        let input = &bytes[..*filled];
        let is_utf8 = self.check_utf8(input, more);
        self.marks.find(input, self.table.header.separator);
        self.rewritten.clear();
        let mut at = self.resume(input, start);
        loop {
            if let Some(plain) = self.plain.as_mut().filter(|_| is_utf8) {
                at = plain.read((input, &self.marks, &self.table), at, records, slots, lines);
            }
            if at == input.len() {
                break;
            }
            let row = self.marks.split(input, at, more, self.table.most_cells(), &mut self.cells);
            let line = *lines;
            let (end, mistake) = match row {
                Row::Cells { end, spans_lines }
                    if end - at <= MAX_EVENT_BYTES && self.table.fits(&self.cells, input) =>
                {
                    if spans_lines {
                        *lines += count_lines(&input[at..end]);
                    }
                    let (cells, first) = (&self.cells[..], slots.len());
                    let mut mistake = None;
                    if !is_blank(cells, input) && !self.table.is_header(&input[at..end]) {
                        let row = Cells { input, is_utf8, start: at, cells };
                        mistake = self.table.fill(row, slots, &mut self.rewritten).err();
                        if mistake.is_none() {
                            let (start, len) = (at as u32, (end - at) as u32);
                            records.push(Record { start, len, slots: first as u32, line });
                        }
                    }
                    (end, mistake)
                }
                row => match self.pass_over(row, input, at, more) {
                    Some(passed) => passed,
                    None => break,
                },
            };
            if let Some(message) = mistake {
                malformed.push(Malformed { bytes: at..end, line, message });
            }
            if self.rewritten.len() > MAX_REWRITTEN_BYTES {
                return Err("the column names are too long to repeat in every event".into());
            }
            *lines += u32::from(end < input.len());
            at = next_line(input, end);
        }
        if at > 0 {
            self.after_return = input[at - 1] == b'\r';
        }
        if let Some(last) = records.last() {
            let row = &input[last.start as usize..][..last.len as usize];
            self.remarks.last_row(row, self.table.header.separator);
        }
        if more == More::Never {
            self.remarks.end();
        }
        let end = *filled + self.rewritten.len();
        bytes.resize(bytes.len().max(end), 0);
        bytes[*filled..end].copy_from_slice(&self.rewritten);
        Ok(at)
    }

    /// Whether every row that ends in this input is UTF-8.
    fn check_utf8(&mut self, input: &[u8], more: More) -> bool {
        match str::from_utf8(input) {
            Err(error) if error.error_len().is_some() || more == More::Never => {
                let counted = usize::from(self.after_return && input[0] == b'\n');
                self.remarks.legacy_text_after(&input[counted..error.valid_up_to()]);
                false
            }
            _ => true,
        }
    }

    /// Skips what is left of the previous batch's last line.
    fn resume(&mut self, input: &[u8], start: usize) -> usize {
        if !self.in_long_line {
            return start + usize::from(self.after_return && input.first() == Some(&b'\n'));
        }
        let end = line_end(input, start);
        self.in_long_line = end.is_none();
        end.unwrap_or(input.len())
    }

    /// The end of a line that is no event and what is wrong with it, unless it has to wait.
    ///
    /// Only the first line of a bad row is given up, since a stray quote may have taken the rest.
    #[cold]
    fn pass_over(
        &mut self,
        row: Row,
        input: &[u8],
        start: usize,
        more: More,
    ) -> Option<(usize, Option<String>)> {
        let end = line_end(input, start);
        let is_only_separators = |end: usize| {
            input[start..end]
                .iter()
                .all(|byte| *byte == self.table.header.separator || b" \t\"".contains(byte))
        };
        let message = match row {
            Row::Cells { end, spans_lines: false } if is_only_separators(end) => {
                return Some((end, None));
            }
            Row::Cells { end, .. } if end - start > MAX_EVENT_BYTES => TOO_LONG.into(),
            Row::Cells { .. } => self.table.misfit(self.cells.len()),
            Row::Broken(mistake) => mistake.into(),
            Row::Unfinished { .. } if input.len() - start > MAX_EVENT_BYTES => TOO_LONG.into(),
            Row::Unfinished { in_quotes: true }
                if more == More::Later && self.hides_rows(input, end?) =>
            {
                split::UNCLOSED_QUOTE.into()
            }
            Row::Unfinished { .. } => return None,
        };
        if end.is_none() && more != More::Never && input.len() - start <= MAX_EVENT_BYTES {
            return None;
        }
        self.in_long_line = end.is_none();
        Some((end.unwrap_or(input.len()), Some(message)))
    }

    /// Whether the two lines after the one that ends at `end` are rows. On a quiet live source
    /// they must not wait for a quote that may never close.
    fn hides_rows(&mut self, input: &[u8], mut end: usize) -> bool {
        (0..2).all(|_| {
            let (start, most) = (next_line(input, end), self.table.most_cells());
            let row = self.marks.split(input, start, More::Later, most, &mut self.cells);
            let Row::Cells { end: next, .. } = row else { return false };
            end = next;
            self.table.fits(&self.cells, input)
        })
    }
}

#[inline(always)]
fn is_blank(cells: &[Cell], input: &[u8]) -> bool {
    cells.iter().all(|cell| cell.is_empty(input))
}
