//! Functions of the program that embeds the rules.

use crate::diagnostic::Span;
use crate::functions::{Overload, Parameter, Parts};
use crate::types::Type;

/// Where the function that calls a user's is, as seen from the generated pipeline.
const WRAPPERS: &str = "super::Rule::";

/// What a `CREATE FUNCTION` declares.
#[derive(Clone, Debug)]
pub struct DeclaredFunction {
    /// In lower case, and fit for an identifier.
    pub name: &'static str,
    /// The user's function, as a Rust path.
    pub path: String,
    pub parameters: Vec<Type>,
    pub overload: &'static Overload,
    pub span: Span,
}

impl DeclaredFunction {
    /// Expressions refer to signatures as statics, so these few bytes last as long as the compiler runs.
    pub fn new(
        name: String,
        path: String,
        parameters: Vec<Type>,
        returns: Type,
        span: Span,
    ) -> Self {
        let overload = Box::leak(Box::new(Overload {
            parameters: parameters.iter().copied().map(Parameter::Value).collect::<Vec<_>>().leak(),
            variadic: false,
            returns,
            path: format!("{WRAPPERS}call_{name}").leak(),
            takes_context: true,
            takes_nulls: false,
            gives_null: true,
            can_fail: false,
            volatile: false,
            parts: Parts::Unknown,
        }));
        Self { name: name.leak(), path, parameters, overload, span }
    }

    /// The name of the function of `Rule` that calls it.
    pub fn wrapper(&self) -> &'static str {
        self.overload.path.trim_start_matches(WRAPPERS)
    }

    /// Whether a signature is that of a declared function, and so not in the runtime.
    pub fn has(overload: &Overload) -> bool {
        overload.path.starts_with(WRAPPERS)
    }
}
