//! `GROUP BY`: choosing between windows that close and groups that are revised.

use rulec_runtime::view::Edge;

use super::aggregate::{Folds, break_ties};
use super::block::Block;
use super::pending::Stage;
use super::relation::{Relation, TimeColumn};
use super::select::Item;
use super::window_spec::{Shape, Spec};
use super::{Binder, Reader};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::{Sliding, Ungrouped};
use crate::parse::ast::Comparison;
use crate::plan::*;
use crate::types::Type;

/// The clauses of a `SELECT` that grouping acts on.
pub struct Grouping<'g> {
    pub window: Option<Spec>,
    /// `WHERE`, if it is to act on a window's contents.
    pub contents: Option<Expr>,
    pub items: &'g mut Vec<Item>,
    pub having: &'g mut Option<Expr>,
    /// `ORDER BY` and `DISTINCT ON`.
    pub others: Vec<&'g mut Expr>,
    pub span: Span,
}

impl<'a> Binder<'a> {
    pub(super) fn group(
        &mut self,
        block: &mut Block<'a>,
        mut grouping: Grouping<'_>,
    ) -> Result<()> {
        if !block.domain.is_empty() && block.bounds.is_some() {
            return Err(Diagnostic::unsupported(
                grouping.span,
                "a window in a correlated subquery",
            ));
        }
        let is_total = block.keys.is_empty();
        block.keys.extend(block.domain.iter().map(|&column| self.plan.read(column)));
        let mut selected = grouping
            .items
            .iter()
            .map(|item| &item.value)
            .chain(block.unnests.iter().map(|call| &call.whole));
        let selects_aggregate = selected.any(|value| block.reads_aggregate(value))
            || block
                .calls
                .iter()
                .any(|call| call.stage == Stage::Grouped && !call.op.is_subquery());
        if !selects_aggregate {
            let windows = &self.dialect.windows;
            let shape = grouping.window.as_ref().map(|spec| &spec.shape);
            if matches!(shape, Some(Shape::Sliding { .. }))
                && windows.sliding == Sliding::OwnGroup
                && !block.aggregates.is_empty()
            {
                return self.ask_whether_held(block, grouping);
            }
            let has_one_meaning = matches!(
                shape,
                Some(Shape::Sliding { .. } | Shape::Count { .. } | Shape::State { .. })
            ) && windows.ungrouped == Ungrouped::Refused;
            if block.keys.is_empty()
                && block.bounds.is_some()
                && (windows.ungrouped == Ungrouped::FirstRow || has_one_meaning)
            {
                return self.emit_rows(block, grouping);
            }
        }
        let keys = self.replace_keys(block, &mut grouping)?;
        let Grouping { window, contents, span, .. } = grouping;
        let mut folds = std::mem::take(&mut block.aggregates);
        let partition: Vec<_> = keys.iter().map(|&key| self.plan.read(key)).collect();
        let relation = &mut block.relation;
        match (window, block.bounds) {
            (Some(spec), Some(bounds))
                if spec
                    .partition
                    .as_ref()
                    .is_none_or(|own| block.keys.iter().all(|key| own.contains(key))) =>
            {
                let has_contents = contents.map(|contents| {
                    folds
                        .iter_mut()
                        .for_each(|(_, fold)| *fold = fold.clone().only_if(contents.clone()));
                    self.share_fold(
                        &mut folds,
                        "count",
                        Aggregate::row_count().only_if(contents),
                        Type::Int8,
                    )
                    .compare(Comparison::Greater, Expr::bigint(0))
                });
                let partition = spec.partition.clone().unwrap_or(partition);
                let time = self.place_window(
                    relation,
                    spec,
                    partition,
                    Summary::Aggregates(folds),
                    bounds,
                )?;
                self.after_window(relation, time);
                has_contents
                    .into_iter()
                    .for_each(|has_contents| self.filter(relation, has_contents));
            }
            (Some(spec), Some(bounds)) => {
                self.replay_window(relation, spec, bounds)?;
                contents.into_iter().for_each(|contents| self.filter(relation, contents));
                self.group_firing(relation, keys, folds, span);
            }
            _ if relation.firing.is_some() => self.group_firing(relation, keys, folds, span),
            _ if is_total && relation.domain.is_some() => {
                self.total_for_each(relation, folds, span)?
            }
            _ => self.group_rows(relation, keys, folds, span)?,
        }
        Ok(())
    }

