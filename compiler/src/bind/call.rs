//! Calls: telling their kinds apart, and choosing a scalar function's signature.

use rulec_runtime::Context;
use rulec_runtime::value::Unit;

use super::block::{Block, Clause};
use super::convert::{converts_implicitly, is_temporal, is_untyped};
use super::{Binder, aggregate, analytic, metadata, over, settings, window};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::{self, Coercion, Overload, Parameter};
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::{Expr, ExprKind, Literal, Origin};
use crate::types::Type;

/// The functions that the binder lowers itself, because they take any type or are not strict.
const BUILT_IN: [&str; 15] = [
    "coalesce",
    "ifnull",
    "if_null",
    "nullif",
    "null_if",
    "greatest",
    "least",
    "isnull",
    "is_null",
    "is_not_null",
    "window_start",
    "window_end",
    "system.timestamp",
    "event_time",
    "nvl",
];

/// Refuses a call with the wrong number of arguments.
pub fn check_arity(call: &ast::Call, allowed: std::ops::RangeInclusive<usize>) -> Result<()> {
    let (least, most, given) = (*allowed.start(), *allowed.end(), call.arguments.len());
    let expected = match (least, most) {
        _ if allowed.contains(&given) => return Ok(()),
        (1, 1) => "1 argument".to_owned(),
        (_, usize::MAX) => {
            format!("at least {least} argument{}", if least == 1 { "" } else { "s" })
        }
        _ if least == most => format!("{least} arguments"),
        _ if least + 1 == most => format!("{least} or {most} arguments"),
        _ => format!("{least} to {most} arguments"),
    };
    Err(Diagnostic::error(call.span, format!("`{}` takes {expected}, not {given}", call.name.text)))
}

/// The unit of time that a word or a string names.
pub fn unit(expr: &ast::Expr) -> Result<Unit> {
    let name = match &expr.kind {
        Ast::Name(name) => &name.text,
        Ast::String(text) => text,
        _ => return Err(Diagnostic::error(expr.span, "expected a unit of time, such as `second`")),
    };
    let unknown = || {
        Diagnostic::error(expr.span, format!("`{name}` is not a unit of time"))
            .help("use one such as second, minute, hour or day")
    };
    Unit::parse(name).ok_or_else(|| unknown().suggest(name, Unit::NAMES.iter().copied()))
}

