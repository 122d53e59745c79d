//! Finds the header among the first rows, and learns from them how the file was saved.

use std::cmp::Reverse;

use super::cells::{self, DecimalMark};
use super::columns::closeness;
use super::split::{Marks, Quoting, Row, line_end, next_line};
use crate::decode::{Field, MAX_EVENT_BYTES, More, is_number};
use crate::value::DateOrder;
use crate::value::temporal::Written;

/// The separators that are tried. When nothing else decides, the earlier wins.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// How many rows that are not empty are looked at.
const SAMPLE_ROWS: usize = 32;
/// A data logger writes units, and under them how each value was sampled.
const MAX_UNIT_ROWS: usize = 2;
/// As many as a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 16_384;

/// A file's header, and how its rows are laid out.
#[derive(Clone)]
pub(super) struct Header {
    pub separator: u8,
    /// The name above each cell of a row, which may be empty.
    pub names: Vec<String>,
    /// How many cells a row has, counting the empty ones after trailing separators.
    pub width: usize,
    /// Whether each row starts with a quoted label that the header does not name, as R writes.
    pub labelled: bool,
    pub decimal_mark: DecimalMark,
    /// The header as it was written.
    pub line: Vec<u8>,
    /// The offset of its line end.
    pub end: usize,
    /// The same for the last row of units under it, if it has any.
    pub units_end: Option<usize>,
}

/// One of the first rows.
struct Sampled {
    start: usize,
    end: usize,
    texts: Vec<String>,
    quoted: Vec<bool>,
    /// The number of cells up to the last that is not empty.
    span: usize,
}

impl Sampled {
    fn has_numbers(&self) -> bool {
        self.texts.iter().any(|text| is_decimal(text))
    }

    /// Whether `row` could stand under this header, given that separators may trail.
    fn heads(&self, row: &Self) -> bool {
        row.texts.len() >= self.span && row.span <= self.texts.len()
    }

    /// Whether `row` has a row label. Only a writer that quotes text and not numbers proves it.
    fn heads_labelled(&self, row: &Self) -> bool {
        self.quoted.iter().all(|quoted| *quoted)
            && row.texts.len() == self.texts.len() + 1
            && row.quoted[0]
            && row.texts[0].parse::<u64>().is_ok()
            && row.texts.iter().zip(&row.quoted).any(|(text, quoted)| !quoted && !text.is_empty())
    }
}

fn is_decimal(text: &str) -> bool {
    is_number(text.replace(',', ".").as_bytes())
}

/// Whether the text is a number or a date, and so no unit.
fn is_measure(text: &str) -> bool {
    let is_date = |order| Written::parse(text.as_bytes(), Some(order)).is_ok();
    is_decimal(text) || is_date(DateOrder::DayFirst) || is_date(DateOrder::MonthFirst)
}

/// The first rows under a header, if all they have is a word above each of some columns of numbers
/// or dates. No event is lost with them: they name no device, and hold no value.
fn units<'a>(header: &Sampled, below: &'a [Sampled]) -> &'a [Sampled] {
    let has_measure = |row: &Sampled| row.texts.iter().any(|text| is_measure(text));
    let count = below.iter().position(has_measure).filter(|count| *count <= MAX_UNIT_ROWS);
    let (units, data) = below.split_at(count.unwrap_or(0));
    let holds_measures = |column: usize| {
        let texts = data.iter().filter_map(|row| row.texts.get(column));
        let (measures, words): (Vec<_>, Vec<_>) =
            texts.filter(|text| !text.is_empty()).partition(|text| is_measure(text));
        measures.len() > 2 * words.len()
    };
    let is_units = |row: &Sampled| {
        let mut texts = row.texts.iter().enumerate();
        header.heads(row) && texts.all(|(column, text)| text.is_empty() || holds_measures(column))
    };
    &units[..units.iter().take_while(|row| is_units(row)).count()]
}

/// The evidence that a row is the header, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    fields_named: usize,
    has_no_numbers: bool,
    most_rows_fit: bool,
    span: usize,
    earliness: Reverse<usize>,
}

/// The first rows as one separator splits them.
struct Sample {
    separator: u8,
    rows: Vec<Sampled>,
}

impl Sample {
    fn take(input: &[u8], mut start: usize, separator: u8, more: More) -> Self {
        let (mut marks, mut cells, mut rows) = (Marks::default(), Vec::new(), Vec::new());
        marks.find(input, separator);
        while start < input.len() && rows.len() < SAMPLE_ROWS {
            let end = match marks.split(input, start, more, MAX_COLUMNS, &mut cells) {
                Row::Cells { end, .. } => end,
                Row::Unfinished { .. } => break,
                Row::Broken(_) => {
                    cells.clear();
                    line_end(input, start).unwrap_or(input.len())
                }
            };
            if let Some(last) = cells.iter().rposition(|cell| !cell.is_empty(input)) {
                let texts = cells.iter().map(|cell| cell.text(input).trim().to_owned()).collect();
                let quoted = cells.iter().map(|cell| cell.quoting != Quoting::Bare).collect();
                rows.push(Sampled { start, end, texts, quoted, span: last + 1 });
            }
            start = next_line(input, end);
        }
        Self { separator, rows }
    }

