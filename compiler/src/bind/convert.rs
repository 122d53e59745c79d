//! Conversions between types, and of constants at compile time.

use rulec_runtime::sql::cast::FromJson;
use rulec_runtime::value::{Json, Numeric, Text, zone_named};
use rulec_runtime::{Context, Fault};

use super::Binder;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::{self, Coercion};
use crate::parse::ast::CastStyle;
use crate::plan::{Expr, ExprKind, Literal, Origin};
use crate::types::{Shape, Type};

/// Whether a value takes the type that its context wants, as `NULL` and `'text'` do.
pub fn is_untyped(value: &Expr) -> bool {
    value.ty == Type::Text && matches!(value.kind, ExprKind::Null | ExprKind::Literal(_))
}

pub fn converts_implicitly(from: Type, to: Type) -> bool {
    from == to
        || functions::cast(from, to).is_some_and(|(coercion, _)| coercion == Coercion::Implicit)
}

pub fn is_temporal(ty: Type) -> bool {
    matches!(ty, Type::Date | Type::Time | Type::Timestamp | Type::Timestamptz | Type::Interval)
}

/// The type to which all the values convert, or the first that does not fit in.
pub fn common_type<'e>(
    values: impl IntoIterator<Item = &'e Expr>,
) -> std::result::Result<Type, (Type, &'e Expr)> {
    let mut typed = values.into_iter().filter(|value| !is_untyped(value));
    let Some(first) = typed.next() else { return Ok(Type::Text) };
    typed.try_fold(first.ty, |common, value| match (common, value.ty) {
        (Type::Json, other) | (other, Type::Json) => {
            Ok(if is_temporal(other) { other } else { Type::Json })
        }
        (common, ty) if converts_implicitly(ty, common) => Ok(common),
        (common, ty) if converts_implicitly(common, ty) => Ok(ty),
        _ => Err((common, value)),
    })
}

