//! `CREATE SOURCE`, `CREATE STREAM` and `CREATE TABLE`, and giving a stream its event time.

use rulec_runtime::pipeline::{Change, ColumnStyle, InputKind};
use rulec_runtime::value::Micros;

use super::block::{Block, Clause};
use super::relation::{Named, Relation};
use super::time::split_offset;
use super::{Binder, Entry, settings};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, Comparison, Name, OnConflict, Quote, Setting};
use crate::plan::*;
use crate::types::{Shape, Type};

#[derive(Clone)]
pub struct Stream {
    /// Its events, before they have a time.
    events: Relation,
    /// The event time and lateness that its declaration gives.
    time: Option<Expr>,
    lateness: Option<Micros>,
    /// Its events under each time and lateness that a rule has asked for.
    stamped: Vec<(Option<Expr>, Option<Micros>, Relation)>,
}

#[derive(Clone)]
pub struct TableDefinition {
    pub relation: Relation,
    /// For each named column, how it gets a value that a statement does not give.
    pub fills: Vec<Fill>,
    /// The column that has a watermark.
    time: Option<Expr>,
}

#[derive(Clone)]
pub enum Fill {
    Default(Expr),
    /// An expression over the table's other columns.
    Generated(Expr),
}

/// What an item of `FROM` says about its event time.
#[derive(Clone, Copy)]
pub struct TimeChoice<'a> {
    pub by: Option<&'a ast::Expr>,
    pub alias: Option<&'a Name>,
    /// `TIMESTAMP BY ... OVER key`: no key's clock can make another's events late.
    pub is_per_key: bool,
    pub options: &'a [Setting],
    pub may_be_reference: bool,
}

fn option<'s>(options: &'s [Setting], name: &str) -> Option<&'s Setting> {
    options.iter().find(|option| option.name.text.eq_ignore_ascii_case(name))
}

impl<'a> Binder<'a> {
    pub(super) fn create_relation(&mut self, create: &'a ast::CreateRelation) -> Result<Entry<'a>> {
        if let Some(include) = create.includes.first() {
            return Err(Diagnostic::unsupported(include.item.span, "`INCLUDE`"));
        }
        if let Some(connector) = option(&create.connector.options, "connector") {
            let warning = Diagnostic::warning(
                connector.value_span,
                format!("the `{}` connector is not supported", connector.value),
            );
            self.report(warning.help("the events are read from `--input` or standard input"));
        }
        let is_table = create.is_table && !self.dialect.relations.tables_are_inputs;
        let is_external =
            option(&create.connector.options, "datasource").is_some() || create.columns.is_empty();
        let kind = match (is_table, is_external) {
            (false, _) => InputKind::Stream,
            (true, true) => InputKind::Reference,
            (true, false) => InputKind::Optional,
        };
        let mut block = Block::new(
            self.source(&create.name, &create.columns, kind)?,
            Clause::Scalar("a declaration"),
        );
        let fills = self.fills(&mut block, create)?;
        let (time, lateness) =
            match (&create.watermark, option(&create.connector.options, "timestamp")) {
                (Some((name, watermark)), _) => self
                    .watermark(&mut block, name, watermark)
                    .map(|(time, lateness)| (Some(time), Some(lateness)))?,
                (None, Some(field)) => {
                    (Some(self.path(&mut block, &field.value, field.value_span)?), None)
                }
                (None, None) => (None, None),
            };
        if is_table {
            return self.table(create, block.relation, fills, time.zip(lateness)).map(Entry::Table);
        }
        Ok(Entry::Stream(Stream { events: block.relation, time, lateness, stamped: Vec::new() }))
    }

    /// Declares a stream without a schema, and gives its place in the catalog.
    pub(super) fn undeclared_stream(&mut self, name: &Name) -> usize {
        let entry = self.source(name, &[], InputKind::Stream).map_or(Entry::Broken, |events| {
            Entry::Stream(Stream { events, time: None, lateness: None, stamped: Vec::new() })
        });
        self.catalog.push((name.clone(), entry, None));
        self.catalog.len() - 1
    }

    /// Adds an input, and gives its events with the columns that are not generated.
    fn source(
        &mut self,
        name: &Name,
        definitions: &[ast::ColumnDefinition],
        kind: InputKind,
    ) -> Result<Relation> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (index, definition) in definitions.iter().enumerate() {
            if definitions[..index]
                .iter()
                .any(|earlier| self.refers_to(&definition.name, &self.spelling(&earlier.name)))
            {
                return Err(Diagnostic::error(
                    definition.name.span,
                    format!("there is already a column `{}`", definition.name.text),
                ));
            }
            if let (Some(shape), None) = (&definition.shape, &definition.generated) {
                let column = self.plan.add_column(&definition.name.text, shape.ty());
                fields.push(SourceField {
                    column,
                    path: vec![definition.name.text.clone()],
                    exact: self.dialect.names.keep_case,
                    expected: definition.default.is_none(),
                });
                columns.push(Named {
                    shape: Some(shape.clone()),
                    ..Named::new(self.spelling(&definition.name), column)
                });
            }
        }
        let declared = fields.iter().map(|field| field.column).collect();
        if definitions.is_empty() {
            let column = self.plan.add_column("event", Type::Json);
            fields.push(SourceField { column, path: Vec::new(), exact: false, expected: true });
            columns.push(Named { style: ColumnStyle::Spread, ..Named::new("*", column) });
        }
        let input = self.plan.inputs.len();
        let source =
            self.add(Op::Source(Source { input, fields, merge_by: None }), Vec::new(), name.span);
        (self.plan[source].from_stream, self.plan[source].owner) =
            (kind == InputKind::Stream, name.text.clone());
        let by_default = if self.dialect.values.epoch_by_magnitude {
            Epoch::ByMagnitude
        } else {
            Epoch::Guessed
        };
        let epoch = self.settings.epoch_unit.map_or(by_default, Epoch::Fixed);
        self.plan.inputs.push(Input {
            name: name.text.clone(),
            kind,
            source,
            columns: declared,
            epoch,
        });
        Ok(Relation {
            reads_stream: kind == InputKind::Stream,
            input: Some(input),
            ..Relation::new(source, columns)
        })
    }

