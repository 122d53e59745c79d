//! Calls, and the standard functions that take keywords between their arguments.

use super::ast::{Call, CastStyle, Expr, ExprKind, Name, Quote};
use super::cursor::Parser;
use super::operator::Binding;
use super::shape::unknown_type;
use super::type_named;
use crate::diagnostic::{Diagnostic, Result, Span};

const TRIM_SIDES: &[(&str, &str)] =
    &[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")];

impl Call {
    fn plain(name: Name, arguments: Vec<Expr>, span: Span) -> Self {
        Self {
            name,
            arguments,
            distinct: false,
            order_by: Vec::new(),
            within_group: Vec::new(),
            ignore_nulls: false,
            filter: None,
            over: None,
            span,
        }
    }
}

/// The call that a form with keywords stands for.
pub(super) fn call_of(function: &str, keyword: Span, arguments: Vec<Expr>, span: Span) -> ExprKind {
    let name = Name { text: function.to_owned(), quote: Quote::None, span: keyword };
    ExprKind::Call(Box::new(Call::plain(name, arguments, span)))
}

impl Parser<'_> {
    /// The parentheses after `name`, and what follows them.
    pub(super) fn call_or_special_form(&mut self, name: Name) -> Result<ExprKind> {
        let (function, arguments) = match name.text.to_ascii_lowercase().as_str() {
            "cast" => return self.parenthesized(|parser| parser.cast(CastStyle::Standard)),
            "try_cast" => return self.parenthesized(|parser| parser.cast(CastStyle::Try)),
            "extract" if self.is_at(self.index + 2, "FROM") => {
                ("extract", self.parenthesized(Self::extract)?)
            }
            "position" => ("strpos", self.parenthesized(Self::position)?),
            "substring" => self.parenthesized(Self::substring)?,
            "overlay" => ("overlay", self.parenthesized(Self::overlay)?),
            "trim" => self.parenthesized(Self::trim)?,
            _ => return Ok(ExprKind::Call(Box::new(self.call(name)?))),
        };
        Ok(call_of(function, name.span, arguments, self.since(name.span)))
    }

    pub(super) fn call(&mut self, name: Name) -> Result<Call> {
        let start = name.span;
        let mut call = Call::plain(name, Vec::new(), start);
        self.parenthesized(|parser| {
            call.distinct = parser.eat("DISTINCT");
            if parser.is("ALL") && parser.after_word(parser.index + 1).is_some() {
                parser.advance();
            }
            if call.distinct || !parser.is(")") {
                call.arguments = parser.list(Self::argument)?;
            }
            call.ignore_nulls = parser.null_treatment();
            call.order_by = parser.order_by()?;
            call.ignore_nulls |= parser.null_treatment();
            Ok(())
        })?;
        if self.eat("WITHIN GROUP") {
            call.within_group = self.parenthesized(Self::order_by)?;
        }
        call.ignore_nulls |= self.null_treatment();
        if self.is("FILTER (") {
            self.advance();
            call.filter = Some(self.parenthesized(|parser| {
                parser.expect("WHERE")?;
                parser.expr()
            })?);
        }
        if !self.context.in_timestamp_by {
            call.over = self.clause("OVER", Self::over)?;
        }
        call.span = self.since(start);
        Ok(call)
    }

    fn null_treatment(&mut self) -> bool {
        self.choose(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]).unwrap_or(false)
    }

    fn argument(&mut self) -> Result<Expr> {
        if self.is("VARIADIC") && self.after_word(self.index + 1).is_some() {
            return Err(self.unsupported("`VARIADIC`"));
        }
        if self.is("SELECT") {
            return Err(self
                .expected("an expression")
                .help("put the subquery in its own parentheses"));
        }
        let argument = if self.is("*") {
            Expr { kind: ExprKind::Star, span: self.advance() }
        } else {
            self.expr()?
        };
        if self.is_any(&["=>", ":="]) {
            return Err(Diagnostic::unsupported(argument.span, "a named argument"));
        }
        if self.is_any(&[". *", "EXCEPT (", "REPLACE ("]) {
            return Err(Diagnostic::unsupported(argument.span, "a qualified `*` as an argument"));
        }
        Ok(argument)
    }

    /// `x AS type` or `x, "type"`.
    fn cast(&mut self, style: CastStyle) -> Result<ExprKind> {
        let value = Box::new(self.expr()?);
        if style == CastStyle::Try || !self.eat(",") {
            self.expect("AS")?;
            return Ok(ExprKind::Cast { value, to: self.shape()?, style });
        }
        let span = self.span();
        let name = match self.string()? {
            Some(name) => name,
            None if self.text().starts_with('"') => self.word()?.text,
            None => return Err(self.expected("a type in quotes")),
        };
        // In the systems that write a cast so, `int` has 64 bits.
        let name = if name.eq_ignore_ascii_case("int") { "bigint".to_owned() } else { name };
        let to = type_named(&name).ok_or_else(|| unknown_type(&name, span))?;
        Ok(ExprKind::Cast { value, to, style: CastStyle::Function })
    }

    /// `unit FROM time`.
    fn extract(&mut self) -> Result<Vec<Expr>> {
        let span = self.span();
        let unit = self.string_or_word()?.to_lowercase();
        self.expect("FROM")?;
        Ok(vec![Expr { kind: ExprKind::String(unit), span }, self.expr()?])
    }

    /// `part IN text`, as the arguments of `strpos`.
    fn position(&mut self) -> Result<Vec<Expr>> {
        let part = self.expr_above(Binding::Membership)?;
        if self.eat(",") {
            return Ok(vec![part, self.expr()?]);
        }
        self.expect("IN")?;
        Ok(vec![self.expr()?, part])
    }

    /// `text [FROM start] [FOR length]`, `text FROM 'pattern'`, or plain arguments.
    fn substring(&mut self) -> Result<(&'static str, Vec<Expr>)> {
        let (mut function, mut arguments) = ("substring", self.list(Self::expr)?);
        if arguments.len() == 1 {
            self.refuse(&["SIMILAR"])?;
            let mut start = self.clause("FROM", Self::expr)?;
            let length = self.clause("FOR", Self::expr)?;
            if let (None, Some(length)) = (&start, &length) {
                let first = Expr { kind: ExprKind::Number("1".to_owned()), span: length.span };
                start = self.clause("FROM", Self::expr)?.or(Some(first));
            }
            if let (Some(Expr { kind: ExprKind::String(_), .. }), None) = (&start, &length) {
                function = "regexp_first_group";
            }
            arguments.extend(start.into_iter().chain(length));
        }
        Ok((function, arguments))
    }

    /// `text PLACING part FROM start [FOR length]`, or plain arguments.
    fn overlay(&mut self) -> Result<Vec<Expr>> {
        let mut arguments = self.list(Self::expr)?;
        if arguments.len() == 1 && self.eat("PLACING") {
            arguments.push(self.expr()?);
            self.expect("FROM")?;
            arguments.push(self.expr()?);
            arguments.extend(self.clause("FOR", Self::expr)?);
        }
        Ok(arguments)
    }

    /// `[side] [characters] FROM text`, or plain arguments.
    fn trim(&mut self) -> Result<(&'static str, Vec<Expr>)> {
        let is_column = self.is_any_at(self.index + 1, &[")", ","]);
        let side = if is_column { None } else { self.choose(TRIM_SIDES) };
        let leading = if self.is("FROM") { Vec::new() } else { self.list(Self::expr)? };
        let mut arguments = self.list_clause("FROM", Self::expr)?;
        arguments.extend(leading);
        Ok((side.unwrap_or("trim"), arguments))
    }
}
