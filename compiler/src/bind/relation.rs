//! What the binder knows of a set of rows.

use std::collections::HashMap;

use rulec_runtime::pipeline::ColumnStyle;
use rulec_runtime::value::Micros;

use super::Binder;
use super::columns::Columns;
use super::correlate::Domain;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::Name;
use crate::plan::{Clock, ColumnId, Expr, ExprKind, NodeId, Op, Timing};
use crate::types::{Shape, Type};

#[derive(Clone)]
pub struct Relation {
    pub node: NodeId,
    /// The columns that have names, in order.
    pub columns: Columns,
    /// The times that have clocks. The first is the event time.
    pub times: Vec<TimeColumn>,
    /// The event time of each relation in `FROM`, by its name there.
    pub source_times: Vec<(String, Expr)>,
    /// The windows that `TUMBLE` or `HOP` has put the rows in.
    pub windows: Option<FixedWindows>,
    /// If the rows are those of windows that have fired, which firing, and its bounds.
    pub firing: Option<Firing>,
    /// Columns that tell the rows apart.
    pub key: Option<Vec<ColumnId>>,
    /// Whether it reads a stream other than through a materialized view.
    pub reads_stream: bool,
    /// Whether every row is emitted only once the watermark has passed it.
    pub is_final: bool,
    /// The clock of the stream that it derives from.
    pub age: Option<Clock>,
    /// The input whose epoch unit its numbers have.
    pub input: Option<usize>,
    /// In a correlated subquery, which outer values each row is for.
    pub domain: Option<Domain>,
}

/// A column as SQL refers to it.
#[derive(Clone)]
pub struct Named {
    pub qualifier: Option<String>,
    pub name: String,
    pub column: ColumnId,
    pub shape: Option<Shape>,
    /// A [`ColumnStyle::Spread`] is an object in which any other name is looked up.
    pub style: ColumnStyle,
    /// Whether only a qualified name reaches it, as after `USING`.
    pub needs_qualifier: bool,
    pub is_from_star: bool,
    /// Where it was selected, if it was.
    pub span: Span,
}

/// A hidden column of microseconds, with its clock.
#[derive(Clone)]
pub struct TimeColumn {
    pub timing: Timing,
    /// Its type as SQL sees it.
    pub ty: Type,
    /// Expressions that equal it, plus so many microseconds.
    pub equals: Vec<(Expr, Micros)>,
    pub is_declared: bool,
    pub by_arrival: bool,
    /// Whether rows that are not late come in order of it.
    pub in_order: bool,
    /// Whether it is the end of a window.
    pub is_window: bool,
}

/// Tumbling or hopping windows.
#[derive(Clone)]
pub struct FixedWindows {
    /// The time that put each row in its window.
    pub time: TimeColumn,
    /// The bounds, in microseconds.
    pub start: ColumnId,
    pub end: ColumnId,
    pub size: Micros,
    pub holds_end: bool,
    /// The step and offset of the ends, unless they follow a time zone.
    pub grid: Option<(Micros, Micros)>,
    /// `window_start` and `window_end`.
    pub named: Option<[ColumnId; 2]>,
}

#[derive(Clone, Copy)]
pub struct Firing {
    pub number: ColumnId,
    pub start: ColumnId,
    pub end: ColumnId,
}

impl TimeColumn {
    /// This time, as the end of a window.
    pub fn after_window(self) -> Self {
        Self { is_window: true, by_arrival: false, ..self }
    }
}