    /// Applies the defaults, scales and generated columns to an input's events, and returns them for statements to apply too.
    fn fills(
        &mut self,
        block: &mut Block<'a>,
        create: &'a ast::CreateRelation,
    ) -> Result<Vec<Fill>> {
        let mut fills = Vec::new();
        for (index, definition) in
            create.columns.iter().filter(|definition| definition.generated.is_none()).enumerate()
        {
            let Named { column, shape, name, .. } = block.relation.columns[index].clone();
            let shape = shape.unwrap_or(Shape::Plain(self.plan[column].ty));
            let mut value =
                self.convert_to_shape(self.plan.read(column), &shape, Coercion::Assignment)?;
            let mut default = Expr::null(shape.ty());
            if let Some(written) = &definition.default {
                default = self.constant(written);
                default = self.convert_to_shape(default, &shape, Coercion::Assignment)?;
                value = value.or_else(default.clone());
            }
            block.relation.columns[index].column = self.compute(&mut block.relation, &name, value);
            fills.push(Fill::Default(default));
        }
        let mut given = Block::new(block.relation.clone(), Clause::Scalar("a generated column"));
        for (index, definition) in create.columns.iter().enumerate() {
            let Some(written) = &definition.generated else { continue };
            let mut value = self.expr(&mut given, written);
            if let Some(shape) = &definition.shape {
                value = self.convert_to_shape(value, shape, Coercion::Assignment)?;
            }
            let column = self.plan.add_column(&definition.name.text, value.ty);
            self.define(&mut block.relation, column, value.clone());
            block.relation.columns.insert(
                index,
                Named {
                    shape: definition.shape.clone(),
                    ..Named::new(self.spelling(&definition.name), column)
                },
            );
            fills.insert(index, Fill::Generated(value));
        }
        Ok(fills)
    }

    /// The time column and lateness of `WATERMARK FOR`.
    fn watermark(
        &mut self,
        block: &mut Block<'a>,
        name: &Name,
        watermark: &'a ast::Expr,
    ) -> Result<(Expr, Micros)> {
        let time = self.declared_column(block, name)?;
        self.micros(time.clone(), block.relation.input)?;
        let bound = self.expr(block, watermark);
        match split_offset(&bound) {
            (base, offset @ ..=0) if *base == time => Ok((time, -offset)),
            _ => Err(Diagnostic::unsupported(
                watermark.span,
                "a watermark other than the column less a constant interval",
            )
            .help(format!("write it like `{} - INTERVAL '5 seconds'`", name.text))),
        }
    }

    fn declared_column(&self, block: &Block<'a>, name: &Name) -> Result<Expr> {
        Ok(self
            .column(block, None, name)?
            .ok_or_else(|| self.unknown_column(block, None, name))?
            .0
            .at(name.span))
    }

    /// The field that a dotted path leads to.
    fn path(&mut self, block: &mut Block<'a>, path: &str, span: Span) -> Result<Expr> {
        let mut names =
            path.split('.').map(|text| Name { text: text.to_owned(), quote: Quote::None, span });
        let first = names.next().unwrap_or(Name { text: String::new(), quote: Quote::None, span });
        let first = self
            .column(block, None, &first)?
            .ok_or_else(|| self.unknown_column(block, None, &first))?;
        Ok(names.try_fold(first, |base, name| self.field(base, &name))?.0.at(span))
    }

