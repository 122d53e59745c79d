//! What stands between the macro's parentheses.

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Token, Type};

mod keyword {
    syn::custom_keyword!(file);
}

/// Any bindings, and then `"SELECT ..."` or `file = "rules.sql"`.
pub struct Arguments {
    pub bindings: Vec<Binding>,
    pub is_file: bool,
    pub literal: LitStr,
}

/// `readings: Reading`, or `"flow rates": Flow` for a name that is no identifier.
pub struct Binding {
    pub input: String,
    pub span: Span,
    pub ty: Type,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut bindings = Vec::new();
        while input.peek2(Token![:]) {
            bindings.push(input.parse()?);
            input.parse::<Token![,]>()?;
        }
        let is_file = input.parse::<Option<keyword::file>>()?.is_some();
        if is_file {
            input.parse::<Token![=]>()?;
        }
        let literal = input.parse().map_err(|error| {
            syn::Error::new(error.span(), "expected the SQL as a string, or `file = \"rules.sql\"`")
        })?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { bindings, is_file, literal })
    }
}

impl Parse for Binding {
    fn parse(stream: ParseStream<'_>) -> syn::Result<Self> {
        let span = stream.span();
        let input = match stream.parse::<Option<LitStr>>()? {
            Some(name) => name.value(),
            None => Ident::parse_any(stream)?.unraw().to_string(),
        };
        stream.parse::<Token![:]>()?;
        Ok(Self { input, span, ty: stream.parse()? })
    }
}
