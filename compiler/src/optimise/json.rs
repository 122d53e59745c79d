//! Turns what remains to be done to values without a type into calls of declared functions.

use super::rewrite_exprs;
use crate::functions;
use crate::parse::ast::Comparison;
use crate::plan::{Expr, ExprKind, Literal, Origin, Plan};
use crate::types::Type;

pub fn lower(plan: &mut Plan) {
    rewrite_exprs(plan, |_, _, expr| rewrite(expr));
}

fn call(name: &'static str, arguments: Vec<Expr>, origin: Origin) -> Expr {
    let overload = functions::overloads(name).next().expect("the function is declared");
    Expr::new(ExprKind::Call { name, overload, arguments, origin: Some(origin) }, overload.returns)
}

fn rewrite(expr: &mut Expr) {
    expr.operands_mut().for_each(rewrite);
    expr.kind = match std::mem::replace(&mut expr.kind, ExprKind::Null) {
        ExprKind::Member { object, name, exact, .. } => {
            call(
                if exact { "json_field" } else { "json_field_any_case" },
                vec![*object, Expr::text(name)],
                Origin::default(),
            )
            .kind
        }
        ExprKind::Compare(comparison, sides, origin) if sides[0].ty == Type::Json => {
            match comparison {
                Comparison::Equal => call("json_equals", sides.to_vec(), origin).kind,
                Comparison::NotEqual => call("json_equals", sides.to_vec(), origin).negated().kind,
                _ => {
                    call("json_compare", sides.to_vec(), origin)
                        .compare(comparison, Expr::literal(Literal::Int(0), Type::Int4))
                        .kind
                }
            }
        }
        other => other,
    };
}
