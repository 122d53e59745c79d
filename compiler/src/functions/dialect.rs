//! Signatures that mean something else in a dialect than they do in Postgres.

use super::Function;
use super::declare::*;
use crate::types::Type;

/// Each dialect's name, as `--dialect` takes it, beside a list that applies to it.
pub const VARIANTS: &[(&str, &[Function])] = &[
    ("ekuiper", EKUIPER),
    ("ekuiper", EKUIPER_AND_STREAMSQL),
    ("ekuiper", TIES_AWAY),
    ("streamsql", STREAMSQL),
    ("streamsql", EKUIPER_AND_STREAMSQL),
    ("streamsql", TIES_AWAY),
    ("streamsql", PLUS_JOINS),
    ("azure", TIES_AWAY),
    ("azure", PLUS_JOINS),
    ("risingwave", RISINGWAVE),
];

/// The functions whose usual signatures do not apply in a dialect that has its own.
pub const REPLACED: &[&str] = &["repeat", "format", "json_type"];

const PLUS_JOINS: &[Function] = &[function(
    &["+"],
    "Joins two texts.",
    &[
        fallible(&[TEXT, TEXT], Type::Text, "text::append"),
        fallible(&[JSON, JSON], Type::Json, "schemaless::add_or_join"),
    ],
)];

const RISINGWAVE: &[Function] = &[
    function(
        &["sha1"],
        "Gives bytes.",
        &[sig(&[TEXT], Type::Bytea, "binary::sha1").takes_context()],
    ),
    function(
        &["sha256"],
        "Gives bytes.",
        &[sig(&[TEXT], Type::Bytea, "binary::sha256").takes_context()],
    ),
    function(
        &["sha384"],
        "Gives bytes.",
        &[sig(&[TEXT], Type::Bytea, "binary::sha384").takes_context()],
    ),
    function(
        &["sha512"],
        "Gives bytes.",
        &[sig(&[TEXT], Type::Bytea, "binary::sha512").takes_context()],
    ),
];

const TIES_AWAY: &[Function] = &[function(
    &["round"],
    "Ties go away from zero.",
    &[sig(&[FLOAT8], Type::Float8, "rounding::round_away")],
)];

const EKUIPER_AND_STREAMSQL: &[Function] = &[
    function(
        &["length", "len"],
        "Null gives 0.",
        &[
            sig(&[TEXT], Type::Int4, "null_safe::text_length").takes_nulls(),
            sig(&[JSON], Type::Int4, "null_safe::length").takes_context().takes_nulls(),
        ],
    ),
    function(
        &["startswith"],
        "Null gives false.",
        &[sig(&[TEXT, TEXT], Type::Bool, "null_safe::starts_with").takes_nulls()],
    ),
    function(
        &["endswith"],
        "Null gives false.",
        &[sig(&[TEXT, TEXT], Type::Bool, "null_safe::ends_with").takes_nulls()],
    ),
    function(
        &["indexof"],
        "Null gives -1.",
        &[sig(&[TEXT, TEXT], Type::Int4, "null_safe::index_of").takes_nulls()],
    ),
    function(
        &["regexp_matches"],
        "Null gives false.",
        &[fallible(&[TEXT, PATTERN], Type::Bool, "null_safe::matches").takes_nulls()],
    ),
    function(
        &["regexp_replace"],
        "Replaces every match. `$1` stands for a group.",
        &[fallible(&[TEXT, PATTERN, TEXT], Type::Text, "regexp::replace_all")],
    ),
    function(
        &["decode"],
        "Gives text.",
        &[fallible(&[TEXT, TEXT], Type::Text, "binary::decode_text")],
    ),
    function(&["to_json"], "Gives text.", &[fallible(&[ANY], Type::Text, "json::serialize")]),
];

const EKUIPER: &[Function] = &[
    function(
        &["substring"],
        "Counts from 0, and takes an end in place of a length.",
        &[
            sig(&[TEXT, INT8], Type::Text, "substring::from_offset"),
            sig(&[TEXT, INT8, INT8], Type::Text, "substring::between_offsets"),
        ],
    ),
    function(
        &["lpad"],
        "Adds a number of spaces.",
        &[fallible(&[TEXT, INT8], Type::Text, "text::spaces_before")],
    ),
    function(
        &["rpad"],
        "Adds a number of spaces.",
        &[fallible(&[TEXT, INT8], Type::Text, "text::spaces_after")],
    ),
    function(
        &["cardinality"],
        "Null gives 0.",
        &[sig(&[JSON], Type::Int4, "null_safe::length").takes_context().takes_nulls()],
    ),
    function(
        &["array_position"],
        "Counts from 0, and gives -1 if the value is absent.",
        &[fallible(&[JSON, JSON], Type::Int4, "array::index_of")],
    ),
    function(
        &["repeat"],
        "The array of a value, a number of times.",
        &[fallible(&[ANY, INT8], Type::Json, "series::repeated")],
    ),
    function(
        &["format"],
        "A number with this many decimal places.",
        &[fallible(&[FLOAT8, INT8], Type::Text, "format::fixed")],
    ),
    function(
        &["day_of_week", "dayofweek"],
        "Sunday is 1.",
        &[
            sig(&[TIMESTAMPTZ], Type::Int8, "time::weekday_number").takes_context(),
            sig(&[TIMESTAMP], Type::Int8, "time::weekday_number").takes_context(),
        ],
    ),
];

const STREAMSQL: &[Function] = &[
    function(
        &["substring"],
        "Counts from 0, or from the end if negative.",
        &[
            sig(&[TEXT, INT8], Type::Text, "substring::from_offset"),
            sig(&[TEXT, INT8, INT8], Type::Text, "substring::from_offset_for").can_fail(),
        ],
    ),
    function(
        &["dec2hex"],
        "Writes no `0x`.",
        &[sig(&[INT8], Type::Text, "text::to_hex").takes_context()],
    ),
    function(
        &["array_position"],
        "Gives 0 if the value is absent.",
        &[fallible(&[JSON, JSON], Type::Int4, "array::position_or_zero")],
    ),
    function(
        &["format"],
        "A number with the decimal places of a pattern such as `0.00`.",
        &[fallible(&[FLOAT8, TEXT], Type::Text, "format::like_pattern")],
    ),
    function(
        &["json_type"],
        "Takes JSON text.",
        &[sig(&[TEXT], Type::Text, "json::type_of_text").takes_context()],
    ),
];
