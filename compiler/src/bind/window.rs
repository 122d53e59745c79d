//! Lowering windows to operators.

use rulec_runtime::stream::{Bound, Frame, Late, SegmentRule};
use rulec_runtime::value::Micros;

use super::Binder;
use super::aggregate::break_ties;
use super::relation::{Firing, FixedWindows, Relation, TimeColumn};
use super::window_spec::{Grid, Shape, Spec};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::Comparison;
use crate::plan::*;
use crate::types::Type;

impl Binder<'_> {
    /// Puts each row in the windows of a grid.
    pub(super) fn assign_windows(
        &mut self,
        relation: &mut Relation,
        time: TimeColumn,
        grid: Grid,
        span: Span,
    ) -> Result<FixedWindows> {
        let Grid { size, hop, offset, holds_end, .. } = grid;
        let at = self.plan.read(time.timing.time).shifted(-Micros::from(holds_end));
        let last = self.window_start(
            at.clone(),
            if hop == size { time.ty } else { Type::Timestamp },
            hop,
            offset,
        )?;
        let is_local = hop == size && self.is_local(time.ty, size);
        let start = self.plan.add_column("window_start", Type::Int8);
        if hop == size {
            self.define(relation, start, last);
        } else {
            let first = self.plan.add_column("first_start", Type::Int8);
            if grid.skips_earlier {
                let call = AnalyticCall::Running {
                    aggregate: Box::new(Aggregate::new(Fold::Min, vec![last.clone()])),
                    restart: Expr::bool(false),
                };
                self.pipe(
                    relation,
                    Op::Analytic(Analytic {
                        partition: Vec::new(),
                        guard: None,
                        calls: vec![(first, call)],
                        expires: None,
                    }),
                    span,
                );
            }
            let time = self.compute(relation, "time", at);
            self.pipe(relation, Op::Hops { time, last, size, hop, start }, span);
            if grid.skips_earlier {
                self.filter(
                    relation,
                    self.plan
                        .read(start)
                        .compare(Comparison::GreaterOrEqual, self.plan.read(first)),
                );
            }
            relation.key = relation.key.take().map(|key| [key, vec![start]].concat());
        }
        let end = match is_local {
            true => {
                self.function("local_add", vec![self.plan.read(start), Expr::bigint(size)], span)?
            }
            false => self.plan.read(start).shifted(size),
        };
        let end = self.compute(relation, "window_end", end);
        Ok(FixedWindows {
            time,
            start,
            end,
            size,
            holds_end,
            grid: (!is_local).then_some((hop, offset + size)),
            named: None,
        })
    }

    /// The ends of some windows as a time: no row will come for one that ends before its watermark.
    pub(super) fn window_end_time(&self, windows: &FixedWindows) -> Result<TimeColumn> {
        let clock = windows.time.timing.clock.clone().behind(-Micros::from(!windows.holds_end));
        let clock = windows
            .grid
            .map_or(clock.clone(), |(step, offset)| Clock::Aligned(Box::new(clock), step, offset));
        let mut time = self.time_column(
            Timing { time: windows.end, clock },
            windows.time.ty,
            windows.time.is_declared,
        )?;
        if let Some([start, end]) = windows.named {
            time.equals.push((self.plan.read(end), 0));
            time.equals.extend(windows.grid.map(|_| (self.plan.read(start), -windows.size)));
        }
        Ok(TimeColumn { is_window: true, ..time })
    }

    pub(super) fn new_window(
        &mut self,
        kind: WindowKind,
        partition: Vec<Expr>,
        timing: Timing,
        late: Late,
        summary: Summary,
    ) -> Window {
        let [start, end] = ["start", "end"].map(|name| self.plan.add_column(name, Type::Int8));
        Window { kind, partition, timing, late, summary, start, end }
    }

    /// Emits each of some fixed windows once, when it closes. Its bounds keep their columns.
    pub(super) fn close_windows(
        &mut self,
        relation: &mut Relation,
        windows: &FixedWindows,
        partition: Vec<Expr>,
        mut summary: Summary,
        span: Span,
    ) -> Result<TimeColumn> {
        let FixedWindows { start, end, size, holds_end, ref time, .. } = *windows;
        // These windows fold rows as they arrive, where the others first put them in order.
        if let Summary::Aggregates(aggregates) = &mut summary
            && !(time.in_order || time.by_arrival || self.dialect.windows.by_arrival)
        {
            break_ties(aggregates, &[SortKey::ascending(self.plan.read(time.timing.time))]);
        }
        let kind = WindowKind::Fixed {
            start: self.plan.read(start),
            end: self.plan.read(end),
            size,
            holds_end,
        };
        let window =
            self.new_window(kind, partition, windows.time.timing.clone(), Late::Reject, summary);
        let bounds = [window.start, window.end];
        self.pipe(relation, Op::Window(window), span);
        for (index, column) in [start, end].into_iter().enumerate() {
            self.define(relation, column, self.plan.read(bounds[index]));
            if let Some(named) = windows.named {
                self.define(
                    relation,
                    named[index],
                    self.instant(self.plan.read(column), windows.time.ty)?,
                );
            }
        }
        Ok(TimeColumn { in_order: true, ..self.window_end_time(windows)? })
    }

    /// The windows of rows with one time.
    pub(super) fn snapshots(&mut self, relation: &mut Relation, time: TimeColumn) -> FixedWindows {
        let end = time.timing.time;
        let start = self.compute(relation, "window_start", self.plan.read(end).shifted(-1));
        FixedWindows { time, start, end, size: 1, holds_end: true, grid: None, named: None }
    }

    /// Adds the operator for a window in `GROUP BY`, and gives `bounds` its start and end.
    /// Returns the time of its results, whose clock is still to be relayed.
    pub(super) fn place_window(
        &mut self,
        relation: &mut Relation,
        spec: Spec,
        partition: Vec<Expr>,
        summary: Summary,
        bounds: [ColumnId; 2],
    ) -> Result<TimeColumn> {
        let span = spec.span;
        self.require_append_only(relation, "a window in `GROUP BY`", span)?;
        if matches!(spec.shape, Shape::Count { .. } | Shape::State { .. } | Shape::Global(_)) {
            self.reorder(relation, span);
        }
        let time = self.event_time(relation, span)?;
        let (mut late, mut reach) = (Late::Reject, [0, 0]);
        let kind = match spec.shape {
            Shape::Fixed(_) | Shape::Snapshot => {
                let windows = match spec.shape {
                    Shape::Fixed(grid) => self.assign_windows(relation, time, grid, span)?,
                    _ => self.snapshots(relation, time),
                };
                let closed = self.close_windows(relation, &windows, partition, summary, span)?;
                return self.bound_results(
                    relation,
                    closed,
                    bounds,
                    [windows.start, windows.end].map(|bound| self.plan.read(bound)),
                );
            }
            Shape::Global(trigger) => {
                let Summary::Aggregates(folds) = summary else {
                    return Err(Diagnostic::error(
                        span,
                        "a global window needs a key or an aggregate in the select list",
                    ));
                };
                let start = self.run_until(relation, partition, folds, trigger, span)?;
                let values = [start, self.plan.read(time.timing.time)];
                return self.bound_results(relation, time.after_window(), bounds, values);
            }
            Shape::Sliding { back, ahead, trigger } => {
                reach = [-back, ahead];
                WindowKind::Frames {
                    frame: Frame {
                        start: Bound::Time(-back),
                        end: if ahead > 0 { Bound::Time(ahead - 1) } else { Bound::Rows(0) },
                    },
                    trigger,
                }
            }
            Shape::EnterAndLeave(size) => WindowKind::EnterAndLeave(size),
            Shape::Session(rule) => WindowKind::Sessions(rule),
            Shape::Count { size, every } if size != every => {
                late = Late::NeverWait;
                let number = self.number_rows(relation, partition.clone(), span);
                let is_due = self
                    .function("%", vec![number.clone(), Expr::bigint(every)], span)?
                    .compare(Comparison::Equal, Expr::bigint(0));
                let trigger = Expr::all([
                    number.compare(Comparison::GreaterOrEqual, Expr::bigint(size)),
                    is_due,
                ]);
                WindowKind::Frames {
                    frame: Frame { start: Bound::Rows(1 - size as i32), end: Bound::Rows(0) },
                    trigger,
                }
            }
            Shape::Count { size, .. } => {
                late = Late::NeverWait;
                WindowKind::Segments {
                    rule: SegmentRule::Count(size as u64),
                    opens: Expr::bool(false),
                    closes: Expr::bool(false),
                }
            }
            Shape::State { opens, closes } => {
                late = Late::NeverWait;
                let rule =
                    if closes.is_some() { SegmentRule::Between } else { SegmentRule::UntilNext };
                WindowKind::Segments { rule, opens, closes: closes.unwrap_or(Expr::bool(false)) }
            }
        };
        let window = self.new_window(kind, partition, time.timing.clone(), late, summary);
        let values = [
            self.plan.read(window.start).shifted(reach[0]),
            self.plan.read(window.end).shifted(reach[1]),
        ];
        self.pipe(relation, Op::Window(window), span);
        self.bound_results(relation, time.after_window(), bounds, values)
    }

    fn bound_results(
        &mut self,
        relation: &mut Relation,
        time: TimeColumn,
        bounds: [ColumnId; 2],
        values: [Expr; 2],
    ) -> Result<TimeColumn> {
        bounds
            .into_iter()
            .zip(values)
            .for_each(|(bound, value)| self.define(relation, bound, value));
        let ended = self.time_column(
            Timing { time: bounds[1], clock: time.timing.clock.clone() },
            time.ty,
            time.is_declared,
        )?;
        Ok(TimeColumn { timing: ended.timing, equals: ended.equals, ..time })
    }

    /// Emits the rows of each window as it fires, so that any operator can work on one firing at a time.
    pub(super) fn replay_window(
        &mut self,
        relation: &mut Relation,
        mut spec: Spec,
        bounds: [ColumnId; 2],
    ) -> Result<()> {
        let number = self.plan.add_column("firing", Type::Int8);
        let partition = spec.partition.take().unwrap_or_default();
        let time =
            self.place_window(relation, spec, partition, Summary::Rows { firing: number }, bounds)?;
        (relation.firing, relation.key) =
            (Some(Firing { number, start: bounds[0], end: bounds[1] }), None);
        (relation.times, relation.windows, relation.is_final) = (vec![time], None, true);
        Ok(())
    }

    /// Gathers the rows that share a window's end into one firing, unless they are already.
    pub(super) fn gather(
        &mut self,
        relation: &mut Relation,
        time: TimeColumn,
        span: Span,
    ) -> Result<Expr> {
        if relation.firing.is_none() {
            let number = self.plan.add_column("firing", Type::Int8);
            let windows = self.snapshots(relation, time.clone());
            self.close_windows(
                relation,
                &windows,
                Vec::new(),
                Summary::Rows { firing: number },
                span,
            )?;
            relation.firing = Some(Firing { number, start: windows.start, end: windows.end });
            (relation.times, relation.windows, relation.is_final) = (vec![time], None, true);
        }
        Ok(relation.firing.map_or(Expr::null(Type::Int8), |firing| self.plan.read(firing.number)))
    }

    /// Ends the work on one firing at a time, so that later operators see the clock only after its rows.
    pub(super) fn end_firing(&mut self, relation: &mut Relation) {
        if let Some(time) = relation.firing.take().and(relation.times.first().cloned()) {
            self.relay_time(relation, time);
        }
    }
}
