//! Clocks, windows and alerts.

use proc_macro2::TokenStream;
use quote::quote;
use rulec_runtime::stream::{Bound, Frame};

use super::fold::{Removal, folds_type, outputs};
use super::scope::Scope;
use super::value::{number, option, variant};
use super::{Generator, unless_unused};
use crate::explain;
use crate::optimise::Target;
use crate::plan::{Alert, NodeId, Stamp, Summary, Timing, Window, WindowKind};

impl<'p> Generator<'p> {
    pub(super) fn declare_stamp(&mut self, node: NodeId, stamp: &Stamp) {
        let lateness = option(stamp.lateness.map(number));
        self.field(node, quote!(Clock), quote!(Clock::new(#lateness)));
    }

    pub(super) fn take_stamp(&mut self, node: NodeId, stamp: &Stamp, scope: &mut Scope<'p>) {
        let clock = self.name(node);
        if stamp.by_arrival {
            let variable = self
                .analysed
                .needed(node)
                .contains(&stamp.time)
                .then(|| scope.declare(stamp.time))
                .map(|time| quote!(let #time =));
            scope.push(quote!(#variable self.#clock.arrival(cx);));
            return self.pass_on(node, scope);
        }
        let time = scope.column(stamp.time);
        scope.push(quote!(self.#clock.observe(#time, cx);));
        if !self.shard_keys.is_empty() {
            scope.push(quote!(self.commit(cx, out); if !cx.takes(event) { return None; }));
        }
        if stamp.rejects_late {
            self.within(node, scope, quote!(if self.#clock.progress().admits(#time, cx)), |_| {})
        } else {
            self.pass_on(node, scope)
        }
    }

    /// Code for the time that an operator gives the current row, which is `None` if the row is rejected.
    fn row_time(&self, node: NodeId, timing: &Timing, scope: &mut Scope<'p>) -> TokenStream {
        let (time, progress) = (scope.column(timing.time), self.progress(&timing.clock));
        if self.plan[node].op.measures_time() {
            quote!(time::required(#time, cx))
        } else {
            quote!(#progress.or_latest(#time, cx))
        }
    }

    /// Makes a node's operator catch up with its clock at the end of each event.
    pub(super) fn advances(&mut self, node: NodeId, emit: &TokenStream) {
        let (name, progress) =
            (self.name(node), self.plan[node].op.clock().map(|clock| self.progress(clock)));
        let step = (!self.shard_keys.is_empty()).then(|| quote!(cx.turns.step();));
        self.flushes
            .insert(node, quote!(#step self.#name.borrow_mut().advance(|| #progress, cx, #emit);));
    }

    fn emit_reordered(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        quote!(&mut |row: &[u8]| self.#name(row, Sign::Insert, cx, out))
    }

    pub(super) fn declare_reorder(&mut self, node: NodeId) {
        self.state(node, quote!(Ordered<stream::Passing>), quote!(Ordered::new((), Late::Take)));
        self.advances(node, &self.emit_reordered(node));
        self.declare_rows(node, &self.analysed.carried(node, 0));
    }

    pub(super) fn take_reorder(&mut self, node: NodeId, timing: &Timing, scope: &mut Scope<'p>) {
        let (time, row) =
            (self.row_time(node, timing, scope), scope.columns(&self.analysed.carried(node, 0)));
        let (name, progress, emit) =
            (self.name(node), self.progress(&timing.clock), self.emit_reordered(node));
        scope.push(quote! {
            if let Some(at) = #time {
                self.#name.borrow_mut().push(b"", Arrival::new(at, 0, (), #row), || #progress, cx, #emit);
            }
        });
    }

    fn emit_window(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        quote!(&mut |window: Window<'_, _>| self.#name(window, cx, out))
    }

    pub(super) fn declare_window(&mut self, node: NodeId, window: &Window) {
        let slides = match window.kind {
            WindowKind::Frames { frame, .. } => frame.start != Bound::Unbounded,
            _ => matches!(window.kind, WindowKind::EnterAndLeave(_)),
        };
        let fold = match &window.summary {
            Summary::Aggregates(aggregates) => {
                folds_type(aggregates, if slides { Removal::OldestFirst } else { Removal::Never })
            }
            Summary::Rows { .. } => quote!(stream::Rows),
        };
        let (late, settings) = (variant(window.late), self.timer_settings(node));
        let ordered = |sequence, rule| {
            (quote!(Ordered<stream::#sequence<#fold>>), quote!(Ordered::new(#rule, Late::#late)))
        };
        let (ty, initial) = match &window.kind {
            WindowKind::Fixed { size, holds_end, .. } => {
                let size = number(*size);
                (
                    quote!(stream::FixedWindows<#fold>),
                    quote!(stream::FixedWindows::new(#size, #holds_end)),
                )
            }
            WindowKind::Frames { frame: Frame { start, end }, .. } => {
                let (start, end) = (variant(start), variant(end));
                ordered(
                    quote!(Frames),
                    quote!(stream::Frame { start: stream::Bound::#start, end: stream::Bound::#end }),
                )
            }
            WindowKind::EnterAndLeave(size) => ordered(quote!(EnterAndLeave), variant(size)),
            WindowKind::Sessions(rule) => {
                let rule = variant(rule);
                ordered(quote!(Sessions), quote!(stream::#rule))
            }
            WindowKind::Segments { rule, .. } => {
                let rule = variant(rule);
                ordered(quote!(Segments), quote!(stream::SegmentRule::#rule))
            }
        };
        self.state(node, ty, quote!(#initial #settings));
        self.advances(node, &self.emit_window(node));

        let (mut scope, carried) = (Scope::new(self.plan), self.analysed.carried(node, 0));
        scope.defer_code(window.start, quote!(Some(window.start)));
        scope.defer_code(window.end, quote!(Some(window.end)));
        match &window.summary {
            Summary::Aggregates(aggregates) => {
                scope.defer_row(
                    &carried,
                    &self.read_at_once(node),
                    quote!(row::unpack(window.label)),
                );
                scope.bind(
                    &outputs(aggregates),
                    &outputs(aggregates),
                    quote!(window.fold.result(cx)),
                );
                self.pass_on(node, &mut scope);
                scope.push(self.free_window_rows(node));
            }
            Summary::Rows { firing } => {
                scope.push(quote!(self.firings.update(|count| count + 1);));
                scope.defer_code(*firing, quote!(Some(self.firings.get())));
                scope.columns(
                    &self
                        .analysed
                        .needed(node)
                        .into_iter()
                        .filter(|column| column == firing)
                        .collect::<Vec<_>>(),
                );
                let row = if carried.is_empty() { quote!(_) } else { quote!(row) };
                self.within(node, &mut scope, quote!(for #row in window.fold.iter()), |scope| {
                    scope.bind(&carried, &carried, quote!(row::unpack(row)))
                });
            }
        }
        let about = format!("Takes the rows of: {}", explain::operator(self.analysed, node));
        self.method(
            &self.name(node),
            &about,
            &[quote!(window: Window<'_, #fold>)],
            quote!(),
            scope.finish(),
        );
    }

    pub(super) fn take_window(&mut self, node: NodeId, window: &Window, scope: &mut Scope<'p>) {
        let (name, progress, emit) =
            (self.name(node), self.progress(&window.timing.clock), self.emit_window(node));
        let (time, key, carried) = (
            self.row_time(node, &window.timing, scope),
            scope.key(&window.partition),
            self.analysed.carried(node, 0),
        );
        let (input, label) = match &window.summary {
            Summary::Aggregates(aggregates) => {
                (scope.fold_inputs(aggregates), scope.columns(&carried))
            }
            Summary::Rows { .. } => (scope.packed(&carried), quote!(())),
        };
        let mark = match &window.kind {
            WindowKind::Fixed { start, end, .. } => {
                let (start, end) = (scope.value(start), scope.value(end));
                let keep = self.keep_window_rows(node, scope);
                let number = unless_unused(quote!(number), &keep);
                return scope.push(quote! {
                    if let (Some(at), Some(a), Some(b)) = (#time, #start, #end) {
                        if let Some((#number, fold)) = self.#name.borrow_mut().fold(#key, at, (a, b), #label, || #progress, cx) {
                            fold.add(#input);
                            #keep
                        }
                    }
                });
            }
            WindowKind::Frames { trigger, .. } => {
                let trigger = scope.truth(trigger);
                match self.analysed.worth_answering(node).filter(|_| self.target == Target::Binary)
                {
                    Some(condition) => {
                        let is_worth = scope.truth(&condition);
                        quote!(stream::frame_mark(#trigger, #is_worth, cx))
                    }
                    None => quote!(u8::from(#trigger)),
                }
            }
            WindowKind::Segments { opens, closes, .. } => {
                let (opens, closes) = (scope.truth(opens), scope.truth(closes));
                quote!(stream::segment_mark(#opens, #closes))
            }
            WindowKind::EnterAndLeave(_) | WindowKind::Sessions(_) => quote!(0),
        };
        scope.push(quote! {
            if let Some(at) = #time {
                self.#name.borrow_mut().push(#key, Arrival::new(at, #mark, #input, #label), || #progress, cx, #emit);
            }
        });
    }

    fn emit_transition(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        quote!(&mut |transition| self.#name(transition, cx, out))
    }

    pub(super) fn declare_alert(&mut self, node: NodeId, alert: &Alert) {
        let rule = variant(alert.rule);
        self.state(node, quote!(stream::Alert), quote!(stream::Alert::new(stream::#rule)));
        self.advances(node, &self.emit_transition(node));
        let mut scope = Scope::new(self.plan);
        scope.push(self.announce(node).unwrap_or_default());
        scope.bind(
            &alert.selected,
            &self.analysed.needed(node),
            quote!(row::unpack(transition.row)),
        );
        scope.defer_code(alert.state, quote!(Some(transition.state)));
        scope.defer_code(alert.at, quote!(Some(transition.at)));
        scope.defer_code(alert.since, quote!(transition.since));
        self.results_method(node, &[quote!(transition: stream::Transition<'_>)], scope);
    }

    pub(super) fn take_alert(
        &mut self,
        node: NodeId,
        port: usize,
        alert: &Alert,
        scope: &mut Scope<'p>,
    ) {
        let (name, progress, emit) =
            (self.name(node), self.progress(&alert.timing.clock), self.emit_transition(node));
        if let (1, Some((key, row))) = (port, &alert.watched) {
            scope.push(self.enter(node).unwrap_or_default());
            let (key, row, sign) = (scope.key(key), scope.values(row), scope.sign.clone());
            return scope.push(
                quote!(self.#name.borrow_mut().watch(#key, &#row, #sign, #progress, cx, #emit);),
            );
        }
        let (time, key, row) = (
            self.row_time(node, &alert.timing, scope),
            scope.key(&alert.partition),
            scope.columns(&alert.selected),
        );
        let (raise, clear) = (scope.value(&alert.raise), scope.value(&alert.clear));
        scope.push(quote! {
            if let Some(at) = #time {
                self.#name.borrow_mut().push(#key, at, [#raise, #clear], &#row, #progress, cx, #emit);
            }
        });
    }
}
