//! Resolving names and qualified names.

use super::Binder;
use super::block::{Block, Clause};
use super::relation::Named;
use crate::diagnostic::{Diagnostic, Result};
use crate::dialect::{Aliases, SharedName};
use crate::functions::Coercion;
use crate::parse::ast::{self, ExprKind as Ast, Name, Quote};
use crate::plan::{Expr, ExprKind};
use crate::types::Type;

/// How many diagnostics get advice on a name. Finding it tries every column, and few are shown.
const MOST_ADVISED: usize = 25;

impl<'a> Binder<'a> {
    pub(super) fn name(&mut self, block: &mut Block<'a>, name: &Name) -> Result<Expr> {
        let column = self.column(block, None, name);
        if let Some(index) =
            self.alias_for(block, name, column.as_ref().ok().and_then(Option::as_ref))?
        {
            return Ok(self.alias(block, index));
        }
        let bound = ["window_start", "window_end"]
            .iter()
            .position(|bound| name.text.eq_ignore_ascii_case(bound));
        match (column?, bound.filter(|_| block.bounds.is_some() && block.is_past_grouping())) {
            (Some(value), bound) if bound.is_none() || value.as_column().is_some() => Ok(value),
            (_, Some(bound)) => self.window_bound(block, bound, name.span),
            _ => self
                .outer_column(block, None, name)?
                .ok_or_else(|| self.unknown_column(block, None, name)),
        }
    }

    /// `base.name`: a column of a relation, or else a field of a value.
    pub(super) fn dotted(
        &mut self,
        block: &mut Block<'a>,
        base: &'a ast::Expr,
        name: &Name,
    ) -> Result<Expr> {
        if let Some(column) = self.qualified(block, base, name)? {
            return Ok(column);
        }
        let base = self
            .try_expr(block, base)
            .map_err(|error| self.unknown_qualifier(block, base).unwrap_or(error))?;
        self.field(base, name)
    }

    /// The alias that a name means here, if it means one. `column` is what it would mean otherwise.
    fn alias_for(
        &self,
        block: &Block<'a>,
        name: &Name,
        column: Option<&Expr>,
    ) -> Result<Option<usize>> {
        let mut alike = block.aliases_like(name);
        let Some(index) =
            alike.find(|&index| self.refers_to(name, &block.aliases[index].name.text))
        else {
            return Ok(None);
        };
        let alias = &block.aliases[index];
        let is_declared = column.is_some_and(|value| value.as_column().is_some());
        // In `round(t) AS t`, and wherever else that item could be meant, `t` is at least also a field.
        let is_field = is_declared || column.is_some() && self.mentions(alias.written, name);
        let is_meant = match (block.clause, self.dialect.names.aliases) {
            _ if alias.is_being_bound => false,
            (Clause::Result, _) if !block.in_aggregate => {
                !column.is_some_and(|value| block.keys.contains(value))
            }
            (_, Aliases::Everywhere) => {
                block.is_past_grouping() || !self.has_aggregate(alias.written)
            }
            (Clause::GroupBy | Clause::Alert, _) => !is_field,
            (Clause::Where, Aliases::UnlessColumn) if column.is_some() && !is_field => {
                return Err(Diagnostic::error(name.span, format!("`{}` could be the alias or a field of the event", name.text))
                    .help("repeat the aliased expression, or qualify the field with its stream's name; `--dialect ekuiper` takes the alias"));
            }
            (_, aliases) => aliases == Aliases::UnlessColumn && column.is_none(),
        };
        Ok(is_meant.then_some(index))
    }

    fn mentions(&self, expr: &ast::Expr, name: &Name) -> bool {
        expr.has(&mut |part| matches!(&part.kind, Ast::Name(other) | Ast::Field(_, other) if self.refers_to(name, &other.text)))
    }

