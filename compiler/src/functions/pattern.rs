//! `LIKE` and regular expressions.

use super::declare::*;
use super::{Function, Parts};
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["like", "~~"],
        "Whether all the text fits a pattern in which `%` is any text and `_` any character.",
        &[
            sig(&[TEXT, TEXT], Type::Bool, "like::like"),
            fallible(&[TEXT, TEXT, TEXT], Type::Bool, "like::like_escape"),
        ],
    ),
    function(
        &["ilike", "~~*"],
        "`like` in any letter case.",
        &[
            fallible(&[TEXT, TEXT], Type::Bool, "like::ilike"),
            fallible(&[TEXT, TEXT, TEXT], Type::Bool, "like::ilike_escape"),
        ],
    ),
    function(
        &["~", "regexp_like", "regexp_matches"],
        "Whether a regular expression matches anywhere. The flag `i` ignores letter case.",
        &[
            fallible(&[TEXT, PATTERN], Type::Bool, "regexp::matches"),
            fallible(&[TEXT, PATTERN, TEXT], Type::Bool, "regexp::matches_with"),
        ],
    ),
    function(
        &["~*"],
        "`~` in any letter case.",
        &[fallible(&[TEXT, PATTERN], Type::Bool, "regexp::matches_any_case")],
    ),
    function(
        &["!~"],
        "The opposite of `~`.",
        &[fallible(&[TEXT, PATTERN], Type::Bool, "regexp::misses")],
    ),
    function(
        &["!~*"],
        "The opposite of `~*`.",
        &[fallible(&[TEXT, PATTERN], Type::Bool, "regexp::misses_any_case")],
    ),
    function(
        &["regexmatch"],
        "Where the first match in any letter case is, from 1, or 0.",
        &[fallible(&[TEXT, PATTERN], Type::Int4, "regexp::position_any_case")],
    ),
    function(
        &["patindex"],
        "Where a pattern such as `%[0-9]_%` first fits in the second text, from 1, or 0.",
        &[fallible(&[TEXT, TEXT], Type::Int4, "regexp::patindex")],
    ),
    function(
        &["regexp_substr", "regexp_substring"],
        "The first match.",
        &[fallible(&[TEXT, PATTERN], Type::Text, "regexp::first").gives_null()],
    ),
    function(
        &["regexp_match"],
        "The array of the first match's groups.",
        &[
            fallible(&[TEXT, PATTERN], Type::Json, "regexp::groups")
                .gives_null()
                .parts(Parts::Array(Type::Text)),
            fallible(&[TEXT, PATTERN, TEXT], Type::Json, "regexp::groups_with")
                .gives_null()
                .parts(Parts::Array(Type::Text)),
        ],
    ),
    function(
        &["regexp_count"],
        "The number of matches from a position.",
        &[
            fallible(&[TEXT, PATTERN], Type::Int4, "regexp::count"),
            fallible(&[TEXT, PATTERN, INT8], Type::Int4, "regexp::count_from"),
            fallible(&[TEXT, PATTERN, INT8, TEXT], Type::Int4, "regexp::count_from_with"),
        ],
    ),
    function(
        &["regexp_split_to_array"],
        "The array of the parts between matches.",
        &[fallible(&[TEXT, PATTERN], Type::Json, "regexp::split").parts(Parts::Array(Type::Text))],
    ),
    function(
        &["regexp_replace"],
        "Replaces the first match, all with the flag `g`, or from a position the nth. `\\1` stands for a group.",
        &[
            fallible(&[TEXT, PATTERN, TEXT], Type::Text, "regexp::replace"),
            fallible(&[TEXT, PATTERN, TEXT, TEXT], Type::Text, "regexp::replace_with"),
            fallible(&[TEXT, PATTERN, TEXT, INT8], Type::Text, "regexp::replace_from"),
            fallible(&[TEXT, PATTERN, TEXT, INT8, INT8], Type::Text, "regexp::replace_nth"),
            fallible(
                &[TEXT, PATTERN, TEXT, INT8, INT8, TEXT],
                Type::Text,
                "regexp::replace_nth_with",
            ),
        ],
    ),
];
