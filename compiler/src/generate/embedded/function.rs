//! Calls of the user's Rust functions.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::Api;
use super::record::from_public;
use crate::generate::value::rust_type;
use crate::plan::DeclaredFunction;
use crate::types::Type;

/// The function that expressions call in place of the user's. It stands where the macro does, so that
/// the user's path means what it would there.
pub fn wrapper(function: &DeclaredFunction, api: &Api) -> TokenStream {
    let DeclaredFunction { name, path, parameters, overload, .. } = function;
    let runtime = &api.runtime;
    let inner_type = |ty: Type| match ty {
        Type::Text => quote!(#runtime::value::Text<'a>),
        _ => api.public_type(ty),
    };
    let names: Vec<_> = (0..parameters.len()).map(|place| format_ident!("__{place}")).collect();
    let types = parameters.iter().map(|ty| inner_type(*ty));
    let arguments = names
        .iter()
        .zip(parameters)
        .map(|(name, ty)| if *ty == Type::Text { quote!(#name.as_str()) } else { quote!(#name) });
    let path: TokenStream = path.parse().expect("the binder has checked the path");
    let (method, returns) = (format_ident!("{}", function.wrapper()), overload.returns);
    let value =
        from_public(quote!(#runtime::embed::result(&result, #name, __cx)), returns, runtime);
    let value = match returns {
        // The result may own what the value borrows, so that is copied to the arena.
        Type::Text | Type::Bytea | Type::Json => {
            let ty = rust_type(returns);
            quote! {
                let value: ::core::option::Option<#runtime::value::#ty<'_>> = #value;
                #runtime::row::unpack(#runtime::row::pack(&value, __cx))
            }
        }
        _ => value,
    };
    let kept = inner_type(returns);
    quote! {
        #[inline]
        fn #method<'a>(#(#names: #types,)* __cx: &'a #runtime::Context) -> ::core::option::Option<#kept> {
            let result = #path(#(#arguments),*);
            #value
        }
    }
}
