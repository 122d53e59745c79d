//! Comparisons and `IN`.

use std::cmp::Ordering;

use super::Binder;
use super::block::{Block, Clause};
use super::convert::{common_type, is_untyped};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::NullLogic;
use crate::functions::Coercion;
use crate::parse::ast::{self, Comparison, ExprKind as Ast, Quote};
use crate::plan::{Expr, ExprKind, Literal, Origin};
use crate::types::Type;

impl<'a> Binder<'a> {
    /// Refuses `"text"` where it is the name of a field that may not exist, and was likely meant as a string.
    pub(super) fn refuse_quoted_text(
        &self,
        written: &ast::Expr,
        value: &Expr,
        other: &Expr,
    ) -> Result<()> {
        match (&written.kind, &value.kind) {
            (Ast::Name(name), ExprKind::Member { .. }) if name.quote == Quote::Double && other.as_literal().is_none() && !other.ty.is_number() => {
                Err(Diagnostic::error(name.span, format!("`\"{}\"` is the name of a field, not text", name.text)).help(format!(
                    "write '{0}' for the text or [{0}] for the field; under `--dialect ekuiper` and `streamsql` it is text",
                    name.text
                )))
            }
            _ => Ok(()),
        }
    }

    /// Converts two values to a type in which they can be compared.
    pub(super) fn comparable(&self, sides: [Expr; 2], span: Span) -> Result<[Expr; 2]> {
        let is_bit = |value: &Expr| matches!(value.as_literal(), Some(Literal::Int(0 | 1)));
        let [left, right] = sides;
        if left.ty == Type::Bool && is_bit(&right) {
            return Ok([left, Expr::bool(right.as_literal() == Some(&Literal::Int(1)))]);
        }
        if right.ty == Type::Bool && is_bit(&left) {
            return Ok([Expr::bool(left.as_literal() == Some(&Literal::Int(1))), right]);
        }
        common_type([&left, &right]).map_err(|_| {
            Diagnostic::error(span, format!("{} cannot be compared with {}", left.ty, right.ty))
        })?;
        let mut sides = self.unify(vec![left, right], "the sides", span)?;
        let right = self.sortable(sides.remove(1))?;
        Ok([self.sortable(sides.remove(0))?, right])
    }

    pub(super) fn comparison(
        &self,
        clause: Clause,
        comparison: Comparison,
        sides: [Expr; 2],
        span: Span,
    ) -> Result<Expr> {
        let sides = self.comparable(sides, span)?;
        let distinct = Expr::new(ExprKind::IsDistinct(Box::new(sides.clone())), Type::Bool);
        let compared = Expr::new(
            ExprKind::Compare(comparison, Box::new(sides), Origin(self.excerpt(span))),
            Type::Bool,
        )
        .at(span);
        Ok(match (self.dialect.values.nulls, clause, comparison) {
            (NullLogic::ValueInWhere, Clause::Where, Comparison::Equal) => {
                compared.or_else(distinct.negated())
            }
            (NullLogic::ValueInWhere, Clause::Where, Comparison::NotEqual) => {
                compared.or_else(distinct)
            }
            _ => self.two_valued(compared),
        })
    }

    pub(super) fn warn_of_null_operand(&mut self, sides: [&ast::Expr; 2], span: Span) {
        let has_null = sides.iter().any(|side| matches!(side.kind, Ast::Null));
        if has_null && self.dialect.values.nulls == NullLogic::ThreeValued {
            let warning = Diagnostic::warning(span, "a comparison with `NULL` is never true");
            self.report(warning.help("write `IS NULL` or `IS NOT NULL`"));
        }
    }

    pub(super) fn two_valued(&self, test: Expr) -> Expr {
        if self.dialect.values.nulls == NullLogic::ThreeValued { test } else { test.or_false() }
    }

    pub(super) fn is_in(
        &mut self,
        block: &mut Block<'a>,
        value: &'a ast::Expr,
        list: &'a [ast::Expr],
        span: Span,
    ) -> Result<Expr> {
        let value = self.expr(block, value);
        let members = self.exprs(block, list);
        list.iter()
            .zip(&members)
            .try_for_each(|(written, member)| self.refuse_quoted_text(written, member, &value))?;
        if let Some(among) = self.among(&value, &members) {
            return Ok(self.two_valued(among));
        }
        let tests = members.into_iter().map(|member| {
            self.comparison(Clause::Select, Comparison::Equal, [value.clone(), member], span)
        });
        Ok(Expr::any(tests.collect::<Result<Vec<_>>>()?))
    }

    /// `IN` as a search, for a long list of whole numbers or of texts.
    fn among(&self, value: &Expr, members: &[Expr]) -> Option<Expr> {
        const SHORT_LIST: usize = 8;
        let mut constants: Vec<_> =
            members.iter().map(|member| member.as_literal().cloned()).collect::<Option<_>>()?;
        let is_text = members.iter().all(is_untyped);
        let ty = if is_text { Type::Text } else { Type::Int8 };
        let value = match value.ty {
            _ if members.len() <= SHORT_LIST
                || !is_text && !members.iter().all(|member| member.ty.is_integer()) =>
            {
                return None;
            }
            Type::Json if !is_text => {
                self.function("json_number_if_numeric", vec![value.clone()], value.span).ok()?
            }
            _ => self.convert(value.clone(), ty, Coercion::Implicit).ok()?,
        };
        constants.sort_by(|left, right| match (left, right) {
            (Literal::Int(left), Literal::Int(right)) => left.cmp(right),
            (Literal::Text(left), Literal::Text(right)) => left.cmp(right),
            _ => Ordering::Equal,
        });
        Some(Expr::new(ExprKind::Among(Box::new(value), constants), Type::Bool))
    }
}
