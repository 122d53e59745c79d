//! The methods that take events and changes to tables.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use rulec_runtime::pipeline::{Change, InputKind};

use super::record::{Record, from_public};
use super::{Api, TypedInput};
use crate::generate::names::doc;
use crate::generate::scope::Scope;
use crate::generate::value::index;
use crate::generate::{Generator, unless_unused, uses};
use crate::plan::{ColumnId, Input, Op, SourceField};

/// The field by which an event deletes the row with its key.
const CHANGE_FIELD: &str = "$op";

/// An input that declares columns, and the pipeline's method that takes their values as a tuple.
struct Typed<'p> {
    input: &'p Input,
    record: Record,
    /// The fields that the rules read, in the order of the tuple.
    read: &'p [SourceField],
    method: Ident,
    /// Whether the method itself needs the context. Statements and flushes may too.
    uses_context: bool,
}

impl Typed<'_> {
    /// The record's field for a column, if the column is declared.
    fn field(&self, column: ColumnId) -> Option<&Ident> {
        let place = self.input.columns.iter().position(|declared| *declared == column)?;
        Some(&self.record.fields[place].0)
    }

    /// Code that runs the rules on an event. Fields that `value` has no code for are null.
    fn run(&self, value: impl Fn(&SourceField) -> Option<TokenStream>) -> TokenStream {
        let null = quote!(::core::option::Option::None);
        let values = self.read.iter().map(|field| value(field).unwrap_or(null.clone()));
        let Self { method, uses_context, .. } = self;
        quote!(self.0.push(#uses_context || generated::HAS_MORE_WORK, &mut { __emit }, |__rules, __fields, __out| __rules.#method((#(#values,)*), __fields.cx, __out)))
    }
}

impl<'p> Generator<'p> {
    /// Adds the methods of an input. Those for its typed events come back, for the macro to choose from.
    pub(super) fn input_methods(&mut self, number: usize, api: &mut Api) -> Option<TypedInput> {
        let (input, count) = (&self.plan.inputs[number], self.plan.inputs.len());
        let is_stream = |input: &usize| self.analysed.input_kind(*input) == InputKind::Stream;
        let is_only = count == 1 || (0..count).filter(is_stream).eq([number]);
        let push = if is_only { "push".to_owned() } else { format!("push {}", input.name) };
        let [push, push_json] =
            [&push, &format!("{push} json")].map(|name| api.methods.snake(name));
        let (Api { output, result, .. }, position) = (&*api, index(number));
        let about = doc(&format!(
            "Processes JSON for `{}`: an object, an array of them, or several lines.",
            input.name
        ));
        api.add_method(quote! {
            #about
            pub fn #push_json(&mut self, json: &[u8], mut emit: impl FnMut(#output)) -> #result {
                self.0.push_json(#position, json, &mut emit)
            }
        });
        let typed = self.typed(input, api)?;
        self.delete_method(&typed, api);
        Some(push_methods(&typed, &push, api))
    }

    fn typed(&mut self, input: &'p Input, api: &mut Api) -> Option<Typed<'p>> {
        let Op::Source(source) = &self.plan[input.source].op else { return None };
        if input.columns.is_empty() {
            return None;
        }
        let mut scope = Scope::new(self.plan);
        for (place, field) in source.fields.iter().enumerate() {
            let (value, ty) = (syn::Index::from(place), self.plan[field.column].ty);
            scope.defer_code(field.column, from_public(quote!(event.#value), ty, &api.runtime));
        }
        self.note_given(&source.fields);
        self.pass_on(input.source, &mut scope);
        self.note_given(&[]);
        let (body, method) = (scope.finish(), format_ident!("{}_typed", self.name(input.source)));
        let types = source.fields.iter().map(|field| api.public_type(self.plan[field.column].ty));
        let event = unless_unused(quote!(event: (#(Option<#types>,)*)), &body);
        self.methods.push(quote! {
            #[inline]
            pub(super) fn #method<'a>(&self, #event, cx: &Context, out: &mut impl FnMut(Output<'_>)) {
                #body
                self.commit(cx, out);
            }
        });
        let uses_context = uses(&body, &format_ident!("cx"));
        let record = self.record(api.types.camel(&input.name), &input.columns);
        Some(Typed { input, record, read: &source.fields, method, uses_context })
    }

    /// Tells each output which of its columns are these `fields` of the variable `event`.
    fn note_given(&mut self, fields: &[SourceField]) {
        for (output, row_type) in &mut self.row_types {
            let Op::Output { values, .. } = &self.plan[self.plan.outputs[*output].node].op else {
                continue;
            };
            let given = values.iter().enumerate().filter_map(|(place, value)| {
                let field = fields.iter().position(|field| value.as_column() == Some(field.column));
                let field = syn::Index::from(field?);
                Some((place, quote!(event.#field)))
            });
            row_type.record.given = given.collect();
        }
    }

    /// The input's columns that hold its table's primary key, if an event can delete by it.
    fn deleting_key(&self, input: &Input) -> Option<Vec<ColumnId>> {
        self.analysed.nodes().find_map(|node| {
            let Op::Write { table, values, action: Change::Delete } = &self.plan[node].op else {
                return None;
            };
            let Op::Table(table) = &self.plan[*table].op else { return None };
            let given = |key: &ColumnId| {
                let place = table.columns.iter().position(|column| column == key)?;
                let is_written =
                    |column: &&ColumnId| self.plan[**column].name == self.plan[*key].name;
                let plain = values[place].as_column().filter(|own| input.columns.contains(own));
                plain.or(input.columns.iter().find(is_written).copied())
            };
            let is_own = self.plan[node].once.is_none() && self.plan[node].owner == input.name;
            table.key.iter().map(given).collect::<Option<_>>().filter(|_| is_own)
        })
    }

    fn delete_method(&self, typed: &Typed<'_>, api: &mut Api) {
        let is_change = |field: &SourceField| {
            field.path == [CHANGE_FIELD] && typed.field(field.column).is_none()
        };
        let key = self.deleting_key(typed.input).filter(|_| typed.read.iter().any(is_change));
        let Some(key) = key else { return };
        let body = typed.run(|field| {
            let given = typed.field(field.column).filter(|_| key.contains(&field.column));
            let value =
                given.map(|name| quote!(#name)).or(is_change(field).then(|| quote!("delete")))?;
            Some(quote!(::core::option::Option::Some(#value)))
        });
        let method = api.methods.snake(&format!("delete {}", typed.input.name));
        let parameters = key.iter().map(|&column| {
            let (name, ty) = (typed.field(column), api.public_type(self.plan[column].ty));
            quote!(#name: #ty)
        });
        let Api { output, result, .. } = &*api;
        let about =
            doc(&format!("Deletes the row of `{}` with this key, if any.", typed.input.name));
        api.add_method(quote! {
            #about
            pub fn #method<'a>(&mut self, #(#parameters,)* __emit: impl FnMut(#output)) -> #result { #body }
        });
    }
}

/// A generated field's name, except that a keyword is a raw identifier: `r#type` and not `type_column`.
fn as_user_names(field: &Ident, column: &str) -> Ident {
    let keyword = Some(column.to_lowercase()).filter(|word| *field == format!("{word}_column"));
    keyword.and_then(|word| syn::parse_str(&format!("r#{word}")).ok()).unwrap_or(field.clone())
}

/// The two forms of the method `push`: for a generated struct, and for one of the user's.
fn push_methods(typed: &Typed<'_>, push: &Ident, api: &Api) -> TypedInput {
    let (Api { runtime, output, result, .. }, name) = (api, &typed.input.name);
    let method = |event: TokenStream, body: TokenStream| {
        let about = doc(&format!("Processes an event of `{name}`."));
        quote! {
            #[allow(dead_code, unused_variables)]
            impl Rule {
                #about
                #[inline]
                pub fn #push(&mut self, event: #event, __emit: impl FnMut(#output)) -> #result { #body }
            }
        }
    };
    let own = typed.run(|field| typed.field(field.column).map(|field| quote!(event.#field)));
    let own = method(typed.record.ty(&quote!('_)), own);
    let definition = typed.record.definition(&format!("An event of `{name}`."), runtime, None);
    let bound = typed.run(|field| {
        let (column, field) = (field.path.join("."), typed.field(field.column)?);
        let field = as_user_names(field, &column);
        Some(quote!(__fields.get(&event.#field, #column)))
    });
    let placeholder = format_ident!("{}", TypedInput::PLACEHOLDER);
    TypedInput {
        name: name.clone(),
        with_own_struct: quote!(#[derive(Default)] #definition #own).to_string(),
        with_users_struct: method(quote!(&#placeholder), bound).to_string(),
    }
}
