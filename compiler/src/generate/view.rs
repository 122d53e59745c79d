//! Operators whose results are revised.

use proc_macro2::TokenStream;
use quote::quote;
use rulec_runtime::view::Edge;

use super::Generator;
use super::fold::{Removal, folds_type, outputs};
use super::scope::Scope;
use super::value::variant;
use crate::plan::{Aggregate, ColumnId, Group, NodeId, Over, SortKey, Timing, Top};

impl<'p> Generator<'p> {
    /// The calls that make a node's operator transient, or give it its retention.
    fn lifetime(&self, node: NodeId, transient: bool) -> Option<TokenStream> {
        if transient || self.plan[node].once.is_some() {
            Some(quote!(.transient()))
        } else {
            self.retain_for(node)
        }
    }

    /// The closure through which an operator hands a node's method its rows in two parts.
    pub(super) fn emit_parts(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        quote!(&mut |left, right, sign| self.#name(left, right, sign, cx, out))
    }

    /// Adds the method that takes a node's rows in two parts, with these columns.
    pub(super) fn declare_parts(&mut self, node: NodeId, [left, right]: [&[ColumnId]; 2]) {
        let (mut scope, needed) =
            (Scope::signed(self.plan, self.plan[node].changing), self.analysed.needed(node));
        scope.bind(left, &needed, quote!(row::unpack_or_null(left)));
        scope.bind(right, &needed, quote!(row::unpack_or_null(right)));
        self.results_method(
            node,
            &[quote!(left: Option<&[u8]>), quote!(right: Option<&[u8]>), quote!(sign: Sign)],
            scope,
        );
    }

    fn declare_aggregates(
        &mut self,
        node: NodeId,
        aggregates: &[(ColumnId, Aggregate)],
        expire: Option<TokenStream>,
    ) {
        let (name, emit) = (self.name(node), self.emit_parts(node));
        let expire =
            expire.map(|arguments| quote!(self.#name.borrow_mut().expire(#arguments, #emit);));
        self.flushes.insert(node, quote!(self.#name.borrow_mut().flush(cx, #emit); #expire));
        self.declare_parts(node, [&self.analysed.carried(node, 0), &outputs(aggregates)]);
    }

    pub(super) fn declare_group(&mut self, node: NodeId, group: &Group) {
        let is_retracted = self.plan[self.plan[node].inputs[0]].changing;
        let (fold, lifetime) = (
            folds_type(&group.aggregates, if is_retracted { Removal::Any } else { Removal::Never }),
            self.lifetime(node, group.transient),
        );
        self.state(node, quote!(view::Groups<#fold>), quote!(view::Groups::default() #lifetime));
        let watermark = group
            .closes
            .as_ref()
            .map(|timing| self.progress(&timing.clock))
            .map(|progress| quote!(#progress.watermark));
        let expire = (watermark.is_some() || self.retention(node).is_some()).then(|| {
            let (now, watermark, retracts) = (
                self.age(node),
                watermark.unwrap_or(quote!(Micros::MIN)),
                self.plan[node].changing,
            );
            quote!(#now, #watermark, #retracts)
        });
        self.declare_aggregates(node, &group.aggregates, expire);
    }

    pub(super) fn take_group(&mut self, node: NodeId, group: &Group, scope: &mut Scope<'p>) {
        let key = scope.key(&group.keys.iter().map(|&key| self.plan.read(key)).collect::<Vec<_>>());
        let (label, input) =
            (scope.columns(&self.analysed.carried(node, 0)), scope.fold_inputs(&group.aggregates));
        let window = group.closes.as_ref().map_or(quote!(None), |timing| {
            let (end, progress) = (scope.column(timing.time), self.progress(&timing.clock));
            quote!(#end.zip(Some(#progress.watermark)))
        });
        let (name, now, sign) = (self.name(node), self.age(node), scope.sign.clone());
        scope.push(quote!(self.#name.borrow_mut().push(#key, &#label, #input, #sign, view::Expiry { now: #now, window: #window }, cx);));
    }

    pub(super) fn declare_over(&mut self, node: NodeId, over: &Over) {
        let fold = folds_type(
            &over.aggregates,
            if over.edges[0] == Edge::Unbounded { Removal::Never } else { Removal::OldestFirst },
        );
        let ([start, end], lifetime) =
            (over.edges.map(variant), self.lifetime(node, over.transient));
        self.state(
            node,
            quote!(view::Partitions),
            quote!(view::Partitions::new::<#fold>(view::Edge::#start, view::Edge::#end) #lifetime),
        );
        self.declare_aggregates(
            node,
            &over.aggregates,
            self.retention(node).map(|_| self.age(node)),
        );
    }

    pub(super) fn take_over(&mut self, node: NodeId, over: &Over, scope: &mut Scope<'p>) {
        let [order, tie, low, high] = [&over.order, &over.tie, &over.reach[0], &over.reach[1]]
            .map(|keys| scope.sort_key(keys));
        let (partition, label, input) = (
            scope.key(&over.partition),
            scope.packed(&self.analysed.carried(node, 0)),
            scope.fold_inputs(&over.aggregates),
        );
        let (name, now, sign) = (self.name(node), self.age(node), scope.sign.clone());
        scope.push(quote! {
            let row = view::Member { order: #order, tie: #tie, label: #label, input: row::pack(&#input, cx), low: #low, high: #high };
            self.#name.borrow_mut().push(#partition, row, #sign, #now);
        });
    }

    pub(super) fn declare_top(&mut self, node: NodeId, top: &Top) {
        let (limit, is_append_only, lifetime) = (
            variant(top.limit),
            !self.plan[self.plan[node].inputs[0]].changing,
            self.lifetime(node, top.transient),
        );
        self.state(
            node,
            quote!(view::Top),
            quote!(view::Top::new(view::#limit, #is_append_only) #lifetime),
        );
        let (name, emit, now) = (self.name(node), self.emit_row(node), self.age(node));
        let expire =
            self.retention(node).map(|_| quote!(self.#name.borrow_mut().expire(#now, #emit);));
        self.flushes.insert(node, quote!(self.#name.borrow_mut().flush(#emit); #expire));
        self.declare_rows(node, &self.analysed.carried(node, 0));
    }

    pub(super) fn take_top(&mut self, node: NodeId, top: &Top, scope: &mut Scope<'p>) {
        let (partition, order, tie) =
            (scope.key(&top.partition), scope.sort_key(&top.order), scope.sort_key(&top.tie));
        let (name, row, now, sign) = (
            self.name(node),
            scope.packed(&self.analysed.carried(node, 0)),
            self.age(node),
            scope.sign.clone(),
        );
        scope.push(
            quote!(self.#name.borrow_mut().push(#partition, [#order, #tie], #row, #sign, #now);),
        );
    }

    pub(super) fn declare_hold(&mut self, node: NodeId) {
        self.state(node, quote!(view::Hold), quote!(view::Hold::default()));
        self.advances(node, &self.emit_row(node));
        self.declare_rows(node, &self.analysed.carried(node, 0));
    }

    pub(super) fn take_hold(
        &mut self,
        node: NodeId,
        timing: &Timing,
        tie: &[SortKey],
        scope: &mut Scope<'p>,
    ) {
        let tie = scope.sort_key(tie);
        let (name, time, row, sign) = (
            self.name(node),
            scope.column(timing.time),
            scope.packed(&self.analysed.carried(node, 0)),
            scope.sign.clone(),
        );
        scope.push(quote! {
            if let Some(at) = time::required(#time, cx) {
                self.#name.borrow_mut().push(at, #tie, #row, #sign, cx);
            }
        });
    }

    pub(super) fn declare_settle(&mut self, node: NodeId) {
        let name = self.name(node);
        self.state(node, quote!(view::Changes), quote!(view::Changes::default()));
        self.flushes.insert(node, quote!(self.#name.borrow_mut().flush(&mut |row, change| self.#name(row, change.into(), cx, out));));
        self.declare_rows(node, &self.analysed.carried(node, 0));
    }

    pub(super) fn take_settle(&mut self, node: NodeId, scope: &mut Scope<'p>) {
        let (name, row, sign) =
            (self.name(node), scope.packed(&self.analysed.carried(node, 0)), scope.sign.clone());
        scope.push(quote!(self.#name.borrow_mut().push(#row, None, #sign);));
    }
}
