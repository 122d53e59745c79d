//! `CREATE TABLE`: the stored rows, and how its input changes them.

use rulec_runtime::pipeline::Change;
use rulec_runtime::value::Micros;
use rulec_runtime::view::Limit;

use super::Binder;
use super::block::{Block, Clause};
use super::relation::Relation;
use crate::connectors::{Feed, Item, find_option};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, Comparison, Name, OnConflict};
use crate::plan::*;
use crate::types::Type;

/// The field by which an event deletes the row with its key.
const CHANGE_FIELD: &str = "$op";

#[derive(Clone)]
pub struct TableDefinition {
    pub relation: Relation,
    /// For each named column, how it gets a value that a statement does not give.
    pub fills: Vec<Fill>,
    /// The column that has a watermark.
    time: Option<Expr>,
    /// How many of its newest rows it shows, if not all.
    retained: Option<u64>,
}

#[derive(Clone)]
pub enum Fill {
    Default(Expr),
    /// An expression over the table's other columns.
    Generated(Expr),
}

/// How many rows an eKuiper scan table has: its `RETAIN_SIZE`, or one if a live source feeds it.
fn retained_rows(create: &ast::CreateRelation) -> Result<Option<u64>> {
    let option = |name| find_option(&create.connector.options, name);
    let is = |name, value: &str| option(name).map(|own| own.value.eq_ignore_ascii_case(value));
    let is_scanned = create.primary_key.is_empty() && is("kind", "lookup") != Some(true);
    match option("retain_size") {
        None => Ok((is_scanned && is("type", "file") == Some(false)).then_some(1)),
        Some(size) => size.value.parse().ok().filter(|_| is_scanned).map(Some).ok_or_else(|| {
            Diagnostic::error(
                size.value_span,
                "`RETAIN_SIZE` is a number of rows, for a scan table with no key",
            )
        }),
    }
}

