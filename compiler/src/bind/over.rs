//! The SQL standard's window functions. Each is an aggregate over a frame.

use rulec_runtime::value::Micros;

use super::Binder;
use super::aggregate::{self, Folds};
use super::block::Block;
use super::call::check_arity;
use super::frame::End;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast;
use crate::plan::*;
use crate::types::Type;

pub const NAMES: &[&str] = &["row_number", "rank", "dense_rank", "lead"];

/// Aggregates over one frame, waiting for their place in the plan.
pub struct PendingOver {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub ends: [End; 2],
    /// If the frame is the row's session, the gap that ends one.
    pub session_gap: Option<Micros>,
    pub folds: Folds,
    pub is_ranking: bool,
    /// Whether it has only `lead`s, which a longer frame serves as well.
    pub is_leads: bool,
    pub span: Span,
}

pub fn is_standard(name: &str, call: &ast::Call) -> bool {
    let is_plain = |over: &ast::Over| over.limit_duration.is_none() && over.when.is_none();
    match &call.over {
        _ if NAMES.contains(&name) => true,
        Some(over) if name == "lag" => is_plain(over) && !over.order_by.is_empty(),
        Some(over) => {
            over.limit_duration.is_none()
                && aggregate::NAMES.contains(&name)
                && !aggregate::is_ordered_by_over(name, call)
        }
        None => false,
    }
}

impl PendingOver {
    /// Nothing yet, over the rows up to the current one.
    pub fn new(partition: Vec<Expr>, order: Vec<SortKey>, span: Span) -> Self {
        let (ends, folds) = ([End::Unbounded, End::Rows(0)], Folds::new());
        Self {
            partition,
            order,
            ends,
            session_gap: None,
            folds,
            is_ranking: false,
            is_leads: false,
            span,
        }
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let order = self.order.iter_mut().map(|key| &mut key.value);
        self.partition
            .iter_mut()
            .chain(order)
            .chain(self.folds.iter_mut().flat_map(|(_, fold)| fold.exprs_mut()))
    }

    pub fn outputs(&self) -> impl Iterator<Item = ColumnId> {
        self.folds.iter().map(|(column, _)| *column)
    }

    pub fn waits_for_rows(&self) -> bool {
        matches!(self.ends[1], End::Unbounded | End::Rows(1..))
    }
}

impl<'a> Binder<'a> {
    pub(super) fn window_function(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        if !block.is_past_grouping() {
            let place = block.describe_place();
            return Err(Diagnostic::error(
                call.span,
                format!("a window function cannot be used in {place}"),
            )
            .help("select it in a subquery, and use its alias outside"));
        }
        let (mut partition, mut order) = Default::default();
        if let Some(over) = &call.over {
            if over.when.is_some() || over.limit_duration.is_some() {
                return Err(Diagnostic::unsupported(
                    over.span,
                    "`WHEN` or `LIMIT DURATION` in this `OVER`",
                )
                .help("use `FILTER (WHERE ...)`, or `RANGE` for a duration"));
            }
            (partition, order) =
                (self.exprs(block, &over.partition_by), self.sort_keys(block, &over.order_by));
        } else if name != "row_number" {
            return Err(Diagnostic::error(
                call.span,
                format!("`{name}` needs `OVER (ORDER BY ...)`"),
            ));
        } else if let Some([_, end]) = block.bounds {
            partition = vec![self.timestamp(block, call.span).unwrap_or(self.plan.read(end))];
        }
        let gap = call.over.as_ref().and_then(|over| over.session_gap.as_ref());
        let mut pending = PendingOver {
            is_ranking: NAMES[..3].contains(&name),
            // As with any frame, ranks and neighbours take no notice of it.
            session_gap: gap
                .filter(|_| aggregate::NAMES.contains(&name))
                .map(|gap| self.positive_duration(gap, "a gap"))
                .transpose()?,
            ..PendingOver::new(partition, order, call.span)
        };
        let mut has_hole = false;
        let mut value = match name {
            "row_number" | "rank" | "dense_rank" => {
                check_arity(call, 0..=0)?;
                let ranks = |fold| Aggregate {
                    order: pending.order.clone(),
                    ..Aggregate::new(fold, Vec::new())
                };
                let aggregate = match name {
                    "rank" => ranks(Fold::Rank),
                    "dense_rank" => ranks(Fold::DenseRank),
                    _ => Aggregate::row_count(),
                };
                self.share_fold(&mut pending.folds, name, aggregate, Type::Int8)
            }
            "lag" | "lead" => self.neighbour(block, &mut pending, name, call)?,
            _ => {
                (pending.ends, has_hole) = self.frame(
                    call.over.as_ref().and_then(|over| over.frame.as_ref()),
                    if gap.is_some() { &[] } else { &pending.order },
                )?;
                self.lower_aggregate(block, name, call, &mut pending.folds)?
            }
        };
        let is_nested = |expr: &Expr| {
            expr.columns().iter().any(|column| {
                block.overs.iter().any(|over| over.outputs().any(|output| output == *column))
            })
        };
        if pending.exprs_mut().any(|expr| is_nested(expr)) {
            return Err(Diagnostic::error(call.span, "window functions cannot be nested")
                .help("select the inner one in a subquery"));
        }
        if has_hole {
            return self.around_current_row(block, pending, value);
        }
        let same = block.overs.iter_mut().find(|other| {
            (&other.partition, &other.order, other.is_leads)
                == (&pending.partition, &pending.order, pending.is_leads)
                && other.session_gap == pending.session_gap
                && (other.is_leads || other.ends == pending.ends)
        });
        match same {
            Some(same) => {
                same.is_ranking |= pending.is_ranking;
                // In frames of their own, each `lead` would wait for its rows after the one before had.
                if let ([_, End::Rows(reach)], [_, End::Rows(other)]) =
                    (&mut same.ends, &pending.ends)
                {
                    *reach = (*reach).max(*other);
                }
                for (column, aggregate) in pending.folds {
                    let shared =
                        self.share_fold(&mut same.folds, name, aggregate, self.plan[column].ty);
                    value.replace(&mut |part| {
                        (part.as_column() == Some(column)).then(|| shared.clone())
                    });
                }
            }
            None => block.overs.push(pending),
        }
        Ok(value)
    }

