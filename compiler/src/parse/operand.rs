//! Operands: literals, names, prefix operators, and the paths and casts that follow them.

use sqlparser::tokenizer::Token;

use super::ast::{CastStyle, Expr, ExprKind, Name, Quote};
use super::call::call_of;
use super::cursor::Parser;
use super::operator::Binding;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::types::{Shape, Type};

#[rustfmt::skip]
const INTERVAL_UNITS: &[&str] = &[
    "YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND",
];

/// Functions that are written without parentheses.
const BARE_CALLS: &[(&str, &str)] = &[
    ("CURRENT_TIMESTAMP", "now"),
    ("CURRENT_DATE", "current_date"),
    ("SYSTEM . TIMESTAMP", "system.timestamp"),
];

/// What may follow a select item.
const ITEM_ENDS: &[&str] = &[",", ")", ";", "FROM", "INTO", "INVISIBLE", "UNION", "SELECT"];

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Result<Expr> {
        let start = self.span();
        let sign = ["-", "+", "~"].into_iter().find(|sign| self.is(sign));
        let kind = if self.at_negative_number() {
            self.advance();
            ExprKind::Number(format!("-{}", self.number()?))
        } else if let Some(sign) = sign {
            self.advance();
            ExprKind::Operator(sign, vec![self.expr_above(Binding::Sign)?])
        } else if self.is("NOT") {
            self.advance();
            ExprKind::Not(Box::new(self.expr_above(Binding::Not)?))
        } else {
            let kind = self.primary()?;
            return self.postfixes(Expr { kind, span: self.since(start) });
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn at_negative_number(&self) -> bool {
        self.is("-")
            && matches!(self.lexeme(self.index + 1).token, Token::Number(..))
            && !self.is_at(self.index + 2, "::")
    }

    fn primary(&mut self) -> Result<ExprKind> {
        if let Some(content) = self.string()? {
            return Ok(ExprKind::String(content));
        }
        match self.token() {
            Token::Number(..) => self.number().map(ExprKind::Number),
            Token::HexStringLiteral(_) => self.hexadecimal(),
            Token::Placeholder(_) => self.parameter(),
            Token::LParen if self.at_subquery() => self.subquery().map(ExprKind::Subquery),
            Token::LParen => Ok(match <[Expr; 1]>::try_from(self.exprs_in_parentheses()?) {
                Ok([only]) => only.kind,
                Err(several) => ExprKind::Row(several),
            }),
            Token::Word(_) => self.keyword_form()?.map_or_else(|| self.name_or_call(), Ok),
            Token::LBracket => self.name_or_call(),
            _ => Err(self.expected("an expression")),
        }
    }

    fn number(&mut self) -> Result<String> {
        let (start, text) = (self.span(), self.text());
        self.advance();
        let runs_on = self.touches_previous() && matches!(self.token(), Token::Word(_));
        if runs_on || text.ends_with('L') {
            let span = if runs_on { start.to(self.span()) } else { start };
            return Err(Diagnostic::error(span, format!("`{}` is not a number", self.slice(span)))
                .help("a duration is written as `INTERVAL '5 seconds'`"));
        }
        Ok(text.to_owned())
    }

    fn hexadecimal(&mut self) -> Result<ExprKind> {
        let Some(digits) = self.text().strip_prefix("0x") else {
            return Err(self.unsupported("a binary string"));
        };
        let value = u64::from_str_radix(digits, 16)
            .map_err(|_| Diagnostic::error(self.span(), "expected 1 to 16 hexadecimal digits"))?;
        self.advance();
        Ok(ExprKind::Number(value.to_string()))
    }

    fn parameter(&mut self) -> Result<ExprKind> {
        let position = self.text().strip_prefix('$').and_then(|digits| digits.parse().ok());
        let position = position.filter(|_| self.context.allows_parameters);
        let position = position.ok_or_else(|| self.unsupported("a parameter"))?;
        self.advance();
        Ok(ExprKind::Parameter(position))
    }

    /// An operand that starts with a keyword, if one comes next.
    fn keyword_form(&mut self) -> Result<Option<ExprKind>> {
        let start = self.span();
        self.refuse(&["CURRENT_CATALOG", "CURRENT_SCHEMA"])?;
        let kind = if self.eat("NULL") {
            ExprKind::Null
        } else if let Some(truth) = self.choose(&[("TRUE", true), ("FALSE", false)]) {
            ExprKind::Bool(truth)
        } else if self.is("CASE") {
            self.case()?
        } else if self.is("EXISTS (") {
            self.advance();
            ExprKind::Exists(self.subquery()?)
        } else if self.is("ROW (") {
            self.advance();
            ExprKind::Row(self.loose_list(Self::expr)?)
        } else if self.is("ARRAY [") {
            self.advance();
            self.array()?.kind
        } else if self.is("ARRAY ( SELECT") {
            return Err(self.unsupported("`ARRAY` of a subquery").help("use `array_agg`"));
        } else if let Some(function) = self.choose(BARE_CALLS) {
            let name = self.since(start);
            self.eat("( )");
            call_of(function, name, Vec::new(), self.since(start))
        } else if let Some(text) = self.interval()? {
            self.typed_text(text, Shape::Plain(Type::Interval), start)?
        } else {
            return self.typed_literal();
        };
        Ok(Some(kind))
    }

    /// The text of `INTERVAL 'text' [unit]` or `INTERVAL number unit`, if that comes next.
    pub(super) fn interval(&mut self) -> Result<Option<String>> {
        let keyword = self.index;
        if !self.eat("INTERVAL") {
            return Ok(None);
        }
        let mut text = if let Some(text) = self.string()? {
            text
        } else if matches!(self.token(), Token::Number(..)) {
            self.number()?
        } else {
            self.jump(keyword);
            return Ok(None);
        };
        let unit = self.text().trim_end_matches(['s', 'S']);
        if INTERVAL_UNITS.iter().any(|known| known.eq_ignore_ascii_case(unit)) {
            text = format!("{text} {}", self.text());
            self.advance();
            if self.is("TO") {
                return Err(self.unsupported("an interval with a range of units"));
            }
        } else {
            self.tried.extend(INTERVAL_UNITS);
            // Taken for an alias, a misspelt unit would silently mean seconds.
            if self.context.in_select_item
                && text.trim().parse::<f64>().is_ok()
                && let Some(error) = self.misspelt_keyword()
            {
                return Err(error);
            }
        }
        Ok(Some(text))
    }

    /// `type 'text'`, if that comes next.
    fn typed_literal(&mut self) -> Result<Option<ExprKind>> {
        let (start, next) = (self.span(), self.index + 1);
        let is_literal = matches!(self.lexeme(next).token, Token::SingleQuotedString(_))
            || self.is_any_at(next, &["WITH TIME ZONE", "WITHOUT TIME ZONE"])
            || self.is("DOUBLE PRECISION");
        if !is_literal {
            return Ok(None);
        }
        self.refuse_type()?;
        if self.type_ahead().is_none() {
            return Ok(None);
        }
        let shape = self.shape()?;
        let text = self.string()?.ok_or_else(|| self.expected("a string"))?;
        self.typed_text(text, shape, start).map(Some)
    }

    fn typed_text(&mut self, text: String, to: Shape, start: Span) -> Result<ExprKind> {
        self.deepen()?;
        let value = Box::new(Expr { kind: ExprKind::String(text), span: self.since(start) });
        Ok(ExprKind::Cast { value, to, style: CastStyle::Standard })
    }

    fn case(&mut self) -> Result<ExprKind> {
        let opener = self.index;
        self.advance();
        let operand = if self.is("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut branches = Vec::new();
        self.expect("WHEN")?;
        loop {
            let test = self.expr()?;
            self.expect("THEN")?;
            branches.push((test, self.expr()?));
            if !self.eat("WHEN") {
                break;
            }
        }
        let otherwise = self.clause("ELSE", Self::expr)?.map(Box::new);
        self.close(opener, "END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }

    /// `[a, b]`, whose elements may be such lists too.
    pub(super) fn array(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            let (opener, start) = (parser.index, parser.advance());
            let element =
                |parser: &mut Self| if parser.is("[") { parser.array() } else { parser.expr() };
            let elements = if parser.is("]") { Vec::new() } else { parser.list(element)? };
            parser.close(opener, "]")?;
            Ok(Expr { kind: ExprKind::Array(elements), span: parser.since(start) })
        })
    }

    fn name_or_call(&mut self) -> Result<ExprKind> {
        if self.is_reserved() {
            return Err(self.expected("an expression"));
        }
        let mut name = self.word()?;
        // A function in a namespace, such as `System.Window()`.
        if self.is(".") && self.is_at(self.index + 2, "(") {
            self.advance();
            let last = self.word()?;
            let text = format!("{}.{}", name.text, last.text).to_lowercase();
            name = Name { text, quote: Quote::None, span: name.span.to(last.span) };
        }
        if self.is("(") { self.call_or_special_form(name) } else { Ok(ExprKind::Name(name)) }
    }

    /// Applies the fields, subscripts and casts that come next.
    pub(super) fn postfixes(&mut self, mut base: Expr) -> Result<Expr> {
        loop {
            let applies = match self.token() {
                Token::Period => !self.is(". *"),
                Token::DoubleColon => true,
                Token::Arrow => self.at_arrow_field(&base),
                Token::LBracket => !self.at_bracketed_alias(),
                _ => false,
            };
            if !applies {
                self.refuse(&["COLLATE"])?;
                return Ok(base);
            }
            self.deepen()?;
            let (start, value) = (base.span, Box::new(base));
            let kind = if self.is("[") {
                self.subscript(value)?
            } else if self.eat("::") {
                ExprKind::Cast { value, to: self.shape()?, style: CastStyle::Standard }
            } else {
                self.advance();
                ExprKind::Field(value, self.word()?)
            };
            base = Expr { kind, span: self.since(start) };
        }
    }

    /// In `a->'b'->c` the field is not one of `'b'`.
    fn at_arrow_field(&self, base: &Expr) -> bool {
        !matches!(base.kind, ExprKind::String(_) | ExprKind::Number(_))
            && self.after_word(self.index + 1).is_some_and(|after| !self.is_at(after, "("))
    }

    fn at_bracketed_alias(&self) -> bool {
        let ends_item = |after| self.is_any_at(after, ITEM_ENDS) || self.text_at(after).is_empty();
        self.context.in_select_item
            && !self.touches_previous()
            && self.after_word(self.index).is_some_and(ends_item)
    }

    fn subscript(&mut self, base: Box<Expr>) -> Result<ExprKind> {
        let opener = self.index;
        self.advance();
        let from = if self.is(":") { None } else { Some(Box::new(self.expr()?)) };
        let kind = match (from, self.eat(":")) {
            (Some(index), false) => ExprKind::Index(base, index),
            (from, _) => {
                let to = if self.is("]") { None } else { Some(Box::new(self.expr()?)) };
                ExprKind::Slice { base, from, to }
            }
        };
        self.close(opener, "]")?;
        Ok(kind)
    }
}
