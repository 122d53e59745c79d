//! Calls that depend on which earlier rows passed a condition that they may be part of:
//! `last_hit_count` and its kin, and the trigger of a global window.

use super::Binder;
use super::aggregate::Folds;
use super::block::{Block, Clause};
use super::call::check_arity;
use super::pending::{PendingCall, PendingOp, Stage};
use super::relation::Relation;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast;
use crate::plan::*;
use crate::types::Type;

pub const NAMES: &[&str] =
    &["last_hit_count", "last_hit_time", "last_agg_hit_count", "last_agg_hit_time"];

/// The columns for how many rows have passed a condition, and for when the last did.
#[derive(Clone, Copy)]
pub struct Hits {
    columns: [ColumnId; 2],
    /// Where they were first read.
    clause: Clause,
    span: Span,
}

impl<'a> Binder<'a> {
    pub(super) fn hit(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &ast::Call,
    ) -> Result<Expr> {
        check_arity(call, 0..=0)?;
        let (counts_windows, clause) = (name.contains("agg"), block.clause);
        let is_allowed = match clause {
            _ if block.is_past_grouping() => counts_windows == block.bounds.is_some(),
            _ => !counts_windows && matches!(clause, Clause::Where | Clause::GroupBy),
        };
        let hits = &mut block.hits[usize::from(counts_windows)];
        let is_shared = hits
            .is_some_and(|hits| (hits.clause == Clause::GroupBy) != (clause == Clause::GroupBy));
        if !is_allowed || is_shared || counts_windows && !block.keys.is_empty() {
            return Err(Diagnostic::unsupported(call.span, format!("`{name}` here")).help(
                "`last_hit_*` follows `WHERE` or a sliding window's `WHEN`, and `last_agg_hit_*` the `HAVING` of a window with no keys",
            ));
        }
        let Hits { columns, .. } = hits.get_or_insert_with(|| {
            let columns = ["hits", "last_hit"].map(|name| self.plan.add_column(name, Type::Int8));
            Hits { columns, clause, span: call.span }
        });
        Ok(self.plan.read(columns[usize::from(name.ends_with("time"))]).or_else(Expr::bigint(0)))
    }

    /// Queues the counting of hits, now that the conditions are bound.
    pub(super) fn queue_hits(
        &mut self,
        block: &mut Block<'a>,
        [filter, trigger, having]: [Option<&Expr>; 3],
    ) -> Result<()> {
        for (hits, stage) in block.hits.into_iter().zip([Stage::Input, Stage::Grouped]) {
            let Some(Hits { columns: [count, last], clause, span }) = hits else { continue };
            let event = self.event_time(&block.relation, span)?.timing.time;
            let (condition, time) = match (stage, clause, block.bounds) {
                (Stage::Grouped, _, Some([_, end])) => (having, end),
                (_, Clause::GroupBy, _) => (trigger, event),
                _ => (filter, event),
            };
            let millis =
                self.function("/", vec![self.plan.read(time), Expr::bigint(1000)], span)?;
            let values = [
                (count, self.plan.read(count).or_else(Expr::bigint(0)).shifted(1)),
                (last, millis),
            ];
            let store = Expr::all(condition.cloned());
            let calls = values.map(|(column, value)| {
                (column, AnalyticCall::Feedback { value, store: store.clone() })
            });
            let analytic =
                Analytic { partition: Vec::new(), guard: None, calls: calls.into(), expires: None };
            block.calls.push(PendingCall { stage, op: PendingOp::Analytic(analytic), span });
        }
        Ok(())
    }

    /// A global window: each key's aggregates run until they meet `trigger`, and then start again.
    /// Gives the window's start.
    pub(super) fn run_until(
        &mut self,
        relation: &mut Relation,
        partition: Vec<Expr>,
        mut folds: Folds,
        trigger: Expr,
        span: Span,
    ) -> Result<Expr> {
        let time = self.plan.read(self.event_time(relation, span)?.timing.time);
        let start = self.share_fold(
            &mut folds,
            "start",
            Aggregate::new(Fold::First, vec![time]),
            Type::Int8,
        );
        let fired = self.plan.add_column("fired", Type::Bool);
        let running = folds.into_iter().map(|(column, aggregate)| {
            (
                column,
                AnalyticCall::Running {
                    aggregate: Box::new(aggregate),
                    restart: self.plan.read(fired),
                },
            )
        });
        let feedback = AnalyticCall::Feedback { value: trigger.clone(), store: Expr::bool(true) };
        let calls = [(fired, feedback)].into_iter().chain(running).collect();
        self.pipe(
            relation,
            Op::Analytic(Analytic { partition, guard: None, calls, expires: None }),
            span,
        );
        self.filter(relation, trigger);
        Ok(start)
    }
}
