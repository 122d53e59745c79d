//! Reading the current rows of tables and materialized views.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use rulec_runtime::pipeline::OutputKind;

use super::Api;
use super::record::Record;
use crate::generate::Generator;
use crate::generate::manifest::shown_columns;
use crate::generate::names::doc;
use crate::generate::scope::Scope;
use crate::generate::value::{rust_type, tuple};
use crate::optimise::Target;
use crate::plan::{Expr, NodeId, Op};
use crate::types::Type;

impl<'p> Generator<'p> {
    /// Whether an output's rows are kept for the host to read, and not written.
    pub(in crate::generate) fn is_kept(&self, output: usize) -> bool {
        self.target == Target::Embedded && self.plan.outputs[output].kind == OutputKind::View
    }

    /// Gives such an output a store. Its rows age as those of its view do.
    pub(in crate::generate) fn declare_kept(&mut self, node: NodeId) {
        let (name, view) = (self.name(node), self.plan[node].inputs[0]);
        let (now, retain_for) = (self.age(view), self.retain_rows_for(view));
        if retain_for.is_some() {
            self.flushes.insert(node, quote!(self.#name.borrow_mut().expire(#now);));
        }
        self.state(node, quote!(view::Store), quote!(view::Store::default() #retain_for));
    }

    pub(in crate::generate) fn take_kept(
        &self,
        node: NodeId,
        values: &[Expr],
        scope: &mut Scope<'p>,
    ) {
        let (name, now) = (self.name(node), self.age(self.plan[node].inputs[0]));
        let (values, sign) = (scope.values(values), scope.sign.clone());
        scope.push(quote!(self.#name.borrow_mut().push(row::pack(&#values, cx), #sign, #now);));
    }

    /// Adds the method that reads a node's rows, if it is a table or a kept output.
    pub(super) fn read_method(&mut self, node: NodeId, api: &mut Api) {
        let owner = &self.plan[node].owner;
        let mut name = || api.types.camel(&format!("{owner} row"));
        let (record, types, rows): (_, Vec<_>, _) = match &self.plan[node].op {
            Op::Table(table) => {
                let types = table.columns.iter().map(|&column| self.plan[column].ty).collect();
                (self.record(name(), shown_columns(table)), types, self.table(node))
            }
            Op::Output { index, values, .. } if self.is_kept(*index) => {
                let (record, field) = (self.output_record(name(), *index, &[]), self.name(node));
                (
                    record,
                    values.iter().map(|value| value.ty).collect(),
                    quote!(self.#field.borrow()),
                )
            }
            _ => return,
        };
        let method = api.methods.snake(&format!("read {owner}"));
        let (inner, ty) = (format_ident!("{}_read", self.name(node)), record.ty(&quote!('_)));
        let row = unpack(&record, &types);
        self.methods.push(quote! {
            pub(super) fn #inner(&self, mut visit: impl FnMut(super::#ty)) {
                #rows.replay(&mut |row, _| visit(#row));
            }
        });
        api.items.extend(record.definition(&format!("A row of `{owner}`."), &api.runtime, None));
        let about =
            doc(&format!("Shows `visit` each row that `{owner}` has now, in no set order."));
        api.add_method(quote! {
            #about
            pub fn #method(&self, visit: impl FnMut(#ty)) {
                self.0.pipeline().#inner(visit);
            }
        });
    }
}

/// Code that makes a record from the first columns of a `row` that has these types.
fn unpack(record: &Record, types: &[Type]) -> TokenStream {
    let values = (0..types.len()).map(|place| format_ident!("_{place}"));
    let values: Vec<_> = values.map(|value| quote!(#value)).collect();
    let types = tuple(types.iter().map(|ty| rust_type(*ty)).map(|ty| quote!(Option<#ty>)));
    let (pattern, row) = (tuple(&values), record.construct(&values, None));
    quote!({ let #pattern: #types = row::unpack(row); #row })
}
