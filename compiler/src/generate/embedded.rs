//! What `rule!` expands to: the same pipeline, behind a struct `Rule` with typed events and results.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use rulec_runtime::pipeline::{InputKind, OutputKind};

use super::Generator;
use super::names::{Namer, doc};
use super::scope::Scope;
use super::value::{index, rust_type};
use crate::analyse::Analysed;
use crate::optimise::Target;
use crate::plan::{Input, Op, Output};
use crate::types::Type;

/// A public struct with a field for each of some columns.
struct Record {
    name: Ident,
    fields: Vec<(Ident, String, Type)>,
}

/// The struct for an output's rows.
pub struct RowType {
    record: Record,
    is_changing: bool,
    /// Its variant of `Output`, if there are several outputs.
    variant: Option<Ident>,
}

impl Record {
    fn new(name: Ident, columns: impl Iterator<Item = (String, Type)>, taken: &[&str]) -> Self {
        let mut namer = Namer::avoiding(taken);
        Self {
            name,
            fields: columns
                .map(|(column, ty)| {
                    (namer.snake(if column == "*" { "fields" } else { &column }), column, ty)
                })
                .collect(),
        }
    }

    fn borrows(&self) -> bool {
        self.fields.iter().any(|(.., ty)| matches!(ty, Type::Text | Type::Bytea | Type::Json))
    }

