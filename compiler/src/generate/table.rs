//! Tables and materialized views, and the statements that push their rows.

use proc_macro2::{Literal as Token, TokenStream};
use quote::quote;
use rulec_runtime::pipeline::{Change, OutputKind};
use rulec_runtime::row::Pack;

use super::scope::Scope;
use super::value::{index, number, pack, variant};
use super::{Generator, unless_unused};
use crate::optimise::Target;
use crate::plan::{ColumnId, Expr, JoinMethod, Literal, NodeId, Op, Step, Table};

impl<'p> Generator<'p> {
    /// Code that gives a table's `view::Table`.
    pub(super) fn table(&self, node: NodeId) -> TokenStream {
        let name = self.name(node);
        if matches!(&self.plan[node].op, Op::Table(table) if table.watermark.is_some()) {
            quote!(self.#name.0)
        } else {
            quote!(self.#name)
        }
    }

    /// Code that hands a stored `row` with its `sign` to each scan that has started.
    fn to_scans(&self, node: NodeId) -> TokenStream {
        let scans =
            self.analysed.scans(node).filter(|&scan| self.plan[scan].once.is_none()).map(|scan| {
                let step =
                    self.plan.steps.iter().position(|step| step.nodes.contains(&scan.0)).map(index);
                let (name, gate) =
                    (self.name(scan), self.gate(scan).map(|gate| quote!(&& (#gate))));
                quote!(if self.started[#step].get() #gate { self.#name(row, sign, cx, out); })
            });
        scans.collect()
    }

    pub(super) fn declare_table(&mut self, node: NodeId, table: &Table) {
        let (name, rows) = (self.name(node), self.table(node));
        let Table { has_serial, append_only, .. } = table;
        let empty = quote!(view::Table::new(#has_serial, #append_only));
        match table.watermark.as_ref().map(|(_, lateness)| number(*lateness)) {
            Some(lateness) => self.field(
                node,
                quote!((view::Table, Clock)),
                quote!((#empty, Clock::new(Some(#lateness)))),
            ),
            None => self.field(node, quote!(view::Table), empty),
        }
        let end_statement =
            table.watermark.is_some().then(|| quote!(self.#name.1.end_statement();));
        self.flushes.insert(node, quote!(#rows.take_writes(&mut |row, change| self.#name(row, change, cx, out)); #end_statement));

        let mut scope = Scope::new(self.plan);
        let conflict_reads = table
            .conflict
            .iter()
            .flat_map(|conflict| conflict.merged.iter().chain([&conflict.replaces]))
            .flat_map(Expr::columns)
            .collect::<Vec<_>>();
        let checked = [
            &table.key[..],
            &table.not_null,
            &conflict_reads,
            &table.watermark.iter().flat_map(|(time, _)| time.columns()).collect::<Vec<_>>(),
        ]
        .concat();
        scope.bind(
            &table.columns,
            if table.has_serial { &table.columns } else { &checked },
            quote!(row::unpack(row)),
        );
        self.check_row(node, table, &mut scope);
        if table.has_serial {
            let (serial, all) = (scope.column(table.key[0]), scope.columns(&table.columns));
            scope.push(quote!(let #serial = #serial.or_else(|| #rows.next_serial()); let row = row::pack(&#all, cx);));
        }
        let key =
            scope.key(&table.key.iter().map(|&column| self.plan.read(column)).collect::<Vec<_>>());
        scope.push(quote!(let key = #key;));
        if let Some(conflict) = &table.conflict {
            let mut stored = scope.nested();
            stored.bind(&conflict.old, &conflict_reads, quote!(row::unpack(value)));
            let (replaces, merged) =
                (stored.truth(&conflict.replaces), stored.values(&conflict.merged));
            stored.push(quote!(if #replaces { row::pack(&#merged, cx) } else { value }));
            let stored = stored.finish();
            scope.push(quote!(let row = match #rows.get(key, cx) { Some(value) if change == Change::Insert => { #stored } _ => row };));
        }
        let scans = self.to_scans(node);
        let [row, sign] =
            [quote!(row), quote!(sign)].map(|parameter| unless_unused(parameter, &scans));
        let emit = quote!(&mut |#row, #sign| { #scans });
        scope.push(quote!(#rows.set(key, (change != Change::Delete).then_some(row), #emit);));
        if let Some(count) = table.retained {
            let (serial, count) =
                (scope.column(table.key[0]), number(count.try_into().unwrap_or(i64::MAX)));
            scope.push(quote!(#rows.set(row::key(#serial.map(|serial| serial - #count), cx), None, #emit);));
        }
        self.method(
            &name,
            &format!("Applies a write to `{}`.", self.plan[node].owner),
            &[quote!(row: &[u8]), quote!(change: Change)],
            quote!(),
            scope.finish(),
        );
    }

    /// Writes the checks that can refuse a row.
    fn check_row(&self, node: NodeId, table: &Table, scope: &mut Scope<'p>) {
        for &column in &table.not_null {
            let (value, message) = (
                scope.column(column),
                format!(
                    "`{}` of `{}` cannot be null",
                    self.plan[column].name, self.plan[node].owner
                ),
            );
            // A delete needs only its key.
            let is_kept =
                (!table.key.contains(&column)).then(|| quote!(&&change != Change::Delete));
            scope.push(
                quote!(if #value.is_none() #is_kept { return cx.report(Reason::Constraint, &#message); }),
            );
        }
        if let Some((time, _)) = &table.watermark {
            let (name, time) = (self.name(node), scope.variable(time));
            scope.push(quote!(if !self.#name.1.progress().admits(#time, cx) { return; } self.#name.1.note(#time);));
        }
    }

    pub(super) fn take_write(
        &mut self,
        table: NodeId,
        values: &[Expr],
        change: Change,
        scope: &mut Scope<'p>,
    ) {
        let (table, values, change) = (self.table(table), scope.values(values), variant(change));
        scope.push(quote!(#table.queue(row::pack(&#values, cx), Change::#change);));
    }

    /// The retention of a view's rows. Operators that take back what they forget need none, and it
    /// would drop a row that is steady though its key is not idle.
    pub(super) fn retain_rows_for(&self, store: NodeId) -> Option<TokenStream> {
        let ages = !self.plan[store].changing || self.outlives_its_input(store);
        self.retain_for(store).filter(|_| ages)
    }

    pub(super) fn declare_store(&mut self, node: NodeId) {
        if self.analysed.keeps_rows(node) {
            let (name, now, retain_for) =
                (self.name(node), self.age(node), self.retain_rows_for(node));
            self.flushes.extend(
                retain_for.as_ref().map(|_| (node, quote!(self.#name.borrow_mut().expire(#now);))),
            );
            self.state(node, quote!(view::Store), quote!(view::Store::default() #retain_for));
        }
        if let Some(expire) = self.expire_served(node) {
            self.flushes.entry(node).or_default().extend(expire);
        }
    }

    pub(super) fn take_store(&mut self, node: NodeId, scope: &mut Scope<'p>) {
        let (name, now, scans) = (self.name(node), self.age(node), self.to_scans(node));
        let keep = self
            .analysed
            .keeps_rows(node)
            .then(|| quote!(self.#name.borrow_mut().push(row, sign, #now);));
        if keep.is_some() || !scans.is_empty() {
            let (row, sign) = (scope.packed(&self.analysed.stored(node)), scope.sign.clone());
            scope.push(quote!({ let (row, sign) = (#row, #sign); #keep #scans }));
        }
        self.pass_on(node, scope);
    }

    /// Code that pushes the rows of a scan or of constants.
    fn replay(&self, root: NodeId, step: &Step) -> TokenStream {
        let (name, emit, input) =
            (self.name(root), self.emit_row(root), self.plan[root].inputs.first().copied());
        let replay = match (&self.plan[root].op, input) {
            (Op::Values { columns, batches }, _) => {
                let data = self.data(root, columns, batches);
                let commit = (batches.len() > 1).then(|| quote!(self.commit(cx, out);));
                let only_new = self.row_is_new(step).map(|is_new| quote!(.filter(|row| #is_new)));
                quote!(for part in row::slices(#data) { row::slices(part) #only_new .for_each(|row| self.#name(row, Sign::Insert, cx, out)); #commit })
            }
            (_, Some(table)) if matches!(self.plan[table].op, Op::Table(_)) => {
                let table = self.table(table);
                quote!(#table.replay(#emit);)
            }
            (_, Some(store)) if self.analysed.keeps_rows(store) => {
                let store = self.name(store);
                quote!(self.#store.borrow().replay(#emit);)
            }
            _ if self.plan[root].once.is_some() => quote!(view::Store::default().replay(#emit);),
            _ => return quote!(),
        };
        self.gate(root).map_or(replay.clone(), |gate| quote!(if #gate { #replay }))
    }

    /// Constant rows as one string of bytes, so that their number costs rustc nothing.
    fn data(
        &self,
        node: NodeId,
        columns: &[ColumnId],
        batches: &[Vec<Vec<Option<Literal>>>],
    ) -> Token {
        let kept: Vec<_> = self
            .analysed
            .needed(node)
            .into_iter()
            .filter_map(|needed| columns.iter().position(|column| *column == needed))
            .collect();
        let mut data = Vec::new();
        for batch in batches {
            let mut rows = Vec::new();
            for values in batch {
                let mut row = Vec::new();
                kept.iter().for_each(|&index| {
                    pack(values[index].as_ref(), self.plan[columns[index]].ty, &mut row)
                });
                row.as_slice().pack(&mut rows);
            }
            rows.as_slice().pack(&mut data);
        }
        Token::byte_string(&data)
    }

    /// How many lookups deep a node is on the side that is looked up. That side must be filled first.
    fn lookup_depth(&self, node: NodeId, step: &Step) -> usize {
        let mut depths = vec![0; step.nodes.len()];
        for current in (node.0..step.nodes.end).rev() {
            let readers = self
                .analysed
                .readers(NodeId(current))
                .iter()
                .filter(|(reader, _)| step.nodes.contains(&reader.0));
            let depth = |&(reader, port): &(NodeId, usize)| {
                let looks_up = matches!(&self.plan[reader].op, Op::Join(join) if matches!(join.method, JoinMethod::Lookup { .. } | JoinMethod::Asof { revises: false, .. }));
                depths[reader.0 - step.nodes.start] + usize::from(looks_up && port == 1)
            };
            depths[current - step.nodes.start] = readers.map(depth).max().unwrap_or(0);
        }
        depths[node.0 - step.nodes.start]
    }

    /// The code of one statement.
    pub(super) fn step(&self, number: usize) -> TokenStream {
        let step = &self.plan.steps[number];
        let nodes: Vec<_> =
            step.nodes.clone().map(NodeId).filter(|&node| self.analysed.is_used(node)).collect();
        let mut roots: Vec<_> = step
            .roots
            .iter()
            .filter(|&&root| self.analysed.is_used(root))
            .map(|&root| (self.lookup_depth(root, step), root))
            .collect();
        roots.sort_by_key(|&(depth, root)| (std::cmp::Reverse(depth), root));
        let own_flushes = |nodes: &mut dyn Iterator<Item = &NodeId>| {
            nodes
                .filter(|&&node| self.plan[node].once.is_some())
                .filter_map(|node| self.flushes.get(node).cloned())
                .collect::<TokenStream>()
        };
        let mut code = self.skip_if_done(number).unwrap_or_default();
        code.extend(nodes.iter().filter_map(|&node| self.start_total(node)));
        for level in roots.chunk_by(|first, second| first.0 == second.0) {
            code.extend(level.iter().map(|&(_, root)| self.replay(root, step)));
            // What feeds a shallower level is not complete yet.
            code.extend(own_flushes(&mut nodes.iter().filter(|&&node| {
                self.flushes.contains_key(&node) && self.lookup_depth(node, step) == level[0].0
            })));
            code.extend(quote!(self.commit(cx, out);));
        }
        let queries = self.plan.outputs.iter().enumerate().filter(|(_, output)| {
            output.kind == OutputKind::Query && step.nodes.contains(&output.node.0)
        });
        code.extend(
            queries
                .filter(|_| self.target == Target::Binary)
                .map(|(output, _)| index(output))
                .map(|output| quote!(out.end_query(#output);)),
        );
        code
    }

    /// Code that gives an aggregate with no keys its one row.
    pub(super) fn start_total(&self, node: NodeId) -> Option<TokenStream> {
        let Op::Group(group) = &self.plan[node].op else { return None };
        let (name, gate) = (self.name(node), self.gate(node).map(|gate| quote!(if #gate)));
        // A rule reports on events, so it says nothing until one comes.
        let is_rule = self.plan[node].from_stream && !self.analysed.feeds_store(node);
        (group.keys.is_empty() && !is_rule)
            .then(|| quote!(#gate { self.#name.borrow_mut().start_total(b"", cx); }))
    }
}
