//! `INSERT`, `UPDATE` and `DELETE`.

use rulec_runtime::pipeline::Change;

use super::block::{Block, Clause};
use super::pending::Stage;
use super::query::as_literals;
use super::relation::Relation;
use super::table::{Fill, TableDefinition};
use super::{Binder, Entry, already_reported};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, ExprKind as Ast, Name, QueryBody};
use crate::plan::{ColumnId, Expr, ExprKind, NodeId, Op, Table};
use crate::types::{Shape, Type};

/// An `INSERT` of constants, to which those of the next can be added as data.
pub struct OpenInsert {
    table: NodeId,
    targets: Vec<usize>,
    values: NodeId,
}

impl<'a> Binder<'a> {
    pub(super) fn table_named(&self, name: &Name) -> Result<TableDefinition> {
        match self.find(name).map(|index| &self.catalog[index].1) {
            Some(Entry::Table(table)) => Ok(table.clone()),
            Some(Entry::Broken) => Err(already_reported(name.span)),
            Some(_) => Err(Diagnostic::error(name.span, format!("`{}` is not a table", name.text))
                .help("only a `CREATE TABLE` stores rows that can be changed or listed")),
            None => Err(self.unknown_relation(name)),
        }
    }

    pub(super) fn stored(&self, table: &TableDefinition) -> &Table {
        match &self.plan[table.relation.node].op {
            Op::Table(stored) => stored,
            _ => unreachable!("a table's relation is its table node"),
        }
    }

    /// The place among a table's columns of one that a statement may set.
    fn target(&self, table: &TableDefinition, name: &Name) -> Result<usize> {
        let index =
            table.relation.columns.iter().position(|named| self.refers_to(name, &named.name));
        let index = index.ok_or_else(|| {
            self.unknown_column(&Block::new(table.relation.clone(), Clause::Select), None, name)
        })?;
        match table.fills.get(index) {
            Some(Fill::Default(_)) => Ok(index),
            _ => Err(Diagnostic::error(
                name.span,
                format!("`{}` is generated, and cannot be set", name.text),
            )),
        }
    }

    /// A value for a column: `DEFAULT`, or an expression converted to its type.
    fn assigned(
        &mut self,
        block: &mut Block<'a>,
        table: &TableDefinition,
        index: usize,
        written: &'a ast::Expr,
    ) -> Result<Expr> {
        let value = match (&written.kind, &table.fills[index]) {
            (Ast::Default, Fill::Default(default)) => default.clone().at(written.span),
            _ => self.expr(block, written),
        };
        self.fitted(table, index, value)
    }

    fn fitted(&self, table: &TableDefinition, index: usize, value: Expr) -> Result<Expr> {
        let named = &table.relation.columns[index];
        if value.kind == ExprKind::Null && self.stored(table).not_null.contains(&named.column) {
            return Err(Diagnostic::error(value.span, format!("`{}` cannot be null", named.name)));
        }
        let shape = named.shape.clone().unwrap_or(Shape::Plain(self.plan[named.column].ty));
        self.convert_to_shape(value, &shape, Coercion::Assignment).map_err(|error| Diagnostic {
            message: format!("{}, for `{}`", error.message, named.name),
            ..error
        })
    }

    pub(super) fn insert(
        &mut self,
        name: &Name,
        columns: &[Name],
        query: &'a ast::Query,
        previous: Option<OpenInsert>,
    ) -> Result<()> {
        let table = self.table_named(name)?;
        let mut targets =
            columns.iter().map(|column| self.target(&table, column)).collect::<Result<Vec<_>>>()?;
        if let Some(repeated) =
            (1..targets.len()).find(|&index| targets[..index].contains(&targets[index]))
        {
            return Err(Diagnostic::error(columns[repeated].span, "this column is named twice"));
        }
        if columns.is_empty() {
            targets = (0..table.fills.len())
                .filter(|&index| matches!(table.fills[index], Fill::Default(_)))
                .collect();
        }
        let mut fit_width = |width: usize, span: Span| {
            if width > targets.len() || width < targets.len() && !columns.is_empty() {
                return Err(Diagnostic::error(
                    span,
                    format!("{width} values are given for {} columns", targets.len()),
                ));
            }
            targets.truncate(width);
            Ok(())
        };
        let (relation, values) = match &query.body {
            QueryBody::Values(rows)
                if query.order_by.is_empty() && query.limit.is_none() && query.offset.is_none() =>
            {
                fit_width(rows[0].len(), query.span)?;
                let rows = self.rows_for(&table, &targets, rows)?;
                if let Some(previous) = previous.filter(|previous| {
                    (previous.table, &previous.targets) == (table.relation.node, &targets)
                }) && let Some(batch) = rows.iter().map(|row| as_literals(row)).collect()
                    && let Op::Values { batches, .. } = &mut self.plan[previous.values].op
                {
                    batches.push(batch);
                    self.open_insert = Some(previous);
                    return Ok(());
                }
                let (values, columns) = self.constant_rows(rows, query.span);
                self.open_insert = Some(OpenInsert {
                    table: table.relation.node,
                    targets: targets.clone(),
                    values,
                });
                (
                    Relation::new(values, Vec::new()),
                    columns.into_iter().map(|column| self.plan.read(column)).collect(),
                )
            }
            _ => {
                let mut relation = self.query(query)?;
                if relation.reads_stream {
                    return Err(Diagnostic::error(
                        query.span,
                        "`INSERT` runs once, so it cannot read a stream",
                    )
                    .help("use `CREATE MATERIALIZED VIEW`"));
                }
                fit_width(relation.columns.len(), query.span)?;
                let values = targets.iter().enumerate().map(|(index, &target)| {
                    self.fitted(&table, target, self.constant_or_column(&relation, index))
                });
                let values = values.collect::<Result<Vec<_>>>()?;
                if self.is_changing(&relation) && !matches!(self.plan[relation.node].op, Op::Top(_))
                {
                    self.pipe(&mut relation, Op::Settle { is_final: true }, query.span);
                }
                (relation, values)
            }
        };
        let given = |index: usize| {
            targets
                .iter()
                .position(|target| *target == index)
                .map(|position| values[position].clone())
        };
        let row = table
            .fills
            .iter()
            .enumerate()
            .map(|(index, fill)| given(index).unwrap_or_else(|| fill.value().clone()))
            .collect();
        self.write(&table, relation, row, Change::Insert, name.span);
        Ok(())
    }

