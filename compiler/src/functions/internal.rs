//! What the binder turns syntax into. The reference leaves these out.

use super::declare::*;
use super::{Function, Parts};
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
        &[fallible(&[JSON, INT8, INT8], Type::Json, "array::slice")
            .takes_nulls()
            .gives_null()
            .parts(Parts::Same)],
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
    function(
        &["shape_convert"],
        "A value of one shape as another.",
        &[fallible(&[JSON, TEXT, TEXT], Type::Json, "shaped::convert").gives_null()],
    ),
    function(
        &["shape_parse"],
        "Reads a value of a shape.",
        &[fallible(&[TEXT, TEXT], Type::Json, "shaped::parse").gives_null()],
    ),
    function(
        &["shape_print"],
        "Writes a value of a shape.",
        &[fallible(&[JSON, TEXT], Type::Text, "shaped::print")],
    ),
    function(
        &["compare_any"],
        "Whether a value has one of some orders with any element.",
        &[fallible(&[JSON, TEXT, JSON], Type::Bool, "array::any").takes_nulls().gives_null()],
    ),
    function(
        &["like_any"],
        "Whether `LIKE` gives this truth for any of the patterns.",
        &[fallible(&[TEXT, BOOL, JSON], Type::Bool, "array::like_any").takes_nulls().gives_null()],
    ),
    function(
        &["regexp_first_group"],
        "The first match's first group.",
        &[fallible(&[TEXT, PATTERN], Type::Text, "regexp::first_group").gives_null()],
    ),
    function(
        &["regexp_each_groups"],
        "The array of each match's groups.",
        &[fallible(&[TEXT, PATTERN, TEXT], Type::Json, "regexp::each_groups")],
    ),
    function(
        &["series"],
        "The values from the first to the second, a step apart.",
        &[
            fallible(&[INT8, INT8], Type::Json, "series::rising").parts(Parts::Array(Type::Int8)),
            fallible(&[INT8, INT8, INT8], Type::Json, "series::numbers")
                .parts(Parts::Array(Type::Int8)),
            fallible(&[NUMERIC, NUMERIC], Type::Json, "series::rising")
                .parts(Parts::Array(Type::Numeric)),
            fallible(&[NUMERIC, NUMERIC, NUMERIC], Type::Json, "series::numbers")
                .parts(Parts::Array(Type::Numeric)),
            fallible(&[TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL], Type::Json, "series::moments")
                .parts(Parts::Array(Type::Timestamptz)),
            fallible(&[TIMESTAMP, TIMESTAMP, INTERVAL], Type::Json, "series::moments")
                .parts(Parts::Array(Type::Timestamp)),
        ],
    ),
    function(
        &["collected_merged"],
        "The members of all the objects.",
        &[fallible(&[JSON], Type::Json, "collected::merged")],
    ),
    function(
        &["collected_ranked"],
        "The first values, with their ranks.",
        &[fallible(&[JSON, INT8], Type::Json, "collected::ranked")],
    ),
    function(
        &["collected_deduplicated"],
        "The values that are first with their keys.",
        &[fallible(&[JSON, BOOL], Type::Json, "collected::deduplicated").gives_null()],
    ),
    function(
        &["collected_mode"],
        "The most frequent of sorted values.",
        &[sig(&[JSON], Type::Json, "collected::mode").takes_context().gives_null()],
    ),
    function(
        &["collected_at_fraction"],
        "One of sorted values.",
        &[sig(&[JSON, FLOAT8], Type::Json, "collected::at_fraction").takes_context().gives_null()],
    ),
    function(
        &["collected_bits"],
        "An operator on bits, over all the values.",
        &[fallible(&[JSON, TEXT], Type::Int8, "collected::bits").gives_null()],
    ),
    function(
        &["is_one_row"],
        "True, or a failure for several rows.",
        &[sig(&[INT8], Type::Bool, "collected::is_one_row").can_fail()],
    ),
];
