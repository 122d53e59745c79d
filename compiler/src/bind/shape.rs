//! Declared arrays, structs and `jsonb`: JSON values whose parts have known types.

use rulec_runtime::value::{Text, write_json_string};

use super::Binder;
use super::block::Block;
use super::convert::{converts_implicitly, is_untyped};
use super::relation::{Named, Relation};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::{Coercion, Parts};
use crate::parse::ast::{self, CastStyle, ExprKind as Ast};
use crate::plan::{Expr, ExprKind, Literal};
use crate::types::{Shape, Type};

pub const JSONB: Shape = Shape::Plain(Type::Json);

/// What a value is declared as, or else its type.
pub fn shape_of(value: &Expr) -> Shape {
    value.shape.as_deref().cloned().unwrap_or(Shape::Plain(value.ty))
}

/// What the elements of a declared array are.
pub fn element_shape(value: &Expr) -> Option<&Shape> {
    if let Shape::Array(element) = value.shape.as_deref()? { Some(element) } else { None }
}

pub fn is_jsonb(value: &Expr) -> bool {
    value.shape.as_deref() == Some(&JSONB)
}

fn dimensions(shape: &Shape) -> usize {
    if let Shape::Array(element) = shape { dimensions(element) + 1 } else { 0 }
}

/// A shape as the runtime reads it.
fn written(shape: &Shape) -> Expr {
    fn write(shape: &Shape, out: &mut Vec<u8>) {
        match shape {
            Shape::Array(element) => {
                out.push(b'[');
                write(element, out);
                out.push(b']');
            }
            Shape::Struct(fields) => {
                out.push(b'{');
                for (index, (name, shape)) in fields.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    write_json_string(Text::new(name), out);
                    out.push(b':');
                    write(shape, out);
                }
                out.push(b'}');
            }
            _ => write_json_string(Text::new(&shape.ty().to_string()), out),
        }
    }
    let mut out = Vec::new();
    write(shape, &mut out);
    Expr::text(String::from_utf8_lossy(&out))
}

/// The shape that values of two shapes can both take. Text gives way, as it may have been a quoted literal.
fn merged(left: &Shape, right: &Shape) -> Option<Shape> {
    Some(match (left, right) {
        (Shape::Array(left), Shape::Array(right)) => merged(left, right)?.array(),
        (Shape::Struct(left), Shape::Struct(right)) if left.len() == right.len() => {
            let fields = (left.iter().zip(right))
                .map(|((name, left), (_, right))| Some((name.clone(), merged(left, right)?)));
            Shape::Struct(fields.collect::<Option<_>>()?)
        }
        (Shape::Plain(Type::Text), other) | (other, Shape::Plain(Type::Text)) => other.clone(),
        (&JSONB, _) | (_, &JSONB) => JSONB,
        _ if left.ty() == Type::Json || right.ty() == Type::Json => return None,
        _ if converts_implicitly(right.ty(), left.ty()) => left.clone(),
        _ if converts_implicitly(left.ty(), right.ty()) => right.clone(),
        _ => return None,
    })
}

/// The shape with fields whose names are in the order of their positions, as JSON compares by name.
fn by_position(shape: &Shape) -> Shape {
    match shape {
        Shape::Array(element) => by_position(element).array(),
        Shape::Struct(fields) => Shape::Struct(
            (fields.iter().enumerate())
                .map(|(index, (_, shape))| (format!("{index:08}"), by_position(shape)))
                .collect(),
        ),
        _ => shape.clone(),
    }
}

impl<'a> Binder<'a> {
    /// The value of a named column.
    pub(super) fn read(&self, named: &Named) -> Expr {
        self.plan.read(named.column).shaped(named.shape.clone())
    }

    /// A part of a declared array or struct, as its declared type.
    pub(super) fn typed_part(&self, part: Expr, shape: &Shape) -> Result<Expr> {
        Ok(self.convert(part, shape.ty(), Coercion::Implicit)?.shaped(Some(shape.clone())))
    }

    /// `ARRAY[...]`.
    pub(super) fn array(&self, elements: Vec<Expr>, span: Span) -> Result<Expr> {
        let elements = self.unify(elements, "the elements of this array", span)?;
        let shape = elements.first().map_or(Shape::Plain(Type::Text), shape_of).array();
        Ok(self.function("json_array", elements, span)?.shaped(Some(shape)))
    }

    /// `ROW(...)`: a struct whose fields are `f1`, `f2` and so on.
    pub(super) fn row(&self, values: Vec<Expr>, span: Span) -> Result<Expr> {
        let names = (1..).map(|number| format!("f{number}"));
        let shape = Shape::Struct(names.clone().zip(values.iter().map(shape_of)).collect());
        let members = names.zip(values).flat_map(|(name, value)| [Expr::text(name), value]);
        Ok(self.function("json_object", members.collect(), span)?.shaped(Some(shape)))
    }

    /// A cast. That of `ARRAY[...]` is one of each element, so these need no common type.
    pub(super) fn written_cast(
        &mut self,
        block: &mut Block<'a>,
        value: &'a ast::Expr,
        to: &Shape,
        style: CastStyle,
        span: Span,
    ) -> Result<Expr> {
        let (Ast::Array(elements), Shape::Array(shape)) = (&value.kind, to) else {
            let value = self.expr(block, value);
            return self.cast(value, to, style, span);
        };
        let elements = (elements.iter())
            .map(|element| self.written_cast(block, element, shape, style, element.span))
            .collect::<Result<_>>()?;
        Ok(self.function("json_array", elements, span)?.shaped(Some(to.clone())))
    }

