//! Change detection: what `had_changed`, `changed_col` and `changed_cols` share.

use rulec_runtime::pipeline::ColumnStyle;

use super::Binder;
use super::analytic::{Site, constant_text, flag, is_star};
use super::block::Block;
use super::call::check_arity;
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast;
use crate::plan::{AnalyticCall, Expr};
use crate::types::Type;

impl<'a> Binder<'a> {
    /// The values that `had_changed` or `changed_cols` watches, with their names.
    pub(super) fn watched(
        &mut self,
        block: &mut Block<'a>,
        arguments: &'a [ast::Expr],
    ) -> Vec<(String, Expr, ColumnStyle)> {
        let mut watched = Vec::new();
        for argument in arguments {
            if is_star(argument) {
                let columns = block.relation.columns.iter().filter(|named| !named.needs_qualifier);
                watched.extend(
                    columns.map(|named| {
                        (named.name.clone(), self.plan.read(named.column), named.style)
                    }),
                );
            } else {
                watched.push((
                    self.last_name(argument).unwrap_or_else(|| self.excerpt(argument.span)),
                    self.expr(block, argument),
                    ColumnStyle::Plain,
                ));
            }
        }
        watched
    }

    /// Whether a value changed, and what of it did.
    pub(super) fn changed(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        value: Expr,
        style: ColumnStyle,
        ignore_nulls: bool,
    ) -> (Expr, Expr) {
        if style == ColumnStyle::Spread {
            let site = Site {
                guard: Some(site.accepts.clone()).filter(|accepts| *accepts != Expr::bool(true)),
                ..site.clone()
            };
            let fields = self.primitive(
                block,
                &site,
                "changed",
                AnalyticCall::ChangedFields { object: value, ignore_nulls },
                Type::Json,
            );
            return (fields.clone().presence_test(), fields);
        }
        let call = AnalyticCall::Changed {
            value: value.clone(),
            store: site.stores(&value, ignore_nulls),
        };
        let mut changed = self.primitive(block, site, "changed", call, Type::Bool);
        if self.dialect.analytics.first_is_change {
            changed = Expr::any([changed, self.is_first_row(block, site)]);
        }
        (changed.clone(), value.only_if(changed))
    }

    /// The select items that `changed_cols` stands for.
    pub(super) fn changed_columns(
        &mut self,
        block: &mut Block<'a>,
        call: &'a ast::Call,
    ) -> Result<Vec<(String, Expr, ColumnStyle)>> {
        check_arity(call, 3..=usize::MAX)?;
        let prefix = constant_text(&call.arguments[0]).ok_or_else(|| {
            Diagnostic::error(call.arguments[0].span, "the prefix must be a constant string")
        })?;
        let (site, ignores_nulls) = (self.site(block, call)?, flag(&call.arguments[1])?);
        let mut columns = Vec::new();
        for (name, value, style) in self.watched(block, &call.arguments[2..]) {
            let (_, changed) = self.changed(block, &site, value, style, ignores_nulls);
            columns.push(match style {
                ColumnStyle::Spread => (
                    name,
                    self.function("json_prefixed", vec![changed, Expr::text(prefix)], call.span)?,
                    style,
                ),
                _ => (format!("{prefix}{name}"), changed, ColumnStyle::Sparse),
            });
        }
        Ok(columns)
    }
}
