//! Reading a stream, with the event time that each rule asks for.

use rulec_runtime::pipeline::InputKind;
use rulec_runtime::value::Micros;

use super::block::{Block, Clause};
use super::relation::Relation;
use super::{Binder, Entry, settings};
use crate::connectors::find_option;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, Name, Setting};
use crate::plan::{Epoch, Expr, Op};

#[derive(Clone)]
pub struct Stream {
    /// Its events, before they have a time.
    events: Relation,
    /// The event time and lateness that its declaration gives.
    time: Option<Expr>,
    lateness: Option<Micros>,
    /// Its events under each time and lateness that a rule has asked for.
    stamped: Vec<(Option<Expr>, Option<Micros>, Relation)>,
}

impl Stream {
    pub fn new(events: Relation, time: Option<Expr>, lateness: Option<Micros>) -> Self {
        Self { events, time, lateness, stamped: Vec::new() }
    }
}

/// What an item of `FROM` says about its event time.
#[derive(Clone, Copy)]
pub struct TimeChoice<'a> {
    pub by: Option<&'a ast::Expr>,
    pub alias: Option<&'a Name>,
    /// `TIMESTAMP BY ... OVER key`: no key's clock can make another's events late.
    pub is_per_key: bool,
    pub options: &'a [Setting],
    pub may_be_reference: bool,
}

impl<'a> Binder<'a> {
    /// Adds a stream that the file does not declare, and gives its place in the catalog.
    pub(super) fn undeclared_stream(&mut self, name: &Name) -> usize {
        let stream = if self.names_health(name) {
            self.health(name)
        } else {
            Stream::new(self.add_input(name, &[], true, InputKind::Stream), None, None)
        };
        self.catalog.push((name.clone(), Entry::Stream(stream), None));
        self.catalog.len() - 1
    }

    /// The events of the stream at a place in the catalog, with the time that a rule asks for.
    pub(super) fn read_stream(
        &mut self,
        index: usize,
        name: &Name,
        choice: TimeChoice<'a>,
    ) -> Result<Relation> {
        let Entry::Stream(stream) = self.catalog[index].1.clone() else {
            return Err(super::already_reported(name.span));
        };
        let (mut events, input) = (stream.events.clone(), stream.events.input.unwrap_or_default());
        let has_end = self.plan.inputs[input].connector.is_none();
        if choice.may_be_reference && has_end && choice.by.is_none() && stream.stamped.is_empty() {
            self.plan.inputs[input].kind = InputKind::Reference;
            [self.plan.inputs[input].source, events.node]
                .into_iter()
                .for_each(|node| self.plan[node].from_stream = false);
            return Ok(Relation { reads_stream: false, ..events });
        }
        let mut block = Block::new(
            events.clone().qualified(Some(&choice.alias.unwrap_or(name).text)),
            Clause::Scalar("`TIMESTAMP BY`"),
        );
        let (time, lateness) = self.chosen_time(&mut block, &stream, name, choice)?;
        if let Some((.., stamped)) = stream
            .stamped
            .iter()
            .find(|(known, known_lateness, _)| (known, known_lateness) == (&time, &lateness))
        {
            return Ok(stamped.clone());
        }
        let owner = std::mem::replace(&mut self.owner, name.text.clone());
        let stamped = self.stamp(&mut events, time.clone(), lateness, name.span);
        self.owner = owner;
        stamped?;
        let source = self.plan.inputs[input].source;
        let is_direct =
            |time: &Expr| time.columns().iter().all(|&column| self.plan.provides(source, column));
        if let Some(time) = time.clone().filter(is_direct) {
            let merge_by = self.micros(time, Some(input))?.0;
            if let Op::Source(source) = &mut self.plan[source].op {
                source.merge_by.get_or_insert(merge_by);
            }
        }
        if let Entry::Stream(stream) = &mut self.catalog[index].1 {
            stream.stamped.push((time, lateness, events.clone()));
        }
        Ok(events)
    }

    fn chosen_time(
        &mut self,
        block: &mut Block<'a>,
        stream: &Stream,
        name: &Name,
        choice: TimeChoice<'a>,
    ) -> Result<(Option<Expr>, Option<Micros>)> {
        const OPTIONS: [&str; 3] = ["timestamp", "timeunit", "maxoutoforderness"];
        const WITHOUT_EFFECT: [&str; 2] = ["idletimeout", "statettl"];
        for Setting { name, .. } in choice.options {
            if !OPTIONS
                .iter()
                .chain(&WITHOUT_EFFECT)
                .any(|known| name.text.eq_ignore_ascii_case(known))
            {
                return Err(Diagnostic::unsupported(
                    name.span,
                    format!("the option `{}`", name.text),
                )
                .suggest(&name.text, OPTIONS));
            }
        }
        let [field, unit, disorder] = OPTIONS.map(|name| find_option(choice.options, name));
        if let Some(unit) = unit {
            self.plan.inputs[stream.events.input.unwrap_or_default()].epoch =
                Epoch::Fixed(settings::epoch_unit(&unit.value, unit.value_span)?);
        }
        let time = match (choice.by, field, &stream.time, &self.settings.event_time) {
            (Some(by), ..) => Some(self.expr(block, by)),
            (_, Some(field), ..) => Some(self.path(block, &field.value, field.value_span)?),
            (_, _, Some(declared), _) => Some(declared.clone()),
            (.., Some((path, span))) => {
                let time = self.path(
                    block,
                    path,
                    if *span == Span::default() { name.span } else { *span },
                );
                Some(time.map_err(|error| Diagnostic {
                    message: format!("`{}` has no column `{path}` for its event time", name.text),
                    ..error
                })?)
            }
            _ => None,
        };
        let declared = disorder
            .map(|disorder| settings::duration(&disorder.value, disorder.value_span))
            .transpose()?;
        let lateness = declared
            .or(stream.lateness.filter(|_| time == stream.time))
            .or(self.settings.lateness)
            .or(field.map(|_| 0));
        Ok((time, lateness.filter(|_| !choice.is_per_key)))
    }
}
