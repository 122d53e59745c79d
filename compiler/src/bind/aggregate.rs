//! Calls of aggregate functions: where they may stand, and their arguments, order and filter.

use super::Binder;
use super::block::{Block, Clause};
use super::call::check_arity;
use super::folds::Lowering;
use crate::diagnostic::{Diagnostic, Result};
use crate::functions::Coercion;
use crate::parse::ast::{self, ExprKind as Ast};
use crate::plan::{Aggregate, ColumnId, Expr, Fold, Literal, SortKey};

#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "count", "approx_count_distinct", "sum", "avg", "min", "max", "bool_and", "bool_or", "every",
    "var", "vars", "varp", "variance", "var_pop", "var_samp",
    "stddev", "stddevs", "stdev", "stdevp", "stddev_pop", "stddev_samp",
    "first", "last", "first_value", "last_value", "nth_value", "arg_min", "arg_max", "topone",
    "median", "percentile_cont", "percentile_disc", "string_agg",
    "collect", "collecttop", "array_agg", "jsonb_agg", "jsonb_object_agg", "merge_agg", "deduplicate",
    "mode", "percentile", "bit_and", "bit_or", "bit_xor",
];

/// The folds that an aggregate is made of. Each stands in its expression as a new column.
pub type Folds = Vec<(ColumnId, Aggregate)>;

/// Whether an aggregate always takes its order from `OVER`.
pub fn is_top(name: &str) -> bool {
    matches!(name, "topone" | "collecttop")
}

/// Makes the aggregates that depend on the order of their rows go by `tie`, and not by arrival.
pub fn break_ties(aggregates: &mut Folds, tie: &[SortKey]) {
    for (_, aggregate) in aggregates {
        aggregate.fold = match aggregate.fold {
            Fold::First => Fold::FirstBy,
            Fold::Last => Fold::LastBy,
            other => other,
        };
        if aggregate.fold.takes_order() && aggregate.distinct.is_none() {
            aggregate.order.extend_from_slice(tie);
        }
    }
}

/// Whether an `OVER` only gives an aggregate its order, as Azure writes it.
pub fn is_ordered_by_over(name: &str, call: &ast::Call) -> bool {
    let only_orders = call
        .over
        .as_ref()
        .is_some_and(|over| over.limit_duration.is_none() && over.partition_by.is_empty());
    only_orders && (is_top(name) || name.starts_with("percentile_") && call.arguments.len() == 1)
}

impl<'a> Binder<'a> {
    pub(super) fn has_aggregate(&self, expr: &ast::Expr) -> bool {
        expr.has(&mut |part| {
            let Ast::Call(call) = &part.kind else { return false };
            let name = call.name.text.to_lowercase();
            NAMES.contains(&name.as_str())
                && (call.over.is_none() || is_ordered_by_over(&name, call))
        })
    }

    /// An aggregate over a group.
    pub(super) fn aggregate(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        if !block.is_past_grouping() {
            let place =
                if block.in_aggregate { "another aggregate" } else { block.clause.describe() };
            let error =
                Diagnostic::error(call.span, format!("an aggregate cannot be used in {place}"));
            return Err(match block.clause {
                Clause::Where if !block.in_aggregate => error.help("test it in `HAVING`"),
                _ => error.help("compute it in a view or subquery, and select from that"),
            });
        }
        let mut folds = std::mem::take(&mut block.aggregates);
        block.in_aggregate = true;
        let (known, outer_reads) = (folds.len(), block.outer_reads);
        let value = self.lower_aggregate(block, name, call, &mut folds);
        let mut read = folds[known..]
            .iter_mut()
            .flat_map(|(_, fold)| fold.exprs_mut())
            .flat_map(|expr| expr.columns());
        let is_outer =
            block.outer_reads > outer_reads && block.domain.is_empty() && read.next().is_none();
        drop(read);
        (block.in_aggregate, block.aggregates) = (false, folds);
        if is_outer {
            return Err(Diagnostic::unsupported(
                call.span,
                "an aggregate of only an outer query's columns",
            ));
        }
        value
    }

