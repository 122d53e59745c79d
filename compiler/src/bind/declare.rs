//! `CREATE SOURCE`, `CREATE STREAM` and `CREATE TABLE`: what they have in common.

use rulec_runtime::pipeline::InputKind;
use rulec_runtime::value::Micros;

use super::block::{Block, Clause};
use super::relation::Named;
use super::stream::Stream;
use super::table::Fill;
use super::time::split_offset;
use super::{Binder, Entry};
use crate::connectors::{Feed, find_option};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, Name, Quote};
use crate::plan::Expr;
use crate::types::Shape;

impl<'a> Binder<'a> {
    pub(super) fn create_relation(&mut self, create: &'a ast::CreateRelation) -> Result<Entry<'a>> {
        let feed = Feed::new(create, &mut self.diagnostics)?;
        let option = |name| find_option(&create.connector.options, name);
        // Where a table only types an input, one that a connector keeps up to date is still a table.
        let is_table = create.is_table
            && (!self.dialect.relations.tables_are_inputs
                || feed.is_some() && !create.primary_key.is_empty());
        let is_external = option("datasource").is_some() || create.columns.is_empty();
        let kind = match (is_table, is_external) {
            (false, _) => InputKind::Stream,
            (true, true) => InputKind::Reference,
            (true, false) => InputKind::Optional,
        };
        let events = self.declared_input(create, feed.as_ref(), kind)?;
        let mut block = Block::new(events, Clause::Scalar("a declaration"));
        let fills = self.fills(&mut block, create)?;
        let (time, lateness) = match (&create.watermark, option("timestamp")) {
            (Some((name, watermark)), _) => self
                .watermark(&mut block, name, watermark)
                .map(|(time, lateness)| (Some(time), Some(lateness)))?,
            (None, Some(field)) => {
                (Some(self.path(&mut block, &field.value, field.value_span)?), None)
            }
            (None, None) => (None, None),
        };
        if is_table {
            let watermark = time.zip(lateness);
            return self
                .table(create, feed.as_ref(), block.relation, fills, watermark)
                .map(Entry::Table);
        }
        Ok(Entry::Stream(Stream::new(block.relation, time, lateness)))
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
        if !create.includes.is_empty() {
            let included = block.relation.columns[fills.len()..].iter();
            fills.extend(
                included.map(|named| Fill::Default(Expr::null(self.plan[named.column].ty))),
            );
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

    pub(super) fn declared_column(&self, block: &Block<'a>, name: &Name) -> Result<Expr> {
        Ok(self
            .column(block, None, name)?
            .ok_or_else(|| self.unknown_column(block, None, name))?
            .at(name.span))
    }

    /// The field that a dotted path leads to.
    pub(super) fn path(&mut self, block: &mut Block<'a>, path: &str, span: Span) -> Result<Expr> {
        let mut names =
            path.split('.').map(|text| Name { text: text.to_owned(), quote: Quote::None, span });
        let first = names.next().unwrap_or(Name { text: String::new(), quote: Quote::None, span });
        let first = self
            .column(block, None, &first)?
            .ok_or_else(|| self.unknown_column(block, None, &first))?;
        Ok(names.try_fold(first, |base, name| self.field(base, &name))?.at(span))
    }
}
