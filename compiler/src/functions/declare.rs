//! The short forms in which functions and casts are declared.

use super::{Coercion, Function, Overload, Parameter, Parts};
use crate::types::Type;

pub const BOOL: Parameter = Parameter::Value(Type::Bool);
pub const INT2: Parameter = Parameter::Value(Type::Int2);
pub const INT4: Parameter = Parameter::Value(Type::Int4);
pub const INT8: Parameter = Parameter::Value(Type::Int8);
pub const NUMERIC: Parameter = Parameter::Value(Type::Numeric);
pub const FLOAT4: Parameter = Parameter::Value(Type::Float4);
pub const FLOAT8: Parameter = Parameter::Value(Type::Float8);
pub const TEXT: Parameter = Parameter::Value(Type::Text);
pub const BYTEA: Parameter = Parameter::Value(Type::Bytea);
pub const DATE: Parameter = Parameter::Value(Type::Date);
pub const TIME: Parameter = Parameter::Value(Type::Time);
pub const TIMESTAMP: Parameter = Parameter::Value(Type::Timestamp);
pub const TIMESTAMPTZ: Parameter = Parameter::Value(Type::Timestamptz);
pub const INTERVAL: Parameter = Parameter::Value(Type::Interval);
pub const JSON: Parameter = Parameter::Value(Type::Json);
pub const ANY: Parameter = Parameter::Any;
pub const UNIT: Parameter = Parameter::Unit;
pub const PATTERN: Parameter = Parameter::Pattern;
pub const DOCUMENT: Parameter = Parameter::Document;
pub const PATH: Parameter = Parameter::Path;
pub const ZONE: Parameter = Parameter::Zone;

/// A cast from the overload's one parameter to its result.
pub type Cast = (Coercion, Overload);

pub const fn function(
    names: &'static [&'static str],
    summary: &'static str,
    overloads: &'static [Overload],
) -> Function {
    Function { names, summary, overloads }
}

/// A signature whose implementation takes and returns plain values.
pub const fn sig(parameters: &'static [Parameter], returns: Type, path: &'static str) -> Overload {
    Overload {
        parameters,
        variadic: false,
        returns,
        path,
        takes_context: false,
        takes_nulls: false,
        gives_null: false,
        can_fail: false,
        volatile: false,
        parts: Parts::Unknown,
    }
}

/// A signature whose implementation takes the context and can fail.
pub const fn fallible(
    parameters: &'static [Parameter],
    returns: Type,
    path: &'static str,
) -> Overload {
    sig(parameters, returns, path).takes_context().can_fail()
}

/// Each method sets the field of its name.
impl Overload {
    pub(super) const fn variadic(self) -> Self {
        Self { variadic: true, ..self }
    }

    pub(super) const fn takes_context(self) -> Self {
        Self { takes_context: true, ..self }
    }

    pub(super) const fn takes_nulls(self) -> Self {
        Self { takes_nulls: true, ..self }
    }

    pub(super) const fn gives_null(self) -> Self {
        Self { gives_null: true, ..self }
    }

    pub(super) const fn can_fail(self) -> Self {
        Self { can_fail: true, ..self }
    }

    pub(super) const fn parts(self, parts: Parts) -> Self {
        Self { parts, ..self }
    }

    pub(super) const fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }
}
