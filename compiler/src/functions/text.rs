//! Functions of text.

use super::declare::*;
use super::{Function, Parts};
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["||"],
        "Joins two values, one of them text.",
        &[
            fallible(&[TEXT, TEXT], Type::Text, "text::append"),
            fallible(&[TEXT, ANY], Type::Text, "text::append"),
            fallible(&[ANY, TEXT], Type::Text, "text::append"),
        ],
    ),
    function(
        &["concat"],
        "Joins the values that are not null.",
        &[fallible(&[ANY], Type::Text, "text::concat").variadic().takes_nulls()],
    ),
    function(
        &["concat_ws"],
        "Joins the values that are not null, with the first between them.",
        &[fallible(&[TEXT, ANY], Type::Text, "text::concat_ws")
            .variadic()
            .takes_nulls()
            .gives_null()],
    ),
    function(
        &["upper"],
        "The text in upper case.",
        &[fallible(&[TEXT], Type::Text, "text::upper")],
    ),
    function(
        &["lower"],
        "The text in lower case.",
        &[fallible(&[TEXT], Type::Text, "text::lower")],
    ),
    function(
        &["initcap"],
        "Starts each word with a capital.",
        &[fallible(&[TEXT], Type::Text, "text::initcap")],
    ),
    function(
        &["replace"],
        "Changes every occurrence of the second text to the third.",
        &[fallible(&[TEXT, TEXT, TEXT], Type::Text, "text::replace")],
    ),
    function(
        &["translate"],
        "Changes each character of the second text to its match in the third.",
        &[fallible(&[TEXT, TEXT, TEXT], Type::Text, "text::translate")],
    ),
    function(
        &["overlay"],
        "Writes the second text over the first at a position, in place of a number of characters.",
        &[
            fallible(&[TEXT, TEXT, INT8], Type::Text, "text::overlay"),
            fallible(&[TEXT, TEXT, INT8, INT8], Type::Text, "text::overlay_for"),
        ],
    ),
    function(
        &["stuff"],
        "At a position, changes a number of characters to other text.",
        &[fallible(&[TEXT, INT8, INT8, TEXT], Type::Text, "text::stuff")],
    ),
    function(
        &["repeat", "replicate"],
        "The text a number of times.",
        &[fallible(&[TEXT, INT8], Type::Text, "text::repeat")],
    ),
    function(&["space"], "A number of spaces.", &[fallible(&[INT8], Type::Text, "text::space")]),
    function(
        &["reverse"],
        "The characters from last to first.",
        &[fallible(&[TEXT], Type::Text, "text::reverse")],
    ),
    function(
        &["lpad"],
        "Cuts the text to a width, or fills it at the start.",
        &[
            fallible(&[TEXT, INT8], Type::Text, "text::lpad"),
            fallible(&[TEXT, INT8, TEXT], Type::Text, "text::lpad_with"),
        ],
    ),
    function(
        &["rpad"],
        "Cuts the text to a width, or fills it at the end.",
        &[
            fallible(&[TEXT, INT8], Type::Text, "text::rpad"),
            fallible(&[TEXT, INT8, TEXT], Type::Text, "text::rpad_with"),
        ],
    ),
    function(
        &["string_to_array", "split"],
        "The array of the parts between separators.",
        &[fallible(&[TEXT, TEXT], Type::Json, "text::split").parts(Parts::Array(Type::Text))],
    ),
    function(
        &["chr", "nchar"],
        "The character with a Unicode code point.",
        &[fallible(&[INT8], Type::Text, "text::chr")],
    ),
    function(
        &["ascii", "unicode"],
        "The code point of the first character.",
        &[sig(&[TEXT], Type::Int4, "text::ascii")],
    ),
    function(
        &["to_hex"],
        "The bits of an integer in hexadecimal.",
        &[
            sig(&[INT8], Type::Text, "text::to_hex").takes_context(),
            sig(&[INT4], Type::Text, "text::to_hex").takes_context(),
        ],
    ),
    function(
        &["dec2hex"],
        "An integer in hexadecimal, after `0x`.",
        &[sig(&[INT8], Type::Text, "text::dec2hex").takes_context()],
    ),
    function(
        &["hex2dec"],
        "Reads a hexadecimal integer, with or without `0x`.",
        &[sig(&[TEXT], Type::Int8, "text::hex2dec").can_fail()],
    ),
    function(
        &["conv"],
        "An integer in one base, from 2 to 36, in another.",
        &[fallible(&[TEXT, INT8, INT8], Type::Text, "format::rebase")],
    ),
    function(
        &["format"],
        "Fills a template in which `%s` is the next value, `%I` that as a name and `%L` as a literal.",
        &[fallible(&[TEXT, ANY], Type::Text, "format::template")
            .variadic()
            .takes_nulls()
            .gives_null()],
    ),
    function(
        &["quote_literal"],
        "The text as a string in SQL.",
        &[fallible(&[TEXT], Type::Text, "format::quote_literal")],
    ),
    function(
        &["gen_random_uuid", "newuuid"],
        "A random UUID. It is not fit for secrets.",
        &[sig(&[], Type::Text, "format::uuid").takes_context().volatile()],
    ),
];

