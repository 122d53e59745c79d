//! Windows. Four systems' spellings are read into one [`Spec`], and that is lowered to a few operators.

use rulec_runtime::stream::{Bound, Frame, Late, SegmentRule, SessionRule};
use rulec_runtime::value::Micros;

use super::aggregate::break_ties;
use super::block::Block;
use super::call::check_arity;
use super::relation::{Firing, FixedWindows, Relation, TimeColumn};
use super::{Binder, settings};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::Sliding;
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::*;
use crate::types::Type;

pub const NAMES: &[&str] = &[
    "tumblingwindow",
    "hoppingwindow",
    "slidingwindow",
    "sessionwindow",
    "countwindow",
    "countingwindow",
    "statewindow",
    "tumbling",
    "hopping",
    "sliding",
    "session",
    "globalwindow",
    "windows",
];

/// The most hopping windows that one row may be in.
const MAX_COPIES: Micros = 10_000;
/// The most rows in a count window.
const MAX_COUNT: i64 = 100_000_000;

/// A window in `GROUP BY`.
pub struct Spec {
    pub shape: Shape,
    /// The keys that each have windows of their own, or `None` for those in `GROUP BY`.
    pub partition: Option<Vec<Expr>>,
    /// The rows that it takes at all.
    pub filter: Option<Expr>,
    pub span: Span,
}

pub enum Shape {
    Fixed(Grid),
    /// The rows with one time.
    Snapshot,
    /// For each row that meets `trigger`, from `back` before it to `ahead` after.
    Sliding {
        back: Micros,
        ahead: Micros,
        trigger: Expr,
    },
    EnterAndLeave(Micros),
    Session(SessionRule),
    /// The last `size` rows, at every so many.
    Count {
        size: i64,
        every: i64,
    },
    State {
        opens: Expr,
        closes: Option<Expr>,
    },
}

/// Windows of `size` that start at multiples of `hop` past `offset`.
#[derive(Clone, Copy)]
pub struct Grid {
    pub size: Micros,
    pub hop: Micros,
    pub offset: Micros,
    pub holds_end: bool,
    /// Whether windows that start before the first row's hop are left out.
    pub skips_earlier: bool,
}

pub fn is_window(call: &ast::Call) -> bool {
    NAMES.contains(&call.name.text.to_lowercase().as_str())
}

impl Grid {
    pub fn new(size: Micros, hop: Micros, offset: Micros, span: Span) -> Result<Self> {
        let (size, hop) = (
            settings::positive(size, "a window's size", span)?,
            settings::positive(hop, "a window's hop", span)?,
        );
        if size / hop > MAX_COPIES {
            return Err(Diagnostic::error(span, format!("each row would be in {} windows, and the limit is {MAX_COPIES}", size / hop))
                .help("make the hop longer, or use a sliding window, whose cost does not depend on its length"));
        }
        Ok(Self { size, hop, offset, holds_end: false, skips_earlier: false })
    }
}

impl Spec {
    pub fn new(shape: Shape, span: Span) -> Self {
        Self { shape, partition: None, filter: None, span }
    }
}

impl<'a> Binder<'a> {
    pub(super) fn window_spec(
        &mut self,
        block: &mut Block<'a>,
        call: &'a ast::Call,
    ) -> Result<Spec> {
        let (name, span) = (call.name.text.to_lowercase(), call.span);
        let name = name.strip_suffix("window").unwrap_or(&name);
        let over = call.over.as_ref();
        let own_partition = over.map_or(Vec::new(), |over| self.exprs(block, &over.partition_by));
        let when = over.and_then(|over| over.when.as_ref());
        let (shape, is_per_key) = match name {
            "tumbling" | "hopping" | "sliding" | "session" => {
                self.time_window(block, name, call, when)?
            }
            "count" | "counting" => {
                check_arity(call, 1..=if name == "count" { 2 } else { 1 })?;
                let mut counts = Vec::new();
                for count in &call.arguments {
                    counts.push(settings::positive(
                        self.whole_number(count, "a count")?,
                        "a count",
                        count.span,
                    )?);
                }
                if counts.iter().any(|count| *count > MAX_COUNT) {
                    return Err(Diagnostic::error(
                        span,
                        format!("a count window can have at most {MAX_COUNT} rows"),
                    ));
                }
                (
                    Shape::Count { size: counts[0], every: counts[counts.len() - 1] },
                    name == "counting",
                )
            }
            "state" => {
                check_arity(call, 1..=2)?;
                let opens = self.condition(block, &call.arguments[0]);
                (
                    Shape::State {
                        opens,
                        closes: call.arguments.get(1).map(|closes| self.condition(block, closes)),
                    },
                    false,
                )
            }
            "global" => return Err(Diagnostic::unsupported(span, "`GLOBAL WINDOW`")),
            _ => {
                return Err(Diagnostic::unsupported(span, "`Windows(...)`")
                    .help("write a rule for each window"));
            }
        };
        if let Some(over) = over.filter(|over| {
            when.is_some() && !matches!(shape, Shape::Sliding { .. })
                || !over.order_by.is_empty()
                || over.frame.is_some()
                || over.limit_duration.is_some()
                || is_per_key && !own_partition.is_empty()
        }) {
            return Err(Diagnostic::unsupported(
                over.span,
                format!("this `OVER` on `{}`", call.name.text),
            ));
        }
        let filter = call.filter.as_ref().map(|filter| self.condition(block, filter));
        Ok(Spec { shape, partition: (!is_per_key).then_some(own_partition), filter, span })
    }

