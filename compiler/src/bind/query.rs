//! Queries: `WITH`, `VALUES`, `UNION`, `DISTINCT`, `ORDER BY` and `LIMIT`.

use rulec_runtime::view::Limit;

use super::aggregate::Folds;
use super::block::{Block, Clause};
use super::group_by::{Variant, has_variants};
use super::relation::{Named, Relation};
use super::select::Item;
use super::{Binder, MAX_NODES, Reader};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, Comparison, QueryBody};
use crate::plan::*;

/// What comes after the select list.
pub struct Ordering<'a> {
    /// `DISTINCT` is an empty list, and `DISTINCT ON` its keys.
    pub distinct: Option<Vec<Expr>>,
    pub order: Vec<SortKey>,
    pub query: Option<&'a ast::Query>,
    /// Whether they act on each firing of a window in `GROUP BY`.
    pub is_per_window: bool,
    pub span: Span,
}

impl<'a> Binder<'a> {
    pub(super) fn check_size(&self, span: Span) -> Result<()> {
        if self.plan.nodes.len() <= MAX_NODES {
            return Ok(());
        }
        Err(Diagnostic::error(span, format!("the file needs more than {MAX_NODES} operators"))
            .help("split it into several"))
    }

    pub(super) fn query(&mut self, query: &'a ast::Query) -> Result<Relation> {
        self.check_size(query.span)?;
        let (outer_ctes, outer_reader) = (self.ctes.len(), self.reader);
        if query.emit_on_window_close.is_some() {
            self.reader = Reader::OnClose;
        }
        self.depth += 1;
        let relation = self.query_body(query);
        self.depth -= 1;
        let ctes = self.ctes.drain(outer_ctes..);
        self.earlier_ctes.extend(ctes.filter(|(_, cte)| {
            self.depth == 0 && outer_reader == Reader::Rule && cte.reads_stream
        }));
        self.reader = outer_reader;
        relation
    }

    fn query_body(&mut self, query: &'a ast::Query) -> Result<Relation> {
        for cte in &query.with {
            let mut relation = self.query(&cte.query)?;
            relation.rename_columns(&cte.columns)?;
            self.ctes.push((&cte.name, relation));
        }
        let mut relation = match &query.body {
            QueryBody::Select(select) if !has_variants(select) => {
                self.select(select, Some(query), &Variant::only(select))?
            }
            body => {
                let mut block = Block::new(
                    self.operand(body, query.span)?,
                    Clause::Scalar("the `ORDER BY` of a compound query"),
                );
                let items: Vec<_> = block
                    .relation
                    .columns
                    .iter()
                    .map(|named| Item::new(named.name.clone(), self.read(named), named.style))
                    .collect();
                let order = self.order_by(&mut block, &query.order_by, &items)?;
                self.arrange(
                    &mut block.relation,
                    Ordering {
                        distinct: None,
                        order,
                        query: Some(query),
                        is_per_window: false,
                        span: query.span,
                    },
                )?;
                block.relation
            }
        };
        if let Some(span) = query.emit_on_window_close.filter(|_| !relation.is_final) {
            let time = relation.times.first().filter(|time| !time.by_arrival).cloned().ok_or_else(|| {
                Diagnostic::error(span, "these rows have no time at which they are final").help("group by `window_start` or `window_end`, or select a column that has a watermark")
            })?;
            self.require_watermark(&relation, &time, span)?;
            self.hold(&mut relation, time, span);
        }
        Ok(relation)
    }

    fn operand(&mut self, body: &'a QueryBody, span: Span) -> Result<Relation> {
        match body {
            QueryBody::Select(select) if has_variants(select) => self.select_variants(select),
            QueryBody::Select(select) => self.select(select, None, &Variant::only(select)),
            QueryBody::Nested(query) => self.query(query),
            QueryBody::Values(rows) => self.values(rows, span),
            QueryBody::SetOperation { operator, all, operands, span } => {
                let operands = operands.iter().map(|operand| self.operand(operand, *span));
                let operands = operands.collect::<Result<_>>()?;
                self.set_operation(*operator, *all, operands, *span)
            }
        }
    }

