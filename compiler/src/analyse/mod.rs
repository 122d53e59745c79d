//! What the generator and `explain` need to know of an optimised plan.

mod delay;
mod extremes;
pub mod meaning;
mod partition;
mod resume;
mod shards;
mod state;
mod thresholds;

use std::collections::BTreeSet;

pub use partition::{Keys, Obstacle, ObstacleKind};
pub use resume::{Resume, has_state, stands_alone};
use rulec_runtime::pipeline::{InputKind, OutputKind};
pub use state::StateBound;
pub use thresholds::Threshold;

use crate::optimise::Usage;
use crate::plan::{Clock, ColumnId, Join, JoinMethod, Node, NodeId, Op, Plan, Stamp};

/// A plan, with facts about each node by [`NodeId`].
pub struct Analysed {
    pub plan: Plan,
    usage: Usage,
    /// The nodes that take its rows, and as which input.
    readers: Vec<Vec<(NodeId, usize)>>,
    /// If it serves only views that `--output` may name, which outputs those are.
    wanted_by: Vec<Option<BTreeSet<usize>>>,
    /// The inputs that its rows derive from.
    sources: Vec<BTreeSet<usize>>,
    /// Whether its rows can derive from a statement.
    has_constants: Vec<bool>,
    /// Whether its rows come again when a scan or constants are replayed.
    refilled: Vec<bool>,
    /// Streams that some operator connects.
    stream_groups: Vec<BTreeSet<usize>>,
    /// That of the clock it keeps.
    delays: Vec<delay::Delay>,
}

impl Analysed {
    pub fn new(plan: Plan, usage: Usage) -> Self {
        let count = plan.nodes.len();
        let (mut readers, mut wanted_by) = (vec![Vec::new(); count], vec![None; count]);
        let (mut sources, mut has_constants) = (vec![BTreeSet::new(); count], vec![false; count]);
        for node in plan.node_ids().filter(|node| usage.columns[node.0].is_some()) {
            has_constants[node.0] = matches!(plan[node].op, Op::Table(_) | Op::Values { .. })
                || matches!(&plan[node].op, Op::Group(group) if group.keys.is_empty());
            if let Op::Source(source) = &plan[node].op {
                sources[node.0].insert(source.input);
            }
            for (port, input) in plan[node].inputs.iter().enumerate() {
                readers[input.0].push((node, port));
                sources[node.0] = &sources[node.0] | &sources[input.0];
                has_constants[node.0] |= has_constants[input.0];
            }
        }
        for node in plan.node_ids().rev() {
            wanted_by[node.0] = match plan[node].op {
                Op::Output { index, .. } => {
                    (plan.outputs[index].kind == OutputKind::View).then(|| BTreeSet::from([index]))
                }
                Op::Write { .. } | Op::Table(_) | Op::Source(_) => None,
                _ => readers[node.0].iter().try_fold(BTreeSet::new(), |all, (reader, _)| {
                    Some(&all | wanted_by[reader.0].as_ref()?)
                }),
            };
        }
        let (refilled, stream_groups, delays) = Default::default();
        let mut analysed = Self {
            plan,
            usage,
            readers,
            wanted_by,
            sources,
            has_constants,
            refilled,
            stream_groups,
            delays,
        };
        for node in analysed.plan.node_ids() {
            analysed.find_refill(node);
            analysed.connect_streams(node);
            analysed.find_delay(node);
        }
        analysed
    }

    fn find_refill(&mut self, node: NodeId) {
        let Node { op, inputs, .. } = &self.plan[node];
        let is_refilled = match op {
            Op::Values { .. } => true,
            Op::Scan => {
                matches!(self.plan[inputs[0]].op, Op::Table(_)) || self.keeps_rows(inputs[0])
            }
            Op::Alert(_) => false,
            Op::Join(Join {
                method: JoinMethod::Lookup { .. } | JoinMethod::Asof { revises: false, .. },
                ..
            }) => self.is_refilled(inputs[0]),
            _ => inputs.iter().any(|&input| self.is_refilled(input)),
        };
        self.refilled.push(is_refilled);
    }

    fn connect_streams(&mut self, node: NodeId) {
        let mut group: BTreeSet<_> = self.streams(node).into_iter().collect();
        if group.is_empty() || self.stream_groups.iter().any(|known| known.is_superset(&group)) {
            return;
        }
        let met: Vec<_> =
            self.stream_groups.extract_if(.., |known| !known.is_disjoint(&group)).collect();
        group.extend(met.into_iter().flatten());
        self.stream_groups.push(group);
    }

    pub fn is_refilled(&self, node: NodeId) -> bool {
        self.refilled[node.0]
    }

    pub fn stream_groups(&self) -> &[BTreeSet<usize>] {
        &self.stream_groups
    }

