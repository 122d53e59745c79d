//! The select list: `*`, and the names of columns that have no alias.

use rulec_runtime::pipeline::ColumnStyle;

use super::Binder;
use super::block::Block;
use super::group_by::as_call;
use super::select::Item;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::Unaliased;
use crate::functions::Coercion;
use crate::parse::ast::{self, ExprKind as Ast, QueryBody, SelectItem};
use crate::plan::Expr;
use crate::types::Type;

impl<'a> Binder<'a> {
    pub(super) fn items(&mut self, block: &mut Block<'a>, written: &'a [SelectItem]) -> Vec<Item> {
        let (mut items, mut unnamed) = (Vec::new(), 0);
        for item in written {
            let bound = match item {
                SelectItem::Star { of, except, replace, span } => {
                    self.star(block, of.as_ref(), except, replace, *span)
                }
                SelectItem::Expr { expr, alias, invisible } => self
                    .item(block, expr, alias.as_ref(), &mut unnamed)
                    .map(|bound| if *invisible { Vec::new() } else { bound }),
            };
            items.extend(bound.map_err(|error| self.report(error)).unwrap_or_default());
        }
        items
    }

    fn item(
        &mut self,
        block: &mut Block<'a>,
        expr: &'a ast::Expr,
        alias: Option<&ast::Name>,
        unnamed: &mut usize,
    ) -> Result<Vec<Item>> {
        if let Some(call) = as_call(expr, "changed_cols") {
            return Ok(self
                .changed_columns(block, call)?
                .into_iter()
                .map(|(name, value, style)| Item::new(name, value, style))
                .collect());
        }
        let name = alias
            .map_or_else(|| self.default_name(block, expr, unnamed), |alias| self.spelling(alias));
        if let Some([object]) = as_call(expr, "extract").map(|call| &call.arguments[..]) {
            let object = self.expr(block, object);
            let row = self.function("json_as_row", vec![object, Expr::text(&name)], expr.span)?;
            return Ok(vec![Item::new(name, row, ColumnStyle::Spread)]);
        }
        let is_own = |index: &usize| std::ptr::eq(block.aliases[*index].written, expr);
        let value = match alias.and_then(|alias| block.aliases_like(alias).find(is_own)) {
            Some(index) => self.alias(block, index),
            None => self.expr(block, expr),
        };
        // The members of an undeclared element become columns.
        if as_call(expr, "unnest").is_some() && value.ty == Type::Json && value.shape.is_none() {
            let row = self.function("json_as_row", vec![value, Expr::text(&name)], expr.span)?;
            return Ok(vec![Item::new(name, row, ColumnStyle::Spread)]);
        }
        let is_sparse = as_call(expr, "changed_col").is_some();
        Ok(vec![Item::new(
            name,
            value,
            if is_sparse { ColumnStyle::Sparse } else { ColumnStyle::Plain },
        )])
    }

    fn star(
        &mut self,
        block: &mut Block<'a>,
        of: Option<&'a ast::Expr>,
        except: &[(Option<ast::Name>, ast::Name)],
        replace: &'a [(ast::Expr, ast::Name)],
        span: Span,
    ) -> Result<Vec<Item>> {
        let qualifier = of.and_then(|of| self.qualifier(block, of));
        let record = of.filter(|_| qualifier.is_none()).map(|record| self.try_expr(block, record));
        let mut items: Vec<_> = match record.transpose()? {
            Some(record) => match self.fields(&record, span)? {
                Some(fields) => fields
                    .into_iter()
                    .map(|(name, value)| Item::new(name, value, ColumnStyle::Plain))
                    .collect(),
                None if record.ty == Type::Json => {
                    vec![Item::new("*".to_owned(), record, ColumnStyle::Spread)]
                }
                None => {
                    return Err(Diagnostic::error(
                        span,
                        format!("a value of type {} has no fields", record.ty),
                    ));
                }
            },
            None => (block.relation.columns.iter())
                .filter(|named| self.is_within(named, qualifier))
                .map(|named| Item::new(named.name.clone(), self.read(named), named.style))
                .collect(),
        };
        if items.is_empty() {
            return Err(Diagnostic::error(span, "`*` needs a `FROM`"));
        }
        for (qualifier, name) in except {
            if let Some(qualifier) = qualifier {
                let column = self
                    .column(block, Some(qualifier), name)?
                    .filter(|column| column.as_column().is_some());
                let column =
                    column.ok_or_else(|| self.unknown_column(block, Some(qualifier), name))?;
                items.retain(|item| item.value != column);
                continue;
            }
            if !items
                .iter()
                .any(|item| item.style == ColumnStyle::Spread || self.refers_to(name, &item.name))
            {
                return Err(Diagnostic::error(
                    name.span,
                    format!("there is no column `{}`", name.text),
                )
                .suggest(&name.text, items.iter().map(|item| item.name.as_str())));
            }
            items.retain(|item| !self.refers_to(name, &item.name));
        }
        for item in &mut items {
            item.is_from_star = true;
            if item.style == ColumnStyle::Spread && !except.is_empty() {
                let arguments = [item.value.clone()].into_iter().chain(
                    except
                        .iter()
                        .filter(|(qualifier, _)| qualifier.is_none())
                        .map(|(_, name)| Expr::text(&name.text)),
                );
                item.value = self.function("json_without", arguments.collect(), span)?;
            }
        }
        for (value, name) in replace {
            let replacement =
                Item::new(self.spelling(name), self.expr(block, value), ColumnStyle::Plain);
            match items.iter_mut().find(|item| self.refers_to(name, &item.name)) {
                Some(item) => *item = replacement,
                None => items.push(replacement),
            }
        }
        Ok(items)
    }