impl Binder<'_> {
    /// Converts values to one type. `what` names them in an error.
    pub(super) fn unify(&self, values: Vec<Expr>, what: &str, span: Span) -> Result<Vec<Expr>> {
        let ty = common_type(&values).map_err(|(common, odd)| {
            let span = if odd.span == Span::default() { span } else { odd.span };
            Diagnostic::error(span, format!("{what} have different types"))
                .label(format!("this is {}, after {common}", odd.ty))
        })?;
        let values = if ty == Type::Json { self.align_shapes(values, span)? } else { values };
        values.into_iter().map(|value| self.convert(value, ty, Coercion::Implicit)).collect()
    }

    /// [`Self::unify`] for values of which one is given, which in some dialects need no common type.
    pub(super) fn unify_results(
        &self,
        values: Vec<Expr>,
        what: &str,
        span: Span,
    ) -> Result<Vec<Expr>> {
        self.unify(values.clone(), what, span).or_else(|error| self.loosened(values).ok_or(error))
    }

    /// The values without their types, if the dialect checks types only as values come.
    pub(super) fn loosened(&self, values: Vec<Expr>) -> Option<Vec<Expr>> {
        let loosen = |value: Expr| match value.as_literal() {
            Some(Literal::Unit(_)) => Some(value),
            _ => Some(self.convert(value, Type::Json, Coercion::Implicit).ok()?.shaped(None)),
        };
        self.dialect.values.is_loosely_typed.then(|| values.into_iter().map(loosen).collect())?
    }

    /// Converts a value, if a cast that is `allowed` here can.
    pub(super) fn convert(&self, value: Expr, to: Type, allowed: Coercion) -> Result<Expr> {
        let span = value.span;
        if value.ty == to {
            return Ok(value);
        }
        let cast = functions::cast(value.ty, to);
        if !is_untyped(&value) && cast.is_none_or(|(coercion, _)| coercion > allowed) {
            let error = Diagnostic::error(span, format!("expected {to}, found {}", value.ty));
            return Err(if cast.is_some() {
                error.help(format!("convert it with `CAST(... AS {to})`"))
            } else {
                error
            });
        }
        let folded = match &value.kind {
            ExprKind::Null => return Ok(Expr::null(to).at(span)),
            ExprKind::Literal(literal) => self.fold(literal, value.ty, to),
            _ => None,
        };
        match (folded, cast) {
            (Some(Ok(literal)), _) => Ok(Expr::literal(literal, to).at(span)),
            (Some(Err(fault)), _) => {
                Err(Diagnostic::error(span, format!("this is not a valid {to}")).label(fault.0))
            }
            (None, Some((_, overload))) => {
                let origin = Some(Origin(self.excerpt(span)));
                Ok(Expr::new(
                    ExprKind::Call { name: "cast", overload, arguments: vec![value], origin },
                    to,
                )
                .at(span))
            }
            (None, None) => {
                Err(Diagnostic::error(span, format!("expected {to}, found {}", value.ty)))
            }
        }
    }

    /// Converts a value for a column or a cast, where text is JSON source and decimals have a scale.
    pub(super) fn convert_to_shape(
        &self,
        value: Expr,
        shape: &Shape,
        allowed: Coercion,
    ) -> Result<Expr> {
        let span = value.span;
        match shape {
            _ if shape.ty() == Type::Json => self.reshape(value, shape),
            Shape::Plain(Type::Text) if value.shape.is_some() => self.shape_as_text(value),
            Shape::Decimal(scale) => match self.convert(value, Type::Numeric, allowed)? {
                Expr { kind: ExprKind::Literal(Literal::Numeric(number)), .. }
                    if number.round((*scale).into()).is_some() =>
                {
                    Ok(Expr::literal(
                        Literal::Numeric(number.round((*scale).into()).unwrap_or(number)),
                        Type::Numeric,
                    ))
                }
                number => self.function(
                    "round",
                    vec![number, Expr::literal(Literal::Int((*scale).into()), Type::Int4)],
                    span,
                ),
            },
            _ => self.convert(value, shape.ty(), allowed),
        }
    }

    pub(super) fn cast(
        &self,
        mut value: Expr,
        to: &Shape,
        style: CastStyle,
        span: Span,
    ) -> Result<Expr> {
        if style == CastStyle::Function
            && to.ty().is_integer()
            && !value.ty.is_integer()
            && (value.ty.is_number() || value.ty == Type::Json)
        {
            value = self.function("trunc", vec![value], span)?;
        }
        if style == CastStyle::Function && to.ty().is_number() {
            value = match value.ty {
                Type::Bool => self.convert(value, Type::Int4, Coercion::Explicit)?,
                Type::Timestamptz => self.function("epoch_ms", vec![value], span)?,
                _ => value,
            };
        }
        if to.ty() == Type::Timestamptz && value.ty.is_integer() {
            value = self.convert(value, Type::Int8, Coercion::Implicit)?;
        }
        let (is_constant, is_converted) = (value.as_literal().is_some(), value.ty != to.ty());
        match self.convert_to_shape(value.at(span), to, Coercion::Explicit) {
            Err(_) if style == CastStyle::Try && is_constant => Ok(Expr::null(to.ty())),
            Ok(mut call) if style == CastStyle::Try && is_converted => {
                if let ExprKind::Call { origin, .. } = &mut call.kind {
                    *origin = None;
                }
                Ok(call)
            }
            converted => converted,
        }
    }

    /// The constant that a cast gives, if that can be known here.
    fn fold(
        &self,
        literal: &Literal,
        from: Type,
        to: Type,
    ) -> Option<std::result::Result<Literal, Fault>> {
        let spelt = match literal {
            Literal::Text(text) if from == Type::Text => text.clone(),
            Literal::Bool(_) | Literal::Int(_) | Literal::Float(_) if to == Type::Json => {
                return Some(Ok(literal.clone()));
            }
            Literal::Int(int) if to.is_number() => int.to_string(),
            Literal::Numeric(number) if to.is_integer() => number.round(0)?.to_string(),
            Literal::Numeric(number) if to == Type::Json => {
                return Some(Ok(Literal::Float(number.to_f64())));
            }
            Literal::Numeric(number) if to.is_number() => number.to_string(),
            Literal::Float(float) if to == Type::Float4 => float.to_string(),
            _ => return None,
        };
        let cx = self
            .settings
            .zone
            .as_deref()
            .and_then(zone_named)
            .map(Context::new)
            .unwrap_or_default();
        let cx = cx.with_date_order(self.settings.date_order);
        let text = Json::Text(Text::new(&spelt));
        Some(match to {
            Type::Bool => bool::from_json(text, &cx).map(Literal::Bool),
            Type::Int2 => i16::from_json(text, &cx).map(|int| Literal::Int(int.into())),
            Type::Int4 => i32::from_json(text, &cx).map(|int| Literal::Int(int.into())),
            Type::Int8 => i64::from_json(text, &cx).map(Literal::Int),
            Type::Numeric => Numeric::from_json(text, &cx).map(Literal::Numeric),
            Type::Float4 => f32::from_json(text, &cx).map(|float| Literal::Float(float.into())),
            Type::Float8 => f64::from_json(text, &cx).map(Literal::Float),
            Type::Date => FromJson::from_json(text, &cx).map(Literal::Date),
            Type::Time => FromJson::from_json(text, &cx).map(Literal::Time),
            Type::Timestamp => FromJson::from_json(text, &cx).map(Literal::Timestamp),
            Type::Timestamptz => FromJson::from_json(text, &cx).map(Literal::Timestamptz),
            Type::Interval => FromJson::from_json(text, &cx).map(Literal::Interval),
            Type::Bytea => return None,
            Type::Text | Type::Json => Ok(Literal::Text(spelt.clone())),
        })
    }

    /// A number as written: the narrowest integer that holds it, or else a decimal.
    pub(super) fn number(&self, text: &str, span: Span) -> Result<Expr> {
        if let Ok(int) = text.parse::<i64>() {
            return Ok(Expr::literal(
                Literal::Int(int),
                if i32::try_from(int).is_ok() { Type::Int4 } else { Type::Int8 },
            ));
        }
        let float = text.parse::<f64>().ok().filter(|float| float.is_finite());
        let exact = text
            .parse::<Numeric>()
            .ok()
            .filter(|exact| (exact.to_f64() == 0.0) == (float == Some(0.0)));
        match (exact.filter(|_| !self.dialect.values.decimals_are_floats), float) {
            (Some(exact), _) => Ok(Expr::literal(Literal::Numeric(exact), Type::Numeric)),
            (None, Some(float)) => Ok(Expr::literal(Literal::Float(float), Type::Float8)),
            (None, None) => Err(Diagnostic::error(span, "this number is out of range")),
        }
    }
}