impl Named {
    pub fn new(name: impl Into<String>, column: ColumnId) -> Self {
        Self {
            qualifier: None,
            name: name.into(),
            column,
            shape: None,
            style: ColumnStyle::Plain,
            needs_qualifier: false,
            is_from_star: false,
            span: Span::default(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.style == ColumnStyle::Spread
    }
}

impl Relation {
    pub fn new(node: NodeId, columns: impl Into<Columns>) -> Self {
        let (times, source_times, windows, firing, key, age, input, domain) = Default::default();
        Self {
            node,
            columns: columns.into(),
            times,
            source_times,
            windows,
            firing,
            key,
            reads_stream: false,
            is_final: false,
            age,
            input,
            domain,
        }
    }

    /// A relation with new rows that derive from this one's.
    pub fn derived(&self, node: NodeId, columns: impl Into<Columns>) -> Self {
        Self {
            reads_stream: self.reads_stream,
            age: self.age.clone(),
            input: self.input,
            ..Self::new(node, columns)
        }
    }

    /// Notes that the rows also derive from `other`'s.
    pub fn absorb(&mut self, other: &Self) {
        self.reads_stream |= other.reads_stream;
        self.age = match (self.age.take(), other.age.clone()) {
            (Some(own), Some(other))
                if !other.nodes().iter().all(|node| own.nodes().contains(node)) =>
            {
                Some(own.merge(other))
            }
            (own, other) => own.or(other),
        };
    }

    pub fn qualified(mut self, qualifier: Option<&str>) -> Self {
        self.columns.iter_mut().for_each(|named| named.qualifier = qualifier.map(str::to_owned));
        let time = self.times.first().map(|time| time.equals[0].0.clone());
        self.source_times = qualifier.map(str::to_owned).zip(time).into_iter().collect();
        self
    }

    /// Notes that `copy` has the value of `original`, which may be one of the times.
    pub fn note_copy(&mut self, original: &Expr, copy: Expr) {
        for time in &mut self.times {
            let offset =
                time.equals.iter().find(|(known, _)| known == original).map(|(_, offset)| *offset);
            time.equals.extend(offset.map(|offset| (copy.clone(), offset)));
        }
    }

    /// Renames the first columns, as `AS t (a, b)` does.
    pub fn rename_columns(&mut self, names: &[Name]) -> Result<()> {
        let known = self.columns.iter().take_while(|named| !named.is_open()).count();
        if let Some(extra) = names.get(known) {
            return Err(Diagnostic::error(
                extra.span,
                format!("{} names are given for {known} columns", names.len()),
            ));
        }
        self.columns
            .iter_mut()
            .zip(names)
            .for_each(|(named, name)| named.name.clone_from(&name.text));
        Ok(())
    }

    /// Applies `map` to every column that the relation mentions.
    pub fn map_columns(&mut self, map: &mut impl FnMut(ColumnId) -> ColumnId) {
        let mut ids: Vec<&mut ColumnId> =
            self.columns.iter_mut().map(|named| &mut named.column).collect();
        ids.extend(self.key.iter_mut().flatten());
        ids.extend(self.domain.iter_mut().flat_map(|domain| &mut domain.columns));
        ids.extend(
            self.firing.iter_mut().flat_map(|Firing { number, start, end }| [number, start, end]),
        );
        let mut times: Vec<_> = self.times.iter_mut().collect();
        if let Some(FixedWindows { time, start, end, named, .. }) = &mut self.windows {
            ids.extend([start, end].into_iter().chain(named.iter_mut().flatten()));
            times.push(time);
        }
        ids.into_iter().for_each(|id| *id = map(*id));
        let mut exprs: Vec<_> = self.source_times.iter_mut().map(|(_, time)| time).collect();
        for time in times {
            time.timing.time = map(time.timing.time);
            exprs.extend(time.equals.iter_mut().map(|(expr, _)| expr));
        }
        for expr in exprs {
            expr.replace(&mut |part| {
                Some(Expr::new(ExprKind::Column(map(part.as_column()?)), part.ty))
            });
        }
    }
}

impl Binder<'_> {
    /// Gives all a relation's columns new ids. Returns each new id before its old one.
    pub(super) fn fresh_columns(&mut self, relation: &mut Relation) -> Vec<(ColumnId, ColumnId)> {
        let (mut pairs, mut known) = (Vec::new(), HashMap::new());
        relation.map_columns(&mut |old| {
            *known.entry(old).or_insert_with(|| {
                let new = self.plan.add_column(self.plan[old].name.clone(), self.plan[old].ty);
                pairs.push((new, old));
                new
            })
        });
        pairs
    }

    /// The same rows under ids that no other relation has.
    pub(super) fn renamed(&mut self, mut relation: Relation, span: Span) -> Relation {
        let pairs = self.fresh_columns(&mut relation);
        self.pipe(&mut relation, Op::Rename(pairs), span);
        relation
    }
}
