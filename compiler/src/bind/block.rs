//! The state of one `SELECT` while its expressions are bound.

use std::collections::HashMap;

use super::hits::Hits;
use super::over::PendingOver;
use super::pending::PendingCall;
use super::relation::Relation;
use super::unnest::PendingUnnest;
use crate::diagnostic::Span;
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
    /// Their places, by their names in lower case.
    alias_places: HashMap<String, Vec<usize>>,
    /// The `GROUP BY` expressions other than a window.
    pub keys: Vec<Expr>,
    /// If this is one of several grouping sets, the keys that only the others have.
    pub absent_keys: Option<Vec<Expr>>,
    /// If this is one of several windows, its name.
    pub window_id: Option<&'a ast::Expr>,
    /// The columns that will hold the bounds of a window in `GROUP BY`.
    pub bounds: Option<[ColumnId; 2]>,
    pub aggregates: Vec<(ColumnId, Aggregate)>,
    pub in_aggregate: bool,
    pub calls: Vec<PendingCall<'a>>,
    pub where_has_calls: bool,
    pub overs: Vec<PendingOver>,
    pub unnests: Vec<PendingUnnest>,
    /// For `WHERE`, and for `HAVING`.
    pub hits: [Option<Hits>; 2],
    /// The conditions that a row must each pass.
    pub required: Vec<Span>,
    /// In a correlated subquery, the columns that hold the outer values, once it has or needs them.
    pub domain: Vec<ColumnId>,
    /// How many times it has read an outer value.
    pub outer_reads: usize,
}

impl<'a> Block<'a> {
    pub fn new(relation: Relation, clause: Clause) -> Self {
        let (aliases, keys, absent_keys, window_id, bounds, aggregates) = Default::default();
        let (calls, overs, unnests, hits, required) = Default::default();
        Self {
            domain: relation.domain_columns().to_vec(),
            relation,
            clause,
            aliases,
            alias_places: HashMap::new(),
            keys,
            absent_keys,
            window_id,
            bounds,
            aggregates,
            in_aggregate: false,
            calls,
            where_has_calls: false,
            overs,
            unnests,
            hits,
            required,
            outer_reads: 0,
        }
    }

    pub fn add_alias(&mut self, name: &'a Name, written: &'a ast::Expr) {
        self.alias_places.entry(name.text.to_lowercase()).or_default().push(self.aliases.len());
        self.aliases.push(Alias { name, written, value: None, is_being_bound: false });
    }

    /// The places of the aliases with this name in any letter case.
    pub fn aliases_like(&self, name: &Name) -> impl Iterator<Item = usize> {
        self.alias_places.get(&name.text.to_lowercase()).into_iter().flatten().copied()
    }

    pub fn is_grouped(&self) -> bool {
        self.bounds.is_some()
            || !self.keys.is_empty()
            || !self.aggregates.is_empty()
            || self.absent_keys.is_some()
    }

    /// How an error names the place of an expression here.
    pub fn describe_place(&self) -> &'static str {
        if self.in_aggregate { "an aggregate" } else { self.clause.describe() }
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
    pub const IN_FROM: Self = Self::Scalar("a function in `FROM`");
    pub const IN_CHANGE: Self = Self::Scalar("`UPDATE` or `DELETE`");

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
