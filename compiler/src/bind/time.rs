//! Event time: finding a relation's time columns, giving them clocks, and reading durations.

use rulec_runtime::value::{Interval, Micros};

use super::block::Block;
use super::relation::{Relation, TimeColumn};
use super::{Binder, Reader, call, settings};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, ExprKind as Ast};
use crate::plan::{Clock, Expr, ExprKind, Literal, Op, Origin, Stamp, Timing};
use crate::types::Type;

const DAY: Micros = 86_400_000_000;

/// An expression as a base and a constant number of microseconds added to it.
pub fn split_offset(expr: &Expr) -> (&Expr, Micros) {
    let ExprKind::Call { name, arguments, .. } = &expr.kind else { return (expr, 0) };
    let fixed = |interval: &Interval| {
        Micros::try_from(interval.nominal_micros()).ok().filter(|_| interval.months == 0)
    };
    let literals: Vec<_> = arguments.iter().map(Expr::as_literal).collect();
    let (base, offset) = match (*name, &literals[..]) {
        ("+", [_, Some(Literal::Interval(interval))]) => (0, fixed(interval)),
        ("+", [Some(Literal::Interval(interval)), _]) => (1, fixed(interval)),
        ("-", [_, Some(Literal::Interval(interval))]) => {
            (0, fixed(interval).and_then(Micros::checked_neg))
        }
        ("dateadd", [Some(Literal::Unit(unit)), Some(Literal::Int(count)), _]) => {
            (2, unit.micros().and_then(|unit| unit.checked_mul(*count)))
        }
        ("cast", _)
            if arguments[0].ty == Type::Json
                && matches!(expr.ty, Type::Timestamp | Type::Timestamptz) =>
        {
            (0, Some(0))
        }
        _ => return (expr, 0),
    };
    match offset
        .filter(|offset| offset.unsigned_abs() < 1 << 55 && arguments[base].ty != Type::Date)
    {
        Some(offset) => {
            let (base, more) = split_offset(&arguments[base]);
            (base, offset + more)
        }
        None => (expr, 0),
    }
}

impl Relation {
    /// The time that an expression follows, and by how many microseconds it is later.
    pub fn find_time(&self, expr: &Expr) -> Option<(TimeColumn, Micros)> {
        let exactly = |expr: &Expr, offset: Micros| {
            self.times.iter().find_map(|time| {
                Some((
                    time.clone(),
                    offset + time.equals.iter().find(|(known, _)| known == expr)?.1,
                ))
            })
        };
        let (base, offset) = split_offset(expr);
        exactly(expr, 0).or_else(|| exactly(base, offset))
    }
}

impl<'a> Binder<'a> {
    pub(super) fn event_time(&self, relation: &Relation, span: Span) -> Result<TimeColumn> {
        relation.times.first().cloned().ok_or_else(|| {
            Diagnostic::error(span, "this needs event time, and these rows have none")
                .help("read a stream, or a table with `WATERMARK FOR`")
        })
    }

    /// A value as microseconds, and the type of instant that those are.
    pub(super) fn micros(&self, value: Expr, input: Option<usize>) -> Result<(Expr, Type)> {
        let span = value.span;
        let instant = match (value.ty, input) {
            (Type::Timestamp | Type::Timestamptz, _) => value,
            (Type::Date, _) => self.convert(value, Type::Timestamp, Coercion::Implicit)?,
            (Type::Json | Type::Int8, None) => {
                self.convert(value, Type::Timestamptz, Coercion::Explicit)?
            }
            (ty, Some(input))
                if matches!(ty, Type::Json | Type::Int8)
                    || self.dialect.values.decimals_are_floats
                        && (ty.is_number() || ty == Type::Text) =>
            {
                let value = Box::new(self.convert(value, Type::Json, Coercion::Implicit)?);
                Expr::new(
                    ExprKind::Instant { value, input, origin: Origin(self.excerpt(span)) },
                    Type::Timestamptz,
                )
            }
            (ty, _) => {
                return Err(Diagnostic::error(
                    span,
                    format!("a time must be a timestamp, not {ty}"),
                )
                .help("declare the column as TIMESTAMPTZ"));
            }
        };
        let ty = instant.ty;
        Ok((self.function("to_micros", vec![instant], span)?, ty))
    }

    /// Microseconds as an instant of a type.
    pub(super) fn instant(&self, micros: Expr, ty: Type) -> Result<Expr> {
        self.function(
            if ty == Type::Timestamp { "timestamp_from_micros" } else { "timestamptz_from_micros" },
            vec![micros],
            Span::default(),
        )
    }

