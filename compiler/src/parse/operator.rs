//! Infix and postfix operators, by precedence climbing.

use sqlparser::tokenizer::Token;

use super::ast::{Comparison, Expr, ExprKind};
use super::call::call_of;
use super::cursor::Parser;
use crate::diagnostic::{Diagnostic, Result};

/// How tightly an operator binds, loosest first, as in Postgres.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Nothing,
    Or,
    And,
    Not,
    Is,
    Comparison,
    Membership,
    Other,
    Sum,
    Product,
    Power,
    Zone,
    Sign,
}

const COMPARISONS: &[(&str, Comparison)] = &[
    ("=", Comparison::Equal),
    ("==", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    ("! >", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
    ("! <", Comparison::GreaterOrEqual),
];

const SYMBOLS: &[(Binding, &[&str])] = &[
    (Binding::Sum, &["+", "-"]),
    (Binding::Product, &["*", "/", "%"]),
    (Binding::Power, &["^"]),
    (Binding::Other, &["||", "&", "|", "#", "~", "~*", "~~", "~~*", "^@", "<<", ">>"]),
    (Binding::Other, &["->", "->>", "#>", "#>>", "@>", "<@", "?"]),
];

const QUANTIFIERS: &[&str] = &["ANY (", "SOME (", "ALL ("];

const MEMBERSHIPS: &[&str] = &["IN", "BETWEEN", "LIKE", "ILIKE", "SIMILAR TO"];

#[derive(Clone, Copy)]
enum Infix {
    Or,
    And,
    Is,
    Compare(&'static str, Comparison),
    Membership,
    Symbol(&'static str),
    /// `!~` or `!~*`, with the operator that it negates.
    NegatedSymbol(&'static str),
    Zone,
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Binding::Nothing)
    }

    pub(super) fn exprs_in_parentheses(&mut self) -> Result<Vec<Expr>> {
        self.parenthesized(|parser| parser.list(Self::expr))
    }

    /// An expression whose operators all bind more tightly than `floor`.
    pub(super) fn expr_above(&mut self, floor: Binding) -> Result<Expr> {
        self.nested(|parser| {
            let mut left = parser.operand()?;
            let mut previous = Binding::Nothing;
            while let Some((binding, infix)) = parser.infix().filter(|&(next, _)| next > floor) {
                if previous == Binding::Comparison && matches!(infix, Infix::Compare(..)) {
                    return Err(Diagnostic::error(parser.span(), "comparisons cannot be chained")
                        .help("join them with `AND`, or put one in parentheses"));
                }
                let start = left.span;
                let kind = parser.apply(left, binding, infix)?;
                left = Expr { kind, span: parser.since(start) };
                // `a->'b'->c` goes on with a field.
                if binding == Binding::Other {
                    left = parser.postfixes(left)?;
                }
                previous = binding;
            }
            Ok(left)
        })
    }

    fn infix(&mut self) -> Option<(Binding, Infix)> {
        match self.token() {
            Token::Comma | Token::RParen => None,
            Token::Word(_) => self.keyword_infix(),
            Token::ExclamationMarkTilde => Some((Binding::Other, Infix::NegatedSymbol("~"))),
            Token::ExclamationMarkTildeAsterisk => {
                Some((Binding::Other, Infix::NegatedSymbol("~*")))
            }
            _ => match COMPARISONS.iter().find(|(symbol, _)| self.is(symbol)) {
                Some(&(symbol, which)) => {
                    Some((Binding::Comparison, Infix::Compare(symbol, which)))
                }
                None => self.symbol_infix(),
            },
        }
    }

    fn keyword_infix(&mut self) -> Option<(Binding, Infix)> {
        if self.is("OR") {
            Some((Binding::Or, Infix::Or))
        } else if self.is("AND") {
            Some((Binding::And, Infix::And))
        } else if self.is_any(&["IS", "ISNULL", "NOTNULL"]) {
            Some((Binding::Is, Infix::Is))
        } else if self.is_any_at(self.index + usize::from(self.is("NOT")), MEMBERSHIPS) {
            Some((Binding::Membership, Infix::Membership))
        } else if self.is("AT TIME ZONE") {
            Some((Binding::Zone, Infix::Zone))
        } else {
            self.tried.extend(["AND", "BETWEEN", "LIKE"]);
            None
        }
    }

    fn symbol_infix(&self) -> Option<(Binding, Infix)> {
        let (binding, symbol) = SYMBOLS.iter().find_map(|&(binding, symbols)| {
            symbols.iter().find(|symbol| self.is(symbol)).map(|&symbol| (binding, symbol))
        })?;
        // Where `^` is exclusive or, the other bitwise operators bind as arithmetic does too:
        // `&` as `*` in the Go-like syntax, which has backslash escapes, and as `+` in T-SQL.
        let (binding, symbol) = match symbol {
            _ if !self.syntax.caret_is_xor => (binding, symbol),
            "^" => (Binding::Sum, "#"),
            "&" if self.syntax.backslash_escapes => (Binding::Product, symbol),
            "&" | "|" => (Binding::Sum, symbol),
            _ => (binding, symbol),
        };
        Some((binding, Infix::Symbol(symbol)))
    }

    fn apply(&mut self, left: Expr, binding: Binding, infix: Infix) -> Result<ExprKind> {
        let extends_chain = matches!(
            (&left.kind, infix),
            (ExprKind::And(_), Infix::And) | (ExprKind::Or(_), Infix::Or)
        );
        if !extends_chain {
            self.deepen()?;
        }
        let start = left.span;
        let (negated, kind) = match infix {
            Infix::And | Infix::Or => {
                self.advance();
                let mut operands = match left.kind {
                    ExprKind::And(operands) | ExprKind::Or(operands) if extends_chain => operands,
                    _ => vec![left],
                };
                operands.push(self.expr_above(binding)?);
                let chain = if binding == Binding::And { ExprKind::And } else { ExprKind::Or };
                (false, chain(operands))
            }
            Infix::Is => self.is_test(Box::new(left))?,
            Infix::Compare(symbol, comparison) => {
                self.eat(symbol);
                self.comparison(Box::new(left), comparison)?
            }
            Infix::Membership => match self.eat("NOT") {
                negated if self.is("LIKE") && self.is_any_at(self.index + 1, QUANTIFIERS) => {
                    self.like_any(left, negated)?
                }
                negated => (negated, self.membership(left)?),
            },
            Infix::Symbol(symbol) | Infix::NegatedSymbol(symbol) => {
                self.advance();
                let kind = ExprKind::Operator(symbol, vec![left, self.expr_above(binding)?]);
                (matches!(infix, Infix::NegatedSymbol(_)), kind)
            }
            Infix::Zone => {
                let keyword = self.span();
                self.eat("AT TIME ZONE");
                let name = self.since(keyword);
                let arguments = vec![self.expr_above(binding)?, left];
                (false, call_of("timezone", name, arguments, self.since(start)))
            }
        };
        if !negated {
            return Ok(kind);
        }
        self.deepen()?;
        Ok(ExprKind::Not(Box::new(Expr { kind, span: self.since(start) })))
    }

    /// Whether the test is negated, and its plain form.
    fn is_test(&mut self, value: Box<Expr>) -> Result<(bool, ExprKind)> {
        if let Some(negated) = self.choose(&[("ISNULL", false), ("NOTNULL", true)]) {
            return Ok((negated, ExprKind::IsNull(value)));
        }
        self.refuse(&["IS JSON", "IS NOT JSON"])?;
        self.advance();
        let negated = self.eat("NOT");
        let kind = if self.eat_any(&["NULL", "UNKNOWN"]) {
            ExprKind::IsNull(value)
        } else if let Some(truth) = self.choose(&[("TRUE", true), ("FALSE", false)]) {
            ExprKind::Is(value, truth)
        } else if self.eat("DISTINCT FROM") {
            ExprKind::IsDistinct(value, Box::new(self.expr_above(Binding::Is)?))
        } else {
            return Err(self.expected("`NULL`, `TRUE`, `FALSE` or `DISTINCT FROM`"));
        };
        Ok((negated, kind))
    }

    /// Whether the comparison is negated, and its plain form.
    fn comparison(&mut self, left: Box<Expr>, comparison: Comparison) -> Result<(bool, ExprKind)> {
        if !self.is_any(QUANTIFIERS) {
            let right = Box::new(self.expr_above(Binding::Comparison)?);
            return Ok((false, ExprKind::Compare(comparison, left, right)));
        }
        let all = self.is("ALL");
        let (comparison, list) =
            (if all { comparison.opposite() } else { comparison }, self.quantified()?);
        Ok((all, ExprKind::Any(comparison, left, Box::new(list))))
    }

    /// `ANY`, `SOME` or `ALL`, and its subquery or array.
    fn quantified(&mut self) -> Result<Expr> {
        self.advance();
        if self.at_subquery() { self.subquery_value() } else { self.parenthesized(Self::expr) }
    }

    fn subquery_value(&mut self) -> Result<Expr> {
        let start = self.span();
        Ok(Expr { kind: ExprKind::Subquery(self.subquery()?), span: self.since(start) })
    }

    /// `LIKE ANY (patterns)` or `LIKE ALL (patterns)`: whether it is negated, and its plain form.
    fn like_any(&mut self, value: Expr, negated: bool) -> Result<(bool, ExprKind)> {
        let (start, keyword, all) = (value.span, self.advance(), self.is("ALL"));
        let wanted = Expr { kind: ExprKind::Bool(negated == all), span: keyword };
        let arguments = vec![value, wanted, self.quantified()?];
        Ok((all, call_of("like_any", keyword, arguments, self.since(start))))
    }

    fn membership(&mut self, value: Expr) -> Result<ExprKind> {
        self.refuse(&["SIMILAR TO", "BETWEEN SYMMETRIC"])?;
        if self.is_any_at(self.index + 1, QUANTIFIERS) {
            let (test, quantifier) = (self.text(), self.text_at(self.index + 1));
            return Err(self.unsupported(&format!("`{test} {quantifier}`").to_uppercase()));
        }
        let side = |parser: &mut Self| parser.expr_above(Binding::Membership);
        if self.eat("BETWEEN") {
            let low = Box::new(side(self)?);
            self.expect("AND")?;
            return Ok(ExprKind::Between {
                value: Box::new(value),
                low,
                high: Box::new(side(self)?),
            });
        }
        if self.eat("IN") {
            let value = Box::new(value);
            return Ok(if self.at_subquery() {
                ExprKind::Any(Comparison::Equal, value, Box::new(self.subquery_value()?))
            } else if self.is("(") {
                ExprKind::In(value, self.exprs_in_parentheses()?)
            } else if self.is("[") {
                ExprKind::InArray(value, Box::new(self.array()?))
            } else {
                ExprKind::InArray(value, Box::new(side(self)?))
            });
        }
        let function = if self.is("LIKE") { "like" } else { "ilike" };
        let (start, keyword) = (value.span, self.advance());
        let mut arguments = vec![value, side(self)?];
        arguments.extend(self.clause("ESCAPE", side)?);
        Ok(call_of(function, keyword, arguments, self.since(start)))
    }
}
