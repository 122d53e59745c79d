//! Subqueries as values. Each is summarised in at most one row for an outer row, and joined to that.

use super::Binder;
use super::aggregate::Folds;
use super::block::{Block, Clause};
use super::correlate::Trial;
use super::join_condition::Sides;
use super::join_method::{Choice, Request};
use super::pending::{PendingCall, PendingOp, Stage};
use super::relation::{Named, Relation};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::{Aggregate, ColumnId, Expr, ExprKind, Fold};
use crate::types::Type;

/// What an expression asks of a subquery.
pub enum Question {
    Exists,
    /// The one value that it gives.
    Value,
    /// Whether these values compare so with any of its rows.
    Any(Comparison, Vec<Expr>),
}

/// A subquery that waits for its place in the plan.
pub struct PendingSubquery<'a> {
    trial: Trial<'a>,
    question: Question,
    /// Whether a row is dropped unless the answer is true, so that null and false are alike.
    must_hold: bool,
    pub answer: ColumnId,
}

impl PendingSubquery<'_> {
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let values = if let Question::Any(_, values) = &mut self.question {
            &mut values[..]
        } else {
            &mut []
        };
        self.trial.parameters.iter_mut().chain(values).collect()
    }
}

/// The rows of a subquery, and how they meet the outer ones.
struct Rows {
    relation: Relation,
    /// The outer columns that its domain matches.
    outer: Vec<ColumnId>,
    choice: Choice,
    /// Whether outer rows that it has nothing for are kept.
    pads: bool,
    span: Span,
}