pub const SUBSTRINGS: &[Function] = &[
    function(
        &["length", "char_length", "character_length"],
        "The number of characters, or of an array's elements.",
        &[
            sig(&[TEXT], Type::Int4, "substring::length"),
            sig(&[JSON], Type::Int4, "substring::length_of_json").takes_context(),
        ],
    ),
    function(
        &["len"],
        "The number of characters before any spaces at the end.",
        &[sig(&[TEXT], Type::Int4, "substring::trimmed_length")],
    ),
    function(
        &["octet_length", "numbytes"],
        "The number of bytes.",
        &[sig(&[TEXT], Type::Int4, "substring::octet_length")],
    ),
    function(
        &["bit_length"],
        "The number of bits.",
        &[sig(&[TEXT], Type::Int4, "substring::bit_length")],
    ),
    function(
        &["starts_with", "startswith", "^@"],
        "Whether the first text begins with the second.",
        &[sig(&[TEXT, TEXT], Type::Bool, "substring::starts_with")],
    ),
    function(
        &["ends_with", "endswith"],
        "Whether the first text ends with the second.",
        &[sig(&[TEXT, TEXT], Type::Bool, "substring::ends_with")],
    ),
    function(
        &["strpos", "position"],
        "Where the second text is in the first, from 1, or 0. Also written `position(part IN text)`.",
        &[sig(&[TEXT, TEXT], Type::Int4, "substring::strpos")],
    ),
    function(
        &["charindex"],
        "Where the first text is in the second, from 1, or 0. The search can start at a position.",
        &[
            sig(&[TEXT, TEXT], Type::Int4, "substring::position"),
            sig(&[TEXT, TEXT, INT8], Type::Int4, "substring::position_from"),
        ],
    ),
    function(
        &["indexof"],
        "Where the second text is in the first, from 0, or -1.",
        &[sig(&[TEXT, TEXT], Type::Int4, "substring::index_of")],
    ),
    function(
        &["substring", "substr"],
        "The text from a position, counted from 1, for a number of characters.",
        &[
            sig(&[TEXT, INT8], Type::Text, "substring::from"),
            sig(&[TEXT, INT8, INT8], Type::Text, "substring::from_for").can_fail(),
        ],
    ),
    function(
        &["left"],
        "The first characters, or all but the last for a negative number.",
        &[sig(&[TEXT, INT8], Type::Text, "substring::left")],
    ),
    function(
        &["right"],
        "The last characters, or all but the first for a negative number.",
        &[sig(&[TEXT, INT8], Type::Text, "substring::right")],
    ),
    function(
        &["split_part"],
        "A part between separators, counted from 1, or from the end if negative.",
        &[sig(&[TEXT, TEXT, INT8], Type::Text, "substring::split_part").can_fail()],
    ),
    function(
        &["split_value"],
        "A part between separators, counted from 0, or from the end if negative.",
        &[sig(&[TEXT, TEXT, INT8], Type::Text, "substring::split_value").gives_null()],
    ),
    function(
        &["trim", "btrim"],
        "Removes white space, or the given characters, from both ends.",
        &[
            sig(&[TEXT], Type::Text, "substring::trim"),
            sig(&[TEXT, TEXT], Type::Text, "substring::trim_characters"),
        ],
    ),
    function(
        &["ltrim"],
        "Removes white space, or the given characters, from the start.",
        &[
            sig(&[TEXT], Type::Text, "substring::ltrim"),
            sig(&[TEXT, TEXT], Type::Text, "substring::ltrim_characters"),
        ],
    ),
    function(
        &["rtrim"],
        "Removes white space, or the given characters, from the end.",
        &[
            sig(&[TEXT], Type::Text, "substring::rtrim"),
            sig(&[TEXT, TEXT], Type::Text, "substring::rtrim_characters"),
        ],
    ),
];
