//! Calls that need more than their own row, and wait until a `SELECT` is bound for their place in the plan.

use rulec_runtime::stream::{Bound, Frame, Late};
use rulec_runtime::value::Micros;

use super::Binder;
use super::aggregate::Folds;
use super::block::Block;
use super::relation::Relation;
use super::subquery::PendingSubquery;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::plan::*;
use crate::types::Type;

/// Which rows a call sees.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Input,
    /// Those that pass `WHERE`.
    Filtered,
    /// The results of grouping.
    Grouped,
}

/// A call that waits for its place in the plan.
pub struct PendingCall<'a> {
    pub stage: Stage,
    pub op: PendingOp<'a>,
    pub span: Span,
}

pub enum PendingOp<'a> {
    Subquery(Box<PendingSubquery<'a>>),
    Analytic(Analytic),
    /// Aggregates over a trailing duration.
    Trailing {
        partition: Vec<Expr>,
        duration: Micros,
        folds: Folds,
    },
}

impl<'a> Binder<'a> {
    /// Refuses a call that reads the result of something which runs after it.
    pub(super) fn check_order(&self, block: &mut Block<'a>, span: Span) -> Result<()> {
        let Block { calls, aggregates, overs, unnests, .. } = block;
        let mut later: Vec<_> = unnests.iter().map(|call| call.columns.element).collect();
        let check = |exprs: Vec<&mut Expr>, later: &[ColumnId], span| {
            if !exprs.iter().flat_map(|expr| expr.columns()).any(|column| later.contains(&column)) {
                return Ok(());
            }
            Err(Diagnostic::error(span, "this needs the result of a call that is made after it")
                .help("select the inner call in a subquery"))
        };
        overs.iter_mut().try_for_each(|over| {
            let span = over.span;
            check(over.exprs_mut().collect(), &later, span)
        })?;
        later.extend(overs.iter().flat_map(|over| over.outputs()));
        for stage in [Stage::Grouped, Stage::Filtered, Stage::Input] {
            for call in calls.iter_mut().rev().filter(|call| call.stage == stage) {
                check(call.op.exprs_mut(), &later, call.span)?;
                later.extend(call.op.outputs());
            }
            if stage == Stage::Grouped {
                check(
                    aggregates.iter_mut().flat_map(|(_, fold)| fold.exprs_mut()).collect(),
                    &later,
                    span,
                )?;
                later.extend(aggregates.iter().map(|(column, _)| *column));
            }
        }
        Ok(())
    }

    /// Adds the operators for the calls of one stage. With a declared lateness, rows are put in order first if `may_wait`.
    pub(super) fn place_calls(
        &mut self,
        relation: &mut Relation,
        calls: &mut Vec<PendingCall<'a>>,
        stage: Stage,
        may_wait: bool,
    ) -> Result<()> {
        let calls: Vec<_> = calls.extract_if(.., |call| call.stage == stage).collect();
        let analytic = calls.iter().find(|call| !call.op.is_subquery());
        let see_all = analytic.is_some();
        if let Some(first) = analytic.filter(|_| may_wait && stage != Stage::Grouped) {
            self.reorder(relation, first.span);
        }
        for PendingCall { op, span, .. } in calls {
            if !op.is_subquery() {
                if relation.domain.is_some() {
                    return Err(Diagnostic::unsupported(
                        span,
                        "an analytic function in a correlated subquery",
                    ));
                }
                self.require_append_only(relation, "an analytic function", span)?;
            }
            let op = match op {
                PendingOp::Subquery(subquery) => {
                    self.place_subquery(relation, *subquery, see_all, span)?;
                    continue;
                }
                PendingOp::Analytic(mut analytic) => {
                    if let Some((timing, _)) = &mut analytic.expires {
                        *timing = self.event_time(relation, span)?.timing;
                    }
                    Op::Analytic(analytic)
                }
                PendingOp::Trailing { partition, duration, folds } => {
                    let kind = WindowKind::Frames {
                        frame: Frame { start: Bound::Time(-duration), end: Bound::Rows(0) },
                        trigger: Expr::bool(true),
                    };
                    let timing = self.event_time(relation, span)?.timing;
                    Op::Window(self.new_window(
                        kind,
                        partition,
                        timing,
                        Late::NeverWait,
                        Summary::Aggregates(folds),
                    ))
                }
            };
            self.pipe(relation, op, span);
        }
        Ok(())
    }

    /// Numbers the rows of each partition from 1, in the order they come.
    pub(super) fn number_rows(
        &mut self,
        relation: &mut Relation,
        partition: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let column = self.plan.add_column("row_number", Type::Int8);
        let call = AnalyticCall::Running {
            aggregate: Box::new(Aggregate::row_count()),
            restart: Expr::bool(false),
        };
        self.pipe(
            relation,
            Op::Analytic(Analytic {
                partition,
                guard: None,
                calls: vec![(column, call)],
                expires: None,
            }),
            span,
        );
        self.plan.read(column)
    }
}

impl PendingOp<'_> {
    pub fn is_subquery(&self) -> bool {
        matches!(self, Self::Subquery(_))
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Subquery(subquery) => subquery.exprs_mut(),
            Self::Analytic(Analytic { partition, guard, calls, .. }) => partition
                .iter_mut()
                .chain(guard)
                .chain(calls.iter_mut().flat_map(|(_, call)| call.exprs_mut()))
                .collect(),
            Self::Trailing { partition, folds, .. } => partition
                .iter_mut()
                .chain(folds.iter_mut().flat_map(|(_, fold)| fold.exprs_mut()))
                .collect(),
        }
    }

    pub fn outputs(&self) -> Vec<ColumnId> {
        match self {
            Self::Subquery(subquery) => vec![subquery.answer],
            Self::Analytic(analytic) => analytic.calls.iter().map(|(column, _)| *column).collect(),
            Self::Trailing { folds, .. } => folds.iter().map(|(column, _)| *column).collect(),
        }
    }
}
