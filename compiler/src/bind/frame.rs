//! The frames of window functions.

use super::block::Block;
use super::over::PendingOver;
use super::{Binder, settings};
use crate::diagnostic::{Diagnostic, Result};
use crate::functions::Coercion;
use crate::parse::ast::{self, FrameBound};
use crate::plan::*;
use crate::types::Type;

/// The most rows by which a frame can reach from the current one.
const MAX_REACH: i64 = 100_000_000;

/// One end of a frame.
#[derive(Clone, PartialEq)]
pub enum End {
    Unbounded,
    Rows(i32),
    /// The current row's peers.
    Peers,
    /// The current row's sort value with a constant added (`true`) or taken away.
    Offset(bool, Expr),
}

impl<'a> Binder<'a> {
    pub(super) fn row_count(&mut self, expr: &'a ast::Expr) -> Result<i32> {
        match self.whole_number(expr, "a number of rows")? {
            count @ 0..=MAX_REACH => Ok(count as i32),
            _ => Err(Diagnostic::error(
                expr.span,
                format!("a number of rows must be from 0 to {MAX_REACH}"),
            )),
        }
    }

    /// A frame's ends, and whether the current row is between them and left out.
    pub(super) fn frame(
        &mut self,
        frame: Option<&'a ast::Frame>,
        order: &[SortKey],
    ) -> Result<([End; 2], bool)> {
        let Some(frame) = frame else {
            let end =
                if self.dialect.relations.frames_hold_peers { End::Peers } else { End::Rows(0) };
            return Ok((
                [End::Unbounded, if order.is_empty() { End::Unbounded } else { end }],
                false,
            ));
        };
        let mut end = |bound: &'a FrameBound| match bound {
            FrameBound::Unbounded => Ok(End::Unbounded),
            FrameBound::CurrentRow => Ok(if frame.is_range { End::Peers } else { End::Rows(0) }),
            FrameBound::Preceding(count) if !frame.is_range => {
                self.row_count(count).map(|count| End::Rows(-count))
            }
            FrameBound::Following(count) if !frame.is_range => self.row_count(count).map(End::Rows),
            FrameBound::Preceding(offset) | FrameBound::Following(offset) => {
                let [key] = order else {
                    return Err(Diagnostic::error(
                        frame.span,
                        "a `RANGE` with an offset needs exactly one `ORDER BY` key",
                    ));
                };
                let offset = self.constant(offset);
                let offset = if offset.ty == Type::Text {
                    self.convert(offset, Type::Interval, Coercion::Implicit)?
                } else {
                    offset
                };
                let is_negative = match offset.as_literal() {
                    Some(Literal::Int(int)) => *int < 0,
                    Some(Literal::Float(float)) => *float < 0.0,
                    Some(Literal::Numeric(number)) => number.to_f64() < 0.0,
                    Some(Literal::Interval(interval)) => {
                        settings::length(*interval, offset.span)? < 0
                    }
                    _ => true,
                };
                if is_negative {
                    return Err(Diagnostic::error(
                        offset.span,
                        "a frame's offset must be a constant that is not negative",
                    ));
                }
                self.function("+", vec![key.value.clone(), offset.clone()], frame.span)?;
                Ok(End::Offset(matches!(bound, FrameBound::Following(_)) != key.descending, offset))
            }
        };
        Ok(match ([end(&frame.start)?, end(&frame.end)?], frame.exclude_current_row) {
            ([start, End::Rows(0)], true) => ([start, End::Rows(-1)], false),
            ([End::Rows(0), end], true) => ([End::Rows(1), end], false),
            (ends @ ([End::Rows(1..), _] | [_, End::Rows(..0)]), true) => (ends, false),
            others => others,
        })
    }

    /// Queues aggregates over a frame of rows that has a hole where the current one is, as those over
    /// the rows before it and after it. Gives `value` in terms of them.
    pub(super) fn around_current_row(
        &mut self,
        block: &mut Block<'a>,
        pending: PendingOver,
        mut value: Expr,
    ) -> Result<Expr> {
        let span = pending.span;
        let unsupported = || {
            Diagnostic::unsupported(span, "`EXCLUDE CURRENT ROW` in the middle of this frame")
                .help("it works in a `ROWS` frame, with `count`, `sum`, `avg`, `min` and `max`")
        };
        let [start @ (End::Unbounded | End::Rows(..0)), end @ (End::Unbounded | End::Rows(1..))] =
            pending.ends
        else {
            return Err(unsupported());
        };
        let mut halves = [[start, End::Rows(-1)], [End::Rows(1), end]].map(|ends| PendingOver {
            ends,
            ..PendingOver::new(pending.partition.clone(), pending.order.clone(), span)
        });
        for (column, aggregate) in pending.folds {
            let Column { name, ty } = self.plan[column].clone();
            let [before, after] = halves
                .each_mut()
                .map(|half| self.share_fold(&mut half.folds, &name, aggregate.clone(), ty));
            let both = vec![before.clone(), after.clone()];
            let whole = match aggregate.fold {
                _ if aggregate.distinct.is_some() => return Err(unsupported()),
                Fold::Min | Fold::Max => Expr::new(
                    ExprKind::Extreme { values: both, greatest: aggregate.fold == Fold::Max },
                    ty,
                ),
                Fold::Count
                | Fold::SumInt
                | Fold::SumBigint
                | Fold::SumFloat
                | Fold::SumNumeric
                | Fold::SumInterval
                | Fold::SumJson => {
                    let sum = self.function("+", both, span)?;
                    let one = before
                        .clone()
                        .null_test()
                        .choose(after.clone(), before.only_if(after.null_test()));
                    sum.or_else(one)
                }
                _ => return Err(unsupported()),
            };
            value.replace(&mut |part| (part.as_column() == Some(column)).then(|| whole.clone()));
        }
        block.overs.extend(halves);
        Ok(value)
    }
}