    /// The evidence for the row at `index`, unless it cannot be the header.
    fn weigh(&self, index: usize, fields: &[Field]) -> Option<Evidence> {
        let (row, above, below) = (&self.rows[index], &self.rows[..index], &self.rows[index + 1..]);
        let is_named =
            |field: &&Field| row.texts.iter().any(|name| closeness(field, name).is_some());
        let fitting = below.iter().filter(|other| row.heads(other) || row.heads_labelled(other));
        let evidence = Evidence {
            fields_named: fields.iter().filter(is_named).count(),
            has_no_numbers: !row.has_numbers(),
            most_rows_fit: 2 * fitting.count() >= below.len().max(1),
            span: row.span,
            earliness: Reverse(row.start),
        };
        // What is above the header is dropped, so it has to look like a title.
        let is_widest = above.iter().all(|title| title.span < row.span);
        let follows_table = above.windows(3).any(|rows| {
            let [header, data @ ..] = rows else { return false };
            header.span >= row.span
                && !header.has_numbers()
                && data.iter().all(|row| header.heads(row) && row.has_numbers())
        });
        let is_plain = evidence.fields_named > 0 && evidence.has_no_numbers && !follows_table;
        // A data logger starts with a line of its model and serial number.
        let is_under_banner = evidence.has_no_numbers
            && evidence.most_rows_fit
            && matches!(above, [banner] if banner.span > row.texts.len() && banner.has_numbers());
        (is_widest || is_plain || is_under_banner).then_some(evidence)
    }

    fn header(&self, index: usize, input: &[u8]) -> Header {
        let (row, below) = (&self.rows[index], &self.rows[index + 1..]);
        let labelled =
            2 * below.iter().filter(|other| row.heads_labelled(other)).count() > below.len();
        let mut names = row.texts.clone();
        if labelled {
            names.insert(0, String::new());
        }
        let widths =
            || below.iter().filter(|other| row.heads(other)).map(|other| other.texts.len());
        let popularity = |width: &usize| widths().filter(|other| other == width).count();
        let usual = widths().chain([names.len()]).max_by_key(popularity).filter(|_| !labelled);
        let texts = below.iter().flat_map(|row| &row.texts).map(String::as_bytes);
        Header {
            separator: self.separator,
            width: usual.unwrap_or(names.len()),
            names,
            labelled,
            decimal_mark: cells::decimal_mark(self.separator, texts),
            line: input[row.start..row.end].to_vec(),
            end: row.end,
            units_end: units(row, below).last().map(|row| row.end),
        }
    }
}

/// The header of the file that starts with `input`, or `None` if there is none so far.
pub(super) fn find(input: &[u8], fields: &[Field], more: More) -> Result<Option<Header>, String> {
    let (start, declared) = preamble(input);
    let separators = declared.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
    let samples: Vec<_> =
        separators.iter().map(|each| Sample::take(input, start, *each, more)).collect();
    let candidates = samples.iter().rev().flat_map(|sample| {
        // A separator that does not occur in the header would hide a row's extra cells.
        let least_span = if declared.is_some() || sample.separator == b',' { 1 } else { 2 };
        let rows =
            (0..sample.rows.len()).filter(move |index| sample.rows[*index].span >= least_span);
        rows.filter_map(move |index| Some((sample.weigh(index, fields)?, sample, index)))
    });
    let is_last_chance = more == More::Never || input.len() > MAX_EVENT_BYTES;
    let Some((evidence, sample, index)) = candidates.max_by_key(|(evidence, ..)| *evidence) else {
        let is_blank = input[start..].iter().all(|byte| b" \r\n\t;|,".contains(byte));
        return if is_last_chance && (!is_blank || more != More::Never) {
            Err("no CSV header was found: the first row must name the columns".into())
        } else {
            Ok(None)
        };
    };
    let reads_names = fields.iter().any(|field| !field.path.is_empty());
    let is_convincing = evidence.most_rows_fit && (evidence.fields_named > 0 || !reads_names);
    if !(is_last_chance || sample.rows.len() == SAMPLE_ROWS || more == More::Later && is_convincing)
    {
        return Ok(None);
    }
    let header = sample.header(index, input);
    if header.line.contains(&0) {
        Err("this is not text; save it as CSV or JSON Lines, in UTF-8".into())
    } else if header.names.len() > MAX_COLUMNS {
        Err(format!("the header has more than {MAX_COLUMNS} columns"))
    } else if evidence.fields_named == 0 && !evidence.has_no_numbers {
        Err("the first row holds numbers and not column names; add a header row".into())
    } else {
        Ok(Some(header))
    }
}

/// Where the rows start, after a byte-order mark and Excel's `sep=;` line, and that separator.
fn preamble(input: &[u8]) -> (usize, Option<u8>) {
    let text = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    let start = input.len() - text.len();
    let end = line_end(input, start).unwrap_or(input.len());
    match input[start..end] {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..]
        | [b'"', b's', b'e', b'p', b'=', separator, b'"']
            if separator == b'\t' || separator.is_ascii_punctuation() && separator != b'"' =>
        {
            (end, Some(separator))
        }
        _ => (start, None),
    }
}
