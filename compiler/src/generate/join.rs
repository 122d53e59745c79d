//! Joins.

use proc_macro2::TokenStream;
use quote::quote;
use rulec_runtime::stream::Late;

use super::scope::Scope;
use super::value::{number, variant};
use super::{Generator, unless_unused};
use crate::optimise::Target;
use crate::plan::{ColumnId, Expr, Join, JoinMethod, JoinTiming, NodeId, Range, SortKey};

fn side(port: usize) -> TokenStream {
    if port == 0 { quote!(Side::Left) } else { quote!(Side::Right) }
}

/// The key of a row on one side, or `None` if it has a null that nothing equals.
fn key(join: &Join, port: usize, scope: &mut Scope<'_>) -> TokenStream {
    let values: Vec<_> =
        join.equalities.iter().map(|equality| scope.variable(&equality.sides[port])).collect();
    let present: Vec<_> = values
        .iter()
        .zip(&join.equalities)
        .filter(|(_, equality)| !equality.nulls_match)
        .map(|(value, _)| quote!(#value.is_some()))
        .collect();
    let values = super::value::tuple(values);
    if present.is_empty() {
        quote!(Some(row::key(#values, cx)))
    } else {
        quote!(if #(#present)&&* { Some(row::key(#values, cx)) } else { None })
    }
}

fn probe(join: &Join, range: Option<&Range>, port: usize, scope: &mut Scope<'_>) -> TokenStream {
    let key = key(join, port, scope);
    let Some(range) = range else { return quote!(Probe { key: #key, ..Probe::default() }) };
    let [index, low, high] =
        [Some(&range.index[port]), range.low[port].as_ref(), range.high[port].as_ref()]
            .map(|value| scope.sort_key(value.cloned().map(SortKey::ascending).as_slice()));
    quote!(Probe { key: #key, index: #index, low: #low, high: #high })
}

impl<'p> Generator<'p> {
    /// The columns of each side's stored rows.
    fn sides(&self, node: NodeId, join: &Join) -> [Vec<ColumnId>; 2] {
        let is_remembered =
            matches!(join.method, JoinMethod::Lookup { .. }) && self.plan[node].changing;
        [
            if is_remembered {
                self.analysed.needed_of(node, 0)
            } else {
                self.analysed.carried(node, 0)
            },
            self.analysed.carried(node, 1),
        ]
    }

    /// The calls that give each side of a join that is a stream its retention.
    fn side_retention(&self, node: NodeId) -> TokenStream {
        let is_stream = |input: NodeId| self.plan[input].from_stream && !self.plan[input].changing;
        let sides = (0..2).filter(|&port| is_stream(self.plan[node].inputs[port])).map(side);
        sides
            .filter_map(|side| {
                self.retention(node).map(|retention| quote!(.retain_for(#side, #retention)))
            })
            .collect()
    }

    pub(super) fn declare_join(&mut self, node: NodeId, join: &Join) {
        let (name, now, [pads_left, pads_right]) = (self.name(node), self.age(node), join.pads);
        let expire = self.retention(node).map(|_| quote!(self.#name.borrow_mut().expire(#now);));
        let flush = match &join.method {
            JoinMethod::Interval { rule, timing } => {
                return self.declare_stream_join(
                    node,
                    join,
                    quote!(IntervalJoin),
                    variant(rule),
                    timing,
                );
            }
            JoinMethod::StreamAsof { rule, forward, timing } => {
                return self.declare_stream_join(
                    node,
                    join,
                    if *forward { quote!(AsofForward) } else { quote!(AsofBackward) },
                    variant(rule),
                    timing,
                );
            }
            JoinMethod::OwnWindow { .. } => {
                return self.state(node, quote!(stream::WindowRows), quote!(Default::default()));
            }
            JoinMethod::Revised { transient, closes, .. } => {
                let horizon = closes.as_ref().map(|expiry| number(expiry.horizon));
                let retention = horizon.map_or(self.side_retention(node), |horizon| quote!(.retain_for(Side::Left, #horizon).retain_for(Side::Right, #horizon)));
                self.state(
                    node,
                    quote!(view::Join),
                    quote!(view::Join::new([#pads_left, #pads_right]) #retention),
                );
                match closes.as_ref().map(|expiry| self.progress(&expiry.timing.clock)) {
                    Some(progress) => {
                        Some(quote!(self.#name.borrow_mut().expire(#progress.watermark);))
                    }
                    None if *transient || self.plan[node].once.is_some() => {
                        Some(quote!(self.#name.borrow_mut().clear();))
                    }
                    None => expire,
                }
            }
            JoinMethod::Asof { rule, revises, .. } => {
                let (rule, revises, retention) =
                    (variant(rule), *revises, self.side_retention(node));
                self.state(
                    node,
                    quote!(view::AsofJoin),
                    quote!(view::AsofJoin::new(stream::#rule, #revises) #retention),
                );
                expire
            }
            JoinMethod::Lookup { .. } => {
                self.state(node, quote!(view::Lookup), quote!(view::Lookup::default()));
                if !self.plan[node].changing {
                    return;
                }
                None
            }
        };
        self.flushes.extend(flush.map(|flush| (node, flush)));
        let [left, right] = self.sides(node, join);
        self.declare_parts(node, [&left, &right]);
    }

    fn emit_pair(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        quote!(&mut |left: Option<&[u8]>, right: Option<&[u8]>| self.#name(left, right, cx, out))
    }

    fn declare_stream_join(
        &mut self,
        node: NodeId,
        join: &Join,
        sequence: TokenStream,
        rule: TokenStream,
        timing: &JoinTiming,
    ) {
        let (late, settings) = (variant(timing.late), self.timer_settings(node));
        self.state(
            node,
            quote!(Ordered<stream::#sequence>),
            quote!(Ordered::new(stream::#rule, Late::#late) #settings),
        );
        self.advances(node, &self.emit_pair(node));
        let ([left, right], mut scope) = (self.sides(node, join), Scope::new(self.plan));
        let at_once = [join.test.columns(), self.read_at_once(node)].concat();
        scope.defer_row(&left, &at_once, quote!(row::unpack_or_null(left)));
        scope.defer_row(&right, &at_once, quote!(row::unpack_or_null(right)));
        if join.test != Expr::bool(true) {
            let test = scope.truth(&join.test);
            scope.push(quote!(if left.is_some() && right.is_some() && !(#test) { return false; }));
        }
        self.pass_on(node, &mut scope);
        scope.push(quote!(true));
        let about = "Takes the rows that a join pairs, and says whether they meet the rest of its condition.";
        self.method(
            &self.name(node),
            about,
            &[quote!(left: Option<&[u8]>), quote!(right: Option<&[u8]>)],
            quote!(-> bool),
            scope.finish(),
        );
    }

    /// The closure that tests two stored rows against the rest of the condition.
    fn test(&self, node: NodeId, join: &Join) -> TokenStream {
        let ([left, right], mut scope, tested) =
            (self.sides(node, join), Scope::new(self.plan), join.test.columns());
        scope.bind(&left, &tested, quote!(row::unpack(left)));
        scope.bind(&right, &tested, quote!(row::unpack(right)));
        let test = scope.truth(&join.test);
        scope.push(test);
        let body = scope.finish();
        let [left, right] =
            [quote!(left), quote!(right)].map(|parameter| unless_unused(parameter, &body));
        quote!(&mut |#left, #right| { #body })
    }

    pub(super) fn take_join(
        &mut self,
        node: NodeId,
        port: usize,
        join: &'p Join,
        scope: &mut Scope<'p>,
    ) {
        let (name, side, sign, columns) =
            (self.name(node), side(port), scope.sign.clone(), &self.sides(node, join)[port]);
        let push = match &join.method {
            JoinMethod::OwnWindow { side, .. } if *side == port => return,
            JoinMethod::OwnWindow { side, .. } => {
                return self.pair_with_rows(node, join, *side, scope);
            }
            JoinMethod::Lookup { range, table, .. } if port == 0 && !self.plan[node].changing => {
                return self.look_up(node, join, range.as_ref(), table.as_deref(), scope);
            }
            JoinMethod::Lookup { range, .. } => {
                let (probe, row, pads, test, emit) = (
                    probe(join, range.as_ref(), port, scope),
                    scope.packed(columns),
                    join.pads[0],
                    self.test(node, join),
                    self.emit_parts(node),
                );
                if port == 0 {
                    quote!(self.#name.borrow_mut().join(#probe, #row, #sign, #pads, #test, #emit);)
                } else {
                    quote!(self.#name.borrow_mut().push(#probe, #row, #sign);)
                }
            }
            JoinMethod::Revised { range, closes, .. } => {
                let (probe, row, test, emit) = (
                    probe(join, range.as_ref(), port, scope),
                    scope.packed(columns),
                    self.test(node, join),
                    self.emit_parts(node),
                );
                let time = closes.as_ref().map(|expiry| scope.column(expiry.timing.times[port]));
                let now = time
                    .as_ref()
                    .map_or(self.age(node), |time| quote!(#time.unwrap_or(Micros::MIN)));
                let push = quote!(self.#name.borrow_mut().push(#side, #probe, #row, #sign, #now, #test, #emit););
                match closes
                    .as_ref()
                    .filter(|expiry| expiry.timing.late == Late::Reject)
                    .map(|expiry| self.progress(&expiry.timing.clock))
                {
                    Some(progress) => quote!(if #progress.admits(#time, cx) { #push }),
                    None => push,
                }
            }
            JoinMethod::Asof { index, tie, .. } => {
                let present = scope.truth(&index[port].value.clone().presence_test());
                let (key, index, row) = (
                    key(join, port, scope),
                    scope.sort_key(&index[port..=port]),
                    scope.packed(columns),
                );
                let (method, index) = match port {
                    0 => (quote!(push_left), index),
                    _ => {
                        let tie = scope.sort_key(tie);
                        (quote!(push_right), quote!([#index, #tie]))
                    }
                };
                let (now, emit) = (self.age(node), self.emit_parts(node));
                quote!(let key = #key; self.#name.borrow_mut().#method(key.filter(|_| #present), #index, #row, #sign, #now, #emit);)
            }
            JoinMethod::Interval { timing, .. } | JoinMethod::StreamAsof { timing, .. } => {
                let (time, key, row) = (
                    scope.column(timing.times[port]),
                    key(join, port, scope),
                    scope.columns(columns),
                );
                let (progress, emit) = (self.progress(&timing.clock), self.emit_pair(node));
                // A row that can match nothing still waits its turn, among others of its kind and side.
                let unmatched = if join.pads[port] {
                    quote!(key.or(Some(#side.unmatched())))
                } else {
                    quote!(key)
                };
                let mark = match (&join.method, port) {
                    (JoinMethod::StreamAsof { forward: false, .. }, 0) => {
                        let right = self.progress(&timing.right_clock);
                        quote!(stream::asof_mark(at, #right))
                    }
                    _ => quote!(#side as u8),
                };
                quote! {
                    let key = #key;
                    if let (Some(at), Some(key)) = (time::required(#time, cx), #unmatched) {
                        self.#name.borrow_mut().push(key, Arrival::new(at, #mark, (), #row), || #progress, cx, #emit);
                    }
                }
            }
        };
        scope.push(push);
    }

    /// A lookup from rows that are never retracted. It passes them on in place, so their other columns stay unread until needed.
    fn look_up(
        &mut self,
        node: NodeId,
        join: &'p Join,
        range: Option<&Range>,
        table: Option<&str>,
        scope: &mut Scope<'p>,
    ) {
        let (name, probe, right, tested) = (
            self.name(node),
            probe(join, range, 0, scope),
            self.analysed.carried(node, 1),
            join.test.columns(),
        );
        scope.columns(
            &tested.iter().copied().filter(|column| !right.contains(column)).collect::<Vec<_>>(),
        );
        let mut test = scope.nested();
        test.bind(&right, &tested, quote!(row::unpack(right)));
        let passes = test.truth(&join.test);
        test.push(passes);
        let mut matched = scope.nested();
        matched.bind(&right, &self.analysed.needed(node), quote!(row::unpack_or_null(right)));
        self.pass_on(node, &mut matched);
        let [test, matched] = [test, matched].map(Scope::finish).map(|body| {
            let parameter = unless_unused(quote!(right), &body);
            quote!(|#parameter| { #body })
        });
        let (pads, found) = (join.pads[0], scope.temporary("found"));
        let find = quote!(self.#name.borrow().find(#probe, #pads, #test, #matched));
        let Some(table) = table else {
            return scope.push(quote!(#find;));
        };
        let key: Vec<_> =
            join.equalities.iter().map(|equality| scope.value(&equality.sides[0])).collect();
        let tell = match self.target {
            Target::Binary => quote!(out.notice(&notice)),
            Target::Embedded => quote!(self.notices.borrow_mut().push(notice)),
        };
        scope.push(quote! {
            let #found = #find;
            if !#found && let Some(notice) = self.#name.borrow_mut().missed(#table, &[#(Datum::from(#key)),*]) {
                #tell;
            }
        });
    }
}
