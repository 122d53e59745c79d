//! Operators, conditions and `CASE`.

use rulec_runtime::value::Interval;

use super::Binder;
use super::block::{Block, Clause};
use super::subquery::Question;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::NullLogic;
use crate::functions::Coercion;
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::{Expr, ExprKind, Literal};
use crate::types::Type;

/// The most parts that an expression may have. `BETWEEN` and aliases repeat theirs.
const MAX_PARTS: usize = 10_000;

fn negated(Interval { months, days, micros }: Interval) -> Option<Interval> {
    Some(Interval {
        months: months.checked_neg()?,
        days: days.checked_neg()?,
        micros: micros.checked_neg()?,
    })
}

impl<'a> Binder<'a> {
    /// Binds an expression. One with an error is reported, and stands as a null so that binding goes on.
    pub(super) fn expr(&mut self, block: &mut Block<'a>, expr: &'a ast::Expr) -> Expr {
        let bound = self.try_expr(block, expr).and_then(|bound| {
            let mut parts = 0;
            let is_too_large = bound.has(&mut |_| {
                parts += 1;
                parts > MAX_PARTS
            });
            match is_too_large {
                true => Err(Diagnostic::error(
                    expr.span,
                    format!("this expression has more than {MAX_PARTS} parts"),
                )),
                false => Ok(bound),
            }
        });
        self.recover(bound).at(expr.span)
    }

    pub(super) fn recover(&mut self, bound: Result<Expr>) -> Expr {
        bound.unwrap_or_else(|error| {
            self.report(error);
            Expr::null(Type::Text)
        })
    }

    pub(super) fn exprs(&mut self, block: &mut Block<'a>, exprs: &'a [ast::Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expr(block, expr)).collect()
    }

    /// Binds an expression that must be true or false.
    pub(super) fn condition(&mut self, block: &mut Block<'a>, expr: &'a ast::Expr) -> Expr {
        let value = self.expr(block, expr);
        let is_change = matches!(&expr.kind, Ast::Call(call) if call.name.text.eq_ignore_ascii_case("changed_col"));
        if is_change && self.dialect.analytics.first_is_change {
            return value.presence_test().at(expr.span);
        }
        let ty = value.ty;
        self.convert(value, Type::Bool, Coercion::Implicit).unwrap_or_else(|_| {
            let error = Diagnostic::error(expr.span, "a condition must be true or false")
                .label(format!("this is {ty}"));
            self.report(error.help("compare it with something"));
            Expr::null(Type::Bool)
        })
    }