    /// Computes the keys, and rewrites what comes after grouping to read only them and the aggregates.
    fn replace_keys(
        &mut self,
        block: &mut Block<'a>,
        grouping: &mut Grouping<'_>,
    ) -> Result<Vec<ColumnId>> {
        let mut keys = Vec::new();
        for key in block.keys.clone() {
            let name = if let ExprKind::Member { name, .. } = &key.kind { name } else { "key" };
            keys.push(self.compute(&mut block.relation, name, key.clone()));
        }
        // One bound of a window gives the other.
        let named = block
            .relation
            .windows
            .as_ref()
            .and_then(|windows| windows.named)
            .filter(|named| named.iter().any(|bound| keys.contains(bound)));
        let implied: Vec<_> =
            named.into_iter().flatten().filter(|bound| !keys.contains(bound)).collect();
        keys.extend(implied);
        let Block { aggregates, calls, overs, unnests, keys: written, absent_keys, bounds, .. } =
            block;
        let mut allowed: Vec<_> = keys
            .iter()
            .copied()
            .chain(aggregates.iter().map(|(column, _)| *column))
            .chain(bounds.iter().flatten().copied())
            .collect();
        allowed.extend(
            calls
                .iter()
                .flat_map(|call| call.op.outputs())
                .chain(overs.iter().flat_map(|over| over.outputs()))
                .chain(unnests.iter().map(|call| call.columns.element)),
        );
        let is_grouped = |expr: &Expr| expr.columns().iter().all(|column| allowed.contains(column));
        let use_keys = |binder: &Self, expr: &mut Expr| {
            expr.replace(&mut |part| {
                let key = written
                    .iter()
                    .position(|key| key == part)
                    .map(|index| binder.plan.read(keys[index]));
                key.or_else(|| absent_keys.as_ref()?.contains(part).then(|| Expr::null(part.ty)))
            })
        };
        if self.dialect.windows.ungrouped == Ungrouped::KeysInstead {
            grouping.items.iter_mut().for_each(|item| use_keys(self, &mut item.value));
            grouping.items.retain(|item| is_grouped(&item.value));
        }
        let later = calls
            .iter_mut()
            .flat_map(|call| call.op.exprs_mut())
            .chain(overs.iter_mut().flat_map(|over| over.exprs_mut()))
            .chain(unnests.iter_mut().map(|call| &mut call.whole));
        let exprs =
            grouping.items.iter_mut().map(|item| &mut item.value).chain(grouping.having.as_mut());
        let trigger = match &mut grouping.window {
            Some(Spec { shape: Shape::Global(trigger), .. }) => Some(trigger),
            _ => None,
        };
        let exprs = exprs.chain(trigger);
        for expr in exprs.chain(grouping.others.iter_mut().map(|expr| &mut **expr)).chain(later) {
            use_keys(self, expr);
            expr.replace(&mut |part| {
                let is_field = matches!(part.kind, ExprKind::Column(_) | ExprKind::Member { .. });
                (is_field && !is_grouped(part))
                    .then(|| self.ungrouped(part, aggregates, grouping.span))
            });
        }
        Ok(keys)
    }

    fn ungrouped(&mut self, column: &Expr, folds: &mut Folds, select: Span) -> Expr {
        if self.dialect.windows.ungrouped == Ungrouped::FirstRow {
            return self.share_fold(
                folds,
                "first",
                Aggregate::new(Fold::First, vec![column.clone()]),
                column.ty,
            );
        }
        let (span, name) = match (column.span == Span::default(), column.as_column()) {
            (true, Some(column)) => (select, self.plan[column].name.clone()),
            _ => (column.span, self.excerpt(column.span)),
        };
        self.report(
            Diagnostic::error(span, format!("`{name}` is neither grouped nor aggregated"))
                .help(format!("add it to `GROUP BY`, or use an aggregate such as `max({name})`")),
        );
        Expr::null(column.ty)
    }

    fn after_window(&mut self, relation: &mut Relation, time: TimeColumn) {
        (relation.key, relation.firing, relation.is_final) = (None, None, true);
        self.relay_time(relation, time);
    }

    /// A sliding window with an aggregate only in `HAVING` gives the triggering row, once for each spell.
    fn ask_whether_held(&mut self, block: &mut Block<'a>, grouping: Grouping<'_>) -> Result<()> {
        let Some((spec @ Spec { shape: Shape::Sliding { back, ahead, .. }, .. }, bounds)) =
            grouping.window.zip(block.bounds)
        else {
            return Ok(());
        };
        let (span, relation) = (spec.span, &mut block.relation);
        let summary = Summary::Aggregates(std::mem::take(&mut block.aggregates));
        let time = self.place_window(relation, spec, block.keys.clone(), summary, bounds)?;
        self.after_window(relation, time);
        grouping.having.take().into_iter().for_each(|having| self.filter(relation, having));
        // A window that only looks back holds both its ends.
        let duration = back + ahead + i64::from(ahead == 0);
        let (is_new, timing) =
            (self.plan.add_column("is_new", Type::Bool), self.event_time(relation, span)?.timing);
        let calls = vec![(is_new, AnalyticCall::Cooldown { time: timing.time, duration })];
        self.pipe(
            relation,
            Op::Analytic(Analytic {
                partition: block.keys.clone(),
                guard: None,
                calls,
                expires: Some((timing, duration)),
            }),
            span,
        );
        self.filter(relation, self.plan.read(is_new));
        Ok(())
    }