impl<'a> Binder<'a> {
    pub(super) fn call(&mut self, block: &mut Block<'a>, call: &'a ast::Call) -> Result<Expr> {
        let name = call.name.text.to_lowercase();
        if over::is_standard(&name, call) {
            return self.window_function(block, &name, call);
        }
        if analytic::is_analytic(&name, call) {
            return self.analytic(block, &name, call);
        }
        if aggregate::NAMES.contains(&name.as_str()) {
            return self.aggregate(block, &name, call);
        }
        if metadata::NAMES.contains(&name.as_str()) {
            return self.message_topic(block, call);
        }
        if !BUILT_IN.contains(&name.as_str())
            && functions::overloads_in(self.dialect.name, &name).next().is_none()
        {
            // A bare word may be a unit of time, and no column.
            let arguments = if window::is_window(call) { &[] } else { &call.arguments[..] };
            for argument in arguments.iter().filter(|argument| unit(argument).is_err()) {
                self.expr(block, argument);
            }
            return Err(unknown_function(&name, call));
        }
        if call.over.is_some()
            || call.filter.is_some()
            || call.distinct
            || !call.order_by.is_empty()
            || !call.within_group.is_empty()
        {
            return Err(Diagnostic::error(
                call.span,
                format!(
                    "`{name}` works on one row, so it takes no `OVER`, `FILTER`, `DISTINCT` or `ORDER BY`"
                ),
            ));
        }
        if BUILT_IN.contains(&name.as_str()) {
            return self.built_in(block, &name, call);
        }
        let mut arguments = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            let takes_unit = functions::overloads_in(self.dialect.name, &name)
                .filter(|overload| overload.parameters.len() == call.arguments.len())
                .any(|overload| overload.parameters[index] == Parameter::Unit);
            let time = self.time_of_source(block, argument).filter(|_| name == "datediff");
            arguments.push(match time {
                _ if takes_unit => Expr::literal(Literal::Unit(unit(argument)?), Type::Text),
                Some(time) => time,
                None => self.expr(block, argument),
            });
        }
        if let ([value, pattern, ..], "like" | "ilike") = (&arguments[..], name.as_str()) {
            self.refuse_quoted_text(&call.arguments[1], pattern, value)?;
        }
        self.function(&name, arguments, call.span)
    }

    fn built_in(&mut self, block: &mut Block<'a>, name: &str, call: &'a ast::Call) -> Result<Expr> {
        let arity = match name {
            "coalesce" | "greatest" | "least" => 1..=usize::MAX,
            "ifnull" | "if_null" | "nvl" | "nullif" | "null_if" => 2..=2,
            "isnull" | "is_null" | "is_not_null" => 1..=1,
            _ => 0..=0,
        };
        check_arity(call, arity)?;
        let mut arguments = self.exprs(block, &call.arguments);
        let what = format!("the arguments of `{name}`");
        match name {
            "isnull" | "is_null" => Ok(arguments.remove(0).null_test()),
            "is_not_null" => Ok(arguments.remove(0).presence_test()),
            "window_start" => self.window_bound(block, 0, call.span),
            "window_end" => self.window_bound(block, 1, call.span),
            "system.timestamp" => self.timestamp(block, call.span),
            "event_time" => {
                self.timestamp(block, call.span).and_then(|time| self.as_dialect_time(time))
            }
            "nullif" | "null_if" => {
                let (other, value) = (arguments.remove(1), arguments.remove(0));
                let equal = self.comparison(
                    Clause::Select,
                    Comparison::Equal,
                    [value.clone(), other],
                    call.span,
                )?;
                Ok(equal.choose(Expr::null(value.ty), value))
            }
            "greatest" | "least" => {
                let values = self.unify(arguments, &what, call.span)?;
                let ty = values[0].ty;
                let values = values
                    .into_iter()
                    .map(|value| self.numeric_if_json(value))
                    .collect::<Result<_>>()?;
                Ok(Expr::new(ExprKind::Extreme { values, greatest: name == "greatest" }, ty))
            }
            _ => {
                let values = self.unify(arguments, &what, call.span)?;
                let ty = values[0].ty;
                Ok(Expr::new(ExprKind::Coalesce(values), ty))
            }
        }
    }

    /// Lets numeric text in a value without a type be ordered as a number.
    pub(super) fn numeric_if_json(&self, value: Expr) -> Result<Expr> {
        let span = value.span;
        if value.ty == Type::Json {
            self.function("json_number_if_numeric", vec![value], span)
        } else {
            Ok(value)
        }
    }

    /// Calls a declared function, by the signature that fits the arguments best.
    pub(super) fn function(&self, name: &str, arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let overloads: Vec<_> = functions::overloads_in(self.dialect.name, name).collect();
        let is_operator = !name.starts_with(char::is_alphabetic);
        let costs = overloads
            .iter()
            .filter_map(|overload| Some((cost(overload, &arguments, is_operator)?, *overload)));
        let Some((_, overload)) = costs.min_by_key(|(cost, _)| *cost) else {
            return Err(no_signature(name, &overloads, &arguments, span));
        };
        let arguments = arguments
            .into_iter()
            .enumerate()
            .map(|(index, argument)| self.pass(argument, parameter(overload, index), span));
        let name = functions::lookup(name).map_or("function", |function| function.names[0]);
        let kind = ExprKind::Call {
            name,
            overload,
            arguments: arguments.collect::<Result<_>>()?,
            origin: Some(Origin(self.excerpt(span))),
        };
        Ok(Expr::new(kind, overload.returns).at(span))
    }

    fn pass(&self, argument: Expr, parameter: Parameter, call: Span) -> Result<Expr> {
        let span = if argument.span == Span::default() { call } else { argument.span };
        match (parameter, argument.as_literal()) {
            (Parameter::Any | Parameter::Unit, _) => return Ok(argument),
            (Parameter::Value(ty), _) => {
                return self.convert(argument.at(span), ty, Coercion::Implicit);
            }
            (Parameter::Zone, Some(Literal::Text(name))) => drop(settings::zone(name, span)?),
            (Parameter::Pattern, Some(Literal::Text(pattern))) => {
                Context::default()
                    .with_regex(pattern, |_| ())
                    .map_err(|fault| Diagnostic::error(span, format!("this is {fault}")))?;
            }
            _ => {}
        }
        self.convert(argument, Type::Text, Coercion::Implicit)
    }
}

