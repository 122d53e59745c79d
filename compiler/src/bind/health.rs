//! The stream in which a pipeline reports on itself.

use rulec_runtime::pipeline::{self, InputKind};

use super::Binder;
use super::input::FieldDefinition;
use super::stream::Stream;
use crate::connectors::Connector;
use crate::parse::ast::Name;
use crate::types::{Shape, Type};

const NAME: &str = "rulec_health";

/// The first is the event time.
const COLUMNS: [(&str, Type); 8] = [
    ("at", Type::Timestamptz),
    ("component", Type::Text),
    ("kind", Type::Text),
    ("ok", Type::Bool),
    ("detail", Type::Text),
    ("backlog", Type::Int8),
    ("free_bytes", Type::Int8),
    ("rejects", Type::Int8),
];

impl Binder<'_> {
    pub(super) fn names_health(&self, name: &Name) -> bool {
        self.refers_to(name, NAME)
    }

    /// Adds the input, which `name` is the first to read.
    pub(super) fn health(&mut self, name: &Name) -> Stream {
        let named = |text: &str| Name { text: text.to_owned(), ..name.clone() };
        let fields = COLUMNS.map(|(text, ty)| FieldDefinition {
            name: named(text),
            shape: Shape::Plain(ty),
            expected: false,
        });
        let events = self.add_input(&named(NAME), &fields, false, InputKind::Stream);
        let (kind, span) = (pipeline::Connector::HEALTH, name.span);
        self.input_of(&events).connector = Some(Connector { kind, options: Vec::new(), span });
        let time = self.plan.read(events.columns[0].column);
        Stream::new(events, Some(time), None)
    }
}
