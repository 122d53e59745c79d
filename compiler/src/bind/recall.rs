//! The analytic functions that give back an earlier value: `lag`, `latest` and `LAST`.

use super::Binder;
use super::analytic::{Site, flag};
use super::block::Block;
use super::call::check_arity;
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::*;

/// The furthest that `lag` can look back.
const MAX_OFFSET: i64 = 1_000_000;

impl<'a> Binder<'a> {
    /// The value and default of `lag`, `latest` or `LAST`, as one type.
    fn value_and_default(
        &mut self,
        block: &mut Block<'a>,
        call: &'a ast::Call,
        default: usize,
    ) -> Result<(Expr, Option<Expr>)> {
        let first = &call.arguments[0];
        let value = if first.kind == Ast::Star {
            self.whole_row(block, first.span)?
        } else {
            self.expr(block, first)
        };
        let values = [value]
            .into_iter()
            .chain(call.arguments.get(default).map(|default| self.expr(block, default)))
            .collect();
        let mut values = self.unify(values, "the value and its default", call.span)?;
        Ok((values.remove(0), values.pop()))
    }

    /// The recalled value if there is one recent enough, or else the default. `recall` recalls any expression of the same row.
    fn recalled_or(
        &mut self,
        site: &Site,
        value: Expr,
        default: Option<Expr>,
        mut recall: impl FnMut(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let is_found = match &site.expires {
            Some((timing, duration)) => {
                let now = self.plan.read(timing.time);
                recall(self, now.clone())
                    .compare(Comparison::GreaterOrEqual, now.shifted(-duration))
            }
            None if default.is_some() => recall(self, Expr::bool(true)),
            None => return recall(self, value),
        };
        let default = default.unwrap_or(Expr::null(value.ty));
        is_found.choose(recall(self, value), default)
    }

    pub(super) fn lag(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        check_arity(call, 1..=4)?;
        let depth = call
            .arguments
            .get(1)
            .map_or(Ok(1), |offset| self.whole_number(offset, "the offset"))?;
        if !(1..=MAX_OFFSET).contains(&depth) {
            return Err(Diagnostic::error(
                call.arguments[1].span,
                format!("the offset must be from 1 to {MAX_OFFSET}"),
            ));
        }
        let ignores_nulls =
            call.arguments.get(3).map_or(Ok(site.expires.is_none() || call.ignore_nulls), flag)?;
        let (value, mut default) = self.value_and_default(block, call, 2)?;
        if self.dialect.analytics.default_from_first_row {
            default = default.map(|default| {
                if default.columns().is_empty() {
                    default
                } else {
                    self.running(block, site, Fold::First, default, Expr::bool(true))
                }
            });
        }
        let store = site.stores(&value, ignores_nulls);
        Ok(self.recalled_or(site, value, default, |binder, value| {
            binder.previous(block, site, value, depth as usize, store.clone())
        }))
    }

    pub(super) fn latest(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        call: &'a ast::Call,
        ignores_nulls: bool,
    ) -> Result<Expr> {
        check_arity(call, 1..=2)?;
        let (value, default) = self.value_and_default(block, call, 1)?;
        let store = site.stores(&value, ignores_nulls || call.ignore_nulls);
        Ok(self.recalled_or(site, value, default, |binder, value| {
            binder.running(block, site, Fold::Last, value, store.clone())
        }))
    }
}
