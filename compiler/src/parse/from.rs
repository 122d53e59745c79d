//! `FROM`: sources and joins.

use sqlparser::tokenizer::Token;

use super::ast::{Factor, FactorSource, From, Join, JoinConstraint, JoinKind};
use super::cursor::Parser;
use crate::diagnostic::{Diagnostic, Result, Span};

const OUTER_KINDS: &[(&str, JoinKind)] =
    &[("LEFT", JoinKind::Left), ("RIGHT", JoinKind::Right), ("FULL", JoinKind::Full)];

/// The joins that take no `ON`.
const UNCONSTRAINED: &[(&str, JoinKind)] = &[
    ("CROSS JOIN", JoinKind::Inner),
    ("CROSS APPLY", JoinKind::Inner),
    ("OUTER APPLY", JoinKind::Left),
];

impl Factor {
    pub(super) fn plain(source: FactorSource, span: Span) -> Self {
        Self {
            source,
            alias: None,
            columns: Vec::new(),
            timestamp_by: None,
            timestamp_over: Vec::new(),
            as_of: None,
            is_lateral: false,
            with_ordinality: false,
            span,
        }
    }
}

/// `left, right`. Where it makes no other difference, `left` is joined first, so that a function or
/// `LATERAL` subquery at the end of `right` can read it.
fn crossed(left: From, right: From, span: Span) -> From {
    let can_wait = |join: &Join| {
        matches!(join.kind, JoinKind::Inner | JoinKind::Left)
            && matches!(join.constraint, JoinConstraint::None | JoinConstraint::On(_))
            && matches!(&join.right, From::Factor(factor) if factor.is_lateral || matches!(factor.source, FactorSource::Function(_)))
    };
    let (kind, constraint) = (JoinKind::Inner, JoinConstraint::None);
    From::Join(Box::new(match right {
        From::Join(join) if can_wait(&join) => {
            Join { left: crossed(left, join.left, span), ..*join }
        }
        right => Join { left, right, kind, asof: false, constraint, span },
    }))
}

impl Parser<'_> {
    /// What follows `FROM`. A comma binds less tightly than `JOIN`.
    pub(super) fn sources(&mut self) -> Result<From> {
        self.nested(|parser| {
            let mut left = parser.joins()?;
            while parser.is(",") {
                let span = parser.advance();
                parser.deepen()?;
                let right = parser.nested(Self::joins)?;
                left = crossed(left, right, parser.since(span));
            }
            Ok(left)
        })
    }

    fn joins(&mut self) -> Result<From> {
        let mut left = self.factor()?;
        loop {
            let (start, first) = (self.span(), self.index);
            let unconstrained = self.choose(UNCONSTRAINED);
            let natural = unconstrained.is_none() && self.eat("NATURAL");
            let asof = unconstrained.is_none() && self.eat("ASOF");
            let kind = unconstrained.unwrap_or_else(|| self.join_kind());
            if unconstrained.is_none() && !self.eat("JOIN") {
                self.refuse(&["SEMI", "ANTI"])?;
                return if self.index == first { Ok(left) } else { Err(self.expected("`JOIN`")) };
            }
            self.deepen()?;
            let right = self.nested(Self::factor)?;
            let constraint = match (unconstrained, natural) {
                (Some(_), _) => JoinConstraint::None,
                (None, true) => JoinConstraint::Natural,
                (None, false) => self.join_constraint()?,
            };
            let span = self.since(start);
            left = From::Join(Box::new(Join { left, right, kind, asof, constraint, span }));
        }
    }

    fn join_kind(&mut self) -> JoinKind {
        let outer = self.choose(OUTER_KINDS);
        self.eat(if outer.is_some() { "OUTER" } else { "INNER" });
        outer.unwrap_or(JoinKind::Inner)
    }

    fn join_constraint(&mut self) -> Result<JoinConstraint> {
        if self.eat("USING") {
            self.parenthesized(|parser| parser.list(Self::name)).map(JoinConstraint::Using)
        } else if self.eat("ON") {
            self.expr().map(JoinConstraint::On)
        } else {
            Err(self.expected("`ON` or `USING`"))
        }
    }

    fn factor(&mut self) -> Result<From> {
        let start = self.span();
        let is_lateral = self.is("LATERAL (");
        // A function in `FROM` sees the sources before it with or without the keyword.
        if is_lateral || self.is("LATERAL") && self.is_at(self.index + 2, "(") {
            self.advance();
        }
        let source = if self.at_subquery() {
            FactorSource::Subquery(self.subquery()?)
        } else if self.is("(") {
            let joined = self.parenthesized(Self::sources)?;
            return match self.alias()? {
                Some(alias) => Err(Diagnostic::unsupported(alias.span, "an alias for a join")),
                None => Ok(joined),
            };
        } else if !self.at_name() && !self.is("[") {
            return Err(self.expected("the name of a stream, table or view"));
        } else {
            let name = self.relation_name()?;
            if self.is("(") {
                FactorSource::Function(self.nested(|parser| parser.call(name))?)
            } else {
                FactorSource::Named(name)
            }
        };
        let with_ordinality =
            matches!(source, FactorSource::Function(_)) && self.eat("WITH ORDINALITY");
        let mut factor = Factor { is_lateral, with_ordinality, ..Factor::plain(source, start) };
        while self.factor_clause(&mut factor)? {}
        factor.span = self.since(start);
        Ok(From::Factor(Box::new(factor)))
    }

    /// Takes one of the clauses that follow a source, in any order.
    fn factor_clause(&mut self, factor: &mut Factor) -> Result<bool> {
        self.refuse(&["MATCH_RECOGNIZE", "TABLESAMPLE"])?;
        if factor.as_of.is_none() && self.eat("FOR SYSTEM_TIME AS OF") {
            factor.as_of = Some(self.expr()?);
        } else if factor.timestamp_by.is_none() && self.eat("TIMESTAMP BY") {
            let outer = std::mem::replace(&mut self.context.in_timestamp_by, true);
            factor.timestamp_by = Some(self.expr()?);
            self.context.in_timestamp_by = outer;
            factor.timestamp_over = self.list_clause("OVER", Self::expr)?;
        } else if !self.context.in_alert && self.eat("PARTITION BY") {
            // This only spreads the work over machines.
            self.list(Self::expr)?;
            if self.is("INTO") && matches!(self.lexeme(self.index + 1).token, Token::Number(..)) {
                self.jump(self.index + 2);
            }
        } else if factor.alias.is_none()
            && let Some(alias) = self.alias()?
        {
            factor.alias = Some(alias);
            if self.names_ahead() {
                factor.columns = self.column_names()?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Tells `alias (a, b)` from a misspelt keyword before a condition in parentheses.
    fn names_ahead(&self) -> bool {
        self.is("(")
            && self
                .after_word(self.index + 1)
                .is_some_and(|after| self.is_any_at(after, &[",", ")"]))
    }
}
