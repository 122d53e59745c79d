//! How long operators before a node can hold its rows back.
//!
//! A watermark says so itself. An operator that goes by each key's own clock must be told, or it
//! would stop waiting too soon.

use rulec_runtime::stream::Late;
use rulec_runtime::time::GRACE;
use rulec_runtime::value::Micros;

use super::Analysed;
use crate::plan::{Clock, Join, JoinMethod, NodeId, Op, Window, WindowKind};

/// Less than this comes only of whether a window holds its end.
const NEGLIGIBLE: Micros = 1000;

/// For the time that timers take to be noticed.
const MARGIN: Micros = GRACE / 5;

/// The least and the most by which rows come after their time.
pub(super) type Delay = [Micros; 2];

impl Analysed {
    /// How much later than others with the same time a row can come to a node, if that matters.
    pub fn uneven_delay(&self, node: NodeId) -> Option<Micros> {
        let [least, most] = self.delay(self.plan[node].op.clock()?);
        Some(most.saturating_sub(least)).filter(|spread| *spread >= NEGLIGIBLE)
    }

    pub(super) fn find_delay(&mut self, node: NodeId) {
        self.delays.push(match &self.plan[node].op {
            Op::Relay(clock) => {
                let is_passed = |op: &Op| {
                    op.clock().is_none()
                        && !matches!(
                            op,
                            Op::Stamp(_) | Op::Source(_) | Op::Table(_) | Op::Values { .. }
                        )
                };
                let before = self.plan.chain(self.plan[node].inputs[0], is_passed).last();
                let (so_far, wait) =
                    (self.delay(clock), before.map_or([0, 0], |before| self.wait(before)));
                [0, 1].map(|end| so_far[end].saturating_add(wait[end]))
            }
            _ => [0, 0],
        });
    }

    /// How long a node itself waits for stragglers.
    fn wait(&self, node: NodeId) -> Delay {
        let grace = GRACE.saturating_add(self.uneven_delay(node).unwrap_or(0));
        match &self.plan[node].op {
            Op::Window(Window { late: Late::NeverWait, .. }) => [0, 0],
            Op::Window(Window { kind: WindowKind::Fixed { .. }, .. }) => {
                [grace.saturating_add(MARGIN); 2]
            }
            // A key has one timer, and a row that comes while that runs waits for the next too.
            Op::Window(_) | Op::Join(_) => [grace, grace.saturating_mul(2).saturating_add(MARGIN)],
            _ => [0, 0],
        }
    }

    fn delay(&self, clock: &Clock) -> Delay {
        match clock {
            Clock::Of(node) => self.delays[node.0],
            Clock::Aligned(clock, ..) => self.delay(clock),
            Clock::Merge(both) => {
                let [one, other] = both.each_ref().map(|clock| self.delay(clock));
                [one[0].min(other[0]), one[1].max(other[1])]
            }
            Clock::Behind(clock, lag) => {
                let [least, most] = self.delay(clock);
                // A row leaves a join whenever its partner comes.
                let certain = if self.follows_interval_join(clock) { 0 } else { *lag };
                [least.saturating_add(certain), most.saturating_add(*lag)]
            }
        }
    }

    fn follows_interval_join(&self, clock: &Clock) -> bool {
        let Clock::Of(relay) = clock else { return false };
        self.plan[*relay].inputs.iter().any(|&input| {
            matches!(
                self.plan[input].op,
                Op::Join(Join {
                    method: JoinMethod::Interval { .. } | JoinMethod::OwnWindow { .. },
                    ..
                })
            )
        })
    }
}
