//! Rewrites of the plan that keep its results.

mod fields;
mod json;
mod prune;
mod top_n;

use crate::plan::{Expr, NodeId, Op, Plan};

/// What the plan will become.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// A binary, whose `--output` can name any view.
    Binary,
    /// Code in another crate, which may give typed events and takes only rules' and queries' rows.
    Embedded,
}

/// Runs every pass, in order. Gives the columns of each node that are used, or `None` if the node is not.
pub fn optimise(plan: &mut Plan, target: Target) -> prune::Usage {
    fields::read_in_decoder(plan, target);
    json::lower(plan);
    top_n::limit_rankings(plan);
    prune::remove_unused(plan, target)
}

pub use prune::Usage;

/// Calls `rewrite` with each expression of the plan, and the node whose columns it reads.
fn rewrite_exprs(plan: &mut Plan, mut rewrite: impl FnMut(&mut Plan, NodeId, &mut Expr)) {
    for node in plan.node_ids() {
        for port in 0..plan[node].inputs.len().max(1) {
            let reads_itself =
                matches!(plan[node].op, Op::Compute(_) | Op::Source(_) | Op::Table(_));
            let scope =
                plan[node].inputs.get(port).copied().filter(|_| !reads_itself).unwrap_or(node);
            // A rewrite may add to this very node, so each expression is taken out and put back.
            let count = plan[node].op.exprs_mut(port).len();
            for index in 0..count {
                let mut expr = std::mem::replace(
                    plan[node].op.exprs_mut(port).swap_remove(index),
                    Expr::bool(true),
                );
                rewrite(plan, scope, &mut expr);
                *plan[node].op.exprs_mut(port).swap_remove(index) = expr;
            }
        }
        for index in 0..plan[node].op.own_exprs_mut().len() {
            let mut expr = std::mem::replace(
                plan[node].op.own_exprs_mut().swap_remove(index),
                Expr::bool(true),
            );
            rewrite(plan, node, &mut expr);
            *plan[node].op.own_exprs_mut().swap_remove(index) = expr;
        }
    }
}
