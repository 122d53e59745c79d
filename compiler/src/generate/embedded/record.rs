//! The structs and types in which rows and values reach the user.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::generate::names::{Namer, doc};
use crate::generate::value::rust_type;
use crate::types::Type;

/// A public struct with a field for each of some columns.
pub struct Record {
    pub name: Ident,
    /// Each field's name, its column's name, and its type.
    pub fields: Vec<(Ident, String, Type)>,
    /// While a typed event's method is written, code for the event's string that a field passes on, by its place.
    pub given: HashMap<usize, TokenStream>,
}

/// The type in which the user gives and takes a value. It may borrow for `'a`.
pub fn public_type(ty: Type, runtime: &TokenStream) -> TokenStream {
    let name = rust_type(ty);
    match ty {
        Type::Text => quote!(&'a str),
        Type::Bytea | Type::Json => quote!(#runtime::value::#name<'a>),
        Type::Bool | Type::Int2 | Type::Int4 | Type::Int8 | Type::Float4 | Type::Float8 => name,
        _ => quote!(#runtime::value::#name),
    }
}

/// Code that turns a nullable value of the public type into the one that expressions use.
pub fn from_public(value: TokenStream, ty: Type, runtime: &TokenStream) -> TokenStream {
    if ty == Type::Text { quote!(#value.map(#runtime::value::Text::new)) } else { value }
}

impl Record {
    pub fn new(name: Ident, columns: impl Iterator<Item = (String, Type)>, taken: &[&str]) -> Self {
        let mut namer = Namer::avoiding(taken);
        let field = |(column, ty): (String, Type)| {
            (namer.snake(if column == "*" { "fields" } else { &column }), column, ty)
        };
        Self { name, fields: columns.map(field).collect(), given: HashMap::new() }
    }

    pub fn borrows(&self) -> bool {
        self.fields.iter().any(|(.., ty)| matches!(ty, Type::Text | Type::Bytea | Type::Json))
    }

    pub fn ty(&self, lifetime: &TokenStream) -> TokenStream {
        let name = &self.name;
        if self.borrows() { quote!(#name<#lifetime>) } else { quote!(#name) }
    }

    /// The struct, with any `more` fields at its end.
    pub fn definition(
        &self,
        about: &str,
        runtime: &TokenStream,
        more: Option<TokenStream>,
    ) -> TokenStream {
        let fields = self.fields.iter().map(|(field, column, ty)| {
            let (about, ty) = (doc(&format!("The column `{column}`.")), public_type(*ty, runtime));
            quote!(#about pub #field: ::core::option::Option<#ty>,)
        });
        let (about, ty) = (doc(about), self.ty(&quote!('a)));
        quote! {
            #about
            #[allow(dead_code)]
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct #ty { #(#fields)* #more }
        }
    }

    /// Code for the pipeline's module that makes the struct from its columns' values.
    pub fn construct(&self, values: &[TokenStream], more: Option<TokenStream>) -> TokenStream {
        let fields = self.fields.iter().zip(values).enumerate();
        let fields =
            fields.map(|(place, ((field, _, ty), value))| match (ty, self.given.get(&place)) {
                (Type::Text, Some(given)) => {
                    quote!(#field: Option::map(#value, |__text| embed::as_str(__text, #given)),)
                }
                (Type::Text, None) => quote!(#field: Option::map(#value, Text::as_str),),
                _ => quote!(#field: #value,),
            });
        let name = &self.name;
        quote!(super::#name { #(#fields)* #more })
    }
}
