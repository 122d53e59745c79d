//! `OVER (... ORDER BY time SESSION WITH GAP duration)`: the frame is the row's whole session.

use rulec_runtime::stream::SessionRule;
use rulec_runtime::value::Micros;

use super::Binder;
use super::aggregate::Folds;
use super::frame::End;
use super::over::PendingOver;
use super::relation::Relation;
use super::window_spec::{Shape, Spec};
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::Comparison;
use crate::plan::{Aggregate, Fold, SortKey};
use crate::types::Type;

impl Binder<'_> {
    pub(super) fn session_over(
        &mut self,
        relation: &mut Relation,
        mut over: PendingOver,
        gap: Micros,
    ) -> Result<()> {
        let (span, [SortKey { value, descending: false, .. }], None) =
            (over.span, &over.order[..], relation.firing)
        else {
            return Err(Diagnostic::unsupported(over.span, "this `SESSION` frame")
                .help("order it by one ascending time, and use one such frame in a rule"));
        };
        let waits = relation
            .find_time(value)
            .map_or(self.waits(relation), |(time, _)| self.waits_for(relation, &time));
        if waits && !self.is_changing(relation) && relation.domain.is_none() {
            let time = self.time_of(relation, value)?;
            self.require_watermark(relation, &time, span)?;
            relation.times = vec![time];
            let rule =
                SessionRule { timeout: gap, joins_at_timeout: false, max: None, holds_cut: false };
            let spec =
                Spec { partition: Some(over.partition), ..Spec::new(Shape::Session(rule), span) };
            let bounds = ["start", "end"].map(|name| self.plan.add_column(name, Type::Int8));
            self.replay_window(relation, spec, bounds)?;
            over.partition =
                relation.firing.iter().map(|firing| self.plan.read(firing.number)).collect();
            return self.revised_over(relation, over, true);
        }
        // A session starts at each row that is far from the one before, and is numbered by those starts.
        let (time, _) = self.micros(value.clone(), relation.input)?;
        let is_transient = relation.is_per_event();
        let mut step = |binder: &mut Self, aggregate, ends| {
            let mut folds = Folds::new();
            let result = binder.share_fold(&mut folds, "session", aggregate, Type::Int8);
            let (partition, order) = (over.partition.clone(), over.order.clone());
            let step = PendingOver { ends, folds, ..PendingOver::new(partition, order, span) };
            binder.revised_over(relation, step, is_transient).map(|()| result)
        };
        let previous = step(
            self,
            Aggregate::new(Fold::First, vec![time.clone()]),
            [End::Rows(-1), End::Rows(-1)],
        )?;
        let is_far = time.compare(Comparison::GreaterOrEqual, previous.shifted(gap));
        let session =
            step(self, Aggregate::row_count().only_if(is_far), [End::Unbounded, End::Rows(0)])?;
        over.partition.push(session);
        self.revised_over(relation, over, is_transient)
    }
}
