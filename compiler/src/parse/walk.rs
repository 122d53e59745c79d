//! Searching an expression.

use super::ast::{Expr, ExprKind};

impl Expr {
    /// Whether this expression or any part of it passes a test. Subqueries are not searched.
    pub fn has(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.has(test))
    }

    fn operands(&self) -> Vec<&Self> {
        use ExprKind::*;
        match &self.kind {
            Null | Bool(_) | Number(_) | String(_) | Name(_) | Default | Star | Parameter(_)
            | Exists(_) | Subquery(_) => vec![],
            Field(one, _) | Not(one) | IsNull(one) | Is(one, _) | Cast { value: one, .. } => {
                vec![one]
            }
            Index(one, two)
            | Compare(_, one, two)
            | IsDistinct(one, two)
            | InArray(one, two)
            | Any(_, one, two) => {
                vec![one, two]
            }
            Slice { base, from, to } => {
                [base].into_iter().chain(from).chain(to).map(Box::as_ref).collect()
            }
            And(all) | Or(all) | Operator(_, all) | Array(all) | Row(all) => all.iter().collect(),
            Between { value, low, high } => vec![value, low, high],
            In(value, list) => [&**value].into_iter().chain(list).collect(),
            Case { operand, branches, otherwise } => {
                let branches = branches.iter().flat_map(|(condition, result)| [condition, result]);
                operand.iter().chain(otherwise).map(Box::as_ref).chain(branches).collect()
            }
            Call(call) => {
                let over = call.over.iter().flat_map(|over| {
                    over.partition_by
                        .iter()
                        .chain(over.order_by.iter().map(|item| &item.expr))
                        .chain(&over.when)
                });
                call.arguments.iter().chain(&call.filter).chain(over).collect()
            }
        }
    }
}
