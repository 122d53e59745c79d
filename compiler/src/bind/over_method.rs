//! Choosing the operators that compute window functions, on a stream or on rows that change.

use rulec_runtime::stream::{Bound, Frame, Late};
use rulec_runtime::view::Edge;

use super::frame::End;
use super::over::PendingOver;
use super::relation::{Relation, TimeColumn};
use super::{Binder, Reader};
use crate::diagnostic::{Result, Span};
use crate::functions::Coercion;
use crate::plan::*;
use crate::types::Type;

impl Binder<'_> {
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
