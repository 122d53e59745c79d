//! Functions of JSON values, objects and arrays.

use super::Function;
use super::declare::*;
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["->", "element_at"],
        "A member by name, or an element counted from 0, or from the end if negative.",
        &[
            sig(&[JSON, TEXT], Type::Json, "json::field").takes_context().gives_null(),
            sig(&[JSON, INT8], Type::Json, "array::element").takes_context().gives_null(),
            sig(&[JSON, JSON], Type::Json, "json::child").takes_context().gives_null(),
        ],
    ),
    function(
        &["->>"],
        "`->` as text.",
        &[
            sig(&[JSON, TEXT], Type::Text, "json::field_text").takes_context().gives_null(),
            sig(&[JSON, INT8], Type::Text, "json::element_text").takes_context().gives_null(),
            sig(&[JSON, JSON], Type::Text, "json::child_text").takes_context().gives_null(),
        ],
    ),
    function(
        &["#>"],
        "The value that an array of steps, or a list such as `'{a,0}'`, leads to.",
        &[fallible(&[JSON, JSON], Type::Json, "json_path::follow").gives_null()],
    ),
    function(
        &["#>>"],
        "`#>` as text.",
        &[fallible(&[JSON, JSON], Type::Text, "json_path::follow_text").gives_null()],
    ),
    function(
        &["jsonb_extract_path"],
        "The value that these names and indexes lead to.",
        &[sig(&[JSON, TEXT], Type::Json, "json_path::extract")
            .variadic()
            .takes_context()
            .gives_null()],
    ),
    function(
        &["jsonb_extract_path_text"],
        "`jsonb_extract_path` as text.",
        &[sig(&[JSON, TEXT], Type::Text, "json_path::extract_text")
            .variadic()
            .takes_context()
            .gives_null()],
    ),
    function(
        &["json_path_query"],
        "The value at a path such as `$.a[0]`, or the array of them if the path has a `*`.",
        &[fallible(&[JSON, TEXT], Type::Json, "json_path::query").gives_null()],
    ),
    function(
        &["json_path_query_first", "jsonb_path_query_first"],
        "The first value at a path.",
        &[fallible(&[JSON, TEXT], Type::Json, "json_path::query_first").gives_null()],
    ),
    function(
        &["json_path_exists", "jsonb_path_exists"],
        "Whether a path leads to a value that is not null.",
        &[fallible(&[JSON, TEXT], Type::Bool, "json_path::exists")],
    ),
    function(
        &["json_extract"],
        "`json_path_query` on JSON text.",
        &[fallible(&[TEXT, TEXT], Type::Json, "json_path::query_text").gives_null()],
    ),
    function(
        &["getrecordpropertyvalue"],
        "The member with a name, or a dotted path of names, in any letter case.",
        &[sig(&[JSON, TEXT], Type::Json, "json::property").takes_context().gives_null()],
    ),
    function(
        &["?", "jsonb_exists"],
        "Whether an object has a member with this name.",
        &[sig(&[JSON, TEXT], Type::Bool, "json::has_field").takes_context()],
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
        &[sig(&[ANY], Type::Json, "cast::to_json").takes_context()],
    ),
    function(
        &["jsonb_typeof", "json_typeof", "json_type"],
        "`boolean`, `number`, `string`, `array` or `object`.",
        &[sig(&[JSON], Type::Text, "json::type_of")],
    ),
    function(
        &["json_object", "jsonb_build_object", "json_build_object"],
        "The object with these names and values, which alternate.",
        &[fallible(&[ANY], Type::Json, "json::object").variadic().takes_nulls()],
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
        &[fallible(&[JSON, JSON], Type::Json, "json::erase")],
    ),
    function(
        &["object_pick"],
        "The object with only these members.",
        &[fallible(&[JSON, TEXT], Type::Json, "json::pick").variadic()],
    ),
    function(
        &["keys"],
        "The array of an object's names.",
        &[fallible(&[JSON], Type::Json, "json::keys")],
    ),
    function(
        &["values"],
        "The array of an object's values.",
        &[fallible(&[JSON], Type::Json, "json::values")],
    ),
    function(
        &["object_size"],
        "The number of an object's members.",
        &[fallible(&[JSON], Type::Int4, "json::size")],
    ),
];

pub const ARRAYS: &[Function] = &[
    function(
        &["json_array", "jsonb_build_array", "json_build_array", "array_create"],
        "The array of these values.",
        &[fallible(&[ANY], Type::Json, "array::new").variadic().takes_nulls()],
    ),
    function(
        &[
            "array_length",
            "cardinality",
            "jsonb_array_length",
            "json_array_length",
            "getarraylength",
        ],
        "The number of elements.",
        &[fallible(&[JSON], Type::Int4, "array::length")],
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
        &["array_position"],
        "Where a value first is, from 1, or null.",
        &[fallible(&[JSON, JSON], Type::Int4, "array::position").gives_null()],
    ),
    function(
        &["array_min"],
        "The smallest element.",
        &[fallible(&[JSON], Type::Json, "array::min").gives_null()],
    ),
    function(
        &["array_max"],
        "The largest element.",
        &[fallible(&[JSON], Type::Json, "array::max").gives_null()],
    ),
    function(
        &["array_sum"],
        "The sum of the elements.",
        &[fallible(&[JSON], Type::Json, "array::sum").gives_null()],
    ),
    function(
        &["array_append"],
        "The array with one more element.",
        &[fallible(&[JSON, JSON], Type::Json, "array::append")],
    ),
    function(
        &["array_remove"],
        "The array without a value.",
        &[fallible(&[JSON, JSON], Type::Json, "array::remove")],
    ),
    function(
        &["array_cat", "array_concat"],
        "The elements of all the arrays.",
        &[fallible(&[JSON], Type::Json, "array::concat").variadic().takes_nulls()],
    ),
    function(
        &["array_distinct"],
        "The array without repeats.",
        &[fallible(&[JSON], Type::Json, "array::distinct")],
    ),
    function(
        &["array_sort"],
        "The array in rising order, with nulls last.",
        &[fallible(&[JSON], Type::Json, "array::sort")],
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
