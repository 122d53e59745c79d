//! A fingerprint of what each node and column computes, whatever else the file holds.
//!
//! Saved state is found by these, so a change here is a change of the state format.

use std::collections::HashMap;
use std::fmt::Debug;

use rulec_runtime::saved::fingerprint;

use super::Analysed;
use crate::plan::*;

/// The fingerprint of some facts.
pub fn of(facts: impl Debug) -> u64 {
    fingerprint(format!("{facts:?}").as_bytes())
}

#[derive(Default)]
pub struct Meanings {
    columns: HashMap<ColumnId, u64>,
    /// Which rows come out of each node.
    rows: HashMap<NodeId, u64>,
    /// What each node does with which rows.
    work: HashMap<NodeId, u64>,
}

impl Meanings {
    pub fn new(analysed: &Analysed) -> Self {
        let mut meanings = Self::default();
        analysed.nodes().for_each(|node| meanings.add(analysed, node));
        meanings
    }

    pub fn column(&self, column: ColumnId) -> u64 {
        self.columns.get(&column).copied().unwrap_or_default()
    }

    pub fn columns(&self, columns: &[ColumnId]) -> Vec<u64> {
        columns.iter().map(|&column| self.column(column)).collect()
    }

    pub fn work(&self, node: NodeId) -> u64 {
        self.work[&node]
    }

    pub fn exprs<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<u64> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr(&self, expr: &Expr) -> u64 {
        use ExprKind::*;
        let own = match &expr.kind {
            Column(column) => return self.column(*column),
            Null => of("null"),
            Literal(literal) => of(literal),
            Call { overload, .. } => of(overload.path),
            Member { name, exact, .. } => of(("member", name, exact)),
            Instant { .. } => of("instant"),
            Compare(comparison, ..) => of(comparison),
            IsDistinct(_) => of("is distinct"),
            IsNull(_) => of("is null"),
            Among(_, literals) => of(("among", literals)),
            Not(_) => of("not"),
            And(_) => of("and"),
            Or(_) => of("or"),
            Case(_) => of("case"),
            Coalesce(_) => of("coalesce"),
            Extreme { greatest, .. } => of(("extreme", greatest)),
            Shift(_, by) => of(("shift", by)),
            WindowStart { size, offset, .. } => of(("window start", size, offset)),
        };
        of((own, expr.ty, self.exprs(expr.operands())))
    }

    fn add(&mut self, analysed: &Analysed, node: NodeId) {
        let (plan, Node { op, inputs, owner, .. }) = (&analysed.plan, &analysed.plan[node]);
        let read: Vec<_> = inputs.iter().map(|input| self.rows[input]).collect();
        // Until they are defined below, a node's own columns stand for their places.
        for (place, column) in op.adds().into_iter().enumerate() {
            self.columns.insert(column, of((place, plan[column].ty)));
        }
        let work = of((&read, self.settings(plan, node), self.operands(analysed, node)));
        let rows = match op {
            Op::Source(_) | Op::Table(_) => of(owner.to_lowercase()),
            Op::Join(join) => of((work, self.expr(&join.test))),
            Op::Stamp(stamp) if stamp.rejects_late => work,
            Op::Store | Op::Scan | Op::Compute(_) | Op::Rename(_) | Op::Stamp(_) => read[0],
            Op::Relay(_) | Op::Analytic(_) | Op::Reorder(_) | Op::Settle { .. } => read[0],
            _ => work,
        };
        self.work.insert(node, work);
        self.rows.insert(node, rows);
        for (place, column) in op.adds().into_iter().enumerate() {
            let meaning = match op {
                Op::Source(source) => {
                    of((rows, source.fields[place].path.join(".").to_lowercase(), plan[column].ty))
                }
                Op::Compute(definitions) => self.expr(&definitions[place].1),
                Op::Rename(pairs) => of(("copy", self.column(pairs[place].1))),
                _ => of((work, place, plan[column].ty)),
            };
            self.columns.insert(column, meaning);
        }
    }

    /// What a node reads of each input's rows.
    fn operands(&self, analysed: &Analysed, node: NodeId) -> Vec<[Vec<u64>; 2]> {
        let Node { op, inputs, .. } = &analysed.plan[node];
        let operands = |port| {
            let exprs =
                op.clone().exprs_mut(port).into_iter().map(|expr| self.expr(expr)).collect();
            [exprs, self.columns(&op.reads(port))]
        };
        (0..inputs.len()).map(operands).collect()
    }

