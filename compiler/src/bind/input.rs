//! An input's fields: those declared, and those that its connector fills.

use std::collections::HashMap;

use rulec_runtime::pipeline::{ColumnStyle, InputKind};

use super::Binder;
use super::relation::{Named, Relation};
use crate::connectors::{Feed, Item};
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{self, Name};
use crate::plan::{ColumnId, Epoch, Input, Op, Source, SourceField};
use crate::types::{Shape, Type};

/// The column that takes a bare payload, where there is no only one.
const VALUE: &str = "value";

/// A column that is read from each event.
pub struct FieldDefinition {
    pub name: Name,
    pub shape: Shape,
    /// Whether it is a sign of a typo if no event has it.
    pub expected: bool,
}

impl Binder<'_> {
    /// Adds a declaration's input, and gives its events with the columns that are not generated.
    /// Those that are only included follow those that are declared.
    pub(super) fn declared_input(
        &mut self,
        create: &ast::CreateRelation,
        feed: Option<&Feed>,
        kind: InputKind,
    ) -> Result<Relation> {
        let mut fields = Vec::new();
        let mut by_lower_case: HashMap<_, Vec<_>> = HashMap::new();
        for definition in &create.columns {
            let name = &definition.name;
            let alike = by_lower_case.entry(name.text.to_lowercase()).or_default();
            if alike.iter().any(|earlier| self.is_same(name, earlier)) {
                return Err(column_is_taken(name));
            }
            alike.push(name.clone());
            if let (Some(shape), None) = (&definition.shape, &definition.generated) {
                let (name, shape, expected) =
                    (name.clone(), shape.clone(), definition.default.is_none());
                fields.push(FieldDefinition { name, shape, expected });
            }
        }
        let included = feed.map(|feed| self.include(create, feed, &mut fields)).transpose()?;
        let events = self.add_input(&create.name, &fields, create.columns.is_empty(), kind);
        let input = self.input_of(&events);
        input.included = included.unwrap_or_default();
        input.connector = feed.map(|feed| feed.connector_for(&input.included));
        Ok(events)
    }

    fn is_same(&self, name: &Name, earlier: &Name) -> bool {
        self.refers_to(name, &self.spelling(earlier))
    }

    /// Adds the included columns that are not declared too. Gives each field that the connector fills.
    fn include(
        &self,
        create: &ast::CreateRelation,
        feed: &Feed,
        fields: &mut Vec<FieldDefinition>,
    ) -> Result<Vec<(String, Item)>> {
        let mut included: Vec<(String, Item)> = Vec::new();
        for column in &feed.included {
            let name = &column.name;
            let found = fields.iter().position(|field| self.is_same(name, &field.name));
            let is_taken = match found {
                Some(place) => included.iter().any(|(text, _)| *text == fields[place].name.text),
                None => create.columns.iter().any(|generated| self.is_same(name, &generated.name)),
            };
            if is_taken {
                return Err(column_is_taken(name));
            }
            let place = found.unwrap_or_else(|| {
                let (name, shape) = (name.clone(), column.shape.clone());
                fields.push(FieldDefinition { name, shape, expected: true });
                fields.len() - 1
            });
            included.push((fields[place].name.text.clone(), column.item.clone()));
        }
        let is_free = |text: &str| included.iter().all(|(taken, _)| taken != text);
        let free: Vec<_> = fields.iter().filter(|field| is_free(&field.name.text)).collect();
        let lone = if let [only] = free[..] { Some(only) } else { None };
        let value = free.iter().copied().find(|field| field.name.text.eq_ignore_ascii_case(VALUE));
        let taker = lone.or(value).map(|field| field.name.text.as_str());
        let taker = taker.or((create.columns.is_empty() && is_free(VALUE)).then_some(VALUE));
        let item = match (&feed.raw_encoding, feed.connector.kind) {
            (Some(encoding), _) if taker.is_none() => {
                return Err(Diagnostic::error(encoding.span, "no column takes the payload")
                    .help("declare one `VARCHAR` column, or one called `value`"));
            }
            (Some(_), _) => Some(Item::Text),
            (None, "mqtt") => Some(Item::Bare),
            (None, "webhook")
                if lone.is_some_and(|only| only.shape == Shape::Plain(Type::Json)) =>
            {
                Some(Item::Whole)
            }
            _ => None,
        };
        included.extend(taker.map(str::to_owned).zip(item));
        Ok(included)
    }

    /// Adds an input, and gives its events. If it `is_open`, any other name is a field too.
    pub(super) fn add_input(
        &mut self,
        name: &Name,
        definitions: &[FieldDefinition],
        is_open: bool,
        kind: InputKind,
    ) -> Relation {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for FieldDefinition { name, shape, expected } in definitions {
            let column = self.plan.add_column(&name.text, shape.ty());
            let (path, exact) = (vec![name.text.clone()], self.dialect.names.keep_case);
            fields.push(SourceField { column, path, exact, expected: *expected });
            columns.push(Named {
                shape: Some(shape.clone()),
                ..Named::new(self.spelling(name), column)
            });
        }
        let declared = fields.iter().map(|field| field.column).collect();
        if is_open {
            let column = self.plan.add_column("event", Type::Json);
            fields.push(SourceField { column, path: Vec::new(), exact: false, expected: true });
            columns.push(Named { style: ColumnStyle::Spread, ..Named::new("*", column) });
        }
        let input = self.plan.inputs.len();
        let source =
            self.add(Op::Source(Source { input, fields, merge_by: None }), Vec::new(), name.span);
        (self.plan[source].from_stream, self.plan[source].owner) =
            (kind == InputKind::Stream, name.text.clone());
        let by_default = if self.dialect.values.epoch_by_magnitude {
            Epoch::ByMagnitude
        } else {
            Epoch::Guessed
        };
        self.plan.inputs.push(Input {
            name: name.text.clone(),
            kind,
            source,
            columns: declared,
            epoch: self.settings.epoch_unit.map_or(by_default, Epoch::Fixed),
            connector: None,
            included: Vec::new(),
        });
        Relation {
            reads_stream: kind == InputKind::Stream,
            input: Some(input),
            ..Relation::new(source, columns)
        }
    }

    pub(super) fn input_of(&mut self, events: &Relation) -> &mut Input {
        &mut self.plan.inputs[events.input.unwrap_or_default()]
    }

    /// The column of a text field that events need not have, and that no name in SQL reaches.
    pub(super) fn hidden_field(&mut self, events: &Relation, name: &str) -> ColumnId {
        let (source, new) = (self.input_of(events).source, self.plan.add_column(name, Type::Text));
        let Op::Source(Source { fields, .. }) = &mut self.plan[source].op else { return new };
        let known = fields.iter().find(|field| field.path == [name]).map(|field| field.column);
        known.unwrap_or_else(|| {
            let path = vec![name.to_owned()];
            fields.push(SourceField { column: new, path, exact: true, expected: false });
            new
        })
    }
}

fn column_is_taken(name: &Name) -> Diagnostic {
    Diagnostic::error(name.span, format!("there is already a column `{}`", name.text))
}
