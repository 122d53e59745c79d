//! From text to syntax trees.
//!
//! `lex` gives sqlparser's tokens their byte spans, and `cursor` walks them. The other files are a
//! recursive descent, one part of the grammar each.

pub mod ast;
mod call;
mod create;
mod cursor;
mod errors;
mod from;
mod function;
mod lex;
mod names;
mod operand;
mod operator;
mod query;
mod setting;
mod shape;
mod statement;
#[cfg(test)]
mod tests;
mod walk;
mod window;

use crate::diagnostic::{Diagnostic, Span};
use crate::types::Shape;
use ast::{Expr, Setting, Statement};
use cursor::Parser;
pub use function::CreateFunction;

/// How deep a syntax tree may be. Later stages can recurse over one without counting.
pub const MAX_DEPTH: usize = 200;

/// The size of the largest rule file.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// What a dialect reads differently before any name is resolved.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// `"text"` is a string, not a name.
    pub double_quotes_make_strings: bool,
    /// A backslash in a string starts an escape.
    pub backslash_escapes: bool,
    /// `^` is exclusive or, and binds as `+` does. Otherwise it is a power.
    pub caret_is_xor: bool,
    /// A select item that starts with `name =` has that alias. Otherwise it is a comparison.
    pub alias_by_equals: bool,
}

impl Syntax {
    /// The syntax of the default dialect.
    pub const DEFAULT: Self = Self {
        double_quotes_make_strings: false,
        backslash_escapes: false,
        caret_is_xor: false,
        alias_by_equals: true,
    };
}

/// The statements of a rule file that parse, and an error for each one that does not.
pub fn parse(source: &str, syntax: Syntax) -> (Vec<Statement>, Vec<Diagnostic>) {
    match Parser::new(source, syntax) {
        Ok(parser) => parser.statements(),
        Err(error) => (Vec::new(), vec![error]),
    }
}

/// The first `SET dialect` statement, which decides the syntax of the rest.
pub fn declared_dialect(source: &str) -> Option<Setting> {
    const NAME: &[u8] = b"dialect";
    source.as_bytes().windows(NAME.len()).find(|text| text.eq_ignore_ascii_case(NAME))?;
    let escaping =
        Syntax { double_quotes_make_strings: true, backslash_escapes: true, ..Syntax::DEFAULT };
    [Syntax::DEFAULT, escaping]
        .into_iter()
        .filter_map(|syntax| Parser::new(source, syntax).ok()?.find_setting("dialect"))
        .min_by_key(|setting| setting.value_span.start)
}

/// One expression in the default syntax, in which `$1` is a parameter.
pub fn expression(source: &str) -> Result<Expr, Diagnostic> {
    parse_whole(source, |parser| {
        parser.context.allows_parameters = true;
        parser.expr()
    })
}

/// The type that `name` spells, such as `bigint` or `numeric(10, 2)`.
pub fn type_named(name: &str) -> Option<Shape> {
    parse_whole(name, Parser::shape).ok()
}

fn parse_whole<'a, T>(
    source: &'a str,
    rule: impl FnOnce(&mut Parser<'a>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let mut parser = Parser::new(source, Syntax::DEFAULT)?;
    if let Some(error) = parser.unreadable.take() {
        return Err(error);
    }
    let parsed = rule(&mut parser)?;
    if parser.at_end() { Ok(parsed) } else { Err(parser.expected("nothing more")) }
}

fn check_size(source: &str) -> Result<(), Diagnostic> {
    if source.len() <= MAX_SOURCE_BYTES {
        return Ok(());
    }
    let message = format!("the rule file is larger than {} MiB", MAX_SOURCE_BYTES >> 20);
    Err(Diagnostic::error(Span::default(), message).help("load rows from a file with `--input`"))
}