    /// `lag` and `lead`: the first value of a frame of one row, or with `IGNORE NULLS` the nearest that there is.
    fn neighbour(
        &mut self,
        block: &mut Block<'a>,
        pending: &mut PendingOver,
        name: &str,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        check_arity(call, 1..=3)?;
        let distance = call.arguments.get(1).map_or(Ok(1), |offset| self.row_count(offset))?;
        let values = [call.arguments.first(), call.arguments.get(2)]
            .into_iter()
            .flatten()
            .map(|value| self.expr(block, value))
            .collect();
        let mut values = self.unify(values, "the value and its default", call.span)?;
        let (value, default) = (values.remove(0), values.pop());
        let offset = if name == "lag" { -distance } else { distance };
        let mut pick = |value: Expr, present: Expr| {
            let (ty, shape) = (value.ty, value.shape.as_deref().cloned());
            let aggregate = match offset {
                1.. if !call.ignore_nulls => {
                    Aggregate::new(Fold::Nth, vec![Expr::bigint(distance.into()), value])
                }
                _ if !call.ignore_nulls || offset == 0 => Aggregate::new(Fold::First, vec![value]),
                ..=0 => Aggregate::new(Fold::NthLast, vec![Expr::bigint(distance.into()), value])
                    .only_if(present),
                _ => Aggregate::new(Fold::First, vec![value]).only_if(present),
            };
            self.share_fold(&mut pending.folds, name, aggregate, ty).shaped(shape)
        };
        let found = pick(value.clone(), value.clone().presence_test());
        let result = default.map_or(found.clone(), |default| {
            pick(Expr::bool(true), value.presence_test()).choose(found, default)
        });
        pending.is_leads = offset > 0 && !call.ignore_nulls;
        pending.ends = match offset {
            _ if pending.is_leads => [End::Rows(1), End::Rows(offset)],
            _ if !call.ignore_nulls => [End::Rows(offset), End::Rows(offset)],
            0 => [End::Rows(0), End::Rows(0)],
            ..0 => [End::Unbounded, End::Rows(-1)],
            1 => [End::Rows(1), End::Unbounded],
            _ => {
                return Err(Diagnostic::unsupported(
                    call.span,
                    "`lead` with `IGNORE NULLS` and an offset above 1",
                ));
            }
        };
        Ok(result)
    }
}