    /// A window measured in time, and whether each group has its own.
    fn time_window(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &'a ast::Call,
        when: Option<&'a ast::Expr>,
    ) -> Result<(Shape, bool)> {
        check_arity(call, 1..=4)?;
        let (span, windows) = (call.span, &self.dialect.windows);
        let (unit, rest) = match &call.arguments[..] {
            [unit @ ast::Expr { kind: Ast::Name(_), .. }, rest @ ..] if !rest.is_empty() => {
                (Some(unit), rest)
            }
            all => (None, all),
        };
        let is_named = matches!(rest[0].kind, Ast::Call(_));
        // Only StreamSQL writes durations as strings or bare seconds.
        let is_plain = unit.is_none() && !is_named;
        let mut lengths = Vec::new();
        for argument in rest {
            lengths.push(match (&argument.kind, unit) {
                (Ast::Number(seconds), None) => settings::duration(seconds, argument.span)?,
                (Ast::Call(_), _) | (_, None) => self.duration(argument)?,
                (_, Some(unit)) => self.amount(unit, argument)?,
            });
        }
        let positive = |length| settings::positive(length, "a window's size", span);
        let holds_end = windows.hold_end && !is_plain;
        let session = |timeout, max: Option<Micros>| -> Result<Shape> {
            Ok(Shape::Session(SessionRule {
                timeout: positive(timeout)?,
                joins_at_timeout: !is_plain,
                max: max.map(positive).transpose()?,
                holds_cut: holds_end,
            }))
        };
        Ok(match (name, &lengths[..]) {
            ("tumbling", &[size] | &[size, _]) => {
                (Shape::Fixed(Grid { holds_end, ..Grid::new(size, size, lengths.get(1).copied().unwrap_or(0), span)? }), true)
            }
            // These windows end, and do not start, at multiples of the hop.
            ("hopping", &[size, hop] | &[size, hop, _]) => {
                (Shape::Fixed(Grid { holds_end, ..Grid::new(size, hop, lengths.get(2).copied().unwrap_or(0) - size, span)? }), true)
            }
            ("sliding", &[size, hop]) if is_plain => (Shape::Fixed(Grid { skips_earlier: true, ..Grid::new(size, hop, 0, span)? }), true),
            ("sliding", &[size]) if windows.sliding == Sliding::EnterAndLeave => (Shape::EnterAndLeave(positive(size)?), true),
            ("sliding", &[back] | &[back, _]) => {
                let ahead = lengths.get(1).copied().unwrap_or(0);
                positive(if back.min(ahead) < 0 { -1 } else { back + ahead })?;
                let trigger = when.map_or(Expr::bool(true), |when| self.condition(block, when));
                let is_per_key = self.dialect.windows.sliding != Sliding::AllGroups;
                (Shape::Sliding { back, ahead, trigger }, is_per_key)
            }
            ("session", &[timeout]) => (session(timeout, None)?, is_plain && call.over.is_none()),
            ("session", &[first, second]) if !is_plain => match windows.timeout_first.or(is_named.then_some(true)) {
                Some(true) => (session(first, Some(second))?, false),
                Some(false) => (session(second, Some(first))?, false),
                None => {
                    return Err(Diagnostic::error(span, "systems differ on which of these is the timeout")
                        .help("write `SessionWindow('30s')` or `SessionWindow(Timeout(second, 30), MaxDuration(minute, 5))`, or choose `--dialect azure` or `ekuiper`"));
                }
            },
            _ => return Err(Diagnostic::error(span, format!("`{}` cannot take these arguments", call.name.text)).help("give a unit and a size, as in `TumblingWindow(minute, 5)` or `HoppingWindow(minute, 5, 1)`")),
        })
    }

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
        Ok(TimeColumn { is_window: true, windows: windows.time.windows, ..time })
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
        Ok(TimeColumn {
            windows: windows.time.windows + 1,
            in_order: true,
            ..self.window_end_time(windows)?
        })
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
        if matches!(spec.shape, Shape::Count { .. } | Shape::State { .. }) {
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
        self.bound_results(
            relation,
            TimeColumn { windows: time.windows + 1, is_window: true, by_arrival: false, ..time },
            bounds,
            values,
        )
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
            (relation.times, relation.windows, relation.is_final) =
                (vec![TimeColumn { windows: time.windows + 1, ..time }], None, true);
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
