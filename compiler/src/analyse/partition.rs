//! Proves that a plan can run once for each partition of its streams, and finds the key that allows it.
//!
//! Every partition has all the tables. So it is enough that each operator with state keeps the rows
//! of different keys apart, and that no row made of tables alone comes out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rulec_runtime::pipeline::{Connector, OutputKind};

use super::Analysed;
use crate::plan::*;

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

/// The columns of a node's rows that equal the key of their partition.
type Carriers = BTreeSet<ColumnId>;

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

    fn fields(&self, input: usize) -> &[SourceField] {
        match &self.plan[self.plan.inputs[input].source].op {
            Op::Source(source) => &source.fields,
            _ => &[],
        }
    }

    /// The keys of some joined streams, from which `nodes` derive.
    fn keys_of(&self, streams: &[usize], nodes: &[NodeId]) -> Result<Keys, Obstacle> {
        let Err(mut furthest) = self.follow(nodes, &Carriers::new()) else {
            return Ok(Keys::new());
        };
        let (candidates, mut choices) = (self.key_candidates(nodes), vec![Vec::new()]);
        for &stream in streams {
            let fields =
                self.fields(stream).iter().enumerate().filter(|(_, field)| {
                    !field.path.is_empty() && candidates.contains(&field.column)
                });
            let longer = |choice: &Vec<usize>| {
                fields
                    .clone()
                    .map(|(field, _)| [choice.as_slice(), &[field]].concat())
                    .collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(longer).take(MOST_CHOICES).collect();
        }
        let mut keys = Keys::new();
        for choice in choices {
            let chosen = || streams.iter().copied().zip(choice.iter().copied());
            match self.follow(
                nodes,
                &chosen().map(|(stream, field)| self.fields(stream)[field].column).collect(),
            ) {
                Ok(()) => {
                    chosen().for_each(|(stream, field)| keys.entry(stream).or_default().push(field))
                }
                Err(obstacle)
                    if obstacle.node > furthest.node
                        || obstacle.node == furthest.node
                            && obstacle.kind != ObstacleKind::OtherKey =>
                {
                    furthest = obstacle
                }
                Err(_) => {}
            }
        }
        if keys.is_empty() { Err(furthest) } else { Ok(keys) }
    }

    /// The columns that some node uses as a key, and those that they are copies of.
    fn key_candidates(&self, nodes: &[NodeId]) -> Carriers {
        let mut columns = Carriers::new();
        for op in nodes.iter().rev().map(|&node| &self.plan[node].op) {
            columns.extend(key_columns(op).into_iter().flatten());
            let copies: Vec<_> = match op {
                Op::Compute(definitions) => definitions
                    .iter()
                    .rev()
                    .filter_map(|(new, old)| Some((*new, old.as_column()?)))
                    .collect(),
                Op::Rename(pairs) => pairs.clone(),
                Op::Union { columns, branches } => branches
                    .iter()
                    .flat_map(|branch| columns.iter().copied().zip(branch.iter().copied()))
                    .collect(),
                Op::Join(join) => {
                    columns.extend(
                        join.equalities
                            .iter()
                            .flat_map(|own| &own.sides)
                            .filter_map(Expr::as_column),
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
    fn follow(&self, nodes: &[NodeId], chosen: &Carriers) -> Result<(), Obstacle> {
        let mut carriers = HashMap::new();
        for &node in nodes {
            // An input that has none is not split: every partition has all its rows.
            let inputs: Vec<_> =
                self.plan[node].inputs.iter().map(|input| carriers.get(input)).collect();
            let own = carried_on(&self.plan[node].op, &inputs, chosen)
                .map_err(|kind| Obstacle { node, kind })?;
            carriers.insert(node, own);
        }
        Ok(())
    }
}

fn carried_on(
    op: &Op,
    inputs: &[Option<&Carriers>],
    chosen: &Carriers,
) -> Result<Carriers, ObstacleKind> {
    let mut carriers = inputs.first().copied().flatten().cloned().unwrap_or_default();
    match op {
        Op::Source(source) => {
            return Ok(source
                .fields
                .iter()
                .map(|field| field.column)
                .filter(|own| chosen.contains(own))
                .collect());
        }
        Op::Compute(definitions) => {
            for (column, value) in definitions {
                carriers.extend(is_carrier(value, &carriers).then_some(*column));
            }
        }
        Op::Rename(pairs) => {
            return Ok(pairs
                .iter()
                .filter(|(_, old)| carriers.contains(old))
                .map(|(new, _)| *new)
                .collect());
        }
        Op::Union { columns, branches } => {
            let inputs: Option<Vec<_>> = inputs.iter().copied().collect();
            let inputs = inputs.ok_or(ObstacleKind::RepeatsTable)?;
            let is_in_all = |place: &usize| {
                branches.iter().zip(&inputs).all(|(branch, own)| own.contains(&branch[*place]))
            };
            return Ok((0..columns.len()).filter(is_in_all).map(|place| columns[place]).collect());
        }
        Op::Join(join) => return joined(join, [inputs[0], inputs[1]]),
        Op::Write { .. } => return Err(ObstacleKind::WritesTable),
        Op::Alert(alert) if alert.watched.is_some() && alert.rule.on_silence => {
            return Err(ObstacleKind::WatchesSilence);
        }
        Op::Alert(_) if inputs.get(1).is_some_and(Option::is_some) => {
            return Err(ObstacleKind::OtherKey);
        }
        _ => {}
    }
    let mixes_keys =
        key_columns(op).is_some_and(|keys| !keys.iter().any(|key| carriers.contains(key)));
    if mixes_keys { Err(ObstacleKind::OtherKey) } else { Ok(carriers) }
}

/// The columns by which an operator other than a join keeps rows apart, if one row can affect another.
fn key_columns(op: &Op) -> Option<Vec<ColumnId>> {
    match op {
        // It only sorts rows by time, for the operators after it.
        Op::Window(Window {
            kind: WindowKind::Fixed { .. },
            summary: Summary::Rows { .. },
            ..
        }) => None,
        Op::Analytic(Analytic { partition, .. })
        | Op::Window(Window { partition, .. })
        | Op::Alert(Alert { partition, .. })
        | Op::Top(Top { partition, .. })
        | Op::Over(Over { partition, .. }) => {
            Some(partition.iter().filter_map(Expr::as_column).collect())
        }
        Op::Group(group) => Some(group.keys.clone()),
        Op::Source(_)
        | Op::Values { .. }
        | Op::Table(_)
        | Op::Store
        | Op::Scan
        | Op::Filter(_)
        | Op::Compute(_)
        | Op::Rename(_)
        | Op::Stamp(_)
        | Op::Relay(_)
        | Op::Hops { .. }
        | Op::Unnest { .. }
        | Op::Union { .. }
        | Op::Reorder(_)
        | Op::Join(_)
        | Op::Hold(..)
        | Op::Settle { .. }
        | Op::Write { .. }
        | Op::Output { .. } => None,
    }
}

fn is_carrier(expr: &Expr, carriers: &Carriers) -> bool {
    expr.as_column().is_some_and(|column| carriers.contains(&column))
}

fn joined(join: &Join, sides: [Option<&Carriers>; 2]) -> Result<Carriers, ObstacleKind> {
    if (0..2).any(|side| sides[side].is_none() && join.pads[side]) {
        return Err(ObstacleKind::RepeatsTable);
    }
    let is_key = |equality: &Equality, side: usize| {
        sides[side].is_none_or(|own| is_carrier(&equality.sides[side], own))
    };
    let on_key: Vec<_> = join
        .equalities
        .iter()
        .filter(|equality| is_key(equality, 0) && is_key(equality, 1))
        .collect();
    let picks_nearest =
        matches!(join.method, JoinMethod::Asof { .. } | JoinMethod::StreamAsof { .. });
    // A row can meet a whole table anywhere, but must see all of a stream's rows that it picks from.
    let needs_key = sides[1].is_some() && (sides[0].is_some() || picks_nearest);
    if needs_key && on_key.is_empty() {
        return Err(ObstacleKind::OtherKey);
    }
    // A side's columns are null where the other's rows are padded.
    let whole_sides = (0..2).filter(|side| !join.pads[1 - side]);
    let carriers = whole_sides.flat_map(|side| {
        let equal = on_key.iter().filter_map(move |equality| equality.sides[side].as_column());
        sides[side].into_iter().flatten().copied().chain(equal)
    });
    Ok(carriers.collect())
}
