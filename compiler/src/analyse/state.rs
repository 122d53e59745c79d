//! What bounds each operator's state.

use rulec_runtime::stream::Bound;
use rulec_runtime::value::Micros;

use super::Analysed;
use crate::diagnostic::Diagnostic;
use crate::plan::*;

pub enum StateBound {
    /// One entry for each key.
    PerKey,
    /// So many rows for each key.
    Rows(u64),
    /// The rows of this long.
    Duration(Micros),
    OpenWindows,
    /// The rows that wait for the watermark.
    Watermark,
    /// The rows of one event, firing or statement.
    Transient,
    /// The rows of its inputs, which are themselves bounded.
    Input,
    Retention(Micros),
    /// It grows for as long as events come. This says what keeps them, and how else to bound that.
    Unbounded(&'static str, &'static str),
}

/// Whether an aggregate keeps something of every row.
fn keeps_rows(aggregate: &Aggregate) -> bool {
    aggregate.distinct.is_some()
        || matches!(
            aggregate.fold,
            Fold::Collect | Fold::JoinText | Fold::PercentileCont | Fold::PercentileDisc
        )
}

impl Analysed {
    /// Whether ever more rows can be in a node's result at once.
    fn grows(&self, node: NodeId) -> bool {
        let Node { op, inputs, from_stream, changing, .. } = &self.plan[node];
        *from_stream
            && match op {
                Op::Group(group) => group.by_window || group.transient,
                Op::Top(top) if !top.transient => top.limit.count.is_none(),
                _ => !changing || inputs.iter().any(|&input| self.grows(input)),
            }
    }

    /// Whether a table has a connector.
    fn is_fed_live(&self, table: NodeId) -> bool {
        self.plan
            .inputs
            .iter()
            .any(|input| input.name == self.plan[table].owner && input.connector.is_some())
    }

    /// What bounds a node's state, if it has any.
    pub fn state_bound(&self, node: NodeId) -> Option<StateBound> {
        const WINDOW: &str = "group by a window that closes";
        let Node { op, inputs, once, .. } = &self.plan[node];
        let input_grows = inputs.iter().any(|&input| self.grows(input));
        let unless_growing = |what, fix| {
            if input_grows { StateBound::Unbounded(what, fix) } else { StateBound::Input }
        };
        let holds_rows = |aggregates: &[(ColumnId, Aggregate)]| {
            aggregates.iter().any(|(_, aggregate)| keeps_rows(aggregate))
        };
        let bound = match op {
            Op::Table(Table { has_serial: true, retained: None, .. }) if self.is_fed_live(node) => {
                StateBound::Unbounded(
                    "this table keeps every row",
                    "give it a primary key, or make it a source",
                )
            }
            Op::Table(_) => StateBound::PerKey,
            Op::Store if self.keeps_rows(node) => {
                unless_growing("this view keeps every row", "aggregate its rows")
            }
            Op::Analytic(Analytic { expires: Some((_, duration)), .. }) => {
                StateBound::Duration(*duration)
            }
            Op::Analytic(_) | Op::Alert(_) => StateBound::PerKey,
            Op::Reorder(_) | Op::Hold(..) => StateBound::Watermark,
            Op::Window(Window { kind: WindowKind::Frames { frame, .. }, summary, .. }) => {
                match (frame.start, summary) {
                    (Bound::Time(back), _) => StateBound::Duration(-back),
                    (Bound::Rows(back), _) => StateBound::Rows(u64::from(back.unsigned_abs()) + 1),
                    (_, Summary::Aggregates(aggregates)) if holds_rows(aggregates) => {
                        StateBound::Unbounded(
                            "this frame keeps every row",
                            "give the frame a start",
                        )
                    }
                    (Bound::Unbounded, _) => StateBound::PerKey,
                }
            }
            Op::Window(Window { kind: WindowKind::EnterAndLeave(size), .. }) => {
                StateBound::Duration(*size)
            }
            Op::Window(_) | Op::Group(Group { closes: Some(_), .. }) => StateBound::OpenWindows,
            Op::Settle { .. }
            | Op::Group(Group { transient: true, .. })
            | Op::Top(Top { transient: true, .. })
            | Op::Over(Over { transient: true, .. }) => StateBound::Transient,
            Op::Group(_) | Op::Top(_) | Op::Over(_) | Op::Join(_) if once.is_some() => {
                StateBound::Transient
            }
            Op::Group(group) if group.by_window && input_grows => {
                StateBound::Unbounded("this grouping keeps every window", "declare a `WATERMARK`")
            }
            Op::Group(group) if holds_rows(&group.aggregates) => {
                unless_growing("this grouping keeps every value", WINDOW)
            }
            Op::Group(_) => StateBound::PerKey,
            Op::Top(top) => match top.limit.count.filter(|_| !self.plan[inputs[0]].changing) {
                Some(count) => StateBound::Rows(count.saturating_add(top.limit.offset)),
                None => unless_growing("this ranking keeps every row", WINDOW),
            },
            Op::Over(_) => unless_growing(
                "this window function keeps every row",
                "order it by event time, with a frame that ends",
            ),
            Op::Join(join) => match &join.method {
                JoinMethod::Revised { transient: true, .. } => StateBound::Transient,
                JoinMethod::Revised { closes: Some(expiry), .. } => {
                    StateBound::Duration(expiry.horizon - 1)
                }
                JoinMethod::Revised { .. } => unless_growing(
                    "this join keeps every row",
                    "bound the two times against each other",
                ),
                JoinMethod::Asof { revises: true, .. } => unless_growing(
                    "this join keeps every row",
                    "declare a `WATERMARK` on both sides",
                ),
                JoinMethod::Lookup { .. } | JoinMethod::Asof { .. } if self.grows(inputs[1]) => {
                    StateBound::Unbounded(
                        "this join keeps every row of its right side",
                        "aggregate that side",
                    )
                }
                JoinMethod::Lookup { .. } | JoinMethod::Asof { .. } => StateBound::Input,
                JoinMethod::Interval { rule, .. } => {
                    StateBound::Duration(rule.latest.max(-rule.earliest).max(0))
                }
                JoinMethod::OwnWindow { .. } => StateBound::OpenWindows,
                JoinMethod::StreamAsof { .. } => StateBound::PerKey,
            },
            _ => return None,
        };
        Some(match (bound, self.plan.retention.filter(|_| self.plan[node].aging.is_some())) {
            (StateBound::Unbounded(..), Some(retention)) => StateBound::Retention(retention),
            (bound, _) => bound,
        })
    }

    /// A warning for each operator whose state would grow without bound on a live source.
    pub fn growth_warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.nodes().filter_map(|node| match self.state_bound(node)? {
            StateBound::Unbounded(what, fix) => Some(
                Diagnostic::warning(
                    self.plan[node].span,
                    format!("{what}, so on a live source its memory grows without bound"),
                )
                .help(match self.plan[node].op {
                    Op::Table(_) => fix.to_owned(),
                    _ => {
                        format!("{fix}, or add `SET retention = '7 days';` to forget what is older")
                    }
                }),
            ),
            _ => None,
        })
    }
}