impl<'a> Binder<'a> {
    pub(super) fn table(
        &mut self,
        create: &'a ast::CreateRelation,
        feed: Option<&Feed>,
        events: Relation,
        mut fills: Vec<Fill>,
        watermark: Option<(Expr, Micros)>,
    ) -> Result<TableDefinition> {
        let span = create.name.span;
        let mut block = Block::new(events.clone(), Clause::Scalar("a declaration"));
        let pairs = self.fresh_columns(&mut block.relation);
        let to_stored = |binder: &Self, expr: &mut Expr| {
            expr.replace(&mut |part| {
                Some(
                    binder
                        .plan
                        .read(pairs.iter().find(|(_, old)| part.as_column() == Some(*old))?.0),
                )
            })
        };
        fills.iter_mut().for_each(|fill| {
            if let Fill::Generated(value) = fill {
                to_stored(self, value)
            }
        });
        let named = |names: &[Name]| {
            names.iter().map(|name| self.declared_column(&block, name)).collect::<Result<Vec<_>>>()
        };
        let (key, versions) = (named(&create.primary_key)?, named(&create.version_columns)?);
        let mut key = key
            .iter()
            .map(Expr::as_column)
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| Diagnostic::error(span, "a primary key needs declared columns"))?;
        let mut columns: Vec<_> = block.relation.columns.iter().map(|named| named.column).collect();
        let needs_value = |&(index, column): &(usize, &ColumnId)| {
            create.columns.get(index).is_some_and(|definition| definition.not_null)
                || key.contains(column) && !self.dialect.relations.keys_can_be_null
        };
        let not_null =
            columns.iter().enumerate().filter(needs_value).map(|(_, column)| *column).collect();
        let has_serial = key.is_empty();
        if has_serial {
            key.push(self.plan.add_column("serial", Type::Int8));
            columns.push(key[0]);
        }
        let conflict = self.conflict(create, &columns, &versions)?;
        let mut stamp = None;
        if let Some((mut time, lateness)) = watermark {
            if !create.append_only {
                return Err(Diagnostic::error(
                    span,
                    "a table with a watermark must be `APPEND ONLY`",
                ));
            }
            to_stored(self, &mut time);
            stamp = Some((self.micros(time.clone(), None)?, time, lateness));
        }
        let watermark =
            stamp.as_ref().map(|((micros, _), _, lateness)| (micros.clone(), *lateness));
        let retained = retained_rows(create)?;
        let table = self.add(
            Op::Table(Table {
                columns,
                key: key.clone(),
                has_serial,
                append_only: create.append_only,
                not_null,
                conflict,
                watermark,
                retained: retained.filter(|_| !create.append_only),
            }),
            Vec::new(),
            span,
        );
        let values = events
            .columns
            .iter()
            .map(|named| self.plan.read(named.column))
            .chain(has_serial.then(|| Expr::null(Type::Int8)))
            .collect();
        if has_serial || create.append_only {
            self.add(Op::Write { table, values, action: Change::Insert }, vec![events.node], span);
        } else {
            self.upsert_or_delete(&events, table, values, feed.is_some_and(Feed::has_tombstones));
        }
        Ok(TableDefinition {
            relation: Relation { node: table, key: Some(key), ..block.relation },
            fills,
            time: stamp.map(|(_, time, _)| time),
            retained,
        })
    }

    /// Writes each event to a table with a primary key, or deletes its row if it says so.
    fn upsert_or_delete(
        &mut self,
        events: &Relation,
        table: NodeId,
        values: Vec<Expr>,
        has_tombstones: bool,
    ) {
        let (change, span) = (self.hidden_field(events, CHANGE_FIELD), self.plan[table].span);
        if has_tombstones {
            self.input_of(events).included.push((CHANGE_FIELD.to_owned(), Item::Tombstone));
        }
        // A declared column of that name may have another type.
        let deletes = if self.plan[change].ty == Type::Text {
            self.plan.read(change).compare(Comparison::Equal, Expr::text("delete")).or_false()
        } else {
            Expr::bool(false)
        };
        for (test, action) in
            [(deletes.clone().negated(), Change::Insert), (deletes, Change::Delete)]
        {
            let chosen = self.add(Op::Filter(test), vec![events.node], span);
            self.add(Op::Write { table, values: values.clone(), action }, vec![chosen], span);
        }
    }

    /// What an insert does to the row that has its key, unless it simply replaces it.
    fn conflict(
        &mut self,
        create: &ast::CreateRelation,
        columns: &[ColumnId],
        versions: &[Expr],
    ) -> Result<Option<Conflict>> {
        let policy = match (create.on_conflict, create.append_only) {
            (Some((policy, span)), true) if policy != OnConflict::Ignore => {
                return Err(Diagnostic::error(
                    span,
                    "an append-only table can only `DO NOTHING` on a conflict",
                ));
            }
            (Some((policy, _)), _) => policy,
            (None, true) => OnConflict::Ignore,
            (None, false) => OnConflict::Overwrite,
        };
        if create.primary_key.is_empty() || policy == OnConflict::Overwrite && versions.is_empty() {
            return Ok(None);
        }
        let old: Vec<_> = columns
            .iter()
            .map(|&column| {
                self.plan
                    .add_column(format!("old_{}", self.plan[column].name), self.plan[column].ty)
            })
            .collect();
        let stored = |new: &Expr| {
            columns
                .iter()
                .position(|column| new.as_column() == Some(*column))
                .map_or(new.clone(), |index| self.plan.read(old[index]))
        };
        // Versions compare in order, and null is the lowest.
        let is_current = versions.iter().rfold(Expr::bool(true), |if_equal, new| {
            let is_newer = Expr::any([
                stored(new).null_test(),
                new.clone().compare(Comparison::Greater, stored(new)),
            ]);
            Expr::new(ExprKind::IsDistinct(Box::new([new.clone(), stored(new)])), Type::Bool)
                .choose(is_newer, if_equal)
        });
        let merged = columns.iter().map(|&column| self.plan.read(column));
        let merged = merged
            .map(|new| {
                if policy == OnConflict::UpdateIfNotNull {
                    new.clone().or_else(stored(&new))
                } else {
                    new
                }
            })
            .collect();
        Ok(Some(Conflict {
            replaces: if policy == OnConflict::Ignore { Expr::bool(false) } else { is_current },
            old,
            merged,
        }))
    }

    /// The rows of a table, now and as they change.
    pub(super) fn scan_table(&mut self, table: &TableDefinition, span: Span) -> Result<Relation> {
        let mut relation = self.scan(table.relation.clone(), span);
        if let Some(time) = &table.time {
            let (micros, ty) = self.micros(time.clone(), None)?;
            let timing = Timing {
                time: self.compute(&mut relation, "time", micros),
                clock: Clock::Of(table.relation.node),
            };
            relation.times = vec![self.time_column(timing, ty, true)?];
            relation.times[0].equals.push((time.clone(), 0));
        }
        if let Some(count) = table.retained {
            let serial = self.tie(&mut relation, span).into_iter();
            let order = serial.map(|key| SortKey { descending: true, ..key }).collect();
            let limit = Limit { offset: 0, count: Some(count), with_ties: false };
            let top =
                Top { partition: Vec::new(), order, tie: Vec::new(), limit, transient: false };
            self.pipe(&mut relation, Op::Top(top), span);
        }
        Ok(relation)
    }
}
