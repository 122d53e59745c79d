//! Each aggregate as an expression over a few folds.

use super::Binder;
use super::aggregate::Folds;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::Comparison;
use crate::plan::{Aggregate, Expr, ExprKind, Fold, Literal, SortKey};
use crate::types::Type;

/// One call being lowered.
pub struct Lowering<'f> {
    pub name: &'f str,
    pub folds: &'f mut Folds,
    /// The `DISTINCT`, `ORDER BY` and `FILTER` that each of its folds has.
    pub template: Aggregate,
    pub span: Span,
}

fn needs_numbers(call: &Lowering<'_>, value: &Expr) -> Diagnostic {
    Diagnostic::error(call.span, format!("`{}` needs numbers, not {}", call.name, value.ty))
}

impl Binder<'_> {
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

    pub(super) fn lower(
        &mut self,
        call: &mut Lowering<'_>,
        mut arguments: Vec<Expr>,
    ) -> Result<Expr> {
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
}
