//! Calls: telling their kinds apart, and choosing a scalar function's signature.

use rulec_runtime::Context;
use rulec_runtime::sql::json_path;
use rulec_runtime::value::{Text, Unit};

use super::block::{Block, Clause};
use super::convert::{converts_implicitly, is_temporal, is_untyped};
use super::shape::{JSONB, element_shape};
use super::{
    Binder, aggregate, analytic, hits, metadata, over, settings, unnest, window_spec as window,
};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::{self, Coercion, Overload, Parameter};
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::{Expr, ExprKind, Literal, Origin};
use crate::types::Type;

/// The functions that the binder lowers itself, because they take any type or are not strict.
const BUILT_IN: [&str; 18] = [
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
    "case_when",
    "grouping",
    "system.window",
];

/// Other systems' functions that are left out, by the start of their names.
const LEFT_OUT: [(&[&str], &str); 4] = [
    (&["getmetadatapropertyvalue"], "reading a message's metadata by a function"),
    (&["anomalydetection_"], "anomaly detection"),
    (&["st_", "createpoint", "createlinestring", "createpolygon"], "geography"),
    (&["udf.", "uda."], "a user-defined function"),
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
        if hits::NAMES.contains(&name.as_str()) {
            return self.hit(block, &name, call);
        }
        let gives_rows = name != "regexp_matches" || self.dialect.values.matches_are_rows;
        if let Some(unnester) = unnest::unnester(call).filter(|_| gives_rows) {
            return self.unnest_call(block, unnester, call);
        }
        let declared = self.declared_function(&name);
        if !BUILT_IN.contains(&name.as_str())
            && declared.is_none()
            && functions::overloads_in(self.dialect.name, &name).next().is_none()
        {
            // A bare word may be a unit of time, and no column.
            let arguments = if window::is_window(call) { &[] } else { &call.arguments[..] };
            for argument in arguments
                .iter()
                .filter(|argument| argument.kind != Ast::Star && unit(argument).is_err())
            {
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
        if let Some(function) = declared {
            return self.declared_call(block, function, call);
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
        if self.dialect.values.null_is_empty_in.contains(&name.as_str()) {
            let texts = if name == "substring" { 1 } else { arguments.len() };
            for argument in
                arguments.iter_mut().take(texts).filter(|argument| argument.as_literal().is_none())
            {
                *argument = self
                    .convert(argument.clone(), Type::Text, Coercion::Assignment)?
                    .or_else(Expr::text(""));
            }
        }
        self.function(&name, arguments.clone(), call.span).or_else(|error| {
            let loose = self
                .loosened(arguments)
                .and_then(|loose| self.function(&name, loose, call.span).ok());
            loose.ok_or(error)
        })
    }

    fn built_in(&mut self, block: &mut Block<'a>, name: &str, call: &'a ast::Call) -> Result<Expr> {
        let arity = match name {
            "coalesce" | "greatest" | "least" | "grouping" => 1..=usize::MAX,
            "case_when" => 2..=usize::MAX,
            "ifnull" | "if_null" | "nvl" | "nullif" | "null_if" => 2..=2,
            "isnull" | "is_null" | "is_not_null" => 1..=1,
            _ => 0..=0,
        };
        check_arity(call, arity)?;
        if name == "case_when" {
            let (branches, otherwise) = call.arguments.as_chunks();
            let branches = branches.iter().map(|[condition, result]| (condition, result)).collect();
            return self.case(block, None, branches, otherwise.first(), call.span);
        }
        let mut arguments = self.exprs(block, &call.arguments);
        let what = format!("the arguments of `{name}`");
        match name {
            "isnull" | "is_null" => Ok(arguments.remove(0).null_test()),
            "is_not_null" => Ok(arguments.remove(0).presence_test()),
            "window_start" => self.window_bound(block, 0, call.span),
            "window_end" => self.window_bound(block, 1, call.span),
            "system.timestamp" => self.timestamp(block, call.span),
            "grouping" => self.grouping(block, &arguments, call.span),
            "system.window" => {
                let id = block.window_id.map_or(Expr::null(Type::Text), |id| self.constant(id));
                Ok(self
                    .function("json_object", vec![Expr::text("Id"), id], call.span)?
                    .shaped(None))
            }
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
                Ok(equal.choose(value.alike(ExprKind::Null), value))
            }
            "greatest" | "least" => {
                let values = self.unify(arguments, &what, call.span)?;
                let alike = values[0].alike(ExprKind::Null);
                let strict = values.iter().filter(|_| self.dialect.values.extremes_are_strict);
                let is_known = Expr::all(strict.map(|value| value.clone().presence_test()));
                let values = values
                    .into_iter()
                    .map(|value| self.numeric_if_json(value))
                    .collect::<Result<_>>()?;
                Ok(Expr {
                    kind: ExprKind::Extreme { values, greatest: name == "greatest" },
                    ..alike
                }
                .only_if(is_known))
            }
            _ => {
                let values = self.unify_results(arguments, &what, call.span)?;
                let alike = values[0].alike(ExprKind::Null);
                Ok(Expr { kind: ExprKind::Coalesce(values), ..alike })
            }
        }
    }

    /// Lets numeric text in a value without a type be ordered as a number.
    pub(super) fn numeric_if_json(&self, value: Expr) -> Result<Expr> {
        let span = value.span;
        if value.ty == Type::Json && value.shape.is_none() {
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
        let document = arguments
            .iter()
            .find_map(element_shape)
            .map_or(JSONB, |element| element.clone().array());
        let arguments =
            arguments.into_iter().enumerate().map(|(index, argument)| {
                match parameter(overload, index) {
                    Parameter::Document if is_untyped(&argument) => {
                        self.reshape(argument, &document)
                    }
                    parameter => self.pass(argument, parameter, span),
                }
            });
        let name = functions::lookup(name).map_or("function", |function| function.names[0]);
        let kind = ExprKind::Call {
            name,
            overload,
            arguments: arguments.collect::<Result<_>>()?,
            origin: Some(Origin(self.excerpt(span))),
        };
        self.with_parts(Expr::new(kind, overload.returns).at(span), overload.parts)
    }

    fn pass(&self, argument: Expr, parameter: Parameter, call: Span) -> Result<Expr> {
        let span = if argument.span == Span::default() { call } else { argument.span };
        match (parameter, argument.as_literal()) {
            (Parameter::Any | Parameter::Unit, _) => return Ok(argument),
            (Parameter::Document, _) => {
                return self.pass(argument, Parameter::Value(Type::Json), call);
            }
            (Parameter::Path, Some(Literal::Text(path))) => {
                json_path::check(Text::new(path), &Context::default()).map_err(|fault| {
                    Diagnostic::unsupported(span, "this JSON path").help(fault.0)
                })?;
            }
            (Parameter::Value(ty), _) => {
                return self.convert(argument.at(span), ty, Coercion::Implicit);
            }
            (Parameter::Zone, Some(Literal::Text(name))) => drop(settings::zone(name, span)?),
            (Parameter::Pattern, Some(Literal::Text(pattern))) => {
                Context::default().with_regex(pattern, |_| ()).map_err(|fault| {
                    match ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|mark| pattern.contains(mark)) {
                        true => {
                            Diagnostic::unsupported(span, "look-around in a regular expression")
                        }
                        false => Diagnostic::error(span, format!("this is {fault}")),
                    }
                })?;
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
            Parameter::Document if is_untyped(argument) => return Some(3),
            Parameter::Document => Type::Json,
            Parameter::Pattern | Parameter::Path | Parameter::Zone => Type::Text,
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
    let is_left_out =
        |start: &&str| name == *start || start.ends_with(['_', '.']) && name.starts_with(start);
    if let Some((_, feature)) = LEFT_OUT.iter().find(|(starts, _)| starts.iter().any(is_left_out)) {
        return Diagnostic::unsupported(call.name.span, feature);
    }
    Diagnostic::error(call.name.span, format!("there is no function `{}`", call.name.text))
        .suggest(name, function_names())
}

fn function_names() -> impl Iterator<Item = &'static str> {
    let scalar = functions::documented().flat_map(|function| function.names);
    scalar
        .chain(&BUILT_IN)
        .chain(aggregate::NAMES)
        .chain(analytic::NAMES)
        .chain(hits::NAMES)
        .chain(over::NAMES)
        .chain(window::NAMES)
        .copied()
}

pub fn is_built_in(name: &str) -> bool {
    function_names().any(|own| own == name) || metadata::NAMES.contains(&name)
}
