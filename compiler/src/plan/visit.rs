//! What each operator reads and adds, for the passes that treat all alike.

use std::collections::BTreeSet;

use rulec_runtime::stream::{Bound, Late};

use super::*;

fn sort_values(keys: &mut [SortKey]) -> impl Iterator<Item = &mut Expr> {
    keys.iter_mut().map(|key| &mut key.value)
}

fn aggregate_exprs(aggregates: &mut [(ColumnId, Aggregate)]) -> impl Iterator<Item = &mut Expr> {
    aggregates.iter_mut().flat_map(|(_, aggregate)| aggregate.exprs_mut())
}

impl Aggregate {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.arguments
            .iter_mut()
            .chain(sort_values(&mut self.order))
            .chain(&mut self.distinct)
            .chain(&mut self.filter)
    }
}

impl AnalyticCall {
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Lag { value, store, .. }
            | Self::Changed { value, store }
            | Self::Feedback { value, store } => vec![value, store],
            Self::ChangedFields { object, .. } => vec![object],
            Self::Running { aggregate, restart } => {
                aggregate.exprs_mut().chain([restart]).collect()
            }
            Self::Cooldown { .. } => Vec::new(),
        }
    }
}

impl Join {
    /// The expressions over one side alone.
    fn side_exprs_mut(&mut self, side: usize) -> Vec<&mut Expr> {
        let mut exprs: Vec<_> =
            self.equalities.iter_mut().map(|equality| &mut equality.sides[side]).collect();
        match &mut self.method {
            JoinMethod::Revised { range: Some(range), .. }
            | JoinMethod::Lookup { range: Some(range), .. } => {
                exprs.extend(
                    [&mut range.index[side]]
                        .into_iter()
                        .chain(&mut range.low[side])
                        .chain(&mut range.high[side]),
                );
            }
            JoinMethod::Asof { index, tie, .. } => {
                exprs.extend(
                    [&mut index[side].value]
                        .into_iter()
                        .chain(sort_values(tie).filter(|_| side == 1)),
                );
            }
            _ => {}
        }
        exprs
    }

    pub fn timing(&self) -> Option<&JoinTiming> {
        match &self.method {
            JoinMethod::Interval { timing, .. } | JoinMethod::StreamAsof { timing, .. } => {
                Some(timing)
            }
            JoinMethod::Revised { closes, .. } => closes.as_ref().map(|expiry| &expiry.timing),
            _ => None,
        }
    }
}

impl Op {
    /// The expressions that it computes for a row of input number `port`. A join's test is apart.
    pub fn exprs_mut(&mut self, port: usize) -> Vec<&mut Expr> {
        match self {
            Self::Filter(value) | Self::Hops { last: value, .. } | Self::Unnest { value, .. } => {
                vec![value]
            }
            Self::Compute(definitions) => definitions.iter_mut().map(|(_, value)| value).collect(),
            Self::Analytic(Analytic { partition, guard, calls, .. }) => partition
                .iter_mut()
                .chain(guard)
                .chain(calls.iter_mut().flat_map(|(_, call)| call.exprs_mut()))
                .collect(),
            Self::Window(Window { kind, partition, summary, .. }) => {
                let mut exprs = match kind {
                    WindowKind::Fixed { start: first, end: second, .. }
                    | WindowKind::Segments { opens: first, closes: second, .. } => {
                        vec![first, second]
                    }
                    WindowKind::Frames { trigger, .. } => vec![trigger],
                    WindowKind::EnterAndLeave(_) | WindowKind::Sessions(_) => Vec::new(),
                };
                if let Summary::Aggregates(aggregates) = summary {
                    exprs.extend(aggregate_exprs(aggregates));
                }
                exprs.extend(partition);
                exprs
            }
            Self::Alert(Alert { watched: Some((key, values)), .. }) if port == 1 => {
                key.iter_mut().chain(values).collect()
            }
            Self::Alert(Alert { partition, raise, clear, .. }) => {
                partition.iter_mut().chain([raise, clear]).collect()
            }
            Self::Group(group) => aggregate_exprs(&mut group.aggregates).collect(),
            Self::Top(Top { partition, order, tie, .. }) => {
                partition.iter_mut().chain(sort_values(order)).chain(sort_values(tie)).collect()
            }
            Self::Over(Over { partition, order, tie, reach: [low, high], aggregates, .. }) => {
                let keys = [order, tie, low, high].into_iter().flat_map(|keys| sort_values(keys));
                partition.iter_mut().chain(keys).chain(aggregate_exprs(aggregates)).collect()
            }
            Self::Hold(_, tie) => sort_values(tie).collect(),
            Self::Join(join) => join.side_exprs_mut(port),
            Self::Write { values, .. } | Self::Output { values, .. } => values.iter_mut().collect(),
            Self::Source(_)
            | Self::Values { .. }
            | Self::Table(_)
            | Self::Store
            | Self::Scan
            | Self::Stamp(_) => Vec::new(),
            Self::Relay(_)
            | Self::Rename(_)
            | Self::Union { .. }
            | Self::Reorder(_)
            | Self::Settle { .. } => Vec::new(),
        }
    }

