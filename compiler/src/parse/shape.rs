//! Types, as declarations and casts spell them.

use sqlparser::ast::{DataType, ExactNumberInfo, TimezoneInfo};
use sqlparser::tokenizer::Token;

use super::cursor::Parser;
use super::lex::Rules;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::types::{Shape, Type};

/// The first word of each type that has no parts.
const TYPES: &[(Type, &[&str])] = &[
    (Type::Bool, &["boolean", "bool", "bit"]),
    (Type::Int2, &["smallint", "int2", "int16"]),
    (Type::Int4, &["integer", "int", "int4", "int32"]),
    (Type::Int8, &["bigint", "int8", "int64"]),
    (Type::Numeric, &["numeric", "decimal", "dec"]),
    (Type::Float4, &["real", "float4", "float32"]),
    (Type::Float8, &["double", "float", "float8", "float64"]),
    (Type::Text, &["varchar", "text", "string", "nvarchar", "character", "char"]),
    (Type::Bytea, &["bytea"]),
    (Type::Date, &["date"]),
    (Type::Time, &["time"]),
    (Type::Timestamp, &["timestamp"]),
    (Type::Timestamptz, &["timestamptz", "datetime"]),
    (Type::Interval, &["interval"]),
    (Type::Json, &["jsonb", "json", "record", "array", "struct"]),
];

#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    "BINARY", "VARBINARY", "BLOB", "MAP", "UUID", "SERIAL", "BIGSERIAL", "TIMETZ", "VECTOR",
    "RW_INT256", "INET", "MONEY", "XML",
];

/// What may follow a type's first word as part of the type, numbers aside.
const MODIFIERS: &[&str] =
    &["(", ",", ")", "MAX", "PRECISION", "VARYING", "WITH TIME", "WITHOUT", "TIME", "ZONE"];
const MOST_MODIFIERS: usize = 6;

const REAL_PRECISION: u64 = 24;
const MAX_SCALE: u8 = 28;

impl Parser<'_> {
    pub(super) fn shape(&mut self) -> Result<Shape> {
        self.nested(|parser| {
            let mut shape = if parser.is_any(&["ARRAY (", "ARRAY <"]) {
                Shape::Array(Box::new(parser.parts(Self::shape)?))
            } else if parser.is_any(&["STRUCT (", "STRUCT <"]) {
                Shape::Struct(parser.parts(Self::fields)?)
            } else {
                parser.scalar_shape()?
            };
            while parser.eat("[ ]") {
                parser.deepen()?;
                shape = Shape::Array(Box::new(shape));
            }
            Ok(shape)
        })
    }

    /// `keyword(parts)` or `keyword<parts>`.
    fn parts<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.advance();
        let opener = self.index;
        if !self.eat("<") {
            return self.parenthesized(rule);
        }
        let parts = rule(self)?;
        if self.is(">>") {
            self.split_shift();
        } else {
            self.close(opener, ">")?;
        }
        Ok(parts)
    }

    fn fields(&mut self) -> Result<Vec<(String, Shape)>> {
        let mut fields = Vec::new();
        loop {
            fields.push((self.word()?.text, self.shape()?));
            if !self.eat(",") || self.is_any(&[")", ">", ">>"]) {
                return Ok(fields);
            }
        }
    }

    /// The type whose first word comes next.
    pub(super) fn type_ahead(&self) -> Option<Type> {
        let word = self.text();
        let spells = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        TYPES.iter().find(|(_, names)| spells(names)).map(|&(ty, _)| ty)
    }

    pub(super) fn refuse_type(&self) -> Result<()> {
        if self.is_any(UNSUPPORTED) {
            return Err(self.unsupported(&format!("the type `{}`", self.text())));
        }
        Ok(())
    }

    fn scalar_shape(&mut self) -> Result<Shape> {
        self.refuse_type()?;
        let start = self.span();
        let Some(ty) = self.type_ahead() else {
            return Err(match self.token() {
                Token::Word(word) if !self.is_reserved() => unknown_type(&word.value, start),
                _ => self.expected("a type"),
            });
        };
        if ty == Type::Json {
            self.advance();
            return Ok(Shape::Plain(ty));
        }
        let data_type = self.data_type()?;
        refine(ty, data_type, self.since(start))
    }

    /// Lets sqlparser read the words and numbers of one type, and no further.
    fn data_type(&mut self) -> Result<DataType> {
        let modifiers = (self.index + 1..).take(MOST_MODIFIERS).take_while(|&index| {
            self.is_any_at(index, MODIFIERS)
                || matches!(self.lexeme(index).token, Token::Number(..))
        });
        let tokens =
            [self.index].into_iter().chain(modifiers).map(|i| self.lexeme(i).token.clone());
        let rules = Rules::new(self.syntax);
        let mut reader = sqlparser::parser::Parser::new(&rules).with_tokens(tokens.collect());
        let data_type = reader.parse_data_type().map_err(|_| {
            let message = format!("the type `{}` cannot take what follows it", self.text());
            Diagnostic::error(self.span(), message)
        })?;
        self.jump(self.index + reader.index());
        Ok(data_type)
    }
}

/// Applies a precision, scale or time zone to the type that the first word names.
fn refine(ty: Type, data_type: DataType, span: Span) -> Result<Shape> {
    use ExactNumberInfo::{Precision, PrecisionAndScale};
    match data_type {
        DataType::Float(Precision(..=REAL_PRECISION)) => Ok(Shape::Plain(Type::Float4)),
        DataType::Timestamp(_, TimezoneInfo::WithTimeZone) => Ok(Shape::Plain(Type::Timestamptz)),
        DataType::Time(_, TimezoneInfo::WithTimeZone) => {
            Err(Diagnostic::unsupported(span, "the type `TIME WITH TIME ZONE`"))
        }
        DataType::Bit(Some(2..)) | DataType::BitVarying(_) => {
            Err(Diagnostic::unsupported(span, "a bit string"))
        }
        DataType::Numeric(digits) | DataType::Decimal(digits) | DataType::Dec(digits) => {
            let scale = match digits {
                ExactNumberInfo::None => return Ok(Shape::Plain(ty)),
                Precision(_) => Some(0),
                PrecisionAndScale(_, scale) => u8::try_from(scale).ok(),
            };
            scale.filter(|&scale| scale <= MAX_SCALE).map(Shape::Decimal).ok_or_else(|| {
                Diagnostic::error(span, format!("a numeric keeps 0 to {MAX_SCALE} decimal places"))
            })
        }
        _ => Ok(Shape::Plain(ty)),
    }
}

/// The error for a type, written as a word or as a string, that [`TYPES`] lacks.
pub(super) fn unknown_type(name: &str, span: Span) -> Diagnostic {
    if UNSUPPORTED.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        return Diagnostic::unsupported(span, format!("the type `{name}`"));
    }
    Diagnostic::error(span, format!("unknown type `{name}`"))
        .suggest(&name.to_lowercase(), TYPES.iter().flat_map(|(_, names)| names.iter().copied()))
}
