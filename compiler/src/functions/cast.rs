//! Conversions between types, other than those of dates and times.

use super::Coercion::{Assignment, Explicit, Implicit};
use super::Parameter;
use super::declare::*;
use crate::types::Type;

pub const CASTS: &[Cast] = &[
    (Implicit, sig(&[INT2], Type::Int4, "cast::widen::<i16, i32>")),
    (Implicit, sig(&[INT2], Type::Int8, "cast::widen::<i16, i64>")),
    (Implicit, sig(&[INT4], Type::Int8, "cast::widen::<i32, i64>")),
    (Implicit, sig(&[INT2], Type::Numeric, "cast::int_to_numeric")),
    (Implicit, sig(&[INT4], Type::Numeric, "cast::int_to_numeric")),
    (Implicit, sig(&[INT8], Type::Numeric, "cast::int_to_numeric")),
    (Implicit, sig(&[INT2], Type::Float4, "cast::int_to_real")),
    (Implicit, sig(&[INT4], Type::Float4, "cast::int_to_real")),
    (Implicit, sig(&[INT8], Type::Float4, "cast::int_to_real")),
    (Implicit, sig(&[INT2], Type::Float8, "cast::int_to_double")),
    (Implicit, sig(&[INT4], Type::Float8, "cast::int_to_double")),
    (Implicit, sig(&[INT8], Type::Float8, "cast::int_to_double")),
    (Implicit, sig(&[NUMERIC], Type::Float4, "cast::numeric_to_real")),
    (Implicit, sig(&[NUMERIC], Type::Float8, "cast::numeric_to_double")),
    (Implicit, sig(&[FLOAT4], Type::Float8, "cast::widen::<f32, f64>")),
    narrowing(&[INT4], Type::Int2, "cast::narrow::<i32, i16>"),
    narrowing(&[INT8], Type::Int2, "cast::narrow::<i64, i16>"),
    narrowing(&[INT8], Type::Int4, "cast::narrow::<i64, i32>"),
    narrowing(&[NUMERIC], Type::Int2, "cast::numeric_to_int::<i16>"),
    narrowing(&[NUMERIC], Type::Int4, "cast::numeric_to_int::<i32>"),
    narrowing(&[NUMERIC], Type::Int8, "cast::numeric_to_int::<i64>"),
    narrowing(&[FLOAT4], Type::Int2, "cast::float_to_int::<i16>"),
    narrowing(&[FLOAT4], Type::Int4, "cast::float_to_int::<i32>"),
    narrowing(&[FLOAT4], Type::Int8, "cast::float_to_int::<i64>"),
    narrowing(&[FLOAT8], Type::Int2, "cast::float_to_int::<i16>"),
    narrowing(&[FLOAT8], Type::Int4, "cast::float_to_int::<i32>"),
    narrowing(&[FLOAT8], Type::Int8, "cast::float_to_int::<i64>"),
    narrowing(&[FLOAT4], Type::Numeric, "cast::float_to_numeric"),
    narrowing(&[FLOAT8], Type::Numeric, "cast::float_to_numeric"),
    narrowing(&[FLOAT8], Type::Float4, "cast::double_to_real"),
    (Explicit, sig(&[BOOL], Type::Int2, "cast::widen::<bool, i16>")),
    (Explicit, sig(&[BOOL], Type::Int4, "cast::widen::<bool, i32>")),
    (Explicit, sig(&[BOOL], Type::Int8, "cast::widen::<bool, i64>")),
    (Explicit, sig(&[INT2], Type::Bool, "cast::is_nonzero")),
    (Explicit, sig(&[INT4], Type::Bool, "cast::is_nonzero")),
    (Explicit, sig(&[INT8], Type::Bool, "cast::is_nonzero")),
    (Explicit, sig(&[NUMERIC], Type::Bool, "cast::is_nonzero")),
    (Explicit, sig(&[FLOAT4], Type::Bool, "cast::is_nonzero")),
    (Explicit, sig(&[FLOAT8], Type::Bool, "cast::is_nonzero")),
    (Assignment, sig(&[ANY], Type::Text, "cast::to_text").takes_context()),
    (Explicit, fallible(&[TEXT], Type::Bool, "cast::from_text::<bool>")),
    (Explicit, fallible(&[TEXT], Type::Int2, "cast::from_text::<i16>")),
    (Explicit, fallible(&[TEXT], Type::Int4, "cast::from_text::<i32>")),
    (Explicit, fallible(&[TEXT], Type::Int8, "cast::from_text::<i64>")),
    (Explicit, sig(&[TEXT], Type::Numeric, "cast::text_to_numeric").can_fail()),
    (Explicit, fallible(&[TEXT], Type::Float4, "cast::from_text::<f32>")),
    (Explicit, fallible(&[TEXT], Type::Float8, "cast::from_text::<f64>")),
    (Implicit, sig(&[ANY], Type::Json, "cast::to_json").takes_context()),
    (Implicit, sig(&[JSON], Type::Text, "cast::to_text").takes_context()),
    (Implicit, sig(&[JSON], Type::Bool, "cast::json_to_bool").can_fail()),
    (Implicit, sig(&[JSON], Type::Int2, "cast::json_to_int::<i16>").can_fail()),
    (Implicit, sig(&[JSON], Type::Int4, "cast::json_to_int::<i32>").can_fail()),
    (Implicit, sig(&[JSON], Type::Int8, "cast::json_to_int::<i64>").can_fail()),
    (Implicit, sig(&[JSON], Type::Numeric, "cast::json_to_numeric").can_fail()),
    (Implicit, sig(&[JSON], Type::Float4, "cast::json_to_real").can_fail()),
    (Implicit, sig(&[JSON], Type::Float8, "cast::json_to_double").can_fail()),
];

const fn narrowing(from: &'static [Parameter], to: Type, path: &'static str) -> Cast {
    (Assignment, sig(from, to, path).can_fail())
}