    /// A window with nothing to summarise gives all its rows.
    fn emit_rows(&mut self, block: &mut Block<'a>, grouping: Grouping<'_>) -> Result<()> {
        let relation = &mut block.relation;
        if let Some((spec, bounds)) = grouping.window.zip(block.bounds) {
            self.replay_window(relation, spec, bounds)?;
        }
        grouping.contents.into_iter().for_each(|contents| self.filter(relation, contents));
        if let Some(firing) = relation.firing.filter(|_| !block.aggregates.is_empty()) {
            let (partition, tie) =
                (vec![self.plan.read(firing.number)], self.tie(relation, grouping.span));
            let aggregates = std::mem::take(&mut block.aggregates);
            let over = Over {
                partition,
                order: Vec::new(),
                tie,
                edges: [Edge::Unbounded; 2],
                reach: Default::default(),
                aggregates,
                transient: true,
            };
            self.pipe(relation, Op::Over(over), grouping.span);
        }
        Ok(())
    }

    pub(super) fn group_firing(
        &mut self,
        relation: &mut Relation,
        mut keys: Vec<ColumnId>,
        aggregates: Folds,
        span: Span,
    ) {
        keys.extend(
            relation.firing.iter().flat_map(|firing| [firing.number, firing.start, firing.end]),
        );
        relation.key = None;
        self.pipe(
            relation,
            Op::Group(Group { keys, aggregates, transient: true, by_window: false, closes: None }),
            span,
        );
    }

    /// Groups by keys alone. If one is a window's bound, that window may close.
    pub(super) fn group_rows(
        &mut self,
        relation: &mut Relation,
        mut keys: Vec<ColumnId>,
        mut aggregates: Folds,
        span: Span,
    ) -> Result<()> {
        let windows = relation.windows.clone().filter(|windows| {
            windows.named.is_some_and(|named| named.iter().all(|bound| keys.contains(bound)))
        });
        let time = keys.iter().find_map(|&key| {
            let (time, offset) = relation.find_time(&self.plan.read(key))?;
            (time.is_window || self.reader == Reader::OnClose && time.is_declared)
                .then_some((key, time, offset))
        });
        let is_bound = |key: &ColumnId| {
            windows
                .as_ref()
                .and_then(|windows| windows.named)
                .is_some_and(|named| named.contains(key))
        };
        let partition = keys
            .iter()
            .filter(|key| !is_bound(key))
            .map(|&key| self.plan.read(key))
            .collect::<Vec<_>>();
        let closing_time = windows
            .as_ref()
            .map(|windows| &windows.time)
            .or(time.as_ref().map(|(_, time, _)| time))
            .cloned();
        if let Some(closing_time) = closing_time.filter(|_| self.waits(relation)) {
            let closing_time = self.hold_if_changing(relation, closing_time, span)?;
            let closed = match windows {
                Some(windows) => self.close_windows(
                    relation,
                    &super::relation::FixedWindows { time: closing_time, ..windows },
                    partition,
                    Summary::Aggregates(aggregates),
                    span,
                )?,
                None => {
                    let snapshots = self.snapshots(relation, closing_time.clone());
                    self.close_windows(
                        relation,
                        &snapshots,
                        partition,
                        Summary::Aggregates(aggregates),
                        span,
                    )?;
                    TimeColumn { is_window: true, ..closing_time }
                }
            };
            self.after_window(relation, closed);
            return Ok(());
        }
        if self.is_changing(relation) {
            // Where rows can be retracted, "first" and "last" go by their keys.
            break_ties(&mut aggregates, &self.tie(relation, span));
        }
        let closes = windows.as_ref().filter(|windows| {
            windows.time.is_declared
                && self.plan[relation.node].from_stream
                && !self.is_changing(relation)
        });
        let closes = closes
            .map(|windows| Timing { time: windows.end, clock: windows.time.timing.clock.clone() });
        relation.key = Some(keys.clone());
        relation.times = windows
            .as_ref()
            .map(|windows| self.window_end_time(windows))
            .transpose()?
            .or(time.map(|(_, time, _)| time))
            .into_iter()
            .collect();
        keys.extend(relation.times.iter().map(|time| time.timing.time));
        let (by_window, transient) = (!relation.times.is_empty(), relation.is_per_event());
        relation.windows = None;
        self.pipe(
            relation,
            Op::Group(Group { keys, aggregates, transient, by_window, closes }),
            span,
        );
        if let Some(time) = relation.times.pop() {
            self.relay_time(relation, time);
        }
        Ok(())
    }

    /// The order of rows that nothing else orders: that of their keys, or of arrival.
    pub(super) fn tie(&mut self, relation: &mut Relation, span: Span) -> Vec<SortKey> {
        if relation.key.is_none() && !self.is_changing(relation) {
            relation.key = Some(self.number_rows(relation, Vec::new(), span).columns());
        }
        relation
            .key
            .iter()
            .flatten()
            .map(|&column| SortKey::ascending(self.plan.read(column)))
            .collect()
    }
}
