//! The state of one `SELECT` while its expressions are bound.

use super::analytic::PendingCall;
use super::over::PendingOver;
use super::relation::Relation;
use crate::parse::ast::{self, Name};
use crate::plan::{Aggregate, ColumnId, Expr};

/// Where an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clause {
    Select,
    Where,
    On,
    GroupBy,
    /// `HAVING`, `ORDER BY` and `DISTINCT ON`, where aliases come before columns.
    Result,
    /// An alert's conditions and select list.
    Alert,
    /// Anywhere that only scalar functions are allowed, such as "`VALUES`".
    Scalar(&'static str),
}

/// A select item's alias.
pub struct Alias<'a> {
    pub name: &'a Name,
    pub written: &'a ast::Expr,
    /// Its value once it has been bound, so that its calls are made once.
    pub value: Option<Expr>,
    pub is_being_bound: bool,
}

/// Calls that need more than one row are collected here, and stand in expressions as new columns.
pub struct Block<'a> {
    pub relation: Relation,
    pub clause: Clause,
    pub aliases: Vec<Alias<'a>>,
    /// The `GROUP BY` expressions other than a window.
    pub keys: Vec<Expr>,
    /// The columns that will hold the bounds of a window in `GROUP BY`.
    pub bounds: Option<[ColumnId; 2]>,
    pub aggregates: Vec<(ColumnId, Aggregate)>,
    pub in_aggregate: bool,
    pub calls: Vec<PendingCall>,
    pub where_has_calls: bool,
    pub overs: Vec<PendingOver>,
}

impl<'a> Block<'a> {
    pub fn new(relation: Relation, clause: Clause) -> Self {
        let (aliases, keys, bounds, aggregates, calls, overs) = Default::default();
        Self {
            relation,
            clause,
            aliases,
            keys,
            bounds,
            aggregates,
            in_aggregate: false,
            calls,
            where_has_calls: false,
            overs,
        }
    }

    /// Whether an expression here is computed from a group, and not from a row.
    pub fn is_past_grouping(&self) -> bool {
        matches!(self.clause, Clause::Select | Clause::Result) && !self.in_aggregate
    }

    pub fn reads_aggregate(&self, expr: &Expr) -> bool {
        expr.columns()
            .iter()
            .any(|column| self.aggregates.iter().any(|(output, _)| output == column))
    }
}

impl Clause {
    /// How an error names it.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Select => "the select list",
            Self::Where => "`WHERE`",
            Self::On => "a join condition",
            Self::GroupBy => "`GROUP BY`",
            Self::Result => "`HAVING` or `ORDER BY`",
            Self::Alert => "an alert",
            Self::Scalar(place) => place,
        }
    }
}
