//! The plan for people: each output with its columns, and the operators behind it with what bounds their state.

mod expr;
mod operator;
pub mod partition;

use std::collections::HashSet;
use std::fmt::Write;

use expr::{duration, list};
pub use operator::operator;
use rulec_runtime::pipeline::{ColumnStyle, OutputKind};

use crate::analyse::{Analysed, StateBound};
use crate::plan::{NodeId, Op};

pub fn explain(analysed: &Analysed) -> String {
    let (plan, mut text, mut shown) = (&analysed.plan, String::new(), HashSet::new());
    for output in &plan.outputs {
        let (node, Op::Output { values, key, .. }) = (&plan[output.node], &plan[output.node].op)
        else {
            continue;
        };
        let kind = match &output.sink {
            Some(sink) => format!("{} sink", sink.kind),
            None => format!("{:?}", output.kind).to_lowercase(),
        };
        let rows = match key {
            _ if output.kind == OutputKind::Query => "printed once".to_owned(),
            _ if !node.changing || output.drops_deletes => "append-only".to_owned(),
            Some(key) if !key.is_empty() => format!(
                "changing, keyed by {}",
                list(key.iter().map(|&column| plan[column].name.clone()))
            ),
            _ => "changing".to_owned(),
        };
        let columns = output.columns.iter().zip(values).map(|((name, style), value)| match style {
            ColumnStyle::Spread => format!("the members of {}", plan.show(value)),
            _ => format!("{name} {}", value.ty),
        });
        let _ = writeln!(
            text,
            "{}{kind} {}: {rows}\n  columns: {}",
            if text.is_empty() { "" } else { "\n" },
            output.name,
            list(columns)
        );
        tree(analysed, node.inputs[0], 1, &mut shown, &mut text);
    }
    if !analysed.stream_groups().is_empty() {
        text.push('\n');
        if let Some(keys) = analysed.shard_keys() {
            let keys = keys.into_iter().map(|(input, field)| (input, vec![field])).collect();
            let _ = writeln!(text, "threads: {}", partition::keys(analysed, &keys));
        }
        let _ = match analysed.partition_keys() {
            Ok(keys) => writeln!(text, "partitions: {}", partition::keys(analysed, &keys)),
            Err(obstacle) => writeln!(
                text,
                "partitions: none, as {}",
                partition::obstacle(analysed, obstacle)[0]
            ),
        };
    }
    text
}

/// Writes a node, and below it its inputs. Only several inputs are indented.
fn tree(
    analysed: &Analysed,
    node: NodeId,
    depth: usize,
    shown: &mut HashSet<NodeId>,
    text: &mut String,
) {
    let (indent, inputs) = ("  ".repeat(depth), &analysed.plan[node].inputs);
    let description = operator(analysed, node);
    if !description.is_empty() {
        let is_new = shown.insert(node);
        let _ = writeln!(
            text,
            "{indent}{description}{}",
            if is_new || inputs.is_empty() { "" } else { " (shared, as above)" }
        );
        if !is_new {
            return;
        }
        if let Some(bound) = analysed.state_bound(node) {
            let _ = writeln!(text, "{indent}    state: {}", state(analysed, node, &bound));
        }
    }
    for (port, &input) in inputs.iter().enumerate() {
        if inputs.len() > 1 {
            let _ = writeln!(text, "{indent}  input {}:", port + 1);
        }
        tree(analysed, input, depth + 2 * usize::from(inputs.len() > 1), shown, text);
    }
}

fn state(analysed: &Analysed, node: NodeId, bound: &StateBound) -> String {
    let bound = match bound {
        StateBound::PerKey => "one entry for each key".to_owned(),
        StateBound::Rows(count) => {
            format!("{count} row{} for each key", if *count == 1 { "" } else { "s" })
        }
        StateBound::Duration(length) => format!("the last {} of each key", duration(*length)),
        StateBound::OpenWindows => "the windows that are open".to_owned(),
        StateBound::Watermark => "the rows ahead of the watermark".to_owned(),
        StateBound::Transient => "the rows of one event, window or statement".to_owned(),
        StateBound::Input => "the current rows of its input".to_owned(),
        StateBound::Retention(length) => format!("the retention of {}", duration(*length)),
        StateBound::Unbounded(..) => "UNBOUNDED".to_owned(),
    };
    let op = &analysed.plan[node].op;
    let stamps = op
        .clock()
        .filter(|_| op.measures_time() && !matches!(op, Op::Alert(_) | Op::Analytic(_)))
        .map(|clock| analysed.stamps(clock));
    let is_undeclared = |&stamp: &NodeId| matches!(&analysed.plan[stamp].op, Op::Stamp(stamp) if stamp.lateness.is_none());
    if stamps.iter().flatten().any(is_undeclared) {
        bound + "; with no lateness declared, a file's are kept to its end"
    } else {
        bound
    }
}
