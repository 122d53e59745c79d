//! Rust identifiers for SQL names, which can be any text.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// The most characters of a name that its identifier keeps.
const LONGEST: usize = 48;

/// Hands out identifiers that differ from each other.
#[derive(Clone, Default)]
pub struct Namer(HashSet<String>);

impl Namer {
    /// A namer that avoids some names.
    pub fn avoiding(taken: &[&str]) -> Self {
        Self(taken.iter().map(|name| (*name).to_owned()).collect())
    }

    /// A name for a variable, field or function.
    pub fn snake(&mut self, name: &str) -> Ident {
        self.unique(ascii(name).to_snake_case(), "column", "_")
    }

    /// A name for a type or variant.
    pub fn camel(&mut self, name: &str) -> Ident {
        self.unique(ascii(name).to_upper_camel_case(), "Row", "")
    }

    fn unique(&mut self, name: String, prefix: &str, separator: &str) -> Ident {
        let name = match name.chars().next() {
            None => prefix.to_owned(),
            Some('0'..='9') => format!("{prefix}{separator}{name}"),
            Some(_) if name == "gen" || syn::parse_str::<Ident>(&name).is_err() => {
                format!("{name}{separator}{prefix}")
            }
            Some(_) => name,
        };
        let numbered = (2..).map(|number| format!("{name}{separator}{number}"));
        let free = [name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| !self.0.contains(name))
            .unwrap_or_default();
        self.0.insert(free.clone());
        format_ident!("{free}")
    }
}

fn ascii(name: &str) -> String {
    name.chars()
        .take(LONGEST)
        .map(|character| if character.is_ascii_alphanumeric() { character } else { ' ' })
        .collect()
}

/// A doc comment, in which text from the rule file stays text. No text gives no comment.
pub fn doc(text: &str) -> TokenStream {
    let is_plain = |character: char| {
        character.is_ascii_graphic() || character == ' ' || character.is_alphanumeric()
    };
    let text: String = text
        .chars()
        .take(200)
        .map(|character| if is_plain(character) { character } else { ' ' })
        .collect();
    let text = format!(" {}", text.replace("```", "`").trim());
    if text == " " { quote!() } else { quote!(#[doc = #text]) }
}
