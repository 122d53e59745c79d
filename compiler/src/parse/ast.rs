//! The syntax of a rule file: the union of every dialect's forms, with names unresolved.
#![allow(missing_docs)]

use crate::diagnostic::Span;
use crate::types::Shape;

/// An identifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub quote: Quote,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quote {
    None,
    /// `"name"`, which the writer may have meant as a string.
    Double,
    /// `[name]`, `` `name` ``, or `'name'` as an alias.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// `SET name {= | TO} value`. `SET TIME ZONE value` has the name `timezone`.
    Set(Setting),
    CreateRelation(CreateRelation),
    CreateView(CreateView),
    CreateAlert(Box<CreateAlert>),
    CreateSink(CreateSink),
    CreateFunction(super::CreateFunction),
    /// `DROP {TABLE | SOURCE | STREAM | [MATERIALIZED] VIEW | ALERT | SINK} [IF EXISTS] name`.
    Drop {
        name: Name,
        if_exists: bool,
    },
    /// `INSERT INTO table [(columns)] query`.
    Insert {
        table: Name,
        columns: Vec<Name>,
        query: Query,
    },
    /// `SET (a, b) = (x, y)` is two assignments.
    Update {
        table: Name,
        alias: Option<Name>,
        assignments: Vec<(Name, Expr)>,
        filter: Option<Expr>,
    },
    Delete {
        table: Name,
        alias: Option<Name>,
        filter: Option<Expr>,
    },
    Query(Query),
}

/// `name = value`, in `SET` or in an option list.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// The whole of a dotted name.
    pub name: Name,
    /// A string's content, or a number, word or dotted path as written. `INTERVAL '5' SECOND` is `5 SECOND`.
    pub value: String,
    pub value_span: Span,
}

/// `CREATE SOURCE`, `CREATE STREAM` or `CREATE TABLE`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateRelation {
    pub name: Name,
    pub is_table: bool,
    pub if_not_exists: bool,
    /// Empty for `()` or no list: there is no schema.
    pub columns: Vec<ColumnDefinition>,
    /// From a column constraint or a table constraint.
    pub primary_key: Vec<Name>,
    /// `WATERMARK FOR name AS expr`.
    pub watermark: Option<(Name, Expr)>,
    pub append_only: bool,
    pub on_conflict: Option<(OnConflict, Span)>,
    /// `WITH VERSION COLUMN (names)`.
    pub version_columns: Vec<Name>,
    pub includes: Vec<Include>,
    pub connector: Connector,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub name: Name,
    /// A generated column may leave its type out.
    pub shape: Option<Shape>,
    pub not_null: bool,
    pub default: Option<Expr>,
    /// `AS expr` or `GENERATED ALWAYS AS (expr) [STORED]`.
    pub generated: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// `DO UPDATE FULL` or `OVERWRITE`.
    Overwrite,
    /// `DO NOTHING` or `IGNORE`.
    Ignore,
    /// `DO UPDATE IF NOT NULL`.
    UpdateIfNotNull,
}

/// `INCLUDE item [{'argument' | number} [type]] [AS alias]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Include {
    pub item: Name,
    pub argument: Option<String>,
    pub shape: Option<Shape>,
    pub alias: Option<Name>,
}

/// `[WITH (options)] [FORMAT format ENCODE encode [(options)]]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connector {
    pub options: Vec<Setting>,
    pub format: Option<Name>,
    pub encode: Option<Name>,
    pub encode_options: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: Name,
    pub materialized: bool,
    pub if_not_exists: bool,
    pub columns: Vec<Name>,
    pub query: Query,
}

