//! Aggregates as the runtime's folds.

use proc_macro2::TokenStream;
use quote::quote;

use super::scope::Scope;
use super::value::{stored_type, tuple, variant};
use crate::plan::{Aggregate, ColumnId, Expr, Fold};

/// How rows leave a fold. Each is a module of the runtime's folds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    Never,
    OldestFirst,
    Any,
}

/// The value that makes rows distinct, unless repeats cannot change the result.
fn distinct_by(aggregate: &Aggregate) -> Option<&Expr> {
    aggregate.distinct.as_ref().filter(|_| {
        !matches!(
            aggregate.fold,
            Fold::Min | Fold::Max | Fold::First | Fold::Last | Fold::FirstBy | Fold::LastBy
        )
    })
}

pub fn fold_type(aggregate: &Aggregate, removal: Removal) -> TokenStream {
    let is_distinct = distinct_by(aggregate).is_some();
    let module = match removal {
        Removal::Never => quote!(append),
        // Distinct values do not leave in the order that they came.
        Removal::OldestFirst if !is_distinct => quote!(sliding),
        _ => quote!(retract),
    };
    let name = variant(aggregate.fold);
    let parameter = aggregate
        .arguments
        .last()
        .filter(|_| aggregate.fold.is_generic())
        .map(|value| stored_type(value.ty))
        .map(|ty| quote!(<#ty>));
    let mut ty = quote!(fold::#module::#name #parameter);
    if is_distinct {
        ty = quote!(Distinct<#ty>);
    }
    if aggregate.filter.is_some() { quote!(Filtered<#ty>) } else { ty }
}

pub fn folds_type(aggregates: &[(ColumnId, Aggregate)], removal: Removal) -> TokenStream {
    tuple(aggregates.iter().map(|(_, aggregate)| fold_type(aggregate, removal)))
}

pub fn outputs(aggregates: &[(ColumnId, Aggregate)]) -> Vec<ColumnId> {
    aggregates.iter().map(|(column, _)| *column).collect()
}

impl Scope<'_> {
    /// What the current row contributes to an aggregate.
    pub fn fold_input(&mut self, aggregate: &Aggregate) -> TokenStream {
        let mut parts: Vec<_> = aggregate
            .fold
            .takes_order()
            .then(|| self.sort_key(&aggregate.order))
            .into_iter()
            .collect();
        parts.extend(aggregate.arguments.iter().map(|argument| self.value(argument)));
        let mut input = tuple(parts);
        if let Some(value) = distinct_by(aggregate) {
            let key = self.key(std::slice::from_ref(value));
            input = quote!((#key, #input));
        }
        match aggregate.filter.as_ref().map(|filter| self.value(filter)) {
            Some(filter) => quote!((#filter, #input)),
            None => input,
        }
    }

    pub fn fold_inputs(&mut self, aggregates: &[(ColumnId, Aggregate)]) -> TokenStream {
        tuple(
            aggregates.iter().map(|(_, aggregate)| self.fold_input(aggregate)).collect::<Vec<_>>(),
        )
    }
}
