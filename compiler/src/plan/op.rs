//! The operators. Times in them are `bigint` columns of microseconds.

use rulec_runtime::pipeline::Change;
use rulec_runtime::stream::{AlertRule, Frame, Late, SegmentRule, SessionRule};
use rulec_runtime::value::Micros;
use rulec_runtime::view::{Edge, Limit};

use super::{ColumnId, Expr, Join, Literal, NodeId};

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a plan has few enough nodes")]
pub enum Op {
    /// The events of an input.
    Source(Source),
    /// Constant rows. Each batch is one statement's.
    Values {
        columns: Vec<ColumnId>,
        batches: Vec<Vec<Vec<Option<Literal>>>>,
    },
    /// A table. Its rows come from [`Op::Write`]s, which are not its inputs, as they may also read it.
    Table(Table),
    /// A materialized view: its input's rows, kept if a scan will ask for them.
    Store,
    /// The rows that its input, a table or store, has when its step runs, and unless it runs once all later changes.
    Scan,
    Filter(Expr),
    /// Adds columns. Each may read those before it.
    Compute(Vec<(ColumnId, Expr)>),
    /// Passes on only these columns, each under a new id and before its old one, so that a relation can join itself.
    Rename(Vec<(ColumnId, ColumnId)>),
    /// Keeps a clock by its rows' times.
    Stamp(Stamp),
    /// Keeps a clock that says what `clock` said once everything before this node had caught up with it.
    Relay(Clock),
    /// A copy of each row for each hopping window that holds it. `last` is the start of the last one.
    Hops {
        time: ColumnId,
        last: Expr,
        size: Micros,
        hop: Micros,
        start: ColumnId,
    },
    /// A copy of each row for each element or member of a JSON value.
    Unnest {
        value: Expr,
        members: bool,
        pads: bool,
        position: ColumnId,
        element: ColumnId,
    },
    /// The rows of all inputs. `branches[i]` are the columns of input `i` that become `columns`.
    Union {
        columns: Vec<ColumnId>,
        branches: Vec<Vec<ColumnId>>,
    },
    Analytic(Analytic),
    /// Puts rows in order of time.
    Reorder(Timing),
    Window(Window),
    Alert(Alert),
    Group(Group),
    Top(Top),
    Over(Over),
    Join(Join),
    /// Holds rows until the watermark has passed them. Those with one time leave in the order given.
    Hold(Timing, Vec<SortKey>),
    /// Holds changes until the end of the event or statement, and cancels those that undo each other.
    /// It `is_final` if only inserts can remain.
    Settle {
        is_final: bool,
    },
    /// Queues a change to a table. `values` are all its stored columns.
    Write {
        table: NodeId,
        values: Vec<Expr>,
        action: Change,
    },
    /// Writes rows to the output with this index. Two with the same `key` are versions of one.
    Output {
        index: usize,
        values: Vec<Expr>,
        key: Option<Vec<ColumnId>>,
    },
}

#[derive(Clone, Debug)]
pub struct Source {
    pub input: usize,
    pub fields: Vec<SourceField>,
    /// The time by which several files are merged.
    pub merge_by: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct SourceField {
    pub column: ColumnId,
    /// Empty for the whole event.
    pub path: Vec<String>,
    pub exact: bool,
    pub expected: bool,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The stored columns. With no primary key, the last is a serial number.
    pub columns: Vec<ColumnId>,
    pub key: Vec<ColumnId>,
    pub has_serial: bool,
    pub append_only: bool,
    pub not_null: Vec<ColumnId>,
    /// What an insert does if the key has a row, other than replace it.
    pub conflict: Option<Conflict>,
    /// The time of a row and the lateness. Rows behind the watermark are refused.
    pub watermark: Option<(Expr, Micros)>,
    /// How many of its newest rows are kept, if not all.
    pub retained: Option<u64>,
}

/// Expressions over the new row's columns, and the stored row's as `old`.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub old: Vec<ColumnId>,
    pub replaces: Expr,
    pub merged: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Stamp {
    pub time: ColumnId,
    /// Whether it fills `time` with the time of arrival, and does not read it.
    pub by_arrival: bool,
    pub lateness: Option<Micros>,
    /// Whether rows behind the watermark go no further.
    pub rejects_late: bool,
}

/// How far a time column has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Clock {
    /// That of a stamp, relay or table.
    Of(NodeId),
    Merge(Box<[Clock; 2]>),
    Behind(Box<Clock>, Micros),
    /// Rounded up to a multiple of a step past an offset.
    Aligned(Box<Clock>, Micros, Micros),
}

/// A time column and its clock.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    pub time: ColumnId,
    pub clock: Clock,
}

