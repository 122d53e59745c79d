//! What a binary needs in order to serve its clocks, tables and views.

use proc_macro2::TokenStream;
use quote::quote;

use super::Generator;
use super::manifest::shown_columns;
use super::scope::Scope;
use super::value::index;
use crate::optimise::Target;
use crate::plan::{Join, JoinMethod, NodeId, Op};

impl Generator<'_> {
    /// Those methods of `Pipeline` whose defaults do not do.
    pub(super) fn inspection(&self) -> TokenStream {
        if self.target != Target::Binary {
            return quote!();
        }
        let (clocks, tables) = (self.clocks(), self.table_methods());
        quote!(#clocks #tables)
    }

    /// Code that ages the served rows of a view over a join. Other operators take back what they forget.
    pub(super) fn expire_served(&self, store: NodeId) -> Option<TokenStream> {
        let retention = self.retention(store).filter(|_| self.target == Target::Binary)?;
        let mut readers = self.analysed.readers(store).iter();
        let output = readers.find_map(|(reader, _)| match self.plan[*reader].op {
            Op::Output { index: output, .. } => Some(index(output)),
            _ => None,
        })?;
        let now = self.age(store);
        self.outlives_its_input(store).then(|| quote!(out.expire(#output, #now, #retention);))
    }

    pub(super) fn outlives_its_input(&self, node: NodeId) -> bool {
        let node = &self.plan[node];
        let is_endless =
            |&input: &NodeId| self.plan[input].from_stream && !self.plan[input].changing;
        node.changing
            && match node.op {
                Op::Join(Join { method: JoinMethod::Revised { .. }, .. })
                    if node.aging.is_some() =>
                {
                    true
                }
                Op::Union { .. } if node.inputs.iter().any(is_endless) => true,
                Op::Group(_) | Op::Top(_) | Op::Over(_) => false,
                _ => node.inputs.iter().any(|&input| self.outlives_its_input(input)),
            }
    }

    fn clocks(&self) -> Option<TokenStream> {
        let mut clocks = Vec::new();
        for stamp in
            self.analysed.nodes().filter(|&node| matches!(self.plan[node].op, Op::Stamp(_)))
        {
            let (clock, streams) = (self.name(stamp), self.analysed.streams(stamp));
            clocks.extend(
                streams
                    .into_iter()
                    .map(index)
                    .map(|stream| quote!((#stream, self.#clock.progress()))),
            );
        }
        (!clocks.is_empty()).then(|| {
            quote!(
                fn clocks(&self) -> Vec<(usize, time::Progress)> {
                    vec![#(#clocks),*]
                }
            )
        })
    }

    fn table_methods(&self) -> Option<TokenStream> {
        let (mut reads, mut checks) = (Vec::new(), Vec::new());
        for (number, node, table) in self.tables() {
            let (input, rows, shown) = (index(number), self.table(node), shown_columns(table));
            let mut scope = Scope::new(self.plan);
            scope.bind(&table.columns, shown, quote!(row::unpack(row)));
            let values: Vec<_> = shown.iter().map(|&column| scope.column(column)).collect();
            scope.push(quote!(out(&[#(Datum::from(#values)),*]);));
            let read = scope.finish();
            reads.push(quote!(if input == #input { #rows.replay(&mut |row, _| { #read }); }));

            let Op::Source(source) = &self.plan[self.plan.inputs[number].source].op else {
                continue;
            };
            let fields = (0..source.fields.len()).map(|field| self.read_field(source, field, None));
            checks.push(quote!(if input == #input { batch.each(0, cx, |event| { #(_ = #fields;)* None }); }));
        }
        (!reads.is_empty()).then(|| {
            quote! {
                fn table_rows(&self, input: usize, out: &mut dyn FnMut(&[Datum<'_>])) { #(#reads)* }

                fn check_rows(&self, input: usize, batch: &Batch, cx: &Context) { #(#checks)* }
            }
        })
    }
}
