//! Proves that a plan can run once for each partition of its streams, and finds the key that allows it.
//!
//! Every partition has all the tables. So it is enough that each operator with state keeps the rows
//! of different keys apart, and that no row made of tables alone comes out.

mod bookkeeping;
mod carriers;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bookkeeping::Bookkeeping;
pub(super) use carriers::copied_column;
use carriers::{Carriers, carried_on, key_columns};
use rulec_runtime::pipeline::{Connector, OutputKind};

use super::Analysed;
use crate::plan::*;
use crate::types::Type;

/// How many choices of a key for each of some joined streams are tried.
const MOST_CHOICES: usize = 4096;

/// For each stream that needs one, the numbers of the fields that can be its key. Those of joined
/// streams are in the same order. Rows that agree in all of them must be in one partition.
pub type Keys = BTreeMap<usize, Vec<usize>>;

/// Why a plan cannot run for each partition.
#[derive(Clone, Copy)]
pub struct Obstacle {
    pub node: NodeId,
    pub kind: ObstacleKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObstacleKind {
    /// It brings together rows that differ in the key.
    OtherKey,
    /// Each partition would emit the same rows of a table.
    RepeatsTable,
    /// It writes a stream's rows to a table, which other partitions would not see.
    WritesTable,
    /// No partition can know whether a key that has never reported is its own.
    WatchesSilence,
}

/// A field for each of some streams.
type Choice = Vec<(usize, usize)>;

impl Analysed {
    pub fn partition_keys(&self) -> Result<Keys, Obstacle> {
        let repeated = self.nodes().find(|&node| {
            let is_written = |output: &Output| output.kind != OutputKind::View;
            matches!(self.plan[node].op, Op::Output { index, .. } if is_written(&self.plan.outputs[index]))
                && self.streams(node).is_empty()
        });
        if let Some(node) = repeated {
            return Err(Obstacle { node, kind: ObstacleKind::RepeatsTable });
        }
        let mut keys = Keys::new();
        for group in self.stream_groups() {
            let streams: Vec<_> =
                group.iter().copied().filter(|&input| self.is_split(input)).collect();
            let nodes = self
                .nodes()
                .filter(|&node| self.streams(node).iter().any(|own| streams.contains(own)));
            keys.extend(self.keys_of(&streams, &nodes.collect::<Vec<_>>())?);
        }
        Ok(keys)
    }

    /// Each partition reports on its own health, so that stream is not split.
    fn is_split(&self, input: usize) -> bool {
        self.plan.inputs[input].connector.as_ref().is_none_or(|own| own.kind != Connector::HEALTH)
    }

    pub(super) fn fields(&self, input: usize) -> &[SourceField] {
        match &self.plan[self.plan.inputs[input].source].op {
            Op::Source(source) => &source.fields,
            _ => &[],
        }
    }

    /// The keys of some joined streams, from which `nodes` derive.
    fn keys_of(&self, streams: &[usize], nodes: &[NodeId]) -> Result<Keys, Obstacle> {
        let bookkeeping = self.bookkeeping(nodes);
        let follow = |choice: &Choice| {
            let chosen = choice.iter().map(|&(stream, field)| self.fields(stream)[field].column);
            self.follow(nodes, &bookkeeping, &chosen.collect())
        };
        let Err(mut furthest) = follow(&Choice::new()) else { return Ok(Keys::new()) };
        let reach = |obstacle: &Obstacle| (obstacle.node, obstacle.kind != ObstacleKind::OtherKey);
        let mut keys = Keys::new();
        for choice in self.choices(streams, &self.key_candidates(nodes)) {
            match follow(&choice) {
                Ok(()) => {
                    choice.iter().for_each(|&(own, field)| keys.entry(own).or_default().push(field))
                }
                Err(obstacle) if reach(&obstacle) > reach(&furthest) => furthest = obstacle,
                Err(_) => {}
            }
        }
        if keys.is_empty() { Err(furthest) } else { Ok(keys) }
    }

    /// The ways to choose one of the `candidates` from each stream that has any.
    fn choices(&self, streams: &[usize], candidates: &BTreeSet<ColumnId>) -> Vec<Choice> {
        let is_candidate = |field: &SourceField| {
            // A time, say, has many spellings, which would go to different partitions.
            let ty = self.plan[field.column].ty;
            let is_name = ty.is_integer() || matches!(ty, Type::Text | Type::Numeric | Type::Json);
            is_name && !field.path.is_empty() && candidates.contains(&field.column)
        };
        let mut choices = vec![Choice::new()];
        for &stream in streams {
            let fields = self.fields(stream).iter().enumerate();
            let own: Vec<_> = fields
                .filter(|(_, own)| is_candidate(own))
                .map(|(field, _)| (stream, field))
                .collect();
            if !own.is_empty() {
                let longer = choices
                    .iter()
                    .flat_map(|choice| own.iter().map(|next| [&choice[..], &[*next]].concat()));
                choices = longer.take(MOST_CHOICES).collect();
            }
        }
        choices
    }

    /// The columns that some node uses as a key, and those that they are copies of.
    fn key_candidates(&self, nodes: &[NodeId]) -> BTreeSet<ColumnId> {
        let mut columns = BTreeSet::new();
        for op in nodes.iter().rev().map(|&node| &self.plan[node].op) {
            columns.extend(key_columns(op).into_iter().flatten());
            let copies: Vec<_> = match op {
                Op::Compute(definitions) => definitions
                    .iter()
                    .rev()
                    .filter_map(|(new, old)| Some((*new, copied_column(old)?)))
                    .collect(),
                Op::Rename(pairs) => pairs.clone(),
                Op::Union { columns, branches } => branches
                    .iter()
                    .flat_map(|branch| columns.iter().copied().zip(branch.iter().copied()))
                    .collect(),
                Op::Join(join) => {
                    columns.extend(
                        join.equalities.iter().flat_map(|own| &own.sides).filter_map(copied_column),
                    );
                    continue;
                }
                _ => continue,
            };
            for (new, old) in copies {
                columns.extend(columns.contains(&new).then_some(old));
            }
        }
        columns
    }

    /// Follows the fields that are chosen as keys through the nodes, and checks each.
    fn follow(
        &self,
        nodes: &[NodeId],
        bookkeeping: &BTreeMap<NodeId, Bookkeeping>,
        chosen: &BTreeSet<ColumnId>,
    ) -> Result<(), Obstacle> {
        let mut carriers: HashMap<NodeId, Carriers> = HashMap::new();
        for &node in nodes {
            let Node { op, inputs, .. } = &self.plan[node];
            let inputs: Vec<_> = inputs.iter().map(|input| carriers.get(input)).collect();
            // Behind a domain, a subquery on tables is as good as a table.
            if !inputs.is_empty() && inputs.iter().all(Option::is_none) {
                continue;
            }
            let own = match (carried_on(op, &inputs, chosen), bookkeeping.get(&node)) {
                (Ok(own), _) => Some(own),
                (Err(_), Some(Bookkeeping::Serial)) => inputs[0].cloned(),
                (Err(_), Some(Bookkeeping::Domain)) => None,
                (Err(kind), None) => return Err(Obstacle { node, kind }),
            };
            carriers.extend(own.map(|own| (node, own)));
        }
        Ok(())
    }
}
