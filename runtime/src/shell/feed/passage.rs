//! Where a batch is from, so that its rejects can say.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::decode::Batch;
use crate::shell::report::{Origin, Reject, Report};
use crate::{Problem, Reason};

/// A batch's place in its source, and what has yet to be reported of it.
#[derive(Clone, Default)]
pub(in crate::shell) struct Passage {
    pub(super) input: &'static str,
    /// The name of the source.
    pub(super) label: Arc<str>,
    /// The number in that source of the batch's first line.
    pub(super) line: u64,
    /// How many of the batch's malformed parts have been reported.
    pub(super) reported: usize,
    pub(super) warnings: VecDeque<String>,
}

impl Passage {
    /// Reports a problem that the pipeline met in the batch.
    pub fn report_problem(&mut self, batch: &Batch, problem: &Problem, report: &mut Report) {
        let record = problem.record.filter(|record| *record < batch.records.len());
        if let Some(record) = record {
            self.report_malformed(batch, record, report);
        }
        report.reject(&Reject {
            reason: problem.reason.name(),
            message: &problem.message,
            origin: record.map(|record| self.origin(batch.records[record].line)),
            event: record.map(|record| batch.raw(record)),
        });
    }

    /// Reports what is malformed before the record at an index, which may be past the last.
    pub fn report_malformed(&mut self, batch: &Batch, before: usize, report: &mut Report) {
        self.warnings.drain(..).for_each(|warning| report.warn(&warning));
        let end = batch.records.get(before).map_or(usize::MAX, |record| record.start as usize);
        while let Some(malformed) =
            batch.malformed.get(self.reported).filter(|next| next.bytes.start < end)
        {
            report.reject(&Reject {
                reason: Reason::Malformed.name(),
                message: &malformed.message,
                origin: Some(self.origin(malformed.line)),
                event: Some(&batch.bytes[malformed.bytes.clone()]),
            });
            self.reported += 1;
        }
    }

    pub(super) fn origin(&self, line_in_batch: u32) -> Origin<'_> {
        Origin { input: self.input, file: &self.label, line: self.line + u64::from(line_in_batch) }
    }
}