    /// The group of streams whose clocks a node goes by, if there is more than one.
    pub fn stream_group(&self, node: NodeId) -> Option<usize> {
        let stream = *self.streams(node).first().filter(|_| self.stream_groups.len() > 1)?;
        self.stream_groups.iter().position(|group| group.contains(&stream))
    }

    /// The nodes that are used, inputs first.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.plan.node_ids().filter(|&node| self.is_used(node))
    }

    pub fn is_used(&self, node: NodeId) -> bool {
        self.usage.columns[node.0].is_some()
    }

    pub fn readers(&self, node: NodeId) -> &[(NodeId, usize)] {
        &self.readers[node.0]
    }

    pub fn wanted_by(&self, node: NodeId) -> Option<&BTreeSet<usize>> {
        self.wanted_by[node.0].as_ref()
    }

    /// The columns that a node's readers need.
    pub fn needed(&self, node: NodeId) -> Vec<ColumnId> {
        self.usage.columns[node.0].iter().flatten().copied().collect()
    }

    /// The columns that a node needs of one input.
    pub fn needed_of(&self, node: NodeId, port: usize) -> Vec<ColumnId> {
        self.usage.inputs[node.0][port].iter().copied().collect()
    }

    /// The columns of one input that a node keeps to pass on, or for a join to test.
    pub fn carried(&self, node: NodeId, port: usize) -> Vec<ColumnId> {
        let (op, needed) = (&self.plan[node].op, self.needed(node));
        let (tested, added) =
            (if let Op::Join(join) = op { join.test.columns() } else { Vec::new() }, op.adds());
        let mut carried = self.needed_of(node, port);
        carried.retain(|column| {
            (needed.contains(column) || tested.contains(column)) && !added.contains(column)
        });
        carried
    }

    /// The columns of the rows that a table or materialized view hands its scans.
    pub fn stored(&self, node: NodeId) -> Vec<ColumnId> {
        match &self.plan[node].op {
            Op::Table(table) => table.columns.clone(),
            _ => self
                .scans(node)
                .flat_map(|scan| self.needed(scan))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        }
    }

    pub fn scans(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.readers(node)
            .iter()
            .map(|(reader, _)| *reader)
            .filter(|&reader| matches!(self.plan[reader].op, Op::Scan))
    }

    /// Whether a materialized view must keep its rows, because a scan can start after some have come:
    /// later in the file, or in a later run.
    pub fn keeps_rows(&self, store: NodeId) -> bool {
        self.scans(store).any(|scan| {
            self.has_constants[store.0]
                || self.plan[store].changing
                || self.plan[scan].once.is_some_and(|step| step >= self.plan.steps_before_input)
        })
    }

    /// Whether a node's rows reach a materialized view.
    pub fn feeds_store(&self, node: NodeId) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![node]);
        while let Some(node) = pending.pop() {
            pending.extend(
                self.readers(node)
                    .iter()
                    .map(|(reader, _)| *reader)
                    .filter(|reader| seen.insert(*reader)),
            );
        }
        seen.into_iter().any(|node| matches!(self.plan[node].op, Op::Store))
    }

    /// The streams that a node's rows derive from.
    pub fn streams(&self, node: NodeId) -> Vec<usize> {
        self.sources[node.0]
            .iter()
            .copied()
            .filter(|&input| self.plan.inputs[input].kind == InputKind::Stream)
            .collect()
    }

    /// The input that all of a node's rows come from, with no table between.
    pub fn only_input(&self, node: NodeId) -> Option<usize> {
        let sources = &self.sources[node.0];
        sources.first().copied().filter(|_| sources.len() == 1 && !self.has_constants[node.0])
    }

    /// Whether an input must be given, and when it is read.
    pub fn input_kind(&self, input: usize) -> InputKind {
        let input = &self.plan.inputs[input];
        if self.readers(input.source).is_empty() { InputKind::Optional } else { input.kind }
    }

    /// The stamps behind a clock.
    pub fn stamps(&self, clock: &Clock) -> BTreeSet<NodeId> {
        let (mut seen, mut pending) = (BTreeSet::new(), clock.nodes());
        while let Some(node) = pending.pop() {
            if let (true, Op::Relay(relayed)) = (seen.insert(node), &self.plan[node].op) {
                pending.extend(relayed.nodes());
            }
        }
        seen.retain(|&node| !matches!(self.plan[node].op, Op::Relay(_)));
        seen
    }

    /// The inputs on which some rule measures durations by the time of arrival.
    pub fn inputs_needing_arrival_time(&self) -> BTreeSet<usize> {
        let clocks = self
            .nodes()
            .filter(|&node| self.plan[node].op.measures_time())
            .filter_map(|node| self.plan[node].op.clock());
        let stamps = clocks.flat_map(|clock| self.stamps(clock));
        stamps
            .filter(|&stamp| {
                matches!(self.plan[stamp].op, Op::Stamp(Stamp { by_arrival: true, .. }))
            })
            .flat_map(|stamp| self.streams(stamp))
            .collect()
    }
}
