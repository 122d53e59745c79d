//! A join of rows with the results of their own window. Its code is part of that window's.

use proc_macro2::TokenStream;
use quote::quote;

use super::Generator;
use super::scope::Scope;
use crate::plan::{Expr, Join, JoinMethod, NodeId, Op};

impl<'p> Generator<'p> {
    /// The joins that keep the rows of a window, and as which side.
    fn joins_of(&self, window: NodeId) -> impl Iterator<Item = (NodeId, usize)> {
        self.analysed.nodes().filter_map(move |node| match self.plan[node].op {
            Op::Join(Join { method: JoinMethod::OwnWindow { window: own, side }, .. })
                if own == window =>
            {
                Some((node, side))
            }
            _ => None,
        })
    }

    /// Code that keeps the current row beside the open window whose number is `number`.
    pub(super) fn keep_window_rows(&self, window: NodeId, scope: &Scope<'p>) -> TokenStream {
        let keep = |(join, side): (NodeId, usize)| {
            let mut scope = scope.nested();
            if let Op::Rename(pairs) = &self.plan[self.plan[join].inputs[side]].op {
                pairs.iter().for_each(|&(new, old)| scope.defer(new, self.plan.read(old)));
            }
            let (name, row) = (self.name(join), scope.columns(&self.analysed.carried(join, side)));
            scope.push(quote!(self.#name.borrow_mut().keep(number, #row);));
            let (body, gate) = (scope.finish(), self.gate(join).map(|gate| quote!(if #gate)));
            quote!(#gate { #body })
        };
        self.joins_of(window).map(keep).collect()
    }

    /// Code that frees the rows kept beside a `window` that has closed.
    pub(super) fn free_window_rows(&self, window: NodeId) -> TokenStream {
        let names = self.joins_of(window).map(|(join, _)| self.name(join));
        quote!(#(self.#names.borrow_mut().free(window.number);)*)
    }

    /// Pairs the result of a `window` with each of its rows, which are those of `side`.
    pub(super) fn pair_with_rows(
        &mut self,
        node: NodeId,
        join: &Join,
        side: usize,
        scope: &mut Scope<'p>,
    ) {
        scope.columns(&self.analysed.carried(node, 1 - side));
        let keys = join.equalities.iter().filter(|equality| !equality.nulls_match);
        let has_key =
            Expr::all(keys.map(|equality| equality.sides[1 - side].clone().presence_test()));
        let (has_key, mut pair) = (scope.truth(&has_key), scope.nested());
        let at_once = [join.test.columns(), self.read_at_once(node)].concat();
        pair.defer_row(&self.analysed.carried(node, side), &at_once, quote!(row::unpack(row)));
        let test = pair.truth(&join.test);
        self.within(node, &mut pair, quote!(if #test), |_| {});
        let (name, body) = (self.name(node), pair.finish());
        let row = super::unless_unused(quote!(row), &body);
        scope.push(
            quote!(if #has_key { for #row in self.#name.borrow().of(window.number) { #body } }),
        );
    }
}
