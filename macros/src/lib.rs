//! The `rule!` macro of `rulec`. Use it through that crate.

mod arguments;
mod binding;
mod message;

use std::path::PathBuf;
use std::sync::Mutex;

use arguments::Arguments;
use message::Origin;
use proc_macro2::TokenStream;
use quote::quote;
use rulec_compiler::Embedding;
use rulec_compiler::diagnostic::Diagnostic;

#[allow(missing_docs)] // `rulec` documents it, where the examples can run.
#[proc_macro]
pub fn rule(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    // `compile` sets a switch for the whole process, and an editor may expand on several threads.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    syn::parse(input).and_then(expand).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(Arguments { bindings, is_file, literal }: Arguments) -> syn::Result<TokenStream> {
    let error = |message: String| syn::Error::new(literal.span(), message);
    let (source, origin, dependency) = if is_file {
        let path = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default())
            .join(literal.value());
        let source = std::fs::read_to_string(&path)
            .map_err(|cause| error(format!("cannot read `{}`: {cause}", literal.value())))?;
        let path = path.to_string_lossy();
        // Makes cargo expand the macro again when the file changes.
        (
            source,
            Origin::file(literal.value()),
            Some(quote!(
                const _: &[u8] = include_bytes!(#path);
            )),
        )
    } else {
        (literal.value(), Origin::literal(&literal), None)
    };
    let Embedding { items, inputs } = compile(&origin.file, &source).map_err(|diagnostics| {
        let errors = diagnostics
            .iter()
            .filter(|diagnostic| !diagnostic.is_warning)
            .map(|diagnostic| error(origin.describe(diagnostic, &source)));
        let combined = errors.reduce(|mut all, next| {
            all.combine(next);
            all
        });
        combined.unwrap_or_else(|| error("the rules do not compile".to_owned()))
    })?;
    let items: TokenStream = items.parse()?;
    let pushes = binding::push_methods(&inputs, &bindings)?;
    Ok(quote!(#dependency #items #pushes))
}

/// The compiler works on a thread of its own, where rustc's tokens cannot be made.
fn compile(name: &str, source: &str) -> Result<Embedding, Vec<Diagnostic>> {
    proc_macro2::fallback::force();
    let items = rulec_compiler::embed(name, source, "::rulec::runtime");
    proc_macro2::fallback::unforce();
    items
}