    pub(super) fn try_expr(&mut self, block: &mut Block<'a>, expr: &'a ast::Expr) -> Result<Expr> {
        let span = expr.span;
        Ok(match &expr.kind {
            Ast::Null => Expr::null(Type::Text),
            Ast::Bool(value) => Expr::bool(*value),
            Ast::Number(text) => self.number(text, span)?,
            Ast::String(text) => Expr::text(text),
            Ast::Name(name) => self.name(block, name)?.at(span),
            Ast::Field(base, name) => self.dotted(block, base, name)?.at(span),
            Ast::Index(base, index) => {
                let (base, index) = (self.try_expr(block, base)?, self.expr(block, index));
                self.element(base, index, span)?
            }
            Ast::Slice { base, from, to } => {
                self.slice(block, base, [from.as_deref(), to.as_deref()], span)?
            }
            Ast::Array(elements) => {
                let elements = self.exprs(block, elements);
                self.array(elements, span)?
            }
            Ast::Row(values) => {
                let values = self.exprs(block, values);
                self.row(values, span)?
            }
            Ast::Cast { value, to, style } => self.written_cast(block, value, to, *style, span)?,
            Ast::Any(comparison, value, list) => {
                self.any(block, *comparison, [value, list], span)?
            }
            Ast::Exists(query) => self.subquery(block, query, Question::Exists, span)?,
            Ast::Subquery(query) => self.subquery(block, query, Question::Value, span)?,
            Ast::Call(call) => self.call(block, call)?,
            Ast::Operator(symbol, operands) => {
                let operands = self.exprs(block, operands);
                self.operator(symbol, operands, span)?
            }
            Ast::Not(operand) => match &operand.kind {
                // Where null fails a test, it fails the negated test too.
                Ast::In(value, _) | Ast::Between { value, .. }
                    if self.dialect.values.nulls != NullLogic::ThreeValued
                        && operand.span.start == span.start =>
                {
                    Expr::all([
                        self.expr(block, value).presence_test(),
                        self.condition(block, operand).negated(),
                    ])
                }
                _ => self.condition(block, operand).negated(),
            },
            Ast::And(operands) => Expr::all(
                operands.iter().map(|operand| self.condition(block, operand)).collect::<Vec<_>>(),
            ),
            Ast::Or(operands) => Expr::any(
                operands.iter().map(|operand| self.condition(block, operand)).collect::<Vec<_>>(),
            ),
            Ast::Compare(comparison, left, right) => {
                let mut sides = [self.expr(block, left), self.expr(block, right)];
                if block.clause == Clause::On && sides[0] == sides[1] {
                    self.read_bare_name_from_event(block, [left, right], &mut sides);
                }
                if matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
                    self.refuse_quoted_text(right, &sides[1], &sides[0])?;
                    self.refuse_quoted_text(left, &sides[0], &sides[1])?;
                    self.warn_of_null_operand([left, right], span);
                }
                self.comparison(block.clause, *comparison, sides, span)?
            }
            Ast::IsNull(value) => self.expr(block, value).null_test(),
            Ast::Is(value, true) => self.condition(block, value).or_false(),
            Ast::Is(value, false) => self.condition(block, value).negated().or_false(),
            Ast::IsDistinct(left, right) => {
                let sides = [self.expr(block, left), self.expr(block, right)];
                Expr::new(ExprKind::IsDistinct(Box::new(self.comparable(sides, span)?)), Type::Bool)
            }
            Ast::Between { value, low, high } => {
                let [value, low, high] = [value, low, high].map(|part| self.expr(block, part));
                let above = self.comparison(
                    block.clause,
                    Comparison::GreaterOrEqual,
                    [value.clone(), low],
                    span,
                )?;
                Expr::all([
                    above,
                    self.comparison(block.clause, Comparison::LessOrEqual, [value, high], span)?,
                ])
            }
            Ast::In(value, list) => self.is_in(block, value, list, span)?,
            Ast::InArray(value, array) => {
                let arguments = vec![self.expr(block, array), self.expr(block, value)];
                self.two_valued(self.function("array_contains", arguments, span)?)
            }
            Ast::Case { operand, branches, otherwise } => {
                let branches =
                    branches.iter().map(|(condition, result)| (condition, result)).collect();
                self.case(block, operand.as_deref(), branches, otherwise.as_deref(), span)?
            }
            Ast::Default => {
                return Err(Diagnostic::error(
                    span,
                    "`DEFAULT` can only be a whole value of `INSERT` or `UPDATE`",
                ));
            }
            Ast::Star | Ast::Parameter(_) => {
                return Err(Diagnostic::error(span, "expected a value"));
            }
        })
    }

    fn operator(
        &mut self,
        symbol: &'static str,
        mut operands: Vec<Expr>,
        span: Span,
    ) -> Result<Expr> {
        if let Some(function) = Self::shaped_operator(symbol, &operands) {
            return self.function(function, operands, span);
        }
        if symbol == "/"
            && self.dialect.values.divides_exactly
            && operands.iter().all(|operand| operand.ty.is_integer())
        {
            operands = operands
                .into_iter()
                .map(|operand| self.convert(operand, Type::Float8, Coercion::Implicit))
                .collect::<Result<_>>()?;
        }
        // Window sizes, offsets and counts must be constants, and people write them as sums.
        let folded = match (symbol, &operands.iter().map(Expr::as_literal).collect::<Vec<_>>()[..])
        {
            ("-", [Some(Literal::Interval(interval))]) => negated(*interval).map(Literal::Interval),
            ("-", [Some(Literal::Int(int))]) => int.checked_neg().map(Literal::Int),
            ("+", [Some(Literal::Int(left)), Some(Literal::Int(right))]) => {
                left.checked_add(*right).map(Literal::Int)
            }
            ("-", [Some(Literal::Int(left)), Some(Literal::Int(right))]) => {
                left.checked_sub(*right).map(Literal::Int)
            }
            ("*", [Some(Literal::Int(left)), Some(Literal::Int(right))]) => {
                left.checked_mul(*right).map(Literal::Int)
            }
            ("+", [Some(Literal::Numeric(left)), Some(Literal::Numeric(right))]) => {
                left.checked_add(*right).map(Literal::Numeric)
            }
            ("-", [Some(Literal::Numeric(left)), Some(Literal::Numeric(right))]) => {
                left.checked_sub(*right).map(Literal::Numeric)
            }
            _ => None,
        };
        let call = self.function(symbol, operands, span)?;
        Ok(match (folded, call.ty) {
            (Some(Literal::Int(int)), Type::Int4) if i32::try_from(int).is_ok() => {
                Expr::literal(Literal::Int(int), call.ty)
            }
            (Some(literal), Type::Int8 | Type::Numeric | Type::Interval) => {
                Expr::literal(literal, call.ty)
            }
            _ if call.ty.is_number()
                && call.operands().any(|operand| operand.kind == ExprKind::Null) =>
            {
                Expr::null(call.ty)
            }
            _ => call,
        })
    }

    pub(super) fn case(
        &mut self,
        block: &mut Block<'a>,
        operand: Option<&'a ast::Expr>,
        branches: Vec<(&'a ast::Expr, &'a ast::Expr)>,
        otherwise: Option<&'a ast::Expr>,
        span: Span,
    ) -> Result<Expr> {
        let operand = operand.map(|operand| self.expr(block, operand));
        let mut conditions = Vec::new();
        for &(written, _) in &branches {
            conditions.push(match &operand {
                Some(operand) => {
                    let value = self.expr(block, written);
                    self.refuse_quoted_text(written, &value, operand)?;
                    self.comparison(
                        Clause::Select,
                        Comparison::Equal,
                        [operand.clone(), value],
                        written.span,
                    )?
                }
                None => self.condition(block, written),
            });
        }
        let mut results = Vec::new();
        for written in branches.iter().map(|(_, result)| *result).chain(otherwise) {
            results.push(self.expr(block, written));
            self.refuse_quoted_text(written, &results[results.len() - 1], &Expr::null(Type::Text))?;
        }
        results.resize(branches.len() + 1, Expr::null(Type::Text));
        let mut results =
            self.unify_results(results, "the results of this `CASE`", span)?.into_iter();
        let mut parts: Vec<_> = conditions
            .into_iter()
            .zip(&mut results)
            .flat_map(|(condition, result)| [condition, result])
            .collect();
        parts.extend(results);
        let alike = parts[1].alike(ExprKind::Null);
        Ok(Expr { kind: ExprKind::Case(parts), ..alike })
    }

    /// The value of an expression that must be a whole number known at compile time.
    pub(super) fn whole_number(&mut self, expr: &'a ast::Expr, what: &str) -> Result<i64> {
        let value = self.constant(expr);
        match value.as_literal() {
            Some(Literal::Int(int)) => Ok(*int),
            _ => {
                Err(Diagnostic::error(expr.span, format!("{what} must be a constant whole number")))
            }
        }
    }

    /// Binds an expression that can read no column.
    pub(super) fn constant(&mut self, expr: &'a ast::Expr) -> Expr {
        let nothing = super::Relation::new(crate::plan::NodeId(0), Vec::new());
        self.expr(&mut Block::new(nothing, Clause::Scalar("a constant")), expr)
    }
}