/// Functions of each partition's earlier rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Analytic {
    pub partition: Vec<Expr>,
    /// Rows that fail it are not shown to the calls, and get nulls.
    pub guard: Option<Expr>,
    /// In order: each may read those before it.
    pub calls: Vec<(ColumnId, AnalyticCall)>,
    /// How long after a partition's last row its state is of no more use.
    pub expires: Option<(Timing, Micros)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AnalyticCall {
    /// The `depth`th newest value stored. Then stores `value` if `store` holds.
    Lag {
        value: Expr,
        depth: usize,
        store: Expr,
    },
    /// The last value stored. It stores after all the node's calls, so it can read any of them.
    Feedback {
        value: Expr,
        store: Expr,
    },
    /// Whether `store` holds and `value` differs from the last one stored.
    Changed {
        value: Expr,
        store: Expr,
    },
    /// An object of the members that changed.
    ChangedFields {
        object: Expr,
        ignore_nulls: bool,
    },
    /// An aggregate of the rows since `restart` last held.
    Running {
        aggregate: Box<Aggregate>,
        restart: Expr,
    },
    Cooldown {
        time: ColumnId,
        duration: Micros,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub fold: Fold,
    /// Any constant parameter, and then the values.
    pub arguments: Vec<Expr>,
    /// For the folds that take a sort key.
    pub order: Vec<SortKey>,
    /// Counts only the first row with each value of this.
    pub distinct: Option<Expr>,
    pub filter: Option<Expr>,
}

/// The aggregates of the runtime's `fold` modules, by the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    SumInt,
    SumBigint,
    SumFloat,
    SumNumeric,
    SumInterval,
    SumJson,
    VarPop,
    VarSamp,
    Min,
    Max,
    First,
    Last,
    Nth,
    NthLast,
    FirstBy,
    LastBy,
    Collect,
    JoinText,
    PercentileCont,
    PercentileDisc,
    Rank,
    DenseRank,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub value: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// Windows on append-only rows. Each is emitted once.
#[derive(Clone, Debug)]
pub struct Window {
    pub kind: WindowKind,
    pub partition: Vec<Expr>,
    pub timing: Timing,
    pub late: Late,
    pub summary: Summary,
    /// The columns that it gives each window's bounds.
    pub start: ColumnId,
    pub end: ColumnId,
}

#[derive(Clone, Debug)]
pub enum WindowKind {
    /// The window that a row's own columns name.
    Fixed {
        start: Expr,
        end: Expr,
        size: Micros,
        holds_end: bool,
    },
    /// A frame around each row that meets `trigger`.
    Frames {
        frame: Frame,
        trigger: Expr,
    },
    /// Of this size, whenever a row enters or leaves.
    EnterAndLeave(Micros),
    Sessions(SessionRule),
    Segments {
        rule: SegmentRule,
        opens: Expr,
        closes: Expr,
    },
}

/// What a [`Window`] emits.
#[derive(Clone, Debug)]
pub enum Summary {
    /// One row, with the columns of the row that opened or triggered the window.
    Aggregates(Vec<(ColumnId, Aggregate)>),
    /// All its rows, with a number that tells this firing from others.
    Rows { firing: ColumnId },
}

/// An alert. A second input, if there is one, has the keys to watch.
#[derive(Clone, Debug)]
pub struct Alert {
    pub rule: AlertRule,
    pub partition: Vec<Expr>,
    pub timing: Timing,
    pub raise: Expr,
    pub clear: Expr,
    /// The selected columns.
    pub selected: Vec<ColumnId>,
    /// Over the second input: its key, and what stands in for the selected columns.
    pub watched: Option<(Vec<Expr>, Vec<Expr>)>,
    pub state: ColumnId,
    pub at: ColumnId,
    pub since: ColumnId,
}

/// Grouping whose rows are revised. Only the keys are passed on.
#[derive(Clone, Debug)]
pub struct Group {
    pub keys: Vec<ColumnId>,
    pub aggregates: Vec<(ColumnId, Aggregate)>,
    /// Whether each group's rows come between two flushes, so that it is emitted once and forgotten.
    pub transient: bool,
    /// Whether the groups are windows, of which ever more come.
    pub by_window: bool,
    /// The end of a row's window, and the clock that closes it.
    pub closes: Option<Timing>,
}

/// The first rows of each partition.
#[derive(Clone, Debug)]
pub struct Top {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    /// Orders rows that `order` does not.
    pub tie: Vec<SortKey>,
    pub limit: Limit,
    pub transient: bool,
}

/// Aggregates over a frame around each row, revised as rows come and go.
#[derive(Clone, Debug)]
pub struct Over {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub tie: Vec<SortKey>,
    pub edges: [Edge; 2],
    /// For an edge that is a key, the sort key at which a row's frame starts, and ends.
    pub reach: [Vec<SortKey>; 2],
    pub aggregates: Vec<(ColumnId, Aggregate)>,
    pub transient: bool,
}

impl Clock {
    pub fn merge(self, other: Self) -> Self {
        if self == other { self } else { Self::Merge(Box::new([self, other])) }
    }

    pub fn behind(self, lag: Micros) -> Self {
        if lag == 0 { self } else { Self::Behind(Box::new(self), lag) }
    }

    /// The nodes whose clocks it reads.
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Self::Of(node) => vec![*node],
            Self::Merge(both) => both.iter().flat_map(Self::nodes).collect(),
            Self::Behind(clock, _) | Self::Aligned(clock, ..) => clock.nodes(),
        }
    }
}

impl SortKey {
    pub fn ascending(value: Expr) -> Self {
        Self { value, descending: false, nulls_first: false }
    }
}

impl Aggregate {
    pub fn new(fold: Fold, arguments: Vec<Expr>) -> Self {
        Self { fold, arguments, order: Vec::new(), distinct: None, filter: None }
    }

    /// The number of rows.
    pub fn row_count() -> Self {
        Self::new(Fold::Count, vec![Expr::bool(true)])
    }

    /// Leaves out the rows that fail a condition as well.
    pub fn only_if(self, condition: Expr) -> Self {
        let filter = Expr::all([condition].into_iter().chain(self.filter));
        Self { filter: Some(filter).filter(|filter| *filter != Expr::bool(true)), ..self }
    }
}

impl Fold {
    /// Whether its input starts with a sort key.
    pub fn takes_order(self) -> bool {
        matches!(
            self,
            Self::FirstBy
                | Self::LastBy
                | Self::Collect
                | Self::JoinText
                | Self::Rank
                | Self::DenseRank
        )
    }

    /// Whether it is generic over the type of its last argument.
    pub fn is_generic(self) -> bool {
        use Fold::*;
        matches!(self, Min | Max | First | Last | Nth | NthLast | FirstBy | LastBy | PercentileDisc)
    }
}
