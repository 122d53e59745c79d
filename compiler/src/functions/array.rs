//! Functions of arrays.

use super::declare::*;
use super::{Function, Parts};
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["json_array", "jsonb_build_array", "json_build_array"],
        "The array of these values.",
        &[fallible(&[ANY], Type::Json, "array::new")
            .variadic()
            .takes_nulls()
            .parts(Parts::Document)],
    ),
    function(
        &["array_create"],
        "The array of these values.",
        &[fallible(&[ANY], Type::Json, "array::new").variadic().takes_nulls()],
    ),
    function(
        &["sequence"],
        "The integers from the first to the second, a step apart.",
        &[
            fallible(&[INT8, INT8], Type::Json, "series::towards"),
            fallible(&[INT8, INT8, INT8], Type::Json, "series::numbers"),
        ],
    ),
    function(
        &[
            "array_length",
            "jsonb_array_length",
            "json_array_length",
            "getarraylength",
            "array_cardinality",
        ],
        "The number of elements.",
        &[fallible(&[DOCUMENT], Type::Int4, "array::length")],
    ),
    function(
        &["cardinality"],
        "The number of elements, with those of inner arrays in their place.",
        &[fallible(&[JSON], Type::Int4, "array::cardinality")],
    ),
    function(
        &["getarrayelement"],
        "The element counted from 0, or from the end if negative.",
        &[sig(&[JSON, INT8], Type::Json, "array::element").takes_context().gives_null()],
    ),
    function(
        &["array_contains"],
        "Whether the array has a value.",
        &[fallible(&[JSON, JSON], Type::Bool, "array::contains")],
    ),
    function(
        &["array_contains_any", "arrays_overlap"],
        "Whether two arrays have a value in common.",
        &[fallible(&[DOCUMENT, DOCUMENT], Type::Bool, "array::overlaps")],
    ),
    function(
        &["array_position"],
        "Where a value, or a null, first is, from 1, or null.",
        &[fallible(&[JSON, JSON], Type::Int4, "array::position").takes_nulls().gives_null()],
    ),
    function(
        &["array_positions"],
        "Every place where a value, or a null, is, from 1.",
        &[fallible(&[JSON, JSON], Type::Json, "array::positions")
            .takes_nulls()
            .gives_null()
            .parts(Parts::Array(Type::Int4))],
    ),
    function(
        &["array_last_position"],
        "Where a value last is, from 0, or -1.",
        &[fallible(&[JSON, JSON], Type::Int4, "array::last_index_of")],
    ),
    function(
        &["array_min"],
        "The smallest element.",
        &[fallible(&[JSON], Type::Json, "array::min").gives_null().parts(Parts::Element)],
    ),
    function(
        &["array_max"],
        "The largest element.",
        &[fallible(&[JSON], Type::Json, "array::max").gives_null().parts(Parts::Element)],
    ),
    function(
        &["array_sum"],
        "The sum of the elements.",
        &[fallible(&[JSON], Type::Json, "array::sum").gives_null()],
    ),
    function(
        &["array_append"],
        "The array with one more element at its end. A null array is empty.",
        &[fallible(&[JSON, JSON], Type::Json, "array::append").takes_nulls().parts(Parts::Same)],
    ),
    function(
        &["array_prepend"],
        "The array with one more element at its start. A null array is empty.",
        &[fallible(&[JSON, JSON], Type::Json, "array::prepend").takes_nulls().parts(Parts::Same)],
    ),
    function(
        &["array_remove"],
        "The array without a value, or without nulls.",
        &[fallible(&[JSON, JSON], Type::Json, "array::remove")
            .takes_nulls()
            .gives_null()
            .parts(Parts::Same)],
    ),
    function(
        &["array_replace"],
        "The array with the second value wherever it has the first. Either can be null.",
        &[fallible(&[JSON, JSON, JSON], Type::Json, "array::replace")
            .takes_nulls()
            .gives_null()
            .parts(Parts::Same)],
    ),
    function(
        &["array_cat"],
        "`||` of arrays: the elements of both. One null array is empty.",
        &[fallible(&[DOCUMENT, DOCUMENT], Type::Json, "array::cat")
            .takes_nulls()
            .gives_null()
            .parts(Parts::Same)],
    ),
    function(
        &["array_concat"],
        "The elements of all the arrays that are not null.",
        &[fallible(&[JSON], Type::Json, "array::concat")
            .variadic()
            .takes_nulls()
            .parts(Parts::Same)],
    ),
    function(
        &["array_union"],
        "The elements that either array has, without repeats.",
        &[fallible(&[JSON, JSON], Type::Json, "array::union").parts(Parts::Same)],
    ),
    function(
        &["array_intersect"],
        "The elements that both arrays have, without repeats.",
        &[fallible(&[JSON, JSON], Type::Json, "array::intersect").parts(Parts::Same)],
    ),
    function(
        &["array_except"],
        "The elements that only the first array has, without repeats.",
        &[fallible(&[JSON, JSON], Type::Json, "array::except").parts(Parts::Same)],
    ),
    function(
        &["array_distinct"],
        "The array without repeats.",
        &[fallible(&[JSON], Type::Json, "array::distinct").parts(Parts::Same)],
    ),
    function(
        &["array_sort"],
        "The array in rising order, with nulls last.",
        &[fallible(&[JSON], Type::Json, "array::sort").parts(Parts::Same)],
    ),
    function(
        &["array_reverse"],
        "The elements from last to first.",
        &[fallible(&[JSON], Type::Json, "array::reverse").parts(Parts::Same)],
    ),
    function(
        &["array_flatten"],
        "The array with the elements of inner arrays in their place.",
        &[fallible(&[JSON], Type::Json, "array::flatten").parts(Parts::Element)],
    ),
    function(
        &["array_to_string", "array_join"],
        "The elements with a separator between them. A third text stands for nulls.",
        &[
            fallible(&[JSON, TEXT], Type::Text, "array::join"),
            fallible(&[JSON, TEXT, TEXT], Type::Text, "array::join_with_nulls"),
        ],
    ),
];
