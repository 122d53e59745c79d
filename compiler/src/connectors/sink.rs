//! The connector of a sink, and what it asks of the rows.

use super::catalog::SINKS;
use super::source::{encoding, upsert_format};
use super::{Connector, alternatives, find_option, http, options};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{CreateSink, Setting};
use crate::types::Type;

/// A sink's checked declaration, before the rows that feed it are known.
#[derive(Clone)]
pub struct Sink {
    connector: Connector,
    written: Vec<Setting>,
    can_upsert: bool,
    /// Whether deletes are left out, and updates sent as new rows.
    pub forces_append_only: bool,
}

/// A column of the rows that feed a sink.
#[derive(Clone, Copy)]
pub struct SinkColumn<'a> {
    /// `None` for the members of an event without a schema.
    pub name: Option<&'a str>,
    pub ty: Type,
}

impl Sink {
    pub fn new(create: &CreateSink, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let written = [&create.connector.options[..], &create.connector.encode_options].concat();
        let kind = find_option(&written, "connector").ok_or_else(|| {
            let kinds = alternatives(SINKS.iter().map(|spec| spec.kind));
            Diagnostic::error(create.name.span, "a sink needs a connector")
                .help(format!("add `WITH (connector = ...)` with {kinds}"))
        })?;
        let spec = options::spec(SINKS, "sink", kind)?;
        let connector = options::check(spec, kind, &written, warnings)?;
        let forces_append_only = connector.get("force_append_only") == Some("true");
        let mut sink = Self { connector, written, can_upsert: spec.can_upsert, forces_append_only };
        encoding(&create.connector, &["JSON"])?;
        let by_format = upsert_format(spec, &create.connector)?.is_some();
        let by_format = create.connector.format.is_some().then_some(by_format);
        let by_type = sink.connector.get("type").map(|written| written == "upsert");
        if by_format.zip(by_type).is_some_and(|(format, written)| format != written) {
            return Err(Diagnostic::error(sink.span("type"), "`type` and `FORMAT` disagree"));
        }
        // A file marks each line with what it does, so it needs no key.
        let is_file = spec.kind == "file";
        let upserts = by_format.or(by_type).unwrap_or(is_file && !forces_append_only);
        let has = |option| sink.connector.get(option).is_some();
        if upserts && !spec.can_upsert {
            let feature = format!("`type = 'upsert'` with `{}`", spec.kind);
            return Err(Diagnostic::unsupported(sink.span("type"), feature));
        } else if upserts && forces_append_only {
            let message = "an upsert sink cannot also be forced to be append-only";
            return Err(Diagnostic::error(sink.span("force_append_only"), message));
        } else if upserts && !is_file && !has("primary_key") {
            return Err(sink.connector.needs("the option `primary_key` to upsert"));
        } else if spec.kind == "mqtt" && !has("topic") && !has("topic.field") {
            return Err(sink.connector.needs("the option `topic` or `topic.field`"));
        }
        let is_compile_time = |name: &str| matches!(name, "force_append_only" | "snapshot");
        sink.connector.options.retain(|(name, _)| !is_compile_time(name));
        sink.connector.set("type", if upserts { "upsert" } else { "append-only" });
        Ok(sink)
    }

    /// Where an option's value is written.
    pub(super) fn span(&self, option: &str) -> Span {
        find_option(&self.written, option).map_or(self.connector.span, |option| option.value_span)
    }

    /// Refuses rows that can be updated or deleted, unless it can take them.
    pub fn accept_revisions(&self, name: &str, span: Span) -> Result<()> {
        if self.forces_append_only || self.connector.get("type") == Some("upsert") {
            return Ok(());
        }
        let fix = if self.can_upsert {
            "write `type = 'upsert'` and a `primary_key`"
        } else {
            "send an alert, or the results of a window"
        };
        Err(Diagnostic::error(span, format!("the sink `{name}` can only add rows"))
            .label("these rows can be updated or deleted")
            .help(format!(
                "{fix}; or `force_append_only = 'true'` sends each new version and no deletes"
            )))
    }

    /// The connector for rows with these columns, and the places of its primary key among them.
    pub fn fed_by(&self, columns: &[SinkColumn<'_>]) -> Result<(Connector, Vec<usize>)> {
        let mut connector = self.connector.clone();
        let mut key = Vec::new();
        if let Some(written) = self.connector.get("primary_key") {
            let parts = written.split(',').map(|name| self.column(columns, "primary_key", name));
            let (places, names): (_, Vec<_>) =
                parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            connector.set("primary_key", names.join(","));
            key = places;
        }
        if let Some(written) = self.connector.get("topic.field") {
            let (place, name) = self.column(columns, "topic.field", written)?;
            if !columns[place].may_be_text() {
                let message = format!("a topic is text, and `{name}` is {}", columns[place].ty);
                return Err(Diagnostic::error(self.span("topic.field"), message));
            }
            connector.set("topic.field", name);
        }
        if connector.kind == "http" {
            http::choose_columns(self, &mut connector, columns)?;
        }
        if connector.kind == "postgres" && columns.iter().any(|column| column.name.is_none()) {
            connector.set("columns", "open");
        }
        Ok((connector, key))
    }

    /// The place and exact name of a column that an option names.
    pub(super) fn column<'c>(
        &self,
        columns: &[SinkColumn<'c>],
        option: &str,
        written: &str,
    ) -> Result<(usize, &'c str)> {
        let written = written.trim().trim_matches('"');
        find_column(columns, written).ok_or_else(|| {
            let message = format!("the sink's rows have no column `{written}`");
            Diagnostic::error(self.span(option), message)
                .help("select it by name")
                .suggest(written, columns.iter().filter_map(|column| column.name))
        })
    }
}

impl SinkColumn<'_> {
    pub(super) fn may_be_text(self) -> bool {
        matches!(self.ty, Type::Text | Type::Json)
    }
}

/// The place and exact name of a column. One that is spelt the same wins.
pub fn find_column<'c>(columns: &[SinkColumn<'c>], wanted: &str) -> Option<(usize, &'c str)> {
    let named = || columns.iter().enumerate().filter_map(|(at, column)| Some((at, column.name?)));
    named()
        .find(|(_, name)| *name == wanted)
        .or_else(|| named().find(|(_, name)| name.to_lowercase() == wanted.to_lowercase()))
}
