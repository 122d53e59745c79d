//! Holding rows until the watermark has passed them.

use super::Binder;
use super::relation::{Relation, TimeColumn};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::plan::*;

impl Binder<'_> {
    /// Holds rows until the watermark has passed them, and gives their time from then on.
    pub(super) fn hold(
        &mut self,
        relation: &mut Relation,
        time: TimeColumn,
        span: Span,
    ) -> TimeColumn {
        let tie = self.tie(relation, span);
        self.pipe(relation, Op::Hold(time.timing.clone(), tie), span);
        self.relay_time(relation, TimeColumn { in_order: true, ..time });
        relation.is_final = true;
        relation.times[0].clone()
    }

    pub(super) fn hold_if_changing(
        &mut self,
        relation: &mut Relation,
        time: TimeColumn,
        span: Span,
    ) -> Result<TimeColumn> {
        self.require_watermark(relation, &time, span)?;
        Ok(if self.is_changing(relation) { self.hold(relation, time, span) } else { time })
    }

    /// A table never ends, so only a declared watermark can close its windows.
    pub(super) fn require_watermark(
        &self,
        relation: &Relation,
        time: &TimeColumn,
        span: Span,
    ) -> Result<()> {
        if time.is_declared || self.plan[relation.node].from_stream {
            return Ok(());
        }
        Err(Diagnostic::error(span, "nothing would ever close these windows")
            .help("declare `WATERMARK FOR` on the time column"))
    }
}
