//! Removes the operators, columns and clocks that no output depends on.

use std::collections::BTreeSet;

use rulec_runtime::pipeline::OutputKind;

use super::Target;
use crate::plan::*;

/// What is used of each node, by [`NodeId`].
pub struct Usage {
    /// The columns that its readers need, or `None` if it has no reader.
    pub columns: Vec<Option<BTreeSet<ColumnId>>>,
    /// The columns that it needs of each input.
    pub inputs: Vec<Vec<BTreeSet<ColumnId>>>,
}

pub fn remove_unused(plan: &mut Plan, target: Target) -> Usage {
    let mut usage =
        Usage { columns: vec![None; plan.nodes.len()], inputs: vec![Vec::new(); plan.nodes.len()] };
    let mut clocks = BTreeSet::new();
    for node in plan.node_ids().rev() {
        let is_kept = match &plan[node].op {
            Op::Output { index, .. } => {
                target == Target::Binary
                    || plan.outputs[*index].kind != OutputKind::View
                    || is_readable(plan, plan[node].inputs[0])
            }
            op => matches!(op, Op::Write { .. } | Op::Table(_) | Op::Source(_)),
        };
        let Some(mut needed) = usage.columns[node.0].clone().or(is_kept.then(BTreeSet::new)) else {
            continue;
        };
        usage.columns[node.0] = Some(needed.clone());
        let is_changing = plan[node].changing;
        trim(&mut plan[node].op, &mut needed, clocks.contains(&node), is_changing);
        if !keeps_state(&plan[node].op) {
            plan[node].aging = None;
        }
        clocks.extend(
            plan[node].op.clock().into_iter().chain(&plan[node].aging).flat_map(Clock::nodes),
        );
        for (port, &input) in plan[node].inputs.iter().enumerate() {
            let wanted = needed_of_input(plan, node, port, &needed);
            usage.columns[input.0].get_or_insert_default().extend(&wanted);
            usage.inputs[node.0].push(wanted);
        }
    }
    usage
}

/// Whether a host can read a view: it is materialized, and is not a stream's rows piling up for ever.
fn is_readable(plan: &Plan, view: NodeId) -> bool {
    let Node { op, changing, from_stream, aging, .. } = &plan[view];
    matches!(op, Op::Store) && (*changing || !from_stream || aging.is_some())
}

fn keeps_state(op: &Op) -> bool {
    matches!(
        op,
        Op::Store
            | Op::Analytic(_)
            | Op::Window(_)
            | Op::Group(_)
            | Op::Top(_)
            | Op::Over(_)
            | Op::Join(_)
    )
}

/// Drops the parts of an operator that give no needed column. Adds to `needed` what the rest read of each other.
fn trim(op: &mut Op, needed: &mut BTreeSet<ColumnId>, is_clock_used: bool, is_changing: bool) {
    fn keep_in_order<T>(
        parts: &mut Vec<(ColumnId, T)>,
        needed: &mut BTreeSet<ColumnId>,
        reads: fn(&mut T) -> Vec<ColumnId>,
    ) {
        // Parts read those before them, but for feedback, which takes another pass.
        let mut known = None;
        while known.replace(needed.len()) != Some(needed.len()) {
            for (column, part) in parts.iter_mut().rev() {
                if needed.contains(column) {
                    needed.extend(reads(part));
                }
            }
        }
        parts.retain(|(column, _)| needed.contains(column));
    }
    match op {
        Op::Source(source) => {
            needed.extend(source.merge_by.iter().flat_map(Expr::columns));
            source.fields.retain(|field| needed.contains(&field.column));
        }
        Op::Compute(definitions) => keep_in_order(definitions, needed, |value| value.columns()),
        Op::Rename(pairs) => pairs.retain(|(new, _)| needed.contains(new)),
        Op::Union { columns, branches } => {
            for branch in branches {
                *branch = branch
                    .iter()
                    .zip(&*columns)
                    .filter(|(_, column)| needed.contains(column))
                    .map(|(own, _)| *own)
                    .collect();
            }
            columns.retain(|column| needed.contains(column));
        }
        Op::Analytic(analytic) => {
            keep_in_order(&mut analytic.calls, needed, |call| {
                call.exprs_mut().into_iter().flat_map(|expr| expr.columns()).collect()
            });
            if analytic.calls.is_empty() {
                *op = Op::Compute(Vec::new());
            }
        }
        Op::Window(Window { summary: Summary::Aggregates(aggregates), .. })
        | Op::Group(Group { aggregates, .. })
        | Op::Over(Over { aggregates, .. }) => {
            aggregates.retain(|(column, _)| needed.contains(column));
        }
        Op::Stamp(stamp)
            if is_clock_used
                || stamp.rejects_late
                || stamp.by_arrival && needed.contains(&stamp.time) => {}
        Op::Relay(_) if is_clock_used => {}
        Op::Stamp(_) | Op::Relay(_) => *op = Op::Compute(Vec::new()),
        Op::Join(join) => needed.extend(join.test.columns()),
        Op::Output { key, .. } if !is_changing => *key = None,
        _ => {}
    }
}

fn needed_of_input(
    plan: &Plan,
    node: NodeId,
    port: usize,
    needed: &BTreeSet<ColumnId>,
) -> BTreeSet<ColumnId> {
    let Node { op, inputs, .. } = &plan[node];
    let added = BTreeSet::from_iter(op.adds());
    let passed = needed.iter().copied().filter(|column| !added.contains(column));
    let mut wanted: BTreeSet<_> = match op {
        Op::Rename(pairs) => pairs.iter().map(|(_, old)| *old).collect(),
        Op::Union { branches, .. } => branches[port].iter().copied().collect(),
        Op::Join(_) => passed.filter(|&column| plan.provides(inputs[port], column)).collect(),
        Op::Alert(_) => BTreeSet::new(),
        _ => passed.collect(),
    };
    wanted.extend(op.reads(port));
    wanted
}