    /// A time column that SQL can reach through [`Binder::instant`].
    pub(super) fn time_column(
        &self,
        timing: Timing,
        ty: Type,
        is_declared: bool,
    ) -> Result<TimeColumn> {
        let equals = vec![(self.instant(self.plan.read(timing.time), ty)?, 0)];
        Ok(TimeColumn {
            timing,
            ty,
            equals,
            is_declared,
            by_arrival: false,
            is_window: false,
            in_order: false,
        })
    }

    /// Gives a relation a clock for a time, or with none for the time of arrival.
    pub(super) fn stamp(
        &mut self,
        relation: &mut Relation,
        time: Option<Expr>,
        lateness: Option<Micros>,
        span: Span,
    ) -> Result<TimeColumn> {
        let (column, ty) = match time.clone() {
            Some(time) => {
                let (micros, ty) = self.micros(time, relation.input)?;
                (self.compute(relation, "time", micros), ty)
            }
            None => (self.plan.add_column("arrival", Type::Int8), Type::Timestamptz),
        };
        let by_arrival = time.is_none();
        let rejects_late = self.dialect.relations.rejects_late_at_source
            && lateness.is_some()
            && !by_arrival
            && relation.times.is_empty();
        let lateness = if by_arrival { Some(0) } else { lateness };
        self.pipe(
            relation,
            Op::Stamp(Stamp { time: column, by_arrival, lateness, rejects_late }),
            span,
        );
        let mut stamped = self.time_column(
            Timing { time: column, clock: Clock::Of(relation.node) },
            ty,
            lateness.is_some(),
        )?;
        stamped.equals.extend(time.map(|time| (time, 0)));
        (stamped.by_arrival, stamped.in_order) = (by_arrival, lateness == Some(0));
        if relation.times.first().is_none_or(|first| first.by_arrival) {
            relation.age =
                self.plan[relation.node].from_stream.then(|| stamped.timing.clock.clone());
            relation.times.insert(0, stamped.clone());
        } else {
            relation.times.push(stamped.clone());
        }
        Ok(stamped)
    }

    /// The time that an expression is, with a new clock if it has none yet.
    pub(super) fn time_of(&mut self, relation: &mut Relation, expr: &Expr) -> Result<TimeColumn> {
        match relation.find_time(expr) {
            Some((time, 0)) => Ok(time),
            Some((time, offset)) => {
                let column = self.compute(
                    relation,
                    "time",
                    self.plan.read(time.timing.time).shifted(offset),
                );
                let timing =
                    Timing { time: column, clock: time.timing.clock.clone().behind(-offset) };
                relation.times.push(TimeColumn { timing, equals: vec![(expr.clone(), 0)], ..time });
                Ok(relation.times[relation.times.len() - 1].clone())
            }
            None => {
                let lateness =
                    self.settings.lateness.filter(|_| self.plan[relation.node].from_stream);
                self.stamp(relation, Some(expr.clone()), lateness, expr.span)
            }
        }
    }

    /// A clock for rows that the relation's last operators hold back until they have caught up with `clock`.
    pub(super) fn relay(&mut self, relation: &mut Relation, clock: Clock) -> Clock {
        self.pipe(relation, Op::Relay(clock), Span::default());
        Clock::Of(relation.node)
    }

    /// Makes `time`, as relayed past the last operators, the relation's only time.
    pub(super) fn relay_time(&mut self, relation: &mut Relation, mut time: TimeColumn) {
        time.timing.clock = self.relay(relation, time.timing.clock);
        (relation.times, relation.windows) = (vec![time], None);
    }

    /// Puts rows in order of event time, if a declared lateness lets them come out of it.
    pub(super) fn reorder(&mut self, relation: &mut Relation, span: Span) {
        if let Some(time) = relation
            .times
            .first()
            .cloned()
            .filter(|time| time.is_declared && !time.in_order && relation.firing.is_none())
        {
            let (others, windows) = (relation.times.split_off(1), relation.windows.take());
            self.pipe(relation, Op::Reorder(time.timing.clone()), span);
            self.relay_time(relation, TimeColumn { in_order: true, ..time.clone() });
            if let Some(mut windows) = windows.filter(|windows| windows.time.timing == time.timing)
            {
                windows.time = relation.times[0].clone();
                let equals = others
                    .into_iter()
                    .filter(|other| other.is_window)
                    .flat_map(|other| other.equals);
                relation.times.extend(
                    self.window_end_time(&windows)
                        .ok()
                        .map(|end| TimeColumn { equals: equals.collect(), ..end }),
                );
                relation.windows = Some(windows);
            }
        }
    }

    /// Whether results over a relation wait for its clock and are final, or come at once and are revised.
    pub(super) fn waits(&self, relation: &Relation) -> bool {
        self.reader == Reader::OnClose || self.reader == Reader::Rule && relation.reads_stream
    }

