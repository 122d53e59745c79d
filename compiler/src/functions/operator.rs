//! Operators on numbers.

use super::declare::*;
use super::{Function, Overload};
use crate::types::Type;

/// A checked implementation that is generic over numbers, and the one for schemaless values.
const fn binary(typed: &'static str, schemaless: &'static str) -> [Overload; 7] {
    [
        sig(&[INT2, INT2], Type::Int2, typed).can_fail(),
        sig(&[INT4, INT4], Type::Int4, typed).can_fail(),
        sig(&[INT8, INT8], Type::Int8, typed).can_fail(),
        sig(&[NUMERIC, NUMERIC], Type::Numeric, typed).can_fail(),
        sig(&[FLOAT4, FLOAT4], Type::Float4, typed).can_fail(),
        sig(&[FLOAT8, FLOAT8], Type::Float8, typed).can_fail(),
        sig(&[JSON, JSON], Type::Json, schemaless).can_fail(),
    ]
}

/// Like [`binary`], for one operand.
pub const fn unary(typed: &'static str, schemaless: &'static str) -> [Overload; 7] {
    [
        sig(&[INT2], Type::Int2, typed).can_fail(),
        sig(&[INT4], Type::Int4, typed).can_fail(),
        sig(&[INT8], Type::Int8, typed).can_fail(),
        sig(&[NUMERIC], Type::Numeric, typed).can_fail(),
        sig(&[FLOAT4], Type::Float4, typed).can_fail(),
        sig(&[FLOAT8], Type::Float8, typed).can_fail(),
        sig(&[JSON], Type::Json, schemaless).can_fail(),
    ]
}

const fn bitwise(typed: &'static str, schemaless: &'static str) -> [Overload; 4] {
    [
        sig(&[INT2, INT2], Type::Int2, typed),
        sig(&[INT4, INT4], Type::Int4, typed),
        sig(&[INT8, INT8], Type::Int8, typed),
        sig(&[JSON, JSON], Type::Int8, schemaless).can_fail(),
    ]
}

/// The widest type is first, as the one that a schemaless value takes.
const fn shift(path: &'static str) -> [Overload; 3] {
    [
        sig(&[INT8, INT8], Type::Int8, path).can_fail(),
        sig(&[INT4, INT8], Type::Int4, path).can_fail(),
        sig(&[INT2, INT8], Type::Int2, path).can_fail(),
    ]
}

pub const FUNCTIONS: &[Function] = &[
    function(&["+"], "The sum.", &binary("arithmetic::add", "schemaless::add")),
    function(&["+"], "The number itself.", &unary("arithmetic::identity", "schemaless::identity")),
    function(&["-"], "The difference.", &binary("arithmetic::subtract", "schemaless::subtract")),
    function(&["-"], "The opposite.", &unary("arithmetic::negate", "schemaless::negate")),
    function(&["*"], "The product.", &binary("arithmetic::multiply", "schemaless::multiply")),
    function(
        &["/"],
        "The quotient, or null for a zero divisor. Integer types drop the fraction.",
        &[
            sig(&[INT2, INT2], Type::Int2, "arithmetic::divide").gives_null().can_fail(),
            sig(&[INT4, INT4], Type::Int4, "arithmetic::divide").gives_null().can_fail(),
            sig(&[INT8, INT8], Type::Int8, "arithmetic::divide").gives_null().can_fail(),
            sig(&[NUMERIC, NUMERIC], Type::Numeric, "arithmetic::divide").gives_null().can_fail(),
            sig(&[FLOAT4, FLOAT4], Type::Float4, "arithmetic::divide").gives_null().can_fail(),
            sig(&[FLOAT8, FLOAT8], Type::Float8, "arithmetic::divide").gives_null().can_fail(),
            sig(&[JSON, JSON], Type::Float8, "schemaless::divide").gives_null().can_fail(),
        ],
    ),
    function(
        &["%", "mod"],
        "The remainder, with the sign of the dividend, or null for a zero divisor.",
        &[
            sig(&[INT2, INT2], Type::Int2, "arithmetic::remainder").gives_null(),
            sig(&[INT4, INT4], Type::Int4, "arithmetic::remainder").gives_null(),
            sig(&[INT8, INT8], Type::Int8, "arithmetic::remainder").gives_null(),
            sig(&[NUMERIC, NUMERIC], Type::Numeric, "arithmetic::remainder").gives_null(),
            sig(&[FLOAT4, FLOAT4], Type::Float4, "arithmetic::remainder").gives_null(),
            sig(&[FLOAT8, FLOAT8], Type::Float8, "arithmetic::remainder").gives_null(),
            sig(&[JSON, JSON], Type::Json, "schemaless::remainder").gives_null().can_fail(),
        ],
    ),
    function(
        &["^", "power", "pow"],
        "The first number to the power of the second.",
        &[
            sig(&[FLOAT8, FLOAT8], Type::Float8, "math::power").can_fail(),
            sig(&[NUMERIC, NUMERIC], Type::Numeric, "math::power_numeric").can_fail(),
            sig(&[JSON, JSON], Type::Json, "schemaless::power").can_fail(),
        ],
    ),
    function(
        &["&", "bitand"],
        "The bits set in both.",
        &bitwise("arithmetic::bit_and", "schemaless::bit_and"),
    ),
    function(
        &["|", "bitor"],
        "The bits set in either.",
        &bitwise("arithmetic::bit_or", "schemaless::bit_or"),
    ),
    function(
        &["#", "bitxor"],
        "The bits set in just one.",
        &bitwise("arithmetic::bit_xor", "schemaless::bit_xor"),
    ),
    function(
        &["~", "bitnot"],
        "The bits that are not set.",
        &[
            sig(&[INT8], Type::Int8, "arithmetic::bit_not"),
            sig(&[INT4], Type::Int4, "arithmetic::bit_not"),
            sig(&[INT2], Type::Int2, "arithmetic::bit_not"),
        ],
    ),
    function(&["<<"], "The bits moved up.", &shift("arithmetic::shift_left")),
    function(&[">>"], "The bits moved down, keeping the sign.", &shift("arithmetic::shift_right")),
];
