//! The SQL standard's window functions. Each is an aggregate over a frame.

use rulec_runtime::stream::{Bound, Frame, Late};
use rulec_runtime::value::Micros;
use rulec_runtime::view::Edge;

use super::aggregate::{self, Folds};
use super::block::Block;
use super::call::check_arity;
use super::frame::End;
use super::relation::{Relation, TimeColumn};
use super::{Binder, Reader};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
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

    fn waits_for_rows(&self) -> bool {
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

    /// Adds the operators for a `SELECT`'s window functions.
    pub(super) fn place_overs(
        &mut self,
        relation: &mut Relation,
        mut overs: Vec<PendingOver>,
    ) -> Result<()> {
        // A frame that waits for later rows holds its own back for any length of time, so it goes last.
        overs.sort_by_key(PendingOver::waits_for_rows);
        for mut over in overs {
            over.partition
                .extend(relation.domain_columns().iter().map(|&column| self.plan.read(column)));
            if let Some(gap) = over.session_gap {
                self.session_over(relation, over, gap)?;
            } else if relation.domain.is_some() {
                self.revised_over(relation, over, relation.is_per_event())?;
            } else if let Some(firing) = self.firing_for(relation, &over.partition, over.span)? {
                over.partition.push(firing);
                self.revised_over(relation, over, true)?;
            } else if let Some((frame, time, late)) = self.stream_frame(relation, &over)? {
                let lag = if let Bound::Time(ahead @ 1..) = frame.end { ahead } else { 0 };
                let kind = WindowKind::Frames { frame, trigger: Expr::bool(true) };
                let window = self.new_window(
                    kind,
                    over.partition,
                    time.timing.clone(),
                    late,
                    Summary::Aggregates(over.folds),
                );
                self.pipe(relation, Op::Window(window), over.span);
                if late != Late::NeverWait {
                    self.relay_time(
                        relation,
                        TimeColumn {
                            timing: Timing {
                                clock: time.timing.clock.clone().behind(lag),
                                ..time.timing
                            },
                            ..time
                        },
                    );
                }
            } else {
                self.revised_over(relation, over, false)?;
            }
        }
        Ok(())
    }

    /// If each partition lies within one window that closes, gathers the windows' rows and gives the firing's number.
    pub(super) fn firing_for(
        &mut self,
        relation: &mut Relation,
        partition: &[Expr],
        span: Span,
    ) -> Result<Option<Expr>> {
        let time = partition
            .iter()
            .filter_map(|key| relation.find_time(key))
            .map(|(time, _)| time)
            .find(|time| time.is_window);
        let Some(time) = time
            .filter(|_| !self.is_changing(relation) && (self.waits(relation) || relation.is_final))
        else {
            return Ok(None);
        };
        self.require_watermark(relation, &time, span)?;
        self.gather(relation, time, span).map(Some)
    }

    /// The frame as one that slides over a stream, if it can.
    fn stream_frame(
        &mut self,
        relation: &mut Relation,
        over: &PendingOver,
    ) -> Result<Option<(Frame, TimeColumn, Late)>> {
        let bound = |end: &End| match end {
            End::Unbounded => Some(Bound::Unbounded),
            End::Rows(offset) => Some(Bound::Rows(*offset)),
            End::Peers => Some(Bound::Time(0)),
            End::Offset(
                is_added,
                Expr { kind: ExprKind::Literal(Literal::Interval(interval)), .. },
            ) if interval.months == 0 => {
                Some(Bound::Time(interval.nominal_micros() as i64 * if *is_added { 1 } else { -1 }))
            }
            End::Offset(..) => None,
        };
        let (Some(start), Some(end)) = (bound(&over.ends[0]), bound(&over.ends[1])) else {
            return Ok(None);
        };
        let settles = over.folds.iter().all(|(_, fold)| fold.fold == Fold::First);
        if self.is_changing(relation)
            || end == Bound::Unbounded && (!settles || over.order.is_empty())
        {
            return Ok(None);
        }
        let frame = Frame { start, end };
        match &over.order[..] {
            [] if matches!(end, Bound::Rows(..=0))
                && !matches!(start, Bound::Time(_))
                && self.plan[relation.node].from_stream =>
            {
                Ok(relation.times.first().map(|time| (frame, time.clone(), Late::NeverWait)))
            }
            [SortKey { value, descending: false, .. }] => {
                let known = relation.find_time(value).map(|(time, _)| time);
                let could_be_time = match value.ty {
                    Type::Timestamp | Type::Timestamptz | Type::Date => true,
                    // Rows are ranked by anything, but are each other's neighbours only in time.
                    Type::Json | Type::Int8 => !over.is_ranking,
                    _ => false,
                };
                if !known.map_or(could_be_time && self.waits(relation), |time| {
                    self.waits_for(relation, &time)
                }) {
                    return Ok(None);
                }
                let mut time = self.time_of(relation, value)?;
                self.require_watermark(relation, &time, over.span)?;
                if self.reader == Reader::OnClose && !relation.is_final {
                    time = self.hold(relation, time, over.span);
                }
                Ok(Some((frame, time, Late::Report)))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn revised_over(
        &mut self,
        relation: &mut Relation,
        over: PendingOver,
        transient: bool,
    ) -> Result<()> {
        let PendingOver { partition, mut order, ends, folds, span, .. } = over;
        let mut reach = [order.clone(), order.clone()];
        for (end, reach) in ends.iter().zip(&mut reach) {
            match end {
                End::Offset(is_added, offset) => {
                    let moved = self.function(
                        if *is_added { "+" } else { "-" },
                        vec![order[0].value.clone(), offset.clone()],
                        span,
                    )?;
                    reach[0].value = moved;
                }
                End::Peers => {}
                End::Unbounded | End::Rows(_) => reach.clear(),
            }
        }
        // Sort keys compare as bytes, so a bound must have the type of the key.
        if let Some(ty) = reach
            .iter()
            .zip(&ends)
            .find(|(_, end)| matches!(end, End::Offset(..)))
            .map(|(reach, _)| reach[0].value.ty)
        {
            for key in reach.iter_mut().flatten().chain(&mut order) {
                key.value = self.convert(key.value.clone(), ty, Coercion::Explicit)?;
            }
        }
        let edges = ends.map(|end| match end {
            End::Unbounded => Edge::Unbounded,
            End::Rows(offset) => Edge::Rows(offset),
            End::Peers | End::Offset(..) => Edge::Key,
        });
        let tie = self.tie(relation, span);
        // Leaves the optimiser a place for a top-N.
        self.pipe(relation, Op::Compute(Vec::new()), span);
        self.pipe(
            relation,
            Op::Over(Over { partition, order, tie, edges, reach, aggregates: folds, transient }),
            span,
        );
        if !transient {
            (relation.times, relation.windows) = (Vec::new(), None);
        }
        Ok(())
    }
}
