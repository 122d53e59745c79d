//! The types of columns and expressions.

use std::fmt;

/// A SQL type. Arrays and structs are [`Type::Json`] with a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    Int2,
    Int4,
    Int8,
    Numeric,
    Float4,
    Float8,
    Text,
    Bytea,
    Date,
    Time,
    Timestamp,
    Timestamptz,
    Interval,
    /// A value whose type is known only when it arrives.
    Json,
}

impl Type {
    /// Whether this is one of the integer types.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int2 | Self::Int4 | Self::Int8)
    }

    /// Whether this is an integer, decimal or float type.
    pub fn is_number(self) -> bool {
        self.is_integer() || matches!(self, Self::Numeric | Self::Float4 | Self::Float8)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "boolean",
            Self::Int2 => "smallint",
            Self::Int4 => "integer",
            Self::Int8 => "bigint",
            Self::Numeric => "numeric",
            Self::Float4 => "real",
            Self::Float8 => "double precision",
            Self::Text => "varchar",
            Self::Bytea => "bytea",
            Self::Date => "date",
            Self::Time => "time",
            Self::Timestamp => "timestamp",
            Self::Timestamptz => "timestamptz",
            Self::Interval => "interval",
            Self::Json => "jsonb",
        })
    }
}

/// A type as a declaration or cast gives it, with what is known of its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A type with no known parts.
    Plain(Type),
    /// `NUMERIC(p, s)`: values are rounded to `s` places.
    Decimal(u8),
    /// An array of these.
    Array(Box<Shape>),
    /// A struct with these fields.
    Struct(Vec<(String, Shape)>),
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(element) => write!(f, "{element}[]"),
            Self::Struct(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, shape)| format!("{name} {shape}")).collect();
                write!(f, "struct<{}>", fields.join(", "))
            }
            _ => self.ty().fmt(f),
        }
    }
}

impl Shape {
    /// The type of the values.
    pub fn ty(&self) -> Type {
        match self {
            Self::Plain(ty) => *ty,
            Self::Decimal(_) => Type::Numeric,
            Self::Array(_) | Self::Struct(_) => Type::Json,
        }
    }

    /// An array of this.
    pub fn array(self) -> Self {
        Self::Array(Box::new(self))
    }
}