    /// All that an operator is told, other than expressions.
    fn settings(&self, plan: &Plan, node: NodeId) -> u64 {
        let named = |columns: &[ColumnId]| -> Vec<_> {
            columns
                .iter()
                .map(|&column| (plan[column].name.to_lowercase(), plan[column].ty))
                .collect()
        };
        match &plan[node].op {
            Op::Source(_) => of(("source", plan[node].owner.to_lowercase())),
            Op::Values { columns, batches } => {
                // The rows of an `INSERT` are told apart one by one.
                of(("values", columns.len(), plan[node].once.is_none().then_some(batches)))
            }
            Op::Table(table) => of((
                "table",
                plan[node].owner.to_lowercase(),
                named(&table.columns),
                named(&table.key),
            )),
            Op::Store => of("store"),
            Op::Scan => of("scan"),
            Op::Filter(_) => of("filter"),
            Op::Compute(_) | Op::Rename(_) | Op::Relay(_) => of("compute"),
            Op::Stamp(stamp) => of(("clock", stamp.by_arrival)),
            Op::Hops { size, hop, .. } => of(("hops", size, hop)),
            Op::Unnest { members, pads, .. } => of(("unnest", members, pads)),
            Op::Union { branches, .. } => of((
                "union",
                branches.iter().map(|branch| self.columns(branch)).collect::<Vec<_>>(),
            )),
            Op::Analytic(Analytic { partition, calls, expires, .. }) => {
                let calls: Vec<_> = calls.iter().map(|(_, call)| analytic_call(call)).collect();
                of(("analytic", partition.len(), calls, expires.as_ref().map(|expires| expires.1)))
            }
            Op::Reorder(_) => of("reorder"),
            Op::Window(Window { kind, summary, .. }) => {
                let folds = match summary {
                    Summary::Aggregates(aggregates) => Some(folds(aggregates)),
                    Summary::Rows { .. } => None,
                };
                of(("window", window_kind(kind), folds))
            }
            // What reads an alert keeps its state for as long as the alert does.
            Op::Alert(_) => of(("alert", plan[node].owner.to_lowercase())),
            Op::Group(group) => of(("group", folds(&group.aggregates), group.closes.is_some())),
            Op::Top(top) => of(("top", directions(&top.order), directions(&top.tie), top.limit)),
            Op::Over(over) => {
                of(("over", directions(&over.order), over.edges, folds(&over.aggregates)))
            }
            Op::Join(join) => {
                let nulls: Vec<_> = join.equalities.iter().map(|equal| equal.nulls_match).collect();
                of(("join", join_method(&join.method), nulls, join.pads))
            }
            Op::Hold(_, tie) => of(("hold", directions(tie))),
            Op::Settle { is_final } => of(("settle", is_final)),
            Op::Write { table, action, .. } => of(("write", self.work.get(table), action)),
            Op::Output { .. } => of("output"),
        }
    }
}

fn directions(keys: &[SortKey]) -> Vec<[bool; 2]> {
    keys.iter().map(|key| [key.descending, key.nulls_first]).collect()
}

fn fold(aggregate: &Aggregate) -> u64 {
    let Aggregate { fold, arguments, order, distinct, filter } = aggregate;
    of((fold, arguments.len(), directions(order), distinct.is_some(), filter.is_some()))
}

fn folds(aggregates: &[(ColumnId, Aggregate)]) -> Vec<u64> {
    aggregates.iter().map(|(_, aggregate)| fold(aggregate)).collect()
}

fn analytic_call(call: &AnalyticCall) -> u64 {
    match call {
        AnalyticCall::Lag { depth, .. } => of(("lag", depth)),
        AnalyticCall::Feedback { .. } => of("feedback"),
        AnalyticCall::Changed { .. } => of("changed"),
        AnalyticCall::ChangedFields { ignore_nulls, .. } => of(("changed fields", ignore_nulls)),
        AnalyticCall::Running { aggregate, .. } => of(("running", fold(aggregate))),
        AnalyticCall::Cooldown { .. } => of("cooldown"),
    }
}

fn window_kind(kind: &WindowKind) -> u64 {
    match kind {
        WindowKind::Fixed { size, holds_end, .. } => of(("fixed", size, holds_end)),
        WindowKind::Frames { frame, .. } => of(frame),
        WindowKind::EnterAndLeave(size) => of(("enter and leave", size)),
        WindowKind::Sessions(rule) => of(rule),
        WindowKind::Segments { rule, .. } => of(rule),
    }
}

fn join_method(method: &JoinMethod) -> u64 {
    match method {
        JoinMethod::Revised { closes, .. } => {
            of(("revised", closes.as_ref().map(|expiry| expiry.horizon)))
        }
        JoinMethod::Lookup { .. } => of("lookup"),
        JoinMethod::Asof { rule, index, tie, revises } => {
            of((rule, directions(index), directions(tie), revises))
        }
        JoinMethod::Interval { rule, .. } => of(("interval", rule.earliest, rule.latest)),
        JoinMethod::OwnWindow { side, .. } => of(("own window", side)),
        JoinMethod::StreamAsof { rule, forward, .. } => of((rule, forward)),
    }
}
