//! The kinds of join.

use rulec_runtime::stream::{AsofRule, IntervalRule, Late};
use rulec_runtime::value::Micros;

use super::{Clock, ColumnId, Expr, NodeId, SortKey};

/// A join. Its inputs have no column in common.
#[derive(Clone, Debug)]
pub struct Join {
    pub method: JoinMethod,
    pub equalities: Vec<Equality>,
    /// The rest of the condition.
    pub test: Expr,
    /// Whether unmatched rows of the left side, and of the right, are emitted.
    pub pads: [bool; 2],
}

#[derive(Clone, Debug)]
pub struct Equality {
    pub sides: [Expr; 2],
    pub nulls_match: bool,
}

#[derive(Clone, Debug)]
pub enum JoinMethod {
    /// Keeps both sides, and revises the result when either changes.
    Revised { range: Option<Range>, transient: bool, closes: Option<JoinExpiry> },
    /// Looks the right side up as each left row comes. Keys that it misses are reported if it has a name.
    /// If left rows can be retracted, `identity` tells them apart.
    Lookup { range: Option<Range>, table: Option<String>, identity: Vec<ColumnId> },
    /// The nearest right row of a table or view: that with the greatest `index` below the left row's, and then the greatest `tie`.
    Asof { rule: AsofRule, index: [SortKey; 2], tie: Vec<SortKey>, revises: bool },
    /// Two streams, within a span of time.
    Interval { rule: IntervalRule, timing: JoinTiming },
    /// The rows on one `side` are those that go into a `window`, whose results are the other side.
    OwnWindow { window: NodeId, side: usize },
    /// Two streams, by the nearest time before or, if `forward`, after.
    StreamAsof { rule: AsofRule, forward: bool, timing: JoinTiming },
}

/// An index on each side, and the part of the other side's that a row could match.
#[derive(Clone, Debug)]
pub struct Range {
    pub index: [Expr; 2],
    pub low: [Option<Expr>; 2],
    pub high: [Option<Expr>; 2],
}

#[derive(Clone, Debug)]
pub struct JoinTiming {
    pub times: [ColumnId; 2],
    /// That of both sides together, and of the right alone.
    pub clock: Clock,
    pub right_clock: Clock,
    pub late: Late,
}

/// Rows can be dropped `horizon` after the watermark has passed them.
#[derive(Clone, Debug)]
pub struct JoinExpiry {
    pub timing: JoinTiming,
    pub horizon: Micros,
}
