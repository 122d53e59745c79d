//! Statements, in order: what each declares, runs and outputs.

use rulec_runtime::pipeline::OutputKind;

use super::{Binder, Entry, Reader, name_is_taken};
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{self, Name, QueryBody, StatementKind};
use crate::plan::{NodeId, Op, Step};

/// Whether a statement's operators keep running after it.
#[derive(PartialEq)]
enum Life {
    Continuous,
    Once,
    Query,
}

fn into(body: &QueryBody) -> Option<&Name> {
    match body {
        QueryBody::Select(select) => select.into.as_ref(),
        QueryBody::Nested(query) => into(&query.body),
        QueryBody::SetOperation { operands, .. } => operands.iter().find_map(into),
        QueryBody::Values(_) => None,
    }
}

impl<'a> Binder<'a> {
    pub(super) fn statements(&mut self, statements: &'a [ast::Statement]) {
        self.declare_sinks(statements);
        for statement in statements {
            let first = self.plan.nodes.len();
            self.reader = Reader::Rule;
            match self.statement(statement) {
                Ok(life) => self.add_step(first, &life),
                Err(error) => self.report(error),
            }
        }
        self.refuse_unfed_sinks();
        // A lone rule needs no number.
        let mut unnamed = self
            .plan
            .outputs
            .iter_mut()
            .filter(|output| output.is_unnamed && output.kind == OutputKind::Rule);
        if let (Some(only), None) = (unnamed.next(), unnamed.next()) {
            "output".clone_into(&mut only.name);
        }
    }

    /// Makes a step of the nodes from `first` on, if they have rows to start with.
    fn add_step(&mut self, first: usize, life: &Life) {
        let nodes = first..self.plan.nodes.len();
        let roots: Vec<_> = nodes
            .clone()
            .map(NodeId)
            .filter(|&node| matches!(self.plan[node].op, Op::Scan | Op::Values { .. }))
            .collect();
        if *life != Life::Continuous {
            for node in nodes.clone().map(NodeId) {
                (self.plan[node].once, self.plan[node].from_stream, self.plan[node].aging) =
                    (Some(self.plan.steps.len()), false, None);
                self.plan[node].changing = self.plan.is_changing(&self.plan[node]);
            }
        }
        if !roots.is_empty() {
            self.plan.steps.push(Step { roots, nodes });
        }
        if *life != Life::Query {
            self.plan.steps_before_input = self.plan.steps.len();
        }
    }

    fn statement(&mut self, statement: &'a ast::Statement) -> Result<Life> {
        let open_insert = self.open_insert.take();
        match &statement.kind {
            StatementKind::Set(_) => return Ok(Life::Query),
            StatementKind::CreateRelation(create) => {
                self.declare(&create.name, create.if_not_exists, |binder| {
                    binder.create_relation(create)
                })?
            }
            StatementKind::CreateView(view) => {
                self.declare(&view.name, view.if_not_exists, |binder| binder.create_view(view))?
            }
            StatementKind::CreateAlert(alert) => self.declare(&alert.name, false, |binder| {
                let relation = binder.alert(alert)?;
                Ok(Entry::Alert(
                    relation.clone(),
                    binder.output(relation, &alert.name.text, OutputKind::Rule, alert.name.span)?,
                ))
            })?,
            StatementKind::CreateFunction(create) => {
                return self.create_function(create).map(|()| Life::Query);
            }
            StatementKind::CreateSink(sink) => self.create_sink(sink)?,
            StatementKind::Drop { name, .. } if self.find_sink(name).is_some() => {
                return Err(Diagnostic::unsupported(name.span, "dropping a sink")
                    .help("remove its `CREATE SINK`"));
            }
            StatementKind::Drop { name, if_exists } => match self.find(name) {
                Some(index) => self.catalog[index].2 = Some(self.catalog.len()),
                None if *if_exists => {}
                None => return Err(self.unknown_relation(name)),
            },
            StatementKind::Insert { table, columns, query } => {
                self.owner = format!("insert_{}", table.text);
                return self.insert(table, columns, query, open_insert).map(|()| Life::Once);
            }
            StatementKind::Update { table, alias, assignments, filter } => {
                self.owner = format!("update_{}", table.text);
                return self
                    .modify(table, alias.as_ref(), assignments, filter.as_ref())
                    .map(|()| Life::Once);
            }
            StatementKind::Delete { table, alias, filter } => {
                self.owner = format!("delete_{}", table.text);
                return self
                    .modify(table, alias.as_ref(), &[], filter.as_ref())
                    .map(|()| Life::Once);
            }
            StatementKind::Query(query) => return self.rule_or_query(query),
        }
        Ok(Life::Continuous)
    }

    fn declare(
        &mut self,
        name: &Name,
        if_not_exists: bool,
        define: impl FnOnce(&mut Self) -> Result<Entry<'a>>,
    ) -> Result<()> {
        match self.find(name) {
            Some(_) if if_not_exists => return Ok(()),
            Some(_) => return Err(name_is_taken(name)),
            None if self.follows_sink(name) => return Err(name_is_taken(name)),
            None => self.owner.clone_from(&name.text),
        }
        let reported = self.diagnostics.len();
        let entry = define(self).map_err(|error| self.report(error)).ok();
        let has_errors =
            self.diagnostics[reported..].iter().any(|diagnostic| !diagnostic.is_warning);
        self.catalog.push((
            name.clone(),
            entry.filter(|_| !has_errors).unwrap_or(Entry::Broken),
            None,
        ));
        Ok(())
    }

    fn create_view(&mut self, view: &'a ast::CreateView) -> Result<Entry<'a>> {
        let span = view.name.span;
        self.reader = if view.materialized { Reader::View } else { Reader::Rule };
        self.depth += 1;
        let relation = self.query(&view.query);
        self.depth -= 1;
        let mut relation = relation?;
        relation.rename_columns(&view.columns)?;
        if view.materialized {
            self.pipe(&mut relation, Op::Store, span);
        }
        self.output(relation.clone(), &view.name.text, OutputKind::View, span)?;
        Ok(if view.materialized {
            Entry::Materialized(relation)
        } else {
            Entry::View {
                view,
                bound: [Some(relation).filter(|relation| relation.reads_stream), None],
            }
        })
    }

    fn rule_or_query(&mut self, query: &'a ast::Query) -> Result<Life> {
        let (name, first) = (into(&query.body), self.plan.nodes.len());
        self.owner = name.map_or(String::new(), |name| name.text.clone());
        let sink = name.and_then(|name| self.claim_sink(name));
        let mut relation = self.query(query)?;
        if let Some(sink) = sink {
            return self.feed_sink(sink, relation, query.span).map(|()| Life::Continuous);
        }
        let (kind, life, noun) = if relation.reads_stream {
            (OutputKind::Rule, Life::Continuous, "rule")
        } else {
            self.print_shapes(&mut relation)?;
            (OutputKind::Query, Life::Query, "query")
        };
        if name.is_none() {
            self.owner = format!(
                "{noun}_{}",
                self.plan
                    .outputs
                    .iter()
                    .filter(|output| output.is_unnamed && output.kind == kind)
                    .count()
                    + 1
            );
            self.plan.nodes[first..]
                .iter_mut()
                .filter(|node| node.owner.is_empty())
                .for_each(|node| node.owner.clone_from(&self.owner));
        }
        let index = self.output(relation, &self.owner.clone(), kind, query.span)?;
        self.plan.outputs[index].is_unnamed = name.is_none();
        Ok(life)
    }
}
