//! Lets a join with a tumbling window's results drop its rows as soon as their window has come.

use rulec_runtime::value::Micros;

use crate::plan::{Clock, Join, JoinMethod, Op, Plan};

pub fn find_spaced_sides(plan: &mut Plan) {
    for node in plan.node_ids() {
        let Op::Join(join) = &plan[node].op else { continue };
        let Some(Clock::Merge(sides)) = join.timing().map(|timing| &timing.clock) else { continue };
        let steps = sides.each_ref().map(|clock| step(plan, clock));
        if let Op::Join(Join { method: JoinMethod::Interval { rule, .. }, .. }) = &mut plan[node].op
        {
            rule.is_spaced =
                steps.map(|step| step > Some(rule.latest.saturating_sub(rule.earliest)));
        }
    }
}

/// The least distance between two different times that a clock follows, if it is known.
fn step(plan: &Plan, clock: &Clock) -> Option<Micros> {
    match clock {
        Clock::Aligned(_, step, _) => Some(*step),
        Clock::Of(node) => match &plan[*node].op {
            Op::Relay(relayed) => step(plan, relayed),
            _ => None,
        },
        Clock::Behind(..) | Clock::Merge(_) => None,
    }
}