    fn rows_for(
        &mut self,
        table: &TableDefinition,
        targets: &[usize],
        rows: &'a [Vec<ast::Expr>],
    ) -> Result<Vec<Vec<Expr>>> {
        let mut block =
            Block::new(Relation::new(table.relation.node, Vec::new()), Clause::Scalar("`VALUES`"));
        let mut bind_row = |row: &'a Vec<ast::Expr>| {
            if row.len() != targets.len() {
                return Err(Diagnostic::error(
                    row[0].span,
                    format!(
                        "this row has {} values, and the first has {}",
                        row.len(),
                        targets.len()
                    ),
                ));
            }
            row.iter()
                .zip(targets)
                .map(|(value, &target)| self.assigned(&mut block, table, target, value))
                .collect()
        };
        rows.iter().map(&mut bind_row).collect()
    }

    /// An `UPDATE`, or with no assignments a `DELETE`.
    pub(super) fn modify(
        &mut self,
        name: &Name,
        alias: Option<&Name>,
        assignments: &'a [(Name, ast::Expr)],
        filter: Option<&'a ast::Expr>,
    ) -> Result<()> {
        let table = self.table_named(name)?;
        if self.stored(&table).append_only {
            return Err(Diagnostic::error(name.span, format!("`{}` is append-only", name.text)));
        }
        let rows = self
            .scan(table.relation.clone(), name.span)
            .qualified(Some(&alias.unwrap_or(name).text));
        let mut block = Block::new(rows, Clause::IN_CHANGE);
        let mut row: Vec<_> =
            block.relation.columns.iter().map(|named| self.plan.read(named.column)).collect();
        for (column, value) in assignments {
            let index = self.target(&table, column)?;
            if self.stored(&table).key.contains(&table.relation.columns[index].column) {
                return Err(Diagnostic::error(column.span, "a primary key cannot be updated")
                    .help("delete the row, and insert it again"));
            }
            row[index] = self.assigned(&mut block, &table, index, value)?;
        }
        let filter = filter.map(|filter| self.condition(&mut block, filter));
        let has_subqueries = !block.calls.is_empty();
        self.place_calls(&mut block.relation, &mut block.calls, Stage::Input, false)?;
        if block.relation.reads_stream {
            return Err(Diagnostic::error(
                name.span,
                "this statement runs once, so it cannot read a stream",
            ));
        }
        self.filter(&mut block.relation, Expr::all(filter));
        if has_subqueries {
            self.pipe(&mut block.relation, Op::Settle { is_final: true }, name.span);
        }
        self.write(
            &table,
            block.relation,
            row,
            if assignments.is_empty() { Change::Delete } else { Change::Update },
            name.span,
        );
        Ok(())
    }

    /// Writes a row, in which the values of generated columns are computed here.
    fn write(
        &mut self,
        table: &TableDefinition,
        mut relation: Relation,
        row: Vec<Expr>,
        action: Change,
        span: Span,
    ) {
        let is_generated = |index: usize| {
            action != Change::Delete && matches!(table.fills.get(index), Some(Fill::Generated(_)))
        };
        let mut values = row;
        for (_, value) in values.iter_mut().enumerate().filter(|(index, _)| !is_generated(*index)) {
            let column = self.compute(&mut relation, "value", value.clone());
            *value = self.plan.read(column);
        }
        let given = values.clone();
        let position = |column: ColumnId| {
            table.relation.columns.iter().position(|named| named.column == column)
        };
        for (index, value) in
            values.iter_mut().enumerate().filter(|(index, _)| is_generated(*index))
        {
            *value = table.fills[index].value().clone();
            value.replace(&mut |part| Some(given[position(part.as_column()?)?].clone()));
        }
        let Table { has_serial, key, .. } = self.stored(table);
        values.extend(has_serial.then(|| {
            if action == Change::Insert { Expr::null(Type::Int8) } else { self.plan.read(key[0]) }
        }));
        self.pipe(&mut relation, Op::Write { table: table.relation.node, values, action }, span);
    }
}

impl Fill {
    fn value(&self) -> &Expr {
        let (Self::Default(value) | Self::Generated(value)) = self;
        value
    }
}