    /// The events of the stream at a place in the catalog, with the time that a rule asks for.
    pub(super) fn read_stream(
        &mut self,
        index: usize,
        name: &Name,
        choice: TimeChoice<'a>,
    ) -> Result<Relation> {
        let Entry::Stream(stream) = self.catalog[index].1.clone() else {
            return Err(super::already_reported(name.span));
        };
        let (mut events, input) = (stream.events.clone(), stream.events.input.unwrap_or_default());
        if choice.may_be_reference && choice.by.is_none() && stream.stamped.is_empty() {
            self.plan.inputs[input].kind = InputKind::Reference;
            [self.plan.inputs[input].source, events.node]
                .into_iter()
                .for_each(|node| self.plan[node].from_stream = false);
            return Ok(Relation { reads_stream: false, ..events });
        }
        let mut block = Block::new(
            events.clone().qualified(Some(&choice.alias.unwrap_or(name).text)),
            Clause::Scalar("`TIMESTAMP BY`"),
        );
        let (time, lateness) = self.chosen_time(&mut block, &stream, name, choice)?;
        if let Some((.., stamped)) = stream
            .stamped
            .iter()
            .find(|(known, known_lateness, _)| (known, known_lateness) == (&time, &lateness))
        {
            return Ok(stamped.clone());
        }
        let owner = std::mem::replace(&mut self.owner, name.text.clone());
        let stamped = self.stamp(&mut events, time.clone(), lateness, name.span);
        self.owner = owner;
        stamped?;
        let source = self.plan.inputs[input].source;
        let is_direct =
            |time: &Expr| time.columns().iter().all(|&column| self.plan.provides(source, column));
        if let Some(time) = time.clone().filter(is_direct) {
            let merge_by = self.micros(time, Some(input))?.0;
            if let Op::Source(source) = &mut self.plan[source].op {
                source.merge_by.get_or_insert(merge_by);
            }
        }
        if let Entry::Stream(stream) = &mut self.catalog[index].1 {
            stream.stamped.push((time, lateness, events.clone()));
        }
        Ok(events)
    }

    fn chosen_time(
        &mut self,
        block: &mut Block<'a>,
        stream: &Stream,
        name: &Name,
        choice: TimeChoice<'a>,
    ) -> Result<(Option<Expr>, Option<Micros>)> {
        const OPTIONS: [&str; 3] = ["timestamp", "timeunit", "maxoutoforderness"];
        const WITHOUT_EFFECT: [&str; 2] = ["idletimeout", "statettl"];
        for Setting { name, .. } in choice.options {
            if !OPTIONS
                .iter()
                .chain(&WITHOUT_EFFECT)
                .any(|known| name.text.eq_ignore_ascii_case(known))
            {
                return Err(Diagnostic::unsupported(
                    name.span,
                    format!("the option `{}`", name.text),
                )
                .suggest(&name.text, OPTIONS));
            }
        }
        let [field, unit, disorder] = OPTIONS.map(|name| option(choice.options, name));
        if let Some(unit) = unit {
            self.plan.inputs[stream.events.input.unwrap_or_default()].epoch =
                Epoch::Fixed(settings::epoch_unit(&unit.value, unit.value_span)?);
        }
        let time = match (choice.by, field, &stream.time, &self.settings.event_time) {
            (Some(by), ..) => Some(self.expr(block, by)),
            (_, Some(field), ..) => Some(self.path(block, &field.value, field.value_span)?),
            (_, _, Some(declared), _) => Some(declared.clone()),
            (.., Some((path, span))) => {
                let time = self.path(
                    block,
                    path,
                    if *span == Span::default() { name.span } else { *span },
                );
                Some(time.map_err(|error| Diagnostic {
                    message: format!("`{}` has no column `{path}` for its event time", name.text),
                    ..error
                })?)
            }
            _ => None,
        };
        let declared = disorder
            .map(|disorder| settings::duration(&disorder.value, disorder.value_span))
            .transpose()?;
        let lateness = declared
            .or(stream.lateness.filter(|_| time == stream.time))
            .or(self.settings.lateness)
            .or(field.map(|_| 0));
        Ok((time, lateness.filter(|_| !choice.is_per_key)))
    }

    fn table(
        &mut self,
        create: &'a ast::CreateRelation,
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
        let needs_value = |(definition, column): &(&ast::ColumnDefinition, &ColumnId)| {
            definition.not_null || key.contains(column) && !self.dialect.relations.keys_can_be_null
        };
        let not_null = create
            .columns
            .iter()
            .zip(&columns)
            .filter(needs_value)
            .map(|(_, column)| *column)
            .collect();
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
        let table = self.add(
            Op::Table(Table {
                columns,
                key: key.clone(),
                has_serial,
                append_only: create.append_only,
                not_null,
                conflict,
                watermark,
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
        self.add(Op::Write { table, values, action: Change::Insert }, vec![events.node], span);
        Ok(TableDefinition {
            relation: Relation { node: table, key: Some(key), ..block.relation },
            fills,
            time: stamp.map(|(_, time, _)| time),
        })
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
        Ok(relation)
    }
}
