//! Aggregate functions, each lowered to an expression over a few folds.

use super::Binder;
use super::block::{Block, Clause};
use super::call::check_arity;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::{Aggregate, ColumnId, Expr, ExprKind, Fold, Literal, SortKey};
use crate::types::Type;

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

/// One call being lowered.
pub struct Lowering<'f> {
    pub name: &'f str,
    folds: &'f mut Folds,
    /// The `DISTINCT`, `ORDER BY` and `FILTER` that each of its folds has.
    pub template: Aggregate,
    pub span: Span,
}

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

    /// Lowers an aggregate whose one argument is already bound.
    pub(super) fn lower_simple(
        &mut self,
        name: &str,
        value: Expr,
        filter: Expr,
        folds: &mut Folds,
    ) -> Result<Expr> {
        let (template, span) = (Aggregate::row_count().only_if(filter), value.span);
        self.lower(&mut Lowering { name, folds, template, span }, vec![value])
    }

    fn lower(&mut self, call: &mut Lowering<'_>, mut arguments: Vec<Expr>) -> Result<Expr> {
        let value = arguments.remove(0);
        let shape = value.shape.as_deref().cloned();
        let pick = |binder: &mut Self, call: &mut Lowering<'_>, fold, arguments: Vec<Expr>| {
            let ty = arguments[arguments.len() - 1].ty;
            Ok(binder.fold_column(call, fold, arguments, ty).shaped(shape.clone()))
        };
        match call.name {
            "count" | "approx_count_distinct" => Ok(self.count(call, value)),
            "sum" => self.sum(call, value),
            "avg" => self.average(call, value),
            "min" | "max" if value.shape.is_some() => {
                call.template = call.template.clone().only_if(value.clone().presence_test());
                let key = SortKey::ascending(self.sortable(value.clone())?);
                call.template.order = vec![SortKey { descending: call.name == "max", ..key }];
                pick(self, call, Fold::FirstBy, vec![value])
            }
            "min" | "max" => {
                let fold = if call.name == "min" { Fold::Min } else { Fold::Max };
                pick(self, call, fold, vec![self.numeric_if_json(value)?])
            }
            "bool_and" | "every" | "bool_or" => {
                let fold = if call.name == "bool_or" { Fold::Max } else { Fold::Min };
                Ok(self.fold_column(
                    call,
                    fold,
                    vec![self.convert(value, Type::Bool, Coercion::Implicit)?],
                    Type::Bool,
                ))
            }
            "first" | "first_value" | "last" | "last_value" => {
                let fold = match (call.name.starts_with("first"), call.template.order.is_empty()) {
                    (true, true) => Fold::First,
                    (true, false) => Fold::FirstBy,
                    (false, true) => Fold::Last,
                    (false, false) => Fold::LastBy,
                };
                pick(self, call, fold, vec![value])
            }
            "arg_min" | "arg_max" => {
                let by = self.numeric_if_json(arguments.remove(0))?;
                call.template = call.template.clone().only_if(by.clone().presence_test());
                call.template.order.insert(
                    0,
                    SortKey { descending: call.name == "arg_max", ..SortKey::ascending(by) },
                );
                pick(self, call, Fold::FirstBy, vec![value])
            }
            "topone" => {
                call.template.order.iter_mut().for_each(|key| key.nulls_first = !key.descending);
                pick(self, call, Fold::FirstBy, vec![value])
            }
            "median" => {
                self.percentile(call, Expr::literal(Literal::Float(0.5), Type::Float8), value)
            }
            "percentile_cont" | "percentile_disc" => {
                match (arguments.pop(), call.template.order.pop()) {
                    (Some(fraction), _) => self.percentile(call, fraction, value),
                    (None, Some(SortKey { value: sorted, descending: false, .. })) => {
                        self.percentile(call, value, sorted)
                    }
                    _ => {
                        Err(Diagnostic::unsupported(call.span, "a percentile in descending order"))
                    }
                }
            }
            "string_agg" => {
                let texts = [value, arguments.remove(0)]
                    .into_iter()
                    .map(|text| self.convert(text, Type::Text, Coercion::Implicit));
                Ok(self.fold_column(
                    call,
                    Fold::JoinText,
                    texts.collect::<Result<_>>()?,
                    Type::Text,
                ))
            }
            name if name.starts_with("var") || name.starts_with("std") => self.spread(call, value),
            _ => self.lower_collected(call, value, arguments),
        }
    }

    /// The column of a fold, which is shared with any other call that needs the same.
    pub(super) fn fold_column(
        &mut self,
        call: &mut Lowering<'_>,
        fold: Fold,
        arguments: Vec<Expr>,
        ty: Type,
    ) -> Expr {
        let mut aggregate = Aggregate { fold, arguments, ..call.template.clone() };
        if !fold.takes_order() {
            aggregate.order.clear();
        }
        self.share_fold(call.folds, call.name, aggregate, ty)
    }

    pub(super) fn share_fold(
        &mut self,
        folds: &mut Folds,
        name: &str,
        aggregate: Aggregate,
        ty: Type,
    ) -> Expr {
        let known = folds.iter().find(|(_, known)| *known == aggregate).map(|(column, _)| *column);
        let column = known.unwrap_or_else(|| {
            let name = match aggregate.fold {
                Fold::Count => "count",
                Fold::SumInt
                | Fold::SumBigint
                | Fold::SumFloat
                | Fold::SumNumeric
                | Fold::SumInterval
                | Fold::SumJson => "sum",
                _ => name,
            };
            folds.push((self.plan.add_column(name, ty), aggregate));
            folds[folds.len() - 1].0
        });
        self.plan.read(column)
    }

    fn count(&mut self, call: &mut Lowering<'_>, value: Expr) -> Expr {
        let present = if value.ty == Type::Bool {
            value
        } else {
            Expr::bool(true).only_if(value.presence_test())
        };
        self.fold_column(call, Fold::Count, vec![present], Type::Int8)
    }

    fn sum(&mut self, call: &mut Lowering<'_>, value: Expr) -> Result<Expr> {
        let (fold, input, output) = match value.ty {
            Type::Int2 | Type::Int4 => (Fold::SumInt, Type::Int8, Type::Int8),
            Type::Int8 if self.dialect.values.decimals_are_floats => {
                (Fold::SumInt, Type::Int8, Type::Int8)
            }
            Type::Int8 => (Fold::SumBigint, Type::Int8, Type::Numeric),
            Type::Numeric => (Fold::SumNumeric, Type::Numeric, Type::Numeric),
            Type::Float4 | Type::Float8 => (Fold::SumFloat, Type::Float8, Type::Float8),
            Type::Interval => (Fold::SumInterval, Type::Interval, Type::Interval),
            Type::Json => {
                // Adding zero makes numeric text a number, and reports anything else.
                let number =
                    self.function("+", vec![value.clone(), Expr::bigint(0)], value.span)?;
                return Ok(self.fold_column(call, Fold::SumJson, vec![number], Type::Json));
            }
            _ => return Err(needs_numbers(call, &value)),
        };
        let is_real = value.ty == Type::Float4 && call.name == "sum";
        let sum = self
            .fold_column(call, fold, vec![self.convert(value, input, Coercion::Implicit)?], output)
            .at(call.span);
        if is_real { self.convert(sum, Type::Float4, Coercion::Assignment) } else { Ok(sum) }
    }

    fn average(&mut self, call: &mut Lowering<'_>, value: Expr) -> Result<Expr> {
        let values = &self.dialect.values;
        let (value, quotient) = match value.ty {
            Type::Json => (self.convert(value, Type::Float8, Coercion::Implicit)?, None),
            ty if !ty.is_integer() || values.average_truncates => (value, None),
            _ => {
                (value, Some(if values.decimals_are_floats { Type::Float8 } else { Type::Numeric }))
            }
        };
        let (sum, count) = (self.sum(call, value.clone())?, self.count(call, value));
        let ty = quotient.unwrap_or(sum.ty);
        self.function("/", vec![self.convert(sum, ty, Coercion::Implicit)?, count], call.span)
    }

    /// Variance and standard deviation.
    fn spread(&mut self, call: &mut Lowering<'_>, value: Expr) -> Result<Expr> {
        let is_sample = match call.name {
            "var_pop" | "varp" | "stddev_pop" | "stdevp" => false,
            "stddev" | "var" => {
                let values = &self.dialect.values;
                let meaning =
                    if call.name == "var" { values.var_is_sample } else { values.stddev_is_sample };
                meaning.ok_or_else(|| {
                    Diagnostic::error(
                        call.span,
                        format!("`{}` means different things in different systems", call.name),
                    )
                    .help(format!(
                        "write `{0}_pop` or `{0}_samp`, or choose a `--dialect`",
                        call.name
                    ))
                })?
            }
            _ => true,
        };
        let variance = match value.ty {
            ty if !ty.is_number() && ty != Type::Json => return Err(needs_numbers(call, &value)),
            ty if (ty.is_integer() || ty == Type::Numeric)
                && !self.dialect.values.decimals_are_floats =>
            {
                self.exact_variance(call, value, is_sample)?
            }
            _ => {
                let value = self.convert(value, Type::Float8, Coercion::Implicit)?;
                self.fold_column(
                    call,
                    if is_sample { Fold::VarSamp } else { Fold::VarPop },
                    vec![value],
                    Type::Float8,
                )
            }
        };
        if call.name.starts_with("var") {
            Ok(variance)
        } else {
            self.function("sqrt", vec![variance], call.span)
        }
    }

    fn exact_variance(
        &mut self,
        call: &mut Lowering<'_>,
        value: Expr,
        is_sample: bool,
    ) -> Result<Expr> {
        let (span, value) = (call.span, self.convert(value, Type::Numeric, Coercion::Implicit)?);
        let square = self.function("*", vec![value.clone(), value.clone()], span)?;
        let (squares, sum, count) =
            (self.sum(call, square)?, self.sum(call, value.clone())?, self.count(call, value));
        let apply = |symbol, left, right| self.function(symbol, vec![left, right], span);
        let deviations =
            apply("-", squares, apply("/", apply("*", sum.clone(), sum)?, count.clone())?)?;
        let zero = self.convert(Expr::bigint(0), Type::Numeric, Coercion::Implicit)?;
        let deviations =
            deviations.clone().compare(Comparison::Less, zero.clone()).choose(zero, deviations);
        apply("/", deviations, count.shifted(-i64::from(is_sample)))
    }

    /// The constant from 0 to 1 that says which percentile is meant.
    pub(super) fn fraction(&self, fraction: Expr) -> Result<Expr> {
        let fraction = self.convert(fraction, Type::Float8, Coercion::Implicit)?;
        match fraction.kind {
            ExprKind::Literal(Literal::Float(0.0..=1.0)) | ExprKind::Null => Ok(fraction),
            _ => {
                Err(Diagnostic::error(fraction.span, "a percentile must be a constant from 0 to 1"))
            }
        }
    }

    fn percentile(&mut self, call: &mut Lowering<'_>, fraction: Expr, value: Expr) -> Result<Expr> {
        let (fraction, value) = match self.fraction(fraction)? {
            Expr { kind: ExprKind::Null, .. } => {
                (Expr::literal(Literal::Float(0.0), Type::Float8), Expr::null(value.ty))
            }
            fraction => (fraction, value),
        };
        Ok(match (call.name, value.ty) {
            ("percentile_disc", ty) => self.fold_column(
                call,
                Fold::PercentileDisc,
                vec![fraction, self.numeric_if_json(value)?],
                ty,
            ),
            _ => self.fold_column(
                call,
                Fold::PercentileCont,
                vec![fraction, self.convert(value, Type::Float8, Coercion::Implicit)?],
                Type::Float8,
            ),
        })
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

fn needs_numbers(call: &Lowering<'_>, value: &Expr) -> Diagnostic {
    Diagnostic::error(call.span, format!("`{}` needs numbers, not {}", call.name, value.ty))
}
