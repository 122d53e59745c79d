//! Aggregates that keep a group's values, and are functions of the array of them.

use super::Binder;
use super::folds::Lowering;
use super::shape::{JSONB, shape_of};
use crate::diagnostic::{Diagnostic, Result};
use crate::functions::Coercion;
use crate::plan::{Expr, ExprKind, Fold, Literal, SortKey};
use crate::types::Type;

impl Binder<'_> {
    fn collect(&mut self, call: &mut Lowering<'_>, value: Expr) -> Result<Expr> {
        let value = self.convert(value, Type::Json, Coercion::Implicit)?;
        Ok(self.fold_column(call, Fold::Collect, vec![value], Type::Json))
    }

    /// The values that are not null, in the order written or else in their own.
    fn collect_sorted(&mut self, call: &mut Lowering<'_>, value: Expr) -> Result<Expr> {
        call.template = call.template.clone().only_if(value.clone().presence_test());
        if call.template.order.is_empty() {
            call.template.order.push(SortKey::ascending(self.numeric_if_json(value.clone())?));
        }
        self.collect(call, value)
    }

    /// Lowers an aggregate of this kind, whose first argument is `value`.
    pub(super) fn lower_collected(
        &mut self,
        call: &mut Lowering<'_>,
        value: Expr,
        mut others: Vec<Expr>,
    ) -> Result<Expr> {
        let (span, shape, like) = (call.span, shape_of(&value), value.alike(ExprKind::Null));
        let (function, arguments) = match call.name {
            "collect" => return self.collect(call, value),
            "array_agg" => return Ok(self.collect(call, value)?.shaped(Some(shape.array()))),
            "jsonb_agg" => return Ok(self.collect(call, value)?.shaped(Some(JSONB))),
            "jsonb_object_agg" => {
                let pair = self.function("json_array", vec![value, others.remove(0)], span)?;
                let pairs = self.collect(call, pair)?;
                return Ok(self.function("zip", vec![pairs], span)?.shaped(Some(JSONB)));
            }
            "merge_agg" if self.dialect.values.merges_texts => {
                ("array_to_string", vec![self.collect(call, value)?, Expr::text(",")])
            }
            "merge_agg" => ("collected_merged", vec![self.collect(call, value)?]),
            "deduplicate" if others.is_empty() => {
                call.template = call.template.clone().only_if(value.clone().presence_test());
                ("array_distinct", vec![self.collect(call, value)?])
            }
            "deduplicate" => {
                let pair = self.function("json_array", vec![value, others.remove(1)], span)?;
                (
                    "collected_deduplicated",
                    vec![self.collect(call, pair)?, self.unvarying(others.remove(0))?],
                )
            }
            "collecttop" => {
                call.template.order.iter_mut().for_each(|key| key.nulls_first = !key.descending);
                (
                    "collected_ranked",
                    vec![self.collect(call, others.remove(0))?, self.unvarying(value)?],
                )
            }
            "mode" => {
                let values = self.collect_sorted(call, value)?;
                return self
                    .typed_like(self.function("collected_mode", vec![values], span)?, &like);
            }
            "nth_value" => {
                let Some(&Literal::Int(place @ 1..)) = others[0].as_literal() else {
                    return Err(Diagnostic::error(others[0].span, "expected a constant from 1 up"));
                };
                let arguments = vec![self.collect(call, value)?, Expr::bigint(place - 1)];
                return self.typed_like(self.function("json_element", arguments, span)?, &like);
            }
            "percentile" => (
                "collected_at_fraction",
                vec![self.collect_sorted(call, value)?, self.fraction(others.remove(0))?],
            ),
            _ => {
                let operator = match call.name {
                    "bit_and" => "&",
                    "bit_or" => "|",
                    _ => "#",
                };
                // Repeats change only an exclusive or.
                call.template.distinct =
                    call.template.distinct.take().or((operator != "#").then(|| value.clone()));
                ("collected_bits", vec![self.collect(call, value)?, Expr::text(operator)])
            }
        };
        self.function(function, arguments, span)
    }

    /// An element of the array, as the type that it had.
    fn typed_like(&self, element: Expr, like: &Expr) -> Result<Expr> {
        Ok(Expr {
            shape: like.shape.clone(),
            ..self.convert(element, like.ty, Coercion::Implicit)?
        })
    }

    fn unvarying(&self, argument: Expr) -> Result<Expr> {
        match argument.as_literal() {
            Some(Literal::Bool(_) | Literal::Int(_)) => Ok(argument),
            _ => Err(Diagnostic::error(argument.span, "this argument must be a constant")),
        }
    }
}
