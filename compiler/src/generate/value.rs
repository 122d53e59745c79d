//! Types, constants and tuples as tokens.

use proc_macro2::{Literal as Token, TokenStream};
use quote::{ToTokens, format_ident, quote};
use rulec_runtime::row::{MAX_TUPLE, Pack};
use rulec_runtime::value::{Interval, Json, Numeric, Text};

use crate::plan::Literal;
use crate::types::Type;

/// The type of a value that is not null.
pub fn rust_type(ty: Type) -> TokenStream {
    match ty {
        Type::Bool => quote!(bool),
        Type::Int2 => quote!(i16),
        Type::Int4 => quote!(i32),
        Type::Int8 => quote!(i64),
        Type::Float4 => quote!(f32),
        Type::Float8 => quote!(f64),
        _ => format_ident!("{}", format!("{ty:?}")).into_token_stream(),
    }
}

/// The type in which a value outlives its event.
pub fn stored_type(ty: Type) -> TokenStream {
    match ty {
        Type::Text => quote!(OwnedText),
        Type::Bytea => quote!(OwnedBytea),
        Type::Json => quote!(OwnedJson),
        _ => rust_type(ty),
    }
}

/// Values, patterns or types as one: a tuple, nested if it is long, or a lone part as it is.
pub fn tuple(parts: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let mut parts: Vec<_> = parts.into_iter().map(ToTokens::into_token_stream).collect();
    match parts.len() {
        1 => parts.remove(0),
        ..=MAX_TUPLE => quote!((#(#parts),*)),
        _ => tuple(parts.chunks(MAX_TUPLE).map(tuple).collect::<Vec<_>>()),
    }
}

pub fn number(value: impl Into<i128>) -> Token {
    Token::i128_unsuffixed(value.into())
}

pub fn index(value: usize) -> Token {
    Token::usize_unsuffixed(value)
}

pub fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

/// A variant of one of the runtime's enums, without its type.
pub fn variant(value: impl std::fmt::Debug) -> TokenStream {
    format!("{value:?}").parse().expect("a derived `Debug` prints Rust")
}

fn float(value: f64, ty: Type) -> TokenStream {
    let name = rust_type(ty);
    match value {
        _ if value.is_nan() => quote!(#name::NAN),
        f64::INFINITY => quote!(#name::INFINITY),
        f64::NEG_INFINITY => quote!(#name::NEG_INFINITY),
        _ => format!("{value:?}_{name}").parse().expect("a finite float is a literal"),
    }
}

/// A constant of a type.
pub fn literal(literal: &Literal, ty: Type) -> TokenStream {
    match (literal, ty) {
        (Literal::Bool(value), Type::Json) => quote!(Json::Bool(#value)),
        (Literal::Int(value), Type::Json) => quote!(Json::Int(#value)),
        (Literal::Float(value), Type::Json) => {
            let value = float(*value, Type::Float8);
            quote!(Json::Float(#value))
        }
        (Literal::Text(text), Type::Json) => quote!(Json::Text(Text::new(#text))),
        (Literal::Bool(value), _) => quote!(#value),
        (Literal::Int(value), _) => {
            format!("{value}_{}", rust_type(ty)).parse().expect("an integer is a literal")
        }
        (Literal::Float(value), _) => float(*value, ty),
        (Literal::Text(text), _) => quote!(Text::new(#text)),
        (Literal::Numeric(Numeric::Finite(decimal)), _) => {
            let (mantissa, scale) = (number(decimal.mantissa()), number(decimal.scale()));
            quote!(Numeric::new(#mantissa, #scale))
        }
        (Literal::Numeric(special), _) => {
            let special = variant(special);
            quote!(Numeric::#special)
        }
        (Literal::Date(value), _) => variant(value),
        (Literal::Time(value), _) => variant(value),
        (Literal::Timestamp(value), _) => variant(value),
        (Literal::Timestamptz(value), _) => variant(value),
        (Literal::Interval(Interval { months, days, micros }), _) => {
            let (months, days, micros) = (number(*months), number(*days), number(*micros));
            quote!(Interval { months: #months, days: #days, micros: #micros })
        }
        (Literal::Unit(unit), _) => {
            let unit = variant(unit);
            quote!(Unit::#unit)
        }
    }
}

/// Appends a constant of a type to a row, as the runtime would.
pub fn pack(literal: Option<&Literal>, ty: Type, row: &mut Vec<u8>) {
    let Some(literal) = literal else { return None::<bool>.pack(row) };
    match (literal, ty) {
        (Literal::Bool(value), Type::Json) => Some(Json::Bool(*value)).pack(row),
        (Literal::Int(value), Type::Json) => Some(Json::Int(*value)).pack(row),
        (Literal::Float(value), Type::Json) => Some(Json::Float(*value)).pack(row),
        (Literal::Text(text), Type::Json) => Some(Json::Text(Text::new(text))).pack(row),
        (Literal::Bool(value), _) => Some(*value).pack(row),
        (Literal::Int(value), Type::Int2) => Some(*value as i16).pack(row),
        (Literal::Int(value), Type::Int4) => Some(*value as i32).pack(row),
        (Literal::Int(value), _) => Some(*value).pack(row),
        (Literal::Float(value), Type::Float4) => Some(*value as f32).pack(row),
        (Literal::Float(value), _) => Some(*value).pack(row),
        (Literal::Numeric(value), _) => Some(*value).pack(row),
        (Literal::Text(text), _) => Some(Text::new(text)).pack(row),
        (Literal::Date(value), _) => Some(*value).pack(row),
        (Literal::Time(value), _) => Some(*value).pack(row),
        (Literal::Timestamp(value), _) => Some(*value).pack(row),
        (Literal::Timestamptz(value), _) => Some(*value).pack(row),
        (Literal::Interval(value), _) => Some(*value).pack(row),
        (Literal::Unit(_), _) => unreachable!("a unit is only ever an argument"),
    }
}
