//! Functions of JSON values and objects.

use super::declare::*;
use super::{Function, Parts};
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["->", "element_at"],
        "A member by name, or an element counted from 0, or from the end if negative.",
        &[
            sig(&[DOCUMENT, TEXT], Type::Json, "json::field")
                .takes_context()
                .gives_null()
                .parts(Parts::Inner),
            sig(&[DOCUMENT, INT8], Type::Json, "array::element")
                .takes_context()
                .gives_null()
                .parts(Parts::Inner),
            sig(&[DOCUMENT, JSON], Type::Json, "json::child")
                .takes_context()
                .gives_null()
                .parts(Parts::Inner),
        ],
    ),
    function(
        &["->>"],
        "`->` as text.",
        &[
            sig(&[DOCUMENT, TEXT], Type::Text, "json::field_text").takes_context().gives_null(),
            sig(&[DOCUMENT, INT8], Type::Text, "json::element_text").takes_context().gives_null(),
            sig(&[DOCUMENT, JSON], Type::Text, "json::child_text").takes_context().gives_null(),
        ],
    ),
    function(
        &["#>"],
        "The value that an array of steps, or a list such as `'{a,0}'`, leads to.",
        &[fallible(&[DOCUMENT, JSON], Type::Json, "json_path::follow")
            .gives_null()
            .parts(Parts::Inner)],
    ),
    function(
        &["#>>"],
        "`#>` as text.",
        &[fallible(&[DOCUMENT, JSON], Type::Text, "json_path::follow_text").gives_null()],
    ),
    function(
        &["jsonb_extract_path"],
        "The value that these names and indexes lead to.",
        &[sig(&[DOCUMENT, TEXT], Type::Json, "json_path::extract")
            .variadic()
            .takes_context()
            .gives_null()
            .parts(Parts::Inner)],
    ),
    function(
        &["jsonb_extract_path_text"],
        "`jsonb_extract_path` as text.",
        &[sig(&[DOCUMENT, TEXT], Type::Text, "json_path::extract_text")
            .variadic()
            .takes_context()
            .gives_null()],
    ),
    function(
        &["json_path_query"],
        "The value at a path such as `$.a[0]`, or the array of them if the path has a `*` or a filter such as `[? @.v > 3]`.",
        &[fallible(&[DOCUMENT, PATH], Type::Json, "json_path::query")
            .gives_null()
            .parts(Parts::Inner)],
    ),
    function(
        &["json_path_query_first", "jsonb_path_query_first"],
        "The first value at a path.",
        &[fallible(&[DOCUMENT, PATH], Type::Json, "json_path::query_first")
            .gives_null()
            .parts(Parts::Inner)],
    ),
    function(
        &["json_path_exists", "jsonb_path_exists"],
        "Whether a path leads to a value that is not null.",
        &[fallible(&[DOCUMENT, PATH], Type::Bool, "json_path::exists")],
    ),
    function(
        &["json_extract"],
        "`json_path_query` on JSON text.",
        &[fallible(&[TEXT, PATH], Type::Json, "json_path::query_text").gives_null()],
    ),
    function(
        &["getrecordpropertyvalue"],
        "The member with a name, or a dotted path of names, in any letter case.",
        &[sig(&[JSON, TEXT], Type::Json, "json::property").takes_context().gives_null()],
    ),
    function(
        &["?", "jsonb_exists"],
        "Whether an object has a member with this name, or an array this string.",
        &[sig(&[DOCUMENT, TEXT], Type::Bool, "json::has_field").takes_context()],
    ),
    function(
        &["@>", "jsonb_contains"],
        "Whether the first value has every member or element of the second.",
        &[sig(&[DOCUMENT, DOCUMENT], Type::Bool, "json::contains").takes_context()],
    ),
    function(
        &["<@", "jsonb_contained"],
        "`@>` with its sides changed.",
        &[sig(&[DOCUMENT, DOCUMENT], Type::Bool, "json::is_contained").takes_context()],
    ),
    function(
        &["jsonb_concat"],
        "`||` of `jsonb`: the members of two objects, or the elements of two arrays.",
        &[fallible(&[DOCUMENT, DOCUMENT], Type::Json, "json::concat").parts(Parts::Document)],
    ),
    function(
        &["parse_json", "from_json"],
        "The value that a JSON text holds.",
        &[fallible(&[TEXT], Type::Json, "json::parse").gives_null()],
    ),
    function(
        &["json_parse"],
        "The value that a text holds, or null if it is not JSON.",
        &[sig(&[TEXT], Type::Json, "json::parse_or_null").takes_context().gives_null()],
    ),
    function(
        &["json_valid"],
        "Whether the text is JSON.",
        &[sig(&[TEXT], Type::Bool, "json::is_valid").takes_context()],
    ),
    function(
        &["to_jsonb", "to_json"],
        "Any value as JSON.",
        &[sig(&[ANY], Type::Json, "cast::to_json").takes_context().parts(Parts::Document)],
    ),
    function(
        &["jsonb_typeof", "json_typeof", "json_type"],
        "`boolean`, `number`, `string`, `array` or `object`.",
        &[sig(&[DOCUMENT], Type::Text, "json::type_of")],
    ),
    function(
        &["gettype"],
        "`bit`, `bigint`, `float`, `nvarchar(max)`, `array` or `record`.",
        &[sig(&[JSON], Type::Text, "json::azure_type_of")],
    ),
    function(
        &["is_numeric"],
        "Whether the value is a number. Null is not.",
        &[sig(&[JSON], Type::Bool, "json::is_number").takes_nulls()],
    ),
    function(
        &["is_string"],
        "Whether the value is a string. Null is not.",
        &[sig(&[JSON], Type::Bool, "json::is_string").takes_nulls()],
    ),
    function(
        &["is_bool"],
        "Whether the value is a boolean. Null is not.",
        &[sig(&[JSON], Type::Bool, "json::is_bool").takes_nulls()],
    ),
    function(
        &["is_array"],
        "Whether the value is an array. Null is not.",
        &[sig(&[JSON], Type::Bool, "json::is_array").takes_nulls()],
    ),
    function(
        &["is_object"],
        "Whether the value is an object. Null is not.",
        &[sig(&[JSON], Type::Bool, "json::is_object").takes_nulls()],
    ),
    function(
        &["json_length"],
        "The number of members or elements in JSON text.",
        &[fallible(&[TEXT], Type::Int4, "json::length_of_text").gives_null()],
    ),
    function(
        &["json_object", "jsonb_build_object", "json_build_object"],
        "The object with these names and values, which alternate.",
        &[fallible(&[ANY], Type::Json, "json::object")
            .variadic()
            .takes_nulls()
            .parts(Parts::Document)],
    ),
    function(
        &["object_construct"],
        "`json_object` without the values that are null.",
        &[fallible(&[ANY], Type::Json, "json::object_without_nulls").variadic().takes_nulls()],
    ),
    function(
        &["object_concat"],
        "The members of all the objects. The later one wins a clash.",
        &[fallible(&[JSON], Type::Json, "json::update").variadic().takes_nulls()],
    ),
    function(
        &["erase"],
        "The object without the members that a name, or an array of names, gives.",
        &[fallible(&[JSON, JSON], Type::Json, "json::erase").parts(Parts::Inner)],
    ),
    function(
        &["object_pick"],
        "The object with only these members.",
        &[fallible(&[JSON, TEXT], Type::Json, "json::pick").variadic()],
    ),
    function(
        &["keys"],
        "The array of an object's names.",
        &[fallible(&[DOCUMENT], Type::Json, "json::keys")],
    ),
    function(
        &["values"],
        "The array of an object's values.",
        &[fallible(&[JSON], Type::Json, "json::values")],
    ),
    function(
        &["items"],
        "The array of an object's pairs of name and value.",
        &[fallible(&[JSON], Type::Json, "json::items")],
    ),
    function(
        &["zip"],
        "The object with these pairs of name and value.",
        &[fallible(&[JSON], Type::Json, "collected::zipped")],
    ),
    function(
        &["object"],
        "The object with the names in one array and the values in another.",
        &[fallible(&[JSON, JSON], Type::Json, "json::from_arrays")],
    ),
    function(
        &["object_size"],
        "The number of an object's members.",
        &[fallible(&[JSON], Type::Int4, "json::size")],
    ),
];
