//! Queries: `WITH`, `VALUES`, `UNION`, `DISTINCT`, `ORDER BY` and `LIMIT`.

use rulec_runtime::view::Limit;

use super::block::{Block, Clause};
use super::convert::common_type;
use super::relation::{Named, Relation, TimeColumn};
use super::select::Item;
use super::{Binder, MAX_NODES, Reader};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, Comparison, QueryBody, SetOperator};
use crate::plan::*;
use crate::types::Type;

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
    pub(super) fn query(&mut self, query: &'a ast::Query) -> Result<Relation> {
        if self.plan.nodes.len() > MAX_NODES {
            return Err(Diagnostic::error(
                query.span,
                format!("the file needs more than {MAX_NODES} operators"),
            )
            .help("split it into several"));
        }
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
            QueryBody::Select(select) => self.select(select, Some(query))?,
            body => {
                let mut block = Block::new(
                    self.operand(body, query.span)?,
                    Clause::Scalar("the `ORDER BY` of a compound query"),
                );
                let items: Vec<_> = block
                    .relation
                    .columns
                    .iter()
                    .map(|named| {
                        Item::new(named.name.clone(), self.plan.read(named.column), named.style)
                    })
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
            QueryBody::Select(select) => self.select(select, None),
            QueryBody::Nested(query) => self.query(query),
            QueryBody::Values(rows) => self.values(rows, span),
            QueryBody::SetOperation { operator: SetOperator::Union, all, operands, span } => {
                let operands = operands
                    .iter()
                    .map(|operand| self.operand(operand, *span))
                    .collect::<Result<Vec<_>>>()?;
                let mut relation = self.union_by_position(operands, *span)?;
                if !all && !self.dialect.relations.union_keeps_duplicates {
                    self.distinct(&mut relation, *span)?;
                }
                Ok(relation)
            }
            QueryBody::SetOperation { operator, span, .. } => {
                Err(Diagnostic::unsupported(*span, format!("`{operator:?}`").to_uppercase()))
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
        let (node, columns) = self.constant_rows(bound, span);
        Ok(Relation::new(
            node,
            columns
                .into_iter()
                .enumerate()
                .map(|(index, column)| Named::new(format!("column{}", index + 1), column))
                .collect(),
        ))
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

    fn union_by_position(&mut self, operands: Vec<Relation>, span: Span) -> Result<Relation> {
        let first = operands[0].columns.clone();
        let is_alike = |other: &Relation| {
            other.columns.iter().map(Named::is_open).eq(first.iter().map(Named::is_open))
        };
        if let Some(odd) = operands.iter().find(|operand| !is_alike(operand)) {
            let error =
                Diagnostic::error(span, "the sides of a `UNION` must have the same columns");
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
            let ty = common_type(&column).map_err(|(common, odd)| {
                Diagnostic::error(
                    span,
                    format!(
                        "`{}` is {common} on one side of this `UNION` and {} on another",
                        named.name, odd.ty
                    ),
                )
            })?;
            for (row, value) in values.iter_mut().zip(column) {
                row.push(self.convert(value, ty, Coercion::Implicit)?);
            }
        }
        let names: Vec<_> = first.iter().map(|named| named.name.clone()).collect();
        let (mut relation, columns) =
            self.union(operands.into_iter().zip(values).collect(), &names, span)?;
        relation.columns = first
            .into_iter()
            .zip(columns)
            .map(|(named, column)| Named { column, ..named })
            .collect();
        Ok(relation)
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
        constant.map_or(self.plan.read(column).at(span), |(_, value)| value.clone())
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
            let windows = times.iter().map(|time| time.windows).max().unwrap_or(0);
            // Rows that have no lateness to make up for do not wait for the slower of several sources.
            let in_order = times.iter().all(|time| time.in_order);
            self.relay_time(
                &mut relation,
                TimeColumn { by_arrival, is_window, windows, in_order, ..time },
            );
        }
        Ok((relation, columns))
    }

    fn distinct(&mut self, relation: &mut Relation, span: Span) -> Result<()> {
        let keys = relation.columns.iter().map(|named| named.column).collect();
        if relation.firing.is_none() {
            return self.group_rows(relation, keys, Vec::new(), span);
        }
        self.group_firing(relation, keys, Vec::new(), span);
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
                self.distinct(relation, span)?;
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
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        limit: Limit,
        span: Span,
    ) {
        if order.is_empty()
            && !self.is_changing(relation)
            && self.plan[relation.node].from_stream
            && relation.firing.is_none()
        {
            // With no order, the first rows to come are the first for good.
            let number = self.number_rows(relation, partition, span);
            let beyond = |count: u64| {
                number.clone().compare(
                    Comparison::Greater,
                    Expr::bigint(count.try_into().unwrap_or(i64::MAX)),
                )
            };
            let within = limit.count.map(|count| beyond(limit.offset + count).negated());
            return self
                .filter(relation, Expr::all([beyond(limit.offset)].into_iter().chain(within)));
        }
        let (tie, transient) = (self.tie(relation, span), relation.firing.is_some());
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