    /// The current row as one object.
    pub(super) fn whole_row(&self, block: &Block<'a>, span: Span) -> Result<Expr> {
        let (open, named): (Vec<_>, Vec<_>) = block
            .relation
            .columns
            .iter()
            .filter(|named| !named.needs_qualifier)
            .partition(|named| named.is_open());
        let mut objects: Vec<_> = open.iter().map(|row| self.plan.read(row.column)).collect();
        if !named.is_empty() {
            let members = named
                .iter()
                .flat_map(|named| [Expr::text(&named.name), self.plan.read(named.column)]);
            objects.insert(0, self.function("json_object", members.collect(), span)?.shaped(None));
        }
        if objects.len() == 1 {
            self.convert(objects.remove(0), Type::Json, Coercion::Implicit)
        } else {
            self.function("json_merge", objects, span)
        }
    }

    fn default_name(&self, block: &Block<'a>, expr: &ast::Expr, unnamed: &mut usize) -> String {
        let is_column = match &expr.kind {
            Ast::Field(base, _) => self.qualifier(block, base).is_some(),
            kind => matches!(kind, Ast::Name(_) | Ast::Call(_)),
        };
        match (self.dialect.names.unaliased, self.last_name(expr)) {
            (Unaliased::Text, _) => self.text_name(block, expr),
            (Unaliased::Numbered, Some(name)) if is_column => name,
            (Unaliased::Numbered, _) => {
                format!("kuiper_field_{}", std::mem::replace(unnamed, *unnamed + 1))
            }
            (Unaliased::LastName, name) => name.unwrap_or_else(|| "?column?".to_owned()),
        }
    }

    /// The column or function that an expression is named after.
    pub(super) fn last_name(&self, expr: &ast::Expr) -> Option<String> {
        match &expr.kind {
            Ast::Name(name) | Ast::Field(_, name) => Some(self.spelling(name)),
            Ast::Call(call) => call.name.text.rsplit('.').next().map(str::to_lowercase),
            Ast::Cast { style: ast::CastStyle::Function, .. } => Some("cast".to_owned()),
            Ast::Cast { value, .. } | Ast::Index(value, _) => self.last_name(value),
            Ast::Case { .. } => Some("case".to_owned()),
            Ast::Exists(_) => Some("exists".to_owned()),
            Ast::Subquery(query) => {
                let QueryBody::Select(select) = &query.body else { return None };
                let SelectItem::Expr { expr, alias, .. } = &select.items[0] else { return None };
                alias.as_ref().map(|alias| self.spelling(alias)).or_else(|| self.last_name(expr))
            }
            _ => None,
        }
    }

    pub(super) fn text_name(&self, block: &Block<'a>, expr: &ast::Expr) -> String {
        let is_enclosed = self.source[expr.span.start..].starts_with('(');
        match &expr.kind {
            Ast::Name(name) => name.text.clone(),
            Ast::Field(base, name) if self.qualifier(block, base).is_some() => name.text.clone(),
            Ast::Field(base, name) => format!("{}.{}", self.text_name(block, base), name.text),
            Ast::Operator(symbol, operands) if operands.len() == 2 && !is_enclosed => {
                format!(
                    "{} {symbol} {}",
                    self.text_name(block, &operands[0]),
                    self.text_name(block, &operands[1])
                )
            }
            _ => self.source[expr.span.start..expr.span.end]
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        }
    }
}
