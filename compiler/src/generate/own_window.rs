//! A join of rows with the results of their own window. Its code is part of that window's.

use proc_macro2::TokenStream;
use quote::quote;

use super::Generator;
use super::scope::Scope;
use crate::plan::{ColumnId, Expr, Join, JoinMethod, NodeId, Op};
use crate::types::Type;

/// The key columns of the rows on one `side` for which the window's key can stand, as equal values look the same.
fn copied_keys(join: &Join, side: usize) -> impl Iterator<Item = (ColumnId, &Expr)> {
    let keys = join.equalities.iter().map(|equality| &equality.sides);
    keys.filter(|[key, _]| key.ty == Type::Text || key.ty.is_integer())
        .filter_map(move |sides| Some((sides[side].as_column()?, &sides[1 - side])))
}

fn only_if(condition: &Expr, scope: &mut Scope<'_>) -> Option<TokenStream> {
    (*condition != Expr::bool(true)).then(|| scope.truth(condition)).map(|test| quote!(if #test))
}

impl<'p> Generator<'p> {
    /// The joins that keep the rows of a window, and as which side.
    fn joins_of(&self, window: NodeId) -> impl Iterator<Item = (NodeId, &Join, usize)> {
        self.analysed.nodes().filter_map(move |node| match &self.plan[node].op {
            Op::Join(join @ Join { method: JoinMethod::OwnWindow { window: own, side }, .. })
                if *own == window =>
            {
                Some((node, join, *side))
            }
            _ => None,
        })
    }

    /// The columns that are kept of each row.
    fn kept(&self, node: NodeId, join: &Join, side: usize) -> Vec<ColumnId> {
        let mut kept = self.analysed.carried(node, side);
        kept.retain(|column| copied_keys(join, side).all(|(key, _)| key != *column));
        kept
    }

    /// Code that keeps the current row beside the open window whose number is `number`.
    pub(super) fn keep_window_rows(&self, window: NodeId, scope: &Scope<'p>) -> TokenStream {
        let keep = |(node, join, side): (NodeId, &Join, usize)| {
            let mut scope = scope.nested();
            if let Op::Rename(pairs) = &self.plan[self.plan[node].inputs[side]].op {
                pairs.iter().for_each(|&(new, old)| scope.defer(new, self.plan.read(old)));
            }
            let (name, row) = (self.name(node), scope.columns(&self.kept(node, join, side)));
            scope.push(quote!(self.#name.borrow_mut().keep(number, #row);));
            let (body, gate) = (scope.finish(), self.gate(node).map(|gate| quote!(if #gate)));
            quote!(#gate { #body })
        };
        self.joins_of(window).map(keep).collect()
    }

    /// Code that frees the rows kept beside a `window` that has closed.
    pub(super) fn free_window_rows(&self, window: NodeId) -> TokenStream {
        let names = self.joins_of(window).map(|(node, ..)| self.name(node));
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
        let (has_key, mut pair) = (only_if(&has_key, scope), scope.nested());
        let kept = self.kept(node, join, side);
        copied_keys(join, side).for_each(|(column, key)| pair.defer(column, key.clone()));
        pair.bind(&kept, &kept, quote!(row));
        let test = only_if(&join.test, &mut pair);
        self.within(node, &mut pair, quote!(#test), |_| {});
        let (name, body) = (self.name(node), pair.finish());
        let head = if kept.is_empty() { quote!(()) } else { quote!(row) };
        scope.push(
            quote!(#has_key { for #head in self.#name.borrow().of(window.number) { #body } }),
        );
    }
}