    /// The value of a select item that has an alias.
    pub(super) fn alias(&mut self, block: &mut Block<'a>, index: usize) -> Expr {
        if let Some(value) = &block.aliases[index].value {
            return value.clone();
        }
        block.aliases[index].is_being_bound = true;
        let clause = block.clause;
        block.clause = if clause == Clause::Result { Clause::Select } else { clause };
        let value = self.expr(block, block.aliases[index].written);
        block.clause = clause;
        block.aliases[index].is_being_bound = false;
        block.aliases[index].value.insert(value).clone()
    }

    /// `relation.column`, if `base` names a relation that could have the column.
    fn qualified(
        &mut self,
        block: &mut Block<'a>,
        base: &ast::Expr,
        name: &Name,
    ) -> Result<Option<Expr>> {
        let Ast::Name(qualifier) = &base.kind else { return Ok(None) };
        if self.qualifier(block, base).is_none() {
            let is_column = self
                .column(block, None, qualifier)
                .is_ok_and(|found| found.is_some_and(|value| value.as_column().is_some()));
            return if is_column {
                Ok(None)
            } else {
                self.outer_column(block, Some(qualifier), name)
            };
        }
        match self.column(block, Some(qualifier), name)? {
            None if !block
                .relation
                .columns
                .iter()
                .any(|named| self.refers_to(qualifier, &named.name)) =>
            {
                Err(self.unknown_column(block, Some(qualifier), name))
            }
            found => Ok(found),
        }
    }

    /// The name that an expression is, if a relation in `FROM` has it.
    pub(super) fn qualifier<'e>(&self, block: &Block<'a>, expr: &'e ast::Expr) -> Option<&'e Name> {
        let Ast::Name(name) = &expr.kind else { return None };
        block.relation.columns.iter().any(|named| self.is_within(named, Some(name))).then_some(name)
    }

    pub(super) fn is_within(&self, named: &Named, qualifier: Option<&Name>) -> bool {
        match qualifier {
            Some(qualifier) => {
                named.qualifier.as_ref().is_some_and(|own| self.refers_to(qualifier, own))
            }
            None => !named.needs_qualifier,
        }
    }

    /// The declared column or the field of an event that a name refers to.
    pub(super) fn column(
        &self,
        block: &Block<'a>,
        qualifier: Option<&Name>,
        name: &Name,
    ) -> Result<Option<Expr>> {
        let visible: Vec<_> = block
            .relation
            .columns
            .candidates(&name.text)
            .filter(|named| self.is_within(named, qualifier))
            .collect();
        let mut declared: Vec<_> = visible
            .iter()
            .filter(|named| !named.is_open() && self.refers_to(name, &named.name))
            .collect();
        if declared.iter().any(|named| named.name == name.text) {
            declared.retain(|named| named.name == name.text);
        }
        let shared = self.dialect.names.shared;
        if shared == SharedName::Ambiguous
            && declared.iter().any(|named| named.column != declared[0].column)
        {
            let choices: Vec<_> = declared
                .iter()
                .filter_map(|named| Some(format!("`{}.{}`", named.qualifier.as_ref()?, named.name)))
                .collect();
            let error = Diagnostic::error(
                name.span,
                format!("there is more than one column `{}`", name.text),
            );
            return Err(if choices.len() > 1 && choices[0] != choices[1] {
                error.help(format!("write {}", choices.join(" or ")))
            } else {
                error
            });
        }
        // An event without a schema, on another side and further left, may have the field too.
        let first = declared.first().copied();
        let before = visible
            .iter()
            .take_while(|named| first.is_none_or(|first| !std::ptr::eq(**named, *first)));
        let open: Vec<_> = before
            .filter(|named| {
                named.is_open() && first.is_none_or(|first| first.qualifier != named.qualifier)
            })
            .collect();
        let member =
            |row: &Named, expected| self.member(self.plan.read(row.column), name, expected);
        Ok(match (first, &open[..]) {
            (None, []) => None,
            (None, [row]) => Some(member(row, true)),
            (_, [row, ..]) if shared == SharedName::Left => Some(member(row, true)),
            (Some(first), open) if open.is_empty() || block.clause == Clause::On => {
                Some(self.read(first))
            }
            (first, open) => {
                let declared = first
                    .map(|first| {
                        self.convert(self.plan.read(first.column), Type::Json, Coercion::Implicit)
                    })
                    .transpose()?;
                let sides = open.iter().map(|row| member(row, false)).chain(declared);
                Some(Expr::new(ExprKind::Coalesce(sides.collect()), Type::Json))
            }
        })
    }

