//! Subqueries that read the rows of the query around them.
//!
//! Such a subquery is not run for each outer row. The distinct outer values that it reads, its
//! *domain*, are joined into it, and are part of every key within it. Its result is then joined
//! back on them. A first, trial binding finds those values, and a second one uses the domain.

use super::Binder;
use super::aggregate::Folds;
use super::block::{Block, Clause};
use super::join_condition::Sides;
use super::join_method::{Choice, Request};
use super::relation::Relation;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, Name};
use crate::plan::{ColumnId, Expr, ExprKind, Fold, Group, Op};

/// The columns of some rows that say which outer values each is for.
#[derive(Clone)]
pub struct Domain {
    pub columns: Vec<ColumnId>,
    /// The subquery that it belongs to.
    pub scope: Span,
    /// Whether the outer rows are events that look tables up. Then all the work for one is done
    /// by the next flush, and nothing of it is kept.
    pub per_event: bool,
}

/// The query around a subquery.
pub struct Scope<'a> {
    query: &'a ast::Query,
    /// Its names.
    outer: Block<'a>,
    /// The values that the subquery reads from outside, each with the depth of the scope that has it.
    reads: Vec<(usize, Expr)>,
    /// Where it reads them.
    places: Vec<Span>,
    /// The distinct outer values, except in the trial.
    domain: Option<Relation>,
}

/// A subquery after its trial binding, which is all that it needs if it has no `parameters`.
pub struct Trial<'a> {
    pub relation: Relation,
    /// The values that it reads, over the outer rows.
    pub parameters: Vec<Expr>,
    scope: Scope<'a>,
}

impl Relation {
    pub fn domain_columns(&self) -> &[ColumnId] {
        self.domain.as_ref().map_or(&[], |domain| &domain.columns)
    }

    pub fn is_per_event(&self) -> bool {
        self.domain.as_ref().is_some_and(|domain| domain.per_event)
    }
}

impl<'a> Binder<'a> {
    fn query_within(&mut self, scope: Scope<'a>) -> Result<(Relation, Scope<'a>)> {
        let query = scope.query;
        self.scopes.push(scope);
        self.depth += 1;
        let relation = self.query(query).and_then(|relation| match self.is_correlating() {
            true => self.correlated(relation, query.span),
            false => Ok(relation),
        });
        self.depth -= 1;
        let scope = self.scopes.pop().expect("the scope was pushed");
        Ok((relation?, scope))
    }

