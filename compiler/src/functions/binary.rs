//! Functions of bytes, and of text as bytes.

use super::Function;
use super::declare::*;
use crate::types::Type;

pub const FUNCTIONS: &[Function] = &[
    function(
        &["encode"],
        "The bytes as `base64`, `hex` or `escape` text.",
        &[
            fallible(&[TEXT, TEXT], Type::Text, "binary::encode"),
            fallible(&[BYTEA, TEXT], Type::Text, "binary::encode"),
        ],
    ),
    function(
        &["decode"],
        "The inverse of `encode`.",
        &[fallible(&[TEXT, TEXT], Type::Bytea, "binary::decode")],
    ),
    function(
        &["convert_from"],
        "The text that bytes are in `UTF8`.",
        &[sig(&[BYTEA, TEXT], Type::Text, "binary::convert_from").can_fail()],
    ),
    function(
        &["convert_to"],
        "The bytes of a text in `UTF8`.",
        &[sig(&[TEXT, TEXT], Type::Bytea, "binary::convert_to").can_fail()],
    ),
    function(
        &["url_encode"],
        "The text as a value in a URL's query.",
        &[fallible(&[TEXT], Type::Text, "binary::url_encode")],
    ),
    function(
        &["url_decode"],
        "The inverse of `url_encode`.",
        &[fallible(&[TEXT], Type::Text, "binary::url_decode")],
    ),
    function(
        &["get_byte"],
        "The byte at an index, from 0.",
        &[sig(&[BYTEA, INT8], Type::Int4, "binary::get_byte").can_fail()],
    ),
    function(
        &["get_bit"],
        "The bit at an index, from 0 for the lowest of the first byte.",
        &[sig(&[BYTEA, INT8], Type::Int4, "binary::get_bit").can_fail()],
    ),
    function(
        &["bit_count"],
        "The number of bits that are set.",
        &[
            sig(&[INT8], Type::Int8, "binary::bit_count_of_int"),
            sig(&[BYTEA], Type::Int8, "binary::bit_count"),
        ],
    ),
    function(
        &["length", "octet_length"],
        "The number of bytes.",
        &[sig(&[BYTEA], Type::Int4, "binary::length")],
    ),
    function(&["||"], "Joins bytes.", &[fallible(&[BYTEA, BYTEA], Type::Bytea, "binary::append")]),
    function(
        &["substring", "substr"],
        "The bytes from a position, counted from 1.",
        &[
            sig(&[BYTEA, INT8], Type::Bytea, "binary::from"),
            sig(&[BYTEA, INT8, INT8], Type::Bytea, "binary::from_for").can_fail(),
        ],
    ),
    function(
        &["trim", "btrim"],
        "Removes the given bytes from both ends.",
        &[sig(&[BYTEA, BYTEA], Type::Bytea, "binary::trim")],
    ),
    function(
        &["ltrim"],
        "Removes the given bytes from the start.",
        &[sig(&[BYTEA, BYTEA], Type::Bytea, "binary::ltrim")],
    ),
    function(
        &["rtrim"],
        "Removes the given bytes from the end.",
        &[sig(&[BYTEA, BYTEA], Type::Bytea, "binary::rtrim")],
    ),
    function(
        &["md5"],
        "The MD5 digest in hexadecimal.",
        &[
            sig(&[TEXT], Type::Text, "binary::md5_hex").takes_context(),
            sig(&[BYTEA], Type::Text, "binary::md5_hex").takes_context(),
        ],
    ),
    function(
        &["sha1"],
        "The SHA-1 digest: of text in hexadecimal, and of bytes as bytes.",
        &[
            sig(&[TEXT], Type::Text, "binary::sha1_hex").takes_context(),
            sig(&[BYTEA], Type::Bytea, "binary::sha1").takes_context(),
        ],
    ),
    function(
        &["sha256"],
        "The SHA-256 digest: of text in hexadecimal, and of bytes as bytes.",
        &[
            sig(&[TEXT], Type::Text, "binary::sha256_hex").takes_context(),
            sig(&[BYTEA], Type::Bytea, "binary::sha256").takes_context(),
        ],
    ),
    function(
        &["sha384"],
        "The SHA-384 digest: of text in hexadecimal, and of bytes as bytes.",
        &[
            sig(&[TEXT], Type::Text, "binary::sha384_hex").takes_context(),
            sig(&[BYTEA], Type::Bytea, "binary::sha384").takes_context(),
        ],
    ),
    function(
        &["sha512"],
        "The SHA-512 digest: of text in hexadecimal, and of bytes as bytes.",
        &[
            sig(&[TEXT], Type::Text, "binary::sha512_hex").takes_context(),
            sig(&[BYTEA], Type::Bytea, "binary::sha512").takes_context(),
        ],
    ),
    function(
        &["crc32"],
        "The CRC-32 checksum: of text in hexadecimal, and of bytes as bytes.",
        &[
            sig(&[TEXT], Type::Text, "binary::crc32_hex").takes_context(),
            sig(&[BYTEA], Type::Bytea, "binary::crc32").takes_context(),
        ],
    ),
];
