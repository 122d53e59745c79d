//! Decides whether threads can each take some of the keys, and still give one thread's results in its order.
//!
//! That takes more than [`partition_keys`](Analysed::partition_keys): every thread must follow every
//! clock, and no two keys may have timers that stem from one event. It is done only for plans with
//! timers. In others, decoding is most of the work, and is shared out in any case.

use std::collections::BTreeMap;

use super::Analysed;
use super::partition::copied_column;
use crate::plan::*;
use crate::types::Type;

impl Analysed {
    /// For each stream, the number of the field by which it is sharded.
    pub fn shard_keys(&self) -> Option<BTreeMap<usize, usize>> {
        let has_timers = |node: NodeId| {
            matches!(self.plan[node].op, Op::Reorder(_) | Op::Window(_) | Op::Join(_))
        };
        if !self.plan.steps.is_empty()
            || !self.nodes().any(has_timers)
            || !self.nodes().all(|node| self.can_shard(node))
        {
            return None;
        }
        let keys = self.partition_keys().ok()?;
        let key = |input: usize| {
            let field = *keys.get(&input)?.first()?;
            // Reading an instant takes the stream's state.
            let ty = self.plan[self.fields(input)[field].column].ty;
            (!matches!(ty, Type::Timestamp | Type::Timestamptz)).then_some((input, field))
        };
        let is_read = |input: &usize| !self.readers(self.plan.inputs[*input].source).is_empty();
        (0..self.plan.inputs.len()).filter(is_read).map(key).collect()
    }

    fn can_shard(&self, node: NodeId) -> bool {
        let Node { op, inputs, changing, aging, .. } = &self.plan[node];
        let is_direct = || self.has_one_row_an_event(inputs[0]);
        !changing
            && !may_cast_key(op)
            && match op {
                Op::Source(_) => self.readers(node).is_empty() || self.own_clock(node).is_some(),
                Op::Stamp(_) => {
                    self.plan.inputs.iter().any(|input| self.own_clock(input.source) == Some(node))
                }
                // It forgets keys when it has a row, and each thread would at other times.
                Op::Analytic(analytic) => analytic.expires.is_none() && aging.is_none(),
                Op::Reorder(_) => is_direct(),
                Op::Window(Window { summary: Summary::Aggregates(_), partition, .. }) => {
                    partition.len() == 1 || is_direct()
                }
                Op::Join(Join {
                    method: JoinMethod::Interval { .. } | JoinMethod::StreamAsof { .. },
                    equalities,
                    ..
                }) => equalities.len() == 1,
                Op::Join(Join { method: JoinMethod::OwnWindow { .. }, .. })
                | Op::Filter(_)
                | Op::Compute(_)
                | Op::Rename(_)
                | Op::Relay(_)
                | Op::Hops { .. }
                | Op::Unnest { .. }
                | Op::Union { .. }
                | Op::Output { .. } => true,
                _ => false,
            }
    }

    /// Whether a node has at most one row for each event, at once.
    fn has_one_row_an_event(&self, node: NodeId) -> bool {
        match &self.plan[node].op {
            Op::Source(_) => true,
            Op::Filter(_) | Op::Compute(_) | Op::Rename(_) | Op::Stamp(_) | Op::Analytic(_) => {
                self.has_one_row_an_event(self.plan[node].inputs[0])
            }
            _ => false,
        }
    }

    /// The clock that follows the time by which a source is merged, if all its events go straight there.
    pub fn own_clock(&self, source: NodeId) -> Option<NodeId> {
        let ([(compute, _)], Op::Source(Source { merge_by, .. })) =
            (self.readers(source), &self.plan[source].op)
        else {
            return None;
        };
        let ([(stamp, _)], Op::Compute(definitions)) =
            (self.readers(*compute), &self.plan[*compute].op)
        else {
            return None;
        };
        let Op::Stamp(own) = &self.plan[*stamp].op else { return None };
        definitions
            .iter()
            .any(|(column, value)| *column == own.time && Some(value) == merge_by.as_ref())
            .then_some(*stamp)
    }
}

/// Events are shared out by a field as it is read, so values that only a cast makes equal would be parted.
fn may_cast_key(op: &Op) -> bool {
    let is_cast = |expr: &Expr| copied_column(expr) != expr.as_column();
    match op {
        Op::Compute(definitions) => definitions.iter().any(|(_, value)| is_cast(value)),
        Op::Analytic(Analytic { partition, .. }) | Op::Window(Window { partition, .. }) => {
            partition.iter().any(is_cast)
        }
        Op::Join(join) => join.equalities.iter().flat_map(|own| &own.sides).any(is_cast),
        _ => false,
    }
}
