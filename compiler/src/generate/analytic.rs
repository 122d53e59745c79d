//! Functions of a key's earlier rows.

use proc_macro2::TokenStream;
use quote::quote;

use super::Generator;
use super::fold::{Removal, fold_type};
use super::scope::Scope;
use super::value::{index, number, option, stored_type, tuple};
use crate::plan::{Analytic, AnalyticCall, Clock, NodeId};

fn state_type(call: &AnalyticCall) -> TokenStream {
    match call {
        AnalyticCall::Lag { value, depth: 1, .. }
        | AnalyticCall::Feedback { value, .. }
        | AnalyticCall::Changed { value, .. } => {
            let ty = stored_type(value.ty);
            quote!(analytic::Previous<#ty>)
        }
        AnalyticCall::Lag { value, depth, .. } => {
            let (ty, depth) = (stored_type(value.ty), index(*depth));
            quote!(analytic::Lag<#ty, #depth>)
        }
        AnalyticCall::ChangedFields { .. } => quote!(analytic::ChangedFields),
        AnalyticCall::Running { aggregate, .. } => {
            let fold = fold_type(aggregate, Removal::Never);
            quote!(analytic::Running<#fold>)
        }
        AnalyticCall::Cooldown { .. } => quote!(analytic::Cooldown),
    }
}

/// The method call that gives a call's result for the current row.
fn step(call: &AnalyticCall, scope: &mut Scope<'_>) -> TokenStream {
    match call {
        AnalyticCall::Lag { value, store, .. } => {
            let (value, store) = (scope.value(value), scope.truth(store));
            quote!(step(#value, #store, cx))
        }
        AnalyticCall::Feedback { .. } => quote!(step(None, false, cx)),
        AnalyticCall::Changed { value, store } => {
            let (value, store) = (scope.value(value), scope.truth(store));
            quote!(changed(#value, #store))
        }
        AnalyticCall::ChangedFields { object, ignore_nulls } => {
            let object = scope.value(object);
            quote!(step(#object, #ignore_nulls, cx))
        }
        AnalyticCall::Running { aggregate, restart } => {
            let (input, restart) = (scope.fold_input(aggregate), scope.truth(restart));
            quote!(step(#input, #restart, cx))
        }
        AnalyticCall::Cooldown { time, duration } => {
            let (time, duration) = (scope.column(*time), number(*duration));
            quote!(step(#time, #duration))
        }
    }
}

impl<'p> Generator<'p> {
    /// The clock by which a node's keys are forgotten, if any is.
    fn expiry_clock(&self, node: NodeId, analytic: &'p Analytic) -> Option<&'p Clock> {
        let clock = analytic
            .expires
            .as_ref()
            .map(|(timing, _)| &timing.clock)
            .or(self.plan[node].aging.as_ref());
        clock.filter(|_| !analytic.partition.is_empty())
    }

    pub(super) fn declare_analytic(&mut self, node: NodeId, analytic: &'p Analytic) {
        let state = tuple(analytic.calls.iter().map(|(_, call)| state_type(call)));
        if self.expiry_clock(node, analytic).is_some() {
            let (horizon, retention) = (
                option(analytic.expires.as_ref().map(|(_, horizon)| number(*horizon))),
                option(self.retention(node)),
            );
            self.state(
                node,
                quote!(analytic::Expiring<#state>),
                quote!(analytic::Expiring::new(#horizon, #retention)),
            );
        } else {
            self.field(
                node,
                if analytic.partition.is_empty() {
                    quote!(RefCell<#state>)
                } else {
                    quote!(RefCell<KeyMap<#state>>)
                },
                quote!(RefCell::default()),
            );
        }
    }

    pub(super) fn take_analytic(
        &mut self,
        node: NodeId,
        analytic: &'p Analytic,
        scope: &mut Scope<'p>,
    ) {
        let Some(guard) = analytic.guard.as_ref().map(|guard| scope.truth(guard)) else {
            if let Some((timing, _)) = &analytic.expires {
                let time = scope.column(timing.time);
                let mut timed = scope.nested();
                self.run_calls(node, analytic, &mut timed);
                self.pass_on(node, &mut timed);
                let body = timed.finish();
                return scope.push(quote!(if time::required(#time, cx).is_some() { #body }));
            }
            self.run_calls(node, analytic, scope);
            return self.pass_on(node, scope);
        };
        let mut guarded = scope.nested();
        let has_time = analytic.expires.as_ref().map(|(timing, _)| guarded.column(timing.time));
        let mut timed = guarded.nested();
        self.run_calls(node, analytic, &mut timed);
        let mut outputs: Vec<_> = analytic.calls.iter().map(|(column, _)| *column).collect();
        outputs.retain(|column| self.analysed.needed(node).contains(column));
        let results = timed.columns(&outputs);
        let (calls, prelude) = (timed.finish(), guarded.finish());
        let calls = match has_time {
            Some(time) => {
                quote!(if time::required(#time, cx).is_some() { #calls #results } else { Default::default() })
            }
            None => quote!(#calls #results),
        };
        scope.bind(
            &outputs,
            &outputs,
            quote!(if #guard { #prelude #calls } else { Default::default() }),
        );
        self.pass_on(node, scope);
    }

    fn run_calls(&self, node: NodeId, analytic: &'p Analytic, scope: &mut Scope<'p>) {
        let (name, key) = (self.name(node), scope.key(&analytic.partition));
        let history = scope.temporary("history");
        let entry = match self.expiry_clock(node, analytic).map(|clock| self.progress(clock)) {
            Some(progress) => {
                let time = analytic
                    .expires
                    .as_ref()
                    .map(|(timing, _)| scope.column(timing.time))
                    .map_or(quote!(None), |time| quote!(#time));
                quote!(#history.entry(#key, #time, #progress, cx))
            }
            None if analytic.partition.is_empty() => quote!(&mut *#history),
            None => quote!(#history.entry(#key)),
        };
        let states: Vec<_> = analytic
            .calls
            .iter()
            .map(|(column, _)| scope.temporary(&format!("{} state", self.plan[*column].name)))
            .collect();
        let pattern = tuple(&states);
        scope.push(quote!(let mut #history = self.#name.borrow_mut(); let #pattern = #entry;));
        for ((column, call), state) in analytic.calls.iter().zip(&states) {
            let step = step(call, scope);
            let result = scope.declare(*column);
            scope.push(quote!(let #result = #state.#step;));
        }
        for ((_, call), state) in analytic.calls.iter().zip(&states) {
            if let AnalyticCall::Feedback { value, store } = call {
                let (value, store) = (scope.value(value), scope.truth(store));
                scope.push(quote!(#state.step(#value, #store, cx);));
            }
        }
    }
}
