//! What the user should know about a file that could be read.

use super::split::{count_lines, line_end};

/// The labels of a spreadsheet's last row.
const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

/// A warning about a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The number of line ends in the batch before its cause, if that is in the batch.
    pub line: Option<u32>,
    /// What was found, and how it was read.
    pub message: &'static str,
}

/// Gathers a file's remarks, each once.
#[derive(Clone, Default)]
pub(super) struct Remarks {
    pub pending: Vec<Remark>,
    is_legacy_text: bool,
    ends_in_summary: bool,
}

impl Remarks {
    pub fn units_at(&mut self, input: &[u8], header_end: usize) {
        let message = "this row looks like the columns' units, and was skipped";
        self.pending.push(Remark { line: Some(count_lines(&input[..header_end]) + 1), message });
    }

    /// Notes text that is not UTF-8 after `before`.
    pub fn legacy_text_after(&mut self, before: &[u8]) {
        if !std::mem::replace(&mut self.is_legacy_text, true) {
            let message = "text that is not UTF-8 is read as Windows-1252; if its letters come \
                           out wrong, save the file as \"CSV UTF-8\"";
            self.pending.push(Remark { line: Some(count_lines(before)), message });
        }
    }

    /// Notes the last row so far.
    pub fn last_row(&mut self, row: &[u8], separator: u8) {
        let line = &row[..line_end(row, 0).unwrap_or(row.len())];
        let mut cells = line
            .split(|byte| *byte == separator)
            .map(|cell| str::from_utf8(cell).unwrap_or("?").trim_matches(['"', ' ', ':']));
        let is_label = |cell: &str| SUMMARIES.iter().any(|label| label.eq_ignore_ascii_case(cell));
        self.ends_in_summary = cells.next().is_some_and(is_label) && cells.any(str::is_empty);
    }

    /// Whether it has nothing to say, even if the file ends here.
    pub fn is_clear(&self) -> bool {
        self.pending.is_empty() && !self.ends_in_summary
    }

    /// A meter may be called `total`, so such a row is never dropped.
    pub fn end(&mut self) {
        if self.ends_in_summary {
            let message = "the last row looks like a spreadsheet's totals, and was read as an \
                           event; delete it if it is none";
            self.pending.push(Remark { line: None, message });
        }
    }
}