    /// In `ON id = t.id`, a bare name that only `t` declares is the field of an event without a schema.
    pub(super) fn read_bare_name_from_event(
        &self,
        block: &Block<'a>,
        written: [&ast::Expr; 2],
        values: &mut [Expr; 2],
    ) {
        let row = block.relation.columns.iter().find(|named| named.is_open());
        for (written, value) in written.into_iter().zip(values) {
            if let (Ast::Name(name), Some(row)) = (&written.kind, row) {
                *value = self.member(self.plan.read(row.column), name, true);
            }
        }
    }

    pub(super) fn member(&self, object: Expr, name: &Name, expected: bool) -> Expr {
        let kind = ExprKind::Member {
            object: Box::new(object),
            name: name.text.clone(),
            exact: self.is_exact(name),
            expected,
        };
        Expr::new(kind, Type::Json).at(name.span)
    }

    /// The error for `base.column`, if `base` is a name that nothing in `FROM` has.
    fn unknown_qualifier(&self, block: &Block<'a>, base: &ast::Expr) -> Option<Diagnostic> {
        let Ast::Name(name) = &base.kind else { return None };
        let columns = &block.relation.columns;
        let mut relations: Vec<_> =
            columns.iter().filter_map(|named| named.qualifier.as_deref()).collect();
        relations.dedup();
        if relations.is_empty() || !matches!(self.column(block, None, name), Ok(None)) {
            return None;
        }
        let message = format!("nothing in `FROM` is called `{}`", name.text);
        let error = Diagnostic::error(name.span, message)
            .help(format!("use `{}`", relations.join("` or `")));
        let structs = columns.iter().filter(|named| self.plan[named.column].ty == Type::Json);
        let names = relations.into_iter().chain(structs.map(|named| named.name.as_str()));
        Some(error.suggest(&name.text, names))
    }

    pub(super) fn unknown_column(
        &self,
        block: &Block<'a>,
        qualifier: Option<&Name>,
        name: &Name,
    ) -> Diagnostic {
        let visible =
            block.relation.columns.iter().filter(|named| self.is_within(named, qualifier));
        let mut names = visible.map(|named| named.name.as_str()).peekable();
        let error = match qualifier {
            Some(qualifier) => Diagnostic::error(
                name.span,
                format!("`{}` has no column `{}`", qualifier.text, name.text),
            ),
            None if matches!(block.clause, Clause::Scalar(_)) && names.peek().is_none() => {
                let place = block.clause.describe();
                Diagnostic::error(name.span, format!("`{}` cannot be read in {place}", name.text))
                    .label("no column is available here")
            }
            None => Diagnostic::error(name.span, format!("there is no column `{}`", name.text)),
        };
        if self.diagnostics.len() >= MOST_ADVISED {
            return error;
        }
        let names: Vec<_> = names.collect();
        let error = match names.len() {
            _ if name.quote == Quote::Double => {
                error.help(format!("text goes in single quotes: '{}'", name.text))
            }
            _ if block.aliases.iter().any(|alias| self.refers_to(name, &alias.name.text)) => {
                return error.help("an alias cannot be used here; repeat its expression");
            }
            _ if matches!(name.text.to_lowercase().as_str(), "window_start" | "window_end") => {
                error.help(
                    "it comes from a window, such as `FROM TUMBLE(s, ts, INTERVAL '1 minute')`",
                )
            }
            1..=12 => error.help(format!("the columns are {}", names.join(", "))),
            _ => error,
        };
        let qualifiers =
            block.relation.columns.iter().filter_map(|named| named.qualifier.as_deref());
        error.suggest(
            &name.text,
            names.into_iter().chain(qualifiers.filter(|qualifier| *qualifier != name.text)),
        )
    }
}
