//! Joins: binding the sides and the condition.

use std::collections::HashMap;

use super::block::{Block, Clause};
use super::join_condition::Sides;
use super::join_method::{Choice, Request};
use super::join_window::is_bounded_in_time;
use super::relation::{Named, Relation};
use super::unnest::is_unnester;
use super::{Binder, analytic};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{
    self, Comparison, ExprKind as Ast, FactorSource, From, JoinConstraint, JoinKind, Name,
};
use crate::plan::{Expr, ExprKind};

/// What the rest of a `SELECT` tells its `FROM`.
pub struct Surroundings<'a> {
    pub options: &'a [ast::Setting],
    /// The comparisons in `WHERE` that an inner join can use as its own.
    pub filter: Vec<&'a ast::Expr>,
    /// Items that are already bound, by their spans.
    pub bound: HashMap<Span, Relation>,
}

/// The names that `USING` or `NATURAL` makes one, with each side's value.
type SharedColumns = Vec<(Name, [Expr; 2])>;

impl<'a> Binder<'a> {
    pub(super) fn pushable_filter(&self, select: &'a ast::Select) -> Vec<&'a ast::Expr> {
        let is_stateful = |expr: &ast::Expr| {
            expr.has(&mut |part| matches!(&part.kind, Ast::Call(call) if analytic::is_analytic(&call.name.text.to_lowercase(), call)))
        };
        let items = select.items.iter().filter_map(|item| {
            if let ast::SelectItem::Expr { expr, .. } = item { Some(expr) } else { None }
        });
        // Analytic functions must see the rows that `WHERE` drops.
        let Some(filter) =
            select.filter.as_ref().filter(|filter| !items.chain([*filter]).any(is_stateful))
        else {
            return Vec::new();
        };
        let conjuncts = if let Ast::And(conjuncts) = &filter.kind {
            &conjuncts[..]
        } else {
            std::slice::from_ref(filter)
        };
        conjuncts
            .iter()
            .filter(|conjunct| matches!(conjunct.kind, Ast::Compare(..) | Ast::Between { .. }))
            .collect()
    }

    pub(super) fn join(
        &mut self,
        join: &'a ast::Join,
        around: &mut Surroundings<'a>,
    ) -> Result<Relation> {
        let filter = if matches!(join.kind, JoinKind::Inner | JoinKind::Left) {
            around.filter.clone()
        } else {
            std::mem::take(&mut around.filter)
        };
        let mut left = self.from(&join.left, around)?;
        around.filter.clear();
        let factor = if let From::Factor(factor) = &join.right { Some(&**factor) } else { None };
        let mut lateral = None;
        let mut right = match factor {
            Some(
                factor @ ast::Factor {
                    source: FactorSource::Subquery(query), is_lateral: true, ..
                },
            ) => {
                let mut block = Block::new(left, Clause::IN_FROM);
                let trial = self.trial(&mut block, query)?;
                self.correlate(&mut block, None, join.span)?;
                left = block.relation;
                let (rows, outer, choice) = self.subquery_rows(&mut left, trial)?;
                lateral = Some((outer, choice)).filter(|(outer, _)| !outer.is_empty());
                Self::aliased(rows, factor, None)?
            }
            Some(factor) if is_unnester(factor) => return self.join_parts(left, factor, join),
            Some(factor) if !around.bound.contains_key(&factor.span) => self.factor(
                factor,
                &[],
                self.dialect.relations.tables_are_inputs && !is_bounded_in_time(join),
            )?,
            _ => self.from(&join.right, around)?,
        };
        let has_qualifier = |named: &&Named| {
            named.qualifier.is_some()
                && left.columns.iter().any(|other| other.qualifier == named.qualifier)
        };
        if let Some(Named { qualifier: Some(name), .. }) = right.columns.iter().find(has_qualifier)
        {
            return Err(Diagnostic::error(
                join.span,
                format!("`{name}` is on both sides of this join"),
            )
            .help("give one of them an alias"));
        }
        let pads = [
            matches!(join.kind, JoinKind::Left | JoinKind::Full),
            matches!(join.kind, JoinKind::Right | JoinKind::Full),
        ];
        if lateral.is_some() && (pads[1] || join.asof) {
            return Err(Diagnostic::error(
                join.span,
                "a `LATERAL` subquery needs an inner or left join",
            ));
        }
        // In a correlated subquery, a side whose unmatched rows are kept has them for each outer value.
        let reads_outer =
            matches!(&join.constraint, JoinConstraint::On(on) if self.reads_outer_in(on.span));
        if reads_outer || left.domain.is_some() || right.domain.is_some() && lateral.is_none() {
            if reads_outer || pads[0] {
                left = self.correlated(left, join.span)?;
            }
            if pads[1] {
                right = self.correlated(right, join.span)?;
            }
        }
        let first = self.plan.columns.len();
        // The columns that a lateral subquery has read keep their ids.
        let left = if lateral.is_some() { left } else { self.renamed(left, join.span) };
        let middle = self.plan.columns.len();
        let sides = Sides {
            relations: [left, self.renamed(right, join.span)],
            ids: [
                if lateral.is_some() { 0 } else { first }..middle,
                middle..self.plan.columns.len(),
            ],
        };
        let [left, right] = &sides.relations;
        let mut block = Block::new(
            left.derived(left.node, [&left.columns[..], &right.columns].concat()),
            Clause::On,
        );
        block.relation.source_times = [&left.source_times[..], &right.source_times].concat();
        block.domain = left.domain_columns().to_vec();
        let (mut conditions, shared) = self.join_constraint(&mut block, join, &sides)?;
        conditions.push(
            self.is_for(lateral.as_ref().map_or(left.domain_columns(), |(outer, _)| outer), right),
        );
        let domains = [left.domain.clone(), right.domain.clone().filter(|_| lateral.is_none())];
        if join.kind == JoinKind::Inner && !join.asof {
            conditions.extend(
                filter
                    .into_iter()
                    .filter_map(|conjunct| self.as_join_condition(&mut block, conjunct, &sides)),
            );
        }
        let request = Request {
            pads,
            is_asof: join.asof,
            choice: match (lateral, factor) {
                (Some((_, choice)), _) => choice,
                (None, Some(factor)) if self.is_as_of_now(factor)? => Choice::Lookup,
                _ => Choice::Any,
            },
            names: [&join.left, &join.right].map(|side| match side {
                From::Factor(factor) => {
                    if let FactorSource::Named(name) = &factor.source {
                        Some(name.text.clone())
                    } else {
                        None
                    }
                }
                From::Join(_) => None,
            }),
            span: join.span,
        };
        let mut relation = self.plan_join(sides, Expr::all(conditions), request)?;
        (relation.columns, relation.source_times) =
            (block.relation.columns, block.relation.source_times);
        relation.domain = match domains {
            [Some(mut domain), Some(other)] if pads[1] => {
                for (column, other) in domain.columns.iter_mut().zip(other.columns) {
                    let either = self.plan.read(*column).or_else(self.plan.read(other));
                    *column = self.compute(&mut relation, "outer", either);
                }
                Some(domain)
            }
            [left, right] => left.or(right),
        };
        self.merge_shared_columns(&mut relation, shared, join.kind)?;
        Ok(relation)
    }

    /// A join with `unnest` or one of its kin.
    fn join_parts(
        &mut self,
        left: Relation,
        factor: &'a ast::Factor,
        join: &'a ast::Join,
    ) -> Result<Relation> {
        let mut block =
            Block::new(self.apply(left, factor, join.kind == JoinKind::Left)?, Clause::On);
        let condition = if let JoinConstraint::On(condition) = &join.constraint {
            self.condition(&mut block, condition)
        } else {
            Expr::bool(true)
        };
        self.correlate(&mut block, None, join.span)?;
        let is_supported = matches!(join.constraint, JoinConstraint::None | JoinConstraint::On(_))
            && (join.kind == JoinKind::Inner
                || join.kind == JoinKind::Left && condition == Expr::bool(true));
        if !is_supported {
            return Err(Diagnostic::unsupported(join.span, "this kind of join with a function")
                .help("use `CROSS JOIN`, or `LEFT JOIN ... ON true`"));
        }
        self.filter(&mut block.relation, condition);
        Ok(block.relation)
    }

    fn is_as_of_now(&self, factor: &ast::Factor) -> Result<bool> {
        match factor.as_of.as_ref().map(|time| (&time.kind, time.span)) {
            None => Ok(false),
            Some((Ast::Call(call), _))
                if ["proctime", "now"].contains(&call.name.text.to_lowercase().as_str()) =>
            {
                Ok(true)
            }
            Some((_, span)) => {
                Err(Diagnostic::unsupported(span, "a table as of any time but `PROCTIME()`")
                    .help("to match by event time, use an `ASOF JOIN`"))
            }
        }
    }

    /// The conditions that a join states, and the pairs of columns that `USING` or `NATURAL` makes one.
    fn join_constraint(
        &mut self,
        block: &mut Block<'a>,
        join: &'a ast::Join,
        sides: &Sides,
    ) -> Result<(Vec<Expr>, SharedColumns)> {
        let [left, right] =
            sides.relations.clone().map(|relation| Block::new(relation, Clause::On));
        let names = match &join.constraint {
            JoinConstraint::None => Vec::new(),
            JoinConstraint::On(condition) => {
                return Ok((vec![self.condition(block, condition)], Vec::new()));
            }
            JoinConstraint::Using(names) => names.clone(),
            JoinConstraint::Natural if block.relation.columns.iter().any(Named::is_open) => {
                return Err(Diagnostic::error(
                    join.span,
                    "a natural join needs declared columns on both sides",
                )
                .help("name the columns with `USING`"));
            }
            JoinConstraint::Natural => {
                let names = left.relation.columns.iter().filter(|named| !named.needs_qualifier);
                let names = names.map(|named| Name {
                    text: named.name.clone(),
                    quote: ast::Quote::None,
                    span: join.span,
                });
                names
                    .filter(|name| matches!(self.column(&right, None, name), Ok(Some(_)) | Err(_)))
                    .collect()
            }
        };
        let (mut conditions, mut shared) = (Vec::new(), Vec::new());
        for name in names {
            let value = |side, which| {
                let missing = || {
                    Diagnostic::error(
                        name.span,
                        format!("the {which} side of this join has no column `{}`", name.text),
                    )
                };
                self.column(side, None, &name)?.ok_or_else(missing)
            };
            let values =
                self.comparable([value(&left, "left")?, value(&right, "right")?], name.span)?;
            conditions.push(values[0].clone().compare(Comparison::Equal, values[1].clone()));
            shared.push((name, values));
        }
        Ok((conditions, shared))
    }

    /// A conjunct of `WHERE`, if it surely compares the two sides.
    fn as_join_condition(
        &mut self,
        block: &mut Block<'a>,
        conjunct: &'a ast::Expr,
        sides: &Sides,
    ) -> Option<Expr> {
        let reported = self.diagnostics.len();
        let scopes = std::mem::take(&mut self.scopes);
        let condition = self.condition(block, conjunct);
        self.scopes = scopes;
        let has_failed = self.diagnostics.drain(reported..).count() > 0;
        // An unqualified name could be an alias, or a field of a relation joined later.
        let mut names = 0_i32;
        conjunct.has(&mut |part| {
            names += i32::from(matches!(part.kind, Ast::Name(_)))
                - i32::from(self.qualifier(block, part).is_some());
            false
        });
        let is_certain =
            names == 0 || !condition.has(&mut |part| matches!(part.kind, ExprKind::Member { .. }));
        let reads = |side: usize| {
            condition.columns().iter().any(|column| sides.ids[side].contains(&column.0))
        };
        (!has_failed && is_certain && reads(0) && reads(1) && !condition.is_volatile())
            .then_some(condition)
    }

    fn merge_shared_columns(
        &mut self,
        relation: &mut Relation,
        shared: SharedColumns,
        kind: JoinKind,
    ) -> Result<()> {
        let mut merged = Vec::new();
        for (name, [left, right]) in shared {
            relation
                .columns
                .iter_mut()
                .filter(|named| self.refers_to(&name, &named.name))
                .for_each(|named| named.needs_qualifier = true);
            let value = match kind {
                JoinKind::Inner | JoinKind::Left => left,
                JoinKind::Right => right,
                JoinKind::Full => left.or_else(right),
            };
            merged
                .push(Named::new(self.spelling(&name), self.compute(relation, &name.text, value)));
        }
        relation.columns.splice(..0, merged);
        Ok(())
    }
}
