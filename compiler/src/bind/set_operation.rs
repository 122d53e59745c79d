//! `UNION`, `INTERSECT` and `EXCEPT`.

use super::Binder;
use super::aggregate::Folds;
use super::convert::common_type;
use super::correlate::Domain;
use super::relation::{Named, Relation, TimeColumn};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{Comparison, SetOperator};
use crate::plan::*;
use crate::types::Type;

impl Binder<'_> {
    pub(super) fn set_operation(
        &mut self,
        operator: SetOperator,
        all: bool,
        operands: Vec<Relation>,
        span: Span,
    ) -> Result<Relation> {
        let (count, keyword) = (operands.len() as i64, format!("{operator:?}").to_uppercase());
        let (mut relation, side) = self.union_by_position(operands, &keyword, span)?;
        if operator == SetOperator::Union {
            if !all && !self.dialect.relations.union_keeps_duplicates {
                self.distinct(&mut relation, Vec::new(), span)?;
            }
            return Ok(relation);
        }
        let mut folds = Folds::new();
        let mut rows = |comparison, number| {
            let is_counted = self.plan.read(side).compare(comparison, Expr::bigint(number));
            self.share_fold(
                &mut folds,
                "count",
                Aggregate::row_count().only_if(is_counted),
                Type::Int8,
            )
        };
        let copies = if operator == SetOperator::Intersect {
            let values = (0..count).map(|number| rows(Comparison::Equal, number)).collect();
            Expr::new(ExprKind::Extreme { values, greatest: false }, Type::Int8)
        } else {
            let (own, others) = (rows(Comparison::Equal, 0), rows(Comparison::Greater, 0));
            match all {
                true => self.function("-", vec![own, others], span)?,
                false => own.only_if(others.compare(Comparison::Equal, Expr::bigint(0))),
            }
        };
        self.distinct(&mut relation, folds, span)?;
        if all {
            let numbers = self.function("series", vec![Expr::bigint(1), copies], span)?;
            let parts = self.new_parts(false);
            self.place_unnest(&mut relation, numbers, parts, false, span);
        } else {
            self.filter(&mut relation, copies.compare(Comparison::Greater, Expr::bigint(0)));
        }
        Ok(relation)
    }

    /// The rows of all the operands, and the column that says which each is from.
    pub(super) fn union_by_position(
        &mut self,
        mut operands: Vec<Relation>,
        keyword: &str,
        span: Span,
    ) -> Result<(Relation, ColumnId)> {
        let first = operands[0].columns.clone();
        let is_alike = |other: &Relation| {
            other.columns.iter().map(Named::is_open).eq(first.iter().map(Named::is_open))
        };
        if let Some(odd) = operands.iter().find(|operand| !is_alike(operand)) {
            let error = Diagnostic::error(
                span,
                format!("the sides of `{keyword}` must have the same columns"),
            );
            return Err(match odd.columns.len() == first.len() {
                true => error.label("only one has `*` on a stream without a schema"),
                false => error.label(format!(
                    "one has {}, and another {}",
                    first.len(),
                    odd.columns.len()
                )),
            });
        }
        let mut values = vec![Vec::new(); operands.len()];
        for (index, named) in first.iter().enumerate() {
            let column: Vec<_> =
                operands.iter().map(|operand| self.constant_or_column(operand, index)).collect();
            common_type(&column).map_err(|(common, odd)| {
                let message = format!(
                    "`{}` is {common} on one side of this `{keyword}` and {} on another",
                    named.name, odd.ty
                );
                Diagnostic::error(span, message)
            })?;
            for (row, value) in values.iter_mut().zip(self.unify(column, "the sides", span)?) {
                row.push(value);
            }
        }
        let shapes: Vec<_> =
            values[0].iter().map(|value| value.shape.as_deref().cloned()).collect();
        let domain = operands.iter().find_map(|operand| operand.domain.clone());
        for (number, (operand, row)) in (0..).zip(operands.iter_mut().zip(&mut values)) {
            if domain.is_some() {
                *operand = self.correlated(operand.clone(), span)?;
            }
            row.push(Expr::bigint(number));
            row.extend(operand.domain_columns().iter().map(|&column| self.plan.read(column)));
        }
        let hidden = ["side"].into_iter().chain(std::iter::repeat("outer"));
        let names = first.iter().map(|named| named.name.as_str()).chain(hidden);
        let names: Vec<_> = names.take(values[0].len()).map(str::to_owned).collect();
        let (mut relation, mut columns) =
            self.union(operands.into_iter().zip(values).collect(), &names, span)?;
        relation.domain =
            domain.map(|domain| Domain { columns: columns.split_off(first.len() + 1), ..domain });
        let side = columns[first.len()];
        relation.columns = (first.into_iter().zip(columns).zip(shapes))
            .map(|((named, column), shape)| Named { column, shape, ..named })
            .collect();
        Ok((relation, side))
    }

    /// The rows of several relations, each with its own values for the columns. Event time is kept if all have one.
    pub(super) fn union(
        &mut self,
        branches: Vec<(Relation, Vec<Expr>)>,
        names: &[String],
        span: Span,
    ) -> Result<(Relation, Vec<ColumnId>)> {
        let columns: Vec<_> = names
            .iter()
            .zip(&branches[0].1)
            .map(|(name, value)| self.plan.add_column(name, value.ty))
            .collect();
        let times: Option<Vec<_>> =
            branches.iter().map(|(relation, _)| relation.times.first().cloned()).collect();
        let time_column = self.plan.add_column("time", Type::Int8);
        let offset = |index: usize| {
            let mut offsets = branches.iter().map(|(relation, values)| {
                relation
                    .find_time(&values[index])
                    .filter(|(time, _)| time.timing == relation.times[0].timing)
                    .map(|(_, offset)| offset)
            });
            offsets.next().flatten().filter(|first| offsets.all(|offset| offset == Some(*first)))
        };
        let equals: Vec<_> = columns
            .iter()
            .enumerate()
            .filter_map(|(index, &column)| Some((self.plan.read(column), offset(index)?)))
            .collect();
        let mut relation = branches[0].0.derived(NodeId(0), Vec::new());
        let (mut inputs, mut sources) = (Vec::new(), Vec::new());
        for (mut branch, values) in branches {
            let mut own: Vec<_> = names
                .iter()
                .zip(values)
                .map(|(name, value)| self.compute(&mut branch, name, value))
                .collect();
            own.extend(
                branch.times.first().filter(|_| times.is_some()).map(|time| time.timing.time),
            );
            relation.absorb(&branch);
            inputs.push(branch.node);
            sources.push(own);
        }
        let all = columns.iter().copied().chain(times.is_some().then_some(time_column)).collect();
        relation.node = self.add(Op::Union { columns: all, branches: sources }, inputs, span);
        if let Some(times) = times {
            let mut clocks: Vec<_> = times.iter().map(|time| time.timing.clock.clone()).collect();
            clocks.dedup();
            let clock = clocks.into_iter().reduce(Clock::merge).unwrap_or(Clock::Of(relation.node));
            let mut time = self.time_column(
                Timing { time: time_column, clock },
                times[0].ty,
                times.iter().all(|time| time.is_declared),
            )?;
            time.equals.extend(equals);
            let (by_arrival, is_window) =
                (times.iter().all(|time| time.by_arrival), times.iter().all(|time| time.is_window));
            // Rows that have no lateness to make up for do not wait for the slower of several sources.
            let in_order = times.iter().all(|time| time.in_order);
            self.relay_time(&mut relation, TimeColumn { by_arrival, is_window, in_order, ..time });
        }
        Ok((relation, columns))
    }
}
