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
    let window = plan.chain(results, Op::maps_or_filters).last()?;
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
        && plan
            .chain(summarised, |op| matches!(op, Op::Compute(_)))
            .any(|node| node == plan[rows].inputs[0]);

    let nearest = i64::from(!holds_end);
    let reach = if side == 0 {
        (rule.earliest, rule.latest)
    } else {
        (rule.latest.saturating_neg(), rule.earliest.saturating_neg())
    };
    let reaches_own_window = rule.is_spaced[1 - side]
        && reach == (nearest, size - 1 + nearest)
        && plan.original(rows, timing.times[side]) == plan.original(summarised, own.time)
        && plan.original(results, timing.times[1 - side]) == *end;

    let keys = |node, keys: Vec<&Expr>| -> Option<Vec<_>> {
        keys.iter().map(|key| Some(plan.original(node, key.as_column()?))).collect()
    };
    let equated = |side: usize| join.equalities.iter().map(|own| &own.sides[side]).collect();
    let (own_keys, their_keys) = (keys(rows, equated(side))?, keys(results, equated(1 - side))?);
    let has_same_key = own_keys == their_keys
        && BTreeSet::from_iter(own_keys)
            == BTreeSet::from_iter(keys(summarised, partition.iter().collect())?);

    (has_same_rows && reaches_own_window && has_same_key)
        .then_some(JoinMethod::OwnWindow { window, side })
}
