//! `CREATE FUNCTION`.

use super::ast::Name;
use super::cursor::Parser;
use crate::diagnostic::{Result, Span};
use crate::types::Shape;

/// `CREATE FUNCTION name([parameter] type, ...) RETURNS type [AS 'path']`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateFunction {
    /// What rules call it.
    pub name: Name,
    /// The types of its parameters.
    pub parameters: Vec<Shape>,
    /// The type of its result.
    pub returns: Shape,
    /// The path of the Rust function, if that is not its name.
    pub path: Option<(String, Span)>,
}

impl Parser<'_> {
    /// What follows `CREATE FUNCTION`.
    pub(super) fn function(&mut self) -> Result<CreateFunction> {
        let (name, parameters) = (self.name()?, self.loose_list(Self::parameter_type)?);
        self.expect("RETURNS")?;
        self.refuse(&["TABLE", "SETOF"])?;
        let returns = self.shape()?;
        self.refuse_language()?;
        let path = self.clause("AS", |parser| {
            let span = parser.span();
            let path = parser.string()?.ok_or_else(|| parser.expected("a Rust path in quotes"))?;
            Ok((path, span))
        })?;
        self.refuse_language()?;
        Ok(CreateFunction { name, parameters, returns, path })
    }

    /// A type, which may follow a name that only documents it.
    fn parameter_type(&mut self) -> Result<Shape> {
        let start = self.index;
        match self.shape() {
            Ok(shape) if self.is_any(&[",", ")"]) => return Ok(shape),
            Err(error) if self.is_any_at(start + 1, &[",", ")"]) => return Err(error),
            _ => self.jump(start),
        }
        self.word()?;
        self.shape()
    }

    fn refuse_language(&self) -> Result<()> {
        if !self.is_any(&["LANGUAGE", "USING", "RETURN"]) {
            return Ok(());
        }
        let error = self.unsupported("`CREATE FUNCTION` with a language or a body");
        Err(error.help("with `rule!`, name a function of your program: `AS 'path::to::function'`"))
    }
}