/// `CREATE SINK name {FROM relation | AS query} ...`. `FROM r` is read as `AS SELECT * FROM r`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateSink {
    pub name: Name,
    pub if_not_exists: bool,
    /// `None` for a sink that only `INTO name` feeds.
    pub query: Option<Query>,
    pub connector: Connector,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateAlert {
    pub name: Name,
    /// Has only a select list, `FROM` and `WHERE`.
    pub select: Select,
    pub partition_by: Vec<Expr>,
    /// `PARTITION BY keys IN table`.
    pub watched: Option<Name>,
    pub raise: Raise,
    pub clear: Option<Condition>,
    pub remind_every: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Raise {
    When(Condition),
    /// `RAISE WHEN SILENT FOR duration`.
    Silent(Expr),
}

/// `WHEN test [FOR duration]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub test: Expr,
    pub duration: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    pub body: QueryBody,
    pub order_by: Vec<OrderItem>,
    /// `LIMIT n` or `FETCH FIRST n ROWS`. `LIMIT ALL` is none.
    pub limit: Option<Expr>,
    pub with_ties: bool,
    pub offset: Option<Expr>,
    pub emit_on_window_close: Option<Span>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Name,
    pub columns: Vec<Name>,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    /// A query in parentheses.
    Nested(Box<Query>),
    /// Two or more operands joined by one operator. `span` is that of its first occurrence.
    SetOperation {
        operator: SetOperator,
        all: bool,
        operands: Vec<QueryBody>,
        span: Span,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Select {
    /// `DISTINCT` is an empty list, `DISTINCT ON (keys)` the keys.
    pub distinct: Option<Vec<Expr>>,
    pub items: Vec<SelectItem>,
    pub into: Option<Name>,
    /// A comma is a cross join.
    pub from: Option<From>,
    pub filter: Option<Expr>,
    /// Keys, and windows as calls. `GLOBAL WINDOW TRIGGER WHEN c` is the call `globalwindow(c)`,
    /// and `GROUPING SETS (a, (b, c))` the call `grouping sets`.
    pub group_by: Vec<Expr>,
    pub having: Option<Expr>,
    /// StreamSQL's `WITH (TIMESTAMP = 'ts', ...)`.
    pub options: Vec<Setting>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SelectItem {
    /// `expr [[AS] alias] [INVISIBLE]` or `alias = expr`.
    Expr { expr: Expr, alias: Option<Name>, invisible: bool },
    /// `[of.]* [EXCEPT ([qualifier.]name, ...)] [REPLACE (expr AS name, ...)]`.
    Star {
        of: Option<Expr>,
        except: Vec<(Option<Name>, Name)>,
        replace: Vec<(Expr, Name)>,
        span: Span,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum From {
    Factor(Box<Factor>),
    Join(Box<Join>),
}

/// `source [[AS] alias [(columns)]] [TIMESTAMP BY time [OVER keys]]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    pub source: FactorSource,
    pub alias: Option<Name>,
    pub columns: Vec<Name>,
    pub timestamp_by: Option<Expr>,
    pub timestamp_over: Vec<Expr>,
    /// `FOR SYSTEM_TIME AS OF expr`, before or after the alias.
    pub as_of: Option<Expr>,
    /// `LATERAL` before a subquery.
    pub is_lateral: bool,
    /// `WITH ORDINALITY` after a function.
    pub with_ordinality: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a factor is already boxed")]
pub enum FactorSource {
    Named(Name),
    Subquery(Box<Query>),
    /// `TUMBLE(...)`, `unnest(...)`, `GetArrayElements(...)` and the like.
    Function(Call),
}

/// `CROSS APPLY f` is a cross join with a function, and `OUTER APPLY f` a left join with no constraint.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub left: From,
    pub right: From,
    pub kind: JoinKind,
    pub asof: bool,
    pub constraint: JoinConstraint,
    /// From the first word of the join operator to the end of the constraint.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinConstraint {
    None,
    On(Expr),
    Using(Vec<Name>),
    Natural,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderItem {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

/// An expression. Parentheses leave no node, and widen the span of what they hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The negated forms (`NOT IN`, `IS NOT NULL`, `NOT LIKE`) are [`ExprKind::Not`] around the plain ones.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// As written, with a directly preceding minus sign unless a `::` follows.
    Number(String),
    String(String),
    Name(Name),
    /// `DEFAULT`, in `VALUES` and `SET`.
    Default,
    /// `*` as a call's argument.
    Star,
    /// `$1`, in a dialect's rewrite of a call.
    Parameter(usize),
    /// `base.name` or `base->name`. So a qualified column is a field of a name.
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Slice {
        base: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
    },
    Not(Box<Expr>),
    /// A chain of two or more, kept flat so that long ones do not nest.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// One or two operands of a function that is written as an operator: `+`, `-`, `*`, `/`, `%`,
    /// `^` (power), `||`, `&`, `|`, `#` (exclusive or), `~`, `~*`, `<<`, `>>`, `->`, `->>`, `#>`, `#>>`, `@>`, `<@`, `?`.
    Operator(&'static str, Vec<Expr>),
    IsNull(Box<Expr>),
    /// `IS TRUE` or `IS FALSE`.
    Is(Box<Expr>, bool),
    IsDistinct(Box<Expr>, Box<Expr>),
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    In(Box<Expr>, Vec<Expr>),
    /// `x IN array`.
    InArray(Box<Expr>, Box<Expr>),
    /// `x < ANY (array or subquery)`. `x IN (subquery)` is `= ANY`, and `x >= ALL` is `NOT (x < ANY)`.
    Any(Comparison, Box<Expr>, Box<Expr>),
    Exists(Box<Query>),
    Subquery(Box<Query>),
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST`, `TRY_CAST`, `::`, `cast(x, "type")`, `type 'text'` and `INTERVAL '5' MINUTE` (of `'5 MINUTE'`).
    Cast {
        value: Box<Expr>,
        to: Shape,
        style: CastStyle,
    },
    /// `ARRAY[a, b]`, or `[a, b]` after `IN`.
    Array(Vec<Expr>),
    /// `ROW(a, b)` or `(a, b)`.
    Row(Vec<Expr>),
    /// A call. Forms with keywords are calls too: `like(x, pattern [, escape])`, `ilike`,
    /// `extract('unit', t)`, `timezone(zone, t)`, `substring(s, from [, for])`, `strpos(s, part)`,
    /// `trim | ltrim | rtrim(s [, characters])`, `overlay`, `now()`, `current_date()`, and
    /// `system.timestamp()` with or without its parentheses.
    Call(Box<Call>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// The comparison that is true where this one is false.
    pub fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastStyle {
    Standard,
    /// `TRY_CAST`: a failure is plain null.
    Try,
    /// `cast(x, "type")`: a fraction is cut off, not rounded.
    Function,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    /// `ORDER BY` among the arguments.
    pub order_by: Vec<OrderItem>,
    /// `WITHIN GROUP (ORDER BY ...)`.
    pub within_group: Vec<OrderItem>,
    /// `IGNORE NULLS`, inside or after the parentheses.
    pub ignore_nulls: bool,
    /// `FILTER (WHERE ...)`.
    pub filter: Option<Expr>,
    pub over: Option<Over>,
    pub span: Span,
}

/// `OVER ([PARTITION BY ...] [ORDER BY ...] [frame] [LIMIT DURATION(unit, n)] [WHEN ...])`,
/// with a name from a `WINDOW` clause already replaced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Over {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<Frame>,
    /// `SESSION WITH GAP duration`, in place of a frame.
    pub session_gap: Option<Expr>,
    /// The call `DURATION(unit, n)`.
    pub limit_duration: Option<Expr>,
    pub when: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// `RANGE`, not `ROWS`.
    pub is_range: bool,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclude_current_row: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    /// Preceding at the start, following at the end.
    Unbounded,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
}
