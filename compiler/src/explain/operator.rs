//! One line that says what an operator does.

use rulec_runtime::stream::{AlertRule, Bound, SegmentRule};
use rulec_runtime::view::{Edge, Limit};

use super::expr::{duration, list};
use crate::analyse::Analysed;
use crate::plan::*;

/// The line for a node, which is empty if the node only keeps the books.
pub fn operator(analysed: &Analysed, node: NodeId) -> String {
    let plan = &analysed.plan;
    let (name, owner) = (|column: &ColumnId| plan[*column].name.clone(), &plan[node].owner);
    match &plan[node].op {
        Op::Source(source) => {
            let fields = source.fields.iter().map(|field| {
                if field.path.is_empty() {
                    "the whole event".to_owned()
                } else {
                    field.path.join(".")
                }
            });
            let input = &plan.inputs[source.input];
            let from =
                input.connector.as_ref().map(|connector| format!(" from {}", connector.kind));
            format!("read {}{}: {}", input.name, from.unwrap_or_default(), list(fields))
        }
        Op::Values { batches, .. } => {
            format!("constant rows: {}", batches.iter().map(Vec::len).sum::<usize>())
        }
        Op::Table(table) if table.has_serial => format!("table {owner}"),
        Op::Table(table) => format!("table {owner}, keyed by {}", list(table.key.iter().map(name))),
        Op::Store => format!("materialized view {owner}"),
        Op::Filter(condition) => format!("filter {}", plan.show(condition)),
        Op::Compute(definitions) => {
            let computed = list(
                definitions
                    .iter()
                    .filter(|(_, value)| value.as_column().is_none())
                    .map(|(column, value)| format!("{} = {}", name(column), plan.show(value))),
            );
            if computed.is_empty() { computed } else { format!("compute {computed}") }
        }
        Op::Stamp(Stamp { by_arrival: true, .. }) => "clock by time of arrival".to_owned(),
        Op::Stamp(Stamp { time, lateness, .. }) => format!(
            "clock by {}, lateness {}",
            name(time),
            lateness.map_or("not declared".to_owned(), duration)
        ),
        Op::Hops { size, hop, .. } => {
            format!("copy into windows of {} every {}", duration(*size), duration(*hop))
        }
        Op::Unnest { value, .. } => format!("unnest {}", plan.show(value)),
        Op::Union { .. } => "union".to_owned(),
        Op::Analytic(analytic) => {
            let guard = analytic
                .guard
                .as_ref()
                .map_or(String::new(), |guard| format!(" when {}", plan.show(guard)));
            format!(
                "history{}{guard}: {}",
                by(plan, &analytic.partition),
                list(analytic.calls.iter().map(|(_, call)| analytic_call(plan, call)))
            )
        }
        Op::Reorder(timing) => format!("put in order of {}", name(&timing.time)),
        Op::Window(Window { kind, partition, summary, .. }) => {
            let summary = if let Summary::Aggregates(all) = summary {
                aggregates(plan, all)
            } else {
                ": all rows".to_owned()
            };
            format!("{}{}{summary}", window(kind), by(plan, partition))
        }
        Op::Alert(alert) => {
            format!("alert{}: {}", by(plan, &alert.partition), alert_rule(plan, alert))
        }
        Op::Group(group) => format!(
            "group{}{}",
            by(plan, &group.keys.iter().map(|&key| plan.read(key)).collect::<Vec<_>>()),
            aggregates(plan, &group.aggregates)
        ),
        Op::Top(Top { partition, order, limit: Limit { offset, count, with_ties }, .. }) => {
            let kept = count.map_or("sort".to_owned(), |count| {
                format!("top {count}{}", if *with_ties { " with ties" } else { "" })
            });
            let skipped = if *offset > 0 { format!(" after {offset}") } else { String::new() };
            format!("{kept}{skipped}{}{}", by(plan, partition), ordered(plan, order))
        }
        Op::Over(over) => {
            let [start, end] = over.edges.map(|edge| match edge {
                Edge::Unbounded => "unbounded".to_owned(),
                Edge::Rows(offset) => format!("row {offset:+}"),
                Edge::Key => "range".to_owned(),
            });
            format!(
                "frames [{start}, {end}]{}{}{}",
                by(plan, &over.partition),
                ordered(plan, &over.order),
                aggregates(plan, &over.aggregates)
            )
        }
        Op::Join(join) => self::join(plan, join),
        Op::Hold(timing, _) => format!("hold until the watermark passes {}", name(&timing.time)),
        Op::Settle { .. } => "wait for the end of the event".to_owned(),
        Op::Output { index, .. } => format!("output {}", plan.outputs[*index].name),
        Op::Scan | Op::Rename(_) | Op::Relay(_) | Op::Write { .. } => String::new(),
    }
}

fn by(plan: &Plan, keys: &[Expr]) -> String {
    if keys.is_empty() { String::new() } else { format!(" by {}", plan.show_all(keys)) }
}

