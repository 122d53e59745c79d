//! What the binder turns syntax into. The reference leaves these out.

use super::Function;
use super::declare::*;
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["json_field"],
        "The member with exactly this name.",
        &[sig(&[JSON, TEXT], Type::Json, "json::field").takes_context().gives_null()],
    ),
    function(
        &["json_field_any_case"],
        "The member with this name in any letter case. An exact match wins.",
        &[sig(&[JSON, TEXT], Type::Json, "json::field_any_case").takes_context().gives_null()],
    ),
    function(
        &["json_element"],
        "The element counted from 0, or from the end if negative.",
        &[sig(&[JSON, INT8], Type::Json, "array::element").takes_context().gives_null()],
    ),
    function(
        &["json_slice"],
        "The elements from one index up to, but not including, another. A null bound is open.",
        &[fallible(&[JSON, INT8, INT8], Type::Json, "array::slice").takes_nulls().gives_null()],
    ),
    function(
        &["json_merge"],
        "The members of all the objects. The earlier one wins a clash.",
        &[fallible(&[JSON], Type::Json, "json::merge").variadic().takes_nulls()],
    ),
    function(
        &["json_without"],
        "The object without these members.",
        &[fallible(&[JSON, TEXT], Type::Json, "json::without").variadic()],
    ),
    function(
        &["json_as_row"],
        "An object as it is, and any other value under a name.",
        &[fallible(&[JSON, TEXT], Type::Json, "json::as_row")],
    ),
    function(
        &["json_prefixed"],
        "The object with a prefix before each name.",
        &[fallible(&[JSON, TEXT], Type::Json, "json::prefixed")],
    ),
    function(
        &["json_number_if_numeric"],
        "Numeric text as a number, and any other value as it is.",
        &[sig(&[JSON], Type::Json, "schemaless::number_if_numeric")],
    ),
    function(
        &["json_compare"],
        "The order of two values, as -1, 0 or 1.",
        &[sig(&[JSON, JSON], Type::Int4, "schemaless::compare").can_fail()],
    ),
    function(
        &["json_equals"],
        "Whether two values are equal. Those that cannot be compared are not.",
        &[sig(&[JSON, JSON], Type::Bool, "schemaless::equals")],
    ),
];