    /// The same, for operators that also wait in a view if its stream has declared a lateness.
    pub(super) fn waits_for(&self, relation: &Relation, time: &TimeColumn) -> bool {
        !self.is_changing(relation)
            && (self.waits(relation) || time.is_declared && self.plan[relation.node].from_stream)
    }

    /// The start of the window of `size` that holds a time. Whole days are those of the file's time zone.
    pub(super) fn window_start(
        &self,
        time: Expr,
        ty: Type,
        size: Micros,
        offset: Micros,
    ) -> Result<Expr> {
        if self.is_local(ty, size) {
            return self.function(
                "local_window_start",
                vec![time, Expr::bigint(size), Expr::bigint(offset)],
                Span::default(),
            );
        }
        Ok(Expr::new(ExprKind::WindowStart { time: Box::new(time), size, offset }, Type::Int8))
    }

    pub(super) fn is_local(&self, ty: Type, size: Micros) -> bool {
        self.settings.zone.is_some() && ty == Type::Timestamptz && size % DAY == 0
    }

    /// `System.Timestamp()`: the end of the window, or else the time of the event.
    pub(super) fn timestamp(&mut self, block: &Block<'a>, span: Span) -> Result<Expr> {
        let time = self.event_time(&block.relation, span)?;
        let column = block
            .bounds
            .filter(|_| block.is_past_grouping())
            .map_or(time.timing.time, |[_, end]| end);
        self.instant(self.plan.read(column), time.ty)
    }

    /// The start (0) or end (1) of the window in `GROUP BY` or `FROM`.
    pub(super) fn window_bound(
        &mut self,
        block: &Block<'a>,
        which: usize,
        span: Span,
    ) -> Result<Expr> {
        match (
            block.bounds.filter(|_| block.is_past_grouping()),
            block.relation.windows.as_ref().and_then(|windows| windows.named),
        ) {
            (Some(bounds), _) => self.as_dialect_time(self.instant(
                self.plan.read(bounds[which]),
                self.event_time(&block.relation, span)?.ty,
            )?),
            (None, Some(named)) => Ok(self.plan.read(named[which])),
            (None, None) => Err(Diagnostic::error(span, "there is no window here")
                .help("put one in `GROUP BY`, and use its bounds in the select list")),
        }
    }

    /// An instant as the dialect shows a window's bounds.
    pub(super) fn as_dialect_time(&self, instant: Expr) -> Result<Expr> {
        let Some(per_milli) = self.dialect.windows.bounds_per_milli else { return Ok(instant) };
        let micros = self.function("to_micros", vec![instant], Span::default())?;
        let (symbol, factor) =
            if per_milli < 1000 { ("/", 1000 / per_milli) } else { ("*", per_milli / 1000) };
        self.function(symbol, vec![micros, Expr::bigint(factor)], Span::default())
    }

    /// The event time of the relation in `FROM` that a name refers to, as in `DATEDIFF(second, a, b)`.
    pub(super) fn time_of_source(&self, block: &Block<'a>, expr: &ast::Expr) -> Option<Expr> {
        let qualifier = self.qualifier(block, expr)?;
        let (_, time) =
            block.relation.source_times.iter().find(|(name, _)| self.refers_to(qualifier, name))?;
        Some(time.clone())
    }

    /// A duration: an interval, a string, a number of seconds, or a call such as `Duration(minute, 5)`.
    pub(super) fn duration(&mut self, expr: &'a ast::Expr) -> Result<Micros> {
        if let Ast::Call(call) = &expr.kind
            && let [unit, count] = &call.arguments[..]
        {
            return self.amount(unit, count);
        }
        let value = self.constant(expr);
        let value = if value.ty == Type::Text {
            self.convert(value, Type::Interval, Coercion::Implicit)?
        } else {
            value
        };
        match value.as_literal() {
            Some(Literal::Interval(interval)) => settings::length(*interval, expr.span),
            _ => Err(Diagnostic::error(expr.span, "expected a constant duration")
                .help("write one like `INTERVAL '5 minutes'`")),
        }
    }

    pub(super) fn positive_duration(&mut self, expr: &'a ast::Expr, what: &str) -> Result<Micros> {
        settings::positive(self.duration(expr)?, what, expr.span)
    }

    /// So many of a unit.
    pub(super) fn amount(&mut self, unit: &ast::Expr, count: &'a ast::Expr) -> Result<Micros> {
        let length = call::unit(unit)?.micros().ok_or_else(|| {
            Diagnostic::error(unit.span, "this unit has no fixed length")
                .help("use days or a smaller unit")
        })?;
        settings::bounded(
            i128::from(length) * i128::from(self.whole_number(count, "the number of units")?),
            count.span,
        )
    }
}
