//! `CREATE FUNCTION`, and calls of what it declares.

use super::block::Block;
use super::call::{check_arity, is_built_in};
use super::{Binder, name_is_taken};
use crate::diagnostic::{Diagnostic, Result};
use crate::functions::Coercion;
use crate::parse::{CreateFunction, ast};
use crate::plan::{DeclaredFunction, Expr, ExprKind};
use crate::types::Shape;

/// Whether text is names joined by `::`, and so can do nothing in Rust but name an item.
fn is_path(text: &str) -> bool {
    let is_plain = |part: char| part.is_ascii_alphanumeric() || "_:#".contains(part);
    text.chars().all(is_plain) && syn::parse_str::<syn::Path>(text).is_ok()
}

impl<'a> Binder<'a> {
    pub(super) fn create_function(&mut self, create: &CreateFunction) -> Result<()> {
        let (name, span) = (create.name.text.to_lowercase(), create.name.span);
        if is_built_in(&name) || self.declared_function(&name).is_some() {
            return Err(name_is_taken(&create.name).help("give the function another name"));
        }
        if !name.chars().all(|part| part.is_ascii_alphanumeric() || part == '_') {
            return Err(Diagnostic::error(span, "a function's name takes a-z, 0-9 and `_`"));
        }
        let (path, place) = create.path.clone().unwrap_or((create.name.text.clone(), span));
        if !is_path(&path) {
            return Err(Diagnostic::error(place, "this is not the path of a Rust function")
                .help("write one like `AS 'crate::units::to_celsius'`"));
        }
        if create
            .parameters
            .iter()
            .chain([&create.returns])
            .any(|ty| !matches!(ty, Shape::Plain(_)))
        {
            return Err(Diagnostic::unsupported(
                span,
                "an array, struct or scale in a function's signature",
            )
            .help("declare it as `JSONB` or `NUMERIC`"));
        }
        let parameters = create.parameters.iter().map(Shape::ty).collect();
        let function = DeclaredFunction::new(name, path, parameters, create.returns.ty(), span);
        self.plan.functions.push(function);
        Ok(())
    }

    pub(super) fn declared_function(&self, name: &str) -> Option<DeclaredFunction> {
        self.plan.functions.iter().find(|function| function.name == name).cloned()
    }

    pub(super) fn declared_call(
        &mut self,
        block: &mut Block<'a>,
        DeclaredFunction { name, parameters, overload, .. }: DeclaredFunction,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        check_arity(call, parameters.len()..=parameters.len())?;
        let arguments = self.exprs(block, &call.arguments).into_iter().zip(parameters);
        let arguments = arguments
            .map(|(argument, ty)| self.convert(argument, ty, Coercion::Implicit))
            .collect::<Result<_>>()?;
        let kind = ExprKind::Call { name, overload, arguments, origin: None };
        Ok(Expr::new(kind, overload.returns).at(call.span))
    }
}
