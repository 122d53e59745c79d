//! Operators on numbers.

use super::declare::*;
use super::{Function, Overload};
use crate::types::Type;

/// The signatures of a binary operator whose implementation is generic over numbers.
const fn arithmetic(path: &'static str, schemaless: Overload) -> [Overload; 7] {
    [
        sig(&[INT2, INT2], Type::Int2, path).can_fail(),
        sig(&[INT4, INT4], Type::Int4, path).can_fail(),
        sig(&[INT8, INT8], Type::Int8, path).can_fail(),
        sig(&[NUMERIC, NUMERIC], Type::Numeric, path).can_fail(),
        sig(&[FLOAT4, FLOAT4], Type::Float4, path).can_fail(),
        sig(&[FLOAT8, FLOAT8], Type::Float8, path).can_fail(),
        schemaless,
    ]
}

pub const FUNCTIONS: &[Function] = &[function(
    &["+"],
    "Adds.",
    &arithmetic("arithmetic::add", sig(&[JSON, JSON], Type::Json, "schemaless::add").can_fail()),
)];