    fn ty(&self, lifetime: &TokenStream) -> TokenStream {
        let name = &self.name;
        if self.borrows() { quote!(#name<#lifetime>) } else { quote!(#name) }
    }

    fn definition(
        &self,
        about: &str,
        runtime: &TokenStream,
        derives: &TokenStream,
        more: Option<TokenStream>,
    ) -> TokenStream {
        let fields = self.fields.iter().map(|(field, column, ty)| {
            let (about, name) = (doc(&format!("The column `{column}`.")), rust_type(*ty));
            let ty = match ty {
                Type::Text => quote!(&'a str),
                Type::Bytea | Type::Json => quote!(#runtime::value::#name<'a>),
                Type::Bool | Type::Int2 | Type::Int4 | Type::Int8 | Type::Float4 | Type::Float8 => {
                    name
                }
                _ => quote!(#runtime::value::#name),
            };
            quote!(#about pub #field: ::core::option::Option<#ty>,)
        });
        let (about, ty) = (doc(about), self.ty(&quote!('a)));
        quote!(#about #[derive(Clone, Copy, Debug, PartialEq #derives)] pub struct #ty { #(#fields)* #more })
    }
}

impl RowType {
    /// Code that makes the `Output` for a row.
    pub fn construct(&self, change: &TokenStream, values: &[TokenStream]) -> TokenStream {
        let fields = self.record.fields.iter().zip(values).map(|((field, _, ty), value)| {
            if *ty == Type::Text {
                quote!(#field: Option::map(#value, Text::as_str),)
            } else {
                quote!(#field: #value,)
            }
        });
        let (name, change) = (&self.record.name, self.is_changing.then(|| quote!(change: #change)));
        let row = quote!(super::#name { #(#fields)* #change });
        self.variant.as_ref().map_or(row.clone(), |variant| quote!(super::Output::#variant(#row)))
    }
}

/// The items that `rule!` expands to. `runtime` is the path of the runtime crate.
pub fn embedded(analysed: &Analysed, name: &str, runtime: &TokenStream) -> TokenStream {
    let mut generator = Generator::new(analysed, Target::Embedded);
    let mut types = Namer::avoiding(&["Rule", "Output"]);
    let (outputs, output_type) = generator.output_types(&mut types, runtime);
    let mut methods = Namer::default();
    let streams = (0..analysed.plan.inputs.len())
        .filter(|&input| analysed.input_kind(input) == InputKind::Stream)
        .count();
    let inputs = analysed.plan.inputs.iter().enumerate().map(|(number, input)| {
        let is_only = analysed.plan.inputs.len() == 1
            || streams == 1 && analysed.input_kind(number) == InputKind::Stream;
        let push = if is_only { "push".to_owned() } else { format!("push {}", input.name) };
        let push = [methods.snake(&push), methods.snake(&format!("{push} json"))];
        generator.input_methods(number, input, &push, &mut types, runtime, &output_type)
    });
    let (events, pushes): (Vec<_>, Vec<_>) = inputs.unzip();
    let (manifest, rules) = (generator.manifest(name, ""), generator.rules());
    let result = quote!(::core::result::Result<(), #runtime::embed::Rejects>);
    quote! {
        #(#events)*
        #outputs

        /// The compiled rules, with their state.
        pub struct Rule(#runtime::embed::Host<generated::Rules>);

        impl ::core::default::Default for Rule {
            fn default() -> Self {
                Self::new()
            }
        }

        #[allow(dead_code)]
        impl Rule {
            /// Rules that have seen no event.
            pub fn new() -> Self {
                Self(#runtime::embed::Host::new(generated::Rules::new(), &generated::MANIFEST))
            }

            #(#pushes)*

            /// Says what time it is, and emits the windows and alerts that have come due with no event.
            pub fn tick(&mut self, now: ::std::time::SystemTime, mut emit: impl FnMut(#output_type)) -> #result {
                self.0.tick(now, &mut emit)
            }

            /// Ends the input, and emits what was waiting for more.
            pub fn finish(self, mut emit: impl FnMut(#output_type)) -> #result {
                self.0.finish(&mut emit)
            }
        }

        #[allow(clippy::all, clippy::pedantic)]
        mod generated {
            use #runtime::prelude::*;

            type Output<'a> = super::OutputOf<'a>;

            pub(super) #manifest
            #rules
        }
    }
}

impl<'p> Generator<'p> {
    /// Defines `Output`, and gives its name with any lifetime left out.
    fn output_types(
        &mut self,
        types: &mut Namer,
        runtime: &TokenStream,
    ) -> (TokenStream, TokenStream) {
        let outputs: Vec<_> = self
            .plan
            .outputs
            .iter()
            .enumerate()
            .filter(|(_, output)| output.kind != OutputKind::View)
            .collect();
        let (mut definitions, mut variants, mut variant_names, mut borrows) =
            (TokenStream::new(), Vec::new(), Namer::default(), false);
        for &(number, Output { name, columns, node, kind, .. }) in &outputs {
            let Op::Output { values, .. } = &self.plan[*node].op else { continue };
            let variant = (outputs.len() > 1).then(|| variant_names.camel(name));
            let record = if variant.is_some() {
                types.camel(&format!("{name} row"))
            } else {
                format_ident!("Output")
            };
            let is_changing = self.plan[*node].changing && *kind != OutputKind::Query;
            let record = Record::new(
                record,
                columns.iter().zip(values).map(|((name, _), value)| (name.clone(), value.ty)),
                if is_changing { &["change"] } else { &[] },
            );
            let change = is_changing.then(|| quote!(#[doc = " What this row does to the result."] pub change: #runtime::pipeline::Change));
            let about = format!("A row of `{name}`.");
            definitions.extend(record.definition(&about, runtime, &quote!(), change));
            let (about, ty) = (doc(&about), record.ty(&quote!('a)));
            variants.extend(variant.as_ref().map(|variant| quote!(#about #variant(#ty))));
            borrows |= record.borrows();
            self.row_types.insert(number, RowType { record, is_changing, variant });
        }
        let (named, elided) = if borrows {
            (quote!(Output<'a>), quote!(Output<'_>))
        } else {
            (quote!(Output), quote!(Output))
        };
        if outputs.len() != 1 {
            definitions.extend(quote!(#[doc = " A row of any rule."] #[derive(Clone, Copy, Debug, PartialEq)] pub enum #named { #(#variants),* }));
        }
        (quote!(#definitions type OutputOf<'a> = #named;), elided)
    }

    /// The struct for an input's events, if it declares columns, and the methods that push them.
    fn input_methods(
        &mut self,
        number: usize,
        input: &Input,
        [push, push_json]: &[Ident; 2],
        types: &mut Namer,
        runtime: &TokenStream,
        output: &TokenStream,
    ) -> (TokenStream, TokenStream) {
        let (result, position) =
            (quote!(::core::result::Result<(), #runtime::embed::Rejects>), index(number));
        let about = doc(&format!(
            "Processes JSON for `{}`: an object, an array of them, or several lines.",
            input.name
        ));
        let json = quote!(#about pub fn #push_json(&mut self, json: &[u8], mut emit: impl FnMut(#output)) -> #result { self.0.push_json(#position, json, &mut emit) });
        let Op::Source(source) = &self.plan[input.source].op else { return (quote!(), json) };
        if input.columns.is_empty() {
            return (quote!(), json);
        }
        let record = Record::new(
            types.camel(&input.name),
            input
                .columns
                .iter()
                .map(|&column| (self.plan[column].name.clone(), self.plan[column].ty)),
            &[],
        );
        let mut scope = Scope::new(self.plan);
        for (column, (field, _, ty)) in input
            .columns
            .iter()
            .zip(&record.fields)
            .filter(|(column, _)| source.fields.iter().any(|field| field.column == **column))
        {
            scope.defer_code(
                *column,
                if *ty == Type::Text {
                    quote!(event.#field.map(Text::new))
                } else {
                    quote!(event.#field)
                },
            );
        }
        for field in source.fields.iter().filter(|field| !input.columns.contains(&field.column)) {
            let ty = rust_type(self.plan[field.column].ty);
            scope.defer_code(field.column, quote!(None::<#ty>));
        }
        self.pass_on(input.source, &mut scope);
        let (body, method, ty) = (
            scope.finish(),
            format_ident!("{}_typed", self.name(input.source)),
            record.ty(&quote!('_)),
        );
        let event = super::unless_unused(quote!(event: super::#ty), &body);
        self.methods.push(quote!(#[inline] pub(super) fn #method(&self, #event, cx: &Context, out: &mut impl FnMut(Output<'_>)) { #body self.commit(cx, out); }));
        let about = doc(&format!("Processes an event of `{}`.", input.name));
        let typed = quote! {
            #about
            #[inline]
            pub fn #push(&mut self, event: #ty, mut emit: impl FnMut(#output)) -> #result {
                self.0.run(&mut emit, |rules, cx, out| rules.#method(event, cx, out))
            }
        };
        (
            record.definition(
                &format!("An event of `{}`.", input.name),
                runtime,
                &quote!(, Default),
                None,
            ),
            quote!(#typed #json),
        )
    }
}
