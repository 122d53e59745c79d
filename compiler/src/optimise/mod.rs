//! Rewrites of the plan that keep its results.

mod fields;
mod json;
mod own_window;
mod prune;
mod spaced;
mod top_n;

use crate::plan::{Expr, NodeId, Op, Plan};

/// What the plan will become.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// A binary, whose `--output` can name any view.
    Binary,
    /// Code in another crate, which may give typed events, and reads materialized views on demand.
    Embedded,
}

/// Runs every pass, in order. Gives the columns of each node that are used, or `None` if the node is not.
pub fn optimise(plan: &mut Plan, target: Target) -> prune::Usage {
    fields::read_in_decoder(plan, target);
    json::lower(plan);
    top_n::limit_rankings(plan);
    spaced::find_spaced_sides(plan);
    own_window::find_own_windows(plan);
    prune::remove_unused(plan, target)
}

pub use prune::Usage;

/// Calls `rewrite` with each expression of the plan, and the node whose columns it reads.
/// A rewrite may add to that very node, so expressions are taken out and put back.
fn rewrite_exprs(plan: &mut Plan, mut rewrite: impl FnMut(&mut Plan, NodeId, &mut Expr)) {
    for node in plan.node_ids() {
        let mut rewrite_all =
            |plan: &mut Plan, scope, select: &dyn Fn(&mut Op) -> Vec<&mut Expr>| {
                let take = |expr| std::mem::replace(expr, Expr::bool(true));
                let mut exprs: Vec<_> = select(&mut plan[node].op).into_iter().map(take).collect();
                exprs.iter_mut().for_each(|expr| rewrite(plan, scope, expr));
                select(&mut plan[node].op)
                    .into_iter()
                    .zip(exprs)
                    .for_each(|(place, expr)| *place = expr);
            };
        if let Op::Compute(definitions) = &plan[node].op {
            // One at a time, as each may be traced through those before it.
            for index in 0..definitions.len() {
                rewrite_all(plan, node, &|op| match op {
                    Op::Compute(definitions) => vec![&mut definitions[index].1],
                    _ => Vec::new(),
                });
            }
            continue;
        }
        for (port, input) in plan[node].inputs.clone().into_iter().enumerate() {
            rewrite_all(plan, input, &|op| op.exprs_mut(port));
        }
        rewrite_all(plan, node, &Op::own_exprs_mut);
    }
}
