//! Gives inputs the user's structs in place of generated ones.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use rulec_compiler::TypedInput;
use syn::Type;
use syn::spanned::Spanned;

use crate::arguments::Binding;

/// The items by which each input takes typed events.
pub fn push_methods(inputs: &[TypedInput], bindings: &[Binding]) -> syn::Result<TokenStream> {
    let mut types = vec![None; inputs.len()];
    for Binding { input: name, span, ty } in bindings {
        let exact = inputs.iter().position(|input| input.name == *name);
        let place = exact.or(inputs.iter().position(|input| input.name.eq_ignore_ascii_case(name)));
        let place = place.ok_or_else(|| syn::Error::new(*span, unknown(name, inputs)))?;
        if types[place].replace(ty).is_some() {
            return Err(syn::Error::new(*span, format!("`{name}` already has a struct")));
        }
    }
    let items = |(input, ty): (&TypedInput, Option<&Type>)| match ty {
        Some(ty) => Ok(fill_in(input.with_users_struct.parse()?, ty)),
        None => Ok(input.with_own_struct.parse()?),
    };
    inputs.iter().zip(types).map(items).collect::<syn::Result<_>>()
}

fn unknown(name: &str, inputs: &[TypedInput]) -> String {
    let names: Vec<_> = inputs.iter().map(|input| format!("`{}`", input.name)).collect();
    let help = match names[..] {
        [] => "declare its columns with `CREATE SOURCE`".to_owned(),
        _ => format!("they declare {}", names.join(", ")),
    };
    format!("the rules declare no stream or table `{name}` with columns\nhelp: {help}")
}

/// Puts the user's type in the code, and the code at the type, where rustc will then show a field
/// that is missing or does not fit.
fn fill_in(code: TokenStream, ty: &Type) -> TokenStream {
    let span = Span::call_site().located_at(ty.span());
    let placed = |token| {
        let mut token = match token {
            TokenTree::Ident(name) if name == TypedInput::PLACEHOLDER => {
                return ty.to_token_stream();
            }
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), fill_in(group.stream(), ty)).into()
            }
            other => other,
        };
        token.set_span(span);
        token.into()
    };
    code.into_iter().map(placed).collect()
}