    fn values(&mut self, rows: &'a [Vec<ast::Expr>], span: Span) -> Result<Relation> {
        if let Some(odd) = rows.iter().find(|row| row.len() != rows[0].len()) {
            return Err(Diagnostic::error(
                odd.first().map_or(span, |value| value.span),
                "the rows of `VALUES` have different lengths",
            ));
        }
        let mut bound = vec![Vec::new(); rows.len()];
        for index in 0..rows[0].len() {
            let column = rows.iter().map(|row| self.constant(&row[index])).collect();
            bound
                .iter_mut()
                .zip(self.unify(column, "the values of this column", span)?)
                .for_each(|(row, value)| row.push(value));
        }
        let shapes: Vec<_> = bound[0].iter().map(|value| value.shape.as_deref().cloned()).collect();
        let (node, columns) = self.constant_rows(bound, span);
        let columns = (1..).zip(columns).zip(shapes).map(|((number, column), shape)| Named {
            shape,
            ..Named::new(format!("column{number}"), column)
        });
        Ok(Relation::new(node, columns.collect::<Vec<_>>()))
    }

    /// A relation of one row with no columns.
    pub(super) fn unit(&mut self, span: Span) -> Relation {
        Relation::new(
            self.add(
                Op::Values { columns: Vec::new(), batches: vec![vec![Vec::new()]] },
                Vec::new(),
                span,
            ),
            Vec::new(),
        )
    }

    /// Rows of expressions that read no column. Constant ones are data; only the others become code.
    pub(super) fn constant_rows(
        &mut self,
        rows: Vec<Vec<Expr>>,
        span: Span,
    ) -> (NodeId, Vec<ColumnId>) {
        let types: Vec<_> = rows[0].iter().map(|value| value.ty).collect();
        let mut branches = Vec::new();
        for run in
            rows.chunk_by(|row, next| as_literals(row).is_some() && as_literals(next).is_some())
        {
            let columns: Vec<_> =
                types.iter().map(|&ty| self.plan.add_column("value", ty)).collect();
            let node = match run.iter().map(|row| as_literals(row)).collect::<Option<Vec<_>>>() {
                Some(batch) => self.add(
                    Op::Values { columns: columns.clone(), batches: vec![batch] },
                    Vec::new(),
                    span,
                ),
                None => {
                    let unit = self.unit(span).node;
                    self.add(
                        Op::Compute(columns.iter().copied().zip(run[0].clone()).collect()),
                        vec![unit],
                        span,
                    )
                }
            };
            branches.push((node, columns));
        }
        if branches.len() == 1 {
            return branches.remove(0);
        }
        let columns: Vec<_> = types.iter().map(|&ty| self.plan.add_column("value", ty)).collect();
        let (inputs, branches) = branches.into_iter().unzip();
        (self.add(Op::Union { columns: columns.clone(), branches }, inputs, span), columns)
    }

    /// A column of a result, or the constant that it is, which may still take any type.
    pub(super) fn constant_or_column(&self, relation: &Relation, index: usize) -> Expr {
        let Named { column, span, .. } = relation.columns[index];
        let definitions = if let Op::Compute(definitions) = &self.plan[relation.node].op {
            &definitions[..]
        } else {
            &[]
        };
        let constant = definitions.iter().find(|(own, value)| {
            *own == column && matches!(value.kind, ExprKind::Null | ExprKind::Literal(_))
        });
        constant.map_or(self.read(&relation.columns[index]).at(span), |(_, value)| value.clone())
    }

    /// Groups by every named column.
    pub(super) fn distinct(
        &mut self,
        relation: &mut Relation,
        folds: Folds,
        span: Span,
    ) -> Result<()> {
        let named = relation.columns.iter().map(|named| &named.column);
        let keys = named.chain(relation.domain_columns()).copied().collect();
        if relation.firing.is_none() {
            return self.group_rows(relation, keys, folds, span);
        }
        self.group_firing(relation, keys, folds, span);
        Ok(())
    }