fn parameter(overload: &Overload, index: usize) -> Parameter {
    overload.parameters[index.min(overload.parameters.len() - 1)]
}

/// How much converting a signature needs, if it can take the arguments at all.
fn cost(overload: &Overload, arguments: &[Expr], is_operator: bool) -> Option<u32> {
    let count = overload.parameters.len();
    if if overload.variadic { arguments.len() + 1 < count } else { arguments.len() != count } {
        return None;
    }
    let has_type = |ty| arguments.iter().any(|argument| argument.ty == ty && !is_untyped(argument));
    let costs = arguments.iter().enumerate().map(|(index, argument)| {
        let is_unit = matches!(argument.as_literal(), Some(Literal::Unit(_)));
        let wanted = match parameter(overload, index) {
            Parameter::Unit => return is_unit.then_some(0),
            _ if is_unit => return None,
            Parameter::Any => return Some(4),
            Parameter::Value(ty) => ty,
            Parameter::Pattern | Parameter::Zone => Type::Text,
        };
        match (argument.ty, wanted) {
            (from, to) if from == to => Some(0),
            (_, Type::Json) if is_operator && !has_type(Type::Json) => None,
            (_, to) if is_untyped(argument) => Some(if has_type(to) {
                1
            } else if to == Type::Json {
                3
            } else {
                2
            }),
            (from, Type::Json) => {
                Some(if is_temporal(from) || !has_type(Type::Json) { 100 } else { 5 })
            }
            (Type::Json, Type::Float8) => Some(20),
            (Type::Json, Type::Text) => Some(21),
            (Type::Json, Type::Timestamptz) => Some(22),
            (Type::Json, _) => Some(35),
            (from, to) => converts_implicitly(from, to).then_some(10),
        }
    });
    costs.sum()
}

fn no_signature(name: &str, overloads: &[&Overload], arguments: &[Expr], span: Span) -> Diagnostic {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
    if !name.starts_with(char::is_alphabetic) {
        let error = Diagnostic::error(
            span,
            format!("`{name}` cannot be applied to {}", types.join(" and ")),
        );
        let has_text = arguments.iter().any(|argument| argument.ty == Type::Text);
        return if has_text && name == "+" {
            error.help("join text with `||`, or convert it with `CAST`")
        } else {
            error
        };
    }
    let signatures: Vec<_> = overloads
        .iter()
        .take(8)
        .map(|overload| format!("{name}{}", functions::signature(overload)))
        .collect();
    Diagnostic::error(span, format!("`{name}` cannot take ({})", types.join(", ")))
        .help(format!("its forms are\n{}", signatures.join("\n")))
}

fn unknown_function(name: &str, call: &ast::Call) -> Diagnostic {
    if window::is_window(call) {
        return Diagnostic::error(
            call.span,
            format!("`{}` is a window, and belongs in `GROUP BY`", call.name.text),
        );
    }
    let scalar = functions::documented().flat_map(|function| function.names);
    let names = scalar
        .chain(&BUILT_IN)
        .chain(aggregate::NAMES)
        .chain(analytic::NAMES)
        .chain(over::NAMES)
        .chain(window::NAMES);
    Diagnostic::error(call.name.span, format!("there is no function `{}`", call.name.text))
        .suggest(name, names.copied())
}