impl<'a> Binder<'a> {
    /// `value <comparison> ANY (list)`, where the list is a subquery or an array.
    pub(super) fn any(
        &mut self,
        block: &mut Block<'a>,
        comparison: Comparison,
        [value, list]: [&'a ast::Expr; 2],
        span: Span,
    ) -> Result<Expr> {
        if let Ast::Subquery(query) = &list.kind {
            let values = if let Ast::Row(values) = &value.kind {
                values
            } else {
                std::slice::from_ref(value)
            };
            let question = Question::Any(comparison, self.exprs(block, values));
            return self.subquery(block, query, question, span);
        }
        let (value, list) = (self.expr(block, value), self.expr(block, list));
        let list = if list.ty == Type::Json {
            list
        } else {
            self.reshape(list, &super::shape::shape_of(&value).array())?
        };
        let value = match super::shape::element_shape(&list) {
            Some(shape) if super::convert::is_untyped(&value) => {
                self.convert_to_shape(value, shape, crate::functions::Coercion::Implicit)?
            }
            _ => value,
        };
        let orders = match comparison {
            Comparison::Equal => "=",
            Comparison::NotEqual => "<>",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        };
        self.function("compare_any", vec![value, Expr::text(orders), list], span)
    }

    /// Queues a subquery, and gives the column that will hold the answer.
    pub(super) fn subquery(
        &mut self,
        block: &mut Block<'a>,
        query: &'a ast::Query,
        question: Question,
        span: Span,
    ) -> Result<Expr> {
        let stage = match block.clause {
            Clause::Where | Clause::IN_CHANGE => Stage::Input,
            Clause::On | Clause::Scalar(_) => {
                return Err(Diagnostic::unsupported(
                    span,
                    format!("a subquery in {}", block.clause.describe()),
                ));
            }
            _ if block.is_past_grouping() => Stage::Grouped,
            _ => Stage::Filtered,
        };
        let (trial, must_hold) = (self.trial(block, query)?, block.required.contains(&span));
        let columns = &trial.relation.columns;
        let width = match &question {
            Question::Exists => None,
            Question::Value => Some(1),
            Question::Any(comparison, values)
                if values.len() == 1 || must_hold && *comparison == Comparison::Equal =>
            {
                Some(values.len())
            }
            Question::Any(..) => {
                return Err(Diagnostic::unsupported(
                    span,
                    "comparing several values with a subquery, other than by `IN` in `WHERE`,",
                )
                .help("use `EXISTS`"));
            }
        };
        if let Some(width) =
            width.filter(|width| *width != columns.len() || columns.iter().any(Named::is_open))
        {
            let message = format!(
                "this subquery must give {width} column{}",
                if width == 1 { "" } else { "s" }
            );
            return Err(Diagnostic::error(query.span, message));
        }
        let like = if matches!(question, Question::Value) {
            self.read(&columns[0])
        } else {
            Expr::bool(true)
        };
        let answer = self.plan.add_column("subquery", like.ty);
        let op =
            PendingOp::Subquery(Box::new(PendingSubquery { trial, question, must_hold, answer }));
        block.calls.push(PendingCall { stage, op, span });
        Ok(like.alike(ExprKind::Column(answer)))
    }

    /// Joins a subquery's answer to some rows. Rows that fail it can go at once unless others `see_all`.
    pub(super) fn place_subquery(
        &mut self,
        outer: &mut Relation,
        PendingSubquery { trial, question, must_hold, answer }: PendingSubquery<'a>,
        see_all: bool,
        span: Span,
    ) -> Result<()> {
        let (relation, keys, choice) = self.subquery_rows(outer, trial)?;
        let rows = Rows { relation, outer: keys, choice, pads: !must_hold || see_all, span };
        let value = match question {
            Question::Exists => self.has_match(outer, &rows, Vec::new())?,
            Question::Value => self.only_value(outer, rows)?,
            Question::Any(Comparison::Equal, values) if must_hold => {
                self.has_match(outer, &rows, values)?
            }
            Question::Any(comparison, mut values) => {
                self.any_row(outer, &rows, comparison, values.remove(0))?
            }
        };
        self.define(outer, answer, value);
        Ok(())
    }

    /// Whether any row has these values.
    fn has_match(&mut self, outer: &mut Relation, rows: &Rows, values: Vec<Expr>) -> Result<Expr> {
        let (mut distinct, mut sought) = (rows.relation.clone(), Vec::new());
        let mut keys = Vec::new();
        for (index, value) in values.into_iter().enumerate() {
            let own = self.constant_or_column(&rows.relation, index);
            let [value, own] = self.hashable(self.comparable([value, own], rows.span)?)?;
            keys.push(self.compute(&mut distinct, "value", own));
            sought.push(self.compute(outer, "sought", value));
        }
        // A key, as a count would be revised by every row.
        keys.push(self.compute(&mut distinct, "found", Expr::bool(true)));
        let summary = self.summary(distinct, keys, Vec::new(), rows.span)?;
        let mut joined = self.attach(outer, summary, &sought, rows)?;
        Ok(joined.remove(sought.len()).or_false())
    }

    fn only_value(&mut self, outer: &mut Relation, rows: Rows) -> Result<Expr> {
        let Rows { relation, span, .. } = &rows;
        let is_in_domain = |column| relation.domain_columns().contains(column);
        if relation.key.as_ref().is_some_and(|key| key.iter().all(is_in_domain)) {
            return Ok(self.attach(outer, relation.clone(), &[], &rows)?.remove(0));
        }
        let (value, mut folds) = (self.read(&relation.columns[0]), Folds::new());
        self.share_fold(
            &mut folds,
            "value",
            Aggregate::new(Fold::Max, vec![value.clone()]),
            value.ty,
        );
        self.share_fold(&mut folds, "count", Aggregate::row_count(), Type::Int8);
        let summary = self.summary(relation.clone(), Vec::new(), folds, *span)?;
        let mut joined = self.attach(outer, summary, &[], &rows)?;
        let is_alone = self.function("is_one_row", vec![joined.remove(1)], *span)?;
        Ok(joined.remove(0).only_if(is_alone))
    }

    /// Three-valued `ANY`: true if a row passes, or else null if a null could have.
    fn any_row(
        &mut self,
        outer: &mut Relation,
        rows: &Rows,
        comparison: Comparison,
        value: Expr,
    ) -> Result<Expr> {
        let [sought, own] = self
            .comparable([value.clone(), self.constant_or_column(&rows.relation, 0)], rows.span)?;
        let extremes: &[_] = match comparison {
            Comparison::Equal => &[],
            Comparison::NotEqual => &[Fold::Min, Fold::Max],
            Comparison::Less | Comparison::LessOrEqual => &[Fold::Max],
            Comparison::Greater | Comparison::GreaterOrEqual => &[Fold::Min],
        };
        let (mut folds, ty) = (Folds::new(), own.ty);
        self.share_fold(
            &mut folds,
            "has_null",
            Aggregate::new(Fold::Max, vec![own.clone().null_test()]),
            Type::Bool,
        );
        for &fold in extremes {
            let aggregate = Aggregate::new(fold, vec![self.numeric_if_json(own.clone())?]);
            self.share_fold(&mut folds, "extreme", aggregate, ty);
        }
        let summary = self.summary(rows.relation.clone(), Vec::new(), folds, rows.span)?;
        let mut extremes = self.attach(outer, summary, &[], rows)?;
        let has_null = extremes.remove(0);
        let passes = match comparison {
            Comparison::Equal => self.has_match(outer, rows, vec![value])?,
            _ => Expr::any(
                extremes.into_iter().map(|extreme| sought.clone().compare(comparison, extreme)),
            ),
        };
        let is_unknown = Expr::any([
            has_null.clone(),
            Expr::all([has_null.presence_test(), sought.null_test()]),
        ]);
        let otherwise = is_unknown.choose(Expr::null(Type::Bool), Expr::bool(false));
        Ok(passes.choose(Expr::bool(true), otherwise))
    }

    /// A row for each outer value and each value of `keys`. Its columns are those keys, and the folds.
    fn summary(
        &mut self,
        mut rows: Relation,
        keys: Vec<ColumnId>,
        folds: Folds,
        span: Span,
    ) -> Result<Relation> {
        let columns = keys.iter().chain(folds.iter().map(|(column, _)| column));
        rows.columns = columns.map(|&column| Named::new("", column)).collect();
        (rows.times, rows.windows) = (Vec::new(), None);
        let keys = [rows.domain_columns(), &keys].concat();
        self.group_rows(&mut rows, keys, folds, span)?;
        Ok(rows)
    }

    /// Joins each outer row with the one row of `summary` that is for it, and whose first columns
    /// equal those `sought`. Gives the values of its columns.
    fn attach(
        &mut self,
        outer: &mut Relation,
        summary: Relation,
        sought: &[ColumnId],
        rows: &Rows,
    ) -> Result<Vec<Expr>> {
        let first = self.plan.columns.len();
        let summary = Relation { times: Vec::new(), windows: None, ..summary };
        let summary = self.renamed(summary, rows.span);
        let values: Vec<_> = summary.columns.iter().map(|named| self.read(named)).collect();
        let equal = (sought.iter().zip(&values))
            .map(|(&sought, own)| self.plan.read(sought).compare(Comparison::Equal, own.clone()));
        let condition = Expr::all(equal.chain([self.is_for(&rows.outer, &summary)]));
        let sides = Sides {
            relations: [outer.clone(), summary],
            ids: [0..first, first..self.plan.columns.len()],
        };
        let joined = self.plan_join(
            sides,
            condition,
            Request::new([rows.pads, false], rows.choice, rows.span),
        )?;
        if outer.firing.is_some() && joined.firing.is_none() {
            return Err(Diagnostic::unsupported(
                rows.span,
                "a subquery that is revised, on the results of a window,",
            )
            .help("read a table or a materialized view in it"));
        }
        let Relation { columns, source_times, key, domain, .. } = outer.clone();
        *outer = Relation { columns, source_times, key, domain, ..joined };
        Ok(values)
    }

    /// Whether a row of a subquery is for the outer row that has these columns.
    pub(super) fn is_for(&self, outer: &[ColumnId], rows: &Relation) -> Expr {
        Expr::all(
            outer
                .iter()
                .zip(rows.domain_columns())
                .map(|(&outer, &own)| self.is_not_distinct(outer, own)),
        )
    }
}
