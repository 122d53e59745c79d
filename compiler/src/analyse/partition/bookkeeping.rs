//! Operators that the binder adds, which seem to mix keys and yet leave no trace of that in a result.

use std::collections::{BTreeMap, BTreeSet};

use crate::analyse::Analysed;
use crate::plan::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bookkeeping {
    /// Numbers rows, only so that they can be told apart and kept in order.
    Serial,
    /// The outer values of a subquery for one event. Each partition works out those of its own events.
    Domain,
}

impl Analysed {
    pub(super) fn bookkeeping(&self, nodes: &[NodeId]) -> BTreeMap<NodeId, Bookkeeping> {
        let mut found = BTreeMap::new();
        // The other transient groups are within a subquery, or take the rows that a window replays.
        let (mut in_subquery, mut replayed) = (BTreeSet::new(), BTreeSet::new());
        for &node in nodes {
            let Node { op, inputs, .. } = &self.plan[node];
            let is_replayed = inputs.iter().any(|input| replayed.contains(input))
                || matches!(op, Op::Window(Window { summary: Summary::Rows { .. }, .. }));
            let is_in_subquery = match op {
                // A subquery's result is joined back on the right.
                Op::Join(Join { method: JoinMethod::Revised { transient: true, .. }, .. }) => {
                    in_subquery.contains(&inputs[0])
                }
                _ => inputs.iter().any(|input| in_subquery.contains(input)),
            };
            replayed.extend(is_replayed.then_some(node));
            in_subquery.extend(is_in_subquery.then_some(node));
            match op {
                Op::Group(Group { transient: true, .. }) if !is_in_subquery => {
                    in_subquery.insert(node);
                    found.extend((!is_replayed).then_some((node, Bookkeeping::Domain)));
                }
                Op::Analytic(analytic)
                    if serial(analytic).is_some_and(|column| !self.shows(node, column)) =>
                {
                    found.insert(node, Bookkeeping::Serial);
                }
                _ => {}
            }
        }
        found
    }

    /// Whether the value of a node's column, and not only its order, matters to a later node.
    fn shows(&self, node: NodeId, column: ColumnId) -> bool {
        let (mut columns, mut pending) = (BTreeSet::from([column]), BTreeSet::from([node]));
        while let Some(node) = pending.pop_first() {
            pending.extend(self.readers(node).iter().map(|(reader, _)| *reader));
            let mut op = self.plan[node].op.clone();
            match &mut op {
                Op::Rename(pairs) => {
                    pairs.retain(|(_, old)| columns.contains(old));
                    columns.extend(pairs.iter().map(|(new, _)| *new));
                    continue;
                }
                Op::Union { branches, .. }
                    if branches.iter().flatten().any(|own| columns.contains(own)) =>
                {
                    return true;
                }
                Op::Filter(test) if *test == self.plan.read(column).presence_test() => continue,
                Op::Top(Top { tie, .. })
                | Op::Over(Over { tie, .. })
                | Op::Join(Join { method: JoinMethod::Asof { tie, .. }, .. }) => tie.clear(),
                Op::Output { key, .. } => *key = None,
                _ => {}
            }
            let ports = 0..self.plan[node].inputs.len();
            if ports.flat_map(|port| op.reads(port)).any(|read| columns.contains(&read)) {
                return true;
            }
        }
        false
    }
}

/// Its column, if all that it does is count rows.
fn serial(analytic: &Analytic) -> Option<ColumnId> {
    let aggregate = Box::new(Aggregate::row_count());
    let counting = AnalyticCall::Running { aggregate, restart: Expr::bool(false) };
    match &analytic.calls[..] {
        [(column, call)] if *call == counting && analytic.guard.is_none() => Some(*column),
        _ => None,
    }
}
