//! Writing results.

use proc_macro2::TokenStream;
use quote::quote;

use super::Generator;
use super::scope::Scope;
use super::value::{index, option, rust_type, tuple};
use crate::optimise::Target;
use crate::plan::{ColumnId, Expr, NodeId};

impl<'p> Generator<'p> {
    fn write(&self, output: usize, change: &TokenStream, values: &[TokenStream]) -> TokenStream {
        match self.target {
            Target::Binary => {
                let output = index(output);
                let turn =
                    (!self.shard_keys.is_empty()).then(|| quote!(out.set_turn(cx.turns.now());));
                quote!(#turn out.write(#output, #change, &[#(Datum::from(#values)),*]);)
            }
            Target::Embedded => {
                let row = self.row_types[&output].construct(change, values);
                quote!(out(#row);)
            }
        }
    }

    pub(super) fn take_output(
        &mut self,
        node: NodeId,
        output: usize,
        values: &[Expr],
        key: Option<&[ColumnId]>,
        scope: &mut Scope<'p>,
    ) {
        if self.is_kept(output) {
            return self.take_kept(node, values, scope);
        }
        if !self.plan[node].changing {
            let values: Vec<_> = values.iter().map(|value| scope.value(value)).collect();
            return scope.push(self.write(output, &quote!(Change::Insert), &values));
        }
        let key = option(key.map(|key| {
            scope.key(&key.iter().map(|&column| self.plan.read(column)).collect::<Vec<_>>())
        }));
        let (name, values, sign) = (self.name(node), scope.values(values), scope.sign.clone());
        scope.push(quote!(self.#name.borrow_mut().push(row::pack(&#values, cx), #key, #sign);));
    }

    /// A changing output is written at the end of each event, when what cancels out has.
    pub(super) fn declare_output(&mut self, node: NodeId, output: usize, values: &[Expr]) {
        if self.is_kept(output) {
            return self.declare_kept(node);
        }
        if !self.plan[node].changing {
            return;
        }
        let (name, mut scope) = (self.name(node), Scope::new(self.plan));
        let variables: Vec<_> = self.plan.outputs[output]
            .columns
            .iter()
            .map(|(name, _)| scope.temporary(name))
            .map(|variable| quote!(#variable))
            .collect();
        let (pattern, types) = (
            tuple(&variables),
            tuple(values.iter().map(|value| rust_type(value.ty)).map(|ty| quote!(Option<#ty>))),
        );
        let write = if self.plan.outputs[output].drops_deletes {
            let write = self.write(output, &quote!(Change::Insert), &variables);
            quote!(if change != Change::Delete { #write })
        } else {
            self.write(output, &quote!(change), &variables)
        };
        self.state(node, quote!(view::Changes), quote!(view::Changes::default()));
        self.flushes.insert(node, quote!(self.#name.borrow_mut().flush(&mut |row, change| self.#name(row, change, cx, out));));
        let about = format!("Writes a change to `{}`.", self.plan.outputs[output].name);
        self.method(
            &name,
            &about,
            &[quote!(row: &[u8]), quote!(change: Change)],
            quote!(),
            quote!(let #pattern: #types = row::unpack(row); #write),
        );
    }
}
