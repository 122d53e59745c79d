//! The fields, elements and slices of nested values.

use super::Binder;
use super::block::Block;
use super::shape::{JSONB, element_shape};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, Name, Quote};
use crate::plan::{Expr, ExprKind};
use crate::types::{Shape, Type};

impl<'a> Binder<'a> {
    pub(super) fn field(&self, base: Expr, name: &Name) -> Result<Expr> {
        match base.shape.as_deref().cloned() {
            Some(Shape::Struct(fields)) => {
                let Some((declared, shape)) =
                    fields.iter().find(|(declared, _)| self.refers_to(name, declared))
                else {
                    let error = Diagnostic::error(
                        name.span,
                        format!("this struct has no field `{}`", name.text),
                    );
                    return Err(error.suggest(
                        &name.text,
                        fields.iter().map(|(declared, _)| declared.as_str()),
                    ));
                };
                self.declared_field(base, declared, shape, name.span)
            }
            _ if base.ty == Type::Json => Ok(self.member(base, name, true)),
            _ => Err(Diagnostic::error(
                name.span,
                format!("a value of type {} has no fields", base.ty),
            )),
        }
    }

    fn declared_field(&self, base: Expr, name: &str, shape: &Shape, span: Span) -> Result<Expr> {
        let name = Name { text: name.to_owned(), quote: Quote::None, span };
        self.typed_part(self.member(base, &name, true), shape)
    }

    /// The names and values of a declared struct's fields.
    pub(super) fn fields(&self, value: &Expr, span: Span) -> Result<Option<Vec<(String, Expr)>>> {
        let Some(Shape::Struct(fields)) = value.shape.as_deref() else { return Ok(None) };
        let field = |(name, shape): &(String, Shape)| {
            Ok((name.clone(), self.declared_field(value.clone(), name, shape, span)?))
        };
        fields.iter().map(field).collect::<Result<_>>().map(Some)
    }

    /// `base[index]`.
    pub(super) fn element(&self, base: Expr, index: Expr, span: Span) -> Result<Expr> {
        if base.ty != Type::Json {
            return Err(Diagnostic::error(
                span,
                format!("a value of type {} has no elements", base.ty),
            ));
        }
        let shape = element_shape(&base).cloned().or(base.shape.as_ref().map(|_| JSONB));
        if index.ty == Type::Text && index.kind != ExprKind::Null {
            return Ok(self
                .function("json_field", vec![base, index], span)?
                .shaped(shape.map(|_| JSONB)));
        }
        let mut index = self.convert(index, Type::Int8, Coercion::Implicit)?;
        if self.counts_from_one(&base) {
            index = index
                .clone()
                .shifted(-1)
                .only_if(index.compare(ast::Comparison::Greater, Expr::bigint(0)));
        }
        let element = self.function("json_element", vec![base, index], span)?;
        shape.map_or(Ok(element.clone()), |shape| self.typed_part(element, &shape))
    }

    /// Declared arrays count from 1, as in Postgres, and have nothing before that. JSON counts from 0.
    fn counts_from_one(&self, array: &Expr) -> bool {
        !self.dialect.values.arrays_from_zero && element_shape(array).is_some()
    }

    /// `base[from:to]`.
    pub(super) fn slice(
        &mut self,
        block: &mut Block<'a>,
        base: &'a ast::Expr,
        ends: [Option<&'a ast::Expr>; 2],
        span: Span,
    ) -> Result<Expr> {
        let base = self.try_expr(block, base)?;
        let mut bound = |end: Option<&'a ast::Expr>| {
            end.map(|end| self.expr(block, end))
                .map(|end| self.convert(end, Type::Int8, Coercion::Implicit))
                .transpose()
        };
        let (mut from, mut to) = (bound(ends[0])?, bound(ends[1])?);
        let present = from.iter().chain(&to).map(|end| end.clone().presence_test());
        let mut is_known = Expr::bool(true);
        if self.counts_from_one(&base) {
            is_known = Expr::all(present);
            let from_start = |end| {
                Expr::new(
                    ExprKind::Extreme { values: vec![end, Expr::bigint(0)], greatest: true },
                    Type::Int8,
                )
            };
            (from, to) = (from.map(|from| from_start(from.shifted(-1))), to.map(from_start));
        }
        let [from, to] = [from, to].map(|end| end.unwrap_or(Expr::null(Type::Int8)));
        Ok(self.function("json_slice", vec![base, from, to], span)?.only_if(is_known))
    }
}
