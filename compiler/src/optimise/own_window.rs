//! Finds joins of rows with the results of their own tumbling window, as in a z-score.
//!
//! Such rows need no lanes, timers or keys of their own: they wait beside their window.

use std::collections::BTreeSet;

use crate::plan::*;

pub fn find_own_windows(plan: &mut Plan) {
    for node in plan.node_ids() {
        if let Some(method) = (0..2).find_map(|side| own_window(plan, node, side))
            && let Op::Join(join) = &mut plan[node].op
        {
            join.method = method;
        }
    }
}

/// The method of a join, if its `side` has the very rows that a window on its other side summarises.
fn own_window(plan: &Plan, node: NodeId, side: usize) -> Option<JoinMethod> {
    let Op::Join(
        join @ Join { method: JoinMethod::Interval { rule, timing }, pads: [false, false], .. },
    ) = &plan[node].op
    else {
        return None;
    };
    let (rows, results) = (plan[node].inputs[side], plan[node].inputs[1 - side]);
    let passes_results =
        |op: &Op| matches!(op, Op::Compute(_) | Op::Rename(_) | Op::Filter(_) | Op::Relay(_));
    let window = chain(plan, results, passes_results).last()?;
    let Op::Window(Window {
        kind: WindowKind::Fixed { size, holds_end, .. },
        summary: Summary::Aggregates(_),
        partition,
        timing: own,
        end,
        ..
    }) = &plan[window].op
    else {
        return None;
    };
    let summarised = plan[window].inputs[0];
    let has_same_rows = matches!(plan[rows].op, Op::Rename(_))
        && chain(plan, summarised, |op| matches!(op, Op::Compute(_)))
            .any(|node| node == plan[rows].inputs[0]);

    let nearest = i64::from(!holds_end);
    let reach = if side == 0 {
        (rule.earliest, rule.latest)
    } else {
        (rule.latest.saturating_neg(), rule.earliest.saturating_neg())
    };
    let reaches_own_window = rule.is_spaced[1 - side]
        && reach == (nearest, size - 1 + nearest)
        && original(plan, rows, timing.times[side]) == original(plan, summarised, own.time)
        && original(plan, results, timing.times[1 - side]) == *end;

    let keys = |node, keys: Vec<&Expr>| -> Option<Vec<_>> {
        keys.iter().map(|key| Some(original(plan, node, key.as_column()?))).collect()
    };
    let equated = |side: usize| join.equalities.iter().map(|own| &own.sides[side]).collect();
    let (own_keys, their_keys) = (keys(rows, equated(side))?, keys(results, equated(1 - side))?);
    let has_same_key = own_keys == their_keys
        && BTreeSet::from_iter(own_keys)
            == BTreeSet::from_iter(keys(summarised, partition.iter().collect())?);

    (has_same_rows && reaches_own_window && has_same_key)
        .then_some(JoinMethod::OwnWindow { window, side })
}

/// A node and those before it, through the first that does not pass a test.
fn chain(plan: &Plan, node: NodeId, passes: fn(&Op) -> bool) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(node), move |&node| {
        passes(&plan[node].op).then(|| plan[node].inputs[0])
    })
}

/// The column that one of a node's is a copy of, or else itself.
fn original(plan: &Plan, node: NodeId, mut column: ColumnId) -> ColumnId {
    let passes = |op: &Op| op.passes_all() || matches!(op, Op::Rename(_) | Op::Window(_));
    for node in chain(plan, node, passes) {
        match &plan[node].op {
            Op::Rename(pairs) => {
                column =
                    pairs.iter().find(|(new, _)| *new == column).map_or(column, |(_, old)| *old);
            }
            Op::Compute(definitions) => {
                for (new, value) in definitions.iter().rev() {
                    column = value.as_column().filter(|_| *new == column).unwrap_or(column);
                }
            }
            _ => {}
        }
    }
    column
}
