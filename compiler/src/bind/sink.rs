//! `CREATE SINK`, and the rules whose `INTO` names one.

use rulec_runtime::pipeline::OutputKind;

use super::relation::{Named, Relation};
use super::{Binder, already_reported};
use crate::connectors::{Connector, Sink, SinkColumn};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, Name, StatementKind};
use crate::plan::ColumnId;

pub struct DeclaredSink<'a> {
    create: &'a ast::CreateSink,
    /// `None` if its declaration had an error.
    sink: Option<Sink>,
    is_fed: bool,
}

/// How an output's rows reach its sink.
pub struct Delivery {
    pub connector: Connector,
    /// The columns by which the other side tells rows apart, if it does.
    pub key: Option<Vec<ColumnId>>,
    pub drops_deletes: bool,
}

impl<'a> Binder<'a> {
    /// Declares every sink, so that a rule can feed one that comes after it.
    pub(super) fn declare_sinks(&mut self, statements: &'a [ast::Statement]) {
        for statement in statements {
            let StatementKind::CreateSink(create) = &statement.kind else { continue };
            if self.find_sink(&create.name).is_none() {
                let sink = Sink::new(create, &mut self.diagnostics);
                let sink = sink.map_err(|error| self.diagnostics.push(error)).ok();
                self.sinks.push(DeclaredSink { create, sink, is_fed: create.query.is_some() });
            }
        }
    }

    pub(super) fn find_sink(&self, name: &Name) -> Option<usize> {
        self.sinks.iter().position(|sink| self.refers_to(name, &self.spelling(&sink.create.name)))
    }

    /// Whether a sink with this name is declared before it.
    pub(super) fn follows_sink(&self, name: &Name) -> bool {
        self.find_sink(name)
            .is_some_and(|at| self.sinks[at].create.name.span.start < name.span.start)
    }

    pub(super) fn create_sink(&mut self, create: &'a ast::CreateSink) -> Result<()> {
        let name = &create.name;
        let index = self.find_sink(name).filter(|&index| self.sinks[index].create.name == *name);
        let Some(index) = index.filter(|_| self.find(name).is_none()) else {
            return if create.if_not_exists { Ok(()) } else { Err(super::name_is_taken(name)) };
        };
        let Some(query) = &create.query else { return Ok(()) };
        self.owner.clone_from(&name.text);
        let relation = self.query(query)?;
        self.feed_sink(index, relation, query.span)
    }

    /// Notes that a rule is meant for the sink that it names, if there is one.
    pub(super) fn claim_sink(&mut self, name: &Name) -> Option<usize> {
        self.find_sink(name).inspect(|&index| self.sinks[index].is_fed = true)
    }

    /// Sends a relation's rows to a sink, for as long as the program runs.
    pub(super) fn feed_sink(&mut self, index: usize, mut rows: Relation, span: Span) -> Result<()> {
        let DeclaredSink { create, sink, .. } = &self.sinks[index];
        let (name, sink) = (&create.name.text, sink.clone().ok_or_else(|| already_reported(span))?);
        if self.is_changing(&rows) {
            sink.accept_revisions(name, span)?;
        }
        self.distinguish_columns(&mut rows, OutputKind::Rule, span)?;
        let described = rows.columns.iter().map(|named: &Named| SinkColumn {
            name: (!named.is_open()).then_some(named.name.as_str()),
            ty: self.plan[named.column].ty,
        });
        let (connector, key) = sink.fed_by(&described.collect::<Vec<_>>())?;
        let mut earlier = self.plan.outputs.iter().filter(|output| output.name == *name);
        if earlier.any(|output| output.sink.as_ref().is_some_and(|other| *other != connector)) {
            let message = format!("the rules that feed `{name}` disagree on the columns it uses");
            return Err(Diagnostic::error(span, message).help("give them the same names and types"));
        }
        let key: Vec<_> = key.into_iter().map(|place| rows.columns[place].column).collect();
        let key = Some(key).filter(|key| !key.is_empty());
        let delivery = Delivery { connector, key, drops_deletes: sink.forces_append_only };
        self.add_output(rows, name, OutputKind::Rule, Some(delivery), span);
        Ok(())
    }

    /// A misspelt `INTO` must not send alerts to standard output and leave the pager quiet.
    pub(super) fn refuse_unfed_sinks(&mut self) {
        for sink in self.sinks.iter().filter(|sink| !sink.is_fed) {
            let Name { text, span, .. } = &sink.create.name;
            let mut error = Diagnostic::error(*span, format!("nothing feeds the sink `{text}`"))
                .help(format!("give it `FROM` or `AS`, or write `INTO {text}` in a rule"));
            let outputs = self.plan.outputs.iter().filter(|output| output.sink.is_none());
            if let Some(near) = rulec_runtime::nearest_name(text, outputs.map(|out| &*out.name)) {
                error = error.label(format!("a rule goes to `{near}`"));
            }
            self.diagnostics.push(error);
        }
    }
}
