//! The ids under which state is saved, and so what survives an edit of the rules.
//!
//! State on append-only rows stands alone. Operators that pass each other retractions, or are filled
//! from one table scan, are right only together. They form a *circle*, whose members are all
//! restored or all start afresh and are filled again.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rulec_runtime::pipeline::OutputKind;

use super::Analysed;
use super::meaning::{self, Meanings};
use crate::plan::{Group, Join, JoinMethod, NodeId, Op, Over, Stamp, Top};

pub struct Resume {
    pub meanings: Meanings,
    /// The id of the circle that a node is in.
    circles: HashMap<NodeId, u64>,
}

impl Resume {
    pub fn new(analysed: &Analysed) -> Self {
        let mut resume = Self { meanings: Meanings::new(analysed), circles: HashMap::new() };
        // A circle comes after those whose views it scans, and starts afresh with them.
        for members in circles(analysed) {
            let facts: BTreeSet<_> =
                members.iter().filter_map(|&node| resume.share(analysed, node)).collect();
            resume.circles.extend(members.into_iter().map(|node| (node, meaning::of(&facts))));
        }
        resume
    }

    pub fn circle(&self, node: NodeId) -> Option<u64> {
        self.circles.get(&node).copied()
    }

    /// The id of a node's state.
    pub fn id(&self, analysed: &Analysed, node: NodeId) -> u64 {
        let circle = self.circle(node).filter(|_| !stands_alone(analysed, node));
        meaning::of((self.own(analysed, node), circle))
    }

    /// What a member adds to the id of its circle.
    fn share(&self, analysed: &Analysed, node: NodeId) -> Option<u64> {
        let plan = &analysed.plan;
        match &plan[node].op {
            Op::Scan => Some(self.id(analysed, plan[node].inputs[0])),
            // A new threshold must not make a sink send old rows again.
            Op::Output { index, .. } if plan.outputs[*index].kind == OutputKind::Rule => {
                let output = &plan.outputs[*index];
                (!output.is_unnamed).then(|| meaning::of(&output.name))
            }
            Op::Output { .. } | Op::Values { .. } => Some(self.meanings.work(node)),
            _ => has_state(analysed, node).then(|| self.own(analysed, node)),
        }
    }

    /// What a node's state is, and how it is laid out.
    fn own(&self, analysed: &Analysed, node: NodeId) -> u64 {
        let (plan, meanings) = (&analysed.plan, &self.meanings);
        let work = meanings.work(node);
        let kept = match &plan[node].op {
            Op::Source(_) | Op::Stamp(_) | Op::Output { .. } => return work,
            Op::Table(table) => return meaning::of((work, table.watermark.is_some())),
            Op::Alert(alert) => {
                let watched = alert.watched.as_ref().map(|(key, _)| meanings.exprs(key));
                let name = plan[node].owner.to_lowercase();
                return meaning::of((name, meanings.exprs(&alert.partition), watched));
            }
            Op::Store => vec![analysed.stored(node)],
            Op::Analytic(_) => Vec::new(),
            _ => (0..plan[node].inputs.len()).map(|port| analysed.carried(node, port)).collect(),
        };
        let kept: Vec<_> = kept.iter().map(|columns| meanings.columns(columns)).collect();
        let changing: Vec<_> =
            plan[node].inputs.iter().map(|&input| plan[input].changing).collect();
        // Timers are in event time under a declared lateness, and otherwise in real time.
        let stamps = plan[node].op.clock().into_iter().flat_map(|clock| analysed.stamps(clock));
        let is_declared =
            |stamp: NodeId| !matches!(plan[stamp].op, Op::Stamp(Stamp { lateness: None, .. }));
        let declared: BTreeSet<_> = stamps.map(is_declared).collect();
        let expires = matches!(plan[node].op, Op::Analytic(_)) && plan[node].aging.is_some();
        let depends_on = match &plan[node].op {
            Op::Join(join) if plan[node].changing => meanings.exprs([&join.test]),
            // Its rows go by the numbers of that window's state.
            Op::Join(Join { method: JoinMethod::OwnWindow { window, .. }, .. }) => {
                vec![self.own(analysed, *window)]
            }
            _ => Vec::new(),
        };
        meaning::of((work, kept, changing, declared, expires, depends_on))
    }
}

/// Whether a node holds anything between one event and the next.
pub fn has_state(analysed: &Analysed, node: NodeId) -> bool {
    let node_is_continuous = analysed.plan[node].once.is_none();
    node_is_continuous
        && match &analysed.plan[node].op {
            Op::Store => analysed.keeps_rows(node),
            Op::Group(Group { transient, .. })
            | Op::Top(Top { transient, .. })
            | Op::Over(Over { transient, .. })
            | Op::Join(Join { method: JoinMethod::Revised { transient, .. }, .. }) => !transient,
            Op::Table(_) | Op::Stamp(_) | Op::Analytic(_) | Op::Reorder(_) | Op::Window(_) => true,
            Op::Alert(_) | Op::Join(_) | Op::Hold(..) => true,
            _ => false,
        }
}

/// Whether a member of a circle keeps its state when the circle does not. An alert goes by its name.
/// Groups of a stream's rows, which nothing could fill again, show themselves to the others afresh.
pub fn stands_alone(analysed: &Analysed, node: NodeId) -> bool {
    let node = &analysed.plan[node];
    match node.op {
        Op::Alert(_) => true,
        Op::Group(_) => !binds(analysed, node.inputs[0]),
        _ => false,
    }
}

/// Whether a node's readers must share its fate: its rows can be retracted, or come again with a scan.
fn binds(analysed: &Analysed, node: NodeId) -> bool {
    analysed.plan[node].changing || analysed.is_refilled(node)
}

/// The members of each circle, in order of their last.
fn circles(analysed: &Analysed) -> Vec<Vec<NodeId>> {
    let plan = &analysed.plan;
    let continuous = |node: &NodeId| analysed.is_used(*node) && plan[*node].once.is_none();
    let mut links = BTreeMap::<NodeId, Vec<NodeId>>::new();
    let mut link = |one, other| {
        links.entry(one).or_default().push(other);
        links.entry(other).or_default().push(one);
    };
    for node in
        plan.node_ids().filter(continuous).filter(|&node| !matches!(plan[node].op, Op::Scan))
    {
        let inputs = plan[node].inputs.iter().filter(|&&input| binds(analysed, input));
        inputs.for_each(|&input| link(node, input));
    }
    for step in &plan.steps {
        let roots: Vec<_> = step.roots.iter().copied().filter(continuous).collect();
        roots.iter().for_each(|&root| link(roots[0], root));
    }
    let mut circles = Vec::new();
    while let Some((last, mut pending)) = links.pop_last() {
        let mut members = vec![last];
        while let Some(node) = pending.pop() {
            if let Some(linked) = links.remove(&node) {
                members.push(node);
                pending.extend(linked);
            }
        }
        circles.push(members);
    }
    circles.reverse();
    circles
}
