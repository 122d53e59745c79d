//! Functions of numbers.

use super::Function;
use super::declare::*;
use super::operator::unary;
use crate::types::Type;

pub const ROUNDING: &[Function] = &[
    function(
        &["abs"],
        "The number without its sign.",
        &unary("arithmetic::abs", "schemaless::abs"),
    ),
    function(
        &["sign"],
        "-1, 0 or 1.",
        &[
            sig(&[FLOAT8], Type::Float8, "rounding::sign"),
            sig(&[NUMERIC], Type::Numeric, "rounding::sign_numeric"),
            sig(&[JSON], Type::Json, "schemaless::sign").can_fail(),
        ],
    ),
    function(
        &["ceil", "ceiling"],
        "The nearest whole number that is not smaller.",
        &[
            sig(&[FLOAT8], Type::Float8, "rounding::ceil"),
            sig(&[NUMERIC], Type::Numeric, "rounding::ceil_numeric"),
            sig(&[JSON], Type::Json, "schemaless::ceil").can_fail(),
        ],
    ),
    function(
        &["floor"],
        "The nearest whole number that is not larger.",
        &[
            sig(&[FLOAT8], Type::Float8, "rounding::floor"),
            sig(&[NUMERIC], Type::Numeric, "rounding::floor_numeric"),
            sig(&[JSON], Type::Json, "schemaless::floor").can_fail(),
        ],
    ),
    function(
        &["round"],
        "Rounds to a number of places. Ties go away from zero, but to even for a float with no places given.",
        &[
            sig(&[FLOAT8], Type::Float8, "rounding::round"),
            sig(&[NUMERIC], Type::Numeric, "rounding::round_numeric").can_fail(),
            sig(&[JSON], Type::Json, "schemaless::round").can_fail(),
            sig(&[NUMERIC, INT8], Type::Numeric, "rounding::round_numeric_to").can_fail(),
            sig(&[FLOAT8, INT8], Type::Float8, "rounding::round_to"),
            sig(&[JSON, INT8], Type::Json, "schemaless::round_to").can_fail(),
        ],
    ),
    function(
        &["trunc"],
        "Drops the fraction, or the digits after a number of places.",
        &[
            sig(&[FLOAT8], Type::Float8, "rounding::trunc"),
            sig(&[NUMERIC], Type::Numeric, "rounding::trunc_numeric"),
            sig(&[JSON], Type::Json, "schemaless::trunc").can_fail(),
            sig(&[NUMERIC, INT8], Type::Numeric, "rounding::trunc_numeric_to").can_fail(),
            sig(&[FLOAT8, INT8], Type::Float8, "rounding::trunc_to"),
            sig(&[JSON, INT8], Type::Json, "schemaless::trunc_to").can_fail(),
        ],
    ),
    function(
        &["trim_scale"],
        "Drops the zeros at the end of the fraction.",
        &[sig(&[NUMERIC], Type::Numeric, "rounding::trim_scale")],
    ),
];

pub const FUNCTIONS: &[Function] = &[
    function(
        &["square"],
        "The number times itself.",
        &[sig(&[FLOAT8], Type::Float8, "math::square")],
    ),
    function(
        &["sqrt"],
        "The square root.",
        &[
            sig(&[FLOAT8], Type::Float8, "math::sqrt").can_fail(),
            sig(&[NUMERIC], Type::Numeric, "math::sqrt_numeric").can_fail(),
        ],
    ),
    function(&["cbrt"], "The cube root.", &[sig(&[FLOAT8], Type::Float8, "math::cbrt")]),
    function(
        &["exp"],
        "The exponential.",
        &[
            sig(&[FLOAT8], Type::Float8, "math::exp"),
            sig(&[NUMERIC], Type::Numeric, "math::exp_numeric").can_fail(),
        ],
    ),
    function(
        &["ln"],
        "The natural logarithm.",
        &[
            sig(&[FLOAT8], Type::Float8, "math::ln").can_fail(),
            sig(&[NUMERIC], Type::Numeric, "math::ln_numeric").can_fail(),
        ],
    ),
    function(
        &["log10", "log"],
        "The logarithm to base 10.",
        &[
            sig(&[FLOAT8], Type::Float8, "math::log10").can_fail(),
            sig(&[NUMERIC], Type::Numeric, "math::log10_numeric").can_fail(),
        ],
    ),
    function(
        &["log"],
        "The logarithm of the second number to the base of the first.",
        &[sig(&[FLOAT8, FLOAT8], Type::Float8, "math::log").gives_null().can_fail()],
    ),
    function(
        &["log2"],
        "The logarithm to base 2.",
        &[sig(&[FLOAT8], Type::Float8, "math::log2").can_fail()],
    ),
    function(&["pi"], "The constant π.", &[sig(&[], Type::Float8, "math::pi")]),
    function(&["radians"], "Degrees as radians.", &[sig(&[FLOAT8], Type::Float8, "math::radians")]),
    function(&["degrees"], "Radians as degrees.", &[sig(&[FLOAT8], Type::Float8, "math::degrees")]),
    function(&["sin"], "The sine.", &[sig(&[FLOAT8], Type::Float8, "math::sin")]),
    function(&["cos"], "The cosine.", &[sig(&[FLOAT8], Type::Float8, "math::cos")]),
    function(&["tan"], "The tangent.", &[sig(&[FLOAT8], Type::Float8, "math::tan")]),
    function(&["cot"], "The cotangent.", &[sig(&[FLOAT8], Type::Float8, "math::cot")]),
    function(
        &["asin"],
        "The inverse sine.",
        &[sig(&[FLOAT8], Type::Float8, "math::asin").can_fail()],
    ),
    function(
        &["acos"],
        "The inverse cosine.",
        &[sig(&[FLOAT8], Type::Float8, "math::acos").can_fail()],
    ),
    function(&["atan"], "The inverse tangent.", &[sig(&[FLOAT8], Type::Float8, "math::atan")]),
    function(
        &["atan2"],
        "The angle of a point, from its y and its x.",
        &[sig(&[FLOAT8, FLOAT8], Type::Float8, "math::atan2")],
    ),
    function(&["sinh"], "The hyperbolic sine.", &[sig(&[FLOAT8], Type::Float8, "math::sinh")]),
    function(&["cosh"], "The hyperbolic cosine.", &[sig(&[FLOAT8], Type::Float8, "math::cosh")]),
    function(&["tanh"], "The hyperbolic tangent.", &[sig(&[FLOAT8], Type::Float8, "math::tanh")]),
    function(
        &["asinh"],
        "The inverse hyperbolic sine.",
        &[sig(&[FLOAT8], Type::Float8, "math::asinh")],
    ),
    function(
        &["acosh"],
        "The inverse hyperbolic cosine.",
        &[sig(&[FLOAT8], Type::Float8, "math::acosh").can_fail()],
    ),
    function(
        &["atanh"],
        "The inverse hyperbolic tangent.",
        &[sig(&[FLOAT8], Type::Float8, "math::atanh").can_fail()],
    ),
    function(
        &["random", "rand"],
        "A random number from 0 up to, but not including, 1.",
        &[sig(&[], Type::Float8, "math::random").volatile()],
    ),
];