    /// The expressions that it computes over its own columns.
    pub fn own_exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Source(source) => source.merge_by.iter_mut().collect(),
            Self::Join(join) => vec![&mut join.test],
            Self::Table(Table { conflict, watermark, .. }) => {
                let conflict = conflict.iter_mut().flat_map(|conflict| {
                    conflict.merged.iter_mut().chain([&mut conflict.replaces])
                });
                conflict.chain(watermark.iter_mut().map(|(time, _)| time)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The columns that it reads of a row of input number `port`, other than to pass them on.
    pub fn reads(&self, port: usize) -> Vec<ColumnId> {
        let mut columns: Vec<_> = match self {
            Self::Values { .. } => return Vec::new(),
            _ => self.clone().exprs_mut(port).into_iter().flat_map(|expr| expr.columns()).collect(),
        };
        match self {
            Self::Stamp(Stamp { time, by_arrival: false, .. }) | Self::Hops { time, .. } => {
                columns.push(*time)
            }
            Self::Reorder(timing) | Self::Hold(timing, _) | Self::Window(Window { timing, .. }) => {
                columns.push(timing.time)
            }
            Self::Analytic(analytic) => {
                columns.extend(analytic.expires.iter().map(|(timing, _)| timing.time));
                for (_, call) in &analytic.calls {
                    columns.extend(if let AnalyticCall::Cooldown { time, .. } = call {
                        Some(*time)
                    } else {
                        None
                    });
                }
            }
            Self::Alert(alert) if port == 0 => {
                columns.extend(alert.selected.iter().chain([&alert.timing.time]))
            }
            Self::Group(group) => columns
                .extend(group.keys.iter().chain(group.closes.iter().map(|timing| &timing.time))),
            Self::Join(Join { method: JoinMethod::Lookup { identity, .. }, .. }) if port == 0 => {
                columns.extend(identity)
            }
            Self::Join(join) => columns.extend(join.timing().map(|timing| timing.times[port])),
            Self::Output { key: Some(key), .. } => columns.extend(key),
            _ => {}
        }
        let own = BTreeSet::from_iter(self.adds());
        columns.retain(|column| !own.contains(column));
        columns
    }

    /// The columns that it adds.
    pub fn adds(&self) -> Vec<ColumnId> {
        fn firsts<T>(pairs: &[(ColumnId, T)]) -> Vec<ColumnId> {
            pairs.iter().map(|(column, _)| *column).collect()
        }
        match self {
            Self::Source(source) => source.fields.iter().map(|field| field.column).collect(),
            Self::Values { columns, .. }
            | Self::Union { columns, .. }
            | Self::Table(Table { columns, .. }) => columns.clone(),
            Self::Compute(definitions) => firsts(definitions),
            Self::Rename(pairs) => firsts(pairs),
            Self::Stamp(Stamp { time: column, by_arrival: true, .. })
            | Self::Hops { start: column, .. } => vec![*column],
            Self::Unnest { position, element, .. } => vec![*position, *element],
            Self::Analytic(analytic) => firsts(&analytic.calls),
            Self::Window(Window { summary: Summary::Rows { firing }, start, end, .. }) => {
                vec![*firing, *start, *end]
            }
            Self::Window(Window {
                summary: Summary::Aggregates(aggregates), start, end, ..
            }) => [firsts(aggregates), vec![*start, *end]].concat(),
            Self::Alert(alert) => vec![alert.state, alert.at, alert.since],
            Self::Group(Group { aggregates, .. }) | Self::Over(Over { aggregates, .. }) => {
                firsts(aggregates)
            }
            _ => Vec::new(),
        }
    }

    /// Whether any column that its only input has, it has too.
    pub fn passes_all(&self) -> bool {
        match self {
            Self::Window(window) => matches!(
                (&window.summary, &window.kind),
                (Summary::Rows { .. }, _) | (_, WindowKind::Frames { .. })
            ),
            Self::Store
            | Self::Scan
            | Self::Filter(_)
            | Self::Compute(_)
            | Self::Stamp(_)
            | Self::Relay(_) => true,
            Self::Hops { .. } | Self::Unnest { .. } | Self::Analytic(_) | Self::Reorder(_) => true,
            Self::Top(_) | Self::Over(_) | Self::Hold(..) | Self::Settle { .. } => true,
            _ => false,
        }
    }

    /// Whether it passes a row on at once or not at all, and remembers nothing of it.
    pub fn maps_or_filters(&self) -> bool {
        matches!(self, Self::Compute(_) | Self::Rename(_) | Self::Filter(_) | Self::Relay(_))
    }

    /// Whether its results depend on how much time passes between rows.
    pub fn measures_time(&self) -> bool {
        match self {
            Self::Window(Window { kind: WindowKind::Frames { frame, .. }, late, .. }) => {
                *late != Late::NeverWait || matches!(frame.start, Bound::Time(_))
            }
            Self::Window(window) => window.late != Late::NeverWait,
            Self::Alert(Alert { rule, .. }) => {
                rule.raise_after > 0 || rule.clear_after > 0 || rule.remind_every.is_some()
            }
            Self::Relay(_) | Self::Reorder(_) => false,
            _ => self.clock().is_some(),
        }
    }

    /// The clock that it waits on.
    pub fn clock(&self) -> Option<&Clock> {
        match self {
            Self::Relay(clock) => Some(clock),
            Self::Reorder(timing)
            | Self::Hold(timing, _)
            | Self::Window(Window { timing, .. })
            | Self::Alert(Alert { timing, .. }) => Some(&timing.clock),
            Self::Analytic(analytic) => analytic.expires.as_ref().map(|(timing, _)| &timing.clock),
            Self::Group(group) => group.closes.as_ref().map(|timing| &timing.clock),
            Self::Join(join) => join.timing().map(|timing| &timing.clock),
            _ => None,
        }
    }
}