    /// Converts a value to an array, a struct or `jsonb`.
    pub(super) fn reshape(&self, value: Expr, to: &Shape) -> Result<Expr> {
        let (span, from) = (value.span, shape_of(&value));
        let converted = match (&value.kind, &from) {
            (ExprKind::Null, _) => Expr::null(Type::Json).at(span),
            (ExprKind::Literal(Literal::Text(text)), _)
                if *to == JSONB && text.trim() == "null" =>
            {
                return Err(Diagnostic::unsupported(span, "a JSON null apart from SQL's")
                    .help("write `NULL`"));
            }
            (_, Shape::Plain(Type::Text)) => {
                self.function("shape_parse", vec![value, written(to)], span)?
            }
            _ if *to == JSONB => self.convert(value, Type::Json, Coercion::Implicit)?,
            // Undeclared parts are converted as they are read.
            _ if from == *to || from == JSONB => value,
            _ if std::mem::discriminant(&from) == std::mem::discriminant(to)
                && !matches!((&from, to), (Shape::Struct(own), Shape::Struct(fields)) if own.len() != fields.len()) =>
            {
                self.function("shape_convert", vec![value, written(&from), written(to)], span)?
            }
            _ => {
                return Err(Diagnostic::error(span, format!("expected {to}, found {from}")));
            }
        };
        Ok(converted.shaped(Some(to.clone())))
    }

    /// Gives values their common shape, if some are declared and the others are quoted literals.
    pub(super) fn align_shapes(&self, values: Vec<Expr>, span: Span) -> Result<Vec<Expr>> {
        let typed = values.iter().filter(|value| !is_untyped(value));
        let shapes: Option<Vec<_>> = typed.map(|value| value.shape.as_deref()).collect();
        let Some([first, others @ ..]) = shapes.as_deref() else {
            return Ok(values.into_iter().map(|value| value.shaped(None)).collect());
        };
        let common = others.iter().try_fold((*first).clone(), |common, shape| {
            merged(&common, shape).ok_or_else(|| {
                Diagnostic::error(span, format!("{common} and {shape} have nothing in common"))
            })
        })?;
        let aligned = values.into_iter().map(|value| match value.as_literal() {
            // Beside `jsonb`, text that is not JSON can only mean a string.
            Some(Literal::Text(text)) if common == JSONB && !is_json(text) => {
                Ok(self.convert(value, Type::Json, Coercion::Implicit)?.shaped(Some(JSONB)))
            }
            _ => self.reshape(value, &common),
        });
        aligned.collect()
    }

    /// A value that compares as SQL orders this one, which for a struct is field by field.
    pub(super) fn sortable(&self, value: Expr) -> Result<Expr> {
        let to = by_position(&shape_of(&value));
        if value.shape.is_some() { self.reshape(value, &to) } else { Ok(value) }
    }

    /// A declared array, struct or `jsonb` as Postgres writes it.
    pub(super) fn shape_as_text(&self, value: Expr) -> Result<Expr> {
        let (span, shape) = (value.span, written(&shape_of(&value)));
        self.function("shape_print", vec![value, shape], span)
    }

    /// Turns the declared arrays, structs and `jsonb` of a query's result into text.
    pub(super) fn print_shapes(&mut self, relation: &mut Relation) -> Result<()> {
        let mut columns = std::mem::take(&mut relation.columns);
        for named in columns.iter_mut() {
            let value = self.read(named).at(named.span);
            if value.shape.is_some() && !named.is_open() {
                named.column = self.compute(relation, &named.name, self.shape_as_text(value)?);
            }
        }
        relation.columns = columns;
        Ok(())
    }

    /// Says what the result of a call is declared as.
    pub(super) fn with_parts(&self, call: Expr, parts: Parts) -> Result<Expr> {
        let array = call.operands().find_map(element_shape).cloned();
        let shape = match parts {
            Parts::Unknown => None,
            Parts::Document => Some(JSONB),
            Parts::Inner => call.operands().next().and_then(|of| of.shape.as_ref()).map(|_| JSONB),
            Parts::Array(element) => Some(Shape::Plain(element).array()),
            Parts::Same => array.map(Shape::array),
            Parts::Element => array,
        };
        match shape {
            Some(shape) => self.typed_part(call, &shape),
            None => Ok(call),
        }
    }

    /// The function that an operator stands for on declared arrays or `jsonb`, if it has a meaning of its own there.
    pub(super) fn shaped_operator(symbol: &str, operands: &[Expr]) -> Option<&'static str> {
        let [left, right] = operands else { return None };
        let depth = |value: &Expr| value.shape.as_deref().map_or(0, dimensions);
        let is_document = |value: &Expr| {
            is_jsonb(value)
                || value.kind == ExprKind::Null
                || matches!(value.as_literal(), Some(Literal::Text(text)) if is_json(text))
        };
        Some(match (symbol, depth(left).cmp(&depth(right))) {
            ("||", _) if depth(left) + depth(right) > 0 && operands.iter().any(is_untyped) => {
                "array_cat"
            }
            ("||", std::cmp::Ordering::Greater) => "array_append",
            ("||", std::cmp::Ordering::Less) => "array_prepend",
            ("||", _) if depth(left) > 0 => "array_cat",
            ("||", _) if operands.iter().any(is_jsonb) && operands.iter().all(is_document) => {
                "jsonb_concat"
            }
            ("-", _) if is_jsonb(left) && (right.ty == Type::Text || depth(right) > 0) => "erase",
            _ => return None,
        })
    }
}

fn is_json(text: &str) -> bool {
    rulec_runtime::sql::json::is_valid(Text::new(text), &rulec_runtime::Context::default())
}