    pub(super) fn trial(
        &mut self,
        block: &mut Block<'a>,
        query: &'a ast::Query,
    ) -> Result<Trial<'a>> {
        let outer = Block::new(block.relation.clone(), Clause::Where);
        let scope = Scope { query, outer, reads: Vec::new(), places: Vec::new(), domain: None };
        let errors =
            |binder: &Self| binder.diagnostics.iter().filter(|found| !found.is_warning).count();
        let before = errors(self);
        let (relation, scope) = self.query_within(scope)?;
        if errors(self) > before {
            return Err(super::already_reported(query.span));
        }
        let mut parameters = Vec::new();
        for (depth, value) in scope.reads.clone() {
            parameters.push(match depth == self.scopes.len() {
                true => value,
                false => self.outer_value(block, depth, value)?,
            });
        }
        Ok(Trial { relation, parameters, scope })
    }

    /// The rows of a subquery for all the `outer` rows, the columns of those that its domain
    /// columns match, and how to join the two.
    pub(super) fn subquery_rows(
        &mut self,
        outer: &mut Relation,
        Trial { relation, parameters, mut scope }: Trial<'a>,
    ) -> Result<(Relation, Vec<ColumnId>, Choice)> {
        let per_event = self.can_look_up(outer, &relation);
        if parameters.is_empty() {
            return Ok((
                relation,
                Vec::new(),
                if per_event { Choice::Lookup } else { Choice::Revised },
            ));
        }
        let span = scope.query.span;
        let keys: Vec<_> =
            parameters.into_iter().map(|value| self.compute(outer, "outer", value)).collect();
        let mut domain = outer.derived(outer.node, Vec::new());
        let group = Group {
            keys: keys.clone(),
            aggregates: Vec::new(),
            transient: per_event,
            by_window: false,
            closes: None,
        };
        self.pipe(&mut domain, Op::Group(group), span);
        domain.domain = Some(Domain { columns: keys.clone(), scope: span, per_event });
        scope.domain = Some(domain);
        let (relation, _) = self.query_within(scope)?;
        Ok((relation, keys, if per_event { Choice::WithinEvent } else { Choice::Revised }))
    }

    /// Whether the subquery being bound has its domain.
    fn is_correlating(&self) -> bool {
        self.scopes.last().is_some_and(|scope| scope.domain.is_some())
    }

    /// Whether the subquery being bound has its domain, and reads it within a span.
    pub(super) fn reads_outer_in(&self, span: Span) -> bool {
        let is_within = |place: &Span| span.start <= place.start && place.end <= span.end;
        self.is_correlating()
            && self.scopes.last().is_some_and(|scope| scope.places.iter().any(is_within))
    }

    /// Refuses a `WITH` query that reads an outer row, within a deeper subquery.
    pub(super) fn check_domain(&self, relation: &Relation, name: &Name) -> Result<()> {
        let current = self.scopes.last().map(|scope| scope.query.span);
        if relation.domain.as_ref().is_none_or(|domain| Some(domain.scope) == current) {
            return Ok(());
        }
        Err(Diagnostic::unsupported(name.span, "a correlated `WITH` query within another subquery"))
    }

    /// What a name means in the nearest query around this one that has it.
    pub(super) fn outer_column(
        &mut self,
        block: &mut Block<'a>,
        qualifier: Option<&Name>,
        name: &Name,
    ) -> Result<Option<Expr>> {
        for depth in (0..self.scopes.len()).rev() {
            if let Some(value) = self.column(&self.scopes[depth].outer, qualifier, name)? {
                return self.outer_value(block, depth, value.at(name.span)).map(Some);
            }
        }
        Ok(None)
    }

    fn outer_value(&mut self, block: &mut Block<'a>, depth: usize, value: Expr) -> Result<Expr> {
        let span = value.span;
        let is_allowed =
            !matches!(block.clause, Clause::Scalar(_)) || block.clause == Clause::IN_FROM;
        let Some(scope) = self.scopes.last_mut().filter(|_| is_allowed) else {
            let feature = format!("a column of an outer query in {}", block.clause.describe());
            return Err(Diagnostic::unsupported(span, feature));
        };
        block.outer_reads += 1;
        let read = (depth, value);
        let known = scope.reads.iter().position(|known| *known == read);
        let (Some(domain), Some(index)) = (&scope.domain, known) else {
            // In the trial it is a value of the right type that is no constant.
            let stand_in = read.1.alike(ExprKind::Coalesce(vec![Expr::null(read.1.ty)]));
            scope.reads.extend(known.is_none().then_some(read));
            scope.places.push(span);
            return Ok(stand_in.at(span));
        };
        if block.domain.is_empty() {
            let types: Vec<_> =
                domain.domain_columns().iter().map(|&key| self.plan[key].ty).collect();
            block.domain = types.into_iter().map(|ty| self.plan.add_column("outer", ty)).collect();
        }
        Ok(read.1.alike(ExprKind::Column(block.domain[index])).at(span))
    }

    /// The domain of the subquery being bound, in these columns or else in new ones.
    fn domain_in(&mut self, columns: Option<&[ColumnId]>, span: Span) -> Relation {
        let domain = self.scopes.last().and_then(|scope| scope.domain.clone());
        let mut rows = domain.expect("only a subquery with a domain is correlated");
        match (columns, &mut rows.domain) {
            (Some(columns), Some(domain)) => {
                let old = std::mem::replace(&mut domain.columns, columns.to_vec());
                self.pipe(&mut rows, Op::Rename(columns.iter().copied().zip(old).collect()), span);
            }
            _ => rows = self.renamed(rows, span),
        }
        Relation { key: Some(rows.domain_columns().to_vec()), ..rows }
    }

    /// Joins the domain into a block that has read it. Its `filter` tells which pairs can matter.
    pub(super) fn correlate(
        &mut self,
        block: &mut Block<'a>,
        filter: Option<&Expr>,
        span: Span,
    ) -> Result<()> {
        let (Some(first), None) = (block.domain.first(), &block.relation.domain) else {
            return Ok(());
        };
        let ids = [first.0..first.0 + block.domain.len(), 0..first.0];
        let pending: Vec<_> = block.calls.iter().flat_map(|call| call.op.outputs()).collect();
        let conditions = filter.cloned().into_iter().flat_map(Expr::conjuncts).filter(|conjunct| {
            let columns = conjunct.columns();
            let is_ready = |column: &ColumnId| column.0 < ids[0].end && !pending.contains(column);
            columns.iter().all(is_ready) && columns.iter().any(|column| ids[0].contains(&column.0))
        });
        let condition = Expr::all(conditions.filter(|conjunct| !conjunct.is_volatile()));
        let relations = [self.domain_in(Some(&block.domain), span), block.relation.clone()];
        block.relation = self.join_domain(Sides { relations, ids }, condition, false, span)?;
        Ok(())
    }

    /// A copy of some rows for each outer value, unless they have their domain already.
    pub(super) fn correlated(&mut self, relation: Relation, span: Span) -> Result<Relation> {
        if relation.domain.is_some() {
            return Ok(relation);
        }
        let first = self.plan.columns.len();
        let relations = [self.domain_in(None, span), relation];
        let sides = Sides { relations, ids: [first..self.plan.columns.len(), 0..first] };
        self.join_domain(sides, Expr::bool(true), false, span)
    }

    /// Joins the domain, on the left, with rows that keep their names.
    fn join_domain(
        &mut self,
        sides: Sides,
        condition: Expr,
        pads: bool,
        span: Span,
    ) -> Result<Relation> {
        let [Relation { domain, .. }, Relation { columns, input, .. }] = sides.relations.clone();
        let joined =
            self.plan_join(sides, condition, Request::new([pads, false], Choice::Any, span))?;
        Ok(Relation { domain, columns, input, times: Vec::new(), ..joined })
    }

    /// Aggregates with no keys, which have a row for each outer value, even one that has no rows.
    pub(super) fn total_for_each(
        &mut self,
        relation: &mut Relation,
        folds: Folds,
        span: Span,
    ) -> Result<()> {
        let keys = relation.domain_columns().to_vec();
        let folded: Vec<_> =
            folds.iter().map(|(column, aggregate)| (*column, aggregate.fold)).collect();
        self.group_rows(relation, keys.clone(), folds, span)?;
        let (domain, first) = (self.domain_in(Some(&keys), span), self.plan.columns.len());
        let pairs: Vec<_> = (keys.iter().chain(folded.iter().map(|(column, _)| column)))
            .map(|&old| (self.plan.add_column(self.plan[old].name.clone(), self.plan[old].ty), old))
            .collect();
        let mut totals = relation.clone();
        self.pipe(&mut totals, Op::Rename(pairs.clone()), span);
        let (matched, results) = pairs.split_at(keys.len());
        let condition = Expr::all(matched.iter().map(|&(new, old)| self.is_not_distinct(old, new)));
        let sides =
            Sides { relations: [domain, totals], ids: [0..first, first..self.plan.columns.len()] };
        *relation = Relation { key: Some(keys), ..self.join_domain(sides, condition, true, span)? };
        for (&(new, old), (_, fold)) in results.iter().zip(folded) {
            let result = self.plan.read(new);
            let result = if fold == Fold::Count { result.or_else(Expr::bigint(0)) } else { result };
            self.define(relation, old, result);
        }
        Ok(())
    }

    /// `IS NOT DISTINCT FROM`.
    pub(super) fn is_not_distinct(&self, left: ColumnId, right: ColumnId) -> Expr {
        let sides = Box::new([left, right].map(|column| self.plan.read(column)));
        Expr::new(ExprKind::IsDistinct(sides), crate::types::Type::Bool).negated()
    }
}