fn ordered(plan: &Plan, keys: &[SortKey]) -> String {
    if keys.is_empty() { String::new() } else { format!(" in order of {}", plan.show_order(keys)) }
}

fn aggregates(plan: &Plan, all: &[(ColumnId, Aggregate)]) -> String {
    if all.is_empty() {
        String::new()
    } else {
        format!(": {}", list(all.iter().map(|(_, aggregate)| plan.show_aggregate(aggregate))))
    }
}

fn analytic_call(plan: &Plan, call: &AnalyticCall) -> String {
    match call {
        AnalyticCall::Lag { value, depth: 1, .. } | AnalyticCall::Feedback { value, .. } => {
            format!("lag({})", plan.show(value))
        }
        AnalyticCall::Lag { value, depth, .. } => format!("lag({}, {depth})", plan.show(value)),
        AnalyticCall::Changed { value, .. } | AnalyticCall::ChangedFields { object: value, .. } => {
            format!("changed({})", plan.show(value))
        }
        AnalyticCall::Running { aggregate, .. } => {
            format!("running {}", plan.show_aggregate(aggregate))
        }
        AnalyticCall::Cooldown { duration: length, .. } => {
            format!("cooldown({})", duration(*length))
        }
    }
}

fn window(kind: &WindowKind) -> String {
    match kind {
        WindowKind::Fixed { size: 1, .. } => "windows of one instant".to_owned(),
        WindowKind::Fixed { size, holds_end, .. } => format!(
            "windows of {} {}",
            duration(*size),
            if *holds_end { "(start, end]" } else { "[start, end)" }
        ),
        WindowKind::Frames { frame, .. } => {
            let [start, end] = [frame.start, frame.end].map(|bound| match bound {
                Bound::Unbounded => "unbounded".to_owned(),
                Bound::Rows(offset) => format!("row {offset:+}"),
                Bound::Time(offset) => duration(offset),
            });
            format!("sliding frames [{start}, {end}]")
        }
        WindowKind::EnterAndLeave(size) => {
            format!("sliding windows of {}, as rows enter and leave", duration(*size))
        }
        WindowKind::Sessions(rule) => format!("sessions that end after {}", duration(rule.timeout)),
        WindowKind::Segments { rule: SegmentRule::Count(count), .. } => {
            format!("windows of {count} rows")
        }
        WindowKind::Segments { .. } => "state windows".to_owned(),
    }
}

fn alert_rule(plan: &Plan, alert: &Alert) -> String {
    let AlertRule { raise_after, on_silence, clear_after, remind_every, .. } = alert.rule;
    let lasting = |wait| if wait > 0 { format!(" for {}", duration(wait)) } else { String::new() };
    let raise = if on_silence { "silent".to_owned() } else { plan.show(&alert.raise) };
    let clear = if on_silence && alert.clear.columns().is_empty() {
        "heard".to_owned()
    } else {
        plan.show(&alert.clear)
    };
    let remind =
        remind_every.map_or(String::new(), |every| format!(", remind every {}", duration(every)));
    format!(
        "raise when {raise}{}, clear when {clear}{}{remind}",
        lasting(raise_after),
        lasting(clear_after)
    )
}

fn join(plan: &Plan, join: &Join) -> String {
    let kind = match join.pads {
        [false, false] => "",
        [true, false] => "left ",
        [false, true] => "right ",
        [true, true] => "full ",
    };
    let (method, range) = match &join.method {
        JoinMethod::Revised { range, .. } => ("join".to_owned(), range.as_ref()),
        JoinMethod::Lookup { range, .. } => ("lookup".to_owned(), range.as_ref()),
        JoinMethod::Asof { revises: false, .. } => ("ASOF lookup".to_owned(), None),
        JoinMethod::Asof { .. } => ("ASOF join".to_owned(), None),
        JoinMethod::StreamAsof { .. } => ("ASOF join of streams".to_owned(), None),
        JoinMethod::OwnWindow { .. } => ("join of rows with their own window".to_owned(), None),
        JoinMethod::Interval { rule, .. } => (
            format!("interval join [{}, {}]", duration(rule.earliest), duration(rule.latest)),
            None,
        ),
    };
    let is_hashed =
        !join.equalities.is_empty() && !matches!(join.method, JoinMethod::OwnWindow { .. });
    let hashed = is_hashed.then(|| {
        format!(
            ", hashed on {}",
            list(join.equalities.iter().map(|equality| format!(
                "{} = {}",
                plan.show(&equality.sides[0]),
                plan.show(&equality.sides[1])
            )))
        )
    });
    let indexed = range.map(|range| format!(", indexed on {}", plan.show_all(&range.index)));
    let tested =
        (join.test != Expr::bool(true)).then(|| format!(", where {}", plan.show(&join.test)));
    [Some(format!("{kind}{method}")), hashed, indexed, tested].into_iter().flatten().collect()
}