    /// Applies `DISTINCT`, `ORDER BY` and `LIMIT`.
    pub(super) fn arrange(
        &mut self,
        relation: &mut Relation,
        ordering: Ordering<'a>,
    ) -> Result<()> {
        let Ordering { distinct, order, query, is_per_window, span } = ordering;
        let limit = query.map(|query| self.limit(query)).transpose()?.flatten();
        let is_result = self.depth == 1 && self.reader != Reader::View && query.is_some();
        let sorts = !order.is_empty()
            && (is_result && (self.reader == Reader::Rule || relation.reads_stream)
                || is_per_window);
        if self.dialect.windows.batches_only && !is_per_window && relation.reads_stream {
            return Ok(());
        }
        let window =
            relation.times.first().filter(|time| time.is_window && relation.is_final).cloned();
        if let Some(time) = window.filter(|_| {
            if is_per_window {
                sorts || limit.is_some() || distinct.is_some()
            } else {
                sorts && limit.is_none() && relation.reads_stream
            }
        }) {
            self.gather(relation, time, span)?;
        }
        let firing: Vec<_> =
            relation.firing.iter().map(|firing| self.plan.read(firing.number)).collect();
        match distinct {
            Some(keys) if keys.is_empty() => {
                let selected: Vec<_> = relation.columns.iter().map(|named| named.column).collect();
                if let Some(key) = order
                    .iter()
                    .find(|key| key.value.columns().iter().any(|column| !selected.contains(column)))
                {
                    return Err(Diagnostic::error(
                        key.value.span,
                        "with `DISTINCT`, `ORDER BY` can use only the selected columns",
                    ));
                }
                self.distinct(relation, Vec::new(), span)?;
            }
            Some(keys) => self.top(
                relation,
                [keys, firing.clone()].concat(),
                order.clone(),
                Limit { offset: 0, count: Some(1), with_ties: false },
                span,
            ),
            None => {}
        }
        if sorts && limit.is_none() && relation.reads_stream && firing.is_empty() {
            return Err(Diagnostic::error(
                order[0].value.span,
                "a stream has no end, so it cannot be sorted",
            )
            .help("add a `LIMIT` or a window"));
        }
        if sorts || limit.is_some() {
            self.top(
                relation,
                firing,
                order,
                limit.unwrap_or(Limit { offset: 0, count: None, with_ties: false }),
                span,
            );
        }
        self.end_firing(relation);
        Ok(())
    }

    fn limit(&mut self, query: &'a ast::Query) -> Result<Option<Limit>> {
        let mut count = |expr: &'a ast::Expr, what| {
            u64::try_from(self.whole_number(expr, what)?)
                .map_err(|_| Diagnostic::error(expr.span, format!("{what} cannot be negative")))
        };
        let offset = query.offset.as_ref().map(|offset| count(offset, "`OFFSET`")).transpose()?;
        let count = query.limit.as_ref().map(|limit| count(limit, "`LIMIT`")).transpose()?;
        Ok(count.or(offset).map(|_| Limit {
            offset: offset.unwrap_or(0),
            count,
            with_ties: query.with_ties,
        }))
    }

    fn top(
        &mut self,
        relation: &mut Relation,
        mut partition: Vec<Expr>,
        order: Vec<SortKey>,
        limit: Limit,
        span: Span,
    ) {
        let transient = relation.firing.is_some() || relation.is_per_event();
        partition.extend(relation.domain_columns().iter().map(|&column| self.plan.read(column)));
        if order.is_empty()
            && !self.is_changing(relation)
            && self.plan[relation.node].from_stream
            && !transient
        {
            // With no order, the first rows to come are the first for good.
            let number = self.number_rows(relation, partition, span);
            let beyond = |count: u64| {
                number.clone().compare(
                    Comparison::Greater,
                    Expr::bigint(count.try_into().unwrap_or(i64::MAX)),
                )
            };
            let within =
                limit.count.map(|count| beyond(limit.offset.saturating_add(count)).negated());
            return self
                .filter(relation, Expr::all([beyond(limit.offset)].into_iter().chain(within)));
        }
        let tie = self.tie(relation, span);
        self.pipe(relation, Op::Top(Top { partition, order, tie, limit, transient }), span);
        if !transient {
            (relation.times, relation.windows, relation.is_final) = (Vec::new(), None, false);
        }
    }
}

/// A row's values, if all are constants that can be stored as data.
pub fn as_literals(row: &[Expr]) -> Option<Vec<Option<Literal>>> {
    let literal = |value: &Expr| match &value.kind {
        ExprKind::Null => Some(None),
        ExprKind::Literal(literal) => Some(Some(literal.clone())),
        _ => None,
    };
    row.iter().map(literal).collect()
}