    /// Adds the folds that a call needs, and gives its value in terms of them.
    pub(super) fn lower_aggregate(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &'a ast::Call,
        folds: &mut Folds,
    ) -> Result<Expr> {
        let order_by = match &call.over {
            Some(over) if is_top(name) || is_ordered_by_over(name, call) => &over.order_by,
            _ if call.order_by.is_empty() => &call.within_group,
            _ => &call.order_by,
        };
        let arity = match name {
            "count" | "collect" | "topone" => 0..=1,
            "arg_min" | "arg_max" | "string_agg" | "nth_value" | "percentile"
            | "jsonb_object_agg" => 2..=2,
            "mode" => usize::from(order_by.len() != 1)..=1,
            "percentile_cont" | "percentile_disc" => {
                if order_by.is_empty() {
                    2..=2
                } else {
                    1..=1
                }
            }
            "first_value" | "last_value" | "collecttop" | "deduplicate" => 1..=2,
            _ => 1..=1,
        };
        check_arity(call, arity)?;
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            arguments.push(match argument.kind {
                Ast::Star if name == "count" => Expr::bool(true),
                Ast::Star if matches!(name, "collect" | "topone" | "collecttop" | "merge_agg") => {
                    self.whole_row(block, argument.span)?
                }
                _ => self.expr(block, argument),
            });
        }
        let mut template = Aggregate::row_count();
        template.order = self.sort_keys(block, order_by);
        match (name, arguments.len()) {
            ("count", 0) => arguments.push(Expr::bool(true)),
            ("mode", 0) => arguments.push(template.order[0].value.clone()),
            (_, 0) | ("collecttop", 1) | ("deduplicate", 2) => {
                arguments.push(self.whole_row(block, call.span)?)
            }
            _ => {}
        }
        template.distinct =
            (call.distinct || name == "approx_count_distinct").then(|| arguments[0].clone());
        template.filter = call.filter.as_ref().map(|filter| self.condition(block, filter));
        let skips_nulls = match (name, arguments.get(1).map(|flag| flag.as_literal())) {
            ("first_value" | "last_value", Some(Some(Literal::Bool(flag)))) => *flag,
            ("first_value" | "last_value", Some(_)) => {
                return Err(Diagnostic::error(
                    call.arguments[1].span,
                    "expected `true` or `false`",
                ));
            }
            ("collect", _) => self.dialect.values.collect_skips_nulls == Some(true),
            _ => call.ignore_nulls || matches!(name, "arg_min" | "arg_max" | "string_agg"),
        };
        if skips_nulls {
            template = template.only_if(arguments[0].clone().presence_test());
        }
        let value =
            self.lower(&mut Lowering { name, folds, template, span: call.span }, arguments)?;
        let is_statistic =
            ["median", "percentile", "var", "stddev"].iter().any(|start| name.starts_with(start));
        if is_statistic && self.dialect.values.statistics_start_at_zero {
            let zero = self.convert(Expr::bigint(0), value.ty, Coercion::Assignment)?;
            return Ok(value.or_else(zero));
        }
        Ok(value)
    }

    pub(super) fn sort_keys(
        &mut self,
        block: &mut Block<'a>,
        items: &'a [ast::OrderItem],
    ) -> Vec<SortKey> {
        items
            .iter()
            .map(|item| {
                let value = self.expr(block, &item.expr);
                self.sort_key(value, item)
            })
            .collect()
    }

    pub(super) fn sort_key(&self, value: Expr, item: &ast::OrderItem) -> SortKey {
        let nulls_first =
            item.nulls_first.unwrap_or(item.descending && !self.dialect.windows.batches_only);
        let value = self.sortable(value.clone()).unwrap_or(value);
        SortKey { value, descending: item.descending, nulls_first }
    }
}
