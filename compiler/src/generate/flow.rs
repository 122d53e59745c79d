//! Pushing a row from one operator to the next.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::Generator;
use super::scope::Scope;
use super::value::{index, number};
use crate::analyse::Threshold;
use crate::optimise::Target;
use crate::plan::{Clock, ColumnId, Expr, Join, JoinMethod, NodeId, Op};

impl<'p> Generator<'p> {
    /// Writes the code that hands a row of `node` to each of its readers.
    pub(super) fn pass_on(&mut self, node: NodeId, scope: &mut Scope<'p>) {
        let readers: Vec<_> = self
            .analysed
            .readers(node)
            .iter()
            .copied()
            .filter(|&(reader, _)| !matches!(self.plan[reader].op, Op::Scan))
            .collect();
        let gates: Vec<_> = readers
            .iter()
            .map(|&(reader, _)| {
                self.gate(reader)
                    .filter(|_| self.analysed.wanted_by(reader) != self.analysed.wanted_by(node))
            })
            .collect();
        if let ([(reader, port)], [None]) = (&readers[..], &gates[..]) {
            return self.take(*reader, *port, scope);
        }
        // What several readers need at once is computed once, before them all.
        let mut demand = BTreeMap::<ColumnId, usize>::new();
        for (&(reader, port), _) in readers.iter().zip(&gates).filter(|(_, gate)| gate.is_none()) {
            scope
                .with_dependencies(self.needed_at_once(reader, port))
                .into_iter()
                .for_each(|column| *demand.entry(column).or_default() += 1);
        }
        demand.into_iter().filter(|(_, count)| *count > 1).for_each(|(column, _)| {
            if !scope.numbers.contains_key(&column) {
                scope.column(column);
            }
        });
        let threshold = |((reader, _), gate): &((NodeId, usize), Option<_>)| {
            Threshold::of(&self.plan[*reader].op).filter(|_| gate.is_none())
        };
        let readers: Vec<_> =
            readers.into_iter().zip(gates).map(|reader| (threshold(&reader), reader)).collect();
        for run in readers.chunk_by(|(one, _), (next, _)| one.is_some() && next.is_some()) {
            let thresholds: Vec<_> = run.iter().filter_map(|(threshold, _)| *threshold).collect();
            let guard = Threshold::any(&thresholds).map(|guard| scope.truth(&guard));
            let branches = run.iter().filter_map(|(_, ((reader, port), gate))| {
                let mut branch = scope.nested();
                self.take(*reader, *port, &mut branch);
                let (branch, gate) = (branch.finish(), gate.as_ref().map(|gate| quote!(if #gate)));
                (!branch.is_empty()).then(|| quote!(#gate { #branch }))
            });
            let branches: TokenStream = branches.collect();
            scope.push(guard.map_or(branches.clone(), |guard| quote!(if #guard { #branches })));
        }
    }

    /// The test of whether anything takes a node's rows, if that depends on `--output`.
    pub(super) fn gate(&self, node: NodeId) -> Option<TokenStream> {
        let outputs = self.analysed.wanted_by(node).filter(|_| self.target == Target::Binary)?;
        let outputs = outputs.iter().map(|&output| index(output));
        Some(quote!(#(out.wants(#outputs))||*))
    }

    /// The columns that a node's readers need of every row.
    pub(super) fn read_at_once(&self, node: NodeId) -> Vec<ColumnId> {
        let readers = self.analysed.readers(node).iter();
        readers.flat_map(|&(reader, port)| self.needed_at_once(reader, port)).collect()
    }

    /// The columns that a reader needs of every row, before any filter can drop it.
    fn needed_at_once(&self, node: NodeId, port: usize) -> Vec<ColumnId> {
        let op = &self.plan[node].op;
        let passes_in_place = match op {
            Op::Join(Join { method: JoinMethod::Lookup { .. }, .. }) => {
                port == 0 && !self.plan[node].changing
            }
            _ => matches!(
                op,
                Op::Compute(_) | Op::Rename(_) | Op::Stamp(_) | Op::Relay(_) | Op::Analytic(_)
            ),
        };
        if !passes_in_place {
            return if matches!(op, Op::Filter(_)) {
                op.reads(port)
            } else {
                self.analysed.needed_of(node, port)
            };
        }
        let readers = self.analysed.readers(node).iter().filter(|(reader, _)| {
            self.analysed.wanted_by(*reader) == self.analysed.wanted_by(node)
        });
        let mut needed: Vec<_> =
            readers.flat_map(|&(reader, port)| self.needed_at_once(reader, port)).collect();
        match op {
            Op::Compute(definitions) => {
                for (column, value) in definitions.iter().rev() {
                    needed.extend(
                        needed.contains(column).then(|| value.columns()).into_iter().flatten(),
                    );
                }
            }
            Op::Rename(pairs) => {
                needed = pairs
                    .iter()
                    .filter(|(new, _)| needed.contains(new))
                    .map(|(_, old)| *old)
                    .collect()
            }
            _ => needed.extend(op.reads(port)),
        }
        needed
    }

    /// Writes the code with which `node` takes a row of its input number `port`.
    fn take(&mut self, node: NodeId, port: usize, scope: &mut Scope<'p>) {
        match &self.plan[node].op {
            Op::Filter(condition) => {
                let condition = scope.truth(condition);
                self.within(node, scope, quote!(if #condition), |_| {});
            }
            Op::Compute(definitions) => {
                for (column, value) in definitions {
                    scope.defer(*column, value.clone());
                    if value.is_volatile() {
                        scope.column(*column);
                    }
                }
                self.pass_on(node, scope);
            }
            Op::Rename(pairs) => {
                pairs.iter().for_each(|&(new, old)| scope.defer(new, self.plan.read(old)));
                self.pass_on(node, scope);
            }
            Op::Relay(_) => self.pass_on(node, scope),
            Op::Hops { time, last, size, hop, start } => {
                let (time, last, size, hop) =
                    (scope.column(*time), scope.value(last), number(*size), number(*hop));
                self.compute_before_loop(node, scope);
                let head = quote!(for at in stream::Hops::new(time::required(#time, cx), #last, #size, #hop));
                self.within(node, scope, head, |scope| scope.defer_code(*start, quote!(Some(at))));
            }
            Op::Unnest { value, members, pads, position, element } => {
                self.unnest(node, scope, value, [*members, *pads], [*position, *element])
            }
            Op::Union { branches, .. } => {
                let (name, row, sign) =
                    (self.name(node), scope.columns(&branches[port]), scope.sign.clone());
                scope.push(quote!(self.#name(#row, #sign, cx, out);));
            }
            Op::Stamp(stamp) => self.take_stamp(node, stamp, scope),
            Op::Analytic(analytic) => self.take_analytic(node, analytic, scope),
            Op::Reorder(timing) => self.take_reorder(node, timing, scope),
            Op::Window(window) => self.take_window(node, window, scope),
            Op::Alert(alert) => self.take_alert(node, port, alert, scope),
            Op::Join(join) => self.take_join(node, port, join, scope),
            Op::Group(group) => self.take_group(node, group, scope),
            Op::Top(top) => self.take_top(node, top, scope),
            Op::Over(over) => self.take_over(node, over, scope),
            Op::Hold(timing, tie) => self.take_hold(node, timing, tie, scope),
            Op::Settle { .. } => self.take_settle(node, scope),
            Op::Store => self.take_store(node, scope),
            Op::Write { table, values, action } => self.take_write(*table, values, *action, scope),
            Op::Output { index, values, key } => {
                self.take_output(node, *index, values, key.as_deref(), scope)
            }
            Op::Source(_) | Op::Values { .. } | Op::Table(_) | Op::Scan => {
                unreachable!("nothing is pushed into the start of a flow")
            }
        }
    }

    /// Passes a row on within the block that `head` opens, after `prepare` has added to its scope.
    pub(super) fn within(
        &mut self,
        node: NodeId,
        scope: &mut Scope<'p>,
        head: TokenStream,
        prepare: impl FnOnce(&mut Scope<'p>),
    ) {
        let mut inner = scope.nested();
        prepare(&mut inner);
        self.pass_on(node, &mut inner);
        let body = inner.finish();
        scope.push(quote!(#head { #body }));
    }

    fn compute_before_loop(&self, node: NodeId, scope: &mut Scope<'p>) {
        scope.columns(&self.analysed.carried(node, 0));
    }

    fn unnest(
        &mut self,
        node: NodeId,
        scope: &mut Scope<'p>,
        value: &Expr,
        [members, pads]: [bool; 2],
        columns: [ColumnId; 2],
    ) {
        let (value, function) =
            (scope.value(value), if members { quote!(members) } else { quote!(elements) });
        self.compute_before_loop(node, scope);
        let mut inner = scope.nested();
        let needed = self.analysed.needed(node);
        let [position, element] = columns.map(|column| {
            if needed.contains(&column) {
                let variable = inner.declare(column);
                quote!(#variable)
            } else {
                quote!(_)
            }
        });
        self.pass_on(node, &mut inner);
        let body = inner.finish();
        scope.push(
            quote!(for (#position, #element) in stream::#function(#value, #pads, cx) { #body }),
        );
    }

    /// Adds a node's state, the methods that start at it, and what it does at the end of an event.
    pub(super) fn declare(&mut self, node: NodeId) {
        match &self.plan[node].op {
            Op::Source(source) => self.declare_source(node, source),
            Op::Values { columns, .. } => self.declare_rows(node, columns),
            Op::Scan => self.declare_rows(node, &self.analysed.stored(self.plan[node].inputs[0])),
            Op::Table(table) => self.declare_table(node, table),
            Op::Store => self.declare_store(node),
            Op::Union { columns, .. } => {
                let mut scope = Scope::signed(self.plan, self.plan[node].changing);
                let row = scope.pattern(columns, columns);
                self.results_method(node, &[row, quote!(sign: Sign)], scope);
            }
            Op::Stamp(stamp) => self.declare_stamp(node, stamp),
            Op::Relay(clock) => {
                let (clock, round_up) = match clock {
                    Clock::Aligned(clock, step, offset) => {
                        let (step, offset) = (number(*step), number(*offset));
                        (&**clock, quote!(.aligned(#step, #offset)))
                    }
                    _ => (clock, quote!()),
                };
                let (name, progress) = (self.name(node), self.progress(clock));
                self.field(node, quote!(ProgressCell), quote!(ProgressCell::default()));
                self.flushes.insert(
                    node,
                    quote!(self.#name.follow(#progress, |progress| progress #round_up);),
                );
            }
            Op::Analytic(analytic) => self.declare_analytic(node, analytic),
            Op::Reorder(_) => self.declare_reorder(node),
            Op::Window(window) => self.declare_window(node, window),
            Op::Alert(alert) => self.declare_alert(node, alert),
            Op::Join(join) => self.declare_join(node, join),
            Op::Group(group) => self.declare_group(node, group),
            Op::Top(top) => self.declare_top(node, top),
            Op::Over(over) => self.declare_over(node, over),
            Op::Hold(..) => self.declare_hold(node),
            Op::Settle { .. } => self.declare_settle(node),
            Op::Output { index, values, .. } => self.declare_output(node, *index, values),
            Op::Filter(_)
            | Op::Compute(_)
            | Op::Rename(_)
            | Op::Hops { .. }
            | Op::Unnest { .. }
            | Op::Write { .. } => {}
        }
    }

    /// Adds the method that takes a node's rows as stored `columns`.
    pub(super) fn declare_rows(&mut self, node: NodeId, columns: &[ColumnId]) {
        let needed = self.analysed.needed(node);
        // Constant rows are stored without the columns that nothing reads.
        let columns =
            if matches!(self.plan[node].op, Op::Values { .. }) { &needed } else { columns };
        let mut scope = Scope::signed(self.plan, self.plan[node].changing);
        scope.bind(columns, &needed, quote!(row::unpack(row)));
        self.results_method(node, &[quote!(row: &[u8]), quote!(sign: Sign)], scope);
    }

    /// The closure through which an operator hands [`Generator::declare_rows`]'s method its rows.
    pub(super) fn emit_row(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        quote!(&mut |row, sign| self.#name(row, sign, cx, out))
    }
}
