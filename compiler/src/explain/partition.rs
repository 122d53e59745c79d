//! The key by which `--group` splits a plan, or why it cannot.

use std::collections::BTreeSet;

use super::{list, operator};
use crate::analyse::{Analysed, Keys, Obstacle, ObstacleKind};
use crate::plan::Op;

pub fn keys(analysed: &Analysed, keys: &Keys) -> String {
    let plan = &analysed.plan;
    let describe = |(&input, fields): (&usize, &Vec<usize>)| {
        let Op::Source(source) = &plan[plan.inputs[input].source].op else { return None };
        let fields: BTreeSet<_> = fields.iter().collect();
        let names: Vec<_> =
            fields.iter().map(|&&field| source.fields[field].path.join(".")).collect();
        Some(format!("{} by {}", plan.inputs[input].name, names.join(" or ")))
    };
    if keys.is_empty() { "any way".to_owned() } else { list(keys.iter().filter_map(describe)) }
}

/// What stands in the way, and then the fix.
pub fn obstacle(analysed: &Analysed, Obstacle { node, kind }: Obstacle) -> [String; 2] {
    let (problem, fix) = match kind {
        ObstacleKind::OtherKey => (
            format!("needs the rows of several keys in one place ({})", operator(analysed, node)),
            "make it a second pipeline, which reads a topic that this one writes. Key that topic \
             with `primary_key` as the rule needs, or for a total of the whole fleet leave out `--group`",
        ),
        ObstacleKind::RepeatsTable => (
            "emits rows of tables alone, which every partition would repeat".to_owned(),
            "make it a second pipeline, without `--group`",
        ),
        ObstacleKind::WritesTable => (
            "writes a stream's rows to a table, which other partitions would not see".to_owned(),
            "write them to a topic, and fill the table from that",
        ),
        ObstacleKind::WatchesSilence => (
            "watches a table's keys for silence, and no partition knows which are its own"
                .to_owned(),
            "leave out `IN`, to watch the keys that have reported, or make it a second pipeline without `--group`",
        ),
    };
    [format!("`{}` {problem}", analysed.plan[node].owner), fix.to_owned()]
}
